//! MD5 (RFC 1321) of many short messages. Each step of one digest waits for the step before, so eight run side by side.

use std::sync::LazyLock;

use wide::u32x8;

const LANES: usize = 8;
const BLOCK: usize = 64;
const START: [u32; 4] = [0x6745_2301, 0xEFCD_AB89, 0x98BA_DCFE, 0x1032_5476];

static SINES: LazyLock<[[u32x8; 16]; 4]> = LazyLock::new(|| {
    let sine = |step: usize| (libm::sin(step as f64 + 1.0).abs() * 4_294_967_296.0) as u32;
    std::array::from_fn(|round| std::array::from_fn(|step| u32x8::new([sine(16 * round + step); LANES])))
});

/// The digests of so many messages, one after the other, as 32 hexadecimal digits each.
pub fn hex_digests<'m>(count: usize, message: impl Fn(usize) -> &'m [u8]) -> Vec<u8> {
    let mut digests = Vec::with_capacity(count * 16);
    for first in (0..count).step_by(LANES) {
        let messages = std::array::from_fn(|lane| if first + lane < count { message(first + lane) } else { &[][..] });
        digests.extend_from_slice(digests_of(messages)[..LANES.min(count - first)].as_flattened().as_flattened());
    }
    let digit = |half: u8| half + if half < 10 { b'0' } else { b'a' - 10 };
    digests.iter().map(|byte| [digit(byte >> 4), digit(byte & 15)]).collect::<Vec<_>>().into_flattened()
}

/// A message is followed by a set bit, zeros, and its length in eight bytes.
fn last_block(message: &[u8]) -> usize {
    (message.len() + 8) / BLOCK
}

fn digests_of(messages: [&[u8]; LANES]) -> [[[u8; 4]; 4]; LANES] {
    let (mut state, mut digests) = (START.map(|word| u32x8::new([word; LANES])), [[[0; 4]; 4]; LANES]);
    for number in 0..=messages.into_iter().map(last_block).max().unwrap_or(0) {
        let mut blocks = [[0_u8; BLOCK]; LANES];
        for (block, message) in blocks.iter_mut().zip(messages) {
            if let Some(rest) = message.get(number * BLOCK..) {
                let length = rest.len().min(BLOCK);
                block[..length].copy_from_slice(&rest[..length]);
                block.get_mut(length).into_iter().for_each(|mark| *mark = 0x80);
            }
            if number == last_block(message) {
                block[BLOCK - 8..].copy_from_slice(&(message.len() as u64 * 8).to_le_bytes());
            }
        }
        let mut words = [[0_u32; LANES]; 16];
        for (lane, block) in blocks.iter().enumerate() {
            for (word, bytes) in words.iter_mut().zip(block.as_chunks::<4>().0) {
                word[lane] = u32::from_le_bytes(*bytes);
            }
        }
        state = with_block(state, &words);
        for lane in (0..LANES).filter(|lane| number == last_block(messages[*lane])) {
            digests[lane] = std::array::from_fn(|word| state[word].as_array_ref()[lane].to_le_bytes());
        }
    }
    digests
}

fn with_block(before: [u32x8; 4], words: &[[u32; LANES]; 16]) -> [u32x8; 4] {
    let sines = &*SINES;
    let word = |first: usize, stride: usize| move |step: usize| u32x8::new(words[(first + stride * step) % 16]);
    let state = round(before, &sines[0], word(0, 1), [7, 12, 17, 22], |b, c, d| d ^ (b & (c ^ d)));
    let state = round(state, &sines[1], word(1, 5), [5, 9, 14, 20], |b, c, d| c ^ (d & (b ^ c)));
    let state = round(state, &sines[2], word(5, 3), [4, 11, 16, 23], |b, c, d| b ^ (c ^ d));
    let state = round(state, &sines[3], word(0, 7), [6, 10, 15, 21], |b, c, d| c ^ (b | !d));
    std::array::from_fn(|at| before[at] + state[at])
}

#[inline(always)]
fn round(
    [mut a, mut b, mut c, mut d]: [u32x8; 4],
    sines: &[u32x8; 16],
    word: impl Fn(usize) -> u32x8,
    turns: [u32; 4],
    mix: impl Fn(u32x8, u32x8, u32x8) -> u32x8,
) -> [u32x8; 4] {
    let turned = |sum: u32x8, bits: u32| (sum << bits) | (sum >> (32 - bits));
    for step in [0, 4, 8, 12] {
        a = b + turned(a + sines[step] + word(step) + mix(b, c, d), turns[0]);
        d = a + turned(d + sines[step + 1] + word(step + 1) + mix(a, b, c), turns[1]);
        c = d + turned(c + sines[step + 2] + word(step + 2) + mix(d, a, b), turns[2]);
        b = c + turned(b + sines[step + 3] + word(step + 3) + mix(c, d, a), turns[3]);
    }
    [a, b, c, d]
}
