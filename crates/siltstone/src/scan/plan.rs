//! Turns DataFusion's request for a table's rows into a physical plan: picks the files, and shares them out.

use std::ops::Range;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::Statistics;
use datafusion::common::stats::Precision;
use datafusion::datasource::provider_as_source;
use datafusion::logical_expr::{Expr, LogicalPlanBuilder, TableProviderFilterPushDown, UNNAMED_TABLE};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::empty::EmptyExec;
use siltstone_log::Stores;
use siltstone_log::actions::Add;
use siltstone_rules::{Error, Result, StructType};
use siltstone_spark::Frame;

use super::file::{Reading, ScanFile};
use super::layout::Layout;
use super::skipping::{FileFilter, is_decided_by_partition};
use super::source::{Portion, Share, scan_exec};
use crate::batches::batch_bytes;

/// What opening a file costs, as the number of bytes that could be read in that time.
const OPEN_COST: u64 = 32 << 10;
/// Less work than this is not worth a task of its own. A small table is thus read in the order of its files.
const MIN_TASK_COST: u64 = 2 << 20;
/// Each piece of a file reads its footer, and the dictionaries of a row group that it shares.
const MIN_PIECE_BYTES: u64 = 4 << 20;
/// A task has several pieces of a larger file, so that one which is done early can take some over.
const MOST_PIECE_BYTES: u64 = 128 << 20;
/// A small file in a bucket costs mostly waiting, so each core reads several at once.
const SMALL_REMOTE_FILE_BYTES: u64 = 8 << 20;
const REMOTE_TASKS_PER_CORE: u64 = 8;

pub(super) fn frame(table: Arc<dyn TableProvider>, columns: StructType) -> Result<Frame> {
    let plan = LogicalPlanBuilder::scan(UNNAMED_TABLE, provider_as_source(table), None);
    Ok(Frame::new(plan.and_then(LogicalPlanBuilder::build).map_err(Error::wrap)?, columns))
}

/// Statistics only narrow a scan, so DataFusion checks the rows again unless partition values decide.
pub(super) fn pushdown(layout: &Layout, filters: &[&Expr]) -> Vec<TableProviderFilterPushDown> {
    let answer = |filter: &&Expr| match is_decided_by_partition(filter, layout) {
        true => TableProviderFilterPushDown::Exact,
        false => TableProviderFilterPushDown::Inexact,
    };
    filters.iter().map(answer).collect()
}

pub(super) struct Request<'a> {
    pub stores: &'a Stores,
    pub state: &'a dyn Session,
    pub schema: &'a SchemaRef,
    pub projection: Option<&'a Vec<usize>>,
    pub filters: &'a [Expr],
    pub limit: Option<usize>,
}

impl Request<'_> {
    /// Only the candidates that may match are given to `locate`, with their positions.
    pub fn plan<F>(
        &self,
        layout: &Arc<Layout>,
        candidates: &[F],
        add_of: impl Fn(&F) -> &Arc<Add>,
        locate: impl Fn(usize, &F) -> Result<ScanFile>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let filter = FileFilter::for_query(layout, self.filters, self.state)?;
        let matches = filter.keep(&candidates.iter().map(|file| &**add_of(file)).collect::<Vec<_>>())?;
        let matching = candidates.iter().enumerate().zip(matches).filter(|(_, matches)| *matches);

        let enough = self.limit.filter(|_| filter.is_exact()).map_or(u64::MAX, |limit| limit as u64);
        let (mut files, mut known_rows, mut counts_all) = (Vec::new(), 0_u64, true);
        for ((index, candidate), _) in matching {
            if known_rows >= enough {
                break;
            }
            let file = locate(index, candidate)?;
            match file.chosen.row_count() {
                Some(rows) => known_rows = known_rows.saturating_add(rows),
                None => counts_all = false,
            }
            files.push(file);
        }

        let columns = self.projection.cloned().unwrap_or_else(|| (0..layout.columns.len()).collect());
        let schema = Arc::new(self.schema.project(&columns).map_err(Error::wrap)?);
        if files.is_empty() {
            return Ok(Arc::new(EmptyExec::new(schema)));
        }
        // Bounds are never reported: they may be loose or cut, and DataFusion would put them in place of values.
        let mut statistics = Statistics::new_unknown(&schema);
        statistics.num_rows = match usize::try_from(known_rows) {
            Ok(rows) if counts_all && filter.is_exact() => Precision::Exact(rows),
            Ok(rows) if counts_all => Precision::Inexact(rows),
            _ => Precision::Absent,
        };
        let skipped_files = candidates.len() - files.len();
        let threads = self.state.config().target_partitions();
        let mut reading = Reading::new(layout.clone(), columns, filter.into_condition(), skipped_files);
        reading.batch_bytes = batch_bytes(self.state.runtime_env().memory_pool.as_ref(), threads);
        let groups = share_out(files, threads as u64);
        scan_exec(Arc::new(reading), groups, statistics, self.stores)
    }
}

/// Runs of neighbouring files, of about equal cost. A large file is split where a run ends.
fn share_out(files: Vec<ScanFile>, cores: u64) -> Vec<Vec<Share<ScanFile>>> {
    let total = files.iter().fold(0_u64, |sum, file| sum.saturating_add(file.size()).saturating_add(OPEN_COST));
    let count = files.len() as u64;
    let is_remote = files.first().is_some_and(|file| file.location.local_path().is_none());
    let tasks = match is_remote && total / count.max(1) < SMALL_REMOTE_FILE_BYTES {
        true => (cores * REMOTE_TASKS_PER_CORE).min(count),
        false => cores.min(total / MIN_TASK_COST),
    };
    let share = total.div_ceil(tasks.max(1));

    let mut groups: Vec<Vec<_>> = Vec::new();
    let mut spent = 0_u64;
    for file in files {
        let (size, file) = (file.size(), Arc::new(file));
        let mut start = 0;
        loop {
            let end = if tasks > 1 { piece_end(start..size, share - spent % share, share) } else { size };
            let cost = (end - start).saturating_add(if start == 0 { OPEN_COST } else { 0 });
            let group_number = spent.saturating_add(cost / 2) / share;
            let is_full = group_number >= groups.len() as u64 && (groups.len() as u64) < tasks;
            spent = spent.saturating_add(cost);
            let piece = Share { portion: file.clone(), bytes: start..end };
            match groups.last_mut() {
                Some(group) if !is_full => group.push(piece),
                _ => groups.push(vec![piece]),
            }
            if end == size {
                break;
            }
            start = end;
        }
    }
    groups
}

/// Where to cut the rest of a file, for a task that has `room` left of its `share`.
fn piece_end(rest: Range<u64>, room: u64, share: u64) -> u64 {
    let room = if room < MIN_PIECE_BYTES { room.saturating_add(share) } else { room };
    let length = room.min(MOST_PIECE_BYTES.max(share / 16)).max(MIN_PIECE_BYTES);
    let end = rest.start.saturating_add(length);
    if end.saturating_add(MIN_PIECE_BYTES) <= rest.end { end } else { rest.end }
}
