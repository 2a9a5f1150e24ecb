//! Finds in a predicate the comparisons of columns with constants. All else in it may be true of any file.

use std::collections::HashMap;

use arrow::datatypes::{DataType as Arrow, TimeUnit};
use datafusion::logical_expr::expr::{Between, BinaryExpr, Cast, InList, Like, TryCast};
use datafusion::logical_expr::{Expr, Operator};
use datafusion::scalar::ScalarValue;
use siltstone_log::arrow_types::{from_arrow_type, to_arrow_type};
use siltstone_rules::widening::can_widen;
use siltstone_rules::{DataType, StructField};

use super::Value;
use super::condition::{Condition, Leaf, Span, Test};
use crate::scan::layout::{Layout, Origin};

/// How deeply AND, OR and NOT may alternate before the rest is not looked into. A chain of one of them is one level.
const MAX_DEPTH: usize = 64;

pub(super) fn condition(predicates: &[&Expr], layout: &Layout) -> Condition {
    let mut compiler = Compiler { layout, leaves: Vec::new(), numbers: HashMap::new() };
    match Test::all(predicates.iter().map(|predicate| compiler.test(predicate, true, 0))) {
        Test::Maybe => Condition::default(),
        test => Condition { leaves: compiler.leaves, test },
    }
}

struct Compiler<'a> {
    layout: &'a Layout,
    leaves: Vec<Leaf>,
    numbers: HashMap<Vec<&'a str>, usize>,
}

/// A column or a field in it, as an expression reads it.
struct Operand<'a> {
    fields: Vec<&'a StructField>,
    origin: Origin,
    /// After any casts, none of which changes a value.
    seen_as: DataType,
}

impl<'a> Compiler<'a> {
    /// The test for rows in which `expr` is `wanted`. NULL is neither true nor false.
    fn test(&mut self, expr: &Expr, wanted: bool, depth: usize) -> Test {
        if depth > MAX_DEPTH {
            return Test::Maybe;
        }
        match expr {
            Expr::Alias(alias) => self.test(&alias.expr, wanted, depth + 1),
            Expr::Not(inner) => self.test(inner, !wanted, depth + 1),
            Expr::IsTrue(inner) if wanted => self.test(inner, true, depth + 1),
            Expr::IsFalse(inner) if wanted => self.test(inner, false, depth + 1),
            Expr::Literal(ScalarValue::Boolean(value), _) if *value != Some(wanted) => Test::Never,
            Expr::BinaryExpr(BinaryExpr { op: op @ (Operator::And | Operator::Or), .. }) => {
                let tests = chain(expr, *op).into_iter().map(|part| self.test(part, wanted, depth + 1));
                if (*op == Operator::And) == wanted { Test::all(tests) } else { Test::any(tests) }
            }
            other => self.simple_test(other, wanted).unwrap_or(Test::Maybe),
        }
    }

    fn simple_test(&mut self, expr: &Expr, wanted: bool) -> Option<Test> {
        match expr {
            Expr::IsNull(operand) => self.null_test(operand, wanted),
            Expr::IsNotNull(operand) => self.null_test(operand, !wanted),
            Expr::BinaryExpr(BinaryExpr { left, op, right }) => {
                let op = if wanted { *op } else { op.negate()? };
                match left.as_literal() {
                    Some(constant) => self.comparison(right, op.swap()?, constant),
                    None => self.comparison(left, op, right.as_literal()?),
                }
            }
            Expr::Between(Between { expr, negated, low, high }) => {
                let mut limit = |op, limit: &Expr| self.comparison(expr, op, limit.as_literal()?);
                match wanted != *negated {
                    true => {
                        Some(Test::all([limit(Operator::GtEq, low), limit(Operator::LtEq, high)].into_iter().flatten()))
                    }
                    false => Some(Test::any([limit(Operator::Lt, low)?, limit(Operator::Gt, high)?])),
                }
            }
            Expr::InList(InList { expr, list, negated }) => {
                let (leaf, data_type) = self.leaf(expr)?;
                let compare = |op, item: &Expr| Some(compare(leaf, &data_type, op, item.as_literal()?));
                match wanted != *negated {
                    true => {
                        list.iter().map(|item| compare(Operator::Eq, item)).collect::<Option<Vec<_>>>().map(Test::any)
                    }
                    false => Some(Test::all(list.iter().filter_map(|item| compare(Operator::NotEq, item)))),
                }
            }
            Expr::Like(like) if wanted != like.negated && !like.case_insensitive => self.prefix_test(like),
            Expr::ScalarFunction(call) if wanted && call.name() == "isnan" => {
                let (leaf, data_type) = self.leaf(call.args.first()?)?;
                data_type.is_floating().then(|| Test::within(leaf, vec![(Value::Highest, Value::Highest)]))
            }
            flag => self.comparison(flag, Operator::Eq, &ScalarValue::Boolean(Some(wanted))),
        }
    }

    fn null_test(&mut self, operand: &Expr, is_null: bool) -> Option<Test> {
        let (leaf, _) = self.leaf(operand)?;
        Some(if is_null { Test::IsNull(leaf) } else { Test::is_not_null(leaf) })
    }

    fn comparison(&mut self, operand: &Expr, op: Operator, constant: &ScalarValue) -> Option<Test> {
        let (leaf, data_type) = self.leaf(operand)?;
        Some(match op {
            Operator::IsNotDistinctFrom if constant.is_null() => Test::IsNull(leaf),
            Operator::IsDistinctFrom if constant.is_null() => Test::is_not_null(leaf),
            Operator::IsNotDistinctFrom => compare(leaf, &data_type, Operator::Eq, constant),
            Operator::IsDistinctFrom => {
                Test::any([Test::IsNull(leaf), compare(leaf, &data_type, Operator::NotEq, constant)])
            }
            Operator::Eq | Operator::NotEq | Operator::Lt | Operator::LtEq | Operator::Gt | Operator::GtEq => {
                compare(leaf, &data_type, op, constant)
            }
            _ => return None,
        })
    }

    fn prefix_test(&mut self, like: &Like) -> Option<Test> {
        let (leaf, data_type) = self.leaf(&like.expr)?;
        let pattern = like.pattern.as_literal()?.try_as_str()??;
        let prefix = pattern.split(['%', '_', '\\', like.escape_char.unwrap_or('\\')]).next()?;
        let span = (Value::Text(prefix.into()), Value::above_prefix(prefix));
        matches!(data_type, DataType::String | DataType::Varchar(_)).then(|| Test::within(leaf, vec![span]))
    }

    /// The number and the type of the leaf that an expression reads unchanged.
    fn leaf(&mut self, expr: &Expr) -> Option<(usize, DataType)> {
        let Operand { fields, origin, .. } = self.operand(expr, 0)?;
        let data_type = fields.last()?.data_type.clone();
        // Writers disagree on what the NULL count of a list or a map is.
        if data_type.is_nested() || data_type == DataType::Variant || matches!(origin, Origin::Row(_)) {
            return None;
        }
        let number =
            *self.numbers.entry(fields.iter().map(|field| field.name.as_str()).collect()).or_insert_with(|| {
                let fields = fields.iter().map(|field| field.with_type(DataType::Null)).collect();
                self.leaves.push(Leaf { fields, data_type: data_type.clone(), origin });
                self.leaves.len() - 1
            });
        Some((number, data_type))
    }

    fn operand(&self, expr: &Expr, depth: usize) -> Option<Operand<'a>> {
        (depth <= MAX_DEPTH).then_some(())?;
        match expr {
            Expr::Column(column) => {
                let column = self.layout.columns.get(self.layout.position(&column.name)?)?;
                Some(Operand {
                    fields: vec![&column.field],
                    origin: column.origin,
                    seen_as: column.field.data_type.clone(),
                })
            }
            Expr::Cast(Cast { expr, field }) | Expr::TryCast(TryCast { expr, field }) => {
                let operand = self.operand(expr, depth + 1)?;
                Some(Operand { seen_as: lossless_cast(&operand.seen_as, field.data_type())?, ..operand })
            }
            Expr::ScalarFunction(call) if call.name() == siltstone_spark::COMPARABLE => {
                self.operand(call.args.first()?, depth + 1)
            }
            Expr::ScalarFunction(call) if call.name() == "get_field" => {
                let (parent, names) = call.args.split_first()?;
                let mut operand = self.operand(parent, depth + 1)?;
                for name in names {
                    let name = name.as_literal()?.try_as_str()??;
                    let siblings = &operand.fields.last().copied()?.data_type.as_struct()?.fields;
                    operand.fields.push(siblings.iter().find(|field| field.name == name)?);
                }
                Some(Operand { seen_as: operand.fields.last()?.data_type.clone(), ..operand })
            }
            _ => None,
        }
    }
}

/// The operands of a chain of one operator. It may be too long for recursion.
fn chain(expr: &Expr, operator: Operator) -> Vec<&Expr> {
    let (mut operands, mut pending) = (Vec::new(), vec![expr]);
    while let Some(expr) = pending.pop() {
        match expr {
            Expr::BinaryExpr(BinaryExpr { left, op, right }) if *op == operator => pending.extend([&**right, &**left]),
            other => operands.push(other),
        }
    }
    operands
}

/// The type that a cast gives, if it keeps every value as it is.
fn lossless_cast(from: &DataType, to: &Arrow) -> Option<DataType> {
    match (from, to) {
        (DataType::String | DataType::Varchar(_), Arrow::Utf8 | Arrow::LargeUtf8 | Arrow::Utf8View) => {
            Some(from.clone())
        }
        (DataType::Timestamp, Arrow::Timestamp(TimeUnit::Microsecond, Some(_))) => Some(from.clone()),
        _ if from.is_nested() => None,
        _ => from_arrow_type(to)
            .ok()
            .filter(|wide| to_arrow_type(wide) == *to && (wide == from || can_widen(from, wide))),
    }
}

fn compare(leaf: usize, data_type: &DataType, op: Operator, constant: &ScalarValue) -> Test {
    if constant.is_null() {
        return Test::Never;
    }
    let Some((below, above)) = Value::neighbours(constant, data_type) else { return Test::is_not_null(leaf) };
    // The next float after zero is zero of the other sign, which not every engine takes for equal.
    let step = if data_type.is_floating() { 0 } else { 1 };
    let less = |above: Value| -> Span { (Value::Lowest, above.moved(-step)) };
    let greater = |below: Value| -> Span { (below.moved(step), Value::Highest) };
    let spans = match op {
        Operator::Eq => vec![(above, below)],
        Operator::Lt => vec![less(above)],
        Operator::LtEq => vec![(Value::Lowest, below)],
        Operator::Gt => vec![greater(below)],
        Operator::GtEq => vec![(above, Value::Highest)],
        _ => vec![less(above), greater(below)],
    };
    Test::within(leaf, spans)
}
