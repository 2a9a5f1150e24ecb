//! JSON text as values of a schema, and back.

use arrow::array::AsArray;
use siltstone_formats::json::Kind;
use siltstone_rules::DataType::{self, String as Text, Variant};
use siltstone_rules::{Class, Error, Result};

use super::record_options::Malformed;
use super::rows::{Cell, Pick, Picks, Place, Row};
use super::{Call, Function, json_columns};
use crate::errors::shortened;
use crate::expression::Typed;

use crate::records::inferred::{JsonInference, type_text};
use crate::records::json_typed::JsonTyper;
use crate::records::time_reader::TimeReader;
use crate::values::json::{indented, push_in_ascii};
use crate::values::json_reader::{BLANKS, JsonReader, Leniency};
use crate::values::json_writer::JsonWriter;
use crate::values::style::ValueStyle;
use crate::values::{Value, build_array};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("from_json").arguments(2..=3).planned_by(from_json),
        Function::named("to_json").arguments(1..=2).planned_by(to_json),
        Function::named("schema_of_json").arguments(1..=2).planned_by(schema_of_json),
    ]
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
    let parsed = call.cast_one(0, &Text)?.fallible(schema.clone(), move |rows| {
        let typer = || JsonTyper { times: &times, allows_non_finite: leniency.non_finite, has_dropped: false };
        let (texts, mut reader) = (rows.array(0).as_string::<i32>(), JsonReader::new(leniency));
        let (plain, is_irregular) = json_columns::read(texts, &schema, &malformed.wanted, typer())?;
        if !is_irregular.contains(&true) {
            return Ok(plain);
        }
        let irregular = (0..rows.count).filter(|row| is_irregular[*row]);
        let others = irregular.map(|row| read_record(texts.value(row), &mut reader, typer(), &malformed));
        let others = others.collect::<Result<Vec<_>>>();
        let (others, mut positions) = (build_array(reader.finish(others)?, rows.result)?, 0..);
        rows.fill(Picks::among([plain, others]), |picks, Row(row)| {
            Ok(if is_irregular[row] { positions.next().map(|at| Pick(1, at)) } else { Some(Pick(0, row)) }.put(picks))
        })
    });
    Ok(parsed?.nullable_if(true))
}

/// By all the rules, for text that is lenient JSON, or none, or that does not fit the schema.
fn read_record(text: &str, reader: &mut JsonReader, mut typer: JsonTyper, malformed: &Malformed) -> Result<Value> {
    if text.trim_start_matches(BLANKS).is_empty() {
        return Ok(Value::Null);
    }
    let read = reader.read(text, |json| match (json.kind(), &malformed.wanted) {
        (Kind::Object, DataType::Array { element, .. }) if element.as_struct().is_some() => {
            Some(Value::List(vec![typer.typed(json, element)?]))
        }
        (_, wanted) => typer.typed(json, wanted).filter(|value| !value.is_null()),
    });
    malformed.settle(text, read.flatten(), !typer.has_dropped)
}

fn to_json(call: Call) -> Result<Typed> {
    let (kind, options) = (call.type_of(0), call.options(1)?);
    if !kind.is_nested() && kind != Variant {
        return Err(call.unexpected(0, "a STRUCT, an ARRAY, a MAP or a VARIANT"));
    }
    let (style, is_pretty) = (ValueStyle::new(&options, call.zone())?, options.flag("pretty")? == Some(true));
    let is_ascii = options.flag("writeNonAsciiCharacterAsCodePoint")? == Some(true);
    call.fallible(Text, move |rows| {
        let values = JsonWriter::new(rows.array(0), &kind, &style)?;
        rows.write_or_null(|out: &mut String, place: Option<Place>| {
            let (Some(Place(at)), start) = (place, out.len()) else { return Ok(false) };
            values.push(out, at)?;
            if is_pretty {
                let compact = out.split_off(start);
                out.push_str(&indented(&compact));
            }
            if is_ascii {
                let wide = out.split_off(start);
                push_in_ascii(out, &wide);
            }
            Ok(true)
        })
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
