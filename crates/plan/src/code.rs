//! A user's Python function, as a client sends it.

use std::sync::Arc;

use siltstone_rules::DataType;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Code {
    pub name: String,
    pub pickle: Arc<[u8]>,
    /// PySpark's number for the way in which the function takes and gives its values.
    pub eval_type: i32,
    pub python_version: String,
    pub result: DataType,
    pub is_deterministic: bool,
    /// It gives one value for all rows of a group.
    pub is_aggregate: bool,
}
