//! A Delta table as a source: first the rows that it has, and then those that each commit adds or changes.

use std::sync::Arc;

use futures::future::BoxFuture;
use siltstone_log::actions::{Action, Add};
use siltstone_log::{Commit, Snapshot};
use siltstone_plan::TableRef;
use siltstone_rules::streaming::{DeltaOffset, ensure_streamable, is_tracked_change};
use siltstone_rules::{Class, Definition, Error, Metadata, Options, Result};
use siltstone_spark::Frame;

use super::delta_mark::CommitMark;
use super::delta_options::{DeltaOptions, Removals, Start};
use super::delta_resume::{
    definition_near, ensure_has_reached, lost, mark_at, no_snapshot, outside_checkpoint, tracked,
};
use super::delta_start::first_offset;
use super::delta_versions::{Filling, Reach, belong_together, files_of, size_of_file};
use super::schema_log::{SchemaLog, evolved, redefined};
use super::{Allowance, Increment, Opening, RowCount, Source};
use crate::resolve::{OpenTable, Resolver};
use crate::scan::{DeltaScan, logged_rows, missing_table};
use crate::streams::Trigger;
use crate::streams::journal::{Journal, mismatch};
use crate::table::{changes_in, ensure_recorded};

const COMMAND: &str = "a stream from a table";

pub(super) struct DeltaSource {
    /// As it was when the stream started.
    table: OpenTable,
    options: DeltaOptions,
    /// The definition by which all files are read, and its version.
    read: (i64, Definition),
    schema_log: Option<SchemaLog>,
    /// Where this run's first batch begins.
    first: DeltaOffset,
    /// The last version that a stream which ends is to read.
    last_version: Option<i64>,
    /// Of the latest commit that a batch has been given.
    mark: Option<CommitMark>,
    /// The table's latest version and its time, when the mark was last found in it.
    marked_head: Option<(i64, i64)>,
    /// While the rows that the table had at first are read.
    listed: Option<ListedVersion>,
    no_rows: Frame,
}

/// All files of one version, in Spark's order.
struct ListedVersion {
    version: i64,
    timestamp: i64,
    files: Vec<Arc<Add>>,
    sizes: Vec<u64>,
}

pub(super) async fn columns(resolver: &Resolver, table: &TableRef, options: &Options) -> Result<Frame> {
    let options = DeltaOptions::parse(options, &resolver.env.warnings)?;
    let table = resolver.open_delta(table, COMMAND).await?;
    let mut metadata = table.snapshot.metadata().clone();
    if let Some(folder) = SchemaLog::folder(&options, &table)? {
        let mut log = SchemaLog::open(Journal::new(Some(resolver.env.stores.open(&folder)?), None), None).await?;
        log.take_up_following(&table).await?;
        metadata = log.tracked(table.snapshot.definition())?.map_or(metadata, |(_, tracked)| tracked.metadata);
    }
    let rows = rows_of(resolver, &table.snapshot, &metadata, options.removals, Vec::new()).await?;
    Ok(match &table.entry {
        Some(entry) => rows.qualified(&entry.id.parts()),
        None => rows,
    })
}

async fn rows_of(
    resolver: &Resolver,
    table: &Snapshot,
    read_by: &Metadata,
    removals: Removals,
    commits: Vec<Commit>,
) -> Result<Frame> {
    if removals == Removals::Shown {
        return changes_in(&resolver.executor, table.clone(), read_by, &commits).await;
    }
    let added = |action: Action| if let Action::Add(file) = action { Some(Arc::new(file)) } else { None };
    let files = commits.into_iter().flat_map(|commit| commit.actions).filter_map(added);
    let mut rows =
        DeltaScan::with_metadata(table.clone(), read_by, &resolver.env.settings).with_files(files).into_frame()?;
    rows.schema = rows.schema.without_table_rules();
    Ok(rows)
}

impl DeltaSource {
    pub async fn open(opening: Opening<'_>, table: &TableRef, options: &Options) -> Result<Self> {
        let resolver = opening.resolver;
        let mut options = DeltaOptions::parse(options, &resolver.env.warnings)?;
        if opening.trigger == Trigger::Once {
            options.allowance = Allowance::ALL;
        }
        let table = resolver.open_delta(table, COMMAND).await?;
        let (latest, id) = (table.snapshot.version(), &table.snapshot.metadata().id);
        let begun = opening.begun.map(|text| DeltaOffset::from_json(text, id)).transpose()?;
        let first = match opening.done {
            Some(text) => DeltaOffset::from_json(text, id)?,
            None => first_offset(&opening, &table, &options.start, begun).await?,
        };
        ensure_has_reached(&table, latest, first)?;
        let mark = mark_at(&table, begun.unwrap_or(first), opening.mark).await?;

        // The first batch of a stream with a starting version has that version's own definition.
        let is_new = opening.done.is_none() && !matches!(options.start, Start::Snapshot);
        let then =
            definition_near(&table, if is_new { first.version.min(latest) } else { first.last_version() }).await?;
        let mut read = (latest, table.snapshot.definition().clone());
        let schema_log = match SchemaLog::folder(&options, &table)? {
            None => None,
            Some(folder) => {
                let inside = opening.checkpoint.location().and_then(|root| folder.relative_to(root));
                let mut log = SchemaLog::open(
                    opening.checkpoint.below(inside.ok_or_else(outside_checkpoint)?)?,
                    opening.journal.location(),
                )
                .await?;
                read = tracked(&mut log, &table, then.as_ref().unwrap_or(&read)).await?;
                log.ensure_consent(&table, &options, &resolver.env.settings).await?;
                Some(log)
            }
        };
        if let (None, Some((version, then))) = (&schema_log, &then) {
            ensure_streamable((read.0, &read.1), (*version, &then.metadata), &options.given)?;
        }
        if options.removals == Removals::Shown {
            let (version, definition) = then.as_ref().unwrap_or(&read);
            ensure_recorded(&definition.metadata, *version)?;
        }
        let no_rows = rows_of(resolver, &table.snapshot, &read.1.metadata, options.removals, Vec::new()).await?;
        let last_version = opening.trigger.ends().then_some(latest);
        Ok(Self {
            table,
            options,
            read,
            schema_log,
            first,
            last_version,
            mark,
            marked_head: None,
            listed: None,
            no_rows,
        })
    }

    fn offset(&self, text: Option<&str>) -> Result<DeltaOffset> {
        text.map_or(Ok(self.first), |text| DeltaOffset::from_json(text, &self.table.snapshot.metadata().id))
    }

    async fn latest(&self) -> Result<Snapshot> {
        let OpenTable { label, entry, log, snapshot } = &self.table;
        let latest = log.latest().await?.ok_or_else(|| missing_table(label, log, entry.is_some()))?;
        DeltaOffset::ensure_same_table(&snapshot.metadata().id, &latest.metadata().id).map(|()| latest)
    }

    /// Like `fill`. The mark is looked for afterwards, so no commit of a table that is put back meanwhile gets through.
    async fn checked_fill(&mut self, from: DeltaOffset, reach: Reach, latest: &Snapshot) -> Result<Filling> {
        let last_version = match reach {
            Reach::Within(_) => self.last_version.unwrap_or(latest.version()),
            Reach::To(_) => latest.version(),
        };
        let batch = self.fill(from, reach, last_version).await;
        let head = Some((latest.version(), latest.timestamp()));
        let is_idle = self.marked_head == head && batch.as_ref().is_ok_and(|batch| batch.at == from);
        if let (Some(mark), false) = (self.mark, is_idle) {
            mark.ensure_in(&self.table).await?;
        }
        self.marked_head = head;
        batch
    }

    async fn fill(&mut self, from: DeltaOffset, reach: Reach, last_version: i64) -> Result<Filling> {
        let mut batch = Filling::new(from, reach);
        if from.is_in_snapshot {
            self.fill_from_snapshot(&mut batch).await?;
            // A first batch is repeated as the table of one version, so it must hold no more.
            if from.index == DeltaOffset::START && matches!(reach, Reach::Within(_)) {
                return Ok(batch);
            }
        }
        while !batch.is_full() && batch.at.version <= last_version {
            self.listed = None;
            let version = batch.at.version;
            let commit = self.table.log.commit(version).await?.ok_or_else(|| lost(&self.table, version))?;
            let mark = CommitMark::of(&commit);
            if let Some(changed) = self.tracked_change(&commit)? {
                if let (true, Some(log)) = (from.is_at_change() && batch.at == from, &mut self.schema_log) {
                    log.record(version, &changed).await?;
                    return Err(evolved(&self.table.label, version, &changed));
                }
                // The change is recorded only once every row before it is in the sink.
                (batch.at.index, batch.mark) = (DeltaOffset::AT_CHANGE, Some(mark));
                break;
            }
            let timestamp = commit.timestamp;
            let mut files = files_of(commit, self.options.removals, &self.table.label)?;
            let together = self.options.removals == Removals::Shown && belong_together(&files);
            let taken = batch.take(&files.iter().map(size_of_file).collect::<Vec<_>>(), together)?;
            batch.add(version, timestamp, files.drain(taken).collect());
            if batch.at.last_version() == version {
                batch.mark = Some(mark);
            }
        }
        Ok(batch)
    }

    async fn fill_from_snapshot(&mut self, batch: &mut Filling) -> Result<()> {
        let version = batch.at.version;
        let listed = match self.listed.take().filter(|listed| listed.version == version) {
            Some(listed) => listed,
            None => {
                let snapshot =
                    self.table.log.snapshot_at(version).await.map_err(|error| no_snapshot(error, version))?;
                let mut files = snapshot.files().await?.to_vec();
                files.sort_by(|one, other| {
                    (one.modification_time, &one.path).cmp(&(other.modification_time, &other.path))
                });
                let sizes = files.iter().map(|file| file.size).collect();
                ListedVersion { version, timestamp: snapshot.timestamp(), files, sizes }
            }
        };
        let taken = &listed.files[batch.take(&listed.sizes, false)?];
        let files = taken.iter().map(|file| Action::Add(Add { data_change: true, ..Add::clone(file) }));
        batch.add(version, listed.timestamp, files.collect());
        self.listed = Some(listed);
        Ok(())
    }

    /// Refuses a commit that the stream cannot pass. Gives the definition that it must first stop to record, if any.
    fn tracked_change(&self, commit: &Commit) -> Result<Option<Definition>> {
        let (read_version, read) = &self.read;
        let Some(met) = redefined(read, commit) else { return Ok(None) };
        met.protocol.ensure_readable()?;
        if commit.actions.iter().any(|action| action.as_metadata().is_some()) {
            if self.options.removals == Removals::Shown {
                ensure_recorded(&met.metadata, commit.version)?;
            }
            if self.schema_log.is_none() {
                ensure_streamable((*read_version, read), (commit.version, &met.metadata), &self.options.given)?;
            }
        }
        Ok((self.schema_log.is_some() && commit.version > *read_version && is_tracked_change(read, &met))
            .then_some(met))
    }

    async fn increment(&self, resolver: &Resolver, latest: &Snapshot, batch: Filling) -> Result<Increment> {
        let live_rows =
            |action: &Action| action.as_add().and_then(|file| logged_rows(file).and(file.num_live_records()));
        let count = batch.commits.iter().flat_map(|commit| &commit.actions).map(live_rows).sum::<Option<u64>>();
        let end = batch.at.to_json(&latest.metadata().id)?;
        let rows = rows_of(resolver, latest, &self.read.1.metadata, self.options.removals, batch.commits).await?;
        Ok(Increment { end, rows, count: count.map_or(RowCount::Unknown, RowCount::Known) })
    }
}

impl Source for DeltaSource {
    fn description(&self) -> String {
        format!("DeltaSource[{}]", self.table.log.location())
    }

    fn next<'a>(
        &'a mut self,
        resolver: &'a Resolver,
        from: Option<&'a str>,
    ) -> BoxFuture<'a, Result<Option<Increment>>> {
        Box::pin(async move {
            let (from, latest) = (self.offset(from)?, self.latest().await?);
            ensure_has_reached(&self.table, latest.version(), from)?;
            let batch = self.checked_fill(from, Reach::Within(self.options.allowance), &latest).await?;
            if batch.at == from {
                return Ok(None);
            }
            self.mark = batch.mark.or(self.mark);
            self.increment(resolver, &latest, batch).await.map(Some)
        })
    }

    fn again<'a>(
        &'a mut self,
        resolver: &'a Resolver,
        from: Option<&'a str>,
        to: &'a str,
    ) -> BoxFuture<'a, Result<Increment>> {
        Box::pin(async move {
            let (from, to, latest) = (self.offset(from)?, self.offset(Some(to))?, self.latest().await?);
            ensure_has_reached(&self.table, latest.version(), to)?;
            let batch = self.checked_fill(from, Reach::To(to), &latest).await?;
            match batch.at {
                end if end == to && from.is_in_snapshot >= to.is_in_snapshot => {
                    self.increment(resolver, &latest, batch).await
                }
                end if end.is_at_change() => Err(Error::new(
                    Class::DELTA_STREAMING_SCHEMA_LOG_INIT_FAILED_INCOMPATIBLE_METADATA,
                    format!(
                        "a batch that was begun without schema tracking spans the change at version {}",
                        end.version
                    ),
                )
                .with_help("let the stream finish that batch without schemaTrackingLocation")),
                _ => Err(mismatch("its unfinished batch was begun with another startingVersion")),
            }
        })
    }

    fn no_rows(&self) -> Frame {
        self.no_rows.clone()
    }

    fn mark(&self) -> Option<String> {
        self.mark.map(|mark| mark.to_string())
    }
}
