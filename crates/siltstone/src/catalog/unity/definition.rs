//! A table's definition as the server's Delta API spells it: whole for a new table, and as updates after that.

use serde_json::{Map, Value, json};
use siltstone_log::actions::DomainMetadata;
use siltstone_rules::{Metadata, Protocol, clustering};

/// The domains of which the catalog keeps a copy, each with the one field that it knows.
const DOMAINS: [(&str, &str); 2] =
    [(clustering::DOMAIN, "clusteringColumns"), ("delta.rowTracking", "rowIdHighWaterMark")];
/// Delta's name and the API's.
const TYPE_FIELDS: [(&str, &str); 7] = [
    ("type", "type"),
    ("fields", "fields"),
    ("elementType", "element-type"),
    ("containsNull", "contains-null"),
    ("keyType", "key-type"),
    ("valueType", "value-type"),
    ("valueContainsNull", "value-contains-null"),
];

/// A table at one version, with the domains that are to be told.
pub(super) struct TableState<'a> {
    pub metadata: &'a Metadata,
    pub protocol: &'a Protocol,
    pub domains: &'a [DomainMetadata],
    pub timestamp: i64,
}

impl TableState<'_> {
    /// `kind` is MANAGED or EXTERNAL.
    pub fn creation(&self, name: &str, location: &str, kind: &str) -> Value {
        let mut request = json!({
            "name": name,
            "location": location,
            "table-type": kind,
            "comment": self.metadata.description,
            "columns": self.columns(),
            "partition-columns": self.metadata.partition_columns,
            "protocol": self.protocol(),
            "properties": self.metadata.configuration,
            "last-commit-timestamp-ms": self.timestamp,
        });
        if let Some(domains) = self.domains_set() {
            request["domain-metadata"] = domains;
        }
        request
    }

    /// What brings a copy of the earlier definition up to this one.
    pub fn updates_since(&self, old: &Metadata, old_protocol: &Protocol) -> Vec<Value> {
        let (new, mut updates) = (self.metadata, Vec::new());
        if old.schema != new.schema || old.partition_columns != new.partition_columns {
            updates.extend(self.column_updates());
        }
        if old.description != new.description {
            let comment = new.description.as_deref().unwrap_or_default();
            updates.push(json!({"action": "set-table-comment", "comment": comment}));
        }
        // It is with a protocol that the server checks the properties which it requires.
        if old_protocol != self.protocol || old.configuration != new.configuration {
            updates.push(json!({"action": "set-protocol", "protocol": self.protocol()}));
        }
        if new.configuration.iter().any(|(key, value)| old.configuration.get(key) != Some(value)) {
            updates.push(json!({"action": "set-properties", "updates": new.configuration}));
        }
        let gone: Vec<_> = old.configuration.keys().filter(|key| !new.configuration.contains_key(*key)).collect();
        if !gone.is_empty() {
            updates.push(json!({"action": "remove-properties", "removals": gone}));
        }
        updates.extend(self.domains_set().map(|domains| json!({"action": "set-domain-metadata", "updates": domains})));
        let removed = self.domains.iter().filter(|it| it.removed && DOMAINS.iter().any(|(name, _)| it.domain == *name));
        let removed: Vec<_> = removed.map(|it| &it.domain).collect();
        if !removed.is_empty() {
            updates.push(json!({"action": "remove-domain-metadata", "domains": removed}));
        }
        updates
    }

    pub fn column_updates(&self) -> Vec<Value> {
        vec![
            json!({"action": "set-columns", "columns": self.columns()}),
            json!({"action": "set-partition-columns", "partition-columns": self.metadata.partition_columns}),
        ]
    }

    pub fn columns(&self) -> Value {
        respelt(self.metadata.schema.to_json_value())
    }

    fn protocol(&self) -> Value {
        json!({
            "min-reader-version": self.protocol.min_reader_version,
            "min-writer-version": self.protocol.min_writer_version,
            "reader-features": self.protocol.reader_features.as_deref().unwrap_or_default(),
            "writer-features": self.protocol.writer_features.as_deref().unwrap_or_default(),
        })
    }

    fn domains_set(&self) -> Option<Value> {
        let known = |domain: &DomainMetadata| {
            let (name, field) = DOMAINS.into_iter().find(|(name, _)| domain.domain == *name && !domain.removed)?;
            let value = serde_json::from_str::<Value>(&domain.configuration).ok()?.get(field)?.clone();
            Some((name.to_owned(), Value::Object(Map::from_iter([(field.to_owned(), value)]))))
        };
        let domains: Map<String, Value> = self.domains.iter().filter_map(known).collect();
        (!domains.is_empty()).then_some(Value::Object(domains))
    }
}

/// A column's metadata is the user's, and stays as it is.
fn respelt(json: Value) -> Value {
    let respell = |(key, value): (String, Value)| match TYPE_FIELDS.iter().find(|(own, _)| *own == key) {
        Some((_, theirs)) => ((*theirs).to_owned(), respelt(value)),
        _ => (key, value),
    };
    match json {
        Value::Object(fields) => Value::Object(fields.into_iter().map(respell).collect()),
        Value::Array(items) => Value::Array(items.into_iter().map(respelt).collect()),
        other => other,
    }
}
