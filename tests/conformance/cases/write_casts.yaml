- name: casts_by_name_on_each_writer
  steps:
  - {sql: 'CREATE TABLE t (i INT, d DATE, b BOOLEAN, s STRING, n DECIMAL(5,2)) USING delta'}
  - writeTo: {query: SELECT '1' AS i, call: append, to: t}
  - writeTo: {query: SELECT '2024-01-02' AS d, call: append, to: t}
  - writeTo: {query: SELECT 1 AS b, call: append, to: t}
  - writeTo: {query: SELECT array(1) AS s, call: append, to: t}
  - writeTo: {query: SELECT true AS i, call: append, to: t}
  - writeTo: {query: SELECT array(1) AS i, call: append, to: t}
    error: DATATYPE_MISMATCH
  - write: {query: SELECT 'true' AS b, call: saveAsTable, to: t, mode: append}
  - write: {query: 'SELECT named_struct(''a'', 1) AS s', call: saveAsTable, to: t, mode: append}
  - write: {query: SELECT 3000000000 AS i, call: saveAsTable, to: t, mode: append}
    error: CAST_OVERFLOW_IN_TABLE_INSERT
  - write: {query: SELECT 12345.678 AS n, call: saveAsTable, to: t, mode: append}
    error: CAST_OVERFLOW_IN_TABLE_INSERT
  - write: {query: SELECT DATE'2024-01-01' AS i, call: saveAsTable, to: t, mode: append}
    error: DATATYPE_MISMATCH
  - writeTo: {query: SELECT '5' AS i, call: overwritePartitions, to: t}
  - writeTo: {query: SELECT '6' AS i, call: overwrite, to: t, condition: 'true'}
  - table: t
    expect:
      version: 9
      operation: WRITE
      protocol: [1, 2]
      schema: [i integer, d date, b boolean, s string, 'n decimal(5,2)']
      rows:
      - [6, null, null, null, null]
  recorded: true

- name: casts_on_insert
  steps:
  - {sql: 'CREATE TABLE t (i INT, d DATE) USING delta'}
  - {sql: 'INSERT INTO t VALUES (''1'', ''2024-01-01'')'}
  - {sql: 'INSERT INTO t SELECT ''2'', ''2024-01-02'''}
  - {sql: INSERT INTO t (i) VALUES ('3')}
  - {sql: 'INSERT INTO t BY NAME SELECT ''4'' AS i, NULL AS d'}
  - {sql: 'INSERT INTO t VALUES (true, NULL)'}
  - {sql: 'INSERT INTO t VALUES (5.9, TIMESTAMP''2024-01-05 10:00:00'')'}
  - {sql: 'INSERT INTO t VALUES (3000000000, NULL)', error: CAST_OVERFLOW_IN_TABLE_INSERT}
  - write: {query: 'SELECT ''6'' AS x, NULL AS y', call: insertInto, to: t}
  recorded: true

- name: insert_column_lists
  steps:
  - {sql: 'CREATE TABLE t (a INT, b STRING, c INT) USING delta PARTITIONED BY (c)'}
  - {sql: 'INSERT INTO t (b, a) VALUES (''x'', 1)'}
  - {sql: 'INSERT INTO t (a, a) VALUES (1, 2)', error: COLUMN_ALREADY_EXISTS}
  - {sql: 'INSERT INTO t (a, z) VALUES (1, 2)', error: UNRESOLVED_COLUMN}
  - {sql: 'INSERT INTO t (a, b) VALUES (1)', error: INSERT_COLUMN_ARITY_MISMATCH}
  - {sql: 'INSERT INTO t (a) VALUES (1, 2)', error: INSERT_COLUMN_ARITY_MISMATCH}
  - {sql: 'INSERT INTO t PARTITION (c = 3) (a, b) VALUES (3, ''y'')'}
  - {sql: 'INSERT INTO t PARTITION (c = 4) VALUES (4, ''z'', 4)', error: DELTA_METADATA_MISMATCH}
  - {sql: 'INSERT INTO t PARTITION (a = 4) VALUES (''z'', 4)', error: NON_PARTITION_COLUMN}
  - {sql: 'INSERT INTO t PARTITION (c) VALUES (5, ''w'', 5)'}
  - {sql: 'INSERT INTO t PARTITION (c = ''x'') VALUES (6, ''v'')', error: CAST_INVALID_INPUT}
  - {sql: 'INSERT INTO t VALUES (DEFAULT, DEFAULT, 7)'}
  - {sql: 'INSERT INTO t VALUES (1, ''a'', 1), (2, ''b'')', error: INVALID_INLINE_TABLE}
  - {sql: 'INSERT INTO t VALUES (1, ''a'', 1, 1)', error: DELTA_METADATA_MISMATCH}
  - table: t
    expect:
      version: 4
      operation: WRITE
      protocol: [1, 2]
      schema: [a integer, b string, c integer]
      partitionColumns: [c]
      rows:
      - [1, x, null]
      - [3, y, 3]
      - [5, w, 5]
      - [null, null, 7]
  recorded: true

- name: char_and_varchar_lengths
  steps:
  - {sql: 'CREATE TABLE t (c CHAR(3), v VARCHAR(3), s STRUCT<v: VARCHAR(2)>, a ARRAY<CHAR(2)>) USING delta'}
  - {sql: 'INSERT INTO t VALUES (''a'', ''ab '', named_struct(''v'', ''x''), array(''y''))'}
  - {sql: 'INSERT INTO t VALUES (''abcd'', ''a'', NULL, NULL)', error: DELTA_EXCEED_CHAR_VARCHAR_LIMIT}
  - {sql: 'INSERT INTO t VALUES (''a'', ''abc  '', NULL, NULL)', error: DELTA_EXCEED_CHAR_VARCHAR_LIMIT}
  - {sql: 'INSERT INTO t VALUES (''a'', ''a'', named_struct(''v'', ''xyz''), NULL)', error: DELTA_EXCEED_CHAR_VARCHAR_LIMIT}
  - {sql: 'INSERT INTO t VALUES (''a'', ''a'', NULL, array(''xyz''))', error: DELTA_EXCEED_CHAR_VARCHAR_LIMIT}
  - write: {query: SELECT 'abcd' AS v, call: saveAsTable, to: t, mode: append}
    error: DELTA_EXCEED_CHAR_VARCHAR_LIMIT
  - {sql: UPDATE t SET v = 'long one', error: DELTA_EXCEED_CHAR_VARCHAR_LIMIT}
  - query: SELECT length(c), length(v) FROM t WHERE c = 'a'
    expect:
    - [3, 3]
  - {sql: ALTER TABLE t ALTER COLUMN v TYPE VARCHAR(2), error: NOT_SUPPORTED_CHANGE_COLUMN}
  - {sql: ALTER TABLE t ALTER COLUMN c TYPE VARCHAR(5)}
  - {sql: ALTER TABLE t ALTER COLUMN v TYPE STRING}
  - table: t
    expect:
      version: 3
      operation: CHANGE COLUMN
      protocol: [1, 2]
      schema: ['c string {"__CHAR_VARCHAR_TYPE_STRING": "varchar(5)"}', v string, 's struct<v string> {"__CHAR_VARCHAR_TYPE_STRING": "struct<v:varchar(2)>"}', 'a array<string> {"__CHAR_VARCHAR_TYPE_STRING": "array<char(2)>"}']
      rows:
      - - a
        - 'ab '
        - {v: x}
        - ['y ']
  recorded: true

- name: merge_schema_of_small_numbers_and_nulls
  steps:
  - write: {query: 'SELECT CAST(1 AS TINYINT) AS a, CAST(1 AS INT) AS b, CAST(1.5 AS FLOAT) AS f, 1.5 AS d', call: save, to: '{dir}/t'}
  - write:
      query: SELECT CAST(300 AS SMALLINT) AS a
      call: save
      to: '{dir}/t'
      mode: append
      options: {mergeSchema: 'true'}
  - write: {query: SELECT CAST(2 AS TINYINT) AS b, call: save, to: '{dir}/t', mode: append}
  - write:
      query: SELECT 2.5D AS f
      call: save
      to: '{dir}/t'
      mode: append
      options: {mergeSchema: 'true'}
    error: DELTA_FAILED_TO_MERGE_FIELDS
  - write:
      query: SELECT 12.55 AS d
      call: save
      to: '{dir}/t'
      mode: append
      options: {mergeSchema: 'true'}
    error: DELTA_FAILED_TO_MERGE_FIELDS
  - write:
      query: SELECT 3 AS b, NULL AS nothing
      call: save
      to: '{dir}/t'
      mode: append
      options: {mergeSchema: 'true'}
  - table: '{dir}/t'
    expect:
      version: 3
      operation: WRITE
      protocol: [1, 2]
      schema: [a short, b integer, f float, 'd decimal(2,1)', nothing void]
      rows:
      - [1, 1, 1.5, '1.5']
      - [300, null, null, null]
      - [null, 2, null, null]
      - [null, 3, null, null]
  - write:
      query: SELECT 'now' AS nothing
      call: save
      to: '{dir}/t'
      mode: append
      options: {mergeSchema: 'true'}
  - write:
      query: SELECT 4 AS b, array() AS empty
      call: save
      to: '{dir}/t'
      mode: append
      options: {mergeSchema: 'true'}
    error: DELTA_COMPLEX_TYPE_COLUMN_CONTAINS_NULL_TYPE
  - write:
      query: SELECT 5 AS b, named_struct('x', NULL) AS inner
      call: save
      to: '{dir}/t'
      mode: append
      options: {mergeSchema: 'true'}
    error: ANY
  - table: '{dir}/t'
    expect:
      version: 4
      operation: WRITE
      protocol: [1, 2]
      schema: [a short, b integer, f float, 'd decimal(2,1)', nothing string]
      rows:
      - [1, 1, 1.5, '1.5', null]
      - [300, null, null, null, null]
      - [null, 2, null, null, null]
      - [null, 3, null, null, null]
      - [null, null, null, null, now]
  recorded: true

- name: evolution_inside_maps_and_arrays
  steps:
  - {sql: 'CREATE TABLE t (m MAP<STRING, STRUCT<a: INT>>, l ARRAY<ARRAY<STRUCT<a: INT>>>) USING delta'}
  - {sql: 'INSERT INTO t VALUES (map(''k'', named_struct(''a'', 1)), array(array(named_struct(''a'', 1))))'}
  - writeTo:
      query: SELECT map('k', named_struct('b', 2, 'A', 3)) AS m
      call: append
      to: t
      options: {mergeSchema: 'true'}
  - set: {spark.databricks.delta.schema.autoMerge.enabled: 'true'}
  - {sql: 'INSERT INTO t VALUES (NULL, array(array(named_struct(''a'', 4, ''c'', 5))))', error: DATATYPE_MISMATCH}
  - {sql: 'INSERT INTO t SELECT NULL, NULL, 7 AS extra'}
  - {sql: 'INSERT INTO t BY NAME SELECT 8 AS extra, 9 AS more'}
  - {sql: 'INSERT INTO t (extra, newer) VALUES (1, 2)', error: UNRESOLVED_COLUMN}
  - writeTo:
      query: SELECT 1 AS refused
      call: append
      to: t
      options: {mergeSchema: 'false'}
    error: DELTA_METADATA_MISMATCH
  - table: t
    expect:
      version: 4
      operation: WRITE
      protocol: [1, 2]
      schema: ['m map<string, struct<a integer, b integer>>', l array<array<struct<a integer>>>, extra integer, more integer]
      rows:
      - - - - k
            - {a: 1, b: null}
        - - - {a: 1}
        - null
        - null
      - - - - k
            - {a: 3, b: 2}
        - null
        - null
        - null
      - [null, null, 7, null]
      - [null, null, 8, 9]
  recorded: true

- name: widening_by_each_writer
  steps:
  - {sql: 'CREATE TABLE t (i INT, f FLOAT, d DECIMAL(4,2), t DATE, s STRUCT<x: SMALLINT>) USING delta TBLPROPERTIES (''delta.enableTypeWidening'' = ''true'')'}
  - {sql: 'INSERT INTO t VALUES (1, 1.5, 1.25, DATE''2024-01-01'', named_struct(''x'', 1))'}
  - write:
      query: SELECT 5000000000 AS i
      call: saveAsTable
      to: t
      mode: append
      options: {mergeSchema: 'true'}
  - writeTo:
      query: SELECT 12345.678 AS d, TIMESTAMP_NTZ'2024-02-02 03:04:05' AS t
      call: append
      to: t
      options: {mergeSchema: 'true'}
    error: DELTA_FEATURES_REQUIRE_MANUAL_ENABLEMENT
  - set: {spark.databricks.delta.schema.autoMerge.enabled: 'true'}
  - {sql: 'INSERT INTO t SELECT 1.5D, 2.5D, 1, NULL, named_struct(''x'', 100000)'}
  - table: t
    expect:
      version: 3
      operation: WRITE
      protocol: [3, 7]
      features: [appendOnly, invariants, typeWidening]
      schema: ['i long {"delta.typeChanges": [{"fromType": "integer", "toType": "long"}]}', 'f double {"delta.typeChanges": [{"fromType": "float", "toType": "double"}]}', 'd decimal(4,2)', t date, 's struct<x integer {"delta.typeChanges": [{"fromType": "short", "toType": "integer"}]}>']
      properties: {delta.enableTypeWidening: 'true'}
      rows:
      - - 1
        - 1.5
        - '1.25'
        - '2024-01-01'
        - {x: 1}
      - - 1
        - 2.5
        - '1.00'
        - null
        - {x: 100000}
      - [5000000000, null, null, null, null]
  recorded: true

- name: widening_to_decimal_and_double
  steps:
  - {sql: 'CREATE TABLE t (a INT, b BIGINT, c TINYINT, d DECIMAL(10,2), e SMALLINT) USING delta TBLPROPERTIES (''delta.enableTypeWidening'' = ''true'')'}
  - {sql: 'INSERT INTO t VALUES (1, 2, 3, 4.5, 6)'}
  - {sql: 'ALTER TABLE t ALTER COLUMN a TYPE DECIMAL(9,0)', error: NOT_SUPPORTED_CHANGE_COLUMN}
  - {sql: 'ALTER TABLE t ALTER COLUMN a TYPE DECIMAL(12,2)'}
  - {sql: ALTER TABLE t ALTER COLUMN b TYPE DOUBLE, error: DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP}
  - {sql: 'ALTER TABLE t ALTER COLUMN b TYPE DECIMAL(20,0)'}
  - {sql: 'ALTER TABLE t ALTER COLUMN c TYPE DECIMAL(3,0)', error: DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP}
  - {sql: ALTER TABLE t ALTER COLUMN c TYPE FLOAT, error: DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP}
  - {sql: 'ALTER TABLE t ALTER COLUMN d TYPE DECIMAL(10,3)', error: NOT_SUPPORTED_CHANGE_COLUMN}
  - {sql: ALTER TABLE t ALTER COLUMN e TYPE DOUBLE}
  - table: t
    expect:
      version: 4
      operation: CHANGE COLUMN
      protocol: [3, 7]
      features: [appendOnly, invariants, typeWidening]
      schema: ['a decimal(12,2) {"delta.typeChanges": [{"fromType": "integer", "toType": "decimal(12,2)"}]}', 'b decimal(20,0) {"delta.typeChanges": [{"fromType": "long", "toType": "decimal(20,0)"}]}', c byte, 'd decimal(10,2)', 'e double {"delta.typeChanges": [{"fromType": "short", "toType": "double"}]}']
      properties: {delta.enableTypeWidening: 'true'}
      rows:
      - ['1.00', '2', 3, '4.50', 6.0]
  - {sql: ALTER TABLE t DROP FEATURE typeWidening}
  recorded: true

- name: overwrite_schema_keeps_and_loses
  steps:
  - {sql: 'CREATE TABLE t (id INT NOT NULL COMMENT ''key'', p INT) USING delta PARTITIONED BY (p) COMMENT ''table'' TBLPROPERTIES (''k'' = ''v'', ''delta.columnMapping.mode'' = ''name'')'}
  - {sql: ALTER TABLE t ADD CONSTRAINT pos CHECK (id > 0)}
  - write:
      query: SELECT 1 AS other
      call: saveAsTable
      to: t
      mode: overwrite
      options: {overwriteSchema: 'true'}
    error: DELTA_VIOLATE_CONSTRAINT_WITH_VALUES
  - write:
      query: SELECT 'x' AS note, 2L AS id
      call: saveAsTable
      to: t
      mode: overwrite
      options: {overwriteSchema: 'true'}
  - table: t
    expect:
      version: 2
      operation: CREATE OR REPLACE TABLE AS SELECT
      protocol: [2, 7]
      features: [appendOnly, checkConstraints, columnMapping, invariants]
      schema: ['note string {"delta.columnMapping.id": 3, "delta.columnMapping.physicalName": "col-*"}', 'id long {"delta.columnMapping.id": 4, "delta.columnMapping.physicalName": "col-*"}']
      properties: {delta.columnMapping.maxColumnId: '4', delta.columnMapping.mode: name, delta.constraints.pos: id > 0, k: v}
      description: table
      rows:
      - [x, 2]
  - write:
      query: SELECT 'y' AS a, 3 AS b, 4 AS c
      call: insertInto
      to: t
      mode: overwrite
      options: {overwriteSchema: 'true'}
  - table: t
    expect:
      version: 3
      operation: WRITE
      protocol: [2, 7]
      features: [appendOnly, checkConstraints, columnMapping, invariants]
      schema: ['note string {"delta.columnMapping.id": 3, "delta.columnMapping.physicalName": "col-*"}', 'id long {"delta.columnMapping.id": 4, "delta.columnMapping.physicalName": "col-*"}', 'c integer {"delta.columnMapping.id": 5, "delta.columnMapping.physicalName": "col-*"}']
      properties: {delta.columnMapping.maxColumnId: '5', delta.columnMapping.mode: name, delta.constraints.pos: id > 0, k: v}
      description: table
      rows:
      - [y, 3, 4]
  - writeTo:
      query: SELECT 1 AS a, 2 AS b
      call: createOrReplace
      to: t
      partitionedBy: [b]
  - table: t
    expect:
      version: 4
      operation: CREATE OR REPLACE TABLE AS SELECT
      protocol: [2, 7]
      features: [appendOnly, checkConstraints, columnMapping, invariants]
      schema: [a integer, b integer]
      partitionColumns: [b]
      rows:
      - [1, 2]
  recorded: true

- name: replace_keeps_protocol_and_some_properties
  steps:
  - {sql: 'CREATE TABLE t (id INT) USING delta TBLPROPERTIES (''delta.enableDeletionVectors'' = ''true'', ''delta.enableChangeDataFeed'' = ''true'', ''delta.enableRowTracking'' = ''true'', ''delta.enableInCommitTimestamps'' = ''true'', ''delta.checkpointPolicy'' = ''v2'')'}
  - {sql: INSERT INTO t VALUES (1)}
  - {sql: REPLACE TABLE t (name STRING) USING delta}
  - table: t
    expect:
      version: 2
      operation: REPLACE TABLE
      protocol: [3, 7]
      features: [appendOnly, changeDataFeed, deletionVectors, domainMetadata, inCommitTimestamp, invariants, rowTracking, v2Checkpoint]
      schema: [name string]
      properties: {delta.checkpointPolicy: v2, delta.enableDeletionVectors: 'true', delta.enableRowTracking: 'true', delta.rowTracking.materializedRowCommitVersionColumnName: '*', delta.rowTracking.materializedRowIdColumnName: '*'}
      rows: []
  - {sql: CREATE OR REPLACE TABLE t USING delta TBLPROPERTIES ('delta.columnMapping.mode' = 'id') AS SELECT 1 AS `a b`}
  - table: t
    expect:
      version: 3
      operation: CREATE OR REPLACE TABLE AS SELECT
      protocol: [3, 7]
      features: [appendOnly, changeDataFeed, columnMapping, deletionVectors, domainMetadata, inCommitTimestamp, invariants, rowTracking, v2Checkpoint]
      schema: ['a b integer {"delta.columnMapping.id": 1, "delta.columnMapping.physicalName": "col-*"}']
      properties: {delta.checkpointPolicy: v2, delta.columnMapping.maxColumnId: '1', delta.columnMapping.mode: id, delta.enableDeletionVectors: 'true', delta.enableRowTracking: 'true', delta.rowTracking.materializedRowCommitVersionColumnName: '*', delta.rowTracking.materializedRowIdColumnName: '*'}
      rows:
      - [1]
  - {sql: CREATE OR REPLACE TABLE t USING delta AS SELECT 2 AS c}
  - table: t
    expect:
      version: 4
      operation: CREATE OR REPLACE TABLE AS SELECT
      protocol: [3, 7]
      features: [appendOnly, changeDataFeed, columnMapping, deletionVectors, domainMetadata, inCommitTimestamp, invariants, rowTracking, v2Checkpoint]
      schema: [c integer]
      properties: {delta.checkpointPolicy: v2, delta.enableDeletionVectors: 'true', delta.enableRowTracking: 'true', delta.rowTracking.materializedRowCommitVersionColumnName: '*', delta.rowTracking.materializedRowIdColumnName: '*'}
      rows:
      - [2]
  recorded: true

- name: replace_from_itself
  steps:
  - {sql: 'CREATE TABLE t USING delta AS SELECT 1 AS id, ''a'' AS v'}
  - {sql: CREATE OR REPLACE TABLE t USING delta AS SELECT id + 1 AS id FROM t}
  - {sql: INSERT OVERWRITE t SELECT id + 1 FROM t}
  - write: {query: SELECT id + 1 AS id FROM t, call: saveAsTable, to: t, mode: overwrite}
  - table: t
    expect:
      version: 3
      operation: CREATE OR REPLACE TABLE AS SELECT
      protocol: [1, 2]
      schema: [id integer]
      rows:
      - [4]
  recorded: true

- name: empty_writes
  steps:
  - {sql: 'CREATE TABLE t (id INT, p INT) USING delta PARTITIONED BY (p)'}
  - {sql: 'INSERT INTO t SELECT 1, 1 WHERE false'}
  - write: {query: 'SELECT 1 AS id, 1 AS p WHERE false', call: saveAsTable, to: t, mode: append}
  - write:
      query: SELECT 1 AS id, 1 AS q WHERE false
      call: saveAsTable
      to: t
      mode: append
      options: {mergeSchema: 'true'}
  - table: t
    expect:
      version: 1
      operation: WRITE
      protocol: [1, 2]
      schema: [id integer, p integer, q integer]
      partitionColumns: [p]
      rows: []
  - {sql: 'INSERT INTO t VALUES (1, 1, 1)'}
  - writeTo: {query: 'SELECT 1 AS id, 1 AS p WHERE false', call: overwritePartitions, to: t}
  - table: t
    expect:
      version: 2
      operation: WRITE
      protocol: [1, 2]
      schema: [id integer, p integer, q integer]
      partitionColumns: [p]
      rows:
      - [1, 1, 1]
  - {sql: DELETE FROM t WHERE id = 9}
  - {sql: UPDATE t SET id = 2 WHERE id = 9}
  - {sql: MERGE INTO t USING (SELECT 9 AS id) s ON t.id = s.id WHEN MATCHED THEN DELETE}
  - {sql: OPTIMIZE t}
  - table: t
    expect:
      version: 2
      operation: WRITE
      protocol: [1, 2]
      schema: [id integer, p integer, q integer]
      partitionColumns: [p]
      rows:
      - [1, 1, 1]
  - {sql: 'INSERT OVERWRITE t SELECT 1, 1, 1 WHERE false'}
  - {sql: 'INSERT OVERWRITE t SELECT 1, 1, 1 WHERE false'}
  - table: t
    expect:
      version: 3
      operation: WRITE
      protocol: [1, 2]
      schema: [id integer, p integer, q integer]
      partitionColumns: [p]
      rows: []
  recorded: true

- name: replace_where_forms
  steps:
  - {sql: 'CREATE TABLE t (id INT, p STRING) USING delta PARTITIONED BY (p)'}
  - {sql: 'INSERT INTO t VALUES (1, ''a''), (2, ''b''), (3, NULL)'}
  - {sql: 'INSERT INTO t REPLACE WHERE p IS NULL VALUES (4, NULL)'}
  - {sql: 'INSERT INTO t REPLACE WHERE p = ''a'' OR id = 2 VALUES (5, ''a'')'}
  - {sql: 'INSERT INTO t REPLACE WHERE p <> ''a'' VALUES (6, NULL)', error: DELTA_REPLACE_WHERE_MISMATCH}
  - {sql: 'INSERT INTO t REPLACE WHERE nope = 1 VALUES (7, ''a'')', error: UNRESOLVED_COLUMN}
  - {sql: 'INSERT INTO t REPLACE WHERE id IN (SELECT 1) VALUES (1, ''a'')', error: UNSUPPORTED_FEATURE}
  - write:
      query: SELECT 8 AS id, 'y' AS p
      call: saveAsTable
      to: t
      mode: append
      options: {replaceWhere: p = 'z'}
  - write:
      query: SELECT 9 AS id, 'y' AS p, 1 AS n
      call: saveAsTable
      to: t
      mode: overwrite
      options: {replaceWhere: p = 'y', mergeSchema: 'true'}
  - table: t
    expect:
      version: 5
      operation: WRITE
      protocol: [1, 2]
      schema: [id integer, p string, n integer]
      partitionColumns: [p]
      rows:
      - [4, null, null]
      - [5, a, null]
      - [9, y, 1]
  - write:
      query: SELECT 10, 'q', 2
      call: insertInto
      to: t
      mode: overwrite
      options: {replaceWhere: id > 8}
  - writeTo: {query: 'SELECT 11 AS id, ''qq'' AS p', call: overwrite, to: t, condition: p LIKE 'q%'}
  recorded: true

- name: static_and_dynamic_partitions
  steps:
  - {sql: 'CREATE TABLE t (v INT, a INT, b STRING) USING delta PARTITIONED BY (a, b)'}
  - {sql: 'INSERT INTO t VALUES (1, 1, ''x''), (2, 1, ''y''), (3, 2, ''x''), (4, NULL, '''')'}
  - {sql: 'INSERT OVERWRITE t PARTITION (a = 1, b) VALUES (5, ''z'')'}
  - {sql: 'INSERT OVERWRITE t PARTITION (b = ''x'') VALUES (6, 3)'}
  - {sql: 'INSERT OVERWRITE t PARTITION (a = NULL, b = NULL) VALUES (7)'}
  - table: t
    expect:
      version: 4
      operation: WRITE
      protocol: [1, 2]
      schema: [v integer, a integer, b string]
      partitionColumns: [a, b]
      rows:
      - [5, 1, z]
      - [6, 3, x]
      - [7, null, null]
  - set: {spark.sql.sources.partitionOverwriteMode: DYNAMIC}
  - {sql: 'INSERT OVERWRITE t PARTITION (a = 1, b) VALUES (8, ''w'')'}
  - write: {query: 'SELECT 9 AS v, 3 AS a, ''x'' AS b', call: saveAsTable, to: t, mode: overwrite}
  - table: t
    expect:
      version: 6
      operation: CREATE OR REPLACE TABLE AS SELECT
      protocol: [1, 2]
      schema: [v integer, a integer, b string]
      partitionColumns: [a, b]
      rows:
      - [5, 1, z]
      - [7, null, null]
      - [8, 1, w]
      - [9, 3, x]
  - write:
      query: SELECT 9 AS v, 3 AS a, 'x' AS b
      call: saveAsTable
      to: t
      mode: overwrite
      options: {partitionOverwriteMode: sometimes}
    error: DELTA_ILLEGAL_OPTION
  - {sql: 'CREATE OR REPLACE TABLE t USING delta PARTITIONED BY (a, b) AS SELECT 10 AS v, 9 AS a, ''n'' AS b'}
  - table: t
    expect:
      version: 7
      operation: CREATE OR REPLACE TABLE AS SELECT
      protocol: [1, 2]
      schema: [v integer, a integer, b string]
      partitionColumns: [a, b]
      rows:
      - [10, 9, n]
  recorded: true

- name: partition_values_of_every_type
  steps:
  - {sql: 'CREATE TABLE t (v INT, a BOOLEAN, b DECIMAL(6,3), c TIMESTAMP, d DATE, e DOUBLE, f BINARY, g STRING, h TIMESTAMP_NTZ) USING delta PARTITIONED BY (a, b, c, d, e, f, g, h)'}
  - {sql: 'INSERT INTO t VALUES (1, true, 1.5, TIMESTAMP''2024-01-02 03:04:05.678901'', DATE''0001-01-01'', 1e20, X''6162'', ''a/b=c%20 é'', TIMESTAMP_NTZ''2024-01-02 03:04:05.5'')'}
  - {sql: 'INSERT INTO t VALUES (2, NULL, NULL, NULL, NULL, CAST(''NaN'' AS DOUBLE), NULL, ''__HIVE_DEFAULT_PARTITION__'', NULL)'}
  recorded: true

- name: create_refusals
  steps:
  - {sql: 'CREATE TABLE a (id INT, ID INT) USING delta', error: COLUMN_ALREADY_EXISTS}
  - {sql: CREATE TABLE b (id INT) USING delta PARTITIONED BY (id), error: ALL_PARTITION_COLUMNS_NOT_ALLOWED}
  - {sql: 'CREATE TABLE c (id INT, s STRUCT<a: INT>) USING delta PARTITIONED BY (s)', error: INVALID_PARTITION_COLUMN_DATA_TYPE}
  - {sql: 'CREATE TABLE d (id INT, x INT) USING delta PARTITIONED BY (x, x)', error: ANY}
  - {sql: CREATE TABLE e (`a b` INT) USING delta, error: DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES}
  - {sql: 'CREATE TABLE f (s STRUCT<a: INT, A: INT>) USING delta', error: COLUMN_ALREADY_EXISTS}
  - {sql: CREATE TABLE g (i INTERVAL DAY) USING delta, error: DELTA_UNSUPPORTED_DATA_TYPES}
  - {sql: CREATE TABLE h (v VOID) USING delta}
  - {sql: CREATE TABLE i (id INT) USING delta TBLPROPERTIES ('delta.nope' = '1'), error: DELTA_UNKNOWN_CONFIGURATION}
  - {sql: CREATE TABLE j (id INT) USING delta TBLPROPERTIES ('delta.minReaderVersion' = '9'), error: ANY}
  - {sql: 'CREATE TABLE k (id INT, _change_type STRING) USING delta TBLPROPERTIES (''delta.enableChangeDataFeed'' = ''true'')', error: DELTA_TABLE_ALREADY_CONTAINS_CDC_COLUMNS}
  - {sql: CREATE TABLE l (id INT DEFAULT 1) USING delta, error: WRONG_COLUMN_DEFAULTS_FOR_DELTA_FEATURE_NOT_ENABLED}
  - {sql: 'CREATE TABLE m (a ARRAY<STRUCT<x: INT NOT NULL>>) USING delta', error: DELTA_NESTED_NOT_NULL_CONSTRAINT}
  - {sql: CREATE TABLE n (id INT) USING delta CLUSTER BY (nope), error: UNSUPPORTED_FEATURE}
  - {sql: 'CREATE TABLE o (a INT, b INT, c INT, d INT, e INT) USING delta CLUSTER BY (a, b, c, d, e)', error: DELTA_CLUSTER_BY_INVALID_NUM_COLUMNS}
  - {sql: 'CREATE TABLE p (a ARRAY<INT>, b INT) USING delta CLUSTER BY (a)', error: DELTA_CLUSTERING_COLUMNS_DATATYPE_NOT_SUPPORTED}
  - {sql: 'CREATE TABLE q USING delta AS SELECT 1 AS a, 2 AS A', error: COLUMN_ALREADY_EXISTS}
  - {sql: CREATE TABLE r USING delta AS SELECT 1 + 1, error: DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES}
  - {sql: 'CREATE TABLE s USING delta AS SELECT NULL AS n, 1 AS id'}
  - {sql: CREATE TABLE u USING delta}
  - {sql: CREATE TABLE nodb.v (id INT) USING delta, error: SCHEMA_NOT_FOUND}
  - {sql: CREATE TABLE w (id INT) USING delta TBLPROPERTIES ('delta.constraints.c' = 'id > 0')}
  - {sql: CREATE TABLE x (s STRUCT<>) USING delta}
  - {sql: CREATE TABLE y (id INT) USING delta TBLPROPERTIES ('location' = '/x'), error: UNSUPPORTED_FEATURE}
  - {sql: CREATE TABLE z (id INT) USING delta TBLPROPERTIES ('delta.feature.nope' = 'supported'), error: DELTA_UNSUPPORTED_FEATURES_IN_CONFIG}
  - query: SHOW TABLES
    expect:
    - [default, h, false]
    - [default, s, false]
    - [default, u, false]
    - [default, w, false]
    - [default, x, false]
  recorded: true
