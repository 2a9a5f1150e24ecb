//! COPY INTO: loads the files that the table has not loaded before.

use std::sync::Arc;

use siltstone_log::Location;
use siltstone_plan::CopyInto;
use siltstone_rules::write::{Matching, WriteAction};
use siltstone_rules::{Class, Error, ErrorKind, Options, Result, widening};

use super::format::FileFormat;
use super::record::{self, Examined, FileState};
use super::select::Select;
use super::{LoadRequest, versions};
use crate::change::Change;
use crate::commands::write::Save;
use crate::environment::Environment;
use crate::files::listing::{Lister, Selection};
use crate::files::source::SourceFile;
use crate::outcome::Outcome;
use crate::resolve::Resolver;
use crate::results::of_counts;
use crate::statement::SessionCore;

const OPERATION: &str = "COPY INTO";
/// A run that loses a race starts again, with the files that are still left.
const MOST_TRIES: usize = 20;

/// What becomes of a file that has changed since it was loaded.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ChangedFiles {
    Fail,
    Skip,
    Load,
}

impl ChangedFiles {
    fn named(name: &str) -> Option<Self> {
        let all = [("fail", Self::Fail), ("skip", Self::Skip), ("load", Self::Load)];
        all.into_iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, policy)| policy)
    }
}

/// Makes the attempts, and gives the last one's counts as the statement's rows.
pub(crate) async fn until_all_are_loaded<F: Future<Output = Result<Outcome>>>(
    attempt: impl Fn() -> F,
) -> Result<Outcome> {
    let mut tries = 1;
    let outcome = loop {
        match attempt().await {
            Err(error) if error.kind() == ErrorKind::Conflict && tries < MOST_TRIES => tries += 1,
            outcome => break outcome?,
        }
    };
    let columns = [
        ("num_affected_rows", "numOutputRows"),
        ("num_inserted_rows", "numOutputRows"),
        ("num_rescued_rows", "numRescuedRows"),
        ("num_quarantined_rows", "numQuarantinedRows"),
        ("num_loaded_files", "numLoadedFiles"),
        ("num_skipped_files", "numSkippedFiles"),
    ];
    let counts =
        of_counts(&columns.map(|(column, metric)| (column, outcome.metrics().get(metric).copied().unwrap_or(0))))?;
    Ok(outcome.with_rows(counts))
}

pub(crate) async fn plan(session: &Arc<SessionCore>, resolver: &Resolver, statement: &CopyInto) -> Result<Change> {
    let format = FileFormat::named(&statement.format)?;
    let target = resolver.target(&statement.table).await?;
    let table = resolver.open_target(target.clone(), OPERATION).await.map_err(|error| match error.condition() {
        Class::DELTA_MISSING_DELTA_TABLE => {
            error.with_help("create it first; CREATE TABLE without columns lets mergeSchema find them")
        }
        _ => error,
    })?;
    let (mut read_options, mut options): (Options, Options) =
        (statement.format_options.iter().collect(), statement.copy_options.iter().collect());
    let is_forced = options.flag("force")?.unwrap_or(false);
    let policy =
        options.parsed("changedFiles", "fail, skip or load", ChangedFiles::named)?.unwrap_or(ChangedFiles::Fail);
    options.remove("force");
    options.remove("changedFiles");
    let select = (!statement.select.is_empty()).then(|| Select::new(&statement.select)).transpose()?;
    // Among the format's options it asks for the union of the files' columns, which a load always takes.
    read_options.remove("mergeSchema");
    let listed = list(&resolver.env, statement, &mut read_options).await?;
    let (found, mut files, mut record) = (listed.len(), Vec::new(), Vec::new());
    for Examined { file, state, entries } in
        record::examine(&table.snapshot, listed, resolver.env.limits().threads).await?
    {
        match (state, policy) {
            (FileState::Changed, ChangedFiles::Fail) if !is_forced => return Err(changed(&file)),
            (FileState::Changed, ChangedFiles::Skip) if !is_forced => {
                resolver.env.warnings.warn(format!("{} has changed since it was loaded, and is skipped", file.name));
                continue;
            }
            (FileState::Unchanged, _) if !is_forced => {}
            _ => files.push(file),
        }
        record.extend(entries);
    }
    let counts = [("numLoadedFiles", files.len() as u64), ("numSkippedFiles", (found - files.len()) as u64)];
    if files.is_empty() {
        return Ok(Change::nothing(&table.label, OPERATION, "there is no new file").with_metrics(counts));
    }
    let request =
        LoadRequest { files: files.clone(), format: Some(format), read_options, select, record: Some(record) };
    let save = Save {
        options,
        matching: Matching::CastByName,
        ..Save::new(statement.table.clone(), WriteAction::Append, None)
    };
    let widens = widening::is_enabled(table.snapshot.definition());
    let planned =
        match request.fill(session, resolver, save, &target, Some(&table.snapshot.metadata().schema), widens).await {
            Ok(save) => save.plan(resolver).await,
            Err(error) => Err(error),
        };
    let change = versions::explain(&files, planned).await?.with_metrics(counts);
    Ok(change.then(move |outcome| async move { versions::explain(&files, outcome).await }))
}

fn changed(file: &SourceFile) -> Error {
    Error::new(
        Class::SILTSTONE_LOADED_FILE_CHANGED,
        format!("{} has changed since it was loaded; nothing was written", file.name),
    )
    .with_help(
        "COPY_OPTIONS ('changedFiles' = 'skip') leaves such files out; 'changedFiles' = 'load' appends all their \
             rows, also those that the table has from before",
    )
}

/// An empty file may be one that is about to be written, so it is neither loaded nor remembered.
async fn list(env: &Environment, statement: &CopyInto, options: &mut Options) -> Result<Vec<SourceFile>> {
    let selection = Selection::for_load(options)?;
    let lister = Lister { stores: &env.stores, selection: &selection, warnings: &env.warnings };
    let mut files = match &statement.pattern {
        Some(pattern) => {
            let folder = Location::parse(&statement.source)?;
            let files = lister.matching(&folder, pattern).await?;
            if files.is_empty() {
                // The other files are not the load's matter, so neither is what may be wrong with them.
                let others = lister.location(&folder).await.ok().flatten().unwrap_or_default();
                if let Some(other) = others.first() {
                    env.warnings.warn(format!(
                        "the PATTERN {pattern} matches none of the files in {folder}, such as {}; it is a glob for \
                         the path below that folder, as in *.json or **/*.json",
                        other.name
                    ));
                }
            }
            files
        }
        None if statement.files.is_empty() => lister.path(&statement.source).await?,
        None => {
            let folder = Location::parse(&statement.source)?;
            let mut files = Vec::new();
            for name in &statement.files {
                let missing = || Error::new(Class::PATH_NOT_FOUND, format!("there is no file {name} in {folder}"));
                files.extend(lister.location(&folder.join(name)?).await?.ok_or_else(missing)?);
            }
            files
        }
    };
    let mut seen = std::collections::HashSet::new();
    files.retain(|file| file.size > 0 && seen.insert(file.identity.clone()));
    versions::pin(files).await
}
