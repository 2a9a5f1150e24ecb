//! The expressions that a kernel evaluates itself, as JSON.

use arrow::array::new_empty_array;
use datafusion::common::{Column, ScalarValue};
use datafusion::logical_expr::expr::ScalarFunction;
use datafusion::logical_expr::{Case, Expr, Like, Operator, binary_expr, expr_fn};
use serde::{Deserialize, Serialize};
use siltstone_rules::{DataType, Error, Result};

use super::{Blob, Recipe};
use crate::errors::Planned;

/// JSON is read by recursion, to 128 levels, and a node takes up to three.
const MOST_DEPTH: usize = 40;

/// Expressions over numbered inputs of these types.
#[derive(Serialize, Deserialize)]
pub(crate) struct Bodies {
    pub inputs: Vec<DataType>,
    bodies: Vec<Node>,
}

impl Bodies {
    pub fn new(inputs: Vec<DataType>, bodies: &[Expr]) -> Result<Self> {
        Ok(Self { inputs, bodies: bodies.iter().map(|body| Node::of(body, 0)).collect::<Result<_>>()? })
    }

    pub fn take_expressions(&mut self) -> Result<Vec<Expr>> {
        Node::all(std::mem::take(&mut self.bodies))
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Test {
    Not,
    IsNull,
    IsNotNull,
    IsTrue,
    IsFalse,
    IsNotTrue,
    IsNotFalse,
}

/// The kinds of expression that the planner makes.
#[derive(Serialize, Deserialize)]
enum Node {
    Input(String),
    Literal(Blob),
    Binary(Box<Node>, #[serde(with = "operator")] Operator, Box<Node>),
    Test(Test, Box<Node>),
    /// To the type of the empty array.
    Cast(Box<Node>, Blob),
    Case(Vec<(Node, Node)>, Option<Box<Node>>),
    In(Box<Node>, Vec<Node>),
    Like(Box<Node>, Box<Node>),
    Call(Recipe, Vec<Node>),
}

impl Node {
    fn of(expr: &Expr, depth: usize) -> Result<Self> {
        if depth > MOST_DEPTH {
            return Err(Error::unsupported("an expression nests too deeply to be sent"));
        }
        let node = |inner: &Expr| Self::of(inner, depth + 1);
        let boxed = |inner: &Expr| node(inner).map(Box::new);
        let nodes = |list: &[Expr]| list.iter().map(node).collect::<Result<Vec<_>>>();
        Ok(match expr {
            Expr::Column(column) => Self::Input(column.name.clone()),
            Expr::Literal(value, _) => Self::Literal(literal(value)?),
            Expr::BinaryExpr(both) => Self::Binary(boxed(&both.left)?, both.op, boxed(&both.right)?),
            Expr::Not(inner) => Self::Test(Test::Not, boxed(inner)?),
            Expr::IsNull(inner) => Self::Test(Test::IsNull, boxed(inner)?),
            Expr::IsNotNull(inner) => Self::Test(Test::IsNotNull, boxed(inner)?),
            Expr::IsTrue(inner) => Self::Test(Test::IsTrue, boxed(inner)?),
            Expr::IsFalse(inner) => Self::Test(Test::IsFalse, boxed(inner)?),
            Expr::IsNotTrue(inner) => Self::Test(Test::IsNotTrue, boxed(inner)?),
            Expr::IsNotFalse(inner) => Self::Test(Test::IsNotFalse, boxed(inner)?),
            Expr::Cast(cast) => {
                Self::Cast(boxed(&cast.expr)?, Blob::of_array(new_empty_array(cast.field.data_type()))?)
            }
            Expr::Case(Case { expr: None, when_then_expr, else_expr }) => Self::Case(
                when_then_expr.iter().map(|(when, then)| Ok((node(when)?, node(then)?))).collect::<Result<_>>()?,
                else_expr.as_deref().map(boxed).transpose()?,
            ),
            Expr::InList(test) if !test.negated => Self::In(boxed(&test.expr)?, nodes(&test.list)?),
            Expr::Like(Like { negated: false, expr, pattern, escape_char: None, case_insensitive: false }) => {
                Self::Like(boxed(expr)?, boxed(pattern)?)
            }
            Expr::ScalarFunction(call) => Self::Call(Recipe::of(&call.func)?, nodes(&call.args)?),
            other => return Err(Error::unsupported(format!("{} cannot be sent", other.variant_name()))),
        })
    }

    fn all(nodes: Vec<Self>) -> Result<Vec<Expr>> {
        nodes.into_iter().map(Self::into_expr).collect()
    }

    fn into_expr(self) -> Result<Expr> {
        let boxed = |node: Self| node.into_expr().map(Box::new);
        Ok(match self {
            Self::Input(name) => Expr::Column(Column::from_name(name)),
            Self::Literal(value) => Expr::Literal(scalar(&value)?, None),
            Self::Binary(left, operator, right) => binary_expr(left.into_expr()?, operator, right.into_expr()?),
            Self::Test(test, inner) => {
                let make = match test {
                    Test::Not => Expr::Not,
                    Test::IsNull => Expr::IsNull,
                    Test::IsNotNull => Expr::IsNotNull,
                    Test::IsTrue => Expr::IsTrue,
                    Test::IsFalse => Expr::IsFalse,
                    Test::IsNotTrue => Expr::IsNotTrue,
                    Test::IsNotFalse => Expr::IsNotFalse,
                };
                make(boxed(*inner)?)
            }
            Self::Cast(inner, like) => expr_fn::cast(inner.into_expr()?, like.to_array()?.data_type().clone()),
            Self::Case(arms, otherwise) => {
                let arms = arms.into_iter().map(|(when, then)| Ok((boxed(when)?, boxed(then)?)));
                Expr::Case(Case::new(None, arms.collect::<Result<_>>()?, otherwise.map(|it| boxed(*it)).transpose()?))
            }
            Self::In(subject, list) => subject.into_expr()?.in_list(Self::all(list)?, false),
            Self::Like(subject, pattern) => subject.into_expr()?.like(pattern.into_expr()?),
            Self::Call(recipe, arguments) => {
                Expr::ScalarFunction(ScalarFunction::new_udf(recipe.make()?, Self::all(arguments)?))
            }
        })
    }
}

fn literal(value: &ScalarValue) -> Result<Blob> {
    Blob::of_array(value.to_array().planned()?)
}

fn scalar(literal: &Blob) -> Result<ScalarValue> {
    ScalarValue::try_from_array(&literal.to_array()?, 0).planned()
}

pub(super) mod optional_literal {
    use serde::{Deserializer, Serializer, de, ser};

    use super::{Blob, Deserialize, ScalarValue, Serialize, literal, scalar};

    pub fn serialize<S: Serializer>(value: &Option<ScalarValue>, serializer: S) -> Result<S::Ok, S::Error> {
        value.as_ref().map(literal).transpose().map_err(ser::Error::custom)?.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<ScalarValue>, D::Error> {
        Option::<Blob>::deserialize(deserializer)?.as_ref().map(scalar).transpose().map_err(de::Error::custom)
    }
}

/// An operator by its symbol.
pub(crate) mod operator {
    use datafusion::logical_expr::Operator::{self, And, Eq, Gt, GtEq, IsNotDistinctFrom, Lt, LtEq, NotEq, Or};
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(operator: &Operator, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(operator)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Operator, D::Error> {
        let symbol = String::deserialize(deserializer)?;
        let mut known = [And, Or, Eq, NotEq, Lt, LtEq, Gt, GtEq, IsNotDistinctFrom].into_iter();
        known.find(|it| it.to_string() == symbol).ok_or_else(|| de::Error::custom(format!("no operator {symbol}")))
    }
}
