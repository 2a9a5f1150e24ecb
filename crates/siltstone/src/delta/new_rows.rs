//! What happens to each batch of a write on its way into the files.

use std::sync::Arc;

use arrow::array::RecordBatch;
use async_trait::async_trait;
use siltstone_log::{Operation, Transaction};
use siltstone_rules::{ErrorKind, Result};

use crate::frame::BatchStream;
use crate::run::Run;
use crate::write::{Check, Identities, Preparer};

/// A load's part in its write: it sees the rows before they are checked, and adds to the commit.
#[async_trait]
pub(crate) trait Companion: Send + Sync {
    fn is_copy_into(&self) -> bool;

    /// The write's data, where the load reads it itself. Each row may have further columns at its end.
    fn streams(&self) -> Option<Vec<BatchStream>>;

    /// The rows of the table that are to be written for these rows of the input.
    fn prepare(&self, preparer: &Preparer, input: &RecordBatch) -> Result<RecordBatch>;

    /// Called when all files are written, before the commit.
    async fn complete(&self, run: &Run, transaction: &mut Transaction, operation: Operation) -> Result<Operation>;
}

pub(super) const REPLACE_WHERE_MISMATCH: &str = "DELTA_REPLACE_WHERE_MISMATCH";

/// The steps that each batch takes on its way into the files.
pub(super) struct NewRows {
    pub preparer: Preparer,
    pub identities: Identities,
    /// The predicate of a partial overwrite, which the new rows must meet.
    pub within: Option<Check>,
    pub companion: Option<Arc<dyn Companion>>,
    pub run: Run,
    pub count: std::sync::atomic::AtomicU64,
}

impl NewRows {
    pub fn prepare(&self, input: &RecordBatch) -> Result<RecordBatch> {
        let prepared = self
            .companion
            .as_ref()
            .map_or_else(|| self.preparer.prepare(input), |load| load.prepare(&self.preparer, input));
        let rows = match (prepared, &self.within) {
            // Spark reports any broken constraint under the predicate's class.
            (Err(error), Some(_)) if error.class().starts_with("DELTA_") && error.kind() == ErrorKind::InvalidData => {
                return Err(error.with_class(REPLACE_WHERE_MISMATCH));
            }
            (prepared, _) => prepared?,
        };
        if let Some(within) = &self.within
            && let Some(row) = (!&within.passes(&rows)?).set_indices().next()
        {
            return Err(within
                .violation(&rows, row, self.run.spark())
                .with_help("write only rows that the predicate selects, or widen it"));
        }
        self.count.fetch_add(rows.num_rows() as u64, std::sync::atomic::Ordering::Relaxed);
        Ok(rows)
    }

    pub fn count(&self) -> u64 {
        self.count.load(std::sync::atomic::Ordering::Relaxed)
    }
}
