//! A projection that only picks and renames many columns.
//!
//! DataFusion's own finds each column by a linear search, again in every rule, so its cost is the square of its width.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use datafusion::common::{Column, DFSchema, DFSchemaRef};
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, Extension, LogicalPlan, Projection, UserDefinedLogicalNodeCore};
use datafusion::physical_expr::expressions;
use datafusion::physical_expr::projection::ProjectionExpr;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::projection::ProjectionExec;

/// Up to here DataFusion's own is cheap, and filters can move through it.
const WIDEST_PROJECTION: usize = 256;

/// One column for each value, under its name.
pub(crate) fn projection(input: LogicalPlan, columns: Vec<(Expr, String)>) -> Result<LogicalPlan> {
    let plain = |(value, name): &(Expr, String)| Some((value.try_as_col()?.clone(), name.clone()));
    let picked =
        columns.iter().map(plain).collect::<Option<Vec<_>>>().filter(|picked| picked.len() > WIDEST_PROJECTION);
    match picked.map(|picked| Pick::new(input.clone(), picked)).transpose()? {
        Some(pick) if pick.picked.len() == columns.len() => {
            Ok(LogicalPlan::Extension(Extension { node: Arc::new(pick) }))
        }
        _ => {
            let aliased = columns.into_iter().map(|(value, name)| value.alias(name));
            Projection::try_new(aliased.collect(), Arc::new(input)).map(LogicalPlan::Projection)
        }
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Pick {
    input: LogicalPlan,
    /// Each column of the input, its position there, and its new name.
    picked: Vec<(Column, usize, String)>,
    schema: DFSchemaRef,
}

impl Pick {
    /// Leaves out the columns that the input lacks: the optimizer prunes those that nothing reads.
    fn new(input: LogicalPlan, columns: Vec<(Column, String)>) -> Result<Self> {
        let positions: HashMap<_, _> = input.schema().columns().into_iter().zip(0..).collect();
        let found = |(column, name): (Column, String)| positions.get(&column).map(|position| (column, *position, name));
        let picked: Vec<_> = columns.into_iter().filter_map(found).collect();
        let fields =
            picked.iter().map(|(_, position, name)| input.schema().field(*position).as_ref().clone().with_name(name));
        let schema = DFSchema::from_unqualified_fields(fields.collect(), input.schema().metadata().clone())?.into();
        Ok(Self { input, picked, schema })
    }

    pub fn physical(&self, input: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
        let schema = input.schema();
        let column = |(_, position, name): &(Column, usize, String)| {
            ProjectionExpr::new(Arc::new(expressions::Column::new(schema.field(*position).name(), *position)), name)
        };
        Ok(Arc::new(ProjectionExec::try_new(self.picked.iter().map(column), input)?))
    }
}

impl PartialOrd for Pick {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        (&self.input, &self.picked).partial_cmp(&(&other.input, &other.picked))
    }
}

impl UserDefinedLogicalNodeCore for Pick {
    fn name(&self) -> &str {
        "Pick"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.input]
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.schema
    }

    fn expressions(&self) -> Vec<Expr> {
        Vec::new()
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Pick: {} columns", self.picked.len())
    }

    fn with_exprs_and_inputs(&self, _: Vec<Expr>, inputs: Vec<LogicalPlan>) -> Result<Self> {
        let input = super::only(inputs)?;
        Self::new(input, self.picked.iter().map(|(column, _, name)| (column.clone(), name.clone())).collect())
    }

    fn necessary_children_exprs(&self, wanted: &[usize]) -> Option<Vec<Vec<usize>>> {
        let mut positions: Vec<_> = wanted.iter().map(|at| self.picked[*at].1).collect();
        positions.sort_unstable();
        positions.dedup();
        Some(vec![positions])
    }

    fn supports_limit_pushdown(&self) -> bool {
        true
    }
}
