//! Which steps a stream can go through. Any other would give each batch a result that is wrong for the whole.

use siltstone_plan::{Expression, JoinKind, Pipe, Relation, Reshape, SetOperator, Step};
use siltstone_rules::streaming::OutputMode;
use siltstone_rules::{Class, Error, Result};

use super::rows::Rows;
use super::statement::Surroundings;
use super::streaming::{Extent, RowFlow};
use crate::errors::not_supported;

/// What Spark refuses too. Jobs look for its words.
pub(super) fn not_streamable(message: &str) -> Error {
    Error::new(Class::SILTSTONE_NOT_STREAMABLE, message)
}

pub(super) fn wrong_mode(message: &str) -> Error {
    Error::new(Class::STREAMING_OUTPUT_MODE__UNSUPPORTED_OPERATION, message)
}

const IN_EACH_BATCH: &str = "foreachBatch can do that to each batch";

fn address_of(relation: &Relation) -> usize {
    std::ptr::from_ref(relation.step()).addr()
}

fn numbers_rows(step: &Step) -> bool {
    let values: Vec<&Expression> = match step {
        Step::Select(_, select) => select.expressions().collect(),
        Step::Filter(_, value) | Step::LateralView { generator: value, .. } => vec![value],
        Step::Reshape(_, how) => match &**how {
            Reshape::WithColumns(items) => items.iter().collect(),
            Reshape::Aggregate { keys, aggregates, .. } => keys.iter().chain(aggregates).collect(),
            Reshape::Pipe(Pipe::Select(select)) => select.expressions().collect(),
            Reshape::Pipe(Pipe::Set(items)) => items.iter().map(|(_, value)| value).collect(),
            _ => Vec::new(),
        },
        _ => Vec::new(),
    };
    let mut parts = values.into_iter().flat_map(Expression::descendants);
    parts.any(|part| matches!(part, Expression::Call(call) if call.name == "monotonically_increasing_id"))
}

impl Surroundings<'_> {
    /// Checks a step that has given these rows, once the steps below it have been checked.
    pub(super) fn ensure_streamable(self, relation: &Relation, rows: &Rows) -> Result<()> {
        let Some(batch) = self.batch else { return Ok(()) };
        let flow = self.flow_of(&rows.plan);
        let mut streaming = self.statement.streams.steps.borrow_mut();
        if flow == RowFlow::Static {
            streaming.remove(&address_of(relation));
        } else {
            streaming.insert(address_of(relation));
        }
        let is_stream = |side: &Relation| streaming.contains(&address_of(side));
        if let Step::Recursive(query) = relation.step()
            && (is_stream(&query.first) || is_stream(&query.next))
        {
            return Err(not_streamable("a recursive query cannot read a stream"));
        }
        if flow == RowFlow::Static || self.extent == Extent::EachBatch {
            return Ok(());
        }
        if self.outer.is_some() {
            return Err(not_streamable("a subquery cannot read a stream").with_help("join with the stream instead"));
        }
        if numbers_rows(relation.step()) {
            return Err(not_streamable("monotonically_increasing_id() is not supported with streaming DataFrames")
                .with_help("each batch would count from 0; use uuid(), or an identity column in the sink"));
        }
        let is_whole = flow == RowFlow::Aggregated && batch.mode == OutputMode::Complete;
        let sorted = || {
            not_streamable(
                "Sorting is not supported on streaming DataFrames, unless aggregated in Complete output mode",
            )
        };
        let refusal = match relation.step() {
            Step::Join { left, right, kind, .. } | Step::LateralJoin { left, right, kind, .. } => {
                match (is_stream(left), kind, is_stream(right)) {
                    (true, _, true) => not_supported("a join of two streams"),
                    (_, JoinKind::Inner, _) | (_, JoinKind::Right, true) => return Ok(()),
                    (true, JoinKind::Left | JoinKind::Semi | JoinKind::Anti, _) => return Ok(()),
                    _ => not_streamable(&format!(
                        "this {kind:?} join of a stream is not supported: a static row's match may come in any batch"
                    )),
                }
            }
            Step::SetOperation { operator: SetOperator::Union, keeps_duplicates: false, .. } => {
                return Err(not_supported("UNION of streams without ALL").with_help("use UNION ALL, and then DISTINCT"));
            }
            Step::SetOperation { left, right, operator: SetOperator::Union, .. }
            | Step::UnionByName { left, right, .. } => match is_stream(left) && is_stream(right) {
                true => return Ok(()),
                false => not_streamable("Union between streaming and batch DataFrames is not supported"),
            },
            Step::SetOperation { .. } => not_streamable("INTERSECT and EXCEPT are not supported on a stream"),
            Step::Limit { .. } if !is_whole => not_supported("LIMIT or OFFSET on a stream outside the mode complete"),
            Step::Select(_, select) if !select.order_by.is_empty() && !is_whole => sorted(),
            Step::Statistic(..) => not_streamable("statistics are not supported on a stream"),
            Step::Reshape(_, how) => match &**how {
                Reshape::Sort(_) | Reshape::SortWithin(_) if !is_whole => sorted(),
                Reshape::Pipe(Pipe::Select(select)) if !select.order_by.is_empty() && !is_whole => sorted(),
                Reshape::Sample { .. } | Reshape::SampleBy { .. } => {
                    return Err(not_streamable("Sampling is not supported on streaming DataFrames")
                        .with_help("filter by rand()"));
                }
                Reshape::Pivot { .. } | Reshape::PivotClause { .. } => not_supported("a pivot of a stream"),
                _ => return Ok(()),
            },
            _ => return Ok(()),
        };
        Err(refusal.with_help(IN_EACH_BATCH))
    }

    pub(super) fn ensure_window_is_streamable(self, input: &Rows) -> Result<()> {
        if !self.needs_state(input) {
            return Ok(());
        }
        let message = "Window function is not supported on a stream; only windows of time are";
        Err(Error::new(Class::NON_TIME_WINDOW_NOT_SUPPORTED_IN_STREAMING, message).with_help(IN_EACH_BATCH))
    }
}
