//! Feeds the Parquet decoder the bytes that it asks for.

use std::ops::Range;

use arrow::array::RecordBatch;
use futures::{Stream, stream};
use parquet::DecodeResult;
use parquet::arrow::push_decoder::ParquetPushDecoder;
use parquet::errors::ParquetError;

use super::footer::ParquetBytes;

/// Large enough to spare a wide file a read for each column, and small enough for the allocator to reuse.
const JOINED_BYTES: u64 = 1 << 20;

pub(super) fn batches(
    decoder: ParquetPushDecoder,
    source: ParquetBytes,
) -> impl Stream<Item = Result<RecordBatch, ParquetError>> {
    stream::try_unfold((decoder, source), |(mut decoder, source)| async move {
        let batch = next_batch(&mut decoder, &source).await?;
        Ok(batch.map(|batch| (batch, (decoder, source))))
    })
}

async fn next_batch(
    decoder: &mut ParquetPushDecoder,
    source: &ParquetBytes,
) -> Result<Option<RecordBatch>, ParquetError> {
    loop {
        match decoder.try_decode()? {
            DecodeResult::NeedsData(ranges) => {
                let ranges = joined(ranges);
                let parts = source.read_ranges(ranges.clone()).await?;
                decoder.push_ranges(ranges, parts)?;
            }
            DecodeResult::Data(batch) => {
                // By itself the decoder lets go only of buffers that are exactly what it asked for.
                decoder.clear_all_ranges();
                return Ok(Some(batch));
            }
            DecodeResult::Finished => return Ok(None),
        }
    }
}

/// Small neighbours become one range. The decoder searches all its buffers for each column, so there must be few.
pub(super) fn joined(ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    let mut joined: Vec<Range<u64>> = Vec::new();
    for range in ranges {
        match joined.last_mut() {
            Some(last) if can_join(last, &range) => last.end = range.end,
            _ => joined.push(range),
        }
    }
    joined
}

/// A damaged file's range may run backwards. It stays as it is, to be refused.
fn can_join(first: &Range<u64>, second: &Range<u64>) -> bool {
    first.end == second.start && !first.is_empty() && !second.is_empty() && second.end - first.start <= JOINED_BYTES
}
