//! What a session knows of its names, for a front end that has calls for them and no SQL.

use siltstone_plan::{DatabaseName, TableName, TableRef, ViewScope};
use siltstone_rules::{ColumnPath, Result, StructType};

use super::Session;
use crate::catalog::{DatabaseEntry, Ownership};
use crate::commands::describe::Described;
use crate::commands::listing::{self, Listed};
use crate::commands::views;
use crate::frame::DataFrame;
use crate::resolve::{Named, Resolver};
use crate::results;

/// A table or a view, as a listing shows it.
pub struct Listing {
    /// Only a session's temporary view has no database.
    pub name: TableName,
    pub kind: ListingKind,
    pub comment: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ListingKind {
    Table(Ownership),
    View,
    TemporaryView,
}

/// The columns of a table or a view.
pub struct Columns {
    pub schema: StructType,
    pub partitioning: Vec<String>,
    pub clustering: Vec<ColumnPath>,
}

#[doc(hidden)]
impl Session {
    /// With its catalog.
    pub fn current_database(&self) -> DatabaseName {
        self.0.current_database()
    }

    pub async fn database(&self, name: &DatabaseName) -> Result<DatabaseEntry> {
        self.0.resolver()?.database(name).await
    }

    /// In the order of SHOW TABLES or SHOW VIEWS.
    pub async fn listings(
        &self,
        listed: Listed,
        database: Option<&DatabaseName>,
        pattern: Option<&str>,
    ) -> Result<Vec<Listing>> {
        let (resolver, mut found) = (self.0.resolver()?, Vec::new());
        for name in listing::names(&resolver, listed, database, pattern).await? {
            found.extend(listing_of(&resolver, &TableRef::Name(name)).await?);
        }
        Ok(found)
    }

    pub async fn listing(&self, table: &TableRef) -> Result<Option<Listing>> {
        listing_of(&self.0.resolver()?, table).await
    }

    pub async fn columns(&self, table: &TableRef) -> Result<Columns> {
        let Described { metadata, clustering, .. } = Described::of(&self.0.resolver()?, table).await?;
        let clustering = clustering.unwrap_or_default();
        Ok(Columns { schema: metadata.schema, partitioning: metadata.partition_columns, clustering })
    }

    /// Whether there was such a view.
    pub fn drop_temp_view(&self, name: &str, scope: ViewScope) -> bool {
        views::given_name(name, scope).is_ok_and(|name| views::remove(&self.0, &name))
    }

    /// Rows of the columns that `schema` lists in SQL.
    pub fn rows_of_json(&self, schema: &str, rows: &[serde_json::Value]) -> Result<DataFrame> {
        Ok(DataFrame::new(self.clone(), results::of_json(schema, rows)?))
    }
}

async fn listing_of(resolver: &Resolver, table: &TableRef) -> Result<Option<Listing>> {
    let (name, kind) = match table {
        TableRef::Name(name) if resolver.find_view(table).is_some() => {
            return Ok(Some(Listing { name: name.clone(), kind: ListingKind::TemporaryView, comment: None }));
        }
        TableRef::Name(name) => {
            let kind = match resolver.find_in_catalog(name).await? {
                None => return Ok(None),
                Some(Named::Table(target)) => ListingKind::Table(target.ownership),
                Some(_) => ListingKind::View,
            };
            let id = resolver.table_id(name)?;
            (TableName { database: Some(id.database_name()), name: id.name }, kind)
        }
        TableRef::Path { format, path } => (
            TableName { database: Some(DatabaseName::new(format)), name: path.clone() },
            ListingKind::Table(Ownership::External),
        ),
    };
    Ok(match (listing::described_if_whole(resolver, table).await?, table) {
        (None, TableRef::Path { .. }) => None,
        (described, _) => Some(Listing { name, kind, comment: described.and_then(|it| it.metadata.description) }),
    })
}
