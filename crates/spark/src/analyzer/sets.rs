//! UNION, INTERSECT and EXCEPT.

use datafusion::logical_expr::{LogicalPlanBuilder, union};
use siltstone_plan::SetOperator;
use siltstone_rules::{Class, Error, Result};

use super::rows::{Item, Rows};
use super::scope::Attribute;
use super::statement::Surroundings;
use crate::coercion::common_type;
use crate::errors::{Planned, not_supported};
use crate::expression::Typed;
use crate::expression::comparison::{comparable, ensure_orderable};

impl Surroundings<'_> {
    pub(super) fn combine(
        self,
        left: Rows,
        operator: SetOperator,
        keeps_duplicates: bool,
        right: Rows,
    ) -> Result<Rows> {
        let word = format!("{operator:?}").to_uppercase();
        if keeps_duplicates && operator != SetOperator::Union {
            return Err(not_supported(format!("{word} ALL")));
        }
        let (ours, theirs) = (left.items(), right.items());
        if ours.len() != theirs.len() {
            let message = format!("the sides of {word} have {} and {} columns", ours.len(), theirs.len());
            return Err(Error::new(Class::NUM_COLUMNS_MISMATCH, message));
        }
        let mut sides = (Vec::new(), Vec::new());
        for (Item { name, value: ours, .. }, Item { value: theirs, .. }) in ours.into_iter().zip(theirs) {
            let common = common_type(&ours.data_type, &theirs.data_type).ok_or_else(|| {
                let message = format!(
                    "column {name} is {} on one side of {word} and {} on the other",
                    ours.data_type, theirs.data_type
                );
                Error::new(Class::INCOMPATIBLE_COLUMN_TYPE, message)
            })?;
            let nullable = ours.nullable || theirs.nullable;
            let fitted = |value: Typed| {
                let value = value.computed().converted(&common, &self.context)?.nullable_if(nullable);
                let value = if keeps_duplicates {
                    value
                } else {
                    ensure_orderable(&common, &word).map(|()| comparable(value))?
                };
                Ok::<_, Error>(Item::new(&name, value))
            };
            sides.0.push(fitted(ours)?);
            sides.1.push(fitted(theirs)?);
        }
        let (left, right) =
            (left.project_exactly(sides.0, self.builder())?, right.project_exactly(sides.1, self.builder())?);
        let column = |(ours, theirs): (&Attribute, &Attribute)| Attribute {
            inlined_size: ours.inlined_size.max(theirs.inlined_size),
            ..ours.clone()
        };
        let columns: Vec<_> = left.scope.visible().zip(right.scope.visible()).map(column).collect();
        let (left, right) = (left.plan, right.plan);
        let plan = match operator {
            SetOperator::Union if keeps_duplicates => union(left, right),
            SetOperator::Union => {
                LogicalPlanBuilder::from(left).union_distinct(right).and_then(LogicalPlanBuilder::build)
            }
            SetOperator::Intersect => LogicalPlanBuilder::intersect(left, right, false),
            _ => LogicalPlanBuilder::except(left, right, false),
        };
        Rows::instance(plan.planned()?, columns, self.builder())
    }
}
