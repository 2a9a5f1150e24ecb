//! Window functions, and aggregates over windows.

use std::sync::Arc;

use datafusion::common::ScalarValue;
use datafusion::functions_window::{cume_dist, lead_lag, nth_value, ntile, rank, row_number};
use datafusion::logical_expr::expr::{AggregateFunction, WindowFunction, WindowFunctionParams};
use datafusion::logical_expr::{
    AggregateUDF, Case, Expr, WindowFrame, WindowFrameBound, WindowFrameUnits, WindowFunctionDefinition, expr_fn,
};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::DataType::{self, Double, Integer, Long};
use siltstone_rules::names::same_name;
use siltstone_rules::{Class, Error, Result};
use sqlparser::ast::{self, NamedWindowExpr, WindowType};

use super::fold::Fold;
use super::framewise::{self, framewise_function};
use super::{Call, aggregates, ensure_count, plain_argument, positional, written_arguments};
use crate::errors::not_supported;
use crate::expression::comparison::comparable;
use crate::expression::{Binder, Clause};
use crate::query::sort_key;
use crate::typed::Typed;

pub(super) const NAMES: &str = "row_number rank dense_rank percent_rank cume_dist ntile lag lead nth_value";

pub(super) fn exists(name: &str) -> bool {
    NAMES.split(' ').any(|known| known == name)
}

pub(super) fn call(binder: &Binder, name: &str, function: &ast::Function) -> Result<Typed> {
    let Some(clause) = binder.clause.filter(|_| !binder.inside_aggregate.get()) else {
        return Err(Error::new(
            Class::UNSUPPORTED_EXPR_FOR_OPERATOR,
            format!("the window function {name} is not allowed here"),
        ));
    };
    let specification = specification(function, clause)?;
    ensure_clauses_apply(name, function, specification)?;
    let window = window(binder, specification)?;
    let lift = |fun, params, data_type: &DataType| {
        binder.lift(&clause.lifted.windows, Expr::WindowFunction(Box::new(WindowFunction { fun, params })), data_type)
    };
    let is_positional = matches!(name, "first" | "first_value" | "last" | "last_value");
    if aggregates::exists(name) && !is_positional {
        return aggregates::plan(binder, name, function, &|AggregateFunction { func, params }, data_type| {
            let (func, args) = match params.filter {
                Some(condition) => filtered(func, params.args, *condition)?,
                None => (func, params.args),
            };
            let needs_recomputing = *data_type == Double && !window.window_frame.start_bound.is_unbounded();
            let func = framewise_function(&framewise::name_for(&func)).filter(|_| needs_recomputing).unwrap_or(func);
            let params = WindowFunctionParams { args, ..window.clone() };
            Ok(lift(WindowFunctionDefinition::AggregateUDF(func), params, data_type))
        });
    }
    let written = written_arguments(function).iter().map(plain_argument).collect::<Result<Vec<_>>>()?;
    let mut c = Call { binder, name, arguments: binder.bind_all(written)? };
    let mut ignores_nulls = function.null_treatment == Some(ast::NullTreatment::IgnoreNulls);
    if c.count() == 2 && is_positional && c.type_of(1) == DataType::Boolean {
        ignores_nulls |= c.constant(1)?.is_true();
        c.arguments.pop();
    }
    let own = c.type_of(0);
    let (implementation, counts, result) = match name {
        "row_number" => (row_number::row_number_udwf(), (0, 0), Integer),
        "rank" => (rank::rank_udwf(), (0, 0), Integer),
        "dense_rank" => (rank::dense_rank_udwf(), (0, 0), Integer),
        "percent_rank" => (rank::percent_rank_udwf(), (0, 0), Double),
        "cume_dist" => (cume_dist::cume_dist_udwf(), (0, 0), Double),
        "ntile" => (ntile::ntile_udwf(), (1, 1), Integer),
        "lag" => (lead_lag::lag_udwf(), (1, 3), own.clone()),
        "lead" => (lead_lag::lead_udwf(), (1, 3), own.clone()),
        "nth_value" => (nth_value::nth_value_udwf(), (2, 2), own.clone()),
        "first" | "first_value" => (nth_value::first_value_udwf(), (1, 1), own.clone()),
        "last" | "last_value" => (nth_value::last_value_udwf(), (1, 1), own.clone()),
        _ => return Err(Error::new(Class::UNSUPPORTED_EXPR_FOR_WINDOW, format!("{name} is no window function"))),
    };
    ensure_count(name, c.count(), counts.0, counts.1)?;
    if window.order_by.is_empty() && !is_positional {
        return Err(Error::new(
            Class::WINDOW_FUNCTION_FRAME_NOT_ORDERED,
            format!("{name} needs ORDER BY in its window"),
        ));
    }
    let c = c.cast(&[own.clone(), Long, own])?;
    (1..c.count()).try_for_each(|position| c.constant(position).map(drop))?;
    let is_numbering = counts.1 == 0 || name == "ntile";
    match name {
        "ntile" | "nth_value" if c.constant(c.count() - 1)?.int() < 1 => {
            return Err(Error::new(
                Class::DATATYPE_MISMATCH__VALUE_OUT_OF_RANGE,
                format!("the number that {name} takes must be 1 or more"),
            ));
        }
        "lag" | "lead" if c.count() > 1 && c.constant(1)?.int() == 0 => ignores_nulls = false,
        _ => {}
    }
    let implementation =
        if is_numbering { implementation } else { positional::function(implementation, ignores_nulls) };
    let params = WindowFunctionParams { args: c.arguments.into_iter().map(|one| one.expr).collect(), ..window };
    let column = lift(WindowFunctionDefinition::WindowUDF(implementation), params, &result);
    if !is_numbering {
        return Ok(Typed::new(column, result));
    }
    let number = Typed::new(expr_fn::cast(column, to_arrow_type(&result)), result).nullable_if(false);
    binder.environment.statement.note_opaque(&number);
    Ok(number)
}

/// Refuses a clause that the function would otherwise ignore.
fn ensure_clauses_apply(name: &str, function: &ast::Function, window: &ast::WindowSpec) -> Result<()> {
    use ast::WindowFrameBound::{CurrentRow, Following, Preceding};
    let takes_no = |class, clause: &str| Err(Error::new(class, format!("{name} over a window takes no {clause}")));
    if function.filter.is_some() {
        return takes_no(Class::INVALID_SQL_SYNTAX, "FILTER")
            .map_err(|error: Error| error.with_help("give it if(condition, value, NULL)"));
    }
    if let ast::FunctionArguments::List(list) = &function.args
        && list.duplicate_treatment == Some(ast::DuplicateTreatment::Distinct)
    {
        return takes_no(Class::DISTINCT_WINDOW_FUNCTION_UNSUPPORTED, "DISTINCT");
    }
    let picks_a_row =
        matches!(name, "first" | "first_value" | "last" | "last_value" | "any_value" | "nth_value" | "lag" | "lead");
    if function.null_treatment == Some(ast::NullTreatment::IgnoreNulls) && !picks_a_row {
        return takes_no(Class::INVALID_SQL_SYNTAX, "IGNORE NULLS");
    }
    let Some(ast::WindowFrame { units, start_bound, end_bound }) = &window.window_frame else { return Ok(()) };
    let (by_rows, bounds) =
        (*units == ast::WindowFrameUnits::Rows, (start_bound, end_bound.as_ref().unwrap_or(&CurrentRow)));
    let is_own_frame = matches!(bounds, (Preceding(None), CurrentRow)) && by_rows != (name == "cume_dist");
    if exists(name) && name != "nth_value" && (picks_a_row || !is_own_frame) {
        return takes_no(Class::INVALID_SQL_SYNTAX, "frame");
    }
    if !by_rows && window.order_by.is_empty() && !matches!(bounds, (Preceding(None), Following(None))) {
        return Err(Error::new(
            Class::DATATYPE_MISMATCH__RANGE_FRAME_WITHOUT_ORDER,
            "a RANGE frame needs ORDER BY in its window",
        ));
    }
    Ok(())
}

/// An aggregate over the rows that meet a condition. A serialised plan would lose a window's own FILTER.
fn filtered(
    function: Arc<AggregateUDF>,
    mut arguments: Vec<Expr>,
    condition: Expr,
) -> Result<(Arc<AggregateUDF>, Vec<Expr>)> {
    if let Some(fold) = Fold::of(&function)? {
        arguments.push(condition);
        return Ok((Fold { is_filtered: true, ..fold }.function(), arguments));
    }
    // DataFusion's aggregates leave NULL out.
    let or_null = |value| Expr::Case(Case::new(None, vec![(Box::new(condition.clone()), Box::new(value))], None));
    Ok((function, arguments.into_iter().map(or_null).collect()))
}

fn specification<'a>(function: &'a ast::Function, clause: Clause<'a>) -> Result<&'a ast::WindowSpec> {
    let name = match &function.over {
        Some(WindowType::WindowSpec(written)) if written.window_name.is_none() => return Ok(written),
        Some(WindowType::NamedWindow(name)) => &name.value,
        _ => return Err(not_supported("a window that extends another")),
    };
    match clause.named_windows.iter().find(|definition| same_name(&definition.0.value, name)) {
        Some(ast::NamedWindowDefinition(_, NamedWindowExpr::WindowSpec(written))) => Ok(written),
        _ => Err(Error::new(Class::MISSING_WINDOW_SPECIFICATION, format!("there is no window {name}"))),
    }
}

/// A sort key, as the number that the distances of a RANGE frame are added to if it has any.
fn measured(key: Typed, window: &ast::WindowSpec) -> Result<Typed> {
    use ast::WindowFrameBound::{Following, Preceding};
    let frames = window.window_frame.iter().filter(|frame| frame.units == ast::WindowFrameUnits::Range);
    let mut bounds = frames.flat_map(|frame| [&frame.start_bound].into_iter().chain(&frame.end_bound));
    if !bounds.any(|bound| matches!(bound, Preceding(Some(_)) | Following(Some(_)))) {
        return Ok(key);
    }
    match &key.data_type {
        _ if window.order_by.len() > 1 => Err(Error::new(
            Class::DATATYPE_MISMATCH__RANGE_FRAME_MULTI_ORDER,
            "a RANGE with distances needs one sort key",
        )),
        DataType::Date => Ok(Typed::new(expr_fn::cast(key.expr, to_arrow_type(&Integer)), Integer)),
        kind if kind.is_numeric() => Ok(key),
        kind => Err(Error::new(
            Class::DATATYPE_MISMATCH__RANGE_FRAME_INVALID_TYPE,
            format!("a RANGE cannot count its distances in {kind}"),
        )),
    }
}

/// How far after the current row a bound lies, or `unbounded`.
fn place(bound: &WindowFrameBound, unbounded: i128) -> i128 {
    let distance = |amount: &ScalarValue| amount.to_string().parse::<i128>().ok();
    match bound {
        WindowFrameBound::CurrentRow => 0,
        WindowFrameBound::Preceding(amount) => distance(amount).map_or(unbounded, |distance| -distance),
        WindowFrameBound::Following(amount) => distance(amount).unwrap_or(unbounded),
    }
}

fn window(binder: &Binder, written: &ast::WindowSpec) -> Result<WindowFunctionParams> {
    let partition_by = binder.bind_all(&written.partition_by)?.into_iter().map(|key| comparable(key).expr).collect();
    let order_by = written
        .order_by
        .iter()
        .map(|key| sort_key(measured(binder.bind(&key.expr)?, written)?, &key.options))
        .collect::<Result<Vec<_>>>()?
        .concat();
    let window_frame = match &written.window_frame {
        None => WindowFrame::new((!order_by.is_empty()).then_some(false)),
        Some(frame) => {
            let by_rows = frame.units == ast::WindowFrameUnits::Rows;
            let bound = |written: &ast::WindowFrameBound| {
                let distance = |amount: &Option<Box<ast::Expr>>| match amount
                    .as_ref()
                    .map(|amount| binder.bind(amount)?.evaluate())
                    .transpose()?
                {
                    None => Ok(ScalarValue::UInt64(None)),
                    Some(amount) => match amount.integer().and_then(|amount| u64::try_from(amount).ok()) {
                        Some(amount) if by_rows => Ok(ScalarValue::UInt64(Some(amount))),
                        Some(amount) => Ok(ScalarValue::Utf8(Some(amount.to_string()))),
                        None => Err(not_supported("a frame whose bounds are not counts")),
                    },
                };
                Ok::<_, Error>(match written {
                    ast::WindowFrameBound::CurrentRow => WindowFrameBound::CurrentRow,
                    ast::WindowFrameBound::Preceding(amount) => WindowFrameBound::Preceding(distance(amount)?),
                    ast::WindowFrameBound::Following(amount) => WindowFrameBound::Following(distance(amount)?),
                })
            };
            let units = if by_rows || order_by.is_empty() { WindowFrameUnits::Rows } else { WindowFrameUnits::Range };
            let start = bound(&frame.start_bound)?;
            let end = frame.end_bound.as_ref().map_or(Ok(WindowFrameBound::CurrentRow), bound)?;
            if place(&start, i128::MIN) > place(&end, i128::MAX) {
                return Err(Error::new(
                    Class::DATATYPE_MISMATCH__SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON,
                    "the window's frame starts after its end",
                ));
            }
            WindowFrame::new_bounds(units, start, end)
        }
    };
    Ok(WindowFunctionParams {
        args: Vec::new(),
        partition_by,
        order_by,
        window_frame,
        filter: None,
        null_treatment: None,
        distinct: false,
    })
}
