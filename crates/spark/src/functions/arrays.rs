//! Functions of arrays and structs.

use std::collections::BTreeSet;

use siltstone_rules::DataType::{self, Boolean, Integer, Long, String as Text};
use siltstone_rules::{Class, Error, Result, StructField, StructType};

use super::{Call, Entry, MANY, maps};
use crate::coercion::common_type_of;
use crate::errors::{bad_parameter, result_too_large};
use crate::expression::comparison::ensure_orderable;
use crate::kernel::row_by_row;
use crate::portable::Maker;
use crate::time::DAY;
use crate::time::interval::counts_months;
use crate::typed::{Typed, find_field};
use crate::values::Value;

/// More items than this in one array would exhaust the memory before they reached Arrow's limit.
const MOST_ITEMS: usize = 1 << 26;

pub(super) const FUNCTIONS: &[Entry] = &[
    ("array", 0, MANY, |c| {
        let (c, element) = c.unified()?;
        let result = list(element, c.arguments.iter().any(|item| item.nullable));
        Ok(c.with_nulls(result, |items| Ok(Value::List(items.to_vec())))?.nullable_if(false))
    }),
    ("named_struct", 0, MANY, named_struct),
    ("size cardinality array_size", 1, 1, |c| match c.type_of(0) {
        DataType::Array { .. } | DataType::Map { .. } => c.total(Integer, |v| Value::count(v[0].items().len())),
        DataType::Null => Typed::null(Integer),
        _ => Err(c.unexpected(0, "an ARRAY or a MAP")),
    }),
    ("[]", 2, 2, |c| {
        lookup(c, |index, size| (0..size).contains(&index).then_some(index).ok_or(Class::INVALID_ARRAY_INDEX))
    }),
    ("element_at", 2, 2, |c| {
        lookup(c, |index, size| match index {
            0 => Err(Class::INVALID_INDEX_OF_ZERO),
            _ if index.abs() > size => Err(Class::INVALID_ARRAY_INDEX_IN_ELEMENT_AT),
            _ => Ok(if index > 0 { index - 1 } else { size + index }),
        })
    }),
    ("get", 2, 2, |c| {
        let element = c.element(0)?;
        c.cast_one(1, &Integer)?.partial(element, |v| usize::try_from(v[1].int()).ok().map(|at| v[0].item(at).clone()))
    }),
    ("array_contains", 2, 2, |c| {
        with_item(c, 1)?.0.partial(Boolean, |v| found_or_unknown(v[0].items().contains(&v[1]), v[0].items()))
    }),
    ("array_position", 2, 2, |c| {
        with_item(c, 1)?
            .0
            .total(Long, |v| Value::count(v[0].items().iter().position(|it| *it == v[1]).map_or(0, |at| at + 1)))
    }),
    ("array_remove", 2, 2, |c| {
        let (c, result) = with_item(c, 1)?;
        c.total(result, |v| v[0].items().iter().filter(|it| **it != v[1]).cloned().collect::<Value>())
    }),
    ("array_append", 2, 2, |c| insert(Call { arguments: vec![c.get(0), Typed::integer(-1), c.get(1)], ..c })),
    ("array_prepend", 2, 2, |c| insert(Call { arguments: vec![c.get(0), Typed::integer(1), c.get(1)], ..c })),
    ("array_insert", 3, 3, insert),
    ("array_distinct", 1, 1, |c| as_sets(c, |v| distinct(v[0].items().iter()))),
    ("array_union", 2, 2, |c| as_sets(c, |v| distinct(v.iter().flat_map(Value::items)))),
    ("array_intersect", 2, 2, |c| as_sets(c, |v| distinct(v[0].items().iter().filter(|it| v[1].items().contains(it))))),
    ("array_except", 2, 2, |c| as_sets(c, |v| distinct(v[0].items().iter().filter(|it| !v[1].items().contains(it))))),
    ("arrays_overlap", 2, 2, |c| {
        let (c, _) = c.unified()?;
        ensure_orderable(&c.element(0)?, c.name)?;
        c.partial(Boolean, |v| match v.iter().any(|side| side.items().is_empty()) {
            true => Some(false),
            false => found_or_unknown(
                present(&v[0]).any(|it| v[1].items().contains(it)),
                &[v[0].items(), v[1].items()].concat(),
            ),
        })
    }),
    ("array_compact", 1, 1, |c| {
        let result = list(c.element(0)?, false);
        c.total(result, |v| present(&v[0]).cloned().collect::<Value>())
    }),
    ("array_min array_max", 1, 1, |c| {
        let (element, wants_least) = (c.element(0)?, c.name == "array_min");
        ensure_orderable(&element, c.name)?;
        c.partial(element, move |v| {
            if wants_least { present(&v[0]).min() } else { present(&v[0]).rev().max() }.cloned()
        })
    }),
    ("sort_array", 1, 2, |c| {
        let result = c.type_of(0);
        ensure_orderable(&c.element(0)?, c.name)?;
        c.or_default(1, Typed::literal(true, Boolean)?)
            .cast_one(1, &Boolean)?
            .total(result, |v| sorted(&v[0], |a, b| if v[1].is_true() { a.cmp(b) } else { b.cmp(a) }))
    }),
    ("array_sort", 1, 1, |c| as_sets(c, |v| sorted(&v[0], |a, b| (a.is_null(), a).cmp(&(b.is_null(), b))))),
    ("array_join", 2, 3, |c| {
        c.cast(&[DataType::array(Text), Text])?.total(Text, |v| {
            let parts = v[0].items().iter().filter_map(|item| if item.is_null() { v.get(2) } else { Some(item) });
            parts.map(Value::text).collect::<Vec<_>>().join(v[1].text())
        })
    }),
    ("array_repeat", 2, 2, |c| {
        let result = list(c.type_of(0), c.get(0).nullable);
        c.cast_one(1, &Integer)?.with_nulls(result, |v| match v[1].is_null() {
            true => Ok(Value::Null),
            false => Ok(Value::List(vec![v[0].clone(); bounded(v[1].int().max(0).into())?])),
        })
    }),
    ("slice", 3, 3, |c| {
        let result = c.element(0).map(|_| c.type_of(0))?;
        c.cast(&[result.clone(), Integer])?.fallible(result, |v| {
            if v[1].int() == 0 || v[2].int() < 0 {
                return Err(bad_parameter("slice", "the start cannot be 0, and the length cannot be negative"));
            }
            let start = if v[1].int() > 0 { v[1].int() - 1 } else { v[0].items().len() as i64 + v[1].int() };
            Ok(v[0]
                .items()
                .iter()
                .skip(usize::try_from(start).unwrap_or(usize::MAX))
                .take(v[2].int() as usize)
                .cloned()
                .collect())
        })
    }),
    ("flatten", 1, 1, |c| match c.element(0)? {
        inner @ DataType::Array { .. } => c.partial(inner, |v| {
            (!v[0].items().iter().any(Value::is_null))
                .then(|| v[0].items().iter().flat_map(Value::items).cloned().collect::<Value>())
        }),
        _ => Err(c.unexpected(0, "an ARRAY of arrays")),
    }),
    ("sequence", 2, 3, sequence),
];

pub(super) fn list(element: DataType, contains_null: bool) -> DataType {
    DataType::Array { element: Box::new(element), contains_null }
}

fn present(list: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    list.items().iter().filter(|item| !item.is_null())
}

fn found_or_unknown(found: bool, searched: &[Value]) -> Option<bool> {
    (found || !searched.iter().any(Value::is_null)).then_some(found)
}

fn distinct<'v>(items: impl Iterator<Item = &'v Value>) -> Value {
    let mut seen = BTreeSet::new();
    items.filter(|item| seen.insert(*item)).cloned().collect()
}

fn sorted(list: &Value, order: impl Fn(&Value, &Value) -> std::cmp::Ordering) -> Value {
    let mut items = list.items().to_vec();
    items.sort_by(order);
    Value::List(items)
}

fn bounded(count: i128) -> Result<usize> {
    usize::try_from(count).ok().filter(|count| *count <= MOST_ITEMS).ok_or_else(result_too_large)
}

pub(super) fn out_of_bounds(class: Class, index: i64, size: usize) -> Error {
    Error::new(class, format!("the index {index} is outside an array of {size} items"))
        .with_help("get and try_element_at give NULL for such an index")
}

fn named_struct(c: Call) -> Result<Typed> {
    if !c.count().is_multiple_of(2) {
        return Err(super::wrong_count("named_struct takes a name and a value for each field".to_owned()));
    }
    let field = |pair: &[Typed]| match pair[0].value() {
        Some(Value::Text(name)) => Ok((name, pair[1].clone())),
        _ => Err(Error::new(
            Class::DATATYPE_MISMATCH__CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING,
            "the names in named_struct must be constant text",
        )),
    };
    Typed::structure(c.arguments.chunks(2).map(field).collect::<Result<_>>()?)
}

/// `structs.name`
pub(crate) fn field_of_each(structs: Typed, name: &str) -> Result<Typed> {
    let none = StructType::default();
    let shape = structs.data_type.child("element").and_then(DataType::as_struct).unwrap_or(&none);
    let (position, StructField { data_type, .. }) = find_field(shape, name)?;
    let result = DataType::array(data_type.clone());
    let each = move |v: &[Value]| Ok(v[0].items().iter().map(|item| item.item(position).clone()).collect());
    Ok(row_by_row(
        &format!("field {position} of each"),
        Maker::FieldOfEach(name.to_owned()),
        vec![structs],
        result,
        each,
    ))
}

fn lookup(c: Call, place: fn(i64, i64) -> Result<i64, Class>) -> Result<Typed> {
    let element = match c.type_of(0) {
        DataType::Map { .. } => return maps::lookup(c),
        DataType::Array { element, .. } => *element,
        other if c.name == "[]" => {
            return Err(Error::new(Class::INVALID_EXTRACT_BASE_FIELD_TYPE, format!("{other} has no items")));
        }
        _ => return Err(c.unexpected(0, "an ARRAY or a MAP")),
    };
    if c.type_of(1).is_numeric() && !c.type_of(1).is_integral() {
        return Err(c.unexpected(1, Integer));
    }
    let item =
        c.cast_one(1, &Integer)?.fallible(element, move |v| match place(v[1].int(), v[0].items().len() as i64) {
            Ok(at) => Ok(v[0].item(at as usize).clone()),
            Err(class) => Err(out_of_bounds(class, v[1].int(), v[0].items().len())),
        });
    Ok(item?.nullable_if(true))
}

/// The call with the array in its first argument and another argument cast to one item type, and the array's type.
fn with_item(c: Call, position: usize) -> Result<(Call, DataType)> {
    let (element, item) = (c.element(0)?, c.type_of(position));
    if element.is_string() != item.is_string() && ![&element, &item].contains(&&DataType::Null) {
        return Err(Error::new(
            Class::DATATYPE_MISMATCH__ARRAY_FUNCTION_DIFF_TYPES,
            format!("{} got an array of {element} and a {item}", c.name),
        ));
    }
    let common = common_type_of([&element, &item], c.name)?;
    let result = DataType::array(common.clone());
    Ok((c.cast_one(0, &result)?.cast_one(position, &common)?, result))
}

fn as_sets(c: Call, body: fn(&[Value]) -> Value) -> Result<Typed> {
    let (c, common) = c.unified()?;
    ensure_orderable(&c.element(0)?, c.name)?;
    c.total(common, body)
}

/// A position beyond either end pads the array with NULL.
fn insert(c: Call) -> Result<Typed> {
    let (c, result) = with_item(c.cast_one(1, &Integer)?, 2)?;
    c.with_nulls(result, |v| {
        if v[0].is_null() || v[1].is_null() {
            return Ok(Value::Null);
        }
        let Some(before) = bounded(v[1].unscaled().abs())?.checked_sub(1) else {
            return Err(out_of_bounds(Class::INVALID_INDEX_OF_ZERO, 0, v[0].items().len()));
        };
        let turn = |items: &mut Vec<Value>| {
            if v[1].int() < 0 {
                items.reverse()
            }
        };
        let mut items = v[0].items().to_vec();
        turn(&mut items);
        items.resize(items.len().max(before), Value::Null);
        items.insert(before, v[2].clone());
        turn(&mut items);
        Ok(Value::List(items))
    })
}

fn sequence(c: Call) -> Result<Typed> {
    let (c, element, unit) = match (c.type_of(0), c.type_of(2)) {
        (DataType::Date, step) if !counts_months(&step) && (c.count() == 2 || step == crate::time::interval::DAYS) => {
            (c.cast_one(1, &DataType::Date)?, DataType::Date, DAY)
        }
        _ => match c.unified() {
            Ok((c, common)) if common.is_integral() => (c, common, 1),
            _ => return Err(crate::errors::not_supported("a sequence of anything but integers, or dates by days")),
        },
    };
    c.fallible(list(element, false), move |v| {
        let span = v[1].unscaled() - v[0].unscaled();
        let step = v.get(2).map_or(if span < 0 { -1 } else { 1 }, |step| step.unscaled() / i128::from(unit));
        if span != 0 && span.signum() != step.signum() {
            return Err(bad_parameter("sequence", "the step leads away from the end"));
        }
        let count = bounded(span.checked_div(step).unwrap_or(0) + 1)?;
        Ok((0..count).map(|at| Value::Int((v[0].unscaled() + at as i128 * step) as i64)).collect())
    })
}
