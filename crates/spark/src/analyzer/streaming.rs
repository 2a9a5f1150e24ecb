//! A query over streams, as the plan of one micro-batch: its sources get the batch's rows, and each step with state is
//! handed to the engine, which gives back the rows that come out of it.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use datafusion::common::Column;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{Aggregate, EmptyRelation, Expr, LogicalPlan, Projection};
use siltstone_plan::{Expression, Select};
use siltstone_rules::names::same_name;
use siltstone_rules::streaming::{OutputMode, WATERMARK_DELAY};
use siltstone_rules::{Class, DataType, Error, Result, StructField};

use super::binder::Binder;
use super::dataset::Dataset;
use super::rows::{Item, Rows};
use super::scope::{Attribute, Scope};
use super::sets::ensure_comparable;
use super::statement::Surroundings;
use super::streamable::{not_streamable, wrong_mode};
use super::{Analyzer, Place};
use crate::errors::{Planned, not_supported};
use crate::expression::Typed;
use crate::expression::comparison::comparable;
use crate::frame::Frame;

/// What the engine needs to open a stream's source. The analyzer only hands it back.
pub type StreamSource = Arc<dyn Any + Send + Sync>;

/// What is known of one batch. Where an entry is missing, the plan has the columns and no rows.
#[derive(Clone, Copy)]
pub struct BatchInputs<'a> {
    pub mode: OutputMode,
    /// The new rows of each source.
    pub sources: &'a [Frame],
    /// What comes out of each step with state.
    pub results: &'a [LogicalPlan],
}

/// Over which rows of a stream a step such as a sort is meant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    WholeStream,
    /// As those that put the rows in groups for `applyInPandas`.
    EachBatch,
}

/// The parts of a query over streams, each kind in the order in which the rows reach them.
#[derive(Default)]
pub struct StreamParts {
    pub sources: Vec<StreamSource>,
    pub watermarks: Vec<EventTimes>,
    pub stateful: Vec<StatefulStep>,
}

/// What `withWatermark` looks at.
pub struct EventTimes {
    /// One column of timestamps.
    pub rows: Frame,
    pub delay_millis: i64,
}

/// A step whose result depends on earlier batches.
pub enum StatefulStep {
    /// The result has the columns of `input` that come before the keys, and may have more.
    Deduplicate {
        input: Frame,
        keys: std::ops::Range<usize>,
        /// Its keys in words.
        meaning: String,
        /// The position of the column that has the watermark.
        event_time: Option<usize>,
        expiry: KeyExpiry,
    },
    Aggregate {
        step: Aggregate,
        /// Its keys and aggregates in words. The state has them by position, so it fits no other order.
        meaning: String,
        /// The position of the key that has the watermark: a time, or a window of time.
        event_time: Option<usize>,
    },
}

/// When a deduplication forgets a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KeyExpiry {
    Never,
    /// Once the watermark has passed the time of the key's first row by so many milliseconds.
    After(i64),
}

/// How a plan's rows depend on streams.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum RowFlow {
    Static,
    /// Each batch has other rows.
    New,
    /// They come of an aggregation over all batches.
    Aggregated,
}

/// What one attempt at an analysis has met of streams.
#[derive(Default)]
pub(super) struct StreamNotes {
    /// False for an action, which needs all rows.
    pub are_allowed: Cell<bool>,
    /// By the name of the node at which such rows begin.
    origins: RefCell<HashMap<String, RowFlow>>,
    /// The address of each step that was found to give a stream.
    pub steps: RefCell<HashSet<usize>>,
    parts: RefCell<StreamParts>,
}

impl StreamNotes {
    pub fn has_any(&self) -> bool {
        !self.origins.borrow().is_empty()
    }
}

impl Analyzer<'_> {
    /// The rows of one batch, and what the engine must supply for them.
    pub async fn micro_batch(&self, query: &Dataset, inputs: BatchInputs<'_>) -> Result<(Frame, StreamParts)> {
        self.analyze(|surroundings| {
            let notes = &surroundings.statement.streams;
            notes.are_allowed.set(true);
            let inside = Surroundings { bindings: &query.bindings, batch: Some(&inputs), ..surroundings };
            let (mut rows, mut parts) = (inside.whole(&query.plan)?.into_frame()?, notes.parts.take());
            let aggregates = parts.stateful.iter().any(|step| matches!(step, StatefulStep::Aggregate { .. }));
            if inputs.mode == OutputMode::Complete && !aggregates {
                return Err(wrong_mode("Complete output mode not supported when there are no streaming aggregations")
                    .with_help("use the output mode append"));
            }
            // Spark prunes a time that nothing reads, and its deduplication then knows of no late rows.
            if let Some(StatefulStep::Deduplicate { event_time, expiry: KeyExpiry::Never, .. }) =
                parts.stateful.last_mut()
                && rows.schema.fields.iter().all(|field| delay_of(field).is_none())
            {
                *event_time = None;
            }
            rows.schema = rows.schema.without_metadata(&[WATERMARK_DELAY]);
            Ok((rows, parts))
        })
        .await
    }
}

fn delay_of(field: &StructField) -> Option<i64> {
    field.metadata.get(WATERMARK_DELAY)?.as_i64()
}

/// The delay of each column of a union that has a watermark on both sides. The stream goes by the earliest.
pub(super) fn common_delays(left: &Scope, right: &Scope) -> Vec<Option<i64>> {
    let common = |(ours, theirs): (&Attribute, &Attribute)| delay_of(&theirs.field).and(delay_of(&ours.field));
    left.visible().zip(right.visible()).map(common).collect()
}

fn with_delay(rows: Rows, delay_millis: i64, is_meant: impl Fn(&Attribute) -> bool) -> Rows {
    rows.edit_columns(|column| {
        let mut column = column.clone();
        if is_meant(&column) {
            column.field.metadata.insert(WATERMARK_DELAY.to_owned(), delay_millis.into());
        }
        Some(column)
    })
}

impl Surroundings<'_> {
    pub(super) fn flow_of(self, plan: &LogicalPlan) -> RowFlow {
        let (origins, mut flow) = (self.statement.streams.origins.borrow(), RowFlow::Static);
        if !origins.is_empty() {
            drop(plan.apply(|step| {
                if let LogicalPlan::SubqueryAlias(named) = step {
                    flow = origins.get(named.alias.table()).map_or(flow, |found| flow.max(*found));
                }
                Ok(TreeNodeRecursion::Continue)
            }));
        }
        flow
    }

    /// Notes how the rows flow, which a source has just given.
    pub(super) fn flowing(self, rows: Rows, flow: RowFlow) -> Rows {
        let mut step = &rows.plan;
        while let (false, [input]) = (matches!(step, LogicalPlan::SubqueryAlias(_)), &step.inputs()[..]) {
            step = *input;
        }
        if let (LogicalPlan::SubqueryAlias(named), true) = (step, flow != RowFlow::Static) {
            self.statement.streams.origins.borrow_mut().insert(named.alias.table().to_owned(), flow);
        }
        rows
    }

    /// `columns` stands for the source where no batch is at hand.
    pub(super) fn stream(self, columns: &Frame, source: &StreamSource) -> Result<Rows> {
        let notes = &self.statement.streams;
        if !notes.are_allowed.get() {
            let message = "Queries with streaming sources must be executed with writeStream.start()";
            return Err(not_streamable(message).with_help("use read in place of readStream for the rows of today"));
        }
        let position = notes.parts.borrow().sources.len();
        notes.parts.borrow_mut().sources.push(source.clone());
        let rows = self.batch.and_then(|batch| batch.sources.get(position)).unwrap_or(columns);
        Ok(self.flowing(self.source(&rows.clone().qualified(columns.qualifier()))?, RowFlow::New))
    }

    pub(super) fn watermark(self, rows: Rows, name: &str, delay_millis: i64) -> Result<Rows> {
        let Some(column) = rows.scope.visible().find(|column| same_name(&column.field.name, name)).cloned() else {
            return Err(rows.scope.unresolved(&[name], Place::Anywhere));
        };
        let flow = self.flow_of(&rows.plan);
        if flow == RowFlow::Static {
            return Ok(rows);
        }
        if flow == RowFlow::Aggregated || delay_of(&column.field).is_some() {
            return Err(not_supported("a watermark after another or after an aggregation"));
        }
        if column.field.data_type != DataType::Timestamp {
            let message = format!("the event time {name} is {}, and must be TIMESTAMP", column.field.data_type);
            return Err(Error::new(Class::EVENT_TIME_IS_NOT_ON_TIMESTAMP_TYPE, message));
        }
        let times = rows.clone().project(vec![Item::passing_on(&column)], self.builder())?.into_frame()?;
        self.statement.streams.parts.borrow_mut().watermarks.push(EventTimes { rows: times, delay_millis });
        Ok(with_delay(rows, delay_millis, |other| other.id == column.id))
    }

    /// A window has the watermark of the time that it is made of, which is a value over `input`.
    pub(super) fn with_watermark_of(self, rows: Rows, window: &str, input: &Scope, time: Option<&Expression>) -> Rows {
        let time = time.filter(|_| self.statement.streams.has_any());
        let time = time.and_then(|time| Binder::new(self, input).bind(time).ok());
        match time.and_then(|time| delay_of(&time.to_field(""))) {
            Some(delay_millis) => with_delay(rows, delay_millis, |column| column.field.name == window),
            None => rows,
        }
    }

    /// The result of the next step with state, if the engine has it.
    fn stateful(self, step: StatefulStep) -> Option<LogicalPlan> {
        let mut parts = self.statement.streams.parts.borrow_mut();
        parts.stateful.push(step);
        self.batch?.results.get(parts.stateful.len() - 1).cloned()
    }

    /// Whether the rows are those of a batch, so that a step over all of them needs state.
    pub(super) fn needs_state(self, rows: &Rows) -> bool {
        self.batch.is_some() && self.extent == Extent::WholeStream && self.flow_of(&rows.plan) != RowFlow::Static
    }

    /// `dropDuplicatesWithinWatermark`
    pub(super) fn deduplicate_recent(self, rows: Rows, names: Option<&[String]>) -> Result<Rows> {
        let delay = rows.scope.visible().find_map(|column| delay_of(&column.field)).ok_or_else(|| {
            not_streamable("dropDuplicatesWithinWatermark is not supported without a stream that has a watermark")
                .with_help("call withWatermark first, or use dropDuplicates")
        })?;
        self.deduplicate_stream(rows, names, KeyExpiry::After(delay))
    }

    /// Keeps the first row of each key over all batches. Without names, every column is a key.
    pub(super) fn deduplicate_stream(self, rows: Rows, names: Option<&[String]>, expiry: KeyExpiry) -> Result<Rows> {
        if self.flow_of(&rows.plan) == RowFlow::Aggregated {
            return Err(not_streamable("dropDuplicates is not supported after an aggregation of a stream"));
        }
        let columns: Vec<Attribute> = rows.scope.visible().cloned().collect();
        let is_named = |name: &String, column: &Attribute| same_name(name, &column.field.name);
        if let Some(name) = names.into_iter().flatten().find(|name| !columns.iter().any(|it| is_named(name, it))) {
            return Err(rows.scope.unresolved(&[name.as_str()], Place::Anywhere));
        }
        let is_key = |column: &Attribute| names.is_none_or(|names| names.iter().any(|name| is_named(name, column)));
        let mut items = rows.items();
        for key in columns.iter().filter(|column| is_key(column)) {
            ensure_comparable(&key.field.data_type, "dropDuplicates")?;
            items.push(Item::new(format!("key {}", items.len()), comparable(key.typed())));
        }
        if items.len() == columns.len() {
            items.push(Item::new("key", Typed::integer(0)));
        }
        let times = || columns.iter().enumerate().filter(|(_, column)| delay_of(&column.field).is_some());
        let time_key = times().find(|(_, column)| is_key(column));
        // A row whose key has been forgotten is then late.
        let expiry = if expiry == KeyExpiry::Never && time_key.is_some() { KeyExpiry::After(0) } else { expiry };
        let event_time = time_key.or(times().next()).map(|(position, _)| position);

        let keys = columns.len()..items.len();
        let input = rows.project_exactly(items, self.builder())?.into_frame()?;
        let meaning = listed(columns.iter().filter(|column| is_key(column)).map(|key| key.field.name.clone()));
        let result =
            self.stateful(StatefulStep::Deduplicate { input: input.clone(), keys, meaning, event_time, expiry });
        let output = Rows::instance(result.unwrap_or(input.plan), columns.iter().cloned(), self.builder())?;
        let output = self.flowing(output, RowFlow::New);
        let same =
            |(old, new): (Attribute, &Attribute)| Attribute { column: new.column.clone(), inlined_size: 0, ..old };
        Ok(Rows { scope: columns.into_iter().zip(output.scope.attributes()).map(same).collect(), plan: output.plan })
    }

    /// The aggregation over all batches, under the same names. Any other than one of a stream stays as it is.
    pub(super) fn aggregate_stream(
        self,
        plan: LogicalPlan,
        keys: &[Typed],
        select: &Select,
        input: &Scope,
    ) -> Result<LogicalPlan> {
        let (Some(batch), LogicalPlan::Aggregate(step)) = (self.batch, &plan) else { return Ok(plan) };
        if self.flow_of(&plan) == RowFlow::Static {
            return Ok(plan);
        }
        if self.statement.streams.origins.borrow().values().any(|flow| *flow == RowFlow::Aggregated) {
            return Err(not_supported("a second aggregation in one stream")
                .with_help("write the first to a table and stream from that, or do the second in foreachBatch"));
        }
        let mut parts = select.expressions().flat_map(Expression::descendants);
        if parts.any(|part| matches!(part, Expression::Call(call) if call.is_distinct)) {
            return Err(not_streamable("Distinct aggregations are not supported on streaming DataFrames")
                .with_help("use approx_count_distinct, or dropDuplicates before the aggregation"));
        }
        let has_watermark = |grouped: &Expr| {
            let grouped = grouped.clone().unalias();
            keys.iter().any(|key| key.expr == grouped && key.metadata.contains_key(WATERMARK_DELAY))
        };
        let event_time = step.group_expr.iter().position(has_watermark);
        if batch.mode == OutputMode::Append && event_time.is_none() {
            let message = "Append output mode not supported when there are streaming aggregations without watermark";
            return Err(wrong_mode(message)
                .with_help("group by a window of a column that has a watermark, or use the mode complete or update"));
        }
        let no_rows =
            || LogicalPlan::EmptyRelation(EmptyRelation { produce_one_row: false, schema: step.schema.clone() });
        let meaning = self.meaning_of(keys, select, input);
        let result = self.stateful(StatefulStep::Aggregate { step: step.clone(), meaning, event_time });
        let result = match result {
            Some(result) => result,
            None => unqualified(no_rows())?,
        };
        let output = self.flowing(Rows::instance(result, Vec::new(), self.builder())?, RowFlow::Aggregated).plan;
        let named = |(new, old): (Column, Column)| Expr::Column(new).alias_qualified(old.relation, old.name);
        let columns = output.schema().columns().into_iter().zip(step.schema.columns()).map(named).collect();
        Ok(LogicalPlan::Projection(Projection::try_new(columns, Arc::new(output)).planned()?))
    }

    /// Only the names of functions and columns: an alias or a literal may change from run to run.
    fn meaning_of(self, keys: &[Typed], select: &Select, input: &Scope) -> String {
        let name_of = |key: &Typed| {
            let column = input.visible().find(|column| column.typed().expr == key.expr);
            column.map_or_else(|| "an expression".to_owned(), |column| column.field.name.clone())
        };
        let mut calls = Vec::new();
        for part in select.expressions().flat_map(Expression::descendants) {
            if let Expression::Call(call) = part
                && self.is_aggregate(part)
            {
                let columns = part.descendants().filter(|it| matches!(it, Expression::Column(_)));
                calls.push(format!("{}({})", call.name, listed(columns.map(Expression::result_name))));
            }
        }
        format!("[{}] by [{}]", calls.join(", "), listed(keys.iter().map(name_of)))
    }
}

fn listed(names: impl Iterator<Item = String>) -> String {
    names.collect::<Vec<_>>().join(", ").to_lowercase()
}

/// Names the columns by their positions, so that they stay distinct under one qualifier.
fn unqualified(plan: LogicalPlan) -> Result<LogicalPlan> {
    let numbered = |(position, column): (usize, Column)| Expr::Column(column).alias(position.to_string());
    let columns = plan.schema().columns().into_iter().enumerate().map(numbered).collect();
    Ok(LogicalPlan::Projection(Projection::try_new(columns, Arc::new(plan)).planned()?))
}
