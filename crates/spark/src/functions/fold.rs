//! Aggregates that keep a few values, for what DataFusion's own compute differently or with other Arrow types.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, ListArray};
use arrow::buffer::OffsetBuffer;
use arrow::compute::{concat, filter};
use arrow::datatypes::DataType as Arrow;
use datafusion::common::{ScalarValue, internal_err};
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::function::AccumulatorArgs;
use datafusion::logical_expr::{Accumulator, AggregateUDF, AggregateUDFImpl, Signature, Volatility};
use serde::{Deserialize, Serialize};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{DataType, Result};

use super::distinct_counts::Registers;
use super::moments::Moments;
use super::quantile_summary::QuantileSummary;
use crate::errors::external;
use crate::values::{Reader, Value, build_array, build_scalar};

/// What is kept of a group's values. The aggregate gives it as an array.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Keep {
    First,
    Last,
    Least,
    Greatest,
    /// Of structs, so many whose first fields are the least, in that order. Among equals the later comes first.
    LeastKeys(usize),
    GreatestKeys(usize),
    All,
    /// Of DOUBLEs.
    Product,
    /// The [`Moments`] of DOUBLEs.
    Moments,
    /// The [`Registers`] of hashes, picked by so many bits.
    Registers(u8),
    /// The [`QuantileSummary`] of DOUBLEs, with this accuracy.
    Quantiles(i32),
}

/// One of these aggregates. The others are DataFusion's, and a cluster knows those by name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fold {
    pub(super) keep: Keep,
    pub(super) element: DataType,
    /// Whether a second argument says which rows count.
    pub(super) is_filtered: bool,
}

impl Fold {
    pub fn of(function: &AggregateUDF) -> Result<Option<Self>> {
        Ok(function.inner().downcast_ref::<FoldFunction>().map(|function| function.fold.clone()))
    }

    /// The same aggregate, with a second argument that says which rows count.
    pub(crate) fn filtered(self) -> Self {
        Self { is_filtered: true, ..self }
    }

    /// Whether the result depends on the order of the rows.
    pub(crate) fn follows_order(&self) -> bool {
        matches!(self.keep, Keep::First | Keep::Last | Keep::LeastKeys(_) | Keep::GreatestKeys(_) | Keep::All)
    }

    pub fn function(&self) -> Arc<AggregateUDF> {
        let inputs = [to_arrow_type(&self.element)].into_iter().chain(self.is_filtered.then_some(Arrow::Boolean));
        let signature = Signature::exact(inputs.collect(), Volatility::Immutable);
        Arc::new(FoldFunction { fold: self.clone(), name: format!("keep {:?}", self.keep), signature }.into())
    }

    fn list(&self) -> Arrow {
        to_arrow_type(&DataType::array(self.element.clone()))
    }

    fn start(&self) -> Box<dyn Accumulator> {
        match self.keep {
            Keep::Registers(bits) => Box::new(Registers::new(bits)),
            Keep::Quantiles(accuracy) => Box::new(QuantileSummary::new(accuracy)),
            keep => Box::new(KeptValues { keep, list: self.list(), values: Vec::new() }),
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
struct FoldFunction {
    fold: Fold,
    name: String,
    signature: Signature,
}

impl Hash for FoldFunction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.name, &self.signature).hash(state);
    }
}

impl AggregateUDFImpl for FoldFunction {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[Arrow]) -> EngineResult<Arrow> {
        Ok(self.fold.list())
    }

    fn accumulator(&self, call: AccumulatorArgs) -> EngineResult<Box<dyn Accumulator>> {
        Ok(match call.is_distinct {
            true => Box::new(DistinctValues { fold: self.fold.clone(), values: BTreeSet::new() }),
            false => self.fold.start(),
        })
    }

    fn create_sliding_accumulator(&self, _: AccumulatorArgs) -> EngineResult<Box<dyn Accumulator>> {
        Ok(Box::new(FrameRows { fold: self.fold.clone(), columns: Vec::new() }))
    }
}

#[derive(Debug)]
struct KeptValues {
    keep: Keep,
    list: Arrow,
    values: Vec<Value>,
}

impl KeptValues {
    fn rank(&mut self, value: Value, better: Ordering, most: usize) {
        let place = self.values.partition_point(|kept| kept.item(0).cmp(value.item(0)) == better);
        if place < most {
            self.values.truncate(most - 1);
            self.values.insert(place, value);
        }
    }

    fn offer(&mut self, value: Value) {
        match (self.keep, self.values.first_mut()) {
            (Keep::All, _) | (_, None) => self.values.push(value),
            (Keep::Product, Some(kept)) => *kept = (kept.float() * value.float()).into(),
            (Keep::Least, Some(kept)) if value < *kept => *kept = value,
            (Keep::Greatest, Some(kept)) if value > *kept => *kept = value,
            (Keep::LeastKeys(most), _) => self.rank(value, Ordering::Less, most),
            (Keep::GreatestKeys(most), _) => self.rank(value, Ordering::Greater, most),
            (Keep::Last, Some(kept)) => *kept = value,
            _ => {}
        }
    }
}

fn values(array: &ArrayRef) -> EngineResult<impl Iterator<Item = Value>> {
    let reader = Reader::new(array).map_err(external)?;
    Ok((0..array.len()).map(move |row| reader.get(row)))
}

/// The values of the rows that count.
pub(super) fn counted(inputs: &[ArrayRef]) -> EngineResult<ArrayRef> {
    Ok(inputs.get(1).map_or(Ok(inputs[0].clone()), |wanted| filter(&inputs[0], wanted.as_boolean()))?)
}

/// One array of these items.
pub(super) fn list_of(items: ArrayRef, element: DataType) -> EngineResult<ScalarValue> {
    let Arrow::List(field) = to_arrow_type(&DataType::array(element)) else {
        return internal_err!("an array is no list");
    };
    let ends = OffsetBuffer::from_lengths([items.len()]);
    Ok(ScalarValue::List(Arc::new(ListArray::try_new(field, ends, items, None)?)))
}

impl Accumulator for KeptValues {
    fn update_batch(&mut self, inputs: &[ArrayRef]) -> EngineResult<()> {
        let counted = counted(inputs)?;
        let entering = values(&counted)?;
        if self.keep == Keep::Moments {
            self.values = entering.map(|value| value.float()).fold(Moments::of(&self.values), Moments::with).values();
        } else {
            entering.for_each(|value| self.offer(value));
        }
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> EngineResult<()> {
        for state in values(&states[0])? {
            if self.keep == Keep::Moments {
                self.values = Moments::of(&self.values).merged(Moments::of(state.items())).values();
            } else {
                state.items().iter().for_each(|value| self.offer(value.clone()));
            }
        }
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

/// For DISTINCT. The values are folded at the end, in their order.
#[derive(Debug)]
struct DistinctValues {
    fold: Fold,
    values: BTreeSet<Value>,
}

impl Accumulator for DistinctValues {
    fn update_batch(&mut self, inputs: &[ArrayRef]) -> EngineResult<()> {
        self.values.extend(values(&counted(inputs)?)?);
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> EngineResult<()> {
        values(&states[0])?.for_each(|state| self.values.extend(state.items().iter().cloned()));
        Ok(())
    }

    fn evaluate(&mut self) -> EngineResult<ScalarValue> {
        let (all, mut folded) = (self.values.iter().cloned().collect(), self.fold.start());
        folded.update_batch(&[build_array(all, &to_arrow_type(&self.fold.element)).map_err(external)?])?;
        folded.evaluate()
    }

    fn state(&mut self) -> EngineResult<Vec<ScalarValue>> {
        Ok(vec![build_scalar(self.values.iter().cloned().collect(), &self.fold.list()).map_err(external)?])
    }

    fn size(&self) -> usize {
        size_of_val(self) + self.values.len() * size_of::<Value>()
    }
}

/// The rows of a window's frame whose start moves. They are folded anew for each frame.
#[derive(Debug)]
struct FrameRows {
    fold: Fold,
    columns: Vec<ArrayRef>,
}

impl Accumulator for FrameRows {
    fn update_batch(&mut self, entering: &[ArrayRef]) -> EngineResult<()> {
        let joined = |(at, new): (usize, &ArrayRef)| match self.columns.get(at) {
            Some(old) => concat(&[old.as_ref(), new.as_ref()]),
            None => Ok(new.clone()),
        };
        self.columns = entering.iter().enumerate().map(joined).collect::<Result<_, _>>()?;
        Ok(())
    }

    fn retract_batch(&mut self, leaving: &[ArrayRef]) -> EngineResult<()> {
        for (column, old) in self.columns.iter_mut().zip(leaving) {
            let gone = old.len().min(column.len());
            *column = column.slice(gone, column.len() - gone);
        }
        Ok(())
    }

    fn supports_retract_batch(&self) -> bool {
        true
    }

    fn evaluate(&mut self) -> EngineResult<ScalarValue> {
        let mut fresh = self.fold.start();
        if !self.columns.is_empty() {
            fresh.update_batch(&self.columns)?;
        }
        fresh.evaluate()
    }

    fn state(&mut self) -> EngineResult<Vec<ScalarValue>> {
        internal_err!("a window's frame is never computed in parts")
    }

    fn merge_batch(&mut self, _: &[ArrayRef]) -> EngineResult<()> {
        self.state().map(drop)
    }

    fn size(&self) -> usize {
        size_of_val(self) + self.columns.iter().map(|column| column.get_array_memory_size()).sum::<usize>()
    }
}
