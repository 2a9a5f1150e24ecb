//! Arithmetic on a batch of decimals whose digits fit 64 bits, as nearly all do, whatever their type allows.
//!
//! Each loop has no branch, and only notes whether a number was too large or a result had too many digits. It then
//! gives nothing, and the general rules take the whole batch. A side with one number stands for all rows.

use super::unscaled::Unscaled;

/// Ten to a power that is not negative, and leaves room for a product with any 64-bit number.
fn factor(places: i32) -> Option<i64> {
    i64::power_of_ten(u32::try_from(places).ok()?)
}

#[inline(always)]
fn each_pair(left: &[i128], right: &[i128], precision: u8, rule: impl Fn(i64, i64) -> i128) -> Option<Vec<i128>> {
    let largest = i128::power_of_ten(precision.into())?.cast_unsigned() - 1;
    match (left, right) {
        (&[a], _) => checked(right.iter().map(|b| (a, *b)), largest, rule),
        (_, &[b]) => checked(left.iter().map(|a| (*a, b)), largest, rule),
        _ => checked(left.iter().copied().zip(right.iter().copied()), largest, rule),
    }
}

#[inline(always)]
fn checked(
    pairs: impl ExactSizeIterator<Item = (i128, i128)>,
    largest: u128,
    rule: impl Fn(i64, i64) -> i128,
) -> Option<Vec<i128>> {
    let (mut results, mut upper_bits, mut all_fit) = (vec![0_i128; pairs.len()], 0, true);
    let beyond_64_bits = |number: i128| (number >> 64) as i64 ^ (number as i64 >> 63);
    for (slot, (a, b)) in results.iter_mut().zip(pairs) {
        let result = rule(a as i64, b as i64);
        upper_bits |= beyond_64_bits(a) | beyond_64_bits(b);
        all_fit &= result.cast_unsigned().wrapping_add(largest) <= 2 * largest;
        *slot = result;
    }
    (all_fit && upper_bits == 0).then_some(results)
}

/// Each side first gets so many more places, and the right one this sign.
pub fn sums(left: &[i128], right: &[i128], places: [i32; 2], sign: i64, precision: u8) -> Option<Vec<i128>> {
    if let (&[constant], 1..) = (left, places[0]) {
        return sums(&[constant.checked_mul(factor(places[0])?.into())?], right, [0, places[1]], sign, precision);
    }
    let (of_left, of_right) = (i128::from(factor(places[0])?), i128::from(factor(places[1])? * sign));
    match (of_left, of_right) {
        (1, 1) => each_pair(left, right, precision, |a, b| i128::from(a) + i128::from(b)),
        (1, -1) => each_pair(left, right, precision, |a, b| i128::from(a) - i128::from(b)),
        _ => each_pair(left, right, precision, |a, b| i128::from(a) * of_left + i128::from(b) * of_right),
    }
}

pub fn products(left: &[i128], right: &[i128], precision: u8) -> Option<Vec<i128>> {
    each_pair(left, right, precision, |a, b| i128::from(a) * i128::from(b))
}

/// Rounded half up, after the dividend has got so many more places.
pub fn quotients(left: &[i128], right: &[i128], places: i32, precision: u8) -> Option<Vec<i128>> {
    let of_left = u128::from(factor(places)?.unsigned_abs());
    each_pair(left, right, precision, |a, b| {
        let (dividend, divisor) = (u128::from(a.unsigned_abs()) * of_left, u128::from(b.unsigned_abs()));
        // A division by zero gives more digits than any type has.
        let size = (dividend + divisor / 2).checked_div(divisor).map_or(i128::MAX, u128::cast_signed);
        if (a < 0) == (b < 0) { size } else { -size }
    })
}

/// With more places, or rounded half up to fewer.
pub fn rescaled(numbers: &[i128], places: i32, precision: u8) -> Option<Vec<i128>> {
    if places >= 0 {
        return products(numbers, &[factor(places)?.into()], precision);
    }
    // Below 2^63, a product with the rounded-up reciprocal has the quotient in its upper bits.
    let divisor = factor(-places)?.unsigned_abs();
    let bits = divisor.ilog2();
    let reciprocal = ((1_u128 << (64 + bits)) / u128::from(divisor) + 1) as u64;
    each_pair(numbers, &[0], precision, |number, _| {
        let raised = number.unsigned_abs() + divisor / 2;
        let size = (((u128::from(raised) * u128::from(reciprocal)) >> 64) as u64 >> bits) as i64;
        if raised >> 63 == 0 { i128::from(if number < 0 { size.wrapping_neg() } else { size }) } else { i128::MAX }
    })
}

#[cfg(test)]
mod tests {
    use super::super::unscaled::{self, Rounding};
    use super::*;

    #[test]
    fn a_reciprocal_rounds_as_a_division_does() {
        for dropped in 1..=18 {
            let (unit, limit) = (10_i128.pow(dropped), i128::from(i64::MAX));
            let ties = [0, 1, 7, limit / unit - 1].map(|units| units * unit + unit / 2);
            for number in ties.into_iter().flat_map(|tie| [tie - 1, tie, 1 - tie, -tie]) {
                let wanted = unscaled::rescaled(number, -dropped.cast_signed(), Rounding::HalfUp);
                assert_eq!(rescaled(&[number], -dropped.cast_signed(), 38), wanted.map(|it| vec![it]), "{number}");
            }
        }
    }

    #[test]
    fn one_row_that_does_not_fit_gives_up_the_batch() {
        assert_eq!(products(&[2, 33], &[3], 2), Some(vec![6, 99]));
        assert_eq!(products(&[2, -25], &[4], 2), None);
        assert_eq!(sums(&[1, 1 << 64], &[0], [0, 0], 1, 38), None);
        assert_eq!(quotients(&[1, -1], &[1, 0], 0, 38), None);
        assert_eq!(rescaled(&[i64::MIN.into()], -1, 38), None);
    }
}
