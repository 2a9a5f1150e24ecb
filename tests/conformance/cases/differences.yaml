- name: replace_columns_drops_a_constrained_column
  steps:
  - {sql: 'CREATE TABLE t (a INT, b INT) USING delta TBLPROPERTIES (''delta.columnMapping.mode'' = ''name'')'}
  - {sql: ALTER TABLE t ADD CONSTRAINT c CHECK (b > 0)}
  - {sql: ALTER TABLE t REPLACE COLUMNS (a INT)}
  recorded: true

- name: replace_columns_retypes_a_constrained_column
  steps:
  - {sql: 'CREATE TABLE t (a INT, b INT) USING delta TBLPROPERTIES (''delta.columnMapping.mode'' = ''name'')'}
  - {sql: ALTER TABLE t ADD CONSTRAINT c CHECK (b > 0)}
  - {sql: 'ALTER TABLE t REPLACE COLUMNS (a INT, b ARRAY<INT>)', error: DELTA_UNSUPPORTED_ALTER_TABLE_REPLACE_COL_OP}
  recorded: true

- name: drop_the_last_data_column
  steps:
  - {sql: 'CREATE TABLE t (a INT, p INT) USING delta PARTITIONED BY (p) TBLPROPERTIES (''delta.columnMapping.mode'' = ''name'')'}
  - {sql: ALTER TABLE t DROP COLUMN a}
  recorded: true

- name: drop_a_struct_that_holds_a_clustering_column
  steps:
  - {sql: 'CREATE TABLE t (a INT, s STRUCT<x: INT, y: INT>) USING delta CLUSTER BY (s.x) TBLPROPERTIES (''delta.columnMapping.mode'' = ''name'')'}
  - {sql: ALTER TABLE t DROP COLUMN s}
  recorded: true

- name: check_that_calls_rand
  steps:
  - {sql: CREATE TABLE t (a INT) USING delta}
  - {sql: ALTER TABLE t ADD CONSTRAINT c CHECK (rand() < 2)}
  recorded: true

- name: check_with_a_subquery
  steps:
  - {sql: CREATE TABLE t (a INT) USING delta}
  - {sql: ALTER TABLE t ADD CONSTRAINT c CHECK (a > (SELECT 0))}
  recorded: true

- name: constraint_on_a_parquet_table
  steps:
  - {sql: CREATE TABLE t (a INT) USING parquet}
  - {sql: ALTER TABLE t ADD CONSTRAINT c CHECK (a > 0)}
  recorded: true

- name: restore_of_an_append_only_table
  steps:
  - {sql: CREATE TABLE t (a INT) USING delta TBLPROPERTIES ('delta.appendOnly' = 'true')}
  - {sql: INSERT INTO t VALUES (1)}
  - {sql: RESTORE t TO VERSION AS OF 0}
  recorded: true

- name: overwrite_where_false_with_rows
  steps:
  - {sql: CREATE TABLE t USING delta AS SELECT 1 AS a}
  - writeTo: {query: SELECT 2 AS a, call: overwrite, to: t, condition: 'false'}
  recorded: true

- name: parquet_into_a_delta_folder
  steps:
  - write: {query: SELECT 1 AS a, call: save, to: '{dir}/t'}
  - write: {query: SELECT 2 AS a, call: save, to: '{dir}/t', format: parquet, mode: append}
  recorded: true

- name: parquet_append_with_other_partitioning
  steps:
  - write:
      query: SELECT 1 AS a, 2 AS b
      call: save
      to: '{dir}/t'
      format: parquet
      partitionBy: [a]
  - write:
      query: SELECT 1 AS a, 2 AS b
      call: save
      to: '{dir}/t'
      format: parquet
      mode: append
      partitionBy: [b]
  recorded: true

- name: void_column_in_parquet
  steps:
  - write: {query: 'SELECT 1 AS a, NULL AS b', call: save, to: '{dir}/t', format: parquet}
  recorded: true

- name: hexadecimal_text_as_double
  steps:
  - query: SELECT CAST('0x1p3' AS DOUBLE)
    expect:
    - [8.0]
  recorded: true

- name: special_words_as_dates
  steps:
  - query: SELECT CAST('epoch' AS DATE)
    expect:
    - ['1970-01-01']
  - query: SELECT CAST('epoch' AS TIMESTAMP)
    expect:
    - ['1970-01-01T00:00:00Z']
  - query: SELECT CAST('today' AS DATE) = current_date()
    expect:
    - [true]
  recorded: true

- name: failing_operand_beside_null
  steps:
  - {sql: 'CREATE TABLE t USING delta AS SELECT 1 AS a, CAST(NULL AS INT) AS b'}
  - query: SELECT (a % 0) / NULL FROM t
    expect:
    - [null]
  - query: SELECT (a % 0) / b FROM t
    expect:
    - [null]
  recorded: true

- name: lambda_in_a_check
  steps:
  - {sql: CREATE TABLE t (a ARRAY<INT>) USING delta}
  - {sql: 'ALTER TABLE t ADD CONSTRAINT c CHECK (forall(a, x -> x > 0))', error: PARSE_SYNTAX_ERROR}
  recorded: true

- name: overwrite_by_any_predicate
  steps:
  - {sql: CREATE TABLE t USING delta AS SELECT 1 AS a}
  - writeTo: {query: SELECT 3 AS a, call: overwrite, to: t, condition: a % 2 = 1}
    error: ANY
  recorded: true

- name: default_in_merge_update
  steps:
  - {sql: 'CREATE TABLE t (a INT, b INT DEFAULT 7) USING delta TBLPROPERTIES (''delta.feature.allowColumnDefaults'' = ''supported'')'}
  - {sql: 'INSERT INTO t VALUES (1, 1)'}
  - {sql: MERGE INTO t USING (SELECT 1 AS a) s ON t.a = s.a WHEN MATCHED THEN UPDATE SET b = DEFAULT, error: DELTA_MERGE_UNRESOLVED_EXPRESSION}
  recorded: true

- name: values_and_range_after_using
  steps:
  - {sql: CREATE TABLE t (id BIGINT) USING delta}
  - {sql: MERGE INTO t USING VALUES (1L) AS s(id) ON t.id = s.id WHEN NOT MATCHED THEN INSERT *, error: PARSE_SYNTAX_ERROR}
  - {sql: MERGE INTO t USING range(3) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *, error: PARSE_SYNTAX_ERROR}
  recorded: true

- name: checkpoint_policy_in_upper_case
  steps:
  - {sql: CREATE TABLE t (a INT) USING delta TBLPROPERTIES ('delta.checkpointPolicy' = 'V2'), error: ANY}
  recorded: true

- name: drop_after_renaming_a_statistics_column
  steps:
  - {sql: 'CREATE TABLE t (a INT, b INT, c INT) USING delta TBLPROPERTIES (''delta.columnMapping.mode'' = ''name'', ''delta.dataSkippingStatsColumns'' = ''a,b'')'}
  - {sql: ALTER TABLE t RENAME COLUMN a TO `x y`}
  - {sql: ALTER TABLE t DROP COLUMN c, error: DELTA_COLUMN_NOT_FOUND_IN_SCHEMA}
  recorded: true

- name: parquet_append_without_partition_by
  steps:
  - write:
      query: SELECT 1 AS a, 2 AS p
      call: saveAsTable
      to: t
      format: parquet
      partitionBy: [p]
  - write: {query: 'SELECT 3 AS a, 4 AS p', call: saveAsTable, to: t, format: parquet, mode: append}
    error: ANY
  recorded: true

- name: select_a_void_column
  steps:
  - {sql: 'CREATE TABLE t USING delta AS SELECT 1 AS a, NULL AS b'}
  - {query: 'SELECT a, b IS NULL FROM t', error: INTERNAL_ERROR_ATTRIBUTE_NOT_FOUND}
  recorded: true

- name: failing_constant_without_rows
  steps:
  - {sql: CREATE TABLE t (a INT) USING delta}
  - {query: SELECT 1 / 0 FROM t, error: DIVIDE_BY_ZERO}
  recorded: true

- name: default_partition_name_as_a_value
  steps:
  - {sql: 'CREATE TABLE t (a INT, p STRING) USING delta PARTITIONED BY (p)'}
  - {sql: 'INSERT INTO t VALUES (1, ''__HIVE_DEFAULT_PARTITION__'')'}
  - query: SELECT * FROM t
    expect:
    - [1, null]
  recorded: true

- name: default_inside_an_expression
  steps:
  - {sql: CREATE TABLE t (a INT DEFAULT 1) USING delta TBLPROPERTIES ('delta.feature.allowColumnDefaults' = 'supported')}
  - {sql: INSERT INTO t VALUES (DEFAULT + 1), error: DEFAULT_PLACEMENT_INVALID}
  recorded: true

- name: set_serde
  steps:
  - {sql: CREATE TABLE t (a INT) USING delta}
  - {sql: ALTER TABLE t SET SERDE 'x', error: NOT_SUPPORTED_COMMAND_FOR_V2_TABLE}
  recorded: true

- name: merge_into_a_view
  steps:
  - {sql: CREATE TEMPORARY VIEW v AS SELECT 1 AS a}
  - {sql: MERGE INTO v USING (SELECT 1 AS a) s ON v.a = s.a WHEN MATCHED THEN DELETE, error: UNSUPPORTED_FEATURE}
  recorded: true

- name: negative_version_of_changes
  steps:
  - {sql: CREATE TABLE t (a INT) USING delta TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')}
  - {query: 'SELECT a FROM table_changes(''t'', -1)', error: DELTA_LOG_FILE_NOT_FOUND}
  recorded: true

- name: commits_of_enabling_row_tracking
  steps:
  - {sql: CREATE TABLE t USING delta AS SELECT 1 AS a}
  - {sql: ALTER TABLE t SET TBLPROPERTIES ('delta.enableRowTracking' = 'true')}
  - table: t
    expect:
      version: 3
      operation: SET TBLPROPERTIES
      protocol: [1, 7]
      features: [appendOnly, domainMetadata, invariants, rowTracking]
      schema: [a integer]
      properties: {delta.enableRowTracking: 'true', delta.rowTracking.materializedRowCommitVersionColumnName: '*', delta.rowTracking.materializedRowIdColumnName: '*'}
      rows:
      - [1]
  recorded: true

- name: commits_of_drop_feature
  steps:
  - {sql: CREATE TABLE t USING delta TBLPROPERTIES ('delta.enableDeletionVectors' = 'true') AS SELECT 1 AS a}
  - {sql: ALTER TABLE t DROP FEATURE deletionVectors}
  - table: t
    expect:
      version: 6
      operation: DROP FEATURE
      protocol: [1, 7]
      features: [appendOnly, checkpointProtection, invariants]
      schema: [a integer]
      properties: {delta.requireCheckpointProtectionBeforeVersion: '*'}
      rows:
      - [1]
  recorded: true

- name: recursive_query
  steps:
  - query: WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3) SELECT * FROM n
    expect:
    - [1]
    - [2]
    - [3]
  recorded: true

- name: rollup_and_cube
  steps:
  - query: SELECT id, count(*) FROM range(2) GROUP BY ROLLUP (id)
    expect:
    - [0, 1]
    - [1, 1]
    - [null, 2]
  - query: SELECT id, count(*) FROM range(2) GROUP BY CUBE (id)
    expect:
    - [0, 1]
    - [1, 1]
    - [null, 2]
  recorded: true

- name: set_operations_with_all
  steps:
  - query: SELECT * FROM VALUES (1), (1), (2) EXCEPT ALL SELECT 1
    expect:
    - [1]
    - [2]
  - query: SELECT * FROM VALUES (1), (1), (2) INTERSECT ALL SELECT * FROM VALUES (1), (1)
    expect:
    - [1]
    - [1]
  recorded: true

- name: within_group
  steps:
  - query: SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY id) FROM range(4)
    expect:
    - [1.5]
  recorded: true

- name: metadata_column
  steps:
  - {sql: CREATE TABLE t USING delta AS SELECT 1 AS a}
  - query: SELECT _metadata.file_size > 0 FROM t
    expect:
    - [true]
  recorded: true

- name: java_only_patterns
  steps:
  - query: SELECT 'ab' RLIKE 'a(?=b)'
    expect:
    - [true]
  - query: SELECT 'aa' RLIKE '(a)\\1'
    expect:
    - [true]
  - query: SELECT 'aa' RLIKE 'a++a'
    expect:
    - [false]
  - query: SELECT regexp_replace('a\n', 'a$', 'b')
    expect:
    - ['b

        ']
  recorded: true

- name: fraction_in_format_string
  steps:
  - query: SELECT format_string('%.2f', 1.005D)
    expect:
    - ['1.01']
  recorded: true

- name: other_character_sets
  steps:
  - query: SELECT encode('é', 'ISO-8859-1')
    expect:
    - ['0xe9']
  - query: SELECT decode(X'00E9', 'UTF-16BE')
    expect:
    - [é]
  recorded: true

- name: zone_name_in_a_pattern
  steps:
  - query: SELECT date_format(TIMESTAMP '2024-01-01 00:00:00', 'z')
    expect:
    - [UTC]
  recorded: true

- name: wildcard_in_a_json_path
  steps:
  - query: SELECT get_json_object('[{"a":1},{"a":2}]', '$[*].a')
    expect:
    - ['[1,2]']
  recorded: true
