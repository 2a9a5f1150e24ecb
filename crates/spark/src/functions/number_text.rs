//! Numbers as text for people to read, and back.

use siltstone_rules::DataType::{self, Binary, Decimal, Float, String as Text};
use siltstone_rules::{Class, Error, Result};

use super::{Call, Function};
use crate::coercion::is_datetime;
use crate::errors::{bad_parameter, shortened};
use crate::expression::Typed;
use crate::values::Value;
use crate::values::decimal;
use crate::values::number_format::NumberFormat;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("to_char").alias("to_varchar").arguments(2..=2).planned_by(to_char),
        Function::named("to_number").alias("try_to_number").takes([Text, Text]).planned_by(to_number),
    ]
}

fn to_char(call: Call) -> Result<Typed> {
    let call = call.cast_one(1, &Text)?;
    let (precision, scale) = match call.type_of(0) {
        kind if is_datetime(&kind) => return call.apply("date_format", call.arguments.clone()),
        Binary => {
            return match call.required_constant(1)?.text().to_lowercase().as_str() {
                name @ ("hex" | "base64") => call.apply(name, vec![call.get(0)]),
                "utf-8" => call.apply("decode", call.arguments.clone()),
                _ => Err(bad_parameter(call.name, "the format of a BINARY is hex, base64 or utf-8")),
            };
        }
        Float => (14, 7),
        DataType::Double => (30, 15),
        kind => decimal::shape(&kind).unwrap_or((38, 18)),
    };
    let call = call.cast_one(0, &Decimal { precision, scale })?;
    let Value::Text(written) = call.constant(1)? else { return Typed::null(Text) };
    let format = NumberFormat::new(&written)?;
    call.by_row(Text, move |row| format.format(row[0].unscaled(), scale))
}

fn to_number(call: Call) -> Result<Typed> {
    let Value::Text(written) = call.constant(1)? else { return Typed::null(decimal::bounded(10, 0)) };
    let (format, is_tried) = (NumberFormat::new(&written)?, call.name == "try_to_number");
    call.by_text(
        format.data_type()?,
        || (),
        move |(), text| match format.parse(text) {
            None if !is_tried => Err(Error::new(
                Class::INVALID_FORMAT,
                format!("'{}' does not fit the format '{written}'", shortened(text)),
            )
            .with_help("try_to_number gives NULL for such a value")),
            number => Ok(number.map(Value::Decimal).into()),
        },
    )
}
