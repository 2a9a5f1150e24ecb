//! OPTIMIZE and REORG: which files are worth writing again.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Value, json};
use siltstone_log::actions::Add;
use siltstone_log::{Operation, Snapshot, Transaction, Upkeep};
use siltstone_plan::{Optimize, OptimizeScope, Reorg, SqlExpression};
use siltstone_rules::names::did_you_mean;
use siltstone_rules::other_readers::ensure_files_may_change;
use siltstone_rules::settings::{OPTIMIZE_MAX_FILE_SIZE, OPTIMIZE_MIN_FILE_SIZE};
use siltstone_rules::statistics::indexed_columns;
use siltstone_rules::types::keys;
use siltstone_rules::{Class, ColumnPath, Error, MappingMode, Metadata, Result, StructType, alter};

use super::rewrite::{Bin, by_partition, exchange, pack, rewrite};
use crate::change::Change;
use crate::commands::rows::RowCondition;
use crate::commit::CommitContext;

use crate::executor::Executor;
use crate::outcome::Outcome;
use crate::plan::Plan;
use crate::resolve::{OpenTable, Resolver};
use crate::results::of_json;
use crate::scan::{DeltaScan, footer};
use crate::table::Tracking;

/// Spark's tags: the files that were ordered together, by which columns, and the size that compaction aimed at.
const CUBE: &str = "ZCUBE_ID";
const ORDERED_BY: &str = "ZCUBE_ZORDER_BY";
const TARGET_SIZE: &str = "OPTIMIZE_TARGET_SIZE";
/// Files that were clustered together are left alone once they are this large together.
const STABLE_CUBE_BYTES: u64 = 100 << 30;
/// A file is compacted, whatever its size, when more than one row in this many is deleted.
const ROWS_PER_DELETED: u64 = 20;

const SIZES: &str = "STRUCT<min: BIGINT, max: BIGINT, avg: DOUBLE, totalFiles: BIGINT, totalSize: BIGINT>";

/// One run's work.
struct Rewrite {
    operation: Operation,
    considered: usize,
    bins: Vec<Bin>,
    order: Vec<ColumnPath>,
    is_clustering: bool,
}

pub(super) async fn plan(resolver: &Resolver, statement: &Optimize) -> Result<Change> {
    let table = resolver.open_for_upkeep(&statement.table, Upkeep::DataReorganization, "OPTIMIZE").await?;
    let (metadata, clustering) = (table.snapshot.metadata(), table.snapshot.clustering_columns().await?);
    let is_clustering = clustering.as_ref().is_some_and(|columns| !columns.is_empty());
    if clustering.is_some() && (statement.condition.is_some() || !statement.zorder_by.is_empty()) {
        let class = if statement.condition.is_some() {
            Class::DELTA_CLUSTERING_WITH_PARTITION_PREDICATE
        } else {
            Class::DELTA_CLUSTERING_WITH_ZORDER_BY
        };
        return Err(Error::new(class, "OPTIMIZE orders a clustered table by its clustering columns, as a whole")
            .with_help("leave WHERE and ZORDER BY out"));
    }
    if statement.scope == OptimizeScope::Full && !is_clustering {
        return Err(Error::new(
            Class::DELTA_OPTIMIZE_FULL_NOT_SUPPORTED,
            "OPTIMIZE FULL needs a table with clustering columns",
        ));
    }
    let zorder =
        statement.zorder_by.iter().map(|column| zorder_column(metadata, column)).collect::<Result<Vec<_>>>()?;
    let order = clustering.unwrap_or(zorder);
    let (files, names) = (selected(resolver, &table.snapshot, statement.condition.as_ref()).await?, names_of(&order));
    let size = |setting| resolver.env.settings.number(setting).unwrap_or(u64::MAX);
    let bins = by_partition(files.clone()).into_iter().flat_map(|files| match (order.is_empty(), is_clustering) {
        (true, _) => to_compact(files, size(&OPTIMIZE_MIN_FILE_SIZE), size(&OPTIMIZE_MAX_FILE_SIZE)),
        (false, true) => to_order(to_cluster(files, &names, statement.scope), &names),
        (false, false) => to_order(files, &names),
    });
    let (zorder_by, cluster_by) = if is_clustering { ("[]", names.as_str()) } else { (names.as_str(), "[]") };
    let operation = Operation::new("OPTIMIZE").with_predicate(statement.condition.as_ref().map(|it| it.text.as_str()));
    let operation = operation.with("zOrderBy", zorder_by).with("clusterBy", cluster_by).with("auto", false);
    let operation =
        if is_clustering { operation.with("isFull", statement.scope == OptimizeScope::Full) } else { operation };
    plan_rewrite(
        resolver,
        table,
        Rewrite { operation, considered: files.len(), bins: bins.collect(), order, is_clustering },
    )
    .await
}

/// `REORG TABLE ... APPLY (PURGE)`: deleted rows and dropped columns leave the files.
pub(super) async fn plan_purge(resolver: &Resolver, statement: &Reorg) -> Result<Change> {
    let table = resolver.open_for_upkeep(&statement.table, Upkeep::DataReorganization, "REORG").await?;
    let (files, mut stale) = (selected(resolver, &table.snapshot, statement.condition.as_ref()).await?, Vec::new());
    for file in &files {
        if file.deletion_vector.is_some() || has_dropped_column(&table.snapshot, file).await? {
            stale.push(file.clone());
        }
    }
    let size = resolver.env.settings.number(&OPTIMIZE_MAX_FILE_SIZE).unwrap_or(u64::MAX);
    let bins = by_partition(stale).into_iter().flat_map(|files| pack(files, size)).collect();
    let operation = Operation::new("REORG")
        .with_predicate(statement.condition.as_ref().map(|it| it.text.as_str()))
        .with("applyPurge", true);
    plan_rewrite(
        resolver,
        table,
        Rewrite { operation, considered: files.len(), bins, order: Vec::new(), is_clustering: false },
    )
    .await
}

fn names_of(columns: &[ColumnPath]) -> String {
    columns.iter().map(ToString::to_string).collect::<Value>().to_string()
}

async fn selected(resolver: &Resolver, table: &Snapshot, condition: Option<&SqlExpression>) -> Result<Vec<Arc<Add>>> {
    let matching = RowCondition::new(resolver, table.metadata(), &[], condition).await?;
    matching.ensure_reads_partitions(table.metadata())?;
    DeltaScan::new(table.clone(), &resolver.env.settings).matching_files(&[matching.predicate]).await
}

fn zorder_column(table: &Metadata, column: &ColumnPath) -> Result<ColumnPath> {
    let path = alter::locate(&table.schema, column).ok().ok_or_else(|| {
        let hint = did_you_mean(column.name(), table.schema.names());
        Error::new(Class::DELTA_ZORDERING_COLUMN_DOES_NOT_EXIST, format!("the table has no column {column}{hint}"))
    })?;
    if path.parts().len() == 1 && table.is_partition_column(path.name()) {
        return Err(Error::new(
            Class::DELTA_ZORDERING_ON_PARTITION_COLUMN,
            format!("{path} is a partition column, so all rows of a file have one value for it"),
        ));
    }
    if !indexed_columns(table).iter().any(|indexed| indexed.same(&path)) {
        return Err(Error::new(
            Class::DELTA_ZORDERING_ON_COLUMN_WITHOUT_STATS,
            format!("{path} has no statistics, so ordering by it would not help"),
        )
        .with_help("add it to the table property delta.dataSkippingStatsColumns"));
    }
    Ok(path)
}

fn is_thinned(file: &Add) -> bool {
    file.deletion_vector.is_some()
        && file.num_records().is_none_or(|rows| file.num_deleted().saturating_mul(ROWS_PER_DELETED) > rows)
}

/// Files that compaction has made are not put together again unless a new one joins them.
fn to_compact(mut files: Bin, least: u64, most: u64) -> Vec<Bin> {
    files.retain(|file| file.size < least || is_thinned(file));
    let is_new = |file: &Arc<Add>| file.tag(TARGET_SIZE) != Some(&most.to_string());
    pack(files, most)
        .into_iter()
        .filter(|bin| (bin.len() > 1 && bin.iter().any(is_new)) || bin.iter().any(|file| is_thinned(file)))
        .collect()
}

fn to_cluster(mut files: Bin, names: &str, scope: OptimizeScope) -> Bin {
    let mut cubes = std::collections::HashMap::<Option<String>, u64>::new();
    files.iter().for_each(|file| *cubes.entry(file.tag(CUBE).map(str::to_owned)).or_default() += file.size);
    files.retain(|file| match file.clustering_provider.as_ref().and(file.tag(ORDERED_BY)) {
        None => true,
        Some(own) if own == names => {
            cubes.get(&file.tag(CUBE).map(str::to_owned)).is_none_or(|bytes| *bytes < STABLE_CUBE_BYTES)
        }
        Some(_) => scope == OptimizeScope::Full,
    });
    files
}

/// Nothing, if the files were ordered together by these columns and are as they were.
fn to_order(files: Bin, names: &str) -> Vec<Bin> {
    let is_as_ordered = |file: &Arc<Add>| {
        file.tag(ORDERED_BY) == Some(names) && file.tag(CUBE) == files[0].tag(CUBE) && !is_thinned(file)
    };
    if files.iter().all(is_as_ordered) { Vec::new() } else { vec![files] }
}

async fn has_dropped_column(table: &Snapshot, file: &Add) -> Result<bool> {
    let (metadata, mode) = (table.metadata(), table.metadata().mapping_mode());
    if mode == MappingMode::None {
        return Ok(false);
    }
    let stored: StructType =
        footer::spark_schema(&*footer::read(&table.storage().resolve(&file.path)?, file.size).await?)?;
    let hidden = Tracking::of(metadata).stored;
    let stored_form = metadata.schema.without_metadata(&[keys::USER_DEFINED]);
    let known: HashSet<_> = stored_form
        .all_fields()
        .into_iter()
        .map(|(_, field)| field)
        .chain(&hidden)
        .map(|field| field.physical_name(mode))
        .collect();
    Ok(stored.all_fields().iter().any(|(_, field)| !known.contains(field.name.as_str())))
}

async fn plan_rewrite(resolver: &Resolver, table: OpenTable, job: Rewrite) -> Result<Change> {
    let transaction = resolver.begin(&table.log).await?;
    ensure_files_may_change(table.snapshot.metadata())?;
    let old: Vec<u64> = job.bins.iter().flatten().map(|file| file.size).collect();
    let effect = format!("{} of {} files are written again, with the same rows", old.len(), job.considered);
    let plan = Plan::new(&table.label, job.operation.name()).with_effect(effect);
    Ok(Change::new(plan, move |executor, commits| async move {
        apply(&executor, &commits, &table, job, &old, transaction).await
    }))
}

/// `old` are the sizes of the files that are written again.
async fn apply(
    executor: &Executor,
    commits: &CommitContext,
    table: &OpenTable,
    job: Rewrite,
    old: &[u64],
    mut transaction: Transaction,
) -> Result<Outcome> {
    let mut new = Vec::new();
    for files in rewrite(executor, &table.snapshot, table.snapshot.definition(), &job.bins, &job.order).await? {
        let tags = match job.order.is_empty() {
            true => vec![(
                TARGET_SIZE,
                executor.env.settings.number(&OPTIMIZE_MAX_FILE_SIZE).unwrap_or(u64::MAX).to_string(),
            )],
            false => vec![(CUBE, uuid::Uuid::new_v4().to_string()), (ORDERED_BY, names_of(&job.order))],
        };
        let tags = Some(tags.into_iter().map(|(key, value)| (key.to_owned(), Some(value))).collect());
        new.extend(files.into_iter().map(|file| Add {
            tags: Clone::clone(&tags),
            clustering_provider: job.is_clustering.then(|| "liquid".to_owned()),
            ..file
        }));
    }
    let sizes = |sizes: &[u64]| {
        let total: u64 = sizes.iter().sum();
        json!({"min": sizes.iter().min(), "max": sizes.iter().max(), "avg": total as f64 / sizes.len().max(1) as f64, "totalFiles": sizes.len(), "totalSize": total})
    };
    let metrics = json!({
        "numFilesAdded": new.len(), "numFilesRemoved": old.len(), "filesRemoved": sizes(old),
        "filesAdded": sizes(&new.iter().map(|file| file.size).collect::<Vec<_>>()),
        "partitionsOptimized": by_partition(job.bins.iter().flatten().cloned()).len(), "numBins": job.bins.len(),
        "totalConsideredFiles": job.considered, "totalFilesSkipped": job.considered - old.len(),
    });
    let columns = format!(
        "path STRING, metrics STRUCT<numFilesAdded: BIGINT, numFilesRemoved: BIGINT, filesAdded: {SIZES}, filesRemoved: {SIZES}, \
         partitionsOptimized: BIGINT, numBins: BIGINT, totalConsideredFiles: BIGINT, totalFilesSkipped: BIGINT>"
    );
    let rows = of_json(&columns, &[json!({"path": table.log.location().url(), "metrics": metrics})])?;
    let operation = job.operation.with_metrics(exchange(&job.bins, new, &mut transaction)).preserving_row_ids();
    let outcome = if transaction.is_empty() {
        Outcome::of(&table.label, &operation)
    } else {
        commits.commit(&table.label, transaction, operation).await?
    };
    Ok(outcome.with_rows(rows))
}
