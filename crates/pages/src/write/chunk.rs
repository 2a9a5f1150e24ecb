//! Compresses a chunk's pages, and describes them for the footer and the page index.

use std::collections::VecDeque;
use std::io::{self, Read, Write};

use bytes::Bytes;
use parquet::basic::{BoundaryOrder, Compression, Encoding, PageType, Type as Physical};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::data_type::ByteArray;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ColumnChunkMetaData, ColumnIndexBuilder, OffsetIndexBuilder, PageEncodingStats};
use parquet::file::page_index::column_index::ColumnIndexMetaData;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::statistics::{Statistics, ValueStatistics};
use parquet::file::writer::{SerializedPageWriter, SerializedRowGroupWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use super::bounds::{Bound, Bounds};
use crate::snappy;

/// More than the header of a page without statistics takes.
const HEADER_BYTES: usize = 48;

#[derive(Default)]
pub(super) struct PageFacts {
    pub rows: usize,
    pub nulls: usize,
    pub text_bytes: usize,
    pub bounds: Option<Bounds>,
}

pub(super) struct Chunk {
    pub leaf: ColumnDescPtr,
    compression: Compression,
    dictionary: Option<Bytes>,
    /// Each with its header, and with its bounds cut.
    pages: Vec<(Bytes, Encoding, PageFacts)>,
    bounds: Option<Bounds>,
    pub bytes: usize,
    uncompressed_bytes: usize,
}

impl Chunk {
    /// Nothing for a compression that is left to the library.
    pub fn new(leaf: ColumnDescPtr, compression: Compression) -> Option<Self> {
        matches!(compression, Compression::UNCOMPRESSED | Compression::SNAPPY | Compression::ZSTD(_)).then_some(())?;
        Some(Self { leaf, compression, dictionary: None, pages: vec![], bounds: None, bytes: 0, uncompressed_bytes: 0 })
    }

    /// Parquet's bounds of floats leave NaN out, and readers that trust them skip rows which Spark would match.
    pub fn has_statistics(&self) -> bool {
        !matches!(self.leaf.physical_type(), Physical::FLOAT | Physical::DOUBLE)
    }

    pub fn add_page(&mut self, content: &[u8], encoding: Encoding, mut facts: PageFacts) -> Result<()> {
        let has_words = encoding == Encoding::PLAIN && self.leaf.physical_type() == Physical::INT64;
        let words_from = content.len().checked_sub(8 * (facts.rows - facts.nulls)).filter(|_| has_words);
        let page = self.stored(content, words_from, |buf| Page::DataPage {
            buf,
            num_values: facts.rows as u32,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        })?;
        if let Some(whole) = facts.bounds.take() {
            facts.bounds = Some(whole.cut());
            whole.widen(&mut self.bounds);
        }
        self.pages.push((page, encoding, facts));
        Ok(())
    }

    pub fn set_dictionary(&mut self, entries: usize, content: &[u8]) -> Result<()> {
        let (num_values, encoding) = (entries as u32, Encoding::PLAIN);
        let page =
            self.stored(content, None, |buf| Page::DictionaryPage { buf, num_values, encoding, is_sorted: false })?;
        self.dictionary = Some(page);
        Ok(())
    }

    /// A page as a file holds it. `words_from` is where its 64-bit numbers start.
    fn stored(&mut self, content: &[u8], words_from: Option<usize>, page: impl FnOnce(Bytes) -> Page) -> Result<Bytes> {
        let size = content.len();
        let compressed = match self.compression {
            Compression::SNAPPY => snappy::compress(content, words_from)?,
            Compression::ZSTD(level) => zstd::bulk::compress(content, level.compression_level())?,
            _ => content.to_vec(),
        };
        let mut sink = TrackedWrite::new(Vec::with_capacity(compressed.len() + HEADER_BYTES));
        let page = CompressedPage::new(page(Bytes::from(compressed)), size);
        let written = SerializedPageWriter::new(&mut sink).write_page(page)?;
        self.bytes += written.compressed_size;
        self.uncompressed_bytes += written.uncompressed_size;
        Ok(Bytes::from(sink.into_inner()?))
    }

    pub fn finish(self) -> Result<EncodedChunk> {
        let total = |count: fn(&PageFacts) -> usize| self.pages.iter().map(|(.., facts)| count(facts)).sum::<usize>();
        let is_text = self.leaf.physical_type() == Physical::BYTE_ARRAY;
        let first_page = self.dictionary.as_ref().map_or(0, Bytes::len);
        let (mut places, mut offset) = (OffsetIndexBuilder::new(), first_page);
        for (page, _, facts) in &self.pages {
            let size = i32::try_from(page.len()).map_err(|it| ParquetError::External(Box::new(it)))?;
            places.append_row_count(facts.rows as i64);
            places.append_offset_and_size(offset as i64, size);
            places.append_unencoded_byte_array_data_bytes(is_text.then_some(facts.text_bytes as i64));
            offset += page.len();
        }
        let counts = self.page_counts();
        let mut metadata = ColumnChunkMetaData::builder(self.leaf.clone())
            .set_compression(self.compression)
            .set_encodings(counts.iter().map(|count| count.encoding).chain([Encoding::RLE]).collect())
            .set_page_encoding_stats(counts)
            .set_total_compressed_size(self.bytes as i64)
            .set_total_uncompressed_size(self.uncompressed_bytes as i64)
            .set_num_values(total(|page| page.rows) as i64)
            .set_dictionary_page_offset(self.dictionary.as_ref().map(|_| 0))
            .set_data_page_offset(first_page as i64)
            .set_unencoded_byte_array_data_bytes(is_text.then(|| total(|page| page.text_bytes) as i64));
        if self.has_statistics() {
            metadata = metadata.set_statistics(self.statistics(total(|page| page.nulls) as u64));
        }
        let description = ColumnCloseResult {
            bytes_written: self.bytes as u64,
            rows_written: total(|page| page.rows) as u64,
            metadata: metadata.build()?,
            bloom_filter: None,
            column_index: self.has_statistics().then(|| self.column_index()).transpose()?,
            offset_index: Some(places.build()),
        };
        let pages = self.dictionary.into_iter().chain(self.pages.into_iter().map(|(page, ..)| page));
        Ok(EncodedChunk { pages: Pages(pages.collect()), description })
    }

    fn page_counts(&self) -> Vec<PageEncodingStats> {
        let of_data = [Encoding::RLE_DICTIONARY, Encoding::PLAIN].map(|encoding| {
            (PageType::DATA_PAGE, encoding, self.pages.iter().filter(|(_, own, _)| *own == encoding).count())
        });
        let of_dictionary = (PageType::DICTIONARY_PAGE, Encoding::PLAIN, usize::from(self.dictionary.is_some()));
        let all = [of_dictionary].into_iter().chain(of_data).filter(|(.., count)| *count > 0);
        all.map(|(page_type, encoding, count)| PageEncodingStats { page_type, encoding, count: count as i32 }).collect()
    }

    fn statistics(&self, nulls: u64) -> Statistics {
        let cut = self.bounds.as_ref().map(Bounds::cut);
        let sides = [cut.as_ref().map(|it| &it.low), cut.as_ref().map(|it| &it.high)];
        let number = |side: usize| if let Some(Bound::Number(number)) = sides[side] { Some(*number) } else { None };
        match self.leaf.physical_type() {
            Physical::INT32 => {
                let [low, high] = [0, 1].map(|side| number(side).map(|number| number as i32));
                ValueStatistics::new(low, high, None, Some(nulls), false).with_backwards_compatible_min_max(true).into()
            }
            Physical::INT64 => ValueStatistics::new(number(0), number(1), None, Some(nulls), false)
                .with_backwards_compatible_min_max(true)
                .into(),
            _ => {
                let [low, high] = sides.map(|side| side.map(|bound| ByteArray::from(self.bytes_of(bound))));
                let whole = self.bounds.as_ref();
                ValueStatistics::new(low, high, None, Some(nulls), false)
                    .with_min_is_exact(whole.is_some_and(|whole| sides[0] == Some(&whole.low)))
                    .with_max_is_exact(whole.is_some_and(|whole| sides[1] == Some(&whole.high)))
                    .into()
            }
        }
    }

    fn column_index(&self) -> Result<ColumnIndexMetaData> {
        let mut index = ColumnIndexBuilder::new(self.leaf.physical_type());
        for (.., PageFacts { bounds, nulls, .. }) in &self.pages {
            let stored = bounds.as_ref().map(|bounds| (self.bytes_of(&bounds.low), self.bytes_of(&bounds.high)));
            let (low, high) = stored.unwrap_or_default();
            index.append(bounds.is_none(), low, high, *nulls as i64);
        }
        let bounds: Vec<&Bounds> = self.pages.iter().filter_map(|(.., facts)| facts.bounds.as_ref()).collect();
        let rises = |first: &Bounds, second: &Bounds| first.low <= second.low && first.high <= second.high;
        if bounds.is_sorted_by(|first, second| rises(first, second)) {
            index.set_boundary_order(BoundaryOrder::ASCENDING);
        } else if bounds.is_sorted_by(|first, second| rises(second, first)) {
            index.set_boundary_order(BoundaryOrder::DESCENDING);
        }
        index.build()
    }

    fn bytes_of(&self, bound: &Bound) -> Vec<u8> {
        match bound {
            Bound::Number(it) if self.leaf.physical_type() == Physical::INT32 => (*it as i32).to_le_bytes().to_vec(),
            Bound::Number(number) => number.to_le_bytes().to_vec(),
            Bound::Text(text) => text.clone(),
        }
    }
}

pub struct EncodedChunk {
    pages: Pages,
    /// As if the chunk began its file.
    pub description: ColumnCloseResult,
}

impl EncodedChunk {
    pub fn append_to<W: Write + Send>(self, group: &mut SerializedRowGroupWriter<'_, W>) -> Result<()> {
        group.append_column(&self.pages, self.description)
    }
}

/// The library reads them once, from their start.
#[derive(Clone)]
struct Pages(VecDeque<Bytes>);

impl Read for Pages {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let Some(page) = self.0.front_mut() else { return Ok(0) };
        let count = page.len().min(out.len());
        out[..count].copy_from_slice(&page[..count]);
        bytes::Buf::advance(page, count);
        if page.is_empty() {
            self.0.pop_front();
        }
        Ok(count)
    }
}

impl Length for Pages {
    fn len(&self) -> u64 {
        self.0.iter().map(|page| page.len() as u64).sum()
    }
}

impl ChunkReader for Pages {
    type T = Self;

    fn get_read(&self, _: u64) -> Result<Self> {
        Ok(self.clone())
    }

    fn get_bytes(&self, _: u64, _: usize) -> Result<Bytes> {
        Err(ParquetError::General("an encoded chunk is read only as a whole".to_owned()))
    }
}
