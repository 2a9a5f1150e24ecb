//! Which versions a read of the change data feed asks for, by its options or as a table function.

use siltstone_plan::{DatabaseName, TableRef, TimeTravel};
use siltstone_rules::settings::CHANGE_FEED_OUT_OF_RANGE;
use siltstone_rules::{Class, Error, Options, Result};
use siltstone_spark::{Constant, Frame};

use super::delta::moment;
use super::{OpenTable, Resolver};
use crate::environment::Environment;
use crate::table::read_changes;

/// `table_changes(name, start [, end])` and `table_changes_by_path`.
pub(super) async fn table_function(
    resolver: &Resolver,
    name: &str,
    arguments: &[Constant],
    database: &DatabaseName,
) -> Result<Option<Frame>> {
    if !matches!(name, "table_changes" | "table_changes_by_path") {
        return Ok(None);
    }
    let wrong = || {
        Error::new(
            Class::INCORRECT_NUMBER_OF_ARGUMENTS,
            format!("{name} takes a table, a start and an optional end: versions, or times as text"),
        )
    };
    let ([table, _] | [table, _, _]) = arguments else { return Err(wrong()) };
    let table = table.text(&resolver.env.spark)?.ok_or_else(wrong)?;
    let table = if name == "table_changes" {
        siltstone_sql::parse_table_ref(&table)?.in_database(database)
    } else {
        TableRef::delta_path(table)
    };
    let mut options = Options::default();
    for (side, bound) in ["starting", "ending"].into_iter().zip(&arguments[1..]) {
        let kind = if bound.data_type.is_integral() { "Version" } else { "Timestamp" };
        options.set(format!("{side}{kind}"), bound.text(&resolver.env.spark)?.ok_or_else(wrong)?);
    }
    read(resolver, resolver.open_delta(&table, name).await?, &options).await.map(Some)
}

pub(super) async fn read(resolver: &Resolver, table: OpenTable, options: &Options) -> Result<Frame> {
    let versions = versions(&resolver.env, &table, options).await?;
    read_changes(&resolver.executor, &table.log, table.snapshot, versions).await
}

/// The first and the last version. Nothing if the times lie outside the log, and the session allows that.
async fn versions(env: &Environment, table: &OpenTable, options: &Options) -> Result<Option<(i64, i64)>> {
    let latest = table.snapshot.version();
    let bound = |side: &str| {
        let version =
            options.parsed(&format!("{side}Version"), "a whole number", |text| text.trim().parse::<i64>().ok())?;
        match (version, options.get(&format!("{side}Timestamp")).map(TimeTravel::timestamp)) {
            (Some(_), Some(_)) => Err(Error::new(
                Class::DELTA_MULTIPLE_CDC_BOUNDARY,
                format!("both {side}Version and {side}Timestamp are given"),
            )),
            (None, Some(TimeTravel::Timestamp(time))) => Ok((None, Some(moment(env, &time)?))),
            (version, _) => Ok((version, None)),
        }
    };
    let is_lenient = env.settings.is_on(&CHANGE_FEED_OUT_OF_RANGE);
    let too_late = || {
        Error::new(
            Class::DELTA_TIMESTAMP_GREATER_THAN_COMMIT,
            format!("the time lies after the table's latest version, {latest}"),
        )
        .with_help(format!("set {} to true to allow that", CHANGE_FEED_OUT_OF_RANGE.key))
    };
    let start = match bound("starting")? {
        (Some(version), _) => Some(version),
        (_, Some(time)) => table
            .log
            .first_version_from(time)
            .await?
            .map_or_else(|| if is_lenient { Ok(None) } else { Err(too_late()) }, |version| Ok(Some(version)))?,
        _ => {
            return Err(Error::new(Class::DELTA_NO_START_FOR_CDC_READ, "a read of changes needs a start")
                .with_help("give startingVersion or startingTimestamp"));
        }
    };
    let end = match bound("ending")? {
        (_, Some(time)) if time > table.snapshot.timestamp() && is_lenient => None,
        (_, Some(time)) => Some(table.log.version_at(time).await?),
        (version, None) => version,
    };
    match (start, end) {
        (Some(start), Some(end)) if end < start => Err(Error::new(
            Class::DELTA_INVALID_CDC_RANGE,
            format!("the range ends at version {end}, before its start at {start}"),
        )),
        (Some(start), _) if start > latest && !is_lenient => Err(Error::new(
            Class::DELTA_CDC_START_VERSION_AFTER_LATEST,
            format!("the range starts at version {start}, and the latest is {latest}"),
        )),
        _ => Ok(start.filter(|start| *start <= latest).map(|start| (start, end.unwrap_or(latest).min(latest)))),
    }
}
