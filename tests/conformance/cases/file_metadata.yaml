- name: metadata_of_a_delta_table
  steps:
  - {sql: 'CREATE TABLE t (id INT, p STRING) USING delta PARTITIONED BY (p) TBLPROPERTIES (delta.enableDeletionVectors = true)'}
  - {sql: 'INSERT INTO t SELECT /*+ COALESCE(1) */ * FROM VALUES (1, ''a b''), (2, ''a b''), (3, ''a b''), (4, ''c'')'}
  - {sql: DELETE FROM t WHERE id = 2}
  - query: SELECT DISTINCT typeof(_metadata) FROM t
    expect:
    - ['struct<file_path:string,file_name:string,file_size:bigint,file_block_start:bigint,file_block_length:bigint,file_modification_time:timestamp,row_index:bigint>']
  - query: SELECT id, _metadata.row_index, _metadata.file_block_start, _metadata.file_size = _metadata.file_block_length, endswith(_metadata.file_path, '/' || _metadata.file_name), _metadata.file_modification_time > TIMESTAMP '2020-01-01' FROM t
    expect:
    - [1, 0, 0, true, true, true]
    - [3, 2, 0, true, true, true]
    - [4, 0, 0, true, true, true]
  - query: SELECT * FROM t WHERE _metadata.row_index = 0
    expect:
    - [1, a b]
    - [4, c]
  - query: SELECT x.*, x._metadata.row_index FROM t x
    expect:
    - [1, a b, 0]
    - [3, a b, 2]
    - [4, c, 0]
  - query: SELECT count(*) FROM t GROUP BY _metadata.file_name
    expect:
    - [1]
    - [2]
  - query: SELECT id, row_number() OVER (PARTITION BY _metadata.file_path ORDER BY _metadata.row_index DESC) FROM t
    expect:
    - [1, 2]
    - [3, 1]
    - [4, 1]
  - ordered: SELECT id FROM t ORDER BY _metadata.row_index DESC, id
    expect:
    - [3]
    - [1]
    - [4]
  - query: SELECT a.id, b.id FROM t a JOIN t b ON a._metadata.file_name = b._metadata.file_name AND a._metadata.row_index < b._metadata.row_index
    expect:
    - [1, 3]
  - {query: SELECT _metadata.row_index FROM t a JOIN t b USING (id), error: UNRESOLVED_COLUMN}
  - query: SELECT id, (SELECT count(*) FROM t b WHERE b._metadata.row_index = a._metadata.row_index) FROM t a
    expect:
    - [1, 2]
    - [3, 1]
    - [4, 2]
  - query: SELECT id, default.t._metadata.row_index FROM t
    expect:
    - [1, 0]
    - [3, 2]
    - [4, 0]
  - query: SELECT id, _metadata.row_index FROM t VERSION AS OF 1
    expect:
    - [1, 0]
    - [2, 1]
    - [3, 2]
    - [4, 0]
  - query: SELECT id, m.row_index FROM (SELECT id, _metadata AS m FROM t)
    expect:
    - [1, 0]
    - [3, 2]
    - [4, 0]
  - {query: SELECT _metadata.row_index FROM (SELECT * FROM t), error: UNRESOLVED_COLUMN}
  - {query: WITH w AS (SELECT * FROM t) SELECT _metadata.row_index FROM w, error: UNRESOLVED_COLUMN}
  - {query: SELECT _metadata.nothing FROM t, error: FIELD_NOT_FOUND}
  - {query: SELECT _metadata FROM range(1), error: UNRESOLVED_COLUMN}
  - {sql: 'CREATE VIEW v AS SELECT id, _metadata.row_index AS n FROM t'}
  - query: SELECT * FROM v
    expect:
    - [1, 0]
    - [3, 2]
    - [4, 0]
  - {query: SELECT _metadata FROM v, error: UNRESOLVED_COLUMN}
  - {sql: 'CREATE TABLE copy USING delta AS SELECT *, _metadata.row_index AS n FROM t'}
  - query: SELECT * FROM copy
    expect:
    - [1, a b, 0]
    - [3, a b, 2]
    - [4, c, 0]
  recorded: true

- name: metadata_under_row_tracking
  steps:
  - {sql: 'CREATE TABLE t (id INT, v INT) USING delta TBLPROPERTIES (delta.enableRowTracking = true, delta.enableDeletionVectors = false)'}
  - {sql: 'INSERT INTO t SELECT /*+ COALESCE(1) */ * FROM VALUES (1, 0), (2, 0)'}
  - {sql: UPDATE t SET v = 1 WHERE id = 2}
  - query: SELECT DISTINCT typeof(_metadata) FROM t
    expect:
    - ['struct<file_path:string,file_name:string,file_size:bigint,file_block_start:bigint,file_block_length:bigint,file_modification_time:timestamp,row_index:bigint,row_id:bigint,base_row_id:bigint,default_row_commit_version:bigint,row_commit_version:bigint>']
  - query: SELECT id, _metadata.row_id, _metadata.row_commit_version, _metadata.base_row_id, _metadata.default_row_commit_version FROM t
    expect:
    - [1, 0, 1, 2, 2]
    - [2, 1, 2, 2, 2]
  recorded: true

- name: metadata_of_plain_files
  steps:
  - write:
      query: SELECT /*+ COALESCE(1) */ id, id % 2 AS p FROM range(0, 4, 1, 1)
      call: save
      to: '{dir}/a b/parquet'
      format: parquet
      partitionBy: [p]
  - write:
      query: SELECT /*+ COALESCE(1) */ id, id % 2 AS p FROM range(0, 4, 1, 1)
      call: save
      to: '{dir}/json'
      format: json
      partitionBy: [p]
  - write: {query: 'SELECT /*+ COALESCE(1) */ id FROM range(0, 2, 1, 1)', call: save, to: '{dir}/csv', format: csv}
  - write: {query: SELECT 'own' AS _metadata, call: save, to: '{dir}/taken', format: parquet}
  - query: SELECT DISTINCT typeof(_metadata) FROM parquet.`{dir}/a b/parquet`
    expect:
    - ['struct<file_path:string,file_name:string,file_size:bigint,file_block_start:bigint,file_block_length:bigint,file_modification_time:timestamp,row_index:bigint>']
  - query: SELECT id, _metadata.row_index, regexp_extract(_metadata.file_path, '^(file:/+).*(/a[^/]*b/parquet/p=.)/', 1), regexp_extract(_metadata.file_path, '(/a[^/]*b/parquet/p=.)/'), regexp_extract(input_file_name(), '^(file:/+).*(/a[^/]*b/parquet/p=.)/', 1) FROM parquet.`{dir}/a b/parquet`
    expect:
    - [0, 0, 'file:/', /a%20b/parquet/p=0, 'file:///']
    - [1, 0, 'file:/', /a%20b/parquet/p=1, 'file:///']
    - [2, 1, 'file:/', /a%20b/parquet/p=0, 'file:///']
    - [3, 1, 'file:/', /a%20b/parquet/p=1, 'file:///']
  - query: SELECT DISTINCT typeof(_metadata) FROM json.`{dir}/json`
    expect:
    - ['struct<file_path:string,file_name:string,file_size:bigint,file_block_start:bigint,file_block_length:bigint,file_modification_time:timestamp>']
  - query: SELECT *, _metadata.file_size, contains(_metadata.file_path, '/p=' || p || '/'), input_file_block_start(), input_file_block_length() FROM json.`{dir}/json`
    expect:
    - [0, 0, 18, true, 0, 18]
    - [1, 1, 18, true, 0, 18]
    - [2, 0, 18, true, 0, 18]
    - [3, 1, 18, true, 0, 18]
  - query: SELECT count(*), count(DISTINCT _metadata.file_name || _metadata.file_path) FROM json.`{dir}/json` WHERE _metadata.file_path LIKE '%p=1%'
    expect:
    - [2, 1]
  - read:
      path: '{dir}/csv'
      format: csv
      select: ['*', _metadata.file_size, 'endswith(input_file_name(), _metadata.file_name) AS same']
    expect:
      columns: [_c0, file_size, same]
      rows:
      - ['0', 4, true]
      - ['1', 4, true]
  - read:
      path: '{dir}/csv'
      format: text
      select: ['*', _metadata.file_size, input_file_block_length()]
    expect:
      columns: [value, file_size, input_file_block_length()]
      rows:
      - ['0', 4, 4]
      - ['1', 4, 4]
  - query: SELECT _metadata, __metadata.row_index FROM parquet.`{dir}/taken`
    expect:
    - [own, 0]
  recorded: true

- name: input_file_name_through_steps
  steps:
  - write:
      query: SELECT /*+ COALESCE(1) */ id, id % 2 AS p FROM range(0, 4, 1, 1)
      call: saveAsTable
      to: t
      format: delta
      partitionBy: [p]
  - write:
      query: SELECT 7L AS id, 9 AS p
      call: saveAsTable
      to: u
      format: parquet
      partitionBy: [p]
  - {sql: CREATE TEMP VIEW v AS SELECT id + 10 AS id FROM t WHERE id > 0}
  - query: SELECT id, regexp_extract(input_file_name(), 'p=(.)'), input_file_block_start(), input_file_block_length() > 0 FROM v
    expect:
    - [11, '1', 0, true]
    - [12, '0', 0, true]
    - [13, '1', 0, true]
  - query: SELECT id FROM t WHERE input_file_name() LIKE '%p=1%'
    expect:
    - [1]
    - [3]
  - query: SELECT * FROM t WHERE input_file_name() LIKE '%p=1%' AND id > 1
    expect:
    - [3, 1]
  - query: SELECT regexp_extract(f, 'p=(.)'), n FROM (SELECT input_file_name() AS f, count(*) AS n FROM t GROUP BY 1)
    expect:
    - ['0', 2]
    - ['1', 2]
  - query: SELECT count(DISTINCT f) FROM (SELECT input_file_name() AS f FROM t)
    expect:
    - [2]
  - query: SELECT id, regexp_extract(input_file_name(), 'p=(.)') FROM (SELECT id FROM t UNION ALL SELECT id FROM u)
    expect:
    - [0, '0']
    - [1, '1']
    - [2, '0']
    - [3, '1']
    - [7, '9']
  - query: SELECT id, x, regexp_extract(input_file_name(), 'p=(.)') FROM u LATERAL VIEW explode(array(1, 2)) AS x
    expect:
    - [7, 1, '9']
    - [7, 2, '9']
  - query: SELECT id, name, regexp_extract(input_file_name(), 'p=(.)') FROM t JOIN (VALUES (1, 'one')) AS n(id, name) USING (id)
    expect:
    - [1, one, '1']
  - {query: SELECT input_file_name() FROM t JOIN u ON t.id < u.id, error: MULTI_SOURCES_UNSUPPORTED_FOR_EXPRESSION}
  - query: SELECT input_file_name(), input_file_block_start(), input_file_block_length() FROM range(1)
    expect:
    - ['', -1, -1]
  - query: SELECT p, input_file_name() FROM (SELECT p, count(*) FROM t GROUP BY p)
    expect:
    - [0, '']
    - [1, '']
  - {query: SELECT input_file_name(1), error: WRONG_NUM_ARGS}
  recorded: true

- name: options_after_a_table
  steps:
  - {sql: CREATE TABLE t USING delta AS SELECT 1 AS id}
  - {sql: INSERT INTO t VALUES (2)}
  - query: SELECT * FROM t WITH (versionAsOf = 0)
    expect:
    - [1]
  - write: {query: SELECT 'a;b' AS line, call: save, to: '{dir}/csv', format: text}
  - query: SELECT * FROM csv.`{dir}/csv` WITH ('sep' = ';') x
    expect:
    - [a, b]
  recorded: true
