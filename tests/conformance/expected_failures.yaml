# The steps on which Siltstone is known to differ from Spark: for each case the reason, and our answer by step number.
# `{}` is success. For a table's state or a read, give only the keys that differ.
differences/replace_columns_drops_a_constrained_column:
  why: refused on purpose
  3: {error: DELTA_CONSTRAINT_DEPENDENT_COLUMN_CHANGE}
differences/drop_the_last_data_column:
  why: refused on purpose
  2: {error: DELTA_CANNOT_USE_ALL_COLUMNS_FOR_PARTITION}
differences/drop_a_struct_that_holds_a_clustering_column:
  why: refused on purpose
  2: {error: DELTA_UNSUPPORTED_DROP_CLUSTERING_COLUMN}
differences/check_that_calls_rand:
  why: refused on purpose
  2: {error: DELTA_NON_DETERMINISTIC_EXPRESSION_IN_CHECK_CONSTRAINT}
differences/check_with_a_subquery:
  why: refused on purpose
  2: {error: UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY}
differences/constraint_on_a_parquet_table:
  why: refused on purpose
  2: {error: DELTA_ONLY_OPERATION}
differences/restore_of_an_append_only_table:
  why: refused on purpose
  3: {error: DELTA_CANNOT_MODIFY_APPEND_ONLY}
differences/overwrite_where_false_with_rows:
  why: refused on purpose
  2: {error: DELTA_REPLACE_WHERE_MISMATCH}
differences/parquet_into_a_delta_folder:
  why: refused on purpose
  2: {error: DELTA_INVALID_FORMAT}
differences/parquet_append_with_other_partitioning:
  why: refused on purpose
  2: {error: CONFLICTING_PARTITION_COLUMN_NAMES}
differences/void_column_in_parquet:
  why: not implemented
  1: {error: UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE}
differences/hexadecimal_text_as_double:
  why: not implemented
  1: {error: CAST_INVALID_INPUT}
differences/special_words_as_dates:
  why: not implemented
  1: {error: CAST_INVALID_INPUT}
  2: {error: CAST_INVALID_INPUT}
  3: {error: CAST_INVALID_INPUT}
differences/failing_operand_beside_null:
  why: Spark does not compute an operand beside a NULL
  2: {error: REMAINDER_BY_ZERO}
  3: {error: REMAINDER_BY_ZERO}
differences/lambda_in_a_check:
  why: accepted on purpose
  2: {}
differences/overwrite_by_any_predicate:
  why: accepted on purpose
  2: {}
differences/default_in_merge_update:
  why: accepted on purpose
  3: {}
differences/values_and_range_after_using:
  why: accepted on purpose
  2: {}
  3: {}
differences/checkpoint_policy_in_upper_case:
  why: accepted on purpose
  1: {}
differences/drop_after_renaming_a_statistics_column:
  why: accepted on purpose
  3: {}
differences/parquet_append_without_partition_by:
  why: accepted on purpose
  2: {}
differences/select_a_void_column:
  why: accepted on purpose
  2: {expect: [[1, true]]}
differences/failing_constant_without_rows:
  why: accepted on purpose
  2: {expect: []}
differences/default_partition_name_as_a_value:
  why: Spark loses the value
  3: {expect: [[1, __HIVE_DEFAULT_PARTITION__]]}
differences/default_inside_an_expression:
  why: another error class
  2: {error: UNRESOLVED_COLUMN}
differences/set_serde:
  why: another error class
  2: {error: PARSE_SYNTAX_ERROR}
differences/merge_into_a_view:
  why: another error class
  2: {error: EXPECT_TABLE_NOT_VIEW}
differences/negative_version_of_changes:
  why: another error class
  2: {error: DELTA_VERSION_NOT_FOUND}
differences/commits_of_enabling_row_tracking:
  why: fewer commits
  3: {expect: {version: 1}}
differences/commits_of_drop_feature:
  why: fewer commits
  3: {expect: {version: 5}}
ordering/after_other_operators:
  why: Spark refuses a window function in ORDER BY
  8: {expect: [[3], [4], [5], [6], [1], [2]]}
parquet_folders/delta_save_into_parquet_folder:
  why: Spark hides the folder's rows, and its VACUUM then deletes their files
  2: {error: DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION}
  3: {expect: {exists: false, version: null, operation: null, protocol: null, schema: null, rows: null}}
row_change_edges/parquet_folder_forms:
  why: Spark hides the folder's rows, and its VACUUM then deletes their files
  4: {error: DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION}
  5: {error: DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION}
copies_and_replacements/replace_using_through_each_call:
  why: Spark fails on replaceUsing in writeTo.overwrite
  10: {}
  12: {expect: [[3, null], [4, b], [5, b], [8, a]]}
  15: {expect: {version: 6, rows: [[3, null], [4, b], [5, b], [8, a]]}}
copies_and_replacements/replace_on_a_condition:
  why: replaceWhere does not take the targetAlias
  7: {error: UNRESOLVED_COLUMN}
  8: {expect: {version: 2, rows: [[4, null], [5, b], [6, a]]}}
expression_edges/variants:
  why: text after the JSON value is refused on purpose
  21: {expect: [[null]]}
expression_edges/regular_expressions:
  why: a repeated quantifier is accepted, and no empty match lies inside an emoji
  37: {expect: [[true]]}
  41: {expect: [[2]]}
expression_edges/windows:
  why: Spark refuses a frame that reaches past its type
  29: {expect: [[-128, 1], [126, 2], [127, 2]]}
expression_edges/subqueries:
  why: Spark's IN is never NULL
  2: {expect: [[0, null], [1, true], [2, null]]}
  4: {expect: [[0, null], [1, false], [2, null]]}
views/a_circle_through_a_subquery:
  why: refused on purpose
  3: {error: RECURSIVE_VIEW}
functions_aggregates/percentiles:
  why: a percentile that is -0.0 loses its sign
  3: {expect: [[[0.0, 6.1000000000000005, nan, nan]]]}
  21: {expect: [[[0.0, nan]]]}
functions_json/from_json_values:
  why: Spark wraps 128 to 255 around into a TINYINT
  2: {expect: [[1, 1], [10, null], [11, null], [12, null], [13, null], [14, null], [15, null], [16, null], [17, null], [18, null], [19, null], [2, 0], [20, null], [21, null], [22, null], [23, null], [24, null], [3, null], [4, null], [5, null], [6, null], [7, null], [8, null], [9, null]]}
functions_json/from_json_partial_results:
  why: text that is not JSON gives NULL in all fields
  2: {expect: [[1, '{"s":{"y":2},"z":9}'], [10, '{"z":1}'], [11, '{"z":9}'], [12, '{}'], [13, '{}'], [2, '{"z":9}'], [3, '{"l":[null],"m":{"p":null},"z":9}'], [4, '{"ls":[{"x":1},{"y":2}],"z":9}'], [5, '{"z":9}'], [6, '{"z":9}'], [7, '{"z":9}'], [8, '{"ms":{"p":{"y":1}},"z":9}'], [9, '{"m":{}}']]}
functions_json/to_json_options:
  why: an empty map of options is accepted
  7: {expect: [[1, '{"d":"2024-02-29","t":"2024-02-29T10:11:12.345+01:00","l":"2024-02-29T10:11:12.000","a":[1],"m":{"k":{"y":"é"}}}'], [2, null]]}
functions_kernels/names_of_zones:
  why: the session's zone is shown by its id
  10: {expect: [['GMT+08:00']]}
functions_text/text_to_numbers:
  why: Spark's try_to_number fails on this format
  8: {expect: [[1, null], [10, null], [11, null], [12, null], [13, null], [14, null], [15, null], [16, null], [17, null], [18, null], [19, null], [2, null], [20, null], [21, null], [22, null], [23, null], [24, null], [25, null], [26, null], [27, null], [3, null], [4, null], [5, null], [6, null], [7, null], [8, '0.5'], [9, null]]}
functions_text/format_number_and_string:
  why: Java 17 does not find the shortest digits of 1e23
  6: {expect: [[1, 0.0%], [10, 15.0%], [11, 100000.0%], [2, 250.0%], [3, -123456712.5%], [4, 4.5%], [5, 0.0%], [6, 100000000000000000000000.0%], [7, NaN], [8, null], [9, -0.0%]]}
functions_text/masks_and_words:
  why: a NULL threshold gives NULL
  9: {expect: [[1, null], [2, null], [3, null], [4, null], [5, null]]}
functions_text/java_patterns:
  why: a back-reference under the flag i is refused, and an emoji is never cut in two
  8: {expect: [[1, [pr, ic, 'e:', ' 1', '20', ' U', SD, ', ', '35', ' E', UR, '']], [10, [😀x, 😀1, '']], [2, [aa, ' b', 'b ', cd, ' é', é]], [3, ['']], [4, null], [5, [ca, me, lC, as, eW, or, d1, '']], [6, ['a,', '"b', ',c', '",', d]], [7, ['12', '34', '56', '7']], [8, [li, ne, "\n"]], [9, [a., "b\r\nAB ab"]]]}
  12: {error: SILTSTONE_UNSUPPORTED}
  27: {expect: [[1, 'p#ice: 120 USD, 35 EUR'], [10, 😀#😀1], [2, a##bb cd éé], [3, ''], [4, null], [5, c##elCa#eWord1], [6, 'a#"b,c",d'], [7, 1#34567], [8, 'l#ne

        '], [9, "a#b\r\nAB a#"]]}
functions_values/zipped_collections:
  why: Spark's error has no class of its own
  12: {error: COMPARATOR_RETURNS_NULL}
functions_values/stack:
  why: types that differ only in allowing NULL are accepted
  5: {expect: [[1, [1]], [1, [1]], [2, [1]], [2, [null]]]}
number_edges/floats are rounded as their text is:
  why: Java 17 writes some floats with more digits than they need
  2: {expect: [[1, 2.68, 2.68, 3.0, 0.0, 2.675, 2.6700000762939453, null, '2.68', '2.675', '2.675', 2.675, [-0.0]], [10, null, null, null, null, null, null, null, null, null, null, 1.0, [null]], [2, -0.13, -0.12, 0.0, 0.0, -0.125, -0.12999999523162842, null, '-0.13', '-0.125', '-0.125', 1.0, [-0.125]], [3, 1.01, 1.0, 1.0, 0.0, 1.005, 1.0, null, '1.01', '1.005', '1.005', 1.005, [-0.0]], [4, 0.5, 0.5, 0.0, 0.0, 0.49999999999999994, 0.5, null, '0.50', '0.49999999999999994', '0.5', 1.0, [-0.0]], [5, 0.0, 0.0, 0.0, 0.0, -0.004, 0.0, null, '0.00', '-0.004', '-0.004', 1.0, [-0.004]], [6, 1234567890123.46, 1234567890123.46, 1234567890123.0, 1234567890120.0, 1234567890123.455, 1234567954432.0, null, '1234567890123.46', 1.234567890123455E12, 1.234568E12, 1234567890123.455, [-0.0]], [7, 0.0, 0.0, 0.0, 0.0, 1.0e-07, 0.0, null, '0.00', '1.0E-7', '1.0E-7', 1.0, [-0.0]], [8, 1.0e+300, 1.0e+300, 1.0e+300, 1.0e+300, 1.0e+300, inf, null, null, 1.0E300, Infinity, 1.0e+300, [-0.0]], [9, nan, nan, nan, nan, nan, nan, null, null, NaN, NaN, nan, [-0.0]]]}
file_metadata/metadata_of_a_delta_table:
  why: another error class
  12: {error: AMBIGUOUS_REFERENCE}
variables/where_a_variable_is_read:
  why: a variable in range is accepted on purpose
  10: {expect: [[0], [1]]}
variables/variables_in_changes:
  why: no other session could check a constraint that reads a variable
  10: {error: UNRESOLVED_COLUMN}
variables/identifier_clause:
  why: another error class, and a view that Spark could never read is refused when it is made
  18: {error: UNRESOLVED_COLUMN}
  25: {error: INVALID_TEMP_OBJ_REFERENCE}
  26: {error: TABLE_OR_VIEW_NOT_FOUND}
  28: {error: TABLE_OR_VIEW_NOT_FOUND}
variables/execute_immediate:
  why: Delta's parser loses the values of USING, so what needs them fails in Spark
  6: {expect: [[3], [4]]}
  7: {expect: [['3.5']]}
  8: {expect: [['2030-01-02', '2030-01-01T01:02:03.500000Z', [1, null], [[k, 1.5]], '0x01', '1.50', 2]]}
  9: {expect: [[date, bigint, INTERVAL '1 02' DAY TO HOUR]]}
  10: {}
  11: {expect: [[5, tea]]}
  12: {expect: [[5, tea]]}
  13: {}
  14: {}
  15: {expect: [[it's], [tea]]}
  16: {}
  17: {expect: [[8]]}
  20: {error: UNRESOLVED_VARIABLE}
  21: {error: INVALID_STATEMENT_FOR_EXECUTE_INTO}
sql_functions/declarations_that_are_refused:
  why: another error class
  13: {error: UNRESOLVED_ROUTINE}
sql_functions/stored_functions:
  why: in Spark a temporary view hides a stored function's table; a table function's database and REFRESH are accepted on purpose
  15: {expect: [[6, 2, -1, 3]]}
  16: {expect: [[6, 2]]}
  22: {expect: [[9, 12], [9, 13]]}
  36: {}
sql_functions/functions_in_changes:
  why: no other engine could check a constraint that calls an SQL function
  8: {error: UNRESOLVED_ROUTINE}
query_forms/lateral_column_aliases:
  why: two uses are accepted on purpose, and one has another error class
  9: {expect: [[0, 1, 2], [1, 2, 3]]}
  10: {expect: [[[1, 0], 0], [[1, 0], 1], [[2, 0], 0], [[2, 0], 2]]}
  15: {error: AMBIGUOUS_REFERENCE}
query_forms/correlated_subqueries_everywhere:
  why: some are accepted on purpose; Spark's IN is never NULL; those in UPDATE have another error class
  7: {expect: [[n, 2], [s, 4], [w, null]]}
  11: {expect: [[1], [2], [2]]}
  12: {expect: [[false, 2], [null, 1], [true, 2]]}
  14: {expect: [[5], [3], [4], [1], [2]]}
  15: {expect: [[1, 2], [2, 2], [3, 1], [4, 1]]}
  24: {error: SILTSTONE_UNSUPPORTED}
  26: {error: SILTSTONE_UNSUPPORTED}
  28: {error: SILTSTONE_UNSUPPORTED}
query_forms/recursive_queries:
  why: a union inside the recursive part is not implemented
  6: {error: SILTSTONE_UNSUPPORTED}
query_forms/partitions_and_upkeep:
  why: another error class
  21: {error: EXPECT_PERMANENT_VIEW_NOT_TEMP}
everyday_queries/everyday_queries:
  why: some are accepted on purpose, one has another error class, and a key must be written alike in SELECT and GROUP BY
  16: {expect: [[n, 2]]}
  17: {expect: [[JAM, 2], [TEA, 3]]}
  35: {error: MISSING_AGGREGATION}
  49: {error: MISSING_AGGREGATION}
  70: {expect: [[2, 2, 3]]}
  86: {expect: [[1], [4]]}
everyday_queries/everyday_writes:
  why: FROM before INSERT is not implemented
  6: {error: SILTSTONE_UNSUPPORTED}
  12: {expect: [[1, tea, '10.50'], [11, tea, '21.00'], [2, jam, '2.00'], [3, tea, null], [30, null, null], [4, tea, '7.00'], [5, jam, '2.00']]}
everyday_queries/every_aggregate_over_a_moving_frame:
  why: a frame for median and percentile_cont is accepted on purpose
  6: {expect: [[1, 3.0], [2, 3.0], [3, 6.0], [4, 4.5], [5, 7.5]]}
  7: {expect: [[1, 3.0], [2, 3.0], [3, 4.5], [4, 3.0], [5, 4.5]]}
everyday_queries/more_everyday_queries:
  why: some are accepted on purpose or have another error class; Spark's IN is never NULL; ORDER BY cannot see into parentheses
  10: {expect: [[n, Oslo, 2, 1], [s, Rome, 1, 1], [w, null, null, 1]]}
  11: {error: PARSE_SYNTAX_ERROR}
  15: {expect: [[1, true, null, true], [2, true, null, true], [3, true, null, false], [4, true, null, false], [5, null, null, false]]}
  17: {expect: [[5]]}
  19: {expect: [[1, null, 4], [2, null, 5], [3, null, 6], [4, null, 7], [5, 0, 8]]}
  21: {expect: [[jam, 2, 2], [tea, 2, 4]]}
  22: {expect: [[1], [2], [3], [5]]}
  23: {expect: [[2], [4]]}
  25: {expect: [[[6, 7]]]}
  29: {error: UNRESOLVED_COLUMN}
  51: {expect: [[one, n, 2], [one, s, 1], [one, w, null], [two, Oslo, 2], [two, Rome, 1]]}
  59: {expect: [[1, 4], [2, 5], [3, 4], [4, 4], [5, 5]]}
  61: {error: PARSE_SYNTAX_ERROR}
function_edges/mask_to_contains:
  why: sentences refuses an emoji
  18: {error: SILTSTONE_UNSUPPORTED}
function_edges/format_number_to_try_parse_url:
  why: Spark's LIKE misses an emoji between % and _
  16: {expect: [[0, 'true'], [1, 'true'], [2, 'true'], [3, null], [4, 'false'], [5, 'false']]}
  18: {expect: [[0, 'true'], [1, 'true'], [2, 'true'], [3, null], [4, 'false'], [5, 'false']]}
function_edges/add_months_to_try_make_timestamp_ntz:
  why: Spark wraps the seconds around, and we refuse them
  23: {error: DATETIME_OVERFLOW}
function_edges/aggregates:
  why: mode refuses a map
  32: {error: DATATYPE_MISMATCH}
function_edges/seeded_and_constant:
  why: refused with another class
  9: {error: DATATYPE_MISMATCH}
functions_others/options_of_records:
  why: a variant follows writeNonAsciiCharacterAsCodePoint, and BACK_TO_DELIMITER is refused
  2: {expect: [['{"\u00E9":"a\uD83D\uDE00\u00DF\n"}', '[1,2]', '{"v":{"é":1}}', '["\u00E9"]']]}
  9: {error: SILTSTONE_UNSUPPORTED}
functions_xml/xpath_selects_nodes:
  why: after //, Java misses an element that has a prefix
  3: {expect: [[1, ['1', y], ['5'], [y], ['5'], ['5']], [2, [], [], [], [], []], [3, null, null, null, null, null], [4, null, null, null, null, null], [5, [], [' -2.50 '], [], [], [' -2.50 ']], [6, ['3', 'a b

          '], [1e2], ['a b

          '], ['4'], [1e2]]]}
functions_xml/xml_faults_that_are_not_copied:
  why: Spark's faults are not copied
  1: {expect: [[-9223372036854775808, null]]}
  2: {expect: [[[x], [wx]]]}
