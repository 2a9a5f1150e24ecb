//! CSV, JSON and text files. Rows become encoded records first, which are then partitioned and stored like any rows.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BinaryArray, RecordBatch};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::SchemaRef;
use siltstone_formats::writer::{Compressor, FileFormat, FileStyle};
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_log::storage::{FileWriter, WrittenFile};
use siltstone_rules::{Class, DataType, Definition, Error, Metadata, Result, StructField, StructType};
use siltstone_spark::ValueStyle;

use crate::batches::batch_of;

/// What the text files of one write share.
#[derive(Debug)]
pub(crate) struct TextEncoding {
    pub style: FileStyle,
    values: ValueStyle,
    /// The columns inside the files, and their positions in a row.
    columns: StructType,
    positions: Vec<usize>,
    partition_positions: Vec<usize>,
    /// The table that an [`Output`](super::Output) sees: each row's record, and then its partition columns.
    pub records: Definition,
    record_schema: SchemaRef,
}

impl TextEncoding {
    /// Refuses columns that the files cannot hold.
    pub fn new(style: FileStyle, values: ValueStyle, table: &Metadata) -> Result<Self> {
        let (fields, columns) = (&table.schema.fields, table.data_schema());
        style.format.ensure_holds(&columns)?;
        let partition_positions: Vec<_> =
            table.partition_columns.iter().filter_map(|name| table.schema.index_of(name)).collect();
        let positions = (0..fields.len()).filter(|at| !partition_positions.contains(at)).collect();
        // Longer than the name of any partition column.
        let record = StructField::new(format!("_{}", table.partition_columns.concat()), DataType::Binary);
        let schema: StructType =
            [record].into_iter().chain(partition_positions.iter().map(|at| fields[*at].clone())).collect();
        let record_schema = to_arrow_schema(&schema);
        let metadata = Metadata { partition_columns: table.partition_columns.clone(), ..Metadata::new(schema) };
        let records = Definition { metadata, protocol: Default::default() };
        Ok(Self { style, values, columns, positions, partition_positions, records, record_schema })
    }

    /// The rows as those of [`Self::records`].
    pub fn encode(&self, rows: &RecordBatch) -> Result<RecordBatch> {
        let (mut bytes, mut ends) = (Vec::new(), vec![0]);
        let mut push = |record: &str| {
            self.style.push_record(record, &mut bytes)?;
            ends.push(i32::try_from(bytes.len()).map_err(|_| too_large())?);
            Ok(())
        };
        let stored = rows.project(&self.positions).map_err(Error::wrap)?;
        if self.style.format == FileFormat::Json {
            self.values.json_rows(&stored, &self.columns, push)?;
        } else {
            let mut line = String::new();
            self.values.csv_rows(&stored, &self.columns, |fields| {
                line.clear();
                for (position, text) in fields.iter().map(Option::as_deref).enumerate() {
                    match self.style.format {
                        FileFormat::Csv => self.style.csv.push_field(position, text, &mut line),
                        _ => line.extend(text),
                    }
                }
                push(&line)
            })?;
        }
        let records = BinaryArray::try_new(OffsetBuffer::new(ends.into()), bytes.into(), None).map_err(Error::wrap)?;
        let partitions = self.partition_positions.iter().map(|at| rows.column(*at).clone());
        let columns = [Arc::new(records) as ArrayRef].into_iter().chain(partitions).collect();
        batch_of(&self.record_schema, columns, rows.num_rows())
    }
}

fn too_large() -> Error {
    Error::new(Class::SILTSTONE_RECORD_TOO_LARGE, "a batch of rows makes more than 2 GB of text")
        .with_help("write fewer or smaller columns")
}

/// Stores the records of one file.
pub(super) struct TextEncoder {
    compressor: Compressor,
    file: FileWriter,
}

impl TextEncoder {
    pub fn new(encoding: &TextEncoding, file: FileWriter) -> Result<Self> {
        Ok(Self { compressor: encoding.style.start_file(&encoding.columns)?, file })
    }

    pub async fn write(&mut self, rows: &RecordBatch) -> Result<()> {
        let records = rows.column(0).as_binary_opt::<i32>().ok_or_else(|| Error::internal("rows are not encoded"))?;
        let offsets = records.value_offsets();
        self.compressor.write(&records.value_data()[offsets[0] as usize..offsets[rows.num_rows()] as usize])?;
        self.file.write(self.compressor.take().into()).await
    }

    pub async fn finish(mut self) -> Result<WrittenFile> {
        self.file.write(self.compressor.finish()?.into()).await?;
        self.file.finish().await
    }
}
