//! SET and UNSET TBLPROPERTIES.

use super::TableDraft;
use crate::error::{Error, Result};
use crate::properties::{FEATURE_PREFIX, MAX_COLUMN_ID, canonical_key, constraint_name, validate_properties};
use crate::{Class, Properties};

const COMMENT: &str = "comment";
/// Spark's catalog keeps these, and has clauses for them.
const RESERVED: [&str; 5] = ["provider", "location", "owner", "external", "is_managed_location"];

pub fn ensure_no_reserved_keys<'a>(keys: impl IntoIterator<Item = &'a String>) -> Result<()> {
    keys.into_iter().try_for_each(|key| match key.as_str() {
        key if RESERVED.contains(&key) => {
            Err(Error::new(Class::UNSUPPORTED_FEATURE__SET_TABLE_PROPERTY, format!("{key} is no table property"))
                .with_help("USING gives a table's format, and LOCATION its folder"))
        }
        "clusteringColumns" => Err(kept_by_delta(key).with_help("use CLUSTER BY")),
        _ => Ok(()),
    })
}

fn kept_by_delta(key: &str) -> Error {
    Error::new(Class::DELTA_CANNOT_MODIFY_TABLE_PROPERTY, format!("the table property {key} is kept by Delta"))
}

fn asks_for_clustering(properties: &Properties) -> bool {
    properties.contains_key(&format!("{FEATURE_PREFIX}clustering"))
}

pub fn ensure_clustering_is_not_asked_by_property(properties: &Properties) -> Result<()> {
    if asks_for_clustering(properties) {
        Err(use_cluster_by(Class::DELTA_CREATE_TABLE_SET_CLUSTERING_TABLE_FEATURE_NOT_ALLOWED))
    } else {
        Ok(())
    }
}

fn use_cluster_by(class: Class) -> Error {
    Error::new(class, "the feature clustering cannot be asked for by a property").with_help("use CLUSTER BY")
}

impl TableDraft<'_> {
    pub(super) fn set_properties(&mut self, given: &Properties) -> Result<()> {
        ensure_no_reserved_keys(given.keys())?;
        let mut valid = validate_properties(given, self.rules.settings)?;
        if let Some(key) = valid.keys().find(|key| constraint_name(key).is_some()) {
            return Err(Error::new(
                Class::DELTA_ADD_CONSTRAINTS,
                format!("{key} would be a constraint that no row was checked against"),
            )
            .with_help("use ALTER TABLE ... ADD CONSTRAINT"));
        }
        if asks_for_clustering(&valid) {
            return Err(use_cluster_by(Class::DELTA_ALTER_TABLE_SET_CLUSTERING_TABLE_FEATURE_NOT_ALLOWED));
        }
        self.metadata.description = valid.remove(COMMENT).or(self.metadata.description.take());
        self.metadata.configuration.extend(valid);
        Ok(())
    }

    /// As in Spark, a key that the table lacks is no error.
    pub(super) fn unset_properties(&mut self, keys: &[String]) -> Result<()> {
        ensure_no_reserved_keys(keys)?;
        for key in keys.iter().map(|key| canonical_key(key)) {
            // Without it a new column could take a dropped one's id, and with that its values.
            if key == MAX_COLUMN_ID.key && self.metadata.configuration.contains_key(&key) {
                return Err(kept_by_delta(&key));
            }
            self.metadata.description = self.metadata.description.take().filter(|_| key != COMMENT);
            self.metadata.configuration.remove(&key);
        }
        Ok(())
    }
}
