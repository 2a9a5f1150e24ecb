//! The catalog that lives in the warehouse: one small file for each database and each table.
//!
//! A file is made by put-if-absent and replaced whole, so the catalog needs neither a server nor a lock.

use async_trait::async_trait;
use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use siltstone_log::{Durability, Location, Storage};
use siltstone_rules::{Error, Properties, Result};

use super::{Catalog, DEFAULT_DATABASE, DatabaseEntry, Description, Ownership, TableEntry, TableId};

/// No table can have this folder: a table's name has no dot.
const FOLDER: &str = "_siltstone.catalog";
const FORMAT_VERSION: u64 = 1;

pub(crate) struct Warehouse {
    root: Storage,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Versioned<T> {
    format_version: u64,
    /// Tells our own file from a rival's after a write whose answer was lost.
    write_id: String,
    #[serde(flatten)]
    content: T,
}

#[derive(Serialize, Deserialize)]
struct StoredDatabase {
    location: Place,
    comment: Option<String>,
    properties: Properties,
}

#[derive(Serialize, Deserialize)]
struct StoredTable {
    format: String,
    location: Place,
    ownership: Ownership,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    description: Option<Description>,
}

/// A folder inside the warehouse is stored relative to it, so that a warehouse can be moved or copied.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Place {
    InWarehouse(String),
    Url(String),
}

fn database_file(name: &str) -> String {
    format!("{name}.json")
}

fn table_file(id: &TableId) -> String {
    format!("{}/{}.json", id.database, id.name)
}

impl Warehouse {
    pub fn new(root: Storage) -> Self {
        Self { root }
    }

    fn folder(&self) -> Result<Storage> {
        self.root.folder(FOLDER)
    }

    fn place(&self, location: &Location) -> Place {
        match location.relative_to(self.root.location()) {
            Some(relative) if !relative.is_empty() => Place::InWarehouse(relative.to_owned()),
            _ => Place::Url(location.url()),
        }
    }

    fn locate(&self, place: &Place) -> Result<Location> {
        match place {
            Place::InWarehouse(relative) => self.root.location().join(relative),
            Place::Url(url) => Location::from_uri(url),
        }
    }

    async fn read<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        let file = self.folder()?.file(path)?;
        let Some((content, _)) = file.read().await? else { return Ok(None) };
        let damaged = |error: serde_json::Error| {
            Error::damaged(
                "SILTSTONE_CATALOG_DAMAGED",
                format!("the catalog's file {} is damaged: {error}", file.location),
            )
            .with_help(
                "delete that file, and name the table again with CREATE TABLE ... LOCATION; its data is not affected",
            )
        };
        let version = serde_json::from_slice::<Versioned<serde_json::Value>>(&content).map_err(damaged)?.format_version;
        if version > FORMAT_VERSION {
            let message = format!("the catalog's file {} has format {version}, from a later Siltstone", file.location);
            return Err(Error::unsupported(message).with_help("upgrade Siltstone"));
        }
        Ok(Some(serde_json::from_slice::<Versioned<T>>(&content).map_err(damaged)?.content))
    }

    async fn names(&self, folder: Storage) -> Result<Vec<String>> {
        let files = folder.list_after("").await?;
        let names = files.iter().filter_map(|file| super::database_name(file.path.strip_suffix(".json")?).ok());
        Ok(names.collect())
    }

    fn encode_table(&self, table: &TableEntry) -> Result<Bytes> {
        encode(StoredTable {
            format: table.format.clone(),
            location: self.place(&table.location),
            ownership: table.ownership,
            description: Some(table.described.clone()).filter(|described| *described != Description::default()),
        })
    }
}

fn encode(content: impl Serialize) -> Result<Bytes> {
    let stored = Versioned { format_version: FORMAT_VERSION, write_id: uuid::Uuid::new_v4().to_string(), content };
    Ok(serde_json::to_vec_pretty(&stored).map_err(Error::wrap)?.into())
}

#[async_trait]
impl Catalog for Warehouse {
    fn database_location(&self, name: &str) -> Result<Location> {
        match name {
            DEFAULT_DATABASE => Ok(self.root.location().clone()),
            _ => self.root.location().join(&format!("{name}.db")),
        }
    }

    async fn databases(&self) -> Result<Vec<String>> {
        let mut names = self.names(self.folder()?).await?;
        names.push(DEFAULT_DATABASE.to_owned());
        names.sort();
        Ok(names)
    }

    async fn database(&self, name: &str) -> Result<Option<DatabaseEntry>> {
        let entry =
            |location, comment, properties| DatabaseEntry { name: name.to_owned(), location, comment, properties };
        if name == DEFAULT_DATABASE {
            return Ok(Some(entry(self.database_location(name)?, None, Properties::new())));
        }
        let Some(stored) = self.read::<StoredDatabase>(&database_file(name)).await? else { return Ok(None) };
        Ok(Some(entry(self.locate(&stored.location)?, stored.comment, stored.properties)))
    }

    async fn create_database(&self, database: &DatabaseEntry, durability: Durability) -> Result<bool> {
        let DatabaseEntry { name, location, comment, properties } = database.clone();
        let content = encode(StoredDatabase { location: self.place(&location), comment, properties })?;
        Ok(name != DEFAULT_DATABASE && self.folder()?.file(&database_file(&name))?.create(content, durability).await?)
    }

    async fn drop_database(&self, name: &str) -> Result<()> {
        self.folder()?.delete(&[database_file(name)]).await
    }

    async fn tables(&self, database: &str) -> Result<Vec<String>> {
        let mut names = self.names(self.folder()?.folder(database)?).await?;
        names.sort();
        Ok(names)
    }

    async fn table(&self, id: &TableId) -> Result<Option<TableEntry>> {
        let Some(stored) = self.read::<StoredTable>(&table_file(id)).await? else { return Ok(None) };
        Ok(Some(TableEntry {
            id: id.clone(),
            format: stored.format,
            location: self.locate(&stored.location)?,
            ownership: stored.ownership,
            described: stored.description.unwrap_or_default(),
        }))
    }

    async fn create_table(&self, table: &TableEntry, durability: Durability) -> Result<bool> {
        self.folder()?.file(&table_file(&table.id))?.create(self.encode_table(table)?, durability).await
    }

    async fn update_table(&self, table: &TableEntry, durability: Durability) -> Result<()> {
        self.folder()?.file(&table_file(&table.id))?.put(self.encode_table(table)?, durability).await.map(drop)
    }

    async fn drop_table(&self, id: &TableId) -> Result<()> {
        self.folder()?.delete(&[table_file(id)]).await
    }
}
