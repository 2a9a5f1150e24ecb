//! What a statement asks for. Each statement is a plain struct, so typed calls build the same commands as SQL does.

mod catalog;
mod maintenance;
mod rows;
mod table;

pub use catalog::*;
pub use maintenance::*;
pub use rows::*;
use sqlparser::ast::{Expr, Query};
pub use table::*;

use crate::names::TableRef;

/// One parsed statement.
#[derive(Debug, Clone, PartialEq)]
pub enum Command {
    Query(Box<Query>),
    CreateTable(Box<CreateTable>),
    CreateTableLike(CreateTableLike),
    Clone(Box<CloneTable>),
    Insert(Box<Insert>),
    Catalog(CatalogCommand),
    Setting(Setting),
    Show(Show),
    ShowCreateTable(TableRef),
    Alter(AlterTable),
    Convert(ConvertToDelta),
    Rows(Box<RowChange>),
    Maintenance(Box<Maintenance>),
    CopyInto(CopyInto),
    /// `EXPLAIN statement`. The statement is never another EXPLAIN.
    Explain(Box<Command>),
}

/// An expression together with its text, for those that a table or its history stores.
#[derive(Debug, Clone, PartialEq)]
pub struct SqlExpression {
    pub text: String,
    pub expr: Expr,
}

impl SqlExpression {
    pub fn parse(text: &str) -> siltstone_rules::Result<Self> {
        Ok(Self { text: text.trim().to_owned(), expr: crate::parse_expression(text)? })
    }
}
