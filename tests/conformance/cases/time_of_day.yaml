- name: literals_and_type_names
  steps:
  - set: {spark.sql.timeType.enabled: 'true'}
  - query: SELECT string(TIME'7:08:09.010'), string(time '23:59'), string(TIME'12:01:00 am'), typeof(TIME'T4'), string(array(TIME'0:0', NULL)), string(map(TIME'1:1', struct(TIME'2:2:2.2')))
    expect:
    - ['07:08:09.01', '23:59:00', '00:01:00', time(6), '[00:00:00, null]', '{01:01:00 -> {02:02:02.2}}']
  - query: SELECT typeof(CAST(NULL AS TIME)), typeof(CAST(NULL AS TIME(0))), typeof(CAST(NULL AS TIME(4) WITHOUT TIME ZONE)), typeof(CAST(NULL AS ARRAY<TIME WITHOUT TIME ZONE>)), typeof(time('3:4'))
    expect:
    - [time(6), time(0), time(4), array<time(6)>, time(6)]
  - {query: 'SELECT TIME''24:00:00''', error: INVALID_TYPED_LITERAL}
  - {query: 'SELECT TIME''2031-03-04 05:06:07''', error: INVALID_TYPED_LITERAL}
  - {query: 'SELECT CAST(''3:4'' AS TIME(7))', error: UNSUPPORTED_TIME_PRECISION}
  - {query: 'SELECT CAST(''3:4'' AS TIME(3, 2))', error: UNSUPPORTED_DATATYPE}
  - query: SELECT time, time + 1 AS current_time FROM VALUES (1) AS v(time)
    expect:
    - [1, 2]
  - query: SELECT typeof(current_time), typeof(current_time()), typeof(current_time(0)), typeof(current_time(1 + 2)), current_time = current_time(), extract(SECOND FROM current_time(0)) % 1, hour(current_time) = hour(current_timestamp)
    expect:
    - [time(6), time(6), time(0), time(3), true, '0.000000', true]
  - {query: SELECT current_time(7), error: DATATYPE_MISMATCH}
  - {query: SELECT current_time(CAST(id AS INT)) FROM range(1), error: DATATYPE_MISMATCH}
  recorded: true

- name: text_to_time
  steps:
  - set: {spark.sql.timeType.enabled: 'true'}
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''7:8''), (2, ''07:08:09''), (3, ''23:59:59.9999999''), (4, '' 0:0:0 ''), (5, ''10:20:30.''), (6, ''T6''), (7, ''T6:7:8.9''), (8, ''12:30:00 AM''), (9, ''12:30 PM''), (10, ''11:59:59.5pm''), (11, ''0:30 AM''), (12, ''13:00 PM''), (13, ''6''), (14, ''6:''), (15, ''6:7.5''), (16, ''006:07''), (17, ''24:00''), (18, ''6:60''), (19, ''6:7:60''),
      (20, ''-6:07''), (21, ''6:7:8Z''), (22, ''6:7:8+02:00''), (23, ''2031-03-04 06:07:08''), (24, ''''), (25, ''é''), (26, NULL) AS v(n, s)'}
  - query: SELECT n, string(try_cast(s AS TIME)), string(try_to_time(s)) FROM t
    expect:
    - [1, '07:08:00', '07:08:00']
    - [10, '23:59:59.5', '23:59:59.5']
    - [11, null, null]
    - [12, null, null]
    - [13, null, null]
    - [14, null, null]
    - [15, null, null]
    - [16, null, null]
    - [17, null, null]
    - [18, null, null]
    - [19, null, null]
    - [2, '07:08:09', '07:08:09']
    - [20, null, null]
    - [21, null, null]
    - [22, null, null]
    - [23, null, null]
    - [24, null, null]
    - [25, null, null]
    - [26, null, null]
    - [3, '23:59:59.999999', '23:59:59.999999']
    - [4, '00:00:00', '00:00:00']
    - [5, '10:20:30', '10:20:30']
    - [6, '06:00:00', '06:00:00']
    - [7, '06:07:08.9', '06:07:08.9']
    - [8, '00:30:00', '00:30:00']
    - [9, '12:30:00', '12:30:00']
  - {query: 'SELECT n, string(CAST(s AS TIME)) FROM t', error: CAST_INVALID_INPUT}
  - {query: 'SELECT n, string(to_time(s)) FROM t', error: CANNOT_PARSE_TIME}
  - query: SELECT string(CAST('6:7:8.987654' AS TIME(2))), string(CAST(parse_json('"6:7:8"') AS TIME)), string(CAST(array('6:7', NULL) AS ARRAY<TIME>))
    expect:
    - ['06:07:08.987654', '06:07:08', '[06:07:00, null]']
  - {query: SELECT to_time(60708), error: DATATYPE_MISMATCH}
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''06.07'', ''HH.mm''), (2, ''6'', ''H''), (3, ''07'', ''mm''), (4, ''06:07 PM'', ''hh:mm a''), (5, ''2031-03-04 06:07'', ''yyyy-MM-dd HH:mm''), (6, ''2031-02-30 06:07'', ''yyyy-MM-dd HH:mm''), (7, ''2031'', ''yyyy''), (8, ''06:07+02:00'', ''HH:mmXXX''), (9, ''060708.123456789'', ''HHmmss.SSSSSSSSS''), (10, ''24:00'', ''HH:mm''), (11,
      ''06:07'', ''HH:mm:ss''), (12, ''06'', ''HH:bb''), (13, NULL, ''HH''), (14, ''06'', NULL) AS v(n, s, p)'}
  - query: SELECT n, string(try_to_time(s, p)) FROM t
    expect:
    - [1, '06:07:00']
    - [10, null]
    - [11, null]
    - [12, null]
    - [13, null]
    - [14, null]
    - [2, '06:00:00']
    - [3, '00:07:00']
    - [4, '18:07:00']
    - [5, '06:07:00']
    - [6, null]
    - [7, '00:00:00']
    - [8, '06:07:00']
    - [9, '06:07:08.123456789']
  - query: SELECT string(to_time(s, p)) FROM t WHERE n < 6
    expect:
    - ['00:07:00']
    - ['06:00:00']
    - ['06:07:00']
    - ['06:07:00']
    - ['18:07:00']
  - {query: 'SELECT string(to_time(s, p)) FROM t WHERE n = 11', error: CANNOT_PARSE_TIME}
  - {query: 'SELECT string(to_time(''06'', ''HH:bb''))', error: INVALID_DATETIME_PATTERN}
  recorded: true

- name: casts_of_a_time
  steps:
  - set: {spark.sql.timeType.enabled: 'true'}
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, TIME''0:0''), (2, TIME''0:2:7.995''), (3, TIME''9:6:7.5''), (4, TIME''23:59:59.999999''), (5, NULL) AS v(n, a)'}
  - query: SELECT n, string(a), string(CAST(a AS TIME(0))), string(CAST(a AS TIME(2))), string(CAST(CAST(a AS TIME(1)) AS TIME(6))), string(CAST(array(a) AS ARRAY<TIME(3)>)), concat(a, '!') FROM t
    expect:
    - [1, '00:00:00', '00:00:00', '00:00:00', '00:00:00', '[00:00:00]', '00:00:00!']
    - [2, '00:02:07.995', '00:02:07', '00:02:07.99', '00:02:07.9', '[00:02:07.995]', '00:02:07.995!']
    - [3, '09:06:07.5', '09:06:07', '09:06:07.5', '09:06:07.5', '[09:06:07.5]', '09:06:07.5!']
    - [4, '23:59:59.999999', '23:59:59', '23:59:59.99', '23:59:59.9', '[23:59:59.999]', '23:59:59.999999!']
    - [5, null, null, null, null, '[null]', null]
  - query: SELECT n, CAST(a AS BIGINT), CAST(a AS INT), try_cast(a AS SMALLINT), try_cast(a AS TINYINT), CAST(a AS DECIMAL(7, 2)), CAST(a AS DECIMAL(20, 10)), try_cast(a AS DECIMAL(4, 0)) FROM t
    expect:
    - [1, 0, 0, 0, 0, '0.00', '0.0000000000', '0']
    - [2, 127, 127, 127, 127, '128.00', '127.9950000000', '128']
    - [3, 32767, 32767, 32767, null, '32767.50', '32767.5000000000', null]
    - [4, 86399, 86399, null, null, '86400.00', '86399.9999990000', null]
    - [5, null, null, null, null, null, null, null]
  - {query: 'SELECT n, CAST(a AS SMALLINT) FROM t', error: CAST_OVERFLOW}
  - {query: 'SELECT n, CAST(a AS DECIMAL(4, 0)) FROM t', error: NUMERIC_VALUE_OUT_OF_RANGE}
  - {query: 'SELECT n, CAST(a AS DOUBLE) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, CAST(a AS BOOLEAN) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, CAST(a AS TIMESTAMP_NTZ) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, CAST(a AS INTERVAL HOUR TO SECOND) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, CAST(n AS TIME) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, CAST(TIMESTAMP''2031-03-04 05:06:07'' AS TIME) FROM t', error: DATATYPE_MISMATCH}
  recorded: true

- name: comparing_sorting_and_grouping
  steps:
  - set: {spark.sql.timeType.enabled: 'true'}
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, TIME''0:0'', TIME''23:59:59.999999''), (2, TIME''9:30'', TIME''9:30:00.000001''), (3, TIME''9:30'', TIME''9:30''), (4, TIME''10:00'', NULL), (5, NULL, NULL) AS v(n, a, b)'}
  - query: SELECT n, a < b, a = b, a <=> b, a >= '9:30', a IN (TIME'0:0', '10:0'), a BETWEEN '9:0' AND b, struct(a) < struct(b), hash(a, b), xxhash64(array(a, b)) FROM t
    expect:
    - [1, true, false, false, false, true, false, true, -744609383, 936879666160928383]
    - [2, true, false, false, true, false, true, true, -1511725298, 1943598054808641832]
    - [3, false, true, true, true, false, true, false, 1106809901, -4694806545650750118]
    - [4, null, null, false, true, true, null, false, -1113572777, -8977161405312030080]
    - [5, null, null, true, null, null, null, false, 42, 42]
  - query: SELECT n, string(greatest(a, b)), string(least(a, b)), string(coalesce(b, '1:2')), string(nullif(a, b)), string(if(n > 2, a, b)), string(sort_array(array(b, a))), string(array_distinct(array(a, b))), map(TIME'9:30', 1)[a], array_contains(array(b), a) FROM t
    expect:
    - [1, '23:59:59.999999', '00:00:00', '23:59:59.999999', '00:00:00', '23:59:59.999999', '[00:00:00, 23:59:59.999999]', '[00:00:00, 23:59:59.999999]', null, false]
    - [2, '09:30:00.000001', '09:30:00', '09:30:00.000001', '09:30:00', '09:30:00.000001', '[09:30:00, 09:30:00.000001]', '[09:30:00, 09:30:00.000001]', 1, false]
    - [3, '09:30:00', '09:30:00', '09:30:00', null, '09:30:00', '[09:30:00, 09:30:00]', '[09:30:00]', 1, true]
    - [4, '10:00:00', '10:00:00', '01:02:00', '10:00:00', '10:00:00', '[null, 10:00:00]', '[10:00:00, null]', null, null]
    - [5, null, null, '01:02:00', null, null, '[null, null]', '[null]', null, null]
  - query: SELECT string(min(a)), string(max(b)), string(mode(a)), count(DISTINCT a), approx_count_distinct(b), string(max_by(b, n)), min_by(n, b), string(sort_array(collect_set(a))), typeof(max(CAST(a AS TIME(1)))) FROM t
    expect:
    - ['00:00:00', '23:59:59.999999', '09:30:00', 3, 3, null, 3, '[00:00:00, 09:30:00, 10:00:00]', time(1)]
  - query: SELECT string(a), count(*) FROM t GROUP BY a
    expect:
    - ['00:00:00', 1]
    - ['09:30:00', 2]
    - ['10:00:00', 1]
    - [null, 1]
  - query: SELECT n, rank() OVER (ORDER BY a DESC), count(*) OVER (ORDER BY a), count(*) OVER (PARTITION BY a), string(lag(a) OVER (ORDER BY n)) FROM t
    expect:
    - [1, 4, 2, 1, null]
    - [2, 2, 4, 2, '00:00:00']
    - [3, 2, 4, 2, '09:30:00']
    - [4, 1, 5, 1, '09:30:00']
    - [5, 5, 1, 1, '10:00:00']
  - query: SELECT n FROM t ORDER BY a DESC, b LIMIT 2
    expect:
    - [3]
    - [4]
  - query: SELECT x.n, y.n FROM t x JOIN t y ON x.a = y.b
    expect:
    - [2, 3]
    - [3, 3]
  - query: SELECT n, (SELECT count(*) FROM t y WHERE y.a < x.b), string((SELECT max(a) FROM t)), a IN (SELECT b FROM t WHERE b IS NOT NULL) AS i FROM t x WHERE a IS NOT NULL
    expect:
    - [1, 4, '10:00:00', false]
    - [2, 3, '10:00:00', true]
    - [3, 1, '10:00:00', true]
    - [4, 0, '10:00:00', false]
  - query: SELECT string(a) FROM (SELECT a FROM t UNION SELECT b FROM t)
    expect:
    - ['00:00:00']
    - ['09:30:00']
    - ['09:30:00.000001']
    - ['10:00:00']
    - ['23:59:59.999999']
    - [null]
  - query: SELECT * FROM (SELECT n, a FROM t) PIVOT (sum(n) FOR a IN (TIME'9:30' AS x, TIME'0:0' AS y))
    expect:
    - [5, 1]
  - {query: 'SELECT n, a = 1 FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, a = ''noon'' FROM t', error: CAST_INVALID_INPUT}
  - {query: 'SELECT n, a < DATE''2031-03-04'' FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, a = CAST(b AS TIME(0)) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, coalesce(a, TIMESTAMP''2031-03-04'') FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT sum(a) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT avg(a) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT median(a) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, count(*) OVER (ORDER BY a RANGE INTERVAL 1 HOUR PRECEDING) FROM t', error: DATATYPE_MISMATCH}
  recorded: true

- name: arithmetic
  steps:
  - set: {spark.sql.timeType.enabled: 'true'}
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, TIME''0:0'', TIME''23:59:59.999999'', INTERVAL ''0 23:59:59.999999'' DAY TO SECOND), (2, TIME''9:30:00.25'', TIME''8:00'', INTERVAL ''-0 01:00:00.5'' DAY TO SECOND), (3, TIME''1:0'', NULL, NULL), (4, NULL, TIME''1:0'', INTERVAL ''0 00:00:00'' DAY TO SECOND) AS v(n, a, b, i)'}
  - query: SELECT n, string(a + i), string(i + a), string(a - b), string(a - '0:30'), string('12:00' - a), string(a + NULL), string(NULL - a), string(CAST(a AS TIME(0)) + INTERVAL 90 MINUTE), string(try_subtract(a, i)), string(try_add(b, INTERVAL 1 SECOND)) FROM t
    expect:
    - [1, '23:59:59.999999', '23:59:59.999999', 'INTERVAL ''-23:59:59.999999'' HOUR TO SECOND', 'INTERVAL ''-00:30:00'' HOUR TO SECOND', 'INTERVAL ''12:00:00'' HOUR TO SECOND', null, null, '01:30:00', null, null]
    - [2, '08:29:59.75', '08:29:59.75', 'INTERVAL ''01:30:00.25'' HOUR TO SECOND', 'INTERVAL ''09:00:00.25'' HOUR TO SECOND', 'INTERVAL ''02:29:59.75'' HOUR TO SECOND', null, null, '11:00:00', '10:30:00.75', '08:00:01']
    - [3, null, null, null, 'INTERVAL ''00:30:00'' HOUR TO SECOND', 'INTERVAL ''11:00:00'' HOUR TO SECOND', null, null, '02:30:00', null, null]
    - [4, null, null, null, null, null, null, null, null, null, '01:00:01']
  - query: SELECT DISTINCT typeof(a + i), typeof(a - b), typeof(a + NULL), typeof(a - NULL), typeof(CAST(a AS TIME(1)) - INTERVAL 1 MINUTE), typeof(CAST(a AS TIME(1)) + INTERVAL 1 SECOND), typeof(CAST(a AS TIME(0)) - b) FROM t
    expect:
    - [time(6), interval hour to second, time(6), interval hour to second, time(1), time(6), interval hour to second]
  - {query: 'SELECT n, string(a - i) FROM t', error: DATETIME_OVERFLOW}
  - {query: 'SELECT n, string(b + INTERVAL 1 DAY) FROM t', error: DATETIME_OVERFLOW}
  - {query: 'SELECT n, string(a + INTERVAL 100000000 DAY) FROM t', error: ARITHMETIC_OVERFLOW}
  - {query: 'SELECT n, a + INTERVAL 1 MONTH FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, a + make_interval(0, 0, 0, 0, 1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, a + b FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, a + 1 FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, a * 2 FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, i - a FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, negative(a) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, DATE''2031-03-04'' + a FROM t', error: DATATYPE_MISMATCH}
  recorded: true

- name: functions
  steps:
  - set: {spark.sql.timeType.enabled: 'true'}
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, TIME''0:0'', TIME''23:59:59.999999'', ''HOUR''), (2, TIME''23:59:59.999999'', TIME''0:0'', ''minute''), (3, TIME''9:8:7.654321'', TIME''9:8:9'', ''Second''), (4, TIME''9:8:7.654321'', TIME''9:8:7'', ''millisecond''), (5, TIME''9:8:7.654321'', TIME''19:0'', ''microsecond''), (6, NULL, TIME''1:0'', ''hour''), (7, TIME''1:0'', TIME''1:0'',
      NULL) AS v(n, a, b, u)'}
  - query: SELECT n, hour(a), minute(a), second(a), extract(HOUR FROM a), date_part('mins', a), extract(SECOND FROM a), extract(SECOND FROM CAST(string(a) AS TIME(2))), time_diff(u, a, b), string(time_trunc(u, a)), time_diff('hour', NULL, b) FROM t
    expect:
    - [1, 0, 0, 0, 0, 0, '0.000000', '0.000000', 23, '00:00:00', null]
    - [2, 23, 59, 59, 23, 59, '59.999999', '59.990000', -1439, '23:59:00', null]
    - [3, 9, 8, 7, 9, 8, '7.654321', '7.650000', 1, '09:08:07', null]
    - [4, 9, 8, 7, 9, 8, '7.654321', '7.650000', -654, '09:08:07.654', null]
    - [5, 9, 8, 7, 9, 8, '7.654321', '7.650000', 35512345679, '09:08:07.654321', null]
    - [6, null, null, null, null, null, null, null, null, null, null]
    - [7, 1, 0, 0, 1, 0, '0.000000', '0.000000', null, null, null]
  - query: SELECT DISTINCT typeof(hour(a)), typeof(extract(MINUTE FROM a)), typeof(extract(SECOND FROM a)), typeof(time_diff(u, a, b)), typeof(time_trunc(u, CAST(a AS TIME(2)))), typeof(time_trunc(u, NULL)), typeof(make_time(n, n, n)), typeof(try_to_time(u)) FROM t
    expect:
    - [int, int, 'decimal(8,6)', bigint, time(2), time(6), time(6), time(6)]
  - {query: 'SELECT n, extract(DAY FROM a) FROM t', error: INVALID_EXTRACT_FIELD}
  - {query: 'SELECT n, year(a) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, date_format(a, ''HH'') FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, time_diff(''day'', a, b) FROM t', error: INVALID_PARAMETER_VALUE}
  - {query: 'SELECT n, string(time_trunc(''week'', a)) FROM t', error: INVALID_PARAMETER_VALUE}
  - {query: 'SELECT n, time_diff(u, ''1:0'', b) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, time_trunc(u, TIMESTAMP''2031-03-04'') FROM t', error: DATATYPE_MISMATCH}
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, 0, 0, 0), (2, 23, 59, 59.999999), (3, 6, 7, 8.1234567), (4, NULL, 1, 1), (5, 1, 1, NULL) AS v(n, h, m, s)'}
  - query: SELECT n, string(make_time(h, m, s)), string(make_time(string(h), bigint(m), double(s))) FROM t
    expect:
    - [1, '00:00:00', '00:00:00']
    - [2, '23:59:59.999999', '23:59:59.999999']
    - [3, '06:07:08.123457', '06:07:08.123457']
    - [4, null, null]
    - [5, null, null]
  - {query: 'SELECT n, string(make_time(h + 1, m, s)) FROM t', error: DATETIME_FIELD_OUT_OF_BOUNDS}
  - {query: 'SELECT n, string(make_time(h, m - 1, s)) FROM t', error: DATETIME_FIELD_OUT_OF_BOUNDS}
  - {query: 'SELECT n, string(make_time(h, m, s + 0.000001)) FROM t', error: DATETIME_FIELD_OUT_OF_BOUNDS}
  - {query: 'SELECT n, string(make_time(h, m, -s)) FROM t', error: DATETIME_FIELD_OUT_OF_BOUNDS}
  - {query: 'SELECT n, string(make_time(h, m, 1e20)) FROM t', error: NUMERIC_VALUE_OUT_OF_RANGE}
  - {query: 'SELECT n, string(make_time(h, m, true)) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, string(make_time(h, m)) FROM t', error: WRONG_NUM_ARGS}
  recorded: true

- name: timestamps_of_a_date_and_a_time
  steps:
  - set: {spark.sql.timeType.enabled: 'true'}
  - set: {spark.sql.session.timeZone: Europe/Berlin}
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, DATE''2031-03-30'', TIME''2:30'', ''Europe/Berlin''), (2, DATE''2031-10-26'', TIME''2:30'', ''Europe/Berlin''), (3, DATE''1969-12-31'', TIME''23:59:59.999999'', ''-08:00''), (4, NULL, TIME''1:0'', ''UTC''), (5, DATE''2031-01-01'', NULL, ''UTC''), (6, DATE''2031-01-01'', TIME''0:0'', NULL) AS v(n, d, a, z)'}
  - query: SELECT n, unix_micros(make_timestamp(d)), unix_micros(make_timestamp(d, a)), unix_micros(make_timestamp(d, a, z)), unix_micros(make_timestamp_ltz(d, a, z)), unix_micros(try_make_timestamp(d, a)), unix_micros(try_make_timestamp_ltz(d, a, z)), string(make_timestamp_ntz(d, a)), string(try_make_timestamp_ntz(d, a)), string(make_timestamp(d, NULL)) FROM t
    expect:
    - [1, 1932591600000000, 1932600600000000, 1932600600000000, 1932600600000000, 1932600600000000, 1932600600000000, '2031-03-30 02:30:00', '2031-03-30 02:30:00', null]
    - [2, 1950732000000000, 1950741000000000, 1950741000000000, 1950741000000000, 1950741000000000, 1950741000000000, '2031-10-26 02:30:00', '2031-10-26 02:30:00', null]
    - [3, -90000000000, -3600000001, 28799999999, 28799999999, -3600000001, 28799999999, '1969-12-31 23:59:59.999999', '1969-12-31 23:59:59.999999', null]
    - [4, null, null, null, null, null, null, null, null, null]
    - [5, 1924988400000000, null, null, null, null, null, null, null, null]
    - [6, 1924988400000000, 1924988400000000, null, null, 1924988400000000, null, '2031-01-01 00:00:00', '2031-01-01 00:00:00', null]
  - query: SELECT DISTINCT typeof(make_timestamp(d, a)), typeof(make_timestamp_ltz(d, a)), typeof(try_make_timestamp_ntz(d, a)) FROM t
    expect:
    - [timestamp, timestamp, timestamp_ntz]
  - query: SELECT n, string(try_make_timestamp_ntz(DATE'999999-01-01', a)) FROM t
    expect:
    - [1, null]
    - [2, null]
    - [3, null]
    - [4, null]
    - [5, null]
    - [6, null]
  - {query: 'SELECT n, string(make_timestamp(d, a, ''Nowhere'')) FROM t', error: INVALID_TIMEZONE}
  - {query: 'SELECT n, string(try_make_timestamp(d, a, ''Nowhere'')) FROM t', error: INVALID_TIMEZONE}
  - {query: 'SELECT n, string(make_timestamp(string(d), a)) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, string(make_timestamp(d, string(a))) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, string(make_timestamp(d, a, 1)) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, string(make_timestamp(d, a, z, z)) FROM t', error: WRONG_NUM_ARGS}
  - {query: 'SELECT n, string(make_timestamp_ltz(d)) FROM t', error: WRONG_NUM_ARGS}
  - {query: 'SELECT n, string(make_timestamp_ntz(d, a, z)) FROM t', error: WRONG_NUM_ARGS}
  recorded: true

- name: with_ansi_off
  steps:
  - set: {spark.sql.timeType.enabled: 'true'}
  - set: {spark.sql.ansi.enabled: 'false'}
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, TIME''0:1:40'', ''0:1:40''), (2, TIME''23:0'', ''noon'') AS v(n, a, s)'}
  - query: SELECT n, string(CAST(s AS TIME)), CAST(a AS SMALLINT), CAST(a AS DECIMAL(3, 0)), a = s, a IN (s), coalesce(a, s), typeof(coalesce(a, s)) FROM t
    expect:
    - [1, '00:01:40', 100, '100', true, false, '00:01:40', string]
    - [2, null, null, null, null, false, '23:00:00', string]
  - {query: 'SELECT n, string(a + INTERVAL 2 HOUR) FROM t', error: DATETIME_OVERFLOW}
  - {query: 'SELECT n, string(to_time(s)) FROM t', error: CANNOT_PARSE_TIME}
  - {query: 'SELECT n, string(make_time(24, n, n)) FROM t', error: DATETIME_FIELD_OUT_OF_BOUNDS}
  - {query: 'SELECT n, string(a - s) FROM t', error: DATATYPE_MISMATCH}
  recorded: true
- name: no_table_holds_a_time
  steps:
  - set: {spark.sql.timeType.enabled: 'true'}
  - {sql: 'CREATE TABLE a (id INT, at TIME) USING delta', error: DELTA_UNSUPPORTED_DATA_TYPES}
  - {sql: 'CREATE TABLE a (id INT, m MAP<STRING, STRUCT<at TIME(0)>>) USING delta', error: DELTA_UNSUPPORTED_DATA_TYPES}
  - {sql: 'CREATE TABLE a USING delta AS SELECT 1 AS id, array(TIME''9:30'') AS at', error: DELTA_UNSUPPORTED_DATA_TYPES}
  - {sql: 'CREATE TABLE t (id INT, label STRING, r STRUCT<x INT>) USING delta'}
  - {sql: ALTER TABLE t ADD COLUMN at TIME, error: DELTA_UNSUPPORTED_DATA_TYPES}
  - {sql: ALTER TABLE t ADD COLUMN r.at TIME, error: DELTA_UNSUPPORTED_DATA_TYPES}
  - {sql: ALTER TABLE t ALTER COLUMN label TYPE TIME, error: NOT_SUPPORTED_CHANGE_COLUMN}
  - {sql: 'REPLACE TABLE t (id INT, at TIME) USING delta', error: DELTA_UNSUPPORTED_DATA_TYPES}
  - write:
      query: SELECT 1 AS id, TIME'9:30' AS at
      call: saveAsTable
      to: t
      format: delta
      mode: append
      options: {mergeSchema: 'true'}
    error: DELTA_UNSUPPORTED_DATA_TYPES
  - write:
      query: SELECT 1 AS id, TIME'9:30' AS at
      call: saveAsTable
      to: t
      format: delta
      mode: overwrite
      options: {overwriteSchema: 'true'}
    error: DELTA_UNSUPPORTED_DATA_TYPES
  - {sql: 'MERGE WITH SCHEMA EVOLUTION INTO t USING (SELECT 1 AS id, TIME''9:30'' AS at) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *', error: DELTA_UNSUPPORTED_DATA_TYPES}
  - {sql: 'INSERT INTO t (id, label) SELECT TIME''0:2'', TIME''9:30:00.5'''}
  - {sql: 'UPDATE t SET label = time(label) + INTERVAL 1 HOUR WHERE time(label) > TIME''9:0'''}
  - table: t
    expect:
      version: 2
      operation: UPDATE
      protocol: [1, 2]
      schema: [id integer, label string, r struct<x integer>]
      rows:
      - [120, '10:30:00.5', null]
  - write: {query: 'SELECT TIME''9:30'' AS at', call: save, to: '{dir}/c', format: csv}
    error: UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE
  - write: {query: 'SELECT array(TIME''9:30'') AS at', call: save, to: '{dir}/j', format: json}
    error: UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE
  - {sql: CREATE VIEW v AS SELECT CAST(time(label) AS TIME(0)) AS at FROM t}
  - query: SELECT string(at), typeof(at) FROM v
    expect:
    - ['10:30:00', time(0)]
  recorded: true
- name: default_frames_over_keys_without_distances
  steps:
  - set: {spark.sql.timeType.enabled: 'true'}
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (1, 7), (2, 5), (3, 7), (4, NULL), (5, 9) AS v(n, k)'}
  - query: SELECT n, sum(n) OVER (ORDER BY INTERVAL 1 DAY * k), sum(n) OVER (ORDER BY INTERVAL 1 MONTH * k DESC), sum(n) OVER (ORDER BY struct(k)), sum(n) OVER (ORDER BY binary(string(k)), n) FROM t
    expect:
    - [1, 10, 9, 10, 7]
    - [2, 6, 11, 6, 6]
    - [3, 10, 9, 10, 10]
    - [4, 4, 15, 4, 4]
    - [5, 15, 5, 15, 15]
  - query: SELECT n, sum(n) OVER (ORDER BY make_time(k, 0, 0) RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING), size(collect_list(n) OVER w), cume_dist() OVER w, dense_rank() OVER w FROM t WINDOW w AS (ORDER BY make_time(k, 0, 0))
    expect:
    - [1, 9, 4, 0.8, 3]
    - [2, 11, 2, 0.4, 2]
    - [3, 9, 4, 0.8, 3]
    - [4, 15, 1, 0.2, 1]
    - [5, 5, 5, 1.0, 4]
  recorded: true
