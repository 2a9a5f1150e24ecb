//! Decodes chosen rows of one column chunk. A page that holds none of them is not even decompressed.

mod fetched;
mod places;
mod rows;
mod values;

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, NullBufferBuilder};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::DataType;
use bytes::Bytes;
use fetched::Awaited;
pub use fetched::Fetched;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{Page, PageReader};
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::page_index::offset_index::PageLocation;
use parquet::file::serialized_reader::SerializedPageReader;
use places::Places;
use rows::Picks;
pub use rows::Rows;
use values::{Values, spread};

use crate::snappy::{self, Content};
use crate::{damaged, hybrid};

/// A page is unpacked whole, and one page may hold all rows of its chunk.
const MOST_ROWS: usize = 1 << 24;

pub struct ChunkDecoder {
    pages: SerializedPageReader<Awaited>,
    /// Set if the library hands the pages over as they are stored, in Snappy.
    compressed: Option<Content>,
    /// The last page that was decompressed here. The next takes its buffer, if nothing else refers to it.
    unpacked: Bytes,
    bytes: Arc<Awaited>,
    missing: Vec<Range<u64>>,
    rows: usize,
    is_optional: bool,
    dictionary_size: Option<usize>,
    values: Box<dyn Values>,
    /// The rows of the open page, and which of them are NULL.
    page: Range<usize>,
    nulls: Option<NullBuffer>,
    /// For each of them, if the page refers to the dictionary. A NULL has the key after the last.
    keys: Vec<u32>,
}

impl ChunkDecoder {
    /// Nothing for a chunk that is left to the library. `kind` is the type that the library would give its values.
    ///
    /// `is_wanted` says whether any row of a stretch may be read.
    pub fn new(
        chunk: &ColumnChunkMetaData,
        kind: &DataType,
        rows: usize,
        index: Option<&[PageLocation]>,
        is_wanted: &dyn Fn(Range<usize>) -> bool,
    ) -> Result<Option<Self>> {
        let leaf = chunk.column_descr();
        let is_flat = leaf.path().parts().len() == 1 && leaf.max_rep_level() == 0 && leaf.max_def_level() <= 1;
        let is_optional = leaf.max_def_level() == 1;
        if !is_flat || rows > MOST_ROWS || !has_known_encodings(chunk, is_optional) {
            return Ok(None);
        }
        let Some(values) = values::of(leaf.physical_type(), kind) else { return Ok(None) };
        let Places { index, ranges, skips_dictionary } = Places::of(chunk, rows, index, is_wanted);
        let bytes = Arc::new(Awaited::default());
        let compressed = Content::of(leaf.physical_type()).filter(|_| chunk.compression() == Compression::SNAPPY);
        let as_stored = compressed.map(|_| chunk.clone().into_builder().set_compression(Compression::UNCOMPRESSED));
        let as_stored = as_stored.map(|builder| builder.build()).transpose()?;
        let mut pages = SerializedPageReader::new(bytes.clone(), as_stored.as_ref().unwrap_or(chunk), rows, index)?;
        if skips_dictionary {
            pages.skip_next_page()?;
        }
        let (dictionary_size, page, nulls, keys) = (None, 0..0, None, Vec::new());
        Ok(Some(Self {
            pages,
            compressed,
            unpacked: Bytes::new(),
            bytes,
            missing: ranges,
            rows,
            is_optional,
            dictionary_size,
            values,
            page,
            nulls,
            keys,
        }))
    }

    /// The parts of the file that it must be supplied with before it reads.
    pub fn missing(&self) -> &[Range<u64>] {
        &self.missing
    }

    pub fn supply(&mut self, bytes: &Arc<Fetched>) {
        self.missing.clear();
        self.bytes.0.get_or_init(|| bytes.clone());
    }

    /// The values of rows that lie after all those read before.
    pub fn read(&mut self, rows: &Rows) -> Result<ArrayRef> {
        let (mut rest, mut nulls) = (rows.picks(), NullBufferBuilder::new(rows.len()));
        self.values.reserve(rows.len());
        while let Some(first) = rest.first() {
            self.open_page_of(first)?;
            let picks = rest.split_off_page(&self.page);
            match (&self.nulls, &picks) {
                (None, _) => nulls.append_n_non_nulls(picks.len()),
                (Some(own), Picks::Run(run)) => nulls.append_buffer(&own.slice(run.start, run.len())),
                (Some(own), Picks::Each { rows, origin }) => {
                    rows.iter().for_each(|row| nulls.append(own.is_valid(row - origin)));
                }
            }
            match self.keys.is_empty() {
                true => self.values.take_plain(&picks),
                false => self.values.take_keyed(&self.keys, &picks),
            }
        }
        self.values.finish(nulls.finish())
    }

    fn open_page_of(&mut self, row: usize) -> Result<()> {
        let uneven = || damaged("a column's pages do not hold the rows of its row group");
        while row >= self.page.end {
            let next = self.pages.peek_next_page()?.ok_or_else(uneven)?;
            if next.is_dict {
                self.read_dictionary()?;
                continue;
            }
            let start = self.page.end;
            let count = next.num_rows.or(next.num_levels).filter(|count| *count <= self.rows - start);
            let end = start + count.ok_or_else(uneven)?;
            if end <= row {
                self.pages.skip_next_page()?;
                self.page = end..end;
                continue;
            }
            let page = self.pages.get_next_page()?.filter(|page| page.num_values() as usize == end - start);
            self.open(page.ok_or_else(uneven)?, end - start)?;
            self.page = start..end;
        }
        if row < self.page.start { Err(damaged("rows were asked for out of their order")) } else { Ok(()) }
    }

    fn read_dictionary(&mut self) -> Result<()> {
        match self.pages.get_next_page()? {
            Some(Page::DictionaryPage { buf, num_values, encoding, .. })
                if self.dictionary_size.is_none() && (encoding == Encoding::PLAIN || is_keyed(encoding)) =>
            {
                self.dictionary_size = Some(num_values as usize);
                let entries = self.unpack(buf)?;
                // Its buffer would be far too large for pages of keys.
                self.unpacked = Bytes::new();
                self.values.set_dictionary(entries, num_values as usize)
            }
            _ => Err(damaged("a column has something else in place of its dictionary")),
        }
    }

    fn open(&mut self, page: Page, rows: usize) -> Result<()> {
        let encoding = page.encoding();
        self.values.close_page();
        let (levels, values) = self.levels_and_values(page)?;
        self.nulls = None;
        if self.is_optional && !hybrid::is_all_ones(&levels, rows) {
            hybrid::decode(&levels, 1, rows, &mut self.keys)?;
            let is_valid = BooleanBuffer::collect_bool(rows, |row| self.keys[row] == 1);
            self.nulls = Some(NullBuffer::new(is_valid)).filter(|nulls| nulls.null_count() > 0);
        }
        self.keys.clear();
        let count = rows - self.nulls.as_ref().map_or(0, NullBuffer::null_count);
        if encoding == Encoding::PLAIN || count == 0 {
            return self.values.set_plain(values, count, self.nulls.as_ref());
        }
        if !is_keyed(encoding) {
            return Err(damaged("a page has an encoding that the footer does not list"));
        }
        let size = self.dictionary_size.ok_or_else(|| damaged("a page refers to a dictionary that is missing"))? as u32;
        let (width, keys) = values.split_first().ok_or_else(|| damaged("a page has no values"))?;
        hybrid::decode(keys, usize::from(*width), count, &mut self.keys)?;
        if self.keys.iter().fold(false, |found, key| found | (*key >= size)) {
            return Err(damaged("a page refers to a value that its dictionary lacks"));
        }
        if let Some(nulls) = &self.nulls {
            self.keys = spread(&self.keys, nulls, size);
        }
        Ok(())
    }

    fn levels_and_values(&mut self, page: Page) -> Result<(Bytes, Bytes)> {
        let unreadable = || damaged("a page's levels are unreadable");
        let split = |bytes: Bytes, start: usize, length: u32| {
            let end = start.checked_add(length as usize).filter(|end| *end <= bytes.len());
            end.map(|end| (bytes.slice(start..end), bytes.slice(end..))).ok_or_else(unreadable)
        };
        match page {
            Page::DataPage { buf, .. } if !self.is_optional => Ok((Bytes::new(), self.unpack(buf)?)),
            Page::DataPage { buf, def_level_encoding: Encoding::RLE, .. } => {
                let bytes = self.unpack(buf)?;
                let length = u32::from_le_bytes(*bytes.first_chunk::<4>().ok_or_else(unreadable)?);
                split(bytes, 4, length)
            }
            Page::DataPageV2 { buf, rep_levels_byte_len, def_levels_byte_len, is_compressed, .. } => {
                let (levels, values) = split(buf, rep_levels_byte_len as usize, def_levels_byte_len)?;
                Ok((levels, if is_compressed { self.unpack(values)? } else { values }))
            }
            _ => Err(unreadable()),
        }
    }

    fn unpack(&mut self, bytes: Bytes) -> Result<Bytes> {
        let Some(content) = self.compressed else { return Ok(bytes) };
        let last = std::mem::take(&mut self.unpacked);
        let buffer = if last.is_unique() { Vec::<u8>::from(last) } else { Vec::new() };
        self.unpacked = Bytes::from(snappy::decompress(&bytes, content, buffer)?);
        Ok(self.unpacked.clone())
    }
}

fn is_keyed(encoding: Encoding) -> bool {
    matches!(encoding, Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY)
}

/// Spark lists BIT_PACKED for levels that a flat column does not have. Only without RLE beside it is it really used.
#[allow(deprecated)]
fn has_known_encodings(chunk: &ColumnChunkMetaData, is_optional: bool) -> bool {
    let lists = |wanted: Encoding| chunk.encodings().any(|encoding| encoding == wanted);
    let is_for_values = |encoding: Encoding| encoding == Encoding::PLAIN || is_keyed(encoding);
    chunk.encodings().any(is_for_values)
        && chunk.encodings().all(|it| is_for_values(it) || matches!(it, Encoding::RLE | Encoding::BIT_PACKED))
        && !(is_optional && lists(Encoding::BIT_PACKED) && !lists(Encoding::RLE))
}
