//! What the values seen so far have in common, from which a type follows once all are seen.

mod fields;
mod range;

use siltstone_rules::{DataType, Result};

pub(crate) use fields::{Fields, NameIndex};
pub(crate) use range::NumberRange;

use crate::json::{JsonRun, Kind, Tape, Value};
use crate::options::{Profile, ReadOptions};
use crate::run::Form;
use crate::values::date_orders::DateOrders;
use crate::values::number::{Number, non_finite};
use crate::values::plain::{PlainMoment, PlainNumber};
use crate::values::time;

#[derive(Clone, Debug, Default)]
pub(crate) enum Shape {
    #[default]
    Null,
    Boolean,
    Number(NumberRange),
    /// Words such as `NaN`: numbers among numbers, and otherwise text.
    NonFinite,
    Date,
    /// Dates that the pattern of timestamps does not read, so that they cannot share a column with those.
    DateOnly,
    Timestamp,
    /// JSON strings for a column of dates or times.
    Dated(DateOrders),
    Text,
    /// Values that bring their own type.
    Typed(DataType),
    /// With the type of its keys.
    Map(DataType, Box<Shape>),
    Array(Box<Shape>),
    Struct(Fields),
}

impl Shape {
    fn of_type(data_type: &DataType) -> Self {
        match data_type {
            DataType::Null => Self::Null,
            DataType::Array { element, .. } => Self::Array(Self::of_type(element).into()),
            DataType::Map { key, value, .. } => Self::Map((**key).clone(), Self::of_type(value).into()),
            DataType::Struct(fields) => Self::Struct(Fields::of_types(fields)),
            other => Self::Typed(other.clone()),
        }
    }

    /// What [`DataType::child`] names so.
    pub(crate) fn child(&self, name: &str) -> &Shape {
        match self {
            Self::Struct(fields) => fields.get(name),
            Self::Array(inner) | Self::Map(_, inner) if ["element", "value"].contains(&name) => inner,
            _ => &Self::Null,
        }
    }

    pub(crate) fn date_orders(&self) -> DateOrders {
        match self {
            Self::Dated(orders) => *orders,
            Self::Array(item) => item.date_orders(),
            Self::Struct(fields) => fields.date_orders(),
            _ => DateOrders::default(),
        }
    }

    pub(crate) fn merge(&mut self, other: Shape) {
        use Shape::*;
        match (&mut *self, other) {
            (_, Null) | (Boolean, Boolean) | (NonFinite, NonFinite) | (Date, Date) | (Timestamp, Date | Timestamp) => {}
            (DateOnly, Date | DateOnly) => {}
            (Null, other) | (Date, other @ (Timestamp | DateOnly)) => *self = other,
            (Number(range), Number(other)) => range.merge(other),
            (Number(range), NonFinite) => range.merge(NumberRange::NON_FINITE),
            (NonFinite, Number(mut range)) => {
                range.merge(NumberRange::NON_FINITE);
                *self = Number(range);
            }
            (Dated(orders), Dated(other)) => *orders = orders.with(other),
            (Array(item), Array(other)) => item.merge(*other),
            (Struct(fields), Struct(other)) => fields.merge(other),
            _ => *self = Text,
        }
    }

    /// Takes in a JSON value. Where the table has a type without fields and dates, the value does not matter.
    pub(crate) fn observe(&mut self, value: Value<'_>, known: Option<&DataType>, options: &ReadOptions) -> Result<()> {
        if known.is_some_and(is_settled) {
            return Ok(());
        }
        if known.is_some_and(is_dated) {
            let mut orders = self.date_orders();
            if let Some(reading) = time::read(value.text().trim()) {
                orders.observe(reading, None);
            }
            *self = Shape::Dated(orders);
            return Ok(());
        }
        match (value.kind(), &mut *self) {
            (Kind::Null, _) | (_, Shape::Text) => {}
            // A misfit in a known column is the reader's matter, and must not hide the column's new fields.
            (kind, _) if known.is_some_and(|known| kind != container_of(known)) => {}
            (Kind::Object, Shape::Struct(fields)) => fields.observe(value, known, options)?,
            (Kind::Array, Shape::Array(item)) => {
                let known = known.and_then(|known| known.child("element"));
                value.items().try_for_each(|value| item.observe(value, known, options))?;
            }
            (Kind::Object | Kind::Array, Shape::Null) => {
                let is_object = value.kind() == Kind::Object;
                *self = if is_object { Shape::Struct(Fields::default()) } else { Shape::Array(Box::default()) };
                self.observe(value, known, options)?;
            }
            (Kind::Number, Shape::Number(range))
                if let Some((text, token)) = value.token()
                    && let Some(number) = PlainNumber::read(text, token.range()) =>
            {
                range.take_in(number, text, token, options);
            }
            _ => self.merge(Self::of_json_scalar(value, options)),
        }
        Ok(())
    }

    /// Takes in the values that a run of records has for one key.
    fn observe_column(
        &mut self,
        objects: &JsonRun<'_>,
        key: usize,
        known: Option<&DataType>,
        options: &ReadOptions,
    ) -> Result<()> {
        if known.is_some_and(is_settled) {
            return Ok(());
        }
        let (text, mut spare) = (objects.text, Tape::default());
        for (_, token) in objects.run.column(key) {
            match (&mut *self, token.form) {
                (Shape::Text, _) => break,
                (_, Form::Absent | Form::Null) | (Shape::Boolean, Form::Boolean) => {}
                (Shape::Number(range), Form::Number) if range.surely_holds(text, token, options) => {}
                (Shape::Number(range), Form::Number) if let Some(number) = PlainNumber::read(text, token.range()) => {
                    range.take_in(number, text, token, options);
                }
                (Shape::Dated(_), Form::String) if PlainMoment::read(text, token.range()).is_some() => {}
                _ => self.observe(objects.value(token, &mut spare), known, options)?,
            }
        }
        Ok(())
    }

    fn of_json_scalar(value: Value<'_>, options: &ReadOptions) -> Shape {
        match (value.kind(), value.raw()) {
            _ if !options.infers_types => Shape::Text,
            (Kind::Boolean, _) => Shape::Boolean,
            (Kind::Number, text) => match Number::parse(text) {
                Some(number) => Shape::Number(NumberRange::of(number)),
                None if non_finite(text).is_some() => Shape::Number(NumberRange::NON_FINITE),
                None => Shape::Text,
            },
            (_, "\"\"") if options.profile == Profile::Spark => Shape::Null,
            (_, "\"NaN\"" | "\"Infinity\"" | "\"-Infinity\"") if options.profile == Profile::Load => Shape::NonFinite,
            _ => Shape::Text,
        }
    }
}

fn is_dated(known: &DataType) -> bool {
    matches!(known, DataType::Date | DataType::Timestamp | DataType::TimestampNtz)
}

/// Whether no value can tell anything about a column of this type.
fn is_settled(known: &DataType) -> bool {
    !known.contains(&|part| part.as_struct().is_some() || is_dated(part))
}

/// What JSON has for an array, a map or a struct.
fn container_of(known: &DataType) -> Kind {
    if matches!(known, DataType::Array { .. }) { Kind::Array } else { Kind::Object }
}
