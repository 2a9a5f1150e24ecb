//! Arithmetic on the digits of decimals, written once for 64, 128 and 256 bits.
//!
//! A step that overflows gives nothing, and the caller tries the next width.

use arrow::datatypes::i256;
use num_traits::{CheckedAdd, CheckedDiv, CheckedMul, CheckedRem, CheckedSub, Signed};

/// What happens to the digits that no longer fit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    HalfUp,
    HalfEven,
    Down,
    Floor,
    Ceiling,
}

const POWERS_OF_TEN: [i128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// A decimal without its point.
pub trait Unscaled:
    Copy + Ord + From<i8> + TryFrom<i128> + Signed + CheckedAdd + CheckedSub + CheckedMul + CheckedDiv + CheckedRem
{
    /// In the width of a column.
    fn stored(self) -> Option<i128>;

    #[inline]
    fn power_of_ten(exponent: u32) -> Option<Self> {
        Self::try_from(*POWERS_OF_TEN.get(exponent as usize)?).ok()
    }
}

impl Unscaled for i64 {
    fn stored(self) -> Option<i128> {
        Some(self.into())
    }
}

impl Unscaled for i128 {
    fn stored(self) -> Option<i128> {
        Some(self)
    }
}

impl Unscaled for i256 {
    fn stored(self) -> Option<i128> {
        self.to_i128()
    }

    fn power_of_ten(exponent: u32) -> Option<Self> {
        i128::power_of_ten(exponent).map(Self::from_i128).or_else(|| Self::from(10).checked_pow(exponent))
    }
}

/// Whether it has at most so many digits.
#[inline]
pub fn fits(unscaled: i128, precision: u8) -> bool {
    POWERS_OF_TEN.get(usize::from(precision)).is_some_and(|limit| unscaled.unsigned_abs() < limit.unsigned_abs())
}

/// The number with more places, or with fewer if `places` is negative.
#[inline(always)]
pub fn shifted<N: Unscaled>(number: N, places: i32, rounding: Rounding) -> Option<N> {
    match places {
        0 => Some(number),
        1.. => number.checked_mul(&N::power_of_ten(places.unsigned_abs())?),
        _ => divide(number, N::power_of_ten(places.unsigned_abs())?, rounding),
    }
}

/// [`shifted`] in the narrowest width that will do, by any number of places.
#[inline(always)]
pub fn rescaled(unscaled: i128, places: i32, rounding: Rounding) -> Option<i128> {
    fn in_128_bits(unscaled: i128, places: i32, rounding: Rounding) -> Option<i128> {
        match places {
            _ if unscaled == 0 => Some(0),
            ..-38 => shifted(unscaled.signum(), -1, rounding),
            _ => shifted(unscaled, places, rounding),
        }
    }
    match i64::try_from(unscaled).ok().and_then(|small| shifted(small, places, rounding)) {
        Some(small) => Some(small.into()),
        None => in_128_bits(unscaled, places, rounding),
    }
}

/// The rounded quotient, or nothing for a zero divisor.
#[inline(always)]
pub fn divide<N: Unscaled>(dividend: N, divisor: N, rounding: Rounding) -> Option<N> {
    let quotient = dividend.checked_div(&divisor)?;
    let rest = (dividend - quotient * divisor).abs();
    let size = if divisor.is_negative() { N::zero().checked_sub(&divisor)? } else { divisor };
    let (to_next, is_negative) = (size - rest, dividend.is_negative() != divisor.is_negative());
    let is_away_from_zero = match rounding {
        Rounding::HalfUp => rest >= to_next,
        Rounding::HalfEven => rest > to_next || (rest == to_next && !(quotient % N::from(2)).is_zero()),
        Rounding::Down => false,
        Rounding::Floor => is_negative && !rest.is_zero(),
        Rounding::Ceiling => !is_negative && !rest.is_zero(),
    };
    Some(quotient + N::from(i8::from(is_away_from_zero) * if is_negative { -1 } else { 1 }))
}

#[cfg(test)]
mod tests {
    use Rounding::{Ceiling, Down, Floor, HalfEven, HalfUp};

    use super::*;

    #[test]
    fn each_width_rounds_alike() {
        let cases = [(25, [3, 2, 2, 2, 3]), (-35, [-4, -4, -3, -4, -3]), (-4, [0, 0, 0, -1, 0]), (70, [7; 5])];
        for (tenths, wholes) in cases {
            for (rounding, whole) in [HalfUp, HalfEven, Down, Floor, Ceiling].into_iter().zip(wholes) {
                assert_eq!(rescaled(tenths, -1, rounding), Some(whole));
                assert_eq!(rescaled(tenths * POWERS_OF_TEN[30], -31, rounding), Some(whole));
                assert_eq!(shifted(i256::from_i128(tenths), -1, rounding), Some(i256::from_i128(whole)));
            }
        }
    }

    #[test]
    fn the_limits_of_a_width_give_nothing() {
        assert_eq!(divide(1, i64::MIN, HalfUp), None);
        assert_eq!(divide(i64::MIN, -1, HalfUp), None);
        assert_eq!(rescaled(i64::MAX.into(), 1, HalfUp), Some(i128::from(i64::MAX) * 10));
        assert_eq!(rescaled(2, 38, HalfUp), None);
        assert_eq!(rescaled(-2, -400, Floor), Some(-1));
    }
}
