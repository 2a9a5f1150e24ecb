//! Ties a write to one table. A folder can be dropped, moved and filled anew while a writer has only its path.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use siltstone_rules::{Class, Error, Result};

use super::{Durability, FileInfo, FileRef, Location, local};

/// A file that is there, unchanged, for as long as its folder is the same table's.
#[derive(Debug, Clone)]
pub struct Anchor {
    file: FileRef,
    seen: FileInfo,
    /// Further local files that must be there.
    needed: Vec<PathBuf>,
}

impl Anchor {
    pub fn new(file: FileRef, seen: FileInfo) -> Self {
        Self { file, seen, needed: Vec::new() }
    }

    pub(crate) fn with_files(self, files: &[Location]) -> Self {
        Self { needed: files.iter().filter_map(Location::local_path).collect(), ..self }
    }

    pub async fn holds(&self) -> Result<bool> {
        Ok(self.file.info().await?.is_some_and(|now| now.is_same_file(&self.seen)))
    }

    pub(super) fn holds_on_disk(&self) -> io::Result<bool> {
        let Some(path) = self.file.location.local_path() else { return Ok(false) };
        let now = local::if_found(fs::metadata(path))?.map(|metadata| local::describe(String::new(), &metadata));
        for file in &self.needed {
            if local::if_found(fs::symlink_metadata(file))?.is_none() {
                return Ok(false);
            }
        }
        Ok(now.is_some_and(|now| now.is_same_file(&self.seen)))
    }

    /// A write must never make this folder again.
    pub(super) fn folder_on_disk(&self) -> Option<PathBuf> {
        self.file.location.local_path()?.parent().map(Path::to_owned)
    }

    /// Like [`FileRef::put`], but nothing stays of it if the table has gone.
    pub(crate) async fn put(&self, file: &FileRef, content: Bytes, durability: Durability) -> Result<FileInfo> {
        let gone = || {
            let message = format!("the table of {file} was dropped or renamed meanwhile");
            Error::new(Class::DELTA_METADATA_CHANGED, message)
        };
        if file.is_local() {
            let anchor = self.clone();
            let put = file.on_disk("write", move |path| local::replace(path, &content, durability, Some(&anchor)));
            return Ok(local::describe(file.location.name().to_owned(), &put.await?.ok_or_else(gone)?));
        }
        if !self.holds().await? {
            return Err(gone());
        }
        let written = file.put(content, durability).await?;
        if self.holds().await? { Ok(written) } else { Err(file.delete().await.err().unwrap_or_else(gone)) }
    }
}
