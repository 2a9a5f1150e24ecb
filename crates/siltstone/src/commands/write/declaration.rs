//! The definition that a statement declares for a table: checked, completed, and compared with one that is there.

use siltstone_log::{Snapshot, Transaction};
use siltstone_rules::definition::{MetadataChange, Rules, ensure_partitionable, update_metadata};
use siltstone_rules::diff::DefinitionChange;
use siltstone_rules::names::did_you_mean;
use siltstone_rules::properties::{
    CONSTRAINT_PREFIX, FEATURE_PREFIX, is_kept_by_delta, is_protocol_property, validate_properties,
};
use siltstone_rules::types::keys;
use siltstone_rules::{
    CheckedBy, Class, ColumnPath, Definition, Error, Feature, Metadata, Properties, Result, alter, clustering,
};

use crate::environment::Environment;
use crate::resolve::Declaration;
use crate::write::default_value;

/// The declaration as metadata, with the write's `delta.*` options among its properties.
pub(crate) fn declared_metadata(
    env: &Environment,
    declared: &Declaration,
    from_options: &Properties,
) -> Result<Metadata> {
    if !declared.cluster_by.is_empty() && !declared.partition_by.is_empty() {
        return Err(Error::new(
            Class::SPECIFY_CLUSTER_BY_WITH_PARTITIONED_BY_IS_NOT_ALLOWED,
            "a table is clustered or partitioned, not both",
        ));
    }
    let mut configuration = Properties::new();
    if let Some((properties, protocol)) = &declared.inherited {
        configuration.extend(properties.clone());
        configuration.extend(protocol.features().into_iter().map(asked_for));
    }
    let own = validate_properties(from_options.iter().chain(&declared.properties), &env.settings)?;
    alter::ensure_clustering_is_not_asked_by_property(&own)?;
    configuration.extend(own);
    configuration.extend(
        declared
            .constraints
            .iter()
            .map(|(name, text)| (format!("{CONSTRAINT_PREFIX}{}", name.to_lowercase()), text.clone())),
    );
    configuration.extend((!declared.cluster_by.is_empty()).then(|| asked_for(Feature::Clustering)));
    let description = declared.comment.clone().or(configuration.remove("comment"));
    Ok(Metadata {
        description,
        configuration,
        partition_columns: declared.partition_by.clone(),
        ..Metadata::new(declared.schema.clone())
    })
}

fn asked_for(feature: Feature) -> (String, String) {
    (format!("{FEATURE_PREFIX}{}", feature.name().to_lowercase()), "supported".to_owned())
}

/// The table that CREATE or REPLACE TABLE with a list of columns defines.
pub(super) fn define(
    env: &Environment,
    current: Option<&Definition>,
    mut declared: Metadata,
    rules: &Rules,
) -> Result<Definition> {
    for name in &mut declared.partition_columns {
        let Some(column) = declared.schema.field(name) else {
            let message = format!(
                "the table has no column {name} to partition by{}",
                did_you_mean(name, declared.schema.names())
            );
            return Err(Error::new(Class::COLUMN_NOT_DEFINED_IN_TABLE, message));
        };
        name.clone_from(&column.name);
    }
    ensure_partitionable(&declared.schema, &declared.partition_columns, CheckedBy::Delta)?;
    declared.schema.fields.iter().try_for_each(|column| default_value(column, &env.spark).map(drop))?;
    current.iter().try_for_each(|table| siltstone_rules::write::ensure_removable(&table.metadata))?;
    update_metadata(current, declared, MetadataChange::Redefine, rules)
}

/// Records the clustering columns, and says what changed.
pub(crate) async fn set_clustering(
    transaction: &mut Transaction,
    table: &Definition,
    columns: &[ColumnPath],
) -> Result<Option<DefinitionChange>> {
    let before = match transaction.snapshot() {
        Some(snapshot) => snapshot.clustering_columns().await?.unwrap_or_default(),
        None => Vec::new(),
    };
    if table.protocol.supports(Feature::Clustering) {
        transaction.set_domain(clustering::DOMAIN, clustering::configuration(&table.metadata, columns)?);
    }
    let [from, to] =
        [before.as_slice(), columns].map(|columns| columns.iter().map(ToString::to_string).collect::<Vec<_>>());
    Ok((from != to).then_some(DefinitionChange::Clustering { from, to }))
}

/// Whatever a statement says of a table that is already at its LOCATION must be true of it.
pub(super) async fn ensure_describes(
    existing: &Snapshot,
    declared: &Metadata,
    cluster_by: &[ColumnPath],
) -> Result<()> {
    let table = existing.metadata();
    let differs = |class, what: &str, declared: String, found: String| {
        Err(Error::new(
            class,
            format!("the statement gives other {what} than the table at {} has", existing.location()),
        )
        .with_details(format!("    statement  {declared}\n    table      {found}"))
        .with_help(format!("leave the {what} out, to take the table as it is")))
    };
    let plain =
        |table: &Metadata| siltstone_rules::char_varchar::stored_schema(&table.schema).without_metadata(&keys::MAPPING);
    if !declared.schema.fields.is_empty() {
        let (wanted, found) = (plain(declared), plain(table));
        if wanted.fields.len() != found.fields.len()
            || wanted.fields.iter().any(|column| found.field(&column.name) != Some(column))
        {
            return differs(
                Class::DELTA_CREATE_TABLE_SCHEME_MISMATCH,
                "columns",
                wanted.to_string(),
                found.to_string(),
            );
        }
    }
    let says_layout = !declared.schema.fields.is_empty() || !declared.partition_columns.is_empty();
    if says_layout && !ColumnPath::new(&declared.partition_columns).same(&ColumnPath::new(&table.partition_columns)) {
        let (wanted, found) = (declared.partition_columns.join(", "), table.partition_columns.join(", "));
        return differs(Class::DELTA_CREATE_TABLE_WITH_DIFFERENT_PARTITIONING, "partition columns", wanted, found);
    }
    let clustered = existing.clustering_columns().await?.unwrap_or_default();
    if (says_layout || !cluster_by.is_empty()) && !ColumnPath::all_same(cluster_by, &clustered) {
        let [wanted, found] = [cluster_by, &clustered]
            .map(|columns| columns.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "));
        return differs(Class::DELTA_CREATE_TABLE_WITH_DIFFERENT_CLUSTERING, "clustering columns", wanted, found);
    }
    let chosen = |table: &Metadata| {
        table
            .configuration
            .iter()
            .filter(|(key, _)| !is_kept_by_delta(key) && !is_protocol_property(key))
            .map(|(key, value)| format!("{key}={value}"))
            .collect::<Vec<_>>()
    };
    if !chosen(declared).is_empty() && chosen(declared) != chosen(table) {
        return differs(
            Class::DELTA_CREATE_TABLE_WITH_DIFFERENT_PROPERTY,
            "properties",
            chosen(declared).join(", "),
            chosen(table).join(", "),
        );
    }
    Ok(())
}

pub(super) fn ensure_keeps_clustering(
    table: &Metadata,
    clustered: Option<&[ColumnPath]>,
    asked: &[ColumnPath],
) -> Result<()> {
    let own = clustered.unwrap_or_default();
    if !asked.is_empty() && !ColumnPath::all_same(asked, own) {
        return Err(Error::new(
            Class::DELTA_CLUSTERING_COLUMNS_MISMATCH,
            "the write names other clustering columns than the table has",
        )
        .with_help("leave clusterBy out, or change them with ALTER TABLE ... CLUSTER BY"));
    }
    if !own.is_empty() && !table.partition_columns.is_empty() {
        return Err(Error::new(
            Class::DELTA_CLUSTERING_TO_PARTITIONED_TABLE_WITH_NON_EMPTY_CLUSTERING_COLUMNS,
            "a clustered table cannot be partitioned",
        )
        .with_help("first run ALTER TABLE ... CLUSTER BY NONE"));
    }
    if own.is_empty() { Ok(()) } else { clustering::configuration(table, own).map(drop) }
}
