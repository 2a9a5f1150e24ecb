//! Greenwald and Khanna's summary of many numbers, from which `percentile_approx` picks.
//!
//! It is compressed when Spark's is, so that the rows of one partition give Spark's answer. A part hands its waiting
//! numbers on as they are: until [`MOST_WAITING`] have come, it does not matter how the rows are split or ordered.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Float64Array};
use arrow::datatypes::Float64Type;
use datafusion::common::ScalarValue;
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::Accumulator;
use siltstone_rules::DataType;

use super::kept_values::{counted, list_of};

const MOST_WAITING: usize = 50_000;

/// Counts are whole numbers, and are held as DOUBLEs so that a summary is one array of those.
#[derive(Debug, Clone, Copy)]
struct Sample {
    value: f64,
    /// How many numbers it stands for, back to the sample before it.
    weight: f64,
    /// How much higher its rank may be than the weights say.
    slack: f64,
}

#[derive(Debug, Clone)]
pub(super) struct QuantileSummary {
    /// As a share of the count.
    error: f64,
    samples: Vec<Sample>,
    waiting: Vec<f64>,
    /// The one fraction that the result must answer for, if there is only one.
    only_fraction: Option<f64>,
}

impl QuantileSummary {
    pub fn new(accuracy: i32) -> Self {
        Self { error: 1.0 / f64::from(accuracy), samples: Vec::new(), waiting: Vec::new(), only_fraction: None }
    }

    pub fn only_at(self, fraction: f64) -> Self {
        Self { only_fraction: Some(fraction), ..self }
    }

    /// The number of samples, the three parts of each, and the waiting numbers.
    fn numbers(&self) -> impl Iterator<Item = f64> {
        let samples = self.samples.iter().flat_map(|sample| [sample.value, sample.weight, sample.slack]);
        [self.samples.len() as f64].into_iter().chain(samples).chain(self.waiting.iter().copied())
    }

    /// Takes in the [`Self::numbers`] of another summary.
    pub fn merge(&mut self, numbers: &[f64]) {
        let parts = numbers.split_first().and_then(|(count, rest)| rest.split_at_checked(3 * *count as usize));
        let (samples, waiting) = parts.unwrap_or_default();
        self.interleave(
            samples.as_chunks().0.iter().map(|&[value, weight, slack]| Sample { value, weight, slack }).collect(),
        );
        waiting.iter().for_each(|number| self.add(*number));
    }

    fn add(&mut self, number: f64) {
        self.waiting.push(number);
        if self.waiting.len() == MOST_WAITING {
            self.settle();
        }
    }

    /// How far a rank may be off among so many numbers.
    fn leeway(&self, count: f64) -> f64 {
        2.0 * self.error * count
    }

    fn interleave(&mut self, others: Vec<Sample>) {
        if self.samples.is_empty() || others.is_empty() {
            return self.samples.extend(others);
        }
        // Between the other side's samples, a rank is as uncertain as theirs.
        let loosened = |own: &[Sample], other: &[Sample]| {
            let (more, among) = (self.leeway(count(other)).floor(), other[0].value..=other[other.len() - 1].value);
            let loosen =
                |it: &Sample| Sample { slack: it.slack + if among.contains(&it.value) { more } else { 0.0 }, ..*it };
            own.iter().map(loosen).collect::<Vec<_>>()
        };
        self.samples = [loosened(&others, &self.samples), loosened(&self.samples, &others)].concat();
        self.samples.sort_by(|a, b| a.value.total_cmp(&b.value));
        self.compress();
    }

    /// Makes samples of the waiting numbers. The rank of a new least or greatest is certain.
    pub fn settle(&mut self) {
        if self.waiting.is_empty() {
            return;
        }
        self.waiting.sort_unstable_by(f64::total_cmp);
        let (before, waiting) = (count(&self.samples), std::mem::take(&mut self.waiting));
        let mut old = std::mem::take(&mut self.samples).into_iter().peekable();
        for (taken, &value) in (1..).zip(&waiting) {
            self.samples.extend(std::iter::from_fn(|| old.next_if(|sample| sample.value <= value)));
            let is_outermost = self.samples.is_empty() || (taken == waiting.len() && old.peek().is_none());
            let slack = if is_outermost { 0.0 } else { self.leeway(before + taken as f64).floor() };
            self.samples.push(Sample { value, weight: 1.0, slack });
        }
        self.samples.extend(old);
        self.compress();
    }

    /// From the top down, a sample takes in those below it as far as the error allows. The least always stays.
    fn compress(&mut self) {
        let (leeway, mut kept) = (self.leeway(count(&self.samples)), Vec::<Sample>::new());
        for (at, sample) in self.samples.iter().enumerate().rev() {
            match kept.last_mut() {
                Some(above) if at > 0 && sample.weight + above.weight + above.slack < leeway => {
                    above.weight += sample.weight
                }
                _ => kept.push(*sample),
            }
        }
        kept.reverse();
        self.samples = kept;
    }

    /// The first sample whose rank is near enough, once the summary is settled.
    pub fn at(&self, fraction: f64) -> Option<f64> {
        let (least, greatest) = (self.samples.first()?, self.samples.last()?);
        let widest = self.samples.iter().map(|sample| sample.weight + sample.slack).fold(0.0, f64::max);
        let (near, rank, mut reached) = ((widest / 2.0).floor(), (fraction * count(&self.samples)).ceil(), 0.0);
        let is_near = |sample: &&Sample| {
            reached += sample.weight;
            (reached + sample.slack - near..=reached + near).contains(&rank)
        };
        Some(match fraction {
            _ if fraction <= self.error => least.value,
            _ if fraction >= 1.0 - self.error => greatest.value,
            _ => self.samples.iter().find(is_near).unwrap_or(greatest).value,
        })
    }
}

fn count(samples: &[Sample]) -> f64 {
    samples.iter().map(|sample| sample.weight).sum()
}

impl Accumulator for QuantileSummary {
    fn update_batch(&mut self, inputs: &[ArrayRef]) -> EngineResult<()> {
        counted(inputs)?.as_primitive::<Float64Type>().iter().flatten().for_each(|number| self.add(number));
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> EngineResult<()> {
        let parts = states[0].as_list::<i32>().iter().flatten();
        parts.for_each(|numbers| self.merge(numbers.as_primitive::<Float64Type>().values()));
        Ok(())
    }

    fn evaluate(&mut self) -> EngineResult<ScalarValue> {
        // A window asks again after more rows.
        let mut settled = self.clone();
        settled.settle();
        if let Some(value) = self.only_fraction.and_then(|fraction| settled.at(fraction)) {
            settled.samples = vec![Sample { value, weight: 1.0, slack: 0.0 }];
        }
        list_of(Arc::new(Float64Array::from_iter_values(settled.numbers())), DataType::Double)
    }

    fn state(&mut self) -> EngineResult<Vec<ScalarValue>> {
        Ok(vec![list_of(Arc::new(Float64Array::from_iter_values(self.numbers())), DataType::Double)?])
    }

    fn size(&self) -> usize {
        size_of_val(self) + self.samples.capacity() * size_of::<Sample>() + self.waiting.capacity() * size_of::<f64>()
    }
}

#[cfg(test)]
mod tests {
    use super::QuantileSummary;

    #[test]
    fn merged_parts_stay_small_and_within_the_error() {
        const COUNT: u64 = 400_009;
        let mut whole = QuantileSummary::new(100);
        for part in 0..3 {
            let mut own = QuantileSummary::new(100);
            (part..COUNT).step_by(3).for_each(|at| own.add((at * 7919 % COUNT) as f64));
            whole.merge(&own.numbers().collect::<Vec<_>>());
        }
        whole.settle();
        assert!(whole.samples.len() < 5_000, "{}", whole.samples.len());
        for fraction in [0.0, 0.03, 0.5, 0.77, 1.0] {
            assert!((whole.at(fraction).unwrap() / COUNT as f64 - fraction).abs() <= 0.0101, "{fraction}");
        }
    }
}
