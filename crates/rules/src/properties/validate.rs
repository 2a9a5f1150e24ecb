//! Checks the properties that a user gives, and adds the session's defaults for new tables.

use super::{
    ALL, AllowedValues, COLUMN_MAPPING_MODE, DELETED_FILE_RETENTION, FEATURE_PREFIX, IGNORE_PROTOCOL_DEFAULTS,
    ISOLATION_LEVEL, LOG_RETENTION, Property, constraint_name, is_protocol_property, parse_interval,
};
use crate::error::{Error, Result};
use crate::metadata::Properties;
use crate::names::did_you_mean;
use crate::options::parse_bool;
use crate::settings::{self, Settings};
use crate::{Class, near_miss, secrets};

const INVALID_VALUE: Class = Class::SILTSTONE_INVALID_PROPERTY_VALUE;

/// The spelling under which a key is stored: Delta's own keys match without regard to case.
pub fn canonical_key(key: &str) -> String {
    let lower = key.to_lowercase();
    match known(key) {
        Some(property) => property.key.to_owned(),
        None if lower.starts_with(FEATURE_PREFIX) => lower,
        None => key.to_owned(),
    }
}

/// The properties under their stored spelling, or the refusal of an unknown `delta.*` key or a wrong value.
pub fn validate_properties<'a>(
    given: impl IntoIterator<Item = (&'a String, &'a String)>,
    settings: &Settings,
) -> Result<Properties> {
    let mut valid = Properties::new();
    for (key, value) in given {
        secrets::ensure_none_is_stored([(key, value)])?;
        match known(key) {
            Some(property) => property.ensure_takes(value)?,
            None => ensure_free_key(key, settings)?,
        }
        valid.insert(canonical_key(key), value.clone());
    }
    if settings.is_on(&settings::RETENTION_COMPATIBILITY_CHECK) {
        ensure_log_outlives_files(&valid)?;
    }
    Ok(valid)
}

/// A new table's properties: its own, over the session's `spark.databricks.delta.properties.defaults.*`.
pub fn with_session_defaults(own: &Properties, settings: &Settings) -> Result<Properties> {
    let mut merged = Properties::new();
    for (suffix, value) in settings.with_prefix(settings::PROPERTY_DEFAULTS_PREFIX) {
        let key = format!("delta.{suffix}");
        match ALL.iter().find(|property| property.key == key) {
            Some(property) => property.ensure_takes(value)?,
            None if key.starts_with(FEATURE_PREFIX) => {}
            None => continue,
        }
        merged.insert(key, value.to_owned());
    }
    let ignoring = own.get(IGNORE_PROTOCOL_DEFAULTS.key).or(merged.get(IGNORE_PROTOCOL_DEFAULTS.key));
    if ignoring.and_then(|text| parse_bool(text)) == Some(true) {
        merged.retain(|key, _| key == IGNORE_PROTOCOL_DEFAULTS.key || !is_protocol_property(key));
    }
    merged.extend(own.clone());
    Ok(merged)
}

/// The default that `name` is a near miss of. Spark would ignore it, and make tables without the property.
pub fn meant_default(name: &str) -> Option<&'static str> {
    let known = ALL.iter().filter_map(|property| property.key.strip_prefix("delta."));
    near_miss::meant(name.strip_prefix("delta.").unwrap_or(name), known).filter(|meant| *meant != name)
}

fn known(key: &str) -> Option<&'static Property> {
    ALL.iter().find(|property| property.key.eq_ignore_ascii_case(key))
}

fn ensure_free_key(key: &str, settings: &Settings) -> Result<()> {
    let lower = key.to_lowercase();
    let free = !lower.starts_with("delta.")
        || constraint_name(key).is_some()
        || lower.starts_with(FEATURE_PREFIX)
        || lower.starts_with("delta.universalformat.config.");
    if free || settings.is_on(&settings::ALLOW_ARBITRARY_PROPERTIES) {
        return Ok(());
    }
    let hint = did_you_mean(key, ALL.iter().map(|property| property.key));
    let allow = settings::ALLOW_ARBITRARY_PROPERTIES.key;
    Err(Error::new(Class::DELTA_UNKNOWN_CONFIGURATION, format!("Delta has no table property {key}{hint}"))
        .with_help(format!("correct the key, or set {allow} to true to store it anyway")))
}

/// Like Spark, this compares only what one statement sets, with the default for the other.
fn ensure_log_outlives_files(given: &Properties) -> Result<()> {
    let text = |property: &Property| given.get(property.key).map_or(property.default, String::as_str);
    let (log, files) = (text(&LOG_RETENTION), text(&DELETED_FILE_RETENTION));
    if parse_interval(log) >= parse_interval(files) {
        return Ok(());
    }
    let message = format!("{} ({log}) is shorter than {} ({files})", LOG_RETENTION.key, DELETED_FILE_RETENTION.key);
    Err(Error::new(INVALID_VALUE, message).with_help("set both in one statement, with the log kept at least as long"))
}

impl Property {
    fn ensure_takes(&self, value: &str) -> Result<()> {
        let (fits, wanted) = match self.values {
            AllowedValues::Text => return Ok(()),
            AllowedValues::Fixed => {
                let message = format!("the table property {} is kept by Delta, and cannot be set", self.key);
                return Err(Error::new(Class::DELTA_CANNOT_MODIFY_TABLE_PROPERTY, message).with_help("leave it out"));
            }
            AllowedValues::Flag => (parse_bool(value).is_some(), "true or false".to_owned()),
            AllowedValues::Between(low, high) => (
                value.parse().is_ok_and(|number| (low..=high).contains(&number)),
                format!("a whole number from {low} to {high}"),
            ),
            AllowedValues::Interval => (
                parse_interval(value).is_some(),
                "an interval such as '2 weeks', not negative and without months or years".to_owned(),
            ),
            AllowedValues::OneOf(choices) => {
                (choices.iter().any(|choice| choice.eq_ignore_ascii_case(value)), choices.join(" or "))
            }
        };
        if fits {
            return Ok(());
        }
        let message = format!("the table property {} cannot be '{value}'", self.key);
        Err(Error::new(self.class_of_wrong(value), message).with_help(format!("give it {wanted}")))
    }

    fn class_of_wrong(&self, value: &str) -> Class {
        let counts_time = |text: &str| {
            let fixed_length = text.to_lowercase().replace("month", "day").replace("year", "day").replace('-', "");
            parse_interval(&fixed_length).is_some()
        };
        let is_isolation_level =
            ["WriteSerializable", "SnapshotIsolation"].iter().any(|level| level.eq_ignore_ascii_case(value));
        match self.values {
            AllowedValues::Interval if value.trim().is_empty() => Class::DELTA_INVALID_CALENDAR_INTERVAL_EMPTY,
            AllowedValues::Interval if !counts_time(value) => Class::DELTA_INVALID_INTERVAL,
            _ if self.key == COLUMN_MAPPING_MODE.key => Class::DELTA_MODE_NOT_SUPPORTED,
            _ if self.key == ISOLATION_LEVEL.key && !is_isolation_level => Class::DELTA_INVALID_ISOLATION_LEVEL,
            _ => INVALID_VALUE,
        }
    }
}
