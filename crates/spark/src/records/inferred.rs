//! The types that `schema_of_json` and `schema_of_variant` find in a value.

use siltstone_formats::json::{Kind, Value as Json};
use siltstone_rules::DataType::{self, Array, Decimal, Double, Long, Null, Struct};
use siltstone_rules::names::quote_if_needed;
use siltstone_rules::{Options, Result, StructField, StructType};

use super::time_reader::TimeReader;
use crate::coercion::{common_type, is_datetime};
use crate::time::Zone;
use crate::values::Value;
use crate::values::decimal::{self, Exact, MAX_PRECISION};
use crate::values::variant::{Content, Nested, Variant};

/// The type that holds the values of both, or else `otherwise`.
pub fn merged(left: DataType, right: DataType, otherwise: &DataType) -> DataType {
    match (left, right) {
        (Null, other) | (other, Null) => other,
        (Array { element: left, .. }, Array { element: right, .. }) => {
            DataType::array(merged(*left, *right, otherwise))
        }
        (Struct(mut all), Struct(more)) => {
            for field in more.fields {
                match all.fields.iter_mut().find(|known| known.name == field.name) {
                    Some(known) => known.data_type = merged(known.data_type.clone(), field.data_type, otherwise),
                    None => all.fields.push(field),
                }
            }
            sorted(all.fields)
        }
        (left, right) if left == right => left,
        (left, right) if left.is_numeric() && right.is_numeric() => {
            match (decimal::shape(&left), decimal::shape(&right)) {
                (Some((p1, s1)), Some((p2, s2))) if (p1 - s1).max(p2 - s2) + s1.max(s2) <= MAX_PRECISION => {
                    decimal::bounded((p1 - s1).max(p2 - s2) + s1.max(s2), s1.max(s2))
                }
                _ => Double,
            }
        }
        (left, right) => common_type(&left, &right, &crate::Context::default())
            .filter(|_| is_datetime(&left) && is_datetime(&right))
            .unwrap_or_else(|| otherwise.clone()),
    }
}

pub(super) fn sorted(mut fields: Vec<StructField>) -> DataType {
    fields.sort_by(|a, b| a.name.encode_utf16().cmp(b.name.encode_utf16()));
    Struct(StructType::new(fields))
}

/// The type's SQL, with `keyword` for STRUCT.
pub fn type_text(data_type: &DataType, keyword: &str) -> String {
    match data_type {
        Array { element, .. } => format!("ARRAY<{}>", type_text(element, keyword)),
        Struct(shape) => {
            let field = |field: &StructField| {
                format!("{}: {}", quote_if_needed(&field.name), type_text(&field.data_type, keyword))
            };
            format!("{keyword}<{}>", shape.fields.iter().map(field).collect::<Vec<_>>().join(", "))
        }
        leaf => leaf.catalog_string().to_uppercase(),
    }
}

/// The narrowest DECIMAL with the number's own scale.
pub fn decimal_for(number: Exact) -> Option<DataType> {
    let scale = u8::try_from(number.scale).ok()?;
    let precision = u8::try_from(number.digits()).ok()?.max(scale);
    (precision <= MAX_PRECISION).then_some(Decimal { precision, scale })
}

/// The value that a text of XML or CSV has in a variant.
pub fn untyped_leaf(text: &str) -> (Value, DataType) {
    let decimal = || {
        let number = Exact::parse(&text.replace(',', ""))?;
        let number = number.rescale(number.scale.max(0), decimal::Rounding::HalfEven)?;
        let kind @ Decimal { precision, scale } = decimal_for(number)? else { return None };
        Some((Value::Decimal(number.fit(precision, scale)?), kind))
    };
    match text {
        _ if let Ok(flag) = text.to_lowercase().parse::<bool>() => (flag.into(), DataType::Boolean),
        _ if let Ok(number) = text.parse::<i64>() => (number.into(), Long),
        _ => decimal().unwrap_or_else(|| (text.into(), DataType::String)),
    }
}

pub fn type_of_variant(variant: Variant) -> Result<DataType> {
    Ok(match variant.content()? {
        Content::Leaf(Value::Decimal(mut unscaled), Decimal { mut scale, .. }) => {
            while scale > 0 && unscaled % 10 == 0 {
                (unscaled, scale) = (unscaled / 10, scale - 1);
            }
            decimal_for(Exact::new(unscaled, scale)).unwrap_or(Double)
        }
        Content::Leaf(_, data_type) => data_type,
        Content::Array(items) => {
            let with =
                |all, item| Ok::<_, siltstone_rules::Error>(merged(all, type_of_variant(item)?, &DataType::Variant));
            DataType::array(items.into_iter().try_fold(Null, with)?)
        }
        Content::Object(members) => {
            let fields = members.into_iter().map(|(name, member)| Ok(StructField::new(name, type_of_variant(member)?)));
            sorted(fields.collect::<Result<_>>()?)
        }
    })
}

/// The options of `schema_of_json`.
pub struct JsonInference {
    leaves_are_text: bool,
    prefers_decimal: bool,
    drops_nulls: bool,
    /// Nothing unless text may be taken for a timestamp.
    times: Option<TimeReader>,
}

impl JsonInference {
    pub fn new(options: &Options, zone: Zone) -> Result<Self> {
        let is_on = |key| options.flag(key).map(|flag| flag == Some(true));
        Ok(Self {
            leaves_are_text: is_on("primitivesAsString")?,
            prefers_decimal: is_on("prefersDecimal")?,
            drops_nulls: is_on("dropFieldIfAllNull")?,
            times: is_on("inferTimestamp")?.then(|| TimeReader::new(options, zone)).transpose()?,
        })
    }

    pub fn type_of(&self, json: Json) -> DataType {
        let empty = || Struct(StructType::default());
        match self.found_in(json) {
            found @ Struct(_) => settled(found, self.drops_nulls).unwrap_or_else(empty),
            Array { element, .. } if element.as_struct().is_some() => {
                DataType::array(settled(*element, self.drops_nulls).unwrap_or_else(empty))
            }
            found => settled(found, self.drops_nulls).unwrap_or(DataType::String),
        }
    }

    fn found_in(&self, json: Json) -> DataType {
        let exact = |text: &str| Exact::parse(text).and_then(decimal_for);
        match json.kind() {
            Kind::Null => Null,
            Kind::Object => {
                sorted(json.fields().map(|(name, member)| StructField::new(name, self.found_in(member))).collect())
            }
            Kind::Array => DataType::array(
                json.items().fold(Null, |all, item| merged(all, self.found_in(item), &DataType::String)),
            ),
            Kind::String => match &*json.text() {
                "" => Null,
                text if self.prefers_decimal
                    && let Some(decimal) = exact(&text.replace(',', "")) =>
                {
                    decimal
                }
                text if self.times.iter().any(|times| times.read(text, &DataType::Timestamp).is_some()) => {
                    DataType::Timestamp
                }
                _ => DataType::String,
            },
            _ if self.leaves_are_text => DataType::String,
            Kind::Boolean => DataType::Boolean,
            Kind::Number if json.raw().parse::<i64>().is_ok() => Long,
            Kind::Number if json.raw().contains(['.', 'e', 'E']) && !self.prefers_decimal => Double,
            Kind::Number => exact(json.raw()).unwrap_or(Double),
        }
    }
}

/// Without the structs that have no fields, and with STRING where there was only null.
pub(super) fn settled(found: DataType, drops_nulls: bool) -> Option<DataType> {
    match found {
        Null => (!drops_nulls).then_some(DataType::String),
        Array { element, .. } => settled(*element, drops_nulls).map(DataType::array),
        Struct(shape) => {
            let named = shape.fields.into_iter().filter(|field| !field.name.is_empty());
            let kept = StructType::new(
                named.filter_map(|field| Some(StructField::new(field.name, settled(field.data_type, drops_nulls)?))),
            );
            (!kept.fields.is_empty()).then_some(Struct(kept))
        }
        other => Some(other),
    }
}
