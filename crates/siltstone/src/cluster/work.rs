//! What an executor can do with rows, besides passing them on.

use serde::{Deserialize, Serialize};
use siltstone_log::{Location, Stores};
use siltstone_rules::{Class, Error, Result};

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

    fn encryption(&self, stores: &Stores) -> Result<Option<String>> {
        self.folder().map_or(Ok(None), |folder| stores.encryption(folder))
    }
}

/// A work, with what the client's settings demand of it. An executor writes by its own.
#[derive(Serialize, Deserialize)]
pub(super) struct Assignment {
    pub work: Work,
    encryption: Option<String>,
}

impl Assignment {
    pub fn new(work: Work, stores: &Stores) -> Result<Self> {
        Ok(Self { encryption: work.encryption(stores)?, work })
    }

    fn ensure_encrypts_alike(&self, stores: &Stores) -> Result<()> {
        let Some(wanted) = &self.encryption else { return Ok(()) };
        if self.work.encryption(stores)? == self.encryption {
            return Ok(());
        }
        let message = format!("the client's files are encrypted by {wanted}, and these would not be");
        Err(Error::new(Class::SILTSTONE_STORAGE_OPTIONS, message)
            .with_help("give the same spark.hadoop.fs.s3a.encryption.algorithm and .key"))
    }

    /// Does one task's part, and returns its report as JSON.
    pub async fn run(&self, inputs: Vec<BatchStream>, task: TaskNumber, stores: &Stores) -> Result<String> {
        self.ensure_encrypts_alike(stores)?;
        let all = |inputs| -> BatchStream { Box::pin(futures::StreamExt::flatten(futures::stream::iter(inputs))) };
        let report = match &self.work {
            Work::Write(order) => serde_json::to_string(&order.run(inputs, task, stores).await?),
            Work::Find(order) => serde_json::to_string(&order.run(all(inputs)).await?),
            Work::Spool(order) => serde_json::to_string(&order.run(all(inputs), stores).await?),
        };
        report.map_err(Error::wrap)
    }
}
