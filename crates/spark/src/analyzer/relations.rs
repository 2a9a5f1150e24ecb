//! Each step of a relation, and the simple ones in full.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::datatypes::{Field, Schema};
use datafusion::common::{Column, DFSchema};
use datafusion::logical_expr::utils::split_conjunction_owned;
use datafusion::logical_expr::{EmptyRelation, Expr, LogicalPlan, LogicalPlanBuilder};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_plan::{Connective, Expression, Relation, SetOperator, Step};
use siltstone_rules::names::{fold, same_name};
use siltstone_rules::{Class, Error, Result};

use super::binder::Binder;
use super::correlation::{is_correlated, reads_rows};
use super::dataset::{Binding, Dataset};
use super::file_metadata::is_source;
use super::joined_subquery::JoinedSubqueries;
use super::literal_rows;
use super::rows::{RowNumber, Rows, renamed};
use super::scope::{Attribute, Scope};
use super::statement::Surroundings;
use super::subquery::without_needless_unknowns;
use crate::errors::Planned;
use crate::expression::Typed;
use crate::expression::conditions::balanced;

/// DataFusion runs and drops a plan by recursion.
const MOST_STEPS: usize = 2000;

impl Surroundings<'_> {
    /// The relation of a DataFrame or a view, which no parser has kept from growing.
    pub(super) fn whole(self, relation: &Relation) -> Result<Rows> {
        if self.steps_outside.max(relation.height()) > MOST_STEPS {
            let message = format!("the rows go through more than the limit of {MOST_STEPS} steps");
            return Err(Error::new(Class::FAILED_TO_PARSE_TOO_COMPLEX, message)
                .with_help("compute several columns in one select, or write the rows to a table on the way"));
        }
        self.relation(relation)
    }

    #[recursive::recursive]
    pub(super) fn relation(self, relation: &Relation) -> Result<Rows> {
        let mut rows = self.step(relation)?;
        self.ensure_streamable(relation, &rows)?;
        rows.scope.frame = self.note_frame(relation, &rows.scope);
        Ok(rows)
    }

    fn step(self, relation: &Relation) -> Result<Rows> {
        if let Some(known) = self.known_as(relation) {
            return without_rows(known);
        }
        match relation.step() {
            Step::OneRow => one_row(),
            Step::Read(read) => self.read(read),
            Step::Held(id) => match self.bindings.get(&id.0) {
                Some(Binding::Rows(frame)) => self.source(frame),
                Some(Binding::Stream(columns, source)) => self.stream(columns, source),
                _ => Err(Error::internal("a plan has lost the rows that it reads")),
            },
            Step::Function(call) => self.table_function(call),
            Step::Through(input, id) if let Some(Binding::Definitions(definitions)) = self.bindings.get(&id.0) => {
                Surroundings { definitions, ..self }.relation(input)
            }
            Step::Through(input, id) if let Some(Binding::Extent(extent)) = self.bindings.get(&id.0) => {
                Surroundings { extent: *extent, ..self }.relation(input)
            }
            Step::Through(input, id) => self.through(self.relation(input)?, *id),
            Step::Values(rows) => Rows::of(&literal_rows::values(self, rows)?, self.builder()),
            Step::Filter(..) => self.filters(relation),
            Step::Select(input, select) => self.relation(input)?.remembering(|rows| self.select(rows, select)),
            Step::Rename { input, from, to } => self.relation(input)?.remembering(|rows| {
                Ok(rows.edit_columns(|it| {
                    Some(if same_name(&it.field.name, from) { renamed(it, to) } else { it.clone() })
                }))
            }),
            Step::Drop(input, names) => {
                let dropped: HashSet<_> = names.iter().map(|name| fold(name)).collect();
                let kept = |column: &Attribute| (!dropped.contains(&fold(&column.field.name))).then(|| column.clone());
                self.relation(input)?.remembering(|rows| Ok(rows.edit_columns(kept)))
            }
            Step::NameColumns(input, names) => self.relation(input)?.remembering(|rows| rows.with_names(names)),
            Step::Alias(input, name) if is_source(input) => Ok(self.relation(input)?.qualified_source([name.clone()])),
            Step::Alias(input, name) => Ok(self.relation(input)?.qualified([name.clone()])),
            Step::Limit { input, limit, offset } => {
                let rows = self.relation(input)?;
                let skip = offset.as_ref().map_or(Ok(0), |offset| self.row_count(offset))?;
                let fetch = limit.as_ref().map(|limit| self.row_count(limit)).transpose()?;
                rows.change(|plan| plan.limit(skip, fetch))
            }
            Step::Join { left, right, kind, on } => self.join(self.relation(left)?, self.relation(right)?, *kind, on),
            Step::SetOperation { left, right, operator, keeps_duplicates } => {
                self.combine(self.relation(left)?, *operator, *keeps_duplicates, self.relation(right)?)
            }
            Step::LateralView { input, generator, is_outer, alias, columns } => {
                self.lateral_view(self.relation(input)?, generator, *is_outer, alias, columns)
            }
            Step::LateralJoin { left, right, kind, on } => self.lateral_join(self.relation(left)?, right, *kind, on),
            Step::UnionByName { left, right, fills_missing } => {
                let (left, right) = self.aligned(self.relation(left)?, self.relation(right)?, *fills_missing)?;
                self.combine(left, SetOperator::Union, true, right)
            }
            Step::Recursive(query) => self.recursive(query),
            Step::Reshape(input, how) => self.reshape(input, how),
            Step::Statistic(input, statistic) => self.statistic(self.relation(input)?, statistic),
            Step::With(named, body) => {
                let mut common_tables = self.common_tables.to_vec();
                for (name, table) in named {
                    let rows = Surroundings { common_tables: &common_tables, ..self }.relation(table)?;
                    let items = rows.items();
                    common_tables.push((name.clone(), rows.project_exactly(items, self.builder())?));
                }
                Surroundings { common_tables: &common_tables, ..self }.relation(body)
            }
        }
    }

    fn known_as(&self, relation: &Relation) -> Option<&Dataset> {
        self.known.filter(|known| known.plan.is(relation))
    }

    /// Nothing where the rows cannot be numbered.
    pub(super) fn row_number(&self, rows: &Rows) -> Option<RowNumber> {
        (self.outer.is_none() || !is_correlated(&rows.plan)).then(|| RowNumber::new(self.builder()))
    }

    /// A run of filters as one.
    fn filters(self, top: &Relation) -> Result<Rows> {
        if self.known.is_none()
            && let Some(rows) = self.within_aggregation(top, &[])?
        {
            return Ok(rows);
        }
        let (mut relation, mut steps) = (top, Vec::new());
        while let (Step::Filter(input, condition), None) = (relation.step(), self.known_as(relation)) {
            steps.push((relation, condition));
            relation = input;
        }
        let rows = self.relation(relation)?;
        let scope = rows.scope.clone();
        steps.iter().skip(1).for_each(|(step, _)| drop(self.note_frame(step, &scope)));
        let conditions = steps.iter().rev().map(|(_, condition)| *condition);
        let rows = self.recalling(rows, conditions.clone())?;
        Ok(Rows { scope, ..self.filter(rows, conditions)? })
    }

    /// Each condition sees only the rows that those before it have kept.
    pub(super) fn filter<'e>(
        self,
        mut rows: Rows,
        conditions: impl IntoIterator<Item = &'e Expression>,
    ) -> Result<Rows> {
        let (scope, conditions) = (rows.scope.clone(), Vec::from_iter(conditions));
        rows = self.with_input_files(rows, conditions.iter().copied())?;
        let (mut pending, joined) = (Vec::new(), JoinedSubqueries::default());
        for condition in conditions {
            let number = self.row_number(&rows);
            let binder = Binder::new(self, &rows.scope).numbering(number.as_ref()).filtering(&joined);
            let condition = binder.predicate(condition)?;
            let must_wait =
                |part: &Expr| joined.are_read_by(part) || number.as_ref().is_some_and(|it| it.is_read_by(part));
            if !must_wait(&condition.expr) {
                pending.push(condition);
                continue;
            }
            // The other conjuncts go first, where they can still skip files and make joins.
            let (late, plain): (Vec<_>, _) =
                split_conjunction_owned(without_needless_unknowns(condition.expr)).into_iter().partition(must_wait);
            pending.extend(plain.into_iter().map(|part| Typed::condition(part, true)));
            rows = self.filter_by_all(rows, std::mem::take(&mut pending))?.numbered(number.as_ref(), &late)?;
            rows = joined.supply(rows, &late, self.builder())?;
            rows = balanced(late, Expr::and).into_iter().try_fold(rows, Rows::filter)?;
        }
        Ok(Rows { scope, ..self.filter_by_all(rows, pending)? })
    }

    fn filter_by_all(self, rows: Rows, conditions: Vec<Typed>) -> Result<Rows> {
        if conditions.is_empty() {
            Ok(rows)
        } else {
            rows.filter(self.builder().connect(conditions, Connective::And)?.expr)
        }
    }

    fn row_count(self, written: &Expression) -> Result<usize> {
        let count = Binder::new(self, &Scope::default()).bind(written)?;
        let count = if reads_rows(&count.expr) { None } else { count.evaluate()?.integer() };
        count.and_then(|count| usize::try_from(count).ok()).ok_or_else(|| {
            Error::new(Class::INVALID_LIMIT_LIKE_EXPRESSION, format!("{written} is not a constant number of rows"))
        })
    }
}

pub(super) fn one_row() -> Result<Rows> {
    Ok(Rows { plan: LogicalPlanBuilder::empty(true).build().planned()?, scope: Scope::default() })
}

/// The dataset's columns, for checking a step that reads them.
fn without_rows(known: &Dataset) -> Result<Rows> {
    let numbered = || known.columns.iter().enumerate().map(|(position, column)| (position.to_string(), column));
    let fields: Vec<_> =
        numbered().map(|(name, column)| Field::new(name, to_arrow_type(&column.field.data_type), true)).collect();
    let schema = Arc::new(DFSchema::try_from(Schema::new(fields)).planned()?);
    let scope =
        numbered().map(|(name, column)| Attribute { column: Column::from_name(name), ..column.clone() }).collect();
    Ok(Rows { plan: LogicalPlan::EmptyRelation(EmptyRelation { produce_one_row: false, schema }), scope })
}
