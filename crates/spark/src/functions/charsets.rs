//! Text as bytes in a character set, and back.

use datafusion::logical_expr::Operator;
use siltstone_rules::DataType::{Binary, Boolean, String as Text};
use siltstone_rules::{Class, Error, Result};

use super::{Call, Function, MANY};
use crate::errors::bad_parameter;
use crate::expression::Typed;
use crate::expression::comparison::compare;
use crate::values::Value;

pub(super) fn functions() -> Vec<Function> {
    let text_in = |value: &Value| str::from_utf8(value.bytes()).ok().map(Value::from);
    let of_bytes = |name| Function::named(name).arguments(1..=1);
    vec![
        Function::named("encode").takes([Text, Text]).returns(Binary).try_by_row(|row| {
            Charset::named(row[1].text())?.encode(row[0].text()).map(Value::Bytes).ok_or_else(|| malformed(&row[1]))
        }),
        Function::named("decode").arguments(2..=MANY).planned_by(|call| match call.count() {
            2 => call.cast(&[Binary, Text])?.try_by_row(Text, |row| {
                Charset::named(row[1].text())?.decode(row[0].bytes()).map(Value::Text).ok_or_else(|| malformed(&row[1]))
            }),
            _ => looked_up(&call),
        }),
        of_bytes("is_valid_utf8")
            .planned_by(|call| text_or_bytes(call)?.by_row(Boolean, |row| str::from_utf8(row[0].bytes()).is_ok())),
        of_bytes("make_valid_utf8").planned_by(|call| {
            text_or_bytes(call)?.by_row(Text, |row| String::from_utf8_lossy(row[0].bytes()).into_owned())
        }),
        of_bytes("try_validate_utf8")
            .planned_by(move |call| text_or_bytes(call)?.by_row_or_null(Text, move |row| text_in(&row[0]))),
        of_bytes("validate_utf8").planned_by(move |call| {
            text_or_bytes(call)?.try_by_row(Text, move |row| {
                text_in(&row[0]).ok_or_else(|| {
                    Error::new(Class::INVALID_UTF8_STRING, "the bytes are not UTF-8")
                        .with_help("try_validate_utf8 gives NULL for them, and make_valid_utf8 mends them")
                })
            })
        }),
    ]
}

/// A cast to text would mend the bytes.
fn text_or_bytes(call: Call) -> Result<Call> {
    if call.type_of(0) == Binary { Ok(call) } else { call.cast(&[Text]) }
}

/// `decode(value, sought, result, ..., otherwise)`, in which NULL equals NULL.
fn looked_up(call: &Call) -> Result<Typed> {
    call.builder.once(call.get(0), |value| {
        let (pairs, otherwise) = call.arguments[1..].as_chunks::<2>();
        // Without one, it is a NULL of the type STRING, with which the results must meet.
        let otherwise = otherwise.first().cloned().map_or_else(|| Typed::null(Text), Ok)?;
        let arm = |[sought, result]: &[Typed; 2]| {
            Ok((compare(value.clone(), Operator::IsNotDistinctFrom, sought.clone(), call.context())?, result.clone()))
        };
        call.builder.choose(pairs.iter().map(arm).collect::<Result<_>>()?, Some(otherwise))
    })
}

fn malformed(charset: &Value) -> Error {
    Error::new(Class::MALFORMED_CHARACTER_CODING, format!("a value has no counterpart in {}", charset.text()))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Charset {
    /// One byte for each character up to this one.
    UpTo(u8),
    Utf8,
    /// Big-endian, unless a mark at the start says otherwise.
    Utf16,
    Utf16Big,
    Utf16Little,
    Utf32,
}

impl Charset {
    fn named(name: &str) -> Result<Self> {
        const ALL: [(&str, Charset); 7] = [
            ("UTF-8", Charset::Utf8),
            ("US-ASCII", Charset::UpTo(0x7F)),
            ("ISO-8859-1", Charset::UpTo(0xFF)),
            ("UTF-16", Charset::Utf16),
            ("UTF-16BE", Charset::Utf16Big),
            ("UTF-16LE", Charset::Utf16Little),
            ("UTF-32", Charset::Utf32),
        ];
        let found = ALL.into_iter().find_map(|(known, charset)| known.eq_ignore_ascii_case(name).then_some(charset));
        found.ok_or_else(|| {
            bad_parameter("the character set", format!("{name} is none of {}", ALL.map(|it| it.0).join(", ")))
        })
    }

    fn encode(self, text: &str) -> Option<Vec<u8>> {
        Some(match self {
            Self::UpTo(last) => {
                return text.chars().map(|letter| u8::try_from(letter).ok().filter(|byte| *byte <= last)).collect();
            }
            Self::Utf8 => text.into(),
            Self::Utf16 if !text.is_empty() => Self::Utf16Big.encode(&format!("\u{FEFF}{text}"))?,
            Self::Utf16 | Self::Utf16Big => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Self::Utf16Little => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf32 => text.chars().flat_map(|letter| u32::from(letter).to_be_bytes()).collect(),
        })
    }

    fn decode(self, bytes: &[u8]) -> Option<String> {
        match (self, bytes) {
            (Self::UpTo(last), _) => bytes.iter().map(|byte| (*byte <= last).then_some(char::from(*byte))).collect(),
            (Self::Utf8, _) => String::from_utf8(bytes.into()).ok(),
            (Self::Utf16, [0xFF, 0xFE, rest @ ..]) | (Self::Utf16Little, rest) => from_utf16(rest, u16::from_le_bytes),
            (Self::Utf16, [0xFE, 0xFF, rest @ ..]) | (Self::Utf16 | Self::Utf16Big, rest) => {
                from_utf16(rest, u16::from_be_bytes)
            }
            (Self::Utf32, [0xFF, 0xFE, 0, 0, rest @ ..]) => from_utf32(rest, u32::from_le_bytes),
            (Self::Utf32, [0, 0, 0xFE, 0xFF, rest @ ..] | rest) => from_utf32(rest, u32::from_be_bytes),
        }
    }
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (units, []) = bytes.as_chunks() else { return None };
    char::decode_utf16(units.iter().copied().map(unit)).map(Result::ok).collect()
}

fn from_utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Option<String> {
    let (units, []) = bytes.as_chunks() else { return None };
    units.iter().copied().map(unit).map(char::from_u32).collect()
}
