//! Short ways for tests to spell a schema, a table and an outcome.

use crate::definition::{MetadataChange, Rules, update_metadata};
use crate::dependents::Expressions;
use crate::{Class, ColumnPath, DataType, Definition, Metadata, Properties, Result, Settings, StructField, StructType};

/// Reads `id int not null, tags array<string>, nest struct<eggs int>`.
pub fn schema(text: &str) -> StructType {
    let field = |text: &str| {
        let (name, rest) = text.split_once(' ').unwrap();
        match rest.strip_suffix(" not null") {
            Some(rest) => StructField::new(name, data_type(rest)).not_null(),
            None => StructField::new(name, data_type(rest)),
        }
    };
    items(text).map(field).collect()
}

pub fn data_type(text: &str) -> DataType {
    use DataType::*;
    let (name, inside) = text.split_once(['<', '(']).map_or((text, ""), |(name, rest)| (name, &rest[..rest.len() - 1]));
    match (name, &items(inside).collect::<Vec<_>>()[..]) {
        ("struct", _) => Struct(schema(inside)),
        ("array", [element]) => DataType::array(data_type(element)),
        ("map", [key, value]) => DataType::map(data_type(key), data_type(value)),
        ("decimal", [precision, scale]) => {
            Decimal { precision: precision.parse().unwrap(), scale: scale.parse().unwrap() }
        }
        ("varchar", [length]) => Varchar(length.parse().unwrap()),
        _ => [Null, Boolean, Byte, Short, Integer, Long, Float, Double, String, Date, Timestamp, TimestampNtz, Variant]
            .into_iter()
            .find(|leaf| leaf.catalog_string() == text)
            .unwrap(),
    }
}

/// The parts between the commas that are outside brackets.
fn items(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let parts = text.split(move |c| {
        depth += i32::from(matches!(c, '<' | '(')) - i32::from(matches!(c, '>' | ')'));
        c == ',' && depth == 0
    });
    parts.map(str::trim).filter(|part| !part.is_empty())
}

pub fn path(text: &str) -> ColumnPath {
    ColumnPath::new(text.split_terminator('.'))
}

/// Reads `appendOnly=true, minWriterVersion=4`, and puts `delta.` before each key.
pub fn properties(text: &str) -> Properties {
    let pairs = items(text).map(|pair| pair.split_once('=').unwrap());
    pairs.map(|(key, value)| (format!("delta.{key}"), value.to_owned())).collect()
}

/// What CREATE TABLE defines.
pub fn table(columns: &str, configuration: &str) -> Definition {
    create(Metadata { configuration: properties(configuration), ..Metadata::new(schema(columns)) })
}

pub fn create(metadata: Metadata) -> Definition {
    with_rules(|rules| update_metadata(None, metadata, MetadataChange::Redefine, rules)).unwrap()
}

pub fn with_rules<T>(body: impl FnOnce(&Rules) -> T) -> T {
    body(&Rules { settings: &Settings::default(), expressions: &Comparisons, next_version: 1 })
}

/// Compares names, types and nullability, or the class of the refusal.
#[track_caller]
pub fn assert_schema(got: Result<StructType>, expected: Result<&str, Class>, case: impl std::fmt::Debug) {
    let got = got.map(|got| got.to_string()).map_err(|error| error.condition());
    assert_eq!(got, expected.map(|text| schema(text).to_string()), "{case:?}");
}

/// Knows two kinds of expression: a column, and a column compared with a constant, as in `frames > 0`.
struct Comparisons;

impl Expressions for Comparisons {
    fn references(&self, text: &str, _: &StructType) -> Result<Vec<ColumnPath>> {
        Ok(text.split(' ').take(1).map(path).collect())
    }

    fn generated_type(&self, text: &str, sources: &StructType) -> Result<DataType> {
        self.constraint_type(text, sources)
    }

    fn constraint_type(&self, text: &str, schema: &StructType) -> Result<DataType> {
        Ok(if text.contains(' ') { DataType::Boolean } else { schema.type_at(&path(text)).unwrap().clone() })
    }

    fn renamed(&self, text: &str, _: &StructType, column: &ColumnPath, to: &str) -> Result<String> {
        Ok(text.replacen(column.name(), to, 1))
    }

    fn same(&self, left: &str, right: &str) -> bool {
        left == right
    }
}
