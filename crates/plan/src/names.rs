//! How a statement names a table, and a version of it.

use std::fmt;

use siltstone_rules::names::{quote, quote_if_needed};

use crate::Expression;

/// A table in the catalog, in the letter case that was written.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct TableName {
    pub database: Option<String>,
    pub name: String,
}

/// A table by name, or files by ``format.`path` ``.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum TableRef {
    Name(TableName),
    /// `format` is in lower case.
    Path {
        format: String,
        path: String,
    },
}

impl TableRef {
    /// With this database, unless it names one.
    #[must_use]
    pub fn in_database(&self, default: &str) -> Self {
        match self {
            Self::Name(TableName { database: None, name }) => {
                Self::Name(TableName { database: Some(default.to_owned()), name: name.clone() })
            }
            other => other.clone(),
        }
    }

    pub fn delta_path(path: impl Into<String>) -> Self {
        Self::Path { format: "delta".to_owned(), path: path.into() }
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(database) = &self.database {
            write!(f, "{}.", quote_if_needed(database))?;
        }
        f.write_str(&quote_if_needed(&self.name))
    }
}

impl fmt::Display for TableRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => name.fmt(f),
            Self::Path { format, path } => write!(f, "{format}.{}", quote(path)),
        }
    }
}

/// `VERSION AS OF` or `TIMESTAMP AS OF`.
#[derive(Debug, Clone, PartialEq)]
pub enum TimeTravel {
    Version(i64),
    /// A constant expression, to be cast to a timestamp. Often it is a string.
    Timestamp(Box<Expression>),
}

impl TimeTravel {
    /// The moment that a timestamp in text names.
    pub fn timestamp(text: impl Into<String>) -> Self {
        Self::Timestamp(Box::new(Expression::string(text)))
    }

    /// Splits `@v3` or `@yyyyMMddHHmmssSSS` off the end of a path. It counts only if no folder has the whole name.
    pub fn split_path(path: &str) -> Option<(&str, Self)> {
        let (table, suffix) = path.rsplit_once('@')?;
        Some((table, Self::from_suffix(suffix)?))
    }

    /// What follows the `@` of `@v3` or `@yyyyMMddHHmmssSSS`.
    pub fn from_suffix(suffix: &str) -> Option<Self> {
        let version = suffix.strip_prefix(['v', 'V']);
        if !version.unwrap_or(suffix).bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let mut digits = suffix.chars();
        let filled = "####-##-## ##:##:##.###".chars().filter_map(|c| if c == '#' { digits.next() } else { Some(c) });
        match version {
            Some(number) => number.parse().ok().map(Self::Version),
            None => (suffix.len() == 17).then(|| Self::timestamp(filled.collect::<String>())),
        }
    }
}
