- name: xpath_selects_nodes
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''<a id="1" b="é"><b k="x">1</b><b k="y">5<c>7</c></b><!--n--><d/><?p q?>t&amp;😀</a>''), (2, ''<a/>''), (3, ''''), (4, NULL), (5, ''<?xml version="1.0"?>\n<!DOCTYPE a>\n<a>\r\n <b>&lt;2></b><b> -2.50 </b></a>\n''), (6, ''<n:a xmlns:n="u" xmlns="v" n:id="3"><n:b>4</n:b><b k="a\tb&#10;">1e2</b></n:a>'') AS v(n, x)'}
  - query: SELECT n, xpath(x, 'a/b/text()'), xpath(x, '//text()'), xpath(x, 'a/b'), xpath(x, '//@*'), xpath(x, '/a/node()'), xpath(x, '/') FROM t
    expect:
    - - 1
      - ['1', '5']
      - ['1', '5', '7', t&😀]
      - [null, null]
      - [é, '1', x, y]
      - [null, null, n, null, q, t&😀]
      - [null]
    - - 2
      - []
      - []
      - []
      - []
      - []
      - [null]
    - [3, null, null, null, null, null, null]
    - [4, null, null, null, null, null, null]
    - - 5
      - [<2>, ' -2.50 ']
      - ["\n ", <2>, ' -2.50 ']
      - [null, null]
      - []
      - ["\n ", null, null]
      - [null]
    - - 6
      - ['4', 1e2]
      - ['4', 1e2]
      - [null, null]
      - ['3', 'a b

          ']
      - [null, null]
      - [null]
  - query: SELECT n, xpath(x, 'a/b[last()]/@k | a/@id'), xpath(x, '(//b)[2]/text()'), xpath(x, 'a/b[@k != "x"]/@k'), xpath(x, 'a/b[. > 2]/text()'), xpath(x, 'a/*[position() < 3][2]/text()') FROM t
    expect:
    - - 1
      - ['1', y]
      - ['5']
      - [y]
      - ['5']
      - ['5']
    - - 2
      - []
      - []
      - []
      - []
      - []
    - [3, null, null, null, null, null]
    - [4, null, null, null, null, null]
    - - 5
      - []
      - [' -2.50 ']
      - []
      - []
      - [' -2.50 ']
    - - 6
      - ['3', 'a b

          ']
      - []
      - ['a b

          ']
      - ['4']
      - [1e2]
  - query: SELECT n, xpath(x, '//c/ancestor::*[1]/@k'), xpath(x, '//d/preceding-sibling::b[1]/@k'), xpath(x, '//c/preceding::text()'), xpath(x, '//c/following::node()'), xpath(x, 'a/b/following-sibling::*/@k'), xpath(x, '//@k/../text()'), xpath(x, '//comment() | //processing-instruction("p")') FROM t
    expect:
    - - 1
      - [y]
      - [y]
      - ['1', '5']
      - [n, null, q, t&😀]
      - [y]
      - ['1', '5']
      - [n, q]
    - - 2
      - []
      - []
      - []
      - []
      - []
      - []
      - []
    - [3, null, null, null, null, null, null, null]
    - [4, null, null, null, null, null, null, null]
    - - 5
      - []
      - []
      - []
      - []
      - []
      - []
      - []
    - - 6
      - []
      - []
      - []
      - []
      - ['a b

          ']
      - [1e2]
      - []
  - query: SELECT n, xpath(x, '//n:b/text()'), xpath(x, '//*[name() = "n:b"]/text()'), xpath(x, '//*[local-name() = "b"]/text()'), xpath(x, '//@id'), xpath(x, '//n:*/text()'), xpath_string(x, 'namespace-uri(/*)') FROM t
    expect:
    - - 1
      - []
      - []
      - ['1', '5']
      - ['1']
      - []
      - ''
    - - 2
      - []
      - []
      - []
      - []
      - []
      - ''
    - [3, null, null, null, null, null, null]
    - [4, null, null, null, null, null, null]
    - - 5
      - []
      - []
      - [<2>, ' -2.50 ']
      - []
      - []
      - ''
    - - 6
      - []
      - ['4']
      - ['4', 1e2]
      - ['3']
      - []
      - ''
  - query: SELECT n, xpath(x, ''), xpath(x, NULL), xpath_string(x, '') FROM t
    expect:
    - [1, null, null, null]
    - [2, null, null, null]
    - [3, null, null, null]
    - [4, null, null, null]
    - [5, null, null, null]
    - [6, null, null, null]
  - query: SELECT xpath('<a><![CDATA[<2>]]></a>', 'a/text()'), xpath_string('<a>1<![CDATA[<2>]]></a>', 'a')
    expect:
    - - [<2>]
      - 1<2>
  - query: SELECT DISTINCT typeof(struct(xpath(x, 'a/b/text()'), xpath(x, '//text()'), xpath(x, 'a/b'), xpath(x, '//@*'), xpath(x, '/a/node()'), xpath(x, '/'))) c0 FROM t
    expect:
    - ['struct<col1:array<string>,col2:array<string>,col3:array<string>,col4:array<string>,col5:array<string>,col6:array<string>>']
  recorded: true

- name: xpath_computes_values
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''<a><b>1</b><b>5.5</b><s> é  😀x </s></a>''), (2, ''<a/>''), (3, NULL), (4, ''<a xml:lang="en-GB"><b>99999999999</b><s>-</s></a>''), (5, ''<a><b>+1</b><b>1e2</b></a>''), (6, ''<a><b> -40000.9 </b></a>'') AS v(n, x)'}
  - query: SELECT n, xpath_short(x, 'sum(a/b)'), xpath_int(x, 'sum(a/b)'), xpath_long(x, 'sum(a/b)'), xpath_float(x, 'a/b div 3'), xpath_double(x, 'a/b * 2 mod 7'), xpath_number(x, '-a/b - -1'), xpath_boolean(x, 'a/b > 3'), xpath_string(x, 'a') FROM t
    expect:
    - [1, 6, 6, 6, 0.3333333432674408, 2.0, 0.0, true, '15.5 é  😀x ']
    - [2, 0, 0, 0, nan, nan, nan, false, '']
    - [3, null, null, null, null, null, null, null, null]
    - [4, -1, 2147483647, 99999999999, 33333334016.0, 1.0, -99999999998.0, true, 99999999999-]
    - [5, 0, 0, 0, nan, nan, nan, false, +11e2]
    - [6, 25536, -40000, -40000, -13333.6337890625, -5.80000000000291, 40001.9, false, ' -40000.9 ']
  - query: SELECT n, xpath_boolean(x, 'a/b != 1'), xpath_boolean(x, 'a/b = a/b'), xpath_boolean(x, 'a/b = true()'), xpath_boolean(x, 'not(a/s) or 1 < 0 and 1'), xpath_boolean(x, 'a[lang("EN")]'), xpath_boolean(x, '"1" = 1.0'), xpath_boolean(x, '2 >= a/b') FROM t
    expect:
    - [1, true, true, true, false, false, true, true]
    - [2, false, false, false, true, false, true, false]
    - [3, null, null, null, null, null, null, null]
    - [4, true, true, true, false, false, true, false]
    - [5, true, true, true, true, false, true, false]
    - [6, true, true, true, true, false, true, true]
  - query: SELECT n, xpath_string(x, 'normalize-space(a/s)'), xpath_string(x, 'string-length(a/s)'), xpath_string(x, 'substring(a/s, 1.5, 2.6)'), xpath_string(x, 'translate(a/s, "éx-", "E")'), xpath_string(x, 'concat(count(//b), "/", a/b div 0, substring-after(a/b[2], "."), substring-before(a/s, "x"))') FROM t
    expect:
    - [1, é 😀x, '8', 'é  ', ' E  😀 ', 2/Infinity5 é  😀]
    - [2, '', '0', '', '', 0/NaN]
    - [3, null, null, null, null, null]
    - [4, '-', '1', '', '', 1/Infinity]
    - [5, '', '0', '', '', 2/NaN]
    - [6, '', '0', '', '', 1/-Infinity]
  - query: SELECT n, xpath_string(x, 'round(a/b)'), xpath_string(x, 'floor(a/b) * 100000000000000000000'), xpath_string(x, 'ceiling(-0.5)'), xpath_string(x, 'a/b div 30000000'), xpath_string(x, 'starts-with(a/b, 9) = contains(a, "-")'), xpath_string(x, 'name(a/*[last()])') FROM t
    expect:
    - [1, '1', '100000000000000000000', '0', '0.000000033333333333333334', 'true', s]
    - [2, NaN, NaN, '0', NaN, 'true', '']
    - [3, null, null, null, null, null, null]
    - [4, '99999999999', '9999999999900000000000000000000', '0', '3333.3333333', 'true', s]
    - [5, NaN, NaN, '0', NaN, 'true', b]
    - [6, '-40001', '-4000100000000000000000000', '0', '-0.0013333633333333333', 'false', b]
  - {query: 'SELECT xpath(''<a>'', ''a'')', error: ANY}
  - {query: 'SELECT xpath(''<a/><b/>'', ''a'')', error: ANY}
  - {query: 'SELECT xpath('' <?xml version="1.0"?><a/>'', ''a'')', error: ANY}
  - {query: 'SELECT xpath(''<a>&e;</a>'', ''a'')', error: ANY}
  - {query: 'SELECT xpath(''<a/>'', ''a['')', error: ANY}
  - {query: 'SELECT xpath(''<a/>'', ''count(a)'')', error: ANY}
  - {query: 'SELECT xpath_int(''<a/>'', ''nothing(a)'')', error: ANY}
  - {query: 'SELECT xpath(x, x) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT xpath(array(1), ''a'')', error: DATATYPE_MISMATCH}
  - query: SELECT DISTINCT typeof(struct(xpath_short(x, 'sum(a/b)'), xpath_int(x, 'sum(a/b)'), xpath_long(x, 'sum(a/b)'), xpath_float(x, 'a/b div 3'), xpath_double(x, 'a/b * 2 mod 7'), xpath_number(x, '-a/b - -1'), xpath_boolean(x, 'a/b > 3'), xpath_string(x, 'a'))) c0 FROM t
    expect:
    - ['struct<col1:smallint,col2:int,col3:bigint,col4:float,col5:double,col6:double,col7:boolean,col8:string>']
  recorded: true

- name: from_xml_reads_fields
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''<r id="7"><a>1</a><b> é😀 </b><l>1</l><l>2</l><s k="1.5">t<c>true</c></s></r>''), (2, ''<r/>''), (3, ''''), (4, NULL), (5, ''<r><a/><b/><l/><s/></r>''), (6, ''<r><A> +3 </A><b>x<i j="&lt;">y</i>&amp;</b><z><a>9</a></z><s>u</s></r>''), (7, ''<r><b>p</b><a>x</a><l>4</l></r>''), (8, ''<r><b>p</b><s><c>no</c><a>5</a></s><l>4</l></r>''),
      (9, ''<r id="x"><a>1</a></r>''), (10, ''<r><a>1</a><b>''), (11, ''<r><a>1</a></r>rest<''), (12, ''<?xml version="1.0"?><!--c--><r><a>1<!--c-->2</a><b>x<!--c--><![CDATA[<y>]]></b></r>''), (13, ''<r><a>1</a><a>2</a><b> </b><l> </l></r>''), (14, ''<r><a><i>1</i></a><b>q</b></r>''), (15, ''plain''), (16, '' <r><a>2147483648</a></r>''), (17, ''<r><a>1</a></r><r><a>2</a></r>''), (18, ''<r><b>x<!--c-->y</b><s>x<!--c-->y</s></r>'')
      AS v(n, x)'}
  - query: 'SELECT n, string(from_xml(x, ''_id INT, a INT, b STRING, l ARRAY<BIGINT>, s STRUCT<_k: DOUBLE, _VALUE: STRING, c: BOOLEAN>'')) FROM t'
    expect:
    - [1, '{7, 1, é😀, [1, 2], {1.5, t, true}}']
    - [10, '{null, null, null, null, null}']
    - [11, '{null, 1, null, null, null}']
    - [12, '{null, null, null, null, null}']
    - [13, '{null, 2, , [null], null}']
    - [14, '{null, null, null, null, null}']
    - [15, '{null, null, null, null, null}']
    - [16, '{null, null, null, null, null}']
    - [17, '{null, 1, null, null, null}']
    - [18, '{null, null, xy, null, {null, y, null}}']
    - [2, '{null, null, null, null, null}']
    - [3, '{null, null, null, null, null}']
    - [4, null]
    - [5, '{null, null, , [null], {null, null, null}}']
    - [6, '{null, 3, x<i j="<">y</i>&, null, {null, u, null}}']
    - [7, '{null, null, p, null, null}']
    - [8, '{null, 5, p, null, null}']
    - [9, '{null, null, null, null, null}']
  - query: SELECT n, string(from_xml(x, 'a INT, b STRING, _corrupt_record STRING')) FROM t
    expect:
    - [1, '{1, é😀, null}']
    - [10, '{null, null, <r><a>1</a><b>}']
    - [11, '{1, null, null}']
    - [12, '{null, null, <?xml version="1.0"?><!--c--><r><a>1<!--c-->2</a><b>x<!--c--><![CDATA[<y>]]></b></r>}']
    - [13, '{2, , null}']
    - [14, '{null, null, <r><a><i>1</i></a><b>q</b></r>}']
    - [15, '{null, null, plain}']
    - [16, '{null, null,  <r><a>2147483648</a></r>}']
    - [17, '{1, null, null}']
    - [18, '{null, xy, null}']
    - [2, '{null, null, null}']
    - [3, '{null, null, }']
    - [4, null]
    - [5, '{null, , null}']
    - [6, '{3, x<i j="<">y</i>&, null}']
    - [7, '{null, p, <r><b>p</b><a>x</a><l>4</l></r>}']
    - [8, '{null, p, null}']
    - [9, '{1, null, null}']
  - query: SELECT n, string(from_xml(x, 'a STRING, xs_any ARRAY<STRING>, _VALUE STRING')) FROM t
    expect:
    - [1, '{1, [é😀, 1, 2, t<c>true</c>], null}']
    - [10, '{null, null, null}']
    - [11, '{1, null, null}']
    - [12, '{12, [x<y>], null}']
    - [13, '{2, [, ], null}']
    - [14, '{<i>1</i>, [q], null}']
    - [15, '{null, null, null}']
    - [16, '{2147483648, null, null}']
    - [17, '{1, null, null}']
    - [18, '{null, [xy, xy], null}']
    - [2, '{null, null, null}']
    - [3, '{null, null, null}']
    - [4, null]
    - [5, '{, [, , ], null}']
    - [6, '{+3, [x<i j="<">y</i>&, <a>9</a>, u], null}']
    - [7, '{x, [p, 4], null}']
    - [8, '{null, [p, <c>no</c><a>5</a>, 4], null}']
    - [9, '{1, null, null}']
  - query: 'SELECT n, string(from_xml(x, ''`@id` STRING, b STRING, s STRUCT<`#t`: STRING>'', map(''attributePrefix'', ''@'', ''valueTag'', ''#t'', ''ignoreSurroundingSpaces'', ''false'', ''nullValue'', ''''))) FROM t'
    expect:
    - [1, '{7,  é😀 , {t}}']
    - [10, '{null, null, null}']
    - [11, '{null, null, null}']
    - [12, '{null, x<y>, null}']
    - [13, '{null,  , null}']
    - [14, '{null, q, null}']
    - [15, '{null, null, null}']
    - [16, '{null, null, null}']
    - [17, '{null, null, null}']
    - [18, '{null, xy, {y}}']
    - [2, '{null, null, null}']
    - [3, '{null, null, null}']
    - [4, null]
    - [5, '{null, null, {null}}']
    - [6, '{null, x<i j="<">y</i>&, {u}}']
    - [7, '{null, p, null}']
    - [8, '{null, p, {null}}']
    - [9, '{x, null, null}']
  - query: SELECT n, string(from_xml(x, '_id STRING, s MAP<STRING, STRING>, z MAP<STRING, INT>', map('excludeAttribute', 'true'))) FROM t
    expect:
    - [1, '{null, null, null}']
    - [10, '{null, null, null}']
    - [11, '{null, null, null}']
    - [12, '{null, null, null}']
    - [13, '{null, null, null}']
    - [14, '{null, null, null}']
    - [15, '{null, null, null}']
    - [16, '{null, null, null}']
    - [17, '{null, null, null}']
    - [18, '{null, null, null}']
    - [2, '{null, null, null}']
    - [3, '{null, null, null}']
    - [4, null]
    - [5, '{null, null, null}']
    - [6, '{null, null, {a -> 9}}']
    - [7, '{null, null, null}']
    - [8, '{null, {c -> no, a -> 5}, null}']
    - [9, '{null, null, null}']
  - {query: 'SELECT from_xml(x, ''a INT'', map(''mode'', ''FAILFAST'')) FROM t', error: MALFORMED_RECORD_IN_PARSING}
  - {query: 'SELECT from_xml(x, ''a INT'', map(''mode'', ''DROPMALFORMED'')) FROM t', error: PARSE_MODE_UNSUPPORTED}
  - {query: 'SELECT from_xml(x, ''ARRAY<INT>'') FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT from_xml(x, ''m MAP<INT, INT>'') FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT from_xml(x, x) FROM t', error: INVALID_SCHEMA}
  - {query: 'SELECT from_xml(1, ''a INT'')', error: DATATYPE_MISMATCH}
  - query: 'SELECT string(from_xml(''<n:r><n:a n:k="2">1</n:a></n:r>'', ''a STRUCT<_k: INT, _VALUE: INT>, `n:a` INT'', map(''ignoreNamespace'', ''true''))), string(from_xml(''<n:r><n:a>1</n:a></n:r>'', ''a INT, `n:a` INT''))'
    expect:
    - ['{{2, 1}, null}', '{null, 1}']
  - query: SELECT string(from_xml('<r><m><y>1</y><x>2</x><y>3</y></m><m k="4"><z/></m></r>', 'm ARRAY<MAP<STRING, INT>>')), string(from_xml('<r><v><item>1</item><item>2</item></v></r>', 'v ARRAY<ARRAY<INT>>, _corrupt_record STRING'))
    expect:
    - ['{[{y -> 3, x -> 2}, {z -> null}]}', '{null, <r><v><item>1</item><item>2</item></v></r>}']
  recorded: true

- name: from_xml_reads_leaves
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''1''), (2, ''-128''), (3, ''1,250.5 kg''), (4, ''1e3''), (5, ''1.255''), (6, ''-Infinity''), (7, ''NaN''), (8, ''2.5f''), (9, ''TRUE''), (10, ''0''), (11, ''2024-02-29''), (12, ''2024-02-29T01:02:03.5+01:00''), (13, ''2024-2-9 1:2:3''), (14, ''-9223372036854775807''), (15, ''é''), (16, ''.5''), (17, ''+7''), (18, ''inf''), (19, ''29/02/2024'')
      AS v(n, v)'}
  - query: SELECT n, string(from_xml('<r><a>' || v || '</a></r>', 'a TINYINT').a), string(from_xml('<r><a>' || v || '</a></r>', 'a BIGINT').a), string(from_xml('<r><a>' || v || '</a></r>', 'a DOUBLE').a), string(from_xml('<r><a>' || v || '</a></r>', 'a FLOAT').a), string(from_xml('<r><a>' || v || '</a></r>', 'a DECIMAL(6,2)').a), string(from_xml('<r><a>' || v || '</a></r>', 'a BOOLEAN').a) FROM t
    expect:
    - [1, '1', '1', '1.0', '1.0', '1.00', 'true']
    - [10, '0', '0', '0.0', '0.0', '0.00', 'false']
    - [11, null, null, '2024.0', '2024.0', null, null]
    - [12, null, null, '2024.0', '2024.0', null, null]
    - [13, null, null, '2024.0', '2024.0', null, null]
    - [14, null, '-9223372036854775807', -9.223372036854776E18, -9.223372E18, null, null]
    - [15, null, null, null, null, null, null]
    - [16, null, null, '0.5', '0.5', '0.50', null]
    - [17, '7', '7', '7.0', '7.0', '7.00', null]
    - [18, null, null, null, null, null, null]
    - [19, null, null, '29.0', '29.0', null, null]
    - [2, '-128', '-128', '-128.0', '-128.0', '-128.00', null]
    - [3, null, null, '1250.5', '1250.5', null, null]
    - [4, null, null, '1000.0', '1000.0', '1000.00', null]
    - [5, null, null, '1.255', '1.255', '1.26', null]
    - [6, null, null, -Infinity, -Infinity, null, null]
    - [7, null, null, NaN, NaN, null, null]
    - [8, null, null, '2.5', '2.5', null, null]
    - [9, null, null, null, null, null, 'true']
  - query: SELECT n, string(from_xml('<r><a>' || v || '</a></r>', 'a DATE').a), string(from_xml('<r><a>' || v || '</a></r>', 'a TIMESTAMP').a), string(from_xml('<r><a>' || v || '</a></r>', 'a TIMESTAMP_NTZ').a), string(from_xml('<r><a>' || v || '</a></r>', 'a DATE', map('dateFormat', 'dd/MM/yyyy')).a), string(from_xml('<r><a>' || v || '</a></r>', 'a BINARY').a) FROM t
    expect:
    - [1, null, null, null, null, null]
    - [10, null, null, null, null, null]
    - [11, '2024-02-29', '2024-02-29 00:00:00', '2024-02-29 00:00:00', null, null]
    - [12, null, '2024-02-29 00:02:03.5', null, null, null]
    - [13, null, '2024-02-09 01:02:03', '2024-02-09 01:02:03', null, null]
    - [14, null, null, null, null, null]
    - [15, null, null, null, null, null]
    - [16, null, null, null, null, null]
    - [17, null, null, null, null, null]
    - [18, null, null, null, null, null]
    - [19, null, null, null, '2024-02-29', null]
    - [2, null, null, null, null, null]
    - [3, null, null, null, null, null]
    - [4, null, null, null, null, null]
    - [5, null, null, null, null, null]
    - [6, null, null, null, null, null]
    - [7, null, null, null, null, null]
    - [8, null, null, null, null, null]
    - [9, null, null, null, null, null]
  - query: SELECT n, string(from_xml('<r><a>' || v || '</a></r>', 'a VARIANT')), schema_of_variant(from_xml('<r><a>' || v || '</a></r>', 'a VARIANT').a) FROM t
    expect:
    - [1, '{1}', BIGINT]
    - [10, '{0}', BIGINT]
    - [11, '{"2024-02-29"}', STRING]
    - [12, '{"2024-02-29T01:02:03.5+01:00"}', STRING]
    - [13, '{"2024-2-9 1:2:3"}', STRING]
    - [14, '{-9223372036854775807}', BIGINT]
    - [15, '{"é"}', STRING]
    - [16, '{0.5}', 'DECIMAL(1,1)']
    - [17, '{7}', BIGINT]
    - [18, '{"inf"}', STRING]
    - [19, '{"29/02/2024"}', STRING]
    - [2, '{-128}', BIGINT]
    - [3, '{"1,250.5 kg"}', STRING]
    - [4, '{1000}', 'DECIMAL(4,0)']
    - [5, '{1.255}', 'DECIMAL(4,3)']
    - [6, '{"-Infinity"}', STRING]
    - [7, '{"NaN"}', STRING]
    - [8, '{"2.5f"}', STRING]
    - [9, '{true}', BOOLEAN]
  - query: SELECT string(from_xml('<r k="1">t<a>1</a><A>x</A><b/><c j="2">3</c><d><e> </e></d>u</r>', 'VARIANT')), string(from_xml('<r>1</r>', 'VARIANT')), string(from_xml('<r/>', 'VARIANT')), string(from_xml('<r k="1"><a j="2"/><b>1</b><b>2</b></r>', '_k VARIANT, a VARIANT, b ARRAY<VARIANT>'))
    expect:
    - ['{"_VALUE":["t","u"],"_k":1,"a":[1,"x"],"b":null,"c":{"_VALUE":3,"_j":2},"d":{"e":null}}', '1', null, '{1, {"_j":2}, [1, 2]}']
  - {query: 'SELECT string(from_xml(''<r>'', ''VARIANT''))', error: ANY}
  recorded: true

- name: schema_of_xml_finds_types
  steps:
  - query: SELECT schema_of_xml('<r k="1"><a>1</a><b>1.5</b><c>true</c><d>2024-02-29</d><e>2024-02-29 01:02:03</e><f>é</f><g/><h> </h><i>1e3</i><j>1f</j><k>99999999999999999999</k><l>NaN</l><m>2024-02</m><n>12:30</n></r>')
    expect:
    - ['STRUCT<_k: BIGINT, a: BIGINT, b: DOUBLE, c: BOOLEAN, d: DATE, e: TIMESTAMP, f: STRING, g: STRING, h: STRING, i: DOUBLE, j: STRING, k: DOUBLE, l: STRING, m: TIMESTAMP, n: TIMESTAMP>']
  - query: SELECT schema_of_xml('<r><a>1</a><a>2.5</a><b>1</b><B>x</B><c k="1">2</c><c>x</c><d k=""/><e><f>1</f></e><e><f>2</f><f>3</f></e><g>t<h/>u</g><i>2024-02-29</i><i>2024-02-29 01:02:03</i><j><x>1</x></j><j>2</j><k/><k/></r>')
    expect:
    - ['STRUCT<a: ARRAY<DOUBLE>, b: ARRAY<STRING>, c: ARRAY<STRUCT<_VALUE: STRING, _k: BIGINT>>, d: STRUCT<_k: STRING>, e: ARRAY<STRUCT<f: ARRAY<BIGINT>>>, g: STRUCT<_VALUE: ARRAY<STRING>, h: STRING>, i: ARRAY<TIMESTAMP>, j: ARRAY<STRING>, k: ARRAY<STRING>>']
  - query: SELECT schema_of_xml('<r/>'), schema_of_xml('<r>1</r>'), schema_of_xml('<r><n:a n:k="1">x</n:a><é-b>1</é-b></r>'), schema_of_xml('<r><a>1<!--c-->2</a><b k="1"><c/></b></r>')
    expect:
    - [STRUCT<>, 'STRUCT<_VALUE: BIGINT>', 'STRUCT<`n:a`: STRUCT<_VALUE: STRING, `_n:k`: BIGINT>, `é-b`: BIGINT>', 'STRUCT<a: STRUCT<_VALUE: ARRAY<BIGINT>>, b: STRUCT<_k: BIGINT, c: STRING>>']
  - query: SELECT schema_of_xml('<r k="1"><n:a j="2">1.50</n:a><b>99999999999999999999</b><c>-</c></r>', map('excludeAttribute', 'true', 'ignoreNamespace', 'true', 'prefersDecimal', 'true', 'nullValue', '-')), schema_of_xml('<r k="1"><a j="2">1</a></r>', map('inferSchema', 'false', 'attributePrefix', 'at_', 'valueTag', 'v'))
    expect:
    - ['STRUCT<a: DECIMAL(3,2), b: DECIMAL(20,0), c: STRING>', 'STRUCT<a: STRUCT<at_j: STRING, v: STRING>, at_k: STRING>']
  - query: SELECT schema_of_xml('<r>')
    expect:
    - ['STRUCT<_corrupt_record: STRING>']
  - query: SELECT schema_of_xml('')
    expect:
    - ['STRUCT<_corrupt_record: STRING>']
  - {query: 'SELECT schema_of_xml(''<r>'', map(''mode'', ''FAILFAST''))', error: MALFORMED_RECORD_IN_PARSING}
  - {query: SELECT schema_of_xml(NULL), error: DATATYPE_MISMATCH}
  - {query: SELECT schema_of_xml(1), error: DATATYPE_MISMATCH}
  - {query: SELECT schema_of_xml(x) FROM VALUES ('<r/>') t(x), error: DATATYPE_MISMATCH}
  recorded: true

- name: to_xml_writes_structs
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, 1, ''é😀''), (2, NULL, NULL), (3, -2147483648, ''''), (4, 2, ''>a>]]>&<"\''\t\n\r ''), (5, 3, ''x>y'') AS v(n, i, s)'}
  - query: SELECT n, to_xml(struct(i, s)) FROM t
    expect:
    - [1, "<ROW>\n    <i>1</i>\n    <s>é\U0001F600</s>\n</ROW>"]
    - [2, <ROW/>]
    - [3, "<ROW>\n    <i>-2147483648</i>\n    <s></s>\n</ROW>"]
    - [4, "<ROW>\n    <i>2</i>\n    <s>&gt;a>]]&gt;&amp;&lt;\"'\t\n&#xd; </s>\n</ROW>"]
    - [5, "<ROW>\n    <i>3</i>\n    <s>x>y</s>\n</ROW>"]
  - query: SELECT n, to_xml(named_struct('e', named_struct('_VALUE', s, '_k', s), '_id', i, 'l', array(i, NULL, 2), 'n', array(array(i), array()), 'm', map('k', s, '_a', s))) FROM t
    expect:
    - [1, "<ROW id=\"1\">\n    <e k=\"é\U0001F600\">é\U0001F600</e>\n    <l>1</l>\n    <l>2</l>\n    <n>\n        <item>1</item>\n    </n>\n    <n/>\n    <m a=\"é\U0001F600\">\n        <k>é\U0001F600</k>\n    </m>\n</ROW>"]
    - [2, "<ROW>\n    <e/>\n    <l>2</l>\n    <n/>\n    <n/>\n    <m/>\n</ROW>"]
    - [3, "<ROW id=\"-2147483648\">\n    <e k=\"\"></e>\n    <l>-2147483648</l>\n    <l>2</l>\n    <n>\n        <item>-2147483648</item>\n    </n>\n    <n/>\n    <m a=\"\">\n        <k></k>\n    </m>\n</ROW>"]
    - [4, "<ROW id=\"2\">\n    <e k=\">a>]]>&amp;&lt;&quot;'&#x9;&#xa;&#xd; \">&gt;a>]]&gt;&amp;&lt;\"'\t\n&#xd; </e>\n    <l>2</l>\n    <l>2</l>\n    <n>\n        <item>2</item>\n    </n>\n    <n/>\n    <m a=\">a>]]>&amp;&lt;&quot;'&#x9;&#xa;&#xd; \">\n        <k>&gt;a>]]&gt;&amp;&lt;\"'\t\n&#xd; </k>\n    </m>\n</ROW>"]
    - [5, "<ROW id=\"3\">\n    <e k=\"x>y\">x>y</e>\n    <l>3</l>\n    <l>2</l>\n    <n>\n        <item>3</item>\n    </n>\n    <n/>\n    <m a=\"x>y\">\n        <k>x>y</k>\n    </m>\n</ROW>"]
  - query: SELECT n, to_xml(named_struct('e', named_struct('_k', s, 'c', i), 'l', array(i, NULL), '_VALUE', s), map('rowTag', 'r', 'nullValue', '-', 'indent', '')) FROM t
    expect:
    - [1, '<r><e k="é😀"><c>1</c></e><l>1</l><l>-</l>é😀</r>

        ']
    - [2, '<r><e k="-"><c>-</c></e><l>-</l><l>-</l>-</r>

        ']
    - [3, '<r><e k=""><c>-2147483648</c></e><l>-2147483648</l><l>-</l></r>

        ']
    - [4, "<r><e k=\">a>]]>&amp;&lt;&quot;'&#x9;&#xa;&#xd; \"><c>2</c></e><l>2</l><l>-</l>&gt;a>]]&gt;&amp;&lt;\"'\t\n&#xd; </r>\n"]
    - [5, '<r><e k="x>y"><c>3</c></e><l>3</l><l>-</l>x>y</r>

        ']
  - query: SELECT n, to_xml(named_struct('@k', i, '#t', s, 'n', array(array(i))), map('attributePrefix', '@', 'valueTag', '#t', 'arrayElementName', 'x', 'indent', '\t')) FROM t
    expect:
    - [1, "<ROW k=\"1\">é\U0001F600\n\t<n>\n\t\t<x>1</x>\n\t</n>\n</ROW>"]
    - [2, "<ROW>\n\t<n/>\n</ROW>"]
    - [3, "<ROW k=\"-2147483648\">\n\t<n>\n\t\t<x>-2147483648</x>\n\t</n>\n</ROW>"]
    - [4, "<ROW k=\"2\">&gt;a>]]&gt;&amp;&lt;\"'\t\n&#xd; \n\t<n>\n\t\t<x>2</x>\n\t</n>\n</ROW>"]
    - [5, "<ROW k=\"3\">x>y\n\t<n>\n\t\t<x>3</x>\n\t</n>\n</ROW>"]
  - query: 'SELECT to_xml(named_struct(''d'', DATE''2024-02-29'', ''t'', TIMESTAMP''2024-02-29 01:02:03.456789'', ''n'', TIMESTAMP_NTZ''2024-02-29 01:02:03'', ''f'', 1e10f, ''g'', double(''NaN''), ''m'', 0.00000001, ''b'', true, ''_d'', DATE''2024-02-29'', ''_m'', 1.50)), to_xml(named_struct(''d'', DATE''2024-02-29''), map(''dateFormat'', ''dd/MM/yyyy'')), to_xml(CAST(NULL AS STRUCT<a: INT>))'
    expect:
    - ["<ROW d=\"19782\" m=\"1.50\">\n    <d>2024-02-29</d>\n    <t>2024-02-29T01:02:03.456Z</t>\n    <n>2024-02-29T01:02:03.000</n>\n    <f>1.0E10</f>\n    <g>NaN</g>\n    <m>1E-8</m>\n    <b>true</b>\n</ROW>", "<ROW>\n    <d>29/02/2024</d>\n</ROW>", null]
  - {query: 'SELECT to_xml(named_struct(''a b'', 1))', error: ANY}
  - query: SELECT to_xml(named_struct('a b', 1), map('validateName', 'false'))
    expect:
    - ["<ROW>\n    <a b>1</a b>\n</ROW>"]
  - query: SELECT to_xml(named_struct('a', X'01'))
    expect:
    - ["<ROW>\n    <a>[01]</a>\n</ROW>"]
  - {query: 'SELECT to_xml(named_struct(''a'', char(1)))', error: ANY}
  - {query: SELECT to_xml(array(1)), error: DATATYPE_MISMATCH}
  - query: SELECT to_xml(parse_json('{"_k":1,"a":[1.50,null,[2]],"b":{"_VALUE":"t","_j":true},"c":null}')), to_xml(named_struct('v', parse_json('[1,{"a":2}]'))), to_xml(parse_json('"x"'))
    expect:
    - ["<ROW k=\"1\">\n    <a>1.5</a>\n    <a/>\n    <item>2</item>\n    <b j=\"true\">t</b>\n    <c/>\n</ROW>", "<ROW>\n    <v>1</v>\n    <v>\n        <a>2</a>\n    </v>\n</ROW>", <ROW>x</ROW>]
  - query: SELECT DISTINCT typeof(struct(to_xml(struct(i, s)))) c0 FROM t
    expect:
    - ['struct<col1:string>']
  recorded: true

- name: xml_faults_that_are_not_copied
  steps:
  - query: SELECT from_xml('<r><a>-9223372036854775808</a><b>--1</b></r>', 'a BIGINT').a, from_xml('<r><b>--1</b></r>', 'b INT').b
    expect:
    - [null, 1]
  - query: SELECT xpath('<a><![CDATA[x]]></a>', '//text()'), xpath('<a>w<![CDATA[x]]></a>', 'a/text()')
    expect:
    - - []
      - [w]
  recorded: true

- name: from_xml_keeps_what_precedes_a_broken_reference
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''<o id="1"><n>a</n><p>1&nbsp;5</p><q>b</q></o>''), (2, ''<o id="1"><n>a</n><p>A & B</p></o>''), (3, ''<o id="1"><n>a</n>&x;<p>b</p></o>''), (4, ''<o id="1"><n>a</n><z>&x;</z></o>''), (5, ''<o id="1"><n>a</n><p>b</q></o>''), (6, ''<o id="1"><n>a</n><p>&#1;</p></o>'') AS v(n, x)'}
  - query: SELECT n, string(from_xml(x, '_id INT, n STRING, p STRING, q STRING')) FROM t
    expect:
    - [1, '{1, a, null, null}']
    - [2, '{1, a, null, null}']
    - [3, '{null, null, null, null}']
    - [4, '{1, a, null, null}']
    - [5, '{null, null, null, null}']
    - [6, '{1, a, null, null}']
  recorded: true
