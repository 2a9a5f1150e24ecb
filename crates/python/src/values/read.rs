//! Copies a Python value into a form that needs no GIL.

use std::borrow::Cow;

use arrow::temporal_conversions::{MICROSECONDS, MICROSECONDS_IN_DAY, date32_to_datetime, timestamp_us_to_datetime};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{
    PyBool, PyByteArray, PyBytes, PyDate, PyDateTime, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTime,
    PyTuple, PyType, PyTzInfo,
};
use siltstone::rules::types::MAX_TYPE_DEPTH;
use siltstone::{Class, Error, Parameter};
use siltstone_spark::time_of_day;

use crate::errors::Result;

/// `date(1970, 1, 1).toordinal()`.
pub(super) const EPOCH_ORDINAL: i32 = 719_163;

#[derive(Debug, PartialEq)]
pub enum Value {
    Null,
    Boolean(bool),
    Integer(i128),
    Float(f64),
    /// Plain digits, without an exponent.
    Decimal(String),
    Text(String),
    Bytes(Vec<u8>),
    /// Days since 1970.
    Date(i32),
    /// Nanoseconds since midnight.
    Time(i64),
    /// An aware datetime, in microseconds since 1970.
    Instant(i64),
    /// A naive datetime: its clock reading, and the instant that it is in the time zone of the process.
    Local {
        clock: i64,
        instant: i64,
    },
    List(Vec<Value>),
    /// A `Row` and a named tuple have names.
    Tuple {
        names: Option<Vec<String>>,
        values: Vec<Value>,
    },
    Dict(Vec<(Value, Value)>),
}

impl Value {
    pub fn read(object: &Bound<'_, PyAny>) -> Result<Self> {
        read(object, 0)
    }

    /// What to call it in a message.
    pub(super) fn describe(&self) -> String {
        match self {
            Self::Null => "None".to_owned(),
            Self::Boolean(value) => format!("the bool {}", if *value { "True" } else { "False" }),
            Self::Integer(value) => format!("the int {value}"),
            Self::Float(value) => format!("the float {value:?}"),
            Self::Decimal(digits) => format!("the Decimal {digits:.60}"),
            Self::Text(text) => format!("the str {:?}", format!("{text:.60}")),
            Self::Bytes(_) => "a bytes value".to_owned(),
            Self::Date(_) => "a date".to_owned(),
            Self::Time(nanos) => format!("the time {}", time_of_day::text(*nanos)),
            Self::Instant(_) => "a datetime with a time zone".to_owned(),
            Self::Local { .. } => "a datetime without a time zone".to_owned(),
            Self::List(values) => format!("a list of {}", values.len()),
            Self::Tuple { values, .. } => format!("a tuple of {}", values.len()),
            Self::Dict(_) => "a dict".to_owned(),
        }
    }

    /// The text that PySpark stores for it in a STRING column, where Java spells it as Rust does.
    pub(super) fn as_text(&self) -> Option<Cow<'_, str>> {
        Some(match self {
            Self::Text(text) => text.into(),
            Self::Boolean(flag) => flag.to_string().into(),
            Self::Integer(whole) => whole.to_string().into(),
            Self::Float(number) if *number == 0.0 || (1e-3..1e7).contains(&number.abs()) => {
                format!("{number:?}").into()
            }
            _ => return None,
        })
    }

    pub fn into_parameter(self) -> Result<Parameter> {
        let out_of_range = || Error::new(Class::VALUE_OUT_OF_BOUNDS, "a date or time parameter is out of range");
        let time = |micros| timestamp_us_to_datetime(micros).ok_or_else(out_of_range);
        let pair = |(key, value): (Self, Self)| Ok((key.into_parameter()?, value.into_parameter()?));
        Ok(match self {
            Self::Null => Parameter::Null,
            Self::Boolean(value) => Parameter::Boolean(value),
            Self::Integer(value) => {
                i64::try_from(value).map_or_else(|_| Parameter::Decimal(value.to_string()), Parameter::Integer)
            }
            Self::Float(value) => Parameter::Double(value),
            Self::Decimal(digits) => Parameter::Decimal(digits),
            Self::Text(text) => Parameter::String(text),
            Self::Bytes(bytes) => Parameter::Binary(bytes),
            Self::Date(days) => Parameter::Date(date32_to_datetime(days).ok_or_else(out_of_range)?.date().to_string()),
            Self::Time(nanos) => Parameter::Time(time_of_day::text(nanos)),
            Self::Instant(instant) | Self::Local { instant, .. } => {
                Parameter::Timestamp(format!("{}Z", time(instant)?))
            }
            Self::List(values) | Self::Tuple { values, .. } => {
                Parameter::Array(values.into_iter().map(Self::into_parameter).collect::<Result<_>>()?)
            }
            Self::Dict(pairs) => Parameter::Map(pairs.into_iter().map(pair).collect::<Result<_>>()?),
        })
    }
}

pub(super) fn decimal_type(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    DECIMAL.import(py, "decimal", "Decimal")
}

pub(super) fn epoch<'py>(py: Python<'py>, zone: Option<&Bound<'py, PyTzInfo>>) -> PyResult<Bound<'py, PyDateTime>> {
    PyDateTime::new(py, 1970, 1, 1, 0, 0, 0, 0, zone)
}

fn read(object: &Bound<'_, PyAny>, depth: usize) -> Result<Value> {
    if depth > MAX_TYPE_DEPTH {
        let message = format!("a value nests more than {MAX_TYPE_DEPTH} levels deep, or contains itself");
        return Err(Error::new(Class::SILTSTONE_LIMIT_EXCEEDED, message).into());
    }
    let py = object.py();
    let items = |of: &Bound<'_, PyAny>| of.try_iter()?.map(|item| read(&item?, depth + 1)).collect::<Result<Vec<_>>>();
    Ok(if object.is_none() {
        Value::Null
    } else if object.is_instance_of::<PyBool>() {
        Value::Boolean(object.is_truthy()?)
    } else if object.is_instance_of::<PyInt>() {
        let too_long = |_| Error::new(Class::VALUE_OUT_OF_BOUNDS, "an int has more than 38 digits");
        Value::Integer(object.extract::<i64>().map(i128::from).or_else(|_| object.extract()).map_err(too_long)?)
    } else if object.is_instance_of::<PyFloat>() {
        Value::Float(object.extract()?)
    } else if object.is_instance_of::<PyString>() {
        Value::Text(object.extract()?)
    } else if let Ok(dict) = object.cast::<PyDict>() {
        let pair = |(key, value)| Ok((read(&key, depth + 1)?, read(&value, depth + 1)?));
        // A copy, because reading a value can run Python code that changes the dict.
        Value::Dict(dict.copy()?.iter().map(pair).collect::<Result<_>>()?)
    } else if object.is_instance_of::<PyList>() {
        Value::List(items(object)?)
    } else if object.is_instance_of::<PyTuple>() {
        Value::Tuple { names: field_names(object)?, values: items(object)? }
    } else if let Ok(bytes) = object.cast::<PyBytes>() {
        Value::Bytes(bytes.as_bytes().to_vec())
    } else if let Ok(bytes) = object.cast::<PyByteArray>() {
        Value::Bytes(bytes.to_vec())
    } else if object.is_instance_of::<PyDateTime>() {
        read_datetime(object)?
    } else if object.is_instance_of::<PyDate>() {
        Value::Date(object.call_method0(intern!(py, "toordinal"))?.extract::<i32>()? - EPOCH_ORDINAL)
    } else if object.is_instance_of::<PyTime>() {
        read_time(object)?
    } else if object.is_instance(decimal_type(py)?)? && object.call_method0("is_finite")?.is_truthy()? {
        Value::Decimal(object.call_method1(intern!(py, "__format__"), ("f",))?.extract()?)
    } else {
        read(&simpler(object)?, depth + 1)?
    })
}

fn field_names(tuple: &Bound<'_, PyAny>) -> PyResult<Option<Vec<String>>> {
    if tuple.is_exact_instance_of::<PyTuple>() {
        return Ok(None);
    }
    let py = tuple.py();
    let names = match tuple.getattr_opt(intern!(py, "__fields__"))? {
        None => tuple.getattr_opt(intern!(py, "_fields"))?,
        of_row => of_row,
    };
    names.map(|names| names.extract()).transpose()
}

fn read_time(time: &Bound<'_, PyAny>) -> Result<Value> {
    let py = time.py();
    if !time.getattr(intern!(py, "tzinfo"))?.is_none() {
        let error = Error::new(Class::UNSUPPORTED_DATA_TYPE, "a time has a time zone, which a TIME cannot hold");
        return Err(error.with_help("leave the zone out with replace(tzinfo=None), or give a datetime").into());
    }
    let part = |name| time.getattr(name)?.extract::<u32>().map(i64::from);
    let seconds = (part(intern!(py, "hour"))? * 60 + part(intern!(py, "minute"))?) * 60 + part(intern!(py, "second"))?;
    Ok(Value::Time((seconds * MICROSECONDS + part(intern!(py, "microsecond"))?) * time_of_day::NANOS_IN_MICRO))
}

fn read_datetime(datetime: &Bound<'_, PyAny>) -> Result<Value> {
    let py = datetime.py();
    // pandas' NaT is a datetime that differs from itself.
    if datetime.ne(datetime)? {
        return Ok(Value::Null);
    }
    let aware = !datetime.call_method0(intern!(py, "utcoffset"))?.is_none();
    let utc = PyTzInfo::utc(py)?;
    let since = datetime.sub(epoch(py, aware.then_some(&*utc))?)?;
    if since.getattr_opt(intern!(py, "nanoseconds"))?.map(|digits| digits.is_truthy()).transpose()? == Some(true) {
        let error = Error::new(Class::VALUE_OUT_OF_BOUNDS, "a timestamp has nanoseconds, which Delta cannot hold");
        return Err(error.with_help("round it to microseconds first, with floor(\"us\")").into());
    }
    let part = |name| since.getattr(name)?.extract::<i64>();
    let micros = part(intern!(py, "days"))? * MICROSECONDS_IN_DAY
        + part(intern!(py, "seconds"))? * MICROSECONDS
        + part(intern!(py, "microseconds"))?;
    if aware {
        return Ok(Value::Instant(micros));
    }
    // pandas' own method takes a naive time for UTC, and that of `datetime` fails on its first and last day.
    let seconds = match py.get_type::<PyDateTime>().call_method1(intern!(py, "timestamp"), (datetime,)) {
        Ok(seconds) => seconds.extract::<f64>()? - micros.rem_euclid(MICROSECONDS) as f64 / 1e6,
        Err(_) => py.import("time")?.call_method1("mktime", (datetime.call_method0("timetuple")?,))?.extract()?,
    };
    Ok(Value::Local { clock: micros, instant: seconds.round() as i64 * MICROSECONDS + micros.rem_euclid(MICROSECONDS) })
}

/// The built-in value that a NumPy value, pandas' NA, a dataclass or a mapping stands for.
fn simpler<'py>(object: &Bound<'py, PyAny>) -> Result<Bound<'py, PyAny>> {
    let py = object.py();
    let type_name = object.get_type().name()?;
    let numpy_kind = object.getattr_opt("dtype")?.and_then(|dtype| dtype.getattr("kind").ok()?.extract::<char>().ok());
    Ok(if type_name == "NAType" {
        py.None().into_bound(py)
    } else if numpy_kind.is_some_and(|kind| "biufUSO".contains(kind)) {
        object.call_method0("tolist")?
    } else if object.hasattr("__dataclass_fields__")? {
        py.import("siltstone.row")?.call_method1("_of_dataclass", (object,))?
    } else if object.is_instance_of::<PyMapping>() {
        py.get_type::<PyDict>().call1((object,))?
    } else {
        let message = format!("Delta has no type for the {type_name} {:.60}", object.str()?.to_string());
        let help = "convert it to a str, an int, a float, a finite Decimal, bytes, a date or a datetime";
        return Err(Error::new(Class::UNSUPPORTED_DATA_TYPE, message).with_help(help).into());
    })
}
