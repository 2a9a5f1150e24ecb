//! Random values and row ids. Where the rows are numbered, a value depends only on its seed and on its row's number.

use std::f64::consts::TAU;
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use arrow::array::{ArrayRef, AsArray, Float64Array, Int64Array, StringArray};
use arrow::datatypes::Int64Type;
use siltstone_rules::DataType::{self, Double, Long, String as Text};
use siltstone_rules::Result;
use twox_hash::XxHash64;
use uuid::Uuid;

use super::{Body, Call, Function};
use crate::expression::Typed;
use crate::expression::kernel::Behaviour;

/// What the query gives a random function, where it can number its rows.
pub(crate) struct Draw {
    pub row_number: Typed,
    /// For a call that names no seed. Without either, every execution draws anew.
    pub seed: Option<u64>,
}

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("rand").alias("random").arguments(0..=1).body(Body::Random(|call, draw| {
            drawn(call, draw, Double, |bits| {
                Arc::new(Float64Array::from_iter_values(bits.map(|[high, _]| fraction(high))))
            })
        })),
        Function::named("randn").arguments(0..=1).body(Body::Random(|call, draw| {
            drawn(call, draw, Double, |bits| Arc::new(Float64Array::from_iter_values(bits.map(gaussian))))
        })),
        Function::named("uuid").body(Body::Random(|call, draw| {
            drawn(call, draw, Text, |bits| Arc::new(StringArray::from_iter_values(bits.map(uuid_text))))
        })),
        Function::named("monotonically_increasing_id").body(Body::Random(row_number)),
    ]
}

/// Makes a value of each row's 128 random bits.
type FromBits = fn(&mut dyn Iterator<Item = [u64; 2]>) -> ArrayRef;

fn drawn(call: Call, draw: Option<Draw>, result: DataType, shape: FromBits) -> Result<Typed> {
    let named = if call.count() == 1 { Some(call.constant(0)?.int().cast_unsigned()) } else { None };
    let Some(seed) = named.or(draw.as_ref().and_then(|draw| draw.seed)) else {
        return call.by_batch(result, Behaviour::Random, move |_, rows| {
            let seeds = Uuid::new_v4().as_u64_pair().into();
            Ok(shape(&mut (0..rows as i64).map(|row| bits(seeds, row))))
        });
    };
    let seeds = bits([seed, !seed], 0);
    let number = row_number(Call::new(call.builder, call.name, Vec::new()), draw)?;
    let call = Call::new(call.builder, call.name, vec![number, Typed::literal(seed.cast_signed(), Long)?]);
    call.by_batch(result, Behaviour::Infallible, move |inputs, _| {
        Ok(shape(&mut inputs[0].array.as_primitive::<Int64Type>().values().iter().map(|row| bits(seeds, *row))))
    })
}

/// Where the query cannot number its rows, the kernel counts those that it sees.
fn row_number(call: Call, draw: Option<Draw>) -> Result<Typed> {
    if let Some(draw) = draw {
        return Ok(draw.row_number);
    }
    let next = AtomicI64::new(0);
    Call { maker: None, ..call }.by_batch(Long, Behaviour::Random, move |_, rows| {
        Ok(Arc::new(Int64Array::from_iter_values((next.fetch_add(rows as i64, Relaxed)..).take(rows))))
    })
}

fn bits(seeds: [u64; 2], row: i64) -> [u64; 2] {
    seeds.map(|seed| XxHash64::oneshot(seed, &row.to_le_bytes()))
}

/// At least 0, and less than 1.
fn fraction(bits: u64) -> f64 {
    (bits >> (u64::BITS - f64::MANTISSA_DIGITS)) as f64 / (1_u64 << f64::MANTISSA_DIGITS) as f64
}

fn gaussian([radius, angle]: [u64; 2]) -> f64 {
    (-2.0 * (1.0 - fraction(radius)).ln()).sqrt() * (TAU * fraction(angle)).cos()
}

fn uuid_text([high, low]: [u64; 2]) -> String {
    uuid::Builder::from_random_bytes(Uuid::from_u64_pair(high, low).into_bytes()).into_uuid().to_string()
}
