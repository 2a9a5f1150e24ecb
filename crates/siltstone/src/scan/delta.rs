//! One version of a Delta table as a DataFusion table.

use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
use siltstone_log::actions::Add;
use siltstone_log::{Snapshot, Transaction};
use siltstone_rules::properties::{ENABLE_ROW_TRACKING, MATERIALIZED_ROW_COMMIT_VERSION, MATERIALIZED_ROW_ID};
use siltstone_rules::{Feature, Metadata, Result, Settings, StructType};
use siltstone_spark::Frame;

use super::file::{ScanFile, WholeFile};
use super::layout::{ChosenFile, Column, Layout, Origin, RowColumn};
use super::plan::{self, Request};
use super::{FileFilter, external};
use crate::batches::scan_by;

/// The rows of a snapshot, under its logical names and with canonical Arrow types.
#[derive(Debug, Clone)]
pub struct DeltaScan {
    snapshot: Snapshot,
    layout: Arc<Layout>,
    columns: StructType,
    schema: SchemaRef,
    /// In place of the snapshot's own.
    chosen: Option<Arc<[ChosenFile]>>,
}

impl DeltaScan {
    pub fn new(snapshot: Snapshot, settings: &Settings) -> Self {
        let metadata = snapshot.metadata().clone();
        Self::with_metadata(snapshot, &metadata, settings)
    }

    /// Reads the snapshot's files by other metadata, such as the schema that a command is evolving it to.
    pub fn with_metadata(snapshot: Snapshot, metadata: &Metadata, settings: &Settings) -> Self {
        let layout = Layout {
            mapping: metadata.mapping_mode(),
            trusts_generated_columns: snapshot.protocol().supports(Feature::GeneratedColumns),
            table_folder: Some(snapshot.location().clone()),
            stored_row_ids: metadata.configuration.get(MATERIALIZED_ROW_ID).cloned(),
            stored_commit_versions: metadata.configuration.get(MATERIALIZED_ROW_COMMIT_VERSION).cloned(),
            ..Layout::new(&metadata.schema, &metadata.partition_columns, settings)
        };
        let schema = layout.arrow_schema();
        Self { snapshot, layout: Arc::new(layout), columns: metadata.schema.clone(), schema, chosen: None }
    }

    /// Reads these files alone. [`RowColumn::FileIndex`] counts through them.
    #[must_use]
    pub fn with_files<F: Into<ChosenFile>>(self, files: impl IntoIterator<Item = F>) -> Self {
        Self { chosen: Some(files.into_iter().map(Into::into).collect()), ..self }
    }

    /// Adds these columns after the table's.
    #[must_use]
    pub fn with_columns(mut self, columns: &[RowColumn]) -> Self {
        self.columns.fields.extend(Arc::make_mut(&mut self.layout).add_row_columns(columns));
        Self { schema: self.layout.arrow_schema(), ..self }
    }

    /// The columns that were added to the table's.
    pub fn row_columns(&self) -> Vec<RowColumn> {
        let added = |column: &Column| if let Origin::Row(kind) = column.origin { Some(kind) } else { None };
        self.layout.columns.iter().filter_map(added).collect()
    }

    /// What `_metadata` has beside the facts about a file. As in Delta, that depends on the table's features.
    pub fn metadata_columns(&self) -> &'static [RowColumn] {
        use RowColumn::{BaseRowId, DefaultRowCommitVersion, RowCommitVersion, RowId, RowIndex};
        match ENABLE_ROW_TRACKING.is_on(self.snapshot.metadata()) {
            true => &[RowIndex, RowId, BaseRowId, DefaultRowCommitVersion, RowCommitVersion],
            false if self.snapshot.protocol().supports(Feature::DeletionVectors) => &[RowIndex],
            false => &[],
        }
    }

    pub fn whole_file(&self, add: &Arc<Add>) -> Result<WholeFile> {
        Ok(WholeFile::new(self.layout.clone(), self.snapshot.storage().locate(&add.path)?, add.clone()))
    }

    pub fn into_frame(self) -> Result<Frame> {
        let columns = self.columns.clone();
        plan::frame(Arc::new(self), columns)
    }

    /// Tells the files that may hold a row for which all the predicates are true.
    pub fn file_filter(&self, predicates: &[Expr]) -> Result<FileFilter> {
        FileFilter::for_command(&self.layout, predicates)
    }

    /// The snapshot's files that may hold a row for which all the predicates are true.
    pub async fn matching_files(&self, predicates: &[Expr]) -> Result<Vec<Arc<Add>>> {
        self.file_filter(predicates)?.matching(self.snapshot.files().await?)
    }

    /// Like `matching_files`, and makes it a conflict if another writer removes one or adds one to their partitions.
    pub async fn declare_read(&self, predicates: &[Expr], transaction: &mut Transaction) -> Result<Vec<Arc<Add>>> {
        let filter = self.file_filter(predicates)?;
        let files = filter.matching(self.snapshot.files().await?)?;
        transaction.read_files(files.iter().map(AsRef::as_ref));
        let partitions = filter.partitions_only();
        transaction.read_where(move |added| partitions.any_match(added));
        Ok(files)
    }

    async fn plan(&self, request: Request<'_>) -> Result<Arc<dyn ExecutionPlan>> {
        let locate = |index: usize, chosen: ChosenFile| {
            Ok(ScanFile { index, location: self.snapshot.storage().locate(&chosen.add.path)?, chosen, tag: None })
        };
        match &self.chosen {
            Some(files) => request.plan(&self.layout, files, |f| &f.add, |index, file| locate(index, file.clone())),
            None => {
                let files = self.snapshot.files().await?;
                request.plan(&self.layout, files, |add| add, |index, add| locate(index, add.clone().into()))
            }
        }
    }
}

impl TableProvider for DeltaScan {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> EngineResult<Vec<TableProviderFilterPushDown>> {
        Ok(plan::pushdown(&self.layout, filters))
    }

    scan_by!(DeltaScan::plan_scan);
}

impl DeltaScan {
    async fn plan_scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> EngineResult<Arc<dyn ExecutionPlan>> {
        self.plan(Request {
            stores: self.snapshot.storage().stores(),
            state,
            schema: &self.schema,
            projection,
            filters,
            limit,
        })
        .await
        .map_err(external)
    }
}
