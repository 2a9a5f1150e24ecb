//! UNION, INTERSECT and EXCEPT.

use std::collections::HashSet;

use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, union};
use siltstone_plan::SetOperator;
use siltstone_rules::streaming::WATERMARK_DELAY;
use siltstone_rules::{Class, DataType, Error, Result};

use super::order::ranked;
use super::rows::{Item, Rows};
use super::scope::{Attribute, ColumnId};
use super::statement::Surroundings;
use super::streaming::common_delays;
use crate::coercion::common_type;
use crate::errors::Planned;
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
        let compares = operator != SetOperator::Union || !keeps_duplicates;
        let (ours, theirs) = (left.items(), right.items());
        if ours.len() != theirs.len() {
            let message = format!("the sides of {word} have {} and {} columns", ours.len(), theirs.len());
            return Err(Error::new(Class::NUM_COLUMNS_MISMATCH, message));
        }
        let delays = common_delays(&left.scope, &right.scope);
        let mut sides = (Vec::new(), Vec::new());
        let mut seen = HashSet::new();
        let ids: Vec<_> =
            ours.iter().map(|item| if seen.insert(item.id) { item.id } else { ColumnId::fresh() }).collect();
        for (Item { name, value: ours, qualifier, .. }, Item { value: theirs, .. }) in ours.into_iter().zip(theirs) {
            let theirs = match differ_only_in_names(&ours.data_type, &theirs.data_type) {
                true => theirs.converted(&ours.data_type.as_nullable(), &self.context)?,
                false => theirs,
            };
            let common = common_type(&ours.data_type, &theirs.data_type, &self.context).ok_or_else(|| {
                let message = format!(
                    "column {name} is {} on one side of {word} and {} on the other",
                    ours.data_type, theirs.data_type
                );
                Error::new(Class::INCOMPATIBLE_COLUMN_TYPE, message)
            })?;
            let nullable = match operator {
                SetOperator::Union => ours.nullable || theirs.nullable,
                SetOperator::Intersect => ours.nullable && theirs.nullable,
                SetOperator::Except => ours.nullable,
            };
            let fitted = |value: Typed| {
                let value = value.computed().converted(&common, &self.context)?;
                let value =
                    if compares { ensure_comparable(&common, &word).map(|()| comparable(value))? } else { value };
                let value = value.nullable_if(nullable);
                Ok::<_, Error>(Item { qualifier: qualifier.clone(), ..Item::new(&name, value) })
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
        let mut columns: Vec<_> = left.scope.visible().zip(right.scope.visible()).map(column).collect();
        for (column, delay) in columns.iter_mut().zip(delays) {
            if let Some(millis) = delay {
                column.field.metadata.insert(WATERMARK_DELAY.to_owned(), millis.into());
            }
        }
        let (mut left, mut right) = (left.plan, right.plan);
        if compares && keeps_duplicates {
            (left, right) = (self.with_copies_counted(left)?, self.with_copies_counted(right)?);
        }
        let plan = match operator {
            SetOperator::Union if keeps_duplicates => union(left, right),
            SetOperator::Union => {
                LogicalPlanBuilder::from(left).union_distinct(right).and_then(LogicalPlanBuilder::build)
            }
            SetOperator::Intersect => LogicalPlanBuilder::intersect(left, right, keeps_duplicates),
            _ => LogicalPlanBuilder::except(left, right, keeps_duplicates),
        };
        // The columns are still those of the first DataFrame.
        let mut ids = ids.into_iter();
        let rows = Rows::instance(plan.planned()?, columns, self.builder())?;
        Ok(rows.map_columns(|column| Some(Attribute { id: ids.next()?, ..column.clone() })))
    }

    /// Each row with a number among its equals, which makes all rows distinct.
    fn with_copies_counted(self, plan: LogicalPlan) -> Result<LogicalPlan> {
        let columns = plan.schema().columns().into_iter().map(Expr::Column).collect();
        Ok(ranked(plan, columns, Vec::new(), self.builder())?.0)
    }
}

/// The fields of such structs are matched by position.
fn differ_only_in_names(left: &DataType, right: &DataType) -> bool {
    fn have_one_shape(left: &DataType, right: &DataType) -> bool {
        match (left, right) {
            (DataType::Struct(left), DataType::Struct(right)) => {
                let mut pairs = left.fields.iter().zip(&right.fields);
                left.fields.len() == right.fields.len()
                    && pairs.all(|(a, b)| have_one_shape(&a.data_type, &b.data_type))
            }
            (DataType::Array { element: left, .. }, DataType::Array { element: right, .. }) => {
                have_one_shape(left, right)
            }
            (DataType::Map { key: a, value: left, .. }, DataType::Map { key: b, value: right, .. }) => {
                have_one_shape(a, b) && have_one_shape(left, right)
            }
            _ => left == right,
        }
    }
    !left.same_type(right) && have_one_shape(left, right)
}

/// For a step that looks for equal rows.
pub(super) fn ensure_comparable(data_type: &DataType, user: &str) -> Result<()> {
    if data_type.contains(&|inner| matches!(inner, DataType::Map { .. })) {
        return Err(Error::new(
            Class::UNSUPPORTED_FEATURE__SET_OPERATION_ON_MAP_TYPE,
            format!("{user} cannot compare values of {data_type}"),
        )
        .with_help("turn the map into an array with sort_array(map_entries(..)), or leave it out"));
    }
    ensure_orderable(data_type, user)
}
