//! The name that a result gets when it has no alias.

use sqlparser::ast::{self, AccessExpr, BinaryOperator as Op, Expr, FunctionArg, FunctionArgExpr, FunctionArguments};

/// The name of the column or field that an expression passes on, if it does no more than that.
pub(crate) fn own_name(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Identifier(name) | Expr::Named { name, .. } => Some(name.value.clone()),
        Expr::CompoundIdentifier(parts) => Some(parts.last()?.value.clone()),
        Expr::Nested(inner) => own_name(inner),
        Expr::CompoundFieldAccess { access_chain, .. } => match access_chain.last()? {
            AccessExpr::Dot(name) => own_name(name),
            AccessExpr::Subscript(_) => None,
        },
        _ => None,
    }
}

pub(crate) fn result_name(expression: &Expr) -> String {
    match expression {
        Expr::Cast { expr, .. } if matches!(**expr, Expr::Identifier(_) | Expr::CompoundIdentifier(_)) => {
            result_name(expr)
        }
        Expr::CompoundIdentifier(_) => own_name(expression).unwrap_or_default(),
        _ => spelled(expression),
    }
}

/// Spark's spelling of the common expressions.
#[recursive::recursive]
fn spelled(expression: &Expr) -> String {
    match expression {
        Expr::Nested(inner) => spelled(inner),
        Expr::Identifier(_) | Expr::CompoundIdentifier(_) | Expr::Named { .. } => {
            own_name(expression).unwrap_or_default()
        }
        Expr::Value(literal) => match &literal.value {
            ast::Value::SingleQuotedString(text) => text.clone(),
            ast::Value::Number(text, _) => text.trim_end_matches(|c: char| c.is_ascii_alphabetic()).to_owned(),
            other => other.to_string(),
        },
        Expr::BinaryOp { left, op: Op::StringConcat, right } => {
            format!("concat({}, {})", spelled(left), spelled(right))
        }
        Expr::BinaryOp { left, op: Op::NotEq, right } => format!("(NOT ({} = {}))", spelled(left), spelled(right)),
        Expr::BinaryOp { left, op: Op::MyIntegerDivide, right } => {
            format!("({} div {})", spelled(left), spelled(right))
        }
        Expr::BinaryOp { left, op, right } => format!("({} {op} {})", spelled(left), spelled(right)),
        Expr::UnaryOp { op, expr } => format!("({op} {})", spelled(expr)),
        Expr::IsNull(operand) => format!("({} IS NULL)", spelled(operand)),
        Expr::IsNotNull(operand) => format!("({} IS NOT NULL)", spelled(operand)),
        Expr::Cast { expr, data_type, .. } => format!("CAST({} AS {data_type})", spelled(expr)),
        Expr::Subquery(_) => "scalarsubquery()".to_owned(),
        Expr::Function(call @ ast::Function { args: FunctionArguments::List(list), over: None, .. }) => {
            let argument = |argument: &FunctionArg| match argument {
                FunctionArg::Unnamed(FunctionArgExpr::Expr(value)) => spelled(value),
                FunctionArg::Unnamed(FunctionArgExpr::Wildcard) => "1".to_owned(),
                other => other.to_string(),
            };
            let distinct = if list.duplicate_treatment.is_some() { "DISTINCT " } else { "" };
            let arguments = list.args.iter().map(argument).collect::<Vec<_>>().join(", ");
            format!("{}({distinct}{arguments})", call.name.to_string().to_lowercase())
        }
        other => other.to_string(),
    }
}
