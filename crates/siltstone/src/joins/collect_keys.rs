//! Passes on a join's left side, and fills a filter in with its keys once all partitions have ended. Nothing waits for
//! that: until then the filter keeps every row.

use std::fmt;
use std::sync::{Arc, Mutex};

use arrow::array::RecordBatch;
use arrow::datatypes::FieldRef;
use datafusion::common::internal_datafusion_err;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::Result;
use datafusion::execution::memory_pool::MemoryLimit;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::expressions::DynamicFilterPhysicalExpr;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, PlanProperties};
use futures::{StreamExt, TryStreamExt, stream};

use super::key_set::Keys;
use super::{Expression, PhysicalPlan};
use crate::tasks::locked;

/// The keys of one filter may take this share of the memory limit, and at least so many bytes.
const SHARE_OF_LIMIT: usize = 32;
const LEAST_ROOM: usize = 16 << 20;

fn room_for_keys(context: &TaskContext) -> usize {
    match context.memory_pool().memory_limit() {
        MemoryLimit::Finite(limit) => LEAST_ROOM.max(limit / SHARE_OF_LIMIT),
        _ => LEAST_ROOM,
    }
}

/// A filter that scans have taken.
#[derive(Debug, Clone)]
pub(super) struct Wanted {
    pub field: FieldRef,
    pub filter: Arc<DynamicFilterPhysicalExpr>,
    /// About how many distinct values those scans have.
    pub distinct: f64,
}

#[derive(Debug)]
pub(super) struct CollectKeysExec {
    input: PhysicalPlan,
    collection: Arc<Mutex<Collection>>,
}

#[derive(Debug)]
struct Collection {
    key: usize,
    wanted: Wanted,
    /// Nothing once they are too many, or a partition has failed, or the filter has them.
    keys: Option<Keys>,
    has_ended: Vec<bool>,
}

impl CollectKeysExec {
    pub fn above(input: PhysicalPlan, key: usize, wanted: Wanted) -> PhysicalPlan {
        let has_ended = vec![false; input.output_partitioning().partition_count()];
        let collection = Collection { key, wanted, keys: Some(Keys::default()), has_ended };
        Arc::new(Self { input, collection: Arc::new(Mutex::new(collection)) })
    }
}

impl Collection {
    fn add(&mut self, rows: Result<RecordBatch>, room: usize) -> Result<RecordBatch> {
        let (keys, rows) = (self.keys.take(), rows?);
        if let Some(mut keys) = keys.filter(|keys| keys.count() + rows.num_rows() <= room / size_of::<i64>()) {
            keys.add(rows.column(self.key))?;
            self.keys = Some(keys);
        }
        Ok(rows)
    }

    fn end(&mut self, partition: usize, room: usize) -> Result<()> {
        self.has_ended[partition] = true;
        let Some(keys) = self.keys.take_if(|_| !self.has_ended.contains(&false)) else { return Ok(()) };
        let (condition, distinct) = keys.condition(&self.wanted.field, room)?;
        // A filter that lets most rows pass costs more than it spares.
        if 2.0 * distinct as f64 <= self.wanted.distinct { self.wanted.filter.update(condition) } else { Ok(()) }
    }
}

impl DisplayAs for CollectKeysExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "CollectKeysExec: for {}", locked(&self.collection).wanted.field.name())
    }
}

impl ExecutionPlan for CollectKeysExec {
    fn name(&self) -> &str {
        "CollectKeysExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.input.properties()
    }

    fn children(&self) -> Vec<&PhysicalPlan> {
        vec![&self.input]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Expression) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut inputs: Vec<PhysicalPlan>) -> Result<PhysicalPlan> {
        let input = inputs.pop().ok_or_else(|| internal_datafusion_err!("a step has lost its input"))?;
        let own = locked(&self.collection);
        Ok(Self::above(input, own.key, own.wanted.clone()))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let (collection, at_end) = (self.collection.clone(), self.collection.clone());
        let room = room_for_keys(&context);
        let rows =
            self.input.execute(partition, context)?.map(move |rows| locked(&collection).add(rows, room).map(Some));
        let end = stream::iter([partition]).map(move |partition| locked(&at_end).end(partition, room).map(|()| None));
        let rows = rows.chain(end).try_filter_map(|rows: Option<RecordBatch>| std::future::ready(Ok(rows)));
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), rows)))
    }
}
