- name: conversions_and_conditions
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''1'', 0), (2, '' 0 '', -128), (3, NULL, NULL) AS v(n, s, i)'}
  - query: SELECT n, struct(bigint(s), int(s), smallint(s), tinyint(s), boolean(s), date('2024-2-' || (n + 1))) FROM t
    expect:
    - - 1
      - {col1: 1, col2: 1, col3: 1, col4: 1, col5: true, col6: '2024-02-02'}
    - - 2
      - {col1: 0, col2: 0, col3: 0, col4: 0, col5: false, col6: '2024-02-03'}
    - - 3
      - {col1: null, col2: null, col3: null, col4: null, col5: null, col6: '2024-02-04'}
  - query: SELECT n, struct(equal_null(s, i), isnan(s), isnull(s), isnotnull(i), nullifzero(i), nvl(i, 2.5), if(i = 0, s, 'é')) FROM t
    expect:
    - - 1
      - {col1: false, col2: false, col3: false, col4: true, col5: null, col6: '0.0', col7: '1'}
    - - 2
      - {col1: false, col2: false, col3: false, col4: true, col5: -128, col6: '-128.0', col7: é}
    - - 3
      - {col1: true, col2: false, col3: true, col4: false, col5: null, col6: '2.5', col7: é}
  - query: SELECT n, struct(try_element_at(array(s), n), try_mod(7, i), try_multiply(i, 2147483647), try_subtract(i, 2147483647), try_to_date(s, 'd')) FROM t
    expect:
    - - 1
      - {col1: '1', col2: null, col3: 0, col4: -2147483647, col5: '1970-01-01'}
    - - 2
      - {col1: null, col2: 7, col3: null, col4: null, col5: null}
    - - 3
      - {col1: null, col2: null, col3: null, col4: null, col5: null}
  - {query: 'SELECT n, tinyint(i * 2) FROM t', error: CAST_OVERFLOW}
  - query: SELECT DISTINCT typeof(struct(bigint(s), int(s), smallint(s), tinyint(s), boolean(s), date('2024-2-' || (n + 1)))) c0, typeof(struct(equal_null(s, i), isnan(s), isnull(s), isnotnull(i), nullifzero(i), nvl(i, 2.5), if(i = 0, s, 'é'))) c1, typeof(struct(try_element_at(array(s), n), try_mod(7, i), try_multiply(i, 2147483647), try_subtract(i, 2147483647), try_to_date(s, 'd'))) c2 FROM t
    expect:
    - ['struct<col1:bigint,col2:int,col3:smallint,col4:tinyint,col5:boolean,col6:date>', 'struct<col1:boolean,col2:boolean,col3:boolean,col4:boolean,col5:int,col6:decimal(11,1),col7:string>', 'struct<col1:string,col2:int,col3:int,col4:int,col5:date>']
  recorded: true

- name: real_numbers
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, 0D), (2, 0.5D), (3, -3D), (4, NULL), (5, double(''inf'')), (6, double(''NaN'')) AS v(n, d)'}
  - query: SELECT n, transform(array(acos(d), acosh(d), asin(d), asinh(d), atan(d), atan2(d, -1), atanh(d)), x -> round(x, 12)) FROM t
    expect:
    - - 1
      - [1.570796326795, nan, 0.0, 0.0, 0.0, 3.14159265359, 0.0]
    - - 2
      - [1.047197551197, nan, 0.523598775598, 0.48121182506, 0.463647609001, 2.677945044589, 0.549306144334]
    - - 3
      - [nan, nan, nan, -1.818446459232, -1.249045772398, -1.892546881192, nan]
    - - 4
      - [null, null, null, null, null, null, null]
    - - 5
      - [nan, inf, nan, inf, 1.570796326795, 1.570796326795, nan]
    - - 6
      - [nan, nan, nan, nan, nan, nan, nan]
  - query: SELECT n, transform(array(cos(d), cosh(d), cot(d), csc(d), sec(d), sin(d), sinh(d), tan(d), tanh(d)), x -> round(x, 12)) FROM t
    expect:
    - - 1
      - [1.0, 1.0, inf, inf, 1.0, 0.0, 0.0, 0.0, 0.0]
    - - 2
      - [0.87758256189, 1.127625965206, 1.830487721712, 2.085829642933, 1.139493927325, 0.479425538604, 0.521095305494, 0.546302489844, 0.46211715726]
    - - 3
      - [-0.9899924966, 10.067661995778, 7.015252551435, -7.086167395737, -1.010108665908, -0.14112000806, -10.01787492741, 0.142546543074, -0.995054753687]
    - - 4
      - [null, null, null, null, null, null, null, null, null]
    - - 5
      - [nan, inf, nan, nan, nan, nan, inf, nan, 1.0]
    - - 6
      - [nan, nan, nan, nan, nan, nan, nan, nan, nan]
  - query: SELECT n, transform(array(degrees(d), radians(d), expm1(d), log1p(d), log2(d), power(d, pi()), sign(d), negative(d), positive(d)), x -> round(x, 12)) FROM t
    expect:
    - - 1
      - [0.0, 0.0, 0.0, 0.0, null, 0.0, 0.0, 0.0, 0.0]
    - - 2
      - [28.647889756541, 0.00872664626, 0.6487212707, 0.405465108108, -1.0, 0.113314732297, 1.0, -0.5, 0.5]
    - - 3
      - [-171.887338539247, -0.05235987756, -0.950212931632, null, null, nan, -1.0, 3.0, -3.0]
    - - 4
      - [null, null, null, null, null, null, null, null, null]
    - - 5
      - [inf, inf, inf, inf, inf, inf, 1.0, -inf, inf]
    - - 6
      - [nan, nan, nan, nan, nan, nan, nan, nan, nan]
  - query: SELECT n, ceiling(d) FROM t
    expect:
    - [1, 0]
    - [2, 1]
    - [3, -3]
    - [4, null]
    - [5, 9223372036854775807]
    - [6, 0]
  - {query: 'SELECT n, cos(array(d)) FROM t', error: DATATYPE_MISMATCH}
  - query: SELECT DISTINCT typeof(transform(array(acos(d), acosh(d), asin(d), asinh(d), atan(d), atan2(d, -1), atanh(d)), x -> round(x, 12))) c0, typeof(transform(array(cos(d), cosh(d), cot(d), csc(d), sec(d), sin(d), sinh(d), tan(d), tanh(d)), x -> round(x, 12))) c1, typeof(transform(array(degrees(d), radians(d), expm1(d), log1p(d), log2(d), power(d, pi()), sign(d), negative(d), positive(d)), x ->
      round(x, 12))) c2, typeof(ceiling(d)) c3 FROM t
    expect:
    - [array<double>, array<double>, array<double>, bigint]
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, -7), (2, 2147483647), (3, NULL) AS v(n, i)'}
  - query: SELECT n, struct(div(i, 2), mod(i, -3), shiftleft(i, 33), shiftright(i, 1), shiftrightunsigned(i, 1), sign(make_ym_interval(0, i))) FROM t
    expect:
    - - 1
      - {col1: -3, col2: -1, col3: -14, col4: -4, col5: 2147483644, col6: -1.0}
    - - 2
      - {col1: 1073741823, col2: 1, col3: -2, col4: 1073741823, col5: 1073741823, col6: 1.0}
    - - 3
      - {col1: null, col2: null, col3: null, col4: null, col5: null, col6: null}
  - query: SELECT n, string(make_interval(0, 3, 0, 3, 1) * (i % 10) / 2) FROM t
    expect:
    - [1, -10 months -10 days -15 hours -30 minutes]
    - [2, 10 months 10 days 15 hours 30 minutes]
    - [3, null]
  - query: SELECT n, try_divide(make_interval(1), i - i) IS NULL FROM t
    expect:
    - [1, true]
    - [2, true]
    - [3, true]
  - query: SELECT random(3) FROM range(0, 2, 1, 1)
    expect:
    - [0.25738143505962285]
    - [0.6698885713796182]
  - query: SELECT DISTINCT typeof(struct(div(i, 2), mod(i, -3), shiftleft(i, 33), shiftright(i, 1), shiftrightunsigned(i, 1), sign(make_ym_interval(0, i)))) c0, typeof(try_divide(make_interval(1), i - i) IS NULL) c1 FROM t
    expect:
    - ['struct<col1:bigint,col2:int,col3:int,col4:int,col5:int,col6:double>', boolean]
  recorded: true

- name: lengths_and_matches
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''Aé😀%''), (2, ''''), (3, NULL) AS v(n, s)'}
  - query: SELECT n, struct(bit_length(s), char_length(s), character_length(s), len(s), octet_length(s), position('😀', s)) FROM t
    expect:
    - - 1
      - {col1: 64, col2: 4, col3: 4, col4: 4, col5: 8, col6: 3}
    - - 2
      - {col1: 0, col2: 0, col3: 0, col4: 0, col5: 0, col6: 0}
    - - 3
      - {col1: null, col2: null, col3: null, col4: null, col5: null, col6: null}
  - query: SELECT n, struct(lcase(s), ucase(s), printf('%s|%3d', s, n), space(n - 2), sha(s), url_decode(url_encode(s))) FROM t
    expect:
    - - 1
      - {col1: aé😀%, col2: AÉ😀%, col3: Aé😀%|  1, col4: '', col5: e3e683a6c2fbbfdd6e59c8e50e48a3cf30d8354d, col6: Aé😀%}
    - - 2
      - {col1: '', col2: '', col3: '|  2', col4: '', col5: da39a3ee5e6b4b0d3255bfef95601890afd80709, col6: ''}
    - - 3
      - {col1: null, col2: null, col3: null|  3, col4: ' ', col5: null, col6: null}
  - query: SELECT n, struct(like(s, 'A_%'), ilike(s, 'aÉ%'), rlike(s, '^$'), regexp(s, '%$'), regexp_like(s, r'\p{Ll}')) FROM t
    expect:
    - - 1
      - {col1: true, col2: true, col3: false, col4: true, col5: true}
    - - 2
      - {col1: false, col2: false, col3: true, col4: false, col5: false}
    - - 3
      - {col1: null, col2: null, col3: null, col4: null, col5: null}
  - {query: 'SELECT n, url_decode(s) FROM t', error: CANNOT_DECODE_URL}
  - query: SELECT n, mask(s, otherChar => '*', upperChar => 'U') FROM t
    expect:
    - [1, Ux***]
    - [2, '']
    - [3, null]
  - query: SELECT DISTINCT typeof(struct(bit_length(s), char_length(s), character_length(s), len(s), octet_length(s), position('😀', s))) c0, typeof(struct(lcase(s), ucase(s), printf('%s|%3d', s, n), space(n - 2), sha(s), url_decode(url_encode(s)))) c1, typeof(struct(like(s, 'A_%'), ilike(s, 'aÉ%'), rlike(s, '^$'), regexp(s, '%$'), regexp_like(s, r'\p{Ll}'))) c2, typeof(mask(s, otherChar => '*', upperChar
      => 'U')) c3 FROM t
    expect:
    - ['struct<col1:int,col2:int,col3:int,col4:int,col5:int,col6:int>', 'struct<col1:string,col2:string,col3:string,col4:string,col5:string,col6:string>', 'struct<col1:boolean,col2:boolean,col3:boolean,col4:boolean,col5:boolean>', string]
  recorded: true

- name: parts_of_times
  steps:
  - set: {spark.sql.session.timeZone: America/New_York}
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, TIMESTAMP''2024-12-31 23:59:58.765''), (2, TIMESTAMP''1969-03-01 00:00:00''), (3, NULL) AS v(n, at)'}
  - query: SELECT n, struct(dayname(at), dayofmonth(at), dayofyear(at), quarter(at), minute(at), second(at), datepart('week', at), unix_millis(at), to_unix_timestamp(at)) FROM t
    expect:
    - - 1
      - {col1: Tue, col2: 31, col3: 366, col4: 4, col5: 59, col6: 58, col7: 1, col8: 1735707598765, col9: 1735707598}
    - - 2
      - {col1: Sat, col2: 1, col3: 60, col4: 1, col5: 0, col6: 0, col7: 9, col8: -26420400000, col9: -26420400}
    - - 3
      - {col1: null, col2: null, col3: null, col4: null, col5: null, col6: null, col7: null, col8: null, col9: null}
  - query: SELECT n, string(struct(date_diff(at, '2000-01-01'), date_sub(at, 60), dateadd(at, 1), timestamp_micros(n), to_timestamp_ltz(string(at)))) FROM t
    expect:
    - [1, '{9131, 2024-11-01, 2025-01-01, 1969-12-31 19:00:00.000001, 2024-12-31 23:59:58.765}']
    - [2, '{-11263, 1968-12-31, 1969-03-02, 1969-12-31 19:00:00.000002, 1969-03-01 00:00:00}']
    - [3, '{null, null, null, 1969-12-31 19:00:00.000003, null}']
  - query: SELECT n, string(struct(make_timestamp_ltz(year(at), 3, 10, 2, 30, 0), make_timestamp_ntz(year(at), 3, 10, 2, 30, 0))) FROM t
    expect:
    - [1, '{2024-03-10 03:30:00, 2024-03-10 02:30:00}']
    - [2, '{1969-03-10 02:30:00, 1969-03-10 02:30:00}']
    - [3, '{null, null}']
  - query: SELECT curdate() = date(now()), localtimestamp() = to_timestamp_ntz(now())
    expect:
    - [true, true]
  - query: SELECT DISTINCT typeof(struct(dayname(at), dayofmonth(at), dayofyear(at), quarter(at), minute(at), second(at), datepart('week', at), unix_millis(at), to_unix_timestamp(at))) c0 FROM t
    expect:
    - ['struct<col1:string,col2:int,col3:int,col4:int,col5:int,col6:int,col7:int,col8:bigint,col9:bigint>']
  recorded: true

- name: arrays_and_maps
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, array(3, NULL, 1, 3)), (2, array()), (3, NULL) AS v(n, a)'}
  - query: SELECT n, struct(array_append(a, n), array_prepend(a, NULL), array_compact(a), array_remove(a, 3), array_intersect(a, array(NULL, 3)), array_repeat(a, n - 1)) FROM t
    expect:
    - - 1
      - col1: [3, null, 1, 3, 1]
        col2: [null, 3, null, 1, 3]
        col3: [3, 1, 3]
        col4: [null, 1]
        col5: [3, null]
        col6: []
    - - 2
      - col1: [2]
        col2: [null]
        col3: []
        col4: []
        col5: []
        col6:
        - []
    - - 3
      - col1: null
        col2: null
        col3: null
        col4: null
        col5: null
        col6: [null, null]
  - query: SELECT n, struct(array_max(a), array_min(a), array_size(a), cardinality(a), exists(a, x -> x < 0), filter(a, (x, i) -> i > 1)) FROM t
    expect:
    - - 1
      - col1: 3
        col2: 1
        col3: 4
        col4: 4
        col5: null
        col6: [1, 3]
    - - 2
      - col1: null
        col2: null
        col3: 0
        col4: 0
        col5: false
        col6: []
    - - 3
      - {col1: null, col2: null, col3: null, col4: null, col5: null, col6: null}
  - query: SELECT n, struct(reduce(a, 0, (sum, x) -> sum + nvl(x, 10)), zip_with(a, array('é'), (x, y) -> y || x)) FROM t
    expect:
    - - 1
      - col1: 17
        col2: [é3, null, null, null]
    - - 2
      - col1: 0
        col2: [null]
    - - 3
      - {col1: null, col2: null}
  - query: SELECT n, explode_outer(a) FROM t
    expect:
    - [1, 1]
    - [1, 3]
    - [1, 3]
    - [1, null]
    - [2, null]
    - [3, null]
  - query: SELECT n, explode(collection => a) FROM t
    expect:
    - [1, 1]
    - [1, 3]
    - [1, 3]
    - [1, null]
  - query: SELECT n, posexplode_outer(a) FROM t
    expect:
    - [1, 0, 3]
    - [1, 1, null]
    - [1, 2, 1]
    - [1, 3, 3]
    - [2, null, null]
    - [3, null, null]
  - query: SELECT n, inline(arrays_zip(a, a)) FROM t
    expect:
    - [1, 1, 1]
    - [1, 3, 3]
    - [1, 3, 3]
    - [1, null, null]
  - query: SELECT n, inline_outer(transform(a, x -> struct(x, n))) FROM t
    expect:
    - [1, 1, 1]
    - [1, 3, 1]
    - [1, 3, 1]
    - [1, null, 1]
    - [2, null, null]
    - [3, null, null]
  - query: SELECT DISTINCT typeof(struct(array_append(a, n), array_prepend(a, NULL), array_compact(a), array_remove(a, 3), array_intersect(a, array(NULL, 3)), array_repeat(a, n - 1))) c0, typeof(struct(array_max(a), array_min(a), array_size(a), cardinality(a), exists(a, x -> x < 0), filter(a, (x, i) -> i > 1))) c1, typeof(struct(reduce(a, 0, (sum, x) -> sum + nvl(x, 10)), zip_with(a, array('é'), (x,
      y) -> y || x))) c2 FROM t
    expect:
    - ['struct<col1:array<int>,col2:array<int>,col3:array<int>,col4:array<int>,col5:array<int>,col6:array<array<int>>>', 'struct<col1:int,col2:int,col3:int,col4:int,col5:boolean,col6:array<int>>', 'struct<col1:int,col2:array<string>>']
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, map(''é'', 1, '''', NULL)), (2, map()), (3, NULL) AS v(n, m)'}
  - query: SELECT n, struct(map_contains_key(m, ''), map_keys(m), map_values(m), map_from_arrays(map_keys(m), map_keys(m)), map_from_entries(map_entries(m))) FROM t
    expect:
    - - 1
      - col1: true
        col2: [é, '']
        col3: [1, null]
        col4:
        - [é, é]
        - ['', '']
        col5:
        - [é, 1]
        - ['', null]
    - - 2
      - col1: false
        col2: []
        col3: []
        col4: []
        col5: []
    - - 3
      - {col1: null, col2: null, col3: null, col4: null, col5: null}
  - query: SELECT n, struct(transform_keys(m, (k, v) -> k || n), transform_values(m, (k, v) -> v + n)) FROM t
    expect:
    - - 1
      - col1:
        - [é1, 1]
        - ['1', null]
        col2:
        - [é, 2]
        - ['', null]
    - - 2
      - col1: []
        col2: []
    - - 3
      - {col1: null, col2: null}
  - {query: 'SELECT n, transform_keys(m, (k, v) -> 1) FROM t', error: DUPLICATED_MAP_KEY}
  - query: SELECT DISTINCT typeof(struct(map_contains_key(m, ''), map_keys(m), map_values(m), map_from_arrays(map_keys(m), map_keys(m)), map_from_entries(map_entries(m)))) c0, typeof(struct(transform_keys(m, (k, v) -> k || n), transform_values(m, (k, v) -> v + n))) c1 FROM t
    expect:
    - ['struct<col1:boolean,col2:array<string>,col3:array<int>,col4:map<string,string>,col5:map<string,int>>', 'struct<col1:map<string,int>,col2:map<string,int>>']
  recorded: true

- name: aggregates_of_groups
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, 1, 2, 1.5D), (2, 1, 7, -4D), (3, 1, 7, 3D), (4, 1, NULL, 9D), (5, 2, 5, 5D), (6, 3, NULL, NULL) AS v(n, g, x, y)'}
  - query: SELECT g, any(x > 5), some(x > 9), every(x > 2), bool_and(x > 1), any_value(g), sort_array(array_agg(x)), sort_array(collect_set(x)), mean(x), min_by(x, y) FROM t GROUP BY g
    expect:
    - - 1
      - true
      - false
      - false
      - true
      - 1
      - [2, 7, 7]
      - [2, 7]
      - 5.333333333333333
      - 7
    - - 2
      - false
      - false
      - true
      - true
      - 2
      - [5]
      - [5]
      - 5.0
      - 5
    - - 3
      - null
      - null
      - null
      - null
      - 3
      - []
      - []
      - null
      - null
  - query: SELECT g, transform(array(std(x), stddev_pop(x), stddev_samp(x), var_pop(x), var_samp(x), variance(x), covar_pop(x, y), covar_samp(x, y)), v -> round(v, 9)) FROM t GROUP BY g
    expect:
    - - 1
      - [2.886751346, 2.357022604, 2.886751346, 5.555555556, 8.333333333, 8.333333333, -2.222222222, -3.333333333]
    - - 2
      - [null, 0.0, null, 0.0, null, null, 0.0, null]
    - - 3
      - [null, null, null, null, null, null, null, null]
  - query: SELECT round(corr(x, y), 9) FROM t
    expect:
    - [-0.287839325]
  - query: SELECT n, dense_rank() OVER (ORDER BY x), rank(y) OVER (ORDER BY x), first_value(x) OVER (ORDER BY n DESC), last_value(x, true) OVER (ORDER BY n) FROM t
    expect:
    - [1, 2, 3, null, 2]
    - [2, 4, 5, null, 7]
    - [3, 4, 5, null, 7]
    - [4, 1, 1, null, 7]
    - [5, 3, 4, null, 5]
    - [6, 1, 1, null, 5]
  recorded: true
