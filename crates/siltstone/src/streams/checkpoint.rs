//! A stream's checkpoint, in Spark's layout: its id, the offsets that each batch was given, and which batches are done.

use std::fs::{File, TryLockError};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use siltstone_rules::{Class, Error, Result};

use super::journal::{Journal, mismatch};

const METADATA: &str = "metadata";
const OFFSETS: &str = "offsets";
const COMMITS: &str = "commits";
const SPARK_STATE: &str = "state";
/// In place of the offset of a source that has given nothing yet.
const NO_OFFSET: &str = "-";
/// The batch that is repeated needs the offsets of the one before it.
const FEWEST_KEPT: i64 = 2;
/// The sources' marks, with commas between them. Among the settings they land in one step with the offsets, and Spark
/// passes over them.
const MARKS: &str = "siltstone.sourceMarks.v1";
/// How many of Spark's batches are searched for one of ours before them.
const MARKS_SEARCHED: i64 = 100;

/// All that it takes to compute a batch again.
#[derive(Debug, Clone)]
pub(super) struct BatchOffsets {
    pub id: i64,
    /// Where the batch ends in each source.
    pub ends: Vec<Option<String>>,
    pub facts: BatchFacts,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct BatchFacts {
    pub batch_watermark_ms: i64,
    /// What `current_timestamp` gives.
    pub batch_timestamp_ms: i64,
    /// Spark's settings, which are handed on for it.
    pub conf: Map<String, Value>,
}

impl BatchFacts {
    pub fn with_marks(mut self, marks: impl Iterator<Item = Option<String>>) -> Self {
        let marks: Vec<_> = marks.map(Option::unwrap_or_default).collect();
        self.conf.insert(MARKS.to_owned(), Value::String(marks.join(",")));
        self
    }

    /// Whether Siltstone has begun the batch.
    pub fn is_ours(&self) -> bool {
        self.conf.contains_key(MARKS)
    }

    /// Nothing for a batch that Spark has begun.
    fn marks(&self) -> Option<Vec<Option<String>>> {
        let marks = self.conf.get(MARKS)?.as_str()?.split(',');
        Some(marks.map(|mark| (!mark.is_empty()).then(|| mark.to_owned())).collect())
    }
}

/// Where a stream stands.
#[derive(Debug, Clone, Default)]
pub(super) struct Standing {
    /// The latest batch that the sink is known to have.
    pub done: Option<BatchOffsets>,
    /// The batch after it, if that has been begun.
    pub begun: Option<BatchOffsets>,
    /// In milliseconds, for the batch after `done`.
    pub watermark: i64,
}

impl Standing {
    /// The number of the batch after those that are done.
    pub fn next_id(&self) -> i64 {
        self.done.as_ref().map_or(0, |done| done.id + 1)
    }
}

#[derive(Serialize, Deserialize)]
struct Identity {
    id: String,
}

/// Held for as long as the stream runs. It ends with the process, however that does.
struct Hold(File);

impl Drop for Hold {
    fn drop(&mut self) {
        // A forked child shares the descriptor, so closing ours would not be enough.
        drop(self.0.unlock());
    }
}

pub(super) struct Checkpoint {
    pub query_id: String,
    pub root: Journal,
    offsets: Journal,
    commits: Journal,
    kept_batches: i64,
    _hold: Option<Hold>,
}

impl Checkpoint {
    /// Makes the checkpoint if there is none. `sources` is how many the query has.
    pub async fn open(root: Journal, sources: usize, kept_batches: i64) -> Result<(Self, Standing)> {
        let (offsets, commits) = (root.below(OFFSETS)?, root.below(COMMITS)?);
        if root.folders().await?.iter().any(|name| name == SPARK_STATE) {
            let message = format!("Siltstone cannot read the state that Spark keeps in {}", root.shown(SPARK_STATE));
            return Err(Error::unsupported(message).with_help(
                "only a query without aggregation and dropDuplicates can be taken over; give this one a new checkpoint",
            ));
        }
        let query_id = identity(&root, &offsets).await?;
        let (_hold, kept_batches) = (hold(&root)?, kept_batches.max(FEWEST_KEPT));
        let checkpoint = Self { query_id, root, offsets, commits, kept_batches, _hold };
        let standing = checkpoint.standing(sources).await?;
        Ok((checkpoint, standing))
    }

    async fn standing(&self, sources: usize) -> Result<Standing> {
        // In this order, no commit of a run in another process is ahead of the offsets.
        let (committed, planned) = (self.commits.latest().await?, self.offsets.latest().await?);
        if let Some(id) = committed.filter(|_| committed > planned) {
            return Err(self.offsets.damaged(&id.to_string(), "is missing, though that batch was done"));
        }
        let Some(id) = planned else { return Ok(Standing::default()) };
        let latest = self.offsets_of(id, sources).await?;
        let watermark = latest.facts.batch_watermark_ms;
        if committed == planned {
            let name = id.to_string();
            let lines = self.commits.required_lines(&name).await?;
            let commit: Value =
                if lines.is_empty() { Value::Null } else { self.commits.parsed(&name, lines.first())? };
            let watermark = watermark.max(commit["nextBatchWatermarkMs"].as_i64().unwrap_or(0));
            return Ok(Standing { done: Some(latest), begun: None, watermark });
        }
        let done = if id > 0 { Some(self.offsets_of(id - 1, sources).await?) } else { None };
        Ok(Standing { done, begun: Some(latest), watermark })
    }

    async fn offsets_of(&self, id: i64, sources: usize) -> Result<BatchOffsets> {
        let name = id.to_string();
        let lines = self.offsets.required_lines(&name).await?;
        let facts = self.offsets.parsed(&name, lines.first())?;
        let ends: Vec<_> = lines.into_iter().skip(1).map(|line| (line != NO_OFFSET).then_some(line)).collect();
        if ends.len() != sources {
            return Err(mismatch(&format!("it has {} sources, and the query has {sources}", ends.len())));
        }
        Ok(BatchOffsets { id, ends, facts })
    }

    /// Each source's mark in the latest batch that has them.
    pub async fn marks(&self, standing: &Standing) -> Result<Vec<Option<String>>> {
        let Some(latest) = standing.begun.as_ref().or(standing.done.as_ref()) else { return Ok(Vec::new()) };
        let (mut marks, mut id) = (latest.facts.marks(), latest.id);
        while marks.is_none() && id > (latest.id - MARKS_SEARCHED).max(0) {
            id -= 1;
            let name = id.to_string();
            let Some(lines) = self.offsets.lines(&name).await? else { break };
            marks = self.offsets.parsed::<BatchFacts>(&name, lines.first())?.marks();
        }
        Ok(marks.unwrap_or_default())
    }

    /// Of two runs, only one can begin a batch.
    pub async fn begin(&self, batch: &BatchOffsets) -> Result<()> {
        let mut lines = vec![serde_json::to_string(&batch.facts).map_err(Error::wrap)?];
        lines.extend(batch.ends.iter().map(|end| end.clone().unwrap_or_else(|| NO_OFFSET.to_owned())));
        self.offsets.add(&batch.id.to_string(), &lines).await
    }

    pub async fn commit(&self, id: i64, next_watermark: i64) -> Result<()> {
        self.commits.add(&id.to_string(), &[json!({"nextBatchWatermarkMs": next_watermark}).to_string()]).await?;
        // Ten at a time, and twice over, so that a crash leaves none behind.
        if id % 10 == 0 {
            let old = (id - self.kept_batches - 19).max(0)..=id - self.kept_batches;
            let paths: Vec<_> = old.flat_map(|id| [format!("{COMMITS}/{id}"), format!("{OFFSETS}/{id}")]).collect();
            self.root.forget(&paths).await;
        }
        Ok(())
    }
}

/// The id under which sinks know the stream's batches. With another, they would take a repeated batch for a new one.
async fn identity(root: &Journal, offsets: &Journal) -> Result<String> {
    let mut stored = root.bytes(METADATA).await?;
    if stored.is_none() && offsets.latest().await?.is_none() {
        let new = Identity { id: uuid::Uuid::new_v4().to_string() };
        if root.claim(METADATA, serde_json::to_vec(&new).map_err(Error::wrap)?.into()).await? {
            return Ok(new.id);
        }
    }
    if stored.is_none() {
        stored = root.bytes(METADATA).await?;
    }
    let found = serde_json::from_slice::<Identity>(&stored.ok_or_else(|| root.damaged(METADATA, "is missing"))?);
    let id = found.ok().map(|found| found.id).filter(|id| uuid::Uuid::try_parse(id).is_ok());
    id.ok_or_else(|| root.damaged(METADATA, "holds no id"))
}

/// A bucket has no locks. There a second run is refused when it begins or commits a batch that the first has.
fn hold(root: &Journal) -> Result<Option<Hold>> {
    let folder = root.location().filter(|_| root.is_written()).and_then(|folder| folder.local_path());
    let Some(file) = folder.and_then(|folder| File::open(folder.join(METADATA)).ok()) else { return Ok(None) };
    match file.try_lock() {
        Ok(()) => Ok(Some(Hold(file))),
        Err(TryLockError::Error(_)) => Ok(None),
        Err(TryLockError::WouldBlock) => {
            let message = format!("another stream is running on the checkpoint {}", root.shown(""));
            Err(Error::new(Class::CONCURRENT_QUERY, message)
                .with_help("stop that one, close() an iterator that was left, or give each its own checkpoint"))
        }
    }
}
