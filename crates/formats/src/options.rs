//! The options of a CSV or JSON read, checked and in typed form.

use encoding_rs::Encoding;
use siltstone_rules::{Error, Options, Result, StructType, Warnings};
use siltstone_time::Zone;
use siltstone_time::pattern::Pattern;

use crate::text::Compression;
use crate::values::Notation;
use crate::values::number::DecimalMark;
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
    "maxColumns",
    "maxRecordBytes",
    "mode",
    "multiLine",
    "rescuedDataColumn",
    "timestampFormat",
    "timestampNTZFormat",
    "timeZone",
    "truncateNanoseconds",
];
const CSV: &[&str] = &[
    "comment",
    "decimalSeparator",
    "delimiter",
    "enforceSchema",
    "escape",
    "header",
    "ignoreLeadingWhiteSpace",
    "ignoreTrailingWhiteSpace",
    "inferSchema",
    "nullValue",
    "preferDate",
    "quote",
    "sep",
    "skipBlankRows",
    "skipRows",
];
const JSON: &[&str] = &["dropFieldIfAllNull", "primitivesAsString"];

/// Spark's options of which only one value is implemented.
const FIXED: &[(&str, &str)] = &[
    ("allowBackslashEscapingAnyCharacter", "false"),
    ("allowComments", "false"),
    ("allowNonNumericNumbers", "true"),
    ("allowNumericLeadingZeros", "false"),
    ("allowSingleQuotes", "false"),
    ("allowUnquotedControlChars", "false"),
    ("allowUnquotedFieldNames", "false"),
    ("emptyValue", ""),
    ("inferTimestamp", "false"),
    ("lineSep", "\n"),
    ("locale", "en-US"),
    ("maxCharsPerColumn", "-1"),
    ("nanValue", "NaN"),
    ("negativeInf", "-Inf"),
    ("positiveInf", "Inf"),
    ("prefersDecimal", "false"),
    ("samplingRatio", "1.0"),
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
        Ok(Self {
            format,
            profile,
            bad_records: mode.unwrap_or(if is_load { BadRecords::Fail } else { BadRecords::Null }),
            rescued_column: given.get("rescuedDataColumn").map(str::to_owned),
            corrupt_column: given.get("columnNameOfCorruptRecord").unwrap_or("_corrupt_record").to_owned(),
            // To Spark's reader the option means nothing.
            compression: if is_load { given.parsed("compression", "gzip or zstd", Compression::named)? } else { None },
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
            csv: CsvOptions::new(given, profile)?,
        })
    }

    pub(crate) fn is_unselected(&self, column: &str) -> bool {
        self.unselected.as_ref().is_some_and(|columns| columns.field(column).is_some())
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
    fn new(given: &Options, profile: Profile) -> Result<Self> {
        let separator = |key| {
            given.parsed(key, "one or more characters, such as ; or \\t", |text| {
                Some(text.replace("\\t", "\t")).filter(|text| !text.is_empty() && !text.contains(['\r', '\n', '"']))
            })
        };
        let character = |key| {
            given.parsed(key, "one ASCII character, or nothing", |text| match text.as_bytes() {
                [] | [0] => Some(None),
                [byte] if byte.is_ascii_graphic() => Some(Some(*byte)),
                _ => None,
            })
        };
        Ok(Self {
            separator: separator("sep")?.or(separator("delimiter")?),
            quote: character("quote")?,
            escape: character("escape")?.unwrap_or((profile == Profile::Spark).then_some(b'\\')),
            comment: character("comment")?.flatten().map(char::from),
            header: given.flag("header")?,
            skip_rows: given.parsed("skipRows", "a number of lines", |text| text.parse::<u32>().ok().map(u64::from))?,
            skips_blank_rows: given.flag("skipBlankRows")?.unwrap_or(profile == Profile::Load),
            trim_start: given.flag("ignoreLeadingWhiteSpace")?,
            trim_end: given.flag("ignoreTrailingWhiteSpace")?,
            null_value: given.get("nullValue").map(str::to_owned),
        })
    }
}

/// Every option that a read of CSV or JSON follows or refuses.
pub fn read_option_names() -> impl Iterator<Item = &'static str> {
    [COMMON, CSV, JSON, LACKING].concat().into_iter().chain(FIXED.iter().map(|(key, _)| *key))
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
    Ok(Notation { decimal_mark: mark, date_order })
}
