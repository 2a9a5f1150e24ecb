//! A DataFrame's filter, sort and repartition may name a column that a step below has left out.

use std::collections::HashSet;
use std::sync::Arc;

use datafusion::common::Column;
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::builder::unnest_with_options;
use datafusion::logical_expr::{Expr, LogicalPlan, Projection};
use siltstone_plan::{Expression, Select};
use siltstone_rules::Result;

use super::binder::Binder;
use super::rows::Rows;
use super::scope::{Attribute, Scope};
use super::statement::Surroundings;
use crate::engine::arrange::Arrange;
use crate::engine::barrier::Barrier;
use crate::errors::Planned;
use crate::expression::Typed;

impl Rows {
    /// Takes a step, and notes the columns that it leaves out.
    pub(super) fn remembering(mut self, step: impl FnOnce(Self) -> Result<Self>) -> Result<Self> {
        let (mut left_out, before) = (std::mem::take(&mut self.scope.left_out), self.scope.clone());
        let mut rows = step(self)?;
        let kept: HashSet<_> = rows.scope.attributes().iter().map(|column| column.id).collect();
        let lost: Scope = before.attributes().iter().filter(|column| !kept.contains(&column.id)).cloned().collect();
        if !lost.attributes().is_empty() {
            Arc::make_mut(&mut left_out).push(lost);
        }
        rows.scope.left_out = left_out;
        Ok(rows)
    }
}

impl Surroundings<'_> {
    /// The rows, with those columns in scope again that the expressions name and a step below has left out.
    pub(super) fn recalling<'e>(
        self,
        mut rows: Rows,
        readers: impl IntoIterator<Item = &'e Expression>,
    ) -> Result<Rows> {
        let left_out = rows.scope.left_out.clone();
        for name in readers.into_iter().filter(|_| !left_out.is_empty()).flat_map(Expression::descendants) {
            let find = |scope: &Scope| Ok(Binder::new(self, scope).column_of(name)?.map(|(column, _)| column.clone()));
            if find(&rows.scope)?.is_some() {
                continue;
            }
            let found: Result<_> = left_out.iter().rev().find_map(|scope| find(scope).transpose()).transpose();
            let Some(column) = found? else { continue };
            if let Some(plan) = with_column(&rows.plan, &column.column).planned()? {
                let hidden = column.hidden || rows.scope.has(&column.field.name);
                rows.scope.push(Attribute { hidden, ..column });
                rows.plan = plan;
            }
        }
        Ok(rows)
    }

    /// The same columns in scope, and in the plan one more for each key.
    pub(super) fn with_keys<'e>(
        self,
        input: Rows,
        keys: impl IntoIterator<Item = &'e Expression> + Clone,
    ) -> Result<(Rows, Vec<Typed>)> {
        let scope = input.scope.clone();
        let input = self.recalling(input, keys.clone())?;
        let shown = input.scope.visible().count();
        // Under two aliases, a generator is refused as it is inside any expression.
        let keys = keys.into_iter().map(|key| key.clone().alias("").alias(""));
        let rows = self.select(
            input,
            &Select { items: [Expression::STAR].into_iter().chain(keys).collect(), ..Select::default() },
        )?;
        let values = rows.scope.visible().skip(shown).map(Attribute::typed).collect();
        Ok((Rows { scope, ..rows }, values))
    }
}

/// Whether each row that the step gives comes from one row of its input, so that it could pass more columns on.
pub(super) fn keeps_rows(plan: &LogicalPlan) -> bool {
    use LogicalPlan::{Extension, Filter, Limit, Sort, Unnest, Window};
    match plan {
        LogicalPlan::Projection(_) | Filter(_) | Sort(_) | Limit(_) | Window(_) | Unnest(_) => true,
        Extension(step) => step.node.as_any().is::<Barrier>() || step.node.as_any().is::<Arrange>(),
        _ => false,
    }
}

/// The step over another input, of which it also passes these columns on.
pub(super) fn passing_on(step: &LogicalPlan, input: LogicalPlan, columns: &[Column]) -> EngineResult<LogicalPlan> {
    match step {
        LogicalPlan::Projection(step) => {
            let all = step.expr.iter().cloned().chain(columns.iter().cloned().map(Expr::Column));
            Projection::try_new(all.collect(), Arc::new(input)).map(LogicalPlan::Projection)
        }
        LogicalPlan::Unnest(step) => unnest_with_options(input, step.exec_columns.clone(), step.options.clone()),
        other => other.with_new_exprs(other.expressions(), vec![input]),
    }
}

/// The plan with a column of one of its steps. Nothing if a step between cannot pass it on.
#[recursive::recursive]
fn with_column(plan: &LogicalPlan, column: &Column) -> EngineResult<Option<LogicalPlan>> {
    match plan.inputs()[..] {
        _ if plan.schema().has_column(column) => Ok(Some(plan.clone())),
        [input] if keeps_rows(plan) => {
            with_column(input, column)?.map(|input| passing_on(plan, input, std::slice::from_ref(column))).transpose()
        }
        _ => Ok(None),
    }
}
