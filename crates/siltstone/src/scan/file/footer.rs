//! A Parquet file's footer and bytes, with errors that name the file.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use futures::FutureExt;
use futures::future::BoxFuture;
use parquet::arrow::arrow_reader::ArrowReaderOptions;
use parquet::arrow::async_reader::AsyncFileReader;
use parquet::errors::ParquetError;
use parquet::file::metadata::{PageIndexPolicy, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader};
use siltstone_log::arrow_types::from_arrow_schema;
use siltstone_log::parquet_footer;
use siltstone_log::storage::FileRef;
use siltstone_rules::{Class, Error, Result, StructType};

use super::fields;

pub(super) const ASK_THE_DOCTOR: &str = "if it belongs to a Delta table, `siltstone doctor` lists what else is damaged";

/// The first request takes this much from the file's end. That is usually the footer and the page index, and all of a
/// small file.
pub(super) const TAIL_BYTES: u64 = 128 << 10;
/// The key under which Spark keeps its own schema in a footer.
const SPARK_SCHEMA_KEY: &str = "org.apache.spark.sql.parquet.row.metadata";

/// Reads the footer of a file of `size` bytes.
pub async fn read(file: &FileRef, size: u64) -> Result<Arc<ParquetMetaData>> {
    ParquetBytes::new(file.clone(), size).footer().await
}

/// The file's columns as Spark sees them: all nullable, and by Spark's own note in the footer if it left one.
pub fn spark_schema(footer: &ParquetMetaData) -> Result<StructType> {
    let schema = match note(footer, SPARK_SCHEMA_KEY).and_then(|text| StructType::from_json(text).ok()) {
        Some(noted) => noted,
        None => from_arrow_schema(&fields::arrow_schema(footer).map_err(Error::wrap)?)?,
    };
    Ok(schema.as_nullable())
}

/// What the writer noted in the footer under a key.
pub(super) fn note<'a>(footer: &'a ParquetMetaData, key: &str) -> Option<&'a str> {
    let entry = footer.file_metadata().key_value_metadata()?.iter().find(|entry| entry.key == key)?;
    Some(entry.value.as_deref().unwrap_or_default())
}

/// A storage error of ours stays as it is. Any other means that the file's content is at fault.
pub(super) fn unreadable(file: &FileRef, error: ParquetError) -> Error {
    if let ParquetError::External(cause) = &error
        && let Some(ours) = cause.downcast_ref::<Error>()
    {
        return ours.clone();
    }
    Error::new(Class::FAILED_READ_FILE__NO_HINT, format!("cannot read {file} as Parquet: {error}"))
        .with_help(ASK_THE_DOCTOR)
}

#[derive(Clone)]
pub(super) struct ParquetBytes {
    file: FileRef,
    size: u64,
    /// The file's last bytes, once they are read.
    tail: Bytes,
}

impl ParquetBytes {
    pub fn new(file: FileRef, size: u64) -> Self {
        Self { file, size, tail: Bytes::new() }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn is_local(&self) -> bool {
        self.file.is_local()
    }

    /// The error for a failure to read or decode this file.
    pub fn unreadable(&self, error: ParquetError) -> Error {
        unreadable(&self.file, error)
    }

    pub async fn footer(&mut self) -> Result<Arc<ParquetMetaData>> {
        let error = match self.load_footer().await {
            Ok(footer) => return Ok(Arc::new(footer)),
            Err(error) => unreadable(&self.file, error),
        };
        let file = &self.file;
        Err(match file.info().await {
            Ok(None) => file.missing(),
            Ok(Some(found)) if found.size != self.size => {
                let message = format!("the file {file} has {} bytes, where {} were expected", found.size, self.size);
                Error::new(Class::FAILED_READ_FILE__CANNOT_READ_FILE_FOOTER, message).with_help(ASK_THE_DOCTOR)
            }
            _ => error,
        })
    }

    async fn load_footer(&mut self) -> Result<ParquetMetaData, ParquetError> {
        let size = self.size;
        self.tail = self.get_bytes(size.saturating_sub(TAIL_BYTES)..size).await?;
        // How many pages use the dictionary tells which rows can be read without it.
        let options = ParquetMetaDataOptions::new().with_encoding_stats_as_mask(false);
        let footer =
            ParquetMetaDataReader::new().with_metadata_options(Some(options)).load_and_finish(&mut *self, size).await?;
        parquet_footer::readable(footer)
    }

    /// The footer with the bounds and places of the pages, where the file has them.
    pub async fn with_page_index(&mut self, footer: &ParquetMetaData) -> Result<Arc<ParquetMetaData>> {
        let mut reader =
            ParquetMetaDataReader::new_with_metadata(footer.clone()).with_page_index_policy(PageIndexPolicy::Optional);
        let loaded = reader.load_page_index(&mut *self).await.and_then(|()| reader.finish());
        loaded.map(Arc::new).map_err(|error| unreadable(&self.file, error))
    }

    fn in_tail(&self, range: &Range<u64>) -> Option<Bytes> {
        let tail_start = self.size - self.tail.len() as u64;
        let inside = tail_start <= range.start && range.start <= range.end && range.end <= self.size;
        inside.then(|| self.tail.slice((range.start - tail_start) as usize..(range.end - tail_start) as usize))
    }

    pub async fn read_ranges(&self, ranges: Vec<Range<u64>>) -> Result<Vec<Bytes>, ParquetError> {
        if let Some(held) = ranges.iter().map(|range| self.in_tail(range)).collect() {
            return Ok(held);
        }
        if ranges.iter().any(|range| range.end > self.size || range.start > range.end) {
            return Err(ParquetError::EOF("its footer points past its end".to_owned()));
        }
        let parts = self.file.read_ranges(&ranges).await.map_err(|error| ParquetError::External(Box::new(error)))?;
        match parts.iter().zip(&ranges).all(|(part, range)| part.len() as u64 == range.end - range.start) {
            true => Ok(parts),
            false => Err(ParquetError::EOF("it ends too early".to_owned())),
        }
    }
}

impl AsyncFileReader for ParquetBytes {
    fn get_bytes(&mut self, range: Range<u64>) -> BoxFuture<'_, Result<Bytes, ParquetError>> {
        async move { Ok(self.read_ranges(vec![range]).await?.pop().unwrap_or_default()) }.boxed()
    }

    fn get_metadata<'a>(
        &'a mut self,
        _: Option<&'a ArrowReaderOptions>,
    ) -> BoxFuture<'a, Result<Arc<ParquetMetaData>, ParquetError>> {
        async move { self.load_footer().await.map(Arc::new) }.boxed()
    }
}
