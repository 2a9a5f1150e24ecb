//! The options of a CSV or JSON read, checked and in typed form.

use encoding_rs::Encoding;
use siltstone_rules::names::same_name;
use siltstone_rules::{Class, Error, Options, Result, StructType, Warnings};
use siltstone_time::Zone;
use siltstone_time::pattern::Pattern;

use crate::relaxed_json::Liberties;
use crate::text::Compression;
use crate::values::Notation;
use crate::values::number::{DecimalMark, non_finite};
use crate::values::time::{self, DateOrder, Moment, MomentReading};

const DEFAULT_MAX_RECORD_BYTES: usize = 64 << 20;
/// Keeps a batch's text within Arrow's 32-bit offsets.
const LARGEST_MAX_RECORD_BYTES: usize = 1 << 30;
const DEFAULT_MAX_COLUMNS: usize = 20_480;

const COMMON: &[&str] = &[
    "charset",
    "columnNameOfCorruptRecord",
    "compression",
    "dateFormat",
    "encoding",
    "lineSep",
    "maxColumns",
    "maxRecordBytes",
    "mode",
    "multiLine",
    "rescuedDataColumn",
    // Types are inferred from all records, which is the best sample.
    "samplingRatio",
    "timestampFormat",
    "timestampNTZFormat",
    "timeZone",
    "truncateNanoseconds",
];
const CSV: &[&str] = &[
    "comment",
    "decimalSeparator",
    "delimiter",
    "emptyValue",
    "enforceSchema",
    "escape",
    "header",
    "ignoreLeadingWhiteSpace",
    "ignoreTrailingWhiteSpace",
    "inferSchema",
    // It sizes a buffer of Spark's parser. Here `maxRecordBytes` is the limit.
    "maxCharsPerColumn",
    "nanValue",
    "negativeInf",
    "nullValue",
    "positiveInf",
    "preferDate",
    "quote",
    "sep",
    "skipBlankRows",
    "skipRows",
];
const JSON: &[&str] = &[
    "allowBackslashEscapingAnyCharacter",
    "allowComments",
    "allowNumericLeadingZeros",
    "allowSingleQuotes",
    "allowUnquotedControlChars",
    "allowUnquotedFieldNames",
    "dropFieldIfAllNull",
    "primitivesAsString",
];

/// Spark's options of which only one value is implemented.
const FIXED: &[(&str, &str)] = &[
    ("allowNonNumericNumbers", "true"),
    ("inferTimestamp", "false"),
    ("locale", "en-US"),
    ("prefersDecimal", "false"),
    ("unescapedQuoteHandling", "STOP_AT_DELIMITER"),
];
const LACKING: &[&str] =
    &["badRecordsPath", "charToEscapeQuoteEscaping", "enableDateTimeParsingFallback", "singleVariantColumn"];

/// What Java, Python and Windows call an encoding, without hyphens, and its name on the web.
const ENCODING_ALIASES: &[(&str, &str)] = &[
    ("cp65001", "utf-8"),
    ("cp874", "windows-874"),
    ("cp932", "shift_jis"),
    ("cp936", "gbk"),
    ("cp949", "euc-kr"),
    ("cp950", "big5"),
    ("macroman", "macintosh"),
    ("utf16", "utf-16"),
    ("utf16be", "utf-16be"),
    ("utf16le", "utf-16le"),
    ("utf8sig", "utf-8"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextFormat {
    Csv,
    Json,
}

/// Whose rules a read follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// Spark's reader: its defaults and its inference. Nothing is detected.
    Spark,
    /// A load: the layout is detected, every value stays exact, and what is ambiguous is refused.
    Load,
}

/// What becomes of a record that cannot be parsed, or whose value does not fit its column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadRecords {
    Fail,
    /// Left out, with a warning.
    Drop,
    /// Kept with NULL for what could not be read, with a warning. This is Spark's rule, and no load's.
    Null,
    /// Handed to the caller in [`crate::Decoded::rejected`].
    SetAside,
}

#[derive(Clone, Debug)]
pub struct ReadOptions {
    pub format: TextFormat,
    pub profile: Profile,
    pub bad_records: BadRecords,
    /// The column for unexpected fields and for values of the wrong type.
    pub rescued_column: Option<String>,
    /// The column for the text of a malformed record, if the schema has it.
    pub corrupt_column: String,
    pub compression: Option<Compression>,
    /// Whether Spark's reader fills columns by position whatever a header says. `None` refuses a column's name that
    /// stands over another column.
    pub ignores_header: Option<bool>,
    /// The columns that a SELECT over the files leaves out. Under one, a CSV file without a header has `_c0` and so on.
    pub unselected: Option<StructType>,
    pub truncates_nanoseconds: bool,
    pub(crate) warnings: Warnings,
    pub(crate) encoding: Option<&'static Encoding>,
    pub(crate) multi_line: bool,
    pub(crate) max_record_bytes: usize,
    pub(crate) max_columns: usize,
    pub(crate) zone: Zone,
    pub(crate) notation: Notation,
    pub(crate) date_format: Option<Pattern>,
    pub(crate) timestamp_format: Option<Pattern>,
    pub(crate) timestamp_ntz_format: Option<Pattern>,
    /// Whether values have other types than STRING.
    pub(crate) infers_types: bool,
    pub(crate) prefers_date: bool,
    pub(crate) drops_null_fields: bool,
    pub(crate) liberties: Liberties,
    pub(crate) csv: CsvOptions,
}

/// `None` leaves the matter to detection, or to Spark's default.
#[derive(Clone, Debug)]
pub(crate) struct CsvOptions {
    pub(crate) separator: Option<String>,
    pub(crate) quote: Option<Option<u8>>,
    pub(crate) escape: Option<u8>,
    pub(crate) comment: Option<char>,
    pub(crate) header: Option<bool>,
    pub(crate) skip_rows: Option<u64>,
    pub(crate) skips_blank_rows: bool,
    pub(crate) trim_start: Option<bool>,
    pub(crate) trim_end: Option<bool>,
    pub(crate) null_value: Option<String>,
    /// What `""` is read as.
    pub(crate) empty_value: Option<String>,
    /// Further spellings of NaN and the infinities.
    non_finite: Vec<(String, f64)>,
    /// The one line break that may end a record, where that is not `\n`.
    pub(crate) line_end: Option<&'static str>,
}

impl ReadOptions {
    /// `time_zone` is the session's, in which a timestamp without an offset is read.
    pub fn new(
        format: TextFormat,
        profile: Profile,
        given: &Options,
        time_zone: &str,
        warnings: &Warnings,
    ) -> Result<Self> {
        review(format, given, warnings)?;
        let is_load = profile == Profile::Load;
        let zone = given.get("timeZone").unwrap_or(time_zone);
        let size = |text: &str| text.parse().ok().filter(|size| (1..=LARGEST_MAX_RECORD_BYTES).contains(size));
        let mode = given.parsed("mode", "PERMISSIVE, DROPMALFORMED or FAILFAST", bad_records)?;
        if is_load && mode == Some(BadRecords::Null) {
            return Err(Error::unsupported("mode=PERMISSIVE would store NULL for values, and a load changes none")
                .with_help("keep what does not fit with rescuedDataColumn=_rescued or quarantineTable=NAME"));
        }
        let rescued_column = given.get("rescuedDataColumn").map(str::to_owned);
        let corrupt_column = given.get("columnNameOfCorruptRecord").unwrap_or("_corrupt_record").to_owned();
        if !is_load && rescued_column.as_ref().is_some_and(|rescued| same_name(rescued, &corrupt_column)) {
            let message = format!("rescuedDataColumn names {corrupt_column}, which is the column of corrupt records");
            return Err(Error::new(Class::SILTSTONE_INVALID_OPTION, message).with_help("give it another name"));
        }
        Ok(Self {
            format,
            profile,
            bad_records: mode.unwrap_or(if is_load { BadRecords::Fail } else { BadRecords::Null }),
            rescued_column,
            corrupt_column,
            // To Spark's reader the option means nothing.
            compression: if is_load {
                given.parsed("compression", "gzip, zstd, bzip2 or deflate", Compression::named)?
            } else {
                None
            },
            ignores_header: given.flag("enforceSchema")?,
            unselected: None,
            truncates_nanoseconds: given.flag("truncateNanoseconds")?.unwrap_or(false),
            warnings: warnings.clone(),
            encoding: encoding(given, "encoding")?.or(encoding(given, "charset")?),
            multi_line: given.flag("multiLine")?.unwrap_or(is_load),
            max_record_bytes: given.parsed("maxRecordBytes", "up to 2^30", size)?.unwrap_or(DEFAULT_MAX_RECORD_BYTES),
            max_columns: given.parsed("maxColumns", "a number", size)?.unwrap_or(DEFAULT_MAX_COLUMNS),
            zone: Zone::parse(zone)?,
            notation: notation(given, profile)?,
            date_format: pattern(given, "dateFormat")?,
            timestamp_format: pattern(given, "timestampFormat")?,
            timestamp_ntz_format: pattern(given, "timestampNTZFormat")?,
            infers_types: match format {
                TextFormat::Csv => given.flag("inferSchema")?.unwrap_or(is_load),
                TextFormat::Json => !given.flag("primitivesAsString")?.unwrap_or(false),
            },
            prefers_date: given.flag("preferDate")?.unwrap_or(true),
            drops_null_fields: given.flag("dropFieldIfAllNull")?.unwrap_or(false),
            liberties: if format == TextFormat::Json { Liberties::new(given)? } else { Liberties::default() },
            csv: CsvOptions::new(given, profile)?,
        })
    }

    pub(crate) fn is_unselected(&self, column: &str) -> bool {
        self.unselected.as_ref().is_some_and(|columns| columns.field(column).is_some())
    }

    /// Whether a pattern decides which texts are inferred to be dates.
    pub(crate) fn has_pattern(&self) -> bool {
        self.date_format.is_some() || self.timestamp_format.is_some()
    }

    /// Reads a date or time by the given patterns, of which `preferred` comes first, or else by its looks.
    pub(crate) fn read_moment(&self, text: &str, preferred: Option<&Pattern>) -> Option<MomentReading> {
        let by = |pattern: &Pattern| Moment::by_pattern(text, pattern).map(MomentReading::Clear);
        match self.profile {
            Profile::Spark if preferred.is_some() => preferred.and_then(by),
            Profile::Spark => time::read(text).filter(|reading| matches!(reading, MomentReading::Iso(_))),
            Profile::Load => {
                let patterns = [preferred, self.timestamp_format.as_ref(), self.date_format.as_ref()];
                patterns.into_iter().flatten().find_map(by).or_else(|| time::read(text))
            }
        }
    }
}

impl CsvOptions {
    pub(crate) fn non_finite(&self, text: &str) -> Option<f64> {
        non_finite(text).or_else(|| Some(self.non_finite.iter().find(|(spelling, _)| spelling == text)?.1))
    }

    pub(crate) fn has_own_non_finite(&self) -> bool {
        !self.non_finite.is_empty()
    }

    fn new(given: &Options, profile: Profile) -> Result<Self> {
        let character = |key| {
            given.parsed(key, "one ASCII character, or nothing", |text| match text.as_bytes() {
                [] | [0] => Some(None),
                [byte] if byte.is_ascii_graphic() => Some(Some(*byte)),
                _ => None,
            })
        };
        Ok(Self {
            separator: separator(given)?,
            quote: character("quote")?,
            escape: character("escape")?.unwrap_or((profile == Profile::Spark).then_some(b'\\')),
            comment: character("comment")?.flatten().map(char::from),
            header: given.flag("header")?,
            skip_rows: given.parsed("skipRows", "a number of lines", |text| text.parse::<u32>().ok().map(u64::from))?,
            skips_blank_rows: given.flag("skipBlankRows")?.unwrap_or(profile == Profile::Load),
            trim_start: given.flag("ignoreLeadingWhiteSpace")?,
            trim_end: given.flag("ignoreTrailingWhiteSpace")?,
            null_value: given.get("nullValue").map(str::to_owned),
            empty_value: given.get("emptyValue").filter(|text| !text.is_empty()).map(str::to_owned),
            non_finite: [("nanValue", f64::NAN), ("positiveInf", f64::INFINITY), ("negativeInf", f64::NEG_INFINITY)]
                .into_iter()
                .filter_map(|(key, number)| Some((given.get(key)?.to_owned(), number)))
                .collect(),
            line_end: match given.get("lineSep") {
                None | Some("\n") => None,
                Some("\r\n") => Some("\r\n"),
                Some("\r") => Some("\r"),
                Some(_) => {
                    return Err(Error::unsupported(
                        "Siltstone does not implement the option lineSep, but for line breaks",
                    )
                    .with_help("read the file with the format text, which takes any lineSep"));
                }
            },
        })
    }
}

/// As in Spark, a tab or another character may be spelt as in a string of Java's.
pub(crate) fn separator(given: &Options) -> Result<Option<String>> {
    let key = if given.get("sep").is_some() { "sep" } else { "delimiter" };
    given.parsed(key, "one or more characters, such as ; or \\t", |text| {
        let spellings = [("\\t", "\t"), ("\\b", "\u{8}"), ("\\f", "\u{c}"), ("\\'", "'"), ("\\\\", "\\")];
        let text = spellings.iter().fold(text.to_owned(), |text, (spelt, meant)| text.replace(spelt, meant));
        Some(text).filter(|text| !text.is_empty() && !text.contains(['\r', '\n', '"']))
    })
}

/// Every option that a read of CSV or JSON follows or refuses.
pub fn read_option_names() -> impl Iterator<Item = &'static str> {
    [COMMON, CSV, JSON, LACKING].concat().into_iter().chain(FIXED.iter().map(|(key, _)| *key))
}

/// Those that a read of this format follows or refuses.
pub fn followed_options(format: TextFormat) -> Vec<&'static str> {
    let own = [COMMON, if format == TextFormat::Csv { CSV } else { JSON }, LACKING].concat();
    own.into_iter().chain(FIXED.iter().map(|(key, _)| *key)).collect()
}

fn review(format: TextFormat, given: &Options, warnings: &Warnings) -> Result<()> {
    let mut implemented = [COMMON, if format == TextFormat::Csv { CSV } else { JSON }].concat();
    let mut lacking = LACKING.to_vec();
    for (key, only_value) in FIXED {
        let differs = given.get(key).is_some_and(|value| !value.eq_ignore_ascii_case(only_value));
        if differs { &mut lacking } else { &mut implemented }.push(key);
    }
    given.review(&implemented, &lacking, warnings)
}

fn bad_records(mode: &str) -> Option<BadRecords> {
    match mode.to_ascii_uppercase().as_str() {
        "PERMISSIVE" => Some(BadRecords::Null),
        "DROPMALFORMED" => Some(BadRecords::Drop),
        "FAILFAST" => Some(BadRecords::Fail),
        _ => None,
    }
}

fn encoding(given: &Options, key: &str) -> Result<Option<&'static Encoding>> {
    given.parsed(key, "an encoding's name, such as UTF-8, UTF-16LE or windows-1250", |label| {
        let bare = label.to_lowercase().replace(['-', '_'], "");
        let known = ENCODING_ALIASES.iter().find(|(alias, _)| *alias == bare).map_or(bare.as_str(), |(_, name)| name);
        [label, &label.replace('_', "-"), known]
            .iter()
            .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
    })
}

fn pattern(given: &Options, key: &str) -> Result<Option<Pattern>> {
    let pattern = given.get(key).map(Pattern::for_lenient_parsing).transpose();
    pattern.map_err(|error| error.context(format!("the option {key}")))
}

fn notation(given: &Options, profile: Profile) -> Result<Notation> {
    let mark = given.parsed("decimalSeparator", ". or ,", |text| match text {
        "." => Some(DecimalMark::Point),
        "," => Some(DecimalMark::Comma),
        _ => None,
    })?;
    if profile == Profile::Spark && mark.is_some() {
        return Err(Error::unsupported("the option decimalSeparator is for loads, not for Spark's reader")
            .with_help("load the files with COPY INTO or `siltstone write`"));
    }
    // A pattern for dates also settles the order in timestamps, and the other way round.
    let date_order = ["dateFormat", "timestampFormat"].iter().find_map(|key| match given.get(key)?.chars().next()? {
        'd' => Some(DateOrder::DayFirst),
        'M' => Some(DateOrder::MonthFirst),
        _ => None,
    });
    Ok(Notation { decimal_mark: mark, date_order, stray: None })
}
