//! The calls of the protocol. Each finds its session, and hands the request to the module that answers it.

use std::sync::Arc;

use futures::future::BoxFuture;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use siltstone::Session;
use siltstone_rules::{Class, Error, Result};
use tonic::{Request, Response, Status, Streaming};
use uuid::Uuid;

use crate::clients::{Caller, Client, Clients};
use crate::errors::{self, invalid, required};
use crate::operation::Operation;
use crate::proto::execute_plan_request::request_option::RequestOption;
use crate::proto::get_status_response::OperationStatus;
use crate::proto::get_status_response::operation_status::OperationState;
use crate::proto::interrupt_request::{Interrupt, InterruptType};
use crate::proto::release_execute_request::Release;
use crate::proto::spark_connect_service_server::SparkConnectService;
use crate::proto::*;
use crate::session::{ClientSession, Shared};
use crate::{analyze, config, execute};

type Answer<T> = std::result::Result<Response<T>, Status>;
type Responses = BoxStream<'static, std::result::Result<ExecutePlanResponse, Status>>;

pub(crate) struct Service {
    pub origin: Session,
    pub shared: Arc<Shared>,
    pub clients: Arc<Clients>,
    /// Where plans are analysed and run.
    pub work: tokio::runtime::Handle,
}

/// Every request has these fields, but no common type.
macro_rules! caller {
    ($request:expr) => {
        caller!($request, $request.client_observed_server_side_session_id.as_deref())
    };
    ($request:expr, $known_as:expr) => {
        Caller {
            user: $request.user_context.as_ref().map_or("", |context| &context.user_id),
            session_id: &$request.session_id,
            known_as: $known_as,
        }
    };
}

/// Answers with a response, which gets the session's ids, or with an error.
macro_rules! answer {
    ($client:expr, $outcome:expr) => {{
        let mut response = $outcome.map_err(|error: Error| status_for(&$client, &error))?;
        (response.session_id, response.server_side_session_id) = ($client.id.clone(), $client.server_side_id.clone());
        Ok(Response::new(response))
    }};
}

fn status(error: Error) -> Status {
    errors::status(&error, None)
}

fn status_for(client: &Client, error: &Error) -> Status {
    errors::status(error, errors::is_long(error).then(|| client.keep_error(error)))
}

async fn responses(client: Arc<Client>, operation: Result<Arc<Operation>>, after: Option<&str>) -> Answer<Responses> {
    let responses = operation.and_then(|operation| operation.read_after(after)).map_err(status)?;
    let mut responses = Box::pin(responses.map_err(move |error| status_for(&client, &error)).peekable());
    // The headers then leave with the first response, and the client is woken once.
    responses.as_mut().peek().await;
    Ok(Response::new(responses))
}

impl Service {
    fn open(&self, caller: &Caller) -> std::result::Result<Arc<Client>, Status> {
        let new = || Ok(ClientSession::new(&self.origin, self.shared.clone(), Arc::default()));
        self.clients.find_or(caller, new).map_err(status)
    }

    fn find(&self, caller: &Caller) -> std::result::Result<Arc<Client>, Status> {
        self.clients.find(caller).map_err(status)
    }

    async fn execute_plan(&self, request: Request<ExecutePlanRequest>) -> Answer<Responses> {
        let request = request.into_inner();
        let client = self.open(&caller!(request))?;
        let id = request.operation_id.unwrap_or_else(|| Uuid::new_v4().to_string());
        let start = || {
            let mut options = request.request_options.iter().filter_map(|option| option.request_option.as_ref());
            let is_reattachable = options.any(|it| matches!(it, RequestOption::ReattachOptions(it) if it.reattachable));
            let envelope = ExecutePlanResponse {
                session_id: client.id.clone(),
                server_side_session_id: client.server_side_id.clone(),
                operation_id: id.clone(),
                ..Default::default()
            };
            let operation = Operation::new(envelope, request.tags, is_reattachable);
            let work = execute::run(client.session.clone(), request.plan, operation.clone());
            match self.origin.has_cluster() {
                true => operation.start(&self.work, work),
                false => operation.start(&self.work, operation.stop.govern(work)),
            }
            operation
        };
        let operation = client.operation_or(&id, start);
        responses(client, operation, None).await
    }

    async fn reattach_execute(&self, request: Request<ReattachExecuteRequest>) -> Answer<Responses> {
        let request = request.into_inner();
        let client = self.find(&caller!(request))?;
        let operation = client.operation(&request.operation_id);
        responses(client, operation, request.last_response_id.as_deref()).await
    }

    async fn release_execute(&self, request: Request<ReleaseExecuteRequest>) -> Answer<ReleaseExecuteResponse> {
        let request = request.into_inner();
        let client = self.find(&caller!(request))?;
        let operation = client.operation(&request.operation_id).ok();
        match (&operation, request.release) {
            (Some(operation), Some(Release::ReleaseUntil(until))) => operation.release_until(&until.response_id),
            _ => client.release(|operation| operation.id() == request.operation_id),
        }
        let operation_id = operation.map(|operation| operation.id().to_owned());
        answer!(client, Ok(ReleaseExecuteResponse { operation_id, ..Default::default() }))
    }

    async fn interrupt(&self, request: Request<InterruptRequest>) -> Answer<InterruptResponse> {
        let request = request.into_inner();
        let client = self.open(&caller!(request))?;
        let interrupted = match (request.interrupt_type(), &request.interrupt) {
            (InterruptType::All, _) => Ok(client.interrupt(|_| true)),
            (InterruptType::Tag, Some(Interrupt::OperationTag(tag))) => {
                Ok(client.interrupt(|it| it.tags.contains(tag)))
            }
            (InterruptType::OperationId, Some(Interrupt::OperationId(id))) => Ok(client.interrupt(|it| it.id() == id)),
            _ => Err(invalid("an interrupt must say what it stops")),
        };
        answer!(client, interrupted.map(|interrupted_ids| InterruptResponse { interrupted_ids, ..Default::default() }))
    }

    async fn get_status(&self, request: Request<GetStatusRequest>) -> Answer<GetStatusResponse> {
        let request = request.into_inner();
        let client = self.open(&caller!(request))?;
        let ids = match request.operation_status.map(|asked| asked.operation_ids) {
            Some(ids) if ids.is_empty() => client.operations().iter().map(|it| it.id().to_owned()).collect(),
            ids => ids.unwrap_or_default(),
        };
        let of_one = |operation_id: String| {
            let state = match client.operation(&operation_id).map(|operation| operation.end()) {
                Err(_) => OperationState::Unknown,
                Ok(None) => OperationState::Running,
                Ok(Some(Ok(()))) => OperationState::Succeeded,
                Ok(Some(Err(error))) if error.condition() == Class::OPERATION_CANCELED => OperationState::Cancelled,
                Ok(Some(Err(_))) => OperationState::Failed,
            };
            OperationStatus { operation_id, state: state.into(), ..Default::default() }
        };
        let operation_statuses = ids.into_iter().map(of_one).collect();
        answer!(client, Ok(GetStatusResponse { operation_statuses, ..Default::default() }))
    }

    async fn analyze_plan(&self, request: Request<AnalyzePlanRequest>) -> Answer<AnalyzePlanResponse> {
        let request = request.into_inner();
        let client = self.open(&caller!(request))?;
        let session = client.session.clone();
        // On a task of its own, so that a fault is an error and not a lost connection, which the client would retry.
        let mut task = tokio::task::JoinSet::new();
        let analysis = async move { analyze::answer(&session, required(request.analyze, "the analysis")?).await };
        task.spawn_on(analysis, &self.work);
        let result = task.join_next().await.map(|joined| joined.map_err(Error::wrap).flatten()).transpose();
        answer!(client, result.map(|result| AnalyzePlanResponse { result, ..Default::default() }))
    }

    async fn config(&self, request: Request<ConfigRequest>) -> Answer<ConfigResponse> {
        let request = request.into_inner();
        let client = self.open(&caller!(request))?;
        let asked = required(request.operation.and_then(|operation| operation.op_type), "the call on the settings");
        answer!(client, asked.and_then(|asked| config::answer(&client.session, asked)))
    }

    async fn add_artifacts(&self, request: Request<Streaming<AddArtifactsRequest>>) -> Answer<AddArtifactsResponse> {
        let mut requests = request.into_inner();
        let Some(first) = requests.message().await? else { return Ok(Response::new(Default::default())) };
        let client = self.open(&caller!(first))?;
        let all = futures::stream::iter([Ok(first)]).chain(requests);
        let parts = all.map(|part| required(part.map_err(|it| invalid(it.message()))?.payload, "a part of a file"));
        let received = client.session.artifacts.receive(parts).await;
        answer!(client, received.map(|artifacts| AddArtifactsResponse { artifacts, ..Default::default() }))
    }

    async fn artifact_status(&self, request: Request<ArtifactStatusesRequest>) -> Answer<ArtifactStatusesResponse> {
        let request = request.into_inner();
        let client = self.open(&caller!(request))?;
        let of_one =
            |name: &String| artifact_statuses_response::ArtifactStatus { exists: client.session.artifacts.has(name) };
        let statuses = request.names.iter().map(|name| (name.clone(), of_one(name))).collect();
        answer!(client, Ok(ArtifactStatusesResponse { statuses, ..Default::default() }))
    }

    async fn fetch_error_details(
        &self,
        request: Request<FetchErrorDetailsRequest>,
    ) -> Answer<FetchErrorDetailsResponse> {
        let request = request.into_inner();
        let client = self.find(&caller!(request))?;
        answer!(client, Ok(client.error(&request.error_id).as_ref().map(errors::in_full).unwrap_or_default()))
    }

    async fn clone_session(&self, request: Request<CloneSessionRequest>) -> Answer<CloneSessionResponse> {
        let request = request.into_inner();
        let client = self.open(&caller!(request))?;
        let new_session_id = request.new_session_id.clone().unwrap_or_else(|| Uuid::new_v4().to_string());
        let (new, old) = (Caller { session_id: &new_session_id, ..caller!(request, None) }, &client.session);
        let copy = match self.clients.find(&new) {
            Ok(_) => Err(invalid("the id for the clone is that of another session")),
            Err(_) => self
                .clients
                .find_or(&new, || Ok(ClientSession::new(&old.engine, self.shared.clone(), old.artifacts.clone()))),
        };
        let cloned = copy.map(|copy| CloneSessionResponse {
            new_session_id: copy.id.clone(),
            new_server_side_session_id: copy.server_side_id.clone(),
            ..Default::default()
        });
        answer!(client, cloned)
    }

    async fn release_session(&self, request: Request<ReleaseSessionRequest>) -> Answer<ReleaseSessionResponse> {
        let request = request.into_inner();
        if let Ok(client) = self.clients.find(&caller!(request, None)) {
            self.clients.close(|other| other.server_side_id == client.server_side_id).await;
        }
        Ok(Response::new(ReleaseSessionResponse { session_id: request.session_id, ..Default::default() }))
    }
}

/// Hands each call to the method of its name. With `async_trait`, rustc would take seconds to prove each of them `Send`.
macro_rules! calls {
    ($($name:ident($request:ty) -> $response:ty;)*) => {$(
        fn $name<'service, 'call>(&'service self, request: Request<$request>) -> BoxFuture<'call, Answer<$response>>
        where
            'service: 'call,
            Self: 'call,
        {
            fn boxed(service: &Service, request: Request<$request>) -> BoxFuture<'_, Answer<$response>> {
                Box::pin(service.$name(request))
            }
            boxed(self, request)
        }
    )*};
}

impl SparkConnectService for Service {
    type ExecutePlanStream = Responses;
    type ReattachExecuteStream = Responses;

    calls! {
        execute_plan(ExecutePlanRequest) -> Responses;
        reattach_execute(ReattachExecuteRequest) -> Responses;
        release_execute(ReleaseExecuteRequest) -> ReleaseExecuteResponse;
        interrupt(InterruptRequest) -> InterruptResponse;
        get_status(GetStatusRequest) -> GetStatusResponse;
        analyze_plan(AnalyzePlanRequest) -> AnalyzePlanResponse;
        config(ConfigRequest) -> ConfigResponse;
        add_artifacts(Streaming<AddArtifactsRequest>) -> AddArtifactsResponse;
        artifact_status(ArtifactStatusesRequest) -> ArtifactStatusesResponse;
        fetch_error_details(FetchErrorDetailsRequest) -> FetchErrorDetailsResponse;
        clone_session(CloneSessionRequest) -> CloneSessionResponse;
        release_session(ReleaseSessionRequest) -> ReleaseSessionResponse;
    }
}
