//! One execution of a plan, and its responses on their way to a client that may lose its connection and come back.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::Stream;
use prost::Message;
use siltstone_rules::{Class, Error, Result};
use siltstone_spark::StopSignal;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::task::AbortHandle;
use uuid::Uuid;

use crate::proto::ExecutePlanResponse;
use crate::proto::execute_plan_response::{ResponseType, ResultComplete};

/// The work waits while so many bytes have not been sent.
const MOST_UNSENT: usize = 4 << 20;
/// So much of what was sent is kept until the client says that it has arrived.
const MOST_UNCONFIRMED: usize = 32 << 20;

pub(crate) struct Operation {
    /// The ids that every response carries.
    envelope: ExecutePlanResponse,
    pub tags: Vec<String>,
    pub is_reattachable: bool,
    pub stop: StopSignal,
    state: watch::Sender<State>,
}

#[derive(Default)]
struct State {
    responses: VecDeque<ExecutePlanResponse>,
    /// How many of `responses` the latest reader has had.
    sent: usize,
    /// The id of the last response that has been dropped.
    released: Option<String>,
    /// The number of the latest reader. An earlier one ends.
    reader: u64,
    /// When the latest reader left. The call that starts an operation is its first.
    unread_since: Option<Instant>,
    work: Option<AbortHandle>,
    end: Option<Result<()>>,
}

impl State {
    fn release(&mut self, count: usize) {
        self.released = self.responses.drain(..count).next_back().map(|last| last.response_id).or(self.released.take());
        self.sent = self.sent.saturating_sub(count);
    }

    /// How many responses there are up to this one, and with it.
    fn count_until(&self, id: Option<&str>) -> Option<usize> {
        let kept = self.responses.iter().position(|response| Some(response.response_id.as_str()) == id);
        kept.map(|position| position + 1).or((self.released.as_deref() == id).then_some(0))
    }
}

fn size_of<'a>(responses: impl Iterator<Item = &'a ExecutePlanResponse>) -> usize {
    responses.map(Message::encoded_len).sum()
}

impl Operation {
    pub fn new(envelope: ExecutePlanResponse, tags: Vec<String>, is_reattachable: bool) -> Arc<Self> {
        Arc::new(Self { envelope, tags, is_reattachable, stop: StopSignal::default(), state: watch::Sender::default() })
    }

    pub fn id(&self) -> &str {
        &self.envelope.operation_id
    }

    /// Runs the work apart from any connection.
    pub fn start(self: &Arc<Self>, threads: &Handle, work: impl Future<Output = Result<()>> + Send + 'static) {
        let (task, operation) = (threads.spawn(work), self.clone());
        self.state.send_modify(|state| state.work = Some(task.abort_handle()));
        tokio::spawn(async move {
            let end = task.await.unwrap_or_else(|stop| match stop.is_cancelled() {
                true => Err(Error::new(Class::OPERATION_CANCELED, "the operation was interrupted")
                    .with_help("a table holds all of a commit or none of it; its history shows which")),
                false => Err(Error::internal("the work stopped on a fault in Siltstone")),
            });
            let complete = ResponseType::ResultComplete(ResultComplete {});
            let last = (end.is_ok() && operation.is_reattachable)
                .then(|| operation.sealed(ExecutePlanResponse { response_type: Some(complete), ..Default::default() }));
            operation.state.send_modify(|state| {
                state.responses.extend(last);
                state.end = Some(end);
            });
        });
    }

    fn sealed(&self, response: ExecutePlanResponse) -> ExecutePlanResponse {
        let ExecutePlanResponse { response_type, schema, observed_metrics, .. } = response;
        let response_id = Uuid::new_v4().to_string();
        ExecutePlanResponse { response_type, schema, observed_metrics, response_id, ..self.envelope.clone() }
    }

    /// Waits while the client is behind.
    pub async fn send(&self, response: ExecutePlanResponse) {
        let has_room = |state: &State| size_of(state.responses.iter().skip(state.sent)) < MOST_UNSENT;
        drop(self.state.subscribe().wait_for(has_room).await);
        self.state.send_modify(|state| state.responses.push_back(self.sealed(response)));
    }

    /// The responses after this one, or else from the first.
    pub fn read_after(
        self: &Arc<Self>,
        id: Option<&str>,
    ) -> Result<impl Stream<Item = Result<ExecutePlanResponse>> + use<>> {
        let mut number = None;
        self.state.send_modify(|state| {
            if let Some(count) = state.count_until(id) {
                (state.sent, state.reader, state.unread_since) = (count, state.reader + 1, None);
                number = Some(state.reader);
            }
        });
        let number = number.ok_or_else(|| {
            Error::new(
                Class::INVALID_CURSOR__POSITION_NOT_AVAILABLE,
                "the server no longer has that part of the result",
            )
        })?;
        let reader = Reader { operation: self.clone(), number };
        Ok(futures::stream::try_unfold(reader, |reader| async { Ok(reader.next().await?.map(|next| (next, reader))) }))
    }

    /// The client has had this response, and those before it.
    pub fn release_until(&self, id: &str) {
        self.state.send_modify(|state| state.release(state.count_until(Some(id)).unwrap_or(0)));
    }

    /// Whether it was still running.
    pub fn cancel(&self) -> bool {
        let was_running = self.is_running();
        self.stop.raise();
        self.state.borrow().work.iter().for_each(AbortHandle::abort);
        was_running
    }

    /// Whether it has neither ended nor been told to.
    pub fn is_running(&self) -> bool {
        self.state.borrow().end.is_none() && !self.stop.is_raised()
    }

    pub async fn ended(&self) {
        drop(self.state.subscribe().wait_for(|state| state.end.is_some()).await);
    }

    /// Nothing while it runs.
    pub fn end(&self) -> Option<Result<()>> {
        self.state.borrow().end.clone()
    }

    /// Whether nobody reads it, and nobody can be expected back.
    pub fn is_abandoned(&self, patience: Duration) -> bool {
        self.state.borrow().unread_since.is_some_and(|since| !self.is_reattachable || since.elapsed() >= patience)
    }
}

struct Reader {
    operation: Arc<Operation>,
    number: u64,
}

impl Reader {
    async fn next(&self) -> Result<Option<ExecutePlanResponse>> {
        let has_news =
            |state: &State| state.reader != self.number || state.sent < state.responses.len() || state.end.is_some();
        drop(self.operation.state.subscribe().wait_for(has_news).await);
        let mut next = Ok(None);
        self.operation.state.send_if_modified(|state| {
            if state.reader != self.number {
                return false;
            }
            let Some(response) = state.responses.get(state.sent) else {
                next = state.end.clone().unwrap_or(Ok(())).map(|()| None);
                return false;
            };
            next = Ok(Some(response.clone()));
            while size_of(state.responses.iter().take(state.sent)) > MOST_UNCONFIRMED {
                state.release(1);
            }
            state.sent += 1;
            if !self.operation.is_reattachable {
                state.release(state.sent);
            }
            true
        });
        next
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.operation.state.send_if_modified(|state| {
            if state.reader == self.number {
                state.unread_since = Some(Instant::now());
            }
            false
        });
    }
}
