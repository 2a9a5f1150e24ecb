//! Functions that give rows: `explode` and its relatives.

use siltstone_rules::{DataType, Result, StructField, StructType};

use super::{Body, Call, Function};
use crate::expression::Typed;
use crate::expression::maker::Maker;
use crate::values::Value;

pub(super) fn functions() -> Vec<Function> {
    let names = ["explode", "explode_outer", "posexplode", "posexplode_outer", "inline", "inline_outer"];
    names.map(|name| Function::named(name).arguments(1..=1).body(Body::Generator)).into()
}

/// The rows for each input row, as an array of structs.
pub(crate) struct Generated {
    pub rows: Typed,
    pub columns: StructType,
    /// Whether an input row that gives no rows gets one of NULLs.
    pub is_outer: bool,
}

pub(crate) fn plan(call: Call) -> Result<Generated> {
    let name = call.name;
    let (mut fields, is_spread) = match (&call.type_of(0), name.starts_with("inline")) {
        (DataType::Array { element, .. }, false) => (vec![StructField::new("col", (**element).clone())], false),
        (DataType::Map { key, value, .. }, false) => {
            (vec![StructField::new("key", (**key).clone()), StructField::new("value", (**value).clone())], true)
        }
        (DataType::Array { element, .. }, true) if let DataType::Struct(shape) = &**element => {
            (shape.as_nullable().fields, true)
        }
        _ => return Err(call.unexpected(0, "an ARRAY or a MAP")),
    };
    let is_numbered = name.starts_with("pos");
    if is_numbered {
        fields.insert(0, StructField::new("pos", DataType::Integer));
    }
    let columns = StructType::new(fields);
    let spread = move |row: &[Value]| {
        let generated = |(at, item): (usize, &Value)| {
            let values = if is_spread { item.items() } else { std::slice::from_ref(item) };
            is_numbered.then(|| Value::count(at)).into_iter().chain(values.iter().cloned()).collect::<Value>()
        };
        row[0].items().iter().enumerate().map(generated).collect::<Value>()
    };
    let result = DataType::array(DataType::Struct(columns.clone()));
    let rows =
        Call { maker: Some(Maker::Generator(name.to_owned(), *call.context())), ..call }.by_row(result, spread)?;
    Ok(Generated { rows, columns, is_outer: name.ends_with("_outer") })
}
