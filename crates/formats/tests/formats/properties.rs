//! Seeded properties: the readers agree with independent writers, and no input makes them panic.

use arrow::array::AsArray;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use siltstone_formats::TextFormat::{Csv, Json};
use siltstone_formats::output::{write_csv, write_csv_header};
use siltstone_rules::DataType;

use crate::support::{load, schema, spark};

const CELL: &str = "[a1,;|\t\" \r\né\\\\#.']{0,5}";

fn json_value() -> impl Strategy<Value = serde_json::Value> {
    let leaf =
        prop_oneof![Just(serde_json::Value::Null), any::<i64>().prop_map(Into::into), ".{0,4}".prop_map(Into::into)];
    leaf.prop_recursive(3, 12, 3, |inner| {
        let object = vec(("[a-c\"}]{0,2}", inner.clone()), 0..3).prop_map(|fields| fields.into_iter().collect());
        prop_oneof![vec(inner, 0..3).prop_map(Into::into), object]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Default::default() })]

    #[test]
    fn fields_are_those_that_the_csv_crate_wrote(rows in vec(vec(CELL, 3), 1..6)) {
        let mut writer = csv::Writer::from_writer(Vec::new());
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let read = spark(Csv).option("multiLine", "true").option("escape", "\"").of(writer.into_inner().unwrap());
        let batch = &read.batches[0];
        let row = |at| batch.columns().iter().map(|column| column.as_string::<i32>().value(at).to_owned()).collect();
        prop_assert_eq!((0..batch.num_rows()).map(row).collect::<Vec<Vec<String>>>(), rows);
    }

    #[test]
    fn our_csv_loads_back(rows in vec((CELL, proptest::option::of(CELL)), 1..6)) {
        let table = || schema([("a", DataType::String), ("b", DataType::String)]);
        let json: String = rows.iter().map(|(a, b)| serde_json::json!({"a": a, "b": b}).to_string()).collect();
        let original = load(Json).table(table()).of(json);
        let mut text = Vec::new();
        write_csv_header(&original.batches[0].schema(), &mut text).unwrap();
        write_csv(&original.batches[0], &mut text).unwrap();
        prop_assert_eq!(load(Csv).table(table()).of(text).rows(), original.rows());
    }

    #[test]
    fn any_json_value_is_kept_whole(value in json_value()) {
        let read = load(Json).table(schema([("v", DataType::String)])).of(format!("{{\"v\": [{value:#}]}}"));
        let kept = read.batches[0].column(0).as_string::<i32>().value(0);
        prop_assert_eq!(serde_json::from_str::<serde_json::Value>(kept).unwrap(), serde_json::json!([value]));
    }

    #[test]
    fn no_text_panics(text in "([\\[\\]{}\":,;'\\\\ \r\n\t01aeé.+-]|NaN|null|\\{\"a\":|2025-03-04|\\\\u){0,24}") {
        for read in [load(Csv), load(Json), spark(Json), spark(Csv).option("inferSchema", "true")] {
            for read in [read.attempt(&text), read.setting_aside().attempt(&text)] {
                prop_assert!(read.err().is_none_or(|error| error.kind() != siltstone_rules::ErrorKind::Internal));
            }
        }
    }
}
