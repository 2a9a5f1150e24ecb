//! CSV and JSON files on any store: surveyed side by side, and parsed as streams.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use siltstone_formats::{BadRecords, Decoded, Layout, Profile, ReadOptions, Reader, Survey, TextFormat};
use siltstone_rules::{Error, Result, StructType};

use super::partitions::Partitions;
use super::source::{Running, SourceFile, blocking};

/// Reads every file once. Returns what they hold together, and each one's layout.
pub(crate) async fn survey(
    files: &[SourceFile],
    options: &Arc<ReadOptions>,
    table: Option<&StructType>,
    threads: usize,
) -> Result<(Survey, Vec<Layout>)> {
    let (table, shared) = (table.cloned().map(Arc::new), options.clone());
    let survey_one = move |file: SourceFile| {
        let (options, table) = (shared.clone(), table.clone());
        blocking(move |running| Survey::of(&file.input(running), &options, table.as_deref()))
    };
    let mut surveys = stream::iter(files.to_vec()).map(survey_one).buffered(threads).boxed();
    let (mut all, mut layouts) = (Survey::default(), Vec::new());
    while let Some((survey, layout)) = surveys.try_next().await? {
        all.merge(survey, options);
        layouts.push(layout);
        if Survey::needs_only_first_file(options) && !all.is_empty() {
            break;
        }
    }
    Ok((all, layouts))
}

pub(crate) fn parse(
    file: SourceFile,
    layout: Layout,
    schema: StructType,
    options: Arc<ReadOptions>,
) -> BoxStream<'static, Result<Decoded>> {
    let (wanted, running) = Running::new();
    let opened = blocking(move |_| Reader::new(&file.input(&running), &layout, &schema, options));
    let next = move |mut reader: Reader| {
        let _wanted = &wanted;
        blocking(move |_| Ok(reader.next().transpose()?.map(|decoded| (decoded, reader))))
    };
    stream::once(async move { Ok::<_, Error>(stream::try_unfold(opened.await?, next)) }).try_flatten().boxed()
}

/// Text files as Spark's reader sees them.
#[derive(Debug)]
pub(crate) struct TextFiles {
    pub schema: StructType,
    /// The columns inside the files.
    data: StructType,
    pub files: Vec<SourceFile>,
    pub partitions: Partitions,
    options: Arc<ReadOptions>,
}

impl TextFiles {
    pub async fn open(
        files: Vec<SourceFile>,
        given: Option<&StructType>,
        mut options: ReadOptions,
        zone: &str,
        threads: usize,
    ) -> Result<Self> {
        // Names that are taken from one file's header do not rename another file's columns.
        options.ignores_header = options.ignores_header.or(given.is_none().then_some(false));
        let (options, given) = (Arc::new(options), given.map(StructType::as_nullable));
        let partitions = Partitions::discover(&files, given.as_ref(), Profile::Spark, zone)?;
        let data = match given {
            Some(given) => siltstone_formats::with_rescued_column(partitions.removed_from(&given), &options),
            None if files.is_empty() => return Err(super::no_schema()),
            None => survey(&files, &options, None, threads).await?.0.spark_schema(&options),
        };
        Ok(Self { schema: partitions.added_to(&data), data, files, partitions, options })
    }

    /// JSON fields that nobody asks for are skipped, unless what is wrong with them could change the result.
    fn columns_to_parse(&self, wanted: &SchemaRef) -> StructType {
        let ReadOptions { format, bad_records, rescued_column, corrupt_column, .. } = &*self.options;
        let judges_all =
            *bad_records != BadRecords::Null || rescued_column.is_some() || self.data.field(corrupt_column).is_some();
        if *format == TextFormat::Csv || judges_all || wanted.fields().len() == self.schema.fields.len() {
            return self.data.clone();
        }
        wanted.fields().iter().filter_map(|field| self.data.field(field.name())).cloned().collect()
    }

    /// The rows of the file at this position, with the `wanted` ones of the schema's columns.
    pub fn rows(self: Arc<Self>, file: usize, wanted: SchemaRef) -> BoxStream<'static, Result<RecordBatch>> {
        let columns = self.columns_to_parse(&wanted);
        let decoded = parse(self.files[file].clone(), Layout::default(), columns, self.options.clone());
        decoded.map(move |decoded| self.partitions.complete(file, &decoded?.batch, &wanted)).boxed()
    }
}
