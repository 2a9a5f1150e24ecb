//! Checkpoints: classic, in several parts, and V2 with sidecars. Reading takes only the columns that are asked for.

mod adds;
mod parquet_file;
mod schema;
mod write;

use std::sync::Arc;

use siltstone_rules::{Error, ErrorKind, Result};

use crate::actions::{Action, Add, parse_actions};
use crate::changes::Changes;
use crate::damage;
use crate::folder::{Checkpoint, LogFolder, SIDECAR_FOLDER};
use crate::storage::{FileInfo, FileRef};
use parquet_file::ParquetCheckpoint;
pub(crate) use write::{write, write_classic_twin};

/// One file of a checkpoint, open for reading.
enum CheckpointFile {
    Json(Vec<Action>),
    Parquet(ParquetCheckpoint),
}

impl CheckpointFile {
    async fn open(file: FileRef, size: u64) -> Result<Self> {
        if !file.location.name().ends_with(".json") {
            return Ok(Self::Parquet(ParquetCheckpoint::open(file, size).await?));
        }
        let (text, _) = file.read().await?.ok_or_else(|| damage::unreadable_checkpoint(&file, "it is missing"))?;
        parse_actions(&text).map(Self::Json).map_err(|error| damage::unreadable_checkpoint(&file, error))
    }

    /// The actions in these columns. Others may come with them.
    async fn actions(&self, columns: &'static [&'static str]) -> Result<Vec<Action>> {
        match self {
            Self::Json(actions) => Ok(actions.clone()),
            Self::Parquet(file) => file.actions(columns).await,
        }
    }

    async fn adds(&self) -> Result<Vec<Arc<Add>>> {
        match self {
            Self::Json(actions) => Ok(actions.iter().filter_map(Action::as_add).cloned().map(Arc::new).collect()),
            Self::Parquet(file) => file.adds().await,
        }
    }
}

impl Checkpoint {
    pub fn name(&self) -> &str {
        self.parts.first().map_or("", |part| &part.path)
    }

    /// The actions in these columns, which are not those of file actions.
    pub async fn read(&self, log: &LogFolder, columns: &'static [&'static str]) -> Result<Changes> {
        Ok(Changes::new(self.version, actions(&self.open(log).await?, columns).await?))
    }

    /// The metadata and the protocol, which every checkpoint must have.
    pub async fn definition(&self, log: &LogFolder) -> Result<Changes> {
        let found = self.read(log, &["metaData", "protocol"]).await?;
        if found.metadata.is_none() || found.protocol.is_none() {
            return Err(damage::unreadable_checkpoint(
                log.files.file(self.name())?,
                "it lacks the metadata or the protocol",
            ));
        }
        Ok(found)
    }

    pub async fn adds(&self, log: &LogFolder) -> Result<Vec<Arc<Add>>> {
        let parts = self.open_with_sidecars(log).await?;
        Ok(crate::in_order(parts.iter().map(CheckpointFile::adds).collect()).await?.into_iter().flatten().collect())
    }

    pub async fn removes(&self, log: &LogFolder) -> Result<Changes> {
        Ok(Changes::new(self.version, actions(&self.open_with_sidecars(log).await?, &["remove"]).await?))
    }

    pub async fn sidecars(&self, log: &LogFolder) -> Result<Vec<FileRef>> {
        Ok(sidecars(log, &self.open(log).await?).await?.into_iter().map(|(file, _)| file).collect())
    }

    async fn open(&self, log: &LogFolder) -> Result<Vec<CheckpointFile>> {
        let open = |part: &FileInfo| Ok(CheckpointFile::open(log.files.file(&part.path)?, part.size));
        crate::in_order(self.parts.iter().map(open).collect::<Result<_>>()?).await
    }

    async fn open_with_sidecars(&self, log: &LogFolder) -> Result<Vec<CheckpointFile>> {
        let mut parts = self.open(log).await?;
        if let [CheckpointFile::Json(actions)] = &parts[..]
            && !actions.iter().any(|action| action.as_checkpoint_metadata().is_some())
        {
            return Err(damage::unreadable_checkpoint(log.files.file(self.name())?, "it is cut short"));
        }
        let sidecars = sidecars(log, &parts).await?;
        parts.extend(
            crate::in_order(sidecars.into_iter().map(|(file, size)| CheckpointFile::open(file, size)).collect())
                .await?,
        );
        Ok(parts)
    }
}

async fn actions(parts: &[CheckpointFile], columns: &'static [&'static str]) -> Result<Vec<Action>> {
    Ok(crate::in_order(parts.iter().map(|part| part.actions(columns)).collect()).await?.into_iter().flatten().collect())
}

async fn sidecars(log: &LogFolder, parts: &[CheckpointFile]) -> Result<Vec<(FileRef, u64)>> {
    let folder = log.files.folder(SIDECAR_FOLDER)?;
    let actions = actions(parts, &["sidecar"]).await?;
    // Sidecars always lie in the table's own folder, so a table that was moved still finds them.
    let locate = |path: &str| folder.resolve(path.rsplit('/').next().unwrap_or(path));
    actions.iter().filter_map(Action::as_sidecar).map(|found| Ok((locate(&found.path)?, found.size_in_bytes))).collect()
}

/// Whatever goes wrong in reading a checkpoint is damage, unless the store failed.
fn as_damage(file: &FileRef, error: Error) -> Error {
    match error.kind() {
        ErrorKind::Storage if error.message().starts_with("cannot read") => error,
        ErrorKind::Damaged => damage::unreadable_checkpoint(file, "it is missing"),
        _ => damage::unreadable_checkpoint(file, error.message()),
    }
}
