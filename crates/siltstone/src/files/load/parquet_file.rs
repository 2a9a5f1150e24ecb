//! One Parquet file of a load, with every value as it is stored.
//!
//! The table scan reads by Delta's types, so it would cut nanoseconds and drop a duration's unit. A file that has such
//! values is decoded here, and gives them as text, which then has to fit the table like any other.

use std::slice;
use std::sync::Arc;

use arrow::datatypes::{DataType as Arrow, Fields, TimeUnit};
use futures::{StreamExt, TryStreamExt, stream};
use parquet::DecodeResult;
use parquet::arrow::parquet_to_arrow_schema;
use parquet::arrow::push_decoder::{ParquetPushDecoder, ParquetPushDecoderBuilder};
use parquet::basic::Type as Physical;
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{Int96, Int96Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetMetaData;
use parquet::file::serialized_reader::SerializedPageReader;
use siltstone_formats::{Compression, Profile, ReadOptions};
use siltstone_log::arrow_types::{from_arrow_type, is_variant};
use siltstone_log::storage::REQUESTS_AT_ONCE;
use siltstone_rules::{DataType, Error, Result, StructField, StructType};

use crate::files::parquet::rows_of;
use crate::files::parquet::schemas::Union;
use crate::files::source::SourceFile;
use crate::frame::BatchStream;
use crate::input::Canonical;
use crate::run::{Flow, Run};
use crate::scan::footer;

const BATCH_ROWS: usize = 8192;

pub(super) struct StoredColumns {
    /// The types for a new table.
    suggested: StructType,
    /// The types in which the rows come.
    pub given: StructType,
    /// Whether the table scan reads every value as it is.
    pub suits_scan: bool,
}

/// Each file's columns, and those of all together. A file that is compressed as a whole is replaced by a plain copy.
pub(super) async fn describe(
    run: &Run,
    files: &mut [SourceFile],
    options: &Arc<ReadOptions>,
) -> Result<(Vec<StoredColumns>, Union)> {
    for file in &mut *files {
        if let Some(compression) = Compression::of(&file.name, options.compression) {
            *file = file.decompressed(compression, run.stores()).await?;
        }
    }
    let described = stream::iter(files.to_vec()).map(|file| StoredColumns::of(file, options.clone()));
    let stored: Vec<_> = described.buffered(REQUESTS_AT_ONCE).boxed().try_collect().await?;
    let mut union = Union::default();
    files.iter().zip(&stored).try_for_each(|(file, stored)| union.add(&file.name, &stored.suggested))?;
    Ok((stored, union))
}

impl StoredColumns {
    async fn of(source: SourceFile, options: Arc<ReadOptions>) -> Result<Self> {
        let footer = footer::read(&source.file, source.size).await?;
        let file = footer.file_metadata();
        let stored = parquet_to_arrow_schema(file.schema_descr(), file.key_value_metadata());
        let stored = stored.map_err(|error| unreadable(&source, &error))?;
        let (suggested, given) = (columns(stored.fields(), false), columns(stored.fields(), true));
        suggested.ensure_depth()?;
        // Only the scan knows the range and the calendars of Spark's INT96 timestamps.
        let has_int96 = file.schema_descr().columns().iter().any(|leaf| leaf.physical_type() == Physical::INT96);
        let has_delta_types = stored.fields().iter().all(|field| from_arrow_type(field.data_type()).is_ok());
        if has_int96 && !options.truncates_nanoseconds {
            ensure_no_nanoseconds_in_int96(&source, &footer).await?;
        }
        if has_delta_types && (has_int96 || suggested == given) {
            let scanned = footer::spark_schema(&footer).map_err(|error| error.context(&source.name))?;
            return Ok(Self { suggested: scanned.clone(), given: scanned, suits_scan: true });
        }
        if has_int96 {
            return Err(Error::unsupported(format!(
                "{} has INT96 timestamps beside a type that Delta lacks",
                source.name
            ))
            .with_help("write the file again without INT96"));
        }
        Ok(Self { suggested, given, suits_scan: false })
    }

    pub async fn rows(&self, run: &Run, source: &SourceFile) -> Result<BatchStream> {
        let source = SourceFile { partition: Vec::new(), ..source.clone() };
        if self.suits_scan {
            let rows = rows_of(run, &[source], Union::given(self.given.clone()), None, Profile::Load)?;
            return run.stream_here(&rows.plan, Flow::InOrder).await;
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
        let canonical = Canonical::to(self.given.clone());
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
            return Err(Error::invalid_data("MALFORMED_RECORD_IN_PARSING", message)
                .with_help("the source option truncateNanoseconds=true cuts them"));
        }
    }
    Ok(())
}

fn unreadable(source: &SourceFile, error: &ParquetError) -> Error {
    Error::damaged("FAILED_READ_FILE.NO_HINT", format!("cannot read {} as Parquet: {error}", source.name))
}

fn columns(stored: &Fields, nanoseconds_as_text: bool) -> StructType {
    stored.iter().map(|field| StructField::new(field.name(), type_of(field.data_type(), nanoseconds_as_text))).collect()
}

/// What Delta has no type for, such as a duration or a time of day, is text, as it would be in a CSV file.
fn type_of(stored: &Arrow, nanoseconds_as_text: bool) -> DataType {
    let inner = |stored: &Arrow| type_of(stored, nanoseconds_as_text);
    match stored {
        Arrow::Struct(fields) if !is_variant(stored) => DataType::Struct(columns(fields, nanoseconds_as_text)),
        Arrow::List(item)
        | Arrow::LargeList(item)
        | Arrow::FixedSizeList(item, _)
        | Arrow::ListView(item)
        | Arrow::LargeListView(item) => DataType::array(inner(item.data_type())),
        Arrow::Map(entry, _)
            if let Arrow::Struct(pair) = entry.data_type()
                && let [key, value] = &pair[..] =>
        {
            DataType::map(inner(key.data_type()), inner(value.data_type()))
        }
        Arrow::Dictionary(_, values) => inner(values),
        Arrow::Timestamp(TimeUnit::Nanosecond, _) if nanoseconds_as_text => DataType::String,
        other => from_arrow_type(other).unwrap_or(DataType::String),
    }
}
