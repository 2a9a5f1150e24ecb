//! The functions that exist only over a window.
//!
//! Those that pick a value of another row are wrapped, so that they survive being sent to a cluster: DataFusion's own
//! may be turned round to reuse a sort, and a serialised plan has neither that fact nor IGNORE NULLS.

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType as Arrow, FieldRef};
use datafusion::error::Result;
use datafusion::functions_window::{cume_dist, lead_lag, nth_value, ntile, rank, row_number};
use datafusion::logical_expr::function::{ExpressionArgs, PartitionEvaluatorArgs, WindowUDFFieldArgs};
use datafusion::logical_expr::{PartitionEvaluator, Signature, WindowUDF, WindowUDFImpl};
use datafusion::physical_expr::PhysicalExpr;
use siltstone_rules::DataType::{Double, Integer};

use super::{Body, Function, MANY};

/// One without a result type gives a value of its first argument.
pub(super) fn functions() -> Vec<Function> {
    let all = [
        Function::named("row_number").returns(Integer).over_window(row_number::row_number_udwf),
        Function::named("rank").arguments(0..=MANY).returns(Integer).over_window(rank::rank_udwf),
        Function::named("dense_rank").arguments(0..=MANY).returns(Integer).over_window(rank::dense_rank_udwf),
        Function::named("percent_rank").arguments(0..=MANY).returns(Double).over_window(rank::percent_rank_udwf),
        Function::named("cume_dist").returns(Double).over_window(cume_dist::cume_dist_udwf),
        Function::named("ntile").arguments(1..=1).returns(Integer).over_window(ntile::ntile_udwf),
        Function::named("lag").arguments(1..=3).over_window(lead_lag::lag_udwf),
        Function::named("lead").arguments(1..=3).over_window(lead_lag::lead_udwf),
        Function::named("nth_value").arguments(2..=3).over_window(nth_value::nth_value_udwf),
    ];
    all.map(|declared| declared.body(Body::Window)).into()
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Positional {
    inner: Arc<WindowUDF>,
    ignores_nulls: bool,
    /// It says all of the above.
    name: String,
}

pub(crate) fn function(inner: Arc<WindowUDF>, ignores_nulls: bool) -> Arc<WindowUDF> {
    let name = format!("{} {} nulls", inner.name(), if ignores_nulls { "ignoring" } else { "respecting" });
    Arc::new(Positional { inner, ignores_nulls, name }.into())
}

/// One of these functions, by its name in a plan.
pub fn window_function(name: &str) -> Option<Arc<WindowUDF>> {
    let all = [
        lead_lag::lag_udwf(),
        lead_lag::lead_udwf(),
        nth_value::nth_value_udwf(),
        nth_value::first_value_udwf(),
        nth_value::last_value_udwf(),
    ];
    let both_ways = |inner: Arc<WindowUDF>| [false, true].map(|ignores_nulls| function(inner.clone(), ignores_nulls));
    all.into_iter().flat_map(both_ways).find(|function| function.name() == name).or_else(|| super::bounded::named(name))
}

impl WindowUDFImpl for Positional {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        self.inner.signature()
    }

    fn coerce_types(&self, types: &[Arrow]) -> Result<Vec<Arrow>> {
        self.inner.coerce_types(types)
    }

    fn expressions(&self, arguments: ExpressionArgs) -> Vec<Arc<dyn PhysicalExpr>> {
        self.inner.expressions(arguments)
    }

    fn field(&self, arguments: WindowUDFFieldArgs) -> Result<FieldRef> {
        self.inner.field(arguments)
    }

    fn partition_evaluator(&self, call: PartitionEvaluatorArgs) -> Result<Box<dyn PartitionEvaluator>> {
        let call = PartitionEvaluatorArgs::new(call.input_exprs(), call.input_fields(), false, self.ignores_nulls);
        let inner = self.inner.partition_evaluator_factory(call)?;
        if self.ignores_nulls && !inner.is_causal() && !inner.uses_window_frame() {
            return Ok(Box::new(WholePartition(inner)));
        }
        Ok(inner)
    }
}

/// Looks ahead past NULLs in one pass. Row by row, DataFusion searches the rest of the partition again for each.
#[derive(Debug)]
struct WholePartition(Box<dyn PartitionEvaluator>);

impl PartitionEvaluator for WholePartition {
    fn evaluate_all(&mut self, values: &[ArrayRef], rows: usize) -> Result<ArrayRef> {
        self.0.evaluate_all(values, rows)
    }
}
