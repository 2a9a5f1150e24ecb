//! What a stream reports of each trigger, as the JSON of Spark's `StreamingQueryProgress`.

use std::time::Duration;

use chrono::DateTime;
use serde_json::{Value, json};

use super::state::StateCounts;

/// One trigger of a stream.
#[derive(Default)]
pub(super) struct TriggerReport {
    pub batch_id: i64,
    /// In milliseconds since 1970.
    pub began: i64,
    pub since_last: Duration,
    /// For finding and planning the batch, for the sink, for the checkpoint, and in all.
    pub durations: [Duration; 4],
    pub sources: Vec<SourceReport>,
    pub states: Vec<StateCounts>,
    pub watermark: Option<i64>,
    pub rows_written: Option<u64>,
}

pub(super) struct SourceReport {
    pub description: String,
    pub start: Option<String>,
    pub end: Option<String>,
    pub rows: u64,
}

fn moment(millis: i64) -> String {
    DateTime::from_timestamp_millis(millis).unwrap_or_default().format("%Y-%m-%dT%H:%M:%S%.3fZ").to_string()
}

fn per_second(rows: u64, time: Duration) -> f64 {
    if time.is_zero() { 0.0 } else { rows as f64 / time.as_secs_f64() }
}

impl TriggerReport {
    /// `query` has the stream's ids and its name.
    pub fn to_json(&self, query: &Value, sink: &str) -> Value {
        let [finding, adding, committing, whole] = self.durations.map(|time| time.as_millis() as u64);
        let offset = |text: &Option<String>| text.as_ref().and_then(|text| serde_json::from_str::<Value>(text).ok());
        let source = |source: &SourceReport| {
            json!({
                "description": source.description,
                "startOffset": offset(&source.start),
                "endOffset": offset(&source.end),
                "latestOffset": null,
                "numInputRows": source.rows,
                "inputRowsPerSecond": per_second(source.rows, self.since_last),
                "processedRowsPerSecond": per_second(source.rows, self.durations[3]),
            })
        };
        let state = |counts: &StateCounts| {
            json!({
                "operatorName": counts.operator,
                "numRowsTotal": counts.total,
                "numRowsUpdated": counts.updated,
                "numRowsRemoved": counts.removed,
                "numRowsDroppedByWatermark": counts.late,
                "memoryUsedBytes": counts.bytes,
                "allUpdatesTimeMs": finding,
                "allRemovalsTimeMs": 0,
                "commitTimeMs": committing,
                "numShufflePartitions": 1,
                "numStateStoreInstances": 1,
            })
        };
        let rows: u64 = self.sources.iter().map(|source| source.rows).sum();
        let (sources, states): (Vec<_>, Vec<_>) =
            (self.sources.iter().map(source).collect(), self.states.iter().map(state).collect());
        let event_time = self.watermark.map_or_else(|| json!({}), |millis| json!({"watermark": moment(millis)}));
        let durations = json!({"latestOffset": finding, "addBatch": adding, "commitOffsets": committing, "triggerExecution": whole});
        let sink = json!({"description": sink, "numOutputRows": self.rows_written.map_or(-1, u64::cast_signed)});
        json!({
            "id": query["id"],
            "runId": query["runId"],
            "name": query["name"],
            "timestamp": moment(self.began),
            "batchId": self.batch_id,
            "batchDuration": whole,
            "numInputRows": rows,
            "inputRowsPerSecond": per_second(rows, self.since_last),
            "processedRowsPerSecond": per_second(rows, self.durations[3]),
            "durationMs": durations,
            "eventTime": event_time,
            "stateOperators": states,
            "sources": sources,
            "sink": sink,
        })
    }
}
