//! Where a table is, or will be once a statement has created it.

use siltstone_log::Location;
use siltstone_plan::TableRef;
use siltstone_rules::names::fold;
use siltstone_rules::properties::canonical_key;
use siltstone_rules::{Class, Error, Properties, Result};

use crate::catalog::{DELTA, Description, Ownership, TableEntry, TableId};
use crate::resolve::{Resolver, Target};

/// A table that may not exist yet, and the name that the catalog is to give it.
pub(crate) struct Placement {
    pub target: Target,
    pub exists: bool,
    id: Option<TableId>,
    /// Whether the catalog names a managed table's folder after the table.
    names_folders: bool,
}

impl Placement {
    pub async fn find(
        resolver: &Resolver,
        table: &TableRef,
        format: Option<&str>,
        location: Option<&str>,
    ) -> Result<Self> {
        let name = match table {
            TableRef::Name(name) => name,
            TableRef::Path { format: prefix, path } => {
                let target = Target::at_path(prefix, path)?;
                if prefix != DELTA || format.is_some_and(|format| fold(format) != DELTA) {
                    return Err(Error::unsupported("only a Delta table can be defined by its path")
                        .with_help("give the table a name and a LOCATION"));
                }
                if location
                    .map(Location::parse)
                    .transpose()?
                    .is_some_and(|other| other.real() != target.location.real())
                {
                    return Err(Error::new(
                        Class::DELTA_AMBIGUOUS_PATHS_IN_CREATE_TABLE,
                        "the table's path and its LOCATION differ",
                    )
                    .with_help("leave LOCATION out"));
                }
                return Ok(Self {
                    exists: resolver.latest(&resolver.log(&target).await?).await?.is_some(),
                    target,
                    id: None,
                    names_folders: false,
                });
            }
        };
        let (mut id, location) = (resolver.table_id(name)?, location.map(Location::parse).transpose()?);
        let catalog = resolver.catalogs.of(&id)?;
        let names_folders = catalog.names_folders();
        if let Some(entry) = resolver.look_up(&id).await? {
            return Ok(Self { id: Some(entry.id.clone()), target: Target::of(entry), exists: true, names_folders });
        }
        if catalog.view(&id).await?.is_some() {
            return Err(Error::new(
                Class::TABLE_OR_VIEW_ALREADY_EXISTS,
                format!("a view is called {id}, so no table can be"),
            )
            .with_help("drop it with DROP VIEW, or choose another name"));
        }
        id.database = resolver.database(&id.database_name()).await?.name;
        let ownership = if location.is_some() { Ownership::External } else { Ownership::Managed };
        let format = format.map_or_else(|| resolver.default_format(), fold);
        catalog.ensure_can_create(&format, ownership)?;
        let location = match location {
            Some(location) => catalog.spelling(&location)?,
            None => catalog.home(&id).await?,
        };
        Ok(Self {
            target: Target {
                label: id.to_string(),
                format,
                location,
                ownership,
                entry: None,
                new_name: Some(id.clone()),
            },
            exists: false,
            id: Some(id),
            names_folders,
        })
    }

    /// Adds the properties that the catalog asks of a managed table to those that a statement defines it with.
    pub async fn require_properties(&self, resolver: &Resolver, properties: &mut Properties) -> Result<()> {
        let Some(id) = self.id.as_ref().filter(|_| self.target.ownership == Ownership::Managed) else { return Ok(()) };
        for (key, value) in resolver.catalogs.of(id)?.required_properties(id).await? {
            let is_it = |given: &String| canonical_key(given) == canonical_key(&key);
            if properties.iter().any(|(given, own)| is_it(given) && !own.eq_ignore_ascii_case(&value)) {
                let message = format!("the catalog {} needs this managed table to have {key} = {value}", id.catalog);
                return Err(Error::new(Class::DELTA_CANNOT_MODIFY_CATALOG_MANAGED_DEPENDENCIES, message)
                    .with_help("leave the property out, or give the table a LOCATION"));
            }
            properties.retain(|given, _| !is_it(given));
            properties.insert(key, value);
        }
        Ok(())
    }

    /// An existing table stays where it is and what it is.
    pub fn ensure_matches(&self, format: Option<&str>, location: Option<&str>) -> Result<()> {
        let Target { label, format: own, location: folder, .. } = &self.target;
        if let Some(other) = format.filter(|format| fold(format) != *own) {
            let class = if own == DELTA { Class::DELTA_INCONSISTENT_FORMAT } else { Class::DELTA_MISSING_DELTA_TABLE };
            return Err(Error::new(
                class,
                format!("the table {label} is stored as {own}, and the write asks for {other}"),
            )
            .with_help("leave the format out, or drop the table first"));
        }
        match location.map(Location::parse).transpose()?.filter(|other| other.real() != folder.real()) {
            Some(other) => Err(Error::new(
                Class::DELTA_TABLE_LOCATION_MISMATCH,
                format!("the table {label} is at {folder}, and the write asks for {other}"),
            )
            .with_help("leave the location out, or drop the table first")),
            None => Ok(()),
        }
    }

    /// What the catalog is to say of the table, if it has a name.
    pub fn entry(&self, described: Description) -> Option<TableEntry> {
        let Target { format, location, ownership, entry, .. } = self.target.clone();
        let revision = entry.and_then(|entry| entry.revision);
        Some(TableEntry { id: self.id.clone()?, revision, format, location, ownership, described })
    }

    /// Jobs that open managed tables by their paths must learn of one that lies elsewhere.
    pub fn unusual_folder(&self) -> Option<String> {
        let Target { label, location, ownership, .. } = &self.target;
        let is_unusual = self.names_folders && self.id.as_ref().is_some_and(|id| id.name != location.name());
        (is_unusual && !self.exists && *ownership == Ownership::Managed)
            .then(|| format!("{label} lies at {location}, because an earlier table of that name has its usual folder"))
    }
}

pub(crate) fn already_exists(class: Class, label: &str) -> Error {
    Error::new(class, format!("the table {label} already exists"))
        .with_help("append to it or overwrite it, replace it with CREATE OR REPLACE, or add IF NOT EXISTS")
}
