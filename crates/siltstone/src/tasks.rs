//! Running a statement's work side by side.

use std::sync::{Mutex, MutexGuard, PoisonError};

use datafusion::common::runtime::SpawnedTask;
use futures::StreamExt;
use siltstone_rules::{Error, Result};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use crate::batches::BatchStream;

/// A panic under the lock is reported where it happens, and leaves the value usable.
pub(crate) fn locked<T>(value: &Mutex<T>) -> MutexGuard<'_, T> {
    value.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The results in the order of the work. After the first error the rest is stopped, and has ended when this returns.
pub(crate) async fn all<T, F>(work: impl IntoIterator<Item = F>) -> Result<Vec<T>>
where
    T: Send + 'static,
    F: Future<Output = Result<T>> + Send + 'static,
{
    let mut running = JoinSet::new();
    for (position, task) in work.into_iter().enumerate() {
        running.spawn(async move { task.await.map(|result| (position, result)) });
    }
    let mut results = Vec::with_capacity(running.len());
    while let Some(joined) = running.join_next().await {
        match joined.map_err(Error::wrap).flatten() {
            Ok(result) => results.push(result),
            Err(error) => {
                running.shutdown().await;
                return Err(error);
            }
        }
    }
    results.sort_by_key(|(position, _)| *position);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// Does the jobs with at most `threads` at a time, and returns their results in order.
pub(crate) async fn limited<T, F>(threads: usize, jobs: impl IntoIterator<Item = F>) -> Result<Vec<T>>
where
    T: Send + 'static,
    F: Future<Output = Result<T>> + Send + 'static,
{
    let turns = std::sync::Arc::new(tokio::sync::Semaphore::new(threads));
    let in_turn = |job: F| {
        let turns = turns.clone();
        async move {
            let _turn = turns.acquire().await.map_err(Error::wrap)?;
            job.await
        }
    };
    all(jobs.into_iter().map(in_turn).collect::<Vec<_>>()).await
}

/// The batches of each stream in turn. Those that wait compute a few batches ahead, until the result is dropped.
pub(crate) fn one_after_another(streams: Vec<BatchStream>) -> BatchStream {
    let mut streams = streams.into_iter();
    // A small result is then made without a change of thread.
    let first = futures::stream::iter(streams.next()).flatten();
    first.chain(futures::stream::iter(streams.map(read_ahead).collect::<Vec<_>>()).flatten()).boxed()
}

/// The same batches, which a task of their own computes a few ahead.
pub(crate) fn read_ahead(mut batches: BatchStream) -> BatchStream {
    const AHEAD: usize = 16;
    let (sender, receiver) = mpsc::channel(AHEAD);
    let task = SpawnedTask::spawn(async move {
        while let Some(batch) = batches.next().await
            && sender.send(batch).await.is_ok()
        {}
    });
    let received = futures::stream::try_unfold((receiver, task), |(mut receiver, task)| async move {
        match receiver.recv().await {
            Some(batch) => Ok(Some((batch?, (receiver, task)))),
            None => task.join().await.map(|()| None).map_err(Error::wrap),
        }
    });
    received.boxed()
}
