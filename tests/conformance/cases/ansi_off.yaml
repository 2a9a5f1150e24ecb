- name: casts of text
  steps:
  - set: {spark.sql.ansi.enabled: 'false'}
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (1, '' 12 ''), (2, ''1.9''), (3, ''-.5''), (4, ''.''), (5, ''1.''), (6, ''1.x''), (7, ''1e2''), (8, ''+''), (9, ''''), (10, ''128''), (11, ''2147483648''), (12, ''-9223372036854775808.9''), (13, ''9223372036854775808''), (14, ''٣''), (15, ''yes''), (16, ''2024-1-2''), (17, ''2024-02-30''), (18, ''1e40''), (19, NULL) AS v(n, s)'}
  - query: SELECT n, tinyint(s) c0, int(s) c1, bigint(s) c2, float(s) c3, double(s) c4, CAST(s AS DECIMAL(3, 1)) c5, boolean(s) c6, date(s) c7, timestamp(s) c8, CAST(s AS TIMESTAMP_NTZ) c9, try_cast(s AS INT) c10 FROM t
    expect:
    - [1, 12, 12, 12, 12.0, 12.0, '12.0', null, null, null, null, 12]
    - [10, null, 128, 128, 128.0, 128.0, null, null, null, null, null, 128]
    - [11, null, null, 2147483648, 2147483648.0, 2147483648.0, null, null, null, null, null, null]
    - [12, null, null, -9223372036854775808, -9.223372036854776e+18, -9.223372036854776e+18, null, null, null, null, null, null]
    - [13, null, null, null, 9.223372036854776e+18, 9.223372036854776e+18, null, null, null, null, null, null]
    - [14, null, null, null, null, null, '3.0', null, null, null, null, null]
    - [15, null, null, null, null, null, null, true, null, null, null, null]
    - [16, null, null, null, null, null, null, null, '2024-01-02', '2024-01-02T00:00:00Z', '2024-01-02T00:00:00', null]
    - [17, null, null, null, null, null, null, null, null, null, null, null]
    - [18, null, null, null, inf, 1.0e+40, null, null, null, null, null, null]
    - [19, null, null, null, null, null, null, null, null, null, null, null]
    - [2, 1, 1, 1, 1.899999976158142, 1.9, '1.9', null, null, null, null, null]
    - [3, 0, 0, 0, -0.5, -0.5, '-0.5', null, null, null, null, null]
    - [4, 0, 0, 0, null, null, null, null, null, null, null, null]
    - [5, 1, 1, 1, 1.0, 1.0, '1.0', null, null, null, null, null]
    - [6, null, null, null, null, null, null, null, null, null, null, null]
    - [7, null, null, null, 100.0, 100.0, null, null, null, null, null, null]
    - [8, null, null, null, null, null, null, null, null, null, null, null]
    - [9, null, null, null, null, null, null, null, null, null, null, null]
  - query: 'SELECT n, CAST(array(s, ''1'') AS ARRAY<INT>) c0, CAST(struct(s) AS STRUCT<a: DATE>) c1, CAST(map(1, s) AS MAP<INT, INT>) c2 FROM t'
    expect:
    - - 1
      - [12, 1]
      - {a: null}
      - - [1, 12]
    - - 10
      - [128, 1]
      - {a: null}
      - - [1, 128]
    - - 11
      - [null, 1]
      - {a: null}
      - - [1, null]
    - - 12
      - [null, 1]
      - {a: null}
      - - [1, null]
    - - 13
      - [null, 1]
      - {a: null}
      - - [1, null]
    - - 14
      - [null, 1]
      - {a: null}
      - - [1, null]
    - - 15
      - [null, 1]
      - {a: null}
      - - [1, null]
    - - 16
      - [null, 1]
      - {a: '2024-01-02'}
      - - [1, null]
    - - 17
      - [null, 1]
      - {a: null}
      - - [1, null]
    - - 18
      - [null, 1]
      - {a: null}
      - - [1, null]
    - - 19
      - [null, 1]
      - {a: null}
      - - [1, null]
    - - 2
      - [1, 1]
      - {a: null}
      - - [1, 1]
    - - 3
      - [0, 1]
      - {a: null}
      - - [1, 0]
    - - 4
      - [0, 1]
      - {a: null}
      - - [1, 0]
    - - 5
      - [1, 1]
      - {a: null}
      - - [1, 1]
    - - 6
      - [null, 1]
      - {a: null}
      - - [1, null]
    - - 7
      - [null, 1]
      - {a: null}
      - - [1, null]
    - - 8
      - [null, 1]
      - {a: null}
      - - [1, null]
    - - 9
      - [null, 1]
      - {a: null}
      - - [1, null]
  - query: SELECT CAST('x' AS INT), CAST('1.5' AS INT), CAST('123456' AS DECIMAL(3, 0)), CAST('None' AS DATE)
    expect:
    - [null, 1, null, null]
  - {query: 'SELECT n, CAST(map(''1'', s) AS MAP<INT, INT>) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, CAST(s AS INTERVAL DAY) FROM t', error: INVALID_INTERVAL_FORMAT}
  - {query: 'SELECT n, CAST(parse_json(''"x"'') AS INT) FROM t', error: INVALID_VARIANT_CAST}
  recorded: true

- name: casts of numbers
  steps:
  - set: {spark.sql.ansi.enabled: 'false'}
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (1, 300L, -300.7D, 128.45), (2, 4294967297L, 3e9, 4294967297.5), (3, -9223372036854775808L, double(''NaN''), -99999999999999999999.99), (4, -1L, -1e19, 0.00000012), (5, 0L, double(''inf''), 0), (6, NULL, NULL, NULL) AS v(n, l, d, p)'}
  - query: SELECT n, tinyint(l) c0, smallint(l) c1, int(l) c2, CAST(l AS DECIMAL(3, 0)) c3, binary(l) c4, binary(smallint(l)) c5, string(timestamp(l)) c6 FROM t
    expect:
    - [1, 44, 300, 300, '300', '0x000000000000012c', '0x012c', '1970-01-01 00:05:00']
    - [2, 1, 1, 1, null, '0x0000000100000001', '0x0001', '2106-02-07 06:28:17']
    - [3, 0, 0, 0, null, '0x8000000000000000', '0x0000', '-290308-12-21 19:59:05.224192']
    - [4, -1, -1, -1, '-1', '0xffffffffffffffff', '0xffff', '1969-12-31 23:59:59']
    - [5, 0, 0, 0, '0', '0x0000000000000000', '0x0000', '1970-01-01 00:00:00']
    - [6, null, null, null, null, null, null, null]
  - query: SELECT n, tinyint(d) c0, smallint(d) c1, int(d) c2, bigint(d) c3, int(float(d)) c4, CAST(d AS DECIMAL(4, 1)) c5, string(timestamp(d)) c6 FROM t
    expect:
    - [1, -44, -300, -300, -300, -300, '-300.7', '1969-12-31 23:54:59.3']
    - [2, -1, -1, 2147483647, 3000000000, 2147483647, null, '2065-01-24 05:20:00']
    - [3, 0, 0, 0, 0, 0, null, null]
    - [4, 0, 0, -2147483648, -9223372036854775808, -2147483648, null, '-290308-12-21 19:59:05.224192']
    - [5, -1, -1, 2147483647, 9223372036854775807, 2147483647, null, null]
    - [6, null, null, null, null, null, null, null]
  - query: SELECT n, tinyint(p) c0, int(p) c1, bigint(p) c2, CAST(p AS DECIMAL(4, 1)) c3, string(p) c4, string(array(p)) c5, p || '' c6, try_cast(p AS STRING) c7 FROM t
    expect:
    - [1, -128, 128, 128, '128.5', '128.45000000', '[128.45000000]', '128.45000000', '128.45000000']
    - [2, 1, 1, 4294967297, null, '4294967297.50000000', '[4294967297.50000000]', '4294967297.50000000', '4294967297.50000000']
    - [3, 1, -1661992959, -7766279631452241919, null, '-99999999999999999999.99000000', '[-99999999999999999999.99000000]', '-99999999999999999999.99000000', '-99999999999999999999.99000000']
    - [4, 0, 0, 0, '0.0', '1.2E-7', '[1.2E-7]', '1.2E-7', '0.00000012']
    - [5, 0, 0, 0, '0.0', 0E-8, '[0E-8]', 0E-8, '0.00000000']
    - [6, null, null, null, null, null, '[null]', null, null]
  - query: SELECT tinyint(300), int(3e9), int(4294967297L), string(0.00000012)
    expect:
    - [44, 2147483647, 1, '1.2E-7']
  - {query: 'SELECT n, try_cast(l AS BINARY) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, string(CAST(l AS INTERVAL MONTH)) FROM t', error: CAST_OVERFLOW}
  recorded: true

- name: casts of times
  steps:
  - set: {spark.sql.ansi.enabled: 'false'}
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (1, TIMESTAMP''1970-01-01'', true), (2, TIMESTAMP''1970-01-01 00:02:08.5'', false), (3, TIMESTAMP''2100-01-01'', NULL), (4, NULL, true) AS v(n, m, b)'}
  - query: SELECT n, tinyint(m) c0, int(m) c1, CAST(m AS DECIMAL(4, 1)) c2, boolean(m) c3, int(date(m)) c4, double(date(m)) c5, boolean(date(m)) c6, timestamp(b) c7, CAST(b AS DECIMAL(1, 1)) c8 FROM t
    expect:
    - [1, 0, 0, '0.0', false, null, null, null, '1970-01-01T00:00:00.000001Z', null]
    - [2, null, 128, '128.5', true, null, null, null, '1970-01-01T00:00:00Z', '0.0']
    - [3, null, null, null, true, null, null, null, null, null]
    - [4, null, null, null, null, null, null, null, '1970-01-01T00:00:00.000001Z', null]
  - {query: 'SELECT n, date(n) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, int(CAST(m AS TIMESTAMP_NTZ)) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, CAST(INTERVAL 300 DAY * n AS TINYINT) FROM t', error: CAST_OVERFLOW}
  recorded: true

- name: integers wrap around, and a division by zero is NULL
  steps:
  - set: {spark.sql.ansi.enabled: 'false'}
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (1, 127Y, 2147483647, 9223372036854775807L, 0), (2, -128Y, -2147483648, -9223372036854775808L, -1), (3, -7Y, -7, -7L, 2), (4, NULL, NULL, NULL, 0) AS v(n, y, i, l, z)'}
  - query: SELECT n, y + y c0, y * y c1, -y c2, abs(y) c3, i + i c4, i - 1 c5, i * 3 c6, -i c7, abs(i) c8, l + 1 c9, l * l c10, abs(l) c11, round(y, -1) c12, round(i, -1) c13, bround(l, -1) c14 FROM t
    expect:
    - [1, -2, 1, -127, 127, -2, 2147483646, 2147483645, -2147483647, 2147483647, -9223372036854775808, 1, 9223372036854775807, -126, -2147483646, -9223372036854775806]
    - [2, 0, 0, -128, -128, 0, 2147483647, -2147483648, -2147483648, -2147483648, -9223372036854775807, 0, -9223372036854775808, 126, 2147483646, 9223372036854775806]
    - [3, -14, 49, 7, 7, -14, -8, -21, 7, 7, -6, 49, 7, -10, -10, -10]
    - [4, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null]
  - query: SELECT DISTINCT typeof(y + y) c0, typeof(y * y) c1, typeof(-y) c2, typeof(abs(y)) c3, typeof(i + i) c4, typeof(i - 1) c5, typeof(i * 3) c6, typeof(-i) c7, typeof(abs(i)) c8, typeof(l + 1) c9, typeof(l * l) c10, typeof(abs(l)) c11, typeof(round(y, -1)) c12, typeof(round(i, -1)) c13, typeof(bround(l, -1)) c14 FROM t
    expect:
    - [tinyint, tinyint, tinyint, tinyint, int, int, int, int, int, bigint, bigint, bigint, tinyint, int, bigint]
  - query: SELECT n, i / z c0, i % z c1, l % z c2, pmod(i, z) c3, pmod(i, i - 1) c4, i div z c5, l div z c6, double(i) / z c7, float(i) % z c8, mod(y, tinyint(z)) c9 FROM t
    expect:
    - [1, null, null, null, null, 1, null, null, null, null, null]
    - [2, 2147483648.0, 0, 0, 0, 2147483646, 2147483648, -9223372036854775808, 2147483648.0, -0.0, 0]
    - [3, -3.5, -1, -1, 1, -7, -3, -3, -3.5, -1.0, -1]
    - [4, null, null, null, null, null, null, null, null, null, null]
  - query: SELECT DISTINCT typeof(i / z) c0, typeof(i % z) c1, typeof(l % z) c2, typeof(pmod(i, z)) c3, typeof(pmod(i, i - 1)) c4, typeof(i div z) c5, typeof(l div z) c6, typeof(double(i) / z) c7, typeof(float(i) % z) c8, typeof(mod(y, tinyint(z))) c9 FROM t
    expect:
    - [double, int, bigint, int, int, bigint, bigint, double, float, tinyint]
  - query: SELECT n, try_add(i, i) c0, try_multiply(l, 2) c1, try_divide(i, z) c2, try_add(i, 'x') c3, try_add(y, '1') c4 FROM t
    expect:
    - [1, null, null, null, null, 128.0]
    - [2, null, null, 2147483648.0, null, -127.0]
    - [3, -14, -14, -3.5, null, -6.0]
    - [4, null, null, null, null, null]
  - query: SELECT DISTINCT typeof(try_add(i, i)) c0, typeof(try_multiply(l, 2)) c1, typeof(try_divide(i, z)) c2, typeof(try_add(i, 'x')) c3, typeof(try_add(y, '1')) c4 FROM t
    expect:
    - [int, bigint, double, double, double]
  - query: SELECT sum(abs(l)) c0, sum(DISTINCT l + 5) c1, try_sum(l - l div 2 + 4611686018427387904) c2, avg(l) c3, sum(i) c4 FROM t
    expect:
    - [6, 7, -4611686018427387908, -2.3333333333333335, -8]
  - query: SELECT DISTINCT typeof(sum(abs(l))) c0, typeof(sum(DISTINCT l + 5)) c1, typeof(try_sum(l - l div 2 + 4611686018427387904)) c2, typeof(avg(l)) c3, typeof(sum(i)) c4 FROM t
    expect:
    - [bigint, bigint, bigint, double, bigint]
  - query: SELECT 2147483647 + 1, 1 / 0, 1 % 0, 1 div 0, 1.0 / 0, -(-128Y)
    expect:
    - [-2147483648, null, null, null, null, -128]
  - {query: 'SELECT n, INTERVAL 1 DAY / z FROM t', error: INTERVAL_DIVIDED_BY_ZERO}
  - query: SELECT n, INTERVAL 7 DAY div (INTERVAL 1 DAY * z) c0 FROM t
    expect:
    - [1, null]
    - [2, -7]
    - [3, 3]
    - [4, null]
  - query: SELECT DISTINCT typeof(INTERVAL 7 DAY div (INTERVAL 1 DAY * z)) c0 FROM t
    expect:
    - [bigint]
  recorded: true

- name: a decimal that overflows is NULL
  steps:
  - set: {spark.sql.ansi.enabled: 'false'}
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (1, 99999999999999999999999999999999999999, 0.0), (2, 60000000000000000000000000000000000000, 0.5), (3, 7, -2.0), (4, NULL, 1.0) AS v(n, x, z)'}
  - query: SELECT n, x + x c0, x * 2 c1, 0 - x - x c2, x / z c3, x % z c4, pmod(x, z) c5, x div z c6 FROM t
    expect:
    - [1, null, null, null, null, null, null, null]
    - [2, null, null, null, null, '0.0', '0.0', null]
    - [3, '14', '14', '-14', '-3.500000', '1.0', '1.0', -3]
    - [4, null, null, null, null, null, null, null]
  - query: SELECT DISTINCT typeof(x + x) c0, typeof(x * 2) c1, typeof(0 - x - x) c2, typeof(x / z) c3, typeof(x % z) c4, typeof(pmod(x, z)) c5, typeof(x div z) c6 FROM t
    expect:
    - ['decimal(38,0)', 'decimal(38,0)', 'decimal(38,0)', 'decimal(38,6)', 'decimal(2,1)', 'decimal(2,1)', bigint]
  - query: SELECT sum(x) c0, avg(x) c1, sum(z) c2, sum(x) FILTER (WHERE n > 1) c3 FROM t
    expect:
    - [null, null, '-0.5', '60000000000000000000000000000000000007']
  - query: SELECT DISTINCT typeof(sum(x)) c0, typeof(avg(x)) c1, typeof(sum(z)) c2, typeof(sum(x) FILTER (WHERE n > 1)) c3 FROM t
    expect:
    - ['decimal(38,0)', 'decimal(38,4)', 'decimal(12,1)', 'decimal(38,0)']
  - query: SELECT n, sum(x) OVER (ORDER BY n ROWS 1 PRECEDING) c0 FROM t
    expect:
    - [1, '99999999999999999999999999999999999999']
    - [2, null]
    - [3, '60000000000000000000000000000000000007']
    - [4, '7']
  - query: SELECT DISTINCT typeof(sum(x) OVER (ORDER BY n ROWS 1 PRECEDING)) c0 FROM t
    expect:
    - ['decimal(38,0)']
  - {query: 'SELECT n, round(x, -1) FROM t', error: NUMERIC_VALUE_OUT_OF_RANGE}
  recorded: true

- name: text wins in a column, and FLOAT over an integer
  steps:
  - set: {spark.sql.ansi.enabled: 'false'}
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (1, ''01'', 16777217, 16777216F, DATE''2024-01-02''), (2, NULL, 1, 0.1F, DATE''2024-01-03''), (3, ''x'', NULL, NULL, NULL) AS v(n, s, i, f, d)'}
  - query: SELECT n, coalesce(s, i) c0, nvl(s, d) c1, if(n = 1, 1.50, s) c2, CASE n WHEN 1 THEN d WHEN 2 THEN i ELSE s END c3, array(i, s) c4, map(n, s, 0, i) c5, concat(array(s), array(i)) c6, nullif(s, 1) c7 FROM t
    expect:
    - - 1
      - '01'
      - '01'
      - '1.50'
      - '2024-01-02'
      - ['16777217', '01']
      - - [1, '01']
        - [0, '16777217']
      - ['01', '16777217']
      - null
    - - 2
      - '1'
      - '2024-01-03'
      - null
      - '1'
      - ['1', null]
      - - [2, null]
        - [0, '1']
      - [null, '1']
      - null
    - - 3
      - x
      - x
      - x
      - x
      - [null, x]
      - - [3, x]
        - [0, null]
      - [x, null]
      - x
  - query: SELECT DISTINCT typeof(coalesce(s, i)) c0, typeof(nvl(s, d)) c1, typeof(if(n = 1, 1.50, s)) c2, typeof(CASE n WHEN 1 THEN d WHEN 2 THEN i ELSE s END) c3, typeof(array(i, s)) c4, typeof(map(n, s, 0, i)) c5, typeof(concat(array(s), array(i))) c6, typeof(nullif(s, 1)) c7 FROM t
    expect:
    - [string, string, string, string, array<string>, 'map<int,string>', array<string>, string]
  - query: SELECT n, coalesce(i, f) c0, i + f c1, i / f c2, i = f c3, greatest(i, f) c4, array(f, bigint(i)) c5, coalesce(f, 1.5) c6 FROM t
    expect:
    - - 1
      - 16777216.0
      - 33554432.0
      - 1.0000000596046448
      - true
      - 16777216.0
      - [16777216.0, 16777216.0]
      - 16777216.0
    - - 2
      - 1.0
      - 1.100000023841858
      - 9.99999985098839
      - false
      - 1.0
      - [0.10000000149011612, 1.0]
      - 0.10000000149011612
    - - 3
      - null
      - null
      - null
      - null
      - null
      - [null, null]
      - 1.5
  - query: SELECT DISTINCT typeof(coalesce(i, f)) c0, typeof(i + f) c1, typeof(i / f) c2, typeof(i = f) c3, typeof(greatest(i, f)) c4, typeof(array(f, bigint(i))) c5, typeof(coalesce(f, 1.5)) c6 FROM t
    expect:
    - [float, float, double, boolean, float, array<float>, double]
  - query: SELECT n, s IN (1, 2) c0, i IN ('01', '16777217') c1, d IN ('2024-1-2', '2024-01-03') c2, i IN (f, 3) c3 FROM t
    expect:
    - [1, false, true, false, true]
    - [2, null, false, true, false]
    - [3, false, null, null, null]
  - query: SELECT s FROM t UNION SELECT i FROM t
    expect:
    - ['01']
    - ['1']
    - ['16777217']
    - [x]
    - [null]
  - query: SELECT i FROM t INTERSECT SELECT f FROM t
    expect:
    - [16777216.0]
    - [null]
  - query: SELECT n FROM t WHERE n IN (SELECT s FROM t)
    expect: []
  - query: SELECT typeof(c) FROM VALUES (1), (1F) v(c)
    expect:
    - [float]
    - [float]
  - {query: 'SELECT n, coalesce(s, true) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, greatest(s, i) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, array_contains(array(i), s) FROM t', error: DATATYPE_MISMATCH}
  recorded: true

- name: text gives way in a comparison, and is a DOUBLE in arithmetic
  steps:
  - set: {spark.sql.ansi.enabled: 'false'}
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (1, ''1.5'', 1), (2, '' 01'', 1), (3, ''3000000000'', 7), (4, ''0.1'', 0), (5, ''true'', 2), (6, ''2024-1-2'', NULL), (7, NULL, 0) AS v(n, s, i)'}
  - query: SELECT n, s = i c0, s > i c1, s <=> i c2, s = 1.5 c3, s = 2BD c4, s = 0.1F c5, s = true c6, s = DATE'2024-01-02' c7, s < TIMESTAMP'2025-01-01' c8, s BETWEEN 1 AND 1 c9, CASE s WHEN 1 THEN 'one' END c10 FROM t
    expect:
    - [1, true, false, true, true, true, false, null, null, null, true, one]
    - [2, true, false, true, false, false, false, null, null, null, true, one]
    - [3, null, null, false, false, null, false, null, null, null, null, null]
    - [4, true, false, true, false, false, true, null, null, null, false, null]
    - [5, null, null, false, null, null, null, true, null, null, null, null]
    - [6, null, null, true, null, null, null, null, true, true, null, null]
    - [7, null, null, false, null, null, null, null, null, null, null, null]
  - query: SELECT n, s + i c0, s * s c1, s % 2 c2, s / i c3, 1.5 - s c4, -s c5, abs(s) c6, round(s) c7, pmod(s, 2) c8, substring('abc', s) c9, year(s) c10, s + INTERVAL 1 DAY c11, s - DATE'2024-01-01' c12 FROM t
    expect:
    - [1, 2.5, 2.25, 1.5, 1.5, 0.0, -1.5, 1.5, 2.0, 1.5, abc, null, null, null]
    - [2, 2.0, 1.0, 1.0, 1.0, 0.5, -1.0, 1.0, 1.0, 1.0, abc, null, null, null]
    - [3, 3000000007.0, 9.0e+18, 0.0, 428571428.5714286, -2999999998.5, -3000000000.0, 3000000000.0, 3000000000.0, 0.0, null, null, null, null]
    - [4, 0.1, 0.010000000000000002, 0.1, null, 1.4, -0.1, 0.1, 0.0, 0.1, abc, null, null, null]
    - [5, null, null, null, null, null, null, null, null, null, null, null, null, null]
    - [6, null, null, null, null, null, null, null, null, null, null, 2024, '2024-01-03 00:00:00', '1 day, 0:00:00']
    - [7, null, null, null, null, null, null, null, null, null, null, null, null, null]
  - query: SELECT DISTINCT typeof(s + i) c0, typeof(s * s) c1, typeof(s % 2) c2, typeof(s / i) c3, typeof(1.5 - s) c4, typeof(-s) c5, typeof(abs(s)) c6, typeof(round(s)) c7, typeof(pmod(s, 2)) c8, typeof(substring('abc', s)) c9, typeof(year(s)) c10, typeof(s + INTERVAL 1 DAY) c11, typeof(s - DATE'2024-01-01') c12 FROM t
    expect:
    - [double, double, double, double, double, double, double, double, double, string, int, string, interval day]
  - query: SELECT n, i = true c0, false <=> i c1, i != true c2, (i = 1) = 1.0 c3 FROM t
    expect:
    - [1, true, false, false, true]
    - [2, true, false, false, true]
    - [3, false, false, true, false]
    - [4, false, true, true, false]
    - [5, false, false, true, false]
    - [6, null, false, null, null]
    - [7, false, true, true, false]
  - query: SELECT sum(s) c0, avg(s) c1, max(s) c2 FROM t
    expect:
    - [3000000002.6, 750000000.65, 'true']
  - query: SELECT DISTINCT typeof(sum(s)) c0, typeof(avg(s)) c1, typeof(max(s)) c2 FROM t
    expect:
    - [double, double, string]
  - query: SELECT a.n, b.n FROM t a JOIN t b ON a.s = b.i
    expect:
    - [1, 1]
    - [1, 2]
    - [2, 1]
    - [2, 2]
    - [4, 4]
    - [4, 7]
  - {query: 'SELECT n, s div 2 FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, s AND true FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, i < true FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, i IN (true) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, array(s) = array(i) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, DATE''2024-01-01'' + s FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, DATE''2024-01-01'' - s FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, date_add(DATE''2024-01-01'', s) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT DATE''2024-01-01'' + ''2'', DATE''2024-01-01'' - ''2'', typeof(DATE''2024-01-01'' + NULL)', error: DATATYPE_MISMATCH}
  recorded: true

- name: functions give NULL for a bad value
  steps:
  - set: {spark.sql.ansi.enabled: 'false'}
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (1, 0, ''x''), (2, 1, ''2024-01-02''), (3, 13, ''mo''), (4, -3, ''http://a b''), (5, NULL, NULL) AS v(n, i, s)'}
  - query: SELECT n, array(7, 8)[i] c0, element_at(array(7, 8), nullif(i, 0)) c1, elt(i, 'a', 'b') c2, map(1, 2)[i] c3, size(if(i = 1, array(1), NULL)) c4, cardinality(if(i = 1, map(), NULL)) c5, array_size(if(i = 1, array(1), NULL)) c6 FROM t
    expect:
    - [1, 7, null, null, null, -1, -1, null]
    - [2, 8, 7, a, 2, 1, 0, 1]
    - [3, null, null, null, null, -1, -1, null]
    - [4, null, null, null, null, -1, -1, null]
    - [5, null, null, null, null, -1, -1, null]
  - query: SELECT DISTINCT typeof(array(7, 8)[i]) c0, typeof(element_at(array(7, 8), nullif(i, 0))) c1, typeof(elt(i, 'a', 'b')) c2, typeof(map(1, 2)[i]) c3, typeof(size(if(i = 1, array(1), NULL))) c4, typeof(cardinality(if(i = 1, map(), NULL))) c5, typeof(array_size(if(i = 1, array(1), NULL))) c6 FROM t
    expect:
    - [int, int, string, int, int, int, int]
  - query: SELECT n, to_date(s) c0, to_date(s, 'yyyy-MM-dd') c1, to_timestamp(s) c2, to_timestamp(s, 'yyyy-MM-dd') c3, to_timestamp_ntz(s, 'yyyy-MM-dd') c4, unix_timestamp(s, 'yyyy-MM-dd') c5, to_unix_timestamp(s) c6, date_format(s, 'y') c7, datediff(s, '2024-01-01') c8 FROM t
    expect:
    - [1, null, null, null, null, null, null, null, null, null]
    - [2, '2024-01-02', '2024-01-02', '2024-01-02T00:00:00Z', '2024-01-02T00:00:00Z', '2024-01-02T00:00:00', 1704153600, null, '2024', 1]
    - [3, null, null, null, null, null, null, null, null, null]
    - [4, null, null, null, null, null, null, null, null, null]
    - [5, null, null, null, null, null, null, null, null, null]
  - query: SELECT DISTINCT typeof(to_date(s)) c0, typeof(to_date(s, 'yyyy-MM-dd')) c1, typeof(to_timestamp(s)) c2, typeof(to_timestamp(s, 'yyyy-MM-dd')) c3, typeof(to_timestamp_ntz(s, 'yyyy-MM-dd')) c4, typeof(unix_timestamp(s, 'yyyy-MM-dd')) c5, typeof(to_unix_timestamp(s)) c6, typeof(date_format(s, 'y')) c7, typeof(datediff(s, '2024-01-01')) c8 FROM t
    expect:
    - [date, date, timestamp, timestamp, timestamp_ntz, bigint, bigint, string, int]
  - query: SELECT n, make_date(2024, i, 1) c0, make_timestamp(2024, i, 1, 0, 0, 0) c1, make_timestamp_ntz(2024, 1, 1, i * 2, 0, 0) c2, string(make_interval(i * 100000000)) c3, next_day(DATE'2024-01-02', s) c4, parse_url(s, 'HOST') c5, conv(repeat('f', 4 + i), 16, 10) c6 FROM t
    expect:
    - [1, null, null, '2024-01-01T00:00:00', 0 seconds, null, null, '65535']
    - [2, '2024-01-01', '2024-01-01T00:00:00Z', '2024-01-01T02:00:00', 100000000 years, null, null, '1048575']
    - [3, null, null, null, null, '2024-01-08', null, '18446744073709551615']
    - [4, null, null, null, null, null, null, '15']
    - [5, null, null, null, null, null, null, null]
  - query: SELECT DISTINCT typeof(make_date(2024, i, 1)) c0, typeof(make_timestamp(2024, i, 1, 0, 0, 0)) c1, typeof(make_timestamp_ntz(2024, 1, 1, i * 2, 0, 0)) c2, typeof(string(make_interval(i * 100000000))) c3, typeof(next_day(DATE'2024-01-02', s)) c4, typeof(parse_url(s, 'HOST')) c5, typeof(conv(repeat('f', 4 + i), 16, 10)) c6 FROM t
    expect:
    - [date, timestamp, timestamp_ntz, string, date, string, string]
  - query: SELECT size(NULL), array(1)[5], to_date('x', 'y'), make_date(1, 0, 0), date_add(DATE'2024-01-01', '2')
    expect:
    - [-1, null, null, null, '2024-01-03']
  - {query: 'SELECT n, element_at(array(7, 8), i) FROM t', error: INVALID_INDEX_OF_ZERO}
  - {query: 'SELECT n, split_part(''a'', '','', i) FROM t', error: INVALID_INDEX_OF_ZERO}
  - {query: 'SELECT n, to_date(s, ''YYYY'') FROM t', error: INCONSISTENT_BEHAVIOR_CROSS_VERSION}
  - {query: 'SELECT n, make_timestamp(2024, 1, 1, 0, 0, 0, s) FROM t', error: INVALID_TIMEZONE}
  - {query: 'SELECT n, assert_true(i = 1) FROM t', error: USER_RAISED_EXCEPTION}
  - set: {spark.sql.legacy.sizeOfNull: 'false'}
  - query: SELECT n, size(if(i = 1, array(1), NULL)) c0 FROM t
    expect:
    - [1, null]
    - [2, 1]
    - [3, null]
    - [4, null]
    - [5, null]
  - query: SELECT DISTINCT typeof(size(if(i = 1, array(1), NULL))) c0 FROM t
    expect:
    - [int]
  recorded: true

- name: text and numbers can be true
  steps:
  - set: {spark.sql.ansi.enabled: 'false'}
  - query: SELECT i IS TRUE a, i IS NOT FALSE b, s IS FALSE c, s IS NOT TRUE d FROM VALUES (1, 'no'), (2, 'x'), (0, 'yes'), (NULL, NULL) v(i, s)
    expect:
    - [false, false, false, false]
    - [false, true, false, true]
    - [false, true, false, true]
    - [true, true, true, true]
  recorded: true
