//! What happens to each batch on its way into a Delta table's files.

use std::sync::Arc;

use arrow::array::RecordBatch;
use serde::{Deserialize, Serialize};
use siltstone_rules::{ErrorKind, Metadata, Result, StructType};
use siltstone_spark::Context;

use super::{Check, Identities, Patch, Preparer};
use crate::delta::Companion;

const REPLACE_WHERE_MISMATCH: &str = "DELTA_REPLACE_WHERE_MISMATCH";

/// What the change data feed calls a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Change {
    Insert,
    Delete,
    Preimage,
    Postimage,
}

impl Change {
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
    /// Rows of the table go into the change files.
    Record(Change),
    /// New rows go into both. The id of an updated row follows the input's columns.
    Add(N, Change),
    /// The same for the updated rows of one file, in order, each with its position as a last column.
    Patch(N, Arc<Patch>),
}

impl<N> Step<N> {
    pub(super) fn try_map<M>(&self, convert: impl FnOnce(&N) -> Result<M>) -> Result<Step<M>> {
        Ok(match self {
            Self::Copy => Step::Copy,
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
    pub companion: Option<Arc<dyn Companion>>,
    preparer: Preparer,
    within: Option<Check>,
}

impl NewRows {
    pub fn new(intake: Intake, table: &Metadata, identities: &Identities) -> Result<Self> {
        let Intake { input, assigned, within, context } = &intake;
        let check = |text: &String| Check::new("replaceWhere", text, REPLACE_WHERE_MISMATCH, &table.schema, context);
        let within = within.as_ref().map(check).transpose()?;
        let preparer = Preparer::new(input, assigned, table, identities, context)?;
        Ok(Self { intake, identities: identities.clone(), companion: None, preparer, within })
    }

    /// What a dry run cannot check, in words.
    pub fn checks(&self) -> Vec<String> {
        let within = self.within.iter().map(|check| check.description.clone());
        self.preparer.checks.descriptions().into_iter().chain(within).collect()
    }

    /// The rows in the table's schema, checked.
    pub fn prepare(&self, input: &RecordBatch) -> Result<RecordBatch> {
        let prepared = match &self.companion {
            Some(load) => load.prepare(&self.preparer, input),
            None => self.preparer.prepare(input),
        };
        let Some(within) = &self.within else { return prepared };
        // Spark reports any broken constraint under the predicate's class.
        let rows = prepared.map_err(|error| match error.kind() {
            ErrorKind::InvalidData if error.class().starts_with("DELTA_") => error.with_class(REPLACE_WHERE_MISMATCH),
            _ => error,
        })?;
        within.ensure(&rows, &self.intake.context).map_err(|error| match error.class() {
            REPLACE_WHERE_MISMATCH => error.with_help("write only rows that the predicate selects, or widen it"),
            _ => error,
        })?;
        Ok(rows)
    }
}
