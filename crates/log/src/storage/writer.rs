//! Writes one new file piece by piece, to the local disk or to a bucket.

use std::fs::{self, OpenOptions};
use std::io::Write;

use bytes::Bytes;
use futures::FutureExt;
use futures::future::BoxFuture;
use object_store::buffered::BufWriter;
use parquet::arrow::async_writer::AsyncFileWriter;
use parquet::errors::ParquetError;
use siltstone_rules::Result;
use tokio::io::AsyncWriteExt;

use super::{FileRef, local};

/// Parts of one upload that may be in flight. Each holds 10 MiB.
const UPLOADS_AT_ONCE: usize = 2;

/// A new file. If this is dropped before `finish`, the file does not stay.
///
/// A local file is open only during a write, so thousands of partitions need no more descriptors than one.
#[derive(Debug)]
pub struct FileWriter {
    file: FileRef,
    upload: Option<BufWriter>,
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
    pub(super) fn new(file: FileRef) -> Self {
        let upload = || BufWriter::new(file.store.clone(), file.path().clone()).with_max_concurrency(UPLOADS_AT_ONCE);
        Self { upload: file.location.local_path().is_none().then(upload), file, size: 0, stage: Stage::New }
    }

    pub async fn write(&mut self, bytes: Bytes) -> Result<()> {
        self.size += bytes.len() as u64;
        let stage = std::mem::replace(&mut self.stage, Stage::Started);
        if let Some(upload) = &mut self.upload {
            return upload.put(bytes).await.map_err(|error| self.file.failed("write", &error));
        }
        let append = move |path: &std::path::Path| {
            let file = match stage {
                Stage::New => local::create_new(path),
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
            upload.shutdown().await.map_err(|error| self.file.failed("write", &error))?;
        }
        self.stage = Stage::Finished;
        Ok(WrittenFile { size: self.size, modification_time: crate::now_millis() })
    }
}

impl Drop for FileWriter {
    fn drop(&mut self) {
        if self.stage != Stage::Started {
            return;
        }
        if let Some(path) = self.file.location.local_path() {
            let _ = fs::remove_file(path);
        } else if let (Some(mut upload), Ok(runtime)) = (self.upload.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(async move { upload.abort().await });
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
