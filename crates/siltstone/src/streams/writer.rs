//! Spark's `DataStreamWriter`.

use std::sync::Arc;

use futures::future::BoxFuture;
use siltstone_log::Location;
use siltstone_plan::TableRef;
use siltstone_rules::options::ensure_no_near_miss;
use siltstone_rules::settings::STREAM_CHECKPOINTS;
use siltstone_rules::streaming::OutputMode;
use siltstone_rules::{Class, Error, Options, Result};
use siltstone_sql::{parse_column_path, parse_table_ref};

use super::Trigger;
use super::batches::{MicroBatches, outline};
use super::journal::Journal;
use super::query::StreamingQuery;
use super::sink::DeltaSink;
use crate::frame::{DataFrame, one_path};
use crate::resolve::Declaration;
use crate::statement::RunMode;

const CHECKPOINT: &str = "checkpointLocation";
const NAME: &str = "queryName";

/// Starts a stream: into a Delta table, or as batches that the caller asks for.
#[derive(Debug, Clone)]
#[must_use]
pub struct DataStreamWriter {
    rows: DataFrame,
    options: Options,
    mode: OutputMode,
    trigger: Trigger,
    partition_by: Vec<String>,
    cluster_by: Vec<String>,
}

impl DataFrame {
    /// Whether it reads a source of [`Session::read_stream`](crate::Session::read_stream).
    pub fn is_streaming(&self) -> bool {
        self.rows.is_streaming()
    }

    /// The one action of a DataFrame that reads a stream.
    pub fn write_stream(&self) -> DataStreamWriter {
        let (options, mode, trigger, partition_by, cluster_by) = Default::default();
        DataStreamWriter { rows: self.clone(), options, mode, trigger, partition_by, cluster_by }
    }
}

impl DataStreamWriter {
    /// `checkpointLocation`, `queryName`, or an option of a Delta sink such as `mergeSchema`.
    pub fn option(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.options.set(key, value);
        self
    }

    /// Which rows each batch has. The default is `Append`.
    pub fn output_mode(mut self, mode: OutputMode) -> Self {
        self.mode = mode;
        self
    }

    /// When batches run. By default each does as soon as there are new rows, for ever.
    pub fn trigger(mut self, trigger: Trigger) -> Self {
        self.trigger = trigger;
        self
    }

    /// The partition columns of a Delta sink.
    pub fn partition_by(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.partition_by = columns.into_iter().map(Into::into).collect();
        self
    }

    /// The clustering columns of a Delta sink.
    pub fn cluster_by(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.cluster_by = columns.into_iter().map(Into::into).collect();
        self
    }

    /// The option `queryName`.
    pub fn name(&self) -> Option<String> {
        self.options.get(NAME).map(str::to_owned)
    }

    /// Where its checkpoint is: by its option, or else by its name in the folder that the session has for them.
    #[doc(hidden)]
    pub fn checkpoint(&self) -> Result<Option<Location>> {
        if let Some(folder) = self.options.get(CHECKPOINT) {
            return Location::parse(folder).map(Some);
        }
        self.options.iter().try_for_each(|(key, _)| ensure_no_near_miss(key, &[CHECKPOINT]))?;
        let Some(folder) = self.rows.session.conf(STREAM_CHECKPOINTS.key) else { return Ok(None) };
        let (folder, name) =
            (Location::parse(&folder)?, self.name().unwrap_or_else(|| uuid::Uuid::new_v4().to_string()));
        match folder.join(&name)? {
            own if own.relative_to(&folder).is_some_and(|rest| !rest.is_empty()) => Ok(Some(own)),
            _ => Err(Error::new(Class::SILTSTONE_INVALID_CALL, format!("the name '{name}' is no folder in {folder}"))
                .with_help("give the stream another name, or a checkpointLocation")),
        }
    }

    fn ensure_streams(&self) -> Result<()> {
        if self.rows.is_streaming() {
            return Ok(());
        }
        Err(Error::new(Class::WRITE_STREAM_NOT_ALLOWED, "writeStream can be called only on a streaming DataFrame")
            .with_help("read the source with readStream, or use write"))
    }

    /// The batches, for the caller to ask for. Without a checkpoint, each run starts from the beginning.
    pub fn batches(self) -> BoxFuture<'static, Result<MicroBatches>> {
        Box::pin(async move {
            self.ensure_streams()?;
            let session = &self.rows.session;
            let (env, is_dry) = (session.0.resolver()?.env, session.0.run_mode(RunMode::Apply) == RunMode::DryRun);
            let folder = self.checkpoint()?.map(|folder| env.stores.open(&folder)).transpose()?;
            let root = Journal::new(folder, (!is_dry).then(|| env.durability()));
            let trigger = if is_dry { Trigger::Once } else { self.trigger };
            MicroBatches::open(self.rows, self.mode, trigger, root).await
        })
    }

    /// Starts the stream into the Delta table in this folder. An empty path stands for the option `path`.
    pub async fn start(self, path: &str) -> Result<StreamingQuery> {
        self.run(Some(path).filter(|path| !path.is_empty()).map(TableRef::delta_path)).await
    }

    /// Starts the stream into the Delta table of this name, which is made if need be.
    pub async fn to_table(self, name: &str) -> Result<StreamingQuery> {
        self.run(Some(parse_table_ref(name)?)).await
    }

    async fn run(self, table: Option<TableRef>) -> Result<StreamingQuery> {
        let name = self.name();
        let (batches, sink) = self.into_delta(table).await?;
        Ok(StreamingQuery::start(batches, Arc::new(sink), name))
    }

    /// The batches and their sink. Without a table, it is the one in the folder of the option `path`.
    #[doc(hidden)]
    pub fn into_delta(self, table: Option<TableRef>) -> BoxFuture<'static, Result<(MicroBatches, DeltaSink)>> {
        Box::pin(async move {
            self.ensure_streams()?;
            let mut options = self.options.clone();
            options.remove(CHECKPOINT);
            options.remove(NAME);
            let table = match (table, options.get("path")) {
                (None, Some(path)) => TableRef::delta_path(path),
                (Some(table @ TableRef::Name(_)), _) | (Some(table), None) => table,
                _ => return Err(one_path("start")),
            };
            let columns = outline(&self.rows, self.mode, &[]).await?.0.schema;
            DeltaSink::ensure_takes(self.mode, &columns)?;
            if self.checkpoint()?.is_none() {
                return Err(Error::new(
                    Class::SILTSTONE_INVALID_CALL,
                    "checkpointLocation must be specified for a Delta sink",
                )
                .with_help(
                    "give the writer that option: a folder of this stream's own, which says how far it has come",
                ));
            }
            let cluster_by = self.cluster_by.iter().map(|name| parse_column_path(name)).collect::<Result<Vec<_>>>()?;
            let declared =
                Declaration { partition_by: self.partition_by.clone(), cluster_by, ..Declaration::default() };
            let session = self.rows.session.clone();
            let sink = DeltaSink::new(table, declared, &options, &session.0.warnings)?;
            // Before the checkpoint, which may lie in the table's folder.
            sink.create(&session, &columns).await?;
            let mode = self.mode;
            let mut batches = self.batches().await?;
            // Before any offsets are claimed, and also if there are no new rows.
            let position = batches.position();
            if let Err(error) = sink.ensure_fits(&session, &position, mode).await {
                batches.refuse(error);
            }
            Ok((batches, sink))
        })
    }
}
