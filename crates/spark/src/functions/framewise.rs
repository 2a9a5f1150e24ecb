//! Aggregates over a frame whose start moves, computed anew for each frame.
//!
//! DataFusion subtracts the values that leave a frame. One NaN, or one large value, would spoil all later results,
//! and no value can be taken out of an AND or an OR of bits.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, new_empty_array};
use arrow::compute::concat;
use arrow::datatypes::{DataType as Arrow, FieldRef, Schema};
use datafusion::common::{ScalarValue, internal_err};
use datafusion::error::Result;
use datafusion::functions_aggregate::{average, bit_and_or_xor, covariance, regr, stddev, sum, variance};
use datafusion::logical_expr::function::AccumulatorArgs;
use datafusion::logical_expr::{Accumulator, AggregateUDF, Volatility, create_udaf};
use datafusion::physical_expr::PhysicalExpr;

use super::{exact_sum, running_sum};

/// Each with the number of its arguments.
fn statistics() -> [(Arc<AggregateUDF>, usize); 15] {
    [
        (sum::sum_udaf(), 1),
        (running_sum::function(), 1),
        (average::avg_udaf(), 1),
        (stddev::stddev_udaf(), 1),
        (stddev::stddev_pop_udaf(), 1),
        (variance::var_samp_udaf(), 1),
        (variance::var_pop_udaf(), 1),
        (covariance::covar_pop_udaf(), 2),
        (covariance::covar_samp_udaf(), 2),
        (regr::regr_sxx_udaf(), 2),
        (regr::regr_syy_udaf(), 2),
        (regr::regr_sxy_udaf(), 2),
        (regr::regr_slope_udaf(), 2),
        (regr::regr_intercept_udaf(), 2),
        (regr::regr_r2_udaf(), 2),
    ]
}

/// The name of the function that stands in for one of DataFusion's.
pub(crate) fn name_for(function: &AggregateUDF) -> String {
    format!("{} of each frame", function.name())
}

/// One of our aggregates that have no settings, by its name in a plan.
pub fn aggregate_function(name: &str) -> Option<Arc<AggregateUDF>> {
    let mut sums = [running_sum::function(), exact_sum::function()].into_iter();
    sums.find(|sum| sum.name() == name).or_else(|| framewise_function(name))
}

/// One of these functions, by its name.
pub(crate) fn framewise_function(name: &str) -> Option<Arc<AggregateUDF>> {
    let of_doubles = statistics().map(|(inner, arity)| (inner, arity, Arrow::Float64));
    let of_bits = [bit_and_or_xor::bit_and_udaf(), bit_and_or_xor::bit_or_udaf()].map(|inner| (inner, 1, Arrow::Int64));
    let (inner, arity, kind) = of_doubles.into_iter().chain(of_bits).find(|(inner, ..)| name_for(inner) == name)?;
    let no_values = new_empty_array(&kind);
    let start = Arc::new(move |call: AccumulatorArgs| {
        let (exprs, fields) = (call.exprs.to_vec(), call.expr_fields.to_vec());
        let (inner, schema, columns) = (inner.clone(), call.schema.clone(), vec![no_values.clone(); arity]);
        Ok(Box::new(FrameValues { inner, schema, exprs, fields, columns }) as Box<dyn Accumulator>)
    });
    let (inputs, result) = (vec![kind.clone(); arity], Arc::new(kind));
    Some(Arc::new(create_udaf(name, inputs, result, Volatility::Immutable, start, Arc::default())))
}

#[derive(Debug)]
struct FrameValues {
    inner: Arc<AggregateUDF>,
    schema: Schema,
    exprs: Vec<Arc<dyn PhysicalExpr>>,
    fields: Vec<FieldRef>,
    /// Each argument's values in the frame.
    columns: Vec<ArrayRef>,
}

impl Accumulator for FrameValues {
    fn update_batch(&mut self, entering: &[ArrayRef]) -> Result<()> {
        for (column, new) in self.columns.iter_mut().zip(entering) {
            *column = concat(&[column.as_ref(), new.as_ref()])?;
        }
        Ok(())
    }

    fn retract_batch(&mut self, leaving: &[ArrayRef]) -> Result<()> {
        for (column, old) in self.columns.iter_mut().zip(leaving) {
            let gone = old.len().min(column.len());
            *column = column.slice(gone, column.len() - gone);
        }
        Ok(())
    }

    fn supports_retract_batch(&self) -> bool {
        true
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let mut fresh = self.inner.accumulator(AccumulatorArgs {
            return_field: self.inner.return_field(&self.fields)?,
            schema: &self.schema,
            ignore_nulls: false,
            order_bys: &[],
            is_reversed: false,
            name: self.inner.name(),
            is_distinct: false,
            exprs: &self.exprs,
            expr_fields: &self.fields,
        })?;
        fresh.update_batch(&self.columns)?;
        fresh.evaluate()
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        internal_err!("a window's frame is never computed in parts")
    }

    fn merge_batch(&mut self, _: &[ArrayRef]) -> Result<()> {
        self.state().map(drop)
    }

    fn size(&self) -> usize {
        size_of_val(self) + self.columns.iter().map(Array::get_array_memory_size).sum::<usize>()
    }
}
