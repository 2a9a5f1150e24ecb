//! Aggregates that keep a few values, for what DataFusion's own compute differently or with other Arrow types.

use std::sync::Arc;

use arrow::array::ArrayRef;
use datafusion::common::ScalarValue;
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::{Accumulator, AggregateUDF, Volatility, create_udaf};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{DataType, Result};

use crate::errors::external;
use crate::values::{Reader, Value, build_scalar};

/// Which of a group's values are kept. The aggregate gives them as an array.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Keep {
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

    /// What the aggregate of this name keeps, if it is one of these.
    pub fn of(name: &str) -> Option<Self> {
        [Self::First, Self::Last, Self::Least, Self::Greatest, Self::All].into_iter().find(|keep| keep.name() == name)
    }
}

pub(crate) fn function(keep: Keep, element: &DataType) -> Arc<AggregateUDF> {
    let (input, list) = (to_arrow_type(element), to_arrow_type(&DataType::array(element.clone())));
    let state = list.clone();
    let start = Arc::new(move |_: datafusion::logical_expr::function::AccumulatorArgs| {
        Ok(Box::new(Kept { keep, list: state.clone(), values: Vec::new() }) as Box<dyn Accumulator>)
    });
    Arc::new(create_udaf(
        &keep.name(),
        vec![input],
        Arc::new(list.clone()),
        Volatility::Immutable,
        start,
        Arc::new(vec![list]),
    ))
}

#[derive(Debug)]
struct Kept {
    keep: Keep,
    list: arrow::datatypes::DataType,
    values: Vec<Value>,
}

impl Kept {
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

impl Accumulator for Kept {
    fn update_batch(&mut self, inputs: &[ArrayRef]) -> EngineResult<()> {
        values(&inputs[0]).map_err(external)?.for_each(|value| self.offer(value));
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
