//! Computes an aggregate's arguments of any length in a projection ahead of it. The aggregate would compute each for a
//! whole batch, however long the values are, where a projection keeps to a budget of bytes.

use std::sync::Arc;

use datafusion::error::Result;
use datafusion::physical_expr::aggregate::AggregateExprBuilder;
use datafusion::physical_expr::expressions::{Column, Literal};
use datafusion::physical_plan::PhysicalExpr;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode};
use datafusion::physical_plan::projection::ProjectionExec;

use super::batch_size::has_fixed_size;
use super::{Bounded, PhysicalPlan, groups};

/// Nothing unless the step is the first stage of groups, and has such an argument.
pub(super) fn computed_ahead(step: &PhysicalPlan) -> Result<Option<PhysicalPlan>> {
    let Some(stage) = groups::stage(step).filter(|stage| *stage.mode() == AggregateMode::Partial) else {
        return Ok(None);
    };
    let schema = stage.input().schema();
    let column = |name: &str, at: usize| Arc::new(Column::new(name, at)) as Arc<dyn PhysicalExpr>;
    let own = schema.fields().iter().enumerate();
    let mut values: Vec<_> = own.map(|(at, field)| (column(field.name(), at), field.name().clone())).collect();
    let mut all_arguments = Vec::new();
    for call in stage.aggr_expr() {
        let mut arguments = call.expressions();
        for argument in &mut arguments {
            if !argument.is::<Column>() && !argument.is::<Literal>() && !has_fixed_size(&argument.data_type(&schema)?) {
                let name = format!("argument#{}", values.len());
                let computed = std::mem::replace(argument, column(&name, values.len()));
                values.push((computed, name));
            }
        }
        all_arguments.push(arguments);
    }
    if values.len() == schema.fields().len() {
        return Ok(None);
    }
    let input = Bounded::around(Arc::new(ProjectionExec::try_new(values, stage.input().clone())?));
    let (keys, filters, wider) = (stage.group_expr().clone(), stage.filter_expr().to_vec(), input.schema());
    let mut calls = Vec::new();
    for (call, arguments) in stage.aggr_expr().iter().zip(all_arguments) {
        let same = AggregateExprBuilder::new(Arc::new(call.fun().clone()), arguments).alias(call.name());
        let same = same.with_distinct(call.is_distinct()).with_ignore_nulls(call.ignore_nulls());
        calls.push(Arc::new(same.schema(wider.clone()).build()?));
    }
    let ahead: PhysicalPlan =
        Arc::new(AggregateExec::try_new(AggregateMode::Partial, keys, calls, filters, input, wider)?);
    Ok((ahead.schema() == step.schema()).then_some(ahead))
}
