//! Percentiles. For the exact ones a group's values are gathered, and a kernel sorts them and picks.

use Interpolation::{At, Between};
use arrow::array::{Array, ArrayRef, AsArray, UInt32Array};
use arrow::compute::{SortOptions, sort_to_indices};
use arrow::datatypes::Int64Type;
use serde::{Deserialize, Serialize};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::DataType::{self, Boolean, Double, Long};
use siltstone_rules::{Class, Error, Result};

use super::aggregates::{Aggregation, out_of_range};
use super::arrays::list;
use super::fold::Keep;
use super::quantile_summary::QuantileSummary;
use super::{Call, Function};
use crate::coercion::is_datetime;
use crate::expression::Typed;
use crate::expression::comparison::comparable;
use crate::expression::conditions::is_not_null;
use crate::expression::kernel::Behaviour;
use crate::time::interval::{DAY_TO_SECOND, YEAR_TO_MONTH, counts_months};
use crate::values::{Reader, Value, build_array};

const DEFAULT_ACCURACY: i32 = 10_000;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("median")
            .arguments(1..=1)
            .aggregate(|all, call| exact(all, call.or_default(1, Typed::literal(0.5, Double)?), Between, false)),
        Function::named("percentile").arguments(2..=3).aggregate(|all, call| exact(all, call, Between, false)),
        Function::named("percentile_cont").arguments(1..=1).aggregate(|all, call| ordered(all, call, Between)),
        Function::named("percentile_disc").arguments(1..=1).aggregate(|all, call| ordered(all, call, At)),
        Function::named("percentile_approx").alias("approx_percentile").arguments(2..=3).aggregate(approximate),
        Function::named("#stored number").arguments(1..=1).returns(Double).by_row(|row| row[0].int() as f64),
        Function::named("#near rank").arguments(4..=4).planned_by(near_rank),
        Function::named("#between ranks").arguments(3..=3).planned_by(|call| picked(call, Between)),
        Function::named("#at rank").arguments(3..=3).planned_by(|call| picked(call, At)),
    ]
}

/// Which value a fraction stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Interpolation {
    /// The first that has this fraction of all at or before it.
    At,
    Between,
}

impl Interpolation {
    /// Among one or more values, which `ranked` counts from 1.
    pub fn pick(self, count: i64, fraction: f64, mut ranked: impl FnMut(i64) -> Value) -> Value {
        let mut get = |rank: i64| ranked(rank.clamp(1, count));
        if self == At {
            return get((count as f64 * fraction).ceil() as i64);
        }
        let place = (count - 1) as f64 * fraction;
        let mix = |low: f64, high: f64| (place.ceil() - place) * low + (place - place.floor()) * high;
        match [place.floor(), place.ceil()].map(|place| get((place as i64).saturating_add(1))) {
            [low, high] if low == high => low,
            [Value::Int(low), Value::Int(high)] => Value::Int(mix(low as f64, high as f64) as i64),
            [low, high] => mix(low.float(), high.float()).into(),
        }
    }
}

/// The call with its second argument as a constant DOUBLE, or an array of them, from 0 to 1.
fn with_fractions(call: Call) -> Result<Call> {
    let is_list = picks_several(&call);
    let call = call.cast_one(1, &if is_list { DataType::array(Double) } else { Double })?;
    let given = call.required_constant(1)?;
    if !one_or_many(&given).iter().all(|fraction| (0.0..=1.0).contains(&fraction.float())) {
        return Err(out_of_range(format!("the percentages of {} must lie between 0 and 1", call.name)));
    }
    Ok(call)
}

fn one_or_many(given: &Value) -> &[Value] {
    if let Value::List(items) = given { items } else { std::slice::from_ref(given) }
}

fn ordered(mut all: Aggregation, call: Call, rule: Interpolation) -> Result<Typed> {
    let key = all.take_only_key(call.name)?.ok_or_else(|| {
        let message = format!("{} needs WITHIN GROUP (ORDER BY ...)", call.name);
        Error::new(Class::INVALID_WITHIN_GROUP_EXPRESSION__WITHIN_GROUP_MISSING, message)
    })?;
    exact(all, Call { arguments: vec![key.value, call.get(0)], ..call }, rule, key.is_descending)
}

fn exact(all: Aggregation, call: Call, rule: Interpolation, is_descending: bool) -> Result<Typed> {
    let kind = match call.type_of(0) {
        kind if counts_months(&kind) => YEAR_TO_MONTH,
        DataType::Interval { .. } => DAY_TO_SECOND,
        _ => Double,
    };
    if call.type_of(2).is_numeric() && !call.type_of(2).is_integral() {
        return Err(call.unexpected(2, "an integer"));
    }
    let call = with_fractions(call.cast_one(0, &kind)?.cast_one(2, &Long)?)?;
    let mut fields = vec![("value".to_owned(), comparable(call.get(0)))];
    let frequency = call.arguments.get(2).filter(|frequency| frequency.value() != Some(Value::Int(1)));
    fields.extend(frequency.map(|frequency| ("frequency".to_owned(), frequency.clone())));
    let item = if frequency.is_some() { Typed::structure(fields)? } else { fields.swap_remove(0).1 };
    if all.is_over_window && frequency.is_none() && !one_or_many(&call.constant(1)?).is_empty() {
        return over_frames(&all, &call, item, rule, is_descending);
    }
    let picker = if rule == At { "#at rank" } else { "#between ranks" };
    call.apply(picker, vec![all.gather(item)?, call.get(1), Typed::literal(is_descending, Boolean)?])
}

/// To gather the values would copy each of them into every frame that holds it.
fn over_frames(
    all: &Aggregation,
    call: &Call,
    value: Typed,
    rule: Interpolation,
    is_descending: bool,
) -> Result<Typed> {
    let at_fraction = |fraction: &Value| {
        let keep = Keep::Percentile { fraction_bits: fraction.float().to_bits(), rule, is_descending };
        call.apply("get", vec![all.keep(keep, value.clone())?, Typed::integer(0)])
    };
    at_each_fraction(call, value.data_type.clone(), at_fraction)
}

/// The pick at the call's fraction, or an array of those at its fractions, of which there must be some.
fn at_each_fraction(call: &Call, kind: DataType, at_fraction: impl Fn(&Value) -> Result<Typed>) -> Result<Typed> {
    let mut each = one_or_many(&call.constant(1)?).iter().map(at_fraction).collect::<Result<Vec<_>>>()?;
    if !picks_several(call) {
        return Ok(each.swap_remove(0));
    }
    let has_values = is_not_null(each[0].clone());
    let picks = call.builder.choose(vec![(has_values, call.apply("array", each)?)], None)?;
    Ok(Typed { data_type: list(kind, false), ..picks })
}

fn approximate(all: Aggregation, call: Call) -> Result<Typed> {
    let kind = Some(call.type_of(0))
        .filter(|kind| kind.is_numeric() || is_datetime(kind) || matches!(kind, DataType::Interval { .. }));
    let call = call.or_default(2, Typed::integer(DEFAULT_ACCURACY)).cast_one(0, &kind.unwrap_or(Double))?;
    if call.type_of(2).is_numeric() && !call.type_of(2).is_integral() {
        return Err(call.unexpected(2, "an integer"));
    }
    let call = with_fractions(call.cast_one(2, &Long)?)?;
    let accuracy = i32::try_from(call.required_constant(2)?.int()).ok().filter(|accuracy| *accuracy > 0);
    let accuracy =
        accuracy.ok_or_else(|| out_of_range(format!("the accuracy of {} must be a positive INT", call.name)))?;
    let (kind, context) = (call.type_of(0), call.context());
    let (number, picked) = match kind.is_floating() || matches!(kind, DataType::Decimal { .. }) {
        true => (call.get(0).converted(&Double, context)?, Double),
        false => (call.apply("#stored number", vec![call.get(0)])?, kind.clone()),
    };
    let near = |keep: Keep, fractions: Typed| {
        let summary = all.keep(keep, comparable(number.clone()))?;
        call.apply("#near rank", vec![summary, fractions, call.get(2), Typed::null(picked.clone())?])
    };
    let picks = if all.is_over_window && !one_or_many(&call.constant(1)?).is_empty() {
        // A whole summary would be repeated for each row.
        at_each_fraction(&call, picked.clone(), |fraction| {
            let keep = Keep::Quantile { accuracy, fraction_bits: fraction.float().to_bits() };
            near(keep, Typed::literal(fraction.float(), Double)?)
        })?
    } else {
        near(Keep::Quantiles(accuracy), call.get(1))?
    };
    picks.converted(&if picks_several(&call) { list(kind, false) } else { kind }, context)
}

fn picks_several(call: &Call) -> bool {
    matches!(call.type_of(1), DataType::Array { .. })
}

/// The arguments are each group's summary, the fractions, the accuracy, and a NULL of the type to give.
fn near_rank(call: Call) -> Result<Typed> {
    let (element, accuracy) = (call.type_of(3), call.constant(2)?.int() as i32);
    let is_whole = element != Double;
    let result = if picks_several(&call) { list(element, false) } else { element };
    let picks = call.by_row_with_nulls(result, move |row| {
        let mut summary = QuantileSummary::new(accuracy);
        summary.merge(&row[0].items().iter().map(Value::float).collect::<Vec<_>>());
        let typed = |number: f64| if is_whole { Value::Int(number as i64) } else { number.into() };
        let pick = |fraction: &Value| summary.at(fraction.float()).map(typed);
        Ok(match &row[1] {
            Value::List(each) if each.is_empty() => Value::Null,
            Value::List(each) => each.iter().map(pick).collect::<Option<Value>>().into(),
            fraction => pick(fraction).into(),
        })
    });
    Ok(picks?.nullable_if(true))
}

/// The arguments are each group's values, alone or with their frequencies, the fractions, and whether to descend.
fn picked(call: Call, rule: Interpolation) -> Result<Typed> {
    let (element, is_counted) = match call.element(0)? {
        DataType::Struct(pair) => match pair.fields.as_slice() {
            [value, frequency] if frequency.data_type == Long => (value.data_type.clone(), true),
            _ => return Err(call.unexpected(0, "values with their frequencies")),
        },
        other => (other, false),
    };
    let (fractions, descending) = (call.constant(1)?, call.constant(2)?.is_true());
    let result = if let Value::List(_) = fractions { list(element, false) } else { element };
    let arrow = to_arrow_type(&result);
    let of_group = move |items: ArrayRef| {
        let (values, frequencies) = match items.as_struct_opt().filter(|_| is_counted) {
            Some(pairs) => (pairs.column(0), Some(pairs.column(1))),
            None => (&items, None),
        };
        let ranked = Ranked::new(values, items.as_ref(), frequencies, descending)?;
        let pick = |fraction: &Value| rule.pick(ranked.count(), fraction.float(), |rank| ranked.get(rank));
        Ok(match &fractions {
            _ if ranked.count() == 0 || one_or_many(&fractions).is_empty() => Value::Null,
            Value::List(each) => each.iter().map(pick).collect(),
            fraction => pick(fraction),
        })
    };
    let picks = call.by_batch(result, Behaviour::Fallible, move |inputs, _| {
        let groups = inputs[0].array.as_list::<i32>().iter();
        build_array(groups.map(|items| items.map_or(Ok(Value::Null), &of_group)).collect::<Result<_>>()?, &arrow)
    });
    Ok(picks?.nullable_if(true))
}

/// A group's values in order.
struct Ranked<'a> {
    values: Reader<'a>,
    order: UInt32Array,
    /// For each place in the order, how many values lie up to and at it.
    reached: Vec<i64>,
}

impl<'a> Ranked<'a> {
    /// A row that is NULL in `values` or in `rows` does not count.
    fn new(values: &'a ArrayRef, rows: &dyn Array, frequencies: Option<&ArrayRef>, descending: bool) -> Result<Self> {
        let order = sort_to_indices(values, Some(SortOptions { descending, nulls_first: false }), None);
        let (order, mut total) = (order.map_err(Error::wrap)?, 0_i64);
        let frequencies = frequencies.map(|column| column.as_primitive::<Int64Type>());
        let reached = order.values().iter().map(|row| {
            let row = *row as usize;
            let frequency = match frequencies {
                _ if values.is_null(row) || rows.is_null(row) => 0,
                Some(column) if column.is_null(row) => 0,
                Some(column) => column.value(row),
                None => 1,
            };
            if frequency < 0 {
                return Err(Error::new(Class::NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION, "a frequency is negative"));
            }
            total =
                total.checked_add(frequency).ok_or_else(|| crate::errors::overflow("the sum of the frequencies"))?;
            Ok(total)
        });
        Ok(Self { values: Reader::new(values)?, reached: reached.collect::<Result<_>>()?, order })
    }

    fn count(&self) -> i64 {
        self.reached.last().copied().unwrap_or(0)
    }

    /// Ranks count from 1.
    fn get(&self, rank: i64) -> Value {
        let place = self.reached.partition_point(|reached| *reached < rank);
        self.order.values().get(place).map_or(Value::Null, |row| self.values.get(*row as usize))
    }
}
