//! Spark's `DataFrameWriter`.

use siltstone_rules::write::{Matching, SaveMode};
use siltstone_rules::{ColumnPath, Error, Options, Result};
use siltstone_sql::{TableRef, parse_column_path, parse_table_ref};

use super::DataFrame;
use crate::commands::save::{Defining, Save};
use crate::format::{Declaration, WriteAction};
use crate::outcome::Outcome;
use crate::resolve::label;
use crate::run::{self, Mode, Run};

/// What both writers collect before their final call.
#[derive(Debug, Clone)]
pub(super) struct Draft {
    pub data: DataFrame,
    pub format: Option<String>,
    pub options: Options,
    pub declared: Declaration,
    pub cluster_by: Vec<String>,
    pub mode: Mode,
}

impl Draft {
    pub fn new(data: DataFrame) -> Self {
        let (options, declared) = Default::default();
        Self { data, format: None, options, declared, cluster_by: Vec::new(), mode: Mode::Real }
    }

    /// Runs the final call, with a fresh `Save` for each try.
    pub async fn finish<F: Future<Output = Result<Outcome>>>(
        self,
        table: &TableRef,
        call: impl Fn(Save) -> F,
    ) -> Result<Outcome> {
        let cluster_by =
            self.cluster_by.iter().map(|name| parse_column_path(name)).collect::<Result<Vec<ColumnPath>>>()?;
        let declared = Declaration { cluster_by, ..self.declared };
        let save = |run: Run| Save {
            run,
            table: table.clone(),
            format: self.format.clone(),
            data: Some(self.data.frame.clone()),
            declared: declared.clone(),
            options: self.options.clone(),
            companion: None,
        };
        run::change(&self.data.session, self.mode, (&label(table), "WRITE"), |run| call(save(run))).await
    }
}

/// Writes a [`DataFrame`] to a path or a name, by a [`SaveMode`].
#[derive(Debug, Clone)]
#[must_use]
pub struct DataFrameWriter {
    draft: Draft,
    mode: SaveMode,
}

impl DataFrameWriter {
    pub(crate) fn new(data: DataFrame) -> Self {
        Self { draft: Draft::new(data), mode: SaveMode::default() }
    }

    /// `delta`, which is the default, or `parquet`.
    pub fn format(mut self, name: impl Into<String>) -> Self {
        self.draft.format = Some(name.into());
        self
    }

    /// What to do when the table exists.
    pub fn mode(mut self, mode: SaveMode) -> Self {
        self.mode = mode;
        self
    }

    /// An option of the write, such as `mergeSchema` or `replaceWhere`.
    pub fn option(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.draft.options.set(key, value);
        self
    }

    /// The partition columns.
    pub fn partition_by(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.draft.declared.partition_by = columns.into_iter().map(Into::into).collect();
        self
    }

    /// The clustering columns.
    pub fn cluster_by(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.draft.cluster_by = columns.into_iter().map(Into::into).collect();
        self
    }

    /// Makes the final call write nothing and return its [`Plan`](crate::Plan).
    pub fn dry_run(mut self) -> Self {
        self.draft.mode = Mode::Dry;
        self
    }

    /// Writes to a folder. Columns match by name, and are not cast. An empty path stands for the option `path`.
    pub async fn save(mut self, path: &str) -> Result<Outcome> {
        let path = match (self.draft.options.remove("path"), path) {
            (Some(path), "") => path,
            (None, path) if !path.is_empty() => path.to_owned(),
            _ => return Err(one_path("save")),
        };
        self.draft.finish(&TableRef::delta_path(&path), |save| save.into_path(&path, self.mode)).await
    }

    /// Writes to a named table, and creates it if need be. Columns match by name, and an append casts them.
    pub async fn save_as_table(self, name: &str) -> Result<Outcome> {
        self.draft.finish(&parse_table_ref(name)?, |save| save.define(Defining::of(self.mode))).await
    }

    /// Writes into an existing table. Columns match by position, and are cast.
    pub async fn insert_into(self, name: &str) -> Result<Outcome> {
        if !self.draft.declared.partition_by.is_empty() || !self.draft.cluster_by.is_empty() {
            return Err(Error::refused("SILTSTONE_INVALID_CALL", "insertInto writes in the layout that the table has")
                .with_help("leave partitionBy and clusterBy out"));
        }
        let mode = self.mode;
        let insert = |save: Save| async move {
            match mode {
                SaveMode::Overwrite => save.overwrite(None, Matching::InsertByPosition).await,
                _ => save.into_existing(WriteAction::Append, Matching::InsertByPosition).await,
            }
        };
        self.draft.finish(&parse_table_ref(name)?, insert).await
    }
}

pub(super) fn one_path(call: &str) -> Error {
    Error::refused(
        "SILTSTONE_INVALID_CALL",
        format!("{call} needs a path, either as its argument or as the option path"),
    )
    .with_help("give exactly one of the two")
}
