//! Streams of rows as a table that queries can read.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::error::Result as EngineResult;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use futures::{StreamExt, TryStreamExt};
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_rules::{Class, Error, Result, StructField, StructType};
use siltstone_spark::{Frame, engine_error, external};

use super::size_of_rows;
use crate::batches::{BatchStream, relabel, scan_of};

type Open = Arc<dyn Fn(usize) -> BatchStream + Send + Sync>;

/// Rows that come in `count` streams, each of which `open` starts anew when it is asked.
pub(crate) fn frame_of(
    columns: StructType,
    count: usize,
    open: impl Fn(usize) -> BatchStream + Send + Sync + 'static,
) -> Result<Frame> {
    scan_of(streams_table(distinct_schema(&columns), count, open), columns)
}

pub(crate) fn streams_table(
    schema: SchemaRef,
    count: usize,
    open: impl Fn(usize) -> BatchStream + Send + Sync + 'static,
) -> Arc<dyn TableProvider> {
    Arc::new(Streams { schema, count, open: Arc::new(open) })
}

/// The same streams as the leaf of a physical plan.
pub(crate) fn streams_plan(
    schema: SchemaRef,
    count: usize,
    open: impl Fn(usize) -> BatchStream + Send + Sync + 'static,
) -> Result<Arc<dyn ExecutionPlan>> {
    Streams { schema, count, open: Arc::new(open) }.plan(None).map_err(engine_error)
}

/// DataFusion cannot have a name twice. The rules refuse such columns where they matter, in better words.
pub(crate) fn distinct_schema(columns: &StructType) -> SchemaRef {
    let mut names = std::collections::HashSet::new();
    let distinct = columns.fields.iter().enumerate().map(|(at, column)| match names.insert(&column.name) {
        true => column.clone(),
        false => StructField::new(format!("{}#{at}", column.name), column.data_type.clone()),
    });
    to_arrow_schema(&distinct.collect())
}

#[derive(Clone)]
struct Streams {
    schema: SchemaRef,
    count: usize,
    open: Open,
}

impl fmt::Debug for Streams {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} streams", self.count)
    }
}

#[async_trait]
impl TableProvider for Streams {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Temporary
    }

    async fn scan(
        &self,
        _: &dyn Session,
        projection: Option<&Vec<usize>>,
        _: &[Expr],
        _: Option<usize>,
    ) -> EngineResult<Arc<dyn ExecutionPlan>> {
        self.plan(projection)
    }
}

impl Streams {
    fn plan(&self, projection: Option<&Vec<usize>>) -> EngineResult<Arc<dyn ExecutionPlan>> {
        if self.count == 0 {
            return Ok(Arc::new(EmptyExec::new(datafusion::common::project_schema(&self.schema, projection)?)));
        }
        let parts = (0..self.count).map(|number| Arc::new(OneStream(self.clone(), number)) as _).collect();
        Ok(Arc::new(StreamingTableExec::try_new(self.schema.clone(), parts, projection, [], false, None)?))
    }
}

#[derive(Debug)]
struct OneStream(Streams, usize);

impl PartitionStream for OneStream {
    fn schema(&self) -> &SchemaRef {
        &self.0.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let schema = self.0.schema.clone();
        let batches = (self.0.open)(self.1).map(move |batch| relabel(&schema, &batch?)).map_err(external);
        Box::pin(RecordBatchStreamAdapter::new(self.0.schema.clone(), batches))
    }
}

type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// A stream that can be read once, with its rows kept for another reader for as long as they fit a budget.
#[derive(Clone)]
pub(crate) struct Replay(Arc<Mutex<ReplayState>>);

struct ReplayState {
    source: Batches,
    /// How many batches the source has given, and whether it then failed.
    given: usize,
    has_failed: bool,
    kept: Option<Vec<RecordBatch>>,
    room: usize,
}

impl Replay {
    pub fn new(source: Batches, budget: usize) -> Self {
        let source = Box::new(source.fuse());
        Self(Arc::new(Mutex::new(ReplayState {
            source,
            given: 0,
            has_failed: false,
            kept: Some(Vec::new()),
            room: budget,
        })))
    }

    pub fn stream(self) -> BatchStream {
        let next = move |number: usize| {
            let replay = self.clone();
            async move {
                let batch = tokio::task::spawn_blocking(move || replay.batch(number)).await.map_err(Error::wrap)??;
                Ok(batch.map(|batch| (batch, number + 1)))
            }
        };
        futures::stream::try_unfold(0, next).boxed()
    }

    fn batch(&self, number: usize) -> Result<Option<RecordBatch>> {
        let position = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if number < position.given || position.has_failed {
            return position.kept.as_ref().and_then(|kept| kept.get(number)).cloned().map(Some).ok_or_else(|| {
                Error::new(Class::SILTSTONE_STREAM_ALREADY_READ, "this stream has been read, and cannot be read again")
                    .with_help("make the DataFrame from a new stream, or write the stream to a table and read that")
            });
        }
        let Some(batch) = position.source.next().transpose().inspect_err(|_| position.has_failed = true)? else {
            return Ok(None);
        };
        position.given += 1;
        match (position.room.checked_sub(size_of_rows(&batch)), &mut position.kept) {
            (Some(room), Some(kept)) => {
                position.room = room;
                kept.push(batch.clone());
            }
            _ => position.kept = None,
        }
        Ok(Some(batch))
    }
}
