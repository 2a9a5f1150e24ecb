//! Functions that take a lambda. The lambda runs once for a batch, over the items of all its rows.

use std::sync::Arc;

use arrow::array::{ArrayRef, UInt32Array};
use arrow::compute::take;
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::DataType::{self, Boolean, Integer};
use siltstone_rules::{Class, Error, Result};
use sqlparser::ast::{self, FunctionArg};

use super::maps::{map_type, of_pairs};
use super::{Call, ensure_count, plain_argument};
use crate::deferred::Deferred;
use crate::expression::Binder;
use crate::kernel::{Behaviour, Input, Kernel};
use crate::portable::Maker;
use crate::typed::Typed;
use crate::values::{Reader, Value, build_array};

pub(super) const NAMES: &str =
    "transform filter exists forall zip_with map_filter transform_keys transform_values aggregate reduce";

/// A row's collections, and the lambda's result for each of their items.
type Combine = fn(&Value, Vec<Value>) -> Result<Value>;

pub(super) fn call(binder: &Binder, name: &str, written: &[FunctionArg]) -> Option<Result<Typed>> {
    NAMES.split(' ').any(|known| known == name).then(|| {
        let written = written.iter().map(plain_argument).collect::<Result<Vec<_>>>()?;
        match name {
            "aggregate" | "reduce" => {
                ensure_count(name, written.len(), 3, 4).and_then(|()| reduce(binder, name, &written))
            }
            _ => {
                let inputs = collections_of(name);
                ensure_count(name, written.len(), inputs + 1, inputs + 1)?;
                each_item(
                    Call { binder, name, arguments: binder.bind_all(written[..inputs].iter().copied())? },
                    written[inputs],
                )
            }
        }
    })
}

/// The values of the lambda's two parameters, for a row's collections and a position in them.
type Spread = fn(&[Value], usize) -> [Value; 2];

/// The types of the lambda's parameters, how many of them it must name, and their values.
fn parameters(c: &Call) -> Result<([DataType; 2], usize, Spread)> {
    Ok(match c.name {
        "zip_with" => ([c.element(0)?, c.element(1)?], 2, |v, at| [v[0].item(at).clone(), v[1].item(at).clone()]),
        "transform" | "filter" | "exists" | "forall" => {
            ([c.element(0)?, Integer], 1, |v, at| [v[0].item(at).clone(), Value::count(at)])
        }
        _ => (c.entry(0)?.into(), 2, |v, at| [v[0].item(at).item(0).clone(), v[0].item(at).item(1).clone()]),
    })
}

fn collections_of(name: &str) -> usize {
    if name == "zip_with" { 2 } else { 1 }
}

fn each_item(c: Call, lambda: &ast::Expr) -> Result<Typed> {
    let (offered, required, _) = parameters(&c)?;
    let (mut body, parameters) = c.binder.lambda(lambda, &offered, required)?;
    if matches!(c.name, "filter" | "map_filter" | "exists" | "forall") {
        body = c.binder.boolean(body, c.name)?;
    }
    let (deferred, captured) = Deferred::new(&[body.expr], &parameters, c.binder)?;
    over_items(c.binder, c.name, body.data_type, deferred, [c.arguments, captured].concat())
}

/// The arguments are the collections, and then what the lambda captures. `body` is the type of its results.
pub(crate) fn over_items(
    binder: &Binder,
    name: &str,
    body: DataType,
    deferred: Arc<Deferred>,
    arguments: Vec<Typed>,
) -> Result<Typed> {
    let (c, maker) =
        (Call { binder, name, arguments }, Maker::EachItem(name.to_owned(), body.clone(), deferred.clone()));
    let ([first, second], _, spread) = parameters(&c)?;
    let (result, combine): (DataType, Combine) = match name {
        "filter" | "map_filter" => (c.type_of(0), |items, kept| {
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
        "transform_keys" => (map_type(body, second, true)?, |map, keys| {
            of_pairs(map.items().iter().zip(keys).map(|(pair, key)| Value::pair(key, pair.item(1).clone())))
        }),
        "transform_values" => (map_type(first, body, true)?, |map, values| {
            Ok(map.items().iter().zip(values).map(|(pair, value)| Value::pair(pair.item(0).clone(), value)).collect())
        }),
        _ => (DataType::array(body), |_, results| Ok(Value::List(results))),
    };
    let (identity, own, arrow) = (deferred.identity(), collections_of(name), to_arrow_type(&result));
    let kernel = Kernel::new(name, maker, result, Behaviour::Fallible, move |inputs, rows| {
        let collections = rows_of(&inputs[..own], rows)?;
        let size =
            |row: &[Value]| (!row.iter().any(Value::is_null)).then(|| row.iter().map(|one| one.items().len()).max())?;
        let (mut owners, mut firsts, mut seconds) = (Vec::new(), Vec::new(), Vec::new());
        for (number, row) in collections.iter().enumerate() {
            for [first, second] in (0..size(row).unwrap_or(0)).map(|at| spread(row, at)) {
                owners.push(number as u32);
                firsts.push(first);
                seconds.push(second);
            }
        }
        let mut results = evaluate(&deferred, [firsts, seconds], &inputs[own..], owners, rows)?.into_iter();
        let combined = |row: &Vec<Value>| {
            size(row).map_or(Ok(Value::Null), |size| combine(&row[0], results.by_ref().take(size).collect()))
        };
        build_array(collections.iter().map(combined).collect::<Result<_>>()?, &arrow)
    });
    Ok(kernel.variant(identity).call(c.arguments).nullable_if(true))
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

/// The lambda's results for these values of its two parameters. `owners` are the rows that they come from.
fn evaluate(
    deferred: &Deferred,
    values: [Vec<Value>; 2],
    captured: &[Input],
    owners: Vec<u32>,
    rows: usize,
) -> Result<Vec<Value>> {
    let (count, owners) = (owners.len(), UInt32Array::from(owners));
    let given = values
        .into_iter()
        .zip(deferred.inputs())
        .map(|(values, parameter)| build_array(values, &to_arrow_type(parameter)));
    let taken = captured.iter().map(|input| take(&input.expanded(rows)?, &owners, None).map_err(Error::wrap));
    let results =
        deferred.evaluate(0, &deferred.batch(given.chain(taken).collect::<Result<Vec<ArrayRef>>>()?, count)?)?;
    let reader = Reader::new(&results)?;
    Ok((0..count).map(|at| reader.get(at)).collect())
}

fn reduce(binder: &Binder, name: &str, written: &[&ast::Expr]) -> Result<Typed> {
    let c = Call { binder, name, arguments: binder.bind_all(written[..2].iter().copied())? };
    let state = c.type_of(1).as_nullable();
    let (body, parameters) = binder.lambda(written[2], &[state.clone(), c.element(0)?], 2)?;
    if !body.data_type.same_type(&state) {
        return Err(Error::new(
            Class::DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
            format!("the lambda of {name} must give {state}, and gives {}", body.data_type),
        ));
    }
    let (deferred, captured) = Deferred::new(&[body.expr], &parameters, binder)?;
    let reduced = folded(name, state, deferred, [c.arguments.clone(), captured].concat());
    let Some(finish) = written.get(3) else { return Ok(reduced) };
    let finished =
        each_item(Call { binder, name: "transform", arguments: vec![binder.apply("array", vec![reduced])?] }, finish)?;
    let has_items = crate::expression::conditions::is_not_null(c.get(0));
    binder.choose(vec![(has_items, binder.apply("get", vec![finished, Typed::integer(0)])?)], None)
}

/// All rows take their first step together, then their second, and so on.
pub(crate) fn folded(name: &str, state: DataType, deferred: Arc<Deferred>, arguments: Vec<Typed>) -> Typed {
    let (identity, arrow) = (deferred.identity(), to_arrow_type(&state));
    let kernel = Kernel::new(
        name,
        Maker::Reduce(name.to_owned(), deferred.clone()),
        state,
        Behaviour::Fallible,
        move |inputs, rows| {
            let mut all = rows_of(&inputs[..2], rows)?;
            for at in 0..all.iter().map(|row| row[0].items().len()).max().unwrap_or(0) {
                let owners: Vec<_> = (0..rows).filter(|row| at < all[*row][0].items().len()).collect();
                let values = owners.iter().map(|row| (all[*row][1].clone(), all[*row][0].item(at).clone())).unzip();
                let numbers = owners.iter().map(|row| *row as u32).collect();
                let states = evaluate(&deferred, <[_; 2]>::from(values), &inputs[2..], numbers, rows)?;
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
