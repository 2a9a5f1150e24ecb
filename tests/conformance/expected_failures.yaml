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
differences/metadata_column:
  why: not implemented
  2: {error: UNRESOLVED_COLUMN}
differences/java_only_patterns:
  why: not implemented
  1: {error: SILTSTONE_UNSUPPORTED}
  2: {error: SILTSTONE_UNSUPPORTED}
  3: {error: SILTSTONE_UNSUPPORTED}
  4: {error: SILTSTONE_UNSUPPORTED}
differences/fraction_in_format_string:
  why: not implemented
  1: {error: SILTSTONE_UNSUPPORTED}
differences/other_character_sets:
  why: not implemented
  1: {error: SILTSTONE_UNSUPPORTED}
  2: {error: SILTSTONE_UNSUPPORTED}
differences/zone_name_in_a_pattern:
  why: not implemented
  1: {error: SILTSTONE_UNSUPPORTED}
differences/wildcard_in_a_json_path:
  why: not implemented
  1: {error: SILTSTONE_UNSUPPORTED}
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
  why: not implemented, but for a repeated quantifier and an empty match inside an emoji
  10: {error: SILTSTONE_UNSUPPORTED}
  18: {error: SILTSTONE_UNSUPPORTED}
  22: {error: SILTSTONE_UNSUPPORTED}
  30: {error: SILTSTONE_UNSUPPORTED}
  33: {error: INVALID_PARAMETER_VALUE}
  37: {expect: [[true]]}
  41: {expect: [[2]]}
  76: {error: INVALID_PARAMETER_VALUE}
  78: {error: WRONG_NUM_ARGS}
expression_edges/windows:
  why: not implemented, but for a frame that reaches past its type
  26: {error: SILTSTONE_UNSUPPORTED}
  29: {expect: [[-128, 1], [126, 2], [127, 2]]}
  34: {error: SILTSTONE_UNSUPPORTED}
views/a_circle_through_a_subquery:
  why: refused on purpose
  3: {error: RECURSIVE_VIEW}
queries/session_variables_and_identifier_clause:
  why: session variables are not implemented
  2: {error: SILTSTONE_UNSUPPORTED}
  3: {error: UNRESOLVED_COLUMN}
