//! Random values and row ids. Where the rows are numbered, a value depends only on its seed and on its row's number.

use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use arrow::array::{ArrayRef, AsArray, Float64Array, Int64Array, StringArray};
use arrow::datatypes::Int64Type;
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::DataType::{self, Double, Integer, Long, String as Text};
use siltstone_rules::{Class, Error, Result};
use twox_hash::XxHash64;
use uuid::Uuid;

use super::java_random::Twister;
use super::xorshift::{ROW_BITS, Seeded, Sequences, XorShift};
use super::{Body, Call, Function};
use crate::coercion::common_type_of;
use crate::errors::{bad_parameter, result_too_large};
use crate::expression::Typed;
use crate::expression::arithmetic::Operation;
use crate::expression::kernel::{Behaviour, Input};
use crate::values::{Reader, Value, build_array};

/// What the query gives a random function, where it can number its rows.
pub(crate) struct Draw {
    pub row_number: Typed,
    /// For a call that names no seed. Without either, every execution draws anew.
    pub seed: Option<u64>,
}

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("rand")
            .alias("random")
            .arguments(0..=1)
            .body(Body::Random(|call, draw| drawn(call, 0, draw, Double, |rows| Ok(rows.doubles(XorShift::fraction))))),
        Function::named("randn")
            .arguments(0..=1)
            .body(Body::Random(|call, draw| drawn(call, 0, draw, Double, |rows| Ok(rows.doubles(XorShift::normal))))),
        Function::named("uuid").arguments(0..=1).body(Body::Random(|call, draw| {
            drawn(call, 0, draw, Text, |rows| {
                let ids = rows.twisters.at(rows.numbers, Twister::uuid);
                Ok(Arc::new(StringArray::from_iter_values(ids.iter().map(Uuid::to_string))))
            })
        })),
        Function::named("uniform").arguments(2..=3).body(Body::Random(uniform)),
        Function::named("randstr").arguments(1..=2).body(Body::Random(random_text)),
        Function::named("shuffle").arguments(1..=2).body(Body::Random(shuffle)),
        Function::named("monotonically_increasing_id").body(Body::Random(row_number)),
        Function::named("spark_partition_id").body(Body::Random(|call, draw| {
            let number = row_number(Call::new(call.builder, call.name, Vec::new()), draw)?;
            call.apply("shiftright", vec![number, Typed::integer(ROW_BITS.cast_signed())])?
                .converted(&Integer, call.context())
        })),
    ]
}

/// A batch of rows to draw for.
struct NumberedRows<'a> {
    seed: i64,
    sequences: &'a Sequences<XorShift>,
    twisters: &'a Sequences<Twister>,
    numbers: &'a [i64],
    /// The arguments before the seed.
    inputs: &'a [Input],
}

impl NumberedRows<'_> {
    fn doubles(&self, draw: fn(&mut XorShift) -> f64) -> ArrayRef {
        Arc::new(Float64Array::from(self.sequences.at(self.numbers, draw)))
    }
}

/// The call has so many arguments of its own, and then perhaps a seed.
fn drawn(
    mut call: Call,
    own: usize,
    draw: Option<Draw>,
    result: DataType,
    shape: impl Fn(&NumberedRows) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Result<Typed> {
    // PySpark names a seed in every call, also where the job does not.
    let named = named_seed(&call, own)?.map(|seed| seed ^ call.context().batch_seed().cast_signed());
    let nullable = call.arguments[..own].iter().any(|argument| argument.nullable);
    let Some(seed) = named.or(draw.as_ref().and_then(|draw| draw.seed).map(u64::cast_signed)) else {
        let fresh = call.by_batch(result, Behaviour::Random, move |inputs, rows| {
            // Some bits of each half of a UUID are fixed.
            let (high, low) = Uuid::new_v4().as_u64_pair();
            let (seed, numbers) = ((high ^ low).cast_signed(), (0..rows as i64).collect::<Vec<_>>());
            shape(&NumberedRows {
                seed,
                sequences: &Sequences::new(seed),
                twisters: &Sequences::new(seed),
                numbers: &numbers,
                inputs,
            })
        });
        return Ok(fresh?.nullable_if(nullable));
    };
    call.arguments.truncate(own);
    let number = row_number(Call::new(call.builder, call.name, Vec::new()), draw)?;
    call.arguments.extend([number, Typed::literal(seed, Long)?]);
    let (sequences, twisters) = (Sequences::new(seed), Sequences::new(seed));
    let seeded = Call { maker: None, ..call }.by_batch(result, Behaviour::Infallible, move |inputs, rows| {
        let numbers = inputs[own].expanded(rows)?;
        shape(&NumberedRows {
            seed,
            sequences: &sequences,
            twisters: &twisters,
            numbers: numbers.as_primitive::<Int64Type>().values(),
            inputs,
        })
    });
    Ok(seeded?.nullable_if(nullable))
}

fn named_seed(call: &Call, position: usize) -> Result<Option<i64>> {
    match call.arguments.get(position).map(|seed| (seed.value(), &seed.data_type)) {
        None => Ok(None),
        Some((Some(seed), Integer | Long | DataType::Null)) => Ok(Some(seed.int())),
        Some((None, Integer | Long)) => Err(Error::new(
            Class::SEED_EXPRESSION_IS_UNFOLDABLE,
            format!("the seed of {} must be a constant", call.name),
        )),
        Some(_) => Err(call.unexpected(position, "an INT or a BIGINT")),
    }
}

/// Where the query cannot number its rows, the kernel counts those that it sees.
fn row_number(call: Call, draw: Option<Draw>) -> Result<Typed> {
    if let Some(draw) = draw {
        return Ok(draw.row_number.nullable_if(false));
    }
    let next = AtomicI64::new(0);
    Call { maker: None, ..call }.by_batch(Long, Behaviour::Random, move |_, rows| {
        Ok(Arc::new(Int64Array::from_iter_values((next.fetch_add(rows as i64, Relaxed)..).take(rows))))
    })
}

fn uniform(call: Call, draw: Option<Draw>) -> Result<Typed> {
    (0..call.count()).try_for_each(|position| call.constant(position).map(drop))?;
    let result = match [call.type_of(0), call.type_of(1)] {
        kinds if let Some(at) = kinds.iter().position(|kind| !kind.is_numeric() && *kind != DataType::Null) => {
            return Err(call.unexpected(at, "a number"));
        }
        [DataType::Null, _] | [_, DataType::Null] => return Typed::null(Double),
        [Double, _] | [_, Double] => Double,
        [DataType::Float, _] | [_, DataType::Float] => DataType::Float,
        [whole, other] | [other, whole] if whole.is_integral() && !other.is_integral() => other,
        kinds => common_type_of(&kinds, call.name, call.context())?,
    };
    let call = call.cast_one(0, &Double)?.cast_one(1, &Double)?;
    let fraction =
        super::Registry::built_in().find("rand")?.apply(call.builder, "rand", call.arguments[2..].into(), draw)?;
    let width = Operation::Subtract.apply(call.get(1), call.get(0), call.context())?;
    let offset = Operation::Multiply.apply(width, fraction, call.context())?;
    Operation::Add.apply(call.get(0), offset, call.context())?.converted(&result, call.context())
}

fn random_text(call: Call, draw: Option<Draw>) -> Result<Typed> {
    const ALPHABET: &[u8; 62] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    let call = call.cast_one(0, &Integer)?;
    let length = usize::try_from(call.constant(0)?.int());
    let length = length.map_err(|_| bad_parameter("randstr", "the length cannot be negative"))?;
    let text = drawn(call, 1, draw, Text, move |rows| {
        i32::try_from(length * rows.numbers.len()).map_err(|_| result_too_large())?;
        let letter = |bits: u64| char::from(ALPHABET[(bits as i32 % 62).unsigned_abs() as usize]);
        let text = |generator: &mut XorShift| (0..length).map(|_| letter(generator.bits(32))).collect::<String>();
        Ok(Arc::new(StringArray::from(rows.sequences.at(rows.numbers, text))))
    });
    Ok(text?.nullable_if(false))
}

fn in_random_order(mut list: Value, mut below: impl FnMut(usize) -> usize) -> Value {
    if let Value::List(items) = &mut list {
        (0..items.len()).for_each(|at| items.swap(at, below(at + 1)));
    }
    list
}

/// Spark's order for a row depends on the lengths of all rows before it, which a row here must not depend on. So only
/// the first row of a partition gets Spark's, and each other has a generator of its own.
fn shuffle(call: Call, draw: Option<Draw>) -> Result<Typed> {
    let result = call.element(0).map(|_| call.type_of(0))?;
    let arrow = to_arrow_type(&result);
    drawn(call, 1, draw, result, move |rows| {
        let lists = rows.inputs[0].expanded(rows.numbers.len())?;
        let lists = Reader::new(&lists)?;
        let shuffled = rows.numbers.iter().enumerate().map(|(row, number)| match number % (1 << ROW_BITS) {
            0 => {
                let mut generator = Twister::new(rows.seed.wrapping_add(number >> ROW_BITS));
                in_random_order(lists.get(row), |bound| generator.below(bound))
            }
            _ => {
                let seed = XxHash64::oneshot(rows.seed.cast_unsigned(), &number.to_le_bytes());
                let mut generator = XorShift::new(seed.cast_signed());
                in_random_order(lists.get(row), |bound| (generator.fraction() * bound as f64) as usize)
            }
        });
        build_array(shuffled.collect(), &arrow)
    })
}
