//! Functions of numbers.
//!
//! `libm` has the algorithms of Java's StrictMath, and so gives the same last digit.

use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::DataType::{self, Byte, Decimal, Double, Integer, Long};
use siltstone_rules::Result;

use super::{Call, Function};
use crate::errors::overflow;
use crate::expression::Typed;
use crate::expression::arithmetic::{Operation, Overflow};
use crate::expression::kernel::{Behaviour, both};
use crate::expression::temporal::interval_overflow;
use crate::values::native::{Native, Number, bits_of, map_numbers, map_pairs};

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
            DataType::Interval { .. } => of_one(call, Double, |amount: i64| Some(amount.signum() as f64)),
            _ => real(call, |x| if x == 0.0 { x } else { x.signum() }),
        }),
        Function::named("sin").arguments(1..=1).planned_by(|call| real(call, f64::sin)),
        Function::named("sinh").arguments(1..=1).planned_by(|call| real(call, libm::sinh)),
        Function::named("sqrt").arguments(1..=1).planned_by(|call| real(call, f64::sqrt)),
        Function::named("tan").arguments(1..=1).planned_by(|call| real(call, f64::tan)),
        Function::named("tanh").arguments(1..=1).planned_by(|call| real(call, libm::tanh)),
        Function::named("ln").arguments(1..=1).planned_by(|call| logarithm(call, 0.0, libm::log)),
        Function::named("log").arguments(1..=2).planned_by(|call| match call.count() {
            1 => logarithm(call, 0.0, libm::log),
            _ => {
                let rule = |base: f64, x: f64| (!(base <= 0.0 || x <= 0.0)).then(|| libm::log(x) / libm::log(base));
                Ok(of_pair(call.cast(&[Double])?, Double, rule)?.nullable_if(true))
            }
        }),
        Function::named("log10").arguments(1..=1).planned_by(|call| logarithm(call, 0.0, libm::log10)),
        Function::named("log2")
            .arguments(1..=1)
            .planned_by(|call| logarithm(call, 0.0, |x| libm::log(x) / std::f64::consts::LN_2)),
        Function::named("log1p").arguments(1..=1).planned_by(|call| logarithm(call, -1.0, libm::log1p)),
        Function::named("atan2")
            .arguments(2..=2)
            .planned_by(|call| of_two_reals(call, |y, x| (y + 0.0).atan2(x + 0.0))),
        Function::named("hypot").arguments(2..=2).planned_by(|call| of_two_reals(call, f64::hypot)),
        Function::named("pow").alias("power").arguments(2..=2).planned_by(|call| of_two_reals(call, power)),
        Function::named("factorial").takes([Integer]).planned_by(|call| {
            let rule = |number: i64| (0..=20).contains(&number).then(|| (1..=number).product::<i64>());
            Ok(of_one(call, Long, rule)?.nullable_if(true))
        }),
        Function::named("&").arguments(2..=2).planned_by(|call| bitwise(call, |a, b| a & b)),
        Function::named("|").arguments(2..=2).planned_by(|call| bitwise(call, |a, b| a | b)),
        Function::named("^").arguments(2..=2).planned_by(|call| bitwise(call, |a, b| a ^ b)),
        Function::named("~").arguments(1..=1).planned_by(|call| {
            let (call, kind) = integers(call)?;
            of_one(call, kind, |number: i64| Some(!number))
        }),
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
                of_one(call, Integer, |number: i64| Some(i64::from(number.count_ones())))
            }
            _ => Err(call.unexpected(0, "an integer")),
        }),
    ]
}

/// A function of one number, which is NULL where the rule has no answer.
pub(super) fn of_one<A: Number, T: Native>(
    call: Call,
    result: DataType,
    rule: impl Fn(A) -> Option<T> + Send + Sync + 'static,
) -> Result<Typed> {
    let to = to_arrow_type(&result);
    call.by_batch(result, Behaviour::Infallible, move |inputs, _| map_numbers(&inputs[0].array, &to, &rule, &|_| None))
}

fn of_pair<A: Number, T: Native>(
    call: Call,
    result: DataType,
    rule: impl Fn(A, A) -> Option<T> + Send + Sync + 'static,
) -> Result<Typed> {
    let to = to_arrow_type(&result);
    call.by_batch(result, Behaviour::Infallible, move |inputs, rows| {
        map_pairs(&both(inputs, rows)?, &to, &rule, &|_, _| None)
    })
}

fn real(call: Call, function: fn(f64) -> f64) -> Result<Typed> {
    Ok(of_one(call.cast(&[Double])?, Double, move |x| Some(function(x)))?.nullable_if(true))
}

fn of_two_reals(call: Call, function: fn(f64, f64) -> f64) -> Result<Typed> {
    of_pair(call.cast(&[Double])?, Double, move |a, b| Some(function(a, b)))
}

/// NULL where the argument is not above the limit.
fn logarithm(call: Call, limit: f64, function: fn(f64) -> f64) -> Result<Typed> {
    let rule = move |x: f64| if x <= limit { None } else { Some(function(x)) };
    Ok(of_one(call.cast(&[Double])?, Double, rule)?.nullable_if(true))
}

/// Java has no power of one for an exponent that is not finite.
fn power(base: f64, exponent: f64) -> f64 {
    if base.abs() == 1.0 && !exponent.is_finite() { f64::NAN } else { libm::pow(base, exponent) }
}

/// The call with its first argument as a number, and that number's type.
pub(super) fn numeric(call: Call) -> Result<(Call, DataType)> {
    let kind = Some(call.type_of(0)).filter(DataType::is_numeric).unwrap_or(Double);
    Ok((call.cast_one(0, &kind)?, kind))
}

fn signed(
    call: Call,
    exact: impl Fn(i128) -> i128 + Send + Sync + 'static,
    float: impl Fn(f64) -> f64 + Send + Sync + 'static,
) -> Result<Typed> {
    let (on_overflow, (call, kind)) = match call.type_of(0) {
        interval @ DataType::Interval { .. } => (Overflow::Fails, (call, interval)),
        _ => (Overflow::of(call.context()), numeric(call)?),
    };
    match kind {
        Decimal { .. } => of_one(call, kind, move |unscaled| Some(exact(unscaled))),
        _ if kind.is_floating() => of_one(call, kind, move |number| Some(float(number))),
        _ => {
            let (name, to) = (call.name.to_owned(), to_arrow_type(&kind));
            let negates_interval = !kind.is_numeric() && name == "negative";
            let error = move |number| {
                if negates_interval { interval_overflow() } else { overflow(format!("{name}({number})")) }
            };
            call.by_batch(kind, on_overflow.behaviour(false), move |inputs, _| {
                let bits = bits_of(&to);
                let rule = |number: i64| on_overflow.narrow(exact(number.into()), bits);
                map_numbers(&inputs[0].array, &to, rule, &|number| Some(error(number)))
            })
        }
    }
}

/// The call with all arguments in one integer type, and that type.
fn integers(call: Call) -> Result<(Call, DataType)> {
    match call.unified()? {
        (call, kind) if kind.is_integral() => Ok((call, kind)),
        (call, DataType::Null) => Ok((call.cast(&[Byte])?, Integer)),
        (call, _) => Err(call.unexpected(0, "an integer")),
    }
}

fn bitwise(call: Call, function: impl Fn(i64, i64) -> i64 + Send + Sync + 'static) -> Result<Typed> {
    let (call, kind) = integers(call)?;
    of_pair(call, kind, move |a, b| Some(function(a, b)))
}

fn shift(call: Call, narrow: fn(i32, u32) -> i32, wide: fn(i64, u32) -> i64) -> Result<Typed> {
    match call.type_of(0) {
        Long => of_pair(call.cast(&[Long, Integer])?, Long, move |number, by: i64| Some(wide(number, by as u32))),
        _ => of_pair(call.cast(&[Integer])?, Integer, move |number: i64, by| {
            Some(i64::from(narrow(number as i32, by as u32)))
        }),
    }
}
