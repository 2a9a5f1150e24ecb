//! Rows by file and position, as each task of a search collects them.

use std::collections::BTreeMap;

use arrow::array::{Array, AsArray, RecordBatch};
use arrow::datatypes::{Int32Type, Int64Type};
use futures::TryStreamExt;
use serde::{Deserialize, Serialize};
use siltstone_rules::Result;

use super::Bitmap;
use crate::batches::BatchStream;

/// Rows by their file's place in a list. No set is empty.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct RowSets(pub BTreeMap<usize, Bitmap>);

impl RowSets {
    /// False if the row was already there.
    pub fn insert(&mut self, file: usize, row: u64) -> bool {
        self.0.entry(file).or_default().insert(row)
    }

    /// Returns a row that both had, if there is one.
    pub fn add(&mut self, other: &Self) -> Option<(usize, u64)> {
        let mut shared = None;
        for (file, rows) in &other.0 {
            let own = &mut **self.0.entry(*file).or_default();
            shared = shared.or_else(|| (&*own & &**rows).min().map(|row| (*file, row)));
            *own |= &**rows;
        }
        shared
    }
}

/// Turns rows of a file's place, a position, a clause and perhaps a source row into sets.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct FindOrder {
    pub clauses: usize,
}

impl FindOrder {
    pub fn no_hits(self) -> Hits {
        Hits { by_clause: vec![RowSets::default(); self.clauses], ..Hits::default() }
    }

    /// Ends once a row has come twice. A join of keys that both sides repeat could go on for hours.
    pub async fn run(self, mut rows: BatchStream) -> Result<Hits> {
        let mut hits = self.no_hits();
        while hits.repeated.is_none()
            && let Some(batch) = rows.try_next().await?
        {
            hits = hits.with(&batch);
        }
        Ok(hits)
    }
}

/// One task's part of a search.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Hits {
    pub any: RowSets,
    pub by_clause: Vec<RowSets>,
    pub sources: Bitmap,
    pub repeated: Option<(usize, u64)>,
}

impl Hits {
    pub fn and(mut self, other: Self) -> Self {
        self.repeated = self.any.add(&other.any).or(self.repeated).or(other.repeated);
        self.by_clause.iter_mut().zip(&other.by_clause).for_each(|(all, part)| _ = all.add(part));
        *self.sources |= &*other.sources;
        self
    }

    fn with(mut self, batch: &RecordBatch) -> Self {
        let numbers = |at: usize| batch.column(at).as_primitive::<Int64Type>().values();
        let clauses = batch.column(2).as_primitive::<Int32Type>();
        for (at, (file, row)) in numbers(0).iter().zip(numbers(1)).enumerate() {
            let (file, row) = (*file as usize, row.cast_unsigned());
            if !self.any.insert(file, row) {
                self.repeated.get_or_insert((file, row));
            }
            if clauses.is_valid(at) {
                self.by_clause[clauses.value(at) as usize].insert(file, row);
            }
        }
        if batch.num_columns() > 3 {
            self.sources.extend(numbers(3).iter().map(|number| number.cast_unsigned()));
        }
        self
    }
}
