//! The catalog on storage: numbered commits, each made by put-if-absent, so that a change of any number of names is one
//! step and needs no server.
//!
//! No commit is ever deleted. A writer that has fallen behind could otherwise take its number again.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use futures::{StreamExt, stream};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use siltstone_log::storage::{Anchor, Claim, FileInfo, FileRef, REQUESTS_AT_ONCE};
use siltstone_log::{Durability, Storage};
use siltstone_rules::{Class, Error, Result};

use super::format_one;
use super::state::{CatalogState, Difference};

/// No table can have this folder, and no database the one inside it: their names have no dot.
const FOLDER: &str = "_siltstone.catalog";
const COMMITS: &str = "commits.v2";
const CHECKPOINT: &str = "checkpoint.json";
pub(super) const FORMAT_VERSION: u64 = 2;
/// Only a file that has views says so. A release without views would give their names to tables, so it must refuse it.
const FORMAT_WITH_VIEWS: u64 = 3;
/// Likewise for functions, which a release without them would leave out of its next checkpoint.
const FORMAT_WITH_FUNCTIONS: u64 = 4;
const COMMITS_PER_CHECKPOINT: i64 = 32;
/// Each lost attempt means that another writer has committed.
const MOST_ATTEMPTS: u64 = 10_000;
/// The catalog's folder, the warehouse's and the one above may be new with the first commit.
const FOLDERS_OF_A_NEW_CATALOG: usize = 3;

/// A commit holds what it changes, and the checkpoint everything.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct JournalFile {
    format_version: u64,
    version: i64,
    /// Tells our own file from a rival's after a write whose answer was lost.
    write_id: String,
    changes: Difference,
}

#[derive(Clone)]
struct Version {
    /// -1 before the first commit.
    number: i64,
    state: Arc<CatalogState>,
    /// The commit's file. When it is gone or different, so is the warehouse.
    head: Option<Anchor>,
    /// Before the first commit, the files of format 1 that the state was read from.
    inherited: Vec<FileInfo>,
}

pub(super) struct Journal {
    root: Storage,
    newest: Mutex<Option<Version>>,
}

fn commit_name(version: i64) -> String {
    format!("{version:020}.json")
}

impl Journal {
    pub fn new(root: Storage) -> Self {
        Self { root, newest: Mutex::default() }
    }

    pub async fn state(&self) -> Result<Arc<CatalogState>> {
        Ok(self.latest().await?.state)
    }

    /// Commits what `change` makes of the latest state, if anything. It is called again after a lost race.
    ///
    /// After an error whose kind is not `OutcomeUnknown`, nothing was committed.
    pub async fn edit<T: Send>(
        &self,
        durability: Durability,
        change: impl Fn(&mut CatalogState) -> Result<T> + Send + Sync,
    ) -> Result<T> {
        for attempt in 0..MOST_ATTEMPTS {
            let before = self.latest().await?;
            let mut state = CatalogState::clone(&before.state);
            let value = change(&mut state)?;
            state.cancel_outdated_creations();
            if state.since(&before.state) == Difference::default() || self.commit(&before, state, durability).await? {
                return Ok(value);
            }
            // Writers that lost together would otherwise meet again.
            let pause = u64::from(uuid::Uuid::new_v4().as_bytes()[0]) % (2 * attempt + 1).min(50);
            tokio::time::sleep(Duration::from_millis(pause)).await;
        }
        Err(super::changed("its next version was taken too often"))
    }

    async fn commit(&self, before: &Version, state: CatalogState, durability: Durability) -> Result<bool> {
        let (number, commits, nothing) = (before.number + 1, self.commits()?, CatalogState::default());
        let (base, new_folders) = if number == 0 { (&nothing, FOLDERS_OF_A_NEW_CATALOG) } else { (&*before.state, 0) };
        let (name, content) = (commit_name(number), encode(number, state.since(base))?);
        let Claim::Ours(written) = commits.claim(&name, content, None, durability, new_folders).await? else {
            return Ok(false);
        };
        let (head, state) = (Some(Anchor::new(commits.file(&name)?, written)), Arc::new(state));
        self.remember(&Version { number, state: state.clone(), head, inherited: Vec::new() });
        // The commit stands whatever happens here, and the next checkpoint makes up for it.
        if number % COMMITS_PER_CHECKPOINT == 0 {
            drop(format_one::retire(&self.root.folder(FOLDER)?, COMMITS, durability).await);
            if let (true, Ok(everything)) = (number > 0, encode(number, state.since(&nothing))) {
                drop(commits.file(CHECKPOINT)?.put(everything, durability).await);
            }
        }
        Ok(true)
    }

    fn commits(&self) -> Result<Storage> {
        self.root.folder(FOLDER)?.folder(COMMITS)
    }

    fn newest(&self) -> MutexGuard<'_, Option<Version>> {
        self.newest.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn remember(&self, version: &Version) {
        *self.newest() = Some(version.clone());
    }

    async fn latest(&self) -> Result<Version> {
        let (mut known, commits) = (self.newest().clone(), self.commits()?);
        if let Some(Version { number, head: Some(head), .. }) = &known {
            let next = commits.file(&commit_name(number + 1))?;
            match futures::try_join!(head.holds(), next.info())? {
                (true, None) => return known.ok_or_else(|| Error::internal("the catalog lost its version")),
                (true, Some(_)) => {}
                (false, _) => known = None,
            }
        }
        let start = match known.clone().filter(|known| known.number >= 0) {
            Some(known) => known,
            None => self.checkpoint().await?,
        };
        let mut latest = self.replay(start.clone()).await?;
        if latest.number < 0 {
            let inherited = self.inherited(known).await;
            // Whoever makes the first commit retires those files, maybe while they were read.
            latest = self.replay(start).await?;
            if latest.number < 0 {
                latest = inherited?;
            }
        }
        self.remember(&latest);
        Ok(latest)
    }

    /// The checkpoint only saves reading commits, so one that is damaged is passed over.
    async fn checkpoint(&self) -> Result<Version> {
        let commits = self.commits()?;
        let mut version = Version { number: -1, state: Arc::default(), head: None, inherited: Vec::new() };
        let file = commits.file(CHECKPOINT)?;
        if let Some(stored) =
            file.read().await?.and_then(|(text, _)| decode::<JournalFile>(&file, &text, FORMAT_VERSION).ok())
            && let head = commits.file(&commit_name(stored.version))?
            && let Some(seen) = head.info().await?
        {
            (version.number, version.head) = (stored.version, Some(Anchor::new(head, seen)));
            Arc::make_mut(&mut version.state).apply(stored.changes);
        }
        Ok(version)
    }

    async fn replay(&self, mut version: Version) -> Result<Version> {
        let commits = self.commits()?;
        let after = if version.number < 0 { String::new() } else { commit_name(version.number) };
        let listed = commits.list_after(&after).await?;
        let last = listed.iter().filter_map(|file| file.path.strip_suffix(".json")?.parse::<i64>().ok()).max();
        // A listing can miss a file and show the next, so each is asked for by its number.
        let read = |number| {
            let file = commits.file(&commit_name(number));
            async move {
                let file = file?;
                let (text, seen) = file.read().await?.ok_or_else(|| damaged(&file, "it is missing"))?;
                Ok::<_, Error>((number, decode::<JournalFile>(&file, &text, FORMAT_VERSION)?, Anchor::new(file, seen)))
            }
        };
        let mut commits =
            stream::iter(version.number + 1..=last.unwrap_or(-1)).map(read).buffered(REQUESTS_AT_ONCE).boxed();
        while let Some((number, stored, head)) = commits.next().await.transpose()? {
            (version.number, version.head) = (number, Some(head));
            Arc::make_mut(&mut version.state).apply(stored.changes);
        }
        Ok(version)
    }

    async fn inherited(&self, known: Option<Version>) -> Result<Version> {
        let folder = self.root.folder(FOLDER)?;
        let inherited = format_one::files(&folder, COMMITS).await?;
        let state = match known.filter(|known| known.number < 0 && known.inherited == inherited) {
            Some(known) => known.state,
            None => Arc::new(format_one::read(&folder, &inherited).await?),
        };
        Ok(Version { number: -1, state, head: None, inherited })
    }
}

fn encode(version: i64, changes: Difference) -> Result<Bytes> {
    let format_version = match (changes.concerns_functions(), changes.concerns_views()) {
        (true, _) => FORMAT_WITH_FUNCTIONS,
        (false, true) => FORMAT_WITH_VIEWS,
        (false, false) => FORMAT_VERSION,
    };
    let stored = JournalFile { format_version, version, write_id: super::random_id(), changes };
    Ok(serde_json::to_vec(&stored).map_err(Error::wrap)?.into())
}

/// Reads a file of the catalog that must have this format.
pub(super) fn decode<T: DeserializeOwned>(file: &FileRef, text: &[u8], format: u64) -> Result<T> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Versioned {
        format_version: u64,
    }
    let version = serde_json::from_slice::<Versioned>(text).map_err(|error| damaged(file, error))?.format_version;
    if version > FORMAT_WITH_FUNCTIONS {
        let message = format!("the catalog's file {file} has format {version}, from a later Siltstone");
        return Err(Error::unsupported(message).with_help("upgrade Siltstone"));
    }
    if version.min(FORMAT_VERSION) != format {
        return Err(damaged(file, format!("it belongs with the folder {COMMITS}, which is missing")));
    }
    serde_json::from_slice(text).map_err(|error| damaged(file, error))
}

fn damaged(file: &FileRef, problem: impl std::fmt::Display) -> Error {
    Error::new(Class::SILTSTONE_CATALOG_DAMAGED, format!("the catalog's file {file} is damaged: {problem}")).with_help(
        format!(
            "put it back from a copy; or move {FOLDER} away, and name each table again with CREATE TABLE ... LOCATION. \
             No table's data is affected"
        ),
    )
}
