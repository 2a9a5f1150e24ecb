//! Computes a projection's columns for so few rows at a time that its batches are bounded by bytes.
//!
//! The last batch tells how wide the next is likely to be. Where values grow without warning, their kernel stops, and
//! the batch is begun again with half its rows.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::SchemaRef;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr_common::physical_expr::is_volatile;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::{ExecutionPlan, PhysicalExpr};
use futures::{StreamExt, TryStreamExt, stream};
use siltstone_spark::{external, within_budget};

use super::batch_size::{BatchSize, Batches, TRIAL_ROWS, has_fixed_size, width_of};
use crate::batches::batch_of;
use crate::input::size_of_rows;

/// Whether it does more than pick columns.
pub(super) fn computes(step: &ProjectionExec) -> bool {
    step.expr().iter().any(|item| !item.expr.is::<Column>())
}

pub(super) fn rows(step: &ProjectionExec, partition: usize, context: Arc<TaskContext>) -> Result<Batches> {
    let schema = step.schema();
    let items: Vec<_> = step.expr().iter().map(|item| (item.expr.clone(), is_volatile(&item.expr))).collect();
    let mut kinds = items.iter().zip(schema.fields());
    let grows = kinds.any(|((item, _), field)| !item.is::<Column>() && !has_fixed_size(field.data_type()));
    let projection = Projection {
        bytes: BatchSize::of(&context).bytes,
        input: step.input().execute(partition, context)?,
        rest: None,
        items,
        schema,
        rows_by_width: grows.then_some(TRIAL_ROWS),
        rows_by_budget: usize::MAX,
    };
    Ok(stream::try_unfold(projection, Projection::next_batch).boxed())
}

struct Projection {
    input: SendableRecordBatchStream,
    /// What is left of the last batch of the input.
    rest: Option<RecordBatch>,
    /// Each with whether it gives another answer each time.
    items: Vec<(Arc<dyn PhysicalExpr>, bool)>,
    schema: SchemaRef,
    bytes: usize,
    /// Nothing if all new columns have a fixed size.
    rows_by_width: Option<usize>,
    /// It halves when a kernel stops, and recovers slowly, so that little is computed in vain.
    rows_by_budget: usize,
}

impl Projection {
    async fn next_batch(mut self) -> Result<Option<(RecordBatch, Self)>> {
        loop {
            let Some(rows) = self.rest.take().filter(|rest| rest.num_rows() > 0) else {
                let Some(rows) = self.input.try_next().await? else { return Ok(None) };
                self.rest = Some(rows);
                continue;
            };
            let count = rows.num_rows().min(self.rows_by_budget).min(self.rows_by_width.unwrap_or(usize::MAX));
            let Some(batch) = self.computed(&rows.slice(0, count))? else {
                (self.rest, self.rows_by_budget) = (Some(rows), count / 2);
                continue;
            };
            self.rest = (count < rows.num_rows()).then(|| rows.slice(count, rows.num_rows() - count));
            self.rows_by_budget = self.rows_by_budget.saturating_add(self.rows_by_budget / 16 + 1);
            self.rows_by_width = self.rows_by_width.map(|_| (self.bytes / width_of(&batch).max(1)).max(1));
            return Ok(Some((batch, self)));
        }
    }

    /// Nothing if the rows are too many, which a single one never is. What cannot be repeated is computed last.
    fn computed(&self, rows: &RecordBatch) -> Result<Option<RecordBatch>> {
        let count = rows.num_rows();
        let column = |item: &Arc<dyn PhysicalExpr>| item.evaluate(rows)?.into_array_of_size(count);
        let repeatable = || -> Result<Vec<Option<ArrayRef>>> {
            self.items.iter().map(|(item, is_volatile)| (!is_volatile).then(|| column(item)).transpose()).collect()
        };
        let budget = if count > 1 { 2 * (self.bytes + size_of_rows(rows)) } else { usize::MAX };
        let Some(known) = within_budget(budget, repeatable) else { return Ok(None) };
        let columns =
            known?.into_iter().zip(&self.items).map(|(known, (item, _))| known.map_or_else(|| column(item), Ok));
        batch_of(&self.schema, columns.collect::<Result<_>>()?, count).map(Some).map_err(external)
    }
}
