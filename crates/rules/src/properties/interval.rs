//! Retention periods, written as Spark's calendar intervals.

use std::time::Duration;

/// Reads `interval 2 weeks 3 days` or `36 hours`. Months and years have no fixed length, and are not accepted.
pub fn parse_interval(text: &str) -> Option<Duration> {
    let text = text.to_lowercase();
    let mut words = text.split_whitespace().peekable();
    words.next_if_eq(&"interval");
    words.peek()?;
    let mut micros: i128 = 0;
    while let Some(amount) = words.next() {
        let unit = words.next()?;
        micros = micros.checked_add(term_micros(amount, unit.strip_suffix('s').unwrap_or(unit))?)?;
    }
    Some(Duration::from_micros(u64::try_from(micros).ok()?))
}

fn term_micros(amount: &str, unit: &str) -> Option<i128> {
    const SECOND: i128 = 1_000_000;
    if unit == "second" && amount.contains('.') {
        return amount.parse::<f64>().ok().filter(|seconds| seconds.is_finite()).map(|seconds| (seconds * 1e6) as i128);
    }
    let count = i128::from(amount.parse::<i64>().ok()?);
    let each = match unit {
        "microsecond" => 1,
        "millisecond" => 1_000,
        "second" => SECOND,
        "minute" => 60 * SECOND,
        "hour" => 3_600 * SECOND,
        "day" => 86_400 * SECOND,
        "week" => 7 * 86_400 * SECOND,
        "month" | "year" if count == 0 => 0,
        _ => return None,
    };
    Some(count * each)
}
