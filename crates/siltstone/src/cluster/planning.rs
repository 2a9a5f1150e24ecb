//! From a logical plan to one that executors can run, and sending it.

use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::RecordBatch;
use datafusion::catalog::TableProvider;
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::datasource::{MemTable, provider_as_source, source_as_provider};
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, Projection, Subquery, lit};
use datafusion::physical_optimizer::PhysicalOptimizerRule;

use datafusion::physical_optimizer::limit_pushdown::LimitPushdown;
use datafusion::physical_plan::ExecutionPlan;
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use serde::de::DeserializeOwned;
use siltstone_rules::settings::CLUSTER_PARTITIONS;
use siltstone_rules::{Error, Result};
use siltstone_spark::{SparkPlanner, engine_error};

use super::spooled::{INLINE_BYTES, SpoolOrder, discard_later};
use super::work_node::{WorkExec, reports};
use super::{Cluster, SpooledBatch, SpooledTable, Work, guards};
use crate::batches::BatchStream;
use crate::executor::{Executor, Flow};
use crate::input::{size_of_rows, streams_table};
use crate::scan::{DeltaScan, LiveTable, ParquetTable, in_one_task, scanned_bytes};

type PhysicalPlan = Arc<dyn ExecutionPlan>;

/// What each task is taken to have where no limit is set.
const EXECUTOR_MEMORY: usize = 1 << 30;
/// A query has no folder to put the client's rows in, so it carries up to this much of them in its plan.
const MOST_SENT_BYTES: usize = 32 << 20;
/// What reads less than this writes through one task, so as not to make many tiny files.
const SMALL_INPUT_BYTES: u64 = 4 << 20;

/// How many tasks a work is done by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Writers {
    One,
    Many,
}

/// A statement, and the cluster that it runs on.
pub(crate) struct Remote<'a> {
    pub executor: &'a Executor,
    pub cluster: &'a dyn Cluster,
}

impl Remote<'_> {
    pub async fn stream(&self, rows: &LogicalPlan) -> Result<BatchStream> {
        self.execute(self.plan(rows, Flow::Any).await?).await
    }

    /// Each task's report. There can be several inputs only for one task.
    pub async fn work<R: DeserializeOwned>(
        &self,
        work: Work,
        inputs: Vec<PhysicalPlan>,
        tasks: Writers,
    ) -> Result<Vec<R>> {
        if let Some(folder) = work.folder() {
            self.executor.tracker.staging.expect_strays(&self.executor.stores().open(folder)?);
        }
        let plan = match inputs.as_slice() {
            [input] if tasks == Writers::Many && scanned_bytes(input) >= SMALL_INPUT_BYTES => {
                WorkExec::spread(work, input.clone(), self.executor.stores())?
            }
            _ => WorkExec::single(work, inputs, self.executor.stores())?,
        };
        reports(&self.execute(plan).await?.try_collect::<Vec<_>>().await?)
    }

    async fn execute(&self, plan: PhysicalPlan) -> Result<BatchStream> {
        match guards::ensure_shallow(&plan).and_then(|()| self.cluster.encode(plan.clone())) {
            Ok(encoded) => self.cluster.run(encoded).await,
            Err(reason) => {
                // DataFusion buries the refusal of a node in a print of the whole plan.
                let reason = refusal_of_a_node(&plan).unwrap_or(reason);
                self.executor.note_local(&format!("a part of this statement ({})", reason.message()));
                self.executor.merged(plan)
            }
        }
    }

    fn partitions(&self) -> usize {
        self.executor.env.settings.number(&CLUSTER_PARTITIONS).map_or(1, |count| count.clamp(1, 1 << 16) as usize)
    }

    pub async fn plan(&self, rows: &LogicalPlan, flow: Flow) -> Result<PhysicalPlan> {
        let engine = self.engine(flow)?;
        let optimized = engine.optimize(rows).map_err(engine_error)?;
        let logical = self.with_client_rows(self.with_subquery_values(optimized).await?).await?;
        let plan = engine.query_planner().create_physical_plan(&logical, &engine).await;
        let plan = plan.and_then(|plan| guards::fit_for_tasks(plan, engine.config_options())).map_err(engine_error)?;
        if flow == Flow::InOrder { in_one_task(plan) } else { Ok(plan) }
    }

    fn engine(&self, flow: Flow) -> Result<SessionState> {
        // A limit must stay a node of its own: Ballista rebuilds other nodes without the one that was pushed into them.
        let mut rules = siltstone_spark::physical_rules();
        rules.retain(|rule| rule.name() != LimitPushdown::new().name());
        let mut engine = SessionStateBuilder::from(self.executor.engine()?.clone())
            .with_physical_optimizer_rules(rules)
            .with_query_planner(Arc::new(SparkPlanner))
            .build();
        let options = engine.config_mut().options_mut();
        options.execution.target_partitions = if flow == Flow::InOrder { 1 } else { self.partitions() };
        // Unlike a hash join, a sort can spill.
        options.optimizer.prefer_hash_join = false;
        let memory = self.executor.env.limits().memory.unwrap_or(EXECUTOR_MEMORY);
        options.optimizer.repartition_joins = !matches!(flow, Flow::Joined(left) if left < memory / 4);
        // Such a filter is filled in by one operator and read by another, in the same process.
        options.set("datafusion.optimizer.enable_dynamic_filter_pushdown", "false").map_err(engine_error)?;
        Ok(engine)
    }

    /// Computes each subquery that gives one value. Ballista would join it, and a second row would double the result.
    fn with_subquery_values(&self, mut plan: LogicalPlan) -> BoxFuture<'_, Result<LogicalPlan>> {
        async move {
            while let Some(subquery) = first_subquery(&plan)? {
                let (value, wanted) = (lit(self.value_of(&subquery).await?), Expr::ScalarSubquery(subquery));
                let replace = |expr: Expr| {
                    Ok(if expr == wanted { Transformed::yes(value.clone()) } else { Transformed::no(expr) })
                };
                let in_node = |node: LogicalPlan| {
                    let names = NamePreserver::new(&node);
                    node.map_expressions(|expr| {
                        let name = names.save(&expr);
                        Ok(expr.transform_down(&replace)?.update_data(|expr| name.restore(expr)))
                    })
                };
                plan = plan.transform_up(in_node).map_err(engine_error)?.data;
            }
            Ok(plan)
        }
        .boxed()
    }

    async fn value_of(&self, subquery: &Subquery) -> Result<ScalarValue> {
        let two =
            LogicalPlanBuilder::from(subquery.subquery.clone()).limit(0, Some(2)).and_then(LogicalPlanBuilder::build);
        let batches: Vec<RecordBatch> = self.stream(&two.map_err(engine_error)?).await?.try_collect().await?;
        let mut rows = batches.iter().flat_map(|batch| (0..batch.num_rows()).map(move |row| (batch, row)));
        match (rows.next(), rows.next()) {
            (Some(_), Some(_)) => Err(siltstone_spark::too_many_rows()),
            (Some((batch, row)), None) => ScalarValue::try_from_array(batch.column(0), row).map_err(engine_error),
            (None, _) => ScalarValue::try_from(subquery.subquery.schema().field(0).data_type()).map_err(engine_error),
        }
    }

    /// Reads the rows that only this process has, and puts them where the executors find them.
    async fn with_client_rows(&self, plan: LogicalPlan) -> Result<LogicalPlan> {
        let (mut parts, mut tables) = (Vec::new(), Vec::new());
        let collect = |node: &LogicalPlan| {
            parts.extend(is_for_client(node).then(|| node.clone()));
            Ok(if is_for_client(node) { TreeNodeRecursion::Jump } else { TreeNodeRecursion::Continue })
        };
        plan.apply(collect).map_err(engine_error)?;
        for part in parts {
            tables.push(self.sent(&part).await?);
        }
        let mut tables = tables.into_iter();
        let replace = |node: LogicalPlan| match is_for_client(&node).then(|| tables.next()).flatten() {
            Some(table) => {
                let sent = LogicalPlanBuilder::scan("sent", provider_as_source(table), None)?.build()?;
                let columns = sent.schema().columns().into_iter().zip(node.schema().columns());
                let named = columns.map(|(new, old)| Expr::Column(new).alias_qualified(old.relation, old.name));
                let named = LogicalPlan::Projection(Projection::try_new(named.collect(), Arc::new(sent))?);
                Ok(Transformed::new(named, true, TreeNodeRecursion::Jump))
            }
            None => Ok(Transformed::no(node)),
        };
        Ok(plan.transform_down(replace).map_err(engine_error)?.data)
    }

    async fn sent(&self, part: &LogicalPlan) -> Result<Arc<dyn TableProvider>> {
        let (executor, schema) = (self.executor, part.schema().inner().clone());
        if matches!(part, LogicalPlan::RecursiveQuery(_)) {
            executor.note_local("the recursive part of a query");
        }
        let mut rows = executor.merged(executor.physical(part).await?)?;
        let order = SpoolOrder::of(executor);
        let (mut first, mut bytes) = (Vec::new(), 0);
        while bytes <= if order.is_some() { INLINE_BYTES } else { MOST_SENT_BYTES } {
            let Some(batch) = rows.try_next().await? else {
                let pieces = first.iter().map(SpooledBatch::inline).collect::<Result<_>>()?;
                return Ok(Arc::new(SpooledTable::new(schema, pieces, executor.stores())));
            };
            bytes += size_of_rows(&batch).max(batch.num_rows());
            first.push(batch);
        }
        let rows = stream::iter(first).map(Ok).chain(rows).boxed();
        let Some(order) = order else {
            let once = Mutex::new(Some(rows));
            return Ok(streams_table(schema, 1, move |_| {
                let rows = once.lock().unwrap_or_else(PoisonError::into_inner).take();
                rows.unwrap_or_else(|| stream::iter([Err(Error::internal("a stream was read twice"))]).boxed())
            }));
        };
        let pieces = order.run(rows, executor.stores()).await?;
        discard_later(executor, &pieces);
        Ok(Arc::new(SpooledTable::new(schema, pieces, executor.stores())))
    }

    /// Whether the plan only hands out rows that this process has, such as a command's result.
    pub fn is_at_hand(plan: &LogicalPlan) -> bool {
        let needs_work = |node: &LogicalPlan| {
            Ok(match node {
                LogicalPlan::TableScan(scan) => source_as_provider(&scan.source).is_ok_and(|it| reads_files(&*it)),
                LogicalPlan::Projection(items) => {
                    !items.expr.iter().all(|item| matches!(item.clone().unalias(), Expr::Column(_)))
                }
                LogicalPlan::SubqueryAlias(_) | LogicalPlan::Limit(_) | LogicalPlan::EmptyRelation(_) => false,
                _ => true,
            })
        };
        matches!(plan.exists(needs_work), Ok(false))
    }
}

fn refusal_of_a_node(plan: &PhysicalPlan) -> Option<Error> {
    super::wire::encode_node(plan).err().or_else(|| plan.children().into_iter().find_map(refusal_of_a_node))
}

fn reads_files(table: &dyn TableProvider) -> bool {
    table.is::<LiveTable>() || table.is::<DeltaScan>() || table.is::<ParquetTable>() || table.is::<SpooledTable>()
}

/// Rows that only the client has, or that Ballista cannot compute.
fn is_for_client(node: &LogicalPlan) -> bool {
    match node {
        LogicalPlan::TableScan(scan) => {
            source_as_provider(&scan.source).is_ok_and(|table| !reads_files(&*table) && !table.is::<MemTable>())
        }
        other => matches!(other, LogicalPlan::RecursiveQuery(_)),
    }
}

fn first_subquery(plan: &LogicalPlan) -> Result<Option<Subquery>> {
    let mut found = None;
    let mut look = |expr: &Expr| match expr {
        Expr::ScalarSubquery(subquery) if subquery.outer_ref_columns.is_empty() => {
            found = Some(subquery.clone());
            Ok(TreeNodeRecursion::Stop)
        }
        _ => Ok(TreeNodeRecursion::Continue),
    };
    plan.apply(|node| node.apply_expressions(|expr| expr.apply(&mut look))).map_err(engine_error)?;
    Ok(found)
}
