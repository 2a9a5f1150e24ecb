//! Spark's reader: its defaults, its inference and its modes.

use siltstone_formats::TextFormat::{Csv, Json};
use siltstone_rules::DataType::{Integer, String};

use crate::support::{assert_says, schema, spark};

#[test]
fn csv_has_no_header_and_no_types_by_default() {
    let read = spark(Csv).of("id;x,n\n1,\"C:\\dir \\\"q\\\"\"\n,\"\"\n");
    assert_eq!(read.types(), "_c0:string,_c1:string");
    assert_eq!(read.rows()[1..], [r#"{"_c0":"1","_c1":"C:\\dir \"q\""}"#, r#"{"_c0":null,"_c1":null}"#]);
}

#[test]
fn csv_inference() {
    let file = "a||b||c||d||e||f||f\n007||3000000000||1.5||2025-03-04||2025-03-04 10:00:00||true||\n";
    let read = spark(Csv).option("header", "true").option("inferSchema", "true").option("sep", "||").of(file);
    assert_eq!(read.types(), "a:int,b:bigint,c:double,d:date,e:timestamp,f5:boolean,f6:string");
}

#[test]
fn json_inference_sorts_names_and_leaves_dates_as_text() {
    let read = spark(Json).of(r#"{"z":1,"day":"2025-03-04","n":null,"big":12345678901234567890,"e":{},"x":NaN}"#);
    assert_eq!(read.types(), "big:decimal(20,0),day:string,n:string,x:double,z:bigint");
}

#[test]
fn the_modes() {
    let file = "{\"id\":1}\n{\"id\":\noops\n";
    let read = spark(Json).of(file);
    assert_eq!(
        read.rows()[1..],
        [r#"{"_corrupt_record":"{\"id\":","id":null}"#, r#"{"_corrupt_record":"oops","id":null}"#]
    );
    assert_says(&read.warnings[0], &["line 2", "FAILFAST"]);
    assert_eq!(spark(Json).option("mode", "dropmalformed").of(file).rows(), [r#"{"id":1}"#]);
    assert_says(&spark(Json).option("mode", "FAILFAST").refusal(file), &["line 2"]);
}

#[test]
fn a_given_schema_keeps_what_fits() {
    let given = || schema([("id", Integer), ("name", String)]);
    assert_eq!(spark(Json).table(given()).of(r#"{"id":"1","name":2,"x":3}"#).rows(), [r#"{"id":null,"name":"2"}"#]);
    let rows = spark(Csv).table(given()).of("1\nx,b\n3,c,d\n").rows();
    assert_eq!(rows, [r#"{"id":1,"name":null}"#, r#"{"id":null,"name":"b"}"#, r#"{"id":3,"name":"c"}"#]);
}

#[test]
fn a_schema_may_rename_columns_but_not_swap_them() {
    let read = || spark(Csv).option("header", "true").table(schema([("a", String), ("b", String)]));
    assert_eq!(read().of("x,B\n1,2\n").rows(), [r#"{"a":"1","b":"2"}"#]);
    assert_says(&read().refusal("b,a\n1,2\n"), &["has b where the schema has a", "enforceSchema=true"]);
    assert_eq!(read().option("enforceSchema", "true").of("b,a\n1,2\n").rows(), [r#"{"a":"1","b":"2"}"#]);
}

#[test]
fn single_quotes_are_refused_and_not_read_as_null() {
    assert_says(&spark(Json).refusal("{\"id\":1}\n{'id':2}\n"), &["line 2", "double quotes"]);
}

#[test]
fn pretty_printed_json_needs_multi_line() {
    let file = "{\n  \"id\": 1\n}\n";
    assert_says(&spark(Json).option("mode", "FAILFAST").refusal(file), &["multiLine=true"]);
    assert_eq!(spark(Json).option("multiLine", "true").of(file).rows(), [r#"{"id":1}"#]);
}

#[test]
fn options_are_never_ignored() {
    assert_says(&spark(Json).option("prefersDecimal", "true").refusal("{}"), &["prefersDecimal"]);
    assert_says(&spark(Csv).option("heder", "true").refusal("a\n"), &["heder", "header"]);
}
