- name: texts_in_a_slice
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''skipped é'', ''x'', 9), (2, '' Ab,ab '', ''ab'', 2), (3, NULL, ''a'', 1), (4, '''', '''', 0), (5, ''aaa'', ''aa'', -1), (6, ''ÉΣ ǆ😀,ß'', ''😀'', 5), (7, ''plain ASCII'', NULL, NULL), (8, ''ᾳ ŉ İ აბ ᾷ'', ''İ'', -3) AS v(n, s, t, i)'}
  - query: SELECT n, upper(s), lower(s), replace(s, 'a', '-'), length(s), octet_length(s) FROM (SELECT * FROM t ORDER BY n LIMIT 4 OFFSET 1)
    expect:
    - [2, ' AB,AB ', ' ab,ab ', ' Ab,-b ', 7, 7]
    - [3, null, null, null, null, null]
    - [4, '', '', '', 0, 0]
    - [5, AAA, aaa, '---', 3, 3]
  - query: SELECT n, upper(s), lower(s), initcap(s), reverse(s), trim(s), trim(BOTH t FROM s), ltrim('a', s), translate(s, t, 'é') FROM t
    expect:
    - [1, SKIPPED É, skipped é, Skipped É, é deppiks, skipped é, skipped é, skipped é, skipped é]
    - [2, ' AB,AB ', ' ab,ab ', ' Ab,ab ', ' ba,bA ', 'Ab,ab', ' Ab,ab ', ' Ab,ab ', ' A,é ']
    - [3, null, null, null, null, null, null, null, null]
    - [4, '', '', '', '', '', '', '', '']
    - [5, AAA, aaa, Aaa, aaa, aaa, '', '', ééé]
    - [6, 'ÉΣ Ǆ😀,SS', 'éς ǆ😀,ß', 'Éς ǅ😀,ß', 'ß,😀ǆ ΣÉ', 'ÉΣ ǆ😀,ß', 'ÉΣ ǆ😀,ß', 'ÉΣ ǆ😀,ß', 'ÉΣ ǆé,ß']
    - [7, PLAIN ASCII, plain ascii, Plain Ascii, IICSA nialp, plain ASCII, null, plain ASCII, null]
    - [8, ΑΙ ʼN İ ᲐᲑ Α͂Ι, ᾳ ŉ i̇ აბ ᾷ, ᾼ ʼN İ აბ ᾼ͂, ᾷ ბა İ ŉ ᾳ, ᾳ ŉ İ აბ ᾷ, ᾳ ŉ İ აბ ᾷ, ᾳ ŉ İ აბ ᾷ, ᾳ ŉ é აბ ᾷ]
  - query: SELECT n, substring(s, i), substring(s, i, 3), substring(s, -2147483648, 2147483647), right(s, i), overlay(s, t, i), lpad(s, i + 8, t), rpad(s, i + 3, 'é-'), repeat(t, i) FROM t
    expect:
    - [1, é, é, 'skipped ', skipped é, skipped x, xxxxxxxxskipped é, skipped éé-é, xxxxxxxxx]
    - [2, 'Ab,ab ', 'Ab,', ' Ab,ab', 'b ', ' ab,ab ', 'aba Ab,ab ', ' Ab,a', abab]
    - [3, null, null, null, null, null, null, null, a]
    - [4, '', '', '', '', '', '', é-é, '']
    - [5, a, a, aa, '', aaaaa, aaaaaaa, aa, '']
    - [6, '😀,ß', '😀,ß', 'ÉΣ ǆ😀,', ' ǆ😀,ß', 'ÉΣ ǆ😀,ß', '😀😀😀😀😀😀ÉΣ ǆ😀,ß', 'ÉΣ ǆ😀,ßé', 😀😀😀😀😀]
    - [7, null, null, plain ASCI, null, null, null, null, null]
    - [8, ბ ᾷ, ბ ᾷ, 'ᾳ ŉ İ აბ ', '', İ ᾷ, ᾳ ŉ İ, '', '']
  - query: SELECT n, replace(s, t, 'éé'), instr(s, t), locate(t, s, i), substring_index(s, t, i), split_part(s, t, 2), split_part(s, t, -1), find_in_set('ß', s) FROM t
    expect:
    - [1, skipped é, 0, 0, skipped é, '', skipped é, 0]
    - [2, ' Ab,éé ', 5, 5, ' Ab,ab ', ' ', ' ', 0]
    - [3, null, null, null, null, null, null, null]
    - [4, '', 1, 0, '', '', '', 0]
    - [5, ééa, 1, 0, '', a, a, 0]
    - [6, 'ÉΣ ǆéé,ß', 5, 5, 'ÉΣ ǆ😀,ß', ',ß', ',ß', 2]
    - [7, null, null, 0, null, null, null, 0]
    - [8, ᾳ ŉ éé აბ ᾷ, 5, 0, ᾳ ŉ İ აბ ᾷ, ' აბ ᾷ', ' აბ ᾷ', 0]
  - query: SELECT n, concat(s, t), concat_ws(t, s, NULL, i), concat_ws('-', array(s, t), s, array()), array_join(array(s, t), '', '?'), elt(n % 2 + 1, s, t), translate(s, 'ab', concat(chr(0), 'x')) FROM t
    expect:
    - [1, skipped éx, skipped éx9, skipped é-x-skipped é, skipped éx, x, skipped é]
    - [2, ' Ab,ab ab', ' Ab,ab ab2', ' Ab,ab -ab- Ab,ab ', ' Ab,ab ab', ' Ab,ab ', ' Ax,x ']
    - [3, null, '1', a, '?a', a, null]
    - [4, '', '0', --, '', '', '']
    - [5, aaaaa, aaaaa-1, aaa-aa-aaa, aaaaa, aa, '']
    - [6, 'ÉΣ ǆ😀,ß😀', 'ÉΣ ǆ😀,ß😀5', 'ÉΣ ǆ😀,ß-😀-ÉΣ ǆ😀,ß', 'ÉΣ ǆ😀,ß😀', 'ÉΣ ǆ😀,ß', 'ÉΣ ǆ😀,ß']
    - [7, null, null, plain ASCII-plain ASCII, 'plain ASCII?', null, plin ASCII]
    - [8, ᾳ ŉ İ აბ ᾷİ, ᾳ ŉ İ აბ ᾷİ-3, ᾳ ŉ İ აბ ᾷ-İ-ᾳ ŉ İ აბ ᾷ, ᾳ ŉ İ აბ ᾷİ, ᾳ ŉ İ აბ ᾷ, ᾳ ŉ İ აბ ᾷ]
  - query: SELECT n, md5(s), hex(s), hex(i), base64(s), url_encode(s), quote(s), ascii(s), char(i * 100), bin(i), hash(s, i, array(t)), xxhash64(struct(s, i)) FROM t
    expect:
    - [1, 282e1cdd0a3506dc431590fd7b2546d3, 736B697070656420C3A9, '9', c2tpcHBlZCDDqQ==, skipped+%C3%A9, '''skipped é''', 115, "\x84", '1001', 74858347, 1711760258818010617]
    - [2, 8907daedad889b099341cd7d5bd6bc30, 2041622C616220, '2', IEFiLGFiIA==, +Ab%2Cab+, ''' Ab,ab ''', 32, È, '10', -1930436978, 835395476527680869]
    - [3, null, null, '1', null, null, null, null, d, '1', -936062819, -6698625589789238999]
    - [4, d41d8cd98f00b204e9800998ecf8427e, '', '0', '', '', '''''', 0, "\0", '0', 1926018888, 5333022629466737987]
    - [5, 47bce5c74f589f4867dbd57e9ca9f808, '616161', FFFFFFFFFFFFFFFF, YWFh, aaa, '''aaa''', 97, '', '1111111111111111111111111111111111111111111111111111111111111111', 457359394, 2771422167444340246]
    - [6, 90f29bbe33f30f078797871c090f4159, C389CEA320C786F09F98802CC39F, '5', w4nOoyDHhvCfmIAsw58=, '%C3%89%CE%A3+%C7%86%F0%9F%98%80%2C%C3%9F', '''ÉΣ ǆ😀,ß''', 201, ô, '101', 746917879, -7873244139367564106]
    - [7, f98bf2d8fc9c5d420f743e255711db3c, 706C61696E204153434949, null, cGxhaW4gQVNDSUk=, plain+ASCII, '''plain ASCII''', 112, null, null, -1068450666, -4219692914247663282]
    - [8, e325cd86094de0cbbdd54c01a7a6c277, E1BEB320C58920C4B020E18390E1839120E1BEB7, FFFFFFFFFFFFFFFD, 4b6zIMWJIMSwIOGDkOGDkSDhvrc=, '%E1%BE%B3+%C5%89+%C4%B0+%E1%83%90%E1%83%91+%E1%BE%B7', '''ᾳ ŉ İ აბ ᾷ''', 8115, '', '1111111111111111111111111111111111111111111111111111111111111101', -530859069, 8813119977938408014]
  - query: SELECT n, hex(elt(n % 2 + 1, binary(s), x'FF')) FROM t
    expect:
    - [1, FF]
    - [2, 2041622C616220]
    - [3, FF]
    - [4, '']
    - [5, FF]
    - [6, C389CEA320C786F09F98802CC39F]
    - [7, FF]
    - [8, E1BEB320C58920C4B020E18390E1839120E1BEB7]
  - query: SELECT n, typeof(elt(1, binary(s), x'FF')) FROM t
    expect:
    - [1, binary]
    - [2, binary]
    - [3, binary]
    - [4, binary]
    - [5, binary]
    - [6, binary]
    - [7, binary]
    - [8, binary]
  - query: SELECT DISTINCT typeof(typeof(elt(1, binary(s), x'FF'))) c0 FROM t
    expect:
    - [string]
  recorded: true

- name: bad_values_under_null
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''a1'', ''\\d'', 1), (2, NULL, ''('', 0), (3, ''b22'', ''(\\d)\\1'', 2), (4, NULL, ''%\\'', 0) AS v(n, s, p, i)'}
  - query: SELECT n, regexp_substr(s, p) FROM t
    expect:
    - [1, '1']
    - [2, null]
    - [3, '22']
    - [4, null]
  - query: SELECT n, split_part(s, '2', i) FROM t
    expect:
    - [1, a1]
    - [2, null]
    - [3, '']
    - [4, null]
  - query: SELECT n, slice(split(s, ''), i, 1) FROM t
    expect:
    - - 1
      - [a]
    - [2, null]
    - - 3
      - ['2']
    - [4, null]
  - query: SELECT n, s LIKE p FROM t WHERE n % 2 = 0
    expect:
    - [2, null]
    - [4, null]
  - query: SELECT n, split_part(r.s, '2', r.i), element_at(r.a, r.i), map_from_arrays(r.a, r.a), to_json(r) FROM (SELECT n, nullif(struct(nvl(s, 'x') s, i, array(s, p) a), struct('x' s, 0 i, array(s, p) a)) r FROM t)
    expect:
    - - 1
      - a1
      - a1
      - - [a1, a1]
        - [\d, \d]
      - '{"s":"a1","i":1,"a":["a1","\\d"]}'
    - [2, null, null, null, null]
    - - 3
      - ''
      - (\d)\1
      - - [b22, b22]
        - [(\d)\1, (\d)\1]
      - '{"s":"b22","i":2,"a":["b22","(\\d)\\1"]}'
    - [4, null, null, null, null]
  - query: SELECT DISTINCT typeof(regexp_substr(s, p)) c0 FROM t
    expect:
    - [string]
  recorded: true

- name: patterns_that_differ_by_row
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''a,b,,c'', '','', ''a%c''), (2, ''a.b|c'', ''\\.|\\|'', ''a._|c''), (3, ''é1é22'', ''(é)(\\d+)'', ''_1%''), (4, ''abab'', ''(ab)\\1'', ''ab#%''), (5, ''x,y'', '','', NULL), (6, ''5%_\\'', '''', ''5\\%\\_\\\\''), (7, ''end\n'', ''d$'', ''end_''), (8, ''ab%'', NULL, ''ab#%'') AS v(n, s, p, l)'}
  - query: SELECT n, s RLIKE p, regexp_count(s, p), regexp_instr(s, p), regexp_extract(s, p, 0), regexp_extract_all(s, p, 0), regexp_replace(s, p, '<$0>'), s LIKE l, s LIKE l ESCAPE '#', s ILIKE upper(l) FROM t
    expect:
    - - 1
      - true
      - 3
      - 2
      - ','
      - [',', ',', ',']
      - a<,>b<,><,>c
      - true
      - true
      - true
    - - 2
      - true
      - 2
      - 2
      - .
      - [., '|']
      - a<.>b<|>c
      - true
      - true
      - true
    - - 3
      - true
      - 2
      - 1
      - é1
      - [é1, é22]
      - <é1><é22>
      - true
      - true
      - true
    - - 4
      - true
      - 1
      - 1
      - abab
      - [abab]
      - <abab>
      - false
      - false
      - false
    - - 5
      - true
      - 1
      - 2
      - ','
      - [',']
      - x<,>y
      - null
      - null
      - null
    - - 6
      - true
      - 5
      - 1
      - ''
      - ['', '', '', '', '']
      - <>5<>%<>_<>\<>
      - true
      - false
      - true
    - - 7
      - true
      - 1
      - 3
      - d
      - [d]
      - 'en<d>

        '
      - true
      - true
      - true
    - [8, null, null, null, null, null, null, false, true, false]
  - query: SELECT n, split(s, p) FROM t
    expect:
    - - 1
      - [a, b, '', c]
    - - 2
      - [a, b, c]
    - - 3
      - ['', '', '']
    - - 4
      - ['', '']
    - - 5
      - [x, y]
    - - 6
      - ['5', '%', _, \]
    - - 7
      - [en, '

          ']
    - [8, null]
  - query: SELECT n, split(s, p, 2) FROM t
    expect:
    - - 1
      - [a, 'b,,c']
    - - 2
      - [a, b|c]
    - - 3
      - ['', é22]
    - - 4
      - ['', '']
    - - 5
      - [x, y]
    - - 6
      - ['5', '%_\']
    - - 7
      - [en, '

          ']
    - [8, null]
  - query: SELECT n, str_to_map(s, ',,', p) FROM t
    expect:
    - - 1
      - - [a, b]
        - [c, null]
    - - 2
      - - [a, b|c]
    - - 3
      - - ['', é22]
    - - 4
      - - ['', '']
    - - 5
      - - [x, y]
    - - 6
      - - ['5', '%_\']
    - - 7
      - - [en, '

            ']
    - [8, null]
  - query: SELECT DISTINCT typeof(split(s, p)) c0, typeof(split(s, p, 2)) c1, typeof(str_to_map(s, ',,', p)) c2 FROM t
    expect:
    - [array<string>, array<string>, 'map<string,string>']
  recorded: true

- name: continued_and_varying_patterns
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''abcdefgh''), (2, ''aab, b,ab  b''), (3, ''''), (4, ''Éé αβ\u00a0x\u0301!'') AS v(n, s)'}
  - query: SELECT n, split(s, '(?<=\\G.{3})') FROM t
    expect:
    - - 1
      - [abc, def, gh]
    - - 2
      - [aab, ', b', ',ab', '  b', '']
    - - 3
      - ['']
    - - 4
      - ['Éé ', αβ , x́!, '']
  - query: SELECT n, regexp_replace(s, '\\Ga*', '-'), regexp_replace(s, '(?:\\G(?!^)|,)[^,]', '*'), regexp_replace(s, '(?<=a{1,2} ?)b', '#'), regexp_replace(s, '(?<!a|,\\s{0,2})b', '#'), regexp_replace(s, '(?i)(?<=^|(?:A|b )c?)\\w', '#'), regexp_replace(s, '(?<=a+).', '#') FROM t
    expect:
    - [1, --bcdefgh, abcdefgh, a#cdefgh, abcdefgh, '##cdefgh', a#cdefgh]
    - [2, '--b, b,ab  b', aab*******, 'aa#, b,a#  b', 'aab, b,ab  #', '###, b,a#  b', 'a##, b,a#  b']
    - [3, '-', '', '', '', '', '']
    - [4, -Éé αβ x́!, Éé αβ x́!, Éé αβ x́!, Éé αβ x́!, Éé αβ x́!, Éé αβ x́!]
  - query: SELECT n, regexp_replace(s, '\\p{javaLowerCase}', 'l'), regexp_replace(s, '\\p{InGreek}|\\p{InCombiningDiacriticalMarks}', 'g'), regexp_replace(s, '(?U)[\\p{Punct}\\p{Upper}]', 'p'), regexp_replace(s, '\\p{javaWhitespace}', '_'), regexp_replace(s, '\\P{InBasic_Latin}', '?') FROM t
    expect:
    - [1, llllllll, abcdefgh, abcdefgh, abcdefgh, abcdefgh]
    - [2, 'lll, l,ll  l', 'aab, b,ab  b', aabp bpab  b, 'aab,_b,ab__b', 'aab, b,ab  b']
    - [3, '', '', '', '', '']
    - [4, Él ll ĺ!, Éé gg xg!, pé αβ x́p, Éé_αβ x́!, '?? ???x?!']
  - query: SELECT DISTINCT typeof(split(s, '(?<=\\G.{3})')) c0 FROM t
    expect:
    - [array<string>]
  recorded: true

- name: dates_by_patterns
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''2024-02-29 23:59:59'', ''yyyy-MM-dd HH:mm:ss'', ''Europe/Paris''), (2, ''2023-02-29 00:00:00'', ''yyyy-MM-dd HH:mm:ss'', ''PST''), (3, ''2024-01-01 24:00:00'', ''yyyy-MM-dd HH:mm:ss'', ''EST''), (4, ''20240310023000120'', ''yyyyMMddHHmmssSSS'', ''PLT''), (5, ''3 mar 99'', ''d MMM yy'', ''+05:30''), (6, ''BC 0044-03-15'', ''G yyyy-MM-dd'',
      ''UTC''), (7, NULL, ''yyyy'', ''CAT''), (8, ''2024-07-01t10:00'', ''yyyy-MM-dd\''T\''HH:mm'', ''GMT-3'') AS v(n, s, p, z)'}
  - set: {spark.sql.session.timeZone: America/New_York}
  - query: SELECT n, unix_micros(try_to_timestamp(s, p)), string(try_to_date(s, p)), date_format(TIMESTAMP'2024-07-04 05:06:07.891', p), string(from_utc_timestamp(TIMESTAMP'2024-07-04 05:06:07', z)) FROM t WHERE n != 6
    expect:
    - [1, 1709269199000000, '2024-02-29', '2024-07-04 05:06:07', '2024-07-04 07:06:07']
    - [2, null, null, '2024-07-04 05:06:07', '2024-07-03 22:06:07']
    - [3, null, null, '2024-07-04 05:06:07', '2024-07-04 00:06:07']
    - [4, null, null, '20240704050607891', '2024-07-04 10:06:07']
    - [5, 4076197200000000, '2099-03-03', 4 Jul 24, '2024-07-04 10:36:07']
    - [7, null, null, '2024', '2024-07-04 07:06:07']
    - [8, 1719842400000000, '2024-07-01', '2024-07-04T05:06', '2024-07-04 02:06:07']
  - query: SELECT string(to_date(s, p)), date_format(to_date(s, p), 'y g yyyy-MM-dd'), date_format(DATE'+12345-01-02', 'yyyy-MM-dd') FROM t WHERE n = 6
    expect:
    - [-0043-03-15, -43 -694573 -0043-03-15, +12345-01-02]
  - {query: 'SELECT to_timestamp(s, p) FROM t WHERE n = 2', error: CANNOT_PARSE_TIMESTAMP}
  - {query: 'SELECT try_make_timestamp(2024, 1, 1, 0, 0, 0, s) FROM t WHERE n = 1', error: INVALID_TIMEZONE}
  - {query: 'SELECT try_element_at(array(n), n - 1) FROM t', error: INVALID_INDEX_OF_ZERO}
  recorded: true

- name: names_of_zones
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''10:00 PST''), (2, ''10:00 edt''), (3, ''10:00 CET''), (4, ''10:00 Asia/Tokyo''), (5, ''10:00 GMT+01:00''), (6, ''10:00 -03:30''), (7, ''10:00 UTC''), (8, ''10:00 Z''), (9, ''10:00 +0100''), (10, ''10:00 XYZ''), (11, ''10:00 Pacific Standard Time''), (12, ''10:00 AEST'') AS v(n, s)'}
  - query: SELECT n, unix_seconds(try_to_timestamp('2020-07-01 ' || s, 'yyyy-MM-dd HH:mm z')), unix_seconds(try_to_timestamp('2020-07-01 ' || s, 'yyyy-MM-dd HH:mm zzzz')) FROM t
    expect:
    - [1, 1593622800, null]
    - [10, null, null]
    - [11, null, 1593622800]
    - [12, 1593561600, null]
    - [2, 1593612000, null]
    - [3, 1593590400, 1593590400]
    - [4, 1593565200, 1593565200]
    - [5, 1593594000, 1593594000]
    - [6, 1593610200, 1593610200]
    - [7, 1593597600, 1593597600]
    - [8, 1593597600, 1593597600]
    - [9, null, null]
  - query: SELECT date_format(timestamp_seconds(id * 15000000), 'z zzzz VV') FROM range(2)
    expect:
    - [UTC Coordinated Universal Time UTC]
    - [UTC Coordinated Universal Time UTC]
  - set: {spark.sql.session.timeZone: Europe/London}
  - query: SELECT date_format(timestamp_seconds(1700000000 + id * 15000000), 'z[ zzzz] VV') FROM range(2)
    expect:
    - [BST British Summer Time Europe/London]
    - [GMT Greenwich Mean Time Europe/London]
  - set: {spark.sql.session.timeZone: Australia/Sydney}
  - query: SELECT from_unixtime(1700000000 + id * 15000000, 'HH:mm z zzzz') FROM range(2)
    expect:
    - ['09:13 AEDT Australian Eastern Daylight Time']
    - ['22:53 AEST Australian Eastern Standard Time']
  - set: {spark.sql.session.timeZone: GMT+8}
  - query: SELECT date_format(timestamp_seconds(id), 'z zzzz VV') FROM range(1)
    expect:
    - ['GMT+08:00 GMT+08:00 GMT+08:00']
  - query: SELECT current_timezone()
    expect:
    - [GMT+8]
  recorded: true

- name: json_that_is_scanned
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''{"a": {"b": [1.50, "x"]}, "c": 12.25}'', ''$.a.b[0]''), (2, ''{"a": null, "a": "é\\n", "c": -0}'', ''$.a''), (3, ''{"a": "found", "c": tru}'', ''$.a''), (4, ''{"a": "found"} after'', ''$.a''), (5, ''{"\\u0061": 1e2, "c": 0.0001}'', ''$.c''), (6, "{''a'': 1, ''c'': 2}", ''$.a''), (7, ''{"a": ["😀"], "c": 12345678.5}'', ''$''), (8,
      ''[null, {"a": 01}]'', ''$[0]''), (9, '' [null, [], {"a": 300}]'', ''$[0]''), (10, ''1,'', ''$''), (11, NULL, ''$.a''), (12, ''{"a": 1, "c": "1"}'', NULL) AS v(n, j, p)'}
  - query: SELECT n, get_json_object(j, p), get_json_object(j, '$.a'), get_json_object(j, '$.c'), json_array_length(j), json_object_keys(j) FROM t
    expect:
    - - 1
      - '1.5'
      - '{"b":[1.5,"x"]}'
      - '12.25'
      - null
      - [a, c]
    - [10, null, null, null, null, null]
    - [11, null, null, null, null, null]
    - - 12
      - null
      - '1'
      - '1'
      - null
      - [a, c]
    - - 2
      - 'é

        '
      - 'é

        '
      - '0'
      - null
      - [a, a, c]
    - [3, null, null, null, null, null]
    - - 4
      - found
      - found
      - null
      - null
      - [a]
    - - 5
      - '1.0E-4'
      - '100.0'
      - '1.0E-4'
      - null
      - [a, c]
    - - 6
      - '1'
      - '1'
      - '2'
      - null
      - [a, c]
    - - 7
      - '{"a":["\uD83D\uDE00"],"c":1.23456785E7}'
      - '["\uD83D\uDE00"]'
      - 1.23456785E7
      - null
      - [a, c]
    - [8, null, null, null, null, null]
    - [9, 'null', null, null, 3, null]
  - query: SELECT n, get_json_object(j, '$.a[*]'), get_json_object('[' || j || ']', '$[0].a[*][*]') FROM t WHERE n = 7
    expect:
    - [7, '"😀"', '["\uD83D\uDE00"]']
  - query: SELECT n, json_tuple(j, 'c', 'a', p) FROM t
    expect:
    - [1, '12.25', '{"b":[1.5,"x"]}', null]
    - [10, null, null, null]
    - [11, null, null, null]
    - [12, '1', '1', null]
    - [2, '0', 'é

        ', null]
    - [3, null, null, null]
    - [4, null, found, null]
    - [5, '1.0E-4', '100.0', null]
    - [6, '2', '1', null]
    - [7, 1.23456785E7, '["\uD83D\uDE00"]', null]
    - [8, null, null, null]
    - [9, null, null, null]
  - query: SELECT n, to_json(from_json(j, 'c DOUBLE, _corrupt_record STRING, a STRING')) FROM t
    expect:
    - [1, '{"c":12.25,"a":"{\"b\":[1.5,\"x\"]}"}']
    - [10, '{"_corrupt_record":"1,"}']
    - [11, null]
    - [12, '{"_corrupt_record":"{\"a\": 1, \"c\": \"1\"}","a":"1"}']
    - [2, '{"c":0.0,"a":"é\n"}']
    - [3, '{"_corrupt_record":"{\"a\": \"found\", \"c\": tru}"}']
    - [4, '{"a":"found"}']
    - [5, '{"c":1.0E-4,"a":"100.0"}']
    - [6, '{"c":2.0,"a":"1"}']
    - [7, '{"c":1.23456785E7,"a":"[\"\\uD83D\\uDE00\"]"}']
    - [8, '{"_corrupt_record":"[null, {\"a\": 01}]"}']
    - [9, '{"_corrupt_record":" [null, [], {\"a\": 300}]"}']
  - query: 'SELECT n, to_json(from_json(j, ''a STRUCT<b: ARRAY<STRING>>, c DECIMAL(10, 2)'')) FROM t'
    expect:
    - [1, '{"a":{"b":["1.5","x"]},"c":12.25}']
    - [10, '{}']
    - [11, null]
    - [12, '{"c":1.00}']
    - [2, '{"c":0.00}']
    - [3, '{}']
    - [4, '{}']
    - [5, '{"c":0.00}']
    - [6, '{"c":2.00}']
    - [7, '{"c":12345678.50}']
    - [8, '{}']
    - [9, '{}']
  - query: SELECT n, to_json(from_json(j, 'MAP<STRING, STRING>')) FROM t
    expect:
    - [1, '{"a":"{\"b\":[1.5,\"x\"]}","c":"12.25"}']
    - [10, null]
    - [11, null]
    - [12, '{"a":"1","c":"1"}']
    - [2, '{"a":null,"a":"é\n","c":"0"}']
    - [3, null]
    - [4, '{"a":"found"}']
    - [5, '{"a":"100.0","c":"1.0E-4"}']
    - [6, '{"a":"1","c":"2"}']
    - [7, '{"a":"[\"\\uD83D\\uDE00\"]","c":"1.23456785E7"}']
    - [8, null]
    - [9, null]
  recorded: true

- name: arrays_and_maps_in_a_slice
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, array(7, 8, 9), array(7), map(''z'', 0), 1), (2, array(3, NULL, 1, 3), array(3, 4), map(''a'', 1, ''b'', NULL), -1), (3, NULL, array(1), NULL, 2), (4, array(), array(NULL), map(), 3), (5, sequence(20, 1), sequence(5, 40, 3), map(''b'', 2), -25), (6, array(2), array(NULL, 5), map(''é'', 3), NULL) AS v(n, a, b, m, i)'}
  - query: SELECT n, size(a), get(a, i), try_element_at(a, i), array_contains(a, 1), array_position(a, 3), array_min(a), array_max(a), arrays_overlap(a, b), hash(a), m['b'], map_contains_key(m, 'é'), map_keys(m), map_values(m), to_json(map_entries(m)) FROM (SELECT * FROM t ORDER BY n LIMIT 5 OFFSET 1)
    expect:
    - - 2
      - 4
      - null
      - 3
      - true
      - 1
      - 1
      - 3
      - true
      - -1332505483
      - null
      - false
      - [a, b]
      - [1, null]
      - '[{"key":"a","value":1},{"key":"b"}]'
    - [3, null, null, null, null, null, null, null, null, 42, null, null, null, null, null]
    - - 4
      - 0
      - null
      - null
      - false
      - 0
      - null
      - null
      - false
      - 42
      - null
      - false
      - []
      - []
      - '[]'
    - - 5
      - 20
      - null
      - null
      - true
      - 18
      - 1
      - 20
      - true
      - -986974277
      - 2
      - false
      - [b]
      - [2]
      - '[{"key":"b","value":2}]'
    - - 6
      - 1
      - null
      - null
      - false
      - 0
      - 2
      - 2
      - null
      - 1765031574
      - null
      - true
      - [é]
      - [3]
      - '[{"key":"é","value":3}]'
  - query: SELECT n, array_distinct(a), array_union(a, b), array_intersect(a, b), array_except(a, b), array_except(a, array(1, 3)), array_remove(a, 3), sort_array(a, false), array_sort(a), array_compact(b) FROM (SELECT * FROM t ORDER BY n LIMIT 5 OFFSET 1)
    expect:
    - - 2
      - [3, null, 1]
      - [3, null, 1, 4]
      - [3]
      - [null, 1]
      - [null]
      - [null, 1]
      - [3, 3, 1, null]
      - [1, 3, 3, null]
      - [3, 4]
    - - 3
      - null
      - null
      - null
      - null
      - null
      - null
      - null
      - null
      - [1]
    - - 4
      - []
      - [null]
      - []
      - []
      - []
      - []
      - []
      - []
      - []
    - - 5
      - [20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1]
      - [20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 23, 26, 29, 32, 35, 38]
      - [20, 17, 14, 11, 8, 5]
      - [19, 18, 16, 15, 13, 12, 10, 9, 7, 6, 4, 3, 2, 1]
      - [20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 2]
      - [20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 2, 1]
      - [20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1]
      - [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20]
      - [5, 8, 11, 14, 17, 20, 23, 26, 29, 32, 35, 38]
    - - 6
      - [2]
      - [2, null, 5]
      - []
      - [2]
      - [2]
      - [2]
      - [2]
      - [2]
      - [5]
  - query: SELECT n, concat(b, a), flatten(array(b, a)), reverse(b), slice(a, i, 2), array_insert(b, i, n), array_repeat(b, i), to_json(arrays_zip(a, b)), arrays_zip(a, b).b, to_json(map_concat(m, map('n', n))), to_json(map_from_entries(map_entries(m))) FROM (SELECT * FROM t ORDER BY n LIMIT 5 OFFSET 1)
    expect:
    - - 2
      - [3, 4, 3, null, 1, 3]
      - [3, 4, 3, null, 1, 3]
      - [4, 3]
      - [3]
      - [3, 4, 2]
      - []
      - '[{"a":3,"b":3},{"b":4},{"a":1},{"a":3}]'
      - [3, 4, null, null]
      - '{"a":1,"b":null,"n":2}'
      - '{"a":1,"b":null}'
    - - 3
      - null
      - null
      - [1]
      - null
      - [1, 3]
      - - [1]
        - [1]
      - null
      - null
      - null
      - null
    - - 4
      - [null]
      - [null]
      - [null]
      - []
      - [null, null, 4]
      - - [null]
        - [null]
        - [null]
      - '[{}]'
      - [null]
      - '{"n":4}'
      - '{}'
    - - 5
      - [5, 8, 11, 14, 17, 20, 23, 26, 29, 32, 35, 38, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1]
      - [5, 8, 11, 14, 17, 20, 23, 26, 29, 32, 35, 38, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1]
      - [38, 35, 32, 29, 26, 23, 20, 17, 14, 11, 8, 5]
      - []
      - [5, null, null, null, null, null, null, null, null, null, null, null, null, 5, 8, 11, 14, 17, 20, 23, 26, 29, 32, 35, 38]
      - []
      - '[{"a":20,"b":5},{"a":19,"b":8},{"a":18,"b":11},{"a":17,"b":14},{"a":16,"b":17},{"a":15,"b":20},{"a":14,"b":23},{"a":13,"b":26},{"a":12,"b":29},{"a":11,"b":32},{"a":10,"b":35},{"a":9,"b":38},{"a":8},{"a":7},{"a":6},{"a":5},{"a":4},{"a":3},{"a":2},{"a":1}]'
      - [5, 8, 11, 14, 17, 20, 23, 26, 29, 32, 35, 38, null, null, null, null, null, null, null, null]
      - '{"b":2,"n":5}'
      - '{"b":2}'
    - - 6
      - [null, 5, 2]
      - [null, 5, 2]
      - [5, null]
      - null
      - null
      - null
      - '[{"a":2},{"b":5}]'
      - [null, 5]
      - '{"é":3,"n":6}'
      - '{"é":3}'
  - {query: 'SELECT map_concat(m, map(''b'', 0)) FROM t', error: DUPLICATED_MAP_KEY}
  - {query: 'SELECT map_from_arrays(b, b) FROM t', error: NULL_MAP_KEY}
  - {query: 'SELECT array_contains(array(m), m) FROM t', error: DATATYPE_MISMATCH}
  recorded: true

- name: zeros_and_nan_among_items
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, -0.0D, 0.0D), (2, double(''NaN''), -double(''NaN'')), (3, 1D, NULL) AS v(n, x, y)'}
  - query: SELECT n, string(array_distinct(array(x, y))), string(array_distinct(array(float(x), float(y)))), string(array_intersect(array(x), array(y))), string(array_except(array(x), array(y))), arrays_overlap(array(x), array(y)), array_contains(array(x), y), string(array_remove(array(x), y)), string(array_distinct(array(array(x), array(y)))) FROM t
    expect:
    - [1, '[-0.0, 0.0]', '[-0.0, 0.0]', '[]', '[-0.0]', false, true, '[]', '[[-0.0]]']
    - [2, '[NaN]', '[NaN]', '[NaN]', '[]', true, true, '[]', '[[NaN]]']
    - [3, '[1.0, null]', '[1.0, null]', '[]', '[1.0]', null, null, null, '[[1.0], [null]]']
  recorded: true

- name: formats_of_java
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, 1234.5D, 1234.565, 255, ''é😀''), (2, -0.000125D, -0.005, -1, ''''), (3, 0D, 0.000, 97, NULL), (4, 999.9996D, 999.950, NULL, ''abc'') AS v(n, x, d, i, s)'}
  - query: 'SELECT n, format_number(x, ''#,##0.00;(#)''), format_number(x, ''0.00E00''), format_number(x, ''##0.##E0''), format_number(d, ''.##E0''), format_number(d, ''¤¤ #,###.## ''''a;b''''''), format_number(d, "''#''0.0‰"), format_number(d, ''#.''), format_number(i, ''##-##''), length(format_number(d, 400)), length(format_number(x, 400)) FROM t'
    expect:
    - [1, '1,234.50', 1.23E03, 1.2345E3, .12E4, 'USD 1,234.56 a;b', '#1234565.0‰', '1235.', 255-, 406, 346]
    - [2, (0.00), '-1.25E-04', -125E-6, -.5E-2, -USD 0 a;b, -#5.0‰, '-0.', -1-, 403, 343]
    - [3, '0.00', 0.00E00, 0E0, .0E0, USD 0 a;b, '#0.0‰', '0.', 97-, 402, 342]
    - [4, '1,000.00', 1.00E03, 1E3, .1E4, USD 999.95 a;b, '#999950.0‰', '1000.', null, 404, 344]
  - query: SELECT n, format_string('%a|%#.0f|%b|%h|%x|%#06X|%o|%5s|%-4S|%h|%.2s', x, x, i, x, i, i, tinyint(sign(i)), s, s, s, s), format_string('%c %s %d', abs(i) + 64, DATE'2020-01-01', TIMESTAMP'2020-01-01'), format_string(s, x) FROM t
    expect:
    - [1, '0x1.34ap10|1235.|true|40934a00|ff|0X00FF|1|  é😀|É😀 |d69faabb|é?', Ŀ 18262 1577836800000000, é😀]
    - [2, -0x1.0624dd2f1a9fcp-13|-0.|true|6dd1cbb1|ffffffff|0XFFFFFFFF|377|     |    |87fcd5c|, A 18262 1577836800000000, '']
    - [3, 0x0.0p0|0.|true|0|61|0X0061|1| null|NULL|null|nu, ¡ 18262 1577836800000000, null]
    - [4, 0x1.f3fff2e48e8a7p9|1000.|false|6ec7d758|null|  NULL|null|  abc|ABC |4ed2cbb4|ab, null 18262 1577836800000000, abc]
  - {query: 'SELECT format_number(x, ''0#'') FROM t', error: ANY}
  - {query: 'SELECT format_string(''%-s'', x) FROM t', error: ANY}
  - {query: 'SELECT format_string(''%f'', d) FROM t', error: ANY}
  recorded: true

- name: the_last_of_equal_keys
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''a'', 1), (2, ''b'', NULL) AS v(n, k, v)'}
  - set: {spark.sql.mapKeyDedupPolicy: LAST_WIN}
  - query: SELECT n, to_json(map('a', 0, 'c', 5, k, v)), to_json(map_concat(map('b', 7, 'a', 8), map(k, v))), to_json(map_from_arrays(array(k, 'a', k), array(1, 2, 3))), to_json(map_from_entries(array(struct(k, 1 v), struct('b' k, 2 v)))), to_json(str_to_map('a:1,b:2,' || k)), to_json(transform_keys(map(1, 'x', 2, k), (i, s) -> 0)) FROM t
    expect:
    - [1, '{"a":1,"c":5}', '{"b":7,"a":1}', '{"a":3}', '{"a":1,"b":2}', '{"a":null,"b":"2"}', '{"0":"a"}']
    - [2, '{"a":0,"c":5,"b":null}', '{"b":null,"a":8}', '{"b":3,"a":2}', '{"b":2}', '{"a":"1","b":null}', '{"0":"b"}']
  - {query: 'SELECT map(NULLIF(k, ''a''), 1) FROM t', error: NULL_MAP_KEY}
  recorded: true

- name: signs_and_offsets_in_dates
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''+2024-01-01'', ''yyyy-MM-dd''), (2, ''+12024-01-01'', ''yyyy-MM-dd''), (3, ''-0000'', ''yyyy''), (4, ''+24'', ''y''), (5, ''2024101'', ''yyyyMdd''), (6, ''13 02'', ''HH hh''), (7, ''01:00z'', ''HH:mmXXX''), (8, ''01:00-00:00'', ''HH:mmXXX''), (9, ''01:00+0100'', ''HH:mmX''), (10, ''01:00+01'', ''HH:mmZ''), (11, ''+01:002024'', ''XXXyyyy''),
      (12, ''GMT+8:30'', ''O''), (13, ''GMT+8'', ''OOOO''), (14, ''europe/paris'', ''VV''), (15, ''PST'', ''VV''), (16, ''+010030'', ''xxxx'') AS v(n, s, p)'}
  - query: SELECT n, unix_seconds(try_to_timestamp(s, p)) FROM t
    expect:
    - [1, null]
    - [10, null]
    - [11, 1704063600]
    - [12, -30600]
    - [13, null]
    - [14, -3600]
    - [15, null]
    - [16, -3630]
    - [2, 317273587200]
    - [3, null]
    - [4, null]
    - [5, null]
    - [6, null]
    - [7, 3600]
    - [8, 3600]
    - [9, 0]
  - query: SELECT DISTINCT typeof(unix_seconds(try_to_timestamp(s, p))) c0 FROM t
    expect:
    - [bigint]
  recorded: true

- name: padding_of_base64
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''QQ''), (2, ''Q Q\n==''), (3, ''QQ=''), (4, ''QQ==QQ==''), (5, ''QUJD='') AS v(n, s)'}
  - query: SELECT n, hex(unbase64(s)) FROM t WHERE n < 3
    expect:
    - [1, '41']
    - [2, '41']
  - {query: SELECT unbase64(s) FROM t WHERE n = 3, error: ANY}
  - {query: SELECT unbase64(s) FROM t WHERE n = 4, error: ANY}
  - {query: SELECT unbase64(s) FROM t WHERE n = 5, error: ANY}
  recorded: true
