//! However a file is cut into pieces, its types, rows, warnings and errors are those of one thread that
//! parses it twice.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use siltstone_formats::Sharing;
use siltstone_formats::TextFormat::{Csv, Json};

use crate::support::{Read, load, spark};

const CELLS: &[&str] = &[
    "1",
    "-20",
    "1.5",
    "1.50",
    "1.234",
    "007",
    "",
    " ",
    "x",
    "é",
    "true",
    "2025-03-04",
    "14.03.2025",
    "\"\"",
    "\"a,b\"",
    "\"a\n1,2\n\"",
    "\"q\"\"\"",
    "\"q\\\"\"",
    "\"open",
    "5\" disk",
    "\"a\"b",
    "1,2,3",
    "#",
];
const LINE_ENDS: &[&str] = &["\n", "\n", "\n", "\n", "\r\n", "\r", "\n\n"];
const RECORDS: &[&str] = &[
    r#"{"a":1,"b":"x"}"#,
    r#"{"a":2.5,"b":"y\n"}"#,
    r#"{"b": null, "a": 3000000000}"#,
    r#"{"A":4,"c":[{"a":1},{"d":true}]}"#,
    r#"{"a":5,"a":6}"#,
    "{\n  \"a\": 7,\n  \"c\": [\n{\"a\":8}\n  ]\n}",
    r#"[{"a":9},{"a":10}]"#,
    r#"{"a":NaN}"#,
    r#"{"a":[1,"#,
    r#"{"b":"open"#,
    "[INFO] started",
];

fn outcome(read: Read, sharing: Sharing, text: &str) -> String {
    let read = if sharing.threads > 1 { read.drafting(usize::MAX) } else { read };
    match read.shared(sharing).attempt(text) {
        Ok(read) => format!("{:?}", (read.types(), read.rows(), &read.rejected, &read.warnings)),
        Err(error) => format!("{}\n{:?}", error.message(), error.help()),
    }
}

fn sharing() -> impl Strategy<Value = Sharing> {
    (1..5_usize, 8..80_usize).prop_map(|(piece_lines, piece_bytes)| Sharing { threads: 3, piece_lines, piece_bytes })
}

/// Mostly the first few, so that some files have nothing wrong with them.
fn part(parts: &'static [&'static str]) -> impl Strategy<Value = &'static str> {
    prop_oneof![4 => select(&parts[..3]), 1 => select(parts)]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(22), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_csv_file_reads_the_same(rows in vec((part(CELLS), part(CELLS), select(LINE_ENDS)), 0..40), sharing in sharing()) {
        let lines: Vec<String> = rows.iter().map(|(a, b, end)| format!("{a},{b}{end}")).collect();
        let text = format!("a,b\n{}", lines.concat());
        let reads: [fn() -> Read; 5] = [
            || load(Csv),
            || load(Csv).option("rescuedDataColumn", "rescued").setting_aside(),
            || spark(Csv).option("inferSchema", "true").option("header", "true").option("comment", "#"),
            || spark(Csv).option("multiLine", "true").option("mode", "DROPMALFORMED"),
            || spark(Csv).option("mode", "FAILFAST"),
        ];
        for read in reads {
            prop_assert_eq!(outcome(read(), sharing, &text), outcome(read(), Sharing::among(1), &text));
        }
        let tabbed = text.replace(',', "\t");
        prop_assert_eq!(outcome(load(Csv), sharing, &tabbed), outcome(load(Csv), Sharing::among(1), &tabbed));
    }

    #[test]
    fn a_json_file_reads_the_same(records in vec(part(RECORDS), 0..40), joint in select(&["\n", "\r\n", ",", ",\n "][..]), sharing in sharing()) {
        let lines = records.join(joint);
        let reads: [fn() -> Read; 4] = [
            || load(Json).setting_aside(),
            || spark(Json),
            || spark(Json).option("multiLine", "true"),
            || spark(Json).option("maxColumns", "3"),
        ];
        for text in [format!("[{lines}]"), lines] {
            for read in reads {
                prop_assert_eq!(outcome(read(), sharing, &text), outcome(read(), Sharing::among(1), &text));
            }
        }
    }
}
