//! Calls. The protocol has no operators, so those arrive as calls too.

use std::sync::Arc;

use siltstone_plan::{Binary, Call, Code, Connective, Expression, Over, SortKey, Unary, Window};
use siltstone_rules::{DataType, Result};

use super::Translator;
use crate::errors::{required, unsupported};
use crate::proto::common_inline_user_defined_function::Function;
use crate::{proto, types};

/// PySpark's numbers for the pandas and Arrow functions that aggregate a group or a window.
const AGGREGATING: [i32; 6] = [202, 203, 217, 252, 253, 254];

pub(crate) fn code_of(given: &proto::CommonInlineUserDefinedFunction) -> Result<Arc<Code>> {
    let Function::PythonUdf(function) = required(given.function.as_ref(), "a function's code")? else {
        return Err(unsupported(format!("{}, a function written for the JVM", given.function_name)));
    };
    Ok(Arc::new(Code {
        name: given.function_name.clone(),
        pickle: function.command.as_ref().into(),
        eval_type: function.eval_type,
        python_version: function.python_ver.clone(),
        result: types::without_lengths(&types::from_proto(required(
            function.output_type.as_ref(),
            "a function's type",
        )?)?),
        is_deterministic: given.deterministic,
        is_aggregate: AGGREGATING.contains(&function.eval_type),
    }))
}

impl Translator<'_> {
    pub(super) fn python_function(&mut self, given: &proto::CommonInlineUserDefinedFunction) -> Result<Expression> {
        let call = Call::new(&given.function_name, self.expressions(&given.arguments)?);
        Ok(Expression::Call(Box::new(Call { code: Some(code_of(given)?), is_distinct: given.is_distinct, ..call })))
    }

    pub(super) fn function(
        &mut self,
        name: &str,
        arguments: &[proto::Expression],
        is_distinct: bool,
    ) -> Result<Expression> {
        let (name, mut arguments) = (name.to_lowercase(), self.expressions(arguments)?);
        Ok(match (name.as_str(), arguments.len()) {
            (symbol, 1) if let Some(operator) = unary(symbol) => arguments.remove(0).unary(operator),
            (symbol, 2) if let Some(operator) = binary(symbol) => {
                arguments.remove(0).binary(operator, arguments.remove(0))
            }
            ("distributed_sequence_id", 0) => row_index(),
            // The names that `agg({"x": "mean"})` takes, whose column is `avg(x)`.
            ("mean" | "average", 1) => Expression::Call(Box::new(Call { is_distinct, ..Call::new("avg", arguments) })),
            ("and", 2) => chain(Connective::And, arguments),
            ("or", 2) => chain(Connective::Or, arguments),
            ("in", 1..) => Expression::In(Box::new(arguments.remove(0)), arguments),
            ("when", count @ 2..) => {
                let otherwise = arguments.pop_if(|_| count % 2 == 1).map(Box::new);
                let mut rest = arguments.into_iter();
                let arms = std::iter::from_fn(|| rest.next().zip(rest.next())).collect();
                Expression::Case { operand: None, arms, otherwise }
            }
            _ => Expression::Call(Box::new(Call { is_distinct, id: self.next_seed(), ..Call::new(&name, arguments) })),
        })
    }
}

/// What `zipWithIndex` adds: 0, 1, 2 and so on, in the order of the rows.
fn row_index() -> Expression {
    let key = SortKey {
        value: Expression::call("monotonically_increasing_id", Vec::new()),
        is_ascending: true,
        nulls_first: true,
    };
    let over = Some(Over::Window(Window { order_by: vec![key], ..Window::default() }.into()));
    let number = Expression::Call(Box::new(Call { over, ..Call::new("row_number", Vec::new()) }));
    number.cast(DataType::Long).binary(Binary::Subtract, Expression::integer(1))
}

/// A chain on the left is continued, so that a long one stays flat.
fn chain(connective: Connective, mut operands: Vec<Expression>) -> Expression {
    if let Some(Expression::Chain(own, links)) = operands.first_mut()
        && *own == connective
    {
        let links = std::mem::take(links);
        operands.splice(..1, links);
    }
    Expression::Chain(connective, operands)
}

fn unary(symbol: &str) -> Option<Unary> {
    Some(match symbol {
        "not" | "!" => Unary::Not,
        "-" => Unary::Minus,
        "~" => Unary::BitwiseNot,
        "isnull" => Unary::IsNull,
        "isnotnull" => Unary::IsNotNull,
        _ => return None,
    })
}

fn binary(symbol: &str) -> Option<Binary> {
    Some(match symbol {
        "+" => Binary::Add,
        "-" => Binary::Subtract,
        "*" => Binary::Multiply,
        "/" => Binary::Divide,
        "%" => Binary::Remainder,
        "&" => Binary::BitwiseAnd,
        "|" => Binary::BitwiseOr,
        "^" => Binary::BitwiseXor,
        "=" | "==" => Binary::Equal,
        "<=>" => Binary::NullSafeEqual,
        "!=" | "<>" => Binary::NotEqual,
        "<" => Binary::Less,
        "<=" => Binary::LessOrEqual,
        ">" => Binary::Greater,
        ">=" => Binary::GreaterOrEqual,
        _ => return None,
    })
}
