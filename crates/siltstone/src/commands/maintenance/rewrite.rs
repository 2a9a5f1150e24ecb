//! Moves rows into new files without changing any: the step that OPTIMIZE, REORG and two ALTERs share.

use std::sync::Arc;

use indexmap::IndexMap;
use siltstone_log::actions::{Add, DataChange};
use siltstone_log::{Snapshot, Transaction};
use siltstone_rules::settings::{OPTIMIZE_MAX_FILE_SIZE, TARGET_FILE_SIZE};
use siltstone_rules::{ColumnPath, Definition, Options, Result};

use super::curve;
use crate::commands::rows::Tracking;
use crate::run::Run;
use crate::scan::DeltaScan;
use crate::write::{FileKind, Output, tasks};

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
    run: &Run,
    snapshot: &Snapshot,
    table: &Definition,
    bins: &[Bin],
    order: &[ColumnPath],
) -> Result<Vec<Vec<Add>>> {
    let tracking = Tracking::of(&table.metadata);
    let mut output =
        Output::new(run, snapshot.storage(), table, FileKind::Data(tracking.stored.clone()), &Options::default())?;
    output.target_size = run.settings().number(&OPTIMIZE_MAX_FILE_SIZE).map_or(usize::MAX, |size| size as usize);
    let output = Arc::new(output);
    let job = |bin: &Bin| {
        let rows = DeltaScan::new(snapshot.clone(), run.settings())
            .with_files(bin.clone())
            .with_columns(tracking.columns())
            .into_frame();
        let (run, output, order) = (run.clone(), output.clone(), order.to_vec());
        async move {
            let rows = if order.is_empty() {
                run.stream_in_order(&rows?.plan).await?
            } else {
                curve::sorted(&run, &rows?, &order).await?
            };
            output.write(vec![rows], Ok).await
        }
    };
    // A sort uses all cores, and all the memory, by itself.
    tasks::limited(if order.is_empty() { run.limits().threads } else { 1 }, bins.iter().map(job).collect::<Vec<_>>())
        .await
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
    run: &Run,
    snapshot: &Snapshot,
    table: &Definition,
    files: Vec<Arc<Add>>,
    transaction: &mut Transaction,
) -> Result<Vec<(&'static str, u64)>> {
    transaction.read_whole_table();
    let size = run.settings().number(&TARGET_FILE_SIZE).unwrap_or(u64::MAX);
    let bins: Vec<_> = by_partition(files).into_iter().flat_map(|files| pack(files, size)).collect();
    Ok(exchange(&bins, rewrite(run, snapshot, table, &bins, &[]).await?.concat(), transaction))
}
