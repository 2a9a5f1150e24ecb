//! Functions that choose among values, test them, or turn an error into NULL.

use std::ops::RangeInclusive;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray, make_comparator};
use arrow::buffer::BooleanBuffer;
use arrow::compute::kernels::zip::zip;
use arrow::compute::{SortOptions, is_not_null};
use datafusion::logical_expr::Operator;
use siltstone_plan::Connective;
use siltstone_rules::DataType::{self, Boolean, Double};
use siltstone_rules::{Class, Error, Result};

use super::{Call, Function, MANY};
use crate::coercion::mixes_text;
use crate::expression::arithmetic::{Operation, Overflow};
use crate::expression::comparison::{compare, with_canonical_floats};
use crate::expression::kernel::{Behaviour, both, may_fail};
use crate::expression::once::may_be_copied;
use crate::expression::{Builder, Typed, comparison, conditions};
use crate::values::Value;
use crate::values::native::Number;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("coalesce").arguments(1..=MANY).planned_by(coalesce),
        Function::named("nvl").alias("ifnull").arguments(2..=2).planned_by(coalesce),
        Function::named("nvl2").arguments(3..=3).planned_by(|call| {
            call.builder.choose(vec![(conditions::is_not_null(call.get(0)), call.get(1))], Some(call.get(2)))
        }),
        Function::named("if")
            .alias("iff")
            .arguments(3..=3)
            .planned_by(|call| call.builder.choose(vec![(call.get(0), call.get(1))], Some(call.get(2)))),
        Function::named("nullif").arguments(2..=2).planned_by(|call| null_if(&call, call.get(1))),
        Function::named("nullifzero").arguments(1..=1).planned_by(|call| null_if(&call, Typed::integer(0))),
        Function::named("zeroifnull")
            .arguments(1..=1)
            .planned_by(|call| coalesce(call.or_default(1, Typed::integer(0)))),
        Function::named("isnull").arguments(1..=1).planned_by(|call| Ok(conditions::is_null(call.get(0)))),
        Function::named("isnotnull").arguments(1..=1).planned_by(|call| Ok(conditions::is_not_null(call.get(0)))),
        Function::named("equal_null")
            .arguments(2..=2)
            .planned_by(|call| compare(call.get(0), Operator::IsNotDistinctFrom, call.get(1), call.context())),
        Function::named("between").arguments(3..=3).planned_by(|call| {
            call.builder.once(call.get(0), |value| {
                let limit = |operator, position| compare(value.clone(), operator, call.get(position), call.context());
                call.builder.connect(vec![limit(Operator::GtEq, 1)?, limit(Operator::LtEq, 2)?], Connective::And)
            })
        }),
        Function::named("isnan").arguments(1..=1).planned_by(|call| {
            let flags = call
                .cast(&[Double])?
                .by_batch(Boolean, Behaviour::Infallible, |inputs, _| Ok(Arc::new(is_nan(&inputs[0].array)?)));
            Ok(flags?.nullable_if(false))
        }),
        Function::named("nanvl").arguments(2..=2).planned_by(|call| {
            let result =
                if call.type_of(0) == DataType::Float && matches!(call.type_of(1), DataType::Float | DataType::Null) {
                    DataType::Float
                } else {
                    Double
                };
            let call = call.cast(std::slice::from_ref(&result))?;
            if call.get(1).may_fail() {
                return call.builder.once(call.get(0), |value| {
                    call.builder.choose(vec![(call.apply("isnan", vec![value.clone()])?, call.get(1))], Some(value))
                });
            }
            call.by_batch(result, Behaviour::Infallible, |inputs, rows| {
                let [value, otherwise] = both(inputs, rows)?;
                zip(&is_nan(&value)?, &otherwise, &value).map_err(Error::wrap)
            })
        }),
        Function::named("greatest").alias("least").arguments(2..=MANY).planned_by(extreme),
        Function::named("typeof")
            .arguments(1..=1)
            .planned_by(|call| Ok(Typed::string(&call.type_of(0).catalog_string()))),
        Function::named("assert_true").arguments(1..=2).planned_by(|call| {
            let call =
                call.or_default(1, Typed::string("a condition is not true")).cast(&[Boolean, DataType::String])?;
            let checked = call.by_row_with_nulls(DataType::Null, |row| {
                if row[0].is_true() { Ok(Value::Null) } else { Err(raised(&row[1])) }
            });
            Ok(checked?.nullable_if(true))
        }),
        Function::named("raise_error").arguments(1..=1).planned_by(|call| {
            call.cast(&[DataType::String])?.by_row_with_nulls(DataType::Null, |row| Err(raised(&row[0])))
        }),
        Function::named("try_add").arguments(2..=2).planned_by(|call| tried(&call, Operation::Add)),
        Function::named("try_subtract").arguments(2..=2).planned_by(|call| tried(&call, Operation::Subtract)),
        Function::named("try_multiply").arguments(2..=2).planned_by(|call| tried(&call, Operation::Multiply)),
        Function::named("try_divide").arguments(2..=2).planned_by(|call| tried(&call, Operation::Divide)),
        Function::named("try_mod").arguments(2..=2).planned_by(|call| tried(&call, Operation::Remainder)),
        tried_function("parse_json", 1..=1),
        tried_function("parse_url", 2..=3),
        Function::named("boolean")
            .alias("tinyint")
            .alias("smallint")
            .alias("int")
            .alias("bigint")
            .alias("float")
            .alias("double")
            .alias("decimal")
            .alias("date")
            .alias("time")
            .alias("timestamp")
            .alias("binary")
            .alias("string")
            .arguments(1..=1)
            .planned_by(|call| call.get(0).converted(&siltstone_sql::parse_data_type(call.name)?, call.context())),
    ]
}

fn raised(message: &Value) -> Error {
    Error::new(Class::USER_RAISED_EXCEPTION, message.text())
}

fn null_if(call: &Call, unwanted: Typed) -> Result<Typed> {
    call.builder.once(call.get(0), |value| {
        let is_unwanted = compare(value.clone(), Operator::Eq, unwanted, call.context())?;
        call.builder.choose(vec![(is_unwanted, Typed::null(call.type_of(0))?)], Some(value))
    })
}

/// The first value that is not NULL. Those after it are not computed.
fn first_present(builder: Builder, values: &[Typed]) -> Result<Typed> {
    let arm = |value: &Typed| (conditions::is_not_null(value.clone()), value.clone());
    let copied = values[..values.len() - 1].iter().take_while(|value| may_be_copied(&value.expr)).count();
    let otherwise = match &values[copied + 1..] {
        [] => values[copied].clone(),
        rest => builder.once(values[copied].clone(), |value| {
            builder.choose(vec![arm(&value)], Some(first_present(builder, rest)?))
        })?,
    };
    if copied == 0 {
        Ok(otherwise)
    } else {
        builder.choose(values[..copied].iter().map(arm).collect(), Some(otherwise))
    }
}

fn coalesce(call: Call) -> Result<Typed> {
    let (call, common) = call.unified()?;
    let nullable = call.arguments.iter().all(|value| value.nullable);
    let chosen = if call.arguments.iter().skip(1).any(|value| may_fail(&value.expr)) {
        first_present(call.builder, &call.arguments)?
    } else {
        call.by_batch(common, Behaviour::Infallible, |inputs, rows| {
            inputs[1..].iter().try_fold(inputs[0].expanded(rows)?, |found, next| match found.logical_null_count() {
                0 => Ok(found),
                _ => is_not_null(&found).and_then(|present| zip(&present, &found, next)).map_err(Error::wrap),
            })
        })?
    };
    Ok(chosen.nullable_if(nullable))
}

/// False for NULL.
fn is_nan(array: &ArrayRef) -> Result<BooleanArray> {
    let numbers = f64::all_of(array)?;
    Ok(BooleanBuffer::collect_bool(array.len(), |row| numbers[row].is_nan() && array.is_valid(row)).into())
}

fn extreme(call: Call) -> Result<Typed> {
    let types = || call.arguments.iter().map(|one| &one.data_type);
    if types().any(|left| types().any(|right| mixes_text(left, right))) {
        return Err(Error::new(
            Class::DATATYPE_MISMATCH__DATA_DIFF_TYPES,
            format!("{} cannot compare text with another type", call.name),
        ));
    }
    let (call, common) = call.unified()?;
    comparison::ensure_orderable(&common, call.name)?;
    let nullable = call.arguments.iter().all(|value| value.nullable);
    if common == DataType::Null {
        return Typed::null(common);
    }
    let better = if call.name == "greatest" { std::cmp::Ordering::Greater } else { std::cmp::Ordering::Less };
    let chosen = call.by_batch(common, Behaviour::Infallible, move |inputs, rows| {
        inputs[1..].iter().try_fold(inputs[0].expanded(rows)?, |best, next| {
            let next = next.expanded(rows)?;
            let order =
                make_comparator(&with_canonical_floats(&next)?, &with_canonical_floats(&best)?, SortOptions::default());
            let order = order.map_err(Error::wrap)?;
            let wins = |row| next.is_valid(row) && (best.is_null(row) || order(row, row) == better);
            zip(&BooleanBuffer::collect_bool(rows, wins).into(), &next, &best).map_err(Error::wrap)
        })
    });
    Ok(chosen?.nullable_if(nullable))
}

/// `try_` and the name of a function.
fn tried_function(name: &'static str, count: RangeInclusive<usize>) -> Function {
    Function::named(&format!("try_{name}")).arguments(count).planned_by(move |call| {
        call.builder.or_null(call.name, call.arguments.clone(), |arguments| call.apply(name, arguments))
    })
}

fn tried(call: &Call, operation: Operation) -> Result<Typed> {
    let apply =
        |overflow, pair: &[Typed]| operation.apply_with(overflow, pair[0].clone(), pair[1].clone(), call.context());
    if call.arguments.iter().all(|argument| argument.data_type.is_numeric()) {
        return apply(Overflow::GivesNull, &call.arguments);
    }
    call.builder.or_null(call.name, call.arguments.clone(), |pair| apply(Overflow::Fails, &pair))
}
