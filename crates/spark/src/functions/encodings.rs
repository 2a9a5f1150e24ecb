//! Digests, and numbers and bytes as text.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use datafusion_spark::function::{hash, url};
use siltstone_rules::DataType::{self, Binary, Integer, Long, String as Text};
use siltstone_rules::{Class, Error, Result};

use super::{Call, Function};
use crate::errors::{bad_parameter, not_supported};
use crate::values::Value;
use crate::values::decimal::{self, Exact, Rounding};
use crate::values::text::{hex, unhex};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("md5")
            .arguments(1..=1)
            .planned_by(|call| call.cast(&[Binary])?.borrowed(datafusion::functions::crypto::md5(), Text)),
        Function::named("sha")
            .alias("sha1")
            .arguments(1..=1)
            .planned_by(|call| call.cast(&[Binary])?.borrowed(hash::sha1(), Text)),
        Function::named("sha2")
            .arguments(2..=2)
            .planned_by(|call| Ok(call.cast(&[Binary, Integer])?.borrowed(hash::sha2(), Text)?.nullable_if(true))),
        Function::named("crc32")
            .arguments(1..=1)
            .planned_by(|call| call.cast(&[Binary])?.borrowed(hash::crc32(), Long)),
        Function::named("hex").arguments(1..=1).planned_by(|call| match call.type_of(0) {
            Binary | Text => call.by_row(Text, |row| hex(row[0].bytes())),
            _ => call.cast(&[Long])?.by_row(Text, |row| format!("{:X}", row[0].int())),
        }),
        Function::named("unhex")
            .takes([Text])
            .returns(Binary)
            .by_row_or_null(|row| unhex(row[0].bytes()).map(Value::Bytes)),
        Function::named("bin").takes([Long]).returns(Text).by_row(|row| format!("{:b}", row[0].int())),
        Function::named("conv").arguments(3..=3).planned_by(|call| {
            Ok(call
                .cast(&[Text, Integer])?
                .try_by_row(Text, |row| convert(row[0].text(), row[1].int(), row[2].int()))?
                .nullable_if(true))
        }),
        // Spark breaks the lines as MIME does.
        Function::named("base64")
            .takes([Binary])
            .returns(Text)
            .by_row(|row| row[0].bytes().chunks(57).map(|line| STANDARD.encode(line)).collect::<Vec<_>>().join("\r\n")),
        Function::named("unbase64").takes([Text]).returns(Binary).try_by_row(|row| {
            let digits: Vec<u8> = row[0]
                .bytes()
                .iter()
                .copied()
                .filter(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte))
                .collect();
            STANDARD_NO_PAD.decode(digits).map(Value::Bytes).map_err(|error| bad_parameter("unbase64", error))
        }),
        Function::named("encode").arguments(2..=2).planned_by(|call| {
            in_utf8(call.cast(&[Text])?)?.by_row(Binary, |row| Value::Bytes(row[0].bytes().to_vec()))
        }),
        Function::named("decode").arguments(2..=2).planned_by(|call| {
            in_utf8(call.cast(&[Binary, Text])?)?.try_by_row(Text, |row| {
                let text = std::str::from_utf8(row[0].bytes());
                text.map(Value::from)
                    .map_err(|_| Error::new(Class::MALFORMED_CHARACTER_CODING, "decode: the bytes are not UTF-8"))
            })
        }),
        Function::named("format_number").arguments(2..=2).planned_by(|call| match (call.type_of(0), call.type_of(1)) {
            (number, places) if number.is_numeric() && places.is_integral() => {
                call.by_row_or_null(Text, move |row| grouped(&row[0], &number, row[1].int()))
            }
            _ => Err(not_supported("format_number with anything but a number and a count of places")),
        }),
        Function::named("url_encode")
            .arguments(1..=1)
            .planned_by(|call| call.cast(&[Text])?.borrowed(url::url_encode(), Text)),
        Function::named("url_decode")
            .arguments(1..=1)
            .planned_by(|call| call.cast(&[Text])?.borrowed(url::url_decode(), Text)),
    ]
}

fn in_utf8(call: Call) -> Result<Call> {
    match call.constant(1)?.text() {
        charset if charset.eq_ignore_ascii_case("utf-8") => Ok(call),
        charset => Err(not_supported(format!("{} with the character set {charset}", call.name))),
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
