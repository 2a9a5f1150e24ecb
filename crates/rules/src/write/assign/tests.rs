//! The expected schemas follow Delta's `DeltaInsertCastSupport`. Each is what the input is cast to.

use super::{Matching, assign};
use crate::testing::{assert_schema, schema, table};
use crate::write::WriteOptions;
use crate::{Class, Options, Settings, Warnings};

const TOO_FEW: Result<&str, Class> = Err(Class::DELTA_INSERT_COLUMN_ARITY_MISMATCH);

/// The table's columns, the input's, and the outcome.
type Case<'a> = (&'a str, &'a str, Result<&'a str, Class>);

#[track_caller]
fn check_with(matching: Matching, properties: &str, switched_on: &[&str], cases: &[Case]) {
    let options: Options = switched_on.iter().map(|key| (*key, "true")).collect();
    let options = WriteOptions::parse(&options, &Settings::default(), &Warnings::default()).unwrap();
    for (columns, input, cast_to) in cases {
        let got = assign(&schema(input), &table(columns, properties), matching, &options);
        assert_schema(got, *cast_to, (matching, properties, switched_on, columns, input));
    }
}

#[track_caller]
fn check(matching: Matching, cases: &[Case]) {
    check_with(matching, "", &[], cases);
}

#[test]
fn save_and_a_schema_overwrite_cast_nothing() {
    let cases = [("a bigint, b string", "B int, a int", Ok("B int, a int"))];
    check(Matching::Exact, &cases);
    check_with(Matching::CastByName, "", &["overwriteSchema"], &cases);
}

#[test]
fn an_append_by_name_casts_at_every_depth_and_keeps_the_inputs_order() {
    check(
        Matching::CastByName,
        &[
            ("a bigint, b string", "B int, a int", Ok("B string, a bigint")),
            ("a bigint, b string", "new date, a int", Ok("new date, a bigint")),
            ("s struct<x bigint, y string>", "s struct<y int, z int>", Ok("s struct<y string, z int>")),
            (
                "l array<struct<x bigint, y date>>",
                "l array<struct<y string, x int>>",
                Ok("l array<struct<y date, x bigint>>"),
            ),
            ("m map<bigint, array<double>>", "m map<int, array<int>>", Ok("m map<bigint, array<double>>")),
            ("a int, v void", "v string, a int", Ok("v string, a int")),
        ],
    );
}

#[test]
fn insert_matches_columns_and_fields_by_position() {
    check(
        Matching::InsertByPosition,
        &[
            ("a bigint, b string", "b int, a int", Ok("a bigint, b string")),
            ("a bigint", "x int, extra date", Ok("a bigint, extra date")),
            ("s struct<x bigint, y string>", "s struct<y int, x int>", Ok("s struct<x bigint, y string>")),
            ("s struct<x bigint>", "t struct<p int, q int>", Ok("s struct<x bigint, q int>")),
            ("l array<struct<x bigint>>", "l array<struct<p int, q int>>", Ok("l array<struct<x bigint, q int>>")),
            ("m map<string, struct<x date>>", "m map<int, struct<p string>>", Ok("m map<string, struct<x date>>")),
            ("a int, b int", "a int", TOO_FEW),
            ("s struct<x int, y int>", "s struct<x int>", TOO_FEW),
            ("l array<struct<x int, y int>>", "l array<struct<x int>>", TOO_FEW),
            ("s struct<x int>", "s struct<x struct<y int>>", Err(Class::DELTA_COLUMN_STRUCT_TYPE_MISMATCH)),
        ],
    );
}

#[test]
fn insert_matches_fields_by_name_only_if_nothing_needs_a_cast() {
    let columns = "a int, s struct<x int, y int>";
    check(
        Matching::InsertByPosition,
        &[
            (columns, "a int, s struct<y int, x int>", Ok("a int, s struct<y int, x int>")),
            (columns, "b int, s struct<y int, x int>", Ok(columns)),
            (columns, "a bigint, s struct<y int, x int>", Ok(columns)),
        ],
    );
}

#[test]
fn insert_by_name_matches_columns_by_name_and_their_fields_by_position() {
    check(
        Matching::InsertByName,
        &[
            ("a bigint, b string", "B int, a int", Ok("b string, a bigint")),
            ("a bigint, b string", "b int", Ok("b string")),
            ("s struct<x bigint, y string>", "s struct<y int, x int>", Ok("s struct<x bigint, y string>")),
            ("a bigint not null, b string", "b string", Err(Class::DELTA_INSERT_COLUMN_MISMATCH)),
            ("a bigint, b string", "a int, c int", Err(Class::DELTA_MISSING_COLUMN)),
            ("a bigint", "a int, c int", Err(Class::INSERT_COLUMN_ARITY_MISMATCH__TOO_MANY_DATA_COLUMNS)),
        ],
    );
    check_with(Matching::InsertByName, "", &["mergeSchema"], &[("a bigint", "c int, a int", Ok("c int, a bigint"))]);
}

#[test]
fn a_column_list_gives_a_structs_fields_the_tables_names_in_order() {
    let (columns, input) = ("s struct<x int, y int>", "s struct<y int, x int>");
    check(Matching::InsertIntoListed, &[(columns, input, Ok(columns))]);
    check(Matching::InsertByName, &[(columns, input, Ok(input))]);
}

#[test]
fn a_wider_type_is_kept_only_with_both_type_widening_and_schema_evolution() {
    let (columns, input) = ("a int, s struct<x float>, b bigint", "a bigint, s struct<x double>, b int");
    let widened = "a bigint, s struct<x double>, b bigint";
    for matching in [Matching::CastByName, Matching::InsertByPosition, Matching::InsertByName] {
        check_with(matching, "enableTypeWidening=true", &["mergeSchema"], &[(columns, input, Ok(widened))]);
        check_with(matching, "enableTypeWidening=true", &[], &[(columns, input, Ok(columns))]);
        check_with(matching, "", &["mergeSchema"], &[(columns, input, Ok(columns))]);
    }
}
