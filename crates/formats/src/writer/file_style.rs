//! The options of Spark's CSV, JSON and text writers, and what a file has around its records.

use siltstone_rules::{Class, DataType, Error, Options, Result, StructType, Warnings};

use super::charset::Charset;
use super::{Compressor, CsvStyle};
use crate::lines::line_separator;
use crate::{Compression, LINE_OPTIONS, read_option_names};

const COMMON: [&str; 3] = ["compression", "codec", "lineSep"];
/// The caller follows all but the first two, when it turns values into text.
const OF_RECORDS: [&str; 7] =
    ["encoding", "charset", "dateFormat", "timestampFormat", "timestampNTZFormat", "timeZone", "ignoreNullFields"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    Csv,
    Json,
    Text,
}

impl FileFormat {
    pub const ALL: [Self; 3] = [Self::Csv, Self::Json, Self::Text];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.name() == name)
    }

    pub fn name(self) -> &'static str {
        if self == Self::Text { "text" } else { self.extension() }
    }

    /// Without a dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Json => "json",
            Self::Text => "txt",
        }
    }

    /// Refuses the columns that a file of this format cannot hold.
    pub fn ensure_holds(self, columns: &StructType) -> Result<()> {
        let has_no_text = |kind: &DataType| matches!(kind, DataType::CalendarInterval | DataType::Time { .. });
        let fits = |kind: &DataType| match self {
            Self::Csv => !kind.is_nested() && !matches!(kind, DataType::Null | DataType::Variant) && !has_no_text(kind),
            Self::Json => !kind.contains(&has_no_text),
            Self::Text => kind.is_string(),
        };
        let message = match (columns.fields.iter().find(|column| !fits(&column.data_type)), columns.fields.len()) {
            (_, 2..) if self == Self::Text => format!("a text file has one column, not {}", columns.fields.len()),
            (Some(column), _) => {
                format!("column {} is {}, which a {} file cannot hold", column.name, column.data_type, self.name())
            }
            (None, 0) => format!("a {} file needs a column", self.name()),
            (None, _) => return Ok(()),
        };
        Err(Error::new(Class::UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE, message)
            .with_help("make a STRING with CAST, to_json or concat_ws, or use another format"))
    }
}

/// How the files of one write look.
#[derive(Clone, Debug)]
pub struct FileStyle {
    pub format: FileFormat,
    pub csv: CsvStyle,
    /// With its dot and the compression's.
    pub extension: String,
    has_header: bool,
    escapes_non_ascii: bool,
    line_end: String,
    charset: Charset,
    compression: Option<Compression>,
}

impl FileStyle {
    /// `others` are the options that the caller follows, and `lacking` those that it refuses.
    pub fn new(
        format: FileFormat,
        given: &Options,
        (others, lacking): (&[&'static str], &[&'static str]),
        warnings: &Warnings,
    ) -> Result<Self> {
        let own = match format {
            FileFormat::Csv => [&OF_RECORDS[..], &CsvStyle::OPTIONS, &["header", "extension"]].concat(),
            FileFormat::Json => [&OF_RECORDS[..], &["writeNonAsciiCharacterAsCodePoint"]].concat(),
            FileFormat::Text => Vec::new(),
        };
        let (mut known, mut lacking) = ([others, &COMMON, &own, &LINE_OPTIONS].concat(), lacking.to_vec());
        // Jobs hand one set of options to their readers and their writers.
        known.extend(read_option_names());
        lacking.retain(|key| !own.contains(key));
        for (key, usual) in [("pretty", "false"), ("locale", "en-US")] {
            let differs = given.get(key).is_some_and(|value| !value.eq_ignore_ascii_case(usual));
            if differs { &mut lacking } else { &mut known }.push(key);
        }
        given.review(&known, &lacking, warnings)?;

        let given: Options = given
            .iter()
            .filter(|(key, _)| own.iter().chain(&COMMON).any(|followed| followed.eq_ignore_ascii_case(key)))
            .collect();
        let (compression, suffix) = compression(given.get("compression").or(given.get("codec")).unwrap_or("none"))?;
        let is_word = |text: &&str| !text.is_empty() && text.bytes().all(|letter| letter.is_ascii_alphabetic());
        let extension = given.parsed("extension", "letters", |text| Some(text).filter(is_word).map(str::to_owned))?;
        Ok(Self {
            format,
            csv: CsvStyle::new(&given)?,
            extension: format!(".{}{suffix}", extension.as_deref().unwrap_or(format.extension())),
            has_header: given.flag("header")?.unwrap_or(false),
            escapes_non_ascii: given.flag("writeNonAsciiCharacterAsCodePoint")?.unwrap_or(false),
            line_end: line_separator(&given)?.unwrap_or_else(|| "\n".to_owned()),
            charset: Charset::named(given.get("encoding").or(given.get("charset")).unwrap_or("UTF-8"))?,
            compression,
        })
    }

    /// A file that has all that comes before its first record.
    pub fn start_file(&self, columns: &StructType) -> Result<Compressor> {
        let (mut header, mut bytes) = (String::new(), self.charset.byte_order_mark().to_vec());
        if self.has_header {
            columns.names().enumerate().for_each(|(at, name)| self.csv.push_field(at, Some(name), &mut header));
            self.push_record(&header, &mut bytes)?;
        }
        let mut file = Compressor::new(self.compression)?;
        file.write(&bytes).map(|()| file)
    }

    /// Encodes one record, and ends its line.
    pub fn push_record(&self, record: &str, out: &mut Vec<u8>) -> Result<()> {
        match self.format {
            // Spark writes no line for a NULL that stands alone. Its reader would skip that anyway.
            FileFormat::Csv if record.is_empty() => return Ok(()),
            FileFormat::Json if self.escapes_non_ascii => self.charset.encode(&as_ascii(record), out)?,
            _ => self.charset.encode(record, out)?,
        }
        self.charset.encode(&self.line_end, out)
    }
}

/// By Spark's name or Hadoop's class, with the end of the files' names.
fn compression(name: &str) -> Result<(Option<Compression>, &'static str)> {
    let lower = name.to_lowercase();
    Ok(match lower.strip_prefix("org.apache.hadoop.io.compress.").unwrap_or(&lower) {
        "none" | "uncompressed" => (None, ""),
        "gzip" | "gzipcodec" => (Some(Compression::Gzip), ".gz"),
        "bzip2" | "bzip2codec" => (Some(Compression::Bzip2), ".bz2"),
        "deflate" | "deflatecodec" | "defaultcodec" => (Some(Compression::Deflate), ".deflate"),
        "zstandardcodec" => (Some(Compression::Zstd), ".zst"),
        _ => {
            return Err(Error::new(Class::CODEC_NOT_AVAILABLE, format!("text files cannot be compressed with {name}"))
                .with_help("use gzip, bzip2, deflate or none"));
        }
    })
}

/// In JSON, only a string can hold other characters.
fn as_ascii(json: &str) -> String {
    json.encode_utf16().fold(String::new(), |mut ascii, unit| {
        match u8::try_from(unit).ok().filter(u8::is_ascii) {
            Some(byte) => ascii.push(byte.into()),
            None => ascii += &format!("\\u{unit:04X}"),
        }
        ascii
    })
}
