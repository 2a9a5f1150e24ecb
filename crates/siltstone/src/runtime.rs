//! DataFusion, set up for Spark's meaning and for the session's limits.

use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use async_trait::async_trait;
use datafusion::catalog::Session;
use datafusion::error::Result as EngineResult;
use datafusion::execution::context::QueryPlanner;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::prelude::SessionConfig;
use serde::{Deserialize, Serialize};
use siltstone_rules::settings::{MEMORY_LIMIT, THREADS};
use siltstone_rules::{Result, Settings};
use siltstone_spark::{SparkPlanner, engine_error};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::joins::{JoinOrder, with_key_filters};
use crate::memory::{Pool, within_memory};
use crate::scan::with_informed_scans;

/// What writers buffer at most when no limit is set. More would not make them faster.
const DEFAULT_FOR_WRITING: usize = 2 << 30;
/// Each thread has buffers of its own, and a shuffle one for each pair.
const MOST_THREADS: usize = 1024;
/// A rewrite holds a row group of the old file and one of the new, and Spark makes them of up to 128 MB.
const REWRITE_MEMORY: usize = 256 << 20;

/// Asking reads several files of the control group.
static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get));

/// Half of what the machine or its control group has. The rest is for what the limit does not count.
static DEFAULT_MEMORY: LazyLock<usize> = LazyLock::new(|| {
    let machine =
        System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()));
    let total = machine.cgroup_limits().map_or(machine.total_memory(), |group| group.total_memory);
    usize::try_from(total / 2).ok().filter(|half| *half > 0).unwrap_or(usize::MAX)
});

/// How much of the machine one statement may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Limits {
    pub threads: usize,
    /// As it was set. The default is that of the machine which does the work.
    pub memory: Option<usize>,
}

impl Limits {
    pub fn of(settings: &Settings) -> Self {
        let number = |setting| settings.number(setting).and_then(|n| usize::try_from(n).ok()).filter(|&n| n > 0);
        Self { threads: number(&THREADS).unwrap_or(*CORES).min(MOST_THREADS), memory: number(&MEMORY_LIMIT) }
    }

    fn memory_here(self) -> usize {
        self.memory.unwrap_or(*DEFAULT_MEMORY)
    }

    /// The memory for rows on their way into files. Sorts and joins keep to about the other half.
    pub fn for_writing(self) -> usize {
        self.memory.map_or_else(|| DEFAULT_FOR_WRITING.min(*DEFAULT_MEMORY / 2), |limit| limit / 2)
    }

    /// How many threads parse CSV or JSON. Each holds a few megabytes of text, and their rows.
    pub fn parsers(self) -> usize {
        (self.memory_here() / (32 << 20)).clamp(1, self.threads)
    }

    /// How many files are rewritten at once. Free threads help to encode their columns.
    pub fn rewrites(self) -> usize {
        (self.memory_here() / 2 / REWRITE_MEMORY).clamp(1, self.threads)
    }
}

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
