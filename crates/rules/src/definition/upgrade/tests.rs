//! The expected protocols are Delta Spark's, as in the recorded cases and in Delta's `Protocol` and `TableFeature`.

use super::protocol_for;
use crate::testing::{properties, schema};
use crate::{Class, Metadata, Protocol};

/// The versions, and the writer features in alphabetical order.
type Expected<'a> = Result<(u32, u32, &'a str), Class>;

#[track_caller]
fn check(current: Option<Protocol>, cases: &[(&str, &str, Expected)]) {
    for (columns, configuration, expected) in cases {
        let table = Metadata { configuration: properties(configuration), ..Metadata::new(schema(columns)) };
        let got = protocol_for(&table, current.as_ref()).map_err(|error| error.condition()).map(|protocol| {
            let mut features = protocol.writer_features.unwrap_or_default();
            features.sort();
            (protocol.min_reader_version, protocol.min_writer_version, features.join(" "))
        });
        let expected = expected.map(|(reader, writer, features)| (reader, writer, features.to_owned()));
        assert_eq!(got, expected, "{columns} with {configuration}");
    }
}

#[test]
fn a_table_gets_exactly_the_features_that_it_uses() {
    for current in [None, Some(Protocol::default())] {
        check(
            current,
            &[
                ("a int not null", "appendOnly=true", Ok((1, 2, ""))),
                ("a int", "enableDeletionVectors=false, enableChangeDataFeed=false", Ok((1, 2, ""))),
                ("a int", "constraints.some=a > 0", Ok((1, 3, ""))),
                ("a int", "enableChangeDataFeed=true", Ok((1, 7, "appendOnly changeDataFeed invariants"))),
                ("a int", "feature.changeDataFeed=supported", Ok((1, 7, "appendOnly changeDataFeed invariants"))),
                ("a int", "columnMapping.mode=name", Ok((2, 7, "appendOnly columnMapping invariants"))),
                ("a int", "enableDeletionVectors=true", Ok((3, 7, "appendOnly deletionVectors invariants"))),
                ("a int", "feature.DELETIONVECTORS=enabled", Ok((3, 7, "appendOnly deletionVectors invariants"))),
                ("a int", "enableRowTracking=true", Ok((1, 7, "appendOnly domainMetadata invariants rowTracking"))),
                ("a int", "enableInCommitTimestamps=true", Ok((1, 7, "appendOnly inCommitTimestamp invariants"))),
                ("a int", "enableTypeWidening=true", Ok((3, 7, "appendOnly invariants typeWidening"))),
                ("a int", "checkpointPolicy=v2", Ok((3, 7, "appendOnly invariants v2Checkpoint"))),
                ("a variant", "", Ok((3, 7, "appendOnly invariants variantType"))),
                ("a int", "feature.swarming=supported", Err(Class::DELTA_UNSUPPORTED_FEATURES_IN_CONFIG)),
                ("a int", "feature.deletionVectors=true", Err(Class::DELTA_UNSUPPORTED_FEATURE_STATUS)),
            ],
        );
    }
}

#[test]
fn a_new_table_starts_from_the_versions_that_it_asks_for() {
    check(
        None,
        &[
            ("a int", "minWriterVersion=4", Ok((1, 4, ""))),
            ("a int", "minReaderVersion=2, minWriterVersion=5", Ok((2, 5, ""))),
            ("a int", "minReaderVersion=1, minWriterVersion=1", Ok((1, 1, ""))),
            ("a int", "minWriterVersion=1, enableDeletionVectors=true", Ok((3, 7, "deletionVectors"))),
        ],
    );
}

#[test]
fn timestamp_ntz_must_be_asked_for_once_the_table_exists() {
    let granted = Ok((3, 7, "appendOnly invariants timestampNtz"));
    let refused = Err(Class::DELTA_FEATURES_REQUIRE_MANUAL_ENABLEMENT);
    for columns in ["a timestamp_ntz", "a map<int, array<struct<at timestamp_ntz>>>"] {
        check(None, &[(columns, "", granted)]);
        check(
            Some(Protocol::default()),
            &[(columns, "", refused), (columns, "feature.timestampNtz=supported", granted)],
        );
    }
}

#[test]
fn an_upgrade_keeps_all_that_the_old_versions_implied() {
    let all = "appendOnly changeDataFeed checkConstraints columnMapping deletionVectors generatedColumns invariants";
    check(
        Some(Protocol::legacy(2, 5)),
        &[
            ("a int", "enableDeletionVectors=true", Ok((3, 7, all))),
            ("a int", "enableChangeDataFeed=true", Ok((2, 5, ""))),
            ("a int", "minReaderVersion=1, minWriterVersion=2", Ok((2, 5, ""))),
        ],
    );
}

#[test]
fn a_version_rises_only_if_that_brings_a_feature() {
    check(
        Some(Protocol::default()),
        &[
            ("a int", "minWriterVersion=4", Ok((1, 4, ""))),
            ("a int", "minReaderVersion=2", Ok((1, 2, ""))),
            ("a int", "minReaderVersion=3, minWriterVersion=7", Ok((1, 2, ""))),
            ("a int", "minReaderVersion=3", Err(Class::DELTA_READ_FEATURE_PROTOCOL_REQUIRES_WRITE)),
        ],
    );
}

#[test]
fn readers_are_told_only_the_features_that_bind_them() {
    let configuration = properties("enableDeletionVectors=true, enableRowTracking=true, columnMapping.mode=name");
    let protocol = protocol_for(&Metadata { configuration, ..Metadata::new(schema("a int")) }, None).unwrap();
    assert_eq!(protocol.reader_features.unwrap(), ["columnMapping", "deletionVectors"]);
}
