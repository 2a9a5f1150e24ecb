//! The files below a folder that count as its data: none that a Delta table, a stream's sink or an unfinished write of
//! ours would leave out.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use siltstone_log::storage::{FileInfo, describe_local, is_access_denied};
use siltstone_log::{Location, Storage};
use siltstone_rules::{Class, Error, Result};
use walkdir::WalkDir;

use super::sink_log::SinkLog;
use super::source::{SourceFile, blocking};
use crate::folders::{
    DELTA_LOG, Mark, SINK_LOG, delta_table_around, is_hidden, part_of_delta_table, partitioned_folders_above,
    split_path, swap,
};

pub(crate) type Enters = Arc<dyn Fn(&str) -> bool + Send + Sync>;

/// Each listing but the last has found another write to finish.
const MOST_LISTINGS: usize = 100;

#[derive(Default)]
pub(crate) struct Walk {
    /// By path.
    pub files: Vec<FileInfo>,
    /// The folders that were seen and not entered.
    skipped: BTreeSet<String>,
    /// The local links that were followed.
    links: Vec<String>,
}

impl Walk {
    /// Unlike a table's listing, it follows links.
    pub async fn of(folder: &Storage, enters: Enters) -> Result<Self> {
        for _ in 0..MOST_LISTINGS {
            let lock = swap::lock_for_reading(folder).await?;
            let mut walk = Self::list(folder, enters.clone()).await?;
            let markers = swap::markers_around(folder, &walk.files).await?;
            drop(lock);
            if let Some((table, marker)) = markers.iter().find(|(_, marker)| marker.mark == Mark::Committed) {
                swap::help(table, &marker.id, false).await?;
                continue;
            }
            walk.files.retain(|file| !markers.iter().any(|(_, marker)| marker.hides(&file.path)));
            walk.leave_out_failed_batches(folder).await?;
            return Ok(walk);
        }
        Err(crate::catalog::changed(format!("{} was written to each time that it was listed", folder.location())))
    }

    async fn list(folder: &Storage, enters: Enters) -> Result<Self> {
        let skipped = Arc::new(Mutex::new(BTreeSet::new()));
        let noted = skipped.clone();
        let skips = move |path: &str| {
            let skips = is_hidden(split_path(path).1) || !enters(path);
            noted.lock().unwrap_or_else(PoisonError::into_inner).extend(skips.then(|| path.to_owned()));
            skips
        };
        let mut walk = match folder.location().local_path() {
            Some(root) => blocking(move |_| Self::on_disk(&root, &skips)).await?,
            None => Self { files: folder.list_files(skips).await?, ..Self::default() },
        };
        walk.skipped = std::mem::take(&mut *skipped.lock().unwrap_or_else(PoisonError::into_inner));
        Ok(walk)
    }

    fn on_disk(root: &Path, skips: &dyn Fn(&str) -> bool) -> Result<Self> {
        let relative = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_string_lossy().into_owned();
        let (entries, mut walk) = (WalkDir::new(root).min_depth(1).follow_links(true).into_iter(), Self::default());
        for entry in entries.filter_entry(|entry| !entry.file_type().is_dir() || !skips(&relative(entry.path()))) {
            match entry.and_then(|entry| Ok((relative(entry.path()), entry.path_is_symlink(), entry.metadata()?))) {
                Ok((path, _, metadata)) if metadata.is_file() => walk.files.push(describe_local(path, &metadata)),
                Ok((path, true, _)) => walk.links.push(path),
                Err(error) if error.io_error().is_none_or(|cause| cause.kind() != std::io::ErrorKind::NotFound) => {
                    let message = format!("cannot list {}: {error}", root.display());
                    return Err(Error::new(Class::SILTSTONE_STORAGE_FAILED, message));
                }
                _ => {}
            }
        }
        walk.files.sort_by(|left, right| left.path.cmp(&right.path));
        Ok(walk)
    }

    /// The folders that were seen to have a folder of this name.
    fn having(&self, folder: &Storage, name: &str) -> Result<Vec<Location>> {
        let paths = self.skipped.iter().map(|path| split_path(path)).filter(|(_, last)| *last == name);
        paths.map(|(above, _)| folder.location().join(above)).collect()
    }

    async fn leave_out_failed_batches(&mut self, folder: &Storage) -> Result<()> {
        let mut sinks = self.having(folder, SINK_LOG)?;
        sinks.extend(partitioned_folders_above(folder.location()));
        for sink in sinks {
            let log = match SinkLog::read(&folder.stores().open(&sink)?).await {
                Err(error) if is_access_denied(&error) && !sink.is_within(folder.location()) => None,
                log => log?,
            };
            if let Some(log) = log {
                self.files.retain(|file| !folder.location().join(&file.path).is_ok_and(|file| log.leaves_out(&file)));
            }
        }
        Ok(())
    }

    /// Refuses a Delta table's data files: among them are those of its deleted and replaced rows.
    pub async fn ensure_none_is_deltas(&self, folder: &Storage, chosen: &[SourceFile]) -> Result<()> {
        let mut places = self.having(folder, DELTA_LOG)?;
        places.push(folder.location().clone());
        for link in &self.links {
            places.push(folder.location().join(link)?);
        }
        for place in places {
            let is_data =
                |it: &SourceFile| it.file.location.is_within(&place) && may_be_parquet(it.file.location.name());
            if chosen.iter().any(is_data)
                && let Some(table) = delta_table_around(folder.stores(), &place).await?
            {
                return Err(part_of_delta_table(&place, &table));
            }
        }
        Ok(())
    }
}

/// A table that was converted from Hive's files has data files without an extension.
fn may_be_parquet(name: &str) -> bool {
    name.rsplit_once('.').is_none_or(|(_, extension)| ["parquet", "parq", "pq", "c000", "snappy"].contains(&extension))
}
