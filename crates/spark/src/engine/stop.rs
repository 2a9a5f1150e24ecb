//! Stops a join in the middle. Dropping its future does not: one batch of its input can keep a join busy for hours.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arrow::datatypes::{DataType as Arrow, Field};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::Result;
use datafusion::logical_expr::{ColumnarValue, Volatility, create_udf};
use datafusion::physical_expr::ScalarFunctionExpr;
use datafusion::physical_plan::coop::CooperativeExec;
use datafusion::physical_plan::joins::utils::JoinFilter;
use datafusion::physical_plan::joins::{CrossJoinExec, HashJoinExec, NestedLoopJoinExec, NestedLoopJoinExecBuilder};
use datafusion::physical_plan::{ExecutionPlan, PhysicalExpr};
use siltstone_rules::{Class, Error};

use crate::errors::external;

type PhysicalPlan = Arc<dyn ExecutionPlan>;

const UNLESS_STOPPED: &str = "unless_stopped";

tokio::task_local! {
    static CURRENT: StopSignal;
}

/// Clones are the same signal.
#[derive(Debug, Clone, Default)]
pub struct StopSignal(Arc<AtomicBool>);

impl StopSignal {
    /// Has the joins that `work` plans heed the signal. They can then not be sent to a cluster.
    pub fn govern<F: Future>(&self, work: F) -> impl Future<Output = F::Output> + use<F> {
        CURRENT.scope(self.clone(), work)
    }

    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// A join's condition, without its look at the signal.
    pub fn condition_of(filter: &JoinFilter) -> &Arc<dyn PhysicalExpr> {
        let call = filter.expression().downcast_ref::<ScalarFunctionExpr>();
        let heeding = call.filter(|call| call.name() == UNLESS_STOPPED);
        heeding.and_then(|call| call.args().first()).unwrap_or(filter.expression())
    }

    /// The same condition, which fails once the signal is raised.
    fn heeded_by(&self, filter: &JoinFilter) -> JoinFilter {
        let signal = self.clone();
        let pass_on = move |values: &[ColumnarValue]| match signal.is_raised() {
            true => Err(external(Error::new(Class::OPERATION_CANCELED, "the operation was interrupted"))),
            false => Ok(values[0].clone()),
        };
        let function =
            create_udf(UNLESS_STOPPED, vec![Arrow::Boolean], Arrow::Boolean, Volatility::Stable, Arc::new(pass_on));
        let (condition, result) = (vec![filter.expression().clone()], Field::new("", Arrow::Boolean, true));
        let call = ScalarFunctionExpr::new(UNLESS_STOPPED, function.into(), condition, result.into(), Arc::default());
        JoinFilter::new(Arc::new(call), filter.column_indices().to_vec(), filter.schema().clone())
    }
}

/// A join's condition looks at the signal, and its output lets the task be dropped.
pub(super) fn with_stoppable_joins(plan: PhysicalPlan) -> Result<PhysicalPlan> {
    let Ok(signal) = CURRENT.try_with(StopSignal::clone) else { return Ok(plan) };
    let heeding = |filter: Option<&JoinFilter>| filter.map(|filter| signal.heeded_by(filter));
    let stoppable = |step: PhysicalPlan| {
        let join: PhysicalPlan = if let Some(join) = step.downcast_ref::<NestedLoopJoinExec>() {
            Arc::new(NestedLoopJoinExecBuilder::from(join).with_filter(heeding(join.filter())).build()?)
        } else if let Some(join) = step.downcast_ref::<HashJoinExec>().filter(|join| join.filter().is_some()) {
            join.builder().with_filter(heeding(join.filter())).build_exec()?
        } else if step.is::<HashJoinExec>() || step.is::<CrossJoinExec>() {
            step
        } else {
            return Ok(Transformed::no(step));
        };
        Ok(Transformed::yes(Arc::new(CooperativeExec::new(join)) as PhysicalPlan))
    };
    Ok(plan.transform_up(stoppable)?.data)
}
