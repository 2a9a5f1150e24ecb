//! The rows of a query, computed once and kept: in memory as far as they fit, and beyond that on disk.

use std::sync::Arc;

use arrow::array::{BooleanArray, Int64Array, RecordBatch};
use arrow::compute::filter_record_batch;
use futures::{StreamExt, TryStreamExt};
use roaring::RoaringTreemap;
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_rules::{DataType, Error, Result, StructField, StructType};
use siltstone_spark::Frame;

use super::{SpillFile, Spilled, frame_of, size_of_rows};
use crate::frame::batch_of;
use crate::run::Run;

#[derive(Clone)]
enum Kept {
    Held(RecordBatch),
    Spilled(Spilled),
}

pub(crate) struct Spool {
    columns: StructType,
    /// Each batch, with the number of its first row.
    batches: Arc<[(u64, Kept)]>,
    pub rows: u64,
    pub bytes: usize,
}

impl Spool {
    /// The name of the column that numbers the rows.
    pub const ROW: &str = "__siltstone_source_row";

    pub async fn of(run: &Run, frame: &Frame) -> Result<Self> {
        let (mut batches, mut rows, mut bytes, mut file) = (Vec::new(), 0, 0, None::<Arc<SpillFile>>);
        let mut stream = run.stream(&frame.plan).await?;
        while let Some(batch) = stream.try_next().await? {
            let first = rows;
            rows += batch.num_rows() as u64;
            bytes += size_of_rows(&batch);
            batches.push(match &file {
                _ if bytes <= run.limits().for_writing() / 2 => (first, Kept::Held(batch)),
                Some(file) => (first, Kept::Spilled(file.write(&batch)?)),
                None => (first, Kept::Spilled(file.insert(SpillFile::new()?).write(&batch)?)),
            });
        }
        Ok(Self { columns: frame.schema.clone(), batches: batches.into(), rows, bytes })
    }

    /// The rows whose numbers are not listed, with each one's number as a last column.
    pub fn except(&self, unwanted: RoaringTreemap) -> Result<Frame> {
        let columns: StructType =
            self.columns.fields.iter().cloned().chain([StructField::new(Self::ROW, DataType::Long)]).collect();
        let (batches, schema, unwanted) = (self.batches.clone(), to_arrow_schema(&columns), Arc::new(unwanted));
        frame_of(columns, 1, move |_| {
            let (schema, unwanted) = (schema.clone(), unwanted.clone());
            let read = move |(first, kept): (u64, Kept)| {
                let batch = match kept {
                    Kept::Held(batch) => batch,
                    Kept::Spilled(place) => place.read()?,
                };
                let numbers = first..first + batch.num_rows() as u64;
                let mut values = batch.columns().to_vec();
                values.push(Arc::new(Int64Array::from_iter_values(numbers.clone().map(u64::cast_signed))));
                let wanted: BooleanArray = numbers.map(|number| Some(!unwanted.contains(number))).collect();
                filter_record_batch(&batch_of(&schema, values, batch.num_rows())?, &wanted).map_err(Error::wrap)
            };
            futures::stream::iter(batches.to_vec()).map(read).boxed()
        })
    }
}
