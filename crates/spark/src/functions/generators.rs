//! Functions that give rows: `explode` and its relatives.

use siltstone_rules::{Class, DataType, Error, Result, StructField, StructType};

use super::aggregates::out_of_range;
use super::{Body, Call, Function, MANY};
use crate::expression::Typed;
use crate::expression::maker::Maker;
use crate::values::Value;

pub(super) fn functions() -> Vec<Function> {
    let of_collection = ["explode", "explode_outer", "posexplode", "posexplode_outer"]
        .map(|name| Function::named(name).arguments(1..=1).parameter_names(&[("collection", None)]));
    let of_input = ["inline", "inline_outer", "variant_explode", "variant_explode_outer"]
        .map(|name| Function::named(name).arguments(1..=1).parameter_names(&[("input", None)]));
    let others = [
        ("json_tuple", 2..=MANY),
        ("stack", 2..=MANY),
        ("window", 2..=4),
        ("collations", 0..=0),
        ("sql_keywords", 0..=0),
    ]
    .map(|(name, count)| Function::named(name).arguments(count));
    of_collection.into_iter().chain(of_input).chain(others).map(|declared| declared.body(Body::Generator)).collect()
}

/// The rows for each input row, as an array of structs.
pub(crate) struct Generated {
    pub rows: Typed,
    pub columns: StructType,
    /// Whether an input row that gives no rows gets one of NULLs.
    pub is_outer: bool,
}

pub(crate) fn plan(call: Call) -> Result<Generated> {
    let is_outer = call.name.ends_with("_outer");
    let rows = match call.name {
        "json_tuple" if !call.arguments.iter().all(|argument| argument.data_type.is_string()) => {
            return Err(Error::new(
                Class::DATATYPE_MISMATCH__NON_STRING_TYPE,
                "all arguments of json_tuple must be text",
            ));
        }
        "json_tuple" => call.apply("#members", call.arguments.clone())?,
        "variant_explode" | "variant_explode_outer" => call.apply("#parts of variant", call.arguments.clone())?,
        "window" => call.apply("#windows", call.arguments.clone())?,
        "collations" => super::listings::collations()?,
        "sql_keywords" => super::listings::keywords()?,
        "stack" => stacked(call)?,
        _ => exploded(call)?,
    };
    let columns = rows.data_type.child("element").and_then(DataType::as_struct).cloned();
    Ok(Generated { columns: columns.ok_or_else(|| Error::internal("a generator gave no structs"))?, rows, is_outer })
}

/// The values fill so many rows from left to right, and NULL fills the rest.
fn stacked(call: Call) -> Result<Typed> {
    const MOST_ROWS: i64 = 1 << 16;
    if call.type_of(0) != DataType::Integer {
        return Err(call.unexpected(0, DataType::Integer));
    }
    let rows = Some(call.constant(0)?.int()).filter(|rows| (1..=MOST_ROWS).contains(rows));
    let rows = rows.ok_or_else(|| out_of_range(format!("stack gives from 1 to {MOST_ROWS} rows")))? as usize;
    let values = &call.arguments[1..];
    let width = values.len().div_ceil(rows);
    let column_type = |column: usize| {
        let mut kinds = values
            .iter()
            .skip(column)
            .step_by(width)
            .map(|value| &value.data_type)
            .filter(|kind| **kind != DataType::Null);
        let first = kinds.next().unwrap_or(&DataType::Null);
        match kinds.find(|kind| !kind.same_type(first)) {
            Some(other) => {
                let message = format!("column {column} of stack would hold both {first} and {other}");
                Err(Error::new(Class::DATATYPE_MISMATCH__STACK_COLUMN_DIFF_TYPES, message)
                    .with_help("cast them to one type"))
            }
            None => Ok(first.as_nullable()),
        }
    };
    let kinds = (0..width).map(column_type).collect::<Result<Vec<_>>>()?;
    let row = |row: usize| {
        let fields = kinds.iter().enumerate().map(|(column, kind)| {
            let value = values.get(row * width + column);
            let value = value
                .map_or_else(|| Typed::null(kind.clone()), |value| value.clone().converted(kind, call.context()))?;
            Ok((format!("col{column}"), value.computed().nullable_if(true)))
        });
        Typed::structure(fields.collect::<Result<_>>()?)
    };
    call.apply("array", (0..rows).map(row).collect::<Result<_>>()?)
}

fn exploded(call: Call) -> Result<Typed> {
    let name = call.name;
    let column =
        |name: &str, kind: &DataType, nullable| StructField { nullable, ..StructField::new(name, kind.clone()) };
    let (mut fields, is_spread) = match (&call.type_of(0), name.starts_with("inline")) {
        (DataType::Array { element, contains_null }, false) => (vec![column("col", element, *contains_null)], false),
        (DataType::Map { key, value, value_contains_null }, false) => {
            (vec![column("key", key, false), column("value", value, *value_contains_null)], true)
        }
        (DataType::Array { element, contains_null }, true) if let DataType::Struct(shape) = &**element => {
            (if *contains_null { shape.as_nullable() } else { shape.clone() }.fields, true)
        }
        _ => return Err(call.unexpected(0, "an ARRAY or a MAP")),
    };
    let is_numbered = name.starts_with("pos");
    if is_numbered {
        fields.insert(0, column("pos", &DataType::Integer, false));
    }
    let columns = StructType::new(fields);
    let spread = move |row: &[Value]| {
        let generated = |(at, item): (usize, &Value)| {
            let values = if is_spread { item.items() } else { std::slice::from_ref(item) };
            is_numbered.then(|| Value::count(at)).into_iter().chain(values.iter().cloned()).collect::<Value>()
        };
        row[0].items().iter().enumerate().map(generated).collect::<Value>()
    };
    let result = DataType::array(DataType::Struct(columns));
    Call { maker: Some(Maker::Generator(name.to_owned(), *call.context())), ..call }.by_row(result, spread)
}
