//! Functions that make arrays and structs, and that pick or move the items of arrays without comparing them.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, StructArray};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::DataType as Arrow;
use siltstone_log::arrow_types::{to_arrow_fields, to_arrow_type};
use siltstone_rules::DataType::{self, Integer};
use siltstone_rules::{Class, Error, Result, StructField, StructType};

use super::array_sets::with_item;
use super::rows::{Items, Lists, Pick, Picks, Place, Row, Rows};
use super::{Body, Call, Function, MANY};
use crate::errors::{bad_parameter, result_too_large};
use crate::expression::kernel::{Behaviour, Input, Kernel};
use crate::expression::maker::Maker;
use crate::expression::typed::{Typed, find_field};
use crate::values::Value;
use crate::values::children::masked;

/// More items than this in one array would exhaust the memory before they reached Arrow's limit.
const MOST_ITEMS: usize = 1 << 26;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("array").arguments(0..=MANY).planned_by(array),
        Function::named("named_struct").arguments(0..=MANY).planned_by(named_struct),
        Function::named("size").alias("cardinality").alias("array_size").arguments(1..=1).planned_by(size),
        Function::named("get").arguments(2..=2).planned_by(|call| {
            let element = call.element(0)?;
            call.cast_one(1, &Integer)?.infallible_or_null(element, |rows| {
                rows.pick(rows.items(0)?, |(mut list, index): (Items, i64)| {
                    Ok(usize::try_from(index).ok().and_then(|index| list.nth(index)))
                })
            })
        }),
        Function::named("array_append")
            .arguments(2..=2)
            .planned_by(|call| insert(Call { arguments: vec![call.get(0), Typed::integer(-1), call.get(1)], ..call })),
        Function::named("array_prepend")
            .arguments(2..=2)
            .planned_by(|call| insert(Call { arguments: vec![call.get(0), Typed::integer(1), call.get(1)], ..call })),
        Function::named("array_insert").arguments(3..=3).planned_by(insert),
        Function::named("array_compact").arguments(1..=1).planned_by(|call| {
            let result = list(call.element(0)?, false);
            call.infallible(result, |rows| {
                let items = rows.items(0)?;
                let present = Rows::reader_of::<Place>(&items)?;
                rows.lists(picks(rows, 0)?, |out, list: Items| out.extend(list.filter(|at| present(*at).is_some())))
            })
        }),
        Function::named("array_repeat").arguments(2..=2).planned_by(|call| {
            let result = list(call.type_of(0), call.get(0).nullable);
            call.cast_one(1, &Integer)?.fallible(result, |rows| {
                rows.lists(Picks::among([rows.array(0).clone()]), |out, (Place(item), times): (Place, i64)| {
                    out.extend(std::iter::repeat_n(item, bounded(times.max(0).into())?))
                })
            })
        }),
        Function::named("slice").arguments(3..=3).planned_by(slice),
        Function::named("flatten").arguments(1..=1).planned_by(flatten),
        Function::named("arrays_zip").arguments(0..=MANY).body(Body::Named(|call, names| {
            (0..call.count()).try_for_each(|position| call.element(position).map(drop))?;
            let name = |at: usize| names.get(at).copied().flatten().map_or_else(|| at.to_string(), str::to_owned);
            let arrays = call.arguments.iter().enumerate().map(|(at, array)| (name(at), array.clone()));
            call.apply("#zipped", vec![Typed::structure(arrays.collect())?])
        })),
        Function::named("#zipped").arguments(1..=1).planned_by(zipped),
    ]
}

pub(super) fn list(element: DataType, contains_null: bool) -> DataType {
    DataType::Array { element: Box::new(element), contains_null }
}

/// Picks among the items of one argument.
pub(super) fn picks(rows: Rows, position: usize) -> Result<Picks> {
    Ok(Picks::among([rows.items(position)?]))
}

pub(super) fn bounded(count: i128) -> Result<usize> {
    usize::try_from(count).ok().filter(|count| *count <= MOST_ITEMS).ok_or_else(result_too_large)
}

pub(super) fn out_of_bounds(class: Class, index: i64, size: usize) -> Error {
    Error::new(class, format!("the index {index} is outside an array of {size} items"))
        .with_help("get and try_element_at give NULL for such an index")
}

fn array(call: Call) -> Result<Typed> {
    let (call, element) = call.unified()?;
    let result = list(element, call.arguments.iter().any(|item| item.nullable));
    let arrays = call.infallible(result, |rows| {
        rows.lists(Picks::among(rows.inputs.iter().map(|input| input.array.clone())), |out, Row(row)| {
            out.extend(across(rows.inputs.iter(), row))
        })
    });
    Ok(arrays?.nullable_if(false))
}

/// The values that some arguments have in a row, as picks among those arguments.
pub(super) fn across<'a>(inputs: impl Iterator<Item = &'a Input>, row: usize) -> impl Iterator<Item = Pick> {
    inputs.enumerate().map(move |(source, input)| Pick(source, if input.is_constant { 0 } else { row }))
}

fn size(call: Call) -> Result<Typed> {
    let of_null = (call.context().counts_size_of_null() && call.name != "array_size").then_some(-1);
    match call.type_of(0) {
        DataType::Map { .. } if call.name == "array_size" => Err(call.unexpected(0, "an ARRAY")),
        DataType::Array { .. } | DataType::Map { .. } => {
            let nullable = call.get(0).nullable && of_null.is_none();
            let sizes = call.infallible(Integer, move |rows| {
                rows.map(|items: Option<Items>| items.map(|items| items.len() as i64).or(of_null))
            });
            Ok(sizes?.nullable_if(nullable))
        }
        DataType::Null => Typed::literal(of_null, Integer),
        _ => Err(call.unexpected(0, "an ARRAY or a MAP")),
    }
}

fn named_struct(call: Call) -> Result<Typed> {
    if !call.count().is_multiple_of(2) {
        return Err(super::wrong_count("named_struct takes a name and a value for each field".to_owned()));
    }
    let field = |pair: &[Typed]| match pair[0].value() {
        Some(Value::Text(name)) => Ok((name, pair[1].clone())),
        _ => Err(Error::new(
            Class::DATATYPE_MISMATCH__CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING,
            "the names in named_struct must be constant text",
        )),
    };
    Typed::structure(call.arguments.chunks(2).map(field).collect::<Result<_>>()?)
}

/// `structs.name`
pub(crate) fn field_of_each(structs: Typed, name: &str) -> Result<Typed> {
    let none = StructType::default();
    let shape = structs.data_type.child("element").and_then(DataType::as_struct).unwrap_or(&none);
    let (position, StructField { data_type, .. }) = find_field(shape, name, Class::FIELD_NOT_FOUND)?;
    let result = DataType::array(data_type.clone());
    let (arrow, maker) = (to_arrow_type(&result), Maker::FieldOfEach(name.to_owned()));
    let each = move |inputs: &[Input], _| {
        let lists = &inputs[0].array;
        with_items(lists, field_of(&Rows::items_of(lists)?, position)?, &arrow)
    };
    Ok(Kernel::new(&format!("field {position} of each"), maker, result, Behaviour::Infallible, each)
        .call(vec![structs]))
}

/// A field of structs, which is NULL where the struct is.
pub(super) fn field_of(structs: &ArrayRef, position: usize) -> Result<ArrayRef> {
    masked(structs.as_struct().column(position), structs.nulls())
}

/// Arrays of the same sizes as some arrays or maps, with a new item for each of theirs. No item is copied.
pub(super) fn with_items(shapes: &ArrayRef, items: ArrayRef, result: &Arrow) -> Result<ArrayRef> {
    let Arrow::List(element) = result else { return Err(Error::internal("a result is no array")) };
    let offsets = shapes.as_map_opt().map_or_else(|| shapes.as_list::<i32>().offsets(), |maps| maps.offsets());
    let offsets = OffsetBuffer::from_lengths(offsets.lengths());
    Ok(Arc::new(ListArray::try_new(element.clone(), offsets, items, shapes.nulls().cloned()).map_err(Error::wrap)?))
}

pub(super) fn reverse(call: Call) -> Result<Typed> {
    let result = call.type_of(0);
    call.infallible(result, |rows| rows.lists(picks(rows, 0)?, |out, list: Items| out.extend(list.rev())))
}

pub(super) fn concat(call: Call) -> Result<Typed> {
    let (call, common) = call.unified()?;
    call.infallible(common, |rows| {
        let lists = rows.readers::<Items>(0)?;
        let sources = (0..lists.len()).map(|position| rows.items(position)).collect::<Result<Vec<_>>>()?;
        rows.fill(Lists::of(Picks::among(sources)), |out, Row(row)| {
            if lists.iter().any(|list| list(row).is_none()) {
                return Ok(false);
            }
            for (source, list) in lists.iter().filter_map(|list| list(row)).enumerate() {
                out.extend(list.map(|at| Pick(source, at)))?;
            }
            Ok(true)
        })
    })
}

fn slice(call: Call) -> Result<Typed> {
    let result = call.element(0).map(|_| call.type_of(0))?;
    call.cast(&[result.clone(), Integer])?.fallible(result, |rows| {
        rows.lists(picks(rows, 0)?, |out, (list, start, length): (Items, i64, i64)| {
            if start == 0 || length < 0 {
                return Err(bad_parameter("slice", "the start cannot be 0, and the length cannot be negative"));
            }
            let skipped = if start > 0 { start - 1 } else { list.len() as i64 + start };
            out.extend(list.skip(usize::try_from(skipped).unwrap_or(usize::MAX)).take(length as usize))
        })
    })
}

/// NULL if one of the inner arrays is.
fn flatten(call: Call) -> Result<Typed> {
    let inner @ DataType::Array { .. } = call.element(0)? else { return Err(call.unexpected(0, "an ARRAY of arrays")) };
    call.infallible_or_null(inner, |rows| {
        let inner_lists = rows.items(0)?;
        let inner = Rows::reader_of::<Items>(&inner_lists)?;
        rows.fill(Lists::of(Picks::among([Rows::items_of(&inner_lists)?])), |out, outer: Items| {
            match outer.clone().all(|at| inner(at).is_some()) {
                true => out.extend(outer.filter_map(&inner).flatten()).map(|()| true),
                false => Ok(false),
            }
        })
    })
}

/// A position beyond either end pads the array with NULL.
fn insert(call: Call) -> Result<Typed> {
    let (call, result) = with_item(call.cast_one(1, &Integer)?, 2)?;
    call.fallible(result, |rows| {
        let sources = Picks::among([rows.items(0)?, rows.array(2).clone()]);
        rows.lists(sources, |out, (list, position, Place(item)): (Items, i64, Place)| {
            let Some(passed) = bounded(position.abs().into())?.checked_sub(1) else {
                return Err(out_of_bounds(Class::INVALID_INDEX_OF_ZERO, 0, list.len()));
            };
            let (inside, padding) = (passed.min(list.len()), passed.saturating_sub(list.len()));
            let (cut, before, after) =
                if position > 0 { (list.start + inside, padding, 0) } else { (list.end - inside, 0, padding) };
            out.extend(list.start..cut)?;
            out.extend(std::iter::repeat_n(None::<Pick>, before))?;
            out.push(Pick(1, item))?;
            out.extend(std::iter::repeat_n(None::<Pick>, after))?;
            out.extend(cut..list.end)
        })
    })
}

/// An array of structs, from a struct of arrays. NULL fills up the shorter ones.
fn zipped(call: Call) -> Result<Typed> {
    let item = |array: &StructField| Some(StructField::new(&array.name, array.data_type.child("element")?.clone()));
    let fields =
        call.type_of(0).as_struct().and_then(|arrays| arrays.fields.iter().map(item).collect::<Option<Vec<_>>>());
    let shape = StructType::new(fields.ok_or_else(|| call.unexpected(0, "a STRUCT of arrays"))?);
    let fields = to_arrow_fields(&shape);
    call.infallible_or_null(list(DataType::Struct(shape), false), move |rows| {
        let arrays = rows.array(0).as_struct().columns();
        let lists = arrays.iter().map(Rows::reader_of::<Items>).collect::<Result<Vec<_>>>()?;
        let longest = |row| lists.iter().try_fold(0, |longest, list| Some(list(row)?.len().max(longest)));
        let padded = arrays.iter().zip(&lists).map(|(array, list)| {
            let sink = Lists::of(Picks::among([Rows::items_of(array)?]));
            Rows { result: array.data_type(), ..rows }.fill(sink, |out, Place(row)| match (longest(row), list(row)) {
                (Some(size), Some(mut items)) => out.extend((0..size).map(|_| items.next())).map(|()| true),
                _ => Ok(false),
            })
        });
        let padded = padded.collect::<Result<Vec<_>>>()?;
        let Some(first) = padded.first() else { return rows.lists(Picks::among([]), |_, Row(_)| Ok(())) };
        let columns = padded.iter().map(Rows::items_of).collect::<Result<_>>()?;
        let structs = StructArray::try_new(fields.clone(), columns, None).map_err(Error::wrap)?;
        with_items(first, Arc::new(structs), rows.result)
    })
}
