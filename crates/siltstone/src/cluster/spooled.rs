//! Rows that are set aside where executors can read them: a few inside the plan, and the rest in the table's folder.
//!
//! They are the rows that only the client has, and the source of a MERGE, which must be computed once.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;
use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::stats::Precision;
use datafusion::common::{Statistics, project_schema};
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::empty::EmptyExec;
use futures::{StreamExt, TryStreamExt};
use roaring::RoaringTreemap;
use serde::{Deserialize, Serialize};
use siltstone_log::{Location, Stores};
use siltstone_rules::{Error, Result};
use siltstone_spark::portable::{Blob, decode_batch, encode_batch};

use crate::batches::{BatchStream, relabel};
use crate::executor::{Executor, Flow};
use crate::input::{in_steps, numbered, size_of_rows};
use crate::scan::{Bitmap, Portion, Reader, Share, scan_exec};
use crate::write::{FileFamily, Staging};

const PIECE_BYTES: usize = 8 << 20;
/// So much of one task's rows is not worth a file.
pub(super) const INLINE_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Place {
    Inline(Blob),
    File(Location),
}

/// One batch of rows.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct SpooledBatch {
    place: Place,
    pub rows: u64,
    pub bytes: u64,
}

impl SpooledBatch {
    pub(super) fn inline(rows: &RecordBatch) -> Result<Self> {
        let bytes = encode_batch(rows)?;
        Ok(Self { rows: rows.num_rows() as u64, bytes: bytes.len() as u64, place: Place::Inline(Blob(bytes.into())) })
    }

    pub(super) fn file(&self) -> Option<&Location> {
        if let Place::File(location) = &self.place { Some(location) } else { None }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SpoolOrder {
    pub folder: Location,
    family: FileFamily,
}

impl SpoolOrder {
    /// For the folder of the table that the statement changes, which every executor reaches.
    pub(super) fn of(executor: &Executor) -> Option<Self> {
        Some(Self {
            folder: executor.changed_folder.get()?.location().clone(),
            family: executor.tracker.staging.family(),
        })
    }

    pub(super) async fn run(&self, mut rows: BatchStream, stores: &Stores) -> Result<Vec<SpooledBatch>> {
        let (folder, staging) = (stores.open(&self.folder)?, Staging::of(self.family));
        let (mut pieces, mut waiting, mut bytes, mut is_done) = (Vec::new(), Vec::new(), 0, false);
        while !is_done {
            let batch = rows.try_next().await?;
            is_done = batch.is_none();
            bytes += batch.as_ref().map_or(0, size_of_rows);
            waiting.extend(batch.filter(|batch| batch.num_rows() > 0));
            let Some(first) = waiting.first().filter(|_| is_done || bytes >= PIECE_BYTES) else { continue };
            let mut piece = SpooledBatch::inline(&concat_batches(first.schema_ref(), &waiting).map_err(Error::wrap)?)?;
            if let Place::Inline(Blob(content)) = &piece.place
                && content.len() > INLINE_BYTES
            {
                let name = format!("rows-{}.arrow", staging.fresh_id());
                staging.add(&folder, name.clone());
                let mut file = folder.create(&name)?;
                file.write(bytes::Bytes::from_owner(content.clone())).await?;
                file.finish().await?;
                piece.place = Place::File(self.folder.join(&name)?);
            }
            pieces.push(piece);
            (waiting, bytes) = (Vec::new(), 0);
        }
        staging.take(&self.folder);
        Ok(pieces)
    }
}

/// Has the cluster compute the rows, and keep them until the statement ends.
pub(crate) async fn spool_remotely(
    remote: &super::Remote<'_>,
    rows: &datafusion::logical_expr::LogicalPlan,
) -> Result<Vec<SpooledBatch>> {
    let order =
        SpoolOrder::of(remote.executor).ok_or_else(|| Error::internal("rows were set aside outside a transaction"))?;
    let plan = remote.plan(rows, Flow::Any).await?;
    let pieces =
        remote.work::<Vec<SpooledBatch>>(super::Work::Spool(order), vec![plan], super::Writers::Many).await?.concat();
    discard_later(remote.executor, &pieces);
    Ok(pieces)
}

pub(super) fn discard_later(executor: &Executor, pieces: &[SpooledBatch]) {
    for (file, folder) in
        pieces.iter().filter_map(SpooledBatch::file).zip(executor.changed_folder.get().into_iter().cycle())
    {
        executor.scratch.add(folder, file.name().to_owned());
    }
}

/// A piece as a scan reads it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct NumberedBatch {
    pub piece: SpooledBatch,
    /// The number of its first row, and the numbers of the rows to leave out.
    numbering: Option<(u64, Bitmap)>,
}

impl Portion for NumberedBatch {
    fn location(&self) -> Option<&Location> {
        self.piece.file()
    }

    fn size(&self) -> u64 {
        self.piece.bytes
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct SpoolReader {
    /// An empty batch of all columns.
    shape: Blob,
    columns: Vec<usize>,
}

#[async_trait]
impl Reader for SpoolReader {
    type Portion = NumberedBatch;

    fn schema(&self) -> Result<SchemaRef> {
        Ok(decode_batch(&*self.shape.0)?.project(&self.columns).map_err(Error::wrap)?.schema())
    }

    async fn open(self: Arc<Self>, share: Share<NumberedBatch>, stores: &Stores, _: usize) -> Result<BatchStream> {
        let NumberedBatch { piece, numbering } = &*share.portion;
        let rows = match &piece.place {
            Place::Inline(Blob(bytes)) => decode_batch(&**bytes)?,
            Place::File(location) => decode_batch(stores.file(location.clone())?.read_range(0..piece.bytes).await?)?,
        };
        let schema = decode_batch(&*self.shape.0)?.schema();
        let rows = match numbering {
            Some((first, unwanted)) => numbered(&schema, &rows, *first, unwanted)?,
            None => relabel(&schema, &rows)?,
        };
        Ok(futures::stream::iter(in_steps(rows.project(&self.columns).map_err(Error::wrap)?).map(Ok)).boxed())
    }
}

#[derive(Debug)]
pub(crate) struct SpooledTable {
    schema: SchemaRef,
    pieces: Vec<NumberedBatch>,
    stores: Stores,
}

impl SpooledTable {
    pub(super) fn new(schema: SchemaRef, pieces: Vec<SpooledBatch>, stores: &Stores) -> Self {
        let pieces = pieces.into_iter().map(|piece| NumberedBatch { piece, numbering: None }).collect();
        Self { schema, pieces, stores: stores.clone() }
    }

    /// The rows whose numbers are not listed. The schema's last column is that number.
    pub fn numbered(schema: SchemaRef, pieces: &[SpooledBatch], unwanted: &RoaringTreemap, stores: &Stores) -> Self {
        let mut next = 0;
        let number = |piece: &SpooledBatch| {
            let (first, mut own) = (next, RoaringTreemap::new());
            next += piece.rows;
            own.insert_range(first..next);
            NumberedBatch { piece: piece.clone(), numbering: Some((first, (own & unwanted).into())) }
        };
        Self { schema, pieces: pieces.iter().map(number).collect(), stores: stores.clone() }
    }

    fn plan(&self, columns: Vec<usize>, partitions: usize) -> Result<Arc<dyn ExecutionPlan>> {
        let reader =
            SpoolReader { shape: Blob(encode_batch(&RecordBatch::new_empty(self.schema.clone()))?.into()), columns };
        let total =
            |measure: fn(&SpooledBatch) -> u64| self.pieces.iter().map(|it| measure(&it.piece)).sum::<u64>() as usize;
        let statistics = Statistics {
            num_rows: Precision::Inexact(total(|piece| piece.rows)),
            total_byte_size: Precision::Inexact(total(|piece| piece.bytes)),
            ..Statistics::new_unknown(&*reader.schema()?)
        };
        let groups = total(|piece| piece.bytes).div_ceil(PIECE_BYTES).clamp(1, partitions);
        let groups = self.pieces.chunks(self.pieces.len().div_ceil(groups));
        let groups = groups.map(|pieces| pieces.iter().cloned().map(Share::whole).collect()).collect();
        scan_exec(reader.into(), groups, statistics, &self.stores)
    }
}

#[async_trait]
impl TableProvider for SpooledTable {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Temporary
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        _: &[Expr],
        _: Option<usize>,
    ) -> EngineResult<Arc<dyn ExecutionPlan>> {
        if self.pieces.is_empty() {
            return Ok(Arc::new(EmptyExec::new(project_schema(&self.schema, projection)?)));
        }
        let columns = projection.cloned().unwrap_or_else(|| (0..self.schema.fields().len()).collect());
        self.plan(columns, state.config().target_partitions()).map_err(siltstone_spark::external)
    }
}
