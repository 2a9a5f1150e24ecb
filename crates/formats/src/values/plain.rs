//! Numbers and moments as programs write them, read eight bytes at a time.
//!
//! These spellings have one meaning under nearly all options. Whatever is not read here goes the general way.

use std::ops::Range;

const ZEROS: u64 = u64::from_le_bytes(*b"00000000");
/// What fits 64 bits.
const MOST_DIGITS: usize = 19;
const POWERS_OF_TEN: [u64; MOST_DIGITS + 1] = {
    let (mut powers, mut at) = ([1; MOST_DIGITS + 1], 1);
    while at < powers.len() {
        powers[at] = powers[at - 1] * 10;
        at += 1;
    }
    powers
};

/// Such as `-12.50`: no plus sign, leading zero, grouping or exponent, and digits on both sides of a point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlainNumber {
    pub(crate) is_negative: bool,
    /// All its digits, as one number.
    pub(crate) digits: u64,
    /// How many digits are written before the point, and after it.
    pub(crate) whole: usize,
    pub(crate) scale: usize,
}

impl PlainNumber {
    /// It takes the text around the number too, to load whole words from.
    #[inline(always)]
    pub(crate) fn read(text: &str, place: Range<usize>) -> Option<Self> {
        let text = text.as_bytes().get(..place.end)?;
        let is_negative = *text.get(place.start)? == b'-';
        let start = place.start + usize::from(is_negative);
        let length = text.len() - start;
        let (digits, scale) = match length {
            0 => return None,
            1..=8 => short_number(last_digits(text, length))?,
            _ => long_number(text, start)?,
        };
        let whole = length - scale - usize::from(scale > 0);
        (whole == 1 || whole > 1 && text[start] != b'0').then_some(Self { is_negative, digits, whole, scale })
    }

    #[inline]
    pub(crate) fn integer(self) -> Option<i64> {
        let size = i64::try_from(self.digits).ok().filter(|_| self.scale == 0)?;
        Some(if self.is_negative { -size } else { size })
    }

    /// The nearest DOUBLE, if one division of two exact numbers gives it.
    #[inline]
    pub(crate) fn double(self) -> Option<f64> {
        let size = (self.digits <= 1 << 53).then(|| self.digits as f64 / POWERS_OF_TEN[self.scale] as f64)?;
        Some(if self.is_negative { -size } else { size })
    }

    /// The same for a FLOAT.
    #[inline]
    pub(crate) fn float(self) -> Option<f32> {
        let is_exact = self.digits <= 1 << 24 && self.scale <= 10;
        let size = is_exact.then(|| self.digits as f32 / POWERS_OF_TEN[self.scale] as f32)?;
        Some(if self.is_negative { -size } else { size })
    }

    /// The number times ten to the `scale`, if that is whole.
    #[inline]
    pub(crate) fn scaled(self, scale: usize) -> Option<i128> {
        let factor = POWERS_OF_TEN.get(scale.checked_sub(self.scale)?)?;
        let size = i128::try_from(u128::from(self.digits) * u128::from(*factor)).ok()?;
        Some(if self.is_negative { -size } else { size })
    }

    /// How many digits stand before the point, leading zeros aside.
    #[inline]
    pub(crate) fn whole_digits(self) -> usize {
        if self.digits < POWERS_OF_TEN[self.scale] { 0 } else { self.whole }
    }
}

/// The number, if it is a positive [`PlainNumber`] of up to eight digits and no point, as most are.
#[inline(always)]
pub(crate) fn small_integer(text: &str, place: Range<usize>) -> Option<u64> {
    let length = place.end.wrapping_sub(place.start);
    let bytes = text.as_bytes().get(..place.end)?.last_chunk::<8>().filter(|_| (1..=8).contains(&length))?;
    let padding = 64 - 8 * length;
    let digits = (u64::from_le_bytes(*bytes) ^ ZEROS) >> padding;
    (above_nine(digits) == 0 && (digits as u8 != 0 || length == 1)).then(|| value_of(digits << padding))
}

/// The last one to eight bytes less `'0'`, with zeros in front of them.
#[inline]
fn last_digits(text: &[u8], length: usize) -> u64 {
    let bytes = text.last_chunk::<8>().copied().unwrap_or_else(|| {
        let mut padded = [0; 8];
        padded[8 - text.len()..].copy_from_slice(text);
        padded
    });
    (u64::from_le_bytes(bytes) ^ ZEROS) & (u64::MAX << (64 - 8 * length))
}

/// The top bit of each byte that is above 9. A carry can also set those of the bytes after one.
#[inline]
fn above_nine(word: u64) -> u64 {
    (word.wrapping_add(0x7676_7676_7676_7676) | word) & 0x8080_8080_8080_8080
}

/// The number that eight digits spell.
#[inline]
fn value_of(digits: u64) -> u64 {
    let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100).wrapping_add(pairs >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000).wrapping_add(fours >> 32) & 0xffff_ffff
}

/// The digits, and how many of them follow a point.
#[inline]
fn short_number(word: u64) -> Option<(u64, usize)> {
    let others = above_nine(word);
    if others == 0 {
        return Some((value_of(word), 0));
    }
    let shift = others.trailing_zeros() - 7;
    if others & (others - 1) != 0 || (word >> shift) as u8 != b'.' ^ b'0' || shift == 56 {
        return None;
    }
    let (whole, fraction) = (word & ((1 << shift) - 1), word & (u64::MAX << (shift + 8)));
    Some((value_of((whole << 8) | fraction), 7 - shift as usize / 8))
}

fn long_number(text: &[u8], start: usize) -> Option<(u64, usize)> {
    let point = digits_end(text, start);
    if point == text.len() {
        return Some((digit_run(text, start)?, 0));
    }
    if text[point] != b'.' || text.len() - start > MOST_DIGITS + 1 {
        return None;
    }
    let (whole, fraction, scale) =
        (digit_run(&text[..point], start)?, digit_run(text, point + 1)?, text.len() - point - 1);
    Some((whole * POWERS_OF_TEN[scale] + fraction, scale))
}

/// The number from `start` to the end of the text.
#[inline]
fn digit_run(text: &[u8], start: usize) -> Option<u64> {
    let length = Some(text.len() - start).filter(|length| (1..=MOST_DIGITS).contains(length))?;
    let (mut at, mut step, mut value) = (start, (length - 1) % 8 + 1, 0);
    while at < text.len() {
        let word = last_digits(&text[..at + step], step);
        if above_nine(word) != 0 {
            return None;
        }
        (at, step, value) = (at + step, 8, value * 100_000_000 + value_of(word));
    }
    Some(value)
}

/// The position of the first byte from `at` on that is no digit.
#[inline]
pub(crate) fn digits_end(text: &[u8], mut at: usize) -> usize {
    while let Some(word) = text.get(at..).and_then(|rest| rest.first_chunk::<8>()) {
        match above_nine(u64::from_le_bytes(*word) ^ ZEROS) {
            0 => at += 8,
            others => return at + others.trailing_zeros() as usize / 8,
        }
    }
    while text.get(at).is_some_and(u8::is_ascii_digit) {
        at += 1;
    }
    at
}

/// Such as `2025-03-04`, `2025-03-04 10:20:30` or `2025-03-04T10:20:30.125+02:00`, in whole microseconds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlainMoment {
    /// Days since 1970.
    pub(crate) days: i64,
    /// Microseconds since midnight.
    pub(crate) time: Option<i64>,
    /// Microseconds east of Greenwich.
    pub(crate) offset: Option<i64>,
}

impl PlainMoment {
    #[inline(always)]
    pub(crate) fn read(text: &str, place: Range<usize>) -> Option<Self> {
        let (date, rest) = text.as_bytes().get(place)?.split_first_chunk::<10>()?;
        let [century, _, year, ..] = pairs(*date.first_chunk::<8>()?, *b"0000-00-")?;
        let [_, _, _, month, _, _, day, _] = pairs(*date.last_chunk::<8>()?, *b"00-00-00")?;
        let days = epoch_days(u32::from(century) * 100 + u32::from(year), month.into(), day.into())?;
        let rest = match rest {
            [] => return Some(Self { days, time: None, offset: None }),
            [b'T' | b' ', rest @ ..] => rest,
            _ => return None,
        };
        let (clock, rest) = rest.split_first_chunk::<8>()?;
        let [hour @ 0..24, _, _, minute @ 0..60, _, _, second @ 0..60, _] = pairs(*clock, *b"00:00:00")? else {
            return None;
        };
        let (micros, offset) = if rest.is_empty() { (0, None) } else { fraction_and_offset(rest)? };
        let seconds = i64::from(hour) * 3600 + i64::from(minute) * 60 + i64::from(second);
        Some(Self { days, time: Some(seconds * 1_000_000 + micros), offset })
    }

    #[inline]
    pub(crate) fn local_micros(self) -> i64 {
        self.days * 86_400_000_000 + self.time.unwrap_or(0)
    }
}

/// Nothing for a day that the calendar lacks. A call to chrono would cost more than the parsing.
#[inline(always)]
fn epoch_days(year: u32, month: u32, day: u32) -> Option<i64> {
    const LENGTHS: [u32; 13] = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let is_leap_day = || (month, day) == (2, 29) && year.is_multiple_of(if year.is_multiple_of(100) { 400 } else { 4 });
    if day.wrapping_sub(1) >= *LENGTHS.get(month as usize)? && !is_leap_day() {
        return None;
    }
    // Years start in March here, so that a leap day is the last, and 400 years early, so that none is negative.
    let (year, month) = (year + 400 - u32::from(month < 3), (month + 9) % 12);
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day;
    Some(i64::from(days) - 865_566)
}

/// For each position, the number that its digit and the next one spell, if the bytes have digits where the pattern has
/// zeros, and are the pattern elsewhere.
#[inline(always)]
fn pairs(bytes: [u8; 8], pattern: [u8; 8]) -> Option<[u8; 8]> {
    let marks = (above_nine(u64::from_le_bytes(pattern) ^ ZEROS) >> 7) * 0xff;
    let digits = u64::from_le_bytes(bytes) ^ u64::from_le_bytes(pattern);
    ((above_nine(digits) | (digits & marks)) == 0).then(|| (digits * 10 + (digits >> 8)).to_le_bytes())
}

fn fraction_and_offset(text: &[u8]) -> Option<(i64, Option<i64>)> {
    let end = if text.first() == Some(&b'.') { digits_end(text, 1) } else { 0 };
    let nanos = match end {
        0 => 0,
        2..=10 => digit_run(&text[..end], 1)? * POWERS_OF_TEN[10 - end],
        _ => return None,
    };
    let micros = nanos.is_multiple_of(1000).then_some((nanos / 1000).cast_signed())?;
    let (sign, clock) = match text[end..] {
        [] => return Some((micros, None)),
        [b'Z'] => return Some((micros, Some(0))),
        [sign @ (b'+' | b'-'), tens, hours] => (sign, [tens, hours, b':', b'0', b'0', b':', b'0', b'0']),
        [sign @ (b'+' | b'-'), a, b, colon, c, d] => (sign, [a, b, colon, c, d, b':', b'0', b'0']),
        _ => return None,
    };
    let [hours @ 0..18, _, _, minutes @ 0..60, ..] = pairs(clock, *b"00:00:00")? else { return None };
    let size = (i64::from(hours) * 60 + i64::from(minutes)) * 60_000_000;
    Some((micros, Some(if sign == b'-' { -size } else { size })))
}
