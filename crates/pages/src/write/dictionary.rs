//! Numbers the distinct values of a chunk.

use std::ops::Range;

use arrow::datatypes::{ArrowNativeType, ToByteSlice};

use super::bounds::Bounds;
use crate::hybrid::padded;

const FIRST_SLOTS: usize = 256;
/// 2^64 over the golden ratio, which spreads neighbouring numbers evenly.
const SPREAD: u64 = 0x9E37_79B9_7F4A_7C15;

pub(super) struct Dictionary {
    /// The entries as their page holds them.
    pub plain: Vec<u8>,
    most_bytes: usize,
    /// A table with open addressing. Each slot holds one more than a key, or 0.
    slots: Vec<u32>,
    /// For each entry: a number or a short text itself, or the hash of a longer text.
    marks: Vec<u64>,
    /// Where each text lies in `plain`.
    texts: Vec<Range<usize>>,
}

impl Dictionary {
    pub fn new(most_bytes: usize) -> Self {
        Self { plain: Vec::new(), most_bytes, slots: vec![0; FIRST_SLOTS], marks: Vec::new(), texts: Vec::new() }
    }

    pub fn size(&self) -> usize {
        self.marks.len()
    }

    pub fn is_full(&self) -> bool {
        self.plain.len() >= self.most_bytes
    }

    pub fn key_width(&self) -> usize {
        (usize::BITS - self.size().saturating_sub(1).leading_zeros()) as usize
    }

    pub fn memory(&self) -> usize {
        self.plain.capacity() + 4 * self.slots.len() + 8 * self.marks.capacity() + 16 * self.texts.capacity()
    }

    #[inline]
    pub fn key_of_number<N: ArrowNativeType + Into<i64>>(&mut self, number: N) -> u32 {
        let mark = Into::<i64>::into(number).cast_unsigned();
        self.find(mark, |_| true).unwrap_or_else(|slot| {
            self.plain.extend_from_slice(number.to_byte_slice());
            self.add(mark, slot)
        })
    }

    /// The text is the first `length` of the bytes.
    #[inline]
    pub fn key_of_text(&mut self, bytes: &[u8], length: usize) -> u32 {
        let (text, is_short) = (&bytes[..length], length < 8);
        let mark = match is_short {
            true => u64::from_le_bytes(padded(bytes)) & ((1_u64 << (8 * length)) - 1) | (length as u64) << 56,
            false => hash(text) | 1 << 63,
        };
        self.find(mark, |key| is_short || self.text(key) == text).unwrap_or_else(|slot| {
            self.plain.extend_from_slice(&(length as u32).to_le_bytes());
            self.texts.push(self.plain.len()..self.plain.len() + length);
            self.plain.extend_from_slice(text);
            self.add(mark, slot)
        })
    }

    /// Of the texts that these keys stand for. Each is compared once, however often it comes.
    pub fn bounds_of_texts(&self, keys: &[u32]) -> Option<Bounds> {
        let mut is_used = vec![false; self.size()];
        keys.iter().for_each(|key| is_used[*key as usize] = true);
        let used = (0..self.texts.len()).filter(|key| is_used[*key]).map(|key| self.text(key));
        Some(Bounds::of_texts(used.clone().min()?, used.max()?))
    }

    #[inline]
    fn text(&self, key: usize) -> &[u8] {
        &self.plain[self.texts[key].clone()]
    }

    /// The value's key, or else the free slot for it.
    #[inline]
    fn find(&self, mark: u64, is_same: impl Fn(usize) -> bool) -> Result<u32, usize> {
        let mut slot = ((mark ^ mark >> 32).wrapping_mul(SPREAD) >> (64 - self.slots.len().trailing_zeros())) as usize;
        while let Some(key) = self.slots[slot].checked_sub(1) {
            if self.marks[key as usize] == mark && is_same(key as usize) {
                return Ok(key);
            }
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        Err(slot)
    }

    fn add(&mut self, mark: u64, slot: usize) -> u32 {
        self.marks.push(mark);
        self.slots[slot] = self.size() as u32;
        if 3 * self.size() > self.slots.len() {
            self.slots = vec![0; 4 * self.slots.len()];
            for key in 0..self.size() {
                if let Err(slot) = self.find(self.marks[key], |_| false) {
                    self.slots[slot] = key as u32 + 1;
                }
            }
        }
        self.size() as u32 - 1
    }
}

#[inline]
fn hash(text: &[u8]) -> u64 {
    let mix = |hash: u64, word: &[u8; 8]| {
        let product = u128::from(hash ^ u64::from_le_bytes(*word)) * u128::from(SPREAD);
        product as u64 ^ (product >> 64) as u64
    };
    text.as_chunks::<8>().0.iter().chain(text.last_chunk::<8>()).fold(text.len() as u64, mix)
}
