//! AND, OR, NOT and CASE. As in Spark, an operand that could fail is not computed for rows that do not need it.

use std::sync::Arc;

use arrow::array::{Array, AsArray, BooleanArray};
use arrow::compute::{and_kleene, or_kleene};
use arrow::datatypes::DataType as Arrow;
use datafusion::logical_expr::{Case, Expr, cast};
use siltstone_rules::{Class, DataType, Error, Result};
use sqlparser::ast::{self, BinaryOperator as Op};

use super::Binder;
use super::subquery::needs_join;
use crate::coercion::unify;
use crate::deferred::Deferred;
use crate::kernel::{Behaviour, Kernel, may_fail};
use crate::portable::Maker;
use crate::typed::Typed;

pub(crate) fn is_null(value: Typed) -> Typed {
    let is_constant = value.scalar().is_some();
    Typed::condition(value.expr.is_null(), false).folded_if(is_constant)
}

pub(crate) fn is_not_null(value: Typed) -> Typed {
    let is_constant = value.scalar().is_some();
    Typed::condition(value.expr.is_not_null(), false).folded_if(is_constant)
}

pub(crate) fn not_if(negated: bool, condition: Typed) -> Typed {
    let is_constant = condition.scalar().is_some();
    match negated {
        true => Typed::condition(Expr::Not(Box::new(condition.expr)), condition.nullable).folded_if(is_constant),
        false => condition,
    }
}

/// The parts of a condition that AND joins.
pub fn conjuncts(condition: &ast::Expr) -> Vec<&ast::Expr> {
    operands(condition, &Op::And)
}

/// The operands of a chain of one operator, in order.
pub(crate) fn operands<'e>(chain: &'e ast::Expr, connective: &Op) -> Vec<&'e ast::Expr> {
    let (mut found, mut pending) = (Vec::new(), vec![chain]);
    while let Some(next) = pending.pop() {
        match next {
            ast::Expr::BinaryOp { left, op, right } if op == connective => pending.extend([&**right, &**left]),
            ast::Expr::Nested(inner) => pending.push(inner),
            operand => found.push(operand),
        }
    }
    found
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

impl Binder<'_> {
    pub(crate) fn boolean(&self, value: Typed, user: &str) -> Result<Typed> {
        match &value.data_type {
            DataType::Boolean | DataType::Null | DataType::String => {
                value.converted(&DataType::Boolean, self.context())
            }
            other => Err(Error::new(
                Class::DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                format!("{user} needs a BOOLEAN, and got {other}"),
            )),
        }
    }

    pub(super) fn chain(&self, chain: &ast::Expr, connective: &Op) -> Result<Typed> {
        self.connect(self.bind_all(operands(chain, connective))?, connective)
    }

    pub(crate) fn connect(&self, conditions: Vec<Typed>, connective: &Op) -> Result<Typed> {
        let user = connective.to_string();
        let conditions = conditions.into_iter().map(|one| self.boolean(one, &user)).collect::<Result<Vec<_>>>()?;
        let nullable = conditions.iter().any(|one| one.nullable);
        let is_constant = conditions.iter().all(|one| one.scalar().is_some());
        let mut parts: Vec<Expr> = conditions.into_iter().map(|one| one.expr).collect();
        let is_and = *connective == Op::And;
        if parts.iter().skip(1).any(|part| may_fail(part) && !needs_join(part)) {
            let ordered: Vec<_> = parts.iter().filter(|part| !needs_join(part)).cloned().collect();
            // The harmless conjuncts also stay in sight, to skip files and to join by.
            parts.retain(|part| needs_join(part) || (is_and && !may_fail(part) && !part.is_volatile()));
            let (deferred, arguments) = Deferred::new(&ordered, &[], self)?;
            parts.push(in_turn(deferred, is_and, arguments).expr);
        }
        let joined = balanced(parts, if is_and { Expr::and } else { Expr::or });
        Ok(Typed::condition(joined.unwrap_or(Expr::Literal(is_and.into(), None)), nullable).folded_if(is_constant))
    }

    pub(super) fn case(
        &self,
        operand: Option<&ast::Expr>,
        arms: &[ast::CaseWhen],
        otherwise: Option<&ast::Expr>,
    ) -> Result<Typed> {
        let operand = operand.map(|operand| self.bind(operand)).transpose()?;
        let arm = |arm: &ast::CaseWhen| {
            let condition = match &operand {
                Some(operand) => self.binary(operand.clone(), &Op::Eq, self.bind(&arm.condition)?)?,
                None => self.bind(&arm.condition)?,
            };
            Ok((condition, self.bind(&arm.result)?))
        };
        self.choose(arms.iter().map(arm).collect::<Result<_>>()?, otherwise.map(|value| self.bind(value)).transpose()?)
    }

    /// The value of the first arm whose condition is true.
    pub(crate) fn choose(&self, arms: Vec<(Typed, Typed)>, otherwise: Option<Typed>) -> Result<Typed> {
        let (conditions, mut values): (Vec<_>, Vec<_>) = arms.into_iter().unzip();
        values.push(otherwise.map_or_else(|| Typed::null(DataType::Null), Ok)?);
        let (values, data_type) = unify(values, "CASE", self.context())?;
        // DataFusion turns a BOOLEAN CASE into AND and OR, which would compute every arm for every row.
        if data_type == DataType::Boolean && conditions.iter().skip(1).chain(&values).any(|part| may_fail(&part.expr)) {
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
            arms.push((Box::new(condition.converted(&DataType::Boolean, self.context())?.expr), value));
        }
        let case = Expr::Case(Case::new(None, arms, values.next()));
        Ok(Typed::new(case, data_type).nullable_if(nullable).folded_if(is_constant))
    }
}

/// Each condition sees only the rows that those before it have left open.
pub(crate) fn in_turn(conditions: Arc<Deferred>, is_and: bool, arguments: Vec<Typed>) -> Typed {
    let (identity, maker) = (conditions.identity(), Maker::InTurn { is_and, conditions: conditions.clone() });
    let behaviour = if conditions.is_random() { Behaviour::Random } else { Behaviour::Fallible };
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
