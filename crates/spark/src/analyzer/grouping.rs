//! GROUP BY: the aggregation, and the expressions above it.

use std::sync::Arc;

use datafusion::common::Column;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::functions_aggregate::expr_fn::count;
use datafusion::logical_expr::expr::{Exists, InSubquery};
use datafusion::logical_expr::{Aggregate, Expr, LogicalPlan, lit, when};
use siltstone_rules::{Class, Error, Result};

use super::grouping_sets::GroupingCall;
use super::order::with_groups_in_order;
use super::rows::Rows;
use super::scope::Scope;
use super::statement::Surroundings;
use crate::errors::Planned;
use crate::expression::comparison::{comparable, ensure_orderable};
use crate::expression::{Builder, Typed};
use crate::functions::fold::Fold;

pub(super) struct Grouping<'a> {
    input: &'a Scope,
    /// Each key as the query wrote it, as it is grouped by, and the column that holds it.
    keys: Vec<(Expr, Expr, Column)>,
    /// The position among those of each key that the query wrote, which may repeat one.
    positions: Vec<usize>,
    /// The calls of `grouping`, by the columns that stand in for them.
    stand_ins: Vec<(Expr, Expr)>,
    /// The keys that a set leaves out.
    masked: Vec<Column>,
}

impl<'a> Grouping<'a> {
    pub fn new(input: &'a Scope, written: Vec<Typed>, builder: Builder) -> Result<Self> {
        let (mut keys, mut positions): (Vec<(Expr, Expr, Column)>, _) = (Vec::new(), Vec::new());
        for key in written {
            // DataFusion cannot group by a struct without fields, which is what `GROUP BY ()` says.
            let is_empty = key.data_type.as_struct().is_some_and(|fields| fields.fields.is_empty());
            let key = if is_empty && !key.nullable { Typed::integer(0) } else { key };
            ensure_orderable(&key.data_type, "GROUP BY")?;
            let known = keys.iter().position(|(known, ..)| *known == key.expr);
            positions.push(known.unwrap_or(keys.len()));
            if known.is_none() {
                let (written, grouped) = (key.expr.clone(), comparable(key).expr);
                // A plain column keeps its name, by which a subquery above may read it.
                let name = builder.fresh_name("key");
                keys.push(match grouped.try_as_col().cloned() {
                    Some(column) => (written, grouped, column),
                    None => (written, grouped.alias(&name), Column::from_name(name)),
                });
            }
        }
        Ok(Self { input, keys, positions, stand_ins: Vec::new(), masked: Vec::new() })
    }

    /// Groups by each of these sets of the written keys. Gives the rows to aggregate.
    pub fn by_sets(
        &mut self,
        surroundings: Surroundings,
        input: Rows,
        sets: &[Vec<usize>],
        calls: &[GroupingCall],
    ) -> Result<Rows> {
        let sets: Vec<Vec<_>> =
            sets.iter().map(|set| set.iter().filter_map(|at| self.positions.get(*at).copied()).collect()).collect();
        let (rows, set) = surroundings.for_each_set(input, self.keys.len(), &sets)?;
        let keys: Vec<_> = self.keys().collect();
        let value = |call: &GroupingCall| Ok((call.stand_in.clone().into(), set.value_of(call, &keys)?));
        self.stand_ins = calls.iter().map(value).collect::<Result<_>>()?;
        for (position, (_, grouped, column)) in self.keys.iter_mut().enumerate() {
            if sets.iter().all(|set| set.contains(&position)) {
                continue;
            }
            let name = surroundings.builder().fresh_name("key");
            let masked = when(set.bit(position).eq(lit(0_i64)), std::mem::take(grouped).unalias()).end().planned()?;
            (*grouped, *column) = (masked.alias(&name), Column::from_name(name));
            self.masked.push(column.clone());
        }
        self.keys.extend([set.number, set.id].map(|column| (column.clone().into(), column.clone().into(), column)));
        Ok(rows)
    }

    /// Whether an expression over the groups reads a key that a set may leave out.
    pub fn reads_masked_key(&self, rebased: &Expr) -> bool {
        rebased.column_refs().into_iter().any(|column| self.masked.contains(column))
    }

    /// The keys, as expressions over the input.
    pub fn keys(&self) -> impl Iterator<Item = &Expr> {
        self.keys.iter().map(|(key, ..)| key)
    }

    pub fn aggregate(
        &self,
        mut input: LogicalPlan,
        aggregates: Vec<(Expr, String)>,
        builder: Builder,
    ) -> Result<LogicalPlan> {
        let keys: Vec<_> = self.keys.iter().map(|(_, key, _)| key.clone()).collect();
        if aggregates.iter().any(|(call, _)| follows_order(call)) {
            input = with_groups_in_order(input, keys.iter().cloned().map(Expr::unalias).collect(), builder)?;
        }
        let mut aggregates: Vec<_> = aggregates.into_iter().map(|(call, name)| call.alias(name)).collect();
        if keys.is_empty() && aggregates.is_empty() {
            aggregates.push(count(lit(1_i64)).alias(builder.fresh_name("count")));
        }
        Ok(LogicalPlan::Aggregate(Aggregate::try_new(Arc::new(input), keys, aggregates).planned()?))
    }

    /// The expression over the groups. It may read the input only through keys and aggregates.
    pub fn rebase(&self, expr: Expr) -> Result<Expr> {
        let rebased = expr.transform_down(|expr| {
            if let Some((_, value)) = self.stand_ins.iter().find(|(stand_in, _)| *stand_in == expr) {
                return Ok(Transformed::new(value.clone(), true, TreeNodeRecursion::Jump));
            }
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
