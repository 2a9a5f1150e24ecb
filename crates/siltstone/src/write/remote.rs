//! A write on a cluster: the order that the client sends, and what it makes of the reports.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};
use serde::{Deserialize, Serialize};
use siltstone_log::storage::unescape_path;
use siltstone_log::{Storage, Stores};
use siltstone_rules::{Error, ErrorKind, Result};

use super::store::Group;
use super::{Destination, Family, Identities, Intake, NewRows, Site, Staging, Step, Target, Written};
use crate::cluster::{Lane, Remote, Work, Writers};
use crate::frame::BatchStream;
use crate::run::Run;

/// The jobs of one statement that wait at the scheduler.
pub(crate) const JOBS_AT_ONCE: usize = 256;

#[derive(Serialize, Deserialize)]
pub(crate) struct WriteOrder {
    pub target: Target,
    family: Family,
    /// One for each input.
    steps: Vec<Step<Intake>>,
    /// How many values of each identity column the statement has used.
    issued: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct WriteReport {
    written: Written,
    rows: u64,
    issued: Vec<u64>,
}

impl WriteOrder {
    /// Every attempt makes files of new names, and deletes them if it fails.
    pub async fn run(&self, inputs: Vec<BatchStream>, lane: Lane, stores: &Stores) -> Result<WriteReport> {
        let (table, mut target) = (&self.target.table.metadata, self.target.clone());
        target.files.limits.threads = 1;
        let site = Site { staging: Arc::new(Staging::of(self.family)), meter: Arc::default() };
        let destination = Destination::new(&site, &stores.open(&target.folder)?, target)?;
        let identities = Identities::in_lane(&table.schema, &self.issued, lane);
        let new_rows = |intake: &Intake| NewRows::new(intake.clone(), table, &identities).map(Arc::new);
        let steps = self.steps.iter().map(|step| step.try_map(new_rows)).collect::<Result<Vec<_>>>()?;
        let drained = destination.clone().drain(inputs.into_iter().zip(steps).collect()).await?;
        let written = destination.finish(vec![drained]).await?;
        site.staging.take(&self.target.folder);
        let (rows, issued) = (site.meter.rows(), identities.issued());
        tracing::info!("wrote {rows} rows into {} files of {}", written.data.len(), self.target.folder);
        Ok(WriteReport { written, rows, issued })
    }
}

/// Each group is a job of its own.
pub(super) async fn store(remote: &Remote<'_>, target: &Target, groups: Vec<Group>) -> Result<Written> {
    let identity_turn = tokio::sync::Mutex::new(());
    let jobs: Vec<_> = groups.into_iter().map(|group| store_group(remote, target, group, &identity_turn)).collect();
    let mut done = futures::stream::iter(jobs).buffered(JOBS_AT_ONCE);
    let mut written = Written::default();
    while let Some(one) = done.try_next().await? {
        written.append(one);
    }
    Ok(written)
}

async fn store_group(
    remote: &Remote<'_>,
    target: &Target,
    group: Group,
    identity_turn: &tokio::sync::Mutex<()>,
) -> Result<Written> {
    let (parts, writers) = match group {
        Group::Together(parts) => (parts, Writers::One),
        Group::Spread(part) => (vec![part], Writers::Many),
    };
    let (mut inputs, mut steps, mut identities) = (Vec::new(), Vec::new(), Identities::default());
    for part in &parts {
        inputs.push(remote.plan(&part.rows, part.flow).await?);
        steps.push(part.step.try_map(|new| Ok(new.intake.clone()))?);
        if let Step::Add(new, _) = &part.step
            && !new.identities.is_empty()
        {
            identities = new.identities.clone();
        }
    }
    // A job takes its identity values from beyond those of the one before.
    let _turn = if identities.is_empty() { None } else { Some(identity_turn.lock().await) };
    let (run, issued) = (remote.run, identities.issued());
    let order = WriteOrder { target: target.clone(), family: run.staging().family(), steps, issued };
    let reports: Vec<WriteReport> = remote.work(Work::Write(Box::new(order)), inputs, writers).await?;
    let (folder, mut written) = (run.stores().open(&target.folder)?, Written::default());
    reports.iter().for_each(|report| take_over(run, &folder, report));
    futures::future::try_join_all(reports.iter().map(|report| ensure_present(&folder, &report.written))).await?;
    for report in reports {
        identities.skip_to(&report.issued);
        written.append(report.written);
    }
    Ok(written)
}

fn take_over(run: &Run, folder: &Storage, WriteReport { written, rows, .. }: &WriteReport) {
    run.meter().add_rows(*rows);
    for file in written.data.iter().chain(&written.changes) {
        run.staging().add(folder, unescape_path(&file.path));
        run.meter().add_file(file.size);
    }
}

/// An executor that sees another disk or endpoint under the same name would otherwise lose its rows in silence.
async fn ensure_present(folder: &Storage, written: &Written) -> Result<()> {
    let Some(add) = written.data.iter().chain(&written.changes).next() else { return Ok(()) };
    let file = folder.resolve(&add.path)?;
    if file.info().await?.is_some_and(|found| found.size == add.size) {
        return Ok(());
    }
    let message = format!("an executor wrote {file}, and this machine does not find it there; nothing was changed");
    Err(Error::new(ErrorKind::Storage, "SILTSTONE_CLUSTER_STORAGE_NOT_SHARED", message)
        .with_help("give the client and every executor the same bucket, or the same shared folder under the same path"))
}
