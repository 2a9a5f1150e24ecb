//! DataFusion, set up for Spark's meaning and for the session's limits.

use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use datafusion::execution::memory_pool::FairSpillPool;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::prelude::SessionConfig;
use serde::{Deserialize, Serialize};
use siltstone_rules::settings::{MEMORY_LIMIT, THREADS};
use siltstone_rules::{Result, Settings};
use siltstone_spark::engine_error;

/// What writers plan with when no limit is set.
const DEFAULT_MEMORY: usize = 4 << 30;
/// A rewrite holds a row group of the old file and one of the new, and Spark makes them of up to 128 MB.
const REWRITE_MEMORY: usize = 256 << 20;

/// Asking reads several files of the control group.
static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get));

/// How much of the machine one statement may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Limits {
    pub threads: usize,
    pub memory: Option<usize>,
}

impl Limits {
    pub fn of(settings: &Settings) -> Self {
        let number = |setting| settings.number(setting).and_then(|n| usize::try_from(n).ok()).filter(|&n| n > 0);
        Self { threads: number(&THREADS).unwrap_or(*CORES), memory: number(&MEMORY_LIMIT) }
    }

    /// The memory for rows on their way into files. Sorts and joins get the other half.
    pub fn for_writing(self) -> usize {
        self.memory.unwrap_or(DEFAULT_MEMORY) / 2
    }

    /// How many files are rewritten at once. Free threads help to encode their columns.
    pub fn rewrites(self) -> usize {
        self.memory.map_or(self.threads, |_| (self.for_writing() / REWRITE_MEMORY).min(self.threads).max(1))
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

fn build(limits: Limits) -> Result<SessionState> {
    let mut config = SessionConfig::new()
        .with_target_partitions(limits.threads)
        // Dealing batches out in turn would shuffle rows that users expect in order, and scatter each file's bounds.
        .with_round_robin_repartition(false)
        .with_create_default_catalog_and_schema(false);
    // DataFusion's two plans disagree on whether IS TRUE can be NULL, and the check would fail an aggregate over it.
    config.options_mut().execution.skip_physical_aggregate_schema_check = true;
    let mut environment = RuntimeEnvBuilder::new();
    if let Some(limit) = limits.memory {
        let pool = limit - limits.for_writing();
        environment = environment.with_memory_pool(Arc::new(FairSpillPool::new(pool)));
        let reserved = &mut config.options_mut().execution.sort_spill_reservation_bytes;
        *reserved = (*reserved).min(pool / limits.threads / 8);
    }
    Ok(siltstone_spark::with_spark_rules(SessionStateBuilder::new())
        .with_config(config)
        .with_runtime_env(environment.build_arc().map_err(engine_error)?)
        .build())
}
