//! What a statement asks for. Each statement is a plain struct, so typed calls build the same commands as SQL does.

mod catalog;
mod maintenance;
mod routines;
mod rows;
mod table;

pub use catalog::*;
pub use maintenance::*;
pub use routines::*;
pub use rows::*;
pub use table::*;

use crate::names::TableRef;
use crate::{Expression, Relation};

/// One parsed statement.
#[derive(Debug, Clone, PartialEq)]
pub enum Command {
    Query(Relation),
    CreateTable(Box<CreateTable>),
    CreateTableLike(CreateTableLike),
    Clone(Box<CloneTable>),
    Insert(Box<Insert>),
    Catalog(CatalogCommand),
    Setting(Setting),
    Variable(Box<VariableCommand>),
    ExecuteImmediate(Box<ExecuteImmediate>),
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
    pub expr: Expression,
}

/// For an expression that was built, and not written.
impl From<Expression> for SqlExpression {
    fn from(expr: Expression) -> Self {
        Self { text: expr.to_string(), expr }
    }
}
