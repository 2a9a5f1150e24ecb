//! `round`, `bround`, `ceil` and `floor`.

use arrow::array::Array;
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::DataType::{Decimal, Double, Float, Integer, Long};
use siltstone_rules::Result;

use super::math::{numeric, of_one};
use super::{Call, Function};
use crate::errors::overflow;
use crate::expression::Typed;
use crate::expression::arithmetic::Overflow;
use crate::expression::decimals::too_many_digits;
use crate::values::decimal::{self, Exact, MAX_PRECISION};
use crate::values::native::{Native, Number, bits_of, map_numbers};
use crate::values::small_decimals;
use crate::values::unscaled::{Rounding, fits, rescaled};

pub(super) fn functions() -> Vec<Function> {
    let with_places = |name| Function::named(name).arguments(1..=2);
    vec![
        with_places("round").planned_by(|call| round(call, Rounding::HalfUp)),
        with_places("bround").planned_by(|call| round(call, Rounding::HalfEven)),
        with_places("ceil").alias("ceiling").planned_by(|call| towards(call, Rounding::Ceiling, f64::ceil)),
        with_places("floor").planned_by(|call| towards(call, Rounding::Floor, f64::floor)),
    ]
}

fn round(call: Call, rounding: Rounding) -> Result<Typed> {
    let (call, kind) = numeric(call.or_default(1, Typed::integer(0)).cast_one(1, &Integer)?)?;
    let written = call.constant(1)?;
    let places = written.int().clamp(-400, 400) as i32;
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
    let (to, on_overflow) = (to_arrow_type(&result), Overflow::of(call.context()));
    // Digits before the point are dropped, and come back as zeros.
    let scale = i32::from(decimal::scale_of(&kind));
    let (dropped, zeros) = ((scale - places).max(0), (-places).max(0));
    let exactly = move |unscaled| rescaled(rescaled(unscaled, -dropped, rounding)?, zeros, rounding);
    let rounded = match result {
        _ if written.is_null() => Typed::null(result),
        Decimal { precision, .. } => {
            let on_overflow = if on_overflow == Overflow::Wraps { Overflow::Fails } else { on_overflow };
            call.by_batch(result.clone(), on_overflow.behaviour(precision < MAX_PRECISION), move |inputs, _| {
                let numbers = &inputs[0].array;
                if (rounding, zeros) == (Rounding::HalfUp, 0)
                    && let Some(rounded) = small_decimals::rescaled(&i128::all_of(numbers)?, -dropped, precision)
                {
                    return i128::array(rounded, numbers.nulls().cloned(), &to);
                }
                let rule = |unscaled| exactly(unscaled).filter(|rounded| fits(*rounded, precision));
                map_numbers(numbers, &to, rule, &|_| on_overflow.refusal(|| too_many_digits(&result)))
            })
        }
        Float | Double => of_one(call, result, move |number: f64| {
            let narrow = |exact: Exact| if kind == Float { exact.to_single().into() } else { exact.to_float() };
            Some(Exact::rounded_float(number, places, rounding).map_or(number, narrow))
        }),
        _ => call.by_batch(result, on_overflow.behaviour(places >= 0), move |inputs, _| {
            let bits = bits_of(&to);
            let rule = |number: i64| on_overflow.narrow(exactly(number.into())?, bits);
            map_numbers(&inputs[0].array, &to, rule, &|_| Some(overflow("a rounded number")))
        }),
    };
    Ok(rounded?.nullable_if(true))
}

fn towards(call: Call, rounding: Rounding, float: fn(f64) -> f64) -> Result<Typed> {
    if call.count() == 2 {
        let (precision, scale) = match call.type_of(0) {
            Float => (14, 7),
            Double => (30, 15),
            other => decimal::shape(&other).unwrap_or((MAX_PRECISION, 18)),
        };
        return round(call.cast_one(0, &Decimal { precision, scale })?, rounding);
    }
    let (call, kind) = numeric(call)?;
    match kind {
        Decimal { scale: 0, .. } | Long => Ok(call.get(0)),
        Decimal { precision, scale } => {
            let result = decimal::bounded(precision - scale + 1, 0);
            of_one(call, result, move |unscaled| rescaled(unscaled, -i32::from(scale), rounding))
        }
        _ => Ok(of_one(call.cast(&[Double])?, Long, move |number| Some(float(number) as i64))?.nullable_if(true)),
    }
}
