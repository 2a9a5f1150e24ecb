//! The expected bytes follow Parquet's VariantEncoding.md, and the expected JSON the recorded cases.

use siltstone_rules::{Class, Result};

use super::{METADATA, VALUE, Variant, from_json};
use crate::time::Zone;
use crate::values::Value;
use crate::values::json::MAX_DEPTH;

const NO_KEYS: &[u8] = &[1, 0, 0];

fn json_of(variant: Result<Value>) -> Result<String, Class> {
    variant.and_then(|variant| Variant::of(&variant).to_json(Zone::UTC)).map_err(|error| error.condition())
}

fn stored(metadata: &[u8], value: &[u8]) -> Result<String, Class> {
    json_of(Ok(Value::pair(Value::Bytes(value.to_vec()), Value::Bytes(metadata.to_vec()))))
}

#[test]
fn json_comes_back_as_spark_spells_it() {
    let not_json = Err(Class::MALFORMED_RECORD_IN_PARSING);
    let cases = [
        (r#" {"b": 1.50, "a": [null, true, "\u00e9"]} "#, Ok(r#"{"a":[null,true,"é"],"b":1.5}"#)),
        (r#"{"b": {}, "": []}"#, Ok(r#"{"":[],"b":{}}"#)),
        ("[1e10, -0, 12345678901234567890.5]", Ok("[1.0E10,0,12345678901234567890.5]")),
        (r#"{"a": 1, "a": 2}"#, Err(Class::VARIANT_DUPLICATE_KEY)),
        ("[NaN]", not_json),
        ("[1,]", not_json),
        ("", not_json),
    ];
    for (text, expected) in cases {
        assert_eq!(json_of(from_json(text)), expected.map(str::to_owned), "{text}");
    }
}

#[test]
fn nesting_is_bounded() {
    let nested = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
    assert_eq!(json_of(from_json(&nested(MAX_DEPTH))), Ok(nested(MAX_DEPTH)));
    assert_eq!(json_of(from_json(&nested(MAX_DEPTH + 1))), Err(Class::SILTSTONE_LIMIT_EXCEEDED));
    let wrap = |inner: Vec<u8>, _| [&[7, 1, 0, 0][..], &(inner.len() as u16).to_le_bytes(), &inner].concat();
    assert_eq!(stored(NO_KEYS, &(0..1).fold(vec![0], wrap)).as_deref(), Ok("[null]"));
    assert_eq!(stored(NO_KEYS, &(0..5000).fold(vec![0], wrap)), Err(Class::MALFORMED_VARIANT));
}

#[test]
fn a_number_takes_its_narrowest_form() {
    let cases: [(&str, &[u8]); 5] = [
        ("-128", &[3 << 2, 0x80]),
        ("128", &[4 << 2, 0x80, 0]),
        ("32768", &[5 << 2, 0, 0x80, 0, 0]),
        ("1.50", &[8 << 2, 2, 150, 0, 0, 0]),
        ("0.0000000001", &[9 << 2, 10, 1, 0, 0, 0, 0, 0, 0, 0]),
    ];
    for (text, bytes) in cases {
        let variant = from_json(text).unwrap();
        assert_eq!((variant.item(METADATA).bytes(), variant.item(VALUE).bytes()), (NO_KEYS, bytes), "{text}");
    }
}

#[test]
fn keys_may_be_empty_or_in_javas_order() {
    assert_eq!(stored(&[1, 1, 0, 0], &[2, 1, 0, 0, 1, 0]).as_deref(), Ok(r#"{"":null}"#));
    let metadata = [&[1, 2, 0, 3, 7], "！😀".as_bytes()].concat();
    assert_eq!(stored(&metadata, &[2, 2, 1, 0, 1, 0, 2, 4, 8]).as_deref(), Ok(r#"{"😀":false,"！":true}"#));
}

#[test]
fn damage_is_an_error() {
    let cases: [(&[u8], &[u8]); 7] = [
        (NO_KEYS, &[]),
        (&[2, 0, 0], &[0]),
        (NO_KEYS, &[20 << 2, 1, 2]),
        (NO_KEYS, &[11 << 2, 0xFF, 0xFF, 0xFF, 0x7F]),
        (NO_KEYS, &[3, 1, 0, 9, 0]),
        (NO_KEYS, &[3, 2, 0, 0, 1, 0]),
        (NO_KEYS, &[2, 1, 0, 0, 1, 0]),
    ];
    for (metadata, value) in cases {
        assert_eq!(stored(metadata, value), Err(Class::MALFORMED_VARIANT), "{value:?}");
    }
}
