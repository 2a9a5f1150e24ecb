//! Aggregates that look at all of a group's values once those are gathered: `listagg` and `mode`.

use std::cmp::{Ordering, Reverse};

use siltstone_rules::DataType::{self, Binary, Boolean, String as Text};
use siltstone_rules::{Class, Error, Result};

use super::aggregates::{Aggregation, OrderKey};
use super::fold::Keep;
use super::{Call, Function};
use crate::expression::Typed;
use crate::expression::comparison::{comparable, ensure_orderable};
use crate::values::Value;
use crate::values::murmur::murmur;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("listagg").alias("string_agg").arguments(1..=2).aggregate(listed),
        Function::named("mode").arguments(0..=2).aggregate(mode),
        Function::named("#sorted by keys").arguments(2..=2).planned_by(sorted_by_keys),
        Function::named("#joined").arguments(2..=2).planned_by(|call| {
            let kind = if call.element(0)? == Binary { Binary } else { Text };
            let is_text = kind == Text;
            let joined =
                call.cast(&[DataType::array(kind.clone()), kind.clone()])?.by_row_with_nulls(kind, move |row| {
                    let parts: Vec<_> =
                        row[0].items().iter().filter(|part| !part.is_null()).map(Value::bytes).collect();
                    Ok(match parts.join(row[1].bytes()) {
                        _ if parts.is_empty() => Value::Null,
                        bytes if is_text => String::from_utf8(bytes).map_err(Error::wrap)?.into(),
                        bytes => Value::Bytes(bytes),
                    })
                });
            Ok(joined?.nullable_if(true))
        }),
        Function::named("#most frequent").arguments(2..=2).planned_by(|call| {
            let element = call.element(0)?;

            let by_order = call.by_row_with_nulls(element.clone(), move |row| {
                let mut present: Vec<_> = row[0].items().iter().filter(|item| !item.is_null()).collect();
                present.sort_unstable_by(|a, b| if row[1].is_true() { b.cmp(a) } else { a.cmp(b) });
                let runs: Vec<_> = present.chunk_by(|a, b| a == b).collect();
                let slot = |value| if row[1].is_null() { slot_of(value, &element, slots_for(runs.len())) } else { 0 };
                Ok(runs.iter().min_by_key(|run| (Reverse(run.len()), slot(run[0]))).map(|run| run[0].clone()).into())
            });
            Ok(by_order?.nullable_if(true))
        }),
    ]
}

/// The size of Spark's hash table of so many values.
pub(super) fn slots_for(count: usize) -> usize {
    (count * 10).div_ceil(7).next_power_of_two().max(64)
}

/// Where that table has this value, unless another was there first.
pub(super) fn slot_of(value: &Value, kind: &DataType, slots: usize) -> usize {
    let halves = |bits: u64| (bits ^ (bits >> 32)) as u32;
    let java_hash = match (value, kind) {
        (Value::Bool(flag), _) => {
            if *flag {
                1231
            } else {
                1237
            }
        }
        (Value::Text(text), _) => murmur(42, text.as_bytes()),
        (Value::Float(number), DataType::Float) => (*number as f32).to_bits(),
        (Value::Float(number), _) => halves(number.to_bits()),
        _ if Value::integer(i64::MAX.into(), kind).is_some() => halves(value.int().cast_unsigned()),
        _ => value.int() as u32,
    };
    murmur(0, &java_hash.to_le_bytes()) as usize % slots
}

fn listed(mut all: Aggregation, call: Call) -> Result<Typed> {
    let (order, is_distinct) = (std::mem::take(&mut all.order), std::mem::take(&mut all.distinct));
    if is_distinct && !order.iter().all(|key| key.value.expr == call.get(0).expr) {
        let message = format!("with DISTINCT, {} can only be ordered by its own argument", call.name);
        return Err(Error::new(Class::INVALID_WITHIN_GROUP_EXPRESSION__MISMATCH_WITH_DISTINCT_INPUT, message));
    }
    let kind = if call.type_of(0) == Binary { Binary } else { Text };
    if ![&kind, &DataType::Null].contains(&&call.type_of(1)) && [call.type_of(0), call.type_of(1)].contains(&Binary) {
        let message = format!("the values and the delimiter of {} must both be text, or both BINARY", call.name);
        return Err(Error::new(Class::DATATYPE_MISMATCH__DATA_DIFF_TYPES, message));
    }
    let call = call.or_default(1, Typed::null(kind.clone())?).cast(&[kind])?;
    call.constant(1)?;
    let values = if order.is_empty() {
        all.where_present(&call.get(0)).keep(Keep::All, call.get(0))?
    } else {
        order.iter().try_for_each(|key| ensure_orderable(&key.value.data_type, call.name))?;
        let columns = [call.get(0)].into_iter().chain(order.iter().map(|key| key.value.clone()));
        let row = Typed::structure(columns.enumerate().map(|(at, value)| (at.to_string(), value)).collect())?;
        let direction = |key: &OrderKey| Value::pair(key.is_descending.into(), key.nulls_first.into());
        let directions = order.iter().map(direction).collect::<Value>();
        let directions = Typed::literal(directions, DataType::array(DataType::array(Boolean)))?;
        call.apply("#sorted by keys", vec![all.gather(row)?, directions])?
    };
    let values = if is_distinct { call.apply("array_distinct", vec![values])? } else { values };
    call.apply("#joined", vec![values, call.get(1)])
}

/// The first fields of structs, in the order of their other fields. For each of those, the second argument says
/// whether it descends and whether NULL comes first.
fn sorted_by_keys(call: Call) -> Result<Typed> {
    let first = call.element(0)?.as_struct().and_then(|row| Some(row.fields.first()?.data_type.clone()));
    let first = first.ok_or_else(|| call.unexpected(0, "an ARRAY of structs"))?;
    call.by_row(DataType::array(first), |row| {
        let by_key = |a: &Value, b: &Value, direction: &Value| {
            let is_turned = match (a.is_null(), b.is_null()) {
                (false, false) => direction.item(0).is_true(),
                _ => !direction.item(1).is_true(),
            };
            if is_turned { b.cmp(a) } else { a.cmp(b) }
        };
        let mut rows: Vec<_> = row[0].items().iter().collect();
        rows.sort_by(|a, b| {
            let mut orders = (1..).zip(row[1].items()).map(|(at, direction)| by_key(a.item(at), b.item(at), direction));
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        });
        rows.into_iter().map(|row| row.item(0).clone()).collect::<Value>()
    })
}

/// Of equally frequent values it gives the first in the order that is asked for, and else the one that Spark mostly does.
fn mode(mut all: Aggregation, call: Call) -> Result<Typed> {
    let (value, wants_greatest) = match (all.take_only_key(call.name)?, call.count()) {
        (Some(key), 0) => (key.value, Some(key.is_descending)),
        (None, 1..) => (call.get(0), call.constant(1).is_ok_and(|it| it.is_true()).then_some(false)),
        (None, _) => {
            let message = "mode needs an argument, or WITHIN GROUP (ORDER BY ...)";
            return Err(Error::new(Class::INVALID_WITHIN_GROUP_EXPRESSION__WITHIN_GROUP_MISSING, message));
        }
        (Some(_), _) => {
            let message = "mode takes an argument or WITHIN GROUP, and not both";
            return Err(Error::new(Class::INVALID_WITHIN_GROUP_EXPRESSION__WRONG_NUM_ORDERINGS, message));
        }
    };
    if call.count() == 2 && !matches!(call.constant(1)?, Value::Bool(_)) {
        return Err(Error::new(Class::UNEXPECTED_INPUT_TYPE, "the second argument of mode must be true or false"));
    }
    ensure_orderable(&value.data_type, call.name)?;
    if all.is_over_window {
        return all.one(Keep::Mode(wants_greatest), comparable(value));
    }
    call.apply("#most frequent", vec![all.gather(comparable(value))?, Typed::literal(wants_greatest, Boolean)?])
}
