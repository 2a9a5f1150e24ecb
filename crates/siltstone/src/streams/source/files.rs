//! A folder of JSON, CSV, text or Parquet files as a source. Each file is read once, when it is first seen.

use std::collections::HashSet;

use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use siltstone_log::Location;
use siltstone_rules::options::{ensure_no_near_miss, parse_bool};
use siltstone_rules::settings::STREAM_SCHEMA_INFERENCE;
use siltstone_rules::{Class, Error, Options, Result, StructType};
use siltstone_spark::Frame;

use super::file_home::home_of;
use super::file_log::FileLog;
use super::{Allowance, Increment, Opening, RowCount, Source};
use crate::environment::Environment;
use crate::files::{FileStreams, FilesToRead, ReadRequest};
use crate::resolve::Resolver;
use crate::streams::Trigger;
use crate::streams::journal::mismatch;

const LATEST_FIRST: &str = "latestFirst";
const LACKING: [&str; 4] = ["cleanSource", "sourceArchiveDir", "fileNameOnly", "maxFileAge"];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct FileOffset {
    log_offset: i64,
}

/// The files, and how they are read.
struct Folder {
    format: String,
    path: String,
    /// Without those of the stream.
    options: Options,
    schema: Option<StructType>,
    allowance: Allowance,
    is_latest_first: bool,
}

impl Folder {
    fn new(format: &str, path: &str, given: &Options, schema: Option<StructType>) -> Result<Self> {
        let own = [&Allowance::OPTIONS[..], &[LATEST_FIRST], &LACKING].concat();
        let mut options = given.clone();
        for key in &own {
            let is_on = options.remove(key).is_some_and(|value| parse_bool(&value) != Some(false) && value != "off");
            if is_on && LACKING.contains(key) {
                return Err(Error::unsupported(format!("Siltstone does not implement the option {key}"))
                    .with_help("leave it out: the stream knows each file by its path, and leaves it where it is"));
            }
        }
        options.iter().try_for_each(|(key, _)| ensure_no_near_miss(key, &own))?;
        Ok(Self {
            format: format.to_owned(),
            path: path.to_owned(),
            options,
            schema,
            allowance: Allowance::of(given)?.unwrap_or(Allowance::ALL),
            is_latest_first: given.flag(LATEST_FIRST)?.unwrap_or(false),
        })
    }

    fn request(&self, paths: Vec<String>) -> ReadRequest {
        ReadRequest { paths, options: self.options.clone(), schema: self.schema.clone(), entry: None }
    }

    /// A glob may match nothing yet.
    async fn list(&self, resolver: &Resolver) -> Result<(Environment, FilesToRead)> {
        match resolver.find_files(&self.request(vec![self.path.clone()])).await {
            Err(error) if error.condition() == Class::PATH_NOT_FOUND && self.path.contains(['*', '?', '[', '{']) => {
                resolver.find_files(&self.request(Vec::new())).await
            }
            listed => listed,
        }
    }

    /// Columns that come of folders follow the others. A stream's keep their places, also when such folders appear.
    async fn read(&self, resolver: &Resolver, (env, found): (Environment, FilesToRead)) -> Result<(Frame, RowCount)> {
        let rows = resolver.read_files(&env, &self.format, found).await?;
        let count = FileStreams::rows_read(&rows).map_or(RowCount::Unknown, RowCount::AsRead);
        let Some(schema) = self.schema.as_ref().filter(|schema| !schema.names().eq(rows.schema.names())) else {
            return Ok((rows, count));
        };
        let column = |name: &str| Some((name.to_owned(), rows.column(rows.schema.index_of(name)?)));
        Ok((rows.project(schema.names().filter_map(column).collect())?, count))
    }
}

pub(super) async fn columns(
    resolver: &Resolver,
    format: &str,
    path: &str,
    options: &Options,
    schema: Option<StructType>,
) -> Result<Frame> {
    resolver.provider(format)?;
    if schema.is_none() && format != "text" && !resolver.env.settings.is_on(&STREAM_SCHEMA_INFERENCE) {
        let message = "Schema must be specified when creating a streaming source DataFrame from files";
        return Err(Error::new(Class::UNABLE_TO_INFER_SCHEMA, message)
            .with_help(format!("give the reader a schema, or set {} to true", STREAM_SCHEMA_INFERENCE.key)));
    }
    let (env, found) = Folder::new(format, path, options, schema)?.list(resolver).await?;
    resolver.read_files(&env, format, found).await
}

pub(super) struct FileSource {
    folder: Folder,
    log: FileLog,
    /// The files that a stream which ends is to read.
    at_start: Option<HashSet<Location>>,
    no_rows: Frame,
}

impl FileSource {
    pub async fn open(
        opening: Opening<'_>,
        format: &str,
        path: &str,
        options: &Options,
        schema: Option<StructType>,
    ) -> Result<Self> {
        let mut folder = Folder::new(format, path, options, schema)?;
        if opening.trigger == Trigger::Once {
            folder.allowance = Allowance::ALL;
        }
        let (env, mut found) = folder.list(opening.resolver).await?;
        let there: HashSet<_> = found.files.drain(..).map(|file| file.file.location).collect();
        let (no_rows, _) = folder.read(opening.resolver, (env, found)).await?;
        let mut log = FileLog::open(opening.journal).await?;
        log.fit_to(&home_of(path)?, &there)?;
        Ok(Self { folder, log, at_start: opening.trigger.ends().then_some(there), no_rows })
    }

    fn number(&self, offset: Option<&str>) -> Result<i64> {
        let Some(text) = offset else { return Ok(-1) };
        match serde_json::from_str::<FileOffset>(text) {
            Ok(offset) if offset.log_offset <= self.log.latest => Ok(offset.log_offset),
            Ok(_) => Err(mismatch(&format!("its list of the files read from {} is incomplete", self.folder.path))),
            Err(_) => Err(mismatch(&format!("{text} is no offset of a folder of files"))),
        }
    }

    async fn increment(&self, resolver: &Resolver, listed: (Environment, FilesToRead), end: i64) -> Result<Increment> {
        let end = serde_json::to_string(&FileOffset { log_offset: end }).map_err(Error::wrap)?;
        let (rows, count) = self.folder.read(resolver, listed).await?;
        Ok(Increment { end, rows, count })
    }

    async fn logged(&self, resolver: &Resolver, after: i64, last: i64) -> Result<Increment> {
        let (mut wanted, (env, mut found)) = (self.log.between(after, last), self.folder.list(resolver).await?);
        found.files.retain(|file| wanted.remove(&file.file.location));
        for file in wanted {
            // Spark takes empty files too, which a listing here leaves out.
            if env.stores.file(file.clone())?.info().await?.is_none_or(|found| found.size > 0) {
                let message = format!("the stream's unfinished batch needs {file}, which is no longer among its files");
                return Err(Error::new(Class::FAILED_READ_FILE__FILE_NOT_EXIST, message)
                    .with_help("put the file back; an empty file of its name lets the stream go on without its rows"));
            }
        }
        self.increment(resolver, (env, found), last).await
    }

    async fn unseen(&mut self, resolver: &Resolver) -> Result<Option<Increment>> {
        let (env, mut found) = self.folder.list(resolver).await?;
        let is_due =
            |file: &Location| !self.log.has(file) && self.at_start.as_ref().is_none_or(|all| all.contains(file));
        found.files.retain(|file| is_due(&file.file.location));
        found.files.sort_by_key(|file| if self.folder.is_latest_first { -file.modified } else { file.modified });
        let (mut left, mut taken) = (self.folder.allowance, Vec::new());
        for file in &found.files {
            if !taken.is_empty() && (left.is_spent() || file.size > left.bytes) {
                break;
            }
            left.spend(1, file.size);
            taken.push((file.file.location.clone(), file.modified));
        }
        if taken.is_empty() {
            return Ok(None);
        }
        found.files.truncate(taken.len());
        self.log.take(taken).await?;
        self.increment(resolver, (env, found), self.log.latest).await.map(Some)
    }
}

impl Source for FileSource {
    fn description(&self) -> String {
        let shown = Location::parse(&self.folder.path).map(|folder| folder.to_string());
        format!("FileStreamSource[{}]", shown.unwrap_or_default())
    }

    fn next<'a>(
        &'a mut self,
        resolver: &'a Resolver,
        from: Option<&'a str>,
    ) -> BoxFuture<'a, Result<Option<Increment>>> {
        Box::pin(async move {
            let (after, last) = (self.number(from)?, self.log.latest);
            // A run can have ended between taking files and beginning their batch.
            if after < last { self.logged(resolver, after, last).await.map(Some) } else { self.unseen(resolver).await }
        })
    }

    fn again<'a>(
        &'a mut self,
        resolver: &'a Resolver,
        from: Option<&'a str>,
        to: &'a str,
    ) -> BoxFuture<'a, Result<Increment>> {
        Box::pin(async move { self.logged(resolver, self.number(from)?, self.number(Some(to))?).await })
    }

    fn no_rows(&self) -> Frame {
        self.no_rows.clone()
    }
}
