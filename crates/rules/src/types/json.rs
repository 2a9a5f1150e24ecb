//! Schemas as the JSON that a table's log stores.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

use super::{DataType, IntervalUnit, MAX_TIME_PRECISION, MAX_TYPE_DEPTH, StructField, StructType, user_defined};
use crate::Class;
use crate::error::{Error, Result};

/// A struct adds three levels of JSON, and a field's metadata a few more.
const MAX_JSON_DEPTH: usize = 3 * MAX_TYPE_DEPTH + 16;

/// Finds a type that has none inside it by its name.
type Leaves = fn(&str) -> Option<DataType>;

/// As Spark's JSON, which also has the types that only a query can hold.
macro_rules! as_json {
    ($($type:ty = $parse:expr;)*) => {$(
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.to_json_value().serialize(serializer)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $parse(&Value::deserialize(deserializer)?, 0, any_leaf).map_err(serde::de::Error::custom)
            }
        }
    )*};
}

as_json! {
    DataType = parse_type;
    StructField = parse_field;
    StructType = parse_struct;
}

impl StructField {
    pub fn to_json_value(&self) -> Value {
        let kind = self.data_type.to_json_value();
        json!({"name": self.name, "type": kind, "nullable": self.nullable, "metadata": self.metadata})
    }
}

impl StructType {
    pub fn from_json(text: &str) -> Result<Self> {
        if json_depth(text) > MAX_JSON_DEPTH {
            return Err(too_deep());
        }
        let mut reader = serde_json::Deserializer::from_str(text);
        reader.disable_recursion_limit();
        let value = Value::deserialize(&mut reader).map_err(|error| malformed(&error.to_string()))?;
        parse_struct(&value, 0, DataType::from_type_name)
    }

    /// With each user-defined type as what it is stored as.
    pub fn to_json(&self) -> String {
        self.to_json_value().to_string()
    }

    pub fn to_json_value(&self) -> Value {
        json!({"type": "struct", "fields": self.fields.iter().map(StructField::to_json_value).collect::<Vec<_>>()})
    }

    /// Refuses a schema that nests deeper than a table's may.
    pub fn ensure_depth(&self) -> Result<()> {
        let deepest = self.fields.iter().map(|field| field.data_type.depth()).max();
        if deepest.unwrap_or(0) > MAX_TYPE_DEPTH { Err(too_deep()) } else { Ok(()) }
    }
}

impl DataType {
    pub fn to_json_value(&self) -> Value {
        match self {
            Self::Array { element, contains_null } => {
                json!({"type": "array", "elementType": element.to_json_value(), "containsNull": contains_null})
            }
            Self::Map { key, value, value_contains_null } => json!({
                "type": "map",
                "keyType": key.to_json_value(),
                "valueType": value.to_json_value(),
                "valueContainsNull": value_contains_null,
            }),
            Self::Struct(inner) => inner.to_json_value(),
            other => Value::String(other.type_name()),
        }
    }

    /// The inverse of [`DataType::type_name`], for types that have none inside them.
    pub fn from_type_name(name: &str) -> Option<Self> {
        let arguments = |prefix: &str| name.strip_prefix(prefix)?.strip_suffix(')');
        Some(match name {
            "void" | "null" => Self::Null,
            "boolean" => Self::Boolean,
            "byte" => Self::Byte,
            "short" => Self::Short,
            "integer" => Self::Integer,
            "long" => Self::Long,
            "float" => Self::Float,
            "double" => Self::Double,
            "decimal" => Self::Decimal { precision: 10, scale: 0 },
            "string" => Self::String,
            "binary" => Self::Binary,
            "date" => Self::Date,
            "timestamp" | "timestamp_ltz" => Self::Timestamp,
            "timestamp_ntz" => Self::TimestampNtz,
            "variant" => Self::Variant,
            _ if name.starts_with("char(") => Self::Char(arguments("char(")?.trim().parse().ok()?),
            _ if name.starts_with("varchar(") => Self::Varchar(arguments("varchar(")?.trim().parse().ok()?),
            _ => {
                let (precision, scale) = arguments("decimal(")?.split_once(',')?;
                let (precision, scale) = (precision.trim().parse().ok()?, scale.trim().parse().ok()?);
                ((1..=38).contains(&precision) && scale <= precision).then_some(Self::Decimal { precision, scale })?
            }
        })
    }

    fn depth(&self) -> usize {
        match self {
            Self::Array { element, .. } => 1 + element.depth(),
            Self::Map { key, value, .. } => 1 + key.depth().max(value.depth()),
            Self::Struct(inner) => 1 + inner.fields.iter().map(|field| field.data_type.depth()).max().unwrap_or(0),
            _ => 0,
        }
    }
}

fn any_leaf(name: &str) -> Option<DataType> {
    use IntervalUnit::{Day, Hour, Minute, Month, Second, Year};
    const UNITS: [IntervalUnit; 6] = [Year, Month, Day, Hour, Minute, Second];
    let intervals = UNITS.into_iter().flat_map(|first| UNITS.map(|last| DataType::Interval { first, last }));
    let times = (0..=MAX_TIME_PRECISION).map(|precision| DataType::Time { precision });
    DataType::from_type_name(name)
        .or_else(|| intervals.chain(times).chain([DataType::CalendarInterval]).find(|it| it.type_name() == name))
}

fn parse_struct(value: &Value, depth: usize, leaves: Leaves) -> Result<StructType> {
    match parse_type(value, depth, leaves)? {
        DataType::Struct(schema) => Ok(schema),
        _ => Err(malformed("it is not a struct")),
    }
}

fn parse_type(value: &Value, depth: usize, leaves: Leaves) -> Result<DataType> {
    if let Some(name) = value.as_str() {
        return leaves(name).ok_or_else(|| {
            Error::unsupported(format!("the schema has a column of type {name}, which Siltstone does not know"))
        });
    }
    if depth > MAX_TYPE_DEPTH {
        return Err(too_deep());
    }
    let inner = |key: &str| parse_type(member(value, key)?, depth + 1, leaves).map(Box::new);
    match member(value, "type")?.as_str() {
        Some("array") => {
            Ok(DataType::Array { element: inner("elementType")?, contains_null: flag(value, "containsNull") })
        }
        Some("map") => Ok(DataType::Map {
            key: inner("keyType")?,
            value: inner("valueType")?,
            value_contains_null: flag(value, "valueContainsNull"),
        }),
        Some("struct") => {
            let fields = member(value, "fields")?.as_array().ok_or_else(|| malformed("`fields` is not a list"))?;
            fields.iter().map(|field| parse_field(field, depth, leaves)).collect::<Result<_>>().map(DataType::Struct)
        }
        Some("udt") => inner("sqlType").map(|stored| stored.as_nullable()),
        _ => Err(malformed("a type is not a struct, an array or a map")),
    }
}

fn parse_field(value: &Value, depth: usize, leaves: Leaves) -> Result<StructField> {
    let kind = member(value, "type")?;
    let field = StructField {
        name: member(value, "name")?.as_str().ok_or_else(|| malformed("a field's name is not text"))?.to_owned(),
        data_type: parse_type(kind, depth + 1, leaves)?,
        nullable: flag(value, "nullable"),
        metadata: value.get("metadata").and_then(Value::as_object).cloned().unwrap_or_default(),
    };
    Ok(user_defined::noted(field, kind))
}

fn member<'a>(value: &'a Value, key: &str) -> Result<&'a Value> {
    value.get(key).ok_or_else(|| malformed(&format!("`{key}` is missing")))
}

fn flag(value: &Value, key: &str) -> bool {
    value.get(key).and_then(Value::as_bool).unwrap_or(true)
}

/// Measured before parsing, so that no text can overflow the parser's stack.
fn json_depth(text: &str) -> usize {
    let (mut depth, mut deepest, mut in_string, mut escaped) = (0usize, 0, false, false);
    for byte in text.bytes() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

fn malformed(why: &str) -> Error {
    Error::new(Class::SILTSTONE_MALFORMED_SCHEMA, format!("the schema's JSON cannot be read: {why}"))
}

fn too_deep() -> Error {
    Error::new(Class::SILTSTONE_LIMIT_EXCEEDED, format!("the schema nests more than {MAX_TYPE_DEPTH} levels deep"))
        .with_help("flatten the deepest column, or store it as JSON text")
}
