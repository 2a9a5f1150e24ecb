//! Rows that are computed once and kept, in memory and beyond that in a temporary file.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::datasource::source_as_provider;
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::{Expr, LogicalPlan, TableType};
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use futures::{StreamExt, TryStreamExt};
use siltstone_rules::{Result, StructType};
use siltstone_spark::{Frame, Passage, SizedTable, engine_error, external};
use tokio::sync::OnceCell;

use super::mapped::input_of;

use crate::batches::{BatchStream, partition_of, scan_by, scan_of};
use crate::files::FileStreams;
use crate::input::{KeptBatch, SpillFile, distinct_schema, streams_table};
use crate::scan::{LiveTable, ParquetTable, Pins};
use crate::tasks;

/// How much of one DataFrame stays in memory.
const MOST_IN_MEMORY: usize = 32 << 20;

/// The rows of `cache`, `checkpoint` and `observe`. Clones share them.
#[derive(Clone, Default)]
pub struct Kept(Arc<Store>);

#[derive(Default)]
struct Store {
    is_frozen: AtomicBool,
    latest: Mutex<Option<Arc<Edition>>>,
}

/// The rows as of some versions of the tables under them.
struct Edition {
    columns: StructType,
    versions: u64,
    partitions: OnceCell<Vec<Vec<KeptBatch>>>,
}

impl Kept {
    /// From now on the rows stay as they are. Until then, a write to a table under them has them computed anew.
    pub fn freeze(&self) {
        self.0.is_frozen.store(true, Ordering::Relaxed);
    }

    /// Drops the rows. Their next use computes them.
    pub fn clear(&self) {
        self.0.latest.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    fn edition(&self, columns: &StructType, versions: u64) -> Arc<Edition> {
        let mut latest = self.0.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let is_frozen = self.0.is_frozen.load(Ordering::Relaxed);
        latest.take_if(|kept| kept.columns != *columns || !(is_frozen || kept.versions == versions));
        let new = || Arc::new(Edition { columns: columns.clone(), versions, partitions: OnceCell::new() });
        latest.get_or_insert_with(new).clone()
    }
}

impl Passage for Kept {
    fn rows(&self, input: Frame) -> Result<Frame> {
        let columns = input.schema.clone();
        scan_of(Arc::new(KeptTable { kept: self.clone(), input }), columns)
    }

    fn keeps_columns(&self) -> bool {
        true
    }
}

struct KeptTable {
    kept: Kept,
    input: Frame,
}

impl fmt::Debug for KeptTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("kept rows")
    }
}

impl TableProvider for KeptTable {
    fn schema(&self) -> SchemaRef {
        distinct_schema(&self.input.schema)
    }

    fn table_type(&self) -> TableType {
        TableType::Temporary
    }

    scan_by!(KeptTable::plan_scan);
}

impl KeptTable {
    async fn plan_scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        _: &[Expr],
        _: Option<usize>,
    ) -> EngineResult<Arc<dyn ExecutionPlan>> {
        let versions = match self.kept.0.is_frozen.load(Ordering::Relaxed) {
            true => 0,
            false => versions_under(&self.input.plan, state).await?,
        };
        let edition = self.kept.edition(&self.input.schema, versions);
        let partitions = edition.partitions.get_or_try_init(|| compute(state, &self.input.plan)).await;
        let partitions = partitions.map_err(external)?.clone();
        let (count, rows) = (partitions.len(), partitions.iter().flatten().map(KeptBatch::row_count).sum::<usize>());
        let open = move |number: usize| futures::stream::iter(partitions[number].clone()).map(KeptBatch::read).boxed();
        SizedTable(streams_table(self.schema(), count, open), rows as u64).scan(state, projection, &[], None).await
    }
}

/// A hash of the version of each Delta table that a plan reads, and of the names of its other files.
async fn versions_under(plan: &LogicalPlan, state: &dyn Session) -> EngineResult<u64> {
    let (mut tables, mut hasher, pins) = (Vec::new(), DefaultHasher::new(), state.config().get_extension::<Pins>());
    find_sources(plan, &mut tables)?;
    for table in tables {
        if let Some(delta) = table.downcast_ref::<LiveTable>() {
            delta.identity(pins.as_deref()).await.map_err(external)?.hash(&mut hasher);
        } else if let Some(parquet) = table.downcast_ref::<ParquetTable>() {
            parquet.locations().for_each(|file| file.hash(&mut hasher));
        } else if let Some(FileStreams(text)) = table.downcast_ref() {
            text.files.iter().for_each(|file| file.identity.hash(&mut hasher));
        }
    }
    Ok(hasher.finish())
}

/// The tables that a plan reads, also through other passages.
fn find_sources(plan: &LogicalPlan, found: &mut Vec<Arc<dyn TableProvider>>) -> EngineResult<()> {
    let visit = |step: &LogicalPlan| {
        let LogicalPlan::TableScan(scan) = step else { return Ok(TreeNodeRecursion::Continue) };
        let table = source_as_provider(&scan.source)?;
        match table.downcast_ref::<KeptTable>().map(|kept| &kept.input).or(input_of(&*table)) {
            Some(input) => find_sources(&input.plan, found)?,
            None => found.push(table),
        }
        Ok(TreeNodeRecursion::Continue)
    };
    plan.apply_with_subqueries(visit).map(drop)
}

async fn compute(state: &dyn Session, plan: &LogicalPlan) -> Result<Vec<Vec<KeptBatch>>> {
    let (plan, context) = (state.create_physical_plan(plan).await.map_err(engine_error)?, state.task_ctx());
    let (size, file) = (Arc::new(AtomicUsize::new(0)), Arc::new(OnceLock::new()));
    let keep = |batches: BatchStream| {
        let (size, file) = (size.clone(), file.clone());
        let kept = move |batch: Result<RecordBatch>| {
            let batch = batch?;
            let own = batch.get_array_memory_size();
            if size.fetch_add(own, Ordering::Relaxed) + own <= MOST_IN_MEMORY {
                return Ok(KeptBatch::InMemory(batch));
            }
            file.get_or_init(SpillFile::new).clone()?.write(&batch).map(KeptBatch::OnDisk)
        };
        batches.map(kept).try_collect::<Vec<_>>()
    };
    let numbers = 0..plan.output_partitioning().partition_count();
    tasks::all(numbers.map(|number| keep(partition_of(&plan, number, &context))).collect::<Vec<_>>()).await
}
