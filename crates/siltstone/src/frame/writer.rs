//! Spark's `DataFrameWriter`.

use futures::future::BoxFuture;
use siltstone_plan::TableRef;
use siltstone_rules::write::{Matching, Overwritten, SaveMode, WriteAction};
use siltstone_rules::{Class, Error, Options, Result};
use siltstone_sql::{parse_column_path, parse_table_ref};

use super::DataFrame;
use crate::commands::write::Save;
use crate::outcome::Outcome;
use crate::resolve::{Declaration, Resolver, label};
use crate::statement::RunMode;

/// What both writers collect before their final call.
#[derive(Debug, Clone)]
pub(super) struct WriterSettings {
    pub data: DataFrame,
    pub format: Option<String>,
    pub options: Options,
    pub declared: Declaration,
    pub cluster_by: Vec<String>,
    pub mode: RunMode,
}

impl WriterSettings {
    pub fn new(data: DataFrame) -> Self {
        let (options, declared) = Default::default();
        Self { data, format: None, options, declared, cluster_by: Vec::new(), mode: RunMode::Apply }
    }

    /// Runs the final call.
    pub fn finish(
        self,
        table: TableRef,
        action: WriteAction,
        matching: Matching,
    ) -> BoxFuture<'static, Result<Outcome>> {
        Box::pin(async move {
            let Self { data, format, options, declared, cluster_by, mode } = self;
            let cluster_by = cluster_by.iter().map(|name| parse_column_path(name)).collect::<Result<_>>()?;
            let (label, declared) = (label(&table), Declaration { cluster_by, ..declared });
            let save =
                &Save { table, action, matching, format, data: None, declared, options, load: None, epoch: None };
            let DataFrame { session, rows, .. } = &data;
            let planned = |resolver: Resolver| async move {
                Save { data: Some(resolver.analyzer().rows(rows).await?), ..save.clone() }.plan(&resolver).await
            };
            session.0.change(mode, (&label, "WRITE"), planned).await
        })
    }
}

/// Writes a [`DataFrame`] to a path or a name, by a [`SaveMode`].
#[derive(Debug, Clone)]
#[must_use]
pub struct DataFrameWriter {
    common: WriterSettings,
    mode: SaveMode,
}

impl DataFrameWriter {
    pub(crate) fn new(data: DataFrame) -> Self {
        Self { common: WriterSettings::new(data), mode: SaveMode::default() }
    }

    /// `delta`, which is the default, `parquet`, `csv`, `json` or `text`.
    pub fn format(mut self, name: impl Into<String>) -> Self {
        self.common.format = Some(name.into());
        self
    }

    /// What to do when the table exists.
    pub fn mode(mut self, mode: SaveMode) -> Self {
        self.mode = mode;
        self
    }

    /// An option of the write, such as `mergeSchema` or `replaceWhere`.
    pub fn option(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.common.options.set(key, value);
        self
    }

    /// The partition columns.
    pub fn partition_by(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.common.declared.partition_by = columns.into_iter().map(Into::into).collect();
        self
    }

    /// The clustering columns.
    pub fn cluster_by(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.common.cluster_by = columns.into_iter().map(Into::into).collect();
        self
    }

    /// Makes the final call write nothing and return its [`Plan`](crate::Plan).
    pub fn dry_run(mut self) -> Self {
        self.common.mode = RunMode::DryRun;
        self
    }

    /// Writes to a folder. Columns match by name, and are not cast. An empty path stands for the option `path`.
    pub async fn save(mut self, path: &str) -> Result<Outcome> {
        let path = match (self.common.options.remove("path"), path) {
            (Some(path), "") => path,
            (None, path) if !path.is_empty() => path.to_owned(),
            _ => {
                // A format that we lack, such as jdbc, may take no path.
                if let Some(format) = &self.common.format {
                    self.common.data.session.0.resolver()?.provider(format)?;
                }
                return Err(one_path("save"));
            }
        };
        self.common.finish(TableRef::delta_path(path), WriteAction::Save(self.mode), Matching::Exact).await
    }

    /// Writes to a named table, and creates it if need be. Columns match by name, and an append casts them.
    pub async fn save_as_table(self, name: &str) -> Result<Outcome> {
        self.common.finish(parse_table_ref(name)?, WriteAction::save_as_table(self.mode), Matching::Exact).await
    }

    /// Writes into an existing table. Columns match by position, and are cast.
    pub async fn insert_into(self, name: &str) -> Result<Outcome> {
        if !self.common.declared.partition_by.is_empty() || !self.common.cluster_by.is_empty() {
            return Err(Error::new(
                Class::SILTSTONE_INVALID_CALL,
                "insertInto writes in the layout that the table has",
            )
            .with_help("leave partitionBy and clusterBy out"));
        }

        let action = match self.mode {
            SaveMode::Overwrite => WriteAction::Overwrite(Overwritten::ByOptions(None)),
            _ => WriteAction::Append,
        };
        self.common.finish(parse_table_ref(name)?, action, Matching::InsertByPosition).await
    }
}

pub(crate) fn one_path(call: &str) -> Error {
    Error::new(
        Class::SILTSTONE_INVALID_CALL,
        format!("{call} needs a path, either as its argument or as the option path"),
    )
    .with_help("give exactly one of the two")
}
