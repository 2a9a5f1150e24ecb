//! The one error type of the workspace: Spark's error class, our own words, and the next step.

mod class;

use std::error::Error as StdError;
use std::fmt;
use std::sync::Arc;

pub use class::{CheckedBy, Class};
use serde::{Deserialize, Serialize};

use crate::secrets::without_signed_urls;

/// The result of anything that Siltstone can refuse.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What a caller can do about an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not a statement, expression or type.
    Syntax,
    /// The command does not fit the table or breaks a rule. Nothing was changed.
    Refused,
    /// Spark could do this, and Siltstone cannot.
    Unsupported,
    /// A value is at fault: a failed cast, an overflow, a broken constraint or a bad record.
    InvalidData,
    /// Another writer got there first. Running the command again may succeed.
    Conflict,
    /// The table's log or files are damaged.
    Damaged,
    /// The disk or the object store failed.
    Storage,
    /// A commit may or may not have landed. Look at the table's history before trying again.
    OutcomeUnknown,
    /// The caller stopped the work.
    Interrupted,
    /// A fault in Siltstone or in a library beneath it.
    Internal,
}

/// A refusal or a failure.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Error(Box<ErrorParts>);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct ErrorParts {
    class: Class,
    message: String,
    details: Option<String>,
    help: Option<String>,
    #[serde(skip)]
    source: Option<Arc<dyn StdError + Send + Sync>>,
}

impl Error {
    /// An error of this class, which the place that finds the fault chooses.
    pub fn new(class: Class, message: impl Into<String>) -> Self {
        let message = without_signed_urls(message.into());
        Self(Box::new(ErrorParts { class, message, details: None, help: None, source: None }))
    }

    /// Something that Spark can do and Siltstone cannot.
    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(Class::SILTSTONE_UNSUPPORTED, message)
    }

    #[doc(hidden)]
    pub fn internal(message: impl Into<String>) -> Self {
        Self::new(Class::INTERNAL_ERROR, message)
    }

    /// Turns a library's error into ours. One of ours that travelled through the library comes back unchanged.
    pub fn wrap(error: impl StdError + Send + Sync + 'static) -> Self {
        let mut from_io = false;
        let mut next: Option<&(dyn StdError + 'static)> = Some(&error);
        while let Some(cause) = next {
            if let Some(ours) = cause.downcast_ref::<Error>() {
                return ours.clone();
            }
            let io = cause.downcast_ref::<std::io::Error>();
            from_io |= io.is_some();
            // An I/O error's `source` skips the error that it holds.
            next = match io.and_then(std::io::Error::get_ref) {
                Some(held) => Some(held),
                None => cause.source(),
            };
        }
        let wrapped = match from_io {
            true => Self::new(Class::SILTSTONE_STORAGE_FAILED, error.to_string()),
            false => Self::internal(error.to_string()),
        };
        wrapped.with_source(error)
    }

    /// Adds the next step for the user.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(without_signed_urls(help.into()));
        self
    }

    /// Adds lines that are shown below the message, such as a schema diff.
    #[doc(hidden)]
    #[must_use]
    pub fn with_details(mut self, details: impl Into<String>) -> Self {
        self.0.details = Some(details.into());
        self
    }

    #[doc(hidden)]
    #[must_use]
    pub fn with_source(mut self, source: impl StdError + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(source));
        self
    }

    /// Puts what was being done in front of the message.
    #[doc(hidden)]
    #[must_use]
    pub fn context(mut self, doing: impl fmt::Display) -> Self {
        self.0.message = format!("{}: {}", without_signed_urls(doing.to_string()), self.0.message);
        self
    }

    /// What a caller can do about it.
    pub fn kind(&self) -> ErrorKind {
        self.0.class.kind()
    }

    /// The error class, such as `DELTA_METADATA_MISMATCH`. A subclass may follow after a dot.
    pub fn class(&self) -> &str {
        self.0.class.name()
    }

    /// The error class, to match on.
    pub fn condition(&self) -> Class {
        self.0.class
    }

    /// What happened, and where.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Further lines, such as a schema diff or the offending values.
    pub fn details(&self) -> Option<&str> {
        self.0.details.as_deref()
    }

    /// What to do next.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] {}", self.class(), self.message())?;
        if let Some(details) = self.details() {
            write!(f, "\n\n{details}\n")?;
        }
        match self.help() {
            Some(help) => write!(f, "\nhelp: {help}"),
            None => Ok(()),
        }
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        self.0.source.as_deref().map(|source| source as &(dyn StdError + 'static))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_gives_its_name_kind_and_state() {
        let cases = [
            (
                Class::UNRESOLVED_COLUMN__WITH_SUGGESTION,
                "UNRESOLVED_COLUMN.WITH_SUGGESTION",
                ErrorKind::Refused,
                "42703",
            ),
            (Class::DIVIDE_BY_ZERO, "DIVIDE_BY_ZERO", ErrorKind::InvalidData, "22012"),
            (Class::DELTA_CONCURRENT_APPEND, "DELTA_CONCURRENT_APPEND", ErrorKind::Conflict, "2D521"),
        ];
        for (class, name, kind, state) in cases {
            let error = Error::new(class, "");
            assert_eq!((error.class(), error.kind(), error.condition().sql_state()), (name, kind, state));
        }
    }

    #[test]
    fn an_error_of_ours_comes_back_from_a_library_unchanged() {
        let carried = std::io::Error::other(Error::new(Class::DIVIDE_BY_ZERO, "division by zero"));
        assert_eq!(Error::wrap(carried).condition(), Class::DIVIDE_BY_ZERO);
        assert_eq!(Error::wrap(std::io::Error::other("the disk is full")).kind(), ErrorKind::Storage);
    }
}
