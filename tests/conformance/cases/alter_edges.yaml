- name: add_columns_in_awkward_places
  steps:
  - {sql: 'CREATE TABLE t (id INT, s STRUCT<a: INT>, l ARRAY<STRUCT<a: INT>>, m MAP<STRUCT<k: INT>, STRUCT<v: INT>>) USING delta'}
  - {sql: 'ALTER TABLE t ADD COLUMNS (l.element.b INT FIRST, m.key.k2 INT, m.value.v2 STRING AFTER v)'}
  - {sql: ALTER TABLE t ADD COLUMNS (l.c INT), error: INVALID_FIELD_NAME}
  - {sql: ALTER TABLE t ADD COLUMNS (m.c INT), error: INVALID_FIELD_NAME}
  - {sql: ALTER TABLE t ADD COLUMNS (id.c INT), error: INVALID_FIELD_NAME}
  - {sql: 'ALTER TABLE t ADD COLUMNS (n STRUCT<x: INT>, n.y INT)', error: UNRESOLVED_COLUMN}
  - {sql: 'ALTER TABLE t ADD COLUMNS (p INT, q INT AFTER p)'}
  - {sql: 'ALTER TABLE t ADD COLUMNS (r INT AFTER z, z INT)', error: FIELD_NOT_FOUND}
  - {sql: ALTER TABLE t ADD COLUMNS (s.A INT), error: FIELD_ALREADY_EXISTS}
  - {sql: 'ALTER TABLE t ADD COLUMNS (u INT, U INT)', error: COLUMN_ALREADY_EXISTS}
  - {sql: ALTER TABLE t ADD COLUMNS (s.b INT AFTER id), error: FIELD_NOT_FOUND}
  - {sql: 'ALTER TABLE t ADD COLUMNS (w STRUCT<x: INT NOT NULL>)', error: DELTA_OPERATION_NOT_ALLOWED}
  - {sql: ALTER TABLE t ADD COLUMNS (v VOID)}
  - {sql: ALTER TABLE t ADD COLUMNS (iv INTERVAL DAY), error: DELTA_UNSUPPORTED_DATA_TYPES}
  - {sql: ALTER TABLE t ADD COLUMNS (`x;y` INT), error: DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES}
  - {sql: ALTER TABLE t ADD COLUMNS (ntz TIMESTAMP_NTZ), error: DELTA_FEATURES_REQUIRE_MANUAL_ENABLEMENT}
  - {sql: ALTER TABLE t ADD COLUMNS (var VARIANT)}
  - {sql: ALTER TABLE t ADD COLUMNS (c CHAR(2) COMMENT 'two')}
  - {sql: ALTER TABLE t ADD COLUMNS (dflt INT DEFAULT 1), error: WRONG_COLUMN_DEFAULTS_FOR_DELTA_ALTER_TABLE_ADD_COLUMN_NOT_SUPPORTED}
  - table: t
    expect:
      version: 5
      operation: ADD COLUMNS
      protocol: [3, 7]
      features: [appendOnly, invariants, variantType]
      schema: [id integer, s struct<a integer>, 'l array<struct<b integer, a integer>>', 'm map<struct<k integer, k2 integer>, struct<v integer, v2 string>>', p integer, q integer, v void, var variant, 'c string {"__CHAR_VARCHAR_TYPE_STRING": "char(2)", "comment": "two"}']
      rows: []
  recorded: true

- name: rename_and_drop_in_awkward_places
  steps:
  - {sql: 'CREATE TABLE t (id INT, p INT, s STRUCT<a: INT, b: INT>, l ARRAY<STRUCT<a: INT, b: INT>>, m MAP<STRING, STRUCT<v: INT>>) USING delta PARTITIONED BY (p) TBLPROPERTIES (''delta.columnMapping.mode'' = ''name'')'}
  - {sql: 'INSERT INTO t VALUES (1, 2, named_struct(''a'', 3, ''b'', 4), array(named_struct(''a'', 5, ''b'', 6)), map(''k'', named_struct(''v'', 7)))'}
  - {sql: ALTER TABLE t RENAME COLUMN id TO ID, error: FIELD_ALREADY_EXISTS}
  - {sql: ALTER TABLE t RENAME COLUMN id TO s, error: FIELD_ALREADY_EXISTS}
  - {sql: ALTER TABLE t RENAME COLUMN p TO `p q`}
  - {sql: ALTER TABLE t RENAME COLUMN l.element.a TO z}
  - {sql: ALTER TABLE t RENAME COLUMN l.element TO z, error: INVALID_FIELD_NAME}
  - {sql: ALTER TABLE t RENAME COLUMN m.value.v TO `w.x`}
  - {sql: ALTER TABLE t RENAME COLUMN s.a TO B, error: FIELD_ALREADY_EXISTS}
  - {sql: ALTER TABLE t DROP COLUMN l.element.b}
  - {sql: ALTER TABLE t DROP COLUMN m.key, error: DELTA_UNSUPPORTED_DROP_NESTED_COLUMN_FROM_NON_STRUCT_TYPE}
  - {sql: ALTER TABLE t DROP COLUMN m.value.`w.x`, error: DELTA_DROP_COLUMN_ON_SINGLE_FIELD_SCHEMA}
  - {sql: 'ALTER TABLE t DROP COLUMNS (s.a, s.b)', error: DELTA_DROP_COLUMN_ON_SINGLE_FIELD_SCHEMA}
  - {sql: 'ALTER TABLE t DROP COLUMNS (s, s.a)', error: DELTA_COLUMN_NOT_FOUND_IN_SCHEMA}
  - {sql: 'ALTER TABLE t DROP COLUMNS (id, id)', error: DELTA_COLUMN_NOT_FOUND_IN_SCHEMA}
  - {sql: ALTER TABLE t DROP COLUMN `p q`, error: DELTA_UNSUPPORTED_DROP_PARTITION_COLUMN}
  - {sql: 'ALTER TABLE t DROP COLUMNS IF EXISTS (nope, s.nope, nope.x)'}
  - table: t
    expect:
      version: 5
      operation: DROP COLUMNS
      protocol: [2, 7]
      features: [appendOnly, columnMapping, invariants]
      schema: ['id integer {"delta.columnMapping.id": 1, "delta.columnMapping.physicalName": "col-*"}', 'p q integer {"delta.columnMapping.id": 2, "delta.columnMapping.physicalName": "col-*"}', 's struct<a integer {"delta.columnMapping.id": 4, "delta.columnMapping.physicalName": "col-*"}, b integer {"delta.columnMapping.id": 5, "delta.columnMapping.physicalName": "col-*"}> {"delta.columnMapping.id":
          3, "delta.columnMapping.physicalName": "col-*"}', 'l array<struct<z integer {"delta.columnMapping.id": 7, "delta.columnMapping.physicalName": "col-*"}>> {"delta.columnMapping.id": 6, "delta.columnMapping.physicalName": "col-*"}', 'm map<string, struct<w.x integer {"delta.columnMapping.id": 10, "delta.columnMapping.physicalName": "col-*"}>> {"delta.columnMapping.id": 9, "delta.columnMapping.physicalName":
          "col-*"}']
      partitionColumns: [p q]
      properties: {delta.columnMapping.maxColumnId: '10', delta.columnMapping.mode: name}
      rows:
      - - 1
        - 2
        - {a: 3, b: 4}
        - - {z: 5}
        - - - k
            - {w.x: 7}
  recorded: true

- name: replace_columns_forms
  steps:
  - {sql: 'CREATE TABLE t (a INT COMMENT ''one'', b STRING, s STRUCT<x: INT, y: INT>) USING delta'}
  - {sql: 'INSERT INTO t VALUES (1, ''b'', named_struct(''x'', 2, ''y'', 3))'}
  - {sql: 'ALTER TABLE t REPLACE COLUMNS (s STRUCT<y: INT, x: INT, z: INT>, a INT, b STRING COMMENT ''two'', c DATE)'}
  - table: t
    expect:
      version: 2
      operation: REPLACE COLUMNS
      protocol: [1, 2]
      schema: ['s struct<y integer, x integer, z integer>', 'a integer {"comment": "one"}', 'b string {"comment": "two"}', c date]
      rows:
      - - {y: 3, x: 2, z: null}
        - 1
        - b
        - null
  - {sql: ALTER TABLE t REPLACE COLUMNS (a INT), error: DELTA_UNSUPPORTED_ALTER_TABLE_REPLACE_COL_OP}
  - {sql: 'ALTER TABLE t REPLACE COLUMNS (s STRUCT<y: INT, x: INT, z: INT>, a BIGINT, b STRING, c DATE)', error: DELTA_UNSUPPORTED_ALTER_TABLE_REPLACE_COL_OP}
  - {sql: 'ALTER TABLE t REPLACE COLUMNS (s STRUCT<y: INT, x: INT, z: INT>, A INT, b STRING, c DATE)'}
  - {sql: ALTER TABLE t SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')}
  - {sql: 'ALTER TABLE t REPLACE COLUMNS (b STRING, a INT)'}
  - table: t
    expect:
      version: 5
      operation: REPLACE COLUMNS
      protocol: [2, 7]
      features: [appendOnly, columnMapping, invariants]
      schema: ['b string {"comment": "two", "delta.columnMapping.id": 6, "delta.columnMapping.physicalName": "b"}', 'a integer {"comment": "one", "delta.columnMapping.id": 5, "delta.columnMapping.physicalName": "a"}']
      properties: {delta.columnMapping.maxColumnId: '7', delta.columnMapping.mode: name}
      rows:
      - [b, 1]
  recorded: true

- name: change_column_in_hive_form
  steps:
  - {sql: 'CREATE TABLE t (a INT, b STRING COMMENT ''old'', s STRUCT<x: INT, y: INT>) USING delta'}
  - {sql: ALTER TABLE t CHANGE COLUMN b b STRING FIRST}
  - {sql: ALTER TABLE t CHANGE a a INT COMMENT 'new' AFTER s}
  - {sql: ALTER TABLE t CHANGE COLUMN a z INT, error: ANY}
  - {sql: ALTER TABLE t CHANGE COLUMN a a BIGINT, error: DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP}
  - {sql: ALTER TABLE t CHANGE COLUMN s.y y INT FIRST}
  - {sql: ALTER TABLE t CHANGE COLUMN a a INT}
  - {sql: 'ALTER TABLE t CHANGE COLUMN s s STRUCT<y: INT, x: INT, z: INT>', error: CANNOT_UPDATE_FIELD}
  - {sql: ALTER TABLE t ALTER COLUMN a AFTER a}
  - {sql: ALTER TABLE t ALTER COLUMN s.x AFTER a, error: UNRESOLVED_COLUMN}
  - {sql: ALTER TABLE t ALTER COLUMN a COMMENT ''}
  - {sql: 'ALTER TABLE t ALTER COLUMN a COMMENT ''x'', b COMMENT ''y'''}
  - {sql: ALTER TABLE t ALTER COLUMN nope COMMENT 'x', error: UNRESOLVED_COLUMN}
  - table: t
    expect:
      version: 6
      operation: CHANGE COLUMNS
      protocol: [1, 2]
      schema: ['b string {"comment": "y"}', 's struct<y integer, x integer>', 'a integer {"comment": "x"}']
      rows: []
  recorded: true

- name: defaults_over_time
  steps:
  - {sql: 'CREATE TABLE t (id INT, d DATE DEFAULT DATE''2020-01-01'', s STRING DEFAULT ''x'' NOT NULL) USING delta TBLPROPERTIES (''delta.feature.allowColumnDefaults'' = ''supported'')'}
  - {sql: INSERT INTO t (id) VALUES (1)}
  - {sql: ALTER TABLE t ALTER COLUMN id SET DEFAULT 2 + 3}
  - {sql: ALTER TABLE t ALTER COLUMN id SET DEFAULT 'text', error: INVALID_DEFAULT_VALUE}
  - {sql: ALTER TABLE t ALTER COLUMN id SET DEFAULT d, error: INVALID_DEFAULT_VALUE}
  - {sql: ALTER TABLE t ALTER COLUMN id SET DEFAULT (SELECT 1), error: INVALID_DEFAULT_VALUE}
  - {sql: ALTER TABLE t ALTER COLUMN id SET DEFAULT 3000000000, error: INVALID_DEFAULT_VALUE}
  - {sql: ALTER TABLE t ALTER COLUMN d DROP DEFAULT}
  - {sql: 'INSERT INTO t VALUES (DEFAULT, DEFAULT, DEFAULT)'}
  - write: {query: SELECT DATE'2021-01-01' AS d, call: saveAsTable, to: t, mode: append}
  - {sql: UPDATE t SET id = DEFAULT WHERE id = 1}
  - {sql: MERGE INTO t USING (SELECT 9 AS k) u ON t.id = u.k WHEN NOT MATCHED THEN INSERT (id) VALUES (k)}
  recorded: true

- name: property_values
  steps:
  - {sql: CREATE TABLE t (id INT) USING delta}
  - {sql: ALTER TABLE t SET TBLPROPERTIES ('delta.appendOnly' = 'yes'), error: ANY}
  - {sql: ALTER TABLE t SET TBLPROPERTIES ('DELTA.APPENDONLY' = 'TRUE')}
  - {sql: ALTER TABLE t SET TBLPROPERTIES (delta.checkpointInterval = 0), error: ANY}
  - {sql: ALTER TABLE t SET TBLPROPERTIES ('delta.logRetentionDuration' = '2 months'), error: ANY}
  - {sql: ALTER TABLE t SET TBLPROPERTIES ('delta.logRetentionDuration' = '1 day'), error: ANY}
  - {sql: ALTER TABLE t SET TBLPROPERTIES ('delta.deletedFileRetentionDuration' = 'interval -1 days'), error: ANY}
  - {sql: ALTER TABLE t SET TBLPROPERTIES ('delta.dataSkippingNumIndexedCols' = '-2'), error: ANY}
  - {sql: ALTER TABLE t SET TBLPROPERTIES ('delta.dataSkippingStatsColumns' = 'nope'), error: DELTA_COLUMN_NOT_FOUND_IN_SCHEMA}
  - {sql: ALTER TABLE t SET TBLPROPERTIES ('delta.isolationLevel' = 'WriteSerializable'), error: ANY}
  - {sql: ALTER TABLE t SET TBLPROPERTIES ('delta.columnMapping.mode' = 'id'), error: DELTA_UNSUPPORTED_COLUMN_MAPPING_MODE_CHANGE}
  - {sql: ALTER TABLE t SET TBLPROPERTIES ('delta.columnMapping.maxColumnId' = '7'), error: DELTA_CANNOT_MODIFY_TABLE_PROPERTY}
  recorded: true

- name: protocol_versions_by_property
  steps:
  - {sql: CREATE TABLE t (id INT) USING delta TBLPROPERTIES ('delta.minWriterVersion' = '4')}
  - table: t
    expect:
      version: 0
      operation: CREATE TABLE
      protocol: [1, 4]
      schema: [id integer]
      rows: []
  - {sql: ALTER TABLE t SET TBLPROPERTIES ('delta.minReaderVersion' = '2')}
  - table: t
    expect:
      version: 1
      operation: SET TBLPROPERTIES
      protocol: [1, 4]
      schema: [id integer]
      rows: []
  - {sql: ALTER TABLE t SET TBLPROPERTIES ('delta.minWriterVersion' = '2')}
  - {sql: ALTER TABLE t SET TBLPROPERTIES ('delta.minWriterVersion' = '7')}
  - table: t
    expect:
      version: 3
      operation: SET TBLPROPERTIES
      protocol: [1, 4]
      schema: [id integer]
      rows: []
  - {sql: ALTER TABLE t SET TBLPROPERTIES ('delta.minReaderVersion' = '3'), error: DELTA_READ_FEATURE_PROTOCOL_REQUIRES_WRITE}
  - table: t
    expect:
      version: 3
      operation: SET TBLPROPERTIES
      protocol: [1, 4]
      schema: [id integer]
      rows: []
  - {sql: 'CREATE TABLE u (id INT) USING delta TBLPROPERTIES (''delta.minReaderVersion'' = ''3'', ''delta.minWriterVersion'' = ''7'')'}
  - table: u
    expect:
      version: 0
      operation: CREATE TABLE
      protocol: [1, 1]
      schema: [id integer]
      rows: []
  - {sql: 'CREATE TABLE v (id INT) USING delta TBLPROPERTIES (''delta.minReaderVersion'' = ''1'', ''delta.minWriterVersion'' = ''1'')'}
  - table: v
    expect:
      version: 0
      operation: CREATE TABLE
      protocol: [1, 1]
      schema: [id integer]
      rows: []
  - {sql: ALTER TABLE v ADD CONSTRAINT c CHECK (id > 0)}
  - table: v
    expect:
      version: 1
      operation: ADD CONSTRAINT
      protocol: [1, 7]
      features: [checkConstraints]
      schema: [id integer]
      properties: {delta.constraints.c: id > 0}
      rows: []
  - {sql: ALTER TABLE v SET TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')}
  - table: v
    expect:
      version: 2
      operation: SET TBLPROPERTIES
      protocol: [1, 7]
      features: [changeDataFeed, checkConstraints]
      schema: [id integer]
      properties: {delta.constraints.c: id > 0, delta.enableChangeDataFeed: 'true'}
      rows: []
  - {sql: ALTER TABLE v SET TBLPROPERTIES ('delta.feature.changeDataFeed' = 'disabled'), error: DELTA_UNSUPPORTED_FEATURE_STATUS}
  - {sql: ALTER TABLE v SET TBLPROPERTIES ('delta.feature.domainMetadata' = 'enabled')}
  - table: v
    expect:
      version: 3
      operation: SET TBLPROPERTIES
      protocol: [1, 7]
      features: [changeDataFeed, checkConstraints, domainMetadata]
      schema: [id integer]
      properties: {delta.constraints.c: id > 0, delta.enableChangeDataFeed: 'true'}
      rows: []
  recorded: true

- name: drop_each_feature
  steps:
  - {sql: 'CREATE TABLE t (id INT, v INT) USING delta TBLPROPERTIES (''delta.enableDeletionVectors'' = ''true'', ''delta.enableRowTracking'' = ''true'', ''delta.checkpointPolicy'' = ''v2'', ''delta.enableInCommitTimestamps'' = ''true'')'}
  - {sql: 'INSERT INTO t VALUES (1, 1), (2, 2)'}
  - {sql: DELETE FROM t WHERE id = 1}
  - {sql: ALTER TABLE t DROP FEATURE appendOnly, error: DELTA_FEATURE_DROP_NONREMOVABLE_FEATURE}
  - {sql: ALTER TABLE t DROP FEATURE columnMapping, error: DELTA_FEATURE_DROP_FEATURE_NOT_PRESENT}
  - {sql: ALTER TABLE t DROP FEATURE nope, error: DELTA_FEATURE_DROP_UNSUPPORTED_CLIENT_FEATURE}
  - {sql: ALTER TABLE t DROP FEATURE domainMetadata, error: DELTA_FEATURE_DROP_DEPENDENT_FEATURE}
  - {sql: ALTER TABLE t DROP FEATURE inCommitTimestamp}
  - table: t
    expect:
      version: 4
      operation: DROP FEATURE
      protocol: [3, 7]
      features: [appendOnly, deletionVectors, domainMetadata, invariants, rowTracking, v2Checkpoint]
      schema: [id integer, v integer]
      properties: {delta.checkpointPolicy: v2, delta.enableDeletionVectors: 'true', delta.enableInCommitTimestamps: 'false', delta.enableRowTracking: 'true', delta.rowTracking.materializedRowCommitVersionColumnName: '*', delta.rowTracking.materializedRowIdColumnName: '*'}
      rows:
      - [2, 2]
  - {sql: ALTER TABLE t DROP FEATURE rowTracking}
  - {sql: ALTER TABLE t DROP FEATURE v2Checkpoint}
  - {sql: ALTER TABLE t DROP FEATURE deletionVectors}
  - {sql: ALTER TABLE t DROP FEATURE checkpointProtection, error: DELTA_FEATURE_CAN_ONLY_DROP_CHECKPOINT_PROTECTION_WITH_HISTORY_TRUNCATION}
  recorded: true

- name: drop_constraints_feature
  steps:
  - {sql: CREATE TABLE t (id INT) USING delta}
  - {sql: ALTER TABLE t ADD CONSTRAINT c CHECK (id > 0)}
  - {sql: ALTER TABLE t DROP FEATURE checkConstraints, error: DELTA_CANNOT_DROP_CHECK_CONSTRAINT_FEATURE}
  - {sql: ALTER TABLE t DROP CONSTRAINT C}
  - {sql: ALTER TABLE t DROP FEATURE checkConstraints TRUNCATE HISTORY, error: DELTA_FEATURE_DROP_HISTORY_TRUNCATION_NOT_ALLOWED}
  - {sql: ALTER TABLE t DROP FEATURE checkConstraints}
  - table: t
    expect:
      version: 3
      operation: DROP FEATURE
      protocol: [1, 2]
      schema: [id integer]
      rows: []
  recorded: true

- name: constraint_texts
  steps:
  - {sql: 'CREATE TABLE t (id INT, s STRUCT<a: INT>, l ARRAY<INT>, name STRING, ts TIMESTAMP) USING delta'}
  - {sql: 'ALTER TABLE t ADD CONSTRAINT a CHECK (s.a>0 and l[0]<>-1)'}
  - {sql: 'ALTER TABLE t ADD CONSTRAINT b CHECK (name   NOT IN (''x'',"y") OR name IS NULL)'}
  - {sql: ALTER TABLE t ADD CONSTRAINT c CHECK (id), error: DELTA_NON_BOOLEAN_CHECK_CONSTRAINT}
  recorded: true

- name: not_null_inside_structs
  steps:
  - {sql: 'CREATE TABLE t (id INT, s STRUCT<a: INT NOT NULL, b: INT>) USING delta'}
  - {sql: 'INSERT INTO t VALUES (1, NULL)', error: DELTA_NOT_NULL_CONSTRAINT_VIOLATED}
  - {sql: 'INSERT INTO t VALUES (2, named_struct(''a'', NULL, ''b'', 1))', error: DELTA_NOT_NULL_CONSTRAINT_VIOLATED}
  - write: {query: SELECT 3 AS id, call: saveAsTable, to: t, mode: append}
    error: DELTA_NOT_NULL_CONSTRAINT_VIOLATED
  - write: {query: 'SELECT 4 AS id, named_struct(''b'', 1) AS s', call: saveAsTable, to: t, mode: append}
    error: DELTA_MISSING_NOT_NULL_COLUMN_VALUE
  - {sql: 'INSERT INTO t VALUES (5, named_struct(''a'', 1, ''b'', 1))'}
  - {sql: UPDATE t SET s.a = NULL, error: DELTA_NOT_NULL_CONSTRAINT_VIOLATED}
  - {sql: UPDATE t SET s = NULL, error: DELTA_NOT_NULL_CONSTRAINT_VIOLATED}
  - {sql: ALTER TABLE t ALTER COLUMN s.a DROP NOT NULL}
  - {sql: UPDATE t SET s.a = NULL}
  - table: t
    expect:
      version: 3
      operation: UPDATE
      protocol: [1, 2]
      schema: [id integer, 's struct<a integer, b integer>']
      rows:
      - - 5
        - {a: null, b: 1}
  recorded: true

- name: generated_column_definitions
  steps:
  - build:
      name: a
      columns:
      - {name: x, type: INT}
      - {name: g, type: BIGINT, generatedAlwaysAs: x + 1}
    error: DELTA_GENERATED_COLUMNS_EXPR_TYPE_MISMATCH
  - build:
      name: b
      columns:
      - {name: x, type: INT}
      - {name: g, type: INT, generatedAlwaysAs: g + 1}
    error: DELTA_INVALID_GENERATED_COLUMN_REFERENCES
  - build:
      name: c
      columns:
      - {name: x, type: INT}
      - {name: g, type: DOUBLE, generatedAlwaysAs: rand()}
    error: DELTA_NON_DETERMINISTIC_EXPRESSION_IN_GENERATED_COLUMN
  - build:
      name: d
      columns:
      - {name: x, type: INT}
      - {name: g, type: INT, generatedAlwaysAs: max(x)}
    error: DELTA_AGGREGATE_IN_GENERATED_COLUMN
  - build:
      name: e
      columns:
      - {name: x, type: INT}
      - {name: g, type: DATE, generatedAlwaysAs: current_date()}
    error: DELTA_UNSUPPORTED_EXPRESSION_GENERATED_COLUMN
  - build:
      name: f
      columns:
      - {name: x, type: INT}
      - {name: g, type: INT, generatedAlwaysAs: (SELECT 1)}
    error: DELTA_UNSUPPORTED_EXPRESSION_GENERATED_COLUMN
  - build:
      name: g
      columns:
      - {name: x, type: INT}
      - {name: g, type: INT, generatedAlwaysAs: '7'}
  - build:
      name: h
      columns:
      - {name: x, type: INT}
      - name: g
        type: INT
        identity: {always: true}
    error: DELTA_IDENTITY_COLUMNS_UNSUPPORTED_DATA_TYPE
  - build:
      name: i
      columns:
      - {name: x, type: INT}
      - name: g
        type: BIGINT
        identity: {always: true}
      partitionedBy: [g]
    error: DELTA_IDENTITY_COLUMNS_PARTITION_NOT_SUPPORTED
  - build:
      name: j
      columns:
      - name: x
        type: BIGINT
        identity: {always: true}
      - {name: g, type: BIGINT, generatedAlwaysAs: x + 1}
  - build:
      name: k
      columns:
      - {name: x, type: STRING}
      - {name: g, type: VARCHAR(2), generatedAlwaysAs: upper(x)}
  - build:
      name: l
      columns:
      - {name: x, type: INT}
      - {name: g, type: ARRAY<INT>, generatedAlwaysAs: 'array(x, 1)'}
  - query: SHOW TABLES
    expect:
    - [default, g, false]
    - [default, j, false]
    - [default, k, false]
    - [default, l, false]
  recorded: true

- name: generated_columns_in_row_changes
  steps:
  - build:
      name: t
      columns:
      - {name: id, type: INT}
      - {name: ts, type: TIMESTAMP}
      - {name: day, type: DATE, generatedAlwaysAs: CAST(ts AS DATE)}
      partitionedBy: [day]
  - {sql: 'INSERT INTO t (id, ts) VALUES (1, TIMESTAMP''2024-01-01 10:00:00'')'}
  - {sql: 'INSERT INTO t VALUES (2, TIMESTAMP''2024-01-02 10:00:00'')', error: DELTA_INSERT_COLUMN_ARITY_MISMATCH}
  - {sql: 'INSERT INTO t VALUES (3, TIMESTAMP''2024-01-02 10:00:00'', NULL)', error: DELTA_VIOLATE_CONSTRAINT_WITH_VALUES}
  - {sql: 'INSERT INTO t VALUES (4, TIMESTAMP''2024-01-02 10:00:00'', DEFAULT)', error: DELTA_VIOLATE_CONSTRAINT_WITH_VALUES}
  - {sql: INSERT INTO t (id) VALUES (5)}
  - write: {query: SELECT 6 AS id, call: saveAsTable, to: t, mode: append}
  - {sql: UPDATE t SET ts = ts + INTERVAL 1 DAY WHERE id = 1}
  - {sql: UPDATE t SET day = DATE'2000-01-01' WHERE id = 1, error: DELTA_VIOLATE_CONSTRAINT_WITH_VALUES}
  - {sql: 'MERGE INTO t USING (SELECT 7 AS id, TIMESTAMP''2024-03-03 00:00:00'' AS ts) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *', error: DELTA_MERGE_UNRESOLVED_EXPRESSION}
  - {sql: 'MERGE INTO t USING (SELECT 8 AS id, TIMESTAMP''2024-03-03 00:00:00'' AS ts) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id, ts) VALUES (id, ts)'}
  - {sql: 'MERGE INTO t USING (SELECT 1 AS id, TIMESTAMP''2024-04-04 00:00:00'' AS ts) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET *', error: DELTA_MERGE_UNRESOLVED_EXPRESSION}
  - write:
      query: SELECT 9 AS id, TIMESTAMP'2024-03-03 01:00:00' AS ts
      call: saveAsTable
      to: t
      mode: overwrite
      options: {replaceWhere: day = '2024-03-03'}
  - table: t
    expect:
      version: 6
      operation: WRITE
      protocol: [1, 7]
      features: [appendOnly, generatedColumns, invariants]
      schema: [id integer, ts timestamp, 'day date {"delta.generationExpression": "CAST(ts AS DATE)"}']
      partitionColumns: [day]
      rows:
      - [1, '2024-01-02T10:00:00Z', '2024-01-02']
      - [5, null, null]
      - [6, null, null]
      - [9, '2024-03-03T01:00:00Z', '2024-03-03']
  - write:
      query: SELECT 9 AS id, TIMESTAMP'2024-03-03 01:00:00' AS ts
      call: saveAsTable
      to: t
      mode: overwrite
      options: {overwriteSchema: 'true'}
  - table: t
    expect:
      version: 7
      operation: CREATE OR REPLACE TABLE AS SELECT
      protocol: [1, 7]
      features: [appendOnly, generatedColumns, invariants]
      schema: [id integer, ts timestamp]
      rows:
      - [9, '2024-03-03T01:00:00Z']
  recorded: true

- name: identity_in_row_changes
  steps:
  - build:
      name: t
      columns:
      - name: id
        type: BIGINT
        identity: {always: false, start: 10, step: -2}
      - {name: v, type: INT}
  - {sql: INSERT INTO t (v) VALUES (1)}
  - {sql: 'INSERT INTO t VALUES (3, 2)'}
  - {sql: 'INSERT INTO t VALUES (NULL, 3)'}
  - {sql: 'INSERT INTO t VALUES (DEFAULT, 4)'}
  - {sql: UPDATE t SET id = 1, error: DELTA_IDENTITY_COLUMNS_UPDATE_NOT_SUPPORTED}
  - {sql: ALTER TABLE t ALTER COLUMN id SYNC IDENTITY}
  - {sql: ALTER TABLE t ALTER COLUMN v SYNC IDENTITY, error: DELTA_IDENTITY_COLUMNS_ALTER_NON_IDENTITY_COLUMN}
  - {sql: INSERT INTO t (v) VALUES (5)}
  - {sql: MERGE INTO t USING (SELECT 6 AS v) s ON t.v = s.v WHEN NOT MATCHED THEN INSERT (v) VALUES (v)}
  - {sql: 'MERGE INTO t USING (SELECT 1L AS id, 6 AS v) s ON t.v = s.v WHEN MATCHED THEN UPDATE SET *', error: DELTA_IDENTITY_COLUMNS_UPDATE_NOT_SUPPORTED}
  - {sql: ALTER TABLE t ALTER COLUMN id DROP NOT NULL, error: DELTA_IDENTITY_COLUMNS_ALTER_COLUMN_NOT_SUPPORTED}
  - {sql: 'ALTER TABLE t REPLACE COLUMNS (id BIGINT, v INT)', error: DELTA_IDENTITY_COLUMNS_REPLACE_COLUMN_NOT_SUPPORTED}
  - table: t
    expect:
      version: 7
      operation: MERGE
      protocol: [1, 7]
      features: [appendOnly, identityColumns, invariants]
      schema: ['id long {"delta.identity.allowExplicitInsert": true, "delta.identity.highWaterMark": "*", "delta.identity.start": 10, "delta.identity.step": -2}', v integer]
      rows:
      - [-2, 6]
      - [0, 5]
      - [10, 1]
      - [3, 2]
      - [null, 3]
      - [null, 4]
  recorded: true

- name: clustering_follows_columns
  steps:
  - {sql: 'CREATE TABLE t (a INT, s STRUCT<x: INT>, b BOOLEAN, c INT) USING delta CLUSTER BY (a, s.x) TBLPROPERTIES (''delta.columnMapping.mode'' = ''name'')'}
  - {sql: 'INSERT INTO t VALUES (1, named_struct(''x'', 2), true, 3)'}
  - {sql: ALTER TABLE t RENAME COLUMN a TO z}
  - {sql: ALTER TABLE t DROP COLUMN z, error: DELTA_UNSUPPORTED_DROP_CLUSTERING_COLUMN}
  recorded: true

- name: stats_columns_follow_columns
  steps:
  - {sql: 'CREATE TABLE t (a INT, b INT, s STRUCT<x: INT, y: INT>, p INT) USING delta PARTITIONED BY (p) TBLPROPERTIES (''delta.columnMapping.mode'' = ''name'', ''delta.dataSkippingStatsColumns'' = ''a,b, s.x'')'}
  - {sql: ALTER TABLE t RENAME COLUMN a TO `a a`}
  - {sql: ALTER TABLE t RENAME COLUMN s TO r}
  recorded: true

- name: mapping_with_change_feed
  steps:
  - {sql: 'CREATE TABLE t (a INT, b INT) USING delta TBLPROPERTIES (''delta.columnMapping.mode'' = ''name'', ''delta.enableChangeDataFeed'' = ''true'')'}
  - {sql: 'INSERT INTO t VALUES (1, 2)'}
  - {sql: ALTER TABLE t RENAME COLUMN b TO c}
  - {sql: UPDATE t SET c = 3}
  - query: SELECT a, c, _change_type, _commit_version FROM table_changes('t', 3)
    expect:
    - [1, 2, update_preimage, 3]
    - [1, 3, update_postimage, 3]
  - {query: 'SELECT a, _change_type FROM table_changes(''t'', 0)', error: DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_DATA_SCHEMA}
  - query: SELECT a, b, _change_type FROM table_changes('t', 0, 1)
    expect:
    - [1, 2, insert]
  - {sql: ALTER TABLE t ADD COLUMN _commit_version INT, error: RESERVED_CDC_COLUMNS_ON_WRITE}
  - {sql: ALTER TABLE t UNSET TBLPROPERTIES ('delta.columnMapping.mode')}
  - table: t
    expect:
      version: 4
      operation: REMOVE COLUMN MAPPING
      protocol: [2, 7]
      features: [appendOnly, changeDataFeed, columnMapping, invariants]
      schema: [a integer, c integer]
      properties: {delta.enableChangeDataFeed: 'true'}
      rows:
      - [1, 3]
  recorded: true

- name: databases_and_renames
  steps:
  - {sql: CREATE DATABASE d}
  - {sql: CREATE DATABASE d, error: SCHEMA_ALREADY_EXISTS}
  - {sql: CREATE TABLE d.t USING delta AS SELECT 1 AS id}
  - {sql: CREATE TABLE u USING delta AS SELECT 2 AS id}
  - {sql: ALTER TABLE d.t RENAME TO v}
  - {sql: ALTER TABLE u RENAME TO d.u, error: ANY}
  - {sql: ALTER TABLE d.v RENAME TO d.w}
  - {sql: ALTER TABLE nope RENAME TO x, error: TABLE_OR_VIEW_NOT_FOUND}
  - {sql: ALTER TABLE u RENAME TO u, error: TABLE_OR_VIEW_ALREADY_EXISTS}
  - {sql: DROP DATABASE d, error: SCHEMA_NOT_EMPTY}
  - {sql: DROP TABLE nope, error: TABLE_OR_VIEW_NOT_FOUND}
  - {sql: USE d}
  - query: SHOW TABLES
    expect:
    - [d, w, false]
  - {sql: DROP DATABASE d CASCADE}
  - {sql: USE nope, error: SCHEMA_NOT_FOUND}
  - {sql: DROP DATABASE default, error: UNSUPPORTED_FEATURE}
  - {sql: COMMENT ON TABLE default.u IS 'a'}
  - {sql: COMMENT ON TABLE default.u IS NULL}
  - {sql: TRUNCATE TABLE default.u}
  - {sql: ALTER TABLE default.u ADD PARTITION (id = 1), error: INVALID_PARTITION_OPERATION}
  - {sql: CREATE TABLE default.l LIKE default.u}
  recorded: true
