//! The fields of a Parquet file, and which of them holds a field of the table.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::{DataType as Arrow, Field, FieldRef, Fields, Schema, TimeUnit};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::arrow::{PARQUET_FIELD_ID_META_KEY, parquet_to_arrow_schema};
use parquet::basic::Type as Physical;
use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetMetaData;
use parquet::schema::types::ColumnDescPtr;
use siltstone_rules::names::fold;
use siltstone_rules::{Class, Error, MappingMode, Result, StructField};

/// The file's Arrow schema, by its Parquet types alone. INT96 is read as microseconds, as nanoseconds end in 2262.
pub(super) fn arrow_schema(footer: &ParquetMetaData) -> Result<Schema, ParquetError> {
    let descriptor = footer.file_metadata().schema_descr();
    let plain = parquet_to_arrow_schema(descriptor, None)?;
    let mut leaves = descriptor.columns().iter();
    Ok(Schema::new(plain.fields().iter().map(|field| with_int96_in_micros(field, &mut leaves)).collect::<Fields>()))
}

pub(super) fn reader_metadata(footer: Arc<ParquetMetaData>) -> Result<ArrowReaderMetadata, ParquetError> {
    let mut options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    if footer.file_metadata().schema_descr().columns().iter().any(|leaf| leaf.physical_type() == Physical::INT96) {
        options = options.with_schema(Arc::new(arrow_schema(&footer)?));
    }
    ArrowReaderMetadata::try_new(footer, options)
}

fn with_int96_in_micros(field: &Field, leaves: &mut std::slice::Iter<ColumnDescPtr>) -> FieldRef {
    let data_type = match field.data_type() {
        Arrow::Struct(inner) => Arrow::Struct(inner.iter().map(|field| with_int96_in_micros(field, leaves)).collect()),
        Arrow::List(element) => Arrow::List(with_int96_in_micros(element, leaves)),
        Arrow::Map(entries, sorted) => Arrow::Map(with_int96_in_micros(entries, leaves), *sorted),
        other => match leaves.next().map(|leaf| leaf.physical_type()) {
            Some(Physical::INT96) if *other != Arrow::Null => {
                Arrow::Timestamp(TimeUnit::Microsecond, Some("UTC".into()))
            }
            _ => other.clone(),
        },
    };
    Arc::new(field.clone().with_data_type(data_type))
}

/// How many of the file's leaf columns hold a value of this type.
pub(super) fn leaf_count(data_type: &Arrow) -> usize {
    match data_type {
        Arrow::Struct(fields) => fields.iter().map(|field| leaf_count(field.data_type())).sum(),
        Arrow::List(inner) | Arrow::Map(inner, _) => leaf_count(inner.data_type()),
        _ => 1,
    }
}

/// A field of a file.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stored<'a> {
    pub field: &'a Field,
    /// The number of its first leaf column.
    pub first_leaf: usize,
}

/// The fields of a file, or of one struct in it.
pub(super) struct Siblings<'a> {
    pub all: Vec<Stored<'a>>,
    by_name: HashMap<String, Vec<Stored<'a>>>,
    by_id: HashMap<i64, Stored<'a>>,
}

impl<'a> Siblings<'a> {
    pub fn new(fields: &'a Fields, mut first_leaf: usize) -> Self {
        let mut siblings = Self { all: Vec::new(), by_name: HashMap::new(), by_id: HashMap::new() };
        for field in fields {
            let stored = Stored { field, first_leaf };
            first_leaf += leaf_count(field.data_type());
            siblings.all.push(stored);
            siblings.by_name.entry(fold(field.name())).or_default().push(stored);
            if let Some(id) = field.metadata().get(PARQUET_FIELD_ID_META_KEY).and_then(|id| id.parse().ok()) {
                siblings.by_id.insert(id, stored);
            }
        }
        siblings
    }

    pub fn have_ids(&self) -> bool {
        !self.by_id.is_empty()
    }

    /// The stored field for a field of the table, if the file has it.
    pub fn find(&self, field: &StructField, mapping: MappingMode) -> Result<Option<Stored<'a>>> {
        match (mapping, field.column_id()) {
            (MappingMode::Id, Some(id)) => Ok(self.by_id.get(&id).copied()),
            _ => self.named(field.physical_name(mapping)),
        }
    }

    /// The field of this name, without regard to case.
    pub fn named(&self, name: &str) -> Result<Option<Stored<'a>>> {
        match self.by_name.get(&fold(name)).map_or(&[][..], Vec::as_slice) {
            [] => Ok(None),
            [only] => Ok(Some(*only)),
            [first, second, ..] => {
                let (first, second) = (first.field.name(), second.field.name());
                let message = format!("`{name}` could be the stored field `{first}` or `{second}`");
                Err(Error::new(Class::FAILED_READ_FILE, message)
                    .with_help("write the file again with names that differ by more than their case"))
            }
        }
    }
}
