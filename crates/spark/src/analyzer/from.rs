//! Where rows come from: tables, views, table functions and generators.

use datafusion::common::{NullHandling, UnnestOptions};
use siltstone_plan::{Call, Expression, PlanId, Read, TableName, TableRef};
use siltstone_rules::names::same_name;
use siltstone_rules::{Class, DataType, Error, Result};

use super::Found;
use super::binder::Binder;
use super::correlation::reads_rows;
use super::dataset::Binding;
use super::range::range;
use super::relations::one_row;
use super::rows::{Item, Rows};
use super::scope::{Attribute, Scope, common_qualifier};
use super::statement::{Lookup, Surroundings};
use crate::errors::not_supported;
use crate::expression::Typed;

use crate::functions::generators::Generated;

impl Surroundings<'_> {
    pub(super) fn read(self, read: &Read) -> Result<Rows> {
        let (qualifier, common) = match &read.table {
            TableRef::Name(TableName { database: None, name }) => {
                let common = self.common_tables.iter().rev().find(|(known, _)| same_name(known, name));
                (vec![name.clone()], common.filter(|_| read.as_of.is_none()))
            }
            TableRef::Name(TableName { database: Some(database), name }) => {
                (vec![database.name.clone(), name.clone()], None)
            }
            TableRef::Path { format, path } => (vec![format.clone(), path.clone()], None),
        };
        let rows = match (common, self.bindings.get(&read.id.0)) {
            (Some((_, rows)), _) => Rows::instance(rows.plan.clone(), rows.scope.attributes().to_vec(), self.builder()),
            (_, Some(Binding::Rows(frame))) => self.source(frame),
            (_, Some(Binding::View(view))) => self.view(view, read.id),
            (_, Some(Binding::Database(database))) => {
                self.fetch(Lookup::Read(Read { table: read.table.in_database(database), ..read.clone() }), read.id)
            }
            _ => self.fetch(Lookup::Read(read.clone()), read.id),
        };
        let rows = rows?;
        // What the catalog has comes with its name of three parts.
        let own = common_qualifier(rows.scope.attributes().iter());
        let is_full = own.len() == 3 && own.iter().rev().zip(qualifier.iter().rev()).all(|(a, b)| same_name(a, b));
        Ok(if is_full { rows.qualified_source(own.to_vec()) } else { rows.qualified_source(qualifier) })
    }

    fn fetch(self, source: Lookup, id: PlanId) -> Result<Rows> {
        let (rows, binding) = match self.statement.found(source)? {
            Found::Rows(frame) => (self.source(frame), Binding::Rows(frame.clone())),
            Found::RowsUntilNow(frame) => (self.source(frame), Binding::Database(self.statement.database.to_owned())),
            Found::View(view) => (self.view(view, id), Binding::View(view.clone())),
            Found::Function(_) => return Err(Error::internal("a function was found for a table")),
        };
        self.note_binding(id, binding);
        rows
    }

    pub(super) fn table_function(self, call: &Call) -> Result<Rows> {
        let no_columns = Scope::default();
        let binder = Binder::new(self, &no_columns);
        if let Some(generated) = binder.generator(call)? {
            return self.generate(one_row()?, generated);
        }
        if call.name != "range"
            && let Some(function) = self.sql_function(call)?
        {
            return self.sql_table_function(function, call);
        }
        let arguments = binder.bind_all(&call.arguments)?;
        if arguments.iter().any(|argument| reads_rows(&argument.expr)) {
            return Err(Error::new(
                Class::NON_FOLDABLE_ARGUMENT,
                format!("the arguments of {} must be constants", call.name),
            ));
        }
        if call.name == "range" {
            let number =
                |argument: Typed| argument.converted(&DataType::Long, &self.context)?.evaluate().map(|it| it.integer());
            let numbers = arguments.into_iter().map(number).collect::<Result<Option<Vec<_>>>>()?;
            let frame = match numbers.as_deref() {
                Some([end]) => range(0, *end, 1, 1),
                Some([start, end]) => range(*start, *end, 1, 1),
                Some([start, end, step]) if *step != 0 => range(*start, *end, *step, 1),
                Some([start, end, step, partitions]) if *step != 0 && *partitions > 0 => {
                    range(*start, *end, *step, partitions.unsigned_abs())
                }
                _ => Err(Error::new(
                    Class::FAILED_FUNCTION_CALL,
                    "range takes ([start,] end [, step [, partitions]]); the step cannot be 0, nor the partitions fewer than 1",
                )),
            };
            return Rows::of(&frame?, self.builder());
        }
        let arguments = arguments.into_iter().map(Typed::evaluate).collect::<Result<_>>()?;
        let database = match self.bindings.get(&call.id.0) {
            Some(Binding::Database(database)) => database,
            _ => self.statement.database,
        };
        self.fetch(Lookup::Function { name: call.name.clone(), arguments, database: database.to_owned() }, call.id)
    }

    pub(super) fn lateral_view(
        self,
        input: Rows,
        generator: &Expression,
        is_outer: bool,
        alias: &str,
        names: &[String],
    ) -> Result<Rows> {
        let number = self.row_number(&input);
        let generated = match generator {
            Expression::Call(call) => Binder::new(self, &input.scope).numbering(number.as_ref()).generator(call)?,
            _ => None,
        };
        let generated = generated.ok_or_else(|| not_supported(format!("LATERAL VIEW {generator}")))?;
        let (mut scope, input) = (input.scope.clone(), input.numbered(number.as_ref(), [&generated.rows.expr])?);
        let rows = self.generate(input, Generated { is_outer: generated.is_outer || is_outer, ..generated })?;
        let rows = named(rows, names)?.qualified([alias.to_owned()]);
        rows.scope.attributes().iter().for_each(|column| scope.push(column.clone()));
        Ok(Rows { scope, ..rows })
    }

    /// The input's columns beside each row that a generator makes of the list, and the new columns.
    pub(super) fn exploded(self, input: Rows, generator: &str, list: Expression) -> Result<(Rows, Vec<Attribute>)> {
        let generated = Binder::new(self, &input.scope).generator(&Call::new(generator, vec![list]))?;
        let generated = generated.ok_or_else(|| Error::internal(format!("{generator} is no generator")))?;
        let scope = input.scope.clone();
        let new = self.generate(input, generated)?;
        Ok((Rows { plan: new.plan, scope }, new.scope.attributes().to_vec()))
    }

    /// A row for each generated one. The plan keeps the input's columns, and the scope has only the new ones.
    pub(super) fn generate(self, input: Rows, Generated { rows, columns, is_outer }: Generated) -> Result<Rows> {
        let kept = input.scope.attributes().len();
        let listed = self.holding_order(input)?.extend(vec![Item::new("", rows)], self.builder())?;
        let column = listed.scope.attributes()[kept].column.clone();
        let row = Typed::new(column.clone().into(), DataType::Struct(columns.clone()));
        let nulls = if is_outer { NullHandling::PreserveAndExpandEmpty } else { NullHandling::Drop };
        let unnested = listed
            .change(|plan| plan.unnest_column_with_options(column, UnnestOptions::new().with_null_handling(nulls)))?;
        let fields = columns.fields.iter().enumerate().map(|(at, field)| {
            Item::new(&field.name, row.clone().field_at(at, field).nullable_if(is_outer || field.nullable))
        });
        let spread = unnested.extend(fields.collect(), self.builder())?;
        Ok(Rows { scope: spread.scope.attributes()[kept + 1..].iter().cloned().collect(), ..spread })
    }
}

/// A generator's columns under these names, if there are any.
pub(super) fn named(generated: Rows, names: &[String]) -> Result<Rows> {
    match generated.scope.visible().count() {
        _ if names.is_empty() => Ok(generated),
        count if count == names.len() => generated.with_names(names),
        count => Err(Error::new(
            Class::UDTF_ALIAS_NUMBER_MISMATCH,
            format!("the generator gives {count} columns, and has {} names", names.len()),
        )),
    }
}
