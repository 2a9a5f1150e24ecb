//! A wrapper around a cloud client. It takes the secrets out of its errors, whoever makes the request.

use std::error::Error as StdError;
use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryFutureExt, TryStreamExt};
use object_store::path::Path;
use object_store::{
    CopyOptions, Error as StoreError, GetOptions, GetResult, GetResultPayload, ListResult, MultipartUpload, ObjectMeta,
    ObjectStore, PutMultipartOptions, PutOptions, PutPayload, PutResult, Result, UploadPart,
};
use siltstone_rules::Error;

use super::connection::Connection;
use super::diagnosis::diagnosed;
use super::login_failure;
use super::secrets::Secrets;

impl Secrets {
    /// Keeps the kind of the error, and replaces its cause with one of ours that holds only cleaned text.
    fn hide(&self, error: StoreError) -> StoreError {
        let source = Box::new(match login_failure(&error) {
            Some(ours) => Error::new(ours.condition(), self.redact(ours.message()))
                .with_help(ours.help().unwrap_or("check the login")),
            None => diagnosed(&self.redact(&error.to_string()), &self.redact(&root_cause(&error))),
        });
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

fn root_cause(error: &(dyn StdError + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().map(ToString::to_string).unwrap_or_default()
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

impl Guarded<Connection> {
    fn client(&self) -> Result<Arc<dyn ObjectStore>> {
        self.inner.client().map_err(|error| StoreError::Generic { store: "storage", source: Box::new(error) })
    }

    fn streamed<T: Send + 'static>(
        &self,
        start: impl FnOnce(&dyn ObjectStore) -> BoxStream<'static, Result<T>>,
    ) -> BoxStream<'static, Result<T>> {
        match self.client() {
            Ok(client) => self.secrets.hide_in(start(client.as_ref())),
            Err(error) => stream::iter([Err(error)]).boxed(),
        }
    }
}

#[async_trait]
impl ObjectStore for Guarded<Connection> {
    async fn put_opts(&self, location: &Path, payload: PutPayload, options: PutOptions) -> Result<PutResult> {
        self.client()?.put_opts(location, payload, options).await.map_err(|error| self.secrets.hide(error))
    }

    async fn put_multipart_opts(
        &self,
        location: &Path,
        options: PutMultipartOptions,
    ) -> Result<Box<dyn MultipartUpload>> {
        let inner =
            self.client()?.put_multipart_opts(location, options).await.map_err(|error| self.secrets.hide(error))?;
        Ok(Box::new(Guarded { inner, secrets: self.secrets.clone() }))
    }

    async fn get_opts(&self, location: &Path, options: GetOptions) -> Result<GetResult> {
        let mut result = self.client()?.get_opts(location, options).await.map_err(|error| self.secrets.hide(error))?;
        if let GetResultPayload::Stream(body) = result.payload {
            result.payload = GetResultPayload::Stream(self.secrets.hide_in(body));
        }
        Ok(result)
    }

    fn delete_stream(&self, locations: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        self.streamed(|client| client.delete_stream(locations))
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        self.streamed(|client| client.list(prefix))
    }

    fn list_with_offset(&self, prefix: Option<&Path>, offset: &Path) -> BoxStream<'static, Result<ObjectMeta>> {
        self.streamed(|client| client.list_with_offset(prefix, offset))
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        self.client()?.list_with_delimiter(prefix).await.map_err(|error| self.secrets.hide(error))
    }

    async fn copy_opts(&self, from: &Path, to: &Path, options: CopyOptions) -> Result<()> {
        self.client()?.copy_opts(from, to, options).await.map_err(|error| self.secrets.hide(error))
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
