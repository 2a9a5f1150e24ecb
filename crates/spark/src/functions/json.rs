//! Functions of JSON text and of variants.

use siltstone_rules::DataType::{self, Boolean, String as Text, Variant};
use siltstone_rules::{Class, Error, Result};

use super::{Call, Entry};
use crate::cast::{CastMode, Caster};
use crate::errors::{not_supported, shortened};
use crate::typed::Typed;
use crate::values::json::{Document, parse_path};
use crate::values::{Value, json_text, variant};

pub(super) const FUNCTIONS: &[Entry] = &[
    ("to_json", 1, 1, |c| match (c.type_of(0), c.zone()) {
        (kind, zone) if kind.is_nested() || kind == Variant => {
            c.fallible(Text, move |v| Ok(Document::of_value(&v[0], &kind, zone)?.to_json(zone)?.into()))
        }
        _ => Err(c.unexpected(0, "a STRUCT, an ARRAY, a MAP or a VARIANT")),
    }),
    ("get_json_object", 2, 2, |c| {
        if c.constant(1)?.text().contains('*') {
            return Err(not_supported("a wildcard in the path of get_json_object"));
        }
        c.cast(&[Text])?.partial(Text, |v| json_text::extract(v[0].text(), v[1].text()))
    }),
    ("parse_json", 1, 1, |c| {
        c.cast(&[Text])?.fallible(Variant, |v| match Document::parse(v[0].text()) {
            Some(document) => variant::encode(&document),
            None => {
                Err(Error::new(Class::MALFORMED_RECORD_IN_PARSING, format!("'{}' is not JSON", shortened(v[0].text())))
                    .with_help("try_parse_json gives NULL for such text"))
            }
        })
    }),
    ("variant_get", 2, 3, |c| variant_get(c, CastMode::Explicit)),
    ("try_variant_get", 2, 3, |c| variant_get(c, CastMode::Try)),
    ("is_variant_null", 1, 1, |c| {
        let is_null = |v: &[Value]| {
            Ok((!v[0].is_null() && matches!(variant::decode(&v[0])?, Document::Leaf(Value::Null, _))).into())
        };
        Ok(c.cast(&[Variant])?.with_nulls(Boolean, is_null)?.nullable_if(false))
    }),
];

fn variant_get(c: Call, mode: CastMode) -> Result<Typed> {
    let c = c.or_default(2, Typed::string("variant")).cast(&[Variant, Text])?;
    let result: DataType = siltstone_sql::parse_data_type(c.constant(2)?.text())?;
    let caster = Caster { mode, zone: c.zone() };
    let found = c.fallible(result.clone(), move |v| {
        let path = parse_path(v[1].text());
        let path = path
            .ok_or_else(|| Error::new(Class::INVALID_VARIANT_GET_PATH, format!("'{}' is not a path", v[1].text())))?;
        variant::decode(&v[0])?.at(&path).map_or(Ok(Value::Null), |part| caster.cast_document(part, &result))
    });
    Ok(found?.nullable_if(true))
}
