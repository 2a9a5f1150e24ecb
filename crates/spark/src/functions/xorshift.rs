//! The generator behind Spark's `rand`, so that a seed gives Spark's numbers.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use crate::values::murmur::murmur;

/// A row's number has its partition above these bits, as in `monotonically_increasing_id`.
pub(super) const ROW_BITS: u32 = 33;

/// How many rows lie between two saved states.
const STRIDE: i64 = 4096;

#[derive(Clone, Copy)]
pub(super) struct XorShift {
    state: u64,
    /// Normal numbers come in pairs.
    spare: Option<f64>,
}

/// A generator of random numbers.
pub(super) trait Seeded: Clone {
    fn new(seed: i64) -> Self;
}

impl Seeded for XorShift {
    fn new(seed: i64) -> Self {
        const SCALA_ARRAY_SEED: u32 = 0x3c07_4a61;
        let low = murmur(SCALA_ARRAY_SEED, &seed.to_be_bytes());
        Self { state: (u64::from(murmur(low, &seed.to_be_bytes())) << 32) | u64::from(low), spare: None }
    }
}

impl XorShift {
    pub fn bits(&mut self, count: u32) -> u64 {
        self.state ^= self.state << 21;
        self.state ^= self.state >> 35;
        self.state ^= self.state << 4;
        self.state & ((1 << count) - 1)
    }

    /// At least 0, and less than 1.
    pub fn fraction(&mut self) -> f64 {
        ((self.bits(26) << 27) + self.bits(27)) as f64 / (1_u64 << f64::MANTISSA_DIGITS) as f64
    }

    /// By Marsaglia's polar method.
    pub fn normal(&mut self) -> f64 {
        loop {
            if let Some(spare) = self.spare.take() {
                return spare;
            }
            let (x, y) = (2.0 * self.fraction() - 1.0, 2.0 * self.fraction() - 1.0);
            let square = x * x + y * y;
            if square < 1.0 && square != 0.0 {
                let factor = (-2.0 * libm::log(square) / square).sqrt();
                self.spare = Some(y * factor);
                return x * factor;
            }
        }
    }
}

/// A sequence of draws for each partition, of which a row gets the one at its place, whenever it asks.
pub(super) struct Sequences<G> {
    seed: i64,
    /// For each partition, the generator before every [`STRIDE`]th row.
    saved: Mutex<HashMap<i64, Vec<G>>>,
}

impl<G: Seeded> Sequences<G> {
    pub fn new(seed: i64) -> Self {
        Self { seed, saved: Mutex::default() }
    }

    /// `draw` must be the same in all calls.
    pub fn at<T>(&self, rows: &[i64], draw: impl Fn(&mut G) -> T) -> Vec<T> {
        let (mut next, mut generator) = (i64::MAX, G::new(self.seed));
        let drawn = rows.iter().map(|row| {
            if !(0..STRIDE).contains(&(row - next)) {
                (next, generator) = (row - row % STRIDE, self.saved_before(*row, &draw));
            }
            (next..*row).for_each(|_| drop(draw(&mut generator)));
            next = row + 1;
            draw(&mut generator)
        });
        drawn.collect()
    }

    fn saved_before<T>(&self, row: i64, draw: impl Fn(&mut G) -> T) -> G {
        let (partition, place) = (row >> ROW_BITS, (row % (1 << ROW_BITS) / STRIDE) as usize);
        let mut saved = self.saved.lock().unwrap_or_else(PoisonError::into_inner);
        let states = saved.entry(partition).or_insert_with(|| vec![G::new(self.seed.wrapping_add(partition))]);
        while states.len() <= place {
            let mut generator = states[states.len() - 1].clone();
            (0..STRIDE).for_each(|_| drop(draw(&mut generator)));
            states.push(generator);
        }
        states[place].clone()
    }
}

#[cfg(test)]
mod tests {
    use super::{ROW_BITS, Seeded, Sequences, XorShift};

    #[test]
    fn a_row_gets_the_same_draw_in_any_order() {
        let mut generator = XorShift::new(8);
        let in_order: Vec<_> = (0..10_000).map(|_| generator.normal()).collect();
        let rows = [9_999, 3, 4, 4_096, 4_095, 8_191, 0];
        let in_second_partition = rows.map(|row| row + (1 << ROW_BITS));
        let drawn = Sequences::new(7).at(&in_second_partition, XorShift::normal);
        assert_eq!(drawn, rows.map(|row| in_order[row as usize]));
    }
}
