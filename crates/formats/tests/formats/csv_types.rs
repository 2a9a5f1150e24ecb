//! A CSV column is a number or a date only where its values plainly are.

use siltstone_formats::TextFormat::Csv;
use siltstone_rules::DataType::{self, Double, Integer};

use crate::support::{assert_says, load, schema};

/// The first value of the column `v`, as JSON.
fn first(file: &str) -> String {
    let read = load(Csv).attempt(file).unwrap_or_else(|error| panic!("{file:?}: {error}"));
    serde_json::from_str::<serde_json::Value>(&read.rows()[0]).unwrap()["v"].to_string()
}

#[test]
fn codes_lists_and_addresses_are_text() {
    let cases = [
        ("v\n47E0123\n1.5\n", "47E0123"),
        ("v\n12E3\n55\n", "12E3"),
        ("v,price\n\"1,2\",1.5\n", "1,2"),
        ("v;price\n1,2;1.5\n", "1,2"),
        ("v,n\n\"1,2\",1\n", "1,2"),
        ("v\n1,2\n3,14\n", "1,2"),
        ("v,n\n\"101,102,103\",1\n", "101,102,103"),
        ("v;price\n10.100.100.200;1.234,5\n", "10.100.100.200"),
        ("v;price\n612.345.678;12,5\n", "612.345.678"),
        ("v;price\n1.100.200;12,5\n", "1.100.200"),
        ("v\n2024.1.5\n", "2024.1.5"),
        ("v\n1234-5-6\n", "1234-5-6"),
        ("v\n13-12-4711\n", "13-12-4711"),
    ];
    for (file, text) in cases {
        assert_eq!(first(file), format!("\"{text}\""), "{file:?}");
    }
}

#[test]
fn plain_numbers_are_numbers() {
    let cases = [
        ("v\n1e-05\n", "0.00001"),
        ("v\n1.2E+03\n", "1200.0"),
        ("v\n1e3\n0.5\n", "1000.0"),
        ("v;n\n1,2;1\n", "1.2"),
        ("v,n\n\"1.234,5\",1\n", "1234.5"),
        ("v,n\n\"1,234,567\",1\n", "1234567"),
        ("v;price\n1.234.567;1.234,5\n", "1234567"),
        ("v;price\n1.200;1.234,5\n", "1200"),
        ("v,ids\n1.234,\"1,2\"\n", "1.234"),
    ];
    for (file, number) in cases {
        assert_eq!(first(file).parse::<f64>().ok(), number.parse().ok(), "{file:?}");
    }
}

#[test]
fn an_option_or_the_table_makes_numbers_of_them() {
    let file = "v,n\n\"1,2\",1\n";
    assert_says(&load(Csv).of(file).warnings[0], &["column v", "decimalSeparator=,"]);
    assert_eq!(load(Csv).option("decimalSeparator", ",").of(file).rows(), [r#"{"v":1.2,"n":1}"#]);
    let typed = load(Csv).table(schema([("v", Double), ("n", Integer)]));
    assert_eq!(typed.of(file).rows(), [r#"{"v":1.2,"n":1}"#]);
    assert_eq!(typed.of("v,n\n0.5,\"1,200\"\n").rows(), [r#"{"v":0.5,"n":1200}"#]);
    assert_says(&typed.refusal("v,w\n\"1,2\",1.5\n"), &["line 2", "1,2"]);
}

#[test]
fn a_code_fits_no_column_of_numbers() {
    for code in ["47E0123", "192.168.100.200"] {
        assert_says(&load(Csv).table(schema([("v", Double)])).refusal(format!("v\n{code}\n")), &[code, "line 2"]);
    }
}

#[test]
fn text_proves_nothing_about_other_columns() {
    assert_says(&load(Csv).refusal("v;note\n1,234;1,5\n2,345;a\n3,456;b\n"), &["decimalSeparator"]);
    assert_says(&load(Csv).refusal("v,note\n03/04/2025,14/03/2025\n,a\n,b\n"), &["dateFormat"]);
    assert_says(&load(Csv).refusal("v,ids\n\"1,234\",\"1,2\"\n"), &["decimalSeparator"]);
    let typed = load(Csv).table(schema([("v", Double), ("version", DataType::String)]));
    assert_eq!(typed.of("v;version\n1,5;1.10\n").rows(), [r#"{"v":1.5,"version":"1.10"}"#]);
}

#[test]
fn an_empty_column_waits_for_a_value() {
    let read = load(Csv).of("id,note\n1,\n");
    assert_eq!((read.types().as_str(), &read.left_out[..]), ("id:bigint", &["note".to_owned()][..]));
}

#[test]
fn one_number_in_two_spellings_could_be_two_versions() {
    let file = "v\n1.1\n1.9\n1.10\n";
    assert_eq!(load(Csv).of(file).types(), "v:string");
    assert_eq!(load(Csv).option("decimalSeparator", ".").of(file).types(), "v:double");
    assert_eq!(load(Csv).of("v\n1.1\n2.10\n").types(), "v:double");
}

#[test]
fn a_time_that_the_clocks_skip_is_not_shifted() {
    let read = load(Csv).option("timeZone", "Europe/Vienna");
    assert_says(&read.refusal("v\n2025-03-30 02:30:00\n"), &["line 2", "clocks skip"]);
    assert_eq!(read.of("v\n2025-03-30 03:30:00\n").rows(), [r#"{"v":"2025-03-30T01:30:00Z"}"#]);
}
