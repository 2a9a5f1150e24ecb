//! A row's place on a Z-curve, by which each file gets narrow bounds in several columns at once.

use std::sync::{Arc, LazyLock};

use arrow::array::{Array, ArrayRef, BinaryArray, RecordBatch};
use arrow::datatypes::DataType as Arrow;
use arrow::error::ArrowError;
use arrow::row::{RowConverter, SortField};
use datafusion::error::Result as EngineResult;
use datafusion::logical_expr::{ColumnarValue, ScalarFunctionArgs, ScalarUDFImpl, Signature, Volatility};
use serde::{Deserialize, Serialize};
use siltstone_rules::Result;
use siltstone_spark::portable::Blob;

/// The function that gives a row's place on the curve. It holds each column's sample, sorted, as comparable bytes.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Curve(Vec<Vec<Blob>>);

fn comparable(values: &ArrayRef) -> Result<arrow::row::Rows, ArrowError> {
    RowConverter::new(vec![SortField::new(values.data_type().clone())])?.convert_columns(std::slice::from_ref(values))
}

impl Curve {
    pub fn through(sample: &RecordBatch) -> Result<Self, ArrowError> {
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
