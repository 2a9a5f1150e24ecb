- name: collations_of_operands
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''Äb'', ''äB''), (2, ''a '', ''A''), (3, '''', '' ''), (4, NULL, ''a''), (5, ''İ'', ''i''), (6, ''İx'', ''i̇''), (7, ''ΑΣ'', ''ας''), (8, ''ß'', ''SS''), (9, ''B'', ''a''), (10, ''_'', ''A''), (11, ''xa '', ''a  '') AS v(n, a, b)'}
  - query: SELECT n, a COLLATE UTF8_LCASE = b, a < b COLLATE utf8_lcase, a COLLATE UTF8_LCASE_RTRIM <=> b, a COLLATE UTF8_BINARY_RTRIM >= b, a COLLATE UTF8_BINARY != b, collate(a, 'UTF8_LCASE') IN (b, 'b'), a BETWEEN 'A' COLLATE UTF8_LCASE AND b COLLATE UTF8_LCASE FROM t
    expect:
    - [1, true, false, true, false, true, true, true]
    - [10, false, true, false, true, true, false, false]
    - [11, false, false, false, true, true, false, false]
    - [2, false, false, true, true, true, false, false]
    - [3, false, true, true, true, true, false, false]
    - [4, null, null, false, null, null, null, null]
    - [5, false, false, false, true, true, false, false]
    - [6, false, false, false, true, true, false, false]
    - [7, true, false, true, false, true, true, true]
    - [8, false, false, false, true, true, false, false]
    - [9, false, false, false, false, true, true, false]
  - query: SELECT n, contains(a COLLATE UTF8_LCASE, b), startswith(a, b COLLATE UTF8_LCASE), endswith(a COLLATE UTF8_LCASE, b), contains(a COLLATE UTF8_LCASE_RTRIM, b), endswith(a COLLATE UTF8_BINARY_RTRIM, b) FROM t
    expect:
    - [1, true, true, true, true, false]
    - [10, false, false, false, false, false]
    - [11, false, false, false, true, true]
    - [2, true, true, false, true, false]
    - [3, false, false, false, true, true]
    - [4, null, null, null, null, null]
    - [5, false, false, false, false, false]
    - [6, true, true, false, true, false]
    - [7, true, true, true, true, false]
    - [8, false, false, false, false, false]
    - [9, false, false, false, false, false]
  - query: SELECT DISTINCT collation(a), collation(a COLLATE utf8_lcase), collation(a COLLATE unicode_ai_ci), collation(a COLLATE system.builtin.UNICODE_CS_RTRIM) FROM t
    expect:
    - [SYSTEM.BUILTIN.UTF8_BINARY, SYSTEM.BUILTIN.UTF8_LCASE, SYSTEM.BUILTIN.UNICODE_CI_AI, SYSTEM.BUILTIN.UNICODE_RTRIM]
  - query: SELECT count(DISTINCT b COLLATE UTF8_LCASE) FROM t
    expect:
    - [8]
  - query: SELECT collect_list(n) FROM (SELECT n FROM t ORDER BY a COLLATE UTF8_LCASE DESC, n)
    expect:
    - - [7, 1, 8, 11, 6, 5, 9, 2, 10, 3, 4]
  - {query: SELECT a COLLATE UTF8_LCASE = b COLLATE UTF8_BINARY FROM t, error: COLLATION_MISMATCH}
  - {query: SELECT a COLLATE nothing = b FROM t, error: COLLATION_INVALID_NAME}
  - {query: SELECT n COLLATE UTF8_LCASE = b FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT collate(a, b) = b FROM t', error: NON_FOLDABLE_ARGUMENT}
  - query: SELECT * FROM collations() WHERE name LIKE 'UTF8%'
    expect:
    - [SYSTEM, BUILTIN, UTF8_BINARY, null, null, ACCENT_SENSITIVE, CASE_SENSITIVE, NO_PAD, null]
    - [SYSTEM, BUILTIN, UTF8_BINARY_RTRIM, null, null, ACCENT_SENSITIVE, CASE_SENSITIVE, RTRIM, null]
    - [SYSTEM, BUILTIN, UTF8_LCASE, null, null, ACCENT_SENSITIVE, CASE_INSENSITIVE, NO_PAD, null]
    - [SYSTEM, BUILTIN, UTF8_LCASE_RTRIM, null, null, ACCENT_SENSITIVE, CASE_INSENSITIVE, RTRIM, null]
  - query: SELECT DISTINCT typeof(struct(a COLLATE UTF8_LCASE = b, a < b COLLATE utf8_lcase, a COLLATE UTF8_LCASE_RTRIM <=> b, a COLLATE UTF8_BINARY_RTRIM >= b, a COLLATE UTF8_BINARY != b, collate(a, 'UTF8_LCASE') IN (b, 'b'), a BETWEEN 'A' COLLATE UTF8_LCASE AND b COLLATE UTF8_LCASE)) c0 FROM t
    expect:
    - ['struct<col1:boolean,col2:boolean,col3:boolean,col4:boolean,col5:boolean,col6:boolean,col7:boolean>']
  recorded: true

- name: operators_as_functions
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, 7, 2), (2, NULL, 1), (3, -2147483647, 1), (4, 0, 31) AS v(n, a, b)'}
  - query: SELECT n, `+`(a, b), `-`(a, b), `*`(a, b - 1), `/`(a, b), `%`(a, b), `<<`(a, b), `>>`(a, b), `>>>`(a, b), `&`(a, b), `|`(a, b), `^`(a, b), `~`(a) FROM t
    expect:
    - [1, 9, 5, 7, 3.5, 1, 28, 1, 1, 2, 7, 5, -8]
    - [2, null, null, null, null, null, null, null, null, null, null, null, null]
    - [3, -2147483646, -2147483648, 0, -2147483647.0, 0, 2, -1073741824, 1073741824, 1, -2147483647, -2147483648, 2147483646]
    - [4, 31, -31, 0, 0.0, 0, 0, 0, 0, 0, 31, 31, -1]
  - query: SELECT n, `=`(a, b), `==`(a, b), `<=>`(a, b), `<`(a, b), `<=`(a, b), `>`(a, b), `>=`(a, b), `and`(a > 0, b > 1), `or`(a > 0, b > 1), `not`(a > 0), `!`(a > 0), `in`(a, b, 7), `when`(a > 0, b, a < 0, 9), `between`(a, b, 9) FROM t
    expect:
    - [1, false, false, false, false, false, true, true, true, true, false, false, true, 2, true]
    - [2, null, null, false, null, null, null, null, false, null, null, null, null, null, null]
    - [3, false, false, false, true, true, false, false, false, false, true, true, false, 9, false]
    - [4, false, false, false, true, true, false, false, false, true, true, true, false, null, false]
  - {query: SELECT `+`(1), error: WRONG_NUM_ARGS}
  - {query: 'SELECT `and`(1, 2)', error: DATATYPE_MISMATCH}
  - query: SELECT DISTINCT typeof(struct(`+`(a, b), `-`(a, b), `*`(a, b - 1), `/`(a, b), `%`(a, b), `<<`(a, b), `>>`(a, b), `>>>`(a, b), `&`(a, b), `|`(a, b), `^`(a, b), `~`(a))) c0, typeof(struct(`=`(a, b), `==`(a, b), `<=>`(a, b), `<`(a, b), `<=`(a, b), `>`(a, b), `>=`(a, b), `and`(a > 0, b > 1), `or`(a > 0, b > 1), `not`(a > 0), `!`(a > 0), `in`(a, b, 7), `when`(a > 0, b, a < 0, 9), `between`(a,
      b, 9))) c1 FROM t
    expect:
    - ['struct<col1:int,col2:int,col3:int,col4:double,col5:int,col6:int,col7:int,col8:int,col9:int,col10:int,col11:int,col12:int>', 'struct<col1:boolean,col2:boolean,col3:boolean,col4:boolean,col5:boolean,col6:boolean,col7:boolean,col8:boolean,col9:boolean,col10:boolean,col11:boolean,col12:boolean,col13:int,col14:boolean>']
  recorded: true

- name: approximate_counts_are_sparks
  steps:
  - query: SELECT size, approx_count_distinct(id), approx_count_distinct(string(id), 0.1), approx_count_distinct(id / 7, 0.02), approx_count_distinct(array(id), 0.39) FROM range(9000), VALUES (1), (30), (100), (700), (1300), (1500), (1900), (2400), (2700), (9000) t(size) WHERE id < size GROUP BY size
    expect:
    - [1, 1, 1, 1, 1]
    - [100, 103, 108, 101, 80]
    - [1300, 1260, 1174, 1317, 1505]
    - [1500, 1400, 1279, 1513, 1505]
    - [1900, 1825, 1675, 1936, 2255]
    - [2400, 2262, 2203, 2434, 2548]
    - [2700, 2540, 2385, 2734, 2548]
    - [30, 30, 29, 30, 27]
    - [700, 698, 650, 699, 441]
    - [9000, 8805, 7289, 9101, 8019]
  - query: SELECT approx_count_distinct(x), approx_count_distinct(DISTINCT x), approx_count_distinct(x) FILTER (WHERE false), approx_count_distinct(NULL) FROM VALUES (0d), (-0d), (double('NaN')), (NULL) t(x)
    expect:
    - [2, 2, 0, 0]
  - query: SELECT id, approx_count_distinct(id % 3) OVER (ORDER BY id ROWS 1 PRECEDING), percentile_approx(id, 0.5) OVER (ORDER BY id) FROM range(4)
    expect:
    - [0, 1, 0]
    - [1, 2, 0]
    - [2, 2, 1]
    - [3, 2, 1]
  - {query: 'SELECT approx_count_distinct(1, 0.5)', error: FAILED_FUNCTION_CALL}
  - {query: 'SELECT approx_count_distinct(1, ''0.1'')', error: ANY}
  - {query: 'SELECT approx_count_distinct(1, NULL)', error: ANY}
  recorded: true

- name: approximate_percentiles_are_sparks
  steps:
  - query: SELECT size, percentile_approx(id * 7919 % 10007, array(0, 0.00005, 0.1, 0.5, 0.999, 1)), percentile_approx(id * id % 1009 / 4, array(0.3, 0.01, 0.7), 50) FROM range(30000), VALUES (1), (2), (10), (101), (9999), (30000) t(size) WHERE id < size GROUP BY size
    expect:
    - - 1
      - [0, 0, 0, 0, 0, 0]
      - [0.0, 0.0, 0.0]
    - - 10
      - [0, 0, 0, 3743, 9574, 9574]
      - [1.0, 0.0, 9.0]
    - - 101
      - [0, 0, 1068, 4965, 9930, 9930]
      - [49.0, 0.0, 156.25]
    - - 2
      - [0, 0, 0, 0, 7919, 7919]
      - [0.0, 0.0, 0.25]
    - - 30000
      - [0, 0, 999, 5003, 9995, 10006]
      - [69.5, 0.0, 173.5]
    - - 9999
      - [0, 0, 999, 5003, 9996, 10006]
      - [72.25, 0.0, 175.0]
  - query: SELECT percentile_approx(DISTINCT id % 10 * id % 77, 0.5) FROM range(200)
    expect:
    - [37]
  - query: SELECT percentile_approx(x, 0.5, 1), percentile_approx(x, 0.5, 2), percentile_approx(x + 9007199254740992, 0.5), percentile_approx(x * 1.25, array(0.5)), percentile_approx(date_add(DATE'2024-02-29', x), 0.5), percentile_approx(float(x / 3), 0.9) FROM VALUES (1), (2), (1), (NULL), (8) t(x)
    expect:
    - - 1
      - 1
      - 9007199254740992
      - ['1.25']
      - '2024-03-01'
      - 2.6666667461395264
  recorded: true

- name: distinct_moments
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, 1.5), (2, 1.5), (3, 2), (4, NULL), (5, -8), (6, 2), (7, 0) AS v(n, x)'}
  - query: SELECT round(skewness(DISTINCT x), 12), round(kurtosis(DISTINCT x), 12), round(skewness(x), 12) FROM t
    expect:
    - [-1.044702909445, -0.76111114686, -1.656663561763]
  - query: SELECT DISTINCT typeof(struct(round(skewness(DISTINCT x), 12), round(kurtosis(DISTINCT x), 12), round(skewness(x), 12))) c0 FROM t
    expect:
    - ['struct<col1:double,col2:double,col3:double>']
  recorded: true

- name: options_of_records
  steps:
  - query: SELECT to_json(map(named_struct('a', 1, 'b', 'é'), 1)), to_json(map(array(1.5, NULL), 2))
    expect:
    - ['{"[1,é]":1}', '{"[1.5,null]":2}']
  - query: SELECT to_json(named_struct('é', 'a😀ß\n'), map('writeNonAsciiCharacterAsCodePoint', 'true')), to_json(array(1, 2), map('lineSep', ';')), to_json(named_struct('v', parse_json('{"é":1}')), map('singleVariantColumn', 'v')), to_json(array(parse_json('"é"')), map('writeNonAsciiCharacterAsCodePoint', 'true'))
    expect:
    - ['{"\u00E9":"a\uD83D\uDE00\u00DF\n"}', '[1,2]', '{"v":{"é":1}}', '["é"]']
  - query: SELECT string(from_json('{"a":1}', 'a INT', map('lineSep', ';', 'comment', '#', 'unescapedQuoteHandling', 'x'))), string(from_json('{"a":1}', 'v VARIANT', map('singleVariantColumn', 'v')))
    expect:
    - ['{1}', '{{"a":1}}']
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''2024-02-29''), (2, ''29/02/2024''), (3, ''19000''), (4, ''2024-02-29 01:02:03''), (5, ''29/02/2024 x'') AS v(n, s)'}
  - query: SELECT n, string(from_json('{"a":"' || s || '"}', 'a DATE', map('dateFormat', 'dd/MM/yyyy', 'enableDateTimeParsingFallback', 'true')).a), string(from_json('{"a":"' || s || '"}', 'a DATE', map('enableDateTimeParsingFallback', 'false')).a), string(from_csv(s, 'a TIMESTAMP', map('timestampFormat', 'dd/MM/yyyy', 'enableDateTimeParsingFallback', 'true')).a), string(from_csv(s, 'a DATE', map('enableDateTimeParsingFallback',
      'false')).a) FROM t
    expect:
    - [1, '2024-02-29', '2024-02-29', '2024-02-29 00:00:00', '2024-02-29']
    - [2, '2024-02-29', null, '2024-02-29 00:00:00', null]
    - [3, +19000-01-01, +19000-01-01, '+19000-01-01 00:00:00', null]
    - [4, '2024-02-29', '2024-02-29', '2024-02-29 01:02:03', null]
    - [5, null, null, null, null]
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''"a"b,c''), (2, ''"a"b",c''), (3, ''"a"b,c",d''), (4, ''"a" b "c",d''), (5, ''x,"a"b''), (6, ''#a,b''), (7, ''a;b,c''), (8, ''a\nb,c''), (9, ''"a","b"'') AS v(n, s)'}
  - query: SELECT n, string(from_csv(s, 'a STRING, b STRING', map('unescapedQuoteHandling', 'STOP_AT_DELIMITER'))) FROM t
    expect:
    - [1, '{"a"b, c}']
    - [2, '{"a"b", c}']
    - [3, '{"a"b, c"}']
    - [4, '{"a" b "c", d}']
    - [5, '{x, "a"b}']
    - [6, '{#a, b}']
    - [7, '{a;b, c}']
    - [8, '{a

        b, c}']
    - [9, '{a, b}']
  - query: SELECT n, string(from_csv(s, 'a STRING, b STRING', map('unescapedQuoteHandling', 'stop_at_closing_quote'))) FROM t
    expect:
    - [1, '{a"b,c, null}']
    - [2, '{a"b, c}']
    - [3, '{a"b,c, d}']
    - [4, '{a" b "c, d}']
    - [5, '{x, a"b}']
    - [6, '{#a, b}']
    - [7, '{a;b, c}']
    - [8, '{a

        b, c}']
    - [9, '{a, b}']
  - query: SELECT n, string(from_csv(s, 'a STRING, b STRING', map('unescapedQuoteHandling', 'BACK_TO_DELIMITER'))) FROM t
    expect:
    - [1, '{ab,c, null}']
    - [2, '{ab, c}']
    - [3, '{ab,c, d}']
    - [4, '{"a" b "c", d}']
    - [5, '{x, ab}']
    - [6, '{#a, b}']
    - [7, '{a;b, c}']
    - [8, '{a

        b, c}']
    - [9, '{a, b}']
  - query: SELECT n, string(from_csv(s, 'a STRING, b STRING', map('unescapedQuoteHandling', 'SKIP_VALUE'))) FROM t
    expect:
    - [1, '{null, c}']
    - [2, '{null, c}']
    - [3, '{null, c"}']
    - [4, '{null, d}']
    - [5, '{x, null}']
    - [6, '{#a, b}']
    - [7, '{a;b, c}']
    - [8, '{a

        b, c}']
    - [9, '{a, b}']
  - {query: 'SELECT n, string(from_csv(s, ''a STRING, b STRING'', map(''unescapedQuoteHandling'', ''RAISE_ERROR''))) FROM t', error: ANY}
  - query: SELECT n, string(from_csv(s, 'a STRING, b STRING', map('comment', '#'))) FROM t
    expect:
    - [1, '{"a"b, c}']
    - [2, '{"a"b", c}']
    - [3, '{"a"b, c"}']
    - [4, '{"a" b "c", d}']
    - [5, '{x, "a"b}']
    - [6, '{null, null}']
    - [7, '{a;b, c}']
    - [8, '{a

        b, c}']
    - [9, '{a, b}']
  - query: SELECT n, string(from_csv(s, 'a STRING, b STRING', map('lineSep', ';'))) FROM t
    expect:
    - [1, '{"a"b, c}']
    - [2, '{"a"b", c}']
    - [3, '{"a"b, c"}']
    - [4, '{"a" b "c", d}']
    - [5, '{x, "a"b}']
    - [6, '{#a, b}']
    - [7, '{a;b, c}']
    - [8, '{a

        b, c}']
    - [9, '{a, b}']
  - query: SELECT n, to_csv(struct(s, s), map('comment', 'a', 'lineSep', ';')) FROM t
    expect:
    - [1, '"\"a\"b,c","\"a\"b,c"']
    - [2, '"\"a\"b\",c","\"a\"b\",c"']
    - [3, '"\"a\"b,c\",d","\"a\"b,c\",d"']
    - [4, '"\"a\" b \"c\",d","\"a\" b \"c\",d"']
    - [5, '"x,\"a\"b","x,\"a\"b"']
    - [6, '"#a,b","#a,b"']
    - [7, '"a;b,c","a;b,c"']
    - [8, '"a

        b,c","a

        b,c"']
    - [9, '"\"a\",\"b\"","\"a\",\"b\""']
  - query: SELECT string(from_csv('1,x,,1.50,2024-02-29,true', 'v VARIANT', map('singleVariantColumn', 'v'))), string(from_csv('1,x', 'a VARIANT, b VARIANT'))
    expect:
    - ['{{"_c0":1,"_c1":"x","_c2":null,"_c3":1.5,"_c4":"2024-02-29","_c5":true}}', '{1, "x"}']
  - query: SELECT DISTINCT typeof(struct(to_csv(struct(s, s), map('comment', 'a', 'lineSep', ';')))) c0 FROM t
    expect:
    - ['struct<col1:string>']
  recorded: true

- name: seeds_give_sparks_values
  steps:
  - query: SELECT id, uuid(-7), uuid(9223372036854775807) FROM range(0, 5000, 1, 1) WHERE id < 2
    expect:
    - [0, f840fc81-94a7-4780-b833-50470b4d74a9, 596c0db4-d77a-4abb-9c91-5e7f323f02b0]
    - [1, 66146566-7af5-4f54-9bb0-28a16bff9c2f, 98e2f79d-4b33-4ca4-b094-4ff3c2ee7d7b]
  - query: SELECT shuffle(sequence(1, 20), 11), shuffle(array('a', NULL, 'é'), -3)
    expect:
    - - [18, 4, 13, 5, 6, 20, 3, 7, 1, 11, 8, 10, 14, 19, 16, 17, 2, 15, 9, 12]
      - [null, a, é]
  - query: SELECT string(histogram_numeric(id, 4)), string(histogram_numeric(id % 13 / 2, 6)) FROM range(0, 60, 1, 1)
    expect:
    - ['[{5, 11.0}, {18, 17.0}, {35, 16.0}, {51, 16.0}]', '[{0.4999999999999999, 15.0}, {1.75, 10.0}, {2.75, 10.0}, {3.7222222222222223, 9.0}, {4.749999999999999, 8.0}, {5.75, 8.0}]']
  recorded: true

- name: ties_among_aggregated_rows
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, 1, ''b''), (2, 2, ''c''), (3, 2, ''a''), (4, 1, ''é''), (5, NULL, ''z''), (6, -40, NULL) AS v(n, k, v)'}
  - query: SELECT max_by(v, k), min_by(v, abs(k)), mode(k), mode(v), mode(n * 1000000000000), mode(n / 4), mode(k, true), mode(k > 1) FROM t
    expect:
    - [a, é, 1, é, 6000000000000, 1.5, 1, false]
  - query: SELECT DISTINCT typeof(struct(max_by(v, k), min_by(v, abs(k)), mode(k), mode(v), mode(n * 1000000000000), mode(n / 4), mode(k, true), mode(k > 1))) c0 FROM t
    expect:
    - ['struct<col1:string,col2:string,col3:int,col4:string,col5:bigint,col6:double,col7:int,col8:boolean>']
  recorded: true

- name: texts_at_the_edge_of_their_format
  steps:
  - query: SELECT try_to_number('\u00a0007', '000'), try_to_number('12.3\u00a05-', '99.999MI'), try_to_number('1\u20032', '99'), try_to_number('1\u001f2', '99'), try_to_number('1\u00852', '99')
    expect:
    - [null, null, '12', '12', null]
  - query: SELECT try_parse_url('http://', 'PATH'), try_parse_url('x:', 'PROTOCOL'), try_parse_url('http:///a', 'PATH'), typeof(decode('a', 'a', 1))
    expect:
    - [null, null, /a, bigint]
  - query: SELECT string(histogram_numeric(date_add(DATE'2024-02-29', int(id * id)), 2)) FROM range(0, 5, 1, 1)
    expect:
    - ['[{2024-03-01, 3.0}, {2024-03-12, 2.0}]']
  recorded: true

- name: names_of_results
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, 7, ''x'', X''61'', TIMESTAMP''2024-02-29 01:02:03'') AS v(n, a, s, b, z)'}
  - query: DESCRIBE QUERY SELECT ~a, a << 1, a > 1.5, 1.5 >= a, (a > 1) IS TRUE, CASE a WHEN 1 THEN 1e2 END, (a, s), hash(*), s LIKE ANY ('a'), z + INTERVAL 2 HOURS, DATE'2024-2-9' + a, extract(year FROM z), position('a' IN s), substr(s FROM 1), trim(BOTH 'a' FROM s), dateadd(day, 1, z), to_char(z, 'y'), to_char(b, 'hex'), lpad(b, 2), mask(s, digitChar => 'd'), parse_json(s):k.l, current_date, from_json(s,
      'MAP<STRING, INT>'), transform(array(a), x -> (x, a)), a AS c, c + 1 FROM t
    expect:
    - [((a > 1) <=> true), boolean, null]
    - [(1 >= a), boolean, null]
    - [(a << 1), int, null]
    - [(a > 1), boolean, null]
    - [(lateralAliasReference(c) + 1), int, null]
    - [CASE WHEN (a = 1) THEN 100.0 END, double, null]
    - [TRIM(BOTH a FROM s), string, null]
    - [c, int, null]
    - [current_date(), date, null]
    - ['date_add(DATE ''2024-02-09'', a)', date, null]
    - ['date_format(z, y)', string, null]
    - [entries, 'map<string,int>', null]
    - [extract(year FROM z), int, null]
    - ['hash(n, a, s, b, z)', int, null]
    - [hex(b), string, null]
    - [l, variant, null]
    - [likeany(s), boolean, null]
    - ['locate(a, s, 1)', int, null]
    - ['lpad(b, 2, X''00'')', binary, null]
    - ['mask(s, X, x, d, NULL)', string, null]
    - ['named_struct(a, a, s, s)', 'struct<a:int,s:string>', null]
    - ['substring(s, 1, 2147483647)', string, null]
    - ['timestampadd(day, 1, z)', timestamp, null]
    - ['transform(array(a), lambdafunction(named_struct(x, namedlambdavariable(), a, a), namedlambdavariable()))', 'array<struct<x:int,a:int>>', null]
    - [z + INTERVAL '02' HOUR, timestamp, null]
    - [~a, int, null]
  - query: SELECT count(*), max(keyword), any(reserved) FROM sql_keywords()
    expect:
    - [395, ZONE, false]
  recorded: true
