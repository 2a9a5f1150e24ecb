//! Aggregates that keep a few values, for what DataFusion's own compute differently or with other Arrow types.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::compute::filter;
use arrow::datatypes::DataType as Arrow;
use datafusion::common::ScalarValue;
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::{Accumulator, AggregateUDF, TypeSignature, Volatility, create_udaf};
use serde::{Deserialize, Serialize};
use siltstone_log::arrow_types::{from_arrow_type, to_arrow_type};
use siltstone_rules::{DataType, Result};

use crate::errors::external;
use crate::values::{Reader, Value, build_scalar};

/// Which of a group's values are kept. The aggregate gives them as an array.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Keep {
    First,
    Last,
    Least,
    Greatest,
    All,
}

impl Keep {
    fn name(self) -> String {
        format!("keep {self:?}")
    }
}

/// One of these aggregates. The others are DataFusion's, and a cluster knows those by name.
#[derive(Serialize, Deserialize)]
pub struct Fold {
    pub(super) keep: Keep,
    pub(super) element: DataType,
    /// Whether a second argument says which rows count.
    pub(super) is_filtered: bool,
}

impl Fold {
    pub fn of(function: &AggregateUDF) -> Result<Option<Self>> {
        let mut all = [Keep::First, Keep::Last, Keep::Least, Keep::Greatest, Keep::All].into_iter();
        match (all.find(|keep| keep.name() == function.name()), &function.signature().type_signature) {
            (Some(keep), TypeSignature::Exact(inputs)) if let [element, rest @ ..] = inputs.as_slice() => {
                Ok(Some(Self { keep, element: from_arrow_type(element)?, is_filtered: !rest.is_empty() }))
            }
            _ => Ok(None),
        }
    }

    /// The same aggregate, with a second argument that says which rows count.
    pub(crate) fn filtered(self) -> Self {
        Self { is_filtered: true, ..self }
    }

    /// Whether the result depends on the order of the rows.
    pub(crate) fn follows_order(&self) -> bool {
        matches!(self.keep, Keep::First | Keep::Last | Keep::All)
    }

    pub fn function(&self) -> Arc<AggregateUDF> {
        let (keep, list) = (self.keep, to_arrow_type(&DataType::array(self.element.clone())));
        let inputs = [to_arrow_type(&self.element)].into_iter().chain(self.is_filtered.then_some(Arrow::Boolean));
        let (result, state) = (Arc::new(list.clone()), Arc::new(vec![list.clone()]));
        let start = Arc::new(move |_: datafusion::logical_expr::function::AccumulatorArgs| {
            Ok(Box::new(KeptValues { keep, list: list.clone(), values: Vec::new() }) as Box<dyn Accumulator>)
        });
        Arc::new(create_udaf(&keep.name(), inputs.collect(), result, Volatility::Immutable, start, state))
    }
}

#[derive(Debug)]
struct KeptValues {
    keep: Keep,
    list: Arrow,
    values: Vec<Value>,
}

impl KeptValues {
    fn offer(&mut self, value: Value) {
        let replaces = |kept: &Value| match self.keep {
            Keep::Least => value < *kept,
            Keep::Greatest => value > *kept,
            keep => keep == Keep::Last,
        };
        match self.values.first() {
            Some(kept) if self.keep != Keep::All => {
                if replaces(kept) {
                    self.values[0] = value;
                }
            }
            _ => self.values.push(value),
        }
    }
}

fn values(array: &ArrayRef) -> Result<impl Iterator<Item = Value>> {
    let reader = Reader::new(array)?;
    Ok((0..array.len()).map(move |row| reader.get(row)))
}

impl Accumulator for KeptValues {
    fn update_batch(&mut self, inputs: &[ArrayRef]) -> EngineResult<()> {
        let counted = inputs.get(1).map(|wanted| filter(&inputs[0], wanted.as_boolean())).transpose()?;
        values(counted.as_ref().unwrap_or(&inputs[0])).map_err(external)?.for_each(|value| self.offer(value));
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> EngineResult<()> {
        values(&states[0])
            .map_err(external)?
            .flat_map(|list| list.items().to_vec())
            .for_each(|value| self.offer(value));
        Ok(())
    }

    fn evaluate(&mut self) -> EngineResult<ScalarValue> {
        build_scalar(Value::List(self.values.clone()), &self.list).map_err(external)
    }

    fn state(&mut self) -> EngineResult<Vec<ScalarValue>> {
        Ok(vec![self.evaluate()?])
    }

    fn size(&self) -> usize {
        size_of_val(self) + self.values.capacity() * size_of::<Value>()
    }
}
