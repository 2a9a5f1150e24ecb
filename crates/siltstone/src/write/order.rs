//! A write as an executor of a cluster is told to do it, and as it reports back.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use siltstone_log::Stores;
use siltstone_rules::Result;

use super::{
    Destination, FileFamily, Identities, Intake, NewRows, Staging, Step, TaskNumber, WriteSpec, WriteTracker, Written,
};
use crate::batches::BatchStream;

#[derive(Serialize, Deserialize)]
pub(crate) struct WriteOrder {
    pub target: WriteSpec,
    pub family: FileFamily,
    /// One for each input.
    pub steps: Vec<Step<Intake>>,
    /// How many values of each identity column the statement has used.
    pub issued: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct WriteReport {
    pub written: Written,
    pub rows: u64,
    pub issued: Vec<u64>,
}

impl WriteOrder {
    /// Every attempt makes files of new names, and deletes them if it fails.
    pub async fn run(&self, inputs: Vec<BatchStream>, task: TaskNumber, stores: &Stores) -> Result<WriteReport> {
        let (table, mut target) = (&self.target.table.metadata, self.target.clone());
        target.files.limits.threads = 1;
        let tracker = WriteTracker { staging: Arc::new(Staging::of(self.family)), meter: Arc::default() };
        let destination = Destination::new(&tracker, &stores.open(&target.folder)?, target)?;
        let identities = Identities::in_task(&table.schema, &self.issued, task);
        let new_rows = |intake: &Intake| NewRows::new(intake.clone(), table, &identities).map(Arc::new);
        let steps = self.steps.iter().map(|step| step.try_map(new_rows)).collect::<Result<Vec<_>>>()?;
        let drained = destination.clone().drain(inputs.into_iter().zip(steps).collect()).await?;
        let written = destination.finish(vec![drained]).await?;
        tracker.staging.take(&self.target.folder);
        let (rows, issued) = (tracker.meter.rows(), identities.issued());
        tracing::info!("wrote {rows} rows into {} files of {}", written.data.len(), self.target.folder);
        Ok(WriteReport { written, rows, issued })
    }
}
