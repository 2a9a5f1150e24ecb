//! CHAR and VARCHAR: a table stores them as strings, with the declared type as a note on the column.

use crate::types::{DataType, StructField, StructType, keys};

/// The column as a table stores it. A column without CHAR or VARCHAR in its type is left as it is.
pub fn stored_field(field: &StructField) -> StructField {
    if !field.data_type.contains(&has_length) {
        return field.clone();
    }
    let plain = field.data_type.map_leaves(&|leaf| if has_length(leaf) { DataType::String } else { leaf.clone() });
    field.with_type(plain).with_metadata(keys::CHAR_VARCHAR, field.data_type.catalog_string())
}

pub fn stored_schema(schema: &StructType) -> StructType {
    schema.fields.iter().map(stored_field).collect()
}

/// The column's type with CHAR and VARCHAR where they were declared, at any depth.
pub fn declared_type(field: &StructField) -> DataType {
    with_own_note(field, &[])
}

/// The notes of the fields around it come before the field's own.
fn with_own_note(field: &StructField, outer: &[&DataType]) -> DataType {
    let own = field.text(keys::CHAR_VARCHAR).and_then(|text| Note { rest: text, depth: 0 }.read_type());
    overlay(&field.data_type, &outer.iter().copied().chain(&own).collect::<Vec<_>>())
}

/// The schema as a statement would declare it: with CHAR and VARCHAR types, and without the notes.
pub fn declared_schema(schema: &StructType) -> StructType {
    let declared: StructType = schema.fields.iter().map(|field| field.with_type(declared_type(field))).collect();
    declared.without_metadata(&[keys::CHAR_VARCHAR])
}

pub fn has_length(kind: &DataType) -> bool {
    matches!(kind, DataType::Char(_) | DataType::Varchar(_))
}

/// Fields are matched by name, since a note does not follow the fields that evolution adds.
fn overlay(stored: &DataType, notes: &[&DataType]) -> DataType {
    let inside = |name: &str| notes.iter().filter_map(|note| note.child(name)).collect::<Vec<_>>();
    match stored {
        DataType::String => notes.iter().copied().find(|note| has_length(note)).unwrap_or(stored).clone(),
        DataType::Array { element, contains_null } => {
            DataType::Array { element: Box::new(overlay(element, &inside("element"))), contains_null: *contains_null }
        }
        DataType::Map { key, value, value_contains_null } => DataType::Map {
            key: Box::new(overlay(key, &inside("key"))),
            value: Box::new(overlay(value, &inside("value"))),
            value_contains_null: *value_contains_null,
        },
        DataType::Struct(inner) => {
            let field = |field: &StructField| {
                let noted = notes.iter().filter_map(|note| Some(&note.as_struct()?.field(&field.name)?.data_type));
                field.with_type(with_own_note(field, &noted.collect::<Vec<_>>()))
            };
            DataType::Struct(inner.fields.iter().map(field).collect())
        }
        other => other.clone(),
    }
}

/// Reads a note such as `struct<a:array<varchar(3)>>`. Only its shape and lengths matter, so other leaves read as void.
struct Note<'a> {
    rest: &'a str,
    depth: usize,
}

impl Note<'_> {
    fn read_type(&mut self) -> Option<DataType> {
        self.depth += 1;
        let kind = (self.depth <= crate::types::MAX_TYPE_DEPTH + 1).then(|| self.read_unnested())?;
        self.depth -= 1;
        kind
    }

    fn read_unnested(&mut self) -> Option<DataType> {
        let kind = if self.take("array<") {
            DataType::array(self.read_type()?)
        } else if self.take("map<") {
            let key = self.read_type()?;
            self.take(",").then_some(())?;
            DataType::map(key, self.read_type()?)
        } else if self.take("struct<") {
            DataType::Struct(self.read_fields()?)
        } else {
            return self.read_leaf();
        };
        self.take(">").then_some(kind)
    }

    fn read_fields(&mut self) -> Option<StructType> {
        let mut fields = Vec::new();
        while !self.rest.starts_with('>') {
            let (name, rest) = self.rest.split_once(':')?;
            self.rest = rest;
            fields.push(StructField::new(name, self.read_type()?));
            self.take(",");
        }
        Some(StructType { fields })
    }

    fn read_leaf(&mut self) -> Option<DataType> {
        let mut end = self.rest.find([',', '>', '(']).unwrap_or(self.rest.len());
        if self.rest[end..].starts_with('(') {
            end = self.rest.find(')')? + 1;
        }
        let (name, rest) = self.rest.split_at(end);
        self.rest = rest;
        Some(DataType::from_type_name(name).unwrap_or(DataType::Null))
    }

    fn take(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }
}
