//! The grammar of XPath 1.0. Each rule gives nothing where the text does not fit it.

use super::super::{continues_name, is_space, starts_name};
use super::library::takes;
use super::tree::Kind;

/// In bytes. It also bounds how deep a path nests.
const LONGEST: usize = 10_000;

/// From the loosest to the tightest. A sign comes before one that it starts with.
const OPERATORS: [&[&str]; 7] =
    [&["or"], &["and"], &["=", "!="], &["<=", "<", ">=", ">"], &["+", "-"], &["*", "div", "mod"], &["|"]];

pub(super) enum Expression {
    Number(f64),
    Text(String),
    Root,
    /// The node in focus.
    Here,
    Negated(Box<Expression>),
    /// The first operand, and each operator with the next.
    Operations(Box<Expression>, Vec<(&'static str, Expression)>),
    Call(String, Vec<Expression>),
    Filtered(Box<Expression>, Vec<Expression>),
    Path(Box<Expression>, Vec<Step>),
}

pub(super) struct Step {
    pub axis: Axis,
    /// Nothing for nodes of any kind.
    pub kind: Option<Kind>,
    /// Nothing for any name.
    pub name: Option<String>,
    pub predicates: Vec<Expression>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Axis {
    Ancestor,
    AncestorOrSelf,
    Attribute,
    Child,
    Descendant,
    DescendantOrSelf,
    Following,
    FollowingSibling,
    Itself,
    Parent,
    Preceding,
    PrecedingSibling,
}

impl Axis {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "ancestor" => Self::Ancestor,
            "ancestor-or-self" => Self::AncestorOrSelf,
            "attribute" => Self::Attribute,
            "child" => Self::Child,
            "descendant" => Self::Descendant,
            "descendant-or-self" => Self::DescendantOrSelf,
            "following" => Self::Following,
            "following-sibling" => Self::FollowingSibling,
            "self" => Self::Itself,
            "parent" => Self::Parent,
            "preceding" => Self::Preceding,
            "preceding-sibling" => Self::PrecedingSibling,
            _ => return None,
        })
    }

    fn to_any_node(self) -> Step {
        Step { axis: self, kind: None, name: None, predicates: Vec::new() }
    }
}

fn node_kind(name: &str) -> Option<Option<Kind>> {
    match name {
        "node" => Some(None),
        "text" => Some(Some(Kind::Text)),
        "comment" => Some(Some(Kind::Comment)),
        "processing-instruction" => Some(Some(Kind::Instruction)),
        _ => None,
    }
}

pub(super) fn parse(text: &str) -> Option<Expression> {
    const DEEPEST: usize = 100;
    let mut parser = Parser { rest: Some(text).filter(|text| text.len() <= LONGEST)?, levels_left: DEEPEST };
    parser.expression().filter(|_| parser.next().is_empty())
}

#[derive(Clone, Copy)]
struct Parser<'t> {
    rest: &'t str,
    levels_left: usize,
}

impl<'t> Parser<'t> {
    fn next(&self) -> &'t str {
        self.rest.trim_start_matches(is_space)
    }

    fn take(&mut self, sign: &str) -> bool {
        let is_whole = |rest: &&str| !(sign.starts_with(starts_name) && rest.starts_with(continues_name));
        self.next().strip_prefix(sign).filter(is_whole).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, is_inside: impl Fn(char) -> bool) -> &'t str {
        let next = self.next();
        let (taken, rest) = next.split_at(next.find(|letter| !is_inside(letter)).unwrap_or(next.len()));
        self.rest = rest;
        taken
    }

    fn name(&mut self) -> Option<&'t str> {
        self.next().starts_with(starts_name).then(|| self.take_while(continues_name))
    }

    /// The next name, if this sign follows it and it is wanted. Then both are taken.
    fn name_before(&mut self, sign: &str, is_wanted: impl Fn(&str) -> bool) -> Option<&'t str> {
        let mut ahead = *self;
        let name = ahead.name().filter(|name| is_wanted(name) && ahead.take(sign))?;
        *self = ahead;
        Some(name)
    }

    fn literal(&mut self) -> Option<String> {
        let quote = self.next().chars().next().filter(|first| "'\"".contains(*first))?;
        let (text, rest) = self.next()[1..].split_once(quote)?;
        self.rest = rest;
        Some(text.to_owned())
    }

    fn nested(&mut self, level: usize) -> Option<Expression> {
        self.levels_left = self.levels_left.checked_sub(1)?;
        let inner = self.operations(level);
        self.levels_left += 1;
        inner
    }

    fn expression(&mut self) -> Option<Expression> {
        self.nested(0)
    }

    #[recursive::recursive]
    fn operations(&mut self, level: usize) -> Option<Expression> {
        let Some(operators) = OPERATORS.get(level) else { return self.path() };
        if operators.contains(&"|") && self.take("-") {
            return Some(Expression::Negated(self.nested(level)?.into()));
        }
        let (first, mut others) = (self.operations(level + 1)?, Vec::new());
        while let Some(operator) = operators.iter().find(|operator| self.take(operator)) {
            others.push((*operator, self.operations(level + 1)?));
        }
        Some(if others.is_empty() { first } else { Expression::Operations(first.into(), others) })
    }

    fn path(&mut self) -> Option<Expression> {
        let starts_step = |text: &str| text.starts_with(|first| starts_name(first) || ".@*/".contains(first));
        let (start, mut steps) = match self.next().strip_prefix('/') {
            Some(rest) if !starts_step(rest.trim_start_matches(is_space)) => {
                self.rest = rest;
                return Some(Expression::Root);
            }
            Some(_) => (Expression::Root, Vec::new()),
            None => match self.primary()? {
                Some(value) => match self.predicates()? {
                    none if none.is_empty() => (value, Vec::new()),
                    predicates => (Expression::Filtered(value.into(), predicates), Vec::new()),
                },
                None => (Expression::Here, vec![self.step()?]),
            },
        };
        while self.next().starts_with('/') {
            match self.take("//") {
                true => steps.push(Axis::DescendantOrSelf.to_any_node()),
                false => drop(self.take("/")),
            }
            steps.push(self.step()?);
        }
        Some(if steps.is_empty() { start } else { Expression::Path(start.into(), steps) })
    }

    /// It holds nothing where a step comes next.
    fn primary(&mut self) -> Option<Option<Expression>> {
        let next = self.next();
        if next.strip_prefix('.').unwrap_or(next).starts_with(|first: char| first.is_ascii_digit()) {
            return self
                .take_while(|it| it.is_ascii_digit() || it == '.')
                .parse()
                .ok()
                .map(Expression::Number)
                .map(Some);
        }
        if self.take("(") {
            return self.expression().filter(|_| self.take(")")).map(Some);
        }
        let Some(name) = self.name_before("(", |name| node_kind(name).is_none()) else {
            return Some(self.literal().map(Expression::Text));
        };
        let mut arguments = Vec::new();
        while !self.take(")") {
            (arguments.is_empty() || self.take(",")).then_some(())?;
            arguments.push(self.expression()?);
        }
        takes(name, arguments.len()).then(|| Some(Expression::Call(name.to_owned(), arguments)))
    }

    fn step(&mut self) -> Option<Step> {
        if let Some((_, axis)) = [("..", Axis::Parent), (".", Axis::Itself)].iter().find(|(sign, _)| self.take(sign)) {
            return Some(Step { predicates: self.predicates()?, ..axis.to_any_node() });
        }
        let axis = match self.name_before("::", |_| true) {
            Some(name) => Axis::named(name)?,
            None if self.take("@") => Axis::Attribute,
            None => Axis::Child,
        };
        let (kind, name) = match self.name_before("(", |_| true) {
            Some(test) => {
                let kind = node_kind(test)?;
                let target = (kind == Some(Kind::Instruction)).then(|| self.literal()).flatten();
                self.take(")").then_some((kind, target))?
            }
            None => (Some(if axis == Axis::Attribute { Kind::Attribute } else { Kind::Element }), self.name_test()?),
        };
        Some(Step { axis, kind, name, predicates: self.predicates()? })
    }

    /// A name with a prefix keeps it, and so matches nothing.
    fn name_test(&mut self) -> Option<Option<String>> {
        let prefix = self.name_before(":", |_| true);
        let local = if self.take("*") { "*" } else { self.name()? };
        Some(prefix.map(|prefix| format!("{prefix}:{local}")).or((local != "*").then(|| local.to_owned())))
    }

    fn predicates(&mut self) -> Option<Vec<Expression>> {
        let mut all = Vec::new();
        while self.take("[") {
            all.push(self.expression().filter(|_| self.take("]"))?);
        }
        Some(all)
    }
}
