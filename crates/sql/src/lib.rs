//! Parses Spark SQL and Delta statements.
