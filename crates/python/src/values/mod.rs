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
pub use times::{as_clock_readings, context_of};
