//! Where in a Delta table the first batch of a stream begins.

use serde::{Deserialize, Serialize};
use siltstone_plan::Expression;
use siltstone_rules::settings::CHANGE_FEED_OUT_OF_RANGE;
use siltstone_rules::streaming::DeltaOffset;
use siltstone_rules::{Class, Error, Result};

use super::Opening;
use super::delta_mark::CommitMark;
use super::delta_options::Start;
use crate::resolve::{OpenTable, moment};
use crate::streams::journal::mismatch;

/// Spark keeps nothing in a Delta source's folder, and leaves this file alone.
const NOTE: &str = "siltstone_start";

/// The version that an option stood for at the first run. At a later one `latest` would leave a gap.
#[derive(Serialize, Deserialize)]
struct StartNote {
    option: String,
    version: i64,
    /// Of the commit before that version.
    #[serde(default)]
    mark: Option<String>,
}

/// `first_end` is where the first batch ends, if it has been begun.
pub(super) async fn first_offset(
    opening: &Opening<'_>,
    table: &OpenTable,
    start: &Start,
    first_end: Option<DeltaOffset>,
) -> Result<DeltaOffset> {
    let latest = table.snapshot.version();
    let option = match start {
        Start::Snapshot => {
            return Ok(first_end.map_or(DeltaOffset::before_snapshot(latest), DeltaOffset::start_of_first_batch));
        }
        Start::Version(version) if *version <= latest && table.log.commit(*version).await?.is_some() => {
            return Ok(DeltaOffset::before(*version));
        }
        Start::Version(version) => {
            let earliest = table.log.earliest_commit().await?.unwrap_or(latest);
            return Err(Error::new(
                Class::DELTA_VERSION_NOT_FOUND,
                format!("{} has no version {version}", table.label),
            )
            .with_help(format!("its log has the versions from {earliest} to {latest}; latest starts after those")));
        }
        Start::Latest => "latest",
        Start::Timestamp(time) => time.as_str(),
    };
    let journal = &opening.journal;
    if let Some(lines) = journal.lines(NOTE).await? {
        let note: StartNote = journal.parsed(NOTE, lines.first())?;
        if note.option == option {
            if let Some(mark) = &note.mark {
                CommitMark::parse(mark)?.ensure_in(table).await?;
            }
            return Ok(DeltaOffset::before(note.version));
        }
    }
    let version = match start {
        Start::Timestamp(time) => version_from(opening, table, time).await?,
        _ if first_end.is_some() => {
            return Err(mismatch("its first batch was begun at another start than the latest version").with_help(
                "until that batch is done, repeat the first run's startingVersion, or its --from-version for follow",
            ));
        }
        _ => latest + 1,
    };
    let mark = CommitMark::at(table, version - 1).await?.map(|mark| mark.to_string());
    let note = serde_json::to_string(&StartNote { option: option.to_owned(), version, mark }).map_err(Error::wrap)?;
    journal.replace(NOTE, format!("v1\n{note}").into()).await?;
    Ok(DeltaOffset::before(version))
}

async fn version_from(opening: &Opening<'_>, table: &OpenTable, time: &str) -> Result<i64> {
    let (env, latest) = (&opening.resolver.env, table.snapshot.version());
    let millis = moment(env, &Expression::string(time))?;
    match table.log.first_version_from(millis).await? {
        Some(version) => Ok(version),
        None if env.settings.is_on(&CHANGE_FEED_OUT_OF_RANGE) => Ok(latest + 1),
        None => {
            let message = format!("{time} lies after the latest version of {}, {latest}", table.label);
            Err(Error::new(Class::DELTA_TIMESTAMP_GREATER_THAN_COMMIT, message)
                .with_help("set startingVersion to latest to read only what is still to come"))
        }
    }
}
