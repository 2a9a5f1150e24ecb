//! Keeps the filter of a limited sort from reaching the wrong column.
//!
//! DataFusion carries that filter down to the scans by its columns' names, and the two sides of a join may share one.

use std::collections::HashSet;
use std::sync::Arc;

use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::TreeNode;
use datafusion::error::Result;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::filter_pushdown::FilterPushdown;
use datafusion::physical_plan::ExecutionPlan;

type PhysicalPlan = Arc<dyn ExecutionPlan>;

/// DataFusion's rule, for plans in which no step has a name twice.
#[derive(Debug)]
pub(super) struct DynamicFilterPushdown(FilterPushdown);

impl DynamicFilterPushdown {
    pub fn new() -> Self {
        Self(FilterPushdown::new_post_optimization())
    }
}

fn has_namesakes(step: &PhysicalPlan) -> bool {
    let schema = step.schema();
    let names: HashSet<_> = schema.fields().iter().map(|field| field.name()).collect();
    names.len() < schema.fields().len()
}

impl PhysicalOptimizerRule for DynamicFilterPushdown {
    fn optimize(&self, plan: PhysicalPlan, config: &ConfigOptions) -> Result<PhysicalPlan> {
        if plan.exists(|step| Ok(has_namesakes(step)))? { Ok(plan) } else { self.0.optimize(plan, config) }
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    fn schema_check(&self) -> bool {
        true
    }
}
