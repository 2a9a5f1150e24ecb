//! From an unresolved expression to a typed one.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use datafusion::common::Column;
use datafusion::logical_expr::{Expr, Operator};
use siltstone_plan::{Binary, Connective, Expression, Identifier, Unary, Window};

use siltstone_rules::{Class, DataType, Error, Result};

use super::frames::FrameUse;
use super::grouping_sets::GroupingCall;
use super::joined_subquery::JoinedSubqueries;
use super::rows::{Item, RowNumber, Rows};
use super::scope::Scope;
use super::statement::Surroundings;
use super::{Place, collated, literal};
use crate::cast::CastMode;
use crate::errors::not_supported;
use crate::expression::arithmetic::Operation;
use crate::expression::comparison::{compare, in_list};
use crate::expression::conditions::{is_not_null, is_null, not_if};
use crate::expression::typed::find_field;
use crate::expression::{Builder, Typed};
use crate::functions;

/// The calls that a query computes below its expressions, each under the name of the column that holds it.
#[derive(Default)]
pub(super) struct Lifted {
    pub aggregates: RefCell<Vec<(Expr, String)>>,
    pub windows: RefCell<Vec<(Expr, String)>>,
    pub groupings: RefCell<Vec<GroupingCall>>,
    pub subqueries: JoinedSubqueries,
}

impl Lifted {
    pub fn is_empty(&self) -> bool {
        self.aggregates.borrow().is_empty() && self.windows.borrow().is_empty()
    }
}

/// What a SELECT lends to the expressions in it.
#[derive(Clone, Copy)]
pub(super) struct SelectContext<'a> {
    pub lifted: &'a Lifted,
    pub named_windows: &'a [(String, Window)],
    pub row_number: Option<&'a RowNumber>,
}

impl SelectContext<'_> {
    /// The rows with the row number and the subqueries that one of these reads.
    pub fn supply<'e>(
        &self,
        rows: Rows,
        readers: impl IntoIterator<Item = &'e Expr>,
        builder: Builder,
    ) -> Result<Rows> {
        let readers: Vec<_> = readers.into_iter().collect();
        self.lifted.subqueries.supply(rows.numbered(self.row_number, readers.iter().copied())?, readers, builder)
    }
}

/// The names of a SELECT's own results.
#[derive(Clone, Copy, Default)]
pub(super) struct Aliases<'a> {
    pub items: &'a [Item],
    pub reader: AliasReader,
}

/// The clause that reads them.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum AliasReader {
    /// A later item, outside aggregates and windows.
    #[default]
    Item,
    GroupBy,
    /// HAVING or ORDER BY, where they hide the input's columns.
    AfterGrouping,
}

pub(super) struct Binder<'a> {
    pub surroundings: Surroundings<'a>,
    pub builder: Builder<'a>,
    pub scope: &'a Scope,
    pub place: Place,
    /// Nothing where aggregates and windows are not allowed.
    pub clause: Option<SelectContext<'a>>,
    pub row_number: Option<&'a RowNumber>,
    pub aliases: Aliases<'a>,
    /// Nothing where the step cannot join a subquery to its input.
    pub joined: Option<&'a JoinedSubqueries>,
    /// Only in a filter does DataFusion run EXISTS and IN.
    pub is_filter: bool,
    /// In a join's condition, the DataFrames that are joined.
    pub sides: &'a [Arc<FrameUse>],
    /// The parameters of the lambdas around the expression, innermost last.
    pub variables: RefCell<Vec<(String, Typed)>>,
    pub inside_aggregate: Cell<bool>,
    pub inside_window: Cell<bool>,
    /// As inside an aggregate or a window, DataFusion can run no correlated subquery here.
    pub joins_correlated: Cell<bool>,
}

impl<'a> Binder<'a> {
    pub fn new(surroundings: Surroundings<'a>, scope: &'a Scope) -> Self {
        let (clause, row_number, aliases, joined, is_filter, sides, variables, inside_aggregate) = Default::default();
        let (builder, place) = (surroundings.builder(), Place::Anywhere);
        Self {
            surroundings,
            builder,
            scope,
            place,
            clause,
            row_number,
            aliases,
            joined,
            is_filter,
            sides,
            variables,
            inside_aggregate,
            inside_window: Cell::new(false),
            joins_correlated: Cell::new(false),
        }
    }

    pub fn at(self, place: Place) -> Self {
        Self { place, ..self }
    }

    pub fn within(self, clause: SelectContext<'a>) -> Self {
        Self { clause: Some(clause), joined: Some(&clause.lifted.subqueries), ..self.numbering(clause.row_number) }
    }

    pub fn filtering(self, joined: &'a JoinedSubqueries) -> Self {
        Self { joined: Some(joined), is_filter: true, ..self }
    }

    pub fn joining(self, sides: &'a [Arc<FrameUse>]) -> Self {
        Self { sides, ..self }
    }

    pub fn numbering(self, row_number: Option<&'a RowNumber>) -> Self {
        Self { row_number, ..self }
    }

    pub fn with_aliases(self, aliases: Aliases<'a>) -> Self {
        Self { aliases, ..self }
    }

    pub fn must_join_correlated(&self) -> bool {
        self.joins_correlated.get() || self.inside_aggregate.get() || self.inside_window.get()
    }

    /// A condition. Like Spark, this takes no other type for one, not even that of a bare NULL.
    pub fn predicate(&self, expression: &Expression) -> Result<Typed> {
        let bound = self.bind(expression)?;
        match bound.data_type {
            DataType::Boolean => Ok(bound),
            other => Err(Error::new(
                Class::DATATYPE_MISMATCH__FILTER_NOT_BOOLEAN,
                format!("the condition {expression} is {other}, not BOOLEAN"),
            )),
        }
    }

    pub fn bind_all<'e>(&self, expressions: impl IntoIterator<Item = &'e Expression>) -> Result<Vec<Typed>> {
        expressions.into_iter().map(|expression| self.bind(expression)).collect()
    }

    #[recursive::recursive]
    pub fn bind(&self, expression: &Expression) -> Result<Typed> {
        use Expression as E;
        let context = &self.builder.context;
        match expression {
            _ if let Some(by_keys) = collated::compared(expression) => self.bind(&by_keys),
            E::Literal(written) => literal::typed(written, context),
            E::Column(parts) => self.name(parts),
            E::Field(value, name) => self.member(self.bind(value)?, &name.value),
            E::Index(value, index) => self.index(self.bind(value)?, self.bind(index)?),
            E::OfFrame(frame, name) if !expression.is_star() => self.name_in_frame(*frame, name),
            E::Star { .. } | E::OfFrame(..) | E::Matching(_) | E::SourceColumn(_) => {
                Err(not_supported(format!("{expression} in this place")))
            }
            E::Alias(value, _) => self.bind(value),
            E::Annotated(value, metadata) => Ok(Typed { metadata: metadata.clone(), ..self.bind(value)? }),
            E::WithField { value, field, new } => {
                self.with_field(self.bind(value)?, field.parts(), new.as_ref().map(|new| self.bind(new)).transpose()?)
            }
            E::Named(name, _) => Err(Error::new(
                Class::NAMED_PARAMETERS_NOT_SUPPORTED,
                format!("the argument {name} cannot be given by name"),
            )
            .with_help("give the arguments in their order")),
            E::Row(items) => Typed::structure(self.fields(items)?),
            E::Cast { value, to, is_try: true } => self.bind(value)?.computed().cast(to, CastMode::Try, context),
            E::Cast { value, to, is_try: false } => self.bind(value)?.computed().converted(to, context),
            E::Unary(Unary::Not, test) if let E::Exists(query) = &**test => self.exists(query, true),
            E::Unary(Unary::Not, test) if let E::InSubquery(value, query) = &**test => {
                self.in_subquery(value, query, true)
            }
            E::Unary(operator, value) => self.unary(*operator, self.bind(value)?),
            E::Binary(left, operator, right) => {
                Ok(self.builder.shallow(self.binary(self.bind(left)?, *operator, self.bind(right)?)?))
            }
            E::Chain(connective, _) => self.builder.connect(self.bind_all(expression.links(*connective))?, *connective),
            E::Case { operand: None, arms, otherwise } => self.case(None, arms, otherwise.as_deref()),
            E::Case { operand: Some(operand), arms, otherwise } => {
                self.builder.once(self.bind(operand)?, |operand| self.case(Some(operand), arms, otherwise.as_deref()))
            }
            E::In(value, list) => in_list(self.bind(value)?, self.bind_all(list)?, context),
            E::LikeEach { value, function, is_negated, joined_by, patterns } => {
                self.like_each(value, function, *is_negated, *joined_by, patterns)
            }
            E::Call(call) => Ok(self.builder.shallow(self.call(call)?)),
            E::Lambda(..) => {
                Err(Error::new(Class::INVALID_LAMBDA_FUNCTION_CALL, "only functions such as transform take a lambda"))
            }
            E::ScalarSubquery(query) => self.scalar_subquery(query),
            E::Exists(query) => self.exists(query, false),
            E::InSubquery(value, query) => self.in_subquery(value, query, false),
        }
    }

    pub(super) fn apply(&self, name: &str, arguments: Vec<Typed>) -> Result<Typed> {
        functions::apply(self.builder, name, arguments)
    }

    fn unary(&self, operator: Unary, operand: Typed) -> Result<Typed> {
        let truth = |operand, test: fn(Expr) -> Expr| {
            Ok(Typed::condition(test(self.builder.boolean(operand, "IS")?.expr), false))
        };
        let is_flag = matches!(operand.data_type, DataType::Boolean | DataType::Null);
        match operator {
            // With ANSI off, text and numbers can equal a BOOLEAN.
            Unary::IsTrue | Unary::IsNotTrue | Unary::IsFalse | Unary::IsNotFalse
                if !is_flag && !self.builder.context.is_ansi() =>
            {
                let flag = Typed::literal(matches!(operator, Unary::IsTrue | Unary::IsNotTrue), DataType::Boolean)?;
                let is_negated = matches!(operator, Unary::IsNotTrue | Unary::IsNotFalse);
                Ok(not_if(is_negated, self.binary(operand, Binary::NullSafeEqual, flag)?))
            }
            Unary::Not => Ok(not_if(true, self.builder.boolean(operand, "NOT")?)),
            Unary::Minus => self.apply("negative", vec![operand]),
            Unary::Plus => self.apply("positive", vec![operand]),
            Unary::BitwiseNot => self.apply("~", vec![operand]),
            Unary::IsNull => Ok(is_null(operand)),
            Unary::IsNotNull => Ok(is_not_null(operand)),
            Unary::IsTrue => truth(operand, Expr::is_true),
            Unary::IsNotTrue => truth(operand, Expr::is_not_true),
            Unary::IsFalse => truth(operand, Expr::is_false),
            Unary::IsNotFalse => truth(operand, Expr::is_not_false),
        }
    }

    fn binary(&self, left: Typed, operator: Binary, right: Typed) -> Result<Typed> {
        let context = &self.builder.context;
        match operator {
            Binary::Add => Operation::Add.apply(left, right, context),
            Binary::Subtract => Operation::Subtract.apply(left, right, context),
            Binary::Multiply => Operation::Multiply.apply(left, right, context),
            Binary::Divide => Operation::Divide.apply(left, right, context),
            Binary::Quotient => Operation::Quotient.apply(left, right, context),
            Binary::Remainder => Operation::Remainder.apply(left, right, context),
            Binary::BitwiseAnd | Binary::BitwiseOr | Binary::BitwiseXor => {
                self.apply(operator.symbol(), vec![left, right])
            }
            Binary::Equal => compare(left, Operator::Eq, right, context),
            Binary::NullSafeEqual => compare(left, Operator::IsNotDistinctFrom, right, context),
            Binary::NotEqual => compare(left, Operator::NotEq, right, context),
            Binary::Less => compare(left, Operator::Lt, right, context),
            Binary::LessOrEqual => compare(left, Operator::LtEq, right, context),
            Binary::Greater => compare(left, Operator::Gt, right, context),
            Binary::GreaterOrEqual => compare(left, Operator::GtEq, right, context),
        }
    }

    fn case(
        &self,
        operand: Option<Typed>,
        arms: &[(Expression, Expression)],
        otherwise: Option<&Expression>,
    ) -> Result<Typed> {
        let arm = |(test, value): &(Expression, Expression)| {
            let condition = match &operand {
                Some(operand) => self.binary(operand.clone(), Binary::Equal, self.bind(test)?)?,
                None => self.bind(test)?,
            };
            Ok((condition, self.bind(value)?))
        };
        self.builder
            .choose(arms.iter().map(arm).collect::<Result<_>>()?, otherwise.map(|value| self.bind(value)).transpose()?)
    }

    fn like_each(
        &self,
        value: &Expression,
        function: &str,
        is_negated: bool,
        joined_by: Connective,
        patterns: &[Expression],
    ) -> Result<Typed> {
        self.builder.once(self.bind(value)?, |value| {
            let test =
                |pattern| Ok(not_if(is_negated, self.apply(function, vec![value.clone(), self.bind(pattern)?])?));
            self.builder.connect(patterns.iter().map(test).collect::<Result<_>>()?, joined_by)
        })
    }

    fn index(&self, value: Typed, index: Typed) -> Result<Typed> {
        match index.value().filter(|_| index.data_type.is_string()) {
            Some(name) => self.member(value, name.text()),
            None => self.apply("[]", vec![value, index]),
        }
    }

    /// `value.name`: a field of a struct or of each struct in an array, or a map's value.
    pub(super) fn member(&self, value: Typed, name: &str) -> Result<Typed> {
        match &value.data_type {
            DataType::Array { element, .. } if element.as_struct().is_some() => functions::field_of_each(value, name),
            DataType::Array { .. } | DataType::Map { .. } => self.apply("[]", vec![value, Typed::string(name)]),
            DataType::Struct(fields) => {
                find_field(fields, name, self.place.missing_field()).map(drop).and_then(|()| value.field(name))
            }
            _ => value.field(name),
        }
    }

    /// The column that will hold a call which the query computes beforehand.
    pub fn lift(&self, calls: &RefCell<Vec<(Expr, String)>>, call: Expr, data_type: &DataType) -> Expr {
        let known = calls.borrow().iter().find(|(known, _)| *known == call).map(|(_, name)| name.clone());
        let name = known.unwrap_or_else(|| {
            let name = self.builder.fresh_name("computed");
            calls.borrow_mut().push((call, name.clone()));
            name
        });
        self.builder.input(Typed::new(Column::from_name(name).into(), data_type.clone())).expr
    }
}

pub(super) fn texts(names: &[Identifier]) -> Vec<&str> {
    names.iter().map(|name| name.value.as_str()).collect()
}
