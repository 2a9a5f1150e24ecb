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

/// The position of the column that an expression passes on. A row number is cast to INT on its way.
fn column_of(value: &Arc<dyn PhysicalExpr>) -> Option<usize> {
    value.downcast_ref::<CastExpr>().map_or(value, CastExpr::expr).downcast_ref::<Column>().map(Column::index)
}

/// The column that a condition tests, if no row number but 1 would pass.
fn column_that_must_be_one(condition: &Arc<dyn PhysicalExpr>) -> Option<usize> {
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
    column_of(number).filter(|_| matches!((operator, bound), (Operator::Eq | Operator::LtEq, 1) | (Operator::Lt, 2)))
}

/// For a window that only adds this column, and numbers the rows of each key in it.
fn ranking_of(window: &BoundedWindowAggExec, column: usize) -> Option<Ranking> {
    let [call] = window.window_expr() else { return None };
    let function = call.as_any().downcast_ref::<StandardWindowExpr>()?.get_standard_func_expr();
    let is_wanted = function.as_any().downcast_ref::<WindowUDFExpr>()?.fun().name() == "row_number"
        && column == window.input().schema().fields().len()
        && column > 0
        && !call.partition_by().is_empty();
    is_wanted.then(|| Ranking { keys: call.partition_by().to_vec(), order: call.order_by().to_vec() })
}

/// The rows of a step that have 1 in this column, if that is a row number.
#[recursive::recursive]
fn numbered_one(step: &PhysicalPlan, column: usize) -> Option<Result<PhysicalPlan>> {
    if let Some(projection) = step.downcast_ref::<ProjectionExec>() {
        let input = numbered_one(projection.input(), column_of(&projection.expr().get(column)?.expr)?)?;
        return Some(input.and_then(|input| replace_children_if_necessary(step.clone(), vec![input])));
    }
    let window = step.downcast_ref::<BoundedWindowAggExec>()?;
    let (rows, schema) = (first_rows(window.input().clone(), ranking_of(window, column)?), window.schema());
    let columns = schema.fields().iter().enumerate().map(|(position, field)| {
        let value: Arc<dyn PhysicalExpr> = match position < column {
            true => Arc::new(Column::new(field.name(), position)),
            false => Arc::new(Literal::new(ScalarValue::UInt64(Some(1)))),
        };
        ProjectionExpr::new(value, field.name())
    });
    Some(ProjectionExec::try_new(columns, rows).map(|numbered| Arc::new(numbered) as PhysicalPlan))
}

fn without_sort(step: PhysicalPlan) -> Result<Transformed<PhysicalPlan>> {
    let input = step.downcast_ref::<FilterExec>().and_then(|filter| {
        let mut columns = split_conjunction(filter.predicate()).into_iter().filter_map(column_that_must_be_one);
        columns.find_map(|column| numbered_one(filter.input(), column))
    });
    match input {
        Some(input) => replace_children_if_necessary(step, vec![input?]).map(Transformed::yes),
        None => Ok(Transformed::no(step)),
    }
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
