//! The sinks that `format` names.

use std::io::Write;
use std::sync::{Arc, Mutex};

use arrow::array::RecordBatch;
use futures::future::BoxFuture;
use futures::{StreamExt, TryStreamExt};
use siltstone::streams::{DeltaSink, MicroBatch, OutputMode, Sink};
use siltstone::{Mapped, Session};
use siltstone_plan::Step;
use siltstone_rules::{Error, Options, Result, StructType};
use siltstone_spark::{Context, Supplies, Zone};

use crate::errors::locked;
use crate::session::ClientSession;
use crate::show::Cells;

/// A Delta table. In a dry run the session is given the plan of its write.
pub(super) struct Table {
    pub session: Arc<ClientSession>,
    pub sink: DeltaSink,
}

impl Sink for Table {
    fn description(&self) -> String {
        self.sink.description()
    }

    fn add<'a>(&'a self, batch: &'a MicroBatch) -> BoxFuture<'a, Result<Option<u64>>> {
        Box::pin(async move {
            let outcome = self.sink.write(batch).await?;
            self.session.note(&outcome);
            Ok(outcome.metrics().get("numOutputRows").copied())
        })
    }
}

/// The server's standard output.
pub(super) struct Console {
    rows: i32,
    /// The most characters of a value, or 0 for all.
    width: i32,
    zone: Zone,
}

impl Console {
    pub fn new(engine: &Session, options: &Options) -> Result<Self> {
        let count = |text: &str| text.trim().parse::<i32>().ok().filter(|count| *count >= 0);
        Ok(Self {
            rows: options.parsed("numRows", "a whole number that is not negative", count)?.unwrap_or(20),
            width: if options.flag("truncate")? == Some(false) { 0 } else { 20 },
            zone: Context::new(&engine.settings())?.zone(),
        })
    }
}

impl Sink for Console {
    fn description(&self) -> String {
        "ConsoleSink".to_owned()
    }

    fn add<'a>(&'a self, batch: &'a MicroBatch) -> BoxFuture<'a, Result<Option<u64>>> {
        Box::pin(async move {
            let (table, rule) =
                (Cells::of(batch.rows(), self.rows, self.width, self.zone).await?.table(), "-".repeat(43));
            let text = format!("{rule}\nBatch: {}\n{rule}\n{table}\n", batch.id());
            let printed = tokio::task::spawn_blocking(move || std::io::stdout().write_all(text.as_bytes()));
            printed
                .await
                .map_err(Error::wrap)?
                .map_err(|error| Error::wrap(error).context("cannot print the batch"))?;
            Ok(None)
        })
    }
}

/// A temporary view of all rows so far.
pub(super) struct Memory {
    rows: Arc<Mutex<Vec<RecordBatch>>>,
    mode: OutputMode,
}

impl Memory {
    pub async fn named(engine: &Session, name: &str, columns: StructType, mode: OutputMode) -> Result<Self> {
        let (rows, mut supplies) = (Arc::<Mutex<Vec<RecordBatch>>>::default(), Supplies::default());
        let shown = rows.clone();
        let view = Mapped::new(columns.as_nullable(), move |_, _| {
            futures::stream::iter(locked(&shown).clone()).map(Ok).boxed()
        });
        let plan = supplies.through(Step::OneRow.into(), Arc::new(view));
        engine.query(&plan, &supplies).await?.create_or_replace_temp_view(name)?;
        Ok(Self { rows, mode })
    }
}

impl Sink for Memory {
    fn description(&self) -> String {
        "MemorySink".to_owned()
    }

    fn add<'a>(&'a self, batch: &'a MicroBatch) -> BoxFuture<'a, Result<Option<u64>>> {
        Box::pin(async move {
            let new = batch.rows().collect().await?;
            let (count, mut rows) = (new.iter().map(RecordBatch::num_rows).sum::<usize>(), locked(&self.rows));
            if self.mode == OutputMode::Complete {
                rows.clear();
            }
            rows.extend(new);
            Ok(Some(count as u64))
        })
    }
}

/// `noop`: the rows are computed, and go nowhere.
pub(super) struct Discard;

impl Sink for Discard {
    fn description(&self) -> String {
        "NoopSink".to_owned()
    }

    fn add<'a>(&'a self, batch: &'a MicroBatch) -> BoxFuture<'a, Result<Option<u64>>> {
        Box::pin(async move {
            let (mut batches, mut count) = (batch.rows().stream().await?, 0);
            while let Some(rows) = batches.try_next().await? {
                count += rows.num_rows() as u64;
            }
            Ok(Some(count))
        })
    }
}
