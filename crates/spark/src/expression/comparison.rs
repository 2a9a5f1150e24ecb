//! Comparisons and IN. NaN equals itself and is above every number, and the two zeros are equal.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, make_array};
use arrow::datatypes::{Float32Type, Float64Type};
use datafusion::logical_expr::{Expr, Operator, binary_expr};
use siltstone_rules::char_varchar::declared_type;
use siltstone_rules::{Class, DataType, Error, Result};

use super::cast::unify;
use super::kernel::{Behaviour, Input, Kernel, each_row};
use super::maker::{Maker, Symbol};
use super::typed::Typed;
use crate::cast::CastMode;
use crate::coercion::{common_type, compared_type, is_orderable};
use crate::context::Context;
use crate::values::{Value, canonical_float};

/// The name of the function that makes equal floats identical. It changes no comparison's answer.
pub const COMPARABLE: &str = "comparable";

/// The value in the form that DataFusion may compare, sort, group and join by.
pub(crate) fn comparable(value: Typed) -> Typed {
    if !value.data_type.contains(&DataType::is_floating) {
        return value;
    }
    let body = |inputs: &[Input], _| with_canonical_floats(&inputs[0].array);
    Kernel::new(COMPARABLE, Maker::Comparable, value.data_type.clone(), Behaviour::Infallible, body).call(vec![value])
}

/// The array with one NaN and one zero, at any depth.
pub(crate) fn with_canonical_floats(array: &ArrayRef) -> Result<ArrayRef> {
    if let Some(numbers) = array.as_primitive_opt::<Float64Type>() {
        return Ok(Arc::new(numbers.unary::<_, Float64Type>(canonical_float)));
    }
    if let Some(numbers) = array.as_primitive_opt::<Float32Type>() {
        return Ok(Arc::new(numbers.unary::<_, Float32Type>(|x| if x.is_nan() { f32::NAN } else { x + 0.0 })));
    }
    if !array.data_type().is_nested() {
        return Ok(array.clone());
    }
    let data = array.to_data();
    let children =
        data.child_data().iter().map(|child| Ok(with_canonical_floats(&make_array(child.clone()))?.to_data()));
    let children = children.collect::<Result<_>>()?;
    Ok(make_array(data.into_builder().child_data(children).build().map_err(Error::wrap)?))
}

pub(crate) fn ensure_orderable(data_type: &DataType, user: &str) -> Result<()> {
    match is_orderable(data_type) {
        true => Ok(()),
        false => Err(Error::new(
            Class::DATATYPE_MISMATCH__INVALID_ORDERING_TYPE,
            format!("{user} cannot compare values of {data_type}"),
        )),
    }
}

/// Both values in the type in which IN compares them.
pub(crate) fn meet(left: Typed, right: Typed, user: &str, context: &Context) -> Result<(Typed, Typed)> {
    meet_in(common_type, left, right, user, context)
}

fn meet_in(
    type_for_both: fn(&DataType, &DataType, &Context) -> Option<DataType>,
    left: Typed,
    right: Typed,
    user: &str,
    context: &Context,
) -> Result<(Typed, Typed)> {
    let mut pair = [left, right];
    pad_chars(&mut pair);
    let [left, right] = pair;
    let (left, right) = (fitted(left, &right.data_type, context), right);
    let right = fitted(right, &left.data_type, context);
    let common = type_for_both(&left.data_type, &right.data_type, context).or_else(|| {
        // Structs that differ only in their fields' names compare by position.
        same_shape(&left.data_type, &right.data_type).then(|| left.data_type.as_nullable())
    });
    let common = common.ok_or_else(|| {
        Error::new(
            Class::DATATYPE_MISMATCH__BINARY_OP_DIFF_TYPES,
            format!("{user} cannot compare {} with {}", left.data_type, right.data_type),
        )
        .with_help("cast one side to the other's type")
    })?;
    ensure_orderable(&common, user)?;
    Ok((comparable(left.converted(&common, context)?), comparable(right.converted(&common, context)?)))
}

fn same_shape(left: &DataType, right: &DataType) -> bool {
    match (left, right) {
        (DataType::Struct(left), DataType::Struct(right)) => {
            left.fields.len() == right.fields.len()
                && left.fields.iter().zip(&right.fields).all(|(a, b)| same_shape(&a.data_type, &b.data_type))
        }
        (DataType::Array { element: left, .. }, DataType::Array { element: right, .. }) => same_shape(left, right),
        _ => left == right,
    }
}

/// An exact constant in the other side's type, if that holds it unchanged: the other side then needs no cast.
fn fitted(value: Typed, other: &DataType, context: &Context) -> Typed {
    let is_exact = |data_type: &DataType| data_type.is_numeric() && !data_type.is_floating();
    if value.scalar().is_none() || value.data_type == *other || !is_exact(&value.data_type) || !is_exact(other) {
        return value;
    }
    let there = value.clone().cast(other, CastMode::Try, context).ok();
    let back = there.clone().and_then(|there| there.cast(&value.data_type, CastMode::Try, context).ok());
    match (there, back) {
        (Some(there), Some(back)) if back.scalar() == value.scalar() => there.nullable_if(value.nullable),
        _ => value,
    }
}

/// A CHAR column and the literals or CHAR columns that it is compared with are padded to one length.
fn pad_chars(values: &mut [Typed]) {
    let char_length = |value: &Typed| match value.metadata.is_empty() {
        false if let DataType::Char(length) = declared_type(&value.to_field("")) => Some(length as usize),
        _ => None,
    };
    let length = |value: &Typed| {
        let literal = || value.value().filter(|_| matches!(value.data_type, DataType::String | DataType::Null));
        char_length(value).or_else(|| Some(literal()?.text().chars().count()))
    };
    if !values.iter().any(|value| char_length(value).is_some()) {
        return;
    }
    let Some(lengths) = values.iter().map(length).collect::<Option<Vec<_>>>() else { return };
    let longest = lengths.iter().copied().max().unwrap_or(0);
    for (value, _) in
        values.iter_mut().zip(lengths).filter(|(value, length)| *length < longest && value.data_type.is_string())
    {
        *value = padded(value.clone(), longest);
    }
}

pub(crate) fn padded(value: Typed, length: usize) -> Typed {
    let kernel =
        Kernel::new("pad", Maker::Pad(length), DataType::String, Behaviour::Infallible, move |inputs, rows| {
            each_row(inputs, rows, &arrow::datatypes::DataType::Utf8, |text| {
                Ok((!text[0].is_null()).then(|| format!("{:<length$}", text[0].text())).into())
            })
        });
    kernel.variant(length).call(vec![value])
}

pub(crate) fn compare(left: Typed, operator: Operator, right: Typed, context: &Context) -> Result<Typed> {
    let is_null_safe = operator == Operator::IsNotDistinctFrom;
    // With ANSI off, true equals 1 and false equals 0.
    let counts_flags = !context.is_ansi() && (is_null_safe || matches!(operator, Operator::Eq | Operator::NotEq));
    let beside = |value: Typed, other: &Typed| match counts_flags
        && value.data_type == DataType::Boolean
        && other.data_type.is_numeric()
    {
        true => value.converted(&other.data_type, context),
        false => Ok(value),
    };
    let left = beside(left, &right)?;
    let right = beside(right, &left)?;
    let (left, right) = meet_in(compared_type, left, right, &operator.to_string(), context)?;
    let nullable = !is_null_safe && (left.nullable || right.nullable);
    if !left.data_type.is_nested() && left.data_type != DataType::Null {
        let is_constant = left.scalar().is_some() && right.scalar().is_some();
        return Ok(Typed::condition(binary_expr(left.expr, operator, right.expr), nullable).folded_if(is_constant));
    }
    Ok(compare_values(left, operator, right).nullable_if(nullable))
}

/// Compares one row at a time, as nested values need.
pub(crate) fn compare_values(left: Typed, operator: Operator, right: Typed) -> Typed {
    let is_null_safe = operator == Operator::IsNotDistinctFrom;
    let holds: fn(Ordering) -> bool = match operator {
        Operator::NotEq => Ordering::is_ne,
        Operator::Lt => Ordering::is_lt,
        Operator::LtEq => Ordering::is_le,
        Operator::Gt => Ordering::is_gt,
        Operator::GtEq => Ordering::is_ge,
        _ => Ordering::is_eq,
    };
    let kernel = Kernel::new(
        "compare",
        Maker::Compare(Symbol(operator)),
        DataType::Boolean,
        Behaviour::Infallible,
        move |inputs, rows| {
            each_row(inputs, rows, &arrow::datatypes::DataType::Boolean, |pair| {
                Ok((is_null_safe || !pair.iter().any(Value::is_null)).then(|| holds(pair[0].compare(&pair[1]))).into())
            })
        },
    );
    kernel.variant(operator).call(vec![left, right])
}

/// The operands and the operator, if [`compare_values`] made the expression.
pub(crate) fn nested_comparison(expr: &Expr) -> Option<(&Expr, Operator, &Expr)> {
    let Expr::ScalarFunction(call) = expr else { return None };
    match (&Kernel::of(&call.func)?.maker, call.args.as_slice()) {
        (Some(Maker::Compare(Symbol(operator))), [left, right]) => Some((left, *operator, right)),
        _ => None,
    }
}

pub(crate) fn in_list(subject: Typed, list: Vec<Typed>, context: &Context) -> Result<Typed> {
    let own = subject.data_type.clone();
    let align = |item: Typed| match own.as_struct().is_some() && same_shape(&own, &item.data_type) {
        true => item.converted(&own.as_nullable(), context),
        false => Ok(item),
    };
    let mut values = [subject].into_iter().chain(list).map(align).collect::<Result<Vec<_>>>()?;
    pad_chars(&mut values);
    // A string or a float among them decides the type of all, so only exact numbers may take the subject's.
    if values.iter().all(|value| !value.data_type.is_string() && !value.data_type.is_floating()) {
        values = values.into_iter().map(|value| fitted(value, &own, context)).collect();
    }
    let (values, common) = unify(values, "IN", context)?;
    ensure_orderable(&common, "IN")?;
    let nullable = values.iter().any(|value| value.nullable);
    if common.is_nested() || common == DataType::Null || values.iter().all(|value| value.scalar().is_some()) {
        return Ok(among_values(values));
    }
    let mut list: Vec<_> = values.into_iter().map(|value| comparable(value).expr).collect();
    let subject = list.remove(0);
    Ok(Typed::condition(subject.in_list(list, false), nullable))
}

/// Whether the first value is among the others.
pub(crate) fn among_values(values: Vec<Typed>) -> Typed {
    let kernel = Kernel::new("in", Maker::In, DataType::Boolean, Behaviour::Infallible, |inputs, rows| {
        each_row(inputs, rows, &arrow::datatypes::DataType::Boolean, |values| {
            let found = !values[0].is_null() && values[1..].contains(&values[0]);
            Ok((found || !values.iter().any(Value::is_null)).then_some(found).into())
        })
    });
    kernel.call(values)
}
