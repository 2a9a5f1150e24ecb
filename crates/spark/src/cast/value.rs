//! The cast of one value, and of a variant's parts.

use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{Class, DataType, Error, Result};

use super::leaf::{Leaf, LeafCast, Leaves, Unfit};
use super::{CastMode, can_cast, convert};
use crate::time::{Zone, interval};
use crate::values::native::{Native, bits_of};
use crate::values::text::{TextWriter, shown};
use crate::values::variant::{self, Content, Nested, Variant};
use crate::values::{Reader, Value, build_array};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Caster {
    pub mode: CastMode,
    pub zone: Zone,
}

impl Leaves for Leaf<'_> {
    type Output = Result<Value, Unfit>;

    fn map<T: Native>(self, rule: impl Fn(Leaf) -> Result<T, Unfit>) -> Self::Output {
        rule(self).map(T::value)
    }
}

impl Caster {
    pub fn cast(self, value: Value, from: &DataType, to: &DataType) -> Result<Value> {
        if value.is_null() || from == to {
            return Ok(value);
        }
        if let Some(cast) = LeafCast::new(from, to, self) {
            let leaf = match value {
                Value::Text(ref text) => Leaf::Text(text),
                Value::Bool(flag) => Leaf::Whole(flag.into()),
                Value::Float(number) => Leaf::Float(number),
                Value::Decimal(unscaled) => Leaf::Decimal(unscaled),
                _ if from.is_integral() => Leaf::Whole(value.int()),
                _ => Leaf::Time(value.int()),
            };
            return match cast.apply(leaf) {
                Err(unfit) if self.refuses(unfit, from, to) => Err(self.refusal(unfit, &value, from, to)),
                outcome => Ok(outcome.unwrap_or_default()),
            };
        }
        match (from, to) {
            (DataType::Variant, _) => self.cast_variant(Variant::of(&value), to),
            (_, DataType::Variant) => variant::encode((&value, from)),
            (_, DataType::String) => {
                let mut writer = self.text_writer();
                writer.write(&value, from).map(|()| writer.text.into())
            }
            (DataType::String, DataType::Binary) => Ok(Value::Bytes(value.bytes().into())),
            (_, DataType::Binary) => {
                let unused = 8 - bits_of(&to_arrow_type(from)) as usize / 8;
                Ok(Value::Bytes(value.int().to_be_bytes()[unused..].into()))
            }
            (_, DataType::CalendarInterval) => {
                Ok(interval::Spelled::parse(value.text()).and_then(|sum| sum.to_calendar()).into())
            }
            _ if from.is_nested() => {
                let array = convert(&build_array(vec![value], &to_arrow_type(from))?, from, to, self)?;
                Ok(Reader::new(&array)?.get(0))
            }
            _ => Err(Error::internal(format!("there is no cast of {from} to {to}"))),
        }
    }

    pub(super) fn text_writer(self) -> TextWriter {
        TextWriter { text: String::new(), zone: self.zone, is_legacy: self.mode == CastMode::Legacy }
    }

    /// Casts a variant, or a part of one.
    pub fn cast_variant(self, variant: Variant, to: &DataType) -> Result<Value> {
        let strictly = Self { mode: CastMode::Explicit, ..self };
        let converted = match (variant.content()?, to) {
            (_, DataType::Variant) => return variant::encode(variant),
            (Content::Leaf(Value::Null, _), _) => Some(Value::Null),
            (Content::Leaf(Value::Decimal(_), _), DataType::String) => Some(variant.to_json(self.zone)?.into()),
            (Content::Leaf(value, from), _) => {
                can_cast(&from, to).then(|| strictly.cast(value, &from, to).ok()).flatten()
            }
            (_, DataType::String) => Some(variant.to_json(self.zone)?.into()),
            (Content::Array(items), DataType::Array { element, .. }) => {
                Some(items.iter().map(|item| self.cast_variant(*item, element)).collect::<Result<_>>()?)
            }
            (Content::Object(members), DataType::Map { value, .. }) => {
                let pair = |(key, member): &(String, _)| {
                    Ok(Value::pair(key.as_str().into(), self.cast_variant(*member, value)?))
                };
                Some(members.iter().map(pair).collect::<Result<_>>()?)
            }
            (Content::Object(members), DataType::Struct(shape)) => {
                let fields =
                    shape.fields.iter().map(|field| match members.iter().find(|(key, _)| *key == field.name) {
                        Some((_, member)) => self.cast_variant(*member, &field.data_type),
                        None => Ok(Value::Null),
                    });
                Some(fields.collect::<Result<_>>()?)
            }
            _ => None,
        };
        match converted {
            Some(value) => Ok(value),
            None if self.mode == CastMode::Try => Ok(Value::Null),
            None => {
                let text = crate::errors::shortened(&variant.to_json(self.zone)?);
                Err(Error::new(Class::INVALID_VARIANT_CAST, format!("the variant {text} cannot be cast to {to}"))
                    .with_help("try_variant_get gives NULL for such a value"))
            }
        }
    }

    /// Whether such a value is an error, and not NULL.
    pub(super) fn refuses(self, unfit: Unfit, from: &DataType, to: &DataType) -> bool {
        unfit != Unfit::Meaningless && self.mode.may_refuse(from, to)
    }

    pub(super) fn refusal(self, unfit: Unfit, value: &Value, from: &DataType, to: &DataType) -> Error {
        let (class, reason) = match unfit {
            Unfit::Malformed if matches!(to, DataType::Interval { .. }) => {
                (Class::INVALID_INTERVAL_FORMAT, "is not a valid")
            }
            Unfit::Malformed => (Class::CAST_INVALID_INPUT, "is not a valid"),
            _ if self.mode == CastMode::TableInsert => (Class::CAST_OVERFLOW_IN_TABLE_INSERT, "does not fit in"),
            _ if self.mode == CastMode::Assignment && from.is_numeric() => {
                (Class::DELTA_CAST_OVERFLOW_IN_TABLE_WRITE, "does not fit in")
            }
            Unfit::TooManyDigits => (Class::NUMERIC_VALUE_OUT_OF_RANGE__WITH_SUGGESTION, "has too many digits for"),
            _ => (Class::CAST_OVERFLOW, "does not fit in"),
        };
        Error::new(class, format!("the {from} value {} {reason} {to}", shown(value, from, self.zone)))
            .with_help("correct the value, or use try_cast to get NULL for it")
    }
}
