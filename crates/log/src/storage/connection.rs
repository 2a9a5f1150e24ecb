//! One bucket's client through time: it is made anew when its login changes on the machine, and in a forked process.

use std::sync::{Arc, Mutex, PoisonError};

use object_store::ObjectStore;
use siltstone_rules::{Class, Result};

use super::cloud::{Client, Machine, StorageOptions};
use super::secrets::Secrets;

pub(super) struct Connection {
    options: Arc<StorageOptions>,
    origin: String,
    secrets: Secrets,
    current: Mutex<Option<Current>>,
}

struct Current {
    client: Client,
    process: u32,
    /// What the client was made from, even if the machine has moved on to another server since.
    machine: Machine,
}

impl Connection {
    pub fn new(options: Arc<StorageOptions>, origin: &str, secrets: Secrets) -> Self {
        Self { options, origin: origin.to_owned(), secrets, current: Mutex::default() }
    }

    /// The client for the next request.
    pub fn client(&self) -> Result<Arc<dyn ObjectStore>> {
        let (machine, process) = (Machine::current(), std::process::id());
        let connect = |machine: &Machine| self.options.connect(&self.origin, machine.clone(), &self.secrets);
        let mut held = self.current.lock().unwrap_or_else(PoisonError::into_inner);
        let current = match &mut *held {
            Some(current) => current,
            empty => empty.insert(Current { client: connect(&machine)?, process, machine: machine.clone() }),
        };
        if current.process != process {
            // A parent's open connections are served by threads that a child does not have. It must not close them.
            let own = connect(&current.machine)?;
            std::mem::forget(std::mem::replace(&mut current.client, own));
            current.process = process;
        }
        if current.client.is_outdated(&machine) {
            match connect(&machine) {
                Ok(new) if new.reaches_same_bucket(&current.client) => {
                    *current = Current { client: new, process, machine };
                }
                Err(error) if error.condition() != Class::SILTSTONE_NO_CREDENTIALS => return Err(error),
                // A session's paths go on meaning the same files, and a login that was only taken away still serves.
                _ => current.client.accept(machine),
            }
        }
        Ok(current.client.store.clone())
    }
}
