//! JSON in its layouts, and what a load infers from it.

use siltstone_formats::TextFormat::Json;
use siltstone_rules::DataType;

use crate::support::{assert_says, load, schema};

const ROWS: [&str; 2] = [r#"{"id":1,"tags":["a\"]"],"at":{"x":1.5}}"#, r#"{"id":2,"tags":[],"at":null}"#];

#[test]
fn every_layout_gives_the_same_rows() {
    let values = ROWS.map(|row| serde_json::from_str::<serde_json::Value>(row).unwrap());
    let forms = [
        ROWS.join("\n"),
        format!("\u{feff}{}\r\n\r\n", ROWS.join("\r\n\r\n")),
        ROWS.concat(),
        format!("[{}]", ROWS.join(",")),
        format!("[{}]\n[{}]\n", ROWS[0], ROWS[1]),
        format!("{:#}", serde_json::Value::from(values.to_vec())),
        format!("{:#}\n{:#}\n", values[0], values[1]),
        format!("{}\n{}", ROWS[0], ROWS[1].replace("id", "ID")),
    ];
    for form in forms {
        assert_eq!(load(Json).of(&form).rows(), ROWS, "{form}");
    }
}

#[test]
fn records_are_found_wherever_a_block_ends() {
    let record = "{\"n\": -12.5e1, \"x\": NaN, \"t\": true,\n \"s\": \"é\\ud83d\\ude00\"}\n";
    for padding in 0..record.len() {
        let file = " ".repeat(256 * 1024 - padding) + &record.repeat(2);
        assert_eq!(load(Json).of(file).rows(), [r#"{"n":-125.0,"x":"NaN","t":true,"s":"é😀"}"#; 2], "{padding}");
    }
}

#[test]
fn inference_loses_no_digit() {
    let file = r#"{"n":12,"id":7,"big":18446744073709551616,"mixed":9007199254740993,"code":"007","x":NaN}
                  {"n":12.5,"id":"A-17","big":1,"mixed":0.5,"code":"8","x":-Infinity}"#;
    let read = load(Json).of(file);
    assert_eq!(read.types(), "n:double,id:string,big:decimal(38,0),mixed:decimal(38,1),code:string,x:double");
    let first = r#"{"n":12.0,"id":"7","big":18446744073709551616,"mixed":9007199254740993.0,"code":"007","x":"NaN"}"#;
    assert_eq!(read.rows()[0], first);
}

#[test]
fn a_field_without_a_value_waits_for_one() {
    let file = r#"{"id":1,"coupon":null,"tags":[],"at":{"x":1,"y":null},"extra":{"z":null}}"#;
    let read = load(Json).of(file);
    assert_eq!(read.types(), "id:bigint,at:struct<x:bigint>");
    assert_eq!(read.left_out, ["coupon", "tags", "at.y", "extra"]);
}

#[test]
fn other_rows_settle_the_order_of_day_and_month() {
    let inner = DataType::array(DataType::Struct(schema([("us", DataType::Date)])));
    let read = load(Json).table(schema([("eu", DataType::Date), ("in", inner)]));
    let doubtful = r#"{"eu":"03/04/2024","in":[{"us":"03/04/2024"}]}"#;
    assert_says(&read.refusal(doubtful), &["line 1", "dateFormat=dd/MM/yyyy"]);
    let settled = |proof: &str| read.of(format!("{doubtful}\n{proof}")).rows().remove(0);
    assert_eq!(settled(r#"{"eu":"14/03/2024"}"#), r#"{"eu":"2024-04-03","in":[{"us":"2024-04-03"}]}"#);
    let both = r#"{"eu":"14/03/2024","in":[{"us":"03/14/2024"}]}"#;
    assert_eq!(settled(both), r#"{"eu":"2024-04-03","in":[{"us":"2024-03-04"}]}"#);
}

#[test]
fn bare_words_are_read_anywhere_in_a_long_record() {
    for padding in 200..300 {
        let file = format!(r#"{{"x":NaN,"p":"{}","y":-Infinity,"z":NaN}}"#, "a".repeat(padding));
        assert_says(&load(Json).of(file).rows()[0], &[r#""y":"-Infinity","z":"NaN""#]);
    }
}

#[test]
fn bare_nan_is_a_number_and_changes_no_text() {
    let padding = "a".repeat(5000);
    let read = load(Json).of(format!(r#"{{"x":NaN,"s":"NaN\tInfinity","p":"{padding}","NaN":[-Infinity]}}"#));
    assert_eq!(read.rows(), [format!(r#"{{"x":"NaN","s":"NaN\tInfinity","p":"{padding}","NaN":["-Infinity"]}}"#)]);
    for broken in [r#"{"x":NaN1}"#, r#"{"x":NaN,"y":1NaN}"#, "{'x':1}", r#"{"x":None}"#] {
        assert_says(&load(Json).refusal(broken), &["line 1", "not JSON"]);
    }
}

#[test]
fn a_bad_line_is_named_or_set_aside() {
    let file = "{\"id\":1}\n{\"id\":2,\n{\"id\":3}\n[INFO] done\n42\n{\"id\":\"open}\n{'id':6\n{\"id\":4}\n{\"id\":";
    assert_says(&load(Json).refusal(file), &["input, line 2", "quarantineTable"]);
    let read = load(Json).setting_aside().of(file);
    assert_eq!(read.rows(), [r#"{"id":1}"#, r#"{"id":3}"#, r#"{"id":4}"#]);
    assert_eq!(read.rejected.iter().map(|bad| bad.line).collect::<Vec<_>>(), [2, 4, 5, 6, 7, 9]);
}

#[test]
fn a_broken_array_is_refused_whole() {
    let read = load(Json).setting_aside();
    assert_says(&read.refusal("[\n{\"id\":1},\n{\"id\":2}\n"), &["line 1", "never closed"]);
    assert_says(&read.refusal("[\n {\"id\": 1},\n {\"id\":\n  oops},\n {\"id\": 3}]"), &["line 4", "oops"]);
}

#[test]
fn a_repeated_key_is_not_lost() {
    assert_says(&load(Json).refusal(r#"{"id":1,"ID":2}"#), &["column ID", "second value"]);
}

#[test]
fn limits_are_stated() {
    let deep = format!("{{\"a\":{}{}}}", "[".repeat(5000), "]".repeat(5000));
    assert_says(&load(Json).refusal(deep), &["nested more than 64"]);
    assert_says(&load(Json).option("maxColumns", "2").refusal(r#"{"a":1,"b":2,"c":3}"#), &["maxColumns"]);
    assert_says(&load(Json).refusal(r#"{"a":"\ud800"}"#), &["spells no character"]);
}

#[test]
fn each_line_of_a_long_run_of_unclosed_records_is_set_aside() {
    for open in ["{\"id\":\n", "{\"id\":[\n", "{\"id\":\"x\n"] {
        let read = load(Json).setting_aside().of(format!("{{\"id\":1}}\n{}{{\"id\":2}}\n", open.repeat(20_000)));
        assert_eq!((read.rows().concat().as_str(), read.rejected.len()), (r#"{"id":1}{"id":2}"#, 20_000), "{open}");
    }
}

#[test]
fn the_help_names_no_option_of_csv() {
    let help = load(Json).refusal(r#"{"id":1,"ID":2}"#);
    assert!(help.contains("rescuedDataColumn") && !help.contains("nullValue"), "{help}");
}
