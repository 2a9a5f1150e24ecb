- name: everyday_queries
  steps:
  - {sql: 'CREATE TEMP VIEW sales AS SELECT * FROM VALUES (1, ''n'', ''tea'', 10.50, DATE ''2030-01-31''), (2, ''n'', ''jam'', 4.25, DATE ''2030-02-01''), (3, ''s'', ''tea'', NULL, DATE ''2030-02-01''), (4, ''s'', ''tea'', 7.00, DATE ''2030-02-05''), (5, NULL, ''jam'', 4.25, NULL) AS v(id, shop, item, amt, day)'}
  - {sql: 'CREATE TEMP VIEW shops AS SELECT * FROM VALUES (''n'', ''Oslo'', 2), (''s'', ''Rome'', 1), (''w'', NULL, NULL) AS v(shop, city, staff)'}
  - query: SELECT * EXCEPT (rn) FROM (SELECT *, row_number() OVER (PARTITION BY item ORDER BY day DESC NULLS LAST, id) rn FROM sales) WHERE rn = 1
    expect:
    - [2, n, jam, '4.25', '2030-02-01']
    - [4, s, tea, '7.00', '2030-02-05']
  - query: SELECT shop, sum(CASE WHEN item = 'tea' THEN amt END) tea, count(DISTINCT item, day), count_if(amt > 5), round(100.0 * count(amt) / count(*), 1) FROM sales GROUP BY ALL ORDER BY ALL
    expect:
    - [n, '10.50', 2, 1, '100.0']
    - [s, '7.00', 2, 1, '50.0']
    - [null, null, 0, 0, '100.0']
  - query: SELECT s.shop, coalesce(p.city, 'unknown') city, sum(amt) FROM sales s LEFT JOIN shops p USING (shop) GROUP BY 1, city
    expect:
    - [n, Oslo, '14.75']
    - [s, Rome, '7.00']
    - [null, unknown, '4.25']
  - query: SELECT id, day, lead(day, 1, DATE '9999-12-31') OVER (PARTITION BY item ORDER BY day) - 1 AS valid_to FROM sales
    expect:
    - [1, '2030-01-31', '2030-01-31']
    - [2, '2030-02-01', '9999-12-30']
    - [3, '2030-02-01', '2030-02-04']
    - [4, '2030-02-05', '9999-12-30']
    - [5, null, '2030-01-31']
  - query: SELECT id, sum(gap) OVER (ORDER BY day, id) FROM (SELECT *, IF(datediff(day, lag(day) OVER (ORDER BY day, id)) <= 1, 0, 1) gap FROM sales)
    expect:
    - [1, 2]
    - [2, 2]
    - [3, 2]
    - [4, 3]
    - [5, 1]
  - query: SELECT d, count(s.id) FROM (SELECT explode(sequence(min(day), max(day), INTERVAL 2 DAYS)) d FROM sales) LEFT JOIN sales s ON s.day = d GROUP BY d
    expect:
    - ['2030-01-31', 1]
    - ['2030-02-02', 0]
    - ['2030-02-04', 0]
  - query: SELECT id, md5(concat_ws('||', coalesce(shop, ''), item, CAST(amt AS STRING))), sha2(to_json(struct(*)), 256) FROM sales WHERE id < 3
    expect:
    - [1, 254c3b12feecb80941f5b894a1e7adaf, 878ccea0183f4ab28f89500bae7ffaa2f2e8824116236f93332baae2b1e745b6]
    - [2, 43a894bc0de18d517e8c2e424da37421, 5485ee1e3826b512e8a587c67345c58031f3e32f52fdd2cb4929f37828e2fadf]
  - query: SELECT item, map_from_entries(sort_array(collect_list(struct(string(id), amt))))['2'], array_join(array_sort(collect_set(shop)), ',') FROM sales GROUP BY item
    expect:
    - [jam, '4.25', n]
    - [tea, null, 'n,s']
  - query: SELECT coalesce(a.id, b.id), CASE WHEN a.id IS NULL THEN 'new' WHEN b.id IS NULL THEN 'gone' WHEN NOT a.amt <=> b.amt THEN 'changed' END FROM sales a FULL OUTER JOIN (SELECT id + 1 id, amt FROM sales) b ON a.id = b.id
    expect:
    - [1, gone]
    - [2, changed]
    - [3, changed]
    - [4, changed]
    - [5, changed]
    - [6, new]
  - query: SELECT date_trunc('MONTH', day) m, item, sum(amt), grouping_id() g FROM sales GROUP BY ROLLUP (m, item) HAVING g < 3 ORDER BY grouping(item), m
    expect:
    - ['2030-01-01T00:00:00Z', tea, '10.50', 0]
    - ['2030-01-01T00:00:00Z', null, '10.50', 1]
    - ['2030-02-01T00:00:00Z', jam, '4.25', 0]
    - ['2030-02-01T00:00:00Z', tea, '7.00', 0]
    - ['2030-02-01T00:00:00Z', null, '11.25', 1]
    - [null, jam, '4.25', 0]
    - [null, null, '4.25', 1]
  - {query: 'SELECT id FROM sales WHERE (shop, item) IN ((''n'', ''tea''), (''s'', ''jam'')) OR (id, amt) > (4, 1)', error: DATATYPE_MISMATCH}
  - query: SELECT id FROM sales WHERE (shop, item) = ('n', 'tea') OR day BETWEEN '2030-02-02' AND '2030-03-01' OR id NOT IN (1, 2, 3, NULL)
    expect:
    - [1]
    - [4]
  - query: SELECT item, max_by(id, amt), max(struct(day, id)).id, any_value(item), first(shop IGNORE NULLS) IS NULL FROM sales WHERE id != 5 GROUP BY item
    expect:
    - [jam, 2, 2, jam, false]
    - [tea, 1, 4, tea, false]
  - {query: 'SELECT shop, count(*) c FROM sales GROUP BY shop HAVING c > (SELECT avg(staff) FROM shops) AND max(amt) > 8 ORDER BY sum(amt) DESC', error: UNRESOLVED_COLUMN}
  - {query: 'SELECT DISTINCT upper(item), count(*) OVER (PARTITION BY item) FROM sales ORDER BY upper(item)', error: UNRESOLVED_COLUMN}
  - query: SELECT DISTINCT s.item FROM sales s ORDER BY s.item DESC
    expect:
    - [jam]
    - [tea]
  - query: SELECT DISTINCT item FROM sales ORDER BY length(item), item
    expect:
    - [jam]
    - [tea]
  - query: SELECT 'all' AS shop, count(*) FROM sales UNION ALL SELECT shop, count(*) FROM sales GROUP BY shop UNION SELECT NULL, NULL ORDER BY 2 DESC, shop LIMIT 3
    expect:
    - [all, 5]
    - [n, 2]
    - [s, 2]
  - query: SELECT /*+ BROADCAST(p), MERGE(s) */ count(*) FROM sales s, shops p WHERE s.shop = p.shop
    expect:
    - [4]
  - query: SELECT * FROM sales NATURAL LEFT JOIN shops WHERE city IS DISTINCT FROM 'Oslo'
    expect:
    - [s, 3, tea, null, '2030-02-01', Rome, 1]
    - [s, 4, tea, '7.00', '2030-02-05', Rome, 1]
    - [null, 5, jam, '4.25', null, null, null]
  - query: SELECT s.id, p.* FROM sales s ANTI JOIN shops q ON s.shop = q.shop CROSS JOIN shops p
    expect:
    - [5, n, Oslo, 2]
    - [5, s, Rome, 1]
    - [5, w, null, null]
  - query: SELECT id, amt::INT, try_cast(item AS INT), `day` + INTERVAL '1' MONTH, day - INTERVAL 1 DAY, year(day) * 100 + month(day), extract(dow FROM day), interval 1 day * id + day FROM sales
    expect:
    - [1, 10, null, '2030-02-28', '2030-01-30', 203001, 5, '2030-02-01T00:00:00Z']
    - [2, 4, null, '2030-03-01', '2030-01-31', 203002, 6, '2030-02-03T00:00:00Z']
    - [3, null, null, '2030-03-01', '2030-01-31', 203002, 6, '2030-02-04T00:00:00Z']
    - [4, 7, null, '2030-03-05', '2030-02-04', 203002, 3, '2030-02-09T00:00:00Z']
    - [5, 4, null, null, null, null, null, null]
  - query: SELECT t.id, pos, part FROM sales t LATERAL VIEW OUTER posexplode(split(shop || ',' || item, ',')) x AS pos, part WHERE pos IS NULL OR pos > 0
    expect:
    - [1, 1, tea]
    - [2, 1, jam]
    - [3, 1, tea]
    - [4, 1, tea]
    - [5, null, null]
  - query: 'SELECT id, j.* FROM (SELECT id, from_json(concat(''{"a":'', id, '',"b":{"c":"'', item, ''"}}''), ''a INT, b STRUCT<c: STRING>'') j FROM sales) WHERE j.b.c = ''jam'''
    expect:
    - - 2
      - 2
      - {c: jam}
    - - 5
      - 5
      - {c: jam}
  - query: 'SELECT v:a::INT, v:b[0]::STRING FROM (SELECT parse_json(''{"a": 1, "b": ["x"]}'') v)'
    expect:
    - [1, x]
  - query: WITH a AS (SELECT * FROM sales), b AS (WITH a AS (SELECT id FROM a WHERE id > 3) SELECT * FROM a) SELECT (SELECT count(*) FROM a), (SELECT count(*) FROM b)
    expect:
    - [5, 2]
  - query: WITH r AS (SELECT id, uuid() u FROM sales) SELECT count(*) FROM r a JOIN r b USING (u)
    expect:
    - [5]
  - {query: 'WITH a AS (SELECT 1), a AS (SELECT 2) SELECT * FROM a', error: DUPLICATED_CTE_NAMES}
  - {query: WITH unused AS (SELECT nothing FROM sales) SELECT 1, error: UNRESOLVED_COLUMN}
  - query: SELECT item, percentile_approx(amt, array(0.5, 0.9)), stddev(id), sum(amt) / sum(sum(amt)) OVER (), rank() OVER (ORDER BY count(*) DESC) FROM sales GROUP BY item
    expect:
    - - jam
      - ['4.25', '4.25']
      - 2.1213203435596424
      - '0.326923076923076923076923'
      - 2
    - - tea
      - ['7.00', '10.50']
      - 1.5275252316519468
      - '0.673076923076923076923077'
      - 1
  - query: SELECT count(*), sum(amt), max(day) FROM sales WHERE 1 = 0
    expect:
    - [0, null, null]
  - query: SELECT 1 FROM sales HAVING count(*) > 1
    expect:
    - [1]
  - {query: SELECT item FROM sales GROUP BY item ORDER BY max(id) OVER (), error: UNSUPPORTED_EXPR_FOR_WINDOW}
  - {query: 'SELECT item, id FROM sales GROUP BY item', error: MISSING_AGGREGATION}
  - {query: SELECT id FROM sales WHERE row_number() OVER (ORDER BY id) = 1, error: ANY}
  - {query: SELECT item FROM sales GROUP BY item HAVING rank() OVER (ORDER BY item) = 1, error: ANY}
  - {query: SELECT id FROM sales QUALIFY row_number() OVER (ORDER BY id) = 1, error: PARSE_SYNTAX_ERROR}
  - {query: SELECT id FROM sales WHERE amt > ALL (SELECT 1), error: PARSE_SYNTAX_ERROR}
  - query: SELECT CASE shop WHEN 'n' THEN 1 WHEN NULL THEN 2 ELSE 'x' END FROM sales WHERE id = 1
    expect:
    - [1]
  - {query: 'SELECT id, item LIKE ANY (''t%'', ''%x''), item NOT ILIKE ''J_M'', item RLIKE ''^t'', shop IS NOT NULL IS TRUE FROM sales', error: PARSE_SYNTAX_ERROR}
  - query: SELECT a.* FROM (SELECT 1 x, 2 x) a
    expect:
    - [1, 2]
  - query: SELECT sum(amt) AS amt, item FROM sales GROUP BY item HAVING sum(amt) > 9 ORDER BY amt
    expect:
    - ['17.50', tea]
  - query: SELECT item, sum(amt) AS amt FROM sales GROUP BY item HAVING amt > 9
    expect:
    - [tea, '17.50']
  - query: SELECT upper(item) AS item, count(*) FROM sales GROUP BY item ORDER BY item
    expect:
    - [JAM, 2]
    - [TEA, 3]
  - query: SELECT substr(item, 1, 1) k, count(*) FROM sales GROUP BY substr(item, 1, 1) HAVING substr(item, 1, 1) = 't' ORDER BY k
    expect:
    - [t, 3]
  - query: SELECT id + 1 + staff FROM sales JOIN shops USING (shop) GROUP BY id + 1, staff
    expect:
    - [4]
    - [5]
    - [5]
    - [6]
  - query: SELECT 1 + id, count(*) FROM sales GROUP BY id + 1
    expect:
    - [2, 1]
    - [3, 1]
    - [4, 1]
    - [5, 1]
    - [6, 1]
  - query: SELECT s.a, count(*) FROM (SELECT named_struct('a', item) s FROM sales) GROUP BY s
    expect:
    - [jam, 2]
    - [tea, 3]
  - query: SELECT shop, collect_list(id) FROM (SELECT * FROM sales WHERE id < 3 ORDER BY id DESC) GROUP BY shop
    expect:
    - - n
      - [2, 1]
  - query: SELECT * FROM (SELECT shop, item, amt, id FROM sales) PIVOT (sum(amt) s, count(id) c FOR (shop, item) IN (('n', 'tea') AS nt, ('s', 'tea') AS st))
    expect:
    - ['10.50', 1, '7.00', 2]
  - query: SELECT * FROM (SELECT id, shop, item FROM sales) UNPIVOT INCLUDE NULLS (v FOR k IN (shop AS `the shop`, item)) WHERE id = 5
    expect:
    - [5, item, jam]
    - [5, the shop, null]
  - query: SELECT inline(array(struct(1 a, 'x' b), struct(2 a, 'y' b))), id FROM sales WHERE id = 1
    expect:
    - [1, x, 1]
    - [2, y, 1]
  - query: SELECT explode(array(1, 2)) a, explode(array(3, 4)) b
    expect:
    - [1, 3]
    - [1, 4]
    - [2, 3]
    - [2, 4]
  - query: SELECT DISTINCT explode(array(item, shop)) x FROM sales ORDER BY x
    expect:
    - [jam]
    - [n]
    - [s]
    - [tea]
    - [null]
  - query: SELECT item, explode(collect_set(shop)) s FROM sales GROUP BY item ORDER BY item, s
    expect:
    - [jam, n]
    - [tea, n]
    - [tea, s]
  - query: SELECT explode(array(id, id)) x, count(*) OVER () FROM sales WHERE id < 3
    expect:
    - [1, 4]
    - [1, 4]
    - [2, 4]
    - [2, 4]
  - query: SELECT * FROM explode(map('a', 1)) JOIN posexplode(array(1)) ON value = col
    expect:
    - [a, 1, 0, 1]
  - query: SELECT * FROM ((SELECT id FROM sales ORDER BY id LIMIT 1) UNION ALL (SELECT id FROM sales ORDER BY id DESC LIMIT 1)) u(n)
    expect:
    - [1]
    - [5]
  - query: SELECT * FROM (sales s JOIN shops p ON s.shop = p.shop) WHERE p.staff = 1
    expect:
    - [3, s, tea, null, '2030-02-01', s, Rome, 1]
    - [4, s, tea, '7.00', '2030-02-05', s, Rome, 1]
  - {query: 'SELECT a.id, b.id, c.city FROM sales a LEFT JOIN sales b JOIN shops c ON b.shop = c.shop ON a.id = b.id + 3', error: PARSE_SYNTAX_ERROR}
  - query: SELECT a.id, c.city FROM sales a, shops b JOIN shops c ON a.shop = c.shop AND b.shop = c.shop
    expect:
    - [1, Oslo]
    - [2, Oslo]
    - [3, Rome]
    - [4, Rome]
  - query: SELECT a.id, c.city FROM sales a, shops b RIGHT JOIN shops c ON b.staff = c.staff + 1 WHERE a.id IS NULL OR a.id = 1
    expect:
    - [1, Rome]
    - [null, Oslo]
    - [null, null]
  - query: SELECT id FROM sales MINUS SELECT staff FROM shops INTERSECT SELECT 1
    expect:
    - [2]
    - [3]
    - [4]
    - [5]
  - query: SELECT window.start, count(*) FROM sales GROUP BY window(timestamp(day), '7 days')
    expect:
    - ['2030-01-31T00:00:00Z', 4]
  - query: SELECT current_date = current_date(), date '2030-01-01' - day, 1e2, .5, 10 div 3, 10 % 3, -id, 'a' 'b', "c", !true FROM sales WHERE id = 1
    expect:
    - [true, '-30 days, 0:00:00', 100.0, '0.5', 3, 1, -1, ab, c, false]
  - query: SELECT id `order`, item AS `select`, amt value, day date, shop user FROM sales AS table WHERE table.id = 1
    expect:
    - [1, tea, '10.50', '2030-01-31', n]
  - {query: SELECT `(id|item)` FROM sales, error: UNRESOLVED_COLUMN}
  - {query: 'SELECT count(*) FILTER (WHERE amt > 5), count(DISTINCT item) FILTER (WHERE id > 3), count(s.*) FROM sales s', error: ANY}
  - query: SELECT count(DISTINCT *), count(1, NULL), count(shop, day) FROM sales
    expect:
    - [3, 0, 4]
  - query: SELECT id, array(shop, item)[0], filter(array(id, staff), x -> x > id - 1), exists(array(1), x -> x = staff) FROM sales JOIN shops USING (shop)
    expect:
    - - 1
      - n
      - [1, 2]
      - false
    - - 2
      - n
      - [2, 2]
      - false
    - - 3
      - s
      - [3]
      - true
    - - 4
      - s
      - [4]
      - true
  - query: SELECT id, (SELECT city FROM shops p WHERE p.shop = s.shop LIMIT 1), (SELECT id FROM sales o WHERE o.day < s.day ORDER BY day DESC, id LIMIT 1) FROM sales s
    expect:
    - [1, Oslo, null]
    - [2, Oslo, 1]
    - [3, Rome, 1]
    - [4, Rome, 2]
    - [5, null, null]
  - query: SELECT s.id, l.* FROM sales s LEFT JOIN LATERAL (SELECT amt * 2 AS twice, count(*) OVER () n FROM shops WHERE shop = s.shop) l ON true
    expect:
    - [1, '21.00', 1]
    - [2, '8.50', 1]
    - [3, null, 1]
    - [4, '14.00', 1]
    - [5, null, null]
  - {query: 'SELECT sum(id) FROM sales GROUP BY GROUPING SETS ((shop), ()), item WITH ROLLUP', error: PARSE_SYNTAX_ERROR}
  - query: SELECT id FROM sales TABLESAMPLE (2 ROWS) s WHERE false
    expect: []
  - query: SELECT id FROM sales ORDER BY id LIMIT 1 + 1 OFFSET 1
    expect:
    - [2]
    - [3]
  - {query: SELECT id FROM sales ORDER BY id LIMIT -1, error: INVALID_LIMIT_LIKE_EXPRESSION}
  - query: SELECT id FROM sales WHERE 'true' AND id < 2
    expect:
    - [1]
  - {query: SELECT id FROM sales WHERE NULL, error: DATATYPE_MISMATCH}
  - {query: SELECT id FROM sales a JOIN shops b ON NULL, error: JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE}
  - query: SELECT max(id) FROM sales GROUP BY ALL HAVING true
    expect:
    - [5]
  - {query: 'SELECT item, id + max(id) FROM sales GROUP BY ALL', error: MISSING_AGGREGATION}
  - query: SELECT 1, 'x', count(*) FROM sales WHERE false GROUP BY ALL
    expect: []
  - query: SELECT id, sum(amt) OVER (PARTITION BY item ORDER BY id ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING), avg(amt) OVER (ORDER BY unix_date(day) RANGE BETWEEN 3 PRECEDING AND 1 PRECEDING), last_value(shop) IGNORE NULLS OVER (ORDER BY id) FROM sales
    expect:
    - [1, '7.00', null, n]
    - [2, '4.25', '10.500000', n]
    - [3, '7.00', '10.500000', s]
    - [4, null, null, s]
    - [5, null, '4.250000', s]
  - {query: 'SELECT id FROM sales ORDER BY row_number() OVER (ORDER BY amt DESC, id) LIMIT 2', error: UNSUPPORTED_EXPR_FOR_OPERATOR}
  - query: SELECT timestampdiff(DAY, day, TIMESTAMP '2030-03-01'), dateadd(MONTH, 1, day), trim(BOTH 't' FROM item), substring(item FROM 2), position('a' IN item), left(item, 1), CAST(amt AS DECIMAL) FROM sales WHERE id = 1
    expect:
    - [29, '2030-02-28T00:00:00Z', ea, ea, 3, t, '11']
  - {query: SELECT spark_catalog.default.abs(1), error: UNRESOLVED_ROUTINE}
  - query: SELECT id, shop FROM sales DISTRIBUTE BY shop SORT BY id
    expect:
    - [1, n]
    - [2, n]
    - [3, s]
    - [4, s]
    - [5, null]
  - {query: 'SELECT id, FROM sales', error: TRAILING_COMMA_IN_SELECT}
  - query: SELECT a.id FROM sales a JOIN sales b USING (id, shop) JOIN sales c USING (id) WHERE b.shop = 'n' AND c.id = a.id
    expect:
    - [1]
    - [2]
  - query: SELECT id, a.id, b.id FROM (SELECT 1 id) a FULL JOIN (SELECT 2L id) b USING (id)
    expect:
    - [1, 1, null]
    - [2, null, 2]
  - query: SELECT named_struct('a', 1) = named_struct('b', 1), array(1, 2) < array(1, 3), struct(1, NULL) IN (struct(1, NULL))
    expect:
    - [true, true, true]
  recorded: true

- name: everyday_writes
  steps:
  - {sql: 'CREATE TEMP VIEW sales AS SELECT * FROM VALUES (1, ''n'', ''tea'', 10.50, DATE ''2030-01-31''), (2, ''n'', ''jam'', 4.25, DATE ''2030-02-01''), (3, ''s'', ''tea'', NULL, DATE ''2030-02-01''), (4, ''s'', ''tea'', 7.00, DATE ''2030-02-05''), (5, NULL, ''jam'', 4.25, NULL) AS v(id, shop, item, amt, day)'}
  - {sql: 'CREATE TEMP VIEW shops AS SELECT * FROM VALUES (''n'', ''Oslo'', 2), (''s'', ''Rome'', 1), (''w'', NULL, NULL) AS v(shop, city, staff)'}
  - {sql: 'CREATE TABLE t (id INT, item STRING, amt DECIMAL(6, 2)) USING delta'}
  - {sql: 'WITH s AS (SELECT id, item, amt FROM sales) INSERT INTO t TABLE s'}
  - {sql: 'INSERT INTO t FROM sales |> WHERE id = 1 |> SELECT id + 10, item, amt'}
  - {sql: 'FROM sales INSERT INTO t SELECT id + 20, item, amt WHERE id = 2'}
  - {sql: INSERT INTO t (id) (SELECT 30) UNION ALL (SELECT 31)}
  - {sql: WITH gone AS (SELECT 1) DELETE FROM t WHERE id = 31}
  - {sql: WITH rate AS (SELECT 2 r) UPDATE t SET amt = amt * (SELECT r FROM rate) WHERE id = 11}
  - {sql: CREATE TABLE u USING delta AS FROM sales |> AGGREGATE count(*) n GROUP BY item}
  - {sql: MERGE INTO t USING (FROM u |> WHERE n = 2) u ON t.item = u.item WHEN MATCHED THEN UPDATE SET amt = n}
  - query: SELECT * FROM t
    expect:
    - [1, tea, '10.50']
    - [11, tea, '21.00']
    - [2, jam, '2.00']
    - [22, jam, '2.00']
    - [3, tea, null]
    - [30, null, null]
    - [4, tea, '7.00']
    - [5, jam, '2.00']
  recorded: true

- name: every_aggregate_over_a_moving_frame
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (1, 3, 1.5D, ''b'', true, 2.50), (2, NULL, NULL, NULL, NULL, NULL), (3, 6, 4D, ''a'', false, 1.25), (4, 3, 0.5D, ''c'', true, 7.00), (5, 12, 8D, ''a'', true, 0.25) AS v(n, i, d, s, b, m)'}
  - query: SELECT n, any(b) OVER w, every(b) OVER w, any_value(s, true) OVER w, first(s) OVER w, last(s, true) OVER w, count(i) OVER w, count(i, s) OVER w, count_if(b) OVER w, bit_and(i) OVER w, bit_or(i) OVER w, bit_xor(i) OVER w, approx_count_distinct(s) OVER w FROM t WINDOW w AS (ORDER BY n ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING)
    expect:
    - [1, null, null, null, null, null, 0, 0, 0, null, null, null, 0]
    - [2, true, true, b, b, b, 1, 1, 1, 3, 3, 3, 1]
    - [3, true, true, b, b, b, 1, 1, 1, 3, 3, 3, 1]
    - [4, false, false, a, null, a, 1, 1, 0, 6, 6, 6, 1]
    - [5, true, false, a, a, c, 2, 2, 1, 2, 7, 5, 2]
  - query: SELECT n, sum(i) OVER w, sum(m) OVER w, try_sum(i) OVER w, avg(i) OVER w, avg(m) OVER w, try_avg(d) OVER w, min(s) OVER w, max(b) OVER w, min(array(i)) OVER w, max_by(s, d) OVER w, min_by(s, d) OVER w, mode(i, true) OVER w, string(sum(make_dt_interval(i)) OVER w) FROM t WINDOW w AS (ORDER BY n RANGE BETWEEN 1 FOLLOWING AND 2 FOLLOWING)
    expect:
    - - 1
      - 6
      - '1.25'
      - 6
      - 6.0
      - '1.250000'
      - 4.0
      - a
      - false
      - [null]
      - a
      - a
      - 6
      - INTERVAL '6 00:00:00' DAY TO SECOND
    - - 2
      - 9
      - '8.25'
      - 9
      - 4.5
      - '4.125000'
      - 2.25
      - a
      - true
      - [3]
      - a
      - c
      - 3
      - INTERVAL '9 00:00:00' DAY TO SECOND
    - - 3
      - 15
      - '7.25'
      - 15
      - 7.5
      - '3.625000'
      - 4.25
      - a
      - true
      - [3]
      - a
      - c
      - 3
      - INTERVAL '15 00:00:00' DAY TO SECOND
    - - 4
      - 12
      - '0.25'
      - 12
      - 12.0
      - '0.250000'
      - 8.0
      - a
      - true
      - [12]
      - a
      - a
      - 12
      - INTERVAL '12 00:00:00' DAY TO SECOND
    - [5, null, null, null, null, null, null, null, null, null, null, null, null, null]
  - query: SELECT n, collect_list(s) OVER w, sort_array(collect_set(i) OVER w), listagg(s, '-') OVER w, percentile(i, 0.5) OVER w, percentile_approx(d, 0.5) OVER w, size(histogram_numeric(i, 2) OVER w), hex(substr(bitmap_construct_agg(i) OVER w, 1, 2)) FROM t WINDOW w AS (ORDER BY n ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING)
    expect:
    - - 1
      - [b]
      - [3]
      - b
      - 3.0
      - 1.5
      - 1
      - 0800
    - - 2
      - [b, a]
      - [3, 6]
      - b-a
      - 4.5
      - 1.5
      - 2
      - '4800'
    - - 3
      - [a, c]
      - [3, 6]
      - a-c
      - 4.5
      - 0.5
      - 2
      - '4800'
    - - 4
      - [a, c, a]
      - [3, 6, 12]
      - a-c-a
      - 6.0
      - 4.0
      - 2
      - '4810'
    - - 5
      - [c, a]
      - [3, 12]
      - c-a
      - 7.5
      - 0.5
      - 2
      - 0810
  - query: SELECT n, round(stddev(d) OVER w, 6), round(var_pop(i) OVER w, 6), round(skewness(d) OVER w, 6), round(kurtosis(d) OVER w, 6), round(covar_samp(i, d) OVER w, 6), regr_count(i, d) OVER w, round(regr_avgx(i, d) OVER w, 6), round(regr_slope(i, d) OVER w, 6), round(regr_sxy(i, d) OVER w, 6) FROM t WINDOW w AS (ORDER BY n ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)
    expect:
    - [1, 3.341656, 13.5, 0.58021, -1.19247, 14.0, 4, 3.5, 1.253731, 42.0]
    - [2, 3.752777, 14.0, 0.081428, -1.5, 17.0, 3, 4.166667, 1.207101, 34.0]
    - [3, 3.752777, 14.0, 0.081428, -1.5, 17.0, 3, 4.166667, 1.207101, 34.0]
    - [4, 5.303301, 20.25, 0.0, -2.0, 33.75, 2, 4.25, 1.2, 33.75]
    - [5, null, 0.0, null, null, null, 1, 8.0, null, 0.0]
  - {query: 'SELECT n, median(i) OVER (ORDER BY n ROWS 1 PRECEDING) FROM t', error: INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC}
  - {query: 'SELECT n, percentile_cont(0.5) WITHIN GROUP (ORDER BY i) OVER (ORDER BY n) FROM t', error: INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC}
  - query: SELECT n, sum(n) OVER (ORDER BY s, b RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING), sum(n) OVER (ORDER BY s RANGE CURRENT ROW), sum(n) OVER (ORDER BY n ROWS BETWEEN -1 PRECEDING AND 2 FOLLOWING) FROM t
    expect:
    - [1, 5, 1, 5]
    - [2, 15, 2, 7]
    - [3, 13, 8, 9]
    - [4, 4, 4, 5]
    - [5, 10, 8, null]
  recorded: true

- name: more_everyday_queries
  steps:
  - {sql: 'CREATE TEMP VIEW sales AS SELECT * FROM VALUES (1, ''n'', ''tea'', 10.50, DATE ''2030-01-31''), (2, ''n'', ''jam'', 4.25, DATE ''2030-02-01''), (3, ''s'', ''tea'', NULL, DATE ''2030-02-01''), (4, ''s'', ''tea'', 7.00, DATE ''2030-02-05''), (5, NULL, ''jam'', 4.25, NULL) AS v(id, shop, item, amt, day)'}
  - {sql: 'CREATE TEMP VIEW shops AS SELECT * FROM VALUES (''n'', ''Oslo'', 2), (''s'', ''Rome'', 1), (''w'', NULL, NULL) AS v(shop, city, staff)'}
  - query: SELECT shop, item, grouping__id, count(*) FROM sales GROUP BY shop, item WITH CUBE
    expect:
    - [n, jam, 0, 1]
    - [n, tea, 0, 1]
    - [n, null, 1, 2]
    - [s, tea, 0, 2]
    - [s, null, 1, 2]
    - [null, jam, 0, 1]
    - [null, jam, 2, 2]
    - [null, tea, 2, 3]
    - [null, null, 1, 1]
    - [null, null, 3, 5]
  - query: SELECT shop, sum(amt) FROM sales GROUP BY CUBE (shop) HAVING grouping(shop) = 1 OR shop = 'n'
    expect:
    - [n, '14.75']
    - [null, '26.00']
  - query: SELECT shop, count(shop), count(*) FROM sales GROUP BY ROLLUP (shop) ORDER BY shop IS NULL
    expect:
    - [n, 2, 2]
    - [s, 2, 2]
    - [null, 0, 1]
    - [null, 4, 5]
  - query: SELECT count(*) FROM sales WHERE false GROUP BY ROLLUP (shop)
    expect: []
  - query: SELECT shop, rank() OVER (PARTITION BY grouping(shop) ORDER BY sum(amt)) FROM sales GROUP BY ROLLUP (shop)
    expect:
    - [n, 3]
    - [s, 2]
    - [null, 1]
    - [null, 1]
  - query: SELECT item, count(*) FROM sales GROUP BY (item)
    expect:
    - [jam, 2]
    - [tea, 3]
  - {query: 'SELECT shop, item, count(*) FROM sales GROUP BY (shop, item)', error: MISSING_AGGREGATION}
  - {query: 'SELECT *, count(*) FROM shops GROUP BY 1, 2, 3', error: STAR_GROUP_BY_POS}
  - {query: SELECT count(*) FROM shops GROUP BY *, error: INVALID_USAGE_OF_STAR_OR_REGEX}
  - {query: 'SELECT item AS shop, count(*) FROM sales GROUP BY shop', error: MISSING_AGGREGATION}
  - query: SELECT item i, count(*) c FROM sales GROUP BY i HAVING i = 'tea' AND c > 1 ORDER BY -c
    expect:
    - [tea, 3]
  - {query: SELECT id FROM sales HAVING id > 3, error: MISSING_GROUP_BY}
  - query: SELECT id, shop IN (SELECT shop FROM shops), shop NOT IN (SELECT city FROM shops), EXISTS (SELECT 1 FROM shops WHERE staff = id) FROM sales
    expect:
    - [1, true, false, true]
    - [2, true, false, true]
    - [3, true, false, false]
    - [4, true, false, false]
    - [5, false, false, false]
  - query: SELECT id FROM sales WHERE NOT (shop IN (SELECT shop FROM shops WHERE staff > 1) OR id = 3)
    expect:
    - [4]
  - query: SELECT id FROM sales WHERE (shop IN (SELECT shop FROM shops)) IS NULL
    expect: []
  - {query: 'SELECT id, CASE WHEN id > 9 THEN (SELECT staff FROM shops) ELSE 0 END FROM sales', error: SCALAR_SUBQUERY_TOO_MANY_ROWS}
  - {query: 'SELECT id, (SELECT count(*) FROM shops p WHERE p.shop = s.shop HAVING count(*) = 0), (SELECT sum(staff) + s.id FROM shops) FROM sales s', error: UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY}
  - query: SELECT id FROM sales s WHERE amt = (SELECT max(amt) FROM sales WHERE item = s.item) AND id IN (SELECT staff FROM shops UNION SELECT s.id - 0 WHERE s.id > 4)
    expect:
    - [1]
    - [2]
    - [5]
  - {query: 'SELECT item, (SELECT count(*) FROM shops WHERE staff < length(item)), sum((SELECT max(staff) FROM shops p WHERE p.shop = s.shop)) FROM sales s GROUP BY item', error: SCALAR_SUBQUERY_IS_IN_GROUP_BY_OR_AGGREGATE_FUNCTION}
  - {query: 'SELECT id FROM sales WHERE id IN ((SELECT min(id) FROM sales), (SELECT max(id) FROM sales)) OR id IN (VALUES (2), (3))', error: UNRESOLVED_ROUTINE}
  - {query: SELECT id FROM sales WHERE id IN (SELECT '2') OR day IN (SELECT '2030-02-05'), error: UNSUPPORTED_TYPED_LITERAL}
  - query: SELECT (SELECT struct(min(id), max(id)) FROM sales).col2, (SELECT collect_list(staff) FROM shops WHERE staff = 1)[0]
    expect:
    - [5, 1]
  - {query: 'SELECT transform(array(1, 2), x -> x + (SELECT max(id) FROM sales))', error: UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY}
  - query: SELECT a FROM (SELECT 1 a UNION ALL SELECT 2.5 UNION ALL SELECT NULL UNION ALL SELECT '4')
    expect:
    - [1.0]
    - [2.5]
    - [4.0]
    - [null]
  - query: SELECT named_struct('a', 1, 'b', 2) s UNION ALL SELECT named_struct('b', 3, 'a', 4)
    expect:
    - - {a: 1, b: 2}
    - - {a: 3, b: 4}
  - query: SELECT id FROM sales UNION ALL SELECT staff FROM shops ORDER BY sales.id
    expect:
    - [1]
    - [1]
    - [2]
    - [2]
    - [3]
    - [4]
    - [5]
    - [null]
  - ordered: (SELECT id FROM sales) ORDER BY amt DESC, id
    expect:
    - [1]
    - [4]
    - [2]
    - [5]
    - [3]
  - ordered: SELECT id FROM (SELECT * FROM sales ORDER BY id DESC) LIMIT 2
    expect:
    - [5]
    - [4]
  - ordered: SELECT item, sum(id) FROM sales GROUP BY 1 ORDER BY 2 DESC, count(DISTINCT shop)
    expect:
    - [tea, 8]
    - [jam, 7]
  - ordered: SELECT -id AS id FROM sales s ORDER BY s.id
    expect:
    - [-1]
    - [-2]
    - [-3]
    - [-4]
    - [-5]
  - ordered: SELECT -id AS id FROM sales ORDER BY id + 0
    expect:
    - [-5]
    - [-4]
    - [-3]
    - [-2]
    - [-1]
  - ordered: SELECT id AS a, amt AS id FROM sales ORDER BY id NULLS LAST, a DESC
    expect:
    - [5, '4.25']
    - [2, '4.25']
    - [4, '7.00']
    - [1, '10.50']
    - [3, null]
  - {query: SELECT * FROM sales a JOIN sales b USING (id) WHERE amt > 1, error: AMBIGUOUS_REFERENCE}
  - query: SELECT b.*, a.* FROM shops a FULL JOIN (SELECT 'x' shop, 1 n) b USING (shop)
    expect:
    - [x, 1, null, null, null]
    - [null, null, n, Oslo, 2]
    - [null, null, s, Rome, 1]
    - [null, null, w, null, null]
  - query: SELECT * FROM shops a LEFT SEMI JOIN sales b USING (shop)
    expect:
    - [n, Oslo, 2]
    - [s, Rome, 1]
  - query: SELECT * FROM shops a JOIN sales b
    expect:
    - [n, Oslo, 2, 1, n, tea, '10.50', '2030-01-31']
    - [n, Oslo, 2, 2, n, jam, '4.25', '2030-02-01']
    - [n, Oslo, 2, 3, s, tea, null, '2030-02-01']
    - [n, Oslo, 2, 4, s, tea, '7.00', '2030-02-05']
    - [n, Oslo, 2, 5, null, jam, '4.25', null]
    - [s, Rome, 1, 1, n, tea, '10.50', '2030-01-31']
    - [s, Rome, 1, 2, n, jam, '4.25', '2030-02-01']
    - [s, Rome, 1, 3, s, tea, null, '2030-02-01']
    - [s, Rome, 1, 4, s, tea, '7.00', '2030-02-05']
    - [s, Rome, 1, 5, null, jam, '4.25', null]
    - [w, null, null, 1, n, tea, '10.50', '2030-01-31']
    - [w, null, null, 2, n, jam, '4.25', '2030-02-01']
    - [w, null, null, 3, s, tea, null, '2030-02-01']
    - [w, null, null, 4, s, tea, '7.00', '2030-02-05']
    - [w, null, null, 5, null, jam, '4.25', null]
  - query: SELECT count(*) FROM shops a CROSS JOIN sales b ON a.shop = b.shop
    expect:
    - [4]
  - query: SELECT x.city FROM (shops a JOIN (SELECT 1 staff) b USING (staff)) x
    expect:
    - [Rome]
  - query: SELECT s.id, l.v FROM sales s, LATERAL (SELECT s.id * 2 AS v) l, LATERAL (SELECT l.v + 1 AS w) m WHERE w > 8
    expect:
    - [4, 8]
    - [5, 10]
  - {query: 'SELECT s.id, l.* FROM sales s JOIN LATERAL (SELECT shop, city FROM shops WHERE staff <= s.id) l USING (shop)', error: UNSUPPORTED_FEATURE}
  - query: SELECT k, v FROM sales LATERAL VIEW stack(2, 'shop', shop, 'item', item) AS k, v WHERE id = 1
    expect:
    - [item, tea]
    - [shop, n]
  - query: SELECT id, c FROM shops, sales LATERAL VIEW explode(array(city)) e c WHERE staff = id
    expect:
    - [1, Rome]
    - [2, Oslo]
  - query: SELECT posexplode(map('a', 1)) AS (p, k, v)
    expect:
    - [0, a, 1]
  - {query: 'SELECT explode(array(1, 2)) + 1', error: UNSUPPORTED_GENERATOR}
  - query: SELECT explode(array(3, 1, 1)) AS x FROM shops WHERE staff = 1 ORDER BY x LIMIT 2
    expect:
    - [1]
    - [1]
  - query: 'SELECT json_tuple(''{"a": 1}'', ''a'', ''b''), id FROM sales WHERE id = 1'
    expect:
    - ['1', null, 1]
  - query: SELECT * FROM sales PIVOT (count(*) FOR item IN ('tea' t)) WHERE t > 0
    expect:
    - [1, n, '10.50', '2030-01-31', 1]
    - [3, s, null, '2030-02-01', 1]
    - [4, s, '7.00', '2030-02-05', 1]
  - query: SELECT * FROM (SELECT day, amt FROM sales) PIVOT (sum(amt) + 1 FOR day IN ('2030-02-01', NULL))
    expect:
    - ['5.25', '5.25']
  - {query: 'SELECT * FROM shops UNPIVOT ((a, b) FOR k IN ((shop, staff) AS one, (city, staff) AS two))', error: CAST_INVALID_INPUT}
  - query: SELECT col1, col2 FROM VALUES (1, 'a'), (2L, NULL) WHERE col1 > 1
    expect:
    - [2, null]
  - query: SELECT * FROM (VALUES 1, 2) t(a) JOIN range(1, 3) r(a) USING (a)
    expect:
    - [1]
    - [2]
  - query: WITH sales AS (SELECT * FROM sales WHERE id = 1) SELECT id FROM sales
    expect:
    - [1]
  - query: SELECT (WITH m AS (SELECT max(id) x FROM sales) SELECT x FROM m) + id FROM sales WHERE id = 1
    expect:
    - [6]
  - query: SELECT shop, (WITH own AS (SELECT * FROM sales WHERE shop = p.shop) SELECT count(*) FROM own) FROM shops p
    expect:
    - [n, 2]
    - [s, 2]
    - [w, 0]
  - query: SELECT id, nth_value(item, 2) OVER w, ntile(2) OVER w, percent_rank() OVER w, cume_dist() OVER w, lag(amt, -1) OVER w, first_value(amt) RESPECT NULLS OVER w FROM sales WINDOW w AS (PARTITION BY 1 ORDER BY id)
    expect:
    - [1, null, 1, 0.0, 0.2, '4.25', '10.50']
    - [2, jam, 1, 0.25, 0.4, null, '10.50']
    - [3, jam, 1, 0.5, 0.6, '7.00', '10.50']
    - [4, jam, 2, 0.75, 0.8, '4.25', '10.50']
    - [5, jam, 2, 1.0, 1.0, null, '10.50']
  - query: SELECT id, row_number() OVER (ORDER BY (SELECT NULL)) > 0, row_number() OVER (ORDER BY 1) > 0 FROM sales
    expect:
    - [1, true, true]
    - [2, true, true]
    - [3, true, true]
    - [4, true, true]
    - [5, true, true]
  - {query: 'SELECT id, max(id) OVER (PARTITION BY map(''a'', item)) FROM sales', error: EXPRESSION_TYPE_IS_NOT_ORDERABLE}
  - query: SELECT id FROM sales WHERE id == 1 OR id !> 0 OR NOT id <> 2 OR id NOT BETWEEN 1 AND 4
    expect:
    - [1]
    - [2]
    - [5]
  - {query: SELECT id FROM sales WHERE item ! IN ('tea') AND shop IS ! NULL, error: SYNTAX_DISCONTINUED}
  - query: SELECT array(1, 2)[id - 1], map(1, 'a')[id], `sales`.`ID` FROM `sales` WHERE id < 3
    expect:
    - [1, a, 1]
    - [2, null, 2]
  - query: SELECT sum(DISTINCT id), count(ALL id), avg(DISTINCT amt), collect_list(DISTINCT item) IS NULL FROM sales
    expect:
    - [15, 5, '7.250000', false]
  - query: SELECT current_timestamp > day, current_date() IS NULL, current_user IS NULL FROM sales WHERE id = 1
    expect:
    - [false, false, false]
  recorded: true

- name: totals_of_no_rows_in_a_subquery
  steps:
  - {sql: 'CREATE TEMP VIEW sales AS SELECT * FROM VALUES (1, ''n'', ''tea'', 10.50, DATE ''2030-01-31''), (2, ''n'', ''jam'', 4.25, DATE ''2030-02-01''), (3, ''s'', ''tea'', NULL, DATE ''2030-02-01''), (4, ''s'', ''tea'', 7.00, DATE ''2030-02-05''), (5, NULL, ''jam'', 4.25, NULL) AS v(id, shop, item, amt, day)'}
  - {sql: 'CREATE TEMP VIEW shops AS SELECT * FROM VALUES (''n'', ''Oslo'', 2), (''s'', ''Rome'', 1), (''w'', NULL, NULL) AS v(shop, city, staff)'}
  - query: SELECT shop, (SELECT count(*) FROM sales s WHERE s.shop = p.shop HAVING true), (SELECT 7 FROM sales s WHERE s.shop = p.shop HAVING count(*) >= 0), (SELECT n + c FROM (SELECT count(*) n, 5 c FROM sales s WHERE s.shop = p.shop)), (SELECT c FROM (SELECT max(id) n, 5 c FROM sales s WHERE s.shop = p.shop) WHERE n IS NULL) FROM shops p
    expect:
    - [n, 2, 7, 7, null]
    - [s, 2, 7, 7, null]
    - [w, 0, 7, 5, 5]
  - query: SELECT shop FROM shops p WHERE EXISTS (SELECT 1 FROM sales s WHERE s.shop = p.shop HAVING count(*) = 0) AND 0 IN (SELECT count(*) FROM sales s WHERE s.shop = p.shop HAVING 1 = 1)
    expect:
    - [w]
  - query: SELECT shop, (SELECT coalesce(sum(amt), 0) + count(*) FROM sales s WHERE s.shop = p.shop), (SELECT size(collect_list(id)) FROM sales s WHERE s.shop = p.shop), (SELECT count_if(amt > 5) FROM sales s WHERE s.shop = p.shop), (SELECT max(id) IS NULL FROM sales s WHERE s.shop = p.shop), (SELECT approx_count_distinct(id) + regr_count(id, id) FROM sales s WHERE s.shop = p.shop), (SELECT count(DISTINCT
      item) FROM sales s WHERE s.shop = p.shop) FROM shops p
    expect:
    - [n, '16.75', 2, 1, false, 4, 2]
    - [s, '9.00', 2, 1, false, 4, 1]
    - [w, '0.00', 0, 0, true, 0, 0]
  - query: SELECT shop FROM shops p WHERE (SELECT count(*) FROM sales s WHERE s.shop = p.shop) = 0 AND (SELECT nvl(max(item), 'none') FROM sales s WHERE s.shop = p.shop) = 'none'
    expect:
    - [w]
  - query: SELECT shop, (SELECT count(*) FROM sales s WHERE s.shop = p.shop GROUP BY s.shop), (SELECT count(*) FROM sales s WHERE s.shop <=> p.city) FROM shops p
    expect:
    - [n, 2, 0]
    - [s, 2, 0]
    - [w, null, 1]
  - query: SELECT shop, (SELECT count(*) FROM sales s WHERE s.shop = p.shop AND false), (SELECT count(*) FROM sales s WHERE p.staff > 1) FROM shops p
    expect:
    - [n, 0, 5]
    - [s, 0, 0]
    - [w, 0, 0]
  recorded: true
