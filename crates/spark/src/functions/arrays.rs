//! Functions of arrays and structs.

use std::collections::BTreeSet;

use siltstone_rules::DataType::{self, Boolean, Integer, Long, String as Text};
use siltstone_rules::{Class, Error, Result, StructField, StructType};

use super::{Body, Call, Function, MANY, maps};
use crate::coercion::common_type_of;
use crate::errors::{bad_parameter, result_too_large};
use crate::expression::comparison::ensure_orderable;
use crate::expression::kernel::row_by_row;
use crate::expression::maker::Maker;
use crate::expression::typed::{Typed, find_field};

use crate::values::Value;

/// More items than this in one array would exhaust the memory before they reached Arrow's limit.
const MOST_ITEMS: usize = 1 << 26;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("array").arguments(0..=MANY).planned_by(|call| {
            let (call, element) = call.unified()?;
            let result = list(element, call.arguments.iter().any(|item| item.nullable));
            Ok(call.by_row_with_nulls(result, |items| Ok(Value::List(items.to_vec())))?.nullable_if(false))
        }),
        Function::named("named_struct").arguments(0..=MANY).planned_by(named_struct),
        Function::named("size").alias("cardinality").alias("array_size").arguments(1..=1).planned_by(|call| match call
            .type_of(0)
        {
            _ if call.context().expects_ansi_off() && call.name != "array_size" => {
                call.apply("coalesce", vec![call.apply("array_size", vec![call.get(0)])?, Typed::integer(-1)])
            }
            DataType::Array { .. } | DataType::Map { .. } => {
                call.by_row(Integer, |row| Value::count(row[0].items().len()))
            }
            DataType::Null => Typed::null(Integer),
            _ => Err(call.unexpected(0, "an ARRAY or a MAP")),
        }),
        Function::named("[]").arguments(2..=2).planned_by(|call| {
            lookup(call, |index, size| (0..size).contains(&index).then_some(index).ok_or(Class::INVALID_ARRAY_INDEX))
        }),
        Function::named("element_at").arguments(2..=2).planned_by(|call| {
            lookup(call, |index, size| match index {
                0 => Err(Class::INVALID_INDEX_OF_ZERO),
                _ if index.abs() > size => Err(Class::INVALID_ARRAY_INDEX_IN_ELEMENT_AT),
                _ => Ok(if index > 0 { index - 1 } else { size + index }),
            })
        }),
        Function::named("get").arguments(2..=2).planned_by(|call| {
            let element = call.element(0)?;
            call.cast_one(1, &Integer)?
                .by_row_or_null(element, |row| usize::try_from(row[1].int()).ok().map(|at| row[0].item(at).clone()))
        }),
        Function::named("array_contains").arguments(2..=2).planned_by(|call| {
            with_item(call, 1)?
                .0
                .by_row_or_null(Boolean, |row| found_or_unknown(row[0].items().contains(&row[1]), row[0].items()))
        }),
        Function::named("array_position").arguments(2..=2).planned_by(|call| {
            with_item(call, 1)?.0.by_row(Long, |row| {
                Value::count(row[0].items().iter().position(|it| *it == row[1]).map_or(0, |at| at + 1))
            })
        }),
        Function::named("array_remove").arguments(2..=2).planned_by(|call| {
            let (call, result) = with_item(call, 1)?;
            call.by_row(result, |row| row[0].items().iter().filter(|it| **it != row[1]).cloned().collect::<Value>())
        }),
        Function::named("array_append")
            .arguments(2..=2)
            .planned_by(|call| insert(Call { arguments: vec![call.get(0), Typed::integer(-1), call.get(1)], ..call })),
        Function::named("array_prepend")
            .arguments(2..=2)
            .planned_by(|call| insert(Call { arguments: vec![call.get(0), Typed::integer(1), call.get(1)], ..call })),
        Function::named("array_insert").arguments(3..=3).planned_by(insert),
        Function::named("array_distinct")
            .arguments(1..=1)
            .planned_by(|call| as_sets(call, |row| distinct(row[0].items().iter()))),
        Function::named("array_union")
            .arguments(2..=2)
            .planned_by(|call| as_sets(call, |row| distinct(row.iter().flat_map(Value::items)))),
        Function::named("array_intersect").arguments(2..=2).planned_by(|call| {
            as_sets(call, |row| distinct(row[0].items().iter().filter(|it| row[1].items().contains(it))))
        }),
        Function::named("array_except").arguments(2..=2).planned_by(|call| {
            as_sets(call, |row| distinct(row[0].items().iter().filter(|it| !row[1].items().contains(it))))
        }),
        Function::named("arrays_overlap").arguments(2..=2).planned_by(|call| {
            let (call, _) = call.unified()?;
            ensure_orderable(&call.element(0)?, call.name)?;
            call.by_row_or_null(Boolean, |row| match row.iter().any(|side| side.items().is_empty()) {
                true => Some(false),
                false => found_or_unknown(
                    present(&row[0]).any(|it| row[1].items().contains(it)),
                    &[row[0].items(), row[1].items()].concat(),
                ),
            })
        }),
        Function::named("array_compact").arguments(1..=1).planned_by(|call| {
            let result = list(call.element(0)?, false);
            call.by_row(result, |row| present(&row[0]).cloned().collect::<Value>())
        }),
        Function::named("array_min").alias("array_max").arguments(1..=1).planned_by(|call| {
            let (element, wants_least) = (call.element(0)?, call.name == "array_min");
            ensure_orderable(&element, call.name)?;
            call.by_row_or_null(element, move |row| {
                if wants_least { present(&row[0]).min() } else { present(&row[0]).rev().max() }.cloned()
            })
        }),
        Function::named("sort_array").arguments(1..=2).planned_by(|call| {
            let result = call.type_of(0);
            ensure_orderable(&call.element(0)?, call.name)?;
            call.or_default(1, Typed::literal(true, Boolean)?)
                .cast_one(1, &Boolean)?
                .by_row(result, |row| sorted(&row[0], |a, b| if row[1].is_true() { a.cmp(b) } else { b.cmp(a) }))
        }),
        Function::named("#sorted")
            .arguments(1..=1)
            .planned_by(|call| as_sets(call, |row| sorted(&row[0], |a, b| (a.is_null(), a).cmp(&(b.is_null(), b))))),
        Function::named("array_join").takes([DataType::array(Text), Text]).arguments(2..=3).returns(Text).by_row(
            |row| {
                let parts =
                    row[0].items().iter().filter_map(|item| if item.is_null() { row.get(2) } else { Some(item) });
                parts.map(Value::text).collect::<Vec<_>>().join(row[1].text())
            },
        ),
        Function::named("array_repeat").arguments(2..=2).planned_by(|call| {
            let result = list(call.type_of(0), call.get(0).nullable);
            call.cast_one(1, &Integer)?.by_row_with_nulls(result, |row| match row[1].is_null() {
                true => Ok(Value::Null),
                false => Ok(Value::List(vec![row[0].clone(); bounded(row[1].int().max(0).into())?])),
            })
        }),
        Function::named("slice").arguments(3..=3).planned_by(|call| {
            let result = call.element(0).map(|_| call.type_of(0))?;
            call.cast(&[result.clone(), Integer])?.try_by_row(result, |row| {
                if row[1].int() == 0 || row[2].int() < 0 {
                    return Err(bad_parameter("slice", "the start cannot be 0, and the length cannot be negative"));
                }
                let start =
                    if row[1].int() > 0 { row[1].int() - 1 } else { row[0].items().len() as i64 + row[1].int() };
                Ok(row[0]
                    .items()
                    .iter()
                    .skip(usize::try_from(start).unwrap_or(usize::MAX))
                    .take(row[2].int() as usize)
                    .cloned()
                    .collect())
            })
        }),
        Function::named("flatten").arguments(1..=1).planned_by(|call| match call.element(0)? {
            inner @ DataType::Array { .. } => call.by_row_or_null(inner, |row| {
                (!row[0].items().iter().any(Value::is_null))
                    .then(|| row[0].items().iter().flat_map(Value::items).cloned().collect::<Value>())
            }),
            _ => Err(call.unexpected(0, "an ARRAY of arrays")),
        }),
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

fn present(list: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    list.items().iter().filter(|item| !item.is_null())
}

fn found_or_unknown(found: bool, searched: &[Value]) -> Option<bool> {
    (found || !searched.iter().any(Value::is_null)).then_some(found)
}

fn distinct<'row>(items: impl Iterator<Item = &'row Value>) -> Value {
    let mut seen = BTreeSet::new();
    items.filter(|item| seen.insert(*item)).cloned().collect()
}

fn sorted(list: &Value, order: impl Fn(&Value, &Value) -> std::cmp::Ordering) -> Value {
    let mut items = list.items().to_vec();
    items.sort_by(order);
    Value::List(items)
}

pub(super) fn bounded(count: i128) -> Result<usize> {
    usize::try_from(count).ok().filter(|count| *count <= MOST_ITEMS).ok_or_else(result_too_large)
}

pub(super) fn out_of_bounds(class: Class, index: i64, size: usize) -> Error {
    Error::new(class, format!("the index {index} is outside an array of {size} items"))
        .with_help("get and try_element_at give NULL for such an index")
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
    let each = move |row: &[Value]| Ok(row[0].items().iter().map(|item| item.item(position).clone()).collect());
    Ok(row_by_row(
        &format!("field {position} of each"),
        Maker::FieldOfEach(name.to_owned()),
        vec![structs],
        result,
        each,
    ))
}

fn lookup(call: Call, place: fn(i64, i64) -> Result<i64, Class>) -> Result<Typed> {
    let element = match call.type_of(0) {
        DataType::Map { .. } => return maps::lookup(call),
        DataType::Array { element, .. } => *element,
        other if call.name == "[]" => {
            return Err(Error::new(Class::INVALID_EXTRACT_BASE_FIELD_TYPE, format!("{other} has no items")));
        }
        _ => return Err(call.unexpected(0, "an ARRAY or a MAP")),
    };
    if call.type_of(1).is_numeric() && !call.type_of(1).is_integral() {
        return Err(call.unexpected(1, Integer));
    }
    let item = call.cast_one(1, &Integer)?.try_by_row(element, move |row| {
        match place(row[1].int(), row[0].items().len() as i64) {
            Ok(at) => Ok(row[0].item(at as usize).clone()),
            Err(class) => Err(out_of_bounds(class, row[1].int(), row[0].items().len())),
        }
    });
    Ok(item?.nullable_if(true))
}

/// The call with the array in its first argument and another argument cast to one item type, and the array's type.
fn with_item(call: Call, position: usize) -> Result<(Call, DataType)> {
    let (element, item) = (call.element(0)?, call.type_of(position));
    if element.is_string() != item.is_string() && ![&element, &item].contains(&&DataType::Null) {
        return Err(Error::new(
            Class::DATATYPE_MISMATCH__ARRAY_FUNCTION_DIFF_TYPES,
            format!("{} got an array of {element} and a {item}", call.name),
        ));
    }
    let common = common_type_of([&element, &item], call.name)?;
    let result = DataType::array(common.clone());
    Ok((call.cast_one(0, &result)?.cast_one(position, &common)?, result))
}

fn as_sets(call: Call, body: fn(&[Value]) -> Value) -> Result<Typed> {
    let (call, common) = call.unified()?;
    ensure_orderable(&call.element(0)?, call.name)?;
    call.by_row(common, body)
}

/// A position beyond either end pads the array with NULL.
fn insert(call: Call) -> Result<Typed> {
    let (call, result) = with_item(call.cast_one(1, &Integer)?, 2)?;
    call.by_row_with_nulls(result, |row| {
        if row[0].is_null() || row[1].is_null() {
            return Ok(Value::Null);
        }
        let Some(before) = bounded(row[1].unscaled().abs())?.checked_sub(1) else {
            return Err(out_of_bounds(Class::INVALID_INDEX_OF_ZERO, 0, row[0].items().len()));
        };
        let turn = |items: &mut Vec<Value>| {
            if row[1].int() < 0 {
                items.reverse()
            }
        };
        let mut items = row[0].items().to_vec();
        turn(&mut items);
        items.resize(items.len().max(before), Value::Null);
        items.insert(before, row[2].clone());
        turn(&mut items);
        Ok(Value::List(items))
    })
}

/// An array of structs, from a struct of arrays. NULL fills up the shorter ones.
fn zipped(call: Call) -> Result<Typed> {
    let item = |array: &StructField| Some(StructField::new(&array.name, array.data_type.child("element")?.clone()));
    let fields =
        call.type_of(0).as_struct().and_then(|arrays| arrays.fields.iter().map(item).collect::<Option<Vec<_>>>());
    let fields = fields.ok_or_else(|| call.unexpected(0, "a STRUCT of arrays"))?;
    call.by_row_or_null(list(DataType::Struct(StructType::new(fields)), false), |row| {
        let arrays = row[0].items();
        let longest = arrays.iter().map(|array| array.items().len()).max().unwrap_or(0);
        let across = |at| arrays.iter().map(|array| array.item(at).clone()).collect::<Value>();
        (!arrays.iter().any(Value::is_null)).then(|| (0..longest).map(across).collect::<Value>())
    })
}
