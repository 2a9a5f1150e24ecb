//! The `FileSource` through which DataFusion runs our reader.
//!
//! It does not wrap DataFusion's `ParquetSource`, which matches columns by exact name, prunes by float bounds that may
//! hide NaN, and serialises itself without deletion vectors.

use std::fmt;
use std::sync::Arc;

use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::{FileOpenFuture, FileOpener, FileScanConfig, FileSource};
use datafusion::datasource::table_schema::TableSchema;
use datafusion::error::Result as EngineResult;
use datafusion::physical_plan::metrics::ExecutionPlanMetricsSet;
use datafusion::physical_plan::{DisplayFormatType, PhysicalExpr};
use futures::{FutureExt, StreamExt, TryStreamExt};
use object_store::ObjectStore;
use siltstone_rules::Error;

use super::external;
use super::file::{Reading, ScanFile};

const DEFAULT_BATCH_ROWS: usize = 8192;

#[derive(Clone)]
pub(super) struct TableSource {
    reading: Arc<Reading>,
    /// The projected columns alone: the projection is settled before the source is made.
    schema: TableSchema,
    batch_rows: usize,
    skipped_files: usize,
    metrics: ExecutionPlanMetricsSet,
}

impl TableSource {
    pub fn new(reading: Reading, skipped_files: usize) -> Self {
        Self {
            schema: reading.schema.clone().into(),
            reading: Arc::new(reading),
            batch_rows: DEFAULT_BATCH_ROWS,
            skipped_files,
            metrics: ExecutionPlanMetricsSet::new(),
        }
    }
}

impl FileSource for TableSource {
    fn create_file_opener(
        &self,
        _: Arc<dyn ObjectStore>,
        _: &FileScanConfig,
        _partition: usize,
    ) -> EngineResult<Arc<dyn FileOpener>> {
        Ok(Arc::new(self.clone()))
    }

    fn table_schema(&self) -> &TableSchema {
        &self.schema
    }

    fn with_batch_size(&self, batch_rows: usize) -> Arc<dyn FileSource> {
        Arc::new(Self { batch_rows, ..self.clone() })
    }

    fn metrics(&self) -> &ExecutionPlanMetricsSet {
        &self.metrics
    }

    fn file_type(&self) -> &str {
        "siltstone"
    }

    fn fmt_extra(&self, format: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        match format {
            DisplayFormatType::TreeRender => writeln!(f, "skipped_files={}", self.skipped_files),
            _ => write!(f, ", skipped_files={}", self.skipped_files),
        }
    }

    /// The files were shared out when the scan was planned.
    fn supports_repartitioning(&self) -> bool {
        false
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> EngineResult<TreeNodeRecursion>,
    ) -> EngineResult<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }
}

impl FileOpener for TableSource {
    fn open(&self, piece: PartitionedFile) -> EngineResult<FileOpenFuture> {
        let lost = || external(Error::internal(format!("the plan lost its description of {}", piece.path())));
        let file = piece.extensions.get_arc::<ScanFile>().ok_or_else(lost)?;
        let (start, end) = piece.range();
        let (reading, batch_rows) = (self.reading.clone(), self.batch_rows);
        let open = async move {
            let batches = reading.open(file, start..end, batch_rows).await.map_err(external)?;
            Ok(batches.map_err(external).boxed())
        };
        Ok(open.boxed())
    }
}
