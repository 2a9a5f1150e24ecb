//! Partition values: their text in the log, their Arrow form, and their Hive-style folders.

use std::fmt::{Display, LowerExp, Write};
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryArray, BooleanArray, NullArray, PrimitiveArray, StringArray};
use arrow::datatypes::{
    ArrowPrimitiveType, DataType as Arrow, Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type,
    Int32Type, Int64Type, TimeUnit, TimestampMicrosecondType,
};
use arrow::util::display::array_value_to_string;
use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use siltstone_rules::{Class, DataType, Error, Result};
use siltstone_time::{Zone, timestamp_text};

use crate::arrow_types::to_arrow_type;

/// The folder name of a NULL partition value.
pub const NULL_FOLDER: &str = "__HIVE_DEFAULT_PARTITION__";

/// The log's text for one value of a canonical array, as Spark writes it. The empty string becomes NULL.
pub fn to_text(array: &dyn Array, row: usize) -> Result<Option<String>> {
    if array.data_type() == &Arrow::Null || array.is_null(row) {
        return Ok(None);
    }
    let text = match array.data_type() {
        Arrow::Float32 => float_text(array.as_primitive::<Float32Type>().value(row)),
        Arrow::Float64 => float_text(array.as_primitive::<Float64Type>().value(row)),
        Arrow::Binary => binary_text(array.as_binary::<i32>().value(row))?,
        Arrow::Timestamp(TimeUnit::Microsecond, Some(_)) => {
            instant(array, row)?.format("%Y-%m-%dT%H:%M:%S%.6fZ").to_string()
        }
        Arrow::Timestamp(TimeUnit::Microsecond, None) => timestamp_text(instant(array, row)?.timestamp_micros()),
        Arrow::Date32 => {
            let days = array.as_primitive::<Date32Type>().value(row);
            NaiveDate::from_epoch_days(days).ok_or_else(out_of_range)?.to_string()
        }
        nested if nested.is_nested() => return Err(not_a_partition_type(nested)),
        _ => array_value_to_string(array, row).map_err(Error::wrap)?,
    };
    Ok(Some(text).filter(|text| !text.is_empty()))
}

/// The text in a folder's name. It differs from the log's only for a timestamp, which is shown in `time_zone`.
pub fn to_folder_text(array: &dyn Array, row: usize, time_zone: &str) -> Result<Option<String>> {
    match array.data_type() {
        Arrow::Timestamp(TimeUnit::Microsecond, Some(_)) if array.is_valid(row) => {
            Ok(Some(timestamp_text(Zone::parse(time_zone)?.to_local(instant(array, row)?.timestamp_micros()))))
        }
        _ => to_text(array, row),
    }
}

/// Partition values as a canonical array. A timestamp without an offset is read in `time_zone`.
pub fn to_array<'a>(
    texts: impl IntoIterator<Item = Option<&'a str>>,
    data_type: &DataType,
    time_zone: &str,
) -> Result<ArrayRef> {
    let texts = texts.into_iter().map(|text| text.filter(|text| !text.is_empty()));
    Ok(match data_type {
        DataType::Null => Arc::new(NullArray::new(texts.count())),
        DataType::String | DataType::Char(_) | DataType::Varchar(_) => Arc::new(texts.collect::<StringArray>()),
        DataType::Binary => Arc::new(texts.collect::<BinaryArray>()),
        DataType::Boolean => {
            let values = parse_all(texts, data_type, |text| text.to_ascii_lowercase().parse().ok())?;
            Arc::new(BooleanArray::from(values))
        }
        DataType::Byte => primitives::<Int8Type>(texts, data_type, |text| text.parse().ok())?,
        DataType::Short => primitives::<Int16Type>(texts, data_type, |text| text.parse().ok())?,
        DataType::Integer => primitives::<Int32Type>(texts, data_type, |text| text.parse().ok())?,
        DataType::Long => primitives::<Int64Type>(texts, data_type, |text| text.parse().ok())?,
        DataType::Float => primitives::<Float32Type>(texts, data_type, |text| text.parse().ok())?,
        DataType::Double => primitives::<Float64Type>(texts, data_type, |text| text.parse().ok())?,
        DataType::Decimal { precision, scale } => {
            primitives::<Decimal128Type>(texts, data_type, |text| parse_decimal(text, *precision, *scale))?
        }
        DataType::Date => {
            primitives::<Date32Type>(texts, data_type, |text| Some(parse_clock(text)?.date().to_epoch_days()))?
        }
        DataType::Timestamp | DataType::TimestampNtz => {
            let zone = if *data_type == DataType::Timestamp { Zone::parse(time_zone)? } else { Zone::UTC };
            primitives::<TimestampMicrosecondType>(texts, data_type, |text| parse_timestamp(text, zone))?
        }
        other => return Err(not_a_partition_type(other)),
    })
}

/// The folder of a partition, such as `day=2024-01-01/city=a%2Fb`, without a slash at either end.
pub fn folder<'a>(values: impl IntoIterator<Item = (&'a str, Option<&'a str>)>) -> String {
    let level = |(column, value): (&str, Option<&str>)| {
        let value = value.filter(|text| !text.is_empty()).map_or_else(|| NULL_FOLDER.to_owned(), escape_folder_name);
        format!("{}={value}", escape_folder_name(column))
    };
    values.into_iter().map(level).collect::<Vec<_>>().join("/")
}

/// Escapes what Hive escapes in a folder's name.
pub fn escape_folder_name(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_ascii_control() || "\"#%'*/:=?\\{[]^".contains(letter) {
            let _ = write!(escaped, "%{:02X}", u32::from(letter));
        } else {
            escaped.push(letter);
        }
    }
    escaped
}

fn primitives<'a, T: ArrowPrimitiveType>(
    texts: impl Iterator<Item = Option<&'a str>>,
    data_type: &DataType,
    parse: impl Fn(&str) -> Option<T::Native>,
) -> Result<ArrayRef> {
    let values: PrimitiveArray<T> = parse_all(texts, data_type, parse)?.into_iter().collect();
    Ok(Arc::new(values.with_data_type(to_arrow_type(data_type))))
}

fn parse_all<'a, T>(
    texts: impl Iterator<Item = Option<&'a str>>,
    data_type: &DataType,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Vec<Option<T>>> {
    let invalid = |text: &str| {
        let message = format!("the partition value {text:?} is not a valid {data_type}");
        Error::new(Class::DELTA_FAILED_CAST_PARTITION_VALUE, message)
    };
    texts.map(|text| text.map(|text| parse(text.trim()).ok_or_else(|| invalid(text))).transpose()).collect()
}

/// Reads plain and scientific notation, and refuses to round.
fn parse_decimal(text: &str, precision: u8, scale: u8) -> Option<i128> {
    let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
    let shift = i64::from(exponent.parse::<i32>().ok()?) + i64::from(scale) - i64::try_from(fraction.len()).ok()?;
    let factor = 10_i128.checked_pow(u32::try_from(shift.unsigned_abs()).ok()?)?;
    let unscaled =
        if shift >= 0 { digits.checked_mul(factor)? } else { (digits % factor == 0).then(|| digits / factor)? };
    (unscaled.unsigned_abs() < 10_u128.checked_pow(precision.into())?).then_some(unscaled)
}

fn parse_clock(text: &str) -> Option<NaiveDateTime> {
    let (date, time) = text.split_once([' ', 'T']).unwrap_or((text, "00:00:00"));
    Some(date.parse::<NaiveDate>().ok()?.and_time(time.parse::<NaiveTime>().ok()?))
}

fn parse_timestamp(text: &str, zone: Zone) -> Option<i64> {
    if let Some(utc) = text.strip_suffix('Z') {
        return Some(parse_clock(utc)?.and_utc().timestamp_micros());
    }
    let Some(clock) = parse_clock(text) else {
        return Some(DateTime::parse_from_rfc3339(text).ok()?.timestamp_micros());
    };
    Some(zone.to_instant(clock.and_utc().timestamp_micros()))
}

fn instant(array: &dyn Array, row: usize) -> Result<DateTime<Utc>> {
    let micros = array.as_primitive::<TimestampMicrosecondType>().value(row);
    DateTime::from_timestamp_micros(micros).ok_or_else(out_of_range)
}

/// Java's spelling, so that Spark and Siltstone name one partition alike.
fn float_text<F: Copy + Display + LowerExp + Into<f64>>(value: F) -> String {
    let with_point = |digits: &str| if digits.contains('.') { digits.to_owned() } else { format!("{digits}.0") };
    match value.into() {
        f64::INFINITY => "Infinity".to_owned(),
        f64::NEG_INFINITY => "-Infinity".to_owned(),
        wide if wide.is_nan() => "NaN".to_owned(),
        wide if wide == 0.0 || (1e-3..1e7).contains(&wide.abs()) => with_point(&value.to_string()),
        _ => {
            let text = format!("{value:e}");
            let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
            format!("{}E{exponent}", with_point(digits))
        }
    }
}

fn binary_text(bytes: &[u8]) -> Result<String> {
    String::from_utf8(bytes.to_vec()).map_err(|_| {
        let message = "a binary partition value is not UTF-8, so the log cannot hold it unchanged";
        Error::new(Class::DELTA_FAILED_CAST_PARTITION_VALUE, message)
            .with_help("partition by a text form of the column, such as hex(column)")
    })
}

fn out_of_range() -> Error {
    Error::new(Class::DELTA_FAILED_CAST_PARTITION_VALUE, "a partition value's year is out of range")
}

fn not_a_partition_type(data_type: impl Display) -> Error {
    Error::new(
        Class::DELTA_INVALID_PARTITION_COLUMN_TYPE,
        format!("a partition column cannot have the type {data_type}"),
    )
}
