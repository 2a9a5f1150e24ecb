//! Arithmetic on numbers: the types of the operands, and what becomes of an overflow or a division by zero.

use Operation::{Add, Divide, Multiply, PositiveRemainder, Quotient, Remainder, Subtract};
use arrow::array::{Array, ArrayRef};
use arrow::compute::kernels::numeric;
use arrow::datatypes::DataType as Arrow;
use serde::{Deserialize, Serialize};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{Class, DataType, Error, Result};

use super::kernel::{Behaviour, Input, Kernel, both};
use super::maker::Maker;
use super::typed::Typed;
use super::{decimals, temporal, time_of_day};
use crate::coercion::{common_type, is_datetime, is_interval};
use crate::context::Context;
use crate::errors::overflow;
use crate::values::native::{Number, bits_of, map_numbers, map_pairs, within, wrapped};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// `DIV`
    Quotient,
    Remainder,
    /// `pmod`
    PositiveRemainder,
}

/// What becomes of a result that does not fit its type, and of a division by zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Overflow {
    Fails,
    /// The `try_` functions.
    GivesNull,
    /// With ANSI off: an integer wraps around, and the rest gives NULL.
    Wraps,
}

impl Overflow {
    pub fn of(context: &Context) -> Self {
        if context.is_ansi() { Self::Fails } else { Self::Wraps }
    }

    /// The result as an integer of so many bits, if it has one.
    #[inline]
    pub fn narrow(self, exact: i128, bits: u32) -> Option<i64> {
        if self == Self::Wraps { Some(wrapped(exact as i64, bits)) } else { within(exact, bits) }
    }

    /// The error for a row without a result, or nothing for NULL.
    pub fn refusal(self, error: impl FnOnce() -> Error) -> Option<Error> {
        (self == Self::Fails).then(error)
    }

    /// Of a kernel that may, or may not, meet a row without a result.
    pub fn behaviour(self, always_fits: bool) -> Behaviour {
        if self == Self::Fails && !always_fits { Behaviour::Fallible } else { Behaviour::Infallible }
    }
}

impl Operation {
    pub(super) fn symbol(self) -> &'static str {
        match self {
            Add => "+",
            Subtract => "-",
            Multiply => "*",
            Divide => "/",
            Quotient => "div",
            Remainder => "%",
            PositiveRemainder => "pmod",
        }
    }

    pub(super) fn divides(self) -> bool {
        !matches!(self, Add | Subtract | Multiply)
    }

    pub(super) fn unfit(self, left: &DataType, right: &DataType) -> Error {
        let subclass = if left == right {
            Class::DATATYPE_MISMATCH__BINARY_OP_WRONG_TYPE
        } else {
            Class::DATATYPE_MISMATCH__BINARY_OP_DIFF_TYPES
        };
        Error::new(subclass, format!("there is no {left} {} {right}", self.symbol())).with_help("cast the operands")
    }

    pub(super) fn by_zero(self) -> Error {
        let class = if matches!(self, Remainder | PositiveRemainder) {
            Class::REMAINDER_BY_ZERO
        } else {
            Class::DIVIDE_BY_ZERO
        };
        Error::new(class, "division by zero").with_help("try_divide and try_mod give NULL for it")
    }

    pub fn apply(self, left: Typed, right: Typed, context: &Context) -> Result<Typed> {
        self.apply_with(Overflow::of(context), left, right, context)
    }

    pub fn apply_with(self, overflow: Overflow, left: Typed, right: Typed, context: &Context) -> Result<Typed> {
        if left.data_type.is_time() || right.data_type.is_time() {
            return time_of_day::apply(self, overflow, left, right, context);
        }
        if [&left, &right].iter().any(|side| is_datetime(&side.data_type) || is_interval(&side.data_type)) {
            return temporal::apply(self, overflow, left, right, context);
        }
        let as_number = |side: &Typed| match &side.data_type {
            DataType::String if !context.is_ansi() => DataType::Double,
            other => other.clone(),
        };
        let operands = match common_type(&as_number(&left), &as_number(&right), context) {
            Some(DataType::Decimal { .. }) if self == Divide && left.data_type == DataType::Null => DataType::Double,
            Some(common @ DataType::Decimal { .. }) => {
                return decimals::apply(self, overflow, [left, right], &common, context);
            }
            Some(common) if self == Quotient && (common.is_integral() || common == DataType::Null) => DataType::Long,
            Some(DataType::Null) => DataType::Double,
            // Text beside an integer must spell one, even where both are then divided as DOUBLEs.
            Some(DataType::Long) if self == Divide && (left.data_type.is_string() || right.data_type.is_string()) => {
                let [left, right] = [left, right].map(|side| side.converted(&DataType::Long, context));
                return self.apply_with(overflow, left?, right?, context);
            }
            Some(common) if self == Divide && common.is_numeric() => DataType::Double,
            Some(common) if self != Quotient && common.is_numeric() => common,
            _ => return Err(self.unfit(&left.data_type, &right.data_type)),
        };
        let (left, right) = (left.converted(&operands, context)?, right.converted(&operands, context)?);
        let has_safe_divisor = right.value().is_some_and(|divisor| divisor.int() > 0 || divisor.float() > 0.0);
        let behaviour = overflow.behaviour(if self.divides() { has_safe_divisor } else { operands.is_floating() });
        let (maker, arrow) = (Maker::Arithmetic(self, overflow, *context), to_arrow_type(&operands));
        let kernel = Kernel::new(self.symbol(), maker, operands, behaviour, move |inputs, rows| {
            match self.by_arrow(overflow, inputs) {
                Some(result) => Ok(result),
                None if arrow.is_floating() => self.on_floats(overflow, &both(inputs, rows)?, &arrow),
                None => match self.small_modulus(&inputs[1]) {
                    Some(modulus) => self.remainders(&inputs[0].expanded(rows)?, modulus, &arrow),
                    None => self.on_integers(overflow, &both(inputs, rows)?, &arrow),
                },
            }
        });
        let result = kernel.variant(overflow).call(vec![left, right]);
        Ok(if self.divides() || overflow == Overflow::GivesNull { result.nullable_if(true) } else { result })
    }

    /// Arrow's kernel, unless a row needs a closer look.
    fn by_arrow(self, overflow: Overflow, inputs: &[Input]) -> Option<ArrayRef> {
        let kernel = match (self, overflow == Overflow::Wraps) {
            (Add, true) => numeric::add_wrapping,
            (Add, false) => numeric::add,
            (Subtract, true) => numeric::sub_wrapping,
            (Subtract, false) => numeric::sub,
            (Multiply, true) => numeric::mul_wrapping,
            (Multiply, false) => numeric::mul,
            _ => return None,
        };
        kernel(&inputs[0], &inputs[1]).ok()
    }

    /// The divisor of a remainder, if it is a positive constant of 32 bits.
    fn small_modulus(self, divisor: &Input) -> Option<u32> {
        let is_fit = matches!(self, Remainder | PositiveRemainder) && divisor.is_constant;
        (is_fit && divisor.array.logical_null_count() == 0).then_some(())?;
        let divisor = *<i64 as Number>::all_of(divisor.array.as_ref()).ok()?.first()?;
        u32::try_from(divisor).ok().filter(|modulus| *modulus > 0)
    }

    /// For a number of 32 bits, two multiplications take the place of a division, as Lemire, Kaser and Kurz showed.
    fn remainders(self, numbers: &ArrayRef, modulus: u32, to: &Arrow) -> Result<ArrayRef> {
        let inverse = (u64::MAX / u64::from(modulus)).wrapping_add(1);
        let rule = |number: i64| {
            Some(match u32::try_from(number) {
                Ok(small) => ((u128::from(inverse.wrapping_mul(u64::from(small))) * u128::from(modulus)) >> 64) as i64,
                Err(_) if self == Remainder => number % i64::from(modulus),
                Err(_) => number.rem_euclid(i64::from(modulus)),
            })
        };
        map_numbers::<i64, i64>(numbers.as_ref(), to, rule, &|_| None)
    }

    fn on_floats(self, overflow: Overflow, operands: &[ArrayRef; 2], to: &Arrow) -> Result<ArrayRef> {
        let is_single = *to == Arrow::Float32;
        let rule = |a: f64, b: f64| match self {
            Add => Some(a + b),
            Subtract => Some(a - b),
            Multiply => Some(a * b),
            _ if b == 0.0 => None,
            Divide | Quotient => Some(a / b),
            PositiveRemainder if a % b < 0.0 && is_single => Some(f64::from((a % b + b) as f32) % b),
            PositiveRemainder if a % b < 0.0 => Some((a % b + b) % b),
            Remainder | PositiveRemainder => Some(a % b),
        };
        map_pairs(operands, to, rule, &|_, _| overflow.refusal(|| self.by_zero()))
    }

    fn on_integers(self, on_overflow: Overflow, operands: &[ArrayRef; 2], to: &Arrow) -> Result<ArrayRef> {
        let bits = bits_of(to);
        let rule = |a: i64, b: i64| {
            let exact = match self {
                Add => i128::from(a) + i128::from(b),
                Subtract => i128::from(a) - i128::from(b),
                Multiply => i128::from(a) * i128::from(b),
                _ if b == 0 => return None,
                Divide | Quotient => a.checked_div(b).map_or(-i128::from(a), i128::from),
                Remainder => a.wrapping_rem(b).into(),
                // Java adds in at least 32 bits, and lets that sum wrap around.
                PositiveRemainder => match a.wrapping_rem(b) {
                    rest @ ..0 => wrapped(rest.wrapping_add(b), bits.max(32)).wrapping_rem(b).into(),
                    rest => rest.into(),
                },
            };
            on_overflow.narrow(exact, bits)
        };
        let error = |a: i64, b: i64| match format!("{a} {} {b}", self.symbol()) {
            _ if b == 0 => self.by_zero(),
            written if bits < 32 => {
                let name = if bits == 8 { DataType::Byte } else { DataType::Short };
                Error::new(Class::BINARY_ARITHMETIC_OVERFLOW, format!("{written} does not fit {name}"))
            }
            written => overflow(written),
        };
        map_pairs(operands, to, rule, &|a, b| on_overflow.refusal(|| error(a, b)))
    }
}
