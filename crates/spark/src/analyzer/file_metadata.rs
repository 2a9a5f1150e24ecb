//! What a row can tell of its file: the hidden column `_metadata`, and `input_file_name` with its kin.
//!
//! A query that asks for neither pays nothing. Analysis starts again with `_metadata` in scope once that name is missed,
//! and `input_file_name` adds its column to the plan below it.

use std::collections::BTreeSet;
use std::sync::Arc;

use datafusion::catalog::TableProvider;
use datafusion::common::Column;
use datafusion::datasource::provider_as_source;
use datafusion::logical_expr::{Expr, JoinType, LogicalPlan, LogicalPlanBuilder, TableScan, union};
use siltstone_plan::{Call, Expression, Relation, Step};
use siltstone_rules::names::same_name;
use siltstone_rules::{Class, DataType, Error, Result, StructField, StructType};

use super::binder::Binder;
use super::dependent::extended;
use super::left_out::{keeps_rows, passing_on};
use super::rows::{Item, Rows};
use super::scope::{Attribute, Scope};
use super::statement::Surroundings;
use crate::errors::Planned;
use crate::expression::Typed;
use crate::frame::Frame;
use crate::functions;

const METADATA: &str = "_metadata";
/// Each function, and the fact that it gives.
const INPUT_FILE: [(&str, &str); 3] = [
    ("input_file_name", "input_file_name"),
    ("input_file_block_start", "file_block_start"),
    ("input_file_block_length", "file_block_length"),
];

/// A table of files that also gives facts about each row's file.
pub struct FileScan {
    /// After its own columns, it has one for each field of `metadata` and for `input_file_name`, under [`Self::PREFIX`].
    pub table: Arc<dyn TableProvider>,
    pub metadata: StructType,
}

impl FileScan {
    pub const PREFIX: &str = "__siltstone_";

    fn in_place_of(&self, scan: &TableScan) -> Result<LogicalPlan> {
        let plan = LogicalPlanBuilder::scan(scan.table_name.clone(), provider_as_source(self.table.clone()), None);
        plan.and_then(LogicalPlanBuilder::build).planned()
    }
}

/// With more underscores, it is the name of the hidden column where the files have a column `_metadata`.
fn is_metadata_name(name: &str) -> bool {
    name.starts_with('_') && same_name(name.trim_start_matches('_'), &METADATA[1..])
}

impl Attribute {
    pub fn is_file_metadata(&self) -> bool {
        self.hidden && is_metadata_name(&self.field.name)
    }

    /// It serves one step, and is not passed on.
    pub fn is_input_file(&self) -> bool {
        self.hidden
            && self.field.name.strip_suffix("()").is_some_and(|name| INPUT_FILE.iter().any(|(it, _)| *it == name))
    }
}

impl Rows {
    /// Like `qualified`, for a table itself, whose alias also qualifies its `_metadata`.
    pub(super) fn qualified_source(self, qualifier: impl Into<Arc<[String]>>) -> Self {
        let qualifier = qualifier.into();
        let kept = self.scope.attributes().iter().filter(|column| !column.hidden || column.is_file_metadata());
        Self { scope: kept.map(|column| column.qualified(&qualifier)).collect(), ..self }
    }
}

/// Whether the relation is a table, with at most other names for it.
pub(super) fn is_source(mut relation: &Relation) -> bool {
    loop {
        relation = match relation.step() {
            Step::Alias(input, _) => input,
            Step::Drop(input, names) if names.is_empty() => input,
            other => return matches!(other, Step::Read(_) | Step::Held(_)),
        };
    }
}

impl Surroundings<'_> {
    fn file_scan(self, scan: &TableScan) -> Option<FileScan> {
        self.statement.tables?.file_scan(&*datafusion::datasource::source_as_provider(&scan.source).ok()?)
    }

    /// The rows of a table or of files, with `_metadata` if the statement asks for that.
    pub(super) fn source(self, frame: &Frame) -> Result<Rows> {
        let (scan, files) = match &frame.plan {
            LogicalPlan::TableScan(scan)
                if self.statement.shows_metadata
                    && let Some(files) = self.file_scan(scan) =>
            {
                (scan, files)
            }
            _ => return Rows::of(frame, self.builder()),
        };
        let rows = Rows::instance(files.in_place_of(scan)?, Attribute::all_of(frame), self.builder())?;
        let fact = |field: &StructField| {
            Ok((
                field.name.clone(),
                Typed::column(column_named(&rows.plan, &[FileScan::PREFIX, &field.name].concat())?, field),
            ))
        };
        let value = Typed::structure(files.metadata.fields.iter().map(fact).collect::<Result<_>>()?)?;
        let mut name = METADATA.to_owned();
        while rows.scope.has(&name) {
            name.insert(0, '_');
        }
        rows.extend(
            vec![Item { hidden: true, qualifier: frame.qualifier().into(), ..Item::new(name, value) }],
            self.builder(),
        )
    }

    /// Has the analysis start again with `_metadata`, if that may be what a name lacks.
    pub(super) fn note_missing(self, parts: &[&str]) {
        if parts.iter().any(|part| is_metadata_name(part)) {
            self.statement.lacks_metadata.set(true);
        }
    }

    /// With a hidden column for each of these functions that the expressions call.
    pub(super) fn with_input_files<'e>(
        self,
        mut rows: Rows,
        readers: impl IntoIterator<Item = &'e Expression>,
    ) -> Result<Rows> {
        let called = readers.into_iter().flat_map(Expression::descendants_with_windows).filter_map(|part| match part {
            Expression::Call(call) => INPUT_FILE.into_iter().find(|(name, _)| *name == call.name),
            _ => None,
        });
        for (function, fact) in called.collect::<BTreeSet<_>>() {
            let without_file =
                if function == fact { Typed::string("") } else { Typed::literal(-1_i64, DataType::Long)? };
            let search = Search {
                surroundings: self,
                fact,
                name: self.builder().fresh_name(fact),
                kind: &without_file.data_type,
            };
            let value = match search.below(&rows.plan)? {
                None => without_file,
                Some(plan) => {
                    let found = Typed::new(column_named(&plan, &search.name)?.into(), without_file.data_type.clone());
                    rows.plan = plan;
                    functions::apply(self.builder(), "coalesce", vec![self.builder().input(found), without_file])?
                }
            };
            rows =
                rows.extend(vec![Item { hidden: true, ..Item::new(format!("{function}()"), value) }], self.builder())?;
        }
        Ok(rows)
    }
}

impl Binder<'_> {
    /// The value of `input_file_name` or one of its kin, where the step has supplied it.
    pub(super) fn input_file(&self, call: &Call) -> Option<Typed> {
        INPUT_FILE.iter().find(|(name, _)| *name == call.name && call.arguments.is_empty())?;
        let is_own = |column: &&Attribute| column.is_input_file() && column.field.name.starts_with(&call.name);
        Some(self.builder.input(self.scope.attributes().iter().rfind(is_own)?.typed()))
    }

    /// `metadataColumn(name)`, among the columns that pass a test.
    pub(super) fn source_column<'s>(
        &self,
        scope: &'s Scope,
        name: &str,
        counts: impl Fn(&Attribute) -> bool,
    ) -> Option<&'s Attribute> {
        self.surroundings.note_missing(&[name]);
        scope
            .attributes()
            .iter()
            .find(|column| same_name(name, METADATA) && column.is_file_metadata() && counts(column))
    }
}

/// The search for the scan that a plan's rows come from.
struct Search<'a> {
    surroundings: Surroundings<'a>,
    fact: &'a str,
    /// Of the column that brings the fact up.
    name: String,
    kind: &'a DataType,
}

impl Search<'_> {
    /// The plan with that column. Nothing if its rows come from no file, or each from several.
    #[recursive::recursive]
    fn below(&self, plan: &LogicalPlan) -> Result<Option<LogicalPlan>> {
        let own = Column::from_name(&self.name);
        match (plan, plan.inputs().as_slice()) {
            (LogicalPlan::TableScan(scan), _) => {
                let Some(files) = self.surroundings.file_scan(scan) else { return Ok(None) };
                let wider = files.in_place_of(scan)?;
                let fact = column_named(&wider, &[FileScan::PREFIX, self.fact].concat())?;
                extended(wider, &plan.schema().columns(), fact.into(), &own).map(Some)
            }
            (LogicalPlan::Union(_), sides) => self.in_union(sides),
            (LogicalPlan::Join(join), [left, right]) => {
                let shows_right = !matches!(join.join_type, JoinType::LeftSemi | JoinType::LeftAnti);
                let inputs = match (self.below(left)?, if shows_right { self.below(right)? } else { None }) {
                    (None, None) => return Ok(None),
                    (Some(left), None) => vec![left, (*right).clone()],
                    (None, Some(right)) => vec![(*left).clone(), right],
                    (Some(_), Some(_)) => {
                        let message = "a row of a join of two tables comes from two files";
                        return Err(Error::new(Class::MULTI_SOURCES_UNSUPPORTED_FOR_EXPRESSION, message)
                            .with_help("ask for the file before the join, or use t._metadata.file_path"));
                    }
                };
                plan.with_new_exprs(plan.expressions(), inputs).map(Some).planned()
            }
            (_, [input]) if keeps_rows(plan) || matches!(plan, LogicalPlan::SubqueryAlias(_)) => {
                let Some(input) = self.below(input)? else { return Ok(None) };
                let column = column_named(&input, &self.name)?;
                passing_on(plan, input, &[column]).map(Some).planned()
            }
            _ => Ok(None),
        }
    }

    fn in_union(&self, sides: &[&LogicalPlan]) -> Result<Option<LogicalPlan>> {
        let found = sides.iter().map(|side| self.below(side)).collect::<Result<Vec<_>>>()?;
        if found.iter().all(Option::is_none) {
            return Ok(None);
        }
        let mut all = None;
        for (side, found) in sides.iter().zip(found) {
            let (value, plan) = match found {
                Some(plan) => (Expr::Column(column_named(&plan, &self.name)?), plan),
                None => (Typed::null(self.kind.clone())?.expr, (*side).clone()),
            };
            let next = extended(plan, &side.schema().columns(), value, &Column::from_name(&self.name))?;
            all = Some(match all {
                Some(before) => union(before, next).planned()?,
                None => next,
            });
        }
        Ok(all)
    }
}

fn column_named(plan: &LogicalPlan, name: &str) -> Result<Column> {
    plan.schema().qualified_field_with_unqualified_name(name).map(Column::from).planned()
}
