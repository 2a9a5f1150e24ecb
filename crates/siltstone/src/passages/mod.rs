//! Steps that run a plan of their own and hand on its rows: a cache, and a function over streams of batches.
//!
//! To the query above, each is a table. So no filter or limit moves through it.

mod kept;
mod mapped;

use std::sync::Arc;

use datafusion::execution::TaskContext;
use datafusion::physical_plan::ExecutionPlan;
use futures::{StreamExt, TryStreamExt};
pub use kept::Kept;
pub use mapped::Mapped;
use siltstone_spark::engine_error;

use crate::batches::BatchStream;

fn partition(plan: &Arc<dyn ExecutionPlan>, number: usize, context: &Arc<TaskContext>) -> BatchStream {
    futures::stream::iter([plan.execute(number, context.clone())]).try_flatten().map_err(engine_error).boxed()
}
