# The cases that give another answer on managed tables. The first difference of each must match `shows`.
- why: A managed table cannot be a shallow clone, since the catalog's keys open only its own folder.
  shows: cannot be a shallow clone
  cases:
  - corners/clone_keeps_constraints_identity_and_generated_columns
  - history/shallow_clone_of_earlier_version_with_property_override
  - history/shallow_clone_with_deletion_vectors_partitions_and_column_mapping
  - history/shallow_clone_onto_existing_table
  - row_change_edges/clones
- why: The server manages only Delta tables.
  shows: cannot have this table as parquet
  cases:
  - alter_table/drop_and_rename_column_of_parquet_table
  - copies_and_replacements/generate_a_manifest
  - copies_and_replacements/overwrites_of_tables_with_rules
  - corners/save_as_table_on_table_of_the_other_format
  - corners/clone_of_a_parquet_table
  - corners/convert_named_partitioned_parquet_table
  - differences/constraint_on_a_parquet_table
  - differences/parquet_append_without_partition_by
  - file_metadata/input_file_name_through_steps
  - query_forms/partitions_and_upkeep
  - store_policies/a Parquet table under the legacy policy
  - views/upkeep_that_changes_no_result
- why: Siltstone's own gap. The server can store views and functions, and Siltstone does not use that.
  shows: cannot store a
  cases:
  - file_metadata/metadata_of_a_delta_table
  - queries/permanent_view_over_a_changing_table
  - sql_functions/stored_functions
  - sql_functions/functions_in_changes
  - store_policies/a view keeps the mode that it was made in
  - time_of_day/no_table_holds_a_time
  - variables/identifier_clause
  - views/a_view_follows_its_table
  - views/replacing_and_altering_a_view
  - views/a_view_is_no_table
  - views/views_in_databases
- why: The catalog cannot move a table.
  shows: cannot change where a table is
  cases:
  - alter_table/set_location_to_table_with_same_schema
  - alter_table/set_location_to_table_with_other_schema
  - alter_table/set_location_to_missing_or_parquet_folder
- why: A managed table keeps its column mapping, also through REPLACE.
  shows: columnMapping.mode|column mapping
  cases:
  - alter_columns/switch_off_mapping_after_a_rename
  - alter_columns/unset_mapping_mode
  - alter_edges/mapping_with_change_feed
  - corners/switch_off_mapping_with_constraint_and_generated_column
  - corners/restore_to_before_column_mapping
  - save_modes/replace_of_mapped_table_without_the_mapping_property
  - write_casts/overwrite_schema_keeps_and_loses
  - write_casts/replace_keeps_protocol_and_some_properties
  - writer_edges/mapping_upgrade_and_overwrites
- why: A managed table keeps its deletion vectors and in-commit timestamps.
  shows: enableDeletionVectors|needs inCommitTimestamp
  cases:
  - alter_edges/drop_each_feature
  - alter_table/feature_properties_set_to_false
  - alter_table/drop_feature_in_commit_timestamps
  - alter_table/drop_feature_that_is_unknown_absent_or_permanent
  - alter_table/show_tblproperties
  - alter_table/drop_feature_unused_deletion_vectors
  - differences/commits_of_drop_feature
  - file_metadata/metadata_under_row_tracking
  - row_changes/delete_after_deletion_vectors_are_switched_off
  - writer_edges/row_change_results
- why: A managed table has a higher protocol, and more properties.
  shows: needs writer version 7|SHOW TBLPROPERTIES
  cases:
  - alter_edges/protocol_versions_by_property
  - alter_table/lower_the_writer_version
- why: The server takes no table without columns.
  shows: at least one field
  cases:
  - row_change_edges/external_tables
  - write_casts/create_refusals
- why: The catalog's database `default` can be dropped.
  shows: DROP DATABASE default
  cases:
  - alter_edges/databases_and_renames
