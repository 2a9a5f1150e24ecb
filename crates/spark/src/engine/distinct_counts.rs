//! `count(DISTINCT ..)` as two aggregates, of which the first groups by the counted value too. Unlike a set of values
//! for each group, that can spill.
//!
//! Where there is more to compute, each row comes once for each count, and once for all other calls. The copy's number
//! says which of them sees it.

use std::sync::Arc;

use arrow::datatypes::DataType as Arrow;
use datafusion::common::Column;
use datafusion::common::tree_node::Transformed;
use datafusion::error::Result;
use datafusion::functions_aggregate::expr_fn::{count, first_value, max};
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::{
    Aggregate, Expr, ExprFunctionExt, ExprSchemable, LogicalPlan, LogicalPlanBuilder, Projection, lit, when,
};

use crate::functions::fold::Fold;

const COPY: &str = "__siltstone_copy";

/// The plan must be optimized already: DataFusion makes joins only of the subqueries whose shape it knows.
pub(super) fn with_counts_by_groups(plan: LogicalPlan) -> Result<LogicalPlan> {
    let rewrite = |step: LogicalPlan| {
        let LogicalPlan::Aggregate(aggregate) = &step else { return Ok(Transformed::no(step)) };
        match calls_of(aggregate) {
            Some(calls) => in_two_steps(aggregate, calls).map(Transformed::yes),
            None => Ok(Transformed::no(step)),
        }
    };
    Ok(plan.transform_up_with_subqueries(rewrite)?.data)
}

fn is_distinct_count(call: &AggregateFunction) -> bool {
    call.params.distinct && call.func.name() == "count" && call.params.args.len() == 1
}

/// Nothing if no call is such a count, or if copies of the rows would change an answer.
fn calls_of(aggregate: &Aggregate) -> Option<Vec<AggregateFunction>> {
    let call = |item: &Expr| match item.clone().unalias_nested().data {
        Expr::AggregateFunction(call) => Some(call),
        _ => None,
    };
    let calls: Vec<_> = aggregate.aggr_expr.iter().map(call).collect::<Option<_>>()?;
    let follows_order = |call: &AggregateFunction| {
        !call.params.order_by.is_empty() || Fold::of(&call.func).is_ok_and(|it| it.is_some_and(|it| it.follows_order()))
    };
    let is_plain = |key: &Expr| !key.is_volatile() && !matches!(key, Expr::GroupingSet(_));
    let suits = calls.iter().any(is_distinct_count) && !calls.iter().any(follows_order);
    (suits && aggregate.group_expr.iter().all(is_plain)).then_some(calls)
}

fn column(name: &str) -> Expr {
    Expr::Column(Column::from_name(name))
}

/// Adds the value to a step's list, and gives the column that then holds it.
fn named(list: &mut Vec<Expr>, kind: &str, value: Expr) -> Expr {
    let name = format!("__siltstone_{kind}_{}", list.len());
    list.push(value.alias(&name));
    column(&name)
}

fn in_two_steps(aggregate: &Aggregate, calls: Vec<AggregateFunction>) -> Result<LogicalPlan> {
    let counts = calls.iter().filter(|call| is_distinct_count(call)).count();
    let first_copy = i64::from(counts == calls.len());
    let has_copies = calls.len() > 1;
    let only_in = |copy: i64, filter: Option<Box<Expr>>| {
        let in_copy = has_copies.then(|| column(COPY).eq(lit(copy)));
        in_copy.into_iter().chain(filter.map(|filter| *filter)).reduce(Expr::and)
    };

    let (mut inner_keys, mut inner_calls, mut outer_calls, mut copy) = (Vec::new(), Vec::new(), Vec::new(), 0_i64);
    let keys: Vec<_> =
        aggregate.group_expr.iter().map(|key| named(&mut inner_keys, "key", key.clone().unalias())).collect();
    let mut results = keys.clone();
    for mut call in calls {
        if is_distinct_count(&call) {
            copy += 1;
            let value = call.params.args.remove(0);
            let value = match only_in(copy, call.params.filter) {
                Some(counts) => when(counts, value).end()?,
                None => value,
            };
            results.push(named(&mut outer_calls, "result", count(named(&mut inner_keys, "key", value))));
            continue;
        }
        // The rows of copy 0 have NULL for every counted value, so they are all in one group of the first step.
        call.params.filter = only_in(0, call.params.filter.take()).map(Box::new);
        let kind = Expr::AggregateFunction(call.clone()).get_type(aggregate.input.schema())?;
        let of_no_rows = call.func.default_value(&kind)?;
        let value = named(&mut inner_calls, "value", Expr::AggregateFunction(call));
        let is_ordered = (kind.is_primitive() && !kind.is_floating()) || kind == Arrow::Utf8;
        let only = if is_ordered { max(value) } else { first_value(value, Vec::new()) };
        let result = named(&mut outer_calls, "result", only.filter(column(COPY).eq(lit(0_i64))).build()?);
        results.push(match of_no_rows.is_null() {
            true => result,
            false => when(result.clone().is_null(), lit(of_no_rows)).otherwise(result)?,
        });
    }

    let mut input = aggregate.input.clone();
    if has_copies {
        let numbers = LogicalPlanBuilder::values((first_copy..=copy).map(|number| vec![lit(number)]).collect())?;
        let numbers = numbers.project([column("column1").alias(COPY)])?;
        input = Arc::new(numbers.cross_join(Arc::unwrap_or_clone(input))?.build()?);
    }
    if !inner_calls.is_empty() {
        inner_keys.push(column(COPY));
    }
    let inner = LogicalPlan::Aggregate(Aggregate::try_new(input, inner_keys, inner_calls)?);
    let outer = LogicalPlan::Aggregate(Aggregate::try_new(Arc::new(inner), keys, outer_calls)?);
    let renamed = results.into_iter().zip(aggregate.schema.columns());
    let renamed = renamed.map(|(value, old)| value.alias_qualified(old.relation, old.name));
    Projection::try_new(renamed.collect(), Arc::new(outer)).map(LogicalPlan::Projection)
}
