//! Our functions in a form that another process can rebuild.
//!
//! A kernel is a closure, and cannot be sent. Its [`Recipe`] says how the planner made it, and the other process has
//! its own planner make it again.

mod blob;
mod expression;
mod recipe;

use std::sync::Arc;

pub use blob::{Blob, decode_batch, encode_batch};
use datafusion::logical_expr::{AggregateUDF, ScalarUDF};
pub(crate) use expression::{Bodies, operator};
pub use recipe::Recipe;
pub(crate) use recipe::{Argument, Maker};
use serde::{Deserialize, Serialize};
use siltstone_log::arrow_types::from_arrow_type;
use siltstone_rules::{DataType, Result};

use crate::functions::fold::{self, Keep};
use crate::kernel::Kernel;

/// One of the aggregates that are ours. The others are DataFusion's, and known by name.
#[derive(Serialize, Deserialize)]
pub struct AggregateRecipe(Keep, DataType);

impl AggregateRecipe {
    pub fn of(function: &AggregateUDF) -> Result<Option<Self>> {
        let element = function.signature().type_signature.get_example_types().into_iter().flatten().next();
        Keep::of(function.name()).zip(element).map(|(keep, it)| Ok(Self(keep, from_arrow_type(&it)?))).transpose()
    }

    pub fn make(&self) -> Arc<AggregateUDF> {
        fold::function(self.0, &self.1)
    }
}

/// Whether the function is a kernel, and not one of DataFusion's.
pub fn is_kernel(function: &ScalarUDF) -> bool {
    Kernel::of(function).is_some()
}
