//! Numbers in text: decimal marks, digit grouping, and whether a type holds a number exactly.

use std::borrow::Cow;
use std::fmt::LowerExp;
use std::str::FromStr;

const MINUS_SIGN: char = '\u{2212}';
const SPACES_IN_NUMBERS: [char; 2] = ['\u{a0}', '\u{202f}'];
pub(crate) const MAX_DECIMAL_DIGITS: i64 = 38;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DecimalMark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

impl DecimalMark {
    /// Respells a number that is written with this mark as [`Number::parse`] takes it.
    pub(crate) fn normalize(self, text: &str) -> Option<Cow<'_, str>> {
        let (mark, grouping) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        if text.is_ascii() && !text.contains(',') && (self == Self::Point || !text.contains('.')) {
            return Number::parse(text).map(|_| Cow::Borrowed(text));
        }
        let is_grouping = |character| character == grouping || SPACES_IN_NUMBERS.contains(&character);
        let unsigned = text.strip_prefix(['-', '+', MINUS_SIGN]).unwrap_or(text);
        let (whole, fraction) = unsigned.split_once(mark).map_or((unsigned, None), |(whole, rest)| (whole, Some(rest)));
        if whole.contains(is_grouping) {
            let mut groups = whole.split(is_grouping);
            let leads = groups.next().is_some_and(|group| (1..=3).contains(&group.len()) && !group.starts_with('0'));
            if !leads || !groups.all(|group| group.len() == 3 && all_digits(group)) {
                return None;
            }
        }
        if self == Self::Comma && (whole.is_empty() || fraction == Some("")) {
            return None;
        }
        let mut plain = String::from(if text.starts_with(['-', MINUS_SIGN]) { "-" } else { "" });
        plain.extend(whole.split(is_grouping));
        plain.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
        (!whole.starts_with(['-', '+']) && Number::parse(&plain).is_some()).then_some(Cow::Owned(plain))
    }
}

/// Such as 10.100.100.200, which is no number even where points group the digits.
pub(crate) fn is_address(text: &str) -> bool {
    text.split('.').map(|part| part.parse::<u8>().is_ok()).eq([true; 4])
}

/// NaN and the infinities, as Java, Python and C print them.
pub(crate) fn non_finite(text: &str) -> Option<f64> {
    match text {
        "NaN" | "nan" => Some(f64::NAN),
        "Infinity" | "+Infinity" | "Inf" | "+Inf" | "inf" | "INF" | "+INF" => Some(f64::INFINITY),
        "-Infinity" | "-Inf" | "-inf" | "-INF" => Some(f64::NEG_INFINITY),
        _ => None,
    }
}

fn all_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A number such as `-12.50e3`, in its parts.
#[derive(Clone, Copy)]
pub(crate) struct Number<'a> {
    text: &'a str,
    whole: &'a str,
    fraction: &'a str,
    exponent: i64,
    /// Whether it is written without a point and an exponent.
    pub(crate) is_integer: bool,
}

impl<'a> Number<'a> {
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let digits = |text: &'a str| text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let (whole, rest) = digits(text.strip_prefix(['-', '+']).unwrap_or(text));
        let is_integer = rest.is_empty();
        let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), digits);
        let exponent = if rest.is_empty() { 0 } else { rest.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into() };
        (whole.len() + fraction.len() > 0).then_some(Self { text, whole, fraction, exponent, is_integer })
    }

    /// A leading zero or plus sign marks a code or a telephone number, which would not survive as a number.
    pub(crate) fn looks_like_code(self) -> bool {
        let is_padded = |digits: &str| digits.len() > 1 && digits.starts_with('0');
        is_padded(self.whole)
            || (self.is_integer && self.text.starts_with('+'))
            || self.bare_exponent().is_some_and(is_padded)
    }

    /// The 3 of `12E3`. Without a point and a sign, that is as likely a code as a number.
    pub(crate) fn bare_exponent(self) -> Option<&'a str> {
        let exponent = self.text.strip_prefix(self.whole)?.get(1..)?;
        (self.fraction.is_empty() && !exponent.is_empty() && all_digits(exponent)).then_some(exponent)
    }

    fn digits(self) -> impl DoubleEndedIterator<Item = u8> + Clone {
        self.whole.bytes().chain(self.fraction.bytes()).map(|digit| digit - b'0')
    }

    /// How many digits stand before the point, leading zeros aside.
    pub(crate) fn whole_digits(self) -> i64 {
        let zeros = self.digits().take_while(|digit| *digit == 0).count();
        (self.whole.len() as i64 - zeros as i64 + self.exponent).max(0)
    }

    /// How many digits stand after the point.
    pub(crate) fn scale(self) -> i64 {
        (self.fraction.len() as i64 - self.exponent).max(0)
    }

    /// The number times ten to the `scale`, rounded half up, and whether that is exact. `None` on overflow.
    pub(crate) fn scaled(self, scale: i8) -> Option<(i128, bool)> {
        let kept = self.whole.len() as i64 + self.exponent + i64::from(scale);
        let (mut value, mut round_up, mut is_exact, mut count) = (0_i128, false, true, 0);
        for digit in self.digits() {
            if count < kept {
                value = value.checked_mul(10)?.checked_add(digit.into())?;
            } else {
                round_up |= count == kept && digit >= 5;
                is_exact &= digit == 0;
            }
            count += 1;
        }
        if value != 0 && kept > count {
            value = value.checked_mul(10_i128.checked_pow(u32::try_from(kept - count).ok()?)?)?;
        }
        let value = value.checked_add(round_up.into())?;
        Some((if self.text.starts_with('-') { -value } else { value }, is_exact))
    }

    /// Whether the nearest FLOAT or DOUBLE prints every digit of the number again.
    pub(crate) fn survives<F: FromStr + LowerExp + ryu::Float>(self) -> bool {
        let (safe_digits, safe_exponent) = if size_of::<F>() == 4 { (6, 30) } else { (15, 290) };
        if self.whole.len() + self.fraction.len() <= safe_digits && self.exponent.abs() < safe_exponent {
            return true;
        }
        let Ok(nearest) = self.text.parse::<F>() else { return false };
        if !self.is_integer && ryu::Buffer::new().format(nearest) == self.text {
            return true;
        }
        let written = self.significant_digits();
        let prints_as = |text: String| Number::parse(&text).is_some_and(|text| text.significant_digits() == written);
        // Zeros at the end of an integer are part of its value, not padding.
        let precision = if self.is_integer { self.whole.len() } else { written.len() };
        (!self.is_integer && prints_as(format!("{nearest:e}")))
            || (precision <= 40 && prints_as(format!("{nearest:.*e}", precision.saturating_sub(1))))
    }

    fn significant_digits(self) -> Vec<u8> {
        let mut digits: Vec<u8> = self.digits().skip_while(|digit| *digit == 0).collect();
        digits.truncate(digits.iter().rposition(|digit| *digit != 0).map_or(0, |last| last + 1));
        digits
    }
}
