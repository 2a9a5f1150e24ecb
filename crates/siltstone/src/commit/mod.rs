//! How one statement's work comes to count: its commits to tables and to the catalog, and the clean-up if it fails.

mod first;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use siltstone_log::{DeltaLog, Logs, Operation, Snapshot, Storage, Transaction};
use siltstone_rules::settings::SKIP_EMPTY_COMMITS;
use siltstone_rules::{Error, ErrorKind, Result};

use crate::catalog::{Catalogs, DEFAULT_DATABASE, TableEntry, changed};
use crate::environment::Environment;
use crate::folders::{WriteMarker, departure};
use crate::observed::Observed;
use crate::outcome::Outcome;
use crate::scan::Pins;
use crate::write::Staging;

/// Clones belong to the same statement.
#[derive(Clone)]
pub(crate) struct CommitContext {
    pub env: Environment,
    pub catalogs: Catalogs,
    /// The files that are deleted unless a commit takes them.
    pub staging: Arc<Staging>,
    pins: Arc<Pins>,
    observed: Arc<Observed>,
    marker: Arc<Mutex<Option<Arc<WriteMarker>>>>,
}

impl CommitContext {
    pub fn new(
        env: Environment,
        catalogs: Catalogs,
        staging: Arc<Staging>,
        pins: Arc<Pins>,
        observed: Arc<Observed>,
    ) -> Self {
        Self { env, catalogs, staging, pins, observed, marker: Arc::default() }
    }

    /// Commits, with what this statement's queries read of the same table counted as read.
    pub async fn commit(&self, table: &str, transaction: Transaction, operation: Operation) -> Result<Outcome> {
        let (folder, warehouse) =
            (transaction.log().storage().clone(), self.catalogs.own.database_location(DEFAULT_DATABASE));
        let is_in_warehouse = warehouse.is_ok_and(|warehouse| folder.location().is_within(&warehouse));
        // A catalog that ratifies commits itself turns down one that comes after a DROP.
        let is_ratified = transaction.log().is_catalog_managed();
        let may_be_dropped = !is_ratified && (self.observed.is_managed(folder.location()) || is_in_warehouse);
        let may_come_late = may_be_dropped && transaction.snapshot().is_some() && !folder.as_file().is_local();
        let commit = Box::pin(self.commit_now(table, transaction, operation));
        if may_come_late { departure::while_sending(&folder, commit).await } else { commit.await }
    }

    async fn commit_now(&self, table: &str, mut transaction: Transaction, operation: Operation) -> Result<Outcome> {
        self.pins.declare_reads(&mut transaction).await?;
        if transaction.snapshot().is_some() && !transaction.log().is_catalog_managed() {
            self.observed.ensure_still_named(&self.catalogs, transaction.log().location()).await?;
        }
        let outcome = Outcome::of(table, &operation);
        // From here the files may belong to the table, so an interruption must leave them.
        let staged = self.staging.take(transaction.log().location());
        match transaction.commit(operation).await {
            Ok(committed) => {
                self.pins.advance(committed.snapshot);
                Ok(outcome.with_version(committed.version))
            }
            Err(error) => {
                if error.kind() != ErrorKind::OutcomeUnknown {
                    self.staging.put_back(staged);
                }
                Err(error)
            }
        }
    }

    /// Like `commit`, but as in Spark a command that changed nothing adds no version.
    pub async fn commit_if_needed(
        &self,
        table: &str,
        transaction: Transaction,
        operation: Operation,
    ) -> Result<Outcome> {
        if transaction.is_empty() && self.env.settings.is_on(&SKIP_EMPTY_COMMITS) {
            return Ok(Outcome::of(table, &operation));
        }
        self.commit(table, transaction, operation).await
    }

    /// The table as the statement's own last commit left it, or else as the statement found it.
    pub async fn latest(&self, log: &DeltaLog) -> Result<Option<Snapshot>> {
        self.pins.latest(log).await
    }

    /// Makes or replaces a table's entry in the catalog.
    pub async fn put_entry(&self, entry: &TableEntry) -> Result<()> {
        self.catalogs.of(&entry.id)?.put_table(entry, None, self.env.durability()).await
    }

    /// Passes on what planning has learnt of clones, so that a table which is none is opened only once.
    pub async fn correct_clone_notes(&self, logs: &Logs) {
        let mut stale = Vec::new();
        for (note, now) in self.observed.take_stale_clones() {
            // A clone that has been made again since planning has the very same note.

            if now.is_some()
                || note.source.is_none()
                || matches!(async { logs.open(&note.location)?.exists().await }.await, Ok(false))
            {
                stale.push((note, now));
            }
        }
        if !stale.is_empty() {
            // It only saves work, and this login may not be allowed to change the catalog.
            drop(self.catalogs.own.correct_clones(&stale, self.env.durability()).await);
        }
    }

    fn marker(&self) -> MutexGuard<'_, Option<Arc<WriteMarker>>> {
        self.marker.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Marks the folder without a log into which this statement writes, unless it has already.
    pub async fn mark_folder(&self, folder: &Storage) -> Result<Arc<WriteMarker>> {
        if let Some(marker) = self.marker().clone() {
            return Ok(marker);
        }
        let marker = Arc::new(WriteMarker::put(folder, self.staging.family_text()).await?);
        Ok(self.marker().insert(marker).clone())
    }

    /// From now on a failure leaves the files that the marker covers.
    pub fn keep_marked_files(&self) {
        self.marker().take();
    }

    /// Deletes what a failed statement has written, and gives the real cause of its failure.
    pub async fn clean_up_after(&self, error: Error) -> Error {
        if error.kind() == ErrorKind::OutcomeUnknown {
            return error;
        }
        self.staging.sweep().await;
        let marker = self.marker().take();
        if let Some(marker) = marker {
            let was_taken_away = matches!(marker.anchor().holds().await, Ok(false));
            // What stays is known for a leftover by its marker.
            drop(marker.abandon().await);
            if was_taken_away {
                return changed("the table's folder was dropped or moved");
            }
        }
        self.observed.explain(&self.catalogs, error).await
    }
}
