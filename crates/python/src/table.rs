//! The engine's DeltaTable. Each changing call answers with the rows that its statement returns in SQL.

use pyo3::prelude::*;
use siltstone::{DataFrame, DeltaTable, Error, MergeBuilder, Outcome};

use crate::errors::Result;
use crate::frame::{Frame, Report, report};
use crate::runtime::Runner;

type WrittenAssignments = Vec<(String, String)>;
/// The clause's name, its condition and its assignments.
type WrittenClause = (String, Option<String>, WrittenAssignments);

#[pyclass(frozen, module = "siltstone._native")]
pub struct Table {
    pub table: DeltaTable,
    pub runner: Runner,
}

fn borrowed(values: &WrittenAssignments) -> Vec<(&str, &str)> {
    values.iter().map(|(column, value)| (column.as_str(), value.as_str())).collect()
}

fn with_clause(merge: MergeBuilder, (name, condition, values): &WrittenClause) -> siltstone::Result<MergeBuilder> {
    let (condition, values) = (condition.as_deref(), borrowed(values));
    Ok(match name.as_str() {
        "update" => merge.when_matched_update(condition, &values),
        "updateAll" => merge.when_matched_update_all(condition),
        "delete" => merge.when_matched_delete(condition),
        "insert" => merge.when_not_matched_insert(condition, &values),
        "insertAll" => merge.when_not_matched_insert_all(condition),
        "bySourceUpdate" => merge.when_not_matched_by_source_update(condition, &values),
        "bySourceDelete" => merge.when_not_matched_by_source_delete(condition),
        _ => return Err(Error::internal(format!("a merge has no clause {name}"))),
    })
}

impl Table {
    fn read<F>(&self, py: Python<'_>, work: impl FnOnce(DeltaTable) -> F) -> Result<Frame>
    where
        F: Future<Output = siltstone::Result<DataFrame>> + Send + 'static,
    {
        Ok(Frame::new(self.runner.run(py, work(self.table.clone()))?, &self.runner))
    }

    fn change<F>(&self, py: Python<'_>, work: impl FnOnce(DeltaTable) -> F) -> Result<Frame>
    where
        F: Future<Output = siltstone::Result<Outcome>> + Send + 'static,
    {
        let outcome = self.runner.run(py, work(self.table.clone()))?;
        Ok(Frame::new(self.table.result_of(outcome)?, &self.runner))
    }
}

#[pymethods]
impl Table {
    fn alias(&self, name: &str) -> Self {
        Self { table: self.table.alias(name), runner: self.runner.clone() }
    }

    fn dry_run(&self) -> Self {
        Self { table: self.table.dry_run(), runner: self.runner.clone() }
    }

    fn rows(&self, py: Python<'_>) -> Result<Frame> {
        self.read(py, |table| async move { table.to_df().await })
    }

    fn history(&self, py: Python<'_>, limit: Option<u64>) -> Result<Frame> {
        self.read(py, |table| async move { table.history(limit).await })
    }

    fn detail(&self, py: Python<'_>) -> Result<Frame> {
        self.read(py, |table| async move { table.detail().await })
    }

    fn schema_log(&self, py: Python<'_>) -> Result<Vec<Report>> {
        let table = self.table.clone();
        self.runner.run(py, async move { table.schema_log().await })?.iter().map(report).collect()
    }

    fn delete(&self, py: Python<'_>, condition: Option<String>) -> Result<Frame> {
        self.change(py, |table| async move { table.delete(condition.as_deref()).await })
    }

    fn update(&self, py: Python<'_>, condition: Option<String>, values: WrittenAssignments) -> Result<Frame> {
        self.change(py, |table| async move { table.update(condition.as_deref(), &borrowed(&values)).await })
    }

    fn merge(
        &self,
        py: Python<'_>,
        source: &Frame,
        condition: &str,
        clauses: Vec<WrittenClause>,
        evolves: bool,
    ) -> Result<Frame> {
        let merge = clauses.iter().try_fold(self.table.merge(&source.frame, condition), with_clause)?;
        self.change(py, |_| if evolves { merge.with_schema_evolution() } else { merge }.execute())
    }

    fn optimize(&self, py: Python<'_>, conditions: Vec<String>, zorder_by: Vec<String>) -> Result<Frame> {
        self.change(py, |table| async move {
            let [conditions, zorder_by] =
                [&conditions, &zorder_by].map(|all| all.iter().map(String::as_str).collect::<Vec<_>>());
            table.optimize_where_all(&conditions, &zorder_by).await
        })
    }

    fn vacuum(&self, py: Python<'_>, hours: Option<f64>) -> Result<Frame> {
        self.change(py, |table| async move { table.vacuum(hours).await })
    }

    fn generate(&self, py: Python<'_>, mode: String) -> Result<Frame> {
        self.change(py, |table| async move { table.generate(&mode).await })
    }

    fn restore_to_version(&self, py: Python<'_>, version: i64) -> Result<Frame> {
        self.change(py, |table| async move { table.restore_to_version(version).await })
    }

    fn restore_to_timestamp(&self, py: Python<'_>, timestamp: String) -> Result<Frame> {
        self.change(py, |table| async move { table.restore_to_timestamp(&timestamp).await })
    }
}
