//! Writes one new file piece by piece, to the local disk or to a bucket.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;

use bytes::Bytes;
use futures::FutureExt;
use futures::future::BoxFuture;
use parquet::arrow::async_writer::AsyncFileWriter;
use parquet::errors::ParquetError;
use siltstone_rules::Result;

use super::upload::Upload;
use super::{FileRef, Storage, local};

/// A new file. If this is dropped before `finish`, the file does not stay.
///
/// A local file is open only during a write, so thousands of partitions need no more descriptors than one.
#[derive(Debug)]
pub struct FileWriter {
    file: FileRef,
    /// The local folder that must be there already.
    root: Option<PathBuf>,
    upload: Option<Upload>,
    size: u64,
    stage: Stage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Stage {
    New,
    Started,
    Finished,
}

/// What an `Add` needs to know of a finished file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct WrittenFile {
    pub size: u64,
    pub modification_time: i64,
}

impl FileWriter {
    pub(super) fn new(folder: &Storage, file: FileRef) -> Self {
        let upload = (!file.is_local()).then(|| Upload::new(file.clone(), folder.stores.uploads.clone()));
        Self { file, root: folder.location().local_path(), upload, size: 0, stage: Stage::New }
    }

    pub fn is_local(&self) -> bool {
        self.root.is_some()
    }

    pub async fn write(&mut self, bytes: Bytes) -> Result<()> {
        self.size += bytes.len() as u64;
        let stage = std::mem::replace(&mut self.stage, Stage::Started);
        if let Some(upload) = &mut self.upload {
            return upload.write(bytes).await.map_err(|error| self.file.failed("write", &error));
        }
        let root = self.root.clone();
        let append = move |path: &std::path::Path| {
            let file = match stage {
                Stage::New => local::create_new(path, root.as_deref()),
                _ => OpenOptions::new().append(true).open(path),
            };
            file?.write_all(&bytes)
        };
        self.file.on_disk("write", append).await
    }

    /// Completes the file. The commit that adds it syncs it.
    pub async fn finish(&mut self) -> Result<WrittenFile> {
        if self.stage == Stage::New {
            self.write(Bytes::new()).await?;
        }
        if let Some(mut upload) = self.upload.take() {
            upload.finish().await.map_err(|error| self.file.failed("write", &error))?;
        }
        self.stage = Stage::Finished;
        Ok(WrittenFile { size: self.size, modification_time: crate::now_millis() })
    }
}

impl Drop for FileWriter {
    fn drop(&mut self) {
        if let (Stage::Started, Some(path)) = (self.stage, self.file.location.local_path()) {
            let _ = fs::remove_file(path);
        }
    }
}

impl AsyncFileWriter for FileWriter {
    fn write(&mut self, bytes: Bytes) -> BoxFuture<'_, parquet::errors::Result<()>> {
        async { FileWriter::write(self, bytes).await.map_err(|error| ParquetError::External(error.into())) }.boxed()
    }

    fn complete(&mut self) -> BoxFuture<'_, parquet::errors::Result<()>> {
        async { self.finish().await.map(drop).map_err(|error| ParquetError::External(error.into())) }.boxed()
    }
}
