//! DESCRIBE HISTORY and DESCRIBE DETAIL, with Spark's columns.

use serde_json::{Map, Value, json};
use siltstone_log::HistoryEntry;
use siltstone_plan::{DescribeHistory, TableRef};
use siltstone_rules::{Result, secrets};
use siltstone_spark::Frame;

use crate::catalog::DELTA;
use crate::commands::describe::Described;
use crate::resolve::Resolver;
use crate::results::of_json;

const HISTORY: &str = "version BIGINT, timestamp TIMESTAMP, userId STRING, userName STRING, operation STRING, \
    operationParameters MAP<STRING, STRING>, job STRUCT<jobId: STRING, jobName: STRING, jobRunId: STRING, runId: STRING, \
    jobOwnerId: STRING, triggerType: STRING>, notebook STRUCT<notebookId: STRING>, clusterId STRING, readVersion BIGINT, \
    isolationLevel STRING, isBlindAppend BOOLEAN, operationMetrics MAP<STRING, STRING>, userMetadata STRING, engineInfo STRING";

const DETAIL: &str = "format STRING, id STRING, name STRING, description STRING, location STRING, createdAt TIMESTAMP, \
    lastModified TIMESTAMP, partitionColumns ARRAY<STRING>, clusteringColumns ARRAY<STRING>, numFiles BIGINT, \
    sizeInBytes BIGINT, properties MAP<STRING, STRING>, minReaderVersion INT, minWriterVersion INT, tableFeatures ARRAY<STRING>";

/// Other writers put any JSON where Spark puts text.
fn as_text(value: &Value) -> Value {
    if value.is_string() || value.is_null() { value.clone() } else { value.to_string().into() }
}

fn as_texts(values: &Map<String, Value>) -> Value {
    values.iter().map(|(key, value)| (key.clone(), as_text(&secrets::redacted_json(key, value)))).collect()
}

fn micros(millis: i64) -> i64 {
    millis.saturating_mul(1000)
}

pub(crate) async fn history(resolver: &Resolver, statement: &DescribeHistory) -> Result<Frame> {
    let table = resolver.open_delta(&statement.table, "DESCRIBE HISTORY").await?;
    let row = |HistoryEntry { version, timestamp, info }: &HistoryEntry| {
        let text = |key: &str| info.other.get(key).map(as_text);
        let object = |key: &str| info.other.get(key).and_then(Value::as_object).map(as_texts);
        json!({
            "version": version, "timestamp": micros(*timestamp), "userId": text("userId"), "userName": text("userName"),
            "operation": info.operation, "operationParameters": as_texts(&info.operation_parameters),
            "job": object("job"), "notebook": object("notebook"), "clusterId": text("clusterId"),
            "readVersion": info.read_version, "isolationLevel": info.isolation_level, "isBlindAppend": info.is_blind_append,
            "operationMetrics": as_texts(&info.operation_metrics), "userMetadata": info.user_metadata, "engineInfo": info.engine_info,
        })
    };
    of_json(
        HISTORY,
        &table.log.history(statement.limit.map(|limit| limit as usize)).await?.iter().map(row).collect::<Vec<_>>(),
    )
}

pub(crate) async fn detail(resolver: &Resolver, table: &TableRef) -> Result<Frame> {
    let (target, Described { metadata, clustering, .. }) =
        (resolver.target(table).await?, Described::of(resolver, table).await?);
    let mut row = json!({
        "format": target.format, "description": metadata.description, "location": target.location.url(),
        "name": target.entry.as_ref().map(|entry| format!("{}.{}.{}", entry.id.catalog, entry.id.database, entry.id.name)).or(metadata.name),
        "partitionColumns": metadata.partition_columns, "properties": metadata.configuration,
        "clusteringColumns": clustering.iter().flatten().map(ToString::to_string).collect::<Vec<_>>(),
    });
    if target.format == DELTA {
        let snapshot = resolver.open_target(target, "DESCRIBE DETAIL").await?.snapshot;
        let (totals, protocol) = (snapshot.totals().await?, snapshot.protocol());
        let mut features = protocol
            .writer_features
            .clone()
            .unwrap_or_else(|| protocol.features().iter().map(ToString::to_string).collect());
        features.sort();
        let own = json!({
            "id": metadata.id, "createdAt": metadata.created_time.map(micros), "lastModified": micros(snapshot.timestamp()),
            "numFiles": totals.files, "sizeInBytes": totals.bytes, "tableFeatures": features,
            "minReaderVersion": protocol.min_reader_version, "minWriterVersion": protocol.min_writer_version,
        });
        own.as_object().into_iter().flatten().for_each(|(key, value)| row[key] = value.clone());
    }
    of_json(DETAIL, &[row])
}
