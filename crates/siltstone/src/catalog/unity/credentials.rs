//! The storage keys that the catalog vends for a table, and the session's connections, which keep them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use siltstone_log::storage::{VendedKeys, VendedLease, VendedLogin, Vendor};
use siltstone_log::{Location, Storage, Stores};
use siltstone_rules::{Class, Error, Result, Settings};

use super::server::{Reply, Server};
use super::settings::ServerSettings;
use crate::catalog::TableId;
use crate::tasks::locked;

/// A session's connections. Other settings, such as another token, make another one, which shares nothing.
#[derive(Default)]
pub(crate) struct Connections(Mutex<HashMap<ServerSettings, Connection>>);

#[derive(Clone)]
pub(crate) struct Connection {
    pub(super) server: Arc<Server>,
    logins: Arc<Mutex<HashMap<Grant, VendedLogin>>>,
}

/// What keys are asked for.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Grant {
    /// The id keeps the keys of a dropped table from a new one of its name.
    DeltaTable {
        database: String,
        name: String,
        uuid: String,
    },
    OtherTable {
        database: String,
        name: String,
        uuid: String,
    },
    StagingTable {
        uuid: String,
    },
    Path(Location),
}

/// What the keys are to allow.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Access {
    Read,
    Write,
    /// A session opens a table before it is known whether it will be written.
    MostAllowed,
}

/// All that a cluster's plan says of a table's keys. It has no address, so a plan cannot lead a token anywhere.
#[derive(Serialize, Deserialize)]
pub(super) struct Ticket {
    pub catalog: String,
    pub grant: Grant,
}

impl Connections {
    /// No request is made.
    pub fn to(&self, catalog: &str, settings: &Settings) -> Result<Connection> {
        let settings = ServerSettings::of(catalog, settings)?;
        let connect = |settings: &ServerSettings| Connection {
            server: Arc::new(Server::new(settings.clone())),
            logins: Arc::default(),
        };
        Ok(locked(&self.0).entry(settings).or_insert_with_key(connect).clone())
    }
}

impl Connection {
    pub(super) fn key_source(&self, grant: Grant, access: Access) -> KeySource {
        KeySource { server: self.server.clone(), grant, access }
    }

    /// The folder, under the keys that the catalog vends for it, or under the session's login if it vends none.
    pub(super) async fn open(&self, grant: Grant, location: &Location, stores: &Stores) -> Result<Storage> {
        if location.local_path().is_some() || !location.has_built_in_store() {
            return stores.open(location);
        }
        let known = locked(&self.logins).get(&grant).cloned();
        let login = match known {
            Some(login) => Ok(login),
            None => VendedLogin::start(Box::new(self.key_source(grant.clone(), Access::MostAllowed))).await,
        };
        match login {
            Ok(login) => {
                let login = locked(&self.logins).entry(grant).or_insert(login).clone();
                stores.with_vended(login).open(location)
            }
            Err(error) if error.condition() == Class::SILTSTONE_NO_CREDENTIALS => stores.open(location),
            Err(error) => Err(error.context(format!("no keys for {location}"))),
        }
    }
}

pub(super) struct KeySource {
    server: Arc<Server>,
    grant: Grant,
    access: Access,
}

impl KeySource {
    async fn ask(&self, operation: &str) -> Result<Reply> {
        let (server, query) = (&*self.server, [("operation", operation)]);
        let url = match &self.grant {
            Grant::DeltaTable { database, name, .. } => {
                server.schema_url(database, &["tables", name.as_str(), "credentials"], &query)
            }
            Grant::StagingTable { uuid } => {
                server.url(&["delta", "v1", "staging-tables", uuid.as_str(), "credentials"], &[])
            }
            // The server lists this call in its Delta API too, but answers it only in the older one.
            Grant::Path(location) => {
                let url = server.url(&["temporary-path-credentials"], &[]);
                let operation = if operation == "READ" { "PATH_READ" } else { "PATH_CREATE_TABLE" };
                let body = json!({"url": location.url(), "operation": operation});
                return server.ask(Method::POST, &url, Some(&body)).await;
            }
            Grant::OtherTable { uuid, .. } => {
                let url = server.url(&["temporary-table-credentials"], &[]);
                let body = json!({"table_id": uuid, "operation": operation});
                return server.ask(Method::POST, &url, Some(&body)).await;
            }
        };
        server.ask(Method::GET, &url, None).await
    }

    /// The folder that the keys are for, given what the answer says of that. The older API need not say.
    async fn folder(&self, stated: Option<Location>) -> Result<Option<Location>> {
        Ok(match (&self.grant, stated) {
            (Grant::Path(location), _) => Some(location.clone()),
            (Grant::OtherTable { database, name, .. }, None) => {
                let (catalog, database, name) = (self.server.catalog().to_owned(), database.clone(), name.clone());
                let found = self.server.any_entry(&TableId { catalog, database, name }).await?;
                Some(found.ok_or_else(|| self.server.garbled("keys for a table that it does not have"))?.0.location)
            }
            (_, stated) => stated,
        })
    }
}

#[async_trait]
impl Vendor for KeySource {
    async fn vend(&self) -> Result<VendedLease> {
        let mut reply = self.ask(if self.access == Access::Read { "READ" } else { "READ_WRITE" }).await?;
        if reply.status == 403 && self.access == Access::MostAllowed {
            reply = self.ask("READ").await?;
        }
        let granted: Value = self.server.content(&reply)?;
        let mut lease = lease_of(&granted).ok_or_else(|| {
            Error::new(Class::SILTSTONE_NO_CREDENTIALS, format!("the catalog {} vends no keys", self.server.catalog()))
        })?;
        lease.folder = self.folder(lease.folder.take()).await?;
        Ok(lease)
    }

    fn ticket(&self) -> Option<String> {
        serde_json::to_string(&Ticket { catalog: self.server.catalog().to_owned(), grant: self.grant.clone() }).ok()
    }
}

/// From the answer of either API. Of several grants, that with the longest prefix counts.
fn lease_of(answer: &Value) -> Option<VendedLease> {
    let grants = answer["storage-credentials"].as_array().into_iter().flatten();
    let grant = grants.max_by_key(|grant| grant["prefix"].as_str().map(str::len)).unwrap_or(answer);
    let text = |key: &str, older: &str| {
        let value = grant["config"][key].as_str().or_else(|| grant.pointer(older)?.as_str());
        value.filter(|value| !value.is_empty()).map(str::to_owned)
    };
    let aws = text("s3.access-key-id", "/aws_temp_credentials/access_key_id")
        .zip(text("s3.secret-access-key", "/aws_temp_credentials/secret_access_key"));
    let token = text("s3.session-token", "/aws_temp_credentials/session_token");
    let keys = aws
        .map(|(key_id, secret)| VendedKeys::Aws { key_id, secret, token })
        .or_else(|| text("azure.sas-token", "/azure_user_delegation_sas/sas_token").map(VendedKeys::AzureSas))
        .or_else(|| text("gcs.oauth-token", "/gcp_oauth_token/oauth_token").map(VendedKeys::GoogleToken))?;
    let expires = grant["expiration-time-ms"].as_i64().or(grant["expiration_time"].as_i64());
    let folder = grant["prefix"].as_str().or(grant["url"].as_str()).filter(|url| url.contains("://"));
    Some(VendedLease { keys, expires, folder: folder.and_then(|url| Location::from_uri(url).ok()) })
}
