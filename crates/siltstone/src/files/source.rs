//! One file to be read, and its bytes for a parser that blocks.

use std::fs::File;
use std::io::{self, Read};
use std::sync::{Arc, Weak};

use bytes::{Buf, Bytes};
use futures::StreamExt;
use futures::stream::BoxStream;
use object_store::GetOptions;
use percent_encoding::percent_decode_str;
use siltstone_formats::{Compression, Input};
use siltstone_log::partition::NULL_FOLDER;
use siltstone_log::storage::{FileInfo, FileRef};
use siltstone_log::{Location, Stores};
use siltstone_rules::{Class, Error, Result};
use tempfile::{NamedTempFile, TempPath};
use tokio::runtime::Handle;

use super::version::{FirstRead, Pass};

#[derive(Clone, Debug)]
pub(crate) struct SourceFile {
    pub file: FileRef,
    /// What messages call it.
    pub name: String,
    /// What a table's record of loaded files calls it.
    pub identity: String,
    /// Its length when it was listed.
    pub size: u64,
    pub first_read: FirstRead,
    pub modified: i64,
    /// The store's mark of this version of it.
    pub tag: Option<String>,
    /// A load's hash of what the store said of it before it was first read, and of its bytes.
    pub stamp: Option<i64>,
    pub content: Option<i64>,
    /// The `column=value` folders above it, outermost first.
    pub partition: Vec<(String, Option<String>)>,
    /// The temporary file that `file` is, which goes with the last clone.
    pub copy: Option<Arc<TempPath>>,
}

impl SourceFile {
    pub fn new(file: FileRef, info: &FileInfo) -> Self {
        let (name, identity) = (file.to_string(), file.location.url());
        let FileInfo { size, modified, tag, .. } = info.clone();
        Self {
            file,
            name,
            identity,
            size,
            modified,
            tag,
            stamp: None,
            content: None,
            partition: Vec::new(),
            copy: None,
            first_read: FirstRead::default(),
        }
    }

    pub fn in_folders(self, folders: &str) -> Self {
        let decode = |text: &str| percent_decode_str(text).decode_utf8().map_or_else(|_| text.to_owned(), Into::into);
        let value = |text: &str| (text != NULL_FOLDER && !text.is_empty()).then(|| decode(text));
        let levels = folders.split('/').filter_map(|level| level.split_once('=')).filter(|(name, _)| !name.is_empty());
        Self { partition: levels.map(|(name, text)| (decode(name), value(text))).collect(), ..self }
    }

    pub async fn from_standard_input(stores: &Stores) -> Result<Self> {
        Self::copy_of("standard input".to_owned(), stores, |_| Ok(Box::new(io::stdin()))).await
    }

    pub async fn from_pipe(location: &Location, stores: &Stores) -> Result<Self> {
        let (path, name) = (location.local_path().unwrap_or_default(), location.to_string());
        let open = move |_: &Running| Ok(Box::new(File::open(path).map_err(Error::wrap)?) as Box<dyn Read + Send>);
        Self::copy_of(name, stores, open).await
    }

    /// The same file without its gzip or zstd, for a format that cannot be read from start to end.
    pub async fn decompressed(&self, compression: Compression, stores: &Stores) -> Result<Self> {
        let source = self.clone();
        let open = move |running: &Running| siltstone_formats::decompressed(&source.input(running), Some(compression));
        let Self { file, size, copy, first_read, .. } = Self::copy_of(self.name.clone(), stores, open).await?;
        Ok(Self { file, size, copy, first_read, ..self.clone() })
    }

    /// Copies bytes that can be read only once into a temporary file, which is known by its content.
    async fn copy_of(
        name: String,
        stores: &Stores,
        open: impl FnOnce(&Running) -> Result<Box<dyn Read + Send>> + Send + 'static,
    ) -> Result<Self> {
        let copy = |running: &Running| {
            let mut bytes = flate2::CrcReader::new(Watched { bytes: open(running)?, running: running.clone() });
            let mut copy = NamedTempFile::with_prefix("siltstone-").map_err(no_copy)?;
            let size = io::copy(&mut bytes, &mut copy).map_err(no_copy)?;
            Ok((copy.into_temp_path(), size, bytes.crc().sum()))
        };
        let (path, size, checksum) = blocking(copy).await.map_err(|error| error.context(&name))?;
        Ok(Self {
            file: stores.file(Location::local(&path)?)?,
            name,
            identity: format!("stream:{size}:{checksum:08x}"),
            size,
            modified: 0,
            tag: None,
            stamp: None,
            content: None,
            partition: Vec::new(),
            copy: Some(Arc::new(path)),
            first_read: FirstRead::default(),
        })
    }

    /// For use inside [`blocking`].
    pub fn input(&self, running: &Running) -> BlockingInput<'_> {
        BlockingInput { source: self, running: running.clone() }
    }
}

fn no_copy(error: io::Error) -> Error {
    Error::new(Class::SILTSTONE_STORAGE_FAILED, format!("cannot make a temporary copy: {error}"))
}

/// Tells blocking work whether anyone still waits for it.
#[derive(Clone)]
pub(crate) struct Running(Weak<()>);

impl Running {
    /// The work is wanted for as long as the first value lives.
    pub fn new() -> (Arc<()>, Self) {
        let wanted = Arc::new(());
        let running = Self(Arc::downgrade(&wanted));
        (wanted, running)
    }
}

/// Runs `work` on a thread that may block. Once the future is dropped, the work's reads fail.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce(&Running) -> Result<T> + Send + 'static,
) -> Result<T> {
    let (_wanted, running) = Running::new();
    tokio::task::spawn_blocking(move || work(&running)).await.map_err(Error::wrap)?
}

pub(crate) struct BlockingInput<'a> {
    source: &'a SourceFile,
    running: Running,
}

impl Input for BlockingInput<'_> {
    fn name(&self) -> &str {
        &self.source.name
    }

    fn open(&self) -> io::Result<Box<dyn Read + Send>> {
        let SourceFile { file, size, first_read, .. } = self.source;
        let pass = match file.location.local_path() {
            Some(path) => Pass::on_disk(File::open(path)?, *size, first_read)?,
            None => {
                let runtime = Handle::try_current().map_err(io::Error::other)?;
                let found = runtime.block_on(file.store.get_opts(file.path(), GetOptions::default()))?;
                let length = found.meta.size;
                let bytes = Download { parts: found.into_stream(), part: Bytes::new(), runtime };
                Pass::new(Box::new(bytes), length, *size, first_read)?
            }
        };
        Ok(Box::new(Watched { bytes: Box::new(pass), running: self.running.clone() }))
    }
}

struct Watched {
    bytes: Box<dyn Read + Send>,
    running: Running,
}

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.running.0.strong_count() == 0 {
            return Err(io::Error::other("the read was given up"));
        }
        self.bytes.read(buffer)
    }
}

struct Download {
    parts: BoxStream<'static, object_store::Result<Bytes>>,
    part: Bytes,
    runtime: Handle,
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.part.is_empty() {
            let Some(part) = self.runtime.block_on(self.parts.next()) else { return Ok(0) };
            self.part = part?;
        }
        (&mut self.part).reader().read(buffer)
    }
}
