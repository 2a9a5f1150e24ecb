//! How a statement names a table, and a version of it.

use std::fmt;

use siltstone_rules::names::{quote, quote_if_needed, same_name};
use siltstone_rules::{Class, Error, Result};
use sqlparser::ast::{Expr, Ident, ObjectName, TableVersion, Value};

const FILE_FORMATS: [&str; 9] = ["delta", "parquet", "csv", "json", "orc", "avro", "text", "xml", "binaryfile"];
const CATALOG: &str = "spark_catalog";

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
    pub fn delta_path(path: impl Into<String>) -> Self {
        Self::Path { format: "delta".to_owned(), path: path.into() }
    }

    pub fn from_ast(name: &ObjectName) -> Result<Self> {
        Self::from_parts(&name.0.iter().filter_map(|part| part.as_ident()).cloned().collect::<Vec<_>>())
    }

    pub(crate) fn from_parts(parts: &[Ident]) -> Result<Self> {
        let named = |database: Option<&Ident>, name: &Ident| {
            Self::Name(TableName { database: database.map(|part| part.value.clone()), name: name.value.clone() })
        };
        match parts {
            [name] => Ok(named(None, name)),
            [catalog, name] if same_name(&catalog.value, CATALOG) => Ok(named(None, name)),
            [format, path] if is_path(format, path) => {
                Ok(Self::Path { format: format.value.to_lowercase(), path: path.value.clone() })
            }
            [database, name] => Ok(named(Some(database), name)),
            [catalog, rest @ ..] if rest.len() == 2 && same_name(&catalog.value, CATALOG) => Self::from_parts(rest),
            _ => Err(too_many_parts(parts).with_help("name a table as table, database.table or delta.`path`")),
        }
    }
}

/// ``delta.`events` `` is a relative path. `delta.events` and `` `delta`.`events` `` are in a database called delta.
fn is_path(format: &Ident, path: &Ident) -> bool {
    let could_be_name = path.value.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    FILE_FORMATS.iter().any(|known| same_name(known, &format.value))
        && (!could_be_name || (path.quote_style.is_some() && format.quote_style.is_none()))
}

pub(crate) fn database_name(parts: &[Ident]) -> Result<String> {
    match parts {
        [name] => Ok(name.value.clone()),
        [catalog, name] if same_name(&catalog.value, CATALOG) => Ok(name.value.clone()),
        _ => Err(too_many_parts(parts).with_help("a database has a name of one part")),
    }
}

fn too_many_parts(parts: &[Ident]) -> Error {
    let name = parts.iter().map(|part| quote_if_needed(&part.value)).collect::<Vec<_>>().join(".");
    Error::new(Class::REQUIRES_SINGLE_PART_NAMESPACE, format!("the name {name} has too many parts"))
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
    Timestamp(Box<Expr>),
}

impl TimeTravel {
    /// The moment that a timestamp in text names.
    pub fn timestamp(text: impl Into<String>) -> Self {
        Self::Timestamp(Box::new(crate::literals::string(text.into())))
    }

    pub fn from_ast(version: &TableVersion) -> Result<Self> {
        match version {
            TableVersion::TimestampAsOf(moment) => Ok(Self::Timestamp(Box::new(moment.clone()))),
            TableVersion::VersionAsOf(Expr::Value(value)) => match &value.value {
                Value::Number(digits, _) => Self::version(digits),
                other => Self::version(&other.to_string()),
            },
            other => Err(Error::unsupported(format!("{other} is no way to name a version of a Delta table"))),
        }
    }

    pub(crate) fn version(digits: &str) -> Result<Self> {
        digits.parse().map(Self::Version).map_err(|_| {
            Error::new(Class::INVALID_TIME_TRAVEL_SPEC, format!("the version {digits:?} is not a whole number"))
                .with_help("DESCRIBE HISTORY lists a table's versions")
        })
    }

    /// Splits `@v3` or `@yyyyMMddHHmmssSSS` off the end of a path. It counts only if no folder has the whole name.
    pub fn split_path(path: &str) -> Option<(&str, Self)> {
        let (table, suffix) = path.rsplit_once('@')?;
        Some((table, Self::from_suffix(suffix)?))
    }

    fn from_suffix(suffix: &str) -> Option<Self> {
        match suffix_version(suffix) {
            Some(digits) => Self::version(digits).ok(),
            None => suffix_timestamp(suffix).map(Self::timestamp),
        }
    }
}

pub(crate) fn suffix_version(suffix: &str) -> Option<&str> {
    suffix.strip_prefix(['v', 'V']).filter(|digits| !digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit()))
}

pub(crate) fn suffix_timestamp(suffix: &str) -> Option<String> {
    let mut digits = suffix.chars();
    (suffix.len() == 17 && suffix.bytes().all(|b| b.is_ascii_digit())).then(|| {
        "####-##-## ##:##:##.###".chars().filter_map(|c| if c == '#' { digits.next() } else { Some(c) }).collect()
    })
}
