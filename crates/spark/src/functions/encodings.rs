//! Digests, and numbers and bytes as text.

use std::sync::Arc;

use arrow::array::StringArray;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use datafusion_spark::function::{hash, url};
use siltstone_rules::DataType::{self, Binary, Integer, Long, String as Text};
use siltstone_rules::{Error, Result};

use super::{Call, Entry, MANY};
use crate::errors::{bad_parameter, not_supported};
use crate::kernel::Behaviour;
use crate::values::Value;
use crate::values::decimal::{self, Exact, Rounding};
use crate::values::text::{hex, unhex};

pub(super) const FUNCTIONS: &[Entry] = &[
    ("md5", 1, 1, |c| c.cast(&[Binary])?.borrowed(datafusion::functions::crypto::md5(), Text)),
    ("sha sha1", 1, 1, |c| c.cast(&[Binary])?.borrowed(hash::sha1(), Text)),
    ("sha2", 2, 2, |c| Ok(c.cast(&[Binary, Integer])?.borrowed(hash::sha2(), Text)?.nullable_if(true))),
    ("crc32", 1, 1, |c| c.cast(&[Binary])?.borrowed(hash::crc32(), Long)),
    ("xxhash64", 1, MANY, |c| Ok(hashable(c)?.borrowed(hash::xxhash64(), Long)?.nullable_if(false))),
    ("hash", 1, MANY, |c| {
        let types: Vec<_> = c.arguments.iter().map(|one| one.data_type.clone()).collect();
        let hashed = hashable(c)?.with_nulls(Integer, move |values| {
            Ok(i64::from(
                values.iter().zip(&types).fold(42, |seed, (value, kind)| murmur(value, kind, seed)).cast_signed(),
            )
            .into())
        });
        Ok(hashed?.nullable_if(false))
    }),
    ("hex", 1, 1, |c| match c.type_of(0) {
        Binary | Text => c.total(Text, |v| hex(v[0].bytes())),
        _ => c.cast(&[Long])?.total(Text, |v| format!("{:X}", v[0].int())),
    }),
    ("unhex", 1, 1, |c| c.cast(&[Text])?.partial(Binary, |v| unhex(v[0].bytes()).map(Value::Bytes))),
    ("bin", 1, 1, |c| c.cast(&[Long])?.total(Text, |v| format!("{:b}", v[0].int()))),
    ("conv", 3, 3, |c| {
        Ok(c.cast(&[Text, Integer])?
            .fallible(Text, |v| convert(v[0].text(), v[1].int(), v[2].int()))?
            .nullable_if(true))
    }),
    // Spark breaks the lines as MIME does.
    ("base64", 1, 1, |c| {
        c.cast(&[Binary])?
            .total(Text, |v| v[0].bytes().chunks(57).map(|line| STANDARD.encode(line)).collect::<Vec<_>>().join("\r\n"))
    }),
    ("unbase64", 1, 1, |c| {
        c.cast(&[Text])?.fallible(Binary, |v| {
            let digits: Vec<u8> =
                v[0].bytes().iter().copied().filter(|c| c.is_ascii_alphanumeric() || b"+/".contains(c)).collect();
            STANDARD_NO_PAD.decode(digits).map(Value::Bytes).map_err(|error| bad_parameter("unbase64", error))
        })
    }),
    ("encode", 2, 2, |c| in_utf8(c.cast(&[Text])?)?.total(Binary, |v| Value::Bytes(v[0].bytes().to_vec()))),
    ("decode", 2, 2, |c| {
        in_utf8(c.cast(&[Binary, Text])?)?.fallible(Text, |v| {
            let text = std::str::from_utf8(v[0].bytes());
            text.map(Value::from)
                .map_err(|_| Error::invalid_data("MALFORMED_CHARACTER_CODING", "decode: the bytes are not UTF-8"))
        })
    }),
    ("format_number", 2, 2, |c| match (c.type_of(0), c.type_of(1)) {
        (number, places) if number.is_numeric() && places.is_integral() => {
            c.partial(Text, move |v| grouped(&v[0], &number, v[1].int()))
        }
        _ => Err(not_supported("format_number with anything but a number and a count of places")),
    }),
    ("parse_url", 2, 3, |c| Ok(c.cast(&[Text])?.borrowed(url::parse_url(), Text)?.nullable_if(true))),
    ("url_encode", 1, 1, |c| c.cast(&[Text])?.borrowed(url::url_encode(), Text)),
    ("url_decode", 1, 1, |c| c.cast(&[Text])?.borrowed(url::url_decode(), Text)),
    ("uuid", 0, 0, |c| {
        c.columns(Text, Behaviour::Random, |_, rows| {
            Ok(Arc::new(StringArray::from_iter_values((0..rows).map(|_| uuid::Uuid::new_v4().to_string()))))
        })
    }),
];

fn in_utf8(c: Call) -> Result<Call> {
    match c.constant(1)?.text() {
        charset if charset.eq_ignore_ascii_case("utf-8") => Ok(c),
        charset => Err(not_supported(format!("{} with the character set {charset}", c.name))),
    }
}

fn hashable(c: Call) -> Result<Call> {
    let is_unhashable =
        |kind: &DataType| matches!(kind, DataType::Map { .. } | DataType::Variant | DataType::CalendarInterval);
    match c.arguments.iter().position(|one| one.data_type.contains(&is_unhashable)) {
        Some(position) => Err(c.unexpected(position, "without maps and variants")),
        None => Ok(c),
    }
}

/// Spark's variant of Murmur3, which mixes each byte of a tail on its own.
fn murmur(value: &Value, data_type: &DataType, seed: u32) -> u32 {
    let of_bytes = |bytes: &[u8]| {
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
    };
    let float = crate::values::canonical_float(value.float());
    match data_type {
        _ if value.is_null() => seed,
        DataType::Array { element, .. } => value.items().iter().fold(seed, |seed, item| murmur(item, element, seed)),
        DataType::Struct(shape) => value
            .items()
            .iter()
            .zip(&shape.fields)
            .fold(seed, |seed, (item, field)| murmur(item, &field.data_type, seed)),
        Text | Binary => of_bytes(value.bytes()),
        DataType::Boolean => of_bytes(&i32::from(value.is_true()).to_le_bytes()),
        DataType::Float => of_bytes(&(float as f32).to_le_bytes()),
        DataType::Double => of_bytes(&float.to_le_bytes()),
        DataType::Decimal { precision: 19.., .. } => {
            let number = value.unscaled();
            let redundant = (if number < 0 { number.leading_ones() } else { number.leading_zeros() } - 1) / 8;
            of_bytes(&number.to_be_bytes()[redundant as usize..])
        }
        _ if Value::integer(i64::MAX.into(), data_type).is_some() => of_bytes(&(value.unscaled() as i64).to_le_bytes()),
        _ => of_bytes(&(value.int() as i32).to_le_bytes()),
    }
}

/// Numbers are unsigned 64-bit, unless the new base is negative.
fn convert(text: &str, from: i64, to: i64) -> Result<Value> {
    let text = text.trim_matches(' ');
    if !(2..=36).contains(&from) || !(2..=36).contains(&to.abs()) || text.is_empty() {
        return Ok(Value::Null);
    }
    let (is_negative, digits) = text.strip_prefix('-').map_or((false, text), |digits| (true, digits));
    let mut digits = digits.chars().map_while(|digit| digit.to_digit(from as u32));
    let size = digits.try_fold(0_u64, |sum, digit| sum.checked_mul(from as u64)?.checked_add(digit.into()));
    let size = size.ok_or_else(|| crate::errors::overflow(format!("conv('{text}')")))?;
    let is_large = size.cast_signed() < 0;
    let (sign, mut rest) = match (to > 0, is_negative) {
        (true, true) => ("", if is_large { u64::MAX } else { size.wrapping_neg() }),
        (true, false) => ("", size),
        (false, _) if is_large => ("-", size.wrapping_neg()),
        (false, _) => (if is_negative { "-" } else { "" }, size),
    };
    let mut reversed = Vec::new();
    while reversed.is_empty() || rest > 0 {
        reversed
            .extend(char::from_digit((rest % to.unsigned_abs()) as u32, 36).map(|digit| digit.to_ascii_uppercase()));
        rest /= to.unsigned_abs();
    }
    Ok(sign.chars().chain(reversed.into_iter().rev()).collect::<String>().into())
}

/// `1,234.50`
fn grouped(number: &Value, data_type: &DataType, places: i64) -> Option<String> {
    let places = u8::try_from(places).ok()?;
    let plain = match number {
        Value::Float(number) if number.is_nan() => return Some("NaN".to_owned()),
        Value::Float(number) if number.is_infinite() => return Some(if *number < 0.0 { "-∞" } else { "∞" }.to_owned()),
        Value::Float(number) => match format!("{number}") {
            shortest if shortest.split_once('.').is_some_and(|(_, fraction)| fraction.len() > places.into()) => {
                format!("{number:.*}", places.into())
            }
            shortest => shortest,
        },
        exact => {
            let scale = decimal::scale_of(data_type);
            let rounded = Exact::new(exact.unscaled(), scale).rescale(scale.min(places).into(), Rounding::HalfEven)?;
            let sign = if exact.unscaled() < 0 { "-" } else { "" };
            format!("{sign}{}", decimal::plain_text(rounded.unscaled.as_i128().abs(), scale.min(places)))
        }
    };
    let (sign, unsigned) = plain.split_at(usize::from(plain.starts_with('-')));
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let groups: Vec<_> = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    Some(format!(
        "{sign}{}{}{fraction:0<width$}",
        groups.join(","),
        if places > 0 { "." } else { "" },
        width = places.into()
    ))
}
