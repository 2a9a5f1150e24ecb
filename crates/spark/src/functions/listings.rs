//! The rows of the table functions that list what the dialect has.

use siltstone_rules::DataType::{self, Boolean, String as Text};
use siltstone_rules::{Result, StructField, StructType};

use super::collations::COMPARABLE;
use crate::expression::Typed;
use crate::values::Value;

fn rows(columns: impl IntoIterator<Item = StructField>, rows: impl Iterator<Item = Vec<Value>>) -> Result<Typed> {
    Typed::literal(
        rows.map(Value::List).collect::<Value>(),
        DataType::array(DataType::Struct(StructType::new(columns))),
    )
}

/// As in Spark by default, none is reserved.
pub(super) fn keywords() -> Result<Typed> {
    let columns = [StructField::new("keyword", Text).not_null(), StructField::new("reserved", Boolean).not_null()];
    rows(columns, include_str!("keywords.txt").split_whitespace().map(|word| vec![word.into(), false.into()]))
}

pub(super) fn collations() -> Result<Typed> {
    let required = |name| StructField::new(name, Text).not_null();
    let optional = |name| StructField::new(name, Text);
    let columns = [
        required("CATALOG"),
        required("SCHEMA"),
        required("NAME"),
        optional("LANGUAGE"),
        optional("COUNTRY"),
        required("ACCENT_SENSITIVITY"),
        required("CASE_SENSITIVITY"),
        required("PAD_ATTRIBUTE"),
        optional("ICU_VERSION"),
    ];
    let row = |name: &str| {
        let case = if name.contains("LCASE") { "CASE_INSENSITIVE" } else { "CASE_SENSITIVE" };
        let pad = if name.ends_with("RTRIM") { "RTRIM" } else { "NO_PAD" };
        let texts = [
            Some("SYSTEM"),
            Some("BUILTIN"),
            Some(name),
            None,
            None,
            Some("ACCENT_SENSITIVE"),
            Some(case),
            Some(pad),
            None,
        ];
        texts.map(Value::from).into()
    };
    rows(columns, COMPARABLE.into_iter().map(row))
}
