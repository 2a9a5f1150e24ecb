//! What happens to each batch on its way into a Delta table's files.

use std::sync::Arc;

use arrow::array::RecordBatch;
use serde::{Deserialize, Serialize};
use siltstone_rules::{Class, Metadata, Result, StructType};
use siltstone_spark::Context;

use super::{Check, Identities, LoadHooks, Patch, Preparer, Thinning};

const REPLACE_WHERE_MISMATCH: Class = Class::DELTA_REPLACE_WHERE_MISMATCH;

/// What the change data feed calls a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum ChangeType {
    Insert,
    Delete,
    Preimage,
    Postimage,
}

impl ChangeType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Insert => "insert",
            Self::Delete => "delete",
            Self::Preimage => "update_preimage",
            Self::Postimage => "update_postimage",
        }
    }
}

/// Between processes, `N` is the [`Intake`] that new rows' checks are made from.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Step<N = Arc<NewRows>> {
    /// Rows of the table, with its hidden columns, go into the data files.
    Copy,
    /// The same for the rows that stay of one file, in order.
    Thin(Arc<Thinning>),
    /// Rows of the table go into the change files.
    Record(ChangeType),
    /// New rows go into both. The id of an updated row follows the input's columns.
    Add(N, ChangeType),
    /// The same for the updated rows of one file, in order, each with its position as a last column.
    Patch(N, Arc<Patch>),
}

impl<N> Step<N> {
    pub(crate) fn try_map<M>(&self, convert: impl FnOnce(&N) -> Result<M>) -> Result<Step<M>> {
        Ok(match self {
            Self::Copy => Step::Copy,
            Self::Thin(thinning) => Step::Thin(thinning.clone()),
            Self::Record(change) => Step::Record(*change),
            Self::Add(rows, change) => Step::Add(convert(rows)?, *change),
            Self::Patch(rows, patch) => Step::Patch(convert(rows)?, patch.clone()),
        })
    }
}

/// The rows that a write is given.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Intake {
    pub input: StructType,
    /// The input's shape, with the names and types that its columns take.
    pub assigned: StructType,
    /// The predicate of a partial overwrite, which the rows must meet.
    pub within: Option<String>,
    pub context: Context,
}

pub(crate) struct NewRows {
    pub intake: Intake,
    pub identities: Identities,
    pub load: Option<Arc<dyn LoadHooks>>,
    preparer: Preparer,
    within: Option<Check>,
}

impl NewRows {
    pub fn new(intake: Intake, table: &Metadata, identities: &Identities) -> Result<Self> {
        let Intake { input, assigned, within, context } = &intake;
        let check = |text: &String| Check::new("replaceWhere", text, REPLACE_WHERE_MISMATCH, &table.schema, context);
        let within = within.as_ref().map(check).transpose()?;
        let mut preparer = Preparer::new(input, assigned, table, identities, context)?;
        // Spark reports any broken constraint under the predicate's class.
        preparer.checks.refuses_as = within.as_ref().map(|_| REPLACE_WHERE_MISMATCH);
        Ok(Self { intake, identities: identities.clone(), load: None, preparer, within })
    }

    /// What a dry run cannot check, in words.
    pub fn checks(&self) -> Vec<String> {
        let within = self.within.iter().map(|check| check.description.clone());
        self.preparer.checks.descriptions().into_iter().chain(within).collect()
    }

    /// Whether `prepare` may look at the table's column in this position, beyond passing it on.
    pub fn may_read(&self, column: usize) -> bool {
        self.load.is_some() || self.within.is_some() || self.preparer.may_read(column)
    }

    /// The rows in the table's schema, checked.
    pub fn prepare(&self, input: &RecordBatch) -> Result<RecordBatch> {
        let rows = match &self.load {
            Some(load) => load.prepare(&self.preparer, input),
            None => self.preparer.prepare(input),
        }?;
        let Some(within) = &self.within else { return Ok(rows) };
        within.ensure(&rows, &self.intake.context).map_err(|error| match error.condition() {
            REPLACE_WHERE_MISMATCH => error.with_help("write only rows that the predicate selects, or widen it"),
            _ => error,
        })?;
        Ok(rows)
    }
}
