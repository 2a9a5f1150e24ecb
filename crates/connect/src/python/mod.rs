//! Runs users' Python functions in worker processes, which a session keeps for its next call.
//!
//! `python/siltstone/spark/worker` is the other side.

mod batch_function;
mod worker;

use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use arrow::array::{ArrayRef, RecordBatch};
pub(crate) use batch_function::BatchFunction;
use futures::{StreamExt, TryStreamExt};
use siltstone::{BatchStream, Canonical};
use siltstone_plan::Code;
use siltstone_rules::{Class, Error, Result, Settings, StructField, StructType};
use siltstone_spark::Interpreter;
use tokio::task::block_in_place;
use worker::{Process, Reply, Worker};

use crate::artifacts::Artifacts;
use crate::errors::locked;

/// Starting Python and importing pandas takes a good part of a second.
const IDLE_LIFE: Duration = Duration::from_secs(30);

pub(crate) struct Python {
    program: String,
    artifacts: Arc<Artifacts>,
    settings: Mutex<Arc<Settings>>,
    idle: Mutex<Vec<(Instant, Worker)>>,
    busy: Mutex<Vec<Weak<Process>>>,
}

impl Python {
    pub fn new(program: String, artifacts: Arc<Artifacts>, settings: Arc<Settings>) -> Self {
        Self { program, artifacts, settings: settings.into(), idle: Mutex::default(), busy: Mutex::default() }
    }

    pub fn use_settings(&self, settings: Arc<Settings>) {
        *locked(&self.settings) = settings;
    }

    pub fn stop_busy_workers(&self) {
        locked(&self.busy).drain(..).filter_map(|process| process.upgrade()).for_each(|process| process.kill());
    }

    /// Stops those that have had no work for a while.
    pub fn stop_idle_workers(&self) {
        locked(&self.idle).retain(|(since, _)| since.elapsed() < IDLE_LIFE);
    }

    fn begin(&self, code: &Code, keywords: &[Option<String>], columns: &StructType) -> Result<Worker> {
        let idle = std::iter::from_fn(|| locked(&self.idle).pop()).map(|(_, it)| it).find(|it| it.process.is_alive());
        let mut worker = idle.map_or_else(|| Worker::start(&self.program), Ok)?;
        locked(&self.busy).push(Arc::downgrade(&worker.process));
        let settings = locked(&self.settings).clone();
        let task = serde_json::json!({
            "name": code.name,
            "evalType": code.eval_type,
            "pythonVersion": code.python_version,
            "resultType": code.result,
            "schema": columns,
            "keywords": keywords,
            "timeZone": settings.time_zone(),
            "settings": settings.iter().collect::<std::collections::BTreeMap<_, _>>(),
            "path": self.artifacts.python_path().iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
        });
        worker.begin(&task.to_string(), code)?;
        Ok(worker)
    }

    /// Only a worker whose task ended well is used again.
    fn finish(&self, worker: Worker) {
        let own = Arc::downgrade(&worker.process);
        locked(&self.busy).retain(|process| process.strong_count() > 0 && !process.ptr_eq(&own));
        locked(&self.idle).push((Instant::now(), worker));
    }

    /// The rows that a function makes of a stream. Dropping them stops its worker.
    pub fn map(self: Arc<Self>, code: Arc<Code>, columns: StructType, input: BatchStream) -> BatchStream {
        let started = async move {
            let result = Arc::new(Canonical::to(code.result.as_struct().cloned().unwrap_or_default()));
            let worker = block_in_place(|| self.begin(&code, &[], &columns))?;
            let next = move |(mut worker, mut input): (Worker, BatchStream)| {
                let (python, code, result) = (self.clone(), code.clone(), result.clone());
                async move {
                    loop {
                        match block_in_place(|| worker.reply())? {
                            Reply::NeedsInput => {
                                let batch = input.try_next().await?;
                                block_in_place(|| worker.give(batch.as_ref()))?;
                            }
                            Reply::Rows(batch) => return Ok(Some((fitted(&code, &result, &batch)?, (worker, input)))),
                            Reply::Done => break,
                        }
                    }
                    python.finish(worker);
                    Ok(None)
                }
            };
            Ok::<_, Error>(futures::stream::try_unfold((worker, input.fuse().boxed()), next))
        };
        futures::stream::once(started).try_flatten().boxed()
    }
}

impl Interpreter for Python {
    fn call(
        &self,
        code: &Code,
        keywords: &[Option<String>],
        columns: &StructType,
        rows: RecordBatch,
    ) -> Result<ArrayRef> {
        block_in_place(|| {
            let result = Canonical::to(StructType::new([StructField::new(&code.name, code.result.clone())]));
            let (mut worker, mut input, mut parts) = (self.begin(code, keywords, columns)?, Some(&rows), Vec::new());
            loop {
                match worker.reply()? {
                    Reply::NeedsInput => worker.give(input.take())?,
                    Reply::Rows(batch) => parts.push(fitted(code, &result, &batch)?.column(0).clone()),
                    Reply::Done => break,
                }
            }
            self.finish(worker);
            match parts.iter().map(|part| part.len()).sum::<usize>() {
                count if count == rows.num_rows() => {
                    arrow::compute::concat(&parts.iter().map(AsRef::as_ref).collect::<Vec<_>>()).map_err(Error::wrap)
                }
                count => Err(failed(format!("{} gave {count} values for {} rows", code.name, rows.num_rows()))),
            }
        })
    }
}

fn fitted(code: &Code, result: &Canonical, batch: &RecordBatch) -> Result<RecordBatch> {
    if batch.num_columns() != result.columns.fields.len() {
        return Err(failed(format!(
            "{} gave {} columns, and declares {}",
            code.name,
            batch.num_columns(),
            result.columns
        )));
    }
    result.convert(batch)
}

fn failed(message: String) -> Error {
    Error::new(Class::PYTHON_EXCEPTION, message)
}
