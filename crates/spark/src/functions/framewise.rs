//! Aggregates of DOUBLEs over a frame whose start moves, computed anew for each frame.
//!
//! DataFusion subtracts the values that leave a frame. One NaN, or one large value, would spoil all later results.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Float64Array};
use arrow::datatypes::{DataType as Arrow, Field, FieldRef, Float64Type, Schema};
use datafusion::common::{ScalarValue, internal_err};
use datafusion::error::Result;
use datafusion::functions_aggregate::{average, covariance, regr, stddev, sum, variance};
use datafusion::logical_expr::function::AccumulatorArgs;
use datafusion::logical_expr::{Accumulator, AggregateUDF, Volatility, create_udaf};
use datafusion::physical_expr::PhysicalExpr;

use super::running_sum;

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
    Some(running_sum::function()).filter(|sum| sum.name() == name).or_else(|| framewise_function(name))
}

/// One of these functions, by its name.
pub(crate) fn framewise_function(name: &str) -> Option<Arc<AggregateUDF>> {
    let (inner, arity) = statistics().into_iter().find(|(inner, _)| name_for(inner) == name)?;
    let start = Arc::new(move |call: AccumulatorArgs| {
        let (exprs, fields) = (call.exprs.to_vec(), call.expr_fields.to_vec());
        let (inner, schema, columns) = (inner.clone(), call.schema.clone(), vec![VecDeque::new(); arity]);
        Ok(Box::new(FrameValues { inner, schema, exprs, fields, columns }) as Box<dyn Accumulator>)
    });
    let (inputs, result) = (vec![Arrow::Float64; arity], Arc::new(Arrow::Float64));
    Some(Arc::new(create_udaf(name, inputs, result, Volatility::Immutable, start, Arc::default())))
}

#[derive(Debug)]
struct FrameValues {
    inner: Arc<AggregateUDF>,
    schema: Schema,
    exprs: Vec<Arc<dyn PhysicalExpr>>,
    fields: Vec<FieldRef>,
    /// Each argument's values in the frame.
    columns: Vec<VecDeque<Option<f64>>>,
}

impl Accumulator for FrameValues {
    fn update_batch(&mut self, entering: &[ArrayRef]) -> Result<()> {
        self.columns
            .iter_mut()
            .zip(entering)
            .for_each(|(column, new)| column.extend(new.as_primitive::<Float64Type>()));
        Ok(())
    }

    fn retract_batch(&mut self, leaving: &[ArrayRef]) -> Result<()> {
        self.columns
            .iter_mut()
            .zip(leaving)
            .for_each(|(column, old)| drop(column.drain(..old.len().min(column.len()))));
        Ok(())
    }

    fn supports_retract_batch(&self) -> bool {
        true
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let mut fresh = self.inner.accumulator(AccumulatorArgs {
            return_field: Arc::new(Field::new("", Arrow::Float64, true)),
            schema: &self.schema,
            ignore_nulls: false,
            order_bys: &[],
            is_reversed: false,
            name: self.inner.name(),
            is_distinct: false,
            exprs: &self.exprs,
            expr_fields: &self.fields,
        })?;
        let values = |column: &VecDeque<Option<f64>>| Arc::new(column.iter().collect::<Float64Array>()) as ArrayRef;
        fresh.update_batch(&self.columns.iter().map(values).collect::<Vec<_>>())?;
        fresh.evaluate()
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        internal_err!("a window's frame is never computed in parts")
    }

    fn merge_batch(&mut self, _: &[ArrayRef]) -> Result<()> {
        self.state().map(drop)
    }

    fn size(&self) -> usize {
        size_of_val(self) + self.columns.iter().map(VecDeque::capacity).sum::<usize>() * size_of::<Option<f64>>()
    }
}
