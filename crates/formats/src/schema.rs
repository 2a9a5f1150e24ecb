//! From what a survey saw to the schema by which the files are parsed.

use siltstone_rules::names::same_name;
use siltstone_rules::widening::can_widen;
use siltstone_rules::{ColumnPath, DataType, StructField, StructType};

use crate::options::{ReadOptions, TextFormat};
use crate::shape::{Fields, Shape};

/// What a load does with a field that the table lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NewFields {
    /// It is read once a value shows its type, so that the table does not gain a column of a guessed type.
    Read,
    /// The same, and a typed source's wider type replaces the table's.
    ReadAndWiden,
    /// It goes to the column of rescued values.
    Rescue,
}

pub struct LoadSchema {
    pub schema: StructType,
    /// The new fields that held nothing but NULL, `[]` and `{}`.
    pub left_out: Vec<ColumnPath>,
}

/// The schema that Spark's reader infers.
pub(crate) fn spark_schema(seen: &Fields, options: &ReadOptions) -> StructType {
    with_rescued_column(for_spark(seen, options), options)
}

/// Adds the column of rescued values to a schema, if the options ask for one.
pub fn with_rescued_column(mut schema: StructType, options: &ReadOptions) -> StructType {
    if let Some(name) = options.rescued_column.as_ref().filter(|name| schema.field(name).is_none()) {
        schema.fields.push(StructField::new(name, DataType::String));
    }
    schema
}

fn for_spark(seen: &Fields, options: &ReadOptions) -> StructType {
    let fields = seen.iter().filter_map(|(name, shape)| Some(StructField::new(name, spark_type(shape, options)?)));
    let mut schema = StructType::new(fields);
    if options.format == TextFormat::Json {
        schema.fields.sort_by(|left, right| left.name.encode_utf16().cmp(right.name.encode_utf16()));
    }
    schema
}

fn spark_type(shape: &Shape, options: &ReadOptions) -> Option<DataType> {
    match shape {
        Shape::Null if options.drops_null_fields => None,
        Shape::NonFinite => Some(DataType::Double),
        Shape::Array(item) => spark_type(item, options).map(DataType::array),
        Shape::Struct(fields) => {
            Some(for_spark(fields, options)).filter(|inner| !inner.fields.is_empty()).map(DataType::Struct)
        }
        scalar => Some(scalar_type(scalar, options)),
    }
}

fn scalar_type(shape: &Shape, options: &ReadOptions) -> DataType {
    match shape {
        Shape::Typed(own) => own.clone(),
        Shape::Boolean => DataType::Boolean,
        Shape::Number(range) => range.data_type(options),
        Shape::DateOnly => DataType::Date,
        Shape::Date if options.prefers_date => DataType::Date,
        Shape::Date | Shape::Timestamp => DataType::Timestamp,
        _ => DataType::String,
    }
}

/// The columns that the files have, with the table's types where the table has them.
pub(crate) fn for_load(seen: &Fields, table: &StructType, new_fields: NewFields, options: &ReadOptions) -> LoadSchema {
    let mut planner = SchemaPlanner { new_fields, options, left_out: Vec::new() };
    let is_reserved = |name: &str| options.rescued_column.as_deref().is_some_and(|rescued| same_name(rescued, name));
    let positions = table.positions();
    let fields = seen.iter().filter(|(name, _)| !is_reserved(name)).filter_map(|(name, shape)| {
        let path = ColumnPath::column(name);
        match positions.get(&siltstone_rules::names::fold(name)).and_then(|at| table.fields.get(*at)) {
            Some(known) => Some(StructField::new(&known.name, planner.known_type(shape, &known.data_type, &path))),
            None => planner.new_field(shape, &path),
        }
    });
    let schema = StructType::new(fields).as_nullable();
    LoadSchema { schema, left_out: planner.left_out }
}

struct SchemaPlanner<'a> {
    new_fields: NewFields,
    options: &'a ReadOptions,
    left_out: Vec<ColumnPath>,
}

impl SchemaPlanner<'_> {
    /// The table's type, with the new fields inside it.
    fn known_type(&mut self, shape: &Shape, known: &DataType, path: &ColumnPath) -> DataType {
        let mut inner = |name: &str, known: &DataType| self.known_type(shape.child(name), known, &path.child(name));
        match known {
            DataType::Array { element, .. } => DataType::array(inner("element", element)),
            DataType::Map { key, value, .. } => DataType::map((**key).clone(), inner("value", value)),
            DataType::Struct(table) => {
                let old = table
                    .fields
                    .iter()
                    .map(|field| StructField::new(&field.name, inner(&field.name, &field.data_type)));
                let mut merged = StructType::new(old);
                if let Shape::Struct(fields) = shape {
                    let new = fields.iter().filter(|(name, _)| table.field(name).is_none());
                    merged.fields.extend(new.filter_map(|(name, shape)| self.new_field(shape, &path.child(name))));
                }
                DataType::Struct(merged)
            }
            DataType::Char(_) | DataType::Varchar(_) => DataType::String,
            other => match shape {
                Shape::Typed(own) if self.new_fields == NewFields::ReadAndWiden && can_widen(other, own) => own.clone(),
                _ => other.clone(),
            },
        }
    }

    fn new_field(&mut self, shape: &Shape, path: &ColumnPath) -> Option<StructField> {
        if self.new_fields == NewFields::Rescue {
            return None;
        }
        let already_left_out = self.left_out.len();
        let data_type = self.new_type(shape, path);
        if data_type.is_none() {
            self.left_out.truncate(already_left_out);
            self.left_out.push(path.clone());
        }
        Some(StructField::new(path.name(), data_type?))
    }

    fn new_type(&mut self, shape: &Shape, path: &ColumnPath) -> Option<DataType> {
        match shape {
            Shape::Null => None,
            Shape::Array(item) => self.new_type(item, &path.child("element")).map(DataType::array),
            Shape::Map(key, value) => Some(DataType::map(key.clone(), self.new_type(value, &path.child("value"))?)),
            Shape::Struct(fields) => {
                let inner =
                    StructType::new(fields.iter().filter_map(|(name, shape)| self.new_field(shape, &path.child(name))));
                (!inner.fields.is_empty()).then_some(DataType::Struct(inner))
            }
            scalar => Some(scalar_type(scalar, self.options)),
        }
    }
}
