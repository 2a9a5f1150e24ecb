//! Functions of variants.

use siltstone_rules::DataType::{self, Boolean, Integer, String as Text, Variant};
use siltstone_rules::{Class, Error, Result, StructField, StructType};

use super::aggregates::Aggregation;
use super::{Call, Function};
use crate::cast::{CastMode, Caster, can_cast};
use crate::expression::Typed;
use crate::records::inferred::{merged, type_of_variant, type_text};
use crate::values::json::{Step, parse_path};
use crate::values::variant::{Content, Nested};
use crate::values::{Value, variant};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("parse_json").arguments(1..=1).planned_by(|call| {
            call.ensure_text(0)?;
            call.cast(&[Text])?.try_by_row(Variant, |row| variant::from_json(row[0].text()))
        }),
        Function::named("variant_get").arguments(2..=3).planned_by(|call| variant_get(call, CastMode::Explicit)),
        // `value:path`. The last argument only names the result.
        Function::named(":").arguments(3..=3).planned_by(|call| call.apply("variant_get", call.arguments[..2].into())),
        Function::named("try_variant_get").arguments(2..=3).planned_by(|call| variant_get(call, CastMode::Try)),
        Function::named("is_variant_null").arguments(1..=1).planned_by(|call| {
            let is_null = |row: &[Value]| Ok((!row[0].is_null() && variant::Variant::of(&row[0]).is_null()?).into());
            Ok(of_variant(call)?.by_row_with_nulls(Boolean, is_null)?.nullable_if(false))
        }),
        Function::named("is_valid_variant").arguments(1..=1).planned_by(|call| {
            of_variant(call)?.by_row(Boolean, |row| type_of_variant(variant::Variant::of(&row[0])).is_ok())
        }),
        Function::named("to_variant_object").arguments(1..=1).planned_by(to_variant_object),
        Function::named("schema_of_variant").arguments(1..=1).planned_by(|call| {
            of_variant(call)?
                .try_by_row(Text, |row| Ok(type_text(&type_of_variant(variant::Variant::of(&row[0]))?, OBJECT).into()))
        }),
        Function::named("schema_of_variant_agg").arguments(1..=1).aggregate(|all, call| {
            let call = of_variant(call)?;
            let types = Aggregation { distinct: true, ..all }
                .gather(call.apply("#type of variant", call.arguments.clone())?)?;
            call.apply("#merged types", vec![types])
        }),
        Function::named("#type of variant")
            .takes([Variant])
            .returns(Text)
            .try_by_row(|row| Ok(type_of_variant(variant::Variant::of(&row[0]))?.to_json_value().to_string().into())),
        Function::named("#merged types").takes([DataType::array(Text)]).planned_by(|call| {
            let merged_text = call.by_row_with_nulls(Text, |row| {
                let mut types =
                    row[0].items().iter().filter(|json| !json.is_null()).map(|json| serde_json::from_str(json.text()));
                let all = types.try_fold(DataType::Null, |all, next| next.map(|next| merged(all, next, &Variant)));
                Ok(type_text(&all.map_err(Error::wrap)?, OBJECT).into())
            });
            Ok(merged_text?.nullable_if(false))
        }),
        Function::named("#parts of variant").arguments(1..=1).planned_by(|call| {
            let columns =
                [("pos", Integer), ("key", Text), ("value", Variant)].map(|(name, kind)| StructField::new(name, kind));
            of_variant(call)?
                .try_by_row(DataType::array(DataType::Struct(StructType::new(columns))), |row| parts(&row[0]))
        }),
    ]
}

/// What Spark calls a struct in the type of a variant.
const OBJECT: &str = "OBJECT";

fn of_variant(call: Call) -> Result<Call> {
    match call.type_of(0) {
        Variant | DataType::Null => call.cast_one(0, &Variant),
        _ => Err(call.unexpected(0, Variant)),
    }
}

fn parts(whole: &Value) -> Result<Value> {
    let parts: Vec<(Option<String>, _)> = match variant::Variant::of(whole).content()? {
        Content::Leaf(..) => Vec::new(),
        Content::Array(items) => items.into_iter().map(|item| (None, item)).collect(),
        Content::Object(members) => members.into_iter().map(|(key, member)| (Some(key), member)).collect(),
    };
    let rows = parts.into_iter().enumerate();
    rows.map(|(at, (key, part))| Ok(Value::List(vec![Value::count(at), key.into(), variant::encode(part)?]))).collect()
}

fn to_variant_object(call: Call) -> Result<Typed> {
    let kind = call.type_of(0);
    let is_unfit = |inner: &DataType| match inner {
        DataType::Map { key, .. } => !key.is_string(),
        DataType::Array { .. } | DataType::Struct(_) => false,
        leaf => !can_cast(leaf, &Variant),
    };
    if !kind.is_nested() || kind.contains(&is_unfit) {
        let message = format!("to_variant_object takes a STRUCT, an ARRAY or a MAP with keys of text, and got {kind}");
        return Err(Error::new(Class::DATATYPE_MISMATCH__CAST_WITHOUT_SUGGESTION, message));
    }
    call.try_by_row(Variant, move |row| variant::encode((&row[0], &kind)))
}

fn variant_get(call: Call, mode: CastMode) -> Result<Typed> {
    call.ensure_text(1)?;
    let call = of_variant(call)?.or_default(2, Typed::string("variant")).cast(&[Variant, Text])?;
    let result: DataType = siltstone_sql::parse_data_type(call.constant(2)?.text())?;
    let caster = Caster { mode, zone: call.zone() };
    let found = call.try_by_row(result.clone(), move |row| {
        let path = parse_path(row[1].text()).filter(|path| !path.iter().any(|step| matches!(step, Step::Each)));
        let path = path
            .ok_or_else(|| Error::new(Class::INVALID_VARIANT_GET_PATH, format!("'{}' is not a path", row[1].text())))?;
        variant::Variant::of(&row[0]).at(&path)?.map_or(Ok(Value::Null), |part| caster.cast_variant(part, &result))
    });
    Ok(found?.nullable_if(true))
}
