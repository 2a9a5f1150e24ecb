//! NULL in place of an error, for a `try_` function whose kernel cannot give it.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, new_null_array};
use arrow::compute::concat;
use arrow::datatypes::DataType as Arrow;
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{DataType, Error, ErrorKind, Result};

use super::deferred::Deferred;
use super::kernel::{Behaviour, Kernel};
use super::maker::Maker;
use super::{Builder, Typed};

/// A batch of up to so many rows that fails is tried row by row, and a larger one in so many parts.
const PARTS: usize = 16;

impl Builder<'_> {
    /// NULL for each row on which the operation itself fails. An error in an argument stays an error.
    pub(crate) fn or_null(
        &self,
        name: &str,
        arguments: Vec<Typed>,
        operation: impl FnOnce(Vec<Typed>) -> Result<Typed>,
    ) -> Result<Typed> {
        let parameters: Vec<_> = arguments.iter().map(|argument| self.parameter(&argument.data_type)).collect();
        let stand_in = |(argument, parameter): (&Typed, &Typed)| {
            if argument.scalar().is_some() { argument.clone() } else { parameter.clone() }
        };
        let body = operation(arguments.iter().zip(&parameters).map(stand_in).collect())?;
        let (deferred, _) = Deferred::new(&[body.expr], &parameters, self)?;
        Ok(catching(name, body.data_type, deferred, arguments))
    }
}

pub(crate) fn catching(name: &str, result: DataType, body: Arc<Deferred>, arguments: Vec<Typed>) -> Typed {
    let (identity, arrow) = (body.identity(), to_arrow_type(&result));
    let maker = Maker::OrNull(name.to_owned(), result.clone(), body.clone());
    let kernel = Kernel::new(name, maker, result, Behaviour::Infallible, move |inputs, rows| {
        in_parts(&body, &body.batch_of(inputs, rows)?, &arrow)
    });
    kernel.variant(identity).call(arguments).nullable_if(true)
}

fn in_parts(body: &Deferred, batch: &RecordBatch, result: &Arrow) -> Result<ArrayRef> {
    let rows = batch.num_rows();
    match body.evaluate(0, batch) {
        Err(error) if error.kind() == ErrorKind::InvalidData && rows <= 1 => Ok(new_null_array(result, rows)),
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            let size = rows.div_ceil(PARTS);
            let part = |start| in_parts(body, &batch.slice(start, size.min(rows - start)), result);
            let parts = (0..rows).step_by(size).map(part).collect::<Result<Vec<_>>>()?;
            concat(&parts.iter().map(AsRef::as_ref).collect::<Vec<_>>()).map_err(Error::wrap)
        }
        outcome => outcome,
    }
}
