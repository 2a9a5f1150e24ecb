//! The state of one attempt at analysing a statement, and what the names in each part of it can stand for.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use datafusion::logical_expr::{Expr, out_ref_col};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_plan::{FrameId, PlanId, Read};
use siltstone_rules::{Error, Result};
use twox_hash::XxHash64;

use super::dataset::{Bindings, Dataset};
use super::frames::FrameUse;
use super::rows::Rows;
use super::scope::{Attribute, Scope};
use super::{Analyzer, Found};
use crate::context::Context;
use crate::expression::{Builder, Constant, Notes, Typed};
use crate::functions::Registry;

/// Something that only the engine can supply.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Lookup {
    Read(Read),
    Function { name: String, arguments: Vec<Constant>, database: String },
}

pub(super) struct Statement<'a> {
    pub functions: &'a Registry,
    pub database: &'a str,
    pub is_for_cluster: bool,
    /// Nothing where no table may be read.
    pub fetched: Option<&'a [(Lookup, Found)]>,
    pub missing: RefCell<Option<Lookup>>,
    /// What the statement's own names were found to stand for.
    pub resolved: RefCell<Bindings>,
    /// The DataFrames that have been analysed so far.
    pub frames: RefCell<HashMap<FrameId, Vec<Arc<FrameUse>>>>,
    notes: Notes,
}

impl<'a> Statement<'a> {
    /// One that reads no tables.
    pub fn new(functions: &'a Registry) -> Self {
        let (missing, resolved, frames, notes) = Default::default();
        Self { functions, database: "", is_for_cluster: false, fetched: None, missing, resolved, frames, notes }
    }

    pub fn reading(analyzer: &Analyzer<'a>, fetched: &'a [(Lookup, Found)]) -> Self {
        let (database, is_for_cluster) = (analyzer.tables.current_database(), analyzer.is_for_cluster);
        Self { database, is_for_cluster, fetched: Some(fetched), ..Self::new(analyzer.functions) }
    }

    pub fn found(&self, source: Lookup) -> Result<&'a Found> {
        let found = self.fetched.unwrap_or_default().iter().find(|(known, _)| *known == source);
        found.map(|(_, found)| found).ok_or_else(|| {
            self.missing.replace(Some(source));
            Error::internal("a table was not fetched")
        })
    }
}

/// What surrounds one part of a statement.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a> {
    pub statement: &'a Statement<'a>,
    /// Inside a view, the time zone is the view's.
    pub context: Context,
    pub common_tables: &'a [(String, Rows)],
    pub outer: Option<&'a Outer<'a>>,
    pub bindings: &'a Bindings,
    /// A DataFrame whose columns are known, and whose rows are not needed.
    pub known: Option<&'a Dataset>,
    /// How many steps the rows still go through outside the view that this is in. It is 0 outside any view.
    pub steps_outside: usize,
    /// Makes each use of an SQL view draw its own random values.
    pub salt: u64,
}

/// The query around a subquery, and the columns of it that the subquery reads.
pub(super) struct Outer<'a> {
    pub scope: &'a Scope,
    pub references: RefCell<Vec<Expr>>,
}

impl Outer<'_> {
    pub fn reference_to(&self, column: &Attribute) -> Typed {
        let expr = out_ref_col(to_arrow_type(&column.field.data_type), column.column.clone());
        self.references.borrow_mut().push(expr.clone());
        Typed { expr, ..column.typed() }
    }
}

impl<'a> Surroundings<'a> {
    pub fn new(statement: &'a Statement<'a>, context: Context) -> Self {
        static NONE: Bindings = Bindings::new();
        Self {
            statement,
            context,
            common_tables: &[],
            outer: None,
            bindings: &NONE,
            known: None,
            steps_outside: 0,
            salt: 0,
        }
    }

    pub fn builder(&self) -> Builder<'a> {
        Builder { context: self.context, notes: &self.statement.notes }
    }

    pub fn seed(&self, id: PlanId) -> u64 {
        XxHash64::oneshot(self.salt, &id.0.to_le_bytes())
    }
}
