//! The operators under their names as functions, as in `` `+`(a, b) `` and `call_function`.

use datafusion::logical_expr::Operator;
use siltstone_plan::Connective;

use super::{Function, MANY};
use crate::expression::arithmetic::Operation;
use crate::expression::comparison::{compare, in_list};
use crate::expression::conditions::not_if;

pub(super) fn functions() -> Vec<Function> {
    let of_two = |name| Function::named(name).arguments(2..=2);
    let arithmetic = [
        ("+", Operation::Add),
        ("-", Operation::Subtract),
        ("*", Operation::Multiply),
        ("/", Operation::Divide),
        ("%", Operation::Remainder),
    ]
    .map(|(name, operation)| {
        of_two(name).planned_by(move |call| operation.apply(call.get(0), call.get(1), call.context()))
    });
    let comparisons = [
        ("=", Operator::Eq),
        ("==", Operator::Eq),
        ("<=>", Operator::IsNotDistinctFrom),
        ("<", Operator::Lt),
        ("<=", Operator::LtEq),
        (">", Operator::Gt),
        (">=", Operator::GtEq),
    ]
    .map(|(name, operator)| {
        of_two(name).planned_by(move |call| compare(call.get(0), operator, call.get(1), call.context()))
    });
    let shifts = [("<<", "shiftleft"), (">>", "shiftright"), (">>>", "shiftrightunsigned")]
        .map(|(name, function)| of_two(name).planned_by(move |call| call.apply(function, call.arguments.clone())));
    let connectives = [("and", Connective::And), ("or", Connective::Or)].map(|(name, connective)| {
        of_two(name).planned_by(move |call| call.builder.connect(call.arguments, connective))
    });
    let others = [
        Function::named("not")
            .alias("!")
            .arguments(1..=1)
            .planned_by(|call| Ok(not_if(true, call.builder.boolean(call.get(0), "NOT")?))),
        Function::named("in")
            .arguments(1..=MANY)
            .planned_by(|call| in_list(call.get(0), call.arguments[1..].into(), call.context())),
        Function::named("when").arguments(2..=MANY).planned_by(|call| {
            let (arms, otherwise) = call.arguments.as_chunks::<2>();
            call.builder.choose(arms.iter().cloned().map(Into::into).collect(), otherwise.first().cloned())
        }),
    ];
    arithmetic.into_iter().chain(comparisons).chain(shifts).chain(connectives).chain(others).collect()
}
