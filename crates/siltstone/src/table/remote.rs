//! A write on a cluster: the order that the client sends, and what it makes of the reports.

use futures::{StreamExt, TryStreamExt};
use siltstone_log::Storage;
use siltstone_log::storage::unescape_path;
use siltstone_rules::{Class, Error, Result};

use super::store::WriteGroup;
use crate::cluster::{Remote, Work, Writers};
use crate::executor::Executor;
use crate::write::{Identities, Step, WriteOrder, WriteReport, WriteSpec, Written};

/// The jobs of one statement that wait at the scheduler.
pub(crate) const JOBS_AT_ONCE: usize = 256;

/// Each group is a job of its own.
pub(crate) async fn store(remote: &Remote<'_>, target: &WriteSpec, groups: Vec<WriteGroup>) -> Result<Written> {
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
    target: &WriteSpec,
    group: WriteGroup,
    identity_turn: &tokio::sync::Mutex<()>,
) -> Result<Written> {
    let (parts, writers) = match group {
        WriteGroup::Together(parts) => (parts, Writers::One),
        WriteGroup::Spread(part) => (vec![part], Writers::Many),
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
    let (executor, issued) = (remote.executor, identities.issued());
    let order = WriteOrder { target: target.clone(), family: executor.tracker.staging.family(), steps, issued };
    let reports: Vec<WriteReport> = remote.work(Work::Write(Box::new(order)), inputs, writers).await?;
    let (folder, mut written) = (executor.stores().open(&target.folder)?, Written::default());
    reports.iter().for_each(|report| take_over(executor, &folder, report));
    futures::future::try_join_all(reports.iter().map(|report| ensure_present(&folder, &report.written))).await?;
    for report in reports {
        identities.skip_to(&report.issued);
        written.append(report.written);
    }
    Ok(written)
}

fn take_over(executor: &Executor, folder: &Storage, WriteReport { written, rows, .. }: &WriteReport) {
    executor.tracker.meter.add_rows(*rows);
    for file in written.data.iter().chain(&written.changes) {
        executor.tracker.staging.add(folder, unescape_path(&file.path));
        executor.tracker.meter.add_file(file.size);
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
    Err(Error::new(Class::SILTSTONE_CLUSTER_STORAGE_NOT_SHARED, message)
        .with_help("give the client and every executor the same bucket, or the same shared folder under the same path"))
}
