//! Values as `DataFrame.show` prints them. Unlike a cast to text, it has NULL in capitals and bytes in hexadecimal.

use arrow::array::ArrayRef;
use siltstone_rules::{DataType, Result};

use super::text::to_text;
use super::{Reader, Value};
use crate::time::Zone;

/// The text of each value in a column.
pub fn pretty_texts(values: &ArrayRef, data_type: &DataType, zone: Zone) -> Result<Vec<String>> {
    let reader = Reader::new(values)?;
    (0..values.len()).map(|row| pretty(&reader.get(row), data_type, zone)).collect()
}

fn pretty(value: &Value, data_type: &DataType, zone: Zone) -> Result<String> {
    let join = |parts: Result<Vec<String>>| parts.map(|parts| parts.join(", "));
    Ok(match (value, data_type) {
        (Value::Null, _) => "NULL".to_owned(),
        (Value::Bytes(bytes), _) => {
            format!("[{}]", bytes.iter().map(|byte| format!("{byte:02X}")).collect::<Vec<_>>().join(" "))
        }
        (Value::List(items), DataType::Array { element, .. }) => {
            format!("[{}]", join(items.iter().map(|item| pretty(item, element, zone)).collect())?)
        }
        (Value::List(pairs), DataType::Map { key, value, .. }) => {
            let entry =
                |pair: &Value| Ok([pretty(pair.item(0), key, zone)?, pretty(pair.item(1), value, zone)?].join(" -> "));
            format!("{{{}}}", join(pairs.iter().map(entry).collect())?)
        }
        (Value::List(items), DataType::Struct(inner)) => {
            let fields = items.iter().zip(&inner.fields).map(|(item, field)| pretty(item, &field.data_type, zone));
            format!("{{{}}}", join(fields.collect())?)
        }
        _ => to_text(value, data_type, zone)?,
    })
}
