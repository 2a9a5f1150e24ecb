//! The errors that several parts of the planner raise, under Spark's classes.

use std::fmt::Display;

use arrow::error::ArrowError;
use datafusion::error::DataFusionError;
use siltstone_rules::settings::MEMORY_LIMIT;
use siltstone_rules::{Class, Error};

/// Our error for one of DataFusion's. One of ours that travelled through it comes back unchanged.
pub fn engine_error(error: DataFusionError) -> Error {
    // DataFusion runs a correlated subquery only as a join, and fails in many ways where it cannot make one.
    const SUBQUERY_FAILURES: [&str; 6] = [
        "'decorrelate_predicate_subquery'",
        "'scalar_subquery_to_join'",
        "Invalid (non-executable) plan",
        "support logical expression Exists",
        "support logical expression InSubquery",
        "support logical expression ScalarSubquery",
    ];
    let has_failed_on_subquery = || SUBQUERY_FAILURES.iter().any(|mark| error.to_string().contains(mark));
    match error.find_root() {
        // On a cluster, Ballista hides the error that it wraps.
        DataFusionError::External(cause)
            if !cause.is::<Error>()
                && let Some((_, reason)) = cause.to_string().split_once("This feature is not implemented: ") =>
        {
            cannot_run(reason)
        }
        DataFusionError::External(_) => Error::wrap(error),

        DataFusionError::Execution(reason) if reason.contains("Scalar subquery returned more than one row") => {
            too_many_rows()
        }
        DataFusionError::Plan(reason) if reason.to_lowercase().contains("subquery") => {
            Error::unsupported(format!("this subquery cannot be run: {reason}")).with_help("rewrite it as a join")
        }
        _ if has_failed_on_subquery() => unsupported_subquery("in this shape or place"),
        DataFusionError::NotImplemented(reason) => cannot_run(reason),
        DataFusionError::ResourcesExhausted(reason) => {
            Error::new(Class::SILTSTONE_OUT_OF_MEMORY, format!("a step that cannot spill ran out of memory: {reason}"))
                .with_help(format!("raise {}, or work on fewer rows at a time", MEMORY_LIMIT.key))
        }
        DataFusionError::ArrowError(cause, _) if matches!(**cause, ArrowError::OffsetOverflowError(_)) => {
            result_too_large()
        }
        _ => Error::wrap(error),
    }
}

fn cannot_run(reason: &str) -> Error {
    Error::unsupported(format!("this query cannot be run: {reason}"))
}

pub(crate) fn unsupported_subquery(which: &str) -> Error {
    not_supported(format!("a subquery {which}")).with_help("rewrite it as a join")
}

pub fn too_many_rows() -> Error {
    Error::new(Class::SCALAR_SUBQUERY_TOO_MANY_ROWS, "a subquery used as a value gave more than one row")
}

/// Carries one of our errors through DataFusion, for [`engine_error`] to find again.
pub fn external(error: Error) -> DataFusionError {
    DataFusionError::External(Box::new(error))
}

/// For results of DataFusion's plan builders.
pub(crate) trait Planned<T> {
    fn planned(self) -> Result<T, Error>;
}

impl<T> Planned<T> for Result<T, DataFusionError> {
    fn planned(self) -> Result<T, Error> {
        self.map_err(engine_error)
    }
}

pub(crate) fn overflow(what: impl Display) -> Error {
    Error::new(Class::ARITHMETIC_OVERFLOW, format!("{what} does not fit its type"))
        .with_help("cast an operand to a wider type, or use try_add, try_subtract or try_multiply to get NULL")
}

pub(crate) fn datetime_overflow() -> Error {
    Error::new(Class::DATETIME_OVERFLOW, "the result lies outside the range of dates and timestamps")
}

pub(crate) fn bad_parameter(function: &str, reason: impl Display) -> Error {
    Error::new(Class::INVALID_PARAMETER_VALUE, format!("{function}: {reason}"))
}

pub(crate) fn result_too_large() -> Error {
    Error::new(Class::COLLECTION_SIZE_LIMIT_EXCEEDED, "a result is too large to hold in one batch of rows")
        .with_help("a column holds up to 2 GB in a batch; make the values smaller, or take fewer rows at a time")
}

/// SQL that Spark has, or may have, and this planner lacks.
pub(crate) fn not_supported(what: impl Display) -> Error {
    Error::unsupported(format!("{} is not supported", shortened(&what.to_string())))
}

/// Text that is cut to a length that fits in a message.
pub(crate) fn shortened(text: &str) -> String {
    const LONGEST: usize = 200;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_beyond_arrows_offsets_is_no_internal_error() {
        let error = DataFusionError::from(ArrowError::OffsetOverflowError(1 << 31)).context("in a sort");
        assert_eq!(engine_error(error).class(), "COLLECTION_SIZE_LIMIT_EXCEEDED");
    }
}
