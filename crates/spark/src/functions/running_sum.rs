//! The sum of DOUBLEs in the order of their rows, as Spark adds them.
//!
//! DataFusion does so for groups, but adds a whole batch in several lanes, which changes the last digit.

use std::sync::{Arc, LazyLock};

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{DataType as Arrow, Float64Type};
use datafusion::common::ScalarValue;
use datafusion::error::Result;
use datafusion::functions_aggregate::sum::sum_udaf;
use datafusion::logical_expr::function::AccumulatorArgs;
use datafusion::logical_expr::{Accumulator, AggregateUDF, AggregateUDFImpl, GroupsAccumulator, Signature, Volatility};

/// It takes no DISTINCT.
pub(super) fn function() -> Arc<AggregateUDF> {
    static ONLY: LazyLock<Arc<AggregateUDF>> =
        LazyLock::new(|| Arc::new(RunningSum(Signature::exact(vec![Arrow::Float64], Volatility::Immutable)).into()));
    ONLY.clone()
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct RunningSum(Signature);

impl AggregateUDFImpl for RunningSum {
    fn name(&self) -> &str {
        "running sum"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn return_type(&self, _: &[Arrow]) -> Result<Arrow> {
        Ok(Arrow::Float64)
    }

    fn accumulator(&self, _: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        Ok(Box::new(Total(None)))
    }

    fn groups_accumulator_supported(&self, _: AccumulatorArgs) -> bool {
        true
    }

    fn create_groups_accumulator(&self, call: AccumulatorArgs) -> Result<Box<dyn GroupsAccumulator>> {
        sum_udaf().create_groups_accumulator(call)
    }
}

#[derive(Debug)]
struct Total(Option<f64>);

impl Accumulator for Total {
    fn update_batch(&mut self, inputs: &[ArrayRef]) -> Result<()> {
        let (terms, start) = (inputs[0].as_primitive::<Float64Type>(), self.0.unwrap_or(0.0));
        let add = |total, term| total + term;
        self.0 = match terms.null_count() {
            nulls if nulls == terms.len() => self.0,
            0 => Some(terms.values().iter().copied().fold(start, add)),
            _ => Some(terms.iter().flatten().fold(start, add)),
        };
        Ok(())
    }

    fn merge_batch(&mut self, totals: &[ArrayRef]) -> Result<()> {
        self.update_batch(totals)
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        Ok(ScalarValue::Float64(self.0))
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        Ok(vec![self.evaluate()?])
    }

    fn size(&self) -> usize {
        size_of_val(self)
    }
}
