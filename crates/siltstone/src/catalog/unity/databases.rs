//! The server's schemas, which are Spark's databases, and the calls that take a name away.

use reqwest::{Method, Url};
use serde::Deserialize;
use serde_json::{Value, json};
use siltstone_log::Location;
use siltstone_rules::names::same_name;
use siltstone_rules::{Class, ErrorKind, Properties, Result};

use super::limits;
use super::server::{Server, outcome_unknown};
use super::tables::ownership;
use crate::catalog::{DatabaseEntry, TableEntry, TableId, Tenant, changed};

#[derive(Deserialize)]
struct SchemaInfo {
    name: String,
    comment: Option<String>,
    properties: Option<Properties>,
    storage_location: Option<String>,
}

impl Server {
    /// Stands for a folder that the server is left to choose.
    pub fn unchosen_folder(&self, path: &str) -> Result<Location> {
        Location::parse(&format!("unity://{}/{path}", self.catalog()))
    }

    fn database_url(&self, name: &str) -> Url {
        let name = format!("{}.{name}", self.catalog());
        self.url(&["schemas", name.as_str()], &[])
    }

    pub async fn databases(&self) -> Result<Vec<String>> {
        self.names("schemas", &[("catalog_name", self.catalog())]).await
    }

    pub async fn tables(&self, database: &str) -> Result<Vec<String>> {
        self.names("tables", &[("catalog_name", self.catalog()), ("schema_name", database)]).await
    }

    /// The folder of each table that this login may list.
    pub async fn tenants(&self) -> Result<Vec<Tenant>> {
        let mut tenants = Vec::new();
        for database in self.databases().await? {
            let query = [("catalog_name", self.catalog()), ("schema_name", database.as_str())];
            let tables = match self.items("tables", &query).await {
                Err(error) if error.condition() == Class::SILTSTONE_CATALOG_ACCESS_DENIED => continue,
                tables => tables?,
            };
            tenants.extend(tables.iter().filter_map(|table| self.tenant(&database, table)));
        }
        Ok(tenants)
    }

    /// A view has no folder.
    fn tenant(&self, database: &str, table: &Value) -> Option<Tenant> {
        let name = table["name"].as_str()?.to_owned();
        Some(Tenant {
            id: TableId { catalog: self.catalog().to_ascii_lowercase(), database: database.to_owned(), name },
            format: table["data_source_format"].as_str()?.to_ascii_lowercase(),
            ownership: ownership(table["table_type"].as_str()?),
            location: Location::from_uri(table["storage_location"].as_str()?).ok()?.real(),
        })
    }

    /// To the server the case of a name counts, and to Spark it does not.
    pub async fn database(&self, name: &str) -> Result<Option<DatabaseEntry>> {
        let mut found = self.find::<SchemaInfo>(&self.database_url(name)).await?;
        if found.is_none()
            && let Some(spelt) = self.databases().await?.into_iter().find(|known| same_name(known, name))
        {
            found = self.find(&self.database_url(&spelt)).await?;
        }
        let Some(SchemaInfo { name, comment, properties, storage_location }) = found else { return Ok(None) };
        let location = storage_location.map_or_else(|| self.unchosen_folder(&name), |it| Location::from_uri(&it))?;
        Ok(Some(DatabaseEntry { name, location, comment, properties: properties.unwrap_or_default() }))
    }

    pub async fn create_database(&self, database: &DatabaseEntry) -> Result<bool> {
        let location = limits::spelling(self.catalog(), &database.location)?;
        let root = (location != self.unchosen_folder(&database.name)?).then(|| location.url());
        let body = json!({
            "name": database.name,
            "catalog_name": self.catalog(),
            "comment": database.comment,
            "properties": database.properties,
            "storage_root": root,
        });
        let reply = self.change(Method::POST, &self.url(&["schemas"], &[]), Some(&body)).await?;
        if reply.says_name_is_taken() { Ok(false) } else { self.ensure_success(&reply).map(|()| true) }
    }

    /// The server refuses while the database has anything in it.
    pub async fn drop_database(&self, name: &str) -> Result<()> {
        self.ensure_success(&self.change(Method::DELETE, &self.database_url(name), None).await?)
    }

    /// Drops or renames a table. These calls know only its name, which may soon be another table's. So one is
    /// repeated only if the server was busy and still has the table.
    pub async fn take_name(&self, table: &TableEntry, method: Method, url: Url, body: Option<Value>) -> Result<()> {
        let overtaken = || changed(format!("the table {} was dropped, renamed or made again", table.id));
        if !self.still_has(table).await? {
            return Err(overtaken());
        }
        let mut tries = self.tries();
        loop {
            let answer = match self.change_once(method.clone(), &url, body.as_ref()).await {
                Ok(reply) if reply.is_success() => return Ok(()),
                Ok(reply) if reply.says_name_is_taken() => return Err(changed("the new name was taken")),
                Ok(reply) if reply.status == 404 && !reply.body.is_null() => return Err(overtaken()),
                Err(error) if error.kind() != ErrorKind::OutcomeUnknown => return Err(error),
                answer => answer,
            };
            let has_time = match &answer {
                Ok(reply) if reply.is_busy() => tries.pause(reply.wait).await,
                _ => false,
            };
            match self.still_has(table).await {
                Ok(false) => return Ok(()),
                Ok(true) if has_time => {}
                Ok(true) => return Err(self.refusal(&answer?)),
                Err(_) => return Err(outcome_unknown(&self.refusal(&answer?))),
            }
        }
    }

    async fn still_has(&self, table: &TableEntry) -> Result<bool> {
        Ok(self.entry(&table.id).await?.is_some_and(|(now, _)| now.revision == table.revision))
    }
}
