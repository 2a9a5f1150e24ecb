//! The table's record of the files that COPY INTO has loaded.
//!
//! Each fact about a file is a transaction identifier in the log. Every Delta writer keeps those through its
//! checkpoints, they need no table feature, and two commits that claim the same one conflict. The version holds the
//! fact, or is zero for a file that has been forgotten.

use std::collections::BTreeMap;

use futures::{StreamExt, TryStreamExt, stream};
use siltstone_log::actions::SetTransaction;
use siltstone_log::{Snapshot, Transaction};
use siltstone_rules::Result;

use super::versions::{content, stamp};
use crate::files::source::{SourceFile, blocking};
use crate::folders::split_path;

const PREFIX: &str = "siltstone.copyInto.";
/// The file's size plus one. It alone says that the file is loaded, and it is all that version 1 of the record has.
const SIZE: &str = "v1:";
/// A hash of the file's bytes.
const CONTENT: &str = "v2.content:";
/// A hash of what its store says of it. While that stays the same, the file need not be read.
const STAMP: &str = "v2.stamp:";
/// The last day of 9999, so that `delta.setTransactionRetentionDuration` never ends the memory.
const NEVER_EXPIRES: i64 = 253_402_214_400_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FileState {
    New,
    Unchanged,
    Changed,
}

pub(super) struct Examined {
    pub file: SourceFile,
    pub state: FileState,
    /// What the record lacks to describe the file as it is now.
    pub entries: Vec<SetTransaction>,
}

pub(super) async fn examine(table: &Snapshot, files: Vec<SourceFile>, threads: usize) -> Result<Vec<Examined>> {
    let record = facts(table).await?;
    let examine_one = |file: SourceFile| {
        let name = name_in(&record, &file);
        let ids = [SIZE, CONTENT, STAMP].map(|fact| format!("{PREFIX}{fact}{name}"));
        let known = [0, 1, 2].map(|fact| record.get(ids[fact].as_str()).copied());
        blocking(move |running| {
            let (size, stamp) = (file.size.cast_signed().saturating_add(1), file.stamp.unwrap_or_else(|| stamp(&file)));
            let content = match known {
                [Some(_), Some(content), Some(old)] if old == stamp => content,
                _ => content(&file, running)?,
            };
            let state = match known {
                [None, ..] => FileState::New,
                [Some(old), old_content, _] if old == size && old_content.is_none_or(|old| old == content) => {
                    FileState::Unchanged
                }
                _ => FileState::Changed,
            };
            let now = ids.into_iter().zip([size, content, stamp]).zip(known);
            let lacking = now.filter(|((_, fact), old)| state != FileState::Unchanged || *old != Some(*fact));
            let file = SourceFile { content: Some(content), ..file };
            Ok(Examined { file, state, entries: lacking.map(|((id, fact), _)| entry(id, fact)).collect() })
        })
    };
    stream::iter(files).map(examine_one).buffered(threads).boxed().try_collect().await
}

/// A file is recorded without the links that lead to it. Older records have it as it was named.
fn name_in(record: &BTreeMap<&str, i64>, file: &SourceFile) -> String {
    let (real, is_known) =
        (file.file.location.real(), |name: &str| record.contains_key(format!("{PREFIX}{SIZE}{name}").as_str()));
    // In another partition, the same bytes are other rows.
    let is_same = file.clone().in_folders(split_path(real.path().as_ref()).0).partition.ends_with(&file.partition);
    let real = real.url();
    if file.copy.is_none() && is_same && (is_known(&real) || !is_known(&file.identity)) {
        real
    } else {
        file.identity.clone()
    }
}

fn entry(app_id: String, version: i64) -> SetTransaction {
    let last_updated = Some(if version > 0 { NEVER_EXPIRES } else { siltstone_log::now_millis() });
    SetTransaction { app_id, version, last_updated }
}

async fn facts(table: &Snapshot) -> Result<BTreeMap<&str, i64>> {
    let ours = table.transactions().await?.iter().filter(|(id, known)| id.starts_with(PREFIX) && known.version > 0);
    Ok(ours.map(|(id, known)| (id.as_str(), known.version)).collect())
}

/// A table that is defined anew has loaded nothing.
pub(crate) async fn forget_loaded(table: &Snapshot, transaction: &mut Transaction) -> Result<()> {
    transaction.extend(facts(table).await?.into_keys().map(|id| entry(id.to_owned(), 0)));
    Ok(())
}

/// The rows of the files that were loaded after a restored version are gone, so those files count as new again.
pub(crate) async fn restore_loaded(now: &Snapshot, then: &Snapshot, transaction: &mut Transaction) -> Result<()> {
    let (now, then) = (facts(now).await?, facts(then).await?);
    let changed = now.keys().chain(then.keys()).filter(|id| now.get(*id) != then.get(*id));
    transaction.extend(changed.map(|id| entry((*id).to_owned(), then.get(id).copied().unwrap_or(0))));
    Ok(())
}
