//! Expressions, from the loosest operator to the tightest, with Spark's precedence.

use siltstone_rules::{Class, Result};
use sqlparser::ast::{BinaryOperator as Op, Expr, UnaryOperator, Value};
use sqlparser::tokenizer::Token;

use super::Grammar;
use super::build::{balanced, binary, call, unary};

/// How tightly an operator between two values binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Loosest,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
}

enum Infix {
    Operator(Op),
    Function(&'static str),
}

impl Grammar<'_, '_> {
    pub(crate) fn expression(&mut self) -> Result<Expr> {
        self.nested(1, |grammar| grammar.chain("OR", Op::Or, Self::conjunction))
    }

    fn conjunction(&mut self) -> Result<Expr> {
        self.nested(0, |grammar| grammar.chain("AND", Op::And, Self::negation))
    }

    fn chain(&mut self, word: &str, op: Op, operand: fn(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let first = operand(self)?;
        let mut rest = Vec::new();
        while self.eat(word) {
            rest.push(operand(self)?);
        }
        self.join_chain(first, op, rest)
    }

    fn join_chain(&self, first: Expr, op: Op, rest: Vec<Expr>) -> Result<Expr> {
        let (joined, levels) = balanced(first, rest, &|left, right| binary(left, op.clone(), right));
        self.grow(levels)?;
        Ok(joined)
    }

    fn negation(&mut self) -> Result<Expr> {
        if self.eat("NOT") || self.take(&Token::ExclamationMark) {
            return Ok(match self.nested(1, Self::negation)? {
                Expr::Exists { subquery, negated: false } => Expr::Exists { subquery, negated: true },
                operand => unary(UnaryOperator::Not, operand),
            });
        }
        self.nested(0, |grammar| {
            let subject = grammar.value()?;
            grammar.predicate(subject)
        })
    }

    /// A value may be followed by one of IS, BETWEEN, IN, LIKE and RLIKE.
    fn predicate(&mut self, subject: Expr) -> Result<Expr> {
        const WORDS: [&str; 6] = ["BETWEEN", "IN", "LIKE", "ILIKE", "RLIKE", "REGEXP"];
        let negated = self.is_one_of(1, &WORDS) && self.eat("NOT");
        let Some(word) = self.eat_any(&WORDS).or_else(|| self.eat_any(&["IS"])) else { return Ok(subject) };
        let expr = Box::new(subject);
        let predicate = match word {
            "IS" => self.is_test(expr)?,
            "BETWEEN" => {
                let low = Box::new(self.value()?);
                self.expect("AND")?;
                Expr::Between { expr, negated, low, high: Box::new(self.value()?) }
            }
            "IN" if self.starts_query(1) => {
                Expr::InSubquery { expr, subquery: self.parenthesized(Self::query)?, negated }
            }
            "IN" => Expr::InList { expr, list: self.parenthesized_list(Self::expression)?, negated },
            "RLIKE" | "REGEXP" => {
                Expr::RLike { negated, expr, pattern: Box::new(self.value()?), regexp: word == "REGEXP" }
            }
            _ => self.like(word, expr, negated)?,
        };
        self.grow(1)?;
        Ok(predicate)
    }

    fn is_test(&mut self, expr: Box<Expr>) -> Result<Expr> {
        let negated = self.eat("NOT");
        Ok(match (self.expect_any(&["NULL", "TRUE", "FALSE", "UNKNOWN", "DISTINCT FROM"])?, negated) {
            ("NULL", false) => Expr::IsNull(expr),
            ("NULL", true) => Expr::IsNotNull(expr),
            ("TRUE", false) => Expr::IsTrue(expr),
            ("TRUE", true) => Expr::IsNotTrue(expr),
            ("FALSE", false) => Expr::IsFalse(expr),
            ("FALSE", true) => Expr::IsNotFalse(expr),
            ("UNKNOWN", false) => Expr::IsUnknown(expr),
            ("UNKNOWN", true) => Expr::IsNotUnknown(expr),
            (_, false) => Expr::IsDistinctFrom(expr, Box::new(self.value()?)),
            (_, true) => Expr::IsNotDistinctFrom(expr, Box::new(self.value()?)),
        })
    }

    fn like(&mut self, word: &str, expr: Box<Expr>, negated: bool) -> Result<Expr> {
        let like = |negated, any, pattern, escape_char| match word {
            "LIKE" => Expr::Like { negated, any, expr, pattern: Box::new(pattern), escape_char },
            _ => Expr::ILike { negated, any, expr, pattern: Box::new(pattern), escape_char },
        };
        let quantifier = if self.ahead(1) == &Token::LParen { self.eat_any(&["ANY", "SOME", "ALL"]) } else { None };
        if let Some(quantifier) = quantifier {
            let patterns = Expr::Tuple(self.parenthesized_list(Self::expression)?);
            self.grow(2)?;
            return Ok(match quantifier {
                "ALL" => unary(UnaryOperator::Not, like(!negated, true, patterns, None)),
                _ => like(negated, true, patterns, None),
            });
        }
        let pattern = self.value()?;
        let start = self.start();
        let escape = self.after("ESCAPE", Self::string)?;
        if escape.as_ref().is_some_and(|escape| escape.chars().count() != 1) {
            return Err(self.error_since(start, Class::INVALID_ESC, "ESCAPE takes exactly one character"));
        }
        Ok(like(negated, false, pattern, escape.map(|escape| Value::SingleQuotedString(escape).with_empty_span())))
    }

    /// An expression without AND, OR, NOT or a predicate at its top.
    pub(super) fn value(&mut self) -> Result<Expr> {
        self.tighter_than(Binding::Loosest)
    }

    fn tighter_than(&mut self, floor: Binding) -> Result<Expr> {
        self.nested(0, |grammar| {
            let mut left = grammar.signed()?;
            while let Some((binding, infix, tokens)) = grammar.infix().filter(|(binding, ..)| *binding > floor) {
                grammar.skip(tokens);
                let mut rest = vec![grammar.tighter_than(binding)?];
                left = match infix {
                    Infix::Operator(op) => {
                        while op == Op::StringConcat && grammar.take(&Token::StringConcat) {
                            rest.push(grammar.tighter_than(binding)?);
                        }
                        grammar.join_chain(left, op, rest)?
                    }
                    Infix::Function(name) => {
                        grammar.grow(1)?;
                        rest.insert(0, left);
                        call(name, rest)
                    }
                };
            }
            Ok(left)
        })
    }

    /// The operator that comes next, and how many tokens spell it.
    fn infix(&self) -> Option<(Binding, Infix, usize)> {
        let touches = |at| self.ahead(at) == &Token::Gt && self.place_ahead(at - 1).end == self.place_ahead(at).start;
        let shift = |name, tokens| Some((Binding::Shift, Infix::Function(name), tokens));
        let (binding, op) = match self.peek() {
            Token::Gt if touches(1) && touches(2) => return shift("shiftrightunsigned", 3),
            Token::Gt if touches(1) => return shift("shiftright", 2),
            Token::ShiftLeft => return shift("shiftleft", 1),
            Token::Eq | Token::DoubleEq => (Binding::Comparison, Op::Eq),
            Token::Spaceship => (Binding::Comparison, Op::Spaceship),
            Token::Neq => (Binding::Comparison, Op::NotEq),
            Token::Lt => (Binding::Comparison, Op::Lt),
            Token::LtEq => (Binding::Comparison, Op::LtEq),
            Token::Gt => (Binding::Comparison, Op::Gt),
            Token::GtEq => (Binding::Comparison, Op::GtEq),
            Token::Pipe => (Binding::BitOr, Op::BitwiseOr),
            Token::Caret => (Binding::BitXor, Op::BitwiseXor),
            Token::Ampersand => (Binding::BitAnd, Op::BitwiseAnd),
            Token::Plus => (Binding::Sum, Op::Plus),
            Token::Minus => (Binding::Sum, Op::Minus),
            Token::StringConcat => (Binding::Sum, Op::StringConcat),
            Token::Mul => (Binding::Product, Op::Multiply),
            Token::Div => (Binding::Product, Op::Divide),
            Token::Mod => (Binding::Product, Op::Modulo),
            Token::Word(_) if self.at("DIV") => (Binding::Product, Op::MyIntegerDivide),
            _ => return None,
        };
        Some((binding, Infix::Operator(op), 1))
    }

    fn signed(&mut self) -> Result<Expr> {
        let op = match self.peek() {
            // The sign belongs to the literal, or -2147483648 would not be an INT.
            Token::Minus if !matches!(self.ahead(1), Token::Number(..)) => UnaryOperator::Minus,
            Token::Plus => UnaryOperator::Plus,
            Token::Tilde => UnaryOperator::BitwiseNot,
            _ => return self.primary_with_suffixes(),
        };
        self.skip(1);
        let operand = self.nested(1, Self::signed)?;
        // Printed without parentheses, two minus signs would start a comment.
        let is_signed = match &operand {
            Expr::Value(literal) => matches!(&literal.value, Value::Number(text, _) if text.starts_with('-')),
            other => matches!(other, Expr::UnaryOp { .. }),
        };
        Ok(unary(op, if is_signed { Expr::Nested(Box::new(operand)) } else { operand }))
    }
}
