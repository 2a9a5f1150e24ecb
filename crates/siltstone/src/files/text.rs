//! CSV, JSON and text files on any store: surveyed side by side, and parsed as streams.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use siltstone_formats::writer::FileFormat;
use siltstone_formats::{
    BadRecords, Decoded, Layout, LineOptions, Lines, Profile, ReadOptions, Reader, Sharing, Survey,
};
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_rules::{DataType, Error, Result, StructField, StructType};

use super::parsed::{ParsedFiles, Permit};
use super::partitions::Partitions;
use super::source::{Running, SourceFile, blocking};
use crate::limits::Limits;
use crate::scan::FileFact;

/// Less of a file than this is not worth a thread.
const BYTES_PER_THREAD: u64 = 128 << 10;

/// The threads of a read, of which each file gets a share by its size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Parsers {
    threads: usize,
    bytes: u64,
}

impl Parsers {
    pub fn new<'a>(threads: usize, files: impl IntoIterator<Item = &'a SourceFile>) -> Self {
        Self { threads, bytes: files.into_iter().map(|file| file.size).sum() }
    }

    fn of(self, file: &SourceFile) -> Sharing {
        let share = self.bytes.div_ceil(self.threads.max(1) as u64).max(BYTES_PER_THREAD);
        Sharing::among(file.size.div_ceil(share) as usize)
    }
}

/// Reads every file of a load once. Returns what they hold together, and each one's layout.
pub(crate) async fn survey(
    files: &[SourceFile],
    options: &Arc<ReadOptions>,
    table: Option<&StructType>,
    threads: usize,
) -> Result<(Survey, Vec<Layout>)> {
    let (table, shared, parsers) = (table.cloned().map(Arc::new), options.clone(), Parsers::new(threads, files));
    let survey_one = move |file: SourceFile| {
        let (options, table) = (shared.clone(), table.clone());
        blocking(move |running| Survey::of(&file.input(running), &options, table.as_deref(), parsers.of(&file)))
    };
    let mut surveys = stream::iter(files.to_vec()).map(survey_one).buffered(threads).boxed();
    let (mut all, mut layouts) = (Survey::default(), Vec::new());
    while let Some((survey, layout)) = surveys.try_next().await? {
        all.merge(survey, options);
        layouts.push(layout);
    }
    Ok((all, layouts))
}

/// The columns that Spark's reader infers. The rows that are built on the way go to `parsed`.
async fn infer(
    files: &[SourceFile],
    options: &Arc<ReadOptions>,
    limits: Limits,
    parsed: &Arc<ParsedFiles>,
) -> Result<StructType> {
    let (shared, parsers) = (options.clone(), Parsers::new(limits.parsers(), files));
    let needs_only_first = Survey::needs_only_first_file(options);
    let memory = if needs_only_first { 0 } else { limits.for_parsed_rows() };
    let survey_one = move |file: SourceFile| {
        let options = shared.clone();
        async move {
            let permit = Permit::for_file(&file, memory).await;
            blocking(move |running| {
                let allowance = permit.as_ref().map(Permit::allowance);
                let (survey, rows) = Survey::with_rows(&file.input(running), &options, parsers.of(&file), allowance)?;
                Ok((survey, rows.zip(permit)))
            })
            .await
        }
    };
    let mut surveys = stream::iter(files.to_vec()).map(survey_one).buffered(limits.parsers()).boxed();
    let (mut all, mut position) = (Survey::default(), 0);
    while let Some((survey, rows)) = surveys.try_next().await? {
        all.merge(survey, options);
        if let Some((rows, permit)) = rows {
            parsed.insert(position, rows, permit);
        }
        position += 1;
        if needs_only_first && !all.is_empty() {
            break;
        }
    }
    let columns = all.spark_schema(options);
    parsed.keep_those_of(&columns);
    Ok(columns)
}

pub(crate) fn parse(
    file: SourceFile,
    layout: Layout,
    schema: StructType,
    options: Arc<ReadOptions>,
    parsers: Parsers,
) -> BoxStream<'static, Result<Decoded>> {
    pulled(
        move |running| Reader::new(&file.input(running), &layout, &schema, options, parsers.of(&file)),
        |reader| reader.next().transpose(),
    )
}

/// The items of a reader that blocks.
fn pulled<R: Send + 'static, T: Send + 'static>(
    open: impl FnOnce(&Running) -> Result<R> + Send + 'static,
    pull: fn(&mut R) -> Result<Option<T>>,
) -> BoxStream<'static, Result<T>> {
    let (wanted, running) = Running::new();
    let opened = blocking(move |_| open(&running));
    let next = move |mut reader: R| {
        let _wanted = &wanted;
        blocking(move |_| Ok(pull(&mut reader)?.map(|item| (item, reader))))
    };
    stream::once(async move { Ok::<_, Error>(stream::try_unfold(opened.await?, next)) }).try_flatten().boxed()
}

/// Text files as Spark's reader sees them.
#[derive(Debug, Clone)]
pub(crate) struct TextFiles {
    pub schema: StructType,
    /// The columns inside the files.
    data: StructType,
    pub files: Vec<SourceFile>,
    pub partitions: Partitions,
    decoding: Decoding,
    parsed: Arc<ParsedFiles>,
    /// How many threads may parse.
    pub threads: usize,
    /// The most rows that a scan has had of each file.
    pub rows_read: Arc<[AtomicU64]>,
}

#[derive(Debug, Clone)]
enum Decoding {
    Records(Arc<ReadOptions>),
    Lines(Arc<LineOptions>),
}

impl TextFiles {
    pub fn of_lines(
        files: Vec<SourceFile>,
        given: Option<&StructType>,
        options: LineOptions,
        zone: &str,
    ) -> Result<Self> {
        let given = given.map(StructType::as_nullable);
        let partitions = Partitions::discover(&files, given.as_ref(), Profile::Spark, zone)?;
        let data = match given {
            Some(given) => partitions.removed_from(&given),
            None => [StructField::new("value", DataType::String)].into_iter().collect(),
        };
        FileFormat::Text.ensure_holds(&data)?;
        Ok(Self {
            schema: partitions.added_to(&data),
            data,
            rows_read: files.iter().map(|_| AtomicU64::new(0)).collect(),
            files,
            partitions,
            decoding: Decoding::Lines(options.into()),
            parsed: Arc::default(),
            threads: 1,
        })
    }

    pub async fn open(
        files: Vec<SourceFile>,
        given: Option<&StructType>,
        mut options: ReadOptions,
        zone: &str,
        limits: Limits,
    ) -> Result<Self> {
        // Names that are taken from one file's header do not rename another file's columns.
        options.ignores_header = options.ignores_header.or(given.is_none().then_some(false));
        let (options, given) = (Arc::new(options), given.map(StructType::as_nullable));
        let partitions = Partitions::discover(&files, given.as_ref(), Profile::Spark, zone)?;
        let parsed = Arc::<ParsedFiles>::default();
        let data = match given {
            Some(given) => siltstone_formats::with_rescued_column(partitions.removed_from(&given), &options),
            None if files.is_empty() => return Err(super::no_schema()),
            None => infer(&files, &options, limits, &parsed).await?,
        };
        Ok(Self {
            schema: partitions.added_to(&data),
            data,
            rows_read: files.iter().map(|_| AtomicU64::new(0)).collect(),
            files,
            partitions,
            decoding: Decoding::Records(options),
            parsed,
            threads: limits.parsers(),
        })
    }

    /// With a column for each fact about a row's file.
    pub fn with_facts(mut self) -> Self {
        let facts = FileFact::ALL.into_iter().filter(|fact| self.schema.field(fact.name()).is_none());
        let facts: Vec<_> = facts.map(FileFact::field).collect();
        self.schema.fields.extend(facts);
        self
    }

    /// The rows, with those facts about their file that are wanted.
    fn beside_facts(&self, file: usize, rows: &RecordBatch, wanted: &SchemaRef) -> Result<RecordBatch> {
        let SourceFile { file, size, modified, .. } = &self.files[file];
        let facts = FileFact::ALL.into_iter().filter(|fact| wanted.column_with_name(fact.name()).is_some());
        let mut facts = facts
            .map(|fact| (fact.name(), fact.repeated(&file.location, *size, *modified, rows.num_rows())))
            .peekable();
        if facts.peek().is_none() {
            return Ok(rows.clone());
        }
        let own =
            rows.schema_ref().fields().iter().map(|field| field.name().as_str()).zip(rows.columns().iter().cloned());
        RecordBatch::try_from_iter(own.chain(facts)).map_err(Error::wrap)
    }

    /// Fields that nobody asks for are skipped, unless what is wrong with them could change the result.
    fn columns_to_parse(&self, options: &ReadOptions, wanted: &SchemaRef) -> StructType {
        let ReadOptions { bad_records, rescued_column, corrupt_column, .. } = options;
        let judges_all =
            *bad_records != BadRecords::Null || rescued_column.is_some() || self.data.field(corrupt_column).is_some();
        if judges_all || wanted.fields().len() == self.schema.fields.len() {
            return self.data.clone();
        }
        wanted.fields().iter().filter_map(|field| self.data.field(field.name())).cloned().collect()
    }

    /// The rows of the file at this position, with the `wanted` ones of the schema's columns.
    pub fn rows(
        self: Arc<Self>,
        file: usize,
        wanted: SchemaRef,
        parsers: Parsers,
    ) -> BoxStream<'static, Result<RecordBatch>> {
        let source = self.files[file].clone();
        let batches = match &self.decoding {
            Decoding::Records(options) => {
                let columns = self.columns_to_parse(options, &wanted);
                let layout = if columns == self.data { Layout::default() } else { Layout::with_columns(&self.data) };
                let (options, parsed) = (options.clone(), self.parsed.clone());
                let batches = async move {
                    let kept = parsed.take(file, &source).await;
                    match kept {
                        Some(kept) => stream::iter(kept).map(Ok::<_, Error>).boxed(),
                        None => parse(source, layout, columns, options, parsers).map_ok(|rows| rows.batch).boxed(),
                    }
                };
                stream::once(batches).flatten().boxed()
            }
            Decoding::Lines(options) => {
                let (options, schema) = (options.clone(), to_arrow_schema(&self.data));
                let lines = pulled(move |running| Lines::new(&source.input(running), &options), Lines::next_batch);
                lines
                    .map(move |lines| RecordBatch::try_new(schema.clone(), vec![Arc::new(lines?)]).map_err(Error::wrap))
                    .boxed()
            }
        };
        batches
            .map(move |batch| self.partitions.complete(file, &self.beside_facts(file, &batch?, &wanted)?, &wanted))
            .boxed()
    }
}
