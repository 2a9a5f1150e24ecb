//! A logical plan together with Spark's schema of its rows.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::common::Column;
use datafusion::datasource::{MemTable, provider_as_source};
use datafusion::functions_aggregate::expr_fn::count;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, lit};
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_rules::names::fold;
use siltstone_rules::{DataType, Result, StructField, StructType};

use crate::engine::pick::projection;
use crate::errors::Planned;
use crate::expression::Typed;

/// Rows that have not been computed yet.
///
/// The plan's columns match the schema by position. They have its names too, except that DataFusion cannot repeat one.
#[derive(Debug, Clone)]
pub struct Frame {
    pub plan: LogicalPlan,
    pub schema: StructType,
    qualifier: Arc<[String]>,
}

impl Frame {
    pub fn new(plan: LogicalPlan, schema: StructType) -> Self {
        Self { plan, schema, qualifier: Arc::new([]) }
    }

    /// Rows in memory. The batches have the schema's canonical Arrow types.
    pub fn from_batches(schema: StructType, batches: Vec<RecordBatch>) -> Result<Self> {
        let named = schema
            .fields
            .iter()
            .zip(distinct_names(&schema))
            .map(|(field, name)| StructField::new(name, field.data_type.clone()));
        let arrow = to_arrow_schema(&named.collect());
        let relabel = |batch: RecordBatch| {
            let rows = arrow::array::RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
            RecordBatch::try_new_with_options(arrow.clone(), batch.columns().to_vec(), &rows)
        };
        let batches =
            batches.into_iter().map(relabel).collect::<Result<_, _>>().map_err(siltstone_rules::Error::wrap)?;
        let table = provider_as_source(Arc::new(MemTable::try_new(arrow, vec![batches]).planned()?));
        Ok(Self::new(
            LogicalPlanBuilder::scan("rows", table, None).and_then(LogicalPlanBuilder::build).planned()?,
            schema,
        ))
    }

    /// The same rows, whose columns may also be named with these parts before them.
    pub fn qualified(self, qualifier: &[String]) -> Self {
        Self { qualifier: qualifier.into(), ..self }
    }

    /// The column at a position, which must be one of the schema's.
    pub fn column(&self, position: usize) -> Typed {
        Typed::column(Column::from(self.plan.schema().qualified_field(position)), &self.schema.fields[position])
    }

    /// One column for each of these values, which were planned over this frame's columns.
    pub fn project(&self, columns: Vec<(String, Typed)>) -> Result<Self> {
        let schema: StructType = columns.iter().map(|(name, value)| value.to_field(name)).collect();
        let values = columns.into_iter().map(|(_, value)| value.expr).zip(distinct_names(&schema));
        Ok(Self::new(projection(self.plan.clone(), values.collect()).planned()?, schema))
    }

    /// Whether computing the rows could refuse a value.
    pub fn may_fail(&self) -> bool {
        use datafusion::common::tree_node::TreeNode;
        self.plan.exists(|step| Ok(step.expressions().iter().any(crate::expression::kernel::may_fail))).unwrap_or(true)
    }

    /// The rows that meet a condition which was planned over this frame's columns.
    pub fn filter(&self, condition: Expr) -> Result<Self> {
        let plan = LogicalPlanBuilder::from(self.plan.clone()).filter(condition).and_then(LogicalPlanBuilder::build);
        Ok(Self { plan: plan.planned()?, ..self.clone() })
    }

    /// The same rows, whose columns DataFusion knows under this relation.
    pub fn aliased(&self, relation: &str) -> Result<Self> {
        let plan = LogicalPlanBuilder::from(self.plan.clone()).alias(relation).and_then(LogicalPlanBuilder::build);
        Ok(Self { plan: plan.planned()?, ..self.clone() })
    }

    pub fn limit(&self, rows: usize) -> Result<Self> {
        let plan = LogicalPlanBuilder::from(self.plan.clone()).limit(0, Some(rows)).and_then(LogicalPlanBuilder::build);
        Ok(Self { plan: plan.planned()?, ..self.clone() })
    }

    /// Without the columns of these names.
    pub fn drop(&self, names: &[String]) -> Result<Self> {
        let dropped: HashSet<_> = names.iter().map(|name| fold(name)).collect();
        let columns = self.schema.fields.iter().cloned().zip(self.plan.schema().columns());
        let kept = columns.filter(|(field, _)| !dropped.contains(&fold(&field.name)));
        Ok(Self::of_columns(self.plan.clone(), kept)?.qualified(&self.qualifier))
    }

    /// Whether the user has chosen its partitions.
    pub fn is_repartitioned(&self) -> bool {
        crate::engine::arrange::Arrange::decides_partitions(&self.plan)
    }

    /// One row, with the number of rows as a BIGINT.
    pub fn count(&self) -> Result<Self> {
        let plan = LogicalPlanBuilder::from(self.plan.clone())
            .aggregate(Vec::<Expr>::new(), [count(lit(1_i64)).alias("count")]);
        let schema = StructType::new([StructField::new("count", DataType::Long).not_null()]);
        Ok(Self::new(plan.and_then(LogicalPlanBuilder::build).planned()?, schema))
    }

    /// What may stand before the names of the columns.
    pub fn qualifier(&self) -> &[String] {
        &self.qualifier
    }

    /// Some of a plan's columns, under the names that the user knows.
    pub(crate) fn of_columns(plan: LogicalPlan, columns: impl Iterator<Item = (StructField, Column)>) -> Result<Self> {
        let (schema, columns): (Vec<_>, Vec<_>) = columns.unzip();
        let schema = StructType::new(schema);
        let names = distinct_names(&schema);
        if columns == plan.schema().columns() && columns.iter().zip(&names).all(|(column, name)| column.name == *name) {
            return Ok(Self::new(plan, schema));
        }
        Ok(Self::new(projection(plan, columns.into_iter().map(Expr::Column).zip(names).collect()).planned()?, schema))
    }
}

fn distinct_names(schema: &StructType) -> Vec<String> {
    let mut taken = HashSet::new();
    let distinct = |(position, name): (usize, &str)| {
        let mut name = name.to_owned();
        while !taken.insert(name.clone()) {
            name = format!("{name}#{position}");
        }
        name
    };
    schema.names().enumerate().map(distinct).collect()
}
