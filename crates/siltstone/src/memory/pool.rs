//! Decides which step of a plan gets memory, and which must spill.
//!
//! DataFusion's fair pool gives each step an equal share even while the others use none, so a plan of many steps spills
//! with most memory free. Its greedy pool lets the first step starve the later ones.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use datafusion::common::human_readable_size;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation};
use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// Room for a few batches, however many steps share the memory.
const LEAST_SHARE: usize = 16 << 20;

#[derive(Debug)]
pub(crate) struct Pool {
    limit: usize,
    used: AtomicUsize,
    steps_that_spill: AtomicUsize,
}

impl Pool {
    pub fn new(limit: usize) -> Self {
        Self { limit, used: 0.into(), steps_that_spill: 0.into() }
    }

    /// How much all steps together may hold once this one has grown.
    ///
    /// Those that can spill take the first three eighths as they come, and share a further quarter equally. The rest
    /// is for those that cannot, and for the one batch without which a step could not even spill.
    fn ceiling_for(&self, step: &MemoryReservation, additional: usize) -> usize {
        let share = self.limit / 4 / self.steps_that_spill.load(Relaxed).max(1);
        let share = share.max(LEAST_SHARE.min(self.limit / 8));
        match step.consumer() {
            _ if step.size() == 0 => self.limit,
            _ if is_merge(step.consumer()) && step.size() + additional > share => self.limit / 4 * 3,
            spiller if spiller.can_spill() && step.size() + additional > share => self.limit / 8 * 3,
            _ => self.limit,
        }
    }

    /// Why a step cannot have what it wants, in figures that add up to more than the limit.
    fn shortage(&self, step: &str, wanted: usize, others: usize, ceiling: usize) -> String {
        let mut text = format!("{step} needs {} at once", human_readable_size(wanted));
        if wanted <= self.limit && others > 0 {
            text += &format!(", other running steps (joins, sorts, groups) hold {}", human_readable_size(others));
        }
        if wanted <= self.limit && ceiling < self.limit {
            text += &format!(", {} is kept for steps that start later", human_readable_size(self.limit - ceiling));
        }
        format!("{text}, and the limit is {self}")
    }
}

/// A sort's merge asks for room for one spilled file after another, until it is refused. Only its name tells it from
/// other steps.
fn is_merge(step: &MemoryConsumer) -> bool {
    step.name().starts_with("ExternalSorterMerge")
}

/// What this process really holds.
fn resident_memory() -> Option<u64> {
    let (own, mut system) = (sysinfo::get_current_pid().ok()?, System::new());
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, wanted);
    system.process(own).map(Process::memory)
}

impl fmt::Display for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&human_readable_size(self.limit))
    }
}

impl MemoryPool for Pool {
    fn name(&self) -> &str {
        "siltstone"
    }

    fn register(&self, consumer: &MemoryConsumer) {
        self.steps_that_spill.fetch_add(consumer.can_spill().into(), Relaxed);
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.steps_that_spill.fetch_sub(consumer.can_spill().into(), Relaxed);
    }

    fn grow(&self, _: &MemoryReservation, additional: usize) {
        self.used.fetch_add(additional, Relaxed);
    }

    fn shrink(&self, _: &MemoryReservation, released: usize) {
        self.used.fetch_sub(released, Relaxed);
    }

    fn try_grow(&self, step: &MemoryReservation, additional: usize) -> Result<()> {
        let ceiling = self.ceiling_for(step, additional);
        let fits = |total: &usize| *total <= ceiling || additional == 0;
        if self.used.fetch_update(Relaxed, Relaxed, |used| used.checked_add(additional).filter(fits)).is_ok() {
            return Ok(());
        }
        // DataFusion counts a buffer again for each slice of it, so its sum alone is no reason to refuse.
        if !is_merge(step.consumer()) && resident_memory().is_some_and(|held| held < ceiling as u64) {
            self.grow(step, additional);
            return Ok(());
        }
        let (wanted, others) = (step.size().saturating_add(additional), self.reserved().saturating_sub(step.size()));
        Err(DataFusionError::ResourcesExhausted(self.shortage(step.consumer().name(), wanted, others, ceiling)))
    }

    fn reserved(&self) -> usize {
        self.used.load(Relaxed)
    }

    fn memory_limit(&self) -> MemoryLimit {
        MemoryLimit::Finite(self.limit)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Mutex};

    use arrow::datatypes::{DataType, Field, Schema};
    use datafusion::execution::TaskContext;
    use datafusion::execution::runtime_env::RuntimeEnvBuilder;
    use datafusion::physical_expr::expressions::Column;
    use datafusion::physical_expr::{LexOrdering, PhysicalSortExpr};
    use datafusion::physical_plan::ExecutionPlan;
    use datafusion::physical_plan::empty::EmptyExec;
    use datafusion::physical_plan::sorts::sort::SortExec;

    use super::*;

    /// Notes of each step that comes whether it is taken for a merge.
    #[derive(Debug, Default)]
    struct Watcher(Mutex<Vec<bool>>);

    impl fmt::Display for Watcher {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str(self.name())
        }
    }

    impl MemoryPool for Watcher {
        fn name(&self) -> &str {
            "watcher"
        }

        fn register(&self, consumer: &MemoryConsumer) {
            self.0.lock().unwrap().push(is_merge(consumer));
        }

        fn grow(&self, _: &MemoryReservation, _: usize) {}

        fn shrink(&self, _: &MemoryReservation, _: usize) {}

        fn try_grow(&self, _: &MemoryReservation, _: usize) -> Result<()> {
            Ok(())
        }

        fn reserved(&self) -> usize {
            0
        }
    }

    #[test]
    fn the_merge_of_a_sort_is_recognised() {
        let watcher = Arc::new(Watcher::default());
        let environment = RuntimeEnvBuilder::new().with_memory_pool(watcher.clone()).build_arc().unwrap();
        let input = EmptyExec::new(Arc::new(Schema::new(vec![Field::new("n", DataType::Int64, true)])));
        let order = LexOrdering::new([PhysicalSortExpr::new_default(Arc::new(Column::new("n", 0)))]).unwrap();
        let context = Arc::new(TaskContext::default().with_runtime(environment));
        drop(SortExec::new(order, Arc::new(input)).execute(0, context).unwrap());
        assert_eq!(*watcher.0.lock().unwrap(), [false, true]);
    }
}
