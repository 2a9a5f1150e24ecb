//! Texts that are JSON already, and are printed without quotes. Their type says so at any depth.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, StringArray, StructArray};
use arrow::datatypes::{DataType, Field};

const MARK: &str = "siltstone.json";

/// Wraps the texts in a struct of one marked field.
pub fn json_texts(texts: StringArray) -> ArrayRef {
    let mark = HashMap::from([(MARK.to_owned(), String::new())]);
    let (field, nulls) = (Field::new("json", DataType::Utf8, true).with_metadata(mark), texts.nulls().cloned());
    Arc::new(StructArray::new(vec![field].into(), vec![Arc::new(texts) as ArrayRef], nulls))
}

pub fn is_json_text(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Struct(fields) if fields.len() == 1 && fields[0].metadata().contains_key(MARK))
}
