//! Which bucket a number falls in: histograms, single bits and bitmaps.

use siltstone_rules::DataType::{self, Binary, Byte, Double, Integer, Long};
use siltstone_rules::{Class, Error, Result, StructField, StructType};

use super::aggregates::{Aggregation, out_of_range};
use super::java_random::JavaRandom;
use super::{Call, Function};
use crate::coercion::is_datetime;
use crate::errors::bad_parameter;
use crate::expression::Typed;
use crate::time::interval::{DAY_TO_SECOND, YEAR_TO_MONTH, counts_months};
use crate::values::Value;

const BITMAP_BYTES: usize = 4096;
const BITMAP_BITS: i64 = 8 * BITMAP_BYTES as i64;

pub(super) fn functions() -> Vec<Function> {
    let of_number = |name| Function::named(name).takes([Long]).returns(Long);
    let of_group = |name, item| Function::named(name).takes([DataType::array(item)]);
    vec![
        Function::named("width_bucket").arguments(4..=4).planned_by(width_bucket),
        Function::named("bit_get").alias("getbit").arguments(2..=2).planned_by(bit_get),
        of_number("bitmap_bit_position").by_row(|row| match row[0].int() {
            number @ 1.. => (number - 1) % BITMAP_BITS,
            number => -(number % BITMAP_BITS),
        }),
        of_number("bitmap_bucket_number").by_row(|row| match row[0].int() {
            number @ 1.. => 1 + (number - 1) / BITMAP_BITS,
            number => number / BITMAP_BITS,
        }),
        Function::named("bitmap_count")
            .takes([Binary])
            .returns(Long)
            .by_row(|row| row[0].bytes().iter().map(|byte| i64::from(byte.count_ones())).sum::<i64>()),
        Function::named("bitmap_construct_agg").takes([Long]).aggregate(|all, call| of_distinct(all, &call, "#bitmap")),
        Function::named("bitmap_or_agg")
            .takes([Binary])
            .aggregate(|all, call| of_distinct(all, &call, "#union of bitmaps")),
        Function::named("bitmap_and_agg")
            .takes([Binary])
            .aggregate(|all, call| of_distinct(all, &call, "#overlap of bitmaps")),
        of_group("#bitmap", Long).planned_by(|call| bitmap(call, 0, set_bit)),
        of_group("#union of bitmaps", Binary)
            .planned_by(|call| bitmap(call, 0, |all, other| combine(all, other, |a, b| a | b))),
        of_group("#overlap of bitmaps", Binary)
            .planned_by(|call| bitmap(call, u8::MAX, |all, other| combine(all, other, |a, b| a & b))),
        Function::named("histogram_numeric").arguments(2..=2).aggregate(histogram),
        // The numbers, how many bins, and a NULL of the type of their centres.
        Function::named("#bins").arguments(3..=3).planned_by(|call| {
            let centre = call.type_of(2);
            let is_whole = centre != Double;
            let found = call.by_row_with_nulls(bins_of(centre), move |row| {
                let typed = |centre: f64| if is_whole { Value::Int(centre as i64) } else { centre.into() };
                let all = bins(row[0].items(), row[1].int() as usize).into_iter();
                let all: Value = all.map(|(centre, height)| Value::pair(typed(centre), height.into())).collect();
                Ok((!all.items().is_empty()).then_some(all).into())
            });
            Ok(found?.nullable_if(true))
        }),
    ]
}

fn width_bucket(call: Call) -> Result<Typed> {
    let family = |position| match call.type_of(position) {
        kind if counts_months(&kind) => Some(YEAR_TO_MONTH),
        DataType::Interval { .. } => Some(DAY_TO_SECOND),
        DataType::Null => None,
        _ => Some(Double),
    };
    let kind = (0..3).find_map(family).unwrap_or(Double);
    if (0..3).filter_map(family).any(|other| other != kind) {
        let message = "the value and the bounds of width_bucket must all be numbers, or intervals of one kind";
        return Err(Error::new(Class::DATATYPE_MISMATCH__DATA_DIFF_TYPES, message));
    }
    call.cast(&[kind.clone(), kind.clone(), kind, Long])?.by_row_or_null(Long, |row| {
        let ([value, from, to], count) = ([0, 1, 2].map(|at| row[at].float() + row[at].int() as f64), row[3].int());
        let is_valid =
            (1..i64::MAX).contains(&count) && !value.is_nan() && from.is_finite() && to.is_finite() && from != to;
        // Descending buckets are the ascending ones of the negated numbers.
        let [value, from, to] = [value, from, to].map(|number| if from < to { number } else { -number });
        is_valid.then(|| match value {
            _ if value < from => 0,
            _ if value >= to => count + 1,
            _ => ((count as f64 * (value - from) / (to - from)) as i64).saturating_add(1),
        })
    })
}

fn bit_get(call: Call) -> Result<Typed> {
    let bits = match call.type_of(0) {
        Byte => 8,
        DataType::Short => 16,
        Integer | DataType::Null => 32,
        Long => 64,
        _ => return Err(call.unexpected(0, "an integer")),
    };
    call.cast_one(1, &Integer)?.try_by_row(Byte, move |row| match row[1].int() {
        position if (0..bits).contains(&position) => Ok(Value::Int((row[0].int() >> position) & 1)),
        position => Err(bad_parameter("bit_get", format!("the number has {bits} bits, and so none at {position}"))),
    })
}

fn of_distinct(all: Aggregation, call: &Call, finish: &str) -> Result<Typed> {
    call.apply(finish, vec![Aggregation { distinct: true, ..all }.gather(call.get(0))?])
}

fn bitmap(call: Call, start: u8, add: fn(&mut [u8], &Value) -> Result<()>) -> Result<Typed> {
    let filled = call.by_row_with_nulls(Binary, move |row| {
        let mut bitmap = vec![start; BITMAP_BYTES];
        row[0].items().iter().filter(|item| !item.is_null()).try_for_each(|item| add(&mut bitmap, item))?;
        Ok(Value::Bytes(bitmap))
    });
    Ok(filled?.nullable_if(false))
}

fn set_bit(bitmap: &mut [u8], position: &Value) -> Result<()> {
    let position = position.int();
    let byte = usize::try_from(position).ok().and_then(|position| bitmap.get_mut(position / 8)).ok_or_else(|| {
        Error::new(
            Class::INVALID_BITMAP_POSITION,
            format!("a bitmap has {BITMAP_BITS} bits, and so none at {position}"),
        )
        .with_help("bitmap_bit_position gives a number's position")
    })?;
    *byte |= 1 << (position % 8);
    Ok(())
}

fn combine(bitmap: &mut [u8], other: &Value, operation: fn(u8, u8) -> u8) -> Result<()> {
    let others = other.bytes().iter().chain(std::iter::repeat(&0));
    bitmap.iter_mut().zip(others).for_each(|(byte, other)| *byte = operation(*byte, *other));
    Ok(())
}

fn bins_of(centre: DataType) -> DataType {
    DataType::array(DataType::Struct(StructType::new([StructField::new("x", centre), StructField::new("y", Double)])))
}

fn histogram(all: Aggregation, mut call: Call) -> Result<Typed> {
    let (kind, centre) = match call.type_of(0) {
        kind if is_datetime(&kind) || matches!(kind, DataType::Interval { .. }) => {
            call.arguments[0] = call.apply("#stored number", vec![call.get(0)])?;
            (kind.clone(), kind)
        }
        kind => (if kind.is_numeric() { kind } else { Double }, Double),
    };
    let call = call.cast(&[Double, Integer])?;
    if call.required_constant(1)?.int() < 2 {
        return Err(out_of_range("a histogram has at least 2 bins".to_owned()));
    }
    let bins = call.apply("#bins", vec![all.gather(call.get(0))?, call.get(1), Typed::null(centre)?])?;
    bins.converted(&bins_of(kind), call.context())
}

/// The upper of the two closest bins. Lots are drawn among pairs that are equally close.
fn closest(bins: &[(f64, f64)], lots: &mut JavaRandom) -> usize {
    let (gap, mut found, mut ties) = (|at: usize| bins[at].0 - bins[at - 1].0, 1, 1.0);
    for at in 2..bins.len() {
        if gap(at) < gap(found) {
            (found, ties) = (at, 1.0);
        } else if gap(at) == gap(found) {
            ties += 1.0;
            found = if lots.fraction() <= 1.0 / ties { at } else { found };
        }
    }
    found
}

/// By Ben-Haim and Tom-Tov's method: each number starts a bin, and the two closest merge when there is one too many.
fn bins(numbers: &[Value], most: usize) -> Vec<(f64, f64)> {
    const SPARKS_SEED: u64 = 31183;
    let (mut bins, mut lots) = (Vec::<(f64, f64)>::new(), JavaRandom::new(SPARKS_SEED));
    for number in numbers.iter().filter(|number| !number.is_null()).map(Value::float) {
        match bins.binary_search_by(|(centre, _)| centre.total_cmp(&number)) {
            Ok(at) => bins[at].1 += 1.0,
            Err(at) => bins.insert(at, (number, 1.0)),
        }
        if bins.len() > most {
            let at = closest(&bins, &mut lots);
            let ((high, above), (low, below)) = (bins.remove(at), bins[at - 1]);
            bins[at - 1] = (low * (below / (below + above)) + high / (below + above) * above, below + above);
        }
    }
    bins
}
