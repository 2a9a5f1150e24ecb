//! RESTORE: a new version that has the rows and the definition of an old one.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};
use siltstone_log::actions::{Action, Add, DataChange};
use siltstone_log::storage::REQUESTS_AT_ONCE;
use siltstone_log::{DeltaLog, Operation, Snapshot};
use siltstone_plan::{Restore, TimeTravel};
use siltstone_rules::definition::ensure_features_allowed;
use siltstone_rules::identity::IdentityTrail;
use siltstone_rules::other_readers::ensure_files_may_change;
use siltstone_rules::properties::{ALLOWED_FEATURES, CHECKPOINT_PROTECTION_BEFORE, MAX_COLUMN_ID};
use siltstone_rules::settings::RESTORE_DOWNGRADES_PROTOCOL;
use siltstone_rules::write::ensure_removable;
use siltstone_rules::{Class, Definition, Error, Metadata, Result};

use crate::change::Change;
use crate::commands::load::restore_loaded;
use crate::commands::write::set_clustering;
use crate::environment::Environment;
use crate::outcome::Outcome;
use crate::plan::{Plan, Removes};
use crate::resolve::{OpenTable, Resolver, moment};
use crate::results::of_counts;

pub(super) async fn plan(resolver: &Resolver, statement: &Restore) -> Result<Change> {
    let table = resolver.open_delta(&statement.table, "RESTORE").await?;
    let (now, then) = (table.snapshot.clone(), wanted(&resolver.env, &table, &statement.to).await?);
    let mut transaction = resolver.begin(&table.log).await?;
    let next = definition(&resolver.env, &table, &then).await?;
    table.log.ensure_catalog_takes(Some(now.metadata()), &next.metadata)?;
    let (restored, removed) = (missing_from(&now, &then).await?, missing_from(&then, &now).await?);
    if !removed.is_empty() {
        ensure_removable(now.metadata())?;
    }
    transaction.revive(&restored, then.version()).await?;
    ensure_present(&then, &restored).await?;
    let clustering = then.clustering_columns().await?.unwrap_or_default();
    let mut plan = Plan::new(&table.label, "RESTORE").changing(Some(now.definition()), &next);
    plan.changes.extend(set_clustering(&mut transaction, &next, &clustering).await?);
    let back = Removes::all_of(restored.iter().map(AsRef::as_ref));
    let plan = plan
        .removing(Removes::all_of(removed.iter().map(AsRef::as_ref)))
        .with_effect(format!("{back} come back from version {}", then.version()));
    let (version, time) = match &statement.to {
        TimeTravel::Version(version) => (Some(*version), None),
        TimeTravel::Timestamp(written) => (None, Some(written.to_string().trim_matches('\'').to_owned())),
    };
    Ok(Change::new(plan, move |_, commits| async move {
        restore_loaded(&now, &then, &mut transaction).await?;
        transaction.read_whole_table();
        transaction.set_definition(next);
        transaction.extend(removed.iter().map(|file| file.remove(DataChange::Rows)));
        transaction.extend(restored.iter().map(|file| Add { data_change: true, ..Add::clone(file) }));
        let (totals, bytes) = (then.totals().await?, |files: &[Arc<Add>]| files.iter().map(|file| file.size).sum());
        let values = [
            totals.bytes,
            totals.files,
            removed.len() as u64,
            restored.len() as u64,
            bytes(&removed),
            bytes(&restored),
        ];
        let metrics = [
            "tableSizeAfterRestore",
            "numOfFilesAfterRestore",
            "numRemovedFiles",
            "numRestoredFiles",
            "removedFilesSize",
            "restoredFilesSize",
        ];
        let columns = [
            "table_size_after_restore",
            "num_of_files_after_restore",
            "num_removed_files",
            "num_restored_files",
            "removed_files_size",
            "restored_files_size",
        ];

        let operation = Operation::new("RESTORE")
            .with("version", version)
            .with("timestamp", time)
            .with_metrics(metrics.into_iter().zip(values));
        let outcome = match then.version() == now.version() {
            true => Outcome::of(&table.label, &operation),
            false => commits.commit(&table.label, transaction, operation.preserving_row_ids()).await?,
        };
        Ok(outcome.with_rows(of_counts(&columns.into_iter().zip(values).collect::<Vec<_>>())?))
    }))
}

async fn wanted(env: &Environment, table: &OpenTable, to: &TimeTravel) -> Result<Snapshot> {
    let latest = table.snapshot.version();
    let version = match to {
        TimeTravel::Version(version) => *version,
        TimeTravel::Timestamp(written) => table.log.version_to_restore_at(moment(env, written)?).await?,
    };
    if version == latest {
        return Ok(table.snapshot.clone());
    }
    let earliest = table.log.earliest_version().await?.unwrap_or(0);
    if !(earliest..latest).contains(&version) {
        let message = format!("the table {} has no version {version}", table.log.location());
        return Err(Error::new(Class::DELTA_CANNOT_RESTORE_TABLE_VERSION, message)
            .with_help(format!("its log has the versions from {earliest} to {latest}")));
    }
    table.log.snapshot_at(version).await
}

/// The old definition, except for what must never go back: the protocol, identity counts, column ids and the guards.
async fn definition(env: &Environment, table: &OpenTable, then: &Snapshot) -> Result<Definition> {
    let (now, mut next) = (&table.snapshot, then.definition().clone());
    if !env.settings.is_on(&RESTORE_DOWNGRADES_PROTOCOL) {
        next.protocol = now.protocol().with(then.protocol().features());
    }
    keep_identity_counts(&mut next.metadata, &table.log, then.version() + 1..=now.version()).await?;
    let guards = now
        .metadata()
        .configuration
        .iter()
        .filter(|(key, _)| [ALLOWED_FEATURES, CHECKPOINT_PROTECTION_BEFORE.key].contains(&key.as_str()));
    next.metadata.configuration.extend(guards.map(|(key, value)| (key.clone(), value.clone())));
    if let (Some(then), Some(now)) = (MAX_COLUMN_ID.get(&next.metadata), MAX_COLUMN_ID.number(now.metadata())) {
        let highest = then.parse().map_or(now, |then: i64| then.max(now));
        next.metadata.configuration.insert(MAX_COLUMN_ID.key.to_owned(), highest.to_string());
    }
    ensure_features_allowed(Some(now.definition()), &next)?;
    ensure_files_may_change(&next.metadata)?;
    Ok(next)
}

/// Every version since counts: the latest may have lost the column, or have begun its count anew.
async fn keep_identity_counts(table: &mut Metadata, log: &DeltaLog, since: RangeInclusive<i64>) -> Result<()> {
    let mut trails = IdentityTrail::all_of(table);
    if trails.is_empty() {
        return Ok(());
    }
    for first in since.clone().step_by(REQUESTS_AT_ONCE) {
        let commits = log.commits(first..=*since.end().min(&(first + REQUESTS_AT_ONCE as i64 - 1))).await?;
        for later in commits.iter().flat_map(|commit| &commit.actions).filter_map(Action::as_metadata) {
            trails.iter_mut().try_for_each(|trail| trail.follow(later))?;
        }
    }
    for column in &mut table.schema.fields {
        if let Some(trail) = trails.iter().find(|trail| trail.column.name == column.name) {
            column.clone_from(&trail.column);
        }
    }
    Ok(())
}

/// The files of `other` that `table` lacks.
async fn missing_from(table: &Snapshot, other: &Snapshot) -> Result<Vec<Arc<Add>>> {
    let own: HashSet<_> = table.files().await?.iter().map(|file| file.key()).collect();
    Ok(other.files().await?.iter().filter(|file| !own.contains(&file.key())).cloned().collect())
}

async fn ensure_present(table: &Snapshot, files: &[Arc<Add>]) -> Result<()> {
    let mut places = Vec::new();
    for file in files {
        let vector = file.deletion_vector.as_ref().map(|vector| vector.path()).transpose()?.flatten();
        places.extend([&file.path].into_iter().chain(&vector).map(|path| table.storage().resolve(path)));
    }
    let version = table.version();
    let check = |file: Result<siltstone_log::storage::FileRef>| async move {
        let file = file?;
        file.info().await?.map(drop).ok_or_else(|| {
            Error::new(
                Class::DELTA_RESTORE_MISSING_FILES,
                format!("version {version} cannot be restored: its file {file} is gone"),
            )
            .with_help("VACUUM deletes the files of old versions; choose a later one")
        })
    };
    futures::stream::iter(places).map(check).buffer_unordered(REQUESTS_AT_ONCE).try_collect().await
}
