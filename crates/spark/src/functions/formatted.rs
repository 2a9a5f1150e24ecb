//! Values as text by Java's formats: `format_string` and `format_number`.

use siltstone_rules::DataType::{self, Integer, String as Text};
use siltstone_rules::Result;

use super::rows::{Place, Prepared, Row, ensure_room};
use super::{Call, Function, MANY};
use crate::expression::Typed;
use crate::values::decimal::scale_of;
use crate::values::decimal_pattern::DecimalPattern;
use crate::values::printf::Template;
use crate::values::{Reader, Value};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("format_string").alias("printf").arguments(1..=MANY).planned_by(format_string),
        Function::named("format_number").arguments(2..=2).planned_by(format_number),
    ]
}

fn format_string(call: Call) -> Result<Typed> {
    let call = call.cast_one(0, &Text)?;
    let nullable = call.get(0).nullable;
    let types: Vec<_> = call.arguments[1..].iter().map(|one| one.data_type.clone()).collect();
    let formatted = call.fallible(Text, move |rows| {
        let (template, mut templates) = (rows.reader::<&str>(0)?, Prepared::by(Template::new));
        let arguments = &rows.inputs[1..];
        let values = arguments.iter().map(|input| Reader::new(&input.array)).collect::<Result<Vec<_>>>()?;
        rows.write_or_null(|out, Row(row)| {
            let Some(template) = template(row) else { return Ok(false) };
            let argument =
                |at: usize| Some((values.get(at)?.get(if arguments[at].is_constant { 0 } else { row }), &types[at]));
            templates.get(template)?.write(out, argument).map(|()| true)
        })
    });
    Ok(formatted?.nullable_if(nullable))
}

fn format_number(call: Call) -> Result<Typed> {
    let kind = call.type_of(0);
    if !kind.is_numeric() && kind != DataType::Null {
        return Err(call.unexpected(0, "a number"));
    }
    let scale = scale_of(&kind);
    // Java prints no more places of any other number.
    let most_places = if matches!(kind, DataType::Decimal { .. }) { i64::MAX } else { 340 };
    let write = move |out: &mut String, pattern: &DecimalPattern, number: Value| match number {
        Value::Float(number) => pattern.write_float(out, number),
        exact => pattern.write_exact(out, exact.unscaled(), scale),
    };
    let formatted = if call.type_of(1).is_string() {
        let patterns = call.prepared(1, DecimalPattern::new)?;
        call.fallible(Text, move |rows| {
            let (numbers, mut patterns) = (Reader::new(rows.array(0))?, patterns.clone());
            rows.write_or_null(|out, (number, pattern): (Option<Place>, &str)| {
                let Some(Place(at)) = number else { return Ok(false) };
                write(out, patterns.get(pattern)?, numbers.get(at));
                Ok(true)
            })
        })
    } else {
        call.cast_one(1, &Integer)?.infallible(Text, move |rows| {
            let (numbers, mut known) = (Reader::new(rows.array(0))?, (0, DecimalPattern::with_places(0)));
            rows.write_or_null(|out: &mut String, (number, places): (Option<Place>, i64)| {
                let (Some(Place(at)), 0..) = (number, places) else { return Ok(false) };
                let places = places.min(most_places);
                if known.0 != places {
                    known = (places, DecimalPattern::with_places(places));
                }
                ensure_room(out.len() + places as usize)?;
                write(out, &known.1, numbers.get(at));
                Ok(true)
            })
        })
    };
    Ok(formatted?.nullable_if(true))
}
