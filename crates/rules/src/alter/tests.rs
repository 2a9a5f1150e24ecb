//! The expected outcomes are Delta Spark's, as in the recorded cases of ALTER TABLE and of constraints.

use serde_json::json;

use super::Position::{After, First, Last};
use super::{
    Alteration, Altered, ColumnChange, Dependents, FeatureHistory, IfMissing, NewColumn, Position, Proof,
    plan_feature_drop,
};
use crate::char_varchar::declared_schema;
use crate::testing::{assert_schema, create, data_type, path, properties, schema, table, with_rules};
use crate::types::keys;
use crate::{Class, Definition, Metadata, Protocol, Result};

const MAPPED: &str = "columnMapping.mode=name";
const WIDENING: &str = "enableTypeWidening=true";
const UNRESOLVED: Result<&str, Class> = Err(Class::UNRESOLVED_COLUMN__WITH_SUGGESTION);
const NOT_IN_DELTA: Class = Class::DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP;

fn add(parent: &str, field: &str, position: Position) -> Alteration {
    let new = |field| NewColumn { parent: path(parent), field, position: position.clone() };
    Alteration::AddColumns(schema(field).fields.into_iter().map(new).collect())
}

fn change(column: &str, change: ColumnChange) -> Alteration {
    Alteration::ChangeColumns(vec![(path(column), change)])
}

fn retype(column: &str, to: &str) -> Alteration {
    change(column, ColumnChange::Type(data_type(to)))
}

fn rename(column: &str, to: &str) -> Alteration {
    Alteration::RenameColumn { column: path(column), to: to.to_owned(), dependents: Dependents::Restrict }
}

fn drop_column(column: &str, if_missing: IfMissing) -> Alteration {
    Alteration::DropColumns { columns: vec![path(column)], if_missing, dependents: Dependents::Restrict }
}

fn remove(column: &str) -> Alteration {
    drop_column(column, IfMissing::Refuse)
}

fn replace(columns: &str) -> Alteration {
    Alteration::ReplaceColumns(schema(columns).fields)
}

fn set(pairs: &str) -> Alteration {
    Alteration::SetProperties(properties(pairs))
}

fn constrain(name: &str, expression: &str) -> Alteration {
    Alteration::AddConstraint { name: name.to_owned(), expression: expression.to_owned() }
}

fn apply(table: &Definition, alterations: &[Alteration]) -> Result<Altered> {
    let start = Altered::new(table.clone(), None);
    with_rules(|rules| alterations.iter().try_fold(start, |altered, next| altered.apply(next, rules)))
}

/// Each alteration starts from the same table.
#[track_caller]
fn check(table: &Definition, cases: &[(Alteration, Result<&str, Class>)]) {
    for (alteration, columns) in cases {
        let altered = apply(table, std::slice::from_ref(alteration));
        assert_schema(altered.map(|altered| declared_schema(&altered.table.metadata.schema)), *columns, alteration);
    }
}

#[test]
fn add_columns() {
    check(
        &table("a int, s struct<x int>", ""),
        &[
            (add("", "n date, o int", Last), Ok("a int, s struct<x int>, n date, o int")),
            (add("", "n varchar(3)", First), Ok("n varchar(3), a int, s struct<x int>")),
            (add("", "n date", After("A".into())), Ok("a int, n date, s struct<x int>")),
            (add("S", "n date", First), Ok("a int, s struct<n date, x int>")),
            (add("", "n date", After("z".into())), Err(Class::FIELD_NOT_FOUND)),
            (add("", "A string", Last), Err(Class::FIELD_ALREADY_EXISTS)),
            (add("s", "X int", Last), Err(Class::FIELD_ALREADY_EXISTS)),
            (add("", "n int, N int", Last), Err(Class::COLUMN_ALREADY_EXISTS)),
            (add("a", "n int", Last), Err(Class::INVALID_FIELD_NAME)),
            (add("z", "n int", Last), UNRESOLVED),
            (add("", "n int not null", Last), Err(Class::DELTA_OPERATION_NOT_ALLOWED)),
            (add("", "n struct<x int not null>", Last), Err(Class::DELTA_OPERATION_NOT_ALLOWED)),
            (add("", "n timestamp_ntz", Last), Err(Class::DELTA_FEATURES_REQUIRE_MANUAL_ENABLEMENT)),
        ],
    );
    check(
        &table("l array<struct<x int>>", ""),
        &[
            (add("l.element", "n int", Last), Ok("l array<struct<x int, n int>>")),
            (add("l", "n int", Last), Err(Class::INVALID_FIELD_NAME)),
            (change("l.element", ColumnChange::Comment("one".into())), Err(Class::DELTA_UNSUPPORTED_COMMENT_MAP_ARRAY)),
        ],
    );
}

#[test]
fn move_columns_and_change_their_nullability() {
    let columns = "a int not null, s struct<x int, y int>";
    let moved = |column, position| change(column, ColumnChange::Move(position));
    let parent_and_child = ["s", "s.x"].map(|column| (path(column), ColumnChange::DropNotNull));
    check(
        &table(columns, ""),
        &[
            (moved("s", First), Ok("s struct<x int, y int>, a int not null")),
            (moved("s.x", After("Y".into())), Ok("a int not null, s struct<y int, x int>")),
            (moved("a", After("a".into())), Ok(columns)),
            (moved("s.x", After("a".into())), UNRESOLVED),
            (moved("z", First), UNRESOLVED),
            (change("a", ColumnChange::DropNotNull), Ok("a int, s struct<x int, y int>")),
            (change("a", ColumnChange::SetNotNull), Ok(columns)),
            (change("s", ColumnChange::SetNotNull), Err(NOT_IN_DELTA)),
            (Alteration::ChangeColumns(parent_and_child.into()), Err(Class::NOT_SUPPORTED_CHANGE_SAME_COLUMN)),
        ],
    );
}

#[test]
fn change_a_type() {
    let (ok, no_upcast) = (None, Some(Class::NOT_SUPPORTED_CHANGE_COLUMN));
    let no_widening = Some(NOT_IN_DELTA);
    // The refusals without and with type widening.
    let cases = [
        ("string", "string", [ok, ok]),
        ("varchar(4)", "varchar(9)", [ok, ok]),
        ("varchar(4)", "string", [ok, ok]),
        ("int", "bigint", [no_widening, ok]),
        ("tinyint", "smallint", [no_widening, ok]),
        ("int", "double", [no_widening, ok]),
        ("float", "double", [no_widening, ok]),
        ("decimal(4,1)", "decimal(6,3)", [no_widening, ok]),
        ("smallint", "decimal(11,1)", [no_widening, ok]),
        ("bigint", "decimal(22,2)", [no_widening, ok]),
        ("date", "timestamp_ntz", [no_widening, Some(Class::DELTA_FEATURES_REQUIRE_MANUAL_ENABLEMENT)]),
        ("tinyint", "decimal(5,0)", [no_widening; 2]),
        ("int", "float", [no_widening; 2]),
        ("int", "string", [no_widening; 2]),
        ("bigint", "double", [no_widening; 2]),
        ("date", "timestamp", [no_widening; 2]),
        ("bigint", "int", [no_upcast; 2]),
        ("int", "decimal(10,1)", [no_upcast; 2]),
        ("bigint", "decimal(19,0)", [no_upcast; 2]),
        ("decimal(6,2)", "decimal(6,3)", [no_upcast; 2]),
        ("varchar(4)", "varchar(2)", [no_upcast; 2]),
        ("string", "varchar(9)", [no_upcast; 2]),
        ("array<int>", "array<bigint>", [Some(Class::CANNOT_UPDATE_FIELD); 2]),
    ];
    for (from, to, refusals) in cases {
        for (configuration, refusal) in ["", WIDENING].into_iter().zip(refusals) {
            let changed = format!("c {to}");
            check(
                &table(&format!("c {from}"), configuration),
                &[(retype("c", to), refusal.map_or(Ok(&*changed), Err))],
            );
        }
    }
}

#[test]
fn each_widening_is_noted_on_the_nearest_field() {
    let changes = [retype("m.key", "bigint"), retype("m.value.element", "double")];
    let altered = apply(&table("m map<int, array<float>>", WIDENING), &changes).unwrap();
    let noted = json!([
        {"fieldPath": "key", "fromType": "integer", "toType": "long"},
        {"fieldPath": "value.element", "fromType": "float", "toType": "double"},
    ]);
    assert_eq!(altered.table.metadata.schema.fields[0].metadata[keys::TYPE_CHANGES], noted);
}

#[test]
fn rename_drop_and_replace_columns() {
    let (columns, not_replaced) = ("a int, s struct<x int>", Err(Class::DELTA_UNSUPPORTED_ALTER_TABLE_REPLACE_COL_OP));
    check(
        &table(columns, ""),
        &[
            (rename("a", "b"), Err(Class::DELTA_UNSUPPORTED_RENAME_COLUMN)),
            (remove("a"), Err(Class::DELTA_UNSUPPORTED_DROP_COLUMN)),
            (drop_column("z", IfMissing::Ignore), Ok(columns)),
            (replace("a int"), not_replaced),
            (replace("a bigint, s struct<x int>"), not_replaced),
            (replace("A int, S struct<x int>"), Ok(columns)),
        ],
    );
    check(
        &table(columns, MAPPED),
        &[
            (rename("A", "b"), Ok("b int, s struct<x int>")),
            (rename("s.x", "a"), Ok("a int, s struct<a int>")),
            (rename("a", "S"), Err(Class::FIELD_ALREADY_EXISTS)),
            (rename("a", "A"), Err(Class::FIELD_ALREADY_EXISTS)),
            (rename("z", "b"), UNRESOLVED),
            (remove("S"), Ok("a int")),
            (remove("z"), UNRESOLVED),
            (remove("s.x"), Err(Class::DELTA_DROP_COLUMN_ON_SINGLE_FIELD_SCHEMA)),
            (replace("a int"), Ok("a int")),
            (replace("a int, n int"), not_replaced),
        ],
    );
}

#[test]
fn a_column_keeps_its_id_and_no_other_gets_it() {
    let changes = [rename("a", "c"), remove("b"), add("", "b int", Last)];
    let altered = apply(&table("a int, b int", MAPPED), &changes).unwrap().table;
    let ids: Vec<_> = altered.metadata.schema.fields.iter().map(|field| (&*field.name, field.column_id())).collect();
    assert_eq!(ids, [("c", Some(1)), ("b", Some(3))]);
}

#[test]
fn a_column_that_something_else_needs_stays() {
    let mut metadata = Metadata::new(schema("checked int, source int, generated int, part int"));
    metadata.configuration = properties(&format!("{MAPPED}, {WIDENING}, constraints.some=checked > 0"));
    metadata.partition_columns = vec!["part".to_owned()];
    metadata.schema.fields[2].metadata.insert(keys::GENERATION.to_owned(), "source".into());
    let by_constraint = Err(Class::DELTA_CONSTRAINT_DEPENDENT_COLUMN_CHANGE);
    let by_generation = Err(Class::DELTA_GENERATED_COLUMNS_DEPENDENT_COLUMN_CHANGE);
    check(
        &create(metadata),
        &[
            (rename("checked", "n"), by_constraint),
            (remove("checked"), by_constraint),
            (retype("checked", "bigint"), by_constraint),
            (rename("source", "n"), by_generation),
            (remove("source"), by_generation),
            (remove("generated"), Ok("checked int, source int, part int")),
            (remove("part"), Err(Class::DELTA_UNSUPPORTED_DROP_PARTITION_COLUMN)),
            (
                Alteration::ClusterBy(vec![path("source")]),
                Err(Class::DELTA_ALTER_TABLE_CLUSTER_BY_ON_PARTITIONED_TABLE_NOT_ALLOWED),
            ),
        ],
    );
}

#[test]
fn clustering_follows_a_rename_and_forbids_a_drop() {
    let (table, cluster) = (table("a int, b int", MAPPED), Alteration::ClusterBy(vec![path("b")]));
    assert_eq!(apply(&table, &[cluster.clone(), rename("b", "c")]).unwrap().clustering, Some(vec![path("c")]));
    let refusal = apply(&table, &[cluster, remove("b")]).unwrap_err();
    assert_eq!(refusal.condition(), Class::DELTA_UNSUPPORTED_DROP_CLUSTERING_COLUMN);
}

#[test]
fn a_new_constraint_must_be_proven() {
    let altered = apply(&table("a int", ""), &[constrain("Some", "a > 0")]).unwrap();
    assert_eq!(altered.table.metadata.configuration, properties("constraints.some=a > 0"));
    assert_eq!(altered.proofs, [Proof::Constraint { name: "Some".into(), expression: "a > 0".into() }]);
}

#[test]
fn refused_constraints_and_properties() {
    let drop_missing = Alteration::DropConstraint { name: "other".into(), if_missing: IfMissing::Refuse };
    let cases = [
        (constrain("SOME", "a > 1"), Class::DELTA_CONSTRAINT_ALREADY_EXISTS),
        (constrain("other", "a"), Class::DELTA_NON_BOOLEAN_CHECK_CONSTRAINT),
        (drop_missing, Class::DELTA_CONSTRAINT_DOES_NOT_EXIST),
        (set("constraints.other=a > 1"), Class::DELTA_ADD_CONSTRAINTS),
        (set("honeyFlow=high"), Class::DELTA_UNKNOWN_CONFIGURATION),
        (set("logRetentionDuration=a while"), Class::DELTA_INVALID_INTERVAL),
        (set("dataSkippingStatsColumns=z"), Class::DELTA_COLUMN_NOT_FOUND_IN_SCHEMA),
        (set("columnMapping.maxColumnId=9"), Class::DELTA_CANNOT_MODIFY_TABLE_PROPERTY),
        (set("columnMapping.mode=id"), Class::DELTA_UNSUPPORTED_COLUMN_MAPPING_MODE_CHANGE),
        (set("feature.clustering=supported"), Class::DELTA_ALTER_TABLE_SET_CLUSTERING_TABLE_FEATURE_NOT_ALLOWED),
        (set("enableChangeDataFeed=true"), Class::DELTA_TABLE_ALREADY_CONTAINS_CDC_COLUMNS),
    ];
    let table = table("a int, _change_type string", "constraints.some=a > 0");
    check(&table, &cases.map(|(alteration, class)| (alteration, Err(class))));
}

#[test]
fn drop_a_feature() {
    let cases = [
        ("minWriterVersion=3", "checkConstraints", Ok(Protocol::legacy(1, 2))),
        ("enableInCommitTimestamps=true", "inCommitTimestamp", Ok(Protocol::legacy(1, 2))),
        ("constraints.some=a > 0", "checkConstraints", Err(Class::DELTA_CANNOT_DROP_CHECK_CONSTRAINT_FEATURE)),
        ("enableRowTracking=true", "domainMetadata", Err(Class::DELTA_FEATURE_DROP_DEPENDENT_FEATURE)),
        ("", "pantograph", Err(Class::DELTA_FEATURE_DROP_UNSUPPORTED_CLIENT_FEATURE)),
        ("", "deletionVectors", Err(Class::DELTA_FEATURE_DROP_FEATURE_NOT_PRESENT)),
        ("", "appendOnly", Err(Class::DELTA_FEATURE_DROP_NONREMOVABLE_FEATURE)),
    ];
    for (configuration, feature, expected) in cases {
        let table = table("a int", configuration);
        let plan = plan_feature_drop(&table, feature, FeatureHistory::Keep).map_err(|error| error.condition());
        assert_eq!(plan.map(|plan| plan.finish(&table, None).protocol), expected, "{feature}");
    }
}
