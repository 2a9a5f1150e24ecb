//! Arrow data in and out, through the capsules of Arrow's C stream interface.

use std::ffi::CStr;

use arrow::array::{RecordBatch, RecordBatchIterator};
use arrow::datatypes::{Schema, SchemaRef};
use arrow::error::ArrowError;
use arrow::ffi::FFI_ArrowSchema;
use arrow::ffi_stream::{ArrowArrayStreamReader, FFI_ArrowArrayStream};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use siltstone::Error;

use crate::errors::Result;

const STREAM: &CStr = c"arrow_array_stream";
const SCHEMA: &CStr = c"arrow_schema";

#[expect(unsafe_code)]
pub fn import_stream(capsule: &Bound<'_, PyCapsule>) -> Result<ArrowArrayStreamReader> {
    let stream = capsule.pointer_checked(Some(STREAM))?.cast();
    // SAFETY: a capsule of this name holds an ArrowArrayStream, which its consumer may move out.
    Ok(unsafe { ArrowArrayStreamReader::from_raw(stream.as_ptr()) }.map_err(unreadable)?)
}

#[expect(unsafe_code)]
pub fn import_schema(capsule: &Bound<'_, PyCapsule>) -> Result<Schema> {
    let schema = capsule.pointer_checked(Some(SCHEMA))?.cast::<FFI_ArrowSchema>();
    // SAFETY: a capsule of this name holds an ArrowSchema, and outlives this borrow.
    Ok(Schema::try_from(unsafe { schema.as_ref() }).map_err(unreadable)?)
}

pub fn export_stream<'py>(
    py: Python<'py>,
    schema: SchemaRef,
    batches: impl Iterator<Item = siltstone::Result<RecordBatch>> + Send + 'static,
) -> Result<Bound<'py, PyCapsule>> {
    // The interface carries an error as a C string, and Arrow aborts on one that holds a NUL.
    let as_text = |error: Error| ArrowError::CDataInterface(error.to_string().replace('\0', "\\0"));
    let reader = RecordBatchIterator::new(batches.map(move |batch| batch.map_err(as_text)), schema);
    Ok(PyCapsule::new(py, FFI_ArrowArrayStream::new(Box::new(reader)), Some(STREAM.to_owned()))?)
}

pub fn unreadable(error: ArrowError) -> Error {
    Error::invalid_data("SILTSTONE_SOURCE_FAILED", format!("the Arrow data cannot be read: {error}"))
}
