//! Views and SQL functions: the entries of a catalog that are a definition and have no files.

use serde::{Deserialize, Serialize};
use siltstone_rules::{DataType, Properties, StructType};

use super::TableId;

/// What a catalog has of a name that stands for a definition.
#[derive(Debug, Clone)]
pub struct DefinedEntry<D> {
    pub id: TableId,
    /// Of the entry that was read, which a change must still find. A new name has none.
    pub revision: Option<String>,
    pub definition: D,
}

/// What a catalog has of a view. A view and a table cannot have the same name.
pub type ViewEntry = DefinedEntry<ViewDefinition>;

/// A query, and what it needs to mean tomorrow what it means today.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ViewDefinition {
    /// In Spark SQL.
    pub text: String,
    /// The view's columns, with their comments.
    pub schema: StructType,
    /// What the query calls each of those.
    pub query_columns: Vec<String>,
    /// Where the query's tables are, unless it says: `database`, or `catalog.database` in another catalog.
    pub database: String,
    pub time_zone: String,
    /// Whether `spark.sql.ansi.enabled` was false.
    pub expects_ansi_off: bool,
    pub comment: Option<String>,
    pub properties: Properties,
}

/// What a catalog has of an SQL function. It may have the name of a table or a view.
pub type FunctionEntry = DefinedEntry<FunctionDefinition>;

/// An SQL function, and what it needs to mean tomorrow what it means today.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FunctionDefinition {
    /// With their defaults and comments.
    pub parameters: StructType,
    pub result: FunctionResult,
    /// What follows RETURN, in Spark SQL.
    pub text: String,
    /// Where its tables and the functions that it calls are, unless it says.
    pub database: String,
    pub time_zone: String,
    pub is_ansi: bool,
    pub comment: Option<String>,
    pub is_deterministic: Option<bool>,
    pub reads_tables: Option<bool>,
}

/// What an SQL function gives.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FunctionResult {
    Value(DataType),
    Table(StructType),
}
