//! Our functions in a form that another process can rebuild.
//!
//! A kernel is a closure, and cannot be sent. Its [`Recipe`] says how the planner made it, and the other process has
//! its own planner make it again.

mod blob;
mod expression;
mod recipe;

pub use blob::{Blob, decode_batch, encode_batch};
use datafusion::logical_expr::ScalarUDF;

pub use recipe::Recipe;

pub use crate::engine::barrier::numbers_rows;
use crate::expression::kernel::Kernel;
pub use crate::functions::fold::Fold;
pub use crate::functions::framewise::aggregate_function;
pub use crate::functions::positional::window_function;

/// Whether the function is a kernel, and not one of DataFusion's.
pub fn is_kernel(function: &ScalarUDF) -> bool {
    Kernel::of(function).is_some()
}
