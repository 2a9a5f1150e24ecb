//! From a parsed expression to a typed one: names are resolved, and Spark's casts are put in place.

pub(crate) mod arithmetic;
pub(crate) mod comparison;
pub(crate) mod conditions;
mod lambda;
mod literal;
pub(crate) mod naming;
pub(crate) mod subquery;
pub(crate) mod temporal;

use std::cell::{Cell, RefCell};

use datafusion::common::Column;
use datafusion::logical_expr::{Expr, out_ref_col};
use siltstone_log::arrow_types::{from_arrow_type, to_arrow_type};
use siltstone_rules::names::same_name;
use siltstone_rules::{Class, DataType, Error, Result};
use sqlparser::ast::{self, AccessExpr, BinaryOperator as Op, CastKind, Subscript, TrimWhereField, UnaryOperator};

use crate::cast::CastMode;
use crate::context::Context;
use crate::deferred::ColumnTypes;
use crate::errors::not_supported;
use crate::functions;
use crate::portable::Maker;
use crate::query::Environment;
use crate::scope::Scope;
use crate::typed::Typed;

/// The calls that a query computes below its expressions, each under the name of the column that holds it.
#[derive(Default)]
pub(crate) struct Lifted {
    pub aggregates: RefCell<Vec<(Expr, String)>>,
    pub windows: RefCell<Vec<(Expr, String)>>,
}

/// What a SELECT lends to the expressions in it.
#[derive(Clone, Copy)]
pub(crate) struct Clause<'a> {
    pub lifted: &'a Lifted,
    pub named_windows: &'a [ast::NamedWindowDefinition],
}

/// The names of a SELECT's own results.
#[derive(Clone, Copy, Default)]
pub(crate) struct Aliases<'a> {
    pub items: &'a [(String, Typed)],
    /// In ORDER BY they hide the input's columns.
    pub come_first: bool,
}

pub(crate) struct Binder<'a> {
    pub environment: Environment<'a>,
    scope: &'a Scope,
    /// Nothing where aggregates and windows are not allowed.
    pub clause: Option<Clause<'a>>,
    aliases: Aliases<'a>,
    /// The parameters of the lambdas around the expression, innermost last.
    variables: RefCell<Vec<(String, Typed)>>,
    pub inside_aggregate: Cell<bool>,
    /// The functions that were called, in lower case.
    pub called: RefCell<Vec<String>>,
    /// The call by name that is being planned.
    pub calling: RefCell<Option<Maker>>,
}

impl<'a> Binder<'a> {
    pub fn new(environment: Environment<'a>, scope: &'a Scope) -> Self {
        let (aliases, variables, inside_aggregate, called, calling) = Default::default();
        Self { environment, scope, clause: None, aliases, variables, inside_aggregate, called, calling }
    }

    pub fn within(self, clause: Clause<'a>) -> Self {
        Self { clause: Some(clause), ..self }
    }

    pub fn with_aliases(self, aliases: Aliases<'a>) -> Self {
        Self { aliases, ..self }
    }

    pub fn context(&self) -> &Context {
        &self.environment.statement.context
    }

    /// A condition. Like Spark, this takes no other type for one, not even that of a bare NULL.
    pub fn predicate(&self, expression: &ast::Expr) -> Result<Typed> {
        let bound = self.bind(expression)?;
        match bound.data_type {
            DataType::Boolean => Ok(bound),
            other => Err(Error::new(
                Class::DATATYPE_MISMATCH__FILTER_NOT_BOOLEAN,
                format!("the condition {expression} is {other}, not BOOLEAN"),
            )),
        }
    }

    pub fn bind_all<'e>(&self, expressions: impl IntoIterator<Item = &'e ast::Expr>) -> Result<Vec<Typed>> {
        expressions.into_iter().map(|expression| self.bind(expression)).collect()
    }

    #[recursive::recursive]
    pub fn bind(&self, expression: &ast::Expr) -> Result<Typed> {
        use ast::Expr as E;
        match expression {
            E::Nested(inner) | E::Named { expr: inner, .. } => self.bind(inner),
            E::Identifier(name) => self.name(std::slice::from_ref(name)),
            E::CompoundIdentifier(parts) => self.name(parts),
            E::Value(value) => literal::value(&value.value),
            E::TypedString(typed) => literal::typed(typed, self.context()),
            E::Interval(interval) => literal::interval(interval),
            E::BinaryOp { op: op @ (Op::And | Op::Or), .. } => self.chain(expression, op),
            E::BinaryOp { left, op, right } => self.binary(self.bind(left)?, op, self.bind(right)?),
            E::UnaryOp { op, expr } => self.unary(*op, self.bind(expr)?),
            E::Cast { kind, expr, data_type, .. } => {
                let mode = if *kind == CastKind::TryCast { CastMode::Try } else { CastMode::Explicit };
                self.bind(expr)?.computed().cast(&siltstone_sql::data_type(data_type)?, mode, self.context())
            }
            E::CompoundFieldAccess { root, access_chain } => {
                access_chain.iter().try_fold(self.bind(root)?, |value, step| self.access(value, step))
            }
            E::Case { operand, conditions, else_result, .. } => {
                self.case(operand.as_deref(), conditions, else_result.as_deref())
            }
            E::Function(function) => functions::call(self, function),
            E::Tuple(items) => functions::structure(self, &items.iter().collect::<Vec<_>>()),
            E::Extract { field, expr, .. } => {
                self.apply("date_part", vec![Typed::string(&field.to_string()), self.bind(expr)?])
            }
            E::Trim { trim_where, trim_what, expr, .. } => {
                let name = match trim_where {
                    Some(TrimWhereField::Leading) => "ltrim",
                    Some(TrimWhereField::Trailing) => "rtrim",
                    _ => "trim",
                };
                self.apply(name, self.bind_all(trim_what.as_deref().into_iter().chain([&**expr]))?)
            }
            E::Subquery(query) => self.scalar_subquery(query),
            E::Exists { subquery, negated } => self.exists(subquery, *negated),
            E::InSubquery { expr, subquery, negated } => self.in_subquery(expr, subquery, *negated),
            E::Lambda(_) => {
                Err(Error::new(Class::INVALID_LAMBDA_FUNCTION_CALL, "only functions such as transform take a lambda"))
            }
            other => self.test(other),
        }
    }

    /// Calls a scalar function by its name.
    pub fn apply(&self, name: &str, arguments: Vec<Typed>) -> Result<Typed> {
        functions::apply(self, name, arguments)
    }

    /// Makes `maker` the recipe of the kernels that `plan` builds through a `Call`.
    pub fn while_calling<T>(&self, maker: Maker, plan: impl FnOnce() -> T) -> T {
        let outer = self.calling.replace(Some(maker));
        let planned = plan();
        self.calling.replace(outer);
        planned
    }

    /// IS, BETWEEN, IN and the pattern matches.
    fn test(&self, expression: &ast::Expr) -> Result<Typed> {
        use ast::Expr as E;
        let truth = |operand: &ast::Expr, test: fn(Expr) -> Expr| {
            Ok(Typed::condition(test(self.boolean(self.bind(operand)?, "IS")?.expr), false))
        };
        let (positive, negated) = match expression {
            E::IsNull(operand) | E::IsUnknown(operand) => return Ok(conditions::is_null(self.bind(operand)?)),
            E::IsNotNull(operand) | E::IsNotUnknown(operand) => {
                return Ok(conditions::is_not_null(self.bind(operand)?));
            }
            E::IsTrue(operand) => return truth(operand, Expr::is_true),
            E::IsFalse(operand) => return truth(operand, Expr::is_false),
            E::IsNotTrue(operand) => return truth(operand, Expr::is_not_true),
            E::IsNotFalse(operand) => return truth(operand, Expr::is_not_false),
            E::IsDistinctFrom(left, right) => (self.binary(self.bind(left)?, &Op::Spaceship, self.bind(right)?)?, true),
            E::IsNotDistinctFrom(left, right) => {
                (self.binary(self.bind(left)?, &Op::Spaceship, self.bind(right)?)?, false)
            }
            E::Between { expr, negated, low, high } => {
                (self.apply("between", self.bind_all([&**expr, &**low, &**high])?)?, *negated)
            }
            E::InList { expr, list, negated } => {
                (comparison::in_list(self.bind(expr)?, self.bind_all(list)?, self.context())?, *negated)
            }
            E::RLike { negated, expr, pattern, .. } => {
                (self.apply("rlike", self.bind_all([&**expr, &**pattern])?)?, *negated)
            }
            E::Like { negated, any, expr, pattern, escape_char }
            | E::ILike { negated, any, expr, pattern, escape_char } => {
                let name = if matches!(expression, E::Like { .. }) { "like" } else { "ilike" };
                let subject = self.bind(expr)?;
                let escape = escape_char.as_ref().map(|escape| literal::value(&escape.value)).transpose()?;
                let matches = |pattern: &ast::Expr| {
                    let arguments = [subject.clone(), self.bind(pattern)?].into_iter().chain(escape.clone());
                    Ok(conditions::not_if(*negated, self.apply(name, arguments.collect())?))
                };
                return match &**pattern {
                    E::Tuple(patterns) if *any => {
                        self.connect(patterns.iter().map(matches).collect::<Result<_>>()?, &Op::Or)
                    }
                    pattern => matches(pattern),
                };
            }
            other => return Err(not_supported(format!("the expression {other}"))),
        };
        Ok(conditions::not_if(negated, positive))
    }

    pub fn binary(&self, left: Typed, op: &Op, right: Typed) -> Result<Typed> {
        let function = match op {
            Op::StringConcat => "concat",
            Op::BitwiseAnd => "&",
            Op::BitwiseOr => "|",
            Op::BitwiseXor => "^",
            _ => {
                return match (arithmetic::Operation::of(op), comparison::operator(op)) {
                    (Some(operation), _) => operation.apply(left, right, self.context()),
                    (_, Some(operator)) => comparison::compare(left, operator, right, self.context()),
                    _ => Err(not_supported(format!("the operator {op}"))),
                };
            }
        };
        self.apply(function, vec![left, right])
    }

    fn unary(&self, op: UnaryOperator, operand: Typed) -> Result<Typed> {
        match op {
            UnaryOperator::Not => Ok(conditions::not_if(true, self.boolean(operand, "NOT")?)),
            UnaryOperator::Minus => self.apply("negative", vec![operand]),
            UnaryOperator::Plus => self.apply("positive", vec![operand]),
            _ => self.apply("~", vec![operand]),
        }
    }

    fn access(&self, value: Typed, step: &AccessExpr) -> Result<Typed> {
        match step {
            AccessExpr::Dot(ast::Expr::Identifier(name)) => self.member(value, &name.value),
            AccessExpr::Subscript(Subscript::Index { index }) => {
                let index = self.bind(index)?;
                match index.value().filter(|_| index.data_type.is_string()) {
                    Some(name) => self.member(value, name.text()),
                    None => self.apply("[]", vec![value, index]),
                }
            }
            other => Err(not_supported(format!("the access {other}"))),
        }
    }

    /// `value.name`: a field of a struct or of each struct in an array, or a map's value.
    fn member(&self, value: Typed, name: &str) -> Result<Typed> {
        match &value.data_type {
            DataType::Array { element, .. } if element.as_struct().is_some() => functions::field_of_each(value, name),
            DataType::Array { .. } | DataType::Map { .. } => self.apply("[]", vec![value, Typed::string(name)]),
            _ => value.field(name),
        }
    }

    fn name(&self, written: &[ast::Ident]) -> Result<Typed> {
        let parts: Vec<&str> = written.iter().map(|part| part.value.as_str()).collect();
        match self.resolve(&parts)? {
            Some((value, used)) => parts[used..].iter().try_fold(value, |value, name| self.member(value, name)),
            None => match written {
                [word] if word.quote_style.is_none() && functions::needs_no_parentheses(&word.value) => {
                    self.apply(&word.value.to_lowercase(), Vec::new())
                }
                _ => Err(self.scope.unresolved(&parts)),
            },
        }
    }

    /// What a dotted name starts with, and how many of its parts say so.
    fn resolve(&self, parts: &[&str]) -> Result<Option<(Typed, usize)>> {
        let named = |(name, value): &(String, Typed)| same_name(name, parts.first()?).then(|| (value.clone(), 1));
        let alias = || self.aliases.items.iter().find_map(named);
        let comes_first = self.aliases.come_first && !self.inside_aggregate.get();
        if let Some(found) =
            self.variables.borrow().iter().rev().find_map(named).or_else(|| alias().filter(|_| comes_first))
        {
            return Ok(Some(found));
        }
        if let Some((attribute, used)) = self.scope.find(parts)? {
            return Ok(Some((attribute.typed(), used)));
        }
        if let Some(found) = alias() {
            return Ok(Some(found));
        }
        let Some(outer) = self.environment.outer else { return Ok(None) };
        let Some((attribute, used)) = outer.scope.find(parts)? else { return Ok(None) };
        let expr = out_ref_col(to_arrow_type(&attribute.field.data_type), attribute.column.clone());
        outer.references.borrow_mut().push(expr.clone());
        Ok(Some((Typed { expr, ..attribute.typed() }, used)))
    }

    /// The column that will hold a call which the query computes beforehand.
    pub fn lift(&self, calls: &RefCell<Vec<(Expr, String)>>, call: Expr, data_type: &DataType) -> Expr {
        let known = calls.borrow().iter().find(|(known, _)| *known == call).map(|(_, name)| name.clone());
        let name = known.unwrap_or_else(|| {
            let name = self.environment.statement.fresh_name("computed");
            calls.borrow_mut().push((call, name.clone()));
            name
        });
        let column = Typed::new(Expr::Column(Column::from_name(name)), data_type.clone());
        self.environment.statement.note_opaque(&column);
        column.expr
    }

    /// The columns of a relation, or the fields of a struct, that `qualifier.*` stands for.
    pub fn star(&self, qualifier: &[ast::ObjectNamePart]) -> Result<Vec<(String, Typed)>> {
        let written: Vec<_> = qualifier.iter().filter_map(|part| part.as_ident()).cloned().collect();
        let parts: Vec<&str> = written.iter().map(|part| part.value.as_str()).collect();
        let columns = self
            .scope
            .attributes()
            .iter()
            .filter(|one| one.is_qualified_by(&parts) && !(one.hidden && parts.is_empty()));
        let columns: Vec<_> = columns.map(|one| (one.field.name.clone(), one.typed())).collect();
        if !columns.is_empty() || parts.is_empty() {
            return Ok(columns);
        }
        let no_such =
            || Error::new(Class::CANNOT_RESOLVE_STAR_EXPAND, format!("{} is no table and no struct", parts.join(".")));
        let value = self.name(&written).map_err(|_| no_such())?;
        let fields = value.data_type.as_struct().ok_or_else(no_such)?.fields.iter().enumerate();
        Ok(fields.map(|(at, field)| (field.name.clone(), value.clone().field_at(at, field))).collect())
    }
}

impl ColumnTypes for Binder<'_> {
    fn type_of(&self, leaf: &Expr) -> Option<DataType> {
        match leaf {
            Expr::Column(column) => {
                match self.scope.attributes().iter().find(|attribute| attribute.column == *column) {
                    Some(attribute) => Some(attribute.field.data_type.clone()),
                    None => self.environment.statement.noted_type(leaf),
                }
            }
            Expr::OuterReferenceColumn(field, _) => from_arrow_type(field.data_type()).ok(),
            Expr::ScalarSubquery(query) => from_arrow_type(query.subquery.schema().fields().first()?.data_type()).ok(),
            Expr::ScalarFunction(_) | Expr::Cast(_) => self.environment.statement.noted_type(leaf),
            _ => None,
        }
    }
}
