//! The expressions that a kernel evaluates itself, as JSON.

use arrow::array::new_empty_array;
use datafusion::common::{Column, ScalarValue};
use datafusion::logical_expr::expr::ScalarFunction;
use datafusion::logical_expr::{Case, Expr, Like, Operator, binary_expr, expr_fn};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use siltstone_rules::{DataType, Error, Result};

use super::{Blob, Recipe};
use crate::errors::Planned;
use crate::expression::deferred::Deferred;
use crate::expression::maker::{KnownValue, Symbol};

/// JSON is read by recursion, to 128 levels, and a node takes up to three.
const MOST_DEPTH: usize = 40;

/// Expressions over numbered inputs of these types.
#[derive(Serialize, Deserialize)]
struct Bodies {
    inputs: Vec<DataType>,
    bodies: Vec<SentExpression>,
}

impl Serialize for Deferred {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let bodies = self.written().iter().map(|body| SentExpression::of(body, 0)).collect::<Result<_>>();
        let bodies = bodies.map_err(|error| ser::Error::custom(error.message()))?;
        Bodies { inputs: self.inputs().to_vec(), bodies }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Deferred {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Bodies { inputs, bodies } = Bodies::deserialize(deserializer)?;
        let compiled = SentExpression::all(bodies).and_then(|written| Self::compiled(inputs, written));
        compiled.map_err(|error| de::Error::custom(error.message()))
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum UnaryTest {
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
enum SentExpression {
    Input(String),
    Literal(Blob),
    Binary(Box<SentExpression>, Symbol, Box<SentExpression>),
    Test(UnaryTest, Box<SentExpression>),
    /// To the type of the empty array.
    Cast(Box<SentExpression>, Blob),
    Case(Vec<(SentExpression, SentExpression)>, Option<Box<SentExpression>>),
    In(Box<SentExpression>, Vec<SentExpression>),
    Like(Box<SentExpression>, Box<SentExpression>),
    Call(Recipe, Vec<SentExpression>),
}

impl SentExpression {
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
            Expr::BinaryExpr(both) => Self::Binary(boxed(&both.left)?, Symbol(both.op), boxed(&both.right)?),
            Expr::Not(inner) => Self::Test(UnaryTest::Not, boxed(inner)?),
            Expr::IsNull(inner) => Self::Test(UnaryTest::IsNull, boxed(inner)?),
            Expr::IsNotNull(inner) => Self::Test(UnaryTest::IsNotNull, boxed(inner)?),
            Expr::IsTrue(inner) => Self::Test(UnaryTest::IsTrue, boxed(inner)?),
            Expr::IsFalse(inner) => Self::Test(UnaryTest::IsFalse, boxed(inner)?),
            Expr::IsNotTrue(inner) => Self::Test(UnaryTest::IsNotTrue, boxed(inner)?),
            Expr::IsNotFalse(inner) => Self::Test(UnaryTest::IsNotFalse, boxed(inner)?),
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
            Self::Binary(left, Symbol(operator), right) => binary_expr(left.into_expr()?, operator, right.into_expr()?),
            Self::Test(test, inner) => {
                let make = match test {
                    UnaryTest::Not => Expr::Not,
                    UnaryTest::IsNull => Expr::IsNull,
                    UnaryTest::IsNotNull => Expr::IsNotNull,
                    UnaryTest::IsTrue => Expr::IsTrue,
                    UnaryTest::IsFalse => Expr::IsFalse,
                    UnaryTest::IsNotTrue => Expr::IsNotTrue,
                    UnaryTest::IsNotFalse => Expr::IsNotFalse,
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

impl Serialize for KnownValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        literal(&self.0).map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for KnownValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        scalar(&Blob::deserialize(deserializer)?).map(Self).map_err(de::Error::custom)
    }
}

impl Serialize for Symbol {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for Symbol {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        use Operator::{And, Eq, Gt, GtEq, IsNotDistinctFrom, Lt, LtEq, NotEq, Or};
        let symbol = String::deserialize(deserializer)?;
        let mut known = [And, Or, Eq, NotEq, Lt, LtEq, Gt, GtEq, IsNotDistinctFrom].into_iter();
        let found = known.find(|operator| operator.to_string() == symbol);
        found.map(Self).ok_or_else(|| de::Error::custom(format!("no operator {symbol}")))
    }
}

fn literal(value: &ScalarValue) -> Result<Blob> {
    Blob::of_array(value.to_array().planned()?)
}

fn scalar(literal: &Blob) -> Result<ScalarValue> {
    ScalarValue::try_from_array(&literal.to_array()?, 0).planned()
}
