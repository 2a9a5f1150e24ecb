//! What a kernel remembers of how it was made, so that another process can make it again.

use std::sync::Arc;

use datafusion::common::{Column, ScalarValue};
use datafusion::logical_expr::{Expr, Operator};
use serde::{Deserialize, Serialize};
use siltstone_rules::{Class, DataType, StructField};

use super::Typed;
use super::arithmetic::{Operation, Overflow};
use super::deferred::Deferred;
use crate::cast::CastMode;
use crate::context::Context;

/// A constant argument.
#[derive(Clone)]
pub(crate) struct KnownValue(pub ScalarValue);

/// The operator of a comparison.
#[derive(Clone, Copy)]
pub(crate) struct Symbol(pub Operator);

/// All that the analyzer knows of an argument, without what computes it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Argument {
    field: StructField,
    constant: Option<KnownValue>,
    is_written_literal: bool,
}

impl Argument {
    pub fn all(values: &[Typed]) -> Arc<[Self]> {
        let describe = |value: &Typed| Self {
            field: value.to_field(""),
            constant: value.scalar().cloned().map(KnownValue),
            is_written_literal: value.is_written_literal,
        };
        values.iter().map(describe).collect()
    }

    pub fn stand_in(&self, position: usize) -> Typed {
        let column = Typed::column(Column::from_name(position.to_string()), &self.field);
        let expr = self.constant.clone().map_or(column.expr.clone(), |value| Expr::Literal(value.0, None));
        Typed { expr, is_written_literal: self.is_written_literal, ..column }
    }
}

/// The step of the analyzer that makes a kernel from its arguments.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Maker {
    /// A call by name, with the arguments as they were written.
    Function(String, Arc<[Argument]>, Context),
    Generator(String, Context),
    Cast(DataType, CastMode, Context),
    Assign(DataType, Context),
    Arithmetic(Operation, Overflow, Context),
    Field(usize),
    FieldOfEach(String),
    Structure(Vec<String>),
    Comparable,
    MaybeNull,
    FailingWhere(Class, String),
    Pad(usize),
    Compare(Symbol),
    In,
    Widen,
    Narrow(Overflow),
    Average(DataType, Overflow),
    InTurn {
        is_and: bool,
        conditions: Arc<Deferred>,
    },
    Once(DataType, Arc<Deferred>),
    OrNull(String, DataType, Arc<Deferred>),
    /// With the type of the lambda's results.
    EachItem(String, DataType, Arc<Deferred>),
    Reduce(String, Arc<Deferred>),
}

impl Maker {
    /// What the kernel evaluates itself.
    pub fn deferred(&self) -> Option<&Deferred> {
        match self {
            Self::InTurn { conditions: inner, .. }
            | Self::Once(_, inner)
            | Self::OrNull(.., inner)
            | Self::EachItem(.., inner)
            | Self::Reduce(_, inner) => Some(inner),
            _ => None,
        }
    }
}
