//! Type widening: the changes of type under which old files stay readable, and their record in the schema.

use serde_json::{Value, json};

use crate::definition::Definition;
use crate::features::Feature;
use crate::properties::ENABLE_TYPE_WIDENING;
use crate::types::{DataType, StructType, keys};

pub fn is_enabled(table: &Definition) -> bool {
    let supported =
        [Feature::TypeWidening, Feature::TypeWideningPreview].into_iter().any(|f| table.protocol.supports(f));
    supported && ENABLE_TYPE_WIDENING.is_on(&table.metadata)
}

/// Whether `to` is another type that holds every value of `from`, and Delta lets a column change to it.
pub fn can_widen(from: &DataType, to: &DataType) -> bool {
    use DataType::{Byte, Date, Decimal, Double, Float, Integer, Long, Short, TimestampNtz};
    match (from, to) {
        (Byte, Short | Integer | Long) | (Short, Integer | Long) | (Integer, Long) => true,
        (Byte | Short | Integer | Float, Double) | (Date, TimestampNtz) => true,
        (Byte | Short | Integer, Decimal { precision, scale }) => precision.saturating_sub(*scale) >= 10,
        (Long, Decimal { precision, scale }) => precision.saturating_sub(*scale) >= 20,
        (Decimal { precision: old, scale: old_scale }, Decimal { precision, scale }) => {
            from != to && scale >= old_scale && precision.saturating_sub(*scale) >= old.saturating_sub(*old_scale)
        }
        _ => false,
    }
}

/// Notes on each widened field what its type was. The preview feature also wants the commit's version.
pub(crate) fn record_changes(schema: &mut StructType, old: &StructType, preview_version: Option<i64>) {
    let old_fields: std::collections::HashMap<_, _> = old.all_fields().into_iter().collect();
    schema.edit_fields(&mut |path, field| {
        // A column that took a dropped or renamed column's name is another column.
        let Some(was) = old_fields.get(path).filter(|was| was.column_id() == field.column_id()) else { return };
        let mut changes = Vec::new();
        collect_changes(&was.data_type, &field.data_type, "", &mut changes);
        if changes.is_empty() {
            return;
        }
        if let Some(version) = preview_version {
            changes.iter_mut().for_each(|change| change["tableVersion"] = version.into());
        }
        let earlier = was.metadata.get(keys::TYPE_CHANGES).and_then(Value::as_array).cloned().unwrap_or_default();
        field.metadata.insert(keys::TYPE_CHANGES.to_owned(), Value::Array([earlier, changes].concat()));
    });
}

fn collect_changes(from: &DataType, to: &DataType, inside: &str, changes: &mut Vec<Value>) {
    if can_widen(from, to) {
        let mut change = json!({"fromType": from.type_name(), "toType": to.type_name()});
        if let Some(path) = inside.strip_prefix('.') {
            change["fieldPath"] = path.into();
        }
        changes.push(change);
    } else if from.as_struct().is_none() {
        for step in ["element", "key", "value"] {
            if let (Some(from), Some(to)) = (from.child(step), to.child(step)) {
                collect_changes(from, to, &format!("{inside}.{step}"), changes);
            }
        }
    }
}
