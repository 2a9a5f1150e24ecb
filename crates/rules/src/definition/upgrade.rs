//! The protocol that a table's metadata needs.

use super::Definition;
use crate::error::{Error, Result};
use crate::features::Feature;
use crate::identity::Identity;
use crate::metadata::Metadata;
use crate::names::did_you_mean;
use crate::properties::{self as property, ALLOWED_FEATURES, FEATURE_PREFIX};
use crate::protocol::{FeatureSet, Protocol, READER_FEATURES_VERSION, WRITER_FEATURES_VERSION};
use crate::types::{DataType, StructType, keys};
use crate::{Class, MappingMode};

/// The lowest protocol that has all that `current` has, all that the properties ask for, and all that the table uses.
pub(super) fn protocol_for(table: &Metadata, current: Option<&Protocol>) -> Result<Protocol> {
    let asked = asked_by_name(table)?;
    let granted = match current {
        Some(current) => current.with(implied_by_raised_versions(table, current)?).with(asked),
        None => Protocol::of(implied_for_new_table(table).into_iter().chain(asked)),
    };
    let used: Vec<Feature> = Feature::all().filter(|feature| is_used(*feature, table, &granted)).collect();
    // Old readers would be locked out by a mere new column, so Spark wants this one asked for by name.
    if current.is_some() && used.contains(&Feature::TimestampNtz) && !granted.supports(Feature::TimestampNtz) {
        return Err(Error::new(
            Class::DELTA_FEATURES_REQUIRE_MANUAL_ENABLEMENT,
            "a TIMESTAMP_NTZ column needs the table feature timestampNtz, which older readers lack",
        )
        .with_help(
            "cast the column to TIMESTAMP, or first run \
             ALTER TABLE ... SET TBLPROPERTIES ('delta.feature.timestampNtz' = 'supported')",
        ));
    }
    Ok(granted.with(used))
}

fn asked_by_name(table: &Metadata) -> Result<Vec<Feature>> {
    let asked = |(key, status): (&String, &String)| {
        let name = key.strip_prefix(FEATURE_PREFIX)?;
        if !["supported", "enabled"].iter().any(|word| word.eq_ignore_ascii_case(status)) {
            let refusal = Error::new(Class::DELTA_UNSUPPORTED_FEATURE_STATUS, format!("{key} cannot be '{status}'"));
            return Some(Err(
                refusal.with_help("give it 'supported'; ALTER TABLE ... DROP FEATURE takes a feature away")
            ));
        }
        Some(named_feature(name, Class::DELTA_UNSUPPORTED_FEATURES_IN_CONFIG))
    };
    table.configuration.iter().filter_map(asked).collect()
}

fn named_feature(name: &str, class: Class) -> Result<Feature> {
    Feature::from_name(name).ok_or_else(|| {
        let hint = did_you_mean(name, Feature::all().map(Feature::name));
        Error::new(class, format!("Delta has no table feature {name}{hint}"))
    })
}

fn asked_versions(table: &Metadata) -> (Option<u32>, Option<u32>) {
    let version = |property: property::Property| property.number(table).and_then(|number| number.try_into().ok());
    (version(property::MIN_READER_VERSION), version(property::MIN_WRITER_VERSION))
}

fn implied_for_new_table(table: &Metadata) -> FeatureSet {
    let default_writer = if property::IGNORE_PROTOCOL_DEFAULTS.is_on(table) { 1 } else { 2 };
    let (reader, writer) = asked_versions(table);
    Protocol::legacy(reader.unwrap_or(1), writer.unwrap_or(default_writer)).features()
}

fn implied_by_raised_versions(table: &Metadata, current: &Protocol) -> Result<FeatureSet> {
    let (reader, writer) = asked_versions(table);
    let (reader, writer) = (reader.unwrap_or(current.min_reader_version), writer.unwrap_or(current.min_writer_version));
    if reader >= READER_FEATURES_VERSION && writer < WRITER_FEATURES_VERSION {
        let message = format!("reader version {reader} needs writer version {WRITER_FEATURES_VERSION}, not {writer}");
        return Err(Error::new(Class::DELTA_READ_FEATURE_PROTOCOL_REQUIRES_WRITE, message)
            .with_help("set both versions together"));
    }
    let highest = Protocol::legacy(reader.max(current.min_reader_version), writer.max(current.min_writer_version));
    Ok(&highest.features() | &Protocol::legacy(reader, writer).features())
}

fn is_used(feature: Feature, table: &Metadata, granted: &Protocol) -> bool {
    let has_type = |wanted: DataType| table.schema.contains(&|kind| *kind == wanted);
    let mut columns = table.schema.fields.iter();
    match feature {
        Feature::AppendOnly => property::APPEND_ONLY.is_on(table),
        Feature::Invariants => has_invariants(&table.schema),
        Feature::CheckConstraints => table.check_constraints().next().is_some(),
        Feature::ChangeDataFeed => table.change_data_feed_enabled(),
        Feature::GeneratedColumns => columns.any(|field| field.generation_expression().is_some()),
        Feature::ColumnMapping => table.mapping_mode() != MappingMode::None,
        Feature::IdentityColumns => columns.any(|field| Identity::of(field).is_some()),
        Feature::DeletionVectors => property::ENABLE_DELETION_VECTORS.is_on(table),
        Feature::InCommitTimestamp => property::ENABLE_IN_COMMIT_TIMESTAMPS.is_on(table),
        Feature::MaterializePartitionColumns => property::MATERIALIZE_PARTITION_COLUMNS.is_on(table),
        Feature::RowTracking => property::ENABLE_ROW_TRACKING.is_on(table),
        Feature::TimestampNtz => has_type(DataType::TimestampNtz),
        Feature::TypeWidening => {
            property::ENABLE_TYPE_WIDENING.is_on(table) && !granted.supports(Feature::TypeWideningPreview)
        }
        Feature::V2Checkpoint => table.uses_v2_checkpoints(),
        Feature::VariantType => has_type(DataType::Variant) && !granted.supports(Feature::VariantTypePreview),
        // Spark still chooses the preview, unless the table asks for the other by name.
        Feature::VariantShreddingPreview => {
            property::ENABLE_VARIANT_SHREDDING.is_on(table) && !granted.supports(Feature::VariantShredding)
        }
        Feature::IcebergCompatV1 => property::ICEBERG_COMPAT_V1.is_on(table),
        Feature::IcebergCompatV2 => property::ICEBERG_COMPAT_V2.is_on(table),
        Feature::IcebergCompatV3 => property::ICEBERG_COMPAT_V3.is_on(table),
        Feature::CoordinatedCommits => property::COMMIT_COORDINATOR.get(table).is_some(),
        _ => false,
    }
}

fn has_invariants(schema: &StructType) -> bool {
    schema.fields.iter().any(|field| {
        !field.nullable
            || field.metadata.contains_key(keys::INVARIANTS)
            || field.data_type.as_struct().is_some_and(has_invariants)
    })
}

/// Refuses a change that gives a table a feature which its `siltstone.allowedFeatures` does not list.
///
/// The list that the table has afterwards counts, so one statement can allow a feature and switch it on.
pub fn ensure_features_allowed(before: Option<&Definition>, after: &Definition) -> Result<()> {
    let Some(list) = after.metadata.configuration.get(ALLOWED_FEATURES) else { return Ok(()) };
    let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
    let listed =
        names.map(|name| named_feature(name, Class::SILTSTONE_INVALID_PROPERTY_VALUE)).collect::<Result<Vec<_>>>();
    let listed = listed.map_err(|error| error.context(ALLOWED_FEATURES))?;
    let had = before.map_or_else(Protocol::default, |table| table.protocol.clone());
    let gained = &after.protocol.features() - &had.with(listed).features();
    if gained.is_empty() {
        return Ok(());
    }
    let gained = gained.iter().map(|feature| feature.name()).collect::<Vec<_>>().join(", ");
    let message =
        format!("the change needs the table feature {gained}, which {ALLOWED_FEATURES} ('{list}') does not list");
    Err(Error::new(Class::SILTSTONE_FEATURE_NOT_ALLOWED, message).with_help(format!(
        "once every reader of the table supports it, add it to the table property {ALLOWED_FEATURES}"
    )))
}

#[cfg(test)]
mod tests;
