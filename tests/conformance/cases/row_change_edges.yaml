- name: update_targets
  steps:
  - {sql: 'CREATE TABLE t (id INT, s STRUCT<a: INT, b: STRUCT<c: INT>>, l ARRAY<INT>, m MAP<STRING, INT>) USING delta'}
  - {sql: 'INSERT INTO t VALUES (1, NULL, array(1), map(''a'', 1)), (2, named_struct(''a'', 1, ''b'', named_struct(''c'', 2)), NULL, NULL)'}
  - {sql: UPDATE t x SET x.s.b.c = x.id * 10}
  - {sql: 'UPDATE t SET s.a = 1, s = NULL', error: DELTA_CONFLICT_SET_COLUMN}
  - {sql: 'UPDATE t SET id = 1, ID = 2', error: DELTA_CONFLICT_SET_COLUMN}
  - {sql: UPDATE t SET nope = 1, error: UNRESOLVED_COLUMN}
  - {sql: UPDATE t SET s.nope = 1, error: FIELD_NOT_FOUND}
  - {sql: UPDATE t SET m.a = 2, error: DELTA_UNSUPPORTED_NESTED_FIELD_IN_UPDATE}
  - {sql: UPDATE t SET id = '7' WHERE id = 1}
  - {sql: UPDATE t SET id = 'x', error: CAST_INVALID_INPUT}
  - {sql: UPDATE t SET id = 3000000000, error: DELTA_CAST_OVERFLOW_IN_TABLE_WRITE}
  - {sql: UPDATE t SET id = true}
  - {sql: UPDATE t SET id = max(id), error: UNSUPPORTED_EXPR_FOR_OPERATOR}
  - {sql: UPDATE t SET id = (SELECT 5) WHERE id = 2}
  - {sql: 'UPDATE t SET s = named_struct(''b'', named_struct(''c'', 1), ''a'', 2) WHERE id = 7'}
  - {sql: 'UPDATE t SET s = named_struct(''x'', 1, ''y'', named_struct(''c'', 1))', error: DELTA_UPDATE_SCHEMA_MISMATCH_EXPRESSION}
  - {sql: 'UPDATE t SET s = named_struct(''a'', 1)', error: DELTA_UPDATE_SCHEMA_MISMATCH_EXPRESSION}
  - {sql: 'UPDATE t SET l = array(1.9, 2.1), m = map(1, ''2'') WHERE id = 7'}
  - {sql: UPDATE t SET id = 0 WHERE 1, error: DATATYPE_MISMATCH}
  - table: t
    expect:
      version: 4
      operation: UPDATE
      protocol: [1, 2]
      schema: [id integer, 's struct<a integer, b struct<c integer>>', l array<integer>, 'm map<string, integer>']
      rows:
      - - 1
        - a: 1
          b: {c: 20}
        - null
        - null
      - - 1
        - a: null
          b: {c: 10}
        - [1]
        - - [a, 1]
  recorded: true

- name: delete_conditions
  steps:
  - {sql: 'CREATE TABLE t (id INT, p STRING) USING delta PARTITIONED BY (p)'}
  - {sql: 'INSERT INTO t VALUES (1, ''a''), (2, ''b''), (NULL, NULL), (4, ''1'')'}
  - {sql: DELETE FROM t WHERE id IN (SELECT 1), error: DELTA_UNSUPPORTED_SUBQUERY}
  - {sql: DELETE FROM t WHERE EXISTS (SELECT 1), error: DELTA_UNSUPPORTED_SUBQUERY}
  - {sql: DELETE FROM t WHERE count(*) > 0, error: UNSUPPORTED_EXPR_FOR_OPERATOR}
  - {sql: DELETE FROM t WHERE id, error: DATATYPE_MISMATCH}
  - {sql: DELETE FROM t WHERE NULL, error: DATATYPE_MISMATCH}
  - {sql: DELETE FROM t WHERE rand() < 0, error: INVALID_NON_DETERMINISTIC_EXPRESSIONS}
  - {sql: 'DELETE FROM t WHERE id NOT IN (1, NULL)'}
  - {sql: DELETE FROM t WHERE p = 1, error: CAST_INVALID_INPUT}
  - {sql: DELETE FROM t x WHERE t.id = 1, error: UNRESOLVED_COLUMN}
  - {sql: DELETE FROM t WHERE default.t.id = 1}
  - {sql: DELETE FROM t WHERE NOT (p <=> 'b') AND id IS NULL}
  - table: t
    expect:
      version: 3
      operation: DELETE
      protocol: [1, 2]
      schema: [id integer, p string]
      partitionColumns: [p]
      rows:
      - [2, b]
      - [4, '1']
  recorded: true

- name: merge_refusals
  steps:
  - {sql: 'CREATE TABLE t USING delta AS SELECT 1 AS id, ''a'' AS v'}
  - {sql: 'CREATE TEMP VIEW s AS SELECT * FROM VALUES (1, ''b'', 1), (1, ''c'', 2), (2, ''d'', 3) AS s(id, v, n)'}
  - {sql: MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET *, error: DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE}
  - {sql: MERGE INTO t USING s ON t.id = s.id WHEN MATCHED AND n = 1 THEN UPDATE SET v = s.v, error: DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE}
  - {sql: MERGE INTO t USING s ON t.id = s.id WHEN MATCHED AND n > 0 THEN DELETE, error: DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE}
  - {sql: MERGE INTO t USING s ON id = id WHEN MATCHED THEN DELETE, error: AMBIGUOUS_REFERENCE}
  - {sql: MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = v, error: AMBIGUOUS_REFERENCE}
  - {sql: MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = 1, error: DELTA_MERGE_UNRESOLVED_EXPRESSION}
  - {sql: 'MERGE INTO t USING s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id, v) VALUES (s.id, t.v)', error: DELTA_MERGE_UNRESOLVED_EXPRESSION}
  - {sql: 'MERGE INTO t USING s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id, id) VALUES (1, 2)', error: DELTA_DUPLICATE_COLUMNS_ON_INSERT}
  - {sql: 'MERGE INTO t USING s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id, v) VALUES (1)', error: ANY}
  - {sql: MERGE INTO t USING s ON t.id = s.id WHEN NOT MATCHED BY SOURCE THEN UPDATE SET v = s.v, error: DELTA_MERGE_UNRESOLVED_EXPRESSION}
  - {sql: MERGE INTO t USING s ON t.id = s.id WHEN NOT MATCHED AND t.id = 1 THEN INSERT *, error: DELTA_MERGE_UNRESOLVED_EXPRESSION}
  - {sql: MERGE INTO t USING s ON t.id = s.id AND rand() > 0 WHEN MATCHED THEN DELETE, error: DELTA_NON_DETERMINISTIC_FUNCTION_NOT_SUPPORTED}
  - {sql: MERGE INTO t USING s ON t.id = s.id WHEN MATCHED AND max(n) > 0 THEN DELETE, error: DELTA_AGGREGATION_NOT_SUPPORTED}
  - {sql: MERGE INTO t USING s ON t.id IN (SELECT 1) WHEN MATCHED THEN DELETE, error: DELTA_UNSUPPORTED_SUBQUERY}
  - {sql: MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN DELETE WHEN MATCHED THEN UPDATE SET *, error: NON_LAST_MATCHED_CLAUSE_OMIT_CONDITION}
  - {sql: MERGE INTO t USING s ON t.id = s.id, error: MERGE_WITHOUT_WHEN}
  - {sql: MERGE INTO t USING (SELECT 5 AS id) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *, error: DELTA_MERGE_UNRESOLVED_EXPRESSION}
  - {sql: MERGE INTO t USING s ON t.nope = s.id WHEN MATCHED THEN DELETE, error: DELTA_MERGE_UNRESOLVED_EXPRESSION}
  - table: t
    expect:
      version: 0
      operation: CREATE TABLE AS SELECT
      protocol: [1, 2]
      schema: [id integer, v string]
      rows:
      - [1, a]
  - {sql: MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT *}
  - table: t
    expect:
      version: 1
      operation: MERGE
      protocol: [1, 2]
      schema: [id integer, v string]
      rows:
      - [2, d]
  recorded: true

- name: merge_join_shapes
  steps:
  - {sql: 'CREATE TABLE t (id INT, v STRING) USING delta TBLPROPERTIES (''delta.enableDeletionVectors'' = ''true'', ''delta.enableChangeDataFeed'' = ''true'')'}
  - {sql: 'INSERT INTO t VALUES (1, ''a''), (2, ''b''), (2, ''bb''), (NULL, ''n''), (5, ''e'')'}
  - {sql: 'MERGE INTO t USING (SELECT * FROM VALUES (NULL, ''x''), (2, ''y'') AS s(id, v)) s ON t.id <=> s.id WHEN MATCHED THEN UPDATE SET v = concat(t.v, s.v)'}
  - {sql: MERGE INTO t USING (SELECT 4 AS low) s ON t.id > s.low WHEN MATCHED THEN UPDATE SET id = id + low WHEN NOT MATCHED BY SOURCE AND id = 1 THEN DELETE}
  - {sql: 'MERGE INTO t USING (SELECT ''9'' AS id, 7 AS v) s ON t.id = s.id OR false WHEN MATCHED THEN UPDATE SET *'}
  - {sql: 'MERGE INTO t USING (SELECT 2 AS id, ''z'' AS v) s ON false WHEN NOT MATCHED THEN INSERT *'}
  - {sql: MERGE INTO t USING (SELECT 1 AS id WHERE false) s ON t.id = s.id WHEN NOT MATCHED BY SOURCE AND id IS NULL THEN UPDATE SET id = 0}
  - {sql: MERGE INTO t a USING (SELECT DISTINCT id FROM t) b ON a.id = b.id + 2 WHEN MATCHED AND a.v = 'z' THEN DELETE WHEN MATCHED THEN UPDATE SET v = upper(a.v)}
  - {sql: WITH s AS (SELECT 20 AS id) MERGE INTO t USING s ON t.id = s.id WHEN NOT MATCHED BY TARGET THEN INSERT (id) VALUES (id)}
  - table: t
    expect:
      version: 8
      operation: MERGE
      protocol: [3, 7]
      features: [appendOnly, changeDataFeed, deletionVectors, invariants]
      schema: [id integer, v string]
      properties: {delta.enableChangeDataFeed: 'true', delta.enableDeletionVectors: 'true'}
      rows:
      - [0, nx]
      - [2, BBY]
      - [2, BY]
      - [20, null]
      - [9, '7']
  - query: SELECT id, v, _change_type, _commit_version FROM table_changes('t', 2)
    expect:
    - [0, nx, update_postimage, 6]
    - [1, a, delete, 3]
    - [2, BBY, update_postimage, 7]
    - [2, BY, update_postimage, 7]
    - [2, b, update_preimage, 2]
    - [2, bb, update_preimage, 2]
    - [2, bby, update_postimage, 2]
    - [2, bby, update_preimage, 7]
    - [2, by, update_postimage, 2]
    - [2, by, update_preimage, 7]
    - [2, z, delete, 7]
    - [2, z, insert, 5]
    - [20, null, insert, 8]
    - [5, e, update_preimage, 3]
    - [9, '7', update_postimage, 4]
    - [9, e, update_postimage, 3]
    - [9, e, update_preimage, 4]
    - [null, n, update_preimage, 2]
    - [null, nx, update_postimage, 2]
    - [null, nx, update_preimage, 6]
  recorded: true

- name: merge_evolution_forms
  steps:
  - {sql: 'CREATE TABLE t (id INT, s STRUCT<a: INT>, keep STRING) USING delta'}
  - {sql: 'INSERT INTO t VALUES (1, named_struct(''a'', 1), ''k'')'}
  - {sql: 'MERGE WITH SCHEMA EVOLUTION INTO t USING (SELECT 1 AS id, named_struct(''b'', 2) AS s) u ON t.id = u.id WHEN MATCHED THEN UPDATE SET *'}
  - table: t
    expect:
      version: 2
      operation: MERGE
      protocol: [1, 2]
      schema: [id integer, 's struct<a integer, b integer>', keep string]
      rows:
      - - 1
        - {a: 1, b: 2}
        - k
  - {sql: 'MERGE WITH SCHEMA EVOLUTION INTO t USING (SELECT 2 AS id, 3 AS x, 4 AS y) u ON t.id = u.id WHEN NOT MATCHED THEN INSERT (id, x) VALUES (id, x)'}
  - {sql: 'MERGE WITH SCHEMA EVOLUTION INTO t USING (SELECT 2 AS id, 5 AS y) u ON t.id = u.id WHEN MATCHED THEN UPDATE SET z = y', error: DELTA_MERGE_UNRESOLVED_EXPRESSION}
  - {sql: 'MERGE WITH SCHEMA EVOLUTION INTO t USING (SELECT 2 AS id, named_struct(''c'', 6, ''d'', 7) AS s) u ON t.id = u.id WHEN MATCHED THEN UPDATE SET s.c = u.s.c'}
  - {sql: 'MERGE WITH SCHEMA EVOLUTION INTO t USING (SELECT 2L AS id, 8 AS unused) u ON t.id = u.id WHEN MATCHED AND false THEN DELETE'}
  - {sql: 'MERGE WITH SCHEMA EVOLUTION INTO t USING (SELECT 3L AS ID, 9 AS keep, NULL AS nothing) u ON t.id = u.id WHEN NOT MATCHED THEN INSERT *', error: DELTA_MERGE_ADD_VOID_COLUMN}
  - {sql: 'MERGE WITH SCHEMA EVOLUTION INTO t USING (SELECT 99 AS id, 1 AS nomatch) u ON t.id = u.id WHEN MATCHED THEN UPDATE SET *'}
  - {sql: 'MERGE WITH SCHEMA EVOLUTION INTO t USING (SELECT 1 AS id, 1 AS s) u ON t.id = u.id WHEN MATCHED THEN UPDATE SET *', error: DELTA_FAILED_TO_MERGE_FIELDS}
  - table: t
    expect:
      version: 5
      operation: MERGE
      protocol: [1, 2]
      schema: [id integer, 's struct<a integer, b integer, c integer>', keep string, x integer, nomatch integer]
      rows:
      - - 1
        - {a: 1, b: 2, c: null}
        - k
        - null
        - null
      - - 2
        - {a: null, b: null, c: 6}
        - null
        - 3
        - null
  recorded: true

- name: append_only_tables
  steps:
  - {sql: CREATE TABLE t (id INT) USING delta TBLPROPERTIES ('delta.appendOnly' = 'true')}
  - {sql: INSERT INTO t VALUES (1)}
  - {sql: INSERT INTO t VALUES (2)}
  - {sql: DELETE FROM t WHERE id = 9, error: DELTA_CANNOT_MODIFY_APPEND_ONLY}
  - {sql: UPDATE t SET id = 1 WHERE false, error: DELTA_CANNOT_MODIFY_APPEND_ONLY}
  - {sql: MERGE INTO t USING (SELECT 3 AS id) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *}
  - {sql: MERGE INTO t USING (SELECT 4 AS id) s ON t.id = s.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT *}
  - {sql: OPTIMIZE t}
  recorded: true

- name: change_feed_ranges
  steps:
  - {sql: 'CREATE TABLE t (id INT, p INT) USING delta PARTITIONED BY (p)'}
  - {sql: 'INSERT INTO t VALUES (1, 1)'}
  - {sql: ALTER TABLE t SET TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')}
  - {sql: 'INSERT INTO t VALUES (2, 1), (3, 2)'}
  - {sql: DELETE FROM t WHERE p = 1}
  - {sql: 'INSERT INTO t REPLACE WHERE id > 2 VALUES (4, 2)'}
  - {sql: 'INSERT OVERWRITE t VALUES (5, 3)'}
  - {sql: RESTORE t TO VERSION AS OF 3}
  - query: SELECT id, _change_type, _commit_version FROM table_changes('t', 2)
    expect:
    - [1, delete, 4]
    - [1, insert, 7]
    - [2, delete, 4]
    - [2, insert, 3]
    - [2, insert, 7]
    - [3, delete, 5]
    - [3, insert, 3]
    - [3, insert, 7]
    - [4, delete, 6]
    - [4, insert, 5]
    - [5, delete, 7]
    - [5, insert, 6]
  - {query: 'SELECT id FROM table_changes(''t'', 1)', error: DELTA_MISSING_CHANGE_DATA}
  - {query: 'SELECT id FROM table_changes(''t'', 5, 4)', error: DELTA_INVALID_CDC_RANGE}
  - {query: 'SELECT id FROM table_changes(''t'', 99)', error: DELTA_CDC_START_VERSION_AFTER_LATEST}
  - query: SELECT id FROM table_changes('t', 7, 99)
    expect:
    - [1]
    - [2]
    - [3]
    - [5]
  - {query: SELECT id FROM table_changes('t'), error: INCORRECT_NUMBER_OF_ARGUMENTS}
  - {query: 'SELECT id FROM table_changes(''t'', ''2999-01-01'')', error: DELTA_TIMESTAMP_GREATER_THAN_COMMIT}
  - {query: 'SELECT id FROM table_changes(''nope'', 1)', error: TABLE_OR_VIEW_NOT_FOUND}
  - read:
      table: t
      options: {readChangeFeed: 'true'}
      select: [id]
    error: DELTA_NO_START_FOR_CDC_READ
  - read:
      table: t
      options: {readChangeFeed: 'true', startingVersion: '4', endingVersion: '4'}
      select: [id, _change_type]
    expect:
      columns: [id, _change_type]
      rows:
      - [1, delete]
      - [2, delete]
  - read:
      table: t
      options: {readChangeFeed: 'true', startingVersion: '4', startingTimestamp: '2020-01-01'}
      select: [id]
    error: DELTA_MULTIPLE_CDC_BOUNDARY
  - read:
      table: t
      options: {readChangeFeed: 'true', startingVersion: '4', versionAsOf: '4'}
      select: [id]
    error: DELTA_UNSUPPORTED_TIME_TRAVEL_VIEWS
  recorded: true

- name: time_travel_forms
  steps:
  - write: {query: SELECT 1 AS id, call: save, to: '{dir}/t'}
  - write:
      query: SELECT 'a' AS v
      call: save
      to: '{dir}/t'
      mode: overwrite
      options: {overwriteSchema: 'true'}
  - query: SELECT * FROM delta.`{dir}/t` VERSION AS OF 0
    expect:
    - [1]
  - query: SELECT * FROM delta.`{dir}/t@v0`
    expect:
    - [1]
  - {query: 'SELECT * FROM delta.`{dir}/t` FOR SYSTEM_VERSION AS OF 2', error: DELTA_VERSION_NOT_FOUND}
  - {query: 'SELECT * FROM delta.`{dir}/t` TIMESTAMP AS OF ''2000-01-01''', error: DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION}
  - {query: 'SELECT * FROM delta.`{dir}/t` TIMESTAMP AS OF ''2999-01-01''', error: DELTA_TIMESTAMP_GREATER_THAN_COMMIT}
  - {query: 'SELECT * FROM delta.`{dir}/t` TIMESTAMP AS OF ''soon''', error: INVALID_TIME_TRAVEL_TIMESTAMP_EXPR}
  - {query: 'SELECT * FROM delta.`{dir}/nope`', error: PATH_NOT_FOUND}
  - read:
      path: '{dir}/t'
      options: {versionAsOf: x}
    error: DELTA_TIME_TRAVEL_INVALID_BEGIN_VALUE
  - read:
      path: '{dir}/t'
      options: {versionAsOf: '-1'}
    error: DELTA_VERSION_NOT_FOUND
  - read:
      path: '{dir}/t'
      options: {versionAsOf: '0', timestampAsOf: '2020-01-01'}
    error: DELTA_ONEOF_IN_TIMETRAVEL
  - read: {path: '{dir}/nope'}
    error: PATH_NOT_FOUND
  - read: {path: '{dir}'}
    error: DELTA_TABLE_NOT_FOUND
  - {sql: 'RESTORE delta.`{dir}/t` TO TIMESTAMP AS OF ''2000-01-01''', error: DELTA_CANNOT_RESTORE_TIMESTAMP_EARLIER}
  - {sql: 'RESTORE delta.`{dir}/t` TO TIMESTAMP AS OF ''2999-01-01''', error: DELTA_CANNOT_RESTORE_TIMESTAMP_GREATER}
  - {sql: 'RESTORE delta.`{dir}/t` VERSION AS OF 0'}
  - table: '{dir}/t'
    expect:
      version: 2
      operation: RESTORE
      protocol: [1, 2]
      schema: [id integer]
      rows:
      - [1]
  - {query: 'SELECT version, operation, operationParameters.mode, readVersion, isBlindAppend, isolationLevel FROM (DESCRIBE HISTORY delta.`{dir}/t`)', error: PARSE_SYNTAX_ERROR}
  recorded: true

- name: clones
  steps:
  - {sql: 'CREATE TABLE s (id INT, p INT) USING delta PARTITIONED BY (p) COMMENT ''table s'' TBLPROPERTIES (''delta.enableDeletionVectors'' = ''true'', ''k'' = ''v'')'}
  - {sql: 'INSERT INTO s VALUES (1, 1), (2, 1)'}
  - {sql: ALTER TABLE s ADD CONSTRAINT c CHECK (id > 0)}
  - {sql: DELETE FROM s WHERE id = 1}
  - {sql: CREATE TABLE c SHALLOW CLONE s TBLPROPERTIES ('k' = 'w')}
  - table: c
    expect:
      version: 0
      operation: CLONE
      protocol: [3, 7]
      features: [appendOnly, checkConstraints, deletionVectors, invariants]
      schema: [id integer, p integer]
      partitionColumns: [p]
      properties: {delta.constraints.c: id > 0, delta.enableDeletionVectors: 'true', k: w}
      rows:
      - [2, 1]
  - {sql: CREATE TABLE c SHALLOW CLONE s, error: DELTA_TABLE_ALREADY_EXISTS}
  - {sql: CREATE TABLE IF NOT EXISTS c SHALLOW CLONE s}
  - {sql: REPLACE TABLE nope SHALLOW CLONE s, error: DELTA_CANNOT_REPLACE_MISSING_TABLE}
  - {sql: CREATE OR REPLACE TABLE c SHALLOW CLONE s VERSION AS OF 1, error: DELTA_UNSUPPORTED_NON_EMPTY_CLONE}
  - {sql: CREATE OR REPLACE TABLE s SHALLOW CLONE s, error: DELTA_UNSUPPORTED_NON_EMPTY_CLONE}
  - {sql: CREATE TABLE d SHALLOW CLONE s VERSION AS OF 9, error: DELTA_VERSION_NOT_FOUND}
  - {sql: CREATE TABLE e SHALLOW CLONE c}
  - {sql: UPDATE c SET id = 5 WHERE id = 1}
  - table: c
    expect:
      version: 0
      operation: CLONE
      protocol: [3, 7]
      features: [appendOnly, checkConstraints, deletionVectors, invariants]
      schema: [id integer, p integer]
      partitionColumns: [p]
      properties: {delta.constraints.c: id > 0, delta.enableDeletionVectors: 'true', k: w}
      rows:
      - [2, 1]
  - table: e
    expect:
      version: 0
      operation: CLONE
      protocol: [3, 7]
      features: [appendOnly, checkConstraints, deletionVectors, invariants]
      schema: [id integer, p integer]
      partitionColumns: [p]
      properties: {delta.constraints.c: id > 0, delta.enableDeletionVectors: 'true', k: w}
      rows:
      - [2, 1]
  - {sql: CREATE TABLE l LIKE s}
  - table: l
    expect:
      version: 0
      operation: CREATE TABLE
      protocol: [3, 7]
      features: [appendOnly, checkConstraints, deletionVectors, invariants]
      schema: [id integer, p integer]
      partitionColumns: [p]
      properties: {delta.constraints.c: id > 0, delta.enableDeletionVectors: 'true', k: v}
      description: table s
      rows: []
  recorded: true

- name: maintenance_refusals
  steps:
  - {sql: 'CREATE TABLE t (id INT, p INT, l ARRAY<INT>) USING delta PARTITIONED BY (p)'}
  - {sql: 'INSERT INTO t VALUES (1, 1, NULL)'}
  - {sql: 'INSERT INTO t VALUES (2, 1, NULL)'}
  - {sql: OPTIMIZE t WHERE id = 1, error: DELTA_NON_PARTITION_COLUMN_REFERENCE}
  - {sql: OPTIMIZE t ZORDER BY (p), error: DELTA_ZORDERING_ON_PARTITION_COLUMN}
  - {sql: OPTIMIZE t ZORDER BY (nope), error: DELTA_ZORDERING_COLUMN_DOES_NOT_EXIST}
  - {sql: OPTIMIZE t FULL, error: DELTA_OPTIMIZE_FULL_NOT_SUPPORTED}
  - {sql: OPTIMIZE nope, error: TABLE_OR_VIEW_NOT_FOUND}
  - {sql: OPTIMIZE t WHERE p = 1 ZORDER BY (id)}
  - {sql: REORG TABLE t APPLY (PURGE)}
  - {sql: VACUUM t RETAIN 0 HOURS, error: DELTA_VACUUM_RETENTION_PERIOD_TOO_SHORT}
  - {sql: VACUUM t DRY RUN}
  - table: t
    expect:
      version: 3
      operation: OPTIMIZE
      protocol: [1, 2]
      schema: [id integer, p integer, l array<integer>]
      partitionColumns: [p]
      rows:
      - [1, 1, null]
      - [2, 1, null]
  - {sql: VACUUM t}
  - table: t
    expect:
      version: 5
      operation: VACUUM END
      protocol: [1, 2]
      schema: [id integer, p integer, l array<integer>]
      partitionColumns: [p]
      rows:
      - [1, 1, null]
      - [2, 1, null]
  recorded: true

- name: row_tracking_ids
  steps:
  - {sql: CREATE TABLE t (id INT) USING delta TBLPROPERTIES ('delta.enableRowTracking' = 'true')}
  - {sql: INSERT INTO t VALUES (1)}
  - {sql: INSERT INTO t VALUES (2)}
  - {sql: UPDATE t SET id = 3 WHERE id = 2}
  - {sql: OPTIMIZE t}
  - {sql: CREATE TABLE u USING delta AS SELECT 1 AS id}
  - {sql: ALTER TABLE u SET TBLPROPERTIES ('delta.enableRowTracking' = 'true')}
  recorded: true

- name: parquet_folder_forms
  steps:
  - write:
      query: SELECT 1 AS id, DATE'2024-01-01' AS d, '007' AS n
      call: save
      to: '{dir}/p'
      format: parquet
      partitionBy: [d, n]
  - read: {path: '{dir}/p', format: parquet}
    expect:
      columns: [id, d, n]
      rows:
      - [1, '2024-01-01', 7]
  - write: {query: SELECT 1 AS id, call: save, to: '{dir}/p', format: parquet}
    error: PATH_ALREADY_EXISTS
  - write: {query: SELECT 1 AS id, call: save, to: '{dir}/p'}
  - write: {query: SELECT 1 AS id, call: save, to: '{dir}/p', mode: append}
  - write:
      query: SELECT 1 AS id
      call: save
      to: '{dir}/q'
      format: parquet
      partitionBy: [id]
    error: ALL_PARTITION_COLUMNS_NOT_ALLOWED
  - write: {query: 'SELECT 1 AS id, 2 AS ID', call: save, to: '{dir}/q', format: parquet}
    error: COLUMN_ALREADY_EXISTS
  recorded: true

- name: external_tables
  steps:
  - write:
      query: SELECT 1 AS id, 2 AS p
      call: save
      to: '{dir}/t'
      partitionBy: [p]
      options: {delta.appendOnly: 'false', userMetadata: hi}
  - {sql: 'CREATE TABLE a USING delta LOCATION ''{dir}/t'''}
  - {sql: 'CREATE TABLE b (id INT, p INT) USING delta LOCATION ''{dir}/t''', error: DELTA_CREATE_TABLE_WITH_DIFFERENT_PARTITIONING}
  - {sql: 'CREATE TABLE c (p INT, id INT) USING delta PARTITIONED BY (p) LOCATION ''{dir}/t'''}
  - {sql: 'CREATE TABLE d USING delta LOCATION ''{dir}/t'' AS SELECT 1 AS id', error: DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION}
  - {sql: 'CREATE TABLE e USING delta LOCATION ''{dir}/empty'''}
  - write:
      query: SELECT 3 AS id, 4 AS p
      call: saveAsTable
      to: f
      mode: append
      options: {path: '{dir}/t'}
    error: DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION
  - write:
      query: SELECT 5 AS id, 6 AS p
      call: saveAsTable
      to: g
      mode: overwrite
      options: {path: '{dir}/t'}
  - write:
      query: SELECT 7 AS id, 8 AS p
      call: saveAsTable
      to: h
      mode: ignore
      options: {path: '{dir}/t'}
    error: DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION
  - {sql: DROP TABLE a}
  - query: SHOW TABLES
    expect:
    - [default, c, false]
    - [default, e, false]
    - [default, g, false]
  - table: '{dir}/t'
    expect:
      version: 1
      operation: CREATE OR REPLACE TABLE AS SELECT
      protocol: [1, 2]
      schema: [id integer, p integer]
      partitionColumns: [p]
      properties: {delta.appendOnly: 'false'}
      rows:
      - [5, 6]
  recorded: true

- name: idempotent_writes
  steps:
  - write:
      query: SELECT 1 AS id
      call: save
      to: '{dir}/t'
      options: {txnAppId: a, txnVersion: '1'}
  - write:
      query: SELECT 2 AS id
      call: save
      to: '{dir}/t'
      mode: append
      options: {txnAppId: a, txnVersion: '1'}
  - write:
      query: SELECT 3 AS id
      call: save
      to: '{dir}/t'
      mode: overwrite
      options: {txnAppId: a, txnVersion: '0'}
  - write:
      query: SELECT 4 AS id
      call: save
      to: '{dir}/t'
      mode: append
      options: {txnAppId: a}
    error: DELTA_INVALID_IDEMPOTENT_WRITES_OPTIONS
  - write:
      query: SELECT 5 AS id
      call: save
      to: '{dir}/t'
      mode: append
      options: {txnAppId: a, txnVersion: x}
    error: DELTA_ILLEGAL_OPTION
  - write:
      query: SELECT 6 AS id
      call: save
      to: '{dir}/t'
      mode: append
      options: {mergeSchema: maybe}
    error: DELTA_ILLEGAL_OPTION
  - write:
      query: SELECT 7 AS id
      call: save
      to: '{dir}/t'
      mode: append
      options: {maxRecordsPerFile: '1', delta.appendOnly: 'true'}
  - set: {spark.databricks.delta.write.txnAppId: b}
  - set: {spark.databricks.delta.write.txnVersion: '1'}
  - {sql: 'DELETE FROM delta.`{dir}/t` WHERE id = 7'}
  - {sql: 'INSERT INTO delta.`{dir}/t` VALUES (8)'}
  - table: '{dir}/t'
    expect:
      version: 2
      operation: DELETE
      protocol: [1, 2]
      schema: [id integer]
      rows:
      - [1]
  recorded: true
