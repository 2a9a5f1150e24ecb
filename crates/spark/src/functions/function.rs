//! A function as the registry holds it: its names, its signature, its result type and what computes it.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::Arc;

use arrow::array::ArrayRef;
use datafusion::logical_expr::WindowUDF;
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_plan::{DatabaseName, Expression};
use siltstone_rules::{Class, DataType, Error, Result};

use super::aggregates::Aggregation;
use super::higher_order::Lambdas;
use super::random::Draw;
use super::rows::Rows;
use super::{BUILT_IN, Call, wrong_count};
use crate::expression::kernel::Behaviour;
use crate::expression::maker::{Argument, Maker};
use crate::expression::{Builder, Typed};
use crate::values::Value;

/// No limit on the number of arguments.
pub(super) const MANY: usize = usize::MAX;

/// A function that SQL can call by name.
pub struct Function {
    pub(crate) declared: Signature,
    pub(crate) body: Body,
}

/// A [`Function`] that does not say yet what computes it.
#[must_use]
pub struct Signature {
    pub(super) names: Vec<String>,
    count: RangeInclusive<usize>,
    /// What the arguments are cast to. The last type also serves for all further ones.
    parameters: Vec<DataType>,
    /// For arguments by name: each parameter's name, and the text that stands in for it where it is skipped.
    parameter_names: &'static [(&'static str, Option<&'static str>)],
    /// Nothing where it depends on the arguments.
    pub(crate) result: Option<DataType>,
    /// What computes it over a window, unless that is the aggregate itself.
    pub(crate) over_window: Option<fn() -> Arc<WindowUDF>>,
}

/// The kinds of function. Each but the first needs something of the query around its call.
pub(crate) enum Body {
    Scalar(Box<dyn Fn(Call) -> Result<Typed> + Send + Sync>),
    Random(fn(Call, Option<Draw>) -> Result<Typed>),
    /// Its fields are named after its arguments.
    Struct,
    /// It gets the name of each argument that has one.
    Named(fn(Call, &[Option<&str>]) -> Result<Typed>),
    /// A constant, which may depend on the current database.
    OfDatabase(fn(&DatabaseName) -> Result<Typed>),
    /// So many values, and then lambdas.
    HigherOrder(usize, fn(Call, Lambdas) -> Result<Typed>),
    Aggregate(fn(Aggregation, Call) -> Result<Typed>),
    Window,
    Generator,
}

impl Function {
    /// Starts a function without arguments. Its name matches in any letter case.
    pub fn named(name: &str) -> Signature {
        Signature {
            names: vec![name.to_lowercase()],
            count: 0..=0,
            parameters: Vec::new(),
            parameter_names: &[],
            result: None,
            over_window: None,
        }
    }

    pub(crate) fn ensure_count(&self, name: &str, given: usize) -> Result<()> {
        let wanted = match self.declared.count.clone().into_inner() {
            _ if self.declared.count.contains(&given) => return Ok(()),
            (fewest, MANY) => format!("at least {fewest}"),
            (fewest, most) if fewest == most => fewest.to_string(),
            (fewest, most) => format!("{fewest} to {most}"),
        };
        Err(wrong_count(format!("{name} takes {wanted} arguments, and got {given}")))
    }

    /// The arguments with those that are given by name in their places.
    pub(crate) fn in_order<'e>(&self, written: &'e [Expression]) -> Result<Cow<'e, [Expression]>> {
        let parameters = self.declared.parameter_names;
        let first_named = written.iter().position(|argument| matches!(argument, Expression::Named(..)));
        let Some(first_named) = first_named.filter(|_| !parameters.is_empty()) else { return Ok(written.into()) };
        let misnamed = || {
            let names: Vec<_> = parameters.iter().map(|(name, _)| *name).collect();
            wrong_count(format!("each of {} can be given once, and names must come last", names.join(", ")))
        };
        let mut places: Vec<_> = written[..first_named].iter().cloned().map(Some).collect();
        for argument in &written[first_named..] {
            let Expression::Named(name, value) = argument else { return Err(misnamed()) };
            let at = parameters.iter().position(|(known, _)| known == name).ok_or_else(misnamed)?;
            places.resize(places.len().max(at + 1), None);
            if places[at].replace((**value).clone()).is_some() {
                return Err(misnamed());
            }
        }
        let filled = places.into_iter().zip(parameters).map(|(given, (name, usual))| {
            given
                .or(usual.map(Expression::string))
                .ok_or_else(|| wrong_count(format!("the argument {name} is missing")))
        });
        filled.collect::<Result<Vec<_>>>().map(Cow::Owned)
    }

    /// A call whose arguments have been counted, and cast as the signature says.
    pub(crate) fn call<'a>(&self, builder: Builder<'a>, name: &'a str, arguments: Vec<Typed>) -> Result<Call<'a>> {
        self.ensure_count(name, arguments.len())?;
        // A user's function is unknown to other processes.
        let maker = BUILT_IN
            .contains_key(name)
            .then(|| Maker::Function(name.to_owned(), Argument::all(&arguments), builder.context));
        Call { builder, name, arguments, maker }.cast(&self.declared.parameters)
    }

    /// A call within an expression over one row.
    pub(crate) fn apply(
        &self,
        builder: Builder,
        name: &str,
        arguments: Vec<Typed>,
        draw: Option<Draw>,
    ) -> Result<Typed> {
        match &self.body {
            Body::Scalar(plan) => plan(self.call(builder, name, arguments)?).map(Typed::computed),
            Body::Random(plan) => Ok(plan(self.call(builder, name, arguments)?, draw)?.computed()),
            Body::Window => {
                Err(Error::new(Class::WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE, format!("{name} needs OVER (...)")))
            }
            Body::Generator => Err(Error::new(
                Class::UNSUPPORTED_GENERATOR,
                format!("{name} gives rows, so it must be a whole item of a SELECT"),
            )),
            _ => Err(Error::internal(format!("{name} was called as a function of plain values"))),
        }
    }
}

impl Signature {
    /// Another name for it.
    pub fn alias(mut self, name: &str) -> Self {
        self.names.push(name.to_lowercase());
        self
    }

    /// The types of its arguments. Others are cast as Spark does without being asked.
    pub fn takes(self, parameters: impl Into<Vec<DataType>>) -> Self {
        let parameters = parameters.into();
        Self { count: parameters.len()..=parameters.len(), parameters, ..self }
    }

    /// How many arguments it takes, if not one for each type.
    pub fn arguments(self, count: RangeInclusive<usize>) -> Self {
        Self { count, ..self }
    }

    /// The type of its results.
    pub fn returns(self, result: DataType) -> Self {
        Self { result: Some(result), ..self }
    }

    /// Computes it from an array for each argument, and their length. The same arguments must give the same result.
    pub fn kernel(self, kernel: impl Fn(&[ArrayRef], usize) -> Result<ArrayRef> + Send + Sync + 'static) -> Function {
        let kernel = Arc::new(kernel);
        self.typed_by_declaration(move |call, result| {
            let (kernel, name, wanted) = (kernel.clone(), call.name.to_owned(), to_arrow_type(&result));
            let computed = call.by_batch(result, Behaviour::Fallible, move |inputs, rows| {
                let values =
                    kernel(&inputs.iter().map(|input| input.expanded(rows)).collect::<Result<Vec<_>>>()?, rows)?;
                if values.len() == rows && *values.data_type() == wanted {
                    return Ok(values);
                }
                let message = format!(
                    "{name} must give {rows} values of {wanted}, and gave {} of {}",
                    values.len(),
                    values.data_type()
                );
                Err(Error::new(Class::SILTSTONE_INVALID_CALL, message))
            });
            Ok(computed?.nullable_if(true))
        })
    }

    /// See [`Call::infallible`].
    pub(super) fn infallible(self, kernel: fn(Rows) -> Result<ArrayRef>) -> Function {
        self.typed_by_declaration(move |call, result| call.infallible(result, kernel))
    }

    /// See [`Call::fallible`].
    pub(super) fn fallible(self, kernel: fn(Rows) -> Result<ArrayRef>) -> Function {
        self.typed_by_declaration(move |call, result| call.fallible(result, kernel))
    }

    /// See [`Call::by_row`].
    pub(super) fn by_row<V: Into<Value> + 'static>(self, compute: fn(&[Value]) -> V) -> Function {
        self.typed_by_declaration(move |call, result| call.by_row(result, compute))
    }

    /// See [`Call::by_row_or_null`].
    pub(super) fn by_row_or_null<V: Into<Value> + 'static>(self, compute: fn(&[Value]) -> V) -> Function {
        self.typed_by_declaration(move |call, result| call.by_row_or_null(result, compute))
    }

    /// See [`Call::try_by_row`].
    pub(super) fn try_by_row(self, compute: fn(&[Value]) -> Result<Value>) -> Function {
        self.typed_by_declaration(move |call, result| call.try_by_row(result, compute))
    }

    fn typed_by_declaration(self, plan: impl Fn(Call, DataType) -> Result<Typed> + Send + Sync + 'static) -> Function {
        let result = self.result.clone().unwrap_or(DataType::Null);
        self.planned_by(move |call| plan(call, result.clone()))
    }

    /// For a function whose casts, result type or kernel depend on its arguments.
    pub(super) fn planned_by(self, plan: impl Fn(Call) -> Result<Typed> + Send + Sync + 'static) -> Function {
        self.body(Body::Scalar(Box::new(plan)))
    }

    pub(super) fn aggregate(self, plan: fn(Aggregation, Call) -> Result<Typed>) -> Function {
        self.body(Body::Aggregate(plan))
    }

    pub(super) fn parameter_names(self, parameter_names: &'static [(&'static str, Option<&'static str>)]) -> Self {
        Self { parameter_names, ..self }
    }

    pub(super) fn over_window(self, implementation: fn() -> Arc<WindowUDF>) -> Self {
        Self { over_window: Some(implementation), ..self }
    }

    pub(super) fn body(self, body: Body) -> Function {
        Function { declared: self, body }
    }
}
