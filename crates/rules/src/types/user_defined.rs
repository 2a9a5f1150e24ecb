//! Spark's user-defined types, such as an ML vector.
//!
//! A schema has the type that such a value is stored as, with NULL allowed throughout, and the log's JSON for it as a
//! note on the field. As in Spark, the fields inside are no columns: they have no ids, statistics or ALTERs.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{DataType, StructField, StructType, keys};
use crate::Class;
use crate::error::{Error, Result};
use crate::names::ColumnPath;

/// The steps into an array and a map, each with its key in schema JSON.
const STEPS: [(&str, &str); 3] = [("element", "elementType"), ("key", "keyType"), ("value", "valueType")];

/// A user-defined type in a field.
struct UserDefined<'a> {
    /// The steps from the field's own type to it, such as `value.element`. Empty for the field's own type.
    place: &'a str,
    json: &'a Value,
    /// With its NOT NULLs.
    stored: DataType,
}

/// The field with a note of the user-defined types that `kind`, the JSON of its type, has outside any struct.
pub(super) fn noted(field: StructField, kind: &Value) -> StructField {
    fn collect(kind: &Value, place: String, found: &mut Map<String, Value>) {
        if kind["type"] == "udt" {
            found.insert(place, kind.clone());
            return;
        }
        for (step, key) in STEPS {
            kind.get(key).into_iter().for_each(|inner| collect(inner, inside(&place, step), found));
        }
    }
    let mut found = Map::new();
    collect(kind, String::new(), &mut found);
    if found.is_empty() { field } else { field.with_metadata(keys::USER_DEFINED, found) }
}

fn inside(place: &str, step: &str) -> String {
    if place.is_empty() { step.to_owned() } else { format!("{place}.{step}") }
}

impl StructField {
    /// Those in the note that the field's type still has. A query may have computed another type from the column.
    fn user_defined_types(&self) -> Vec<UserDefined<'_>> {
        let notes = self.metadata.get(keys::USER_DEFINED).and_then(Value::as_object).into_iter().flatten();
        notes
            .filter_map(|(place, json)| {
                let stored = DataType::deserialize(json.get("sqlType")?).ok()?;
                let kind = place.split_terminator('.').try_fold(&self.data_type, |kind, step| kind.child(step))?;
                (kind.as_nullable() == stored.as_nullable()).then_some(UserDefined { place, json, stored })
            })
            .collect()
    }

    /// Where the field at `own` has user-defined types.
    pub(super) fn user_defined_paths(&self, own: &ColumnPath) -> Vec<ColumnPath> {
        let path = |one: &UserDefined| one.place.split_terminator('.').fold(own.clone(), |path, step| path.child(step));
        self.user_defined_types().iter().map(path).collect()
    }

    /// The struct whose fields are columns in their own right, if the field is one.
    pub fn inner_columns(&self) -> Option<&StructType> {
        self.data_type.as_struct().filter(|_| self.user_defined_types().is_empty())
    }

    /// The field's type with no NOT NULL but those inside user-defined types. They bind only a value that is not NULL.
    pub fn type_required_by_user_defined(&self) -> DataType {
        fn required(kind: &DataType, place: &str, all: &[UserDefined]) -> DataType {
            let below = |kind, step| required(kind, &inside(place, step), all);
            match (all.iter().find(|one| one.place == place), kind) {
                (Some(one), _) => one.stored.clone(),
                (_, DataType::Array { element, .. }) => DataType::array(below(element, "element")),
                (_, DataType::Map { key, value, .. }) => DataType::map(below(key, "key"), below(value, "value")),
                (_, DataType::Struct(inner)) => {
                    let field =
                        |field: &StructField| StructField::new(&field.name, field.type_required_by_user_defined());
                    DataType::Struct(inner.fields.iter().map(field).collect())
                }
                (_, leaf) => leaf.clone(),
            }
        }
        required(&self.data_type, "", &self.user_defined_types())
    }

    fn to_log_value(&self) -> Value {
        let mut metadata = self.metadata.clone();
        metadata.shift_remove(keys::USER_DEFINED);
        let kind = log_type(&self.data_type, "", &self.user_defined_types());
        json!({"name": self.name, "type": kind, "nullable": self.nullable, "metadata": metadata})
    }
}

fn log_type(kind: &DataType, place: &str, all: &[UserDefined]) -> Value {
    let below = |kind, step| log_type(kind, &inside(place, step), all);
    match (all.iter().find(|one| one.place == place), kind) {
        (Some(one), _) => one.json.clone(),
        (_, DataType::Array { element, contains_null }) => {
            json!({"type": "array", "elementType": below(element, "element"), "containsNull": contains_null})
        }
        (_, DataType::Map { key, value, value_contains_null }) => json!({
            "type": "map",
            "keyType": below(key, "key"),
            "valueType": below(value, "value"),
            "valueContainsNull": value_contains_null,
        }),
        (_, DataType::Struct(inner)) => inner.to_log_value(),
        (_, leaf) => leaf.to_json_value(),
    }
}

impl StructType {
    /// The log's `schemaString`.
    pub fn to_log_json(&self) -> String {
        self.to_log_value().to_string()
    }

    fn to_log_value(&self) -> Value {
        json!({"type": "struct", "fields": self.fields.iter().map(StructField::to_log_value).collect::<Vec<_>>()})
    }

    /// Whether this is `logged` as a writer that knows no user-defined types has copied it.
    pub fn is_stored_form_of(&self, logged: &Self) -> bool {
        let stored = logged.without_metadata(&[keys::USER_DEFINED]);
        stored != *logged && self.as_nullable() == stored.as_nullable()
    }

    /// Drops the notes that no longer fit their field. One that `old` has there means a change inside the type.
    pub(crate) fn settle_user_defined(&mut self, old: Option<&Self>) -> Result<()> {
        let mut changed = None;
        self.edit_fields(&mut |path, field| {
            let Some(note) = field.metadata.get(keys::USER_DEFINED) else { return };
            if note.as_object().map(Map::len) != Some(field.user_defined_types().len()) {
                let was = old.and_then(|old| old.field_at(path)?.metadata.get(keys::USER_DEFINED));
                changed = changed.take().or((was == Some(note)).then(|| path.clone()));
                field.metadata.shift_remove(keys::USER_DEFINED);
            }
        });
        changed.map_or(Ok(()), |path| {
            let message = format!("column {path} has a user-defined type, inside which nothing can change");
            Err(Error::new(Class::INVALID_FIELD_NAME, message).with_help("add another column beside it"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn field(name: &str, kind: Value, nullable: bool) -> Value {
        json!({"name": name, "type": kind, "nullable": nullable, "metadata": {}})
    }

    fn logged() -> String {
        let stored = json!({"type": "struct", "fields": [field("x", "double".into(), false)]});
        let point = json!({"type": "udt", "class": "example.Point", "sqlType": stored});
        let list = json!({"type": "array", "elementType": point, "containsNull": true});
        json!({"type": "struct", "fields": [field("p", point, true), field("l", list, true)]}).to_string()
    }

    #[test]
    fn the_types_come_back_in_the_log_and_their_fields_are_no_columns() {
        let schema = StructType::from_json(&logged()).unwrap();
        assert_eq!(schema.to_string(), "p STRUCT<x: DOUBLE>, l ARRAY<STRUCT<x: DOUBLE>>");
        assert_eq!(schema.all_fields().len(), 2);
        assert_eq!(StructType::from_json(&schema.to_json()).unwrap().to_log_json(), logged());
        assert_eq!(schema.fields[0].type_required_by_user_defined().to_string(), "STRUCT<x: DOUBLE NOT NULL>");
    }

    #[test]
    fn a_change_inside_is_refused_in_a_table_and_makes_a_plain_type_of_a_new_column() {
        let old = StructType::from_json(&logged()).unwrap();
        let mut changed = old.clone();
        changed.fields[0].data_type = DataType::Struct(StructType::new([StructField::new("y", DataType::Double)]));
        assert_eq!(changed.clone().settle_user_defined(Some(&old)).unwrap_err().class(), "INVALID_FIELD_NAME");
        changed.settle_user_defined(None).unwrap();
        assert!(changed.fields[0].metadata.is_empty());
    }
}
