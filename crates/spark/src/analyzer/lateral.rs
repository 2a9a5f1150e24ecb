//! LATERAL: a join whose right side reads the columns of the left.

use datafusion::logical_expr::Expr;
use siltstone_plan::{JoinCondition, JoinKind, Relation, Step};
use siltstone_rules::{Class, Error, Result};

use super::binder::Binder;
use super::dependent::{Dependent, seen_from};
use super::rows::Rows;
use super::scope::{Attribute, Scope};
use super::statement::{Outer, Surroundings};
use crate::errors::unsupported_subquery;
use crate::expression::conditions::needs_join;
use crate::functions::generators::Generated;

impl Surroundings<'_> {
    pub(super) fn lateral_join(self, left: Rows, right: &Relation, kind: JoinKind, on: &JoinCondition) -> Result<Rows> {
        if !matches!(kind, JoinKind::Inner | JoinKind::Left) {
            return Err(Error::new(
                Class::INVALID_LATERAL_JOIN_TYPE,
                "a lateral join must be an inner, cross or left join",
            ));
        }
        if let Some(rows) = self.lateral_generator(&left, right, kind, on)? {
            return Ok(rows);
        }
        let outer = Outer::new(&left.scope);
        let right = self.within(&outer).relation(right)?;
        if outer.references.into_inner().is_empty() {
            return self.join(left, right, kind, on);
        }
        let side = |column: &Attribute| {
            let mut column = column.clone();
            column.field.nullable |= kind == JoinKind::Left;
            column
        };
        let scope: Scope =
            left.scope.attributes().iter().cloned().chain(right.scope.attributes().iter().map(side)).collect();
        let right = match on {
            JoinCondition::Always => right,
            JoinCondition::On(condition) => {
                let condition = Binder::new(self, &scope).predicate(condition)?.expr;
                if condition.contains_outer() || needs_join(&condition) {
                    return Err(unsupported_subquery("in the condition of a lateral join"));
                }
                let condition = seen_from(&right.plan, condition, self.builder())?;
                right.filter(condition)?
            }
            _ => {
                return Err(Error::new(
                    Class::UNSUPPORTED_FEATURE__LATERAL_JOIN_USING,
                    "a lateral join takes no USING or NATURAL",
                )
                .with_help("give its condition with ON"));
            }
        };
        let dependent = Dependent::new(&left.plan, &right.plan, self.builder())?;
        let (plan, is_matched) = dependent.join(left.plan.clone(), dependent.apply(&right.plan)?)?;
        let rows = Rows { plan, scope };
        if kind == JoinKind::Left { Ok(rows) } else { rows.filter(Expr::Column(is_matched).is_not_null()) }
    }

    /// A generator needs no join, unless a left join's condition may drop some of a row's items.
    fn lateral_generator(
        self,
        left: &Rows,
        right: &Relation,
        kind: JoinKind,
        on: &JoinCondition,
    ) -> Result<Option<Rows>> {
        let (mut namings, mut source) = (Vec::new(), right);
        while let Step::Alias(input, _) | Step::NameColumns(input, _) = source.step() {
            namings.push(source);
            source = input;
        }
        let condition = match on {
            JoinCondition::Always => None,
            JoinCondition::On(condition) if condition.is_true() => None,
            JoinCondition::On(condition) if kind == JoinKind::Inner => Some(condition),
            _ => return Ok(None),
        };
        let Step::Function(call) = source.step() else { return Ok(None) };
        let Some(generated) = Binder::new(self, &left.scope).generator(call)? else { return Ok(None) };
        let is_outer = generated.is_outer || kind == JoinKind::Left;
        let mut new = self.generate(left.clone(), Generated { is_outer, ..generated })?;
        for step in namings.into_iter().chain([source]).rev() {
            new = match step.step() {
                Step::Alias(_, name) => new.qualified([name.clone()]),
                Step::NameColumns(_, names) => new.with_names(names)?,
                _ => new,
            };
            self.note_frame(step, &new.scope);
        }
        let scope = left.scope.attributes().iter().chain(new.scope.attributes()).cloned().collect();
        self.filter(Rows { scope, ..new }, condition).map(Some)
    }
}
