//! Notices a `row_number()` of which only the rows numbered 1 are wanted, as for the latest row of each key and in
//! `dropDuplicates`. Those need no sort.

use std::sync::Arc;

use datafusion::common::ScalarValue;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::Result;
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::expressions::{BinaryExpr, CastExpr, Column, Literal};
use datafusion::physical_expr::projection::ProjectionExpr;
use datafusion::physical_expr::window::StandardWindowExpr;
use datafusion::physical_expr::{PhysicalExpr, split_conjunction};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::execution_plan::replace_children_if_necessary;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::windows::{BoundedWindowAggExec, WindowUDFExpr};

use super::first_rows::{Ranking, first_rows};

type PhysicalPlan = Arc<dyn ExecutionPlan>;

/// It takes the place of DataFusion's rule, which keeps a heap for each key, and has that one's switch.
#[derive(Debug)]
pub(super) struct RowNumberOne;

/// Whether the condition holds for no row number but 1.
fn wants_only_one(condition: &Arc<dyn PhysicalExpr>, position: usize) -> Option<bool> {
    let test = condition.downcast_ref::<BinaryExpr>()?;
    let (number, operator, bound) = match test.left().downcast_ref::<Literal>() {
        Some(bound) => (test.right(), test.op().swap()?, bound),
        None => (test.left(), *test.op(), test.right().downcast_ref::<Literal>()?),
    };
    let bound = match bound.value() {
        ScalarValue::UInt64(bound) => i64::try_from((*bound)?).ok()?,
        ScalarValue::Int64(bound) => (*bound)?,
        ScalarValue::Int32(bound) => i64::from((*bound)?),
        _ => return None,
    };
    let number = number.downcast_ref::<CastExpr>().map_or(number, CastExpr::expr).downcast_ref::<Column>()?;
    Some(
        number.index() == position
            && matches!((operator, bound), (Operator::Eq | Operator::LtEq, 1) | (Operator::Lt, 2)),
    )
}

/// The window below a filter, if it only numbers rows and the filter keeps only the first.
fn numbering_below(step: &PhysicalPlan) -> Option<(&BoundedWindowAggExec, Ranking)> {
    let filter = step.downcast_ref::<FilterExec>()?;
    let window = filter.input().downcast_ref::<BoundedWindowAggExec>()?;
    let [call] = window.window_expr() else { return None };
    let function = call.as_any().downcast_ref::<StandardWindowExpr>()?.get_standard_func_expr();
    let position = window.input().schema().fields().len();
    let is_wanted = function.as_any().downcast_ref::<WindowUDFExpr>()?.fun().name() == "row_number"
        && position > 0
        && !call.partition_by().is_empty()
        && split_conjunction(filter.predicate()).into_iter().any(|part| wants_only_one(part, position) == Some(true));
    is_wanted.then(|| (window, Ranking { keys: call.partition_by().to_vec(), order: call.order_by().to_vec() }))
}

fn without_sort(step: PhysicalPlan) -> Result<Transformed<PhysicalPlan>> {
    let Some((window, ranking)) = numbering_below(&step) else { return Ok(Transformed::no(step)) };
    let (schema, passed_on) = (window.schema(), window.input().schema().fields().len());
    let columns = schema.fields().iter().enumerate().map(|(position, field)| {
        let value: Arc<dyn PhysicalExpr> = match position < passed_on {
            true => Arc::new(Column::new(field.name(), position)),
            false => Arc::new(Literal::new(ScalarValue::UInt64(Some(1)))),
        };
        ProjectionExpr::new(value, field.name())
    });
    let numbered = ProjectionExec::try_new(columns, first_rows(window.input().clone(), ranking))?;
    replace_children_if_necessary(step, vec![Arc::new(numbered)]).map(Transformed::yes)
}

impl PhysicalOptimizerRule for RowNumberOne {
    fn optimize(&self, plan: PhysicalPlan, config: &ConfigOptions) -> Result<PhysicalPlan> {
        if config.optimizer.enable_window_topn { Ok(plan.transform_up(without_sort)?.data) } else { Ok(plan) }
    }

    fn name(&self) -> &str {
        "WindowTopN"
    }

    fn schema_check(&self) -> bool {
        false
    }
}
