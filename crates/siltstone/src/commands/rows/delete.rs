//! DELETE and TRUNCATE, and the removal that a partial overwrite begins with.

use std::time::Instant;

use siltstone_log::actions::DataChange;
use siltstone_log::{Operation, Snapshot, Transaction};
use siltstone_plan::{Delete, TableRef};
use siltstone_rules::settings::DELETE_WITH_VECTORS;
use siltstone_rules::write::{Matching, Overwritten, WriteAction, ensure_removable};
use siltstone_rules::{Class, Definition, Result};
use siltstone_spark::Frame;

use super::RowCondition;
use crate::catalog::{Ownership, has_plain_files};
use crate::change::Change;
use crate::commands::write::Save;
use crate::executor::Executor;
use crate::plan::Plan;
use crate::resolve::Resolver;
use crate::results;
use crate::table::{Edit, Edited, row_count};
use crate::write::ChangeType;

pub(super) async fn plan(resolver: &Resolver, delete: &Delete) -> Result<Change> {
    let started = Instant::now();
    let (table, qualifier) = super::open(resolver, &delete.table, delete.alias.as_ref(), "DELETE").await?;
    let snapshot = &table.snapshot;
    let matching = RowCondition::new(resolver, snapshot.metadata(), &qualifier, delete.condition.as_ref()).await?;
    if matching.predicate.is_volatile() {
        return Err(siltstone_rules::Error::new(
            Class::INVALID_NON_DETERMINISTIC_EXPRESSIONS,
            "the condition gives another answer each time",
        ));
    }
    ensure_removable(snapshot.metadata())?;
    let Some(mut transaction) = super::begin(resolver, &table).await? else {
        return Ok(Change::nothing(&table.label, "DELETE", super::ALREADY_DONE));
    };
    let plan = Plan::new(&table.label, "DELETE").computing(siltstone_spark::may_fail(&matching.predicate));
    let removes = matching.would_remove(&resolver.env, snapshot, snapshot.metadata());
    let change = Change::new(plan, move |executor, commits| async move {
        let snapshot = &table.snapshot;
        let edited =
            remove_matching(&executor, snapshot, snapshot.definition(), &matching, DataChange::Rows, &mut transaction)
                .await?;
        let operation = Operation::new("DELETE").with_predicate(Some(&matching.text)).with_metrics(edited.metrics());
        let operation = operation
            .with_metric("numDeletedRows", edited.removed_rows)
            .with_metric("executionTimeMs", started.elapsed().as_millis() as u64);
        let outcome = commits.commit_if_needed(&table.label, transaction, operation.preserving_row_ids()).await?;
        Ok(outcome.with_rows(results::of_counts(&[("num_affected_rows", edited.removed_rows)])?))
    });
    Ok(change.removing(removes))
}

pub(in crate::commands) async fn plan_truncate(resolver: &Resolver, table: &TableRef) -> Result<Change> {
    // Unlike DELETE, it does not go through a view.
    let target = resolver.target(table).await?;
    // As in Spark, the files of an external table are not the catalog's to delete.
    if has_plain_files(&target.format) && target.ownership == Ownership::Managed {
        let no_rows = Frame::from_batches(resolver.schema_of(table).await?, Vec::new())?;
        let save = Save::new(table.clone(), WriteAction::Overwrite(Overwritten::Everything), Some(no_rows));
        return Save { matching: Matching::CastByName, ..save }.plan(resolver).await;
    }
    let change = plan(resolver, &Delete { table: table.clone(), alias: None, condition: None }).await?;
    Ok(change.then(|outcome| async { Ok(outcome?.with_rows(results::nothing()?)) }))
}

/// `table` is the definition that the commit gives the table.
pub(crate) async fn remove_matching(
    executor: &Executor,
    snapshot: &Snapshot,
    table: &Definition,
    matching: &RowCondition,
    change: DataChange,
    transaction: &mut Transaction,
) -> Result<Edited> {
    let mut edit = Edit::new(executor, snapshot, table, &DELETE_WITH_VECTORS);
    let (candidates, all_match) = matching.candidates(&edit.scan(), transaction).await?;
    if all_match {
        let mut edited = Edited::default();
        for file in candidates.files() {
            edited.removed_rows += row_count(snapshot, file).await?.saturating_sub(file.num_deleted());
            edited.remove_file(file, change, transaction);
        }
        return Ok(edited);
    }
    let rows = matching.find(executor, &edit.scan(), candidates).await?;
    edit.change = change;
    // Readers of the feed find the deleted rows in the difference between two vectors.
    edit.has_feed &= !edit.uses_vectors && change == DataChange::Rows;
    edit.record(&rows, ChangeType::Delete)?;
    edit.finish(&rows, transaction).await
}
