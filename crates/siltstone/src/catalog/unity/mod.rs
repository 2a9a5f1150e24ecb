//! Unity Catalog, over its REST API. It has tables and databases; views, functions and notes of clones are not kept there.

mod commits;
mod copy;
mod credentials;
mod databases;
mod definition;
mod limits;
mod login;
mod plain_tables;
mod server;
mod settings;
mod tables;
mod tickets;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use commits::TableCommits;
pub(crate) use credentials::{Access, Connections};
use credentials::{Connection, Grant};
use definition::TableState;
use object_store::memory::InMemory;
use reqwest::Method;
use serde_json::json;
use server::Server;
use siltstone_log::actions::DomainMetadata;
use siltstone_log::{DeltaLog, Durability, Location, Storage, Stores, TableHandle, now_millis};
use siltstone_rules::catalog_managed::{REQUIRED_PROPERTIES, is_fixed};
use siltstone_rules::names::same_name;
use siltstone_rules::properties::{CATALOG_TABLE_ID, FEATURE_PREFIX};
use siltstone_rules::{Class, Error, Feature, Properties, Result, Warnings};
use tables::StagingTable;
pub use tickets::Logins;

use super::{
    Catalog, DELTA, DatabaseEntry, Neighbours, Ownership, Purpose, Reservation, TableEntry, TableId, changed,
    has_plain_files,
};
use crate::tasks::locked;

const MAX_NAME_LENGTH: usize = 255;

/// The catalog as one statement sees it.
pub(super) struct Unity {
    connection: Connection,
    stores: Stores,
    warnings: Warnings,
    purpose: Purpose,
    /// The catalog's copy of the properties of each table that was looked up, by the table's name.
    properties: Mutex<HashMap<String, Properties>>,
    spellings: Mutex<HashMap<String, Option<TableId>>>,
    /// By the name that each is for.
    staging: Mutex<HashMap<String, StagingTable>>,
}

impl Unity {
    pub fn new(connection: Connection, stores: Stores, warnings: Warnings, purpose: Purpose) -> Self {
        let (properties, spellings, staging) = Default::default();
        Self { connection, stores, warnings, purpose, properties, spellings, staging }
    }

    fn server(&self) -> &Server {
        &self.connection.server
    }

    async fn table_spelt(&self, id: &TableId) -> Result<Option<TableEntry>> {
        let Some((entry, properties)) = self.server().entry(id).await? else { return Ok(None) };
        locked(&self.properties).insert(id.key(), properties);
        Ok(Some(entry))
    }

    /// It takes a list of the whole database, so a statement looks only once for each name.
    async fn other_spelling(&self, id: &TableId) -> Result<Option<TableId>> {
        let known = locked(&self.spellings).get(&id.key()).cloned();
        if let Some(known) = known {
            return Ok(known);
        }
        let Some(database) = self.server().database(&id.database).await? else { return Ok(None) };
        let name = self.server().tables(&database.name).await?.into_iter().find(|name| same_name(name, &id.name));
        let found = name.map(|name| TableId { catalog: id.catalog.clone(), database: database.name, name });
        locked(&self.spellings).insert(id.key(), found.clone());
        Ok(found)
    }

    /// Those of a table whose commits the catalog ratifies.
    async fn managed_properties(&self, id: &TableId) -> Result<Option<Properties>> {
        let is_known = locked(&self.properties).contains_key(&id.key());
        if !is_known {
            self.table_spelt(id).await?;
        }
        let feature = format!("{FEATURE_PREFIX}{}", Feature::CatalogManaged);
        let properties = locked(&self.properties).get(&id.key()).cloned();
        Ok(properties.filter(|all| all.keys().any(|key| key.eq_ignore_ascii_case(&feature))))
    }

    fn staged(&self, id: &TableId) -> Option<StagingTable> {
        locked(&self.staging).get(&id.key()).cloned()
    }

    fn handle(&self, id: &TableId, folder: Storage, managed: Option<String>, new_at: Option<String>) -> TableHandle {
        let (server, id, warnings) = (self.connection.server.clone(), id.clone(), self.warnings.clone());
        let commits = TableCommits { server, id, folder: folder.clone(), managed, new_at, warnings };
        TableHandle { folder, committer: Arc::new(commits) }
    }

    /// What the server would set aside, in an empty folder that is nowhere. A dry run must not ask for the real thing.
    fn imagined_staging(&self, id: &TableId) -> Result<StagingTable> {
        let (location, table_id) =
            (self.server().unchosen_folder(&format!("{}/{}", id.database, id.name))?, uuid::Uuid::nil().to_string());
        self.stores.register(location.origin(), Arc::new(InMemory::new()));
        let required = REQUIRED_PROPERTIES.into_iter().chain([(CATALOG_TABLE_ID, table_id.as_str())]);
        let required_properties = required.map(|(key, value)| (key.to_owned(), Some(value.to_owned()))).collect();
        let required_protocol = json!({"writer-features": [Feature::CatalogManaged.name()]});
        Ok(StagingTable { table_id, location: location.url(), required_protocol, required_properties })
    }
}

#[async_trait]
impl Catalog for Unity {
    fn name(&self) -> &str {
        self.server().catalog()
    }

    fn valid_name(&self, name: &str, what: &str) -> Result<String> {
        let is_allowed = |c: char| !(c.is_control() || c.is_whitespace() || "./\\".contains(c));
        if (1..=MAX_NAME_LENGTH).contains(&name.len()) && name.chars().all(is_allowed) {
            return Ok(name.to_lowercase());
        }
        Err(Error::new(Class::INVALID_SCHEMA_OR_RELATION_NAME, format!("a {what} cannot be called {name:?}"))
            .with_help(format!("use up to {MAX_NAME_LENGTH} characters, and no dot, slash or space")))
    }

    async fn databases(&self) -> Result<Vec<String>> {
        self.server().databases().await
    }

    async fn database(&self, name: &str) -> Result<Option<DatabaseEntry>> {
        self.server().database(name).await
    }

    async fn tables(&self, database: &str) -> Result<Vec<String>> {
        self.server().tables(database).await
    }

    /// To the server the case of a name counts, and to Spark it does not.
    async fn table(&self, id: &TableId) -> Result<Option<TableEntry>> {
        if let Some(entry) = self.table_spelt(id).await? {
            return Ok(Some(entry));
        }
        match self.other_spelling(id).await? {
            Some(id) => self.table_spelt(&id).await,
            None => Ok(None),
        }
    }

    async fn revision(&self, id: &TableId) -> Result<Option<String>> {
        Ok(self.table_spelt(id).await?.and_then(|entry| entry.revision))
    }

    async fn open(&self, table: &TableEntry, stores: &Stores) -> Result<TableHandle> {
        let (id, uuid) = (&table.id, table.revision.clone().unwrap_or_default());
        let (database, name) = (id.database.clone(), id.name.clone());
        if table.format != DELTA {
            let grant = Grant::OtherTable { database, name, uuid };
            return self.connection.open(grant, &table.location, stores).await.map(TableHandle::new);
        }
        let is_managed = table.ownership == Ownership::Managed && self.managed_properties(id).await?.is_some();
        let grant = Grant::DeltaTable { database, name, uuid: uuid.clone() };
        let folder = self.connection.open(grant, &table.location, stores).await?;
        Ok(self.handle(id, folder, is_managed.then_some(uuid), None))
    }

    fn spelling(&self, location: &Location) -> Result<Location> {
        limits::spelling(self.name(), location)
    }

    /// It takes a list of the whole catalog.
    async fn neighbours(&self, folder: &Location) -> Result<Neighbours> {
        let folder = folder.real();
        let mut tables = self.server().tenants().await?;
        tables.retain(|table| table.location.is_within(&folder) || folder.is_within(&table.location));
        Ok(Neighbours { tables, ..Neighbours::default() })
    }

    fn database_location(&self, name: &str) -> Result<Location> {
        self.server().unchosen_folder(name)
    }

    async fn create_database(&self, database: &DatabaseEntry, _: Durability) -> Result<bool> {
        self.server().create_database(database).await
    }

    async fn home(&self, id: &TableId) -> Result<Location> {
        let staging = match (self.staged(id), self.purpose) {
            (Some(staging), _) => staging,
            (None, Purpose::Apply) => self.server().stage_table(id).await?,
            (None, Purpose::Show) => self.imagined_staging(id)?,
        };
        let location = Location::from_uri(&staging.location);
        locked(&self.staging).insert(id.key(), staging);
        location
    }

    fn names_folders(&self) -> bool {
        false
    }

    fn ensure_can_create(&self, format: &str, ownership: Ownership) -> Result<()> {
        if format == DELTA || (ownership == Ownership::External && has_plain_files(format)) {
            return Ok(());
        }
        let message = format!("the catalog {} cannot have this table as {format}", self.name());
        Err(Error::unsupported(message).with_help("add USING delta; or give a Parquet, CSV or JSON table a LOCATION"))
    }

    async fn open_new(&self, id: &TableId, location: &Location, stores: &Stores) -> Result<TableHandle> {
        let (grant, managed, new_at) = match self.staged(id) {
            Some(it) => (Grant::StagingTable { uuid: it.table_id.clone() }, Some(it.table_id), it.location),
            None => (Grant::Path(location.clone()), None, location.url()),
        };
        let folder = self.connection.open(grant, location, stores).await?;
        Ok(self.handle(id, folder, managed, Some(new_at)))
    }

    async fn required_properties(&self, id: &TableId) -> Result<Properties> {
        let Some(staging) = self.staged(id) else {
            let mut kept = self.managed_properties(id).await?.unwrap_or_default();
            kept.retain(|key, value| is_fixed(key, value));
            return Ok(kept);
        };
        let features = staging.required_protocol["writer-features"].as_array().into_iter().flatten();
        let features =
            features.filter_map(|name| Some((format!("{FEATURE_PREFIX}{}", name.as_str()?), "supported".to_owned())));
        let properties =
            staging.required_properties.iter().filter_map(|(key, value)| Some((key.clone(), value.clone()?)));
        Ok(features.chain(properties).collect())
    }

    fn ensure_can_alter_entries(&self) -> Result<()> {
        let message = format!("the catalog {} cannot change where a table is, or one that is not Delta", self.name());
        Err(Error::unsupported(message).with_help("drop the table, and create it again with its LOCATION"))
    }

    /// Names the table that is there, or the folder of plain files.
    async fn put_table(&self, table: &TableEntry, _: Option<&str>, _: Durability) -> Result<()> {
        if table.revision.is_some() {
            return self.ensure_can_alter_entries();
        }
        self.ensure_can_create(&table.format, table.ownership)?;
        let taken = || changed(format!("the table {} was created", table.id));
        if table.format != DELTA {
            return if self.server().register_plain(table).await? { Ok(()) } else { Err(taken()) };
        }
        let folder = self.connection.open(Grant::Path(table.location.clone()), &table.location, &self.stores).await?;
        let snapshot = DeltaLog::new(folder, self.warnings.clone())?.snapshot().await?;
        let domains: Vec<_> =
            snapshot.domains().await?.iter().map(|(name, text)| DomainMetadata::new(name, text)).collect();
        let (metadata, protocol) = (snapshot.metadata(), snapshot.protocol());
        let state = TableState { metadata, protocol, domains: &domains, timestamp: snapshot.timestamp() };
        match self.server().register(&table.id, &table.location.url(), "EXTERNAL", &state).await? {
            true => Ok(()),
            false => Err(taken()),
        }
    }

    /// The server holds no name in advance. The table's committer asks for it with the first commit.
    async fn reserve(&self, _: &TableEntry, table_id: &str, _: Durability) -> Result<Reservation> {
        Ok(Reservation { id: table_id.to_owned(), since: now_millis() })
    }

    async fn rename(
        &self,
        old: &TableEntry,
        new: &TableEntry,
        _: &Neighbours,
        _: Durability,
    ) -> Result<Option<String>> {
        let url = self.server().schema_url(&old.id.database, &["tables", old.id.name.as_str(), "rename"], &[]);
        self.server().take_name(old, Method::POST, url, Some(json!({"new-name": new.id.name}))).await.map(|()| None)
    }

    /// One after the other. The server itself deletes a managed table's files.
    async fn drop_tables(
        &self,
        tables: &[(TableEntry, Option<Neighbours>)],
        database: Option<&str>,
        _: Durability,
    ) -> Result<Option<String>> {
        for (table, _) in tables {
            self.server().take_name(table, Method::DELETE, self.server().any_table_url(&table.id), None).await?;
        }
        if let Some(database) = database {
            self.server().drop_database(database).await?;
        }
        Ok(None)
    }
}
