//! The state of one attempt at analysing a statement, and what the names in each part of it can stand for.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::{Expr, out_ref_col};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_plan::{Call, DatabaseName, FrameId, PlanId, Read, TableName};
use siltstone_rules::{Error, Result};
use twox_hash::XxHash64;

use super::dataset::{Binding, Bindings, Dataset};
use super::definitions::Definitions;
use super::frames::FrameUse;
use super::rows::Rows;
use super::scope::{Attribute, Scope};
use super::sql_functions::Invocation;
use super::streaming::{BatchInputs, Extent, StreamNotes};
use super::{Analyzer, Found, Tables};
use crate::context::Context;
use crate::errors::Planned;
use crate::expression::{Builder, Constant, Notes, Typed};
use crate::functions::Registry;

/// Something that only the engine can supply.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Lookup {
    Read(Read),
    SqlFunction(TableName),
    Function { name: String, arguments: Vec<Constant>, database: DatabaseName },
}

pub(super) struct Statement<'a> {
    pub functions: &'a Registry,
    pub definitions: &'a Definitions,
    pub tables: Option<&'a dyn Tables>,
    pub database: &'a DatabaseName,
    pub is_for_cluster: bool,
    /// Nothing where no table may be read.
    pub fetched: Option<&'a [(Lookup, Found)]>,
    pub missing: RefCell<Option<Lookup>>,
    /// What the statement's own names were found to stand for.
    pub resolved: RefCell<Bindings>,
    /// The DataFrames that have been analysed so far.
    pub frames: RefCell<HashMap<FrameId, Vec<Arc<FrameUse>>>>,
    /// Whether each table of files has its `_metadata`, and whether a name has missed that.
    pub shows_metadata: bool,
    pub lacks_metadata: Cell<bool>,
    /// Whether it has read a variable or called a temporary function.
    pub reads_definitions: Cell<bool>,
    pub allows_subqueries: Cell<bool>,
    /// How many subqueries, and how many bodies of SQL functions, have been analysed.
    pub subqueries: Cell<usize>,
    pub bodies: Cell<usize>,
    pub streams: StreamNotes,
    notes: Notes,
}

impl<'a> Statement<'a> {
    /// One that reads no tables.
    pub fn new(functions: &'a Registry) -> Self {
        let (missing, resolved, frames, notes, subqueries, bodies) = Default::default();
        let (lacks_metadata, reads_definitions, allows_subqueries) = Default::default();
        Self {
            functions,
            definitions: Definitions::none(),
            tables: None,
            database: DatabaseName::none(),
            is_for_cluster: false,
            fetched: None,
            missing,
            resolved,
            frames,
            shows_metadata: false,
            lacks_metadata,
            reads_definitions,
            allows_subqueries,
            subqueries,
            bodies,
            streams: StreamNotes::default(),
            notes,
        }
    }

    /// One that knows the session, and reads no tables.
    pub fn without_tables(analyzer: &Analyzer<'a>) -> Self {
        Self {
            definitions: analyzer.definitions,
            database: analyzer.tables.current_database(),
            ..Self::new(analyzer.functions)
        }
    }

    pub fn reading(analyzer: &Analyzer<'a>, fetched: &'a [(Lookup, Found)], shows_metadata: bool) -> Self {
        Self {
            tables: Some(analyzer.tables),
            is_for_cluster: analyzer.is_for_cluster,
            fetched: Some(fetched),
            shows_metadata,
            allows_subqueries: Cell::new(true),
            ..Self::without_tables(analyzer)
        }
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
    pub definitions: &'a Definitions,
    /// The innermost call of an SQL function that this is in.
    pub invocation: Option<&'a Invocation<'a>>,
    /// How many subqueries lie between here and that call's body. Nothing inside a view, which sees no parameters.
    pub subquery_depth: Option<usize>,
    /// A DataFrame whose columns are known, and whose rows are not needed.
    pub known: Option<&'a Dataset>,
    /// How many steps the rows still go through outside the view that this is in. It is 0 outside any view.
    pub steps_outside: usize,
    /// Makes each use of an SQL view draw its own random values.
    pub salt: u64,
    /// Nothing unless the rows are those of a stream's batch.
    pub batch: Option<&'a BatchInputs<'a>>,
    pub extent: Extent,
}

type OuterAggregate<'a> = &'a dyn Fn(&Call) -> Result<Typed>;

/// The query around a subquery, and the columns of it that the subquery reads.
pub(super) struct Outer<'a> {
    pub scope: &'a Scope,
    pub references: RefCell<Vec<Expr>>,
    /// Computes an aggregate over the outer query's groups, where it has any.
    pub aggregate: Option<OuterAggregate<'a>>,
}

impl<'a> Outer<'a> {
    pub fn new(scope: &'a Scope) -> Self {
        Self { scope, references: RefCell::default(), aggregate: None }
    }

    pub fn reference_to(&self, column: &Attribute) -> Typed {
        let expr = out_ref_col(to_arrow_type(&column.field.data_type), column.column.clone());
        self.references.borrow_mut().push(expr.clone());
        Typed { expr, ..column.typed() }
    }

    /// A value over the outer query's columns, as the subquery sees it.
    pub fn seeing(&self, value: Typed, builder: Builder) -> Result<Typed> {
        let seen = value.expr.clone().transform_up(|expr| match (&expr, builder.type_of_input(&expr)) {
            (Expr::Column(column), Some(kind)) => {
                let reference = out_ref_col(to_arrow_type(&kind), column.clone());
                self.references.borrow_mut().push(reference.clone());
                Ok(Transformed::yes(reference))
            }
            _ => Ok(Transformed::no(expr)),
        });
        Ok(Typed { expr: seen.planned()?.data, ..value })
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
            definitions: statement.definitions,
            invocation: None,
            subquery_depth: None,
            known: None,
            steps_outside: 0,
            salt: 0,
            batch: None,
            extent: Extent::WholeStream,
        }
    }

    /// What surrounds a subquery of this query.
    pub fn within(self, outer: &'a Outer<'a>) -> Self {
        Self { outer: Some(outer), subquery_depth: self.subquery_depth.map(|depth| depth + 1), ..self }
    }

    /// Notes what a node stands for, if it is the statement's own.
    pub fn note_binding(&self, id: PlanId, binding: Binding) {
        if self.steps_outside == 0 {
            self.statement.resolved.borrow_mut().insert(id.0, binding);
        }
    }

    pub fn builder(&self) -> Builder<'a> {
        Builder { context: self.context, notes: &self.statement.notes }
    }

    pub fn seed(&self, id: PlanId) -> u64 {
        XxHash64::oneshot(self.salt ^ self.context.batch_seed(), &id.0.to_le_bytes())
    }
}
