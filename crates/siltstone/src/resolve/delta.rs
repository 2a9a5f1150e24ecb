//! Opens a Delta table for reading: the latest version, an older one, or its changes.

use std::sync::Arc;

use siltstone_log::{DeltaLog, Snapshot};
use siltstone_plan::{Expression, TimeTravel};
use siltstone_rules::{Class, Error, Options, Result};
use siltstone_spark::Frame;

use super::{OpenTable, Resolver, Target, changes};
use crate::batches::scan_of;
use crate::catalog::DELTA;
use crate::environment::Environment;
use crate::files::ReadRequest;
use crate::scan::{DeltaScan, missing_table};

const OPTIONS: [&str; 9] = [
    "versionAsOf",
    "timestampAsOf",
    "readChangeFeed",
    "readChangeData",
    "startingVersion",
    "startingTimestamp",
    "endingVersion",
    "endingTimestamp",
    "mergeSchema",
];

pub(super) async fn read(resolver: &Resolver, request: ReadRequest, as_of: Option<TimeTravel>) -> Result<Frame> {
    let mut rows = stored_rows(resolver, request, as_of).await?;
    rows.schema = rows.schema.without_table_rules();
    Ok(rows)
}

async fn stored_rows(resolver: &Resolver, request: ReadRequest, as_of: Option<TimeTravel>) -> Result<Frame> {
    let ReadRequest { paths, options, schema, entry } = request;
    options.review(&OPTIONS, &["ignoreMissingFiles", "ignoreCorruptFiles"], &resolver.env.warnings)?;
    if schema.is_some() {
        return Err(Error::new(Class::DELTA_UNSUPPORTED_SCHEMA_DURING_READ, "a Delta table has its own schema")
            .with_help("leave the schema out"));
    }
    let [path] = paths.as_slice() else {
        return Err(Error::new(Class::DELTA_MULTIPLE_LOAD_PATH, "one read opens one Delta table")
            .with_help("read each, and join them with UNION ALL"));
    };
    let mut moments: Vec<_> = as_of.into_iter().chain(by_options(&options)?).collect();
    let mut target = entry.map_or_else(|| Target::at_path(DELTA, path), |entry| Ok(Target::of(entry)))?;
    if let Some((table, moment)) = TimeTravel::split_path(path).filter(|_| target.entry.is_none())
        && resolver.latest(&resolver.log(&target).await?).await?.is_none()
    {
        target = Target::at_path(DELTA, table)?;
        moments.push(moment);
    }
    if moments.len() > 1 {
        return Err(Error::new(Class::DELTA_ONEOF_IN_TIMETRAVEL, "the read names more than one version or time")
            .with_help("keep one of them"));
    }
    let wants_changes = wants_changes(&options)?;
    let log = resolver.log(&target).await?;
    if let (Some(TimeTravel::Version(version)), false) = (moments.first(), wants_changes)
        && let Ok(snapshot) = log.snapshot_at(*version).await
    {
        // An old version stays readable when a later commit is damaged.
        return DeltaScan::new(snapshot, &resolver.env.settings).into_frame();
    }
    let Some(snapshot) = resolver.latest(&log).await? else { return Err(no_table(&target, &log).await) };
    let table = OpenTable { label: target.label, entry: target.entry, log, snapshot };
    match (moments.first(), wants_changes) {
        (None, true) => changes::read(resolver, table, &options).await,
        (Some(_), true) => Err(Error::new(
            Class::DELTA_UNSUPPORTED_TIME_TRAVEL_VIEWS,
            "a read of changes names its versions with startingVersion and endingVersion",
        )),
        (Some(moment), false) => {
            DeltaScan::new(snapshot_at(&resolver.env, &table.log, moment).await?, &resolver.env.settings).into_frame()
        }
        (None, false) => {
            let columns = table.snapshot.metadata().schema.clone();
            // Spark shows no column that has no type yet.
            let void: Vec<_> = columns
                .fields
                .iter()
                .filter(|column| column.data_type == siltstone_rules::DataType::Null)
                .map(|column| column.name.clone())
                .collect();
            let hides = table.entry.is_none() && !void.is_empty();
            let rows = scan_of(Arc::new(table.into_live(&resolver.env)), columns)?;
            if hides { rows.drop(&void) } else { Ok(rows) }
        }
    }
}

pub(crate) fn wants_changes(options: &Options) -> Result<bool> {
    Ok(options.flag("readChangeFeed")?.or(options.flag("readChangeData")?) == Some(true))
}

fn by_options(options: &Options) -> Result<Vec<TimeTravel>> {
    let number = |text: &str| {
        text.trim().parse().map_err(|_| {
            Error::new(
                Class::DELTA_TIME_TRAVEL_INVALID_BEGIN_VALUE,
                format!("the option versionAsOf cannot be '{text}'"),
            )
            .with_help("give it a whole number")
        })
    };
    let version = options.get("versionAsOf").map(number).transpose()?;
    Ok(version
        .map(TimeTravel::Version)
        .into_iter()
        .chain(options.get("timestampAsOf").map(TimeTravel::timestamp))
        .collect())
}

async fn no_table(target: &Target, log: &DeltaLog) -> Error {
    let has_files = log.storage().list_after("").await.is_ok_and(|files| !files.is_empty());
    let has_content = has_files || log.storage().list_folders().await.is_ok_and(|folders| !folders.is_empty());
    match (&target.entry, has_content) {
        (Some(_), _) => missing_table(&target.label, log, true),
        (None, true) => Error::new(
            Class::DELTA_TABLE_NOT_FOUND,
            format!("{} has no Delta log, so it is not a Delta table", target.label),
        )
        .with_help("read it as parquet, or make it a table with CONVERT TO DELTA"),
        (None, false) => Error::new(Class::PATH_NOT_FOUND, format!("Path does not exist: {}", target.label))
            .with_help("check the path"),
    }
}

/// The moment that a constant expression names, in milliseconds since 1970.
pub(crate) fn moment(env: &Environment, written: &Expression) -> Result<i64> {
    let micros = env.analyzer().constant(written).and_then(|value| value.timestamp(&env.spark));
    micros.ok().flatten().map(|micros| micros.div_euclid(1000)).ok_or_else(|| {
        // Callers of Delta's API match on these words.
        Error::new(
            Class::INVALID_TIME_TRAVEL_TIMESTAMP_EXPR,
            format!("The provided timestamp ({written}) cannot be converted to a valid timestamp"),
        )
        .with_help("write it as '2025-03-04 05:06:07'")
    })
}

pub(crate) async fn snapshot_at(env: &Environment, log: &DeltaLog, at: &TimeTravel) -> Result<Snapshot> {
    let version = match at {
        TimeTravel::Version(version) => *version,
        TimeTravel::Timestamp(written) => log.version_at(moment(env, written)?).await?,
    };
    log.snapshot_at(version).await
}
