//! A table over text files that are each decoded from start to end, several at a time.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::{Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::DFSchema;
use datafusion::datasource::source_as_provider;
use datafusion::error::{DataFusionError, Result as EngineResult};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::expr_rewriter::unnormalize_col;
use datafusion::logical_expr::{Expr, LogicalPlan, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchReceiverStreamBuilder;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use futures::StreamExt;
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_spark::{Frame, SizedExec};

use super::text::{Parsers, TextFiles};
use crate::batches::scan_by;

/// How many batches a file is decoded ahead of its consumer.
const READ_AHEAD: usize = 2;
/// For a guess at the number of rows.
const USUAL_ROW_BYTES: u64 = 64;

#[derive(Debug)]
pub(crate) struct FileStreams(pub Arc<TextFiles>);

impl FileStreams {
    /// Nothing unless the rows are those of text files.
    pub fn rows_read(rows: &Frame) -> Option<Arc<[AtomicU64]>> {
        let LogicalPlan::TableScan(scan) = &rows.plan else { return None };
        Some(source_as_provider(&scan.source).ok()?.downcast_ref::<Self>()?.0.rows_read.clone())
    }

    fn reads_only_folders(&self, filter: &Expr) -> bool {
        let partitions = &self.0.partitions;
        let columns = filter.column_refs();
        !filter.is_volatile()
            && !columns.is_empty()
            && columns.iter().all(|column| partitions.column(&column.name).is_some())
    }

    /// The positions of the files whose folders pass the filters.
    fn matching_files(&self, state: &dyn Session, filters: &[Expr]) -> EngineResult<Vec<usize>> {
        let (partitions, mut files) = (&self.0.partitions, Vec::from_iter(0..self.0.files.len()));
        for filter in filters.iter().filter(|filter| self.reads_only_folders(filter)) {
            let schema = to_arrow_schema(&partitions.columns);
            let values = partitions.columns.names().filter_map(|name| partitions.column(name).cloned()).collect();
            let folders = RecordBatch::try_new(schema.clone(), values)?;
            let test = state.create_physical_expr(unnormalize_col(filter.clone()), &DFSchema::try_from(schema)?)?;
            let passed = test.evaluate(&folders)?.into_array(folders.num_rows())?;
            if let Some(passed) = passed.as_boolean_opt() {
                let passed: Vec<Option<bool>> = passed.iter().collect();
                files.retain(|file| passed.get(*file) == Some(&Some(true)));
            }
        }
        Ok(files)
    }

    /// At most `count` runs of neighbouring files, of about equal size.
    fn runs(&self, files: Vec<usize>, count: usize) -> Vec<Vec<usize>> {
        let size = |file: &usize| self.0.files[*file].size.max(1);
        let share = files.iter().map(size).sum::<u64>().div_ceil(count as u64).max(1);
        let (mut runs, mut before) = (vec![Vec::new(); count], 0);
        for file in files {
            runs[((before + size(&file) / 2) / share) as usize].push(file);
            before += size(&file);
        }
        runs.retain(|run| !run.is_empty());
        if runs.is_empty() { vec![Vec::new()] } else { runs }
    }
}

impl TableProvider for FileStreams {
    fn schema(&self) -> SchemaRef {
        to_arrow_schema(&self.0.schema)
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> EngineResult<Vec<TableProviderFilterPushDown>> {
        use TableProviderFilterPushDown::{Inexact, Unsupported};
        Ok(filters.iter().map(|filter| if self.reads_only_folders(filter) { Inexact } else { Unsupported }).collect())
    }

    scan_by!(FileStreams::plan_scan);
}

impl FileStreams {
    async fn plan_scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> EngineResult<Arc<dyn ExecutionPlan>> {
        let schema: Arc<Schema> = match projection {
            Some(columns) => self.schema().project(columns)?.into(),
            None => self.schema(),
        };
        let files = self.matching_files(state, filters)?;
        let parsers = Parsers::new(self.0.threads, files.iter().map(|file| &self.0.files[*file]));
        let rows = files.iter().map(|file| self.0.files[*file].size).sum::<u64>() / USUAL_ROW_BYTES;
        let runs = self.runs(files, state.config().target_partitions().max(1));
        let run = |files| {
            Arc::new(FileSequence { source: self.0.clone(), files, schema: schema.clone(), parsers })
                as Arc<dyn PartitionStream>
        };
        let runs = runs.into_iter().map(run).collect();
        let source = Arc::new(StreamingTableExec::try_new(schema, runs, None, [], false, limit)?);
        Ok(Arc::new(SizedExec { source, rows }))
    }
}

/// Files that one core reads in turn.
#[derive(Debug, Clone)]
struct FileSequence {
    source: Arc<TextFiles>,
    files: Vec<usize>,
    schema: SchemaRef,
    parsers: Parsers,
}

impl PartitionStream for FileSequence {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let mut stream = RecordBatchReceiverStreamBuilder::new(self.schema.clone(), READ_AHEAD);
        let (sender, FileSequence { source, files, schema, parsers }) = (stream.tx(), self.clone());
        stream.spawn(async move {
            for file in files {
                let (mut rows, mut count) = (source.clone().rows(file, schema.clone(), parsers), 0);
                while let Some(batch) = rows.next().await {
                    let batch = batch.map_err(|error| DataFusionError::External(Box::new(error)))?;
                    count += batch.num_rows() as u64;
                    source.rows_read[file].fetch_max(count, Ordering::Relaxed);
                    if sender.send(Ok(batch)).await.is_err() {
                        return Ok(());
                    }
                }
            }
            Ok(())
        });
        stream.build()
    }
}
