//! The new files of a write to a folder without a log. They stay hidden until they are published.

use std::sync::Arc;

use arrow::array::RecordBatch;
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use siltstone_log::Durability;
use siltstone_log::actions::Add;
use siltstone_log::storage::unescape_path;
use siltstone_rules::write::WriteAction;
use siltstone_rules::{Definition, Result, StructType};

use super::publish::Publication;
use crate::batches::BatchStream;
use crate::commit::CommitContext;
use crate::executor::Executor;
use crate::files::source::blocking;
use crate::folders::swap;
use crate::resolve::ResolvedWrite;
use crate::write::{Check, FileKind, FileOptions, Identities, Output, Preparer, TextEncoding};

/// Schedulers and later jobs wait for this file.
const SUCCESS: &str = "_SUCCESS";

pub(super) struct NewFiles {
    pub table: Definition,
    /// The types that the data's columns take on the way.
    pub assigned: StructType,
    /// What every new row must meet.
    pub within: Option<Check>,
    /// Nothing for Parquet.
    pub text: Option<TextEncoding>,
}

pub(super) async fn write_files(
    executor: &Executor,
    commits: &CommitContext,
    publication: &Publication,
    NewFiles { table, assigned, within, text }: NewFiles,
) -> Result<Vec<Add>> {
    let (ResolvedWrite { data, entry, options, action, .. }, folder) = (&publication.request, &publication.folder);
    let Some(data) = data else {
        if let Some(entry) = entry {
            commits.put_entry(entry).await?;
        }
        return Ok(Vec::new());
    };
    // Without a log, the files of a task that was tried twice would both count.
    executor.note_local(if text.is_some() { "writing text files" } else { "writing a folder of Parquet files" });
    let (mut options, marker) =
        (FileOptions::new(&executor.env.settings, options)?, commits.mark_folder(folder).await?);
    let mut aside = folder.clone();
    if folder.as_file().is_local() {
        aside = folder.folder(&swap::aside(marker.family()))?;
        aside.as_file().on_disk("make", |path| std::fs::create_dir(path)).await?;
    }
    let (context, is_by_path) = (executor.env.spark, matches!(action, WriteAction::Save(_)));
    // Text files at a path take the rows as they are, even with two columns of one name.
    let preparer = (text.is_none() || !is_by_path)
        .then(|| Preparer::new(&data.schema, &assigned, &table.metadata, &Identities::default(), &context))
        .transpose()?;
    let prepare = Arc::new(move |batch: RecordBatch| {
        let rows = preparer.as_ref().map_or_else(|| Ok(batch.clone()), |preparer| preparer.prepare(&batch))?;
        within.iter().try_for_each(|check| check.ensure(&rows, &context)).map(|()| rows)
    });
    let (output, mut files);
    if let Some(text) = text.map(Arc::new) {
        "none".clone_into(&mut options.codec);
        output =
            Arc::new(Output::new(&executor.tracker, &aside, &text.records, FileKind::Text(text.clone()), &options)?);
        let encode = move |batch| {
            let (prepare, text) = (prepare.clone(), text.clone());
            blocking(move |_| text.encode(&prepare(batch)?))
        };
        // Whoever takes such a folder mostly wants one file, with the rows in their order. Only the encoding is spread.
        let streams = match data.is_repartitioned() {
            true => executor.streams(&data.plan).await?,
            false => vec![executor.stream(&data.plan).await?],
        };
        let at_once = options.limits.threads.div_ceil(streams.len().max(1));
        let records = |rows: BatchStream| rows.map_ok(encode.clone()).try_buffered(at_once).boxed();
        files = output.write(streams.into_iter().map(records).collect(), Ok).await?;
    } else {
        output = Arc::new(Output::new(&executor.tracker, &aside, &table, FileKind::Plain, &options)?);
        files = output.write(executor.streams(&data.plan).await?, move |batch| prepare(batch)).await?;
    }
    if let Some(load) = &publication.request.load {
        load.ensure_source_unchanged().await?;
    }
    if files.is_empty() && table.metadata.partition_columns.is_empty() {
        files = output.empty_file().await?;
    }
    let durability = commits.env.durability();
    if durability == Durability::Synced {
        aside.sync(files.iter().map(|file| aside.locate(&file.path)).collect::<Result<_>>()?).await?;
    }
    let paths: Vec<_> = files.iter().map(|file| unescape_path(&file.path)).collect();
    publication.commit(commits, &marker, &aside, &paths).await?;
    if is_by_path && let Err(error) = folder.file(SUCCESS)?.put(Bytes::new(), durability).await {
        commits.env.warnings.warn(format!("the rows are written, but the file {SUCCESS} is not: {}", error.message()));
    }
    Ok(files)
}
