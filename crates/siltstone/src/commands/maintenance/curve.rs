//! Orders rows along a Z-curve, so that each file has narrow bounds in several columns at once.

use std::sync::{Arc, LazyLock};

use arrow::array::{Array, ArrayRef, BinaryArray, RecordBatch, UInt32Array};
use arrow::compute::{concat_batches, take_record_batch};
use arrow::datatypes::DataType as Arrow;
use arrow::error::ArrowError;
use arrow::row::{RowConverter, SortField};
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::{
    ColumnarValue, LogicalPlan, LogicalPlanBuilder, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use futures::TryStreamExt;
use serde::{Deserialize, Serialize};
use siltstone_rules::{ColumnPath, Error, Result};
use siltstone_spark::portable::Blob;
use siltstone_spark::{Frame, Typed, engine_error};
use siltstone_sql::parse_expression;

use crate::run::Run;

/// A value's place on its axis is its rank in a sample of between this many values and twice as many.
const SAMPLE: usize = 2048;

/// `count` is the number of rows, if the log has it.
pub(super) async fn sorted(run: &Run, rows: &Frame, count: Option<u64>, columns: &[ColumnPath]) -> Result<LogicalPlan> {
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
        _ => {
            let curve = Curve::through(&sample(run, rows, count, &keys).await?).map_err(Error::wrap)?;
            ScalarUDF::from(curve).call(keys.into_iter().map(|key| key.expr).collect())
        }
    };
    let plan = LogicalPlanBuilder::from(rows.plan.clone()).sort([place.sort(true, true)]);
    plan.and_then(LogicalPlanBuilder::build).map_err(engine_error)
}

/// Takes every nth row, and doubles n whenever the sample has grown to twice its size.
async fn sample(run: &Run, rows: &Frame, count: Option<u64>, keys: &[Typed]) -> Result<RecordBatch> {
    let mut keys = rows.project(keys.iter().map(|key| (String::new(), key.clone())).collect())?;
    // Executors thin the rows out first, so that few of them come to the client.
    if let Some(count) = count.filter(|_| run.remote().is_some()) {
        keys = run.planner().filter(&keys, &parse_expression(&format!("rand() * {count} < {}", 16 * SAMPLE))?).await?;
    }
    let every = |rows: &RecordBatch, first: usize, step: usize| {
        take_record_batch(rows, &UInt32Array::from_iter_values((first as u32..rows.num_rows() as u32).step_by(step)))
    };
    let (mut batches, schema) = (run.stream(&keys.plan).await?, keys.plan.schema().inner().clone());
    let (mut sample, mut step, mut seen) = (RecordBatch::new_empty(schema.clone()), 1, 0_usize);
    while let Some(batch) = batches.try_next().await? {
        let taken = every(&batch, seen.next_multiple_of(step) - seen, step).map_err(Error::wrap)?;
        sample = concat_batches(&schema, [&sample, &taken]).map_err(Error::wrap)?;
        while sample.num_rows() >= 2 * SAMPLE {
            (sample, step) = (every(&sample, 0, 2).map_err(Error::wrap)?, step * 2);
        }
        seen += batch.num_rows();
    }
    Ok(sample)
}

/// The function that gives a row's place on the curve. It holds each column's sample, sorted, as comparable bytes.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Curve(Vec<Vec<Blob>>);

fn comparable(values: &ArrayRef) -> Result<arrow::row::Rows, ArrowError> {
    RowConverter::new(vec![SortField::new(values.data_type().clone())])?.convert_columns(std::slice::from_ref(values))
}

impl Curve {
    fn through(sample: &RecordBatch) -> Result<Self, ArrowError> {
        let axis = |values: &ArrayRef| {
            let mut known: Vec<_> = comparable(values)?.iter().map(|row| Blob(row.data().into())).collect();
            known.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            Ok(known)
        };
        sample.columns().iter().map(axis).collect::<Result<_, _>>().map(Self)
    }
}

/// Ranks are spread over 16 bits, so that a column of few values weighs as much as one of many.
fn places(axis: &[Blob], values: &ArrayRef) -> Result<Vec<u16>, ArrowError> {
    let place = |row: &[u8]| ((axis.partition_point(|known| *known.0 < *row) << 16) / (axis.len() + 1)) as u16;
    Ok(comparable(values)?.iter().map(|row| place(row.data())).collect())
}

impl std::fmt::Debug for Curve {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "a curve through {} columns", self.0.len())
    }
}

impl ScalarUDFImpl for Curve {
    fn name(&self) -> &str {
        "z_order"
    }

    fn signature(&self) -> &Signature {
        static ANY: LazyLock<Signature> = LazyLock::new(|| Signature::variadic_any(Volatility::Immutable));
        &ANY
    }

    fn return_type(&self, _: &[Arrow]) -> EngineResult<Arrow> {
        Ok(Arrow::Binary)
    }

    /// The bits of a row's places, interleaved from the highest.
    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> EngineResult<ColumnarValue> {
        let place =
            |(axis, values): (&Vec<Blob>, ColumnarValue)| Ok(places(axis, &values.into_array(call.number_rows)?)?);
        let places = self.0.iter().zip(call.args).map(place).collect::<EngineResult<Vec<_>>>()?;
        let interleaved = |row: usize| {
            let mut bytes = vec![0_u8; 2 * places.len()];
            for bit in 0..16 * places.len() {
                bytes[bit / 8] |=
                    (((places[bit % places.len()][row] >> (15 - bit / places.len())) & 1) as u8) << (7 - bit % 8);
            }
            bytes
        };
        Ok(ColumnarValue::Array(Arc::new(BinaryArray::from_iter_values((0..call.number_rows).map(interleaved)))))
    }
}
