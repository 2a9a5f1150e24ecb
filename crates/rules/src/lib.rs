//! Delta Spark's rules for schemas, properties and protocols, as pure functions.
