//! The catalogs that one statement can name: the session's own, and those that its settings set up.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use siltstone_log::Stores;
use siltstone_plan::{DatabaseName, SESSION_CATALOG};
use siltstone_rules::names::{did_you_mean, same_name};
use siltstone_rules::settings::{CATALOG_PREFIX, DEFAULT_CATALOG, UNITY_CATALOG};
use siltstone_rules::{Class, Error, Result, Settings, Warnings};

use super::unity::{Connections, Unity};
use super::{Catalog, DEFAULT_DATABASE, TableId};
use crate::tasks::locked;

/// Whether what a statement plans will be done. A catalog sets nothing aside for one that is only shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Apply,
    Show,
}

/// Clones belong to the same statement.
#[derive(Clone)]
pub(crate) struct Catalogs {
    pub own: Arc<dyn Catalog>,
    pub settings: Arc<Settings>,
    pub connections: Arc<Connections>,
    pub stores: Stores,
    pub warnings: Warnings,
    pub purpose: Purpose,
    /// By the name in the settings.
    pub opened: Arc<Mutex<HashMap<String, Arc<dyn Catalog>>>>,
}

impl Catalogs {
    /// Each catalog of the settings with its class. Jobs name Delta's class for the session's own, which changes nothing.
    fn configured(&self) -> impl Iterator<Item = (&str, &str)> {
        let has_server = |name: &str| self.settings.get(&format!("{CATALOG_PREFIX}{name}.uri")).is_some();
        self.settings.with_prefix(CATALOG_PREFIX).filter(move |(name, class)| {
            !name.contains('.') && (*name != SESSION_CATALOG || (class.trim() == UNITY_CATALOG && has_server(name)))
        })
    }

    /// Sorted, and in lower case.
    pub fn names(&self) -> Vec<String> {
        let all = self.configured().map(|(name, _)| name).chain([self.own.name()]);
        let mut names: Vec<_> = all.map(str::to_ascii_lowercase).collect();
        names.sort();
        names.dedup();
        names
    }

    /// No request is made.
    pub fn named(&self, name: &str) -> Result<Arc<dyn Catalog>> {
        let Some((name, class)) = self.configured().find(|(known, _)| same_name(known, name)) else {
            if same_name(name, self.own.name()) || same_name(name, SESSION_CATALOG) {
                return Ok(self.own.clone());
            }
            let hint = did_you_mean(name, self.names().iter().map(String::as_str));
            return Err(Error::new(Class::CATALOG_NOT_FOUND, format!("there is no catalog {name}{hint}"))
                .with_help(format!("to add one, set {CATALOG_PREFIX}{name} to {UNITY_CATALOG}, and its .uri")));
        };
        if class.trim() != UNITY_CATALOG {
            let message = format!("the catalog {name} is of the class {class}, which Siltstone does not have");
            return Err(Error::unsupported(message).with_help(format!("the only class is {UNITY_CATALOG}")));
        }
        let mut opened = locked(&self.opened);
        if let Some(catalog) = opened.get(name) {
            return Ok(catalog.clone());
        }
        let server = self.connections.to(name, &self.settings)?;
        let catalog: Arc<dyn Catalog> =
            Arc::new(Unity::new(server, self.stores.clone(), self.warnings.clone(), self.purpose));
        opened.insert(name.to_owned(), catalog.clone());
        Ok(catalog)
    }

    /// The one that has this name.
    pub fn of(&self, id: &TableId) -> Result<Arc<dyn Catalog>> {
        self.named(&id.catalog)
    }
}

/// Where a session is until USE names another database.
pub(crate) fn first_database(own: &dyn Catalog, settings: &Settings) -> DatabaseName {
    let name = settings.text(&DEFAULT_CATALOG).unwrap_or(SESSION_CATALOG).trim();
    let name = if same_name(name, SESSION_CATALOG) { own.name() } else { name };
    DatabaseName::in_catalog(name.to_ascii_lowercase(), DEFAULT_DATABASE)
}
