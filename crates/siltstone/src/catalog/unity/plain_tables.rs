//! Parquet, CSV and JSON tables, which only the server's older API has, and whose columns only the catalog knows.

use serde::Deserialize;
use serde_json::json;
use siltstone_log::Location;
use siltstone_rules::{DataType, Error, Properties, Result, StructField, StructType};

use super::server::Server;
use super::tables::ownership;
use crate::catalog::{DELTA, Description, TableEntry, TableId};

/// Spark's connector keeps a reader's options among the properties.
const OPTION_PREFIX: &str = "option.";

/// A table of any format, or a view.
#[derive(Deserialize)]
struct TableInfo {
    table_id: String,
    table_type: String,
    data_source_format: Option<String>,
    storage_location: Option<String>,
    columns: Option<Vec<ColumnInfo>>,
    comment: Option<String>,
    properties: Option<Properties>,
}

#[derive(Deserialize)]
struct ColumnInfo {
    /// The whole field, as Spark's JSON.
    type_json: String,
    position: Option<i64>,
    partition_index: Option<i64>,
}

impl Server {
    pub async fn any_entry(&self, id: &TableId) -> Result<Option<(TableEntry, Properties)>> {
        let Some(table) = self.find::<TableInfo>(&self.any_table_url(id)).await? else { return Ok(None) };
        let kind = table.table_type.as_str();
        let (Some(format), Some(location), "MANAGED" | "EXTERNAL") =
            (&table.data_source_format, &table.storage_location, kind)
        else {
            let message = format!("{id} is a {kind} of Unity Catalog, and Siltstone reads only its tables");
            return Err(Error::unsupported(message).with_help("read the tables that it is made of"));
        };
        let format = format.to_ascii_lowercase();
        let entry = TableEntry {
            id: id.clone(),
            revision: Some(table.table_id.clone()),
            described: if format == DELTA { Description::default() } else { table.description()? },
            format,
            location: Location::from_uri(location)?,
            ownership: ownership(kind),
        };
        Ok(Some((entry, table.properties.unwrap_or_default())))
    }

    /// `false` if the name is another table's.
    pub async fn register_plain(&self, table: &TableEntry) -> Result<bool> {
        let Description { schema, partition_columns, comment, properties, options } = &table.described;
        let column = |(position, field): (usize, &StructField)| {
            json!({
                "name": field.name,
                "position": position,
                "nullable": field.nullable,
                "comment": field.comment(),
                "type_name": type_name(&field.data_type),
                "type_text": field.data_type.catalog_string(),
                "type_json": field.to_json_value().to_string(),
                "partition_index": partition_columns.iter().position(|name| *name == field.name),
            })
        };
        let columns: Vec<_> = schema.fields.iter().enumerate().map(column).collect();
        let mut properties = properties.clone();
        properties.extend(options.iter().map(|(key, value)| (format!("{OPTION_PREFIX}{key}"), value.clone())));
        let body = json!({
            "name": table.id.name,
            "catalog_name": self.catalog(),
            "schema_name": table.id.database,
            "table_type": "EXTERNAL",
            "data_source_format": table.format.to_ascii_uppercase(),
            "columns": columns,
            "storage_location": table.location.url(),
            "comment": comment,
            "properties": properties,
        });
        self.create_table(&table.id, &table.location, &self.url(&["tables"], &[]), &body).await
    }
}

/// The server's name for a kind of type.
fn type_name(data_type: &DataType) -> String {
    let name = data_type.type_name();
    match name.split(['(', ' ']).next().unwrap_or_default() {
        "integer" => "INT".to_owned(),
        "varchar" => "STRING".to_owned(),
        "void" => "NULL".to_owned(),
        other => other.to_ascii_uppercase(),
    }
}

impl TableInfo {
    fn description(&self) -> Result<Description> {
        let mut columns: Vec<_> = self.columns.iter().flatten().collect();
        columns.sort_by_key(|column| (column.partition_index, column.position));
        let fields: Vec<_> = columns.iter().map(|column| column.type_json.as_str()).collect();
        let schema = StructType::from_json(&format!(r#"{{"type":"struct","fields":[{}]}}"#, fields.join(",")))?;
        let data = columns.iter().filter(|column| column.partition_index.is_none()).count();
        let partition_columns = schema.names().skip(data).map(str::to_owned).collect();
        let (mut properties, mut options) = (Properties::new(), Properties::new());
        for (key, value) in self.properties.iter().flatten() {
            match key.strip_prefix(OPTION_PREFIX) {
                Some(option) => options.insert(option.to_owned(), value.clone()),
                None => properties.insert(key.clone(), value.clone()),
            };
        }
        Ok(Description { schema, partition_columns, comment: self.comment.clone(), properties, options })
    }
}
