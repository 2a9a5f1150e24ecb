//! Expressions, but for constants and calls.

use std::hash::{DefaultHasher, Hash, Hasher};

use siltstone_plan::{
    Expression, FrameBound, FrameId, Identifier, Literal, Over, PlanId, SortKey, SqlExpression, Window, WindowFrame,
};
use siltstone_rules::{Class, ColumnPath, Error, Result};

use super::Translator;
use super::literals::literal;
use crate::errors::{invalid, required, unsupported};
use crate::proto::expression::cast::{CastToType, EvalMode};
use crate::proto::expression::sort_order::{NullOrdering, SortDirection};
use crate::proto::expression::window::window_frame::frame_boundary::Boundary;
use crate::proto::expression::window::window_frame::{FrameBoundary, FrameType};
use crate::proto::expression::{self as wire, ExprType};
use crate::proto::subquery_expression::SubqueryType;
use crate::{proto, types};

/// A name as DataFrames write it: dots separate its parts, unless they are in backticks, and nothing else is special.
pub(crate) fn column_path(name: &str) -> Result<ColumnPath> {
    let malformed = || {
        Error::new(Class::INVALID_ATTRIBUTE_NAME_SYNTAX, format!("{name} is not the name of a column"))
            .with_help("put backticks around each part that has a dot or a backtick, and double the backticks inside")
    };
    let (mut parts, mut rest) = (Vec::new(), name);
    loop {
        let length = match rest.strip_prefix('`') {
            Some(quoted) => {
                let end = quoted.replace("``", "__").find('`').ok_or_else(malformed)?;
                parts.push(quoted[..end].replace("``", "`"));
                end + 2
            }
            None => {
                let end = rest.find(['.', '`']).unwrap_or(rest.len());
                parts.push(Some(rest[..end].to_owned()).filter(|_| end > 0 || name.is_empty()).ok_or_else(malformed)?);
                end
            }
        };
        if length == rest.len() {
            return Ok(ColumnPath::new(parts));
        }
        rest = rest[length..].strip_prefix('.').ok_or_else(malformed)?;
    }
}

fn of_frame(id: Option<i64>, name: Expression) -> Expression {
    id.into_iter().fold(name, |name, id| Expression::OfFrame(FrameId(id), Box::new(name)))
}

impl Translator<'_> {
    pub fn expressions(&mut self, given: &[proto::Expression]) -> Result<Vec<Expression>> {
        given.iter().map(|one| self.expression(one)).collect()
    }

    /// An expression that a table's history stores: as the user wrote it, or else as SQL.
    pub fn with_text(&mut self, given: &proto::Expression) -> Result<SqlExpression> {
        match &given.expr_type {
            Some(ExprType::ExpressionString(text)) => siltstone_sql::parse_sql_expression(&text.expression),
            _ => self.expression(given).map(SqlExpression::from),
        }
    }

    pub(super) fn operand(&mut self, given: Option<&proto::Expression>) -> Result<Expression> {
        self.expression(required(given, "an operand")?)
    }

    #[recursive::recursive]
    pub fn expression(&mut self, given: &proto::Expression) -> Result<Expression> {
        Ok(match required(given.expr_type.as_ref(), "an expression")? {
            ExprType::Literal(constant) => literal(constant)?,
            ExprType::UnresolvedAttribute(name) if name.is_metadata_column() => of_frame(
                name.plan_id,
                Expression::SourceColumn(column_path(&name.unparsed_identifier)?.parts().join(".")),
            ),
            ExprType::UnresolvedAttribute(name) => {
                of_frame(name.plan_id, Expression::column(column_path(&name.unparsed_identifier)?.parts()))
            }
            ExprType::UnresolvedStar(star) => {
                let target = star.unparsed_target.as_deref().and_then(|target| target.strip_suffix(".*"));
                let qualifier = target.map(column_path).transpose()?.unwrap_or_default();
                let qualifier = qualifier.parts().iter().map(Identifier::quoted).collect();
                of_frame(star.plan_id, Expression::Star { qualifier, except: Vec::new() })
            }
            ExprType::UnresolvedRegex(it) => {
                match it.col_name.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')) {
                    Some(pattern) => Expression::Matching(pattern.to_owned()),
                    None => of_frame(it.plan_id, Expression::column(column_path(&it.col_name)?.parts())),
                }
            }
            ExprType::ExpressionString(text) => {
                let mut parsed = siltstone_sql::parse_select_item(&text.expression)?;
                self.fix_seeds(&mut parsed);
                parsed
            }
            ExprType::UnresolvedFunction(call) => {
                self.function(&call.function_name, &call.arguments, call.is_distinct)?
            }
            ExprType::CallFunction(call) => self.function(&call.function_name, &call.arguments, false)?,
            ExprType::CommonInlineUserDefinedFunction(call) => self.python_function(call)?,
            ExprType::NamedArgumentExpression(it) => {
                Expression::Named(it.key.clone(), Box::new(self.operand(it.value.as_deref())?))
            }
            ExprType::Alias(alias) => self.alias(alias)?,
            ExprType::Cast(cast) => self.cast(cast)?,
            // Where only the value counts, as in `repartitionByRange`.
            ExprType::SortOrder(key) => self.operand(key.child.as_deref())?,
            ExprType::LambdaFunction(lambda) => {
                let parameters = lambda.arguments.iter().map(|parameter| parameter.name_parts.concat()).collect();
                Expression::Lambda(parameters, Box::new(self.operand(lambda.function.as_deref())?))
            }
            ExprType::UnresolvedNamedLambdaVariable(variable) => Expression::column([variable.name_parts.concat()]),
            ExprType::Window(window) => self.over_window(window)?,
            ExprType::UnresolvedExtractValue(it) => Expression::Index(
                Box::new(self.operand(it.child.as_deref())?),
                Box::new(self.operand(it.extraction.as_deref())?),
            ),
            ExprType::UpdateFields(it) => Expression::WithField {
                value: Box::new(self.operand(it.struct_expression.as_deref())?),
                field: column_path(&it.field_name)?,
                new: it.value_expression.as_ref().map(|new| self.expression(new).map(Box::new)).transpose()?,
            },
            ExprType::SubqueryExpression(subquery) => self.subquery(subquery)?,
            ExprType::MergeAction(_) => return Err(invalid("a clause of MERGE stands outside one")),
            ExprType::TypedAggregateExpression(_) => return Err(unsupported("functions written for the JVM")),
            ExprType::DirectShufflePartitionId(_) => return Err(unsupported("repartitionById()")),
            ExprType::Extension(packed) => return Err(unsupported(format!("the expression {}", packed.type_url))),
        })
    }

    /// A client sends the text again with each action, and `expr("uuid()")` must then give the same values.
    #[recursive::recursive]
    fn fix_seeds(&mut self, expression: &mut Expression) {
        if let Expression::Call(call) = expression {
            call.id = self.next_seed();
        }
        expression.operands_mut().into_iter().for_each(|operand| self.fix_seeds(operand));
    }

    pub(super) fn next_seed(&mut self) -> PlanId {
        self.draws.1 += 1;
        let mut hasher = DefaultHasher::new();
        (self.session.salt, self.draws).hash(&mut hasher);
        PlanId(hasher.finish())
    }

    pub(super) fn alias(&mut self, given: &wire::Alias) -> Result<Expression> {
        let value = match self.operand(given.expr.as_deref())? {
            Expression::Alias(inner, names) if names.len() == 1 => inner,
            value => Box::new(value),
        };
        let alias = Expression::Alias(value, given.name.clone());
        match given.metadata.as_deref().filter(|json| !json.is_empty()) {
            Some(json) => Ok(Expression::Annotated(Box::new(alias), serde_json::from_str(json).map_err(invalid)?)),
            None => Ok(alias),
        }
    }

    fn cast(&mut self, given: &wire::Cast) -> Result<Expression> {
        let to = match required(given.cast_to_type.as_ref(), "a cast's type")? {
            CastToType::Type(declared) => types::from_proto(declared)?,
            CastToType::TypeStr(text) => siltstone_sql::parse_data_type(text)?,
        };
        if given.eval_mode() == EvalMode::Legacy {
            return Err(unsupported("casts without ANSI's rules"));
        }
        Ok(Expression::Cast {
            value: Box::new(self.operand(given.expr.as_deref())?),
            to,
            is_try: given.eval_mode() == EvalMode::Try,
        })
    }

    pub(super) fn sort_keys(&mut self, given: &[wire::SortOrder]) -> Result<Vec<SortKey>> {
        let key = |key: &wire::SortOrder| {
            let is_ascending = key.direction() != SortDirection::Descending;
            let nulls_first = match key.null_ordering() {
                NullOrdering::SortNullsUnspecified => is_ascending,
                given => given == NullOrdering::SortNullsFirst,
            };
            Ok(SortKey { value: self.operand(key.child.as_deref())?, is_ascending, nulls_first })
        };
        given.iter().map(key).collect()
    }

    fn over_window(&mut self, given: &wire::Window) -> Result<Expression> {
        let mut function = self.operand(given.window_function.as_deref())?;
        let frame = given.frame_spec.as_ref().map(|frame| {
            Ok::<_, Error>(WindowFrame {
                counts_rows: frame.frame_type() == FrameType::Row,
                start: self.bound(frame.lower.as_deref(), FrameBound::Preceding(None))?,
                end: self.bound(frame.upper.as_deref(), FrameBound::Following(None))?,
            })
        });
        let (partition_by, order_by) = (self.expressions(&given.partition_spec)?, self.sort_keys(&given.order_spec)?);
        let Expression::Call(call) = &mut function else {
            return Err(Error::new(Class::UNSUPPORTED_EXPR_FOR_WINDOW, format!("{function} is no window function"))
                .with_help("call over() on the aggregate or the window function itself"));
        };
        call.over = Some(Over::Window(Window { partition_by, order_by, frame: frame.transpose()? }.into()));
        Ok(function)
    }

    /// A negative distance looks back.
    fn bound(&mut self, given: Option<&FrameBoundary>, unbounded: FrameBound) -> Result<FrameBound> {
        Ok(match required(given.and_then(|given| given.boundary.as_ref()), "a window's bound")? {
            Boundary::CurrentRow(_) => FrameBound::CurrentRow,
            Boundary::Unbounded(_) => unbounded,
            Boundary::Value(distance) => match self.expression(distance)? {
                Expression::Literal(Literal::Number { digits, .. }) if let Ok(distance) = digits.parse::<i64>() => {
                    let size = Some(Expression::integer(distance.saturating_abs()));
                    if distance < 0 { FrameBound::Preceding(size) } else { FrameBound::Following(size) }
                }
                other => FrameBound::Following(Some(other)),
            },
        })
    }

    fn subquery(&mut self, given: &proto::SubqueryExpression) -> Result<Expression> {
        let query = self.references.get(&given.plan_id).cloned().ok_or_else(|| {
            Error::new(Class::UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY, "a subquery is not allowed here")
        })?;
        Ok(match given.subquery_type() {
            SubqueryType::Scalar => Expression::ScalarSubquery(query),
            SubqueryType::Exists => Expression::Exists(query),
            SubqueryType::In => match <[_; 1]>::try_from(self.expressions(&given.in_subquery_values)?) {
                Ok([value]) => Expression::InSubquery(Box::new(value), query),
                Err(values) => Expression::InSubquery(Box::new(Expression::Row(values)), query),
            },
            _ => return Err(unsupported("a table as a function's argument")),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_dots_and_backticks_are_special_in_a_name() {
        let parts = |name| column_path(name).ok().map(|path| path.parts().join("|"));
        for (name, wanted) in [("a b.count(1)", "a b|count(1)"), ("`a.b`.`c``d`", "a.b|c`d"), ("", ""), ("```é`", "`é")]
        {
            assert_eq!(parts(name).as_deref(), Some(wanted));
        }
        for malformed in ["a.", ".a", "a..b", "a`b`", "`a`b", "`a"] {
            assert_eq!(parts(malformed), None, "{malformed}");
        }
    }
}
