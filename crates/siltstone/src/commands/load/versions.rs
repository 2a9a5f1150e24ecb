//! Which version of each file a load reads: one only, from its listing to its commit.

use std::collections::HashMap;
use std::hash::Hasher;
use std::io::Read;

use futures::{StreamExt, TryStreamExt, stream};
use siltstone_formats::Input;
use siltstone_log::storage::REQUESTS_AT_ONCE;
use siltstone_rules::{Class, Error, ErrorKind, Result};
use twox_hash::XxHash64;

use crate::files::source::{Running, SourceFile, blocking};

/// The files with their stamps, and without those that are only a link's name for another of them.
pub(crate) async fn pin(mut files: Vec<SourceFile>) -> Result<Vec<SourceFile>> {
    blocking(move |_| {
        let links = |file: &SourceFile| {
            file.file.location.local_path().map(|path| path.ancestors().filter(|it| it.is_symlink()).count())
        };
        files.sort_by_cached_key(links);
        let mut seen = HashMap::<_, Vec<_>>::new();
        files.retain_mut(|file| {
            file.stamp = Some(stamp(file));
            // In another partition, the same bytes are other rows.
            let partitions = seen.entry(file.file.location.real()).or_default();
            let is_new = partitions.is_empty() || !file.partition.is_empty() && !partitions.contains(&file.partition);
            partitions.push(file.partition.clone());
            is_new
        });
        Ok(files)
    })
    .await
}

pub(super) async fn ensure_unchanged(files: &[SourceFile]) -> Result<()> {
    let check = |file: SourceFile| async move {
        let what = match file.file.info().await? {
            None => "was deleted",
            Some(now) if (now.size, &now.tag) != (file.size, &file.tag) || Some(stamp(&file)) != file.stamp => {
                "changed"
            }
            Some(_) => return Ok(()),
        };
        let message = format!("{} {what} while it was loaded; nothing was written", file.name);
        Err(Error::new(Class::SILTSTONE_SOURCE_CHANGED, message).with_help("load again once its writer has finished"))
    };
    let lasting: Vec<_> = files.iter().filter(|file| file.copy.is_none()).cloned().collect();
    stream::iter(lasting).map(check).buffered(REQUESTS_AT_ONCE).boxed().try_collect().await
}

/// A file that changes under its reader looks damaged, so the change is the error to report.
pub(crate) async fn explain<T>(files: &[SourceFile], outcome: Result<T>) -> Result<T> {
    if outcome.as_ref().is_err_and(|error| matches!(error.kind(), ErrorKind::Damaged | ErrorKind::InvalidData)) {
        ensure_unchanged(files).await?;
    }
    outcome
}

/// A hash of the file's bytes.
pub(super) fn content(file: &SourceFile, running: &Running) -> Result<i64> {
    let read = || {
        let (mut bytes, mut hasher, mut block) =
            (file.input(running).open()?, XxHash64::with_seed(0), vec![0; 1 << 16]);
        loop {
            match bytes.read(&mut block)? {
                0 => return Ok::<_, std::io::Error>(positive(hasher.finish())),
                length => hasher.write(&block[..length]),
            }
        }
    };
    read().map_err(|error| Error::wrap(error).context(format!("cannot read {}", file.name)))
}

/// A copy can keep a local file's time of modification, but nothing keeps the time of its last change.
pub(super) fn stamp(file: &SourceFile) -> i64 {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut text = format!("{}:{}:{}", file.size, file.modified, file.tag.as_deref().unwrap_or_default());
    #[cfg(unix)]
    if let Some(Ok(found)) = file.file.location.local_path().map(std::fs::metadata) {
        use std::os::unix::fs::MetadataExt;
        text = format!("{}:{}:{}.{}", file.size, found.ino(), found.ctime(), found.ctime_nsec());
    }
    positive(XxHash64::oneshot(0, text.as_bytes()))
}

fn positive(hash: u64) -> i64 {
    (hash >> 1).cast_signed().max(1)
}
