//! The rows that a survey builds are those of a second pass, or it gives none.

use siltstone_formats::Sharing;
use siltstone_formats::TextFormat::{self, Csv, Json};

use crate::support::{Read, spark};

const CELLS: &[&str] = &[
    "",
    "1",
    "-0",
    "3000000000",
    "123456789012345678901",
    "1.5",
    "1e3",
    "NaN",
    "true",
    "2025-03-04",
    "2025-03-04 10:20:30",
    "x",
];
const VALUES: &[&str] =
    &["null", "1", "123456789012345678901", "1.5", "NaN", "true", r#""""#, r#""x""#, "[]", "[1]", r#"{"b":1}"#, "{"];

fn read(format: TextFormat, threads: usize) -> Read {
    let read = spark(format).shared(Sharing { threads, piece_lines: 4, piece_bytes: 80 });
    if format == Csv { read.option("inferSchema", "true") } else { read }
}

/// Whether it was parsed once.
fn compare(format: TextFormat, text: &str) -> bool {
    let twice = read(format, 1).of(text);
    let are_parsed_once = [1, 3].map(|threads| {
        let once = read(format, threads).drafting(usize::MAX).of(text);
        assert_eq!((once.types(), once.rows(), &once.warnings), (twice.types(), twice.rows(), &twice.warnings));
        once.is_parsed_once
    });
    are_parsed_once == [true; 2]
}

#[test]
fn any_late_value_gives_the_types_and_rows_of_two_passes() {
    let row: fn(TextFormat, &str) -> String =
        |format, value| if format == Csv { format!("1,{value}\n") } else { format!("{{\"a\":{value}}}\n") };
    for (format, values) in [(Csv, CELLS), (Json, VALUES)] {
        for (usual, late) in values.iter().flat_map(|usual| values.iter().map(move |late| (*usual, *late))) {
            let text = [row(format, usual).repeat(40), row(format, late), row(format, usual).repeat(20)].concat();
            let is_parsed_once = compare(format, &text);
            assert!(is_parsed_once || usual != late || usual == "{", "{usual}");
        }
    }
}

#[test]
fn rows_that_are_allowed_no_memory_are_not_built() {
    let read = read(Csv, 3).drafting(0).of("1,2\n".repeat(100));
    assert_eq!((read.is_parsed_once, read.rows().len()), (false, 100));
}
