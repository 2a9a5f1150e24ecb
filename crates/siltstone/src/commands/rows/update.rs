//! UPDATE.

use std::time::Instant;

use datafusion::common::Column;
use siltstone_log::Operation;
use siltstone_rules::settings::UPDATE_WITH_VECTORS;
use siltstone_rules::write::ensure_removable;
use siltstone_rules::{Result, StructField};
use siltstone_spark::{MissingFields, Scope, Typed};
use siltstone_sql::Update;

use super::Matching;
use super::assign::{Assigned, NewValues};
use super::edit::Edit;
use crate::outcome::Outcome;
use crate::plan::Plan;
use crate::results;
use crate::run::{Flow, Run};
use crate::scan::DeltaScan;
use crate::write::{Change, Identities};

pub(super) async fn run(run: &Run, update: &Update) -> Result<Outcome> {
    let (started, table) = (Instant::now(), run.open_delta(&update.table, "UPDATE").await?);
    let (snapshot, qualifier) = (&table.snapshot, super::qualifier(&update.table, update.alias.as_ref(), &table));
    let (metadata, schema) = (snapshot.metadata(), &snapshot.metadata().schema);
    let matching = Matching::new(run, metadata, &qualifier, update.condition.as_ref())?;
    let scope = Scope::default().with(&qualifier, schema, None);
    let assigned = Assigned::plan(run, &update.assignments, schema, &qualifier, &scope, MissingFields::Refused).await;
    let assigned = assigned.map_err(|error| match error.class() {
        "INVALID_WHERE_CONDITION" => error.with_class("UNSUPPORTED_EXPR_FOR_OPERATOR"),
        _ => error,
    })?;
    let old = |column: &StructField| Typed::new(Column::from_name(&column.name).into(), column.data_type.clone());
    let values = NewValues::new(run, assigned.updating(schema, old)?, metadata, &Identities::default())?;
    ensure_removable(metadata)?;
    let Some(mut transaction) = super::begin(run, &table).await? else {
        return Ok(Outcome::skipped(run, &table.label, "UPDATE", super::ALREADY_DONE));
    };
    if run.is_dry() {
        let rows = matching.would_remove(run, snapshot, snapshot.definition()).await?;
        let columns = assigned.0.iter().map(|(path, _)| path.to_string()).collect::<Vec<_>>().join(", ");
        let plan = Plan::new(&table.label, "UPDATE")
            .removing(rows)
            .computing(
                assigned
                    .0
                    .iter()
                    .map(|(_, value)| &value.expr)
                    .chain([&matching.predicate])
                    .any(siltstone_spark::may_fail),
            )
            .with_effect(format!("the rows that match are written again, with new values for {columns}"));
        return Ok(plan.with_unchecked(values.rows.checks()).into());
    }
    let mut edit = Edit::new(run, snapshot, snapshot.definition(), &UPDATE_WITH_VECTORS);
    let (candidates, _) = matching.candidates(&edit.scan(), &mut transaction).await?;
    let mut rows = matching.find(run, &edit.scan(), candidates).await?;
    edit.record(&rows, Change::Preimage)?;
    edit.update_in_place(&mut rows, &values, assigned.changed_columns(schema))?;
    let tracked = edit.tracking.columns();
    let updated = |before: DeltaScan| values.of(&before.with_columns(tracked).into_frame()?);
    edit.add_from(&rows, updated, Flow::Any, &values.step(Change::Postimage))?;
    let edited = edit.finish(&rows, &mut transaction).await?;
    let operation = Operation::new("UPDATE")
        .with_predicate(update.condition.as_ref().map(|condition| condition.text.as_str()))
        .with_metrics(edited.metrics());
    let operation = operation
        .with_metric("numUpdatedRows", edited.removed_rows)
        .with_metric("executionTimeMs", started.elapsed().as_millis() as u64);
    let outcome = run.commit_if_needed(&table.label, transaction, operation.preserving_row_ids()).await?;
    Ok(outcome.with_rows(results::of_counts(&[("num_affected_rows", edited.removed_rows)])?))
}
