- name: literals
  steps:
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 1e2 AS v)
    expect:
    - [double, '100.0']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 1.50BD AS v)
    expect:
    - ['decimal(3,2)', '1.50']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 0.001 AS v)
    expect:
    - ['decimal(3,3)', '0.001']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 12345678901234567890 AS v)
    expect:
    - ['decimal(20,0)', '12345678901234567890']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT -2147483648 AS v)
    expect:
    - [int, '-2147483648']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT -9223372036854775808 AS v)
    expect:
    - [bigint, '-9223372036854775808']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 128Y AS v)', error: INVALID_NUMERIC_LITERAL_RANGE}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 1.5F AS v)
    expect:
    - [float, '1.5']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT .5 AS v)
    expect:
    - ['decimal(1,1)', '0.5']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 1e400 AS v)', error: INVALID_NUMERIC_LITERAL_RANGE}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 'a' 'b' AS v)
    expect:
    - [string, ab]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT '\u00e9\t\101\q\%' AS v)
    expect:
    - [string, "é\tAq\\%"]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT r'\n' AS v)
    expect:
    - [string, \n]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT X'F' AS v)
    expect:
    - [binary, "\x0F"]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT DATE'2024-2-3' AS v)
    expect:
    - [date, '2024-02-03']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT TIMESTAMP'2024-02-03T04:05:06+01:00' AS v)
    expect:
    - [timestamp, '2024-02-03 03:05:06']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT DATE''2024-02-30'' AS v)', error: INVALID_TYPED_LITERAL}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT INTERVAL '1-2' YEAR TO MONTH AS v)
    expect:
    - [interval year to month, INTERVAL '1-2' YEAR TO MONTH]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT INTERVAL 1 DAY 2 HOURS AS v)
    expect:
    - [interval day to hour, INTERVAL '1 02' DAY TO HOUR]
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT INTERVAL ''1 month 2 days'' AS v)', error: ANY}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT INTERVAL '-1 02:03:04.5' DAY TO SECOND AS v)
    expect:
    - [interval day to second, 'INTERVAL ''-1 02:03:04.5'' DAY TO SECOND']
  recorded: true

- name: arithmetic
  steps:
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 7 / 2 AS v)
    expect:
    - [double, '3.5']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT -7 div 2 AS v)
    expect:
    - [bigint, '-3']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT -7 % 2 AS v)
    expect:
    - [int, '-1']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT pmod(-7, 3) AS v)
    expect:
    - [int, '2']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 1Y + 127Y AS v)', error: BINARY_ARITHMETIC_OVERFLOW}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 1Y + 127 AS v)
    expect:
    - [int, '128']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 1.5 * 2 AS v)
    expect:
    - ['decimal(4,1)', '3.0']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 1.5 / 3 AS v)
    expect:
    - ['decimal(7,6)', '0.500000']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 1.0F / 3 AS v)
    expect:
    - [double, '0.3333333333333333']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 1.5F + 1.5 AS v)
    expect:
    - [double, '3.0']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 1.5F + 1L AS v)
    expect:
    - [double, '2.5']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 7.5 % 2 AS v)
    expect:
    - ['decimal(2,1)', '1.5']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 7.5 div 2 AS v)
    expect:
    - [bigint, '3']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT '1' + 1 AS v)
    expect:
    - [bigint, '2']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT ''1.5'' + 1 AS v)', error: CAST_INVALID_INPUT}
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT ''1'' + ''2'' AS v)', error: DATATYPE_MISMATCH}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT '1.5' * 1.5 AS v)
    expect:
    - [double, '2.25']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 1 + NULL AS v)
    expect:
    - [int, null]
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT true + 1 AS v)', error: DATATYPE_MISMATCH}
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT abs(-2147483648) AS v)', error: ARITHMETIC_OVERFLOW}
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT -9223372036854775808 div -1 AS v)', error: ARITHMETIC_OVERFLOW}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(1 AS DECIMAL(38,10)) * CAST(3 AS DECIMAL(38,10)) AS v)
    expect:
    - ['decimal(38,6)', '3.000000']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(1 AS DECIMAL(38,0)) / CAST(3 AS DECIMAL(38,20)) AS v)
    expect:
    - ['decimal(38,6)', '0.333333']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 99999999999999999999999999999999999999 + 1 AS v)', error: NUMERIC_VALUE_OUT_OF_RANGE}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(1.5 AS DECIMAL(38,37)) + 100000L AS v)
    expect:
    - ['decimal(38,31)', '100001.5000000000000000000000000000000']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 5 & 3L AS v)
    expect:
    - [bigint, '1']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT ~5Y AS v)
    expect:
    - [tinyint, '-6']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 5 ^ 1 | 8 AS v)
    expect:
    - [int, '12']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 1 << 33 AS v)
    expect:
    - [int, '2']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT -8 >>> 28 AS v)
    expect:
    - [int, '15']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT try_add(2147483647, 1) AS v)
    expect:
    - [int, null]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT try_divide(1, 0) AS v)
    expect:
    - [double, null]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 1e308 * 10 AS v)
    expect:
    - [double, Infinity]
  recorded: true

- name: rounding_and_mathematics
  steps:
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT round(2.5) AS v)
    expect:
    - ['decimal(2,0)', '3']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT round(2.5D) AS v)
    expect:
    - [double, '3.0']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT bround(2.5) AS v)
    expect:
    - ['decimal(2,0)', '2']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT round(1234, -2) AS v)
    expect:
    - [int, '1200']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT round(127Y, -1) AS v)', error: ARITHMETIC_OVERFLOW}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT round(1.005D, 2) AS v)
    expect:
    - [double, '1.01']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT round(99.95, 1) AS v)
    expect:
    - ['decimal(4,1)', '100.0']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT round(123.45, -1) AS v)
    expect:
    - ['decimal(4,0)', '120']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT floor(-1.5) AS v)
    expect:
    - ['decimal(2,0)', '-2']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT ceil(1.2D) AS v)
    expect:
    - [bigint, '2']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT ceil(123.456, 1) AS v)
    expect:
    - ['decimal(5,1)', '123.5']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT floor(1234, -2) AS v)
    expect:
    - ['decimal(11,0)', '1200']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT floor(1e30) AS v)
    expect:
    - [bigint, '9223372036854775807']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT log(0) AS v)
    expect:
    - [double, null]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT log(2, 8) AS v)
    expect:
    - [double, '3.0']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT ln(10) AS v)
    expect:
    - [double, '2.302585092994046']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT log10(1000) AS v)
    expect:
    - [double, '3.0']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT sqrt(-1) AS v)
    expect:
    - [double, NaN]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT pow(2, 0.5) AS v)
    expect:
    - [double, '1.4142135623730951']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT exp(1) AS v)
    expect:
    - [double, '2.7182818284590455']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT signum(-2.5) AS v)
    expect:
    - [double, '-1.0']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT factorial(21) AS v)
    expect:
    - [bigint, null]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT conv('ff', 16, 2) AS v)
    expect:
    - [string, '11111111']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT conv('-1', 10, 16) AS v)
    expect:
    - [string, FFFFFFFFFFFFFFFF]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT bin(-1) AS v)
    expect:
    - [string, '1111111111111111111111111111111111111111111111111111111111111111']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT hex(255) AS v)
    expect:
    - [string, FF]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT greatest(1, 2.5, NULL) AS v)
    expect:
    - ['decimal(11,1)', '2.5']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT least(''a'', 1) AS v)', error: DATATYPE_MISMATCH}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT nanvl(double('NaN'), 1) AS v)
    expect:
    - [double, '1.0']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT rint(2.5) AS v)
    expect:
    - [double, '2.0']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT cbrt(27) AS v)
    expect:
    - [double, '3.0']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT bit_count(-1) AS v)
    expect:
    - [int, '64']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT hypot(3, 4) AS v)
    expect:
    - [double, '5.0']
  recorded: true

- name: casts_of_text
  steps:
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(' 12 ' AS INT) AS v)
    expect:
    - [int, '12']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(''1.0'' AS INT) AS v)', error: CAST_INVALID_INPUT}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST('1e2' AS DECIMAL(5,1)) AS v)
    expect:
    - ['decimal(5,1)', '100.0']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST('+1' AS TINYINT) AS v)
    expect:
    - [tinyint, '1']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST('''' AS INT) AS v)', error: CAST_INVALID_INPUT}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST('inf' AS FLOAT) AS v)
    expect:
    - [float, Infinity]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST('1d' AS DOUBLE) AS v)
    expect:
    - [double, '1.0']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST('Y' AS BOOLEAN) AS v)
    expect:
    - [boolean, 'true']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(''on'' AS BOOLEAN) AS v)', error: CAST_INVALID_INPUT}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST('2024' AS DATE) AS v)
    expect:
    - [date, '2024-01-01']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST('2024-01-02 junk' AS DATE) AS v)
    expect:
    - [date, '2024-01-02']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(''24-01-02'' AS DATE) AS v)', error: CAST_INVALID_INPUT}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST('2024-01-02 3:4' AS TIMESTAMP) AS v)
    expect:
    - [timestamp, '2024-01-02 03:04:00']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST('2024-01-02T03:04:05.1234567Z' AS TIMESTAMP) AS v)
    expect:
    - [timestamp, '2024-01-02 03:04:05.123456']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST('2024-01-02 03:04:05 America/New_York' AS TIMESTAMP) AS v)
    expect:
    - [timestamp, '2024-01-02 08:04:05']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST('2024-01-02 03:04:05+02' AS TIMESTAMP_NTZ) AS v)
    expect:
    - [timestamp_ntz, '2024-01-02 03:04:05']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST('+12345-01-01' AS DATE) AS v)
    expect:
    - [date, +12345-01-01]
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(''999.995'' AS DECIMAL(5,2)) AS v)', error: NUMERIC_VALUE_OUT_OF_RANGE}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT try_cast('x' AS INT) AS v)
    expect:
    - [int, null]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST('abc' AS VARCHAR(2)) AS v)
    expect:
    - [string, abc]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT '1'::int AS v)
    expect:
    - [int, '1']
  recorded: true

- name: casts_of_values
  steps:
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(1e7 AS STRING) AS v)
    expect:
    - [string, 1.0E7]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(0.0001D AS STRING) AS v)
    expect:
    - [string, '1.0E-4']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(1234567.0F AS STRING) AS v)
    expect:
    - [string, '1234567.0']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(0.00000001 AS STRING) AS v)
    expect:
    - [string, '0.00000001']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(-0.0D AS STRING) AS v)
    expect:
    - [string, '-0.0']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(1.1F AS DOUBLE) AS v)
    expect:
    - [double, '1.100000023841858']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(1.1F AS DECIMAL(20,18)) AS v)
    expect:
    - ['decimal(20,18)', '1.100000023841858000']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(double(''NaN'') AS INT) AS v)', error: CAST_OVERFLOW}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(double('NaN') AS DECIMAL(5,0)) AS v)
    expect:
    - ['decimal(5,0)', null]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(2147483647.9 AS INT) AS v)
    expect:
    - [int, '2147483647']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(9.223372036854775807e18 AS BIGINT) AS v)
    expect:
    - [bigint, '9223372036854775807']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(1.5 AS TIMESTAMP) AS v)
    expect:
    - [timestamp, '1970-01-01 00:00:01.5']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(TIMESTAMP'1969-12-31 23:59:59.5' AS BIGINT) AS v)
    expect:
    - [bigint, '-1']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(DATE''2024-01-01'' AS INT) AS v)', error: DATATYPE_MISMATCH}
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(1 AS BINARY) AS v)', error: DATATYPE_MISMATCH}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(2 AS BOOLEAN) AS v)
    expect:
    - [boolean, 'true']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(true AS DECIMAL(3,1)) AS v)
    expect:
    - ['decimal(3,1)', '1.0']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT array(1, NULL) AS v)
    expect:
    - [array<int>, '[1, null]']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT map('a', array(1.5)) AS v)
    expect:
    - ['map<string,array<decimal(2,1)>>', '{a -> [1.5]}']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT named_struct('a', NULL, 'b', 'x') AS v)
    expect:
    - ['struct<a:void,b:string>', '{null, x}']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(array('1') AS ARRAY<INT>) AS v)
    expect:
    - [array<int>, '[1]']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(INTERVAL 90 MINUTES AS INT) AS v)
    expect:
    - [int, '90']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(TIMESTAMP'0001-01-01 00:00:00' AS DATE) AS v)
    expect:
    - [date, '0001-01-01']
  recorded: true

- name: comparisons
  steps:
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 1 = '1' AS v)
    expect:
    - [boolean, 'true']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 1 = ''1.0'' AS v)', error: CAST_INVALID_INPUT}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 1.0 = '1.00' AS v)
    expect:
    - [boolean, 'true']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT '10' < '9' AS v)
    expect:
    - [boolean, 'true']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 1 = true AS v)', error: DATATYPE_MISMATCH}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 'true' = true AS v)
    expect:
    - [boolean, 'true']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT DATE'2024-01-01' = '2024-01-01 10:00' AS v)
    expect:
    - [boolean, 'true']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT DATE'2024-01-01' < TIMESTAMP'2024-01-01 00:00:01' AS v)
    expect:
    - [boolean, 'true']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT double('NaN') = double('NaN') AS v)
    expect:
    - [boolean, 'true']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT double('NaN') > double('inf') AS v)
    expect:
    - [boolean, 'true']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 0.0D = -0.0D AS v)
    expect:
    - [boolean, 'true']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 0.1F = 0.1D AS v)
    expect:
    - [boolean, 'false']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 0.1F = 0.1 AS v)
    expect:
    - [boolean, 'false']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 9007199254740993L = 9007199254740992D AS v)
    expect:
    - [boolean, 'true']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 16777217 = 16777216F AS v)
    expect:
    - [boolean, 'false']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 1 IN ('1', 2) AS v)
    expect:
    - [boolean, 'true']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 1 IN (2, NULL) AS v)
    expect:
    - [boolean, null]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT (1, 2) IN ((1, 2)) AS v)
    expect:
    - [boolean, 'true']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT array(1, NULL) = array(1, NULL) AS v)
    expect:
    - [boolean, 'true']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT array(1) < array(1, 0) AS v)
    expect:
    - [boolean, 'true']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT struct(1, 'a') < struct(1, 'b') AS v)
    expect:
    - [boolean, 'true']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT map(1, 1) = map(1, 1) AS v)', error: DATATYPE_MISMATCH}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT NULL IS DISTINCT FROM 1 AS v)
    expect:
    - [boolean, 'true']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 'é' > 'z' AS v)
    expect:
    - [boolean, 'true']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 'a' = 'a ' AS v)
    expect:
    - [boolean, 'false']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT NULL IS UNKNOWN AS v)
    expect:
    - [boolean, 'true']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 2 BETWEEN '1' AND 3.5 AS v)
    expect:
    - [boolean, 'true']
  recorded: true

- name: conditionals
  steps:
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT coalesce(NULL, 1, 2.5) AS v)
    expect:
    - ['decimal(11,1)', '1.0']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT coalesce(1, 'a') AS v)
    expect:
    - [bigint, '1']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT coalesce(1, 1 / 0) AS v)
    expect:
    - [double, '1.0']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT if(NULL, 1, 2L) AS v)
    expect:
    - [bigint, '2']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT nullif(1, 1.0) AS v)
    expect:
    - [int, null]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT nvl2(NULL, 1, 2) AS v)
    expect:
    - [int, '2']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CASE 1 WHEN '1' THEN DATE'2024-01-01' ELSE TIMESTAMP'2024-01-01 01:00:00' END AS v)
    expect:
    - [timestamp, '2024-01-01 00:00:00']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CASE WHEN true THEN 1 ELSE true END AS v)', error: DATATYPE_MISMATCH}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT ifnull(1.5F, 1L) AS v)
    expect:
    - [double, '1.5']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT zeroifnull(NULL) AS v)
    expect:
    - [int, '0']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT false AND 1 / 0 > 1 AS v)
    expect:
    - [boolean, 'false']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT raise_error(''x'') AS v)', error: USER_RAISED_EXCEPTION}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT assert_true(1 = 1) AS v)
    expect:
    - [void, null]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT coalesce(CAST(1 AS DECIMAL(38,0)), 0.5) AS v)
    expect:
    - ['decimal(38,0)', '1']
  recorded: true

- name: strings
  steps:
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT concat('a', NULL) AS v)
    expect:
    - [string, null]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT concat(1, 2.5) AS v)
    expect:
    - [string, '12.5']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT ''a'' || 1 + 2 AS v)', error: CAST_INVALID_INPUT}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT concat_ws('-', 'a', NULL, array('b', NULL)) AS v)
    expect:
    - [string, a-b]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT substring('héllo', -3, 2) AS v)
    expect:
    - [string, ll]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT substring('abc', 0, 2) AS v)
    expect:
    - [string, ab]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT substr('abc', -5, 3) AS v)
    expect:
    - [string, a]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT left('abc', -1) AS v)
    expect:
    - [string, '']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT right('abc', 5) AS v)
    expect:
    - [string, abc]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT lpad('abc', 2, 'x') AS v)
    expect:
    - [string, ab]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT rpad('a', 4, 'xy') AS v)
    expect:
    - [string, axyx]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT trim(' \ta ') AS v)
    expect:
    - [string, "\ta"]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT trim(LEADING 'xy' FROM 'yxa') AS v)
    expect:
    - [string, a]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT ltrim('x', 'xa') AS v)
    expect:
    - [string, a]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT btrim('xax', 'x') AS v)
    expect:
    - [string, a]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT upper('straße') AS v)
    expect:
    - [string, STRASSE]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT lower('İΣ') AS v)
    expect:
    - [string, i̇ς]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT initcap('hELLO wor-ld') AS v)
    expect:
    - [string, Hello Wor-ld]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT length(X'C3A9') AS v)
    expect:
    - [int, '2']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT instr('abc', '') AS v)
    expect:
    - [int, '1']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT locate('b', 'abcb', 3) AS v)
    expect:
    - [int, '4']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT position('b' IN 'abc') AS v)
    expect:
    - [int, '2']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT replace('aaa', '', 'b') AS v)
    expect:
    - [string, aaa]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT translate('abc', 'ab', 'x') AS v)
    expect:
    - [string, xc]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT repeat('a', -1) AS v)
    expect:
    - [string, '']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT reverse('añb') AS v)
    expect:
    - [string, bña]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT ascii('é') AS v)
    expect:
    - [int, '233']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT chr(321) AS v)
    expect:
    - [string, A]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT split('a,b,,', ',') AS v)
    expect:
    - [array<string>, '[a, b, , ]']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT split('abc', '') AS v)
    expect:
    - [array<string>, '[a, b, c]']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT split('a1b2c', '[0-9]', 2) AS v)
    expect:
    - [array<string>, '[a, b2c]']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT split_part('a.b', '.', -1) AS v)
    expect:
    - [string, b]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT substring_index('a.b.c', '.', -2) AS v)
    expect:
    - [string, b.c]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT overlay('abcdef' PLACING 'X' FROM 2 FOR 3) AS v)
    expect:
    - [string, aXef]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT levenshtein('kitten', 'sitting') AS v)
    expect:
    - [int, '3']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT soundex('Tymczak') AS v)
    expect:
    - [string, T522]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT format_number(1234567.895, 2) AS v)
    expect:
    - [string, '1,234,567.90']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT elt(3, ''a'', ''b'') AS v)', error: INVALID_ARRAY_INDEX}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT find_in_set('b', 'a,b') AS v)
    expect:
    - [int, '2']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT startswith('abc', 'a') AS v)
    expect:
    - [boolean, 'true']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT str_to_map('a:1,b') AS v)
    expect:
    - ['map<string,string>', '{a -> 1, b -> null}']
  recorded: true

- name: patterns
  steps:
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 'a_c' LIKE 'a\\_c' AS v)
    expect:
    - [boolean, 'true']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 'a\nb' LIKE 'a_b' AS v)
    expect:
    - [boolean, 'true']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 'a%' LIKE 'a#%' ESCAPE '#' AS v)
    expect:
    - [boolean, 'true']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 'ABC' ILIKE 'a%' AS v)
    expect:
    - [boolean, 'true']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT ''a'' LIKE ''\\a'' AS v)', error: INVALID_FORMAT}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 'ab' LIKE ANY ('x%', 'a%') AS v)
    expect:
    - [boolean, 'true']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 'abc' RLIKE '^b' AS v)
    expect:
    - [boolean, 'false']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 'a\n' RLIKE '^a$' AS v)
    expect:
    - [boolean, 'true']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT '٣' RLIKE '\\d' AS v)
    expect:
    - [boolean, 'false']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 'é' RLIKE '\\w' AS v)
    expect:
    - [boolean, 'false']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT regexp_replace('abc', '(b)', '[$1]') AS v)
    expect:
    - [string, 'a[b]c']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT regexp_replace('abc', '', '-') AS v)
    expect:
    - [string, -a-b-c-]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT regexp_extract('a12', '([a-z])(\\d+)', 2) AS v)
    expect:
    - [string, '12']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT regexp_extract('a', 'b', 0) AS v)
    expect:
    - [string, '']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT regexp_extract(''a'', ''a'') AS v)', error: INVALID_PARAMETER_VALUE}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT regexp_extract_all('a1b2', '(\\d)') AS v)
    expect:
    - [array<string>, '[1, 2]']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT regexp_count('aaa', 'a') AS v)
    expect:
    - [int, '3']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT regexp_substr('abc', 'x') AS v)
    expect:
    - [string, null]
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT ''a'' RLIKE ''('' AS v)', error: INVALID_PARAMETER_VALUE}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT 'A' RLIKE '\\p{Upper}' AS v)
    expect:
    - [boolean, 'true']
  recorded: true

- name: hashes_and_encodings
  steps:
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT md5('a') AS v)
    expect:
    - [string, 0cc175b9c0f1b6a831c399e269772661]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT sha1('a') AS v)
    expect:
    - [string, 86f7e437faa5a7fce15d1ddcb9eaeaea377667b8]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT sha2('a', 224) AS v)
    expect:
    - [string, abd37534c7d9a2efb9465de931cd7055ffdb8879563ae98078d6d6d5]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT sha2('a', 1) AS v)
    expect:
    - [string, null]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT crc32('a') AS v)
    expect:
    - [bigint, '3904355907']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT hash(1, 'a', 1.5, NULL, DATE'2024-01-01') AS v)
    expect:
    - [int, '-862658645']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT hash(array(1L), -0.0D, true) AS v)
    expect:
    - [int, '-1829551458']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT xxhash64('abc', 1) AS v)
    expect:
    - [bigint, '615990704253164077']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT base64(repeat('a', 60)) AS v)
    expect:
    - [string, "YWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFh\r\nYWFh"]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT CAST(unbase64('YQ') AS STRING) AS v)
    expect:
    - [string, a]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT hex(unhex('F')) AS v)
    expect:
    - [string, 0F]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT url_encode('a b/é') AS v)
    expect:
    - [string, a+b%2F%C3%A9]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT parse_url('http://a.b/c?d=1', 'QUERY', 'd') AS v)
    expect:
    - [string, '1']
  recorded: true

- name: dates
  steps:
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT date_add(DATE'2024-01-31', 30) AS v)
    expect:
    - [date, '2024-03-01']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT DATE'2024-01-31' + 1 AS v)
    expect:
    - [date, '2024-02-01']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT DATE'2024-01-31' - DATE'2024-01-01' AS v)
    expect:
    - [interval day, INTERVAL '30' DAY]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT DATE'2024-01-31' + INTERVAL 1 MONTH AS v)
    expect:
    - [date, '2024-02-29']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT DATE'2024-01-31' + INTERVAL 1 HOUR AS v)
    expect:
    - [timestamp, '2024-01-31 01:00:00']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT add_months('2024-02-29', 12) AS v)
    expect:
    - [date, '2025-02-28']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT months_between('2024-03-31', '2024-02-29') AS v)
    expect:
    - [double, '1.0']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT months_between('2024-03-15 12:00:00', '2024-01-01') AS v)
    expect:
    - [double, '2.46774194']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT datediff('2024-03-01', '2024-02-01') AS v)
    expect:
    - [int, '29']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT last_day('2023-02-01') AS v)
    expect:
    - [date, '2023-02-28']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT next_day('2024-01-01', 'mo') AS v)
    expect:
    - [date, '2024-01-08']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT trunc('2024-05-15', 'quarter') AS v)
    expect:
    - [date, '2024-04-01']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT trunc('2024-05-15', 'day') AS v)
    expect:
    - [date, null]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT weekofyear('2021-01-03') AS v)
    expect:
    - [int, '53']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT dayofweek('2024-01-07') AS v)
    expect:
    - [int, '1']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT weekday('2024-01-07') AS v)
    expect:
    - [int, '6']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT make_date(2023, 2, 29) AS v)', error: DATETIME_FIELD_OUT_OF_BOUNDS}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT extract(SECOND FROM TIMESTAMP'2024-01-01 01:02:03.5') AS v)
    expect:
    - ['decimal(8,6)', '3.500000']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT extract(DOW FROM DATE'2024-01-07') AS v)
    expect:
    - [int, '1']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT date_part('yearofweek', DATE'2021-01-03') AS v)
    expect:
    - [int, '2020']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT unix_date(DATE'1500-01-01') AS v)
    expect:
    - [int, '-171664']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT year(''x'') AS v)', error: CAST_INVALID_INPUT}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT monthname(DATE'2024-01-07') AS v)
    expect:
    - [string, Jan]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT to_date('01/02/2024', 'dd/MM/yyyy') AS v)
    expect:
    - [date, '2024-02-01']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT to_date(''2024-13-01'') AS v)', error: CAST_INVALID_INPUT}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT to_date('1/2/24', 'd/M/yy') AS v)
    expect:
    - [date, '2024-02-01']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT date_from_unix_date(1) AS v)
    expect:
    - [date, '1970-01-02']
  recorded: true

- name: timestamps_in_a_zone
  steps:
  - set: {spark.sql.session.timeZone: America/Los_Angeles}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT TIMESTAMP'2024-03-10 02:30:00' AS v)
    expect:
    - [timestamp, '2024-03-10 03:30:00']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT unix_timestamp(TIMESTAMP'2024-11-03 01:30:00') AS v)
    expect:
    - [bigint, '1730622600']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT TIMESTAMP'2024-03-09 12:00:00' + INTERVAL 1 DAY AS v)
    expect:
    - [timestamp, '2024-03-10 12:00:00']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT TIMESTAMP'2024-03-09 12:00:00' + INTERVAL 24 HOURS AS v)
    expect:
    - [timestamp, '2024-03-10 12:00:00']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT TIMESTAMP'2024-03-11 00:00:00' - TIMESTAMP'2024-03-10 00:00:00' AS v)
    expect:
    - [interval day to second, 'INTERVAL ''1 00:00:00'' DAY TO SECOND']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT date_trunc('week', TIMESTAMP'2024-03-10 12:00:00') AS v)
    expect:
    - [timestamp, '2024-03-04 00:00:00']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT from_unixtime(0) AS v)
    expect:
    - [string, '1969-12-31 16:00:00']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT from_utc_timestamp('2024-01-01', 'Asia/Kolkata') AS v)
    expect:
    - [timestamp, '2024-01-01 05:30:00']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT to_utc_timestamp('2024-01-01', '+02:00') AS v)
    expect:
    - [timestamp, '2023-12-31 22:00:00']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT timestamp_millis(-1) AS v)
    expect:
    - [timestamp, '1969-12-31 15:59:59.999']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT timestamp_seconds(1.5) AS v)
    expect:
    - [timestamp, '1969-12-31 16:00:01.5']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT unix_micros(TIMESTAMP'1800-01-01 00:00:00') AS v)
    expect:
    - [bigint, '-5364634022000000']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT unix_seconds(TIMESTAMP'2200-07-01 00:00:00') AS v)
    expect:
    - [bigint, '7273782000']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT timestampadd(MONTH, 1, TIMESTAMP'2024-01-31 01:00:00') AS v)
    expect:
    - [timestamp, '2024-02-29 01:00:00']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT timestampdiff(HOUR, TIMESTAMP'2024-03-10 00:00:00', TIMESTAMP'2024-03-10 05:00:00') AS v)
    expect:
    - [bigint, '5']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT make_timestamp(2024, 1, 1, 1, 1, 60) AS v)
    expect:
    - [timestamp, '2024-01-01 01:02:00']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT hour(TIMESTAMP'2024-01-01 00:00:00Z') AS v)
    expect:
    - [int, '16']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT to_timestamp('2024-01-01 01:02 PM +0100', 'yyyy-MM-dd hh:mm a Z') AS v)
    expect:
    - [timestamp, '2024-01-01 04:02:00']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT try_to_timestamp('x') AS v)
    expect:
    - [timestamp, null]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT unix_timestamp('2024-01-01', 'yyyy-MM-dd') AS v)
    expect:
    - [bigint, '1704096000']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT date_format(TIMESTAMP'2024-03-04 15:06:07.089', 'yy/M/d EEE EEEE MMM MMMM D Q h a SSS') AS v)
    expect:
    - [string, 24/3/4 Mon Monday Mar March 64 1 3 PM 089]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT date_format(DATE'2024-03-04', "yyyy'T'kk KK G") AS v)
    expect:
    - [string, 2024T24 00 AD]
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT date_format(DATE''2024-03-04'', ''YYYY-ww'') AS v)', error: INCONSISTENT_BEHAVIOR_CROSS_VERSION}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT date_format(DATE'2024-03-04', 'yyyy-MM-dd[ HH]') AS v)
    expect:
    - [string, 2024-03-04 00]
  recorded: true

- name: collections
  steps:
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT array(1, 2)[0] AS v)
    expect:
    - [int, '1']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT array(1)[1] AS v)', error: INVALID_ARRAY_INDEX}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT element_at(array(1, 2), -1) AS v)
    expect:
    - [int, '2']
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT element_at(array(1), 0) AS v)', error: INVALID_INDEX_OF_ZERO}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT map('a', 1)['b'] AS v)
    expect:
    - [int, null]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT get(array(1), 5) AS v)
    expect:
    - [int, null]
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT map(1, 1, 1, 2) AS v)', error: DUPLICATED_MAP_KEY}
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT map(NULL, 1) AS v)', error: NULL_MAP_KEY}
  - {query: 'SELECT typeof(v), CAST(v AS STRING) FROM (SELECT array(1, ''a'') AS v)', error: CAST_INVALID_INPUT}
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT array(1, 2.5) AS v)
    expect:
    - ['array<decimal(11,1)>', '[1.0, 2.5]']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT array_contains(array(1, NULL), 2) AS v)
    expect:
    - [boolean, null]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT array_position(array(3, 4), 4) AS v)
    expect:
    - [bigint, '2']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT sort_array(array(2, NULL, 1), false) AS v)
    expect:
    - [array<int>, '[2, 1, null]']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT array_sort(array(2, NULL, 1)) AS v)
    expect:
    - [array<int>, '[1, 2, null]']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT array_distinct(array(1, NULL, 1, NULL)) AS v)
    expect:
    - [array<int>, '[1, null]']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT array_union(array(1), array(1, 2)) AS v)
    expect:
    - [array<int>, '[1, 2]']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT array_except(array(1, 2, 2), array(1)) AS v)
    expect:
    - [array<int>, '[2]']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT arrays_overlap(array(1, NULL), array(2)) AS v)
    expect:
    - [boolean, null]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT slice(array(1, 2, 3), -2, 5) AS v)
    expect:
    - [array<int>, '[2, 3]']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT sequence(5, 1, -2) AS v)
    expect:
    - [array<int>, '[5, 3, 1]']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT flatten(array(array(1), NULL)) AS v)
    expect:
    - [array<int>, null]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT array_join(array('a', NULL), ',', '?') AS v)
    expect:
    - [string, 'a,?']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT array_insert(array(1), -1, 2) AS v)
    expect:
    - [array<int>, '[1, 2]']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT map_concat(map(1, 2), map(3, 4)) AS v)
    expect:
    - ['map<int,int>', '{1 -> 2, 3 -> 4}']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT map_entries(map(1, 2)) AS v)
    expect:
    - ['array<struct<key:int,value:int>>', '[{1, 2}]']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT transform(array(1, 2), (x, i) -> x * i) AS v)
    expect:
    - [array<int>, '[0, 2]']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT aggregate(array(1, 2), 0, (a, x) -> a + x) AS v)
    expect:
    - [int, '3']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT forall(array(1, NULL), x -> x > 0) AS v)
    expect:
    - [boolean, null]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT map_filter(map(1, 2), (k, v) -> k > 1) AS v)
    expect:
    - ['map<int,int>', '{}']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT array(named_struct('a', 1)).a AS v)
    expect:
    - [array<int>, '[1]']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT struct(1, 'a') AS v)
    expect:
    - ['struct<col1:int,col2:string>', '{1, a}']
  recorded: true

- name: json_and_variant
  steps:
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT get_json_object('{"a":[{"b":1},{"b":"x"}]}', '$.a[1].b') AS v)
    expect:
    - [string, x]
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT to_json(named_struct('a', 1.50, 'n', NULL, 't', TIMESTAMP'2024-01-01 00:00:00', 'm', map('k', X'61'))) AS v)
    expect:
    - [string, '{"a":1.50,"t":"2024-01-01T00:00:00.000Z","m":{"k":"YQ=="}}']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT parse_json('{"b":1.50,"a":[null]}') AS v)
    expect:
    - [variant, '{"a":[null],"b":1.5}']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT variant_get(parse_json('{"a":"1"}'), '$.a', 'int') AS v)
    expect:
    - [int, '1']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT parse_json('{"a":{"b":2}}'):a.b::int AS v)
    expect:
    - [int, '2']
  - query: SELECT typeof(v), CAST(v AS STRING) FROM (SELECT is_variant_null(parse_json('null')) AS v)
    expect:
    - [boolean, 'true']
  recorded: true

- name: queries
  steps:
  - query: SELECT sum(i), avg(i), CAST(avg(d) AS STRING), typeof(sum(d)), count(DISTINCT i), stddev(i), max_by(d, i) FROM VALUES (1, 1.5), (2, 2.25), (NULL, NULL) t(i, d)
    expect:
    - [3, 1.5, '1.875000', 'decimal(13,2)', 2, 0.7071067811865476, '2.25']
  - {query: 'SELECT sum(i) FROM VALUES (9223372036854775807L), (1L) t(i)', error: ARITHMETIC_OVERFLOW}
  - query: SELECT i % 2 AS k, count(*) FILTER (WHERE i > 1), sort_array(collect_list(i)) FROM VALUES (1), (2), (3) t(i) GROUP BY ALL HAVING k = 1
    expect:
    - - 1
      - 1
      - [1, 3]
  - {query: 'SELECT i, count(*) FROM VALUES (1, 2) t(i, j) GROUP BY j', error: MISSING_AGGREGATION}
  - query: SELECT i, rank() OVER (ORDER BY i DESC), lag(i, 1, 0) OVER (ORDER BY i), sum(i) OVER (ORDER BY i ROWS 1 PRECEDING) FROM VALUES (1), (NULL), (3) t(i)
    expect:
    - [1, 2, null, 1]
    - [3, 1, 1, 4]
    - [null, 3, 0, null]
  - query: SELECT * FROM (SELECT i FROM VALUES (2), (NULL), (1) t(i) ORDER BY i LIMIT 2)
    expect:
    - [1]
    - [null]
  - query: SELECT 1 UNION SELECT 1.0 UNION ALL SELECT '2'
    expect:
    - [1.0]
    - [2.0]
  - query: SELECT * FROM VALUES (1, 'a') a(k, x) FULL JOIN VALUES (2, 'b') b(k, y) USING (k)
    expect:
    - [1, a, null]
    - [2, null, b]
  - query: SELECT * FROM VALUES (1), (2) a(k) LEFT ANTI JOIN VALUES (2) b(k) ON a.k = b.k
    expect:
    - [1]
  - query: SELECT k, (SELECT max(j) FROM VALUES (1), (5) b(j) WHERE j = k) FROM VALUES (1), (2) a(k) WHERE k NOT IN (SELECT 9)
    expect:
    - [1, 1]
    - [2, null]
  - query: SELECT * EXCEPT (b), s.* FROM (SELECT 1 AS a, 2 AS b, named_struct('x', 3) AS s)
    expect:
    - - 1
      - {x: 3}
      - 3
  - query: SELECT k, v FROM VALUES (1, array(1, 2)), (2, array()) t(k, l) LATERAL VIEW OUTER explode(l) e AS v
    expect:
    - [1, 1]
    - [1, 2]
    - [2, null]
  - query: SELECT 1 AS a, a + 1 AS b
    expect:
    - [1, 2]
  - query: SELECT count(*) FROM (SELECT DISTINCT d FROM VALUES (0.0D), (-0.0D), (double('NaN')), (double('NaN')) t(d))
    expect:
    - [2]
  - {query: 'SELECT a FROM (SELECT 1 AS a, 2 AS A)', error: AMBIGUOUS_REFERENCE}
  - query: SELECT id FROM range(-1, 2) WHERE id <> 0 AND 10 / id > 0
    expect:
    - [1]
  recorded: true
