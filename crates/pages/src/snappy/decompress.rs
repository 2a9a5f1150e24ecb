//! Decompresses a page. The fast loops take the common elements, and stop at any other, damaged ones too.

use std::hint::select_unpredictable;

use parquet::errors::Result;

use super::Content;
use crate::damaged;

/// A short element is copied as this many bytes. The next one overwrites those that are too many.
const STRIDE: usize = 32;
/// No element gives more bytes than this for each of its own.
const MOST_GROWTH: usize = 22;

/// How far the stream is read, and the page written.
#[derive(Clone, Copy)]
struct Progress {
    read: usize,
    written: usize,
}

/// What a tag says of a short element.
#[derive(Clone, Copy)]
struct Tag {
    length: u8,
    /// The high byte of the distance, if the tag holds it.
    far: u8,
    /// Which bits after the tag belong to the distance.
    mask: u16,
}

static TAGS: [Tag; 256] = {
    let mut tags = [Tag { length: u8::MAX, far: 0, mask: 0 }; 256];
    let mut at = 0_usize;
    while at < 256 {
        let tag = at as u8;
        match tag & 3 {
            0 => tags[at].length = (tag >> 2) + 1,
            1 => tags[at] = Tag { length: ((tag >> 2) & 7) + 4, far: tag >> 5, mask: 0xFF },
            2 => tags[at] = Tag { length: (tag >> 2) + 1, far: 0, mask: 0xFFFF },
            _ => {}
        }
        at += 1;
    }
    tags
};

/// `page` is a buffer to reuse, which then need not be zeroed. Every byte of the result is written anew.
pub(crate) fn decompress(stream: &[u8], content: Content, mut page: Vec<u8>) -> Result<Vec<u8>> {
    let broken = || damaged("a page's compressed bytes are damaged");
    let size = snap::raw::decompress_len(stream).ok().filter(|size| size / MOST_GROWTH <= stream.len());
    let size = size.ok_or_else(broken)?;
    if page.capacity() < size {
        // The next page is likely to be of about this size.
        page = Vec::with_capacity(size + size / 32);
    }
    page.resize(size, 0);
    let mut at = Progress { read: stream.iter().position(|byte| *byte < 0x80).map_or(0, |last| last + 1), written: 0 };
    loop {
        at = match content {
            Content::Words => words(stream, &mut page, at),
            Content::Texts => texts(stream, &mut page, at),
        };
        if at.read >= stream.len() {
            return if at.written == page.len() { Ok(page) } else { Err(broken()) };
        }
        at = any_element(stream, &mut page, at).ok_or_else(broken)?;
    }
}

/// The length and the distance of the element that starts with these bytes. A literal's distance is 0.
#[inline(always)]
fn length_and_distance(head: u64) -> (usize, usize) {
    let Tag { length, far, mask } = TAGS[usize::from(head as u8)];
    (usize::from(length), usize::from((head >> 8) as u16 & mask) | (usize::from(far) << 8))
}

#[inline(always)]
fn bytes_at<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk::<N>().copied()
}

#[inline(always)]
fn put_at<const N: usize>(page: &mut [u8], at: usize, bytes: [u8; N]) -> Option<()> {
    *page.get_mut(at..)?.first_chunk_mut::<N>()? = bytes;
    Some(())
}

/// Literals and copies follow each other at random, so no branch may depend on which comes.
#[inline(never)]
fn texts(stream: &[u8], page: &mut [u8], mut at: Progress) -> Progress {
    while let Some(head) = bytes_at::<8>(stream, at.read).map(u64::from_le_bytes) {
        let ((length, distance), kind) = (length_and_distance(head), (head & 3) as usize);
        let source = [stream, &*page][usize::from(kind != 0)];
        let start = select_unpredictable(kind == 0, at.read + 1, at.written.wrapping_sub(distance));
        if length > select_unpredictable(kind == 0, STRIDE, distance.min(STRIDE)) {
            break;
        }
        let Some(bytes) = bytes_at::<STRIDE>(source, start) else { break };
        let Some(()) = put_at(page, at.written, bytes) else { break };
        at.read += select_unpredictable(kind == 0, usize::from(head as u8 >> 2) + 2, kind + 1);
        at.written += length;
    }
    at
}

#[inline(never)]
fn words(stream: &[u8], page: &mut [u8], mut at: Progress) -> Progress {
    while let Some(head) = bytes_at::<8>(stream, at.read).map(u64::from_le_bytes) {
        if let Some(after) = pairs(stream, page, at, head) {
            at = after;
            continue;
        }
        let ((length, distance), kind) = (length_and_distance(head), (head & 3) as usize);
        let (bytes, size) = match kind {
            _ if length > STRIDE => break,
            0 => (bytes_at::<STRIDE>(stream, at.read + 1), length + 1),
            _ if length > distance => break,
            _ => (bytes_at::<STRIDE>(page, at.written.wrapping_sub(distance)), kind + 1),
        };
        let Some(()) = bytes.and_then(|bytes| put_at(page, at.written, bytes)) else { break };
        at = Progress { read: at.read + size, written: at.written + length };
    }
    at
}

/// A literal of up to four bytes and a copy of the rest of a number are stored as one word. Stored apart, they would
/// stall the processor's load of them for the next copy.
#[inline(always)]
fn pairs(stream: &[u8], page: &mut [u8], at: Progress, head: u64) -> Option<Progress> {
    (head & 0xF3 == 0).then_some(())?;
    let literal = usize::from(head as u8 >> 2) + 1;
    let copy = head >> (8 * literal + 8);
    let (length, distance) = length_and_distance(copy);
    (literal + length == 8 && distance >= 8).then_some(())?;
    let (low, size) = ((1_u64 << (8 * literal)) - 1, literal + 2 + (copy & 3) as usize);
    let high = u64::from_le_bytes(bytes_at::<8>(page, at.written.wrapping_sub(distance))?) & !low;
    put_at(page, at.written, (((head >> 8) & low) | high).to_le_bytes())?;
    let mut after = Progress { read: at.read + size, written: at.written + 8 };
    if distance == 8 {
        // As long as only the literal's bytes differ, the next numbers have the same high bytes.
        let tags = (u64::MAX >> (64 - 8 * size)) & !(low << 8);
        for slot in page[after.written..].as_chunks_mut::<8>().0 {
            let next = bytes_at::<8>(stream, after.read).map(u64::from_le_bytes);
            let Some(next) = next.filter(|next| (next ^ head) & tags == 0) else { break };
            *slot = (((next >> 8) & low) | high).to_le_bytes();
            after = Progress { read: after.read + size, written: after.written + 8 };
        }
    }
    Some(after)
}

/// Nothing if it is damaged.
fn any_element(stream: &[u8], page: &mut [u8], at: Progress) -> Option<Progress> {
    let (&tag, rest) = stream.get(at.read..)?.split_first()?;
    let (kind, upper) = (tag & 3, usize::from(tag >> 2));
    let width = [upper.saturating_sub(59), 1, 2, 4][usize::from(kind)];
    let (digits, rest) = rest.split_at_checked(width)?;
    let number = digits.iter().rev().fold(0_usize, |number, byte| (number << 8) | usize::from(*byte));
    let read = at.read + 1 + width;
    if kind == 0 {
        let literal = rest.get(..=if width == 0 { upper } else { number })?;
        page.get_mut(at.written..)?.get_mut(..literal.len())?.copy_from_slice(literal);
        return Some(Progress { read: read + literal.len(), written: at.written + literal.len() });
    }
    let (length, distance) =
        if kind == 1 { ((upper & 7) + 4, ((upper >> 3) << 8) | number) } else { (upper + 1, number) };
    let (start, end) = (at.written.checked_sub(distance)?, at.written + length);
    (distance > 0 && end <= page.len()).then_some(())?;
    // A copy that is longer than its distance repeats its bytes, and each round doubles those that are there.
    let mut written = at.written;
    while written < end {
        let count = (written - start).min(end - written);
        page.copy_within(start..start + count, written);
        written += count;
    }
    Some(Progress { read, written })
}
