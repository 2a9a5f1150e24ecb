//! GROUP BY: the aggregation, and the expressions above it.

use std::sync::Arc;

use datafusion::common::Column;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::expr::{Exists, InSubquery};
use datafusion::logical_expr::{Aggregate, Expr, FetchType, LogicalPlan};
use siltstone_rules::{Class, Error, Result};

use super::scope::Scope;
use crate::errors::{Planned, not_supported};
use crate::expression::comparison::{comparable, ensure_orderable};
use crate::expression::{Builder, Typed};
use crate::functions::fold::Fold;

/// So few sorted rows stay in one batch, and so keep their order.
const FEW_ROWS: usize = 1024;

pub(super) struct Grouping<'a> {
    input: &'a Scope,
    /// Each key as the query wrote it, as it is grouped by, and the column that holds it.
    keys: Vec<(Expr, Expr, Column)>,
}

impl<'a> Grouping<'a> {
    pub fn new(input: &'a Scope, written: Vec<Typed>, builder: Builder) -> Result<Self> {
        let mut keys: Vec<(Expr, Expr, Column)> = Vec::new();
        for key in written {
            ensure_orderable(&key.data_type, "GROUP BY")?;
            if !keys.iter().any(|(known, ..)| *known == key.expr) {
                let (written, grouped) = (key.expr.clone(), comparable(key).expr);
                // A plain column keeps its name, by which a subquery above may read it.
                let name = builder.fresh_name("key");
                keys.push(match grouped.try_as_col().cloned() {
                    Some(column) => (written, grouped, column),
                    None => (written, grouped.alias(&name), Column::from_name(name)),
                });
            }
        }
        Ok(Self { input, keys })
    }

    /// The keys, as expressions over the input.
    pub fn keys(&self) -> impl Iterator<Item = &Expr> {
        self.keys.iter().map(|(key, ..)| key)
    }

    pub fn aggregate(&self, input: LogicalPlan, aggregates: Vec<(Expr, String)>) -> Result<LogicalPlan> {
        if is_sorted(&input) && aggregates.iter().any(|(call, _)| follows_order(call)) {
            return Err(not_supported("first, last or collect_list over a subquery with ORDER BY").with_help(
                "they would not see its order; leave the ORDER BY out, and use min_by, max_by, sort_array or a window",
            ));
        }
        let keys = self.keys.iter().map(|(_, key, _)| key.clone()).collect();
        let aggregates = aggregates.into_iter().map(|(call, name)| call.alias(name)).collect();
        Ok(LogicalPlan::Aggregate(Aggregate::try_new(Arc::new(input), keys, aggregates).planned()?))
    }

    /// The expression over the groups. It may read the input only through keys and aggregates.
    pub fn rebase(&self, expr: Expr) -> Result<Expr> {
        let rebased = expr.transform_down(|expr| {
            Ok(match self.keys.iter().find(|(key, ..)| *key == expr && expr.any_column_refs()) {
                Some((.., column)) => Transformed::new(Expr::Column(column.clone()), true, TreeNodeRecursion::Jump),
                None => Transformed::no(expr),
            })
        });
        let rebased = rebased.planned()?.data;
        let mut read = rebased.column_refs();
        read.extend(read_by_subqueries(&rebased));
        read.retain(|column| self.keys.iter().all(|(.., key)| key != *column));
        let Some(loose) = self.input.attributes().iter().find(|attribute| read.contains(&attribute.column)) else {
            return Ok(rebased);
        };
        let class = if self.keys.is_empty() { Class::MISSING_GROUP_BY } else { Class::MISSING_AGGREGATION };
        Err(Error::new(class, format!("column {} is neither grouped by nor inside an aggregate", loose.field.name))
            .with_help("add it to GROUP BY, or use any_value"))
    }
}

fn follows_order(call: &Expr) -> bool {
    let Expr::AggregateFunction(call) = call else { return false };
    Fold::of(&call.func).is_ok_and(|fold| fold.is_some_and(|fold| fold.follows_order()))
}

/// Whether the rows have an order, which the aggregation would lose.
fn is_sorted(mut plan: &LogicalPlan) -> bool {
    loop {
        plan = match plan {
            LogicalPlan::Projection(step) => &step.input,
            LogicalPlan::SubqueryAlias(step) => &step.input,
            LogicalPlan::Filter(step) => &step.input,
            LogicalPlan::Extension(barrier) if let [input] = barrier.node.inputs()[..] => input,
            LogicalPlan::Limit(step) if !matches!(step.get_fetch_type(), Ok(FetchType::Literal(Some(..=FEW_ROWS)))) => {
                &step.input
            }
            other => return matches!(other, LogicalPlan::Sort(_)),
        };
    }
}

fn read_by_subqueries(expr: &Expr) -> Vec<&Column> {
    let mut read = Vec::new();
    drop(expr.apply(|node| {
        if let Expr::ScalarSubquery(subquery)
        | Expr::Exists(Exists { subquery, .. })
        | Expr::InSubquery(InSubquery { subquery, .. }) = node
        {
            read.extend(subquery.outer_ref_columns.iter().filter_map(|outer| {
                if let Expr::OuterReferenceColumn(_, column) = outer { Some(column) } else { None }
            }));
        }
        Ok(TreeNodeRecursion::Continue)
    }));
    read
}
