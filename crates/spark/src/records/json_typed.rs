//! JSON as values of a given type, by the rules of `from_json`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use siltstone_formats::json::{Kind, Value as Json};
use siltstone_rules::{DataType, StructType};

use super::time_reader::TimeReader;
use crate::cast::{CastMode, Caster};
use crate::time::SECOND;
use crate::values::decimal::Exact;
use crate::values::{Value, json_text, variant};

pub struct JsonTyper<'a> {
    pub times: &'a TimeReader,
    pub allows_non_finite: bool,
    /// Whether a field has been left NULL because its value did not fit.
    pub has_dropped: bool,
}

impl JsonTyper<'_> {
    /// Nothing if it does not fit. A struct survives a field that does not fit, and an array or a map does not.
    pub fn typed(&mut self, json: Json, data_type: &DataType) -> Option<Value> {
        match (json.kind(), data_type) {
            (_, DataType::Variant) => variant::encode(json).ok().filter(|_| !json.has_broken_escape()),
            (Kind::Null, _) => Some(Value::Null),
            (_, DataType::String) => json_text::content(json).map(Value::Text),
            (Kind::Object, DataType::Struct(shape)) => Some(self.fields(json, shape)),
            (Kind::Object, DataType::Map { value, .. }) => json
                .fields()
                .map(|(key, member)| Some(Value::pair(key.into_owned().into(), self.typed(member, value)?)))
                .collect(),
            (Kind::Array, DataType::Array { element, .. }) => {
                json.items().map(|item| self.typed(item, element)).collect()
            }
            (Kind::Boolean, DataType::Boolean) => Some((json.raw() == "true").into()),
            (Kind::Number, _) => number(json.raw(), data_type),
            (Kind::String, _) => self.text(&json.text(), data_type),
            _ => None,
        }
    }

    fn fields(&mut self, json: Json, shape: &StructType) -> Value {
        let (mut values, mut expected) = (vec![Value::Null; shape.fields.len()], 0);
        for (name, member) in json.fields() {
            // Members mostly come in the order of the fields.
            let Some(at) = (expected..values.len()).chain(0..expected).find(|at| shape.fields[*at].name == name) else {
                continue;
            };
            match self.typed(member, &shape.fields[at].data_type) {
                Some(value) => values[at] = value,
                None => self.has_dropped = true,
            }
            expected = at + 1;
        }
        Value::List(values)
    }

    fn text(&self, text: &str, data_type: &DataType) -> Option<Value> {
        match data_type {
            DataType::Binary => BASE64_STANDARD.decode(text.replace([' ', '\r', '\n'], "")).ok().map(Value::Bytes),
            DataType::Float | DataType::Double if self.allows_non_finite => match text {
                "NaN" => Some(f64::NAN.into()),
                "+INF" | "+Infinity" | "Infinity" => Some(f64::INFINITY.into()),
                "-INF" | "-Infinity" => Some(f64::NEG_INFINITY.into()),
                _ => None,
            },
            DataType::Decimal { .. } => number(&text.replace(',', ""), data_type),
            DataType::Date | DataType::Timestamp | DataType::TimestampNtz => {
                // Spark 1.5 wrote a date as its days since 1970.
                let counts_days = *data_type == DataType::Date && !self.times.has_date_pattern();
                let days = || text.parse::<i32>().ok().filter(|_| counts_days).map(i64::from);
                self.times.read(text, data_type).or_else(days).map(Value::Int)
            }
            DataType::Time { .. } | DataType::Interval { .. } | DataType::CalendarInterval => {
                Caster { mode: CastMode::Explicit, zone: self.times.zone }
                    .cast(text.into(), &DataType::String, data_type)
                    .ok()
            }
            _ => None,
        }
    }
}

fn number(text: &str, data_type: &DataType) -> Option<Value> {
    let text = if text == "-0" { "0" } else { text };
    match data_type {
        DataType::Float => text.parse::<f32>().ok().map(|number| f64::from(number).into()),
        DataType::Double => text.parse::<f64>().ok().map(Value::Float),
        DataType::Decimal { precision, scale } => Exact::parse(text)?.fit(*precision, *scale).map(Value::Decimal),
        DataType::Timestamp => text.parse::<i64>().ok()?.checked_mul(SECOND).map(Value::Int),
        _ if data_type.is_integral() => Value::integer(text.parse().ok()?, data_type),
        _ => None,
    }
}
