//! What DataFusion needs in order to run this crate's plans with Spark's meaning.

pub(crate) mod barrier;

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::Session;
use datafusion::error::Result;
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::context::QueryPlanner;
use datafusion::logical_expr::LogicalPlan;
use datafusion::optimizer::Optimizer;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_planner::{DefaultPhysicalPlanner, PhysicalPlanner};

/// These rules look for DataFusion's own field access, which our plans never hold.
const LEFT_OUT: [&str; 2] = ["extract_leaf_expressions", "push_down_leaf_projections"];

/// Gives an engine the optimizer and the physical planner for this crate's plans.
pub fn with_spark_rules(engine: SessionStateBuilder) -> SessionStateBuilder {
    let rules = Optimizer::new().rules.into_iter().filter(|rule| !LEFT_OUT.contains(&rule.name()));
    engine.with_optimizer_rules(rules.collect()).with_query_planner(Arc::new(WithBarriers))
}

#[derive(Debug)]
struct WithBarriers;

#[async_trait]
impl QueryPlanner for WithBarriers {
    async fn create_physical_plan(&self, plan: &LogicalPlan, session: &dyn Session) -> Result<Arc<dyn ExecutionPlan>> {
        let planner = DefaultPhysicalPlanner::with_extension_planners(vec![Arc::new(barrier::BarrierPlanner)]);
        barrier::without_fences(planner.create_physical_plan(plan, session).await?)
    }
}
