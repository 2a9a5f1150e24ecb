//! `dropDuplicates` over all batches. Its state is each key that has been seen, and when that may be forgotten.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, TimestampMicrosecondArray};
use arrow::compute::BatchCoalescer;
use arrow::datatypes::Int64Type;
use arrow::row::OwnedRow;
use futures::TryStreamExt;
use roaring::RoaringTreemap;
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_rules::{DataType, Error, Result, StructField, StructType};
use siltstone_spark::{Frame, KeyExpiry};

use super::{KeyEncoder, State, StateCounts, StepOutcome, Watermarks, chosen, count_of, is_passed, split_at, times_of};
use crate::batches::batch_of;
use crate::executor::Executor;
use crate::table::Spool;

const ROWS_IN_BATCH: usize = 8192;

pub(super) async fn run(
    executor: &Executor,
    (input, meaning): (&Frame, &str),
    keys: Range<usize>,
    (event_time, expiry): (Option<usize>, KeyExpiry),
    earlier: Option<&State>,
    marks: Watermarks,
) -> Result<StepOutcome> {
    let mut columns = StructType::default();
    for key in &input.schema.fields[keys.clone()] {
        columns.fields.push(StructField::new(columns.fields.len().to_string(), key.data_type.clone()));
    }
    let shape = format!("a deduplication by [{meaning}]");
    columns.fields.push(StructField::new("expiry", DataType::Timestamp));
    let schema = to_arrow_schema(&columns);
    let (mut state, encoder) = (State::rows_for(earlier, &shape, &schema)?, KeyEncoder::new(&schema, keys.len())?);
    let mut seen: HashSet<OwnedRow> = HashSet::with_capacity(count_of(&state));
    for rows in &state {
        seen.extend(encoder.encode(&rows.columns()[..keys.len()])?.iter().map(|key| key.owned()));
    }

    // The rows are computed once, so that the sink gets the very ones whose keys are kept.
    let spool = Spool::of(executor, input).await?;
    let mut numbered = executor.stream(&spool.except(RoaringTreemap::new())?.plan).await?;
    let (mut unwanted, mut counts) =
        (RoaringTreemap::new(), StateCounts { operator: "dedupe", ..StateCounts::default() });
    while let Some(rows) = numbered.try_next().await? {
        let numbers = rows.column(input.schema.fields.len()).as_primitive::<Int64Type>().values();
        let times: Vec<Option<i64>> = match event_time {
            Some(position) => times_of(rows.column(position))?.iter().collect(),
            None => vec![None; rows.num_rows()],
        };
        let mut own = rows.columns()[keys.clone()].to_vec();
        let mut is_first = Vec::with_capacity(rows.num_rows());
        for ((key, time), number) in encoder.encode(&own)?.iter().zip(&times).zip(numbers.iter()) {
            let is_late = is_passed(*time, marks.late);
            let is_kept = !is_late && seen.insert(key.owned());
            counts.late += usize::from(is_late);
            counts.updated += usize::from(is_kept);
            if !is_kept {
                unwanted.insert(number.unsigned_abs());
            }
            is_first.push(is_kept);
        }
        own.push(expiries(&times, expiry));
        state.extend(chosen(&batch_of(&schema, own, rows.num_rows())?, is_first.into_iter())?);
    }
    let (closed, open) = split_at(&state, keys.len(), marks.closing)?;
    counts.removed = count_of(&closed);
    let state = State { shape, rows: coalesced(open, BatchCoalescer::new(schema.clone(), ROWS_IN_BATCH))?, schema };
    Ok(StepOutcome { result: spool.except(unwanted)?.plan, state, counts })
}

fn expiries(times: &[Option<i64>], expiry: KeyExpiry) -> ArrayRef {
    let expiry_of = |time: &Option<i64>| match expiry {
        KeyExpiry::After(millis) => time.map(|micros| micros.saturating_add(millis.saturating_mul(1000))),
        KeyExpiry::Never => None,
    };
    Arc::new(times.iter().map(expiry_of).collect::<TimestampMicrosecondArray>().with_timezone("UTC"))
}

/// Each batch of the stream adds a few rows, which would else stay a batch of their own for ever.
fn coalesced(rows: Vec<RecordBatch>, mut coalescer: BatchCoalescer) -> Result<Vec<RecordBatch>> {
    for batch in rows {
        coalescer.push_batch(batch).map_err(Error::wrap)?;
    }
    coalescer.finish_buffered_batch().map_err(Error::wrap)?;
    Ok(std::iter::from_fn(|| coalescer.next_completed_batch()).collect())
}
