//! Spark's `DataFrameWriterV2`.

use siltstone_rules::Result;
use siltstone_rules::write::{Matching, Overwritten, WriteAction};
use siltstone_sql::parse_table_ref;

use super::DataFrame;
use super::writer::WriterSettings;
use crate::outcome::Outcome;
use crate::statement::RunMode;

/// Writes a [`DataFrame`] to a named table. Its final call says whether the table is defined anew.
#[derive(Debug, Clone)]
#[must_use]
pub struct DataFrameWriterV2 {
    common: WriterSettings,
    table: String,
}

impl DataFrameWriterV2 {
    pub(crate) fn new(data: DataFrame, table: &str) -> Self {
        Self { common: WriterSettings::new(data), table: table.to_owned() }
    }

    /// The format of a table that the call defines. The default is `delta`.
    pub fn using(mut self, format: impl Into<String>) -> Self {
        self.common.format = Some(format.into());
        self
    }

    /// An option of the write, such as `mergeSchema`.
    pub fn option(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.common.options.set(key, value);
        self
    }

    /// A property of a table that the call defines.
    pub fn table_property(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.common.declared.properties.insert(key.into(), value.into());
        self
    }

    /// The partition columns of a table that the call defines.
    pub fn partitioned_by(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.common.declared.partition_by = columns.into_iter().map(Into::into).collect();
        self
    }

    /// The clustering columns of a table that the call defines.
    pub fn cluster_by(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.common.cluster_by = columns.into_iter().map(Into::into).collect();
        self
    }

    /// Makes the final call write nothing and return its [`Plan`](crate::Plan).
    pub fn dry_run(mut self) -> Self {
        self.common.mode = RunMode::DryRun;
        self
    }

    /// Creates the table, which must not exist.
    pub async fn create(self) -> Result<Outcome> {
        self.define(WriteAction::Create).await
    }

    /// Defines an existing table anew from the data. It keeps its id and its history.
    pub async fn replace(self) -> Result<Outcome> {
        self.define(WriteAction::Replace).await
    }

    /// Defines the table anew from the data, whether or not it exists.
    pub async fn create_or_replace(self) -> Result<Outcome> {
        self.define(WriteAction::CreateOrReplace).await
    }

    /// Adds the rows. Columns match by name, and are cast.
    pub async fn append(self) -> Result<Outcome> {
        self.change(WriteAction::Append).await
    }

    /// Replaces the rows that match the condition, which every new row must match too.
    pub async fn overwrite(self, condition: &str) -> Result<Outcome> {
        self.change(WriteAction::Overwrite(Overwritten::matching(condition))).await
    }

    /// Replaces the partitions that get new rows.
    pub async fn overwrite_partitions(self) -> Result<Outcome> {
        self.change(WriteAction::Overwrite(Overwritten::WrittenPartitions)).await
    }

    async fn define(self, action: WriteAction) -> Result<Outcome> {
        self.common.finish(parse_table_ref(&self.table)?, action, Matching::Exact).await
    }

    async fn change(self, action: WriteAction) -> Result<Outcome> {
        self.common.finish(parse_table_ref(&self.table)?, action, Matching::CastByName).await
    }
}
