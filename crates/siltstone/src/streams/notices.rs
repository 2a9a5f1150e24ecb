//! A stream's warnings. It looks at its sources again and again, and must not say the same at every look.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use siltstone_rules::{Result, Warnings};

use crate::resolve::Resolver;
use crate::session::Session;

#[derive(Default)]
struct Said {
    has_started: bool,
    /// What opening the sources gives was said when they were defined.
    at_start: HashSet<String>,
    in_batch: HashSet<String>,
}

#[derive(Clone, Default)]
pub(super) struct Notices(Arc<Mutex<Said>>);

impl Notices {
    fn said(&self) -> MutexGuard<'_, Said> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// It gives each warning once in a batch.
    pub fn resolver(&self, session: &Session) -> Result<Resolver> {
        let mut resolver = session.0.resolver()?;
        let (notices, shown) = (self.clone(), resolver.env.warnings.clone());
        resolver.env.warnings = Warnings::new(move |message| {
            if notices.is_new(message) {
                shown.warn(message);
            }
        });
        resolver.executor.env.warnings = resolver.env.warnings.clone();
        Ok(resolver)
    }

    fn is_new(&self, message: &str) -> bool {
        let mut said = self.said();
        if !said.has_started {
            said.at_start.insert(message.to_owned());
        }
        !said.at_start.contains(message) && said.in_batch.insert(message.to_owned())
    }

    pub fn start(&self) {
        self.said().has_started = true;
    }

    pub fn end_batch(&self) {
        self.said().in_batch.clear();
    }
}
