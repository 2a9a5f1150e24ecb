//! Statements about the catalog and the session.

use siltstone_rules::alter::IfMissing;
use siltstone_rules::{ColumnPath, Properties};

use super::{CreateFunction, CreateMode, FunctionScope, PartitionSpec};
use crate::Relation;
use crate::names::{DatabaseName, TableName, TableRef};

#[derive(Debug, Clone, PartialEq)]
pub enum CatalogCommand {
    DropTable {
        table: TableRef,
        if_missing: IfMissing,
    },
    TruncateTable(TableRef),
    RefreshTable(TableRef),
    /// With the temporary view that `AS query` makes under that name.
    CacheTable(TableRef, Option<Box<CreateView>>),
    UncacheTable(TableRef, IfMissing),
    ClearCache,
    /// ANALYZE TABLE, with the partitions and the columns that it names.
    AnalyzeTable(TableRef, PartitionSpec, Vec<String>),
    /// MSCK REPAIR TABLE
    RepairTable(TableRef),
    CreateDatabase(CreateDatabase),
    DropDatabase {
        name: DatabaseName,
        if_missing: IfMissing,
        tables: DatabaseTables,
    },
    /// A name of one part may also be a catalog's.
    Use(DatabaseName),
    UseCatalog(String),
    CreateView(Box<CreateView>),
    AlterView(TableName, ViewChange),
    DropView {
        name: TableName,
        if_missing: IfMissing,
    },
    CreateFunction(Box<CreateFunction>),
    DropFunction {
        name: TableName,
        scope: FunctionScope,
        if_missing: IfMissing,
    },
    RefreshFunction(TableName),
    /// `REFRESH 'path'`
    RefreshPath,
    /// ANALYZE TABLES, in this database or else the current one.
    AnalyzeTables(Option<DatabaseName>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CreateDatabase {
    pub name: DatabaseName,
    /// `Create` or `CreateIfNotExists`.
    pub mode: CreateMode,
    pub comment: Option<String>,
    pub location: Option<String>,
    pub properties: Properties,
}

/// What DROP DATABASE does about the tables inside.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DatabaseTables {
    Restrict,
    Cascade,
}

#[derive(Debug, Clone, PartialEq)]
pub struct CreateView {
    /// A temporary view's has no database.
    pub name: TableName,
    pub scope: ViewScope,
    pub mode: CreateMode,
    /// New names for the columns, if any, each with its comment.
    pub columns: Vec<(String, Option<String>)>,
    pub comment: Option<String>,
    pub properties: Properties,
    pub source: ViewSource,
}

/// Who sees a view, and for how long.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ViewScope {
    Session,
    /// All sessions of a server, in the database `global_temp`.
    Global,
    Catalog,
}

/// A query together with its text, which the catalog stores.
#[derive(Debug, Clone, PartialEq)]
pub struct SqlQuery {
    pub text: String,
    pub plan: Relation,
}

/// `ALTER VIEW`
#[derive(Debug, Clone, PartialEq)]
pub enum ViewChange {
    Query(SqlQuery),
    RenameTo(TableName),
    SetProperties(Properties),
    UnsetProperties(Vec<String>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum ViewSource {
    Query(SqlQuery),
    /// `[(schema)] USING format OPTIONS (path '...', ...)`
    Files {
        format: String,
        schema: Option<siltstone_rules::StructType>,
        options: Properties,
    },
}

/// `SET` and `RESET`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Setting {
    Set { key: String, value: String },
    Show(String),
    ShowAll,
    Reset(String),
    ResetAll,
}

/// `SHOW` and `DESCRIBE`. A pattern is Spark's: `*` matches anything and `|` separates choices.
#[derive(Debug, Clone, PartialEq)]
pub enum Show {
    Tables {
        database: Option<DatabaseName>,
        pattern: Option<String>,
    },
    TablesExtended {
        database: Option<DatabaseName>,
        pattern: String,
    },
    Views {
        database: Option<DatabaseName>,
        pattern: Option<String>,
    },
    Catalogs {
        pattern: Option<String>,
    },
    Functions {
        kind: FunctionKind,
        database: Option<DatabaseName>,
        pattern: Option<String>,
    },
    DescribeFunction(TableName, Verbosity),
    Databases {
        catalog: Option<String>,
        pattern: Option<String>,
    },
    CurrentDatabase,
    Columns(TableRef),
    /// Those that have these values.
    Partitions(TableRef, PartitionSpec),
    Properties {
        table: TableRef,
        key: Option<String>,
    },
    DescribeTable {
        table: TableRef,
        column: Option<ColumnPath>,
        verbosity: Verbosity,
    },
    DescribeQuery(Relation),
    DescribeDatabase(DatabaseName, Verbosity),
    DescribeDetail(TableRef),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verbosity {
    Plain,
    /// `EXTENDED` or `FORMATTED`
    Extended,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FunctionKind {
    All,
    System,
    User,
}
