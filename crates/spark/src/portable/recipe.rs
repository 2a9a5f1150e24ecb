//! How a kernel was made, and making it again.

use std::sync::Arc;

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, ScalarValue};
use datafusion::logical_expr::{Expr, Operator, ScalarUDF};
use serde::{Deserialize, Serialize};
use siltstone_rules::{DataType, Error, Result, StructField};

use super::expression::optional_literal;
use crate::cast::{CastMode, MissingFields};
use crate::context::Context;
use crate::deferred::Deferred;
use crate::errors::Planned;
use crate::expression::arithmetic::Operation;
use crate::expression::{Binder, comparison, conditions};
use crate::functions::{self, aggregates, conditional, generators, higher_order};
use crate::kernel::Kernel;
use crate::planner::Statement;
use crate::query::Environment;
use crate::scope::Scope;
use crate::typed::Typed;

/// All that the planner knows of an argument, without what computes it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Argument {
    field: StructField,
    #[serde(with = "optional_literal")]
    constant: Option<ScalarValue>,
    is_written_literal: bool,
}

impl Argument {
    pub fn all(values: &[Typed]) -> Arc<[Self]> {
        let describe = |value: &Typed| Self {
            field: value.to_field(""),
            constant: value.scalar().cloned(),
            is_written_literal: value.is_written_literal,
        };
        values.iter().map(describe).collect()
    }

    fn stand_in(&self, position: usize) -> Typed {
        let column = Typed::column(Column::from_name(position.to_string()), &self.field);
        let expr = self.constant.clone().map_or(column.expr.clone(), |value| Expr::Literal(value, None));
        Typed { expr, is_written_literal: self.is_written_literal, ..column }
    }
}

/// The step of the planner that makes a kernel from its arguments.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Maker {
    /// A call by name, with the arguments as they were written.
    Function(String, Arc<[Argument]>, Context),
    Generator(String, Context),
    Cast(DataType, CastMode, Context),
    Assign(DataType, Context),
    Arithmetic(Operation, Context),
    Field(usize),
    FieldOfEach(String),
    Structure(Vec<String>),
    Comparable,
    Pad(usize),
    Compare(#[serde(with = "super::operator")] Operator),
    In,
    Narrow,
    Average(DataType),
    InTurn {
        is_and: bool,
        conditions: Arc<Deferred>,
    },
    OrNull(String, DataType, Arc<Deferred>),
    /// With the type of the lambda's results.
    EachItem(String, DataType, Arc<Deferred>),
    Reduce(String, Arc<Deferred>),
}

impl Maker {
    fn make(self, arguments: &[Argument]) -> Result<Typed> {
        let stand_ins = |arguments: &[Argument]| -> Vec<Typed> {
            arguments.iter().enumerate().map(|(position, argument)| argument.stand_in(position)).collect()
        };
        let values = stand_ins(arguments);
        let nth = |position: usize| values.get(position).cloned().ok_or_else(not_the_same);
        let with_binder = |context: Context, make: &dyn Fn(&Binder) -> Result<Typed>| {
            make(&Binder::new(Environment::new(&Statement::without_tables(&context)), &Scope::default()))
        };
        match self {
            Self::Function(name, written, context) => with_binder(context, &|it| it.apply(&name, stand_ins(&written))),
            Self::Generator(name, context) => {
                with_binder(context, &|it| Ok(generators::apply(it, &name, values.clone())?.rows))
            }
            Self::Cast(to, mode, context) => nth(0)?.cast(&to, mode, &context),
            Self::Assign(to, context) => nth(0)?.assigned(&StructField::new("", to), MissingFields::Null, &context),
            Self::Arithmetic(operation, context) => operation.apply(nth(0)?, nth(1)?, &context),
            Self::Field(position) => {
                let parent = nth(0)?.data_type;
                let field = parent.as_struct().and_then(|parent| parent.fields.get(position));
                Ok(nth(0)?.field_at(position, field.ok_or_else(not_the_same)?))
            }
            Self::FieldOfEach(name) => functions::field_of_each(nth(0)?, &name),
            Self::Structure(names) => Typed::structure(names.into_iter().zip(values).collect()),
            Self::Comparable => Ok(comparison::comparable(nth(0)?)),
            Self::Pad(length) => Ok(comparison::padded(nth(0)?, length)),
            Self::Compare(operator) => Ok(comparison::compare_values(nth(0)?, operator, nth(1)?)),
            Self::In => Ok(comparison::among_values(values)),
            Self::Narrow => Ok(aggregates::narrowed(nth(0)?)),
            Self::Average(result) => Ok(aggregates::average_of(nth(0)?, nth(1)?, result)),
            Self::InTurn { is_and, conditions } => Ok(conditions::in_turn(conditions, is_and, values)),
            Self::OrNull(name, result, body) => Ok(conditional::null_on_error(&name, result, body, values)),
            Self::EachItem(name, body, lambda) => with_binder(Context::default(), &|binder| {
                higher_order::over_items(binder, &name, body.clone(), lambda.clone(), values.clone())
            }),
            Self::Reduce(name, lambda) => {
                Ok(higher_order::folded(&name, nth(1)?.data_type.as_nullable(), lambda, values))
            }
        }
    }
}

/// What another process needs to make the same kernel.
#[derive(Serialize, Deserialize)]
pub struct Recipe {
    identity: String,
    maker: Maker,
    arguments: Arc<[Argument]>,
}

impl Recipe {
    /// Refuses a function that is no kernel, or whose results depend on what it has computed before.
    pub fn of(function: &ScalarUDF) -> Result<Self> {
        let known = Kernel::of(function).and_then(|kernel| Some((kernel, kernel.maker.clone()?)));
        let (kernel, maker) =
            known.ok_or_else(|| Error::unsupported(format!("{} is computed by one process alone", function.name())))?;
        Ok(Self { identity: format!("{kernel:?}"), maker, arguments: kernel.arguments.clone() })
    }

    pub fn make(self) -> Result<Arc<ScalarUDF>> {
        let mut found = None;
        let look = |expr: &Expr| match expr {
            Expr::ScalarFunction(call)
                if Kernel::of(&call.func).is_some_and(|it| format!("{it:?}") == self.identity) =>
            {
                found = Some(call.func.clone());
                Ok(TreeNodeRecursion::Stop)
            }
            _ => Ok(TreeNodeRecursion::Continue),
        };
        self.maker.clone().make(&self.arguments)?.expr.apply(look).planned()?;
        found.ok_or_else(|| not_the_same().context(crate::errors::shortened(&self.identity)))
    }
}

fn not_the_same() -> Error {
    Error::internal("a function of the plan could not be made again")
}
