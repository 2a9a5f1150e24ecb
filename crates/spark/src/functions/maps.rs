//! Functions of maps.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StructArray};
use siltstone_log::arrow_types::to_arrow_fields;
use siltstone_rules::{Class, DataType, Error, Result, StructField, StructType};

use super::arrays::{across, field_of, list, with_items};
use super::rows::{Entries, Items, Keys, Pick, Picks, Place, Row, Rows};
use super::{Call, Function, MANY};
use crate::coercion::common_type_of;
use crate::context::RepeatedKey;
use crate::errors::bad_parameter;
use crate::expression::Typed;
use crate::values::Value;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("map").arguments(0..=MANY).planned_by(|call| {
            if !call.count().is_multiple_of(2) {
                return Err(super::wrong_count("map takes a key and a value for each entry".to_owned()));
            }
            let side = |first: usize| call.arguments.iter().skip(first).step_by(2);
            let key = common_type_of(side(0).map(|one| &one.data_type), "map", call.context())?;
            let value = common_type_of(side(1).map(|one| &one.data_type), "map", call.context())?;

            let result = map_type(key.clone(), value.clone(), side(1).any(|one| one.nullable))?;
            let types: Vec<_> = [key, value].into_iter().cycle().take(call.count()).collect();
            let repeated = call.context().repeated_key();
            let maps = call.cast(&types)?.fallible(result, move |rows| {
                let side = |first: usize| rows.inputs.iter().skip(first).step_by(2);
                let picks = |first| Picks::among(side(first).map(|input| input.array.clone()));
                rows.fill(Entries::of(picks(0), picks(1), repeated), |out, Row(row)| {
                    out.keys.extend(across(side(0), row))?;
                    out.values.extend(across(side(1), row)).map(|()| true)
                })
            });
            Ok(maps?.nullable_if(false))
        }),
        Function::named("map_from_arrays").arguments(2..=2).planned_by(|call| {
            let result = map_type(call.element(0)?, call.element(1)?, true)?;
            let repeated = call.context().repeated_key();
            call.fallible(result, move |rows| {
                let entries = Entries::of(Picks::among([rows.items(0)?]), Picks::among([rows.items(1)?]), repeated);
                rows.fill(entries, |out, (keys, values): (Items, Items)| match keys.len() == values.len() {
                    true => out.keys.extend(keys).and_then(|()| out.values.extend(values)).map(|()| true),
                    false => Err(bad_parameter("map_from_arrays", "the arrays differ in length")),
                })
            })
        }),
        Function::named("map_from_entries").arguments(1..=1).planned_by(|call| {
            match call.element(0)?.as_struct().map(|entry| entry.fields.as_slice()) {
                Some([key, value]) => {
                    let result = map_type(key.data_type.clone(), value.data_type.clone(), true)?;
                    Ok(joined(call, result)?.nullable_if(true))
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
            joined(call, common)
        }),
        Function::named("map_keys").arguments(1..=1).planned_by(|call| {
            let result = DataType::array(call.entry(0)?.0);
            call.infallible(result, |rows| with_items(rows.array(0), field_of(&rows.items(0)?, KEY)?, rows.result))
        }),
        Function::named("map_values").arguments(1..=1).planned_by(|call| {
            let result = DataType::array(call.entry(0)?.1);
            call.infallible(result, |rows| with_items(rows.array(0), field_of(&rows.items(0)?, VALUE)?, rows.result))
        }),
        Function::named("map_entries").arguments(1..=1).planned_by(|call| {
            let (key, value) = call.entry(0)?;
            let entry = StructType::new([StructField::new("key", key).not_null(), StructField::new("value", value)]);
            let fields = to_arrow_fields(&entry);
            call.infallible(list(DataType::Struct(entry), false), move |rows| {
                let entries = StructArray::try_new(fields.clone(), rows.items(0)?.as_struct().columns().to_vec(), None);
                with_items(rows.array(0), Arc::new(entries.map_err(Error::wrap)?), rows.result)
            })
        }),
        Function::named("map_contains_key").arguments(2..=2).planned_by(|call| {
            by_key(call)?.infallible(DataType::Boolean, |rows| {
                let (keys, sought) = keys_and_sought(rows)?;
                rows.map(|(entries, Place(at)): (Items, Place)| {
                    sought.get(at).map(|sought| keys.within(entries).any(|key| key == Some(sought)))
                })
            })
        }),
    ]
}

/// The fields of an entry.
const KEY: usize = 0;
const VALUE: usize = 1;

/// One map of the entries of all arguments, which are maps or arrays of pairs. NULL if an argument or a pair is.
fn joined(call: Call, result: DataType) -> Result<Typed> {
    let repeated = call.context().repeated_key();
    call.fallible(result, move |rows| joined_entries(rows, repeated))
}

fn joined_entries(rows: Rows, repeated: RepeatedKey) -> Result<ArrayRef> {
    let lists = rows.readers::<Items>(0)?;
    let pairs = (0..lists.len()).map(|position| rows.items(position)).collect::<Result<Vec<_>>>()?;
    let picks = |field| Picks::among(pairs.iter().map(|pairs| pairs.as_struct().column(field).clone()));
    rows.fill(Entries::of(picks(KEY), picks(VALUE), repeated), |out, Row(row)| {
        let mut arguments = lists.iter().zip(&pairs);
        if !arguments.all(|(list, pairs)| list(row).is_some_and(|mut list| list.all(|at| pairs.is_valid(at)))) {
            return Ok(false);
        }
        for (source, list) in lists.iter().filter_map(|list| list(row)).enumerate() {
            out.keys.extend(list.clone().map(|at| Pick(source, at)))?;
            out.values.extend(list.map(|at| Pick(source, at)))?;
        }
        Ok(true)
    })
}

pub(super) fn map_type(key: DataType, value: DataType, value_contains_null: bool) -> Result<DataType> {
    if key.contains(&|inner| matches!(inner, DataType::Map { .. } | DataType::Variant)) {
        return Err(Error::new(Class::DATATYPE_MISMATCH__INVALID_MAP_KEY_TYPE, format!("{key} cannot be a map's key")));
    }
    Ok(DataType::Map { key: Box::new(key), value: Box::new(value), value_contains_null })
}

/// The call with its map's keys and its second argument in one type.
fn by_key(call: Call) -> Result<Call> {
    let ((key, value), sought) = (call.entry(0)?, call.type_of(1));
    if key.is_string() && sought.is_numeric() && call.name != "[]" {
        return Err(call.unexpected(1, key));
    }
    let common = if key.is_numeric() && sought.is_numeric() {
        common_type_of([&key, &sought], call.name, call.context())?
    } else {
        key
    };
    call.cast(&[DataType::map(common.clone(), value), common])
}

fn keys_and_sought(rows: Rows) -> Result<(Keys, Keys)> {
    Ok((Keys::of(&field_of(&rows.items(0)?, KEY)?)?, Keys::of(rows.array(1))?))
}

pub(super) fn lookup(call: Call) -> Result<Typed> {
    let (_, value) = call.entry(0)?;
    by_key(call)?.infallible_or_null(value, |rows| {
        let (keys, sought) = keys_and_sought(rows)?;
        rows.pick(field_of(&rows.items(0)?, VALUE)?, |(mut entries, Place(at)): (Items, Place)| {
            Ok(sought.get(at).and_then(|sought| entries.find(|entry| keys.get(*entry) == Some(sought))))
        })
    })
}

/// For each key of either map, the values that the two have for it.
fn aligned(call: Call) -> Result<Typed> {
    let call = Call { name: "map_zip_with", ..call };
    let ((left_key, left), (right_key, right)) = (call.entry(0)?, call.entry(1)?);
    let key = common_type_of([&left_key, &right_key], call.name, call.context())?;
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
