//! A step across which the optimizer moves no expression. It numbers the rows, or is only a fence.
//!
//! A random value is a function of its seed and of its row's number, so the only state is here, in each execution.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use arrow::array::{Int64Array, RecordBatch};
use arrow::datatypes::{DataType as Arrow, Field, Schema};
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{DFSchema, DFSchemaRef};
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, Extension, LogicalPlan, UserDefinedLogicalNodeCore};
use datafusion::physical_expr::{EquivalenceProperties, LexOrdering, OrderingRequirements, PhysicalExpr};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, Distribution, ExecutionPlan, ExecutionPlanProperties, InputDistributionRequirements,
    PlanProperties,
};
use futures::StreamExt;

use super::only;

type PhysicalPlan = Arc<dyn ExecutionPlan>;

/// As in Spark, the bits above these hold the partition.
const ROW_BITS: u32 = 33;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Hash)]
pub(crate) enum Purpose {
    /// Adds a BIGINT column of this name. No filter moves below it, since that would change the numbers.
    /// The keys by which the rows are sorted are kept until here, or DataFusion would drop the sort.
    Numbering { name: String, sort_keys: Vec<Expr> },
    /// Keeps the definitions of these columns from being copied into the expressions that read them.
    Fence(Vec<String>),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Barrier {
    input: LogicalPlan,
    purpose: Purpose,
    schema: DFSchemaRef,
}

impl Barrier {
    pub fn above(input: LogicalPlan, purpose: Purpose) -> Result<LogicalPlan> {
        Ok(LogicalPlan::Extension(Extension { node: Arc::new(Self::new(input, purpose)?) }))
    }

    pub(super) fn physical(&self, input: PhysicalPlan) -> PhysicalPlan {
        let Purpose::Numbering { name, .. } = &self.purpose else { return fenced(input) };
        let order = input.output_ordering().filter(|_| input.output_partitioning().partition_count() == 1).cloned();
        BarrierExec::above(input, Some(name.clone()), order)
    }

    fn new(input: LogicalPlan, purpose: Purpose) -> Result<Self> {
        let schema = match &purpose {
            Purpose::Numbering { name, .. } => {
                Arc::new(input.schema().join(&DFSchema::try_from(Schema::new(vec![number_field(name)]))?)?)
            }
            Purpose::Fence(_) => input.schema().clone(),
        };
        Ok(Self { input, purpose, schema })
    }
}

fn number_field(name: &str) -> Field {
    Field::new(name, Arrow::Int64, false)
}

impl PartialOrd for Barrier {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        (&self.input, &self.purpose).partial_cmp(&(&other.input, &other.purpose))
    }
}

impl UserDefinedLogicalNodeCore for Barrier {
    fn name(&self) -> &str {
        "Barrier"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.input]
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.schema
    }

    fn expressions(&self) -> Vec<Expr> {
        match &self.purpose {
            Purpose::Numbering { sort_keys, .. } => sort_keys.clone(),
            Purpose::Fence(_) => Vec::new(),
        }
    }

    fn prevent_predicate_push_down_columns(&self) -> HashSet<String> {
        match &self.purpose {
            Purpose::Numbering { .. } => self.schema.fields().iter().map(|field| field.name().clone()).collect(),
            Purpose::Fence(columns) => columns.iter().cloned().collect(),
        }
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Barrier: {:?}", self.purpose)
    }

    fn with_exprs_and_inputs(&self, sort_keys: Vec<Expr>, inputs: Vec<LogicalPlan>) -> Result<Self> {
        let purpose = match self.purpose.clone() {
            Purpose::Numbering { name, .. } => Purpose::Numbering { name, sort_keys },
            fence => fence,
        };
        Self::new(only(inputs)?, purpose)
    }

    fn necessary_children_exprs(&self, wanted: &[usize]) -> Option<Vec<Vec<usize>>> {
        Some(vec![wanted.iter().copied().filter(|at| *at < self.input.schema().fields().len()).collect()])
    }

    fn supports_limit_pushdown(&self) -> bool {
        matches!(self.purpose, Purpose::Fence(_))
    }
}

pub(super) fn fenced(input: PhysicalPlan) -> PhysicalPlan {
    BarrierExec::above(input, None, None)
}

/// The step's input, if it is a fence.
pub(super) fn behind_fence(step: &PhysicalPlan) -> Option<PhysicalPlan> {
    step.downcast_ref::<BarrierExec>().filter(|barrier| barrier.number.is_none()).map(|fence| fence.input.clone())
}

/// Once the plan is optimized, they have done their work.
pub(super) fn without_fences(plan: PhysicalPlan) -> Result<PhysicalPlan> {
    Ok(plan.transform_up(|step| Ok(behind_fence(&step).map_or(Transformed::no(step), Transformed::yes)))?.data)
}

/// Whether the step numbers rows by their partition, which the tasks of a cluster do not know.
pub fn numbers_rows(step: &PhysicalPlan) -> bool {
    step.is::<BarrierExec>()
}

#[derive(Debug)]
struct BarrierExec {
    input: PhysicalPlan,
    number: Option<String>,
    /// The order that the query gave the rows before they are numbered.
    order: Option<LexOrdering>,
    properties: Arc<PlanProperties>,
}

impl BarrierExec {
    fn above(input: PhysicalPlan, number: Option<String>, order: Option<LexOrdering>) -> PhysicalPlan {
        let properties = match &number {
            Some(name) => {
                let fields =
                    input.schema().fields().iter().cloned().chain([number_field(name).into()]).collect::<Vec<_>>();
                let schema = Schema::new_with_metadata(fields, input.schema().metadata().clone());
                let known = EquivalenceProperties::new_with_orderings(schema.into(), order.clone());
                let partitioning = input.output_partitioning().clone();
                Arc::new(PlanProperties::new(known, partitioning, input.pipeline_behavior(), input.boundedness()))
            }
            None => input.properties().clone(),
        };
        Arc::new(Self { input, number, order, properties })
    }
}

impl DisplayAs for BarrierExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl ExecutionPlan for BarrierExec {
    fn name(&self) -> &str {
        if self.number.is_some() { "NumberRowsExec" } else { "FenceExec" }
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&PhysicalPlan> {
        vec![&self.input]
    }

    fn input_distribution_requirements(&self) -> InputDistributionRequirements {
        let distribution =
            if self.order.is_some() { Distribution::SinglePartition } else { Distribution::UnspecifiedDistribution };
        InputDistributionRequirements::new(vec![distribution])
    }

    fn required_input_ordering(&self) -> Vec<Option<OrderingRequirements>> {
        vec![self.order.clone().map(Into::into)]
    }

    /// Otherwise a later sort would be moved below the numbering.
    fn maintains_input_order(&self) -> Vec<bool> {
        vec![self.number.is_none() || self.order.is_some()]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, children: Vec<PhysicalPlan>) -> Result<PhysicalPlan> {
        Ok(Self::above(only(children)?, self.number.clone(), self.order.clone()))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        if self.number.is_none() {
            return self.input.execute(partition, context);
        }
        // Each file must go to the same partition in every execution.
        let mut config = context.session_config().clone();
        config.options_mut().execution.enable_file_stream_work_stealing = false;
        let context = TaskContext::default().with_session_config(config).with_runtime(context.runtime_env());
        let (schema, mut next) = (self.schema(), (partition as i64) << ROW_BITS);
        let numbered = self.input.execute(partition, context.into())?.map(move |batch| {
            let (batch, first) = (batch?, next);
            next += batch.num_rows() as i64;
            let numbers = Arc::new(Int64Array::from_iter_values(first..next));
            Ok(RecordBatch::try_new(schema.clone(), [batch.columns(), &[numbers]].concat())?)
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), numbered)))
    }
}
