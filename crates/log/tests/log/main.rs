//! Tests of the log. This file has a seeded fuzzer for what a log holds: damaged bytes parse or are refused.
//! `FUZZ_ROUNDS` makes it run longer.
#![allow(clippy::unwrap_used)]

mod commits;
mod logins;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use roaring::RoaringTreemap;
use siltstone_log::actions::{DeletionVectorDescriptor, parse_actions, write_actions};
use siltstone_log::{Location, Stores, deletion_vector};
use siltstone_rules::StructType;

const SCHEMA: &str = r#"{"type":"struct","fields":[{"name":"a","type":"decimal(10,2)","nullable":true,"metadata":{"delta.columnMapping.id":1}},{"name":"m","type":{"type":"map","keyType":"varchar(3)","valueType":{"type":"array","elementType":"long","containsNull":false},"valueContainsNull":true},"nullable":false,"metadata":{}}]}"#;
const ACTIONS: &str = r#"{"commitInfo":{"timestamp":1,"operation":"WRITE","operationParameters":{"mode":"Append"}}}
{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["deletionVectors"],"writerFeatures":["deletionVectors"]}}
{"add":{"path":"p=a%20b/1.parquet","partitionValues":{"p":null},"size":1,"modificationTime":2,"dataChange":true,"stats":"{\"numRecords\":3}","deletionVector":{"storageType":"u","pathOrInlineDv":"ab^-aqEH.-t@S}K{vb[*k^","offset":4,"sizeInBytes":40,"cardinality":6}}}
{"remove":{"path":"2.parquet","dataChange":false}}
{"txn":{"appId":"a","version":1}}
"#;

fn mutations(bytes: &[u8], usual_rounds: usize) -> impl Iterator<Item = Vec<u8>> {
    let mut random = StdRng::seed_from_u64(1);
    let rounds = std::env::var("FUZZ_ROUNDS").ok().and_then(|rounds| rounds.parse().ok()).unwrap_or(usual_rounds);
    (0..rounds).map(move |_| {
        let mut changed = bytes.to_vec();
        for _ in 0..random.random_range(1..3) {
            let (at, from) = (random.random_range(0..changed.len()), random.random_range(0..bytes.len()));
            match random.random_range(0..4) {
                0 => changed[at] = random.random(),
                1 => changed[at] = bytes[from],
                2 => drop(changed.splice(at..at, bytes[from..].iter().take(12).copied())),
                _ => drop(changed.remove(at)),
            }
        }
        changed
    })
}

#[test]
fn a_schema_that_parses_survives_being_written() {
    let parsed = mutations(SCHEMA.as_bytes(), 10_000)
        .filter_map(|text| StructType::from_json(&String::from_utf8_lossy(&text)).ok());
    let checked = parsed.map(|schema| assert_eq!(StructType::from_json(&schema.to_json()).unwrap(), schema));
    assert!(checked.count() > 0);
}

#[test]
fn actions_that_parse_survive_being_written() {
    let checked = mutations(ACTIONS.as_bytes(), 10_000).filter_map(|text| parse_actions(&text).ok()).map(|actions| {
        for add in actions.iter().filter_map(|action| action.as_add()) {
            drop((add.key(), add.num_live_records(), add.deletion_vector.as_ref().map(DeletionVectorDescriptor::path)));
        }
        let written = write_actions(&actions).unwrap();
        assert_eq!(write_actions(&parse_actions(&written).unwrap()).unwrap(), written);
    });
    assert!(checked.count() > 0);
}

#[tokio::test]
async fn a_damaged_deletion_vector_never_gives_other_rows() {
    let folder = tempfile::tempdir().unwrap();
    let storage = Stores::new([]).open(&Location::parse(&folder.path().to_string_lossy()).unwrap()).unwrap();
    let (rows, mut writer) = (RoaringTreemap::from_iter([1, 5, 70_000, 1 << 33]), deletion_vector::Writer::default());
    let vector = writer.push(&rows).unwrap();
    let file = folder.path().join(writer.finish(&storage).await.unwrap().unwrap());
    assert_eq!(deletion_vector::read(&storage, &vector).await.unwrap(), rows);
    let whole = std::fs::read(&file).unwrap();
    for damaged in mutations(&whole, 1000) {
        std::fs::write(&file, damaged).unwrap();
        assert!(deletion_vector::read(&storage, &vector).await.ok().is_none_or(|found| found == rows));
    }

    // An inline vector has no checksum, so its bytes reach the parser.
    for mut damaged in mutations(&whole[5..whole.len() - 4], 5000) {
        let size_in_bytes = damaged.len().try_into().unwrap();
        damaged.resize(damaged.len().next_multiple_of(4), 0);
        let inline = DeletionVectorDescriptor {
            storage_type: "i".to_owned(),
            path_or_inline_dv: z85::encode(damaged),
            offset: None,
            size_in_bytes,
            cardinality: 4,
        };
        assert!(deletion_vector::read(&storage, &inline).await.ok().is_none_or(|found| found.len() == 4));
    }
}
