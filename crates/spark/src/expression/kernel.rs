//! Our own computations as DataFusion functions.
//!
//! The analyzer has settled all types before it makes a kernel, so one generic function type serves them all.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Datum, new_empty_array};
use arrow::datatypes::DataType as Arrow;
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::TreeNode;
use datafusion::error::DataFusionError;
use datafusion::logical_expr::expr::ScalarFunction;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, TypeSignature, Volatility,
};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{DataType, Result};

use super::maker::{Argument, Maker};
use super::{Typed, budget};
use crate::errors::{Planned, external};
use crate::values::sizes::held_by;
use crate::values::{Reader, Value, build_array};

/// One argument for a batch of rows. A constant is an array of one value.
pub(crate) struct Input {
    pub array: ArrayRef,
    pub is_constant: bool,
}

impl Input {
    /// An array with a value for each row.
    pub fn expanded(&self, rows: usize) -> Result<ArrayRef> {
        if self.array.len() == rows {
            return Ok(self.array.clone());
        }
        // Arrow panics where the copies of a long text pass its offsets.
        if self.array.to_data().get_slice_memory_size().is_ok_and(|size| size.saturating_mul(rows) > i32::MAX as usize)
        {
            return Err(crate::errors::result_too_large());
        }
        ScalarValue::try_from_array(&self.array, 0).and_then(|value| value.to_array_of_size(rows)).planned()
    }
}

/// The two arguments of a kernel, each with a value for each row.
pub(crate) fn both(inputs: &[Input], rows: usize) -> Result<[ArrayRef; 2]> {
    Ok([inputs[0].expanded(rows)?, inputs[1].expanded(rows)?])
}

impl Datum for Input {
    fn get(&self) -> (&dyn Array, bool) {
        (self.array.as_ref(), self.is_constant)
    }
}

type Computation = Arc<dyn Fn(&[Input], usize) -> Result<ArrayRef> + Send + Sync>;

/// When a kernel may be run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Behaviour {
    /// It has an answer for every input, so it may also run on rows that a condition excludes.
    Infallible,
    /// It refuses some values.
    Fallible,
    /// It gives another answer each time.
    Random,
}

/// A computation over batches.
pub(crate) struct Kernel {
    name: String,
    /// All that the body depends on besides its arguments. DataFusion merges calls of equal kernels.
    variant: String,
    result: DataType,
    /// The result's Arrow type.
    layout: Arrow,
    behaviour: Behaviour,
    signature: Signature,
    body: Computation,
    /// Nothing for a kernel that counts its rows, since a copy would count them again.
    pub maker: Option<Maker>,
    pub arguments: Arc<[Argument]>,
}

impl Kernel {
    pub fn new(
        name: &str,
        maker: impl Into<Option<Maker>>,
        result: DataType,
        behaviour: Behaviour,
        body: impl Fn(&[Input], usize) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Self {
        let volatility = if behaviour == Behaviour::Random { Volatility::Volatile } else { Volatility::Immutable };
        let signature = Signature::one_of(vec![TypeSignature::VariadicAny, TypeSignature::Nullary], volatility);
        let (name, maker, body) = (name.to_owned(), maker.into(), Arc::new(body));
        let (variant, layout, arguments) = (String::new(), to_arrow_type(&result), Arc::default());
        Self { name, variant, result, layout, behaviour, signature, body, maker, arguments }
    }

    /// For a result that only one of DataFusion's aggregates reads, and that has not the canonical Arrow type.
    pub fn laid_out_as(self, layout: Arrow) -> Self {
        Self { layout, ..self }
    }

    pub fn of(function: &ScalarUDF) -> Option<&Self> {
        function.inner().downcast_ref()
    }

    pub fn variant(mut self, variant: impl fmt::Debug) -> Self {
        self.variant += &format!("{variant:?}");
        self
    }

    /// The call, or its value if all arguments are constants. A constant that fails is left for the rows that need it.
    pub fn call(self, arguments: Vec<Typed>) -> Typed {
        let nullable = arguments.iter().any(|argument| argument.nullable);
        let data_type = self.result.clone();
        let expr = match self.fold(&arguments) {
            Some(value) => Expr::Literal(value, None),
            None => {
                let types: Vec<_> = arguments.iter().map(|argument| argument.data_type.catalog_string()).collect();
                // DataFusion tells common subexpressions apart by their hash and their name alone.
                let kernel = self.variant((types, data_type.catalog_string()));
                let function =
                    Arc::new(ScalarUDF::new_from_impl(Self { arguments: Argument::all(&arguments), ..kernel }));
                let arguments = arguments.into_iter().map(|argument| argument.expr).collect();
                Expr::ScalarFunction(ScalarFunction::new_udf(function, arguments))
            }
        };
        Typed::new(expr, data_type).nullable_if(nullable)
    }

    fn fold(&self, arguments: &[Typed]) -> Option<ScalarValue> {
        if self.behaviour == Behaviour::Random {
            return None;
        }
        let input = |argument: &Typed| Some(Input { array: argument.scalar()?.to_array().ok()?, is_constant: true });
        let inputs = arguments.iter().map(input).collect::<Option<Vec<_>>>()?;
        ScalarValue::try_from_array(&(self.body)(&inputs, 1).ok()?, 0).ok()
    }
}

/// Computes a batch one row at a time.
pub(crate) fn each_row(
    inputs: &[Input],
    rows: usize,
    result: &Arrow,
    mut compute: impl FnMut(&[Value]) -> Result<Value>,
) -> Result<ArrayRef> {
    let readers = inputs.iter().map(|input| Reader::new(&input.array)).collect::<Result<Vec<_>>>()?;
    let mut arguments = vec![Value::Null; inputs.len()];
    let mut results = Vec::with_capacity(rows);
    let (most_bytes, mut bytes) = (budget::most_bytes(), 0);
    for row in 0..rows {
        if bytes > most_bytes {
            return Err(budget::exceeded());
        }
        for ((argument, reader), input) in arguments.iter_mut().zip(&readers).zip(inputs) {
            if row == 0 || !input.is_constant {
                *argument = reader.get(row);
            }
        }
        let value = compute(&arguments)?;
        bytes += held_by(&value);
        results.push(value);
    }
    build_array(results, result)
}

/// A function of single values that is NULL where any argument is. `name` tells it from every other.
pub(crate) fn row_by_row(
    name: &str,
    maker: Maker,
    arguments: Vec<Typed>,
    result: DataType,
    compute: impl Fn(&[Value]) -> Result<Value> + Send + Sync + 'static,
) -> Typed {
    let arrow = to_arrow_type(&result);
    let strict =
        move |values: &[Value]| if values.iter().any(Value::is_null) { Ok(Value::Null) } else { compute(values) };
    Kernel::new(name, maker, result, Behaviour::Fallible, move |inputs, rows| each_row(inputs, rows, &arrow, &strict))
        .call(arguments)
}

/// Whether evaluating the expression could refuse a value.
pub fn may_fail(expr: &Expr) -> bool {
    let fails = |expr: &Expr| match expr {
        Expr::ScalarFunction(call) => {
            Kernel::of(&call.func).is_some_and(|kernel| kernel.behaviour == Behaviour::Fallible)
        }
        _ => false,
    };
    expr.exists(|expr| Ok(fails(expr))).unwrap_or(true)
}

impl ScalarUDFImpl for Kernel {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[Arrow]) -> Result<Arrow, DataFusionError> {
        Ok(self.layout.clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue, DataFusionError> {
        if call.number_rows == 0 {
            return Ok(ColumnarValue::Array(new_empty_array(call.return_field.data_type())));
        }
        let input = |argument: ColumnarValue| match argument {
            ColumnarValue::Array(array) => Ok(Input { array, is_constant: false }),
            ColumnarValue::Scalar(value) => value.to_array().map(|array| Input { array, is_constant: true }),
        };
        let inputs = call.args.into_iter().map(input).collect::<Result<Vec<_>, _>>()?;
        let once = self.behaviour != Behaviour::Random && inputs.iter().all(|input| input.is_constant);
        let result = (self.body)(&inputs, if once { 1 } else { call.number_rows });
        let result = result.map_err(external)?;
        Ok(if once { ScalarValue::try_from_array(&result, 0)?.into() } else { result.into() })
    }
}

impl PartialEq for Kernel {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.variant, &self.result) == (&other.name, &other.variant, &other.result)
    }
}

impl Eq for Kernel {}

impl Hash for Kernel {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.name, &self.variant).hash(state);
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name, self.variant)
    }
}
