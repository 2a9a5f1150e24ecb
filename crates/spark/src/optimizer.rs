//! The rules of DataFusion's optimizer that keep Spark's meaning.

use std::sync::Arc;

use datafusion::optimizer::{Optimizer, OptimizerRule};

/// These look for DataFusion's own field access, which our plans never hold.
const LEFT_OUT: [&str; 2] = ["extract_leaf_expressions", "push_down_leaf_projections"];

/// The logical optimizer for plans of this crate.
pub fn optimizer_rules() -> Vec<Arc<dyn OptimizerRule + Send + Sync>> {
    Optimizer::new().rules.into_iter().filter(|rule| !LEFT_OUT.contains(&rule.name())).collect()
}
