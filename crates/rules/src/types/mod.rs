//! Spark's data types and schemas.

mod json;
mod text;
mod user_defined;
mod walk;

use serde_json::{Map, Value};

use crate::names::same_name;

/// The deepest nesting of structs, arrays and maps that a schema may have.
pub const MAX_TYPE_DEPTH: usize = 100;

/// The most digits that a TIME has after the point.
pub const MAX_TIME_PRECISION: u8 = 6;

/// Keys of a field's metadata.
pub mod keys {
    pub const COMMENT: &str = "comment";
    pub const CHAR_VARCHAR: &str = "__CHAR_VARCHAR_TYPE_STRING";
    pub const COLUMN_ID: &str = "delta.columnMapping.id";
    pub const PHYSICAL_NAME: &str = "delta.columnMapping.physicalName";
    pub const NESTED_IDS: &str = "delta.columnMapping.nested.ids";
    pub const GENERATION: &str = "delta.generationExpression";
    pub const INVARIANTS: &str = "delta.invariants";
    pub const IDENTITY_START: &str = "delta.identity.start";
    pub const IDENTITY_STEP: &str = "delta.identity.step";
    pub const IDENTITY_HIGH_WATER_MARK: &str = "delta.identity.highWaterMark";
    pub const IDENTITY_ALLOW_EXPLICIT: &str = "delta.identity.allowExplicitInsert";
    pub const CURRENT_DEFAULT: &str = "CURRENT_DEFAULT";
    pub const EXISTS_DEFAULT: &str = "EXISTS_DEFAULT";
    pub const TYPE_CHANGES: &str = "delta.typeChanges";
    /// Never in a log, which has these types in place of what they are stored as.
    pub const USER_DEFINED: &str = "siltstone.userDefinedTypes";

    /// The metadata keys that column mapping puts on a field.
    pub const MAPPING: [&str; 5] =
        [COLUMN_ID, PHYSICAL_NAME, NESTED_IDS, "parquet.field.id", "parquet.field.nested.ids"];
    /// Those that make a column an identity column.
    pub const IDENTITY: [&str; 4] = [IDENTITY_START, IDENTITY_STEP, IDENTITY_HIGH_WATER_MARK, IDENTITY_ALLOW_EXPLICIT];
}

/// A Spark SQL type. `Display` gives its SQL spelling.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum DataType {
    /// The type of a bare NULL: `void`.
    Null,
    Boolean,
    Byte,
    Short,
    Integer,
    Long,
    Float,
    Double,
    Decimal {
        precision: u8,
        scale: u8,
    },
    String,
    /// Only in a statement. A table stores it as a string with a note in the field's metadata.
    Char(u32),
    /// Only in a statement, like `Char`.
    Varchar(u32),
    Binary,
    Date,
    Timestamp,
    TimestampNtz,
    /// A time of day, with so many digits after the point. Only in a query: a table cannot store it.
    Time {
        precision: u8,
    },
    Variant,
    /// Only in a query: a table cannot store it.
    Interval {
        first: IntervalUnit,
        last: IntervalUnit,
    },
    /// Months, days and time together. Only in a query.
    CalendarInterval,
    Array {
        element: Box<DataType>,
        contains_null: bool,
    },
    Map {
        key: Box<DataType>,
        value: Box<DataType>,
        value_contains_null: bool,
    },
    Struct(StructType),
}

/// A field of an interval type, from the largest to the smallest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum IntervalUnit {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

impl DataType {
    /// A TIME that names no precision.
    pub const TIME: Self = Self::Time { precision: MAX_TIME_PRECISION };

    /// An array that may hold NULL.
    pub fn array(element: DataType) -> Self {
        Self::Array { element: Box::new(element), contains_null: true }
    }

    /// A map whose values may be NULL.
    pub fn map(key: DataType, value: DataType) -> Self {
        Self::Map { key: Box::new(key), value: Box::new(value), value_contains_null: true }
    }

    pub fn is_integral(&self) -> bool {
        matches!(self, Self::Byte | Self::Short | Self::Integer | Self::Long)
    }

    pub fn is_floating(&self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub fn is_numeric(&self) -> bool {
        self.is_integral() || self.is_floating() || matches!(self, Self::Decimal { .. })
    }

    pub fn is_string(&self) -> bool {
        matches!(self, Self::String | Self::Char(_) | Self::Varchar(_))
    }

    pub fn is_time(&self) -> bool {
        matches!(self, Self::Time { .. })
    }

    /// Nothing unless it is a TIME.
    pub fn time_precision(&self) -> Option<u8> {
        if let Self::Time { precision } = self { Some(*precision) } else { None }
    }

    pub fn is_nested(&self) -> bool {
        matches!(self, Self::Array { .. } | Self::Map { .. } | Self::Struct(_))
    }

    pub fn as_struct(&self) -> Option<&StructType> {
        match self {
            Self::Struct(fields) => Some(fields),
            _ => None,
        }
    }
}

/// A column, or a field of a struct.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StructField {
    pub name: String,
    pub data_type: DataType,
    pub nullable: bool,
    pub metadata: Map<String, Value>,
}

impl StructField {
    /// A nullable field without metadata.
    pub fn new(name: impl Into<String>, data_type: DataType) -> Self {
        Self { name: name.into(), data_type, nullable: true, metadata: Map::new() }
    }

    #[must_use]
    pub fn not_null(mut self) -> Self {
        self.nullable = false;
        self
    }

    #[must_use]
    pub fn with_metadata(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.metadata.insert(key.to_owned(), value.into());
        self
    }

    /// The same field with another type.
    #[must_use]
    pub fn with_type(&self, data_type: DataType) -> Self {
        Self { name: self.name.clone(), data_type, nullable: self.nullable, metadata: self.metadata.clone() }
    }

    /// A text entry of the metadata.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.metadata.get(key).and_then(Value::as_str)
    }

    pub fn comment(&self) -> Option<&str> {
        self.text(keys::COMMENT)
    }

    pub fn generation_expression(&self) -> Option<&str> {
        self.text(keys::GENERATION)
    }

    pub fn default_expression(&self) -> Option<&str> {
        self.text(keys::CURRENT_DEFAULT)
    }

    /// The id under column mapping.
    pub fn column_id(&self) -> Option<i64> {
        self.metadata.get(keys::COLUMN_ID).and_then(Value::as_i64)
    }
}

/// A schema, or the fields of a struct. It serialises as Spark's schema JSON.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct StructType {
    pub fields: Vec<StructField>,
}

impl StructType {
    pub fn new(fields: impl IntoIterator<Item = StructField>) -> Self {
        Self { fields: fields.into_iter().collect() }
    }

    /// The position of a field, without regard to case.
    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| same_name(&field.name, name))
    }

    /// A field by name, without regard to case.
    pub fn field(&self, name: &str) -> Option<&StructField> {
        self.fields.iter().find(|field| same_name(&field.name, name))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| field.name.as_str())
    }

    /// Positions by folded name, for matching wide schemas in linear time. The first of two equal names wins.
    pub fn positions(&self) -> std::collections::HashMap<String, usize> {
        self.fields.iter().enumerate().rev().map(|(at, field)| (crate::names::fold(&field.name), at)).collect()
    }
}

impl FromIterator<StructField> for StructType {
    fn from_iter<I: IntoIterator<Item = StructField>>(fields: I) -> Self {
        Self::new(fields)
    }
}
