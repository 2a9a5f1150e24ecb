//! VARIANT values, with Spark's choices in what Parquet's encoding leaves open.

mod printed;
mod read;
mod write;

pub use printed::with_variants_as_json;
pub use read::Variant;
use siltstone_rules::{DataType, Result};
pub use write::{encode, from_json};

use super::Value;

/// Positions in the struct that stores a variant.
const VALUE: usize = 0;
const METADATA: usize = 1;

/// One level of a variant, or of something that becomes one.
pub enum Content<Part> {
    Leaf(Value, DataType),
    Array(Vec<Part>),
    Object(Vec<(String, Part)>),
}

/// What a variant can be made of: JSON, a value with its type, or a part of another variant.
pub trait Nested: Sized {
    fn content(self) -> Result<Content<Self>>;
}

#[cfg(test)]
mod tests;
