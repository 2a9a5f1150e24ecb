//! The options of one read or write: keys match without regard to case.

use std::fmt;

use crate::Class;
use crate::error::{Error, Result};
use crate::names::same_name;
use crate::near_miss::{self, letters_of};
use crate::secrets;
use crate::warnings::Warnings;

/// What deltalake, Iceberg, pandas and Polars call an option, or a part of its name that users take for the whole.
const OTHER_NAMES: [(&str, &[&str]); 15] = [
    ("replaceWhere", &["predicate", "partitionfilters", "where", "replace", "replacecondition", "overwritewhere"]),
    ("partitionOverwriteMode", &["overwritemode", "partitionoverwrite", "dynamicpartitionoverwrite", "partitionmode"]),
    ("mergeSchema", &["schemamode", "automerge", "schemamerge"]),
    ("txnAppId", &["appid", "txnid", "transactionappid"]),
    ("readChangeFeed", &["readchangedatafeed", "changefeed", "changedatafeed", "readcdf", "readcdc"]),
    ("startingVersion", &["startversion", "fromversion"]),
    ("startingTimestamp", &["starttimestamp", "startingtime", "fromtimestamp"]),
    ("endingVersion", &["endversion", "toversion"]),
    ("endingTimestamp", &["endtimestamp", "endingtime", "totimestamp"]),
    ("versionAsOf", &["version", "asofversion", "asof"]),
    ("timestampAsOf", &["timestamp", "asoftimestamp", "timeasof", "dateasof"]),
    ("sep", &["separator", "seperator", "delim", "fielddelimiter"]),
    ("header", &["hasheader", "useheader"]),
    ("quote", &["quotechar"]),
    ("nullValue", &["navalues", "nullstring"]),
];
/// These decide how files are cut, and have relatives that jobs carry, such as `optimizeWrite.binSize`.
const LAYOUT_ONLY: [&str; 2] = ["optimizeWrite", "maxRecordsPerFile"];

/// Spark's spelling of a boolean: `true` or `false`, in any case.
pub fn parse_bool(text: &str) -> Option<bool> {
    [false, true].into_iter().find(|flag| text.eq_ignore_ascii_case(if *flag { "true" } else { "false" }))
}

/// Options in the order given. Setting a key again replaces its value.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Options(Vec<(String, String)>);

impl Options {
    pub fn set(&mut self, key: impl Into<String>, value: impl Into<String>) {
        let key = key.into();
        self.remove(&key);
        self.0.push((key, value.into()));
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.iter().find(|(name, _)| same_name(name, key)).map(|(_, value)| value)
    }

    pub fn remove(&mut self, key: &str) -> Option<String> {
        let at = self.0.iter().position(|(name, _)| same_name(name, key))?;
        Some(self.0.remove(at).1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> + Clone {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A boolean option, if it is given.
    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.parsed(key, "true or false", parse_bool)
    }

    /// An option read by `parse`, if it is given. `wanted` describes the values that it takes.
    pub fn parsed<T>(&self, key: &str, wanted: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        let illegal = |value: &str| {
            Error::new(Class::DELTA_ILLEGAL_OPTION, format!("the option {key} cannot be '{value}'"))
                .with_help(format!("give it {wanted}"))
        };
        self.get(key).map(|value| parse(value).ok_or_else(|| illegal(value))).transpose()
    }

    /// Refuses an option that Spark has and Siltstone lacks, and a near miss. Spark ignores any other, so we only warn.
    pub fn review(&self, implemented: &[&str], lacking: &[&str], warnings: &Warnings) -> Result<()> {
        for (key, _) in self.iter() {
            if lacking.iter().any(|name| same_name(name, key)) {
                return Err(Error::unsupported(format!("Siltstone does not implement the option {key}"))
                    .with_help("leave it out if the result without it is what you want"));
            }
            // Without it, the path would lead to another store.
            if key.starts_with("fs.") && (key.ends_with(".endpoint") || key.ends_with(".root.url")) {
                return Err(Error::new(Class::SILTSTONE_MISPLACED_OPTION, format!("Siltstone has no option {key}"))
                    .with_help("give it to the session as a setting, with conf.set or --conf"));
            }
            if near_miss::meant(key, ["dryRun"]).is_some() {
                return Err(Error::new(
                    Class::SILTSTONE_MISPLACED_OPTION,
                    format!("there is no option {key}; nothing was changed"),
                )
                .with_help("for a dry run, use the writer's dryRun(), EXPLAIN or --dry-run"));
            }
            if !implemented.iter().any(|name| same_name(name, key)) {
                ensure_no_near_miss(key, &[implemented, lacking].concat())?;
                warnings.warn(format!("the unknown option {key} is ignored"));
            }
        }
        Ok(())
    }
}

/// The known option that an unknown key is a misspelling, a longer form or another library's name of.
fn meant_option<'a>(key: &str, known: &[&'a str]) -> Option<&'a str> {
    let (letters, known) = (letters_of(key), known.iter().copied());
    let is_other_name =
        |name: &&str| OTHER_NAMES.iter().any(|(ours, others)| ours == name && others.contains(&letters.as_str()));
    // Names of one word are part of too many others.
    let is_inside = |name: &&str| {
        name.contains(char::is_uppercase) && !LAYOUT_ONLY.contains(name) && letters.contains(&letters_of(name))
    };
    near_miss::meant(key, known.clone()).or(known.clone().find(is_other_name)).or(known.clone().find(is_inside))
}

/// Refuses an unknown key that was surely meant to be a known one.
pub fn ensure_no_near_miss(key: &str, known: &[&str]) -> Result<()> {
    let Some(meant) = meant_option(key, known) else { return Ok(()) };
    Err(Error::new(Class::SILTSTONE_MISSPELT_OPTION, format!("there is no option {key}; did you mean {meant}?"))
        .with_help("correct the option's name, or leave it out"))
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter().map(|(key, value)| (key, secrets::shown(key, value)))).finish()
    }
}

impl<K: Into<String>, V: Into<String>> Extend<(K, V)> for Options {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, pairs: I) {
        pairs.into_iter().for_each(|(key, value)| self.set(key, value));
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Options {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut options = Self::default();
        options.extend(pairs);
        options
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_miss_is_told_from_an_option_of_something_else() {
        let known = ["replaceWhere", "partitionOverwriteMode", "optimizeWrite", "compression", "path"];
        for key in ["replace_where", "predicate", "replaceWhereClause", "delta.replaceWhere"] {
            assert_eq!(meant_option(key, &known), Some("replaceWhere"), "{key}");
        }
        for key in ["checkpointLocation", "optimizeWrite.binSize", "parquet.compression", "version", "team"] {
            assert_eq!(meant_option(key, &known), None, "{key}");
        }
    }
}
