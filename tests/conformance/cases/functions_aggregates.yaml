- name: percentiles
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, 1, 3, 2.5D, 1.25, 1), (2, 1, NULL, NULL, NULL, 2), (3, 1, -8, double(''NaN''), 7.50, 3), (4, 2, 40, -0.0D, -3.10, 0), (5, 2, 40, 1e300, 0.00, NULL), (6, 2, 11, 7D, 99.99, 2), (7, 3, NULL, NULL, NULL, 1) AS v(n, g, i, d, m, f)'}
  - query: SELECT percentile(i, 0.3) FROM t
    expect:
    - [4.6]
  - query: SELECT percentile(d, array(0, 0.45, 0.9, 1)) FROM t
    expect:
    - - [-0.0, 6.1000000000000005, nan, nan]
  - query: SELECT percentile(m, 0.62, f) FROM t
    expect:
    - [16.749000000000006]
  - query: SELECT percentile(i, 0.5, 3) FROM t
    expect:
    - [11.0]
  - query: SELECT percentile(DISTINCT i, 0.5) FROM t
    expect:
    - [7.0]
  - query: SELECT percentile(string(i), '0.5') FROM t
    expect:
    - [11.0]
  - query: SELECT percentile(i, array()) FROM t
    expect:
    - [null]
  - {query: 'SELECT percentile(i, 1.5) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT percentile(i, NULL) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT percentile(i, f) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT percentile(i, 0.5, -f) FROM t', error: NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION}
  - {query: 'SELECT percentile(i, 0.5, 1.5) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT percentile(array(i), 0.5) FROM t', error: DATATYPE_MISMATCH}
  - query: SELECT percentile(NULL, 0.5) FROM t
    expect:
    - [null]
  - query: SELECT string(percentile(make_ym_interval(0, i), 0.4)) FROM t
    expect:
    - [INTERVAL '0-7' YEAR TO MONTH]
  - query: SELECT string(median(make_dt_interval(0, i))) FROM t
    expect:
    - ['INTERVAL ''0 11:00:00'' DAY TO SECOND']
  - query: SELECT median(m) FROM t
    expect:
    - [1.25]
  - query: SELECT percentile_approx(i, 0.5) FROM t
    expect:
    - [11]
  - query: SELECT percentile_approx(m, array(0, 0.2, 0.21, 0.8, 1), 1000) FROM t
    expect:
    - - ['-3.10', '-3.10', '0.00', '7.50', '99.99']
  - query: SELECT approx_percentile(d, array(0.1, 0.99)) FROM t
    expect:
    - - [-0.0, nan]
  - query: SELECT approx_percentile(date_add(DATE'2020-01-01', i), 0.5) FROM t
    expect:
    - ['2020-01-12']
  - query: SELECT approx_percentile(string(i), 0.5) FROM t
    expect:
    - [11.0]
  - query: SELECT string(approx_percentile(make_dt_interval(i), 0.7)) FROM t
    expect:
    - ['INTERVAL ''40 00:00:00'' DAY TO SECOND']
  - {query: 'SELECT percentile_approx(i, 0.5, 0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT percentile_approx(i, -0.1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT percentile_approx(i > 0, 0.5) FROM t', error: DATATYPE_MISMATCH}
  - query: SELECT approx_count_distinct(i, 0.01) FROM t
    expect:
    - [4]
  - query: SELECT g, percentile(i, 0.25), percentile_approx(m, 0.5), median(d), percentile(i, array(0.5)) FILTER (WHERE f > 0) FROM t GROUP BY g
    expect:
    - - 1
      - -5.25
      - '1.25'
      - nan
      - [-2.5]
    - - 2
      - 25.5
      - '0.00'
      - 7.0
      - [11.0]
    - [3, null, null, null, null]
  - query: SELECT n, percentile(i, 0.5) OVER (PARTITION BY g), percentile_approx(i, 0.5) OVER (ORDER BY n ROWS 2 PRECEDING) FROM t
    expect:
    - [1, -2.5, 3]
    - [2, -2.5, 3]
    - [3, -2.5, -8]
    - [4, 40.0, -8]
    - [5, 40.0, 40]
    - [6, 40.0, 40]
    - [7, null, 11]
  - query: SELECT percentile(i, 0.5), percentile_approx(i, array(0.5)), mode(i), listagg(i) FROM t WHERE n > 99
    expect:
    - [null, null, null, null]
  - query: SELECT percentile(id, array(0.001, 0.5)), percentile_approx(id, array(0.001, 0.333, 0.999)) FROM range(1, 3000, 1, 1)
    expect:
    - - [3.998, 1500.0]
      - [3, 999, 2997]
  - query: SELECT DISTINCT typeof(percentile(i, 0.3)) c0, typeof(percentile(d, array(0, 0.45, 0.9, 1))) c1, typeof(percentile(m, 0.62, f)) c2, typeof(percentile(i, 0.5, 3)) c3, typeof(percentile(DISTINCT i, 0.5)) c4, typeof(percentile(string(i), '0.5')) c5, typeof(percentile(i, array())) c6, typeof(percentile(NULL, 0.5)) c7, typeof(median(m)) c8, typeof(percentile_approx(i, 0.5)) c9, typeof(percentile_approx(m,
      array(0, 0.2, 0.21, 0.8, 1), 1000)) c10, typeof(approx_percentile(d, array(0.1, 0.99))) c11, typeof(approx_percentile(date_add(DATE'2020-01-01', i), 0.5)) c12, typeof(approx_percentile(string(i), 0.5)) c13, typeof(approx_count_distinct(i, 0.01)) c14 FROM t
    expect:
    - [double, array<double>, double, double, double, double, array<double>, double, double, int, 'array<decimal(4,2)>', array<double>, date, double, bigint]
  recorded: true

- name: within_group
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, 1, 3, ''é''), (2, 1, NULL, ''b''), (3, 1, -8, NULL), (4, 2, 40, ''''), (5, 2, 40, ''b''), (6, 2, 3, ''A''), (7, 3, NULL, NULL) AS v(n, g, i, s)'}
  - query: SELECT percentile_cont(0.3) WITHIN GROUP (ORDER BY i) FROM t
    expect:
    - [3.0]
  - query: SELECT percentile_cont(0.3) WITHIN GROUP (ORDER BY i DESC) FROM t
    expect:
    - [32.6]
  - query: SELECT percentile_disc(array(0, 0.2, 0.21, 1)) WITHIN GROUP (ORDER BY i) FROM t
    expect:
    - - [-8.0, -8.0, 3.0, 40.0]
  - query: SELECT percentile_disc(0.3) WITHIN GROUP (ORDER BY i DESC) FROM t
    expect:
    - [40.0]
  - {query: SELECT percentile_cont(0.3) FROM t, error: INVALID_WITHIN_GROUP_EXPRESSION}
  - {query: 'SELECT percentile_cont(0.3) WITHIN GROUP (ORDER BY i, g) FROM t', error: INVALID_WITHIN_GROUP_EXPRESSION}
  - query: SELECT mode() WITHIN GROUP (ORDER BY i) FROM t
    expect:
    - [3]
  - query: SELECT mode() WITHIN GROUP (ORDER BY i DESC) FROM t
    expect:
    - [40]
  - {query: SELECT mode(i) WITHIN GROUP (ORDER BY i) FROM t, error: INVALID_WITHIN_GROUP_EXPRESSION}
  - query: SELECT listagg(s, '|') WITHIN GROUP (ORDER BY i DESC NULLS FIRST, n) FROM t
    expect:
    - [b||b|é|A]
  - query: SELECT listagg(s, '|') WITHIN GROUP (ORDER BY i, n DESC) FROM t
    expect:
    - [b|A|é|b|]
  - query: SELECT listagg(DISTINCT s, '|') WITHIN GROUP (ORDER BY s DESC) FROM t
    expect:
    - [é|b|A|]
  - {query: SELECT listagg(DISTINCT s) WITHIN GROUP (ORDER BY i) FROM t, error: INVALID_WITHIN_GROUP_EXPRESSION}
  - {query: SELECT sum(i) WITHIN GROUP (ORDER BY i) FROM t, error: INVALID_SQL_SYNTAX}
  - query: SELECT DISTINCT typeof(percentile_cont(0.3) WITHIN GROUP (ORDER BY i)) c0, typeof(percentile_cont(0.3) WITHIN GROUP (ORDER BY i DESC)) c1, typeof(percentile_disc(array(0, 0.2, 0.21, 1)) WITHIN GROUP (ORDER BY i)) c2, typeof(percentile_disc(0.3) WITHIN GROUP (ORDER BY i DESC)) c3, typeof(mode() WITHIN GROUP (ORDER BY i)) c4, typeof(mode() WITHIN GROUP (ORDER BY i DESC)) c5, typeof(listagg(s,
      '|') WITHIN GROUP (ORDER BY i DESC NULLS FIRST, n)) c6, typeof(listagg(s, '|') WITHIN GROUP (ORDER BY i, n DESC)) c7, typeof(listagg(DISTINCT s, '|') WITHIN GROUP (ORDER BY s DESC)) c8 FROM t
    expect:
    - [double, double, array<double>, double, int, int, string, string, string]
  recorded: true

- name: listagg_and_mode
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, 1, 3, ''é''), (2, 1, NULL, ''b''), (3, 1, -8, NULL), (4, 2, 40, ''''), (5, 2, 40, ''b''), (6, 2, 3, ''A''), (7, 3, NULL, NULL) AS v(n, g, i, s)'}
  - query: SELECT listagg(s) FROM t
    expect:
    - [ébbA]
  - query: SELECT string_agg(s, ', ') FROM t
    expect:
    - ['é, b, , b, A']
  - query: SELECT listagg(i, NULL) FROM t
    expect:
    - [3-840403]
  - query: SELECT listagg(binary(s), X'00') FROM t
    expect:
    - ['0xc3a900620000620041']
  - {query: 'SELECT listagg(binary(s), ''-'') FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT listagg(s, s) FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT listagg(array(s)) FROM t, error: DATATYPE_MISMATCH}
  - query: SELECT length(listagg(DISTINCT s, '--')) FROM t
    expect:
    - [9]
  - query: SELECT mode(s) FROM t
    expect:
    - [b]
  - query: SELECT mode(i, true) FROM t
    expect:
    - [3]
  - query: SELECT mode(array(g), true) FROM t
    expect:
    - - [1]
  - {query: 'SELECT mode(i, 1) FROM t', error: UNEXPECTED_INPUT_TYPE}
  - query: SELECT g, listagg(s, '/'), mode(i, true) FROM t GROUP BY g
    expect:
    - [1, é/b, -8]
    - [2, /b/A, 40]
    - [3, null, null]
  - query: SELECT DISTINCT typeof(listagg(s)) c0, typeof(string_agg(s, ', ')) c1, typeof(listagg(i, NULL)) c2, typeof(listagg(binary(s), X'00')) c3, typeof(length(listagg(DISTINCT s, '--'))) c4, typeof(mode(s)) c5, typeof(mode(i, true)) c6, typeof(mode(array(g), true)) c7 FROM t
    expect:
    - [string, string, string, binary, int, string, int, array<int>]
  recorded: true

- name: statistics
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, 1, 3, 1.0D), (2, 1, NULL, 2D), (3, 1, -8, 4D), (4, 1, 5, 4.5D), (5, 2, 40, 1D), (6, 2, 40, 2D), (7, 3, 1, 7D), (8, 3, 2, 7D), (9, 4, 1, 1D), (10, 5, NULL, NULL) AS v(n, g, y, x)'}
  - query: SELECT g, round(skewness(y), 9), round(kurtosis(y), 9), round(skewness(string(x)), 9) FROM t GROUP BY g
    expect:
    - [1, -0.642723256, -1.5, -0.132056033]
    - [2, null, null, 0.0]
    - [3, 0.0, -2.0, null]
    - [4, null, null, null]
    - [5, null, null, null]
  - query: SELECT g, regr_count(y, x), regr_avgx(y, x), regr_avgy(y, x), round(regr_sxx(y, x), 9), round(regr_syy(y, x), 9), round(regr_sxy(y, x), 9) FROM t GROUP BY g
    expect:
    - [1, 3, 3.1666666666666665, 0.0, 7.166666667, 98.0, -6.5]
    - [2, 2, 1.5, 40.0, 0.5, 0.0, 0.0]
    - [3, 2, 7.0, 1.5, 0.0, 0.5, 0.0]
    - [4, 1, 1.0, 1.0, 0.0, 0.0, 0.0]
    - [5, 0, null, null, null, null, null]
  - query: SELECT g, round(regr_slope(y, x), 9), round(regr_intercept(y, x), 9), round(regr_r2(y, x), 9) FROM t GROUP BY g
    expect:
    - [1, -0.906976744, 2.872093023, 0.060156621]
    - [2, 0.0, 40.0, null]
    - [3, null, null, 1.0]
    - [4, null, null, null]
    - [5, null, null, null]
  - query: SELECT n, round(regr_slope(y, x) OVER w, 9), round(kurtosis(y) OVER w, 9), max(x) OVER w, collect_list(y) OVER w FROM t WINDOW w AS (ORDER BY n ROWS 2 PRECEDING)
    expect:
    - - 1
      - null
      - null
      - 1.0
      - [3]
    - - 10
      - 0.166666667
      - -2.0
      - 7.0
      - [2, 1]
    - - 2
      - null
      - null
      - 2.0
      - [3]
    - - 3
      - -3.666666667
      - -2.0
      - 4.0
      - [3, -8]
    - - 4
      - 26.0
      - -2.0
      - 4.5
      - [-8, 5]
    - - 5
      - -12.093023256
      - -1.5
      - 4.5
      - [-8, 5, 40]
    - - 6
      - -10.769230769
      - -1.5
      - 4.5
      - [5, 40, 40]
    - - 7
      - -6.919354839
      - -1.5
      - 7.0
      - [40, 40, 1]
    - - 8
      - -7.7
      - -1.5
      - 7.0
      - [40, 1, 2]
    - - 9
      - 0.083333333
      - -1.5
      - 7.0
      - [1, 2, 1]
  - query: SELECT regr_avgx(y, decimal(x)) FROM t
    expect:
    - ['3.5000']
  - query: SELECT regr_count(y, x) FROM t
    expect:
    - [8]
  - {query: SELECT skewness(y > 0) FROM t, error: DATATYPE_MISMATCH}
  - query: SELECT DISTINCT typeof(regr_avgx(y, decimal(x))) c0, typeof(regr_count(y, x)) c1 FROM t
    expect:
    - ['decimal(14,4)', bigint]
  recorded: true

- name: bits_and_tried_sums
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, 6Y, 9223372036854775807, 99999999999999999999999999999999999999), (2, -3Y, 1, 1), (3, NULL, NULL, NULL), (4, 6Y, 5, 7) AS v(n, b, l, m)'}
  - query: SELECT bit_and(b) FROM t
    expect:
    - [4]
  - query: SELECT bit_or(l) FROM t
    expect:
    - [9223372036854775807]
  - query: SELECT bit_xor(b) FROM t
    expect:
    - [-3]
  - query: SELECT bit_xor(DISTINCT b) FROM t
    expect:
    - [-5]
  - {query: SELECT bit_or(m) FROM t, error: DATATYPE_MISMATCH}
  - query: SELECT try_sum(b) FROM t
    expect:
    - [9]
  - query: SELECT try_sum(l) FROM t
    expect:
    - [null]
  - query: SELECT try_sum(m) FROM t
    expect:
    - [null]
  - query: SELECT try_avg(m) FROM t
    expect:
    - [null]
  - query: SELECT try_avg(b) FROM t
    expect:
    - [3.0]
  - {query: SELECT sum(l) FROM t, error: ARITHMETIC_OVERFLOW}
  - query: SELECT string(sum(make_dt_interval(b, 1))) FROM t
    expect:
    - ['INTERVAL ''9 03:00:00'' DAY TO SECOND']
  - query: SELECT string(avg(make_ym_interval(b, 2))) FROM t
    expect:
    - [INTERVAL '3-2' YEAR TO MONTH]
  - query: SELECT string(sum(b * INTERVAL 1 DAY)) FROM t
    expect:
    - ['INTERVAL ''9 00:00:00'' DAY TO SECOND']
  - query: SELECT string(try_sum(make_ym_interval(0, 2147483647 - n))) FROM t
    expect:
    - [null]
  - query: SELECT string(try_avg(make_ym_interval(0, 2147483647 - n))) FROM t
    expect:
    - [null]
  - query: SELECT bit_and(b), bit_xor(l), try_sum(l), string(avg(make_ym_interval(b))) FROM t WHERE n = 3
    expect:
    - [null, null, null, null]
  - query: SELECT DISTINCT typeof(bit_and(b)) c0, typeof(bit_or(l)) c1, typeof(bit_xor(b)) c2, typeof(bit_xor(DISTINCT b)) c3, typeof(try_sum(b)) c4, typeof(try_sum(l)) c5, typeof(try_sum(m)) c6, typeof(try_avg(m)) c7, typeof(try_avg(b)) c8 FROM t
    expect:
    - [tinyint, bigint, tinyint, tinyint, bigint, bigint, 'decimal(38,0)', 'decimal(38,4)', double]
  recorded: true

- name: seeded_random_numbers
  steps:
  - query: SELECT id, rand(7), randn(-3), rand(NULL), rand(9007199254740993) FROM range(0, 5, 1, 1)
    expect:
    - [0, 0.28188121484885875, 1.5348754337490433, 0.7604953758285915, 0.5320674758531929]
    - [1, 0.45998819035056326, -0.3559077005386685, 0.5234194256885571, 0.23670016569529673]
    - [2, 0.7690971666031955, -0.8533337163217665, 0.0953472826424725, 0.37300687650961906]
    - [3, 0.6631414615273216, -0.927019692096606, 0.3163249920547614, 0.7691627101702654]
    - [4, 0.520550428327607, 1.1276556956519044, 0.7141011170991605, 0.9726609839443644]
  - query: SELECT id, r, g FROM (SELECT id, rand(1) r, randn(1) g FROM range(0, 6000, 1, 1)) WHERE id IN (4095, 4096, 5999)
    expect:
    - [4095, 0.6026721166335447, -0.33632052127389217]
    - [4096, 0.3240712154952555, 1.6919721524488796]
    - [5999, 0.019785479779918735, 0.07822021099557527]
  - query: SELECT id, randstr(6, 11), randstr(0, 1), uniform(-5, 20, 3), uniform(1.5D, 2, 3), uniform(1Y, 9000000000, 4), uniform(1, 2.50, 5), uniform(1F, 2, 5) FROM range(0, 4, 1, 1)
    expect:
    - [0, o2Path, '', 1, 1.6286907175298113, 8578308143, '1.04', 1.023906946182251]
    - [1, iKoqVH, '', 11, 1.834944285689809, 595220051, '1.14', 1.0950976610183716]
    - [2, xbg6Oq, '', 18, 1.9708325599240062, 1300773519, '2.16', 1.7705061435699463]
    - [3, kQyq92, '', 13, 1.8649251712136556, 3837585172, '1.82', 1.544513463973999]
  - query: SELECT typeof(uniform(1Y, 2S, 1)), typeof(uniform(1.5, 20.25, 1)), typeof(uniform(1.5, 2F, 1)), typeof(uniform(NULL, 1, 1)), randstr(NULL, 1)
    expect:
    - [smallint, 'decimal(4,2)', float, double, '']
  - query: SELECT length(uuid(5)), sort_array(shuffle(array(3, NULL, 1), 5)), sort_array(shuffle(array('b', 'a'))), shuffle(CAST(NULL AS ARRAY<INT>)), spark_partition_id() FROM range(0, 2, 1, 1)
    expect:
    - - 36
      - [null, 1, 3]
      - [a, b]
      - null
      - 0
    - - 36
      - [null, 1, 3]
      - [a, b]
      - null
      - 0
  - {query: SELECT rand(id) FROM range(2), error: SEED_EXPRESSION_IS_UNFOLDABLE}
  - {query: SELECT rand('a'), error: DATATYPE_MISMATCH}
  - {query: SELECT rand(1.5), error: DATATYPE_MISMATCH}
  - {query: 'SELECT randstr(-1, 1)', error: INVALID_PARAMETER_VALUE}
  - {query: 'SELECT uniform(id, 5, 1) FROM range(2)', error: DATATYPE_MISMATCH}
  - {query: SELECT shuffle('abc'), error: DATATYPE_MISMATCH}
  recorded: true
