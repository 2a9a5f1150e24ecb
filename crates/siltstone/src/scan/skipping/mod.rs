//! Data skipping: telling from partition values and statistics that a file holds no matching row.
//!
//! A wrong "no" loses rows silently, so each step answers "maybe" unless it is sure, and takes bounds to be as loose as
//! any known writer leaves them.

mod compact;
mod compile;
mod condition;
mod generated;
mod log_statistics;
mod spans;
mod value;

use std::sync::Arc;

use arrow::array::{Array, AsArray, RecordBatch, RecordBatchOptions};
use arrow::datatypes::{Schema, SchemaRef};
use datafusion::catalog::Session;
use datafusion::common::DFSchema;
use datafusion::common::tree_node::TreeNode;
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::Expr;
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::expr_rewriter::unnormalize_col;
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::logical_expr::simplify::SimplifyContext;
use datafusion::logical_expr::utils::split_conjunction;
use datafusion::optimizer::simplify_expressions::ExprSimplifier;
use datafusion::physical_expr::{PhysicalExpr, create_physical_expr};
use siltstone_log::actions::Add;
use siltstone_log::arrow_types::to_arrow_field;
use siltstone_log::partition;
use siltstone_rules::{Error, Result, StructField};
use siltstone_spark::engine_error;

pub(super) use condition::{Condition, Leaf, Summary};
use log_statistics::LogStatistics;
pub(crate) use spans::logged_spans;
pub(super) use value::Value;

use super::file::pad_char;
use super::layout::{Layout, Origin};

/// Reading the statistics of fewer files than this is not worth another thread.
const MIN_FILES_PER_THREAD: usize = 8192;

/// Whether a file's partition values alone tell the predicate's value for all its rows.
pub(super) fn is_decided_by_partition(predicate: &Expr, layout: &Layout) -> bool {
    let needs_more = |expr: &Expr| {
        Ok(match expr {
            Expr::Column(column) => {
                let column = layout.position(&column.name).and_then(|position| layout.columns.get(position));
                column.is_none_or(|column| column.origin != Origin::Partition)
            }
            Expr::Exists(_) | Expr::InSubquery(_) | Expr::ScalarSubquery(_) | Expr::SetComparison(_) => true,
            Expr::OuterReferenceColumn(..) | Expr::Placeholder(_) | Expr::ScalarVariable(..) => true,
            other => other.is_volatile_node(),
        })
    };
    matches!(predicate.exists(needs_more), Ok(false))
}

/// What the predicates ask of statistics.
pub(super) fn condition(predicates: &[&Expr], layout: &Layout) -> Condition {
    if layout.uses_statistics { compile::condition(predicates, layout) } else { Condition::default() }
}

pub(super) fn file_may_match(condition: &Condition, layout: &Layout, file: &Add) -> bool {
    let mut summaries = Vec::new();
    if !condition.leaves().is_empty() {
        LogStatistics::new(condition.leaves(), layout).summarise(file, &mut summaries);
    }
    condition.may_match(&summaries)
}

/// Tells which files may hold a row for which some predicates are all true.
#[derive(Debug, Clone)]
pub struct FileFilter {
    layout: Arc<Layout>,
    on_partitions: Vec<PartitionPredicate>,
    /// What the other predicates ask of statistics.
    condition: Condition,
    is_exact: bool,
    threads: usize,
}

type MakePhysical<'a> = &'a dyn Fn(Expr, &DFSchema) -> EngineResult<Arc<dyn PhysicalExpr>>;

impl FileFilter {
    /// For predicates that DataFusion has simplified.
    pub(super) fn for_query(layout: &Arc<Layout>, predicates: &[Expr], state: &dyn Session) -> Result<Self> {
        let filter = Self::new(layout, predicates, &|expr, schema| state.create_physical_expr(expr, schema))?;
        Ok(Self { threads: state.config().target_partitions(), ..filter })
    }

    /// For predicates as the Spark planner leaves them.
    pub(super) fn for_command(layout: &Arc<Layout>, predicates: &[Expr]) -> Result<Self> {
        let schema = Arc::new(DFSchema::try_from(layout.arrow_schema()).map_err(engine_error)?);
        let simplifier = ExprSimplifier::new(SimplifyContext::builder().with_schema(schema).build());
        let simplified = |predicate: &Expr| {
            let plain = unnormalize_col(predicate.clone());
            simplifier.simplify(plain.clone()).unwrap_or(plain)
        };
        let physical = |expr: Expr, schema: &DFSchema| {
            create_physical_expr(&expr, schema, &ExecutionProps::new(), &PhysicalPlanningContext::default())
        };
        Self::new(layout, &predicates.iter().map(simplified).collect::<Vec<_>>(), &physical)
    }

    fn new(layout: &Arc<Layout>, predicates: &[Expr], physical: MakePhysical) -> Result<Self> {
        let parts = predicates.iter().flat_map(split_conjunction);
        let (decided, others): (Vec<_>, Vec<_>) = parts.partition(|part| is_decided_by_partition(part, layout));
        let on_partitions = decided.into_iter().map(|part| PartitionPredicate::new(part, layout, physical));
        Ok(Self {
            layout: layout.clone(),
            on_partitions: on_partitions.collect::<Result<_>>()?,
            condition: condition(&others, layout),
            is_exact: others.is_empty(),
            threads: 1,
        })
    }

    /// Whether every row of a file that passes is a match, because the predicates read partition columns alone.
    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// The same filter without its use of statistics. Spark judges concurrent writes by this much.
    #[must_use]
    pub fn partitions_only(self) -> Self {
        Self { condition: Condition::default(), ..self }
    }

    pub fn any_match(&self, files: &[Add]) -> Result<bool> {
        Ok(self.keep(&files.iter().collect::<Vec<_>>())?.contains(&true))
    }

    pub fn matching(&self, files: &[Arc<Add>]) -> Result<Vec<Arc<Add>>> {
        let kept = self.keep(&files.iter().map(AsRef::as_ref).collect::<Vec<_>>())?;
        Ok(files.iter().zip(kept).filter(|(_, kept)| *kept).map(|(file, _)| file.clone()).collect())
    }

    /// For each file, whether it may hold a match.
    pub fn keep(&self, files: &[&Add]) -> Result<Vec<bool>> {
        let mut kept = vec![true; files.len()];
        for predicate in &self.on_partitions {
            predicate.narrow(files, &mut kept, &self.layout)?;
        }
        if self.condition.is_trivial() {
            return Ok(kept);
        }
        let statistics = LogStatistics::new(self.condition.leaves(), &self.layout);
        let narrow = |files: &[&Add], kept: &mut [bool]| {
            let mut summaries = Vec::new();
            for (file, kept) in files.iter().zip(kept).filter(|(_, kept)| **kept) {
                statistics.summarise(file, &mut summaries);
                *kept = self.condition.may_match(&summaries);
            }
        };
        let share = files.len().div_ceil(self.threads.max(1)).max(MIN_FILES_PER_THREAD);
        std::thread::scope(|scope| {
            let mut shares = files.chunks(share).zip(kept.chunks_mut(share));
            let own = shares.next();
            shares.for_each(|(files, kept)| drop(scope.spawn(move || narrow(files, kept))));
            own.into_iter().for_each(|(files, kept)| narrow(files, kept));
        });
        Ok(kept)
    }

    pub(super) fn into_condition(self) -> Condition {
        self.condition
    }
}

/// A predicate that is evaluated in full, with each file as one row of its partition values.
#[derive(Debug, Clone)]
struct PartitionPredicate {
    columns: Vec<StructField>,
    schema: SchemaRef,
    expr: Arc<dyn PhysicalExpr>,
}

impl PartitionPredicate {
    fn new(predicate: &Expr, layout: &Layout, physical: MakePhysical) -> Result<Self> {
        let read = predicate.column_refs();
        let fields = layout.columns.iter().map(|column| &column.field);
        let columns: Vec<_> = fields.filter(|field| read.iter().any(|read| read.name == field.name)).cloned().collect();
        let schema = Arc::new(Schema::new(columns.iter().map(to_arrow_field).collect::<Vec<_>>()));
        let names = DFSchema::try_from(schema.clone()).map_err(engine_error)?;
        Ok(Self { columns, schema, expr: physical(unnormalize_col(predicate.clone()), &names).map_err(engine_error)? })
    }

    /// Sees only the files that are still kept, so an earlier predicate can guard a cast in this one.
    fn narrow(&self, files: &[&Add], kept: &mut [bool], layout: &Layout) -> Result<()> {
        let files: Vec<&Add> =
            files.iter().zip(kept.iter()).filter(|(_, kept)| **kept).map(|(file, _)| *file).collect();
        if files.is_empty() {
            return Ok(());
        }
        let values = |field: &StructField| {
            let texts = files.iter().map(|file| layout.partition_text(field, file));
            Ok(pad_char(partition::to_array(texts, &field.data_type, &layout.time_zone)?, &field.data_type))
        };
        let columns = self.columns.iter().map(values).collect::<Result<_>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(files.len()));
        let batch = RecordBatch::try_new_with_options(self.schema.clone(), columns, &options).map_err(Error::wrap)?;
        let answers =
            self.expr.evaluate(&batch).and_then(|value| value.into_array(files.len())).map_err(engine_error)?;
        // A bare NULL is the one predicate that is not of the boolean type.
        let is_true = |row| answers.as_boolean_opt().is_some_and(|answers| answers.is_valid(row) && answers.value(row));
        kept.iter_mut().filter(|kept| **kept).enumerate().for_each(|(row, kept)| *kept = is_true(row));
        Ok(())
    }
}
