//! Plans queries and expressions on DataFusion with Spark's meaning.
