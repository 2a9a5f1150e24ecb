//! `hash` and `xxhash64`. Both take the same bytes of each value, with the hash so far as the seed.

use siltstone_rules::DataType::{self, Binary, Integer, Long, String as Text};
use siltstone_rules::Result;
use twox_hash::XxHash64;

use super::{Call, Function, MANY};
use crate::expression::Typed;
use crate::values::{Value, canonical_float};

const FIRST_SEED: i64 = 42;

type Mixer = fn(i64, &[u8]) -> i64;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("hash")
            .arguments(1..=MANY)
            .planned_by(|call| hashed(call, Integer, |seed, bytes| murmur(seed as u32, bytes).cast_signed().into())),
        Function::named("xxhash64").arguments(1..=MANY).planned_by(|call| {
            hashed(call, Long, |seed, bytes| XxHash64::oneshot(seed.cast_unsigned(), bytes).cast_signed())
        }),
    ]
}

fn hashed(call: Call, result: DataType, step: Mixer) -> Result<Typed> {
    let is_unhashable =
        |kind: &DataType| matches!(kind, DataType::Map { .. } | DataType::Variant | DataType::CalendarInterval);
    if let Some(position) = call.arguments.iter().position(|one| one.data_type.contains(&is_unhashable)) {
        return Err(call.unexpected(position, "without maps and variants"));
    }
    let types: Vec<_> = call.arguments.iter().map(|one| one.data_type.clone()).collect();
    let hash = call.by_row_with_nulls(result, move |values| {
        Ok(values.iter().zip(&types).fold(FIRST_SEED, |seed, (value, kind)| mix(seed, value, kind, step)).into())
    });
    Ok(hash?.nullable_if(false))
}

fn mix(seed: i64, value: &Value, data_type: &DataType, step: Mixer) -> i64 {
    let (items, float) = (value.items().iter(), canonical_float(value.float()));
    match data_type {
        _ if value.is_null() => seed,
        DataType::Array { element, .. } => items.fold(seed, |seed, item| mix(seed, item, element, step)),
        DataType::Struct(shape) => {
            items.zip(&shape.fields).fold(seed, |seed, (item, field)| mix(seed, item, &field.data_type, step))
        }
        Text | Binary => step(seed, value.bytes()),
        DataType::Boolean => step(seed, &i32::from(value.is_true()).to_le_bytes()),
        DataType::Float => step(seed, &(float as f32).to_le_bytes()),
        DataType::Double => step(seed, &float.to_le_bytes()),
        DataType::Decimal { precision: 19.., .. } => {
            let number = value.unscaled();
            let redundant = (if number < 0 { number.leading_ones() } else { number.leading_zeros() } - 1) / 8;
            step(seed, &number.to_be_bytes()[redundant as usize..])
        }
        _ if Value::integer(i64::MAX.into(), data_type).is_some() => {
            step(seed, &(value.unscaled() as i64).to_le_bytes())
        }
        _ => step(seed, &(value.int() as i32).to_le_bytes()),
    }
}

/// Spark's variant of Murmur3, which mixes each byte of a tail on its own.
pub(super) fn murmur(seed: u32, bytes: &[u8]) -> u32 {
    let (words, tail) = bytes.as_chunks::<4>();
    let words = words
        .iter()
        .map(|word| u32::from_le_bytes(*word))
        .chain(tail.iter().map(|byte| i32::from(byte.cast_signed()).cast_unsigned()));
    let mixed = words.fold(seed, |state, word| {
        let word = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        (state ^ word).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
    });
    let steps = [(16, 0x85eb_ca6b), (13, 0xc2b2_ae35), (16, 1)];
    steps
        .into_iter()
        .fold(mixed ^ bytes.len() as u32, |state, (shift, factor)| (state ^ (state >> shift)).wrapping_mul(factor))
}
