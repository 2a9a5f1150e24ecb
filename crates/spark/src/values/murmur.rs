//! The hash behind `hash`, the seeds of random values and the `hashCode` of a text.

/// Spark's variant of Murmur3, which mixes each byte of a tail on its own.
#[inline]
pub fn murmur(seed: u32, bytes: &[u8]) -> u32 {
    let (words, tail) = bytes.as_chunks::<4>();
    let words = words
        .iter()
        .map(|word| u32::from_le_bytes(*word))
        .chain(tail.iter().map(|byte| i32::from(byte.cast_signed()).cast_unsigned()));
    let mixed = words.fold(seed, |state, word| {
        let word = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        (state ^ word).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
    });
    let steps = [(16, 0x85eb_ca6b), (13, 0xc2b2_ae35), (16, 1)];
    steps
        .into_iter()
        .fold(mixed ^ bytes.len() as u32, |state, (shift, factor)| (state ^ (state >> shift)).wrapping_mul(factor))
}
