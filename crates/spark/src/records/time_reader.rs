//! Dates and timestamps in JSON and CSV text, under the options for them.

use siltstone_rules::{DataType, Options, Result};

use crate::time::parse::{parse_date, parse_local, parse_timestamp};
use crate::time::pattern::Pattern;
use crate::time::{DAY, Zone};

pub const FALLBACK: &str = "enableDateTimeParsingFallback";

/// Without a pattern, a type is read as a cast reads it.
#[derive(Debug, Clone)]
pub struct TimeReader {
    pub zone: Zone,
    date: Option<Pattern>,
    timestamp: Option<Pattern>,
    timestamp_ntz: Option<Pattern>,
    /// Whether a text that does not fit its pattern is read without it.
    falls_back: bool,
    /// Some zone that is not UTC, to tell whether a text names its own.
    elsewhere: Zone,
}

impl TimeReader {
    pub fn new(options: &Options, session_zone: Zone) -> Result<Self> {
        let pattern = |key| options.get(key).map(Pattern::for_parsing).transpose();
        Ok(Self {
            zone: options.get("timeZone").map_or(Ok(session_zone), Zone::parse)?,
            date: pattern("dateFormat")?,
            timestamp: pattern("timestampFormat")?,
            timestamp_ntz: pattern("timestampNTZFormat")?,
            falls_back: options.flag(FALLBACK)? == Some(true),
            elsewhere: Zone::parse("+01:00")?,
        })
    }

    pub fn has_date_pattern(&self) -> bool {
        self.date.is_some()
    }

    /// Days or microseconds. A TIMESTAMP_NTZ must name no zone.
    pub fn read(&self, text: &str, data_type: &DataType) -> Option<i64> {
        self.by_pattern(text, data_type).or_else(|| match data_type {
            DataType::Date if self.falls_back => parse_date(text),
            DataType::Timestamp if self.falls_back => parse_timestamp(text, self.zone),
            _ => None,
        })
    }

    /// The same, with the pattern `yyyy-MM-dd` for dates unless the options name one.
    pub fn with_date_pattern(self) -> Result<Self> {
        Ok(Self { date: Some(self.date.map_or_else(|| Pattern::for_parsing("yyyy-MM-dd"), Ok)?), ..self })
    }

    fn by_pattern(&self, text: &str, data_type: &DataType) -> Option<i64> {
        match (data_type, &self.date, &self.timestamp, &self.timestamp_ntz) {
            (DataType::Date, Some(pattern), ..) => Some(pattern.parse(text)?.0.div_euclid(DAY)),
            (DataType::Date, ..) => parse_date(text),
            (DataType::Timestamp, _, Some(pattern), _) => {
                pattern.parse(text).map(|(local, zone)| zone.unwrap_or(self.zone).to_instant(local))
            }
            (DataType::Timestamp, ..) => parse_timestamp(text, self.zone),
            (.., Some(pattern)) => pattern.parse(text).and_then(|(local, zone)| zone.is_none().then_some(local)),
            _ => {
                parse_local(text).filter(|_| parse_timestamp(text, Zone::UTC) != parse_timestamp(text, self.elsewhere))
            }
        }
    }
}
