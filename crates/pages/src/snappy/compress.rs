//! Compresses a page. Numbers that rise never repeat, so they need no search for matches.

use parquet::errors::{ParquetError, Result};

use crate::hybrid::put_number;

/// So many numbers are compressed both ways, to see whether the search finds more.
const SAMPLE_WORDS: usize = 512;
/// With a larger mean step, neighbours share too few bytes.
const MOST_MEAN_STEP: u64 = 1 << 24;

/// `words_from` says where the page's 64-bit numbers start, if they fill the rest of it.
pub(crate) fn compress(page: &[u8], words_from: Option<usize>) -> Result<Vec<u8>> {
    if let Some((levels, values)) = words_from.and_then(|start| page.split_at_checked(start))
        && let (words, []) = values.as_chunks::<8>()
        && words.len() >= SAMPLE_WORDS
        && rise_slowly(words)
    {
        let sample = &words[..SAMPLE_WORDS];
        if 32 * as_pairs(&[], sample).len() <= 33 * by_search(sample.as_flattened())?.len() {
            return Ok(as_pairs(levels, words));
        }
    }
    by_search(page)
}

fn by_search(bytes: &[u8]) -> Result<Vec<u8>> {
    snap::raw::Encoder::new().compress_vec(bytes).map_err(|error| ParquetError::External(Box::new(error)))
}

fn rise_slowly(words: &[[u8; 8]]) -> bool {
    let [first, .., last] = words else { return false };
    i64::from_le_bytes(*last).abs_diff(i64::from_le_bytes(*first)) / (words.len() as u64) < MOST_MEAN_STEP
        && words.is_sorted_by(|low, high| i64::from_le_bytes(*low) < i64::from_le_bytes(*high))
}

/// Each number is its low bytes, and a copy of those that it shares with the one before.
fn as_pairs(levels: &[u8], words: &[[u8; 8]]) -> Vec<u8> {
    let mut out = Vec::new();
    put_number(levels.len() + 8 * words.len(), &mut out);
    // A longer literal would need more than its tag for its length.
    for part in levels.chunks(60) {
        out.push(((part.len() - 1) << 2) as u8);
        out.extend_from_slice(part);
    }
    let mut at = out.len();
    out.resize(at + 9 * words.len(), 0);
    let mut before = words.first().map_or(0, |first| !u64::from_le_bytes(*first));
    for bytes in words {
        let word = u64::from_le_bytes(*bytes);
        let low = u64::from(8 - ((word ^ before) | 1).leading_zeros() / 8);
        if low <= 4 {
            let copy: u64 = (8 << 8) | ((4 - low) << 2) | 1;
            let pair: u64 = ((low - 1) << 2) | ((word & ((1_u64 << (8 * low)) - 1)) << 8) | (copy << (8 * low + 8));
            out[at..at + 8].copy_from_slice(&pair.to_le_bytes());
            at += low as usize + 3;
        } else {
            out[at] = 7 << 2;
            out[at + 1..at + 9].copy_from_slice(bytes);
            at += 9;
        }
        before = word;
    }
    out.truncate(at);
    out
}
