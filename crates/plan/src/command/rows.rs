//! Statements that add or change rows. The word DEFAULT in a value is the unquoted identifier `DEFAULT`.

use siltstone_rules::{ColumnPath, Properties};

use super::SqlExpression;
use crate::names::TableRef;
use crate::{Expression, Relation};

/// `INSERT INTO` and `INSERT OVERWRITE`.
#[derive(Debug, Clone, PartialEq)]
pub struct Insert {
    pub table: TableRef,
    pub mode: InsertMode,
    pub partition: PartitionSpec,
    pub columns: InsertColumns,
    /// `WITH (key = value)`
    pub options: Properties,
    pub query: Relation,
}

#[derive(Debug, Clone, PartialEq)]
pub enum InsertMode {
    Append,
    Overwrite,
    ReplaceWhere(Box<SqlExpression>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum InsertColumns {
    ByPosition,
    ByName,
    Listed(Vec<String>),
}

/// `PARTITION (a = 1, b)`
pub type PartitionSpec = Vec<(String, PartitionValue)>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PartitionValue {
    /// The query supplies the value.
    Dynamic,
    Null,
    /// A constant as text, to be cast to the column's type.
    Text(String),
}

#[derive(Debug, Clone, PartialEq)]
pub enum RowChange {
    Delete(Delete),
    Update(Update),
    Merge(Merge),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Delete {
    pub table: TableRef,
    pub alias: Option<String>,
    pub condition: Option<SqlExpression>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Update {
    pub table: TableRef,
    pub alias: Option<String>,
    pub assignments: Vec<Assignment>,
    pub condition: Option<SqlExpression>,
}

/// `column = value`. The path is as written, so it may start with the table's name or alias.
#[derive(Debug, Clone, PartialEq)]
pub struct Assignment {
    pub column: ColumnPath,
    pub value: SqlExpression,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Merge {
    pub table: TableRef,
    pub alias: Option<String>,

    pub source: Relation,
    /// What qualifies the source's columns: its alias, or else the last part of its name.
    pub source_alias: Option<String>,
    pub condition: SqlExpression,
    pub matched: Vec<MergeClause>,
    pub not_matched: Vec<MergeClause>,
    pub not_matched_by_source: Vec<MergeClause>,
    pub schema: MergeSchema,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MergeSchema {
    /// The autoMerge setting decides.
    BySetting,
    /// `WITH SCHEMA EVOLUTION`
    Evolve,
}

#[derive(Debug, Clone, PartialEq)]
pub struct MergeClause {
    pub condition: Option<SqlExpression>,
    pub action: MergeAction,
}

#[derive(Debug, Clone, PartialEq)]
pub enum MergeAction {
    Delete,
    UpdateAll,
    Update(Vec<Assignment>),
    InsertAll,
    Insert(Vec<Assignment>),
}

/// `COPY INTO table FROM 'source' FILEFORMAT = format ...`
#[derive(Debug, Clone, PartialEq)]
pub struct CopyInto {
    pub table: TableRef,
    pub source: String,
    /// The items of `FROM (SELECT ... FROM 'source')`, or none.
    pub select: Vec<Expression>,
    /// In lower case.
    pub format: String,
    /// `FILES = ('a', 'b')`. A statement has at most one of this and `pattern`.
    pub files: Vec<String>,
    pub pattern: Option<String>,
    pub format_options: Properties,
    pub copy_options: Properties,
}
