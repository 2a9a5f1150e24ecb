//! The one gate through which every change of a table's metadata passes.

pub mod catalog_managed;
mod upgrade;
mod validate;

pub use upgrade::ensure_features_allowed;
pub use validate::{ensure_partitionable, ensure_spark_accepts, find_invalid_name};

use crate::Class;
use crate::char_varchar::stored_schema;
use crate::column_mapping::{self, MappingMode, PhysicalNaming};
use crate::dependents::Expressions;
use crate::error::{Error, Result};
use crate::features::Feature;
use crate::metadata::Metadata;
use crate::properties::{self, MATERIALIZED_ROW_COMMIT_VERSION, MATERIALIZED_ROW_ID, is_protocol_property};
use crate::protocol::Protocol;
use crate::settings::Settings;
use crate::types::keys;
use crate::widening;
use serde::{Deserialize, Serialize};

/// What a table is, apart from its rows.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Definition {
    pub metadata: Metadata,
    pub protocol: Protocol,
}

/// What the rules consult besides the table.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub settings: &'a Settings,
    pub expressions: &'a dyn Expressions,
    /// The version that the commit will try first.
    pub next_version: i64,
}

/// How proposed metadata relates to the table's files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MetadataChange {
    /// The files stay, and must read the same afterwards.
    Alter,
    /// All files go, and the table keeps its properties.
    OverwriteSchema,
    /// CREATE or REPLACE: the table is defined anew.
    Redefine,
}

/// Completes proposed metadata, finds the protocol that it needs, and refuses what Delta does not allow.
///
/// `proposed` may hold CHAR and VARCHAR types, fields without mapping ids, and properties that ask for a protocol.
pub fn update_metadata(
    current: Option<&Definition>,
    proposed: Metadata,
    change: MetadataChange,
    rules: &Rules,
) -> Result<Definition> {
    let updated = update_from_data(current, proposed, change, rules)?;
    let altered = current.filter(|_| change != MetadataChange::Redefine);
    validate::ensure_defaults_supported(&updated, altered.map(|table| &table.metadata))?;
    Ok(updated)
}

/// The same for columns that rows bring along. As in Spark, they keep their DEFAULT, which then needs no feature.
pub fn update_from_data(
    current: Option<&Definition>,
    mut proposed: Metadata,
    change: MetadataChange,
    rules: &Rules,
) -> Result<Definition> {
    let old = current.map(|table| &table.metadata);
    let change = if current.is_none() { MetadataChange::Redefine } else { change };
    proposed.schema.ensure_depth()?;
    crate::statistics::ensure_valid_stats_columns(&proposed)?;
    if change == MetadataChange::Redefine {
        proposed.configuration = properties::with_session_defaults(&proposed.configuration, rules.settings)?;
    }
    proposed.schema = stored_schema(&proposed.schema);
    proposed.schema.settle_user_defined(old.filter(|_| change == MetadataChange::Alter).map(|old| &old.schema))?;
    map_columns(&mut proposed, old, change)?;
    if old.is_none_or(|old| old.schema != proposed.schema) {
        validate::drop_unenforceable_not_nulls(&mut proposed.schema, rules.settings)?;
    }
    if let Some(table) = current.filter(|_| change != MetadataChange::Redefine) {
        drop_unsupported_generation(&mut proposed, &table.protocol);
        if change == MetadataChange::Alter && widening::is_enabled(table) {
            let preview = table.protocol.supports(Feature::TypeWideningPreview);
            widening::record_changes(
                &mut proposed.schema,
                &table.metadata.schema,
                preview.then_some(rules.next_version),
            );
        }
    }
    let protocol = upgrade::protocol_for(&proposed, current.map(|table| &table.protocol))?;
    proposed.configuration.retain(|key, _| !is_protocol_property(key));
    name_row_tracking_columns(&mut proposed, old, &protocol);
    if let Some(old) = old.filter(|_| change == MetadataChange::Redefine) {
        keep_across_replace(&mut proposed, old);
    }
    let updated = Definition { metadata: proposed, protocol };
    validate::ensure_valid(&updated, old, rules.expressions)?;
    updated.protocol.ensure_writable()?;
    crate::other_readers::ensure_no_uniform(&updated.metadata)?;
    catalog_managed::ensure_keeps_its_catalog(current, &updated)?;
    ensure_features_allowed(current, &updated)?;
    Ok(updated)
}

fn map_columns(proposed: &mut Metadata, old: Option<&Metadata>, change: MetadataChange) -> Result<()> {
    let (was, mode) = (old.map_or(MappingMode::None, Metadata::mapping_mode), proposed.mapping_mode());
    let had_mapping_metadata = old.is_some_and(|old| old.schema.has_mapping_metadata());
    if mode == MappingMode::None {
        if !had_mapping_metadata {
            proposed.schema = proposed.schema.without_metadata(&keys::MAPPING);
        }
        return Ok(());
    }
    let switching = was != mode && change != MetadataChange::Redefine;
    if switching && (was, mode) != (MappingMode::None, MappingMode::Name) {
        let message = format!("the column mapping mode cannot change from {was:?} to {mode:?}").to_lowercase();
        return Err(Error::new(Class::DELTA_UNSUPPORTED_COLUMN_MAPPING_MODE_CHANGE, message)
            .with_help("an existing table can go from none to name, and back to none"));
    }
    if was == MappingMode::None && had_mapping_metadata {
        return Err(Error::new(
            Class::DELTA_ENABLING_COLUMN_MAPPING_DISALLOWED_WHEN_COLUMN_MAPPING_METADATA_ALREADY_EXISTS,
            "column mapping is off, yet the schema holds physical names that the files may not use",
        )
        .with_help("copy the rows into a new table that has column mapping"));
    }
    let naming = match change {
        _ if switching => PhysicalNaming::KeepNames,
        MetadataChange::OverwriteSchema | MetadataChange::Redefine if was == mode => PhysicalNaming::ReuseSame,
        _ => PhysicalNaming::Fresh,
    };
    column_mapping::assign(proposed, old, naming)
}

/// Generation metadata that the protocol does not enforce came in with copied columns, and must not take effect.
fn drop_unsupported_generation(proposed: &mut Metadata, protocol: &Protocol) {
    for field in &mut proposed.schema.fields {
        field.metadata.retain(|key, _| match key.as_str() {
            keys::GENERATION => protocol.supports(Feature::GeneratedColumns),
            key if keys::IDENTITY.contains(&key) => protocol.supports(Feature::IdentityColumns),
            _ => true,
        });
    }
}

fn name_row_tracking_columns(proposed: &mut Metadata, old: Option<&Metadata>, protocol: &Protocol) {
    for (key, prefix) in
        [(MATERIALIZED_ROW_ID, "_row-id-col-"), (MATERIALIZED_ROW_COMMIT_VERSION, "_row-commit-version-col-")]
    {
        proposed.configuration.remove(key);
        if protocol.supports(Feature::RowTracking) {
            let kept = old.and_then(|old| old.configuration.get(key)).cloned();
            proposed
                .configuration
                .insert(key.to_owned(), kept.unwrap_or_else(|| format!("{prefix}{}", uuid::Uuid::new_v4())));
        }
    }
}

/// A replaced table keeps its id, the three properties that Spark carries over, and its readers' guard.
fn keep_across_replace(proposed: &mut Metadata, old: &Metadata) {
    proposed.id = old.id.clone();
    let kept = [
        properties::ENABLE_DELETION_VECTORS.key,
        properties::CHECKPOINT_POLICY.key,
        properties::ENABLE_ROW_TRACKING.key,
        properties::ALLOWED_FEATURES,
    ];
    for (key, value) in old.configuration.iter().filter(|(key, _)| kept.contains(&key.as_str())) {
        proposed.configuration.entry(key.clone()).or_insert_with(|| value.clone());
    }
}
