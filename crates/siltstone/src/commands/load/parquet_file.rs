//! One Parquet file of a load, with every value as it is stored.
//!
//! The table scan reads by Delta's types, so it would cut nanoseconds and drop a duration's unit. A file that has such
//! values is decoded here, and gives them as text, which then has to fit the table like any other.

use std::slice;
use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch};
use arrow::datatypes::TimeUnit::{self, Millisecond, Nanosecond};
use arrow::datatypes::{DataType as Arrow, Fields};
use futures::{StreamExt, TryStreamExt, stream};
use parquet::DecodeResult;
use parquet::arrow::parquet_to_arrow_schema;
use parquet::arrow::push_decoder::{ParquetPushDecoder, ParquetPushDecoderBuilder};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit as StoredUnit, Type as Physical};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{Int96, Int96Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, FileMetaData, ParquetMetaData};
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::file::statistics::Statistics;
use parquet::schema::types::ColumnDescPtr;
use serde::Deserialize;
use siltstone_formats::{Compression, Profile, ReadOptions};
use siltstone_log::arrow_types::{ensure_no_period, from_arrow_type, is_variant, to_arrow_schema};
use siltstone_log::storage::REQUESTS_AT_ONCE;
use siltstone_rules::{Class, DataType, Error, Result, StructField, StructType};

use crate::batches::{BatchStream, batch_of};
use crate::environment::Environment;
use crate::executor::{Executor, Flow};
use crate::files::parquet::rows_of;
use crate::files::parquet::schemas::Union;
use crate::files::source::SourceFile;
use crate::input::Canonical;
use crate::scan::footer;

const BATCH_ROWS: usize = 8192;

pub(super) struct StoredColumns {
    /// The types for a new table.
    suggested: StructType,
    /// The types in which the rows come.
    pub given: StructType,
    /// Whether the table scan reads every value as it is.
    pub suits_scan: bool,
    /// The last column, which the file holds in its footer alone.
    pub index: Option<RangeIndex>,
}

/// How pandas notes an index whose values count up evenly.
#[derive(Clone, Deserialize)]
pub(super) struct RangeIndex {
    name: String,
    start: i64,
    stop: i64,
    step: i64,
}

impl RangeIndex {
    /// If it has a name, and is still that of the file's rows.
    fn of(file: &FileMetaData) -> Option<Self> {
        let note = file.key_value_metadata()?.iter().find(|entry| entry.key == "pandas")?.value.as_deref()?;
        let index =
            Self::deserialize(&serde_json::from_str::<serde_json::Value>(note).ok()?["index_columns"][0]).ok()?;
        let end = index.step.checked_mul(file.num_rows())?.checked_add(index.start)?;
        (end.checked_sub(index.stop)?.checked_div(index.step)? == 0).then_some(index)
    }
}

/// Each file's columns, and those of all together. A file that is compressed as a whole is replaced by a plain copy.
pub(super) async fn describe(
    env: &Environment,
    files: &mut [SourceFile],
    table: Option<&StructType>,
    options: &Arc<ReadOptions>,
) -> Result<(Vec<StoredColumns>, Union)> {
    for file in &mut *files {
        if let Some(compression) = Compression::of(&file.name, options.compression) {
            *file = file.decompressed(compression, &env.stores).await?;
        }
    }
    let table = Arc::new(DataType::Struct(table.cloned().unwrap_or_default()));
    let described = stream::iter(files.to_vec()).map(|file| StoredColumns::of(file, table.clone(), options.clone()));
    let stored: Vec<_> = described.buffered(REQUESTS_AT_ONCE).boxed().try_collect().await?;
    let mut union = Union::default();
    files.iter().zip(&stored).try_for_each(|(file, stored)| union.add(&file.name, &stored.suggested))?;
    Ok((stored, union))
}

impl StoredColumns {
    async fn of(source: SourceFile, table: Arc<DataType>, options: Arc<ReadOptions>) -> Result<Self> {
        let footer = footer::read(&source.file, source.size).await?;
        let file = footer.file_metadata();
        let stored = parquet_to_arrow_schema(file.schema_descr(), file.key_value_metadata());
        let stored = stored.map_err(|error| unreadable(&source, &error))?;
        let leaves = file.schema_descr().columns();
        ensure_decodable(stored.fields(), leaves).map_err(|error| error.context(&source.name))?;
        let units_as_text = if may_overflow(&footer) { &[Nanosecond, Millisecond][..] } else { &[Nanosecond] };
        let [mut suggested, mut given] = [&[][..], units_as_text].map(|units_as_text| {
            Typing { leaves: leaves.iter(), units_as_text }.columns(stored.fields(), Some(&table))
        });
        suggested.ensure_depth()?;
        // Only the scan knows the range and the calendars of Spark's INT96 timestamps.
        let has_int96 = leaves.iter().any(|leaf| leaf.physical_type() == Physical::INT96);
        let has_delta_types =
            stored.fields().iter().all(|field| delta_type(field.data_type()).is_some()) && !leaves.iter().any(is_uuid);
        if has_int96 && !options.truncates_nanoseconds {
            ensure_no_nanoseconds_in_int96(&source, &footer).await?;
        }
        let suits_scan = has_delta_types && (has_int96 || suggested == given);
        if suits_scan {
            given = footer::spark_schema(&footer).map_err(|error| error.context(&source.name))?;
            suggested = given.clone();
        } else if has_int96 {
            return Err(Error::unsupported(format!(
                "{} has INT96 timestamps beside a type that Delta lacks",
                source.name
            ))
            .with_help("write the file again without INT96"));
        }
        let index = RangeIndex::of(file).filter(|index| given.field(&index.name).is_none());
        for columns in [&mut suggested, &mut given] {
            columns.fields.extend(index.iter().map(|index| StructField::new(&index.name, DataType::Long)));
        }
        Ok(Self { suggested, given, suits_scan, index })
    }

    pub async fn rows(&self, executor: &Executor, source: &SourceFile) -> Result<BatchStream> {
        let (mut stored, schema) = (self.given.clone(), to_arrow_schema(&self.given));
        let Some(RangeIndex { start, step, .. }) = self.index else { return self.read(executor, source, stored).await };
        stored.fields.pop();
        let mut values = (0..).map(move |row: i64| start.wrapping_add(row.wrapping_mul(step)));
        let with_index = move |batch: Result<RecordBatch>| {
            let batch = batch?;
            let index: ArrayRef = Arc::new(Int64Array::from_iter_values(values.by_ref().take(batch.num_rows())));
            batch_of(&schema, batch.columns().iter().cloned().chain([index]).collect(), batch.num_rows())
        };
        Ok(self.read(executor, source, stored).await?.map(with_index).boxed())
    }

    async fn read(&self, executor: &Executor, source: &SourceFile, columns: StructType) -> Result<BatchStream> {
        let source = SourceFile { partition: Vec::new(), ..source.clone() };
        if self.suits_scan {
            let rows = rows_of(&executor.env, &[source], Union::given(columns), None, Profile::Load)?;
            return executor.stream_here(&rows.plan, Flow::InOrder).await;
        }
        let decoder = ParquetPushDecoderBuilder::try_new_decoder(footer::read(&source.file, source.size).await?)
            .and_then(|builder| builder.with_batch_size(BATCH_ROWS).build())
            .map_err(|error| unreadable(&source, &error))?;
        let next = |(mut decoder, source): (ParquetPushDecoder, SourceFile)| async move {
            loop {
                match decoder.try_decode().map_err(|error| unreadable(&source, &error))? {
                    DecodeResult::NeedsData(ranges) => {
                        let parts = source.file.read_ranges(&ranges).await?;
                        decoder.push_ranges(ranges, parts).map_err(|error| unreadable(&source, &error))?;
                    }
                    DecodeResult::Data(batch) => return Ok::<_, Error>(Some((batch, (decoder, source)))),
                    DecodeResult::Finished => return Ok(None),
                }
            }
        };
        let canonical = Canonical::to(columns);
        Ok(stream::try_unfold((decoder, source), next).map(move |batch| canonical.convert(&batch?)).boxed())
    }
}

/// Hive and Impala store nanoseconds in INT96, and the scan does not show them.
async fn ensure_no_nanoseconds_in_int96(source: &SourceFile, footer: &ParquetMetaData) -> Result<()> {
    let chunks = footer.row_groups().iter().flat_map(|group| group.columns());
    for chunk in chunks.filter(|chunk| chunk.column_type() == Physical::INT96).collect::<Vec<_>>() {
        let ((start, length), count) = (chunk.byte_range(), chunk.num_values() as usize);
        let bytes = source.file.read_ranges(slice::from_ref(&(start..start + length))).await?.pop().unwrap_or_default();
        let (mut definitions, mut repetitions, mut values) = (Vec::new(), Vec::new(), Vec::<Int96>::new());
        let read = || {
            let alone =
                chunk.clone().into_builder().set_dictionary_page_offset(None).set_data_page_offset(0).build()?;
            let pages = SerializedPageReader::new(Arc::new(bytes), &alone, count, None)?;
            let mut reader = ColumnReaderImpl::<Int96Type>::new(chunk.column_descr_ptr(), Box::new(pages));
            reader.read_records(count, Some(&mut definitions), Some(&mut repetitions), &mut values)
        };
        read().map_err(|error| unreadable(source, &error))?;
        if values.iter().any(|value| (u64::from(value.data()[1]) << 32 | u64::from(value.data()[0])) % 1000 != 0) {
            let message =
                format!("{}: column {} has nanoseconds, which Delta cannot hold", source.name, chunk.column_path());
            return Err(Error::new(Class::MALFORMED_RECORD_IN_PARSING, message)
                .with_help("the source option truncateNanoseconds=true cuts them"));
        }
    }
    Ok(())
}

/// A query can hold a time of day, but a table cannot.
fn delta_type(stored: &Arrow) -> Option<DataType> {
    from_arrow_type(stored).ok().filter(|kind| !kind.contains(&DataType::is_time))
}

fn unreadable(source: &SourceFile, error: &ParquetError) -> Error {
    Error::new(Class::FAILED_READ_FILE__NO_HINT, format!("cannot read {} as Parquet: {error}", source.name))
}

/// The library would drop an interval's months, and a Period would be a bare count.
fn ensure_decodable(fields: &Fields, leaves: &[ColumnDescPtr]) -> Result<()> {
    if let Some(leaf) = leaves.iter().find(|leaf| leaf.converted_type() == ConvertedType::INTERVAL) {
        return Err(Error::unsupported(format!("column {} is a Parquet INTERVAL", leaf.path().string()))
            .with_help("write the file again with that column as text or as a number"));
    }
    fields.iter().try_for_each(|field| ensure_no_period(field))
}

/// Whether a timestamp in milliseconds could be too far off for microseconds.
fn may_overflow(footer: &ParquetMetaData) -> bool {
    let in_millis = |chunk: &&ColumnChunkMetaData| match chunk.column_descr().logical_type_ref() {
        Some(LogicalType::Timestamp(time)) => time.unit == StoredUnit::MILLIS,
        _ => chunk.column_descr().converted_type() == ConvertedType::TIMESTAMP_MILLIS,
    };
    footer.row_groups().iter().flat_map(|group| group.columns()).filter(in_millis).any(|chunk| {
        let Some(Statistics::Int64(bounds)) = chunk.statistics() else { return true };
        bounds.min_opt().into_iter().chain(bounds.max_opt()).any(|millis| millis.checked_mul(1000).is_none())
    })
}

fn is_uuid(leaf: &ColumnDescPtr) -> bool {
    matches!(leaf.logical_type_ref(), Some(LogicalType::Uuid))
}

/// Gives a file's fields their types, in the order of its leaves.
struct Typing<'a> {
    leaves: slice::Iter<'a, ColumnDescPtr>,
    /// The units of the timestamps that may not fit a TIMESTAMP.
    units_as_text: &'a [TimeUnit],
}

impl Typing<'_> {
    fn columns(&mut self, stored: &Fields, known: Option<&DataType>) -> StructType {
        let column = |field: &Arc<arrow::datatypes::Field>| {
            let known = known.and_then(|known| known.child(field.name()));
            StructField::new(field.name(), self.type_of(field.data_type(), known))
        };
        stored.iter().map(column).collect()
    }

    /// What Delta has no type for, such as a duration or a UUID, is text, as it would be in a CSV file.
    fn type_of(&mut self, stored: &Arrow, known: Option<&DataType>) -> DataType {
        let inside = |name: &str| known.and_then(|known| known.child(name));
        match stored {
            Arrow::Struct(fields) => {
                let columns = self.columns(fields, known);
                if is_variant(stored) { DataType::Variant } else { DataType::Struct(columns) }
            }
            Arrow::List(item)
            | Arrow::LargeList(item)
            | Arrow::FixedSizeList(item, _)
            | Arrow::ListView(item)
            | Arrow::LargeListView(item) => DataType::array(self.type_of(item.data_type(), inside("element"))),
            Arrow::Map(entry, _)
                if let Arrow::Struct(pair) = entry.data_type()
                    && let [key, value] = &pair[..] =>
            {
                let key = self.type_of(key.data_type(), inside("key"));
                DataType::map(key, self.type_of(value.data_type(), inside("value")))
            }
            Arrow::Dictionary(_, values) => self.type_of(values, known),
            leaf => match (leaf, self.leaves.next().is_some_and(is_uuid)) {
                (_, true) if known != Some(&DataType::Binary) => DataType::String,
                (Arrow::Timestamp(unit, _), _) if self.units_as_text.contains(unit) => DataType::String,
                _ => delta_type(leaf).unwrap_or(DataType::String),
            },
        }
    }
}
