//! `hash` and `xxhash64`. Both take the same bytes of each value, with the hash so far as the seed.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{DataType as Arrow, Decimal128Type, Float32Type, Float64Type};
use siltstone_rules::DataType::{self, Integer, Long};
use siltstone_rules::Result;
use twox_hash::XxHash64;

use super::rows::{Row, Rows};
use super::{Call, Function, MANY};
use crate::expression::Typed;
use crate::values::canonical_float;
use crate::values::murmur::murmur;

const FIRST_SEED: i64 = 42;

/// The hash of some bytes under a seed.
trait Hash: Fn(i64, &[u8]) -> i64 + Copy + Send + Sync + 'static {}

impl<F: Fn(i64, &[u8]) -> i64 + Copy + Send + Sync + 'static> Hash for F {}

/// Mixes the value at a position of one array into a seed.
type Mixer<'a> = Box<dyn Fn(i64, usize) -> i64 + 'a>;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("hash").arguments(1..=MANY).planned_by(|call| {
            hashed(call, Integer, |seed: i64, bytes: &[u8]| i64::from(murmur(seed as u32, bytes).cast_signed()))
        }),
        Function::named("xxhash64").arguments(1..=MANY).planned_by(|call| {
            hashed(call, Long, |seed: i64, bytes: &[u8]| XxHash64::oneshot(seed.cast_unsigned(), bytes).cast_signed())
        }),
    ]
}

fn hashed(call: Call, result: DataType, hash: impl Hash) -> Result<Typed> {
    let is_unhashable =
        |kind: &DataType| matches!(kind, DataType::Map { .. } | DataType::Variant | DataType::CalendarInterval);
    if let Some(position) = call.arguments.iter().position(|one| one.data_type.contains(&is_unhashable)) {
        return Err(call.unexpected(position, "without maps and variants"));
    }
    let hashes = call.infallible(result, move |rows| {
        let mut seeds = vec![FIRST_SEED; rows.count];
        for input in rows.inputs {
            let mix = mixer(&input.array, hash)?;
            for (row, seed) in seeds.iter_mut().enumerate() {
                *seed = mix(*seed, if input.is_constant { 0 } else { row });
            }
        }
        rows.map(|Row(row)| seeds[row])
    });
    Ok(hashes?.nullable_if(false))
}

fn mixer<'a>(array: &'a ArrayRef, hash: impl Hash) -> Result<Mixer<'a>> {
    /// A NULL leaves the seed as it is.
    fn present<'a>(array: &'a ArrayRef, mix: impl Fn(i64, usize) -> i64 + 'a) -> Mixer<'a> {
        let nulls = array.nulls();
        Box::new(move |seed, at| if nulls.is_some_and(|nulls| nulls.is_null(at)) { seed } else { mix(seed, at) })
    }
    Ok(match array.data_type() {
        Arrow::Null => Box::new(|seed, _| seed),
        Arrow::List(_) => {
            let lists = array.as_list::<i32>();
            let (offsets, mix) = (lists.value_offsets(), mixer(lists.values(), hash)?);
            present(array, move |seed, at| (offsets[at] as usize..offsets[at + 1] as usize).fold(seed, &mix))
        }
        Arrow::Struct(_) => {
            let fields = array.as_struct().columns().iter().map(|field| mixer(field, hash));
            let fields = fields.collect::<Result<Vec<_>>>()?;
            present(array, move |seed, at| fields.iter().fold(seed, |seed, mix| mix(seed, at)))
        }
        Arrow::Utf8 | Arrow::Binary => {
            let read = Rows::reader_of::<&[u8]>(array)?;
            Box::new(move |seed, at| read(at).map_or(seed, |bytes| hash(seed, bytes)))
        }
        Arrow::Boolean => {
            let flags = array.as_boolean();
            present(array, move |seed, at| hash(seed, &i32::from(flags.value(at)).to_le_bytes()))
        }
        Arrow::Float32 => {
            let numbers = array.as_primitive::<Float32Type>();
            present(array, move |seed, at| {
                hash(seed, &(canonical_float(numbers.value(at).into()) as f32).to_le_bytes())
            })
        }
        Arrow::Float64 => {
            let numbers = array.as_primitive::<Float64Type>();
            present(array, move |seed, at| hash(seed, &canonical_float(numbers.value(at)).to_le_bytes()))
        }
        Arrow::Decimal128(19.., _) => {
            let numbers = array.as_primitive::<Decimal128Type>();
            present(array, move |seed, at| {
                let number = numbers.value(at);
                let redundant = (if number < 0 { number.leading_ones() } else { number.leading_zeros() } - 1) / 8;
                hash(seed, &number.to_be_bytes()[redundant as usize..])
            })
        }
        kind => {
            let read = Rows::reader_of::<i64>(array)?;
            match kind.primitive_width() {
                Some(8..) => Box::new(move |seed, at| read(at).map_or(seed, |it| hash(seed, &it.to_le_bytes()))),
                _ => Box::new(move |seed, at| read(at).map_or(seed, |it| hash(seed, &(it as i32).to_le_bytes()))),
            }
        }
    })
}
