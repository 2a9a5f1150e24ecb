//! Streams: a query is run again and again over what is new in its sources, and a checkpoint says how far it has come.
//!
//! A batch's offsets are written before it is computed, and its commit after its sink has it. So after a crash the
//! same batch comes again under the same number, by which a Delta table knows that it has those rows already.
//!
//! From the top: `reader` and `writer` are the public calls, `query` runs batches in the background and hands them to a
//! `sink`, and `batches` makes each one from its `source`s, its `state` and the `checkpoint`.

mod batches;
mod checkpoint;
mod in_step;
mod journal;
mod notices;
mod progress;
mod query;
mod reader;
mod sink;
mod source;
mod state;
mod writer;

use std::time::Duration;

pub use batches::{MicroBatch, MicroBatches};
pub use query::{QueryStatus, StreamingQuery};
pub use reader::DataStreamReader;
pub use siltstone_rules::streaming::OutputMode;
pub use sink::{DeltaSink, Sink};
pub use writer::DataStreamWriter;

/// When a stream runs its batches, and when it ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trigger {
    /// It goes on for ever, and begins a batch at most once in this time.
    ProcessingTime(Duration),
    /// It reads what its sources have when it starts, in batches of the sizes that they are given.
    AvailableNow,
    /// It reads what its sources have when it starts, in one batch.
    Once,
}

impl Default for Trigger {
    fn default() -> Self {
        Self::ProcessingTime(Duration::ZERO)
    }
}

impl Trigger {
    fn ends(self) -> bool {
        !matches!(self, Self::ProcessingTime(_))
    }
}
