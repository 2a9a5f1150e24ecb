//! A table's definition, as the log's `metaData` action holds it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};

use crate::names::same_name;
use crate::types::{StructField, StructType};

/// Table properties by key.
pub type Properties = BTreeMap<String, String>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "MetadataAction", into = "MetadataAction")]
pub struct Metadata {
    pub id: String,
    pub name: Option<String>,
    pub description: Option<String>,
    pub format: Format,
    pub schema: StructType,
    /// Logical names, in the order of the table's folders.
    pub partition_columns: Vec<String>,
    pub configuration: Properties,
    pub created_time: Option<i64>,
    pub spelling: LogSpelling,
}

/// How the log spelt the metadata. Spark compares a checksum with the log as text, and fails on any difference.
#[derive(Debug, Clone, Default)]
pub struct LogSpelling {
    /// Written again for as long as it says what the schema is.
    schema: Option<Arc<str>>,
    /// Other writers store a property without a value as null.
    null_properties: Vec<String>,
}

/// Spelling does not make two definitions differ.
impl PartialEq for LogSpelling {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for LogSpelling {}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct MetadataAction {
    #[serde(default, deserialize_with = "null_as_default")]
    id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    format: Format,
    #[serde(default)]
    schema_string: Option<Arc<str>>,
    #[serde(default, deserialize_with = "null_as_default")]
    partition_columns: Vec<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    configuration: BTreeMap<String, Option<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    created_time: Option<i64>,
}

impl TryFrom<MetadataAction> for Metadata {
    type Error = String;

    fn try_from(action: MetadataAction) -> Result<Self, String> {
        let schema = action.schema_string.as_deref().map(StructType::from_json).transpose();
        let null_properties = action.configuration.iter().filter(|(_, value)| value.is_none());
        let null_properties = null_properties.map(|(key, _)| key.clone()).collect();
        Ok(Self {
            id: action.id,
            name: action.name,
            description: action.description,
            format: action.format,
            schema: schema.map_err(|error| error.message().to_owned())?.unwrap_or_default(),
            partition_columns: action.partition_columns,
            configuration: with_values(action.configuration),
            created_time: action.created_time,
            spelling: LogSpelling { schema: action.schema_string, null_properties },
        })
    }
}

impl From<Metadata> for MetadataAction {
    fn from(table: Metadata) -> Self {
        let is_current = |text: &Arc<str>| StructType::from_json(text).is_ok_and(|said| said == table.schema);
        let schema = table.spelling.schema.filter(is_current).unwrap_or_else(|| table.schema.to_log_json().into());
        let nulls = table.spelling.null_properties.into_iter().map(|key| (key, None));
        let values = table.configuration.into_iter().map(|(key, value)| (key, Some(value)));
        let mut configuration: BTreeMap<_, _> = nulls.collect();
        configuration.extend(values);
        Self {
            id: table.id,
            name: table.name,
            description: table.description,
            format: table.format,
            schema_string: Some(schema),
            partition_columns: table.partition_columns,
            configuration,
            created_time: table.created_time,
        }
    }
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
            spelling: LogSpelling::default(),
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

fn read_properties<'de, D: Deserializer<'de>>(reader: D) -> Result<Properties, D::Error> {
    null_as_default(reader).map(with_values)
}

fn with_values(stored: BTreeMap<String, Option<String>>) -> Properties {
    stored.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::types::DataType;

    const SCHEMA: &str =
        r#"{ "fields": [{"name": "a", "type": "long", "metadata": {"x": 1.0E10}}], "type": "struct" }"#;

    fn read() -> Metadata {
        serde_json::from_value(json!({"schemaString": SCHEMA, "configuration": {"unset": null}})).unwrap()
    }

    #[test]
    fn a_change_of_properties_keeps_the_spelling() {
        let mut table = read();
        table.configuration.insert("team".to_owned(), "x".to_owned());
        let written = serde_json::to_value(table).unwrap();
        assert_eq!(written["schemaString"], SCHEMA);
        assert_eq!(written["configuration"], json!({"team": "x", "unset": Value::Null}));
    }

    #[test]
    fn a_changed_schema_is_spelt_anew() {
        let mut table = read();
        table.schema.fields.push(StructField::new("b", DataType::Date));
        let written = serde_json::to_value(&table).unwrap();
        assert_eq!(serde_json::from_value::<Metadata>(written).unwrap().schema, table.schema);
    }
}
