//! The parts of a table's state that are loaded only when somebody asks, and how commits change each.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use siltstone_rules::Result;
use tokio::sync::OnceCell;

use crate::actions::{Add, FileKey, Remove, SetTransaction};
use crate::changes::{Changes, Depth, FileAction};
use crate::checksum::{Checksum, Totals};
use crate::folder::{Checkpoint, LogFolder};

pub(crate) trait Part: Default + Send + Sync + Sized {
    /// How much of each commit it needs.
    const DEPTH: Depth;

    fn from_checkpoint(checkpoint: &Checkpoint, log: &LogFolder) -> impl Future<Output = Result<Self>> + Send;

    /// This part after more commits, oldest first.
    fn after(self: Arc<Self>, commits: &[Arc<Changes>]) -> Arc<Self>;

    /// What a checksum file can say of it.
    fn totals(&self) -> Option<Totals> {
        None
    }
}

/// A part of one snapshot.
pub(super) struct Lazy<T> {
    pub now: OnceCell<Arc<T>>,
    /// The part at an earlier version, from which only the commits since then have to be applied.
    pub earlier: Option<(i64, Arc<T>)>,
}

impl<T> Lazy<T> {
    pub fn starting_from(earlier: Option<(i64, Arc<T>)>) -> Self {
        Self { now: OnceCell::new(), earlier }
    }

    /// The same part for a snapshot that follows the one of `version`.
    pub fn handed_on(&self, version: i64) -> Self {
        Self::starting_from(self.now.get().map(|part| (version, part.clone())).or_else(|| self.earlier.clone()))
    }

    pub fn is_in_memory(&self) -> bool {
        self.in_memory().is_some()
    }

    /// The part at this version, or else at the earlier one.
    pub fn in_memory(&self) -> Option<&Arc<T>> {
        self.now.get().or(self.earlier.as_ref().map(|(_, part)| part))
    }
}

/// The data files of the table, oldest first.
#[derive(Default)]
pub(crate) struct Files(pub Vec<Arc<Add>>);

impl Part for Files {
    const DEPTH: Depth = Depth::Everything;

    async fn from_checkpoint(checkpoint: &Checkpoint, log: &LogFolder) -> Result<Self> {
        checkpoint.adds(log).await.map(Self)
    }

    fn after(self: Arc<Self>, commits: &[Arc<Changes>]) -> Arc<Self> {
        let pick = |action: &FileAction| if let FileAction::Add(add) = action { Some(add.clone()) } else { None };
        reconcile(&self.0, Add::key, commits, pick).map_or(self, |files| Arc::new(Self(files)))
    }

    fn totals(&self) -> Option<Totals> {
        Some(Totals::of(&self.0))
    }
}

/// The files that have left the table, as far as the log remembers them.
#[derive(Default)]
pub(crate) struct Tombstones(pub Vec<Arc<Remove>>);

fn tombstone(action: &FileAction) -> Option<Arc<Remove>> {
    if let FileAction::Remove(remove) = action { Some(remove.clone()) } else { None }
}

impl Part for Tombstones {
    const DEPTH: Depth = Depth::Everything;

    async fn from_checkpoint(checkpoint: &Checkpoint, log: &LogFolder) -> Result<Self> {
        Ok(Self(checkpoint.removes(log).await?.files.iter().filter_map(tombstone).collect()))
    }

    fn after(self: Arc<Self>, commits: &[Arc<Changes>]) -> Arc<Self> {
        reconcile(&self.0, Remove::key, commits, tombstone).map_or(self, |files| Arc::new(Self(files)))
    }
}

/// Keeps the newest action about each logical file, if `pick` takes it. `None` says that nothing changed.
fn reconcile<T>(
    old: &[Arc<T>],
    key: fn(&T) -> FileKey<'_>,
    commits: &[Arc<Changes>],
    pick: impl Fn(&FileAction) -> Option<Arc<T>>,
) -> Option<Vec<Arc<T>>> {
    let mut seen = HashSet::with_capacity(commits.iter().map(|commit| commit.files.len()).sum());
    let newest_first = commits.iter().flat_map(|commit| &commit.files).rev();
    let new: Vec<_> = newest_first.filter(|action| seen.insert(action.key())).filter_map(pick).collect();
    let untouched = old.iter().filter(|file| !seen.contains(&key(file))).cloned();
    (!seen.is_empty()).then(|| untouched.chain(new.into_iter().rev()).collect())
}

/// The last version of each application, and the configuration of each domain.
#[derive(Default, Clone, PartialEq, Eq)]
pub(crate) struct Registers {
    pub transactions: BTreeMap<String, SetTransaction>,
    pub domains: BTreeMap<String, String>,
}

impl Registers {
    /// A checksum file may leave out either list.
    pub fn from_checksum(checksum: &Checksum) -> Option<Self> {
        let (transactions, domains) = (checksum.set_transactions.clone()?, checksum.domain_metadata.clone()?);
        Some(Self::default().with(&Changes { transactions, domains, ..Changes::default() }))
    }

    fn with(mut self, commit: &Changes) -> Self {
        self.transactions.extend(commit.transactions.iter().map(|found| (found.app_id.clone(), found.clone())));
        for domain in &commit.domains {
            match domain.removed {
                true => self.domains.remove(&domain.domain),
                false => self.domains.insert(domain.domain.clone(), domain.configuration.clone()),
            };
        }
        self
    }
}

impl Part for Registers {
    const DEPTH: Depth = Depth::WithoutFiles;

    async fn from_checkpoint(checkpoint: &Checkpoint, log: &LogFolder) -> Result<Self> {
        Ok(Self::default().with(&checkpoint.read(log, &["txn", "domainMetadata"]).await?))
    }

    fn after(self: Arc<Self>, commits: &[Arc<Changes>]) -> Arc<Self> {
        if commits.iter().all(|commit| commit.transactions.is_empty() && commit.domains.is_empty()) {
            return self;
        }
        Arc::new(commits.iter().fold(Arc::unwrap_or_clone(self), |registers, commit| registers.with(commit)))
    }
}
