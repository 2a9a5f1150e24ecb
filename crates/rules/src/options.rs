//! The options of one read or write: keys match without regard to case.

use crate::error::{Error, Result};
use crate::names::{did_you_mean, same_name};
use crate::warnings::Warnings;

/// Spark's spelling of a boolean: `true` or `false`, in any case.
pub fn parse_bool(text: &str) -> Option<bool> {
    [false, true].into_iter().find(|flag| text.eq_ignore_ascii_case(if *flag { "true" } else { "false" }))
}

/// Options in the order given. Setting a key again replaces its value.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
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

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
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
            Error::refused("DELTA_ILLEGAL_OPTION", format!("the option {key} cannot be '{value}'"))
                .with_help(format!("give it {wanted}"))
        };
        self.get(key).map(|value| parse(value).ok_or_else(|| illegal(value))).transpose()
    }

    /// Refuses an option that Spark has and Siltstone lacks, and warns of one that nobody has.
    pub fn review(&self, implemented: &[&str], lacking: &[&str], warnings: &Warnings) -> Result<()> {
        for (key, _) in self.iter() {
            if lacking.iter().any(|name| same_name(name, key)) {
                return Err(Error::unsupported(format!("Siltstone does not implement the option {key}"))
                    .with_help("leave it out if the result without it is what you want"));
            }
            if !implemented.iter().any(|name| same_name(name, key)) {
                warnings.warn(format!(
                    "the unknown option {key} is ignored{}",
                    did_you_mean(key, implemented.iter().copied())
                ));
            }
        }
        Ok(())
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
