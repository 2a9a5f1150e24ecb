//! The streams that a session has started: `spark.streams`.

use std::sync::{Mutex, OnceLock};

use siltstone::streams::StreamingQuery;
use siltstone_log::Location;

use crate::errors::locked;

/// A client can still ask so many streams that have ended how they did.
const KEPT_ENDED: usize = 100;

#[derive(Default)]
pub(crate) struct Queries {
    started: Mutex<Vec<Started>>,
    /// The user of the session, and so of the copies that its functions of `foreachBatch` get.
    pub owner: OnceLock<String>,
}

struct Started {
    query: StreamingQuery,
    checkpoint: Option<Location>,
    /// Whether `resetTerminated` has been called since it ended.
    is_forgotten: bool,
}

impl Queries {
    pub fn add(&self, query: StreamingQuery, checkpoint: Option<Location>) {
        let mut started = locked(&self.started);
        let ended = |one: &Started| !one.query.is_active();
        if started.iter().filter(|one| ended(one)).count() >= KEPT_ENDED
            && let Some(oldest) = started.iter().position(ended)
        {
            started.remove(oldest);
        }
        started.push(Started { query, checkpoint, is_forgotten: false });
    }

    fn those(&self, is_meant: impl Fn(&Started) -> bool) -> Vec<StreamingQuery> {
        locked(&self.started).iter().filter(|one| is_meant(one)).map(|one| one.query.clone()).collect()
    }

    pub fn of_run(&self, run_id: &str) -> Option<StreamingQuery> {
        self.those(|one| one.query.run_id() == run_id).pop()
    }

    pub fn active(&self) -> Vec<StreamingQuery> {
        self.those(|one| one.query.is_active())
    }

    pub fn active_on(&self, checkpoint: Option<&Location>) -> Option<StreamingQuery> {
        self.those(|one| one.query.is_active() && checkpoint.is_some() && one.checkpoint.as_ref() == checkpoint).pop()
    }

    /// Those that have ended since `forget_ended`.
    pub fn ended(&self) -> Vec<StreamingQuery> {
        self.those(|one| !one.query.is_active() && !one.is_forgotten)
    }

    pub fn forget_ended(&self) {
        locked(&self.started).iter_mut().for_each(|one| one.is_forgotten = !one.query.is_active());
    }

    pub async fn stop_all(&self) {
        let mut stopping = Vec::new();
        for query in self.active() {
            stopping.push(async move { query.stop().await });
        }
        futures::future::join_all(stopping).await;
    }
}
