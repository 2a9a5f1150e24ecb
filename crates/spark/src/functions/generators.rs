//! Functions that give rows: `explode` and its relatives.

use siltstone_rules::{DataType, Result, StructField, StructType};
use sqlparser::ast;

use super::{Call, ensure_count, name_of, plain_argument, written_arguments};
use crate::expression::Binder;
use crate::portable::Maker;
use crate::typed::Typed;
use crate::values::Value;

pub(super) const NAMES: &str = "explode explode_outer posexplode posexplode_outer inline inline_outer";

pub(crate) fn exists(name: &str) -> bool {
    NAMES.split(' ').any(|known| known == name)
}

/// The rows for each input row, as an array of structs.
pub(crate) struct Generated {
    pub rows: Typed,
    pub columns: StructType,
    /// Whether an input row that gives no rows gets one of NULLs.
    pub is_outer: bool,
}

/// Plans the expression if it is a call of a generator.
pub(crate) fn plan(binder: &Binder, expression: &ast::Expr) -> Result<Option<Generated>> {
    match expression {
        ast::Expr::Function(function) if exists(&name_of(function)) => {
            let written = written_arguments(function).iter().map(plain_argument).collect::<Result<Vec<_>>>()?;
            apply(binder, &name_of(function), binder.bind_all(written)?).map(Some)
        }
        _ => Ok(None),
    }
}

pub(crate) fn apply(binder: &Binder, name: &str, arguments: Vec<Typed>) -> Result<Generated> {
    ensure_count(name, arguments.len(), 1, 1)?;
    let c = Call { binder, name, arguments };
    let (mut fields, is_spread) = match (&c.type_of(0), name.starts_with("inline")) {
        (DataType::Array { element, .. }, false) => (vec![StructField::new("col", (**element).clone())], false),
        (DataType::Map { key, value, .. }, false) => {
            (vec![StructField::new("key", (**key).clone()), StructField::new("value", (**value).clone())], true)
        }
        (DataType::Array { element, .. }, true) if let DataType::Struct(shape) = &**element => {
            (shape.as_nullable().fields, true)
        }
        _ => return Err(c.unexpected(0, "an ARRAY or a MAP")),
    };
    let is_numbered = name.starts_with("pos");
    if is_numbered {
        fields.insert(0, StructField::new("pos", DataType::Integer));
    }
    let columns = StructType::new(fields);
    let spread = move |v: &[Value]| {
        let row = |(at, item): (usize, &Value)| {
            let values = if is_spread { item.items() } else { std::slice::from_ref(item) };
            is_numbered.then(|| Value::count(at)).into_iter().chain(values.iter().cloned()).collect::<Value>()
        };
        v[0].items().iter().enumerate().map(row).collect::<Value>()
    };
    let result = DataType::array(DataType::Struct(columns.clone()));
    let rows =
        binder.while_calling(Maker::Generator(name.to_owned(), *binder.context()), || c.total(result, spread))?;
    Ok(Generated { rows, columns, is_outer: name.ends_with("_outer") })
}
