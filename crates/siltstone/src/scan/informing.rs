//! Tells the scans of an optimized plan what the steps above them need.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::datasource::source::DataSourceExec;
use datafusion::error::Result as EngineResult;
use datafusion::physical_expr::{conjunction, split_conjunction};
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties, PhysicalExpr, replace_children_if_necessary};
use indexmap::IndexMap;

use super::Reading;
use super::hint::{Hint, columns_of, is_harmless};
use super::source::Source;

type PhysicalPlan = Arc<dyn ExecutionPlan>;

/// DataFusion's own pushdown of filters is not used. Below a join it finds a column by its name, which two can share.
pub(crate) fn with_informed_scans(plan: PhysicalPlan) -> EngineResult<PhysicalPlan> {
    // Rows that no step shuffles come in the order of their files, so no partition may take over those of another.
    let has_order =
        plan.output_partitioning().partition_count() > 1 && !plan.exists(|step| Ok(step.is::<RepartitionExec>()))?;
    let inform = |step: PhysicalPlan| {
        let informed = match step.downcast_ref::<FilterExec>() {
            Some(filter) => {
                let scan = with_hints(filter.input(), hints_of(filter)?);
                scan.map(|scan| replace_children_if_necessary(step.clone(), vec![scan])).transpose()?
            }
            None if has_order && step.is::<DataSourceExec>() => step.with_preserve_order(true),
            None => None,
        };
        Ok(informed.map_or_else(|| Transformed::no(step), Transformed::yes))
    };
    Ok(plan.transform_up(inform)?.data)
}

/// One for each set of columns. A test that follows one which can fail is left out, as it would hide the failure.
fn hints_of(filter: &FilterExec) -> EngineResult<Vec<Hint>> {
    let mut by_columns = IndexMap::<Vec<usize>, Vec<Arc<dyn PhysicalExpr>>>::new();
    for test in split_conjunction(filter.predicate()).into_iter().take_while(|test| is_harmless(test)) {
        by_columns.entry(columns_of(test)).or_default().push(test.clone());
    }
    // A test of all the columns would leave nothing to decode later.
    by_columns.retain(|columns, _| (1..filter.input().schema().fields().len()).contains(&columns.len()));
    by_columns.into_values().map(|tests| Hint::new(conjunction(tests))).collect()
}

/// Nothing if the step is no scan of Parquet files, or if it counts its rows for a limit.
fn with_hints(step: &PhysicalPlan, hints: Vec<Hint>) -> Option<PhysicalPlan> {
    let (config, source) = step.downcast_ref::<DataSourceExec>()?.downcast_to_file_source::<Source<Reading>>()?;
    let mut config = config.limit.is_none().then(|| config.clone())?;
    config.file_source = source.with_hints(hints)?;
    Some(DataSourceExec::from_data_source(config))
}
