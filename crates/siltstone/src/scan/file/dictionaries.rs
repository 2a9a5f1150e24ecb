//! Leaves out the dictionaries that a few chosen rows do not need.
//!
//! A writer gives up a column's dictionary once it is full, and stores the later pages plainly. The library reads the
//! dictionary all the same, and for a look-up that is most of the work.

use std::sync::Arc;

use parquet::basic::{Encoding, PageType};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::page_index::offset_index::PageLocation;

use super::positions::{RowPositions, row_group_spans};

/// A smaller one is not worth a copy of the footer.
const LEAST_DICTIONARY_BYTES: i64 = 32 << 10;

/// The footer as it would be if the chunks of these leaves began after their needless dictionaries.
pub(super) fn without_needless(
    footer: Arc<ParquetMetaData>,
    leaves: &[usize],
    positions: &RowPositions,
) -> Result<Arc<ParquetMetaData>, ParquetError> {
    let Some(index) = footer.offset_index() else { return Ok(footer) };
    let mut shortened = Vec::new();
    for (number, (span, pages)) in row_group_spans(&footer).zip(index).enumerate() {
        let Some(first_row) = positions.first_within(&span).map(|row| row - span.start) else { continue };
        for (leaf, pages) in leaves.iter().filter_map(|leaf| Some((*leaf, pages.get(*leaf)?))) {
            let chunk = footer.row_group(number).column(leaf);
            let Some(start) = needless_until(chunk, pages.page_locations(), first_row) else { continue };
            let size = chunk.compressed_size() - (start - chunk.byte_range().0.cast_signed());
            let chunk = chunk.clone().into_builder().set_dictionary_page_offset(None).set_data_page_offset(start);
            shortened.push((number, leaf, chunk.set_total_compressed_size(size).build()?));
        }
    }
    if shortened.is_empty() {
        return Ok(footer);
    }
    let mut footer = Arc::unwrap_or_clone(footer).into_builder();
    let mut groups = footer.take_row_groups();
    shortened.into_iter().for_each(|(group, leaf, chunk)| groups[group].columns_mut()[leaf] = chunk);
    Ok(Arc::new(footer.set_row_groups(groups).build()))
}

/// The offset at which the dictionary ends, if no page from `first_row` on refers to it.
fn needless_until(chunk: &ColumnChunkMetaData, pages: &[PageLocation], first_row: u64) -> Option<i64> {
    let data_pages = || {
        let counts = chunk.page_encoding_stats().into_iter().flatten();
        counts.filter(|it| matches!(it.page_type, PageType::DATA_PAGE | PageType::DATA_PAGE_V2))
    };
    let by_dictionary =
        data_pages().filter(|it| matches!(it.encoding, Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY));
    let first_plain = pages.get(usize::try_from(by_dictionary.map(|it| i64::from(it.count)).sum::<i64>()).ok()?)?;
    let counts_all_pages = data_pages().map(|it| i64::from(it.count)).sum::<i64>() == pages.len() as i64;
    let (end, is_plain) = (pages.first()?.offset, u64::try_from(first_plain.first_row_index).ok()? <= first_row);
    let size = end.checked_sub(chunk.dictionary_page_offset()?)?;
    (counts_all_pages && is_plain && (LEAST_DICTIONARY_BYTES..chunk.compressed_size()).contains(&size)).then_some(end)
}
