//! DROP FEATURE: stop using the feature, clear its traces, put old versions behind a checkpoint, lower the protocol.

use std::sync::Arc;

use siltstone_log::actions::Add;
use siltstone_log::{Operation, Snapshot, Upkeep, millis_ago};
use siltstone_rules::alter::{FeatureDrop, FeatureHistory, plan_feature_drop};
use siltstone_rules::properties::{CHECKPOINT_PROTECTION_BEFORE, TRUNCATE_HISTORY_RETENTION};
use siltstone_rules::types::keys;
use siltstone_rules::{Class, Error, Feature, Result};

use crate::change::Change;
use crate::commands::maintenance::rewrite_all;
use crate::commit::CommitContext;
use crate::executor::Executor;
use crate::outcome::Outcome;
use crate::plan::Plan;
use crate::resolve::{OpenTable, Resolver};
use crate::scan::missing_table;

const OPERATION: &str = "DROP FEATURE";
/// Readers that fall back from a damaged checkpoint must still find one that does not need the feature.
const BARRIER_CHECKPOINTS: usize = 3;

pub(super) async fn plan(resolver: &Resolver, table: OpenTable, name: &str, history: FeatureHistory) -> Result<Change> {
    let steps = plan_feature_drop(table.snapshot.definition(), name, history)?;
    if history == FeatureHistory::Truncate {
        table.log.ensure_allows(Upkeep::MetadataCleanup, "TRUNCATE HISTORY").await?;
    }
    let is_protected = steps.needs_barrier && history == FeatureHistory::Keep;
    let transaction = resolver.begin(&table.log).await?;
    let switched = super::decide(&resolver.env, &table, &transaction, steps.switch_off.as_slice()).await?;
    let without = steps.finish(&switched.table, is_protected.then_some(table.snapshot.version() + 1));
    siltstone_rules::definition::ensure_features_allowed(Some(table.snapshot.definition()), &without)?;
    let plan = Plan::new(&table.label, OPERATION).changing(Some(table.snapshot.definition()), &without);
    let plan = plan.with_effect(format!("the files that need {} are written again", steps.feature));
    let (name, is_on) = (name.to_owned(), switched.table != *table.snapshot.definition());
    Ok(Change::new(plan, move |executor, commits| async move {
        apply(&executor, &commits, table, &name, history, steps, is_on).await
    }))
}

/// Several commits, each on the version that the one before has made.
async fn apply(
    executor: &Executor,
    commits: &CommitContext,
    mut table: OpenTable,
    name: &str,
    history: FeatureHistory,
    steps: FeatureDrop,
    is_on: bool,
) -> Result<Outcome> {
    let (env, is_protected) = (&commits.env, steps.needs_barrier && history == FeatureHistory::Keep);
    let start = table.snapshot.version();
    if let Some(change) = steps.switch_off.as_ref().filter(|_| is_on) {
        super::one(env, &table, table.begin(env)?, change).await?.apply(executor, commits).await?;
        refresh(commits, &mut table).await?;
    }
    clear_files(executor, commits, &mut table, steps.feature).await?;
    if history == FeatureHistory::Truncate {
        truncate_history(commits, &mut table, &steps, start).await?;
    }
    for _ in 0..if is_protected { BARRIER_CHECKPOINTS } else { 0 } {
        checkpoint_anew(commits, &mut table).await?;
    }
    // Another writer may have switched the feature on again, or used it, while the commits above were made.
    let is_still_off = super::decide(env, &table, &table.begin(env)?, steps.switch_off.as_slice()).await?.table
        == *table.snapshot.definition();
    plan_feature_drop(table.snapshot.definition(), name, history)?;
    if !is_still_off
        || (steps.feature == Feature::DeletionVectors && !needing(&table.snapshot, steps.feature).await?.is_empty())
    {
        let message = format!("another writer used {} while it was being dropped", steps.feature);
        return Err(Error::new(Class::DELTA_FEATURE_DROP_CONFLICT_REVALIDATION_FAIL, message)
            .with_help("run the statement again"));
    }
    let mut transaction = table.begin(env)?;
    transaction.read_whole_table();
    transaction
        .set_definition(steps.finish(table.snapshot.definition(), is_protected.then_some(transaction.next_version())));
    if steps.feature == Feature::RowTracking {
        let numbered = table.snapshot.files().await?.iter().filter(|file| file.base_row_id.is_some());
        transaction.extend(numbered.map(|file| Add {
            base_row_id: None,
            default_row_commit_version: None,
            data_change: false,
            ..Add::clone(file)
        }));
        transaction.remove_domain("delta.rowTracking");
    }
    let operation = Operation::new(OPERATION)
        .with("featureName", name)
        .with("truncateHistory", history == FeatureHistory::Truncate);
    let outcome = commits.commit(&table.label, transaction, operation).await?;
    if is_protected {
        refresh(commits, &mut table).await?;
        table.log.checkpoint(&table.snapshot, commits.env.durability()).await?;
    }
    Ok(outcome)
}

/// Moves on to the version that the statement has just committed.
async fn refresh(commits: &CommitContext, table: &mut OpenTable) -> Result<()> {
    table.snapshot = commits.latest(&table.log).await?.ok_or_else(|| missing_table(&table.label, &table.log, false))?;
    Ok(())
}

/// The files that a reader without the feature would get wrong.
async fn needing(snapshot: &Snapshot, feature: Feature) -> Result<Vec<Arc<Add>>> {
    let was_widened = snapshot
        .metadata()
        .schema
        .all_fields()
        .iter()
        .any(|(_, field)| field.metadata.contains_key(keys::TYPE_CHANGES));
    let needs = |file: &&Arc<Add>| match feature {
        Feature::DeletionVectors => file.deletion_vector.is_some(),
        _ => was_widened,
    };
    match feature {
        Feature::DeletionVectors | Feature::TypeWidening | Feature::TypeWideningPreview => {
            Ok(snapshot.files().await?.iter().filter(needs).cloned().collect())
        }
        _ => Ok(Vec::new()),
    }
}

async fn clear_files(
    executor: &Executor,
    commits: &CommitContext,
    table: &mut OpenTable,
    feature: Feature,
) -> Result<()> {
    let mut transaction = table.begin(&commits.env)?;
    let mut operation = Operation::new("REORG").with_predicate(None).with("applyPurge", true).preserving_row_ids();
    let files = needing(&table.snapshot, feature).await?;
    if !files.is_empty() {
        let mut next = table.snapshot.definition().clone();
        if feature != Feature::DeletionVectors {
            next.metadata.schema = next.metadata.schema.without_metadata(&[keys::TYPE_CHANGES]);
        }
        operation =
            operation.with_metrics(rewrite_all(executor, &table.snapshot, &next, files, &mut transaction).await?);
        transaction.set_definition(next);
    }
    if feature == Feature::DomainMetadata {
        let domains = table.snapshot.domains().await?;
        domains.keys().for_each(|domain| transaction.remove_domain(domain));
        operation = Operation::new("DOMAIN METADATA CLEANUP").with("domainMetadataRemovedCount", domains.len());
    }
    if !transaction.is_empty() {
        commits.commit(&table.label, transaction, operation).await?;
    }
    refresh(commits, table).await
}

async fn checkpoint_anew(commits: &CommitContext, table: &mut OpenTable) -> Result<()> {
    commits.commit(&table.label, table.begin(&commits.env)?, Operation::new("Empty Commit")).await?;
    refresh(commits, table).await?;
    table.log.checkpoint(&table.snapshot, commits.env.durability()).await
}

/// The versions that used the feature must be old enough to delete, so this takes two runs, a day apart by default.
async fn truncate_history(
    commits: &CommitContext,
    table: &mut OpenTable,
    steps: &FeatureDrop,
    start: i64,
) -> Result<()> {
    let metadata = table.snapshot.metadata().clone();
    let wait = |class| {
        Error::new(class, format!("the table's history still has versions that use {}", steps.feature))
            .with_help(format!("run the statement again after {}", TRUNCATE_HISTORY_RETENTION.text(&metadata)))
    };
    let has_just_stopped = table.snapshot.version() > start;
    checkpoint_anew(commits, table).await?;
    if has_just_stopped {
        return Err(wait(Class::DELTA_FEATURE_DROP_WAIT_FOR_RETENTION_PERIOD));
    }
    table
        .log
        .truncate_history(
            &table.snapshot,
            millis_ago(TRUNCATE_HISTORY_RETENTION.retention(&metadata)?.unwrap_or_default()),
        )
        .await?;
    let earliest = table.log.earliest_commit().await?.unwrap_or(0);
    if steps.feature == Feature::CheckpointProtection {
        let is_cleared = CHECKPOINT_PROTECTION_BEFORE.number(&metadata).is_none_or(|protected| earliest >= protected);
        return if is_cleared {
            Ok(())
        } else {
            Err(wait(Class::DELTA_FEATURE_DROP_CHECKPOINT_PROTECTION_WAIT_FOR_RETENTION_PERIOD))
        };
    }
    for version in earliest..table.snapshot.version() {
        let old = OpenTable { snapshot: table.log.snapshot_at(version).await?, ..table.clone() };
        let is_on = super::decide(&commits.env, &old, &table.begin(&commits.env)?, steps.switch_off.as_slice())
            .await
            .is_ok_and(|off| off.table.metadata != *old.snapshot.metadata());
        if is_on || !needing(&old.snapshot, steps.feature).await?.is_empty() {
            return Err(wait(Class::DELTA_FEATURE_DROP_HISTORICAL_VERSIONS_EXIST));
        }
    }
    Ok(())
}
