//! What a session has defined in SQL: its variables and its temporary functions.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::Array;
use datafusion::common::ScalarValue;
use siltstone_plan::{Expression, Literal, variable_names};
use siltstone_rules::names::fold;
use siltstone_rules::{Class, DataType, Error, Result};

use super::Analyzer;
use super::binder::Binder;
use super::scope::Scope;
use super::sql_functions::SqlFunction;
use super::statement::{Statement, Surroundings};
use crate::context::Context;
use crate::errors::Planned;
use crate::expression::{Builder, Constant, Notes, Typed};
use crate::functions;

/// Each by its folded name.
#[derive(Debug, Clone, Default)]
pub struct Definitions {
    pub variables: BTreeMap<String, Variable>,
    pub functions: BTreeMap<String, Arc<SqlFunction>>,
}

impl Definitions {
    /// For what outlasts the session.
    pub(super) fn none() -> &'static Self {
        static NONE: Definitions = Definitions { variables: BTreeMap::new(), functions: BTreeMap::new() };
        &NONE
    }
}

#[derive(Debug, Clone)]
pub struct Variable {
    pub value: Constant,
    /// What `SET VAR name = DEFAULT` computes.
    pub default: Expression,
}

impl<'a> Surroundings<'a> {
    /// The variable that a dotted name starts with, and how many of its parts say so.
    pub(super) fn variable(self, parts: &[&str]) -> Option<(Typed, usize)> {
        let find =
            |(name, used): (&str, usize)| Some((self.definitions.variables.get(&fold(name))?.value.typed(), used));
        variable_names(parts).into_iter().find_map(find).inspect(|_| self.note_definition())
    }

    pub(super) fn temporary_function(self, name: &str) -> Option<&'a Arc<SqlFunction>> {
        self.definitions.functions.get(name).inspect(|_| self.note_definition())
    }

    fn note_definition(self) {
        if std::ptr::eq(self.definitions, self.statement.definitions) {
            self.statement.reads_definitions.set(true);
        }
    }
}

impl Analyzer<'_> {
    /// The value of an expression that reads no table. It can read the session's variables.
    pub fn constant(&self, written: &Expression) -> Result<Constant> {
        let statement = Statement::without_tables(self);
        Binder::new(Surroundings::new(&statement, self.context), &Scope::default()).bind(written)?.evaluate()
    }

    /// The text that an IDENTIFIER clause holds.
    pub fn identifier(&self, written: &Expression) -> Result<String> {
        let refusal = |why: &str| Error::new(Class::NOT_A_CONSTANT_STRING, format!("the name {written} {why}"));
        if written.has_subquery() {
            return Err(refusal("is no constant").with_help("put it in a variable with SET VAR"));
        }
        let statement = Statement::without_tables(self);
        let value = Binder::new(Surroundings::new(&statement, self.context), &Scope::default()).bind(written)?;
        if !value.is_deterministic() || !value.data_type.is_string() {
            return Err(refusal("is no constant of type STRING"));
        }
        value.evaluate()?.text(&self.context)?.ok_or_else(|| refusal("is NULL"))
    }
}

impl Constant {
    /// An expression of literals that has this value and this type.
    #[recursive::recursive]
    pub fn written(&self, context: &Context) -> Result<Expression> {
        let at = |values: &dyn Array, position, data_type: &DataType| {
            let value = ScalarValue::try_from_array(values, position).planned()?;
            Self { value, data_type: data_type.clone() }.written(context)
        };
        let text = || Ok::<_, Error>(self.text(context)?.unwrap_or_default());
        let untyped = match (&self.value, &self.data_type) {
            (value, _) if value.is_null() => Expression::NULL,
            (_, DataType::String) => return text().map(Expression::string),
            (_, kind) if kind.is_integral() => {
                return Ok(Expression::Literal(Literal::Number { digits: text()?, data_type: kind.clone() }));
            }
            (ScalarValue::Binary(Some(bytes)), _) => Expression::Literal(Literal::Binary(bytes.clone())),
            // A local time can stand for two moments.
            (ScalarValue::TimestampMicrosecond(Some(micros), _), DataType::Timestamp) => {
                Expression::call("timestamp_micros", vec![Expression::integer(*micros)])
            }
            (_, DataType::Variant) => {
                let builder = Builder { context: *context, notes: &Notes::default() };
                let json = functions::apply(builder, "to_json", vec![self.typed()])?.evaluate()?;
                Expression::call("parse_json", vec![json.written(context)?])
            }
            (ScalarValue::List(list), DataType::Array { element, .. }) => {
                let items = list.value(0);
                Expression::call(
                    "array",
                    (0..items.len()).map(|item| at(&items, item, element)).collect::<Result<_>>()?,
                )
            }
            (ScalarValue::Map(map), DataType::Map { key, value, .. }) => {
                let entries = map.value(0);
                let pair = |entry| [at(entries.column(0), entry, key), at(entries.column(1), entry, value)];
                Expression::call("map", (0..entries.len()).flat_map(pair).collect::<Result<_>>()?)
            }
            (ScalarValue::Struct(row), DataType::Struct(shape)) => {
                let fields = row.columns().iter().zip(&shape.fields);
                Expression::call(
                    "struct",
                    fields.map(|(column, field)| at(column, 0, &field.data_type)).collect::<Result<_>>()?,
                )
            }
            _ => Expression::string(text()?),
        };
        Ok(untyped.cast(self.data_type.as_nullable()))
    }
}
