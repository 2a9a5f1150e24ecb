//! Where a stream's rows come from. A source keeps no position: it is told an offset, and gives what lies behind it.

mod delta;
mod delta_mark;
mod delta_options;
mod delta_resume;
mod delta_start;
mod delta_versions;
mod file_home;
mod file_log;
mod files;
mod rate;
mod schema_log;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures::future::BoxFuture;
use siltstone_plan::TableRef;
use siltstone_rules::{Options, Result, StructType};
use siltstone_spark::Frame;

use super::Trigger;
use super::journal::Journal;
use crate::resolve::Resolver;

/// A source as its reader has described it. Each run of a stream opens it anew.
pub(super) enum SourceSpec {
    Delta { table: TableRef, options: Options },
    Files { format: String, path: String, options: Options, schema: Option<StructType> },
    Rate(Options),
}

/// What a source is opened with.
pub(super) struct Opening<'a> {
    pub resolver: &'a Resolver,
    /// The checkpoint, and the source's own folder in it.
    pub checkpoint: &'a Journal,
    pub journal: Journal,
    pub trigger: Trigger,
    /// Where the latest batch that is done ended, and where the one after it does if that has been begun.
    pub done: Option<&'a str>,
    pub begun: Option<&'a str>,
    /// The latest that the checkpoint has. It is older than the offsets if Spark has run since.
    pub mark: Option<&'a str>,
}

/// The rows between two offsets.
pub(super) struct Increment {
    pub end: String,
    pub rows: Frame,
    pub count: RowCount,
}

/// How a stream's progress learns the number of a batch's rows.
#[derive(Clone)]
pub(super) enum RowCount {
    Known(u64),
    /// Of each text file, as far as it has been read. Counting them beforehand would parse them twice.
    AsRead(Arc<[AtomicU64]>),
    /// They are in Parquet files, whose footers say.
    Unknown,
}

impl RowCount {
    pub fn so_far(&self) -> u64 {
        match self {
            Self::Known(count) => *count,
            Self::AsRead(files) => files.iter().map(|rows| rows.load(Ordering::Relaxed)).sum(),
            Self::Unknown => 0,
        }
    }
}

/// An offset is text that the checkpoint keeps. Before the first batch there is none.
pub(super) trait Source: Send + Sync {
    fn description(&self) -> String;

    /// The next rows, unless there is nothing new.
    fn next<'a>(
        &'a mut self,
        resolver: &'a Resolver,
        from: Option<&'a str>,
    ) -> BoxFuture<'a, Result<Option<Increment>>>;

    /// The very rows that an earlier call gave with this end, in this process or another.
    fn again<'a>(
        &'a mut self,
        resolver: &'a Resolver,
        from: Option<&'a str>,
        to: &'a str,
    ) -> BoxFuture<'a, Result<Increment>>;

    fn no_rows(&self) -> Frame;

    /// What tells it, as far as it has been read, from another source with the same offsets. It has no comma.
    fn mark(&self) -> Option<String> {
        None
    }
}

impl SourceSpec {
    /// Checks the options, and gives the columns. Files are read by those from then on.
    pub async fn columns(&mut self, resolver: &Resolver) -> Result<Frame> {
        match self {
            Self::Delta { table, options } => delta::columns(resolver, table, options).await,
            Self::Files { format, path, options, schema } => {
                let columns = files::columns(resolver, format, path, options, schema.take()).await?;
                *schema = Some(columns.schema.clone());
                Ok(columns)
            }
            Self::Rate(options) => rate::columns(resolver, options),
        }
    }

    pub async fn open(&self, opening: Opening<'_>) -> Result<Box<dyn Source>> {
        let source: Box<dyn Source> = match self {
            Self::Delta { table, options } => Box::new(delta::DeltaSource::open(opening, table, options).await?),
            Self::Files { format, path, options, schema } => {
                Box::new(files::FileSource::open(opening, format, path, options, schema.clone()).await?)
            }
            Self::Rate(options) => Box::new(rate::RateSource::open(opening, options).await?),
        };
        Ok(source)
    }
}

/// How much more a batch may take.
#[derive(Debug, Clone, Copy)]
struct Allowance {
    files: u64,
    bytes: u64,
}

impl Allowance {
    const ALL: Self = Self { files: u64::MAX, bytes: u64::MAX };
    const OPTIONS: [&str; 2] = ["maxFilesPerTrigger", "maxBytesPerTrigger"];

    /// Nothing unless an option sets a limit.
    fn of(options: &Options) -> Result<Option<Self>> {
        let count = |text: &str| text.trim().parse::<u64>().ok().filter(|count| *count > 0);
        let size = |text: &str| siltstone_rules::settings::parse_size(text).filter(|size| *size > 0);
        let files = options.parsed(Self::OPTIONS[0], "a positive whole number", count)?;
        let bytes = options.parsed(Self::OPTIONS[1], "a size such as 512m or 2g", size)?;
        Ok(files.or(bytes).map(|_| Self { files: files.unwrap_or(u64::MAX), bytes: bytes.unwrap_or(u64::MAX) }))
    }

    fn is_spent(self) -> bool {
        self.files == 0 || self.bytes == 0
    }

    fn spend(&mut self, files: u64, bytes: u64) {
        (self.files, self.bytes) = (self.files.saturating_sub(files), self.bytes.saturating_sub(bytes));
    }
}
