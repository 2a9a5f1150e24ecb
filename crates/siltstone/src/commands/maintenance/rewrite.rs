//! Moves rows into new files without changing any: the step that OPTIMIZE, REORG and two ALTERs share.

use std::sync::Arc;

use indexmap::IndexMap;
use siltstone_log::actions::{Add, DataChange};
use siltstone_log::{Snapshot, Transaction};
use siltstone_rules::settings::{OPTIMIZE_MAX_FILE_SIZE, TARGET_FILE_SIZE};
use siltstone_rules::{ColumnPath, Definition, Options, Result};

use super::zorder;
use crate::executor::{Executor, Flow};
use crate::scan::{DeltaScan, logged_rows};
use crate::table::{JOBS_AT_ONCE, Tracking, WriteGroup, WritePart};
use crate::tasks;
use crate::write::{Destination, FileOptions, Spellings, Step, WriteSpec};

/// Files of one partition whose rows go into the same new files.
pub(super) type Bin = Vec<Arc<Add>>;

pub(super) fn by_partition(files: impl IntoIterator<Item = Arc<Add>>) -> Vec<Bin> {
    let mut partitions = IndexMap::<_, Bin>::new();
    files.into_iter().for_each(|file| partitions.entry(file.partition_values.clone()).or_default().push(file));
    partitions.into_values().collect()
}

/// Neighbours stay together, so that the new files' bounds stay narrow.
pub(super) fn pack(files: Bin, most_bytes: u64) -> Vec<Bin> {
    let (mut bins, mut bytes) = (Vec::<Bin>::new(), 0);
    for file in files {
        bytes += file.size;
        match bins.last_mut().filter(|_| bytes <= most_bytes) {
            Some(bin) => bin.push(file),
            None => {
                bytes = file.size;
                bins.push(vec![file]);
            }
        }
    }
    bins
}

/// The new files of each bin. `table` may lay the snapshot's columns out in another way.
pub(super) async fn rewrite(
    executor: &Executor,
    snapshot: &Snapshot,
    table: &Definition,
    bins: &[Bin],
    order: &[ColumnPath],
) -> Result<Vec<Vec<Add>>> {
    let (tracking, mut files) =
        (Tracking::of(&table.metadata), FileOptions::new(&executor.env.settings, &Options::default())?);
    files.target_size = executor.env.settings.number(&OPTIMIZE_MAX_FILE_SIZE).map_or(usize::MAX, |size| size as usize);
    let (folder, hidden) = (snapshot.location().clone(), tracking.stored.clone());
    let target = WriteSpec { folder, table: table.clone(), hidden, has_feed: false, files };
    let shared = Destination::new(&executor.tracker, snapshot.storage(), target.clone())?;
    let destination_of = |bin: &Bin| {
        let spelt = Spellings::group(bin.first(), |file| file, snapshot.metadata(), executor.env.settings.time_zone())?;
        let Some((spellings, _)) = spelt.into_iter().find(|(spellings, _)| !spellings.is_empty()) else {
            return Ok(shared.clone());
        };
        let files = FileOptions { spellings, ..target.files.clone() };
        Destination::new(&executor.tracker, snapshot.storage(), WriteSpec { files, ..target.clone() })
    };
    let job = |bin: &Bin| {
        let scan = DeltaScan::new(snapshot.clone(), &executor.env.settings)
            .with_files(bin.clone())
            .with_columns(tracking.columns());
        let (executor, destination, order) = (executor.clone(), destination_of(bin), order.to_vec());
        let count = bin.iter().map(|file| logged_rows(file).and(file.num_live_records())).sum();
        async move {
            let (rows, flow) = match order.is_empty() {
                true => (scan.into_frame()?.plan, Flow::InOrder),
                false => (zorder::sorted(&executor, &scan.into_frame()?, count, &order).await?, Flow::Any),
            };
            Ok(destination?
                .store(&executor, vec![WriteGroup::Together(vec![WritePart { rows, flow, step: Step::Copy }])])
                .await?
                .data)
        }
    };
    let at_once = match (executor.remote(), order.is_empty()) {
        (Some(_), _) => JOBS_AT_ONCE,
        (None, true) => executor.env.limits().rewrites(),
        // A sort uses all cores, and all the memory, by itself.
        (None, false) => 1,
    };
    tasks::limited(at_once, bins.iter().map(job).collect::<Vec<_>>()).await
}

/// Puts the exchange of the files in the transaction, and returns Spark's metrics for it.
pub(super) fn exchange(old: &[Bin], new: Vec<Add>, transaction: &mut Transaction) -> Vec<(&'static str, u64)> {
    let old = || old.iter().flatten();
    let mut sizes: Vec<_> = new.iter().map(|file| file.size).collect();
    sizes.sort_unstable();
    let quartile =
        |number: usize| sizes.get((sizes.len() * number / 4).min(sizes.len().saturating_sub(1))).copied().unwrap_or(0);
    transaction.read_files(old().map(AsRef::as_ref));
    transaction.extend(old().map(|file| file.remove(DataChange::LayoutOnly)));
    transaction.extend(new.into_iter().map(|file| Add { data_change: false, ..file }));
    let mut metrics = vec![
        ("numRemovedFiles", old().count() as u64),
        ("numRemovedBytes", old().map(|file| file.size).sum()),
        ("numDeletionVectorsRemoved", old().filter(|file| file.deletion_vector.is_some()).count() as u64),
        ("numAddedFiles", sizes.len() as u64),
        ("numAddedBytes", sizes.iter().sum()),
    ];
    metrics.extend(
        ["minFileSize", "p25FileSize", "p50FileSize", "p75FileSize", "maxFileSize"]
            .into_iter()
            .zip((0..).map(quartile)),
    );
    metrics
}

/// Writes these files again for a definition that no file added meanwhile would fit.
pub(in crate::commands) async fn rewrite_all(
    executor: &Executor,
    snapshot: &Snapshot,
    table: &Definition,
    files: Vec<Arc<Add>>,
    transaction: &mut Transaction,
) -> Result<Vec<(&'static str, u64)>> {
    transaction.read_whole_table();
    let size = executor.env.settings.number(&TARGET_FILE_SIZE).unwrap_or(u64::MAX);
    let bins: Vec<_> = by_partition(files).into_iter().flat_map(|files| pack(files, size)).collect();
    Ok(exchange(&bins, rewrite(executor, snapshot, table, &bins, &[]).await?.concat(), transaction))
}
