//! The expected schemas follow Delta's `SchemaMergingUtils` and `TypeWidening`.

use super::{MergeRules, merge_schemas};
use crate::Class;
use crate::testing::{assert_schema, schema};

const CLASH: Result<&str, Class> = Err(Class::DELTA_FAILED_TO_MERGE_FIELDS);
const WIDEN: MergeRules = MergeRules { widen: true, keep_table_type: false };

#[track_caller]
fn check(rules: MergeRules, cases: &[(&str, &str, Result<&str, Class>)]) {
    for (table, data, merged) in cases {
        assert_schema(merge_schemas(&schema(table), &schema(data), rules), *merged, (table, data));
    }
}

/// Each pair of types must merge alike in a column, a struct, an array and both sides of a map.
#[track_caller]
fn check_types(rules: MergeRules, cases: &[(&str, &str, Result<&str, Class>)]) {
    for place in ["c _", "c struct<f _>", "c array<_>", "c map<_, string>", "c map<string, array<struct<f _>>>"] {
        let at = |data_type: &str| place.replace('_', data_type);
        for (table, data, merged) in cases {
            check(rules, &[(&at(table), &at(data), merged.map(at).as_deref().map_err(|class| *class))]);
        }
    }
}

#[test]
fn new_fields_go_last_and_old_ones_stay_as_they_are() {
    check(
        MergeRules::default(),
        &[
            ("a int, b int", "c date, b int", Ok("a int, b int, c date")),
            ("a int, b int", "B int, A int", Ok("a int, b int")),
            ("a int not null, b int", "a int, b int not null", Ok("a int not null, b int")),
            ("s struct<x int>, z int", "S struct<y int, X int>", Ok("s struct<x int, y int>, z int")),
            ("l array<struct<x int>>", "l array<struct<y int>>", Ok("l array<struct<x int, y int>>")),
            ("m map<int, struct<x int>>", "m map<int, struct<y int>>", Ok("m map<int, struct<x int, y int>>")),
        ],
    );
}

#[test]
fn the_data_cannot_repeat_a_name() {
    let repeated = Err(Class::DELTA_DUPLICATE_COLUMNS_FOUND);
    check(
        MergeRules::default(),
        &[
            ("a int", "b int, B int", repeated),
            ("a int", "s struct<x int, X int>", repeated),
            ("a int", "l array<struct<x int, x int>>", repeated),
            ("a int", "s struct<a int>, t struct<a int>", Ok("a int, s struct<a int>, t struct<a int>")),
        ],
    );
}

#[test]
fn only_small_integers_and_void_merge_with_another_type() {
    check_types(
        MergeRules::default(),
        &[
            ("tinyint", "smallint", Ok("smallint")),
            ("tinyint", "int", Ok("int")),
            ("smallint", "int", Ok("int")),
            ("smallint", "tinyint", Ok("smallint")),
            ("int", "tinyint", Ok("int")),
            ("int", "smallint", Ok("int")),
            ("void", "array<int>", Ok("array<int>")),
            ("struct<x int>", "void", Ok("struct<x int>")),
            ("int", "bigint", CLASH),
            ("bigint", "int", CLASH),
            ("float", "double", CLASH),
            ("string", "int", CLASH),
            ("date", "timestamp", CLASH),
            ("decimal(5,2)", "decimal(6,2)", CLASH),
            ("decimal(6,2)", "decimal(5,2)", CLASH),
            ("array<int>", "int", CLASH),
            ("struct<x int>", "map<string, int>", CLASH),
        ],
    );
}

#[test]
fn widening_takes_a_type_that_holds_every_old_value() {
    check_types(
        WIDEN,
        &[
            ("int", "bigint", Ok("bigint")),
            ("float", "double", Ok("double")),
            ("int", "double", Ok("double")),
            ("date", "timestamp_ntz", Ok("timestamp_ntz")),
            ("decimal(5,2)", "decimal(7,3)", Ok("decimal(7,3)")),
            ("tinyint", "decimal(10,0)", Ok("decimal(10,0)")),
            ("bigint", "decimal(22,2)", Ok("decimal(22,2)")),
            ("tinyint", "decimal(5,0)", CLASH),
            ("bigint", "decimal(19,0)", CLASH),
            ("bigint", "double", CLASH),
            ("int", "float", CLASH),
            ("bigint", "int", CLASH),
            ("date", "timestamp", CLASH),
            ("decimal(5,2)", "decimal(5,3)", CLASH),
        ],
    );
}

#[test]
fn widening_comes_before_keeping_the_tables_type() {
    let keep = MergeRules { widen: false, keep_table_type: true };
    check_types(
        keep,
        &[("int", "bigint", Ok("int")), ("tinyint", "int", Ok("tinyint")), ("date", "string", Ok("date"))],
    );
    check_types(
        MergeRules { widen: true, ..keep },
        &[("int", "bigint", Ok("bigint")), ("bigint", "int", Ok("bigint"))],
    );
}
