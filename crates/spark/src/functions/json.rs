//! Functions of JSON text.

use siltstone_formats::json::{Kind, Value as Json};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::DataType::{self, Integer, String as Text, Variant};
use siltstone_rules::{Class, Error, Result, StructField, StructType};

use super::record_options::Malformed;
use super::{Call, Function, MANY};
use crate::errors::shortened;
use crate::expression::Typed;
use crate::expression::kernel::{Behaviour, each_row};
use crate::records::inferred::{JsonInference, type_text};
use crate::records::json_typed::JsonTyper;
use crate::records::time_reader::TimeReader;
use crate::values::json::indented;
use crate::values::json_reader::{BLANKS, JsonReader, Leniency};
use crate::values::style::ValueStyle;
use crate::values::{Value, json_text};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("from_json").arguments(2..=3).planned_by(from_json),
        Function::named("to_json").arguments(1..=2).planned_by(to_json),
        Function::named("schema_of_json").arguments(1..=2).planned_by(schema_of_json),
        Function::named("get_json_object").takes([Text, Text]).planned_by(get_json_object),
        Function::named("json_array_length")
            .arguments(1..=1)
            .planned_by(|call| inspected(call, Kind::Array, Integer, |json| Value::count(json.items().count()))),
        Function::named("json_object_keys").arguments(1..=1).planned_by(|call| {
            inspected(call, Kind::Object, DataType::array(Text), |json| {
                json.fields().map(|(key, _)| Value::from(&*key)).collect()
            })
        }),
        Function::named("#members").takes([Text]).arguments(2..=MANY).planned_by(members),
    ]
}

fn usual_reader() -> JsonReader {
    JsonReader::new(Leniency::usual())
}

fn inspected(call: Call, kind: Kind, result: DataType, inspect: fn(Json) -> Value) -> Result<Typed> {
    call.ensure_text(0)?;
    call.by_text(result, usual_reader, move |reader, text| {
        Ok(reader.read(text, |json| (json.kind() == kind).then(|| inspect(json))).into())
    })
}

/// Computes row by row with one reader for the batch, and sees NULL arguments.
fn with_reader(call: Call, result: DataType, compute: fn(&mut JsonReader, &[Value]) -> Value) -> Result<Typed> {
    let arrow = to_arrow_type(&result);
    let computed = call.by_batch(result, Behaviour::Infallible, move |inputs, rows| {
        let mut reader = usual_reader();
        each_row(inputs, rows, &arrow, |row| Ok(compute(&mut reader, row)))
    });
    Ok(computed?.nullable_if(true))
}

fn get_json_object(call: Call) -> Result<Typed> {
    let Some(path) = call.get(1).value().map(|path| json_text::path_of(path.text())) else {
        return with_reader(call, Text, |reader, row| {
            json_text::path_of(row[1].text()).and_then(|path| json_text::extract(reader, row[0].text(), &path)).into()
        });
    };
    call.by_text(Text, usual_reader, move |reader, text| {
        Ok(path.as_ref().and_then(|path| json_text::extract(reader, text, path)).into())
    })
}

/// The one row of `json_tuple`. Of members with one name, the last that is not null counts.
fn members(call: Call) -> Result<Typed> {
    let columns = StructType::new((0..call.count() - 1).map(|at| StructField::new(format!("c{at}"), Text)));
    with_reader(call, DataType::array(DataType::Struct(columns)), |reader, row| {
        let mut found = vec![Value::Null; row.len() - 1];
        reader.read(row[0].text(), |json| {
            for (key, member) in
                json.fields().filter(|(_, member)| json.kind() == Kind::Object && member.kind() != Kind::Null)
            {
                let wanting = found.iter_mut().zip(&row[1..]).filter(|(_, name)| !name.is_null() && name.text() == key);
                wanting.for_each(|(slot, _)| *slot = json_text::content(member).into());
            }
        });
        Value::List(vec![Value::List(found)])
    })
}

fn from_json(call: Call) -> Result<Typed> {
    let (schema, options) = (call.schema(1)?, call.options(2)?);
    call.ensure_text(0)?;
    if !schema.is_nested() && schema != Variant {
        let message = format!("the schema of from_json must be a STRUCT, an ARRAY or a MAP, and is {schema}");
        return Err(Error::new(Class::DATATYPE_MISMATCH__INVALID_JSON_SCHEMA, message));
    }
    if schema.contains(&|inner| matches!(inner, DataType::Map { key, .. } if **key != Text)) {
        let message = "the keys of a map in the schema of from_json must be STRING";
        return Err(Error::new(Class::DATATYPE_MISMATCH__INVALID_JSON_MAP_KEY_TYPE, message));
    }
    let (leniency, times) = (Leniency::of(&options)?, TimeReader::new(&options, call.zone())?);
    let malformed = Malformed::new(call.name, &options, &schema)?;
    call.by_text(
        schema,
        move || JsonReader::new(leniency),
        move |reader, text| {
            if text.trim_start_matches(BLANKS).is_empty() {
                return Ok(Value::Null);
            }
            let mut typer = JsonTyper { times: &times, allows_non_finite: leniency.non_finite, has_dropped: false };
            let read = reader.read(text, |json| match (json.kind(), &malformed.wanted) {
                (Kind::Object, DataType::Array { element, .. }) if element.as_struct().is_some() => {
                    Some(Value::List(vec![typer.typed(json, element)?]))
                }
                (_, wanted) => typer.typed(json, wanted).filter(|value| !value.is_null()),
            });
            malformed.settle(text, read.flatten(), !typer.has_dropped)
        },
    )
}

fn to_json(call: Call) -> Result<Typed> {
    let (kind, options) = (call.type_of(0), call.options(1)?);
    if !kind.is_nested() && kind != Variant {
        return Err(call.unexpected(0, "a STRUCT, an ARRAY, a MAP or a VARIANT"));
    }
    let (style, is_pretty) = (ValueStyle::new(&options, call.zone())?, options.flag("pretty")? == Some(true));
    call.try_by_row(Text, move |row| {
        let mut json = String::new();
        style.push_json(&row[0], &kind, &mut json)?;
        Ok(if is_pretty { indented(&json) } else { json }.into())
    })
}

fn schema_of_json(call: Call) -> Result<Typed> {
    let (text, options) = (call.required_constant(0)?, call.options(1)?);
    call.ensure_text(0)?;
    let inference = JsonInference::new(&options, call.zone())?;
    let found = JsonReader::new(Leniency::of(&options)?).read(text.text(), |json| inference.type_of(json));
    let found = found.or(text.text().trim_start_matches(BLANKS).is_empty().then_some(Text)).ok_or_else(|| {
        Error::new(Class::MALFORMED_RECORD_IN_PARSING, format!("'{}' is not JSON", shortened(text.text())))
    })?;
    Ok(Typed::string(&type_text(&found, "STRUCT")))
}
