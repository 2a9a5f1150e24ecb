//! The log of a Structured Streaming sink. Its folder also holds the files of failed batches, which the log leaves out.

use std::collections::HashMap;

use serde::Deserialize;
use siltstone_log::storage::{FileRef, unescape_path};
use siltstone_log::{Location, Storage};
use siltstone_rules::{Class, Error, Result};

use crate::folders::{SINK_LOG, split_path};

#[derive(Deserialize)]
struct SinkEntry {
    path: String,
    action: String,
}

pub(crate) struct SinkLog {
    folder: Location,
    /// The paths of the files that count, by their last part. They are those of the time of writing.
    files: HashMap<String, Vec<String>>,
}

impl SinkLog {
    /// `None` if the folder is no sink's.
    pub async fn read(folder: &Storage) -> Result<Option<Self>> {
        let log = folder.folder(SINK_LOG)?;
        let listed = log.list_after("").await?;
        if listed.is_empty() && log.location().local_path().is_none_or(|path| !path.is_dir()) {
            return Ok(None);
        }
        let number = |name: &str| name.strip_suffix(".compact").unwrap_or(name).parse::<u64>().ok();
        let batches = || listed.iter().filter_map(|file| Some((number(&file.path)?, file.path.ends_with(".compact"))));
        // A compact file repeats all batches before it.
        let compact = batches().filter_map(|(batch, is_compact)| is_compact.then_some(batch)).max();
        let mut sink = Self { folder: folder.location().clone(), files: HashMap::new() };
        let Some((last, _)) = batches().max() else { return Ok(Some(sink)) };
        for batch in compact.unwrap_or(0)..=last {
            sink.add(&log.file(&if Some(batch) == compact {
                format!("{batch}.compact")
            } else {
                batch.to_string()
            })?)
            .await?;
        }
        Ok(Some(sink))
    }

    async fn add(&mut self, file: &FileRef) -> Result<()> {
        let damaged = |problem: &str| {
            let message = format!("{file} {problem}, so it is not known which files of this stream's output count");
            Error::new(Class::SILTSTONE_SINK_LOG_DAMAGED, message)
                .with_help("put the file back, or name the data files one by one")
        };
        let (text, _) = file.read().await?.ok_or_else(|| damaged("is missing"))?;
        let entries = text.strip_prefix(b"v1").ok_or_else(|| damaged("has an unknown version"))?;
        for entry in serde_json::Deserializer::from_slice(entries).into_iter::<SinkEntry>() {
            let SinkEntry { path, action } = entry.map_err(|_| damaged("cannot be read"))?;
            let path = unescape_path(&path);
            let known = self.files.entry(split_path(&path).1.to_owned()).or_default();
            if action == "add" { known.push(path) } else { known.retain(|known| *known != path) }
        }
        Ok(())
    }

    /// Whether the file lies in the sink's folder, and no batch committed it.
    pub fn leaves_out(&self, file: &Location) -> bool {
        let listed = self.files.get(file.name()).map_or(&[][..], Vec::as_slice);
        file.relative_to(&self.folder).is_some_and(|path| !listed.iter().any(|known| known.ends_with(path)))
    }
}
