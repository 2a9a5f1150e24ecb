//! COLLATE on an operand of a comparison, or on a key of a sort: the texts are replaced by their collation's keys.
//!
//! A `collate` that is left over is refused by the function itself, so nothing is ever compared under the wrong rules.

use std::borrow::Cow;

use siltstone_plan::{Binary, Call, Expression};

/// The text and the collation's name.
fn parts(expression: &Expression) -> Option<(&Expression, &Expression)> {
    match expression.unaliased() {
        Expression::Call(call) if call.name == "collate" && call.code.is_none() => match call.arguments.as_slice() {
            [text, name] => Some((parts(text).map_or(text, |(inner, _)| inner), name)),
            _ => None,
        },
        _ => None,
    }
}

/// What is sorted in place of this key.
pub(super) fn sorted(key: &Expression) -> Cow<'_, Expression> {
    let by_key =
        |(text, name): (&Expression, &Expression)| Expression::call("#collation key", vec![text.clone(), name.clone()]);
    parts(key).map(by_key).map_or(Cow::Borrowed(key), Cow::Owned)
}

/// What is computed in place of an operation that follows its operands' collation. Nothing if none names one.
pub(super) fn compared(expression: &Expression) -> Option<Expression> {
    use Binary::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual, NullSafeEqual};
    let (operands, function) = match expression {
        Expression::Binary(_, Equal | NullSafeEqual | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual, _)
        | Expression::In(..) => (expression.operands(), None),
        Expression::Call(call) if call.code.is_none() => match (call.name.as_str(), call.arguments.len()) {
            ("between" | "equal_null", _) | ("count", 1) => (call.arguments.iter().collect(), None),
            ("collation", 1) => (expression.operands(), Some("#collation".to_owned())),
            (name @ ("contains" | "startswith" | "endswith"), 2) => {
                (expression.operands(), Some(format!("#collated {name}")))
            }
            _ => return None,
        },
        _ => return None,
    };
    let mut names: Vec<_> = operands.iter().filter_map(|operand| Some(parts(operand)?.1.clone())).collect();
    names.dedup();
    names.first()?;
    let texts = operands.into_iter().map(|operand| parts(operand).map_or(operand, |(text, _)| text).clone());
    if let Some(function) = function {
        return Some(Expression::Call(Box::new(Call::new(&function, texts.chain(names).collect()))));
    }
    let mut keyed = expression.clone();
    for (operand, text) in keyed.operands_mut().into_iter().zip(texts) {
        *operand = Expression::call("#collation key", [text].into_iter().chain(names.clone()).collect());
    }
    Some(keyed)
}
