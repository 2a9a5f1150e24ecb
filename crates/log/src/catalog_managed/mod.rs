//! A table whose catalog decides on its commits: each is staged, ratified by the catalog, and then published.
//!
//! A staged file proves nothing, since a loser or a killed writer leaves one too. The catalog says which of them count,
//! and what the latest version is.

mod propose;
mod publish;

use siltstone_rules::{Class, Error, Feature, Metadata, Protocol, Result, catalog_managed};

use crate::DeltaLog;
use crate::committer::{Ratified, Upkeep};
use crate::ratified::StagedFiles;
use crate::storage::FileInfo;

const STAGED_FOLDER: &str = "_staged_commits";

impl DeltaLog {
    /// Whether a catalog decides on its commits.
    pub fn is_catalog_managed(&self) -> bool {
        self.committer.ratifier().is_some()
    }

    /// Learns which commits count, if a catalog decides that. `false` if it says that there is no table yet.
    pub(crate) async fn ask_catalog(&self) -> Result<bool> {
        let Some(ratifier) = self.committer.ratifier() else { return Ok(true) };
        let Some(Ratified { latest, staged, .. }) = ratifier.ratified().await? else { return Ok(false) };
        let mut files = StagedFiles::new();
        for (version, name) in staged {
            let path = format!("{STAGED_FOLDER}/{name}");
            let file = match self.folder.ratified.staged(version).filter(|known| known.path == path) {
                Some(known) => Some(known),
                // One that is missing has been published and cleaned up since, or else leaves a gap that is reported.
                None => self.folder.files.file(&path)?.info().await?.map(|file| FileInfo { path, ..file }),
            };
            files.extend(file.map(|file| (version, file)));
        }
        self.folder.ratified.replace(latest, files);
        Ok(true)
    }

    pub(crate) async fn allows(&self, upkeep: Upkeep) -> Result<bool> {
        let Some(ratifier) = self.committer.ratifier() else { return Ok(true) };
        Ok(ratifier.ratified().await?.is_none_or(|table| table.upkeep.contains(&upkeep)))
    }

    /// Asks the table's catalog, if one manages it. `command`, such as `VACUUM`, is for the refusal.
    pub async fn ensure_allows(&self, upkeep: Upkeep, command: &str) -> Result<()> {
        if self.allows(upkeep).await? { Ok(()) } else { Err(catalog_managed::upkeep_not_allowed(command)) }
    }

    /// Refuses a change of definition that the table's catalog is known to turn down as one commit.
    pub fn ensure_catalog_takes(&self, before: Option<&Metadata>, after: &Metadata) -> Result<()> {
        self.committer.ensure_takes(before, after)
    }

    /// For a version that has a checkpoint, so that all before it are published. It counts the files.
    pub(crate) async fn delete_staged_before(&self, version: i64) -> Result<usize> {
        if !self.is_catalog_managed() {
            return Ok(0);
        }
        let (folder, first_kept) = (self.folder.files.folder(STAGED_FOLDER)?, format!("{version:020}"));
        let names = folder.list_after("").await?.into_iter().map(|file| file.path);
        let old: Vec<String> = names.filter(|name| name.ends_with(".json") && *name < first_kept).collect();
        folder.delete(&old).await.map(|()| old.len())
    }

    /// Without its catalog, a reader would miss commits and a writer would fork the table.
    pub(crate) fn ensure_reached_rightly(&self, protocol: &Protocol) -> Result<()> {
        if self.is_catalog_managed() || !protocol.supports(Feature::CatalogManaged) {
            return Ok(());
        }
        let message = format!("a catalog manages the table at {}, so it cannot be used by its path", self.location());
        Err(Error::new(Class::DELTA_PATH_BASED_ACCESS_TO_CATALOG_MANAGED_TABLE_BLOCKED, message)
            .with_help("set up that catalog as docs/catalogs.md says, and use the table's name"))
    }

    /// The feature is what keeps other writers from going around the catalog, so a table has both or neither.
    pub(crate) fn ensure_may_commit(&self, before: Option<&Protocol>, after: &Protocol) -> Result<()> {
        before.into_iter().try_for_each(|before| self.ensure_reached_rightly(before))?;
        match (self.is_catalog_managed(), after.supports(Feature::CatalogManaged)) {
            (false, true) => Err(catalog_managed::not_by_a_catalog()),
            (true, false) => {
                let message = format!("a catalog manages {}, so it needs the feature catalogManaged", self.location());
                Err(Error::new(Class::DELTA_CANNOT_MODIFY_CATALOG_MANAGED_DEPENDENCIES, message))
            }
            _ => Ok(()),
        }
    }
}
