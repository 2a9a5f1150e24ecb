//! A folder of a checkpoint. Each of its files is written once, and holds a version and then lines of text.

use bytes::Bytes;
use serde::de::DeserializeOwned;
use siltstone_log::storage::Claim;
use siltstone_log::{Durability, Location, Storage};
use siltstone_rules::{Class, Error, Result};

/// A source's folder, `sources` and the checkpoint itself may all be new with the first file.
const NEW_FOLDERS: usize = 3;

#[derive(Clone)]
pub(super) struct Journal {
    /// Nothing for a stream without a checkpoint.
    folder: Option<Storage>,
    /// Nothing in a dry run, which only reads.
    durability: Option<Durability>,
}

impl Journal {
    pub fn new(folder: Option<Storage>, durability: Option<Durability>) -> Self {
        Self { folder, durability }
    }

    pub fn location(&self) -> Option<&Location> {
        self.folder.as_ref().map(Storage::location)
    }

    pub fn is_written(&self) -> bool {
        self.writable().is_some()
    }

    fn writable(&self) -> Option<(&Storage, Durability)> {
        self.folder.as_ref().zip(self.durability)
    }

    pub fn below(&self, path: &str) -> Result<Self> {
        Ok(Self { folder: self.folder.as_ref().map(|folder| folder.folder(path)).transpose()?, ..*self })
    }

    pub async fn names(&self) -> Result<Vec<String>> {
        let Some(folder) = &self.folder else { return Ok(Vec::new()) };
        Ok(folder.list_here().await?.into_iter().map(|file| file.path).collect())
    }

    pub async fn folders(&self) -> Result<Vec<String>> {
        let Some(folder) = &self.folder else { return Ok(Vec::new()) };
        folder.list_folders().await
    }

    /// The highest of the names that are numbers.
    pub async fn latest(&self) -> Result<Option<i64>> {
        Ok(self.names().await?.iter().filter_map(|name| number_of(name)).max())
    }

    pub async fn bytes(&self, name: &str) -> Result<Option<Bytes>> {
        let Some(folder) = &self.folder else { return Ok(None) };
        Ok(folder.file(name)?.read().await?.map(|(content, _)| content))
    }

    /// The lines after the version, if the file is there.
    pub async fn lines(&self, name: &str) -> Result<Option<Vec<String>>> {
        let Some(content) = self.bytes(name).await? else { return Ok(None) };
        let mut lines = str::from_utf8(&content).map_err(|_| self.damaged(name, "is not text"))?.lines();
        match lines.next() {
            Some("v1") => Ok(Some(lines.map(str::to_owned).collect())),
            Some(version) if version.strip_prefix('v').and_then(number_of).is_some() => Err(Error::unsupported(
                format!("{} has the format {version}, and Siltstone reads v1", self.shown(name)),
            )
            .with_help("go on with the engine that wrote it, or give the stream a new checkpoint")),
            _ => Err(self.damaged(name, "does not start with its version")),
        }
    }

    pub async fn required_lines(&self, name: &str) -> Result<Vec<String>> {
        self.lines(name).await?.ok_or_else(|| self.damaged(name, "is missing"))
    }

    /// One of a file's lines, as JSON.
    pub fn parsed<T: DeserializeOwned>(&self, name: &str, line: Option<&String>) -> Result<T> {
        let line = line.ok_or_else(|| self.damaged(name, "is cut short"))?;
        serde_json::from_str(line).map_err(|error| self.damaged(name, &format!("cannot be read: {error}")))
    }

    /// Refuses if the file is there: another run of the stream has come as far.
    pub async fn add(&self, name: &str, lines: &[String]) -> Result<()> {
        let text = lines.iter().fold("v1".to_owned(), |text, line| text + "\n" + line);
        if self.claim(name, text.into()).await? {
            return Ok(());
        }
        let message = format!("another run of this stream has written {}", self.shown(name));
        Err(Error::new(Class::CONCURRENT_STREAM_LOG_UPDATE, message)
            .with_help("run one stream at a time on a checkpoint; the other one goes on unharmed"))
    }

    /// Whether the file was not there yet.
    pub async fn claim(&self, name: &str, content: Bytes) -> Result<bool> {
        let Some((folder, durability)) = self.writable() else { return Ok(true) };
        let new_folders = if number_of(name).is_some_and(|number| number > 0) { 0 } else { NEW_FOLDERS };
        Ok(matches!(folder.claim(name, content, None, durability, new_folders).await?, Claim::Ours(_)))
    }

    /// For a file that a batch writes again when it is repeated.
    pub async fn replace(&self, name: &str, content: Bytes) -> Result<()> {
        let Some((folder, durability)) = self.writable() else { return Ok(()) };
        let file = folder.file(name)?;
        file.put(content, durability).await?;
        if durability == Durability::Synced { folder.sync(vec![file.location]).await } else { Ok(()) }
    }

    /// A file that stays does no harm, so a failure is none of the stream's.
    pub async fn forget(&self, paths: &[String]) {
        if let Some((folder, _)) = self.writable() {
            drop(folder.delete(paths).await);
        }
    }

    pub fn shown(&self, name: &str) -> String {
        self.location().map_or_else(|| name.to_owned(), |folder| format!("{folder}/{name}"))
    }

    pub fn damaged(&self, name: &str, problem: &str) -> Error {
        let message = format!("the checkpoint's file {} {problem}", self.shown(name));
        Error::new(Class::SILTSTONE_STREAM_CHECKPOINT_DAMAGED, message)
            .with_help("put the file back; a new checkpoint would read the sources from their start")
    }
}

/// The bound keeps arithmetic on such a number from overflowing.
pub(super) fn number_of(name: &str) -> Option<i64> {
    name.parse().ok().filter(|number| (0..i64::MAX / 2).contains(number))
}

/// The refusal of a checkpoint that belongs to another query than this one.
pub(super) fn mismatch(problem: &str) -> Error {
    Error::new(Class::SILTSTONE_CHECKPOINT_MISMATCH, format!("the checkpoint does not fit the stream: {problem}"))
        .with_help("undo that change, or give the stream a new checkpoint, which reads the sources from their start")
}
