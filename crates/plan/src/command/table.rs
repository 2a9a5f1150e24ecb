//! Statements that define a table.

use siltstone_rules::alter::{Alteration, FeatureHistory};
use siltstone_rules::{ColumnPath, Properties, StructType};

use super::SqlExpression;
use crate::Relation;
use crate::names::{TableName, TableRef, TimeTravel};

/// What a defining statement does when the table exists, or does not.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CreateMode {
    Create,
    CreateIfNotExists,
    Replace,
    CreateOrReplace,
}

/// `CREATE [OR REPLACE] TABLE` and `REPLACE TABLE`, with or without `AS SELECT`.
#[derive(Debug, Clone, PartialEq)]
pub struct CreateTable {
    pub table: TableRef,
    pub mode: CreateMode,
    /// Empty if the statement lists no columns. Columns typed in PARTITIONED BY come last. A column's comment,
    /// default, generation expression and identity are in its metadata, under Delta's keys.
    pub schema: StructType,
    /// Each `RENAMED FROM`: the column's path in `schema`, and its former name. Only a migration reads them.
    pub renames: Vec<(ColumnPath, String)>,
    /// Each `CONSTRAINT name CHECK (...)`.
    pub constraints: Vec<(String, SqlExpression)>,
    /// `USING`, in lower case.
    pub format: Option<String>,
    pub partitioning: Vec<Partitioning>,
    pub cluster_by: Vec<ColumnPath>,
    /// `LOCATION`, or the option `path`.
    pub location: Option<String>,
    pub comment: Option<String>,
    pub options: Properties,
    pub properties: Properties,
    pub query: Option<Relation>,
}

impl CreateTable {
    /// The statement without any clause.
    pub fn new(table: TableRef, mode: CreateMode) -> Self {
        Self {
            table,
            mode,
            schema: StructType::default(),
            renames: Vec::new(),
            constraints: Vec::new(),
            format: None,
            partitioning: Vec::new(),
            cluster_by: Vec::new(),
            location: None,
            comment: None,
            options: Properties::new(),
            properties: Properties::new(),
            query: None,
        }
    }
}

/// One item of PARTITIONED BY. Delta tables take only columns.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Partitioning {
    Column(ColumnPath),
    /// `bucket(4, id)`, or `CLUSTERED BY (id) INTO 4 BUCKETS`.
    Buckets,
    /// Any other function of a column, such as `days(ts)`, as written.
    Transform(String),
}

/// `CREATE TABLE t LIKE source`
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CreateTableLike {
    pub table: TableRef,
    /// `Create` or `CreateIfNotExists`.
    pub mode: CreateMode,
    pub source: TableRef,
    pub format: Option<String>,
    pub location: Option<String>,
    pub properties: Properties,
}

/// `CREATE TABLE t SHALLOW CLONE source`
#[derive(Debug, Clone, PartialEq)]
pub struct CloneTable {
    pub table: TableRef,
    pub mode: CreateMode,
    pub source: TableRef,
    pub as_of: Option<TimeTravel>,
    pub location: Option<String>,
    pub properties: Properties,
}

/// `CONVERT TO DELTA`
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ConvertToDelta {
    pub table: TableRef,
    pub statistics: Statistics,
    pub partition_schema: Option<StructType>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Statistics {
    Collect,
    /// `NO STATISTICS`
    Skip,
}

/// `ALTER TABLE` and `COMMENT ON`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AlterTable {
    pub table: TableRef,
    pub action: AlterAction,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AlterAction {
    Change(Alteration),
    SyncIdentity(ColumnPath),
    DropFeature {
        name: String,
        history: FeatureHistory,
    },
    RenameTo(TableName),
    SetLocation(String),
    /// ADD, DROP or RENAME PARTITION, none of which a Delta table has.
    ManagePartitions,
    RecoverPartitions,
}
