//! SHALLOW CLONE: a table with a log of its own, whose first files are those of another.

use std::collections::HashSet;
use std::sync::Arc;

use siltstone_log::actions::Add;
use siltstone_log::storage::{FileRef, REQUESTS_AT_ONCE};
use siltstone_log::{Operation, Storage};
use siltstone_rules::definition::{MetadataChange, ensure_features_allowed, update_metadata};
use siltstone_rules::properties::{
    CHECKPOINT_PROTECTION_BEFORE, IN_COMMIT_TIMESTAMP_TIMESTAMP, IN_COMMIT_TIMESTAMP_VERSION, validate_properties,
};
use siltstone_rules::properties::{MATERIALIZED_ROW_COMMIT_VERSION, MATERIALIZED_ROW_ID};
use siltstone_rules::{ColumnPath, Definition, Error, Metadata, Protocol, Result, secrets};
use siltstone_sql::{CloneTable, CreateMode, Statistics};

use crate::catalog::changed;
use crate::clones;
use crate::commands::save::{Destination, already_exists};
use crate::delta::{self, DELTA};
use crate::files::{Conversion, PARQUET, await_swaps};
use crate::outcome::Outcome;
use crate::ownership::{self, Tolerance};
use crate::plan::{Plan, Removes};
use crate::results::of_counts;
use crate::run::Run;
use crate::write::tasks;

/// The version of a Delta table, or the Parquet files, that a clone starts from.
struct Source {
    label: String,
    folder: Storage,
    /// -1 for Parquet files.
    version: i64,
    definition: Definition,
    clustering: Vec<ColumnPath>,
    files: Vec<Add>,
}

impl Source {
    async fn open(run: &Run, statement: &CloneTable) -> Result<Self> {
        let target = run.target(&statement.source).await?;
        let (label, folder) = (target.label.clone(), run.stores().open(&target.location)?);
        if target.format == PARQUET && statement.as_of.is_none() {
            let explain = |error: Error| {
                match error.class() {
"FAILED_READ_FILE.FILE_NOT_EXIST" => overwritten(&label),
"DELTA_UNEXPECTED_NUM_PARTITION_COLUMNS_FROM_FILE_NAME" | "DELTA_UNEXPECTED_PARTITION_COLUMN_FROM_FILE_NAME" => error.with_help("name the folder with CREATE TABLE t USING parquet LOCATION, which finds its partitions, and clone t"),
_ => error,
}
            };
            let conversion = Conversion::of(run, &target, None).await.map_err(explain)?;
            let definition = Definition { metadata: conversion.metadata.clone(), protocol: Protocol::legacy(1, 1) };
            let statistics = if run.is_dry() { Statistics::Skip } else { Statistics::Collect };
            let files = conversion.actions(run, &definition, statistics).await.map_err(explain)?;
            return Ok(Self { label, folder, version: -1, definition, clustering: Vec::new(), files });
        }
        let table = run.open_target(target, "SHALLOW CLONE").await?;
        let snapshot = match &statement.as_of {
            Some(at) => delta::snapshot_at(run, &table.log, at).await?,
            None => table.snapshot,
        };
        Ok(Self {
            label,
            folder,
            version: snapshot.version(),
            definition: snapshot.definition().clone(),
            clustering: snapshot.clustering_columns().await?.unwrap_or_default(),
            files: snapshot.files().await?.iter().map(|file| Add::clone(file)).collect(),
        })
    }

    /// The files as the clone's log names them.
    fn shared_files(&self) -> Result<Vec<Add>> {
        let shared = |file: &Add| {
            let vector = file.deletion_vector.as_ref().map(|vector| vector.with_absolute_path(&self.folder));
            Ok(Add {
                path: self.folder.absolute_uri(&file.path)?,
                deletion_vector: vector.transpose()?,
                data_change: true,
                base_row_id: None,
                default_row_commit_version: None,
                ..file.clone()
            })
        };
        self.files.iter().map(shared).collect()
    }

    /// Once the clone is noted, no statement begins to delete its files. This looks for those that began before.
    async fn ensure_present(&self, run: &Run, is_old: bool) -> Result<()> {
        run.catalog().neighbours(self.folder.location()).await?;
        let at_risk = self.files_at_risk(run).await?;
        // A drop or a rename takes all files away, which any one shows.
        let files: Vec<&Add> = at_risk.iter().map(|file| &**file).chain(self.files.first()).collect();
        if let Some(missing) = self.first_missing(run, files).await? {
            let message = format!(
                "version {} of {} cannot be cloned, because its file {missing} was deleted",
                self.version, self.label
            );
            return Err(match (at_risk.is_empty(), is_old) {
                (true, _) => missing.missing(),
                (false, true) => {
                    Error::refused("SILTSTONE_VERSION_VACUUMED", message).with_help("choose a later version")
                }
                (false, false) => overwritten(&self.label),
            });
        }
        Ok(())
    }

    /// Those that an overwrite of a Parquet folder or a VACUUM may have deleted.
    async fn files_at_risk(&self, run: &Run) -> Result<Vec<Arc<Add>>> {
        if self.version < 0 {
            await_swaps(&self.folder).await?;
            return Ok(self.files.iter().cloned().map(Arc::new).collect());
        }
        let log = run.log(self.folder.location())?;
        let latest = log.snapshot().await?;
        let live: HashSet<_> = latest.files().await?.iter().map(|file| file.key()).collect();
        let left: Vec<_> =
            self.files.iter().filter(|file| !live.contains(&file.key())).cloned().map(Arc::new).collect();
        log.ensure_no_vacuum_takes(&latest, &left, self.version).await?;
        Ok(left)
    }

    async fn first_missing(&self, run: &Run, files: Vec<&Add>) -> Result<Option<FileRef>> {
        let mut looks = Vec::new();
        for file in files {
            let vector = file.deletion_vector.as_ref().map(|vector| vector.path()).transpose()?.flatten();
            for path in [&file.path].into_iter().chain(&vector) {
                let file = run.stores().file(self.folder.locate(path)?)?;
                looks.push(async move { Ok(file.info().await?.is_none().then_some(file)) });
            }
        }
        Ok(tasks::limited(REQUESTS_AT_ONCE, looks).await?.into_iter().flatten().next())
    }
}

fn overwritten(source: &str) -> Error {
    changed(format!("files of {source} were deleted"))
}

pub(in crate::commands) async fn run(run: Run, statement: &CloneTable) -> Result<Outcome> {
    let source = Source::open(&run, statement).await?;
    let place = Destination::find(&run, &statement.table, Some(DELTA), statement.location.as_deref()).await?;
    let (label, log) = (&place.target.label, run.log(&place.target.location)?);
    match (statement.mode, place.exists) {
        (CreateMode::Create, true) => return Err(already_exists(label).with_class("DELTA_TABLE_ALREADY_EXISTS")),
        (CreateMode::CreateIfNotExists, true) => return Ok(Outcome::skipped(&run, label, "CLONE", "the table exists")),
        (CreateMode::Replace, false) => {
            return Err(Error::refused(
                "DELTA_CANNOT_REPLACE_MISSING_TABLE",
                format!("there is no table {label} to replace"),
            ));
        }
        (_, true) => place.ensure_matches(Some(DELTA), statement.location.as_deref())?,
        (_, false) => {}
    }
    if !place.exists || run.latest(&log).await?.is_none() {
        ownership::ensure_free(&run, &place.target, Tolerance::Nothing).await?;
    }
    let mut transaction = run.begin(&log).await?;
    let existing = transaction.snapshot().cloned();
    if let Some(existing) = &existing
        && !existing.files().await?.is_empty()
    {
        return Err(Error::refused(
            "DELTA_UNSUPPORTED_NON_EMPTY_CLONE",
            format!("the table {label} has rows, and a clone replaces only an empty table"),
        )
        .with_help("delete its rows, or drop it"));
    }

    let mut base = source.definition.clone();
    // The clone numbers its rows and its versions anew.
    let of_the_source = [
        IN_COMMIT_TIMESTAMP_VERSION.key,
        IN_COMMIT_TIMESTAMP_TIMESTAMP.key,
        CHECKPOINT_PROTECTION_BEFORE.key,
        MATERIALIZED_ROW_ID,
        MATERIALIZED_ROW_COMMIT_VERSION,
    ];
    base.metadata
        .configuration
        .retain(|key, value| !of_the_source.contains(&key.as_str()) && !secrets::is_secret(key, value));
    let identity =
        existing.as_ref().map_or_else(|| Metadata::new(Default::default()), |table| table.metadata().clone());
    let mut proposed = Metadata {
        id: identity.id,
        name: identity.name,
        description: identity.description,
        created_time: None,
        ..base.metadata.clone()
    };
    proposed.configuration.extend(validate_properties(&statement.properties, run.settings())?);
    if proposed.mapping_mode() != base.metadata.mapping_mode() {
        return Err(Error::refused(
            "DELTA_UNSUPPORTED_COLUMN_MAPPING_MODE_CHANGE",
            "a clone reads its source's files, so it keeps their column mapping",
        ));
    }
    let next = update_metadata(Some(&base), proposed, MetadataChange::Alter, &run.rules(&transaction))?;
    let next = Definition {
        protocol: next.protocol.with(existing.iter().flat_map(|table| table.protocol().features())),
        ..next
    };
    let before = existing.as_ref().map(|table| table.definition());
    before.iter().try_for_each(|before| ensure_features_allowed(Some(before), &next))?;
    let mut plan = Plan::new(label, "CLONE").changing(before, &next);
    plan.changes.extend(delta::set_clustering(&mut transaction, &next, &source.clustering).await?);
    if run.is_dry() {
        let effect = format!("the table shares {} with {}", Removes::all_of(source.files.iter()), source.label);
        return Ok(plan.with_effect(effect).into());
    }

    let shared = source.shared_files()?;
    let borrowed = clones::borrowed(log.storage(), shared.iter())?;
    let values = [shared.iter().map(|file| file.size).sum(), shared.len() as u64, 0, 0, 0, 0];
    transaction.read_whole_table();
    transaction.extend(shared);
    transaction.set_definition(next);
    let metrics = [
        "sourceTableSize",
        "sourceNumOfFiles",
        "numRemovedFiles",
        "numCopiedFiles",
        "removedFilesSize",
        "copiedFilesSize",
    ];
    let columns = [
        "source_table_size",
        "source_num_of_files",
        "num_removed_files",
        "num_copied_files",
        "removed_files_size",
        "copied_files_size",
    ];
    let operation = Operation::new("CLONE")
        .with("source", source.label.as_str())
        .with("sourceVersion", source.version)
        .with_metrics(metrics.into_iter().zip(values));
    let commit = async {
        source.ensure_present(&run, statement.as_of.is_some()).await?;
        match existing {
            Some(_) => run.commit(label, transaction, operation).await,
            None => {
                delta::commit_first(&run, label, place.entry(Default::default()).as_ref(), transaction, operation).await
            }
        }
    };
    let outcome = clones::noting(&run, log.location(), &borrowed, commit).await?;
    place.tell_unusual_folder(&run);
    Ok(outcome.with_rows(of_counts(&columns.into_iter().zip(values).collect::<Vec<_>>())?))
}
