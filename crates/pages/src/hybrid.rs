//! Parquet's mix of repeated values and bit-packed groups of eight, in which it stores levels and dictionary keys.

use parquet::errors::Result;

use crate::damaged;

/// So many groups still have a header of one byte.
const MOST_GROUPS_IN_A_RUN: usize = 63;
/// The widest group, and the eight bytes that are loaded for its last value.
const WINDOW: usize = 40;

/// Calls the function that is compiled for this width, so that its shifts are constants.
macro_rules! for_width {
    ($width:expr, $function:ident $arguments:tt) => {
        for_width!($width, $function $arguments, 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32)
    };
    ($width:expr, $function:ident $arguments:tt, $($bits:literal)*) => {
        match $width {
            $($bits => $function::<$bits> $arguments,)*
            _ => {}
        }
    };
}

/// Appends the values, each of which fits in `width` bits.
pub(crate) fn encode(mut values: &[u32], width: usize, out: &mut Vec<u8>) {
    while let Some(&first) = values.first() {
        let is_repeat = |group: &[u32]| group.iter().all(|value| *value == group[0]);
        let groups = values.chunks(8).take(MOST_GROUPS_IN_A_RUN).take_while(|group| !is_repeat(group)).count();
        let count = if groups == 0 {
            let count = values.iter().take_while(|value| **value == first).count();
            encode_repeat(first, count, width, out);
            count
        } else {
            let packed = &values[..values.len().min(groups * 8)];
            put_number(groups << 1 | 1, out);
            for_width!(width, pack(packed, out));
            packed.len()
        };
        values = &values[count..];
    }
}

pub(crate) fn encode_repeat(value: u32, count: usize, width: usize, out: &mut Vec<u8>) {
    put_number(count << 1, out);
    out.extend_from_slice(&value.to_le_bytes()[..width.div_ceil(8)]);
}

/// Puts the first `count` values in place of those of `out`.
pub(crate) fn decode(mut bytes: &[u8], width: usize, count: usize, out: &mut Vec<u32>) -> Result<()> {
    let too_short = || damaged("a page has fewer values than its header says");
    if width > 32 {
        return Err(damaged("a page has keys of more than 32 bits"));
    }
    out.clear();
    out.reserve(count + 8);
    if width == 0 {
        out.resize(count, 0);
    }
    while out.len() < count {
        let header = take_number(&mut bytes).ok_or_else(too_short)?;
        let (start, length) = (out.len(), header >> 1);
        if header & 1 == 0 {
            let (value, rest) = bytes.split_at_checked(width.div_ceil(8)).ok_or_else(too_short)?;
            let value = value.iter().rev().fold(0, |value, byte| value << 8 | u32::from(*byte));
            out.resize(start + length.min(count - start), value);
            bytes = rest;
            continue;
        }
        // Some writers leave out the padding of the last group.
        let taken = length.saturating_mul(8).min(count - start);
        if bytes.len() < (taken * width).div_ceil(8) {
            return Err(too_short());
        }
        out.resize(start + taken.next_multiple_of(8), 0);
        for_width!(width, unpack(bytes, &mut out[start..]));
        out.truncate(start + taken);
        bytes = bytes.get(length.saturating_mul(width)..).unwrap_or_default();
    }
    Ok(())
}

/// Whether `count` values of one bit are stored as a single repeat of 1.
pub(crate) fn is_all_ones(mut bytes: &[u8], count: usize) -> bool {
    take_number(&mut bytes).is_some_and(|header| header & 1 == 0 && header >> 1 >= count) && bytes.first() == Some(&1)
}

fn pack<const WIDTH: usize>(values: &[u32], out: &mut Vec<u8>) {
    let mut put = |group: &[u32; 8]| {
        let mut words = [0_u64; 5];
        for (place, value) in group.iter().enumerate() {
            let (word, shift) = (place * WIDTH / 64, place * WIDTH % 64);
            words[word] |= u64::from(*value) << shift;
            if shift + WIDTH > 64 {
                words[word + 1] |= u64::from(*value) >> (64 - shift);
            }
        }
        out.extend_from_slice(&words.map(u64::to_le_bytes).as_flattened()[..WIDTH]);
    };
    let (groups, rest) = values.as_chunks::<8>();
    groups.iter().for_each(&mut put);
    if !rest.is_empty() {
        put(&padded(rest));
    }
}

fn unpack<const WIDTH: usize>(bytes: &[u8], out: &mut [u32]) {
    let spread = |window: &[u8; WINDOW], group: &mut [u32; 8]| {
        for (place, value) in group.iter_mut().enumerate() {
            let word = window[place * WIDTH / 8..].first_chunk::<8>().map_or(0, |word| u64::from_le_bytes(*word));
            *value = (word >> (place * WIDTH % 8) & ((1_u64 << WIDTH) - 1)) as u32;
        }
    };
    for (number, group) in out.as_chunks_mut::<8>().0.iter_mut().enumerate() {
        let rest = bytes.get(number * WIDTH..).unwrap_or_default();
        match rest.first_chunk::<WINDOW>() {
            Some(window) => spread(window, group),
            None => spread(&padded(rest), group),
        }
    }
}

/// The first `N` values, with zeros in place of those that are missing.
#[inline]
pub(crate) fn padded<T: Copy + Default, const N: usize>(values: &[T]) -> [T; N] {
    values.first_chunk::<N>().copied().unwrap_or_else(|| {
        let mut all = [T::default(); N];
        all[..values.len()].copy_from_slice(values);
        all
    })
}

pub(crate) fn put_number(mut number: usize, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

fn take_number(bytes: &mut &[u8]) -> Option<usize> {
    let length = bytes.iter().take(9).position(|byte| *byte < 0x80)? + 1;
    let (digits, rest) = bytes.split_at(length);
    *bytes = rest;
    usize::try_from(digits.iter().rev().fold(0_u64, |number, digit| number << 7 | u64::from(digit & 0x7F))).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_of_every_width_come_back() {
        for (width, count) in (0..=32).flat_map(|width| [0, 1, 7, 8, 9, 504, 505, 3000].map(|count| (width, count))) {
            // Stretches that repeat take turns with stretches that do not.
            let seed = |at: u64| if at % 100 < 30 { at / 100 } else { at };
            let value = |at: u64| (seed(at).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32 >> (32 - width)) as u32;
            let values: Vec<u32> = (0..count).map(value).collect();
            let (mut bytes, mut back) = (Vec::new(), vec![7]);
            encode(&values, width, &mut bytes);
            decode(&bytes, width, values.len(), &mut back).unwrap();
            assert_eq!(back, values, "{width} bits");
        }
    }

    #[test]
    fn bits_lie_as_in_the_example_of_the_format() {
        let mut bytes = Vec::new();
        encode(&[0, 1, 2, 3, 4, 5, 6, 7], 3, &mut bytes);
        assert_eq!(bytes, [3, 0b1000_1000, 0b1100_0110, 0b1111_1010]);
    }

    #[test]
    fn missing_values_are_refused() {
        assert!(decode(&[3, 0xFF], 3, 8, &mut Vec::new()).is_err());
        assert!(decode(&[4, 1], 3, 3, &mut Vec::new()).is_err());
        assert!(decode(&[4], 3, 2, &mut Vec::new()).is_err());
    }
}
