//! `foreachBatch`: a user's Python function is given each batch as a DataFrame, in a copy of the session.

use std::sync::{Arc, Weak};

use futures::future::BoxFuture;
use siltstone::streams::{MicroBatch, Sink};
use siltstone_plan::Code;
use siltstone_rules::{Class, DataType, Error, Result};

use crate::clients::{Caller, Clients};
use crate::errors::{locked, required, unsupported};
use crate::proto;
use crate::proto::streaming_foreach_function::Function;
use crate::python::BatchFunction;
use crate::session::ClientSession;

/// In place of a version of Python, where the job has kept the function and sends only its key.
const KEPT_BY_JOB: &str = "kept";

enum Callee {
    Job(String),
    Worker(Box<BatchFunction>),
}

pub(super) struct ForeachBatch {
    own: OwnSession,
    callee: Callee,
}

/// What the function sets must not reach the job: a `txnVersion` would make its later writes vanish.
struct OwnSession {
    id: String,
    session: Arc<ClientSession>,
    clients: Weak<Clients>,
}

impl OwnSession {
    fn copying(origin: &ClientSession, user: &str) -> Result<Self> {
        let (id, clients) = (uuid::Uuid::new_v4().to_string(), origin.shared.clients.clone());
        let all = clients.upgrade().ok_or_else(|| Error::internal("the server has stopped"))?;
        let client = all.find_or(&Caller { user, session_id: &id, known_as: None }, || Ok(origin.for_stream()))?;
        Ok(Self { id, session: client.session.clone(), clients })
    }
}

impl Drop for OwnSession {
    fn drop(&mut self) {
        if let (Some(clients), Ok(runtime)) = (self.clients.upgrade(), tokio::runtime::Handle::try_current()) {
            let id = std::mem::take(&mut self.id);
            runtime.spawn(async move { clients.close(move |client| client.id == id).await });
        }
    }
}

/// The session knows a batch's rows for as long as this lives.
struct Lent<'a> {
    session: &'a ClientSession,
    id: String,
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        locked(&self.session.holdings).checkpoints.remove(&self.id);
    }
}

impl ForeachBatch {
    pub fn new(session: &Arc<ClientSession>, given: &proto::StreamingForeachFunction) -> Result<Self> {
        let Function::PythonFunction(function) = required(given.function.as_ref(), "the function of foreachBatch")?
        else {
            return Err(unsupported("a function of foreachBatch that is written for the JVM"));
        };
        let user = session.queries.owner.get().cloned().unwrap_or_default();
        let own = OwnSession::copying(session, &user)?;
        if function.python_ver == KEPT_BY_JOB {
            let key = String::from_utf8_lossy(&function.command).into_owned();
            return Ok(Self { own, callee: Callee::Job(key) });
        }
        let code = Code {
            name: "foreachBatch".to_owned(),
            pickle: Arc::from(&function.command[..]),
            eval_type: function.eval_type,
            python_version: function.python_ver.clone(),
            result: DataType::Null,
            is_deterministic: false,
            is_aggregate: false,
        };
        let client = serde_json::json!({"address": session.shared.address, "user": user, "session": own.id});
        let callee = Callee::Worker(Box::new(BatchFunction::new(session.python.clone(), code, client)));
        Ok(Self { own, callee })
    }
}

impl Sink for ForeachBatch {
    fn description(&self) -> String {
        "ForeachBatchSink".to_owned()
    }

    fn add<'a>(&'a self, batch: &'a MicroBatch) -> BoxFuture<'a, Result<Option<u64>>> {
        Box::pin(async move {
            let session = &*self.own.session;
            batch.announce_to(&session.engine);
            let rows = Lent { session, id: uuid::Uuid::new_v4().to_string() };
            locked(&session.holdings).checkpoints.insert(rows.id.clone(), batch.rows().clone());
            let failure = match &self.callee {
                Callee::Job(key) => {
                    session.shared.callbacks.call(key.clone(), self.own.id.clone(), rows.id.clone(), batch.id()).await
                }
                Callee::Worker(function) => {
                    function.call(&rows.id, batch.id()).await.err().map(|error| error.message().to_owned())
                }
            };
            let Some(traceback) = failure else { return Ok(None) };
            let message = format!("the function of foreachBatch failed on batch {}:\n{traceback}", batch.id());
            Err(Error::new(Class::FOREACH_BATCH_USER_FUNCTION_ERROR, message)
                .with_help("a new start repeats that batch"))
        })
    }
}
