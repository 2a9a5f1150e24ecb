//! The files that make up one version: a checkpoint and what follows it.
//!
//! Checkpoints and compactions only repeat what the commits say, so one that cannot be read is left out, with a
//! warning, and the segment is chosen again.

use std::sync::Arc;

use siltstone_rules::{Error, ErrorKind, Result};

use crate::changes::{Changes, Depth};
use crate::damage;
use crate::folder::{Checkpoint, Listing, LogFolder};
use crate::storage::FileInfo;

/// A commit, or a compaction of several.
#[derive(Debug, Clone)]
pub(crate) struct CommitFile {
    pub first: i64,
    pub last: i64,
    pub file: FileInfo,
}

#[derive(Debug, Clone)]
pub(crate) struct Segment {
    /// -1 for the segment before the first commit.
    pub version: i64,
    pub checkpoint: Option<Checkpoint>,
    pub steps: Vec<CommitFile>,
}

/// Why a segment could not be read.
pub(crate) struct SegmentFault {
    error: Error,
    /// The file at fault, if other files can stand in for it.
    dispensable: Option<String>,
}

impl From<Error> for SegmentFault {
    fn from(error: Error) -> Self {
        Self { error, dispensable: None }
    }
}

impl SegmentFault {
    pub fn into_error(self) -> Error {
        self.error
    }

    /// A failure of the store says nothing about the file, so only damage makes it dispensable.
    pub fn in_dispensable(name: &str, error: Error) -> Self {
        Self { dispensable: (error.kind() == ErrorKind::Damaged).then(|| name.to_owned()), error }
    }
}

impl Segment {
    pub const EMPTY: Self = Self { version: -1, checkpoint: None, steps: Vec::new() };

    /// The shortest way to `version` that avoids the named files.
    pub fn choose(log: &LogFolder, listing: &Listing, version: i64, avoid: &[String]) -> Result<Self> {
        let usable = |name: &str| !avoid.iter().any(|avoided| avoided == name);
        let checkpoint = listing.checkpoints.iter().rfind(|found| found.version <= version && usable(found.name()));
        let mut steps = Vec::new();
        let mut first = checkpoint.map_or(0, |checkpoint| checkpoint.version + 1);
        while first <= version {
            let mut compactions = listing.compactions.range((first, first)..=(first, version));
            let (last, file) = match compactions.rfind(|(_, file)| usable(&file.path)) {
                Some((&(_, last), file)) => (last, file),
                None => match listing.commits.get(&first) {
                    None => return Err(damage::missing_commit(log.commit(first)?)),
                    Some(file) if file.size == 0 => {
                        return Err(damage::unreadable_commit(log.commit(first)?, "is empty"));
                    }
                    Some(file) => (first, file),
                },
            };
            steps.push(CommitFile { first, last, file: file.clone() });
            first = last + 1;
        }
        Ok(Self { version, checkpoint: checkpoint.cloned(), steps })
    }

    /// The size of its files, apart from sidecars.
    pub fn bytes(&self) -> u64 {
        let parts = self.checkpoint.iter().flat_map(|checkpoint| &checkpoint.parts);
        parts.chain(self.steps.iter().map(|step| &step.file)).map(|file| file.size).sum()
    }
}

pub(crate) async fn read_steps(
    log: &LogFolder,
    steps: &[CommitFile],
    depth: Depth,
) -> Result<Vec<Arc<Changes>>, SegmentFault> {
    let reads: Vec<_> = steps.iter().map(|step| async move { Ok(read_step(log, step, depth).await) }).collect();
    crate::in_order(reads).await?.into_iter().collect()
}

async fn read_step(log: &LogFolder, step: &CommitFile, depth: Depth) -> Result<Arc<Changes>, SegmentFault> {
    let file = log.files.file(&step.file.path)?;
    match Changes::read(file.clone(), step.last, depth).await {
        Ok(Some((changes, _))) => Ok(Arc::new(changes)),
        // A clean-up has run since the listing, and has left a later checkpoint in its place.
        Ok(None) => Err(SegmentFault::in_dispensable(&step.file.path, damage::missing_commit(file))),
        Err(error) if step.first < step.last => Err(SegmentFault::in_dispensable(&step.file.path, error)),
        Err(error) => Err(error.into()),
    }
}

/// The files that one reader has had to leave out.
#[derive(Default)]
pub(crate) struct Detours(Vec<String>);

impl Detours {
    /// Another segment for the same version, or the error if there is no way round the fault.
    pub async fn around(&mut self, fault: SegmentFault, log: &LogFolder, version: i64) -> Result<Segment> {
        let Some(name) = fault.dispensable.filter(|name| !self.0.contains(name)) else { return Err(fault.error) };
        self.0.push(name);
        match Segment::choose(log, &log.list_from(0).await?, version, &self.0) {
            Ok(segment) => {
                log.warnings.warn(format!("{}; reading the rest of the log instead", fault.error.message()));
                Ok(segment)
            }
            Err(lack) if lack.message() == fault.error.message() => Err(lack),
            Err(lack) => {
                Err(fault.error.with_details(format!("Older files cannot stand in for it: {}", lack.message())))
            }
        }
    }
}
