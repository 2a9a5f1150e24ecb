//! The rows that one clause of an UPDATE or a MERGE writes.

use std::sync::Arc;

use siltstone_rules::{Metadata, Result, StructField, StructType};
use siltstone_spark::{CastMode, Frame, Typed};

use crate::environment::Environment;
use crate::scan::RowColumn;
use crate::write::{ChangeType, Identities, Intake, NewRows, Step};

/// The values of one clause, and the write path that completes and checks them.
pub(crate) struct NewValues {
    columns: Vec<(String, Typed)>,
    pub rows: Arc<NewRows>,
}

impl NewValues {
    pub fn new(
        env: &Environment,
        columns: Vec<(String, Typed)>,
        table: &Metadata,
        identities: &Identities,
    ) -> Result<Self> {
        let columns = columns.into_iter().map(|(name, value)| {
            let stored = table
                .schema
                .field(&name)
                .map_or_else(|| value.data_type.clone(), |column| column.data_type.as_nullable());
            Ok((name, value.cast(&stored, CastMode::Assignment, &env.spark)?))
        });
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let given: StructType =
            columns.iter().map(|(name, value)| StructField::new(name, value.data_type.clone())).collect();
        let intake = Intake { input: given.clone(), assigned: given, within: None, context: env.spark };
        Ok(Self { rows: Arc::new(NewRows::new(intake, table, identities)?), columns })
    }

    /// The same with NULL for each column that is not needed, so that a scan need not read it.
    pub fn only(&self, is_needed: impl Fn(&str) -> bool) -> Result<Self> {
        let column = |(name, value): &(String, Typed)| -> Result<(String, Typed)> {
            Ok((name.clone(), if is_needed(name) { value.clone() } else { Typed::null(value.data_type.clone())? }))
        };
        Ok(Self { columns: self.columns.iter().map(column).collect::<Result<_>>()?, rows: self.rows.clone() })
    }

    pub fn step(&self, change: ChangeType) -> Step {
        Step::Add(self.rows.clone(), change)
    }

    /// The values for each of these rows, followed by the row's id and position if the rows have them.
    pub fn of(&self, rows: &Frame) -> Result<Frame> {
        let kept =
            |column: RowColumn| Some((column.name().to_owned(), rows.column(rows.schema.index_of(column.name())?)));
        let kept = [RowColumn::RowId, RowColumn::RowIndex].into_iter().filter_map(kept);
        rows.project(self.columns.iter().cloned().chain(kept).collect())
    }
}
