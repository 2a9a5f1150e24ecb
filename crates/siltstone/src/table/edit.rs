//! Takes rows out of their files, by deletion vectors or by rewriting, and writes new rows and change files.

use std::sync::Arc;

use datafusion::logical_expr::LogicalPlan;
use siltstone_log::actions::{Add, DataChange};
use siltstone_log::{Snapshot, Transaction, deletion_vector};
use siltstone_rules::properties::{
    ENABLE_DELETION_VECTORS, ENABLE_ROW_TRACKING, MATERIALIZED_ROW_COMMIT_VERSION, MATERIALIZED_ROW_ID,
};
use siltstone_rules::settings::Setting;
use siltstone_rules::{DataType, Definition, Error, Feature, Metadata, Options, Result, StructField};
use siltstone_spark::Frame;

use super::new_values::NewValues;
use super::positions::Positions;
use super::{WriteGroup, WritePart};
use crate::executor::{Executor, Flow};
use crate::scan::{ChosenFile, DeltaScan, RowColumn, Rows, footer, logged_rows};
use crate::write::{ChangeType, Destination, FileOptions, Patch, Spellings, Step, Thinning, WriteSpec, Written};

/// Files are rewritten one for one from this size. An edit of less than this in all makes one file for each partition.
const OWN_FILE_BYTES: u64 = 4 << 20;
/// New rows of this size are written by several tasks.
const SPREAD_BYTES: u64 = 32 << 20;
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

/// What an edit did.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Edited {
    pub removed_rows: u64,
    pub copied_rows: u64,
    pub inserted_rows: u64,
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
    pub(crate) fn remove_file(&mut self, file: &Add, change: DataChange, transaction: &mut Transaction) {
        self.removed_files += 1;
        self.removed_bytes += file.size;
        self.vectors_removed += u64::from(file.deletion_vector.is_some());
        transaction.extend([file.remove(change)]);
    }

    /// The metrics that DELETE and UPDATE share.
    pub(crate) fn metrics(&self) -> [(&'static str, u64); 9] {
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
pub(crate) struct Edit<'a> {
    executor: &'a Executor,
    snapshot: &'a Snapshot,
    table: &'a Definition,
    pub tracking: Tracking,
    pub uses_vectors: bool,
    pub has_feed: bool,
    pub change: DataChange,
    /// By how their files spell partition values, and each with about the size that its rows take in files.
    work: Vec<(Spellings, Vec<(u64, WritePart)>)>,
    patched: Option<Positions>,
}

impl<'a> Edit<'a> {
    /// `vectors` is the setting by which this command may write deletion vectors.
    pub fn new(executor: &'a Executor, snapshot: &'a Snapshot, table: &'a Definition, vectors: &Setting) -> Self {
        let (metadata, tracking) = (&table.metadata, Tracking::of(&table.metadata));
        Self {
            uses_vectors: table.protocol.supports(Feature::DeletionVectors)
                && ENABLE_DELETION_VECTORS.is_on(metadata)
                && executor.env.settings.is_on(vectors),
            has_feed: metadata.change_data_feed_enabled(),
            change: DataChange::Rows,
            work: Vec::new(),
            patched: None,
            executor,
            snapshot,
            table,
            tracking,
        }
    }

    /// The table's rows, under the schema that the command gives it.
    pub fn scan(&self) -> DeltaScan {
        DeltaScan::with_metadata(self.snapshot.clone(), &self.table.metadata, &self.executor.env.settings)
    }

    /// Records these rows, as they are now, in the change data feed.
    pub fn record(&mut self, rows: &Positions, change: ChangeType) -> Result<()> {
        if !self.has_feed {
            return Ok(());
        }
        self.add_from(rows, DeltaScan::into_frame, Flow::Any, &Step::Record(change))
    }

    /// Adds what `compute` makes of a scan of these rows of the table.
    pub fn add_from(
        &mut self,
        rows: &Positions,
        compute: impl Fn(DeltaScan) -> Result<Frame>,
        flow: Flow,
        step: &Step,
    ) -> Result<()> {
        for (spellings, files) in self.by_spelling(rows.chosen())? {
            let part = WritePart { rows: compute(self.scan().with_files(files))?.plan, flow, step: step.clone() };
            self.work_for(spellings).push((rows.bytes(), part));
        }
        Ok(())
    }

    fn by_spelling(&self, files: Vec<ChosenFile>) -> Result<Vec<(Spellings, Vec<ChosenFile>)>> {
        Spellings::group(files, |file| &file.add, &self.table.metadata, self.executor.env.settings.time_zone())
    }

    fn work_for(&mut self, spellings: Spellings) -> &mut Vec<(u64, WritePart)> {
        let known = self.work.iter().position(|(known, _)| *known == spellings);
        let number = known.unwrap_or_else(|| {
            self.work.push((spellings, Vec::new()));
            self.work.len() - 1
        });
        &mut self.work[number].1
    }

    /// Adds new rows. `bytes` is about their size, for the choice between one file and several.
    pub fn insert(&mut self, rows: LogicalPlan, step: Step, bytes: u64) {
        self.work_for(Spellings::default()).push((bytes, WritePart { rows, flow: Flow::Any, step }));
    }

    /// Takes over those of the rows that can stay where they are, in a large file that is written again anyway.
    pub fn update_in_place(&mut self, rows: &mut Positions, values: &NewValues, mut changed: Vec<usize>) -> Result<()> {
        let (metadata, scan) = (&self.table.metadata, self.scan().with_columns(self.tracking.columns()));
        let width = metadata.schema.fields.len();
        if changed.len() == width
            || changed.iter().any(|at| metadata.is_partition_column(&metadata.schema.fields[*at].name))
        {
            return Ok(());
        }
        changed.extend(width..width + self.tracking.stored.len());
        let staying = rows.split_off(|file, rows| {
            let is_rewritten = !self.uses_vectors || file.num_records() == Some(rows.len());
            is_rewritten && file.size >= OWN_FILE_BYTES && file.deletion_vector.is_none()
        });
        if staying.count() == 0 {
            return Ok(());
        }
        // The other columns come from the old file, and need be read only for the feed, the checks and the folder.
        let is_needed = |at: usize| self.has_feed || changed.contains(&at) || values.rows.may_read(at);
        let values = values
            .only(|name| metadata.is_partition_column(name) || metadata.schema.index_of(name).is_none_or(is_needed))?;
        for (spellings, files) in self.by_spelling(staying.chosen())? {
            let mut parts = Vec::new();
            for file in files {
                let patch = Arc::new(Patch { file: scan.whole_file(&file.add)?, changed: changed.clone() });
                let (size, before) =
                    (file.add.size, scan.clone().with_files([file]).with_columns(&[RowColumn::RowIndex]));
                let (rows, step) = (values.of(&before.into_frame()?)?.plan, Step::Patch(values.rows.clone(), patch));
                parts.push((size, WritePart { rows, flow: Flow::InOrder, step }));
            }
            self.work_for(spellings).extend(parts);
        }
        self.patched = Some(staying);
        Ok(())
    }

    /// Takes these rows out of the table, writes all that was added, and puts the actions in the transaction.
    pub async fn finish(mut self, removed: &Positions, transaction: &mut Transaction) -> Result<Edited> {
        let mut edited = Edited { removed_rows: removed.count(), ..Edited::default() };
        for (file, rows) in self.patched.iter().flat_map(Positions::touched) {
            edited.removed_rows += rows.len();
            edited.copied_rows += row_count(self.snapshot, file).await?.saturating_sub(rows.len());
            edited.remove_file(file, self.change, transaction);
        }
        let (mut vectors, mut rewritten) = (deletion_vector::Writer::default(), Vec::new());
        for (file, rows) in removed.touched() {
            let total = row_count(self.snapshot, file).await?;
            let left = total.saturating_sub(file.num_deleted() + rows.len());
            if left == 0 || !self.uses_vectors {
                edited.copied_rows += left;
                edited.remove_file(file, self.change, transaction);
                rewritten.extend(
                    (left > 0)
                        .then(|| ChosenFile { add: file.clone(), rows: Rows::Except(Arc::new(rows.clone().into())) }),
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
                store(self.executor, self.snapshot, std::mem::take(&mut vectors)).await?;
            }
        }
        store(self.executor, self.snapshot, vectors).await?;
        for (spellings, files) in self.by_spelling(rewritten)? {
            self.copy(spellings, files)?;
        }
        if self.work.is_empty() {
            return Ok(edited);
        }
        let (executor, folder) = (self.executor, self.snapshot.storage());
        let mut written = Written::default();
        for (spellings, work) in self.work {
            let target = WriteSpec {
                folder: folder.location().clone(),
                table: self.table.clone(),
                hidden: self.tracking.stored.clone(),
                has_feed: self.has_feed,
                files: FileOptions { spellings, ..FileOptions::new(&executor.env.settings, &Options::default())? },
            };
            written.append(Destination::new(&executor.tracker, folder, target)?.store(executor, grouped(work)).await?);
        }
        (edited.added_files, edited.added_bytes) =
            (written.data.len() as u64, written.data.iter().map(|file| file.size).sum());
        (edited.change_files, edited.inserted_rows) = (written.changes.len() as u64, written.inserted);
        let changes: Vec<_> = written.change_actions().collect();
        transaction
            .extend(written.data.into_iter().map(|file| Add { data_change: self.change == DataChange::Rows, ..file }));
        transaction.extend(changes);
        Ok(edited)
    }

    /// Plans the copy of the rows that stay. It goes first, since it takes longest.
    fn copy(&mut self, spellings: Spellings, files: Vec<ChosenFile>) -> Result<()> {
        let mut runs: Vec<(u64, Vec<ChosenFile>)> = Vec::new();
        for file in files {
            match runs.last_mut().filter(|(bytes, _)| *bytes < OWN_FILE_BYTES && file.add.size < OWN_FILE_BYTES) {
                Some((bytes, neighbours)) => {
                    *bytes += file.add.size;
                    neighbours.push(file);
                }
                None => runs.push((file.add.size, vec![file])),
            }
        }
        let copy = |(bytes, files): (u64, Vec<ChosenFile>)| {
            let step = match &files[..] {
                [ChosenFile { add, rows: Rows::Except(removed) }]
                    if add.size >= OWN_FILE_BYTES && add.deletion_vector.is_none() =>
                {
                    Step::Thin(Arc::new(Thinning { file: self.scan().whole_file(add)?, removed: (**removed).clone() }))
                }
                _ => Step::Copy,
            };
            let rows = self.scan().with_files(files).with_columns(self.tracking.columns()).into_frame()?;
            Ok((bytes, WritePart { rows: rows.plan, flow: Flow::InOrder, step }))
        };
        let copies = runs.into_iter().map(copy).collect::<Result<Vec<_>>>()?;
        self.work_for(spellings).splice(..0, copies);
        Ok(())
    }
}

fn grouped(work: Vec<(u64, WritePart)>) -> Vec<WriteGroup> {
    if work.iter().map(|(bytes, _)| bytes).sum::<u64>() < OWN_FILE_BYTES {
        return vec![WriteGroup::Together(work.into_iter().map(|(_, part)| part).collect())];
    }
    let alone = |(bytes, part): (u64, WritePart)| match bytes >= SPREAD_BYTES && part.flow != Flow::InOrder {
        true => WriteGroup::Spread(part),
        false => WriteGroup::Together(vec![part]),
    };
    work.into_iter().map(alone).collect()
}

/// All the rows in a file, deleted ones too.
pub(crate) async fn row_count(snapshot: &Snapshot, file: &Add) -> Result<u64> {
    if let Some(rows) = logged_rows(file) {
        return Ok(rows);
    }
    let footer = footer::read(&snapshot.storage().resolve(&file.path)?, file.size).await?;
    footer.file_metadata().num_rows().try_into().map_err(Error::wrap)
}

async fn store(executor: &Executor, snapshot: &Snapshot, vectors: deletion_vector::Writer) -> Result<()> {
    let folder = snapshot.storage();
    vectors.finish(folder).await?.into_iter().for_each(|path| executor.tracker.staging.add(folder, path));
    Ok(())
}
