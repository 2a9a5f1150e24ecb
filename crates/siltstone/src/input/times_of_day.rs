//! Arrow's times of day, of any unit, as TIME values.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType as Arrow, Int64Type, Time64NanosecondType, TimeUnit};
use arrow::error::ArrowError;
use arrow::temporal_conversions::NANOSECONDS_IN_DAY;

/// Arrow's own cast would let a count outside the day pass, or overflow.
pub(crate) fn as_times_of_day(array: &ArrayRef, unit: TimeUnit) -> Result<ArrayRef, ArrowError> {
    let factor = match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1000,
        TimeUnit::Nanosecond => 1,
    };
    let counts = match array.data_type() {
        Arrow::Time32(_) => cast(&cast(array, &Arrow::Int32)?, &Arrow::Int64)?,
        _ => cast(array, &Arrow::Int64)?,
    };
    let times = counts.as_primitive::<Int64Type>().try_unary::<_, Time64NanosecondType, _>(|count| {
        let nanos = count.checked_mul(factor).filter(|nanos| (0..NANOSECONDS_IN_DAY).contains(nanos));
        nanos.ok_or_else(|| ArrowError::CastError("a time of day lies outside 00:00:00 to 23:59:59.999999".to_owned()))
    });
    Ok(Arc::new(times?))
}
