//! Put-if-absent that knows how it ended.
//!
//! A bucket's client repeats requests, so "already exists" can be our own write, and a time-out can be a success.
//! Reading the file back settles both. The content must be unique to the writer, as a commit is by its `txnId`.

use std::time::Duration;

use bytes::Bytes;
use object_store::{Error as StoreError, PutMode};
use siltstone_rules::{Error, ErrorKind, Result};

use super::{Durability, FileInfo, FileRef, local, storage_failed};

const ROUNDS: u32 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(25);

/// Who has the name.
#[derive(Debug)]
#[must_use]
pub(crate) enum Claim {
    Ours(FileInfo),
    Theirs,
}

impl FileRef {
    /// Makes the whole file appear at once, unless the name is taken, and says whether it did.
    ///
    /// After an error whose kind is not `OutcomeUnknown`, the file was not made.
    pub async fn create(&self, content: Bytes, durability: Durability) -> Result<bool> {
        Ok(matches!(self.claim(content, durability, 1).await?, Claim::Ours(_)))
    }

    /// `new_folders` says how many of the folders that lead to a local file may be new, and so need their names synced.
    pub(crate) async fn claim(&self, content: Bytes, durability: Durability, new_folders: usize) -> Result<Claim> {
        if !self.is_local() {
            return self.claim_in_bucket(content).await;
        }
        let made = self.on_disk("write", move |path| local::put_if_absent(path, &content, durability)).await?;
        let Some(metadata) = made else { return Ok(Claim::Theirs) };
        if durability == Durability::Synced {
            let sync =
                move |path: &std::path::Path| path.ancestors().skip(1).take(1 + new_folders).try_for_each(local::sync);
            self.on_disk("sync the folder of", sync).await.map_err(|error| self.outcome_unknown(&error))?;
        }
        Ok(Claim::Ours(local::describe(self.location.name().to_owned(), &metadata)))
    }

    async fn claim_in_bucket(&self, content: Bytes) -> Result<Claim> {
        let mut may_have_landed = false;
        let mut problem = storage_failed(format!("the store says that {self} exists, but does not return it"));
        for round in 0..ROUNDS {
            let refusal = match self.store.put_opts(self.path(), content.clone().into(), PutMode::Create.into()).await {
                Ok(put) => return Ok(Claim::Ours(self.just_written(content.len(), &put))),
                Err(StoreError::AlreadyExists { .. } | StoreError::Precondition { .. }) => None,
                Err(error @ (StoreError::Generic { .. } | StoreError::JoinError { .. })) => {
                    problem = self.failed("write", &error);
                    None
                }
                Err(error) => Some(self.failed("write", &error)),
            };
            may_have_landed |= refusal.is_none();
            match self.read().await {
                Ok(Some((found, info))) if found == content => return Ok(Claim::Ours(info)),
                Ok(Some(_)) => return Ok(Claim::Theirs),
                // A request that timed out may still arrive. Sending the same content again decides the matter.
                Ok(None) => {}
                Err(error) => problem = error,
            }
            match refusal {
                Some(refusal) if !may_have_landed => return Err(refusal),
                _ => tokio::time::sleep(FIRST_PAUSE * 2_u32.pow(round)).await,
            }
        }
        Err(self.outcome_unknown(&problem))
    }

    fn outcome_unknown(&self, cause: &Error) -> Error {
        let message = format!("the outcome is unknown: {self} may or may not be stored; {}", cause.message());
        Error::new(ErrorKind::OutcomeUnknown, "SILTSTONE_COMMIT_OUTCOME_UNKNOWN", message).with_help(
            "nothing was deleted. Look at the table's history before you run the command again; \
             a write with txnAppId and txnVersion is always safe to repeat",
        )
    }
}
