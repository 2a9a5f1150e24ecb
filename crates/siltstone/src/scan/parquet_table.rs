//! Plain Parquet files as a DataFusion table. Columns are found by name, and a file that lacks one gives NULL.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
use siltstone_log::actions::{Add, PartitionValues};
use siltstone_log::{Location, Stores};
use siltstone_rules::{Result, Settings, StructType};
use siltstone_spark::Frame;

use super::external;
use super::file::ScanFile;
use super::layout::{Layout, RowColumn};
use super::plan::{self, Request};
use crate::batches::scan_by;

#[derive(Debug, Clone)]
pub struct ParquetFile {
    pub location: Location,
    pub size: u64,
    /// Milliseconds since 1970.
    pub modified: i64,
    /// The store's mark of the listed version. A scan fails if it finds another.
    pub tag: Option<String>,
    /// By column name, in the form that a Delta log holds them.
    pub partition_values: PartitionValues,
}

#[derive(Debug, Clone)]
pub struct ParquetTable {
    files: Arc<[ScanFile]>,
    stores: Stores,
    layout: Arc<Layout>,
    columns: StructType,
    schema: SchemaRef,
}

impl ParquetTable {
    /// `schema` includes the partition columns.
    pub fn new(
        files: Vec<ParquetFile>,
        schema: StructType,
        partition_columns: Vec<String>,
        settings: &Settings,
        stores: &Stores,
    ) -> Self {
        let describe = |(index, ParquetFile { location, size, modified, tag, partition_values })| {
            let add =
                Add { path: location.url(), size, modification_time: modified, partition_values, ..Add::default() };
            ScanFile { index, location, chosen: Arc::new(add).into(), tag }
        };
        let layout = Layout::new(&schema, &partition_columns, settings);
        Self {
            files: files.into_iter().enumerate().map(describe).collect(),
            stores: stores.clone(),
            schema: layout.arrow_schema(),
            layout: Arc::new(layout),
            columns: schema,
        }
    }

    pub(crate) fn locations(&self) -> impl Iterator<Item = &Location> {
        self.files.iter().map(|file| &file.location)
    }

    /// Says which file gave each column its type, by folded name, so that a clash can name both files.
    #[must_use]
    pub fn with_origins(mut self, origins: HashMap<String, String>) -> Self {
        Arc::make_mut(&mut self.layout).type_origins = origins;
        self
    }

    /// Adds these columns after the files'.
    #[must_use]
    pub fn with_columns(mut self, columns: &[RowColumn]) -> Self {
        self.columns.fields.extend(Arc::make_mut(&mut self.layout).add_row_columns(columns));
        Self { schema: self.layout.arrow_schema(), ..self }
    }

    pub fn into_frame(self) -> Result<Frame> {
        let columns = self.columns.clone();
        plan::frame(Arc::new(self), columns)
    }
}

impl TableProvider for ParquetTable {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> EngineResult<Vec<TableProviderFilterPushDown>> {
        Ok(plan::pushdown(&self.layout, filters))
    }

    scan_by!(ParquetTable::plan_scan);
}

impl ParquetTable {
    async fn plan_scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> EngineResult<Arc<dyn ExecutionPlan>> {
        let request = Request { stores: &self.stores, state, schema: &self.schema, projection, filters, limit };
        request.plan(&self.layout, &self.files, |file| &file.chosen.add, |_, file| Ok(file.clone())).map_err(external)
    }
}
