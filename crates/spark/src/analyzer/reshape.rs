//! The calls on a DataFrame: each is sent to its step, and those that only pick columns or rows are here.

use std::collections::HashSet;

use datafusion::logical_expr::lit;
use siltstone_plan::{Expression, Relation, Reshape, Select};
use siltstone_rules::names::same_name;
use siltstone_rules::{ColumnPath, Result};

use super::binder::Binder;
use super::order::{ranked, with_sort_keys};
use super::rows::Rows;
use super::scope::{Attribute, common_qualifier};
use super::sets::ensure_comparable;
use super::statement::Surroundings;
use super::streaming::KeyExpiry;
use super::structs::ensure_distinct;
use super::{Place, aggregation};
use crate::errors::Planned;
use crate::expression::comparison::comparable;

impl Surroundings<'_> {
    pub(super) fn reshape(self, input: &Relation, how: &Reshape) -> Result<Rows> {
        if let Reshape::Sort(keys) = how
            && let Some(rows) = self.within_aggregation(input, keys)?
        {
            return Ok(rows);
        }
        self.reshaped(self.relation(input)?, how)
    }

    fn reshaped(self, rows: Rows, how: &Reshape) -> Result<Rows> {
        match how {
            Reshape::WithColumns(items) => rows.remembering(|rows| self.with_columns(rows, items)),
            Reshape::DropColumns(columns) => rows.remembering(|rows| self.drop_columns(rows, columns)),
            Reshape::Sort(keys) => self.sort(rows, keys, false),
            Reshape::SortWithin(keys) => self.sort(rows, keys, true),
            Reshape::Repartition { partitions, by, shuffles } => self.repartition(rows, *partitions, by, *shuffles),
            Reshape::Aggregate { keys, sets, aggregates } => {
                self.select(rows, &aggregation::as_select(keys, sets, aggregates)?)
            }
            Reshape::Pivot { keys, column, values, aggregates } => self.pivot(rows, keys, column, values, aggregates),
            Reshape::Unpivot { ids, values, name_column, value_column } => {
                self.unpivot(rows, ids, values.as_deref(), name_column, value_column)
            }
            Reshape::PivotClause { column, values, aggregates } => self.pivot_clause(rows, column, values, aggregates),
            Reshape::Pipe(operator) => self.pipe(rows, operator),
            Reshape::UnpivotClause(clause) => self.unpivot_clause(rows, clause),
            Reshape::Watermark { column, delay_millis } => {
                rows.remembering(|rows| self.watermark(rows, column, *delay_millis))
            }
            Reshape::DeduplicateWithinWatermark(names) => self.deduplicate_recent(rows, names.as_deref()),
            Reshape::Deduplicate(names) if self.needs_state(&rows) => {
                self.deduplicate_stream(rows, names.as_deref(), KeyExpiry::Never)
            }
            Reshape::Deduplicate(names) => self.deduplicate(rows, names.as_deref()),
            Reshape::Sample { lower, upper, with_replacement, seed } => {
                rows.remembering(|rows| self.sample(rows, *lower..*upper, *with_replacement, *seed))
            }
            Reshape::SampleBy { column, fractions, seed } => {
                rows.remembering(|rows| self.sample_by(rows, column, fractions, *seed))
            }
            Reshape::ToSchema(schema) => rows.remembering(|rows| self.conform_to(rows, schema)),
            Reshape::FillNulls { columns, values } => rows.remembering(|rows| self.fill_nulls(rows, columns, values)),
            Reshape::DropNulls { columns, least_present } => self.drop_nulls(rows, columns, *least_present),
            Reshape::Replace { columns, replacements } => {
                rows.remembering(|rows| self.replace(rows, columns, replacements))
            }
        }
    }

    /// A SELECT of these items, and no more.
    pub(super) fn select_items(self, input: Rows, items: impl IntoIterator<Item = Expression>) -> Result<Rows> {
        self.select(input, &Select { items: items.into_iter().collect(), ..Select::default() })
    }

    fn with_columns(self, input: Rows, items: &[Expression]) -> Result<Rows> {
        ensure_distinct(items.iter().filter_map(Expression::own_name))?;
        let (qualifier, count) = (common_qualifier(input.scope.visible()), input.scope.visible().count());
        let selected = self.select_items(input, [Expression::STAR].into_iter().chain(items.iter().cloned()))?;
        let mut columns = selected.scope.attributes().to_vec();
        for new in columns.extract_if(count.., |column| !column.hidden).collect::<Vec<_>>() {
            let old = columns.iter_mut().take(count);
            let mut replaced = old.filter(|column| same_name(&column.field.name, &new.field.name)).peekable();
            // A replacement has no qualifier, since in Spark the qualified name still means the old column.
            match replaced.peek() {
                Some(_) => replaced.for_each(|column| column.clone_from(&new)),
                None => columns.push(new.qualified(&qualifier)),
            }
        }
        Ok(Rows { scope: columns.into_iter().collect(), ..selected })
    }

    fn drop_columns(self, input: Rows, written: &[Expression]) -> Result<Rows> {
        let (binder, mut dropped) = (Binder::new(self, &input.scope), HashSet::new());
        for name in written {
            binder.ensure_frame_is_input(name)?;
            dropped.extend(binder.whole_column(name)?.map(|column| column.id));
        }
        Ok(input.edit_columns(|column| (!dropped.contains(&column.id)).then(|| column.clone())))
    }

    /// Of the rows with equal keys it keeps the first, by the last sort or else as they come.
    fn deduplicate(self, input: Rows, names: Option<&[String]>) -> Result<Rows> {
        let Some(names) = names else {
            return self
                .select(input, &Select { items: vec![Expression::STAR], is_distinct: true, ..Select::default() });
        };
        let mut keys = Vec::new();
        for name in names {
            let named: Vec<_> = input.scope.visible().filter(|column| same_name(&column.field.name, name)).collect();
            if named.is_empty() {
                return Err(input.scope.unresolved(&[name], Place::Anywhere));
            }
            named.iter().try_for_each(|column| ensure_comparable(&column.field.data_type, "dropDuplicates"))?;
            keys.extend(named.into_iter().map(|column| comparable(column.typed()).expr));
        }
        let scope = input.scope.clone();
        let (plan, order) = match with_sort_keys(&input.plan).planned()? {
            Some(sorted) => sorted,
            None => {
                let number = self.row_number(&input).filter(|_| !self.statement.is_for_cluster);
                let order: Vec<_> = number.iter().map(|number| number.0.expr.clone().sort(true, true)).collect();
                (input.numbered(number.as_ref(), order.iter().map(|key| &key.expr))?.plan, order)
            }
        };
        let (plan, place) = ranked(plan, keys, order, self.builder())?;
        Rows { plan, scope }.filter(place.eq(lit(1_u64)))
    }
}

impl<'a> Binder<'a> {
    /// The column, if the expression names one and no field of it.
    pub(super) fn whole_column(&self, written: &Expression) -> Result<Option<&'a Attribute>> {
        let parts = written.name_parts().map_or(0, <[_]>::len);
        Ok(self.column_of(written)?.filter(|(_, used)| *used == parts).map(|(column, _)| column))
    }
}

pub(super) fn column_at(path: &ColumnPath) -> Expression {
    Expression::column(path.parts())
}
