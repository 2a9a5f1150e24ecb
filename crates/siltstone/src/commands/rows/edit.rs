//! Takes rows out of their files, by deletion vectors or by rewriting, and writes new rows and change files.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrow::array::{RecordBatch, new_null_array};
use arrow::datatypes::{DataType as Arrow, SchemaRef};
use futures::{StreamExt, TryStreamExt};
use siltstone_log::actions::{Add, DataChange};
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_log::{Snapshot, Transaction, deletion_vector};
use siltstone_rules::properties::{
    ENABLE_DELETION_VECTORS, ENABLE_ROW_TRACKING, MATERIALIZED_ROW_COMMIT_VERSION, MATERIALIZED_ROW_ID,
};
use siltstone_rules::settings::Setting;
use siltstone_rules::{DataType, Definition, Error, Feature, Metadata, Options, Result, StructField};

use super::positions::Positions;
use crate::frame::{BatchStream, batch_of};
use crate::run::Run;
use crate::scan::{ChosenFile, DeltaScan, RowColumn, Rows, footer};
use crate::write::{FileKind, Output, Preparer, change_files, tasks, with_change_type};

/// Files are rewritten one for one from this size. An edit of less than this in all makes one file for each partition.
const OWN_FILE_BYTES: u64 = 4 << 20;
const VECTOR_FILE_BYTES: usize = 16 << 20;

/// The hidden columns in which rows that move to another file keep their ids and commit versions.
#[derive(Clone)]
pub(crate) struct Tracking {
    pub stored: Vec<StructField>,
}

impl Tracking {
    pub fn of(table: &Metadata) -> Self {
        let names = [MATERIALIZED_ROW_ID, MATERIALIZED_ROW_COMMIT_VERSION]
            .map(|key| table.configuration.get(key).filter(|_| ENABLE_ROW_TRACKING.is_on(table)));
        let [Some(id), Some(version)] = names else { return Self { stored: Vec::new() } };
        Self { stored: vec![StructField::new(id, DataType::Long), StructField::new(version, DataType::Long)] }
    }

    /// What a scan must add to rows that are copied.
    pub fn columns(&self) -> &'static [RowColumn] {
        &[RowColumn::RowId, RowColumn::RowCommitVersion][..self.stored.len()]
    }
}

/// What a batch becomes: rows for the data files, and rows for the change files.
type Step = Arc<dyn Fn(RecordBatch) -> Result<(Option<RecordBatch>, Option<RecordBatch>)> + Send + Sync>;

/// Writes each group of streams as one task.
async fn write_groups(
    threads: usize,
    data: &Arc<Output>,
    changes: Option<&Arc<Output>>,
    groups: Vec<Vec<(BatchStream, Step)>>,
) -> Result<(Vec<Add>, Vec<Add>)> {
    let drain = |group: Vec<(BatchStream, Step)>| {
        let (mut data, mut changes) = (data.writer(), changes.map(Output::writer));
        async move {
            for (mut stream, step) in group {
                while let Some(batch) = stream.try_next().await? {
                    let (rows, changed) = step(batch)?;
                    if let Some(rows) = rows {
                        data.push(rows).await?;
                    }
                    if let (Some(changes), Some(rows)) = (&mut changes, changed) {
                        changes.push(rows).await?;
                    }
                }
            }
            Ok((data.close().await?, if let Some(changes) = changes { Some(changes.close().await?) } else { None }))
        }
    };
    let (closed, closed_changes): (Vec<_>, Vec<_>) =
        tasks::limited(threads, groups.into_iter().map(drain).collect::<Vec<_>>()).await?.into_iter().unzip();
    let files = data.finish(closed).await?;
    Ok((
        files,
        if let Some(changes) = changes {
            changes.finish(closed_changes.into_iter().flatten().collect()).await?
        } else {
            Vec::new()
        },
    ))
}

/// Writes the rows of an append or an overwrite, and their change files where the commit has others.
pub(crate) async fn write_new_rows(
    data: &Arc<Output>,
    changes: Option<Arc<Output>>,
    streams: Vec<BatchStream>,
    prepare: impl Fn(RecordBatch) -> Result<RecordBatch> + Send + Sync + 'static,
    transaction: &mut Transaction,
) -> Result<Vec<Add>> {
    let has_feed = changes.is_some();
    let step: Step = Arc::new(move |batch| {
        let rows = prepare(batch)?;
        let changed = has_feed.then(|| with_change_type(&rows, "insert")).transpose()?;
        Ok((Some(rows), changed))
    });
    let groups: Vec<_> = streams.into_iter().map(|stream| vec![(stream, step.clone())]).collect();
    let (files, changed) = write_groups(groups.len().max(1), data, changes.as_ref(), groups).await?;
    transaction.extend(change_files(changed));
    Ok(files)
}

/// What an edit did.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Edited {
    pub removed_rows: u64,
    pub copied_rows: u64,
    pub added_files: u64,
    pub added_bytes: u64,
    pub removed_files: u64,
    pub removed_bytes: u64,
    pub change_files: u64,
    pub vectors_added: u64,
    pub vectors_removed: u64,
    pub vectors_updated: u64,
}

impl Edited {
    /// Whole files leave without being read.
    pub(super) fn remove_file(&mut self, file: &Add, change: DataChange, transaction: &mut Transaction) {
        self.removed_files += 1;
        self.removed_bytes += file.size;
        self.vectors_removed += u64::from(file.deletion_vector.is_some());
        transaction.extend([file.remove(change)]);
    }

    /// The metrics that DELETE and UPDATE share.
    pub(super) fn metrics(&self) -> [(&'static str, u64); 9] {
        [
            ("numRemovedFiles", self.removed_files),
            ("numRemovedBytes", self.removed_bytes),
            ("numCopiedRows", self.copied_rows),
            ("numAddedChangeFiles", self.change_files),
            ("numDeletionVectorsAdded", self.vectors_added),
            ("numDeletionVectorsRemoved", self.vectors_removed),
            ("numDeletionVectorsUpdated", self.vectors_updated),
            ("numAddedFiles", self.added_files),
            ("numAddedBytes", self.added_bytes),
        ]
    }

    pub fn metrics_of_overwrite(&self) -> impl Iterator<Item = (&'static str, u64)> + use<> {
        self.metrics().into_iter().take(4).chain([("numDeletedRows", self.removed_rows)])
    }

    pub fn wrote_change_files(&self) -> bool {
        self.change_files > 0
    }
}

/// One command's changes to a table's rows, collected and then written together.
pub(super) struct Edit<'a> {
    run: &'a Run,
    snapshot: &'a Snapshot,
    table: &'a Definition,
    pub tracking: Tracking,
    pub uses_vectors: bool,
    pub has_feed: bool,
    pub change: DataChange,
    /// The table's columns, and the hidden ones.
    stored: SchemaRef,
    work: Vec<(BatchStream, Step)>,
    bytes: u64,
}

impl<'a> Edit<'a> {
    /// `vectors` is the setting by which this command may write deletion vectors.
    pub fn new(run: &'a Run, snapshot: &'a Snapshot, table: &'a Definition, vectors: &Setting) -> Self {
        let (metadata, tracking) = (&table.metadata, Tracking::of(&table.metadata));
        Self {
            uses_vectors: table.protocol.supports(Feature::DeletionVectors)
                && ENABLE_DELETION_VECTORS.is_on(metadata)
                && run.settings().is_on(vectors),
            has_feed: metadata.change_data_feed_enabled(),
            change: DataChange::Rows,
            stored: to_arrow_schema(&metadata.schema.fields.iter().chain(&tracking.stored).cloned().collect()),
            work: Vec::new(),
            bytes: 0,
            run,
            snapshot,
            table,
            tracking,
        }
    }

    /// The table's rows, under the schema that the command gives it.
    pub fn scan(&self) -> DeltaScan {
        DeltaScan::with_metadata(self.snapshot.clone(), &self.table.metadata, self.run.settings())
    }

    /// Records these rows, as they are now, in the change data feed.
    pub async fn record(&mut self, rows: &Positions, change: &'static str) -> Result<()> {
        if self.has_feed && rows.count() > 0 {
            let stream = self.run.stream(&self.scan().with_files(rows.chosen()).into_frame()?.plan).await?;
            self.work.push((stream, Arc::new(move |batch| Ok((None, Some(with_change_type(&batch, change)?))))));
        }
        Ok(())
    }

    /// Adds new rows, and returns their running count. The id of an updated row follows the `given` columns.
    pub fn add(
        &mut self,
        rows: BatchStream,
        preparer: Arc<Preparer>,
        given: usize,
        change: &'static str,
    ) -> Arc<AtomicU64> {
        let (stored, has_feed, count) = (self.stored.clone(), self.has_feed, Arc::new(AtomicU64::new(0)));
        let counter = count.clone();
        let step = move |batch: RecordBatch| {
            let rows = preparer.prepare(&batch)?;
            counter.fetch_add(rows.num_rows() as u64, Relaxed);
            let mut columns: Vec<_> = rows.columns().iter().chain(&batch.columns()[given..]).cloned().collect();
            columns.resize_with(stored.fields().len(), || new_null_array(&Arrow::Int64, rows.num_rows()));
            Ok((
                Some(batch_of(&stored, columns, rows.num_rows())?),
                has_feed.then(|| with_change_type(&rows, change)).transpose()?,
            ))
        };
        self.work.push((rows, Arc::new(step)));
        count
    }

    /// Says how much new data there is, for the choice between one file and several.
    pub fn expect_bytes(&mut self, bytes: u64) {
        self.bytes += bytes;
    }

    /// Takes these rows out of the table, writes all that was added, and puts the actions in the transaction.
    pub async fn finish(mut self, removed: &Positions, transaction: &mut Transaction) -> Result<Edited> {
        let mut edited = Edited { removed_rows: removed.count(), ..Edited::default() };
        let (mut vectors, mut rewritten) = (deletion_vector::Writer::default(), Vec::new());
        for (file, rows) in removed.touched() {
            let total = row_count(self.snapshot, file).await?;
            let left = total.saturating_sub(file.num_deleted() + rows.len());
            if left == 0 || !self.uses_vectors {
                edited.copied_rows += left;
                edited.remove_file(file, self.change, transaction);
                rewritten.extend(
                    (left > 0).then(|| ChosenFile { add: file.clone(), rows: Rows::Except(Arc::new(rows.clone())) }),
                );
                continue;
            }
            let vector = match &file.deletion_vector {
                Some(old) => vectors.push(&(deletion_vector::read(self.snapshot.storage(), old).await? | rows))?,
                None => vectors.push(rows)?,
            };
            edited.vectors_added += 1;
            edited.vectors_removed += u64::from(file.deletion_vector.is_some());
            edited.vectors_updated += u64::from(file.deletion_vector.is_some());
            transaction.extend([file.remove(self.change)]);
            transaction.extend([Add {
                data_change: self.change == DataChange::Rows,
                ..file.with_deletion_vector(vector, total)
            }]);
            if vectors.size() >= VECTOR_FILE_BYTES {
                store(self.run, self.snapshot, std::mem::take(&mut vectors)).await?;
            }
        }
        store(self.run, self.snapshot, vectors).await?;
        self.copy(rewritten)?;
        if self.work.is_empty() {
            return Ok(edited);
        }
        let output =
            |kind| Output::new(self.run, self.snapshot.storage(), self.table, kind, &Options::default()).map(Arc::new);
        let (data, changes) = (
            output(FileKind::Data(self.tracking.stored.clone()))?,
            self.has_feed.then(|| output(FileKind::Changes)).transpose()?,
        );
        let groups = if self.bytes < OWN_FILE_BYTES {
            vec![self.work]
        } else {
            self.work.into_iter().map(|one| vec![one]).collect()
        };
        let (files, changed) = write_groups(self.run.limits().threads, &data, changes.as_ref(), groups).await?;
        (edited.added_files, edited.added_bytes) = (files.len() as u64, files.iter().map(|file| file.size).sum());
        edited.change_files = changed.len() as u64;
        transaction.extend(files.into_iter().map(|file| Add { data_change: self.change == DataChange::Rows, ..file }));
        transaction.extend(change_files(changed));
        Ok(edited)
    }

    /// Plans the copy of the rows that stay. It goes first, since it takes longest.
    fn copy(&mut self, files: Vec<ChosenFile>) -> Result<()> {
        let mut runs: Vec<(u64, Vec<ChosenFile>)> = Vec::new();
        for file in files {
            self.bytes += file.add.size;
            match runs.last_mut().filter(|(bytes, _)| *bytes < OWN_FILE_BYTES && file.add.size < OWN_FILE_BYTES) {
                Some((bytes, run)) => {
                    *bytes += file.add.size;
                    run.push(file);
                }
                None => runs.push((file.add.size, vec![file])),
            }
        }
        let stored = self.stored.clone();
        let step: Step = Arc::new(move |batch| Ok((Some(crate::frame::relabel(&stored, &batch)?), None)));
        let copy = |(_, files)| {
            let (run, rows) = (
                self.run.clone(),
                self.scan().with_files::<ChosenFile>(files).with_columns(self.tracking.columns()).into_frame()?,
            );
            Ok((
                futures::stream::once(async move { run.stream_in_order(&rows.plan).await }).try_flatten().boxed(),
                step.clone(),
            ))
        };
        let copies = runs.into_iter().map(copy).collect::<Result<Vec<_>>>()?;
        self.work.splice(..0, copies);
        Ok(())
    }
}

/// All the rows in a file, deleted ones too.
pub(super) async fn row_count(snapshot: &Snapshot, file: &Add) -> Result<u64> {
    if let Some(rows) = file.num_records() {
        return Ok(rows);
    }
    let footer = footer::read(&snapshot.storage().resolve(&file.path)?, file.size).await?;
    footer.file_metadata().num_rows().try_into().map_err(Error::wrap)
}

async fn store(run: &Run, snapshot: &Snapshot, vectors: deletion_vector::Writer) -> Result<()> {
    let folder = snapshot.storage();
    vectors.finish(folder).await?.into_iter().for_each(|path| run.staging().add(folder, path));
    Ok(())
}
