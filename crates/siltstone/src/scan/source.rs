//! The `FileSource` through which DataFusion runs our readers.
//!
//! It does not wrap DataFusion's `ParquetSource`, which matches columns by exact name, prunes by float bounds that may
//! hide NaN, and serialises itself without deletion vectors.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::common::Statistics;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::{
    FileGroup, FileOpenFuture, FileOpener, FileScanConfig, FileScanConfigBuilder, FileSource,
};
use datafusion::datasource::source::DataSourceExec;
use datafusion::datasource::table_schema::TableSchema;
use datafusion::error::Result as EngineResult;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::physical_expr::expressions::DynamicFilterPhysicalExpr;
use datafusion::physical_plan::filter_pushdown::{FilterPushdownPropagation, PushedDown};
use datafusion::physical_plan::metrics::ExecutionPlanMetricsSet;
use datafusion::physical_plan::{DisplayFormatType, ExecutionPlan, PhysicalExpr};
use futures::{FutureExt, StreamExt, TryStreamExt};
use object_store::{ObjectMeta, ObjectStore};
use serde::{Deserialize, Serialize};
use siltstone_log::{Location, Stores};
use siltstone_rules::{Error, Result};

use super::external;
use super::hint::Hint;
use crate::batches::BatchStream;

pub(super) const DEFAULT_BATCH_ROWS: usize = 8192;

/// A file, or what stands in for one.
pub trait Portion: fmt::Debug + Send + Sync + 'static {
    fn location(&self) -> Option<&Location>;

    fn size(&self) -> u64;
}

/// What a scan does with each of its portions.
#[async_trait]
pub trait Reader: fmt::Debug + Send + Sync + 'static {
    type Portion: Portion;

    fn schema(&self) -> Result<SchemaRef>;

    async fn open(
        self: Arc<Self>,
        share: Share<Self::Portion>,
        stores: &Stores,
        batch_rows: usize,
    ) -> Result<BatchStream>;

    /// The same reader with more hints, if it can use any.
    fn with_hints(&self, _: Vec<Hint>) -> Option<Self>
    where
        Self: Sized,
    {
        None
    }

    /// What EXPLAIN shows.
    fn describe(&self) -> Option<String> {
        None
    }
}

/// A portion's bytes that one task reads.
#[derive(Serialize, Deserialize)]
pub struct Share<P> {
    pub portion: Arc<P>,
    pub bytes: Range<u64>,
}

impl<P: Portion> Share<P> {
    pub fn whole(portion: P) -> Self {
        Self { bytes: 0..portion.size(), portion: Arc::new(portion) }
    }

    pub(super) fn of(file: &PartitionedFile) -> Result<Self> {
        let lost = || Error::internal(format!("the plan lost its description of {}", file.path()));
        let (start, end) = file.range();
        Ok(Self { portion: file.extensions.get_arc().ok_or_else(lost)?, bytes: start..end })
    }

    fn into_file(self) -> PartitionedFile {
        let (location, size) =
            (self.portion.location().map(|it| it.path().clone()).unwrap_or_default(), self.portion.size());
        let meta = ObjectMeta { location, size, last_modified: Default::default(), e_tag: None, version: None };
        let mut file = PartitionedFile::new_from_meta(meta);
        file.extensions.insert_arc(self.portion);
        if self.bytes == (0..size) {
            file
        } else {
            file.with_range(self.bytes.start.cast_signed(), self.bytes.end.cast_signed())
        }
    }
}

/// A scan with a partition for each group. Ballista can split it between tasks because it is a `FileScanConfig`.
pub fn scan_exec<R: Reader>(
    reader: Arc<R>,
    groups: Vec<Vec<Share<R::Portion>>>,
    statistics: Statistics,
    stores: &Stores,
) -> Result<Arc<dyn ExecutionPlan>> {
    let source = Source {
        schema: reader.schema()?.into(),
        reader,
        stores: stores.clone(),
        batch_rows: DEFAULT_BATCH_ROWS,
        metrics: ExecutionPlanMetricsSet::new(),
    };
    let groups = groups.into_iter().map(|group| FileGroup::new(group.into_iter().map(Share::into_file).collect()));
    // The source never asks this store for anything, and every context has it.
    let config = FileScanConfigBuilder::new(ObjectStoreUrl::local_filesystem(), Arc::new(source))
        .with_file_groups(groups.collect())
        .with_statistics(statistics);
    Ok(DataSourceExec::from_data_source(config.build()))
}

pub(super) struct Source<R> {
    pub reader: Arc<R>,
    pub stores: Stores,
    /// The projected columns alone: the projection is settled before the source is made.
    schema: TableSchema,
    batch_rows: usize,
    metrics: ExecutionPlanMetricsSet,
}

impl<R: Reader> Source<R> {
    pub fn with_hints(&self, hints: Vec<Hint>) -> Option<Arc<dyn FileSource>> {
        let reader = self.reader.with_hints(Some(hints).filter(|hints| !hints.is_empty())?)?;
        Some(Arc::new(Self { reader: Arc::new(reader), ..self.for_batches_of(self.batch_rows) }))
    }

    fn for_batches_of(&self, batch_rows: usize) -> Self {
        let Self { reader, stores, schema, metrics, .. } = self;
        let (reader, stores, schema, metrics) = (reader.clone(), stores.clone(), schema.clone(), metrics.clone());
        Self { reader, stores, schema, batch_rows, metrics }
    }
}

impl<R: Reader> FileSource for Source<R> {
    fn create_file_opener(
        &self,
        _: Arc<dyn ObjectStore>,
        _: &FileScanConfig,
        _partition: usize,
    ) -> EngineResult<Arc<dyn FileOpener>> {
        Ok(Arc::new(self.for_batches_of(self.batch_rows)))
    }

    fn table_schema(&self) -> &TableSchema {
        &self.schema
    }

    fn with_batch_size(&self, batch_rows: usize) -> Arc<dyn FileSource> {
        Arc::new(self.for_batches_of(batch_rows))
    }

    fn metrics(&self) -> &ExecutionPlanMetricsSet {
        &self.metrics
    }

    fn file_type(&self) -> &str {
        "siltstone"
    }

    fn fmt_extra(&self, format: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.reader.describe(), format) {
            (None, _) => Ok(()),
            (Some(text), DisplayFormatType::TreeRender) => writeln!(f, "{text}"),
            (Some(text), _) => write!(f, ", {text}"),
        }
    }

    /// Takes the filters that joins and limited sorts fill in. Those steps still test each row themselves.
    fn try_pushdown_filters(
        &self,
        filters: Vec<Arc<dyn PhysicalExpr>>,
        _: &ConfigOptions,
    ) -> EngineResult<FilterPushdownPropagation<Arc<dyn FileSource>>> {
        let answers = vec![PushedDown::No; filters.len()];
        let dynamic = filters.into_iter().filter(|filter| filter.is::<DynamicFilterPhysicalExpr>());
        let hints = dynamic.map(Hint::new).collect::<EngineResult<_>>()?;
        Ok(FilterPushdownPropagation { filters: answers, updated_node: self.with_hints(hints) })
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

impl<R: Reader> FileOpener for Source<R> {
    fn open(&self, file: PartitionedFile) -> EngineResult<FileOpenFuture> {
        let share = Share::of(&file).map_err(external)?;
        let (reader, stores, batch_rows) = (self.reader.clone(), self.stores.clone(), self.batch_rows);
        let open = async move {
            let batches = reader.open(share, &stores, batch_rows).await.map_err(external)?;
            Ok(batches.map_err(external).boxed())
        };
        Ok(open.boxed())
    }
}
