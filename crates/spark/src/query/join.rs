//! Joins.

use datafusion::logical_expr::{Expr, JoinType};
use siltstone_rules::names::same_name;
use siltstone_rules::{Class, Error, Result};
use sqlparser::ast::{self, BinaryOperator as Op, JoinConstraint, JoinOperator};

use super::{Environment, Relation};
use crate::errors::not_supported;
use crate::expression::{Binder, conditions};
use crate::scope::{Attribute, Scope};

impl Relation {
    pub(super) fn product(self, right: Self) -> Result<Self> {
        let scope = self.scope.attributes().iter().chain(right.scope.attributes()).cloned().collect();
        Self { scope, ..self }.change(|plan| plan.cross_join(right.plan))
    }
}

impl Environment<'_> {
    #[recursive::recursive]
    pub(super) fn joined(self, tables: &ast::TableWithJoins) -> Result<Relation> {
        tables.joins.iter().try_fold(self.table(&tables.relation)?, |left, join| {
            let (kind, constraint) = match &join.join_operator {
                JoinOperator::Inner(constraint) | JoinOperator::CrossJoin(constraint) => (JoinType::Inner, constraint),
                JoinOperator::LeftOuter(constraint) => (JoinType::Left, constraint),
                JoinOperator::RightOuter(constraint) => (JoinType::Right, constraint),
                JoinOperator::FullOuter(constraint) => (JoinType::Full, constraint),
                JoinOperator::LeftSemi(constraint) => (JoinType::LeftSemi, constraint),
                JoinOperator::LeftAnti(constraint) => (JoinType::LeftAnti, constraint),
                _ => return Err(not_supported(join)),
            };
            self.join(left, self.table(&join.relation)?, kind, constraint)
        })
    }

    fn join(self, left: Relation, right: Relation, kind: JoinType, constraint: &JoinConstraint) -> Result<Relation> {
        let both: Scope = left.scope.attributes().iter().chain(right.scope.attributes()).cloned().collect();
        let binder = Binder::new(self, &both);
        let keys = shared_keys(&left.scope, &right.scope, constraint)?;
        // Each conjunct stands alone, so that DataFusion finds the equalities among them.
        let conjuncts = match constraint {
            JoinConstraint::On(condition) => {
                conditions::operands(condition, &Op::And).into_iter().map(|part| binder.predicate(part)).collect()
            }
            _ => keys
                .iter()
                .map(|(left, right)| binder.binary(left.typed(), &Op::Eq, right.typed()))
                .collect::<Result<Vec<_>>>(),
        };
        let condition = conditions::balanced(conjuncts?.into_iter().map(|part| part.expr).collect(), Expr::and);

        let side = |scope: &Scope, may_be_missing: bool| {
            let attribute = |one: &Attribute| {
                let mut attribute = one.clone();
                attribute.field.nullable |= may_be_missing;
                attribute.hidden |=
                    keys.iter().any(|(left, right)| [&left.column, &right.column].contains(&&one.column));
                attribute
            };
            scope.attributes().iter().map(attribute).collect::<Vec<_>>()
        };
        let mut attributes = side(&left.scope, matches!(kind, JoinType::Right | JoinType::Full));
        if !matches!(kind, JoinType::LeftSemi | JoinType::LeftAnti) {
            attributes.extend(side(&right.scope, matches!(kind, JoinType::Left | JoinType::Full)));
        }
        let joined = Relation { scope: attributes.into_iter().collect(), plan: left.plan };
        let joined = joined
            .change(|plan| plan.join_on(right.plan, kind, [condition.unwrap_or(Expr::Literal(true.into(), None))]))?;
        if keys.is_empty() {
            return Ok(joined);
        }
        let merged = |(left, right): &(Attribute, Attribute)| {
            let value = match kind {
                JoinType::Full => binder.apply("coalesce", vec![left.typed(), right.typed()])?,
                JoinType::Right => right.typed(),
                _ => left.typed(),
            };
            Ok((left.field.name.clone(), value))
        };
        let extended = joined.extend(keys.iter().map(merged).collect::<Result<_>>()?, self.statement)?;
        let mut attributes = extended.scope.attributes().to_vec();
        attributes.rotate_right(keys.len());
        Ok(Relation { scope: attributes.into_iter().collect(), ..extended })
    }
}

/// The pairs of columns that USING or NATURAL joins by.
fn shared_keys(left: &Scope, right: &Scope, constraint: &JoinConstraint) -> Result<Vec<(Attribute, Attribute)>> {
    let is_shared = |name: &String| right.visible().any(|other| same_name(&other.field.name, name));
    let names: Vec<String> = match constraint {
        JoinConstraint::Using(names) => {
            names.iter().filter_map(|name| Some(name.0.last()?.as_ident()?.value.clone())).collect()
        }
        JoinConstraint::Natural => left.visible().map(|one| one.field.name.clone()).filter(is_shared).collect(),
        _ => Vec::new(),
    };
    let find = |scope: &Scope, name: &str| {
        let missing = || {
            Error::new(Class::UNRESOLVED_USING_COLUMN_FOR_JOIN, format!("one side of the join has no column {name}"))
        };
        Ok::<_, Error>(scope.find(&[name])?.ok_or_else(missing)?.0.clone())
    };
    names.iter().map(|name| Ok((find(left, name)?, find(right, name)?))).collect()
}
