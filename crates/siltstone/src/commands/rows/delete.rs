//! DELETE and TRUNCATE, and the removal that a partial overwrite begins with.

use std::time::Instant;

use siltstone_log::actions::DataChange;
use siltstone_log::{Operation, Snapshot, Transaction};
use siltstone_rules::settings::DELETE_WITH_VECTORS;
use siltstone_rules::write::ensure_removable;
use siltstone_rules::{Definition, Result};
use siltstone_sql::{Delete, TableRef};

use super::Matching;
use super::edit::{Edit, Edited};
use crate::outcome::Outcome;
use crate::plan::Plan;
use crate::results;
use crate::run::Run;
use crate::write::Change;

pub(super) async fn run(run: &Run, delete: &Delete) -> Result<Outcome> {
    let (started, table) = (Instant::now(), run.open_delta(&delete.table, "DELETE").await?);
    let (snapshot, qualifier) = (&table.snapshot, super::qualifier(&delete.table, delete.alias.as_ref(), &table));
    let matching = Matching::new(run, snapshot.metadata(), &qualifier, delete.condition.as_ref())?;
    if matching.predicate.is_volatile() {
        return Err(siltstone_rules::Error::refused(
            "INVALID_NON_DETERMINISTIC_EXPRESSIONS",
            "the condition gives another answer each time",
        ));
    }
    ensure_removable(snapshot.metadata())?;
    let Some(mut transaction) = super::begin(run, &table).await? else {
        return Ok(Outcome::skipped(run, &table.label, "DELETE", super::ALREADY_DONE));
    };
    if run.is_dry() {
        return Ok(Plan::new(&table.label, "DELETE")
            .removing(matching.would_remove(run, snapshot, snapshot.definition()).await?)
            .computing(siltstone_spark::may_fail(&matching.predicate))
            .into());
    }
    let edited =
        remove_matching(run, snapshot, snapshot.definition(), &matching, DataChange::Rows, &mut transaction).await?;
    let operation = Operation::new("DELETE").with_predicate(Some(&matching.text)).with_metrics(edited.metrics());
    let operation = operation
        .with_metric("numDeletedRows", edited.removed_rows)
        .with_metric("executionTimeMs", started.elapsed().as_millis() as u64);
    let outcome = run.commit_if_needed(&table.label, transaction, operation.preserving_row_ids()).await?;
    Ok(outcome.with_rows(results::of_counts(&[("num_affected_rows", edited.removed_rows)])?))
}

pub(in crate::commands) async fn truncate(run: Run, table: &TableRef) -> Result<Outcome> {
    let outcome = self::run(&run, &Delete { table: table.clone(), alias: None, condition: None }).await?;
    Ok(outcome.with_rows(results::nothing()?))
}

/// `table` is the definition that the commit gives the table.
pub(crate) async fn remove_matching(
    run: &Run,
    snapshot: &Snapshot,
    table: &Definition,
    matching: &Matching,
    change: DataChange,
    transaction: &mut Transaction,
) -> Result<Edited> {
    let mut edit = Edit::new(run, snapshot, table, &DELETE_WITH_VECTORS);
    let (candidates, all_match) = matching.candidates(&edit.scan(), transaction).await?;
    if all_match {
        let mut edited = Edited::default();
        for file in candidates.files() {
            edited.removed_rows += super::edit::row_count(snapshot, file).await?.saturating_sub(file.num_deleted());
            edited.remove_file(file, change, transaction);
        }
        return Ok(edited);
    }
    let rows = matching.find(run, &edit.scan(), candidates).await?;
    edit.change = change;
    // Readers of the feed find the deleted rows in the difference between two vectors.
    edit.has_feed &= !edit.uses_vectors && change == DataChange::Rows;
    edit.record(&rows, Change::Delete)?;
    edit.finish(&rows, transaction).await
}
