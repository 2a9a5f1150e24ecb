//! Arithmetic on dates, timestamps and intervals.

use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{Class, DataType, Error, IntervalUnit, Result};

use super::Typed;
use super::arithmetic::Operation::{self, Add, Divide, Multiply, Quotient, Subtract};
use super::arithmetic::Overflow;
use super::decimals::DecimalRule;
use super::kernel::{Behaviour, Kernel, both, row_by_row};
use super::maker::Maker;
use crate::coercion::{common_type, is_datetime, is_interval};
use crate::context::Context;
use crate::errors::{datetime_overflow, overflow};
use crate::time::interval::{DAY_TO_SECOND, DAYS, YEAR_TO_MONTH, calendar, counts_months};
use crate::time::{DAY, Zone, add_calendar, add_months};
use crate::values::Value;
use crate::values::decimal::{self, Exact, Rounding};
use crate::values::native::map_pairs;

pub(super) fn apply(
    operation: Operation,
    on_overflow: Overflow,
    left: Typed,
    right: Typed,
    context: &Context,
) -> Result<Typed> {
    use DataType::{Date, Interval, Null, String, Timestamp};
    let unfit = operation.unfit(&left.data_type, &right.data_type);
    let is_days = |kind: &DataType| kind.is_integral() && *kind != DataType::Long;
    let is_factor = |kind: &DataType| kind.is_numeric() || matches!(kind, String | Null);
    let sign = if operation == Subtract { -1 } else { 1 };
    let maker = Maker::Arithmetic(operation, on_overflow, *context);
    let is_ansi = context.is_ansi();
    match (operation, &left.data_type.clone(), &right.data_type.clone()) {
        (Add, a, b) if !is_datetime(a) && (is_datetime(b) || (is_interval(a) && *b == String)) => {
            apply(Add, on_overflow, right, left, context)
        }
        (Multiply, a, b) if is_factor(a) && is_interval(b) => apply(Multiply, on_overflow, right, left, context),
        (Add, a, Null) if is_datetime(a) => apply(Add, on_overflow, left, Typed::null(DAY_TO_SECOND)?, context),
        (Add | Subtract, Date, b) if is_days(b) => {
            let days = right.converted(&DataType::Integer, context)?;
            let moved = move |date: i64, days: i64| as_date(date + sign * days);
            Ok(of_numbers(operation.symbol(), maker, vec![left, days], Date, moved, datetime_overflow))
        }
        (Add | Subtract, String, b) if is_interval(b) && !counts_months(b) => {
            shift(left.converted(&Timestamp, context)?, right, sign, maker, context)?.converted(&String, context)
        }
        (Add | Subtract, a, b) if is_datetime(a) && is_interval(b) => shift(left, right, sign, maker, context),
        (Subtract, a, b) if is_datetime(a) || is_datetime(b) => {
            let common = common_type(a, b, &context.with_ansi(true)).filter(is_datetime);
            let reads_text = is_ansi || (*b != String && (*a != String || *b == Date));
            let common = common.filter(|_| reads_text).ok_or(unfit)?;
            let pair = vec![left.converted(&common, context)?, right.converted(&common, context)?];
            let (zone, step, result) = match common {
                Date => (Zone::UTC, DAY, DAYS),
                Timestamp => (context.zone(), 1, DAY_TO_SECOND),
                _ => (Zone::UTC, 1, DAY_TO_SECOND),
            };
            let apart = move |a: i64, b: i64| zone.to_local(a).checked_sub(zone.to_local(b))?.checked_mul(step);
            Ok(of_numbers(&format!("difference in {zone:?}"), maker, pair, result, apart, || overflow("a difference")))
        }
        (Add | Subtract | Quotient, a @ (Interval { .. } | Null), b @ (Interval { .. } | Null)) => {
            let common = common_type(a, b, context).ok_or(unfit)?;
            let pair = vec![left.converted(&common, context)?, right.converted(&common, context)?];
            let result = if operation == Quotient { DataType::Long } else { common };
            let name = format!("{} that {on_overflow:?}", operation.symbol());
            let computed = row_by_row(&name, maker, pair, result.clone(), move |v| {
                let (a, b) = (v[0].unscaled(), v[1].unscaled());
                if operation == Quotient && b == 0 && on_overflow != Overflow::Fails {
                    return Ok(Value::Null);
                }
                let exact = if operation == Quotient {
                    a.checked_div(b).ok_or_else(|| operation.by_zero())?
                } else {
                    a + i128::from(sign) * b
                };
                Value::integer(exact, &result).ok_or_else(interval_overflow)
            });
            Ok(if operation == Quotient { computed.nullable_if(true) } else { computed })
        }
        (Multiply | Divide, a @ Interval { .. }, b) if is_factor(b) => {
            let factor = if b.is_numeric() { right } else { right.converted(&DataType::Double, context)? };
            Ok(scale(operation, maker, left, factor, if counts_months(a) { YEAR_TO_MONTH } else { DAY_TO_SECOND }))
        }
        (Multiply | Divide, DataType::CalendarInterval, b) if is_factor(b) => {
            Ok(scale_calendar(operation, maker, left, right.converted(&DataType::Double, context)?))
        }
        _ => Err(unfit),
    }
}

/// A function of two values that are stored as integers. A row without an answer is refused.
fn of_numbers(
    name: &str,
    maker: Maker,
    pair: Vec<Typed>,
    result: DataType,
    rule: impl Fn(i64, i64) -> Option<i64> + Send + Sync + 'static,
    refusal: fn() -> Error,
) -> Typed {
    let to = to_arrow_type(&result);
    let kernel = Kernel::new(name, maker, result, Behaviour::Fallible, move |inputs, rows| {
        map_pairs::<i64, i64>(&both(inputs, rows)?, &to, &rule, &|_, _| Some(refusal()))
    });
    kernel.call(pair)
}

fn as_date(days: i64) -> Option<i64> {
    i32::try_from(days).is_ok().then_some(days)
}

pub(crate) fn interval_overflow() -> Error {
    Error::new(Class::INTERVAL_ARITHMETIC_OVERFLOW, "the result does not fit an interval")
}

/// Months and whole days move the wall clock, and the rest is elapsed time.
fn shift(moment: Typed, span: Typed, sign: i64, maker: Maker, context: &Context) -> Result<Typed> {
    let by_months = counts_months(&span.data_type);
    let keeps_date =
        by_months || !matches!(span.data_type, DataType::Interval { last, .. } if last != IntervalUnit::Day);
    let moment = if moment.data_type == DataType::Date && !keeps_date {
        moment.converted(&DataType::Timestamp, context)?
    } else {
        moment
    };
    let result = moment.data_type.clone();
    let zone = if result == DataType::Timestamp { context.zone() } else { Zone::UTC };
    let (name, is_date) = (format!("shift by {sign} in {zone:?}"), result == DataType::Date);
    let moved = move |moment: i64, months: i64, days: i64, micros: i64| {
        if is_date {
            let date = if months == 0 { moment } else { add_months(moment, sign * months)? };
            return as_date(date + sign * (days + micros / DAY));
        }
        let on_the_calendar = |local: i64| match months {
            0 => local.checked_add((sign * days).checked_mul(DAY)?),
            _ => add_calendar(local, sign * months, sign * days),
        };
        zone.change_local(moment, on_the_calendar)?.checked_add(sign * micros)
    };
    if span.data_type == DataType::CalendarInterval {
        return Ok(row_by_row(&name, maker, vec![moment, span], result, move |v| {
            let Value::Calendar(span) = &v[1] else { return Ok(Value::Null) };
            let moved = moved(v[0].int(), span.months.into(), span.days.into(), span.nanoseconds / 1000);
            moved.map(Value::Int).ok_or_else(datetime_overflow)
        }));
    }
    let rule = move |moment: i64, span: i64| match by_months {
        true => moved(moment, span, 0, 0),
        false => moved(moment, 0, span / DAY, span % DAY),
    };
    Ok(of_numbers(&name, maker, vec![moment, span], result, rule, datetime_overflow))
}

fn scale(operation: Operation, maker: Maker, span: Typed, factor: Typed, result: DataType) -> Typed {
    let (is_float, places) = (factor.data_type.is_floating(), decimal::scale_of(&factor.data_type));
    let by_exact = DecimalRule::new(operation, [0, places], &decimal::bounded(decimal::MAX_PRECISION, 0));
    row_by_row(operation.symbol(), maker, vec![span, factor], result.clone(), move |v| {
        if operation == Divide && v[1].unscaled() == 0 && v[1].float() == 0.0 {
            return Err(divided_by_zero());
        }
        let amount = if is_float {
            let (span, factor) = (v[0].int() as f64, v[1].float());
            Exact::from_float(if operation == Divide { span / factor } else { span * factor })
                .and_then(|exact| exact.to_integer(Rounding::HalfUp).map(i128::from))
        } else {
            by_exact.apply(v[0].unscaled(), v[1].unscaled())
        };
        amount.and_then(|amount| Value::integer(amount, &result)).ok_or_else(interval_overflow)
    })
}

fn divided_by_zero() -> Error {
    Error::new(Class::INTERVAL_DIVIDED_BY_ZERO, "division by zero").with_help("try_divide gives NULL for it")
}

/// A part of a month is dropped, and a part of a day becomes time.
fn scale_calendar(operation: Operation, maker: Maker, span: Typed, factor: Typed) -> Typed {
    row_by_row(operation.symbol(), maker, vec![span, factor], DataType::CalendarInterval, move |v| {
        let (Value::Calendar(span), factor) = (&v[0], v[1].float()) else { return Ok(Value::Null) };
        if operation == Divide && factor == 0.0 {
            return Err(divided_by_zero());
        }
        let [months, days, micros] = [span.months.into(), span.days.into(), (span.nanoseconds / 1000) as f64]
            .map(|amount: f64| if operation == Divide { amount / factor } else { amount * factor });
        let micros = (micros + days.fract() * DAY as f64 + 0.5).floor();
        calendar(months as i64, days as i64, micros as i64).ok_or_else(interval_overflow)
    })
}
