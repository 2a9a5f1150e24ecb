//! The formats that `format(..)` and `USING` name, and a write as it reaches one of them.

use std::sync::Arc;

use futures::future::BoxFuture;
use siltstone_formats::writer::FileFormat;
use siltstone_log::actions::SetTransaction;
use siltstone_rules::streaming::OutputMode;
use siltstone_rules::write::{Matching, WriteAction};
use siltstone_rules::{ColumnPath, Options, Properties, Protocol, Result, StructType};
use siltstone_spark::Frame;

use super::Target;
use crate::catalog::{DELTA, PARQUET, TableEntry};
use crate::change::Change;
use crate::files::ReadRequest;
use crate::outcome::Outcome;
use crate::write::LoadHooks;

pub(crate) enum Provider {
    Delta,
    Parquet,
    Text(FileFormat),
    Added(Arc<dyn AddedFormat>),
}

impl Provider {
    pub fn built_in() -> impl Iterator<Item = (String, Self)> {
        let text = FileFormat::ALL.map(|format| (format.name(), Self::Text(format)));
        let all = [(DELTA, Self::Delta), (PARQUET, Self::Parquet)].into_iter().chain(text);
        all.map(|(name, provider)| (name.to_owned(), provider))
    }
}

/// A user's [`TableFormat`](crate::TableFormat), without the DataFrames that it speaks in.
pub(crate) trait AddedFormat: Send + Sync {
    fn tells_v1_overwrite_apart(&self) -> bool;

    fn read(&self, request: ReadRequest) -> BoxFuture<'_, Result<Frame>>;

    fn write(&self, request: ResolvedWrite) -> BoxFuture<'_, Result<Outcome>>;
}

/// What a statement or a writer says of a table's definition.
#[derive(Debug, Clone, Default)]
pub(crate) struct Declaration {
    /// Empty where the data gives the columns.
    pub schema: StructType,
    pub partition_by: Vec<String>,
    pub cluster_by: Vec<ColumnPath>,
    /// As the user wrote them.
    pub properties: Properties,
    /// Each check constraint's name and expression.
    pub constraints: Vec<(String, String)>,
    pub comment: Option<String>,
    /// What LIKE takes from a Delta table. It was checked when that table got it.
    pub inherited: Option<(Properties, Protocol)>,
}

/// A write whose table has been looked up.
pub(crate) struct ResolvedWrite {
    pub target: Target,
    /// What the catalog is to say of the table, where that changes with the write. A built-in format commits the two
    /// together.
    pub entry: Option<TableEntry>,
    pub action: WriteAction,
    pub matching: Matching,
    pub data: Option<Frame>,
    pub declared: Declaration,
    pub options: Options,
    pub load: Option<Arc<dyn LoadHooks>>,
    pub epoch: Option<Epoch>,
}

/// The batch of a stream that a write stores.
#[derive(Debug, Clone)]
pub(crate) struct Epoch {
    pub query_id: String,
    pub batch_id: i64,
    pub mode: OutputMode,
    /// What tells it from another batch of that number.
    pub stamp: Option<SetTransaction>,
}

impl ResolvedWrite {
    /// The columns of the data, or else those that the statement declares.
    pub fn schema(&self) -> &StructType {
        self.data.as_ref().map_or(&self.declared.schema, |data| &data.schema)
    }

    /// The write that leaves everything as it is, for this reason.
    pub fn nothing(&self, reason: &str) -> Change {
        Change::nothing(&self.target.label, self.operation(), reason)
    }

    /// The operation's name in a Delta table's history.
    pub fn operation(&self) -> &'static str {
        match (&self.action, self.data.is_some()) {
            _ if self.epoch.is_some() => "STREAMING UPDATE",
            _ if self.load.as_ref().is_some_and(|load| load.is_copy_into()) => "COPY INTO",
            (WriteAction::Save(_) | WriteAction::Append | WriteAction::Overwrite(_), _) => "WRITE",
            (WriteAction::Create, false) => "CREATE TABLE",
            (WriteAction::Create, true) => "CREATE TABLE AS SELECT",
            (WriteAction::Replace, false) => "REPLACE TABLE",
            (WriteAction::Replace, true) => "REPLACE TABLE AS SELECT",
            (_, false) => "CREATE OR REPLACE TABLE",
            (_, true) => "CREATE OR REPLACE TABLE AS SELECT",
        }
    }
}
