//! Which rows a window holds: its partition, its order and its frame.

use arrow::datatypes::IntervalMonthDayNano;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::expr::WindowFunctionParams;
use datafusion::logical_expr::{WindowFrame, WindowFrameBound, WindowFrameUnits, expr_fn};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_plan::{Expression, FrameBound, Window};
use siltstone_rules::DataType::{self, Date, Integer, Long, Timestamp, TimestampNtz};
use siltstone_rules::{Class, Error, Result};

use super::binder::Binder;
use super::select::sort_key;
use crate::errors::not_supported;
use crate::expression::Typed;
use crate::expression::comparison::comparable;
use crate::time::Zone;
use crate::time::interval::counts_months;

const MICROSECONDS_A_DAY: i64 = 86_400_000_000;

/// How far a bound lies after the current row, in the unit of the sort key or else in months.
#[derive(Clone, Copy)]
struct Offset {
    amount: i64,
    is_months: bool,
}

pub(super) fn window(binder: &Binder, written: &Window) -> Result<WindowFunctionParams> {
    let partition_by = binder.bind_all(&written.partition_by)?.into_iter().map(|key| comparable(key).expr).collect();
    let mut keys = binder.bind_all(written.order_by.iter().map(|key| &key.value))?;
    let window_frame = match &written.frame {
        None => WindowFrame::new((!keys.is_empty()).then_some(false)),
        Some(frame) => {
            let by_rows = frame.counts_rows || keys.is_empty();
            let offset = |bound: &FrameBound| match bound {
                FrameBound::Preceding(Some(amount)) => distance(binder, amount, &keys, by_rows)
                    .map(|it| Some(Offset { amount: it.amount.saturating_neg(), ..it })),
                FrameBound::Following(Some(amount)) => distance(binder, amount, &keys, by_rows).map(Some),
                _ => Ok(None),
            };
            let (start, end) = (offset(&frame.start)?, offset(&frame.end)?);
            let is_months = start.iter().chain(&end).any(|offset| offset.is_months);
            let place = |bound: &FrameBound, offset: Option<Offset>, unbounded| match bound {
                FrameBound::CurrentRow => 0,
                _ => offset.map_or(unbounded, |offset| offset.amount),
            };
            if start.iter().chain(&end).any(|offset| offset.is_months != is_months)
                || place(&frame.start, start, i64::MIN) > place(&frame.end, end, i64::MAX)
            {
                return Err(Error::new(
                    Class::DATATYPE_MISMATCH__SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON,
                    "the window's frame starts after its end, or the two are in different units",
                ));
            }
            if !by_rows && !is_months && start.or(end).is_some() {
                keys = keys.into_iter().map(as_number).collect();
            }
            let units = if by_rows { WindowFrameUnits::Rows } else { WindowFrameUnits::Range };
            WindowFrame::new_bounds(units, bound(&frame.start, start, by_rows), bound(&frame.end, end, by_rows))
        }
    };
    let order_by = keys.into_iter().zip(&written.order_by).map(|(value, key)| sort_key(value, key));
    Ok(WindowFunctionParams {
        args: Vec::new(),
        partition_by,
        order_by: order_by.collect::<Result<Vec<_>>>()?.concat(),
        window_frame,
        filter: None,
        null_treatment: None,
        distinct: false,
    })
}

fn distance(binder: &Binder, written: &Expression, keys: &[Typed], by_rows: bool) -> Result<Offset> {
    let value = binder.bind(written)?;
    let whole = |amount| Ok(Offset { amount, is_months: false });
    let amount = value.value().filter(|amount| !amount.is_null()).map(|amount| amount.int());
    let (Some(amount), kind) = (amount, &value.data_type) else {
        return Err(not_supported("a frame whose bounds are no constants"));
    };
    let key = match keys {
        _ if by_rows => &Long,
        [key] => &key.data_type,
        _ => {
            return Err(Error::new(
                Class::DATATYPE_MISMATCH__RANGE_FRAME_MULTI_ORDER,
                "a RANGE with distances needs one sort key",
            ));
        }
    };
    let is_interval = matches!(kind, DataType::Interval { .. });
    let has_uneven_days = *key == Timestamp && binder.builder.context.zone() != Zone::UTC;
    match key {
        _ if kind.is_integral() && (key.is_numeric() || *key == Date) => whole(amount),
        _ if kind.is_numeric() && key.is_numeric() => Err(not_supported("a frame whose bounds are not whole numbers")),
        _ if is_interval
            && has_uneven_days
            && (counts_months(kind) || amount.unsigned_abs() >= MICROSECONDS_A_DAY.unsigned_abs()) =>
        {
            Err(not_supported("a RANGE of days or months over a TIMESTAMP outside UTC")
                .with_help("sort by a DATE or a TIMESTAMP_NTZ"))
        }
        Date | Timestamp | TimestampNtz if is_interval && counts_months(kind) => Ok(Offset { amount, is_months: true }),
        Date if is_interval && amount % MICROSECONDS_A_DAY == 0 => whole(amount / MICROSECONDS_A_DAY),
        Timestamp | TimestampNtz if is_interval => whole(amount),
        _ => Err(Error::new(
            Class::DATATYPE_MISMATCH__RANGE_FRAME_INVALID_TYPE,
            format!("a RANGE over {key} cannot count its distances in {kind}"),
        )),
    }
}

/// A sort key as the number that distances are added to. A small integer could overflow.
fn as_number(key: Typed) -> Typed {
    let cast = |expr, to| expr_fn::cast(expr, to_arrow_type(to));
    match &key.data_type {
        Date => Typed::new(cast(cast(key.expr, &Integer), &Long), Long),
        kind if kind.is_integral() || matches!(kind, Timestamp | TimestampNtz) => {
            Typed::new(cast(key.expr, &Long), Long)
        }
        _ => key,
    }
}

fn bound(written: &FrameBound, offset: Option<Offset>, by_rows: bool) -> WindowFrameBound {
    let size = |Offset { amount, is_months }| match amount.unsigned_abs() {
        size if by_rows => ScalarValue::UInt64(Some(size)),
        size if is_months => ScalarValue::IntervalMonthDayNano(Some(IntervalMonthDayNano::new(
            size.try_into().unwrap_or(i32::MAX),
            0,
            0,
        ))),
        size => ScalarValue::Utf8(Some(size.to_string())),
    };
    match (written, offset) {
        (_, Some(offset)) if offset.amount < 0 => WindowFrameBound::Preceding(size(offset)),
        (_, Some(offset)) if offset.amount > 0 => WindowFrameBound::Following(size(offset)),
        (FrameBound::Preceding(None), _) => WindowFrameBound::Preceding(ScalarValue::UInt64(None)),
        (FrameBound::Following(None), _) => WindowFrameBound::Following(ScalarValue::UInt64(None)),
        _ => WindowFrameBound::CurrentRow,
    }
}
