//! The value of an XPath expression in one document.

use siltstone_rules::{Class, Error, Result};

use super::super::without_prefix;
use super::library::call;
use super::syntax::{Expression, Step};
use super::tree::Tree;

#[derive(Clone)]
pub(super) enum Answer {
    Boolean(bool),
    Number(f64),
    Text(String),
    /// In the document's order, each once.
    Nodes(Vec<usize>),
}

impl Answer {
    pub fn is_true(&self) -> bool {
        match self {
            Self::Boolean(flag) => *flag,
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::Text(text) => !text.is_empty(),
            Self::Nodes(nodes) => !nodes.is_empty(),
        }
    }

    pub fn number(&self, tree: &Tree) -> f64 {
        match self {
            Self::Boolean(flag) => u8::from(*flag).into(),
            Self::Number(number) => *number,
            _ => number_in(&self.text(tree)),
        }
    }

    pub fn text(&self, tree: &Tree) -> String {
        match self {
            Self::Boolean(flag) => flag.to_string(),
            Self::Number(number) => (number + 0.0).to_string().replace("inf", "Infinity"),
            Self::Text(text) => text.clone(),
            Self::Nodes(nodes) => nodes.first().map_or(String::new(), |first| tree.text(*first)),
        }
    }

    pub fn nodes(self) -> Result<Vec<usize>> {
        let Self::Nodes(nodes) = self else {
            return Err(Error::new(Class::INVALID_PARAMETER_VALUE, "the XPath has a value where it needs nodes")
                .with_help("xpath_string, xpath_double and xpath_boolean take a path that gives a value"));
        };
        Ok(nodes)
    }
}

/// XPath has no exponent and no plus sign.
pub(super) fn number_in(text: &str) -> f64 {
    let text = text.trim_matches(|letter| letter <= ' ');
    let is_plain = text.chars().all(|letter| matches!(letter, '0'..='9' | '.' | '-'));
    text.parse().ok().filter(|_| is_plain).unwrap_or(f64::NAN)
}

/// The node that an expression starts from, and its place among those that a predicate tests.
#[derive(Clone, Copy)]
pub(super) struct Focus {
    pub node: usize,
    pub position: usize,
    pub size: usize,
}

impl Focus {
    pub const ROOT: Self = Self { node: 0, position: 1, size: 1 };
}

pub(super) struct Evaluation<'t> {
    pub tree: &'t Tree,
    pub visits_left: usize,
}

impl Evaluation<'_> {
    #[recursive::recursive]
    pub fn value(&mut self, expression: &Expression, focus: Focus) -> Result<Answer> {
        Ok(match expression {
            Expression::Number(number) => Answer::Number(*number),
            Expression::Text(text) => Answer::Text(text.clone()),
            Expression::Root => Answer::Nodes(vec![0]),
            Expression::Here => Answer::Nodes(vec![focus.node]),
            Expression::Negated(inner) => Answer::Number(-self.value(inner, focus)?.number(self.tree)),
            Expression::Operations(first, others) => {
                let first = self.value(first, focus)?;
                others.iter().try_fold(first, |left, (operator, right)| self.operation(left, operator, right, focus))?
            }
            Expression::Call(name, arguments) => {
                let arguments = arguments.iter().map(|it| self.value(it, focus)).collect::<Result<_>>()?;
                call(name, arguments, focus, self.tree)?
            }
            Expression::Filtered(nodes, predicates) => {
                let nodes = self.value(nodes, focus)?.nodes()?;
                Answer::Nodes(self.filtered(nodes, predicates)?)
            }
            Expression::Path(start, steps) => {
                let start = self.value(start, focus)?.nodes()?;
                Answer::Nodes(steps.iter().try_fold(start, |nodes, step| self.step(&nodes, step))?)
            }
        })
    }

    fn visit(&mut self, count: usize) -> Result<()> {
        self.visits_left = self.visits_left.checked_sub(count).ok_or_else(|| {
            Error::new(Class::SILTSTONE_LIMIT_EXCEEDED, "the XPath looks at too many nodes of one document")
                .with_help("name the steps, in place of // inside a predicate")
        })?;
        Ok(())
    }

    fn step(&mut self, from: &[usize], step: &Step) -> Result<Vec<usize>> {
        let mut found = Vec::new();
        for node in from {
            let mut reached = self.tree.along(step.axis, *node);
            self.visit(reached.len() + 1)?;
            reached.retain(|at| {
                let node = &self.tree.nodes[*at];
                step.kind.is_none_or(|kind| kind == node.kind)
                    && step.name.as_ref().is_none_or(|name| name == without_prefix(&node.name))
            });
            found.extend(self.filtered(reached, &step.predicates)?);
        }
        Ok(in_order(found))
    }

    fn filtered(&mut self, mut nodes: Vec<usize>, predicates: &[Expression]) -> Result<Vec<usize>> {
        for predicate in predicates {
            let (size, mut kept) = (nodes.len(), Vec::new());
            for (position, node) in (1..).zip(nodes) {
                let is_kept = match self.value(predicate, Focus { node, position, size })? {
                    Answer::Number(wanted) => wanted == position as f64,
                    other => other.is_true(),
                };
                kept.extend(is_kept.then_some(node));
            }
            nodes = kept;
        }
        Ok(nodes)
    }

    fn operation(&mut self, left: Answer, operator: &str, right: &Expression, focus: Focus) -> Result<Answer> {
        if matches!((operator, left.is_true()), ("or", true) | ("and", false)) {
            return Ok(Answer::Boolean(left.is_true()));
        }
        let (tree, right) = (self.tree, self.value(right, focus)?);
        let of_numbers = |compute: fn(f64, f64) -> f64| Answer::Number(compute(left.number(tree), right.number(tree)));
        Ok(match operator {
            "or" | "and" => Answer::Boolean(right.is_true()),
            "+" => of_numbers(|a, b| a + b),
            "-" => of_numbers(|a, b| a - b),
            "*" => of_numbers(|a, b| a * b),
            "div" => of_numbers(|a, b| a / b),
            "mod" => of_numbers(|a, b| a % b),
            "|" => Answer::Nodes(in_order([left.nodes()?, right.nodes()?].concat())),
            _ => {
                let (lefts, rights) = (self.compared(&left, &right), self.compared(&right, &left));
                self.visit(lefts.len().saturating_mul(rights.len()))?;
                Answer::Boolean(lefts.iter().any(|left| rights.iter().any(|right| holds(left, operator, right, tree))))
            }
        })
    }

    /// The values of one side, of which any may meet a comparison with the other.
    fn compared(&self, side: &Answer, other: &Answer) -> Vec<Answer> {
        match (side, other) {
            (Answer::Nodes(_), Answer::Boolean(_)) => vec![Answer::Boolean(side.is_true())],
            (Answer::Nodes(nodes), _) => nodes.iter().map(|node| Answer::Text(self.tree.text(*node))).collect(),
            _ => vec![side.clone()],
        }
    }
}

fn in_order(mut nodes: Vec<usize>) -> Vec<usize> {
    nodes.sort_unstable();
    nodes.dedup();
    nodes
}

fn holds(left: &Answer, operator: &str, right: &Answer, tree: &Tree) -> bool {
    let is_equal = || match (left, right) {
        (Answer::Boolean(_), _) | (_, Answer::Boolean(_)) => left.is_true() == right.is_true(),
        (Answer::Text(left), Answer::Text(right)) => left == right,
        _ => left.number(tree) == right.number(tree),
    };
    match operator {
        "=" => is_equal(),
        "!=" => !is_equal(),
        "<" => left.number(tree) < right.number(tree),
        "<=" => left.number(tree) <= right.number(tree),
        ">" => left.number(tree) > right.number(tree),
        _ => left.number(tree) >= right.number(tree),
    }
}
