//! Expressions, from the loosest operator to the tightest, with Spark's precedence.

use siltstone_plan::{Binary, Connective, Expression, Unary};
use siltstone_rules::{Class, Result};

use super::Grammar;
use crate::lexer::Token;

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
    Operator(Binary),
    Function(&'static str),
}

impl Grammar<'_> {
    pub(crate) fn expression(&mut self) -> Result<Expression> {
        self.nested(1, |grammar| grammar.chain(Connective::Or, Self::conjunction))
    }

    fn conjunction(&mut self) -> Result<Expression> {
        self.nested(0, |grammar| grammar.chain(Connective::And, Self::negation))
    }

    fn chain(&mut self, connective: Connective, link: fn(&mut Self) -> Result<Expression>) -> Result<Expression> {
        let first = link(self)?;
        if !self.at(connective.word()) {
            return Ok(first);
        }
        let mut links = vec![first];
        while self.eat(connective.word()) {
            links.push(link(self)?);
        }
        self.grow(1)?;
        Ok(Expression::Chain(connective, links))
    }

    fn negation(&mut self) -> Result<Expression> {
        if self.eat("NOT") || self.take("!") {
            return Ok(self.nested(1, Self::negation)?.unary(Unary::Not));
        }
        self.nested(0, |grammar| {
            let subject = grammar.value()?;
            grammar.predicate(subject)
        })
    }

    /// A value may be followed by one of IS, BETWEEN, IN, LIKE and RLIKE.
    fn predicate(&mut self, subject: Expression) -> Result<Expression> {
        const WORDS: [&str; 6] = ["BETWEEN", "IN", "LIKE", "ILIKE", "RLIKE", "REGEXP"];
        let negated = self.is_one_of(1, &WORDS) && self.eat("NOT");
        let Some(word) = self.eat_any(&WORDS).or_else(|| self.eat_any(&["IS"])) else { return Ok(subject) };
        self.grow(1 + usize::from(negated))?;
        let test = match word {
            "IS" => self.is_test(subject)?,
            "BETWEEN" => {
                let low = self.value()?;
                self.expect("AND")?;
                Expression::call("between", vec![subject, low, self.value()?])
            }
            "IN" if self.starts_query(1) => Expression::InSubquery(Box::new(subject), self.parenthesized(Self::query)?),
            "IN" => Expression::In(Box::new(subject), self.parenthesized_list(Self::expression)?),
            "RLIKE" | "REGEXP" => Expression::call("rlike", vec![subject, self.value()?]),
            _ if self.is(1, "(")
                && let Some(quantifier) = self.eat_any(&["ANY", "SOME", "ALL"]) =>
            {
                return Ok(Expression::LikeEach {
                    value: Box::new(subject),
                    function: word.to_lowercase(),
                    is_negated: negated,
                    joined_by: if quantifier == "ALL" { Connective::And } else { Connective::Or },
                    patterns: self.parenthesized_list(Self::expression)?,
                });
            }
            _ => self.like(word, subject)?,
        };
        Ok(if negated { test.unary(Unary::Not) } else { test })
    }

    fn is_test(&mut self, subject: Expression) -> Result<Expression> {
        let negated = self.eat("NOT");
        Ok(match (self.expect_any(&["NULL", "TRUE", "FALSE", "UNKNOWN", "DISTINCT FROM"])?, negated) {
            ("NULL" | "UNKNOWN", false) => subject.unary(Unary::IsNull),
            ("NULL" | "UNKNOWN", true) => subject.unary(Unary::IsNotNull),
            ("TRUE", false) => subject.unary(Unary::IsTrue),
            ("TRUE", true) => subject.unary(Unary::IsNotTrue),
            ("FALSE", false) => subject.unary(Unary::IsFalse),
            ("FALSE", true) => subject.unary(Unary::IsNotFalse),
            (_, false) => subject.binary(Binary::NullSafeEqual, self.value()?).unary(Unary::Not),
            (_, true) => subject.binary(Binary::NullSafeEqual, self.value()?),
        })
    }

    fn like(&mut self, word: &str, subject: Expression) -> Result<Expression> {
        let pattern = self.value()?;
        let start = self.start();
        let escape = self.after("ESCAPE", Self::string)?;
        if escape.as_ref().is_some_and(|escape| escape.chars().count() != 1) {
            return Err(self.error_since(start, Class::INVALID_ESC, "ESCAPE takes exactly one character"));
        }
        Ok(Expression::call(word, [subject, pattern].into_iter().chain(escape.map(Expression::string)).collect()))
    }

    /// An expression without AND, OR, NOT or a predicate at its top.
    pub(super) fn value(&mut self) -> Result<Expression> {
        self.tighter_than(Binding::Loosest)
    }

    fn tighter_than(&mut self, floor: Binding) -> Result<Expression> {
        self.nested(0, |grammar| {
            let mut left = grammar.signed()?;
            while let Some((binding, infix, tokens)) = grammar.infix().filter(|(binding, ..)| *binding > floor) {
                grammar.skip(tokens);
                let right = grammar.tighter_than(binding)?;
                left = match infix {
                    Infix::Operator(operator) => {
                        grammar.grow(1)?;
                        left.binary(operator, right)
                    }
                    Infix::Function(name) => {
                        let mut rest = vec![right];
                        while name == "concat" && grammar.take("||") {
                            rest.push(grammar.tighter_than(binding)?);
                        }
                        grammar.balanced(left, rest, 1, &|left, right| Expression::call(name, vec![left, right]))?
                    }
                };
            }
            Ok(left)
        })
    }

    /// The operator that comes next, and how many tokens spell it.
    fn infix(&self) -> Option<(Binding, Infix, usize)> {
        let touches = |at| self.is(at, ">") && self.place_ahead(at - 1).end == self.place_ahead(at).start;
        let shift = |name, tokens| Some((Binding::Shift, Infix::Function(name), tokens));
        let Token::Symbol(symbol) = self.peek() else {
            return self.at("DIV").then_some((Binding::Product, Infix::Operator(Binary::Quotient), 1));
        };
        let (binding, operator) = match *symbol {
            ">" if touches(1) && touches(2) => return shift(">>>", 3),
            ">" if touches(1) => return shift(">>", 2),
            "<<" => return shift("<<", 1),
            "||" => return Some((Binding::Sum, Infix::Function("concat"), 1)),
            "=" | "==" => (Binding::Comparison, Binary::Equal),
            "<=>" => (Binding::Comparison, Binary::NullSafeEqual),
            "<>" | "!=" => (Binding::Comparison, Binary::NotEqual),
            "<" => (Binding::Comparison, Binary::Less),
            "<=" | "!>" => (Binding::Comparison, Binary::LessOrEqual),
            ">" => (Binding::Comparison, Binary::Greater),
            ">=" | "!<" => (Binding::Comparison, Binary::GreaterOrEqual),
            "|" => (Binding::BitOr, Binary::BitwiseOr),
            "^" => (Binding::BitXor, Binary::BitwiseXor),
            "&" => (Binding::BitAnd, Binary::BitwiseAnd),
            "+" => (Binding::Sum, Binary::Add),
            "-" => (Binding::Sum, Binary::Subtract),
            "*" => (Binding::Product, Binary::Multiply),
            "/" => (Binding::Product, Binary::Divide),
            "%" => (Binding::Product, Binary::Remainder),
            _ => return None,
        };
        Some((binding, Infix::Operator(operator), 1))
    }

    fn signed(&mut self) -> Result<Expression> {
        let operator = match self.peek() {
            // The sign belongs to the literal, or -2147483648 would not be an INT.
            Token::Symbol("-") if !matches!(self.ahead(1), Token::Number(..)) => Unary::Minus,
            Token::Symbol("+") => Unary::Plus,
            Token::Symbol("~") => Unary::BitwiseNot,
            _ => return self.primary_with_suffixes(),
        };
        self.skip(1);
        Ok(self.nested(1, Self::signed)?.unary(operator))
    }
}
