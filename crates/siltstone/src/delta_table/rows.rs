//! DELETE, UPDATE and MERGE as typed calls. Conditions and values are Spark SQL.

use siltstone_plan::{Assignment, Command, Delete, Merge, MergeAction, MergeClause, MergeSchema, RowChange, Update};
use siltstone_rules::Result;
use siltstone_sql::parse_column_path;

use super::DeltaTable;
use crate::commands::rows;
use crate::frame::DataFrame;
use crate::outcome::Outcome;

fn assignments(values: &[(&str, &str)]) -> Result<Vec<Assignment>> {
    values
        .iter()
        .map(|(column, value)| {
            Ok(Assignment { column: parse_column_path(column)?, value: siltstone_sql::parse_sql_expression(value)? })
        })
        .collect()
}

impl DeltaTable {
    /// Deletes the rows that meet the condition, or all rows.
    pub async fn delete(&self, condition: Option<&str>) -> Result<Outcome> {
        let delete = Delete {
            table: self.table.clone(),
            alias: self.alias.clone(),
            condition: condition.map(siltstone_sql::parse_sql_expression).transpose()?,
        };
        self.execute(Command::Rows(Box::new(RowChange::Delete(delete)))).await
    }

    /// Gives new values to the rows that meet the condition, or to all rows.
    pub async fn update(&self, condition: Option<&str>, values: &[(&str, &str)]) -> Result<Outcome> {
        let (assignments, condition) =
            (assignments(values)?, condition.map(siltstone_sql::parse_sql_expression).transpose()?);
        let update = Update { table: self.table.clone(), alias: self.alias.clone(), assignments, condition };
        self.execute(Command::Rows(Box::new(RowChange::Update(update)))).await
    }

    /// Starts a MERGE. [`DeltaTable::alias`] and [`DataFrame::alias`] name the two sides in its expressions.
    pub fn merge(&self, source: &DataFrame, condition: &str) -> MergeBuilder {
        let (table, source, condition) = (self.clone(), source.clone(), condition.to_owned());
        MergeBuilder { table, source, condition, clauses: Vec::new(), schema: MergeSchema::BySetting }
    }
}

#[derive(Debug, Clone, Copy)]
enum When {
    Matched,
    NotMatched,
    NotMatchedBySource,
}

/// The clauses of a MERGE. Of each kind, the first whose condition holds applies to a row.
#[derive(Debug)]
#[must_use]
pub struct MergeBuilder {
    table: DeltaTable,
    source: DataFrame,
    condition: String,
    clauses: Vec<(When, Result<MergeClause>)>,
    schema: MergeSchema,
}

impl MergeBuilder {
    fn clause(mut self, when: When, condition: Option<&str>, action: Result<MergeAction>) -> Self {
        let clause = action.and_then(|action| {
            Ok(MergeClause { condition: condition.map(siltstone_sql::parse_sql_expression).transpose()?, action })
        });
        self.clauses.push((when, clause));
        self
    }

    /// `WHEN MATCHED THEN UPDATE SET ...`
    pub fn when_matched_update(self, condition: Option<&str>, values: &[(&str, &str)]) -> Self {
        self.clause(When::Matched, condition, assignments(values).map(MergeAction::Update))
    }

    /// `WHEN MATCHED THEN UPDATE SET *`
    pub fn when_matched_update_all(self, condition: Option<&str>) -> Self {
        self.clause(When::Matched, condition, Ok(MergeAction::UpdateAll))
    }

    /// `WHEN MATCHED THEN DELETE`
    pub fn when_matched_delete(self, condition: Option<&str>) -> Self {
        self.clause(When::Matched, condition, Ok(MergeAction::Delete))
    }

    /// `WHEN NOT MATCHED THEN INSERT (...) VALUES (...)`
    pub fn when_not_matched_insert(self, condition: Option<&str>, values: &[(&str, &str)]) -> Self {
        self.clause(When::NotMatched, condition, assignments(values).map(MergeAction::Insert))
    }

    /// `WHEN NOT MATCHED THEN INSERT *`
    pub fn when_not_matched_insert_all(self, condition: Option<&str>) -> Self {
        self.clause(When::NotMatched, condition, Ok(MergeAction::InsertAll))
    }

    /// `WHEN NOT MATCHED BY SOURCE THEN UPDATE SET ...`
    pub fn when_not_matched_by_source_update(self, condition: Option<&str>, values: &[(&str, &str)]) -> Self {
        self.clause(When::NotMatchedBySource, condition, assignments(values).map(MergeAction::Update))
    }

    /// `WHEN NOT MATCHED BY SOURCE THEN DELETE`
    pub fn when_not_matched_by_source_delete(self, condition: Option<&str>) -> Self {
        self.clause(When::NotMatchedBySource, condition, Ok(MergeAction::Delete))
    }

    /// `WITH SCHEMA EVOLUTION`
    pub fn with_schema_evolution(self) -> Self {
        Self { schema: MergeSchema::Evolve, ..self }
    }

    /// Runs the MERGE, as one commit.
    pub async fn execute(self) -> Result<Outcome> {
        let Self { table, source, condition, clauses, schema } = self;
        let mut kinds: [Vec<MergeClause>; 3] = Default::default();
        for (when, clause) in clauses {
            kinds[when as usize].push(clause?);
        }
        let [matched, not_matched, not_matched_by_source] = kinds;
        let merge = Merge {
            table: table.table.clone(),
            alias: table.alias.clone(),
            source: source.rows.plan().clone(),
            source_alias: source.rows.qualifier().last().cloned(),
            condition: siltstone_sql::parse_sql_expression(&condition)?,
            matched,
            not_matched,
            not_matched_by_source,
            schema,
        };
        rows::merge_from(&table.session.0, table.mode, &merge, &source.rows).await
    }
}
