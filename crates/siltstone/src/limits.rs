//! How many threads and how much memory a statement has, and how its work shares them.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use siltstone_rules::Settings;
use siltstone_rules::settings::{MEMORY_LIMIT, THREADS};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// What writers buffer at most when no limit is set. More would not make them faster.
const DEFAULT_FOR_WRITING: usize = 2 << 30;
/// Rows that may never be scanned must not cost much time to build.
const MOST_PARSED_ROWS_BYTES: usize = 1 << 30;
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

    pub fn memory_here(self) -> usize {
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

    /// The memory for rows that were parsed while their types were inferred, and wait for their first scan.
    pub fn for_parsed_rows(self) -> usize {
        (self.memory_here() / 8).min(MOST_PARSED_ROWS_BYTES)
    }

    /// How many files are rewritten at once. Free threads help to encode their columns.
    pub fn rewrites(self) -> usize {
        (self.memory_here() / 2 / REWRITE_MEMORY).clamp(1, self.threads)
    }
}
