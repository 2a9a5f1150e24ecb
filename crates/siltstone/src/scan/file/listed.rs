//! Fails the scan of a plain Parquet file that is no longer the one that was listed. Its parts are fetched one by one,
//! so they could be of two versions. A Delta table's files are never written again.

use futures::{StreamExt, TryStreamExt, stream};
use siltstone_log::storage::FileRef;
use siltstone_rules::{Class, Error, Result};

use super::footer::TAIL_BYTES;
use crate::batches::BatchStream;

#[derive(Clone)]
pub(super) struct Listed {
    pub file: FileRef,
    pub size: u64,
    pub tag: String,
}

impl Listed {
    /// Looks at the file after its last rows, and after a failure, which a change would explain.
    pub fn guard(self, opened: Result<BatchStream>) -> BatchStream {
        let listed = self.clone();
        let rows = stream::iter([opened]).try_flatten().or_else(move |error: Error| {
            let listed = listed.clone();
            async move { Err(listed.change().await.ok().flatten().unwrap_or(error)) }
        });
        // A bucket gives all of a small file in one answer.
        if !self.file.is_local() && self.size <= TAIL_BYTES {
            return rows.boxed();
        }
        let change = stream::once(async move { self.change().await.unwrap_or_else(Some) });
        rows.chain(change.flat_map(|change: Option<Error>| stream::iter(change.map(Err)))).boxed()
    }

    async fn change(&self) -> Result<Option<Error>> {
        let now = self.file.info().await?;
        let has_changed = now.is_some_and(|now| now.size != self.size || now.tag.is_some_and(|tag| tag != self.tag));
        Ok(has_changed.then(|| {
            let message = format!("cannot read {}: it changed while it was read", self.file);
            Error::new(Class::SILTSTONE_SOURCE_CHANGED, message)
                .with_help("read or load it again once its writer has finished")
        }))
    }
}
