//! Running a statement's plans on other machines. The crate `siltstone-cluster` connects this to Ballista.
//!
//! The client plans as usual and sends physical plans. Their leaves are scans of named files, and their root is either
//! a query's result or a [`Work`], which reports what it did. The client commits.

mod guards;

mod planning;
mod spooled;
pub mod wire;
mod work;
mod work_node;

use async_trait::async_trait;
use datafusion::physical_plan::ExecutionPlan;
pub(crate) use planning::{Remote, Writers};
use siltstone_rules::Result;
pub(crate) use spooled::{SpooledBatch, SpooledTable, spool_remotely};
pub(crate) use work::Work;

use crate::batches::BatchStream;

/// The executors that a session sends its plans to. `siltstone_cluster::Ballista` is the one implementation: the
/// methods change between releases.
#[async_trait]
pub trait Cluster: Send + Sync + 'static {
    /// The plan as the cluster takes it. After an error, the plan is run locally.
    #[doc(hidden)]
    fn encode(&self, plan: std::sync::Arc<dyn ExecutionPlan>) -> Result<Vec<u8>>;

    /// The rows of each partition in turn. The work is cancelled if the future is dropped.
    #[doc(hidden)]
    async fn run(&self, plan: Vec<u8>) -> Result<BatchStream>;
}
