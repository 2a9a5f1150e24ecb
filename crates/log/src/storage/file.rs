//! One file on storage, and the requests that the log makes of it.

use std::error::Error as StdError;
use std::ops::Range;
use std::sync::Arc;
use std::{fmt, fs, io};

use bytes::Bytes;
use object_store::path::Path;
use object_store::{Error as StoreError, ObjectMeta, ObjectStore, ObjectStoreExt, PutResult};
use siltstone_rules::{Class, Error, Result};

use super::odd_keys::STAND_IN;
use super::upload::{OpenUploads, Upload};
use super::{Durability, Location, local, storage_failed};

/// The cause of a failure, where the login may not make the request.
#[derive(Debug)]
struct AccessDenied;

impl fmt::Display for AccessDenied {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("access is denied")
    }
}

impl StdError for AccessDenied {}

pub fn is_access_denied(error: &Error) -> bool {
    error.source().is_some_and(|cause| cause.is::<AccessDenied>())
}

/// What a listing says of a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileInfo {
    /// Relative to the folder that was listed, and not escaped.
    pub path: String,
    pub size: u64,
    /// Milliseconds since 1970.
    pub modified: i64,
    /// Changes when the file is written again.
    pub tag: Option<String>,
}

impl FileInfo {
    pub(super) fn new(path: &str, meta: &ObjectMeta) -> Self {
        let modified = meta.last_modified.timestamp_millis();
        Self { path: path.to_owned(), size: meta.size, modified, tag: unquoted(meta.e_tag.as_deref()) }
    }

    /// Whether two looks at one name saw the same file.
    pub fn is_same_file(&self, other: &Self) -> bool {
        self.size == other.size && self.tag == other.tag && (self.tag.is_some() || self.modified == other.modified)
    }
}

/// Azure quotes a tag in a header, but not in a listing.
fn unquoted(tag: Option<&str>) -> Option<String> {
    tag.map(|tag| tag.trim_matches('"').to_owned())
}

/// A file, with the client that reaches it.
#[derive(Debug, Clone)]
pub struct FileRef {
    pub store: Arc<dyn ObjectStore>,
    pub location: Location,
}

impl FileRef {
    /// The path inside `store`.
    pub fn path(&self) -> &Path {
        self.location.path()
    }

    pub fn is_local(&self) -> bool {
        self.location.local_path().is_some()
    }

    /// The file's size and time, if it exists.
    pub async fn info(&self) -> Result<Option<FileInfo>> {
        let name = self.location.name().to_owned();
        if self.is_local() {
            let metadata = self.on_disk("read", |path| local::if_found(fs::metadata(path))).await?;
            return Ok(metadata.map(|metadata| local::describe(name, &metadata)));
        }
        Ok(self.if_found(self.store.head(self.path()).await)?.map(|meta| FileInfo::new(&name, &meta)))
    }

    /// The whole file, if it exists.
    pub async fn read(&self) -> Result<Option<(Bytes, FileInfo)>> {
        let name = self.location.name().to_owned();
        if self.is_local() {
            let read = move |path: &std::path::Path| {
                let Some(mut file) = local::if_found(fs::File::open(path))? else { return Ok(None) };
                let mut content = Vec::new();
                io::Read::read_to_end(&mut file, &mut content)?;
                Ok(Some((content.into(), local::describe(name, &file.metadata()?))))
            };
            return self.on_disk("read", read).await;
        }
        let Some(found) = self.if_found(self.store.get(self.path()).await)? else { return Ok(None) };
        let info = FileInfo::new(&name, &found.meta);
        Ok(Some((found.bytes().await.map_err(|error| self.failed("read", &error))?, info)))
    }

    /// A part of a file that must exist. It is shorter than asked where the file ends early.
    pub async fn read_range(&self, range: Range<u64>) -> Result<Bytes> {
        if self.is_local() {
            return Ok(self.read_ranges(&[range]).await?.pop().unwrap_or_default());
        }
        self.if_found(self.store.get_range(self.path(), range).await)?.ok_or_else(|| self.missing())
    }

    /// Several parts of a file that must exist. Those that lie close together share a request.
    pub async fn read_ranges(&self, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        if self.is_local() {
            let ranges = ranges.to_vec();
            let parts = self.on_disk("read", move |path| local::if_found(local::read_ranges(path, &ranges))).await?;
            return parts.ok_or_else(|| self.missing());
        }
        self.if_found(self.store.get_ranges(self.path(), ranges).await)?.ok_or_else(|| self.missing())
    }

    /// Makes the whole file appear at once, in place of any other.
    pub async fn put(&self, content: Bytes, durability: Durability) -> Result<FileInfo> {
        if self.is_local() {
            let metadata = self.on_disk("write", move |path| local::replace(path, &content, durability, None)).await?;
            return Ok(local::describe(self.location.name().to_owned(), &metadata.ok_or_else(|| self.missing())?));
        }
        let (size, mut upload) = (content.len(), Upload::new(self.clone(), OpenUploads::default()));
        let put = async {
            upload.write(content).await?;
            upload.finish().await
        };
        Ok(self.just_written(size, &put.await.map_err(|error| self.failed("write", &error))?))
    }

    /// A file that is already gone is no error.
    pub async fn delete(&self) -> Result<()> {
        if self.is_local() {
            return self.on_disk("delete", |path| local::if_found(fs::remove_file(path)).map(drop)).await;
        }
        match self.store.delete(self.path()).await {
            Ok(()) | Err(StoreError::NotFound { .. }) => Ok(()),
            Err(error) => Err(self.failed("delete", &error)),
        }
    }

    /// False for the stand-in of a key such as `a//b`, which a bucket lists and no request can name.
    pub fn is_reachable(&self) -> bool {
        self.is_local() || !self.path().parts().any(|part| part.as_ref() == STAND_IN)
    }

    /// The error for a file that the log names and storage lacks.
    pub fn missing(&self) -> Error {
        Error::new(
            Class::FAILED_READ_FILE__FILE_NOT_EXIST,
            format!("the table needs the file {self}, which is missing"),
        )
        .with_help("VACUUM removes the files of old versions; for the latest, run `siltstone doctor` on the table")
    }

    pub(super) fn just_written(&self, size: usize, put: &PutResult) -> FileInfo {
        let (path, tag) = (self.location.name().to_owned(), unquoted(put.e_tag.as_deref()));
        FileInfo { path, size: size as u64, modified: crate::now_millis(), tag }
    }

    fn if_found<T>(&self, result: object_store::Result<T>) -> Result<Option<T>> {
        match result {
            Err(StoreError::NotFound { .. }) => Ok(None),
            other => other.map(Some).map_err(|error| self.failed("read", &error)),
        }
    }

    /// Runs blocking work on the local path.
    pub async fn on_disk<T: Send + 'static>(
        &self,
        verb: &str,
        work: impl FnOnce(&std::path::Path) -> io::Result<T> + Send + 'static,
    ) -> Result<T> {
        let path = self.location.local_path().ok_or_else(|| Error::internal(format!("{self} is not a local path")))?;
        crate::blocking(move || work(&path)).await?.map_err(|error| self.failed(verb, &error))
    }

    pub(super) fn failed(&self, verb: &str, error: &(dyn StdError + 'static)) -> Error {
        if let Some(failure) = super::login_failure(error) {
            return failure.clone();
        }
        let ours = std::iter::successors(Some(error), |&error| error.source()).find_map(|e| e.downcast_ref::<Error>());
        let cause = ours.map_or_else(|| error.to_string(), |ours| ours.message().to_owned());
        let mut failure = storage_failed(format!("cannot {verb} {self}: {cause}"));
        if let Some(help) = ours.and_then(Error::help) {
            failure = failure.with_help(help);
        }
        let is_denied = matches!(error.downcast_ref(), Some(StoreError::PermissionDenied { .. }))
            || error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
            || cause.contains("403 Forbidden");
        if is_denied { failure.with_source(AccessDenied) } else { failure }
    }
}

impl fmt::Display for FileRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.location.fmt(f)
    }
}
