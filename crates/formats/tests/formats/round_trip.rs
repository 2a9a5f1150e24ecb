//! What is written as CSV or JSON loads back unchanged, and is safe on a terminal.

use std::sync::Arc;

use arrow::array::StringArray;
use bytes::Bytes;
use siltstone_formats::TextFormat::{Csv, Json};
use siltstone_formats::output::{terminal_cells, write_csv, write_csv_header};
use siltstone_formats::{Profile, ReadOptions, Refit};
use siltstone_rules::DataType::{self, *};
use siltstone_rules::{Options, StructType, Warnings};

use crate::support::{load, schema};

const ROWS: [&str; 3] = [
    r#"{"s":"a,\"b\"\r\n\u001b[0m ","b":"AP8=","f":0.1,"x":"NaN","m":-1234567890123456.780,"d":"0001-01-01","t":"+10000-01-01T00:00:00.000001Z","n":"1969-12-31T23:59:59.999999","in":[{"k":{"1.234":[null,""]}},null]}"#,
    r#"{"s":"","b":"","f":"-Infinity","x":1.234,"m":1.234,"d":null,"t":null,"n":null,"in":[]}"#,
    r#"{"s":null,"b":null,"f":null,"x":null,"m":null,"d":null,"t":null,"n":null,"in":null}"#,
];

fn every_type() -> StructType {
    let inner = DataType::array(Struct(schema([("k", DataType::map(Double, DataType::array(String)))])));
    let money = Decimal { precision: 20, scale: 3 };
    schema([
        ("s", String),
        ("b", Binary),
        ("f", Float),
        ("x", Double),
        ("m", money),
        ("d", Date),
        ("t", Timestamp),
        ("n", TimestampNtz),
        ("in", inner),
    ])
}

#[test]
fn every_type_survives_json_and_csv() {
    let from_json = load(Json).table(every_type()).of(ROWS.join("\n"));
    assert_eq!(from_json.rows(), ROWS);
    let mut text = Vec::new();
    write_csv_header(&from_json.batches[0].schema(), &mut text).unwrap();
    write_csv(&from_json.batches[0], &mut text).unwrap();
    assert_eq!(load(Csv).table(every_type()).of(text).batches, from_json.batches);
}

#[test]
fn a_terminal_gets_no_control_characters() {
    let column = StringArray::from(vec![Some("a\u{1b}[2J\n\u{202e}b"), None]);
    assert_eq!(terminal_cells(&column).unwrap(), [r"a\u{1b}[2J\n\u{202e}b", "NULL"]);
}

#[test]
fn typed_rows_are_rescued_like_text() {
    let source = load(Json).of(r#"{"id":1,"n":12.0,"new":true} {"id":2,"n":12.5}"#);
    let given: Options = [("rescuedDataColumn", "_r")].into_iter().collect();
    let options = Arc::new(ReadOptions::new(Json, Profile::Load, &given, "UTC", &Warnings::default()).unwrap());
    let target = || schema([("id", Long), ("n", Integer), ("_r", String)]);
    let fitted =
        Refit::new("p", &source.schema, &target(), options).unwrap().apply(&source.batches[0], &[1, 2]).unwrap();
    let expected = r#"{"id":1,"n":12,"_r":{"new":true,"_file_path":"p"}} {"id":2,"_r":{"n":12.5,"_file_path":"p"}}"#;
    assert_eq!(fitted.batch, load(Json).table(target()).of(Bytes::from(expected)).batches[0]);
}
