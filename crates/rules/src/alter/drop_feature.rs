//! DROP FEATURE: what must go before a table can lose a feature, and the table without it.

use super::{Alteration, FeatureHistory, IfMissing};
use crate::Class;
use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::features::Feature;
use crate::names::did_you_mean;
use crate::properties::{self as property, MATERIALIZED_ROW_COMMIT_VERSION, MATERIALIZED_ROW_ID, canonical_key};
use crate::types::keys;

/// The steps of one DROP FEATURE.
#[derive(Debug, Clone)]
pub struct FeatureDrop {
    pub feature: Feature,
    /// Stops the table from using the feature any further.
    pub switch_off: Option<Alteration>,
    /// Whether old versions stay out of reach of readers that lack the feature.
    pub needs_barrier: bool,
}

pub fn plan_feature_drop(table: &Definition, name: &str, history: FeatureHistory) -> Result<FeatureDrop> {
    let feature = find(table, name)?;
    let unset =
        |key: &str| Some(Alteration::UnsetProperties { keys: vec![key.to_owned()], if_missing: IfMissing::Ignore });
    let set = |key: &str, value: &str| Some(Alteration::SetProperties([(key.to_owned(), value.to_owned())].into()));
    let switch_off = match feature {
        Feature::CheckConstraints if let Some((name, _)) = table.metadata.check_constraints().next() => {
            return Err(Error::new(
                Class::DELTA_CANNOT_DROP_CHECK_CONSTRAINT_FEATURE,
                format!("the table still has the constraint {name}"),
            )
            .with_help("drop its constraints first"));
        }
        Feature::CheckConstraints
        | Feature::VacuumProtocolCheck
        | Feature::DomainMetadata
        | Feature::CheckpointProtection => None,
        Feature::ColumnMapping => unset(property::COLUMN_MAPPING_MODE.key),
        Feature::DeletionVectors => unset(property::ENABLE_DELETION_VECTORS.key),
        Feature::TypeWidening | Feature::TypeWideningPreview => unset(property::ENABLE_TYPE_WIDENING.key),
        Feature::MaterializePartitionColumns => unset(property::MATERIALIZE_PARTITION_COLUMNS.key),
        Feature::RowTracking => set(property::ENABLE_ROW_TRACKING.key, "false"),
        Feature::InCommitTimestamp => set(property::ENABLE_IN_COMMIT_TIMESTAMPS.key, "false"),
        Feature::V2Checkpoint => set(property::CHECKPOINT_POLICY.key, "classic"),
        _ => {
            return Err(Error::new(
                Class::DELTA_FEATURE_DROP_NONREMOVABLE_FEATURE,
                format!("the feature {feature} cannot be dropped"),
            ));
        }
    };
    let needs_barrier = feature.binds_readers();
    match history {
        FeatureHistory::Truncate if !needs_barrier && feature != Feature::CheckpointProtection => {
            let message = format!("dropping {feature} needs no history to be removed");
            return Err(Error::new(Class::DELTA_FEATURE_DROP_HISTORY_TRUNCATION_NOT_ALLOWED, message)
                .with_help("leave TRUNCATE HISTORY out"));
        }
        FeatureHistory::Keep if feature == Feature::CheckpointProtection => {
            let class = Class::DELTA_FEATURE_CAN_ONLY_DROP_CHECKPOINT_PROTECTION_WITH_HISTORY_TRUNCATION;
            return Err(Error::new(class, "checkpointProtection guards old versions, so they must go with it")
                .with_help("add TRUNCATE HISTORY"));
        }
        _ => {}
    }
    if let Some(dependent) = table.protocol.features().into_iter().find(|other| other.requires().contains(&feature)) {
        return Err(Error::new(
            Class::DELTA_FEATURE_DROP_DEPENDENT_FEATURE,
            format!("the feature {dependent} needs {feature}"),
        )
        .with_help("drop that one first"));
    }
    Ok(FeatureDrop { feature, switch_off, needs_barrier })
}

fn find(table: &Definition, name: &str) -> Result<Feature> {
    match Feature::from_name(name) {
        Some(feature) if table.protocol.supports(feature) => Ok(feature),
        Some(feature) => Err(Error::new(
            Class::DELTA_FEATURE_DROP_FEATURE_NOT_PRESENT,
            format!("the table does not have the feature {feature}"),
        )),
        None if canonical_key(&name.to_uppercase()).starts_with("delta.") => Err(Error::new(
            Class::DELTA_FEATURE_DROP_FEATURE_IS_DELTA_PROPERTY,
            format!("{name} is a table property, and no feature"),
        )
        .with_help("DESCRIBE DETAIL lists the table's features")),
        None => {
            let message =
                format!("Delta has no table feature {name}{}", did_you_mean(name, Feature::all().map(Feature::name)));
            Err(Error::new(Class::DELTA_FEATURE_DROP_UNSUPPORTED_CLIENT_FEATURE, message))
        }
    }
}

impl FeatureDrop {
    /// The table without the feature, once no file needs it. `barrier` is the version from which history is protected.
    pub fn finish(&self, table: &Definition, barrier: Option<i64>) -> Definition {
        let Definition { mut metadata, protocol } = table.clone();
        let traces: &[&str] = match self.feature {
            Feature::RowTracking => &[
                property::ENABLE_ROW_TRACKING.key,
                property::ROW_TRACKING_SUSPENDED.key,
                MATERIALIZED_ROW_ID,
                MATERIALIZED_ROW_COMMIT_VERSION,
            ],
            Feature::InCommitTimestamp => {
                &[property::IN_COMMIT_TIMESTAMP_VERSION.key, property::IN_COMMIT_TIMESTAMP_TIMESTAMP.key]
            }
            Feature::CheckpointProtection => &[property::CHECKPOINT_PROTECTION_BEFORE.key],
            _ => &[],
        };
        metadata.configuration.retain(|key, _| !traces.contains(&key.as_str()));
        if matches!(self.feature, Feature::TypeWidening | Feature::TypeWideningPreview) {
            metadata.schema = metadata.schema.without_metadata(&[keys::TYPE_CHANGES]);
        }
        metadata.configuration.extend(
            barrier.map(|version| (property::CHECKPOINT_PROTECTION_BEFORE.key.to_owned(), version.to_string())),
        );
        Definition {
            metadata,
            protocol: protocol.with(barrier.map(|_| Feature::CheckpointProtection)).without(self.feature),
        }
    }
}
