//! A table's partitions, for SHOW PARTITIONS and for the statements that name some.

use std::collections::BTreeSet;

use siltstone_log::partition;
use siltstone_plan::{PartitionSpec, PartitionValue};
use siltstone_rules::{Class, Error, Result, StructField, StructType};

use crate::catalog::has_plain_files;
use crate::resolve::{Resolver, Target};

/// The folders of those that have the values, as Hive names them.
pub(super) async fn matching(resolver: &Resolver, target: Target, wanted: &PartitionSpec) -> Result<BTreeSet<String>> {
    let label = target.label.clone();
    let (columns, partitions) = values(resolver, target).await?;
    let typed = |text: Option<&str>, column: &StructField| {
        partition::to_array([text], &column.data_type, resolver.env.settings.time_zone())
    };
    let mut tests = Vec::new();
    for (name, value) in wanted {
        let missing = || Error::new(Class::PARTITIONS_NOT_FOUND, format!("{label} is not partitioned by {name}"));
        let at = columns.index_of(name).ok_or_else(missing)?;
        match value {
            PartitionValue::Dynamic => {}
            PartitionValue::Null => tests.push((at, typed(None, &columns.fields[at])?)),
            PartitionValue::Text(text) => tests.push((at, typed(Some(text), &columns.fields[at])?)),
        }
    }
    let has_values = |own: &&Vec<Option<String>>| {
        let has = |at: usize| typed(own.get(at).and_then(Option::as_deref), &columns.fields[at]);
        tests.iter().all(|(at, value)| has(*at).is_ok_and(|own| &own == value))
    };
    let folder = |own: &Vec<Option<String>>| partition::folder(columns.names().zip(own.iter().map(Option::as_deref)));
    Ok(partitions.iter().filter(has_values).map(folder).collect())
}

/// The partition columns, and each partition's values as text.
async fn values(resolver: &Resolver, target: Target) -> Result<(StructType, BTreeSet<Vec<Option<String>>>)> {
    let unpartitioned = Error::new(
        Class::INVALID_PARTITION_OPERATION__PARTITION_SCHEMA_IS_EMPTY,
        format!("{} is not partitioned", target.label),
    );
    if let Some(entry) = target.entry.as_ref().filter(|entry| has_plain_files(&entry.format)) {
        let described = &entry.described;
        let columns: StructType =
            described.partition_columns.iter().filter_map(|name| described.schema.field(name)).cloned().collect();
        if columns.fields.is_empty() {
            return Err(unpartitioned);
        }
        let files = resolver.files_of(entry).await?.1.files.into_iter();
        return Ok((columns, files.map(|file| file.partition.into_iter().map(|(_, value)| value).collect()).collect()));
    }
    let snapshot = resolver.open_target(target, "SHOW PARTITIONS").await?.snapshot;
    let (columns, mapping) = (snapshot.metadata().partition_schema(), snapshot.metadata().mapping_mode());
    if columns.fields.is_empty() {
        return Err(unpartitioned);
    }
    let partitions = snapshot.files().await?.iter().map(|file| {
        columns
            .fields
            .iter()
            .map(|column| file.partition_value(column.physical_name(mapping)).map(str::to_owned))
            .collect()
    });
    let partitions = partitions.collect();
    Ok((columns, partitions))
}
