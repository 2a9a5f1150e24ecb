//! Sets of rows by file and position, and how a query's answer becomes one.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{Array, AsArray, RecordBatch};
use arrow::datatypes::{Int32Type, Int64Type};
use datafusion::common::Column;
use datafusion::logical_expr::{Case, Expr, LogicalPlanBuilder, lit};
use futures::TryStreamExt;
use roaring::RoaringTreemap;
use serde::{Deserialize, Serialize};
use siltstone_log::actions::Add;
use siltstone_rules::Result;
use siltstone_spark::{Frame, engine_error};

use crate::cluster::{Work, Writers};
use crate::frame::BatchStream;
use crate::input::Spool;
use crate::run::{Flow, Run};
use crate::scan::{Bitmap, ChosenFile, DeltaScan, RowColumn, Rows};
use crate::write::tasks;

/// Rows by their file's place in a list. No set is empty.
#[derive(Clone, Default, Serialize, Deserialize)]
struct RowSets(BTreeMap<usize, Bitmap>);

impl RowSets {
    /// False if the row was already there.
    fn insert(&mut self, file: usize, row: u64) -> bool {
        self.0.entry(file).or_default().insert(row)
    }

    /// Returns a row that both had, if there is one.
    fn add(&mut self, other: &Self) -> Option<(usize, u64)> {
        let mut shared = None;
        for (file, rows) in &other.0 {
            let own = &mut **self.0.entry(*file).or_default();
            shared = shared.or_else(|| (&*own & &**rows).min().map(|row| (*file, row)));
            *own |= &**rows;
        }
        shared
    }
}

/// Some rows of a list of files.
#[derive(Clone)]
pub(super) struct Positions {
    files: Arc<[Arc<Add>]>,
    rows: RowSets,
}

impl Positions {
    pub fn none_of(files: Vec<Arc<Add>>) -> Self {
        Self { files: files.into(), rows: RowSets::default() }
    }

    pub fn cleared(&self) -> Self {
        Self { files: self.files.clone(), rows: RowSets::default() }
    }

    pub fn files(&self) -> &[Arc<Add>] {
        &self.files
    }

    pub fn count(&self) -> u64 {
        self.touched().map(|(_, rows)| rows.len()).sum()
    }

    /// About the part of their files that the rows take.
    pub fn bytes(&self) -> u64 {
        let part = |(file, rows): (&Arc<Add>, &RoaringTreemap)| {
            file.num_records().map_or(file.size, |all| file.size.div_ceil(all.max(1)).saturating_mul(rows.len()))
        };
        self.touched().map(part).fold(0, u64::saturating_add)
    }

    /// Each file that has some of the rows.
    pub fn touched(&self) -> impl Iterator<Item = (&Arc<Add>, &RoaringTreemap)> {
        self.rows.0.iter().map(|(file, rows)| (&self.files[*file], &**rows))
    }

    pub fn insert(&mut self, file: usize, row: u64) {
        self.rows.insert(file, row);
    }

    pub fn add(&mut self, other: &Self) {
        self.rows.add(&other.rows);
    }

    /// Takes out the rows of the files for which the test is true.
    pub fn split_off(&mut self, test: impl Fn(&Add, &RoaringTreemap) -> bool) -> Self {
        let taken = self.rows.0.extract_if(.., |file, rows| test(&self.files[*file], rows)).collect();
        Self { files: self.files.clone(), rows: RowSets(taken) }
    }

    /// These rows, to be read.
    pub fn chosen(&self) -> Vec<ChosenFile> {
        self.touched()
            .map(|(add, rows)| ChosenFile { add: add.clone(), rows: Rows::Only(Arc::new(rows.clone().into())) })
            .collect()
    }

    /// All other rows of the files, each with its file and position.
    pub fn numbered(&self, scan: DeltaScan) -> Result<Frame> {
        let others = |(at, add): (usize, &Arc<Add>)| ChosenFile {
            add: add.clone(),
            rows: self.rows.0.get(&at).map_or(Rows::Live, |rows| Rows::Except(Arc::new(rows.clone()))),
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
    /// `rows` come from `among.numbered`, and were joined to a spooled source if the flow says so.
    pub async fn of(run: &Run, rows: &Frame, among: &Positions, clauses: Vec<Expr>, flow: Flow) -> Result<Self> {
        let order = FindOrder { clauses: clauses.len() };
        let named = |name: &str| Expr::Column(Column::from_name(name));
        let columns = [
            named(RowColumn::FileIndex.name()),
            named(RowColumn::RowIndex.name()),
            first_true(clauses).alias("clause"),
        ];
        let source = matches!(flow, Flow::Joined(_)).then(|| named(Spool::ROW));
        let plan = LogicalPlanBuilder::from(rows.plan.clone()).project(columns.into_iter().chain(source));
        let plan = plan.and_then(LogicalPlanBuilder::build).map_err(engine_error)?;
        let parts: Vec<Hits> = match run.remote() {
            Some(remote) => {
                remote.work(Work::Find(order), vec![remote.plan(&plan, flow).await?], Writers::Many).await?
            }
            None => {
                let streams = run.split(run.physical_with(&plan, flow).await?)?;
                tasks::all(streams.into_iter().map(|stream| order.run(stream)).collect::<Vec<_>>()).await?
            }
        };
        let Hits { any, by_clause, mut sources, repeated } = parts.into_iter().fold(order.no_hits(), Hits::and);
        let placed = |rows| Positions { files: among.files.clone(), rows };
        let (by_clause, sources) = (by_clause.into_iter().map(placed).collect(), std::mem::take(&mut *sources));
        Ok(Self { any: placed(any), by_clause, sources, repeated })
    }
}

/// Turns rows of a file's place, a position, a clause and perhaps a source row into sets.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct FindOrder {
    clauses: usize,
}

impl FindOrder {
    fn no_hits(self) -> Hits {
        Hits { by_clause: vec![RowSets::default(); self.clauses], ..Hits::default() }
    }

    pub async fn run(self, rows: BatchStream) -> Result<Hits> {
        rows.try_fold(self.no_hits(), |hits, batch| async move { Ok(hits.with(&batch)) }).await
    }
}

/// One task's part of a [`Found`].
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Hits {
    any: RowSets,
    by_clause: Vec<RowSets>,
    sources: Bitmap,
    repeated: Option<(usize, u64)>,
}

impl Hits {
    fn and(mut self, other: Self) -> Self {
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
