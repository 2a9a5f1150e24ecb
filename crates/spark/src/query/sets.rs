//! UNION, INTERSECT and EXCEPT.

use datafusion::logical_expr::{LogicalPlanBuilder, union};
use siltstone_rules::{Class, Error, Result};
use sqlparser::ast::{SetExpr, SetOperator, SetQuantifier};

use super::{Environment, Relation, literal_rows};
use crate::coercion::common_type;
use crate::errors::{Planned, not_supported};
use crate::expression::Binder;
use crate::expression::comparison::{comparable, ensure_orderable};
use crate::frame::Frame;
use crate::scope::Scope;
use crate::typed::Typed;

impl Environment<'_> {
    #[recursive::recursive]
    pub(super) fn set_expression(self, body: &SetExpr) -> Result<Relation> {
        match body {
            SetExpr::Select(select) => self.select(select, &[]),
            SetExpr::Query(query) => self.query(query),
            SetExpr::Values(rows) => {
                Relation::of(&literal_rows::values(&Binder::new(self, &Scope::default()), rows)?, self.statement)
            }
            SetExpr::SetOperation { left, op, set_quantifier, right } => self.combine(
                self.set_expression(left)?,
                *op,
                *set_quantifier == SetQuantifier::All,
                self.set_expression(right)?,
            ),
            other => Err(not_supported(other)),
        }
    }

    fn combine(
        self,
        left: Relation,
        operator: SetOperator,
        keeps_duplicates: bool,
        right: Relation,
    ) -> Result<Relation> {
        if keeps_duplicates && operator != SetOperator::Union {
            return Err(not_supported(format!("{operator} ALL")));
        }
        let (ours, theirs) = (left.columns(), right.columns());
        if ours.len() != theirs.len() {
            let message = format!("the sides of {operator} have {} and {} columns", ours.len(), theirs.len());
            return Err(Error::new(Class::NUM_COLUMNS_MISMATCH, message));
        }
        let mut sides = (Vec::new(), Vec::new());
        for ((name, ours), (_, theirs)) in ours.into_iter().zip(theirs) {
            let common = common_type(&ours.data_type, &theirs.data_type).ok_or_else(|| {
                let message = format!(
                    "column {name} is {} on one side of {operator} and {} on the other",
                    ours.data_type, theirs.data_type
                );
                Error::new(Class::INCOMPATIBLE_COLUMN_TYPE, message)
            })?;
            let nullable = ours.nullable || theirs.nullable;
            let fitted = |value: Typed| {
                let value = value.computed().converted(&common, &self.statement.context)?.nullable_if(nullable);
                let value = if keeps_duplicates {
                    value
                } else {
                    ensure_orderable(&common, &operator.to_string()).map(|()| comparable(value))?
                };
                Ok::<_, Error>((name.clone(), value))
            };
            sides.0.push(fitted(ours)?);
            sides.1.push(fitted(theirs)?);
        }
        let left = left.project(sides.0, self.statement)?;
        let schema = left.scope.attributes().iter().map(|attribute| attribute.field.clone()).collect();
        let (left, right) = (left.plan, right.project(sides.1, self.statement)?.plan);
        let plan = match operator {
            SetOperator::Union if keeps_duplicates => union(left, right),
            SetOperator::Union => {
                LogicalPlanBuilder::from(left).union_distinct(right).and_then(LogicalPlanBuilder::build)
            }
            SetOperator::Intersect => LogicalPlanBuilder::intersect(left, right, false),
            _ => LogicalPlanBuilder::except(left, right, false),
        };
        Relation::of(&Frame::new(plan.planned()?, schema), self.statement)
    }
}
