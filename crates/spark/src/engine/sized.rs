//! A source of streams that tells about how many rows it has, for the planning of joins.
//!
//! The number is no statistic of DataFusion's, so none of its rules acts on it.

use std::fmt;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PhysicalExpr, PlanProperties};

type PhysicalPlan = Arc<dyn ExecutionPlan>;

/// A table that takes no filters, and the number of its rows.
#[derive(Debug)]
pub struct SizedTable(pub Arc<dyn TableProvider>, pub u64);

#[async_trait]
impl TableProvider for SizedTable {
    fn schema(&self) -> SchemaRef {
        self.0.schema()
    }

    fn table_type(&self) -> TableType {
        self.0.table_type()
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        _: &[Expr],
        limit: Option<usize>,
    ) -> Result<PhysicalPlan> {
        Ok(Arc::new(SizedExec { source: self.0.scan(state, projection, &[], limit).await?, rows: self.1 }))
    }
}

/// Gives the rows of a step that has no inputs.
#[derive(Debug)]
pub struct SizedExec {
    pub source: PhysicalPlan,
    pub rows: u64,
}

impl DisplayAs for SizedExec {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        self.source.fmt_as(format, f)
    }
}

impl ExecutionPlan for SizedExec {
    fn name(&self) -> &str {
        self.source.name()
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.source.properties()
    }

    fn children(&self) -> Vec<&PhysicalPlan> {
        Vec::new()
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        self.source.apply_expressions(visit)
    }

    fn with_new_children(self: Arc<Self>, _: Vec<PhysicalPlan>) -> Result<PhysicalPlan> {
        Ok(self)
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        self.source.execute(partition, context)
    }
}
