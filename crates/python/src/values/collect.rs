//! Arrow batches as `Row`s of Python values.

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use arrow::datatypes::{
    ArrowPrimitiveType, DataType, Date32Type, Decimal128Type, DurationMicrosecondType, Float32Type, Float64Type,
    Int8Type, Int16Type, Int32Type, Int64Type, Time64NanosecondType, TimeUnit, TimestampMicrosecondType,
};
use arrow::temporal_conversions::{MICROSECONDS, MICROSECONDS_IN_DAY};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyDate, PyDateTime, PyDelta, PyDict, PyList, PyTime, PyTuple};
use siltstone::Error;
use siltstone_formats::output::is_json_text;

use super::read::{EPOCH_ORDINAL, decimal_type, epoch};
use crate::errors::Result;

type Object<'py> = Bound<'py, PyAny>;

pub fn collect_rows<'py>(py: Python<'py>, names: &[&str], batches: &[RecordBatch]) -> Result<Vec<Object<'py>>> {
    let mut all = Vec::new();
    for batch in batches {
        py.check_signals()?;
        all.extend(rows(py, names, batch.columns(), batch.num_rows())?);
    }
    Ok(all)
}

fn rows<'py>(py: Python<'py>, names: &[&str], columns: &[ArrayRef], count: usize) -> Result<Vec<Object<'py>>> {
    let (make, names) = (py.import("siltstone.row")?.getattr("_named_row")?, PyList::new(py, names)?);
    let columns = columns.iter().map(|column| values(py, column)).collect::<Result<Vec<_>>>()?;
    let row = |at: usize| Ok(make.call1((&names, PyTuple::new(py, columns.iter().map(|column| &column[at]))?))?);
    (0..count).map(row).collect()
}

fn values<'py>(py: Python<'py>, array: &dyn Array) -> Result<Vec<Object<'py>>> {
    match array.data_type() {
        DataType::Null => Ok(vec![py.None().into_bound(py); array.len()]),
        DataType::Boolean => each(py, array, |at| array.as_boolean().value(at).into_bound_py_any(py)),
        DataType::Int8 => numbers::<Int8Type>(py, array),
        DataType::Int16 => numbers::<Int16Type>(py, array),
        DataType::Int32 => numbers::<Int32Type>(py, array),
        DataType::Int64 => numbers::<Int64Type>(py, array),
        DataType::Float32 => numbers::<Float32Type>(py, array),
        DataType::Float64 => numbers::<Float64Type>(py, array),
        DataType::Utf8 => each(py, array, |at| array.as_string::<i32>().value(at).into_bound_py_any(py)),
        DataType::Binary => each(py, array, |at| Ok(PyBytes::new(py, array.as_binary::<i32>().value(at)).into_any())),
        DataType::Decimal128(_, scale) => each(py, array, |at| {
            decimal_type(py)?.call1((format!("{}e{}", array.as_primitive::<Decimal128Type>().value(at), -scale),))
        }),
        DataType::Date32 => each(py, array, |at| {
            let ordinal = array.as_primitive::<Date32Type>().value(at).saturating_add(EPOCH_ORDINAL);
            py.get_type::<PyDate>().call_method1("fromordinal", (ordinal,))
        }),
        DataType::Timestamp(TimeUnit::Microsecond, Some(_)) => {
            each(py, array, |at| local_time(py, array.as_primitive::<TimestampMicrosecondType>().value(at)))
        }
        DataType::Timestamp(TimeUnit::Microsecond, None) => {
            let epoch = epoch(py, None)?;
            each(py, array, |at| epoch.add(duration(py, array.as_primitive::<TimestampMicrosecondType>().value(at))?))
        }
        DataType::Time64(TimeUnit::Nanosecond) => {
            each(py, array, |at| time_of_day(py, array.as_primitive::<Time64NanosecondType>().value(at)))
        }
        DataType::Duration(TimeUnit::Microsecond) => {
            each(py, array, |at| duration(py, array.as_primitive::<DurationMicrosecondType>().value(at)))
        }
        DataType::List(_) => {
            let list = array.as_list::<i32>();
            let elements = ChildColumns::of(py, list.values(), list.value_offsets())?;
            each(py, array, |at| Ok(PyList::new(py, elements.at(at))?.into_any()))
        }
        DataType::Map(..) => {
            let map = array.as_map();
            let keys = ChildColumns::of(py, map.keys(), map.value_offsets())?;
            let items = ChildColumns::of(py, map.values(), map.value_offsets())?;
            each(py, array, |at| {
                let dict = PyDict::new(py);
                keys.at(at).iter().zip(items.at(at)).try_for_each(|(key, item)| dict.set_item(key, item))?;
                Ok(dict.into_any())
            })
        }
        // Python has no type for a variant.
        kind if is_json_text(kind) => {
            let texts = array.as_struct().column(0).as_string::<i32>();
            each(py, array, |at| texts.value(at).into_bound_py_any(py))
        }
        DataType::Struct(_) => {
            let record = array.as_struct();
            let rows = rows(py, &record.column_names(), record.columns(), record.len())?;
            each(py, array, |at| Ok(rows[at].clone()))
        }
        // Python has no type for a span of months.
        DataType::Interval(_) => {
            let texts = siltstone_formats::output::terminal_cells(array)?;
            each(py, array, |at| texts[at].as_str().into_bound_py_any(py))
        }
        other => Err(Error::internal(format!("a result has the Arrow type {other}")).into()),
    }
}

fn each<'py>(
    py: Python<'py>,
    array: &dyn Array,
    value: impl Fn(usize) -> PyResult<Object<'py>>,
) -> Result<Vec<Object<'py>>> {
    (0..array.len()).map(|at| Ok(if array.is_null(at) { py.None().into_bound(py) } else { value(at)? })).collect()
}

fn numbers<'py, T>(py: Python<'py>, array: &dyn Array) -> Result<Vec<Object<'py>>>
where
    T: ArrowPrimitiveType<Native: IntoPyObject<'py>>,
{
    each(py, array, |at| array.as_primitive::<T>().value(at).into_bound_py_any(py))
}

/// As in PySpark, a naive datetime in the time zone of the process.
fn local_time(py: Python<'_>, micros: i64) -> PyResult<Object<'_>> {
    let (seconds, datetime) = (micros.div_euclid(MICROSECONDS), py.get_type::<PyDateTime>());
    let whole = datetime.call_method1("fromtimestamp", (seconds,)).or_else(|_| {
        // That method fails on the first day of the year 1.
        let parts = py.import("time")?.call_method1("localtime", (seconds,))?;
        datetime.call1(parts.cast::<PyTuple>()?.get_slice(0, 6))
    })?;
    let fraction = [("microsecond", micros.rem_euclid(MICROSECONDS))].into_py_dict(py)?;
    whole.call_method("replace", (), Some(&fraction))
}

/// Python's times end at microseconds.
fn time_of_day(py: Python<'_>, nanos: i64) -> PyResult<Object<'_>> {
    let (seconds, micros) = (nanos / 1000 / MICROSECONDS, nanos / 1000 % MICROSECONDS);
    let [hour, minute, second] = [seconds / 3600, seconds / 60 % 60, seconds % 60].map(|field| field as u8);
    Ok(PyTime::new(py, hour, minute, second, micros as u32, None)?.into_any())
}

fn duration(py: Python<'_>, micros: i64) -> PyResult<Object<'_>> {
    let (days, rest) = (micros.div_euclid(MICROSECONDS_IN_DAY), micros.rem_euclid(MICROSECONDS_IN_DAY));
    Ok(PyDelta::new(py, days as i32, (rest / MICROSECONDS) as i32, (rest % MICROSECONDS) as i32, false)?.into_any())
}

/// The elements of a list array, which may be a slice of a longer one.
struct ChildColumns<'a, 'py> {
    objects: Vec<Object<'py>>,
    offsets: &'a [i32],
}

impl<'a, 'py> ChildColumns<'a, 'py> {
    fn of(py: Python<'py>, elements: &ArrayRef, offsets: &'a [i32]) -> Result<Self> {
        let (first, last) = (offsets[0] as usize, offsets[offsets.len() - 1] as usize);
        Ok(Self { objects: values(py, &elements.slice(first, last - first))?, offsets })
    }

    fn at(&self, row: usize) -> &[Object<'py>] {
        let position = |row: usize| (self.offsets[row] - self.offsets[0]) as usize;
        &self.objects[position(row)..position(row + 1)]
    }
}
