//! `array[index]`, `map[key]` and `element_at`.

use datafusion::common::ScalarValue;
use datafusion::logical_expr::Expr;
use siltstone_rules::DataType::{self, Integer, String as Text};
use siltstone_rules::{Class, Error, Result};

use super::arrays::out_of_bounds;
use super::java_regex::as_literal;
use super::rows::{Items, Place, Separators, Stretch};
use super::{Call, Function, maps};
use crate::expression::Typed;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("[]").arguments(2..=2).planned_by(lookup),
        Function::named("element_at").alias("try_element_at").arguments(2..=2).planned_by(lookup),
        Function::named("#item of split").takes([Text, Text, Integer, Text]).planned_by(item_of_split),
    ]
}

/// How a function reads an index.
#[derive(Clone, Copy)]
struct Indexing {
    /// Otherwise it counts from 1, or back from -1.
    counts_from_zero: bool,
    is_lenient: bool,
}

impl Indexing {
    fn of(call: &Call) -> Self {
        Self { counts_from_zero: call.name == "[]", is_lenient: call.is_lenient() }
    }

    /// Among so many items. Nothing for NULL.
    #[inline]
    fn place(self, index: i64, size: usize) -> Result<Option<usize>> {
        let (place, class) = match index {
            _ if self.counts_from_zero => (index, Class::INVALID_ARRAY_INDEX),
            0 => return Err(out_of_bounds(Class::INVALID_INDEX_OF_ZERO, index, size)),
            1.. => (index - 1, Class::INVALID_ARRAY_INDEX_IN_ELEMENT_AT),
            _ => (size as i64 + index, Class::INVALID_ARRAY_INDEX_IN_ELEMENT_AT),
        };
        match usize::try_from(place).ok().filter(|place| *place < size) {
            None if !self.is_lenient => Err(out_of_bounds(class, index, size)),
            place => Ok(place),
        }
    }
}

fn lookup(call: Call) -> Result<Typed> {
    let element = match call.type_of(0) {
        DataType::Map { .. } => return maps::lookup(call),
        DataType::Array { element, .. } => *element,
        other if call.name == "[]" => {
            return Err(Error::new(Class::INVALID_EXTRACT_BASE_FIELD_TYPE, format!("{other} has no items")));
        }
        _ => return Err(call.unexpected(0, "an ARRAY or a MAP")),
    };
    if call.type_of(1).is_numeric() && !call.type_of(1).is_integral() {
        return Err(call.unexpected(1, Integer));
    }
    let (indexing, call) = (Indexing::of(&call), call.cast_one(1, &Integer)?);
    if let Some((text, separator)) = split_at_literal(&call) {
        return call
            .apply("#item of split", vec![text, Typed::string(&separator), call.get(1), Typed::string(call.name)]);
    }
    let item = call.fallible(element, move |rows| {
        rows.pick(rows.items(0)?, |(list, index): (Items, i64)| {
            Ok(indexing.place(index, list.len())?.map(|at| list.start + at))
        })
    });
    Ok(item?.nullable_if(true))
}

/// The text and the separator, if the first argument splits at every place of a plain one, and is no key of a group.
fn split_at_literal(call: &Call) -> Option<(Typed, String)> {
    let array = &call.arguments[0].expr;
    let Expr::ScalarFunction(split) = array else { return None };
    let [text, Expr::Literal(pattern, _), Expr::Literal(ScalarValue::Int32(Some(..=0)), _)] = split.args.as_slice()
    else {
        return None;
    };
    let is_split = split.name() == "split" && call.builder.type_of_input(array).is_none();
    Some((Typed::new(text.clone(), Text), as_literal(pattern.try_as_str()??).filter(|_| is_split)?))
}

/// `split(text, separator)[index]` without the array. The last argument names the function that took the index.
fn item_of_split(call: Call) -> Result<Typed> {
    let name = call.constant(3)?;
    let indexing = Indexing::of(&Call::new(call.builder, name.text(), Vec::new()));
    let item = call.fallible(Text, move |rows| {
        let (separator, mut parts) = (rows.constant::<&[u8]>(1).unwrap_or_default(), Vec::new());
        let mut separators = Separators::new(separator);
        rows.try_map(|(mut rest, _, index): (Stretch, Place, i64)| {
            if rows.inputs[0].is_constant {
                separators = Separators::new(separator);
            }
            parts.clear();
            while let Some((part, after)) = separators.as_mut().and_then(|separators| separators.split_once(rest)) {
                parts.push(part);
                rest = after;
            }
            Ok(indexing.place(index, parts.len() + 1)?.map(|at| parts.get(at).copied().unwrap_or(rest)))
        })
    });
    Ok(item?.nullable_if(true))
}
