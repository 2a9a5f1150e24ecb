- name: scalar_functions
  steps:
  - {sql: 'CREATE TEMP VIEW sales AS SELECT * FROM VALUES (1, ''n'', ''tea'', 10.50, DATE ''2030-01-31''), (2, ''n'', ''jam'', 4.25, DATE ''2030-02-01''), (3, ''s'', ''tea'', NULL, DATE ''2030-02-01''), (4, ''s'', ''tea'', 7.00, DATE ''2030-02-05''), (5, NULL, ''jam'', 4.25, NULL) AS v(id, shop, item, amt, day)'}
  - {sql: 'CREATE TEMP VIEW shops AS SELECT * FROM VALUES (''n'', ''Oslo'', 2), (''s'', ''Rome'', 1), (''w'', NULL, NULL) AS v(shop, city, staff)'}
  - {sql: 'CREATE TEMPORARY FUNCTION taxed(amount DECIMAL(10, 2), rate DOUBLE DEFAULT 0.25, label STRING DEFAULT ''n'' || ''et'') RETURNS STRING RETURN label || '' '' || CAST(amount * (1 + rate) AS INT)'}
  - query: SELECT id, taxed(amt), taxed(amt, 1), taxed('8', label => item), taxed(rate => 0, AMOUNT => id) FROM sales
    expect:
    - [1, net 13, net 21, tea 10, net 1]
    - [2, net 5, net 8, jam 10, net 2]
    - [3, null, null, tea 10, net 3]
    - [4, net 8, net 14, tea 10, net 4]
    - [5, net 5, net 8, jam 10, net 5]
  - {query: SELECT taxed(), error: WRONG_NUM_ARGS}
  - {query: 'SELECT taxed(1, 2, ''a'', 4)', error: WRONG_NUM_ARGS}
  - {query: SELECT taxed(rate => 1), error: REQUIRED_PARAMETER_NOT_FOUND}
  - {query: 'SELECT taxed(1, nothing => 1)', error: UNRECOGNIZED_PARAMETER_NAME}
  - {query: 'SELECT taxed(1, amount => 1)', error: DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT}
  - {query: 'SELECT taxed(rate => 1, 2)', error: UNEXPECTED_POSITIONAL_ARGUMENT}
  - {query: SELECT taxed(array(1)), error: DATATYPE_MISMATCH}
  - {query: SELECT taxed('x'), error: CAST_INVALID_INPUT}
  - {sql: CREATE TEMP FUNCTION half(x INT) RETURN half.x / 2}
  - {sql: CREATE TEMP FUNCTION whole(x DOUBLE) RETURNS INT RETURN SELECT x}
  - {sql: 'CREATE TEMP FUNCTION first_of(s STRUCT<a: ARRAY<INT>>) RETURN transform(s.a, x -> x + size(s.a))[0]'}
  - query: SELECT half(5), half(5.9), typeof(half(1)), whole(half(7)), half(NULL), first_of(struct(array(4, 5)))
    expect:
    - [2.5, 2.5, double, 3, null, 6]
  - query: SELECT half(id) AS h, count(*), half(sum(id)), sum(half(id)) FROM sales WHERE half(id) > 0.5 GROUP BY half(id) HAVING half(max(id)) < 2.5
    expect:
    - [1.0, 1, 1.0, 1.0]
    - [1.5, 1, 1.5, 1.5]
    - [2.0, 1, 2.0, 2.0]
  - query: SELECT id, sum(half(id)) OVER (ORDER BY id) FROM sales
    expect:
    - [1, 0.5]
    - [2, 1.5]
    - [3, 3.0]
    - [4, 5.0]
    - [5, 7.5]
  - query: SELECT a.id, b.id FROM sales a JOIN sales b ON half(a.id) = b.id
    expect:
    - [2, 1]
    - [4, 2]
  - {sql: CREATE TEMP FUNCTION same(x DOUBLE) RETURN x = x AND x - x = 0}
  - query: SELECT every(s) FROM (SELECT same(rand()) AS s FROM range(100))
    expect:
    - [true]
  - {sql: CREATE TEMP FUNCTION peek() RETURN id, error: UNRESOLVED_COLUMN}
  - {query: SELECT half(DISTINCT 1), error: INVALID_SQL_SYNTAX}
  - {query: SELECT * FROM half(1), error: UNRESOLVABLE_TABLE_VALUED_FUNCTION}
  - {sql: CREATE TEMP FUNCTION half(x INT) RETURN 1, error: ROUTINE_ALREADY_EXISTS}
  - {sql: CREATE TEMP FUNCTION twice(x INT) RETURN half(x) * 4}
  - {sql: CREATE OR REPLACE TEMP FUNCTION half(x INT) RETURN x}
  - query: SELECT twice(3)
    expect:
    - [12.0]
  - {sql: CREATE OR REPLACE TEMP FUNCTION half(x INT) RETURN twice(x), error: CYCLIC_FUNCTION_REFERENCE}
  - {sql: DROP TEMPORARY FUNCTION half}
  - {query: SELECT twice(3), error: UNRESOLVED_ROUTINE}
  - {sql: DROP TEMPORARY FUNCTION half, error: ROUTINE_NOT_FOUND}
  - {sql: DROP TEMPORARY FUNCTION IF EXISTS half}
  recorded: true

- name: declarations_that_are_refused
  steps:
  - {sql: 'CREATE TEMP VIEW sales AS SELECT * FROM VALUES (1, ''n'', ''tea'', 10.50, DATE ''2030-01-31''), (2, ''n'', ''jam'', 4.25, DATE ''2030-02-01''), (3, ''s'', ''tea'', NULL, DATE ''2030-02-01''), (4, ''s'', ''tea'', 7.00, DATE ''2030-02-05''), (5, NULL, ''jam'', 4.25, NULL) AS v(id, shop, item, amt, day)'}
  - {sql: 'CREATE TEMP VIEW shops AS SELECT * FROM VALUES (''n'', ''Oslo'', 2), (''s'', ''Rome'', 1), (''w'', NULL, NULL) AS v(shop, city, staff)'}
  - {sql: 'CREATE TEMP FUNCTION f(a INT, A INT) RETURN 1', error: DUPLICATE_ROUTINE_PARAMETER_NAMES}
  - {sql: 'CREATE TEMP FUNCTION f(a INT DEFAULT 1, b INT) RETURN 1', error: USER_DEFINED_FUNCTIONS}
  - {sql: CREATE TEMP FUNCTION f(a INT DEFAULT (SELECT 1)) RETURN 1, error: USER_DEFINED_FUNCTIONS}
  - {sql: 'CREATE TEMP FUNCTION f(a INT, b INT DEFAULT a) RETURN 1', error: UNRESOLVED_COLUMN}
  - {sql: CREATE TEMP FUNCTION f(a INT NOT NULL) RETURN 1, error: USER_DEFINED_FUNCTIONS}
  - {sql: CREATE TEMP FUNCTION f(a INT) RETURN sum(a), error: USER_DEFINED_FUNCTIONS}
  - {sql: CREATE TEMP FUNCTION f(a INT) RETURN rank() OVER (ORDER BY a), error: USER_DEFINED_FUNCTIONS}
  - {sql: CREATE TEMP FUNCTION f(a INT) RETURN explode(array(a)), error: USER_DEFINED_FUNCTIONS}
  - {sql: CREATE TEMP FUNCTION f(a INT) RETURNS DATE RETURN array(a), error: DATATYPE_MISMATCH}
  - {sql: 'CREATE TEMP FUNCTION f() RETURN SELECT 1, 2', error: INVALID_SUBQUERY_EXPRESSION}
  - {sql: CREATE TEMP FUNCTION f() RETURN f(), error: ROUTINE_NOT_FOUND}
  - {sql: CREATE TEMP FUNCTION f() CONTAINS SQL RETURN SELECT max(id) FROM sales, error: INVALID_SQL_FUNCTION_DATA_ACCESS}
  - {sql: CREATE TEMP FUNCTION f() RETURNS TABLE (a INT) RETURN 1, error: USER_DEFINED_FUNCTIONS}
  - {sql: 'CREATE TEMP FUNCTION f() RETURNS TABLE (a INT) RETURN SELECT 1, 2', error: USER_DEFINED_FUNCTIONS}
  - {sql: 'CREATE TEMP FUNCTION f() RETURNS TABLE (a INT, a INT) RETURN SELECT 1, 2', error: DUPLICATE_ROUTINE_RETURNS_COLUMNS}
  - {sql: CREATE TEMP FUNCTION f() RETURNS TABLE RETURN SELECT 1 + 1, error: USER_DEFINED_FUNCTIONS}
  - {sql: CREATE TEMP FUNCTION abs(a INT) RETURN 1, error: ROUTINE_ALREADY_EXISTS}
  - {sql: CREATE OR REPLACE TEMP FUNCTION abs(a INT) RETURN 1, error: USER_DEFINED_FUNCTIONS}
  - {sql: CREATE TEMP FUNCTION default.f() RETURN 1, error: INVALID_SQL_SYNTAX}
  - {sql: CREATE TEMP FUNCTION IF NOT EXISTS f() RETURN 1, error: INVALID_SQL_SYNTAX}
  - {sql: CREATE OR REPLACE FUNCTION IF NOT EXISTS f() RETURN 1, error: INVALID_SQL_SYNTAX}
  - {sql: CREATE FUNCTION nowhere.f() RETURN 1, error: SCHEMA_NOT_FOUND}
  recorded: true

- name: functions_with_queries
  steps:
  - {sql: 'CREATE TEMP VIEW sales AS SELECT * FROM VALUES (1, ''n'', ''tea'', 10.50, DATE ''2030-01-31''), (2, ''n'', ''jam'', 4.25, DATE ''2030-02-01''), (3, ''s'', ''tea'', NULL, DATE ''2030-02-01''), (4, ''s'', ''tea'', 7.00, DATE ''2030-02-05''), (5, NULL, ''jam'', 4.25, NULL) AS v(id, shop, item, amt, day)'}
  - {sql: 'CREATE TEMP VIEW shops AS SELECT * FROM VALUES (''n'', ''Oslo'', 2), (''s'', ''Rome'', 1), (''w'', NULL, NULL) AS v(shop, city, staff)'}
  - {sql: CREATE TEMP FUNCTION city_of(s STRING) RETURN SELECT max(city) FROM shops WHERE shop = s}
  - {sql: CREATE TEMP FUNCTION sold(shop STRING) RETURNS BOOLEAN RETURN EXISTS (SELECT 1 FROM sales WHERE sales.shop = sold.shop)}
  - {sql: CREATE TEMP FUNCTION staff_of(s STRING) RETURN (SELECT staff FROM shops WHERE shop = s) + 1}
  - {sql: 'CREATE TEMP FUNCTION rank_of(x DECIMAL(10, 2)) RETURN SELECT count(*) FROM sales WHERE amt > x'}
  - query: SELECT id, city_of(shop), city_of(lower('N')), staff_of(lower(shop)), rank_of(amt) FROM sales
    expect:
    - [1, Oslo, Oslo, 3, 0]
    - [2, Oslo, Oslo, 3, 2]
    - [3, Rome, Oslo, 2, 0]
    - [4, Rome, Oslo, 2, 1]
    - [5, null, Oslo, null, 2]
  - query: SELECT shop, sold(shop) FROM shops
    expect:
    - [n, true]
    - [s, true]
    - [w, false]
  - query: SELECT shop FROM shops WHERE NOT sold(shop)
    expect:
    - [w]
  - query: SELECT shop, city_of(shop), rank_of(min(amt)) FROM sales GROUP BY shop
    expect:
    - [n, Oslo, 2]
    - [s, Rome, 1]
    - [null, null, 2]
  - query: SELECT id, rank_of(staff_of(shop)) FROM sales
    expect:
    - [1, 4]
    - [2, 4]
    - [3, 4]
    - [4, 4]
    - [5, 0]
  - {sql: 'CREATE TEMP FUNCTION of_shop(s STRING, least DECIMAL(4, 1) DEFAULT 0) RETURNS TABLE (n BIGINT, what STRING) RETURN SELECT id, item FROM sales WHERE shop = s AND amt > least'}
  - query: SELECT * FROM of_shop('n')
    expect:
    - [1, tea]
    - [2, jam]
  - query: SELECT f.n, typeof(n) FROM of_shop(least => 5, s => 'n') f
    expect:
    - [1, bigint]
  - query: SELECT of_shop.what FROM of_shop('s')
    expect:
    - [tea]
  - query: SELECT city, n FROM shops, LATERAL of_shop(shop)
    expect:
    - [Oslo, 1]
    - [Oslo, 2]
    - [Rome, 4]
  - query: SELECT city, f.* FROM shops LEFT JOIN LATERAL of_shop(shop, staff * 3) f
    expect:
    - [Oslo, 1, tea]
    - [Rome, 4, tea]
    - [null, null, null]
  - query: SELECT shop, (SELECT count(*) FROM of_shop(shop)) FROM shops
    expect:
    - [n, 2]
    - [s, 1]
    - [w, 0]
  - {sql: 'CREATE TEMP FUNCTION days(a DATE, b DATE) RETURNS TABLE RETURN SELECT explode(sequence(a, b)) AS day'}
  - query: SELECT * FROM days('2030-01-30', DATE '2030-02-01')
    expect:
    - ['2030-01-30']
    - ['2030-01-31']
    - ['2030-02-01']
  - query: SELECT id, count(*) FROM sales, LATERAL days(day, DATE '2030-02-05') GROUP BY id
    expect:
    - [1, 6]
    - [2, 5]
    - [3, 5]
    - [4, 1]
  - {sql: 'CREATE TEMP FUNCTION top(k INT) RETURNS TABLE (id INT) RETURN WITH r AS (SELECT id, rank() OVER (ORDER BY amt DESC) AS r FROM sales) SELECT id FROM r WHERE r <= k'}
  - query: SELECT * FROM top(2)
    expect:
    - [1]
    - [4]
  - {sql: CREATE TEMP FUNCTION upto(k INT) RETURNS TABLE (id INT) RETURN SELECT * FROM range(k), error: NON_FOLDABLE_ARGUMENT}
  - {sql: CREATE TEMP FUNCTION few(k INT) RETURNS TABLE (id INT) RETURN SELECT id FROM sales LIMIT k, error: INVALID_LIMIT_LIKE_EXPRESSION}
  - {sql: 'CREATE TEMP FUNCTION pair(k INT) RETURNS TABLE (id INT) RETURN VALUES (k), (k + 1)', error: INVALID_INLINE_TABLE}
  - {query: SELECT top(2), error: UNRESOLVED_ROUTINE}
  recorded: true

- name: stored_functions
  steps:
  - {sql: CREATE DATABASE db}
  - {sql: CREATE TABLE db.rates USING delta AS SELECT 2 AS rate}
  - {sql: USE db}
  - {sql: CREATE FUNCTION scaled(x INT) RETURNS INT COMMENT 'times the rate' RETURN x * (SELECT max(rate) FROM rates)}
  - {sql: 'CREATE FUNCTION plus(x INT, y INT DEFAULT 1) RETURN x + y'}
  - {sql: 'CREATE FUNCTION both(x INT) RETURNS TABLE (a INT, b INT) RETURN SELECT plus(x), rate FROM rates'}
  - {sql: CREATE VIEW v AS SELECT plus(rate) AS r FROM rates}
  - query: SELECT * FROM both(5)
    expect:
    - [6, 2]
  - {sql: 'CREATE OR REPLACE FUNCTION plus(x INT, y INT DEFAULT 10) RETURN SELECT max(a) FROM both(1)', error: CYCLIC_FUNCTION_REFERENCE}
  - {sql: CREATE FUNCTION plus(x INT) RETURN 0, error: ROUTINE_ALREADY_EXISTS}
  - {sql: CREATE FUNCTION IF NOT EXISTS plus(x INT) RETURN 0}
  - {sql: USE default}
  - {sql: CREATE TEMP VIEW rates AS SELECT 100 AS rate}
  - {sql: CREATE TEMP FUNCTION plus(x INT) RETURN -1}
  - query: SELECT db.scaled(3), spark_catalog.DB.plus(1), plus(1), r FROM db.v
    expect:
    - [300, 2, -1, 3]
  - {query: SELECT * FROM db.both(5), error: INVALID_SQL_SYNTAX}
  - {query: SELECT scaled(3), error: UNRESOLVED_ROUTINE}
  - {sql: 'CREATE TABLE named USING parquet AS SELECT db.plus(1, 2) AS n'}
  - read:
      table: named
      select: ['db.plus(n, 1)', plus(n)]
    expect:
      columns: ['spark_catalog.db.plus(n, 1)', plus(n)]
      rows:
      - [4, -1]
  - {sql: INSERT INTO db.rates VALUES (3)}
  - {sql: 'CREATE OR REPLACE FUNCTION db.plus(x INT, y INT DEFAULT 10) RETURN x + y'}
  - query: SELECT db.scaled(3), r FROM db.v
    expect:
    - [300, 12]
    - [300, 13]
  - {sql: CREATE FUNCTION f() RETURN SELECT max(rate) FROM rates, error: INVALID_TEMP_OBJ_REFERENCE}
  - {sql: CREATE FUNCTION f() RETURN plus(1), error: INVALID_TEMP_OBJ_REFERENCE}
  - {sql: CREATE VIEW w AS SELECT plus(1) AS p, error: INVALID_TEMP_OBJ_REFERENCE}
  - {sql: DECLARE n = 1}
  - {sql: CREATE FUNCTION f() RETURN n, error: INVALID_TEMP_OBJ_REFERENCE}
  - {sql: CREATE TEMP FUNCTION g() RETURN n}
  - {sql: SET VAR n = 2}
  - query: SELECT g()
    expect:
    - [2]
  - query: SHOW USER FUNCTIONS IN db LIKE 'b*|s*|p*'
    expect:
    - [plus]
    - [spark_catalog.db.both]
    - [spark_catalog.db.plus]
    - [spark_catalog.db.scaled]
  - query: SHOW USER FUNCTIONS LIKE 'p*|g'
    expect:
    - [g]
    - [plus]
  - {sql: DESCRIBE FUNCTION db.plus}
  - {sql: DESCRIBE FUNCTION EXTENDED g}
  - {query: DESCRIBE FUNCTION nothing, error: UNRESOLVED_ROUTINE}
  - {sql: REFRESH FUNCTION db.plus, error: CANNOT_LOAD_FUNCTION_CLASS}
  - {sql: DROP FUNCTION db.scaled}
  - {sql: DROP FUNCTION db.scaled, error: UNRESOLVED_ROUTINE}
  - {sql: DROP FUNCTION IF EXISTS db.scaled}
  - {query: SELECT db.scaled(1), error: UNRESOLVED_ROUTINE}
  - {sql: DROP VIEW db.v}
  - {sql: DROP TABLE db.rates}
  - {sql: DROP DATABASE db, error: SCHEMA_NOT_EMPTY}
  - {sql: DROP DATABASE db CASCADE}
  - {sql: CREATE DATABASE db}
  - {query: SELECT db.plus(1), error: UNRESOLVED_ROUTINE}
  recorded: true

- name: functions_in_changes
  steps:
  - {sql: CREATE FUNCTION odd(x BIGINT) RETURN x % 2 = 1}
  - {sql: CREATE FUNCTION tens(x BIGINT) RETURN x * 10}
  - {sql: 'CREATE TABLE t USING delta AS SELECT id, tens(id) AS v FROM range(6)'}
  - {sql: DELETE FROM t WHERE odd(id) AND id > 3, error: UNSUPPORTED_SQL_UDF_USAGE}
  - {sql: UPDATE t SET v = tens(v) WHERE odd(id), error: UNSUPPORTED_SQL_UDF_USAGE}
  - {sql: MERGE INTO t USING (SELECT 2 AS id) s ON tens(t.id) = tens(s.id) WHEN MATCHED AND NOT odd(s.id) THEN UPDATE SET v = tens(-1), error: UNSUPPORTED_SQL_UDF_USAGE}
  - query: SELECT * FROM t
    expect:
    - [0, 0]
    - [1, 10]
    - [2, 20]
    - [3, 30]
    - [4, 40]
    - [5, 50]
  - {sql: ALTER TABLE t ADD CONSTRAINT c CHECK (tens(id) < 100)}
  - {sql: DROP FUNCTION odd}
  - {sql: DROP FUNCTION tens}
  recorded: true

- name: a_function_keeps_its_settings
  steps:
  - set: {spark.sql.session.timeZone: Asia/Tokyo}
  - {sql: CREATE FUNCTION hour_of(t TIMESTAMP) RETURN hour(t)}
  - {sql: CREATE TEMP FUNCTION hour_now(t TIMESTAMP) RETURN hour(t)}
  - {sql: 'CREATE FUNCTION ratio(a INT, b INT) RETURN a / b'}
  - set: {spark.sql.session.timeZone: UTC}
  - query: SELECT hour_of('2030-01-01 01:00:00'), hour_now('2030-01-01 01:00:00')
    expect:
    - [1, 1]
  - set: {spark.sql.ansi.enabled: 'false'}
  - {query: 'SELECT ratio(1, 0)', error: DIVIDE_BY_ZERO}
  - {sql: DROP FUNCTION hour_of}
  - {sql: DROP FUNCTION ratio}
  recorded: true
