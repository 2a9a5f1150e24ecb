- name: pipes
  steps:
  - {sql: 'CREATE TEMP VIEW sales AS SELECT * FROM VALUES (1, ''n'', ''tea'', 10.50, DATE ''2030-01-31''), (2, ''n'', ''jam'', 4.25, DATE ''2030-02-01''), (3, ''s'', ''tea'', NULL, DATE ''2030-02-01''), (4, ''s'', ''tea'', 7.00, DATE ''2030-02-05''), (5, NULL, ''jam'', 4.25, NULL) AS v(id, shop, item, amt, day)'}
  - {sql: 'CREATE TEMP VIEW shops AS SELECT * FROM VALUES (''n'', ''Oslo'', 2), (''s'', ''Rome'', 1), (''w'', NULL, NULL) AS v(shop, city, staff)'}
  - query: FROM sales |> WHERE amt > 5 |> SELECT id, amt * 2 AS twice |> EXTEND twice + id AS total, total + 1 more
    expect:
    - [1, '21.00', '22.00', '23.00']
    - [4, '14.00', '18.00', '19.00']
  - query: TABLE sales |> SET amt = coalesce(amt, 0), id = id + amt |> DROP day, shop
    expect:
    - ['11.00', tea, '7.00']
    - ['11.50', tea, '10.50']
    - ['3.00', tea, '0.00']
    - ['6.25', jam, '4.25']
    - ['9.25', jam, '4.25']
  - {query: 'FROM sales |> AS s |> SET id = -id |> SELECT id, s.id', error: UNRESOLVED_COLUMN}
  - {query: 'FROM sales |> AS s |> DROP item |> SELECT s.id, s.item', error: UNRESOLVED_COLUMN}
  - query: FROM sales |> AGGREGATE sum(amt) total, count(*) GROUP BY upper(shop) AS u, item |> WHERE total > 5
    expect:
    - [N, tea, '10.50', 1]
    - [S, tea, '7.00', 2]
  - query: FROM sales |> AGGREGATE max(id)
    expect:
    - [5]
  - query: FROM sales |> AGGREGATE GROUP BY 3
    expect:
    - [jam]
    - [tea]
  - query: FROM sales |> AS s |> LEFT JOIN shops p ON s.shop = p.shop |> JOIN (SELECT 'tea' AS item) USING (item) |> SELECT s.id, city
    expect:
    - [1, Oslo]
    - [3, Rome]
    - [4, Rome]
  - ordered: FROM sales |> ORDER BY amt DESC, id |> LIMIT 3 OFFSET 1 |> SELECT id
    expect:
    - [4]
    - [2]
    - [5]
  - query: FROM sales |> SELECT shop, item, id |> UNION TABLE shops |> SELECT shop
    expect:
    - [n]
    - [n]
    - [n]
    - [s]
    - [s]
    - [s]
    - [w]
    - [null]
  - query: FROM sales |> SELECT DISTINCT shop |> UNION ALL (SELECT shop FROM shops) |> EXCEPT ALL VALUES ('n') |> INTERSECT SELECT shop FROM shops
    expect:
    - [n]
    - [s]
    - [w]
  - query: FROM sales |> SELECT shop, item, amt |> PIVOT (sum(amt) FOR item IN ('tea', 'jam')) |> UNPIVOT (amt FOR item IN (tea, jam))
    expect:
    - [n, jam, '4.25']
    - [n, tea, '10.50']
    - [s, tea, '7.00']
    - [null, jam, '4.25']
  - query: FROM sales |> TABLESAMPLE (100 PERCENT) |> SELECT id, rank() OVER w AS r WINDOW w AS (ORDER BY amt) |> WHERE r > 1
    expect:
    - [1, 5]
    - [2, 2]
    - [4, 4]
    - [5, 2]
  - query: SELECT id FROM sales WHERE shop IN (FROM shops |> WHERE staff > 1 |> SELECT shop)
    expect:
    - [1]
    - [2]
  - query: SELECT shop, (FROM sales |> WHERE sales.shop = p.shop |> AGGREGATE count(*)) FROM shops p
    expect:
    - [n, 2]
    - [s, 2]
    - [w, 0]
  - query: WITH w AS (FROM sales |> SELECT id) (SELECT * FROM w) |> WHERE id < 3
    expect:
    - [1]
    - [2]
  - query: VALUES (1), (2) AS v(a) |> EXTEND explode(array(a, -a)) AS b |> SELECT * EXCEPT (a)
    expect:
    - [-1]
    - [-2]
    - [1]
    - [2]
  - query: FROM sales SELECT shop, count(*) WHERE id > 1 GROUP BY shop
    expect:
    - [n, 1]
    - [s, 2]
    - [null, 1]
  - {query: FROM sales |> SELECT sum(amt), error: PIPE_OPERATOR_CONTAINS_AGGREGATE_FUNCTION}
  - {query: FROM sales |> EXTEND max(id), error: PIPE_OPERATOR_CONTAINS_AGGREGATE_FUNCTION}
  - {query: FROM sales |> AGGREGATE id GROUP BY shop, error: PIPE_OPERATOR_AGGREGATE_EXPRESSION_CONTAINS_NO_AGGREGATE_FUNCTION}
  - {query: FROM sales |> AGGREGATE count(*) GROUP BY ROLLUP (shop), error: UNSUPPORTED_FEATURE}
  - {query: FROM sales |> SELECT id |> WHERE amt > 1, error: UNRESOLVED_COLUMN}
  - {query: FROM sales |> SELECT id |> ORDER BY amt, error: UNRESOLVED_COLUMN}
  - {query: FROM sales |> WHERE sum(amt) > 1, error: INVALID_WHERE_CONDITION}
  - {query: FROM sales |> SET nothing = 1, error: UNRESOLVED_COLUMN}
  - {query: FROM sales |> DROP nothing, error: UNRESOLVED_COLUMN}
  - {query: FROM sales |> HAVING true, error: PARSE_SYNTAX_ERROR}
  recorded: true

- name: lateral_column_aliases
  steps:
  - {sql: 'CREATE TEMP VIEW sales AS SELECT * FROM VALUES (1, ''n'', ''tea'', 10.50, DATE ''2030-01-31''), (2, ''n'', ''jam'', 4.25, DATE ''2030-02-01''), (3, ''s'', ''tea'', NULL, DATE ''2030-02-01''), (4, ''s'', ''tea'', 7.00, DATE ''2030-02-05''), (5, NULL, ''jam'', 4.25, NULL) AS v(id, shop, item, amt, day)'}
  - {sql: 'CREATE TEMP VIEW shops AS SELECT * FROM VALUES (''n'', ''Oslo'', 2), (''s'', ''Rome'', 1), (''w'', NULL, NULL) AS v(shop, city, staff)'}
  - query: SELECT id + 1 AS a, a * 2 AS b, named_struct('x', b) AS s, s.x + a, id * 10 AS id, id + 1 FROM sales
    expect:
    - - 2
      - 4
      - {x: 4}
      - 6
      - 10
      - 2
    - - 3
      - 6
      - {x: 6}
      - 9
      - 20
      - 3
    - - 4
      - 8
      - {x: 8}
      - 12
      - 30
      - 4
    - - 5
      - 10
      - {x: 10}
      - 15
      - 40
      - 5
    - - 6
      - 12
      - {x: 12}
      - 18
      - 50
      - 6
  - query: SELECT shop, sum(amt) AS total, total / count(*) AS mean, upper(shop) AS u, u || total FROM sales GROUP BY shop
    expect:
    - [n, '14.75', '7.37500000000000000000000', N, N14.75]
    - [s, '7.00', '3.50000000000000000000000', S, S7.00]
    - [null, '4.25', '4.25000000000000000000000', null, null]
  - query: SELECT id, sum(amt) OVER (ORDER BY id) AS running, running - amt AS before FROM sales
    expect:
    - [1, '10.50', '0.00']
    - [2, '14.75', '10.50']
    - [3, '14.75', null]
    - [4, '21.75', '14.75']
    - [5, '26.00', '21.75']
  - {query: 'SELECT id % 2 AS odd, sum(odd) OVER (ORDER BY id) FROM sales', error: UNSUPPORTED_FEATURE}
  - {query: 'SELECT id % 2 AS odd, rank() OVER (PARTITION BY odd ORDER BY id) FROM sales', error: UNSUPPORTED_FEATURE}
  - {query: 'SELECT id % 2 AS odd, sum(odd) FROM sales GROUP BY 1', error: UNSUPPORTED_FEATURE}
  - {query: 'SELECT id % 2 AS odd, odd + 1 AS more, count(*) FROM sales GROUP BY odd, more', error: UNSUPPORTED_FEATURE}
  - {query: 'SELECT array(id, 0) AS l, explode(l) FROM sales WHERE id < 3', error: INTERNAL_ERROR}
  - query: SELECT explode(array(1, 2)) AS x, x + 1
    expect:
    - [1, 2]
    - [2, 3]
  - {query: 'SELECT 1 AS a, 2 AS a, a + 1', error: AMBIGUOUS_LATERAL_COLUMN_ALIAS}
  - {query: 'SELECT id + 1 AS a, (SELECT max(staff) FROM shops WHERE staff < a) FROM sales', error: UNRESOLVED_COLUMN}
  - {query: SELECT id + 1 AS a FROM sales WHERE a > 2, error: UNRESOLVED_COLUMN}
  - {query: 'SELECT a.id, b.id FROM sales a JOIN sales b ON a.id = b.id + 1 ORDER BY id', error: UNRESOLVED_COLUMN}
  - ordered: SELECT id, id FROM sales ORDER BY id
    expect:
    - [1, 1]
    - [2, 2]
    - [3, 3]
    - [4, 4]
    - [5, 5]
  - query: SELECT *, -id AS id FROM sales ORDER BY id
    expect:
    - [1, n, tea, '10.50', '2030-01-31', -1]
    - [2, n, jam, '4.25', '2030-02-01', -2]
    - [3, s, tea, null, '2030-02-01', -3]
    - [4, s, tea, '7.00', '2030-02-05', -4]
    - [5, null, jam, '4.25', null, -5]
  recorded: true

- name: names_without_as_and_stars
  steps:
  - {sql: 'CREATE TEMP VIEW sales AS SELECT * FROM VALUES (1, ''n'', ''tea'', 10.50, DATE ''2030-01-31''), (2, ''n'', ''jam'', 4.25, DATE ''2030-02-01''), (3, ''s'', ''tea'', NULL, DATE ''2030-02-01''), (4, ''s'', ''tea'', 7.00, DATE ''2030-02-05''), (5, NULL, ''jam'', 4.25, NULL) AS v(id, shop, item, amt, day)'}
  - {sql: 'CREATE TEMP VIEW shops AS SELECT * FROM VALUES (''n'', ''Oslo'', 2), (''s'', ''Rome'', 1), (''w'', NULL, NULL) AS v(shop, city, staff)'}
  - query: SELECT struct(id n, item), (id a, shop b), struct(s.*).amt FROM sales s WHERE id = 1
    expect:
    - - {n: 1, item: tea}
      - {a: 1, b: n}
      - '10.50'
  - query: SELECT * EXCEPT (s.a, t.id) FROM (SELECT id, named_struct('a', 1, 'b', item) AS s FROM sales) t
    expect:
    - - {b: jam}
    - - {b: jam}
    - - {b: tea}
    - - {b: tea}
    - - {b: tea}
  - query: SELECT s.* EXCEPT (a) FROM (SELECT named_struct('a', 1, 'b', 2) AS s)
    expect:
    - [2]
  - query: SELECT * EXCEPT (p.shop, day, amt) FROM sales s JOIN shops p ON s.shop = p.shop
    expect:
    - [1, n, tea, Oslo, 2]
    - [2, n, jam, Oslo, 2]
    - [3, s, tea, Rome, 1]
    - [4, s, tea, Rome, 1]
  - query: SELECT struct(* EXCEPT (day, amt)), concat_ws('|', * EXCEPT (day, amt, id)) FROM sales WHERE id = 1
    expect:
    - - {id: 1, shop: n, item: tea}
      - n|tea
  - {query: 'SELECT * EXCEPT (id, id) FROM sales', error: EXCEPT_OVERLAPPING_COLUMNS}
  - {query: SELECT * EXCEPT (id.x) FROM sales, error: INVALID_EXTRACT_BASE_FIELD_TYPE}
  - {query: SELECT * EXCEPT (nothing) FROM sales, error: UNRESOLVED_COLUMN}
  recorded: true

- name: window_definitions
  steps:
  - {sql: 'CREATE TEMP VIEW sales AS SELECT * FROM VALUES (1, ''n'', ''tea'', 10.50, DATE ''2030-01-31''), (2, ''n'', ''jam'', 4.25, DATE ''2030-02-01''), (3, ''s'', ''tea'', NULL, DATE ''2030-02-01''), (4, ''s'', ''tea'', 7.00, DATE ''2030-02-05''), (5, NULL, ''jam'', 4.25, NULL) AS v(id, shop, item, amt, day)'}
  - {sql: 'CREATE TEMP VIEW shops AS SELECT * FROM VALUES (''n'', ''Oslo'', 2), (''s'', ''Rome'', 1), (''w'', NULL, NULL) AS v(shop, city, staff)'}
  - query: SELECT id, sum(id) OVER (w), rank() OVER v, count(*) OVER (DISTRIBUTE BY item SORT BY id), count(*) OVER (CLUSTER BY item) FROM sales WINDOW w AS (ORDER BY id), v AS w
    expect:
    - [1, 1, 1, 1, 3]
    - [2, 3, 2, 1, 2]
    - [3, 6, 3, 2, 3]
    - [4, 10, 4, 3, 3]
    - [5, 15, 5, 2, 2]
  - ordered: SELECT id, sum(id) OVER w FROM sales ORDER BY id DESC WINDOW w AS (ORDER BY id) LIMIT 2
    expect:
    - [5, 15]
    - [4, 10]
  - {query: 'SELECT sum(id) OVER w FROM sales WINDOW w AS (ORDER BY id), w AS ()', error: INVALID_SQL_SYNTAX}
  - {query: SELECT sum(id) OVER (w ORDER BY id) FROM sales WINDOW w AS (PARTITION BY shop), error: PARSE_SYNTAX_ERROR}
  - {query: 'SELECT id, sum(amt) FILTER (WHERE item = ''tea'') OVER (ORDER BY id) FROM sales', error: ANY}
  - {query: 'SELECT id, count(DISTINCT item) OVER (ORDER BY id) FROM sales', error: DISTINCT_WINDOW_FUNCTION_UNSUPPORTED}
  - query: SELECT id, listagg(item) WITHIN GROUP (ORDER BY id DESC) OVER (PARTITION BY shop), percentile_cont(0.5) WITHIN GROUP (ORDER BY id) OVER (PARTITION BY item), median(id) OVER (PARTITION BY item) FROM sales
    expect:
    - [1, jamtea, 3.0, 3.0]
    - [2, jamtea, 3.5, 3.5]
    - [3, teatea, 3.0, 3.0]
    - [4, teatea, 3.0, 3.0]
    - [5, jam, 3.5, 3.5]
  - query: SELECT id, sum(lag(id) OVER (ORDER BY id)) OVER (ORDER BY id) FROM sales
    expect:
    - [1, null]
    - [2, 1]
    - [3, 3]
    - [4, 6]
    - [5, 10]
  recorded: true

- name: ranges_by_fractions
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT n, x, CAST(x AS DOUBLE) AS d, CAST(x AS FLOAT) AS f, CAST(x AS INT) AS i FROM VALUES (1, 0.1), (2, 0.3), (3, 0.8), (4, 2.0), (5, 2.0), (6, 9.9), (7, NULL), (8, -9.9) AS v(n, x)'}
  - query: SELECT n, sum(n) OVER (ORDER BY x RANGE BETWEEN 0.5 PRECEDING AND 0.2 FOLLOWING), sum(n) OVER (ORDER BY x DESC RANGE BETWEEN 0.55 PRECEDING AND CURRENT ROW), count(*) OVER (ORDER BY x RANGE BETWEEN 0.2 FOLLOWING AND 1.2D FOLLOWING) FROM t
    expect:
    - [1, 3, 3, 2]
    - [2, 3, 5, 1]
    - [3, 5, 3, 2]
    - [4, 9, 9, 0]
    - [5, 9, 9, 0]
    - [6, 6, 6, 0]
    - [7, 7, 7, 1]
    - [8, 8, 8, 0]
  - query: SELECT n, sum(n) OVER (ORDER BY d RANGE BETWEEN 0.5 PRECEDING AND 0.2 FOLLOWING), sum(n) OVER (ORDER BY f DESC RANGE BETWEEN 0.5 PRECEDING AND 0.2 FOLLOWING), sum(n) OVER (ORDER BY i RANGE BETWEEN 1.9 PRECEDING AND 2.5 FOLLOWING) FROM t
    expect:
    - [1, 3, 3, 15]
    - [2, 3, 5, 15]
    - [3, 3, 3, 15]
    - [4, 9, 9, 9]
    - [5, 9, 9, 9]
    - [6, 6, 6, 6]
    - [7, 7, 7, 7]
    - [8, 8, 8, 8]
  - {query: 'SELECT n, sum(n) OVER (ORDER BY x RANGE BETWEEN 20 PRECEDING AND CURRENT ROW) FROM t', error: NUMERIC_VALUE_OUT_OF_RANGE}
  - query: SELECT n, sum(n) OVER (ORDER BY i RANGE BETWEEN '2' PRECEDING AND CURRENT ROW) FROM t
    expect:
    - [1, 6]
    - [2, 6]
    - [3, 6]
    - [4, 15]
    - [5, 15]
    - [6, 6]
    - [7, 7]
    - [8, 8]
  - {query: 'SELECT n, sum(n) OVER (ORDER BY x RANGE BETWEEN 0.2 PRECEDING AND 0.5 PRECEDING) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, sum(n) OVER (ORDER BY x ROWS BETWEEN 1.5 PRECEDING AND CURRENT ROW) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, sum(n) OVER (ORDER BY x RANGE BETWEEN n PRECEDING AND CURRENT ROW) FROM t', error: ANY}
  - query: SELECT x, count(*) OVER (ORDER BY x RANGE BETWEEN 1.5 PRECEDING AND 1.5 FOLLOWING) FROM (SELECT double(x) AS x FROM VALUES ('NaN'), ('NaN'), ('Infinity'), ('1'), ('-0.0'), ('-Infinity') AS v(x))
    expect:
    - [-inf, 1]
    - [inf, 1]
    - [nan, 2]
    - [nan, 2]
    - [-0.0, 2]
    - [1.0, 2]
  recorded: true

- name: ranges_of_days_in_a_zone
  steps:
  - set: {spark.sql.session.timeZone: Europe/Oslo}
  - {sql: 'CREATE TEMP VIEW t AS SELECT n, timestamp(s) AS ts FROM VALUES (1, ''2030-03-30 02:30:00''), (2, ''2030-03-30 12:00:00''), (4, ''2030-03-31 03:10:00''), (8, ''2030-03-31 12:00:00''), (16, ''2030-03-31 12:30:00''), (32, ''2030-04-01 02:30:00''), (64, ''2030-04-30 12:00:00''), (128, ''2030-10-26 02:30:00''), (256, ''2030-10-27 02:40:00+02:00''), (512, ''2030-10-27 02:20:00+01:00''), (1024,
      ''2030-10-28 02:30:00''), (2048, NULL) AS v(n, s)'}
  - query: SELECT n, sum(n) OVER (ORDER BY ts RANGE BETWEEN INTERVAL 1 DAY PRECEDING AND CURRENT ROW), sum(n) OVER (ORDER BY ts DESC RANGE BETWEEN INTERVAL 24 HOURS PRECEDING AND CURRENT ROW), sum(n) OVER (ORDER BY ts RANGE BETWEEN INTERVAL 1 MONTH PRECEDING AND INTERVAL 1 MONTH FOLLOWING) FROM t
    expect:
    - [1, 1, 7, 63]
    - [1024, 1024, 1024, 1920]
    - [128, 128, 128, 1920]
    - [16, 28, 48, 127]
    - [2, 3, 14, 127]
    - [2048, 2048, 2048, 2048]
    - [256, 256, 768, 1920]
    - [32, 56, 32, 127]
    - [4, 6, 60, 127]
    - [512, 768, 512, 1920]
    - [64, 64, 64, 126]
    - [8, 14, 56, 127]
  - query: SELECT n, first(n) OVER w, max(n) OVER w, avg(n) OVER w, collect_list(n) OVER w, nth_value(n, 2) OVER w FROM t WINDOW w AS (PARTITION BY n < 100 ORDER BY ts RANGE BETWEEN INTERVAL 25 HOURS PRECEDING AND INTERVAL 1 HOUR PRECEDING)
    expect:
    - - 1
      - null
      - null
      - null
      - []
      - null
    - - 1024
      - 256
      - 512
      - 384.0
      - [256, 512]
      - 512
    - - 128
      - null
      - null
      - null
      - []
      - null
    - - 16
      - 2
      - 4
      - 3.0
      - [2, 4]
      - 4
    - - 2
      - 1
      - 1
      - 1.0
      - [1]
      - null
    - - 2048
      - 2048
      - 2048
      - 2048.0
      - [2048]
      - null
    - - 256
      - 128
      - 128
      - 128.0
      - [128]
      - null
    - - 32
      - 4
      - 16
      - 9.333333333333334
      - [4, 8, 16]
      - 8
    - - 4
      - 1
      - 2
      - 1.5
      - [1, 2]
      - 2
    - - 512
      - 128
      - 128
      - 128.0
      - [128]
      - null
    - - 64
      - null
      - null
      - null
      - []
      - null
    - - 8
      - 2
      - 4
      - 3.0
      - [2, 4]
      - 4
  - query: SELECT n, count(*) OVER (ORDER BY ts RANGE BETWEEN UNBOUNDED PRECEDING AND INTERVAL 1 DAY PRECEDING), count(*) OVER (ORDER BY ts NULLS LAST RANGE BETWEEN INTERVAL 1 DAY FOLLOWING AND UNBOUNDED FOLLOWING) FROM t
    expect:
    - [1, 1, 9]
    - [1024, 11, 1]
    - [128, 8, 4]
    - [16, 3, 6]
    - [2, 1, 9]
    - [2048, 1, 1]
    - [256, 9, 1]
    - [32, 4, 6]
    - [4, 2, 6]
    - [512, 9, 1]
    - [64, 7, 5]
    - [8, 3, 6]
  - {query: 'SELECT n, count(*) OVER (ORDER BY date(ts) RANGE BETWEEN INTERVAL 36 HOURS PRECEDING AND CURRENT ROW) FROM t', error: DATATYPE_MISMATCH}
  - query: SELECT n, count(*) OVER (ORDER BY ts - TIMESTAMP '2030-03-30' RANGE BETWEEN INTERVAL 1 DAY PRECEDING AND CURRENT ROW) FROM t
    expect:
    - [1, 1]
    - [1024, 2]
    - [128, 1]
    - [16, 3]
    - [2, 2]
    - [2048, 1]
    - [256, 2]
    - [32, 4]
    - [4, 2]
    - [512, 2]
    - [64, 1]
    - [8, 3]
  recorded: true

- name: correlated_subqueries_everywhere
  steps:
  - {sql: 'CREATE TEMP VIEW sales AS SELECT * FROM VALUES (1, ''n'', ''tea'', 10.50, DATE ''2030-01-31''), (2, ''n'', ''jam'', 4.25, DATE ''2030-02-01''), (3, ''s'', ''tea'', NULL, DATE ''2030-02-01''), (4, ''s'', ''tea'', 7.00, DATE ''2030-02-05''), (5, NULL, ''jam'', 4.25, NULL) AS v(id, shop, item, amt, day)'}
  - {sql: 'CREATE TEMP VIEW shops AS SELECT * FROM VALUES (''n'', ''Oslo'', 2), (''s'', ''Rome'', 1), (''w'', NULL, NULL) AS v(shop, city, staff)'}
  - query: SELECT p.shop, s.id FROM shops p LEFT JOIN sales s ON p.shop = s.shop AND EXISTS (SELECT 1 FROM sales o WHERE o.amt < s.amt AND o.id > s.id)
    expect:
    - [n, 1]
    - [s, 4]
    - [w, null]
  - query: SELECT p.shop, s.id FROM shops p FULL JOIN sales s ON p.shop = s.shop AND p.staff NOT IN (SELECT id FROM sales o WHERE o.shop >= p.shop)
    expect:
    - [n, null]
    - [s, 3]
    - [s, 4]
    - [w, null]
    - [null, 1]
    - [null, 2]
    - [null, 5]
  - query: SELECT p.shop, s.id FROM shops p RIGHT JOIN sales s ON p.shop = s.shop AND (s.id IN (SELECT staff FROM shops) OR p.city = (SELECT min(city) FROM shops))
    expect:
    - [n, 1]
    - [n, 2]
    - [null, 3]
    - [null, 4]
    - [null, 5]
  - query: SELECT p.shop FROM shops p LEFT ANTI JOIN sales s ON p.shop = s.shop AND (s.id, s.shop) IN (SELECT staff, shop FROM shops)
    expect:
    - [s]
    - [w]
  - {query: 'SELECT p.shop, s.id FROM shops p LEFT JOIN sales s ON s.id = (SELECT max(id) FROM sales o WHERE o.shop = p.shop)', error: UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY}
  - {query: 'SELECT p.shop, s.id FROM shops p LEFT JOIN sales s ON EXISTS (SELECT 1 FROM sales o WHERE o.shop = p.shop AND o.id = s.id)', error: UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY}
  - query: SELECT (SELECT count(*) FROM sales o WHERE o.amt > s.amt) AS r, count(*) FROM sales s GROUP BY (SELECT count(*) FROM sales o WHERE o.amt > s.amt)
    expect:
    - [0, 2]
    - [1, 1]
    - [2, 2]
  - query: SELECT (SELECT count(*) FROM sales o WHERE o.amt > s.amt) AS r, count(*) FROM sales s GROUP BY 1
    expect:
    - [0, 2]
    - [1, 1]
    - [2, 2]
  - {query: SELECT count(*) FROM sales s GROUP BY (SELECT max(city) FROM shops p WHERE p.shop = s.shop), error: UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY}
  - query: SELECT shop IN (SELECT shop FROM shops WHERE staff > 1), count(*) FROM sales GROUP BY shop IN (SELECT shop FROM shops WHERE staff > 1)
    expect:
    - [false, 3]
    - [true, 2]
  - query: SELECT id, rank() OVER (PARTITION BY (SELECT max(staff) FROM shops p WHERE p.shop = s.shop) ORDER BY id), sum((SELECT max(staff) FROM shops p WHERE p.shop = s.shop)) OVER (ORDER BY id) FROM sales s
    expect:
    - [1, 1, 2]
    - [2, 2, 4]
    - [3, 1, 5]
    - [4, 2, 6]
    - [5, 1, 6]
  - {ordered: 'SELECT id FROM sales s ORDER BY (SELECT max(staff) FROM shops p WHERE p.shop = s.shop), id', error: UNRESOLVED_COLUMN}
  - {query: 'SELECT id, x FROM sales s LATERAL VIEW explode((SELECT collect_list(staff) FROM shops p WHERE p.shop = s.shop)) AS x', error: UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY}
  - query: SELECT shop FROM sales s GROUP BY shop HAVING EXISTS (SELECT 1 FROM shops p WHERE p.shop = s.shop AND p.staff < max(s.id) - 1)
    expect:
    - [s]
  - {query: 'SELECT shop, x FROM shops p, LATERAL (VALUES (p.staff), (1)) AS v(x)', error: INVALID_INLINE_TABLE}
  - {query: 'SELECT shop, id FROM shops p, LATERAL range(p.staff)', error: NON_FOLDABLE_ARGUMENT}
  - {query: SELECT shop FROM shops p WHERE EXISTS (SELECT 1 FROM sales s WHERE s.shop = p.shop AND s.id IN (SELECT id FROM sales o WHERE o.amt > p.staff)), error: UNRESOLVED_COLUMN}
  - query: SELECT shop FROM shops p WHERE EXISTS (SELECT 1 FROM sales s WHERE s.shop = p.shop AND s.amt > (SELECT min(amt) FROM sales o WHERE o.item = s.item))
    expect:
    - [n]
  - {query: 'SELECT * FROM VALUES ((SELECT max(id) FROM sales)), (1)', error: UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY}
  - {query: SELECT id FROM sales ORDER BY id LIMIT (SELECT 2), error: INVALID_LIMIT_LIKE_EXPRESSION}
  - {sql: 'CREATE TABLE t USING delta AS SELECT id, amt, 0L AS r FROM sales'}
  - {sql: UPDATE t SET r = (SELECT count(*) FROM sales o WHERE o.amt > t.amt), error: UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY}
  - query: SELECT * FROM t
    expect:
    - [1, '10.50', 0]
    - [2, '4.25', 0]
    - [3, null, 0]
    - [4, '7.00', 0]
    - [5, '4.25', 0]
  - {sql: UPDATE t SET r = (SELECT staff FROM shops WHERE staff = t.id), error: UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY}
  - query: SELECT * FROM t
    expect:
    - [1, '10.50', 0]
    - [2, '4.25', 0]
    - [3, null, 0]
    - [4, '7.00', 0]
    - [5, '4.25', 0]
  - {sql: UPDATE t SET r = CASE WHEN id IN (SELECT staff FROM shops) THEN 1 ELSE 0 END, error: UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY}
  - query: SELECT * FROM t
    expect:
    - [1, '10.50', 0]
    - [2, '4.25', 0]
    - [3, null, 0]
    - [4, '7.00', 0]
    - [5, '4.25', 0]
  - {sql: 'INSERT INTO t VALUES ((SELECT max(id) + 1 FROM sales), 1, 1)', error: UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY}
  - query: SELECT * FROM t
    expect:
    - [1, '10.50', 0]
    - [2, '4.25', 0]
    - [3, null, 0]
    - [4, '7.00', 0]
    - [5, '4.25', 0]
  recorded: true

- name: recursive_queries
  steps:
  - query: WITH RECURSIVE r(n, path) AS (SELECT 1, '1' UNION ALL SELECT n + 1, path || '/' || (n + 1) FROM r WHERE n < 4) SELECT * FROM r
    expect:
    - [1, '1']
    - [2, 1/2]
    - [3, 1/2/3]
    - [4, 1/2/3/4]
  - ordered: WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT * FROM r LIMIT 3
    expect:
    - [1]
    - [2]
    - [3]
  - query: WITH RECURSIVE e(a, b) AS (VALUES (1, 2), (2, 3), (2, 4)), r AS (SELECT 1 AS node, 0 AS depth UNION ALL SELECT b, depth + 1 FROM r JOIN e ON a = node) SELECT * FROM r x JOIN r y USING (depth)
    expect:
    - [0, 1, 1]
    - [1, 2, 2]
    - [2, 3, 3]
    - [2, 3, 4]
    - [2, 4, 3]
    - [2, 4, 4]
  - query: WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT 10 UNION ALL SELECT n + 1 FROM r WHERE n % 10 < 2) SELECT * FROM r
    expect:
    - [10]
    - [11]
    - [12]
    - [1]
    - [2]
  - query: WITH RECURSIVE r(n) AS (WITH one AS (SELECT 1) SELECT * FROM one UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT * FROM r
    expect:
    - [1]
    - [2]
    - [3]
  - query: WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL (SELECT n + 1 FROM r WHERE n < 3 UNION ALL SELECT 7 WHERE false)) SELECT * FROM r
    expect:
    - [1]
    - [2]
    - [3]
  - query: WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT DISTINCT n + x FROM r, VALUES (1), (1) AS v(x) WHERE n < 3) SELECT * FROM r
    expect:
    - [1]
    - [2]
    - [3]
  recorded: true

- name: partitions_and_upkeep
  steps:
  - {sql: 'CREATE TABLE t (a INT, p INT, q STRING) USING parquet PARTITIONED BY (p, q)'}
  - {sql: 'INSERT INTO t VALUES (1, 1, ''a''), (1, 1, ''b c''), (2, 2, NULL), (1, 10, ''a=/'')'}
  - {sql: CREATE TABLE d USING delta PARTITIONED BY (p) AS SELECT * FROM t}
  - {sql: CREATE VIEW v AS SELECT * FROM t}
  - {sql: CREATE TEMP VIEW w AS SELECT * FROM t}
  - ordered: SHOW PARTITIONS t
    expect:
    - [p=1/q=a]
    - [p=1/q=b c]
    - [p=10/q=a%3D%2F]
    - [p=2/q=__HIVE_DEFAULT_PARTITION__]
  - query: SHOW PARTITIONS t PARTITION (P = '01')
    expect:
    - [p=1/q=a]
    - [p=1/q=b c]
  - query: SHOW PARTITIONS t PARTITION (q = NULL)
    expect:
    - [p=2/q=__HIVE_DEFAULT_PARTITION__]
  - query: SHOW PARTITIONS t PARTITION (p = 1, q = 'b c')
    expect:
    - [p=1/q=b c]
  - query: SHOW PARTITIONS t PARTITION (p = 7)
    expect: []
  - {query: SHOW PARTITIONS t PARTITION (a = 1), error: PARTITIONS_NOT_FOUND}
  - {query: SHOW PARTITIONS t PARTITION (p), error: INVALID_SQL_SYNTAX}
  - {query: SHOW PARTITIONS v, error: EXPECT_TABLE_NOT_VIEW}
  - {sql: ANALYZE TABLE t PARTITION (p = 1) COMPUTE STATISTICS NOSCAN}
  - {sql: 'ANALYZE TABLE t PARTITION (p, q) COMPUTE STATISTICS'}
  - {sql: ANALYZE TABLE t PARTITION (p = 7) COMPUTE STATISTICS, error: PARTITIONS_NOT_FOUND}
  - {sql: 'ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS a, nothing', error: COLUMN_NOT_FOUND}
  - {sql: ANALYZE TABLE d COMPUTE STATISTICS, error: NOT_SUPPORTED_COMMAND_FOR_V2_TABLE}
  - {sql: ANALYZE TABLE v COMPUTE STATISTICS, error: UNSUPPORTED_FEATURE}
  - {sql: ANALYZE TABLE w COMPUTE STATISTICS, error: EXPECT_PERMANENT_VIEW_NOT_TEMP}
  - {sql: ANALYZE TABLE w COMPUTE STATISTICS FOR ALL COLUMNS, error: UNSUPPORTED_FEATURE}
  - {sql: ANALYZE TABLES COMPUTE STATISTICS NOSCAN}
  - {sql: ANALYZE TABLES IN nowhere COMPUTE STATISTICS, error: SCHEMA_NOT_FOUND}
  - {sql: MSCK REPAIR TABLE t SYNC PARTITIONS}
  - {sql: MSCK REPAIR TABLE d, error: NOT_SUPPORTED_COMMAND_FOR_V2_TABLE}
  - {sql: MSCK REPAIR TABLE w, error: EXPECT_TABLE_NOT_VIEW}
  - {sql: REFRESH TABLE w}
  - {sql: REFRESH TABLE nothing, error: TABLE_OR_VIEW_NOT_FOUND}
  - {sql: 'REFRESH ''{dir}'''}
  - {sql: REFRESH FUNCTION nothing, error: UNRESOLVED_ROUTINE}
  - {sql: CACHE LAZY TABLE d OPTIONS ('storageLevel' 'DISK_ONLY')}
  - {sql: CACHE TABLE c AS SELECT max(a) AS m FROM t}
  - query: SELECT * FROM c
    expect:
    - [2]
  - {sql: UNCACHE TABLE IF EXISTS nothing}
  - {sql: UNCACHE TABLE nothing, error: TABLE_OR_VIEW_NOT_FOUND}
  - {sql: CLEAR CACHE}
  recorded: true

- name: describing
  steps:
  - {sql: 'CREATE DATABASE db COMMENT ''about'' WITH DBPROPERTIES (a = 1, b = ''x'')'}
  - {sql: DESCRIBE DATABASE EXTENDED db}
  - {sql: DESCRIBE DATABASE nowhere, error: SCHEMA_NOT_FOUND}
  - ordered: DESCRIBE QUERY SELECT 1 AS a, array(1.5), named_struct('x', NULL) AS s
    expect:
    - [a, int, null]
    - [array(1.5), 'array<decimal(2,1)>', null]
    - [s, 'struct<x:void>', null]
  - ordered: DESCRIBE WITH w AS (SELECT 1L AS n) SELECT n + 0.5 FROM w
    expect:
    - [(n + 0.5), 'decimal(22,1)', null]
  - ordered: DESCRIBE FROM range(1) SELECT id
    expect:
    - [id, bigint, null]
  - ordered: SHOW FUNCTIONS LIKE 'a*cos*|input_file*'
    expect:
    - [acos]
    - [acosh]
    - [input_file_block_length]
    - [input_file_block_start]
    - [input_file_name]
  - query: SHOW SYSTEM FUNCTIONS LIKE abs
    expect:
    - [abs]
  - query: SHOW USER FUNCTIONS LIKE 'abs'
    expect: []
  - {query: SHOW FUNCTIONS IN nowhere, error: SCHEMA_NOT_FOUND}
  - {sql: DESCRIBE FUNCTION ABS}
  - {sql: DESC FUNCTION EXTENDED 'concat'}
  - {sql: DESCRIBE FUNCTION +}
  recorded: true
