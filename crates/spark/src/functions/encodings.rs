//! Digests, and numbers and bytes as text.

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD, STANDARD};
use datafusion_spark::function::{hash, url};
use siltstone_rules::DataType::{Binary, Integer, Long, String as Text};
use siltstone_rules::{Class, Error, Result};

use super::{Call, Function};
use crate::errors::{bad_parameter, shortened};
use crate::expression::Typed;
use crate::values::Value;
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
            LENIENT_BASE64.decode(digits).map(Value::Bytes).map_err(|error| bad_parameter("unbase64", error))
        }),
        Function::named("to_binary").alias("try_to_binary").takes([Text]).arguments(1..=2).planned_by(to_binary),
        Function::named("url_encode")
            .arguments(1..=1)
            .planned_by(|call| call.cast(&[Text])?.borrowed(url::url_encode(), Text)),
        Function::named("url_decode").takes([Text]).returns(Text).try_by_row(|row| url_decoded(row[0].text())),
    ]
}

fn to_binary(call: Call) -> Result<Typed> {
    let (is_tried, call) = (call.name == "try_to_binary", call.or_default(1, Typed::string("hex")));
    let Value::Text(format) = call.constant(1)? else { return Typed::null(Binary) };
    let read: fn(&str) -> Option<Vec<u8>> = match format.to_lowercase().as_str() {
        "hex" => |text| unhex(text.as_bytes()),
        "utf-8" | "utf8" => |text| Some(text.into()),
        "base64" => from_base64,
        _ if is_tried => return Typed::null(Binary),
        _ => {
            let message = "the format of to_binary is hex, utf-8 or base64";
            return Err(Error::new(Class::DATATYPE_MISMATCH__INVALID_ARG_VALUE, message));
        }
    };
    call.by_text(
        Binary,
        || (),
        move |(), text| match read(text) {
            None if !is_tried => {
                Err(Error::new(Class::CONVERSION_INVALID_INPUT, format!("'{}' is not {format}", shortened(text)))
                    .with_help("try_to_binary gives NULL for such a value"))
            }
            bytes => Ok(bytes.map(Value::Bytes).into()),
        },
    )
}

/// The padding may be left out, but not be wrong.
fn from_base64(text: &str) -> Option<Vec<u8>> {
    let text: String = text.split_whitespace().collect();
    let digits = text.trim_end_matches('=');
    LENIENT_BASE64
        .decode(digits)
        .ok()
        .filter(|_| [digits.len(), digits.len().next_multiple_of(4)].contains(&text.len()))
}

/// Like Java's, it ignores the unused bits of the last digit.
const LENIENT_BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, NO_PAD.with_decode_allow_trailing_bits(true));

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

fn url_decoded(text: &str) -> Result<Value> {
    let text = text.replace('+', " ");
    let mut parts = text.as_bytes().split(|byte| *byte == b'%');
    let mut bytes = parts.next().unwrap_or_default().to_vec();
    for part in parts {
        let escaped = part.get(..2).and_then(unhex).ok_or_else(|| {
            Error::new(Class::CANNOT_DECODE_URL, format!("in '{}', a % lacks its two digits", shortened(&text)))
                .with_help("try_url_decode gives NULL for such a value")
        })?;
        bytes.extend(escaped.iter().chain(&part[2..]));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned().into())
}
