//! Snappy for the pages whose shape the general library cannot know: those of 64-bit numbers, and those of texts.
//!
//! A stream is its size, and then elements. Each is a literal, or a copy of bytes that lie some distance back. The low
//! two bits of its first byte, the tag, say which. Numbers that share their high bytes give a pair for each: a literal
//! of the low bytes, and a copy of the others.

mod compress;
mod decompress;

pub(crate) use compress::compress;
pub(crate) use decompress::decompress;
use parquet::basic::Type as Physical;

/// What a page mostly holds. It picks the faster loop, and any stream gives the same bytes with either.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content {
    Words,
    Texts,
}

impl Content {
    /// Nothing where the library is as fast.
    pub fn of(stored: Physical) -> Option<Self> {
        match stored {
            Physical::INT64 => Some(Self::Words),
            Physical::BYTE_ARRAY => Some(Self::Texts),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn noise(at: u64) -> u64 {
        let mixed = at.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 8
    }

    fn samples(count: u64) -> Vec<Vec<u8>> {
        let words = |word: &dyn Fn(u64) -> u64| (0..count).flat_map(|at| word(at).to_le_bytes()).collect::<Vec<u8>>();
        vec![
            words(&|at| at),
            words(&|at| at.wrapping_sub(count / 2)),
            words(&|at| 1_700_000_000_000_000 + at * 1_000_003),
            words(&|at| at + ((at / 100) << 40)),
            words(&|at| noise(at) % 100_000),
            words(&|at| at / 50),
            words(&noise),
            (0..count).flat_map(|at| format!("customer-{}", noise(at) % 99_999).into_bytes()).collect(),
            (0..count).flat_map(|at| vec![at as u8; noise(at) as usize % 70]).collect(),
        ]
    }

    #[test]
    fn both_sides_agree_with_the_library() {
        for values in [0, 1, 2, 9, 600, 9000].into_iter().flat_map(samples) {
            for levels in [&[][..], &[1, 2, 3], &[7; 300]] {
                let page = [levels, &values[..]].concat();
                for stream in [compress(&page, Some(levels.len())).unwrap(), compress(&page, None).unwrap()] {
                    assert_eq!(snap::raw::Decoder::new().decompress_vec(&stream).unwrap(), page);
                    assert_eq!(decompress(&stream, Content::Words, Vec::new()).unwrap(), page);
                    assert_eq!(decompress(&stream, Content::Texts, vec![0xAA; 6000]).unwrap(), page);
                }
            }
        }
    }

    #[test]
    fn a_damaged_stream_is_refused_just_where_the_library_refuses_it() {
        for page in samples(40) {
            let sound = compress(&page, None).unwrap();
            for (at, round) in (2..sound.len()).flat_map(|at| (0..4).map(move |round| (at, round))) {
                let mut stream = sound.clone();
                match round {
                    0 => stream.truncate(at),
                    _ => stream[at] = noise((4 * at + round) as u64) as u8,
                }
                let wanted = snap::raw::Decoder::new().decompress_vec(&stream).ok();
                assert_eq!(decompress(&stream, Content::Words, Vec::new()).ok(), wanted);
                assert_eq!(decompress(&stream, Content::Texts, vec![0xAA; 6000]).ok(), wanted);
            }
        }
    }

    #[test]
    fn a_size_that_the_stream_cannot_fill_is_refused() {
        assert!(decompress(&[0xFF, 0xFF, 0xFF, 0xFF, 0x0F, 0, 0], Content::Words, Vec::new()).is_err());
    }
}
