//! Digests, and numbers and bytes as text.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, StringArray};
use arrow::buffer::OffsetBuffer;
use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD, STANDARD};
use datafusion::common::utils::hex::{HexCase, encode_bytes_into, encode_u64};
use datafusion_spark::function::{hash, math};
use siltstone_rules::DataType::{Binary, Integer, Long, String as Text};
use siltstone_rules::{Class, Error, Result};

use super::rows::{Rows, ensure_room};
use super::{Call, Function};
use crate::errors::{bad_parameter, overflow, shortened};
use crate::expression::Typed;
use crate::values::Value;
use crate::values::md5::hex_digests;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("md5").arguments(1..=1).planned_by(|call| of_bytes(call)?.infallible(Text, md5)),
        Function::named("sha")
            .alias("sha1")
            .takes([Binary])
            .planned_by(|call| call.borrowed_infallible(hash::sha1(), Text)),
        Function::named("sha2")
            .takes([Binary, Integer])
            .planned_by(|call| Ok(call.borrowed(hash::sha2(), Text)?.nullable_if(true))),
        Function::named("crc32").takes([Binary]).planned_by(|call| call.borrowed_infallible(hash::crc32(), Long)),
        Function::named("hex").arguments(1..=1).planned_by(|call| match call.type_of(0) {
            Binary | Text => call
                .infallible(Text, |rows| rows.write(|out, bytes: &[u8]| encode_bytes_into(bytes, HexCase::Upper, out))),
            _ => call.cast(&[Long])?.infallible(Text, |rows| {
                rows.write(|out: &mut Vec<u8>, number: i64| {
                    out.extend_from_slice(encode_u64(number.cast_unsigned(), HexCase::Upper, &mut [0; 16]));
                })
            }),
        }),
        Function::named("unhex")
            .takes([Text])
            .planned_by(|call| Ok(call.borrowed_infallible(math::unhex(), Binary)?.nullable_if(true))),
        Function::named("bin").takes([Long]).planned_by(|call| call.borrowed_infallible(math::bin(), Text)),
        Function::named("conv").takes([Text, Integer, Integer]).planned_by(|call| {
            let saturates = call.is_lenient();
            let converted = call.fallible(Text, move |rows| {
                rows.write_or_null(|out, (text, from, to)| convert(out, text, (from, to), saturates))
            });
            Ok(converted?.nullable_if(true))
        }),
        Function::named("base64")
            .arguments(1..=1)
            .planned_by(|call| of_bytes(call)?.infallible(Text, |rows| rows.write(push_base64))),
        Function::named("unbase64").takes([Text]).returns(Binary).fallible(|rows| {
            let mut digits = Vec::new();
            rows.try_write(|out, text: &[u8]| {
                digits.clear();
                digits.extend(text.iter().filter(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte)));
                // As in Java's MIME, any other character is skipped, and so is more padding than is needed.
                let count = digits.iter().position(|byte| *byte == b'=').unwrap_or(digits.len());
                let padding = &digits[count..];
                let is_padded_well = padding.iter().all(|byte| *byte == b'=')
                    && (count % 4 == 3 || (count % 4 == 2 && text.windows(2).any(|pair| pair == b"==")));
                let decoded =
                    (padding.is_empty() || is_padded_well).then(|| LENIENT_BASE64.decode_vec(&digits[..count], out));
                decoded.and_then(Result::ok).ok_or_else(|| {
                    bad_parameter("unbase64", format!("'{}' is not base64", shortened(&String::from_utf8_lossy(text))))
                        .with_help("try_to_binary with the format base64 gives NULL for such a value")
                })
            })
        }),
        Function::named("to_binary").alias("try_to_binary").takes([Text]).arguments(1..=2).planned_by(to_binary),
        Function::named("url_encode").takes([Text]).returns(Text).infallible(|rows| rows.write(push_url_encoded)),
        Function::named("url_decode").takes([Text]).returns(Text).fallible(url_decode),
        Function::named("try_url_decode")
            .takes([Text])
            .planned_by(|call| call.lenient(&[Class::CANNOT_DECODE_URL], Text, url_decode)),
    ]
}

/// Text needs no cast to be read as bytes.
fn of_bytes(call: Call) -> Result<Call> {
    if call.type_of(0).is_string() { Ok(call) } else { call.cast(&[Binary]) }
}

fn md5(rows: Rows) -> Result<ArrayRef> {
    const DIGITS: usize = 32;
    ensure_room(rows.count * DIGITS)?;
    let message = rows.reader::<&[u8]>(0)?;
    let digests = hex_digests(rows.count, |row| message(row).unwrap_or_default());
    let (offsets, nulls) = (OffsetBuffer::from_repeated_length(DIGITS, rows.count), rows.array(0).nulls().cloned());
    Ok(Arc::new(StringArray::try_new(offsets, digests.into(), nulls).map_err(Error::wrap)?))
}

/// Spark breaks the lines as MIME does.
fn push_base64(out: &mut String, bytes: &[u8]) {
    for (number, line) in bytes.chunks(57).enumerate() {
        out.push_str(if number > 0 { "\r\n" } else { "" });
        STANDARD.encode_string(line, out);
    }
}

fn to_binary(call: Call) -> Result<Typed> {
    let (is_tried, call) = (call.name == "try_to_binary", call.or_default(1, Typed::string("hex")));
    let Value::Text(format) = call.constant(1)? else { return Typed::null(Binary) };
    let push: fn(&mut Vec<u8>, &str) -> Option<()> = match format.to_lowercase().as_str() {
        "hex" => push_from_hex,
        "utf-8" | "utf8" => |out, text| {
            out.extend_from_slice(text.as_bytes());
            Some(())
        },
        "base64" => push_from_base64,
        _ if is_tried => return Typed::null(Binary),
        _ => {
            let message = "the format of to_binary is hex, utf-8 or base64";
            return Err(Error::new(Class::DATATYPE_MISMATCH__INVALID_ARG_VALUE, message));
        }
    };
    let bytes = call.fallible(Binary, move |rows| {
        rows.write_or_null(|out, text: &str| match push(out, text) {
            None if !is_tried => {
                Err(Error::new(Class::CONVERSION_INVALID_INPUT, format!("'{}' is not {format}", shortened(text)))
                    .with_help("try_to_binary gives NULL for such a value"))
            }
            outcome => Ok(outcome.is_some()),
        })
    });
    Ok(bytes?.nullable_if(true))
}

fn byte_of_hex(digits: &[u8]) -> Option<u8> {
    digits.iter().try_fold(0, |sum, digit| Some(sum * 16 + char::from(*digit).to_digit(16)? as u8))
}

/// An odd first digit is a byte of its own.
fn push_from_hex(out: &mut Vec<u8>, text: &str) -> Option<()> {
    text.as_bytes().rchunks(2).rev().try_for_each(|digits| byte_of_hex(digits).map(|byte| out.push(byte)))
}

/// The padding may be left out, but not be wrong.
fn push_from_base64(out: &mut Vec<u8>, text: &str) -> Option<()> {
    if text.contains(char::is_whitespace) {
        return push_from_base64(out, &text.split_whitespace().collect::<String>());
    }
    let digits = text.trim_end_matches('=');
    [digits.len(), digits.len().next_multiple_of(4)].contains(&text.len()).then_some(())?;
    LENIENT_BASE64.decode_vec(digits, out).ok()
}

/// Like Java's, it ignores the unused bits of the last digit.
const LENIENT_BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, NO_PAD.with_decode_allow_trailing_bits(true));

/// Numbers are unsigned 64-bit, unless the new base is negative. False for NULL.
fn convert(out: &mut Vec<u8>, text: &str, (from, to): (i64, i64), saturates: bool) -> Result<bool> {
    let text = text.trim_matches(' ');
    if !(2..=36).contains(&from) || !(2..=36).contains(&to.abs()) || text.is_empty() {
        return Ok(false);
    }
    let (is_negative, digits) = text.strip_prefix('-').map_or((false, text), |digits| (true, digits));
    let mut digits = digits.chars().map_while(|digit| digit.to_digit(from as u32));
    let size = digits.try_fold(0_u64, |sum, digit| sum.checked_mul(from as u64)?.checked_add(digit.into()));
    let size =
        size.or(saturates.then_some(u64::MAX)).ok_or_else(|| overflow(format!("conv('{}')", shortened(text))))?;
    let is_large = size.cast_signed() < 0;
    let (has_sign, mut rest) = match (to > 0, is_negative) {
        (true, true) => (false, if is_large { u64::MAX } else { size.wrapping_neg() }),
        (true, false) => (false, size),
        (false, _) if is_large => (true, size.wrapping_neg()),
        (false, _) => (is_negative, size),
    };
    out.extend(has_sign.then_some(b'-'));
    let start = out.len();
    while out.len() == start || rest > 0 {
        out.push(b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[(rest % to.unsigned_abs()) as usize]);
        rest /= to.unsigned_abs();
    }
    out[start..].reverse();
    Ok(true)
}

/// As an HTML form is sent.
fn push_url_encoded(out: &mut Vec<u8>, text: &[u8]) {
    for byte in text {
        match byte {
            b' ' => out.push(b'+'),
            b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'*' | b'-' | b'.' | b'_' => out.push(*byte),
            _ => {
                out.push(b'%');
                encode_bytes_into(&[*byte], HexCase::Upper, out);
            }
        }
    }
}

fn url_decode(rows: Rows) -> Result<ArrayRef> {
    let mut bytes = Vec::new();
    rows.try_write(|out: &mut String, text: &str| {
        bytes.clear();
        let mut rest = text.as_bytes();
        while let [first, after @ ..] = rest {
            let (byte, width) = match first {
                b'%' => (after.get(..2).and_then(byte_of_hex), 3),
                b'+' => (Some(b' '), 1),
                plain => (Some(*plain), 1),
            };
            bytes.push(byte.ok_or_else(|| {
                Error::new(Class::CANNOT_DECODE_URL, format!("in '{}', a % lacks its two digits", shortened(text)))
                    .with_help("try_url_decode gives NULL for such a value")
            })?);
            rest = &rest[width..];
        }
        out.push_str(&String::from_utf8_lossy(&bytes));
        Ok(())
    })
}
