//! What the values seen so far have in common, from which a type follows once all are seen.

use std::collections::HashMap;

use siltstone_rules::names::fold;
use siltstone_rules::{DataType, Result, StructType};

use crate::errors;
use crate::json::{Kind, Value};
use crate::options::{Profile, ReadOptions, TextFormat};
use crate::values::number::{MAX_DECIMAL_DIGITS, Number, non_finite};
use crate::values::time::{self, DateOrders};

#[derive(Clone, Debug, Default)]
pub(crate) enum Shape {
    #[default]
    Null,
    Boolean,
    Number(NumberRange),
    /// Words such as `NaN`: numbers among numbers, and otherwise text.
    NonFinite,
    Date,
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
            (Null, other) | (Date, other @ Timestamp) => *self = other,
            (Number(range), Number(other)) => range.merge(other),
            (Number(range), NonFinite) => range.merge(NumberRange::NON_FINITE),
            (NonFinite, Number(mut range)) => {
                range.merge(NumberRange::NON_FINITE);
                *self = Number(range);
            }
            (Array(item), Array(other)) => item.merge(*other),
            (Struct(fields), Struct(other)) => fields.merge(other),
            _ => *self = Text,
        }
    }

    /// Takes in a JSON value. Where the table has a type without fields and dates, the value does not matter.
    pub(crate) fn observe(&mut self, value: Value<'_>, known: Option<&DataType>, options: &ReadOptions) -> Result<()> {
        let is_dated = |part: &DataType| matches!(part, DataType::Date | DataType::Timestamp | DataType::TimestampNtz);
        if known.is_some_and(|known| !known.contains(&|part| part.as_struct().is_some() || is_dated(part))) {
            return Ok(());
        }
        if known.is_some_and(is_dated) {
            *self = Shape::Dated(self.date_orders().with(DateOrders::of(time::read(value.text().trim()))));
            return Ok(());
        }
        match (value.kind(), &mut *self) {
            (Kind::Null, _) | (_, Shape::Text) => {}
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
            // A misfit in a known column is the reader's matter, and must not hide the column's new fields.
            _ if known.is_some() => {}
            _ => self.merge(Self::of_json_scalar(value, options)),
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

/// What a type must hold to take all of some numbers.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct NumberRange {
    whole_digits: i64,
    scale: i64,
    has_fractions: bool,
    exceeds_int: bool,
    exceeds_long: bool,
    exceeds_double: bool,
}

impl NumberRange {
    /// No decimal holds NaN.
    const NON_FINITE: Self = Self {
        whole_digits: MAX_DECIMAL_DIGITS + 1,
        scale: 0,
        has_fractions: true,
        exceeds_int: true,
        exceeds_long: true,
        exceeds_double: false,
    };

    pub(crate) fn of(number: Number<'_>) -> Self {
        let whole_digits = number.whole_digits();
        let value = if number.is_integer && whole_digits > 9 { number.scaled(0).map(|pair| pair.0) } else { Some(0) };
        Self {
            whole_digits,
            scale: number.scale(),
            has_fractions: !number.is_integer,
            exceeds_int: value.is_none_or(|value| i32::try_from(value).is_err()),
            exceeds_long: value.is_none_or(|value| i64::try_from(value).is_err()),
            exceeds_double: !number.survives::<f64>(),
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.whole_digits = self.whole_digits.max(other.whole_digits);
        self.scale = self.scale.max(other.scale);
        self.has_fractions |= other.has_fractions;
        self.exceeds_int |= other.exceeds_int;
        self.exceeds_long |= other.exceeds_long;
        self.exceeds_double |= other.exceeds_double;
    }

    pub(crate) fn data_type(self, options: &ReadOptions) -> DataType {
        let fits_decimal = self.whole_digits + self.scale <= MAX_DECIMAL_DIGITS;
        let decimal = |precision: i64| DataType::Decimal { precision: precision as u8, scale: self.scale as u8 };
        match (options.profile, self.has_fractions) {
            (Profile::Spark, false) if !self.exceeds_int && options.format == TextFormat::Csv => DataType::Integer,
            (_, false) if !self.exceeds_long => DataType::Long,
            (Profile::Spark, false) if fits_decimal => decimal(self.whole_digits.max(20)),
            (Profile::Spark, _) => DataType::Double,
            (Profile::Load, true) if !self.exceeds_double => DataType::Double,
            (Profile::Load, _) if fits_decimal => decimal(MAX_DECIMAL_DIGITS),
            (Profile::Load, _) => DataType::String,
        }
    }
}

/// Names in the order of their first appearance, found without regard to case.
#[derive(Clone, Debug, Default)]
pub(crate) struct NameIndex {
    names: Vec<String>,
    positions: HashMap<String, usize>,
}

impl NameIndex {
    /// Records mostly repeat their order of fields, so `guess` is tried first.
    pub(crate) fn find(&self, name: &str, guess: usize) -> Option<usize> {
        if self.names.get(guess).is_some_and(|known| known == name) {
            return Some(guess);
        }
        self.positions.get(name).or_else(|| self.positions.get(&fold(name))).copied()
    }

    pub(crate) fn push(&mut self, name: &str) -> usize {
        self.positions.entry(fold(name)).or_insert(self.names.len());
        self.names.push(name.to_owned());
        self.names.len() - 1
    }

    pub(crate) fn as_slice(&self) -> &[String] {
        &self.names
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Fields {
    names: NameIndex,
    /// Each field's shape, and its place in the table's type.
    shapes: Vec<(Shape, Option<usize>)>,
}

impl Fields {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &Shape)> {
        self.names.as_slice().iter().map(String::as_str).zip(self.shapes.iter().map(|entry| &entry.0))
    }

    pub(crate) fn of_types(columns: &StructType) -> Self {
        let mut fields = Self::default();
        columns.fields.iter().for_each(|column| fields.add(&column.name, Shape::of_type(&column.data_type)));
        fields
    }

    pub(crate) fn get(&self, name: &str) -> &Shape {
        self.names.find(name, 0).map_or(&Shape::Null, |position| &self.shapes[position].0)
    }

    pub(crate) fn date_orders(&self) -> DateOrders {
        self.iter().fold(DateOrders::default(), |all, (_, shape)| all.with(shape.date_orders()))
    }

    pub(crate) fn add(&mut self, name: &str, shape: Shape) {
        let position = self.position(name, 0, None);
        self.shapes[position].0.merge(shape);
    }

    pub(crate) fn merge(&mut self, other: Fields) {
        other.names.as_slice().iter().zip(other.shapes).for_each(|(name, (shape, _))| self.add(name, shape));
    }

    pub(crate) fn observe(&mut self, object: Value<'_>, known: Option<&DataType>, options: &ReadOptions) -> Result<()> {
        // The keys of a map are data.
        if let Some(DataType::Map { value: known, .. }) = known {
            let position = self.position("value", 0, None);
            return object
                .fields()
                .try_for_each(|(_, value)| self.shapes[position].0.observe(value, Some(known), options));
        }
        let mut guess = 0;
        for (name, value) in object.fields() {
            let position = self.position(&name, guess, known);
            if position >= options.max_columns {
                return Err(errors::too_many_fields(options.max_columns));
            }
            let (shape, place) = &mut self.shapes[position];
            let known = known.and_then(DataType::as_struct).zip(*place).and_then(|(known, at)| known.fields.get(at));
            shape.observe(value, known.map(|field| &field.data_type), options)?;
            guess = position + 1;
        }
        Ok(())
    }

    fn position(&mut self, name: &str, guess: usize, known: Option<&DataType>) -> usize {
        self.names.find(name, guess).unwrap_or_else(|| {
            self.shapes.push((Shape::Null, known.and_then(DataType::as_struct).and_then(|known| known.index_of(name))));
            self.names.push(name)
        })
    }
}
