//! The files that one version of a Delta table gives a stream, numbered as Spark's offsets count them, and how many of
//! them a batch takes.

use siltstone_log::Commit;
use siltstone_log::actions::Action;
use siltstone_rules::streaming::DeltaOffset;
use siltstone_rules::{Class, Error, Result};

use super::Allowance;
use super::delta_mark::CommitMark;
use super::delta_options::Removals;
use crate::streams::journal::mismatch;
use crate::table::changes_no_row;

/// The actions of a commit whose files the stream reads, in the commit's order.
pub(super) fn files_of(commit: Commit, removals: Removals, table: &str) -> Result<Vec<Action>> {
    let adds = |action: &Action| action.as_add().is_some_and(|file| file.data_change);
    let removes = |action: &Action| action.as_remove().is_some_and(|file| file.data_change);
    let Commit { version, mut actions, .. } = commit;
    let info = actions.iter().find_map(Action::as_commit_info);
    if removals == Removals::Shown {
        let is_idle = info.is_some_and(changes_no_row);
        if actions.iter().any(|action| action.as_cdc().is_some()) {
            actions.retain(|action| action.as_cdc().is_some());
        } else {
            actions.retain(|action| !is_idle && (adds(action) || removes(action)));
        }
        return Ok(actions);
    }
    if actions.iter().any(removes) {
        let operation = info.and_then(|info| info.operation.as_deref()).unwrap_or("a commit");
        let refusal = |class, what: &str, option: &str| {
            let message = format!("{operation} {what} rows of {table} at version {version}, and the stream only adds");
            Error::new(class, message).with_help(format!(
                "give the reader the option {option} to pass over such commits, or readChangeFeed to read them"
            ))
        };
        match (removals, actions.iter().any(adds)) {
            (Removals::Skipped, _) => return Ok(Vec::new()),
            (Removals::Refused | Removals::IgnoredAlone, true) => {
                return Err(refusal(Class::DELTA_SOURCE_TABLE_IGNORE_CHANGES, "changed", "skipChangeCommits"));
            }
            (Removals::Refused, false) => {
                return Err(refusal(Class::DELTA_SOURCE_IGNORE_DELETE, "deleted", "ignoreDeletes"));
            }
            _ => {}
        }
    }
    actions.retain(adds);
    Ok(actions)
}

/// Whether the change data feed of these files is right only if one batch has them all: an update's rows come in
/// pairs, and a deletion vector shows its change only beside the one that it replaces.
pub(super) fn belong_together(files: &[Action]) -> bool {
    files.iter().any(|action| match action {
        Action::Add(file) => file.deletion_vector.is_some(),
        Action::Remove(file) => file.deletion_vector.is_some(),
        _ => true,
    })
}

pub(super) fn size_of_file(action: &Action) -> u64 {
    match action {
        Action::Add(file) => file.size,
        Action::Remove(file) => file.size.unwrap_or(0),
        Action::Cdc(file) => file.size,
        _ => 0,
    }
}

/// How far a batch goes.
#[derive(Debug, Clone, Copy)]
pub(super) enum Reach {
    Within(Allowance),
    /// A batch that is repeated.
    To(DeltaOffset),
}

/// A batch that is being filled, one version after another.
pub(super) struct Filling {
    pub at: DeltaOffset,
    reach: Reach,
    /// Whether a version has had more files than it could take.
    is_cut: bool,
    /// Each with only those actions that the batch reads.
    pub commits: Vec<Commit>,
    /// Of the last commit that it has entered, if any.
    pub mark: Option<CommitMark>,
}

impl Filling {
    pub fn new(from: DeltaOffset, reach: Reach) -> Self {
        Self { at: from, reach, is_cut: false, commits: Vec::new(), mark: None }
    }

    pub fn is_full(&self) -> bool {
        match self.reach {
            Reach::Within(left) => self.is_cut || left.is_spent(),
            Reach::To(end) => !self.at.is_before(end),
        }
    }

    /// Moves on through the version at hand, whose files have these sizes. Gives the positions of those that it takes.
    pub fn take(&mut self, sizes: &[u64], together: bool) -> Result<std::ops::Range<usize>> {
        let count_up_to = |offset: DeltaOffset| match usize::try_from(offset.index + 1).unwrap_or(0) {
            count if count <= sizes.len() => Ok(count),
            count => Err(mismatch(&format!("it counts {count} files in version {}, which has fewer", offset.version))),
        };
        let first = count_up_to(self.at)?;
        let mut end = first;
        match &mut self.reach {
            Reach::To(last) if last.version == self.at.version => {
                end = count_up_to(*last)?.max(first);
                self.at = *last;
                return Ok(first..end);
            }
            Reach::To(_) => end = sizes.len(),
            Reach::Within(left) if together => {
                let files = (sizes.len() - first) as u64;
                let bytes = sizes[first..].iter().copied().fold(0, u64::saturating_add);
                if self.commits.is_empty() || (files <= left.files && bytes <= left.bytes) {
                    left.spend(files, bytes);
                    end = sizes.len();
                }
            }
            Reach::Within(left) => {
                while end < sizes.len() && !left.is_spent() {
                    left.spend(1, sizes[end]);
                    end += 1;
                }
            }
        }
        self.is_cut = end < sizes.len();
        if !self.is_cut {
            self.at = DeltaOffset::before(self.at.version + 1);
        } else if end > first {
            self.at.index = end as i64 - 1;
        }
        Ok(first..end)
    }

    pub fn add(&mut self, version: i64, timestamp: i64, actions: Vec<Action>) {
        if !actions.is_empty() {
            self.commits.push(Commit { version, timestamp, actions });
        }
    }
}
