//! Plans give the same rows after a trip through the bytes that a cluster gets. `scripts/test-cluster` adds Ballista.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt};
use siltstone::arrow::compute::concat_batches;
use siltstone::datafusion::common::tree_node::{Transformed, TreeNode};
use siltstone::datafusion::physical_expr::{PhysicalExpr, ScalarFunctionExpr};
use siltstone::datafusion::physical_plan::projection::{ProjectionExec, ProjectionExpr};
use siltstone::datafusion::physical_plan::{ExecutionPlan, execute_stream};
use siltstone::wire::{self, Logins, engine_error, external};
use siltstone::{BatchStream, Cluster, Error, ErrorKind, Result, Session};

use crate::rows;

type Plan = Arc<dyn ExecutionPlan>;

#[derive(Default)]
struct Seen {
    plans: HashMap<Vec<u8>, Plan>,
    bytes: Vec<u8>,
    functions: BTreeSet<String>,
    notes: Vec<String>,
    /// How often each report is handed back.
    copies: usize,
}

/// Runs each plan in this process, with our nodes and the functions of its projections decoded from their bytes.
#[derive(Clone)]
struct Mirror(Arc<Mutex<Seen>>);

impl Mirror {
    fn function(&self, expr: Arc<dyn PhysicalExpr>) -> Result<Transformed<Arc<dyn PhysicalExpr>>> {
        let Some(call) = expr.downcast_ref::<ScalarFunctionExpr>() else { return Ok(Transformed::no(expr)) };
        let Some(bytes) = wire::encode_function(call.fun())? else { return Ok(Transformed::no(expr)) };
        self.0.lock().unwrap().functions.insert(call.name().to_owned());
        let field = call.return_field(&siltstone::arrow::datatypes::Schema::empty()).unwrap();
        let made = wire::decode_function(&bytes)?;
        Ok(Transformed::yes(Arc::new(ScalarFunctionExpr::new(
            call.name(),
            made,
            call.args().into(),
            field,
            Arc::default(),
        ))))
    }

    fn node(&self, node: Plan) -> Result<Plan> {
        if let Some(bytes) = wire::encode_node(&node)? {
            self.0.lock().unwrap().bytes.extend(&bytes);
            return wire::decode_node(
                &bytes,
                &node.children().into_iter().cloned().collect::<Vec<_>>(),
                &Logins::default(),
            );
        }
        let Some(projection) = node.downcast_ref::<ProjectionExec>() else { return Ok(node) };
        let item = |item: &ProjectionExpr| {
            let made = item.expr.clone().transform_up(|expr| self.function(expr).map_err(external));
            Ok(ProjectionExpr::new(made.map_err(engine_error)?.data, &item.alias))
        };
        let items = projection.expr().iter().map(item).collect::<Result<Vec<_>>>()?;
        Ok(Arc::new(ProjectionExec::try_new(items, projection.input().clone()).unwrap()))
    }
}

#[async_trait]
impl Cluster for Mirror {
    fn encode(&self, plan: Plan) -> Result<Vec<u8>> {
        let made = plan.transform_up(|node| self.node(node).map(Transformed::yes).map_err(external));
        let key = uuid::Uuid::new_v4().as_bytes().to_vec();
        let made = made.map_err(engine_error)?.data;
        self.0.lock().unwrap().plans.insert(key.clone(), made);
        Ok(key)
    }

    async fn run(&self, key: Vec<u8>) -> Result<BatchStream> {
        let plan = self.0.lock().unwrap().plans.remove(&key).unwrap();
        let copies = self.0.lock().unwrap().copies;
        let through_text =
            |error| wire::decode_error(&format!("{:?}", wire::encode_error(&engine_error(error)))).unwrap();
        let batches = execute_stream(plan, Arc::default()).unwrap().map_err(through_text);
        Ok(batches.flat_map(move |batch| futures::stream::repeat(batch).take(copies)).boxed())
    }
}

struct Pair {
    folder: tempfile::TempDir,
    local: Session,
    mirrored: Session,
    mirror: Mirror,
}

impl Pair {
    async fn after(statements: &[&str]) -> Self {
        let (folder, mirror) =
            (tempfile::tempdir().unwrap(), Mirror(Arc::new(Mutex::new(Seen { copies: 1, ..Seen::default() }))));
        let session = || {
            let builder =
                Session::builder().warehouse(folder.path().to_string_lossy()).conf("siltstone.fsync", "false");
            builder.conf("spark.sql.session.timeZone", "-03:30:10")
        };
        let seen = mirror.0.clone();
        let mirrored = session()
            .conf("fs.s3a.secret.key", "hidden-value")
            .storage_option("aws_secret_access_key", "hidden-value")
            .cluster(mirror.clone())
            .on_warning(move |note| seen.lock().unwrap().notes.push(note.to_owned()));
        let (local, mirrored) = (session().build().unwrap(), mirrored.build().unwrap());
        for statement in statements {
            local.sql(statement).await.unwrap();
        }
        Self { folder, local, mirrored, mirror }
    }

    /// Compares the rows or the errors, and that nothing ran locally instead.
    async fn compare(&self, query: &str) {
        let answer = async |session: &Session| {
            let frame = session.sql(query).await.unwrap();
            let batches = frame.collect().await.map_err(|error| error.to_string())?;
            Ok::<_, String>(format!("{:?}", concat_batches(&frame.arrow_schema(), &batches).unwrap()))
        };
        assert_eq!(answer(&self.mirrored).await, answer(&self.local).await, "{query}");
        assert_eq!(self.mirror.0.lock().unwrap().notes, [""; 0], "{query}");
    }
}

const FEATURES: &str = "CREATE TABLE t (id INT, p STRING, s STRUCT<x: SMALLINT>) PARTITIONED BY (p) TBLPROPERTIES (
    'delta.enableDeletionVectors' = true, 'delta.columnMapping.mode' = 'id', 'delta.enableTypeWidening' = true,
    'delta.enableChangeDataFeed' = true, 'delta.enableRowTracking' = true)";
const FILL: &str = "INSERT INTO t SELECT id, concat('a %/', id % 2), named_struct('x', id) FROM range(12)";

#[tokio::test]
async fn scans_keep_vectors_mapping_and_widening() {
    let changes = [
        "ALTER TABLE t ALTER COLUMN s.x TYPE BIGINT",
        "ALTER TABLE t RENAME COLUMN id TO key",
        "DELETE FROM t WHERE key % 3 = 0",
    ];
    let pair = Pair::after(&[&[FEATURES, FILL], &changes[..]].concat()).await;
    let found = rows(pair.mirrored.sql("SELECT key, p, s.x FROM t WHERE key < 5").await.unwrap()).await;
    assert_eq!(found, ["1 a %/1 1", "2 a %/0 2", "4 a %/0 4"]);
    pair.compare("SELECT * FROM t VERSION AS OF 1 ORDER BY id").await;
    pair.compare("SELECT key + (SELECT max(key) FROM t) FROM t ORDER BY 1").await;
}

#[tokio::test]
async fn changes_give_the_same_table_and_send_no_secret() {
    let pair = Pair::after(&[FEATURES, FILL, "CREATE TABLE u SHALLOW CLONE t"]).await;
    let statements = [
        "ALTER TABLE {} ADD CONSTRAINT c CHECK (id < 100)",
        "INSERT INTO {} REPLACE WHERE id > 10 VALUES (20, 'b', NULL)",
        "DELETE FROM {} WHERE id = 3",
        "UPDATE {} SET s.x = -id WHERE id < 6",
        "MERGE INTO {} a USING range(9, 14) b ON a.id = b.id WHEN MATCHED THEN UPDATE SET p = 'c'
         WHEN NOT MATCHED THEN INSERT (id) VALUES (b.id) WHEN NOT MATCHED BY SOURCE AND a.id = 0 THEN DELETE",
        "OPTIMIZE {} ZORDER BY (id, s.x)",
    ];
    for statement in statements {
        pair.local.sql(&statement.replace("{}", "u")).await.unwrap();
        pair.mirrored.sql(&statement.replace("{}", "t")).await.unwrap();
    }
    for query in ["SELECT * FROM {t}", "SELECT id, p, s, _change_type FROM table_changes('{t}', {first})"] {
        let of = async |table: &str, first: &str| {
            rows(pair.local.sql(&query.replace("{t}", table).replace("{first}", first)).await.unwrap()).await
        };
        assert_eq!(of("t", "2").await, of("u", "1").await);
    }
    let refusal = pair.mirrored.sql("UPDATE t SET id = 100").await.unwrap_err();
    assert_eq!(refusal.to_string(), pair.local.sql("UPDATE u SET id = 100").await.unwrap_err().to_string());
    let seen = pair.mirror.0.lock().unwrap();
    let sent = String::from_utf8_lossy(&seen.bytes);
    assert!(["\"Write\"", "\"Find\"", "\"Spool\""].iter().all(|work| sent.contains(work)));
    assert!(!sent.contains("hidden-value"));
    assert_eq!(seen.notes, [""; 0]);
}

#[tokio::test]
async fn a_report_that_is_lost_or_doubled_commits_nothing() {
    let pair = Pair::after(&["CREATE TABLE t (id INT)"]).await;
    for copies in [0, 2] {
        pair.mirror.0.lock().unwrap().copies = copies;
        assert_eq!(
            pair.mirrored.sql("INSERT INTO t VALUES (1)").await.unwrap_err().class(),
            "SILTSTONE_CLUSTER_FAILED"
        );
        assert_eq!(rows(pair.local.table("t").await.unwrap()).await, [""; 0]);
        let left: Vec<_> =
            std::fs::read_dir(pair.folder.path().join("t")).unwrap().map(|it| it.unwrap().file_name()).collect();
        assert_eq!(left, ["_delta_log"]);
    }
}

const VALUES: &str = "CREATE TABLE v AS SELECT 2 AS i, 2.5D AS f, 1.25 AS n, 'a b' AS s, true AS b, X'61' AS y,
    DATE'2024-02-29' AS d, TIMESTAMP'2024-03-10 02:30:00' AS t, array(2, 1) AS a, map('k', 1) AS m,
    named_struct('x', 1.5D) AS r, array(named_struct('x', 1)) AS l, parse_json('[1]') AS j";

#[tokio::test]
#[ignore = "long"]
async fn every_function() {
    let pair = Pair::after(&[VALUES]).await;
    let shapes = "; i; f; n; s; y; d; t; a; m; j; r; i, i; f, i; n, 1; s, s; s, i; s, 'a'; d, i; d, d; t, t; t, 'yyyy'; \
        'year', t; t, 'UTC'; a, a; a, i; a, s; m, s; m, m; b, s; y, 'utf-8'; s, 256; j, '$'; i, i, i; s, i, i; s, s, s; s, 'a', i; \
        s, i, s; b, i, i; a, i, i; a, v -> v > i; m, (k, v) -> v > i; a, a, (x, y) -> x + y; a, 0, (x, y) -> x + y * i";
    // These count their rows, or differ between two runs.
    let unequal = "monotonically_increasing_id spark_partition_id rand randn random uniform randstr shuffle uuid aes_encrypt \
        now current_time current_timestamp localtimestamp unix_timestamp";
    for name in siltstone_spark::Registry::default()
        .names()
        .into_iter()
        .filter(|name| !unequal.split(' ').any(|it| it == *name))
    {
        let mut tried = 0;
        for shape in shapes.split(';') {
            let query = format!("SELECT {name}({shape}) FROM v");
            if tried < 3 && pair.local.sql(&query).await.is_ok() {
                pair.compare(&query).await;
                tried += 1;
            }
        }
    }
    assert!(pair.mirror.0.lock().unwrap().functions.len() > 150);
}

#[tokio::test]
async fn every_operator() {
    let pair = Pair::after(&[VALUES, "CREATE TABLE c (a CHAR(2), b CHAR(4))", "INSERT INTO c VALUES ('x', 'x')"]).await;
    let expressions = "i + 1; i / 0; n * 3; n % n; i div 2; -i; d + i; d - d; t - t; t + INTERVAL 1 MONTH; \
        (t - t) * f; (d - d) + INTERVAL 1 HOUR; CAST(t AS STRING); CAST(s AS INT); try_cast(s AS INT); r.x; l.x; a[0]; \
        (i, s); f = f; a < a; r <=> r; a IN (a, array(3)); s || i; s LIKE 'a_b'; s ILIKE s; \
        i = 2 OR 1 / (i - 2) > 0; i IN (1, 3) AND s LIKE 'a%' AND CAST(s AS INT) IS NOT NULL; \
        transform(a, v -> CASE WHEN (v > i) IS NOT TRUE THEN CAST(v AS BIGINT) WHEN NOT b THEN try_add(v, i) END); \
        sum(n); avg(n); sum(CAST(i AS BIGINT)); max(f)";
    for expression in expressions.split(';') {
        pair.compare(&format!("SELECT {expression} FROM v")).await;
    }
    pair.compare("SELECT a = b FROM c").await;
}

#[tokio::test]
async fn reshaped_rows_and_joined_subqueries() {
    let pair = Pair::after(&[FEATURES, FILL]).await;
    let queries = [
        "SELECT p, grouping_id(), sum(id) FROM t GROUP BY ROLLUP (p)",
        "SELECT * FROM (SELECT id, p FROM t) PIVOT (max(id) FOR p IN ('a %/0', 'a %/1'))",
        "SELECT p FROM t EXCEPT ALL SELECT p FROM t WHERE id < 5",
        "SELECT id, (SELECT b.id FROM t b WHERE b.id > a.id ORDER BY b.id LIMIT 1) FROM t a",
        "SELECT p, collect_list(id) FROM (SELECT * FROM t ORDER BY id DESC) GROUP BY p",
        "SELECT /*+ COALESCE(1) */ id FROM t",
        "SELECT id FROM t DISTRIBUTE BY p SORT BY id",
    ];
    for query in queries {
        pair.compare(&format!("SELECT * FROM ({query}) ORDER BY ALL")).await;
    }
}

#[tokio::test]
async fn functions_with_options_or_several_steps() {
    let pair = Pair::after(&[VALUES]).await;
    let expressions = [
        "from_json(to_json(r, map('pretty', 'true')), 'x DOUBLE', map('mode', 'FAILFAST'))",
        "from_csv(to_csv(r), 'x DOUBLE', map('sep', ';'))",
        "to_number(to_char(n, '9.99'), '9.99'), format_number(f, '0.00'), try_to_binary(s, 'base64')",
        "regexp_replace(s, '(?<= )b', 'c', 2), convert_timezone('UTC', t), arrays_zip(a, l)",
        "map_zip_with(m, m, (k, x, y) -> x + y + i), array_sort(a, (x, y) -> x - y * i)",
        "aes_encrypt(s, '0123456789abcdef', 'ECB')",
        "percentile(f, array(0.5), i), percentile_approx(n, 0.5), try_avg(n), kurtosis(f), mode(s)",
        "approx_count_distinct(s), skewness(DISTINCT i), max_by(i, i, 2), max(to_xml(struct(i))), max(xpath_int(to_xml(struct(i)), 'ROW/i')), count_if(s COLLATE UTF8_LCASE = 'A')",
        "listagg(s, '-') WITHIN GROUP (ORDER BY i DESC), schema_of_variant_agg(j)",
        "json_tuple(s, 'k')",
        "make_time(i, i, n) + INTERVAL 1 HOUR, TIME'9:30' - time_from_seconds(f), try_to_time(s, 'HH')",
        "extract(SECOND FROM CAST(make_time(i, i, n) AS TIME(1))), make_timestamp(d, time_from_millis(i))",
        "time_diff('hour', time_trunc('minute', make_time(i, i, n)), TIME'9:30')",
        "try_to_timestamp(s, 'yyyy'), unix_timestamp(date_format(t, 'yyyy z'), 'yyyy z'), try_element_at(a, 9)",
        "concat_ws('-', a, s), str_to_map(s), array_except(a, array(1)), get_json_object(s, '$.k'), s LIKE s",
        "window(t, '2 hours', '1 hour')",
    ];
    for expression in expressions {
        pair.compare(&format!("SELECT {expression} FROM v")).await;
    }
}

#[test]
fn another_release_is_refused() {
    let error: Error = wire::decode_function(b"siltstone 0.0.1\n{}").unwrap_err();
    assert_eq!((error.kind(), error.class()), (ErrorKind::Refused, "SILTSTONE_CLUSTER_VERSION"));
}
