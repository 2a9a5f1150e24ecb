//! WITH RECURSIVE: the second half of a union runs on the rows that it gave last, until it gives none.

use std::sync::Arc;

use arrow::datatypes::Schema;
use datafusion::catalog::cte_worktable::CteWorkTable;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Column, TableReference};
use datafusion::datasource::provider_as_source;
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, lit};
use siltstone_plan::{Recursive, SetOperator};
use siltstone_rules::{Class, DataType, Error, Result};

use super::dependent::extended;
use super::left_out::{keeps_rows, passing_on};
use super::rows::{Item, Rows};
use super::scope::Attribute;
use super::statement::Surroundings;
use crate::coercion::common_type;
use crate::errors::{Planned, not_supported};
use crate::expression::Typed;
use crate::expression::conditions::failing_where;

impl Surroundings<'_> {
    pub(super) fn recursive(self, query: &Recursive) -> Result<Rows> {
        let first = self.relation(&query.first)?;
        let first = if query.columns.is_empty() { first } else { first.with_names(&query.columns)? };
        let items =
            first.items().into_iter().map(|item| Item { value: item.value.nullable_if(true), ..item }).collect();
        let first = first.project_exactly(items, self.builder())?;
        let level = Column::from_name(self.builder().fresh_name("level"));
        let start = extended(first.plan.clone(), &first.plan.schema().columns(), lit(1_i64), &level)?;

        let name = self.builder().fresh_name("recursion");
        let fields = start.schema().fields().iter().map(|field| field.as_ref().clone().with_nullable(true));
        let table = CteWorkTable::new(&name, Arc::new(Schema::new(fields.collect::<Vec<_>>())));
        let scan =
            LogicalPlanBuilder::scan(TableReference::bare(name.clone()), provider_as_source(Arc::new(table)), None);
        let last = Rows { plan: scan.and_then(LogicalPlanBuilder::build).planned()?, scope: first.scope.clone() };
        let common_tables = [self.common_tables, &[(query.name.clone(), last)]].concat();
        let next = Surroundings { common_tables: &common_tables, ..self }.relation(&query.next)?;

        match scans_of(&name, &next.plan)? {
            0 => return self.combine(first, SetOperator::Union, query.keeps_duplicates, next),
            2.. => {
                return Err(Error::new(
                    Class::INVALID_RECURSIVE_REFERENCE,
                    format!("{} can read itself only once", query.name),
                ));
            }
            _ if !query.keeps_duplicates => {
                return Err(Error::new(
                    Class::UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE,
                    "a recursive query needs UNION ALL",
                ));
            }

            _ => {}
        }
        let (ours, theirs) = (first.scope.attributes(), next.items());
        if ours.len() != theirs.len() {
            let message = format!("the halves of {} have {} and {} columns", query.name, ours.len(), theirs.len());
            return Err(Error::new(Class::NUM_COLUMNS_MISMATCH, message));
        }
        let fitted = |(column, item): (&Attribute, Item)| {
            let (name, wanted, given) = (&column.field.name, &column.field.data_type, &item.value.data_type);
            if !common_type(wanted, given, &self.context).is_some_and(|common| common.same_type(wanted)) {
                let message = format!("column {name} starts as {wanted}, and goes on as {given}");
                return Err(Error::new(Class::CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE, message)
                    .with_help("cast the first rows to the wider type"));
            }
            Ok(Item::new(name, item.value.converted(wanted, &self.context)?))
        };
        let next = next.project_exactly(ours.iter().zip(theirs).map(fitted).collect::<Result<_>>()?, self.builder())?;
        let no_level = || not_supported("a recursive query that aggregates, or reads itself in a subquery or a union,");
        let (plan, before) = with_level(&next.plan, &name, &level.name).planned()?.ok_or_else(no_level)?;
        let message = format!(
            "{} is more than {} levels deep; MAX RECURSION LEVEL sets the limit",
            query.name, query.most_levels
        );
        let is_too_deep = Expr::Column(before.clone()).gt_eq(lit(i64::from(query.most_levels)));
        let after = Typed::new(Expr::Column(before) + lit(1_i64), DataType::Long);
        let after = failing_where(is_too_deep, after, Class::RECURSION_LEVEL_LIMIT_EXCEEDED, &message).expr;
        let next = extended(
            plan,
            &next.plan.schema().columns(),
            after,
            &Column::from_name(self.builder().fresh_name("level")),
        )?;
        let plan = LogicalPlanBuilder::from(start).to_recursive_query(name, next, false);
        let columns = ours.iter().map(|column| Attribute {
            field: column.field.with_type(column.field.data_type.as_nullable()),
            ..column.clone()
        });
        Rows::instance(plan.and_then(LogicalPlanBuilder::build).planned()?, columns, self.builder())
    }
}

/// The plan with the level of the table's row that each of its own comes from.
#[recursive::recursive]
fn with_level(plan: &LogicalPlan, table: &str, level: &str) -> EngineResult<Option<(LogicalPlan, Column)>> {
    let own = |plan: LogicalPlan| plan.schema().columns().into_iter().find(|it| it.name == level).map(|it| (plan, it));
    if matches!(plan, LogicalPlan::TableScan(scan) if scan.table_name.table() == table) {
        return Ok(own(plan.clone()));
    }
    let passes_columns = keeps_rows(plan)
        || matches!(plan, LogicalPlan::Join(_) | LogicalPlan::SubqueryAlias(_) | LogicalPlan::Distinct(_));
    let mut inputs: Vec<_> = plan.inputs().into_iter().filter(|_| passes_columns).cloned().collect();
    for at in 0..inputs.len() {
        let Some((input, column)) = with_level(&inputs[at], table, level)? else { continue };
        if inputs.len() == 1 {
            return Ok(own(passing_on(plan, input, &[column])?));
        }
        inputs[at] = input;
        return Ok(own(plan.with_new_exprs(plan.expressions(), inputs)?));
    }
    Ok(None)
}

fn scans_of(table: &str, plan: &LogicalPlan) -> Result<usize> {
    let mut count = 0;
    let note = |step: &LogicalPlan| {
        count += usize::from(matches!(step, LogicalPlan::TableScan(scan) if scan.table_name.table() == table));
        Ok(TreeNodeRecursion::Continue)
    };
    plan.apply_with_subqueries(note).planned()?;
    Ok(count)
}
