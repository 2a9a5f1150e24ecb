//! The three ways in which Spark spells a type.

use std::fmt;

use super::{DataType, StructField, StructType};
use crate::names::{quote_if_needed, string_literal};

impl DataType {
    /// The name in schema JSON and in `printSchema`: `integer`, `decimal(5,2)`, `array`.
    pub fn type_name(&self) -> String {
        let name = match self {
            Self::Null => "void",
            Self::Boolean => "boolean",
            Self::Byte => "byte",
            Self::Short => "short",
            Self::Integer => "integer",
            Self::Long => "long",
            Self::Float => "float",
            Self::Double => "double",
            Self::Decimal { precision, scale } => return format!("decimal({precision},{scale})"),
            Self::String => "string",
            Self::Char(length) => return format!("char({length})"),
            Self::Varchar(length) => return format!("varchar({length})"),
            Self::Binary => "binary",
            Self::Date => "date",
            Self::Timestamp => "timestamp",
            Self::TimestampNtz => "timestamp_ntz",
            Self::Time { precision } => return format!("time({precision})"),
            Self::Variant => "variant",
            Self::Interval { first, last } if first == last => return format!("interval {first:?}").to_lowercase(),
            Self::Interval { first, last } => return format!("interval {first:?} to {last:?}").to_lowercase(),
            Self::CalendarInterval => "interval",
            Self::Array { .. } => "array",
            Self::Map { .. } => "map",
            Self::Struct(_) => "struct",
        };
        name.to_owned()
    }

    /// The spelling of DESCRIBE TABLE: `int`, `array<bigint>`, `struct<a:int>`.
    pub fn catalog_string(&self) -> String {
        match self {
            Self::Byte => "tinyint".to_owned(),
            Self::Short => "smallint".to_owned(),
            Self::Integer => "int".to_owned(),
            Self::Long => "bigint".to_owned(),
            Self::Array { element, .. } => format!("array<{}>", element.catalog_string()),
            Self::Map { key, value, .. } => format!("map<{},{}>", key.catalog_string(), value.catalog_string()),
            Self::Struct(inner) => {
                let field = |field: &StructField| format!("{}:{}", field.name, field.data_type.catalog_string());
                format!("struct<{}>", inner.fields.iter().map(field).collect::<Vec<_>>().join(","))
            }
            other => other.type_name(),
        }
    }
}

/// SQL that parses back to the same type: `INT`, `STRUCT<a: INT NOT NULL>`.
impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Array { element, .. } => write!(f, "ARRAY<{element}>"),
            Self::Map { key, value, .. } => write!(f, "MAP<{key}, {value}>"),
            Self::Struct(inner) => write!(f, "STRUCT<{}>", field_list(inner, ":")),
            other => f.write_str(&other.catalog_string().to_uppercase()),
        }
    }
}

/// A column list as SQL: `id INT NOT NULL, name STRING`.
impl fmt::Display for StructType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&field_list(self, ""))
    }
}

fn field_list(schema: &StructType, separator: &str) -> String {
    let field = |field: &StructField| {
        let required = if field.nullable { "" } else { " NOT NULL" };
        let comment = field.comment().map(|text| format!(" COMMENT {}", string_literal(text))).unwrap_or_default();
        format!("{}{separator} {}{required}{comment}", quote_if_needed(&field.name), field.data_type)
    };
    schema.fields.iter().map(field).collect::<Vec<_>>().join(", ")
}
