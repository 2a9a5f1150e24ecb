//! Functions of numbers.
//!
//! `libm` has the algorithms of Java's StrictMath, and so gives the same last digit.

use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::Float64Type;
use siltstone_rules::DataType::{self, Byte, Decimal, Double, Float, Integer, Long};
use siltstone_rules::Result;

use super::{Call, Function};
use crate::errors::overflow;
use crate::expression::Typed;
use crate::expression::arithmetic::{Operation, too_many_digits};
use crate::expression::kernel::Behaviour;
use crate::values::Value;
use crate::values::decimal::{self, Exact, Rounding};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("abs").arguments(1..=1).planned_by(|call| signed(call, i128::abs, f64::abs)),
        Function::named("negative").arguments(1..=1).planned_by(|call| signed(call, |x| -x, |x| -x)),
        Function::named("positive").arguments(1..=1).planned_by(|call| signed(call, |x| x, |x| x)),
        Function::named("mod")
            .arguments(2..=2)
            .planned_by(|call| Operation::Remainder.apply(call.get(0), call.get(1), call.context())),
        Function::named("pmod")
            .arguments(2..=2)
            .planned_by(|call| Operation::PositiveRemainder.apply(call.get(0), call.get(1), call.context())),
        Function::named("div")
            .arguments(2..=2)
            .planned_by(|call| Operation::Quotient.apply(call.get(0), call.get(1), call.context())),
        Function::named("pi").planned_by(|_| Typed::literal(std::f64::consts::PI, Double)),
        Function::named("e").planned_by(|_| Typed::literal(std::f64::consts::E, Double)),
        Function::named("acos").arguments(1..=1).planned_by(|call| real(call, libm::acos)),
        Function::named("acosh")
            .arguments(1..=1)
            .planned_by(|call| real(call, |x| libm::log(x + (x * x - 1.0).sqrt()))),
        Function::named("asin").arguments(1..=1).planned_by(|call| real(call, libm::asin)),
        Function::named("asinh").arguments(1..=1).planned_by(|call| {
            real(call, |x| if x == f64::NEG_INFINITY { x } else { libm::log(x + (x * x + 1.0).sqrt()) })
        }),
        Function::named("atan").arguments(1..=1).planned_by(|call| real(call, libm::atan)),
        Function::named("atanh").arguments(1..=1).planned_by(|call| real(call, |x| 0.5 * (x.ln_1p() - (-x).ln_1p()))),
        Function::named("cbrt").arguments(1..=1).planned_by(|call| real(call, libm::cbrt)),
        Function::named("cos").arguments(1..=1).planned_by(|call| real(call, f64::cos)),
        Function::named("cosh").arguments(1..=1).planned_by(|call| real(call, libm::cosh)),
        Function::named("cot").arguments(1..=1).planned_by(|call| real(call, |x| 1.0 / x.tan())),
        Function::named("csc").arguments(1..=1).planned_by(|call| real(call, |x| 1.0 / x.sin())),
        Function::named("sec").arguments(1..=1).planned_by(|call| real(call, |x| 1.0 / x.cos())),
        Function::named("degrees").arguments(1..=1).planned_by(|call| real(call, f64::to_degrees)),
        Function::named("exp").arguments(1..=1).planned_by(|call| real(call, libm::exp)),
        Function::named("expm1").arguments(1..=1).planned_by(|call| real(call, libm::expm1)),
        Function::named("radians").arguments(1..=1).planned_by(|call| real(call, f64::to_radians)),
        Function::named("rint").arguments(1..=1).planned_by(|call| real(call, f64::round_ties_even)),
        Function::named("sign").alias("signum").arguments(1..=1).planned_by(|call| match call.type_of(0) {
            DataType::Interval { .. } => call.by_row(Double, |row| row[0].int().signum() as f64),
            _ => real(call, |x| if x == 0.0 { x } else { x.signum() }),
        }),
        Function::named("sin").arguments(1..=1).planned_by(|call| real(call, f64::sin)),
        Function::named("sinh").arguments(1..=1).planned_by(|call| real(call, libm::sinh)),
        Function::named("sqrt").arguments(1..=1).planned_by(|call| real(call, f64::sqrt)),
        Function::named("tan").arguments(1..=1).planned_by(|call| real(call, f64::tan)),
        Function::named("tanh").arguments(1..=1).planned_by(|call| real(call, libm::tanh)),
        Function::named("ln").arguments(1..=1).planned_by(|call| logarithm(call, 0.0, |row| libm::log(row[0].float()))),
        Function::named("log").arguments(1..=2).planned_by(|call| {
            logarithm(call, 0.0, |row| {
                row.get(1).map_or(libm::log(row[0].float()), |x| libm::log(x.float()) / libm::log(row[0].float()))
            })
        }),
        Function::named("log10")
            .arguments(1..=1)
            .planned_by(|call| logarithm(call, 0.0, |row| libm::log10(row[0].float()))),
        Function::named("log2")
            .arguments(1..=1)
            .planned_by(|call| logarithm(call, 0.0, |row| libm::log(row[0].float()) / std::f64::consts::LN_2)),
        Function::named("log1p")
            .arguments(1..=1)
            .planned_by(|call| logarithm(call, -1.0, |row| libm::log1p(row[0].float()))),
        Function::named("atan2")
            .takes([Double, Double])
            .returns(Double)
            .by_row(|row| (row[0].float() + 0.0).atan2(row[1].float() + 0.0)),
        Function::named("hypot")
            .takes([Double, Double])
            .returns(Double)
            .by_row(|row| row[0].float().hypot(row[1].float())),
        Function::named("pow")
            .alias("power")
            .takes([Double, Double])
            .returns(Double)
            .by_row(|row| power(row[0].float(), row[1].float())),
        Function::named("factorial")
            .takes([Integer])
            .returns(Long)
            .by_row_or_null(|row| (0..=20).contains(&row[0].int()).then(|| (1..=row[0].int()).product::<i64>())),
        Function::named("round").arguments(1..=2).planned_by(|call| round(call, Rounding::HalfUp)),
        Function::named("bround").arguments(1..=2).planned_by(|call| round(call, Rounding::HalfEven)),
        Function::named("ceil")
            .alias("ceiling")
            .arguments(1..=2)
            .planned_by(|call| towards(call, Rounding::Ceiling, f64::ceil)),
        Function::named("floor").arguments(1..=2).planned_by(|call| towards(call, Rounding::Floor, f64::floor)),
        Function::named("&").arguments(2..=2).planned_by(|call| bitwise(call, |row| row[0].int() & row[1].int())),
        Function::named("|").arguments(2..=2).planned_by(|call| bitwise(call, |row| row[0].int() | row[1].int())),
        Function::named("^").arguments(2..=2).planned_by(|call| bitwise(call, |row| row[0].int() ^ row[1].int())),
        Function::named("~").arguments(1..=1).planned_by(|call| bitwise(call, |row| !row[0].int())),
        Function::named("shiftleft")
            .arguments(2..=2)
            .planned_by(|call| shift(call, i32::wrapping_shl, i64::wrapping_shl)),
        Function::named("shiftright")
            .arguments(2..=2)
            .planned_by(|call| shift(call, i32::wrapping_shr, i64::wrapping_shr)),
        Function::named("shiftrightunsigned").arguments(2..=2).planned_by(|call| {
            shift(
                call,
                |x, by| x.cast_unsigned().wrapping_shr(by).cast_signed(),
                |x, by| x.cast_unsigned().wrapping_shr(by).cast_signed(),
            )
        }),
        Function::named("bit_count").arguments(1..=1).planned_by(|call| match call.type_of(0) {
            kind if kind.is_integral() || matches!(kind, DataType::Boolean | DataType::Null) => {
                call.by_row(Integer, |row| i64::from(row[0].int().count_ones()) + i64::from(row[0].is_true()))
            }
            _ => Err(call.unexpected(0, "an integer")),
        }),
    ]
}

fn real(call: Call, function: fn(f64) -> f64) -> Result<Typed> {
    let result = call.cast(&[Double])?.by_batch(Double, Behaviour::Infallible, move |inputs, _| {
        Ok(Arc::new(inputs[0].array.as_primitive::<Float64Type>().unary::<_, Float64Type>(function)))
    });
    Ok(result?.nullable_if(true))
}

/// NULL where an argument is not above the limit.
fn logarithm(call: Call, limit: f64, function: fn(&[Value]) -> f64) -> Result<Typed> {
    call.cast(&[Double])?
        .by_row_or_null(Double, move |row| (!row.iter().any(|x| x.float() <= limit)).then(|| function(row)))
}

/// Java has no power of one for an exponent that is not finite.
fn power(base: f64, exponent: f64) -> f64 {
    if base.abs() == 1.0 && !exponent.is_finite() { f64::NAN } else { libm::pow(base, exponent) }
}

/// The call with its first argument as a number, and that number's type.
fn numeric(call: Call) -> Result<(Call, DataType)> {
    let kind = Some(call.type_of(0)).filter(DataType::is_numeric).unwrap_or(Double);
    Ok((call.cast_one(0, &kind)?, kind))
}

fn signed(call: Call, exact: fn(i128) -> i128, float: fn(f64) -> f64) -> Result<Typed> {
    let (call, kind) = match call.type_of(0) {
        interval @ DataType::Interval { .. } => (call, interval),
        _ => numeric(call)?,
    };
    let name = call.name.to_owned();
    call.try_by_row(kind.clone(), move |row| match &row[0] {
        Value::Float(number) => Ok(float(*number).into()),
        Value::Decimal(number) => Ok(Value::Decimal(exact(*number))),
        whole => {
            Value::integer(exact(whole.unscaled()), &kind).ok_or_else(|| overflow(format!("{name}({})", whole.int())))
        }
    })
}

fn round(call: Call, rounding: Rounding) -> Result<Typed> {
    let (call, kind) = numeric(call.or_default(1, Typed::integer(0)).cast_one(1, &Integer)?)?;
    let places = call.constant(1)?.int().clamp(-400, 400) as i32;
    let result = match kind {
        Decimal { precision, scale } if places < 0 => {
            decimal::bounded((i32::from(precision - scale) + 1).max(1 - places).min(38) as u8, 0)
        }
        Decimal { precision, scale } => {
            let kept = scale.min(places.min(38) as u8);
            decimal::bounded(precision - scale + 1 + kept, kept)
        }
        _ => kind.clone(),
    };
    let rounded = call.try_by_row(result.clone(), move |row| {
        if let Value::Float(number) = row[0] {
            let rounded = Exact::from_float(number)
                .filter(|exact| exact.scale > places)
                .and_then(|exact| exact.rescale(places, rounding));
            return Ok(rounded
                .map_or(number + 0.0, |exact| if kind == Float { exact.to_single().into() } else { exact.to_float() })
                .into());
        }
        let exact = Exact::new(row[0].unscaled(), decimal::scale_of(&kind));
        let rounded = exact.rescale(places.min(exact.scale), rounding);
        match &result {
            Decimal { precision, scale } => rounded
                .and_then(|exact| exact.fit(*precision, *scale))
                .map(Value::Decimal)
                .ok_or_else(|| too_many_digits(&result)),
            _ => rounded
                .and_then(|exact| Value::integer(exact.to_integer(rounding)?.into(), &result))
                .ok_or_else(|| overflow("a rounded number")),
        }
    });
    Ok(rounded?.nullable_if(true))
}

fn towards(call: Call, rounding: Rounding, float: fn(f64) -> f64) -> Result<Typed> {
    let (call, kind) = numeric(call)?;
    if call.count() == 2 {
        let (precision, scale) = decimal::shape(&kind).unwrap_or(if kind == Float { (14, 7) } else { (30, 15) });
        return round(call.cast_one(0, &Decimal { precision, scale })?, rounding);
    }
    match kind {
        Decimal { scale: 0, .. } => Ok(call.get(0)),
        Decimal { precision, scale } => call.by_row(decimal::bounded(precision - scale + 1, 0), move |row| {
            Exact::new(row[0].unscaled(), scale)
                .rescale(0, rounding)
                .map(|exact| Value::Decimal(exact.unscaled.as_i128()))
        }),
        Long => Ok(call.get(0)),
        _ => call.cast(&[Double])?.by_row_or_null(Long, move |row| float(row[0].float()) as i64),
    }
}

fn bitwise(call: Call, function: fn(&[Value]) -> i64) -> Result<Typed> {
    match call.unified()? {
        (call, kind) if kind.is_integral() => call.by_row(kind, function),
        (call, DataType::Null) => call.cast(&[Byte])?.by_row(Integer, function),
        (call, _) => Err(call.unexpected(0, "an integer")),
    }
}

fn shift(call: Call, narrow: fn(i32, u32) -> i32, wide: fn(i64, u32) -> i64) -> Result<Typed> {
    match call.type_of(0) {
        Long => call.cast(&[Long, Integer])?.by_row(Long, move |row| wide(row[0].int(), row[1].int() as u32)),
        _ => call
            .cast(&[Integer])?
            .by_row(Integer, move |row| i64::from(narrow(row[0].int() as i32, row[1].int() as u32))),
    }
}
