//! Functions of one line of CSV.

use siltstone_formats::writer::CsvStyle;
use siltstone_rules::DataType::{self, String as Text};
use siltstone_rules::{Class, Error, Result, StructField, StructType};

use super::record_options::Malformed;
use super::{Call, Function};
use crate::expression::Typed;
use crate::records::csv_line::CsvLine;
use crate::records::inferred::type_text;
use crate::values::Value;
use crate::values::style::ValueStyle;
use crate::values::variant::encode;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("from_csv").arguments(2..=3).planned_by(from_csv),
        Function::named("to_csv").arguments(1..=2).planned_by(to_csv),
        Function::named("schema_of_csv").arguments(1..=2).planned_by(|call| {
            let (text, line) = (call.required_constant(0)?, CsvLine::new(&call.options(1)?, call.zone())?);
            call.ensure_text(0)?;
            let fields = line.split(text.text())?.into_iter().enumerate();
            let fields = fields
                .map(|(at, text)| StructField::new(format!("_c{at}"), text.map_or(Text, |text| line.type_of(&text))));
            Ok(Typed::string(&type_text(&DataType::Struct(StructType::new(fields)), "STRUCT")))
        }),
    ]
}

fn from_csv(call: Call) -> Result<Typed> {
    let (schema, options) = (call.schema(1)?, call.options(2)?);
    call.ensure_text(0)?;
    let (line, malformed) = (CsvLine::new(&options, call.zone())?, Malformed::new(call.name, &options, &schema)?);
    if schema.as_struct().is_some() && malformed.wanted == DataType::Variant {
        return call.by_text(
            schema,
            || (),
            move |(), text| malformed.settle(text, Some(as_variant(&line, text)?), true),
        );
    }
    let columns = malformed.wanted.as_struct().cloned().ok_or_else(|| {
        Error::new(
            Class::INVALID_SCHEMA__NON_STRUCT_TYPE,
            format!("the schema of from_csv must name columns, and is {schema}"),
        )
    })?;
    if let Some(column) = columns.fields.iter().find(|column| column.data_type.is_nested()) {
        return Err(Error::new(Class::UNSUPPORTED_DATATYPE, format!("from_csv cannot read a {}", column.data_type)));
    }
    call.by_text(
        schema,
        || (),
        move |(), text| {
            let texts = line.split(text)?;
            let mut is_whole = texts.len() == columns.fields.len() || text.is_empty();
            let values = columns.fields.iter().enumerate().map(|(at, column)| match texts.get(at) {
                Some(Some(text)) => line.typed(text, &column.data_type).unwrap_or_else(|| {
                    is_whole = false;
                    Value::Null
                }),
                _ => Value::Null,
            });
            let record = values.collect();
            malformed.settle(text, Some(record), is_whole)
        },
    )
}

fn as_variant(line: &CsvLine, text: &str) -> Result<Value> {
    let fields = line.split(text)?.into_iter().enumerate().map(|(at, text)| {
        let (value, kind) = text.map_or((Value::Null, Text), |text| line.guessed(&text));
        (value, StructField::new(format!("_c{at}"), kind))
    });
    let (values, fields): (Vec<_>, Vec<_>) = fields.unzip();
    encode((&Value::List(values), &DataType::Struct(StructType::new(fields))))
}

fn to_csv(call: Call) -> Result<Typed> {
    let (kind, options) = (call.type_of(0), call.options(1)?);
    let columns =
        kind.as_struct().filter(|_| !kind.contains(&|inner| *inner == DataType::Variant)).cloned().ok_or_else(
            || {
                Error::new(
                    Class::DATATYPE_MISMATCH__UNSUPPORTED_INPUT_TYPE,
                    format!("to_csv takes a STRUCT without variants, and got {kind}"),
                )
            },
        )?;
    let (values, fields) = (ValueStyle::new(&options, call.zone())?, CsvStyle::new(&options)?);
    let null_text = options.get("nullValue").map(str::to_owned);
    let line = call.try_by_row(Text, move |row| {
        let mut line = String::new();
        for (at, (value, column)) in row[0].items().iter().zip(&columns.fields).enumerate() {
            fields.push_field(
                at,
                field_text(value, &column.data_type, &values, null_text.as_deref())?.as_deref(),
                &mut line,
            );
        }
        Ok((!line.is_empty()).then_some(line).into())
    });
    Ok(line?.nullable_if(true))
}

/// Inside a nested value, NULL leaves nothing behind unless it has a text.
fn field_text(
    value: &Value,
    data_type: &DataType,
    style: &ValueStyle,
    null_text: Option<&str>,
) -> Result<Option<String>> {
    let after = |mark: &str, item: &Value, kind: &DataType| {
        let text = field_text(item, kind, style, null_text)?.or(null_text.map(str::to_owned));
        let gap = if mark.is_empty() { "" } else { " " };
        Ok::<_, Error>(text.map_or(mark.to_owned(), |text| format!("{mark}{gap}{text}")))
    };
    let items = (0..).map(|at| if at == 0 { "" } else { "," }).zip(value.items());
    Ok(Some(match data_type {
        _ if value.is_null() => return Ok(None),
        DataType::Array { element, .. } => {
            format!("[{}]", items.map(|(mark, item)| after(mark, item, element)).collect::<Result<String>>()?)
        }
        DataType::Struct(shape) => {
            let fields = items.zip(&shape.fields).map(|((mark, item), field)| after(mark, item, &field.data_type));
            format!("{{{}}}", fields.collect::<Result<String>>()?)
        }
        DataType::Map { key, value, .. } => {
            let pairs =
                items.map(|(mark, pair)| Ok(after(mark, pair.item(0), key)? + &after(" ->", pair.item(1), value)?));
            format!("{{{}}}", pairs.collect::<Result<String>>()?)
        }
        _ => return style.csv_text(value.clone(), data_type),
    }))
}
