//! Arithmetic on numbers: overflow and division by zero are errors, and decimals follow Spark's rules for scale.

use Operation::{Add, Divide, Multiply, PositiveRemainder, Quotient, Remainder, Subtract};
use arrow::array::{ArrayRef, AsArray};
use arrow::compute::kernels::numeric;
use arrow::datatypes::{Float64Type, i256};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{Class, DataType, Error, Result};

use super::ansi_off::ensure_meet_alike;
use super::kernel::{Behaviour, Input, Kernel, each_row};
use super::maker::Maker;
use super::temporal;
use super::typed::Typed;
use crate::coercion::{common_type, is_datetime, is_interval};
use crate::context::Context;
use crate::errors::overflow;
use crate::values::Value;
use crate::values::decimal::{self, Exact, Rounding};

/// The places that a decimal result keeps when its whole digits need the room.
const LEAST_SCALE: u8 = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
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

    fn divides(self) -> bool {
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

    pub fn apply(self, left: Typed, right: Typed, context: &Context) -> Result<Typed> {
        if [&left, &right].iter().any(|side| is_datetime(&side.data_type) || is_interval(&side.data_type)) {
            return temporal::apply(self, left, right, context);
        }
        let unfit = self.unfit(&left.data_type, &right.data_type);
        let common = match common_type(&left.data_type, &right.data_type) {
            Some(DataType::Null) => {
                if self == Quotient {
                    DataType::Long
                } else {
                    DataType::Double
                }
            }
            Some(DataType::String) if self == Divide => DataType::Double,
            Some(common) if common.is_numeric() && !(self == Quotient && common.is_floating()) => common,
            _ => return Err(unfit),
        };
        // Either mode divides in DOUBLE, and takes text beside a DOUBLE or a DECIMAL for a DOUBLE.
        if self != Divide && (left.data_type.is_integral() || right.data_type.is_integral()) {
            ensure_meet_alike([&left.data_type, &right.data_type], self.symbol(), context)?;
        }
        let operands = match common {
            DataType::Decimal { .. } => return self.on_decimals(left, right, &common, context),
            _ if self == Divide => DataType::Double,
            _ if self == Quotient => DataType::Long,
            common => common,
        };
        let (left, right) = (left.converted(&operands, context)?, right.converted(&operands, context)?);
        let has_safe_divisor = right.value().is_some_and(|divisor| divisor.int() > 0 || divisor.float() > 0.0);
        let is_infallible = if self.divides() { has_safe_divisor } else { operands.is_floating() };
        let behaviour = if is_infallible { Behaviour::Infallible } else { Behaviour::Fallible };
        let kernel = Kernel::new(
            self.symbol(),
            Maker::Arithmetic(self, *context),
            operands.clone(),
            behaviour,
            move |inputs, rows| match self.by_arrow(inputs) {
                Some(result) => Ok(result),
                None => each_row(inputs, rows, &to_arrow_type(&operands), |pair| {
                    self.on_values(&pair[0], &pair[1], &operands)
                }),
            },
        );
        let result = kernel.call(vec![left, right]);
        Ok(if self.divides() { result.nullable_if(true) } else { result })
    }

    /// Arrow's kernel, unless a row needs a closer look.
    fn by_arrow(self, inputs: &[Input]) -> Option<ArrayRef> {
        let (left, right) = (&inputs[0], &inputs[1]);
        let has_no_zero = |divisors: &arrow::array::Float64Array| !divisors.values().contains(&0.0);
        let divides_safely = right.array.data_type().is_integer()
            || right.array.as_primitive_opt::<Float64Type>().is_some_and(has_no_zero);
        match self {
            Add => numeric::add(left, right).ok(),
            Subtract => numeric::sub(left, right).ok(),
            Multiply => numeric::mul(left, right).ok(),
            Divide | Quotient if divides_safely => numeric::div(left, right).ok(),
            Remainder if divides_safely => numeric::rem(left, right).ok(),
            _ => None,
        }
    }

    fn on_values(self, left: &Value, right: &Value, data_type: &DataType) -> Result<Value> {
        if left.is_null() || right.is_null() {
            return Ok(Value::Null);
        }
        if self.divides() && right.int() == 0 && right.float() == 0.0 {
            return Err(self.by_zero());
        }
        if data_type.is_floating() {
            let (a, b) = (left.float(), right.float());
            return Ok(Value::Float(match self {
                Add => a + b,
                Subtract => a - b,
                Multiply => a * b,
                Divide | Quotient => a / b,
                PositiveRemainder if a % b < 0.0 => (a % b + b) % b,
                Remainder | PositiveRemainder => a % b,
            }));
        }
        let (a, b) = (left.unscaled(), right.unscaled());
        let exact = match self {
            Add => a + b,
            Subtract => a - b,
            Multiply => a * b,
            Divide | Quotient => a / b,
            PositiveRemainder if a % b < 0 => (a % b + b) % b,
            Remainder | PositiveRemainder => a % b,
        };
        Value::integer(exact, data_type).ok_or_else(|| match data_type {
            DataType::Byte | DataType::Short => Error::new(
                Class::BINARY_ARITHMETIC_OVERFLOW,
                format!("{a} {} {b} does not fit {data_type}", self.symbol()),
            ),
            _ => overflow(format!("{a} {} {b}", self.symbol())),
        })
    }

    pub(super) fn by_zero(self) -> Error {
        let class = if matches!(self, Remainder | PositiveRemainder) {
            Class::REMAINDER_BY_ZERO
        } else {
            Class::DIVIDE_BY_ZERO
        };
        Error::new(class, "division by zero").with_help("try_divide and try_mod give NULL for it")
    }

    fn on_decimals(self, left: Typed, right: Typed, common: &DataType, context: &Context) -> Result<Typed> {
        let (left, right) = (as_decimal(left, common, context)?, as_decimal(right, common, context)?);
        let shape = |side: &Typed| decimal::shape(&side.data_type).unwrap_or_default();
        let ((p1, s1), (p2, s2)) = (shape(&left), shape(&right));
        let adjusted = |precision, scale| decimal::keeping_whole_digits(precision, scale, LEAST_SCALE);
        let result = match self {
            Add | Subtract => adjusted((p1 - s1).max(p2 - s2) + s1.max(s2) + 1, s1.max(s2)),
            Multiply => adjusted(p1 + p2 + 1, s1 + s2),
            Divide => adjusted(p1 - s1 + s2 + LEAST_SCALE.max(s1 + p2 + 1), LEAST_SCALE.max(s1 + p2 + 1)),
            Remainder | PositiveRemainder => adjusted((p1 - s1).min(p2 - s2) + s1.max(s2), s1.max(s2)),
            Quotient => DataType::Long,
        };
        let kernel = Kernel::new(
            self.symbol(),
            Maker::Arithmetic(self, *context),
            result.clone(),
            Behaviour::Fallible,
            move |inputs, rows| {
                each_row(inputs, rows, &to_arrow_type(&result), |pair| match pair.iter().any(Value::is_null) {
                    true => Ok(Value::Null),
                    false => {
                        self.on_exact(Exact::new(pair[0].unscaled(), s1), Exact::new(pair[1].unscaled(), s2), &result)
                    }
                })
            },
        );
        Ok(kernel.call(vec![left, right]).nullable_if(true))
    }

    pub fn on_exact(self, left: Exact, right: Exact, result: &DataType) -> Result<Value> {
        if self.divides() && right.unscaled == i256::ZERO {
            return Err(self.by_zero());
        }
        let scale = left.scale.max(right.scale);
        let aligned =
            || Some((left.rescale(scale, Rounding::Down)?.unscaled, right.rescale(scale, Rounding::Down)?.unscaled));
        let at = |unscaled, scale| Some(Exact { unscaled, scale });
        let exact = || match self {
            Add => aligned().and_then(|(a, b)| at(a.checked_add(b)?, scale)),
            Subtract => aligned().and_then(|(a, b)| at(a.checked_sub(b)?, scale)),
            Multiply => at(left.unscaled.checked_mul(right.unscaled)?, left.scale + right.scale),
            Quotient => aligned().and_then(|(a, b)| at(a.checked_div(b)?, 0)),
            Remainder => aligned().and_then(|(a, b)| at(a.checked_rem(b)?, scale)),
            PositiveRemainder => {
                aligned().and_then(|(a, b)| at(if (a % b).is_negative() { (a % b + b) % b } else { a % b }, scale))
            }
            Divide => {
                let places = i32::from(decimal::scale_of(result));
                let scale = left.scale.max(places + right.scale);
                let dividend = left.rescale(scale, Rounding::Down)?.unscaled;
                let divisor = right.rescale(scale - places, Rounding::Down)?.unscaled;
                at(decimal::divide(dividend, divisor, Rounding::HalfUp)?, places)
            }
        };
        match result {
            DataType::Decimal { precision, scale } => exact()
                .and_then(|exact| exact.fit(*precision, *scale))
                .map(Value::Decimal)
                .ok_or_else(|| too_many_digits(result)),
            _ => exact()
                .and_then(|exact| exact.to_integer(Rounding::Down))
                .map(Value::Int)
                .ok_or_else(|| overflow("a quotient")),
        }
    }
}

pub(crate) fn too_many_digits(result: &DataType) -> Error {
    Error::new(Class::NUMERIC_VALUE_OUT_OF_RANGE__WITH_SUGGESTION, format!("a result has too many digits for {result}"))
        .with_help("cast an operand to DOUBLE, or to a DECIMAL with fewer places")
}

/// An integer literal counts for its own digits, and any other integer for those of its type.
fn as_decimal(value: Typed, common: &DataType, context: &Context) -> Result<Typed> {
    let (precision, scale) = match value.value().filter(|_| value.is_written_literal && value.data_type.is_integral()) {
        Some(number) if value.data_type != DataType::Byte => (Exact::new(number.unscaled(), 0).digits() as u8, 0),
        _ => decimal::shape(&value.data_type).or(decimal::shape(common)).unwrap_or_default(),
    };
    value.converted(&DataType::Decimal { precision, scale }, context)
}
