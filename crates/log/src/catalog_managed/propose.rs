//! Stages a commit and has it ratified. If the answer is lost, the commit that has the version shows whose it is.

use std::time::Duration;

use siltstone_rules::{Class, Error, ErrorKind, Result};
use uuid::Uuid;

use super::STAGED_FOLDER;
use crate::committer::{ProposedCommit, Ratifier, Verdict};
use crate::storage::{Claim, FileInfo};
use crate::{DeltaLog, damage};

const ROUNDS: u32 = 7;
const FIRST_PAUSE: Duration = Duration::from_millis(50);

impl DeltaLog {
    /// After an error whose kind is not `OutcomeUnknown`, the commit never counts.
    pub(crate) async fn propose(&self, ratifier: &dyn Ratifier, commit: ProposedCommit<'_>) -> Result<Claim> {
        let staged = self.stage(&commit).await?;
        let claim = self.settle(ratifier, &commit, &staged).await;
        let has_lost = match &claim {
            Ok(claim) => !matches!(claim, Claim::Ours(_)),
            Err(error) => error.kind() != ErrorKind::OutcomeUnknown,
        };
        if has_lost {
            // If it stays, it is ignored.
            drop(self.folder.files.file(&in_log(staged).path)?.delete().await);
        }
        claim
    }

    async fn stage(&self, commit: &ProposedCommit<'_>) -> Result<FileInfo> {
        let (folder, name) =
            (self.folder.files.folder(STAGED_FOLDER)?, format!("{:020}.{}.json", commit.version, Uuid::new_v4()));
        match folder.claim(&name, commit.content.clone(), None, commit.durability, 1).await {
            Ok(Claim::Ours(file)) => Ok(file),
            Ok(_) => Err(Error::internal(format!("another writer has staged a commit as {name}"))),
            // Whether or not the file is there, no catalog has heard of it.
            Err(error) if error.kind() == ErrorKind::OutcomeUnknown => {
                let message = format!("the commit could not be staged, and nothing was committed: {}", error.message());
                Err(Error::new(Class::SILTSTONE_STORAGE_FAILED, message))
            }
            Err(error) => Err(error),
        }
    }

    /// The same file is proposed each time. A version is ratified only once, so that cannot double anything.
    async fn settle(&self, ratifier: &dyn Ratifier, commit: &ProposedCommit<'_>, staged: &FileInfo) -> Result<Claim> {
        // A proposal that got no answer may yet land. One that got any other than a yes may have landed all the same,
        // since a gateway can repeat a request or answer in the catalog's place: only a look at the version tells.
        let (mut may_yet_land, mut needs_look, mut round) = (false, false, 0);
        loop {
            let was_in_doubt = needs_look;
            let verdict = ratifier.ratify(commit, staged).await;
            let is_refused = verdict.is_err();
            needs_look |= may_yet_land || !matches!(verdict, Ok(Verdict::Unsent(_)));
            let problem = match verdict {
                Ok(Verdict::Ratified) => {
                    let file = in_log(staged.clone());
                    self.folder.ratified.add(commit.version, file.clone());
                    return Ok(Claim::Ours(file));
                }
                Ok(Verdict::Deferred(problem)) => {
                    // A catalog keeps only so many commits that are not published.
                    drop(self.publish(commit.version - 1, commit.durability).await);
                    problem
                }
                Ok(Verdict::Unknown(problem)) => {
                    may_yet_land = true;
                    problem
                }
                Ok(Verdict::Contested(problem) | Verdict::Unsent(problem)) | Err(problem) => problem,
            };
            if needs_look {
                match self.owner_of(commit).await {
                    Ok(Some(claim)) => return Ok(claim),
                    Ok(None) if is_refused && !may_yet_land => return Err(problem),
                    Ok(None) => needs_look = false,
                    Err(gone) if gone.kind() == ErrorKind::Conflict && !was_in_doubt && !may_yet_land => {
                        return Err(gone);
                    }
                    Err(_) => {}
                }
            }
            round += 1;
            match (round < ROUNDS, may_yet_land || needs_look) {
                (true, _) => tokio::time::sleep(FIRST_PAUSE * 2_u32.pow(round - 1)).await,
                (false, true) => return Err(self.outcome_unknown(commit.version, &problem)),
                (false, false) => return Err(problem.context("nothing was committed")),
            }
        }
    }

    /// `None` while the version is free.
    async fn owner_of(&self, commit: &ProposedCommit<'_>) -> Result<Option<Claim>> {
        self.ask_catalog().await?;
        if self.folder.ratified.latest() < Some(commit.version) {
            return Ok(None);
        }
        let path = self.folder.commit_path(commit.version);
        let file = self.folder.files.file(&path)?;
        let (content, found) = file.read().await?.ok_or_else(|| damage::missing_commit(&file))?;
        Ok(Some(if content == commit.content { Claim::Ours(FileInfo { path, ..found }) } else { Claim::Theirs }))
    }

    fn outcome_unknown(&self, version: i64, cause: &Error) -> Error {
        let (table, cause) = (self.location(), cause.message());
        let message = format!("the outcome is unknown: version {version} of {table} may or may not be ours; {cause}");
        Error::new(Class::SILTSTONE_COMMIT_OUTCOME_UNKNOWN, message).with_help(
            "nothing was deleted. Once the catalog answers, look at the table's history before you run the command \
             again; a write with txnAppId and txnVersion is always safe to repeat",
        )
    }
}

/// A staged file, with its path from the log's folder.
fn in_log(staged: FileInfo) -> FileInfo {
    FileInfo { path: format!("{STAGED_FOLDER}/{}", staged.path), ..staged }
}
