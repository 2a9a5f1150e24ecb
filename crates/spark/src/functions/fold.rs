//! Aggregates that keep a few values, for what DataFusion's own compute differently or with other Arrow types.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::compute::concat;
use arrow::datatypes::DataType as Arrow;
use datafusion::common::{ScalarValue, internal_err};
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::function::AccumulatorArgs;
use datafusion::logical_expr::{Accumulator, AggregateUDF, AggregateUDFImpl, GroupsAccumulator, Signature, Volatility};
use serde::{Deserialize, Serialize};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{DataType, Result};

use super::distinct_counts::Registers;
use super::frame_counts::FrameCounts;
use super::kept_values::{DistinctValues, KeptValues};
use super::percentiles::Interpolation;
use super::quantile_summary::QuantileSummary;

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
    /// Each value once.
    Distinct,
    /// Only over a window. How many distinct values there are, as one INT.
    DistinctCount,
    /// Of DOUBLEs.
    Product,
    /// The [`Moments`](super::moments::Moments) of DOUBLEs.
    Moments,
    /// The [`Registers`] of hashes, picked by so many bits.
    Registers(u8),
    /// The [`QuantileSummary`] of DOUBLEs, with this accuracy.
    Quantiles(i32),
    /// Only over a window. That summary, cut down to the sample at one fraction, which is a DOUBLE.
    Quantile {
        accuracy: i32,
        fraction_bits: u64,
    },
    /// Only over a window. The fraction is a DOUBLE.
    Percentile {
        fraction_bits: u64,
        rule: Interpolation,
        is_descending: bool,
    },
    /// Only over a window. It may say whether the greatest or the least wins among equally frequent values.
    Mode(Option<bool>),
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
        matches!(
            self.keep,
            Keep::First | Keep::Last | Keep::LeastKeys(_) | Keep::GreatestKeys(_) | Keep::All | Keep::Distinct
        )
    }

    pub fn function(&self) -> Arc<AggregateUDF> {
        let inputs = [to_arrow_type(&self.element)].into_iter().chain(self.is_filtered.then_some(Arrow::Boolean));
        let signature = Signature::exact(inputs.collect(), Volatility::Immutable);
        Arc::new(FoldFunction { fold: self.clone(), name: format!("keep {:?}", self.keep), signature }.into())
    }

    pub(super) fn list(&self) -> Arrow {
        let item = if self.keep == Keep::DistinctCount { DataType::Integer } else { self.element.clone() };
        to_arrow_type(&DataType::array(item))
    }

    pub(super) fn start(&self) -> Box<dyn Accumulator> {
        match self.keep {
            Keep::Registers(bits) => Box::new(Registers::new(bits)),
            Keep::Quantiles(accuracy) => Box::new(QuantileSummary::new(accuracy)),
            Keep::Quantile { accuracy, fraction_bits } => {
                Box::new(QuantileSummary::new(accuracy).only_at(f64::from_bits(fraction_bits)))
            }
            Keep::DistinctCount => Box::new(DistinctValues::new(self.clone())),
            Keep::Distinct => Box::new(DistinctValues::new(Self { keep: Keep::All, ..self.clone() })),
            Keep::Percentile { .. } | Keep::Mode(_) => Box::new(FrameCounts::new(self.clone())),
            keep => Box::new(KeptValues::new(keep, self.list())),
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
            true => Box::new(DistinctValues::new(self.fold.clone())),
            false => self.fold.start(),
        })
    }

    fn groups_accumulator_supported(&self, call: AccumulatorArgs) -> bool {
        !call.is_distinct && self.fold.serves_groups()
    }

    fn create_groups_accumulator(&self, _: AccumulatorArgs) -> EngineResult<Box<dyn GroupsAccumulator>> {
        self.fold.start_for_groups()
    }

    fn create_sliding_accumulator(&self, _: AccumulatorArgs) -> EngineResult<Box<dyn Accumulator>> {
        Ok(match self.fold.keep {
            Keep::Percentile { .. } | Keep::Mode(_) => self.fold.start(),
            _ => Box::new(FrameRows { fold: self.fold.clone(), columns: Vec::new() }),
        })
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
