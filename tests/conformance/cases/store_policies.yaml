- name: with ANSI off, a write still refuses what does not fit
  steps:
  - set: {spark.sql.ansi.enabled: 'false'}
  - {sql: 'CREATE TABLE t (k INT, y TINYINT, d DECIMAL(3, 1)) USING delta'}
  - {sql: 'INSERT INTO t VALUES (1, 1, 1)'}
  - {sql: 'INSERT INTO t VALUES (2, 300, 1)', error: CAST_OVERFLOW_IN_TABLE_INSERT}
  - {sql: 'INSERT INTO t SELECT id + 3, ''1.5'', ''x'' FROM range(1)', error: CAST_INVALID_INPUT}
  - {sql: 'INSERT INTO t (d, k) VALUES (1234.5, 4)', error: CAST_OVERFLOW_IN_TABLE_INSERT}
  - {sql: 'INSERT INTO t SELECT 5, DATE''2024-01-02'', 1', error: DATATYPE_MISMATCH}
  - {sql: 'INSERT INTO t SELECT 6, CAST(''x'' AS TINYINT), CAST(1 / 0 AS DECIMAL(3, 1))'}
  - write: {query: 'SELECT 7 k, 300 y, 1234.5 d', call: saveAsTable, to: t, mode: append, format: delta}
    error: CAST_OVERFLOW_IN_TABLE_INSERT
  - write: {query: 'SELECT 8 k, 300 y, 1234.5 d', call: insertInto, to: t, mode: append, format: delta}
    error: CAST_OVERFLOW_IN_TABLE_INSERT
  - writeTo: {query: 'SELECT 9 k, 300 y, 1234.5 d', call: append, to: t}
    error: CAST_OVERFLOW_IN_TABLE_INSERT
  - {sql: UPDATE t SET y = k + 200 WHERE k = 1, error: DELTA_CAST_OVERFLOW_IN_TABLE_WRITE}
  - {sql: UPDATE t SET d = 'x' WHERE k = 1, error: CAST_INVALID_INPUT}
  - {sql: 'MERGE INTO t USING (SELECT 10 k, 1e10 y, ''x'' d) s ON t.k = s.k WHEN NOT MATCHED THEN INSERT *', error: DELTA_CAST_OVERFLOW_IN_TABLE_WRITE}
  - query: SELECT * FROM t
    expect:
    - [1, 1, '1.0']
    - [6, null, null]
  recorded: true

- name: the legacy policy stores NULL or a wrapped number
  steps:
  - set: {spark.sql.storeAssignmentPolicy: LEGACY}
  - {sql: 'CREATE TABLE t (k INT, y TINYINT, d DECIMAL(3, 1)) USING delta'}
  - {sql: 'INSERT INTO t VALUES (1, 1, 1)'}
  - {sql: 'INSERT INTO t VALUES (2, 300, 1)'}
  - {sql: 'INSERT INTO t SELECT id + 3, ''1.5'', ''x'' FROM range(1)'}
  - {sql: 'INSERT INTO t (d, k) VALUES (1234.5, 4)'}
  - {sql: 'INSERT INTO t SELECT 5, DATE''2024-01-02'', 1'}
  - {sql: 'INSERT INTO t SELECT 6, CAST(''x'' AS TINYINT), CAST(1 / 0 AS DECIMAL(3, 1))', error: CAST_INVALID_INPUT}
  - write: {query: 'SELECT 7 k, 300 y, 1234.5 d', call: saveAsTable, to: t, mode: append, format: delta}
  - write: {query: 'SELECT 8 k, 300 y, 1234.5 d', call: insertInto, to: t, mode: append, format: delta}
  - writeTo: {query: 'SELECT 9 k, 300 y, 1234.5 d', call: append, to: t}
  - {sql: UPDATE t SET y = k + 200 WHERE k = 1}
  - {sql: UPDATE t SET d = 'x' WHERE k = 1}
  - {sql: 'MERGE INTO t USING (SELECT 10 k, 1e10 y, ''x'' d) s ON t.k = s.k WHEN NOT MATCHED THEN INSERT *'}
  - query: SELECT * FROM t
    expect:
    - [1, -55, null]
    - [10, -1, null]
    - [2, 44, '1.0']
    - [3, 1, null]
    - [4, null, null]
    - [5, null, '1.0']
    - [7, 44, null]
    - [8, 44, null]
    - [9, 44, null]
  recorded: true

- name: both legacy settings
  steps:
  - set: {spark.sql.ansi.enabled: 'false', spark.sql.storeAssignmentPolicy: legacy}
  - {sql: 'CREATE TABLE t (k INT, y TINYINT, d DECIMAL(3, 1)) USING delta'}
  - {sql: 'INSERT INTO t VALUES (1, 1, 1)'}
  - {sql: 'INSERT INTO t VALUES (2, 300, 1)'}
  - {sql: 'INSERT INTO t SELECT id + 3, ''1.5'', ''x'' FROM range(1)'}
  - {sql: 'INSERT INTO t (d, k) VALUES (1234.5, 4)'}
  - {sql: 'INSERT INTO t SELECT 5, DATE''2024-01-02'', 1'}
  - {sql: 'INSERT INTO t SELECT 6, CAST(''x'' AS TINYINT), CAST(1 / 0 AS DECIMAL(3, 1))'}
  - write: {query: 'SELECT 7 k, 300 y, 1234.5 d', call: saveAsTable, to: t, mode: append, format: delta}
  - write: {query: 'SELECT 8 k, 300 y, 1234.5 d', call: insertInto, to: t, mode: append, format: delta}
  - writeTo: {query: 'SELECT 9 k, 300 y, 1234.5 d', call: append, to: t}
  - {sql: UPDATE t SET y = k + 200 WHERE k = 1}
  - {sql: UPDATE t SET d = 'x' WHERE k = 1}
  - {sql: 'MERGE INTO t USING (SELECT 10 k, 1e10 y, ''x'' d) s ON t.k = s.k WHEN NOT MATCHED THEN INSERT *'}
  - query: SELECT * FROM t
    expect:
    - [1, -55, null]
    - [10, -1, null]
    - [2, 44, '1.0']
    - [3, 1, null]
    - [4, null, null]
    - [5, null, '1.0']
    - [6, null, null]
    - [7, 44, null]
    - [8, 44, null]
    - [9, 44, null]
  - {sql: 'INSERT OVERWRITE t VALUES (1, 129, ''x'')'}
  - query: SELECT * FROM t
    expect:
    - [1, -127, null]
  recorded: true

- name: the strict policy only widens
  steps:
  - set: {spark.sql.storeAssignmentPolicy: STRICT}
  - {sql: 'CREATE TABLE t (k BIGINT, f FLOAT, d DECIMAL(12, 2), s STRING, m TIMESTAMP) USING delta'}
  - {sql: 'INSERT INTO t VALUES (1, 1L, 1, 1.5, DATE''2024-01-02'')'}
  - {sql: INSERT INTO t (k) SELECT '1', error: CANNOT_UP_CAST_DATATYPE}
  - {sql: INSERT INTO t (k) SELECT 1.5, error: CANNOT_UP_CAST_DATATYPE}
  - {sql: INSERT INTO t (k) SELECT 2BD}
  - {sql: 'INSERT INTO t (k) SELECT CAST(3 AS DECIMAL(19, 0))'}
  - {sql: INSERT INTO t (k) SELECT TIMESTAMP'1970-01-02'}
  - {sql: INSERT INTO t (f) SELECT 1D, error: CANNOT_UP_CAST_DATATYPE}
  - {sql: INSERT INTO t (f) SELECT 1.5, error: CANNOT_UP_CAST_DATATYPE}
  - {sql: INSERT INTO t (d) SELECT 1L, error: CANNOT_UP_CAST_DATATYPE}
  - {sql: INSERT INTO t (d) SELECT 1.555, error: CANNOT_UP_CAST_DATATYPE}
  - {sql: INSERT INTO t (s) SELECT array(1), error: CANNOT_UP_CAST_DATATYPE}
  - {sql: INSERT INTO t (m) SELECT '2024-01-02', error: CANNOT_UP_CAST_DATATYPE}
  - write: {query: SELECT 1D k, call: saveAsTable, to: t, mode: append}
    error: CANNOT_UP_CAST_DATATYPE
  - {sql: UPDATE t SET k = 1D, error: CANNOT_UP_CAST_DATATYPE}
  - {sql: UPDATE t SET k = 7 WHERE k = 1}
  - {sql: 'MERGE INTO t USING (SELECT 9 k) s ON t.k = s.k WHEN NOT MATCHED THEN INSERT (k, d) VALUES (s.k, 1D)', error: CANNOT_UP_CAST_DATATYPE}
  - query: SELECT * FROM t
    expect:
    - [2, null, null, null, null]
    - [3, null, null, null, null]
    - [7, 1.0, '1.00', '1.5', '2024-01-02T00:00:00Z']
    - [86400, null, null, null, null]
  recorded: true

- name: the legacy policy in nested values, partitions and checks
  steps:
  - set: {spark.sql.storeAssignmentPolicy: LEGACY}
  - {sql: 'CREATE TABLE t (k INT NOT NULL, s STRUCT<a: TINYINT, b: DATE>, l ARRAY<INT>, p INT) USING delta PARTITIONED BY (p)'}
  - {sql: 'INSERT INTO t SELECT 1, struct(300, ''x''), array(''1'', ''x''), ''x'''}
  - {sql: 'INSERT INTO t PARTITION (p = ''x'') SELECT 2, NULL, NULL', error: CAST_INVALID_INPUT}
  - {sql: 'INSERT INTO t SELECT ''x'', NULL, NULL, 1', error: DELTA_NOT_NULL_CONSTRAINT_VIOLATED}
  - {sql: 'UPDATE t SET s = named_struct(''b'', ''2024-1-2'', ''a'', 129) WHERE k = 2'}
  - {sql: UPDATE t SET s.a = 'x' WHERE k = 1}
  - write: {query: 'SELECT 3L k, 1 p', call: save, to: '{dir}/p', mode: append}
  - write: {query: 'SELECT ''4'' k, 1 p', call: save, to: '{dir}/p', mode: append}
    error: DELTA_FAILED_TO_MERGE_FIELDS
  - query: SELECT * FROM t
    expect:
    - - 1
      - {a: null, b: null}
      - [1, null]
      - null
  recorded: true

- name: a bad static partition value is refused under every setting
  steps:
  - set: {spark.sql.ansi.enabled: 'false'}
  - {sql: 'CREATE TABLE t (k INT, p INT) USING delta PARTITIONED BY (p)'}
  - {sql: INSERT INTO t PARTITION (p = 'x') VALUES (1), error: CAST_INVALID_INPUT}
  - {sql: INSERT INTO t PARTITION (p = '1') VALUES (2)}
  - query: SELECT * FROM t
    expect:
    - [2, 1]
  - set: {spark.sql.storeAssignmentPolicy: LEGACY}
  - {sql: INSERT INTO t PARTITION (p = 'x') VALUES (3), error: CAST_INVALID_INPUT}
  recorded: true

- name: a Parquet table under the legacy policy
  steps:
  - set: {spark.sql.storeAssignmentPolicy: LEGACY}
  - {sql: 'CREATE TABLE t (k INT, y TINYINT, d DECIMAL(3, 1)) USING parquet'}
  - {sql: 'INSERT INTO t VALUES (1, 1, 1)'}
  - {sql: 'INSERT INTO t VALUES (2, 300, 1)'}
  - {sql: 'INSERT INTO t SELECT id + 3, ''1.5'', ''x'' FROM range(1)'}
  - {sql: 'INSERT INTO t (d, k) VALUES (1234.5, 4)'}
  - {sql: 'INSERT INTO t SELECT 5, DATE''2024-01-02'', 1'}
  - {sql: 'INSERT INTO t SELECT 6, CAST(''x'' AS TINYINT), CAST(1 / 0 AS DECIMAL(3, 1))', error: CAST_INVALID_INPUT}
  - write: {query: 'SELECT 7 k, 300 y, 1234.5 d', call: saveAsTable, to: t, mode: append, format: parquet}
  - write: {query: 'SELECT 8 k, 300 y, 1234.5 d', call: insertInto, to: t, mode: append, format: parquet}
  - query: SELECT * FROM t
    expect:
    - [1, 1, '1.0']
    - [2, 44, '1.0']
    - [3, 1, null]
    - [4, null, null]
    - [5, null, '1.0']
    - [7, 44, null]
    - [8, 44, null]
  recorded: true

- name: constraints, generated columns and defaults follow the session that writes
  steps:
  - build:
      name: t
      columns:
      - {name: s, type: STRING}
      - {name: i, type: INT}
      - {name: g, type: INT, generatedAlwaysAs: CAST(s AS INT) + i}
  - {sql: ALTER TABLE t ADD CONSTRAINT c CHECK (10 / i > 0 OR i = 0)}
  - {sql: 'INSERT INTO t (s, i) VALUES (''x'', 1)', error: CAST_INVALID_INPUT}
  - {sql: 'INSERT INTO t (s, i) VALUES (''1'', 0)', error: DIVIDE_BY_ZERO}
  - set: {spark.sql.ansi.enabled: 'false'}
  - {sql: 'INSERT INTO t (s, i) VALUES (''x'', 1), (''1.5'', 0), (''1'', 2147483647)'}
  - {sql: 'INSERT INTO t VALUES (''x'', 1, 1)', error: DELTA_VIOLATE_CONSTRAINT_WITH_VALUES}
  - {sql: UPDATE t SET s = '2.5' WHERE s = 'x'}
  - {sql: ALTER TABLE t ADD CONSTRAINT e CHECK (1 / i > 0), error: DELTA_NEW_CHECK_CONSTRAINT_VIOLATION}
  - {sql: DELETE FROM t WHERE s = 2}
  - query: SELECT * FROM t
    expect:
    - ['1', 2147483647, -2147483648]
    - ['1.5', 0, 1]
  - {sql: 'CREATE TABLE u (k INT, i INT DEFAULT ''x'') USING delta TBLPROPERTIES (''delta.feature.allowColumnDefaults'' = ''supported'')', error: INVALID_DEFAULT_VALUE}
  - {sql: 'CREATE TABLE v (k INT, i INT DEFAULT CAST(''1.5'' AS INT)) USING delta TBLPROPERTIES (''delta.feature.allowColumnDefaults'' = ''supported'')'}
  - {sql: INSERT INTO v (k) VALUES (1)}
  - query: SELECT * FROM v
    expect:
    - [1, 1]
  recorded: true

- name: a view keeps the mode that it was made in
  steps:
  - {sql: 'CREATE TABLE t USING delta AS SELECT ''x'' s, 2147483647 i, CAST(NULL AS ARRAY<INT>) a'}
  - {sql: 'CREATE VIEW strict AS SELECT i, i + 1 n, size(a) z FROM t'}
  - {sql: CREATE TEMP VIEW strict_for_now AS SELECT CAST(s AS INT) c FROM t}
  - set: {spark.sql.ansi.enabled: 'false'}
  - {sql: 'CREATE VIEW lax AS SELECT i, i + 1 n, size(a) z, coalesce(i, s) c FROM t'}
  - {sql: CREATE TEMP VIEW lax_for_now AS SELECT CAST(s AS INT) c FROM t}
  - {query: SELECT n FROM strict, error: ARITHMETIC_OVERFLOW}
  - query: SELECT z, i + 1 FROM strict
    expect:
    - [null, -2147483648]
  - {query: SELECT * FROM strict_for_now, error: CAST_INVALID_INPUT}
  - set: {spark.sql.ansi.enabled: 'true'}
  - query: SELECT * FROM lax
    expect:
    - [2147483647, -2147483648, -1, '2147483647']
  - {query: 'SELECT n, i + 1 FROM lax', error: ARITHMETIC_OVERFLOW}
  - query: SELECT * FROM lax_for_now
    expect:
    - [null]
  recorded: true
