//! How a table's columns lie in its Parquet files: under physical names and ids, and without void or partition columns.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, MapArray, RecordBatch, StructArray};
use arrow::datatypes::{DataType as Arrow, Field, Fields, Schema, SchemaRef};
use parquet::arrow::PARQUET_FIELD_ID_META_KEY;
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{Class, DataType, Error, MappingMode, Result, StructField};

use crate::batches::batch_of;

pub(super) struct FileLayout {
    pub schema: SchemaRef,
    /// For each stored column, its position in a row.
    positions: Vec<usize>,
}

impl FileLayout {
    pub fn new<'a>(columns: impl Iterator<Item = (usize, &'a StructField)>, mapping: MappingMode) -> Result<Self> {
        let (mut positions, mut fields) = (Vec::new(), Vec::new());
        for (position, column) in columns {
            if let Some(field) = stored_field(column, mapping)? {
                positions.push(position);
                fields.push(field);
            }
        }
        if fields.is_empty() {
            return Err(Error::new(Class::DELTA_EMPTY_DATA, "the table has no column that a file could hold")
                .with_help("add a column that is neither VOID nor a partition column"));
        }
        Ok(Self { schema: Arc::new(Schema::new(fields)), positions })
    }

    pub fn positions(&self) -> &[usize] {
        &self.positions
    }

    pub fn stored(&self, rows: &RecordBatch) -> Result<RecordBatch> {
        let columns = (0..self.positions.len()).map(|column| self.stored_column(rows, column));
        batch_of(&self.schema, columns.collect::<Result<_>>()?, rows.num_rows())
    }

    pub fn stored_column(&self, rows: &RecordBatch, column: usize) -> Result<ArrayRef> {
        reshape(rows.column(self.positions[column]), self.schema.field(column).data_type())
    }
}

fn stored_field(field: &StructField, mapping: MappingMode) -> Result<Option<Field>> {
    let Some(stored) = stored_type(&field.data_type, &field.name, mapping)? else { return Ok(None) };
    let id = field.column_id().filter(|_| mapping != MappingMode::None);
    let metadata =
        id.map(|id| (PARQUET_FIELD_ID_META_KEY.to_owned(), id.to_string())).into_iter().collect::<HashMap<_, _>>();
    Ok(Some(Field::new(field.physical_name(mapping), stored, true).with_metadata(metadata)))
}

fn stored_type(kind: &DataType, name: &str, mapping: MappingMode) -> Result<Option<Arrow>> {
    let unstorable = |what: &str| {
        Error::new(
            Class::DELTA_COMPLEX_TYPE_COLUMN_CONTAINS_NULL_TYPE,
            format!("{name} has {what}, which a Parquet file cannot hold"),
        )
        .with_help("cast it to a type, as in CAST(array() AS ARRAY<STRING>)")
    };
    let item =
        |kind: &DataType| stored_type(kind, name, mapping)?.ok_or_else(|| unstorable("VOID in an array or a map"));
    Ok(Some(match kind {
        DataType::Null => return Ok(None),
        DataType::Struct(shape) => {
            let fields = shape
                .fields
                .iter()
                .filter_map(|field| stored_field(field, mapping).transpose())
                .collect::<Result<Fields>>()?;
            if fields.is_empty() {
                return Err(unstorable("a struct without typed fields"));
            } else {
                Arrow::Struct(fields)
            }
        }
        DataType::Array { element, .. } => Arrow::List(Arc::new(Field::new("element", item(element)?, true))),
        DataType::Map { key, value, .. } => {
            let pair = vec![Field::new("key", item(key)?, false), Field::new("value", item(value)?, true)];
            Arrow::Map(Arc::new(Field::new_struct("key_value", pair, false)), false)
        }
        DataType::Variant => Arrow::Struct(
            ["value", "metadata"].map(|part| Field::new(part, Arrow::Binary, false)).into_iter().collect(),
        ),
        leaf => to_arrow_type(leaf),
    }))
}

/// The same values under the stored names. No buffer is copied.
fn reshape(array: &ArrayRef, stored: &Arrow) -> Result<ArrayRef> {
    let nulls = array.nulls().cloned();
    let fields_of = |parent: &StructArray, fields: &Fields| {
        let typed = parent.columns().iter().filter(|column| *column.data_type() != Arrow::Null);
        let columns =
            typed.zip(fields).map(|(column, field)| reshape(column, field.data_type())).collect::<Result<_>>()?;
        StructArray::try_new(fields.clone(), columns, parent.nulls().cloned()).map_err(Error::wrap)
    };
    Ok(match stored {
        Arrow::Struct(fields) => Arc::new(fields_of(array.as_struct(), fields)?),
        Arrow::List(element) => {
            let list = array.as_list::<i32>();
            let items = reshape(list.values(), element.data_type())?;
            Arc::new(ListArray::try_new(element.clone(), list.offsets().clone(), items, nulls).map_err(Error::wrap)?)
        }
        Arrow::Map(entry, sorted) if let Arrow::Struct(pair) = entry.data_type() => {
            let (offsets, entries) = (array.as_map().offsets().clone(), fields_of(array.as_map().entries(), pair)?);
            Arc::new(MapArray::try_new(entry.clone(), offsets, entries, nulls, *sorted).map_err(Error::wrap)?)
        }
        _ => array.clone(),
    })
}
