- name: acos_to_signum
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (0, CAST(''2.5'' AS DOUBLE), CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>)), (1, CAST(''0'' AS DOUBLE), CAST(map() AS MAP<STRING,INT>)), (2, CAST(''NaN'' AS DOUBLE), CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>)), (3, CAST(NULL AS DOUBLE), CAST(NULL AS MAP<STRING,INT>)), (4, CAST(''-0.0'' AS DOUBLE), CAST(map(''c'',3) AS MAP<STRING,INT>)),
      (5, CAST(''Infinity'' AS DOUBLE), CAST(map(''a'',5) AS MAP<STRING,INT>)) AS v(n, d0, mm_0)'}
  - query: DESCRIBE QUERY SELECT acos(d0), acosh(d0), asin(d0), asinh(d0), atan(d0), atanh(d0), cbrt(d0), cos(d0), cosh(d0), cot(d0), csc(d0), degrees(d0), exp(d0), expm1(d0), ln(d0), log(d0), log10(d0), log1p(d0), log2(d0), radians(d0), rint(d0), sec(d0), sign(d0), signum(d0) FROM t
    expect:
    - [ACOS(d0), double, null]
    - [ACOSH(d0), double, null]
    - [ASIN(d0), double, null]
    - [ASINH(d0), double, null]
    - [ATAN(d0), double, null]
    - [ATANH(d0), double, null]
    - [CBRT(d0), double, null]
    - [COS(d0), double, null]
    - [COSH(d0), double, null]
    - [COT(d0), double, null]
    - [CSC(d0), double, null]
    - [DEGREES(d0), double, null]
    - [EXP(d0), double, null]
    - [EXPM1(d0), double, null]
    - ['LOG(E(), d0)', double, null]
    - [LOG10(d0), double, null]
    - [LOG1P(d0), double, null]
    - [LOG2(d0), double, null]
    - [RADIANS(d0), double, null]
    - [SEC(d0), double, null]
    - [SIGNUM(d0), double, null]
    - [ln(d0), double, null]
    - [rint(d0), double, null]
    - [sign(d0), double, null]
  - query: SELECT n, string(acos(d0)), string(acosh(d0)), string(asin(d0)), string(asinh(d0)), string(atan(d0)), string(atanh(d0)) FROM t
    expect:
    - [0, NaN, '1.566799236972411', NaN, '1.6472311463710958', '1.1902899496825317', NaN]
    - [1, '1.5707963267948966', NaN, '0.0', '0.0', '0.0', '0.0']
    - [2, NaN, NaN, NaN, NaN, NaN, NaN]
    - [3, null, null, null, null, null, null]
    - [4, '1.5707963267948966', NaN, '-0.0', '0.0', '-0.0', '-0.0']
    - [5, NaN, Infinity, NaN, Infinity, '1.5707963267948966', NaN]
  - query: SELECT n, float(cbrt(d0)), float(cos(d0)), float(cosh(d0)), float(cot(d0)), float(csc(d0)), string(degrees(d0)) FROM t
    expect:
    - [0, 1.3572088479995728, -0.8011435866355896, 6.132289409637451, -1.3386480808258057, 1.6709215641021729, '143.2394487827058']
    - [1, 0.0, 1.0, 1.0, inf, inf, '0.0']
    - [2, nan, nan, nan, nan, nan, NaN]
    - [3, null, null, null, null, null, null]
    - [4, -0.0, 1.0, 1.0, -inf, -inf, '-0.0']
    - [5, inf, nan, inf, nan, nan, Infinity]
  - query: SELECT n, string(exp(d0)), string(expm1(d0)), string(ln(d0)), string(log(d0)), string(log10(d0)), string(log1p(d0)) FROM t
    expect:
    - [0, '12.182493960703473', '11.182493960703473', '0.9162907318741551', '0.9162907318741551', '0.3979400086720376', '1.252762968495368']
    - [1, '1.0', '0.0', null, null, null, '0.0']
    - [2, NaN, NaN, NaN, NaN, NaN, NaN]
    - [3, null, null, null, null, null, null]
    - [4, '1.0', '-0.0', null, null, null, '-0.0']
    - [5, Infinity, Infinity, Infinity, Infinity, Infinity, Infinity]
  - query: SELECT n, string(log2(d0)), string(radians(d0)), string(rint(d0)), float(sec(d0)), string(sign(d0)), string(signum(d0)) FROM t
    expect:
    - [0, '1.3219280948873624', '0.04363323129985824', '2.0', -1.248215675354004, '1.0', '1.0']
    - [1, null, '0.0', '0.0', 1.0, '0.0', '0.0']
    - [2, NaN, NaN, NaN, nan, NaN, NaN]
    - [3, null, null, null, null, null, null]
    - [4, null, '-0.0', '-0.0', 1.0, '-0.0', '-0.0']
    - [5, Infinity, Infinity, Infinity, nan, '1.0', '1.0']
  - {query: SELECT acos(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT acosh(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT asin(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT asinh(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT atan(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT atanh(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT cbrt(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT cos(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT cosh(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT cot(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT csc(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT degrees(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT exp(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT expm1(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT ln(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT log(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT log10(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT log1p(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT log2(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT radians(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT rint(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT sec(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT sign(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT signum(mm_0) FROM t, error: DATATYPE_MISMATCH}
  recorded: true

- name: sin_to_div
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (0, CAST(''2.5'' AS DOUBLE), CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>), CAST(''2.5'' AS DOUBLE), 7, 7), (1, CAST(''0'' AS DOUBLE), CAST(map() AS MAP<STRING,INT>), CAST(''0'' AS DOUBLE), 0, 0), (2, CAST(''NaN'' AS DOUBLE), CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>), CAST(''NaN'' AS DOUBLE), -2147483648, -2147483648), (3, CAST(NULL
      AS DOUBLE), CAST(NULL AS MAP<STRING,INT>), CAST(NULL AS DOUBLE), CAST(NULL AS INT), CAST(NULL AS INT)), (4, CAST(''-0.0'' AS DOUBLE), CAST(map(''c'',3) AS MAP<STRING,INT>), CAST(''2.5'' AS DOUBLE), -1, 21), (5, CAST(''Infinity'' AS DOUBLE), CAST(map(''a'',5) AS MAP<STRING,INT>), CAST(''1000000000000000.0'' AS DOUBLE), 1, 31) AS v(n, d0, mm_0, d1, i0, i1)'}
  - query: DESCRIBE QUERY SELECT sin(d0), sinh(d0), sqrt(d0), tan(d0), tanh(d0), isnan(d0), abs(d0), negative(d0), positive(d0), ceil(d0), ceiling(d0), floor(d0), round(d0), bround(d0), nullifzero(d0), zeroifnull(d0), atan2(d0, d1), hypot(d0, d1), pow(d0, d1), power(d0, d1), nanvl(d0, d1), mod(i0, i1), pmod(i0, i1), div(i0, i1) FROM t
    expect:
    - [(+ d0), double, null]
    - [(i0 div i1), bigint, null]
    - ['ATAN2(d0, d1)', double, null]
    - [CEIL(d0), bigint, null]
    - [FLOOR(d0), bigint, null]
    - ['HYPOT(d0, d1)', double, null]
    - ['POWER(d0, d1)', double, null]
    - [SIN(d0), double, null]
    - [SINH(d0), double, null]
    - [SQRT(d0), double, null]
    - [TAN(d0), double, null]
    - [TANH(d0), double, null]
    - [abs(d0), double, null]
    - ['bround(d0, 0)', double, null]
    - [ceiling(d0), bigint, null]
    - [isnan(d0), boolean, null]
    - ['mod(i0, i1)', int, null]
    - ['nanvl(d0, d1)', double, null]
    - [negative(d0), double, null]
    - [nullifzero(d0), double, null]
    - ['pmod(i0, i1)', int, null]
    - ['pow(d0, d1)', double, null]
    - ['round(d0, 0)', double, null]
    - [zeroifnull(d0), double, null]
  - query: SELECT n, float(sin(d0)), float(sinh(d0)), string(sqrt(d0)), float(tan(d0)), float(tanh(d0)), string(isnan(d0)) FROM t
    expect:
    - [0, 0.5984721183776855, 6.050204277038574, '1.5811388300841898', -0.747022271156311, 0.9866142868995667, 'false']
    - [1, 0.0, 0.0, '0.0', 0.0, 0.0, 'false']
    - [2, nan, nan, NaN, nan, nan, 'true']
    - [3, null, null, null, null, null, 'false']
    - [4, -0.0, -0.0, '-0.0', -0.0, -0.0, 'false']
    - [5, nan, inf, Infinity, nan, 1.0, 'false']
  - query: SELECT n, string(abs(d0)), string(negative(d0)), string(positive(d0)), string(ceil(d0)), string(ceiling(d0)), string(floor(d0)) FROM t
    expect:
    - [0, '2.5', '-2.5', '2.5', '3', '3', '2']
    - [1, '0.0', '-0.0', '0.0', '0', '0', '0']
    - [2, NaN, NaN, NaN, '0', '0', '0']
    - [3, null, null, null, null, null, null]
    - [4, '0.0', '0.0', '-0.0', '0', '0', '0']
    - [5, Infinity, -Infinity, Infinity, '9223372036854775807', '9223372036854775807', '9223372036854775807']
  - query: SELECT n, string(round(d0)), string(bround(d0)), string(nullifzero(d0)), string(zeroifnull(d0)), string(atan2(d0, d1)), string(hypot(d0, d1)) FROM t
    expect:
    - [0, '3.0', '2.0', '2.5', '2.5', '0.7853981633974483', '3.5355339059327378']
    - [1, '0.0', '0.0', null, '0.0', '0.0', '0.0']
    - [2, NaN, NaN, NaN, NaN, NaN, NaN]
    - [3, null, null, null, '0.0', null, null]
    - [4, '0.0', '0.0', null, '-0.0', '0.0', '2.5']
    - [5, Infinity, Infinity, Infinity, Infinity, '1.5707963267948966', Infinity]
  - query: SELECT n, string(pow(d0, d1)), string(power(d0, d1)), string(nanvl(d0, d1)) FROM t
    expect:
    - [0, '9.882117688026185', '9.882117688026185', '2.5']
    - [1, '1.0', '1.0', '0.0']
    - [2, NaN, NaN, NaN]
    - [3, null, null, null]
    - [4, '0.0', '0.0', '-0.0']
    - [5, Infinity, Infinity, Infinity]
  - query: SELECT n, string(mod(i0, i1)), string(pmod(i0, i1)), string(div(i0, i1)) FROM t WHERE n IN (0, 2, 3, 4, 5)
    expect:
    - [0, '0', '0', '1']
    - [2, '0', '0', '1']
    - [3, null, null, null]
    - [4, '-1', '20', '0']
    - [5, '1', '1', '0']
  - {query: SELECT sin(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT sinh(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT sqrt(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT tan(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT tanh(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT isnan(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT abs(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT negative(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT positive(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT ceil(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT ceiling(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT floor(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT round(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT bround(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT nullifzero(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT zeroifnull(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT atan2(mm_0, d1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT hypot(mm_0, d1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT pow(mm_0, d1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT power(mm_0, d1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT nanvl(mm_0, d1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(mod(i0, i1)) FROM t WHERE n = 1', error: REMAINDER_BY_ZERO}
  - {query: 'SELECT mod(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(pmod(i0, i1)) FROM t WHERE n = 1', error: REMAINDER_BY_ZERO}
  - {query: 'SELECT pmod(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(div(i0, i1)) FROM t WHERE n = 1', error: DIVIDE_BY_ZERO}
  - {query: 'SELECT div(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  recorded: true

- name: try_mod_to_current_database
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (0, 7, 7, CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>), CAST(''7'' AS BIGINT), ''Ab c'', CAST(''2.5'' AS DOUBLE), CAST(''2.5'' AS DOUBLE), CAST(''2.5'' AS DOUBLE), 2, ''12'', 16, 16), (1, 0, 0, CAST(map() AS MAP<STRING,INT>), CAST(''0'' AS BIGINT), '''', CAST(''0'' AS DOUBLE), CAST(''0'' AS DOUBLE), CAST(''0'' AS DOUBLE), 0, '''', 0, 0), (2,
      -2147483648, -2147483648, CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>), CAST(''-9223372036854775808'' AS BIGINT), ''ünï😀ß'', CAST(''NaN'' AS DOUBLE), CAST(''NaN'' AS DOUBLE), CAST(''NaN'' AS DOUBLE), -1, ''１２'', -10, -10), (3, CAST(NULL AS INT), CAST(NULL AS INT), CAST(NULL AS MAP<STRING,INT>), CAST(NULL AS BIGINT), CAST(NULL AS STRING), CAST(NULL AS DOUBLE), CAST(NULL AS DOUBLE), CAST(NULL
      AS DOUBLE), CAST(NULL AS INT), CAST(NULL AS STRING), CAST(NULL AS INT), CAST(NULL AS INT)), (4, -1, 21, CAST(map(''c'',3) AS MAP<STRING,INT>), CAST(''-1'' AS BIGINT), '' a '', CAST(''-0.0'' AS DOUBLE), CAST(''2.5'' AS DOUBLE), CAST(''0.285'' AS DOUBLE), 1, ''-3.5'', -10, 10), (5, 1, 31, CAST(map(''a'',5) AS MAP<STRING,INT>), CAST(''1'' AS BIGINT), ''a'', CAST(''Infinity'' AS DOUBLE), CAST(''1000000000000000.0''
      AS DOUBLE), CAST(''1e-07'' AS DOUBLE), 3, '' 7 '', 2, 37) AS v(n, i0, i1, mm_0, l0, s0, d0, d1, d2, k0, n0, bs1, bs2)'}
  - query: DESCRIBE QUERY SELECT try_mod(i0, i1), try_divide(i0, i1), try_add(i0, i1), try_subtract(i0, i1), try_multiply(i0, i1), bit_count(l0), bin(l0), hex(s0), factorial(i0), char(i0), chr(i0), bitmap_bit_position(l0), bitmap_bucket_number(l0), bit_get(l0, i1), getbit(l0, i1), shiftleft(l0, i1), shiftright(l0, i1), shiftrightunsigned(l0, i1), width_bucket(d0, d1, d2, k0), conv(n0, bs1, bs2), e(),
      pi(), current_catalog(), current_database() FROM t
    expect:
    - [E(), double, null]
    - [PI(), double, null]
    - [bin(l0), string, null]
    - [bit_count(l0), int, null]
    - ['bit_get(l0, i1)', tinyint, null]
    - [bitmap_bit_position(l0), bigint, null]
    - [bitmap_bucket_number(l0), bigint, null]
    - [char(i0), string, null]
    - [chr(i0), string, null]
    - ['conv(n0, bs1, bs2)', string, null]
    - [current_catalog(), string, null]
    - [current_schema(), string, null]
    - [factorial(i0), bigint, null]
    - ['getbit(l0, i1)', tinyint, null]
    - [hex(s0), string, null]
    - ['shiftleft(l0, i1)', bigint, null]
    - ['shiftright(l0, i1)', bigint, null]
    - ['shiftrightunsigned(l0, i1)', bigint, null]
    - ['try_add(i0, i1)', int, null]
    - ['try_divide(i0, i1)', double, null]
    - ['try_mod(i0, i1)', int, null]
    - ['try_multiply(i0, i1)', int, null]
    - ['try_subtract(i0, i1)', int, null]
    - ['width_bucket(d0, d1, d2, k0)', bigint, null]
  - query: SELECT n, string(try_mod(i0, i1)), string(try_divide(i0, i1)), string(try_add(i0, i1)), string(try_subtract(i0, i1)), string(try_multiply(i0, i1)), string(bit_count(l0)) FROM t
    expect:
    - [0, '0', '1.0', '14', '0', '49', '3']
    - [1, null, null, '0', '0', '0', '0']
    - [2, '0', '1.0', null, '0', null, '1']
    - [3, null, null, null, null, null, null]
    - [4, '-1', '-0.047619047619047616', '20', '-22', '-21', '64']
    - [5, '1', '0.03225806451612903', '32', '-30', '31', '1']
  - query: SELECT n, string(bin(l0)), string(hex(s0)), string(factorial(i0)), string(char(i0)), string(chr(i0)), string(bitmap_bit_position(l0)) FROM t
    expect:
    - [0, '111', '41622063', '5040', "\a", "\a", '6']
    - [1, '0', '', '1', "\0", "\0", '0']
    - [2, '1000000000000000000000000000000000000000000000000000000000000000', C3BC6EC3AFF09F9880C39F, null, '', '', '0']
    - [3, null, null, null, null, null, null]
    - [4, '1111111111111111111111111111111111111111111111111111111111111111', '206120', null, '', '', '1']
    - [5, '1', '61', '1', "\x01", "\x01", '0']
  - query: SELECT n, string(bitmap_bucket_number(l0)), string(shiftleft(l0, i1)), string(shiftright(l0, i1)), string(shiftrightunsigned(l0, i1)), string(width_bucket(d0, d1, d2, k0)), string(conv(n0, bs1, bs2)) FROM t
    expect:
    - [0, '1', '896', '0', '0', null, '12']
    - [1, '0', '0', '0', '0', null, null]
    - [2, '-281474976710656', '-9223372036854775808', '-9223372036854775808', '-9223372036854775808', null, null]
    - [3, null, null, null, null, null, null]
    - [4, '0', '-2097152', '-1', '8796093022207', '2', null]
    - [5, '1', '2147483648', '0', '0', '0', null]
  - query: SELECT n, string(e()), string(pi()), string(current_catalog()), string(current_database()) FROM t
    expect:
    - [0, '2.718281828459045', '3.141592653589793', spark_catalog, default]
    - [1, '2.718281828459045', '3.141592653589793', spark_catalog, default]
    - [2, '2.718281828459045', '3.141592653589793', spark_catalog, default]
    - [3, '2.718281828459045', '3.141592653589793', spark_catalog, default]
    - [4, '2.718281828459045', '3.141592653589793', spark_catalog, default]
    - [5, '2.718281828459045', '3.141592653589793', spark_catalog, default]
  - query: SELECT n, string(bit_get(l0, i1)), string(getbit(l0, i1)) FROM t WHERE n IN (0, 1, 3, 4, 5)
    expect:
    - [0, '0', '0']
    - [1, '0', '0']
    - [3, null, null]
    - [4, '1', '1']
    - [5, '0', '0']
  - {query: 'SELECT try_mod(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT try_divide(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT try_add(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT try_subtract(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT try_multiply(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT bit_count(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT bin(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT hex(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT factorial(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT char(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT chr(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT bitmap_bit_position(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT bitmap_bucket_number(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(bit_get(l0, i1)) FROM t WHERE n = 2', error: INVALID_PARAMETER_VALUE}
  - {query: 'SELECT bit_get(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(getbit(l0, i1)) FROM t WHERE n = 2', error: INVALID_PARAMETER_VALUE}
  - {query: 'SELECT getbit(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT shiftleft(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT shiftright(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT shiftrightunsigned(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT width_bucket(mm_0, d1, d2, k0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT conv(mm_0, bs1, bs2) FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT e(n) FROM t, error: WRONG_NUM_ARGS}
  - {query: SELECT pi(n) FROM t, error: WRONG_NUM_ARGS}
  - {query: SELECT current_catalog(n) FROM t, error: WRONG_NUM_ARGS}
  - {query: SELECT current_database(n) FROM t, error: WRONG_NUM_ARGS}
  recorded: true

- name: current_schema_to_float
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (0, 7, 7, CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>), ''Ab c'', 7, CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>), CAST(true AS BOOLEAN), ''12''), (1, 0, 0, CAST(map() AS MAP<STRING,INT>), '''', 0, CAST(map() AS MAP<STRING,INT>), CAST(false AS BOOLEAN), ''''), (2, -2147483648, -2147483648, CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>),
      ''ünï😀ß'', -2147483648, CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>), CAST(false AS BOOLEAN), ''１２''), (3, CAST(NULL AS INT), CAST(NULL AS INT), CAST(NULL AS MAP<STRING,INT>), CAST(NULL AS STRING), CAST(NULL AS INT), CAST(NULL AS MAP<STRING,INT>), CAST(NULL AS BOOLEAN), CAST(NULL AS STRING)), (4, -1, 21, CAST(map(''c'',3) AS MAP<STRING,INT>), '' a '', 0, CAST(map(''ï😀'',-2147483648,'''',0)
      AS MAP<STRING,INT>), CAST(true AS BOOLEAN), ''-3.5''), (5, 1, 31, CAST(map(''a'',5) AS MAP<STRING,INT>), ''a'', 3, CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>), CAST(false AS BOOLEAN), '' 7 '') AS v(n, i0, i1, mm_0, s0, i2, mm_1, o0, n0)'}
  - query: DESCRIBE QUERY SELECT current_schema(), current_timezone(), coalesce(i0, i1), nvl(i0, i1), ifnull(i0, i1), nullif(i0, i1), greatest(i0, i1), least(i0, i1), equal_null(i0, i1), nvl2(s0, i1, i2), if(o0, i1, i2), between(i0, i1, i2), isnull(s0), isnotnull(s0), typeof(s0), hash(s0), xxhash64(s0), string(s0), bigint(n0), int(n0), smallint(n0), tinyint(n0), double(n0), float(n0) FROM t
    expect:
    - ['(IF(o0, i1, i2))', int, null]
    - [(s0 IS NOT NULL), boolean, null]
    - [(s0 IS NULL), boolean, null]
    - ['between(i0, i1, i2)', boolean, null]
    - ['coalesce(i0, i1)', int, null]
    - [current_schema(), string, null]
    - [current_timezone(), string, null]
    - ['equal_null(i0, i1)', boolean, null]
    - ['greatest(i0, i1)', int, null]
    - [hash(s0), int, null]
    - ['ifnull(i0, i1)', int, null]
    - ['least(i0, i1)', int, null]
    - [n0, bigint, null]
    - [n0, double, null]
    - [n0, float, null]
    - [n0, int, null]
    - [n0, smallint, null]
    - [n0, tinyint, null]
    - ['nullif(i0, i1)', int, null]
    - ['nvl(i0, i1)', int, null]
    - ['nvl2(s0, i1, i2)', int, null]
    - [s0, string, null]
    - [typeof(s0), string, null]
    - [xxhash64(s0), bigint, null]
  - query: SELECT n, string(current_schema()), string(current_timezone()), string(coalesce(i0, i1)), string(nvl(i0, i1)), string(ifnull(i0, i1)), string(nullif(i0, i1)) FROM t
    expect:
    - [0, default, UTC, '7', '7', '7', null]
    - [1, default, UTC, '0', '0', '0', null]
    - [2, default, UTC, '-2147483648', '-2147483648', '-2147483648', null]
    - [3, default, UTC, null, null, null, null]
    - [4, default, UTC, '-1', '-1', '-1', '-1']
    - [5, default, UTC, '1', '1', '1', '1']
  - query: SELECT n, string(greatest(i0, i1)), string(least(i0, i1)), string(equal_null(i0, i1)), string(nvl2(s0, i1, i2)), string(if(o0, i1, i2)), string(between(i0, i1, i2)) FROM t
    expect:
    - [0, '7', '7', 'true', '7', '7', 'true']
    - [1, '0', '0', 'true', '0', '0', 'true']
    - [2, '-2147483648', '-2147483648', 'true', '-2147483648', '-2147483648', 'true']
    - [3, null, null, 'true', null, null, null]
    - [4, '21', '-1', 'false', '21', '21', 'false']
    - [5, '31', '1', 'false', '31', '3', 'false']
  - query: SELECT n, string(isnull(s0)), string(isnotnull(s0)), string(typeof(s0)), string(hash(s0)), string(xxhash64(s0)), string(string(s0)) FROM t
    expect:
    - [0, 'false', 'true', string, '-1374320153', '9166677865955844001', Ab c]
    - [1, 'false', 'true', string, '142593372', '-7444071767201028348', '']
    - [2, 'false', 'true', string, '1532566043', '-4851841618402145957', ünï😀ß]
    - [3, 'true', 'false', string, '42', '42', null]
    - [4, 'false', 'true', string, '-468629802', '-1858872255942692542', ' a ']
    - [5, 'false', 'true', string, '1485273170', '-8582455328737087284', a]
  - query: SELECT n, string(bigint(n0)), string(int(n0)), string(smallint(n0)), string(tinyint(n0)) FROM t WHERE n IN (0, 3, 5)
    expect:
    - [0, '12', '12', '12', '12']
    - [3, null, null, null, null]
    - [5, '7', '7', '7', '7']
  - query: SELECT n, string(double(n0)), string(float(n0)) FROM t WHERE n IN (0, 3, 4, 5)
    expect:
    - [0, '12.0', '12.0']
    - [3, null, null]
    - [4, '-3.5', '-3.5']
    - [5, '7.0', '7.0']
  - {query: SELECT current_schema(n) FROM t, error: WRONG_NUM_ARGS}
  - {query: SELECT current_timezone(n) FROM t, error: WRONG_NUM_ARGS}
  - {query: 'SELECT coalesce(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT nvl(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT ifnull(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT nullif(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT greatest(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT least(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT equal_null(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT nvl2(s0, mm_1, i2) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT if(mm_0, i1, i2) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT between(mm_0, i1, i2) FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT isnull() FROM t, error: WRONG_NUM_ARGS}
  - {query: SELECT isnotnull() FROM t, error: WRONG_NUM_ARGS}
  - {query: SELECT typeof() FROM t, error: WRONG_NUM_ARGS}
  - {query: SELECT hash(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT xxhash64(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT string() FROM t, error: WRONG_NUM_ARGS}
  - {query: SELECT string(bigint(n0)) FROM t WHERE n = 4, error: CAST_INVALID_INPUT}
  - {query: SELECT bigint(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT string(int(n0)) FROM t WHERE n = 4, error: CAST_INVALID_INPUT}
  - {query: SELECT int(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT string(smallint(n0)) FROM t WHERE n = 4, error: CAST_INVALID_INPUT}
  - {query: SELECT smallint(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT string(tinyint(n0)) FROM t WHERE n = 4, error: CAST_INVALID_INPUT}
  - {query: SELECT tinyint(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT string(double(n0)) FROM t WHERE n = 2, error: CAST_INVALID_INPUT}
  - {query: SELECT double(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT string(float(n0)) FROM t WHERE n = 2, error: CAST_INVALID_INPUT}
  - {query: SELECT float(mm_0) FROM t, error: DATATYPE_MISMATCH}
  recorded: true

- name: decimal_to_luhn_check
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (0, ''12'', CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>), ''2024-02-29'', ''Ab c'', CAST(true AS BOOLEAN), ''b''), (1, '''', CAST(map() AS MAP<STRING,INT>), '''', '''', CAST(false AS BOOLEAN), ''''), (2, ''１２'', CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>), ''二〇二四'', ''ünï😀ß'', CAST(false AS BOOLEAN), ''ï😀''), (3, CAST(NULL AS STRING),
      CAST(NULL AS MAP<STRING,INT>), CAST(NULL AS STRING), CAST(NULL AS STRING), CAST(NULL AS BOOLEAN), CAST(NULL AS STRING)), (4, ''-3.5'', CAST(map(''c'',3) AS MAP<STRING,INT>), ''2024-2-3 4:5:6'', '' a '', CAST(true AS BOOLEAN), '' ''), (5, '' 7 '', CAST(map(''a'',5) AS MAP<STRING,INT>), ''2023-02-29'', ''a'', CAST(false AS BOOLEAN), ''a'') AS v(n, n0, mm_0, ds0, s0, o0, t0)'}
  - query: DESCRIBE QUERY SELECT decimal(n0), boolean(n0), date(ds0), timestamp(ds0), binary(s0), assert_true(o0), raise_error(t0), ascii(s0), bit_length(s0), octet_length(s0), btrim(s0), char_length(s0), character_length(s0), len(s0), length(s0), initcap(s0), lcase(s0), lower(s0), ucase(s0), upper(s0), ltrim(s0), rtrim(s0), trim(s0), luhn_check(s0) FROM t
    expect:
    - [ascii(s0), int, null]
    - ['assert_true(o0, ''o0'' is not true!)', void, null]
    - [bit_length(s0), int, null]
    - [btrim(s0), string, null]
    - [char_length(s0), int, null]
    - [character_length(s0), int, null]
    - [ds0, date, null]
    - [ds0, timestamp, null]
    - [initcap(s0), string, null]
    - [lcase(s0), string, null]
    - [len(s0), int, null]
    - [length(s0), int, null]
    - [lower(s0), string, null]
    - [ltrim(s0), string, null]
    - [luhn_check(s0), boolean, null]
    - [n0, boolean, null]
    - [n0, 'decimal(10,0)', null]
    - [octet_length(s0), int, null]
    - ['raise_error(USER_RAISED_EXCEPTION, map(errorMessage, t0))', void, null]
    - [rtrim(s0), string, null]
    - [s0, binary, null]
    - [trim(s0), string, null]
    - [ucase(s0), string, null]
    - [upper(s0), string, null]
  - query: SELECT n, string(decimal(n0)) FROM t WHERE n IN (0, 2, 3, 4, 5)
    expect:
    - [0, '12']
    - [2, '12']
    - [3, null]
    - [4, '-4']
    - [5, '7']
  - query: SELECT n, string(boolean(n0)) FROM t WHERE n IN (3)
    expect:
    - [3, null]
  - query: SELECT n, string(date(ds0)), string(timestamp(ds0)) FROM t WHERE n IN (0, 3, 4)
    expect:
    - [0, '2024-02-29', '2024-02-29 00:00:00']
    - [3, null, null]
    - [4, '2024-02-03', '2024-02-03 04:05:06']
  - query: SELECT n, hex(binary(s0)), string(ascii(s0)), string(bit_length(s0)), string(octet_length(s0)), string(btrim(s0)), string(char_length(s0)) FROM t
    expect:
    - [0, '41622063', '65', '32', '4', Ab c, '4']
    - [1, '', '0', '0', '0', '', '0']
    - [2, C3BC6EC3AFF09F9880C39F, '252', '88', '11', ünï😀ß, '5']
    - [3, null, null, null, null, null, null]
    - [4, '206120', '32', '24', '3', a, '3']
    - [5, '61', '97', '8', '1', a, '1']
  - query: SELECT n, string(character_length(s0)), string(len(s0)), string(length(s0)), string(initcap(s0)), string(lcase(s0)), string(lower(s0)) FROM t
    expect:
    - [0, '4', '4', '4', Ab C, ab c, ab c]
    - [1, '0', '0', '0', '', '', '']
    - [2, '5', '5', '5', Ünï😀ß, ünï😀ß, ünï😀ß]
    - [3, null, null, null, null, null, null]
    - [4, '3', '3', '3', ' A ', ' a ', ' a ']
    - [5, '1', '1', '1', A, a, a]
  - query: SELECT n, string(ucase(s0)), string(upper(s0)), string(ltrim(s0)), string(rtrim(s0)), string(trim(s0)), string(luhn_check(s0)) FROM t
    expect:
    - [0, AB C, AB C, Ab c, Ab c, Ab c, 'false']
    - [1, '', '', '', '', '', 'false']
    - [2, ÜNÏ😀SS, ÜNÏ😀SS, ünï😀ß, ünï😀ß, ünï😀ß, 'false']
    - [3, null, null, null, null, null, null]
    - [4, ' A ', ' A ', 'a ', ' a', a, 'false']
    - [5, A, A, a, a, a, 'false']
  - query: SELECT n, string(assert_true(o0)) FROM t WHERE n IN (0, 4)
    expect:
    - [0, null]
    - [4, null]
  - {query: SELECT string(decimal(n0)) FROM t WHERE n = 1, error: CAST_INVALID_INPUT}
  - {query: SELECT decimal(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT string(boolean(n0)) FROM t WHERE n = 5, error: CAST_INVALID_INPUT}
  - {query: SELECT boolean(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT string(date(ds0)) FROM t WHERE n = 5, error: CAST_INVALID_INPUT}
  - {query: SELECT date(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT string(timestamp(ds0)) FROM t WHERE n = 5, error: CAST_INVALID_INPUT}
  - {query: SELECT timestamp(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT binary(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT string(assert_true(o0)) FROM t WHERE n = 5, error: USER_RAISED_EXCEPTION}
  - {query: SELECT assert_true(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT string(raise_error(t0)) FROM t WHERE n = 5, error: USER_RAISED_EXCEPTION}
  - {query: SELECT raise_error(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT ascii(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT bit_length(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT octet_length(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT btrim(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT char_length(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT character_length(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT len(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT length(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT initcap(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT lcase(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT lower(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT ucase(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT upper(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT ltrim(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT rtrim(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT trim(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT luhn_check(mm_0) FROM t, error: DATATYPE_MISMATCH}
  recorded: true

- name: mask_to_contains
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (0, ''Ab c'', CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>), 2, CAST(X''4162'' AS BINARY), 256, ''QWI='', ''b''), (1, '''', CAST(map() AS MAP<STRING,INT>), 0, CAST(X'''' AS BINARY), 0, '''', ''''), (2, ''ünï😀ß'', CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>), -1, CAST(X''FFFE00'' AS BINARY), -1, ''é'', ''ï😀''), (3, CAST(NULL AS STRING),
      CAST(NULL AS MAP<STRING,INT>), CAST(NULL AS INT), CAST(NULL AS BINARY), CAST(NULL AS INT), CAST(NULL AS STRING), CAST(NULL AS STRING)), (4, '' a '', CAST(map(''c'',3) AS MAP<STRING,INT>), 1, CAST(X''C3BC'' AS BINARY), 224, ''4162'', ''bc''), (5, ''a'', CAST(map(''a'',5) AS MAP<STRING,INT>), 3, CAST(X''00'' AS BINARY), -1, ''abc'', '' '') AS v(n, s0, mm_0, k0, b0, bits1, e0, t1)'}
  - query: DESCRIBE QUERY SELECT mask(s0), quote(s0), reverse(s0), soundex(s0), is_valid_utf8(s0), make_valid_utf8(s0), validate_utf8(s0), try_validate_utf8(s0), url_encode(s0), collation(s0), sentences(s0), space(k0), base64(b0), crc32(b0), md5(b0), sha(b0), sha1(b0), bitmap_count(b0), sha2(b0, bits1), unbase64(e0), unhex(e0), to_binary(e0), try_to_binary(e0), contains(s0, t1) FROM t
    expect:
    - [base64(b0), string, null]
    - [bitmap_count(b0), bigint, null]
    - [collation(s0), string, null]
    - ['contains(s0, t1)', boolean, null]
    - [crc32(b0), bigint, null]
    - [is_valid_utf8(s0), boolean, null]
    - [make_valid_utf8(s0), string, null]
    - ['mask(s0, X, x, n, NULL)', string, null]
    - [md5(b0), string, null]
    - [quote(s0), string, null]
    - [reverse(s0), string, null]
    - ['sentences(s0, , )', array<array<string>>, null]
    - [sha(b0), string, null]
    - [sha1(b0), string, null]
    - ['sha2(b0, bits1)', string, null]
    - [soundex(s0), string, null]
    - [space(k0), string, null]
    - [to_binary(e0), binary, null]
    - [try_to_binary(e0), binary, null]
    - [try_validate_utf8(s0), string, null]
    - [unbase64(e0), binary, null]
    - [unhex(e0), binary, null]
    - [url_encode(s0), string, null]
    - [validate_utf8(s0), string, null]
  - query: SELECT n, string(mask(s0)), string(quote(s0)), string(reverse(s0)), string(soundex(s0)), string(is_valid_utf8(s0)), string(make_valid_utf8(s0)) FROM t
    expect:
    - [0, Xx x, '''Ab c''', c bA, A120, 'true', Ab c]
    - [1, '', '''''', '', '', 'true', '']
    - [2, xxx😀x, '''ünï😀ß''', ß😀ïnü, ünï😀ß, 'true', ünï😀ß]
    - [3, null, null, null, null, null, null]
    - [4, ' x ', ''' a ''', ' a ', ' a ', 'true', ' a ']
    - [5, x, '''a''', a, A000, 'true', a]
  - query: SELECT n, string(validate_utf8(s0)), string(try_validate_utf8(s0)), string(url_encode(s0)), string(collation(s0)), string(space(k0)), string(base64(b0)) FROM t
    expect:
    - [0, Ab c, Ab c, Ab+c, SYSTEM.BUILTIN.UTF8_BINARY, '  ', QWI=]
    - [1, '', '', '', SYSTEM.BUILTIN.UTF8_BINARY, '', '']
    - [2, ünï😀ß, ünï😀ß, '%C3%BCn%C3%AF%F0%9F%98%80%C3%9F', SYSTEM.BUILTIN.UTF8_BINARY, '', //4A]
    - [3, null, null, null, SYSTEM.BUILTIN.UTF8_BINARY, null, null]
    - [4, ' a ', ' a ', +a+, SYSTEM.BUILTIN.UTF8_BINARY, ' ', w7w=]
    - [5, a, a, a, SYSTEM.BUILTIN.UTF8_BINARY, '   ', AA==]
  - query: SELECT n, string(crc32(b0)), string(md5(b0)), string(sha(b0)), string(sha1(b0)), string(bitmap_count(b0)), string(sha2(b0, bits1)) FROM t
    expect:
    - [0, '185035983', 0e4c46df226b9c0cb391311c54f28efe, 1f43cf7be94816f2a2c7cc9ac8a65b1a4db8e65d, 1f43cf7be94816f2a2c7cc9ac8a65b1a4db8e65d, '5', 025b5573cb68f3af8b09ad8f678555ecb185f7832b0d156800f40c300649a56c]
    - [1, '0', d41d8cd98f00b204e9800998ecf8427e, da39a3ee5e6b4b0d3255bfef95601890afd80709, da39a3ee5e6b4b0d3255bfef95601890afd80709, '0', e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855]
    - [2, '3420856780', 266e75fcf28db213599bf0f3f46976a8, b11b4321218546dd157b6dd23f1e783339c4c5ee, b11b4321218546dd157b6dd23f1e783339c4c5ee, '15', null]
    - [3, null, null, null, null, null, null]
    - [4, '1675192789', c03410a5204b21cd8229ff754688d743, 94a759fd37735430753c7b6b80684306d80ea16e, 94a759fd37735430753c7b6b80684306d80ea16e, '9', 5dcf29eed5ce7989b00d63f0ae5a71654f016579be5b1035c9fd527f]
    - [5, '3523407757', 93b885adfe0da089cdf634904fd59f71, 5ba93c9db0cff93f52b521d7420e43f6eda2784f, 5ba93c9db0cff93f52b521d7420e43f6eda2784f, '0', null]
  - query: SELECT n, hex(unbase64(e0)), hex(unhex(e0)), hex(try_to_binary(e0)), string(contains(s0, t1)) FROM t
    expect:
    - [0, '4162', null, null, 'true']
    - [1, '', '', '', 'true']
    - [2, '', null, null, 'true']
    - [3, null, null, null, null]
    - [4, E35EB6, '4162', '4162', 'false']
    - [5, 69B7, 0ABC, 0ABC, 'false']
  - query: SELECT n, hex(to_binary(e0)) FROM t WHERE n IN (1, 3, 4, 5)
    expect:
    - [1, '']
    - [3, null]
    - [4, '4162']
    - [5, 0ABC]
  - {query: SELECT mask(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT quote(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT reverse(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT soundex(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT is_valid_utf8(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT make_valid_utf8(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT validate_utf8(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT try_validate_utf8(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT url_encode(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT collation(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - query: SELECT n, string(sentences(s0)) FROM t
    expect:
    - [0, '[[Ab, c]]']
    - [1, '[]']
    - [2, '[[ünï, ß]]']
    - [3, null]
    - [4, '[[a]]']
    - [5, '[[a]]']
  - {query: SELECT sentences(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT space(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT base64(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT crc32(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT md5(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT sha(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT sha1(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT bitmap_count(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT sha2(mm_0, bits1) FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT unbase64(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT unhex(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT hex(to_binary(e0)) FROM t WHERE n = 2, error: CONVERSION_INVALID_INPUT}
  - {query: SELECT to_binary(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT try_to_binary(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT contains(mm_0, t1) FROM t', error: DATATYPE_MISMATCH}
  recorded: true

- name: startswith_to_printf
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (0, ''Ab c'', ''b'', CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>), ''b'', ''Ab c'', ''Ab c'', 1, ''b'', 2, 2, ''%s''), (1, '''', '''', CAST(map() AS MAP<STRING,INT>), '''', '''', '''', 0, '''', 0, 0, ''''), (2, ''ünï😀ß'', ''ï😀'', CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>), ''ï😀'', ''ünï😀ß'', ''ünï😀ß'', 2, ''ï😀'', -1, -1, ''é%5s|''),
      (3, CAST(NULL AS STRING), CAST(NULL AS STRING), CAST(NULL AS MAP<STRING,INT>), CAST(NULL AS STRING), CAST(NULL AS STRING), CAST(NULL AS STRING), CAST(NULL AS INT), CAST(NULL AS STRING), CAST(NULL AS INT), CAST(NULL AS INT), CAST(NULL AS STRING)), (4, '' a '', ''bc'', CAST(map(''c'',3) AS MAP<STRING,INT>), '' '', ''a-b_c d.e'', ''%_\\'', 3, ''aa'', 0, 3, ''%d''), (5, ''a'', '' '', CAST(map(''a'',5)
      AS MAP<STRING,INT>), ''a'', CAST(NULL AS STRING), ''b'', 1, ''😀'', 1, 1, ''%05d'') AS v(n, s0, t1, mm_0, t0, s1, s2, p0, t2, k1, k2, fm0)'}
  - query: DESCRIBE QUERY SELECT startswith(s0, t1), endswith(s0, t1), instr(s0, t1), locate(s0, t1), position(s0, t1), find_in_set(s0, t1), levenshtein(s0, t1), concat(s0, t1), replace(s0, t1), concat_ws(t0, s1, s2), elt(p0, s1, t2), left(s0, k1), right(s0, k1), repeat(s0, k1), substr(s0, k1), substring(s0, k1), lpad(s0, k1), rpad(s0, k1), overlay(s0, t1, k2), translate(s0, t1, t2), split_part(s0,
      t1, k2), substring_index(s0, t1, k2), format_string(fm0, s1), printf(fm0, s1) FROM t
    expect:
    - ['concat(s0, t1)', string, null]
    - ['concat_ws(t0, s1, s2)', string, null]
    - ['elt(p0, s1, t2)', string, null]
    - ['endswith(s0, t1)', boolean, null]
    - ['find_in_set(s0, t1)', int, null]
    - ['format_string(fm0, s1)', string, null]
    - ['instr(s0, t1)', int, null]
    - ['left(s0, k1)', string, null]
    - ['levenshtein(s0, t1)', int, null]
    - ['locate(s0, t1, 1)', int, null]
    - ['lpad(s0, k1,  )', string, null]
    - ['overlay(s0, t1, k2, -1)', string, null]
    - ['position(s0, t1, 1)', int, null]
    - ['printf(fm0, s1)', string, null]
    - ['repeat(s0, k1)', string, null]
    - ['replace(s0, t1, )', string, null]
    - ['right(s0, k1)', string, null]
    - ['rpad(s0, k1,  )', string, null]
    - ['split_part(s0, t1, k2)', string, null]
    - ['startswith(s0, t1)', boolean, null]
    - ['substr(s0, k1, 2147483647)', string, null]
    - ['substring(s0, k1, 2147483647)', string, null]
    - ['substring_index(s0, t1, k2)', string, null]
    - ['translate(s0, t1, t2)', string, null]
  - query: SELECT n, string(startswith(s0, t1)), string(endswith(s0, t1)), string(instr(s0, t1)), string(locate(s0, t1)), string(position(s0, t1)), string(find_in_set(s0, t1)) FROM t
    expect:
    - [0, 'false', 'false', '2', '0', '0', '0']
    - [1, 'true', 'true', '1', '1', '1', '1']
    - [2, 'false', 'false', '3', '0', '0', '0']
    - [3, null, null, null, null, null, null]
    - [4, 'false', 'false', '0', '0', '0', '0']
    - [5, 'false', 'false', '0', '0', '0', '0']
  - query: SELECT n, string(levenshtein(s0, t1)), string(concat(s0, t1)), string(replace(s0, t1)), string(concat_ws(t0, s1, s2)), string(left(s0, k1)), string(right(s0, k1)) FROM t
    expect:
    - [0, '3', Ab cb, A c, Ab cbAb c, Ab, ' c']
    - [1, '0', '', '', '', '', '']
    - [2, '3', ünï😀ßï😀, ünß, ünï😀ßï😀ünï😀ß, '', '']
    - [3, null, null, null, null, null, null]
    - [4, '3', ' a bc', ' a ', a-b_c d.e %_\, '', '']
    - [5, '1', 'a ', a, b, a, a]
  - query: SELECT n, string(repeat(s0, k1)), string(substr(s0, k1)), string(substring(s0, k1)), string(lpad(s0, k1)), string(rpad(s0, k1)), string(overlay(s0, t1, k2)) FROM t
    expect:
    - [0, Ab cAb c, b c, b c, Ab, Ab, Ab c]
    - [1, '', '', '', '', '', '']
    - [2, '', ß, ß, '', '', ï😀ünï😀ß]
    - [3, null, null, null, null, null, null]
    - [4, '', ' a ', ' a ', '', '', ' abc']
    - [5, a, a, a, a, a, ' ']
  - query: SELECT n, string(translate(s0, t1, t2)), string(substring_index(s0, t1, k2)) FROM t
    expect:
    - [0, Ab c, Ab c]
    - [1, '', '']
    - [2, ünï😀ß, ß]
    - [3, null, null]
    - [4, ' a ', ' a ']
    - [5, a, a]
  - query: SELECT n, string(elt(p0, s1, t2)) FROM t WHERE n IN (0, 2, 3, 5)
    expect:
    - [0, Ab c]
    - [2, ï😀]
    - [3, null]
    - [5, null]
  - query: SELECT n, string(split_part(s0, t1, k2)) FROM t WHERE n IN (0, 2, 3, 4, 5)
    expect:
    - [0, ' c']
    - [2, ß]
    - [3, null]
    - [4, '']
    - [5, a]
  - query: SELECT n, string(format_string(fm0, s1)), string(printf(fm0, s1)) FROM t WHERE n IN (0, 1, 2, 3, 5)
    expect:
    - [0, Ab c, Ab c]
    - [1, '', '']
    - [2, éünï😀ß|, éünï😀ß|]
    - [3, null, null]
    - [5, ' null', ' null']
  - {query: 'SELECT startswith(mm_0, t1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT endswith(mm_0, t1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT instr(mm_0, t1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT locate(mm_0, t1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT position(mm_0, t1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT find_in_set(mm_0, t1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT levenshtein(mm_0, t1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT concat(mm_0, t1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT replace(mm_0, t1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT concat_ws(mm_0, s1, s2) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(elt(p0, s1, t2)) FROM t WHERE n = 4', error: INVALID_ARRAY_INDEX}
  - {query: 'SELECT elt(mm_0, s1, t2) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT left(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT right(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT repeat(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT substr(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT substring(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT lpad(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT rpad(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT overlay(mm_0, t1, k2) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT translate(mm_0, t1, t2) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(split_part(s0, t1, k2)) FROM t WHERE n = 1', error: INVALID_INDEX_OF_ZERO}
  - {query: 'SELECT split_part(mm_0, t1, k2) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT substring_index(mm_0, t1, k2) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(format_string(fm0, s1)) FROM t WHERE n = 4', error: ANY}
  - {query: 'SELECT format_string(mm_0, s1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(printf(fm0, s1)) FROM t WHERE n = 4', error: ANY}
  - {query: 'SELECT printf(mm_0, s1) FROM t', error: DATATYPE_MISMATCH}
  recorded: true

- name: format_number_to_try_parse_url
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (0, CAST(''2.5'' AS DOUBLE), 2, CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>), CAST(''2.5'' AS DECIMAL(10,3)), ''12'', ''Ab c'', ''A%'', ''(b)'', ''b'', ''UTF-8'', CAST(X''4162'' AS BINARY), ''https://u:p@h.io:80/a/b?x=1&y=%20#f'', ''HOST''), (1, CAST(''0'' AS DOUBLE), 0, CAST(map() AS MAP<STRING,INT>), CAST(''0'' AS DECIMAL(10,3)), '''', '''',
      '''', '''', '''', '''', CAST(X'''' AS BINARY), '''', ''''), (2, CAST(''NaN'' AS DOUBLE), -1, CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>), CAST(''-9999999.999'' AS DECIMAL(10,3)), ''１２'', ''ünï😀ß'', ''%😀_'', ''(ï|😀)+'', ''ï😀'', ''é'', CAST(X''FFFE00'' AS BINARY), ''http://é.io/ü?x=é'', ''é''), (3, CAST(NULL AS DOUBLE), CAST(NULL AS INT), CAST(NULL AS MAP<STRING,INT>), CAST(NULL AS DECIMAL(10,3)),
      CAST(NULL AS STRING), CAST(NULL AS STRING), CAST(NULL AS STRING), CAST(NULL AS STRING), CAST(NULL AS STRING), CAST(NULL AS STRING), CAST(NULL AS BINARY), CAST(NULL AS STRING), CAST(NULL AS STRING)), (4, CAST(''-0.0'' AS DOUBLE), 0, CAST(map(''c'',3) AS MAP<STRING,INT>), CAST(''9999999.999'' AS DECIMAL(10,3)), ''-3.5'', '' a '', ''A%'', ''(a)(x)?'', ''aa'', '''', CAST(X''C3BC'' AS BINARY), ''a
      b'', ''HOST''), (5, CAST(''Infinity'' AS DOUBLE), 1, CAST(map(''a'',5) AS MAP<STRING,INT>), CAST(''-2.5'' AS DECIMAL(10,3)), '' 7 '', ''a'', ''%b%'', CAST(NULL AS STRING), ''😀'', ''UTF-16LE'', CAST(X''00'' AS BINARY), ''mailto:a@b'', ''REF'') AS v(n, d0, k1, mm_0, m0, n0, s0, lk1, r1, t2, cs1, b0, url0, up1)'}
  - query: DESCRIBE QUERY SELECT format_number(d0, k1), to_char(m0, '9,999,999.999S'), to_varchar(m0, '9,999,999.999S'), to_number(n0, 'S99.9'), try_to_number(n0, 'S99.9'), like(s0, lk1), ilike(s0, lk1), rlike(s0, r1), regexp(s0, r1), regexp_like(s0, r1), regexp_count(s0, r1), regexp_instr(s0, r1), regexp_substr(s0, r1), regexp_extract(s0, r1), regexp_extract_all(s0, r1), split(s0, r1), regexp_replace(s0,
      r1, t2), str_to_map(s0), encode(s0, cs1), decode(b0, cs1), url_decode(url0), try_url_decode(url0), parse_url(url0, up1), try_parse_url(url0, up1) FROM t
    expect:
    - ['REGEXP(s0, r1)', boolean, null]
    - ['REGEXP_LIKE(s0, r1)', boolean, null]
    - ['RLIKE(s0, r1)', boolean, null]
    - ['decode(b0, cs1)', string, null]
    - ['encode(s0, cs1)', binary, null]
    - ['format_number(d0, k1)', string, null]
    - ['ilike(s0, lk1)', boolean, null]
    - ['parse_url(url0, up1)', string, null]
    - ['regexp_count(s0, r1)', int, null]
    - ['regexp_extract(s0, r1, 1)', string, null]
    - ['regexp_extract_all(s0, r1, 1)', array<string>, null]
    - ['regexp_instr(s0, r1, 0)', int, null]
    - ['regexp_replace(s0, r1, t2, 1)', string, null]
    - ['regexp_substr(s0, r1)', string, null]
    - [s0 LIKE lk1, boolean, null]
    - ['split(s0, r1, -1)', array<string>, null]
    - ['str_to_map(s0, ,, :)', 'map<string,string>', null]
    - ['to_char(m0, 9,999,999.999S)', string, null]
    - ['to_char(m0, 9,999,999.999S)', string, null]
    - ['to_number(n0, S99.9)', 'decimal(3,1)', null]
    - ['try_parse_url(url0, up1)', string, null]
    - ['try_to_number(n0, S99.9)', 'decimal(3,1)', null]
    - [try_url_decode(url0), string, null]
    - [url_decode(url0), string, null]
  - query: SELECT n, string(format_number(d0, k1)), string(to_char(m0, '9,999,999.999S')), string(to_varchar(m0, '9,999,999.999S')), string(try_to_number(n0, 'S99.9')), string(rlike(s0, r1)), string(regexp(s0, r1)) FROM t
    expect:
    - [0, '2.50', '        2.500+', '        2.500+', '12.0', 'true', 'true']
    - [1, '0', '        0.000+', '        0.000+', null, 'true', 'true']
    - [2, null, '9,999,999.999-', '9,999,999.999-', '12.0', 'true', 'true']
    - [3, null, null, null, null, null, null]
    - [4, '-0', '9,999,999.999+', '9,999,999.999+', '-3.5', 'true', 'true']
    - [5, ∞, '        2.500-', '        2.500-', '7.0', null, null]
  - query: SELECT n, string(regexp_like(s0, r1)), string(regexp_count(s0, r1)), string(regexp_instr(s0, r1)), string(regexp_substr(s0, r1)), string(split(s0, r1)), string(regexp_replace(s0, r1, t2)) FROM t
    expect:
    - [0, 'true', '1', '2', b, '[A,  c]', Ab c]
    - [1, 'true', '1', '1', null, '[]', '']
    - [2, 'true', '1', '3', ï😀, '[ün, ß]', ünï😀ß]
    - [3, null, null, null, null, null, null]
    - [4, 'true', '1', '2', a, '[ ,  ]', ' aa ']
    - [5, null, null, null, null, null, null]
  - query: SELECT n, string(str_to_map(s0)), string(url_decode(url0)), string(try_url_decode(url0)), string(try_parse_url(url0, up1)) FROM t
    expect:
    - [0, '{Ab c -> null}', 'https://u:p@h.io:80/a/b?x=1&y= #f', 'https://u:p@h.io:80/a/b?x=1&y= #f', h.io]
    - [1, '{ -> null}', '', '', null]
    - [2, '{ünï😀ß -> null}', 'http://é.io/ü?x=é', 'http://é.io/ü?x=é', null]
    - [3, null, null, null, null]
    - [4, '{ a  -> null}', a b, a b, null]
    - [5, '{a -> null}', 'mailto:a@b', 'mailto:a@b', null]
  - query: SELECT n, string(to_number(n0, 'S99.9')), string(regexp_extract(s0, r1)), string(regexp_extract_all(s0, r1)) FROM t WHERE n IN (0, 2, 3, 4, 5)
    expect:
    - [0, '12.0', b, '[b]']
    - [2, '12.0', 😀, '[😀]']
    - [3, null, null, null]
    - [4, '-3.5', a, '[a]']
    - [5, '7.0', null, null]
  - query: SELECT n, hex(encode(s0, cs1)) FROM t WHERE n IN (0, 3, 5)
    expect:
    - [0, '41622063']
    - [3, null]
    - [5, '6100']
  - query: SELECT n, string(decode(b0, cs1)) FROM t WHERE n IN (0, 3)
    expect:
    - [0, Ab]
    - [3, null]
  - query: SELECT n, string(parse_url(url0, up1)) FROM t WHERE n IN (0, 1, 2, 3, 5)
    expect:
    - [0, h.io]
    - [1, null]
    - [2, null]
    - [3, null]
    - [5, null]
  - {query: 'SELECT format_number(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT to_char(mm_0, ''9,999,999.999S'') FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT to_varchar(mm_0, ''9,999,999.999S'') FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(to_number(n0, ''S99.9'')) FROM t WHERE n = 1', error: INVALID_FORMAT}
  - {query: 'SELECT to_number(mm_0, ''S99.9'') FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT try_to_number(mm_0, ''S99.9'') FROM t', error: DATATYPE_MISMATCH}
  - query: SELECT n, string(like(s0, lk1)) FROM t
    expect:
    - [0, 'true']
    - [1, 'true']
    - [2, 'false']
    - [3, null]
    - [4, 'false']
    - [5, 'false']
  - {query: 'SELECT like(mm_0, lk1) FROM t', error: DATATYPE_MISMATCH}
  - query: SELECT n, string(ilike(s0, lk1)) FROM t
    expect:
    - [0, 'true']
    - [1, 'true']
    - [2, 'false']
    - [3, null]
    - [4, 'false']
    - [5, 'false']
  - {query: 'SELECT ilike(mm_0, lk1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT rlike(mm_0, r1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT regexp(mm_0, r1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT regexp_like(mm_0, r1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT regexp_count(mm_0, r1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT regexp_instr(mm_0, r1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT regexp_substr(mm_0, r1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(regexp_extract(s0, r1)) FROM t WHERE n = 1', error: INVALID_PARAMETER_VALUE}
  - {query: 'SELECT regexp_extract(mm_0, r1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(regexp_extract_all(s0, r1)) FROM t WHERE n = 1', error: INVALID_PARAMETER_VALUE}
  - {query: 'SELECT regexp_extract_all(mm_0, r1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT split(mm_0, r1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT regexp_replace(mm_0, r1, t2) FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT str_to_map(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT hex(encode(s0, cs1)) FROM t WHERE n = 4', error: INVALID_PARAMETER_VALUE}
  - {query: 'SELECT encode(mm_0, cs1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(decode(b0, cs1)) FROM t WHERE n = 5', error: MALFORMED_CHARACTER_CODING}
  - {query: 'SELECT decode(mm_0, cs1) FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT url_decode(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT try_url_decode(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(parse_url(url0, up1)) FROM t WHERE n = 4', error: INVALID_URL}
  - {query: 'SELECT parse_url(mm_0, up1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT try_parse_url(mm_0, up1) FROM t', error: DATATYPE_MISMATCH}
  recorded: true

- name: aes_encrypt_to_to_unix_timestamp
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (0, CAST(X''4162'' AS BINARY), CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>), CAST(''2024-02-29'' AS DATE), CAST(''2024-02-29 13:14:15.123456'' AS TIMESTAMP)), (1, CAST(X'''' AS BINARY), CAST(map() AS MAP<STRING,INT>), CAST(''1970-01-01'' AS DATE), CAST(''1970-01-01'' AS TIMESTAMP)), (2, CAST(X''FFFE00'' AS BINARY), CAST(map(''ï😀'',-2147483648,'''',0)
      AS MAP<STRING,INT>), CAST(''0001-01-01'' AS DATE), CAST(''0001-01-01'' AS TIMESTAMP)), (3, CAST(NULL AS BINARY), CAST(NULL AS MAP<STRING,INT>), CAST(NULL AS DATE), CAST(NULL AS TIMESTAMP)), (4, CAST(X''C3BC'' AS BINARY), CAST(map(''c'',3) AS MAP<STRING,INT>), CAST(''9999-12-31'' AS DATE), CAST(''9999-12-31 23:59:59.999999'' AS TIMESTAMP)), (5, CAST(X''00'' AS BINARY), CAST(map(''a'',5) AS MAP<STRING,INT>),
      CAST(''1969-12-31'' AS DATE), CAST(''1969-12-31 23:59:59.5'' AS TIMESTAMP)) AS v(n, b0, mm_0, a0, z0)'}
  - query: DESCRIBE QUERY SELECT aes_encrypt(b0, '0123456789abcdef', 'ECB'), aes_decrypt(b0, '0123456789abcdef'), try_aes_decrypt(b0, '0123456789abcdef'), day(a0), dayofmonth(a0), dayofweek(a0), dayofyear(a0), dayname(a0), monthname(a0), month(a0), quarter(a0), year(a0), weekday(a0), weekofyear(a0), last_day(a0), unix_date(a0), hour(z0), minute(z0), second(z0), unix_micros(z0), unix_millis(z0), unix_seconds(z0),
      unix_timestamp(z0), to_unix_timestamp(z0) FROM t
    expect:
    - ['aes_decrypt(b0, 0123456789abcdef, GCM, DEFAULT, )', binary, null]
    - ['aes_encrypt(b0, 0123456789abcdef, ECB, DEFAULT, , )', binary, null]
    - [day(a0), int, null]
    - [dayname(a0), string, null]
    - [dayofmonth(a0), int, null]
    - [dayofweek(a0), int, null]
    - [dayofyear(a0), int, null]
    - [hour(z0), int, null]
    - [last_day(a0), date, null]
    - [minute(z0), int, null]
    - [month(a0), int, null]
    - [monthname(a0), string, null]
    - [quarter(a0), int, null]
    - [second(z0), int, null]
    - ['to_unix_timestamp(z0, yyyy-MM-dd HH:mm:ss)', bigint, null]
    - ['try_aes_decrypt(b0, 0123456789abcdef, GCM, DEFAULT, )', binary, null]
    - [unix_date(a0), int, null]
    - [unix_micros(z0), bigint, null]
    - [unix_millis(z0), bigint, null]
    - [unix_seconds(z0), bigint, null]
    - ['unix_timestamp(z0, yyyy-MM-dd HH:mm:ss)', bigint, null]
    - [weekday(a0), int, null]
    - [weekofyear(a0), int, null]
    - [year(a0), int, null]
  - query: SELECT n, hex(aes_encrypt(b0, '0123456789abcdef', 'ECB')), hex(try_aes_decrypt(b0, '0123456789abcdef')), string(day(a0)), string(dayofmonth(a0)), string(dayofweek(a0)), string(dayofyear(a0)) FROM t
    expect:
    - [0, AEDABB16E82AE949B8B7F800F293DA78, null, '29', '29', '5', '60']
    - [1, 377222E061A924C591CD9C27EA163ED4, null, '1', '1', '5', '1']
    - [2, FB43BAA43AC09A88D5DE36ECEF60400B, null, '1', '1', '2', '1']
    - [3, null, null, null, null, null, null]
    - [4, CF97B6193687EF03E33D1EB08CB5F832, null, '31', '31', '6', '365']
    - [5, 0139A20B3AEE3ADD008714620E4937C4, null, '31', '31', '4', '365']
  - query: SELECT n, string(dayname(a0)), string(monthname(a0)), string(month(a0)), string(quarter(a0)), string(year(a0)), string(weekday(a0)) FROM t
    expect:
    - [0, Thu, Feb, '2', '1', '2024', '3']
    - [1, Thu, Jan, '1', '1', '1970', '3']
    - [2, Mon, Jan, '1', '1', '1', '0']
    - [3, null, null, null, null, null, null]
    - [4, Fri, Dec, '12', '4', '9999', '4']
    - [5, Wed, Dec, '12', '4', '1969', '2']
  - query: SELECT n, string(weekofyear(a0)), string(last_day(a0)), string(unix_date(a0)), string(hour(z0)), string(minute(z0)), string(second(z0)) FROM t
    expect:
    - [0, '9', '2024-02-29', '19782', '13', '14', '15']
    - [1, '1', '1970-01-31', '0', '0', '0', '0']
    - [2, '1', '0001-01-31', '-719162', '0', '0', '0']
    - [3, null, null, null, null, null, null]
    - [4, '52', '9999-12-31', '2932896', '23', '59', '59']
    - [5, '1', '1969-12-31', '-1', '23', '59', '59']
  - query: SELECT n, string(unix_micros(z0)), string(unix_millis(z0)), string(unix_seconds(z0)), string(unix_timestamp(z0)), string(to_unix_timestamp(z0)) FROM t
    expect:
    - [0, '1709212455123456', '1709212455123', '1709212455', '1709212455', '1709212455']
    - [1, '0', '0', '0', '0', '0']
    - [2, '-62135596800000000', '-62135596800000', '-62135596800', '-62135596800', '-62135596800']
    - [3, null, null, null, null, null]
    - [4, '253402300799999999', '253402300799999', '253402300799', '253402300799', '253402300799']
    - [5, '-500000', '-500', '-1', '0', '0']
  - query: SELECT n, hex(aes_decrypt(b0, '0123456789abcdef')) FROM t WHERE n IN (3)
    expect:
    - [3, null]
  - {query: 'SELECT aes_encrypt(mm_0, ''0123456789abcdef'', ''ECB'') FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT hex(aes_decrypt(b0, ''0123456789abcdef'')) FROM t WHERE n = 5', error: INVALID_PARAMETER_VALUE}
  - {query: 'SELECT aes_decrypt(mm_0, ''0123456789abcdef'') FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT try_aes_decrypt(mm_0, ''0123456789abcdef'') FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT day(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT dayofmonth(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT dayofweek(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT dayofyear(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT dayname(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT monthname(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT month(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT quarter(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT year(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT weekday(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT weekofyear(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT last_day(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT unix_date(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT hour(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT minute(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT second(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT unix_micros(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT unix_millis(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT unix_seconds(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT unix_timestamp(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT to_unix_timestamp(mm_0) FROM t, error: DATATYPE_MISMATCH}
  recorded: true

- name: add_months_to_try_make_timestamp_ntz
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (0, CAST(''2024-02-29'' AS DATE), 2, CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>), CAST(''2024-02-29'' AS DATE), CAST(''2024-02-29 13:14:15.123456'' AS TIMESTAMP), ''yyyy-MM-dd'', 2, ''month'', CAST(''2024-02-29 13:14:15.123456'' AS TIMESTAMP), ''month'', CAST(''7'' AS BIGINT), ''Asia/Tokyo'', ''Asia/Tokyo'', CAST(''2024-02-29 13:14:15.123456''
      AS TIMESTAMP_NTZ), 2024, 2, 29, 13, 13, CAST(''15.5'' AS DECIMAL(16,6))), (1, CAST(''1970-01-01'' AS DATE), 0, CAST(map() AS MAP<STRING,INT>), CAST(''1970-01-01'' AS DATE), CAST(''1970-01-01'' AS TIMESTAMP), '''', 0, '''', CAST(''1970-01-01'' AS TIMESTAMP), '''', CAST(''0'' AS BIGINT), '''', '''', CAST(''1970-01-01'' AS TIMESTAMP_NTZ), 0, 0, 0, 0, 0, CAST(''0'' AS DECIMAL(16,6))), (2, CAST(''0001-01-01''
      AS DATE), -1, CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>), CAST(''0001-01-01'' AS DATE), CAST(''0001-01-01'' AS TIMESTAMP), ''\''é\''yyyy'', -1, ''é'', CAST(''0001-01-01'' AS TIMESTAMP), ''é'', CAST(''-9223372036854775808'' AS BIGINT), ''Ünknown'', ''Ünknown'', CAST(''0001-01-01'' AS TIMESTAMP_NTZ), -999999999, 13, 32, 24, 24, CAST(''61'' AS DECIMAL(16,6))), (3, CAST(NULL AS DATE),
      CAST(NULL AS INT), CAST(NULL AS MAP<STRING,INT>), CAST(NULL AS DATE), CAST(NULL AS TIMESTAMP), CAST(NULL AS STRING), CAST(NULL AS INT), CAST(NULL AS STRING), CAST(NULL AS TIMESTAMP), CAST(NULL AS STRING), CAST(NULL AS BIGINT), CAST(NULL AS STRING), CAST(NULL AS STRING), CAST(NULL AS TIMESTAMP_NTZ), CAST(NULL AS INT), CAST(NULL AS INT), CAST(NULL AS INT), CAST(NULL AS INT), CAST(NULL AS INT), CAST(NULL
      AS DECIMAL(16,6))), (4, CAST(''9999-12-31'' AS DATE), 0, CAST(map(''c'',3) AS MAP<STRING,INT>), CAST(''2024-03-31'' AS DATE), CAST(''9999-12-31 23:59:59.999999'' AS TIMESTAMP), ''yyyy-MM-dd HH:mm:ss'', 1, ''YEAR'', CAST(''1969-12-31 23:59:59.5'' AS TIMESTAMP), ''second'', CAST(''-1'' AS BIGINT), ''Europe/London'', ''UTC'', CAST(''2024-02-29 13:14:15.123456'' AS TIMESTAMP_NTZ), 1, 1, 1, 23, 24,
      CAST(''60'' AS DECIMAL(16,6))), (5, CAST(''1969-12-31'' AS DATE), 1, CAST(map(''a'',5) AS MAP<STRING,INT>), CAST(''9999-12-31'' AS DATE), CAST(''1969-12-31 23:59:59.5'' AS TIMESTAMP), ''yy-M-d'', 3, ''week'', CAST(NULL AS TIMESTAMP), ''é'', CAST(''1'' AS BIGINT), ''EST'', ''America/Los_Angeles'', CAST(''2024-11-03 01:30:00'' AS TIMESTAMP_NTZ), 9999, 12, 0, 2, 23, CAST(''59.999999'' AS DECIMAL(16,6)))
      AS v(n, a0, k1, mm_0, a1, z0, pat1, k0, u0, z1, u1, l0, tz1, tz0, w2, yr0, mo1, dy2, hr0, hr1, sec0)'}
  - query: DESCRIBE QUERY SELECT add_months(a0, k1), date_add(a0, k1), dateadd(a0, k1), date_sub(a0, k1), date_diff(a0, a1), datediff(a0, a1), date_format(z0, pat1), date_from_unix_date(k0), date_part('week', a0), datepart('week', a0), date_trunc(u0, z1), trunc(a0, u1), next_day(a0, u1), from_unixtime(l0), from_utc_timestamp(z0, tz1), to_utc_timestamp(z0, tz1), convert_timezone(tz0, tz1, w2), make_date(yr0,
      mo1, dy2), make_timestamp(yr0, mo1, dy2, hr0, hr1, sec0), make_timestamp_ltz(yr0, mo1, dy2, hr0, hr1, sec0), make_timestamp_ntz(yr0, mo1, dy2, hr0, hr1, sec0), try_make_timestamp(yr0, mo1, dy2, hr0, hr1, sec0), try_make_timestamp_ltz(yr0, mo1, dy2, hr0, hr1, sec0), try_make_timestamp_ntz(yr0, mo1, dy2, hr0, hr1, sec0) FROM t
    expect:
    - ['add_months(a0, k1)', date, null]
    - ['convert_timezone(tz0, tz1, w2)', timestamp_ntz, null]
    - ['date_add(a0, k1)', date, null]
    - ['date_add(a0, k1)', date, null]
    - ['date_diff(a0, a1)', int, null]
    - ['date_format(z0, pat1)', string, null]
    - [date_from_unix_date(k0), date, null]
    - ['date_part(week, a0)', int, null]
    - ['date_sub(a0, k1)', date, null]
    - ['date_trunc(u0, z1)', timestamp, null]
    - ['datediff(a0, a1)', int, null]
    - [datepart(week FROM a0), int, null]
    - ['from_unixtime(l0, yyyy-MM-dd HH:mm:ss)', string, null]
    - ['from_utc_timestamp(z0, tz1)', timestamp, null]
    - ['make_date(yr0, mo1, dy2)', date, null]
    - ['make_timestamp(yr0, mo1, dy2, hr0, hr1, sec0)', timestamp, null]
    - ['make_timestamp_ltz(yr0, mo1, dy2, hr0, hr1, sec0)', timestamp, null]
    - ['make_timestamp_ntz(yr0, mo1, dy2, hr0, hr1, sec0)', timestamp_ntz, null]
    - ['next_day(a0, u1)', date, null]
    - ['to_utc_timestamp(z0, tz1)', timestamp, null]
    - ['trunc(a0, u1)', date, null]
    - ['try_make_timestamp(yr0, mo1, dy2, hr0, hr1, sec0)', timestamp, null]
    - ['try_make_timestamp_ltz(yr0, mo1, dy2, hr0, hr1, sec0)', timestamp, null]
    - ['try_make_timestamp_ntz(yr0, mo1, dy2, hr0, hr1, sec0)', timestamp_ntz, null]
  - query: SELECT n, string(add_months(a0, k1)), string(date_add(a0, k1)), string(dateadd(a0, k1)), string(date_sub(a0, k1)), string(date_diff(a0, a1)), string(datediff(a0, a1)) FROM t
    expect:
    - [0, '2024-04-29', '2024-03-02', '2024-03-02', '2024-02-27', '0', '0']
    - [1, '1970-01-01', '1970-01-01', '1970-01-01', '1970-01-01', '0', '0']
    - [2, '0000-12-01', '0000-12-31', '0000-12-31', '0001-01-02', '0', '0']
    - [3, null, null, null, null, null, null]
    - [4, '9999-12-31', '9999-12-31', '9999-12-31', '9999-12-31', '2913083', '2913083']
    - [5, '1970-01-31', '1970-01-01', '1970-01-01', '1969-12-30', '-2932897', '-2932897']
  - query: SELECT n, string(date_format(z0, pat1)), string(date_from_unix_date(k0)), string(date_part('week', a0)), string(datepart('week', a0)), string(date_trunc(u0, z1)), string(trunc(a0, u1)) FROM t
    expect:
    - [0, '2024-02-29', '1970-01-03', '9', '9', '2024-02-01 00:00:00', '2024-02-01']
    - [1, '', '1970-01-01', '1', '1', null, null]
    - [2, é0001, '1969-12-31', '1', '1', null, null]
    - [3, null, null, null, null, null, null]
    - [4, '9999-12-31 23:59:59', '1970-01-02', '52', '52', '1969-01-01 00:00:00', null]
    - [5, 69-12-31, '1970-01-04', '1', '1', null, null]
  - query: SELECT n, string(try_make_timestamp(yr0, mo1, dy2, hr0, hr1, sec0)), string(try_make_timestamp_ltz(yr0, mo1, dy2, hr0, hr1, sec0)), string(try_make_timestamp_ntz(yr0, mo1, dy2, hr0, hr1, sec0)) FROM t
    expect:
    - [0, '2024-02-29 13:13:15.5', '2024-02-29 13:13:15.5', '2024-02-29 13:13:15.5']
    - [1, null, null, null]
    - [2, null, null, null]
    - [3, null, null, null]
    - [4, '0001-01-01 23:25:00', '0001-01-01 23:25:00', '0001-01-01 23:25:00']
    - [5, null, null, null]
  - query: SELECT n, string(next_day(a0, u1)) FROM t WHERE n IN (3)
    expect:
    - [3, null]
  - query: SELECT n, string(from_utc_timestamp(z0, tz1)), string(to_utc_timestamp(z0, tz1)), string(convert_timezone(tz0, tz1, w2)) FROM t WHERE n IN (0, 3, 4, 5)
    expect:
    - [0, '2024-02-29 22:14:15.123456', '2024-02-29 04:14:15.123456', '2024-02-29 13:14:15.123456']
    - [3, null, null, null]
    - [4, '9999-12-31 23:59:59.999999', '9999-12-31 23:59:59.999999', '2024-02-29 13:14:15.123456']
    - [5, '1969-12-31 18:59:59.5', '1970-01-01 04:59:59.5', '2024-11-03 03:30:00']
  - query: SELECT n, string(make_date(yr0, mo1, dy2)), string(make_timestamp(yr0, mo1, dy2, hr0, hr1, sec0)), string(make_timestamp_ltz(yr0, mo1, dy2, hr0, hr1, sec0)), string(make_timestamp_ntz(yr0, mo1, dy2, hr0, hr1, sec0)) FROM t WHERE n IN (0, 3, 4)
    expect:
    - [0, '2024-02-29', '2024-02-29 13:13:15.5', '2024-02-29 13:13:15.5', '2024-02-29 13:13:15.5']
    - [3, null, null, null, null]
    - [4, '0001-01-01', '0001-01-01 23:25:00', '0001-01-01 23:25:00', '0001-01-01 23:25:00']
  - {query: 'SELECT add_months(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT date_add(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT dateadd(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT date_sub(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT date_diff(mm_0, a1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT datediff(mm_0, a1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT date_format(mm_0, pat1) FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT date_from_unix_date(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT date_part(''week'', mm_0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT datepart(''week'', mm_0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT date_trunc(mm_0, z1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT trunc(mm_0, u1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(next_day(a0, u1)) FROM t WHERE n = 5', error: ILLEGAL_DAY_OF_WEEK}
  - {query: 'SELECT next_day(mm_0, u1) FROM t', error: DATATYPE_MISMATCH}
  - query: SELECT n, string(from_unixtime(l0)) FROM t
    expect:
    - [0, '1970-01-01 00:00:07']
    - [1, '1970-01-01 00:00:00']
    - [2, '1970-01-01 00:00:00']
    - [3, null]
    - [4, '1969-12-31 23:59:59']
    - [5, '1970-01-01 00:00:01']
  - {query: SELECT from_unixtime(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(from_utc_timestamp(z0, tz1)) FROM t WHERE n = 2', error: INVALID_TIMEZONE}
  - {query: 'SELECT from_utc_timestamp(mm_0, tz1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(to_utc_timestamp(z0, tz1)) FROM t WHERE n = 2', error: INVALID_TIMEZONE}
  - {query: 'SELECT to_utc_timestamp(mm_0, tz1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(convert_timezone(tz0, tz1, w2)) FROM t WHERE n = 2', error: INVALID_TIMEZONE}
  - {query: 'SELECT convert_timezone(mm_0, tz1, w2) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(make_date(yr0, mo1, dy2)) FROM t WHERE n = 5', error: DATETIME_FIELD_OUT_OF_BOUNDS}
  - {query: 'SELECT make_date(mm_0, mo1, dy2) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(make_timestamp(yr0, mo1, dy2, hr0, hr1, sec0)) FROM t WHERE n = 5', error: DATETIME_FIELD_OUT_OF_BOUNDS}
  - {query: 'SELECT make_timestamp(mm_0, mo1, dy2, hr0, hr1, sec0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(make_timestamp_ltz(yr0, mo1, dy2, hr0, hr1, sec0)) FROM t WHERE n = 5', error: DATETIME_FIELD_OUT_OF_BOUNDS}
  - {query: 'SELECT make_timestamp_ltz(mm_0, mo1, dy2, hr0, hr1, sec0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(make_timestamp_ntz(yr0, mo1, dy2, hr0, hr1, sec0)) FROM t WHERE n = 5', error: DATETIME_FIELD_OUT_OF_BOUNDS}
  - {query: 'SELECT make_timestamp_ntz(mm_0, mo1, dy2, hr0, hr1, sec0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT try_make_timestamp(mm_0, mo1, dy2, hr0, hr1, sec0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT try_make_timestamp_ltz(mm_0, mo1, dy2, hr0, hr1, sec0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT try_make_timestamp_ntz(mm_0, mo1, dy2, hr0, hr1, sec0) FROM t', error: DATATYPE_MISMATCH}
  recorded: true

- name: make_dt_interval_to_array_contains
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (0, 7, 2, 2, CAST(''15.5'' AS DECIMAL(16,6)), CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>), 2, CAST(''2024-02-29 13:14:15.123456'' AS TIMESTAMP), CAST(''2024-02-29 13:14:15.123456'' AS TIMESTAMP), CAST(''7'' AS BIGINT), ''2024-02-29'', ''Ab c'', CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>), 7, ''b'', CAST(array(3,1,NULL,3) AS ARRAY<INT>)),
      (1, 0, 0, 0, CAST(''0'' AS DECIMAL(16,6)), CAST(map() AS MAP<STRING,INT>), 0, CAST(''1970-01-01'' AS TIMESTAMP), CAST(''1970-01-01'' AS TIMESTAMP), CAST(''0'' AS BIGINT), '''', '''', CAST(map() AS MAP<STRING,INT>), 0, '''', CAST(array() AS ARRAY<INT>)), (2, -2147483648, -1, -1, CAST(''61'' AS DECIMAL(16,6)), CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>), -1, CAST(''0001-01-01'' AS TIMESTAMP),
      CAST(''0001-01-01'' AS TIMESTAMP), CAST(''-9223372036854775808'' AS BIGINT), ''二〇二四'', ''ünï😀ß'', CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>), -2147483648, ''ï😀'', CAST(array(2147483647,-2147483648) AS ARRAY<INT>)), (3, CAST(NULL AS INT), CAST(NULL AS INT), CAST(NULL AS INT), CAST(NULL AS DECIMAL(16,6)), CAST(NULL AS MAP<STRING,INT>), CAST(NULL AS INT), CAST(NULL AS TIMESTAMP), CAST(NULL
      AS TIMESTAMP), CAST(NULL AS BIGINT), CAST(NULL AS STRING), CAST(NULL AS STRING), CAST(NULL AS MAP<STRING,INT>), CAST(NULL AS INT), CAST(NULL AS STRING), CAST(NULL AS ARRAY<INT>)), (4, -1, 0, 3, CAST(''60'' AS DECIMAL(16,6)), CAST(map(''c'',3) AS MAP<STRING,INT>), 1, CAST(''9999-12-31 23:59:59.999999'' AS TIMESTAMP), CAST(''1969-12-31 23:59:59.5'' AS TIMESTAMP), CAST(''-1'' AS BIGINT), ''2024-2-3
      4:5:6'', '' a '', CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>), 21, '' '', CAST(array(NULL) AS ARRAY<INT>)), (5, 1, 1, 1, CAST(''59.999999'' AS DECIMAL(16,6)), CAST(map(''a'',5) AS MAP<STRING,INT>), 3, CAST(''1969-12-31 23:59:59.5'' AS TIMESTAMP), CAST(NULL AS TIMESTAMP), CAST(''1'' AS BIGINT), ''2023-02-29'', ''a'', CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>), 31, ''a'', CAST(array(2)
      AS ARRAY<INT>)) AS v(n, i0, k1, k2, sec0, mm_0, k0, z0, z1, l0, ds0, s0, mm_1, i1, t0, aa_0)'}
  - query: DESCRIBE QUERY SELECT make_dt_interval(i0, k1, k2, sec0), make_ym_interval(i0, k1), make_interval(i0, k1, k2, k2, k0, k1, sec0), try_make_interval(i0, k1, k2, k2, k0, k1, sec0), months_between(z0, z1), timestamp_micros(l0), timestamp_millis(l0), timestamp_seconds(l0), timestampadd(MONTH, k0, z1), timestampdiff(MONTH, z0, z1), to_date(ds0), to_timestamp(ds0), to_timestamp_ltz(ds0), to_timestamp_ntz(ds0),
      try_to_date(ds0), try_to_timestamp(ds0), array(s0, k1), array_repeat(s0, k1), struct(s0, k1), named_struct('a', s0, 'b', i1), map(t0, i1), array_append(aa_0, k1), array_prepend(aa_0, k1), array_contains(aa_0, k1) FROM t
    expect:
    - ['array(s0, k1)', array<bigint>, null]
    - ['array_append(aa_0, k1)', array<int>, null]
    - ['array_contains(aa_0, k1)', boolean, null]
    - ['array_prepend(aa_0, k1)', array<int>, null]
    - ['array_repeat(s0, k1)', array<string>, null]
    - ['make_dt_interval(i0, k1, k2, sec0)', interval day to second, null]
    - ['make_interval(i0, k1, k2, k2, k0, k1, sec0)', interval, null]
    - ['make_ym_interval(i0, k1)', interval year to month, null]
    - ['map(t0, i1)', 'map<string,int>', null]
    - ['months_between(z0, z1, true)', double, null]
    - ['named_struct(a, s0, b, i1)', 'struct<a:string,b:int>', null]
    - ['struct(s0, k1)', 'struct<s0:string,k1:int>', null]
    - [timestamp_micros(l0), timestamp, null]
    - [timestamp_millis(l0), timestamp, null]
    - [timestamp_seconds(l0), timestamp, null]
    - ['timestampadd(MONTH, k0, z1)', timestamp, null]
    - ['timestampdiff(MONTH, z0, z1)', bigint, null]
    - [to_date(ds0), date, null]
    - [to_timestamp(ds0), timestamp, null]
    - [to_timestamp_ltz(ds0), timestamp, null]
    - [to_timestamp_ntz(ds0), timestamp_ntz, null]
    - ['try_make_interval(i0, k1, k2, k2, k0, k1, sec0)', interval, null]
    - [try_to_date(ds0), date, null]
    - [try_to_timestamp(ds0), timestamp, null]
  - query: SELECT n, string(make_dt_interval(i0, k1, k2, sec0)), string(make_ym_interval(i0, k1)), string(make_interval(i0, k1, k2, k2, k0, k1, sec0)), string(timestamp_millis(l0)), string(timestamp_seconds(l0)) FROM t WHERE n IN (0, 1, 3, 4, 5)
    expect:
    - [0, 'INTERVAL ''7 02:02:15.5'' DAY TO SECOND', INTERVAL '7-2' YEAR TO MONTH, 7 years 2 months 16 days 2 hours 2 minutes 15.5 seconds, '1970-01-01 00:00:00.007', '1970-01-01 00:00:07']
    - [1, 'INTERVAL ''0 00:00:00'' DAY TO SECOND', INTERVAL '0-0' YEAR TO MONTH, 0 seconds, '1970-01-01 00:00:00', '1970-01-01 00:00:00']
    - [3, null, null, null, null, null]
    - [4, 'INTERVAL ''-0 23:56:00'' DAY TO SECOND', INTERVAL '-1-0' YEAR TO MONTH, -1 years 24 days 1 hours 1 minutes, '1969-12-31 23:59:59.999', '1969-12-31 23:59:59']
    - [5, 'INTERVAL ''1 01:01:59.999999'' DAY TO SECOND', INTERVAL '1-1' YEAR TO MONTH, 1 years 1 months 8 days 3 hours 1 minutes 59.999999 seconds, '1970-01-01 00:00:00.001', '1970-01-01 00:00:01']
  - query: SELECT n, string(try_make_interval(i0, k1, k2, k2, k0, k1, sec0)), string(months_between(z0, z1)), string(timestamp_micros(l0)), string(timestampadd(MONTH, k0, z1)), string(timestampdiff(MONTH, z0, z1)), string(try_to_date(ds0)) FROM t
    expect:
    - [0, 7 years 2 months 16 days 2 hours 2 minutes 15.5 seconds, '0.0', '1970-01-01 00:00:00.000007', '2024-04-29 13:14:15.123456', '0', '2024-02-29']
    - [1, 0 seconds, '0.0', '1970-01-01 00:00:00', '1970-01-01 00:00:00', '0', null]
    - [2, null, '0.0', '-290308-12-21 19:59:05.224192', '0000-12-01 00:00:00', '0', null]
    - [3, null, null, null, null, null, null]
    - [4, -1 years 24 days 1 hours 1 minutes, '96360.0', '1969-12-31 23:59:59.999999', '1970-01-31 23:59:59.5', '-96360', '2024-02-03']
    - [5, 1 years 1 months 8 days 3 hours 1 minutes 59.999999 seconds, null, '1970-01-01 00:00:00.000001', null, null, null]
  - query: SELECT n, string(try_to_timestamp(ds0)), string(array_repeat(s0, k1)), string(struct(s0, k1)), string(named_struct('a', s0, 'b', i1)), string(array_append(aa_0, k1)), string(array_prepend(aa_0, k1)) FROM t
    expect:
    - [0, '2024-02-29 00:00:00', '[Ab c, Ab c]', '{Ab c, 2}', '{Ab c, 7}', '[3, 1, null, 3, 2]', '[2, 3, 1, null, 3]']
    - [1, null, '[]', '{, 0}', '{, 0}', '[0]', '[0]']
    - [2, null, '[]', '{ünï😀ß, -1}', '{ünï😀ß, -2147483648}', '[2147483647, -2147483648, -1]', '[-1, 2147483647, -2147483648]']
    - [3, null, null, '{null, null}', '{null, null}', null, null]
    - [4, '2024-02-03 04:05:06', '[]', '{ a , 0}', '{ a , 21}', '[null, 0]', '[0, null]']
    - [5, null, '[a]', '{a, 1}', '{a, 31}', '[2, 1]', '[1, 2]']
  - query: SELECT n, string(array_contains(aa_0, k1)) FROM t
    expect:
    - [0, null]
    - [1, 'false']
    - [2, 'false']
    - [3, null]
    - [4, null]
    - [5, 'false']
  - query: SELECT n, string(to_date(ds0)), string(to_timestamp(ds0)), string(to_timestamp_ltz(ds0)), string(to_timestamp_ntz(ds0)) FROM t WHERE n IN (0, 3, 4)
    expect:
    - [0, '2024-02-29', '2024-02-29 00:00:00', '2024-02-29 00:00:00', '2024-02-29 00:00:00']
    - [3, null, null, null, null]
    - [4, '2024-02-03', '2024-02-03 04:05:06', '2024-02-03 04:05:06', '2024-02-03 04:05:06']
  - query: SELECT n, string(array(s0, k1)) FROM t WHERE n IN (3)
    expect:
    - [3, '[null, null]']
  - query: SELECT n, string(map(t0, i1)) FROM t WHERE n IN (0, 1, 2, 4, 5)
    expect:
    - [0, '{b -> 7}']
    - [1, '{ -> 0}']
    - [2, '{ï😀 -> -2147483648}']
    - [4, '{  -> 21}']
    - [5, '{a -> 31}']
  - {query: 'SELECT string(make_dt_interval(i0, k1, k2, sec0)) FROM t WHERE n = 2', error: INTERVAL_ARITHMETIC_OVERFLOW}
  - {query: 'SELECT make_dt_interval(mm_0, k1, k2, sec0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(make_ym_interval(i0, k1)) FROM t WHERE n = 2', error: INTERVAL_ARITHMETIC_OVERFLOW}
  - {query: 'SELECT make_ym_interval(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(make_interval(i0, k1, k2, k2, k0, k1, sec0)) FROM t WHERE n = 2', error: ARITHMETIC_OVERFLOW}
  - {query: 'SELECT make_interval(mm_0, k1, k2, k2, k0, k1, sec0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT try_make_interval(mm_0, k1, k2, k2, k0, k1, sec0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT months_between(mm_0, z1) FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT timestamp_micros(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT string(timestamp_millis(l0)) FROM t WHERE n = 2, error: ANY}
  - {query: SELECT timestamp_millis(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT string(timestamp_seconds(l0)) FROM t WHERE n = 2, error: ANY}
  - {query: SELECT timestamp_seconds(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT timestampadd(MONTH, mm_0, z1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT timestampdiff(MONTH, mm_0, z1) FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT string(to_date(ds0)) FROM t WHERE n = 5, error: CAST_INVALID_INPUT}
  - {query: SELECT to_date(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT string(to_timestamp(ds0)) FROM t WHERE n = 5, error: CAST_INVALID_INPUT}
  - {query: SELECT to_timestamp(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT string(to_timestamp_ltz(ds0)) FROM t WHERE n = 5, error: CAST_INVALID_INPUT}
  - {query: SELECT to_timestamp_ltz(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT string(to_timestamp_ntz(ds0)) FROM t WHERE n = 5, error: CAST_INVALID_INPUT}
  - {query: SELECT to_timestamp_ntz(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT try_to_date(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT try_to_timestamp(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(array(s0, k1)) FROM t WHERE n = 5', error: CAST_INVALID_INPUT}
  - {query: 'SELECT array(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT array_repeat(s0, mm_1) FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT struct(nothing) FROM t, error: UNRESOLVED_COLUMN}
  - {query: SELECT named_struct(nothing) FROM t, error: UNRESOLVED_COLUMN}
  - {query: 'SELECT string(map(t0, i1)) FROM t WHERE n = 3', error: NULL_MAP_KEY}
  - {query: 'SELECT map(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT array_append(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT array_prepend(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT array_contains(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  recorded: true

- name: array_position_to_slice
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (0, CAST(array(3,1,NULL,3) AS ARRAY<INT>), 2, CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>), CAST(''2024-02-29'' AS DATE), CAST(array(3,1,NULL,3) AS ARRAY<INT>), 7, CAST(array(''b'',''a'',NULL,''b'') AS ARRAY<STRING>), ''b'', CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>), CAST(array(array(2,NULL),array(1)) AS ARRAY<ARRAY<INT>>), 2), (1, CAST(array()
      AS ARRAY<INT>), 0, CAST(map() AS MAP<STRING,INT>), CAST(''1970-01-01'' AS DATE), CAST(array() AS ARRAY<INT>), 0, CAST(array() AS ARRAY<STRING>), '''', CAST(map() AS MAP<STRING,INT>), CAST(array() AS ARRAY<ARRAY<INT>>), 0), (2, CAST(array(2147483647,-2147483648) AS ARRAY<INT>), -1, CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>), CAST(''0001-01-01'' AS DATE), CAST(array(2147483647,-2147483648)
      AS ARRAY<INT>), -2147483648, CAST(array(''ï😀'','''') AS ARRAY<STRING>), ''ï😀'', CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>), CAST(array(array(),NULL) AS ARRAY<ARRAY<INT>>), -1), (3, CAST(NULL AS ARRAY<INT>), CAST(NULL AS INT), CAST(NULL AS MAP<STRING,INT>), CAST(NULL AS DATE), CAST(NULL AS ARRAY<INT>), CAST(NULL AS INT), CAST(NULL AS ARRAY<STRING>), CAST(NULL AS STRING), CAST(NULL
      AS MAP<STRING,INT>), CAST(NULL AS ARRAY<ARRAY<INT>>), CAST(NULL AS INT)), (4, CAST(array(NULL) AS ARRAY<INT>), 0, CAST(map(''c'',3) AS MAP<STRING,INT>), CAST(''9999-12-31'' AS DATE), CAST(array(2,2) AS ARRAY<INT>), 0, CAST(array(NULL) AS ARRAY<STRING>), ''bc'', CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>), CAST(array(array(1),array(1)) AS ARRAY<ARRAY<INT>>), 3), (5, CAST(array(2) AS
      ARRAY<INT>), 1, CAST(map(''a'',5) AS MAP<STRING,INT>), CAST(''1969-12-31'' AS DATE), CAST(array(1,2,3,4,5) AS ARRAY<INT>), 3, CAST(array(''a'') AS ARRAY<STRING>), '' '', CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>), CAST(array(array(NULL),array()) AS ARRAY<ARRAY<INT>>), 1) AS v(n, aa_0, k1, mm_0, a0, aa_1, i2, bb_0, t1, mm_1, nn_0, k2)'}
  - query: DESCRIBE QUERY SELECT array_position(aa_0, k1), array_remove(aa_0, k1), array_compact(aa_0), array_distinct(aa_0), array_max(aa_0), array_min(aa_0), array_size(aa_0), array_sort(aa_0), cardinality(aa_0), size(aa_0), sort_array(aa_0), array_except(aa_0, aa_1), array_intersect(aa_0, aa_1), array_union(aa_0, aa_1), arrays_overlap(aa_0, aa_1), arrays_zip(aa_0, aa_1), array_insert(aa_0, k1, i2),
      array_join(bb_0, t1), element_at(aa_0, k1), try_element_at(aa_0, k1), get(aa_0, k1), map_contains_key(mm_0, t1), flatten(nn_0), slice(aa_0, k1, k2) FROM t
    expect:
    - [array_compact(aa_0), array<int>, null]
    - [array_distinct(aa_0), array<int>, null]
    - ['array_except(aa_0, aa_1)', array<int>, null]
    - ['array_insert(aa_0, k1, i2)', array<int>, null]
    - ['array_intersect(aa_0, aa_1)', array<int>, null]
    - ['array_join(bb_0, t1)', string, null]
    - [array_max(aa_0), int, null]
    - [array_min(aa_0), int, null]
    - ['array_position(aa_0, k1)', bigint, null]
    - ['array_remove(aa_0, k1)', array<int>, null]
    - [array_size(aa_0), int, null]
    - ['array_sort(aa_0, lambdafunction((IF(((namedlambdavariable() IS NULL) AND (namedlambdavariable() IS NULL)), 0, (IF((namedlambdavariable() IS NULL), 1, (IF((namedlambdavariable() IS NULL), -1, (IF((namedlambdavariable() < namedlambdavariable()), -1, (IF((namedlambdavariable() > namedlambdavariable()), 1, 0)))))))))), namedlambdavariable(), namedlambdavariable()))', array<int>, null]
    - ['array_union(aa_0, aa_1)', array<int>, null]
    - ['arrays_overlap(aa_0, aa_1)', boolean, null]
    - ['arrays_zip(aa_0, aa_1)', 'array<struct<aa_0:int,aa_1:int>>', null]
    - [cardinality(aa_0), int, null]
    - ['element_at(aa_0, k1)', int, null]
    - [flatten(nn_0), array<int>, null]
    - ['get(aa_0, k1)', int, null]
    - ['map_contains_key(mm_0, t1)', boolean, null]
    - [size(aa_0), int, null]
    - ['slice(aa_0, k1, k2)', array<int>, null]
    - ['sort_array(aa_0, true)', array<int>, null]
    - ['try_element_at(aa_0, k1)', int, null]
  - query: SELECT n, string(array_position(aa_0, k1)), string(array_remove(aa_0, k1)), string(array_compact(aa_0)), string(array_distinct(aa_0)), string(array_max(aa_0)), string(array_min(aa_0)) FROM t
    expect:
    - [0, '0', '[3, 1, null, 3]', '[3, 1, 3]', '[3, 1, null]', '3', '1']
    - [1, '0', '[]', '[]', '[]', null, null]
    - [2, '0', '[2147483647, -2147483648]', '[2147483647, -2147483648]', '[2147483647, -2147483648]', '2147483647', '-2147483648']
    - [3, null, null, null, null, null, null]
    - [4, '0', '[null]', '[]', '[null]', null, null]
    - [5, '0', '[2]', '[2]', '[2]', '2', '2']
  - query: SELECT n, string(array_size(aa_0)), string(array_sort(aa_0)), string(cardinality(aa_0)), string(size(aa_0)), string(sort_array(aa_0)), string(array_except(aa_0, aa_1)) FROM t
    expect:
    - [0, '4', '[1, 3, 3, null]', '4', '4', '[null, 1, 3, 3]', '[]']
    - [1, '0', '[]', '0', '0', '[]', '[]']
    - [2, '2', '[-2147483648, 2147483647]', '2', '2', '[-2147483648, 2147483647]', '[]']
    - [3, null, null, null, null, null, null]
    - [4, '1', '[null]', '1', '1', '[null]', '[null]']
    - [5, '1', '[2]', '1', '1', '[2]', '[]']
  - query: SELECT n, string(array_intersect(aa_0, aa_1)), string(array_union(aa_0, aa_1)), string(arrays_overlap(aa_0, aa_1)), string(arrays_zip(aa_0, aa_1)), string(array_join(bb_0, t1)), string(get(aa_0, k1)) FROM t
    expect:
    - [0, '[3, 1, null]', '[3, 1, null]', 'true', '[{3, 3}, {1, 1}, {null, null}, {3, 3}]', bbabb, null]
    - [1, '[]', '[]', 'false', '[]', '', null]
    - [2, '[2147483647, -2147483648]', '[2147483647, -2147483648]', 'true', '[{2147483647, 2147483647}, {-2147483648, -2147483648}]', ï😀ï😀, null]
    - [3, null, null, null, null, null, null]
    - [4, '[]', '[null, 2]', null, '[{null, 2}, {null, 2}]', '', null]
    - [5, '[2]', '[2, 1, 3, 4, 5]', 'true', '[{2, 1}, {null, 2}, {null, 3}, {null, 4}, {null, 5}]', a, null]
  - query: SELECT n, string(map_contains_key(mm_0, t1)), string(flatten(nn_0)) FROM t
    expect:
    - [0, 'true', '[2, null, 1]']
    - [1, 'false', '[]']
    - [2, 'true', null]
    - [3, null, null]
    - [4, 'false', '[1, 1]']
    - [5, 'false', '[null]']
  - query: SELECT n, string(array_insert(aa_0, k1, i2)), string(element_at(aa_0, k1)), string(try_element_at(aa_0, k1)) FROM t WHERE n IN (0, 2, 3, 5)
    expect:
    - [0, '[3, 7, 1, null, 3]', '1', '1']
    - [2, '[2147483647, -2147483648, -2147483648]', '-2147483648', '-2147483648']
    - [3, null, null, null]
    - [5, '[3, 2]', '2', '2']
  - query: SELECT n, string(slice(aa_0, k1, k2)) FROM t WHERE n IN (0, 3, 5)
    expect:
    - [0, '[1, null]']
    - [3, null]
    - [5, '[2]']
  - {query: 'SELECT array_position(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT array_remove(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT array_compact(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT array_distinct(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT array_max(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT array_min(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT array_size(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT array_sort(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT cardinality(a0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT size(a0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT sort_array(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT array_except(mm_0, aa_1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT array_intersect(mm_0, aa_1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT array_union(mm_0, aa_1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT arrays_overlap(mm_0, aa_1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT arrays_zip(mm_0, aa_1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(array_insert(aa_0, k1, i2)) FROM t WHERE n = 4', error: INVALID_INDEX_OF_ZERO}
  - {query: 'SELECT array_insert(mm_0, k1, i2) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT array_join(mm_0, t1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(element_at(aa_0, k1)) FROM t WHERE n = 4', error: INVALID_INDEX_OF_ZERO}
  - {query: 'SELECT element_at(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(try_element_at(aa_0, k1)) FROM t WHERE n = 4', error: INVALID_INDEX_OF_ZERO}
  - {query: 'SELECT try_element_at(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT get(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT map_contains_key(mm_0, mm_1) FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT flatten(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(slice(aa_0, k1, k2)) FROM t WHERE n = 4', error: INVALID_PARAMETER_VALUE}
  - {query: 'SELECT slice(mm_0, k1, k2) FROM t', error: DATATYPE_MISMATCH}
  recorded: true

- name: sequence_to_from_json
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (0, 2, 2, CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>), CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>), CAST(''2024-02-29'' AS DATE), CAST(array(''b'',''a'',NULL,''b'') AS ARRAY<STRING>), CAST(array(3,1,NULL,3) AS ARRAY<INT>), CAST(array(struct(''b'',1),struct(''a'',NULL)) AS ARRAY<STRUCT<k:STRING,v:INT>>), CAST(array(3,1,NULL,3) AS ARRAY<INT>),
      CAST(array(''b'',''a'',NULL,''b'') AS ARRAY<STRING>), ''{"a":1,"b":"x"}'', ''$.a''), (1, 0, 0, CAST(map() AS MAP<STRING,INT>), CAST(map() AS MAP<STRING,INT>), CAST(''1970-01-01'' AS DATE), CAST(array() AS ARRAY<STRING>), CAST(array() AS ARRAY<INT>), CAST(array() AS ARRAY<STRUCT<k:STRING,v:INT>>), CAST(array() AS ARRAY<INT>), CAST(array() AS ARRAY<STRING>), '''', ''''), (2, -1, -1, CAST(map(''ï😀'',-2147483648,'''',0)
      AS MAP<STRING,INT>), CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>), CAST(''0001-01-01'' AS DATE), CAST(array(''ï😀'','''') AS ARRAY<STRING>), CAST(array(2147483647,-2147483648) AS ARRAY<INT>), CAST(array(struct(''ï😀'',-2147483648)) AS ARRAY<STRUCT<k:STRING,v:INT>>), CAST(array(2147483647,-2147483648) AS ARRAY<INT>), CAST(array(''ï😀'','''') AS ARRAY<STRING>), ''{"a":-2147483649,"b":"ï😀"}'',
      ''$.ï''), (3, CAST(NULL AS INT), CAST(NULL AS INT), CAST(NULL AS MAP<STRING,INT>), CAST(NULL AS MAP<STRING,INT>), CAST(NULL AS DATE), CAST(NULL AS ARRAY<STRING>), CAST(NULL AS ARRAY<INT>), CAST(NULL AS ARRAY<STRUCT<k:STRING,v:INT>>), CAST(NULL AS ARRAY<INT>), CAST(NULL AS ARRAY<STRING>), CAST(NULL AS STRING), CAST(NULL AS STRING)), (4, 1, 0, CAST(map(''c'',3) AS MAP<STRING,INT>), CAST(map(''ï😀'',-2147483648,'''',0)
      AS MAP<STRING,INT>), CAST(''9999-12-31'' AS DATE), CAST(array(NULL) AS ARRAY<STRING>), CAST(array(2,2) AS ARRAY<INT>), CAST(array(NULL) AS ARRAY<STRUCT<k:STRING,v:INT>>), CAST(array(NULL) AS ARRAY<INT>), CAST(array() AS ARRAY<STRING>), ''[1,[2],{"a":3}]'', ''''), (5, 3, 1, CAST(map(''a'',5) AS MAP<STRING,INT>), CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>), CAST(''1969-12-31'' AS DATE), CAST(array(''a'')
      AS ARRAY<STRING>), CAST(array(1,2,3,4,5) AS ARRAY<INT>), CAST(array(struct(NULL,1)) AS ARRAY<STRUCT<k:STRING,v:INT>>), CAST(array(2) AS ARRAY<INT>), CAST(array(''a'') AS ARRAY<STRING>), ''null'', ''$.b[1]'') AS v(n, k0, k1, mm_0, mm_1, a0, bb_0, aa_1, ee_0, aa_0, bb_1, j0, jp1)'}
  - query: DESCRIBE QUERY SELECT sequence(k0, k1), map_concat(mm_0, mm_1), map_entries(mm_0), map_keys(mm_0), map_values(mm_0), map_from_arrays(bb_0, aa_1), map_from_entries(ee_0), transform(aa_0, x->x%2), filter(aa_0, x->x>1), exists(aa_0, x->x>1), forall(aa_0, x->x>1), aggregate(aa_0, 0L, (s,x)->s+x), reduce(aa_0, 0L, (s,x)->s+x), zip_with(aa_0, bb_1, (x,y)->concat(x,y)), map_filter(mm_0, (k,v)->v>0),
      transform_keys(mm_0, (k,v)->upper(k)), transform_values(mm_0, (k,v)->concat(k,v)), map_zip_with(mm_0, mm_1, (k,x,y)->coalesce(x,y)), get_json_object(j0, jp1), json_array_length(j0), json_object_keys(j0), parse_json(j0), try_parse_json(j0), from_json(j0, 'struct<a:int,b:string>') FROM t
    expect:
    - ['aggregate(aa_0, 0, lambdafunction((namedlambdavariable() + namedlambdavariable()), namedlambdavariable(), namedlambdavariable()), lambdafunction(namedlambdavariable(), namedlambdavariable()))', bigint, null]
    - ['exists(aa_0, lambdafunction((namedlambdavariable() > 1), namedlambdavariable()))', boolean, null]
    - ['filter(aa_0, lambdafunction((namedlambdavariable() > 1), namedlambdavariable()))', array<int>, null]
    - ['forall(aa_0, lambdafunction((namedlambdavariable() > 1), namedlambdavariable()))', boolean, null]
    - [from_json(j0), 'struct<a:int,b:string>', null]
    - ['get_json_object(j0, jp1)', string, null]
    - [json_array_length(j0), int, null]
    - [json_object_keys(j0), array<string>, null]
    - ['map_concat(mm_0, mm_1)', 'map<string,int>', null]
    - [map_entries(mm_0), 'array<struct<key:string,value:int>>', null]
    - ['map_filter(mm_0, lambdafunction((namedlambdavariable() > 0), namedlambdavariable(), namedlambdavariable()))', 'map<string,int>', null]
    - ['map_from_arrays(bb_0, aa_1)', 'map<string,int>', null]
    - [map_from_entries(ee_0), 'map<string,int>', null]
    - [map_keys(mm_0), array<string>, null]
    - [map_values(mm_0), array<int>, null]
    - ['map_zip_with(mm_0, mm_1, lambdafunction(coalesce(namedlambdavariable(), namedlambdavariable()), namedlambdavariable(), namedlambdavariable(), namedlambdavariable()))', 'map<string,int>', null]
    - [parse_json(j0), variant, null]
    - ['reduce(aa_0, 0, lambdafunction((namedlambdavariable() + namedlambdavariable()), namedlambdavariable(), namedlambdavariable()), lambdafunction(namedlambdavariable(), namedlambdavariable()))', bigint, null]
    - ['sequence(k0, k1)', array<int>, null]
    - ['transform(aa_0, lambdafunction((namedlambdavariable() % 2), namedlambdavariable()))', array<int>, null]
    - ['transform_keys(mm_0, lambdafunction(upper(namedlambdavariable()), namedlambdavariable(), namedlambdavariable()))', 'map<string,int>', null]
    - ['transform_values(mm_0, lambdafunction(concat(namedlambdavariable(), namedlambdavariable()), namedlambdavariable(), namedlambdavariable()))', 'map<string,string>', null]
    - [try_parse_json(j0), variant, null]
    - ['zip_with(aa_0, bb_1, lambdafunction(concat(namedlambdavariable(), namedlambdavariable()), namedlambdavariable(), namedlambdavariable()))', array<string>, null]
  - query: SELECT n, string(sequence(k0, k1)), string(map_entries(mm_0)), string(map_keys(mm_0)), string(map_values(mm_0)), string(transform(aa_0, x->x%2)), string(filter(aa_0, x->x>1)) FROM t
    expect:
    - [0, '[2]', '[{b, 1}, {a, null}]', '[b, a]', '[1, null]', '[1, 1, null, 1]', '[3, 3]']
    - [1, '[0]', '[]', '[]', '[]', '[]', '[]']
    - [2, '[-1]', '[{ï😀, -2147483648}, {, 0}]', '[ï😀, ]', '[-2147483648, 0]', '[1, 0]', '[2147483647]']
    - [3, null, null, null, null, null, null]
    - [4, '[1, 0]', '[{c, 3}]', '[c]', '[3]', '[null]', '[]']
    - [5, '[3, 2, 1]', '[{a, 5}]', '[a]', '[5]', '[0]', '[2]']
  - query: SELECT n, string(exists(aa_0, x->x>1)), string(forall(aa_0, x->x>1)), string(aggregate(aa_0, 0L, (s,x)->s+x)), string(reduce(aa_0, 0L, (s,x)->s+x)), string(zip_with(aa_0, bb_1, (x,y)->concat(x,y))), string(map_filter(mm_0, (k,v)->v>0)) FROM t
    expect:
    - [0, 'true', 'false', null, null, '[3b, 1a, null, 3b]', '{b -> 1}']
    - [1, 'false', 'true', '0', '0', '[]', '{}']
    - [2, 'true', 'false', '-1', '-1', '[2147483647ï😀, -2147483648]', '{}']
    - [3, null, null, null, null, null, null]
    - [4, null, null, null, null, '[null]', '{c -> 3}']
    - [5, 'true', 'true', '2', '2', '[2a]', '{a -> 5}']
  - query: SELECT n, string(transform_keys(mm_0, (k,v)->upper(k))), string(transform_values(mm_0, (k,v)->concat(k,v))), string(map_zip_with(mm_0, mm_1, (k,x,y)->coalesce(x,y))), string(get_json_object(j0, jp1)), string(json_array_length(j0)), string(json_object_keys(j0)) FROM t
    expect:
    - [0, '{B -> 1, A -> null}', '{b -> b1, a -> null}', '{b -> 1, a -> null}', '1', null, '[a, b]']
    - [1, '{}', '{}', '{}', null, null, null]
    - [2, '{Ï😀 -> -2147483648,  -> 0}', '{ï😀 -> ï😀-2147483648,  -> 0}', '{ï😀 -> -2147483648,  -> 0}', null, null, '[a, b]']
    - [3, null, null, null, null, null, null]
    - [4, '{C -> 3}', '{c -> c3}', '{c -> 3, ï😀 -> -2147483648,  -> 0}', null, '3', null]
    - [5, '{A -> 5}', '{a -> a5}', '{a -> 5, b -> 1}', null, null, null]
  - query: SELECT n, string(try_parse_json(j0)), string(from_json(j0, 'struct<a:int,b:string>')) FROM t
    expect:
    - [0, '{"a":1,"b":"x"}', '{1, x}']
    - [1, null, null]
    - [2, '{"a":-2147483649,"b":"ï😀"}', '{null, ï😀}']
    - [3, null, null]
    - [4, '[1,[2],{"a":3}]', '{null, null}']
    - [5, null, '{null, null}']
  - query: SELECT n, string(map_concat(mm_0, mm_1)) FROM t WHERE n IN (1, 3)
    expect:
    - [1, '{}']
    - [3, null]
  - query: SELECT n, string(map_from_arrays(bb_0, aa_1)) FROM t WHERE n IN (3)
    expect:
    - [3, null]
  - query: SELECT n, string(map_from_entries(ee_0)) FROM t WHERE n IN (0, 1, 2, 3, 4)
    expect:
    - [0, '{b -> 1, a -> null}']
    - [1, '{}']
    - [2, '{ï😀 -> -2147483648}']
    - [3, null]
    - [4, null]
  - query: SELECT n, string(parse_json(j0)) FROM t WHERE n IN (0, 2, 3, 4, 5)
    expect:
    - [0, '{"a":1,"b":"x"}']
    - [2, '{"a":-2147483649,"b":"ï😀"}']
    - [3, null]
    - [4, '[1,[2],{"a":3}]']
    - [5, null]
  - {query: 'SELECT sequence(mm_0, k1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(map_concat(mm_0, mm_1)) FROM t WHERE n = 5', error: DUPLICATED_MAP_KEY}
  - {query: 'SELECT map_concat(a0, mm_1) FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT map_entries(a0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT map_keys(a0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT map_values(a0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(map_from_arrays(bb_0, aa_1)) FROM t WHERE n = 5', error: ANY}
  - {query: 'SELECT map_from_arrays(mm_0, aa_1) FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT string(map_from_entries(ee_0)) FROM t WHERE n = 5, error: NULL_MAP_KEY}
  - {query: SELECT map_from_entries(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT transform(mm_0, x->x%2) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT filter(mm_0, x->x>1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT exists(mm_0, x->x>1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT forall(mm_0, x->x>1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT aggregate(mm_0, 0L, (s,x)->s+x) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT reduce(mm_0, 0L, (s,x)->s+x) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT zip_with(mm_0, bb_1, (x,y)->concat(x,y)) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT map_filter(a0, (k,v)->v>0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT transform_keys(a0, (k,v)->upper(k)) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT transform_values(a0, (k,v)->concat(k,v)) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT map_zip_with(a0, mm_1, (k,x,y)->coalesce(x,y)) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT get_json_object(mm_0, jp1) FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT json_array_length(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT json_object_keys(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT string(parse_json(j0)) FROM t WHERE n = 1, error: MALFORMED_RECORD_IN_PARSING}
  - {query: SELECT parse_json(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT try_parse_json(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT from_json(mm_0, ''struct<a:int,b:string>'') FROM t', error: DATATYPE_MISMATCH}
  recorded: true

- name: to_json_to_to_variant_object
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (0, CAST(struct(1,''x'') AS STRUCT<a:INT,b:STRING>), CAST(''2024-02-29'' AS DATE), ''1,x'', CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>), ''<r><a>1</a><b>x</b></r>'', parse_json(''{"a":1,"b":[1.50,"x"]}''), ''$.a''), (1, CAST(struct(NULL,'''') AS STRUCT<a:INT,b:STRING>), CAST(''1970-01-01'' AS DATE), '''', CAST(map() AS MAP<STRING,INT>), '''',
      parse_json(''{}''), ''''), (2, CAST(struct(-2147483648,''ï😀<&>,"'') AS STRUCT<a:INT,b:STRING>), CAST(''0001-01-01'' AS DATE), ''-2147483649,ï😀'', CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>), ''<r><a>-2147483649</a><b>ï😀</b></r>'', parse_json(''"ï😀"''), ''$.ï''), (3, CAST(NULL AS STRUCT<a:INT,b:STRING>), CAST(NULL AS DATE), CAST(NULL AS STRING), CAST(NULL AS MAP<STRING,INT>), CAST(NULL
      AS STRING), CAST(NULL AS VARIANT), CAST(NULL AS STRING)), (4, CAST(struct(NULL,NULL) AS STRUCT<a:INT,b:STRING>), CAST(''9999-12-31'' AS DATE), ''1'', CAST(map(''c'',3) AS MAP<STRING,INT>), ''<r/>'', parse_json(''null''), ''''), (5, CAST(struct(2,'' a\nb '') AS STRUCT<a:INT,b:STRING>), CAST(''1969-12-31'' AS DATE), ''1,x,y'', CAST(map(''a'',5) AS MAP<STRING,INT>), ''<r><a>1'', parse_json(''[]''),
      ''$.b[1]'') AS v(n, uu_0, a0, c0, mm_0, x0, vv_0, jp1)'}
  - query: DESCRIBE QUERY SELECT to_json(uu_0), from_csv(c0, 'struct<a:int,b:string>'), to_csv(uu_0), to_xml(uu_0), from_xml(x0, 'struct<a:int,b:string>'), xpath(x0, 'r/*/text()'), xpath_string(x0, 'r/a'), xpath_boolean(x0, 'r/a'), xpath_int(x0, 'r/a'), xpath_short(x0, 'r/a'), xpath_long(x0, 'r/a'), xpath_float(x0, 'r/a'), xpath_double(x0, 'r/a'), xpath_number(x0, 'r/a'), schema_of_variant(vv_0), is_variant_null(vv_0),
      variant_get(vv_0, jp1), try_variant_get(vv_0, jp1), to_variant_object(uu_0) FROM t
    expect:
    - [from_csv(c0), 'struct<a:int,b:string>', null]
    - [from_xml(x0), 'struct<a:int,b:string>', null]
    - [is_variant_null(vv_0), boolean, null]
    - [schema_of_variant(vv_0), string, null]
    - [to_csv(uu_0), string, null]
    - [to_json(uu_0), string, null]
    - [to_variant_object(uu_0), variant, null]
    - [to_xml(uu_0), string, null]
    - ['try_variant_get(vv_0, jp1)', variant, null]
    - ['variant_get(vv_0, jp1)', variant, null]
    - ['xpath(x0, r/*/text())', array<string>, null]
    - ['xpath_boolean(x0, r/a)', boolean, null]
    - ['xpath_double(x0, r/a)', double, null]
    - ['xpath_float(x0, r/a)', float, null]
    - ['xpath_int(x0, r/a)', int, null]
    - ['xpath_long(x0, r/a)', bigint, null]
    - ['xpath_number(x0, r/a)', double, null]
    - ['xpath_short(x0, r/a)', smallint, null]
    - ['xpath_string(x0, r/a)', string, null]
  - query: SELECT n, string(to_json(uu_0)), string(from_csv(c0, 'struct<a:int,b:string>')), string(to_csv(uu_0)), string(to_xml(uu_0)), string(from_xml(x0, 'struct<a:int,b:string>')), string(schema_of_variant(vv_0)) FROM t
    expect:
    - [0, '{"a":1,"b":"x"}', '{1, x}', '1,x', "<ROW>\n    <a>1</a>\n    <b>x</b>\n</ROW>", '{1, x}', 'OBJECT<a: BIGINT, b: ARRAY<VARIANT>>']
    - [1, '{"b":""}', '{null, null}', ',""', "<ROW>\n    <b></b>\n</ROW>", '{null, null}', OBJECT<>]
    - [2, '{"a":-2147483648,"b":"ï😀<&>,\""}', '{null, ï😀}', '-2147483648,"ï😀<&>,\""', "<ROW>\n    <a>-2147483648</a>\n    <b>ï\U0001F600&lt;&amp;>,\"</b>\n</ROW>", '{null, null}', STRING]
    - [3, null, null, null, null, null, null]
    - [4, '{}', '{1, null}', ',', <ROW/>, '{null, null}', VOID]
    - [5, '{"a":2,"b":" a\nb "}', '{1, x}', '2,"a

        b"', "<ROW>\n    <a>2</a>\n    <b> a\nb </b>\n</ROW>", '{null, null}', ARRAY<VOID>]
  - query: SELECT n, string(is_variant_null(vv_0)), string(to_variant_object(uu_0)) FROM t
    expect:
    - [0, 'false', '{"a":1,"b":"x"}']
    - [1, 'false', '{"a":null,"b":""}']
    - [2, 'false', '{"a":-2147483648,"b":"ï😀<&>,\""}']
    - [3, 'false', null]
    - [4, 'true', '{"a":null,"b":null}']
    - [5, 'false', '{"a":2,"b":" a\nb "}']
  - query: SELECT n, string(xpath(x0, 'r/*/text()')), string(xpath_string(x0, 'r/a')), string(xpath_boolean(x0, 'r/a')), string(xpath_int(x0, 'r/a')), string(xpath_short(x0, 'r/a')), string(xpath_long(x0, 'r/a')) FROM t WHERE n IN (0, 1, 2, 3, 4)
    expect:
    - [0, '[1, x]', '1', 'true', '1', '1', '1']
    - [1, null, null, null, null, null, null]
    - [2, '[-2147483649, ï😀]', '-2147483649', 'true', '-2147483648', '0', '-2147483649']
    - [3, null, null, null, null, null, null]
    - [4, '[]', '', 'false', '0', '0', '0']
  - query: SELECT n, xpath_float(x0, 'r/a'), string(xpath_double(x0, 'r/a')), string(xpath_number(x0, 'r/a')) FROM t WHERE n IN (0, 1, 2, 3, 4)
    expect:
    - [0, 1.0, '1.0', '1.0']
    - [1, null, null, null]
    - [2, -2147483648.0, -2.147483649E9, -2.147483649E9]
    - [3, null, null, null]
    - [4, nan, NaN, NaN]
  - query: SELECT n, string(variant_get(vv_0, jp1)), string(try_variant_get(vv_0, jp1)) FROM t WHERE n IN (0, 2, 3, 5)
    expect:
    - [0, '1', '1']
    - [2, null, null]
    - [3, null, null]
    - [5, null, null]
  - {query: SELECT to_json(a0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT from_csv(mm_0, ''struct<a:int,b:string>'') FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT to_csv(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT to_xml(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT from_xml(mm_0, ''struct<a:int,b:string>'') FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(xpath(x0, ''r/*/text()'')) FROM t WHERE n = 5', error: ANY}
  - {query: 'SELECT xpath(mm_0, ''r/*/text()'') FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(xpath_string(x0, ''r/a'')) FROM t WHERE n = 5', error: ANY}
  - {query: 'SELECT xpath_string(mm_0, ''r/a'') FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(xpath_boolean(x0, ''r/a'')) FROM t WHERE n = 5', error: ANY}
  - {query: 'SELECT xpath_boolean(mm_0, ''r/a'') FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(xpath_int(x0, ''r/a'')) FROM t WHERE n = 5', error: ANY}
  - {query: 'SELECT xpath_int(mm_0, ''r/a'') FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(xpath_short(x0, ''r/a'')) FROM t WHERE n = 5', error: ANY}
  - {query: 'SELECT xpath_short(mm_0, ''r/a'') FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(xpath_long(x0, ''r/a'')) FROM t WHERE n = 5', error: ANY}
  - {query: 'SELECT xpath_long(mm_0, ''r/a'') FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT xpath_float(x0, ''r/a'') FROM t WHERE n = 5', error: ANY}
  - {query: 'SELECT xpath_float(mm_0, ''r/a'') FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(xpath_double(x0, ''r/a'')) FROM t WHERE n = 5', error: ANY}
  - {query: 'SELECT xpath_double(mm_0, ''r/a'') FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(xpath_number(x0, ''r/a'')) FROM t WHERE n = 5', error: ANY}
  - {query: 'SELECT xpath_number(mm_0, ''r/a'') FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT schema_of_variant(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT is_variant_null(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(variant_get(vv_0, jp1)) FROM t WHERE n = 4', error: INVALID_VARIANT_GET_PATH}
  - {query: 'SELECT variant_get(mm_0, jp1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT string(try_variant_get(vv_0, jp1)) FROM t WHERE n = 4', error: INVALID_VARIANT_GET_PATH}
  - {query: 'SELECT try_variant_get(mm_0, jp1) FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT to_variant_object(a0) FROM t, error: DATATYPE_MISMATCH}
  recorded: true

- name: aggregates
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (0, CAST(true AS BOOLEAN), ''Ab c'', CAST(''7'' AS BIGINT), 7, 2, CAST(''2.5'' AS DOUBLE), parse_json(''{"a":1,"b":[1.50,"x"]}''), CAST(X''4162'' AS BINARY), CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>)), (1, CAST(false AS BOOLEAN), '''', CAST(''0'' AS BIGINT), 0, 0, CAST(''0'' AS DOUBLE), parse_json(''{}''), CAST(X'''' AS BINARY), CAST(map()
      AS MAP<STRING,INT>)), (2, CAST(false AS BOOLEAN), ''ünï😀ß'', CAST(''-9223372036854775808'' AS BIGINT), -2147483648, -1, CAST(''NaN'' AS DOUBLE), parse_json(''"ï😀"''), CAST(X''FFFE00'' AS BINARY), CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>)), (3, CAST(NULL AS BOOLEAN), CAST(NULL AS STRING), CAST(NULL AS BIGINT), CAST(NULL AS INT), CAST(NULL AS INT), CAST(NULL AS DOUBLE), CAST(NULL AS
      VARIANT), CAST(NULL AS BINARY), CAST(NULL AS MAP<STRING,INT>)), (4, CAST(true AS BOOLEAN), '' a '', CAST(''-1'' AS BIGINT), -1, 0, CAST(''-0.0'' AS DOUBLE), parse_json(''null''), CAST(X''C3BC'' AS BINARY), CAST(map(''c'',3) AS MAP<STRING,INT>)), (5, CAST(false AS BOOLEAN), ''a'', CAST(''1'' AS BIGINT), 1, 1, CAST(''Infinity'' AS DOUBLE), parse_json(''[]''), CAST(X''00'' AS BINARY), CAST(map(''a'',5)
      AS MAP<STRING,INT>)) AS v(n, o0, s0, l0, i0, k1, d0, vv_0, b0, mm_0)'}
  - query: DESCRIBE QUERY SELECT any(o0), some(o0), bool_or(o0), bool_and(o0), every(o0), count_if(o0), any_value(s0), first(s0), first_value(s0), last(s0), last_value(s0), max(s0), min(s0), count(s0), approx_count_distinct(s0), array_agg(s0), collect_list(s0), listagg(s0), string_agg(s0), collect_set(s0), mode(s0, true), bit_and(l0), bit_or(l0), bit_xor(l0), try_sum(l0), try_avg(l0), sum(i0), avg(i0),
      mean(i0), median(i0), std(k1), stddev(k1), stddev_pop(k1), stddev_samp(k1), var_pop(k1), var_samp(k1), variance(k1), skewness(k1), kurtosis(k1), corr(k1, i0), covar_pop(k1, i0), covar_samp(k1, i0), max_by(k1, i0), min_by(k1, i0), regr_avgx(k1, i0), regr_avgy(k1, i0), regr_count(k1, i0), regr_intercept(k1, i0), regr_r2(k1, i0), regr_slope(k1, i0), regr_sxx(k1, i0), regr_sxy(k1, i0), regr_syy(k1,
      i0), percentile(d0, 0.3), percentile_approx(d0, 0.3), approx_percentile(d0, 0.3), histogram_numeric(i0, 3), schema_of_variant_agg(vv_0), percentile_cont(0.3) WITHIN GROUP (ORDER BY i0), percentile_disc(0.3) WITHIN GROUP (ORDER BY i0), bitmap_or_agg(b0), bitmap_and_agg(b0), bitmap_construct_agg(n) FROM t
    expect:
    - [any(o0), boolean, null]
    - [any_value(s0), string, null]
    - [approx_count_distinct(s0), bigint, null]
    - ['approx_percentile(d0, 0.3, 10000)', double, null]
    - [avg(i0), double, null]
    - [bit_and(l0), bigint, null]
    - [bit_or(l0), bigint, null]
    - [bit_xor(l0), bigint, null]
    - [bitmap_and_agg(b0), binary, null]
    - [bitmap_construct_agg(n), binary, null]
    - [bitmap_or_agg(b0), binary, null]
    - [bool_and(o0), boolean, null]
    - [bool_or(o0), boolean, null]
    - [collect_list(s0), array<string>, null]
    - [collect_list(s0), array<string>, null]
    - [collect_set(s0), array<string>, null]
    - ['corr(k1, i0)', double, null]
    - [count(s0), bigint, null]
    - [count_if(o0), bigint, null]
    - ['covar_pop(k1, i0)', double, null]
    - ['covar_samp(k1, i0)', double, null]
    - [every(o0), boolean, null]
    - [first(s0), string, null]
    - [first_value(s0), string, null]
    - ['histogram_numeric(i0, 3)', 'array<struct<x:int,y:double>>', null]
    - [kurtosis(k1), double, null]
    - [last(s0), string, null]
    - [last_value(s0), string, null]
    - ['listagg(s0, NULL)', string, null]
    - [max(s0), string, null]
    - ['max_by(k1, i0)', int, null]
    - [mean(i0), double, null]
    - [median(i0), double, null]
    - [min(s0), string, null]
    - ['min_by(k1, i0)', int, null]
    - [mode() WITHIN GROUP (ORDER BY s0 DESC), string, null]
    - ['percentile(d0, 0.3, 1)', double, null]
    - ['percentile_approx(d0, 0.3, 10000)', double, null]
    - [percentile_cont(0.3) WITHIN GROUP (ORDER BY i0), double, null]
    - [percentile_disc(0.3) WITHIN GROUP (ORDER BY i0), double, null]
    - ['regr_avgx(k1, i0)', double, null]
    - ['regr_avgy(k1, i0)', double, null]
    - ['regr_count(k1, i0)', bigint, null]
    - ['regr_intercept(k1, i0)', double, null]
    - ['regr_r2(k1, i0)', double, null]
    - ['regr_slope(k1, i0)', double, null]
    - ['regr_sxx(k1, i0)', double, null]
    - ['regr_sxy(k1, i0)', double, null]
    - ['regr_syy(k1, i0)', double, null]
    - [schema_of_variant_agg(vv_0), string, null]
    - [skewness(k1), double, null]
    - [some(o0), boolean, null]
    - [std(k1), double, null]
    - [stddev(k1), double, null]
    - [stddev_pop(k1), double, null]
    - [stddev_samp(k1), double, null]
    - ['string_agg(s0, NULL)', string, null]
    - [sum(i0), bigint, null]
    - [try_avg(l0), double, null]
    - [try_sum(l0), bigint, null]
    - [var_pop(k1), double, null]
    - [var_samp(k1), double, null]
    - [variance(k1), double, null]
  - query: SELECT n = 3, string(any(o0)), string(some(o0)), string(bool_or(o0)), string(bool_and(o0)), string(every(o0)), string(count_if(o0)) FROM t GROUP BY 1
    expect:
    - [false, 'true', 'true', 'true', 'false', 'false', '2']
    - [true, null, null, null, null, null, '0']
  - query: SELECT n = 3, string(any_value(s0)), string(first(s0)), string(first_value(s0)), string(last(s0)), string(last_value(s0)), string(max(s0)), string(min(s0)), string(count(s0)), string(approx_count_distinct(s0)), string(array_agg(s0)), string(collect_list(s0)), string(listagg(s0)), string(string_agg(s0)), string(sort_array(collect_set(s0))), string(mode(s0, true)) FROM t GROUP BY 1
    expect:
    - [false, Ab c, Ab c, Ab c, a, a, ünï😀ß, '', '5', '5', '[Ab c, , ünï😀ß,  a , a]', '[Ab c, , ünï😀ß,  a , a]', Ab cünï😀ß a a, Ab cünï😀ß a a, '[,  a , Ab c, a, ünï😀ß]', '']
    - [true, null, null, null, null, null, null, null, '0', '0', '[]', '[]', null, null, '[]', null]
  - query: SELECT n = 3, string(bit_and(l0)), string(bit_or(l0)), string(bit_xor(l0)), string(try_sum(l0)), try_avg(l0), string(sum(i0)), string(avg(i0)), string(mean(i0)), string(median(i0)) FROM t GROUP BY 1
    expect:
    - [false, '0', '-1', '9223372036854775801', '-9223372036854775801', -1.8446744073709553e+18, '-2147483641', -4.294967282E8, -4.294967282E8, '0.0']
    - [true, null, null, null, null, null, null, null, null, null]
  - query: SELECT n = 3, float(std(k1)), float(stddev(k1)), float(stddev_pop(k1)), float(stddev_samp(k1)), float(var_pop(k1)), float(var_samp(k1)), float(variance(k1)), float(skewness(k1)), float(kurtosis(k1)) FROM t GROUP BY 1
    expect:
    - [false, 1.140175461769104, 1.140175461769104, 1.0198038816452026, 1.140175461769104, 1.0399999618530273, 1.2999999523162842, 1.2999999523162842, 0.27154541015625, -1.0443787574768066]
    - [true, null, null, null, null, null, null, null, null, null]
  - query: SELECT n = 3, float(corr(k1, i0)), float(covar_pop(k1, i0)), float(covar_samp(k1, i0)), string(max_by(k1, i0)), string(min_by(k1, i0)), string(regr_avgx(k1, i0)), string(regr_avgy(k1, i0)), string(regr_count(k1, i0)), float(regr_intercept(k1, i0)), float(regr_r2(k1, i0)), float(regr_slope(k1, i0)), float(regr_sxx(k1, i0)), float(regr_sxy(k1, i0)), float(regr_syy(k1, i0)) FROM t GROUP BY 1
    expect:
    - [false, 0.6864064931869507, 601295424.0, 751619264.0, '2', '-1', -4.294967282E8, '0.4', '5', 0.75, 0.4711538553237915, 8.149072527885437e-10, 3.6893488697174917e+18, 3006477056.0, 5.199999809265137]
    - [true, null, null, null, null, null, null, null, '0', null, null, null, null, null, null]
  - query: SELECT n = 3, string(percentile(d0, 0.3)), string(percentile_approx(d0, 0.3)), string(approx_percentile(d0, 0.3)), string(histogram_numeric(i0, 3)), string(schema_of_variant_agg(vv_0)), string(percentile_cont(0.3) WITHIN GROUP (ORDER BY i0)), string(percentile_disc(0.3) WITHIN GROUP (ORDER BY i0)) FROM t GROUP BY 1
    expect:
    - [false, '0.4999999999999999', '0.0', '0.0', '[{-2147483648, 1.0}, {0, 3.0}, {7, 1.0}]', VARIANT, '-0.8', '-1.0']
    - [true, null, null, null, null, VOID, null, null]
  - query: SELECT n = 3, md5(bitmap_or_agg(b0)), md5(bitmap_and_agg(b0)), md5(bitmap_construct_agg(n)) FROM t GROUP BY 1
    expect:
    - [false, e708333ff660e0d89fc67fa97066830d, 620f0b67a91f7f74151bc5be745b7110, 24673953c3b1d47541eaf13154f099e4]
    - [true, 620f0b67a91f7f74151bc5be745b7110, 6ae59e64850377ee5470c854761551ea, d5cf9f17ddd6cb5544180c984a58d182]
  - query: SELECT string(any(o0)), string(some(o0)), string(bool_or(o0)), string(bool_and(o0)), string(every(o0)), string(count_if(o0)), string(any_value(s0)), string(first(s0)), string(first_value(s0)), string(last(s0)), string(last_value(s0)), string(max(s0)), string(min(s0)), string(count(s0)), string(approx_count_distinct(s0)), string(array_agg(s0)), string(collect_list(s0)), string(listagg(s0)),
      string(string_agg(s0)), string(sort_array(collect_set(s0))), string(mode(s0, true)), string(bit_and(l0)), string(bit_or(l0)), string(bit_xor(l0)), string(try_sum(l0)), try_avg(l0), string(sum(i0)), string(avg(i0)), string(mean(i0)), string(median(i0)), float(std(k1)), float(stddev(k1)), float(stddev_pop(k1)), float(stddev_samp(k1)), float(var_pop(k1)), float(var_samp(k1)), float(variance(k1)),
      float(skewness(k1)), float(kurtosis(k1)) FROM t WHERE n < 0
    expect:
    - [null, null, null, null, null, '0', null, null, null, null, null, null, null, '0', '0', '[]', '[]', null, null, '[]', null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null]
  - query: SELECT float(corr(k1, i0)), float(covar_pop(k1, i0)), float(covar_samp(k1, i0)), string(max_by(k1, i0)), string(min_by(k1, i0)), string(regr_avgx(k1, i0)), string(regr_avgy(k1, i0)), string(regr_count(k1, i0)), float(regr_intercept(k1, i0)), float(regr_r2(k1, i0)), float(regr_slope(k1, i0)), float(regr_sxx(k1, i0)), float(regr_sxy(k1, i0)), float(regr_syy(k1, i0)), string(percentile(d0, 0.3)),
      string(percentile_approx(d0, 0.3)), string(approx_percentile(d0, 0.3)), string(histogram_numeric(i0, 3)), string(schema_of_variant_agg(vv_0)), string(percentile_cont(0.3) WITHIN GROUP (ORDER BY i0)), string(percentile_disc(0.3) WITHIN GROUP (ORDER BY i0)), md5(bitmap_or_agg(b0)), md5(bitmap_and_agg(b0)), md5(bitmap_construct_agg(n)) FROM t WHERE n < 0
    expect:
    - [null, null, null, null, null, null, null, '0', null, null, null, null, null, null, null, null, null, null, VOID, null, null, 620f0b67a91f7f74151bc5be745b7110, 6ae59e64850377ee5470c854761551ea, 620f0b67a91f7f74151bc5be745b7110]
  - {query: SELECT any(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT some(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT bool_or(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT bool_and(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT every(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT count_if(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT any_value() FROM t, error: WRONG_NUM_ARGS}
  - {query: SELECT first() FROM t, error: WRONG_NUM_ARGS}
  - {query: SELECT first_value() FROM t, error: WRONG_NUM_ARGS}
  - {query: SELECT last() FROM t, error: WRONG_NUM_ARGS}
  - {query: SELECT last_value() FROM t, error: WRONG_NUM_ARGS}
  - {query: SELECT max(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT min(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT count() FROM t, error: WRONG_NUM_ARGS}
  - {query: SELECT approx_count_distinct() FROM t, error: WRONG_NUM_ARGS}
  - {query: SELECT array_agg() FROM t, error: WRONG_NUM_ARGS}
  - {query: SELECT collect_list() FROM t, error: WRONG_NUM_ARGS}
  - {query: SELECT listagg(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT string_agg(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT collect_set() FROM t, error: WRONG_NUM_ARGS}
  - query: SELECT mode(mm_0, true) FROM t
    expect:
    - - []
  - {query: SELECT bit_and(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT bit_or(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT bit_xor(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT try_sum(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT try_avg(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT sum(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT avg(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT mean(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT median(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT std(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT stddev(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT stddev_pop(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT stddev_samp(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT var_pop(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT var_samp(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT variance(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT skewness(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT kurtosis(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT corr(mm_0, mm_0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT covar_pop(mm_0, mm_0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT covar_samp(mm_0, mm_0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT max_by(mm_0, mm_0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT min_by(mm_0, mm_0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT regr_avgx(mm_0, mm_0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT regr_avgy(mm_0, mm_0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT regr_count(mm_0, mm_0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT regr_intercept(mm_0, mm_0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT regr_r2(mm_0, mm_0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT regr_slope(mm_0, mm_0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT regr_sxx(mm_0, mm_0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT regr_sxy(mm_0, mm_0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT regr_syy(mm_0, mm_0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT percentile(mm_0, 0.3) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT percentile_approx(mm_0, 0.3) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT approx_percentile(mm_0, 0.3) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT histogram_numeric(mm_0, 3) FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT schema_of_variant_agg(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT percentile_cont(0.3) WITHIN GROUP (ORDER BY mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT percentile_disc(0.3) WITHIN GROUP (ORDER BY mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT bitmap_or_agg(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT bitmap_and_agg(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT bitmap_construct_agg(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT mode(s0, 1) FROM t', error: UNEXPECTED_INPUT_TYPE}
  recorded: true

- name: windows
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (0, ''Ab c'', 7, CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>)), (1, '''', 0, CAST(map() AS MAP<STRING,INT>)), (2, ''ünï😀ß'', -2147483648, CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>)), (3, CAST(NULL AS STRING), CAST(NULL AS INT), CAST(NULL AS MAP<STRING,INT>)), (4, '' a '', -1, CAST(map(''c'',3) AS MAP<STRING,INT>)), (5, ''a'', 1,
      CAST(map(''a'',5) AS MAP<STRING,INT>)) AS v(n, s0, i0, mm_0)'}
  - query: DESCRIBE QUERY SELECT cume_dist() OVER (ORDER BY s0, n), dense_rank() OVER (ORDER BY s0, n), percent_rank() OVER (ORDER BY s0, n), rank() OVER (ORDER BY s0, n), row_number() OVER (ORDER BY s0, n), ntile(4) OVER (ORDER BY s0, n), lag(s0) OVER (ORDER BY s0, n), lead(i0,2,7) OVER (ORDER BY s0, n), nth_value(s0,3) OVER (ORDER BY s0, n) FROM t
    expect:
    - ['DENSE_RANK() OVER (ORDER BY s0 ASC NULLS FIRST, n ASC NULLS FIRST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)', int, null]
    - ['PERCENT_RANK() OVER (ORDER BY s0 ASC NULLS FIRST, n ASC NULLS FIRST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)', double, null]
    - ['RANK() OVER (ORDER BY s0 ASC NULLS FIRST, n ASC NULLS FIRST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)', int, null]
    - ['cume_dist() OVER (ORDER BY s0 ASC NULLS FIRST, n ASC NULLS FIRST RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)', double, null]
    - ['lag(s0, 1, NULL) OVER (ORDER BY s0 ASC NULLS FIRST, n ASC NULLS FIRST ROWS BETWEEN -1 FOLLOWING AND -1 FOLLOWING)', string, null]
    - ['lead(i0, 2, 7) OVER (ORDER BY s0 ASC NULLS FIRST, n ASC NULLS FIRST ROWS BETWEEN 2 FOLLOWING AND 2 FOLLOWING)', int, null]
    - ['nth_value(s0, 3) OVER (ORDER BY s0 ASC NULLS FIRST, n ASC NULLS FIRST RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)', string, null]
    - ['ntile(4) OVER (ORDER BY s0 ASC NULLS FIRST, n ASC NULLS FIRST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)', int, null]
    - ['row_number() OVER (ORDER BY s0 ASC NULLS FIRST, n ASC NULLS FIRST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)', int, null]
  - query: SELECT n, cume_dist() OVER (ORDER BY s0, n), dense_rank() OVER (ORDER BY s0, n), percent_rank() OVER (ORDER BY s0, n), rank() OVER (ORDER BY s0, n), row_number() OVER (ORDER BY s0, n), ntile(4) OVER (ORDER BY s0, n), lag(s0) OVER (ORDER BY s0, n), lead(i0,2,7) OVER (ORDER BY s0, n), nth_value(s0,3) OVER (ORDER BY s0, n) FROM t
    expect:
    - [0, 0.6666666666666666, 4, 0.6, 4, 4, 2, ' a ', -2147483648, ' a ']
    - [1, 0.3333333333333333, 2, 0.2, 2, 2, 1, null, 7, null]
    - [2, 1.0, 6, 1.0, 6, 6, 4, a, 7, ' a ']
    - [3, 0.16666666666666666, 1, 0.0, 1, 1, 1, null, -1, null]
    - [4, 0.5, 3, 0.4, 3, 3, 2, '', 1, ' a ']
    - [5, 0.8333333333333334, 5, 0.8, 5, 5, 3, Ab c, 7, ' a ']
  - {query: SELECT cume_dist() OVER (ORDER BY mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT dense_rank() OVER (ORDER BY mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT percent_rank() OVER (ORDER BY mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT rank() OVER (ORDER BY mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT row_number() OVER (ORDER BY mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT ntile(4) OVER (ORDER BY mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT lag(s0) OVER (ORDER BY mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT lead(i0,2,7) OVER (ORDER BY mm_0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT nth_value(s0,3) OVER (ORDER BY mm_0) FROM t', error: DATATYPE_MISMATCH}
  recorded: true

- name: generators
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (0, CAST(array(''b'',''a'',NULL,''b'') AS ARRAY<STRING>), CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>), CAST(array(struct(''b'',1),struct(''a'',NULL)) AS ARRAY<STRUCT<k:STRING,v:INT>>), ''{"a":1,"b":"x"}'', ''Ab c'', parse_json(''{"a":1,"b":[1.50,"x"]}'')), (1, CAST(array() AS ARRAY<STRING>), CAST(map() AS MAP<STRING,INT>), CAST(array() AS ARRAY<STRUCT<k:STRING,v:INT>>),
      '''', '''', parse_json(''{}'')), (2, CAST(array(''ï😀'','''') AS ARRAY<STRING>), CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>), CAST(array(struct(''ï😀'',-2147483648)) AS ARRAY<STRUCT<k:STRING,v:INT>>), ''{"a":-2147483649,"b":"ï😀"}'', ''ünï😀ß'', parse_json(''"ï😀"'')), (3, CAST(NULL AS ARRAY<STRING>), CAST(NULL AS MAP<STRING,INT>), CAST(NULL AS ARRAY<STRUCT<k:STRING,v:INT>>), CAST(NULL
      AS STRING), CAST(NULL AS STRING), CAST(NULL AS VARIANT)), (4, CAST(array(NULL) AS ARRAY<STRING>), CAST(map(''c'',3) AS MAP<STRING,INT>), CAST(array(NULL) AS ARRAY<STRUCT<k:STRING,v:INT>>), ''[1,[2],{"a":3}]'', '' a '', parse_json(''null'')), (5, CAST(array(''a'') AS ARRAY<STRING>), CAST(map(''a'',5) AS MAP<STRING,INT>), CAST(array(struct(NULL,1)) AS ARRAY<STRUCT<k:STRING,v:INT>>), ''null'', ''a'',
      parse_json(''[]'')) AS v(n, bb_0, mm_0, ee_0, j0, s0, vv_0)'}
  - query: DESCRIBE QUERY SELECT explode(bb_0) FROM t
    expect:
    - [col, string, null]
  - query: SELECT n, explode(bb_0) FROM t
    expect:
    - [0, a]
    - [0, b]
    - [0, b]
    - [0, null]
    - [2, '']
    - [2, ï😀]
    - [4, null]
    - [5, a]
  - {query: SELECT explode(s0) FROM t, error: DATATYPE_MISMATCH}
  - query: DESCRIBE QUERY SELECT explode_outer(bb_0) FROM t
    expect:
    - [col, string, null]
  - query: SELECT n, explode_outer(bb_0) FROM t
    expect:
    - [0, a]
    - [0, b]
    - [0, b]
    - [0, null]
    - [1, null]
    - [2, '']
    - [2, ï😀]
    - [3, null]
    - [4, null]
    - [5, a]
  - {query: SELECT explode_outer(s0) FROM t, error: DATATYPE_MISMATCH}
  - query: DESCRIBE QUERY SELECT posexplode(mm_0) FROM t
    expect:
    - [key, string, null]
    - [pos, int, null]
    - [value, int, null]
  - query: SELECT n, posexplode(mm_0) FROM t
    expect:
    - [0, 0, b, 1]
    - [0, 1, a, null]
    - [2, 0, ï😀, -2147483648]
    - [2, 1, '', 0]
    - [4, 0, c, 3]
    - [5, 0, a, 5]
  - {query: SELECT posexplode(s0) FROM t, error: DATATYPE_MISMATCH}
  - query: DESCRIBE QUERY SELECT posexplode_outer(mm_0) FROM t
    expect:
    - [key, string, null]
    - [pos, int, null]
    - [value, int, null]
  - query: SELECT n, posexplode_outer(mm_0) FROM t
    expect:
    - [0, 0, b, 1]
    - [0, 1, a, null]
    - [1, null, null, null]
    - [2, 0, ï😀, -2147483648]
    - [2, 1, '', 0]
    - [3, null, null, null]
    - [4, 0, c, 3]
    - [5, 0, a, 5]
  - {query: SELECT posexplode_outer(s0) FROM t, error: DATATYPE_MISMATCH}
  - query: DESCRIBE QUERY SELECT inline(ee_0) FROM t
    expect:
    - [k, string, null]
    - [v, int, null]
  - query: SELECT n, inline(ee_0) FROM t
    expect:
    - [0, a, null]
    - [0, b, 1]
    - [2, ï😀, -2147483648]
    - [4, null, null]
    - [5, null, 1]
  - {query: SELECT inline(s0) FROM t, error: DATATYPE_MISMATCH}
  - query: DESCRIBE QUERY SELECT inline_outer(ee_0) FROM t
    expect:
    - [k, string, null]
    - [v, int, null]
  - query: SELECT n, inline_outer(ee_0) FROM t
    expect:
    - [0, a, null]
    - [0, b, 1]
    - [1, null, null]
    - [2, ï😀, -2147483648]
    - [3, null, null]
    - [4, null, null]
    - [5, null, 1]
  - {query: SELECT inline_outer(s0) FROM t, error: DATATYPE_MISMATCH}
  - query: DESCRIBE QUERY SELECT json_tuple(j0, 'a', 'b') FROM t
    expect:
    - [c0, string, null]
    - [c1, string, null]
  - query: SELECT n, json_tuple(j0, 'a', 'b') FROM t
    expect:
    - [0, '1', x]
    - [1, null, null]
    - [2, '-2147483649', ï😀]
    - [3, null, null]
    - [4, null, null]
    - [5, null, null]
  - {query: 'SELECT json_tuple(s0, n) FROM t', error: DATATYPE_MISMATCH}
  - query: DESCRIBE QUERY SELECT stack(2, s0, j0, s0) FROM t
    expect:
    - [col0, string, null]
    - [col1, string, null]
  - query: SELECT n, stack(2, s0, j0, s0) FROM t
    expect:
    - [0, Ab c, '{"a":1,"b":"x"}']
    - [0, Ab c, null]
    - [1, '', '']
    - [1, '', null]
    - [2, ünï😀ß, '{"a":-2147483649,"b":"ï😀"}']
    - [2, ünï😀ß, null]
    - [3, null, null]
    - [3, null, null]
    - [4, ' a ', '[1,[2],{"a":3}]']
    - [4, ' a ', null]
    - [5, a, 'null']
    - [5, a, null]
  - {query: 'SELECT stack(s0, n) FROM t', error: DATATYPE_MISMATCH}
  - query: DESCRIBE QUERY SELECT g.* FROM t, LATERAL variant_explode(vv_0) g
    expect:
    - [key, string, null]
    - [pos, int, null]
    - [value, variant, null]
  - query: SELECT n, pos, key, string(value) FROM t, LATERAL variant_explode(vv_0)
    expect:
    - [0, 0, a, '1']
    - [0, 1, b, '[1.5,"x"]']
  - {query: 'SELECT * FROM t, LATERAL variant_explode(s0)', error: DATATYPE_MISMATCH}
  - query: DESCRIBE QUERY SELECT g.* FROM t, LATERAL variant_explode_outer(vv_0) g
    expect:
    - [key, string, null]
    - [pos, int, null]
    - [value, variant, null]
  - query: SELECT n, pos, key, string(value) FROM t, LATERAL variant_explode_outer(vv_0)
    expect:
    - [0, 0, a, '1']
    - [0, 1, b, '[1.5,"x"]']
    - [1, null, null, null]
    - [2, null, null, null]
    - [3, null, null, null]
    - [4, null, null, null]
    - [5, null, null, null]
  - {query: 'SELECT * FROM t, LATERAL variant_explode_outer(s0)', error: DATATYPE_MISMATCH}
  recorded: true

- name: operators
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (0, 2, 7, CAST(''2.5'' AS DOUBLE), CAST(true AS BOOLEAN), CAST(true AS BOOLEAN), CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>)), (1, 0, 0, CAST(''0'' AS DOUBLE), CAST(false AS BOOLEAN), CAST(false AS BOOLEAN), CAST(map() AS MAP<STRING,INT>)), (2, -1, -2147483648, CAST(''NaN'' AS DOUBLE), CAST(false AS BOOLEAN), CAST(false AS BOOLEAN), CAST(map(''ï😀'',-2147483648,'''',0)
      AS MAP<STRING,INT>)), (3, CAST(NULL AS INT), CAST(NULL AS INT), CAST(NULL AS DOUBLE), CAST(NULL AS BOOLEAN), CAST(NULL AS BOOLEAN), CAST(NULL AS MAP<STRING,INT>)), (4, 1, 21, CAST(''-0.0'' AS DOUBLE), CAST(true AS BOOLEAN), CAST(false AS BOOLEAN), CAST(map(''c'',3) AS MAP<STRING,INT>)), (5, 3, 31, CAST(''Infinity'' AS DOUBLE), CAST(false AS BOOLEAN), CAST(true AS BOOLEAN), CAST(map(''a'',5) AS
      MAP<STRING,INT>)) AS v(n, k0, i1, d0, o0, o1, mm_0)'}
  - query: DESCRIBE QUERY SELECT `&`(k0, i1), `|`(k0, i1), `^`(k0, i1), `<<`(k0, i1), `>>`(k0, i1), `>>>`(k0, i1), `=`(k0, i1), `==`(k0, i1), `<=>`(k0, i1), `<`(k0, i1), `<=`(k0, i1), `>`(k0, i1), `>=`(k0, i1), `in`(k0, i1), `+`(d0, k0), `-`(d0, k0), `*`(d0, k0), `/`(i1, 3), `%`(i1, 3), `~`(i1), `and`(o0, o1), `or`(o0, o1), `not`(o0), `!`(o0), `when`(o0, k0) FROM t
    expect:
    - [(NOT o0), boolean, null]
    - [(NOT o0), boolean, null]
    - [(d0 * k0), double, null]
    - [(d0 + k0), double, null]
    - [(d0 - k0), double, null]
    - [(i1 % 3), int, null]
    - [(i1 / 3), double, null]
    - [(k0 & i1), int, null]
    - [(k0 < i1), boolean, null]
    - [(k0 << i1), int, null]
    - [(k0 <= i1), boolean, null]
    - [(k0 <=> i1), boolean, null]
    - [(k0 = i1), boolean, null]
    - [(k0 = i1), boolean, null]
    - [(k0 > i1), boolean, null]
    - [(k0 >= i1), boolean, null]
    - [(k0 >> i1), int, null]
    - [(k0 >>> i1), int, null]
    - [(k0 IN (i1)), boolean, null]
    - [(k0 ^ i1), int, null]
    - [(k0 | i1), int, null]
    - [(o0 AND o1), boolean, null]
    - [(o0 OR o1), boolean, null]
    - [CASE WHEN o0 THEN k0 END, int, null]
    - [~i1, int, null]
  - query: SELECT n, `&`(k0, i1), `|`(k0, i1), `^`(k0, i1), `<<`(k0, i1), `>>`(k0, i1), `>>>`(k0, i1), `=`(k0, i1), `==`(k0, i1), `<=>`(k0, i1) FROM t
    expect:
    - [0, 2, 7, 5, 256, 0, 0, false, false, false]
    - [1, 0, 0, 0, 0, 0, 0, true, true, true]
    - [2, -2147483648, -1, 2147483647, -1, -1, -1, false, false, false]
    - [3, null, null, null, null, null, null, null, null, true]
    - [4, 1, 21, 20, 2097152, 0, 0, false, false, false]
    - [5, 3, 31, 28, -2147483648, 0, 0, false, false, false]
  - query: SELECT n, `<`(k0, i1), `<=`(k0, i1), `>`(k0, i1), `>=`(k0, i1), `in`(k0, i1), `+`(d0, k0), `-`(d0, k0), `*`(d0, k0), `/`(i1, 3) FROM t
    expect:
    - [0, true, true, false, false, false, 4.5, 0.5, 5.0, 2.3333333333333335]
    - [1, false, true, false, true, true, 0.0, 0.0, 0.0, 0.0]
    - [2, false, false, true, true, false, nan, nan, nan, -715827882.6666666]
    - [3, null, null, null, null, null, null, null, null, null]
    - [4, true, true, false, false, false, 1.0, -1.0, -0.0, 7.0]
    - [5, true, true, false, false, false, inf, inf, inf, 10.333333333333334]
  - query: SELECT n, `%`(i1, 3), `~`(i1), `and`(o0, o1), `or`(o0, o1), `not`(o0), `!`(o0), `when`(o0, k0) FROM t
    expect:
    - [0, 1, -8, true, true, false, false, 2]
    - [1, 0, -1, false, false, true, true, null]
    - [2, -2, 2147483647, false, false, true, true, null]
    - [3, null, null, null, null, null, null, null]
    - [4, 0, -22, false, true, false, false, 1]
    - [5, 1, -32, false, true, true, true, null]
  - {query: 'SELECT `&`(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT `|`(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT `^`(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT `<<`(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT `>>`(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT `>>>`(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT `=`(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT `==`(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT `<=>`(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT `<`(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT `<=`(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT `>`(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT `>=`(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT `in`(mm_0, i1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT `+`(mm_0, k0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT `-`(mm_0, k0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT `*`(mm_0, k0) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT `/`(mm_0, 3) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT `%`(mm_0, 3) FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT `~`(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT `and`(mm_0, o1) FROM t', error: DATATYPE_MISMATCH}
  - {query: 'SELECT `or`(mm_0, o1) FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT `not`(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT `!`(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT `when`(mm_0, k0) FROM t', error: DATATYPE_MISMATCH}
  recorded: true

- name: seeded_and_constant
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (0, ''Ab c'', CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>)), (1, '''', CAST(map() AS MAP<STRING,INT>)), (2, ''ünï😀ß'', CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>)), (3, CAST(NULL AS STRING), CAST(NULL AS MAP<STRING,INT>)), (4, '' a '', CAST(map(''c'',3) AS MAP<STRING,INT>)), (5, ''a'', CAST(map(''a'',5) AS MAP<STRING,INT>)) AS v(n,
      s0, mm_0)'}
  - query: DESCRIBE QUERY SELECT rand(1), random(-9223372036854775808), randn(NULL), randstr(3, 0), uniform(-5, 5, 1), uuid(1), shuffle(array(s0), 1), monotonically_increasing_id(), spark_partition_id(), schema_of_json('{"é":[1e308]}'), schema_of_csv('é,,9223372036854775808'), schema_of_xml('<r><é/></r>'), collate(s0, 'UTF8_BINARY') FROM t
    expect:
    - [SPARK_PARTITION_ID(), int, null]
    - ['collate(s0, UTF8_BINARY)', string, null]
    - [monotonically_increasing_id(), bigint, null]
    - [rand(-9223372036854775808), double, null]
    - [rand(1), double, null]
    - [randn(NULL), double, null]
    - ['randstr(3, 0)', string, null]
    - ['schema_of_csv(é,,9223372036854775808)', string, null]
    - ['schema_of_json({"é":[1e308]})', string, null]
    - [schema_of_xml(<r><é/></r>), string, null]
    - [shuffle(array(s0)), array<string>, null]
    - ['uniform(-5, 5, 1)', int, null]
    - [uuid(), string, null]
  - query: SELECT n, rand(1), random(-9223372036854775808), randn(NULL), randstr(3, 0), uniform(-5, 5, 1), uuid(1), shuffle(array(s0), 1), monotonically_increasing_id(), spark_partition_id(), schema_of_json('{"é":[1e308]}'), schema_of_csv('é,,9223372036854775808'), schema_of_xml('<r><é/></r>'), collate(s0, 'UTF8_BINARY') FROM t
    expect:
    - - 0
      - 0.6363787615254752
      - 0.18084965112285223
      - 1.6034991609278433
      - ceV
      - 1
      - 1ced31d7-59ef-4bbc-aaf6-d506ef49e4d2
      - [Ab c]
      - 0
      - 0
      - 'STRUCT<`é`: ARRAY<DOUBLE>>'
      - 'STRUCT<_c0: STRING, _c1: STRING, _c2: DECIMAL(19,0)>'
      - 'STRUCT<`é`: STRING>'
      - Ab c
    - - 1
      - 0.5993846534021868
      - 0.5968436565934606
      - 0.14416006165776865
      - 0PX
      - 0
      - 0444e71b-05d7-470d-9c99-c709e047a393
      - ['']
      - 1
      - 0
      - 'STRUCT<`é`: ARRAY<DOUBLE>>'
      - 'STRUCT<_c0: STRING, _c1: STRING, _c2: DECIMAL(19,0)>'
      - 'STRUCT<`é`: STRING>'
      - ''
    - - 2
      - 0.134842710012538
      - 0.23269187154255977
      - -0.6253564498627744
      - aR2
      - -3
      - ce3ee200-c328-4361-94dd-eae1d67ce86c
      - [ünï😀ß]
      - 2
      - 0
      - 'STRUCT<`é`: ARRAY<DOUBLE>>'
      - 'STRUCT<_c0: STRING, _c1: STRING, _c2: DECIMAL(19,0)>'
      - 'STRUCT<`é`: STRING>'
      - ünï😀ß
    - - 3
      - 0.07684163905460906
      - 0.04207905504306231
      - -0.28385414448030416
      - IlB
      - -4
      - 8bacf78a-fea6-4d65-b3aa-3044039564a8
      - [null]
      - 3
      - 0
      - 'STRUCT<`é`: ARRAY<DOUBLE>>'
      - 'STRUCT<_c0: STRING, _c1: STRING, _c2: DECIMAL(19,0)>'
      - 'STRUCT<`é`: STRING>'
      - null
    - - 4
      - 0.8539211111755448
      - 0.03409984789873255
      - 0.9333495004884642
      - hHi
      - 3
      - 235985fa-1365-4840-9186-8549f0bd332d
      - [' a ']
      - 4
      - 0
      - 'STRUCT<`é`: ARRAY<DOUBLE>>'
      - 'STRUCT<_c0: STRING, _c1: STRING, _c2: DECIMAL(19,0)>'
      - 'STRUCT<`é`: STRING>'
      - ' a '
    - - 5
      - 0.7167704217972344
      - 0.3591465731882115
      - -0.9981862245379097
      - 56d
      - 2
      - f4f0580c-6ee3-4f1c-8047-09cd506cadc6
      - [a]
      - 5
      - 0
      - 'STRUCT<`é`: ARRAY<DOUBLE>>'
      - 'STRUCT<_c0: STRING, _c1: STRING, _c2: DECIMAL(19,0)>'
      - 'STRUCT<`é`: STRING>'
      - a
  - {query: SELECT rand(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT random(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT randn(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT randstr(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT uniform(mm_0, 1) FROM t', error: DATATYPE_MISMATCH}
  - {query: SELECT uuid(mm_0) FROM t, error: INVALID_PARAMETER_VALUE}
  - {query: SELECT shuffle(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT monotonically_increasing_id(mm_0) FROM t, error: WRONG_NUM_ARGS}
  - {query: SELECT spark_partition_id(mm_0) FROM t, error: WRONG_NUM_ARGS}
  - {query: SELECT schema_of_json(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT schema_of_csv(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: SELECT schema_of_xml(mm_0) FROM t, error: DATATYPE_MISMATCH}
  - {query: 'SELECT collate(mm_0, 1) FROM t', error: UNEXPECTED_INPUT_TYPE}
  recorded: true

- name: extract
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (0, CAST(''2024-02-29 13:14:15.123456'' AS TIMESTAMP), CAST(map(''b'',1,''a'',NULL) AS MAP<STRING,INT>)), (1, CAST(''1970-01-01'' AS TIMESTAMP), CAST(map() AS MAP<STRING,INT>)), (2, CAST(''0001-01-01'' AS TIMESTAMP), CAST(map(''ï😀'',-2147483648,'''',0) AS MAP<STRING,INT>)), (3, CAST(NULL AS TIMESTAMP), CAST(NULL AS MAP<STRING,INT>)), (4, CAST(''9999-12-31
      23:59:59.999999'' AS TIMESTAMP), CAST(map(''c'',3) AS MAP<STRING,INT>)), (5, CAST(''1969-12-31 23:59:59.5'' AS TIMESTAMP), CAST(map(''a'',5) AS MAP<STRING,INT>)) AS v(n, z0, mm_0)'}
  - query: DESCRIBE QUERY SELECT extract(SECOND FROM z0) FROM t
    expect:
    - [extract(SECOND FROM z0), 'decimal(8,6)', null]
  - query: SELECT n, extract(SECOND FROM z0) FROM t
    expect:
    - [0, '15.123456']
    - [1, '0.000000']
    - [2, '0.000000']
    - [3, null]
    - [4, '59.999999']
    - [5, '59.500000']
  - {query: SELECT extract(SECOND FROM mm_0) FROM t, error: DATATYPE_MISMATCH}
  recorded: true
