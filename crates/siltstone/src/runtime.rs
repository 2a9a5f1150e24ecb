//! DataFusion, set up for Spark's meaning and for the session's limits.

use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use datafusion::catalog::Session;
use datafusion::error::Result as EngineResult;
use datafusion::execution::context::QueryPlanner;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::prelude::SessionConfig;
use siltstone_rules::Result;
use siltstone_spark::{SparkPlanner, engine_error};

use crate::joins::{JoinOrder, with_key_filters};
use crate::limits::Limits;
use crate::memory::{Pool, within_memory};
use crate::scan::with_informed_scans;

/// Keeps the last configuration, since settings seldom change between statements.
#[derive(Default)]
pub(crate) struct Engines(Mutex<Option<(Limits, SessionState)>>);

impl Engines {
    pub fn state(&self, limits: Limits) -> Result<SessionState> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match &*kept {
            Some((same, state)) if *same == limits => Ok(state.clone()),
            _ => Ok(kept.insert((limits, build(limits)?)).1.clone()),
        }
    }
}

/// Makes the plans that run in this process.
#[derive(Debug)]
struct LocalPlanner;

#[async_trait]
impl QueryPlanner for LocalPlanner {
    async fn create_physical_plan(
        &self,
        plan: &LogicalPlan,
        session: &dyn Session,
    ) -> EngineResult<Arc<dyn ExecutionPlan>> {
        let plan = SparkPlanner.create_physical_plan(plan, session).await?;
        within_memory(with_informed_scans(with_key_filters(plan, session.config_options())?)?)
    }
}

fn build(limits: Limits) -> Result<SessionState> {
    let mut config = SessionConfig::new()
        .with_target_partitions(limits.threads)
        // Dealing batches out in turn would shuffle rows that users expect in order, and scatter each file's bounds.
        .with_round_robin_repartition(false)
        .with_create_default_catalog_and_schema(false);
    // DataFusion's two plans disagree on whether IS TRUE can be NULL, and the check would fail an aggregate over it.
    config.options_mut().execution.skip_physical_aggregate_schema_check = true;
    // That rule takes memory for as many groups as the LIMIT says, before it has seen a row.
    config.options_mut().optimizer.enable_topk_aggregation = false;
    // Whole-number keys that lie this close together index an array of 1 MB, and need no hashing.
    config.options_mut().execution.perfect_hash_join_small_build_threshold = 1 << 18;
    let reserved = &mut config.options_mut().execution.sort_spill_reservation_bytes;
    *reserved = (*reserved).min(limits.memory_here() / limits.threads / 16);
    let environment = RuntimeEnvBuilder::new()
        .with_memory_pool(Arc::new(Pool::new(limits.memory_here())))
        .with_max_temp_directory_size(u64::MAX);
    Ok(siltstone_spark::with_spark_rules(SessionStateBuilder::new(), Arc::new(JoinOrder))
        .with_query_planner(Arc::new(LocalPlanner))
        .with_config(config)
        .with_runtime_env(environment.build_arc().map_err(engine_error)?)
        .build())
}
