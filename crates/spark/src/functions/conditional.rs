//! Functions that choose among values, test them, or turn an error into NULL.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, new_null_array};
use arrow::compute::kernels::zip::zip;
use arrow::compute::{concat, is_not_null};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::DataType::{self, Boolean, Double};
use siltstone_rules::{Class, Error, ErrorKind, Result};
use sqlparser::ast::BinaryOperator as Op;

use super::{Call, Entry, MANY};
use crate::deferred::Deferred;
use crate::expression::{comparison, conditions};
use crate::kernel::{Behaviour, Kernel, may_fail};
use crate::portable::Maker;
use crate::typed::Typed;
use crate::values::Value;

pub(super) const FUNCTIONS: &[Entry] = &[
    ("coalesce", 1, MANY, coalesce),
    ("nvl ifnull", 2, 2, coalesce),
    ("nvl2", 3, 3, |c| c.binder.choose(vec![(conditions::is_not_null(c.get(0)), c.get(1))], Some(c.get(2)))),
    ("if iff", 3, 3, |c| c.binder.choose(vec![(c.get(0), c.get(1))], Some(c.get(2)))),
    ("nullif", 2, 2, |c| null_if(&c, c.get(1))),
    ("nullifzero", 1, 1, |c| null_if(&c, Typed::integer(0))),
    ("zeroifnull", 1, 1, |c| coalesce(c.or_default(1, Typed::integer(0)))),
    ("isnull", 1, 1, |c| Ok(conditions::is_null(c.get(0)))),
    ("isnotnull", 1, 1, |c| Ok(conditions::is_not_null(c.get(0)))),
    ("equal_null", 2, 2, |c| c.binder.binary(c.get(0), &Op::Spaceship, c.get(1))),
    ("between", 3, 3, |c| {
        let limits =
            vec![c.binder.binary(c.get(0), &Op::GtEq, c.get(1))?, c.binder.binary(c.get(0), &Op::LtEq, c.get(2))?];
        c.binder.connect(limits, &Op::And)
    }),
    ("isnan", 1, 1, |c| {
        Ok(c.cast(&[Double])?.with_nulls(Boolean, |v| Ok(v[0].float().is_nan().into()))?.nullable_if(false))
    }),
    ("nanvl", 2, 2, |c| {
        let result =
            if c.arguments.iter().all(|one| one.data_type == DataType::Float) { DataType::Float } else { Double };
        c.cast(std::slice::from_ref(&result))?.with_nulls(result, |v| Ok(v[usize::from(v[0].float().is_nan())].clone()))
    }),
    ("greatest least", 2, MANY, extreme),
    ("typeof", 1, 1, |c| Ok(Typed::string(&c.type_of(0).catalog_string()))),
    ("assert_true", 1, 2, |c| {
        let c = c.or_default(1, Typed::string("a condition is not true")).cast(&[Boolean, DataType::String])?;
        c.with_nulls(DataType::Null, |v| if v[0].is_true() { Ok(Value::Null) } else { Err(raised(&v[1])) })
    }),
    ("raise_error", 1, 1, |c| c.cast(&[DataType::String])?.with_nulls(DataType::Null, |v| Err(raised(&v[0])))),
    ("try_add", 2, 2, |c| tried(&c, &Op::Plus)),
    ("try_subtract", 2, 2, |c| tried(&c, &Op::Minus)),
    ("try_multiply", 2, 2, |c| tried(&c, &Op::Multiply)),
    ("try_divide", 2, 2, |c| tried(&c, &Op::Divide)),
    ("try_mod", 2, 2, |c| tried(&c, &Op::Modulo)),
    ("try_element_at", 2, 2, |c| or_null(&c, |arguments| c.binder.apply("element_at", arguments))),
    ("try_to_timestamp", 1, 2, |c| or_null(&c, |arguments| c.binder.apply("to_timestamp", arguments))),
    ("try_to_date", 1, 2, |c| or_null(&c, |arguments| c.binder.apply("to_date", arguments))),
    ("try_parse_json", 1, 1, |c| or_null(&c, |arguments| c.binder.apply("parse_json", arguments))),
    ("boolean tinyint smallint int bigint float double decimal date timestamp binary string", 1, 1, |c| {
        c.get(0).converted(&siltstone_sql::parse_data_type(c.name)?, c.context())
    }),
];

fn raised(message: &Value) -> Error {
    Error::new(Class::USER_RAISED_EXCEPTION, message.text())
}

fn null_if(c: &Call, unwanted: Typed) -> Result<Typed> {
    let is_unwanted = c.binder.binary(c.get(0), &Op::Eq, unwanted)?;
    c.binder.choose(vec![(is_unwanted, Typed::null(c.type_of(0))?)], Some(c.get(0)))
}

fn coalesce(c: Call) -> Result<Typed> {
    let (mut c, common) = c.unified()?;
    let nullable = c.arguments.iter().all(|value| value.nullable);
    let chosen = if c.arguments.iter().skip(1).any(|value| may_fail(&value.expr)) {
        let last = c.arguments.pop();
        c.binder.choose(
            c.arguments.into_iter().map(|value| (conditions::is_not_null(value.clone()), value)).collect(),
            last,
        )?
    } else {
        c.columns(common, Behaviour::Total, |inputs, rows| {
            inputs[1..].iter().try_fold(inputs[0].expanded(rows)?, |found, next| match found.logical_null_count() {
                0 => Ok(found),
                _ => is_not_null(&found).and_then(|present| zip(&present, &found, next)).map_err(Error::wrap),
            })
        })?
    };
    Ok(chosen.nullable_if(nullable))
}

fn extreme(c: Call) -> Result<Typed> {
    if c.arguments.iter().any(|one| one.data_type.is_string())
        && c.arguments.iter().any(|one| one.data_type.is_numeric())
    {
        return Err(Error::new(
            Class::DATATYPE_MISMATCH__DATA_DIFF_TYPES,
            format!("{} cannot compare text with numbers", c.name),
        ));
    }
    let (c, common) = c.unified()?;
    comparison::ensure_orderable(&common, c.name)?;
    let (nullable, wants_greatest) = (c.arguments.iter().all(|value| value.nullable), c.name == "greatest");
    let chosen = c.with_nulls(common, move |values| {
        let better =
            |best, next| if (wants_greatest && next > best) || (!wants_greatest && next < best) { next } else { best };
        Ok(values.iter().filter(|value| !value.is_null()).reduce(better).cloned().unwrap_or_default())
    });
    Ok(chosen?.nullable_if(nullable))
}

fn tried(c: &Call, op: &Op) -> Result<Typed> {
    or_null(c, |arguments| c.binder.binary(arguments[0].clone(), op, arguments[1].clone()))
}

/// NULL for each row on which the operation itself fails. An error in an argument stays an error.
fn or_null(c: &Call, operation: impl FnOnce(Vec<Typed>) -> Result<Typed>) -> Result<Typed> {
    let parameters: Vec<_> = c.arguments.iter().map(|argument| c.binder.parameter(&argument.data_type)).collect();
    let stand_in = |(argument, parameter): (&Typed, &Typed)| {
        if argument.scalar().is_some() { argument.clone() } else { parameter.clone() }
    };
    let body = operation(c.arguments.iter().zip(&parameters).map(stand_in).collect())?;
    let (deferred, _) = Deferred::new(&[body.expr], &parameters, c.binder)?;
    Ok(null_on_error(c.name, body.data_type, deferred, c.arguments.clone()))
}

pub(crate) fn null_on_error(name: &str, result: DataType, deferred: Arc<Deferred>, arguments: Vec<Typed>) -> Typed {
    let (identity, arrow) = (deferred.identity(), to_arrow_type(&result));
    let maker = Maker::OrNull(name.to_owned(), result.clone(), deferred.clone());
    let kernel = Kernel::new(name, maker, result, Behaviour::Total, move |inputs, rows| {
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
