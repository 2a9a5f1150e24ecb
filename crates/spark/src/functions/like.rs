//! LIKE and ILIKE.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringArray};
use arrow::compute::kernels::comparison;
use arrow::datatypes::DataType as Arrow;
use datafusion::logical_expr::{Expr, Like};
use siltstone_rules::DataType::{Boolean, String as Text};
use siltstone_rules::{Class, Error, Result};

use super::rows::{Rows, Separators, Stretch};
use super::{Call, Function};
use crate::errors::{bad_parameter, shortened};
use crate::expression::Typed;
use crate::values::Value;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("like").arguments(2..=3).planned_by(like),
        Function::named("ilike").arguments(2..=3).planned_by(|mut call| {
            for position in 0..2 {
                call.arguments[position] = call.apply("lower", vec![call.get(position)])?;
            }
            like(call)
        }),
    ]
}

/// For a pattern such as `%one%two%`, whose only wildcard is `%` and that starts with one.
fn has_in_turn(rows: Rows, pattern: &str) -> Result<ArrayRef> {
    let (inner, ending) = pattern.rsplit_once('%').unwrap_or_default();
    let mut parts: Vec<_> = inner.split('%').filter_map(|part| Separators::new(part.as_bytes())).collect();
    rows.map(|text: Stretch| {
        let rest = parts.iter_mut().try_fold(text, |rest, part| part.split_once(rest).map(|(_, after)| after));
        rest.is_some_and(|rest| rest.bytes().ends_with(ending.as_bytes()))
    })
}

fn like(call: Call) -> Result<Typed> {
    let call = call.or_default(2, Typed::string("\\")).cast(&[Text])?;
    let escape = call.constant(2)?.text().chars().next().unwrap_or('\\');
    let (subject, pattern) = (call.get(0), call.get(1));
    let mut known = None;
    if let Some(Value::Text(written)) = pattern.value() {
        if !written.contains([escape, '\\']) && subject.scalar().is_none() {
            // DataFusion must see a pattern with a fixed start, to skip files by it.
            if written.starts_with('%') && !written.contains('_') {
                return call.infallible(Boolean, move |rows| has_in_turn(rows, &written));
            }
            let like = Like::new(false, Box::new(subject.expr), Box::new(pattern.expr), None, false);
            return Ok(Typed::condition(Expr::Like(like), subject.nullable));
        }
        push_with_backslashes(known.insert(String::new()), &written, escape)?;
    }
    call.fallible(Boolean, move |rows| {
        let matches = match &known {
            Some(pattern) => comparison::like(&rows.inputs[0], &StringArray::new_scalar(pattern)),
            None => {
                let patterns = Rows { result: &Arrow::Utf8, ..rows }
                    .try_write(|out, (_, pattern): (&str, &str)| push_with_backslashes(out, pattern, escape))?;
                comparison::like(&rows.inputs[0], &patterns)
            }
        };
        Ok(Arc::new(matches.map_err(|error| bad_parameter("the pattern of LIKE", error))?))
    })
}

/// The pattern as Arrow reads it, whose escape character is the backslash.
fn push_with_backslashes(out: &mut String, pattern: &str, escape: char) -> Result<()> {
    let mut rest = pattern.chars();
    while let Some(next) = rest.next() {
        let (letter, is_literal) = match next {
            _ if next != escape => (next, next == '\\'),
            _ if let Some(literal) = rest.next().filter(|it| [escape, '%', '_'].contains(it)) => (literal, true),
            _ => {
                let message =
                    format!("in the pattern '{}', {escape} may only precede %, _ or itself", shortened(pattern));
                return Err(Error::new(Class::INVALID_FORMAT, message));
            }
        };
        out.extend((is_literal && "%_\\".contains(letter)).then_some('\\').into_iter().chain([letter]));
    }
    Ok(())
}
