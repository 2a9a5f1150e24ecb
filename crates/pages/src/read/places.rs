//! Where in a file the pages lie that hold the wanted rows of a chunk.

use std::ops::Range;

use parquet::basic::PageType;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::page_index::offset_index::PageLocation;

use super::is_keyed;

pub(super) struct Places {
    /// The chunk's index of pages, if it is sound and some are not wanted.
    pub index: Option<Vec<PageLocation>>,
    pub ranges: Vec<Range<u64>>,
    /// A writer gives up a dictionary once it is full. For a look-up in the later pages, it would be most of the work.
    pub skips_dictionary: bool,
}

impl Places {
    pub fn of(
        chunk: &ColumnChunkMetaData,
        rows: usize,
        index: Option<&[PageLocation]>,
        is_wanted: &dyn Fn(Range<usize>) -> bool,
    ) -> Self {
        let (start, length) = chunk.byte_range();
        let whole = start..start.saturating_add(length);
        let by_index = index.and_then(|index| Self::by_index(chunk, &whole, rows, index, is_wanted));
        by_index.unwrap_or_else(|| Self { index: None, ranges: vec![whole], skips_dictionary: false })
    }

    fn by_index(
        chunk: &ColumnChunkMetaData,
        whole: &Range<u64>,
        rows: usize,
        index: &[PageLocation],
        is_wanted: &dyn Fn(Range<usize>) -> bool,
    ) -> Option<Self> {
        let first_rows = index.iter().map(|page| usize::try_from(page.first_row_index).ok()).chain([Some(rows)]);
        let first_rows: Vec<usize> = first_rows.collect::<Option<_>>()?;
        let bytes = |page: &PageLocation| {
            let start = u64::try_from(page.offset).ok()?;
            let end = start + u64::try_from(page.compressed_page_size).ok()?;
            (whole.start <= start && end <= whole.end).then_some(start..end)
        };
        let pages: Vec<Range<u64>> = index.iter().map(bytes).collect::<Option<_>>()?;
        (first_rows[0] == 0 && first_rows.is_sorted()).then_some(())?;

        let wanted: Vec<usize> = (0..pages.len()).filter(|at| is_wanted(first_rows[*at]..first_rows[at + 1])).collect();
        (wanted.len() < pages.len()).then_some(())?;
        let dictionary = Some(whole.start..pages.first()?.start).filter(|bytes| !bytes.is_empty());
        let is_needless = wanted.first().zip(keyed_pages(chunk, pages.len())).is_some_and(|(at, keyed)| *at >= keyed);
        let skips_dictionary = dictionary.is_some() && is_needless;
        let ranges = dictionary.filter(|_| !is_needless).into_iter().chain(wanted.iter().map(|at| pages[*at].clone()));
        Some(Self { index: Some(index.to_vec()), ranges: ranges.collect(), skips_dictionary })
    }
}

/// How many pages refer to the dictionary, if the footer counts all. They are the first ones.
fn keyed_pages(chunk: &ColumnChunkMetaData, pages: usize) -> Option<usize> {
    let counts = chunk.page_encoding_stats()?.iter();
    let counts = counts.filter(|it| matches!(it.page_type, PageType::DATA_PAGE | PageType::DATA_PAGE_V2));
    let all: i64 = counts.clone().map(|it| i64::from(it.count)).sum();
    let keyed: i64 = counts.filter(|it| is_keyed(it.encoding)).map(|it| i64::from(it.count)).sum();
    usize::try_from(keyed).ok().filter(|_| all == pages as i64)
}
