//! A seeded fuzzer for the parser: no text may make it panic. `FUZZ_ROUNDS` makes it run longer.

use siltstone_sql::{constraint_text, parse_expression, parse_schema, parse_statement, split_statements};

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

const STATEMENTS: [&str; 16] = [
    "FROM IDENTIFIER ( 't' ) |> EXTEND struct ( a b ) c |> SET a = 1 |> AGGREGATE sum ( a ) GROUP BY 1 |> LIMIT 1",
    "CREATE OR REPLACE TEMPORARY FUNCTION f ( a INT DEFAULT 1 ) RETURNS TABLE ( b INT ) COMMENT 'c' RETURN SELECT a",
    "DECLARE OR REPLACE VARIABLE session . a , b INT DEFAULT 1",
    "EXECUTE IMMEDIATE 'SELECT ?' INTO a USING ( 1 AS b , 2 )",
    "CREATE OR REPLACE TABLE d . t ( a DECIMAL ( 5 , 2 ) NOT NULL DEFAULT 1 , s STRUCT < x : ARRAY < INT > > COMMENT 'é' ) USING delta PARTITIONED BY ( a ) TBLPROPERTIES ( 'k' = 1 )",
    "CREATE TABLE t ( id BIGINT GENERATED ALWAYS AS IDENTITY ( START WITH - 1 ) , b INT RENAMED FROM a , CONSTRAINT c CHECK ( b > 0 ) ) CLUSTER BY ( b )",
    "ALTER TABLE delta . `a/b` ADD COLUMNS ( s . x MAP < STRING , VARCHAR ( 3 ) > AFTER y , z INT FIRST )",
    "ALTER TABLE t ALTER COLUMN a . b SET NOT NULL VALIDATE , c TYPE BIGINT",
    "INSERT OVERWRITE t PARTITION ( p = 'a' , q ) BY NAME SELECT * EXCEPT ( a ) FROM u VERSION AS OF 3",
    "MERGE WITH SCHEMA EVOLUTION INTO t USING ( SELECT 1 ) s ON t . a <=> s . a WHEN MATCHED AND a THEN UPDATE SET * WHEN NOT MATCHED BY SOURCE THEN DELETE",
    "WITH w AS ( VALUES ( 1.5e3BD , X'0F' , r'\\' ) ) SELECT CASE WHEN a DIV 2 IN ( 1L ) THEN f ( x -> x [ 0 ] ) END FROM w ORDER BY 1 LIMIT 2",
    "SELECT sum ( a ) OVER ( PARTITION BY b ROWS 1 PRECEDING ) , INTERVAL '1-2' YEAR TO MONTH , v : a :: int FROM t LEFT JOIN u USING ( a )",
    "COPY INTO t FROM 'in' FILEFORMAT = CSV PATTERN = '*' FORMAT_OPTIONS ( 'header' = 'true' )",
    "EXPLAIN VACUUM t RETAIN 1.5 HOURS DRY RUN",
    "OPTIMIZE t WHERE p = '\\u00e9' ZORDER BY ( a , b )",
    "RESTORE TABLE t TO TIMESTAMP AS OF '2024-01-01' /* a comment */",
];
const ODD_WORDS: [&str; 12] = [
    "'",
    "`",
    "\"",
    "\\",
    "/*",
    "--",
    ";",
    "\0",
    "𝒳",
    "'\\ud800'",
    "99999999999999999999999999999999999999999",
    "1e999999999999",
];

#[test]
fn the_seeds_parse() {
    for statement in STATEMENTS {
        assert_eq!(parse_statement(statement).err().map(|error| error.to_string()), None);
    }
}

#[test]
fn mutated_statements_parse_or_are_refused() {
    let mut random = StdRng::seed_from_u64(1);
    let words: Vec<_> = STATEMENTS.iter().flat_map(|text| text.split(' ')).chain(ODD_WORDS.repeat(4)).collect();
    let rounds = std::env::var("FUZZ_ROUNDS").ok().and_then(|rounds| rounds.parse().ok()).unwrap_or(10_000);
    let mut accepted = 0;
    for round in 0..rounds {
        let mut text: Vec<_> = STATEMENTS[round % STATEMENTS.len()].split(' ').collect();
        for _ in 0..random.random_range(1..4) {
            let start = random.random_range(0..=text.len());
            let end = text.len().min(start + random.random_range(0..3));
            let count = random.random_range(0..3);
            text.splice(start..end, words.choose_multiple(&mut random, count).copied());
        }
        let separator = if random.random_bool(0.1) { "" } else { " " };
        let (whole, tail) = (text.join(separator), text[random.random_range(0..=text.len())..].join(separator));
        accepted += usize::from(parse_statement(&whole).is_ok());
        assert!(split_statements(&whole).iter().all(|part| whole.contains(&**part)), "{whole}");
        drop(parse_schema(&tail));
        if let (Ok(_), Ok(stored)) = (parse_expression(&tail), constraint_text(&tail)) {
            assert!(parse_expression(&stored).is_ok(), "{tail} is stored as {stored}");
        }
    }
    assert!(0 < accepted && accepted < rounds);
}
