//! An operand that an operator reads several times, such as the subject of BETWEEN, is computed once.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::Expr;
use siltstone_rules::{DataType, Result};

use super::deferred::{Deferred, size_of};
use super::kernel::{Behaviour, Kernel, may_fail};
use super::maker::Maker;
use super::{Builder, Typed};
use crate::errors::Planned;

/// An operand of up to this many nodes is copied instead, so that skipping and joins still see the whole condition.
const LARGEST_COPIED: usize = 24;

/// Whether copies of it give the same values, and keep the plan small.
pub(crate) fn may_be_copied(expr: &Expr) -> bool {
    size_of(expr) <= LARGEST_COPIED && !expr.is_volatile()
}

impl Builder<'_> {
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
