//! The Delta transaction log: snapshots, commits, checkpoints and storage.
//!
//! [`Logs`] hands out one [`DeltaLog`] for each table. A [`Snapshot`] is one version of the table, and a
//! [`Transaction`] makes the next one.

pub mod actions;
pub mod arrow_types;
mod audit;
mod cache;
mod catalog_managed;
mod changes;
mod checkpoint;
mod checksum;
mod cleanup;
pub mod codec;
mod committer;
mod damage;
pub mod deletion_vector;
mod folder;
mod history;
mod log;
mod manifest;
pub mod parquet_footer;
pub mod partition;
mod ratified;
mod segment;
mod snapshot;
pub mod stats;
pub mod storage;
mod transaction;

use siltstone_rules::{Error, Result};

pub use audit::{Audit, audit};
pub use cache::Logs;
pub use checksum::Totals;
pub use committer::{Committer, ProposedCommit, PutIfAbsent, Ratified, Ratifier, TableHandle, Upkeep, Verdict};
pub use history::{Commit, HistoryEntry};
pub use log::DeltaLog;
pub use snapshot::{Snapshot, table_is_gone};
pub use storage::{Durability, Location, Storage, Stores};
pub use transaction::{Committed, Operation, Transaction};

/// How `engineInfo` starts in our commits.
const ENGINE_NAME: &str = "Siltstone/";

/// Milliseconds since 1970, the log's unit of time.
pub fn now_millis() -> i64 {
    chrono::Utc::now().timestamp_millis()
}

/// The moment that lies `period` before now.
pub fn millis_ago(period: std::time::Duration) -> i64 {
    now_millis().saturating_sub(i64::try_from(period.as_millis()).unwrap_or(i64::MAX))
}

/// Runs work that blocks, or that takes long, off the runtime's own threads.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::wrap)
}

/// The results of many requests in their order, with a bounded number in flight.
async fn in_order<T>(requests: Vec<impl Future<Output = Result<T>>>) -> Result<Vec<T>> {
    use futures::{StreamExt, TryStreamExt};
    futures::stream::iter(requests).buffered(storage::REQUESTS_AT_ONCE).try_collect().await
}
