//! Encodes one column of a row group.

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{FieldRef, Schema};
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::errors::Result;
use parquet::file::properties::WriterPropertiesPtr;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};
use siltstone_pages::{ChunkEncoder, ChunkStyle, EncodedChunk};

use super::blocks::Blocks;

/// About what the library reserves for a leaf's writer before it has a value, mostly for the dictionary.
pub(super) const BYTES_PER_OPEN_LEAF: usize = 128 << 10;

pub(super) enum ColumnWriter {
    Flat(Box<ChunkEncoder>),
    /// The library's writers, one for each leaf.
    Other(FieldRef, Vec<ArrowColumnWriter>),
}

impl ColumnWriter {
    pub fn new(field: &FieldRef, stored: &TypePtr, properties: WriterPropertiesPtr) -> Result<Self> {
        // The library makes writers only for all columns of a file, so this column gets an unused file of its own.
        let root = Arc::new(Type::group_type_builder("unused").with_fields(vec![stored.clone()]).build()?);
        if stored.is_primitive() {
            let leaf = SchemaDescriptor::new(root.clone()).column(0);
            let path = leaf.path();
            let dictionary_bytes = properties.dictionary_enabled(path).then(|| properties.dictionary_page_size_limit());
            let style = ChunkStyle { compression: properties.compression(path), dictionary_bytes };
            if let Some(encoder) = ChunkEncoder::new(leaf, field.data_type(), style) {
                return Ok(Self::Flat(Box::new(encoder)));
            }
        }
        let file = SerializedFileWriter::new(std::io::sink(), root, properties)?;
        let factory = ArrowRowGroupWriterFactory::new(&file, Arc::new(Schema::new([field.clone()])));
        Ok(Self::Other(field.clone(), factory.create_column_writers(0)?))
    }

    pub fn write(&mut self, values: &ArrayRef) -> Result<()> {
        match self {
            Self::Flat(encoder) => encoder.write(values),
            Self::Other(field, leaves) => {
                compute_leaves(field, values)?.iter().zip(leaves).try_for_each(|(part, leaf)| leaf.write(part))
            }
        }
    }

    pub fn encoded_bytes(&self) -> usize {
        match self {
            Self::Flat(encoder) => encoder.encoded_bytes(),
            Self::Other(_, leaves) => leaves.iter().map(ArrowColumnWriter::get_estimated_total_bytes).sum(),
        }
    }

    pub fn memory(&self) -> usize {
        match self {
            Self::Flat(encoder) => encoder.memory(),
            Self::Other(_, leaves) => leaves.iter().map(ArrowColumnWriter::memory_size).sum(),
        }
    }

    /// One chunk for each leaf.
    pub fn close(self) -> Result<Vec<LeafChunk>> {
        match self {
            Self::Flat(encoder) => Ok(vec![LeafChunk::Flat(encoder.close()?)]),
            Self::Other(_, leaves) => leaves.into_iter().map(|leaf| leaf.close().map(LeafChunk::Other)).collect(),
        }
    }
}

pub(super) enum LeafChunk {
    Flat(EncodedChunk),
    Other(ArrowColumnChunk),
}

impl LeafChunk {
    pub fn drop_page_index(&mut self) {
        let description = match self {
            Self::Flat(chunk) => &mut chunk.description,
            Self::Other(chunk) => chunk.close_mut(),
        };
        (description.offset_index, description.column_index) = (None, None);
    }

    pub fn append_to_row_group(self, group: &mut SerializedRowGroupWriter<'_, Blocks>) -> Result<()> {
        match self {
            Self::Flat(chunk) => chunk.append_to(group),
            Self::Other(chunk) => chunk.append_to_row_group(group),
        }
    }
}
