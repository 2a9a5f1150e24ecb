# The docstrings that do not pass, by the reason.
Sketches and geometry are left out: [
  count_min_sketch, hll_sketch_agg, hll_sketch_estimate, hll_union, hll_union_agg, kll_merge_agg_bigint,
  kll_merge_agg_double, kll_merge_agg_float, kll_sketch_agg_bigint, kll_sketch_agg_double, kll_sketch_agg_float,
  kll_sketch_get_n_bigint, kll_sketch_get_n_double, kll_sketch_get_n_float, kll_sketch_get_quantile_bigint,
  kll_sketch_get_quantile_double, kll_sketch_get_quantile_float, kll_sketch_get_rank_bigint,
  kll_sketch_get_rank_double, kll_sketch_get_rank_float, kll_sketch_merge_bigint, kll_sketch_merge_double,
  kll_sketch_merge_float, kll_sketch_to_string_bigint, kll_sketch_to_string_double, kll_sketch_to_string_float,
  st_asbinary, st_geogfromwkb, st_geomfromwkb, st_setsrid, st_srid, theta_difference, theta_intersection,
  theta_intersection_agg, theta_sketch_agg, theta_sketch_estimate, theta_union, theta_union_agg,
  tuple_difference_double, tuple_difference_integer, tuple_difference_theta_double, tuple_difference_theta_integer,
  tuple_intersection_agg_double, tuple_intersection_agg_integer, tuple_intersection_double,
  tuple_intersection_integer, tuple_intersection_theta_double, tuple_intersection_theta_integer,
  tuple_sketch_agg_double, tuple_sketch_agg_integer, tuple_sketch_estimate_double, tuple_sketch_estimate_integer,
  tuple_sketch_summary_double, tuple_sketch_summary_integer, tuple_sketch_theta_double, tuple_sketch_theta_integer,
  tuple_union_agg_double, tuple_union_agg_integer, tuple_union_double, tuple_union_integer, tuple_union_theta_double,
  tuple_union_theta_integer
]
It needs a JVM: [
  java_method, reflect, try_reflect, unwrap_udt, catalog.Catalog.getFunction
]
It observes a stream, or writes one as Parquet: [dataframe.DataFrame.observe, dataframe.DataFrame.writeStream]
It reads a file of Spark's source tree, or needs an older pandas: [
  input_file_block_length, input_file_block_start, dataframe.DataFrame.pandas_api
]
It prints Spark's own plan: [
  dataframe.DataFrame.cache, dataframe.DataFrame.explain, dataframe.DataFrame.hint, dataframe.DataFrame.persist
]
It depends on how Spark partitions or orders rows, or on its draws with replacement: [
  kurtosis, dataframe.DataFrame.describe, dataframe.DataFrame.join, dataframe.DataFrame.randomSplit,
  dataframe.DataFrame.repartitionByRange, dataframe.DataFrame.sample, dataframe.DataFrame.summary
]
It expects a listing of files to be stale: [
  catalog.Catalog.recoverPartitions, catalog.Catalog.refreshByPath, catalog.Catalog.refreshTable
]
The call or the format is not built: [
  udtf, dataframe.DataFrame._joinAsOf, dataframe.DataFrame.asTable, dataframe.DataFrame.inputFiles,
  dataframe.DataFrame.nearestByJoin, dataframe.DataFrame.repartitionById, dataframe.DataFrame.sameSemantics,
  readwriter.DataFrameReader.json, readwriter.DataFrameReader.orc, readwriter.DataFrameReader.xml,
  readwriter.DataFrameWriter.bucketBy, readwriter.DataFrameWriter.clusterBy, readwriter.DataFrameWriter.orc,
  readwriter.DataFrameWriter.sortBy, readwriter.DataFrameWriter.xml
]
