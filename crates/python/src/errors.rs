//! The engine's errors as the exceptions of `siltstone.errors`.

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use siltstone::{Error, ErrorKind};

pub type Result<T> = std::result::Result<T, Failure>;

/// An error of either side, so that `?` works on both.
pub enum Failure {
    Engine(Error),
    Python(PyErr),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Engine(error)
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Python(error) => error,
            Failure::Engine(error) => Python::attach(|py| exception(py, &error).unwrap_or_else(|other| other)),
        }
    }
}

fn exception(py: Python<'_>, error: &Error) -> PyResult<PyErr> {
    let name = match error.kind() {
        ErrorKind::Syntax => "ParseException",
        ErrorKind::Refused => "AnalysisException",
        ErrorKind::Unsupported => "UnsupportedOperationException",
        ErrorKind::InvalidData => "InvalidDataException",
        ErrorKind::Conflict => "ConcurrentModificationException",
        ErrorKind::Damaged => "DamagedTableException",
        ErrorKind::Storage => "StorageException",
        ErrorKind::OutcomeUnknown => "OutcomeUnknownException",
        ErrorKind::Interrupted => return Ok(PyKeyboardInterrupt::new_err(())),
        _ => "SiltstoneError",
    };
    let parts = (error.class(), error.message(), error.details(), error.help());
    Ok(PyErr::from_value(py.import("siltstone.errors")?.call_method1(name, parts)?))
}

pub fn warn(py: Python<'_>, message: &str) -> PyResult<()> {
    py.import("siltstone.errors")?.call_method1("_warn", (message,)).map(drop)
}
