//! How a kernel was made, and making it again.

use std::sync::Arc;

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{Expr, ScalarUDF};
use serde::{Deserialize, Serialize};
use siltstone_rules::{Error, Result};

use crate::context::Context;
use crate::errors::Planned;

use crate::expression::kernel::Kernel;
use crate::expression::maker::{Argument, Maker};
use crate::expression::{Builder, Notes, Typed, comparison, conditions, once, or_null};
use crate::functions::{self, Call, generators, higher_order, sums};

impl Maker {
    fn make(self, arguments: &[Argument]) -> Result<Typed> {
        let stand_ins = |arguments: &[Argument]| -> Vec<Typed> {
            arguments.iter().enumerate().map(|(position, argument)| argument.stand_in(position)).collect()
        };
        let values = stand_ins(arguments);
        let nth = |position: usize| values.get(position).cloned().ok_or_else(not_the_same);
        let notes = Notes::default();
        let builder = |context| Builder { context, notes: &notes };
        match self {
            Self::Function(name, written, context) => functions::apply(builder(context), &name, stand_ins(&written)),
            Self::Generator(name, context) => Ok(generators::plan(Call::new(builder(context), &name, values))?.rows),
            Self::Cast(to, mode, context) => nth(0)?.cast(&to, mode, &context),
            Self::Assign(to, context) => nth(0)?.by_field_names(&to, &context),
            Self::Arithmetic(operation, overflow, context) => {
                operation.apply_with(overflow, nth(0)?, nth(1)?, &context)
            }
            Self::Field(position) => {
                let parent = nth(0)?.data_type;
                let field = parent.as_struct().and_then(|parent| parent.fields.get(position));
                Ok(nth(0)?.field_at(position, field.ok_or_else(not_the_same)?))
            }
            Self::FieldOfEach(name) => functions::field_of_each(nth(0)?, &name),
            Self::Structure(names) => Typed::structure(names.into_iter().zip(values).collect()),
            Self::Comparable => Ok(comparison::comparable(nth(0)?)),
            Self::MaybeNull => Ok(conditions::maybe_null(nth(0)?)),
            Self::FailingWhere(class, text) => Ok(conditions::failing_where(nth(0)?.expr, nth(1)?, class, &text)),
            Self::Pad(length) => Ok(comparison::padded(nth(0)?, length)),
            Self::Compare(operator) => Ok(comparison::compare_values(nth(0)?, operator.0, nth(1)?)),
            Self::In => Ok(comparison::among_values(values)),
            Self::Widen => Ok(sums::widened(nth(0)?)),
            Self::Narrow(overflow) => Ok(sums::narrowed(nth(0)?, overflow)),
            Self::Average(result, overflow) => Ok(sums::average_of(nth(0)?, nth(1)?, result, overflow)),
            Self::InTurn { is_and, conditions } => Ok(conditions::in_turn(conditions, is_and, values)),
            Self::OrNull(name, result, body) => Ok(or_null::catching(&name, result, body, values)),
            Self::Once(result, body) => Ok(once::evaluating(result, body, values)),
            Self::EachItem(name, body, lambda) => {
                higher_order::over_items(Call::new(builder(Context::default()), &name, values), body, lambda)
            }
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
