//! An operand that an operator reads several times, such as the subject of BETWEEN, is computed once.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::Expr;
use siltstone_rules::{DataType, Result};

use super::conditions::needs_join;
use super::deferred::{Deferred, size_of};
use super::kernel::{Behaviour, Kernel, may_fail};
use super::maker::Maker;
use super::{Builder, Typed};
use crate::errors::Planned;

/// An operand of up to this many nodes is copied instead, so that skipping and joins still see the whole condition.
const LARGEST_COPIED: usize = 24;

/// DataFusion names every part of an expression anew at each level, so its time to plan is the cube of the depth.
const LONGEST_VISIBLE_CHAIN: usize = 24;

/// The type of a kernel's results, if it evaluates a body of its own.
fn type_if_once(expr: &Expr) -> Option<&DataType> {
    let Expr::ScalarFunction(call) = expr else { return None };
    if let Maker::Once(result, _) = Kernel::of(&call.func)?.maker.as_ref()? { Some(result) } else { None }
}

/// The first operand that is computed, and for all the rows that the expression is.
fn inner_call(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::Cast(cast) => Some(&*cast.expr),
        Expr::ScalarFunction(call) if type_if_once(expr).is_none() => {
            call.args.iter().find(|argument| matches!(argument, Expr::ScalarFunction(_) | Expr::Cast(_)))
        }
        _ => None,
    }
}

/// Whether copies of it give the same values, and keep the plan small.
pub(crate) fn may_be_copied(expr: &Expr) -> bool {
    size_of(expr) <= LARGEST_COPIED && !expr.is_volatile()
}

impl Builder<'_> {
    /// The same value. A long chain of calls, such as the sum of many columns, becomes one kernel for every few links.
    pub fn shallow(&self, value: Typed) -> Typed {
        let all_links = || std::iter::successors(Some(&value.expr), |link| inner_call(link));
        // An input, such as the key of a group, must stay in sight.
        let links = || all_links().take_while(|link| self.type_of_input(link).is_none());
        let is_long = all_links().nth(LONGEST_VISIBLE_CHAIN).is_some() && links().nth(LONGEST_VISIBLE_CHAIN).is_some();
        if !is_long || needs_join(&value.expr) {
            return value;
        }
        let earlier = links().last().and_then(|link| Some(Typed::new(link.clone(), type_if_once(link)?.clone())));
        let earlier = Vec::from_iter(earlier);
        let Ok((deferred, others)) = Deferred::new(std::slice::from_ref(&value.expr), &earlier, self) else {
            return value;
        };
        Typed { expr: evaluating(value.data_type.clone(), deferred, [earlier, others].concat()).expr, ..value }
    }

    /// What `body` makes of the operand, however often it reads it.
    pub fn once(&self, operand: Typed, body: impl FnOnce(Typed) -> Result<Typed>) -> Result<Typed> {
        if may_be_copied(&operand.expr) {
            return body(operand);
        }
        let parameter = Typed { expr: self.parameter(&operand.data_type).expr, ..operand.clone() };
        let result = body(parameter.clone())?;
        // DataFusion must see these, to turn them into joins.
        if result.expr.exists(|node| Ok(matches!(node, Expr::Exists(_) | Expr::InSubquery(_)))).planned()? {
            let copy = |node| {
                Ok(if node == parameter.expr { Transformed::yes(operand.expr.clone()) } else { Transformed::no(node) })
            };
            return Ok(Typed { expr: result.expr.transform_up(copy).planned()?.data, ..result });
        }
        let (deferred, mut arguments) = Deferred::new(&[result.expr], &[parameter], self)?;
        arguments.insert(0, operand);
        Ok(evaluating(result.data_type, deferred, arguments).nullable_if(result.nullable))
    }
}

/// A kernel that evaluates the body over its arguments.
pub(crate) fn evaluating(result: DataType, body: Arc<Deferred>, arguments: Vec<Typed>) -> Typed {
    let otherwise = if body.written().iter().any(may_fail) { Behaviour::Fallible } else { Behaviour::Infallible };
    let (identity, behaviour, maker) =
        (body.identity(), body.behaviour(otherwise), Maker::Once(result.clone(), body.clone()));
    let kernel = Kernel::new("once", maker, result, behaviour, move |inputs, rows| {
        body.evaluate(0, &body.batch_of(inputs, rows)?)
    });
    kernel.variant(identity).call(arguments)
}
