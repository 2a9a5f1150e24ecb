//! The least and the greatest value of a page or a chunk.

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
    match texts.nulls() {
        Some(nulls) if nulls.null_count() > 0 => bounds_among(texts, nulls.valid_indices()),
        _ => bounds_among(texts, 0..texts.len()),
    }
}

/// Most texts are told apart by one number: their first 15 bytes, and their length up to 16.
fn bounds_among(texts: &StringArray, mut rows: impl Iterator<Item = usize>) -> Option<(&str, &str)> {
    let (bytes, offsets) = (texts.value_data(), texts.value_offsets());
    let head = |row: usize| {
        let (start, length) = (offsets[row] as usize, (offsets[row + 1] - offsets[row]) as usize);
        u128::from_be_bytes(padded(&bytes[start..])) & !(u128::MAX >> (8 * length.min(15))) | length.min(16) as u128
    };
    let first = rows.next()?;
    let (mut low, mut high) = ((head(first), first), (head(first), first));
    for row in rows {
        let own = head(row);
        let is_long = own as u8 == 16;
        if own < low.0 || (is_long && own == low.0 && texts.value(row) < texts.value(low.1)) {
            low = (own, row);
        }
        if own > high.0 || (is_long && own == high.0 && texts.value(row) > texts.value(high.1)) {
            high = (own, row);
        }
    }
    Some((texts.value(low.1), texts.value(high.1)))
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
