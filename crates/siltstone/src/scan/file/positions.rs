//! The positions of the rows to read from one file.

use std::collections::VecDeque;
use std::ops::Range;

use parquet::arrow::arrow_reader::{RowSelection, RowSelector};
use parquet::file::metadata::ParquetMetaData;
use roaring::RoaringTreemap;

/// Runs of positions in ascending order. None is empty.
#[derive(Debug, Default)]
pub(super) struct RowPositions(VecDeque<Range<u64>>);

/// The positions that each row group of a file holds.
pub(super) fn row_group_spans(footer: &ParquetMetaData) -> impl Iterator<Item = Range<u64>> {
    footer.row_groups().iter().scan(0_u64, |next, group| {
        let start = *next;
        *next = start.saturating_add(group.num_rows().unsigned_abs());
        Some(start..*next)
    })
}

impl RowPositions {
    /// Adds a run that lies after all others.
    pub fn push(&mut self, run: Range<u64>) {
        match self.0.back_mut() {
            _ if run.is_empty() => {}
            Some(last) if last.end == run.start => last.end = run.end,
            _ => self.0.push_back(run),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = u64> {
        self.0.iter().flat_map(Range::clone)
    }

    pub fn first_within(&self, span: &Range<u64>) -> Option<u64> {
        let run = self.0.get(self.0.partition_point(|run| run.end <= span.start))?;
        Some(run.start.max(span.start)).filter(|first| *first < span.end)
    }

    pub fn to_vec(&self, count: usize) -> Vec<i64> {
        let mut positions = Vec::with_capacity(count);
        self.0.iter().for_each(|run| positions.extend(run.start.cast_signed()..run.end.cast_signed()));
        positions
    }

    pub fn remove(&mut self, rows: &RoaringTreemap) {
        for run in std::mem::take(&mut self.0) {
            let mut start = run.start;
            for row in within(rows, &run) {
                self.push(start..row);
                start = row + 1;
            }
            self.push(start..run.end);
        }
    }

    pub fn keep_only(&mut self, rows: &RoaringTreemap) {
        for run in std::mem::take(&mut self.0) {
            within(rows, &run).for_each(|row| self.push(row..row + 1));
        }
    }

    /// Splits off the first `count` positions.
    pub fn take(&mut self, count: usize) -> Self {
        let (mut taken, mut missing) = (Self::default(), count as u64);
        while missing > 0
            && let Some(run) = self.0.pop_front()
        {
            let end = run.end.min(run.start.saturating_add(missing));
            missing -= end - run.start;
            taken.push(run.start..end);
            if end < run.end {
                self.0.push_front(end..run.end);
            }
        }
        taken
    }

    /// The row groups that hold any of the positions and, unless they are read whole, which of their rows to read.
    pub fn selection(&self, footer: &ParquetMetaData) -> (Vec<usize>, Option<RowSelection>) {
        let (mut groups, mut selectors, mut skips_any) = (Vec::new(), Vec::new(), false);
        for (group, span) in row_group_spans(footer).enumerate().filter(|(_, span)| !span.is_empty()) {
            let first = self.0.partition_point(|run| run.end <= span.start);
            let mut at = span.start;
            for run in self.0.range(first..).take_while(|run| run.start < span.end) {
                let (start, end) = (run.start.max(span.start), run.end.min(span.end));
                skips_any |= start > at;
                selectors
                    .extend([RowSelector::skip((start - at) as usize), RowSelector::select((end - start) as usize)]);
                at = end;
            }
            if at > span.start {
                skips_any |= span.end > at;
                selectors.push(RowSelector::skip((span.end - at) as usize));
                groups.push(group);
            }
        }
        (groups, skips_any.then(|| selectors.into_iter().collect()))
    }
}

fn within(rows: &RoaringTreemap, run: &Range<u64>) -> impl Iterator<Item = u64> {
    let (mut rows, end) = (rows.iter(), run.end);
    rows.advance_to(run.start);
    rows.take_while(move |row| *row < end)
}
