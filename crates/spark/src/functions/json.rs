//! Functions of JSON text and of variants.

use siltstone_rules::DataType::{self, Boolean, String as Text, Variant};
use siltstone_rules::{Class, Error, Result};

use super::{Call, Function};
use crate::cast::{CastMode, Caster};
use crate::errors::not_supported;
use crate::expression::Typed;
use crate::values::json::{parse_path, to_json};
use crate::values::{Value, json_text, variant};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("to_json").arguments(1..=1).planned_by(|call| match (call.type_of(0), call.zone()) {
            (kind, zone) if kind.is_nested() || kind == Variant => {
                call.try_by_row(Text, move |row| Ok(to_json(&row[0], &kind, zone)?.into()))
            }
            _ => Err(call.unexpected(0, "a STRUCT, an ARRAY, a MAP or a VARIANT")),
        }),
        Function::named("get_json_object").arguments(2..=2).planned_by(|call| {
            if call.constant(1)?.text().contains('*') {
                return Err(not_supported("a wildcard in the path of get_json_object"));
            }
            call.cast(&[Text])?.by_row_or_null(Text, |row| json_text::extract(row[0].text(), row[1].text()))
        }),
        Function::named("parse_json")
            .takes([Text])
            .returns(Variant)
            .try_by_row(|row| variant::from_json(row[0].text())),
        Function::named("variant_get").arguments(2..=3).planned_by(|call| variant_get(call, CastMode::Explicit)),
        Function::named("try_variant_get").arguments(2..=3).planned_by(|call| variant_get(call, CastMode::Try)),
        Function::named("is_variant_null").arguments(1..=1).planned_by(|call| {
            let is_null = |row: &[Value]| Ok((!row[0].is_null() && variant::Variant::of(&row[0]).is_null()?).into());
            Ok(call.cast(&[Variant])?.by_row_with_nulls(Boolean, is_null)?.nullable_if(false))
        }),
    ]
}

fn variant_get(call: Call, mode: CastMode) -> Result<Typed> {
    let call = call.or_default(2, Typed::string("variant")).cast(&[Variant, Text])?;
    let result: DataType = siltstone_sql::parse_data_type(call.constant(2)?.text())?;
    let caster = Caster { mode, zone: call.zone() };
    let found = call.try_by_row(result.clone(), move |row| {
        let path = parse_path(row[1].text());
        let path = path
            .ok_or_else(|| Error::new(Class::INVALID_VARIANT_GET_PATH, format!("'{}' is not a path", row[1].text())))?;
        variant::Variant::of(&row[0]).at(&path)?.map_or(Ok(Value::Null), |part| caster.cast_variant(part, &result))
    });
    Ok(found?.nullable_if(true))
}
