//! Moves a snapshot forward by commits, without reading again what it has already.

use std::sync::Arc;

use siltstone_rules::properties::{ENABLE_IN_COMMIT_TIMESTAMPS, SET_TRANSACTION_RETENTION};
use siltstone_rules::{Definition, Result};

use super::parts::Lazy;
use super::{Shared, Snapshot, replay};
use crate::ENGINE_NAME;
use crate::actions::DomainMetadata;
use crate::changes::{Changes, Depth};
use crate::checksum::{Checksum, Totals};
use crate::folder::{Checkpoint, LogFolder};
use crate::segment::Segment;
use crate::storage::FileInfo;

/// A snapshot that is further behind than this finds the latest version sooner by a listing.
const MOST_PROBES: usize = 20;
/// After this many commits without a checkpoint of our own, a listing will find another writer's.
const MOST_ADVANCES: usize = 200;
/// A log of this size is replayed just to write a checksum.
const CHEAP_REPLAY: u64 = 1 << 20;
/// Longer lists stay out of the checksum file, which every commit writes.
const MOST_REGISTERS: usize = 100;
const MOST_DOMAIN_BYTES: usize = 64 << 10;

impl Snapshot {
    /// The table after its first commit.
    pub(crate) fn first(log: &Arc<LogFolder>, definition: Definition, commit: Arc<Changes>, file: FileInfo) -> Self {
        Self(Arc::new(Shared {
            log: log.clone(),
            version: 0,
            timestamp: commit.in_commit_timestamp().unwrap_or(file.modified),
            definition: Arc::new(definition),
            head: file,
            segment: Arc::new(Segment::EMPTY),
            tail: vec![commit],
            advances: 0,
            expected: None,
            totals: None,
            files: Lazy::starting_from(Some((-1, Arc::default()))),
            tombstones: Lazy::starting_from(Some((-1, Arc::default()))),
            registers: Lazy::starting_from(Some((-1, Arc::default()))),
        }))
    }

    /// The table after the next commit.
    pub(crate) fn after(&self, commit: Arc<Changes>, file: FileInfo) -> Self {
        let mut next = self.handed_on();
        if commit.metadata.is_some() || commit.protocol.is_some() {
            next.definition = Arc::new(Definition {
                metadata: commit.metadata.as_ref().unwrap_or(self.metadata()).clone(),
                protocol: commit.protocol.as_ref().unwrap_or(self.protocol()).clone(),
            });
        }
        let stamped =
            commit.in_commit_timestamp().filter(|_| ENABLE_IN_COMMIT_TIMESTAMPS.is_on(&next.definition.metadata));
        (next.version, next.timestamp, next.head) = (commit.version, stamped.unwrap_or(file.modified), file);
        next.totals = next.totals.and_then(|totals| totals_after(totals, &commit));
        next.advances += 1;
        next.tail.push(commit);
        Self(Arc::new(next))
    }

    /// The same version, now that it has a checkpoint. Writing that has loaded every part.
    pub(crate) fn with_checkpoint(&self, checkpoint: Checkpoint) -> Self {
        let segment = Arc::new(Segment { version: self.version(), checkpoint: Some(checkpoint), steps: Vec::new() });
        Self(Arc::new(Shared { segment, tail: Vec::new(), advances: 0, expected: None, ..self.handed_on() }))
    }

    fn handed_on(&self) -> Shared {
        let state = &*self.0;
        Shared {
            log: state.log.clone(),
            definition: state.definition.clone(),
            head: state.head.clone(),
            segment: state.segment.clone(),
            tail: state.tail.clone(),
            totals: state.totals.or_else(|| Some(Totals::of(&state.files.now.get()?.0))),
            files: state.files.handed_on(state.version),
            tombstones: state.tombstones.handed_on(state.version),
            registers: state.registers.handed_on(state.version),
            ..*state
        }
    }

    /// The commit that follows this version, if there is one.
    pub(crate) async fn read_next(&self) -> Result<Option<(Arc<Changes>, FileInfo)>> {
        let next = self.version() + 1;
        if self.0.log.ratified.latest().is_some_and(|latest| next > latest) {
            return Ok(None);
        }
        let path = self.0.log.commit_path(next);
        let found = Changes::read(self.0.log.files.file(&path)?, next, Depth::Everything).await?;
        Ok(found.map(|(commit, file)| (Arc::new(commit), FileInfo { path, ..file })))
    }

    /// The latest version, found by asking for the next commit until there is none.
    ///
    /// `None` asks for a listing: the table was deleted or made again, has a gap, or has moved on too far.
    pub(crate) async fn catch_up(&self) -> Result<Option<Self>> {
        let mut latest = self.clone();
        for _ in 0..MOST_PROBES {
            if let Some((commit, file)) = latest.read_next().await? {
                latest = latest.after(commit, file);
                continue;
            }
            let beyond = self.0.log.commit(latest.version() + 2)?;
            let (same_table, beyond) = futures::try_join!(self.is_still_there(), beyond.info())?;
            let is_behind = self.0.log.ratified.latest().is_some_and(|ratified| ratified > latest.version());
            if !same_table || is_behind || beyond.is_some() || latest.0.advances > MOST_ADVANCES {
                break;
            }
            return if latest.version() == self.version() {
                Ok(Some(latest))
            } else {
                latest.with_checksum().await.map(Some)
            };
        }
        Ok(None)
    }

    /// Takes in the checksum of a version that another writer made.
    pub(crate) async fn with_checksum(self) -> Result<Self> {
        self.protocol().ensure_readable()?;
        let txn_id = self.0.tail.last().and_then(|commit| commit.txn_id());
        let checksum =
            Checksum::read(&self.0.log, self.version()).await?.filter(|found| !found.is_of_another_commit(txn_id));
        let Some(checksum) = checksum else { return Ok(self) };
        if let Some(difference) = checksum.difference(Some(self.metadata()), Some(self.protocol())) {
            return Err(replay::blame(&self.0.log, self.version(), &difference).await.into_error());
        }
        let totals = checksum.totals();
        Ok(Self(Arc::new(Shared {
            expected: Some((self.version(), totals)),
            totals: Some(totals),
            ..self.handed_on()
        })))
    }

    /// Writes the checksum of a version that we have just made, unless that would take loading a large file list.
    pub(crate) async fn write_checksum(&self, commit: &Changes) -> Result<()> {
        let state = &self.0;
        let is_cheap =
            state.files.is_in_memory() || (state.segment.bytes() <= CHEAP_REPLAY && !commit.files.is_empty());
        if state.totals.is_none() && !is_cheap {
            return Ok(());
        }
        let totals = self.totals().await?;
        let registers = match state.registers.is_in_memory() || state.segment.checkpoint.is_none() && is_cheap {
            true => Some(self.load(&state.registers).await?),
            false => None,
        };
        let expire = SET_TRANSACTION_RETENTION.get(self.metadata()).is_some();
        let transactions = registers.map(|all| &all.transactions).filter(|all| all.len() <= MOST_REGISTERS && !expire);
        let domains = registers.map(|all| &all.domains).filter(|all| {
            all.len() <= MOST_REGISTERS && all.values().map(String::len).sum::<usize>() <= MOST_DOMAIN_BYTES
        });
        let checksum = Checksum {
            txn_id: commit.txn_id().map(str::to_owned),
            table_size_bytes: totals.bytes,
            num_files: totals.files,
            num_metadata: 1,
            num_protocol: 1,
            in_commit_timestamp_opt: commit.in_commit_timestamp(),
            set_transactions: transactions.map(|all| all.values().cloned().collect()),
            domain_metadata: domains
                .map(|all| all.iter().map(|(name, text)| DomainMetadata::new(name, text)).collect()),
            metadata: Some(self.metadata().clone()),
            protocol: Some(self.protocol().clone()),
        };
        checksum.write(&state.log, self.version(), &self.anchor()?).await
    }
}

/// The totals after a commit, where the commit alone tells. Only our own blind appends are known to add new files alone.
pub(super) fn totals_after(totals: Totals, commit: &Changes) -> Option<Totals> {
    let ours = commit
        .info
        .as_ref()
        .filter(|info| info.engine_info.as_ref().is_some_and(|engine| engine.starts_with(ENGINE_NAME)));
    let appends =
        ours.is_some_and(|info| info.is_blind_append == Some(true)) && commit.adds().all(|add| add.data_change);
    (commit.files.is_empty() || appends).then(|| totals.plus(commit.adds()))
}
