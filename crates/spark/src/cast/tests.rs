//! The expected answers follow the recorded cases, and Spark's `Cast`.

use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{Class, DataType};
use siltstone_sql::parse_data_type;

use super::{CastMode, Caster, can_assign, can_cast, convert};
use crate::time::Zone;
use crate::values::text::to_text;
use crate::values::{Reader, Value, build_array};

const MALFORMED: Result<&str, Class> = Err(Class::CAST_INVALID_INPUT);
const OVERFLOW: Result<&str, Class> = Err(Class::CAST_OVERFLOW);
const TOO_MANY_DIGITS: Result<&str, Class> = Err(Class::NUMERIC_VALUE_OUT_OF_RANGE__WITH_SUGGESTION);

fn parsed(text: &str) -> DataType {
    parse_data_type(text).unwrap()
}

/// `A` is a cast that an assignment makes, `c` one that only CAST makes, and `.` none.
fn mark(from: &str, to: &str) -> char {
    match (can_assign(&parsed(from), &parsed(to)), can_cast(&parsed(from), &parsed(to))) {
        (true, true) => 'A',
        (false, true) => 'c',
        (false, false) => '.',
        (true, false) => '?',
    }
}

#[test]
fn which_casts_exist_between_plain_types() {
    // The columns are the same types in the same order.
    #[rustfmt::skip]
    let rows = [
        ("void",           "A A A A A A A A A A A A A"),
        ("boolean",        ". A c c c A . . . . . . c"),
        ("int",            ". c A A A A . . c . c c c"),
        ("decimal(5,2)",   ". c A A A A . . c . c c c"),
        ("double",         ". c A A A A . . c . . . c"),
        ("string",         ". c c c c A c c c c c c c"),
        ("binary",         ". . . . . A A . . . . . c"),
        ("date",           ". . . . . A . A A A . . c"),
        ("timestamp",      ". . c c c A . A A A . . c"),
        ("timestamp_ntz",  ". . . . . A . A A A . . c"),
        ("interval month", ". . c c . A . . . . A . ."),
        ("interval day",   ". . c c . A . . . . . A ."),
        ("variant",        ". c c c c A c c c c . . A"),
    ];
    for (from, marks) in rows {
        assert_eq!(rows.map(|(to, _)| mark(from, to).to_string()).join(" "), marks, "from {from}");
    }
}

#[test]
fn which_casts_exist_between_nested_types() {
    let cases = [
        ("array<int>", "array<double>", 'A'),
        ("array<string>", "array<int>", 'c'),
        ("array<date>", "array<int>", '.'),
        ("map<int, date>", "map<string, timestamp>", 'A'),
        ("map<string, int>", "map<int, int>", 'c'),
        ("struct<a: int>", "struct<b: bigint>", 'A'),
        ("struct<a: int>", "struct<a: int, b: int>", '.'),
        ("array<int>", "string", 'c'),
        ("string", "array<string>", '.'),
        ("int", "array<int>", '.'),
        ("array<int>", "variant", 'c'),
        ("struct<a: int>", "variant", '.'),
        ("variant", "struct<a: map<string, int>>", 'c'),
        ("variant", "map<int, int>", '.'),
    ];
    for (from, to, expected) in cases {
        assert_eq!(mark(from, to), expected, "{from} to {to}");
    }
}

/// A value's text, its type, the type that it is cast to, and the result's text.
type Case<'a> = (&'a str, &'a str, &'a str, Result<&'a str, Class>);

/// Casts each value alone and in an array.
#[track_caller]
fn check_in(zone: &str, mode: CastMode, cases: &[Case]) {
    let caster = Caster { mode, zone: Zone::parse(zone).unwrap() };
    for (text, from, to, expected) in cases {
        let (from, to) = (parsed(from), parsed(to));
        let value = caster.cast((*text).into(), &DataType::String, &from).unwrap();
        let array = build_array(vec![value.clone()], &to_arrow_type(&from)).unwrap();
        let in_array = convert(&array, &from, &to, caster).map(|cast| Reader::new(&cast).unwrap().get(0));
        for got in [caster.cast(value, &from, &to), in_array] {
            let got = got.map(|value| to_text(&value, &to, caster.zone).unwrap()).map_err(|error| error.condition());
            assert_eq!(got, expected.map(str::to_owned), "the {from} {text} to {to}");
        }
    }
}

#[track_caller]
fn check(cases: &[Case]) {
    check_in("UTC", CastMode::Explicit, cases);
}

#[test]
fn text_is_read() {
    let cases = [
        (" 12 ", "int", Ok("12")),
        ("+1", "tinyint", Ok("1")),
        ("1.0", "int", MALFORMED),
        ("", "int", MALFORMED),
        ("128", "tinyint", MALFORMED),
        ("1e2", "decimal(5,1)", Ok("100.0")),
        ("999.995", "decimal(5,2)", TOO_MANY_DIGITS),
        ("inf", "float", Ok("Infinity")),
        ("1d", "double", Ok("1.0")),
        ("Y", "boolean", Ok("true")),
        ("on", "boolean", MALFORMED),
        ("2024", "date", Ok("2024-01-01")),
        ("2024-01-02 junk", "date", Ok("2024-01-02")),
        ("+12345-01-01", "date", Ok("+12345-01-01")),
        ("24-01-02", "date", MALFORMED),
        ("2023-02-29", "date", MALFORMED),
        ("2024-01-02 3:4", "timestamp", Ok("2024-01-02 03:04:00")),
        ("2024-01-02T03:04:05.1234567Z", "timestamp", Ok("2024-01-02 03:04:05.123456")),
        ("2024-01-02 03:04:05 America/New_York", "timestamp", Ok("2024-01-02 08:04:05")),
        ("2024-01-02 03:04:05+02", "timestamp_ntz", Ok("2024-01-02 03:04:05")),
    ];
    check(&cases.map(|(text, to, expected)| (text, "string", to, expected)));
}

#[test]
fn numbers_are_written_as_java_writes_them() {
    check(&[
        ("1e7", "double", "string", Ok("1.0E7")),
        ("0.0001", "double", "string", Ok("1.0E-4")),
        ("-0.0", "double", "string", Ok("-0.0")),
        ("1234567", "float", "string", Ok("1234567.0")),
        ("1e-8", "decimal(8,8)", "string", Ok("0.00000001")),
    ]);
}

#[test]
fn an_integer_is_truncated_and_a_decimal_is_rounded_half_up() {
    check(&[
        ("-1.9", "double", "int", Ok("-1")),
        ("2147483647.9", "decimal(11,1)", "int", Ok("2147483647")),
        ("9.223372036854775807e18", "double", "bigint", Ok("9223372036854775807")),
        ("2147483648", "bigint", "int", OVERFLOW),
        ("-129", "int", "tinyint", OVERFLOW),
        ("NaN", "double", "int", OVERFLOW),
        ("-1.25", "decimal(3,2)", "decimal(2,1)", Ok("-1.3")),
        ("9.95", "decimal(3,2)", "decimal(2,1)", TOO_MANY_DIGITS),
        ("100", "int", "decimal(3,1)", TOO_MANY_DIGITS),
        ("NaN", "double", "decimal(5,0)", Ok("null")),
        ("1.1", "float", "double", Ok("1.100000023841858")),
        ("1.1", "float", "decimal(20,18)", Ok("1.100000023841858000")),
        ("1e300", "double", "float", Ok("Infinity")),
        ("2", "int", "boolean", Ok("true")),
        ("true", "boolean", "decimal(3,1)", Ok("1.0")),
    ]);
}

#[test]
fn times_count_seconds_and_follow_the_sessions_zone() {
    check(&[
        ("1.5", "decimal(2,1)", "timestamp", Ok("1970-01-01 00:00:01.5")),
        ("1969-12-31 23:59:59.5", "timestamp", "bigint", Ok("-1")),
        ("0001-01-01 00:00:00", "timestamp", "date", Ok("0001-01-01")),
        ("90", "interval minute", "int", Ok("90")),
    ]);
    check_in(
        "America/Los_Angeles",
        CastMode::Explicit,
        &[
            ("0", "int", "timestamp", Ok("1969-12-31 16:00:00")),
            ("2024-01-01 03:00:00Z", "timestamp", "date", Ok("2023-12-31")),
            ("2024-01-01", "date", "timestamp", Ok("2024-01-01 00:00:00")),
            ("2024-03-10 02:30:00", "timestamp_ntz", "timestamp", Ok("2024-03-10 03:30:00")),
        ],
    );
}

#[test]
fn the_mode_decides_what_becomes_of_a_value_that_does_not_fit() {
    let cases = [
        (CastMode::Try, Ok("null"), Ok("null")),
        (CastMode::Legacy, Ok("44"), Ok("null")),
        (CastMode::TableInsert, Err(Class::CAST_OVERFLOW_IN_TABLE_INSERT), MALFORMED),
        (CastMode::Assignment, Err(Class::DELTA_CAST_OVERFLOW_IN_TABLE_WRITE), MALFORMED),
    ];
    for (mode, too_large, malformed) in cases {
        check_in("UTC", mode, &[("300", "int", "tinyint", too_large), ("x", "string", "int", malformed)]);
    }
}

#[test]
fn a_variant_gives_back_what_it_was_given() {
    let caster = Caster { mode: CastMode::Explicit, zone: Zone::UTC };
    let cases = [
        ("boolean", "true"),
        ("bigint", "-129"),
        ("bigint", "-9223372036854775808"),
        ("float", "1.1"),
        ("double", "NaN"),
        ("decimal(10,2)", "-12345678.90"),
        ("decimal(38,38)", "0.00000000000000000000000000000000000001"),
        ("string", &"é".repeat(40)),
        ("binary", "abc"),
        ("date", "0001-01-01"),
        ("timestamp", "1969-12-31 23:59:59.999999"),
        ("timestamp_ntz", "9999-12-31 00:00:00"),
    ];
    for (data_type, text) in cases {
        let steps = [DataType::String, parsed(data_type), DataType::Variant, parsed(data_type), DataType::String];
        let back =
            steps.windows(2).fold(Value::from(text), |value, step| caster.cast(value, &step[0], &step[1]).unwrap());
        assert_eq!(back.text(), text);
    }
}
