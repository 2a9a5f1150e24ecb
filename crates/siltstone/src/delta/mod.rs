//! Delta as a table format: reading a version, and the writes that create, extend and replace a table.

mod companion;
mod create;
mod first_commit;
mod live;
mod partition_keys;
mod read;
mod write;

use async_trait::async_trait;
pub(crate) use companion::Companion;
pub(crate) use create::{declared_metadata, set_clustering};
pub(crate) use first_commit::commit_first;
pub(crate) use live::{LiveTable, Pins};
pub(crate) use read::{moment, read, snapshot_at};
use siltstone_log::DeltaLog;
use siltstone_rules::{Error, Result};
pub(crate) use write::write;

use crate::format::{SupportsV1Overwrite, TableFormat, TableRead, TableSource, TableWrite};
use crate::outcome::Outcome;

pub(crate) const DELTA: &str = "delta";

pub(crate) struct DeltaFormat;

#[async_trait]
impl TableFormat for DeltaFormat {
    fn name(&self) -> &str {
        DELTA
    }

    async fn read(&self, request: TableRead) -> Result<TableSource> {
        read(request, None).await.map(TableSource)
    }

    async fn write(&self, request: TableWrite) -> Result<Outcome> {
        write(request).await
    }

    fn v1_overwrite(&self) -> Option<&dyn SupportsV1Overwrite> {
        Some(self)
    }

    fn plans_dry_runs(&self) -> bool {
        true
    }
}

impl SupportsV1Overwrite for DeltaFormat {}

/// The refusal of a command on a folder that holds no Delta table.
pub(crate) fn missing(label: &str, log: &DeltaLog, is_in_catalog: bool) -> Error {
    match is_in_catalog {
        true => Error::refused(
            "DELTA_PATH_DOES_NOT_EXIST",
            format!("the table {label} is in the catalog, but {} has no Delta log", log.location()),
        )
        .with_help("put the folder back, or DROP TABLE to forget it"),
        false => Error::refused("DELTA_MISSING_DELTA_TABLE", format!("there is no Delta table at {label}"))
            .with_help("check the path; CONVERT TO DELTA makes a table of a Parquet folder"),
    }
}
