//! Variants as the JSON that they stand for, at any depth of an array that is to be printed.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, MapArray, StringArray, StructArray};
use arrow::datatypes::{DataType as Arrow, FieldRef, Fields};
use siltstone_formats::output::json_texts;
use siltstone_log::arrow_types::is_variant;
use siltstone_rules::{Error, Result};

use super::{METADATA, VALUE, Variant};
use crate::time::Zone;

/// The same values, with [`json_texts`] in the place of the variants.
pub fn with_variants_as_json(array: &ArrayRef, zone: Zone) -> Result<ArrayRef> {
    let retyped = |field: &FieldRef, values: &ArrayRef| -> FieldRef {
        Arc::new(field.as_ref().clone().with_data_type(values.data_type().clone()))
    };
    let nulls = array.nulls().cloned();
    let printed: ArrayRef = match array.data_type() {
        kind if is_variant(kind) => json_texts(texts(array.as_struct(), zone)?),
        Arrow::Struct(fields) => {
            let columns = array.as_struct().columns().iter().map(|column| with_variants_as_json(column, zone));
            let columns = columns.collect::<Result<Vec<_>>>()?;
            let fields: Fields = fields.iter().zip(&columns).map(|(field, values)| retyped(field, values)).collect();
            Arc::new(StructArray::try_new_with_length(fields, columns, nulls, array.len()).map_err(Error::wrap)?)
        }
        Arrow::List(field) => {
            let list = array.as_list::<i32>();
            let items = with_variants_as_json(list.values(), zone)?;
            let list = ListArray::try_new(retyped(field, &items), list.offsets().clone(), items, nulls);
            Arc::new(list.map_err(Error::wrap)?)
        }
        Arrow::Map(field, is_sorted) => {
            let map = array.as_map();
            let entries: ArrayRef = Arc::new(map.entries().clone());
            let entries = with_variants_as_json(&entries, zone)?;
            let (field, entries) = (retyped(field, &entries), entries.as_struct().clone());
            Arc::new(MapArray::try_new(field, map.offsets().clone(), entries, nulls, *is_sorted).map_err(Error::wrap)?)
        }
        _ => array.clone(),
    };
    Ok(printed)
}

fn texts(variants: &StructArray, zone: Zone) -> Result<StringArray> {
    let [values, dictionaries] = [VALUE, METADATA].map(|part| variants.column(part).as_binary::<i32>());
    // Under a NULL parent, a variant may be empty without being NULL itself.
    let is_there = |row: usize| variants.is_valid(row) && values.is_valid(row) && !values.value(row).is_empty();
    let text = |row: usize| Variant::of_parts(values.value(row), dictionaries.value(row)).to_json(zone);
    (0..variants.len()).map(|row| is_there(row).then(|| text(row)).transpose()).collect()
}
