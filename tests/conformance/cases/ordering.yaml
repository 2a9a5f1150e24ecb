- name: integers
  steps:
  - {sql: 'CREATE TABLE t (id INT, v BIGINT) USING delta PARTITIONED BY (id)'}
  - {sql: 'INSERT INTO t VALUES (0, CAST(10 AS BIGINT)), (1, CAST(-2 AS BIGINT)), (2, CAST(9 AS BIGINT)), (3, CAST(9223372036854775807 AS BIGINT)), (4, CAST(-9223372036854775808 AS BIGINT)), (5, CAST(NULL AS BIGINT))'}
  - ordered: SELECT id FROM t ORDER BY v, id
    expect:
    - [5]
    - [4]
    - [1]
    - [2]
    - [0]
    - [3]
  - ordered: SELECT id FROM t ORDER BY v DESC, id
    expect:
    - [3]
    - [0]
    - [2]
    - [1]
    - [4]
    - [5]
  - ordered: SELECT id FROM t ORDER BY v NULLS LAST, id DESC LIMIT 3
    expect:
    - [4]
    - [1]
    - [2]
  - ordered: SELECT id FROM t ORDER BY v DESC NULLS FIRST, id LIMIT 3
    expect:
    - [5]
    - [3]
    - [0]
  recorded: true

- name: doubles
  steps:
  - {sql: 'CREATE TABLE t (id INT, v DOUBLE) USING delta PARTITIONED BY (id)'}
  - {sql: 'INSERT INTO t VALUES (0, CAST(''NaN'' AS DOUBLE)), (1, CAST(0.0 AS DOUBLE)), (2, CAST(''-0.0'' AS DOUBLE)), (3, CAST(''inf'' AS DOUBLE)), (4, CAST(''-inf'' AS DOUBLE)), (5, CAST(-1.5 AS DOUBLE)), (6, CAST(0.0 AS DOUBLE)), (7, CAST(''NaN'' AS DOUBLE)), (8, CAST(NULL AS DOUBLE))'}
  - ordered: SELECT id FROM t ORDER BY v, id
    expect:
    - [8]
    - [4]
    - [5]
    - [1]
    - [2]
    - [6]
    - [3]
    - [0]
    - [7]
  - ordered: SELECT id FROM t ORDER BY v DESC, id
    expect:
    - [0]
    - [7]
    - [3]
    - [1]
    - [2]
    - [6]
    - [5]
    - [4]
    - [8]
  - ordered: SELECT id FROM t ORDER BY v NULLS LAST, id DESC LIMIT 3
    expect:
    - [4]
    - [5]
    - [6]
  - ordered: SELECT id FROM t ORDER BY v DESC NULLS FIRST, id LIMIT 3
    expect:
    - [8]
    - [0]
    - [7]
  recorded: true

- name: floats
  steps:
  - {sql: 'CREATE TABLE t (id INT, v FLOAT) USING delta PARTITIONED BY (id)'}
  - {sql: 'INSERT INTO t VALUES (0, CAST(''NaN'' AS FLOAT)), (1, CAST(0.0 AS FLOAT)), (2, CAST(''-0.0'' AS FLOAT)), (3, CAST(''inf'' AS FLOAT)), (4, CAST(0.1 AS FLOAT)), (5, CAST(NULL AS FLOAT))'}
  - ordered: SELECT id FROM t ORDER BY v, id
    expect:
    - [5]
    - [1]
    - [2]
    - [4]
    - [3]
    - [0]
  - ordered: SELECT id FROM t ORDER BY v DESC, id
    expect:
    - [0]
    - [3]
    - [4]
    - [1]
    - [2]
    - [5]
  - ordered: SELECT id FROM t ORDER BY v NULLS LAST, id DESC LIMIT 3
    expect:
    - [2]
    - [1]
    - [4]
  - ordered: SELECT id FROM t ORDER BY v DESC NULLS FIRST, id LIMIT 3
    expect:
    - [5]
    - [0]
    - [3]
  recorded: true

- name: decimals
  steps:
  - {sql: 'CREATE TABLE t (id INT, v DECIMAL(38,2)) USING delta PARTITIONED BY (id)'}
  - {sql: 'INSERT INTO t VALUES (0, CAST(10.5 AS DECIMAL(38,2))), (1, CAST(-0.01 AS DECIMAL(38,2))), (2, CAST(9.99 AS DECIMAL(38,2))), (3, CAST(123456789012345678901234567890.12 AS DECIMAL(38,2))), (4, CAST(NULL AS DECIMAL(38,2)))'}
  - ordered: SELECT id FROM t ORDER BY v, id
    expect:
    - [4]
    - [1]
    - [2]
    - [0]
    - [3]
  - ordered: SELECT id FROM t ORDER BY v DESC, id
    expect:
    - [3]
    - [0]
    - [2]
    - [1]
    - [4]
  - ordered: SELECT id FROM t ORDER BY v NULLS LAST, id DESC LIMIT 3
    expect:
    - [1]
    - [2]
    - [0]
  - ordered: SELECT id FROM t ORDER BY v DESC NULLS FIRST, id LIMIT 3
    expect:
    - [4]
    - [3]
    - [0]
  recorded: true

- name: strings
  steps:
  - {sql: 'CREATE TABLE t (id INT, v STRING) USING delta PARTITIONED BY (id)'}
  - {sql: 'INSERT INTO t VALUES (0, CAST(''b'' AS STRING)), (1, CAST(''B'' AS STRING)), (2, CAST('''' AS STRING)), (3, CAST(''é'' AS STRING)), (4, CAST(''a '' AS STRING)), (5, CAST(''a'' AS STRING)), (6, CAST(''\uFFFF'' AS STRING)), (7, CAST(''\U0001F600'' AS STRING)), (8, CAST(''10'' AS STRING)), (9, CAST(''9'' AS STRING)), (10, CAST(NULL AS STRING))'}
  - ordered: SELECT id FROM t ORDER BY v, id
    expect:
    - [10]
    - [2]
    - [8]
    - [9]
    - [1]
    - [5]
    - [4]
    - [0]
    - [3]
    - [6]
    - [7]
  - ordered: SELECT id FROM t ORDER BY v DESC, id
    expect:
    - [7]
    - [6]
    - [3]
    - [0]
    - [4]
    - [5]
    - [1]
    - [9]
    - [8]
    - [2]
    - [10]
  - ordered: SELECT id FROM t ORDER BY v NULLS LAST, id DESC LIMIT 3
    expect:
    - [2]
    - [8]
    - [9]
  - ordered: SELECT id FROM t ORDER BY v DESC NULLS FIRST, id LIMIT 3
    expect:
    - [10]
    - [7]
    - [6]
  recorded: true

- name: binary
  steps:
  - {sql: 'CREATE TABLE t (id INT, v BINARY) USING delta PARTITIONED BY (id)'}
  - {sql: 'INSERT INTO t VALUES (0, CAST(X''80'' AS BINARY)), (1, CAST(X''7F'' AS BINARY)), (2, CAST(X'''' AS BINARY)), (3, CAST(X''7F00'' AS BINARY)), (4, CAST(NULL AS BINARY))'}
  - ordered: SELECT id FROM t ORDER BY v, id
    expect:
    - [4]
    - [2]
    - [1]
    - [3]
    - [0]
  - ordered: SELECT id FROM t ORDER BY v DESC, id
    expect:
    - [0]
    - [3]
    - [1]
    - [2]
    - [4]
  - ordered: SELECT id FROM t ORDER BY v NULLS LAST, id DESC LIMIT 3
    expect:
    - [2]
    - [1]
    - [3]
  - ordered: SELECT id FROM t ORDER BY v DESC NULLS FIRST, id LIMIT 3
    expect:
    - [4]
    - [0]
    - [3]
  recorded: true

- name: booleans
  steps:
  - {sql: 'CREATE TABLE t (id INT, v BOOLEAN) USING delta PARTITIONED BY (id)'}
  - {sql: 'INSERT INTO t VALUES (0, CAST(true AS BOOLEAN)), (1, CAST(false AS BOOLEAN)), (2, CAST(true AS BOOLEAN)), (3, CAST(NULL AS BOOLEAN))'}
  - ordered: SELECT id FROM t ORDER BY v, id
    expect:
    - [3]
    - [1]
    - [0]
    - [2]
  - ordered: SELECT id FROM t ORDER BY v DESC, id
    expect:
    - [0]
    - [2]
    - [1]
    - [3]
  - ordered: SELECT id FROM t ORDER BY v NULLS LAST, id DESC LIMIT 3
    expect:
    - [1]
    - [2]
    - [0]
  - ordered: SELECT id FROM t ORDER BY v DESC NULLS FIRST, id LIMIT 3
    expect:
    - [3]
    - [0]
    - [2]
  recorded: true

- name: dates
  steps:
  - {sql: 'CREATE TABLE t (id INT, v DATE) USING delta PARTITIONED BY (id)'}
  - {sql: 'INSERT INTO t VALUES (0, CAST(''2024-01-01'' AS DATE)), (1, CAST(''1969-12-31'' AS DATE)), (2, CAST(''0001-01-01'' AS DATE)), (3, CAST(NULL AS DATE))'}
  - ordered: SELECT id FROM t ORDER BY v, id
    expect:
    - [3]
    - [2]
    - [1]
    - [0]
  - ordered: SELECT id FROM t ORDER BY v DESC, id
    expect:
    - [0]
    - [1]
    - [2]
    - [3]
  - ordered: SELECT id FROM t ORDER BY v NULLS LAST, id DESC LIMIT 3
    expect:
    - [2]
    - [1]
    - [0]
  - ordered: SELECT id FROM t ORDER BY v DESC NULLS FIRST, id LIMIT 3
    expect:
    - [3]
    - [0]
    - [1]
  recorded: true

- name: timestamps
  steps:
  - {sql: 'CREATE TABLE t (id INT, v TIMESTAMP) USING delta PARTITIONED BY (id)'}
  - {sql: 'INSERT INTO t VALUES (0, CAST(''2024-01-01 01:00:00+05:00'' AS TIMESTAMP)), (1, CAST(''2023-12-31 23:00:00'' AS TIMESTAMP)), (2, CAST(''1969-12-31 23:59:59.999999'' AS TIMESTAMP)), (3, CAST(NULL AS TIMESTAMP))'}
  - ordered: SELECT id FROM t ORDER BY v, id
    expect:
    - [3]
    - [2]
    - [0]
    - [1]
  - ordered: SELECT id FROM t ORDER BY v DESC, id
    expect:
    - [1]
    - [0]
    - [2]
    - [3]
  - ordered: SELECT id FROM t ORDER BY v NULLS LAST, id DESC LIMIT 3
    expect:
    - [2]
    - [0]
    - [1]
  - ordered: SELECT id FROM t ORDER BY v DESC NULLS FIRST, id LIMIT 3
    expect:
    - [3]
    - [1]
    - [0]
  recorded: true

- name: arrays
  steps:
  - {sql: 'CREATE TABLE t (id INT, v ARRAY<DOUBLE>) USING delta PARTITIONED BY (id)'}
  - {sql: 'INSERT INTO t VALUES (0, CAST(array(1, 2) AS ARRAY<DOUBLE>)), (1, CAST(array(1) AS ARRAY<DOUBLE>)), (2, CAST(array() AS ARRAY<DOUBLE>)), (3, CAST(array(NULL) AS ARRAY<DOUBLE>)), (4, CAST(array(1, NULL) AS ARRAY<DOUBLE>)), (5, CAST(array(double(''NaN'')) AS ARRAY<DOUBLE>)), (6, CAST(array(0.0D, 1) AS ARRAY<DOUBLE>)), (7, CAST(array(double(''-0.0''), 2) AS ARRAY<DOUBLE>)), (8, CAST(NULL AS
      ARRAY<DOUBLE>))'}
  - ordered: SELECT id FROM t ORDER BY v, id
    expect:
    - [8]
    - [2]
    - [3]
    - [6]
    - [7]
    - [1]
    - [4]
    - [0]
    - [5]
  - ordered: SELECT id FROM t ORDER BY v DESC, id
    expect:
    - [5]
    - [0]
    - [4]
    - [1]
    - [7]
    - [6]
    - [3]
    - [2]
    - [8]
  - ordered: SELECT id FROM t ORDER BY v NULLS LAST, id DESC LIMIT 3
    expect:
    - [2]
    - [3]
    - [6]
  - ordered: SELECT id FROM t ORDER BY v DESC NULLS FIRST, id LIMIT 3
    expect:
    - [8]
    - [5]
    - [0]
  recorded: true

- name: structs
  steps:
  - {sql: 'CREATE TABLE t (id INT, v STRUCT<a: INT, b: STRING>) USING delta PARTITIONED BY (id)'}
  - {sql: 'INSERT INTO t VALUES (0, CAST(struct(1, ''b'') AS STRUCT<a: INT, b: STRING>)), (1, CAST(struct(1, NULL) AS STRUCT<a: INT, b: STRING>)), (2, CAST(struct(NULL, ''z'') AS STRUCT<a: INT, b: STRING>)), (3, CAST(struct(0, ''z'') AS STRUCT<a: INT, b: STRING>)), (4, CAST(NULL AS STRUCT<a: INT, b: STRING>))'}
  - ordered: SELECT id FROM t ORDER BY v, id
    expect:
    - [4]
    - [2]
    - [3]
    - [1]
    - [0]
  - ordered: SELECT id FROM t ORDER BY v DESC, id
    expect:
    - [0]
    - [1]
    - [3]
    - [2]
    - [4]
  - ordered: SELECT id FROM t ORDER BY v NULLS LAST, id DESC LIMIT 3
    expect:
    - [2]
    - [3]
    - [1]
  - ordered: SELECT id FROM t ORDER BY v DESC NULLS FIRST, id LIMIT 3
    expect:
    - [4]
    - [0]
    - [1]
  recorded: true

- name: what_a_key_may_be
  steps:
  - {sql: 'CREATE TABLE t USING delta PARTITIONED BY (who) AS SELECT * FROM VALUES (1, ''bo'', 30), (2, ''ann'', NULL), (3, ''cy'', 10), (4, ''bo'', 20), (5, NULL, 10), (6, ''ann'', 40) AS v(id, who, qty)'}
  - ordered: SELECT who, id FROM t ORDER BY 1 DESC, 2
    expect:
    - [cy, 3]
    - [bo, 1]
    - [bo, 4]
    - [ann, 2]
    - [ann, 6]
    - [null, 5]
  - ordered: SELECT id, - id AS qty FROM t ORDER BY qty
    expect:
    - [6, -6]
    - [5, -5]
    - [4, -4]
    - [3, -3]
    - [2, -2]
    - [1, -1]
  - ordered: SELECT id, - qty AS qty FROM t ORDER BY t.qty, id
    expect:
    - [2, null]
    - [3, -10]
    - [5, -10]
    - [4, -20]
    - [1, -30]
    - [6, -40]
  - ordered: SELECT id FROM t ORDER BY qty % 20, who DESC, id
    expect:
    - [2]
    - [4]
    - [6]
    - [3]
    - [1]
    - [5]
  - ordered: SELECT qty, who FROM t ORDER BY ALL
    expect:
    - [null, ann]
    - [10, null]
    - [10, cy]
    - [20, bo]
    - [30, bo]
    - [40, ann]
  - ordered: SELECT qty, who FROM t ORDER BY ALL DESC
    expect:
    - [40, ann]
    - [30, bo]
    - [20, bo]
    - [10, cy]
    - [10, null]
    - [null, ann]
  - ordered: SELECT id FROM t ORDER BY CASE WHEN who = 'bo' THEN 0 ELSE 1 END, id DESC
    expect:
    - [4]
    - [1]
    - [6]
    - [5]
    - [3]
    - [2]
  recorded: true

- name: after_other_operators
  steps:
  - {sql: 'CREATE TABLE t USING delta PARTITIONED BY (who) AS SELECT * FROM VALUES (1, ''bo'', 30), (2, ''ann'', NULL), (3, ''cy'', 10), (4, ''bo'', 20), (5, NULL, 10), (6, ''ann'', 40) AS v(id, who, qty)'}
  - ordered: SELECT who, sum(qty) FROM t GROUP BY who ORDER BY sum(qty) DESC, who
    expect:
    - [bo, 50]
    - [ann, 40]
    - [null, 10]
    - [cy, 10]
  - ordered: SELECT who FROM t GROUP BY who ORDER BY max(id)
    expect:
    - [cy]
    - [bo]
    - [null]
    - [ann]
  - ordered: SELECT DISTINCT qty FROM t ORDER BY qty DESC
    expect:
    - [40]
    - [30]
    - [20]
    - [10]
    - [null]
  - ordered: SELECT id FROM t UNION ALL SELECT qty FROM t ORDER BY id DESC
    expect:
    - [40]
    - [30]
    - [20]
    - [10]
    - [10]
    - [6]
    - [5]
    - [4]
    - [3]
    - [2]
    - [1]
    - [null]
  - ordered: SELECT a.id, b.id FROM t a LEFT JOIN t b ON a.qty = b.qty AND a.id < b.id ORDER BY b.id DESC, a.id DESC
    expect:
    - [3, 5]
    - [6, null]
    - [5, null]
    - [4, null]
    - [2, null]
    - [1, null]
  - ordered: SELECT id, rank() OVER (ORDER BY qty DESC) AS r FROM t ORDER BY r DESC, id
    expect:
    - [2, 6]
    - [3, 4]
    - [5, 4]
    - [4, 3]
    - [1, 2]
    - [6, 1]
  - {ordered: 'SELECT id FROM t ORDER BY row_number() OVER (PARTITION BY who ORDER BY id DESC), id', error: UNSUPPORTED_EXPR_FOR_OPERATOR}
  recorded: true

- name: with_limit_and_offset
  steps:
  - {sql: 'CREATE TABLE t USING delta PARTITIONED BY (who) AS SELECT * FROM VALUES (1, ''bo'', 30), (2, ''ann'', NULL), (3, ''cy'', 10), (4, ''bo'', 20), (5, NULL, 10), (6, ''ann'', 40) AS v(id, who, qty)'}
  - ordered: SELECT id FROM t ORDER BY qty DESC, id LIMIT 3 OFFSET 2
    expect:
    - [4]
    - [3]
    - [5]
  - ordered: SELECT id FROM t ORDER BY id DESC OFFSET 4
    expect:
    - [2]
    - [1]
  - ordered: SELECT id FROM (SELECT * FROM t ORDER BY qty, id LIMIT 4) ORDER BY id DESC
    expect:
    - [5]
    - [4]
    - [3]
    - [2]
  recorded: true

- name: kept_by_what_follows
  steps:
  - {sql: 'CREATE TABLE t USING delta PARTITIONED BY (who) AS SELECT * FROM VALUES (1, ''bo'', 30), (2, ''ann'', NULL), (3, ''cy'', 10), (4, ''bo'', 20), (5, NULL, 10), (6, ''ann'', 40) AS v(id, who, qty)'}
  - ordered: SELECT id FROM (SELECT * FROM t ORDER BY qty DESC, id)
    expect:
    - [6]
    - [1]
    - [4]
    - [3]
    - [5]
    - [2]
  - ordered: SELECT id * 2 FROM (SELECT * FROM t ORDER BY qty DESC, id) WHERE id > 1
    expect:
    - [12]
    - [8]
    - [6]
    - [10]
    - [4]
  - ordered: WITH s AS (SELECT * FROM t ORDER BY id DESC) SELECT id FROM s LIMIT 3
    expect:
    - [6]
    - [5]
    - [4]
  - {sql: 'CREATE TEMPORARY VIEW v AS SELECT id FROM t ORDER BY qty, id DESC'}
  - ordered: SELECT * FROM v
    expect:
    - [2]
    - [5]
    - [3]
    - [4]
    - [1]
    - [6]
  recorded: true

- name: many_rows_and_files
  steps:
  - write:
      query: SELECT id, id * 7919 % 10007 AS k FROM range(30000)
      call: saveAsTable
      to: t
      options: {maxRecordsPerFile: '4000'}
  - ordered: SELECT id FROM t WHERE id % 1500 = 7 ORDER BY k DESC, id
    expect:
    - [28507]
    - [27007]
    - [25507]
    - [24007]
    - [22507]
    - [21007]
    - [19507]
    - [18007]
    - [16507]
    - [15007]
    - [13507]
    - [12007]
    - [10507]
    - [9007]
    - [7507]
    - [6007]
    - [4507]
    - [3007]
    - [1507]
    - [7]
  - ordered: SELECT id FROM t ORDER BY k, id DESC LIMIT 10 OFFSET 20000
    expect:
    - [17025]
    - [7018]
    - [25992]
    - [15985]
    - [5978]
    - [24952]
    - [14945]
    - [4938]
    - [23912]
    - [13905]
  recorded: true

- name: history_and_changes
  steps:
  - {sql: CREATE TABLE t USING delta TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true') AS SELECT 1 AS id}
  - {sql: INSERT INTO t VALUES (2)}
  - {sql: UPDATE t SET id = 3 WHERE id = 1}
  - ordered: SELECT id, _change_type FROM table_changes('t', 0) ORDER BY _commit_version DESC, _change_type DESC
    expect:
    - [1, update_preimage]
    - [3, update_postimage]
    - [2, insert]
    - [1, insert]
  recorded: true
