//! Python's own values, as rows and as parameters, so that the package needs no Arrow library.

mod build;
mod collect;
mod infer;
mod read;
mod refit;
mod times;

pub use build::build_batch;
pub use collect::collect_rows;
pub use infer::{infer_schema, keeping_clocks};
pub use read::Value;
pub use refit::Refit;
use siltstone::{Result, StructType};
pub use times::{as_clock_readings, context_of};

/// A schema from Python, which may have the types that only a query can hold.
pub fn schema_of_json(json: &str) -> Result<StructType> {
    StructType::from_json(json).or_else(|refusal| serde_json::from_str(json).map_err(|_| refusal))
}
