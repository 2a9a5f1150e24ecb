//! How many rows each step of a plan is expected to give. Nothing but speed depends on it.

use datafusion::common::JoinType;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode};
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::joins::{HashJoinExec, NestedLoopJoinExec};
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::statistics::{StatisticsArgs, StatisticsContext};
use datafusion::physical_plan::union::UnionExec;
use siltstone_spark::SizedExec;

use super::selectivity::{UNKNOWN_SHARE, share_kept};
use super::{Expression, PhysicalPlan, key_positions, position_of};
use crate::scan::{logged_spans, scanned_bytes};

/// For files whose rows nobody has counted.
const STORED_ROW_BYTES: f64 = 32.0;
/// Putting a row in a hash table costs about as much as aggregating so many.
const HOLDING_COST: f64 = 4.0;

#[derive(Debug, Clone)]
pub(super) struct Estimate {
    pub rows: f64,
    pub columns: Vec<Values>,
}

/// What is expected of one column.
#[derive(Debug, Clone, Copy)]
pub(super) struct Values {
    /// The rows of the table that it comes from.
    pub table_rows: f64,
    /// At most so many distinct values are in that table.
    pub distinct: f64,
    /// At most so many of them are left at this step.
    left: f64,
    /// The least and the greatest, in the type's smallest steps.
    pub span: Option<(f64, f64)>,
    /// The rows that were grouped by it. A filter on its values spares that work.
    grouped_rows: f64,
}

impl Values {
    fn new(table_rows: f64, span: Option<(f64, f64)>) -> Self {
        let distinct = span.map_or(table_rows, |(low, high)| table_rows.min(high - low + 1.0)).max(1.0);
        Self { table_rows, distinct, left: distinct, span, grouped_rows: 0.0 }
    }

    /// Of two columns that a join has made equal. One is taken to refer to the other, so the lesser count holds.
    fn equal_to(self, other: Self) -> Self {
        Self {
            table_rows: self.table_rows.max(other.table_rows),
            distinct: self.distinct.min(other.distinct),
            left: self.left.min(other.left),
            span: self.span.or(other.span),
            grouped_rows: self.grouped_rows.max(other.grouped_rows),
        }
    }
}

/// The rows of a step without inputs, if anything tells.
pub(super) fn source_rows(source: &PhysicalPlan) -> Option<f64> {
    if let Some(sized) = source.downcast_ref::<SizedExec>() {
        return Some(sized.rows as f64);
    }
    let statistics = StatisticsContext::new().compute(source.as_ref(), &StatisticsArgs::new()).ok()?;
    let by_size = || Some(scanned_bytes(source) as f64 / STORED_ROW_BYTES).filter(|rows| *rows > 0.0);
    statistics.num_rows.get_value().map(|rows| *rows as f64).or_else(by_size)
}

impl Estimate {
    fn new(rows: f64, columns: impl IntoIterator<Item = Values>) -> Self {
        let rows = rows.clamp(1.0, f64::from(f32::MAX));
        Self { rows, columns: columns.into_iter().map(|it| Values { left: it.left.min(rows), ..it }).collect() }
    }

    pub fn column(&self, position: usize) -> Values {
        self.columns.get(position).copied().unwrap_or(Values::new(self.rows, None))
    }

    fn values_of(&self, expr: &Expression) -> Values {
        position_of(expr).map_or(Values::new(self.rows, None), |position| self.column(position))
    }

    pub fn picked(&self, positions: &[usize]) -> Self {
        Self::new(self.rows, positions.iter().map(|position| self.column(*position)))
    }

    pub fn of_source(source: &PhysicalPlan) -> Self {
        let (rows, spans) = (source_rows(source).unwrap_or(1.0), logged_spans(source).unwrap_or_default());
        Self::new(rows, spans.into_iter().map(|span| Values::new(rows, span)))
    }

    pub fn of(step: &PhysicalPlan, inputs: &[Self]) -> Self {
        let estimate = match inputs {
            [] => Self::of_source(step),
            _ if step.is::<UnionExec>() => Self::new(inputs.iter().map(|input| input.rows).sum(), []),
            [left, right] if let Some(join) = step.downcast_ref::<HashJoinExec>() => {
                left.joined(right, *join.join_type(), &key_positions(join), join.filter().is_some())
            }
            [left, right] if let Some(join) = step.downcast_ref::<NestedLoopJoinExec>() => {
                left.joined(right, *join.join_type(), &[], join.filter().is_some())
            }
            [input, ..] => input.after(step),
        };
        let rows = step.fetch().map_or(estimate.rows, |most| estimate.rows.min(most as f64));
        let columns = (0..step.schema().fields().len()).map(|position| estimate.column(position));
        Self::new(rows, columns)
    }

    fn after(&self, step: &PhysicalPlan) -> Self {
        if let Some(projection) = step.downcast_ref::<ProjectionExec>() {
            Self::new(self.rows, projection.expr().iter().map(|item| self.values_of(&item.expr)))
        } else if let Some(filter) = step.downcast_ref::<FilterExec>() {
            let kept = Self::new(self.rows * share_kept(filter.predicate(), self), self.columns.iter().copied());
            filter.projection().as_ref().map_or(kept.clone(), |positions| kept.picked(positions))
        } else if let Some(aggregate) = step.downcast_ref::<AggregateExec>()
            && !matches!(aggregate.mode(), AggregateMode::Final | AggregateMode::FinalPartitioned)
        {
            let keys = aggregate.group_expr().expr().iter().map(|(key, _)| self.values_of(key));
            let groups: f64 = keys.clone().map(|key| key.left).product();
            Self::new(groups.min(self.rows), keys.map(|key| Values { grouped_rows: self.rows, ..key }))
        } else {
            self.clone()
        }
    }

    /// How many distinct keys the two tables had before any filter. Several columns together are at most unique.
    fn key_count(&self, right: &Self, on: &[(usize, usize)]) -> f64 {
        let (mut product, mut largest, mut left_rows, mut right_rows) = (1.0_f64, 1.0_f64, 1.0_f64, 1.0_f64);
        for (left, right) in on.iter().map(|(ours, theirs)| (self.column(*ours), right.column(*theirs))) {
            let distinct = left.distinct.min(right.distinct);
            (product, largest) = (product * distinct, largest.max(distinct));
            (left_rows, right_rows) = (left_rows.max(left.table_rows), right_rows.max(right.table_rows));
        }
        product.min(left_rows).min(right_rows).max(largest)
    }

    /// How many pairs of rows have equal keys.
    pub fn pairs(&self, right: &Self, on: &[(usize, usize)]) -> f64 {
        self.rows * right.rows / self.key_count(right, on)
    }

    pub fn joined(&self, right: &Self, kind: JoinType, on: &[(usize, usize)], has_filter: bool) -> Self {
        let pairs = self.pairs(right, on) * if has_filter { UNKNOWN_SHARE } else { 1.0 };
        let (mut ours, mut theirs) = (self.columns.clone(), right.columns.clone());
        if matches!(kind, JoinType::Inner | JoinType::LeftSemi | JoinType::RightSemi) {
            for (one, other) in on {
                if let (Some(one), Some(other)) = (ours.get_mut(*one), theirs.get_mut(*other)) {
                    *one = one.equal_to(*other);
                    *other = *one;
                }
            }
        }
        match kind {
            JoinType::Inner => Self::new(pairs, [ours, theirs].concat()),
            JoinType::Left => Self::new(pairs.max(self.rows), [ours, theirs].concat()),
            JoinType::Right => Self::new(pairs.max(right.rows), [ours, theirs].concat()),
            JoinType::Full => Self::new(pairs.max(self.rows + right.rows), [ours, theirs].concat()),
            JoinType::LeftSemi => Self::new(pairs.min(self.rows), ours),
            JoinType::RightSemi => Self::new(pairs.min(right.rows), theirs),
            JoinType::LeftAnti => Self::new((self.rows - pairs).max(self.rows * UNKNOWN_SHARE), ours),
            JoinType::RightAnti => Self::new((right.rows - pairs).max(right.rows * UNKNOWN_SHARE), theirs),
            JoinType::LeftMark => Self::new(self.rows, ours),
            JoinType::RightMark => Self::new(right.rows, theirs),
        }
    }

    /// The cost of holding these rows, less the grouping that their keys spare the other side.
    fn holding_cost(&self, keys: impl Iterator<Item = (Values, Values)>) -> f64 {
        let spared = |(ours, theirs): (Values, Values)| {
            theirs.grouped_rows * (1.0 - ours.left / ours.distinct.min(theirs.distinct))
        };
        self.rows * HOLDING_COST - keys.map(spared).fold(0.0, f64::max)
    }
}

/// Whether a join had better keep its right side in memory than its left.
pub(super) fn holds_right(left: &Estimate, right: &Estimate, on: &[(usize, usize)]) -> bool {
    let keys = on.iter().map(|(ours, theirs)| (left.column(*ours), right.column(*theirs)));
    right.holding_cost(keys.clone().map(|(ours, theirs)| (theirs, ours))) < left.holding_cost(keys)
}
