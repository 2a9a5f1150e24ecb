//! Finds the first row of each key with a hash table, in place of a sort of all rows.
//!
//! Each thread thins out its own rows, and a shuffle by the keys then brings the rivals together. Where the table
//! outgrows the memory, what is left goes through a sort after all, which spills.

use std::cmp::Ordering;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::{BooleanArray, RecordBatch};
use arrow::compute::filter_record_batch;
use arrow::datatypes::{Field, Schema, SchemaRef};
use arrow::row::{OwnedRow, RowConverter, SortField};
use datafusion::common::Statistics;
use datafusion::common::internal_datafusion_err;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::memory_pool::MemoryConsumer;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, LexOrdering, PhysicalExpr, PhysicalSortExpr};
use datafusion::physical_plan::aggregates::group_values::new_group_values;
use datafusion::physical_plan::aggregates::order::GroupOrdering;
use datafusion::physical_plan::execution_plan::EmissionType;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::statistics::{ChildStats, StatisticsArgs};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, Distribution, ExecutionPlan, ExecutionPlanProperties, InputDistributionRequirements,
    PlanProperties,
};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};

use super::{columns_of, only};
use crate::values::leaders::Leaders;
use crate::values::sizes::size_of_rows;

type PhysicalPlan = Arc<dyn ExecutionPlan>;
type Batches = BoxStream<'static, Result<RecordBatch>>;

/// After so many rows, a thread stops thinning them out if more than four in five had a new key.
const TRIAL_ROWS: usize = 200_000;
/// DataFusion's table panics once its texts pass 2 GB.
const MOST_KEY_BYTES: usize = 1 << 30;

/// Which rows are rivals, and which of them comes first.
#[derive(Debug)]
pub(super) struct Ranking {
    pub keys: Vec<Arc<dyn PhysicalExpr>>,
    pub order: Vec<PhysicalSortExpr>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// It may let beaten rows pass.
    Partial,
    Final,
}

/// The first row of each key.
pub(super) fn first_rows(input: PhysicalPlan, ranking: Ranking) -> PhysicalPlan {
    let ranking = Arc::new(ranking);
    FirstRowsExec::above(FirstRowsExec::above(input, ranking.clone(), Stage::Partial), ranking, Stage::Final)
}

fn converter_for(order: &[PhysicalSortExpr], schema: &Schema) -> Result<RowConverter> {
    let field = |key: &PhysicalSortExpr| Ok(SortField::new_with_options(key.expr.data_type(schema)?, key.options));
    Ok(RowConverter::new(order.iter().map(field).collect::<Result<_>>()?)?)
}

impl Ranking {
    async fn by_table(
        self: Arc<Self>,
        stage: Stage,
        mut input: SendableRecordBatchStream,
        context: Arc<TaskContext>,
    ) -> Result<Batches> {
        let schema = input.schema();
        let fields = self.keys.iter().map(|key| Ok(Field::new("key", key.data_type(&schema)?, true)));
        let keys = Schema::new(fields.collect::<Result<Vec<_>>>()?);
        let (mut table, converter) =
            (new_group_values(keys.into(), &GroupOrdering::None)?, converter_for(&self.order, &schema)?);
        let memory = MemoryConsumer::new("the first row of each key").with_can_spill(true);
        let memory = memory.register(context.memory_pool());
        let (mut leaders, mut groups) = (Leaders::new(Ordering::is_lt), Vec::new());
        let (mut rows_read, mut has_stopped) = (0, false);
        while !has_stopped && let Some(rows) = input.try_next().await? {
            rows_read += rows.num_rows();
            table.intern(&columns_of(self.keys.iter(), &rows)?, &mut groups)?;
            let order = columns_of(self.order.iter().map(|key| &key.expr), &rows)?;
            let order =
                (!order.is_empty()).then(|| converter.convert_columns(&order)?.try_into_binary()).transpose()?;
            leaders.offer(rows, order.as_ref(), &groups, table.len())?;
            has_stopped = (stage == Stage::Partial && rows_read >= TRIAL_ROWS && table.len() > rows_read / 5 * 4)
                || table.size() > MOST_KEY_BYTES
                || memory.try_resize(table.size() + leaders.size()).is_err();
        }
        memory.shrink(table.size().min(memory.size()));
        let held = stream::iter(leaders.into_rows()).map_err(DataFusionError::from).inspect_ok(move |rows| {
            memory.shrink(size_of_rows(rows).min(memory.size()));
        });
        match stage {
            _ if !has_stopped => Ok(held.boxed()),
            Stage::Partial => Ok(held.chain(input).boxed()),
            Stage::Final => self.by_sort(held.chain(input).boxed(), schema, context),
        }
    }

    fn by_sort(&self, rows: Batches, schema: SchemaRef, context: Arc<TaskContext>) -> Result<Batches> {
        let keys: Vec<_> = self.keys.iter().cloned().map(PhysicalSortExpr::new_default).collect();
        let converter = converter_for(&keys, &schema)?;
        let order = LexOrdering::new(keys.iter().chain(&self.order).cloned());
        let order = order.ok_or_else(|| internal_datafusion_err!("rows are ranked without a key"))?;
        let source: Arc<dyn PartitionStream> =
            Arc::new(ReadOnce { schema: schema.clone(), rows: Mutex::new(Some(rows)) });
        let source = StreamingTableExec::try_new(schema, vec![source], None, [], false, None)?;
        let mut last_key: Option<OwnedRow> = None;
        let firsts = move |rows: Result<RecordBatch>| -> Result<RecordBatch> {
            let rows = rows?;
            let encoded = converter.convert_columns(&columns_of(keys.iter().map(|key| &key.expr), &rows)?)?;
            let mut before = last_key.as_ref().map(OwnedRow::row);
            let is_first: Vec<bool> = encoded.iter().map(|key| before.replace(key) != Some(key)).collect();
            last_key = before.map(|key| key.owned());
            Ok(filter_record_batch(&rows, &BooleanArray::from(is_first))?)
        };
        Ok(SortExec::new(order, Arc::new(source)).execute(0, context)?.map(firsts).boxed())
    }
}

/// Rows that are on their way already, as the input of a step.
struct ReadOnce {
    schema: SchemaRef,
    rows: Mutex<Option<Batches>>,
}

impl fmt::Debug for ReadOnce {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("ReadOnce")
    }
}

impl PartitionStream for ReadOnce {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let rows = self.rows.lock().unwrap_or_else(PoisonError::into_inner).take();
        let rows =
            rows.unwrap_or_else(|| stream::iter([Err(internal_datafusion_err!("rows were read twice"))]).boxed());
        Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), rows))
    }
}

#[derive(Debug)]
struct FirstRowsExec {
    input: PhysicalPlan,
    ranking: Arc<Ranking>,
    stage: Stage,
    properties: Arc<PlanProperties>,
}

impl FirstRowsExec {
    fn above(input: PhysicalPlan, ranking: Arc<Ranking>, stage: Stage) -> PhysicalPlan {
        let (known, partitioning) = (EquivalenceProperties::new(input.schema()), input.output_partitioning().clone());
        let properties = Arc::new(PlanProperties::new(known, partitioning, EmissionType::Final, input.boundedness()));
        Arc::new(Self { input, ranking, stage, properties })
    }
}

impl DisplayAs for FirstRowsExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "FirstRowsExec: {:?}", self.stage)
    }
}

impl ExecutionPlan for FirstRowsExec {
    fn name(&self) -> &str {
        "FirstRowsExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&PhysicalPlan> {
        vec![&self.input]
    }

    fn input_distribution_requirements(&self) -> InputDistributionRequirements {
        InputDistributionRequirements::new(vec![match self.stage {
            Stage::Partial => Distribution::UnspecifiedDistribution,
            Stage::Final => Distribution::KeyPartitioned(self.ranking.keys.clone()),
        }])
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, children: Vec<PhysicalPlan>) -> Result<PhysicalPlan> {
        Ok(Self::above(only(children)?, self.ranking.clone(), self.stage))
    }

    fn child_stats_requests(&self, partition: Option<usize>) -> Vec<ChildStats> {
        vec![ChildStats::At(partition)]
    }

    fn statistics_from_inputs(&self, inputs: &[Arc<Statistics>], _: &StatisticsArgs) -> Result<Arc<Statistics>> {
        Ok(Arc::new(inputs[0].as_ref().clone().to_inexact()))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let input = self.input.execute(partition, context.clone())?;
        let rows = stream::once(self.ranking.clone().by_table(self.stage, input, context)).try_flatten();
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), rows)))
    }
}
