//! `add` actions from and to a checkpoint's columns. They are nearly all of its rows, so nothing lies in between.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Int32Array, Int64Array, MapArray, RecordBatch, StringArray, StructArray,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field, Fields, Int64Type};
use arrow::json::writer::{EncoderOptions, make_encoder};
use siltstone_rules::{Error, Metadata, Result};

use crate::actions::{Add, DeletionVectorDescriptor, Tags};
use crate::{partition, stats};

/// The fields of `add` that a reader needs.
pub(super) const FIELDS: [&str; 10] = [
    "path",
    "partitionValues",
    "size",
    "modificationTime",
    "stats",
    "tags",
    "deletionVector",
    "baseRowId",
    "defaultRowCommitVersion",
    "clusteringProvider",
];

/// A field that a checkpoint may lack. Then it is NULL in every row.
struct StoredColumn<A>(Option<A>);

impl<A: Array> StoredColumn<A> {
    fn at(&self, row: usize) -> Option<&A> {
        self.0.as_ref().filter(|array| array.is_valid(row))
    }
}

impl StoredColumn<StringArray> {
    fn text(&self, row: usize) -> Option<String> {
        self.at(row).map(|array| array.value(row).to_owned())
    }
}

impl StoredColumn<Int64Array> {
    fn number<N: TryFrom<i64>>(&self, row: usize) -> Option<N> {
        self.at(row)?.value(row).try_into().ok()
    }
}

/// The fields of a struct that a checkpoint may lack.
#[derive(Clone, Copy)]
struct StoredGroup<'a>(Option<&'a StructArray>);

impl<'a> StoredGroup<'a> {
    fn field(self, name: &str) -> Option<&'a ArrayRef> {
        self.0?.column_by_name(name)
    }

    fn texts(self, name: &str) -> Result<StoredColumn<StringArray>> {
        self.field(name).map(as_texts).transpose().map(StoredColumn)
    }

    fn numbers(self, name: &str) -> Result<StoredColumn<Int64Array>> {
        let numbers = self.field(name).map(|array| cast(array, &DataType::Int64)).transpose().map_err(Error::wrap)?;
        Ok(StoredColumn(numbers.map(|array| array.as_primitive::<Int64Type>().clone())))
    }

    fn maps(self, name: &str) -> Result<impl Fn(usize) -> Option<Tags> + use<'a>> {
        let maps = self.field(name).map(|array| array.as_map_opt().ok_or_else(|| lacks(name))).transpose()?;
        let keys = StoredColumn(maps.map(|maps| as_texts(maps.keys())).transpose()?);
        let values = StoredColumn(maps.map(|maps| as_texts(maps.values())).transpose()?);
        Ok(move |row: usize| {
            let offsets = maps.filter(|maps| maps.is_valid(row))?.value_offsets();
            let entries = offsets[row] as usize..offsets[row + 1] as usize;
            Some(entries.filter_map(|entry| Some((keys.text(entry)?, values.text(entry)))).collect())
        })
    }
}

fn as_texts(array: &ArrayRef) -> Result<StringArray> {
    Ok(cast(array, &DataType::Utf8).map_err(Error::wrap)?.as_string().clone())
}

fn lacks(field: &str) -> Error {
    Error::internal(format!("an add action has no valid {field}"))
}

pub(super) fn from_batch(batch: &RecordBatch, adds: &mut Vec<Arc<Add>>) -> Result<()> {
    let rows = batch.column_by_name("add").and_then(|column| column.as_struct_opt()).ok_or_else(|| lacks("form"))?;
    let add = StoredGroup(Some(rows));
    let (paths, sizes, times) = (add.texts("path")?, add.numbers("size")?, add.numbers("modificationTime")?);
    let (partition_values, tags) = (add.maps("partitionValues")?, add.maps("tags")?);
    let (row_ids, row_versions) = (add.numbers("baseRowId")?, add.numbers("defaultRowCommitVersion")?);
    let (stats, providers) = (add.texts("stats")?, add.texts("clusteringProvider")?);
    let vectors = deletion_vectors(StoredGroup(add.field("deletionVector").and_then(|column| column.as_struct_opt())))?;

    let options = EncoderOptions::default();
    let parsed_field = rows.fields().find("stats_parsed").map(|(_, field)| field);
    let parsed = parsed_field.zip(add.field("stats_parsed")).map(|(field, array)| make_encoder(field, array, &options));
    let mut parsed = parsed.transpose().map_err(Error::wrap)?;
    let mut parsed_stats = |row: usize| {
        let mut text = Vec::new();
        parsed.as_mut().filter(|encoder| !encoder.is_null(row))?.encode(row, &mut text);
        String::from_utf8(text).ok()
    };

    for row in (0..rows.len()).filter(|row| rows.is_valid(*row)) {
        adds.push(Arc::new(Add {
            path: paths.text(row).ok_or_else(|| lacks("path"))?,
            partition_values: partition_values(row).unwrap_or_default(),
            size: sizes.number(row).ok_or_else(|| lacks("size"))?,
            modification_time: times.number(row).unwrap_or_default(),
            data_change: false,
            stats: stats.text(row).or_else(|| parsed_stats(row)),
            tags: tags(row),
            deletion_vector: vectors(row)?,
            base_row_id: row_ids.number(row),
            default_row_commit_version: row_versions.number(row),
            clustering_provider: providers.text(row),
        }));
    }
    Ok(())
}

fn deletion_vectors(vector: StoredGroup<'_>) -> Result<impl Fn(usize) -> Result<Option<DeletionVectorDescriptor>>> {
    let (kinds, places) = (vector.texts("storageType")?, vector.texts("pathOrInlineDv")?);
    let (offsets, sizes, counts) =
        (vector.numbers("offset")?, vector.numbers("sizeInBytes")?, vector.numbers("cardinality")?);
    Ok(move |row| {
        let present = vector.0.is_some_and(|vectors| vectors.is_valid(row));
        let Some(storage_type) = kinds.text(row).filter(|_| present) else { return Ok(None) };
        let rest = places.text(row).zip(sizes.number(row)).zip(counts.number(row));
        let ((path_or_inline_dv, size_in_bytes), cardinality) = rest.ok_or_else(|| lacks("deletionVector"))?;
        let offset = offsets.number(row);
        Ok(Some(DeletionVectorDescriptor { storage_type, path_or_inline_dv, offset, size_in_bytes, cardinality }))
    })
}

/// The `add` column with these fields, from `schema::add`.
pub(super) fn to_array(adds: &[Arc<Add>], fields: &Fields, table: &Metadata) -> Result<ArrayRef> {
    let texts = |get: fn(&Add) -> Option<&str>| Arc::new(adds.iter().map(|add| get(add)).collect::<StringArray>());
    let numbers = |get: fn(&Add) -> Option<i64>| Arc::new(adds.iter().map(|add| get(add)).collect::<Int64Array>());
    let column = |field: &Field| -> Result<ArrayRef> {
        Ok(match (field.name().as_str(), field.data_type()) {
            ("path", _) => texts(|add| Some(&add.path)),
            ("size", _) => numbers(|add| Some(add.size.cast_signed())),
            ("modificationTime", _) => numbers(|add| Some(add.modification_time)),
            ("dataChange", _) => Arc::new(BooleanArray::from(vec![false; adds.len()])),
            ("stats", _) => texts(|add| add.stats.as_deref()),
            ("baseRowId", _) => numbers(|add| add.base_row_id),
            ("defaultRowCommitVersion", _) => numbers(|add| add.default_row_commit_version),
            ("clusteringProvider", _) => texts(|add| add.clustering_provider.as_deref()),
            ("partitionValues", _) => to_maps(adds.iter().map(|add| Some(&add.partition_values)).collect())?,
            ("tags", _) => to_maps(adds.iter().map(|add| add.tags.as_ref()).collect())?,
            ("deletionVector", DataType::Struct(fields)) => to_vectors(adds, fields)?,
            ("partitionValues_parsed", DataType::Struct(fields)) => to_partitions(adds, fields, table)?,
            ("stats_parsed", DataType::Struct(fields)) => {
                stats::parse(&adds.iter().map(|add| add.stats.as_deref()).collect::<Vec<_>>(), fields)?
            }
            (other, _) => return Err(lacks(other)),
        })
    };
    to_struct(fields, fields.iter().map(|field| column(field)).collect::<Result<_>>()?, None)
}

fn to_struct(fields: &Fields, columns: Vec<ArrayRef>, present: Option<NullBuffer>) -> Result<ArrayRef> {
    Ok(Arc::new(StructArray::try_new(fields.clone(), columns, present).map_err(Error::wrap)?))
}

fn to_maps(maps: Vec<Option<&Tags>>) -> Result<ArrayRef> {
    let entries = || maps.iter().flatten().flat_map(|map| map.iter());
    let keys: StringArray = entries().map(|(key, _)| Some(key)).collect();
    let values: StringArray = entries().map(|(_, value)| value.as_deref()).collect();
    let pairs = StructArray::try_new(super::schema::map_pair(), vec![Arc::new(keys), Arc::new(values)], None);
    let offsets = OffsetBuffer::from_lengths(maps.iter().map(|map| map.map_or(0, Tags::len)));
    let present = Some(maps.iter().map(Option::is_some).collect());
    let maps = pairs.and_then(|pairs| MapArray::try_new(super::schema::map_entries(), offsets, pairs, present, false));
    Ok(Arc::new(maps.map_err(Error::wrap)?))
}

fn to_vectors(adds: &[Arc<Add>], fields: &Fields) -> Result<ArrayRef> {
    let vectors = || adds.iter().map(|add| add.deletion_vector.as_ref());
    let columns: Vec<ArrayRef> = vec![
        Arc::new(vectors().map(|vector| Some(&vector?.storage_type)).collect::<StringArray>()),
        Arc::new(vectors().map(|vector| Some(&vector?.path_or_inline_dv)).collect::<StringArray>()),
        Arc::new(vectors().map(|vector| Some(vector?.offset?.cast_signed())).collect::<Int32Array>()),
        Arc::new(vectors().map(|vector| Some(vector?.size_in_bytes.cast_signed())).collect::<Int32Array>()),
        Arc::new(vectors().map(|vector| Some(vector?.cardinality.cast_signed())).collect::<Int64Array>()),
    ];
    to_struct(fields, columns, Some(vectors().map(|vector| vector.is_some()).collect()))
}

fn to_partitions(adds: &[Arc<Add>], fields: &Fields, table: &Metadata) -> Result<ArrayRef> {
    let schema = table.partition_schema();
    let columns = schema.fields.iter().zip(fields).map(|(column, stored)| {
        partition::to_array(adds.iter().map(|add| add.partition_value(stored.name())), &column.data_type, "UTC")
    });
    to_struct(fields, columns.collect::<Result<_>>()?, None)
}
