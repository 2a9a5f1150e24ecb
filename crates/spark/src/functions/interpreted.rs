//! The functions that users write in Python. A front end supplies what runs them.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use siltstone_plan::Code;
use siltstone_rules::{Error, Result, StructType};

use super::Registry;

/// Runs users' code.
pub trait Interpreter: Send + Sync {
    /// A value of the function's result type for each row. It blocks until it has them.
    fn call(
        &self,
        code: &Code,
        keywords: &[Option<String>],
        columns: &StructType,
        rows: RecordBatch,
    ) -> Result<ArrayRef>;
}

impl Registry {
    pub fn set_interpreter(&mut self, interpreter: Arc<dyn Interpreter>) {
        self.interpreter = Some(interpreter);
    }

    /// As in Spark, it hides any other function of its name. A table's own expressions do not see it.
    pub fn define(&mut self, code: Arc<Code>) {
        self.defined.insert(code.name.to_lowercase(), code);
    }

    /// Whether there was such a function.
    pub fn forget(&mut self, name: &str) -> bool {
        self.defined.remove(name).is_some()
    }

    pub(crate) fn code(&self, name: &str) -> Option<&Arc<Code>> {
        self.defined.get(name)
    }

    pub(crate) fn interpreter(&self, function: &str) -> Result<Arc<dyn Interpreter>> {
        let refusal = || Error::unsupported(format!("the Python function {function} cannot be called here"));
        self.interpreter.clone().ok_or_else(refusal)
    }
}
