//! Orders rows along a Z-curve, so that each file has narrow bounds in several columns at once.

use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryArray, RecordBatch};
use arrow::datatypes::DataType as Arrow;
use arrow::row::{OwnedRow, RowConverter, SortField};
use datafusion::logical_expr::{ColumnarValue, Expr, LogicalPlanBuilder, Volatility, create_udf};
use futures::TryStreamExt;
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{ColumnPath, Error, Result};
use siltstone_spark::{Frame, Typed, engine_error};

use crate::frame::BatchStream;
use crate::run::Run;

/// A value's place on its axis is its rank in a sample of between this many values and twice as many.
const SAMPLE: usize = 2048;

/// One column's sample, sorted.
struct Axis {
    converter: RowConverter,
    sample: Vec<OwnedRow>,
}

impl Axis {
    /// Ranks are spread over 16 bits, so that a column of few values weighs as much as one of many.
    fn places(&self, values: &ArrayRef) -> Result<Vec<u16>, arrow::error::ArrowError> {
        let rows = self.converter.convert_columns(std::slice::from_ref(values))?;
        Ok(rows
            .iter()
            .map(|row| {
                ((self.sample.partition_point(|known| known.row() < row) << 16) / (self.sample.len() + 1)) as u16
            })
            .collect())
    }
}

pub(super) async fn sorted(run: &Run, rows: &Frame, columns: &[ColumnPath]) -> Result<BatchStream> {
    let key = |path: &ColumnPath| {
        let position = rows
            .schema
            .index_of(&path.parts()[0])
            .ok_or_else(|| Error::internal(format!("the table has lost {path}")))?;
        path.parts()[1..].iter().try_fold(rows.column(position), |parent, name| parent.field(name))
    };
    let keys = columns.iter().map(key).collect::<Result<Vec<_>>>()?;
    let place = match keys.as_slice() {
        [only] => only.expr.clone(),
        _ => on_curve(axes(run, rows, &keys).await?, &keys),
    };
    let plan =
        LogicalPlanBuilder::from(rows.plan.clone()).sort([place.sort(true, true)]).and_then(LogicalPlanBuilder::build);
    run.stream(&plan.map_err(engine_error)?).await
}

/// Takes every nth row, and doubles n whenever the sample has grown to twice its size.
async fn axes(run: &Run, rows: &Frame, keys: &[Typed]) -> Result<Vec<Axis>> {
    let axis = |key: &Typed| {
        Ok(Axis {
            converter: RowConverter::new(vec![SortField::new(to_arrow_type(&key.data_type))]).map_err(Error::wrap)?,
            sample: Vec::new(),
        })
    };
    let mut axes = keys.iter().map(axis).collect::<Result<Vec<_>>>()?;
    let mut batches =
        run.stream(&rows.project(keys.iter().map(|key| (String::new(), key.clone())).collect())?.plan).await?;
    let (mut step, mut skip) = (1, 0);
    while let Some(batch) = batches.try_next().await? {
        let batch: RecordBatch = batch;
        while skip < batch.num_rows() {
            for (axis, values) in axes.iter_mut().zip(batch.slice(skip, 1).columns()) {
                axis.sample.push(
                    axis.converter.convert_columns(std::slice::from_ref(values)).map_err(Error::wrap)?.row(0).owned(),
                );
            }
            if axes[0].sample.len() >= 2 * SAMPLE {
                axes.iter_mut().for_each(|axis| axis.sample = axis.sample.drain(..).step_by(2).collect());
                step *= 2;
            }
            skip += step;
        }
        skip -= batch.num_rows();
    }
    axes.iter_mut().for_each(|axis| axis.sample.sort());
    Ok(axes)
}

/// The bits of a row's places, interleaved from the highest.
fn on_curve(axes: Vec<Axis>, keys: &[Typed]) -> Expr {
    let body = move |arguments: &[ColumnarValue]| {
        let columns = ColumnarValue::values_to_arrays(arguments)?;
        let places =
            axes.iter().zip(&columns).map(|(axis, values)| axis.places(values)).collect::<Result<Vec<_>, _>>()?;
        let interleaved = |row: usize| {
            let mut bytes = vec![0_u8; 2 * places.len()];
            for bit in 0..16 * places.len() {
                bytes[bit / 8] |=
                    (((places[bit % places.len()][row] >> (15 - bit / places.len())) & 1) as u8) << (7 - bit % 8);
            }
            bytes
        };
        Ok(ColumnarValue::Array(Arc::new(BinaryArray::from_iter_values((0..columns[0].len()).map(interleaved)))))
    };
    let types = keys.iter().map(|key| to_arrow_type(&key.data_type)).collect();
    create_udf("z_order", types, Arrow::Binary, Volatility::Immutable, Arc::new(body))
        .call(keys.iter().map(|key| key.expr.clone()).collect())
}
