//! Sets of rows by file and position, and how a query's answer becomes one.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{Array, AsArray, RecordBatch};
use arrow::datatypes::{Int32Type, Int64Type};
use datafusion::common::Column;
use datafusion::logical_expr::{Case, Expr, LogicalPlanBuilder, lit};
use futures::TryStreamExt;
use roaring::RoaringTreemap;
use siltstone_log::actions::Add;
use siltstone_rules::Result;
use siltstone_spark::{Frame, engine_error};

use crate::frame::BatchStream;
use crate::input::Spool;
use crate::run::{Joins, Run};
use crate::scan::{ChosenFile, DeltaScan, RowColumn, Rows};
use crate::write::tasks;

/// Some rows of a list of files.
#[derive(Clone)]
pub(super) struct Positions {
    files: Arc<[Arc<Add>]>,
    /// By the file's place in the list. No set is empty.
    rows: BTreeMap<usize, RoaringTreemap>,
}

impl Positions {
    pub fn none_of(files: Vec<Arc<Add>>) -> Self {
        Self { files: files.into(), rows: BTreeMap::new() }
    }

    pub fn cleared(&self) -> Self {
        Self { files: self.files.clone(), rows: BTreeMap::new() }
    }

    pub fn files(&self) -> &[Arc<Add>] {
        &self.files
    }

    pub fn count(&self) -> u64 {
        self.rows.values().map(RoaringTreemap::len).sum()
    }

    /// Each file that has some of the rows.
    pub fn touched(&self) -> impl Iterator<Item = (&Arc<Add>, &RoaringTreemap)> {
        self.rows.iter().map(|(file, rows)| (&self.files[*file], rows))
    }

    /// False if the row was already there.
    pub fn insert(&mut self, file: usize, row: u64) -> bool {
        self.rows.entry(file).or_default().insert(row)
    }

    /// Returns a row that both had, if there is one.
    pub fn add(&mut self, other: &Self) -> Option<(usize, u64)> {
        let mut shared = None;
        for (file, rows) in &other.rows {
            let own = self.rows.entry(*file).or_default();
            shared = shared.or_else(|| (&*own & rows).min().map(|row| (*file, row)));
            *own |= rows;
        }
        shared
    }

    /// These rows, to be read.
    pub fn chosen(&self) -> Vec<ChosenFile> {
        self.touched()
            .map(|(add, rows)| ChosenFile { add: add.clone(), rows: Rows::Only(Arc::new(rows.clone())) })
            .collect()
    }

    /// All other rows of the files, each with its file and position.
    pub fn numbered(&self, scan: DeltaScan) -> Result<Frame> {
        let others = |(at, add): (usize, &Arc<Add>)| ChosenFile {
            add: add.clone(),
            rows: self.rows.get(&at).map_or(Rows::Live, |rows| Rows::Except(Arc::new(rows.clone()))),
        };
        scan.with_files(self.files.iter().enumerate().map(others))
            .with_columns(&[RowColumn::FileIndex, RowColumn::RowIndex])
            .into_frame()
    }
}

/// The number of the first condition that is true.
pub(super) fn first_true(conditions: Vec<Expr>) -> Expr {
    let arms: Vec<_> = conditions
        .into_iter()
        .zip(0_i32..)
        .map(|(condition, number)| (Box::new(condition), Box::new(lit(number))))
        .collect();
    if arms.is_empty() {
        lit(datafusion::common::ScalarValue::Int32(None))
    } else {
        Expr::Case(Case::new(None, arms, None))
    }
}

/// The rows that a query gave.
#[derive(Clone)]
pub(super) struct Found {
    pub any: Positions,
    /// For each clause, the rows for which it is the first whose condition is true.
    pub by_clause: Vec<Positions>,
    /// The numbers of the source's rows that were joined.
    pub sources: RoaringTreemap,
    /// A row that came more than once.
    pub repeated: Option<(usize, u64)>,
}

impl Found {
    /// `rows` come from `among.numbered`. If they were joined to a spooled source, `joins` says how to run that.
    pub async fn of(
        run: &Run,
        rows: &Frame,
        among: &Positions,
        clauses: Vec<Expr>,
        joins: Option<Joins>,
    ) -> Result<Self> {
        let none = Self {
            any: among.cleared(),
            by_clause: vec![among.cleared(); clauses.len()],
            sources: RoaringTreemap::new(),
            repeated: None,
        };
        let named = |name: &str| Expr::Column(Column::from_name(name));
        let columns = [
            named(RowColumn::FileIndex.name()),
            named(RowColumn::RowIndex.name()),
            first_true(clauses).alias("clause"),
        ];
        let plan = LogicalPlanBuilder::from(rows.plan.clone())
            .project(columns.into_iter().chain(joins.map(|_| named(Spool::ROW))));
        let plan = run.physical_with(&plan.and_then(LogicalPlanBuilder::build).map_err(engine_error)?, joins).await?;
        let drain =
            |stream: BatchStream| stream.try_fold(none.clone(), |found, batch| async move { Ok(found.with(&batch)) });
        let parts = tasks::all(run.split(plan)?.into_iter().map(drain).collect::<Vec<_>>()).await?;
        Ok(parts.into_iter().fold(none, |mut all, part| {
            all.repeated = all.any.add(&part.any).or(all.repeated).or(part.repeated);
            all.by_clause.iter_mut().zip(&part.by_clause).for_each(|(all, part)| _ = all.add(part));
            all.sources |= part.sources;
            all
        }))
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
