//! What an executor can do with rows, besides passing them on.

use serde::{Deserialize, Serialize};
use siltstone_log::{Location, Stores};
use siltstone_rules::{Error, Result};

use super::spooled::SpoolOrder;
use crate::batches::BatchStream;
use crate::scan::FindOrder;
use crate::write::{TaskNumber, WriteOrder};

/// It holds no secret. It does hold all that it needs of the table, so an executor never reads the log.
#[derive(Serialize, Deserialize)]
pub(crate) enum Work {
    Write(Box<WriteOrder>),
    Find(FindOrder),
    Spool(SpoolOrder),
}

impl Work {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Write(_) => "write",
            Self::Find(_) => "find",
            Self::Spool(_) => "spool",
        }
    }

    /// The folder that it writes in.
    pub fn folder(&self) -> Option<&Location> {
        match self {
            Self::Write(order) => Some(&order.target.folder),
            Self::Find(_) => None,
            Self::Spool(order) => Some(&order.folder),
        }
    }

    /// Does one task's part, and returns its report as JSON.
    pub async fn run(&self, inputs: Vec<BatchStream>, task: TaskNumber, stores: &Stores) -> Result<String> {
        let all = |inputs| -> BatchStream { Box::pin(futures::StreamExt::flatten(futures::stream::iter(inputs))) };
        let report = match self {
            Self::Write(order) => serde_json::to_string(&order.run(inputs, task, stores).await?),
            Self::Find(order) => serde_json::to_string(&order.run(all(inputs)).await?),
            Self::Spool(order) => serde_json::to_string(&order.run(all(inputs), stores).await?),
        };
        report.map_err(Error::wrap)
    }
}
