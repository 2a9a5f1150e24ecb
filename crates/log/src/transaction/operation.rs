//! What a commit says of the command that made it: Spark's name for the operation, its parameters and its metrics.

use indexmap::IndexMap;
use serde_json::{Map, Value};
use siltstone_rules::Metadata;

/// The command behind a commit, as the table's history shows it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Operation {
    pub(super) name: String,
    pub(super) parameters: Map<String, Value>,
    pub(super) metrics: IndexMap<String, u64>,
    pub(super) user_metadata: Option<String>,
    pub(super) preserves_row_ids: bool,
}

impl Operation {
    /// `name` is Spark's, such as `WRITE` or `ADD COLUMNS`.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            parameters: Map::new(),
            metrics: IndexMap::new(),
            user_metadata: None,
            preserves_row_ids: false,
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn metrics(&self) -> impl Iterator<Item = (&str, u64)> {
        self.metrics.iter().map(|(key, value)| (key.as_str(), *value))
    }

    /// Adds a parameter. Readers expect text, so any other value but null is stored as its JSON text.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        let value = match value.into() {
            plain @ (Value::Null | Value::String(_)) => plain,
            other => other.to_string().into(),
        };
        self.parameters.insert(key.to_owned(), value);
        self
    }

    /// Adds the `predicate` parameter, which is a list.
    pub fn with_predicate(self, predicate: Option<&str>) -> Self {
        self.with("predicate", predicate.into_iter().collect::<Value>())
    }

    /// Adds the parameters of CREATE TABLE and REPLACE TABLE.
    pub fn with_table(self, metadata: &Metadata, is_managed: bool, cluster_by: &[String]) -> Self {
        self.with("partitionBy", metadata.partition_columns.clone())
            .with("clusterBy", cluster_by)
            .with("description", metadata.description.clone())
            .with("isManaged", is_managed)
            .with("properties", metadata.configuration.clone().into_iter().collect::<Value>())
    }

    pub fn with_metric(mut self, key: &str, value: u64) -> Self {
        self.metrics.insert(key.to_owned(), value);
        self
    }

    pub fn with_metrics<'a>(self, metrics: impl IntoIterator<Item = (&'a str, u64)>) -> Self {
        metrics.into_iter().fold(self, |operation, (key, value)| operation.with_metric(key, value))
    }

    /// The write option `userMetadata`. Without it, the session's setting is recorded.
    pub fn with_user_metadata(mut self, text: Option<&str>) -> Self {
        self.user_metadata = text.map(str::to_owned);
        self
    }

    /// Says that the rows which the command rewrote have kept their row ids.
    pub fn preserving_row_ids(mut self) -> Self {
        self.preserves_row_ids = true;
        self
    }
}
