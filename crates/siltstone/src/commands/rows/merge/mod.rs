//! MERGE. The source is computed once. A join on the condition's columns then finds the rows of each clause.

mod clauses;
mod evolution;
mod join;
mod replace;

use futures::future::BoxFuture;
use siltstone_spark::Dataset;
use std::time::Instant;

use clauses::{Clause, Clauses};
use datafusion::logical_expr::{Expr, lit};
use join::{MergeSource, Targets};
pub(crate) use replace::MatchingData;
use serde_json::{Value, json};
use siltstone_log::{Operation, Snapshot, Transaction};
use siltstone_plan::{Merge, MergeAction, MergeClause};
use siltstone_rules::settings::MERGE_WITH_VECTORS;
use siltstone_rules::write::ensure_removable;
use siltstone_rules::{Definition, Result};
use siltstone_spark::Frame;

use crate::change::Change;
use crate::environment::Environment;
use crate::executor::{Executor, Flow};
use crate::outcome::Outcome;
use crate::plan::{Plan, Removes};
use crate::resolve::{OpenTable, Resolver, label};
use crate::results;
use crate::scan::DeltaScan;
use crate::statement::{RunMode, SessionCore};
use crate::table::{Edit, Edited, FoundRows, Positions, first_true};
use crate::write::ChangeType;

const TARGET: &str = "target";
const SOURCE: &str = "source";

/// Runs a MERGE whose source is these rows, in place of its query.
pub(crate) fn merge_from<'a>(
    session: &'a SessionCore,
    mode: RunMode,
    merge: &'a Merge,
    source: &'a Dataset,
) -> BoxFuture<'a, Result<Outcome>> {
    Box::pin(async move {
        clauses::ensure_each_can_apply(merge)?;
        let planned =
            |resolver: Resolver| async move { plan(&resolver, merge, resolver.analyzer().rows(source).await?).await };
        session.change(mode, (&label(&merge.table), "MERGE"), planned).await
    })
}

pub(super) async fn plan(resolver: &Resolver, merge: &Merge, source: Frame) -> Result<Change> {
    let started = Instant::now();
    let (table, qualifier) = super::open(resolver, &merge.table, merge.alias.as_ref(), "MERGE").await?;

    let Some(mut transaction) = super::begin(resolver, &table).await? else {
        return Ok(Change::nothing(&table.label, "MERGE", super::ALREADY_DONE));
    };
    let evolves = evolution::is_wanted(merge, &resolver.env.settings);
    let evolving = evolves.then(|| evolution::without_source_alias(merge, &table.snapshot.metadata().schema));
    let merge = evolving.as_ref().unwrap_or(merge);
    let mut next = evolution::next_definition(
        merge,
        evolves,
        table.snapshot.definition(),
        &source.schema,
        &qualifier,
        &resolver.env.rules(&transaction),
    )?;
    let clauses = Clauses::plan(
        resolver,
        merge,
        evolves,
        (table.snapshot.metadata(), &next.metadata),
        &qualifier,
        &source.schema,
    )
    .await?;
    let (plan, operation) = (describe(&table, &next, &clauses), operation(merge));
    let removes = would_remove(&resolver.env, &table.snapshot, &next, &clauses);
    let change = Change::new(plan, move |executor, commits| async move {
        let source = MergeSource::of(&executor, &source).await?;
        let (counts, edited) = edit_rows(&executor, &table, &next, &clauses, &source, &mut transaction).await?;
        clauses.identities.record(&mut next.metadata.schema);
        transaction.set_definition(next);
        let (updated, deleted) =
            (counts.matched.updated + counts.unmatched.updated, counts.matched.deleted + counts.unmatched.deleted);
        if updated + deleted > 0 {
            ensure_removable(table.snapshot.metadata())?;
        }
        let operation = operation.preserving_row_ids().with_metrics([
            ("numSourceRows", source.spool.rows),
            ("numTargetRowsInserted", counts.inserted),
            ("numTargetRowsUpdated", updated),
            ("numTargetRowsMatchedUpdated", counts.matched.updated),
            ("numTargetRowsNotMatchedBySourceUpdated", counts.unmatched.updated),
            ("numTargetRowsDeleted", deleted),
            ("numTargetRowsMatchedDeleted", counts.matched.deleted),
            ("numTargetRowsNotMatchedBySourceDeleted", counts.unmatched.deleted),
            ("numTargetRowsCopied", edited.copied_rows),
            ("numOutputRows", counts.inserted + updated + edited.copied_rows),
            ("numTargetFilesAdded", edited.added_files),
            ("numTargetFilesRemoved", edited.removed_files),
            ("numTargetBytesAdded", edited.added_bytes),
            ("numTargetBytesRemoved", edited.removed_bytes),
            ("numTargetChangeFilesAdded", edited.change_files),
            ("numTargetDeletionVectorsAdded", edited.vectors_added),
            ("numTargetDeletionVectorsRemoved", edited.vectors_removed),
            ("numTargetDeletionVectorsUpdated", edited.vectors_updated),
            ("executionTimeMs", started.elapsed().as_millis() as u64),
        ]);
        let affected = updated + deleted + counts.inserted;
        let rows = [
            ("num_affected_rows", affected),
            ("num_updated_rows", updated),
            ("num_deleted_rows", deleted),
            ("num_inserted_rows", counts.inserted),
        ];
        Ok(commits.commit_if_needed(&table.label, transaction, operation).await?.with_rows(results::of_counts(&rows)?))
    });
    Ok(change.removing(removes))
}

#[derive(Default)]
struct Changed {
    updated: u64,
    deleted: u64,
}

#[derive(Default)]
struct Counts {
    matched: Changed,
    unmatched: Changed,
    inserted: u64,
}

fn conditions(clauses: &[Clause]) -> Vec<Expr> {
    clauses.iter().map(|clause| clause.condition.clone()).collect()
}

async fn edit_rows(
    executor: &Executor,
    table: &OpenTable,
    next: &Definition,
    clauses: &Clauses,
    source: &MergeSource,
    transaction: &mut Transaction,
) -> Result<(Counts, Edited)> {
    let mut edit = Edit::new(executor, &table.snapshot, next, &MERGE_WITH_VECTORS);
    edit.has_feed &= !clauses.only_inserts();
    let near_source = source.target_filters(executor, &clauses.on).await?;
    let read = if clauses.unmatched.is_empty() { near_source.as_slice() } else { &[] };
    let files = edit.scan().declare_read(read, transaction).await?;
    let targets = Targets::new(edit.scan(), files, near_source)?;
    let matched = if clauses.needs_single_matches() {
        source.single_matches(executor, &targets, &clauses.on, conditions(&clauses.matched)).await?
    } else {
        source.any_matches(executor, &targets, &clauses.on, conditions(&clauses.matched)).await?
    };
    let candidates = matched.any.cleared();
    if let Some(row) = matched.repeated {
        return Err(join::repeated_match(executor, edit.scan(), &candidates, row, &clauses.on).await);
    }

    let (mut counts, mut removed) = (Counts::default(), candidates.cleared());
    counts.matched = apply_clauses(&mut edit, &clauses.matched, &matched, &mut removed, Some((source, &clauses.on)))?;
    if !clauses.unmatched.is_empty() {
        let any_clause = conditions(&clauses.unmatched)
            .into_iter()
            .reduce(Expr::or)
            .filter(|_| !clauses.unmatched.iter().any(|clause| clause.may_fail));
        let others = matched.any.numbered(edit.scan())?.aliased(TARGET)?.filter(any_clause.unwrap_or(lit(true)))?;
        let unmatched =
            FoundRows::of(executor, &others, &candidates, conditions(&clauses.unmatched), Flow::Any).await?;
        counts.unmatched = apply_clauses(&mut edit, &clauses.unmatched, &unmatched, &mut removed, None)?;
    }
    let new_bytes = source.stored_bytes(source.spool.rows - matched.sources.len());
    let new = source.spool.except(matched.sources)?.aliased(SOURCE)?;
    for (values, number) in
        clauses.inserts.iter().zip(0_i32..).filter_map(|(clause, number)| Some((clause.values.as_ref()?, number)))
    {
        let rows = values.of(&new.filter(first_true(conditions(&clauses.inserts)).eq(lit(number)))?)?;
        edit.insert(rows.plan, values.step(ChangeType::Insert), new_bytes);
    }
    let edited = edit.finish(&removed, transaction).await?;
    counts.inserted = edited.inserted_rows;
    Ok((counts, edited))
}

/// Updates or deletes the rows of each clause. `joined` gives the source row that an updated row matched.
fn apply_clauses(
    edit: &mut Edit<'_>,
    clauses: &[Clause],
    found: &FoundRows,
    removed: &mut Positions,
    joined: Option<(&MergeSource, &[Expr])>,
) -> Result<Changed> {
    let mut changed = Changed::default();
    for (clause, rows) in clauses.iter().zip(&found.by_clause).filter(|(_, rows)| rows.count() > 0) {
        removed.add(rows);
        let Some(values) = &clause.values else {
            changed.deleted += rows.count();
            edit.record(rows, ChangeType::Delete)?;
            continue;
        };
        changed.updated += rows.count();
        edit.record(rows, ChangeType::Preimage)?;
        let tracked = edit.tracking.columns();
        let updated = |before: DeltaScan| {
            let before = before.with_columns(tracked).into_frame()?.aliased(TARGET)?;
            values.of(&joined.map_or_else(|| Ok(before.clone()), |(source, on)| source.join(&before, on))?)
        };
        let flow = joined.map_or(Flow::Any, |(source, _)| source.flow());
        edit.add_from(rows, updated, flow, &values.step(ChangeType::Postimage))?;
    }
    Ok(changed)
}

/// What a dry run can tell from the log alone.
fn would_remove(
    env: &Environment,
    snapshot: &Snapshot,
    next: &Definition,
    clauses: &Clauses,
) -> impl Future<Output = Result<Removes>> + use<> {
    let narrows = |part: &&Expr| clauses.unmatched.is_empty() && join::reads_only(part, TARGET);
    let filters: Vec<_> = clauses.on.iter().filter(narrows).cloned().collect();
    let scan =
        (!clauses.only_inserts()).then(|| DeltaScan::with_metadata(snapshot.clone(), &next.metadata, &env.settings));
    async move {
        let files = if let Some(scan) = scan { scan.matching_files(&filters).await? } else { Vec::new() };
        Ok(Removes::at_most(files.iter().map(AsRef::as_ref)))
    }
}

fn describe(table: &OpenTable, next: &Definition, clauses: &Clauses) -> Plan {
    let plan = Plan::new(&table.label, "MERGE").changing(Some(table.snapshot.definition()), next);
    let all = clauses.matched.iter().chain(&clauses.inserts).chain(&clauses.unmatched);
    let checks: indexmap::IndexSet<_> =
        all.filter_map(|clause| clause.values.as_ref()).flat_map(|values| values.rows.checks()).collect();
    let single = clauses.needs_single_matches().then(|| "whether any row matches more than one source row".to_owned());
    plan.computing(true).with_unchecked(single).with_unchecked(checks)
}

fn operation(merge: &Merge) -> Operation {
    let described = |clauses: &[MergeClause]| {
        let one = |clause: &MergeClause| {
            let kind = match clause.action {
                MergeAction::Delete => "delete",
                MergeAction::Update(_) | MergeAction::UpdateAll => "update",
                MergeAction::Insert(_) | MergeAction::InsertAll => "insert",
            };
            clause.condition.as_ref().map_or_else(
                || json!({"actionType": kind}),
                |condition| json!({"predicate": condition.text, "actionType": kind}),
            )
        };
        clauses.iter().map(one).collect::<Value>()
    };
    Operation::new("MERGE")
        .with_predicate(Some(&merge.condition.text))
        .with("matchedPredicates", described(&merge.matched))
        .with("notMatchedPredicates", described(&merge.not_matched))
        .with("notMatchedBySourcePredicates", described(&merge.not_matched_by_source))
}
