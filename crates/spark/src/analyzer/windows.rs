//! Window functions, and aggregates over windows.

use std::sync::Arc;

use datafusion::functions_aggregate::min_max::{max_udaf, min_udaf};
use datafusion::logical_expr::expr::{AggregateFunction, WindowFunction, WindowFunctionParams};
use datafusion::logical_expr::{AggregateUDF, Case, Expr, WindowFunctionDefinition, expr_fn};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_plan::{Call, Expression, FrameBound, Over, Unary, Window};
use siltstone_rules::DataType::{self, Double, Long};
use siltstone_rules::names::same_name;
use siltstone_rules::{Class, Error, Result};

use super::binder::{Binder, SelectContext};
use super::window_frame::{PlannedWindow, window};
use crate::expression::Typed;
use crate::functions::aggregates::size_of_collected;
use crate::functions::fold::Fold;
use crate::functions::framewise::{self, framewise_function};
use crate::functions::{Body, Function, bounded, positional};

impl Binder<'_> {
    pub(super) fn over_window(&self, function: &Function, call: &Call, over: &Over) -> Result<Typed> {
        let outside = self.inside_window.replace(true);
        let planned = self.window_call(function, call, over);
        self.inside_window.set(outside);
        planned
    }

    /// If the call is like `size(collect_set(..) OVER ..)`, it is counted without an array for each row.
    pub(super) fn size_over_window(&self, call: &Call) -> Option<Result<Typed>> {
        let ("size" | "cardinality" | "array_size", [Expression::Call(inner)]) =
            (call.name.as_str(), call.arguments.as_slice())
        else {
            return None;
        };
        let is_own = inner.code.is_none() && self.surroundings.statement.functions.code(&inner.name).is_none();
        let over = inner.over.as_ref().filter(|_| is_own && inner.within_group.is_empty())?;
        Some(self.over_window(&size_of_collected(&inner.name)?, inner, over))
    }

    fn window_call(&self, function: &Function, call: &Call, over: &Over) -> Result<Typed> {
        let name = call.name.as_str();
        let clause =
            self.clause.filter(|_| !self.inside_aggregate.get()).ok_or_else(|| self.place.misplaced_window(name))?;
        let written = specification(over, clause)?;
        if let ("lag" | "lead", [value, offset, default]) = (name, call.arguments.as_slice())
            && self.bind(default)?.scalar().is_none()
        {
            return self.bind(&with_any_default(call, value, offset, default));
        }
        ensure_clauses_apply(function, call, written)?;
        let PlannedWindow { params: window, places } = window(self, written)?;
        let lift = |mut fun, mut params: WindowFunctionParams, data_type: &DataType| {
            if let Some(places) = places.clone() {
                fun = WindowFunctionDefinition::WindowUDF(bounded::function(fun));
                params.args.splice(..0, places);
            }
            self.lift(&clause.lifted.windows, Expr::WindowFunction(Box::new(WindowFunction { fun, params })), data_type)
        };
        let Some(implementation) = function.declared.over_window else {
            return self.aggregate(function, call, &|AggregateFunction { func, params }, data_type| {
                let (func, args) = match params.filter {
                    Some(condition) => filtered(func, params.args, *condition)?,
                    None => (func, params.args),
                };
                // These two cannot take a value out of a frame again.
                let func = match func.name() {
                    "bool_or" => max_udaf(),
                    "bool_and" => min_udaf(),
                    _ => func,
                };
                let start_moves = places.is_some() || !window.window_frame.start_bound.is_unbounded();
                let over_frames = |func, args, kind| {
                    lift(
                        WindowFunctionDefinition::AggregateUDF(func),
                        WindowFunctionParams { args, ..window.clone() },
                        kind,
                    )
                };
                let cast = |value, to| expr_fn::cast(value, to_arrow_type(to));
                Ok(match framewise_function(&framewise::name_for(&func)).filter(|_| start_moves) {
                    Some(anew) if *data_type == Double => over_frames(anew, args, data_type),
                    Some(anew) if func.name().starts_with("bit_") => {
                        let bits = over_frames(anew, args.into_iter().map(|value| cast(value, &Long)).collect(), &Long);
                        self.builder.input(Typed::new(cast(bits, data_type), data_type.clone())).expr
                    }
                    _ => over_frames(func, args, data_type),
                })
            });
        };

        let mut planned = function.call(self.builder, name, self.bind_all(&call.arguments)?)?;
        if name.ends_with("rank") {
            // As in Spark, ORDER BY says what is ranked, whatever the arguments are.
            planned.arguments.clear();
        }
        let (mut ignores_nulls, is_first_or_last) =
            (call.ignores_nulls == Some(true), matches!(function.body, Body::Aggregate(_)));
        if (is_first_or_last && planned.count() == 2) || (name == "nth_value" && planned.count() == 3) {
            let flag = planned.count() - 1;
            planned = planned.cast_one(flag, &DataType::Boolean)?;
            ignores_nulls |= planned.constant(flag)?.is_true();
            planned.arguments.pop();
        }
        if window.order_by.is_empty() && !is_first_or_last {
            return Err(Error::new(
                Class::WINDOW_FUNCTION_FRAME_NOT_ORDERED,
                format!("{name} needs ORDER BY in its window"),
            ));
        }
        let own = planned.type_of(0);
        let planned = planned.cast(&[own.clone(), Long, own.clone()])?;
        (1..planned.count()).try_for_each(|position| planned.constant(position).map(drop))?;
        match name {
            "ntile" | "nth_value" if planned.constant(planned.count() - 1)?.int() < 1 => {
                return Err(Error::new(
                    Class::DATATYPE_MISMATCH__VALUE_OUT_OF_RANGE,
                    format!("the number that {name} takes must be 1 or more"),
                ));
            }
            "lag" | "lead" if planned.count() > 1 && planned.constant(1)?.int() == 0 => ignores_nulls = false,
            _ => {}
        }
        let params =
            WindowFunctionParams { args: planned.arguments.into_iter().map(|one| one.expr).collect(), ..window };
        let Some(result) = function.declared.result.clone() else {
            let picker = positional::function(implementation(), ignores_nulls);
            return Ok(Typed::new(lift(WindowFunctionDefinition::WindowUDF(picker), params, &own), own));
        };
        let column = lift(WindowFunctionDefinition::WindowUDF(implementation()), params, &result);
        Ok(self.builder.input(Typed::new(expr_fn::cast(column, to_arrow_type(&result)), result).nullable_if(false)))
    }
}

/// `lag` or `lead` with a default that differs from row to row. DataFusion takes only a constant.
fn with_any_default(call: &Call, value: &Expression, offset: &Expression, default: &Expression) -> Expression {
    let of =
        |value: Expression| Expression::Call(Box::new(Call { arguments: vec![value, offset.clone()], ..call.clone() }));
    let witness = if call.ignores_nulls == Some(true) { value.clone() } else { value.clone().unary(Unary::IsNull) };
    let arms = vec![(of(witness).unary(Unary::IsNull), default.clone())];
    Expression::Case { operand: None, arms, otherwise: Some(Box::new(of(value.clone()))) }
}

/// Refuses a clause that the function would otherwise ignore.
fn ensure_clauses_apply(function: &Function, call: &Call, window: &Window) -> Result<()> {
    use FrameBound::{CurrentRow, Following, Preceding};
    let name = call.name.as_str();
    let takes_no = |class, clause: &str| Error::new(class, format!("{name} over a window takes no {clause}"));
    if call.filter.is_some() {
        return Err(takes_no(Class::INVALID_SQL_SYNTAX, "FILTER").with_help("give it if(condition, value, NULL)"));
    }
    if call.is_distinct {
        return Err(takes_no(Class::DISTINCT_WINDOW_FUNCTION_UNSUPPORTED, "DISTINCT"));
    }
    let picks_a_row =
        matches!(name, "first" | "first_value" | "last" | "last_value" | "any_value" | "nth_value" | "lag" | "lead");
    if call.ignores_nulls == Some(true) && !picks_a_row {
        return Err(takes_no(Class::INVALID_SQL_SYNTAX, "IGNORE NULLS"));
    }
    let Some(frame) = &window.frame else { return Ok(()) };
    let bounds = (&frame.start, &frame.end);
    let is_own_frame = matches!(bounds, (Preceding(None), CurrentRow)) && frame.counts_rows != (name == "cume_dist");
    if matches!(function.body, Body::Window) && name != "nth_value" && (picks_a_row || !is_own_frame) {
        return Err(takes_no(Class::INVALID_SQL_SYNTAX, "frame"));
    }
    if !frame.counts_rows && window.order_by.is_empty() && !matches!(bounds, (Preceding(None), Following(None))) {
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
        return Ok((fold.filtered().function(), arguments));
    }
    // DataFusion's aggregates leave NULL out.
    let or_null = |value| Expr::Case(Case::new(None, vec![(Box::new(condition.clone()), Box::new(value))], None));
    Ok((function, arguments.into_iter().map(or_null).collect()))
}

fn specification<'a>(over: &'a Over, clause: SelectContext<'a>) -> Result<&'a Window> {
    match over {
        Over::Window(written) => Ok(written),
        Over::Named(name) => {
            let found = clause.named_windows.iter().find(|(known, _)| same_name(known, name));
            found
                .map(|(_, window)| window)
                .ok_or_else(|| Error::new(Class::MISSING_WINDOW_SPECIFICATION, format!("there is no window {name}")))
        }
    }
}
