//! The columns of the checkpoints that Siltstone writes.

use std::sync::Arc;

use arrow::datatypes::DataType::{self, Boolean, Int32, Int64, Utf8};
use arrow::datatypes::{Field, FieldRef, Fields};
use siltstone_rules::properties::{WRITE_STATS_AS_JSON, WRITE_STATS_AS_STRUCT};
use siltstone_rules::statistics::indexed_columns;
use siltstone_rules::{ColumnPath, MappingMode, Metadata, StructField, StructType};

use crate::arrow_types::{to_arrow_fields, to_arrow_type};
use crate::stats;

fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, DataType)>) -> Fields {
    fields.into_iter().map(|(name, data_type)| Field::new(name, data_type, true)).collect()
}

fn group<'a>(members: impl IntoIterator<Item = (&'a str, DataType)>) -> DataType {
    DataType::Struct(fields(members))
}

pub(super) fn map_pair() -> Fields {
    vec![Field::new("key", Utf8, false), Field::new("value", Utf8, true)].into()
}

pub(super) fn map_entries() -> FieldRef {
    Arc::new(Field::new("key_value", DataType::Struct(map_pair()), false))
}

fn map() -> DataType {
    DataType::Map(map_entries(), false)
}

fn list() -> DataType {
    DataType::List(Arc::new(Field::new("element", Utf8, true)))
}

fn deletion_vector() -> DataType {
    group([
        ("storageType", Utf8),
        ("pathOrInlineDv", Utf8),
        ("offset", Int32),
        ("sizeInBytes", Int32),
        ("cardinality", Int64),
    ])
}

/// Statistics are written as text, which every reader understands, and as structs where the table asks for that.
pub(super) fn add(table: &Metadata) -> Fields {
    let mut members = vec![
        ("path", Utf8),
        ("partitionValues", map()),
        ("size", Int64),
        ("modificationTime", Int64),
        ("dataChange", Boolean),
        ("tags", map()),
        ("deletionVector", deletion_vector()),
        ("baseRowId", Int64),
        ("defaultRowCommitVersion", Int64),
        ("clusteringProvider", Utf8),
    ];
    let as_text = WRITE_STATS_AS_JSON.is_on(table);
    if as_text {
        members.push(("stats", Utf8));
    }
    if WRITE_STATS_AS_STRUCT.is_on(table) && (!as_text || WRITE_STATS_AS_STRUCT.get(table).is_some()) {
        let (mode, partitions) = (table.mapping_mode(), table.partition_schema());
        if !partitions.fields.is_empty() {
            let typed =
                partitions.fields.iter().map(|field| (field.physical_name(mode), to_arrow_type(&field.data_type)));
            members.push(("partitionValues_parsed", group(typed)));
        }
        let indexed = stored_columns(&table.data_schema(), &ColumnPath::default(), &indexed_columns(table), mode);
        members.push(("stats_parsed", DataType::Struct(to_arrow_fields(&stats::schema(&indexed)))));
    }
    fields(members)
}

/// The part of a schema that leads to `leaves`, under physical names.
fn stored_columns(schema: &StructType, parent: &ColumnPath, leaves: &[ColumnPath], mode: MappingMode) -> StructType {
    let keep = |field: &StructField| {
        let path = parent.child(&field.name);
        leaves.iter().any(|leaf| leaf.starts_with(&path)).then(|| {
            let data_type = match field.inner_columns() {
                Some(inner) => siltstone_rules::DataType::Struct(stored_columns(inner, &path, leaves, mode)),
                // Like bytes, a user-defined struct has one count of NULLs and no bounds.
                None if field.data_type.is_nested() => siltstone_rules::DataType::Binary,
                None => field.data_type.clone(),
            };
            StructField::new(field.physical_name(mode), data_type)
        })
    };
    schema.fields.iter().filter_map(keep).collect()
}

/// The columns of file actions, which are all that a sidecar has.
pub(super) fn file_actions(table: &Metadata) -> Fields {
    let remove = group([
        ("path", Utf8),
        ("deletionTimestamp", Int64),
        ("dataChange", Boolean),
        ("extendedFileMetadata", Boolean),
        ("partitionValues", map()),
        ("size", Int64),
        ("deletionVector", deletion_vector()),
        ("baseRowId", Int64),
        ("defaultRowCommitVersion", Int64),
    ]);
    fields([("add", DataType::Struct(add(table))), ("remove", remove)])
}

/// The columns of the actions about the table as a whole.
pub(super) fn table_actions() -> Fields {
    let metadata = group([
        ("id", Utf8),
        ("name", Utf8),
        ("description", Utf8),
        ("format", group([("provider", Utf8), ("options", map())])),
        ("schemaString", Utf8),
        ("partitionColumns", list()),
        ("configuration", map()),
        ("createdTime", Int64),
    ]);
    let protocol = group([
        ("minReaderVersion", Int32),
        ("minWriterVersion", Int32),
        ("readerFeatures", list()),
        ("writerFeatures", list()),
    ]);
    fields([
        ("txn", group([("appId", Utf8), ("version", Int64), ("lastUpdated", Int64)])),
        ("metaData", metadata),
        ("protocol", protocol),
        ("domainMetadata", group([("domain", Utf8), ("configuration", Utf8), ("removed", Boolean)])),
    ])
}

/// The columns that only a V2 checkpoint has.
pub(super) fn v2_actions() -> Fields {
    fields([
        ("checkpointMetadata", group([("version", Int64), ("tags", map())])),
        ("sidecar", group([("path", Utf8), ("sizeInBytes", Int64), ("modificationTime", Int64), ("tags", map())])),
    ])
}
