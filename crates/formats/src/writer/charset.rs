//! The character encodings that Spark writes. `encoding_rs` cannot write UTF-16, and takes ISO-8859-1 for windows-1252.

use siltstone_rules::{Class, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Charset {
    Utf8,
    Ascii,
    Latin1,
    /// Big-endian, after a byte-order mark.
    Utf16,
    Utf16Be,
    Utf16Le,
    Utf32,
}

impl Charset {
    pub fn named(name: &str) -> Result<Self> {
        Ok(match name.to_lowercase().replace(['-', '_'], "").as_str() {
            "utf8" => Self::Utf8,
            "usascii" => Self::Ascii,
            "iso88591" => Self::Latin1,
            "utf16" => Self::Utf16,
            "utf16be" => Self::Utf16Be,
            "utf16le" => Self::Utf16Le,
            "utf32" => Self::Utf32,
            _ => {
                return Err(Error::new(Class::INVALID_PARAMETER_VALUE, format!("files cannot be written as {name}"))
                    .with_help("use UTF-8, US-ASCII, ISO-8859-1, UTF-16, UTF-16BE, UTF-16LE or UTF-32"));
            }
        })
    }

    pub fn byte_order_mark(self) -> &'static [u8] {
        if self == Self::Utf16 { b"\xfe\xff" } else { b"" }
    }

    /// Refuses a character that the encoding lacks, where Spark writes a question mark.
    pub fn encode(self, text: &str, out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Utf8 => out.extend(text.as_bytes()),
            Self::Utf16 | Self::Utf16Be => out.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
            Self::Utf16Le => out.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
            Self::Utf32 => out.extend(text.chars().flat_map(|character| u32::from(character).to_be_bytes())),
            Self::Ascii | Self::Latin1 => {
                for character in text.chars() {
                    let byte = u8::try_from(character).ok().filter(|byte| byte.is_ascii() || self == Self::Latin1);
                    out.push(byte.ok_or_else(|| lacks(character))?);
                }
            }
        }
        Ok(())
    }
}

fn lacks(character: char) -> Error {
    Error::new(Class::MALFORMED_CHARACTER_CODING, format!("the encoding of the files has no {character:?}"))
        .with_help("write them as UTF-8, or replace the character")
}
