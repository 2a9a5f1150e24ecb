//! Statements that look after a table's files and history.

use siltstone_rules::ColumnPath;

use super::SqlExpression;
use crate::names::{TableRef, TimeTravel};

#[derive(Debug, Clone, PartialEq)]
pub enum Maintenance {
    Restore(Restore),
    Optimize(Optimize),
    Reorg(Reorg),
    Vacuum(Vacuum),
    Generate(Generate),
    History(DescribeHistory),
}

/// `GENERATE symlink_format_manifest FOR TABLE`
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Generate {
    pub table: TableRef,
    pub mode: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Restore {
    pub table: TableRef,
    pub to: TimeTravel,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Optimize {
    pub table: TableRef,
    pub scope: OptimizeScope,
    pub condition: Option<SqlExpression>,
    pub zorder_by: Vec<ColumnPath>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OptimizeScope {
    Incremental,
    /// `FULL`: files that are already clustered are clustered again.
    Full,
}

/// `REORG TABLE ... APPLY (PURGE)`
#[derive(Debug, Clone, PartialEq)]
pub struct Reorg {
    pub table: TableRef,
    pub condition: Option<SqlExpression>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Vacuum {
    pub table: TableRef,
    /// As written, so it may be negative.
    pub retain_hours: Option<f64>,
    pub scope: VacuumScope,
    pub run: VacuumRun,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VacuumScope {
    /// Lists the table's folder.
    Full,
    /// `LITE`: only files that the log names.
    Lite,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VacuumRun {
    Delete,
    /// `DRY RUN`
    List,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DescribeHistory {
    pub table: TableRef,
    pub limit: Option<u64>,
}
