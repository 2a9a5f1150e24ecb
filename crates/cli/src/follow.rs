//! `siltstone follow`: prints a table's changes as they land.

use siltstone::streams::Trigger;
use siltstone::{Class, DeltaTable, Result};

use crate::args::Follow;
use crate::commands::{App, in_sql};
use crate::messages;
use crate::results::{OutputReader, RowPrinter};

pub async fn run(app: &App, Follow { table, from_version, checkpoint, available_now, option }: Follow) -> Result<()> {
    let name = in_sql(&table);
    let detail = DeltaTable::for_name(&app.session, &name).await?.detail().await?;
    let has_feed = "lower(try_element_at(properties, 'delta.enableChangeDataFeed')) = 'true'";
    let has_feed = detail.filter(has_feed).await?.count().await? > 0;

    let mut reader = app.session.read_stream().option("readChangeFeed", has_feed.to_string());
    if !option.iter().any(|(key, _)| key.eq_ignore_ascii_case("startingTimestamp")) || from_version.is_some() {
        reader =
            reader.option("startingVersion", from_version.map_or("latest".to_owned(), |version| version.to_string()));
    }
    let rows = option.into_iter().fold(reader, |reader, (key, value)| reader.option(key, value)).table(&name).await?;
    let writer = rows.write_stream().trigger(if available_now { Trigger::AvailableNow } else { Trigger::default() });
    let writer = checkpoint.into_iter().fold(writer, |writer, folder| writer.option("checkpointLocation", folder));
    let (mut batches, mut printer) = (writer.batches().await?, RowPrinter::new(app.format));
    if !available_now {
        let what = if has_feed { "changes" } else { "new rows" };
        messages::note(&format!("following the {what} of {table}; Ctrl-C ends that"));
    }
    while let Some(batch) = batches.next().await.map_err(|error| match error.condition() {
        Class::DELTA_SOURCE_IGNORE_DELETE | Class::DELTA_SOURCE_TABLE_IGNORE_CHANGES => error.with_help(
            "--option skipChangeCommits=true passes over such commits; later ones can be shown once the table has \
             the property delta.enableChangeDataFeed",
        ),
        _ => error,
    })? {
        // A batch that nobody has read whole is not committed.
        if printer.print(batch.rows()).await? == OutputReader::Gone {
            break;
        }
    }
    Ok(())
}
