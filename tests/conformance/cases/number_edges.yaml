- name: decimals on both sides of 64 and 128 bits
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (1, 92233720368547758.07, 0.000001), (2, -92233720368547758.08, -3.000000), (3, 30370004.99, 3037.000500), (4, 0.05, 99999999999999999999999999.999999), (5, -123456789012345678901234.55, 7.5), (6, NULL, 1) AS v(n, a, b)'}
  - query: SELECT n, a + b c0, a - b c1, try_multiply(a, b) c2, a / b c3, b / a c4, a % b c5, pmod(a, b) c6, try_multiply(b, b) c7, a * (1 - a / 1e20BD) c8, -a c9, abs(a) c10 FROM t
    expect:
    - [1, '92233720368547758.070001', '92233720368547758.069999', '92233720368.547758', '92233720368547758070000.00000000', '0.0000000000', '0.000000', '0.000000', '0.000000', '92148649776816183.997392', '-92233720368547758.07', '92233720368547758.07']
    - [2, '-92233720368547761.080000', '-92233720368547755.080000', '276701161105643274.240000', '30744573456182586.02666667', '0.0000000000', '-0.080000', '-0.080000', '9.000000', '-92318790960279332.152617', '92233720368547758.08', '92233720368547758.08']
    - [3, '30373041.990500', '30366967.989500', '92233720339.632495', '9999.99999671', '0.0001000000', '3036.990500', '3036.990500', '9223372.037000', '30370004.989991', '-30370004.99', '30370004.99']
    - [4, '100000000000000000000000000.049999', '-99999999999999999999999999.949999', '5000000000000000000000000.000000', '0.00000000', '1999999999999999999999999999.9999800000', '0.050000', '0.050000', null, '0.050000', '-0.05', '0.05']
    - [5, '-123456789012345678901227.050000', '-123456789012345678901242.050000', '-925925917592592591759259.125000', '-16460905201646090520164.60666667', '0.0000000000', '-4.550000', '2.950000', '56.250000', '-152539244321400714540355249.349573', '123456789012345678901234.55', '123456789012345678901234.55']
    - [6, null, null, null, null, null, null, null, '1.000000', null, null, null]
  - query: SELECT DISTINCT typeof(a + b) c0, typeof(a - b) c1, typeof(try_multiply(a, b)) c2, typeof(a / b) c3, typeof(b / a) c4, typeof(a % b) c5, typeof(pmod(a, b)) c6, typeof(try_multiply(b, b)) c7, typeof(a * (1 - a / 1e20BD)) c8, typeof(-a) c9, typeof(abs(a)) c10 FROM t
    expect:
    - ['decimal(33,6)', 'decimal(33,6)', 'decimal(38,6)', 'decimal(38,8)', 'decimal(38,10)', 'decimal(30,6)', 'decimal(30,6)', 'decimal(38,6)', 'decimal(38,6)', 'decimal(26,2)', 'decimal(26,2)']
  - query: SELECT n, round(a, 1) c0, bround(a, 1) c1, round(a, -17) c2, ceil(a) c3, floor(b) c4, ceil(a, -2) c5, double(a) c6, float(b) c7, try_cast(a AS BIGINT) c8, try_cast(b AS DECIMAL(6, 2)) c9 FROM t
    expect:
    - [1, '92233720368547758.1', '92233720368547758.1', '100000000000000000', '92233720368547759', '0', '92233720368547800', 9.223372036854776e+16, 9.999999974752427e-07, 92233720368547758, '0.00']
    - [2, '-92233720368547758.1', '-92233720368547758.1', '-100000000000000000', '-92233720368547758', '-3', '-92233720368547700', -9.223372036854776e+16, -3.0, -92233720368547758, '-3.00']
    - [3, '30370005.0', '30370005.0', '0', '30370005', '3037', '30370100', 30370004.99, 3037.00048828125, 30370004, '3037.00']
    - [4, '0.1', '0.0', '0', '1', '99999999999999999999999999', '100', 0.05, 1.0000000253776429e+26, 0, null]
    - [5, '-123456789012345678901234.6', '-123456789012345678901234.6', '-123456800000000000000000', '-123456789012345678901234', '7', '-123456789012345678901200', -1.2345678901234569e+23, 7.5, null, '7.50']
    - [6, null, null, null, null, '1', null, null, 1.0, null, '1.00']
  - query: SELECT DISTINCT typeof(round(a, 1)) c0, typeof(bround(a, 1)) c1, typeof(round(a, -17)) c2, typeof(ceil(a)) c3, typeof(floor(b)) c4, typeof(ceil(a, -2)) c5, typeof(double(a)) c6, typeof(float(b)) c7, typeof(try_cast(a AS BIGINT)) c8, typeof(try_cast(b AS DECIMAL(6, 2))) c9 FROM t
    expect:
    - ['decimal(26,1)', 'decimal(26,1)', 'decimal(25,0)', 'decimal(25,0)', 'decimal(27,0)', 'decimal(25,0)', double, float, bigint, 'decimal(6,2)']
  - query: SELECT sum(a) c0, sum(b) c1, avg(a) c2, avg(b) c3, sum(DISTINCT b) c4, sum(try_cast(a AS DECIMAL(19, 2))) c5, sum(try_cast(a * 100 AS BIGINT)) c6, try_sum(abs(try_cast(a AS BIGINT)) * 60) c7 FROM t
    expect:
    - ['-123456789012345648531229.52', '100000000000000000000003042.500500', '-24691357802469129706245.904000', '16666666666666666666667173.7500833333', '100000000000000000000003042.500500', '30370005.03', 3037000503, null]
  - query: SELECT DISTINCT typeof(sum(a)) c0, typeof(sum(b)) c1, typeof(avg(a)) c2, typeof(avg(b)) c3, typeof(sum(DISTINCT b)) c4, typeof(sum(try_cast(a AS DECIMAL(19, 2)))) c5, typeof(sum(try_cast(a * 100 AS BIGINT))) c6, typeof(try_sum(abs(try_cast(a AS BIGINT)) * 60)) c7 FROM t
    expect:
    - ['decimal(36,2)', 'decimal(38,6)', 'decimal(30,6)', 'decimal(36,10)', 'decimal(38,6)', 'decimal(29,2)', bigint, bigint]
  - {query: 'SELECT n, b * b FROM t', error: NUMERIC_VALUE_OUT_OF_RANGE}
  recorded: true

- name: floats are rounded as their text is
  steps:
  - {sql: 'CREATE TEMP VIEW t AS SELECT * FROM VALUES (1, 2.675D), (2, -0.125D), (3, 1.005D), (4, 0.49999999999999994D), (5, -0.004D), (6, 1234567890123.455D), (7, 1e-7), (8, 1e300), (9, double(''NaN'')), (10, NULL) AS v(n, d)'}
  - query: SELECT n, round(d, 2) c0, bround(d, 2) c1, round(d) c2, round(d, -1) c3, round(d, 30) c4, round(float(d), 2) c5, round(d, NULL) c6, try_cast(d AS DECIMAL(15, 2)) c7, string(d) c8, string(float(d)) c9, greatest(d, 1D) c10, least(array(d), array(-0D)) c11 FROM t
    expect:
    - - 1
      - 2.68
      - 2.68
      - 3.0
      - 0.0
      - 2.675
      - 2.6700000762939453
      - null
      - '2.68'
      - '2.675'
      - '2.675'
      - 2.675
      - [-0.0]
    - - 10
      - null
      - null
      - null
      - null
      - null
      - null
      - null
      - null
      - null
      - null
      - 1.0
      - [null]
    - - 2
      - -0.13
      - -0.12
      - 0.0
      - 0.0
      - -0.125
      - -0.12999999523162842
      - null
      - '-0.13'
      - '-0.125'
      - '-0.125'
      - 1.0
      - [-0.125]
    - - 3
      - 1.01
      - 1.0
      - 1.0
      - 0.0
      - 1.005
      - 1.0
      - null
      - '1.01'
      - '1.005'
      - '1.005'
      - 1.005
      - [-0.0]
    - - 4
      - 0.5
      - 0.5
      - 0.0
      - 0.0
      - 0.49999999999999994
      - 0.5
      - null
      - '0.50'
      - '0.49999999999999994'
      - '0.5'
      - 1.0
      - [-0.0]
    - - 5
      - 0.0
      - 0.0
      - 0.0
      - 0.0
      - -0.004
      - 0.0
      - null
      - '0.00'
      - '-0.004'
      - '-0.004'
      - 1.0
      - [-0.004]
    - - 6
      - 1234567890123.46
      - 1234567890123.46
      - 1234567890123.0
      - 1234567890120.0
      - 1234567890123.455
      - 1234567954432.0
      - null
      - '1234567890123.46'
      - 1.234567890123455E12
      - 1.23456795E12
      - 1234567890123.455
      - [-0.0]
    - - 7
      - 0.0
      - 0.0
      - 0.0
      - 0.0
      - 1.0e-07
      - 0.0
      - null
      - '0.00'
      - '1.0E-7'
      - '1.0E-7'
      - 1.0
      - [-0.0]
    - - 8
      - 1.0e+300
      - 1.0e+300
      - 1.0e+300
      - 1.0e+300
      - 1.0e+300
      - inf
      - null
      - null
      - 1.0E300
      - Infinity
      - 1.0e+300
      - [-0.0]
    - - 9
      - nan
      - nan
      - nan
      - nan
      - nan
      - nan
      - null
      - null
      - NaN
      - NaN
      - nan
      - [-0.0]
  - query: SELECT DISTINCT typeof(round(d, 2)) c0, typeof(bround(d, 2)) c1, typeof(round(d)) c2, typeof(round(d, -1)) c3, typeof(round(d, 30)) c4, typeof(round(float(d), 2)) c5, typeof(round(d, NULL)) c6, typeof(try_cast(d AS DECIMAL(15, 2))) c7, typeof(string(d)) c8, typeof(string(float(d))) c9, typeof(greatest(d, 1D)) c10, typeof(least(array(d), array(-0D))) c11 FROM t
    expect:
    - [double, double, double, double, double, float, double, 'decimal(15,2)', string, string, double, array<double>]
  - query: SELECT avg(x), sum(x), sum(y) FROM VALUES (37.8D, 1e16), (40.3D, 1D), (44.1D, -1e16), (NULL, 1D), (NULL, NULL) v(x, y)
    expect:
    - [40.73333333333333, 122.19999999999999, 1.0]
  recorded: true

- name: text, NULL and timestamps as decimals
  steps:
  - query: SELECT CAST(m AS DECIMAL(20, 6)) a, CAST(s AS DECIMAL(4, 1)) b, ceil('1.25', 1) c, typeof(floor(s, -1)) d, typeof(NULL / 1.5) e, typeof(1.5 / NULL) f, typeof(nanvl(1F, NULL)) g, typeof(m + NULL) h FROM VALUES (TIMESTAMP'9999-12-31 00:00:00.123456', '１２.５') v(m, s)
    expect:
    - ['253402214400.123456', '12.5', '1.3', 'decimal(21,0)', double, 'decimal(8,6)', float, timestamp]
  recorded: true

- name: text as an operand
  steps:
  - query: SELECT '3' / 2 a, '1.5' / 2.0 b, try_divide(s, 2) c, nanvl(d, s) e FROM VALUES ('1.5', double('NaN')), ('x', 1D), ('4', NULL) v(s, d)
    expect:
    - [1.5, 0.75, 2.0, null]
    - [1.5, 0.75, null, 1.0]
    - [1.5, 0.75, null, 1.5]
  - {query: SELECT '1.5' / 2, error: CAST_INVALID_INPUT}
  - {query: SELECT '4' / '2', error: DATATYPE_MISMATCH}
  - {query: SELECT DATE'2024-01-01' + '2', error: DATATYPE_MISMATCH}
  - {query: SELECT string(-i) FROM VALUES (INTERVAL '-2147483648' MONTH) v(i), error: INTERVAL_ARITHMETIC_OVERFLOW}
  recorded: true
