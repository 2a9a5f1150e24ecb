//! `writeStream.start()` and `toTable()`.

use std::sync::Arc;

use siltstone::streams::{DataStreamWriter, MicroBatches, OutputMode, Sink, StreamingQuery, Trigger};
use siltstone_plan::TableRef;
use siltstone_rules::properties::parse_interval;
use siltstone_rules::settings::DEFAULT_FORMAT;
use siltstone_rules::{Class, Error, Options, Result};

use super::foreach_batch::ForeachBatch;
use super::sinks::{Console, Discard, Memory, Table};
use crate::errors::{required, unsupported};
use crate::proto::WriteStreamOperationStart as Start;
use crate::proto::write_stream_operation_start::{SinkDestination, Trigger as GivenTrigger};
use crate::session::ClientSession;
use crate::translate::Translator;

pub(super) async fn start(session: &Arc<ClientSession>, given: &Start) -> Result<StreamingQuery> {
    if given.foreach_writer.is_some() {
        return Err(unsupported("foreach() on a stream; use foreachBatch"));
    }
    let mut translator = Translator::for_action(session);
    let rows = translator.frame(required(given.input.as_ref(), "the DataFrame")?).await?;
    if translator.observes() {
        return Err(unsupported("observe() on a stream; aggregate in foreachBatch"));
    }
    let mode =
        if given.output_mode.is_empty() { OutputMode::Append } else { given.output_mode.parse::<OutputMode>()? };
    let mut writer = rows.write_stream().output_mode(mode).trigger(trigger_of(given)?);
    writer = writer.partition_by(&given.partitioning_column_names).cluster_by(&given.clustering_column_names);
    for (key, value) in &given.options {
        writer = writer.option(key, value);
    }
    if !given.query_name.is_empty() {
        writer = writer.option("queryName", &given.query_name);
    }

    let (name, checkpoint) = (writer.name(), writer.checkpoint()?);
    if let Some(name) = &name
        && session.queries.active().iter().any(|other| other.name() == Some(name.as_str()))
    {
        let message = format!("a query with the name {name} is already active in this session");
        return Err(
            Error::new(Class::SILTSTONE_INVALID_CALL, message).with_help("stop that one, or choose another name")
        );
    }
    // As in Spark, a notebook's cell that is run again takes over from its earlier run.
    if let Some(earlier) = session.queries.active_on(checkpoint.as_ref()) {
        earlier.stop().await;
    }
    let (batches, sink) = with_sink(session, given, writer, mode).await?;
    let query = StreamingQuery::start(batches, sink, name);
    session.queries.add(query.clone(), checkpoint);
    Ok(query)
}

fn trigger_of(given: &Start) -> Result<Trigger> {
    match &given.trigger {
        None => Ok(Trigger::default()),
        Some(GivenTrigger::AvailableNow(_)) => Ok(Trigger::AvailableNow),
        Some(GivenTrigger::Once(_)) => Ok(Trigger::Once),
        Some(GivenTrigger::ProcessingTimeInterval(text)) => {
            parse_interval(text).map(Trigger::ProcessingTime).ok_or_else(|| {
                Error::new(Class::INVALID_INTERVAL_FORMAT, format!("the trigger's time cannot be '{text}'"))
                    .with_help("write it as '10 seconds' or '5 minutes'")
            })
        }
        Some(_) => Err(unsupported("the triggers continuous and realTime; use processingTime")),
    }
}

async fn with_sink(
    session: &Arc<ClientSession>,
    given: &Start,
    writer: DataStreamWriter,
    mode: OutputMode,
) -> Result<(MicroBatches, Arc<dyn Sink>)> {
    let format = match (given.format.as_str(), &given.sink_destination) {
        ("", Some(SinkDestination::TableName(name))) if session.engine.table(name).await.is_ok() => "delta".to_owned(),
        ("", _) => session.engine.conf(DEFAULT_FORMAT.key).unwrap_or_default().to_lowercase(),
        (format, _) => format.to_lowercase(),
    };
    let sink: Arc<dyn Sink> = match (&given.foreach_batch, format.as_str()) {
        (Some(_), _) if !given.partitioning_column_names.is_empty() => {
            return Err(Error::new(Class::SILTSTONE_INVALID_CALL, "foreachBatch does not support partitioning")
                .with_help("call partitionBy on the writer inside the function"));
        }
        (Some(function), _) => Arc::new(ForeachBatch::new(session, function)?),
        (None, "delta") => {
            let table = match &given.sink_destination {
                Some(SinkDestination::TableName(name)) => Some(siltstone_sql::parse_table_ref(name)?),
                Some(SinkDestination::Path(path)) => Some(TableRef::delta_path(path)),
                None => None,
            };
            let (batches, sink) = writer.into_delta(table).await?;
            return Ok((batches, Arc::new(Table { session: session.clone(), sink })));
        }
        (None, "memory") => {
            let name = writer.name().ok_or_else(|| {
                Error::new(Class::SILTSTONE_INVALID_CALL, "queryName must be specified for memory sink")
                    .with_help("call queryName, which names the view of the rows")
            })?;
            let batches = writer.batches().await?;
            if batches.is_resumed() && mode != OutputMode::Complete {
                let message =
                    "This query does not support recovering from checkpoint location: its earlier rows are gone";
                return Err(
                    Error::new(Class::SILTSTONE_CHECKPOINT_MISMATCH, message).with_help("leave the checkpoint out")
                );
            }
            let sink = Memory::named(&session.engine, &name, batches.schema().clone(), mode).await?;
            return Ok((batches, Arc::new(sink)));
        }
        (None, "console") => Arc::new(Console::new(&session.engine, &given.options.iter().collect::<Options>())?),
        (None, "noop") => Arc::new(Discard),
        (None, other) => {
            return Err(Error::unsupported(format!("Siltstone does not write a stream as {other}"))
                .with_help("use the format delta, console or memory, or write each batch in foreachBatch"));
        }
    };
    Ok((writer.batches().await?, sink))
}
