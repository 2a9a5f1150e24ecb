//! Exact decimal numbers: rounding, text, and the types that Spark gives to results.

use std::fmt::Write;

use arrow::datatypes::i256;
use siltstone_rules::DataType;

pub use super::unscaled::Rounding;
use super::unscaled::{fits, rescaled, shifted};

pub const MAX_PRECISION: u8 = 38;

/// The most digits that an intermediate result holds.
const WIDE_DIGITS: usize = 76;

/// The powers of ten that a double holds exactly.
const FLOAT_POWERS: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20,
    1e21, 1e22,
];

/// The number `unscaled * 10^-scale`, with room for the product of any two decimals.
#[derive(Debug, Clone, Copy)]
pub struct Exact {
    pub unscaled: i256,
    pub scale: i32,
}

impl Exact {
    pub fn new(unscaled: i128, scale: impl Into<i32>) -> Self {
        Self { unscaled: i256::from_i128(unscaled), scale: scale.into() }
    }

    /// Reads `-12.5` or `1.25E+1`. Digits beyond the 76th are dropped: they are below any decimal's last place.
    #[inline]
    pub fn parse(text: &str) -> Option<Self> {
        let (is_negative, unsigned) = match text.as_bytes() {
            [b'-', rest @ ..] => (true, rest),
            [b'+', rest @ ..] | rest => (false, rest),
        };
        let mut small = 0;
        let (whole, rest) = split_digits(unsigned, &mut small);
        let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), |rest| split_digits(rest, &mut small));
        let exponent: i32 = match rest {
            [] => 0,
            [b'e' | b'E', exponent @ ..] => str::from_utf8(exponent).ok()?.parse().ok()?,
            _ => return None,
        };
        let (magnitude, dropped) = match whole.len() + fraction.len() {
            0 => return None,
            1..=18 => (i256::from(small), 0),
            _ => leading_digits(whole, fraction),
        };
        let scale = i32::try_from(fraction.len() as i64 - dropped as i64 - i64::from(exponent)).ok()?;
        Some(Self { unscaled: if is_negative { magnitude.wrapping_neg() } else { magnitude }, scale })
    }

    /// The decimal that a double's text spells. NaN and the infinities have none.
    pub fn from_float(number: f64) -> Option<Self> {
        Self::parse(ryu::Buffer::new().format(number))
    }

    /// The same, with at most so many places.
    #[inline]
    pub fn rounded_float(number: f64, places: i32, rounding: Rounding) -> Option<Self> {
        // Away from a tie, the product's own error cannot change which whole number is nearest.
        if let (Some(power), Rounding::HalfUp | Rounding::HalfEven) = (float_power(places), rounding) {
            let scaled = number * power;
            let nearest = (scaled + 0.5_f64.copysign(scaled)) as i64;
            if scaled.abs() < 1e12 && (scaled - nearest as f64).abs() < 0.499 {
                return Some(Self::new(nearest.into(), places));
            }
        }
        Self::from_float(number).and_then(|exact| exact.rescale(places.min(exact.scale), rounding))
    }

    #[inline]
    pub fn to_float(self) -> f64 {
        match self.as_fraction(f64::MANTISSA_DIGITS, 1e22) {
            Some((numerator, denominator)) => numerator / denominator,
            None => self.scientific().parse().unwrap_or(f64::NAN),
        }
    }

    /// Rounded once, where going through a double would round twice.
    pub fn to_single(self) -> f32 {
        match self.as_fraction(f32::MANTISSA_DIGITS, 1e10) {
            Some((numerator, denominator)) => numerator as f32 / denominator as f32,
            None => self.scientific().parse().unwrap_or(f32::NAN),
        }
    }

    /// Two numbers that a float holds exactly, so that their quotient is rounded rightly.
    #[inline]
    fn as_fraction(self, bits: u32, largest_power: f64) -> Option<(f64, f64)> {
        let numerator = self.unscaled.to_i128().filter(|unscaled| unscaled.unsigned_abs() >> bits == 0)?;
        Some((numerator as i64 as f64, float_power(self.scale).filter(|power| *power <= largest_power)?))
    }

    fn scientific(self) -> String {
        format!("{}e{}", self.unscaled, -i64::from(self.scale))
    }

    /// The same number at another scale, unless that needs too many digits.
    #[inline]
    pub fn rescale(self, scale: i32, rounding: Rounding) -> Option<Self> {
        let places = scale.saturating_sub(self.scale);
        let unscaled = match self.unscaled.to_i128().and_then(|narrow| rescaled(narrow, places, rounding)) {
            Some(narrow) => i256::from_i128(narrow),
            // So many places leave less than a half of any number.
            None if places < -(WIDE_DIGITS as i32) => shifted(self.unscaled.signum(), -1, rounding)?,
            None => shifted(self.unscaled, places, rounding)?,
        };
        Some(Self { unscaled, scale })
    }

    /// The unscaled value as `DECIMAL(precision, scale)`, rounded half up, if it fits.
    #[inline]
    pub fn fit(self, precision: u8, scale: u8) -> Option<i128> {
        self.rescale(scale.into(), Rounding::HalfUp)?.unscaled.to_i128().filter(|unscaled| fits(*unscaled, precision))
    }

    pub fn to_integer(self, rounding: Rounding) -> Option<i64> {
        self.rescale(0, rounding)?.unscaled.to_i128()?.try_into().ok()
    }

    pub fn digits(self) -> usize {
        self.unscaled.wrapping_abs().to_string().len()
    }
}

#[inline]
fn float_power(exponent: i32) -> Option<f64> {
    FLOAT_POWERS.get(usize::try_from(exponent).ok()?).copied()
}

/// The digits at the start, and the rest. `number` takes them up, and is right for up to 18.
#[inline]
fn split_digits<'a>(text: &'a [u8], number: &mut i64) -> (&'a [u8], &'a [u8]) {
    let digits = text.iter().take_while(|digit| digit.is_ascii_digit());
    text.split_at(digits.fold(0, |count, digit| {
        *number = number.wrapping_mul(10).wrapping_add((digit - b'0').into());
        count + 1
    }))
}

/// The number that the first 76 significant digits spell, and how many follow them.
fn leading_digits(whole: &[u8], fraction: &[u8]) -> (i256, usize) {
    let mut significant = whole.iter().chain(fraction).skip_while(|digit| **digit == b'0');
    let append = |sum: i256, digit: &u8| sum * i256::from(10) + i256::from(i32::from(digit - b'0'));
    (significant.by_ref().take(WIDE_DIGITS).fold(i256::ZERO, append), significant.count())
}

/// The digits of a decimal, never with an exponent.
pub fn plain_text(unscaled: i128, scale: u8) -> String {
    let mut text = String::new();
    push_plain(&mut text, unscaled, scale);
    text
}

pub fn push_plain(text: &mut String, unscaled: i128, scale: u8) {
    let (mut buffer, scale) = (itoa::Buffer::new(), usize::from(scale));
    let digits = match u64::try_from(unscaled.unsigned_abs()) {
        Ok(small) => buffer.format(small),
        Err(_) => buffer.format(unscaled.unsigned_abs()),
    };
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    text.extend((unscaled < 0).then_some('-'));
    text.push_str(if whole.is_empty() { "0" } else { whole });
    text.extend((scale > 0).then_some('.'));
    text.extend(std::iter::repeat_n('0', scale - fraction.len()));
    text.push_str(fraction);
}

/// Java's text for a decimal, which has an exponent below a millionth.
pub fn push_as_java(text: &mut String, unscaled: i128, scale: u8) {
    let places = unscaled.unsigned_abs().checked_ilog10().unwrap_or(0) as u8;
    match i32::from(places) - i32::from(scale) {
        -6.. => push_plain(text, unscaled, scale),
        exponent => {
            push_plain(text, unscaled, places);
            _ = write!(text, "E{exponent}");
        }
    }
}

/// The precision and scale of a decimal type, or of the decimal that holds an integer type.
pub fn shape(data_type: &DataType) -> Option<(u8, u8)> {
    match data_type {
        DataType::Byte => Some((3, 0)),
        DataType::Short => Some((5, 0)),
        DataType::Integer => Some((10, 0)),
        DataType::Long => Some((20, 0)),
        DataType::Decimal { precision, scale } => Some((*precision, *scale)),
        _ => None,
    }
}

pub fn scale_of(data_type: &DataType) -> u8 {
    shape(data_type).map_or(0, |(_, scale)| scale)
}

/// A decimal type, cut to the largest precision.
pub fn bounded(precision: u8, scale: u8) -> DataType {
    DataType::Decimal { precision: precision.min(MAX_PRECISION), scale: scale.min(MAX_PRECISION) }
}

/// A decimal type that gives up places, down to `least_scale`, to keep its whole digits within the largest precision.
pub fn keeping_whole_digits(precision: u8, scale: u8, least_scale: u8) -> DataType {
    let excess = precision.saturating_sub(MAX_PRECISION);
    bounded(precision, scale.saturating_sub(excess).max(scale.min(least_scale)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Prices with three places, many of them ties, and numbers of every size.
    fn floats() -> impl Iterator<Item = f64> {
        let sizes = (-12..20).flat_map(|exponent| [1.0, -2.675, 7.123456789012345].map(|x| x * 10_f64.powi(exponent)));
        (-3000..3000).map(|count| f64::from(count) / 1000.0).chain(sizes)
    }

    #[test]
    fn a_float_is_rounded_as_its_text_is() {
        for (number, places) in floats().flat_map(|number| [-1, 0, 2, 9].map(|places| (number, places))) {
            for rounding in [Rounding::HalfUp, Rounding::HalfEven] {
                let unscaled = |exact: Option<Exact>| exact.unwrap().rescale(places, rounding).unwrap().unscaled;
                let by_text = unscaled(Exact::parse(&format!("{number:e}")));
                assert_eq!(unscaled(Exact::rounded_float(number, places, rounding)), by_text, "{number} to {places}");
            }
        }
    }

    #[test]
    fn a_decimal_becomes_the_float_that_its_text_does() {
        for exact in floats().filter_map(Exact::from_float) {
            assert_eq!(exact.to_float(), exact.scientific().parse::<f64>().unwrap());
            assert_eq!(exact.to_single(), exact.scientific().parse::<f32>().unwrap());
        }
    }

    #[test]
    fn text_of_any_length_is_read() {
        let long = format!("0.{}", "5".repeat(100));
        let cases = [
            ("-1.25", Some(-13)),
            ("+.05", Some(1)),
            ("7.", Some(70)),
            ("12345678901234567890.15", Some(123456789012345678902)),
            (&long, Some(6)),
            ("1e-2000000000", Some(0)),
            ("0e2000000000", Some(0)),
            ("1e37", None),
            (".", None),
            ("1e", None),
            ("--1", None),
        ];
        for (text, tenths) in cases {
            assert_eq!(Exact::parse(text).and_then(|exact| exact.fit(38, 1)), tenths, "{text}");
        }
    }
}
