//! The rows of a query, computed once and kept: in memory as far as they fit, and beyond that on disk. A cluster
//! keeps them where all its executors can read them.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};
use roaring::RoaringTreemap;
use siltstone_log::Stores;
use siltstone_rules::{DataType, Result, StructField, StructType};
use siltstone_spark::Frame;

use crate::batches::scan_of;
use crate::cluster::{SpooledBatch, SpooledTable, spool_remotely};
use crate::executor::Executor;
use crate::input::{KeptBatch, SpillFile, distinct_schema, frame_of, numbered, size_of_rows};

enum Place {
    /// Each batch, with the number of its first row.
    Here(Arc<[(u64, KeptBatch)]>),
    Cluster(Vec<SpooledBatch>, Stores),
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

    pub async fn of(executor: &Executor, frame: &Frame) -> Result<Self> {
        // A cluster keeps rows only in the folder of the table that is changed, and a stream's state changes none.
        if let Some(remote) = executor.remote().filter(|_| executor.changed_folder.get().is_some()) {
            let pieces = spool_remotely(&remote, &frame.plan).await?;
            let (rows, bytes) =
                pieces.iter().fold((0, 0), |(rows, bytes), it| (rows + it.rows, bytes + it.bytes as usize));
            return Ok(Self {
                columns: frame.schema.clone(),
                place: Place::Cluster(pieces, executor.stores().clone()),
                rows,
                bytes,
            });
        }
        let (mut batches, mut rows, mut bytes, mut file) = (Vec::new(), 0, 0, None::<Arc<SpillFile>>);
        let mut stream = executor.stream(&frame.plan).await?;
        while let Some(batch) = stream.try_next().await? {
            let first = rows;
            rows += batch.num_rows() as u64;
            bytes += size_of_rows(&batch);
            batches.push(match &file {
                _ if bytes <= executor.env.limits().for_writing() / 2 => (first, KeptBatch::InMemory(batch)),
                Some(file) => (first, KeptBatch::OnDisk(file.write(&batch)?)),
                None => (first, KeptBatch::OnDisk(file.insert(SpillFile::new()?).write(&batch)?)),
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
                return scan_of(Arc::new(SpooledTable::numbered(schema, pieces, &unwanted, stores)), columns);
            }
        };
        frame_of(columns, 1, move |_| {
            let (schema, unwanted) = (schema.clone(), unwanted.clone());
            let read = move |(first, kept): (u64, KeptBatch)| numbered(&schema, &kept.read()?, first, &unwanted);
            futures::stream::iter(batches.to_vec()).map(read).boxed()
        })
    }
}
