//! SHALLOW CLONE: a table with a log of its own, whose first files are those of another.

use std::collections::HashSet;
use std::sync::Arc;

use siltstone_log::actions::Add;
use siltstone_log::storage::{FileRef, REQUESTS_AT_ONCE};
use siltstone_log::{DeltaLog, Operation, Storage};
use siltstone_plan::{CloneTable, CreateMode};
use siltstone_rules::definition::{MetadataChange, ensure_features_allowed, update_metadata};
use siltstone_rules::properties::{
    CHECKPOINT_PROTECTION_BEFORE, IN_COMMIT_TIMESTAMP_TIMESTAMP, IN_COMMIT_TIMESTAMP_VERSION,
    MATERIALIZED_ROW_COMMIT_VERSION, MATERIALIZED_ROW_ID, validate_properties,
};
use siltstone_rules::{Class, ColumnPath, Definition, Error, Metadata, Protocol, Result, catalog_managed, secrets};

use crate::catalog::{Catalog, DELTA, PARQUET, changed};
use crate::change::Change;
use crate::commands::convert::{Conversion, with_statistics};
use crate::commands::write::{Placement, already_exists, set_clustering};
use crate::folders::swap;
use crate::ownership::{self, Tolerance, clones};
use crate::plan::{Plan, Removes};
use crate::resolve::{Resolver, snapshot_at};
use crate::results::of_counts;
use crate::tasks;

/// The version of a Delta table, or the Parquet files, that a clone starts from.
struct CloneSource {
    label: String,
    folder: Storage,
    /// Parquet files have none, and no statistics yet.
    log: Option<DeltaLog>,
    /// -1 for Parquet files.
    version: i64,
    definition: Definition,
    clustering: Vec<ColumnPath>,
    files: Vec<Add>,
}

impl CloneSource {
    async fn open(resolver: &Resolver, statement: &CloneTable) -> Result<Self> {
        let target = resolver.target(&statement.source).await?;
        let (label, folder) = (target.label.clone(), resolver.handle(&target).await?.folder);
        if target.format == PARQUET && statement.as_of.is_none() {
            let conversion = Conversion::of(resolver, &target, None).await.map_err(|error| explain(error, &label))?;
            let definition = Definition { metadata: conversion.metadata.clone(), protocol: Protocol::legacy(1, 1) };
            let files = conversion.files(&resolver.env)?;
            return Ok(Self { label, folder, log: None, version: -1, definition, clustering: Vec::new(), files });
        }
        let table = resolver.open_target(target, "SHALLOW CLONE").await?;
        let snapshot = match &statement.as_of {
            Some(at) => snapshot_at(&resolver.env, &table.log, at).await?,
            None => table.snapshot,
        };
        Ok(Self {
            label,
            folder,
            log: Some(table.log),
            version: snapshot.version(),
            definition: catalog_managed::without_catalog(snapshot.definition().clone()),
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
    async fn ensure_present(&self, catalog: &dyn Catalog, is_old: bool) -> Result<()> {
        catalog.neighbours(self.folder.location()).await?;
        let at_risk = self.files_at_risk().await?;
        // A drop or a rename takes all files away, which any one shows.
        let files: Vec<&Add> = at_risk.iter().map(|file| &**file).chain(self.files.first()).collect();
        if let Some(missing) = self.first_missing(files).await? {
            let message = format!(
                "version {} of {} cannot be cloned, because its file {missing} was deleted",
                self.version, self.label
            );
            return Err(match (at_risk.is_empty(), is_old) {
                (true, _) => missing.missing(),
                (false, true) => {
                    Error::new(Class::SILTSTONE_VERSION_VACUUMED, message).with_help("choose a later version")
                }
                (false, false) => overwritten(&self.label),
            });
        }
        Ok(())
    }

    /// Those that an overwrite of a Parquet folder or a VACUUM may have deleted.
    async fn files_at_risk(&self) -> Result<Vec<Arc<Add>>> {
        let Some(log) = &self.log else {
            swap::await_swaps(&self.folder).await?;
            return Ok(self.files.iter().cloned().map(Arc::new).collect());
        };
        let latest = log.snapshot().await?;
        let live: HashSet<_> = latest.files().await?.iter().map(|file| file.key()).collect();
        let left: Vec<_> =
            self.files.iter().filter(|file| !live.contains(&file.key())).cloned().map(Arc::new).collect();
        log.ensure_no_vacuum_takes(&latest, &left, self.version).await?;
        Ok(left)
    }

    async fn first_missing(&self, files: Vec<&Add>) -> Result<Option<FileRef>> {
        let mut looks = Vec::new();
        for file in files {
            let vector = file.deletion_vector.as_ref().map(|vector| vector.path()).transpose()?.flatten();
            for path in [&file.path].into_iter().chain(&vector) {
                let file = self.folder.stores().file(self.folder.locate(path)?)?;
                looks.push(async move { Ok(file.info().await?.is_none().then_some(file)) });
            }
        }
        Ok(tasks::limited(REQUESTS_AT_ONCE, looks).await?.into_iter().flatten().next())
    }
}

/// What a fault in the files of a Parquet source means for its clone.
fn explain(error: Error, source: &str) -> Error {
    match error.condition() {
        Class::FAILED_READ_FILE__FILE_NOT_EXIST => overwritten(source),
        Class::DELTA_UNEXPECTED_NUM_PARTITION_COLUMNS_FROM_FILE_NAME
        | Class::DELTA_UNEXPECTED_PARTITION_COLUMN_FROM_FILE_NAME => error.with_help(
            "name the folder with CREATE TABLE t USING parquet LOCATION, which finds its partitions, and clone t",
        ),
        _ => error,
    }
}

fn overwritten(source: &str) -> Error {
    changed(format!("files of {source} were deleted"))
}

pub(in crate::commands) async fn plan(resolver: &Resolver, statement: &CloneTable) -> Result<Change> {
    let mut source = CloneSource::open(resolver, statement).await?;
    let place = Placement::find(resolver, &statement.table, Some(DELTA), statement.location.as_deref()).await?;
    let (label, log) = (&place.target.label, resolver.log(&place.target).await?);
    match (statement.mode, place.exists) {
        (CreateMode::Create, true) => return Err(already_exists(Class::DELTA_TABLE_ALREADY_EXISTS, label)),
        (CreateMode::CreateIfNotExists, true) => return Ok(Change::nothing(label, "CLONE", "the table exists")),
        (CreateMode::Replace, false) => {
            return Err(Error::new(
                Class::DELTA_CANNOT_REPLACE_MISSING_TABLE,
                format!("there is no table {label} to replace"),
            ));
        }
        (_, true) => place.ensure_matches(Some(DELTA), statement.location.as_deref())?,
        (_, false) => {}
    }
    if log.is_catalog_managed() || log.storage().stores().has_vended_keys() {
        let message =
            format!("{label} cannot be a shallow clone: its catalog gives it only the files in its own folder");
        return Err(Error::new(Class::DELTA_UNSUPPORTED_CATALOG_MANAGED_TABLE_CREATION, message).with_help(
            "make the clone at a path or in spark_catalog, or copy the rows with CREATE TABLE ... AS SELECT",
        ));
    }
    if !place.exists || resolver.latest(&log).await?.is_none() {
        ownership::ensure_free(resolver, &place.target, Tolerance::Nothing).await?;
    }
    let mut transaction = resolver.begin(&log).await?;
    let existing = transaction.snapshot().cloned();
    if let Some(existing) = &existing
        && !existing.files().await?.is_empty()
    {
        return Err(Error::new(
            Class::DELTA_UNSUPPORTED_NON_EMPTY_CLONE,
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
    proposed.configuration.extend(validate_properties(&statement.properties, &resolver.env.settings)?);
    if proposed.mapping_mode() != base.metadata.mapping_mode() {
        return Err(Error::new(
            Class::DELTA_UNSUPPORTED_COLUMN_MAPPING_MODE_CHANGE,
            "a clone reads its source's files, so it keeps their column mapping",
        ));
    }
    let next = update_metadata(Some(&base), proposed, MetadataChange::Alter, &resolver.env.rules(&transaction))?;
    let next = Definition {
        protocol: next.protocol.with(existing.iter().flat_map(|table| table.protocol().features())),
        ..next
    };
    let before = existing.as_ref().map(|table| table.definition());
    before.iter().try_for_each(|before| ensure_features_allowed(Some(before), &next))?;
    let mut plan = Plan::new(label, "CLONE").changing(before, &next);
    plan.changes.extend(set_clustering(&mut transaction, &next, &source.clustering).await?);
    let effect = format!("the table shares {} with {}", Removes::all_of(source.files.iter()), source.label);
    let (plan, label, entry) = (plan.with_effect(effect), label.clone(), place.entry(Default::default()));
    let is_old = statement.as_of.is_some();
    let change = Change::new(plan, move |executor, commits| async move {
        if source.log.is_none() {
            let files = with_statistics(&executor, &source.folder, &source.definition, source.files).await;
            source.files = files.map_err(|error| explain(error, &source.label))?;
            if existing.is_none() {
                // Reading every file can take minutes.
                let class = Class::DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION;
                ownership::ensure_no_foreign_files(class, log.storage(), Tolerance::Nothing).await?;
            }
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
            source.ensure_present(&*commits.catalogs.own, is_old).await?;
            match existing {
                Some(_) => commits.commit(&label, transaction, operation).await,
                None => commits.commit_first(&label, entry.as_ref(), transaction, operation).await,
            }
        };
        let outcome = clones::noting(&commits, log.location(), &borrowed, commit).await?;

        Ok(outcome.with_rows(of_counts(&columns.into_iter().zip(values).collect::<Vec<_>>())?))
    });
    Ok(change.with_warning(place.unusual_folder()))
}
