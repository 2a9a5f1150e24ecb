- name: numbers_to_text
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, 0.00), (2, 7.50), (3, -7.50), (4, 0.25), (5, -0.25), (6, 1234.00), (7, -98765.43), (8, NULL), (9, 100.00) AS v(n, m)'}
  - query: SELECT n, to_char(m, '99999.99') FROM t
    expect:
    - [1, '    0.00']
    - [2, '    7.50']
    - [3, '    7.50']
    - [4, '    0.25']
    - [5, '    0.25']
    - [6, ' 1234.00']
    - [7, '98765.43']
    - [8, null]
    - [9, '  100.00']
  - query: SELECT n, to_char(m, '999') FROM t
    expect:
    - [1, '   ']
    - [2, '###']
    - [3, '###']
    - [4, '###']
    - [5, '###']
    - [6, '###']
    - [7, '###']
    - [8, null]
    - [9, '100']
  - query: SELECT n, to_char(m, '0000.0') FROM t
    expect:
    - [1, '0000.0']
    - [2, '0007.5']
    - [3, '0007.5']
    - [4, '####.#']
    - [5, '####.#']
    - [6, '1234.0']
    - [7, '####.#']
    - [8, null]
    - [9, '0100.0']
  - query: SELECT n, to_char(m, '99,999.990') FROM t
    expect:
    - [1, '     0.000']
    - [2, '     7.500']
    - [3, '     7.500']
    - [4, '     0.250']
    - [5, '     0.250']
    - [6, ' 1,234.000']
    - [7, '98,765.430']
    - [8, null]
    - [9, '   100.000']
  - query: SELECT n, to_char(m, '00G000D00') FROM t
    expect:
    - [1, '00,000.00']
    - [2, '00,007.50']
    - [3, '00,007.50']
    - [4, '00,000.25']
    - [5, '00,000.25']
    - [6, '01,234.00']
    - [7, '98,765.43']
    - [8, null]
    - [9, '00,100.00']
  - query: SELECT n, to_char(m, '$99,999.99') FROM t
    expect:
    - [1, $     0.00]
    - [2, $     7.50]
    - [3, $     7.50]
    - [4, $     0.25]
    - [5, $     0.25]
    - [6, '$ 1,234.00']
    - [7, '$98,765.43']
    - [8, null]
    - [9, $   100.00]
  - query: SELECT n, to_char(m, 'S99999.99') FROM t
    expect:
    - [1, '     +.00']
    - [2, '    +7.50']
    - [3, '    -7.50']
    - [4, '     +.25']
    - [5, '     -.25']
    - [6, ' +1234.00']
    - [7, '-98765.43']
    - [8, null]
    - [9, '  +100.00']
  - query: SELECT n, to_char(m, 'S$99,999.99') FROM t
    expect:
    - [1, +$     0.00]
    - [2, +$     7.50]
    - [3, -$     7.50]
    - [4, +$     0.25]
    - [5, -$     0.25]
    - [6, '+$ 1,234.00']
    - [7, '-$98,765.43']
    - [8, null]
    - [9, +$   100.00]
  - query: SELECT n, to_char(m, 'MI99999.99') FROM t
    expect:
    - [1, '     0.00']
    - [2, '     7.50']
    - [3, '    -7.50']
    - [4, '     0.25']
    - [5, '     -.25']
    - [6, '  1234.00']
    - [7, '-98765.43']
    - [8, null]
    - [9, '   100.00']
  - query: SELECT n, to_char(m, '99999.99MI') FROM t
    expect:
    - [1, '    0.00 ']
    - [2, '    7.50 ']
    - [3, '    7.50-']
    - [4, '    0.25 ']
    - [5, '    0.25-']
    - [6, ' 1234.00 ']
    - [7, 98765.43-]
    - [8, null]
    - [9, '  100.00 ']
  - query: SELECT n, to_char(m, '99999.99s') FROM t
    expect:
    - [1, '    0.00+']
    - [2, '    7.50+']
    - [3, '    7.50-']
    - [4, '    0.25+']
    - [5, '    0.25-']
    - [6, ' 1234.00+']
    - [7, 98765.43-]
    - [8, null]
    - [9, '  100.00+']
  - query: SELECT n, to_char(m, '99,999.99PR') FROM t
    expect:
    - [1, '     0.00  ']
    - [2, '     7.50  ']
    - [3, '     <7.50>']
    - [4, '     0.25  ']
    - [5, '      <.25>']
    - [6, ' 1,234.00  ']
    - [7, '<98,765.43>']
    - [8, null]
    - [9, '   100.00  ']
  - query: SELECT n, to_char(m, '$999.99PR') FROM t
    expect:
    - [1, '$  0.00  ']
    - [2, '$  7.50  ']
    - [3, <$  7.50>]
    - [4, '$  0.25  ']
    - [5, <$  0.25>]
    - [6, '$###.##  ']
    - [7, <$###.##>]
    - [8, null]
    - [9, '$100.00  ']
  - query: SELECT n, to_char(m, '.99') FROM t
    expect:
    - [1, '.00']
    - [2, .##]
    - [3, .##]
    - [4, '.25']
    - [5, '.25']
    - [6, .##]
    - [7, .##]
    - [8, null]
    - [9, .##]
  - query: SELECT n, to_char(m, '9999.') FROM t
    expect:
    - [1, '   0 ']
    - [2, '#### ']
    - [3, '#### ']
    - [4, '#### ']
    - [5, '#### ']
    - [6, '1234 ']
    - [7, '#### ']
    - [8, null]
    - [9, ' 100 ']
  - query: SELECT n, to_char(m, '9909.99') FROM t
    expect:
    - [1, '   0.00']
    - [2, '   7.50']
    - [3, '   7.50']
    - [4, '   0.25']
    - [5, '   0.25']
    - [6, '1234.00']
    - [7, '####.##']
    - [8, null]
    - [9, ' 100.00']
  - query: SELECT n, to_char(m, '0,999.09') FROM t
    expect:
    - [1, '0,  0.00']
    - [2, '0,  7.50']
    - [3, '0,  7.50']
    - [4, '0,  0.25']
    - [5, '0,  0.25']
    - [6, '1,234.00']
    - [7, '# ###.##']
    - [8, null]
    - [9, '0,100.00']
  - query: SELECT n, to_varchar(n, '09') FROM t
    expect:
    - [1, '01']
    - [2, '02']
    - [3, '03']
    - [4, '04']
    - [5, '05']
    - [6, '06']
    - [7, '07']
    - [8, 08]
    - [9, 09]
  - query: SELECT n, to_char(double(m), '999.999') FROM t
    expect:
    - [1, '  0.000']
    - [2, '  7.500']
    - [3, '  7.500']
    - [4, '  0.250']
    - [5, '  0.250']
    - [6, '###.###']
    - [7, '###.###']
    - [8, null]
    - [9, '100.000']
  - query: SELECT n, to_char(string(m), '999.99') FROM t
    expect:
    - [1, '  0.00']
    - [2, '  7.50']
    - [3, '  7.50']
    - [4, '  0.25']
    - [5, '  0.25']
    - [6, '###.##']
    - [7, '###.##']
    - [8, null]
    - [9, '100.00']
  - {query: 'SELECT n, to_char(m, '''') FROM t', error: INVALID_FORMAT}
  - {query: 'SELECT n, to_char(m, ''9x'') FROM t', error: INVALID_FORMAT}
  - {query: 'SELECT n, to_char(m, ''9.9.9'') FROM t', error: INVALID_FORMAT}
  - {query: 'SELECT n, to_char(m, '',9'') FROM t', error: INVALID_FORMAT}
  - {query: 'SELECT n, to_char(m, ''9$'') FROM t', error: INVALID_FORMAT}
  - query: SELECT n, to_char(m, 'S9MI') FROM t
    expect:
    - [1, ' + ']
    - [2, '+# ']
    - [3, -#-]
    - [4, '+# ']
    - [5, -#-]
    - [6, '+# ']
    - [7, -#-]
    - [8, null]
    - [9, '+# ']
  - {query: 'SELECT n, to_char(m, ''PR9'') FROM t', error: INVALID_FORMAT}
  - {query: 'SELECT n, to_char(m, ''9.9,9'') FROM t', error: INVALID_FORMAT}
  - {query: 'SELECT n, to_char(m, ''9S9'') FROM t', error: INVALID_FORMAT}
  - query: SELECT n, to_char(m, NULL) FROM t
    expect:
    - [1, null]
    - [2, null]
    - [3, null]
    - [4, null]
    - [5, null]
    - [6, null]
    - [7, null]
    - [8, null]
    - [9, null]
  - {query: 'SELECT n, to_char(m, string(n)) FROM t', error: DATATYPE_MISMATCH}
  - query: SELECT to_char(DATE'2024-02-29', 'd MMM y'), to_char(TIMESTAMP'2024-02-29 10:11:12', 'HH:mm'), to_char(X'C3A9', 'hex'), to_char(X'C3A9', 'BASE64'), to_varchar(X'C3A9', 'utf-8')
    expect:
    - [29 Feb 2024, '10:11', C3A9, w6k=, é]
  - {query: 'SELECT to_char(X''00'', ''octal'')', error: INVALID_PARAMETER_VALUE}
  - query: SELECT DISTINCT typeof(to_char(m, '99999.99')) c0, typeof(to_char(m, 'S9MI')) c1, typeof(to_char(m, NULL)) c2 FROM t
    expect:
    - [string, string, string]
  recorded: true

- name: text_to_numbers
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''12''), (2, ''012''), (3, ''1,234''), (4, ''1234''), (5, ''12,34''), (6, ''12.5''), (7, ''12.567''), (8, ''.5''), (9, ''12.''), (10, ''-12''), (11, ''+12''), (12, ''12-''), (13, ''<12>''), (14, ''$12''), (15, ''-$12.50''), (16, '' 12 ''), (17, ''1 2''), (18, ''''), (19, NULL), (20, ''٣''), (21, ''12x''), (22, '',234''), (23, ''1,,234''),
      (24, ''<12''), (25, ''-''), (26, ''12 .5''), (27, ''0,012'') AS v(n, s)'}
  - query: SELECT n, try_to_number(s, '999') FROM t
    expect:
    - [1, '12']
    - [10, null]
    - [11, null]
    - [12, null]
    - [13, null]
    - [14, null]
    - [15, null]
    - [16, '12']
    - [17, '12']
    - [18, null]
    - [19, null]
    - [2, '12']
    - [20, '3']
    - [21, null]
    - [22, null]
    - [23, null]
    - [24, null]
    - [25, null]
    - [26, null]
    - [27, null]
    - [3, null]
    - [4, null]
    - [5, null]
    - [6, null]
    - [7, null]
    - [8, null]
    - [9, null]
  - query: SELECT n, try_to_number(s, '000') FROM t
    expect:
    - [1, null]
    - [10, null]
    - [11, null]
    - [12, null]
    - [13, null]
    - [14, null]
    - [15, null]
    - [16, null]
    - [17, null]
    - [18, null]
    - [19, null]
    - [2, '12']
    - [20, null]
    - [21, null]
    - [22, null]
    - [23, null]
    - [24, null]
    - [25, null]
    - [26, null]
    - [27, null]
    - [3, null]
    - [4, null]
    - [5, null]
    - [6, null]
    - [7, null]
    - [8, null]
    - [9, null]
  - query: SELECT n, try_to_number(s, '9,999') FROM t
    expect:
    - [1, '12']
    - [10, null]
    - [11, null]
    - [12, null]
    - [13, null]
    - [14, null]
    - [15, null]
    - [16, '12']
    - [17, '12']
    - [18, null]
    - [19, null]
    - [2, '12']
    - [20, '3']
    - [21, null]
    - [22, '234']
    - [23, null]
    - [24, null]
    - [25, null]
    - [26, null]
    - [27, '12']
    - [3, '1234']
    - [4, null]
    - [5, null]
    - [6, null]
    - [7, null]
    - [8, null]
    - [9, null]
  - query: SELECT n, try_to_number(s, '0,000') FROM t
    expect:
    - [1, null]
    - [10, null]
    - [11, null]
    - [12, null]
    - [13, null]
    - [14, null]
    - [15, null]
    - [16, null]
    - [17, null]
    - [18, null]
    - [19, null]
    - [2, null]
    - [20, null]
    - [21, null]
    - [22, null]
    - [23, null]
    - [24, null]
    - [25, null]
    - [26, null]
    - [27, '12']
    - [3, '1234']
    - [4, null]
    - [5, null]
    - [6, null]
    - [7, null]
    - [8, null]
    - [9, null]
  - query: SELECT n, try_to_number(s, '99.99') FROM t
    expect:
    - [1, '12.00']
    - [10, null]
    - [11, null]
    - [12, null]
    - [13, null]
    - [14, null]
    - [15, null]
    - [16, '12.00']
    - [17, '12.00']
    - [18, null]
    - [19, null]
    - [2, null]
    - [20, '3.00']
    - [21, null]
    - [22, null]
    - [23, null]
    - [24, null]
    - [25, null]
    - [26, '12.50']
    - [27, null]
    - [3, null]
    - [4, null]
    - [5, null]
    - [6, '12.50']
    - [7, null]
    - [8, '0.50']
    - [9, '12.00']
  - query: SELECT n, try_to_number(s, '00D00') FROM t
    expect:
    - [1, '12.00']
    - [10, null]
    - [11, null]
    - [12, null]
    - [13, null]
    - [14, null]
    - [15, null]
    - [16, '12.00']
    - [17, '12.00']
    - [18, null]
    - [19, null]
    - [2, null]
    - [20, null]
    - [21, null]
    - [22, null]
    - [23, null]
    - [24, null]
    - [25, null]
    - [26, '12.50']
    - [27, null]
    - [3, null]
    - [4, null]
    - [5, null]
    - [6, '12.50']
    - [7, null]
    - [8, null]
    - [9, '12.00']
  - {query: 'SELECT n, try_to_number(s, ''.9'') FROM t', error: NUMERIC_VALUE_OUT_OF_RANGE}
  - query: SELECT n, try_to_number(s, 'S99') FROM t
    expect:
    - [1, '12']
    - [10, '-12']
    - [11, '12']
    - [12, null]
    - [13, null]
    - [14, null]
    - [15, null]
    - [16, '12']
    - [17, '12']
    - [18, null]
    - [19, null]
    - [2, null]
    - [20, '3']
    - [21, null]
    - [22, null]
    - [23, null]
    - [24, null]
    - [25, null]
    - [26, null]
    - [27, null]
    - [3, null]
    - [4, null]
    - [5, null]
    - [6, null]
    - [7, null]
    - [8, null]
    - [9, null]
  - query: SELECT n, try_to_number(s, 'MI99') FROM t
    expect:
    - [1, '12']
    - [10, '-12']
    - [11, null]
    - [12, null]
    - [13, null]
    - [14, null]
    - [15, null]
    - [16, '12']
    - [17, '12']
    - [18, null]
    - [19, null]
    - [2, null]
    - [20, '3']
    - [21, null]
    - [22, null]
    - [23, null]
    - [24, null]
    - [25, null]
    - [26, null]
    - [27, null]
    - [3, null]
    - [4, null]
    - [5, null]
    - [6, null]
    - [7, null]
    - [8, null]
    - [9, null]
  - query: SELECT n, try_to_number(s, '99MI') FROM t
    expect:
    - [1, '12']
    - [10, null]
    - [11, null]
    - [12, '-12']
    - [13, null]
    - [14, null]
    - [15, null]
    - [16, '12']
    - [17, '12']
    - [18, null]
    - [19, null]
    - [2, null]
    - [20, '3']
    - [21, null]
    - [22, null]
    - [23, null]
    - [24, null]
    - [25, null]
    - [26, null]
    - [27, null]
    - [3, null]
    - [4, null]
    - [5, null]
    - [6, null]
    - [7, null]
    - [8, null]
    - [9, null]
  - query: SELECT n, try_to_number(s, '99PR') FROM t
    expect:
    - [1, '12']
    - [10, null]
    - [11, null]
    - [12, null]
    - [13, '-12']
    - [14, null]
    - [15, null]
    - [16, '12']
    - [17, '12']
    - [18, null]
    - [19, null]
    - [2, null]
    - [20, '3']
    - [21, null]
    - [22, null]
    - [23, null]
    - [24, null]
    - [25, null]
    - [26, null]
    - [27, null]
    - [3, null]
    - [4, null]
    - [5, null]
    - [6, null]
    - [7, null]
    - [8, null]
    - [9, null]
  - query: SELECT n, try_to_number(s, 'S$99.99') FROM t
    expect:
    - [1, null]
    - [10, null]
    - [11, null]
    - [12, null]
    - [13, null]
    - [14, '12.00']
    - [15, '-12.50']
    - [16, null]
    - [17, null]
    - [18, null]
    - [19, null]
    - [2, null]
    - [20, null]
    - [21, null]
    - [22, null]
    - [23, null]
    - [24, null]
    - [25, null]
    - [26, null]
    - [27, null]
    - [3, null]
    - [4, null]
    - [5, null]
    - [6, null]
    - [7, null]
    - [8, null]
    - [9, null]
  - {query: 'SELECT n, to_number(s, ''999'') FROM t', error: INVALID_FORMAT}
  - query: SELECT n, to_number(n, '99') FROM t
    expect:
    - [1, '1']
    - [10, '10']
    - [11, '11']
    - [12, '12']
    - [13, '13']
    - [14, '14']
    - [15, '15']
    - [16, '16']
    - [17, '17']
    - [18, '18']
    - [19, '19']
    - [2, '2']
    - [20, '20']
    - [21, '21']
    - [22, '22']
    - [23, '23']
    - [24, '24']
    - [25, '25']
    - [26, '26']
    - [27, '27']
    - [3, '3']
    - [4, '4']
    - [5, '5']
    - [6, '6']
    - [7, '7']
    - [8, '8']
    - [9, '9']
  - {query: 'SELECT n, try_to_number(s, ''x'') FROM t', error: INVALID_FORMAT}
  - query: SELECT n, try_to_number(s, NULL) FROM t
    expect:
    - [1, null]
    - [10, null]
    - [11, null]
    - [12, null]
    - [13, null]
    - [14, null]
    - [15, null]
    - [16, null]
    - [17, null]
    - [18, null]
    - [19, null]
    - [2, null]
    - [20, null]
    - [21, null]
    - [22, null]
    - [23, null]
    - [24, null]
    - [25, null]
    - [26, null]
    - [27, null]
    - [3, null]
    - [4, null]
    - [5, null]
    - [6, null]
    - [7, null]
    - [8, null]
    - [9, null]
  - {query: 'SELECT n, try_to_number(s, s) FROM t', error: DATATYPE_MISMATCH}
  - query: SELECT DISTINCT typeof(try_to_number(s, '999')) c0, typeof(try_to_number(s, '000')) c1, typeof(try_to_number(s, '9,999')) c2, typeof(try_to_number(s, '0,000')) c3, typeof(try_to_number(s, '99.99')) c4, typeof(try_to_number(s, '00D00')) c5, typeof(try_to_number(s, 'S99')) c6, typeof(try_to_number(s, 'MI99')) c7, typeof(try_to_number(s, '99MI')) c8, typeof(try_to_number(s, '99PR')) c9, typeof(try_to_number(s,
      'S$99.99')) c10, typeof(to_number(n, '99')) c11, typeof(try_to_number(s, NULL)) c12 FROM t
    expect:
    - ['decimal(3,0)', 'decimal(3,0)', 'decimal(4,0)', 'decimal(4,0)', 'decimal(4,2)', 'decimal(4,2)', 'decimal(2,0)', 'decimal(2,0)', 'decimal(2,0)', 'decimal(2,0)', 'decimal(4,2)', 'decimal(2,0)', 'decimal(10,0)']
  recorded: true

- name: format_number_and_string
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, 0D), (2, 2.5D), (3, -1234567.125D), (4, 0.045D), (5, 1e-7), (6, 1e21), (7, double(''NaN'')), (8, NULL), (9, -0.0001D), (10, 0.15D), (11, 999.9999D) AS v(n, d)'}
  - query: SELECT n, format_number(d, '#,###.##') FROM t
    expect:
    - [1, '0']
    - [10, '0.15']
    - [11, '1,000']
    - [2, '2.5']
    - [3, '-1,234,567.12']
    - [4, '0.04']
    - [5, '0']
    - [6, '1,000,000,000,000,000,000,000']
    - [7, NaN]
    - [8, null]
    - [9, '-0']
  - query: SELECT n, format_number(d, '0.000') FROM t
    expect:
    - [1, '0.000']
    - [10, '0.150']
    - [11, '1000.000']
    - [2, '2.500']
    - [3, '-1234567.125']
    - [4, '0.045']
    - [5, '0.000']
    - [6, '1000000000000000000000.000']
    - [7, NaN]
    - [8, null]
    - [9, '-0.000']
  - query: SELECT n, format_number(d, '000') FROM t
    expect:
    - [1, '000']
    - [10, '000']
    - [11, '1000']
    - [2, '002']
    - [3, '-1234567']
    - [4, '000']
    - [5, '000']
    - [6, '1000000000000000000000']
    - [7, NaN]
    - [8, null]
    - [9, '-000']
  - query: SELECT n, format_number(d, '$#,##0.00') FROM t
    expect:
    - [1, $0.00]
    - [10, $0.15]
    - [11, '$1,000.00']
    - [2, $2.50]
    - [3, '-$1,234,567.12']
    - [4, $0.04]
    - [5, $0.00]
    - [6, '$1,000,000,000,000,000,000,000.00']
    - [7, NaN]
    - [8, null]
    - [9, -$0.00]
  - query: SELECT n, format_number(d, '0.0%') FROM t
    expect:
    - [1, 0.0%]
    - [10, 15.0%]
    - [11, 100000.0%]
    - [2, 250.0%]
    - [3, -123456712.5%]
    - [4, 4.5%]
    - [5, 0.0%]
    - [6, 99999999999999990000000.0%]
    - [7, NaN]
    - [8, null]
    - [9, -0.0%]
  - query: SELECT n, format_number(d, '#.00') FROM t
    expect:
    - [1, '.00']
    - [10, '.15']
    - [11, '1000.00']
    - [2, '2.50']
    - [3, '-1234567.12']
    - [4, '.04']
    - [5, '.00']
    - [6, '1000000000000000000000.00']
    - [7, NaN]
    - [8, null]
    - [9, -.00]
  - query: SELECT n, format_number(d, '') FROM t
    expect:
    - [1, '0']
    - [10, '0']
    - [11, '1,000']
    - [2, '2']
    - [3, '-1,234,567']
    - [4, '0']
    - [5, '0']
    - [6, '1,000,000,000,000,000,000,000']
    - [7, NaN]
    - [8, null]
    - [9, '-0']
  - {query: 'SELECT n, format_number(string(d), 1) FROM t', error: DATATYPE_MISMATCH}
  - query: SELECT n, format_string('%.2f|%10.1f|%-8.0f|%f', d, d, d, d) FROM t
    expect:
    - [1, 0.00|       0.0|0       |0.000000]
    - [10, 0.15|       0.2|0       |0.150000]
    - [11, 1000.00|    1000.0|1000    |999.999900]
    - [2, 2.50|       2.5|3       |2.500000]
    - [3, -1234567.13|-1234567.1|-1234567|-1234567.125000]
    - [4, 0.05|       0.0|0       |0.045000]
    - [5, 0.00|       0.0|0       |0.000000]
    - [6, 1000000000000000000000.00|1000000000000000000000.0|1000000000000000000000|1000000000000000000000.000000]
    - [7, NaN|       NaN|NaN     |NaN]
    - [8, nu|         n|        |null]
    - [9, -0.00|      -0.0|-0      |-0.000100]
  - query: SELECT n, format_string('%,.2f|%+08.1f|%(.1f|% .1f', d, d, d, d) FROM t
    expect:
    - [1, 0.00|+00000.0|0.0| 0.0]
    - [10, 0.15|+00000.2|0.2| 0.2]
    - [11, '1,000.00|+01000.0|1000.0| 1000.0']
    - [2, 2.50|+00002.5|2.5| 2.5]
    - [3, '-1,234,567.13|-1234567.1|(1234567.1)|-1234567.1']
    - [4, 0.05|+00000.0|0.0| 0.0]
    - [5, 0.00|+00000.0|0.0| 0.0]
    - [6, '1,000,000,000,000,000,000,000.00|+1000000000000000000000.0|1000000000000000000000.0| 1000000000000000000000.0']
    - [7, NaN|     NaN|NaN|NaN]
    - [8, nu|       n|n|n]
    - [9, -0.00|-00000.0|(0.0)|-0.0]
  - query: SELECT n, format_string('%e|%.1E|%s|%8s', d, d, d, d) FROM t
    expect:
    - [1, 0.000000e+00|0.0E+00|0.0|     0.0]
    - [10, 1.500000e-01|1.5E-01|0.15|    0.15]
    - [11, 9.999999e+02|1.0E+03|999.9999|999.9999]
    - [2, 2.500000e+00|2.5E+00|2.5|     2.5]
    - [3, -1.234567e+06|-1.2E+06|-1234567.125|-1234567.125]
    - [4, 4.500000e-02|4.5E-02|0.045|   0.045]
    - [5, 1.000000e-07|1.0E-07|1.0E-7|  1.0E-7]
    - [6, 1.000000e+21|1.0E+21|1.0E21|  1.0E21]
    - [7, NaN|NAN|NaN|     NaN]
    - [8, null|N|null|    null]
    - [9, -1.000000e-04|-1.0E-04|-1.0E-4| -1.0E-4]
  - query: SELECT n, format_string('%g|%.2g', d, d) FROM t
    expect:
    - [1, 0.00000|0.0]
    - [10, 0.150000|0.15]
    - [11, 1000.00|1.0e+03]
    - [2, 2.50000|2.5]
    - [3, -1.23457e+06|-1.2e+06]
    - [4, 0.0450000|0.045]
    - [5, 1.00000e-07|1.0e-07]
    - [6, 1.00000e+21|1.0e+21]
    - [7, NaN|NaN]
    - [8, null|nu]
    - [9, -0.000100000|-0.00010]
  - query: SELECT n, format_string('%.1f %s', float(d), float(d)) FROM t
    expect:
    - [1, 0.0 0.0]
    - [10, 0.2 0.15]
    - [11, 1000.0 999.9999]
    - [2, 2.5 2.5]
    - [3, -1234567.1 -1234567.1]
    - [4, 0.0 0.045]
    - [5, 0.0 1.0E-7]
    - [6, 1000000020040877300000.0 1.0E21]
    - [7, NaN NaN]
    - [8, n null]
    - [9, -0.0 -1.0E-4]
  - query: SELECT n, format_string('%2$s %1$.1f %<.3f %% %3$05d', d, 'é', n) FROM t
    expect:
    - [1, é 0.0 0.000 % 00001]
    - [10, é 0.2 0.150 % 00010]
    - [11, é 1000.0 1000.000 % 00011]
    - [2, é 2.5 2.500 % 00002]
    - [3, é -1234567.1 -1234567.125 % 00003]
    - [4, é 0.0 0.045 % 00004]
    - [5, é 0.0 0.000 % 00005]
    - [6, é 1000000000000000000000.0 1000000000000000000000.000 % 00006]
    - [7, é NaN NaN % 00007]
    - [8, é n nul % 00008]
    - [9, é -0.0 -0.000 % 00009]
  - {query: 'SELECT n, format_string(''%.1f %s'', try_cast(d AS DECIMAL(12, 3)), try_cast(d AS DECIMAL(12, 3))) FROM t', error: ANY}
  - {query: 'SELECT n, format_string(''%d'', d) FROM t', error: ANY}
  - {query: 'SELECT n, format_string(''%f'', n) FROM t', error: ANY}
  - query: SELECT DISTINCT typeof(format_number(d, '#,###.##')) c0 FROM t
    expect:
    - [string]
  recorded: true

- name: masks_and_words
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''AbÉé-12 ٣_ß中''), (2, ''''), (3, NULL), (4, ''😀Zz9''), (5, "it''s") AS v(n, s)'}
  - query: SELECT n, mask(s) FROM t
    expect:
    - [1, XxXx-nn n_x中]
    - [2, '']
    - [3, null]
    - [4, 😀Xxn]
    - [5, xx'x]
  - query: SELECT n, mask(s, 'U', NULL, '#', '*') FROM t
    expect:
    - [1, UbUé*##*#*ß*]
    - [2, '']
    - [3, null]
    - [4, '**Uz#']
    - [5, it*s]
  - {query: 'SELECT n, mask(s, ''UU'') FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, mask(s, s) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, mask(n) FROM t', error: DATATYPE_MISMATCH}
  - query: SELECT n, quote(s) FROM t
    expect:
    - [1, '''AbÉé-12 ٣_ß中''']
    - [2, '''''']
    - [3, null]
    - [4, '''😀Zz9''']
    - [5, '''it\''s''']
  - query: SELECT n, levenshtein(s, 'it', 2) FROM t
    expect:
    - [1, -1]
    - [2, 2]
    - [3, null]
    - [4, -1]
    - [5, 2]
  - query: SELECT n, levenshtein(s, 'it', NULL) FROM t
    expect:
    - [1, -1]
    - [2, -1]
    - [3, null]
    - [4, -1]
    - [5, -1]
  - query: SELECT n, levenshtein(s, 'it', -1) FROM t
    expect:
    - [1, -1]
    - [2, -1]
    - [3, null]
    - [4, -1]
    - [5, -1]
  - query: SELECT n, hex(lpad(binary(s), 4, X'0102')) FROM t
    expect:
    - [1, 4162C389]
    - [2, '01020102']
    - [3, null]
    - [4, F09F9880]
    - [5, '69742773']
  - query: SELECT n, hex(rpad(binary(s), 6)) FROM t
    expect:
    - [1, 4162C389C3A9]
    - [2, '000000000000']
    - [3, null]
    - [4, F09F98805A7A]
    - [5, '697427730000']
  - query: SELECT n, hex(overlay(binary(s) PLACING X'FF' FROM 2)) FROM t
    expect:
    - [1, 41FFC389C3A92D313220D9A35FC39FE4B8AD]
    - [2, FF]
    - [3, null]
    - [4, F0FF98805A7A39]
    - [5, 69FF2773]
  - query: SELECT n, hex(btrim(binary(s), X'69')) FROM t
    expect:
    - [1, 4162C389C3A92D313220D9A35FC39FE4B8AD]
    - [2, '']
    - [3, null]
    - [4, F09F98805A7A39]
    - [5, '742773']
  - query: SELECT n, typeof(lpad(binary(s), 4, 'x')) FROM t
    expect:
    - [1, string]
    - [2, string]
    - [3, string]
    - [4, string]
    - [5, string]
  - query: SELECT n, decode(n, 1, 'one', 2, 'two') FROM t
    expect:
    - [1, one]
    - [2, two]
    - [3, null]
    - [4, null]
    - [5, null]
  - query: SELECT n, decode(s, NULL, 'none', '', 'empty', 'other') FROM t
    expect:
    - [1, other]
    - [2, empty]
    - [3, none]
    - [4, other]
    - [5, other]
  - query: SELECT DISTINCT typeof(mask(s)) c0, typeof(quote(s)) c1, typeof(levenshtein(s, 'it', 2)) c2, typeof(typeof(lpad(binary(s), 4, 'x'))) c3, typeof(decode(n, 1, 'one', 2, 'two')) c4, typeof(decode(s, NULL, 'none', '', 'empty', 'other')) c5 FROM t
    expect:
    - [string, string, int, string, string, string]
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''79927398713''), (2, ''79927398710''), (3, ''''), (4, NULL), (5, ''0''), (6, ''7992 7398713''), (7, ''٠'') AS v(n, s)'}
  - query: SELECT n, luhn_check(s) FROM t
    expect:
    - [1, true]
    - [2, false]
    - [3, false]
    - [4, null]
    - [5, true]
    - [6, false]
    - [7, true]
  - query: SELECT DISTINCT typeof(luhn_check(s)) c0 FROM t
    expect:
    - [boolean]
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''Hello there! How are you? Fine.''), (2, ''''), (3, NULL), (4, "It''s 3.14, isn''t it? e.g. well-known a_b 1,000. Mr. X said \"no.\" Then left"), (5, ''one. two. Three.Four!Five''), (6, ''...''), (7, ''é ü. Ça va''), (8, ''a\nb\n\nC''), (9, ''$5 50% a.b x@y.z 3rd b2b'') AS v(n, s)'}
  - query: SELECT n, sentences(s) FROM t
    expect:
    - - 1
      - - [Hello, there]
        - [How, are, you]
        - [Fine]
    - - 2
      - []
    - [3, null]
    - - 4
      - - [It's, '3.14', isn't, it]
        - [e.g, well-known, a_b, '1,000']
        - [Mr]
        - [X, said, 'no']
        - [Then, left]
    - - 5
      - - [one, two]
        - [Three.Four]
        - [Five]
    - - 6
      - - []
    - - 7
      - - [é, ü]
        - [Ça, va]
    - - 8
      - - [a, b, C]
    - - 9
      - - [50%, a.b, x, y.z, 3rd, b2b]
  - query: SELECT n, sentences(s, 'en', 'US') FROM t
    expect:
    - - 1
      - - [Hello, there]
        - [How, are, you]
        - [Fine]
    - - 2
      - []
    - [3, null]
    - - 4
      - - [It's, '3.14', isn't, it]
        - [e.g, well-known, a_b, '1,000']
        - [Mr]
        - [X, said, 'no']
        - [Then, left]
    - - 5
      - - [one, two]
        - [Three.Four]
        - [Five]
    - - 6
      - - []
    - - 7
      - - [é, ü]
        - [Ça, va]
    - - 8
      - - [a, b, C]
    - - 9
      - - [50%, a.b, x, y.z, 3rd, b2b]
  - query: SELECT DISTINCT typeof(sentences(s)) c0 FROM t
    expect:
    - [array<array<string>>]
  recorded: true

- name: binary_text
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''é1''), (2, ''''), (3, NULL), (4, ''4a6B''), (5, ''abc''), (6, ''YQ==''), (7, ''YQ=''), (8, ''Y Q\n==''), (9, ''Y''), (10, ''😀''), (11, ''YQ==YQ==''), (12, ''YR''), (13, ''YWJj='') AS v(n, s)'}
  - query: SELECT n, try_to_binary(s) FROM t
    expect:
    - [1, null]
    - [10, null]
    - [11, null]
    - [12, null]
    - [13, null]
    - [2, 0x]
    - [3, null]
    - [4, '0x4a6b']
    - [5, '0x0abc']
    - [6, null]
    - [7, null]
    - [8, null]
    - [9, null]
  - query: SELECT n, try_to_binary(s, 'Base64') FROM t
    expect:
    - [1, null]
    - [10, null]
    - [11, null]
    - [12, '0x61']
    - [13, null]
    - [2, 0x]
    - [3, null]
    - [4, '0xe1ae81']
    - [5, '0x69b7']
    - [6, '0x61']
    - [7, null]
    - [8, '0x61']
    - [9, null]
  - query: SELECT n, to_binary(s, 'utf8') FROM t
    expect:
    - [1, '0xc3a931']
    - [10, '0xf09f9880']
    - [11, '0x59513d3d59513d3d']
    - [12, '0x5952']
    - [13, '0x59574a6a3d']
    - [2, 0x]
    - [3, null]
    - [4, '0x34613642']
    - [5, '0x616263']
    - [6, '0x59513d3d']
    - [7, '0x59513d']
    - [8, '0x5920510a3d3d']
    - [9, '0x59']
  - {query: 'SELECT n, to_binary(s) FROM t', error: CONVERSION_INVALID_INPUT}
  - {query: 'SELECT n, to_binary(s, ''base64'') FROM t', error: CONVERSION_INVALID_INPUT}
  - {query: 'SELECT n, to_binary(s, ''octal'') FROM t', error: DATATYPE_MISMATCH}
  - query: SELECT n, try_to_binary(s, 'octal') FROM t
    expect:
    - [1, null]
    - [10, null]
    - [11, null]
    - [12, null]
    - [13, null]
    - [2, null]
    - [3, null]
    - [4, null]
    - [5, null]
    - [6, null]
    - [7, null]
    - [8, null]
    - [9, null]
  - query: SELECT n, to_binary(s, NULL) FROM t
    expect:
    - [1, null]
    - [10, null]
    - [11, null]
    - [12, null]
    - [13, null]
    - [2, null]
    - [3, null]
    - [4, null]
    - [5, null]
    - [6, null]
    - [7, null]
    - [8, null]
    - [9, null]
  - {query: 'SELECT n, to_binary(s, s) FROM t', error: DATATYPE_MISMATCH}
  - query: SELECT DISTINCT typeof(try_to_binary(s)) c0, typeof(try_to_binary(s, 'Base64')) c1, typeof(to_binary(s, 'utf8')) c2, typeof(try_to_binary(s, 'octal')) c3, typeof(to_binary(s, NULL)) c4 FROM t
    expect:
    - [binary, binary, binary, binary, binary]
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''é1''), (2, ''''), (3, NULL), (4, ''z😀'') AS v(n, s)'}
  - query: SELECT n, encode(s, 'UTF-16') FROM t
    expect:
    - [1, '0xfeff00e90031']
    - [2, 0x]
    - [3, null]
    - [4, '0xfeff007ad83dde00']
  - query: SELECT n, encode(s, 'utf-16le') FROM t
    expect:
    - [1, '0xe9003100']
    - [2, 0x]
    - [3, null]
    - [4, '0x7a003dd800de']
  - query: SELECT n, encode(s, 'UTF-16BE') FROM t
    expect:
    - [1, '0x00e90031']
    - [2, 0x]
    - [3, null]
    - [4, '0x007ad83dde00']
  - query: SELECT n, encode(s, 'UTF-32') FROM t
    expect:
    - [1, '0x000000e900000031']
    - [2, 0x]
    - [3, null]
    - [4, '0x0000007a0001f600']
  - query: SELECT n, encode(left(s, 1), 'ISO-8859-1') FROM t
    expect:
    - [1, '0xe9']
    - [2, 0x]
    - [3, null]
    - [4, '0x7a']
  - {query: 'SELECT n, encode(s, ''ISO-8859-1'') FROM t', error: MALFORMED_CHARACTER_CODING}
  - {query: 'SELECT n, encode(s, ''US-ASCII'') FROM t', error: MALFORMED_CHARACTER_CODING}
  - {query: 'SELECT n, encode(s, ''windows-1252'') FROM t', error: INVALID_PARAMETER_VALUE}
  - {query: 'SELECT n, encode(s, ''utf8'') FROM t', error: INVALID_PARAMETER_VALUE}
  - query: SELECT n, encode(s, NULL) FROM t
    expect:
    - [1, null]
    - [2, null]
    - [3, null]
    - [4, null]
  - query: SELECT n, encode(s, if(n = 1, 'ISO-8859-1', 'UTF-8')) FROM t
    expect:
    - [1, '0xe931']
    - [2, 0x]
    - [3, null]
    - [4, '0x7af09f9880']
  - query: SELECT DISTINCT typeof(encode(s, 'UTF-16')) c0, typeof(encode(s, NULL)) c1 FROM t
    expect:
    - [binary, binary]
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, X''FFFEE900''), (2, X''FEFF00E9''), (3, X''00E90041''), (4, X''''), (5, NULL) AS v(n, b)'}
  - query: SELECT n, decode(b, 'UTF-16') FROM t
    expect:
    - [1, é]
    - [2, é]
    - [3, éA]
    - [4, '']
    - [5, null]
  - query: SELECT n, decode(b, 'UTF-16LE') FROM t
    expect:
    - [1, "\uFEFFé"]
    - [2, "\uFFFE"]
    - [3, 䄀]
    - [4, '']
    - [5, null]
  - query: SELECT n, decode(b, 'UTF-16BE') FROM t
    expect:
    - [1, "\uFFFE"]
    - [2, "\uFEFFé"]
    - [3, éA]
    - [4, '']
    - [5, null]
  - query: SELECT n, decode(b, 'ISO-8859-1') FROM t
    expect:
    - [1, "ÿþé\0"]
    - [2, "þÿ\0é"]
    - [3, "\0é\0A"]
    - [4, '']
    - [5, null]
  - {query: 'SELECT n, decode(b, ''US-ASCII'') FROM t', error: MALFORMED_CHARACTER_CODING}
  - {query: 'SELECT n, decode(b, ''UTF-32'') FROM t', error: MALFORMED_CHARACTER_CODING}
  - query: SELECT decode(X'000000E9', 'UTF-32'), decode(X'FFFE0000E9000000', 'UTF-32')
    expect:
    - [é, é]
  - {query: 'SELECT decode(X''D800'', ''UTF-16BE'')', error: MALFORMED_CHARACTER_CODING}
  - {query: 'SELECT decode(X''00'', ''UTF-16BE'')', error: MALFORMED_CHARACTER_CODING}
  - query: SELECT DISTINCT typeof(decode(b, 'UTF-16')) c0 FROM t
    expect:
    - [string]
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, X''C3A9''), (2, X''61C3''), (3, X''F09F9880FF80''), (4, X''''), (5, NULL), (6, X''EDA080'') AS v(n, b)'}
  - query: SELECT n, is_valid_utf8(b) FROM t
    expect:
    - [1, true]
    - [2, false]
    - [3, false]
    - [4, true]
    - [5, null]
    - [6, false]
  - query: SELECT n, make_valid_utf8(b) FROM t
    expect:
    - [1, é]
    - [2, a�]
    - [3, 😀��]
    - [4, '']
    - [5, null]
    - [6, ���]
  - query: SELECT n, try_validate_utf8(b) FROM t
    expect:
    - [1, é]
    - [2, null]
    - [3, null]
    - [4, '']
    - [5, null]
    - [6, null]
  - {query: 'SELECT n, validate_utf8(b) FROM t', error: INVALID_UTF8_STRING}
  - query: SELECT n, validate_utf8(n) FROM t
    expect:
    - [1, '1']
    - [2, '2']
    - [3, '3']
    - [4, '4']
    - [5, '5']
    - [6, '6']
  - query: SELECT DISTINCT typeof(is_valid_utf8(b)) c0, typeof(make_valid_utf8(b)) c1, typeof(try_validate_utf8(b)) c2, typeof(validate_utf8(n)) c3 FROM t
    expect:
    - [boolean, string, string, string]
  recorded: true

- name: encryption
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''sixteen byte txt''), (2, ''é''), (3, ''''), (4, NULL) AS v(n, s)'}
  - query: SELECT n, hex(aes_encrypt(s, '0123456789abcdef', 'ECB')) FROM t
    expect:
    - [1, FFD8ECC224778E92F50C73B4C99CB7B9377222E061A924C591CD9C27EA163ED4]
    - [2, 25C71F2E9BEB4B23E191A816FC978CD9]
    - [3, 377222E061A924C591CD9C27EA163ED4]
    - [4, null]
  - query: SELECT n, hex(aes_encrypt(s, '0123456789abcdef01234567', 'cbc', 'PKCS', X'000102030405060708090A0B0C0D0E0F')) FROM t
    expect:
    - [1, 000102030405060708090A0B0C0D0E0F5BC05CE891B6287B7222A6FED094B46B587B7AFAADE24AE9BA99FE5FB59847F5]
    - [2, 000102030405060708090A0B0C0D0E0F2CCF324635A1DB5B388C03C2CFCBB00A]
    - [3, 000102030405060708090A0B0C0D0E0FE3214615E89A077D0A12B755370FDAF5]
    - [4, null]
  - query: SELECT n, hex(aes_encrypt(s, '0123456789abcdef0123456789abcdef', 'GCM', 'NONE', X'000102030405060708090A0B', 'more')) FROM t
    expect:
    - [1, 000102030405060708090A0B5E8CC308BC7DBC8CCAA505DB51BBA9709C6A25A8992549692931C35FCF8FB9BE]
    - [2, 000102030405060708090A0BEE4C648D05615C805606C8B165FBFC601060]
    - [3, 000102030405060708090A0B0DB5B3EBC6D68017502C89CE10191DE4]
    - [4, null]
  - query: SELECT n, string(aes_decrypt(aes_encrypt(s, '0123456789abcdef'), '0123456789abcdef')) FROM t
    expect:
    - [1, sixteen byte txt]
    - [2, é]
    - [3, '']
    - [4, null]
  - query: SELECT n, string(aes_decrypt(aes_encrypt(s, '0123456789abcdef', 'CBC'), '0123456789abcdef', 'CBC')) FROM t
    expect:
    - [1, sixteen byte txt]
    - [2, é]
    - [3, '']
    - [4, null]
  - query: SELECT n, try_aes_decrypt(aes_encrypt(s, '0123456789abcdef'), '0123456789abcdeX') FROM t
    expect:
    - [1, null]
    - [2, null]
    - [3, null]
    - [4, null]
  - query: SELECT n, try_aes_decrypt(s, 'short') FROM t
    expect:
    - [1, null]
    - [2, null]
    - [3, null]
    - [4, null]
  - {query: 'SELECT n, aes_decrypt(s, ''0123456789abcdef'', ''ECB'') FROM t', error: INVALID_PARAMETER_VALUE}
  - {query: 'SELECT n, aes_encrypt(s, ''short'') FROM t', error: INVALID_PARAMETER_VALUE}
  - {query: 'SELECT n, aes_encrypt(s, ''0123456789abcdef'', ''CTR'') FROM t', error: UNSUPPORTED_FEATURE}
  - {query: 'SELECT n, aes_encrypt(s, ''0123456789abcdef'', ''GCM'', ''PKCS'') FROM t', error: UNSUPPORTED_FEATURE}
  - {query: 'SELECT n, aes_encrypt(s, ''0123456789abcdef'', ''GCM'', ''DEFAULT'', X''00'') FROM t', error: INVALID_PARAMETER_VALUE}
  - {query: 'SELECT n, aes_encrypt(s, ''0123456789abcdef'', ''ECB'', ''DEFAULT'', X''00'') FROM t', error: UNSUPPORTED_FEATURE}
  - {query: 'SELECT n, aes_encrypt(s, ''0123456789abcdef'', ''CBC'', ''DEFAULT'', '''', ''more'') FROM t', error: UNSUPPORTED_FEATURE}
  - query: SELECT DISTINCT typeof(try_aes_decrypt(aes_encrypt(s, '0123456789abcdef'), '0123456789abcdeX')) c0, typeof(try_aes_decrypt(s, 'short')) c1 FROM t
    expect:
    - [binary, binary]
  recorded: true

- name: java_patterns
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''price: 120 USD, 35 EUR''), (2, ''aa bb cd éé''), (3, ''''), (4, NULL), (5, ''camelCaseWord1''), (6, ''a,"b,c",d''), (7, ''1234567''), (8, ''line\n''), (9, ''a.b\r\nAB ab''), (10, ''😀x😀1'') AS v(n, s)'}
  - query: SELECT n, regexp_extract(s, r'\d+(?= EUR)', 0) FROM t
    expect:
    - [1, '35']
    - [10, '']
    - [2, '']
    - [3, '']
    - [4, null]
    - [5, '']
    - [6, '']
    - [7, '']
    - [8, '']
    - [9, '']
  - query: 'SELECT n, regexp_extract(s, r''(?<=: )(\d+)'') FROM t'
    expect:
    - [1, '120']
    - [10, '']
    - [2, '']
    - [3, '']
    - [4, null]
    - [5, '']
    - [6, '']
    - [7, '']
    - [8, '']
    - [9, '']
  - query: SELECT n, regexp_extract_all(s, r'(\p{L})\1', 0) FROM t
    expect:
    - - 1
      - []
    - - 10
      - []
    - - 2
      - [aa, bb, éé]
    - - 3
      - []
    - [4, null]
    - - 5
      - []
    - - 6
      - []
    - - 7
      - []
    - - 8
      - []
    - - 9
      - []
  - query: SELECT n, regexp_replace(s, r'(?<!^)(?=[A-Z])', '_') FROM t
    expect:
    - [1, 'price: 120 _U_S_D, 35 _E_U_R']
    - [10, 😀x😀1]
    - [2, aa bb cd éé]
    - [3, '']
    - [4, null]
    - [5, camel_Case_Word1]
    - [6, 'a,"b,c",d']
    - [7, '1234567']
    - [8, 'line

        ']
    - [9, "a.b\r\n_A_B ab"]
  - query: SELECT n, regexp_replace(s, r'(?<=\d)(?=(\d{3})+$)', ',') FROM t
    expect:
    - [1, 'price: 120 USD, 35 EUR']
    - [10, 😀x😀1]
    - [2, aa bb cd éé]
    - [3, '']
    - [4, null]
    - [5, camelCaseWord1]
    - [6, 'a,"b,c",d']
    - [7, '1,234,567']
    - [8, 'line

        ']
    - [9, "a.b\r\nAB ab"]
  - query: SELECT n, split(s, r',(?=(?:[^"]*"[^"]*")*[^"]*$)') FROM t
    expect:
    - - 1
      - ['price: 120 USD', ' 35 EUR']
    - - 10
      - [😀x😀1]
    - - 2
      - [aa bb cd éé]
    - - 3
      - ['']
    - [4, null]
    - - 5
      - [camelCaseWord1]
    - - 6
      - [a, '"b,c"', d]
    - - 7
      - ['1234567']
    - - 8
      - ['line

          ']
    - - 9
      - ["a.b\r\nAB ab"]
  - query: SELECT n, split(s, r'(?<=\G..)') FROM t
    expect:
    - - 1
      - [pr, ic, 'e:', ' 1', '20', ' U', SD, ', ', '35', ' E', UR, '']
    - - 10
      - [😀x😀1]
    - - 2
      - [aa, ' b', 'b ', cd, ' é', é]
    - - 3
      - ['']
    - [4, null]
    - - 5
      - [ca, me, lC, as, eW, or, d1, '']
    - - 6
      - ['a,', '"b', ',c', '",', d]
    - - 7
      - ['12', '34', '56', '7']
    - - 8
      - [li, ne, '

          ']
    - - 9
      - [a., "b\r\nAB ab"]
  - query: SELECT n, split(s, r'(?=[A-Z])') FROM t
    expect:
    - - 1
      - ['price: 120 ', U, S, 'D, 35 ', E, U, R]
    - - 10
      - [😀x😀1]
    - - 2
      - [aa bb cd éé]
    - - 3
      - ['']
    - [4, null]
    - - 5
      - [camel, Case, Word1]
    - - 6
      - ['a,"b,c",d']
    - - 7
      - ['1234567']
    - - 8
      - ['line

          ']
    - - 9
      - ["a.b\r\n", A, B ab]
  - query: SELECT n, s RLIKE r'^(?!.*\d).+$' FROM t
    expect:
    - [1, false]
    - [10, false]
    - [2, true]
    - [3, false]
    - [4, null]
    - [5, false]
    - [6, true]
    - [7, false]
    - [8, true]
    - [9, false]
  - query: SELECT n, s RLIKE r'(?<x>[a-z])\k<x>' FROM t
    expect:
    - [1, false]
    - [10, false]
    - [2, true]
    - [3, false]
    - [4, null]
    - [5, false]
    - [6, false]
    - [7, false]
    - [8, false]
    - [9, false]
  - query: SELECT n, s RLIKE r'(?i)(ab) \1' FROM t
    expect:
    - [1, false]
    - [10, false]
    - [2, false]
    - [3, false]
    - [4, null]
    - [5, false]
    - [6, false]
    - [7, false]
    - [8, false]
    - [9, true]
  - query: SELECT n, regexp_count(s, r'\d++\d') FROM t
    expect:
    - [1, 0]
    - [10, 0]
    - [2, 0]
    - [3, 0]
    - [4, null]
    - [5, 0]
    - [6, 0]
    - [7, 0]
    - [8, 0]
    - [9, 0]
  - query: SELECT n, regexp_count(s, r'(?>a|aa) ') FROM t
    expect:
    - [1, 0]
    - [10, 0]
    - [2, 1]
    - [3, 0]
    - [4, null]
    - [5, 0]
    - [6, 0]
    - [7, 0]
    - [8, 0]
    - [9, 0]
  - query: 'SELECT n, regexp_count(s, r''\Qa.b\E|\Q: '') FROM t'
    expect:
    - [1, 1]
    - [10, 0]
    - [2, 0]
    - [3, 0]
    - [4, null]
    - [5, 0]
    - [6, 0]
    - [7, 0]
    - [8, 0]
    - [9, 1]
  - query: SELECT n, regexp_replace(s, r'\R', '/') FROM t
    expect:
    - [1, 'price: 120 USD, 35 EUR']
    - [10, 😀x😀1]
    - [2, aa bb cd éé]
    - [3, '']
    - [4, null]
    - [5, camelCaseWord1]
    - [6, 'a,"b,c",d']
    - [7, '1234567']
    - [8, line/]
    - [9, a.b/AB ab]
  - query: SELECT n, regexp_replace(s, r'\Z', '!') FROM t
    expect:
    - [1, 'price: 120 USD, 35 EUR!']
    - [10, 😀x😀1!]
    - [2, aa bb cd éé!]
    - [3, '!']
    - [4, null]
    - [5, camelCaseWord1!]
    - [6, 'a,"b,c",d!']
    - [7, 1234567!]
    - [8, 'line!

        !']
    - [9, "a.b\r\nAB ab!"]
  - query: SELECT n, regexp_replace(s, r'$', '!') FROM t
    expect:
    - [1, 'price: 120 USD, 35 EUR!']
    - [10, 😀x😀1!]
    - [2, aa bb cd éé!]
    - [3, '!']
    - [4, null]
    - [5, camelCaseWord1!]
    - [6, 'a,"b,c",d!']
    - [7, 1234567!]
    - [8, 'line!

        !']
    - [9, "a.b\r\nAB ab!"]
  - query: SELECT n, regexp_replace(s, r'\s*$', '') FROM t
    expect:
    - [1, 'price: 120 USD, 35 EUR']
    - [10, 😀x😀1]
    - [2, aa bb cd éé]
    - [3, '']
    - [4, null]
    - [5, camelCaseWord1]
    - [6, 'a,"b,c",d']
    - [7, '1234567']
    - [8, line]
    - [9, "a.b\r\nAB ab"]
  - query: SELECT n, regexp_replace(s, r'(?m)^', '>') FROM t
    expect:
    - [1, '>price: 120 USD, 35 EUR']
    - [10, '>😀x😀1']
    - [2, '>aa bb cd éé']
    - [3, '']
    - [4, null]
    - [5, '>camelCaseWord1']
    - [6, '>a,"b,c",d']
    - [7, '>1234567']
    - [8, '>line

        ']
    - [9, ">a.b\r\n>AB ab"]
  - query: SELECT n, regexp_replace(s, r'(?m)$', '<') FROM t
    expect:
    - [1, 'price: 120 USD, 35 EUR<']
    - [10, 😀x😀1<]
    - [2, aa bb cd éé<]
    - [3, <]
    - [4, null]
    - [5, camelCaseWord1<]
    - [6, 'a,"b,c",d<']
    - [7, 1234567<]
    - [8, 'line<

        <']
    - [9, "a.b<\r\nAB ab<"]
  - query: SELECT n, regexp_replace(s, r'(?d).$', '<') FROM t
    expect:
    - [1, 'price: 120 USD, 35 EU<']
    - [10, 😀x😀<]
    - [2, aa bb cd é<]
    - [3, '']
    - [4, null]
    - [5, camelCaseWord<]
    - [6, 'a,"b,c",<']
    - [7, 123456<]
    - [8, 'lin<

        ']
    - [9, "a.b\r\nAB a<"]
  - query: 'SELECT n, regexp_replace(s, r''(?<=a|: |Case)\w'', ''#'') FROM t'
    expect:
    - [1, 'price: #20 USD, 35 EUR']
    - [10, 😀x😀1]
    - [2, a# bb cd éé]
    - [3, '']
    - [4, null]
    - [5, ca#elCa#e#ord1]
    - [6, 'a,"b,c",d']
    - [7, '1234567']
    - [8, 'line

        ']
    - [9, "a.b\r\nAB a#"]
  - query: SELECT n, regexp_replace(s, r'(?<=\d{1,3} )\w', '#') FROM t
    expect:
    - [1, 'price: 120 #SD, 35 #UR']
    - [10, 😀x😀1]
    - [2, aa bb cd éé]
    - [3, '']
    - [4, null]
    - [5, camelCaseWord1]
    - [6, 'a,"b,c",d']
    - [7, '1234567']
    - [8, 'line

        ']
    - [9, "a.b\r\nAB ab"]
  - query: SELECT n, regexp_replace(s, r'\0141|\cJ|\p{IsAlphabetic}1', '#') FROM t
    expect:
    - [1, 'price: 120 USD, 35 EUR']
    - [10, 😀x😀1]
    - [2, '## bb cd éé']
    - [3, '']
    - [4, null]
    - [5, c#melC#seWor#]
    - [6, '#,"b,c",d']
    - [7, '1234567']
    - [8, line#]
    - [9, "#.b\r#AB #b"]
  - query: SELECT n, regexp_replace(s, '[a-z]', '#', 4) FROM t
    expect:
    - [1, 'pri##: 120 USD, 35 EUR']
    - [10, 😀x😀1]
    - [2, 'aa ## ## éé']
    - [3, '']
    - [4, null]
    - [5, cam##C###W###1]
    - [6, 'a,"#,#",#']
    - [7, '1234567']
    - [8, 'lin#

        ']
    - [9, "a.b\r\nAB ##"]
  - query: SELECT n, regexp_replace(s, '^.|(?<=a).', '#', 2) FROM t
    expect:
    - [1, 'p#ice: 120 USD, 35 EUR']
    - [10, '?#x😀1']
    - [2, a##bb cd éé]
    - [3, '']
    - [4, null]
    - [5, c##elCa#eWord1]
    - [6, 'a#"b,c",d']
    - [7, 1#34567]
    - [8, 'l#ne

        ']
    - [9, "a#b\r\nAB a#"]
  - {query: 'SELECT n, regexp_replace(s, ''a'', ''#'', 0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT n, regexp_replace(s, ''a'', ''#'', n) FROM t', error: DATATYPE_MISMATCH}
  - query: SELECT n, regexp_instr(s, r'\d+') FROM t
    expect:
    - [1, 8]
    - [10, 6]
    - [2, 0]
    - [3, 0]
    - [4, null]
    - [5, 14]
    - [6, 0]
    - [7, 1]
    - [8, 0]
    - [9, 0]
  - query: SELECT n, regexp_instr(s, r'( )(\w)', 2) FROM t
    expect:
    - [1, 7]
    - [10, 0]
    - [2, 3]
    - [3, 0]
    - [4, null]
    - [5, 0]
    - [6, 0]
    - [7, 0]
    - [8, 0]
    - [9, 8]
  - query: SELECT n, regexp_instr(s, '') FROM t
    expect:
    - [1, 1]
    - [10, 1]
    - [2, 1]
    - [3, 1]
    - [4, null]
    - [5, 1]
    - [6, 1]
    - [7, 1]
    - [8, 1]
    - [9, 1]
  - {query: 'SELECT n, regexp_extract(s, ''(?<=a'', 0) FROM t', error: INVALID_PARAMETER_VALUE}
  - query: SELECT DISTINCT typeof(regexp_extract(s, r'\d+(?= EUR)', 0)) c0, typeof(regexp_replace(s, '[a-z]', '#', 4)) c1, typeof(regexp_instr(s, r'\d+')) c2 FROM t
    expect:
    - [string, string, int]
  recorded: true

- name: tried_urls
  steps:
  - {sql: 'CREATE OR REPLACE TEMP VIEW t AS SELECT * FROM VALUES (1, ''https://h.example/p?k=%C3%A9''), (2, ''not a url''), (3, NULL), (4, ''%zz''), (5, ''''), (6, ''a+b%FF'') AS v(n, s)'}
  - query: SELECT n, try_parse_url(s, 'HOST') FROM t
    expect:
    - [1, h.example]
    - [2, null]
    - [3, null]
    - [4, null]
    - [5, null]
    - [6, null]
  - query: SELECT n, try_parse_url(s, 'QUERY', 'k') FROM t
    expect:
    - [1, '%C3%A9']
    - [2, null]
    - [3, null]
    - [4, null]
    - [5, null]
    - [6, null]
  - query: SELECT n, try_url_decode(s) FROM t
    expect:
    - [1, 'https://h.example/p?k=é']
    - [2, not a url]
    - [3, null]
    - [4, null]
    - [5, '']
    - [6, a b�]
  - query: SELECT DISTINCT typeof(try_parse_url(s, 'HOST')) c0, typeof(try_parse_url(s, 'QUERY', 'k')) c1, typeof(try_url_decode(s)) c2 FROM t
    expect:
    - [string, string, string]
  recorded: true
