//! `commitInfo`: who did what in a commit. The protocol lets a writer put any JSON here, so reading never fails.

use serde::Serialize;
use serde_json::{Map, Value};

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CommitInfo {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_commit_timestamp: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    pub operation_parameters: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_version: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub isolation_level: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_blind_append: Option<bool>,
    pub operation_metrics: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user_metadata: Option<String>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub tags: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub engine_info: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub txn_id: Option<String>,
    /// What other writers add, such as `userName` and `job`.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

impl CommitInfo {
    pub(super) fn from_json(json: Value) -> Self {
        let mut fields = object(json);
        let mut take = |key: &str| fields.shift_remove(key).unwrap_or_default();
        Self {
            in_commit_timestamp: take("inCommitTimestamp").as_i64(),
            timestamp: take("timestamp").as_i64(),
            operation: text(take("operation")),
            operation_parameters: object(take("operationParameters")),
            read_version: take("readVersion").as_i64(),
            isolation_level: text(take("isolationLevel")),
            is_blind_append: take("isBlindAppend").as_bool(),
            operation_metrics: object(take("operationMetrics")),
            user_metadata: text(take("userMetadata")),
            tags: object(take("tags")),
            engine_info: text(take("engineInfo")),
            txn_id: text(take("txnId")),
            other: fields,
        }
    }
}

fn object(json: Value) -> Map<String, Value> {
    match json {
        Value::Object(fields) => fields,
        _ => Map::new(),
    }
}

fn text(json: Value) -> Option<String> {
    match json {
        Value::String(text) => Some(text),
        _ => None,
    }
}
