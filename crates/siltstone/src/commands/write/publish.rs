//! The commit of a write to a folder without a log: which old files it replaces, and their swap for the new ones.

use std::collections::HashSet;
use std::sync::Arc;

use siltstone_log::Storage;
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_log::storage::{FileInfo, Lock};
use siltstone_rules::{Class, Error, Result, StructType};

use crate::batches::batch_of;
use crate::catalog::{changed, ensure_unchanged};
use crate::commit::CommitContext;
use crate::environment::Environment;
use crate::files::partitions::Partitions;
use crate::files::source::SourceFile;
use crate::folders::{Contents, Mark, WriteMarker, is_hidden, split_path, swap};
use crate::ownership::PlainFolder;
use crate::resolve::ResolvedWrite;
use crate::write::Check;

/// The old files that a write replaces.
pub(super) enum Replaced {
    Nothing,
    /// There were none, and there must still be none.
    NothingThere,
    Everything,
    /// Those whose folders have the values of a new file's in these columns.
    WrittenPartitions(StructType),
    /// Those whose folders meet a condition over these columns.
    Matching(StructType, Box<Check>),
}

/// A write that has been accepted.
pub(super) struct Publication {
    pub env: Environment,
    pub request: ResolvedWrite,
    pub folder: Storage,
    pub owner: PlainFolder,
    pub replaced: Replaced,
}

/// The files that a read of the folder takes, with the values of their partitions.
pub(super) fn sources(folder: &Storage, files: &[FileInfo]) -> Result<Vec<SourceFile>> {
    let is_read = |file: &&FileInfo| {
        file.size > 0 && split_path(&file.path).0.split('/').all(|level| level.is_empty() || level.contains('='))
    };
    let source =
        |file: &FileInfo| Ok(SourceFile::new(folder.file(&file.path)?, file).in_folders(split_path(&file.path).0));
    files.iter().filter(is_read).map(source).collect()
}

impl Publication {
    /// The files that go when these come, or the refusal.
    pub async fn doomed(&self, contents: &Contents, new: &[String]) -> Result<Vec<FileInfo>> {
        if let Some(path) = new.iter().find(|path| path.split('/').any(is_hidden)) {
            let message =
                format!("rows would go to the folder {}, which readers of plain files skip", split_path(path).0);
            return Err(Error::new(Class::SILTSTONE_HIDDEN_PARTITION, message)
                .with_help("change that column's name or value, or use a Delta table"));
        }
        self.owner.ensure_may_add(contents, new)?;
        let mut files = contents.visible();
        match &self.replaced {
            Replaced::NothingThere if !files.is_empty() => {
                return Err(changed(format!("files were written to {}", self.request.target.label)));
            }
            Replaced::Nothing | Replaced::NothingThere => return Ok(Vec::new()),
            Replaced::Everything => files.retain(|file| file.size > 0 || self.owner.is_named_as_data(&file.path)),
            Replaced::WrittenPartitions(columns) => {
                let written = self.written_folders(&sources(&self.folder, &files)?, columns, new)?;
                files.retain(|file| written.contains(split_path(&file.path).0));
            }
            Replaced::Matching(columns, condition) => {
                let matching = self.in_partitions(&sources(&self.folder, &files)?, columns, condition)?;
                files.retain(|file| matching.contains(&file.path));
            }
        }
        self.owner.ensure_may_delete(contents, &files, matches!(self.replaced, Replaced::Everything)).await?;
        Ok(files)
    }

    /// The folders of the new files, and those in which other writers spell the same values, as in `month=02`.
    fn written_folders(&self, old: &[SourceFile], columns: &StructType, new: &[String]) -> Result<HashSet<String>> {
        let mut folders: HashSet<_> = new.iter().map(|path| split_path(path).0.to_owned()).collect();
        let Some(any) = old.first() else { return Ok(folders) };
        let values = |files: &[SourceFile]| {
            let zone = self.env.settings.time_zone();
            let found = Partitions::discover(files, Some(columns), siltstone_formats::Profile::Spark, zone)?;
            let of_file = |at| Ok(found.of_file(at)?.into_values().collect::<Vec<_>>());
            (0..files.len()).map(of_file).collect::<Result<Vec<_>>>()
        };
        let new: Vec<_> = folders.iter().map(|folder| any.clone().in_folders(folder)).collect();
        let written: HashSet<_> = values(&new)?.into_iter().collect();
        for (source, _) in old.iter().zip(values(old)?).filter(|(_, values)| written.contains(values)) {
            let path = source.file.location.relative_to(self.folder.location());
            folders.extend(path.map(|path| split_path(path).0.to_owned()));
        }
        Ok(folders)
    }

    fn in_partitions(&self, files: &[SourceFile], columns: &StructType, condition: &Check) -> Result<HashSet<String>> {
        if files.is_empty() {
            return Ok(HashSet::new());
        }
        let zone = self.env.settings.time_zone();
        let folders = Partitions::discover(files, Some(columns), siltstone_formats::Profile::Spark, zone)?;
        let values = columns.names().filter_map(|name| folders.column(name).cloned()).collect();
        let meets = condition.passes(&batch_of(&to_arrow_schema(columns), values, files.len())?)?;
        let chosen = files.iter().zip(&meets).filter(|(_, meets)| *meets);
        Ok(chosen
            .filter_map(|(it, _)| Some(it.file.location.relative_to(self.folder.location())?.to_owned()))
            .collect())
    }

    /// Makes the new files the table's. They lie `aside`, or hidden in their places.
    pub async fn commit(
        &self,
        commits: &CommitContext,
        marker: &WriteMarker,
        aside: &Storage,
        new: &[String],
    ) -> Result<()> {
        swap::in_turn(&self.folder, |lock| self.commit_in_turn(commits, marker, aside, new, lock)).await?;
        if let Some(entry) = &self.request.entry {
            // Reading the entry crosses the swap off, and so would the next reader.
            drop(commits.catalogs.of(&entry.id)?.table(&entry.id).await);
        }
        Ok(())
    }

    async fn commit_in_turn(
        &self,
        commits: &CommitContext,
        marker: &WriteMarker,
        aside: &Storage,
        new: &[String],
        lock: Arc<Lock>,
    ) -> Result<()> {
        let (ResolvedWrite { target, entry, .. }, folder, family) = (&self.request, &self.folder, marker.family());
        let (contents, durability) = (swap::settled_contents(folder, Some(&lock)).await?, commits.env.durability());
        if let Some(read) = &target.entry {
            ensure_unchanged(&*commits.catalogs.of(&read.id)?, &read.id, read.revision.as_deref()).await?;
        }
        if !marker.anchor().holds().await? {
            return Err(changed(format!("{} was dropped or moved", target.label)));
        }
        let doomed = self.doomed(&contents, new).await?;
        // What a dead writer left is hidden, so it can wait for the next write.
        drop(marker.clear_dead(&contents).await);
        lock.ensure_held()?;
        // From here the files may belong to the table, so an interruption must leave them.
        commits.staging.take(aside.location());
        match entry {
            Some(entry) => {
                swap::record(folder, family, Mark::Prepared, &doomed, durability).await?;
                commits.catalogs.of(&entry.id)?.put_table(entry, Some(family), durability).await?;
            }
            None => swap::record(folder, family, Mark::Committed, &doomed, durability).await?,
        }
        commits.keep_marked_files();
        let finished = async {
            if entry.is_some() {
                swap::commit_prepared(folder, family, durability).await?;
            }
            swap::finish(folder, family, lock, durability).await
        };
        finished.await.map_err(|error| {
            let message = format!("the write to {} is committed, but not finished: {}", target.label, error.message());
            Error::new(Class::SILTSTONE_COMMIT_UNFINISHED, message).with_help(
                "do not repeat it. Siltstone finishes it at its next read or write; do that before others read",
            )
        })
    }
}
