//! Sends a file to a bucket: whole if it is small, and else in parts. The parts of a failed upload are billed, and no
//! listing shows them, so every upload ends completed or aborted.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use object_store::{Error as StoreError, MultipartUpload, ObjectStoreExt, PutPayloadMut, PutResult};
use tokio::task::JoinSet;

use super::{FileRef, Location};

/// Each request has a time limit, which a part of this size meets on a slow line too.
const PART_BYTES: usize = 10 << 20;
const PARTS_AT_ONCE: usize = 2;

type Multipart = Arc<tokio::sync::Mutex<Box<dyn MultipartUpload>>>;

/// The uploads in parts that have not ended. Clones share them.
#[derive(Debug, Clone, Default)]
pub(super) struct OpenUploads(Arc<Mutex<HashMap<Location, Multipart>>>);

impl OpenUploads {
    fn all(&self) -> MutexGuard<'_, HashMap<Location, Multipart>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn files(&self) -> Vec<Location> {
        self.all().keys().cloned().collect()
    }

    pub async fn abort(&self, file: &Location) {
        let Some(upload) = self.all().get(file).cloned() else { return };
        let mut upload = upload.lock().await;
        if self.all().contains_key(file) {
            // The statement has failed already, and its own error says why.
            drop(upload.abort().await);
            self.all().remove(file);
        }
    }
}

#[derive(Debug)]
pub(super) struct Upload {
    file: FileRef,
    open: OpenUploads,
    waiting: PutPayloadMut,
    multipart: Option<Multipart>,
    parts: JoinSet<object_store::Result<()>>,
}

impl Upload {
    pub fn new(file: FileRef, open: OpenUploads) -> Self {
        Self { file, open, waiting: PutPayloadMut::new(), multipart: None, parts: JoinSet::new() }
    }

    pub async fn write(&mut self, mut bytes: Bytes) -> object_store::Result<()> {
        while self.waiting.content_length() + bytes.len() > PART_BYTES {
            self.waiting.push(bytes.split_to(PART_BYTES - self.waiting.content_length()));
            let sent = self.send_part().await;
            self.abort_if_failed(sent).await?;
        }
        self.waiting.push(bytes);
        Ok(())
    }

    pub async fn finish(&mut self) -> object_store::Result<PutResult> {
        let Some(multipart) = self.multipart.clone() else {
            return self.file.store.put(self.file.path(), std::mem::take(&mut self.waiting).freeze()).await;
        };
        let completed = async {
            self.send_part().await?;
            self.wait_until_in_flight(0).await?;
            multipart.lock().await.complete().await
        };
        let completed = completed.await;
        let put = self.abort_if_failed(completed).await?;
        self.open.all().remove(&self.file.location);
        self.multipart = None;
        Ok(put)
    }

    async fn send_part(&mut self) -> object_store::Result<()> {
        let multipart = match self.multipart.clone() {
            Some(multipart) => multipart,
            None => {
                let begun = Arc::new(tokio::sync::Mutex::new(self.file.store.put_multipart(self.file.path()).await?));
                self.open.all().insert(self.file.location.clone(), begun.clone());
                self.multipart.insert(begun).clone()
            }
        };
        self.wait_until_in_flight(PARTS_AT_ONCE - 1).await?;
        let part = multipart.lock().await.put_part(std::mem::take(&mut self.waiting).freeze());
        self.parts.spawn(part);
        Ok(())
    }

    async fn wait_until_in_flight(&mut self, most: usize) -> object_store::Result<()> {
        while self.parts.len() > most {
            self.parts.join_next().await.transpose().map_err(|source| StoreError::JoinError { source })?.transpose()?;
        }
        Ok(())
    }

    async fn abort_if_failed<T>(&mut self, result: object_store::Result<T>) -> object_store::Result<T> {
        if result.is_err() {
            self.parts.shutdown().await;
            self.open.abort(&self.file.location).await;
        }
        result
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        if let (Some(_), Ok(runtime)) = (&self.multipart, tokio::runtime::Handle::try_current()) {
            let (open, file) = (self.open.clone(), self.file.location.clone());
            runtime.spawn(async move { open.abort(&file).await });
        }
    }
}
