- name: copies_have_no_generated_or_identity_columns
  steps:
  - build:
      name: src
      columns:
      - name: sk
        type: BIGINT
        identity: {always: true}
      - {name: n, type: INT}
      - {name: twice, type: INT, generatedAlwaysAs: n * 2}
  - {sql: INSERT INTO src (n) VALUES (1)}
  - write: {query: SELECT * FROM src, call: saveAsTable, to: a}
  - table: a
    expect:
      version: 0
      operation: CREATE TABLE AS SELECT
      protocol: [1, 2]
      schema: [sk long, n integer, twice integer]
      rows:
      - [1, 1, 2]
  - {sql: 'CREATE TEMPORARY VIEW v AS SELECT sk AS k, twice, struct(sk, twice) AS s FROM src VERSION AS OF 1'}
  - {sql: CREATE TABLE b USING delta AS SELECT * FROM v}
  - table: b
    expect:
      version: 0
      operation: CREATE TABLE AS SELECT
      protocol: [1, 2]
      schema: [k long, twice integer, 's struct<sk long, twice integer>']
      rows:
      - - 1
        - 2
        - {sk: 1, twice: 2}
  - build:
      name: dst
      columns:
      - name: own
        type: BIGINT
        identity: {always: true}
      - {name: n, type: INT}
      - {name: half, type: INT, generatedAlwaysAs: n + 1}
  - write:
      query: SELECT n, twice FROM src
      call: saveAsTable
      to: dst
      mode: append
      options: {mergeSchema: 'true'}
  - {sql: MERGE WITH SCHEMA EVOLUTION INTO dst USING src ON false WHEN NOT MATCHED THEN INSERT *}
  - {sql: INSERT INTO dst (n) VALUES (7)}
  - table: dst
    expect:
      version: 3
      operation: WRITE
      protocol: [1, 7]
      features: [appendOnly, generatedColumns, identityColumns, invariants]
      schema: ['own long {"delta.identity.allowExplicitInsert": false, "delta.identity.highWaterMark": "*", "delta.identity.start": 1, "delta.identity.step": 1}', n integer, 'half integer {"delta.generationExpression": "n + 1"}', twice integer, sk long]
      rows:
      - [1, 1, 2, 2, null]
      - [2, 1, 2, 2, 1]
      - [3, 7, 8, null, null]
  - write: {query: SELECT * FROM src, call: save, to: '{dir}/p'}
  - table: '{dir}/p'
    expect:
      version: 0
      operation: WRITE
      protocol: [1, 2]
      schema: [sk long, n integer, twice integer]
      rows:
      - [1, 1, 2]
  - {sql: CREATE TABLE c LIKE src}
  - table: c
    expect:
      version: 0
      operation: CREATE TABLE
      protocol: [1, 7]
      features: [appendOnly, generatedColumns, identityColumns, invariants]
      schema: ['sk long {"delta.identity.allowExplicitInsert": false, "delta.identity.highWaterMark": "*", "delta.identity.start": 1, "delta.identity.step": 1}', n integer, 'twice integer {"delta.generationExpression": "n * 2"}']
      rows: []
  - write:
      query: SELECT n, twice FROM src
      call: saveAsTable
      to: src
      mode: overwrite
      options: {overwriteSchema: 'true'}
  - table: src
    expect:
      version: 2
      operation: CREATE OR REPLACE TABLE AS SELECT
      protocol: [1, 7]
      features: [appendOnly, generatedColumns, identityColumns, invariants]
      schema: [n integer, twice integer]
      rows:
      - [1, 2]
  recorded: true

- name: defaults_of_the_source_table
  steps:
  - {sql: 'CREATE TABLE src (id INT, state STRING DEFAULT ''new'') USING delta TBLPROPERTIES (''delta.feature.allowColumnDefaults'' = ''supported'')'}
  - {sql: INSERT INTO src (id) VALUES (1)}
  - {sql: CREATE TABLE a USING delta TBLPROPERTIES ('delta.feature.allowColumnDefaults' = 'supported') AS SELECT * FROM src}
  - {sql: INSERT INTO a (id) VALUES (2)}
  - table: a
    expect:
      version: 1
      operation: WRITE
      protocol: [1, 7]
      features: [allowColumnDefaults, appendOnly, invariants]
      schema: [id integer, 'state string {"CURRENT_DEFAULT": "''new''"}']
      rows:
      - [1, new]
      - [2, new]
  - write: {query: SELECT * FROM src, call: save, to: '{dir}/p'}
  - table: '{dir}/p'
    expect:
      version: 0
      operation: WRITE
      protocol: [1, 2]
      schema: [id integer, 'state string {"CURRENT_DEFAULT": "''new''"}']
      rows:
      - [1, new]
  - write: {query: SELECT * FROM src, call: saveAsTable, to: b}
    error: WRONG_COLUMN_DEFAULTS_FOR_DELTA_FEATURE_NOT_ENABLED
  - {sql: CREATE TABLE c (id INT) USING delta}
  - write:
      query: SELECT * FROM src
      call: saveAsTable
      to: c
      mode: append
      options: {mergeSchema: 'true'}
  - table: c
    expect:
      version: 1
      operation: WRITE
      protocol: [1, 2]
      schema: [id integer, 'state string {"CURRENT_DEFAULT": "''new''"}']
      rows:
      - [1, new]
  - {sql: CREATE TABLE d (id INT) USING delta}
  - {sql: MERGE WITH SCHEMA EVOLUTION INTO d USING src ON false WHEN NOT MATCHED THEN INSERT *}
  - table: d
    expect:
      version: 1
      operation: MERGE
      protocol: [1, 2]
      schema: [id integer, 'state string {"CURRENT_DEFAULT": "''new''"}']
      rows:
      - [1, new]
  - {sql: CREATE TABLE e (id INT) USING delta TBLPROPERTIES ('delta.feature.allowColumnDefaults' = 'supported')}
  - {sql: MERGE WITH SCHEMA EVOLUTION INTO e USING src ON false WHEN NOT MATCHED THEN INSERT *}
  - table: e
    expect:
      version: 1
      operation: MERGE
      protocol: [1, 7]
      features: [allowColumnDefaults, appendOnly, invariants]
      schema: [id integer, 'state string {"CURRENT_DEFAULT": "''new''"}']
      rows:
      - [1, new]
  - {sql: CREATE TABLE f USING delta AS SELECT state AS renamed FROM src, error: WRONG_COLUMN_DEFAULTS_FOR_DELTA_FEATURE_NOT_ENABLED}
  - {sql: CREATE TABLE g USING delta AS SELECT struct(state) AS s FROM src}
  - table: g
    expect:
      version: 0
      operation: CREATE TABLE AS SELECT
      protocol: [1, 2]
      schema: ['s struct<state string {"CURRENT_DEFAULT": "''new''"}>']
      rows:
      - - {state: new}
  recorded: true

- name: listed_columns_take_struct_fields_by_position
  steps:
  - {sql: 'CREATE TABLE t (id INT, s STRUCT<a: INT, b: STRUCT<x: INT, y: INT>>, l ARRAY<STRUCT<x: INT, y: INT>>, m MAP<INT, STRUCT<x: INT, y: INT>>) USING delta'}
  - {sql: 'INSERT INTO t (id, s) VALUES (1, named_struct(''a'', 1, ''b'', named_struct(''y'', 2, ''x'', 3)))'}
  - {sql: 'INSERT INTO t (id, l) VALUES (2, array(named_struct(''y'', 2, ''x'', 3)))'}
  - {sql: 'INSERT INTO t (id, m) VALUES (3, map(1, named_struct(''y'', 2, ''x'', 3)))'}
  - {sql: 'INSERT INTO t (id, l) VALUES (4L, array(named_struct(''y'', 2, ''x'', 3)))'}
  - {sql: 'INSERT INTO t (id, s) VALUES (5, named_struct(''a'', 1))', error: DELTA_INSERT_COLUMN_ARITY_MISMATCH}
  - {sql: 'INSERT INTO t (id, s) VALUES (6, named_struct(''b'', named_struct(''x'', 2, ''y'', 3), ''a'', 1))', error: DELTA_COLUMN_STRUCT_TYPE_MISMATCH}
  - {sql: 'INSERT INTO t BY NAME SELECT 7 AS ID, array(named_struct(''y'', 2, ''x'', 3)) AS l'}
  - {sql: 'INSERT INTO t SELECT 8 AS id, NULL AS s, array(named_struct(''y'', 2, ''x'', 3)) AS l, map(1, named_struct(''y'', 2, ''x'', 3)) AS m'}
  - table: t
    expect:
      version: 6
      operation: WRITE
      protocol: [1, 2]
      schema: [id integer, 's struct<a integer, b struct<x integer, y integer>>', 'l array<struct<x integer, y integer>>', 'm map<integer, struct<x integer, y integer>>']
      rows:
      - - 1
        - a: 1
          b: {x: 2, y: 3}
        - null
        - null
      - - 2
        - null
        - - {x: 3, y: 2}
        - null
      - - 3
        - null
        - null
        - - - 1
            - {x: 3, y: 2}
      - - 4
        - null
        - - {x: 2, y: 3}
        - null
      - - 7
        - null
        - - {x: 2, y: 3}
        - null
      - - 8
        - null
        - - {x: 2, y: 3}
        - - - 1
            - {x: 2, y: 3}
  recorded: true

- name: replace_using_through_each_call
  steps:
  - {sql: 'CREATE TABLE t USING delta PARTITIONED BY (p) AS SELECT * FROM VALUES (1, ''a''), (2, ''b''), (3, NULL) AS v(id, p)'}
  - {sql: ALTER TABLE t SET TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')}
  - write:
      query: SELECT * FROM VALUES (4, 'b'), (5, 'b') AS v(id, p)
      call: saveAsTable
      to: t
      mode: overwrite
      options: {replaceUsing: P}
  - table: t
    expect:
      version: 2
      operation: WRITE
      protocol: [1, 7]
      features: [appendOnly, changeDataFeed, invariants]
      schema: [id integer, p string]
      partitionColumns: [p]
      properties: {delta.enableChangeDataFeed: 'true'}
      rows:
      - [1, a]
      - [3, null]
      - [4, b]
      - [5, b]
  - write:
      query: SELECT 4 AS id, 'b' AS p
      call: insertInto
      to: t
      mode: overwrite
      options: {replaceUsing: 'id, p'}
  - table: t
    expect:
      version: 3
      operation: WRITE
      protocol: [1, 7]
      features: [appendOnly, changeDataFeed, invariants]
      schema: [id integer, p string]
      partitionColumns: [p]
      properties: {delta.enableChangeDataFeed: 'true'}
      rows:
      - [1, a]
      - [3, null]
      - [4, b]
      - [5, b]
  - write:
      query: SELECT 6 AS id, 'a' AS p
      call: saveAsTable
      to: t
      mode: append
      options: {replaceUsing: p}
  - table: t
    expect:
      version: 4
      operation: WRITE
      protocol: [1, 7]
      features: [appendOnly, changeDataFeed, invariants]
      schema: [id integer, p string]
      partitionColumns: [p]
      properties: {delta.enableChangeDataFeed: 'true'}
      rows:
      - [1, a]
      - [3, null]
      - [4, b]
      - [5, b]
      - [6, a]
  - writeTo:
      query: SELECT 7 AS id, 'a' AS p
      call: append
      to: t
      options: {replaceUsing: p}
  - writeTo:
      query: SELECT 8 AS id, 'a' AS p
      call: overwrite
      to: t
      condition: 'true'
      options: {replaceUsing: p}
    error: ANY
  - writeTo:
      query: SELECT 9 AS id, 'a' AS p
      call: overwritePartitions
      to: t
      options: {replaceUsing: id}
    error: DELTA_DYNAMIC_PARTITION_OVERWRITE_INCOMPATIBLE_REPLACE_ON_OR_USING
  - query: SELECT * FROM t
    expect:
    - [1, a]
    - [3, null]
    - [4, b]
    - [5, b]
    - [6, a]
    - [7, a]
  - query: SELECT id, p, _change_type, _commit_version FROM table_changes('t', 2, 3)
    expect:
    - [2, b, delete, 2]
    - [4, b, delete, 3]
    - [4, b, insert, 2]
    - [4, b, insert, 3]
    - [5, b, insert, 2]
  - writeTo:
      query: SELECT 10 AS id, 'a' AS p
      call: createOrReplace
      to: t
      partitionedBy: [p]
      options: {replaceUsing: p}
    error: DELTA_DFV2_CREATE_REPLACE_INCOMPATIBLE_REPLACE_ON_OR_USING
  - table: t
    expect:
      version: 5
      operation: WRITE
      protocol: [1, 7]
      features: [appendOnly, changeDataFeed, invariants]
      schema: [id integer, p string]
      partitionColumns: [p]
      properties: {delta.enableChangeDataFeed: 'true'}
      rows:
      - [1, a]
      - [3, null]
      - [4, b]
      - [5, b]
      - [6, a]
      - [7, a]
  recorded: true

- name: replace_using_refusals
  steps:
  - write:
      query: SELECT 1 AS id, 'z' AS p
      call: save
      to: '{dir}/t'
      mode: overwrite
      partitionBy: [p]
      options: {replaceUsing: id}
    error: DELTA_PATH_DOES_NOT_EXIST
  - table: '{dir}/t'
    expect: {exists: false}
  - write:
      query: SELECT 1 AS id, 'z' AS p
      call: save
      to: '{dir}/t'
      mode: ignore
      partitionBy: [p]
  - write:
      query: SELECT 1 AS id, 'z' AS p
      call: save
      to: '{dir}/t'
      mode: overwrite
      options: {replaceUsing: nope}
    error: UNRESOLVED_INSERT_REPLACE_USING_COLUMN
  - write:
      query: SELECT 1 AS id, 'z' AS p
      call: save
      to: '{dir}/t'
      mode: overwrite
      options: {replaceUsing: 'id,'}
    error: DELTA_ILLEGAL_OPTION
  - write:
      query: SELECT 1 AS id, 'z' AS p
      call: save
      to: '{dir}/t'
      mode: overwrite
      options: {replaceUsing: id, replaceWhere: id = 1}
    error: DELTA_OVERWRITE_BY_FILTER_INCOMPATIBLE_REPLACE_ON_OR_USING
  - write:
      query: SELECT 1 AS id, 'z' AS p
      call: save
      to: '{dir}/t'
      mode: overwrite
      options: {replaceUsing: id, replaceOn: 'true'}
    error: DELTA_INCOMPATIBLE_DATAFRAME_OPTIONS
  - write:
      query: SELECT 1 AS id, 'z' AS p
      call: save
      to: '{dir}/t'
      mode: overwrite
      options: {replaceUsing: id, overwriteSchema: 'true'}
    error: DELTA_INCOMPATIBLE_DATAFRAME_OPTIONS
  - write:
      query: SELECT 1 AS id, 'z' AS p
      call: save
      to: '{dir}/t'
      mode: overwrite
      options: {replaceUsing: id, partitionOverwriteMode: dynamic}
    error: DELTA_DYNAMIC_PARTITION_OVERWRITE_INCOMPATIBLE_REPLACE_ON_OR_USING
  - write:
      query: SELECT 1 AS id, 'z' AS p
      call: save
      to: '{dir}/t'
      mode: overwrite
      options: {replaceUsing: id, dataChange: 'false'}
    error: DELTA_INCOMPATIBLE_DATAFRAME_OPTIONS
  - write:
      query: SELECT 1 AS id, 'z' AS p
      call: save
      to: '{dir}/t'
      mode: append
      options: {replaceUsing: id}
  - table: '{dir}/t'
    expect:
      version: 1
      operation: WRITE
      protocol: [1, 2]
      schema: [id integer, p string]
      partitionColumns: [p]
      rows:
      - [1, z]
      - [1, z]
  - write:
      query: SELECT 'z' AS p, 1 AS id
      call: insertInto
      to: delta.`{dir}/t`
      mode: overwrite
      options: {replaceUsing: id}
    error: INSERT_REPLACE_USING_DISALLOW_MISALIGNED_COLUMNS
  - set: {spark.sql.sources.partitionOverwriteMode: dynamic}
  - write:
      query: SELECT 2 AS id, 'z' AS p, 5 AS more
      call: save
      to: '{dir}/t'
      mode: overwrite
      options: {replaceUsing: id, mergeSchema: 'true'}
  - table: '{dir}/t'
    expect:
      version: 2
      operation: WRITE
      protocol: [1, 2]
      schema: [id integer, p string, more integer]
      partitionColumns: [p]
      rows:
      - [1, z, null]
      - [1, z, null]
      - [2, z, 5]
  recorded: true

- name: replace_on_a_condition
  steps:
  - write: {query: 'SELECT * FROM VALUES (1, ''a''), (2, ''b''), (3, NULL) AS v(id, p)', call: save, to: '{dir}/t'}
  - write:
      query: SELECT * FROM VALUES (4, NULL), (5, 'b') AS s(id, p)
      call: save
      to: '{dir}/t'
      mode: overwrite
      options: {replaceOn: t.p <=> s.p, targetAlias: t}
  - table: '{dir}/t'
    expect:
      version: 1
      operation: WRITE
      protocol: [1, 2]
      schema: [id integer, p string]
      rows:
      - [1, a]
      - [4, null]
      - [5, b]
  - write:
      query: SELECT 6 AS id, 'a' AS p
      call: save
      to: '{dir}/t'
      mode: overwrite
      options: {replaceOn: t.p = p, targetAlias: t}
    error: DELTA_INSERT_REPLACE_ON_AMBIGUOUS_COLUMNS_IN_CONDITION
  - write:
      query: SELECT 6 AS id, 'a' AS p
      call: save
      to: '{dir}/t'
      mode: overwrite
      options: {replaceOn: t.p = s.p, targetAlias: t}
    error: DELTA_INSERT_REPLACE_ON_UNRESOLVED_COLUMNS_IN_CONDITION
  - write:
      query: SELECT 6 AS id, 'a' AS p
      call: save
      to: '{dir}/t'
      mode: overwrite
      options: {replaceOn: t.id < 2, targetAlias: t}
  - write:
      query: SELECT 7 AS id, 'b' AS p
      call: save
      to: '{dir}/t'
      mode: overwrite
      options: {replaceWhere: t.p = 'b', targetAlias: t}
  - table: '{dir}/t'
    expect:
      version: 3
      operation: WRITE
      protocol: [1, 2]
      schema: [id integer, p string]
      rows:
      - [4, null]
      - [6, a]
      - [7, b]
  recorded: true

- name: alter_parts_of_maps_and_nested_defaults
  steps:
  - build:
      name: t
      columns:
      - {name: n, type: INT}
      - {name: g, type: INT, generatedAlwaysAs: n * 2}
      - {name: m, type: 'MAP<STRING, INT>'}
      - {name: l, type: 'ARRAY<STRUCT<x: INT>>'}
      - {name: s, type: 'STRUCT<a: INT, b: INT>'}
  - {sql: ALTER TABLE t ALTER COLUMN s.a SET DEFAULT 1, error: WRONG_COLUMN_DEFAULTS_FOR_DELTA_FEATURE_NOT_ENABLED}
  - table: t
    expect:
      version: 0
      operation: CREATE TABLE
      protocol: [1, 7]
      features: [appendOnly, generatedColumns, invariants]
      schema: [n integer, 'g integer {"delta.generationExpression": "n * 2"}', 'm map<string, integer>', l array<struct<x integer>>, 's struct<a integer, b integer>']
      rows: []
  - {sql: ALTER TABLE t SET TBLPROPERTIES ('delta.feature.allowColumnDefaults' = 'supported')}
  - {sql: ALTER TABLE t ALTER COLUMN m.key DROP NOT NULL, error: DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP}
  - {sql: ALTER TABLE t ALTER COLUMN l.element DROP NOT NULL}
  - {sql: ALTER TABLE t ALTER COLUMN m.value SET NOT NULL, error: ANY}
  - {sql: ALTER TABLE t ALTER COLUMN m.key SET NOT NULL}
  - {sql: ALTER TABLE t ALTER COLUMN m.value SET DEFAULT 1}
  - {sql: ALTER TABLE t ALTER COLUMN m.value DROP DEFAULT}
  - {sql: ALTER TABLE t ALTER COLUMN m.value FIRST}
  - {sql: ALTER TABLE t ALTER COLUMN l.element.x SET DEFAULT 2}
  - {sql: ALTER TABLE t ALTER COLUMN s.b SET DEFAULT 'x', error: INVALID_DEFAULT_VALUE}
  - {sql: ALTER TABLE t ALTER COLUMN s.a SET DEFAULT 3}
  - table: t
    expect:
      version: 8
      operation: CHANGE COLUMN
      protocol: [1, 7]
      features: [allowColumnDefaults, appendOnly, generatedColumns, invariants]
      schema: [n integer, 'g integer {"delta.generationExpression": "n * 2"}', 'm map<string, integer>', 'l array<struct<x integer {"CURRENT_DEFAULT": "2"}>>', 's struct<a integer {"CURRENT_DEFAULT": "3"}, b integer>']
      rows: []
  - write: {query: 'SELECT 1 AS n, named_struct(''b'', 5) AS s', call: saveAsTable, to: t, mode: append}
  - {sql: UPDATE t SET s.a = DEFAULT, error: UNRESOLVED_COLUMN}
  - query: SELECT * FROM t
    expect:
    - - 1
      - 2
      - null
      - null
      - {a: null, b: 5}
  - {sql: ALTER TABLE t ALTER COLUMN g SET DEFAULT 3}
  - {sql: INSERT INTO t (n) VALUES (5)}
  - table: t
    expect:
      version: 11
      operation: WRITE
      protocol: [1, 7]
      features: [allowColumnDefaults, appendOnly, generatedColumns, invariants]
      schema: [n integer, 'g integer {"CURRENT_DEFAULT": "3", "delta.generationExpression": "n * 2"}', 'm map<string, integer>', 'l array<struct<x integer {"CURRENT_DEFAULT": "2"}>>', 's struct<a integer {"CURRENT_DEFAULT": "3"}, b integer>']
      rows:
      - - 1
        - 2
        - null
        - null
        - {a: null, b: 5}
      - [5, 10, null, null, null]
  recorded: true

- name: generate_a_manifest
  steps:
  - {sql: 'CREATE TABLE t USING delta PARTITIONED BY (p) AS SELECT * FROM VALUES (1, ''a''), (2, ''b''), (3, NULL) AS v(id, p)'}
  - query: GENERATE symlink_format_manifest FOR TABLE t
    expect: []
  - {sql: GENERATE SYMLINK_FORMAT_MANIFEST FOR TABLE default.t}
  - {sql: GENERATE other FOR TABLE t, error: DELTA_MODE_NOT_SUPPORTED}
  - {sql: GENERATE symlink_format_manifest FOR TABLE nope, error: TABLE_OR_VIEW_NOT_FOUND}
  - {sql: CREATE TABLE p (id INT) USING parquet}
  - {sql: GENERATE symlink_format_manifest FOR TABLE p, error: DELTA_ONLY_OPERATION}
  - {sql: 'GENERATE symlink_format_manifest FOR TABLE delta.`{dir}/none`', error: DELTA_MISSING_DELTA_TABLE}
  - {sql: CREATE TABLE m (id INT) USING delta TBLPROPERTIES ('delta.columnMapping.mode' = 'name')}
  - {sql: GENERATE symlink_format_manifest FOR TABLE m, error: DELTA_UNSUPPORTED_MANIFEST_GENERATION_WITH_COLUMN_MAPPING}
  - {sql: 'CREATE TABLE v USING delta TBLPROPERTIES (''delta.enableDeletionVectors'' = ''true'') AS SELECT * FROM range(0, 5, 1, 1)'}
  - {sql: GENERATE symlink_format_manifest FOR TABLE v}
  - {sql: DELETE FROM v WHERE id = 1}
  - {sql: GENERATE symlink_format_manifest FOR TABLE v, error: DELTA_UNSUPPORTED_GENERATE_WITH_DELETION_VECTORS}
  - {sql: 'ALTER TABLE v SET TBLPROPERTIES (''delta.enableDeletionVectors'' = ''false'', ''delta.compatibility.symlinkFormatManifest.enabled'' = ''true'')', error: DELTA_VIOLATE_TABLE_PROPERTY_VALIDATION_FAILED}
  - {sql: ALTER TABLE m SET TBLPROPERTIES ('delta.compatibility.symlinkFormatManifest.enabled' = 'true')}
  - {sql: INSERT INTO m VALUES (1), error: DELTA_UNSUPPORTED_MANIFEST_GENERATION_WITH_COLUMN_MAPPING}
  recorded: true

- name: merge_evolution_names_new_columns_as_the_source_does
  steps:
  - {sql: 'CREATE TABLE t USING delta AS SELECT 1 AS id, named_struct(''a'', 1) AS info'}
  - {sql: 'MERGE WITH SCHEMA EVOLUTION INTO t USING (SELECT 1 AS id, 2 AS n, 3 AS m, named_struct(''a'', 5, ''b'', 6, ''c'', 7) AS info) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET t.info.b = s.info.b', error: DELTA_MERGE_UNRESOLVED_EXPRESSION}
  - {sql: 'MERGE WITH SCHEMA EVOLUTION INTO t USING (SELECT 1 AS id, 2 AS n, 3 AS m, named_struct(''a'', 5, ''b'', 6, ''c'', 7) AS info) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (t.id, t.n) VALUES (s.id, s.n)', error: DELTA_MERGE_UNRESOLVED_EXPRESSION}
  - {sql: 'MERGE WITH SCHEMA EVOLUTION INTO t USING (SELECT 1 AS id, 2 AS n, 3 AS m, named_struct(''a'', 5, ''b'', 6, ''c'', 7) AS info) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET s.n = s.n'}
  - {sql: 'MERGE WITH SCHEMA EVOLUTION INTO t USING (SELECT 1 AS id, 2 AS n, 3 AS m, named_struct(''a'', 5, ''b'', 6, ''c'', 7) AS info) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET t.info = s.info'}
  - table: t
    expect:
      version: 2
      operation: MERGE
      protocol: [1, 2]
      schema: [id integer, 'info struct<a integer, b integer, c integer>', n integer]
      rows:
      - - 1
        - {a: 5, b: 6, c: 7}
        - 2
  recorded: true

- name: inherited_default_without_the_feature
  steps:
  - {sql: 'CREATE TABLE src (id INT, state STRING DEFAULT ''new'') USING delta TBLPROPERTIES (''delta.feature.allowColumnDefaults'' = ''supported'')'}
  - {sql: 'INSERT INTO src VALUES (1, ''a'')'}
  - write: {query: SELECT * FROM src, call: save, to: '{dir}/p'}
  - {sql: 'INSERT INTO delta.`{dir}/p` (id) VALUES (2)'}
  - write: {query: SELECT 3 AS id, call: save, to: '{dir}/p', mode: append}
  - {sql: 'ALTER TABLE delta.`{dir}/p` ADD COLUMN n INT'}
  - table: '{dir}/p'
    expect:
      version: 3
      operation: ADD COLUMNS
      protocol: [1, 2]
      schema: [id integer, 'state string {"CURRENT_DEFAULT": "''new''"}', n integer]
      rows:
      - [1, a, null]
      - [2, new, null]
      - [3, new, null]
  - write: {query: SELECT 4 AS id, call: saveAsTable, to: src, mode: append}
  - writeTo: {query: SELECT 5 AS id, call: append, to: src}
  - table: src
    expect:
      version: 3
      operation: WRITE
      protocol: [1, 7]
      features: [allowColumnDefaults, appendOnly, invariants]
      schema: [id integer, 'state string {"CURRENT_DEFAULT": "''new''"}']
      rows:
      - [1, a]
      - [4, new]
      - [5, new]
  recorded: true

- name: replace_where_beside_a_new_definition
  steps:
  - {sql: 'CREATE TABLE t USING delta PARTITIONED BY (p) AS SELECT * FROM VALUES (1, ''a''), (2, ''b''), (3, NULL) AS v(id, p)'}
  - writeTo:
      query: SELECT 4 AS id, 'b' AS p, 1 AS more
      call: replace
      to: t
      partitionedBy: [p]
      options: {replaceWhere: p = 'b'}
  - table: t
    expect:
      version: 1
      operation: REPLACE TABLE AS SELECT
      protocol: [1, 2]
      schema: [id integer, p string, more integer]
      partitionColumns: [p]
      rows:
      - [1, a, null]
      - [3, null, null]
      - [4, b, 1]
  - writeTo:
      query: SELECT 5 AS id, 'a' AS p, 1 AS more
      call: createOrReplace
      to: t
      partitionedBy: [p]
      options: {replaceWhere: p = 'b'}
    error: DELTA_REPLACE_WHERE_MISMATCH
  - writeTo:
      query: SELECT 7 AS id
      call: createOrReplace
      to: n
      options: {replaceWhere: id = 1}
  - table: n
    expect:
      version: 0
      operation: WRITE
      protocol: [1, 2]
      schema: [id integer]
      rows:
      - [7]
  - write:
      query: SELECT 7 AS id
      call: save
      to: '{dir}/u'
      mode: overwrite
      options: {replaceWhere: nope = 1}
  - table: '{dir}/u'
    expect:
      version: 0
      operation: WRITE
      protocol: [1, 2]
      schema: [id integer]
      rows:
      - [7]
  - write:
      query: SELECT 7 AS id
      call: save
      to: '{dir}/v'
      mode: overwrite
      options: {replaceWhere: id = = 1}
    error: DELTA_FAILED_RECOGNIZE_PREDICATE
  - writeTo:
      query: SELECT 8 AS id, 'x' AS tag
      call: overwrite
      to: n
      condition: tag = 'x'
      options: {mergeSchema: 'true'}
    error: UNRESOLVED_COLUMN
  - write:
      query: SELECT 8 AS id, 'x' AS tag
      call: saveAsTable
      to: n
      mode: overwrite
      options: {replaceWhere: id = 8, mergeSchema: 'true'}
  - table: n
    expect:
      version: 1
      operation: WRITE
      protocol: [1, 2]
      schema: [id integer, tag string]
      rows:
      - [7, null]
      - [8, x]
  - write:
      query: SELECT 1 AS id
      call: saveAsTable
      to: m
      mode: overwrite
      options: {replaceUsing: id}
    error: DELTA_PATH_DOES_NOT_EXIST
  - table: m
    expect: {exists: false}
  recorded: true

- name: feed_across_replace_and_nullability
  steps:
  - {sql: 'CREATE TABLE t (id INT NOT NULL, n INT) USING delta TBLPROPERTIES (''delta.enableChangeDataFeed'' = ''true'')'}
  - {sql: 'INSERT INTO t VALUES (1, 2)'}
  - {sql: ALTER TABLE t ALTER COLUMN id DROP NOT NULL}
  - query: SELECT * EXCEPT (_commit_timestamp) FROM table_changes('t', 0)
    expect:
    - [1, 2, insert, 1]
  - query: SELECT * EXCEPT (_commit_timestamp) FROM table_changes('t', 1)
    expect:
    - [1, 2, insert, 1]
  - write:
      query: SELECT 'x' AS id
      call: saveAsTable
      to: t
      mode: overwrite
      options: {overwriteSchema: 'true'}
  - {query: 'SELECT * EXCEPT (_commit_timestamp) FROM table_changes(''t'', 1, 1)', error: DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_DATA_SCHEMA}
  - {query: 'SELECT * EXCEPT (_commit_timestamp) FROM table_changes(''t'', 3)', error: FAILED_READ_FILE}
  - {query: 'SELECT * EXCEPT (_commit_timestamp) FROM table_changes(''t'', 2)', error: DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_DATA_SCHEMA}
  - {sql: RESTORE t VERSION AS OF 1}
  - {query: 'SELECT * EXCEPT (_commit_timestamp) FROM table_changes(''t'', 4)', error: FAILED_READ_FILE}
  - {query: 'SELECT * EXCEPT (_commit_timestamp) FROM table_changes(''t'', 2, 2)', error: DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_DATA_SCHEMA}
  recorded: true

- name: column_lists_with_partitions_and_overwrites
  steps:
  - {sql: 'CREATE TABLE t (s STRUCT<x: INT, y: INT>, p INT) USING delta PARTITIONED BY (p)'}
  - {sql: 'INSERT INTO t PARTITION (p = 1) (s) VALUES (named_struct(''y'', 1, ''x'', 2))'}
  - {sql: 'INSERT OVERWRITE t PARTITION (p = 2) (S) SELECT named_struct(''y'', 1, ''x'', 2)'}
  - {sql: 'INSERT INTO t (p, s) SELECT 3, named_struct(''y'', 1, ''x'', 2, ''z'', 3)', error: DELTA_METADATA_MISMATCH}
  - set: {spark.databricks.delta.schema.autoMerge.enabled: 'true'}
  - {sql: 'INSERT INTO t (p, s) SELECT 4, named_struct(''y'', 1, ''x'', 2, ''z'', 3)'}
  - {sql: 'INSERT INTO t (p, s) SELECT 5, named_struct(''Z'', 1, ''X'', 2, ''y'', 3)'}
  - {sql: 'INSERT INTO t PARTITION (p = 6) BY NAME SELECT named_struct(''z'', 1, ''y'', 2, ''x'', 3) AS s'}
  - {sql: 'INSERT INTO t PARTITION (p = 7) SELECT named_struct(''z'', 1, ''y'', 2, ''x'', 3) AS s'}
  - table: t
    expect:
      version: 6
      operation: WRITE
      protocol: [1, 2]
      schema: ['s struct<x integer, y integer, z integer>', p integer]
      partitionColumns: [p]
      rows:
      - - {x: 1, y: 2, z: 3}
        - 5
      - - {x: 1, y: 2, z: null}
        - 1
      - - {x: 1, y: 2, z: null}
        - 2
      - - {x: 2, y: 1, z: 3}
        - 4
      - - {x: 3, y: 2, z: 1}
        - 6
      - - {x: 3, y: 2, z: 1}
        - 7
  recorded: true

- name: defaults_and_changes_of_columns
  steps:
  - {sql: 'CREATE TABLE t (id INT, n INT DEFAULT 1, s STRUCT<a: INT>) USING delta TBLPROPERTIES (''delta.feature.allowColumnDefaults'' = ''supported'', ''delta.columnMapping.mode'' = ''name'', ''delta.enableTypeWidening'' = ''true'')'}
  - {sql: ALTER TABLE t ALTER COLUMN id DROP DEFAULT}
  - {sql: ALTER TABLE t ALTER COLUMN n TYPE BIGINT}
  - {sql: ALTER TABLE t RENAME COLUMN n TO m}
  - {sql: 'ALTER TABLE t ALTER COLUMN s SET DEFAULT named_struct(''b'', 4)'}
  - {sql: ALTER TABLE t ALTER COLUMN id SET DEFAULT NULL}
  - {sql: ALTER TABLE t ALTER COLUMN id SET DEFAULT 1.5}
  - {sql: ALTER TABLE t ALTER COLUMN id SET DEFAULT 5L}
  - {sql: ALTER TABLE t ALTER COLUMN id SET DEFAULT m, error: INVALID_DEFAULT_VALUE}
  - {sql: ALTER TABLE t ALTER COLUMN id SET DEFAULT (SELECT 1), error: INVALID_DEFAULT_VALUE}
  - {sql: ALTER TABLE t ALTER COLUMN s.a DROP DEFAULT}
  - {sql: 'INSERT INTO t VALUES (DEFAULT, DEFAULT, DEFAULT)'}
  - {sql: MERGE INTO t USING (SELECT 9 AS k) u ON false WHEN NOT MATCHED THEN INSERT (id) VALUES (k)}
  - table: t
    expect:
      version: 10
      operation: MERGE
      protocol: [3, 7]
      features: [allowColumnDefaults, appendOnly, columnMapping, invariants, typeWidening]
      schema: ['id integer {"CURRENT_DEFAULT": "5L", "delta.columnMapping.id": 1, "delta.columnMapping.physicalName": "col-*"}', 'm long {"CURRENT_DEFAULT": "1", "delta.columnMapping.id": 2, "delta.columnMapping.physicalName": "col-*", "delta.typeChanges": [{"fromType": "integer", "toType": "long"}]}', 's struct<a integer {"delta.columnMapping.id": 4, "delta.columnMapping.physicalName": "col-*"}> {"CURRENT_DEFAULT":
          "named_struct(''b'', 4)", "delta.columnMapping.id": 3, "delta.columnMapping.physicalName": "col-*"}']
      properties: {delta.columnMapping.maxColumnId: '4', delta.columnMapping.mode: name, delta.enableTypeWidening: 'true'}
      rows:
      - - 5
        - 1
        - {a: 4}
      - - 9
        - 1
        - {a: 4}
  - {sql: 'ALTER TABLE t REPLACE COLUMNS (id INT, m BIGINT, s STRUCT<a: INT>)'}
  - table: t
    expect:
      version: 11
      operation: REPLACE COLUMNS
      protocol: [3, 7]
      features: [allowColumnDefaults, appendOnly, columnMapping, invariants, typeWidening]
      schema: ['id integer {"CURRENT_DEFAULT": "5L", "delta.columnMapping.id": 1, "delta.columnMapping.physicalName": "col-*"}', 'm long {"CURRENT_DEFAULT": "1", "delta.columnMapping.id": 2, "delta.columnMapping.physicalName": "col-*", "delta.typeChanges": [{"fromType": "integer", "toType": "long"}]}', 's struct<a integer {"delta.columnMapping.id": 4, "delta.columnMapping.physicalName": "col-*"}> {"CURRENT_DEFAULT":
          "named_struct(''b'', 4)", "delta.columnMapping.id": 3, "delta.columnMapping.physicalName": "col-*"}']
      properties: {delta.columnMapping.maxColumnId: '4', delta.columnMapping.mode: name, delta.enableTypeWidening: 'true'}
      rows:
      - - 5
        - 1
        - {a: 4}
      - - 9
        - 1
        - {a: 4}
  - write:
      query: SELECT 1 AS id, 2L AS m
      call: saveAsTable
      to: t
      mode: overwrite
      options: {overwriteSchema: 'true'}
  - table: t
    expect:
      version: 12
      operation: CREATE OR REPLACE TABLE AS SELECT
      protocol: [3, 7]
      features: [allowColumnDefaults, appendOnly, columnMapping, invariants, typeWidening]
      schema: ['id integer {"delta.columnMapping.id": 1, "delta.columnMapping.physicalName": "col-*"}', 'm long {"delta.columnMapping.id": 2, "delta.columnMapping.physicalName": "col-*"}']
      properties: {delta.columnMapping.maxColumnId: '4', delta.columnMapping.mode: name, delta.enableTypeWidening: 'true'}
      rows:
      - [1, 2]
  recorded: true

- name: overwrites_of_tables_with_rules
  steps:
  - build:
      name: src
      columns:
      - name: sk
        type: BIGINT
        identity: {always: true}
      - {name: n, type: INT}
      - {name: twice, type: INT, generatedAlwaysAs: n * 2}
  - {sql: INSERT INTO src (n) VALUES (1)}
  - {sql: ALTER TABLE src ADD CONSTRAINT pos CHECK (n > 0)}
  - write:
      query: SELECT 2 AS n
      call: saveAsTable
      to: src
      mode: overwrite
      options: {replaceWhere: n = 2}
  - write:
      query: SELECT 3 AS n
      call: saveAsTable
      to: src
      mode: overwrite
      options: {replaceUsing: n}
  - write: {query: SELECT * FROM src, call: saveAsTable, to: src, mode: overwrite}
    error: DELTA_IDENTITY_COLUMNS_EXPLICIT_INSERT_NOT_SUPPORTED
  - write:
      query: SELECT * FROM src
      call: saveAsTable
      to: src
      mode: overwrite
      options: {overwriteSchema: 'true'}
    error: DELTA_IDENTITY_COLUMNS_EXPLICIT_INSERT_NOT_SUPPORTED
  - writeTo: {query: SELECT 3 AS n, call: overwrite, to: src, condition: twice = 6}
  - {sql: 'INSERT INTO src REPLACE WHERE n = 9 SELECT 1, 9, 18', error: DELTA_IDENTITY_COLUMNS_EXPLICIT_INSERT_NOT_SUPPORTED}
  - table: src
    expect:
      version: 5
      operation: WRITE
      protocol: [1, 7]
      features: [appendOnly, checkConstraints, generatedColumns, identityColumns, invariants]
      schema: ['sk long {"delta.identity.allowExplicitInsert": false, "delta.identity.highWaterMark": "*", "delta.identity.start": 1, "delta.identity.step": 1}', n integer, 'twice integer {"delta.generationExpression": "n * 2"}']
      properties: {delta.constraints.pos: n > 0}
      rows:
      - [1, 1, 2]
      - [2, 2, 4]
      - [4, 3, 6]
  - {sql: CREATE TABLE c USING delta AS SELECT * FROM src UNION ALL SELECT * FROM src}
  - table: c
    expect:
      version: 0
      operation: CREATE TABLE AS SELECT
      protocol: [1, 2]
      schema: [sk long, n integer, twice integer]
      rows:
      - [1, 1, 2]
      - [1, 1, 2]
      - [2, 2, 4]
      - [2, 2, 4]
      - [4, 3, 6]
      - [4, 3, 6]
  - {sql: CREATE TABLE p USING parquet AS SELECT * FROM src}
  - {sql: CONVERT TO DELTA p}
  - table: p
    expect:
      version: 0
      operation: CONVERT
      protocol: [1, 2]
      schema: [sk long, n integer, twice integer]
      rows:
      - [1, 1, 2]
      - [2, 2, 4]
      - [4, 3, 6]
  recorded: true
