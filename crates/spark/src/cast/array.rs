//! The cast of an array. A nested one is cast by its children.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, MapArray, StringArray, StructArray, new_null_array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::DataType as Arrow;
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{DataType, Error, Result};

use super::leaf::{Leaf, LeafCast, Leaves, Unfit};
use super::{CastMode, Caster};
use crate::errors::result_too_large;
use crate::time::{push_date, push_timestamp};
use crate::values::children::{masked, visible_items};
use crate::values::native::{Answers, Native, Number};
use crate::values::text::{TextWriter, push_float};
use crate::values::{Reader, build_array, decimal, small_decimals};

pub(crate) fn convert(array: &ArrayRef, from: &DataType, to: &DataType, caster: Caster) -> Result<ArrayRef> {
    if from == to {
        return Ok(array.clone());
    }
    let target = to_arrow_type(to);
    if let (Some((_, before)), &DataType::Decimal { precision, scale }) = (decimal::shape(from), to)
        && let Some(numbers) =
            small_decimals::rescaled(&i128::all_of(array)?, i32::from(scale) - i32::from(before), precision)
    {
        return i128::array(numbers, array.nulls().cloned(), &target);
    }
    if let Some(cast) = LeafCast::new(from, to, caster) {
        return cast.apply(Column { array, from, to, target, caster });
    }
    if let Some(converted) = by_arrow(array, from, to, &target) {
        return Ok(converted);
    }
    let nulls = array.nulls().cloned();
    Ok(match (from, to, &target) {
        (DataType::Null, ..) => new_null_array(&target, array.len()),
        (DataType::Struct(from), DataType::Struct(to), Arrow::Struct(fields)) => {
            let types = from.fields.iter().zip(&to.fields);
            let columns = array.as_struct().columns().iter().zip(types).map(|(column, (from, to))| {
                convert(&masked(column, nulls.as_ref())?, &from.data_type, &to.data_type, caster)
            });
            let whole =
                StructArray::try_new_with_length(fields.clone(), columns.collect::<Result<_>>()?, nulls, array.len());
            Arc::new(whole.map_err(Error::wrap)?)
        }
        (DataType::Array { element: from, .. }, DataType::Array { element: to, .. }, Arrow::List(field)) => {
            let list = array.as_list::<i32>();
            let (offsets, items) = visible_items(list.offsets(), list.values(), nulls.as_ref())?;
            let items = convert(&items, from, to, caster)?;
            Arc::new(ListArray::try_new(field.clone(), offsets, items, nulls).map_err(Error::wrap)?)
        }
        (DataType::Map { key, value, .. }, DataType::Map { key: to_key, value: to_value, .. }, _) => {
            convert_map(array.as_map(), nulls, [(key, to_key), (value, to_value)], &target, caster)?
        }
        (_, DataType::String, _) if *from != DataType::Variant => Arc::new(texts(array, from, caster)?),
        _ => {
            let reader = Reader::new(array)?;
            let values = (0..array.len()).map(|row| caster.cast(reader.get(row), from, to));
            build_array(values.collect::<Result<_>>()?, &target)?
        }
    })
}

/// The casts for which Arrow's kernels give Spark's answer. They give none for bytes that are no UTF-8.
fn by_arrow(array: &ArrayRef, from: &DataType, to: &DataType, target: &Arrow) -> Option<ArrayRef> {
    let agrees = matches!((from, to), (DataType::String, DataType::Binary) | (DataType::Binary, DataType::String));
    agrees.then(|| cast_with_options(array, target, &CastOptions { safe: false, ..Default::default() }).ok())?
}

/// The commonest types get loops of their own.
fn texts(array: &ArrayRef, from: &DataType, caster: Caster) -> Result<StringArray> {
    fn of_numbers<N: Number>(array: &ArrayRef, caster: Caster, push: impl Fn(&mut String, N)) -> Result<StringArray> {
        let numbers = N::all_of(array)?;
        written(array, caster, |writer, row| {
            push(&mut writer.text, numbers[row]);
            Ok(())
        })
    }
    match *from {
        _ if from.is_integral() => {
            of_numbers(array, caster, |text, number: i64| text.push_str(itoa::Buffer::new().format(number)))
        }
        DataType::Double => of_numbers(array, caster, push_float::<f64>),
        DataType::Decimal { scale, .. } if caster.mode != CastMode::Legacy => {
            of_numbers(array, caster, |text, unscaled: i128| decimal::push_plain(text, unscaled, scale))
        }
        DataType::Date => of_numbers(array, caster, push_date),
        DataType::Timestamp => {
            of_numbers(array, caster, |text, instant: i64| push_timestamp(text, caster.zone.to_local(instant)))
        }
        _ => {
            let reader = Reader::new(array)?;
            written(array, caster, |writer, row| writer.write(&reader.get(row), from))
        }
    }
}

/// What `write` appends for each row that is not NULL.
fn written(
    array: &ArrayRef,
    caster: Caster,
    write: impl Fn(&mut TextWriter, usize) -> Result<()>,
) -> Result<StringArray> {
    let (nulls, mut writer) = (array.nulls(), caster.text_writer());
    let mut ends = Vec::with_capacity(array.len() + 1);
    ends.push(0);
    for row in 0..array.len() {
        if nulls.is_none_or(|nulls| nulls.is_valid(row)) {
            write(&mut writer, row)?;
        }
        ends.push(i32::try_from(writer.text.len()).map_err(|_| result_too_large())?);
    }
    let bytes = writer.text.into_bytes().into();
    StringArray::try_new(OffsetBuffer::new(ends.into()), bytes, nulls.cloned()).map_err(Error::wrap)
}

/// Under TRY_CAST, a map with a key that does not fit is NULL as a whole.
fn convert_map(
    map: &MapArray,
    nulls: Option<NullBuffer>,
    types: [(&DataType, &DataType); 2],
    target: &Arrow,
    caster: Caster,
) -> Result<ArrayRef> {
    let side = |items, (from, to)| {
        let (offsets, items) = visible_items(map.offsets(), items, nulls.as_ref())?;
        Ok::<_, Error>((offsets, convert(&items, from, to, caster)?))
    };
    let ((offsets, keys), (_, values)) = (side(map.keys(), types[0])?, side(map.values(), types[1])?);
    if keys.null_count() > 0 && caster.mode == CastMode::Try {
        let has_its_keys = |ends: &[i32]| (ends[0]..ends[1]).all(|at| keys.is_valid(at as usize));
        let complete: NullBuffer = offsets.windows(2).map(has_its_keys).collect();
        return convert_map(map, NullBuffer::union(nulls.as_ref(), Some(&complete)), types, target, caster);
    }
    if keys.null_count() > 0 {
        return Err(Error::new(siltstone_rules::Class::NULL_MAP_KEY, "the cast makes a key of a map NULL"));
    }
    let Arrow::Map(entry, sorted) = target else { return Err(Error::internal("a map is cast to no map")) };
    let Arrow::Struct(pair) = entry.data_type() else { return Err(Error::internal("a map has no pairs")) };
    let entries = StructArray::try_new(pair.clone(), vec![keys, values], None).map_err(Error::wrap)?;
    Ok(Arc::new(MapArray::try_new(entry.clone(), offsets, entries, nulls, *sorted).map_err(Error::wrap)?))
}

/// An array of leaves, on its way to another type.
struct Column<'a> {
    array: &'a ArrayRef,
    from: &'a DataType,
    to: &'a DataType,
    target: Arrow,
    caster: Caster,
}

impl Leaves for Column<'_> {
    type Output = Result<ArrayRef>;

    fn map<T: Native>(self, rule: impl Fn(Leaf) -> Result<T, Unfit>) -> Self::Output {
        match self.from {
            from if from.is_string() => {
                let texts = self.array.as_string::<i32>();
                self.each(|row| rule(Leaf::Text(texts.value(row))))
            }
            from if from.is_floating() => self.numbers(|number| rule(Leaf::Float(number))),
            from if from.is_integral() || *from == DataType::Boolean => {
                self.numbers(|number| rule(Leaf::Whole(number)))
            }
            DataType::Decimal { .. } => self.numbers(|unscaled| rule(Leaf::Decimal(unscaled))),
            _ => self.numbers(|time| rule(Leaf::Time(time))),
        }
    }
}

impl Column<'_> {
    fn numbers<N: Number, T: Native>(&self, rule: impl Fn(N) -> Result<T, Unfit>) -> Result<ArrayRef> {
        let numbers = N::all_of(self.array)?;
        self.each(|row| rule(numbers[row]))
    }

    fn each<T: Native>(&self, answer: impl Fn(usize) -> Result<T, Unfit>) -> Result<ArrayRef> {
        let Self { array, from, to, caster, .. } = *self;
        let may_refuse = caster.mode.may_refuse(from, to);
        let refusal = |row| {
            let unfit = may_refuse.then(|| answer(row).err())?.filter(|unfit| caster.refuses(*unfit, from, to))?;
            Some(caster.refusal(unfit, &Reader::new(array).ok()?.get(row), from, to))
        };
        Answers::of((0..array.len()).map(|row| answer(row).ok())).finish(array.nulls().cloned(), &self.target, &refusal)
    }
}
