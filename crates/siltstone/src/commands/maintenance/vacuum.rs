//! VACUUM: deletes the files in a table's folder that no retained version needs.

use std::collections::HashSet;
use std::time::Duration;

use siltstone_log::actions::{Action, DeletionVectorDescriptor};
use siltstone_log::storage::FileInfo;
use siltstone_log::{Location, Operation, Snapshot, Storage, Transaction, Upkeep, millis_ago};
use siltstone_plan::{Vacuum, VacuumRun, VacuumScope};
use siltstone_rules::properties::DELETED_FILE_RETENTION;
use siltstone_rules::settings::RETENTION_CHECK;
use siltstone_rules::{Class, Error, Result};

use crate::catalog::changed;
use crate::change::Change;
use crate::commit::CommitContext;
use crate::environment::Environment;
use crate::folders::{Contents, Mark, Marker, split_path};
use crate::outcome::Outcome;
use crate::ownership;
use crate::plan::Plan;
use crate::resolve::{OpenTable, Resolver};
use crate::results::of_text;

pub(super) async fn plan(resolver: &Resolver, statement: &Vacuum) -> Result<Change> {
    let table = resolver.open_for_upkeep(&statement.table, Upkeep::DataCleanup, "VACUUM").await?;
    table.snapshot.protocol().ensure_writable()?;
    let own = DELETED_FILE_RETENTION.retention(table.snapshot.metadata())?.unwrap_or(Duration::MAX);
    let asked = statement.retain_hours.map(|hours| retention(&resolver.env, hours, own)).transpose()?;
    let (cutoff, folder) = (millis_ago(asked.unwrap_or(own)), table.log.storage());
    // The listing comes first, so that a file which is committed meanwhile is in the version that is read afterwards.
    let contents = Contents::of(folder).await?;
    let (has_links, stale_markers) = (!contents.links.is_empty(), stale_markers(&contents, cutoff));
    let mut doomed = ownership::collectable(resolver, folder, contents).await?;
    doomed.retain(|file| file.modified < cutoff);
    let chosen_at = keep_needed(&mut doomed, &table, cutoff, has_links).await?;
    if statement.scope == VacuumScope::Lite {
        let mut removed = Names::default();
        let tombstones = chosen_at.tombstones().await?;
        tombstones.iter().try_for_each(|file| removed.add(folder, &file.path, file.deletion_vector.as_ref()))?;
        doomed.retain(|file| removed.has(&file.path));
    }
    let (count, bytes) = (doomed.len() as u64, doomed.iter().map(|file| file.size).sum::<u64>());
    let effect = format!("{count} files of {bytes} bytes that no retained version needs are deleted");
    let (plan, only_lists) = (Plan::new(&table.label, "VACUUM").with_effect(effect), statement.run == VacuumRun::List);
    let finder = ownership::CloneFinder::new(resolver);
    Ok(Change::new(plan, move |executor, commits| async move {
        executor.note_local("VACUUM");
        let folder = table.log.storage();
        if only_lists {
            let paths = doomed
                .iter()
                .map(|file| Ok([Some(folder.location().join(&file.path)?.url())]))
                .collect::<Result<Vec<_>>>()?;
            return Ok(Outcome::new(&table.label, "VACUUM").with_rows(of_text(["path"], &paths)?));
        }
        let millis = |period: Duration| u64::try_from(period.as_millis()).unwrap_or(u64::MAX);
        let start = Operation::new("VACUUM START")
            .with("retentionCheckEnabled", executor.env.settings.is_on(&RETENTION_CHECK))
            .with("defaultRetentionMillis", millis(own));
        let start = asked.into_iter().fold(start, |start, asked| start.with("specifiedRetentionMillis", millis(asked)));
        let started =
            note(&commits, &table, start.with_metrics([("numFilesToDelete", count), ("sizeOfDataToDelete", bytes)]))
                .await?;
        // A RESTORE may have brought files back. None can after the start, until the end.
        if started.version() != Some(chosen_at.version() + 1) {
            keep_needed(&mut doomed, &table, cutoff, has_links).await?;
        }
        // So may a clone have come to read some.
        let clones = if doomed.is_empty() { Vec::new() } else { finder.readers_now(folder.location()).await? };
        if let Some(clone) = clones.iter().find(|clone| clone.is_being_made) {
            note(&commits, &table, Operation::new("VACUUM END").with("status", "FAILED")).await?;
            return Err(ownership::read_by_clone(&table.label, "vacuumed", clone));
        }
        doomed.retain(|file| clones.iter().all(|clone| !clone.files.contains(&file.path)));
        let folders: HashSet<_> = doomed.iter().map(|file| split_path(&file.path).0).chain([""]).collect();
        let metrics = [("numDeletedFiles", doomed.len() as u64), ("numVacuumedDirectories", folders.len() as u64)];
        folder.delete(&doomed.iter().map(|file| file.path.clone()).chain(stale_markers).collect::<Vec<_>>()).await?;
        let outcome =
            note(&commits, &table, Operation::new("VACUUM END").with("status", "COMPLETED").with_metrics(metrics))
                .await?;
        Ok(outcome.with_rows(of_text(["path"], &[[Some(folder.location().url())]])?))
    }))
}

/// What the writers left that were cut off while they created the table, or committed to it.
fn stale_markers(contents: &Contents, cutoff: i64) -> Vec<String> {
    let is_stale = |file: &&FileInfo| {
        file.modified < cutoff
            && !file.path.contains('/')
            && Marker::at(&file.path).is_some_and(|it| matches!(it.mark, Mark::Writing | Mark::Sending))
    };
    contents.files.iter().filter(is_stale).map(|file| file.path.clone()).collect()
}

/// Takes the files that a retained version needs out of `doomed`, and gives the version that it went by.
async fn keep_needed(doomed: &mut Vec<FileInfo>, table: &OpenTable, cutoff: i64, has_links: bool) -> Result<Snapshot> {
    let (latest, first) = (table.log.snapshot().await?, table.snapshot.metadata());
    if latest.metadata().id != first.id
        || DELETED_FILE_RETENTION.get(latest.metadata()) != DELETED_FILE_RETENTION.get(first)
    {
        return Err(changed(format!("{} was made again, or got another retention", table.label)));
    }
    let mut needed = needed(&OpenTable { snapshot: latest.clone(), ..table.clone() }, cutoff).await?;
    if has_links {
        needed.add_link_targets(table.log.location())?;
    }
    doomed.retain(|file| !needed.has(&file.path));
    Ok(latest)
}

/// A commit that only says what happens, on top of whatever version is the latest.
async fn note(commits: &CommitContext, table: &OpenTable, operation: Operation) -> Result<Outcome> {
    let transaction = Transaction::new(&table.log, table.log.latest().await?, &commits.env.settings)?;
    commits.commit(&table.label, transaction, operation).await
}

fn retention(env: &Environment, hours: f64, own: Duration) -> Result<Duration> {
    if hours < 0.0 || hours.is_nan() {
        return Err(Error::new(Class::DELTA_VACUUM_RETENTION_PERIOD_NEGATIVE, "RETAIN cannot be negative"));
    }
    let asked = Duration::try_from_secs_f64(hours * 3600.0).unwrap_or(Duration::MAX);
    if asked >= own || !env.settings.is_on(&RETENTION_CHECK) {
        return Ok(asked);
    }
    let message = format!(
        "RETAIN {hours} HOURS is less than the table's retention of {} hours: readers of old versions, and writes that are under way, could lose their files",
        own.as_secs() / 3600
    );
    Err(Error::new(Class::DELTA_VACUUM_RETENTION_PERIOD_TOO_SHORT, message)
        .with_help(format!("if nothing else uses the table, set {} to false", RETENTION_CHECK.key)))
}

/// Files as the log names them.
#[derive(Default)]
struct Names {
    inside: HashSet<String>,
    /// The last parts of absolute paths, which may reach into the folder by another spelling of it.
    elsewhere: HashSet<String>,
}

impl Names {
    fn add(&mut self, folder: &Storage, path: &str, vector: Option<&DeletionVectorDescriptor>) -> Result<()> {
        let vector = vector.map(DeletionVectorDescriptor::path).transpose()?.flatten();
        for path in [path].into_iter().chain(vector.as_deref()) {
            let place = folder.locate(path)?;
            match place.relative_to(folder.location()) {
                Some(relative) => self.inside.insert(relative.to_owned()),
                None => self.elsewhere.insert(place.name().to_owned()),
            };
        }
        Ok(())
    }

    /// A file that the table reaches through a link may lie in its folder under another path.
    fn add_link_targets(&mut self, folder: &Location) -> Result<()> {
        let real = folder.real();
        for path in self.inside.clone() {
            self.inside.extend(folder.join(&path)?.real().relative_to(&real).map(str::to_owned));
        }
        Ok(())
    }

    fn has(&self, path: &str) -> bool {
        self.inside.contains(path) || path.rsplit('/').next().is_some_and(|name| self.elsewhere.contains(name))
    }
}

/// What any version since the cutoff reads. The commits count too, since a checkpoint may have dropped a tombstone.
async fn needed(OpenTable { log, snapshot, .. }: &OpenTable, cutoff: i64) -> Result<Names> {
    let (mut names, folder) = (Names::default(), log.storage());
    snapshot.files().await?.iter().try_for_each(|file| names.add(folder, &file.path, file.deletion_vector.as_ref()))?;
    let recent =
        snapshot.tombstones().await?.iter().filter(|file| file.deletion_timestamp.is_some_and(|time| time >= cutoff));
    recent.into_iter().try_for_each(|file| names.add(folder, &file.path, file.deletion_vector.as_ref()))?;
    let Some(first) = log.first_version_from(cutoff).await? else { return Ok(names) };
    for start in (first..=snapshot.version()).step_by(100) {
        for action in log.commits(start..=start + 99).await?.iter().flat_map(|commit| &commit.actions) {
            match action {
                Action::Add(file) => names.add(folder, &file.path, file.deletion_vector.as_ref())?,
                Action::Remove(file) => names.add(folder, &file.path, file.deletion_vector.as_ref())?,
                Action::Cdc(file) => names.add(folder, &file.path, None)?,
                _ => {}
            }
        }
    }
    Ok(names)
}
