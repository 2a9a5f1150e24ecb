//! One plan on the cluster, from its submission to its last row.
//!
//! Ballista's own client neither cancels a job that is dropped nor keeps the order of the partitions.

use std::time::{Duration, Instant};

use ballista_core::serde::protobuf::job_status::Status;
use ballista_core::serde::protobuf::scheduler_grpc_client::SchedulerGrpcClient;
use ballista_core::serde::protobuf::{
    CancelJobParams, CleanJobDataParams, ExecuteQueryParams, GetJobStatusParams, PartitionLocation,
    execute_query_result,
};
use ballista_core::utils::{GrpcClientConfig, create_grpc_client_endpoint};
use ballista_core::version::insert_version_header;
use futures::{StreamExt, TryStreamExt, stream};
use siltstone::{BatchStream, Class, Error, Result};
use tonic::codegen::{Service, http};
use tonic::transport::Channel;

use crate::errors::{failed, unreachable};
use crate::results::Part;
use crate::{Address, MOST_MESSAGE_BYTES, Token};

/// Our scheduler cancels a job that has lost finished work with an executor, and the client begins it again.
const CANCELLED: &str = "Cancelled";
const ATTEMPTS: usize = 3;
/// A scheduler that does not know a job after this long has been restarted.
const UNKNOWN_FOR: Duration = Duration::from_secs(10);
const TIME_TO_CANCEL: Duration = Duration::from_millis(500);

type Scheduler = SchedulerGrpcClient<Channel>;

/// Dropping it ends the job, or frees its results on the executors.
pub(crate) struct Job {
    address: Address,
    token: Option<Token>,
    scheduler: Scheduler,
    id: String,
    is_running: bool,
}

/// A scheduler that has never had an executor would keep the job waiting for ever.
async fn ensure_executors(mut channel: Channel, address: &Address) -> Result<()> {
    let request = http::Request::get("/readyz").body(tonic::body::Body::empty()).map_err(failed)?;
    let answer = async {
        std::future::poll_fn(|context| channel.poll_ready(context)).await?;
        channel.call(request).await
    };
    match answer.await.map_err(|error| unreachable(address, &error))?.status() {
        http::StatusCode::SERVICE_UNAVAILABLE => {
            let message = format!("the scheduler at {address} has no executor");
            Err(Error::new(Class::SILTSTONE_CLUSTER_UNREACHABLE, message)
                .with_help(format!("start one with `siltstone-cluster executor --scheduler {address}`")))
        }
        _ => Ok(()),
    }
}

async fn connect(address: &Address, token: Option<&Token>) -> Result<Channel> {
    let endpoint = create_grpc_client_endpoint(format!("http://{address}"), Some(&GrpcClientConfig::default()));
    let endpoint = endpoint.and_then(|endpoint| token.into_iter().try_fold(endpoint, |it, token| token.sign(it)));
    async { endpoint?.connect().await }.await.map_err(|error| unreachable(address, &error))
}

impl Job {
    pub async fn run(address: &Address, token: Option<&Token>, query: ExecuteQueryParams) -> Result<BatchStream> {
        let channel = connect(address, token).await?;
        ensure_executors(channel.clone(), address).await?;
        let scheduler = Scheduler::new(channel)
            .max_encoding_message_size(MOST_MESSAGE_BYTES as usize)
            .max_decoding_message_size(MOST_MESSAGE_BYTES as usize);
        let mut attempt = 0;
        loop {
            attempt += 1;
            let mut job = Self::submit(address, token, scheduler.clone(), query.clone()).await?;
            let ended = job.wait().await;
            job.is_running = false;
            // No row has been handed on yet, so whatever is lost up to here can be computed again.
            let reached = match ended? {
                Some(locations) => Part::reach_all(locations, token).await,
                None => Err(failed("the job lost an executor")),
            };
            let parts = match reached {
                Err(_) if attempt < ATTEMPTS => continue,
                reached => reached?,
            };
            let fetch_while_kept = move |part: Part| {
                let _kept = &job;
                part.fetch()
            };
            return Ok(stream::iter(parts).then(fetch_while_kept).try_flatten().boxed());
        }
    }

    async fn submit(
        address: &Address,
        token: Option<&Token>,
        mut scheduler: Scheduler,
        query: ExecuteQueryParams,
    ) -> Result<Self> {
        let mut request = tonic::Request::new(query);
        insert_version_header(request.metadata_mut());
        let refusal = |status: tonic::Status| match status.code() {
            tonic::Code::Unauthenticated => {
                Token::refusal(format!("the scheduler at {address} says: {}", status.message()))
            }
            _ => failed(status.message()),
        };
        match scheduler.execute_query(request).await.map_err(refusal)?.into_inner().result {
            Some(execute_query_result::Result::Success(taken)) => Ok(Self {
                address: address.clone(),
                token: token.cloned(),
                scheduler,
                id: taken.job_id,
                is_running: true,
            }),
            refusal => Err(failed(format!("{refusal:?}"))),
        }
    }

    /// Where the results are, or nothing if the job was cancelled.
    async fn wait(&mut self) -> Result<Option<Vec<PartitionLocation>>> {
        let started = Instant::now();
        loop {
            tokio::time::sleep((started.elapsed() / 16).clamp(Duration::from_millis(1), Duration::from_millis(200)))
                .await;
            let answer = self.scheduler.get_job_status(GetJobStatusParams { job_id: self.id.clone() }).await;
            let answer =
                answer.map_err(|status| failed(format!("the scheduler does not answer: {}", status.message())))?;
            match answer.into_inner().status.and_then(|job| job.status) {
                Some(Status::Successful(done)) => return Ok(Some(done.partition_location)),
                Some(Status::Failed(failure)) if failure.error == CANCELLED => return Ok(None),
                Some(Status::Failed(failure)) => return Err(failed(failure.error)),
                None if started.elapsed() > UNKNOWN_FOR => return Err(failed("the scheduler has forgotten the job")),
                _ => {}
            }
        }
    }
}

/// If neither request arrives, the job ends by itself, and the scheduler frees its results later.
impl Drop for Job {
    fn drop(&mut self) {
        let (job_id, mut scheduler) = (std::mem::take(&mut self.id), self.scheduler.clone());
        if self.is_running {
            // After Ctrl-C the runtime is about to end, so this has a thread and a connection of its own.
            std::thread::scope(|scope| drop(scope.spawn(|| cancel(&self.address, self.token.as_ref(), job_id)).join()));
        } else if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move {
                scheduler.clean_job_data(CleanJobDataParams { job_id, ..Default::default() }).await
            });
        }
    }
}

fn cancel(address: &Address, token: Option<&Token>, job_id: String) {
    let request =
        async { Scheduler::new(connect(address, token).await.ok()?).cancel_job(CancelJobParams { job_id }).await.ok() };
    if let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build() {
        runtime.block_on(async { drop(tokio::time::timeout(TIME_TO_CANCEL, request).await) });
    }
}
