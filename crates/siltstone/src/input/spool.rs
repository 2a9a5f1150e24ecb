//! The rows of a query, computed once and kept: in memory as far as they fit, and beyond that on disk. A cluster
//! keeps them where all its executors can read them.

use std::sync::Arc;

use arrow::array::{BooleanArray, Int64Array, RecordBatch};
use arrow::compute::filter_record_batch;
use arrow::datatypes::SchemaRef;
use futures::{StreamExt, TryStreamExt};
use roaring::RoaringTreemap;
use siltstone_log::Stores;
use siltstone_rules::{DataType, Error, Result, StructField, StructType};
use siltstone_spark::Frame;

use super::stream::distinct_schema;
use super::{SpillFile, Spilled, frame_of, size_of_rows};
use crate::cluster::{ParkedTable, Piece, park};
use crate::format::scan_of;
use crate::frame::batch_of;
use crate::run::Run;

#[derive(Clone)]
enum Kept {
    Held(RecordBatch),
    Spilled(Spilled),
}

enum Place {
    /// Each batch, with the number of its first row.
    Here(Arc<[(u64, Kept)]>),
    Cluster(Vec<Piece>, Stores),
}

pub(crate) struct Spool {
    columns: StructType,
    place: Place,
    pub rows: u64,
    pub bytes: usize,
}

impl Spool {
    /// The name of the column that numbers the rows.
    pub const ROW: &str = "__siltstone_source_row";

    pub async fn of(run: &Run, frame: &Frame) -> Result<Self> {
        if let Some(remote) = run.remote() {
            let pieces = park(&remote, &frame.plan).await?;
            let (rows, bytes) =
                pieces.iter().fold((0, 0), |(rows, bytes), it| (rows + it.rows, bytes + it.bytes as usize));
            return Ok(Self {
                columns: frame.schema.clone(),
                place: Place::Cluster(pieces, run.stores().clone()),
                rows,
                bytes,
            });
        }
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
        Ok(Self { columns: frame.schema.clone(), place: Place::Here(batches.into()), rows, bytes })
    }

    /// The rows whose numbers are not listed, with each one's number as a last column.
    pub fn except(&self, unwanted: RoaringTreemap) -> Result<Frame> {
        let columns: StructType =
            self.columns.fields.iter().cloned().chain([StructField::new(Self::ROW, DataType::Long)]).collect();
        let schema = distinct_schema(&columns);
        let (batches, unwanted) = match &self.place {
            Place::Here(batches) => (batches.clone(), Arc::new(unwanted)),
            Place::Cluster(pieces, stores) => {
                return scan_of(Arc::new(ParkedTable::numbered(schema, pieces, &unwanted, stores)), columns);
            }
        };
        frame_of(columns, 1, move |_| {
            let (schema, unwanted) = (schema.clone(), unwanted.clone());
            let read = move |(first, kept): (u64, Kept)| match kept {
                Kept::Held(batch) => numbered(&schema, &batch, first, &unwanted),
                Kept::Spilled(place) => numbered(&schema, &place.read()?, first, &unwanted),
            };
            futures::stream::iter(batches.to_vec()).map(read).boxed()
        })
    }
}

/// The rows, numbered from `first` in a last column, but for those whose numbers are unwanted.
pub(crate) fn numbered(
    schema: &SchemaRef,
    rows: &RecordBatch,
    first: u64,
    unwanted: &RoaringTreemap,
) -> Result<RecordBatch> {
    let numbers = first..first + rows.num_rows() as u64;
    let mut values = rows.columns().to_vec();
    values.push(Arc::new(Int64Array::from_iter_values(numbers.clone().map(u64::cast_signed))));
    let wanted: BooleanArray = numbers.map(|number| Some(!unwanted.contains(number))).collect();
    filter_record_batch(&batch_of(schema, values, rows.num_rows())?, &wanted).map_err(Error::wrap)
}
