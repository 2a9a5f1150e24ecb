//! Two writers that start from one version: each kind of conflict, and a committer of our own between them.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use siltstone_log::actions::{Add, DataChange};
use siltstone_log::storage::Claim;
use siltstone_log::{
    Committer, DeltaLog, Location, Logs, Operation, ProposedCommit, PutIfAbsent, Stores, TableHandle, Transaction,
};
use siltstone_rules::{
    Class, DataType, Definition, Error, ErrorKind, Feature, Metadata, Protocol, Result, Settings, StructField,
    StructType, Warnings,
};
use tempfile::TempDir;

/// A table with the files `old` and `other`.
struct Table {
    folder: TempDir,
    logs: Logs,
    log: DeltaLog,
}

fn file(path: &str) -> Add {
    Add { path: path.to_owned(), size: 1, data_change: true, ..Add::default() }
}

fn definition() -> Definition {
    let metadata = Metadata::new(StructType::new([StructField::new("id", DataType::Long)]));
    Definition { metadata, protocol: Protocol::legacy(1, 2).with([Feature::DomainMetadata]) }
}

impl Table {
    async fn new() -> Self {
        let (folder, logs) = (tempfile::tempdir().unwrap(), Logs::new(Stores::new([]), Warnings::default()));
        let log = logs.open(&Location::local(folder.path()).unwrap()).unwrap();
        for name in ["old", "other", "ours", "theirs"] {
            std::fs::write(folder.path().join(name), "x").unwrap();
        }
        let mut creation = begin(&log).await;
        creation.set_definition(definition());
        creation.extend([file("old"), file("other")]);
        creation.commit(Operation::new("CREATE TABLE")).await.unwrap();
        Self { folder, logs, log }
    }

    /// Our version, or the class of our conflict, after they have committed first.
    async fn race(&self, ours: Transaction, theirs: impl FnOnce(&mut Transaction)) -> Result<i64, Class> {
        let mut rival = begin(&self.log).await;
        theirs(&mut rival);
        rival.commit(Operation::new("WRITE")).await.unwrap();
        commit(ours).await
    }
}

async fn begin(log: &DeltaLog) -> Transaction {
    Transaction::new(log, log.latest().await.unwrap(), &Settings::default()).unwrap()
}

async fn commit(transaction: Transaction) -> Result<i64, Class> {
    let committed = transaction.commit(Operation::new("WRITE")).await;
    committed.map(|committed| committed.version).map_err(|error| {
        assert_eq!(error.kind(), ErrorKind::Conflict, "{error}");
        error.condition()
    })
}

async fn race(ours: impl FnOnce(&mut Transaction), theirs: impl FnOnce(&mut Transaction)) -> Result<i64, Class> {
    let table = Table::new().await;
    let mut transaction = begin(&table.log).await;
    transaction.extend([file("ours")]);
    ours(&mut transaction);
    table.race(transaction, theirs).await
}

fn appends(transaction: &mut Transaction) {
    transaction.extend([file("theirs")]);
}

fn removes(path: &'static str) -> impl FnOnce(&mut Transaction) {
    move |transaction| transaction.extend([file(path).remove(DataChange::Rows)])
}

fn alters(change: impl FnOnce(&mut Definition)) -> impl FnOnce(&mut Transaction) {
    move |transaction| {
        let mut table = transaction.snapshot().unwrap().definition().clone();
        change(&mut table);
        transaction.set_definition(table);
    }
}

fn gains(feature: Feature) -> impl FnOnce(&mut Transaction) {
    alters(move |table| table.protocol = table.protocol.with([feature]))
}

#[tokio::test]
async fn rows_added_where_we_read_are_a_concurrent_append() {
    assert_eq!(race(Transaction::read_whole_table, appends).await, Err(Class::DELTA_CONCURRENT_APPEND));
    assert_eq!(race(|ours| ours.read_where(|_| Ok(true)), appends).await, Err(Class::DELTA_CONCURRENT_APPEND));
    assert_eq!(race(|ours| ours.read_where(|_| Ok(false)), appends).await, Ok(2));
    assert_eq!(race(|_| {}, appends).await, Ok(2));
}

#[tokio::test]
async fn the_removal_of_a_file_that_we_read_is_a_concurrent_delete_read() {
    let reads = |ours: &mut Transaction| ours.read_files([&file("old")]);
    assert_eq!(race(reads, removes("old")).await, Err(Class::DELTA_CONCURRENT_DELETE_READ));
    assert_eq!(race(reads, removes("other")).await, Ok(2));
}

#[tokio::test]
async fn a_vacuum_that_starts_while_files_are_brought_back_is_a_concurrent_delete_read() {
    let table = Table::new().await;
    let mut removal = begin(&table.log).await;
    removes("old")(&mut removal);
    commit(removal).await.unwrap();
    let mut ours = begin(&table.log).await;
    ours.revive(&[Arc::new(file("old"))], 0).await.unwrap();
    ours.extend([file("old")]);
    begin(&table.log).await.commit(Operation::new("VACUUM START")).await.unwrap();
    assert_eq!(commit(ours).await, Err(Class::DELTA_CONCURRENT_DELETE_READ));
}

#[tokio::test]
async fn a_file_that_both_remove_is_a_concurrent_delete_delete() {
    assert_eq!(race(removes("old"), removes("old")).await, Err(Class::DELTA_CONCURRENT_DELETE_DELETE));
    assert_eq!(
        race(removes("old"), |theirs| theirs.extend([file("old")])).await,
        Err(Class::DELTA_CONCURRENT_DELETE_DELETE)
    );
    assert_eq!(race(removes("old"), removes("other")).await, Ok(2));
}

#[tokio::test]
async fn any_other_definition_is_a_metadata_change() {
    let comments = alters(|table| table.metadata.description = Some("new".to_owned()));
    assert_eq!(race(|_| {}, comments).await, Err(Class::DELTA_METADATA_CHANGED));
}

#[tokio::test]
async fn a_table_that_has_gone_is_a_metadata_change() {
    let table = Table::new().await;
    let ours = begin(&table.log).await;
    std::fs::remove_dir_all(table.folder.path().join("_delta_log")).unwrap();
    assert_eq!(commit(ours).await, Err(Class::DELTA_METADATA_CHANGED));
}

#[tokio::test]
async fn two_upgrades_are_a_protocol_change() {
    let upgrade = || gains(Feature::DeletionVectors);
    assert_eq!(race(gains(Feature::TypeWidening), upgrade()).await, Err(Class::DELTA_PROTOCOL_CHANGED));
    assert_eq!(race(|_| {}, upgrade()).await, Ok(2));
}

#[tokio::test]
async fn two_creations_are_a_protocol_change() {
    let table = Table::new().await;
    let mut late = Transaction::new(&table.log, None, &Settings::default()).unwrap();
    late.set_definition(definition());
    assert_eq!(commit(late).await, Err(Class::DELTA_PROTOCOL_CHANGED));
}

#[tokio::test]
async fn any_commit_during_the_drop_of_a_feature_fails_its_revalidation() {
    let drops = alters(|table| table.protocol = Protocol::legacy(1, 2));
    assert_eq!(race(drops, appends).await, Err(Class::DELTA_FEATURE_DROP_CONFLICT_REVALIDATION_FAIL));
}

#[tokio::test]
async fn one_domain_is_a_concurrent_transaction() {
    let sets =
        |domain: &'static str| move |transaction: &mut Transaction| transaction.set_domain(domain, "{}".to_owned());
    assert_eq!(race(sets("a"), sets("a")).await, Err(Class::DELTA_CONCURRENT_TRANSACTION));
    assert_eq!(race(sets("a"), sets("b")).await, Ok(2));
}

#[tokio::test]
async fn one_application_is_a_concurrent_transaction() {
    let writes_for = |id: &str| {
        let record = siltstone_log::actions::SetTransaction { app_id: id.to_owned(), version: 1, last_updated: None };
        move |transaction: &mut Transaction| transaction.extend([record])
    };
    assert_eq!(race(writes_for("a"), writes_for("a")).await, Err(Class::DELTA_CONCURRENT_TRANSACTION));
    assert_eq!(race(writes_for("a"), writes_for("b")).await, Ok(2));
}

/// Notes each version that it is asked for, and allows none beyond the second.
#[derive(Default)]
struct Gatekeeper(Mutex<Vec<i64>>);

#[async_trait]
impl Committer for Gatekeeper {
    async fn commit(&self, proposed: ProposedCommit<'_>) -> Result<Claim> {
        self.0.lock().unwrap().push(proposed.version);
        if proposed.version > 2 { Err(Error::unsupported("closed")) } else { PutIfAbsent.commit(proposed).await }
    }
}

#[tokio::test]
async fn a_handles_committer_decides_on_each_try() {
    let (table, gatekeeper) = (Table::new().await, Arc::new(Gatekeeper::default()));
    let handle = TableHandle { folder: table.log.storage().clone(), committer: gatekeeper.clone() };
    let guarded = table.logs.open_handle(handle).unwrap();
    assert_eq!(table.race(begin(&guarded).await, appends).await, Ok(2));
    assert_eq!(begin(&guarded).await.commit(Operation::new("WRITE")).await.unwrap_err().message(), "closed");
    assert_eq!(*gatekeeper.0.lock().unwrap(), [1, 2, 3]);

    // The cached log does not keep another handle's committer.
    let plain = table.logs.open(table.log.location()).unwrap();
    assert_eq!(commit(begin(&plain).await).await, Ok(3));
}
