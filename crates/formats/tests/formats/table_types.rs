//! A load into an existing table parses by the table's types, and rescues what does not fit.

use siltstone_formats::NewFields;
use siltstone_formats::TextFormat::{Csv, Json};
use siltstone_rules::DataType::{self, *};

use crate::support::{assert_says, load, schema, spark};

const MONEY: DataType = Decimal { precision: 5, scale: 2 };

/// The value that a JSON token becomes, if it fits.
fn parsed(token: &str, data_type: DataType) -> Option<std::string::String> {
    let read = load(Json).table(schema([("v", data_type)])).setting_aside().of(format!("{{\"v\":{token}}}"));
    read.rows().first().map(|row| row[5..row.len() - 1].to_owned())
}

#[test]
fn a_value_fits_if_the_type_holds_it_exactly() {
    let cases = [
        ("12", Integer, "12"),
        ("12", Double, "12.0"),
        ("12.0", Byte, "12"),
        ("1e3", Short, "1000"),
        ("\"12\"", Long, "12"),
        ("12.50", String, "\"12.50\""),
        ("{\"a\": [1]}", String, r#""{\"a\":[1]}""#),
        ("999.990", MONEY, "999.99"),
        ("0.1", Float, "0.1"),
        ("0.10000000149011612", Float, "0.1"),
        ("0.10000000000000001", Double, "0.1"),
        ("-0.00000000000000000000", Double, "-0.0"),
        ("\"true\"", Boolean, "true"),
        ("\"2025-03-04 00:00:00\"", Date, "\"2025-03-04\""),
        ("\"2025-03-04T10:00:00+02:00\"", Timestamp, "\"2025-03-04T08:00:00Z\""),
        ("\"4 Mar 2025 1:05 PM\"", TimestampNtz, "\"2025-03-04T13:05:00\""),
        ("\"AP8=\"", Binary, "\"AP8=\""),
    ];
    for (token, data_type, expected) in cases {
        assert_eq!(parsed(token, data_type).as_deref(), Some(expected), "{token}");
    }
}

#[test]
fn a_value_that_would_change_does_not_fit() {
    let cases = [
        ("12.5", Integer),
        ("128", Byte),
        ("9223372036854775808", Long),
        ("\"007\"", Integer),
        ("\"\"", Integer),
        ("true", Integer),
        ("9007199254740993", Double),
        ("16777217", Float),
        ("9007199254740993.0", Double),
        ("1.23456789012", Float),
        ("1e39", Float),
        ("1e999", Double),
        ("1e-999", Double),
        ("1.005", MONEY),
        ("1000", MONEY),
        ("NaN", MONEY),
        ("1", Boolean),
        ("\"2025-03-04 10:00\"", Date),
        ("\"2025-02-30\"", Date),
        ("\"2025-03-04T10:00:00Z\"", TimestampNtz),
        ("1741082400", Timestamp),
        ("1", DataType::array(Integer)),
    ];
    for (token, data_type) in cases {
        assert_eq!(parsed(token, data_type), None, "{token}");
    }
}

#[test]
fn csv_goes_by_name_and_keeps_text_as_it_is() {
    let table = schema([("Code", String), ("n", Double), ("ok", Boolean), ("absent", Date)]);
    let read = load(Csv).table(table).of(" N ,OK,code\n12,yes,007\n,0,\"1,234\"\n");
    assert_eq!(read.rows(), [r#"{"n":12.0,"ok":true,"Code":"007"}"#, r#"{"n":null,"ok":false,"Code":"1,234"}"#]);
}

#[test]
fn a_misfit_is_named_with_file_line_column_and_value() {
    let refusal = load(Csv).table(schema([("id", Integer), ("n", Integer)])).refusal("id,n\n1,2\n3,many\n");
    assert_says(&refusal, &["input, line 3, column n: \"many\" is not a value of type INT", "rescuedDataColumn"]);
}

#[test]
fn misfits_are_rescued_at_any_depth() {
    let at = Struct(schema([("ports", DataType::array(Integer)), ("by", DataType::map(Integer, Boolean))]));
    let read = load(Json)
        .table(schema([("id", Long), ("at", at)]))
        .option("rescuedDataColumn", "_rescued")
        .new_fields(NewFields::Rescue)
        .of(r#"{"id":"A-17","at":{"ports":[80,"x"],"by":{"1":true,"k":false},"os":"bsd"},"new":12.50,"gone":null}
               {"id":2}"#);
    let rows: Vec<serde_json::Value> = read.rows().iter().map(|row| serde_json::from_str(row).unwrap()).collect();
    assert_eq!(rows[0]["at"].to_string(), r#"{"ports":[80,null],"by":{"1":true}}"#);
    let rescued = r#"{"id":"A-17","at.ports[1]":"x","at.by.k":false,"at.os":"bsd","new":12.50,"_file_path":"input"}"#;
    assert_eq!(rows[0]["_rescued"], rescued);
    assert!(rows[1]["_rescued"].is_null());
}

#[test]
fn nanoseconds_are_cut_only_on_request() {
    let (read, file) = (load(Csv).table(schema([("at", Timestamp)])), "at\n2025-03-04 10:00:00.123456789\n");
    assert_says(&read.refusal(file), &["line 2", "truncateNanoseconds=true"]);
    assert_eq!(read.option("truncateNanoseconds", "true").of(file).rows(), [r#"{"at":"2025-03-04T10:00:00.123456Z"}"#]);
}

#[test]
fn a_load_has_no_permissive_mode() {
    assert_says(&load(Csv).option("mode", "permissive").refusal("a\n1\n"), &["rescuedDataColumn"]);
}

#[test]
fn a_time_without_an_offset_is_in_the_zone() {
    let read = load(Csv).table(schema([("at", Timestamp)])).option("timeZone", "Europe/Berlin");
    let rows = read.of("at\n2025-03-30 03:30:00\n2025-10-26 02:30:00\n").rows();
    assert_eq!(rows, [r#"{"at":"2025-03-30T01:30:00Z"}"#, r#"{"at":"2025-10-26T00:30:00Z"}"#]);
    // Spark's reader moves a time that the clocks skip, where a load refuses it.
    let read = spark(Csv).table(schema([("at", Timestamp)])).option("timeZone", "Europe/Berlin");
    assert_eq!(read.of("2025-03-30 02:30:00\n").rows(), rows[..1]);
}
