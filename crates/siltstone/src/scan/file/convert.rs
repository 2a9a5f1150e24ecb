//! Gives the arrays that were read from a file the table's names and canonical types.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, ListArray, MapArray, StringArray, StructArray, make_array, new_null_array,
};
use arrow::buffer::NullBuffer;
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType as Arrow, Float32Type, Float64Type, Int64Type, TimeUnit, TimestampMicrosecondType};
use arrow::error::ArrowError;
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{Class, DataType, Error, Result, StructField};

use super::calendar::Rebase;
use super::shape::{Child, Shape};

/// The fields of a variant, in the order of its canonical type.
pub(super) fn variant_parts() -> [StructField; 2] {
    ["value", "metadata"].map(|name| StructField::new(name, DataType::Binary))
}

/// One of the stored columns, or NULL for a column that the file lacks.
pub(super) fn column(
    found: Option<&Child>,
    stored: &[Option<ArrayRef>],
    wanted: &DataType,
    rows: usize,
) -> Result<ArrayRef> {
    let Some(found) = found else { return Ok(new_null_array(&to_arrow_type(wanted), rows)) };
    convert(stored.get(found.position).and_then(Option::as_ref).ok_or_else(misshapen)?, &found.shape, wanted)
}

/// The same for a field among its siblings.
fn child(child: Option<&Child>, siblings: &[ArrayRef], wanted: &DataType, rows: usize) -> Result<ArrayRef> {
    match child {
        Some(child) => convert(siblings.get(child.position).ok_or_else(misshapen)?, &child.shape, wanted),
        None => Ok(new_null_array(&to_arrow_type(wanted), rows)),
    }
}

fn convert(stored: &ArrayRef, shape: &Shape, wanted: &DataType) -> Result<ArrayRef> {
    Ok(match (shape, wanted, to_arrow_type(wanted)) {
        (Shape::Void, _, canonical) => new_null_array(&canonical, stored.len()),
        (Shape::Leaf(rebase), _, canonical) => pad_char(leaf(stored, rebase.as_ref(), &canonical)?, wanted),
        (Shape::Nanoseconds, _, canonical) => leaf(whole_micros(stored)?, None, &canonical)?,
        (Shape::ShreddedVariant, ..) => super::shredded::whole_variants(stored)?,
        (Shape::Struct(children), _, Arrow::Struct(canonical)) => {
            let stored = stored.as_struct_opt().ok_or_else(misshapen)?;
            let variant = variant_parts();
            let fields = wanted.as_struct().map_or(&variant[..], |wanted| &wanted.fields);
            let arrays = children.iter().zip(fields).map(|(found, field)| {
                with_nulls_of(stored, child(found.as_ref(), stored.columns(), &field.data_type, stored.len())?)
            });
            let (arrays, nulls) = (arrays.collect::<Result<_>>()?, stored.nulls().cloned());
            Arc::new(StructArray::try_new_with_length(canonical, arrays, nulls, stored.len()).map_err(misfit)?)
        }
        (Shape::List(shape), DataType::Array { element, .. }, Arrow::List(canonical)) => {
            let stored = stored.as_list_opt::<i32>().ok_or_else(misshapen)?;
            let elements = convert(stored.values(), shape, element)?;
            Arc::new(
                ListArray::try_new(canonical, stored.offsets().clone(), elements, stored.nulls().cloned())
                    .map_err(misfit)?,
            )
        }
        (Shape::Map(keys, values), DataType::Map { key, value, .. }, Arrow::Map(canonical, _)) => {
            let stored = stored.as_map_opt().ok_or_else(misshapen)?;
            let Arrow::Struct(pair) = canonical.data_type() else { return Err(misshapen()) };
            let columns = vec![convert(stored.keys(), keys, key)?, convert(stored.values(), values, value)?];
            let entries = StructArray::try_new(pair.clone(), columns, None).map_err(misfit)?;
            let (offsets, nulls) = (stored.offsets().clone(), stored.nulls().cloned());
            Arc::new(MapArray::try_new(canonical, offsets, entries, nulls, false).map_err(misfit)?)
        }
        _ => return Err(misshapen()),
    })
}

/// A field of a NULL struct is NULL, also for whoever takes the field alone.
fn with_nulls_of(parent: &StructArray, field: ArrayRef) -> Result<ArrayRef> {
    let Some(nulls) = parent.nulls().filter(|nulls| nulls.null_count() > 0) else { return Ok(field) };
    if field.logical_nulls().is_some_and(|own| own.contains(nulls)) {
        return Ok(field);
    }
    let nulls = NullBuffer::union(field.nulls(), Some(nulls));
    Ok(make_array(field.to_data().into_builder().nulls(nulls).build().map_err(misfit)?))
}

fn leaf(stored: &ArrayRef, rebase: Option<&Rebase>, canonical: &Arrow) -> Result<ArrayRef> {
    let mut array = match stored.data_type() {
        Arrow::Timestamp(unit, _) => in_micros(stored, *unit, canonical)?,
        Arrow::Time32(unit) | Arrow::Time64(unit) => crate::input::as_times_of_day(stored, *unit).map_err(misfit)?,
        _ => stored.clone(),
    };
    if let Some(rebase) = rebase {
        array = rebase.apply(array)?;
    }
    Ok(with_plain_nans(strict_cast(&array, canonical)?))
}

fn whole_micros(stored: &ArrayRef) -> Result<&ArrayRef> {
    if strict_cast(stored, &Arrow::Int64)?.as_primitive::<Int64Type>().iter().flatten().all(|nanos| nanos % 1_000 == 0)
    {
        return Ok(stored);
    }
    Err(Error::new(Class::PARQUET_TYPE_ILLEGAL, "a timestamp has nanoseconds, and a TIMESTAMP holds microseconds")
        .with_help("load the file with the source option truncateNanoseconds=true"))
}

fn strict_cast(array: &ArrayRef, to: &Arrow) -> Result<ArrayRef> {
    if array.data_type() == to {
        return Ok(array.clone());
    }
    cast_with_options(array, to, &CastOptions { safe: false, ..CastOptions::default() }).map_err(misfit)
}

/// The table's type says whether the number is an instant or a clock reading, whatever the file says.
fn in_micros(stored: &ArrayRef, unit: TimeUnit, canonical: &Arrow) -> Result<ArrayRef> {
    let numbers = strict_cast(stored, &Arrow::Int64)?;
    let numbers = numbers.as_primitive::<Int64Type>();
    let scaled = |factor: i64| {
        let overflow = || ArrowError::ArithmeticOverflow("a timestamp is out of range".to_owned());
        numbers.try_unary(|number| number.checked_mul(factor).ok_or_else(overflow)).map_err(misfit)
    };
    let micros = match unit {
        TimeUnit::Second => scaled(1_000_000)?,
        TimeUnit::Millisecond => scaled(1_000)?,
        TimeUnit::Microsecond => numbers.reinterpret_cast::<TimestampMicrosecondType>(),
        TimeUnit::Nanosecond => numbers.unary(|nanos| nanos.div_euclid(1_000)),
    };
    Ok(Arc::new(micros.with_data_type(canonical.clone())))
}

/// To Spark all NaNs are one value above every number, while Arrow puts a NaN with the sign bit below them.
fn with_plain_nans(array: ArrayRef) -> ArrayRef {
    if let Some(floats) = array.as_primitive_opt::<Float64Type>()
        && floats.values().iter().fold(false, |found, value| found | value.is_nan())
    {
        return Arc::new(floats.unary::<_, Float64Type>(|value| if value.is_nan() { f64::NAN } else { value }));
    }
    if let Some(floats) = array.as_primitive_opt::<Float32Type>()
        && floats.values().iter().fold(false, |found, value| found | value.is_nan())
    {
        return Arc::new(floats.unary::<_, Float32Type>(|value| if value.is_nan() { f32::NAN } else { value }));
    }
    array
}

/// Pads the values of a CHAR column, which another writer may have left short.
pub(in crate::scan) fn pad_char(array: ArrayRef, data_type: &DataType) -> ArrayRef {
    let (DataType::Char(length), Some(texts)) = (data_type, array.as_string_opt::<i32>()) else { return array };
    let missing = |text: &str| (*length as usize).saturating_sub(text.chars().count());
    if texts.iter().flatten().all(|text| missing(text) == 0) {
        return array;
    }
    let padded = texts.iter().map(|text| text.map(|text| text.to_owned() + &" ".repeat(missing(text))));
    Arc::new(padded.collect::<StringArray>())
}

fn misfit(error: ArrowError) -> Error {
    let message = format!("a stored value does not fit the column's type: {error}");
    Error::new(Class::FAILED_READ_FILE__PARQUET_COLUMN_DATA_TYPE_MISMATCH, message)
}

fn misshapen() -> Error {
    Error::internal("the Parquet reader returned other fields than it was asked for")
}
