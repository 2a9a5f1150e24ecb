//! A load's part in a write.

use arrow::array::RecordBatch;
use futures::future::BoxFuture;
use siltstone_log::{Operation, Transaction};
use siltstone_rules::Result;

use super::Preparer;
use crate::batches::BatchStream;

/// A load's part in its write: it sees the rows before they are checked, and adds to the commit.
pub(crate) trait LoadHooks: Send + Sync {
    fn is_copy_into(&self) -> bool;

    fn file_names(&self) -> Vec<&str>;

    /// The write's data, where the load reads it itself. Each row may have further columns at its end.
    fn streams(&self) -> Option<Vec<BatchStream>>;

    /// The rows of the table that are to be written for these rows of the input.
    fn prepare(&self, preparer: &Preparer, input: &RecordBatch) -> Result<RecordBatch>;

    /// Refuses a source that has changed since it was listed: the rows could be of two versions of it.
    fn ensure_source_unchanged(&self) -> BoxFuture<'_, Result<()>>;

    /// Called when all files are written, before the commit.
    fn complete<'a>(
        &'a self,
        transaction: &'a mut Transaction,
        operation: Operation,
    ) -> BoxFuture<'a, Result<Operation>>;
}
