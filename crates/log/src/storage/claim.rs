//! Put-if-absent that knows how it ended.
//!
//! A bucket's client repeats requests, and so does NFS. "Already exists" can thus be our own write, and any error can
//! follow a success. Reading the file back settles both. The content must be unique to the writer, as a commit is by
//! its `txnId`.

use std::sync::PoisonError;
use std::time::Duration;

use bytes::Bytes;
use object_store::{Error as StoreError, PutMode};
use siltstone_rules::{Class, Error, Result};

use super::local::Linked;
use super::{Anchor, Durability, FileInfo, FileRef, Location, Storage, local, storage_failed};
use crate::folder::{Kind, classify, commit_name};

const ROUNDS: u32 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(25);

/// Who has the name.
#[derive(Debug)]
#[must_use]
pub enum Claim {
    Ours(FileInfo),
    Theirs,
    /// The anchor does not hold, so the file would belong to another table, or to none.
    Adrift,
}

/// New files of a table that must be on disk before a name is claimed.
#[derive(Clone, Copy)]
pub(crate) struct Unsynced<'a> {
    pub table: &'a Storage,
    pub files: &'a [Location],
}

impl Storage {
    /// Makes the whole file appear at once, unless the name is taken. `new_folders` says how many of the folders that
    /// lead to a local file may be new, and so need their names synced.
    ///
    /// After an error whose kind is not `OutcomeUnknown`, the file was not made.
    pub async fn claim(
        &self,
        name: &str,
        content: Bytes,
        anchor: Option<&Anchor>,
        durability: Durability,
        new_folders: usize,
    ) -> Result<Claim> {
        self.claim_after(None, name, content, anchor, durability, new_folders).await
    }

    /// Like `claim`. The files are synced side by side with the content, whoever then gets the name.
    pub(crate) async fn claim_after(
        &self,
        unsynced: Option<Unsynced<'_>>,
        name: &str,
        content: Bytes,
        anchor: Option<&Anchor>,
        durability: Durability,
        new_folders: usize,
    ) -> Result<Claim> {
        let file = self.file(name)?;
        if file.is_local() {
            return file.claim_on_disk(unsynced, content, anchor.cloned(), durability, new_folders).await;
        }
        self.ensure_honours_put_if_absent().await?;
        let Some(anchor) = anchor else { return file.claim_in_bucket(content).await };
        if !anchor.holds().await? {
            return Ok(Claim::Adrift);
        }
        let claim = file.claim_in_bucket(content).await?;
        // A bucket cannot check and write in one step, so a write that came after the table's end is taken back.
        if matches!(claim, Claim::Ours(_)) && matches!(anchor.holds().await, Ok(false)) {
            return self.take_back(&file).await.map(|()| Claim::Adrift).map_err(|error| file.outcome_unknown(&error));
        }
        Ok(claim)
    }

    /// Deleting a commit that another has followed would leave a gap in the log for good.
    async fn take_back(&self, file: &FileRef) -> Result<()> {
        if let Some((version, Kind::Commit)) = classify(file.location.name())
            && self.file(&commit_name(version + 1))?.info().await?.is_some()
        {
            return Err(storage_failed(format!(
                "it arrived after its table was deleted, and a new table there has built on it. If that table is wrong now, RESTORE it to version {}",
                version - 1
            )));
        }
        file.delete().await
    }

    /// Some stores accept the condition and overwrite all the same. Each is asked once in a session.
    async fn ensure_honours_put_if_absent(&self) -> Result<()> {
        let (origin, key) = (self.location().origin(), self.stores.client_key(self.location()));
        let trusted = || self.stores.trusted.lock().unwrap_or_else(PoisonError::into_inner);
        if trusted().contains(&key) {
            return Ok(());
        }
        let probe = self.file(&format!(".{}.tmp", uuid::Uuid::new_v4()))?;
        probe.put(Bytes::new(), Durability::Buffered).await?;
        let again = probe.store.put_opts(probe.path(), Bytes::new().into(), PutMode::Create.into()).await;
        // A writer need not be allowed to delete, and the log's clean-up removes what stays.
        drop(probe.delete().await);
        match again {
            Err(StoreError::AlreadyExists { .. } | StoreError::Precondition { .. }) => {
                trusted().insert(key);
                Ok(())
            }
            Ok(_) | Err(StoreError::NotSupported { .. } | StoreError::NotImplemented { .. }) => {
                let message = format!(
                    "{origin} does not honour put-if-absent, so one commit could overwrite another; nothing was committed"
                );
                Err(Error::new(Class::SILTSTONE_STORE_LACKS_PUT_IF_ABSENT, message)
                    .with_help("use a store, or a version of it, that honours the header If-None-Match"))
            }
            Err(error) => Err(probe.failed("write", &error)),
        }
    }
}

impl FileRef {
    async fn claim_on_disk(
        &self,
        unsynced: Option<Unsynced<'_>>,
        content: Bytes,
        anchor: Option<Anchor>,
        durability: Durability,
        new_folders: usize,
    ) -> Result<Claim> {
        let mut staged = None;
        if let Some(Unsynced { table, files }) = unsynced {
            let (content, anchor) = (content.clone(), anchor.clone());
            let stage = move |path: &std::path::Path| local::stage(path, &content, durability, anchor.as_ref());
            let (synced, written) = futures::join!(table.sync(files.to_vec()), self.on_disk("write", stage));
            staged = Some(synced.and(written)?);
        }
        let link = move |path: &std::path::Path| -> std::io::Result<(Linked, std::io::Result<()>)> {
            let staged = staged.map_or_else(|| local::stage(path, &content, durability, anchor.as_ref()), Ok)?;
            let linked = local::link(staged, path, &content, anchor.as_ref())?;
            let must_sync = durability == Durability::Synced && matches!(linked, Linked::Ours(_));
            let mut folders = path.ancestors().skip(1).take(1 + new_folders);
            Ok((linked, if must_sync { folders.try_for_each(local::sync) } else { Ok(()) }))
        };
        let (linked, synced) = self.on_disk("write", link).await?;
        let metadata = match linked {
            Linked::Ours(metadata) => metadata,
            Linked::Theirs => return Ok(Claim::Theirs),
            Linked::Adrift => return Ok(Claim::Adrift),
            Linked::Unknown(error) => return Err(self.outcome_unknown(&self.failed("write", &error))),
        };
        synced.map_err(|error| self.outcome_unknown(&self.failed("sync the folder of", &error)))?;
        Ok(Claim::Ours(local::describe(self.location.name().to_owned(), &metadata)))
    }

    async fn claim_in_bucket(&self, content: Bytes) -> Result<Claim> {
        let mut may_have_landed = false;
        let mut problem = storage_failed(format!("the store says that {self} exists, but does not return it"));
        for round in 0..ROUNDS {
            let refusal = match self.store.put_opts(self.path(), content.clone().into(), PutMode::Create.into()).await {
                Ok(put) => return Ok(Claim::Ours(self.just_written(content.len(), &put))),
                Err(StoreError::AlreadyExists { .. } | StoreError::Precondition { .. }) => None,
                Err(error) => {
                    problem = self.failed("write", &error);
                    is_plain_refusal(&error).then(|| problem.clone())
                }
            };
            may_have_landed |= refusal.is_none();
            match (self.read().await, refusal) {
                (Ok(Some((found, info))), _) if found == content => return Ok(Claim::Ours(info)),
                (Ok(Some(_)), _) => return Ok(Claim::Theirs),
                (Ok(None), Some(refusal)) if !may_have_landed => return Err(refusal),
                // A request that timed out may still arrive. Sending the same content again decides the matter.
                (Ok(None), _) => {}
                (Err(error), _) => problem = error,
            }
            tokio::time::sleep(FIRST_PAUSE * 2_u32.pow(round)).await;
        }
        Err(self.outcome_unknown(&problem))
    }

    /// The error of a write that may have landed.
    pub fn outcome_unknown(&self, cause: &Error) -> Error {
        let message = format!("the outcome is unknown: {self} may or may not be stored; {}", cause.message());
        Error::new(Class::SILTSTONE_COMMIT_OUTCOME_UNKNOWN, message).with_help(
            "nothing was deleted. Look at the table's history before you run the command again; \
             a write with txnAppId and txnVersion is always safe to repeat",
        )
    }
}

/// Whether the store turned down the first and only request. Only the error's text tells of the client's own retries.
fn is_plain_refusal(error: &StoreError) -> bool {
    !matches!(error, StoreError::Generic { .. } | StoreError::JoinError { .. })
        && !error.to_string().contains(" retries")
}
