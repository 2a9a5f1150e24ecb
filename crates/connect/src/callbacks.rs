//! The calls of `foreachBatch` that a server inside a job's own process hands to that job.

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};

use tokio::sync::oneshot;

use crate::errors::locked;

/// One batch for a function that the job has kept, and not pickled.
pub struct Callback {
    /// What the job sent in place of the function.
    pub function: String,
    /// The id of the stream's copy of the job's session.
    pub session: String,
    /// The id by which that session knows the batch's rows.
    pub rows: String,
    pub batch_id: i64,
    reply: oneshot::Sender<Option<String>>,
}

impl Callback {
    /// With the function's traceback, if it failed.
    pub fn finish(self, failure: Option<String>) {
        // The stream may have been stopped meanwhile.
        self.reply.send(failure).ok();
    }
}

#[derive(Default)]
pub(crate) struct Callbacks(Mutex<Option<Sender<Callback>>>);

impl Callbacks {
    pub fn open(&self) -> Receiver<Callback> {
        let (sender, receiver) = channel();
        *locked(&self.0) = Some(sender);
        receiver
    }

    pub fn close(&self) {
        locked(&self.0).take();
    }

    /// Why the function failed, if it did.
    pub async fn call(&self, function: String, session: String, rows: String, batch_id: i64) -> Option<String> {
        let (reply, answer) = oneshot::channel();
        let (sender, call) = (locked(&self.0).clone(), Callback { function, session, rows, batch_id, reply });
        // Where nobody takes the call, it is dropped with its reply.
        drop(sender.zip(Some(call)).map(|(sender, call)| sender.send(call)));
        answer.await.unwrap_or_else(|_| Some("the job that has the function does not answer".to_owned()))
    }
}
