//! A table's definition, as the log's `metaData` action holds it.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::names::same_name;
use crate::types::{StructField, StructType};

/// Table properties by key.
pub type Properties = BTreeMap<String, String>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Metadata {
    #[serde(default, deserialize_with = "null_as_default")]
    pub id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub format: Format,
    #[serde(rename = "schemaString", default, serialize_with = "write_schema", deserialize_with = "read_schema")]
    pub schema: StructType,
    /// Logical names, in the order of the table's folders.
    #[serde(default, deserialize_with = "null_as_default")]
    pub partition_columns: Vec<String>,
    #[serde(default, deserialize_with = "read_properties")]
    pub configuration: Properties,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created_time: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Format {
    pub provider: String,
    #[serde(default, deserialize_with = "read_properties")]
    pub options: Properties,
}

impl Default for Format {
    fn default() -> Self {
        Self { provider: "parquet".to_owned(), options: Properties::new() }
    }
}

impl Metadata {
    /// The definition of a table that does not exist yet. Its commit fills in `created_time`.
    pub fn new(schema: StructType) -> Self {
        Self {
            id: uuid::Uuid::new_v4().to_string(),
            name: None,
            description: None,
            format: Format::default(),
            schema,
            partition_columns: Vec::new(),
            configuration: Properties::new(),
            created_time: None,
        }
    }

    pub fn is_partition_column(&self, name: &str) -> bool {
        self.partition_columns.iter().any(|column| same_name(column, name))
    }

    /// The partition columns, in partitioning order.
    pub fn partition_schema(&self) -> StructType {
        self.partition_columns.iter().filter_map(|name| self.schema.field(name)).cloned().collect()
    }

    /// The columns that data files hold.
    pub fn data_schema(&self) -> StructType {
        let stored = |field: &&StructField| !self.is_partition_column(&field.name);
        self.schema.fields.iter().filter(stored).cloned().collect()
    }
}

fn null_as_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(reader: D) -> Result<T, D::Error> {
    Ok(Option::<T>::deserialize(reader)?.unwrap_or_default())
}

/// Other writers store a property without a value as null.
fn read_properties<'de, D: Deserializer<'de>>(reader: D) -> Result<Properties, D::Error> {
    let stored: BTreeMap<String, Option<String>> = null_as_default(reader)?;
    Ok(stored.into_iter().filter_map(|(key, value)| Some((key, value?))).collect())
}

fn write_schema<S: Serializer>(schema: &StructType, writer: S) -> Result<S::Ok, S::Error> {
    writer.serialize_str(&schema.to_json())
}

fn read_schema<'de, D: Deserializer<'de>>(reader: D) -> Result<StructType, D::Error> {
    match Option::<String>::deserialize(reader)? {
        Some(text) => StructType::from_json(&text).map_err(|error| serde::de::Error::custom(error.message())),
        None => Ok(StructType::default()),
    }
}
