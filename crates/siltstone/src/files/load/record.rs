//! The table's record of the files that COPY INTO has loaded.
//!
//! Each file is a transaction identifier in the log. Every Delta writer keeps those through its checkpoints, they
//! need no table feature, and two commits that claim the same one conflict. The version is the file's size plus one,
//! or zero for a file that has been forgotten.

use std::collections::BTreeMap;

use siltstone_log::actions::SetTransaction;
use siltstone_log::{Snapshot, Transaction};
use siltstone_rules::Result;

use crate::files::source::SourceFile;

/// The `v1` is the format's version.
const PREFIX: &str = "siltstone.copyInto.v1:";
/// The last day of 9999, so that `delta.setTransactionRetentionDuration` never ends the memory.
const NEVER_EXPIRES: i64 = 253_402_214_400_000;

fn entry(app_id: String, version: i64) -> SetTransaction {
    SetTransaction {
        app_id,
        version,
        last_updated: Some(if version > 0 { NEVER_EXPIRES } else { siltstone_log::now_millis() }),
    }
}

pub(super) fn remembering(file: &SourceFile) -> SetTransaction {
    entry(format!("{PREFIX}{}", file.identity), file.size.cast_signed().saturating_add(1))
}

/// The size that each loaded file had, by its identity.
pub(super) async fn loaded(table: &Snapshot) -> Result<BTreeMap<&str, u64>> {
    let all = table.transactions().await?.iter();
    Ok(all
        .filter_map(|(id, known)| Some((id.strip_prefix(PREFIX)?, u64::try_from(known.version).ok()?.checked_sub(1)?)))
        .collect())
}

/// A table that is defined anew has loaded nothing.
pub(crate) async fn forget_loaded(table: &Snapshot, transaction: &mut Transaction) -> Result<()> {
    transaction.extend(loaded(table).await?.into_keys().map(|file| entry(format!("{PREFIX}{file}"), 0)));
    Ok(())
}

/// The rows of the files that were loaded after a restored version are gone, so those files count as new again.
pub(crate) async fn restore_loaded(now: &Snapshot, then: &Snapshot, transaction: &mut Transaction) -> Result<()> {
    let (now, then) = (loaded(now).await?, loaded(then).await?);
    let changed = now.keys().chain(then.keys()).filter(|file| now.get(*file) != then.get(*file));
    transaction.extend(
        changed.map(|file| entry(format!("{PREFIX}{file}"), then.get(file).map_or(0, |size| size.cast_signed() + 1))),
    );
    Ok(())
}
