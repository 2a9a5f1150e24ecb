//! The rows of a load's files, in the types that the table has or that all the files together suggest.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array, RecordBatch};
use arrow::datatypes::Int64Type;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use siltstone_formats::{
    BadRecords, Decoded, Layout, LoadSchema, NewFields, Profile, ReadOptions, Refit, Survey, TextFormat,
};
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_rules::{Class, ColumnPath, DataType, Error, ErrorKind, Result, StructField, StructType};
use siltstone_spark::Frame;

use super::LoadRequest;
use super::format::FileFormat;
use super::parquet_file::{self, StoredColumns};
use super::quarantine::Quarantine;
use super::select::{PlannedSelect, Select, add_untyped, read_as_text};
use crate::batches::{BatchStream, batch_of};
use crate::executor::Executor;
use crate::files::parquet::schemas::Union;
use crate::files::partitions::Partitions;
use crate::files::source::SourceFile;
use crate::files::text::Parsers;
use crate::files::{parquet, text};
use crate::input::frame_of;
use crate::write::Preparer;

/// Less input than this is not worth a task, and a file, of its own.
const BYTES_PER_TASK: u64 = 16 << 20;

pub(super) struct LoadSource {
    executor: Executor,
    files: Vec<SourceFile>,
    /// Each text file's layout, or else each Parquet file's columns.
    layouts: Vec<Layout>,
    stored: Vec<StoredColumns>,
    parsers: Parsers,
    options: Arc<ReadOptions>,
    /// The columns that are read from inside the files.
    data: StructType,
    partitions: Partitions,
    projection: Option<PlannedSelect>,
    /// What the write is given.
    pub columns: StructType,
    quarantine: Option<Arc<Quarantine>>,
    /// Whether Parquet files have the table's types already, so that the parallel scan can read them.
    is_scanned: bool,
}

impl LoadSource {
    pub async fn open(
        executor: &Executor,
        LoadRequest { mut files, format, read_options, select, .. }: LoadRequest,
        table: Option<&StructType>,
        new_fields: NewFields,
        quarantine: Option<Arc<Quarantine>>,
    ) -> Result<Self> {
        let format =
            if let Some(format) = format { format } else { FileFormat::shared_by(&files, &read_options).await? };
        let zone = executor.env.settings.time_zone();
        let text = if let FileFormat::Text(text) = format { text } else { TextFormat::Json };
        let mut options = ReadOptions::new(text, Profile::Load, &read_options, zone, &executor.env.warnings)?;
        options.bad_records = if quarantine.is_some() { BadRecords::SetAside } else { options.bad_records };
        options.unselected = select.as_ref().map(|_| StructType::default());
        let passed_on = select.as_ref().zip(table).map(|(select, table)| select.passed_on(table));
        let (known, options) = (passed_on.as_ref().or(table), Arc::new(options));
        let (mut stored, mut union) = (Vec::new(), Union::default());
        let (survey, layouts) = if format == FileFormat::Parquet {
            (stored, union) = parquet_file::describe(&executor.env, &mut files, known, &options).await?;
            if table.is_none() && options.rescued_column.is_none() && quarantine.is_none() {
                union.ensure_no_clash(Class::CANNOT_MERGE_SCHEMAS)?;
            }
            (Survey::of_types(&union.schema), Vec::new())
        } else {
            text::survey(&files, &options, known, executor.env.limits().parsers()).await?
        };
        let partitions = Partitions::discover(&files, known, Profile::Load, zone)?;
        let LoadSchema { schema, left_out } = survey.load_schema(known, new_fields, &options);
        for path in left_out.iter().filter(|path| select.as_ref().is_none_or(|select| select.stars(&path.parts()[0]))) {
            executor
                .env
                .warnings
                .warn(format!("{path} has no value in any row, so it is left out until one shows its type"));
        }
        let types = |columns: &StructType| columns.fields.iter().map(|own| own.data_type.clone()).collect::<Vec<_>>();
        let is_scanned = format == FileFormat::Parquet
            && (select.is_none() && quarantine.is_none() && options.rescued_column.is_none())
            && (union.clash.is_none() && stored.iter().all(|stored| stored.suits_scan && stored.index.is_none()))
            && (types(&schema) == types(&union.schema) && partitions.removed_from(&schema) == schema);
        let (executor, columns, data) = (executor.clone(), partitions.added_to(&schema), schema);
        let mut source = Self {
            parsers: Parsers::new(executor.env.limits().parsers(), &files),
            executor,
            files,
            layouts,
            stored,
            options,
            data,
            partitions,
            projection: None,
            columns,
            quarantine,
            is_scanned,
        };
        if let Some(select) = &select {
            source.project(select, survey.load_schema(known, NewFields::Read, &source.options), table, new_fields)?;
        }
        // A column that the folders have too is read by their type, so that the two can be compared.
        source.data =
            source.partitions.added_to(&source.data).fields.into_iter().take(source.data.fields.len()).collect();
        if table.is_none() && source.columns.fields.is_empty() {
            return Err(Error::new(
                Class::UNABLE_TO_INFER_SCHEMA,
                "no column of the files has a value that shows its type",
            )
            .with_help("create the table first; the source option inferSchema=false reads a CSV file as text"));
        }
        Ok(source)
    }

    /// Reads what the SELECT needs of `all` that the files have, and fits its results to the table.
    fn project(
        &mut self,
        select: &Select,
        all: LoadSchema,
        table: Option<&StructType>,
        new_fields: NewFields,
    ) -> Result<()> {
        let options = Arc::make_mut(&mut self.options);
        let (is_text, no_table) = (!self.layouts.is_empty(), StructType::default());
        let is_in_files = |path: &ColumnPath| {
            let column = ColumnPath::new(&path.parts()[..1]);
            all.schema.field_at(&column).is_some() || all.left_out.iter().any(|it| it.same(&column))
        };
        // Any other name that the files lack could be misspelt.
        let may_be_absent = |path: &&ColumnPath| {
            let table = table.unwrap_or(&no_table);
            let is_expected = table.field(path.name()).is_some() || all.left_out.iter().any(|it| path.starts_with(it));
            match path.parts() {
                [name] if self.partitions.column(name).is_some() || is_in_files(path) => false,
                [_] => is_text && options.format == TextFormat::Json && is_expected,
                _ => table.type_at(path).is_some() || is_in_files(path) && is_expected,
            }
        };
        let absent: Vec<_> = select.paths.iter().filter(may_be_absent).collect();
        // The SELECT passes the rescued values on like any other column.
        let rescued = options.rescued_column.take().and_then(|name| Some(self.data.field(&name)?.name.clone()));
        let offered = all.schema.names().collect::<Vec<_>>().join(", ");
        let (named, others): (Vec<_>, Vec<_>) =
            all.schema.fields.into_iter().partition(|column| select.names(&column.name));
        self.data.fields.retain(|column| select.stars(&column.name) || Some(&column.name) == rescued.as_ref());
        let is_unread = |column: &StructField| self.data.field(&column.name).is_none();
        let unselected = others.into_iter().filter(|column| is_unread(column) && !select.stars(&column.name)).collect();
        self.data.fields.extend(named.into_iter().filter(is_unread).collect::<Vec<_>>());
        absent.iter().for_each(|path| add_untyped(&mut self.data, path.parts()));
        if is_text {
            select.texts(table.unwrap_or(&no_table)).iter().for_each(|path| read_as_text(&mut self.data, path));
        }
        let mut read = self.partitions.added_to(&self.data);
        let untyped = all.left_out.iter().filter(|path| path.parts().len() == 1 && read.field(path.name()).is_none());
        let untyped: Vec<_> = untyped.map(|path| StructField::new(path.name(), DataType::Null)).collect();
        read.fields.extend(untyped);
        let projection = select.plan(&read, &self.columns, rescued.as_deref(), &self.executor.env.spark);
        let projection = projection.map_err(|error| match error.condition().is_within(Class::UNRESOLVED_COLUMN) {
            true => error.with_help(format!("the files' columns are {offered}")),
            false => error,
        })?;
        let results = Survey::of_types(&projection.outputs);
        let is_rescuing = new_fields == NewFields::Rescue;
        self.columns =
            results.load_schema(table, if is_rescuing { NewFields::Read } else { new_fields }, options).schema;
        let is_new =
            |name: &&str| table.is_some_and(|table| table.field(name).is_none()) && Some(*name) != rescued.as_deref();
        if let Some(name) = self.columns.names().find(is_new).filter(|_| is_rescuing) {
            return Err(Error::new(Class::DELTA_METADATA_MISMATCH, format!("the table has no column {name}"))
                .with_help("add it with COPY_OPTIONS ('mergeSchema' = 'true'), or leave it out of the SELECT"));
        }
        (options.rescued_column, options.unselected, self.projection) = (rescued, Some(unselected), Some(projection));
        Ok(())
    }

    pub fn frame(self: &Arc<Self>) -> Result<Frame> {
        if self.is_scanned {
            let (data, folders) = (Union::given(self.data.clone()), Some(&self.partitions.columns));
            return parquet::rows_of(&self.executor.env, &self.files, data, folders, Profile::Load);
        }
        let (source, own) = (self.clone(), (0..self.columns.fields.len()).collect::<Vec<_>>());
        frame_of(self.columns.clone(), 1, move |_| {
            let own = own.clone();
            source.stream(0..source.files.len()).map(move |batch| batch?.project(&own).map_err(Error::wrap)).boxed()
        })
    }

    /// The rows, each followed by its file's number and its line.
    pub fn streams(self: &Arc<Self>) -> Option<Vec<BatchStream>> {
        let (count, bytes) = (self.files.len(), self.files.iter().map(|file| file.size).sum::<u64>());
        let share =
            count.div_ceil(((bytes / BYTES_PER_TASK) as usize).clamp(1, self.executor.env.limits().threads)).max(1);
        let streams = (0..count).step_by(share).map(|first| self.stream(first..count.min(first + share)));
        (!self.is_scanned).then(|| streams.collect())
    }

    fn stream(self: &Arc<Self>, files: Range<usize>) -> BatchStream {
        let source = self.clone();
        let of_file = move |file: usize| {
            let source = source.clone();
            source.decode(file).map(move |decoded| source.complete(file, decoded?))
        };
        stream::iter(files).flat_map(of_file).boxed()
    }

    /// Says in an error where the first row is that the table refuses. The scan's rows do not know their place.
    pub fn place(&self, error: Error, preparer: &Preparer, input: &RecordBatch) -> Error {
        if self.is_scanned || error.kind() != ErrorKind::InvalidData {
            return if let [only] = &self.files[..] { error.context(&only.name) } else { error };
        }
        let own = self.columns.fields.len();
        let place = |column: usize, row: usize| input.column(own + column).as_primitive::<Int64Type>().value(row);
        let placed = |row: usize| {
            let error = preparer.prepare(&input.slice(row, 1)).err()?;
            Some(error.context(format!("{}, line {}", self.files[place(0, row) as usize].name, place(1, row))))
        };
        (0..input.num_rows()).find_map(placed).unwrap_or(error)
    }

    /// In a Parquet file, the rows' numbers stand in for lines.
    fn decode(self: &Arc<Self>, file: usize) -> BoxStream<'static, Result<Decoded>> {
        if let Some(layout) = self.layouts.get(file) {
            return text::parse(
                self.files[file].clone(),
                layout.clone(),
                self.data.clone(),
                self.options.clone(),
                self.parsers,
            );
        }
        let source = self.clone();
        let refitted = async move {
            let (stored, file, mut next_row) = (&source.stored[file], &source.files[file], 1);
            let mut refit = Refit::new(&file.name, &stored.given, &source.data, source.options.clone())?;
            Ok::<_, Error>(stored.rows(&source.executor, file).await?.map(move |batch| {
                let batch = batch?;
                let lines: Vec<u64> = (next_row..).take(batch.num_rows()).collect();
                next_row += lines.len() as u64;
                refit.apply(&batch, &lines)
            }))
        };
        stream::once(refitted).try_flatten().boxed()
    }

    fn complete(&self, file: usize, Decoded { batch, mut lines, mut rejected }: Decoded) -> Result<RecordBatch> {
        let source = &self.files[file];
        self.partitions.ensure_agreement(file, &batch).map_err(|error| error.context(&source.name))?;
        let mut batch =
            self.partitions.complete(file, &batch, &to_arrow_schema(&self.partitions.added_to(&self.data)))?;
        if let Some(projection) = &self.projection {
            let results = projection.evaluate(source, &batch).map_err(|error| error.context(&source.name))?;
            let mut options = (*self.options).clone();
            (options.rescued_column, options.unselected) = (None, None);
            let fitted = Refit::new(&source.name, &projection.outputs, &self.columns, options.into())?
                .apply(&results, &lines)?;
            (batch, lines) = (fitted.batch, fitted.lines);
            rejected.extend(fitted.rejected);
        }
        self.quarantine.iter().try_for_each(|quarantine| quarantine.keep_unparsed(file, &rejected))?;
        let names = ["__siltstone_file", "__siltstone_line"].map(|name| StructField::new(name, DataType::Long));
        let places =
            [Int64Array::from_value(file as i64, lines.len()), lines.iter().map(|line| line.cast_signed()).collect()];
        let columns = batch.columns().iter().cloned().chain(places.map(|values| Arc::new(values) as ArrayRef));
        batch_of(
            &to_arrow_schema(&self.columns.fields.iter().cloned().chain(names).collect()),
            columns.collect(),
            lines.len(),
        )
    }
}
