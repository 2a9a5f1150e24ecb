//! Functions of maps.

use std::collections::BTreeSet;

use siltstone_rules::{Class, DataType, Error, Result, StructField, StructType};

use super::arrays::list;
use super::{Call, Entry, MANY};
use crate::coercion::common_type_of;
use crate::errors::bad_parameter;
use crate::typed::Typed;
use crate::values::Value;

pub(super) const FUNCTIONS: &[Entry] = &[
    ("map", 0, MANY, |c| {
        if !c.count().is_multiple_of(2) {
            return Err(super::wrong_count("map takes a key and a value for each entry".to_owned()));
        }
        let side = |first: usize| c.arguments.iter().skip(first).step_by(2);
        let key = common_type_of(side(0).map(|one| &one.data_type), "map")?;
        let value = common_type_of(side(1).map(|one| &one.data_type), "map")?;
        let result = map_type(key.clone(), value.clone(), side(1).any(|one| one.nullable))?;
        let types: Vec<_> = [key, value].into_iter().cycle().take(c.count()).collect();
        let map = c.cast(&types)?.with_nulls(result, |v| of_pairs(v.chunks(2).map(|pair| Value::List(pair.to_vec()))));
        Ok(map?.nullable_if(false))
    }),
    ("map_from_arrays", 2, 2, |c| {
        let result = map_type(c.element(0)?, c.element(1)?, true)?;
        c.fallible(result, |v| match v[0].items().len() == v[1].items().len() {
            true => of_pairs(
                v[0].items().iter().zip(v[1].items()).map(|(key, value)| Value::pair(key.clone(), value.clone())),
            ),
            false => Err(bad_parameter("map_from_arrays", "the arrays differ in length")),
        })
    }),
    ("map_from_entries", 1, 1, |c| match c.element(0)?.as_struct().map(|entry| entry.fields.as_slice()) {
        Some([key, value]) => {
            let result = map_type(key.data_type.clone(), value.data_type.clone(), true)?;
            let map = c.fallible(result, |v| match v[0].items().iter().any(Value::is_null) {
                true => Ok(Value::Null),
                false => of_pairs(v[0].items().iter().cloned()),
            });
            Ok(map?.nullable_if(true))
        }
        _ => Err(c.unexpected(0, "an ARRAY of pairs")),
    }),
    ("map_concat", 1, MANY, |c| {
        let (c, common) = c.unified()?;
        c.entry(0)?;
        c.fallible(common, |maps| of_pairs(maps.iter().flat_map(Value::items).cloned()))
    }),
    ("map_keys", 1, 1, |c| {
        let result = DataType::array(c.entry(0)?.0);
        c.total(result, |v| v[0].items().iter().map(|pair| pair.item(0).clone()).collect::<Value>())
    }),
    ("map_values", 1, 1, |c| {
        let result = DataType::array(c.entry(0)?.1);
        c.total(result, |v| v[0].items().iter().map(|pair| pair.item(1).clone()).collect::<Value>())
    }),
    ("map_entries", 1, 1, |c| {
        let (key, value) = c.entry(0)?;
        let entry = StructType::new([StructField::new("key", key).not_null(), StructField::new("value", value)]);
        c.total(list(DataType::Struct(entry), false), |v| v[0].clone())
    }),
    ("map_contains_key", 2, 2, |c| by_key(c)?.total(DataType::Boolean, |v| find(v).is_some())),
];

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
fn by_key(c: Call) -> Result<Call> {
    let ((key, value), sought) = (c.entry(0)?, c.type_of(1));
    let common = if key.is_numeric() && sought.is_numeric() { common_type_of([&key, &sought], c.name)? } else { key };
    c.cast(&[DataType::map(common.clone(), value), common])
}

fn find(v: &[Value]) -> Option<Value> {
    v[0].items().iter().find(|pair| *pair.item(0) == v[1]).map(|pair| pair.item(1).clone())
}

pub(super) fn lookup(c: Call) -> Result<Typed> {
    let (_, value) = c.entry(0)?;
    by_key(c)?.partial(value, find)
}
