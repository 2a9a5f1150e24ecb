//! Statements about the catalog and the session.

use siltstone_rules::alter::IfMissing;
use siltstone_rules::{ColumnPath, Properties};

use super::CreateMode;
use crate::Relation;
use crate::names::TableRef;

#[derive(Debug, Clone, PartialEq)]
pub enum CatalogCommand {
    DropTable { table: TableRef, if_missing: IfMissing },
    TruncateTable(TableRef),
    RefreshTable(TableRef),
    CreateDatabase(CreateDatabase),
    DropDatabase { name: String, if_missing: IfMissing, tables: DatabaseTables },
    Use(String),
    CreateView(CreateView),
    DropView { name: String, if_missing: IfMissing },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CreateDatabase {
    pub name: String,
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

/// `CREATE [OR REPLACE] TEMPORARY VIEW`
#[derive(Debug, Clone, PartialEq)]
pub struct CreateView {
    pub name: String,
    /// `Create` or `CreateOrReplace`.
    pub mode: CreateMode,
    /// New names for the columns, if any.
    pub columns: Vec<String>,
    pub source: ViewSource,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ViewSource {
    Query(Relation),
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
    Tables { database: Option<String>, pattern: Option<String> },
    Views { pattern: Option<String> },
    Databases { pattern: Option<String> },
    CurrentDatabase,
    Columns(TableRef),
    Partitions(TableRef),
    Properties { table: TableRef, key: Option<String> },
    DescribeTable { table: TableRef, column: Option<ColumnPath>, verbosity: Verbosity },
    DescribeQuery(Relation),
    DescribeDatabase(String),
    DescribeDetail(TableRef),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verbosity {
    Plain,
    /// `EXTENDED` or `FORMATTED`
    Extended,
}
