//! One call of a function while it is planned.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::Field;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{ColumnarValue, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{Class, DataType, Error, Result};

use super::rows::{Prepared, Rows};
use crate::coercion::casts_implicitly;
use crate::context::Context;
use crate::errors::{Planned, bad_parameter};
use crate::expression::cast::unify;
use crate::expression::kernel::{Behaviour, Input, Kernel, each_row};
use crate::expression::maker::Maker;
use crate::expression::{Builder, Typed};
use crate::time::Zone;
use crate::values::{Value, build_array};

pub(crate) struct Call<'a> {
    pub builder: Builder<'a>,
    pub name: &'a str,
    pub arguments: Vec<Typed>,
    /// How another process makes the call's kernels again. Nothing where none can.
    pub maker: Option<Maker>,
}

/// What computes a call's results for a batch.
pub(crate) trait RowsKernel: Fn(Rows) -> Result<ArrayRef> + Send + Sync + 'static {}

impl<F: Fn(Rows) -> Result<ArrayRef> + Send + Sync + 'static> RowsKernel for F {}

impl<'a> Call<'a> {
    pub fn new(builder: Builder<'a>, name: &'a str, arguments: Vec<Typed>) -> Self {
        Self { builder, name, arguments, maker: None }
    }

    /// Calls another function.
    pub fn apply(&self, name: &str, arguments: Vec<Typed>) -> Result<Typed> {
        super::apply(self.builder, name, arguments)
    }

    pub fn context(&self) -> &Context {
        &self.builder.context
    }

    pub fn zone(&self) -> Zone {
        self.context().zone()
    }

    pub fn count(&self) -> usize {
        self.arguments.len()
    }

    pub fn type_of(&self, position: usize) -> DataType {
        self.arguments.get(position).map_or(DataType::Null, |argument| argument.data_type.clone())
    }

    pub fn get(&self, position: usize) -> Typed {
        self.arguments[position].clone()
    }

    pub fn unexpected(&self, position: usize, wanted: impl std::fmt::Display) -> Error {
        let message =
            format!("argument {} of {} must be {wanted}, and is {}", position + 1, self.name, self.type_of(position));
        Error::new(Class::DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE, message)
    }

    /// Casts one argument, if it is there, as Spark does without being asked.
    pub fn cast_one(mut self, position: usize, to: &DataType) -> Result<Self> {
        let Some(argument) = self.arguments.get(position) else { return Ok(self) };
        if !casts_implicitly(&argument.data_type, to, self.context()) {
            return Err(self.unexpected(position, to));
        }
        self.arguments[position] = argument.clone().converted(to, self.context())?;
        Ok(self)
    }

    /// Casts each argument to its type. The last type also serves for all further arguments.
    pub fn cast(self, types: &[DataType]) -> Result<Self> {
        let wanted = types.iter().chain(types.last().into_iter().cycle()).take(self.count());
        wanted.enumerate().try_fold(self, |call, (position, to)| call.cast_one(position, to))
    }

    /// Casts all arguments to one type.
    pub fn unified(self) -> Result<(Self, DataType)> {
        let (arguments, common) = unify(self.arguments, self.name, &self.builder.context)?;
        Ok((Self { arguments, ..self }, common))
    }

    /// Adds an argument that was left out.
    pub fn or_default(mut self, position: usize, value: Typed) -> Self {
        if self.count() == position {
            self.arguments.push(value);
        }
        self
    }

    /// An argument that must be the same for all rows.
    pub fn constant(&self, position: usize) -> Result<Value> {
        self.arguments.get(position).and_then(Typed::value).ok_or_else(|| {
            Error::new(
                Class::DATATYPE_MISMATCH__NON_FOLDABLE_INPUT,
                format!("argument {} of {} must be a constant", position + 1, self.name),
            )
        })
    }

    /// A constant argument that is not NULL.
    pub fn required_constant(&self, position: usize) -> Result<Value> {
        Some(self.constant(position)?).filter(|value| !value.is_null()).ok_or_else(|| {
            let message = format!("argument {} of {} cannot be NULL", position + 1, self.name);
            Error::new(Class::DATATYPE_MISMATCH__UNEXPECTED_NULL, message)
        })
    }

    /// The type of the items of an array argument.
    pub fn element(&self, position: usize) -> Result<DataType> {
        match self.type_of(position) {
            DataType::Array { element, .. } => Ok(*element),
            _ => Err(self.unexpected(position, "an ARRAY")),
        }
    }

    /// The key and value types of a map argument.
    pub fn entry(&self, position: usize) -> Result<(DataType, DataType)> {
        match self.type_of(position) {
            DataType::Map { key, value, .. } => Ok((*key, *value)),
            _ => Err(self.unexpected(position, "a MAP")),
        }
    }

    pub fn by_batch(
        self,
        result: DataType,
        behaviour: Behaviour,
        body: impl Fn(&[Input], usize) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Result<Typed> {
        let settings = (self.zone(), self.context().is_ansi(), self.context().repeated_key());
        Ok(Kernel::new(self.name, self.maker, result, behaviour, body).variant(settings).call(self.arguments))
    }

    /// A kernel that has an answer for every value, and gives NULL only where an argument is NULL.
    pub(super) fn infallible(self, result: DataType, kernel: impl RowsKernel) -> Result<Typed> {
        self.by_rows(result, Behaviour::Infallible, &[], kernel)
    }

    /// Like `infallible`, for a kernel that may give NULL for other values too.
    pub(super) fn infallible_or_null(self, result: DataType, kernel: impl RowsKernel) -> Result<Typed> {
        Ok(self.infallible(result, kernel)?.nullable_if(true))
    }

    /// A kernel that refuses some values.
    pub(super) fn fallible(self, result: DataType, kernel: impl RowsKernel) -> Result<Typed> {
        self.by_rows(result, Behaviour::Fallible, &[], kernel)
    }

    /// Whether a bad value gives NULL: under a name that starts with `try_`, or with ANSI off.
    pub(super) fn is_lenient(&self) -> bool {
        self.name.starts_with("try_") || !self.context().is_ansi()
    }

    /// Like `fallible`, but where the call [is lenient](Self::is_lenient), these errors make their row NULL.
    pub(super) fn lenient(self, errors: &'static [Class], result: DataType, kernel: impl RowsKernel) -> Result<Typed> {
        match self.is_lenient() {
            true => Ok(self.by_rows(result, Behaviour::Fallible, errors, kernel)?.nullable_if(true)),
            false => self.fallible(result, kernel),
        }
    }

    fn by_rows(
        self,
        result: DataType,
        behaviour: Behaviour,
        tolerated: &'static [Class],
        kernel: impl RowsKernel,
    ) -> Result<Typed> {
        let arrow = to_arrow_type(&result);
        self.by_batch(result, behaviour, move |inputs, count| kernel(Rows { inputs, count, result: &arrow, tolerated }))
    }

    /// An argument that is text to prepare. A constant is prepared, or refused, at once.
    pub(super) fn prepared<T>(
        &self,
        position: usize,
        prepare: impl Fn(&str) -> Result<T> + Send + Sync + 'static,
    ) -> Result<Prepared<T>> {
        match self.arguments.get(position).and_then(Typed::value) {
            Some(Value::Text(written)) => Prepared::by(prepare).constant(&written),
            _ => Ok(Prepared::by(prepare)),
        }
    }

    /// Computes row by row, and sees NULL arguments.
    pub fn by_row_with_nulls(
        self,
        result: DataType,
        body: impl Fn(&[Value]) -> Result<Value> + Send + Sync + 'static,
    ) -> Result<Typed> {
        let arrow = to_arrow_type(&result);
        self.by_batch(result, Behaviour::Fallible, move |inputs, rows| each_row(inputs, rows, &arrow, &body))
    }

    /// Computes row by row. The result is NULL where an argument is.
    pub fn try_by_row(
        self,
        result: DataType,
        body: impl Fn(&[Value]) -> Result<Value> + Send + Sync + 'static,
    ) -> Result<Typed> {
        self.by_row_with_nulls(
            result,
            move |values| if values.iter().any(Value::is_null) { Ok(Value::Null) } else { body(values) },
        )
    }

    /// Like `try_by_row`, for a function that has an answer for every value.
    pub fn by_row<V: Into<Value>>(
        self,
        result: DataType,
        body: impl Fn(&[Value]) -> V + Send + Sync + 'static,
    ) -> Result<Typed> {
        let arrow = to_arrow_type(&result);
        let strict = move |values: &[Value]| {
            Ok(if values.iter().any(Value::is_null) { Value::Null } else { body(values).into() })
        };
        self.by_batch(result, Behaviour::Infallible, move |inputs, rows| each_row(inputs, rows, &arrow, &strict))
    }

    /// Like `by_row`, for a function that may give NULL for other values too.
    pub fn by_row_or_null<V: Into<Value>>(
        self,
        result: DataType,
        body: impl Fn(&[Value]) -> V + Send + Sync + 'static,
    ) -> Result<Typed> {
        Ok(self.by_row(result, body)?.nullable_if(true))
    }

    /// Computes from the text in the first argument, where all others are constants. `start` makes what the rows of
    /// one batch share. The result may be NULL, and is where the text is.
    pub fn by_text<Shared>(
        self,
        result: DataType,
        start: impl Fn() -> Shared + Send + Sync + 'static,
        body: impl Fn(&mut Shared, &str) -> Result<Value> + Send + Sync + 'static,
    ) -> Result<Typed> {
        (1..self.count()).try_for_each(|position| self.constant(position).map(drop))?;
        let arrow = to_arrow_type(&result);
        let computed = self.cast_one(0, &DataType::String)?.by_batch(result, Behaviour::Fallible, move |inputs, _| {
            let (mut shared, texts) = (start(), inputs[0].array.as_string::<i32>().iter());
            let values = texts.map(|text| text.map_or(Ok(Value::Null), |text| body(&mut shared, text)));
            build_array(values.collect::<Result<_>>()?, &arrow)
        });
        Ok(computed?.nullable_if(true))
    }

    /// Refuses an argument that is neither text nor a bare NULL, where Spark would not cast it.
    pub fn ensure_text(&self, position: usize) -> Result<()> {
        match self.type_of(position) {
            kind if kind.is_string() || kind == DataType::Null => Ok(()),
            _ => Err(self.unexpected(position, DataType::String)),
        }
    }

    /// A function of DataFusion's that has Spark's meaning for these argument types.
    pub fn borrowed(self, function: Arc<ScalarUDF>, result: DataType) -> Result<Typed> {
        self.borrowed_as(Behaviour::Fallible, function, result)
    }

    /// Like `borrowed`, for a function that has an answer for every value.
    pub fn borrowed_infallible(self, function: Arc<ScalarUDF>, result: DataType) -> Result<Typed> {
        self.borrowed_as(Behaviour::Infallible, function, result)
    }

    fn borrowed_as(self, behaviour: Behaviour, function: Arc<ScalarUDF>, result: DataType) -> Result<Typed> {
        let (name, arrow, config) = (self.name.to_owned(), to_arrow_type(&result), Arc::default());
        self.by_batch(result, behaviour, move |inputs, rows| {
            let argument = |input: &Input| match input.is_constant {
                true => ScalarValue::try_from_array(&input.array, 0).map(ColumnarValue::Scalar),
                false => Ok(ColumnarValue::Array(input.array.clone())),
            };
            let field = |input: &Input| Arc::new(Field::new("", input.array.data_type().clone(), true));
            let arg_fields: Vec<_> = inputs.iter().map(field).collect();
            let described = ReturnFieldArgs { arg_fields: &arg_fields, scalar_arguments: &vec![None; inputs.len()] };
            let return_field = function.return_field_from_args(described).planned()?;
            let args = inputs.iter().map(argument).collect::<Result<_, _>>().planned()?;
            let call = ScalarFunctionArgs {
                args,
                arg_fields,
                number_rows: rows,
                return_field,
                config_options: Arc::clone(&config),
            };
            let values = function.invoke_with_args(call).and_then(|values| values.into_array(rows));
            arrow::compute::cast(&values.map_err(|error| bad_parameter(&name, error.message()))?, &arrow)
                .map_err(Error::wrap)
        })
    }
}
