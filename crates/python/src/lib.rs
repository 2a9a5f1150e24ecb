//! `siltstone._native`: the engine for the Python package, which adds PySpark's names and argument forms.

mod capsule;
mod errors;
mod frame;
mod runtime;
mod server;
mod session;
mod stream;
mod table;
mod values;
mod writers;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;
    use pyo3::types::PyCapsule;
    use siltstone::DataType;
    use siltstone::sql::{parse_data_type, parse_schema};
    use siltstone_log::arrow_types::from_arrow_schema;

    use crate::capsule;
    use crate::errors::Result;
    #[pymodule_export]
    use crate::frame::{Fetched, Frame};
    #[pymodule_export]
    use crate::server::{BatchCall, ConnectServer};
    #[pymodule_export]
    use crate::session::Session;
    #[pymodule_export]
    use crate::stream::{Batch, Batches};
    #[pymodule_export]
    use crate::table::Table;
    use crate::values::schema_of_json;

    #[pymodule_init]
    fn add_version(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }

    /// Runs the command, and returns its exit status.
    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<OsString>) -> PyResult<u8> {
        let python = py.import("sys")?.getattr("executable")?.extract()?;
        Ok(py.detach(|| siltstone_cli::main(arguments, python)))
    }

    /// A column list or a single type, as Spark's JSON.
    #[pyfunction]
    fn parse_type(text: &str) -> Result<String> {
        let parsed = parse_data_type(text).or_else(|_| parse_schema(text).map(DataType::Struct))?;
        Ok(parsed.to_json_value().to_string())
    }

    /// A setting's value as it may be printed.
    #[pyfunction]
    fn shown_setting(key: &str, value: &str) -> String {
        siltstone::rules::secrets::shown_setting(key, value).to_owned()
    }

    #[pyfunction]
    fn schema_sql(json: &str) -> Result<String> {
        Ok(schema_of_json(json)?.to_string())
    }

    #[pyfunction]
    fn arrow_schema_json(schema: &Bound<'_, PyCapsule>) -> Result<String> {
        Ok(from_arrow_schema(&capsule::import_schema(schema)?)?.to_json())
    }
}
