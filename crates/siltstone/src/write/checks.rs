//! What every row of a table must satisfy: NOT NULL, lengths of CHAR and VARCHAR, and constraints.

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use arrow::buffer::BooleanBuffer;
use siltstone_plan::{Binary, Expression};
use siltstone_rules::char_varchar::{declared_type, has_length};
use siltstone_rules::dependents::{Expressions, invariant};
use siltstone_rules::names::quote;
use siltstone_rules::{Class, ColumnPath, DataType, Error, Metadata, Result, StructField, StructType};
use siltstone_spark::{CastMode, Compiled, Context, Scope, Typed, plan_expression, value_text};

use super::fill::{around_stored, stored_expression};

const VIOLATION: Class = Class::DELTA_VIOLATE_CONSTRAINT_WITH_VALUES;
const LONGEST_SHOWN_VALUE: usize = 200;

/// A condition that must be true, and not NULL, for each row.
pub(crate) struct Check {
    /// Such as `CHECK constraint positive (id > 0)`.
    pub description: String,
    class: Class,
    condition: Result<Compiled>,
    /// The values that a violation shows.
    shown: Vec<(ColumnPath, Compiled)>,
}

impl Check {
    pub fn new(owner: &str, text: &str, class: Class, schema: &StructType, context: &Context) -> Result<Self> {
        let condition = stored_expression(text, owner, schema, context);
        Self::of(format!("{owner} ({text})"), condition, context.references(text, schema), class, schema, context)
    }

    /// That a value which is given for a generated column is the one that its expression gives.
    fn of_generated(column: &str, text: &str, schema: &StructType, context: &Context) -> Result<Self> {
        let owner = format!("the generated column {column}");
        let is_given = |computed| Expression::column([column]).binary(Binary::NullSafeEqual, computed);
        let condition = around_stored(text, is_given, &owner, schema, context);
        let read = context.references(text, schema).map(|read| [vec![ColumnPath::column(column)], read].concat());
        Self::of(format!("{owner} ({} <=> ({text}))", quote(column)), condition, read, VIOLATION, schema, context)
    }

    fn of(
        description: String,
        condition: Result<Typed>,
        read: Result<Vec<ColumnPath>>,
        class: Class,
        schema: &StructType,
        context: &Context,
    ) -> Result<Self> {
        let condition = condition.and_then(|condition| {
            Compiled::new(&condition.cast(&DataType::Boolean, CastMode::Explicit, context)?, schema)
        });
        let condition = match condition {
            // As in Spark, a column that has gone makes the constraint fail for every row.
            Err(error)
                if !error.condition().is_within(Class::UNRESOLVED_COLUMN)
                    && error.condition() != Class::FIELD_NOT_FOUND =>
            {
                return Err(error);
            }
            condition => condition,
        };
        let mut shown: Vec<(ColumnPath, Compiled)> = Vec::new();
        for path in read? {
            let path = outside_collections(&path, schema);
            if !shown.iter().any(|(known, _)| *known == path) {
                let value = plan_expression(&Expression::column(path.parts()), &Scope::of(schema), context)?;
                shown.push((path, Compiled::new(&value, schema)?));
            }
        }
        Ok(Self { description, class, condition, shown })
    }

    /// For each row, whether it passes.
    pub fn passes(&self, batch: &RecordBatch) -> Result<BooleanBuffer> {
        let Ok(condition) = &self.condition else { return Ok(BooleanBuffer::new_unset(batch.num_rows())) };
        let answers = condition.evaluate(batch).map_err(|error| error.context(&self.description))?;
        let answers = answers.as_boolean();
        Ok(answers.nulls().map_or_else(|| answers.values().clone(), |nulls| answers.values() & nulls.inner()))
    }

    /// Refuses the first row that does not pass.
    pub fn ensure(&self, batch: &RecordBatch, context: &Context) -> Result<()> {
        (!&self.passes(batch)?)
            .set_indices()
            .next()
            .map_or(Ok(()), |row| Err(self.violation(self.class, batch, row, context)))
    }

    pub fn violation(&self, class: Class, batch: &RecordBatch, row: usize, context: &Context) -> Error {
        let row = batch.slice(row, 1);
        let line = |(path, value): &(ColumnPath, Compiled)| {
            let text = value.evaluate(&row).and_then(|value| value_text(&value, 0, context)).ok().flatten();
            format!(
                "    {path} : {}",
                text.as_deref().unwrap_or("NULL").chars().take(LONGEST_SHOWN_VALUE).collect::<String>()
            )
        };
        let error = Error::new(class, format!("a row violates {}", self.description));
        match &self.condition {
            Ok(_) => error
                .with_details(self.shown.iter().map(line).collect::<Vec<_>>().join("\n"))
                .with_help("correct the row, or leave it out"),
            Err(cause) => error
                .with_details(format!("    {}", cause.message()))
                .with_help("drop the constraint, or give the table its column back"),
        }
    }
}

/// The path as far as it leads through structs.
fn outside_collections(path: &ColumnPath, schema: &StructType) -> ColumnPath {
    let prefixes = (1..=path.parts().len()).map(|length| ColumnPath::new(&path.parts()[..length]));
    prefixes
        .into_iter()
        .find(|prefix| schema.type_at(prefix).and_then(DataType::as_struct).is_none())
        .unwrap_or_else(|| path.clone())
}

/// All checks of one write.
pub(crate) struct Checks {
    /// The columns that have NOT NULL or a length somewhere inside, with CHAR and VARCHAR in their types.
    shaped: Vec<(usize, StructField)>,
    /// The columns whose user-defined types have NOT NULL inside, with those alone in their types.
    user_defined: Vec<(usize, StructField)>,
    conditions: Vec<Check>,
    /// The class under which any violation refuses the write, in place of its own.
    pub refuses_as: Option<Class>,
    context: Context,
}

impl Checks {
    /// `given` says whether a column's values come from the input. A generated column's must then be right.
    pub fn new(table: &Metadata, given: &dyn Fn(&StructField) -> bool, context: &Context) -> Result<Self> {
        let schema = &table.schema;
        let mut conditions = Vec::new();
        let mut add = |owner: String, text: &str| {
            Check::new(&owner, text, VIOLATION, schema, context).map(|check| conditions.push(check))
        };
        for (name, text) in table.check_constraints() {
            add(format!("CHECK constraint {name}"), text)?;
        }
        for (path, field) in schema.all_fields() {
            invariant(field)?.iter().try_for_each(|text| add(format!("the invariant of column {path}"), text))?;
        }
        for column in schema.fields.iter().filter(|column| given(column)) {
            if let Some(text) = column.generation_expression() {
                conditions.push(Check::of_generated(&column.name, text, schema, context)?);
            }
        }
        let declared = schema.fields.iter().map(|field| field.with_type(declared_type(field))).enumerate();
        let is_shaped = |field: &StructField| {
            !field.nullable || field.data_type.contains(&has_length) || field.data_type != field.data_type.as_nullable()
        };
        let required =
            schema.fields.iter().map(|field| StructField::new(&field.name, field.type_required_by_user_defined()));
        Ok(Self {
            shaped: declared.filter(|(_, field)| is_shaped(field)).collect(),
            user_defined: required.enumerate().filter(|(_, field)| is_shaped(field)).collect(),
            conditions,
            refuses_as: None,
            context: *context,
        })
    }

    /// What a dry run cannot check, in words.
    pub fn descriptions(&self) -> Vec<String> {
        let shape = |(_, field): &(usize, StructField)| {
            format!("{} {}{}", field.name, field.data_type, if field.nullable { "" } else { " NOT NULL" })
        };
        self.shaped.iter().map(shape).chain(self.conditions.iter().map(|check| check.description.clone())).collect()
    }

    /// Whether any check may look at the column in this position.
    pub fn may_read(&self, column: usize) -> bool {
        !self.conditions.is_empty() || self.shaped.iter().chain(&self.user_defined).any(|(at, _)| *at == column)
    }

    pub fn ensure(&self, batch: &RecordBatch) -> Result<()> {
        self.violations_as(self.refuses_as, batch, &mut |_, violation| Err(violation()))
    }

    /// Tells `found` each violation with its row, until that returns an error.
    pub fn violations(&self, batch: &RecordBatch, found: OnViolation) -> Result<()> {
        self.violations_as(None, batch, found)
    }

    fn violations_as(&self, class: Option<Class>, batch: &RecordBatch, found: OnViolation) -> Result<()> {
        for (columns, null_struct) in
            [(&self.shaped, NullStruct::HasNullFields), (&self.user_defined, NullStruct::Passes)]
        {
            for (position, field) in columns {
                let path = ColumnPath::column(&field.name);
                let column =
                    CheckedField { path, kind: &field.data_type, nullable: field.nullable, null_struct, class };
                column.check(batch.column(*position), &Some, &|_| false, found)?;
            }
        }
        for check in &self.conditions {
            (!&check.passes(batch)?).set_indices().try_for_each(|row| {
                found(row, &|| check.violation(class.unwrap_or(check.class), batch, row, &self.context))
            })?;
        }
        Ok(())
    }
}

type OnViolation<'a> = &'a mut dyn FnMut(usize, &dyn Fn() -> Error) -> Result<()>;

/// A column, or a place inside one.
struct CheckedField<'a> {
    path: ColumnPath,
    kind: &'a DataType,
    nullable: bool,
    null_struct: NullStruct,
    class: Option<Class>,
}

/// What NOT NULL on a field means where its struct is NULL.
#[derive(Clone, Copy, PartialEq, Eq)]
enum NullStruct {
    /// Spark's rule for a table's own structs.
    HasNullFields,
    Passes,
}

impl CheckedField<'_> {
    /// `row_of` gives the row that holds a value, if any does.
    fn check(
        &self,
        values: &ArrayRef,
        row_of: &dyn Fn(usize) -> Option<usize>,
        parent_is_null: &dyn Fn(usize) -> bool,
        found: OnViolation,
    ) -> Result<()> {
        let nulls = values.logical_nulls();
        let is_null = |at: usize| parent_is_null(at) || nulls.as_ref().is_some_and(|nulls| nulls.is_null(at));
        let is_complete = self.path.parts().len() == 1 && values.logical_null_count() == 0;
        if !self.nullable && !is_complete {
            (0..values.len())
                .filter(|at| is_null(*at))
                .filter_map(row_of)
                .try_for_each(|row| found(row, &|| self.null_violation()))?;
        }
        let inner = |name: &str, kind, nullable| CheckedField { path: self.path.child(name), kind, nullable, ..*self };
        let owner = |offsets: &[i32], item: usize| {
            let list = offsets.partition_point(|start| *start as usize <= item).checked_sub(1)?;
            (list < values.len() && !is_null(list)).then(|| row_of(list))?
        };
        match self.kind {
            DataType::Char(limit) | DataType::Varchar(limit) => {
                let texts = values.as_string::<i32>();
                let is_long = |at: &usize| {
                    texts.value(*at).len() > *limit as usize && texts.value(*at).chars().count() > *limit as usize
                };
                let mut long = (0..values.len()).filter(|at| !is_null(*at)).filter(is_long);
                long.try_for_each(|at| {
                    row_of(at).map_or(Ok(()), |row| found(row, &|| self.length_violation(texts.value(at))))
                })
            }
            DataType::Struct(shape) => {
                let row_of = |at| row_of(at).filter(|_| self.null_struct == NullStruct::HasNullFields || !is_null(at));
                shape.fields.iter().zip(values.as_struct().columns()).try_for_each(|(field, values)| {
                    inner(&field.name, &field.data_type, field.nullable).check(values, &row_of, &is_null, found)
                })
            }
            DataType::Array { element, contains_null } => {
                let list = values.as_list::<i32>();
                inner("element", element, *contains_null).check(
                    list.values(),
                    &|item| owner(list.value_offsets(), item),
                    &|_| false,
                    found,
                )
            }
            DataType::Map { key, value, value_contains_null } => {
                let map = values.as_map();
                let row_of = |item| owner(map.value_offsets(), item);
                inner("key", key, true).check(map.keys(), &row_of, &|_| false, found)?;
                inner("value", value, *value_contains_null).check(map.values(), &row_of, &|_| false, found)
            }
            _ => Ok(()),
        }
    }

    fn null_violation(&self) -> Error {
        Error::new(
            self.class.unwrap_or(Class::DELTA_NOT_NULL_CONSTRAINT_VIOLATED),
            format!("column {} is NOT NULL, and a row has no value for it", self.path),
        )
        .with_help("give it a value, or allow NULL with ALTER TABLE ... ALTER COLUMN ... DROP NOT NULL")
    }

    fn length_violation(&self, text: &str) -> Error {
        let shown: String = text.chars().take(LONGEST_SHOWN_VALUE).collect();
        let message = format!(
            "column {} is {}, and the value '{shown}' has {} characters",
            self.path,
            self.kind,
            text.chars().count()
        );
        Error::new(self.class.unwrap_or(Class::DELTA_EXCEED_CHAR_VARCHAR_LIMIT), message)
            .with_help("shorten the value, or lengthen the column")
    }
}
