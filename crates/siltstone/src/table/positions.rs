//! Sets of rows by file and position, and how a query's answer becomes one.

use std::sync::Arc;

use datafusion::common::Column;
use datafusion::logical_expr::{Case, Expr, LogicalPlanBuilder, lit};
use roaring::RoaringTreemap;
use siltstone_log::actions::Add;
use siltstone_rules::Result;
use siltstone_spark::{Frame, engine_error};

use super::Spool;
use crate::cluster::{Work, Writers};
use crate::executor::{Executor, Flow};
use crate::scan::{ChosenFile, DeltaScan, FindOrder, Hits, RowColumn, RowSets, Rows};
use crate::tasks;

/// Some rows of a list of files.
#[derive(Clone)]
pub(crate) struct Positions {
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
pub(crate) fn first_true(conditions: Vec<Expr>) -> Expr {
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
pub(crate) struct FoundRows {
    pub any: Positions,
    /// For each clause, the rows for which it is the first whose condition is true.
    pub by_clause: Vec<Positions>,
    /// The numbers of the source's rows that were joined.
    pub sources: RoaringTreemap,
    /// A row that came more than once. The search has then ended early, and the sets are incomplete.
    pub repeated: Option<(usize, u64)>,
}

impl FoundRows {
    /// `rows` come from `among.numbered`, and were joined to a spooled source if the flow says so.
    pub async fn of(
        executor: &Executor,
        rows: &Frame,
        among: &Positions,
        clauses: Vec<Expr>,
        flow: Flow,
    ) -> Result<Self> {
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
        let parts: Vec<Hits> = match executor.remote() {
            Some(remote) => {
                remote.work(Work::Find(order), vec![remote.plan(&plan, flow).await?], Writers::Many).await?
            }
            None => {
                let streams = executor.split(executor.physical_with(&plan, flow).await?)?;
                tasks::all(streams.into_iter().map(|stream| order.run(stream)).collect::<Vec<_>>()).await?
            }
        };
        let Hits { any, by_clause, mut sources, repeated } = parts.into_iter().fold(order.no_hits(), Hits::and);
        let placed = |rows| Positions { files: among.files.clone(), rows };
        let (by_clause, sources) = (by_clause.into_iter().map(placed).collect(), std::mem::take(&mut *sources));
        Ok(Self { any: placed(any), by_clause, sources, repeated })
    }
}
