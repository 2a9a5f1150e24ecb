//! Hands what a Python writer collected to the engine's two writers.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use siltstone::{DataFrame, DataFrameWriter, DataFrameWriterV2, Error, Outcome, Result};

/// The attributes of `siltstone.writer._Request`.
#[derive(FromPyObject)]
pub struct Request {
    format: Option<String>,
    mode: String,
    options: BTreeMap<String, String>,
    properties: BTreeMap<String, String>,
    partition_by: Vec<String>,
    cluster_by: Vec<String>,
    dry_run: bool,
}

impl Request {
    pub async fn write(self, frame: DataFrame, call: String, target: String) -> Result<Outcome> {
        let writer = frame.write().mode(self.mode.parse()?).partition_by(self.partition_by).cluster_by(self.cluster_by);
        let writer = self.format.into_iter().fold(writer, DataFrameWriter::format);
        let writer = self.options.into_iter().fold(writer, |writer, (key, value)| writer.option(key, value));
        let writer = if self.dry_run { writer.dry_run() } else { writer };
        match call.as_str() {
            "save" => writer.save(&target).await,
            "saveAsTable" => writer.save_as_table(&target).await,
            "insertInto" => writer.insert_into(&target).await,
            _ => Err(no_such_call(&call)),
        }
    }

    pub async fn write_to(self, frame: DataFrame, call: String, table: String, condition: String) -> Result<Outcome> {
        let writer = frame.write_to(&table).partitioned_by(self.partition_by).cluster_by(self.cluster_by);
        let writer = self.format.into_iter().fold(writer, DataFrameWriterV2::using);
        let writer = self.options.into_iter().fold(writer, |writer, (key, value)| writer.option(key, value));
        let writer = self.properties.into_iter().fold(writer, |writer, (key, value)| writer.table_property(key, value));
        let writer = if self.dry_run { writer.dry_run() } else { writer };
        match call.as_str() {
            "create" => writer.create().await,
            "replace" => writer.replace().await,
            "createOrReplace" => writer.create_or_replace().await,
            "append" => writer.append().await,
            "overwrite" => writer.overwrite(&condition).await,
            "overwritePartitions" => writer.overwrite_partitions().await,
            _ => Err(no_such_call(&call)),
        }
    }
}

fn no_such_call(call: &str) -> Error {
    Error::internal(format!("a writer has no call {call}"))
}
