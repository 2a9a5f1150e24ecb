//! Functions that take a lambda. The lambda runs once for a batch, over the items of all its rows.

use std::sync::Arc;

use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::DataType::{self, Boolean, Integer};
use siltstone_rules::{Class, Error, Result};

use super::lambda_results::evaluate;
use super::maps::{map_type, of_pairs};
use super::{Body, Call, Function};
use crate::context::RepeatedKey;
use crate::expression::Typed;
use crate::expression::conditions::is_not_null;
use crate::expression::deferred::Deferred;
use crate::expression::kernel::{Behaviour, Input, Kernel};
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

/// A row's collections, and the lambda's result for each of their items.
type Combine = fn(&Value, Vec<Value>) -> Result<Value>;

/// The value of one of the lambda's parameters, for a row's collections and a position in them.
type Spread = fn(&[Value], usize) -> Value;

/// The types and the values of the lambda's parameters, and how many of them it must name.
fn parameters(call: &Call) -> Result<(Vec<(DataType, Spread)>, usize)> {
    let (item, key): (Spread, Spread) = (|row, at| row[0].item(at).clone(), |row, at| row[0].item(at).item(0).clone());
    Ok(match call.name {
        "zip_with" => (vec![(call.element(0)?, item), (call.element(1)?, |row, at| row[1].item(at).clone())], 2),
        "array_sort" => (vec![(call.element(0)?, item); 2], 2),
        "transform" | "filter" | "exists" | "forall" => {
            (vec![(call.element(0)?, item), (Integer, |_, at| Value::count(at))], 1)
        }
        "map_zip_with" => {
            let (key_type, pair) = call.entry(0)?;
            let side = |name| pair.child(name).cloned().ok_or_else(|| call.unexpected(0, "aligned maps"));
            let left: Spread = |row, at| row[0].item(at).item(1).item(0).clone();
            let right: Spread = |row, at| row[0].item(at).item(1).item(1).clone();
            (vec![(key_type, key), (side("left")?, left), (side("right")?, right)], 3)
        }
        _ => (vec![(call.entry(0)?.0, key), (call.entry(0)?.1, |row, at| row[0].item(at).item(1).clone())], 2),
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

fn with_keys(map: &Value, keys: Vec<Value>, repeated: RepeatedKey) -> Result<Value> {
    of_pairs(keys.into_iter().zip(map.items().iter().map(|pair| pair.item(1).clone())), repeated)
}

/// The arguments are the collections, and then what the lambda captures. `body` is the type of its results.
pub(crate) fn over_items(call: Call, body: DataType, deferred: Arc<Deferred>) -> Result<Typed> {
    let (name, maker) = (call.name, Maker::EachItem(call.name.to_owned(), body.clone(), deferred.clone()));
    if name == "array_sort" {
        return sorted_by(call, &body, deferred, maker);
    }
    let (parameters, _) = parameters(&call)?;
    let (first, second) = (parameters[0].0.clone(), parameters[1].0.clone());
    let (result, combine): (DataType, Combine) = match name {
        "filter" | "map_filter" => (call.type_of(0), |items, kept| {
            Ok(items
                .items()
                .iter()
                .zip(kept)
                .filter(|(_, kept)| kept.is_true())
                .map(|(item, _)| item.clone())
                .collect())
        }),
        "exists" => (Boolean, |_, answers| Ok(decided_by(true, &answers))),
        "forall" => (Boolean, |_, answers| Ok(decided_by(false, &answers))),
        "transform_keys" => (map_type(body, second, true)?, |map, keys| with_keys(map, keys, RepeatedKey::Refused)),
        LAST_KEYS_WIN => (map_type(body, second, true)?, |map, keys| with_keys(map, keys, RepeatedKey::LastWins)),
        "transform_values" | "map_zip_with" => (map_type(first, body, true)?, |map, values| {
            Ok(map.items().iter().zip(values).map(|(pair, value)| Value::pair(pair.item(0).clone(), value)).collect())
        }),
        _ => (DataType::array(body), |_, results| Ok(Value::List(results))),
    };
    let (identity, own, arrow) = (deferred.identity(), collections_of(name), to_arrow_type(&result));
    let kernel = Kernel::new(name, maker, result, deferred.behaviour(Behaviour::Fallible), move |inputs, rows| {
        let collections = rows_of(&inputs[..own], rows)?;
        let size =
            |row: &[Value]| (!row.iter().any(Value::is_null)).then(|| row.iter().map(|one| one.items().len()).max())?;
        let (mut owners, mut values) = (Vec::new(), vec![Vec::new(); parameters.len()]);
        for (number, row) in collections.iter().enumerate() {
            let size = size(row).unwrap_or(0);
            owners.extend(std::iter::repeat_n(number as u32, size));
            for (column, (_, spread)) in values.iter_mut().zip(&parameters) {
                column.extend((0..size).map(|at| spread(row, at)));
            }
        }
        let mut results = evaluate(&deferred, values, &inputs[own..], owners)?.into_iter();
        let combined = |row: &Vec<Value>| {
            size(row).map_or(Ok(Value::Null), |size| combine(&row[0], results.by_ref().take(size).collect()))
        };
        build_array(collections.iter().map(combined).collect::<Result<_>>()?, &arrow)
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
    let behaviour = deferred.behaviour(Behaviour::Fallible);
    let kernel = Kernel::new(call.name, maker, call.type_of(0), behaviour, move |inputs, rows| {
        let mut lists: Vec<_> = rows_of(&inputs[..1], rows)?.into_iter().flatten().collect();
        // A row, the item that is being inserted, and the places that it may still go to.
        let mut open: Vec<_> =
            (0..rows).filter(|row| lists[*row].items().len() > 1).map(|row| (row, 1, 0..1_usize)).collect();
        while !open.is_empty() {
            let pairs = open.iter().map(|(row, next, places)| {
                (lists[*row].item(*next).clone(), lists[*row].item(places.start.midpoint(places.end)).clone())
            });
            let (values, owners): ((Vec<_>, Vec<_>), _) = (pairs.unzip(), open.iter().map(|it| it.0 as u32).collect());
            let orders = evaluate(&deferred, <[_; 2]>::from(values), &inputs[1..], owners)?;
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

fn decided_by(decisive: bool, answers: &[Value]) -> Value {
    let is_decided = answers.contains(&decisive.into());
    (is_decided || !answers.iter().any(Value::is_null)).then_some(is_decided == decisive).into()
}

fn rows_of(inputs: &[Input], rows: usize) -> Result<Vec<Vec<Value>>> {
    let readers =
        inputs.iter().map(|input| Ok((Reader::new(&input.array)?, input.is_constant))).collect::<Result<Vec<_>>>()?;
    Ok((0..rows)
        .map(|row| readers.iter().map(|(reader, is_constant)| reader.get(if *is_constant { 0 } else { row })).collect())
        .collect())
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
            let mut all = rows_of(&inputs[..2], rows)?;
            for at in 0..all.iter().map(|row| row[0].items().len()).max().unwrap_or(0) {
                let owners: Vec<_> = (0..rows).filter(|row| at < all[*row][0].items().len()).collect();
                let values = owners.iter().map(|row| (all[*row][1].clone(), all[*row][0].item(at).clone())).unzip();
                let numbers = owners.iter().map(|row| *row as u32).collect();
                let states = evaluate(&deferred, <[_; 2]>::from(values), &inputs[2..], numbers)?;
                owners.into_iter().zip(states).for_each(|(row, state)| all[row][1] = state);
            }
            build_array(
                all.into_iter().map(|row| if row[0].is_null() { Value::Null } else { row[1].clone() }).collect(),
                &arrow,
            )
        },
    );
    kernel.variant(identity).call(arguments).nullable_if(true)
}
