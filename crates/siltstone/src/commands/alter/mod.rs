//! ALTER TABLE. The rules compute the next definition, which is committed once the rows are shown to allow it.

mod catalog;
mod drop_feature;
mod operations;
mod proofs;

use siltstone_log::{Operation, Transaction};
use siltstone_plan::{AlterAction, AlterTable};
use siltstone_rules::alter::{Alteration, Altered, ColumnChange, IfMissing};
use siltstone_rules::{Class, Error, MappingMode, Result};
use siltstone_sql::constraint_text;

use super::maintenance::rewrite_all;
use crate::catalog::DELTA;
use crate::change::Change;
use crate::commands::write::set_clustering;
use crate::environment::Environment;
use crate::plan::Plan;
use crate::resolve::{OpenTable, Resolver};
use crate::results;
use crate::write::default_value;

pub(super) async fn plan(resolver: &Resolver, statement: &AlterTable) -> Result<Change> {
    let target = resolver.target(&statement.table).await?;
    match &statement.action {
        AlterAction::RenameTo(name) => return catalog::rename(resolver, target, name).await,
        AlterAction::SetLocation(location) => return catalog::set_location(resolver, target, location).await,
        AlterAction::RecoverPartitions if target.format != DELTA => {
            super::session::ensure_repairable(&resolver.described_target(&statement.table).await?)?;
            return Ok(Change::nothing(
                &target.label,
                "ALTER TABLE",
                "every read finds the partitions by their folders",
            ));
        }
        AlterAction::Change(change) if target.format != DELTA => {
            return catalog::alter_description(resolver, target, change);
        }
        _ => {}
    }
    let table = resolver.open_target(target, "ALTER TABLE").await?;
    match &statement.action {
        AlterAction::Change(Alteration::AddConstraint { name, expression }) => {
            let change = Alteration::AddConstraint { name: name.clone(), expression: constraint_text(expression)? };
            one(&resolver.env, &table, resolver.begin(&table.log).await?, &change).await
        }
        AlterAction::Change(change) => one(&resolver.env, &table, resolver.begin(&table.log).await?, change).await,
        AlterAction::SyncIdentity(column) => proofs::sync_identity(resolver, table, column).await,
        AlterAction::DropFeature { name, history } => drop_feature::plan(resolver, table, name, *history).await,
        _ => Err(Error::new(
            Class::INVALID_PARTITION_OPERATION,
            "a Delta table's partitions are those that its rows have",
        )
        .with_help("INSERT adds a partition, and DELETE ... WHERE drops one")),
    }
}

async fn one(env: &Environment, table: &OpenTable, transaction: Transaction, change: &Alteration) -> Result<Change> {
    let altered = decide(env, table, &transaction, std::slice::from_ref(change)).await?;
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
        Ok(Change::nothing(&table.label, operation.name(), "the table is already so"))
    } else {
        plan_commit(table, transaction, altered, operation).await
    }
}

async fn decide(
    env: &Environment,
    table: &OpenTable,
    transaction: &Transaction,
    changes: &[Alteration],
) -> Result<Altered> {
    let rules = env.rules(transaction);
    let start = Altered::new(table.snapshot.definition().clone(), table.snapshot.clustering_columns().await?);
    let altered = changes.iter().try_fold(start, |altered, change| altered.apply(change, &rules))?;
    ensure_defaults_compute(env, table, &altered)?;
    Ok(altered)
}

pub(crate) fn ensure_defaults_compute(env: &Environment, table: &OpenTable, altered: &Altered) -> Result<()> {
    let before = &table.snapshot.metadata().schema;
    let fields = altered.table.metadata.schema.all_fields().into_iter();
    let mut changed =
        fields.filter(|(path, field)| field.default_expression().is_some() && before.field_at(path) != Some(field));
    changed.try_for_each(|(_, field)| default_value(field, &env.spark).map(drop))
}

/// One commit of what the rules decided.
pub(crate) async fn plan_commit(
    table: &OpenTable,
    mut transaction: Transaction,
    altered: Altered,
    mut operation: Operation,
) -> Result<Change> {
    let (label, snapshot) = (table.label.clone(), table.snapshot.clone());
    table.log.ensure_catalog_takes(Some(snapshot.metadata()), &altered.table.metadata)?;
    snapshot.ensure_may_keep_manifest(&altered.table.metadata).await?;
    let mut plan = Plan::new(&label, operation.name()).changing(Some(snapshot.definition()), &altered.table);
    let removes_mapping = removes_mapping(snapshot.metadata().mapping_mode(), &altered);
    if let Some(columns) = &altered.clustering {
        let stored = siltstone_rules::clustering::configuration(&altered.table.metadata, columns)?;
        if snapshot.domain(siltstone_rules::clustering::DOMAIN).await? != Some(&stored) {
            plan.changes.extend(set_clustering(&mut transaction, &altered.table, columns).await?);
        }
    }

    plan.effects.extend(altered.cascaded.iter().cloned());
    plan.effects
        .extend(removes_mapping.then(|| "every file is written again, under the columns' own names".to_owned()));
    plan.unchecked.extend(altered.proofs.iter().map(proofs::description));
    Ok(Change::new(plan, move |executor, commits| async move {
        proofs::ensure(&executor, &snapshot, &altered, &mut transaction).await?;
        if removes_mapping {
            let files = snapshot.files().await?.to_vec();
            operation = operation
                .with_metrics(rewrite_all(&executor, &snapshot, &altered.table, files, &mut transaction).await?)
                .preserving_row_ids();
        }
        transaction.set_definition(altered.table);
        let outcome = commits.commit(&label, transaction, operation).await?;
        if altered.cascaded.is_empty() {
            return Ok(outcome);
        }
        Ok(outcome.with_rows(results::of_text(
            ["cascaded"],
            &altered.cascaded.into_iter().map(|line| [Some(line)]).collect::<Vec<_>>(),
        )?))
    }))
}

fn removes_mapping(before: MappingMode, altered: &Altered) -> bool {
    before != MappingMode::None && altered.table.metadata.mapping_mode() == MappingMode::None
}
