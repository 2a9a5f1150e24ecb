//! `siltstone write`, and the summary of what it did.

use std::collections::BTreeMap;
use std::fmt;

use indicatif::HumanCount;
use serde::Serialize;
use siltstone::rules::Options;
use siltstone::rules::write::is_write_option;
use siltstone::{Outcome, Result, SaveMode};

use crate::Status;
use crate::args::{Mode, Write};
use crate::commands::{App, is_path};
use crate::messages::{self, Progress};
use crate::results::print_reports;

/// What only an overwrite looks at. Spark's writer ignores these otherwise, and a repeated load would double its rows.
const OF_OVERWRITES: [&str; 5] =
    ["replaceWhere", "replaceOn", "replaceUsing", "overwriteSchema", "partitionOverwriteMode"];

impl Write {
    /// The options, and the flags that stand for one.
    fn options(&self) -> Options {
        let flags = [("mergeSchema", self.merge_schema), ("overwriteSchema", self.overwrite_schema)];
        let flags = flags.into_iter().filter(|(_, given)| *given).map(|(key, _)| (key.to_owned(), "true".to_owned()));
        let replace_where = self.replace_where.clone().map(|condition| ("replaceWhere".to_owned(), condition));
        self.option.iter().cloned().chain(flags).chain(replace_where).collect()
    }

    /// What was asked for and would be ignored.
    pub fn contradiction(&self) -> Option<String> {
        let options = self.options();
        let is_asked = |key: &&str| options.get(key).is_some_and(|value| !value.eq_ignore_ascii_case("false"));
        if let Some(key) = OF_OVERWRITES.into_iter().find(is_asked).filter(|_| self.mode != Mode::Overwrite) {
            return Some(format!("{key} does nothing without --mode overwrite; add that, or leave it out"));
        }
        let (key, _) = options.iter().find(|(key, _)| !is_option_of_load(key))?;
        Some(format!("a write has no option {key}; one for reading the source goes after --source-option"))
    }
}

fn is_option_of_load(key: &str) -> bool {
    is_write_option(key)
        || key.to_lowercase().starts_with("delta.")
        || ["rescuedDataColumn", "quarantineTable"].iter().any(|own| own.eq_ignore_ascii_case(key))
}

pub async fn run(app: &App, write: Write) -> Result<Status> {
    let _progress = Progress::start();
    let mode = match write.mode {
        Mode::Error => SaveMode::ErrorIfExists,
        Mode::Append => SaveMode::Append,
        Mode::Overwrite => SaveMode::Overwrite,
        Mode::Ignore => SaveMode::Ignore,
    };
    let options = write.options();

    let writer = write
        .source_option
        .into_iter()
        .fold(app.session.load(write.source), |load, (key, value)| load.source_option(key, value));
    let writer = writer.mode(mode).partition_by(write.partition_by.iter().map(|column| column.trim()));
    let writer = write.format.into_iter().fold(writer, |writer, format| writer.format(format));
    let writer = options.iter().fold(writer, |writer, (key, value)| writer.option(key, value));
    let writer = if write.dry_run { writer.dry_run() } else { writer };
    let outcome = if is_path(&write.table) {
        writer.save(&write.table).await?
    } else {
        writer.save_as_table(&write.table).await?
    };
    outcome.lock_out().into_iter().for_each(messages::aside);
    match outcome.plan() {
        Some(plan) => app.print_plan(plan),
        None => print_reports(&[WriteSummary::of(&outcome)], app.format).map(|()| Status::Done),
    }
}

/// One line on what a statement without a result did.
pub fn committed(outcome: &Outcome) -> String {
    let version = outcome.version().map(|version| format!(": version {version}")).unwrap_or_default();
    format!("{} on {}{version}", outcome.operation(), outcome.table())
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct WriteSummary<'a> {
    table: &'a str,
    operation: &'a str,
    version: Option<i64>,
    rows_written: u64,
    rows_rescued: u64,
    rows_quarantined: u64,
    metrics: &'a BTreeMap<String, u64>,
}

impl<'a> WriteSummary<'a> {
    fn of(outcome: &'a Outcome) -> Self {
        let metrics = outcome.metrics();
        let count = |name| metrics.get(name).copied().unwrap_or(0);
        Self {
            table: outcome.table(),
            operation: outcome.operation(),
            version: outcome.version(),
            rows_written: count("numOutputRows"),
            rows_rescued: count("numRescuedRows"),
            rows_quarantined: count("numQuarantinedRows"),
            metrics,
        }
    }
}

impl fmt::Display for WriteSummary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.version.is_none() && self.metrics.is_empty() {
            return write!(f, "wrote nothing: {} is left as it was", self.table);
        }
        let plural = if self.rows_written == 1 { "" } else { "s" };
        write!(f, "wrote {} row{plural} to {}", HumanCount(self.rows_written), self.table)?;
        self.version.iter().try_for_each(|version| write!(f, " as version {version}"))?;
        let others = [(self.rows_rescued, "with rescued values"), (self.rows_quarantined, "quarantined")];
        let mut others = others.into_iter().filter(|(rows, _)| *rows > 0);
        others.try_for_each(|(rows, fate)| write!(f, "; {} {fate}", HumanCount(rows)))
    }
}
