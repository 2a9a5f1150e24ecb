//! A wrapper around a cloud client. It takes the secrets out of its errors, whoever makes the request, and gives a
//! forked process a client of its own.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use futures::stream::BoxStream;
use futures::{StreamExt, TryFutureExt, TryStreamExt};
use object_store::path::Path;
use object_store::{
    CopyOptions, Error as StoreError, GetOptions, GetResult, GetResultPayload, ListResult, MultipartUpload, ObjectMeta,
    ObjectStore, PutMultipartOptions, PutOptions, PutPayload, PutResult, Result, UploadPart,
};

use super::cloud::{StorageOptions, redact};
use super::storage_failed;

#[derive(Clone)]
pub(super) struct Secrets(pub Arc<[String]>);

impl Secrets {
    /// Keeps the kind of the error, and replaces its cause with one of ours that holds only cleaned text.
    fn hide(&self, error: StoreError) -> StoreError {
        let source = Box::new(storage_failed(redact(&error.to_string(), &self.0)));
        match error {
            StoreError::NotFound { path, .. } => StoreError::NotFound { path, source },
            StoreError::AlreadyExists { path, .. } => StoreError::AlreadyExists { path, source },
            StoreError::Precondition { path, .. } => StoreError::Precondition { path, source },
            StoreError::PermissionDenied { path, .. } => StoreError::PermissionDenied { path, source },
            StoreError::Unauthenticated { path, .. } => StoreError::Unauthenticated { path, source },
            StoreError::NotSupported { .. } | StoreError::NotImplemented { .. } => StoreError::NotSupported { source },
            _ => StoreError::Generic { store: "storage", source },
        }
    }

    fn hide_in<T: 'static>(&self, stream: BoxStream<'static, Result<T>>) -> BoxStream<'static, Result<T>> {
        let secrets = self.clone();
        stream.map_err(move |error| secrets.hide(error)).boxed()
    }
}

pub(super) struct Guarded<T> {
    pub inner: T,
    pub secrets: Secrets,
}

impl<T> fmt::Debug for Guarded<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("object store")
    }
}

impl<T> fmt::Display for Guarded<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// One bucket's client, and the process that made it.
pub(super) struct Connection {
    options: Arc<StorageOptions>,
    origin: String,
    client: Mutex<(u32, Arc<dyn ObjectStore>)>,
}

impl Connection {
    pub fn open(options: Arc<StorageOptions>, origin: &str) -> siltstone_rules::Result<Self> {
        let client = Mutex::new((std::process::id(), options.connect(origin)?));
        Ok(Self { options, origin: origin.to_owned(), client })
    }

    /// A parent's open connections are served by threads that a child does not have. It must not close them either.
    fn client(&self) -> Arc<dyn ObjectStore> {
        let mut client = self.client.lock().unwrap_or_else(PoisonError::into_inner);
        if client.0 != std::process::id()
            && let Ok(own) = self.options.connect(&self.origin)
        {
            std::mem::forget(std::mem::replace(&mut *client, (std::process::id(), own)));
        }
        client.1.clone()
    }
}

#[async_trait]
impl ObjectStore for Guarded<Connection> {
    async fn put_opts(&self, location: &Path, payload: PutPayload, options: PutOptions) -> Result<PutResult> {
        self.inner.client().put_opts(location, payload, options).await.map_err(|error| self.secrets.hide(error))
    }

    async fn put_multipart_opts(
        &self,
        location: &Path,
        options: PutMultipartOptions,
    ) -> Result<Box<dyn MultipartUpload>> {
        let inner = self
            .inner
            .client()
            .put_multipart_opts(location, options)
            .await
            .map_err(|error| self.secrets.hide(error))?;
        Ok(Box::new(Guarded { inner, secrets: self.secrets.clone() }))
    }

    async fn get_opts(&self, location: &Path, options: GetOptions) -> Result<GetResult> {
        let mut result =
            self.inner.client().get_opts(location, options).await.map_err(|error| self.secrets.hide(error))?;
        if let GetResultPayload::Stream(body) = result.payload {
            result.payload = GetResultPayload::Stream(self.secrets.hide_in(body));
        }
        Ok(result)
    }

    fn delete_stream(&self, locations: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        self.secrets.hide_in(self.inner.client().delete_stream(locations))
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        self.secrets.hide_in(self.inner.client().list(prefix))
    }

    fn list_with_offset(&self, prefix: Option<&Path>, offset: &Path) -> BoxStream<'static, Result<ObjectMeta>> {
        self.secrets.hide_in(self.inner.client().list_with_offset(prefix, offset))
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        self.inner.client().list_with_delimiter(prefix).await.map_err(|error| self.secrets.hide(error))
    }

    async fn copy_opts(&self, from: &Path, to: &Path, options: CopyOptions) -> Result<()> {
        self.inner.client().copy_opts(from, to, options).await.map_err(|error| self.secrets.hide(error))
    }
}

#[async_trait]
impl MultipartUpload for Guarded<Box<dyn MultipartUpload>> {
    fn put_part(&mut self, data: PutPayload) -> UploadPart {
        let secrets = self.secrets.clone();
        Box::pin(self.inner.put_part(data).map_err(move |error| secrets.hide(error)))
    }

    async fn complete(&mut self) -> Result<PutResult> {
        self.inner.complete().await.map_err(|error| self.secrets.hide(error))
    }

    async fn abort(&mut self) -> Result<()> {
        self.inner.abort().await.map_err(|error| self.secrets.hide(error))
    }
}
