//! One batch after another: where each ends, its rows, and the record that it is done.

use std::sync::Arc;
use std::time::{Duration, Instant};

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::TimestampMicrosecondType;
use futures::TryStreamExt;
use futures::future::BoxFuture;
use siltstone_log::now_millis;
use siltstone_plan::PlanId;
use siltstone_rules::settings::STREAM_KEPT_BATCHES;
use siltstone_rules::streaming::OutputMode;
use siltstone_rules::{Error, Result, StructType};
use siltstone_spark::{Analyzer, BatchInputs, EventTimes, Frame, StreamParts};

use super::Trigger;
use super::checkpoint::{BatchFacts, BatchOffsets, Checkpoint, Standing};
use super::in_step::Position;
use super::journal::Journal;
use super::notices::Notices;
use super::source::{Opening, RowCount, Source, SourceSpec};
use super::state::{self, State, StateCounts, StateStore, Watermarks};
use crate::executor::Executor;
use crate::frame::DataFrame;
use crate::resolve::Resolver;
use crate::session::Session;

/// The rows that a stream has for its sink.
#[derive(Clone)]
pub struct MicroBatch {
    pub(super) id: i64,
    pub(super) position: Position,
    /// Of the session that started the stream.
    pub(super) rows: DataFrame,
    /// It has the settings of the stream's start.
    pub(super) session: Session,
    pub(super) mode: OutputMode,
    /// Whether it was begun before, so that the sink may have it.
    pub(super) is_repeated: bool,
    pub(super) inputs: Vec<SourceRows>,
    pub(super) states: Vec<StateCounts>,
    pub(super) watermark: Option<i64>,
}

/// What one source has given a batch.
#[derive(Clone)]
pub(super) struct SourceRows {
    pub start: Option<String>,
    pub end: Option<String>,
    pub rows: Frame,
    pub count: RowCount,
}

impl MicroBatch {
    /// It counts from 0. A batch that comes again after a failure has the same number and the same input.
    pub fn id(&self) -> i64 {
        self.id
    }

    /// The id in the stream's checkpoint. As `txnAppId`, with `id` as `txnVersion`, it makes a write land once.
    pub fn query_id(&self) -> &str {
        &self.position.query_id
    }

    /// Each action on them reads the batch's files again.
    pub fn rows(&self) -> &DataFrame {
        &self.rows
    }

    /// Says that the session's next writes are for this batch.
    #[doc(hidden)]
    pub fn announce_to(&self, session: &Session) {
        session.0.state().new_batch = (!self.is_repeated).then_some(self.id);
    }
}

/// What counts once the batch at hand is done.
struct Aftermath {
    states: Vec<State>,
    /// Of each `withWatermark`.
    watermarks: Vec<i64>,
}

/// A stream's batches, for a caller that asks for each in turn. It holds the checkpoint until it is dropped.
pub struct MicroBatches {
    /// Its session has the settings of the stream's start.
    query: DataFrame,
    starter: Session,
    notices: Notices,
    mode: OutputMode,
    trigger: Trigger,
    checkpoint: Checkpoint,
    standing: Standing,
    /// As in Spark, a source that cannot go on fails the running stream, and not its start.
    sources: Result<Vec<Box<dyn Source>>>,
    schema: StructType,
    store: StateStore,
    done: Aftermath,
    at_hand: Option<Aftermath>,
    follows_watermark: bool,
    /// Nothing until a batch has been handed out.
    last_began: Option<Instant>,
}

/// The rows and the parts of a query before any batch. It refuses what no stream can compute.
pub(super) async fn outline(query: &DataFrame, mode: OutputMode, sources: &[Frame]) -> Result<(Frame, StreamParts)> {
    let inputs = BatchInputs { mode, sources, results: &[] };
    query.session.0.resolver()?.analyzer().micro_batch(&query.rows, inputs).await
}

/// How long to wait before looking again. A stream that has been idle for long asks its store less often.
pub(super) fn pause_after(idle: Duration) -> Duration {
    (idle / 10).clamp(Duration::from_millis(10), Duration::from_millis(500))
}

impl MicroBatches {
    pub(super) async fn open(query: DataFrame, mode: OutputMode, trigger: Trigger, root: Journal) -> Result<Self> {
        // Settings that change later are not the stream's.
        let (starter, notices) = (query.session, Notices::default());
        let query = DataFrame::of(starter.fork(false), query.rows);
        let (rows, parts) = outline(&query, mode, &[]).await?;
        let resolver = notices.resolver(&query.session)?;
        let kept = resolver.env.settings.number(&STREAM_KEPT_BATCHES).unwrap_or(0).min(u32::MAX.into()).cast_signed();
        let (checkpoint, standing) = Checkpoint::open(root, parts.sources.len(), kept).await?;
        let store = StateStore::new(&checkpoint.root)?;
        let states = match &standing.done {
            Some(done) => store.read(done.id, parts.stateful.len()).await?,
            None => Vec::new(),
        };
        let (sources, mut schema) =
            (open_sources(&resolver, &parts, &checkpoint, &standing, trigger).await, rows.schema);
        if let Ok(sources) = &sources {
            // A table can have gained columns since the query was made.
            let today: Vec<_> = sources.iter().map(|source| source.no_rows()).collect();
            schema = outline(&query, mode, &today).await?.0.schema;
        }
        notices.start();
        Ok(Self {
            follows_watermark: parts.stateful.iter().any(|step| state::follows_watermark(step, mode)),
            done: Aftermath { states, watermarks: vec![0; parts.watermarks.len()] },
            at_hand: None,
            last_began: None,
            query,
            starter,
            notices,
            mode,
            trigger,
            checkpoint,
            standing,
            sources,
            schema,
            store,
        })
    }

    /// The id in the checkpoint.
    pub fn query_id(&self) -> &str {
        &self.checkpoint.query_id
    }

    /// The columns of each batch.
    pub fn schema(&self) -> &StructType {
        &self.schema
    }

    /// Whether the checkpoint has batches of an earlier run.
    pub fn is_resumed(&self) -> bool {
        self.standing.done.is_some() || self.standing.begun.is_some()
    }

    pub(super) fn trigger(&self) -> Trigger {
        self.trigger
    }

    pub(super) fn session(&self) -> &Session {
        &self.query.session
    }

    /// The number of the batch after those that are done.
    pub(super) fn next_id(&self) -> i64 {
        self.standing.next_id()
    }

    pub(super) fn position(&self) -> Position {
        let (query_id, checkpoint) = (self.checkpoint.query_id.clone(), self.checkpoint.root.clone());
        Position { query_id, checkpoint, standing: self.standing.clone() }
    }

    /// Makes the stream fail in place of its first batch, as a source that cannot go on does.
    pub(super) fn refuse(&mut self, error: Error) {
        if self.sources.is_ok() {
            self.sources = Err(error);
        }
    }

    /// Each source's description, and where the last batch that is done ended in it.
    pub(super) fn positions(&self) -> Vec<(String, Option<String>)> {
        let sources = self.sources.iter().flatten().enumerate();
        sources.map(|(at, source)| (source.description(), end_of(&self.standing.done, at).map(str::to_owned))).collect()
    }

    /// Commits the batch before, and waits for the next. Nothing once a trigger that ends has had all.
    ///
    /// So a batch comes again in the next run unless the caller has come back for more, or has called `commit`.
    #[expect(clippy::should_implement_trait, reason = "it is asynchronous")]
    pub fn next(&mut self) -> BoxFuture<'_, Result<Option<MicroBatch>>> {
        Box::pin(async move {
            self.commit().await?;
            let interval = if let Trigger::ProcessingTime(interval) = self.trigger { interval } else { Duration::ZERO };
            if let Some(rest) = self.last_began.and_then(|began| interval.checked_sub(began.elapsed())) {
                tokio::time::sleep(rest).await;
            }
            let since = Instant::now();
            loop {
                let batch = self.poll().await?;
                if batch.is_some() || self.trigger.ends() {
                    return Ok(batch);
                }
                tokio::time::sleep(pause_after(since.elapsed()).max(interval)).await;
            }
        })
    }

    /// Records that the sink has the batch at hand, if there is one.
    pub fn commit(&mut self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move {
            let (Some(batch), Some(after)) = (&self.standing.begun, &self.at_hand) else { return Ok(()) };
            let watermark = after.watermarks.iter().copied().min().unwrap_or(0).max(self.standing.watermark);
            self.store.write(batch.id, &after.states).await?;
            self.checkpoint.commit(batch.id, watermark).await?;
            self.standing = Standing { done: self.standing.begun.take(), begun: None, watermark };
            if let Some(after) = self.at_hand.take() {
                self.done = after;
            }
            self.notices.end_batch();
            Ok(())
        })
    }

    /// The batch that is due now, if any.
    pub(super) fn poll(&mut self) -> BoxFuture<'_, Result<Option<MicroBatch>>> {
        Box::pin(async move {
            if self.trigger == Trigger::Once && self.last_began.is_some() {
                return Ok(None);
            }
            let (began, resolver) = (Instant::now(), self.notices.resolver(&self.query.session)?);
            let (inputs, is_repeated) = (self.inputs(&resolver).await?, self.standing.begun.is_some());
            let offsets = match self.standing.begun.clone() {
                Some(offsets) => offsets,
                None => {
                    let Some(offsets) = self.offsets_for(&inputs) else { return Ok(None) };
                    self.checkpoint.begin(&offsets).await?;
                    self.standing.begun.insert(offsets).clone()
                }
            };
            let batch = self.compute(&resolver, &offsets, inputs).await?;
            self.last_began = Some(began);
            Ok(Some(MicroBatch { is_repeated, ..batch }))
        })
    }

    async fn inputs(&mut self, resolver: &Resolver) -> Result<Vec<SourceRows>> {
        let (Standing { done, begun, .. }, mut inputs) = (&self.standing, Vec::new());
        for source in self.sources.as_mut().map_err(|error| error.clone())? {
            let (start, end) = (end_of(done, inputs.len()), end_of(begun, inputs.len()));
            let new = match (begun, end) {
                (None, _) => source.next(resolver, start).await?,
                (_, Some(end)) if start != Some(end) => Some(source.again(resolver, start, end).await?),
                _ => None,
            };
            let start = start.map(str::to_owned);
            inputs.push(match new {
                Some(new) => SourceRows { start, end: Some(new.end), rows: new.rows, count: new.count },
                None => SourceRows { end: start.clone(), start, rows: source.no_rows(), count: RowCount::Known(0) },
            });
        }
        Ok(inputs)
    }

    /// Without new rows there is a batch only if the watermark has moved, and may close windows.
    fn offsets_for(&self, inputs: &[SourceRows]) -> Option<BatchOffsets> {
        let before = self.standing.done.as_ref().map(|done| done.facts.clone()).unwrap_or_default();
        let marks = self.sources.iter().flatten().map(|source| source.mark());
        let closes = self.follows_watermark && self.standing.watermark > before.batch_watermark_ms;
        (closes || inputs.iter().any(|input| input.start != input.end)).then(|| BatchOffsets {
            id: self.next_id(),
            ends: inputs.iter().map(|input| input.end.clone()).collect(),
            facts: BatchFacts {
                batch_watermark_ms: self.standing.watermark,
                batch_timestamp_ms: now_millis(),
                ..before.with_marks(marks)
            },
        })
    }

    /// Each step with state is run in turn, and the query is then analysed again over what came out of it.
    async fn compute(
        &mut self,
        resolver: &Resolver,
        offsets: &BatchOffsets,
        inputs: Vec<SourceRows>,
    ) -> Result<MicroBatch> {
        let late = self.standing.done.as_ref().map_or(0, |done| done.facts.batch_watermark_ms);
        let (marks, mode) = (Watermarks { late, closing: offsets.facts.batch_watermark_ms }, self.mode);
        let context = resolver.env.spark.at(offsets.facts.batch_timestamp_ms.saturating_mul(1000));
        let analyzer = Analyzer { context: context.with_batch_seed(PlanId::fresh().0), ..resolver.analyzer() };
        let sources: Vec<_> = inputs.iter().map(|input| input.rows.clone()).collect();
        let (mut results, mut states, mut counts) = (Vec::new(), Vec::new(), Vec::new());
        let (rows, parts) = loop {
            let known = BatchInputs { mode, sources: &sources, results: &results };
            let (rows, parts) = analyzer.micro_batch(&self.query.rows, known).await?;
            let Some(step) = parts.stateful.get(results.len()) else { break (rows, parts) };
            let outcome =
                state::run(&resolver.executor, step, self.done.states.get(results.len()), marks, mode).await?;
            results.push(outcome.result);
            states.push(outcome.state);
            counts.push(outcome.counts);
        };
        let mut watermarks = self.done.watermarks.clone();
        for (watermark, times) in watermarks.iter_mut().zip(&parts.watermarks) {
            *watermark = watermark_of(&resolver.executor, times).await?.unwrap_or(0).max(*watermark);
        }
        let watermark = (!watermarks.is_empty()).then_some(marks.closing);
        self.at_hand = Some(Aftermath { states, watermarks });
        Ok(MicroBatch {
            id: offsets.id,
            position: self.position(),
            rows: DataFrame::new(self.starter.clone(), rows),
            session: self.query.session.clone(),
            mode,
            is_repeated: false,
            inputs,
            states: counts,
            watermark,
        })
    }
}

fn end_of(batch: &Option<BatchOffsets>, source: usize) -> Option<&str> {
    batch.as_ref()?.ends.get(source)?.as_deref()
}

async fn open_sources(
    resolver: &Resolver,
    parts: &StreamParts,
    checkpoint: &Checkpoint,
    standing: &Standing,
    trigger: Trigger,
) -> Result<Vec<Box<dyn Source>>> {
    let (marks, checkpoint, mut sources) = (checkpoint.marks(standing).await?, &checkpoint.root, Vec::new());
    for (at, spec) in parts.sources.iter().enumerate() {
        let spec =
            Arc::clone(spec).downcast::<SourceSpec>().map_err(|_| Error::internal("a source is of no known kind"))?;
        let (journal, done, begun) =
            (checkpoint.below(&format!("sources/{at}"))?, end_of(&standing.done, at), end_of(&standing.begun, at));
        let mark = marks.get(at).and_then(Option::as_deref);
        sources.push(spec.open(Opening { resolver, checkpoint, journal, trigger, done, begun, mark }).await?);
    }
    Ok(sources)
}

/// The latest time in a batch, less the delay.
async fn watermark_of(executor: &Executor, times: &EventTimes) -> Result<Option<i64>> {
    let latest_in =
        |rows: &RecordBatch| arrow::compute::max(rows.column(0).as_primitive_opt::<TimestampMicrosecondType>()?);
    let (mut batches, mut latest) = (executor.stream(&times.rows.plan).await?, None);
    while let Some(rows) = batches.try_next().await? {
        latest = latest_in(&rows).max(latest);
    }
    Ok(latest.map(|micros: i64| (micros / 1000).saturating_sub(times.delay_millis)))
}
