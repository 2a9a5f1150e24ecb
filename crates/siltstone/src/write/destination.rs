//! The data files and change files that one statement adds to a Delta table.

use std::sync::Arc;

use arrow::array::{RecordBatch, new_null_array};
use arrow::datatypes::{DataType as Arrow, SchemaRef};
use futures::TryStreamExt;
use serde::{Deserialize, Serialize};
use siltstone_log::actions::{Add, Cdc};
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_log::{Location, Storage};
use siltstone_rules::{Definition, Result, StructField};

use super::output::{Closed, RowWriter, with_change_type};
use super::patch::{Overlay, UpdateSource, Updates};
use super::splice::Splice;
use super::statistics::OldStatistics;
use super::thinning::ThinnedFile;
use super::{ChangeType, FileKind, FileOptions, NewRows, Output, Patch, Step, WriteTracker};
use crate::batches::{BatchStream, batch_of, relabel};

/// All that any process needs to know to write the files.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct WriteSpec {
    pub folder: Location,
    /// As the commit will leave it.
    pub table: Definition,
    /// The columns that follow the table's in the data files.
    pub hidden: Vec<StructField>,
    pub has_feed: bool,
    pub files: FileOptions,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Written {
    pub data: Vec<Add>,
    pub changes: Vec<Add>,
    /// The rows that are new, and neither copied nor updated.
    pub inserted: u64,
}

impl Written {
    pub fn append(&mut self, other: Self) {
        self.data.extend(other.data);
        self.changes.extend(other.changes);
        self.inserted += other.inserted;
    }

    pub fn change_actions(&self) -> impl Iterator<Item = Cdc> {
        self.changes.iter().cloned().map(|Add { path, partition_values, size, .. }| Cdc {
            path,
            partition_values,
            size,
            ..Cdc::default()
        })
    }
}

/// What one task leaves for [`Destination::finish`].
pub(crate) struct Drained {
    data: Closed,
    changes: Option<Closed>,
    done: Written,
}

pub(crate) struct Destination {
    pub(crate) target: WriteSpec,
    data: Arc<Output>,
    changes: Option<Arc<Output>>,
    /// The table's columns, and the hidden ones.
    stored: SchemaRef,
}

impl Destination {
    /// Refuses a table that no file could hold.
    pub fn new(tracker: &WriteTracker, folder: &Storage, target: WriteSpec) -> Result<Arc<Self>> {
        let WriteSpec { table, hidden, files, .. } = &target;
        let output = |kind| Output::new(tracker, folder, table, kind, files).map(Arc::new);
        Ok(Arc::new(Self {
            data: output(FileKind::Data(hidden.clone()))?,
            changes: target.has_feed.then(|| output(FileKind::Changes)).transpose()?,
            stored: to_arrow_schema(&table.metadata.schema.fields.iter().chain(hidden).cloned().collect()),
            target,
        }))
    }

    /// One task, which reads the streams in turn.
    pub(crate) async fn drain(self: Arc<Self>, inputs: Vec<(BatchStream, Step)>) -> Result<Drained> {
        let (mut data, mut feed) = (self.data.writer(), Feed(self.changes.as_ref().map(Output::writer)));
        let mut done = Written::default();
        for (mut stream, step) in inputs {
            if let Step::Patch(new, patch) = &step {
                let updates = Updating { destination: &self, new, stream, feed: &mut feed, first: None };
                done.data.extend(self.patch(patch, updates, &mut data).await?);
                continue;
            }
            if let Step::Thin(thinning) = &step
                && let Some(file) = ThinnedFile::plan(&self.data, thinning).await?
            {
                done.data.extend(file.write(&self.data, stream).await?);
                continue;
            }
            while let Some(batch) = stream.try_next().await? {
                match &step {
                    Step::Record(change) => feed.push(&batch, *change).await?,
                    Step::Add(new, change) => {
                        let rows = self.prepared(new, &batch, *change, &mut feed).await?;
                        done.inserted += if *change == ChangeType::Insert { rows.num_rows() as u64 } else { 0 };
                        data.push(rows).await?;
                    }
                    Step::Copy | Step::Thin(_) | Step::Patch(..) => data.push(relabel(&self.stored, &batch)?).await?,
                }
            }
        }
        let changes = if let Some(changes) = feed.0 { Some(changes.close().await?) } else { None };
        Ok(Drained { data: data.close().await?, changes, done })
    }

    /// New rows as the data files store them. The feed is told of them.
    async fn prepared(
        &self,
        new: &NewRows,
        input: &RecordBatch,
        change: ChangeType,
        feed: &mut Feed,
    ) -> Result<RecordBatch> {
        let rows = new.prepare(input)?;
        feed.push(&rows, change).await?;
        let hidden = input.columns().iter().skip(new.intake.input.fields.len());
        let mut columns: Vec<_> = rows.columns().iter().chain(hidden).cloned().collect();
        columns.resize_with(self.stored.fields().len(), || new_null_array(&Arrow::Int64, rows.num_rows()));
        batch_of(&self.stored, columns, rows.num_rows())
    }

    /// Returns the new file, unless its rows went to `data` because no column could be copied.
    async fn patch(&self, patch: &Patch, mut updates: Updating<'_>, data: &mut RowWriter) -> Result<Vec<Add>> {
        // A column that is not decoded takes its statistics from the log.
        let (mut statistics, known) = (self.data.statistics.clone(), OldStatistics::of(patch.file.add()));
        let may_copy = |column: usize| {
            !patch.changed.contains(&column) && statistics.as_mut().is_none_or(|own| own.carry_over(column, &known))
        };
        let (splice, width) = (Splice::plan(&self.data, &patch.file, may_copy).await?, self.stored.fields().len());
        let is_read = |column: &usize| splice.as_ref().is_none_or(|it| it.copied.binary_search(column).is_err());
        let columns: Vec<_> = (0..width).filter(is_read).collect();
        let old = patch.file.rows(columns.clone(), self.data.folder.stores()).await?;
        let mut rows = Overlay::new(old, columns, patch.changed.clone(), width);
        updates.first = updates.next().await?;
        if let Some((splice, sample)) = splice.zip(updates.first.as_ref().map(|first| first.rows.clone())) {
            return splice.write(&sample, statistics, rows, &mut updates).await;
        }
        while let Some(batch) = rows.next(usize::MAX, &mut updates).await? {
            data.push(relabel(&self.stored, &batch)?).await?;
        }
        Ok(Vec::new())
    }

    pub(crate) async fn finish(&self, tasks: Vec<Drained>) -> Result<Written> {
        let (mut written, mut data, mut changes) = (Written::default(), Vec::new(), Vec::new());
        for task in tasks {
            written.append(task.done);
            data.push(task.data);
            changes.extend(task.changes);
        }
        written.data.extend(self.data.finish(data).await?);
        if let Some(output) = &self.changes {
            written.changes = output.finish(changes).await?;
        }
        Ok(written)
    }
}

/// One task's change files, if the table has a feed.
struct Feed(Option<RowWriter>);

impl Feed {
    async fn push(&mut self, rows: &RecordBatch, change: ChangeType) -> Result<()> {
        let Some(files) = &mut self.0 else { return Ok(()) };
        files.push(with_change_type(rows, change.name())?).await
    }
}

/// The updated rows of a [`Step::Patch`], checked as they are asked for.
struct Updating<'a> {
    destination: &'a Destination,
    new: &'a NewRows,
    stream: BatchStream,
    feed: &'a mut Feed,
    /// A batch that was looked at ahead of its turn.
    first: Option<Updates>,
}

impl UpdateSource for Updating<'_> {
    async fn next(&mut self) -> Result<Option<Updates>> {
        while self.first.is_none()
            && let Some(mut batch) = self.stream.try_next().await?
        {
            let positions = batch.remove_column(batch.num_columns() - 1);
            let rows = self.destination.prepared(self.new, &batch, ChangeType::Postimage, self.feed).await?;
            self.first = (rows.num_rows() > 0).then_some(Updates { rows, positions });
        }
        Ok(self.first.take())
    }
}
