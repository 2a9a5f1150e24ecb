//! Exact decimal numbers: rounding, text, and the types that Spark gives to results.

use arrow::datatypes::i256;
use siltstone_rules::DataType;

pub const MAX_PRECISION: u8 = 38;

/// The most digits that an intermediate result holds.
const WIDE_DIGITS: usize = 76;

/// What happens to the digits that no longer fit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    HalfUp,
    HalfEven,
    Down,
    Floor,
    Ceiling,
}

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
    pub fn parse(text: &str) -> Option<Self> {
        let (number, exponent) = match text.split_once(['e', 'E']) {
            Some((number, exponent)) => (number, exponent.parse::<i32>().ok()?),
            None => (text, 0),
        };
        let unsigned = number.strip_prefix(['-', '+']).unwrap_or(number);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let digits = || whole.bytes().chain(fraction.bytes());
        if digits().next().is_none() || !digits().all(|digit| digit.is_ascii_digit()) {
            return None;
        }
        let significant = || digits().skip_while(|digit| *digit == b'0');
        let append = |sum: i256, digit: u8| sum * i256::from(10) + i256::from(i32::from(digit - b'0'));
        let magnitude = significant().take(WIDE_DIGITS).fold(i256::ZERO, append);
        let dropped = significant().count().saturating_sub(WIDE_DIGITS);
        let scale = i32::try_from(fraction.len() as i64 - dropped as i64 - i64::from(exponent)).ok()?;
        Some(Self { unscaled: if number.starts_with('-') { -magnitude } else { magnitude }, scale })
    }

    /// The decimal that a double's text spells. NaN and the infinities have none.
    pub fn from_float(number: f64) -> Option<Self> {
        Self::parse(&format!("{number:e}"))
    }

    pub fn to_float(self) -> f64 {
        self.scientific().parse().unwrap_or(f64::NAN)
    }

    /// Rounded once, where going through a double would round twice.
    pub fn to_single(self) -> f32 {
        self.scientific().parse().unwrap_or(f32::NAN)
    }

    fn scientific(self) -> String {
        format!("{}e{}", self.unscaled, -i64::from(self.scale))
    }

    /// The same number at another scale, unless that needs too many digits.
    pub fn rescale(self, scale: i32, rounding: Rounding) -> Option<Self> {
        let shift = i64::from(scale) - i64::from(self.scale);
        let unscaled = match shift {
            _ if shift == 0 || self.unscaled == i256::ZERO => self.unscaled,
            1.. => self.unscaled.checked_mul(power_of_ten(shift)?)?,
            _ => match power_of_ten(-shift) {
                Some(divisor) => divide(self.unscaled, divisor, rounding)?,
                None => divide(self.unscaled.signum(), i256::from(10), rounding)?,
            },
        };
        Some(Self { unscaled, scale })
    }

    /// The unscaled value as `DECIMAL(precision, scale)`, rounded half up, if it fits.
    pub fn fit(self, precision: u8, scale: u8) -> Option<i128> {
        let unscaled = self.rescale(scale.into(), Rounding::HalfUp)?.unscaled.to_i128()?;
        (unscaled.unsigned_abs() < 10_u128.checked_pow(precision.into())?).then_some(unscaled)
    }

    pub fn to_integer(self, rounding: Rounding) -> Option<i64> {
        self.rescale(0, rounding)?.unscaled.to_i128()?.try_into().ok()
    }

    pub fn digits(self) -> usize {
        self.unscaled.wrapping_abs().to_string().len()
    }
}

pub fn power_of_ten(exponent: i64) -> Option<i256> {
    match u32::try_from(exponent).ok()? {
        small @ ..=38 => Some(i256::from_i128(10_i128.pow(small))),
        large => i256::from(10).checked_pow(large),
    }
}

/// The rounded quotient, or nothing for a zero divisor.
pub fn divide(dividend: i256, divisor: i256, rounding: Rounding) -> Option<i256> {
    let quotient = dividend.checked_div(divisor)?;
    let rest = (dividend - quotient * divisor).wrapping_abs();
    let negative = dividend.is_negative() != divisor.is_negative();
    let to_next = divisor.wrapping_abs() - rest;
    let away_from_zero = match rounding {
        _ if rest == i256::ZERO => false,
        Rounding::HalfUp => rest >= to_next,
        Rounding::HalfEven => rest > to_next || (rest == to_next && quotient.as_i128() % 2 != 0),
        Rounding::Down => false,
        Rounding::Floor => negative,
        Rounding::Ceiling => !negative,
    };
    Some(if away_from_zero { quotient + if negative { i256::MINUS_ONE } else { i256::ONE } } else { quotient })
}

/// The digits of a decimal, never with an exponent.
pub fn plain_text(unscaled: i128, scale: u8) -> String {
    let scale = usize::from(scale);
    let digits = format!("{:0width$}", unscaled.unsigned_abs(), width = scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    format!("{}{whole}{}{fraction}", if unscaled < 0 { "-" } else { "" }, if scale > 0 { "." } else { "" })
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
