//! Function calls, with the special syntax that some functions have.

use siltstone_plan::{Call, Expression, Identifier};
use siltstone_rules::Result;

use super::Grammar;
use crate::lexer::Token;

const TIME_UNITS: [&str; 11] =
    ["YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "DAYOFYEAR", "HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND"];

impl Grammar<'_> {
    /// The rest of a call, from its opening parenthesis.
    pub(super) fn call(&mut self, name: &[Identifier]) -> Result<Expression> {
        let name = name.iter().map(|part| part.value.to_lowercase()).collect::<Vec<_>>().join(".");
        match name.as_str() {
            "cast" | "try_cast" => self.parenthesized(|grammar| grammar.cast(name == "try_cast")),
            "exists" if self.starts_query(1) => self.parenthesized(Self::query).map(Expression::Exists),
            "extract" if self.is_one_of(2, &["FROM"]) => self.parenthesized(Self::extract),
            "struct" if !self.is(1, ")") => self
                .nested(1, |grammar| grammar.parenthesized_list(Self::select_item))
                .map(|fields| Expression::call("struct", fields)),
            "position" => self.parenthesized(Self::position),
            "substr" | "substring" => self.keyword_call(&name, &["FROM", "FOR"]),
            "overlay" => self.keyword_call(&name, &["PLACING", "FROM", "FOR"]),
            "trim" => self.parenthesized(Self::trim),
            "timestampadd" | "dateadd" | "date_add" => self.call_with_unit("timestampadd", &name),
            "timestampdiff" | "datediff" | "date_diff" | "timediff" => self.call_with_unit("timestampdiff", &name),
            _ => self.plain_call(&name),
        }
    }

    fn cast(&mut self, is_try: bool) -> Result<Expression> {
        let value = Box::new(self.expression()?);
        self.expect("AS")?;
        Ok(Expression::Cast { value, to: self.data_type()?, is_try })
    }

    fn extract(&mut self) -> Result<Expression> {
        let field = if self.is_text(0) { self.string()? } else { self.identifier()?.value };
        self.expect("FROM")?;
        Ok(Expression::call("extract", vec![Expression::string(field), self.expression()?]))
    }

    fn position(&mut self) -> Result<Expression> {
        let mut arguments = vec![self.nested(1, Self::value)?];
        let is_standard = self.eat("IN");
        if is_standard || self.take(",") {
            arguments.extend(self.list(Self::expression)?);
        }
        Ok(Expression::call(if is_standard { "locate" } else { "position" }, arguments))
    }

    /// A call in which these words may stand for the commas.
    fn keyword_call(&mut self, name: &str, words: &[&str]) -> Result<Expression> {
        self.parenthesized(|grammar| {
            let mut arguments = vec![grammar.expression()?];
            let name = if name == "substr" && grammar.at("FROM") { "substring" } else { name };
            while grammar.take(",") || words.get(arguments.len() - 1).is_some_and(|word| grammar.eat(word)) {
                arguments.push(grammar.expression()?);
            }
            Ok(Expression::call(name, arguments))
        })
    }

    fn trim(&mut self) -> Result<Expression> {
        let names_side = self.starts_operand(1) || self.is_one_of(1, &["FROM"]);
        let side = if names_side { self.eat_any(&["BOTH", "LEADING", "TRAILING"]) } else { None };
        let mut arguments = if self.at("FROM") { Vec::new() } else { self.list(Self::expression)? };
        if side.is_none() && (arguments.len() > 1 || !self.at("FROM")) {
            return Ok(Expression::call("trim", arguments));
        }
        if arguments.len() > 1 {
            return Err(self.expected("one set of characters before FROM"));
        }
        self.expect("FROM")?;
        arguments.push(self.expression()?);
        let name = match side {
            Some("LEADING") => "ltrim",
            Some("TRAILING") => "rtrim",
            _ => "trim",
        };
        Ok(Expression::call(name, arguments))
    }

    /// With three arguments the first is a unit. With two, `date_add(day, 1)` reads a column called day.
    fn call_with_unit(&mut self, with_unit: &str, name: &str) -> Result<Expression> {
        let is_unit = self.is_one_of(1, &TIME_UNITS) && self.is(2, ",");
        let Some(unit) = self.word_ahead(1).filter(|_| is_unit).map(str::to_owned) else {
            return self.plain_call(name);
        };
        let mut arguments = self.parenthesized_list(Self::expression)?;
        if let [first, _, _] = arguments.as_mut_slice() {
            *first = Expression::string(unit);
            return Ok(Expression::call(with_unit, arguments));
        }
        Ok(Expression::call(name, arguments))
    }

    fn plain_call(&mut self, name: &str) -> Result<Expression> {
        self.require("(")?;
        let quantifier =
            if self.starts_operand(1) || self.is(1, "*") { self.eat_any(&["DISTINCT", "ALL"]) } else { None };
        let mut call = Call::new(name, self.arguments()?);
        call.is_distinct = quantifier == Some("DISTINCT");
        let nulls_inside = self.ignores_nulls();
        self.require(")")?;
        let keys = |grammar: &mut Self| grammar.expect("ORDER BY").and_then(|()| grammar.list(Self::sort_key));
        call.within_group =
            self.after("WITHIN GROUP", |grammar| grammar.nested(1, |it| it.parenthesized(keys)))?.unwrap_or_default();
        if self.is(1, "(") && self.eat("FILTER") {
            call.filter =
                Some(self.parenthesized(|grammar| grammar.expect("WHERE").and_then(|()| grammar.expression()))?);
        }
        call.ignores_nulls = nulls_inside.or_else(|| self.ignores_nulls());
        if self.starts_operand(1) && self.eat("OVER") {
            call.over = Some(self.over()?);
        }
        Ok(Expression::Call(Box::new(call)))
    }

    fn ignores_nulls(&mut self) -> Option<bool> {
        Some(self.eat_any(&["IGNORE NULLS", "RESPECT NULLS"])? == "IGNORE NULLS")
    }

    /// What stands between a call's parentheses.
    pub(super) fn arguments(&mut self) -> Result<Vec<Expression>> {
        // Analysing a call takes several frames of the stack.
        self.nested(1, |grammar| if grammar.is(0, ")") { Ok(Vec::new()) } else { grammar.list(Self::argument) })
    }

    fn argument(&mut self) -> Result<Expression> {
        match self.star()? {
            Some(star) => Ok(star),
            None if self.is(1, "=>") => {
                let name = self.identifier()?.value;
                self.require("=>")?;
                Ok(Expression::Named(name, Box::new(self.expression()?)))
            }
            None => self.named_expression(),
        }
    }

    /// Takes `*` or `a.b.*`, with its EXCEPT.
    pub(super) fn star(&mut self) -> Result<Option<Expression>> {
        let qualifies = |at: &usize| matches!(self.ahead(*at), Token::Word(_)) && self.is(at + 1, ".");
        let parts = (0..).step_by(2).take_while(qualifies).count();
        if !self.is(2 * parts, "*") {
            return Ok(None);
        }
        let qualifier = if parts > 0 { self.dotted_name()? } else { Vec::new() };
        self.skip(if parts > 0 { 2 } else { 1 });
        let leaves_out = self.is(1, "(") && !self.starts_query(2) && self.eat("EXCEPT");
        let except = if leaves_out { self.parenthesized_list(Self::dotted_name)? } else { Vec::new() };
        Ok(Some(Expression::Star { qualifier, except }))
    }
}
