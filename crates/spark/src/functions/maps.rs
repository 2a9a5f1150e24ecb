//! Functions of maps.

use std::collections::{BTreeMap, BTreeSet};

use siltstone_rules::{Class, DataType, Error, Result, StructField, StructType};

use super::arrays::list;
use super::{Call, Function, MANY};
use crate::coercion::common_type_of;
use crate::errors::bad_parameter;
use crate::expression::Typed;
use crate::expression::ansi_off::ensure_meet_alike;
use crate::values::Value;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("map").arguments(0..=MANY).planned_by(|call| {
            if !call.count().is_multiple_of(2) {
                return Err(super::wrong_count("map takes a key and a value for each entry".to_owned()));
            }
            let side = |first: usize| call.arguments.iter().skip(first).step_by(2);
            let key = common_type_of(side(0).map(|one| &one.data_type), "map")?;
            let value = common_type_of(side(1).map(|one| &one.data_type), "map")?;
            (0..2).try_for_each(|first| {
                ensure_meet_alike(side(first).map(|one| &one.data_type), "map", call.context())
            })?;
            let result = map_type(key.clone(), value.clone(), side(1).any(|one| one.nullable))?;
            let types: Vec<_> = [key, value].into_iter().cycle().take(call.count()).collect();
            let map = call
                .cast(&types)?
                .by_row_with_nulls(result, |row| of_pairs(row.chunks(2).map(|pair| Value::List(pair.to_vec()))));
            Ok(map?.nullable_if(false))
        }),
        Function::named("map_from_arrays").arguments(2..=2).planned_by(|call| {
            let result = map_type(call.element(0)?, call.element(1)?, true)?;
            call.try_by_row(result, |row| match row[0].items().len() == row[1].items().len() {
                true => of_pairs(
                    row[0]
                        .items()
                        .iter()
                        .zip(row[1].items())
                        .map(|(key, value)| Value::pair(key.clone(), value.clone())),
                ),
                false => Err(bad_parameter("map_from_arrays", "the arrays differ in length")),
            })
        }),
        Function::named("map_from_entries").arguments(1..=1).planned_by(|call| {
            match call.element(0)?.as_struct().map(|entry| entry.fields.as_slice()) {
                Some([key, value]) => {
                    let result = map_type(key.data_type.clone(), value.data_type.clone(), true)?;
                    let map = call.try_by_row(result, |row| match row[0].items().iter().any(Value::is_null) {
                        true => Ok(Value::Null),
                        false => of_pairs(row[0].items().iter().cloned()),
                    });
                    Ok(map?.nullable_if(true))
                }
                _ => Err(call.unexpected(0, "an ARRAY of pairs")),
            }
        }),
        Function::named("#aligned maps").arguments(2..=2).planned_by(aligned),
        Function::named("map_concat").arguments(0..=MANY).planned_by(|call| {
            if call.count() == 0 {
                return Typed::literal(Value::List(Vec::new()), DataType::map(DataType::String, DataType::String));
            }
            let (call, common) = call.unified()?;
            call.entry(0)?;
            call.try_by_row(common, |maps| of_pairs(maps.iter().flat_map(Value::items).cloned()))
        }),
        Function::named("map_keys").arguments(1..=1).planned_by(|call| {
            let result = DataType::array(call.entry(0)?.0);
            call.by_row(result, |row| row[0].items().iter().map(|pair| pair.item(0).clone()).collect::<Value>())
        }),
        Function::named("map_values").arguments(1..=1).planned_by(|call| {
            let result = DataType::array(call.entry(0)?.1);
            call.by_row(result, |row| row[0].items().iter().map(|pair| pair.item(1).clone()).collect::<Value>())
        }),
        Function::named("map_entries").arguments(1..=1).planned_by(|call| {
            let (key, value) = call.entry(0)?;
            let entry = StructType::new([StructField::new("key", key).not_null(), StructField::new("value", value)]);
            call.by_row(list(DataType::Struct(entry), false), |row| row[0].clone())
        }),
        Function::named("map_contains_key")
            .arguments(2..=2)
            .planned_by(|call| by_key(call)?.by_row(DataType::Boolean, |row| find(row).is_some())),
    ]
}

pub(super) fn map_type(key: DataType, value: DataType, value_contains_null: bool) -> Result<DataType> {
    if key.contains(&|inner| matches!(inner, DataType::Map { .. } | DataType::Variant)) {
        return Err(Error::new(Class::DATATYPE_MISMATCH__INVALID_MAP_KEY_TYPE, format!("{key} cannot be a map's key")));
    }
    Ok(DataType::Map { key: Box::new(key), value: Box::new(value), value_contains_null })
}

pub(super) fn of_pairs(pairs: impl Iterator<Item = Value>) -> Result<Value> {
    let mut keys = BTreeSet::new();
    let checked = |pair: Value| match pair.item(0) {
        Value::Null => Err(Error::new(Class::NULL_MAP_KEY, "a map's key cannot be NULL")),
        key if !keys.insert(key.clone()) => {
            Err(Error::new(Class::DUPLICATED_MAP_KEY, "a map would have the same key twice"))
        }
        _ => Ok(pair),
    };
    pairs.map(checked).collect()
}

/// The call with its map's keys and its second argument in one type.
fn by_key(call: Call) -> Result<Call> {
    let ((key, value), sought) = (call.entry(0)?, call.type_of(1));
    let common =
        if key.is_numeric() && sought.is_numeric() { common_type_of([&key, &sought], call.name)? } else { key };
    call.cast(&[DataType::map(common.clone(), value), common])
}

fn find(row: &[Value]) -> Option<Value> {
    row[0].items().iter().find(|pair| *pair.item(0) == row[1]).map(|pair| pair.item(1).clone())
}

pub(super) fn lookup(call: Call) -> Result<Typed> {
    let (_, value) = call.entry(0)?;
    by_key(call)?.by_row_or_null(value, find)
}

/// For each key of either map, the values that the two have for it.
fn aligned(call: Call) -> Result<Typed> {
    let call = Call { name: "map_zip_with", ..call };
    let ((left_key, left), (right_key, right)) = (call.entry(0)?, call.entry(1)?);
    let key = common_type_of([&left_key, &right_key], call.name)?;
    let call = call.cast(&[&left, &right].map(|value| DataType::map(key.clone(), value.clone())))?;
    let pair = StructType::new([StructField::new("left", left), StructField::new("right", right)]);
    Call { name: "aligned maps", ..call }.by_row(DataType::map(key, DataType::Struct(pair)), |maps| {
        let (mut places, mut entries) = (BTreeMap::new(), Vec::new());
        for (side, map) in maps.iter().enumerate() {
            for entry in map.items() {
                let place = *places.entry(entry.item(0)).or_insert(entries.len());
                entries.extend((place == entries.len()).then(|| (entry.item(0).clone(), vec![Value::Null; 2])));
                entries[place].1[side] = entry.item(1).clone();
            }
        }
        entries.into_iter().map(|(key, values)| Value::pair(key, Value::List(values))).collect::<Value>()
    })
}
