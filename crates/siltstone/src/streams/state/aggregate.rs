//! An aggregation over all batches. Its state is what the first half of any aggregation hands to the second, so every
//! aggregate function has one.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::common::Column;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::datasource::{MemTable, provider_as_source};
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::logical_expr::{Aggregate, Expr, LogicalPlan, LogicalPlanBuilder, Projection, lit};
use datafusion::physical_expr::aggregate::{AggregateFunctionExpr, LoweredAggregateBuilder};
use datafusion::physical_expr::{PhysicalExpr, expressions};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode, PhysicalGroupBy};
use futures::TryStreamExt;
use siltstone_rules::streaming::OutputMode;
use siltstone_rules::{Error, Result};
use siltstone_spark::engine_error;

use super::{KeyEncoder, State, StateCounts, StepOutcome, Watermarks, chosen, count_of, split_at};
use crate::batches::relabel;
use crate::executor::Executor;
use crate::tasks;

pub(super) async fn run(
    executor: &Executor,
    (step, meaning): (&Aggregate, &str),
    event_time: Option<usize>,
    earlier: Option<&State>,
    marks: Watermarks,
    mode: OutputMode,
) -> Result<StepOutcome> {
    let (phases, first) = Phases::plan(executor, step).await?;
    let (shape, schema) = (phases.shape(meaning), numbered(&first.schema()));
    let mut all = State::rows_for(earlier, &shape, &schema)?;
    let mut new = rows_of(executor, first, &schema).await?;
    let mut counts = StateCounts { operator: "stateStoreSave", ..StateCounts::default() };

    // A complete result forgets no group, so no row is late for it.
    let event_time = event_time.filter(|_| mode != OutputMode::Complete);
    if let Some(time) = event_time {
        let (late, timely) = split_at(&new, time, marks.late)?;
        (counts.late, new) = (count_of(&late), timely);
    }
    all.extend(new.iter().cloned());
    let all = rows_of(executor, phases.over(AggregateMode::PartialReduce, all, &schema)?, &schema).await?;
    let updated = with_keys_of(&all, &new, &schema, step.group_expr.len())?;
    let (closed, open) = match event_time {
        Some(time) => split_at(&all, time, marks.closing)?,
        None => (Vec::new(), all),
    };
    (counts.updated, counts.removed) = (count_of(&updated), count_of(&closed));

    let shown = match mode {
        OutputMode::Append => closed,
        OutputMode::Update => updated,
        OutputMode::Complete => open.clone(),
    };
    let last = phases.over(AggregateMode::Final, shown, &schema)?;
    let columns = numbered(&last.schema());
    let rows = rows_of(executor, last, &columns).await?;
    let table = provider_as_source(Arc::new(MemTable::try_new(columns, vec![rows]).map_err(engine_error)?));
    let result = LogicalPlanBuilder::scan("groups", table, None).and_then(LogicalPlanBuilder::build);
    Ok(StepOutcome { result: result.map_err(engine_error)?, state: State { shape, schema, rows: open }, counts })
}

/// What the phases of one aggregation share.
struct Phases {
    keys: PhysicalGroupBy,
    functions: Vec<Arc<AggregateFunctionExpr>>,
    input: SchemaRef,
}

impl Phases {
    /// With the first phase, which gives the state of the batch's own rows. The optimizer sees only its input, because
    /// it would choose other functions, and so another state, from batch to batch.
    async fn plan(executor: &Executor, step: &Aggregate) -> Result<(Self, Arc<dyn ExecutionPlan>)> {
        let (operands, calls) = with_plain_operands(step)?;
        let rows = executor.physical(&operands).await?;
        let (input, properties) = (rows.schema(), executor.engine()?.execution_props());
        let (context, mut functions, mut filters) = (PhysicalPlanningContext::default(), Vec::new(), Vec::new());
        for call in &calls {
            let lowered = LoweredAggregateBuilder::new(call, operands.schema(), &input, properties, &context).build();
            let lowered = lowered.map_err(engine_error)?;
            functions.push(lowered.aggregate);
            filters.push(lowered.filter);
        }
        let key = |position: usize| {
            let name = position.to_string();
            (Arc::new(expressions::Column::new(&name, position)) as Arc<dyn PhysicalExpr>, name)
        };
        let keys = PhysicalGroupBy::new_single((0..step.group_expr.len()).map(key).collect());
        let first = AggregateExec::try_new(
            AggregateMode::Partial,
            keys.clone(),
            functions.clone(),
            filters,
            rows,
            input.clone(),
        );
        let first: Arc<dyn ExecutionPlan> = Arc::new(first.map_err(engine_error)?);
        Ok((Self { keys: keys.as_final(), functions, input }, first))
    }

    /// A later phase, over rows of state.
    fn over(&self, mode: AggregateMode, state: Vec<RecordBatch>, schema: &SchemaRef) -> Result<Arc<dyn ExecutionPlan>> {
        let state = MemorySourceConfig::try_new_exec(&[state], schema.clone(), None).map_err(engine_error)?;
        let (functions, filters) = (self.functions.clone(), vec![None; self.functions.len()]);
        let phase = AggregateExec::try_new(mode, self.keys.clone(), functions, filters, state, self.input.clone());
        Ok(Arc::new(phase.map_err(engine_error)?))
    }

    fn shape(&self, meaning: &str) -> String {
        let names: Vec<_> = self.functions.iter().map(|function| function.fun().name()).collect();
        format!("the aggregation {meaning}, kept as [{}]", names.join(", "))
    }
}

/// The keys and then the operands as columns that are named by their positions, and the calls over those.
fn with_plain_operands(step: &Aggregate) -> Result<(LogicalPlan, Vec<Expr>)> {
    let mut columns: Vec<Expr> = step.group_expr.iter().cloned().map(Expr::unalias).collect();
    let mut calls = Vec::new();
    for call in &step.aggr_expr {
        let Expr::AggregateFunction(mut call) = call.clone().unalias() else {
            return Err(Error::internal("an aggregation computes something that is no aggregate"));
        };
        let given = &mut call.params;
        let order = given.order_by.iter_mut().map(|key| &mut key.expr);
        for operand in given.args.iter_mut().chain(given.filter.as_deref_mut()).chain(order) {
            if !matches!(operand, Expr::Literal(..)) {
                let column = Expr::Column(Column::from_name(columns.len().to_string()));
                columns.push(std::mem::replace(operand, column).unalias());
            }
        }
        calls.push(Expr::AggregateFunction(call).alias(format!("aggregate {}", calls.len())));
    }
    columns.extend(columns.is_empty().then(|| lit(true)));
    let named = columns.into_iter().enumerate().map(|(position, value)| value.alias(position.to_string()));
    let operands = Projection::try_new(named.collect(), step.input.clone()).map_err(engine_error)?;
    Ok((LogicalPlan::Projection(operands), calls))
}

/// The same types under the names of their positions. A column that has no NULL in one batch may in another.
fn numbered(schema: &SchemaRef) -> SchemaRef {
    let fields = schema.fields().iter().enumerate();
    let fields = fields.map(|(position, field)| Field::new(position.to_string(), field.data_type().clone(), true));
    Arc::new(Schema::new(fields.collect::<Vec<_>>()))
}

/// One partition after another, so that `first` and `last` follow the order of the files.
async fn rows_of(executor: &Executor, plan: Arc<dyn ExecutionPlan>, schema: &SchemaRef) -> Result<Vec<RecordBatch>> {
    let mut partitions = Vec::new();
    for batches in executor.split(plan)? {
        partitions.push(batches.try_collect::<Vec<RecordBatch>>());
    }
    let partitions = tasks::all(partitions).await?;
    partitions.iter().flatten().map(|rows| relabel(schema, rows)).collect()
}

/// Those of all groups that are among the new ones.
fn with_keys_of(all: &[RecordBatch], new: &[RecordBatch], schema: &SchemaRef, keys: usize) -> Result<Vec<RecordBatch>> {
    if keys == 0 {
        return Ok(all.to_vec());
    }
    let encoder = KeyEncoder::new(schema, keys)?;
    let new = new.iter().map(|rows| encoder.encode(&rows.columns()[..keys])).collect::<Result<Vec<_>>>()?;
    let new: HashSet<_> = new.iter().flat_map(|rows| rows.iter()).collect();
    let mut found = Vec::new();
    for rows in all {
        let own = encoder.encode(&rows.columns()[..keys])?;
        found.extend(chosen(rows, own.iter().map(|key| new.contains(&key)))?);
    }
    Ok(found)
}
