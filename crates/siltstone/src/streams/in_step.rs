//! Whether a Delta table has just those batches that a checkpoint takes it to have. Spark does not look, and loses rows:
//! those of the next batch, or those that the table no longer has.
//!
//! No refusal here depends on what a refused run leaves behind, so the next run is refused too.

use std::hash::Hasher;

use serde::{Deserialize, Serialize};
use siltstone_log::Snapshot;
use siltstone_log::actions::SetTransaction;
use siltstone_rules::properties::SET_TRANSACTION_RETENTION;
use siltstone_rules::{Error, Result};
use twox_hash::XxHash64;

use super::checkpoint::{BatchOffsets, Standing};
use super::journal::{Journal, mismatch};

/// Before the stream's id, it names the transaction identifier whose version is a [`Stamp`].
const STAMP_ID: &str = "siltstone.stream.v1:";
const DIGEST_BITS: u32 = 40;
const BATCH_MASK: i64 = i64::MAX >> DIGEST_BITS;
/// The checkpoint's folder with a [`Saved`] for each table, by the table's id.
const SAVED: &str = "siltstone_saved";

/// Tells a batch from another of the same number: the end of that number, and then a digest of its offsets. The number
/// is needed because Spark's commits leave the stamp of an earlier batch standing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Stamp(i64);

impl Stamp {
    /// Tables keep the digest, so what goes into it must never change. The time is part of it since a source that was
    /// put back, or a list of files, gives the same offsets to other rows.
    fn of(batch: &BatchOffsets) -> Self {
        let mut hasher = XxHash64::with_seed(0);
        hasher.write(&batch.facts.batch_timestamp_ms.to_le_bytes());
        for end in &batch.ends {
            hasher.write(end.as_deref().unwrap_or_default().as_bytes());
            hasher.write(b"\n");
        }
        Self(((batch.id & BATCH_MASK) << DIGEST_BITS) | (hasher.finish() >> (64 - DIGEST_BITS)).cast_signed())
    }

    fn is_of(self, id: i64) -> bool {
        (self.0 >> DIGEST_BITS) == (id & BATCH_MASK)
    }
}

/// Which of a stream's batches a table is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Share {
    Every,
    /// Those that the caller of an iterator chooses.
    Chosen,
    /// Each replaces all before it.
    Latest,
}

/// The last two batches that the caller of an iterator has saved to a table.
#[derive(Serialize, Deserialize)]
struct Saved {
    batch: i64,
    earlier: Option<i64>,
}

/// Where a checkpoint stands, for a sink that is to take its next batch.
#[derive(Clone)]
pub(super) struct Position {
    pub query_id: String,
    pub checkpoint: Journal,
    pub standing: Standing,
}

impl Position {
    /// What the commit of the batch that is begun records beside its number.
    pub fn stamp(&self) -> Option<SetTransaction> {
        let Stamp(version) = Stamp::of(self.standing.begun.as_ref()?);
        Some(SetTransaction { app_id: self.stamp_id(), version, last_updated: Some(siltstone_log::now_millis()) })
    }

    fn stamp_id(&self) -> String {
        format!("{STAMP_ID}{}", self.query_id)
    }

    pub async fn ensure_fits(&self, name: &str, table: Option<&Snapshot>, share: Share) -> Result<()> {
        let id = self.standing.next_id();
        let written = match table {
            Some(table) => table.transaction_version(&self.query_id).await?,
            None => None,
        };
        if let Some((table, written)) = table.zip(written)
            && self.is_foreign(table, written).await?
        {
            let problem = format!("it is at batch {id}, and {name} has a batch {written} that it does not know of");
            return Err(mismatch(&problem).with_help(
                "the checkpoint has lost files, was put back from a copy, or is used by another run; put back the \
                 checkpoint and the table of one time, or give the stream a new checkpoint and an empty table, or a \
                 startingVersion",
            ));
        }
        let needed = match (share, table) {
            (Share::Every, _) => (id > 0).then_some(id - 1),
            (Share::Chosen, Some(table)) => self.saved(table).await?.and_then(|saved| saved.before(id)),
            _ => None,
        };
        let forgets = |table: &Snapshot| table.metadata().configuration.contains_key(SET_TRANSACTION_RETENTION.key);
        match needed {
            Some(needed) if written < Some(needed) && (written.is_some() || !table.is_some_and(forgets)) => {
                let lacking = if share == Share::Every { written.map_or(0, |written| written + 1) } else { needed };
                Err(mismatch(&format!("it is at batch {id}, and {name} lacks its batch {lacking}")).with_help(
                    "the table was deleted, put back from a copy, or is another; give the stream a new checkpoint and \
                     an empty table, or a startingVersion",
                ))
            }
            _ => Ok(()),
        }
    }

    /// Whether the table's latest batch is none of this checkpoint's.
    async fn is_foreign(&self, table: &Snapshot, written: i64) -> Result<bool> {
        let Standing { done, begun, .. } = &self.standing;
        let Some(batch) = done.iter().chain(begun).find(|batch| batch.id == written) else {
            return Ok(written >= self.standing.next_id());
        };
        let stamp = table.transaction_version(&self.stamp_id()).await?.map(Stamp);
        if let Some(stamp) = stamp.filter(|stamp| stamp.is_of(written)) {
            return Ok(stamp != Stamp::of(batch));
        }
        // Spark has written it. That can be the batch which we have begun only if it did so afterwards.
        let time = table.transactions().await?.get(&self.query_id).and_then(|record| record.last_updated);
        let is_older = time.is_some_and(|time| time < batch.facts.batch_timestamp_ms);
        Ok(is_older && batch.facts.is_ours() && written == self.standing.next_id())
    }

    async fn saved(&self, table: &Snapshot) -> Result<Option<Saved>> {
        let (journal, name) = (self.checkpoint.below(SAVED)?, file_name(table));
        journal.lines(&name).await?.map(|lines| journal.parsed(&name, lines.first())).transpose()
    }

    /// Only once the table has the batch, so that a crash leaves the note behind the table and never ahead.
    pub async fn note_saved(&self, table: &Snapshot) -> Result<()> {
        let batch = self.standing.next_id();
        let earlier = self.saved(table).await?.and_then(|saved| saved.before(batch));
        let note = serde_json::to_string(&Saved { batch, earlier }).map_err(Error::wrap)?;
        self.checkpoint.below(SAVED)?.replace(&file_name(table), format!("v1\n{note}").into()).await
    }
}

impl Saved {
    fn before(&self, id: i64) -> Option<i64> {
        [Some(self.batch), self.earlier].into_iter().flatten().find(|batch| *batch < id)
    }
}

/// A table's id is a UUID by custom only.
fn file_name(table: &Snapshot) -> String {
    table.metadata().id.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-")
}
