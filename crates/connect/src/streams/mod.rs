//! Structured Streaming's commands: those that start a stream, that watch one, and that watch them all.

mod foreach_batch;
mod sinks;
mod start;

use std::sync::Arc;
use std::time::Duration;

use siltstone::streams::{QueryStatus, StreamingQuery};
use siltstone_rules::{Class, Error, Result};

use crate::errors::{STREAM_EXCEPTION, invalid, required, unsupported};
use crate::proto;
use crate::proto::command::CommandType;
use crate::proto::execute_plan_response::ResponseType;
use crate::proto::streaming_query_command::Command as QueryCommand;
use crate::proto::streaming_query_command_result::{self as of_query, ResultType as QueryResult};
use crate::proto::streaming_query_manager_command::Command as ManagerCommand;
use crate::proto::streaming_query_manager_command_result::{self as of_manager, ResultType as ManagerResult};
use crate::queries::Queries;
use crate::session::ClientSession;

/// A wait for any stream's end also covers those that start meanwhile.
const LOOK_EVERY: Duration = Duration::from_millis(20);

pub(crate) fn is_about_streams(command: &CommandType) -> bool {
    use CommandType::{StreamingQueryCommand, StreamingQueryManagerCommand, WriteStreamOperationStart};
    matches!(command, WriteStreamOperationStart(_) | StreamingQueryCommand(_) | StreamingQueryManagerCommand(_))
}

pub(crate) async fn run(session: &Arc<ClientSession>, command: &CommandType) -> Result<ResponseType> {
    Ok(match command {
        CommandType::WriteStreamOperationStart(given) => {
            let query = Box::pin(start::start(session, given)).await?;
            ResponseType::WriteStreamOperationStartResult(proto::WriteStreamOperationStartResult {
                query_id: Some(id_of(&query)),
                name: query.name().unwrap_or_default().to_owned(),
                ..Default::default()
            })
        }
        CommandType::StreamingQueryCommand(given) => {
            let run_id = &required(given.query_id.as_ref(), "the stream's id")?.run_id;
            let query = session.queries.of_run(run_id).ok_or_else(|| invalid("the session has no such stream"))?;
            let result_type = about_one(&query, required(given.command.as_ref(), "the call on the stream")?).await?;
            let query_id = Some(id_of(&query));
            ResponseType::StreamingQueryCommandResult(proto::StreamingQueryCommandResult { query_id, result_type })
        }
        CommandType::StreamingQueryManagerCommand(given) => {
            let result_type =
                about_all(&session.queries, required(given.command.as_ref(), "the call on the streams")?).await?;
            ResponseType::StreamingQueryManagerCommandResult(proto::StreamingQueryManagerCommandResult { result_type })
        }
        _ => return Err(invalid("the command is not about streams")),
    })
}

fn id_of(query: &StreamingQuery) -> proto::StreamingQueryInstanceId {
    proto::StreamingQueryInstanceId { id: query.id().to_owned(), run_id: query.run_id().to_owned() }
}

/// As in Spark, a stream's failure has one class, and its cause is in the message.
fn failed(query: &StreamingQuery, cause: &Error) -> Error {
    let (id, run) = (query.id(), query.run_id());
    Error::new(Class::STREAM_FAILED, format!("Query [id = {id}, runId = {run}] terminated with exception: {cause}"))
}

/// Whether the end came in time.
async fn within(timeout_ms: Option<i64>, end: impl Future<Output = Result<()>>) -> Result<bool> {
    let Some(millis) = timeout_ms else { return end.await.map(|()| true) };
    let ended = tokio::time::timeout(Duration::from_millis(u64::try_from(millis).unwrap_or(0)), end).await;
    ended.map_or(Ok(false), |end| end.map(|()| true))
}

async fn about_one(query: &StreamingQuery, command: &QueryCommand) -> Result<Option<QueryResult>> {
    let progress = |most: usize| {
        let recent_progress_json = query.recent_progress(most).iter().map(ToString::to_string).collect();
        QueryResult::RecentProgress(of_query::RecentProgressResult { recent_progress_json })
    };
    Ok(Some(match command {
        QueryCommand::Status(_) => QueryResult::Status(status_of(query)),
        QueryCommand::LastProgress(_) => progress(1),
        QueryCommand::RecentProgress(_) => progress(usize::MAX),
        QueryCommand::Stop(_) => {
            query.stop().await;
            return Ok(None);
        }
        QueryCommand::ProcessAllAvailable(_) => {
            return query.process_all_available().await.map(|()| None).map_err(|cause| failed(query, &cause));
        }
        QueryCommand::Explain(_) => return Err(unsupported("explain() of a stream; each batch has a plan of its own")),
        QueryCommand::Exception(_) => {
            let message = query.exception().map(|cause| format!("{STREAM_EXCEPTION}: {}", failed(query, &cause)));
            let error_class = message.as_ref().map(|_| STREAM_EXCEPTION.to_owned());
            QueryResult::Exception(of_query::ExceptionResult {
                exception_message: message,
                error_class,
                stack_trace: None,
            })
        }
        QueryCommand::AwaitTermination(wait) => {
            let terminated =
                within(wait.timeout_ms, query.await_termination()).await.map_err(|cause| failed(query, &cause))?;
            QueryResult::AwaitTermination(of_query::AwaitTerminationResult { terminated })
        }
    }))
}

/// In Spark's words, which jobs compare with.
fn status_of(query: &StreamingQuery) -> of_query::StatusResult {
    let status = query.status();
    let status_message = match (status, query.exception()) {
        (QueryStatus::Ended, Some(cause)) => format!("Terminated with exception: {cause}"),
        (QueryStatus::Ended, None) => "Stopped".to_owned(),
        (QueryStatus::Looking, _) => "Getting offsets".to_owned(),
        (QueryStatus::Processing, _) => "Processing new data".to_owned(),
        (QueryStatus::Pausing, _) => "Waiting for next trigger".to_owned(),
        (QueryStatus::Idle, _) => "Waiting for data to arrive".to_owned(),
    };
    of_query::StatusResult {
        status_message,
        is_data_available: matches!(status, QueryStatus::Processing | QueryStatus::Pausing),
        is_trigger_active: matches!(status, QueryStatus::Looking | QueryStatus::Processing),
        is_active: status != QueryStatus::Ended,
    }
}

async fn about_all(queries: &Queries, command: &ManagerCommand) -> Result<Option<ManagerResult>> {
    let instance = |query: &StreamingQuery| of_manager::StreamingQueryInstance {
        id: Some(id_of(query)),
        name: query.name().map(str::to_owned),
    };
    Ok(Some(match command {
        ManagerCommand::Active(_) => ManagerResult::Active(of_manager::ActiveResult {
            active_queries: queries.active().iter().map(instance).collect(),
        }),
        ManagerCommand::GetQuery(id) => {
            let found = queries.active().into_iter().find(|query| query.id() == id.as_str());
            return Ok(found.as_ref().map(instance).map(ManagerResult::Query));
        }
        ManagerCommand::AwaitAnyTermination(wait) => {
            let terminated = within(wait.timeout_ms, any_end(queries)).await?;
            ManagerResult::AwaitAnyTermination(of_manager::AwaitAnyTerminationResult { terminated })
        }
        ManagerCommand::ResetTerminated(_) => {
            queries.forget_ended();
            ManagerResult::ResetTerminated(true)
        }
        ManagerCommand::AddListener(_) | ManagerCommand::RemoveListener(_) | ManagerCommand::ListListeners(_) => {
            return Err(unsupported("listeners of streams; use lastProgress"));
        }
    }))
}

async fn any_end(queries: &Queries) -> Result<()> {
    while queries.ended().is_empty() {
        tokio::time::sleep(LOOK_EVERY).await;
    }
    queries.ended().iter().rev().find_map(|query| Some(failed(query, &query.exception()?))).map_or(Ok(()), Err)
}
