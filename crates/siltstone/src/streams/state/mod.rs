//! What aggregation and deduplication carry from one batch to the next. It is held in memory, and each batch writes
//! all of it to the checkpoint.

mod aggregate;
mod deduplicate;
mod store;

use arrow::array::{ArrayRef, AsArray, BooleanArray, RecordBatch, TimestampMicrosecondArray};
use arrow::compute::filter_record_batch;
use arrow::datatypes::{DataType, SchemaRef, TimestampMicrosecondType};
use arrow::row::{RowConverter, Rows, SortField};
use datafusion::logical_expr::LogicalPlan;
use siltstone_rules::streaming::OutputMode;
use siltstone_rules::{Error, Result};
use siltstone_spark::StatefulStep;
pub(super) use store::StateStore;

use super::journal::mismatch;
use crate::batches::relabel;
use crate::executor::Executor;

/// The state of one step after some batch.
#[derive(Clone)]
pub(super) struct State {
    /// What the step computes. The rows mean nothing to a step of another shape.
    shape: String,
    schema: SchemaRef,
    rows: Vec<RecordBatch>,
}

impl State {
    /// Its rows under this schema, for a step of this shape.
    fn rows_for(earlier: Option<&Self>, shape: &str, schema: &SchemaRef) -> Result<Vec<RecordBatch>> {
        let Some(state) = earlier else { return Ok(Vec::new()) };
        let (stored, wanted) = (types_of(&state.schema), types_of(schema));
        if state.shape != shape || stored != wanted {
            return Err(mismatch(&format!("its state is that of {}, and the query has {shape}", state.shape))
                .with_details(format!("  its types: {stored:?}\n  the query's: {wanted:?}")));
        }
        state.rows.iter().map(|rows| relabel(schema, rows)).collect()
    }
}

/// A batch's two watermarks, in milliseconds. Before the first time is seen, each is 0.
#[derive(Debug, Clone, Copy)]
pub(super) struct Watermarks {
    /// That of the batch before. What it has passed may already have left the state, so such rows are dropped.
    pub late: i64,
    /// What this has passed is final, and leaves the state.
    pub closing: i64,
}

/// How many rows of a step's state a batch has touched.
#[derive(Debug, Clone, Default)]
pub(super) struct StateCounts {
    /// As Spark's progress calls the step.
    pub operator: &'static str,
    pub total: usize,
    pub updated: usize,
    pub removed: usize,
    pub late: usize,
    pub bytes: usize,
}

pub(super) struct StepOutcome {
    pub result: LogicalPlan,
    pub state: State,
    pub counts: StateCounts,
}

pub(super) async fn run(
    executor: &Executor,
    step: &StatefulStep,
    earlier: Option<&State>,
    marks: Watermarks,
    mode: OutputMode,
) -> Result<StepOutcome> {
    executor.note_local("keeping a stream's state");
    let mut outcome = match step {
        StatefulStep::Aggregate { step, meaning, event_time } => {
            aggregate::run(executor, (step, meaning.as_str()), *event_time, earlier, marks, mode).await?
        }
        StatefulStep::Deduplicate { input, keys, meaning, event_time, expiry } => {
            deduplicate::run(executor, (input, meaning.as_str()), keys.clone(), (*event_time, *expiry), earlier, marks)
                .await?
        }
    };
    outcome.counts.total = count_of(&outcome.state.rows);
    outcome.counts.bytes = outcome.state.rows.iter().map(RecordBatch::get_array_memory_size).sum();
    Ok(outcome)
}

/// Whether a later watermark alone can change the step's state.
pub(super) fn follows_watermark(step: &StatefulStep, mode: OutputMode) -> bool {
    match step {
        StatefulStep::Aggregate { event_time, .. } => event_time.is_some() && mode != OutputMode::Complete,
        StatefulStep::Deduplicate { expiry, .. } => *expiry != siltstone_spark::KeyExpiry::Never,
    }
}

fn types_of(schema: &SchemaRef) -> Vec<&DataType> {
    schema.fields().iter().map(|field| field.data_type()).collect()
}

fn count_of(rows: &[RecordBatch]) -> usize {
    rows.iter().map(RecordBatch::num_rows).sum()
}

/// The times of a column, or the ends of its windows.
fn times_of(column: &ArrayRef) -> Result<&TimestampMicrosecondArray> {
    let times = column.as_struct_opt().and_then(|window| window.columns().last()).unwrap_or(column);
    times.as_primitive_opt::<TimestampMicrosecondType>().ok_or_else(|| Error::internal("an event time is no timestamp"))
}

fn is_passed(micros: Option<i64>, watermark: i64) -> bool {
    watermark > 0 && micros.is_some_and(|micros| micros <= watermark.saturating_mul(1000))
}

/// The rows whose time the watermark has passed, and the others.
fn split_at(rows: &[RecordBatch], time: usize, watermark: i64) -> Result<(Vec<RecordBatch>, Vec<RecordBatch>)> {
    let (mut passed, mut open) = (Vec::new(), Vec::new());
    for batch in rows {
        let flags: Vec<_> = times_of(batch.column(time))?.iter().map(|micros| is_passed(micros, watermark)).collect();
        passed.extend(chosen(batch, flags.iter().copied())?);
        open.extend(chosen(batch, flags.iter().map(|is_passed| !is_passed))?);
    }
    Ok((passed, open))
}

/// Nothing if no row is.
fn chosen(rows: &RecordBatch, is_chosen: impl Iterator<Item = bool>) -> Result<Option<RecordBatch>> {
    let rows = filter_record_batch(rows, &is_chosen.map(Some).collect::<BooleanArray>()).map_err(Error::wrap)?;
    Ok((rows.num_rows() > 0).then_some(rows))
}

/// Turns keys into bytes that are equal where the keys are.
struct KeyEncoder(RowConverter);

impl KeyEncoder {
    /// For the first so many columns.
    fn new(schema: &SchemaRef, keys: usize) -> Result<Self> {
        let fields = schema.fields().iter().take(keys).map(|field| SortField::new(field.data_type().clone()));
        RowConverter::new(fields.collect()).map(Self).map_err(Error::wrap)
    }

    fn encode(&self, keys: &[ArrayRef]) -> Result<Rows> {
        self.0.convert_columns(keys).map_err(Error::wrap)
    }
}
