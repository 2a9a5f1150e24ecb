//! The rules by which text, numbers and times become numbers and times. Arrays and single values both use them.

use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{DataType, IntervalUnit};

use super::{CastMode, Caster};
use crate::time::parse::{parse_date, parse_local, parse_timestamp, trim_blanks};
use crate::time::time_of_day::{self, NANOS_IN_SECOND};
use crate::time::{DAY, SECOND, Zone, interval};
use crate::values::decimal::{self, Exact, Rounding};
use crate::values::native::{Native, bits_of, within, wrapped};
use crate::values::unscaled::{fits, rescaled};

/// A value that is not NULL.
#[derive(Clone, Copy)]
pub(super) enum Leaf<'a> {
    Text(&'a str),
    /// An integer or a BOOLEAN.
    Whole(i64),
    Decimal(i128),
    Float(f64),
    /// A date, a time of day, a timestamp or an interval.
    Time(i64),
}

/// Why a value has no counterpart in the other type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unfit {
    Malformed,
    Overflow,
    TooManyDigits,
    /// It becomes NULL in every mode.
    Meaningless,
}

/// One value, or an array of them.
pub(super) trait Leaves {
    type Output;

    fn map<T: Native>(self, rule: impl Fn(Leaf) -> Result<T, Unfit>) -> Self::Output;
}

/// The cast between two types, with what all its values share.
pub(super) struct LeafCast<'a> {
    from: &'a DataType,
    to: &'a DataType,
    /// Of `from`.
    scale: i32,
    /// Of `to`.
    bits: u32,
    is_legacy: bool,
    zone: Zone,
}

impl<'a> LeafCast<'a> {
    /// Nothing unless these rules cover the pair.
    pub fn new(from: &'a DataType, to: &'a DataType, Caster { mode, zone }: Caster) -> Option<Self> {
        use DataType::{Boolean, Date, Interval, Time, Timestamp, TimestampNtz};
        let is_plain = |kind: &DataType| {
            kind.is_numeric()
                || matches!(kind, Boolean | Date | Time { .. } | Timestamp | TimestampNtz | Interval { .. })
        };
        (is_plain(to) && (is_plain(from) || from.is_string())).then(|| {
            let (scale, bits) = (decimal::scale_of(from).into(), bits_of(&to_arrow_type(to)));
            Self { from, to, scale, bits, is_legacy: mode == CastMode::Legacy, zone }
        })
    }

    pub fn apply<L: Leaves>(&self, leaves: L) -> L::Output {
        match *self.to {
            DataType::Boolean => leaves.map(|leaf| self.to_boolean(leaf)),
            DataType::Float => leaves.map(|leaf| self.to_float(leaf, |x| x as f32, |n| n as f32, Exact::to_single)),
            DataType::Double => leaves.map(|leaf| self.to_float(leaf, |x| x, |n| n as f64, Exact::to_float)),
            DataType::Decimal { precision, scale } => leaves.map(|leaf| self.to_decimal(leaf, precision, scale)),
            DataType::Date => leaves.map(|leaf| self.to_date(leaf)),
            DataType::Time { precision } => leaves.map(|leaf| to_time_of_day(leaf, precision)),
            DataType::Timestamp => leaves.map(|leaf| self.to_timestamp(leaf)),
            DataType::TimestampNtz => leaves.map(|leaf| self.to_local_time(leaf)),
            DataType::Interval { first, last } => leaves.map(|leaf| self.to_interval(leaf, first, last)),
            _ => leaves.map(|leaf| self.to_integer(leaf)),
        }
    }

    #[inline(always)]
    fn to_boolean(&self, leaf: Leaf) -> Result<bool, Unfit> {
        match leaf {
            Leaf::Text(text) => {
                let is_among = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(trim_blanks(text)));
                let is_true = is_among(["true", "t", "1", "yes", "y"]);
                (is_true || is_among(["false", "f", "0", "no", "n"])).then_some(is_true).ok_or(Unfit::Malformed)
            }
            Leaf::Time(_) if *self.from == DataType::Date => Err(Unfit::Meaningless),
            Leaf::Whole(number) | Leaf::Time(number) => Ok(number != 0),
            Leaf::Decimal(unscaled) => Ok(unscaled != 0),
            Leaf::Float(number) => Ok(number != 0.0),
        }
    }

    #[inline(always)]
    fn to_integer(&self, leaf: Leaf) -> Result<i64, Unfit> {
        let exactly = |number: i128| within(number, self.bits).ok_or(Unfit::Overflow);
        let narrowed =
            |number: i128| if self.is_legacy { Ok(wrapped(number as i64, self.bits)) } else { exactly(number) };
        match leaf {
            Leaf::Text(text) if let Some((number, None)) = plain_digits(text) => {
                within(number.into(), self.bits).ok_or(Unfit::Malformed)
            }
            Leaf::Text(text) => {
                let text = trim_blanks(text);
                let number = text.parse().ok().or_else(|| self.is_legacy.then(|| before_point(text)).flatten());
                number.and_then(|number: i64| within(number.into(), self.bits)).ok_or(Unfit::Malformed)
            }
            Leaf::Whole(number) => narrowed(number.into()),
            Leaf::Decimal(unscaled) => {
                narrowed(rescaled(unscaled, -self.scale, Rounding::Down).ok_or(Unfit::Overflow)?)
            }
            // Java stops at the limits of BIGINT or INT, and only then drops bits.
            Leaf::Float(number) if self.is_legacy && self.bits == 64 => Ok(number as i64),
            Leaf::Float(number) if self.is_legacy => narrowed((number as i32).into()),
            Leaf::Float(number) => exactly(whole_part(number)?.into()),
            Leaf::Time(time) => match self.from {
                DataType::Time { .. } => exactly((time / NANOS_IN_SECOND).into()),
                DataType::Timestamp => exactly(time.div_euclid(SECOND).into()),
                DataType::Interval { last, .. } => exactly((time / interval::size(*last)).into()),
                _ => Err(Unfit::Meaningless),
            },
        }
    }

    /// Each of the three conversions rounds once, to the result's width.
    #[inline(always)]
    fn to_float<F: std::str::FromStr + Into<f64>>(
        &self,
        leaf: Leaf,
        of_float: impl Fn(f64) -> F,
        of_whole: impl Fn(i64) -> F,
        of_exact: impl Fn(Exact) -> F,
    ) -> Result<f64, Unfit> {
        let number = match leaf {
            Leaf::Text(text) => parse_float(trim_blanks(text)).ok_or(Unfit::Malformed)?,
            Leaf::Whole(number) => of_whole(number),
            Leaf::Decimal(unscaled) => of_exact(Exact::new(unscaled, self.scale)),
            Leaf::Float(number) => of_float(number),
            Leaf::Time(instant) if *self.from == DataType::Timestamp => of_float(instant as f64 / SECOND as f64),
            Leaf::Time(_) => return Err(Unfit::Meaningless),
        };
        Ok(number.into())
    }

    #[inline(always)]
    fn to_decimal(&self, leaf: Leaf, precision: u8, scale: u8) -> Result<i128, Unfit> {
        let of_unscaled = |unscaled: i128, places: i32| {
            rescaled(unscaled, i32::from(scale) - places, Rounding::HalfUp).filter(|result| fits(*result, precision))
        };
        let unscaled = match leaf {
            Leaf::Text(text) if let Some((number, places)) = plain_digits(text) => {
                of_unscaled(number.into(), places.unwrap_or(0))
            }
            Leaf::Text(text) => {
                let exact =
                    Exact::parse(trim_blanks(text)).or_else(|| Exact::parse(&with_ascii_digits(trim_blanks(text))?));
                exact.ok_or(Unfit::Malformed)?.fit(precision, scale)
            }
            Leaf::Whole(number) => of_unscaled(number.into(), 0),
            Leaf::Decimal(unscaled) => of_unscaled(unscaled, self.scale),
            Leaf::Float(number) => Exact::rounded_float(number, scale.into(), Rounding::HalfUp)
                .ok_or(Unfit::Meaningless)?
                .fit(precision, scale),
            Leaf::Time(time) => match self.from {
                DataType::Time { .. } => of_unscaled(time.into(), 9),
                DataType::Timestamp | DataType::Interval { last: IntervalUnit::Second, .. } => {
                    of_unscaled(time.into(), 6)
                }
                DataType::Interval { last, .. } => of_unscaled((time / interval::size(*last)).into(), 0),
                _ => return Err(Unfit::Meaningless),
            },
        };
        unscaled.ok_or(Unfit::TooManyDigits)
    }

    fn to_date(&self, leaf: Leaf) -> Result<i64, Unfit> {
        match leaf {
            Leaf::Text(text) => parse_date(text).ok_or(Unfit::Malformed),
            _ => Ok(self.to_local_time(leaf)?.div_euclid(DAY)),
        }
    }

    fn to_local_time(&self, leaf: Leaf) -> Result<i64, Unfit> {
        match (leaf, self.from) {
            (Leaf::Text(text), _) => parse_local(text).ok_or(Unfit::Malformed),
            (Leaf::Time(days), DataType::Date) => days.checked_mul(DAY).ok_or(Unfit::Overflow),
            (Leaf::Time(instant), DataType::Timestamp) => Ok(self.zone.to_local(instant)),
            (Leaf::Time(local), _) => Ok(local),
            _ => Err(Unfit::Meaningless),
        }
    }

    fn to_timestamp(&self, leaf: Leaf) -> Result<i64, Unfit> {
        match leaf {
            Leaf::Text(text) => parse_timestamp(text, self.zone).ok_or(Unfit::Malformed),
            Leaf::Whole(flag) if *self.from == DataType::Boolean => Ok(flag),
            Leaf::Whole(seconds) => Ok(seconds.saturating_mul(SECOND)),
            Leaf::Decimal(unscaled) => {
                let micros = Exact::new(unscaled, self.scale).rescale(6, Rounding::Down).ok_or(Unfit::Overflow)?;
                Ok(micros.unscaled.as_i128() as i64)
            }
            Leaf::Float(seconds) if !seconds.is_finite() => Err(Unfit::Malformed),
            Leaf::Float(seconds) if self.is_legacy => Ok((seconds * SECOND as f64) as i64),
            Leaf::Float(seconds) => whole_part(seconds * SECOND as f64),
            Leaf::Time(_) => Ok(self.zone.to_instant(self.to_local_time(leaf)?)),
        }
    }

    fn to_interval(&self, leaf: Leaf, first: IntervalUnit, last: IntervalUnit) -> Result<i64, Unfit> {
        let units = match leaf {
            Leaf::Text(text) => return interval::parse(text, first, last).ok_or(Unfit::Malformed),
            Leaf::Time(amount) => return Ok(interval::truncate(amount, last)),
            Leaf::Whole(number) => Exact::new(number.into(), 0),
            Leaf::Decimal(unscaled) => Exact::new(unscaled, self.scale),
            Leaf::Float(_) => return Err(Unfit::Meaningless),
        };
        let amount =
            units.unscaled.checked_mul(interval::size(last).into()).map(|unscaled| Exact { unscaled, ..units });
        amount.and_then(|amount| within(amount.to_integer(Rounding::HalfUp)?.into(), self.bits)).ok_or(Unfit::Overflow)
    }
}

/// As in Spark, text keeps its microseconds whatever the precision.
fn to_time_of_day(leaf: Leaf, precision: u8) -> Result<i64, Unfit> {
    match leaf {
        Leaf::Text(text) => time_of_day::parse(text).ok_or(Unfit::Malformed),
        Leaf::Time(nanos) => Ok(time_of_day::truncated(nanos, precision)),
        _ => Err(Unfit::Meaningless),
    }
}

/// As in Java, 2^63 still counts as the largest BIGINT.
fn whole_part(number: f64) -> Result<i64, Unfit> {
    if number.abs() <= i64::MAX as f64 { Ok(number as i64) } else { Err(Unfit::Overflow) }
}

/// For short text of only digits, a minus and a point: the number without its point, and how many digits follow that.
#[inline(always)]
fn plain_digits(text: &str) -> Option<(i64, Option<i32>)> {
    let (sign, digits) = match text.as_bytes() {
        [b'-', digits @ ..] => (-1, digits),
        digits => (1, digits),
    };
    (digits.len() <= 18 && digits.first()?.is_ascii_digit()).then_some(())?;
    let (mut number, mut places) = (0_i64, None);
    for (position, byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => number = number * 10 + i64::from(byte - b'0'),
            b'.' if places.is_none() => places = Some((digits.len() - position - 1) as i32),
            _ => return None,
        }
    }
    Some((sign * number, places))
}

/// The integer in text such as `-1.5` or `.5`.
fn before_point(text: &str) -> Option<i64> {
    let (whole, _) = text.split_once('.').filter(|(_, places)| places.bytes().all(|digit| digit.is_ascii_digit()))?;
    if matches!(whole, "" | "-" | "+") { Some(0) } else { whole.parse().ok() }
}

/// Java reads a decimal in the digits of any script, though no other number.
#[cold]
fn with_ascii_digits(text: &str) -> Option<String> {
    const ZEROS: [u32; 36] = [
        0x660, 0x6F0, 0x7C0, 0x966, 0x9E6, 0xA66, 0xAE6, 0xB66, 0xBE6, 0xC66, 0xCE6, 0xD66, 0xDE6, 0xE50, 0xED0, 0xF20,
        0x1040, 0x1090, 0x17E0, 0x1810, 0x1946, 0x19D0, 0x1A80, 0x1A90, 0x1B50, 0x1BB0, 0x1C40, 0x1C50, 0xA620, 0xA8D0,
        0xA900, 0xA9D0, 0xA9F0, 0xAA50, 0xABF0, 0xFF10,
    ];
    let digit = |c: char| ZEROS.iter().find_map(|zero| char::from_digit(u32::from(c).checked_sub(*zero)?, 10));
    (!text.is_ascii()).then(|| text.chars().map(|c| digit(c).unwrap_or(c)).collect())
}

/// Java also reads a type suffix, as in `1.5f`.
fn parse_float<F: std::str::FromStr>(text: &str) -> Option<F> {
    text.parse().ok().or_else(|| {
        let number = text.strip_suffix(['f', 'F', 'd', 'D'])?;
        number.ends_with(|c: char| c.is_ascii_digit() || c == '.').then(|| number.parse().ok())?
    })
}
