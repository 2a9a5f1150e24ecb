//! Copies ratified commits to their usual names in the log, in order. Any writer may do that for any other.

use siltstone_rules::{Class, Error, ErrorKind, Result};

use crate::folder::commit_name;
use crate::storage::{Claim, Durability, FileInfo};
use crate::{DeltaLog, damage};

impl DeltaLog {
    /// Publishes every commit up to this version that the catalog still holds, and then lets it forget them.
    pub(crate) async fn publish(&self, up_to: i64, durability: Durability) -> Result<()> {
        let (Some(ratifier), Some((_, staged))) = (self.committer.ratifier(), self.folder.ratified.now()) else {
            return Ok(());
        };
        let mut published = None;
        for (version, file) in staged.into_iter().filter(|(version, _)| *version <= up_to) {
            self.publish_one(version, &file, durability).await?;
            published = Some(version);
        }
        let Some(published) = published else { return Ok(()) };
        ratifier.note_published(published).await?;
        self.folder.ratified.forget_up_to(published);
        Ok(())
    }

    /// Whether publishing failed because the table is gone with its files. Nothing may be written there any more.
    pub(crate) async fn was_dropped_before(&self, failure: &Error) -> bool {
        let is_catalogs = [Class::SILTSTONE_CATALOG_UNAVAILABLE, Class::SILTSTONE_CATALOG_ACCESS_DENIED];
        match self.committer.ratifier().filter(|_| !is_catalogs.contains(&failure.condition())) {
            Some(ratifier) => ratifier.ratified().await.is_err_and(|error| error.kind() == ErrorKind::Conflict),
            None => false,
        }
    }

    /// A file that is there and right is not written again, since readers know a table by its newest file's tag.
    async fn publish_one(&self, version: i64, staged: &FileInfo, durability: Durability) -> Result<()> {
        let (log, name) = (&self.folder.files, commit_name(version));
        let source = log.file(&staged.path)?;
        let (content, _) = source.read().await?.ok_or_else(|| damage::missing_commit(&source))?;
        if let Claim::Ours(_) = log.claim(&name, content.clone(), None, durability, 0).await? {
            return Ok(());
        }
        let file = log.file(&name)?;
        if file.read().await?.is_none_or(|(found, _)| found != content) {
            self.folder.warnings.warn(format!("{file} was not the commit that the catalog ratified, and is replaced"));
            file.put(content, durability).await?;
        }
        match durability {
            // Its writer may have died before it synced the folder.
            Durability::Synced => log.sync(vec![file.location]).await,
            Durability::Buffered => Ok(()),
        }
    }
}
