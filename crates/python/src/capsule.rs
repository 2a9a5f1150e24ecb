//! Arrow data in and out, through the capsules of Arrow's C stream interface.

use std::ffi::CStr;

use arrow::array::{
    ArrayData, RecordBatch, RecordBatchIterator, RecordBatchOptions, RecordBatchReader, StructArray, make_array,
};
use arrow::datatypes::{DataType, Schema, SchemaRef};
use arrow::error::ArrowError;
use arrow::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow::ffi_stream::FFI_ArrowArrayStream;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use siltstone::{Class, Error};

use crate::errors::Result;

const STREAM: &CStr = c"arrow_array_stream";
const SCHEMA: &CStr = c"arrow_schema";

/// Arrow's own reader of this interface applies a struct's offset twice to a struct inside it, and then panics.
#[expect(unsafe_code)]
pub fn import_stream(capsule: &Bound<'_, PyCapsule>) -> Result<Box<dyn RecordBatchReader + Send>> {
    // SAFETY: a capsule of this name holds an ArrowArrayStream, which its consumer may move out.
    let mut stream = unsafe { FFI_ArrowArrayStream::from_raw(capsule.pointer_checked(Some(STREAM))?.cast().as_ptr()) };
    let (Some(get_schema), Some(get_next), Some(_)) = (stream.get_schema, stream.get_next, stream.release) else {
        return Err(unreadable(ArrowError::CDataInterface("the stream has been read".to_owned())).into());
    };
    let mut schema = FFI_ArrowSchema::empty();
    // SAFETY: here and below, a stream that is not released takes its own callbacks, and an empty place for the result.
    if unsafe { get_schema(&mut stream, &mut schema) } != 0 {
        return Err(unreadable(last_error(&mut stream)).into());
    }
    let schema = SchemaRef::new(Schema::try_from(&schema).map_err(unreadable)?);
    let own = schema.clone();
    let batches = std::iter::from_fn(move || {
        let mut array = FFI_ArrowArray::empty();
        if unsafe { get_next(&mut stream, &mut array) } != 0 {
            return Some(Err(last_error(&mut stream)));
        }
        (!array.is_released()).then(|| {
            // SAFETY: every array of a stream has the stream's schema.
            let rows = unsafe { from_ffi_and_data_type(array, DataType::Struct(own.fields().clone())) }?;
            let count = RecordBatchOptions::new().with_row_count(Some(rows.len()));
            RecordBatch::try_new_with_options(
                own.clone(),
                StructArray::from(without_offsets(rows)?).into_parts().1,
                &count,
            )
        })
    });
    Ok(Box::new(RecordBatchIterator::new(batches, schema)))
}

#[expect(unsafe_code)]
fn last_error(stream: &mut FFI_ArrowArrayStream) -> ArrowError {
    // SAFETY: the callback gives NULL, or a C string that lasts until the next call.
    let text = stream.get_last_error.map(|get| unsafe { get(stream) }).filter(|text| !text.is_null());
    let text = text.map(|text| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned());
    ArrowError::CDataInterface(text.unwrap_or_else(|| "the stream failed".to_owned()))
}

/// The same values, with the offset of each struct and each list of fixed size applied to its children.
fn without_offsets(data: ArrayData) -> std::result::Result<ArrayData, ArrowError> {
    let width = match data.data_type() {
        _ if data.child_data().is_empty() => return Ok(data),
        DataType::Struct(_) => Some(1),
        DataType::FixedSizeList(_, width) => usize::try_from(*width).ok(),
        _ => None,
    };
    let child = |child: &ArrayData| match (without_offsets(child.clone())?, width) {
        (child, Some(width)) => Ok(make_array(child).slice(data.offset() * width, data.len() * width).to_data()),
        (child, None) => Ok(child),
    };
    let children = data.child_data().iter().map(child).collect::<std::result::Result<_, ArrowError>>()?;
    let offset = if width.is_some() { 0 } else { data.offset() };
    data.into_builder().offset(offset).child_data(children).build()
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
    Error::new(Class::SILTSTONE_SOURCE_FAILED, format!("the Arrow data cannot be read: {error}"))
}
