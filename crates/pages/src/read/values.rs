//! The values of a chunk's dictionary and of its open page, and the array that is gathered from them.

use std::sync::Arc;

use arrow::array::{ArrayData, ArrayRef, BinaryArray, StringArray, make_array};
use arrow::buffer::{Buffer, NullBuffer, OffsetBuffer};
use arrow::datatypes::{ArrowNativeType, DataType};
use bytes::Bytes;
use parquet::basic::Type as Physical;
use parquet::errors::{ParquetError, Result};

use super::rows::Picks;
use crate::damaged;

/// A short text is copied as this many bytes, which takes no call and no branch on its length.
const STRIDE: usize = 32;
/// Where fewer than one in so many of a page's texts are wanted, they are copied out, and the page is let go.
const SPARSE: usize = 8;

pub(super) trait Values: Send {
    /// The entry after the last stands in for NULL.
    fn set_dictionary(&mut self, bytes: Bytes, count: usize) -> Result<()>;

    /// Opens a page of `count` values that are not NULL.
    fn set_plain(&mut self, bytes: Bytes, count: usize, nulls: Option<&NullBuffer>) -> Result<()>;

    fn close_page(&mut self);

    fn reserve(&mut self, rows: usize);

    fn take_plain(&mut self, picks: &Picks);

    fn take_keyed(&mut self, keys: &[u32], picks: &Picks);

    /// The values that were taken.
    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef>;
}

pub(super) fn of(stored: Physical, kind: &DataType) -> Option<Box<dyn Values>> {
    Some(match (stored, kind) {
        (Physical::INT32, DataType::Int32 | DataType::Date32) => numbers(kind, i32::from_le_bytes),
        (Physical::INT64, DataType::Int64 | DataType::Timestamp(..)) => numbers(kind, i64::from_le_bytes),
        (Physical::INT32, DataType::Decimal128(..)) => numbers(kind, |it: [u8; 4]| i128::from(i32::from_le_bytes(it))),
        (Physical::INT64, DataType::Decimal128(..)) => numbers(kind, |it: [u8; 8]| i128::from(i64::from_le_bytes(it))),
        (Physical::FLOAT, DataType::Float32) => numbers(kind, f32::from_le_bytes),
        (Physical::DOUBLE, DataType::Float64) => numbers(kind, f64::from_le_bytes),
        (Physical::BYTE_ARRAY, DataType::Utf8) => Box::new(Texts { is_utf8: true, ..Texts::default() }),
        (Physical::BYTE_ARRAY, DataType::Binary) => Box::new(Texts::default()),
        _ => return None,
    })
}

/// One slot for each row, from one for each that is not NULL.
pub(super) fn spread<T: Copy>(values: &[T], nulls: &NullBuffer, filler: T) -> Vec<T> {
    let mut slots = vec![filler; nulls.len()];
    nulls.valid_indices().zip(values).for_each(|(row, value)| slots[row] = *value);
    slots
}

fn too_short() -> ParquetError {
    damaged("a page has fewer values than its header says")
}

struct Numbers<N, F, const WIDTH: usize> {
    kind: DataType,
    parse: F,
    dictionary: Vec<N>,
    /// With zeros in place of NULLs.
    page: Bytes,
    taken: Vec<N>,
}

fn numbers<N, F, const WIDTH: usize>(kind: &DataType, parse: F) -> Box<dyn Values>
where
    N: ArrowNativeType,
    F: Fn([u8; WIDTH]) -> N + Send + 'static,
{
    let (dictionary, page, taken) = (Vec::new(), Bytes::new(), Vec::new());
    Box::new(Numbers::<N, F, WIDTH> { kind: kind.clone(), parse, dictionary, page, taken })
}

impl<N: ArrowNativeType, F: Fn([u8; WIDTH]) -> N + Send, const WIDTH: usize> Values for Numbers<N, F, WIDTH> {
    fn set_dictionary(&mut self, bytes: Bytes, count: usize) -> Result<()> {
        let stored = bytes.as_chunks::<WIDTH>().0.get(..count).ok_or_else(too_short)?;
        self.dictionary = stored.iter().copied().map(&self.parse).chain([N::default()]).collect();
        Ok(())
    }

    fn set_plain(&mut self, bytes: Bytes, count: usize, nulls: Option<&NullBuffer>) -> Result<()> {
        let stored = bytes.as_chunks::<WIDTH>().0.get(..count).ok_or_else(too_short)?;
        self.page = match nulls {
            Some(nulls) => Bytes::from(spread(stored, nulls, [0; WIDTH]).into_flattened()),
            None => bytes.clone(),
        };
        Ok(())
    }

    fn close_page(&mut self) {
        self.page = Bytes::new();
    }

    fn reserve(&mut self, rows: usize) {
        self.taken.reserve_exact(rows);
    }

    fn take_plain(&mut self, picks: &Picks) {
        picks.gather(self.page.as_chunks::<WIDTH>().0, &mut self.taken, &self.parse);
    }

    fn take_keyed(&mut self, keys: &[u32], picks: &Picks) {
        let dictionary = self.dictionary.as_slice();
        picks.gather(keys, &mut self.taken, |key| dictionary[key as usize]);
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let taken = std::mem::take(&mut self.taken);
        let data = ArrayData::builder(self.kind.clone()).len(taken.len()).add_buffer(Buffer::from_vec(taken));
        Ok(make_array(data.nulls(nulls).build()?))
    }
}

/// Where a text lies in its page.
#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    length: u32,
}

#[derive(Default)]
struct TextPage {
    bytes: Bytes,
    spans: Vec<Span>,
}

impl TextPage {
    fn parse(bytes: Bytes, count: usize) -> Result<Self> {
        let (all, mut at) = (&bytes[..bytes.len().min(u32::MAX as usize)], 0_usize);
        if count > all.len() / 4 {
            return Err(too_short());
        }
        let mut spans = vec![Span::default(); count];
        for span in &mut spans {
            let Some(length) = all.get(at..).and_then(|rest| rest.first_chunk::<4>()) else { return Err(too_short()) };
            *span = Span { start: (at + 4) as u32, length: u32::from_le_bytes(*length) };
            at += 4 + span.length as usize;
        }
        if at > all.len() { Err(too_short()) } else { Ok(Self { bytes, spans }) }
    }
}

/// Texts are copied last, when their size in all is known.
#[derive(Default)]
struct Texts {
    is_utf8: bool,
    dictionary: TextPage,
    page: TextPage,
    taken: Vec<Span>,
    /// The bytes of each page that they were taken from, and how many were.
    origins: Vec<(Bytes, usize)>,
}

impl Values for Texts {
    fn set_dictionary(&mut self, bytes: Bytes, count: usize) -> Result<()> {
        self.dictionary = TextPage::parse(bytes, count)?;
        self.dictionary.spans.push(Span::default());
        self.dictionary.bytes = Bytes::from([&self.dictionary.bytes[..], &[0; STRIDE][..]].concat());
        Ok(())
    }

    fn set_plain(&mut self, bytes: Bytes, count: usize, nulls: Option<&NullBuffer>) -> Result<()> {
        self.page = TextPage::parse(bytes, count)?;
        if let Some(nulls) = nulls {
            self.page.spans = spread(&self.page.spans, nulls, Span::default());
        }
        Ok(())
    }

    fn close_page(&mut self) {
        self.page = TextPage::default();
    }

    fn reserve(&mut self, rows: usize) {
        self.taken.reserve(rows);
    }

    fn take_plain(&mut self, picks: &Picks) {
        let first = self.taken.len();
        picks.gather(&self.page.spans, &mut self.taken, |span| span);
        if matches!(picks, Picks::Run(_)) || picks.len() * SPARSE >= self.page.spans.len() {
            self.origins.push((self.page.bytes.clone(), picks.len()));
            return;
        }
        let mut few = Vec::new();
        for span in &mut self.taken[first..] {
            let start = std::mem::replace(&mut span.start, few.len() as u32) as usize;
            few.extend_from_slice(&self.page.bytes[start..start + span.length as usize]);
        }
        self.origins.push((Bytes::from(few), picks.len()));
    }

    fn take_keyed(&mut self, keys: &[u32], picks: &Picks) {
        let spans = self.dictionary.spans.as_slice();
        picks.gather(keys, &mut self.taken, |key| spans[key as usize]);
        self.origins.push((self.dictionary.bytes.clone(), picks.len()));
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let size: usize = self.taken.iter().map(|span| span.length as usize).sum();
        if i32::try_from(size).is_err() {
            return Err(damaged("one batch of a column's values takes more than 2 GB"));
        }
        let (mut bytes, mut offsets) = (vec![0_u8; size + STRIDE], vec![0_i32; self.taken.len() + 1]);
        let (mut row, mut at) = (0_usize, 0);
        for (page, count) in self.origins.drain(..) {
            at = copy(&page, &self.taken[row..row + count], &mut bytes, at, &mut offsets[row + 1..]);
            row += count;
        }
        self.taken.clear();
        bytes.truncate(size);
        let (offsets, bytes) = (OffsetBuffer::<i32>::new(offsets.into()), Buffer::from_vec(bytes));
        match self.is_utf8 {
            true => Ok(Arc::new(StringArray::try_new(offsets, bytes, nulls)?)),
            false => Ok(Arc::new(BinaryArray::try_new(offsets, bytes, nulls)?)),
        }
    }
}

/// Puts the texts into `out` from `at` on, notes where each ends, and returns where the last does.
fn copy(page: &[u8], spans: &[Span], out: &mut [u8], mut at: usize, ends: &mut [i32]) -> usize {
    for (span, end) in spans.iter().zip(ends) {
        let (start, length) = (span.start as usize, span.length as usize);
        match (page.get(start..start + STRIDE), out.get_mut(at..at + STRIDE)) {
            (Some(from), Some(to)) if length <= STRIDE => to.copy_from_slice(from),
            _ => out[at..at + length].copy_from_slice(&page[start..start + length]),
        }
        at += length;
        *end = at as i32;
    }
    at
}
