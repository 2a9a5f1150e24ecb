//! The trait behind `format(..)` and `USING`. Delta, Parquet, JSON and CSV implement it, and users can add their own.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::TableProvider;
use datafusion::datasource::provider_as_source;
use datafusion::logical_expr::{LogicalPlanBuilder, UNNAMED_TABLE};
use siltstone_log::arrow_types::from_arrow_schema;
use siltstone_rules::write::{Matching, SaveMode};
use siltstone_rules::{ColumnPath, Options, Properties, Protocol, Result, StructType};
use siltstone_spark::{Frame, engine_error};

use crate::catalog::TableEntry;
use crate::delta::Companion;
use crate::frame::DataFrame;
use crate::input;
use crate::outcome::Outcome;
use crate::resolve::Target;
use crate::run::Run;

/// A way to store a table in a folder.
///
/// The session keeps the catalog: it decides whether a named table exists and where it lives, and records it after
/// the write that creates it. A format sees only locations.
#[async_trait]
pub trait TableFormat: Send + Sync {
    /// The name that `format(..)` and `USING` give. It cannot take the place of a built-in format.
    fn name(&self) -> &str;

    /// Opens what is stored at the request's paths.
    async fn read(&self, request: TableRead) -> Result<TableSource>;

    /// Does the write. After an error the table must be as it was.
    async fn write(&self, request: TableWrite) -> Result<Outcome>;

    /// A format opts in to having `mode("overwrite").saveAsTable(..)` told apart from a replace by returning itself.
    fn v1_overwrite(&self) -> Option<&dyn SupportsV1Overwrite> {
        None
    }

    /// Whether `write` answers a dry run with its plan. If not, it is never called for one.
    #[doc(hidden)]
    fn plans_dry_runs(&self) -> bool {
        false
    }
}

/// Spark's `SupportsV1OverwriteWithSaveAsTable`.
pub trait SupportsV1Overwrite {
    /// Whether the overwrite arrives as [`WriteAction::ReplaceData`], with the option
    /// [`V1_OVERWRITE_MARKER`](crate::V1_OVERWRITE_MARKER), and not as [`WriteAction::CreateOrReplace`].
    fn tells_v1_overwrite_apart(&self) -> bool {
        true
    }
}

/// What a write means to do.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum WriteAction {
    /// `save` to a path, where a table may or may not be.
    Save(SaveMode),
    /// Defines a table that the catalog does not have.
    Create,
    /// Defines an existing table anew.
    Replace,
    /// Defines a table anew, whether or not it exists.
    CreateOrReplace,
    /// `mode("overwrite").saveAsTable(..)`: replaces the rows and keeps the definition, or creates the table.
    ReplaceData,
    /// Adds rows to an existing table.
    Append,
    /// Replaces rows of an existing table.
    Overwrite(Overwritten),
}

/// The rows that an overwrite replaces.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overwritten {
    /// All of them.
    Everything,
    /// Those that match a predicate in SQL.
    Matching(String),
    /// Those in the partitions that get new rows.
    WrittenPartitions,
}

impl Overwritten {
    pub(crate) fn matching(condition: &str) -> Self {
        if condition.trim().eq_ignore_ascii_case("true") {
            Self::Everything
        } else {
            Self::Matching(condition.to_owned())
        }
    }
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

/// One write, as a [`TableFormat`] receives it.
pub struct TableWrite {
    pub(crate) run: Run,
    pub(crate) target: Target,
    /// What the catalog is to say of the table, where that changes with the write. A built-in format commits the two
    /// together.
    pub(crate) entry: Option<TableEntry>,
    pub(crate) action: WriteAction,
    pub(crate) matching: Matching,
    pub(crate) data: Option<Frame>,
    pub(crate) declared: Declaration,
    pub(crate) options: Options,
    pub(crate) companion: Option<Arc<dyn Companion>>,
}

impl TableWrite {
    /// The table's folder, as a URL.
    pub fn location(&self) -> String {
        self.target.location.url()
    }

    /// What the write means to do.
    pub fn action(&self) -> &WriteAction {
        &self.action
    }

    /// The rows to write. CREATE TABLE without AS SELECT has none.
    pub fn data(&self) -> Option<DataFrame> {
        self.data.clone().map(|frame| DataFrame::new(self.run.session().clone(), frame))
    }

    /// The columns of the data, or else those that the statement declares.
    pub fn schema(&self) -> &StructType {
        self.data.as_ref().map_or(&self.declared.schema, |data| &data.schema)
    }

    /// The partition columns that the write asks for.
    pub fn partition_columns(&self) -> &[String] {
        &self.declared.partition_by
    }

    /// An option of the write, without regard to case.
    pub fn option(&self, key: &str) -> Option<&str> {
        self.options.get(key)
    }

    /// The outcome to return once the write is done.
    pub fn done(&self) -> Outcome {
        Outcome::new(&self.target.label, self.operation())
    }

    /// The outcome of a write that leaves everything as it is, for this reason.
    pub(crate) fn nothing(&self, reason: &str) -> Outcome {
        Outcome::skipped(&self.run, &self.target.label, self.operation(), reason)
    }

    /// The operation's name in a Delta table's history.
    pub(crate) fn operation(&self) -> &'static str {
        match (&self.action, self.data.is_some()) {
            _ if self.companion.as_ref().is_some_and(|load| load.is_copy_into()) => "COPY INTO",
            (WriteAction::Save(_) | WriteAction::Append | WriteAction::Overwrite(_), _) => "WRITE",
            (WriteAction::Create, false) => "CREATE TABLE",
            (WriteAction::Create, true) => "CREATE TABLE AS SELECT",
            (WriteAction::Replace, false) => "REPLACE TABLE",
            (WriteAction::Replace, true) => "REPLACE TABLE AS SELECT",
            (WriteAction::CreateOrReplace | WriteAction::ReplaceData, false) => "CREATE OR REPLACE TABLE",
            (WriteAction::CreateOrReplace | WriteAction::ReplaceData, true) => "CREATE OR REPLACE TABLE AS SELECT",
        }
    }
}

/// One read, as a [`TableFormat`] receives it.
pub struct TableRead {
    pub(crate) run: Run,
    pub(crate) paths: Vec<String>,
    pub(crate) options: Options,
    /// The schema that the reader was given.
    pub(crate) schema: Option<StructType>,
    /// The catalog's entry, where the table was asked for by name.
    pub(crate) entry: Option<TableEntry>,
}

impl TableRead {
    /// The paths as the user gave them, or a named table's folder as a URL.
    pub fn paths(&self) -> &[String] {
        &self.paths
    }

    /// An option of the read, without regard to case.
    pub fn option(&self, key: &str) -> Option<&str> {
        self.options.get(key)
    }
}

/// The rows that a [`TableFormat`] has opened.
#[derive(Debug)]
pub struct TableSource(pub(crate) Frame);

impl TableSource {
    /// Rows from any DataFusion table. Its Arrow types become the Spark types that hold their values.
    pub fn new(provider: Arc<dyn TableProvider>) -> Result<Self> {
        let schema = from_arrow_schema(&provider.schema())?;
        Ok(Self(input::with_canonical_types(scan_of(provider, schema)?)?))
    }
}

/// All rows of a provider that has these columns.
pub(crate) fn scan_of(provider: Arc<dyn TableProvider>, schema: StructType) -> Result<Frame> {
    let plan = LogicalPlanBuilder::scan(UNNAMED_TABLE, provider_as_source(provider), None);
    Ok(Frame::new(plan.and_then(LogicalPlanBuilder::build).map_err(engine_error)?, schema))
}
