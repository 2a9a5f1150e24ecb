//! Functions of numbers.
//!
//! `libm` has the algorithms of Java's StrictMath, and so gives the same last digit.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::{AsArray, Float64Array, Int64Array};
use arrow::datatypes::Float64Type;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use siltstone_rules::DataType::{self, Byte, Decimal, Double, Float, Integer, Long};
use siltstone_rules::Result;

use super::{Call, Entry};
use crate::errors::overflow;
use crate::expression::arithmetic::{Operation, too_many_digits};
use crate::kernel::Behaviour;
use crate::typed::Typed;
use crate::values::Value;
use crate::values::decimal::{self, Exact, Rounding};

pub(super) const FUNCTIONS: &[Entry] = &[
    ("abs", 1, 1, |c| signed(c, i128::abs, f64::abs)),
    ("negative", 1, 1, |c| signed(c, |x| -x, |x| -x)),
    ("positive", 1, 1, |c| signed(c, |x| x, |x| x)),
    ("mod", 2, 2, |c| Operation::Remainder.apply(c.get(0), c.get(1), c.context())),
    ("pmod", 2, 2, |c| Operation::PositiveRemainder.apply(c.get(0), c.get(1), c.context())),
    ("div", 2, 2, |c| Operation::Quotient.apply(c.get(0), c.get(1), c.context())),
    ("pi", 0, 0, |_| Typed::literal(std::f64::consts::PI, Double)),
    ("e", 0, 0, |_| Typed::literal(std::f64::consts::E, Double)),
    ("acos", 1, 1, |c| real(c, libm::acos)),
    ("acosh", 1, 1, |c| real(c, |x| libm::log(x + (x * x - 1.0).sqrt()))),
    ("asin", 1, 1, |c| real(c, libm::asin)),
    ("asinh", 1, 1, |c| real(c, |x| if x == f64::NEG_INFINITY { x } else { libm::log(x + (x * x + 1.0).sqrt()) })),
    ("atan", 1, 1, |c| real(c, libm::atan)),
    ("atanh", 1, 1, |c| real(c, |x| 0.5 * (x.ln_1p() - (-x).ln_1p()))),
    ("cbrt", 1, 1, |c| real(c, libm::cbrt)),
    ("cos", 1, 1, |c| real(c, f64::cos)),
    ("cosh", 1, 1, |c| real(c, libm::cosh)),
    ("cot", 1, 1, |c| real(c, |x| 1.0 / x.tan())),
    ("csc", 1, 1, |c| real(c, |x| 1.0 / x.sin())),
    ("sec", 1, 1, |c| real(c, |x| 1.0 / x.cos())),
    ("degrees", 1, 1, |c| real(c, f64::to_degrees)),
    ("exp", 1, 1, |c| real(c, libm::exp)),
    ("expm1", 1, 1, |c| real(c, libm::expm1)),
    ("radians", 1, 1, |c| real(c, f64::to_radians)),
    ("rint", 1, 1, |c| real(c, f64::round_ties_even)),
    ("sign signum", 1, 1, |c| real(c, |x| if x == 0.0 { x } else { x.signum() })),
    ("sin", 1, 1, |c| real(c, f64::sin)),
    ("sinh", 1, 1, |c| real(c, libm::sinh)),
    ("sqrt", 1, 1, |c| real(c, f64::sqrt)),
    ("tan", 1, 1, |c| real(c, f64::tan)),
    ("tanh", 1, 1, |c| real(c, libm::tanh)),
    ("ln", 1, 1, |c| logarithm(c, 0.0, |v| libm::log(v[0].float()))),
    ("log", 1, 2, |c| {
        logarithm(c, 0.0, |v| {
            v.get(1).map_or(libm::log(v[0].float()), |x| libm::log(x.float()) / libm::log(v[0].float()))
        })
    }),
    ("log10", 1, 1, |c| logarithm(c, 0.0, |v| libm::log10(v[0].float()))),
    ("log2", 1, 1, |c| logarithm(c, 0.0, |v| libm::log(v[0].float()) / std::f64::consts::LN_2)),
    ("log1p", 1, 1, |c| logarithm(c, -1.0, |v| libm::log1p(v[0].float()))),
    ("atan2", 2, 2, |c| c.cast(&[Double])?.total(Double, |v| (v[0].float() + 0.0).atan2(v[1].float() + 0.0))),
    ("hypot", 2, 2, |c| c.cast(&[Double])?.total(Double, |v| v[0].float().hypot(v[1].float()))),
    ("pow power", 2, 2, |c| c.cast(&[Double])?.total(Double, |v| power(v[0].float(), v[1].float()))),
    ("factorial", 1, 1, |c| {
        c.cast(&[Integer])?.partial(Long, |v| (0..=20).contains(&v[0].int()).then(|| (1..=v[0].int()).product::<i64>()))
    }),
    ("round", 1, 2, |c| round(c, Rounding::HalfUp)),
    ("bround", 1, 2, |c| round(c, Rounding::HalfEven)),
    ("ceil ceiling", 1, 2, |c| towards(c, Rounding::Ceiling, f64::ceil)),
    ("floor", 1, 2, |c| towards(c, Rounding::Floor, f64::floor)),
    ("&", 2, 2, |c| bitwise(c, |v| v[0].int() & v[1].int())),
    ("|", 2, 2, |c| bitwise(c, |v| v[0].int() | v[1].int())),
    ("^", 2, 2, |c| bitwise(c, |v| v[0].int() ^ v[1].int())),
    ("~", 1, 1, |c| bitwise(c, |v| !v[0].int())),
    ("shiftleft", 2, 2, |c| shift(c, i32::wrapping_shl, i64::wrapping_shl)),
    ("shiftright", 2, 2, |c| shift(c, i32::wrapping_shr, i64::wrapping_shr)),
    ("shiftrightunsigned", 2, 2, |c| {
        shift(
            c,
            |x, by| x.cast_unsigned().wrapping_shr(by).cast_signed(),
            |x, by| x.cast_unsigned().wrapping_shr(by).cast_signed(),
        )
    }),
    ("bit_count", 1, 1, |c| match c.type_of(0) {
        kind if kind.is_integral() || matches!(kind, DataType::Boolean | DataType::Null) => {
            c.total(Integer, |v| i64::from(v[0].int().count_ones()) + i64::from(v[0].is_true()))
        }
        _ => Err(c.unexpected(0, "an integer")),
    }),
    ("rand random", 0, 1, |c| random(c, |source| source.random())),
    ("randn", 0, 1, |c| {
        random(c, |source| {
            (-2.0 * (1.0 - source.random::<f64>()).ln()).sqrt() * (std::f64::consts::TAU * source.random::<f64>()).cos()
        })
    }),
    ("monotonically_increasing_id", 0, 0, |c| {
        let next = AtomicU64::new(0);
        c.counting().columns(Long, Behaviour::Random, move |_, rows| {
            Ok(Arc::new((next.fetch_add(rows as u64, Relaxed).cast_signed()..).take(rows).collect::<Int64Array>()))
        })
    }),
];

fn real(c: Call, function: fn(f64) -> f64) -> Result<Typed> {
    let result = c.cast(&[Double])?.columns(Double, Behaviour::Total, move |inputs, _| {
        Ok(Arc::new(inputs[0].array.as_primitive::<Float64Type>().unary::<_, Float64Type>(function)))
    });
    Ok(result?.nullable_if(true))
}

/// NULL where an argument is not above the limit.
fn logarithm(c: Call, limit: f64, function: fn(&[Value]) -> f64) -> Result<Typed> {
    c.cast(&[Double])?.partial(Double, move |v| (!v.iter().any(|x| x.float() <= limit)).then(|| function(v)))
}

/// Java has no power of one for an exponent that is not finite.
fn power(base: f64, exponent: f64) -> f64 {
    if base.abs() == 1.0 && !exponent.is_finite() { f64::NAN } else { libm::pow(base, exponent) }
}

/// The call with its first argument as a number, and that number's type.
fn numeric(c: Call) -> Result<(Call, DataType)> {
    let kind = Some(c.type_of(0)).filter(DataType::is_numeric).unwrap_or(Double);
    Ok((c.cast_one(0, &kind)?, kind))
}

fn signed(c: Call, exact: fn(i128) -> i128, float: fn(f64) -> f64) -> Result<Typed> {
    let (c, kind) = match c.type_of(0) {
        interval @ DataType::Interval { .. } => (c, interval),
        _ => numeric(c)?,
    };
    let name = c.name.to_owned();
    c.fallible(kind.clone(), move |v| match &v[0] {
        Value::Float(number) => Ok(float(*number).into()),
        Value::Decimal(number) => Ok(Value::Decimal(exact(*number))),
        whole => {
            Value::integer(exact(whole.unscaled()), &kind).ok_or_else(|| overflow(format!("{name}({})", whole.int())))
        }
    })
}

fn round(c: Call, rounding: Rounding) -> Result<Typed> {
    let (c, kind) = numeric(c.or_default(1, Typed::integer(0)).cast_one(1, &Integer)?)?;
    let places = c.constant(1)?.int().clamp(-400, 400) as i32;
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
    let rounded = c.fallible(result.clone(), move |v| {
        if let Value::Float(number) = v[0] {
            let rounded = Exact::from_float(number)
                .filter(|exact| exact.scale > places)
                .and_then(|exact| exact.rescale(places, rounding));
            return Ok(rounded
                .map_or(number + 0.0, |exact| if kind == Float { exact.to_single().into() } else { exact.to_float() })
                .into());
        }
        let exact = Exact::new(v[0].unscaled(), decimal::scale_of(&kind));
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

fn towards(c: Call, rounding: Rounding, float: fn(f64) -> f64) -> Result<Typed> {
    let (c, kind) = numeric(c)?;
    if c.count() == 2 {
        let (precision, scale) = decimal::shape(&kind).unwrap_or(if kind == Float { (14, 7) } else { (30, 15) });
        return round(c.cast_one(0, &Decimal { precision, scale })?, rounding);
    }
    match kind {
        Decimal { scale: 0, .. } => Ok(c.get(0)),
        Decimal { precision, scale } => c.total(decimal::bounded(precision - scale + 1, 0), move |v| {
            Exact::new(v[0].unscaled(), scale)
                .rescale(0, rounding)
                .map(|exact| Value::Decimal(exact.unscaled.as_i128()))
        }),
        Long => Ok(c.get(0)),
        _ => c.cast(&[Double])?.partial(Long, move |v| float(v[0].float()) as i64),
    }
}

fn bitwise(c: Call, function: fn(&[Value]) -> i64) -> Result<Typed> {
    match c.unified()? {
        (c, kind) if kind.is_integral() => c.total(kind, function),
        (c, DataType::Null) => c.cast(&[Byte])?.total(Integer, function),
        (c, _) => Err(c.unexpected(0, "an integer")),
    }
}

fn shift(c: Call, narrow: fn(i32, u32) -> i32, wide: fn(i64, u32) -> i64) -> Result<Typed> {
    match c.type_of(0) {
        Long => c.cast(&[Long, Integer])?.total(Long, move |v| wide(v[0].int(), v[1].int() as u32)),
        _ => c.cast(&[Integer])?.total(Integer, move |v| i64::from(narrow(v[0].int() as i32, v[1].int() as u32))),
    }
}

fn random(c: Call, draw: fn(&mut StdRng) -> f64) -> Result<Typed> {
    let (seed, c) =
        if c.count() == 1 { (c.constant(0)?.int().cast_unsigned(), c.counting()) } else { (rand::random(), c) };
    let source = Mutex::new(StdRng::seed_from_u64(seed));
    let numbers = c.columns(Double, Behaviour::Random, move |_, rows| {
        let mut source = source.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(Arc::new((0..rows).map(|_| draw(&mut source)).collect::<Float64Array>()))
    });
    Ok(numbers?.nullable_if(false))
}
