- name: a_view_follows_its_table
  steps:
  - {sql: 'CREATE TABLE t (id INT COMMENT ''key'', s STRING) USING delta'}
  - {sql: 'INSERT INTO t VALUES (1, ''a''), (2, ''b'')'}
  - {sql: 'CREATE VIEW v (n COMMENT ''number'', word) COMMENT ''all'' TBLPROPERTIES (''team'' = ''x'') AS SELECT id, s FROM t'}
  - {sql: CREATE VIEW whole AS SELECT * FROM t}
  - {sql: 'INSERT INTO t VALUES (3, ''c'')'}
  - query: SELECT * FROM v
    expect:
    - [1, a]
    - [2, b]
    - [3, c]
  - query: SELECT default.v.n, spark_catalog.default.v.word FROM spark_catalog.default.v
    expect:
    - [1, a]
    - [2, b]
    - [3, c]
  - query: SELECT spark_catalog.default.t.id FROM t
    expect:
    - [1]
    - [2]
    - [3]
  - query: SELECT a.n, b.n FROM v a JOIN v b ON a.n = b.n + 1
    expect:
    - [2, 1]
    - [3, 2]
  - query: DESCRIBE v
    expect:
    - [n, int, number]
    - [word, string, null]
  - query: DESCRIBE whole
    expect:
    - [id, int, key]
    - [s, string, null]
  - query: SHOW TBLPROPERTIES v
    expect:
    - [team, x]
  - query: SHOW CREATE TABLE v
    expect:
    - ["CREATE VIEW default.v (\n  n COMMENT 'number',\n  word)\nCOMMENT 'all'\nTBLPROPERTIES (\n  'team' = 'x')\nWITH SCHEMA COMPENSATION\nAS SELECT id, s FROM t\n"]
  - query: SHOW COLUMNS IN v
    expect:
    - [n]
    - [word]
  - {sql: ALTER TABLE t ADD COLUMN extra INT FIRST}
  - query: SELECT * FROM whole
    expect:
    - [1, a]
    - [2, b]
    - [3, c]
  - {sql: 'CREATE OR REPLACE TABLE t USING delta AS SELECT 8 AS s, ''7'' AS id'}
  - query: SELECT * FROM whole
    expect:
    - [7, '8']
  - {sql: 'CREATE OR REPLACE TABLE t USING delta AS SELECT array(1) AS s, 7 AS id'}
  - query: SELECT * FROM whole
    expect:
    - [7, '[1]']
  - {sql: CREATE OR REPLACE TABLE t USING delta AS SELECT 7 AS id}
  - {query: SELECT * FROM whole, error: INCOMPATIBLE_VIEW_SCHEMA_CHANGE}
  - {sql: DROP TABLE t}
  - {query: SELECT * FROM whole, error: TABLE_OR_VIEW_NOT_FOUND}
  - query: DESCRIBE whole
    expect:
    - [id, int, key]
    - [s, string, null]
  recorded: true

- name: replacing_and_altering_a_view
  steps:
  - {sql: 'CREATE TABLE t (id INT COMMENT ''key'', s STRING) USING delta'}
  - {sql: 'INSERT INTO t VALUES (1, ''a''), (2, ''b'')'}
  - {sql: CREATE VIEW v TBLPROPERTIES ('a' = '1') AS SELECT id FROM t}
  - {sql: CREATE VIEW v AS SELECT 5 AS z, error: TABLE_OR_VIEW_ALREADY_EXISTS}
  - {sql: CREATE VIEW IF NOT EXISTS v AS SELECT 5 AS z}
  - query: SELECT * FROM v
    expect:
    - [1]
    - [2]
  - {sql: ALTER VIEW v AS SELECT 6 AS z}
  - {sql: 'ALTER VIEW v SET TBLPROPERTIES (''b'' = ''2'', ''c'' = ''3'')'}
  - {sql: 'ALTER VIEW v UNSET TBLPROPERTIES (''c'', ''missing'')'}
  - {sql: ALTER VIEW v RENAME TO t, error: TABLE_OR_VIEW_ALREADY_EXISTS}
  - {sql: ALTER VIEW v RENAME TO w}
  - {query: SELECT * FROM v, error: TABLE_OR_VIEW_NOT_FOUND}
  - query: SELECT * FROM w
    expect:
    - [6]
  - query: SHOW TBLPROPERTIES w
    expect:
    - [a, '1']
    - [b, '2']
  - {sql: CREATE OR REPLACE VIEW w AS WITH t AS (SELECT 7 AS id) SELECT id FROM t}
  - query: SELECT * FROM w
    expect:
    - [7]
  - query: SHOW TBLPROPERTIES w
    expect: []
  - {sql: CREATE VIEW above AS SELECT id FROM w}
  - {sql: CREATE OR REPLACE VIEW w AS SELECT id FROM above, error: RECURSIVE_VIEW}
  - {sql: ALTER VIEW w AS SELECT * FROM w, error: RECURSIVE_VIEW}
  - {sql: DROP VIEW w}
  - {sql: DROP VIEW w, error: TABLE_OR_VIEW_NOT_FOUND}
  - {sql: DROP VIEW IF EXISTS w}
  - {sql: ALTER VIEW w AS SELECT 1 AS a, error: TABLE_OR_VIEW_NOT_FOUND}
  recorded: true

- name: what_a_view_cannot_be
  steps:
  - {sql: CREATE TEMP VIEW passing AS SELECT 1 AS a}
  - {sql: CREATE VIEW v AS SELECT * FROM passing, error: INVALID_TEMP_OBJ_REFERENCE}
  - {sql: 'CREATE VIEW v (a, b) AS SELECT 1', error: CREATE_VIEW_COLUMN_ARITY_MISMATCH}
  - {sql: 'CREATE VIEW v (a) AS SELECT 1, 2', error: CREATE_VIEW_COLUMN_ARITY_MISMATCH}
  - {sql: 'CREATE TEMP VIEW v (a) AS SELECT 1, 2', error: CREATE_VIEW_COLUMN_ARITY_MISMATCH}
  - {sql: 'CREATE VIEW v AS SELECT 1 AS a, 2 AS A', error: COLUMN_ALREADY_EXISTS}
  - {sql: CREATE VIEW v AS SELECT * FROM missing, error: TABLE_OR_VIEW_NOT_FOUND}
  - {sql: CREATE VIEW nowhere.v AS SELECT 1 AS a, error: SCHEMA_NOT_FOUND}
  - {sql: CREATE OR REPLACE VIEW IF NOT EXISTS v AS SELECT 1 AS a, error: ANY}
  - {sql: CREATE TEMP VIEW IF NOT EXISTS v AS SELECT 1 AS a, error: ANY}
  - {query: SHOW CREATE TABLE passing, error: EXPECT_PERMANENT_VIEW_NOT_TEMP}
  - {sql: ALTER VIEW passing SET TBLPROPERTIES ('a' = 'b'), error: EXPECT_PERMANENT_VIEW_NOT_TEMP}
  - {sql: ALTER VIEW passing RENAME TO other}
  - {sql: ALTER VIEW other AS SELECT 2 AS b}
  - query: SELECT * FROM other
    expect:
    - [2]
  - query: SHOW VIEWS
    expect:
    - ['', other, true]
  recorded: true

- name: a_view_is_no_table
  steps:
  - {sql: 'CREATE TABLE t (id INT COMMENT ''key'', s STRING) USING delta'}
  - {sql: 'INSERT INTO t VALUES (1, ''a''), (2, ''b'')'}
  - {sql: CREATE VIEW v AS SELECT * FROM t}
  - {sql: CREATE VIEW t AS SELECT 1 AS a, error: TABLE_OR_VIEW_ALREADY_EXISTS}
  - {sql: CREATE VIEW IF NOT EXISTS t AS SELECT 1 AS a}
  - {sql: CREATE OR REPLACE VIEW t AS SELECT 1 AS a, error: EXPECT_VIEW_NOT_TABLE}
  - {sql: ALTER VIEW t AS SELECT 1 AS a, error: EXPECT_VIEW_NOT_TABLE}
  - {sql: ALTER VIEW t SET TBLPROPERTIES ('a' = 'b'), error: EXPECT_VIEW_NOT_TABLE}
  - {sql: DROP VIEW IF EXISTS t, error: WRONG_COMMAND_FOR_OBJECT_TYPE}
  - {sql: DROP TABLE IF EXISTS v, error: WRONG_COMMAND_FOR_OBJECT_TYPE}
  - {sql: CREATE TABLE v (a INT) USING delta, error: TABLE_OR_VIEW_ALREADY_EXISTS}
  - {sql: CREATE TABLE IF NOT EXISTS v (a INT) USING delta}
  - {sql: CREATE OR REPLACE TABLE v (a INT) USING delta, error: DELTA_CANNOT_WRITE_INTO_VIEW}
  - {sql: ALTER TABLE t RENAME TO v, error: TABLE_OR_VIEW_ALREADY_EXISTS}
  - {sql: ALTER TABLE v RENAME TO w, error: EXPECT_TABLE_NOT_VIEW}
  - {sql: ALTER TABLE v ADD COLUMN z INT, error: EXPECT_TABLE_NOT_VIEW}
  - {sql: 'INSERT INTO v VALUES (3, ''c'')', error: EXPECT_TABLE_NOT_VIEW}
  - {sql: DELETE FROM v, error: DELTA_UNSUPPORTED_SOURCE}
  - {sql: UPDATE v SET id = 0, error: DELTA_UNSUPPORTED_SOURCE}
  - {sql: TRUNCATE TABLE v, error: EXPECT_TABLE_NOT_VIEW}
  - {sql: OPTIMIZE v, error: EXPECT_TABLE_NOT_VIEW}
  - {query: SELECT * FROM v VERSION AS OF 0, error: UNSUPPORTED_FEATURE}
  - {sql: CREATE TABLE copy LIKE v USING parquet}
  - query: SELECT * FROM v
    expect:
    - [1, a]
    - [2, b]
  - query: SHOW TABLES
    expect:
    - [default, copy, false]
    - [default, t, false]
    - [default, v, false]
  - query: SHOW VIEWS
    expect:
    - [default, v, false]
  recorded: true

- name: views_in_databases
  steps:
  - {sql: 'CREATE TABLE t (id INT COMMENT ''key'', s STRING) USING delta'}
  - {sql: 'INSERT INTO t VALUES (1, ''a''), (2, ''b'')'}
  - {sql: CREATE DATABASE d}
  - {sql: CREATE VIEW d.v AS SELECT id FROM t}
  - {sql: USE d}
  - {sql: CREATE TABLE t USING delta AS SELECT 9 AS id}
  - query: SELECT * FROM v
    expect:
    - [1]
    - [2]
  - {sql: USE default}
  - query: SHOW VIEWS IN d
    expect:
    - [d, v, false]
  - query: SHOW TABLES IN spark_catalog.d LIKE 'v'
    expect:
    - [d, v, false]
  - {sql: DROP TABLE spark_catalog.d.t}
  - {sql: DROP DATABASE d, error: SCHEMA_NOT_EMPTY}
  - {sql: DROP DATABASE d CASCADE}
  - {sql: CREATE DATABASE d}
  - query: SHOW VIEWS IN d
    expect: []
  - {sql: UPDATE spark_catalog.default.t SET s = 'z' WHERE spark_catalog.default.t.id = 1}
  - query: SELECT * FROM t
    expect:
    - [1, z]
    - [2, b]
  recorded: true

- name: global_temporary_views
  steps:
  - {sql: CREATE GLOBAL TEMP VIEW g AS SELECT 1 AS a}
  - {sql: CREATE GLOBAL TEMP VIEW g AS SELECT 2 AS a, error: TEMP_TABLE_OR_VIEW_ALREADY_EXISTS}
  - {sql: CREATE TEMP VIEW g AS SELECT a + 10 AS a FROM global_temp.g}
  - query: SELECT * FROM g
    expect:
    - [11]
  - {sql: CREATE OR REPLACE GLOBAL TEMP VIEW g AS SELECT a FROM global_temp.g, error: RECURSIVE_VIEW}
  - {sql: CREATE VIEW v AS SELECT * FROM global_temp.g, error: INVALID_TEMP_OBJ_REFERENCE}
  - query: SHOW VIEWS IN global_temp
    expect:
    - ['', g, true]
    - [global_temp, g, true]
  - {sql: CREATE DATABASE global_temp, error: ANY}
  - {sql: DROP VIEW global_temp.g}
  - {query: SELECT * FROM global_temp.g, error: TABLE_OR_VIEW_NOT_FOUND}
  recorded: true

- name: upkeep_that_changes_no_result
  steps:
  - {sql: 'CREATE TABLE t (id INT COMMENT ''key'', s STRING) USING delta'}
  - {sql: 'INSERT INTO t VALUES (1, ''a''), (2, ''b'')'}
  - {sql: 'CREATE TABLE q (id INT, p INT) USING parquet PARTITIONED BY (p)'}
  - {sql: CREATE TABLE flat (id INT) USING parquet}
  - {sql: CACHE LAZY TABLE t}
  - {sql: CACHE TABLE missing, error: TABLE_OR_VIEW_NOT_FOUND}
  - {sql: CACHE TABLE c OPTIONS ('storageLevel' 'DISK_ONLY') AS SELECT id FROM t}
  - {sql: CACHE TABLE c AS SELECT 1 AS a, error: TEMP_TABLE_OR_VIEW_ALREADY_EXISTS}
  - {sql: UNCACHE TABLE c}
  - {sql: UNCACHE TABLE missing, error: TABLE_OR_VIEW_NOT_FOUND}
  - {sql: UNCACHE TABLE IF EXISTS missing}
  - {sql: CLEAR CACHE}
  - query: SELECT * FROM c
    expect:
    - [1]
    - [2]
  - {sql: ANALYZE TABLE t COMPUTE STATISTICS, error: NOT_SUPPORTED_COMMAND_FOR_V2_TABLE}
  - {sql: ANALYZE TABLE q COMPUTE STATISTICS NOSCAN}
  - {sql: ANALYZE TABLE q COMPUTE STATISTICS FOR COLUMNS missing, error: COLUMN_NOT_FOUND}
  - {sql: MSCK REPAIR TABLE t, error: NOT_SUPPORTED_COMMAND_FOR_V2_TABLE}
  - {sql: MSCK REPAIR TABLE q}
  - {sql: MSCK REPAIR TABLE flat, error: NOT_A_PARTITIONED_TABLE}
  - {sql: ALTER TABLE q RECOVER PARTITIONS}
  - {sql: SET CATALOG spark_catalog}
  - query: SHOW CATALOGS
    expect:
    - [spark_catalog]
  - query: SHOW FUNCTIONS LIKE 'abs|array_ma*'
    expect:
    - [abs]
    - [array_max]
  recorded: true

- name: a_circle_through_a_subquery
  steps:
  - {sql: CREATE VIEW w AS SELECT 1 AS id}
  - {sql: CREATE VIEW above AS SELECT id FROM range(3) WHERE id IN (SELECT id FROM w)}
  - {sql: CREATE OR REPLACE VIEW w AS SELECT id FROM above}
  recorded: true
