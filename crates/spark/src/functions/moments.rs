//! The central moments of some numbers, kept up one number at a time, which loses fewer digits than sums of powers.

use crate::values::Value;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Moments {
    count: f64,
    mean: f64,
    /// The sums of the distances from the mean, to the second, third and fourth power.
    second: f64,
    third: f64,
    fourth: f64,
}

impl Moments {
    /// The inverse of [`Self::values`]. No values stand for no numbers.
    pub fn of(values: &[Value]) -> Self {
        let [count, mean, second, third, fourth] = std::array::from_fn(|at| values.get(at).map_or(0.0, Value::float));
        Self { count, mean, second, third, fourth }
    }

    pub fn values(self) -> Vec<Value> {
        [self.count, self.mean, self.second, self.third, self.fourth].map(Value::Float).into()
    }

    pub fn with(self, number: f64) -> Self {
        let (count, distance) = (self.count + 1.0, number - self.mean);
        let step = distance / count;
        let (distance2, step2) = (distance * distance, step * step);
        let second = self.second + distance * (distance - step);
        let third = self.third - 3.0 * step * second + distance * (distance2 - step2);
        let fourth =
            self.fourth - 4.0 * step * third - 6.0 * step2 * second + distance * (distance * distance2 - step * step2);
        Self { count, mean: self.mean + step, second, third, fourth }
    }

    pub fn merged(self, other: Self) -> Self {
        if self.count == 0.0 || other.count == 0.0 {
            return if self.count == 0.0 { other } else { self };
        }
        let (ours, theirs, distance) = (self.count, other.count, other.mean - self.mean);
        let step = distance / (ours + theirs);
        let spread = distance * step * ours * theirs;
        let third = spread * step * (ours - theirs) + 3.0 * step * (ours * other.second - theirs * self.second);
        let fourth = spread * step * step * (ours * ours - ours * theirs + theirs * theirs)
            + 6.0 * step * step * (ours * ours * other.second + theirs * theirs * self.second)
            + 4.0 * step * (ours * other.third - theirs * self.third);
        Self {
            count: ours + theirs,
            mean: self.mean + step * theirs,
            second: self.second + other.second + spread,
            third: self.third + other.third + third,
            fourth: self.fourth + other.fourth + fourth,
        }
    }

    /// Nothing where the numbers do not vary.
    pub fn skewness(self) -> Option<f64> {
        (self.second != 0.0).then(|| self.count.sqrt() * self.third / (self.second * self.second * self.second).sqrt())
    }

    /// The excess over a normal distribution's. Nothing where the numbers do not vary.
    pub fn kurtosis(self) -> Option<f64> {
        (self.second != 0.0).then(|| self.count * self.fourth / (self.second * self.second) - 3.0)
    }
}

#[cfg(test)]
mod tests {
    use super::Moments;

    #[test]
    fn parts_merge_to_the_whole() {
        let of = |numbers: &[f64]| numbers.iter().copied().fold(Moments::default(), Moments::with);
        let numbers = [3.0, -7.5, 12.0, 12.0, 40.25, 0.0, 1.0];
        for cut in 0..=numbers.len() {
            let merged = of(&numbers[..cut]).merged(of(&numbers[cut..]));
            for (part, whole) in merged.values().iter().zip(of(&numbers).values()) {
                assert!((part.float() / whole.float() - 1.0).abs() < 1e-12, "{cut}");
            }
        }
    }
}
