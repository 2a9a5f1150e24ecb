- name: void_columns_in_named_tables
  steps:
  - {sql: 'CREATE TABLE t USING delta AS SELECT 1 AS id, NULL AS n'}
  - query: SELECT id FROM t
    expect:
    - [1]
  - {sql: 'INSERT INTO t VALUES (2, NULL)'}
  - {sql: ALTER TABLE t ADD COLUMNS (v VOID)}
  recorded: true

- name: writer_errors_for_named_tables
  steps:
  - write:
      query: SELECT 1 AS id
      call: saveAsTable
      to: a
      partitionBy: [id]
    error: ALL_PARTITION_COLUMNS_NOT_ALLOWED
  - write:
      query: SELECT 1 AS id, array(1) AS l
      call: saveAsTable
      to: b
      partitionBy: [l]
    error: INVALID_PARTITION_COLUMN_DATA_TYPE
  - write: {query: 'SELECT 1 AS id, 2 AS ID', call: saveAsTable, to: c}
    error: COLUMN_ALREADY_EXISTS
  - write:
      query: SELECT 1 AS id
      call: saveAsTable
      to: d
      partitionBy: [nope]
    error: ANY
  - write: {query: SELECT 1 AS `a b`, call: saveAsTable, to: e}
    error: DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES
  - writeTo:
      query: SELECT 1 AS id
      call: create
      to: f
      partitionedBy: [id]
    error: ALL_PARTITION_COLUMNS_NOT_ALLOWED
  - writeTo: {query: 'SELECT 1 AS id, 2 AS ID', call: create, to: g}
    error: COLUMN_ALREADY_EXISTS
  - writeTo:
      query: SELECT 1 AS id
      call: create
      to: h
      partitionedBy: [nope]
    error: ANY
  - writeTo: {query: SELECT 1 AS id, call: append, to: nope}
    error: TABLE_OR_VIEW_NOT_FOUND
  - writeTo: {query: SELECT 1 AS id, call: replace, to: nope}
    error: TABLE_OR_VIEW_NOT_FOUND
  - write: {query: SELECT 1 AS id, call: insertInto, to: nope}
    error: TABLE_OR_VIEW_NOT_FOUND
  - {sql: 'CREATE TABLE t (id INT, p INT) USING delta PARTITIONED BY (p)'}
  - write:
      query: SELECT 1 AS id, 1 AS p
      call: saveAsTable
      to: t
      mode: append
      partitionBy: [id]
    error: ANY
  - write:
      query: SELECT 1 AS id, 1 AS p
      call: saveAsTable
      to: t
      mode: overwrite
      partitionBy: [id]
    error: DELTA_METADATA_MISMATCH
  - write:
      query: SELECT 1 AS id, 1 AS p
      call: insertInto
      to: t
      partitionBy: [p]
    error: ANY
  - write: {query: 'SELECT 1 AS id, 1 AS p', call: insertInto, to: t, mode: ignore}
  - writeTo: {query: 'SELECT 1 AS id, 2 AS ID', call: append, to: t}
    error: DELTA_DUPLICATE_COLUMNS_FOUND
  - write: {query: 'SELECT 1 AS id, 2 AS ID', call: saveAsTable, to: t, mode: append}
    error: DELTA_DUPLICATE_COLUMNS_FOUND
  - writeTo: {query: SELECT 1 AS p, call: append, to: t}
  - write: {query: SELECT 1 AS id, call: saveAsTable, to: t, mode: overwrite}
    error: DELTA_PARTITION_COLUMN_NOT_FOUND
  - writeTo: {query: SELECT 1 AS id, call: create, to: t}
    error: TABLE_OR_VIEW_ALREADY_EXISTS
  - table: t
    expect:
      version: 2
      operation: WRITE
      protocol: [1, 2]
      schema: [id integer, p integer]
      partitionColumns: [p]
      rows:
      - [1, 1]
      - [null, 1]
  recorded: true

- name: nested_casts_on_insert
  steps:
  - {sql: 'CREATE TABLE t (s STRUCT<a: INT, b: STRING>, l ARRAY<STRUCT<a: INT, b: INT>>, m MAP<INT, STRUCT<a: INT>>, n ARRAY<INT>) USING delta'}
  - {sql: 'INSERT INTO t (s) VALUES (named_struct(''b'', ''1'', ''a'', 2))'}
  - {sql: 'INSERT INTO t (s) VALUES (named_struct(''a'', 1))', error: DELTA_INSERT_COLUMN_ARITY_MISMATCH}
  - {sql: 'INSERT INTO t (s) VALUES (named_struct(''a'', 1, ''b'', ''x'', ''c'', 2))', error: DELTA_METADATA_MISMATCH}
  - {sql: INSERT INTO t (s) VALUES (1), error: DATATYPE_MISMATCH}
  - {sql: 'INSERT INTO t (l) VALUES (array(named_struct(''b'', 1L, ''a'', 2L)))'}
  - {sql: 'INSERT INTO t (m) VALUES (map(''1'', named_struct(''z'', ''2'')))'}
  - {sql: 'INSERT INTO t (n) VALUES (array(''1'', NULL))'}
  - {sql: INSERT INTO t (n) VALUES (array(3000000000)), error: CAST_OVERFLOW_IN_TABLE_INSERT}
  - {sql: 'INSERT INTO t (n) VALUES (map(1, 1))', error: DATATYPE_MISMATCH}
  - writeTo: {query: 'SELECT array(named_struct(''b'', ''5'')) AS l', call: append, to: t}
  - writeTo: {query: SELECT 1 AS s, call: append, to: t}
    error: DATATYPE_MISMATCH
  - writeTo: {query: 'SELECT named_struct(''a'', 1) AS n', call: append, to: t}
    error: DATATYPE_MISMATCH
  - write: {query: 'SELECT named_struct(''A'', 9) AS S', call: saveAsTable, to: t, mode: overwrite}
  - table: t
    expect:
      version: 6
      operation: CREATE OR REPLACE TABLE AS SELECT
      protocol: [1, 2]
      schema: ['s struct<a integer, b string>', 'l array<struct<a integer, b integer>>', 'm map<integer, struct<a integer>>', n array<integer>]
      rows:
      - - {a: 9, b: null}
        - null
        - null
        - null
  recorded: true

- name: widening_with_dependents_and_partitions
  steps:
  - {sql: 'CREATE TABLE t (a INT, p INT, d DATE, l ARRAY<INT>, m MAP<INT, FLOAT>) USING delta PARTITIONED BY (p, d) TBLPROPERTIES (''delta.enableTypeWidening'' = ''true'')'}
  - {sql: 'INSERT INTO t VALUES (1, 2, DATE''2024-01-01'', array(1), map(1, 1.1))'}
  - {sql: ALTER TABLE t ADD CONSTRAINT c CHECK (a > 0)}
  - {sql: ALTER TABLE t ALTER COLUMN a TYPE BIGINT, error: DELTA_CONSTRAINT_DEPENDENT_COLUMN_CHANGE}
  - write:
      query: SELECT 1L AS a, 2 AS p, DATE'2024-01-01' AS d
      call: saveAsTable
      to: t
      mode: append
      options: {mergeSchema: 'true'}
    error: DELTA_CONSTRAINT_DATA_TYPE_MISMATCH
  - {sql: MERGE WITH SCHEMA EVOLUTION INTO t USING (SELECT 7L AS a) s ON false WHEN NOT MATCHED THEN INSERT *, error: DELTA_CONSTRAINT_DATA_TYPE_MISMATCH}
  - {sql: ALTER TABLE t ALTER COLUMN p TYPE DOUBLE}
  - {sql: ALTER TABLE t ALTER COLUMN d TYPE TIMESTAMP_NTZ, error: DELTA_FEATURES_REQUIRE_MANUAL_ENABLEMENT}
  - {sql: ALTER TABLE t ALTER COLUMN l.element TYPE BIGINT}
  - {sql: 'ALTER TABLE t ALTER COLUMN m.key TYPE DECIMAL(12,1)'}
  - {sql: ALTER TABLE t ALTER COLUMN m.value TYPE DOUBLE}
  - {sql: 'ALTER TABLE t ALTER COLUMN l.element TYPE DECIMAL(20,0)'}
  - table: t
    expect:
      version: 7
      operation: CHANGE COLUMN
      protocol: [3, 7]
      features: [appendOnly, checkConstraints, invariants, typeWidening]
      schema: [a integer, 'p double {"delta.typeChanges": [{"fromType": "integer", "toType": "double"}]}', d date, 'l array<decimal(20,0)> {"delta.typeChanges": [{"fieldPath": "element", "fromType": "integer", "toType": "long"}, {"fieldPath": "element", "fromType": "long", "toType": "decimal(20,0)"}]}', 'm map<decimal(12,1), double> {"delta.typeChanges": [{"fieldPath": "key", "fromType": "integer",
          "toType": "decimal(12,1)"}, {"fieldPath": "value", "fromType": "float", "toType": "double"}]}']
      partitionColumns: [p, d]
      properties: {delta.constraints.c: a > 0, delta.enableTypeWidening: 'true'}
      rows:
      - - 1
        - 2.0
        - '2024-01-01'
        - ['1']
        - - ['1.0', 1.100000023841858]
  - {sql: ALTER TABLE t SET TBLPROPERTIES ('delta.enableTypeWidening' = 'false')}
  - {sql: 'ALTER TABLE t ALTER COLUMN l.element TYPE DECIMAL(22,0)', error: DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP}
  recorded: true

- name: session_defaults
  steps:
  - set: {spark.databricks.delta.properties.defaults.enableChangeDataFeed: 'true'}
  - set: {spark.databricks.delta.properties.defaults.columnMapping.mode: id}
  - set: {spark.databricks.delta.properties.defaults.feature.deletionVectors: supported}
  - {sql: CREATE TABLE a (id INT) USING delta TBLPROPERTIES ('delta.enableChangeDataFeed' = 'false')}
  - write: {query: SELECT 1 AS id, call: save, to: '{dir}/b'}
  - table: a
    expect:
      version: 0
      operation: CREATE TABLE
      protocol: [3, 7]
      features: [appendOnly, columnMapping, deletionVectors, invariants]
      schema: ['id integer {"delta.columnMapping.id": 1, "delta.columnMapping.physicalName": "col-*"}']
      properties: {delta.columnMapping.maxColumnId: '1', delta.columnMapping.mode: id, delta.enableChangeDataFeed: 'false'}
      rows: []
  - table: '{dir}/b'
    expect:
      version: 0
      operation: WRITE
      protocol: [3, 7]
      features: [appendOnly, changeDataFeed, columnMapping, deletionVectors, invariants]
      schema: ['id integer {"delta.columnMapping.id": 1, "delta.columnMapping.physicalName": "col-*"}']
      properties: {delta.columnMapping.maxColumnId: '1', delta.columnMapping.mode: id, delta.enableChangeDataFeed: 'true'}
      rows:
      - [1]
  - set: {spark.databricks.delta.properties.defaults.appendOnly: 'true'}
  - {sql: CREATE OR REPLACE TABLE a (x INT) USING delta}
  - table: a
    expect:
      version: 1
      operation: CREATE OR REPLACE TABLE
      protocol: [3, 7]
      features: [appendOnly, changeDataFeed, columnMapping, deletionVectors, invariants]
      schema: ['x integer {"delta.columnMapping.id": 2, "delta.columnMapping.physicalName": "col-*"}']
      properties: {delta.appendOnly: 'true', delta.columnMapping.maxColumnId: '2', delta.columnMapping.mode: id, delta.enableChangeDataFeed: 'true'}
      rows: []
  - set: {spark.databricks.delta.allowArbitraryProperties.enabled: 'true'}
  - {sql: ALTER TABLE a SET TBLPROPERTIES ('delta.Mine' = '1')}
  - table: a
    expect:
      version: 2
      operation: SET TBLPROPERTIES
      protocol: [3, 7]
      features: [appendOnly, changeDataFeed, columnMapping, deletionVectors, invariants]
      schema: ['x integer {"delta.columnMapping.id": 2, "delta.columnMapping.physicalName": "col-*"}']
      properties: {delta.Mine: '1', delta.appendOnly: 'true', delta.columnMapping.maxColumnId: '2', delta.columnMapping.mode: id, delta.enableChangeDataFeed: 'true'}
      rows: []
  recorded: true

- name: v1_overwrite_keeps_definition
  steps:
  - build:
      name: t
      columns:
      - name: id
        type: BIGINT
        identity: {always: true}
      - {name: a, type: INT, nullable: false}
      - {name: g, type: INT, generatedAlwaysAs: a * 2}
      properties: {k: v}
  - {sql: COMMENT ON TABLE t IS 'about'}
  - write: {query: SELECT 1 AS a, call: saveAsTable, to: t, mode: overwrite}
  - write:
      query: SELECT 2 AS a, 'n' AS n
      call: saveAsTable
      to: t
      mode: overwrite
      options: {mergeSchema: 'true', delta.appendOnly: 'false', mine: x}
  - table: t
    expect:
      version: 3
      operation: CREATE OR REPLACE TABLE AS SELECT
      protocol: [1, 7]
      features: [appendOnly, generatedColumns, identityColumns, invariants]
      schema: ['id long {"delta.identity.allowExplicitInsert": false, "delta.identity.highWaterMark": "*", "delta.identity.start": 1, "delta.identity.step": 1}', a integer NOT NULL, 'g integer {"delta.generationExpression": "a * 2"}', n string]
      properties: {k: v}
      description: about
      rows:
      - [2, 2, 4, n]
  - writeTo:
      query: SELECT 3 AS a
      call: createOrReplace
      to: t
      options: {__v1_save_as_table_overwrite: 'true'}
      properties: {z: y}
  - table: t
    expect:
      version: 4
      operation: CREATE OR REPLACE TABLE AS SELECT
      protocol: [1, 7]
      features: [appendOnly, generatedColumns, identityColumns, invariants]
      schema: ['id long {"delta.identity.allowExplicitInsert": false, "delta.identity.highWaterMark": "*", "delta.identity.start": 1, "delta.identity.step": 1}', a integer NOT NULL, 'g integer {"delta.generationExpression": "a * 2"}', n string]
      properties: {k: v}
      description: about
      rows:
      - [3, 3, 6, null]
  - writeTo:
      query: SELECT 4 AS b
      call: replace
      to: t
      options: {mergeSchema: 'true', delta.enableChangeDataFeed: 'true'}
  - table: t
    expect:
      version: 5
      operation: REPLACE TABLE AS SELECT
      protocol: [1, 7]
      features: [appendOnly, changeDataFeed, generatedColumns, identityColumns, invariants]
      schema: [b integer]
      properties: {delta.enableChangeDataFeed: 'true'}
      rows:
      - [4]
  recorded: true

- name: replace_of_clustered_and_partitioned
  steps:
  - {sql: 'CREATE TABLE t (a INT, b INT) USING delta CLUSTER BY (a)'}
  - write: {query: 'SELECT 1 AS a, 2 AS b', call: saveAsTable, to: t, mode: overwrite}
  - table: t
    expect:
      version: 1
      operation: CREATE OR REPLACE TABLE AS SELECT
      protocol: [1, 7]
      features: [appendOnly, clustering, domainMetadata, invariants]
      schema: [a integer, b integer]
      rows:
      - [1, 2]
  recorded: true

- name: mapping_upgrade_and_overwrites
  steps:
  - {sql: 'CREATE TABLE t (a INT, s STRUCT<x: INT>, p INT) USING delta PARTITIONED BY (p)'}
  - {sql: 'INSERT INTO t VALUES (1, named_struct(''x'', 2), 3)'}
  - {sql: 'ALTER TABLE t SET TBLPROPERTIES (''delta.columnMapping.mode'' = ''name'', ''delta.minReaderVersion'' = ''2'', ''delta.minWriterVersion'' = ''5'')'}
  - write:
      query: SELECT named_struct('y z', 1) AS s, 4 AS p, 5 AS `n,m`
      call: saveAsTable
      to: t
      mode: append
      options: {mergeSchema: 'true'}
  - table: t
    expect:
      version: 3
      operation: WRITE
      protocol: [2, 5]
      schema: ['a integer {"delta.columnMapping.id": 1, "delta.columnMapping.physicalName": "a"}', 's struct<x integer {"delta.columnMapping.id": 3, "delta.columnMapping.physicalName": "x"}, y z integer {"delta.columnMapping.id": 5, "delta.columnMapping.physicalName": "col-*"}> {"delta.columnMapping.id": 2, "delta.columnMapping.physicalName": "s"}', 'p integer {"delta.columnMapping.id": 4, "delta.columnMapping.physicalName":
          "p"}', 'n,m integer {"delta.columnMapping.id": 6, "delta.columnMapping.physicalName": "col-*"}']
      partitionColumns: [p]
      properties: {delta.columnMapping.maxColumnId: '6', delta.columnMapping.mode: name}
      rows:
      - - 1
        - {x: 2, y z: null}
        - 3
        - null
      - - null
        - {x: null, y z: 1}
        - 4
        - 5
  - write:
      query: SELECT 'x' AS a, 4 AS p
      call: saveAsTable
      to: t
      mode: overwrite
      options: {overwriteSchema: 'true'}
  - table: t
    expect:
      version: 4
      operation: CREATE OR REPLACE TABLE AS SELECT
      protocol: [2, 5]
      schema: ['a string {"delta.columnMapping.id": 7, "delta.columnMapping.physicalName": "col-*"}', 'p integer {"delta.columnMapping.id": 4, "delta.columnMapping.physicalName": "p"}']
      properties: {delta.columnMapping.maxColumnId: '7', delta.columnMapping.mode: name}
      rows:
      - [x, 4]
  - {sql: ALTER TABLE t SET TBLPROPERTIES ('delta.columnMapping.mode' = 'none')}
  - table: t
    expect:
      version: 5
      operation: REMOVE COLUMN MAPPING
      protocol: [2, 5]
      schema: [a string, p integer]
      properties: {delta.columnMapping.mode: none}
      rows:
      - [x, 4]
  - {sql: RESTORE t VERSION AS OF 1}
  - table: t
    expect:
      version: 6
      operation: RESTORE
      protocol: [2, 5]
      schema: [a integer, s struct<x integer>, p integer]
      partitionColumns: [p]
      rows:
      - - 1
        - {x: 2}
        - 3
  recorded: true

- name: constraints_in_every_write
  steps:
  - {sql: 'CREATE TABLE t (id INT, v INT) USING delta'}
  - {sql: 'INSERT INTO t VALUES (1, NULL)'}
  - {sql: ALTER TABLE t ADD CONSTRAINT pos CHECK (v > 0), error: DELTA_NEW_CHECK_CONSTRAINT_VIOLATION}
  - {sql: ALTER TABLE t ADD CONSTRAINT pos CHECK (v > 0 OR v IS NULL)}
  - {sql: ALTER TABLE t ADD CONSTRAINT big CHECK (10 / id > 0)}
  - {sql: 'INSERT INTO t VALUES (0, 1)', error: DIVIDE_BY_ZERO}
  - write: {query: SELECT 2 AS id, call: saveAsTable, to: t, mode: append}
  - write: {query: SELECT 3 AS id, call: saveAsTable, to: t, mode: overwrite}
  - write: {query: SELECT 3 AS v, call: saveAsTable, to: t, mode: overwrite}
    error: DELTA_VIOLATE_CONSTRAINT_WITH_VALUES
  - {sql: UPDATE t SET v = -1, error: DELTA_VIOLATE_CONSTRAINT_WITH_VALUES}
  - {sql: MERGE INTO t USING (SELECT 9 AS id) s ON false WHEN NOT MATCHED THEN INSERT (v) VALUES (1), error: DELTA_VIOLATE_CONSTRAINT_WITH_VALUES}
  - {sql: ALTER TABLE t ALTER COLUMN v COMMENT 'c'}
  - {sql: 'ALTER TABLE t REPLACE COLUMNS (v INT, id INT)'}
  - write:
      query: SELECT '4' AS id, 1.5 AS v
      call: saveAsTable
      to: t
      mode: overwrite
      options: {overwriteSchema: 'true'}
  - table: t
    expect:
      version: 8
      operation: CREATE OR REPLACE TABLE AS SELECT
      protocol: [1, 3]
      schema: [id string, 'v decimal(2,1)']
      properties: {delta.constraints.big: 10 / id > 0, delta.constraints.pos: v > 0 OR v IS NULL}
      rows:
      - ['4', '1.5']
  recorded: true

- name: row_change_results
  steps:
  - {sql: 'CREATE TABLE t (id INT, p INT) USING delta PARTITIONED BY (p)'}
  - query: INSERT INTO t VALUES (1, 1), (2, 1), (3, 2), (4, 3)
    expect: []
  - query: UPDATE t SET p = 2 WHERE id = 1
    expect:
    - [1]
  - query: DELETE FROM t WHERE p = 3
    expect:
    - [1]
  - query: DELETE FROM t WHERE id = 77
    expect:
    - [0]
  - query: DELETE FROM t
    expect:
    - [3]
  - query: DESCRIBE t
    expect:
    - ['# Partition Information', '', '']
    - ['# col_name', data_type, comment]
    - [id, int, null]
    - [p, int, null]
    - [p, int, null]
  - query: SHOW TBLPROPERTIES t
    expect:
    - [delta.minReaderVersion, '1']
    - [delta.minWriterVersion, '2']
  - query: SHOW COLUMNS IN t
    expect:
    - [id]
    - [p]
  - query: SHOW DATABASES
    expect:
    - [default]
  recorded: true

- name: stored_expressions_on_edge_values
  steps:
  - build:
      name: t
      columns:
      - {name: s, type: STRING}
      - {name: d, type: DOUBLE}
      - {name: a, type: BOOLEAN, generatedAlwaysAs: 's RLIKE ''^\\p{Alpha}+$'''}
      - {name: b, type: STRING, generatedAlwaysAs: 'regexp_replace(s, ''\\s+$'', '''')'}
      - {name: e, type: DOUBLE, generatedAlwaysAs: exp(d)}
      - {name: l, type: DOUBLE, generatedAlwaysAs: ln(d)}
      - {name: p, type: DOUBLE, generatedAlwaysAs: 'pow(d, 1.7)'}
      - {name: c, type: DOUBLE, generatedAlwaysAs: log10(d)}
  - {sql: 'INSERT INTO t (s, d) VALUES (''ab\n'', 1), (''é'', 0.3), ('''', 123.456), (''a b '', 7e-5), (NULL, 17)'}
  - query: SELECT * FROM t
    expect:
    - ['', 123.456, false, '', 4.132944352778106e+53, 4.815884817283264, 3593.939341116631, 2.0915122016277716]
    - [é, 0.3, false, é, 1.3498588075760032, -1.2039728043259361, 0.12915348607498026, -0.5228787452803376]
    - ['a b ', 7.0e-05, false, a b, 1.000070002450057, -9.567015315914915, 8.643042887765824e-08, -4.154901959985743]
    - ['ab

        ', 1.0, true, ab, 2.7182818284590455, 0.0, 1.0, 0.0]
    - [null, 17.0, null, null, 24154952.7535753, 2.833213344056216, 123.52736184080698, 1.2304489213782739]
  recorded: true
