//! The states in a checkpoint: an Arrow file for each step after each of the last few batches.

use std::collections::HashMap;
use std::io::Cursor;
use std::sync::Arc;

use arrow::ipc::reader::FileReader;
use arrow::ipc::writer::FileWriter;
use siltstone_rules::{Error, Result};

use super::State;
use crate::streams::journal::{Journal, mismatch};

/// Beside Spark's `state`, whose files neither engine could read for the other.
const FOLDER: &str = "siltstone_state";
const FORMAT_KEY: &str = "siltstone.stateFormat";
const FORMAT: &str = "1";
const SHAPE_KEY: &str = "siltstone.stateShape";
const KEPT_BATCHES: i64 = 3;

pub(in crate::streams) struct StateStore(Journal);

fn name_of(batch: i64, step: usize) -> String {
    format!("{batch}.{step}.arrow")
}

impl StateStore {
    pub fn new(checkpoint: &Journal) -> Result<Self> {
        checkpoint.below(FOLDER).map(Self)
    }

    /// The states after this batch, for a query that has so many steps with one.
    pub async fn read(&self, batch: i64, steps: usize) -> Result<Vec<State>> {
        let mut states = Vec::new();
        while let Some(content) = self.0.bytes(&name_of(batch, states.len())).await? {
            let name = name_of(batch, states.len());
            let damaged = |error: arrow::error::ArrowError| self.0.damaged(&name, &format!("cannot be read: {error}"));
            let reader = FileReader::try_new(Cursor::new(content), None).map_err(damaged)?;
            let schema = reader.schema();
            let rows = reader.collect::<std::result::Result<Vec<_>, _>>().map_err(damaged)?;
            if schema.metadata().get(FORMAT_KEY).map(String::as_str) != Some(FORMAT) {
                let message = format!("{} has a newer format than this Siltstone reads", self.0.shown(&name));
                return Err(Error::unsupported(message).with_help("use a newer Siltstone"));
            }
            states.push(State { shape: schema.metadata().get(SHAPE_KEY).cloned().unwrap_or_default(), schema, rows });
        }
        if states.is_empty() && steps > 0 {
            let problem = format!(
                "it has no state for batch {batch}: {} was lost, or the query had no aggregation or deduplication then",
                self.0.shown("")
            );
            return Err(mismatch(&problem));
        }
        if states.len() != steps {
            let problem = format!(
                "it has the state of {} aggregations and deduplications, and the query has {steps}",
                states.len()
            );
            return Err(mismatch(&problem));
        }
        Ok(states)
    }

    pub async fn write(&self, batch: i64, states: &[State]) -> Result<()> {
        if !self.0.is_written() {
            return Ok(());
        }
        for (step, state) in states.iter().enumerate() {
            self.0.replace(&name_of(batch, step), encoded(state).map_err(Error::wrap)?.into()).await?;
            if batch >= KEPT_BATCHES {
                self.0.forget(&[name_of(batch - KEPT_BATCHES, step)]).await;
            }
        }
        Ok(())
    }
}

fn encoded(state: &State) -> arrow::error::Result<Vec<u8>> {
    let notes = [(FORMAT_KEY, FORMAT), (SHAPE_KEY, state.shape.as_str())];
    let notes: HashMap<_, _> = notes.into_iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
    let schema = Arc::unwrap_or_clone(state.schema.clone()).with_metadata(notes);
    let mut writer = FileWriter::try_new(Vec::new(), &schema)?;
    state.rows.iter().try_for_each(|rows| writer.write(rows))?;
    writer.into_inner()
}
