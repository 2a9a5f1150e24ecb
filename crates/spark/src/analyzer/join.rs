//! Joins.

use datafusion::logical_expr::{Expr, JoinType, Operator, lit};
use siltstone_plan::{Connective, Expression, JoinCondition, JoinKind};
use siltstone_rules::names::same_name;
use siltstone_rules::{Class, DataType, Error, Result};

use super::Place;
use super::binder::Binder;
use super::joined_subquery::JoinedSubqueries;
use super::rows::{Item, Rows};
use super::scope::{Attribute, Scope};
use super::statement::Surroundings;
use crate::expression::comparison::compare;
use crate::expression::conditions::balanced;
use crate::functions;

impl Surroundings<'_> {
    pub(super) fn join(self, left: Rows, right: Rows, kind: JoinKind, on: &JoinCondition) -> Result<Rows> {
        if let (JoinKind::Inner, JoinCondition::On(condition)) = (kind, on)
            && condition.has_subquery()
        {
            // A filter takes any subquery.
            return self.filter(self.join(left, right, kind, &JoinCondition::Always)?, [condition]);
        }
        let both = || left.scope.attributes().iter().chain(right.scope.attributes()).cloned().collect::<Scope>();
        let keys = shared_keys(&left.scope, &right.scope, on)?;
        let subqueries = JoinedSubqueries::default();
        // Each conjunct stands alone, so that DataFusion finds the equalities among them.
        let conjuncts: Result<Vec<_>> = match on {
            JoinCondition::On(condition) => {
                let both = both();
                let sides: Vec<_> = [&left, &right].iter().filter_map(|side| side.scope.frame.clone()).collect();
                let binder = Binder {
                    joined: Some(&subqueries),
                    joins_correlated: true.into(),
                    ..Binder::new(self, &both).joining(&sides)
                };

                let test = |part: &Expression| match binder.bind(part)? {
                    bound if bound.data_type == DataType::Boolean => Ok(bound),
                    bound if part != condition => binder.builder.boolean(bound, "AND"),
                    bound => Err(Error::new(
                        Class::JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE,
                        format!("the condition {part} is {}, not BOOLEAN", bound.data_type),
                    )),
                };
                condition.links(Connective::And).into_iter().map(test).collect()
            }
            _ => keys
                .iter()
                .map(|(left, right)| compare(left.typed(), Operator::Eq, right.typed(), &self.context))
                .collect(),
        };
        let condition = balanced(conjuncts?.into_iter().map(|part| part.expr).collect(), Expr::and);

        let (left, right) = subqueries.supply_to_sides(left, right, self.builder())?;
        let side = |scope: &Scope, may_be_missing: bool| {
            let attribute = |one: &Attribute| {
                let mut attribute = one.clone();
                attribute.field.nullable |= may_be_missing;
                attribute.hidden |= keys.iter().any(|(left, right)| [left.id, right.id].contains(&one.id));
                attribute
            };
            scope.attributes().iter().map(attribute).collect::<Vec<_>>()
        };
        let mut attributes = side(&left.scope, matches!(kind, JoinKind::Right | JoinKind::Full));
        if !matches!(kind, JoinKind::Semi | JoinKind::Anti) {
            attributes.extend(side(&right.scope, matches!(kind, JoinKind::Left | JoinKind::Full)));
        }
        let joined =
            Rows { scope: attributes.into_iter().collect(), plan: left.plan }.change(|plan| match condition {
                None if kind == JoinKind::Inner => plan.cross_join(right.plan),
                condition => plan.join_on(right.plan, join_type(kind), [condition.unwrap_or(lit(true))]),
            })?;
        if keys.is_empty() {
            return Ok(joined);
        }
        // One side's key stands for both, unless either may be missing.
        let merged = |(left, right): &(Attribute, Attribute)| {
            Ok(match kind {
                JoinKind::Full => {
                    let either = functions::apply(self.builder(), "coalesce", vec![left.typed(), right.typed()])?;
                    Item::new(&left.field.name, either.nullable_if(true))
                }
                JoinKind::Right => Item::passing_on(right),
                _ => Item::passing_on(left),
            })
        };
        let mut items = keys.iter().map(merged).collect::<Result<Vec<_>>>()?;
        let shown: Vec<_> = items.iter().map(|key| key.id).collect();
        items.extend(
            joined.scope.attributes().iter().filter(|column| !shown.contains(&column.id)).map(Item::passing_on),
        );
        joined.project(items, self.builder())
    }
}

fn join_type(kind: JoinKind) -> JoinType {
    match kind {
        JoinKind::Inner => JoinType::Inner,
        JoinKind::Left => JoinType::Left,
        JoinKind::Right => JoinType::Right,
        JoinKind::Full => JoinType::Full,
        JoinKind::Semi => JoinType::LeftSemi,
        JoinKind::Anti => JoinType::LeftAnti,
    }
}

/// The pairs of columns that USING or NATURAL joins by.
fn shared_keys(left: &Scope, right: &Scope, on: &JoinCondition) -> Result<Vec<(Attribute, Attribute)>> {
    let is_shared = |name: &String| right.visible().any(|other| same_name(&other.field.name, name));
    let names: Vec<String> = match on {
        JoinCondition::Using(names) => names.clone(),
        JoinCondition::Natural => left.visible().map(|one| one.field.name.clone()).filter(is_shared).collect(),
        _ => Vec::new(),
    };
    let find = |scope: &Scope, name: &str| {
        let missing = || {
            Error::new(Class::UNRESOLVED_USING_COLUMN_FOR_JOIN, format!("one side of the join has no column {name}"))
        };
        Ok::<_, Error>(scope.find(&[name], Place::Anywhere)?.ok_or_else(missing)?.0.clone())
    };
    names.iter().map(|name| Ok((find(left, name)?, find(right, name)?))).collect()
}
