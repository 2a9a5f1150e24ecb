//! AND, OR, NOT and CASE. As in Spark, an operand that could fail is not computed for rows that do not need it.

use std::sync::Arc;

use arrow::array::{Array, AsArray, BooleanArray};
use arrow::compute::{and_kleene, or_kleene};
use arrow::datatypes::DataType as Arrow;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{Case, Expr, cast};
use siltstone_plan::Connective;
use siltstone_rules::{Class, DataType, Error, Result};

use super::cast::unify;
use super::deferred::Deferred;
use super::kernel::{Behaviour, Kernel, may_fail};
use super::maker::Maker;
use super::once::{evaluating, may_be_copied};
use super::{Builder, Typed};

/// DataFusion rebuilds a chain of AND as a tree that is as high as the chain is long.
const MOST_VISIBLE_CONJUNCTS: usize = 64;

const DEEPEST_VISIBLE_CASE: u32 = 4;

/// How many CASEs lie inside each other, with something else between them. Each doubles DataFusion's time to plan.
#[recursive::recursive]
pub(crate) fn case_depth(expr: &Expr) -> u32 {
    let mut deepest = 0;
    drop(expr.apply_children(|child| {
        let is_chained = matches!((expr, child), (Expr::Case(_), Expr::Case(_)));
        deepest = deepest.max(case_depth(child) - u32::from(is_chained));
        Ok(TreeNodeRecursion::Continue)
    }));
    deepest + u32::from(matches!(expr, Expr::Case(_)))
}

pub(crate) fn is_null(value: Typed) -> Typed {
    let is_constant = value.scalar().is_some();
    Typed::condition(value.expr.is_null(), false).folded_if(is_constant)
}

pub(crate) fn is_not_null(value: Typed) -> Typed {
    let is_constant = value.scalar().is_some();
    Typed::condition(value.expr.is_not_null(), false).folded_if(is_constant)
}

/// The same value, which DataFusion must not take for one that is never NULL. It does for a subquery without rows.
pub(crate) fn maybe_null(value: Typed) -> Typed {
    let kernel =
        Kernel::new("maybe_null", Maker::MaybeNull, value.data_type.clone(), Behaviour::Infallible, |inputs, _| {
            Ok(inputs[0].array.clone())
        });
    kernel.call(vec![value])
}

/// The value, or this error for a row that meets the condition.
pub(crate) fn failing_where(condition: Expr, value: Typed, class: Class, message: &str) -> Typed {
    let (maker, text) = (Maker::FailingWhere(class, message.to_owned()), message.to_owned());
    let kernel = Kernel::new(
        "failing_where",
        maker,
        value.data_type.clone(),
        Behaviour::Fallible,
        move |inputs, rows| match rows > 0 && inputs[0].array.as_boolean().true_count() > 0 {
            true => Err(Error::new(class, text.clone())),
            false => inputs[1].expanded(rows),
        },
    );
    kernel.variant(class).call(vec![Typed::condition(condition, false), value])
}

pub(crate) fn not_if(negated: bool, condition: Typed) -> Typed {
    let is_constant = condition.scalar().is_some();
    match negated {
        true => Typed::condition(Expr::Not(Box::new(condition.expr)), condition.nullable).folded_if(is_constant),
        false => condition,
    }
}

/// Joins conditions in a tree that is as low as can be.
pub(crate) fn balanced(mut conditions: Vec<Expr>, join: fn(Expr, Expr) -> Expr) -> Option<Expr> {
    while conditions.len() > 1 {
        let mut rest = conditions.into_iter();
        conditions =
            std::iter::from_fn(|| Some(rest.next()).flatten().map(|left| rest.next().into_iter().fold(left, join)))
                .collect();
    }
    conditions.pop()
}

/// Whether DataFusion must see the expression, to turn a subquery in it into a join.
pub fn needs_join(expr: &Expr) -> bool {
    expr.exists(|expr| Ok(matches!(expr, Expr::Exists(_) | Expr::InSubquery(_) | Expr::ScalarSubquery(_))))
        .unwrap_or(true)
}

impl Builder<'_> {
    pub(crate) fn boolean(&self, value: Typed, user: &str) -> Result<Typed> {
        match &value.data_type {
            DataType::Boolean | DataType::Null => value.converted(&DataType::Boolean, &self.context),
            DataType::String if self.context.is_ansi() => value.converted(&DataType::Boolean, &self.context),
            other => Err(Error::new(
                Class::DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                format!("{user} needs a BOOLEAN, and got {other}"),
            )),
        }
    }

    pub(crate) fn connect(&self, conditions: Vec<Typed>, connective: Connective) -> Result<Typed> {
        let conditions =
            conditions.into_iter().map(|one| self.boolean(one, connective.word())).collect::<Result<Vec<_>>>()?;
        let nullable = conditions.iter().any(|one| one.nullable);
        let is_constant = conditions.iter().all(|one| one.scalar().is_some());
        let mut parts: Vec<Expr> = conditions.into_iter().map(|one| one.expr).collect();
        let is_and = connective == Connective::And;
        let is_long = is_and && parts.iter().filter(|part| !needs_join(part)).count() > MOST_VISIBLE_CONJUNCTS;
        if is_long || parts.iter().skip(1).any(|part| may_fail(part) && !needs_join(part)) {
            let ordered: Vec<_> = parts.iter().filter(|part| !needs_join(part)).cloned().collect();
            // The harmless conjuncts also stay in sight, to skip files and to join by.
            let mut room = 0..if is_and { MOST_VISIBLE_CONJUNCTS } else { 0 };
            parts.retain(|part| needs_join(part) || (!may_fail(part) && !part.is_volatile() && room.next().is_some()));
            let (deferred, arguments) = Deferred::new(&ordered, &[], self)?;
            parts.push(in_turn(deferred, is_and, arguments).expr);
        }
        let joined = balanced(parts, if is_and { Expr::and } else { Expr::or });
        Ok(Typed::condition(joined.unwrap_or(Expr::Literal(is_and.into(), None)), nullable).folded_if(is_constant))
    }

    /// The value of the first arm whose condition is true.
    pub(crate) fn choose(&self, arms: Vec<(Typed, Typed)>, otherwise: Option<Typed>) -> Result<Typed> {
        let (conditions, mut values): (Vec<_>, Vec<_>) = arms.into_iter().unzip();
        values.push(otherwise.map_or_else(|| Typed::null(DataType::Null), Ok)?);
        let (values, data_type) = unify(values, "CASE", &self.context)?;
        // DataFusion turns a BOOLEAN CASE into AND and OR, which compute every arm, and copy the conditions.
        let must_stay = || {
            conditions.iter().skip(1).chain(&values).any(Typed::may_fail)
                || !conditions.iter().all(|condition| may_be_copied(&condition.expr))
        };
        if data_type == DataType::Boolean && must_stay() {
            let number =
                |value: Typed| Typed::new(cast(value.expr, Arrow::Int8), DataType::Byte).nullable_if(value.nullable);
            let mut values = values.into_iter().map(number);
            let chosen = self.choose(conditions.into_iter().zip(values.by_ref()).collect(), values.next())?;
            return Ok(Typed::condition(cast(chosen.expr, Arrow::Boolean), chosen.nullable));
        }
        let nullable = values.iter().any(|value| value.nullable);
        let is_constant = conditions.iter().chain(&values).all(|part| part.scalar().is_some());
        let mut values = values.into_iter().map(|value| Box::new(value.expr));
        let mut arms = Vec::new();
        for (condition, value) in conditions.into_iter().zip(values.by_ref()) {
            if !matches!(condition.data_type, DataType::Boolean | DataType::Null) {
                return Err(Error::new(
                    Class::DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                    format!("a condition must be BOOLEAN, not {}", condition.data_type),
                ));
            }
            arms.push((Box::new(condition.converted(&DataType::Boolean, &self.context)?.expr), value));
        }
        let case = Expr::Case(Case::new(None, arms, values.next()));
        if case_depth(&case) > DEEPEST_VISIBLE_CASE && !needs_join(&case) {
            let (deferred, arguments) = Deferred::new(&[case], &[], self)?;
            return Ok(evaluating(data_type, deferred, arguments).nullable_if(nullable));
        }
        Ok(Typed::new(case, data_type).nullable_if(nullable).folded_if(is_constant))
    }
}

/// Each condition sees only the rows that those before it have left open.
pub(crate) fn in_turn(conditions: Arc<Deferred>, is_and: bool, arguments: Vec<Typed>) -> Typed {
    let (identity, maker) = (conditions.identity(), Maker::InTurn { is_and, conditions: conditions.clone() });
    let behaviour = conditions.behaviour(Behaviour::Fallible);
    let kernel =
        Kernel::new(if is_and { "and" } else { "or" }, maker, DataType::Boolean, behaviour, move |inputs, rows| {
            let batch = conditions.batch_of(inputs, rows)?;
            let mut verdict = conditions.evaluate(0, &batch)?.as_boolean().clone();
            for next in 1..conditions.len() {
                let undecided = if is_and { verdict.values().clone() } else { !verdict.values() };
                let open = verdict.nulls().map_or_else(|| undecided.clone(), |nulls| &undecided | &!nulls.inner());
                if open.count_set_bits() == 0 {
                    break;
                }
                let answers = conditions.evaluate_where(next, &batch, &BooleanArray::from(open))?;
                verdict =
                    if is_and { and_kleene } else { or_kleene }(&verdict, answers.as_boolean()).map_err(Error::wrap)?;
            }
            Ok(Arc::new(verdict))
        });
    kernel.variant(identity).call(arguments)
}
