- name: declare_set_and_drop
  steps:
  - {sql: 'CREATE TEMP VIEW sales AS SELECT * FROM VALUES (1, ''n'', ''tea'', 10.50, DATE ''2030-01-31''), (2, ''n'', ''jam'', 4.25, DATE ''2030-02-01''), (3, ''s'', ''tea'', NULL, DATE ''2030-02-01''), (4, ''s'', ''tea'', 7.00, DATE ''2030-02-05''), (5, NULL, ''jam'', 4.25, NULL) AS v(id, shop, item, amt, day)'}
  - {sql: 'CREATE TEMP VIEW shops AS SELECT * FROM VALUES (''n'', ''Oslo'', 2), (''s'', ''Rome'', 1), (''w'', NULL, NULL) AS v(shop, city, staff)'}
  - {sql: DECLARE VARIABLE a INT DEFAULT 1}
  - {sql: DECLARE b = 'tea'}
  - {sql: 'DECLARE VAR c DECIMAL(5, 1)'}
  - {sql: 'DECLARE d, e DATE DEFAULT ''2030-02-01'''}
  - {sql: 'DECLARE s = named_struct(''x'', 1, ''l'', array(2, 3))'}
  - query: SELECT a, session.b, system.session.c, typeof(c), D, e, s.x, session.s.l[1]
    expect:
    - [1, tea, null, 'decimal(5,1)', '2030-02-01', '2030-02-01', 1, 3]
  - {sql: DECLARE a INT, error: VARIABLE_ALREADY_EXISTS}
  - {sql: DECLARE OR REPLACE a = a + 10L}
  - query: SELECT a, typeof(a)
    expect:
    - [11, bigint]
  - {sql: 'SET VAR a = 5, c = a + 0.26'}
  - query: SELECT a, c
    expect:
    - [5, '5.3']
  - {sql: 'SET VARIABLE (a, b) = (SELECT max(id), min(item) FROM sales)'}
  - query: SELECT a, b
    expect:
    - [5, jam]
  - {sql: 'SET VAR (a, b) = (SELECT id, item FROM sales WHERE false)'}
  - query: SELECT a, b
    expect:
    - [null, null]
  - {sql: 'SET VAR (a, b) = (SELECT id, item FROM sales)', error: ROW_SUBQUERY_TOO_MANY_ROWS}
  - {sql: 'SET VAR (a, b) = (SELECT 1)', error: ASSIGNMENT_ARITY_MISMATCH}
  - {sql: SET VAR a = (SELECT id FROM sales), error: SCALAR_SUBQUERY_TOO_MANY_ROWS}
  - {sql: 'SET VAR a = (SELECT count(*) FROM sales), b = DEFAULT, c = DEFAULT'}
  - query: SELECT a, b, c
    expect:
    - [5, tea, null]
  - {sql: 'SET VAR a = 1, a = 2', error: DUPLICATE_ASSIGNMENTS}
  - {sql: SET VAR nothing = 1, error: UNRESOLVED_VARIABLE}
  - {sql: 'SET VAR b = ''x'', a = ''many''', error: CAST_INVALID_INPUT}
  - {sql: SET VAR a = '12'}
  - query: SELECT a, b
    expect:
    - [12, tea]
  - {sql: SET VAR a = 2.7}
  - query: SELECT a
    expect:
    - [2]
  - {sql: SET VAR a = array(1), error: DATATYPE_MISMATCH}
  - {sql: SET VAR c = 123456.7, error: NUMERIC_VALUE_OUT_OF_RANGE}
  - {sql: SET VAR a = nothing, error: UNRESOLVED_COLUMN}
  - {sql: SET a = 3, error: UNSUPPORTED_FEATURE}
  - {sql: DROP TEMPORARY VARIABLE session.a}
  - {sql: DROP TEMPORARY VARIABLE a, error: VARIABLE_NOT_FOUND}
  - {sql: DROP TEMPORARY VAR IF EXISTS a}
  - {query: SELECT a, error: UNRESOLVED_COLUMN}
  - {sql: DECLARE z, error: INVALID_SQL_SYNTAX}
  - {sql: DECLARE other.z INT, error: UNRESOLVED_VARIABLE}
  - {sql: DECLARE z INT DEFAULT (SELECT 1), error: INVALID_DEFAULT_VALUE}
  - {sql: DECLARE z INT DEFAULT array(1), error: DATATYPE_MISMATCH}
  - {sql: DECLARE z INT DEFAULT 'x', error: CAST_INVALID_INPUT}
  - {sql: DECLARE z INT DEFAULT nothing, error: UNRESOLVED_COLUMN}
  - {sql: 'DECLARE z, z INT', error: DUPLICATE_VARIABLE_NAME_INSIDE_DECLARE}
  - {sql: DECLARE y VARCHAR(3) DEFAULT 'ab'}
  - {sql: DECLARE n = NULL}
  - query: SELECT typeof(n)
    expect:
    - [void]
  recorded: true

- name: where_a_variable_is_read
  steps:
  - {sql: 'CREATE TEMP VIEW sales AS SELECT * FROM VALUES (1, ''n'', ''tea'', 10.50, DATE ''2030-01-31''), (2, ''n'', ''jam'', 4.25, DATE ''2030-02-01''), (3, ''s'', ''tea'', NULL, DATE ''2030-02-01''), (4, ''s'', ''tea'', 7.00, DATE ''2030-02-05''), (5, NULL, ''jam'', 4.25, NULL) AS v(id, shop, item, amt, day)'}
  - {sql: 'CREATE TEMP VIEW shops AS SELECT * FROM VALUES (''n'', ''Oslo'', 2), (''s'', ''Rome'', 1), (''w'', NULL, NULL) AS v(shop, city, staff)'}
  - {sql: DECLARE id = 100}
  - {sql: DECLARE n = 2}
  - {sql: DECLARE wanted = 'tea'}
  - query: SELECT id, session.id FROM sales WHERE item = wanted
    expect:
    - [1, 100]
    - [3, 100]
    - [4, 100]
  - ordered: SELECT id FROM sales ORDER BY n, id DESC LIMIT n OFFSET n
    expect:
    - [3]
    - [2]
  - query: SELECT n, count(*) FROM sales GROUP BY n
    expect:
    - [2, 5]
  - query: SELECT 7 AS n, n + 1
    expect:
    - [7, 8]
  - {query: SELECT * FROM range(n), error: NON_FOLDABLE_ARGUMENT}
  - query: SELECT transform(array(1), n -> n + session.n), (SELECT max(id) + n FROM sales), lag(id, n) OVER (ORDER BY id) FROM sales
    expect:
    - - [3]
      - 7
      - 1
    - - [3]
      - 7
      - 2
    - - [3]
      - 7
      - 3
    - - [3]
      - 7
      - null
    - - [3]
      - 7
      - null
  - query: SELECT * FROM VALUES (n), (n + 1)
    expect:
    - [2]
    - [3]
  - {sql: CREATE TEMP VIEW v AS SELECT id FROM sales WHERE item = wanted}
  - {sql: SET VAR wanted = 'jam'}
  - query: SELECT * FROM v
    expect:
    - [2]
    - [5]
  - {sql: CREATE VIEW stored AS SELECT wanted AS w, error: INVALID_TEMP_OBJ_REFERENCE}
  - {sql: DROP TEMPORARY VARIABLE wanted}
  - {query: SELECT * FROM v, error: UNRESOLVED_COLUMN}
  recorded: true

- name: variables_in_changes
  steps:
  - {sql: DECLARE n = 2}
  - {sql: 'CREATE TABLE t USING delta AS SELECT id, n AS k FROM range(5)'}
  - {sql: 'INSERT INTO t VALUES (n * 10, n)'}
  - {sql: DELETE FROM t WHERE id = n}
  - {sql: UPDATE t SET k = n + 1 WHERE id < n}
  - {sql: MERGE INTO t USING (SELECT n + 1 AS id) s ON t.id = s.id AND t.k = n WHEN MATCHED AND t.id > n THEN UPDATE SET k = -n}
  - query: SELECT * FROM t
    expect:
    - [0, 3]
    - [1, 3]
    - [20, 2]
    - [3, -2]
    - [4, 2]
  - {sql: 'INSERT INTO t REPLACE WHERE k = n SELECT 50, n', error: UNRESOLVED_COLUMN}
  - query: SELECT * FROM t
    expect:
    - [0, 3]
    - [1, 3]
    - [20, 2]
    - [3, -2]
    - [4, 2]
  - {sql: ALTER TABLE t ADD CONSTRAINT c CHECK (id < n * 100)}
  recorded: true

- name: identifier_clause
  steps:
  - {sql: DECLARE tab = 't'}
  - {sql: DECLARE col = 's.x'}
  - {sql: CREATE DATABASE IDENTIFIER('d' || 'b')}
  - {sql: 'CREATE TABLE IDENTIFIER(concat(''db.'', tab)) (id INT, s STRUCT<x: INT>) USING delta'}
  - {sql: 'INSERT INTO IDENTIFIER(''db.'' || tab) VALUES (1, struct(2)), (3, struct(4))'}
  - {sql: USE IDENTIFIER(lower('DB'))}
  - {sql: UPDATE IDENTIFIER(tab) SET id = 5 WHERE IDENTIFIER(col) = 4}
  - {sql: ALTER TABLE IDENTIFIER(tab) ADD COLUMN c INT}
  - query: SELECT IDENTIFIER(col), IDENTIFIER('ab' || 's')(-id), IDENTIFIER('t.`id`') FROM IDENTIFIER('db.' || tab)
    expect:
    - [2, 1, 1]
    - [4, 5, 5]
  - query: SELECT IDENTIFIER('max')(IDENTIFIER('id')) AS IDENTIFIER('top') FROM IDENTIFIER('t') AS IDENTIFIER('x')
    expect:
    - [5]
  - query: SELECT IDENTIFIER('s').x FROM IDENTIFIER('db').t
    expect:
    - [2]
    - [4]
  - query: SELECT * FROM IDENTIFIER('ra' || 'nge')(2)
    expect:
    - [0]
    - [1]
  - query: WITH IDENTIFIER('w')(IDENTIFIER('a')) AS (SELECT 1) SELECT a FROM IDENTIFIER('w')
    expect:
    - [1]
  - {query: SELECT 1 AS IDENTIFIER('a.b'), error: IDENTIFIER_TOO_MANY_NAME_PARTS}
  - {query: SELECT * FROM IDENTIFIER('t WHERE false'), error: PARSE_SYNTAX_ERROR}
  - {query: SELECT IDENTIFIER(1), error: NOT_A_CONSTANT_STRING}
  - {query: SELECT IDENTIFIER(NULL), error: NOT_A_CONSTANT_STRING}
  - {query: SELECT IDENTIFIER(CAST(id AS STRING)) FROM t, error: NOT_A_CONSTANT_STRING}
  - {query: SELECT * FROM IDENTIFIER((SELECT 't')), error: NOT_A_CONSTANT_STRING}
  - {query: SELECT * FROM IDENTIFIER(uuid()), error: NOT_A_CONSTANT_STRING}
  - {sql: CREATE VIEW fixed AS SELECT id FROM IDENTIFIER(lower('T'))}
  - query: SELECT * FROM fixed
    expect:
    - [1]
    - [5]
  - {sql: CREATE VIEW varying AS SELECT id FROM IDENTIFIER(tab), error: INVALID_TEMP_OBJ_REFERENCE}
  - {sql: CREATE TABLE u USING delta AS SELECT 9 AS id}
  - {sql: CREATE TEMP VIEW v AS SELECT id FROM IDENTIFIER(tab)}
  - {query: SELECT * FROM v, error: NOT_A_CONSTANT_STRING}
  - {sql: SET VAR tab = 'u'}
  - {query: SELECT * FROM v, error: NOT_A_CONSTANT_STRING}
  - {sql: DROP TABLE IDENTIFIER(tab)}
  - {query: SELECT * FROM u, error: TABLE_OR_VIEW_NOT_FOUND}
  - {sql: USE default}
  recorded: true

- name: execute_immediate
  steps:
  - {sql: 'CREATE TEMP VIEW sales AS SELECT * FROM VALUES (1, ''n'', ''tea'', 10.50, DATE ''2030-01-31''), (2, ''n'', ''jam'', 4.25, DATE ''2030-02-01''), (3, ''s'', ''tea'', NULL, DATE ''2030-02-01''), (4, ''s'', ''tea'', 7.00, DATE ''2030-02-05''), (5, NULL, ''jam'', 4.25, NULL) AS v(id, shop, item, amt, day)'}
  - {sql: 'CREATE TEMP VIEW shops AS SELECT * FROM VALUES (''n'', ''Oslo'', 2), (''s'', ''Rome'', 1), (''w'', NULL, NULL) AS v(shop, city, staff)'}
  - {sql: DECLARE n INT}
  - {sql: DECLARE m STRING}
  - {sql: 'DECLARE q = ''SELECT id FROM sales WHERE id > ? AND item = ?'''}
  - {query: 'EXECUTE IMMEDIATE q USING 1, ''tea''', error: UNBOUND_SQL_PARAMETER}
  - {query: 'EXECUTE IMMEDIATE ''SELECT :a + :b'' USING (1 AS a, 2.5 AS b)', error: UNBOUND_SQL_PARAMETER}
  - {query: 'EXECUTE IMMEDIATE ''SELECT '' || ''?, ?, ?, ?, ?, ?, ?'' USING DATE ''2030-01-01'' + 1, TIMESTAMP ''2030-01-01 01:02:03.5'', array(1, NULL), map(''k'', 1.5D), X''01'', 1.50, 2Y', error: UNBOUND_SQL_PARAMETER}
  - {query: 'EXECUTE IMMEDIATE ''SELECT typeof(?), typeof(?), string(?)'' USING CAST(NULL AS DATE), 3L, INTERVAL ''1 2'' DAY TO HOUR', error: UNBOUND_SQL_PARAMETER}
  - {sql: 'EXECUTE IMMEDIATE ''SELECT max(id), max(item) FROM IDENTIFIER(:t)'' INTO n, m USING ''sales'' AS t', error: NOT_A_CONSTANT_STRING}
  - query: SELECT n, m
    expect:
    - [null, null]
  - {query: 'EXECUTE IMMEDIATE ''SELECT :n, :other'' USING n, m AS other', error: UNBOUND_SQL_PARAMETER}
  - {sql: 'EXECUTE IMMEDIATE ''CREATE TABLE t USING delta AS SELECT ? AS a'' USING ''it''''s''', error: UNBOUND_SQL_PARAMETER}
  - {sql: 'EXECUTE IMMEDIATE ''INSERT INTO t VALUES (?)'' USING m', error: TABLE_OR_VIEW_NOT_FOUND}
  - {query: SELECT * FROM t, error: TABLE_OR_VIEW_NOT_FOUND}
  - {sql: 'EXECUTE IMMEDIATE ''SET VAR n = ?'' USING 8', error: UNBOUND_SQL_PARAMETER}
  - query: SELECT n
    expect:
    - [null]
  - {sql: EXECUTE IMMEDIATE 'SELECT id FROM sales' INTO n, error: ROW_SUBQUERY_TOO_MANY_ROWS}
  - {sql: 'EXECUTE IMMEDIATE ''SELECT 1, 2'' INTO n', error: ASSIGNMENT_ARITY_MISMATCH}
  - {sql: EXECUTE IMMEDIATE 'SELECT 1' INTO nothing, error: UNRESOLVED_COLUMN}
  - {sql: EXECUTE IMMEDIATE 'DROP TABLE t' INTO n, error: TABLE_OR_VIEW_NOT_FOUND}
  - {sql: EXECUTE IMMEDIATE 'EXECUTE IMMEDIATE ''SELECT 1'''}
  - {sql: EXECUTE IMMEDIATE n, error: INVALID_EXPR_TYPE_FOR_QUERY_EXECUTE_IMMEDIATE}
  - {sql: EXECUTE IMMEDIATE CAST(NULL AS STRING), error: NULL_QUERY_STRING_EXECUTE_IMMEDIATE}
  - {sql: 'EXECUTE IMMEDIATE ''SELECT ?, ?'' USING 1', error: UNBOUND_SQL_PARAMETER}
  - {sql: 'EXECUTE IMMEDIATE ''SELECT :a'' USING 1', error: UNBOUND_SQL_PARAMETER}
  - {sql: 'EXECUTE IMMEDIATE ''SELECT :a, ?'' USING 1 AS a, 2', error: UNBOUND_SQL_PARAMETER}
  - {sql: 'EXECUTE IMMEDIATE ''SELECT :a'' USING 1 AS a, 2 AS a', error: EXEC_IMMEDIATE_DUPLICATE_ARGUMENT_ALIASES}
  - {sql: 'EXECUTE IMMEDIATE ''SELECT ?'' USING (SELECT 1)', error: UNSUPPORTED_EXPR_FOR_PARAMETER}
  recorded: true
