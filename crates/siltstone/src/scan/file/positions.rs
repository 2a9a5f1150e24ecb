//! The positions of the rows to read from one file.

use std::collections::VecDeque;
use std::ops::Range;

use parquet::arrow::arrow_reader::RowSelection;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use roaring::RoaringTreemap;
use siltstone_pages::Rows;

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

    pub fn first_within(&self, span: &Range<u64>) -> Option<u64> {
        let run = self.0.get(self.0.partition_point(|run| run.end <= span.start))?;
        Some(run.start.max(span.start)).filter(|first| *first < span.end)
    }

    /// As positions in the row group that starts at `first_row`.
    pub fn counted_from(&self, first_row: u64) -> Rows {
        let mut runs = self.0.iter().map(|run| (run.start - first_row) as usize..(run.end - first_row) as usize);
        if runs.len() <= 1 {
            return Rows::Run(runs.next().unwrap_or_default());
        }
        let mut rows = Vec::with_capacity(runs.clone().map(|run| run.len()).sum());
        runs.for_each(|run| rows.extend(run));
        Rows::Each(rows)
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

    /// Splits off the positions before `end`.
    pub fn take_before(&mut self, end: u64) -> Self {
        let count: u64 = self.0.iter().take_while(|run| run.start < end).map(|run| run.end.min(end) - run.start).sum();
        self.take(count as usize)
    }

    /// Which rows the library is to read of the row group that holds all the positions, unless it is read whole.
    pub fn selection(&self, span: &Range<u64>) -> Option<RowSelection> {
        let runs = self.0.iter().map(|run| (run.start - span.start) as usize..(run.end - span.start) as usize);
        (self.0.front() != Some(span))
            .then(|| RowSelection::from_consecutive_ranges(runs, (span.end - span.start) as usize))
    }
}

/// The first row of the piece of a file that starts at this byte, so that equal pieces get about equal work.
pub(super) fn row_at(footer: &ParquetMetaData, byte: u64, size: u64) -> u64 {
    /// A row group is not split for less than one in so many bytes, of its own or of the file's.
    const FINEST: u128 = 16;
    if byte == 0 || byte >= size {
        return if byte == 0 { 0 } else { u64::MAX };
    }
    let weight = |group: &RowGroupMetaData| {
        1 + group.columns().iter().map(|chunk| u128::from(chunk.byte_range().1.min(size))).sum::<u128>()
    };
    let total: u128 = footer.row_groups().iter().map(weight).sum();
    let mut before = total.saturating_mul(byte.into()) / u128::from(size);
    for (own, span) in footer.row_groups().iter().map(weight).zip(row_group_spans(footer)) {
        if before >= own {
            before -= own;
        } else if own * FINEST <= total || before.min(own - before) * FINEST <= own {
            return if 2 * before < own { span.start } else { span.end };
        } else {
            return span.start + (u128::from(span.end - span.start).saturating_mul(before) / own) as u64;
        }
    }
    u64::MAX
}

fn within(rows: &RoaringTreemap, run: &Range<u64>) -> impl Iterator<Item = u64> {
    let (mut rows, end) = (rows.iter(), run.end);
    rows.advance_to(run.start);
    rows.take_while(move |row| *row < end)
}
