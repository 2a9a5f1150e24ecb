//! The sessions of a server and their operations: how each is found, and when it ends.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use siltstone_rules::{Class, Error, Result};
use uuid::Uuid;

use crate::errors::locked;
use crate::operation::Operation;
use crate::session::ClientSession;

/// How many long errors a session keeps for its client to fetch.
const KEPT_ERRORS: usize = 20;

/// Who sends a request.
pub(crate) struct Caller<'a> {
    pub user: &'a str,
    pub session_id: &'a str,
    /// The id that the server gave the session, once the client knows it.
    pub known_as: Option<&'a str>,
}

/// A session, with the work that it has under way.
pub(crate) struct Client {
    pub id: String,
    /// Tells it from a session of the same id on an earlier server.
    pub server_side_id: String,
    pub session: Arc<ClientSession>,
    activity: Mutex<Activity>,
}

struct Activity {
    last_call: Instant,
    is_closed: bool,
    /// Whether cancelled work may still be waiting for Python.
    has_cancelled: bool,
    operations: HashMap<String, Arc<Operation>>,
    /// An id is never run again, so that a repeated request cannot write twice.
    used_ids: HashSet<Uuid>,
    errors: VecDeque<(String, Error)>,
}

fn parsed(id: &str) -> Result<Uuid> {
    Uuid::try_parse(id)
        .map_err(|_| Error::new(Class::INVALID_HANDLE__FORMAT, "the id of a session or an operation must be a UUID"))
}

fn closed() -> Error {
    Error::new(Class::INVALID_HANDLE__SESSION_CLOSED, "the session was stopped, or was idle for too long")
        .with_help("start a new session")
}

impl Client {
    /// The operation of this id. `start` is called only if it is new.
    pub fn operation_or(&self, id: &str, start: impl FnOnce() -> Arc<Operation>) -> Result<Arc<Operation>> {
        let (key, mut activity) = (parsed(id)?, locked(&self.activity));
        if activity.is_closed {
            return Err(closed());
        }
        if activity.used_ids.insert(key) {
            activity.operations.insert(id.to_owned(), start());
        }
        let repeated =
            || Error::new(Class::INVALID_HANDLE__OPERATION_ALREADY_EXISTS, "this operation has been run before");
        activity.operations.get(id).cloned().ok_or_else(repeated)
    }

    pub fn operation(&self, id: &str) -> Result<Arc<Operation>> {
        let (key, activity) = (parsed(id)?, locked(&self.activity));
        activity.operations.get(id).cloned().ok_or_else(|| match activity.used_ids.contains(&key) {
            true => {
                Error::new(Class::INVALID_HANDLE__OPERATION_ABANDONED, "the operation's client was away for too long")
                    .with_help("a write may have landed before that; the table's history shows it")
            }
            false => Error::new(Class::INVALID_HANDLE__OPERATION_NOT_FOUND, "the session has no such operation"),
        })
    }

    pub fn operations(&self) -> Vec<Arc<Operation>> {
        locked(&self.activity).operations.values().cloned().collect()
    }

    /// Stops these operations, and gives the ids of those that were running.
    pub fn interrupt(&self, is_meant: impl Fn(&Operation) -> bool) -> Vec<String> {
        let meant = self.operations().into_iter().filter(|one| is_meant(one));
        let stopped: Vec<_> = meant.filter(|one| one.cancel()).map(|one| one.id().to_owned()).collect();
        locked(&self.activity).has_cancelled |= !stopped.is_empty();
        self.stop_orphaned_workers();
        stopped
    }

    /// A worker does not know whose work it does, so those of cancelled work are stopped once no other is running.
    fn stop_orphaned_workers(&self) {
        let mut activity = locked(&self.activity);
        if activity.has_cancelled
            && !self.session.has_streams()
            && !activity.operations.values().any(|operation| operation.is_running())
        {
            activity.has_cancelled = false;
            self.session.python.stop_busy_workers();
        }
    }

    /// Stops these operations, and forgets their results.
    pub fn release(&self, is_meant: impl Fn(&Operation) -> bool) {
        let meant: HashSet<_> =
            self.operations().iter().filter(|it| is_meant(it)).map(|it| it.id().to_owned()).collect();
        self.interrupt(|operation| meant.contains(operation.id()));
        locked(&self.activity).operations.retain(|id, _| !meant.contains(id));
    }

    /// Keeps an error for a while, and gives its id.
    pub fn keep_error(&self, error: &Error) -> String {
        let (id, errors) = (Uuid::new_v4().to_string(), &mut locked(&self.activity).errors);
        errors.truncate(KEPT_ERRORS - 1);
        errors.push_front((id.clone(), error.clone()));
        id
    }

    pub fn error(&self, id: &str) -> Option<Error> {
        locked(&self.activity).errors.iter().find(|(known, _)| known == id).map(|(_, error)| error.clone())
    }

    async fn close(&self) {
        locked(&self.activity).is_closed = true;
        let operations = self.operations();
        self.release(|_| true);
        self.session.queries.stop_all().await;
        self.session.python.stop_busy_workers();
        futures::future::join_all(operations.iter().map(|operation| operation.ended())).await;
        self.session.clear();
    }
}

type Key = (String, Uuid);

/// Nothing stands for a session that has ended, so that its client does not go on in a new one without its settings.
#[derive(Default)]
pub(crate) struct Clients(Mutex<HashMap<Key, Option<Arc<Client>>>>);

impl Clients {
    pub fn find(&self, caller: &Caller) -> Result<Arc<Client>> {
        self.find_or(caller, || Err(Error::new(Class::INVALID_HANDLE__SESSION_NOT_FOUND, "there is no such session")))
    }

    pub fn find_or(&self, caller: &Caller, open: impl FnOnce() -> Result<ClientSession>) -> Result<Arc<Client>> {
        let (key, mut all) = ((caller.user.to_owned(), parsed(caller.session_id)?), locked(&self.0));
        let found = all.get(&key).map(|client| client.clone().ok_or_else(closed)).transpose()?;
        if caller.known_as.is_some_and(|known| found.as_ref().is_none_or(|client| client.server_side_id != known)) {
            return Err(Error::new(
                Class::INVALID_HANDLE__SESSION_CHANGED,
                "the server was restarted, and has lost the session",
            )
            .with_help("start a new session; a table's history shows whether the last write landed"));
        }
        if let Some(client) = found {
            locked(&client.activity).last_call = Instant::now();
            return Ok(client);
        }
        let (operations, used_ids, errors) = Default::default();
        let client = Arc::new(Client {
            id: caller.session_id.to_owned(),
            server_side_id: Uuid::new_v4().to_string(),
            session: Arc::new(open()?),
            activity: Mutex::new(Activity {
                last_call: Instant::now(),
                is_closed: false,
                has_cancelled: false,
                operations,
                used_ids,
                errors,
            }),
        });
        client.session.queries.owner.get_or_init(|| caller.user.to_owned());
        all.insert(key, Some(client.clone()));
        Ok(client)
    }

    /// Ends these sessions, and waits until their work has stopped.
    pub async fn close(&self, is_meant: impl Fn(&Client) -> bool) {
        let meant: Vec<_> = locked(&self.0).values_mut().filter_map(|slot| slot.take_if(|it| is_meant(it))).collect();
        futures::future::join_all(meant.iter().map(|client| client.close())).await;
    }

    /// Ends the operations and the sessions whose clients are gone.
    pub async fn sweep(&self, unread_for: Duration, idle_for: Duration) {
        let open: Vec<_> = locked(&self.0).values().flatten().cloned().collect();
        for client in open {
            client.release(|operation| operation.is_abandoned(unread_for));
            let mut activity = locked(&client.activity);
            if !activity.operations.is_empty() || client.session.has_streams() {
                activity.last_call = Instant::now();
            } else {
                client.session.python.stop_idle_workers();
            }
        }
        self.close(|client| locked(&client.activity).last_call.elapsed() >= idle_for).await;
    }
}
