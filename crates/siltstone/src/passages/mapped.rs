//! Rows that a front end's function makes of a plan's, such as those of `mapInPandas`.

use std::fmt;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use siltstone_rules::{Result, StructType};
use siltstone_spark::{Frame, Passage};

use crate::batches::{BatchStream, partition_of, scan_by, scan_of};
use crate::input::{distinct_schema, streams_table};

type Function = Arc<dyn Fn(&StructType, BatchStream) -> BatchStream + Send + Sync>;

/// The function is called for each partition. Sorted rows are one partition.
#[derive(Clone)]
pub struct Mapped {
    columns: StructType,
    function: Function,
}

impl Mapped {
    /// The function gets the input's columns and rows. Its batches have the canonical Arrow types of `columns`.
    pub fn new(
        columns: StructType,
        function: impl Fn(&StructType, BatchStream) -> BatchStream + Send + Sync + 'static,
    ) -> Self {
        Self { columns, function: Arc::new(function) }
    }
}

impl Passage for Mapped {
    fn rows(&self, input: Frame) -> Result<Frame> {
        scan_of(Arc::new(MappedTable { step: self.clone(), input }), self.columns.clone())
    }

    fn keeps_columns(&self) -> bool {
        false
    }
}

struct MappedTable {
    step: Mapped,
    input: Frame,
}

pub(super) fn input_of(table: &dyn TableProvider) -> Option<&Frame> {
    table.downcast_ref::<MappedTable>().map(|mapped| &mapped.input)
}

impl fmt::Debug for MappedTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("mapped rows")
    }
}

impl TableProvider for MappedTable {
    fn schema(&self) -> SchemaRef {
        distinct_schema(&self.step.columns)
    }

    fn table_type(&self) -> TableType {
        TableType::Temporary
    }

    scan_by!(MappedTable::plan_scan);
}

impl MappedTable {
    async fn plan_scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        _: &[Expr],
        _: Option<usize>,
    ) -> EngineResult<Arc<dyn ExecutionPlan>> {
        let (plan, context) = (state.create_physical_plan(&self.input.plan).await?, state.task_ctx());
        let (function, columns) = (self.step.function.clone(), self.input.schema.clone());
        let count = plan.output_partitioning().partition_count();
        let open = move |number| function(&columns, partition_of(&plan, number, &context));
        streams_table(self.schema(), count, open).scan(state, projection, &[], None).await
    }
}
