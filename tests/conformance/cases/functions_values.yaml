- name: buckets_and_bits
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, -1D), (2, 0D), (3, 2.5D), (4, 9.999D), (5, 10D), (6, NULL), (7, double(''NaN'')), (8, double(''inf'')) AS v(n, v)'}
  - query: SELECT n, width_bucket(v, 0, 10, 4) FROM t
    expect:
    - [1, 0]
    - [2, 1]
    - [3, 2]
    - [4, 4]
    - [5, 5]
    - [6, null]
    - [7, null]
    - [8, 5]
  - query: SELECT n, width_bucket(v, 10, 0, 4) FROM t
    expect:
    - [1, 5]
    - [2, 5]
    - [3, 4]
    - [4, 1]
    - [5, 1]
    - [6, null]
    - [7, null]
    - [8, 0]
  - query: SELECT n, width_bucket(v, 1, 1, 4) FROM t
    expect:
    - [1, null]
    - [2, null]
    - [3, null]
    - [4, null]
    - [5, null]
    - [6, null]
    - [7, null]
    - [8, null]
  - query: SELECT n, width_bucket(v, 0, 10, 0) FROM t
    expect:
    - [1, null]
    - [2, null]
    - [3, null]
    - [4, null]
    - [5, null]
    - [6, null]
    - [7, null]
    - [8, null]
  - query: SELECT n, width_bucket(5, 0, v, n) FROM t
    expect:
    - [1, 0]
    - [2, null]
    - [3, 4]
    - [4, 3]
    - [5, 3]
    - [6, null]
    - [7, null]
    - [8, null]
  - query: SELECT n, width_bucket(make_ym_interval(n), INTERVAL '0' YEAR, INTERVAL '5' YEAR, 2) FROM t
    expect:
    - [1, 1]
    - [2, 1]
    - [3, 2]
    - [4, 2]
    - [5, 3]
    - [6, 3]
    - [7, 3]
    - [8, 3]
  - query: SELECT n, width_bucket(make_dt_interval(n), INTERVAL '0' DAY, INTERVAL '5' DAY, 2) FROM t
    expect:
    - [1, 1]
    - [2, 1]
    - [3, 2]
    - [4, 2]
    - [5, 3]
    - [6, 3]
    - [7, 3]
    - [8, 3]
  - {query: 'SELECT n, width_bucket(make_dt_interval(n), 0, 1, 2) FROM t', error: DATATYPE_MISMATCH}
  - query: SELECT DISTINCT typeof(width_bucket(v, 0, 10, 4)) c0 FROM t
    expect:
    - [bigint]
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, 0), (2, 1), (3, -1), (4, 32768), (5, 32769), (6, -32768), (7, NULL), (8, -9223372036854775808), (9, 9223372036854775807) AS v(n, v)'}
  - query: SELECT n, bit_get(v, 63) FROM t
    expect:
    - [1, 0]
    - [2, 0]
    - [3, 1]
    - [4, 0]
    - [5, 0]
    - [6, 1]
    - [7, null]
    - [8, 1]
    - [9, 0]
  - query: SELECT n, getbit(n, 1) FROM t
    expect:
    - [1, 0]
    - [2, 1]
    - [3, 1]
    - [4, 0]
    - [5, 0]
    - [6, 1]
    - [7, 1]
    - [8, 0]
    - [9, 0]
  - {query: 'SELECT n, bit_get(n, 32) FROM t', error: INVALID_PARAMETER_VALUE}
  - {query: 'SELECT n, bit_get(n, -1) FROM t', error: INVALID_PARAMETER_VALUE}
  - {query: 'SELECT n, bit_get(1.5, 0) FROM t', error: DATATYPE_MISMATCH}
  - query: SELECT n, bitmap_bit_position(v) FROM t
    expect:
    - [1, 0]
    - [2, 0]
    - [3, 1]
    - [4, 32767]
    - [5, 0]
    - [6, 0]
    - [7, null]
    - [8, 0]
    - [9, 32766]
  - query: SELECT n, bitmap_bucket_number(v) FROM t
    expect:
    - [1, 0]
    - [2, 1]
    - [3, 0]
    - [4, 1]
    - [5, 2]
    - [6, -1]
    - [7, null]
    - [8, -281474976710656]
    - [9, 281474976710656]
  - query: SELECT n, bitmap_count(unhex(hex(v))) FROM t
    expect:
    - [1, 0]
    - [2, 1]
    - [3, 64]
    - [4, 1]
    - [5, 2]
    - [6, 49]
    - [7, null]
    - [8, 1]
    - [9, 63]
  - query: SELECT length(bitmap_construct_agg(n)), bitmap_count(bitmap_construct_agg(bitmap_bit_position(v))), hex(substr(bitmap_construct_agg(n), 1, 3)) FROM t WHERE n < 7
    expect:
    - [4096, 3, 7E0000]
  - query: SELECT hex(substr(bitmap_or_agg(b), 1, 3)), hex(substr(bitmap_and_agg(b), 1, 3)), length(bitmap_and_agg(b)) FROM VALUES (X'13F0'), (NULL), (X'31') AS v(b)
    expect:
    - [33F000, '110000', 4096]
  - query: SELECT bitmap_count(bitmap_or_agg(b)), bitmap_count(bitmap_and_agg(b)), bitmap_count(bitmap_construct_agg(length(b))) FROM VALUES (X'13') AS v(b) WHERE length(b) > 5
    expect:
    - [0, 32768, 0]
  - {query: SELECT bitmap_construct_agg(v) FROM t, error: INVALID_BITMAP_POSITION}
  - query: SELECT DISTINCT typeof(bit_get(v, 63)) c0, typeof(getbit(n, 1)) c1, typeof(bitmap_bit_position(v)) c2, typeof(bitmap_bucket_number(v)) c3, typeof(bitmap_count(unhex(hex(v)))) c4 FROM t
    expect:
    - [tinyint, tinyint, bigint, bigint, bigint]
  recorded: true

- name: histograms
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, 5), (2, 1), (3, NULL), (4, 5), (5, 20), (6, 9) AS v(n, i)'}
  - query: SELECT histogram_numeric(i, 10) FROM t
    expect:
    - - - {x: 1, y: 1.0}
        - {x: 5, y: 2.0}
        - {x: 9, y: 1.0}
        - {x: 20, y: 1.0}
  - query: SELECT histogram_numeric(double(i), 2) FROM t
    expect:
    - - - {x: 5.0, y: 4.0}
        - {x: 20.0, y: 1.0}
  - {query: 'SELECT histogram_numeric(i, 1) FROM t', error: DATATYPE_MISMATCH}
  - query: SELECT DISTINCT typeof(histogram_numeric(i, 10)) c0, typeof(histogram_numeric(double(i), 2)) c1 FROM t
    expect:
    - ['array<struct<x:int,y:double>>', 'array<struct<x:double,y:double>>']
  recorded: true

- name: zipped_collections
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, array(1, NULL, 3), array(''é''), map(''x'', 1, ''y'', 2), map(''z'', 5L, ''x'', NULL)), (2, array(), array(), map(), map()), (3, NULL, array(''p''), NULL, map(''p'', 1L)) AS v(n, a, b, m, k)'}
  - query: SELECT n, arrays_zip(a, b) FROM t
    expect:
    - - 1
      - - {a: 1, b: é}
        - {a: null, b: null}
        - {a: 3, b: null}
    - - 2
      - []
    - [3, null]
  - query: SELECT n, arrays_zip(t.a, array(n), struct(b).b) FROM t
    expect:
    - - 1
      - - {a: 1, '1': 1, b: é}
        - {a: null, '1': null, b: null}
        - {a: 3, '1': null, b: null}
    - - 2
      - - {a: null, '1': 2, b: null}
    - [3, null]
  - query: SELECT n, arrays_zip() FROM t
    expect:
    - - 1
      - []
    - - 2
      - []
    - - 3
      - []
  - {query: 'SELECT n, arrays_zip(a, n) FROM t', error: DATATYPE_MISMATCH}
  - query: SELECT n, map_zip_with(m, k, (key, l, r) -> concat_ws('/', key, l, r, n)) FROM t
    expect:
    - - 1
      - - [x, x/1/1]
        - [y, y/2/1]
        - [z, z/5/1]
    - - 2
      - []
    - [3, null]
  - query: SELECT n, map_zip_with(map(1, n), map(2L, n), (key, l, r) -> key) FROM t
    expect:
    - - 1
      - - [1, 1]
        - [2, 2]
    - - 2
      - - [1, 1]
        - [2, 2]
    - - 3
      - - [1, 1]
        - [2, 2]
  - {query: 'SELECT n, map_zip_with(m, k, (l, r) -> l) FROM t', error: INVALID_LAMBDA_FUNCTION_CALL}
  - {query: 'SELECT n, map_zip_with(m, a, (key, l, r) -> l) FROM t', error: DATATYPE_MISMATCH}
  - query: SELECT n, array_sort(a, (l, r) -> coalesce(r, 2) - coalesce(l, 2)) FROM t
    expect:
    - - 1
      - [3, null, 1]
    - - 2
      - []
    - [3, null]
  - query: SELECT n, array_sort(array('ccc', 'b', 'aa', 'a', string(n)), (l, r) -> length(l) - length(r)) FROM t
    expect:
    - - 1
      - [b, a, '1', aa, ccc]
    - - 2
      - [b, a, '2', aa, ccc]
    - - 3
      - [b, a, '3', aa, ccc]
  - {query: 'SELECT n, array_sort(a, (l, r) -> l - r) FROM t', error: INTERNAL_ERROR}
  - {query: 'SELECT n, array_sort(a, (l, r) -> 1L) FROM t', error: DATATYPE_MISMATCH}
  - query: SELECT n, array_sort(a) FROM t
    expect:
    - - 1
      - [1, 3, null]
    - - 2
      - []
    - [3, null]
  - query: SELECT n, map_concat() FROM t
    expect:
    - - 1
      - []
    - - 2
      - []
    - - 3
      - []
  - query: SELECT DISTINCT typeof(arrays_zip(a, b)) c0, typeof(arrays_zip(t.a, array(n), struct(b).b)) c1, typeof(arrays_zip()) c2, typeof(map_zip_with(m, k, (key, l, r) -> concat_ws('/', key, l, r, n))) c3, typeof(map_zip_with(map(1, n), map(2L, n), (key, l, r) -> key)) c4, typeof(array_sort(a, (l, r) -> coalesce(r, 2) - coalesce(l, 2))) c5, typeof(array_sort(array('ccc', 'b', 'aa', 'a', string(n)),
      (l, r) -> length(l) - length(r))) c6, typeof(array_sort(a)) c7, typeof(map_concat()) c8 FROM t
    expect:
    - ['array<struct<a:int,b:string>>', 'array<struct<a:int,1:int,b:string>>', array<struct<>>, 'map<string,string>', 'map<bigint,bigint>', array<int>, array<string>, array<int>, 'map<string,string>']
  recorded: true

- name: stack
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, 1, ''é''), (2, NULL, NULL) AS v(n, a, b)'}
  - query: SELECT n, stack(2, 'a', a, 'b', n) FROM t
    expect:
    - [1, a, 1]
    - [1, b, 1]
    - [2, a, null]
    - [2, b, 2]
  - query: SELECT n, stack(2, a, b, 7) FROM t
    expect:
    - [1, 1, é]
    - [1, 7, null]
    - [2, 7, null]
    - [2, null, null]
  - query: SELECT n, stack(3, NULL, a) FROM t
    expect:
    - [1, 1]
    - [1, null]
    - [1, null]
    - [2, null]
    - [2, null]
    - [2, null]
  - {query: 'SELECT n, stack(2, array(a), array(1)) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, stack(2, a, b) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, stack(2, a, 1L) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, stack(0, a) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, stack(n, a) FROM t', error: DATATYPE_MISMATCH}
  - query: SELECT * FROM (SELECT stack(2, a, b, n, b) AS (x, y) FROM t) WHERE x = 1
    expect:
    - [1, é]
    - [1, é]
  - query: SELECT col0, col1 FROM (SELECT stack(1, a, b) FROM t)
    expect:
    - [1, é]
    - [null, null]
  recorded: true

- name: sequences_of_times
  steps:
  - set: {spark.sql.session.timeZone: Europe/Berlin}
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, DATE''2024-01-31'', TIMESTAMP''2024-03-30 01:30:00''), (2, NULL, NULL) AS v(n, d, s)'}
  - query: SELECT n, string(sequence(d, DATE'2024-05-01', INTERVAL 1 MONTH)) FROM t
    expect:
    - [1, '[2024-01-31, 2024-02-29, 2024-03-31, 2024-04-30]']
    - [2, null]
  - query: SELECT n, string(sequence(d, DATE'2023-11-15', INTERVAL '-0-1' YEAR TO MONTH)) FROM t
    expect:
    - [1, '[2024-01-31, 2023-12-31, 2023-11-30]']
    - [2, null]
  - query: SELECT n, string(sequence(d, DATE'2024-02-04', INTERVAL 36 HOURS)) FROM t
    expect:
    - [1, '[2024-01-31, 2024-02-01, 2024-02-03]']
    - [2, null]
  - {query: 'SELECT n, string(sequence(d, DATE''2024-02-04'', INTERVAL 1 HOUR)) FROM t', error: ANY}
  - query: SELECT n, string(sequence(d, DATE'2024-04-04', make_interval(0, 1, 0, 1))) FROM t
    expect:
    - [1, '[2024-01-31, 2024-03-01, 2024-04-02]']
    - [2, null]
  - {query: 'SELECT n, string(sequence(d, d, INTERVAL 0 DAYS)) FROM t', error: ANY}
  - query: SELECT n, string(sequence(s, TIMESTAMP'2024-04-01 01:30:00')) FROM t
    expect:
    - [1, '[2024-03-30 01:30:00, 2024-03-31 01:30:00, 2024-04-01 01:30:00]']
    - [2, null]
  - query: SELECT n, string(sequence(s, TIMESTAMP'2024-04-01 01:30:00', INTERVAL 12 HOURS)) FROM t
    expect:
    - [1, '[2024-03-30 01:30:00, 2024-03-30 13:30:00, 2024-03-31 01:30:00, 2024-03-31 14:30:00]']
    - [2, null]
  - query: SELECT n, string(sequence(s, TIMESTAMP'2024-04-02 12:00:00', INTERVAL 25 HOURS)) FROM t
    expect:
    - [1, '[2024-03-30 01:30:00, 2024-03-31 03:30:00, 2024-04-01 03:30:00, 2024-04-02 04:30:00]']
    - [2, null]
  - query: SELECT n, string(sequence(s, TIMESTAMP'2024-06-01 00:00:00', INTERVAL 1 MONTH)) FROM t
    expect:
    - [1, '[2024-03-30 01:30:00, 2024-04-30 01:30:00, 2024-05-30 01:30:00]']
    - [2, null]
  - query: SELECT n, string(sequence(to_timestamp_ntz(s), TIMESTAMP_NTZ'2024-03-29 00:00:00', INTERVAL -12 HOURS)) FROM t
    expect:
    - [1, '[2024-03-30 01:30:00, 2024-03-29 13:30:00, 2024-03-29 01:30:00]']
    - [2, null]
  - query: SELECT n, string(sequence(d, TIMESTAMP'2024-02-01 12:00:00')) FROM t
    expect:
    - [1, '[2024-01-31 00:00:00, 2024-02-01 00:00:00]']
    - [2, null]
  - {query: 'SELECT n, string(sequence(s, s - INTERVAL 1 DAY, INTERVAL 1 HOUR)) FROM t', error: ANY}
  - {query: 'SELECT n, sequence(d, d, 1) FROM t', error: DATATYPE_MISMATCH}
  recorded: true

- name: making_times
  steps:
  - set: {spark.sql.session.timeZone: Europe/Berlin}
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, 2, 1.5), (2, 13, 0), (3, NULL, 0), (4, 12, 60), (5, 12, 60.5) AS v(n, mo, sec)'}
  - query: SELECT n, string(try_make_timestamp(2024, mo, 29, 23, 59, sec)) FROM t
    expect:
    - [1, '2024-02-29 23:59:01.5']
    - [2, null]
    - [3, null]
    - [4, '2024-12-30 00:00:00']
    - [5, null]
  - query: SELECT n, string(try_make_timestamp_ltz(2024, mo, 29, 23, 59, sec, 'Asia/Tokyo')) FROM t
    expect:
    - [1, '2024-02-29 15:59:01.5']
    - [2, null]
    - [3, null]
    - [4, '2024-12-29 16:00:00']
    - [5, null]
  - query: SELECT n, string(try_make_timestamp_ntz(2024, mo, 29, 23, 59, sec)) FROM t
    expect:
    - [1, '2024-02-29 23:59:01.5']
    - [2, null]
    - [3, null]
    - [4, '2024-12-30 00:00:00']
    - [5, null]
  - {query: 'SELECT n, try_make_timestamp(2024, 1, 1, 1, 1, 1, ''Nowhere'') FROM t', error: INVALID_TIMEZONE}
  - query: SELECT n, string(make_timestamp(date_add(DATE'2024-01-01', mo))) FROM t
    expect:
    - [1, '2024-01-03 00:00:00']
    - [2, '2024-01-14 00:00:00']
    - [3, null]
    - [4, '2024-01-13 00:00:00']
    - [5, '2024-01-13 00:00:00']
  - query: SELECT n, string(try_make_interval(if(mo = 13, 2147483647, mo), 1, 0, 0, 0, 0, sec)) FROM t
    expect:
    - [1, 2 years 1 months 1.5 seconds]
    - [2, null]
    - [3, null]
    - [4, 12 years 1 months 1 minutes]
    - [5, 12 years 1 months 1 minutes 0.5 seconds]
  - query: SELECT n, string(extract(month FROM make_interval(1, mo, 1, 2, 3, 4, sec))) FROM t
    expect:
    - [1, '2']
    - [2, '1']
    - [3, null]
    - [4, '0']
    - [5, '0']
  - query: SELECT n, string(array(extract(year FROM make_interval(1, mo)), extract(day FROM make_interval(0, 0, 1, mo, 50)), extract(hour FROM make_interval(0, 0, 1, mo, 50)), extract(minute FROM make_interval(0, 0, 0, 0, 1, 70)))) FROM t
    expect:
    - [1, '[1, 11, 2, 10]']
    - [2, '[2, 22, 2, 10]']
    - [3, '[null, null, null, 10]']
    - [4, '[2, 21, 2, 10]']
    - [5, '[2, 21, 2, 10]']
  - query: SELECT n, extract(second FROM make_interval(1, mo, 1, 2, 3, 4, sec)) FROM t
    expect:
    - [1, '1.500000']
    - [2, '0.000000']
    - [3, null]
    - [4, '0.000000']
    - [5, '0.500000']
  - query: SELECT DISTINCT typeof(extract(second FROM make_interval(1, mo, 1, 2, 3, 4, sec))) c0 FROM t
    expect:
    - ['decimal(8,6)']
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, TIMESTAMP_NTZ''2024-03-31 02:30:00'', ''America/New_York''), (2, NULL, ''UTC''), (3, TIMESTAMP_NTZ''1900-01-01 00:00:00'', ''+05:30''), (4, TIMESTAMP_NTZ''2024-10-27 02:30:00'', NULL) AS v(n, l, z)'}
  - query: SELECT n, convert_timezone(z, l) FROM t
    expect:
    - [1, '2024-03-30T21:30:00']
    - [2, null]
    - [3, '1900-01-01T04:30:00']
    - [4, null]
  - query: SELECT n, convert_timezone(z, 'Asia/Tokyo', l) FROM t
    expect:
    - [1, '2024-03-31T15:30:00']
    - [2, null]
    - [3, '1900-01-01T03:30:00']
    - [4, null]
  - query: SELECT n, convert_timezone('UTC', z, timestamp(l)) FROM t
    expect:
    - [1, '2024-03-30T23:30:00']
    - [2, null]
    - [3, '1900-01-01T05:30:00']
    - [4, null]
  - {query: 'SELECT n, convert_timezone(''UTC'', ''Nowhere'', l) FROM t', error: INVALID_TIMEZONE}
  - query: SELECT n, current_timezone() FROM t
    expect:
    - [1, Europe/Berlin]
    - [2, Europe/Berlin]
    - [3, Europe/Berlin]
    - [4, Europe/Berlin]
  - query: SELECT DISTINCT typeof(convert_timezone(z, l)) c0, typeof(convert_timezone(z, 'Asia/Tokyo', l)) c1, typeof(convert_timezone('UTC', z, timestamp(l))) c2, typeof(current_timezone()) c3 FROM t
    expect:
    - [timestamp_ntz, timestamp_ntz, timestamp_ntz, string]
  recorded: true

- name: time_windows
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, TIMESTAMP''2024-01-01 00:04:59.999999'', 1), (2, TIMESTAMP''2024-01-01 00:05:00'', 2), (3, NULL, 4), (4, TIMESTAMP''1969-12-31 23:58:00'', 8), (5, TIMESTAMP''2024-01-01 00:01:00'', 16) AS v(n, at, v)'}
  - query: SELECT string(window.start), string(window.end), sum(v) FROM t GROUP BY window(at, '5 minutes')
    expect:
    - ['1969-12-31 23:55:00', '1970-01-01 00:00:00', 8]
    - ['2024-01-01 00:00:00', '2024-01-01 00:05:00', 17]
    - ['2024-01-01 00:05:00', '2024-01-01 00:10:00', 2]
  - query: SELECT string(window), sum(v) FROM t GROUP BY window(at, '10 minutes', '4 minutes')
    expect:
    - ['{1969-12-31 23:52:00, 1970-01-01 00:02:00}', 8]
    - ['{1969-12-31 23:56:00, 1970-01-01 00:06:00}', 8]
    - ['{2023-12-31 23:52:00, 2024-01-01 00:02:00}', 16]
    - ['{2023-12-31 23:56:00, 2024-01-01 00:06:00}', 19]
    - ['{2024-01-01 00:00:00, 2024-01-01 00:10:00}', 19]
    - ['{2024-01-01 00:04:00, 2024-01-01 00:14:00}', 3]
  - query: SELECT string(w), string(window_time(w)), s FROM (SELECT window(at, '1 day', '1 day', '-2 hours') w, sum(v) s FROM t GROUP BY window(at, '1 day', '1 day', '-2 hours'))
    expect:
    - ['{1969-12-31 22:00:00, 1970-01-01 22:00:00}', '1970-01-01 21:59:59.999999', 8]
    - ['{2023-12-31 22:00:00, 2024-01-01 22:00:00}', '2024-01-01 21:59:59.999999', 19]
  - query: SELECT n, string(window(at, '1 week').start) FROM t
    expect:
    - [1, '2023-12-28 00:00:00']
    - [2, '2023-12-28 00:00:00']
    - [4, '1969-12-25 00:00:00']
    - [5, '2023-12-28 00:00:00']
  - query: SELECT n, string(window) FROM (SELECT n, window(to_timestamp_ntz(at), '2 minutes', '1 minute') FROM t)
    expect:
    - [1, '{2024-01-01 00:03:00, 2024-01-01 00:05:00}']
    - [1, '{2024-01-01 00:04:00, 2024-01-01 00:06:00}']
    - [2, '{2024-01-01 00:04:00, 2024-01-01 00:06:00}']
    - [2, '{2024-01-01 00:05:00, 2024-01-01 00:07:00}']
    - [4, '{1969-12-31 23:57:00, 1969-12-31 23:59:00}']
    - [4, '{1969-12-31 23:58:00, 1970-01-01 00:00:00}']
    - [5, '{2024-01-01 00:00:00, 2024-01-01 00:02:00}']
    - [5, '{2024-01-01 00:01:00, 2024-01-01 00:03:00}']
  - query: SELECT DISTINCT typeof(window(to_timestamp_ntz(at), '2 minutes')), typeof(window_time(window(to_timestamp_ntz(at), '2 minutes'))) FROM t
    expect:
    - ['struct<start:timestamp_ntz,end:timestamp_ntz>', timestamp_ntz]
  - {query: 'SELECT n, string(window(string(at), INTERVAL 1 HOUR)) FROM t', error: ANY}
  - {query: 'SELECT window(at, ''1 month'') FROM t', error: ANY}
  - {query: 'SELECT window(at, ''soon'') FROM t', error: CANNOT_PARSE_INTERVAL}
  - {query: 'SELECT window(at, ''0 seconds'') FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT window(at, ''1 minute'', ''2 minutes'') FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT window(at, ''1 minute'', ''1 minute'', ''1 minute'') FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT window(at, ''1 minute''), window(at, ''2 minutes'') FROM t', error: ANY}
  - {query: 'SELECT window(v, ''1 minute'') FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT window_time(at) FROM t, error: DATATYPE_MISMATCH}
  recorded: true

- name: session_windows
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''a'', TIMESTAMP''2024-01-01 00:00:00''), (2, ''a'', TIMESTAMP''2024-01-01 00:05:00''), (3, ''a'', TIMESTAMP''2024-01-01 00:10:01''), (4, ''é'', TIMESTAMP''2024-01-01 00:08:00''), (5, NULL, TIMESTAMP''2024-01-01 00:01:00''), (6, ''a'', NULL), (7, ''a'', TIMESTAMP''2024-01-01 00:00:00'') AS v(n, k, at)'}
  - query: SELECT k, string(session_window), count(*) FROM t GROUP BY k, session_window(at, '5 minutes')
    expect:
    - [é, '{2024-01-01 00:08:00, 2024-01-01 00:13:00}', 1]
    - [a, '{2024-01-01 00:00:00, 2024-01-01 00:10:00}', 3]
    - [a, '{2024-01-01 00:10:01, 2024-01-01 00:15:01}', 1]
    - [null, '{2024-01-01 00:01:00, 2024-01-01 00:06:00}', 1]
  - query: SELECT string(session_window.end), sum(n) FROM t GROUP BY session_window(at, '3 minutes')
    expect:
    - ['2024-01-01 00:04:00', 13]
    - ['2024-01-01 00:13:01', 9]
  - query: SELECT k, string(session_window), count(*) FROM t GROUP BY session_window(at, if(n = 1, '20 minutes', if(n = 4, '0 seconds', '1 minute'))), k
    expect:
    - [a, '{2024-01-01 00:00:00, 2024-01-01 00:20:00}', 4]
    - [null, '{2024-01-01 00:01:00, 2024-01-01 00:02:00}', 1]
  - {query: SELECT session_window(at) FROM t, error: WRONG_NUM_ARGS}
  - query: SELECT string(window), sum(c) FROM (SELECT window w, count(*) c FROM t GROUP BY window(at, '5 minutes')) GROUP BY window(w, '10 minutes')
    expect:
    - ['{2024-01-01 00:00:00, 2024-01-01 00:10:00}', 5]
    - ['{2024-01-01 00:10:00, 2024-01-01 00:20:00}', 1]
  - query: SELECT string(w), sum(c) FROM (SELECT window(window, '10 minutes') w, c FROM (SELECT window, count(*) c FROM t GROUP BY window(at, '5 minutes'))) GROUP BY w
    expect:
    - ['{2024-01-01 00:00:00, 2024-01-01 00:10:00}', 5]
    - ['{2024-01-01 00:10:00, 2024-01-01 00:20:00}', 1]
  recorded: true

- name: text_over_arrays
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, '' é😀b '', 2), (2, '''', -1), (3, NULL, 0), (4, ''xxéx'', -9), (5, ''abc'', NULL) AS v(n, s, i)'}
  - query: SELECT n, concat(s, '-', s) FROM t
    expect:
    - [1, ' é😀b - é😀b ']
    - [2, '-']
    - [3, null]
    - [4, xxéx-xxéx]
    - [5, abc-abc]
  - query: SELECT n, concat_ws(if(n = 4, NULL, '/'), s, NULL, 'z') FROM t
    expect:
    - [1, ' é😀b /z']
    - [2, /z]
    - [3, z]
    - [4, null]
    - [5, abc/z]
  - query: SELECT n, substring(s, i, 2) FROM t
    expect:
    - [1, é😀]
    - [2, '']
    - [3, null]
    - [4, '']
    - [5, null]
  - query: SELECT n, substr(s, -3, i) FROM t
    expect:
    - [1, 😀b]
    - [2, '']
    - [3, null]
    - [4, '']
    - [5, null]
  - query: SELECT n, left(s, i) FROM t
    expect:
    - [1, ' é']
    - [2, '']
    - [3, null]
    - [4, '']
    - [5, null]
  - query: SELECT n, trim(s) FROM t
    expect:
    - [1, é😀b]
    - [2, '']
    - [3, null]
    - [4, xxéx]
    - [5, abc]
  - query: SELECT n, rtrim('xé', s) FROM t
    expect:
    - [1, ' é😀b ']
    - [2, '']
    - [3, null]
    - [4, '']
    - [5, abc]
  - query: SELECT n, contains(s, 'é') FROM t
    expect:
    - [1, true]
    - [2, false]
    - [3, null]
    - [4, true]
    - [5, false]
  - query: SELECT n, startswith('xxéxy', s) FROM t
    expect:
    - [1, false]
    - [2, true]
    - [3, null]
    - [4, true]
    - [5, false]
  - query: SELECT n, endswith(binary(s), X'78') FROM t
    expect:
    - [1, false]
    - [2, false]
    - [3, null]
    - [4, true]
    - [5, false]
  - query: SELECT n, contains(s, '') FROM t
    expect:
    - [1, true]
    - [2, true]
    - [3, null]
    - [4, true]
    - [5, true]
  - query: SELECT n, contains(s, '%') FROM t
    expect:
    - [1, false]
    - [2, false]
    - [3, null]
    - [4, false]
    - [5, false]
  - query: SELECT DISTINCT typeof(concat(s, '-', s)) c0, typeof(concat_ws(if(n = 4, NULL, '/'), s, NULL, 'z')) c1, typeof(substring(s, i, 2)) c2, typeof(trim(s)) c3, typeof(contains(s, 'é')) c4 FROM t
    expect:
    - [string, string, string, string, boolean]
  recorded: true

- name: the_session
  steps:
  - query: SELECT current_catalog(), current_database(), current_schema(), current_user() = user(), session_user() = current_user, left(version(), 4), typeof(version())
    expect:
    - [spark_catalog, default, default, true, true, 4.1., string]
  - query: SELECT nth_value(id, 2) OVER (ORDER BY id), collation('a') FROM range(2)
    expect:
    - [1, SYSTEM.BUILTIN.UTF8_BINARY]
    - [null, SYSTEM.BUILTIN.UTF8_BINARY]
  - query: SELECT input_file_name(), input_file_block_start(), input_file_block_length() FROM range(1)
    expect:
    - ['', -1, -1]
  recorded: true
