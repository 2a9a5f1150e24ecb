//! SHALLOW CLONE: a table with a log of its own, whose first files are those of another.

use siltstone_log::Operation;
use siltstone_log::actions::Add;
use siltstone_rules::definition::{MetadataChange, ensure_features_allowed, update_metadata};
use siltstone_rules::properties::{
    CHECKPOINT_PROTECTION_BEFORE, IN_COMMIT_TIMESTAMP_TIMESTAMP, IN_COMMIT_TIMESTAMP_VERSION, validate_properties,
};
use siltstone_rules::properties::{MATERIALIZED_ROW_COMMIT_VERSION, MATERIALIZED_ROW_ID};
use siltstone_rules::{Definition, Error, Metadata, Result};
use siltstone_sql::{CloneTable, CreateMode};

use crate::commands::save::{Destination, already_exists};
use crate::delta::{self, DELTA};
use crate::outcome::Outcome;
use crate::plan::{Plan, Removes};
use crate::results::of_counts;
use crate::run::Run;

pub(in crate::commands) async fn run(run: Run, statement: &CloneTable) -> Result<Outcome> {
    let origin = run.open_delta(&statement.source, "SHALLOW CLONE").await?;
    let source = match &statement.as_of {
        Some(at) => delta::snapshot_at(&run, &origin.log, at).await?,
        None => origin.snapshot.clone(),
    };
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
        (_, false) => delta::ensure_empty(log.storage(), label).await?,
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

    let mut base = source.definition().clone();
    // The clone numbers its rows and its versions anew.
    let of_the_source = [
        IN_COMMIT_TIMESTAMP_VERSION.key,
        IN_COMMIT_TIMESTAMP_TIMESTAMP.key,
        CHECKPOINT_PROTECTION_BEFORE.key,
        MATERIALIZED_ROW_ID,
        MATERIALIZED_ROW_COMMIT_VERSION,
    ];
    base.metadata.configuration.retain(|key, _| !of_the_source.contains(&key.as_str()));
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
    plan.changes.extend(
        delta::set_clustering(&mut transaction, &next, &source.clustering_columns().await?.unwrap_or_default()).await?,
    );
    let files = source.files().await?;
    if run.is_dry() {
        return Ok(plan
            .with_effect(format!(
                "the table shares {} with {}",
                Removes::all_of(files.iter().map(AsRef::as_ref)),
                origin.label
            ))
            .into());
    }

    let shared = |file: &std::sync::Arc<Add>| {
        let deletion_vector =
            file.deletion_vector.as_ref().map(|vector| vector.with_absolute_path(source.storage())).transpose()?;
        let path = source.storage().absolute_uri(&file.path)?;
        Ok(Add {
            path,
            deletion_vector,
            data_change: true,
            base_row_id: None,
            default_row_commit_version: None,
            ..Add::clone(file)
        })
    };
    transaction.read_whole_table();
    transaction.extend(files.iter().map(shared).collect::<Result<Vec<_>>>()?);
    transaction.set_definition(next);
    let totals = source.totals().await?;
    let values = [totals.bytes, totals.files, 0, 0, 0, 0];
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
        .with("source", origin.label)
        .with("sourceVersion", source.version())
        .with_metrics(metrics.into_iter().zip(values));
    let outcome = run.commit(label, transaction, operation).await?;
    place.register(&run, Default::default()).await?;
    Ok(outcome.with_rows(of_counts(&columns.into_iter().zip(values).collect::<Vec<_>>())?))
}
