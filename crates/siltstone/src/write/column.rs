//! Encodes one column of a row group.

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{FieldRef, Schema};
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::errors::Result;
use parquet::file::properties::WriterPropertiesPtr;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{Type, TypePtr};

/// About what the library reserves for a leaf's writer before it has a value, mostly for the dictionary.
pub(super) const BYTES_PER_OPEN_LEAF: usize = 128 << 10;

pub(super) struct ColumnWriter {
    field: FieldRef,
    leaves: Vec<ArrowColumnWriter>,
}

impl ColumnWriter {
    pub fn new(field: &FieldRef, stored: &TypePtr, properties: WriterPropertiesPtr) -> Result<Self> {
        // The library makes writers only for all columns of a file, so this column gets an unused file of its own.
        let root = Type::group_type_builder("unused").with_fields(vec![stored.clone()]).build()?;
        let file = SerializedFileWriter::new(std::io::sink(), Arc::new(root), properties)?;
        let factory = ArrowRowGroupWriterFactory::new(&file, Arc::new(Schema::new([field.clone()])));
        Ok(Self { field: field.clone(), leaves: factory.create_column_writers(0)? })
    }

    pub fn write(&mut self, values: &ArrayRef) -> Result<()> {
        let parts = compute_leaves(&self.field, values)?;
        parts.iter().zip(&mut self.leaves).try_for_each(|(part, leaf)| leaf.write(part))
    }

    pub fn encoded_bytes(&self) -> usize {
        self.leaves.iter().map(ArrowColumnWriter::get_estimated_total_bytes).sum()
    }

    pub fn memory(&self) -> usize {
        self.leaves.iter().map(ArrowColumnWriter::memory_size).sum()
    }

    /// One chunk for each leaf.
    pub fn close(self) -> Result<Vec<ArrowColumnChunk>> {
        self.leaves.into_iter().map(ArrowColumnWriter::close).collect()
    }
}
