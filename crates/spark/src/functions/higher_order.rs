//! Functions that take a lambda. The lambda runs once for a batch, over the items of all its rows.

use std::sync::Arc;

use arrow::array::{ArrayRef, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::DataType as Arrow;
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::DataType::{self, Boolean, Integer};
use siltstone_rules::{Class, Error, Result};

use super::lambda_items::{Collections, Outcome, Parameter};
use super::lambda_results::evaluate;
use super::maps::map_type;
use super::rows::{Cell, Pick, Picks, Row, Rows};
use super::{Body, Call, Function};
use crate::context::RepeatedKey;
use crate::expression::Typed;
use crate::expression::conditions::is_not_null;
use crate::expression::deferred::Deferred;
use crate::expression::kernel::{Behaviour, Kernel};
use crate::expression::maker::Maker;
use crate::values::{Reader, Value, build_array};

pub(super) fn functions() -> Vec<Function> {
    let over_one = ["transform", "filter", "exists", "forall", "map_filter", "transform_keys", "transform_values"];
    let mut all =
        Vec::from(over_one.map(|name| Function::named(name).arguments(2..=2).body(Body::HigherOrder(1, each_item))));
    all.push(Function::named("zip_with").arguments(3..=3).body(Body::HigherOrder(2, each_item)));
    all.push(Function::named("map_zip_with").arguments(3..=3).body(Body::HigherOrder(2, |call, lambdas| {
        each_item(Call { arguments: vec![call.apply("#aligned maps", call.arguments.clone())?], ..call }, lambdas)
    })));
    all.push(Function::named("array_sort").arguments(1..=2).body(Body::HigherOrder(
        1,
        |call, lambdas| match lambdas {
            [] => call.apply("#sorted", call.arguments.clone()),
            _ => each_item(call, lambdas),
        },
    )));
    all.push(Function::named("aggregate").alias("reduce").arguments(3..=4).body(Body::HigherOrder(2, reduce)));
    all
}

/// Analyses a lambda over parameters of the offered types, of which it must name at least so many. It gives the body,
/// and a column for each offered parameter.
pub(crate) type Lambda<'a> = Box<dyn Fn(&[DataType], usize) -> Result<(Typed, Vec<Typed>)> + 'a>;

/// The lambdas of a call. Only `array_sort` may have none.
pub(crate) type Lambdas<'a> = &'a [Lambda<'a>];

/// The types and the meanings of the lambda's parameters, and how many of them it must name.
fn parameters(call: &Call) -> Result<(Vec<(DataType, Parameter)>, usize)> {
    use Parameter::{Item, Key, Position, Side};
    Ok(match call.name {
        "zip_with" => (vec![(call.element(0)?, Item(0)), (call.element(1)?, Item(1))], 2),
        "array_sort" => (vec![(call.element(0)?, Item(0)); 2], 2),
        "transform" | "filter" | "exists" | "forall" => (vec![(call.element(0)?, Item(0)), (Integer, Position)], 1),
        "map_zip_with" => {
            let (key, pair) = call.entry(0)?;
            let side = |name| pair.child(name).cloned().ok_or_else(|| call.unexpected(0, "aligned maps"));
            (vec![(key, Key), (side("left")?, Side(0)), (side("right")?, Side(1))], 3)
        }
        _ => (vec![(call.entry(0)?.0, Key), (call.entry(0)?.1, Parameter::Value)], 2),
    })
}

fn collections_of(name: &str) -> usize {
    if name == "zip_with" { 2 } else { 1 }
}

fn each_item(call: Call, lambdas: Lambdas) -> Result<Typed> {
    let (offered, required) = parameters(&call)?;
    let offered: Vec<_> = offered.into_iter().map(|(data_type, _)| data_type).collect();
    let (mut body, parameters) = lambdas[0](&offered, required)?;
    if matches!(call.name, "filter" | "map_filter" | "exists" | "forall") {
        body = call.builder.boolean(body, call.name)?;
    }
    let (deferred, captured) = Deferred::new(&[body.expr], &parameters, &call.builder)?;
    let keeps_last = call.name == "transform_keys" && call.context().repeated_key() == RepeatedKey::LastWins;
    let name = if keeps_last { LAST_KEYS_WIN } else { call.name };
    over_items(Call { name, arguments: [call.arguments, captured].concat(), ..call }, body.data_type, deferred)
}

/// The kernel's name holds the setting, as nothing else of the session travels with it.
const LAST_KEYS_WIN: &str = "transform_keys, keeping the last";

/// The arguments are the collections, and then what the lambda captures. `body` is the type of its results.
pub(crate) fn over_items(call: Call, body: DataType, deferred: Arc<Deferred>) -> Result<Typed> {
    let (name, maker) = (call.name, Maker::EachItem(call.name.to_owned(), body.clone(), deferred.clone()));
    if name == "array_sort" {
        return sorted_by(call, &body, deferred, maker);
    }
    let (parameters, _) = parameters(&call)?;
    let (first, second) = (parameters[0].0.clone(), parameters[1].0.clone());
    let of_lambda = to_arrow_type(&body);
    let (result, outcome) = match name {
        "filter" | "map_filter" => (call.type_of(0), Outcome::Kept),
        "exists" => (Boolean, Outcome::Decided(true)),
        "forall" => (Boolean, Outcome::Decided(false)),
        "transform_keys" => (map_type(body, second, true)?, Outcome::Keys(RepeatedKey::Refused)),
        LAST_KEYS_WIN => (map_type(body, second, true)?, Outcome::Keys(RepeatedKey::LastWins)),
        "transform_values" | "map_zip_with" => (map_type(first, body, true)?, Outcome::Values),
        _ => (DataType::array(body), Outcome::Items),
    };
    let (identity, own, arrow) = (deferred.identity(), collections_of(name), to_arrow_type(&result));
    let kernel = Kernel::new(name, maker, result, deferred.behaviour(Behaviour::Fallible), move |inputs, count| {
        let arguments = inputs[..own].iter().map(|input| input.expanded(count)).collect::<Result<Vec<_>>>()?;
        let collections = Collections::of(&arguments)?;
        let given = parameters.iter().map(|(_, parameter)| collections.parameter(*parameter));
        let given = given.collect::<Result<Vec<_>>>()?;
        let results = evaluate(&deferred, &given, &inputs[own..], || collections.owners(), &of_lambda)?;
        collections.combined(outcome, results, Rows { inputs, count, result: &arrow, tolerated: &[] })
    });
    Ok(kernel.variant(identity).call(call.arguments).nullable_if(true))
}

/// Each item is inserted by bisection. All rows make their next comparison together.
fn sorted_by(call: Call, body: &DataType, deferred: Arc<Deferred>, maker: Maker) -> Result<Typed> {
    if *body != Integer {
        let message = format!("the lambda of array_sort must give INT, and gives {body}");
        return Err(Error::new(Class::DATATYPE_MISMATCH__UNEXPECTED_RETURN_TYPE, message));
    }
    let (identity, arrow) = (deferred.identity(), to_arrow_type(&call.type_of(0)));
    let item = to_arrow_type(&call.element(0)?);
    let behaviour = deferred.behaviour(Behaviour::Fallible);
    let kernel = Kernel::new(call.name, maker, call.type_of(0), behaviour, move |inputs, rows| {
        let reader = Reader::new(&inputs[0].array)?;
        let mut lists: Vec<_> = (0..rows).map(|row| reader.get(if inputs[0].is_constant { 0 } else { row })).collect();
        // A row, the item that is being inserted, and the places that it may still go to.
        let mut open: Vec<_> =
            (0..rows).filter(|row| lists[*row].items().len() > 1).map(|row| (row, 1, 0..1_usize)).collect();
        while !open.is_empty() {
            let pairs = open.iter().map(|(row, next, places)| {
                (lists[*row].item(*next).clone(), lists[*row].item(places.start.midpoint(places.end)).clone())
            });
            let (inserted, others): (Vec<_>, Vec<_>) = pairs.unzip();
            let given = [build_array(inserted, &item)?, build_array(others, &item)?];
            let owners = || open.iter().map(|it| it.0 as u32).collect();
            let orders = evaluate(&deferred, &given, &inputs[1..], owners, &Arrow::Int32)?;
            let orders: Vec<_> =
                Reader::new(&orders).map(|orders| (0..open.len()).map(|at| orders.get(at)).collect())?;
            if orders.iter().any(Value::is_null) {
                return Err(Error::new(Class::COMPARATOR_RETURNS_NULL, "the lambda of array_sort gave NULL"));
            }
            for ((row, next, places), order) in open.iter_mut().zip(orders) {
                let middle = places.start.midpoint(places.end);
                *places = if order.int() < 0 { places.start..middle } else { middle + 1..places.end };
                if places.start == places.end
                    && let Value::List(items) = &mut lists[*row]
                {
                    items[places.start..=*next].rotate_right(1);
                    (*next, *places) = (*next + 1, 0..*next + 1);
                }
            }
            open.retain(|(row, next, _)| *next < lists[*row].items().len());
        }
        build_array(lists, &arrow)
    });
    Ok(kernel.variant(identity).call(call.arguments))
}

fn reduce(call: Call, lambdas: Lambdas) -> Result<Typed> {
    let name = call.name;
    let state = call.type_of(1).as_nullable();
    let (body, parameters) = lambdas[0](&[state.clone(), call.element(0)?], 2)?;
    if !body.data_type.same_type(&state) {
        return Err(Error::new(
            Class::DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
            format!("the lambda of {name} must give {state}, and gives {}", body.data_type),
        ));
    }
    // The names of its fields may differ in case.
    let body = body.converted(&state, call.context())?;
    let (deferred, captured) = Deferred::new(&[body.expr], &parameters, &call.builder)?;
    let reduced = |items| folded(name, state, deferred, [vec![items, call.get(1)], captured].concat());
    if lambdas.len() == 1 {
        return Ok(reduced(call.get(0)));
    }
    call.builder.once(call.get(0), |items| {
        let alone = call.apply("array", vec![reduced(items.clone())])?;
        let finished = each_item(Call::new(call.builder, "transform", vec![alone]), &lambdas[1..])?;
        call.builder.choose(vec![(is_not_null(items), call.apply("get", vec![finished, Typed::integer(0)])?)], None)
    })
}

/// All rows take their first step together, then their second, and so on.
pub(crate) fn folded(name: &str, state: DataType, deferred: Arc<Deferred>, arguments: Vec<Typed>) -> Typed {
    let (identity, arrow) = (deferred.identity(), to_arrow_type(&state));
    let kernel = Kernel::new(
        name,
        Maker::Reduce(name.to_owned(), deferred.clone()),
        state,
        deferred.behaviour(Behaviour::Fallible),
        move |inputs, rows| {
            let Collections { offsets, nulls, items } = Collections::of(&[inputs[0].expanded(rows)?])?;
            let taken =
                |from: &ArrayRef, places: Vec<u32>| take(from, &UInt32Array::from(places), None).map_err(Error::wrap);
            // The rows that have more items, and their states.
            let (mut open, mut states) = ((0..rows as u32).collect::<Vec<_>>(), inputs[1].expanded(rows)?);
            let (mut finished, mut picks) = (Vec::new(), vec![Pick(0, 0); rows]);
            for step in 0_i32.. {
                let next_item =
                    |row: u32| Some(offsets[row as usize] + step).filter(|at| *at < offsets[row as usize + 1]);
                let (going_on, done): (Vec<u32>, Vec<u32>) =
                    (0..open.len() as u32).partition(|at| next_item(open[*at as usize]).is_some());
                if !done.is_empty() {
                    for (place, at) in done.iter().enumerate() {
                        picks[open[*at as usize] as usize] = Pick(finished.len(), place);
                    }
                    finished.push(taken(&states, done)?);
                    open = going_on.iter().map(|at| open[*at as usize]).collect();
                    states = taken(&states, going_on)?;
                }
                if open.is_empty() {
                    break;
                }
                let places = open.iter().filter_map(|row| next_item(*row)).map(i32::cast_unsigned).collect();
                let given = [states, taken(&items[0], places)?];
                states = evaluate(&deferred, &given, &inputs[2..], || open.clone(), &arrow)?;
            }
            Rows { inputs, count: rows, result: &arrow, tolerated: &[] }.fill(
                Picks::among(finished),
                |out, Row(row)| {
                    Ok(nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then_some(picks[row]).put(out))
                },
            )
        },
    );
    kernel.variant(identity).call(arguments).nullable_if(true)
}
