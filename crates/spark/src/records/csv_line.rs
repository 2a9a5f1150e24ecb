//! One line of CSV as `from_csv` reads it. Unlike the reader of files it guesses nothing, and forgives what Spark does.

use std::borrow::Cow;

use siltstone_rules::{Class, DataType, Error, Options, Result};

use super::inferred::{decimal_for, untyped_leaf};
use super::time_reader::{FALLBACK, TimeReader};
use crate::cast::{CastMode, Caster};
use crate::errors::shortened;
use crate::time::Zone;
use crate::values::Value;
use crate::values::decimal::Exact;
use crate::values::variant::encode;

/// What a quote does that stands inside a quoted field, and is not escaped.
#[derive(Clone, Copy, PartialEq, Eq)]
enum StrayQuote {
    /// The field is plain text up to the next separator, with its quotes.
    EndsQuoting,
    /// As above, but the field is NULL.
    DropsField,
    IsText,
    Fails,
}

pub struct CsvLine {
    comment: Option<char>,
    stray_quote: StrayQuote,
    separator: String,
    quote: Option<char>,
    escape: Option<char>,
    trims_start: bool,
    trims_end: bool,
    null_text: String,
    /// What `""` stands for.
    empty_text: String,
    non_finite: [(String, f64); 3],
    prefers_date: bool,
    times: TimeReader,
}

fn is_blank(letter: char) -> bool {
    letter <= ' '
}

impl CsvLine {
    pub fn new(options: &Options, zone: Zone) -> Result<Self> {
        let text = |key, usual: &str| options.get(key).unwrap_or(usual).to_owned();
        let mark = |key, usual| {
            let given = options.parsed(key, "one character, or nothing", |text| match text {
                "" => Some(None),
                _ => text.parse().ok().map(Some),
            });
            given.map(|given| given.unwrap_or(Some(usual)))
        };
        let separator = options.get("sep").or(options.get("delimiter")).unwrap_or(",").replace("\\t", "\t");
        if separator.is_empty() || separator.contains('\\') {
            return Err(Error::unsupported(format!("the separator {separator:?} is not supported")));
        }
        let stray_quote = match options.get("unescapedQuoteHandling").map(str::to_uppercase).as_deref() {
            None | Some("STOP_AT_DELIMITER") => StrayQuote::EndsQuoting,
            Some("SKIP_VALUE") => StrayQuote::DropsField,
            Some("STOP_AT_CLOSING_QUOTE") => StrayQuote::IsText,
            Some("RAISE_ERROR") => StrayQuote::Fails,
            Some(other) => {
                return Err(Error::unsupported(format!("unescapedQuoteHandling = {other} is not supported")));
            }
        };
        let times = TimeReader::new(options, zone)?;
        Ok(Self {
            comment: mark("comment", '\0')?.filter(|mark| *mark != '\0'),
            stray_quote,
            separator,
            quote: mark("quote", '"')?,
            escape: mark("escape", '\\')?,
            trims_start: options.flag("ignoreLeadingWhiteSpace")? == Some(true),
            trims_end: options.flag("ignoreTrailingWhiteSpace")? == Some(true),
            null_text: text("nullValue", ""),
            empty_text: text("emptyValue", ""),
            non_finite: [
                (text("nanValue", "NaN"), f64::NAN),
                (text("positiveInf", "Inf"), f64::INFINITY),
                (text("negativeInf", "-Inf"), f64::NEG_INFINITY),
            ],
            prefers_date: options.flag("preferDate")? != Some(false),
            times: if options.flag(FALLBACK)? == Some(false) { times.with_date_pattern()? } else { times },
        })
    }

    /// The texts of the fields. One that stands for NULL has none.
    pub fn split<'t>(&'t self, line: &'t str) -> Result<Vec<Option<Cow<'t, str>>>> {
        let (mut fields, mut rest) = (Vec::new(), Some(line).filter(|line| !self.is_comment(line)));
        while let Some(mut text) = rest {
            if self.trims_start {
                text = self.after_blanks(text);
            }
            let field;
            (field, rest) = match self
                .quote
                .and_then(|quote| Some((quote, text.strip_prefix(quote).filter(|inside| !inside.is_empty())?)))
            {
                Some((quote, inside)) => {
                    let (field, rest) = self.quoted(inside, quote)?;
                    (field.map(|field| if field.is_empty() { Cow::from(&self.empty_text) } else { field.into() }), rest)
                }
                None => {
                    let (field, rest) = self.plain(text);
                    ((!field.is_empty()).then_some(field.into()), rest)
                }
            };
            fields.push(field.filter(|field| **field != self.null_text));
        }
        Ok(fields)
    }

    fn is_comment(&self, line: &str) -> bool {
        self.comment.is_some_and(|mark| line.starts_with(mark))
    }

    fn after_blanks<'t>(&self, text: &'t str) -> &'t str {
        text.trim_start_matches(|letter| is_blank(letter) && !self.separator.starts_with(letter))
    }

    /// A field, and what follows its separator if it has one.
    fn plain<'t>(&self, text: &'t str) -> (&'t str, Option<&'t str>) {
        let (field, rest) = text.split_once(&self.separator).map_or((text, None), |(field, rest)| (field, Some(rest)));
        (if self.trims_end { field.trim_end_matches(is_blank) } else { field }, rest)
    }

    fn quoted<'t>(&self, inside: &'t str, quote: char) -> Result<(Option<String>, Option<&'t str>)> {
        let (mut field, mut rest) = (String::new(), inside.chars());
        while let Some(next) = rest.next() {
            let is_escapable = |letter| letter == quote || Some(letter) == self.escape;
            if Some(next) == self.escape && rest.as_str().starts_with(is_escapable) {
                field.extend(rest.next());
            } else if Some(next) == self.escape && next != quote && rest.as_str().is_empty() {
                break;
            } else if next != quote || rest.as_str().starts_with(quote) {
                field.push(next);
            } else {
                let after = self.after_blanks(rest.as_str());
                if after.is_empty() || after.starts_with(&self.separator) {
                    return Ok((Some(field), after.strip_prefix(&self.separator)));
                }
                let (tail, after) = self.plain(rest.as_str());
                match self.stray_quote {
                    StrayQuote::EndsQuoting => return Ok((Some(format!("{quote}{field}{quote}{tail}")), after)),
                    StrayQuote::DropsField => return Ok((None, after)),
                    StrayQuote::IsText => field.push(quote),
                    StrayQuote::Fails => {
                        let message = format!("'{}' has a quote that is not escaped", shortened(inside));
                        return Err(Error::new(Class::MALFORMED_RECORD_IN_PARSING, message));
                    }
                }
            }
        }
        Ok((Some(field), None))
    }

    /// Nothing if the text is no value of the type.
    pub fn typed(&self, text: &str, data_type: &DataType) -> Option<Value> {
        let cast = || {
            Caster { mode: CastMode::Explicit, zone: self.times.zone }
                .cast(text.into(), &DataType::String, data_type)
                .ok()
        };
        match data_type {
            DataType::Null => Some(Value::Null),
            DataType::Variant => {
                let (value, kind) = self.guessed(text);
                encode((&value, &kind)).ok()
            }
            DataType::Boolean => text.to_lowercase().parse().ok().map(Value::Bool),
            DataType::Float | DataType::Double => match self.non_finite.iter().find(|(word, _)| word == text) {
                Some((_, number)) => Some((*number).into()),
                // A cast takes more spellings of these than Java does.
                None if text.contains(['n', 'N'])
                    && !["NaN", "Infinity"].contains(&text.trim().trim_start_matches(['+', '-'])) =>
                {
                    None
                }
                None => cast(),
            },
            DataType::Decimal { precision, scale } => {
                Exact::parse(&text.replace(',', ""))?.fit(*precision, *scale).map(Value::Decimal)
            }
            DataType::Date | DataType::Timestamp | DataType::TimestampNtz => {
                self.times.read(text, data_type).map(Value::Int)
            }
            _ if data_type.is_integral() => Value::integer(text.parse().ok()?, data_type),
            _ => cast(),
        }
    }

    /// The value that the text has in a variant.
    pub fn guessed(&self, text: &str) -> (Value, DataType) {
        match (untyped_leaf(text), self.type_of(text)) {
            ((_, DataType::String), kind @ (DataType::Date | DataType::Timestamp)) => {
                (self.typed(text, &kind).into(), kind)
            }
            (leaf, _) => leaf,
        }
    }

    /// The first type that holds the text.
    pub fn type_of(&self, text: &str) -> DataType {
        let whole = Exact::parse(&text.replace(',', "")).filter(|number| number.scale == 0).and_then(decimal_for);
        let is_plain_date = text.len() == "2024-01-31".len() && text.matches('-').count() == 2;
        let date = (self.prefers_date && (is_plain_date || self.times.has_date_pattern())).then_some(DataType::Date);
        let candidates =
            [DataType::Integer, DataType::Long].into_iter().chain(whole).chain([DataType::Double]).chain(date);
        let mut candidates = candidates.chain([DataType::Timestamp, DataType::Boolean]);
        candidates.find(|candidate| self.typed(text, candidate).is_some()).unwrap_or(DataType::String)
    }
}
