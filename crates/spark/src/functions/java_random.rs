//! The generators besides XorShift that Spark draws from, so that a seed gives Spark's values.

use rand_mt::Mt;

use super::xorshift::Seeded;

/// `java.util.Random`
pub(super) struct JavaRandom(u64);

impl JavaRandom {
    const MULTIPLIER: u64 = 0x5_DEEC_E66D;
    const STATE_BITS: u32 = 48;

    pub fn new(seed: u64) -> Self {
        Self(seed ^ Self::MULTIPLIER)
    }

    fn bits(&mut self, count: u32) -> u64 {
        self.0 = self.0.wrapping_mul(Self::MULTIPLIER).wrapping_add(11) % (1 << Self::STATE_BITS);
        self.0 >> (Self::STATE_BITS - count)
    }

    /// At least 0, and less than 1.
    pub fn fraction(&mut self) -> f64 {
        ((self.bits(26) << 27) + self.bits(27)) as f64 / (1_u64 << f64::MANTISSA_DIGITS) as f64
    }
}

/// The Mersenne Twister, as Apache Commons seeds it and draws from it.
#[derive(Clone)]
pub(super) struct Twister(Mt);

impl Seeded for Twister {
    fn new(seed: i64) -> Self {
        Self(Mt::new_with_key([(seed >> 32) as u32, seed as u32]))
    }
}

impl Twister {
    pub fn uuid(&mut self) -> uuid::Uuid {
        let bits = (0..4).fold(0_u128, |bits, _| (bits << 32) | u128::from(self.0.next_u32()));
        uuid::Builder::from_random_bytes(bits.to_be_bytes()).into_uuid()
    }

    pub fn below(&mut self, bound: usize) -> usize {
        let bound = bound as u64;
        loop {
            let bits = u64::from(self.0.next_u32() >> 1);
            if bound.is_power_of_two() {
                return ((bound * bits) >> 31) as usize;
            }
            // The last, incomplete run of numbers would favour the low ones.
            if bits - bits % bound + bound <= 1 << 31 {
                return (bits % bound) as usize;
            }
        }
    }
}
