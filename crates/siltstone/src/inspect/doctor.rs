//! Checks a table's log, data files and statistics, and says what to do about each fault.

use std::fmt;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef};
use arrow::compute::{SortOptions, sort_to_indices};
use datafusion::common::ScalarValue;
use datafusion::prelude::{Expr, lit};
use futures::future::BoxFuture;
use futures::{StreamExt, TryStreamExt};
use serde::Serialize;
use siltstone_log::actions::Add;
use siltstone_log::{Snapshot, TableHandle};
use siltstone_plan::TableRef;
use siltstone_rules::statistics::has_bounds;
use siltstone_rules::{Class, Error, ErrorKind, Result};
use siltstone_sql::parse_table_ref;

use crate::catalog::DELTA;
use crate::executor::{Executor, Flow};
use crate::resolve::{Resolver, label};
use crate::scan::{DeltaScan, footer};
use crate::session::Session;

const RESTORE: &str = "restore the file from a backup, or RESTORE the table to a version that does not need it";
const RESTATE: &str = "filters may miss its rows. Write the table again, with INSERT OVERWRITE t SELECT * FROM t";

/// The state of a table. `Display` gives the text for people, and it serialises as stable JSON.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The table's name or path.
    pub table: String,
    /// The latest version, if it can be read.
    pub version: Option<i64>,
    /// How many commits were read.
    pub commits: usize,
    /// How many data files were read.
    pub files: usize,
    /// Empty for a healthy table.
    pub damage: Vec<Finding>,
}

/// One fault of a table.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The error class.
    pub class: String,
    /// The file, and what is wrong with it.
    pub message: String,
    /// What to do.
    pub help: String,
}

impl Session {
    /// Reads all of a table's log and of its latest data. A path is named as in SQL: ``delta.`path` ``.
    pub fn doctor<'a>(&'a self, table: &'a str) -> BoxFuture<'a, Result<Diagnosis>> {
        Box::pin(async move {
            let (resolver, table) = (self.0.resolver()?, parse_table_ref(table)?);
            let audit = siltstone_log::audit(handle(&resolver, &table).await?).await?;
            let (mut damage, mut files) = (audit.damage, 0);
            if let Some(snapshot) = &audit.latest {
                let listed = snapshot.files().await?.to_vec();
                files = listed.len();
                let checks: Vec<_> =
                    listed.into_iter().map(|file| check_file(&resolver.executor, snapshot, file)).collect();
                let mut checks = futures::stream::iter(checks).buffered(resolver.env.limits().threads);
                while let Some(result) = checks.next().await {
                    match result {
                        Err(error) if matches!(error.kind(), ErrorKind::Damaged | ErrorKind::InvalidData) => {
                            damage.push(error)
                        }
                        other => other?,
                    }
                }
            }
            let finding = |error: &Error| Finding {
                class: error.class().to_owned(),
                message: error.message().to_owned(),
                help: error
                    .help()
                    .filter(|help| !help.starts_with("run `siltstone doctor`"))
                    .unwrap_or(RESTORE)
                    .replace(". `siltstone doctor` says more", ""),
            };
            let (version, damage) =
                (audit.latest.map(|snapshot| snapshot.version()), damage.iter().map(finding).collect());
            Ok(Diagnosis { table: label(&table), version, commits: audit.commits, files, damage })
        })
    }
}

async fn handle(resolver: &Resolver, table: &TableRef) -> Result<TableHandle> {
    let target = resolver.target(table).await?;
    if target.format != DELTA {
        return Err(Error::new(
            Class::DELTA_ONLY_OPERATION,
            format!("{} is not a Delta table, and has no log to check", target.label),
        ));
    }
    resolver.handle(&target).await
}

async fn check_file(executor: &Executor, snapshot: &Snapshot, add: Arc<Add>) -> Result<()> {
    let file = snapshot.storage().resolve(&add.path)?;
    let wrong = |class, problem: String, help| {
        Err(Error::new(class, format!("the data file {file} {problem}")).with_help(help))
    };
    match file.info().await? {
        None => return wrong(Class::DELTA_FILE_NOT_FOUND, "is missing".to_owned(), RESTORE),
        Some(info) if info.size != add.size => {
            return wrong(
                Class::SILTSTONE_FILE_CHANGED,
                format!("has {} bytes, and the log says {}", info.size, add.size),
                RESTORE,
            );
        }
        Some(_) => {}
    }
    let stored = footer::read(&file, add.size).await?.file_metadata().num_rows();
    if let Some(logged) = add.num_records().filter(|logged| i64::try_from(*logged) != Ok(stored)) {
        return wrong(
            Class::SILTSTONE_STATISTICS_WRONG,
            format!("has {stored} rows, and its statistics say {logged}"),
            RESTATE,
        );
    }
    let scan = || DeltaScan::new(snapshot.clone(), &executor.env.settings);
    let rows = scan().with_files([add.clone()]).into_frame()?;
    executor.note_local("checking the table's files");
    let mut batches = executor.stream_here(&rows.plan, Flow::InOrder).await?;
    let mut seen = vec![Seen::default(); rows.schema.fields.len()];
    while let Some(batch) = batches.try_next().await? {
        for ((seen, field), values) in seen.iter_mut().zip(&rows.schema.fields).zip(batch.columns()) {
            seen.add(values, has_bounds(&field.data_type))?;
        }
    }
    for (index, (seen, field)) in seen.into_iter().zip(&rows.schema.fields).enumerate() {
        for condition in seen.true_of_some_row(&rows.column(index).expr) {
            if scan().file_filter(&[condition])?.matching(std::slice::from_ref(&add))?.is_empty() {
                let problem = format!("has a value of {} that its statistics rule out", field.name);
                return wrong(Class::SILTSTONE_STATISTICS_WRONG, problem, RESTATE);
            }
        }
    }
    Ok(())
}

/// What one column of a file was found to hold.
#[derive(Clone, Default)]
struct Seen {
    has_null: bool,
    least: Option<ScalarValue>,
    most: Option<ScalarValue>,
}

impl Seen {
    fn add(&mut self, values: &ArrayRef, has_bounds: bool) -> Result<()> {
        self.has_null |= values.logical_null_count() > 0;
        if !has_bounds || values.logical_null_count() == values.len() {
            return Ok(());
        }
        for (bound, descending) in [(&mut self.least, false), (&mut self.most, true)] {
            let order = SortOptions { descending, nulls_first: false };
            let first = sort_to_indices(values, Some(order), Some(1)).map_err(Error::wrap)?.value(0);
            let value = ScalarValue::try_from_array(values, first as usize).map_err(Error::wrap)?;
            if bound.as_ref().is_none_or(|old| if descending { value > *old } else { value < *old }) {
                *bound = Some(value);
            }
        }
        Ok(())
    }

    /// Statistics are right if they let the file through for each of these conditions.
    fn true_of_some_row(self, column: &Expr) -> impl Iterator<Item = Expr> {
        let bounds = self.least.into_iter().chain(self.most).map(|value| column.clone().eq(lit(value)));
        self.has_null.then(|| column.clone().is_null()).into_iter().chain(bounds)
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is {}", self.table, if self.damage.is_empty() { "healthy" } else { "damaged" })?;
        write!(f, "; commits read: {}, data files read: {}", self.commits, self.files)?;
        self.damage
            .iter()
            .try_for_each(|Finding { class, message, help }| write!(f, "\n\nerror[{class}]: {message}\nhelp: {help}"))
    }
}
