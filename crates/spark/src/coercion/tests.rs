//! The expected types follow the recorded cases, and Spark's `AnsiTypeCoercion` and `Cast.forceNullable`.

use siltstone_rules::DataType;
use siltstone_sql::parse_data_type;

use super::{casts_implicitly, common_type, compared_type, is_orderable, may_become_null};
use crate::context::Context;

fn parsed(text: &str) -> DataType {
    parse_data_type(text).unwrap()
}

#[test]
fn two_types_meet_in_one_whichever_comes_first() {
    let cases = [
        ("void", "array<int>", Some("array<int>")),
        ("tinyint", "smallint", Some("smallint")),
        ("int", "bigint", Some("bigint")),
        ("float", "float", Some("float")),
        ("tinyint", "float", Some("double")),
        ("bigint", "float", Some("double")),
        ("decimal(5,2)", "float", Some("double")),
        ("int", "decimal(2,1)", Some("decimal(11,1)")),
        ("bigint", "decimal(5,0)", Some("decimal(20,0)")),
        ("decimal(5,1)", "decimal(4,3)", Some("decimal(7,3)")),
        ("decimal(38,0)", "decimal(1,1)", Some("decimal(38,0)")),
        ("decimal(30,0)", "decimal(20,20)", Some("decimal(38,8)")),
        ("date", "timestamp_ntz", Some("timestamp_ntz")),
        ("date", "timestamp", Some("timestamp")),
        ("timestamp_ntz", "timestamp", Some("timestamp")),
        ("interval day", "interval minute", Some("interval day to minute")),
        ("string", "tinyint", Some("bigint")),
        ("string", "float", Some("double")),
        ("string", "decimal(5,2)", Some("double")),
        ("string", "boolean", Some("boolean")),
        ("string", "date", Some("date")),
        ("string", "binary", Some("binary")),
        ("array<int>", "array<string>", Some("array<bigint>")),
        ("map<int, date>", "map<bigint, timestamp>", Some("map<bigint, timestamp>")),
        ("struct<a: int, b: void>", "struct<a: double, b: date>", Some("struct<a: double, b: date>")),
        ("int", "boolean", None),
        ("int", "date", None),
        ("bigint", "timestamp", None),
        ("interval year", "interval day", None),
        ("string", "interval day", None),
        ("string", "array<string>", None),
        ("array<int>", "array<boolean>", None),
        ("map<string, int>", "map<int, int>", None),
        ("struct<a: int>", "struct<b: int>", None),
        ("struct<a: int>", "struct<a: int, b: int>", None),
    ];
    for (left, right, common) in cases {
        for (left, right) in [(left, right), (right, left)] {
            assert_eq!(
                common_type(&parsed(left), &parsed(right), &Context::default()),
                common.map(parsed),
                "{left} and {right}"
            );
        }
    }
}

#[test]
fn without_ansi_text_wins_in_a_column_and_gives_way_in_a_comparison() {
    let cases = [
        ("string", "tinyint", Some("string"), Some("tinyint")),
        ("string", "float", Some("string"), Some("float")),
        ("string", "decimal(5,2)", Some("string"), Some("double")),
        ("string", "date", Some("string"), Some("date")),
        ("string", "boolean", None, Some("boolean")),
        ("string", "interval day", Some("string"), None),
        ("array<string>", "array<int>", Some("array<string>"), None),
        ("bigint", "float", Some("float"), Some("float")),
    ];
    let context = Context::default().with_ansi(false);
    for (left, right, common, compared) in cases {
        for (left, right) in [(parsed(left), parsed(right)), (parsed(right), parsed(left))] {
            assert_eq!(common_type(&left, &right, &context), common.map(parsed), "{left} and {right}");
            assert_eq!(compared_type(&left, &right, &context), compared.map(parsed), "{left} and {right}");
        }
    }
}

#[test]
fn a_part_may_be_null_if_its_cast_is_nullable() {
    let containers: [fn(DataType, bool) -> DataType; 3] = [
        |element, contains_null| DataType::Array { element: Box::new(element), contains_null },
        |value, value_contains_null| DataType::Map {
            key: Box::new(DataType::Date),
            value: Box::new(value),
            value_contains_null,
        },
        |field, nullable| parsed(&format!("struct<a: {field}{}>", if nullable { "" } else { " not null" })),
    ];
    let cases = [
        (("int", false), ("bigint", false), ("bigint", false)),
        (("int", true), ("bigint", false), ("bigint", true)),
        (("int", false), ("string", false), ("bigint", true)),
    ];
    for container in containers {
        for (left, right, common) in cases {
            let [left, right, common] = [left, right, common].map(|(part, nullable)| container(parsed(part), nullable));
            assert_eq!(common_type(&left, &right, &Context::default()), Some(common));
        }
    }
}

#[test]
fn which_casts_are_nullable() {
    let cases = [
        ("string", "int", true),
        ("string", "binary", false),
        ("double", "string", false),
        ("double", "bigint", true),
        ("bigint", "int", false),
        ("int", "decimal(10,0)", false),
        ("int", "decimal(10,1)", true),
        ("decimal(5,2)", "decimal(4,1)", true),
        ("decimal(5,2)", "decimal(5,1)", false),
        ("boolean", "decimal(1,0)", false),
        ("boolean", "decimal(1,1)", true),
        ("timestamp", "int", true),
        ("timestamp", "bigint", false),
        ("variant", "string", true),
    ];
    for (from, to, is_nullable) in cases {
        assert_eq!(may_become_null(&parsed(from), &parsed(to)), is_nullable, "{from} to {to}");
    }
}

#[test]
fn what_a_function_takes_without_a_cast() {
    let cases = [
        ("string", "int", true),
        ("string", "timestamp", true),
        ("int", "string", true),
        ("double", "int", true),
        ("timestamp", "date", true),
        ("void", "map<int, int>", true),
        ("boolean", "int", false),
        ("int", "timestamp", false),
        ("array<int>", "string", false),
        ("string", "array<string>", false),
    ];
    for (from, to, is_taken) in cases {
        assert_eq!(casts_implicitly(&parsed(from), &parsed(to), &Context::default()), is_taken, "{from} to {to}");
    }
}

#[test]
fn maps_and_variants_have_no_order_at_any_depth() {
    let cases = [
        ("struct<a: array<binary>>", true),
        ("interval day", true),
        ("array<map<int, int>>", false),
        ("variant", false),
    ];
    for (data_type, has_order) in cases {
        assert_eq!(is_orderable(&parsed(data_type)), has_order, "{data_type}");
    }
}
