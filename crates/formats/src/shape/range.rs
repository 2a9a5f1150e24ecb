//! The smallest type that holds all the numbers seen so far.

use siltstone_rules::DataType;

use crate::options::{Profile, ReadOptions, TextFormat};
use crate::run::Token;
use crate::values::number::{MAX_DECIMAL_DIGITS, Number};
use crate::values::plain::{PlainNumber, small_integer};

/// What a type must hold to take all of some numbers.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct NumberRange {
    whole_digits: i64,
    scale: i64,
    has_fractions: bool,
    exceeds_int: bool,
    exceeds_long: bool,
    exceeds_double: bool,
}

impl NumberRange {
    /// No decimal holds NaN.
    pub(super) const NON_FINITE: Self = Self {
        whole_digits: MAX_DECIMAL_DIGITS + 1,
        scale: 0,
        has_fractions: true,
        exceeds_int: true,
        exceeds_long: true,
        exceeds_double: false,
    };

    pub(crate) fn of(number: Number<'_>) -> Self {
        let whole_digits = number.whole_digits();
        let value = if number.is_integer && whole_digits > 9 { number.scaled(0).map(|pair| pair.0) } else { Some(0) };
        Self {
            whole_digits,
            scale: number.scale(),
            has_fractions: !number.is_integer,
            exceeds_int: value.is_none_or(|value| i32::try_from(value).is_err()),
            exceeds_long: value.is_none_or(|value| i64::try_from(value).is_err()),
            exceeds_double: !number.survives::<f64>(),
        }
    }

    pub(crate) fn of_small_integer(digits: usize) -> Self {
        Self { whole_digits: digits as i64, ..Self::default() }
    }

    /// Whether a JSON number cannot change the type. To Spark, all numbers beside a fraction are DOUBLEs.
    #[inline(always)]
    pub(super) fn surely_holds(&self, text: &str, token: Token, options: &ReadOptions) -> bool {
        self.has_fractions && options.profile == Profile::Spark
            || (token.range().len() as i64) <= self.whole_digits && small_integer(text, token.range()).is_some()
    }

    /// Widens the range to the number that a token of `text` spells.
    #[inline(always)]
    pub(crate) fn take_in(&mut self, number: PlainNumber, text: &str, token: Token, options: &ReadOptions) {
        self.whole_digits = self.whole_digits.max(number.whole_digits() as i64);
        if number.scale > 0 {
            (self.scale, self.has_fractions) = (self.scale.max(number.scale as i64), true);
        } else {
            let size = number.digits - u64::from(number.is_negative && number.digits > 0);
            self.exceeds_int |= size >= 1 << 31;
            self.exceeds_long |= size >= 1 << 63;
        }
        // Only a load asks whether a DOUBLE keeps every digit.
        if number.whole + number.scale > 15 && options.profile == Profile::Load && !self.exceeds_double {
            self.exceeds_double = Number::parse(&text[token.range()]).is_none_or(|number| !number.survives::<f64>());
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.whole_digits = self.whole_digits.max(other.whole_digits);
        self.scale = self.scale.max(other.scale);
        self.has_fractions |= other.has_fractions;
        self.exceeds_int |= other.exceeds_int;
        self.exceeds_long |= other.exceeds_long;
        self.exceeds_double |= other.exceeds_double;
    }

    pub(crate) fn data_type(self, options: &ReadOptions) -> DataType {
        let fits_decimal = self.whole_digits + self.scale <= MAX_DECIMAL_DIGITS;
        let decimal = |precision: i64| DataType::Decimal { precision: precision as u8, scale: self.scale as u8 };
        match (options.profile, self.has_fractions) {
            (Profile::Spark, false) if !self.exceeds_int && options.format == TextFormat::Csv => DataType::Integer,
            (_, false) if !self.exceeds_long => DataType::Long,
            (Profile::Spark, false) if fits_decimal => decimal(self.whole_digits.max(20)),
            (Profile::Spark, _) => DataType::Double,
            (Profile::Load, true) if !self.exceeds_double => DataType::Double,
            (Profile::Load, _) if fits_decimal => decimal(MAX_DECIMAL_DIGITS),
            (Profile::Load, _) => DataType::String,
        }
    }
}
