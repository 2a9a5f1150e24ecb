//! The logs that a session keeps between statements, and which of them it lets go.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use indexmap::IndexMap;
use siltstone_rules::{Result, Warnings};

use crate::storage::{Location, Stores};
use crate::{DeltaLog, TableHandle};

/// The tables that were used last are kept whatever their size: a statement's target and its source.
const RECENT_TABLES: usize = 2;
const OLDER_TABLES: usize = 62;
/// For all older tables together. A file with its statistics takes about 600 bytes.
const OLDER_FILES: usize = 250_000;

/// A session's logs, one for each table. Clones share them.
#[derive(Clone)]
pub struct Logs {
    stores: Stores,
    warnings: Warnings,
    /// The one that was used longest ago is first.
    tables: Arc<Mutex<IndexMap<Location, DeltaLog>>>,
    older_files: usize,
}

impl Logs {
    pub fn new(stores: Stores, warnings: Warnings) -> Self {
        Self { stores, warnings, tables: Arc::default(), older_files: OLDER_FILES }
    }

    /// The same logs, opened through other stores.
    #[must_use]
    pub fn with_stores(&self, stores: Stores) -> Self {
        Self { stores, ..self.clone() }
    }

    pub fn stores(&self) -> &Stores {
        &self.stores
    }

    /// The log of the table at `location`, which need not exist, by the session's own login. No request is made.
    pub fn open(&self, location: &Location) -> Result<DeltaLog> {
        self.open_handle(TableHandle::new(self.stores.open(location)?))
    }

    /// The log of a table as a catalog hands it out. What was read by another login, or around the catalog, is not used.
    pub fn open_handle(&self, TableHandle { folder, committer }: TableHandle) -> Result<DeltaLog> {
        let (mut tables, location) =
            (self.tables.lock().unwrap_or_else(PoisonError::into_inner), folder.location().clone());
        let mut log = match tables.shift_remove(&location) {
            Some(log)
                if Arc::ptr_eq(log.storage().store(), folder.store())
                    && log.is_catalog_managed() == committer.ratifier().is_some() =>
            {
                log
            }
            _ => DeltaLog::new(folder, self.warnings.clone())?,
        };
        log.committer = committer;
        tables.insert(location, log.clone());
        let surplus = tables.len().saturating_sub(self.count_to_keep(tables.values().rev()));
        tables.drain(..surplus);
        Ok(log)
    }

    fn count_to_keep<'a>(&self, newest_first: impl Iterator<Item = &'a DeltaLog>) -> usize {
        let running_totals = newest_first.skip(RECENT_TABLES).take(OLDER_TABLES).scan(0, |files, log| {
            *files += log.files_in_memory();
            Some(*files)
        });
        RECENT_TABLES + running_totals.take_while(|files| *files <= self.older_files).count()
    }
}

impl fmt::Debug for Logs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Logs")
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;
    use std::sync::Weak;

    use super::*;
    use crate::actions::Add;

    const DEFINITION: &str = r#"{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"id":"t","format":{"provider":"parquet","options":{}},"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"a\",\"type\":\"long\",\"nullable\":true,\"metadata\":{}}]}","partitionColumns":[],"configuration":{}}}"#;

    async fn use_table(logs: &Logs, folder: &Path, files: usize) -> Weak<Add> {
        let add = |n| {
            format!(
                r#"{{"add":{{"path":"{n}","partitionValues":{{}},"size":1,"modificationTime":1,"dataChange":true}}}}"#
            )
        };
        let lines: Vec<_> = [DEFINITION.to_owned()].into_iter().chain((0..files).map(add)).collect();
        fs::create_dir_all(folder.join("_delta_log")).unwrap();
        fs::write(folder.join(format!("_delta_log/{:020}.json", 0)), lines.join("\n")).unwrap();
        let log = logs.open(&Location::parse(&folder.to_string_lossy()).unwrap()).unwrap();
        Arc::downgrade(&log.snapshot().await.unwrap().files().await.unwrap()[0])
    }

    /// Uses tables of these sizes in turn, and tells whose file lists are still in memory.
    async fn kept(older_files: usize, sizes: &[usize]) -> Vec<bool> {
        let folder = tempfile::tempdir().unwrap();
        let logs = Logs { older_files, ..Logs::new(Stores::new([]), Warnings::default()) };
        let mut lists = Vec::new();
        for (table, files) in sizes.iter().enumerate() {
            lists.push(use_table(&logs, &folder.path().join(table.to_string()), *files).await);
        }
        lists.iter().map(|list| list.strong_count() > 0).collect()
    }

    #[tokio::test]
    async fn large_tables_are_let_go_once_two_others_were_used() {
        assert_eq!(kept(50, &[100, 100, 100, 100]).await, [false, false, true, true]);
        assert_eq!(kept(50, &[5, 5, 100, 100]).await, [true; 4]);
    }

    #[tokio::test]
    async fn the_sizes_of_older_tables_add_up() {
        let kept = kept(50, &[20; 6]).await;
        assert_eq!((&kept[..2], &kept[3..]), (&[false; 2][..], &[true; 3][..]));
    }

    #[tokio::test]
    async fn only_so_many_small_tables_are_kept() {
        assert_eq!(kept(OLDER_FILES, &[1; 66]).await, [vec![false; 2], vec![true; 64]].concat());
    }
}
