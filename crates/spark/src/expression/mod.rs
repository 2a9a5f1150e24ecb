//! Typed expressions: Spark's operators over operands whose names are already resolved.

pub(crate) mod arithmetic;
pub(crate) mod budget;
pub(crate) mod cast;
pub(crate) mod comparison;
pub(crate) mod conditions;
pub(crate) mod decimals;
pub(crate) mod deferred;
pub(crate) mod kernel;
pub(crate) mod maker;
pub(crate) mod once;
pub(crate) mod or_null;
pub(crate) mod temporal;
mod time_of_day;
pub(crate) mod typed;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use datafusion::common::Column;
use datafusion::logical_expr::Expr;
use siltstone_log::arrow_types::from_arrow_type;
use siltstone_rules::DataType;
pub use typed::{Constant, Typed};

use crate::context::Context;
use crate::errors::shortened;

/// What the expressions of one statement share.
#[derive(Default)]
pub(crate) struct Notes {
    names_used: Cell<usize>,
    /// The types of the columns that have been read.
    columns: RefCell<HashMap<Column, DataType>>,
    /// The types of the values that stand for a column: the keys of groups, and results that are converted after a lift.
    stand_ins: RefCell<HashMap<Expr, DataType>>,
}

/// Builds the operators that have to know more than their operands.
#[derive(Clone, Copy)]
pub(crate) struct Builder<'a> {
    pub context: Context,
    pub notes: &'a Notes,
}

impl Builder<'_> {
    /// A name for DataFusion that nothing else in the statement has.
    pub fn fresh_name(&self, hint: &str) -> String {
        let number = self.notes.names_used.replace(self.notes.names_used.get() + 1);
        format!("{}#{number}", shortened(hint))
    }

    /// A column that no plan has yet. A kernel, or a step that is added later, supplies its values.
    pub fn parameter(&self, data_type: &DataType) -> Typed {
        self.input(Typed::new(Column::from_name(self.fresh_name("parameter")).into(), data_type.clone()))
    }

    /// Makes a value an input of any deferred expression that holds it.
    pub fn input(&self, value: Typed) -> Typed {
        match &value.expr {
            Expr::Column(column) => self.notes.columns.borrow_mut().insert(column.clone(), value.data_type.clone()),
            other => self.notes.stand_ins.borrow_mut().insert(other.clone(), value.data_type.clone()),
        };
        value
    }

    /// The type of an input, and nothing for what is computed from inputs.
    pub fn type_of_input(&self, expr: &Expr) -> Option<DataType> {
        match expr {
            Expr::Column(column) => self.notes.columns.borrow().get(column).cloned(),
            Expr::OuterReferenceColumn(field, _) => from_arrow_type(field.data_type()).ok(),
            Expr::ScalarSubquery(query) => from_arrow_type(query.subquery.schema().fields().first()?.data_type()).ok(),
            _ => self.notes.stand_ins.borrow().get(expr).cloned(),
        }
    }
}
