//! The operands of an expression: literals, names, CASE, subqueries and lambdas, and what may follow them.

use siltstone_rules::{Class, Result};
use sqlparser::ast::helpers::attached_token::AttachedToken;
use sqlparser::ast::{
    AccessExpr, CaseWhen, CastKind, DataType, DateTimeField, Expr, Interval, LambdaFunction, LambdaFunctionParameter,
    LambdaSyntax, OneOrManyWithParens, Subscript, TimezoneInfo, Value,
};
use sqlparser::tokenizer::Token;

use super::Grammar;
use super::build::{call, cast, typed_string};
use crate::literals::{number_literal, string};

const TYPED_LITERALS: [&str; 5] = ["DATE", "TIMESTAMP", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ", "X"];

/// The words that can follow a column's name in an expression.
const AFTER_OPERAND: [&str; 10] = ["AND", "AS", "BETWEEN", "FROM", "IN", "IS", "LIKE", "OR", "RLIKE", "THEN"];

const INTERVAL_UNITS: [(&str, DateTimeField); 10] = [
    ("YEAR", DateTimeField::Year),
    ("MONTH", DateTimeField::Month),
    ("WEEK", DateTimeField::Week(None)),
    ("DAY", DateTimeField::Day),
    ("HOUR", DateTimeField::Hour),
    ("MINUTE", DateTimeField::Minute),
    ("SECOND", DateTimeField::Second),
    ("MILLISECOND", DateTimeField::Millisecond),
    ("MICROSECOND", DateTimeField::Microsecond),
    ("NANOSECOND", DateTimeField::Nanosecond),
];

impl Grammar<'_, '_> {
    pub(super) fn primary_with_suffixes(&mut self) -> Result<Expr> {
        let mut expr = self.primary()?;
        loop {
            expr = match self.peek() {
                Token::Period if self.ahead(1) != &Token::Mul => {
                    self.skip(1);
                    access(expr, AccessExpr::Dot(Expr::Identifier(self.identifier()?)))
                }
                Token::LBracket => {
                    self.skip(1);
                    let index = self.nested(1, Self::value)?;
                    self.require(&Token::RBracket)?;
                    access(expr, AccessExpr::Subscript(Subscript::Index { index }))
                }
                Token::DoubleColon => {
                    self.skip(1);
                    cast(CastKind::Cast, expr, &self.data_type()?)
                }
                Token::Colon => call("variant_get", vec![expr, string(self.variant_path()?)]),
                Token::Word(_) if self.at("COLLATE") => {
                    self.skip(1);
                    Expr::Collate { expr: Box::new(expr), collation: self.dotted_name()?.into() }
                }
                _ => return Ok(expr),
            };
            self.grow(1)?;
        }
    }

    /// Whether an operand starts there. It tells `CASE x WHEN` and `VALUES 1` from columns called case and values.
    pub(super) fn starts_operand(&self, distance: usize) -> bool {
        match self.ahead(distance) {
            Token::Word(_) => !self.is_one_of(distance, &AFTER_OPERAND),
            Token::Number(..) | Token::LParen | Token::Minus | Token::Plus | Token::Tilde => true,
            _ => self.is_text(distance),
        }
    }

    fn primary(&mut self) -> Result<Expr> {
        if self.at_lambda() {
            return self.lambda();
        }
        match self.peek() {
            _ if self.is_marker(0) => self.parameter(),
            Token::SingleQuotedString(_) => self.string().map(string),
            Token::Number(..) | Token::Minus => {
                let number = self.signed_number()?;
                number_literal(&number)?;
                Ok(Expr::value(Value::Number(number, false)))
            }
            Token::LParen if self.starts_query(1) => self.parenthesized(Self::query).map(Expr::Subquery),
            Token::LParen => Ok(match <[Expr; 1]>::try_from(self.parenthesized_list(Self::named_expression)?) {
                Ok([only]) if !matches!(only, Expr::Named { .. }) => Expr::Nested(Box::new(only)),
                Ok(named) => Expr::Tuple(named.into()),
                Err(several) => Expr::Tuple(several),
            }),
            Token::Word(_) => self.word(),
            _ => Err(self.expected("an expression")),
        }
    }

    /// `expression [AS name]`, as a field of a struct.
    pub(super) fn named_expression(&mut self) -> Result<Expr> {
        let expr = self.expression()?;
        Ok(match self.after("AS", Self::identifier)? {
            Some(name) => Expr::Named { expr: Box::new(expr), name },
            None => expr,
        })
    }

    fn word(&mut self) -> Result<Expr> {
        if let Some(word) = self.eat_any(&["NULL", "TRUE", "FALSE"]) {
            return Ok(Expr::value(if word == "NULL" { Value::Null } else { Value::Boolean(word == "TRUE") }));
        }
        if matches!(self.ahead(1), Token::SingleQuotedString(_) | Token::Placeholder(_))
            && let Some(kind) = self.eat_any(&TYPED_LITERALS)
        {
            return self.typed_literal(kind);
        }
        if self.at("CASE") && self.starts_operand(1) {
            return self.case();
        }
        if self.at("INTERVAL") && (self.interval_part(1) || matches!(self.ahead(1), Token::SingleQuotedString(_))) {
            return self.interval();
        }
        let parts = self.dotted_name()?;
        if self.peek() == &Token::LParen && !self.at_statement_query() {
            return self.call(parts);
        }
        Ok(match <[_; 1]>::try_from(parts) {
            Ok([name]) => Expr::Identifier(name),
            Err(parts) => Expr::CompoundIdentifier(parts),
        })
    }

    /// In `REPLACE WHERE a = b (SELECT ...)` the parenthesis starts the statement's query, and is no call of `b`.
    fn at_statement_query(&self) -> bool {
        let name = &self.tokens.get_current_token().token;
        let is_exists = matches!(name, Token::Word(word) if word.value.eq_ignore_ascii_case("exists"));
        !is_exists && self.is_one_of(1, &["SELECT"]) && self.starts_query(1)
    }

    fn typed_literal(&mut self, kind: &str) -> Result<Expr> {
        let start = self.start();
        let text = self.string()?;
        Ok(match kind {
            "X" if !text.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                return Err(self.error_since(start, Class::INVALID_TYPED_LITERAL, "X'...' holds hexadecimal digits"));
            }
            "X" => Expr::value(Value::HexStringLiteral("0".repeat(text.len() % 2) + &text)),
            "DATE" => typed_string(DataType::Date, text),
            "TIMESTAMP_NTZ" => typed_string(DataType::TimestampNtz(None), text),
            _ => typed_string(DataType::Timestamp(None, TimezoneInfo::None), text),
        })
    }

    fn case(&mut self) -> Result<Expr> {
        self.skip(1);
        let operand = if self.at("WHEN") { None } else { Some(Box::new(self.expression()?)) };
        self.expect("WHEN")?;
        let mut conditions = Vec::new();
        while conditions.is_empty() || self.eat("WHEN") {
            let condition = self.expression()?;
            self.expect("THEN")?;
            conditions.push(CaseWhen { condition, result: self.expression()? });
        }
        let else_result = self.after("ELSE", Self::expression)?.map(Box::new);
        self.expect("END")?;
        let (case_token, end_token) = (AttachedToken::empty(), AttachedToken::empty());
        Ok(Expr::Case { case_token, end_token, operand, conditions, else_result })
    }

    fn interval_field(&self, distance: usize) -> Option<DateTimeField> {
        let word = self.word_ahead(distance)?;
        let singular = word.strip_suffix(['s', 'S']).unwrap_or(word);
        INTERVAL_UNITS.iter().find(|(unit, _)| unit.eq_ignore_ascii_case(singular)).map(|(_, field)| field.clone())
    }

    /// Whether an amount and its unit stand there.
    fn interval_part(&self, distance: usize) -> bool {
        let amount = distance + usize::from(matches!(self.ahead(distance), Token::Minus | Token::Plus));
        let unit = amount + if self.ahead(amount) == &Token::Colon { 2 } else { 1 };
        (self.is_text(amount) || matches!(self.ahead(amount), Token::Number(..))) && self.interval_field(unit).is_some()
    }

    fn interval_amount(&mut self) -> Result<String> {
        let start = self.start();
        let negated = self.take(&Token::Minus);
        self.take(&Token::Plus);
        let amount = match self.primary()? {
            Expr::Value(literal) => match literal.value {
                Value::Number(amount, _) | Value::SingleQuotedString(amount) => Some(amount),
                _ => None,
            },
            _ => None,
        };
        let amount = amount.ok_or_else(|| self.not_allowed(start, "an interval's amount is a number or a string"))?;
        Ok(match (negated, amount.strip_prefix('-')) {
            (false, _) => amount,
            (true, Some(positive)) => positive.to_owned(),
            (true, None) => format!("-{}", amount.trim_start_matches('+')),
        })
    }

    /// `INTERVAL 3 DAYS`, `INTERVAL '1 2' DAY TO HOUR`, `INTERVAL 1 DAY 2 HOURS` or `INTERVAL '1 day 2 hours'`.
    fn interval(&mut self) -> Result<Expr> {
        self.skip(1);
        let mut text = self.interval_amount()?;
        let (mut leading_field, mut last_field) = (self.interval_field(0), None);
        if leading_field.is_some() && self.is_one_of(1, &["TO"]) {
            last_field = self.interval_field(2);
            self.interval_range()?;
        } else if let Some(unit) = leading_field.clone() {
            self.skip(1);
            if self.interval_part(0) {
                (text, leading_field) = (format!("{text} {unit}"), None);
            }
            while self.interval_part(0) {
                let amount = self.interval_amount()?;
                text += &format!(" {amount} {}", self.identifier()?);
            }
        }
        Ok(Expr::Interval(Interval {
            value: Box::new(string(text)),
            leading_field,
            leading_precision: None,
            last_field,
            fractional_seconds_precision: None,
        }))
    }

    /// Whether `x ->` or `(x, y) ->` comes next.
    fn at_lambda(&self) -> bool {
        let is_name = |at| matches!(self.ahead(at), Token::Word(_));
        if self.peek() != &Token::LParen {
            return is_name(0) && self.ahead(1) == &Token::Arrow;
        }
        let commas = (1..).step_by(2).take_while(|at| is_name(*at) && self.ahead(at + 1) == &Token::Comma).count();
        let last = 2 * commas + 1;
        is_name(last) && self.ahead(last + 1) == &Token::RParen && self.ahead(last + 2) == &Token::Arrow
    }

    fn lambda(&mut self) -> Result<Expr> {
        let parameter =
            |grammar: &mut Self| Ok(LambdaFunctionParameter { name: grammar.identifier()?, data_type: None });
        let params = match self.peek() {
            Token::Word(_) => OneOrManyWithParens::One(parameter(self)?),
            _ => OneOrManyWithParens::Many(self.parenthesized_list(parameter)?),
        };
        self.require(&Token::Arrow)?;
        Ok(Expr::Lambda(LambdaFunction { params, body: Box::new(self.expression()?), syntax: LambdaSyntax::Arrow }))
    }

    /// `:a.b[0]['c d']` as the path `$['a']['b'][0]['c d']`.
    fn variant_path(&mut self) -> Result<String> {
        self.skip(1);
        let mut path = "$".to_owned();
        let key = |name: String| if name.contains('\'') { format!("[\"{name}\"]") } else { format!("['{name}']") };
        loop {
            if self.take(&Token::LBracket) {
                path += &match self.peek() {
                    Token::SingleQuotedString(_) => key(self.string()?),
                    _ => format!("[{}]", self.number::<u32>("a position in an array")?),
                };
                self.require(&Token::RBracket)?;
            } else if path == "$" || self.take(&Token::Period) {
                path += &key(self.identifier()?.value);
            } else {
                return Ok(path);
            }
        }
    }
}

fn access(root: Expr, step: AccessExpr) -> Expr {
    match root {
        Expr::CompoundFieldAccess { root, mut access_chain } => {
            access_chain.push(step);
            Expr::CompoundFieldAccess { root, access_chain }
        }
        root => Expr::CompoundFieldAccess { root: Box::new(root), access_chain: vec![step] },
    }
}
