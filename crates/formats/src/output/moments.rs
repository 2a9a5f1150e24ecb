//! Dates and timestamps as ISO 8601 text, also those so far off that Arrow cannot print them.

use arrow::array::{Array, AsArray, StringArray};
use arrow::datatypes::{DataType, Int64Type, TimeUnit};
use chrono::{DateTime, Datelike};
use siltstone_rules::{Error, Result};

use super::cell::cast;

const NANOS_IN_DAY: i128 = 86_400_000_000_000;
/// The calendar repeats after 400 years.
const NANOS_IN_CYCLE: i128 = 146_097 * NANOS_IN_DAY;

pub fn moments_as_text(array: &dyn Array) -> Result<StringArray> {
    let by_arrow = |array: &dyn Array| cast(array, &DataType::Utf8).map(|text| text.as_string::<i32>().clone());
    by_arrow(array).or_else(|_| {
        let counts = cast(array, &DataType::Int64)?;
        let text = |(row, count): (usize, Option<i64>)| match (by_arrow(&array.slice(row, 1)), count) {
            (_, None) => Ok(None),
            (Ok(text), _) => Ok(Some(text.value(0).to_owned())),
            (Err(error), Some(count)) => far_off(count, array.data_type()).map(Some).ok_or::<Error>(error),
        };
        counts.as_primitive::<Int64Type>().iter().enumerate().map(text).collect()
    })
}

fn far_off(count: i64, data_type: &DataType) -> Option<String> {
    let nanos_in_unit = match data_type {
        DataType::Date32 => NANOS_IN_DAY,
        DataType::Timestamp(TimeUnit::Second, _) => 1_000_000_000,
        DataType::Date64 | DataType::Timestamp(TimeUnit::Millisecond, _) => 1_000_000,
        DataType::Timestamp(TimeUnit::Microsecond, _) => 1000,
        _ => return None,
    };
    let nanos = i128::from(count) * nanos_in_unit;
    let near = DateTime::from_timestamp_micros(i64::try_from(nanos.rem_euclid(NANOS_IN_CYCLE) / 1000).ok()?)?;
    let rest = match data_type {
        DataType::Timestamp(_, Some(_)) => "%m-%dT%H:%M:%S%.fZ",
        DataType::Timestamp(_, None) => "%m-%dT%H:%M:%S%.f",
        _ => "%m-%d",
    };
    Some(format!("{:+05}-{}", i128::from(near.year()) + 400 * nanos.div_euclid(NANOS_IN_CYCLE), near.format(rest)))
}
