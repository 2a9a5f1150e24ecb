//! A stream that runs in the background, and the handle by which it is watched and stopped.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use siltstone_log::now_millis;
use siltstone_rules::{Error, Result};
use siltstone_spark::StopSignal;
use tokio::sync::watch;
use tokio::task::AbortHandle;

use super::Trigger;
use super::batches::{MicroBatch, MicroBatches, pause_after};
use super::progress::{SourceReport, TriggerReport};
use super::sink::Sink;
use super::source::RowCount;
use crate::frame::DataFrame;

const KEPT_REPORTS: usize = 100;
/// How often a stream without new rows reports that.
const IDLE_REPORTS: Duration = Duration::from_secs(10);
/// How long a batch may still take once its stream is to stop. One that is cut off comes again in the next run.
const GRACE: Duration = Duration::from_secs(3);

/// What a stream is doing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum QueryStatus {
    /// It looks for new rows.
    #[default]
    Looking,
    /// It works on a batch.
    Processing,
    /// It has had a batch, and waits for its next trigger.
    Pausing,
    /// It has found nothing new.
    Idle,
    /// It has finished, has been stopped, or has failed.
    Ended,
}

#[derive(Default)]
struct Watched {
    status: QueryStatus,
    reports: VecDeque<Value>,
    /// How many triggers have begun, and which was the latest to find nothing.
    triggers: u64,
    idle_trigger: u64,
    /// The trigger that a caller waits for.
    wanted_trigger: u64,
    is_stopping: bool,
    failure: Option<Error>,
}

/// The handle of a running stream. Clones are the same handle, and the stream goes on without any.
#[derive(Clone)]
pub struct StreamingQuery {
    id: String,
    run_id: String,
    name: Option<String>,
    watched: watch::Sender<Watched>,
    task: AbortHandle,
    joins: StopSignal,
}

impl StreamingQuery {
    /// Hands each batch to the sink, on a task of the current runtime.
    pub fn start(batches: MicroBatches, sink: Arc<dyn Sink>, name: Option<String>) -> Self {
        let (id, run_id) = (batches.query_id().to_owned(), uuid::Uuid::new_v4().to_string());
        let (watched, joins) = (watch::Sender::new(Watched::default()), StopSignal::default());
        let (has_cluster, identity) =
            (batches.session().has_cluster(), json!({"id": id, "runId": run_id, "name": name}));
        let work = Box::pin(Run { batches, sink, identity, watched: watched.clone(), last_report: None }.until_end());
        let task = if has_cluster { tokio::spawn(work) } else { tokio::spawn(joins.govern(work)) };
        let query =
            Self { id, run_id, name, watched: watched.clone(), task: task.abort_handle(), joins: joins.clone() };
        // The end is told only once the task has let go of the checkpoint.
        tokio::spawn(async move {
            let failure = match task.await {
                _ if joins.is_raised() => None,
                Ok(end) => end.err(),
                Err(stop) => stop.is_panic().then(|| Error::internal("the stream stopped on a fault in Siltstone")),
            };
            watched.send_modify(|watched| (watched.status, watched.failure) = (QueryStatus::Ended, failure));
        });
        query
    }

    /// The id in its checkpoint, which all its runs share.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The id of this run.
    pub fn run_id(&self) -> &str {
        &self.run_id
    }

    /// The name that it was given.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// What it is doing now.
    pub fn status(&self) -> QueryStatus {
        self.watched.borrow().status
    }

    /// Whether it has not ended.
    pub fn is_active(&self) -> bool {
        self.status() != QueryStatus::Ended
    }

    /// The reports of at most so many of its latest triggers, oldest first, as Spark's JSON.
    pub fn recent_progress(&self, most: usize) -> Vec<Value> {
        let watched = self.watched.borrow();
        watched.reports.iter().skip(watched.reports.len().saturating_sub(most)).cloned().collect()
    }

    /// What ended it, if it failed.
    pub fn exception(&self) -> Option<Error> {
        self.watched.borrow().failure.clone()
    }

    async fn wait_for(&self, is_reached: impl Fn(&Watched) -> bool + Send) -> Result<()> {
        let mut news = self.watched.subscribe();
        drop(news.wait_for(move |watched| watched.status == QueryStatus::Ended || is_reached(watched)).await);
        self.exception().map_or(Ok(()), Err)
    }

    /// Waits for its end, and gives its failure.
    pub async fn await_termination(&self) -> Result<()> {
        self.wait_for(|_| false).await
    }

    /// Waits until it has found nothing new, so that the sink has all that the sources had when this was called.
    pub async fn process_all_available(&self) -> Result<()> {
        let mut wanted = 0;
        self.watched.send_modify(|watched| {
            wanted = watched.triggers + 1;
            watched.wanted_trigger = wanted;
        });
        self.wait_for(move |watched| watched.idle_trigger >= wanted).await
    }

    /// Ends it, and waits for that.
    pub async fn stop(&self) {
        self.watched.send_modify(|watched| watched.is_stopping = true);
        if tokio::time::timeout(GRACE, self.await_termination()).await.is_err() {
            self.joins.raise();
            self.task.abort();
            drop(self.await_termination().await);
        }
    }
}

/// One run of a stream.
struct Run {
    batches: MicroBatches,
    sink: Arc<dyn Sink>,
    identity: Value,
    watched: watch::Sender<Watched>,
    last_report: Option<Instant>,
}

impl Run {
    async fn until_end(mut self) -> Result<()> {
        let (mut news, mut last_batch) = (self.watched.subscribe(), Instant::now());
        while !self.is_stopping() {
            let began = Instant::now();
            let had_batch = self.trigger().await?;
            let interval = match self.batches.trigger() {
                Trigger::ProcessingTime(interval) => interval,
                _ if had_batch => continue,
                _ => break,
            };
            if had_batch {
                last_batch = Instant::now();
            }
            // Only a stream without an interval looks sooner for a caller who waits.
            let is_due = |watched: &Watched| {
                watched.is_stopping || (interval.is_zero() && watched.wanted_trigger > watched.triggers)
            };
            let pause = match interval.is_zero() {
                true if had_batch => continue,
                true => pause_after(last_batch.elapsed()),
                false => interval.saturating_sub(began.elapsed()),
            };
            drop(tokio::time::timeout(pause, news.wait_for(is_due)).await);
        }
        Ok(())
    }

    fn is_stopping(&self) -> bool {
        self.watched.borrow().is_stopping
    }

    /// Whether there was a batch.
    async fn trigger(&mut self) -> Result<bool> {
        let began = Instant::now();
        let since_last = self.last_report.map(|last| began - last).unwrap_or_default();
        let mut report =
            TriggerReport { batch_id: self.batches.next_id(), began: now_millis(), since_last, ..Default::default() };
        self.watched.send_modify(|watched| {
            watched.triggers += 1;
            if watched.status != QueryStatus::Idle {
                watched.status = QueryStatus::Looking;
            }
        });
        let batch = self.batches.poll().await?;
        report.durations[0] = began.elapsed();
        for (description, end) in self.batches.positions() {
            report.sources.push(SourceReport { description, start: end.clone(), end, rows: 0 });
        }
        if let Some(batch) = &batch {
            self.watched.send_modify(|watched| watched.status = QueryStatus::Processing);
            self.process(batch, &mut report).await?;
        }
        report.durations[3] = began.elapsed();

        let is_told = batch.is_some() || self.last_report.is_none() || since_last >= IDLE_REPORTS;
        let told = is_told.then(|| report.to_json(&self.identity, &self.sink.description()));
        self.last_report = if is_told { Some(began) } else { self.last_report };
        self.watched.send_modify(|watched| {
            watched.reports.extend(told);
            watched.reports.drain(..watched.reports.len().saturating_sub(KEPT_REPORTS));
            match batch {
                Some(_) => watched.status = QueryStatus::Pausing,
                None => (watched.status, watched.idle_trigger) = (QueryStatus::Idle, watched.triggers),
            }
        });
        Ok(batch.is_some())
    }

    async fn process(&mut self, batch: &MicroBatch, report: &mut TriggerReport) -> Result<()> {
        // Before the sink, which may move the files away.
        let mut counts = Vec::new();
        for input in &batch.inputs {
            counts.push(match &input.count {
                RowCount::Unknown => {
                    RowCount::Known(DataFrame::new(self.batches.session().clone(), input.rows.clone()).count().await?)
                }
                count => count.clone(),
            });
        }
        let began = Instant::now();
        report.rows_written = self.sink.add(batch).await?;
        report.durations[1] = began.elapsed();
        self.batches.commit().await?;
        report.durations[2] = began.elapsed() - report.durations[1];
        for ((source, input), count) in report.sources.iter_mut().zip(&batch.inputs).zip(counts) {
            (source.end, source.rows) = (input.end.clone(), count.so_far());
        }
        (report.states, report.watermark) = (batch.states.clone(), batch.watermark);
        Ok(())
    }
}
