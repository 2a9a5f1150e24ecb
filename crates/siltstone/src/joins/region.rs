//! Inner joins that lie next to each other, and may so run in any order. The two inputs whose join is expected to be
//! the smallest are joined first, and so on.
//!
//! Each column of the region's inputs has a number, by which conditions and keys name it while the order is open.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow::datatypes::Schema;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::TreeNode;
use datafusion::common::{JoinSide, JoinType, NullEquality, internal_datafusion_err};
use datafusion::error::Result;
use datafusion::logical_expr::Expr;
use datafusion::logical_expr::expr::ScalarFunction;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::projection::ProjectionExpr;
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr::{ScalarFunctionExpr, conjunction, split_conjunction};
use datafusion::physical_plan::joins::utils::{ColumnIndex, JoinFilter};
use datafusion::physical_plan::joins::{CrossJoinExec, HashJoinExec, HashJoinExecBuilder, NestedLoopJoinExec};
use datafusion::physical_plan::projection::ProjectionExec;
use siltstone_spark::may_fail;

use super::estimate::holds_right;
use super::{Expression, PhysicalPlan, Planned, key_positions, partition_mode, planned, position_of, renumbered};

/// An inner join whose place makes no difference.
struct FreeJoin<'a> {
    on: Vec<(usize, usize)>,
    filter: Option<&'a JoinFilter>,
}

impl<'a> FreeJoin<'a> {
    fn of(step: &'a PhysicalPlan) -> Option<Self> {
        let (on, filter, is_plain) = if let Some(join) = step.downcast_ref::<HashJoinExec>() {
            let on = key_positions(join);
            let is_strict = on.len() == join.on().len() && join.null_equality() == NullEquality::NullEqualsNothing;
            (on, join.filter(), is_strict && *join.join_type() == JoinType::Inner && !join.contains_projection())
        } else if let Some(join) = step.downcast_ref::<NestedLoopJoinExec>() {
            (Vec::new(), join.filter(), *join.join_type() == JoinType::Inner && !join.contains_projection())
        } else {
            (Vec::new(), None, step.is::<CrossJoinExec>())
        };
        let is_free = is_plain && step.fetch().is_none() && filter.is_none_or(|it| suits_any_row(it.expression()));
        is_free.then_some(Self { on, filter })
    }
}

/// Otherwise an earlier join may be what keeps a row from it that it would refuse.
fn suits_any_row(condition: &Expression) -> bool {
    let refuses = |call: &ScalarFunctionExpr| {
        may_fail(&Expr::ScalarFunction(ScalarFunction::new_udf(Arc::new(call.fun().clone()), Vec::new())))
    };
    let is_risky = |node: &Expression| Ok(node.is_volatile_node() || node.downcast_ref().is_some_and(refuses));
    matches!(condition.exists(is_risky), Ok(false))
}

/// The input of a projection that only picks columns, and their positions there.
fn picked(step: &PhysicalPlan) -> Option<(&PhysicalPlan, Vec<usize>)> {
    let projection = step.downcast_ref::<ProjectionExec>()?;
    Some((projection.input(), projection.expr().iter().map(|item| position_of(&item.expr)).collect::<Option<_>>()?))
}

pub(super) fn begins_at(mut step: &PhysicalPlan) -> bool {
    while let Some((input, _)) = picked(step) {
        step = input;
    }
    FreeJoin::of(step).is_some()
}

/// The same columns as the step gives, under the same names.
pub(super) fn reordered(step: &PhysicalPlan, config: &ConfigOptions) -> Result<Planned> {
    let mut region = Region::default();
    region.result = region.add(step, config)?;
    for part in &mut region.parts {
        let own = |class: &Vec<usize>| class.iter().copied().filter(|it| part.columns.contains(it)).collect();
        let keys = region.classes.iter().map(own).collect();
        part.keys = keys;
    }
    while let Some((first, second)) = region.cheapest_pair() {
        let (second, first_part) = (region.parts.remove(second), region.parts.remove(first));
        let joined = region.join(first_part, second, config)?;
        region.parts.insert(first, joined);
    }
    let all = region.parts.pop().ok_or_else(|| internal_datafusion_err!("a join has lost its inputs"))?;
    let positions: Vec<_> = region.result.iter().map(|column| all.position(*column)).collect();
    projected(&all.rows, &positions, step.schema().fields().iter().map(|field| field.name().clone()))
}

#[derive(Default)]
struct Region {
    /// What is still to be joined.
    parts: Vec<Part>,
    column_count: usize,
    /// Each has columns that must all be equal. Any two of them can be a join's keys.
    classes: Vec<Vec<usize>>,
    /// The other conditions that no join has yet, each with the columns that it reads.
    conditions: Vec<(Expression, Vec<usize>)>,
    result: Vec<usize>,
}

/// An input, or the join of some.
struct Part {
    rows: Planned,
    columns: Vec<usize>,
    /// For each class, its columns here that no join has made equal yet.
    keys: Vec<Vec<usize>>,
}

impl Part {
    /// A column is kept for as long as anything reads it.
    fn position(&self, column: usize) -> usize {
        self.columns.iter().position(|own| *own == column).unwrap_or(self.columns.len())
    }

    fn keys_with(&self, other: &Self) -> Vec<(usize, usize)> {
        let mut on = Vec::new();
        for (ours, theirs) in self.keys.iter().zip(&other.keys) {
            if let ([first, rest @ ..], Some(partner)) = (ours.as_slice(), theirs.first()) {
                on.extend(theirs.iter().map(|key| (self.position(*first), other.position(*key))));
                on.extend(rest.iter().map(|key| (self.position(*key), other.position(*partner))));
            }
        }
        on
    }

    fn has_with(&self, other: &Self, columns: &[usize]) -> bool {
        columns.iter().all(|column| self.columns.contains(column) || other.columns.contains(column))
    }

    fn column(&self, position: usize) -> Expression {
        Arc::new(Column::new(self.rows.plan.schema().field(position).name(), position))
    }
}

impl Region {
    /// Takes the step's joins apart, and gives the numbers of its columns.
    #[recursive::recursive]
    fn add(&mut self, step: &PhysicalPlan, config: &ConfigOptions) -> Result<Vec<usize>> {
        if let Some((input, positions)) = picked(step).filter(|_| begins_at(step)) {
            let columns = self.add(input, config)?;
            return Ok(positions.into_iter().map(|position| columns[position]).collect());
        }
        let inputs = step.children();
        let (Some(join), &[left, right]) = (FreeJoin::of(step), inputs.as_slice()) else {
            let columns: Vec<_> = (self.column_count..).take(step.schema().fields().len()).collect();
            self.column_count += columns.len();
            self.parts.push(Part { rows: planned(step, config)?, columns: columns.clone(), keys: Vec::new() });
            return Ok(columns);
        };
        let (left, right) = (self.add(left, config)?, self.add(right, config)?);
        for (ours, theirs) in join.on {
            let pair = [left[ours], right[theirs]];
            let touched = self.classes.extract_if(.., |class| pair.iter().any(|key| class.contains(key)));
            let class: BTreeSet<usize> = touched.flatten().chain(pair).collect();
            self.classes.push(class.into_iter().collect());
        }
        if let Some(filter) = join.filter {
            let number = |it: &ColumnIndex| if it.side == JoinSide::Left { left[it.index] } else { right[it.index] };
            for part in split_conjunction(filter.expression()) {
                let condition = renumbered(part.clone(), |position| number(&filter.column_indices()[position]))?;
                let read = collect_columns(&condition).iter().map(Column::index).collect();
                self.conditions.push((condition, read));
            }
        }
        Ok([left, right].concat())
    }

    /// Parts that share a key come before those that share another condition, and those before a cross join.
    fn cheapest_pair(&self) -> Option<(usize, usize)> {
        let rated = |(first, second): (usize, usize)| {
            let (one, other) = (&self.parts[first], &self.parts[second]);
            let on = one.keys_with(other);
            let is_cross = on.is_empty() && !self.conditions.iter().any(|(_, read)| one.has_with(other, read));
            ((on.is_empty(), is_cross), one.rows.estimate.pairs(&other.rows.estimate, &on), (first, second))
        };
        let pairs = (0..self.parts.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
        pairs.map(rated).min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).map(|(.., pair)| pair)
    }

    fn join(&mut self, one: Part, other: Part, config: &ConfigOptions) -> Result<Part> {
        let swaps = holds_right(&one.rows.estimate, &other.rows.estimate, &one.keys_with(&other));
        let (left, right) = if swaps { (other, one) } else { (one, other) };
        let (on, filter) = (left.keys_with(&right), self.take_filter(&left, &right)?);
        let estimate = left.rows.estimate.joined(&right.rows.estimate, JoinType::Inner, &on, filter.is_some());
        let (held, streamed) = (left.rows.plan.clone(), right.rows.plan.clone());
        let plan: PhysicalPlan = if !on.is_empty() {
            let keys = on.iter().map(|(ours, theirs)| (left.column(*ours), right.column(*theirs))).collect();
            HashJoinExecBuilder::new(held, streamed, keys, JoinType::Inner)
                .with_filter(filter)
                .with_partition_mode(partition_mode(&left.rows.estimate, &right.rows.estimate, config))
                .build_exec()?
        } else if filter.is_some() {
            Arc::new(NestedLoopJoinExec::try_new(held, streamed, filter, &JoinType::Inner, None)?)
        } else {
            Arc::new(CrossJoinExec::new(held, streamed))
        };
        let keys = (0..self.classes.len()).map(|class| self.keys_left(class, &left, &right)).collect();
        self.narrowed(Part { rows: Planned { plan, estimate }, columns: [left.columns, right.columns].concat(), keys })
    }

    /// The columns of a class that later joins need, once these parts are joined.
    fn keys_left(&self, class: usize, left: &Part, right: &Part) -> Vec<usize> {
        let (ours, theirs) = (&left.keys[class], &right.keys[class]);
        let mut keys = [ours.as_slice(), theirs.as_slice()].concat();
        if self.parts.iter().all(|part| part.keys[class].is_empty()) {
            keys.clear();
        } else if !ours.is_empty() && !theirs.is_empty() {
            keys.sort_by_key(|key| !self.result.contains(key));
            keys.truncate(1);
        }
        keys
    }

    /// The conditions that read only these parts.
    fn take_filter(&mut self, left: &Part, right: &Part) -> Result<Option<JoinFilter>> {
        let ready = self.conditions.extract_if(.., |(_, read)| left.has_with(right, read));
        let (conditions, read): (Vec<Expression>, Vec<Vec<usize>>) = ready.unzip();
        if conditions.is_empty() {
            return Ok(None);
        }
        let read: BTreeSet<usize> = read.into_iter().flatten().collect();
        // DataFusion's rules expect the left side's columns first.
        let (mut columns, mut sources, mut fields) = (Vec::new(), Vec::new(), Vec::new());
        for (part, side) in [(left, JoinSide::Left), (right, JoinSide::Right)] {
            for (index, column) in part.columns.iter().enumerate().filter(|(_, column)| read.contains(*column)) {
                columns.push(*column);
                sources.push(ColumnIndex { index, side });
                fields.push(part.rows.plan.schema().field(index).clone());
            }
        }
        let position = |column| columns.iter().position(|own| *own == column).unwrap_or(columns.len());
        let condition = renumbered(conjunction(conditions), position)?;
        Ok(Some(JoinFilter::new(condition, sources, Arc::new(Schema::new(fields)))))
    }

    /// Without the columns that nothing reads any more.
    fn narrowed(&self, part: Part) -> Result<Part> {
        let lists = [&self.result].into_iter().chain(&part.keys).chain(self.conditions.iter().map(|(_, read)| read));
        let needed: BTreeSet<usize> = lists.flatten().copied().collect();
        let (positions, columns): (Vec<usize>, Vec<usize>) =
            part.columns.iter().copied().enumerate().filter(|(_, column)| needed.contains(column)).unzip();
        if self.parts.is_empty() || columns.len() == part.columns.len() {
            return Ok(part);
        }
        let schema = part.rows.plan.schema();
        let rows = projected(&part.rows, &positions, positions.iter().map(|at| schema.field(*at).name().clone()))?;
        Ok(Part { rows, columns, keys: part.keys })
    }
}

fn projected(input: &Planned, positions: &[usize], names: impl Iterator<Item = String>) -> Result<Planned> {
    let schema = input.plan.schema();
    let item = |(position, name): (&usize, String)| {
        ProjectionExpr::new(Arc::new(Column::new(schema.field(*position).name(), *position)), name)
    };
    let plan = ProjectionExec::try_new(positions.iter().zip(names).map(item), input.plan.clone())?;
    Ok(Planned { plan: Arc::new(plan), estimate: input.estimate.picked(positions) })
}
