//! What a table may not do once a catalog decides on its commits, and who may give it that feature.

use super::Definition;
use crate::properties::{CATALOG_TABLE_ID, COLUMN_MAPPING_MODE, ENABLE_IN_COMMIT_TIMESTAMPS};
use crate::{Class, Error, Feature, Metadata, Result};

/// What Unity Catalog asks of a managed table.
pub const REQUIRED_PROPERTIES: [(&str, &str); 5] = [
    ("delta.checkpoint.writeStatsAsJson", "true"),
    ("delta.checkpoint.writeStatsAsStruct", "true"),
    ("delta.checkpointPolicy", "v2"),
    ("delta.enableDeletionVectors", "true"),
    ("delta.enableInCommitTimestamps", "true"),
];

/// Whether a managed table that has this property must keep it. Its catalog lets none lose its column mapping.
pub fn is_fixed(key: &str, value: &str) -> bool {
    key == CATALOG_TABLE_ID
        || (key == COLUMN_MAPPING_MODE.key && !value.eq_ignore_ascii_case("none"))
        || REQUIRED_PROPERTIES.iter().any(|required| required.0 == key && required.1.eq_ignore_ascii_case(value))
}

/// Whether this property is the catalog's business, and not that of whoever declares the table.
pub fn must_keep(table: &Metadata, key: &str) -> bool {
    let properties = &table.configuration;
    properties.contains_key(CATALOG_TABLE_ID) && properties.get(key).is_some_and(|value| is_fixed(key, value))
}

/// The files of such a table are deleted or rearranged only where its catalog allows that.
pub fn upkeep_not_allowed(command: &str) -> Error {
    let message = format!("the catalog that manages this table does not allow {command}");
    Error::new(Class::DELTA_UNSUPPORTED_CATALOG_MANAGED_TABLE_OPERATION, message)
        .with_help("leave this upkeep to the catalog, or ask its owner to allow it")
}

/// A table has the feature from its creation by a catalog, and keeps the properties that the catalog counts on.
pub fn ensure_keeps_its_catalog(before: Option<&Definition>, after: &Definition) -> Result<()> {
    let is_managed = |table: &Definition| table.protocol.supports(Feature::CatalogManaged);
    let properties = &after.metadata.configuration;
    if !is_managed(after) {
        return Ok(());
    }
    if before.map_or(!properties.contains_key(CATALOG_TABLE_ID), |before| !is_managed(before)) {
        return Err(not_by_a_catalog());
    }
    let mut earlier = before.into_iter().flat_map(|before| &before.metadata.configuration);
    let lost = earlier.find(|&(key, value)| {
        is_fixed(key, value) && properties.get(key).is_none_or(|now| !now.eq_ignore_ascii_case(value))
    });
    let changed = match lost {
        Some((key, _)) => key.as_str(),
        None if ENABLE_IN_COMMIT_TIMESTAMPS.is_on(&after.metadata) => return Ok(()),
        None => ENABLE_IN_COMMIT_TIMESTAMPS.key,
    };
    let message = format!("the property {changed} is fixed for a catalog-managed table");
    Err(Error::new(Class::DELTA_CANNOT_MODIFY_CATALOG_MANAGED_DEPENDENCIES, message).with_help("leave it out"))
}

/// The refusal of the feature to a table that no catalog manages.
pub fn not_by_a_catalog() -> Error {
    let message = "a table gets the feature catalogManaged only from the catalog that creates it";
    Error::new(Class::DELTA_UNSUPPORTED_CATALOG_MANAGED_TABLE_CREATION, message)
        .with_help("create the table in a Unity Catalog, without LOCATION")
}

/// The definition for a new table that is modelled on this one, and that its catalog knows nothing of.
pub fn without_catalog(mut table: Definition) -> Definition {
    if table.protocol.supports(Feature::CatalogManaged) {
        table.protocol = table.protocol.without(Feature::CatalogManaged);
        table.metadata.configuration.remove(CATALOG_TABLE_ID);
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Protocol;

    fn managed(id: &str, timestamps: &str) -> Definition {
        let mut metadata = Metadata::new(Default::default());
        let properties = [(CATALOG_TABLE_ID, id), (ENABLE_IN_COMMIT_TIMESTAMPS.key, timestamps)];
        metadata.configuration.extend(properties.map(|(key, value)| (key.to_owned(), value.to_owned())));
        Definition { metadata, protocol: Protocol::of([Feature::CatalogManaged]) }
    }

    fn refusal(before: Option<&Definition>, after: &Definition) -> Option<Class> {
        ensure_keeps_its_catalog(before, after).err().map(|error| error.condition())
    }

    #[test]
    fn only_a_new_table_gets_the_feature() {
        let table = managed("1", "true");
        assert_eq!(refusal(None, &table), None);
        let plain = without_catalog(table.clone());
        assert_eq!(refusal(Some(&plain), &table), Some(Class::DELTA_UNSUPPORTED_CATALOG_MANAGED_TABLE_CREATION));
    }

    #[test]
    fn the_id_and_the_timestamps_stay() {
        let table = managed("1", "true");
        assert_eq!(refusal(Some(&table), &table), None);
        for changed in [managed("2", "true"), managed("1", "false")] {
            assert_eq!(refusal(Some(&table), &changed), Some(Class::DELTA_CANNOT_MODIFY_CATALOG_MANAGED_DEPENDENCIES));
        }
    }
}
