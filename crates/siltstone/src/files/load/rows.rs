//! The rows of a load's files, in the types that the table has or that all the files together suggest.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch};
use arrow::datatypes::SchemaRef;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use siltstone_formats::{
    BadRecords, Decoded, Layout, NewFields, Profile, ReadOptions, Refit, TextFormat, sniff, with_rescued_column,
};
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_rules::merge::{MergeRules, merge_schemas};
use siltstone_rules::{DataType, Error, Options, Result, StructField, StructType};
use siltstone_spark::Frame;

use super::quarantine::Quarantine;
use crate::files::parquet::schemas::Union;
use crate::files::partitions::Partitions;
use crate::files::source::{SourceFile, blocking};
use crate::files::{parquet, text};
use crate::frame::{BatchStream, batch_of};
use crate::input::frame_of;
use crate::run::{Flow, Run};

/// Less input than this is not worth a task, and a file, of its own.
const BYTES_PER_TASK: u64 = 16 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FileFormat {
    Text(TextFormat),
    Parquet,
}

impl FileFormat {
    pub fn named(name: &str) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "json" | "jsonl" | "ndjson" => Ok(Self::Text(TextFormat::Json)),
            "csv" | "tsv" => Ok(Self::Text(TextFormat::Csv)),
            "parquet" => Ok(Self::Parquet),
            _ => Err(Error::unsupported(format!("files of the format {name} cannot be loaded"))
                .with_help("use json, csv or parquet")),
        }
    }

    /// By the file's extension where that tells, and else by how it starts.
    async fn of(file: &SourceFile) -> Result<Self> {
        let name = file.name.to_lowercase();
        let name = [".gz", ".zst", ".zstd"].iter().find_map(|packed| name.strip_suffix(packed)).unwrap_or(&name);
        if let Some(Ok(format)) = name.rsplit_once('.').map(|(_, extension)| Self::named(extension)) {
            return Ok(format);
        }
        let file = file.clone();
        Ok(blocking(move |running| sniff(&file.input(running))).await?.map_or(Self::Parquet, Self::Text))
    }

    async fn shared_by(files: &[SourceFile]) -> Result<Self> {
        let first = files.first().ok_or_else(crate::files::no_schema)?;
        let format = Self::of(first).await?;
        for other in &files[1..] {
            if Self::of(other).await? != format {
                return Err(Error::refused(
                    "SILTSTONE_MIXED_FORMATS",
                    format!("{} and {} are files of different formats", first.name, other.name),
                )
                .with_help("choose one kind with a glob, such as 'folder/*.json'"));
            }
        }
        Ok(format)
    }
}

#[expect(clippy::large_enum_variant, reason = "a load has one")]
pub(super) enum Source {
    /// Parquet files that are taken as they are. They are kept, since some may be temporary copies.
    Typed(Frame, #[expect(dead_code)] Vec<SourceFile>),
    Parsed(Arc<Parsed>),
}

pub(super) struct Parsed {
    run: Run,
    files: Vec<SourceFile>,
    /// Each text file's layout. Parquet files have none.
    layouts: Vec<Layout>,
    options: Arc<ReadOptions>,
    /// The columns inside the files, and those with the folders'.
    data: StructType,
    columns: StructType,
    partitions: Partitions,
    quarantine: Option<Arc<Quarantine>>,
}

impl Source {
    pub async fn open(
        run: &Run,
        mut files: Vec<SourceFile>,
        format: Option<FileFormat>,
        given: &Options,
        table: Option<&StructType>,
        merges: bool,
        quarantine: Option<Arc<Quarantine>>,
    ) -> Result<Self> {
        let format = if let Some(format) = format { format } else { FileFormat::shared_by(&files).await? };
        let zone = run.settings().time_zone();
        let text = if let FileFormat::Text(text) = format { text } else { TextFormat::Json };
        let mut options = ReadOptions::new(text, Profile::Load, given, zone, run.warnings())?;
        options.bad_records = if quarantine.is_some() { BadRecords::SetAside } else { options.bad_records };
        let (options, has_columns) = (Arc::new(options), table.is_some_and(|table| !table.fields.is_empty()));
        let new_fields = match (merges, options.rescued_column.is_some() && has_columns) {
            (true, _) => NewFields::ReadWhenTyped,
            (false, true) => NewFields::Rescue,
            (false, false) => NewFields::Read,
        };
        let partitions = Partitions::discover(&files, table, Profile::Load, zone)?;
        let (data, layouts) = if format == FileFormat::Parquet {
            for file in files.iter_mut().filter(|file| file.name.ends_with(".gz") || file.name.ends_with(".zst")) {
                *file = file.decompressed(run.stores()).await?;
            }
            let union = Union::of(&files).await?;
            if options.rescued_column.is_none() && quarantine.is_none() {
                union.ensure_no_clash("CANNOT_MERGE_SCHEMAS")?;
                return Ok(Self::Typed(parquet::rows_of(run, &files, union, table, Profile::Load)?, files));
            }
            (with_rescued_column(refitted(&union.schema, table, new_fields)?, &options), Vec::new())
        } else {
            let (survey, layouts) = text::survey(&files, &options, table, run.limits().threads).await?;
            let planned = survey.load_schema(table, new_fields, &options);
            planned.left_out.iter().for_each(|path| {
                run.warnings()
                    .warn(format!("{path} has no value in any row, so it is left out until one shows its type"))
            });
            (planned.schema, layouts)
        };
        let columns = partitions.added_to(&data);
        Ok(Self::Parsed(Arc::new(Parsed {
            run: run.clone(),
            files,
            layouts,
            options,
            data,
            columns,
            partitions,
            quarantine,
        })))
    }

    pub fn columns(&self) -> &StructType {
        match self {
            Self::Typed(rows, _) => &rows.schema,
            Self::Parsed(parsed) => &parsed.columns,
        }
    }

    pub fn frame(&self) -> Result<Frame> {
        match self {
            Self::Typed(rows, _) => Ok(rows.clone()),
            Self::Parsed(parsed) => {
                let (parsed, own) = (parsed.clone(), (0..parsed.columns.fields.len()).collect::<Vec<_>>());
                frame_of(parsed.columns.clone(), 1, move |_| {
                    let own = own.clone();
                    parsed
                        .stream(0..parsed.files.len())
                        .map(move |batch| batch?.project(&own).map_err(Error::wrap))
                        .boxed()
                })
            }
        }
    }

    /// The rows, each followed by its file's number and its line.
    pub fn streams(&self) -> Option<Vec<BatchStream>> {
        let Self::Parsed(parsed) = self else { return None };
        let (count, bytes) = (parsed.files.len(), parsed.files.iter().map(|file| file.size).sum::<u64>());
        let share = count.div_ceil(((bytes / BYTES_PER_TASK) as usize).clamp(1, parsed.run.limits().threads)).max(1);
        Some((0..count).step_by(share).map(|first| parsed.stream(first..count.min(first + share))).collect())
    }
}

/// The files' columns in the table's types, with the new ones unless they are rescued.
fn refitted(found: &StructType, table: Option<&StructType>, new_fields: NewFields) -> Result<StructType> {
    let known: StructType = table
        .iter()
        .flat_map(|table| &table.fields)
        .filter(|column| found.field(&column.name).is_some())
        .cloned()
        .collect();
    let known: StructType =
        known.as_nullable().fields.into_iter().map(|column| StructField::new(column.name, column.data_type)).collect();
    if new_fields == NewFields::Rescue {
        Ok(known)
    } else {
        merge_schemas(&known, found, MergeRules { widen: false, keep_table_type: true })
    }
}

impl Parsed {
    fn stream(self: &Arc<Self>, files: std::ops::Range<usize>) -> BatchStream {
        let places = ["__siltstone_file", "__siltstone_line"].map(|name| StructField::new(name, DataType::Long));
        let (own, placed) = (
            to_arrow_schema(&self.columns),
            to_arrow_schema(&self.columns.fields.iter().cloned().chain(places).collect()),
        );
        let parsed = self.clone();
        let of_file = move |file: usize| {
            let (parsed, own, placed) = (parsed.clone(), own.clone(), placed.clone());
            parsed.decode(file).map(move |decoded| parsed.place(file, decoded?, &own, &placed))
        };
        stream::iter(files).flat_map(of_file).boxed()
    }

    fn decode(self: &Arc<Self>, file: usize) -> BoxStream<'static, Result<Decoded>> {
        let (source, parsed) = (self.files[file].clone(), self.clone());
        if let Some(layout) = self.layouts.get(file) {
            return text::parse(source, layout.clone(), self.data.clone(), self.options.clone());
        }
        let refitted = async move {
            let alone = [SourceFile { partition: Vec::new(), ..source }];
            let rows = parquet::rows_of(&parsed.run, &alone, Union::of(&alone).await?, None, Profile::Load)?;
            let mut refit =
                Refit::new(&alone[0].name, &to_arrow_schema(&rows.schema), &parsed.data, parsed.options.clone())?;
            Ok::<_, Error>(
                parsed.run.stream_here(&rows.plan, Flow::InOrder).await?.map(move |batch| refit.apply(&batch?)),
            )
        };
        stream::once(refitted).try_flatten().boxed()
    }

    fn place(
        &self,
        file: usize,
        Decoded { batch, lines, rejected }: Decoded,
        own: &SchemaRef,
        placed: &SchemaRef,
    ) -> Result<RecordBatch> {
        self.quarantine.iter().try_for_each(|quarantine| quarantine.keep_unparsed(file, &rejected))?;
        let mut columns = self.partitions.complete(file, &batch, own)?.columns().to_vec();
        let places =
            [Int64Array::from_value(file as i64, lines.len()), lines.iter().map(|line| line.cast_signed()).collect()];
        columns.extend(places.map(|values| Arc::new(values) as ArrayRef));
        batch_of(placed, columns, batch.num_rows())
    }
}
