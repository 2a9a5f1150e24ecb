//! UPDATE.

use std::time::Instant;

use datafusion::common::Column;
use siltstone_log::Operation;
use siltstone_plan::Update;
use siltstone_rules::settings::UPDATE_WITH_VECTORS;
use siltstone_rules::write::ensure_removable;
use siltstone_rules::{Class, Result, StructField};
use siltstone_spark::{Frame, Place, Scope, Typed, needs_join};

use super::RowCondition;
use super::assign::Assigned;
use crate::change::Change;
use crate::executor::Flow;
use crate::plan::Plan;
use crate::resolve::Resolver;
use crate::results;
use crate::scan::DeltaScan;
use crate::table::{Edit, NewValues};
use crate::write::{ChangeType, Identities};

pub(super) async fn plan(resolver: &Resolver, update: &Update) -> Result<Change> {
    let started = Instant::now();
    let (table, qualifier) = super::open(resolver, &update.table, update.alias.as_ref(), "UPDATE").await?;
    let snapshot = &table.snapshot;
    let (metadata, schema) = (snapshot.metadata(), &snapshot.metadata().schema);
    let matching = RowCondition::new(resolver, metadata, &qualifier, update.condition.as_ref()).await?;
    let scope = Scope::default().with(&qualifier, schema, None);
    let (place, repeated) = (Place::UpdateValue, Class::DELTA_CONFLICT_SET_COLUMN);
    let assigned = Assigned::plan(resolver, &update.assignments, schema, &qualifier, &scope, place, repeated).await?;
    let old = |column: &StructField| Typed::new(Column::from_name(&column.name).into(), column.data_type.clone());
    let values = NewValues::new(&resolver.env, assigned.updating(schema, old)?, metadata, &Identities::default())?;
    ensure_removable(metadata)?;
    let Some(mut transaction) = super::begin(resolver, &table).await? else {
        return Ok(Change::nothing(&table.label, "UPDATE", super::ALREADY_DONE));
    };
    let removes = matching.would_remove(&resolver.env, snapshot, metadata);
    // Only DataFusion's planner knows whether it can run a subquery, and a dry run must say so too.
    let has_subquery = assigned.0.iter().any(|(_, value)| needs_join(&value.expr));
    let trial = has_subquery.then(|| values.of(&Frame::from_batches(schema.clone(), Vec::new())?)).transpose()?;
    let planner = resolver.executor.clone();
    let removes = async move {
        if let Some(rows) = trial {
            planner.physical(&rows.plan).await?;
        }
        removes.await
    };
    let columns = assigned.0.iter().map(|(path, _)| path.to_string()).collect::<Vec<_>>().join(", ");
    let plan = Plan::new(&table.label, "UPDATE")
        .computing(
            assigned.0.iter().map(|(_, value)| &value.expr).chain([&matching.predicate]).any(siltstone_spark::may_fail),
        )
        .with_effect(format!("the rows that match are written again, with new values for {columns}"))
        .with_unchecked(values.rows.checks());
    let operation =
        Operation::new("UPDATE").with_predicate(update.condition.as_ref().map(|condition| condition.text.as_str()));
    let changed = assigned.changed_columns(schema);
    let change = Change::new(plan, move |executor, commits| async move {
        let snapshot = &table.snapshot;
        let mut edit = Edit::new(&executor, snapshot, snapshot.definition(), &UPDATE_WITH_VECTORS);
        let (candidates, _) = matching.candidates(&edit.scan(), &mut transaction).await?;
        let mut rows = matching.find(&executor, &edit.scan(), candidates).await?;
        edit.record(&rows, ChangeType::Preimage)?;
        edit.update_in_place(&mut rows, &values, changed)?;
        let tracked = edit.tracking.columns();
        let updated = |before: DeltaScan| values.of(&before.with_columns(tracked).into_frame()?);
        edit.add_from(&rows, updated, Flow::Any, &values.step(ChangeType::Postimage))?;
        let edited = edit.finish(&rows, &mut transaction).await?;
        let operation = operation
            .with_metrics(edited.metrics())
            .with_metric("numUpdatedRows", edited.removed_rows)
            .with_metric("executionTimeMs", started.elapsed().as_millis() as u64);
        let outcome = commits.commit_if_needed(&table.label, transaction, operation.preserving_row_ids()).await?;
        Ok(outcome.with_rows(results::of_counts(&[("num_affected_rows", edited.removed_rows)])?))
    });
    Ok(change.removing(removes))
}
