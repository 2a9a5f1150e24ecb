//! The least and the greatest value of a page or a chunk.

use std::ops::Range;

use arrow::array::{Array, StringArray};

use crate::hybrid::padded;

/// A longer text is cut for the footer.
const MOST_BYTES: usize = 64;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Bound {
    Number(i64),
    /// In UTF-8.
    Text(Vec<u8>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Bounds {
    pub low: Bound,
    pub high: Bound,
}

impl Bounds {
    pub fn of_texts(low: &[u8], high: &[u8]) -> Self {
        Self { low: Bound::Text(low.to_vec()), high: Bound::Text(high.to_vec()) }
    }

    /// Makes the other bounds include these.
    pub fn widen(self, other: &mut Option<Self>) {
        *other = Some(match other.take() {
            Some(known) => Self { low: self.low.min(known.low), high: self.high.max(known.high) },
            None => self,
        });
    }

    /// Short bounds that include these.
    pub fn cut(&self) -> Self {
        let cut = |bound: &Bound, finish: fn(&str) -> Option<String>| match bound {
            Bound::Text(text) if text.len() > MOST_BYTES => {
                let start = text[..MOST_BYTES].utf8_chunks().next().map_or("", |whole| whole.valid());
                finish(start).map_or_else(|| bound.clone(), |text| Bound::Text(text.into_bytes()))
            }
            _ => bound.clone(),
        };
        Self { low: cut(&self.low, |start| Some(start.to_owned())), high: cut(&self.high, above_all_that_start_with) }
    }
}

fn above_all_that_start_with(start: &str) -> Option<String> {
    let (at, next) = start.char_indices().rev().find_map(|(at, it)| Some((at, char::from_u32(u32::from(it) + 1)?)))?;
    Some(format!("{}{next}", &start[..at]))
}

/// The least and the greatest of the texts that are not NULL.
pub fn text_bounds(texts: &StringArray) -> Option<(&str, &str)> {
    let offsets = texts.value_offsets();
    let spans = offsets.iter().zip(&offsets[1..]).map(|(start, end)| *start as usize..*end as usize);
    let (low, high) = match texts.nulls() {
        Some(nulls) if nulls.null_count() > 0 => {
            bounds_among(texts.value_data(), spans.zip(nulls).filter_map(|(span, is_valid)| is_valid.then_some(span)))
        }
        _ => bounds_among(texts.value_data(), spans),
    }?;
    str::from_utf8(low).ok().zip(str::from_utf8(high).ok())
}

/// For each length up to 16, the bits of a text's first 15 bytes.
static HEAD_MASKS: [u128; 17] = {
    let (mut masks, mut length) = ([!0xFF_u128; 17], 0_usize);
    while length < 15 {
        masks[length] = !(u128::MAX >> (8 * length));
        length += 1;
    }
    masks
};

/// Most texts are told apart by one number: their first 15 bytes, and their length up to 16.
fn bounds_among(bytes: &[u8], mut spans: impl Iterator<Item = Range<usize>>) -> Option<(&[u8], &[u8])> {
    let head = |span: &Range<usize>| {
        let length = (span.end - span.start).min(16);
        u128::from_be_bytes(padded(&bytes[span.start..])) & HEAD_MASKS[length] | length as u128
    };
    let first = spans.next()?;
    let mut low = (head(&first), &bytes[first]);
    let mut high = low;
    for span in spans {
        // One branch that is seldom taken. A long text with the head of a bound may lie beyond it.
        let own = head(&span);
        let margin = u128::from(own as u8 == 16);
        if own < low.0 + margin || own + margin > high.0 {
            let text = (own, &bytes[span]);
            (low, high) = (low.min(text), high.max(text));
        }
    }
    Some((low.1, high.1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_are_ordered_by_their_bytes() {
        let long = "a".repeat(15);
        let texts = ["", "\0", "a", "a\0", &long, &format!("{long}\0"), &format!("{long}a"), &format!("{long}ab"), "é"];
        for (first, second) in texts.iter().flat_map(|first| texts.iter().map(move |second| (*first, *second))) {
            let array = StringArray::from(vec![None, Some(first), Some(second)]);
            assert_eq!(text_bounds(&array), Some((first.min(second), first.max(second))));
        }
    }

    #[test]
    fn cut_bounds_include_the_whole_ones() {
        for text in ["a".repeat(65), format!("a{}", "é".repeat(40)), "\u{D7FF}".repeat(30), "\u{10FFFF}".repeat(20)] {
            let whole = Bounds::of_texts(text.as_bytes(), text.as_bytes());
            let Bounds { low, high } = whole.cut();
            assert!(low < whole.low && high >= whole.high, "{text}");
        }
    }
}
