//! How a cluster's executors come by a table's keys. A plan holds a ticket, which names the catalog and the table, and
//! each executor asks for the keys at the address, and with the token, that its own settings have for that name.

use std::collections::HashMap;
use std::fmt;
use std::sync::Mutex;

use async_trait::async_trait;
use siltstone_log::Stores;
use siltstone_log::storage::{VendedLease, VendedLogin, Vendor};
use siltstone_rules::names::same_name;
use siltstone_rules::settings::{CATALOG_PREFIX, CATALOG_TIMEOUT, UNITY_CATALOG, is_store_setting};
use siltstone_rules::{Class, Error, Result, Settings, Warnings};

use super::credentials::{Access, Connections, Ticket};
use crate::tasks::locked;

/// An executor outlives any number of tables, and each has a client of its own.
const MOST_TABLES_KEPT: usize = 256;

/// How a process of a cluster reaches buckets: by its environment, its Hadoop settings and its catalogs.
#[derive(Default)]
pub struct Logins {
    settings: Settings,
    own: Stores,
    connections: Connections,
    vended: Mutex<HashMap<(String, Access), Stores>>,
}

impl Logins {
    /// Checks the settings. No request is made.
    pub fn new(conf: &[(String, String)], warnings: &Warnings) -> Result<Self> {
        let mut settings = Settings::default();
        for (key, value) in conf {
            if is_store_setting(key) || key.starts_with(CATALOG_PREFIX) || key == CATALOG_TIMEOUT.key {
                settings.set(key, value, warnings)?;
            } else {
                warnings.warn(format!("the setting {key} has no effect on an executor"));
            }
        }
        let logins = Self { own: Stores::default().with_settings(&settings), settings, ..Self::default() };
        for catalog in logins.catalogs() {
            logins.connections.to(catalog, &logins.settings)?;
        }
        Ok(logins)
    }

    /// Once for each of their options. A file that is shared with Spark may also have catalogs of other classes.
    fn catalogs(&self) -> impl Iterator<Item = &str> {
        let names = self.settings.with_prefix(CATALOG_PREFIX).filter_map(|(key, _)| Some(key.split_once('.')?.0));
        names.filter(move |name| {
            self.settings.get(&format!("{CATALOG_PREFIX}{name}")).is_none_or(|class| class.trim() == UNITY_CATALOG)
        })
    }

    /// Under the keys that the ticket stands for, which are not asked for before a file is.
    pub(crate) fn stores(&self, ticket: Option<String>, access: Access) -> Result<Stores> {
        let Some(ticket) = ticket else { return Ok(self.own.clone()) };
        let (mut vended, key) = (locked(&self.vended), (ticket, access));
        if let Some(stores) = vended.get(&key) {
            return Ok(stores.clone());
        }
        let Ticket { catalog, grant } = serde_json::from_str(&key.0).map_err(Error::wrap)?;
        let own_name = self.catalogs().find(|name| same_name(name, &catalog));
        let vendor: Box<dyn Vendor> = match own_name {
            Some(name) => Box::new(self.connections.to(name, &self.settings)?.key_source(grant, access)),
            None => Box::new(UnknownCatalog { catalog, ticket: key.0.clone() }),
        };
        if vended.len() >= MOST_TABLES_KEPT {
            vended.clear();
        }
        let stores = Stores::default().with_settings(&self.settings).with_vended(VendedLogin::on_demand(vendor));
        vended.insert(key, stores.clone());
        Ok(stores)
    }
}

impl fmt::Debug for Logins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Logins")
    }
}

/// To the scheduler every catalog is unknown, and it only passes the ticket on.
struct UnknownCatalog {
    catalog: String,
    ticket: String,
}

#[async_trait]
impl Vendor for UnknownCatalog {
    async fn vend(&self) -> Result<VendedLease> {
        let (catalog, setting) = (&self.catalog, format!("{CATALOG_PREFIX}{}", self.catalog));
        let message = format!("the catalog {catalog} vends them, and the setting {setting}.uri is missing");
        Err(Error::new(Class::SILTSTONE_NO_CREDENTIALS, message)
            .with_help(format!("give {setting}.uri, and a login such as {setting}.token")))
    }

    fn ticket(&self) -> Option<String> {
        Some(self.ticket.clone())
    }
}
