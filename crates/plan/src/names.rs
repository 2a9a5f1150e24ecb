//! How a statement names a table, and a version of it.

use std::fmt;

use siltstone_rules::names::{quote, quote_if_needed, same_name};

use crate::Expression;

/// The name of the catalog that every session has.
pub const SESSION_CATALOG: &str = "spark_catalog";

/// A database, in the letter case that was written.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct DatabaseName {
    /// Without one it is in the current catalog.
    pub catalog: Option<String>,
    pub name: String,
}

impl DatabaseName {
    pub fn new(name: impl Into<String>) -> Self {
        Self { catalog: None, name: name.into() }
    }

    pub fn in_catalog(catalog: impl Into<String>, name: impl Into<String>) -> Self {
        Self { catalog: Some(catalog.into()), name: name.into() }
    }

    /// The current database of an expression that is part of no query. Its name is empty.
    pub fn none() -> &'static Self {
        static NONE: DatabaseName = DatabaseName { catalog: None, name: String::new() };
        &NONE
    }

    /// In the catalog of `current`, unless it names one.
    #[must_use]
    pub fn beside(&self, current: &Self) -> Self {
        Self { catalog: self.catalog.clone().or_else(|| current.catalog.clone()), name: self.name.clone() }
    }
}

impl fmt::Display for DatabaseName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(catalog) = self.catalog.as_ref().filter(|catalog| !same_name(catalog, SESSION_CATALOG)) {
            write!(f, "{}.", quote_if_needed(catalog))?;
        }
        f.write_str(&quote_if_needed(&self.name))
    }
}

/// A table in a catalog, in the letter case that was written.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct TableName {
    pub database: Option<DatabaseName>,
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
    /// With this database and its catalog, as far as it names none.
    #[must_use]
    pub fn in_database(&self, default: &DatabaseName) -> Self {
        match self {
            Self::Name(TableName { database, name }) => {
                let database = database.as_ref().unwrap_or(default).beside(default);
                Self::Name(TableName { database: Some(database), name: name.clone() })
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
            write!(f, "{database}.")?;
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
