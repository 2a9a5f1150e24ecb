//! What DataFusion needs in order to run this crate's plans with Spark's meaning.

mod any_row;
pub(crate) mod arrange;
pub(crate) mod barrier;
mod distinct_counts;
mod few_rows;
mod first_rows;
mod late_values;
mod null_safe_joins;
pub(crate) mod pick;
mod row_number_one;
pub(crate) mod sized;
pub(crate) mod stop;

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use async_trait::async_trait;
use datafusion::catalog::Session;
use datafusion::common::internal_datafusion_err;
use datafusion::common::tree_node::Transformed;
use datafusion::error::Result;
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::context::QueryPlanner;
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::logical_expr::{LogicalPlan, UserDefinedLogicalNode};
use datafusion::optimizer::push_down_filter::PushDownFilter;
use datafusion::optimizer::{ApplyOrder, Optimizer, OptimizerConfig, OptimizerRule};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;
use datafusion::physical_plan::{ExecutionPlan, PhysicalExpr};
use datafusion::physical_planner::{DefaultPhysicalPlanner, ExtensionPlanner, PhysicalPlanner};
pub use few_rows::FEW_ROWS;

/// These rules look for DataFusion's own field access, which our plans never hold.
const LEFT_OUT: [&str; 2] = ["extract_leaf_expressions", "push_down_leaf_projections"];

type PhysicalRule = Arc<dyn PhysicalOptimizerRule + Send + Sync>;

/// Gives an engine the optimizer for this crate's plans. `joins` takes the place of DataFusion's rule of its name.
pub fn with_spark_rules(engine: SessionStateBuilder, joins: PhysicalRule) -> SessionStateBuilder {
    let rules = Optimizer::new().rules.into_iter().filter(|rule| !LEFT_OUT.contains(&rule.name()));
    let ours: [Arc<dyn OptimizerRule + Send + Sync>; 2] =
        [Arc::new(FilterPushdown), Arc::new(null_safe_joins::StrictKeys)];
    let guarded = rules.map(|rule| ours.iter().find(|own| own.name() == rule.name()).cloned().unwrap_or(rule));
    engine
        .with_optimizer_rules(guarded.collect())
        .with_physical_optimizer_rules(vec![Arc::new(few_rows::OnOneThread(replaced(physical_rules(), &[joins])))])
}

/// The rules for a plan that is spread over threads or tasks, however few its rows.
pub fn physical_rules() -> Vec<PhysicalRule> {
    let ours: [PhysicalRule; 2] = [Arc::new(late_values::ColumnPushdown), Arc::new(row_number_one::RowNumberOne)];
    let mut rules = replaced(PhysicalOptimizer::new().rules, &ours);
    // It carries a sort's filter to the scans by its columns' names, and the two sides of a join may share one.
    let by_name = datafusion::physical_optimizer::filter_pushdown::FilterPushdown::new_post_optimization();
    rules.retain(|rule| rule.name() != by_name.name());
    rules
}

fn replaced(rules: Vec<PhysicalRule>, ours: &[PhysicalRule]) -> Vec<PhysicalRule> {
    rules.into_iter().map(|rule| ours.iter().find(|own| own.name() == rule.name()).cloned().unwrap_or(rule)).collect()
}

/// DataFusion's rule moves a filter that reads no column below an aggregate without keys, which then still gives a row.
#[derive(Debug)]
struct FilterPushdown;

impl OptimizerRule for FilterPushdown {
    fn name(&self) -> &str {
        "push_down_filter"
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        Some(ApplyOrder::TopDown)
    }

    fn rewrite(&self, plan: LogicalPlan, config: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        let mut below = &plan;
        while let LogicalPlan::Filter(filter) = below {
            below = &filter.input;
        }
        match below {
            LogicalPlan::Aggregate(total) if total.group_expr.is_empty() => Ok(Transformed::no(plan)),
            _ => PushDownFilter::new().rewrite(plan, config),
        }
    }
}

/// The physical planner for this crate's plans.
#[derive(Debug)]
pub struct SparkPlanner;

#[async_trait]
impl QueryPlanner for SparkPlanner {
    async fn create_physical_plan(&self, plan: &LogicalPlan, session: &dyn Session) -> Result<Arc<dyn ExecutionPlan>> {
        let planner = DefaultPhysicalPlanner::with_extension_planners(vec![Arc::new(SparkPlanner)]);
        let plan = null_safe_joins::with_null_safe_keys(plan.clone())?;
        let plan = distinct_counts::with_counts_by_groups(any_row::with_one_row_asked(plan)?)?;
        stop::with_stoppable_joins(barrier::without_fences(planner.create_physical_plan(&plan, session).await?)?)
    }
}

#[async_trait]
impl ExtensionPlanner for SparkPlanner {
    async fn plan_extension(
        &self,
        _: &dyn PhysicalPlanner,
        step: &dyn UserDefinedLogicalNode,
        _: &[&LogicalPlan],
        inputs: &[Arc<dyn ExecutionPlan>],
        session: &dyn Session,
        _: &PhysicalPlanningContext,
    ) -> Result<Option<Arc<dyn ExecutionPlan>>> {
        let (step, [input]) = (step.as_any(), inputs) else { return Ok(None) };
        if let Some(arrange) = step.downcast_ref::<arrange::Arrange>() {
            return arrange.physical(input.clone(), session).map(Some);
        }
        match step.downcast_ref::<pick::Pick>() {
            Some(pick) => pick.physical(input.clone()).map(Some),
            None => Ok(step.downcast_ref::<barrier::Barrier>().map(|barrier| barrier.physical(input.clone()))),
        }
    }
}

/// The value of each expression for each row.
pub fn columns_of<'e>(
    values: impl Iterator<Item = &'e Arc<dyn PhysicalExpr>>,
    rows: &RecordBatch,
) -> Result<Vec<ArrayRef>> {
    values.map(|value| value.evaluate(rows)?.into_array(rows.num_rows())).collect()
}

fn only<T>(mut inputs: Vec<T>) -> Result<T> {
    inputs.pop().ok_or_else(|| internal_datafusion_err!("a step has lost its input"))
}
