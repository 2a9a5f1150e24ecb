//! Which rows a window holds: its partition, its order and its frame.

use arrow::datatypes::IntervalMonthDayNano;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::expr::WindowFunctionParams;
use datafusion::logical_expr::{Expr, WindowFrame, WindowFrameBound, WindowFrameUnits, expr_fn, lit, when};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_plan::{Binary, Expression, FrameBound, SortKey, Window};
use siltstone_rules::DataType::{self, Date, Double, Integer, Long, Timestamp, TimestampNtz};
use siltstone_rules::{Class, Error, Result};

use super::binder::Binder;
use super::select::sort_key;
use crate::errors::Planned;
use crate::expression::Typed;
use crate::expression::comparison::comparable;
use crate::time::Zone;
use crate::time::interval::counts_months;

const MICROSECONDS_A_DAY: i64 = 86_400_000_000;

/// A window as DataFusion takes it.
pub(super) struct PlannedWindow {
    pub params: WindowFunctionParams,
    /// Where each row computes its own frame: the first arguments of a [`bounded`](crate::functions::bounded) function.
    pub places: Option<[Expr; 3]>,
}

/// How far a bound lies after the current row.
#[derive(Clone, PartialEq)]
enum Offset {
    /// Rows, or units of the sort key.
    Whole(i64),
    /// With the digits of its size, which are exact.
    Fraction(f64, String),
    Months(i64),
}

impl Offset {
    fn amount(&self) -> f64 {
        match self {
            Self::Whole(amount) | Self::Months(amount) => *amount as f64,
            Self::Fraction(amount, _) => *amount,
        }
    }

    fn negated(self) -> Self {
        match self {
            Self::Whole(amount) => Self::Whole(amount.saturating_neg()),
            Self::Months(amount) => Self::Months(amount.saturating_neg()),
            Self::Fraction(amount, size) => Self::Fraction(-amount, size),
        }
    }

    fn is_months(&self) -> bool {
        matches!(self, Self::Months(_))
    }
}

pub(super) fn window(binder: &Binder, written: &Window) -> Result<PlannedWindow> {
    let partition_by = binder.bind_all(&written.partition_by)?.into_iter().map(|key| comparable(key).expr).collect();
    let (mut keys, mut places) = (binder.bind_all(written.order_by.iter().map(|key| &key.value))?, None);
    let window_frame = match &written.frame {
        None => WindowFrame::new((!keys.is_empty()).then_some(false)),
        Some(frame) => {
            let by_rows = frame.counts_rows || keys.is_empty();
            let offset = |bound: &FrameBound| match bound {
                FrameBound::Preceding(Some(amount)) => {
                    distance(binder, amount, &keys, by_rows).map(|it| Some(it.negated()))
                }
                FrameBound::Following(Some(amount)) => distance(binder, amount, &keys, by_rows).map(Some),
                _ => Ok(None),
            };
            let (start, end) = (offset(&frame.start)?, offset(&frame.end)?);
            let offsets = || start.iter().chain(&end);
            let is_months = offsets().any(Offset::is_months);
            let place = |bound: &FrameBound, offset: &Option<Offset>, unbounded| match bound {
                FrameBound::CurrentRow => 0.0,
                _ => offset.as_ref().map_or(unbounded, Offset::amount),
            };
            if offsets().any(|offset| offset.is_months() != is_months)
                || place(&frame.start, &start, f64::NEG_INFINITY) > place(&frame.end, &end, f64::INFINITY)
            {
                return Err(Error::new(
                    Class::DATATYPE_MISMATCH__SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON,
                    "the window's frame starts after its end, or the two are in different units",
                ));
            }
            let has_days = is_months || offsets().any(|offset| offset.amount().abs() >= MICROSECONDS_A_DAY as f64);
            match (keys.as_slice(), written.order_by.as_slice()) {
                ([key], [order])
                    if !by_rows
                        && has_days
                        && key.data_type == Timestamp
                        && binder.builder.context.zone() != Zone::UTC =>
                {
                    let place = |bound, unbounded| place_in_order(binder, order, bound, unbounded);
                    places = Some([
                        place(&FrameBound::CurrentRow, 0)?,
                        place(&frame.start, i64::MIN)?,
                        place(&frame.end, i64::MAX)?,
                    ]);
                    WindowFrame::new(None)
                }
                _ => {
                    if !by_rows && !is_months && offsets().next().is_some() {
                        keys = keys.into_iter().map(as_number).collect();
                    }
                    let units = if by_rows { WindowFrameUnits::Rows } else { WindowFrameUnits::Range };
                    WindowFrame::new_bounds(units, bound(&frame.start, start, by_rows), bound(&frame.end, end, by_rows))
                }
            }
        }
    };
    let window_frame = by_peers_if_needed(window_frame, &keys);
    let order_by = keys.into_iter().zip(&written.order_by).map(|(value, key)| sort_key(value, key));
    let params = WindowFunctionParams {
        args: Vec::new(),
        partition_by,
        order_by: order_by.collect::<Result<Vec<_>>>()?.concat(),
        window_frame,
        filter: None,
        null_treatment: None,
        distinct: false,
    };
    Ok(PlannedWindow { params, places })
}

/// DataFusion has no RANGE over some types of key. Without distances, groups of peers give the same frame.
fn by_peers_if_needed(frame: WindowFrame, keys: &[Typed]) -> WindowFrame {
    use DataType::{Interval, Struct, Time};
    let lacks_range =
        |key: &Typed| matches!(key.data_type, DataType::Binary | Interval { .. } | Struct(_) | Time { .. });
    let has_no_distance = |bound: &WindowFrameBound| bound.is_unbounded() || *bound == WindowFrameBound::CurrentRow;
    let is_plain_range = frame.units == WindowFrameUnits::Range
        && has_no_distance(&frame.start_bound)
        && has_no_distance(&frame.end_bound);
    if is_plain_range && keys.iter().any(lacks_range) {
        return WindowFrame::new_bounds(WindowFrameUnits::Groups, frame.start_bound, frame.end_bound);
    }
    frame
}

/// The moment of a bound, as a number that grows with the order of the rows.
fn place_in_order(binder: &Binder, order: &SortKey, bound: &FrameBound, unbounded: i64) -> Result<Expr> {
    let moved = |is_ahead: bool, distance: &Expression| {
        order
            .value
            .clone()
            .binary(if is_ahead == order.is_ascending { Binary::Add } else { Binary::Subtract }, distance.clone())
    };
    let moment = match bound {
        FrameBound::Preceding(None) | FrameBound::Following(None) => return Ok(lit(unbounded)),
        FrameBound::CurrentRow => order.value.clone(),
        FrameBound::Preceding(Some(distance)) => moved(false, distance),
        FrameBound::Following(Some(distance)) => moved(true, distance),
    };
    let number = as_number(binder.bind(&moment)?).expr;
    let of_null = lit(if order.nulls_first { i64::MIN } else { i64::MAX });
    when(number.clone().is_null(), of_null)
        .otherwise(number * lit(if order.is_ascending { 1_i64 } else { -1 }))
        .planned()
}

fn distance(binder: &Binder, written: &Expression, keys: &[Typed], by_rows: bool) -> Result<Offset> {
    let (value, context) = (binder.bind(written)?, &binder.builder.context);
    let Some(amount) = value.value().filter(|amount| !amount.is_null()) else {
        let message = format!("the bound {written} of a frame is no constant");
        return Err(Error::new(Class::DATATYPE_MISMATCH__SPECIFIED_WINDOW_FRAME_WITHOUT_FOLDABLE, message));
    };
    let (kind, key) = match keys {
        _ if by_rows => (&value.data_type, &Long),
        [key] => (&value.data_type, &key.data_type),
        _ => {
            return Err(Error::new(
                Class::DATATYPE_MISMATCH__RANGE_FRAME_MULTI_ORDER,
                "a RANGE with distances needs one sort key",
            ));
        }
    };
    let is_interval = matches!(kind, DataType::Interval { .. });
    match key {
        _ if kind.is_integral() && (key.is_integral() || *key == Date) => Ok(Offset::Whole(amount.int())),
        // As in Spark, a distance is cast to the type of the key.
        _ if !by_rows && key.is_numeric() && (kind.is_numeric() || kind.is_string()) => {
            let cast = value.clone().converted(key, context)?.evaluate()?;
            let digits = cast.text(context)?.unwrap_or_default();
            let amount = cast.typed().converted(&Double, context)?.value().map_or(0.0, |amount| amount.float());
            Ok(cast
                .integer()
                .map_or_else(|| Offset::Fraction(amount, digits.trim_start_matches('-').to_owned()), Offset::Whole))
        }
        Date | Timestamp | TimestampNtz if is_interval && counts_months(kind) => Ok(Offset::Months(amount.int())),
        Date if is_interval && amount.int() % MICROSECONDS_A_DAY == 0 => {
            Ok(Offset::Whole(amount.int() / MICROSECONDS_A_DAY))
        }
        Timestamp | TimestampNtz if is_interval => Ok(Offset::Whole(amount.int())),
        DataType::Interval { .. } if is_interval && counts_months(kind) == counts_months(key) => {
            Ok(Offset::Whole(amount.int()))
        }
        _ => Err(Error::new(
            Class::DATATYPE_MISMATCH__RANGE_FRAME_INVALID_TYPE,
            format!("a frame over {key} cannot count its distances in {kind}"),
        )),
    }
}

/// A sort key as the number that distances are added to. A small integer could overflow.
fn as_number(key: Typed) -> Typed {
    let cast = |expr, to| expr_fn::cast(expr, to_arrow_type(to));
    match &key.data_type {
        Date => Typed::new(cast(cast(key.expr, &Integer), &Long), Long),
        kind if kind.is_integral() || matches!(kind, Timestamp | TimestampNtz | DataType::Interval { .. }) => {
            Typed::new(cast(key.expr, &Long), Long)
        }
        _ => key,
    }
}

fn bound(written: &FrameBound, offset: Option<Offset>, by_rows: bool) -> WindowFrameBound {
    let size = |offset| match offset {
        Offset::Whole(rows) if by_rows => ScalarValue::UInt64(Some(rows.unsigned_abs())),
        Offset::Whole(amount) => ScalarValue::Utf8(Some(amount.unsigned_abs().to_string())),
        Offset::Fraction(_, size) => ScalarValue::Utf8(Some(size)),
        Offset::Months(months) => {
            let months = months.unsigned_abs().try_into().unwrap_or(i32::MAX);
            ScalarValue::IntervalMonthDayNano(Some(IntervalMonthDayNano::new(months, 0, 0)))
        }
    };
    match (written, offset) {
        (_, Some(offset)) if offset.amount() < 0.0 => WindowFrameBound::Preceding(size(offset)),
        (_, Some(offset)) if offset.amount() > 0.0 => WindowFrameBound::Following(size(offset)),
        (FrameBound::Preceding(None), _) => WindowFrameBound::Preceding(ScalarValue::UInt64(None)),
        (FrameBound::Following(None), _) => WindowFrameBound::Following(ScalarValue::UInt64(None)),
        _ => WindowFrameBound::CurrentRow,
    }
}
