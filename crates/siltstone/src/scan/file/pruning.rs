//! Leaves out the row groups and pages of a file whose own statistics rule out the scan's condition.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, UInt64Array};
use arrow::datatypes::DataType as Arrow;
use datafusion::scalar::ScalarValue;
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::basic::Type as Physical;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::file::page_index::column_index::ColumnIndexMetaData;
use siltstone_rules::Result;

use super::calendar::Calendars;
use super::fields::{Siblings, Stored};
use super::footer::ParquetBytes;
use super::positions::{RowPositions, row_at, row_group_spans};
use super::shape::can_read_as;
use crate::scan::layout::{Layout, Origin};
use crate::scan::skipping::{Condition, Leaf, Summary, Value};

/// A row group with fewer rows than this has about one page a column, so its page index would tell nothing.
const MIN_ROWS_FOR_PAGES: u64 = 1024;

/// The rows that may match, of the piece of the file that `bytes` stand for; and the footer to read them by.
pub(super) async fn positions(
    condition: &Condition,
    layout: &Layout,
    file: &ArrowReaderMetadata,
    source: &mut ParquetBytes,
    bytes: &Range<u64>,
) -> Result<(Arc<ParquetMetaData>, RowPositions)> {
    let mut footer = file.metadata().clone();
    let piece = row_at(&footer, bytes.start, source.size())..row_at(&footer, bytes.end, source.size());
    let probes = probes(condition, layout, file);
    let mut groups = Vec::new();
    for (number, (group, span)) in footer.row_groups().iter().zip(row_group_spans(&footer)).enumerate() {
        if span.start < piece.end && piece.start < span.end && may_match(condition, &probes, group) {
            groups.push((number, span));
        }
    }
    let has_bounds = probes.iter().any(|probe| matches!(probe, Probe::Stored(..)));
    let is_split = groups.iter().any(|(_, span)| span.start < piece.start || piece.end < span.end);
    if (has_bounds || is_split) && groups.iter().any(|(_, span)| span.end - span.start >= MIN_ROWS_FOR_PAGES) {
        footer = source.with_page_index(&footer).await?;
    }
    let mut positions = RowPositions::default();
    for (number, span) in groups {
        push_matching_pages(&mut positions, condition, &probes, &footer, number, span);
    }
    positions.take_before(piece.start);
    Ok((footer, positions.take_before(piece.end)))
}

/// Whether the row group with this number may hold a match.
pub(super) fn group_may_match(
    condition: &Condition,
    layout: &Layout,
    file: &ArrowReaderMetadata,
    number: usize,
) -> bool {
    may_match(condition, &probes(condition, layout, file), file.metadata().row_group(number))
}

fn may_match(condition: &Condition, probes: &[Probe], group: &RowGroupMetaData) -> bool {
    condition.may_match(&probes.iter().map(|probe| probe.row_group(group)).collect::<Vec<_>>())
}

/// Columns break their pages at different rows, so each stretch between two breaks is judged on its own.
fn push_matching_pages(
    positions: &mut RowPositions,
    condition: &Condition,
    probes: &[Probe],
    footer: &ParquetMetaData,
    group: usize,
    span: Range<u64>,
) {
    let rows = span.end - span.start;
    let whole = |probe: &Probe| vec![(0, probe.row_group(footer.row_group(group)))];
    let pages: Vec<_> = probes.iter().map(|probe| probe.pages(footer, group).unwrap_or_else(|| whole(probe))).collect();
    let mut breaks: Vec<u64> = pages.iter().flatten().map(|(first_row, _)| *first_row).chain([0, rows]).collect();
    breaks.sort_unstable();
    breaks.dedup();
    for (start, end) in breaks.iter().zip(breaks.iter().skip(1)) {
        let at_start = |pages: &Vec<(u64, Summary)>| {
            let page = pages.partition_point(|(first_row, _)| first_row <= start).checked_sub(1);
            page.and_then(|page| pages.get(page)).map_or(Summary::UNKNOWN, |(_, summary)| summary.clone())
        };
        if condition.may_match(&pages.iter().map(at_start).collect::<Vec<_>>()) {
            positions.push(span.start + start..span.start + end);
        }
    }
}

/// What a file can tell about one leaf of the condition.
enum Probe<'a> {
    Nothing,
    /// The file lacks it.
    AllNull,
    Stored(&'a Leaf, usize, StatisticsConverter<'a>),
}

fn probes<'a>(condition: &'a Condition, layout: &Layout, file: &'a ArrowReaderMetadata) -> Vec<Probe<'a>> {
    if condition.leaves().is_empty() {
        return Vec::new();
    }
    let columns = Siblings::new(file.schema().fields(), 0);
    let calendars = Calendars::of(file.metadata(), &layout.time_zone);
    let probe = |leaf: &'a Leaf| {
        (leaf.origin == Origin::Data).then_some(())?;
        let Some(Stored { field, first_leaf }) = locate(leaf, &columns, layout)? else { return Some(Probe::AllNull) };
        let schema = file.parquet_schema();
        let has_order = schema.columns().get(first_leaf)?.physical_type() != Physical::INT96;
        let is_rebased = calendars.rebase(first_leaf, field.data_type()).is_some();
        (can_read_as(field.data_type(), &leaf.data_type) && has_order && !is_rebased).then_some(())?;
        let converter = StatisticsConverter::from_column_index(first_leaf, field, schema).ok()?;
        Some(Probe::Stored(leaf, first_leaf, converter.with_missing_null_counts_as_zero(false)))
    };
    condition.leaves().iter().map(|leaf| probe(leaf).unwrap_or(Probe::Nothing)).collect()
}

/// `Some(None)` if the file lacks the leaf, and `None` if its fields do not fit the table's.
fn locate<'a>(leaf: &Leaf, columns: &Siblings<'a>, layout: &Layout) -> Option<Option<Stored<'a>>> {
    let (column, inside) = leaf.fields.split_first()?;
    let mut stored = columns.find(column, layout.mapping).ok()?;
    for field in inside {
        let Some(parent) = stored else { break };
        let Arrow::Struct(fields) = parent.field.data_type() else { return None };
        stored = Siblings::new(fields, parent.first_leaf).find(field, layout.mapping).ok()?;
    }
    Some(stored)
}

impl Probe<'_> {
    fn row_group(&self, group: &RowGroupMetaData) -> Summary {
        let (leaf, column, converter) = match self {
            Self::Nothing => return Summary::UNKNOWN,
            Self::AllNull => return Summary::ALL_NULL,
            Self::Stored(leaf, column, converter) => (leaf, column, converter),
        };
        let Some(statistics) = group.columns().get(*column).and_then(|chunk| chunk.statistics()) else {
            return Summary::UNKNOWN;
        };
        let summary = Summary::counted(statistics.null_count_opt(), u64::try_from(group.num_rows()).ok());
        // The first writers compared bytes as signed numbers, and put those bounds in fields of their own.
        match (
            statistics.is_min_max_deprecated(),
            converter.row_group_mins([group]),
            converter.row_group_maxes([group]),
        ) {
            (false, Ok(mins), Ok(maxes)) => bounded(summary, leaf, &mins, &maxes, 0),
            _ => summary,
        }
    }

    /// The first row and the summary of each page of a row group, if the file has a sound index of them.
    fn pages(&self, footer: &ParquetMetaData, group: usize) -> Option<Vec<(u64, Summary)>> {
        let Self::Stored(leaf, column, converter) = self else { return None };
        let (bounds, places) = (footer.column_index()?, footer.offset_index()?);
        let locations = places.get(group)?.get(*column)?.page_locations();
        // A file may index some columns only, and the library panics when it is asked about the others.
        let index = bounds.get(group)?.get(*column).filter(|index| !matches!(index, ColumnIndexMetaData::NONE))?;
        (index.num_pages() == locations.len() as u64).then_some(())?;
        let rows = footer.row_group(group).num_rows();
        let starts: Vec<i64> = locations.iter().map(|page| page.first_row_index).chain([rows]).collect();
        (starts.first() == Some(&0) && starts.is_sorted()).then_some(())?;

        let mins = converter.data_page_mins(bounds, places, [&group]).ok()?;
        let maxes = converter.data_page_maxes(bounds, places, [&group]).ok()?;
        let nulls: UInt64Array = converter.data_page_null_counts(bounds, places, [&group]).ok()?;
        let page = |(page, ((start, end), nulls)): (usize, ((&i64, &i64), Option<u64>))| {
            let summary = Summary::counted(nulls, Some(end.abs_diff(*start)));
            (start.unsigned_abs(), bounded(summary, leaf, &mins, &maxes, page))
        };
        let pages: Vec<_> = starts.iter().zip(starts.iter().skip(1)).zip(&nulls).enumerate().map(page).collect();
        (pages.len() == locations.len()).then_some(pages)
    }
}

/// Both bounds or neither: a NaN in one means that the other was compared with it.
fn bounded(summary: Summary, leaf: &Leaf, mins: &ArrayRef, maxes: &ArrayRef, at: usize) -> Summary {
    let neighbours = |bounds: &ArrayRef| {
        (at < bounds.len()).then_some(())?;
        Value::neighbours(&ScalarValue::try_from_array(bounds, at).ok()?, &leaf.data_type)
    };
    match (neighbours(mins), neighbours(maxes)) {
        (Some((min, _)), Some((_, max))) if min <= max => Summary { min, max, ..summary },
        _ => summary,
    }
}
