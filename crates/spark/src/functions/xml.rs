//! Functions of XML text.

use siltstone_rules::DataType::{self, Boolean, Double, Float, Integer, Long, Short, String as Text};
use siltstone_rules::{Class, Error, Result, StructField, StructType};

use super::record_options::Malformed;
use super::{Call, Function};
use crate::errors::shortened;
use crate::expression::Typed;
use crate::records::inferred::type_text;
use crate::records::xml::inferred::XmlInference;
use crate::records::xml::path::XPath;
use crate::records::xml::typed::XmlTyper;
use crate::records::xml::writer::XmlWriter;
use crate::values::Value;

type Selection = fn(&XPath, &str) -> Result<Value>;

pub(super) fn functions() -> Vec<Function> {
    let selecting = |name, result: DataType, select: Selection| {
        Function::named(name).arguments(2..=2).planned_by(move |call| selected(call, result.clone(), select))
    };
    let fraction: Selection = |path, xml| Ok(path.number(xml)?.into());
    vec![
        Function::named("from_xml").arguments(2..=3).planned_by(from_xml),
        Function::named("to_xml").arguments(1..=2).planned_by(to_xml),
        Function::named("schema_of_xml").arguments(1..=2).planned_by(schema_of_xml),
        selecting("xpath", DataType::array(Text), |path, xml| {
            Ok(path.values(xml)?.into_iter().map(Value::from).collect())
        }),
        selecting("xpath_string", Text, |path, xml| Ok(path.text(xml)?.into())),
        selecting("xpath_boolean", Boolean, |path, xml| Ok(path.boolean(xml)?.into())),
        // As in Java, NaN becomes 0, and a SMALLINT is the low half of an INT.
        selecting("xpath_short", Short, |path, xml| Ok(Value::Int((path.number(xml)? as i32 as i16).into()))),
        selecting("xpath_int", Integer, |path, xml| Ok(Value::Int((path.number(xml)? as i32).into()))),
        selecting("xpath_long", Long, |path, xml| Ok(Value::Int(path.number(xml)? as i64))),
        selecting("xpath_float", Float, fraction),
        selecting("xpath_double", Double, fraction),
        selecting("xpath_number", Double, fraction),
    ]
}

/// An empty document or path gives NULL.
fn selected(call: Call, result: DataType, select: Selection) -> Result<Typed> {
    call.ensure_text(0).and(call.ensure_text(1))?;
    let written = call.constant(1)?;
    let path = (!written.text().is_empty()).then(|| XPath::new(written.text())).transpose()?;
    call.by_text(
        result,
        || (),
        move |(), xml| path.as_ref().filter(|_| !xml.is_empty()).map_or(Ok(Value::Null), |path| select(path, xml)),
    )
}

fn from_xml(call: Call) -> Result<Typed> {
    let (schema, options) = (call.schema(1)?, call.options(2)?);
    call.ensure_text(0)?;

    if schema.contains(&|inner| matches!(inner, DataType::Map { key, .. } if **key != Text)) {
        let message = "the keys of a map in the schema of from_xml must be STRING";
        return Err(Error::new(Class::DATATYPE_MISMATCH__INVALID_XML_MAP_KEY_TYPE, message));
    }
    let (typer, mut malformed) = (XmlTyper::new(&options, call.zone())?, Malformed::new(call.name, &options, &schema)?);
    malformed.fails |= schema == DataType::Variant;
    if schema.as_struct().is_none() && schema != DataType::Variant {
        let message = format!("the schema of from_xml must name columns or be VARIANT, and is {schema}");
        return Err(Error::new(Class::DATATYPE_MISMATCH__INVALID_XML_SCHEMA, message));
    }
    call.by_text(
        schema,
        || (),
        move |(), text| {
            typer.record(text, &malformed.wanted).and_then(|(read, is_whole)| malformed.settle(text, read, is_whole))
        },
    )
}

fn to_xml(call: Call) -> Result<Typed> {
    let (kind, options) = (call.type_of(0), call.options(1)?);

    if kind.as_struct().is_none() && kind != DataType::Variant {
        return Err(call.unexpected(0, "a STRUCT or a VARIANT"));
    }
    let writer = XmlWriter::new(&options, call.zone())?;
    Ok(call.try_by_row(Text, move |row| writer.record(&row[0], &kind).map(Value::Text))?.nullable_if(true))
}

fn schema_of_xml(call: Call) -> Result<Typed> {
    let (text, options) = (call.required_constant(0)?, call.options(1)?);
    call.ensure_text(0)?;
    let malformed = Malformed::new(call.name, &options, &DataType::Null)?;
    let found = match XmlInference::new(&options, call.zone())?.type_of(text.text())? {
        Some(found) => found,
        None if malformed.fails => {
            return Err(Error::new(
                Class::MALFORMED_RECORD_IN_PARSING,
                format!("'{}' is not XML", shortened(text.text())),
            ));
        }
        None => DataType::Struct(StructType::new([StructField::new(Malformed::field_name(&options), Text)])),
    };
    Ok(Typed::string(&type_text(&found, "STRUCT")))
}
