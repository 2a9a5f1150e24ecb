//! A session's connection to a scheduler.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use ballista_core::config::{
    BALLISTA_BROADCAST_JOIN_THRESHOLD_BYTES, BALLISTA_CLIENT_GRPC_MAX_MESSAGE_SIZE,
    BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK,
};
use ballista_core::serde::protobuf::execute_query_params::Query;
use ballista_core::serde::protobuf::{ExecuteQueryParams, KeyValuePair};
use ballista_core::utils::{default_config_producer, default_session_builder};
use datafusion::execution::TaskContext;
use datafusion::physical_plan::ExecutionPlan;
use datafusion_proto::physical_plan::AsExecutionPlan;
use datafusion_proto::protobuf::PhysicalPlanNode;
use siltstone::wire::engine_error;
use siltstone::{BatchStream, Cluster, Error, Result};
use uuid::Uuid;

use crate::job::Job;
use crate::{Address, Codec, MOST_MESSAGE_BYTES, Token};

/// A cluster that `siltstone-cluster` runs.
pub struct Ballista {
    scheduler: Address,
    token: Option<Token>,
    session: Uuid,
    codec: Codec,
    /// The functions that the scheduler knows by name.
    functions: OnceLock<Arc<TaskContext>>,
}

impl Ballista {
    /// `scheduler` is a host and a port, such as `localhost:50050`. It is not contacted before a statement needs it.
    ///
    /// The cluster's token, if it has one, is read from the variable `SILTSTONE_CLUSTER_TOKEN`.
    pub fn new(scheduler: &str) -> Result<Self> {
        Ok(Self {
            scheduler: scheduler.parse()?,
            token: Token::from_environment()?,
            session: Uuid::new_v4(),
            codec: Codec::default(),
            functions: OnceLock::new(),
        })
    }

    fn functions(&self) -> Result<&TaskContext> {
        if let Some(functions) = self.functions.get() {
            return Ok(functions);
        }
        let scheduler_state = default_session_builder(default_config_producer()).map_err(engine_error)?;
        Ok(self.functions.get_or_init(|| scheduler_state.task_ctx()))
    }
}

#[async_trait]
impl Cluster for Ballista {
    fn encode(&self, plan: Arc<dyn ExecutionPlan>) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let node = PhysicalPlanNode::try_from_physical_plan(plan, &self.codec).map_err(engine_error)?;
        node.try_encode(&mut bytes).map_err(engine_error)?;
        if bytes.len() > MOST_MESSAGE_BYTES as usize {
            return Err(Error::unsupported("its plan is too large to be sent"));
        }
        // What the scheduler could not read is found here, where the plan can still be run.
        let read = PhysicalPlanNode::try_decode(&bytes).map_err(engine_error)?;
        read.try_into_physical_plan(self.functions()?, &self.codec).map_err(engine_error)?;
        Ok(bytes)
    }

    async fn run(&self, plan: Vec<u8>) -> Result<BatchStream> {
        let settings = [
            // The plan has its partitions. To make more, the scheduler would split the rows inside a task, and lose some.
            ("datafusion.execution.target_partitions", "1".to_owned()),
            ("datafusion.optimizer.repartition_file_scans", "false".to_owned()),
            // Otherwise the first executor takes all the partitions that it has cores for.
            (BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK, "1".to_owned()),
            // The plan has a hash join only where its left side should go to every task.
            (BALLISTA_BROADCAST_JOIN_THRESHOLD_BYTES, MOST_MESSAGE_BYTES.to_string()),
            (BALLISTA_CLIENT_GRPC_MAX_MESSAGE_SIZE, MOST_MESSAGE_BYTES.to_string()),
        ];
        let query = ExecuteQueryParams {
            query: Some(Query::PhysicalPlan(plan)),
            settings: settings.map(|(key, value)| KeyValuePair { key: key.into(), value: Some(value) }).into(),
            session_id: self.session.to_string(),
            operation_id: Uuid::new_v4().to_string(),
        };
        Job::run(&self.scheduler, self.token.as_ref(), query).await
    }
}
