//! Functions that choose among values, test them, or turn an error into NULL.

use std::ops::RangeInclusive;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, new_null_array};
use arrow::compute::kernels::zip::zip;
use arrow::compute::{concat, is_not_null};
use datafusion::logical_expr::Operator;
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_plan::Connective;
use siltstone_rules::DataType::{self, Boolean, Double};
use siltstone_rules::{Class, Error, ErrorKind, Result};

use super::{Call, Function, MANY};
use crate::expression::arithmetic::Operation;
use crate::expression::comparison::compare;
use crate::expression::deferred::Deferred;
use crate::expression::kernel::{Behaviour, Kernel, may_fail};
use crate::expression::maker::Maker;
use crate::expression::once::may_be_copied;
use crate::expression::{Builder, Typed, comparison, conditions};
use crate::values::Value;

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
            Ok(call
                .cast(&[Double])?
                .by_row_with_nulls(Boolean, |row| Ok(row[0].float().is_nan().into()))?
                .nullable_if(false))
        }),
        Function::named("nanvl").arguments(2..=2).planned_by(|call| {
            let result = if call.arguments.iter().all(|one| one.data_type == DataType::Float) {
                DataType::Float
            } else {
                Double
            };
            call.cast(std::slice::from_ref(&result))?
                .by_row_with_nulls(result, |row| Ok(row[usize::from(row[0].float().is_nan())].clone()))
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

fn extreme(call: Call) -> Result<Typed> {
    if call.arguments.iter().any(|one| one.data_type.is_string())
        && call.arguments.iter().any(|one| one.data_type.is_numeric())
    {
        return Err(Error::new(
            Class::DATATYPE_MISMATCH__DATA_DIFF_TYPES,
            format!("{} cannot compare text with numbers", call.name),
        ));
    }
    let (call, common) = call.unified()?;
    comparison::ensure_orderable(&common, call.name)?;
    let (nullable, wants_greatest) = (call.arguments.iter().all(|value| value.nullable), call.name == "greatest");
    let chosen = call.by_row_with_nulls(common, move |values| {
        let better =
            |best, next| if (wants_greatest && next > best) || (!wants_greatest && next < best) { next } else { best };
        Ok(values.iter().filter(|value| !value.is_null()).reduce(better).cloned().unwrap_or_default())
    });
    Ok(chosen?.nullable_if(nullable))
}

/// `try_` and the name of a function.
fn tried_function(name: &'static str, count: RangeInclusive<usize>) -> Function {
    Function::named(&format!("try_{name}"))
        .arguments(count)
        .planned_by(move |call| or_null(&call, |arguments| call.apply(name, arguments)))
}

fn tried(call: &Call, operation: Operation) -> Result<Typed> {
    or_null(call, |arguments| operation.apply(arguments[0].clone(), arguments[1].clone(), call.context()))
}

/// NULL for each row on which the operation itself fails. An error in an argument stays an error.
fn or_null(call: &Call, operation: impl FnOnce(Vec<Typed>) -> Result<Typed>) -> Result<Typed> {
    let parameters: Vec<_> =
        call.arguments.iter().map(|argument| call.builder.parameter(&argument.data_type)).collect();
    let stand_in = |(argument, parameter): (&Typed, &Typed)| {
        if argument.scalar().is_some() { argument.clone() } else { parameter.clone() }
    };
    let body = operation(call.arguments.iter().zip(&parameters).map(stand_in).collect())?;
    let (deferred, _) = Deferred::new(&[body.expr], &parameters, &call.builder)?;
    Ok(null_on_error(call.name, body.data_type, deferred, call.arguments.clone()))
}

pub(crate) fn null_on_error(name: &str, result: DataType, deferred: Arc<Deferred>, arguments: Vec<Typed>) -> Typed {
    let (identity, arrow) = (deferred.identity(), to_arrow_type(&result));
    let maker = Maker::OrNull(name.to_owned(), result.clone(), deferred.clone());
    let kernel = Kernel::new(name, maker, result, Behaviour::Infallible, move |inputs, rows| {
        let batch = deferred.batch_of(inputs, rows)?;
        deferred.evaluate(0, &batch).or_else(|_| {
            let one = |row| match deferred.evaluate(0, &batch.slice(row, 1)) {
                Err(error) if error.kind() == ErrorKind::InvalidData => Ok(new_null_array(&arrow, 1)),
                outcome => outcome,
            };
            let parts = (0..rows).map(one).collect::<Result<Vec<ArrayRef>>>()?;
            concat(&parts.iter().map(AsRef::as_ref).collect::<Vec<_>>()).map_err(Error::wrap)
        })
    });
    kernel.variant(identity).call(arguments).nullable_if(true)
}
