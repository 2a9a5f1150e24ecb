- name: json_paths
  steps:
  - query: SELECT get_json_object('[null]','$[0]')
    expect:
    - ['null']
  - query: SELECT get_json_object('{"a":[null]}','$.a[0]')
    expect:
    - ['null']
  - query: SELECT get_json_object('[{"a":null}]','$[0].a')
    expect:
    - [null]
  - query: SELECT get_json_object('null','$')
    expect:
    - ['null']
  - query: SELECT get_json_object('{"a":null,"a":1}','$.a')
    expect:
    - ['1']
  - query: SELECT get_json_object('{"a":1,"a":2}','$.a')
    expect:
    - ['1']
  - query: SELECT get_json_object('{"a":{"x":1},"a":{"y":2}}','$.a.y')
    expect:
    - ['2']
  - query: SELECT get_json_object('{"a":1.50}','$.a')
    expect:
    - ['1.5']
  - query: SELECT get_json_object('{"a":100.0}','$.a')
    expect:
    - ['100.0']
  - query: SELECT get_json_object('{"a":1e3}','$.a')
    expect:
    - ['1000.0']
  - query: SELECT get_json_object('{"a":0.00001}','$.a')
    expect:
    - ['1.0E-5']
  - query: SELECT get_json_object('{"a":12345678.9}','$.a')
    expect:
    - [1.23456789E7]
  - query: SELECT get_json_object('{"a":-0}','$.a')
    expect:
    - ['0']
  - query: SELECT get_json_object('{"a":-0.0}','$.a')
    expect:
    - ['-0.0']
  - query: SELECT get_json_object('{"a":123456789012345678901234567890123456789012}','$.a')
    expect:
    - ['123456789012345678901234567890123456789012']
  - query: SELECT get_json_object('{"a":0.12345678901234567890123}','$.a')
    expect:
    - ['0.12345678901234568']
  - query: SELECT get_json_object('{"a":[1.0, 2.50, null]}','$.a')
    expect:
    - ['[1.0,2.5,null]']
  - query: SELECT get_json_object("{'a':'b'}",'$.a')
    expect:
    - [b]
  - query: SELECT get_json_object('{"a":"b"} x','$.a')
    expect:
    - [b]
  - query: SELECT get_json_object('{"a":"b\nc"}','$.a')
    expect:
    - ['b

        c']
  - query: SELECT get_json_object('{"a b":1}','$.a b')
    expect:
    - ['1']
  - query: SELECT get_json_object('{"a":1}','$["a"]')
    expect:
    - [null]
  - query: SELECT get_json_object('{"a":1}',"$['a']")
    expect:
    - ['1']
  - query: SELECT get_json_object('{"a":1}','$. a')
    expect:
    - ['1']
  - query: SELECT get_json_object('[1,2]','$[+1]')
    expect:
    - [null]
  - query: SELECT get_json_object('[{"a":1}]','$.a')
    expect:
    - [null]
  - query: SELECT get_json_object('{"a":NaN}','$.a')
    expect:
    - [null]
  - query: SELECT get_json_object('"x"','$')
    expect:
    - [x]
  - query: SELECT get_json_object('{"a":1,"b":}','$.a')
    expect:
    - [null]
  - query: SELECT get_json_object('{"a":{"b":"x\\u00e9\\n/"}}','$.a')
    expect:
    - ['{"b":"xé\n/"}']
  - query: SELECT get_json_object('[1e400]','$[0]')
    expect:
    - ['"Infinity"']
  - query: SELECT get_json_object('{"a":1}','$.a.')
    expect:
    - [null]
  - query: SELECT get_json_object('{"a":1}',' $.a')
    expect:
    - [null]
  - query: SELECT get_json_object('{"a":true}','$.A')
    expect:
    - [null]
  - query: SELECT get_json_object('{"a":01}','$.a')
    expect:
    - [null]
  - query: SELECT get_json_object('{"a":1',"$.a")
    expect:
    - [null]
  recorded: true

- name: variants
  steps:
  - query: SELECT variant_get(parse_json('1.50'),'$','string')
    expect:
    - ['1.5']
  - query: SELECT variant_get(parse_json('{"a":1.50}'),'$.a','double')
    expect:
    - [1.5]
  - query: SELECT variant_get(parse_json('100.0'),'$','string')
    expect:
    - ['100']
  - query: SELECT variant_get(parse_json('0.0000001'),'$','string')
    expect:
    - ['0.0000001']
  - query: SELECT variant_get(parse_json('1e2'),'$','string')
    expect:
    - ['100.0']
  - query: SELECT variant_get(parse_json('0.0'),'$','string')
    expect:
    - ['0']
  - query: SELECT variant_get(parse_json('[1.50]'),'$','array<string>')
    expect:
    - - ['1.5']
  - query: SELECT string(CAST(1.50 AS VARIANT))
    expect:
    - ['1.5']
  - query: SELECT CAST(parse_json('1.5') AS INT)
    expect:
    - [1]
  - query: SELECT CAST(parse_json('1.5') AS TIMESTAMP)
    expect:
    - ['1970-01-01T00:00:01.500000Z']
  - query: SELECT CAST(parse_json('1') AS TIMESTAMP)
    expect:
    - ['1970-01-01T00:00:01Z']
  - query: SELECT CAST(parse_json('true') AS INT)
    expect:
    - [1]
  - query: SELECT CAST(parse_json('"1"') AS INT)
    expect:
    - [1]
  - {query: SELECT CAST(parse_json('1') AS BINARY), error: INVALID_VARIANT_CAST}
  - query: SELECT CAST(parse_json('2') AS BOOLEAN)
    expect:
    - [true]
  - query: SELECT CAST(parse_json('null') AS STRING)
    expect:
    - [null]
  - query: SELECT to_json(parse_json('{"b":1.10,"a":1e10,"c":-0.0}'))
    expect:
    - ['{"a":1.0E10,"b":1.1,"c":0}']
  - query: SELECT string(CAST(TIMESTAMP '2020-01-01 00:00:00' AS VARIANT))
    expect:
    - ['2020-01-01 00:00:00']
  - query: SELECT CAST(parse_json('{"A":1}') AS STRUCT<a:INT>)
    expect:
    - - {a: null}
  - query: SELECT to_json(parse_json('[1e0,-0,12345678901234567890123456789012345678901]'))
    expect:
    - ['[1.0,0,1.2345678901234568E40]']
  - query: SELECT try_parse_json('{"a":1} x')
    expect:
    - - {value: '0x02010000020c01', metadata: '0x0101000161'}
  - query: SELECT try_parse_json('{"a":1,"a":2}') IS NULL
    expect:
    - [true]
  - {query: 'SELECT variant_get(parse_json(''{"a":"1.5"}''),''$.a'',''int'')', error: INVALID_VARIANT_CAST}
  - {query: 'SELECT variant_get(parse_json(''300''),''$'',''tinyint'')', error: INVALID_VARIANT_CAST}
  - query: SELECT variant_get(parse_json('1.25'),'$','decimal(3,1)')
    expect:
    - ['1.3']
  - query: SELECT variant_get(parse_json('"2020-01-01"'),'$','date')
    expect:
    - ['2020-01-01']
  - query: SELECT variant_get(parse_json('1.5e0'),'$','string')
    expect:
    - ['1.5']
  - query: SELECT try_variant_get(parse_json('[1,"x"]'),'$','array<int>')
    expect:
    - - [1, null]
  - {query: SELECT CAST(parse_json('true') AS TIMESTAMP), error: INVALID_VARIANT_CAST}
  recorded: true

- name: regular_expressions
  steps:
  - query: SELECT 'A\nB' RLIKE '(?is)a.b'
    expect:
    - [true]
  - query: SELECT 'A\nB' RLIKE '(?si)a.b'
    expect:
    - [true]
  - query: SELECT 'a\rb' RLIKE '(?i-s)a.b'
    expect:
    - [false]
  - query: SELECT 'a\nb\rc' RLIKE '(?s:a.b).c'
    expect:
    - [false]
  - query: SELECT 'a\rb' RLIKE 'a.b(?s)'
    expect:
    - [false]
  - query: SELECT 'a\nb' RLIKE '(?im)A$'
    expect:
    - [true]
  - query: SELECT 'a\rb' RLIKE '(?m)a$'
    expect:
    - [true]
  - query: SELECT 'a\r\nb' RLIKE '(?m)a$'
    expect:
    - [true]
  - query: SELECT 'a\rb' RLIKE '(?m)^b'
    expect:
    - [true]
  - query: SELECT regexp_replace('a\nb\n','(?m)^','>')
    expect:
    - ['>a

        >b

        ']
  - query: SELECT regexp_replace('a\r\nb','(?m)$','<')
    expect:
    - ["a<\r\nb<"]
  - query: SELECT 'É' RLIKE '(?i)é'
    expect:
    - [false]
  - query: SELECT 'É' RLIKE '(?iu)é'
    expect:
    - [true]
  - query: SELECT 'K' RLIKE '(?i)\\u212A'
    expect:
    - [false]
  - query: SELECT 'é' RLIKE '(?U)\\w'
    expect:
    - [true]
  - query: SELECT regexp_extract('aaa','(?U)(a+)',1)
    expect:
    - [aaa]
  - query: 'SELECT ''ab'' RLIKE ''(?x) a b # c'''
    expect:
    - [true]
  - query: SELECT 'a\rb' RLIKE '(?d)a.b'
    expect:
    - [true]
  - query: SELECT 'é' RLIKE '\\bé'
    expect:
    - [true]
  - query: SELECT regexp_replace('aé b','\\b','|')
    expect:
    - ['|aé| |b|']
  - query: SELECT 'a b' RLIKE 'a\\hb'
    expect:
    - [true]
  - query: SELECT 'a\nb' RLIKE 'a\\Rb'
    expect:
    - [true]
  - query: SELECT ']' RLIKE '[]a]'
    expect:
    - [true]
  - query: SELECT '.' RLIKE '[]a.]'
    expect:
    - [true]
  - query: SELECT 'b' RLIKE '[a-c&&[^b]]'
    expect:
    - [false]
  - query: SELECT '-' RLIKE '[+--]'
    expect:
    - [true]
  - query: SELECT '~' RLIKE '[a~~b]'
    expect:
    - [true]
  - query: SELECT '-' RLIKE '[\\w-.]'
    expect:
    - [true]
  - {query: 'SELECT ''a{'' RLIKE ''a{''', error: INVALID_PARAMETER_VALUE}
  - query: SELECT 'aa' RLIKE 'a{1,2}+'
    expect:
    - [true]
  - query: SELECT 'A' RLIKE '\\x41'
    expect:
    - [true]
  - query: SELECT 'a' RLIKE '\\p{IsAlphabetic}'
    expect:
    - [true]
  - query: SELECT 'a' RLIKE '\\p{javaLowerCase}'
    expect:
    - [true]
  - query: SELECT 'a' RLIKE '\\pL'
    expect:
    - [true]
  - query: SELECT 'a<' RLIKE 'a\\<'
    expect:
    - [true]
  - {query: SELECT 'a' RLIKE '(', error: INVALID_PARAMETER_VALUE}
  - {query: SELECT 'a' RLIKE 'a**', error: INVALID_PARAMETER_VALUE}
  - query: SELECT regexp_count('baaac','a*')
    expect:
    - [4]
  - query: SELECT regexp_count('','')
    expect:
    - [1]
  - query: SELECT regexp_count('abc','')
    expect:
    - [4]
  - query: SELECT regexp_count('😀','')
    expect:
    - [3]
  - query: SELECT regexp_replace('abcdefghijkl','(a)(b)(c)(d)(e)(f)(g)(h)(i)(j)(k)','$11-$12')
    expect:
    - [k-a2l]
  - query: SELECT regexp_replace('abc','(b)','$10')
    expect:
    - [ab0c]
  - {query: 'SELECT regexp_replace(''abc'',''b'',''$2'')', error: INVALID_REGEXP_REPLACE}
  - {query: 'SELECT regexp_replace(''abc'',''b'',''x\\'')', error: INVALID_REGEXP_REPLACE}
  - {query: 'SELECT regexp_replace(''abc'',''b'',''$'')', error: INVALID_REGEXP_REPLACE}
  - query: SELECT regexp_extract_all('baaac','a*',0)
    expect:
    - - ['', aaa, '', '']
  - {query: 'SELECT regexp_extract(''abc'',''b'')', error: INVALID_PARAMETER_VALUE}
  - query: SELECT regexp_extract('abc','x')
    expect:
    - ['']
  - query: SELECT regexp_substr('abc','x*')
    expect:
    - [null]
  - query: SELECT split('abc','')
    expect:
    - - [a, b, c]
  - query: SELECT split('abc','',2)
    expect:
    - - [a, bc]
  - query: SELECT split('','')
    expect:
    - - ['']
  - query: SELECT split('',',')
    expect:
    - - ['']
  - query: SELECT split('a1b','\\d*')
    expect:
    - - [a, '', b, '']
  - query: SELECT split(',a,',',',0)
    expect:
    - - ['', a, '']
  - query: SELECT split('abc','(?:)')
    expect:
    - - [a, b, c, '']
  - {query: 'SELECT str_to_map(''a:1,a:2'')', error: DUPLICATED_MAP_KEY}
  - query: SELECT 'aB' RLIKE '^a(?i)b$'
    expect:
    - [true]
  - query: SELECT 'AB' RLIKE '^(a(?i))b$'
    expect:
    - [false]
  - query: SELECT 'B' RLIKE '(?i)[^b]'
    expect:
    - [false]
  - query: SELECT 'B' RLIKE '(?i)[a-c]'
    expect:
    - [true]
  - query: SELECT 'B' RLIKE '(?i)\\p{Lower}'
    expect:
    - [true]
  - query: SELECT '^' RLIKE '[a^]'
    expect:
    - [true]
  - query: SELECT 'a' RLIKE '[^]a]'
    expect:
    - [false]
  - query: SELECT '&' RLIKE '[a&b]'
    expect:
    - [true]
  - query: SELECT '}' RLIKE '}'
    expect:
    - [true]
  - query: SELECT ']' RLIKE ']'
    expect:
    - [true]
  - query: SELECT '-' RLIKE '[a-]'
    expect:
    - [true]
  - query: SELECT ' ' RLIKE '(?x)[ a]'
    expect:
    - [false]
  - query: SELECT 'a#' RLIKE '(?x)a\\#'
    expect:
    - [true]
  - query: SELECT 'aa' RLIKE '^a{1,2}?a'
    expect:
    - [true]
  - query: SELECT 'd' RLIKE '[^a-c[d]]'
    expect:
    - [false]
  - query: SELECT '1' RLIKE '\\P{Alpha}'
    expect:
    - [true]
  - query: SELECT 'α' RLIKE '\\p{IsGreek}'
    expect:
    - [true]
  - query: SELECT 'α' RLIKE '\\p{InGreek}'
    expect:
    - [true]
  - query: SELECT regexp_replace('a.b','\\.','\\\\')
    expect:
    - [a\b]
  - query: SELECT regexp_replace('abc','b','x',3)
    expect:
    - [abc]
  - query: SELECT regexp_extract('ab','(a)|(c)',2)
    expect:
    - ['']
  - query: SELECT regexp_extract('abab','(?:(a)|(b))*',1)
    expect:
    - [a]
  - query: SELECT regexp_replace('ab','(a*)*','x')
    expect:
    - [xxbx]
  - query: SELECT regexp_replace('abc','(|a)+','x')
    expect:
    - [xaxbxcx]
  - query: SELECT split('a|b','|')
    expect:
    - - [a, '|', b, '']
  - query: SELECT split('a b','\\b')
    expect:
    - - [a, ' ', b, '']
  - query: SELECT str_to_map('a,b:1:2')
    expect:
    - - - [a, null]
        - [b, '1:2']
  recorded: true

- name: urls
  steps:
  - query: SELECT parse_url('http://u@h:1/p?a=1&a=2#r','QUERY','a')
    expect:
    - ['1']
  - {query: 'SELECT parse_url(''http://a.b/x y'',''PATH'')', error: INVALID_URL}
  - query: SELECT parse_url('http://a.b','PATH')
    expect:
    - ['']
  - query: SELECT parse_url('HTTP://A.b:80/x/../y?q=a%20b','FILE')
    expect:
    - ['/x/../y?q=a%20b']
  - query: SELECT parse_url('HTTP://A.b:80/x','HOST')
    expect:
    - [A.b]
  - query: SELECT parse_url('http://a.b:80/x','AUTHORITY')
    expect:
    - ['a.b:80']
  - query: SELECT parse_url('http://a.b/?q=a%20b+c','QUERY','q')
    expect:
    - [a%20b+c]
  - query: SELECT parse_url('a/b?c','PATH')
    expect:
    - [a/b]
  recorded: true

- name: hashes
  steps:
  - query: SELECT hash(-0.0D,1.50,'a',array(1,NULL),DATE '2020-01-01')
    expect:
    - [1983307683]
  - query: SELECT xxhash64(1Y,1.5F,12345678901234567890.1)
    expect:
    - [8996078210221040669]
  - query: SELECT hash(12345678901234567890.1,-12345678901234567890.1,struct(NULL,1.0F),true,X'01',TIMESTAMP '2020-01-01 00:00:00',1S)
    expect:
    - [-1696424741]
  - query: SELECT xxhash64(CAST(NULL AS STRUCT<a:INT>),CAST('NaN' AS DOUBLE),-0.0D,array(struct(1,'a')),true,1.5,DATE '2020-01-01')
    expect:
    - [7614019490445131404]
  recorded: true

- name: windows
  steps:
  - {query: 'SELECT id,first(id) FILTER (WHERE id > 1) OVER (ORDER BY id) FROM range(4)', error: ANY}
  - {query: 'SELECT id,sum(id) FILTER (WHERE id > 1) OVER (ORDER BY id) FROM range(4)', error: ANY}
  - {query: 'SELECT id,lag(id) FILTER (WHERE id > 1) OVER (ORDER BY id) FROM range(4)', error: INVALID_SQL_SYNTAX}
  - {query: 'SELECT id,count(DISTINCT id) OVER (ORDER BY id) FROM range(2)', error: DISTINCT_WINDOW_FUNCTION_UNSUPPORTED}
  - {query: 'SELECT id,first(DISTINCT id) OVER (ORDER BY id) FROM range(2)', error: DISTINCT_WINDOW_FUNCTION_UNSUPPORTED}
  - {query: 'SELECT id,rank() IGNORE NULLS OVER (ORDER BY id) FROM range(2)', error: INVALID_SQL_SYNTAX}
  - {query: 'SELECT id,sum(id) IGNORE NULLS OVER (ORDER BY id) FROM range(2)', error: INVALID_SQL_SYNTAX}
  - {query: 'SELECT id,lag(id) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) FROM range(2)', error: ANY}
  - {query: 'SELECT id,row_number() OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) FROM range(2)', error: ANY}
  - {query: 'SELECT id,nth_value(id,-1) OVER (ORDER BY id) FROM range(2)', error: DATATYPE_MISMATCH}
  - {query: 'SELECT id,nth_value(id,0) OVER (ORDER BY id) FROM range(2)', error: DATATYPE_MISMATCH}
  - {query: 'SELECT id,ntile(0) OVER (ORDER BY id) FROM range(2)', error: DATATYPE_MISMATCH}
  - query: SELECT id,ntile(3) OVER (ORDER BY id),percent_rank() OVER (ORDER BY id) FROM range(7)
    expect:
    - [0, 1, 0.0]
    - [1, 1, 0.16666666666666666]
    - [2, 1, 0.3333333333333333]
    - [3, 2, 0.5]
    - [4, 2, 0.6666666666666666]
    - [5, 3, 0.8333333333333334]
    - [6, 3, 1.0]
  - query: SELECT id,lag(id,-1) OVER (ORDER BY id),lead(id,0) OVER (ORDER BY id) FROM range(3)
    expect:
    - [0, 1, 0]
    - [1, 2, 1]
    - [2, null, 2]
  - query: SELECT id,lag(id,1,id) OVER (ORDER BY id) FROM range(3)
    expect:
    - [0, 0]
    - [1, 0]
    - [2, 1]
  - {query: 'SELECT id,lag(1) OVER (ORDER BY id),lead(NULL,1,5) OVER (ORDER BY id) FROM range(3)', error: DATATYPE_MISMATCH}
  - query: SELECT id,lag(id,1,0.5) OVER (ORDER BY id) FROM range(3)
    expect:
    - [0, 0]
    - [1, 0]
    - [2, 1]
  - query: SELECT id,lead(x) IGNORE NULLS OVER w,lead(x,2,9) IGNORE NULLS OVER w,lag(x,2) IGNORE NULLS OVER w FROM VALUES (1,NULL),(2,2),(3,NULL),(4,NULL),(5,5),(6,6),(7,NULL) v(id,x) WINDOW w AS (ORDER BY id)
    expect:
    - [1, 2, 5, null]
    - [2, 5, 6, null]
    - [3, 5, 6, null]
    - [4, 5, 6, null]
    - [5, 6, 9, null]
    - [6, null, 9, 2]
    - [7, null, 9, 5]
  - query: SELECT id,lead(x,0) IGNORE NULLS OVER w,lag(x,0,7) IGNORE NULLS OVER w,lag(x,-1) IGNORE NULLS OVER w FROM VALUES (1,NULL),(2,2),(3,NULL),(4,4) v(id,x) WINDOW w AS (ORDER BY id)
    expect:
    - [1, null, null, 2]
    - [2, 2, 2, 4]
    - [3, null, null, 4]
    - [4, 4, 4, null]
  - query: SELECT id,first(x,true) OVER w,last(x,true) OVER w FROM VALUES (1,NULL),(2,2),(3,NULL) v(id,x) WINDOW w AS (ORDER BY id)
    expect:
    - [1, null, null]
    - [2, 2, 2]
    - [3, 2, 2]
  - query: SELECT id,first(x) IGNORE NULLS OVER w,nth_value(x,2) IGNORE NULLS OVER w FROM VALUES (1,NULL),(2,2),(3,NULL),(4,4) v(id,x) WINDOW w AS (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 2 FOLLOWING)
    expect:
    - [1, 2, null]
    - [2, 2, 4]
    - [3, 2, 4]
    - [4, 4, null]
  - query: SELECT id,sum(id) OVER (ORDER BY x RANGE BETWEEN 1 PRECEDING AND CURRENT ROW) FROM VALUES (1,NULL),(2,2),(3,3),(4,NULL) v(id,x)
    expect:
    - [1, 5]
    - [2, 2]
    - [3, 5]
    - [4, 5]
  - {query: 'SELECT id,sum(id) OVER (RANGE BETWEEN 1 PRECEDING AND CURRENT ROW) FROM range(3)', error: DATATYPE_MISMATCH}
  - {query: 'SELECT id,sum(id) OVER (RANGE BETWEEN CURRENT ROW AND CURRENT ROW) FROM range(3)', error: DATATYPE_MISMATCH}
  - query: SELECT id,sum(x) OVER (ORDER BY id ROWS 1 PRECEDING),avg(x) OVER (ORDER BY id ROWS 1 PRECEDING) FROM VALUES (1,1e20),(2,1D),(3,1D),(4,CAST('NaN' AS DOUBLE)),(5,1D),(6,1D) v(id,x)
    expect:
    - [1, 1.0e+20, 1.0e+20]
    - [2, 1.0e+20, 5.0e+19]
    - [3, 2.0, 1.0]
    - [4, nan, nan]
    - [5, nan, nan]
    - [6, 2.0, 1.0]
  - query: SELECT id,stddev(x) OVER (ORDER BY id ROWS 1 PRECEDING),max(x) OVER (ORDER BY id ROWS 1 PRECEDING) FROM VALUES (1,1e20),(2,1D),(3,1D),(4,CAST('NaN' AS DOUBLE)),(5,1D),(6,1D) v(id,x)
    expect:
    - [1, null, 1.0e+20]
    - [2, 7.0710678118654755e+19, 1.0e+20]
    - [3, 0.0, 1.0]
    - [4, nan, nan]
    - [5, nan, nan]
    - [6, 0.0, 1.0]
  - query: SELECT id,count(*) OVER (ORDER BY id ROWS BETWEEN 2 FOLLOWING AND 3 FOLLOWING),sum(id) OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING),collect_list(id) OVER (ORDER BY id DESC) FROM range(3)
    expect:
    - - 0
      - 1
      - null
      - [2, 1, 0]
    - - 1
      - 0
      - 0
      - [2, 1]
    - - 2
      - 0
      - 1
      - [2]
  - query: SELECT x,rank() OVER (ORDER BY x),cume_dist() OVER (ORDER BY x DESC) FROM VALUES (0.0D),(-0.0D),(CAST('NaN' AS DOUBLE)),(NULL) v(x)
    expect:
    - [nan, 4, 0.25]
    - [-0.0, 2, 0.75]
    - [0.0, 2, 0.75]
    - [null, 1, 1.0]
  - {query: 'SELECT x,count(*) OVER (ORDER BY x RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM VALUES (127Y),(126Y),(-128Y) v(x)', error: BINARY_ARITHMETIC_OVERFLOW}
  - query: SELECT x,count(*) OVER (ORDER BY x RANGE 1 PRECEDING) FROM VALUES (DATE '2020-01-01'),(DATE '2020-01-02'),(DATE '2020-01-04') v(x)
    expect:
    - ['2020-01-01', 1]
    - ['2020-01-02', 2]
    - ['2020-01-04', 1]
  - query: SELECT x,count(*) OVER (ORDER BY x RANGE 1 PRECEDING) FROM VALUES (1.5),(2.4),(2.6) v(x)
    expect:
    - ['1.5', 1]
    - ['2.4', 2]
    - ['2.6', 2]
  - {query: 'SELECT x,count(*) OVER (ORDER BY x RANGE 1 PRECEDING) FROM VALUES (TIMESTAMP ''2020-01-01 00:00:00'') v(x)', error: DATATYPE_MISMATCH}
  - query: SELECT id,sum(id) OVER (ORDER BY id ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING),avg(id) OVER (ORDER BY id ROWS BETWEEN 1 FOLLOWING AND 1 FOLLOWING) FROM range(3)
    expect:
    - [0, 3, 1.0]
    - [1, 3, 2.0]
    - [2, 2, null]
  - query: SELECT id,max(id) OVER w,min(x) OVER w,sum(x) OVER w,bool_or(id=0) OVER w FROM VALUES (0,1.5),(1,NULL),(2,NULL) v(id,x) WINDOW w AS (ORDER BY id ROWS 1 PRECEDING)
    expect:
    - [0, 0, '1.5', '1.5', true]
    - [1, 1, '1.5', '1.5', true]
    - [2, 2, null, null, false]
  - {query: 'SELECT id,last(id) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 2 PRECEDING) FROM range(3)', error: DATATYPE_MISMATCH}
  - query: SELECT id,rank() OVER (ORDER BY id ROWS UNBOUNDED PRECEDING) FROM range(2)
    expect:
    - [0, 1]
    - [1, 2]
  - {query: 'SELECT id,row_number() OVER (ORDER BY id RANGE UNBOUNDED PRECEDING) FROM range(2)', error: ANY}
  - query: SELECT id,cume_dist() OVER (ORDER BY id RANGE UNBOUNDED PRECEDING) FROM range(2)
    expect:
    - [0, 0.5]
    - [1, 1.0]
  - {query: 'SELECT id,sum(id) OVER (RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) FROM range(2)', error: DATATYPE_MISMATCH}
  - query: SELECT id,sum(id) OVER (RANGE BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) FROM range(2)
    expect:
    - [0, 1]
    - [1, 1]
  - {query: 'SELECT id,lag(id,1) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 PRECEDING) FROM range(2)', error: ANY}
  recorded: true

- name: subqueries
  steps:
  - query: SELECT id FROM range(3) WHERE id NOT IN (SELECT x FROM VALUES (1),(NULL) v(x))
    expect: []
  - query: SELECT id,id IN (SELECT x FROM VALUES (1),(NULL) v(x)) FROM range(3)
    expect:
    - [0, false]
    - [1, true]
    - [2, false]
  - query: SELECT id,(SELECT count(*) FROM VALUES (1) v(x) WHERE x = id) FROM range(3)
    expect:
    - [0, 0]
    - [1, 1]
    - [2, 0]
  - query: SELECT id,id NOT IN (SELECT x FROM VALUES (1),(NULL) v(x)) FROM range(3)
    expect:
    - [0, false]
    - [1, false]
    - [2, false]
  - query: SELECT id FROM range(3) WHERE id = 5 OR id NOT IN (SELECT x FROM VALUES (1),(NULL) v(x))
    expect: []
  - query: SELECT x FROM VALUES (1),(2),(NULL) v(x) WHERE x = 5 OR x NOT IN (SELECT 1)
    expect:
    - [2]
  - query: SELECT x FROM VALUES (1),(2),(NULL) v(x) WHERE x = 5 OR x NOT IN (SELECT id FROM range(0))
    expect:
    - [1]
    - [2]
    - [null]
  - query: SELECT x FROM VALUES (1),(2),(NULL) v(x) WHERE NOT (x = 5 OR x IN (SELECT y FROM VALUES (1),(NULL) w(y)))
    expect: []
  - query: SELECT x FROM VALUES (1),(2),(NULL) v(x) WHERE x NOT IN (SELECT y FROM VALUES (1,1),(NULL,2) w(y,k) WHERE k = x)
    expect:
    - [null]
  - query: SELECT x FROM VALUES (1),(2),(3),(NULL) v(x) WHERE x = 9 OR x NOT IN (SELECT y FROM VALUES (1,1),(NULL,2) w(y,k) WHERE k = x)
    expect:
    - [3]
    - [null]
  - query: SELECT x FROM VALUES (1),(2),(3),(NULL) v(x) WHERE x NOT IN (SELECT y FROM VALUES (1,1),(NULL,2) w(y,k) WHERE k < x)
    expect:
    - [1]
    - [2]
    - [null]
  - query: SELECT x FROM VALUES (1),(2) v(x) WHERE EXISTS (SELECT count(*) FROM range(2) WHERE id = x)
    expect:
    - [1]
    - [2]
  - query: SELECT x FROM VALUES (1),(2) v(x) WHERE 0 IN (SELECT count(*) FROM range(2) WHERE id = x)
    expect:
    - [2]
  - query: SELECT x,(SELECT coalesce(max(id),-1) FROM range(2) WHERE id = x) FROM VALUES (1),(2) v(x)
    expect:
    - [1, 1]
    - [2, -1]
  - query: SELECT x FROM VALUES (1),(2) v(x) WHERE EXISTS (SELECT 1 FROM range(3) WHERE id = x LIMIT 0)
    expect: []
  recorded: true

- name: times_across_a_change_of_the_clock
  steps:
  - set: {spark.sql.session.timeZone: Europe/Berlin}
  - query: SELECT timestampadd(MINUTE, 1440, t), timestampadd(SECOND, 90000, t), timestampadd(DAY, 1, t), timestampadd(HOUR, -48, t + INTERVAL 2 DAYS), t + make_interval(0, 0, 0, 0, 24), t + INTERVAL 25 HOURS, timestampadd(MICROSECOND, 86400000000, t) FROM VALUES (TIMESTAMP '2030-03-30 12:00:00') AS v(t)
    expect:
    - ['2030-03-31T11:00:00Z', '2030-03-31T12:00:00Z', '2030-03-31T10:00:00Z', '2030-03-30T10:00:00Z', '2030-03-31T11:00:00Z', '2030-03-31T11:00:00Z', '2030-03-31T11:00:00Z']
  - query: SELECT date_trunc('hour', t), date_trunc('day', t), date_trunc('minute', t), t + INTERVAL 1 MONTH, t - INTERVAL 1 DAY, CAST(CAST(t AS TIMESTAMP_NTZ) AS TIMESTAMP), months_between(t, TIMESTAMP '2030-09-26 00:00:00', false), string(t - TIMESTAMP '2030-10-27 00:00:00') FROM VALUES (TIMESTAMP '2030-10-27 01:30:00Z') AS v(t)
    expect:
    - ['2030-10-27T01:00:00Z', '2030-10-26T22:00:00Z', '2030-10-27T01:30:00Z', '2030-11-27T01:30:00Z', '2030-10-26T00:30:00Z', '2030-10-27T00:30:00Z', 1.0369623655913978, 'INTERVAL ''0 02:30:00'' DAY TO SECOND']
  recorded: true
