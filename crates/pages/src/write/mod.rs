//! Encodes one column chunk in the encodings that every reader knows: keys into a dictionary until that is full, and
//! plain values from then on.

mod bounds;
mod chunk;
mod dictionary;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, StringArray};
use arrow::buffer::ScalarBuffer;
use arrow::compute::filter;
use arrow::datatypes::{ArrowNativeType, DataType, Decimal128Type, Int8Type, Int16Type, TimeUnit, ToByteSlice};
pub use bounds::text_bounds;
use bounds::{Bound, Bounds};
pub use chunk::EncodedChunk;
use chunk::{Chunk, PageFacts};
use dictionary::Dictionary;
use parquet::basic::{Compression, Encoding, Type as Physical};
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::ColumnDescPtr;

use crate::hybrid;

const PAGE_ROWS: usize = 24_576;
const PAGE_BYTES: usize = 1 << 20;
/// Whether the page or the dictionary is full is looked at after so many rows, or bytes of text.
const STEP_ROWS: usize = 4096;
const STEP_BYTES: usize = 128 << 10;
/// The levels of a page without NULLs fit in so many bytes before its values, which then need not be moved.
const LEVEL_ROOM: usize = 8;

#[derive(Debug, Clone, Copy)]
pub struct ChunkStyle {
    pub compression: Compression,
    /// The size at which the dictionary is full. Nothing for a column that gets none.
    pub dictionary_bytes: Option<usize>,
}

pub struct ChunkEncoder {
    kind: DataType,
    chunk: Chunk,
    dictionary: Option<Dictionary>,
    /// The open page.
    facts: PageFacts,
    /// Empty until it has a NULL.
    levels: Vec<u32>,
    keys: Vec<u32>,
    /// The values, after [`LEVEL_ROOM`] bytes.
    plain: Vec<u8>,
}

impl ChunkEncoder {
    /// Nothing for a column that is left to the library.
    pub fn new(leaf: ColumnDescPtr, kind: &DataType, style: ChunkStyle) -> Option<Self> {
        use DataType::{Date32, Decimal128, Float32, Float64, Int8, Int16, Int32, Int64, Timestamp, Utf8};
        let is_known = matches!(
            (leaf.physical_type(), kind),
            (Physical::INT32, Int8 | Int16 | Int32 | Date32 | Decimal128(..))
                | (Physical::INT64, Int64 | Timestamp(TimeUnit::Microsecond, _) | Decimal128(..))
                | (Physical::FLOAT, Float32)
                | (Physical::DOUBLE, Float64)
                | (Physical::BYTE_ARRAY, Utf8)
        );
        (is_known && leaf.max_def_level() == 1 && leaf.max_rep_level() == 0).then_some(())?;
        Some(Self {
            kind: kind.clone(),
            chunk: Chunk::new(leaf, style.compression)?,
            dictionary: style.dictionary_bytes.map(Dictionary::new),
            facts: PageFacts::default(),
            levels: Vec::new(),
            keys: Vec::new(),
            plain: vec![0; LEVEL_ROOM],
        })
    }

    pub fn write(&mut self, values: &ArrayRef) -> Result<()> {
        if *values.data_type() != self.kind {
            return Err(ParquetError::General(format!("a column of {} was given {}", self.kind, values.data_type())));
        }
        let mut start = 0;
        while start < values.len() {
            let mut count = (values.len() - start).min(STEP_ROWS).min(PAGE_ROWS - self.facts.rows);
            if let Some(texts) = values.as_string_opt::<i32>() {
                let starts = &texts.value_offsets()[start..start + count];
                count = starts.partition_point(|offset| ((offset - starts[0]) as usize) < STEP_BYTES);
            }
            self.push(values.slice(start, count))?;
            start += count;
            if self.dictionary.as_ref().is_some_and(Dictionary::is_full) {
                self.close_page()?;
                self.close_dictionary()?;
            } else if self.facts.rows == PAGE_ROWS || self.plain.len() >= PAGE_BYTES {
                self.close_page()?;
            }
        }
        Ok(())
    }

    /// About what the chunk would take in a file.
    pub fn encoded_bytes(&self) -> usize {
        let keyed = self.dictionary.as_ref().map_or(0, |it| it.plain.len() + self.keys.len() * it.key_width() / 8);
        self.chunk.bytes + self.plain.len() + keyed
    }

    pub fn memory(&self) -> usize {
        let open_page = self.plain.capacity() + 4 * (self.keys.capacity() + self.levels.capacity());
        self.chunk.bytes + open_page + self.dictionary.as_ref().map_or(0, Dictionary::memory)
    }

    pub fn close(mut self) -> Result<EncodedChunk> {
        self.close_page()?;
        self.close_dictionary()?;
        self.chunk.finish()
    }

    fn push(&mut self, mut values: ArrayRef) -> Result<()> {
        let rows = values.len();
        if let Some(nulls) = values.nulls().filter(|nulls| nulls.null_count() > 0).cloned() {
            self.levels.resize(self.facts.rows, 1);
            self.levels.extend(nulls.iter().map(u32::from));
            self.facts.nulls += nulls.null_count();
            values = filter(&values, &BooleanArray::new(nulls.into_inner(), None))?;
        }
        self.facts.rows += rows;
        match self.chunk.leaf.physical_type() {
            Physical::BYTE_ARRAY => self.push_texts(values.as_string::<i32>()),
            Physical::INT32 | Physical::FLOAT => self.push_numbers::<i32>(&as_stored(&values, |wide| wide as i32)),
            _ => self.push_numbers::<i64>(&as_stored(&values, |wide| wide as i64)),
        }
        Ok(())
    }

    fn push_numbers<N: ArrowNativeType + Ord + Into<i64>>(&mut self, numbers: &[N]) {
        if let Some(&first) = numbers.first().filter(|_| self.chunk.has_statistics()) {
            let (low, high) = numbers.iter().fold((first, first), |(low, high), it| (low.min(*it), high.max(*it)));
            Bounds { low: Bound::Number(low.into()), high: Bound::Number(high.into()) }.widen(&mut self.facts.bounds);
        }
        match &mut self.dictionary {
            Some(dictionary) => self.keys.extend(numbers.iter().map(|number| dictionary.key_of_number(*number))),
            None => self.plain.extend_from_slice(numbers.to_byte_slice()),
        }
    }

    fn push_texts(&mut self, texts: &StringArray) {
        const STRIDE: usize = 32;
        let (bytes, offsets) = (texts.value_data(), texts.value_offsets());
        let spans = offsets.iter().zip(&offsets[1..]).map(|(start, end)| (*start as usize, (end - start) as usize));
        let size = (offsets[texts.len()] - offsets[0]) as usize;
        self.facts.text_bytes += size;
        if let Some(dictionary) = &mut self.dictionary {
            self.keys.extend(spans.map(|(start, length)| dictionary.key_of_text(&bytes[start..], length)));
            return;
        }
        if let Some((low, high)) = text_bounds(texts) {
            Bounds::of_texts(low.as_bytes(), high.as_bytes()).widen(&mut self.facts.bounds);
        }
        // A short text is copied with what follows it, which the next one overwrites.
        let mut at = self.plain.len();
        self.plain.resize(at + size + 4 * texts.len() + STRIDE, 0);
        let out = self.plain.as_mut_slice();
        for (start, length) in spans {
            out[at..at + 4].copy_from_slice(&(length as u32).to_le_bytes());
            at += 4;
            match bytes.get(start..start + STRIDE) {
                Some(from) if length <= STRIDE => out[at..at + STRIDE].copy_from_slice(from),
                _ => out[at..at + length].copy_from_slice(&bytes[start..start + length]),
            }
            at += length;
        }
        self.plain.truncate(at);
    }

    fn close_page(&mut self) -> Result<()> {
        let mut facts = std::mem::take(&mut self.facts);
        if facts.rows == 0 {
            return Ok(());
        }
        let mut page = vec![0_u8; 4];
        if facts.nulls == 0 {
            hybrid::encode_repeat(1, facts.rows, 1, &mut page);
        } else {
            self.levels.resize(facts.rows, 1);
            hybrid::encode(&self.levels, 1, &mut page);
        }
        let level_bytes = (page.len() - 4) as u32;
        page[..4].copy_from_slice(&level_bytes.to_le_bytes());
        let (content, encoding) = match (&self.dictionary, LEVEL_ROOM.checked_sub(page.len())) {
            (Some(dictionary), _) => {
                page.push(dictionary.key_width() as u8);
                hybrid::encode(&self.keys, dictionary.key_width(), &mut page);
                facts.bounds = facts.bounds.take().or_else(|| dictionary.bounds_of_texts(&self.keys));
                (page.as_slice(), Encoding::RLE_DICTIONARY)
            }
            (None, Some(start)) => {
                self.plain[start..LEVEL_ROOM].copy_from_slice(&page);
                (&self.plain[start..], Encoding::PLAIN)
            }
            (None, None) => {
                page.extend_from_slice(&self.plain[LEVEL_ROOM..]);
                (page.as_slice(), Encoding::PLAIN)
            }
        };
        self.chunk.add_page(content, encoding, facts)?;
        self.levels.clear();
        self.keys.clear();
        self.plain.truncate(LEVEL_ROOM);
        Ok(())
    }

    fn close_dictionary(&mut self) -> Result<()> {
        self.keys = Vec::new();
        self.dictionary.take().map_or(Ok(()), |full| self.chunk.set_dictionary(full.size(), &full.plain))
    }
}

/// The integers that Parquet stores for these values. Those of a float are its bits.
fn as_stored<N: ArrowNativeType>(values: &ArrayRef, fit: impl Fn(i128) -> N) -> ScalarBuffer<N> {
    match values.data_type() {
        DataType::Int8 => values.as_primitive::<Int8Type>().values().iter().map(|it| fit(i128::from(*it))).collect(),
        DataType::Int16 => values.as_primitive::<Int16Type>().values().iter().map(|it| fit(i128::from(*it))).collect(),
        DataType::Decimal128(..) => values.as_primitive::<Decimal128Type>().values().iter().copied().map(fit).collect(),
        _ => {
            let data = values.to_data();
            ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len())
        }
    }
}
