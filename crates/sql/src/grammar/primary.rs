//! The operands of an expression: literals, names, CASE, subqueries and lambdas, and what may follow them.

use siltstone_plan::{Expression, Literal};
use siltstone_rules::{Class, DataType, Result};

use super::Grammar;
use crate::lexer::Token;
use crate::literals::number_literal;

const TYPED_LITERALS: [&str; 6] = ["DATE", "TIME", "TIMESTAMP", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ", "X"];

/// The words that can follow a column's name in an expression.
const AFTER_OPERAND: [&str; 10] = ["AND", "AS", "BETWEEN", "FROM", "IN", "IS", "LIKE", "OR", "RLIKE", "THEN"];

const INTERVAL_UNITS: [&str; 10] =
    ["YEAR", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND", "NANOSECOND"];

impl Grammar<'_> {
    pub(super) fn primary_with_suffixes(&mut self) -> Result<Expression> {
        let mut expr = self.primary()?;
        loop {
            expr = match self.peek() {
                Token::Symbol(".") if !self.is(1, "*") => {
                    self.skip(1);
                    Expression::Field(Box::new(expr), self.identifier()?)
                }
                Token::Symbol("[") => {
                    self.skip(1);
                    let index = self.nested(1, Self::value)?;
                    self.require("]")?;
                    Expression::Index(Box::new(expr), Box::new(index))
                }
                Token::Symbol("::") => {
                    self.skip(1);
                    expr.cast(self.data_type()?)
                }
                Token::Symbol(":") => {
                    let (path, last_key) = self.variant_path()?;
                    Expression::call(":", vec![expr, Expression::string(path), Expression::string(last_key)])
                }
                Token::Word(_) if self.at("COLLATE") && matches!(self.ahead(1), Token::Word(_)) => {
                    self.skip(1);
                    let name: Vec<_> = self.dotted_name()?.into_iter().map(|part| part.value).collect();
                    Expression::call("collate", vec![expr, Expression::string(name.join("."))])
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
            Token::Number(..) | Token::Symbol("(") | Token::Symbol("-") | Token::Symbol("+") | Token::Symbol("~") => {
                true
            }
            _ => self.is_text(distance),
        }
    }

    fn primary(&mut self) -> Result<Expression> {
        if self.at_lambda() {
            return self.lambda();
        }
        match self.peek() {
            _ if self.is_marker(0) => self.parameter(),
            Token::Text(_) => self.string().map(Expression::string),
            Token::Number(..) | Token::Symbol("-") => number_literal(&self.signed_number()?).map(Expression::Literal),
            Token::Symbol("(") if self.starts_query(1) => {
                self.parenthesized(Self::query).map(Expression::ScalarSubquery)
            }
            Token::Symbol("(") => self.parenthesized(Self::row_fields).map(row),
            Token::Word(_) => self.word(),
            _ => Err(self.expected("an expression")),
        }
    }

    /// Where there are several, a name needs no AS.
    fn row_fields(&mut self) -> Result<Vec<Expression>> {
        let mut is_first = true;
        self.list(|grammar| {
            let value = grammar.named_expression()?;
            let may_end = !std::mem::take(&mut is_first);
            let has_name =
                matches!(grammar.peek(), Token::Word(_)) && (grammar.is(1, ",") || (may_end && grammar.is(1, ")")));
            Ok(if has_name { value.alias(grammar.identifier()?.value) } else { value })
        })
    }

    /// `expression [AS name]`, as a field of a struct.
    pub(super) fn named_expression(&mut self) -> Result<Expression> {
        let expr = self.expression()?;
        Ok(match self.after("AS", Self::identifier)? {
            Some(name) => expr.alias(name.value),
            None => expr,
        })
    }

    fn word(&mut self) -> Result<Expression> {
        if let Some(word) = self.eat_any(&["NULL", "TRUE", "FALSE"]) {
            return Ok(Expression::Literal(if word == "NULL" {
                Literal::Null
            } else {
                Literal::Boolean(word == "TRUE")
            }));
        }
        if matches!(self.ahead(1), Token::Text(_) | Token::Placeholder(_))
            && let Some(kind) = self.eat_any(&TYPED_LITERALS)
        {
            return self.typed_literal(kind);
        }
        if self.at("CASE") && self.starts_operand(1) {
            return self.case();
        }
        if self.at("INTERVAL") && (self.interval_part(1) || matches!(self.ahead(1), Token::Text(_))) {
            return self.interval();
        }
        let parts = self.dotted_name()?;
        if self.is(0, "(") && !self.at_statement_query() {
            return self.call(&parts);
        }
        Ok(Expression::Column(parts))
    }

    /// In `REPLACE WHERE a = b (SELECT ...)` the parenthesis starts the statement's query, and is no call of `b`.
    fn at_statement_query(&self) -> bool {
        let is_exists =
            matches!(self.last_taken(), Some((Token::Word(word), _)) if word.value.eq_ignore_ascii_case("exists"));
        !is_exists && self.is_one_of(1, &["SELECT"]) && self.starts_query(1)
    }

    fn typed_literal(&mut self, kind: &str) -> Result<Expression> {
        let start = self.start();
        let text = self.string()?;
        Ok(Expression::Literal(match kind {
            "X" => {
                let digits = text.chars().map(|digit| Some(digit.to_digit(16)? as u8)).collect::<Option<Vec<_>>>();
                let digits = digits.ok_or_else(|| {
                    self.error_since(start, Class::INVALID_TYPED_LITERAL, "X'...' holds hexadecimal digits")
                })?;
                Literal::Binary(
                    digits.rchunks(2).rev().map(|pair| pair.iter().fold(0, |byte, digit| byte * 16 + digit)).collect(),
                )
            }
            "DATE" => Literal::Datetime(DataType::Date, text),
            "TIME" => Literal::Datetime(DataType::TIME, text),
            "TIMESTAMP_NTZ" => Literal::Datetime(DataType::TimestampNtz, text),
            _ => Literal::Datetime(DataType::Timestamp, text),
        }))
    }

    fn case(&mut self) -> Result<Expression> {
        self.skip(1);
        let operand = if self.at("WHEN") { None } else { Some(Box::new(self.expression()?)) };
        self.expect("WHEN")?;
        let mut arms = Vec::new();
        while arms.is_empty() || self.eat("WHEN") {
            let condition = self.expression()?;
            self.expect("THEN")?;
            arms.push((condition, self.expression()?));
        }
        let otherwise = self.after("ELSE", Self::expression)?.map(Box::new);
        self.expect("END")?;
        Ok(Expression::Case { operand, arms, otherwise })
    }

    fn interval_field(&self, distance: usize) -> Option<&'static str> {
        let word = self.word_ahead(distance)?;
        let singular = word.strip_suffix(['s', 'S']).unwrap_or(word);
        INTERVAL_UNITS.into_iter().find(|unit| unit.eq_ignore_ascii_case(singular))
    }

    /// Whether an amount and its unit stand there.
    fn interval_part(&self, distance: usize) -> bool {
        let amount = distance + usize::from(matches!(self.ahead(distance), Token::Symbol("-") | Token::Symbol("+")));
        let unit = amount + if self.is(amount, ":") { 2 } else { 1 };
        (self.is_text(amount) || matches!(self.ahead(amount), Token::Number(..))) && self.interval_field(unit).is_some()
    }

    fn interval_amount(&mut self) -> Result<String> {
        let start = self.start();
        let negated = self.take("-");
        self.take("+");
        let Expression::Literal(Literal::Number { digits: amount, .. } | Literal::String(amount)) = self.primary()?
        else {
            return Err(self.not_allowed(start, "an interval's amount is a number or a string"));
        };
        Ok(match (negated, amount.strip_prefix('-')) {
            (false, _) => amount,
            (true, Some(positive)) => positive.to_owned(),
            (true, None) => format!("-{}", amount.trim_start_matches('+')),
        })
    }

    /// `INTERVAL 3 DAYS`, `INTERVAL '1 2' DAY TO HOUR`, `INTERVAL 1 DAY 2 HOURS` or `INTERVAL '1 day 2 hours'`.
    fn interval(&mut self) -> Result<Expression> {
        self.skip(1);
        let mut text = self.interval_amount()?;
        if self.interval_field(0).is_some() && self.is_one_of(1, &["TO"]) {
            return Ok(Expression::Literal(Literal::Interval(text, self.interval_range()?)));
        }
        while let Some(unit) = self.interval_field(0) {
            self.skip(1);
            text += &format!(" {unit}");
            if !self.interval_part(0) {
                break;
            }
            text += &format!(" {}", self.interval_amount()?);
        }
        Ok(Expression::Literal(Literal::Interval(text, None)))
    }

    /// Whether `x ->` or `(x, y) ->` comes next.
    fn at_lambda(&self) -> bool {
        let is_name = |at| matches!(self.ahead(at), Token::Word(_));
        if !self.is(0, "(") {
            return is_name(0) && self.is(1, "->");
        }
        let commas = (1..).step_by(2).take_while(|at| is_name(*at) && self.is(at + 1, ",")).count();
        let last = 2 * commas + 1;
        is_name(last) && self.is(last + 1, ")") && self.is(last + 2, "->")
    }

    fn lambda(&mut self) -> Result<Expression> {
        let parameter = |grammar: &mut Self| Ok(grammar.identifier()?.value);
        let parameters = if self.is(0, "(") { self.parenthesized_list(parameter)? } else { vec![parameter(self)?] };
        self.require("->")?;
        Ok(Expression::Lambda(parameters, Box::new(self.expression()?)))
    }

    /// `:a.b[0]['c d']` as the path `$['a']['b'][0]['c d']`, and its last key, which names the result.
    fn variant_path(&mut self) -> Result<(String, String)> {
        self.skip(1);
        let (mut path, mut last_key) = ("$".to_owned(), String::new());
        loop {
            if self.take("[") {
                if !matches!(self.peek(), Token::Text(_)) {
                    path += &format!("[{}]", self.number::<u32>("a position in an array")?);
                    self.require("]")?;
                    continue;
                }
                last_key = self.string()?;
                self.require("]")?;
            } else if path == "$" || self.take(".") {
                last_key = self.identifier()?.value;
            } else {
                return Ok((path, last_key));
            }
            path += &if last_key.contains('\'') { format!("[\"{last_key}\"]") } else { format!("['{last_key}']") };
        }
    }
}

/// What stood in parentheses. One value without a name is only that value.
fn row(mut items: Vec<Expression>) -> Expression {
    match items.as_slice() {
        [only] if !matches!(only, Expression::Alias(..)) => items.remove(0),
        _ => Expression::Row(items),
    }
}
