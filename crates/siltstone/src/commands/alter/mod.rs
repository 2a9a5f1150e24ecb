//! ALTER TABLE. Each command starts a transaction, has the rules compute the next definition, and commits it.

mod catalog;
mod drop_feature;
mod operations;
mod proofs;
mod typed;

use siltstone_log::Operation;
use siltstone_rules::alter::{Alteration, Altered, ColumnChange, IfMissing};
use siltstone_rules::{Error, MappingMode, Result};
use siltstone_sql::{AlterAction, AlterTable, constraint_text};

use super::maintenance::rewrite_all;
use crate::delta::{self, DELTA};
use crate::outcome::Outcome;
use crate::plan::Plan;
use crate::resolve::OpenTable;
use crate::results;
use crate::run::Run;
use crate::write::default_value;

pub(super) async fn run(run: Run, statement: &AlterTable) -> Result<Outcome> {
    let target = run.target(&statement.table).await?;
    match &statement.action {
        AlterAction::RenameTo(name) => return catalog::rename(&run, target, name).await,
        AlterAction::SetLocation(location) => return catalog::set_location(&run, target, location).await,
        AlterAction::Change(change) if target.format != DELTA => {
            return catalog::alter_description(&run, target, change).await;
        }
        _ => {}
    }
    let table = run.open_target(target, "ALTER TABLE").await?;
    match &statement.action {
        AlterAction::Change(Alteration::AddConstraint { name, expression }) => {
            one(
                &run,
                &table,
                &Alteration::AddConstraint { name: name.clone(), expression: constraint_text(expression)? },
            )
            .await
        }
        AlterAction::Change(change) => one(&run, &table, change).await,
        AlterAction::SyncIdentity(column) => proofs::sync_identity(&run, &table, column).await,
        AlterAction::DropFeature { name, history } => drop_feature::run(&run, table, name, *history).await,
        _ => Err(Error::refused(
            "INVALID_PARTITION_OPERATION",
            "a Delta table's partitions are those that its rows have",
        )
        .with_help("INSERT adds a partition, and DELETE ... WHERE drops one")),
    }
}

async fn one(run: &Run, table: &OpenTable, change: &Alteration) -> Result<Outcome> {
    let altered = decide(run, table, std::slice::from_ref(change)).await?;
    let operation = operations::of(change, &table.snapshot, &altered).await?;
    // Spark makes no commit for these when there is nothing to do, and one for any other.
    let is_void = match change {
        Alteration::DropColumns { if_missing: IfMissing::Ignore, .. } => altered.table == *table.snapshot.definition(),
        Alteration::ChangeColumns(changes) => {
            let is_only_type = |change: &ColumnChange| {
                matches!(change, ColumnChange::Type(_) | ColumnChange::Restate { comment: None, position: None, .. })
            };
            changes.iter().all(|(_, change)| is_only_type(change)) && altered.table == *table.snapshot.definition()
        }
        Alteration::ClusterBy(_) => altered.clustering.is_none(),
        _ => false,
    };
    if is_void {
        Ok(Outcome::skipped(run, &table.label, operation.name(), "the table is already so"))
    } else {
        commit(run, table, altered, operation).await
    }
}

async fn decide(run: &Run, table: &OpenTable, changes: &[Alteration]) -> Result<Altered> {
    let rules = run.rules(&run.begin(&table.log).await?);
    let start = Altered::new(table.snapshot.definition().clone(), table.snapshot.clustering_columns().await?);
    let altered = changes.iter().try_fold(start, |altered, change| altered.apply(change, &rules))?;
    ensure_defaults_compute(run, table, &altered)?;
    Ok(altered)
}

pub(crate) fn ensure_defaults_compute(run: &Run, table: &OpenTable, altered: &Altered) -> Result<()> {
    let before = &table.snapshot.metadata().schema;
    let fields = altered.table.metadata.schema.all_fields().into_iter();
    let mut changed =
        fields.filter(|(path, field)| field.default_expression().is_some() && before.field_at(path) != Some(field));
    changed.try_for_each(|(_, field)| default_value(field, run.spark()).map(drop))
}

/// Makes one commit of what the rules decided, once the rows are shown to allow it.
pub(crate) async fn commit(
    run: &Run,
    table: &OpenTable,
    altered: Altered,
    mut operation: Operation,
) -> Result<Outcome> {
    let OpenTable { label, snapshot, .. } = table;
    let mut transaction = run.begin(&table.log).await?;
    snapshot.ensure_may_keep_manifest(&altered.table.metadata).await?;
    let mut plan = Plan::new(label, operation.name()).changing(Some(snapshot.definition()), &altered.table);
    let removes_mapping = removes_mapping(snapshot.metadata().mapping_mode(), &altered);
    if let Some(columns) = &altered.clustering {
        let stored = siltstone_rules::clustering::configuration(&altered.table.metadata, columns)?;
        if snapshot.domain(siltstone_rules::clustering::DOMAIN).await? != Some(&stored) {
            plan.changes.extend(delta::set_clustering(&mut transaction, &altered.table, columns).await?);
        }
    }
    if run.is_dry() {
        plan.effects.extend(altered.cascaded.iter().cloned());
        plan.effects
            .extend(removes_mapping.then(|| "every file is written again, under the columns' own names".to_owned()));
        return Ok(plan.with_unchecked(altered.proofs.iter().map(proofs::description)).into());
    }
    proofs::ensure(run, snapshot, &altered, &mut transaction).await?;
    if removes_mapping {
        let files = snapshot.files().await?.to_vec();
        operation = operation
            .with_metrics(rewrite_all(run, snapshot, &altered.table, files, &mut transaction).await?)
            .preserving_row_ids();
    }
    transaction.set_definition(altered.table);
    let outcome = run.commit(label, transaction, operation).await?;
    if altered.cascaded.is_empty() {
        return Ok(outcome);
    }
    Ok(outcome.with_rows(results::of_text(
        ["cascaded"],
        &altered.cascaded.into_iter().map(|line| [Some(line)]).collect::<Vec<_>>(),
    )?))
}

fn removes_mapping(before: MappingMode, altered: &Altered) -> bool {
    before != MappingMode::None && altered.table.metadata.mapping_mode() == MappingMode::None
}
