//! Sorts rows into partitions within a memory budget. What does not fit waits in a temporary file.

use std::sync::Arc;

use arrow::array::{RecordBatch, UInt32Array};
use arrow::compute::{concat_batches, take_record_batch};
use arrow::row::{RowConverter, SortField};
use datafusion::common::HashMap;
use siltstone_rules::{Error, Result};

use crate::input::{SpillFile, Spilled, size_of_rows};

/// Rows are sorted in runs of this size: small enough for the cache, and large enough to give each partition many.
const RUN_BYTES: usize = 8 << 20;

/// Some rows of one partition.
pub(super) enum Piece {
    Held(RecordBatch),
    Spilled(Spilled),
}

impl Piece {
    pub fn read(self) -> Result<RecordBatch> {
        match self {
            Self::Held(rows) => Ok(rows),
            Self::Spilled(place) => place.read(),
        }
    }
}

pub(super) struct Partition {
    /// One row, which has the partition's values.
    pub sample: RecordBatch,
    pub pieces: Vec<Piece>,
    pub held_bytes: usize,
}

impl Partition {
    pub fn take_held(&mut self) -> Vec<RecordBatch> {
        self.held_bytes = 0;
        let held = self.pieces.extract_if(.., |piece| matches!(piece, Piece::Held(_)));
        held.filter_map(|piece| if let Piece::Held(rows) = piece { Some(rows) } else { None }).collect()
    }
}

pub(super) struct Partitioner {
    columns: Vec<usize>,
    keys: Option<RowConverter>,
    numbers: HashMap<Box<[u8]>, u32>,
    pub partitions: Vec<Partition>,
    /// Rows that are not sorted yet, and the partition of each.
    run: Vec<RecordBatch>,
    owners: Vec<u32>,
    run_bytes: usize,
    pub held_bytes: usize,
    spill: Option<Arc<SpillFile>>,
}

impl Partitioner {
    pub fn new(columns: Vec<usize>) -> Self {
        let (numbers, partitions, run, owners) = Default::default();
        Self { columns, keys: None, numbers, partitions, run, owners, run_bytes: 0, held_bytes: 0, spill: None }
    }

    pub fn push(&mut self, rows: RecordBatch) -> Result<()> {
        let values: Vec<_> = self.columns.iter().map(|at| rows.column(*at).clone()).collect();
        let converter = match &mut self.keys {
            Some(converter) => converter,
            none => none.insert(
                RowConverter::new(values.iter().map(|one| SortField::new(one.data_type().clone())).collect())
                    .map_err(Error::wrap)?,
            ),
        };
        let keys = converter.convert_columns(&values).map_err(Error::wrap)?;
        let mut last = None;
        for (row, key) in keys.iter().enumerate() {
            let known = last
                .filter(|(same, _)| *same == key)
                .map(|(_, number)| number)
                .or_else(|| self.numbers.get(key.data()).copied());
            let number = match known {
                Some(number) => number,
                None => {
                    let sample = take_record_batch(&rows, &UInt32Array::from(vec![row as u32])).map_err(Error::wrap)?;
                    self.partitions.push(Partition { sample, pieces: Vec::new(), held_bytes: 0 });
                    *self.numbers.entry(key.data().into()).or_insert(self.partitions.len() as u32 - 1)
                }
            };
            last = Some((key, number));
            self.owners.push(number);
        }
        self.run_bytes += size_of_rows(&rows);
        self.run.push(rows);
        if self.run_bytes >= RUN_BYTES { self.sort_run() } else { Ok(()) }
    }

    /// Hands the waiting rows to their partitions.
    pub fn sort_run(&mut self) -> Result<()> {
        let (run, owners, bytes) =
            (std::mem::take(&mut self.run), std::mem::take(&mut self.owners), std::mem::take(&mut self.run_bytes));
        let (Some(first), Some(&only)) = (run.first(), owners.first()) else { return Ok(()) };
        self.held_bytes += bytes;
        if owners.iter().all(|owner| *owner == only) {
            let partition = &mut self.partitions[only as usize];
            partition.held_bytes += bytes;
            partition.pieces.extend(run.into_iter().map(Piece::Held));
            return Ok(());
        }
        let mut members = vec![Vec::new(); self.partitions.len()];
        owners.iter().zip(0_u32..).for_each(|(owner, row)| members[*owner as usize].push(row));
        let order = UInt32Array::from(members.concat());
        let sorted = concat_batches(first.schema_ref(), &run)
            .and_then(|all| take_record_batch(&all, &order))
            .map_err(Error::wrap)?;
        let mut start = 0;
        for (partition, count) in
            self.partitions.iter_mut().zip(members.iter().map(Vec::len)).filter(|(_, count)| *count > 0)
        {
            partition.pieces.push(Piece::Held(sorted.slice(start, count)));
            partition.held_bytes += bytes * count / owners.len();
            // A slice has arrays of its own, which outweigh the rows where partitions are many.
            self.held_bytes += sorted.num_columns() * 160;
            start += count;
        }
        Ok(())
    }

    /// Moves all rows that are held to the temporary file.
    pub fn spill(&mut self) -> Result<()> {
        for partition in &mut self.partitions {
            let held = partition.take_held();
            let Some(first) = held.first() else { continue };
            let file = match &self.spill {
                Some(file) => file,
                None => self.spill.insert(SpillFile::new()?),
            };
            partition
                .pieces
                .push(Piece::Spilled(file.write(&concat_batches(first.schema_ref(), &held).map_err(Error::wrap)?)?));
        }
        self.held_bytes = 0;
        Ok(())
    }
}
