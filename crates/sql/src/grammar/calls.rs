//! Function calls, with the special syntax that some functions have.

use siltstone_rules::Result;
use sqlparser::ast::{
    CastKind, DateTimeField, DuplicateTreatment, Expr, ExtractSyntax, FunctionArg, FunctionArgExpr,
    FunctionArgOperator, FunctionArgumentList, Ident, NullTreatment, ObjectName, OrderByExpr, TrimWhereField,
    WindowType,
};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::Grammar;
use super::build::{argument, call, cast, function};
use crate::literals::string;

const TIME_UNITS: [&str; 11] =
    ["YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "DAYOFYEAR", "HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND"];

impl Grammar<'_, '_> {
    /// The rest of a call, from its opening parenthesis.
    pub(super) fn call(&mut self, name: Vec<Ident>) -> Result<Expr> {
        let special = match name.as_slice() {
            [only] => only.value.to_ascii_lowercase(),
            _ => String::new(),
        };
        match special.as_str() {
            "cast" => self.parenthesized(|grammar| grammar.cast(CastKind::Cast)),
            "try_cast" => self.parenthesized(|grammar| grammar.cast(CastKind::TryCast)),
            "exists" if self.starts_query(1) => {
                Ok(Expr::Exists { subquery: self.parenthesized(Self::query)?, negated: false })
            }
            "extract" if self.is_one_of(2, &["FROM"]) => self.parenthesized(Self::extract),
            "position" => self.parenthesized(Self::position),
            "substr" | "substring" => self.keyword_call(&special, &["FROM", "FOR"]),
            "overlay" => self.keyword_call(&special, &["PLACING", "FROM", "FOR"]),
            "trim" => self.parenthesized(Self::trim),
            "timestampadd" | "dateadd" | "date_add" => self.call_with_unit("timestampadd", name),
            "timestampdiff" | "datediff" | "date_diff" | "timediff" => self.call_with_unit("timestampdiff", name),
            _ => self.plain_call(name),
        }
    }

    fn cast(&mut self, kind: CastKind) -> Result<Expr> {
        let expr = self.expression()?;
        self.expect("AS")?;
        Ok(cast(kind, expr, &self.data_type()?))
    }

    fn extract(&mut self) -> Result<Expr> {
        let field = if self.is_text(0) { Ident::new(self.string()?) } else { self.identifier()? };
        self.expect("FROM")?;
        let expr = Box::new(self.expression()?);
        Ok(Expr::Extract { field: DateTimeField::Custom(field), syntax: ExtractSyntax::From, expr })
    }

    fn position(&mut self) -> Result<Expr> {
        let mut arguments = vec![self.nested(1, Self::value)?];
        if self.eat("IN") || self.take(&Token::Comma) {
            arguments.extend(self.list(Self::expression)?);
        }
        Ok(call("position", arguments))
    }

    /// A call in which these words may stand for the commas.
    fn keyword_call(&mut self, name: &str, words: &[&str]) -> Result<Expr> {
        self.parenthesized(|grammar| {
            let mut arguments = vec![grammar.expression()?];
            while grammar.take(&Token::Comma) || words.get(arguments.len() - 1).is_some_and(|word| grammar.eat(word)) {
                arguments.push(grammar.expression()?);
            }
            Ok(call(name, arguments))
        })
    }

    fn trim(&mut self) -> Result<Expr> {
        let names_side = self.starts_operand(1) || self.is_one_of(1, &["FROM"]);
        let side = if names_side { self.eat_any(&["BOTH", "LEADING", "TRAILING"]) } else { None };
        let trim_where = side.map(|side| match side {
            "BOTH" => TrimWhereField::Both,
            "LEADING" => TrimWhereField::Leading,
            _ => TrimWhereField::Trailing,
        });
        let mut arguments = if self.at("FROM") { Vec::new() } else { self.list(Self::expression)? };
        if trim_where.is_none() && (arguments.len() > 1 || !self.at("FROM")) {
            return Ok(call("trim", arguments));
        }
        if arguments.len() > 1 {
            return Err(self.expected("one set of characters before FROM"));
        }
        self.expect("FROM")?;
        let (trim_what, expr) = (arguments.pop().map(Box::new), Box::new(self.expression()?));
        Ok(Expr::Trim { trim_where, trim_what, expr, trim_characters: None })
    }

    /// With three arguments the first is a unit. With two, `date_add(day, 1)` reads a column called day.
    fn call_with_unit(&mut self, with_unit: &str, name: Vec<Ident>) -> Result<Expr> {
        let is_unit = self.is_one_of(1, &TIME_UNITS) && self.ahead(2) == &Token::Comma;
        let Some(unit) = self.word_ahead(1).filter(|_| is_unit).map(str::to_ascii_uppercase) else {
            return self.plain_call(name);
        };
        let mut arguments = self.parenthesized_list(Self::expression)?;
        if let [first, _, _] = arguments.as_mut_slice() {
            *first = string(unit);
            return Ok(call(with_unit, arguments));
        }
        Ok(call(&ObjectName::from(name).to_string(), arguments))
    }

    fn plain_call(&mut self, name: Vec<Ident>) -> Result<Expr> {
        self.require(&Token::LParen)?;
        let quantifier = if self.starts_operand(1) || self.ahead(1) == &Token::Mul {
            self.eat_any(&["DISTINCT", "ALL"])
        } else {
            None
        };
        let duplicate_treatment = (quantifier == Some("DISTINCT")).then_some(DuplicateTreatment::Distinct);
        let args = self.arguments()?;
        let nulls_inside = self.null_treatment();
        self.require(&Token::RParen)?;

        let mut call = function(name.into(), FunctionArgumentList { duplicate_treatment, args, clauses: Vec::new() });
        call.within_group = self.after("WITHIN GROUP", Self::within_group)?.unwrap_or_default();
        if self.ahead(1) == &Token::LParen && self.eat("FILTER") {
            call.filter = Some(Box::new(self.parenthesized(|grammar| {
                grammar.expect("WHERE")?;
                grammar.expression()
            })?));
        }
        call.null_treatment = nulls_inside.or_else(|| self.null_treatment());
        if self.starts_operand(1) && self.eat("OVER") {
            call.over = Some(match self.take(&Token::LParen) {
                true => WindowType::WindowSpec(self.nested(2, |grammar| grammar.delegate(Parser::parse_window_spec))?),
                false => WindowType::NamedWindow(self.identifier()?),
            });
        }
        Ok(Expr::Function(call))
    }

    fn within_group(&mut self) -> Result<Vec<OrderByExpr>> {
        self.parenthesized(|grammar| {
            grammar.expect("ORDER BY")?;
            grammar.list(|grammar| grammar.delegate(Parser::parse_order_by_expr))
        })
    }

    fn null_treatment(&mut self) -> Option<NullTreatment> {
        let ignores = self.eat_any(&["IGNORE NULLS", "RESPECT NULLS"])? == "IGNORE NULLS";
        Some(if ignores { NullTreatment::IgnoreNulls } else { NullTreatment::RespectNulls })
    }

    /// What stands between a call's parentheses.
    pub(super) fn arguments(&mut self) -> Result<Vec<FunctionArg>> {
        // A call is several nodes high in sqlparser's tree.
        self.nested(1, |grammar| match grammar.peek() {
            Token::RParen => Ok(Vec::new()),
            _ => grammar.list(Self::argument),
        })
    }

    fn argument(&mut self) -> Result<FunctionArg> {
        if let Some(qualifier) = self.wildcard()? {
            return Ok(FunctionArg::Unnamed(match qualifier.is_empty() {
                true => FunctionArgExpr::Wildcard,
                false => FunctionArgExpr::QualifiedWildcard(qualifier.into()),
            }));
        }
        if self.ahead(1) == &Token::RArrow {
            let name = self.identifier()?;
            self.skip(1);
            let arg = FunctionArgExpr::Expr(self.expression()?);
            return Ok(FunctionArg::Named { name, arg, operator: FunctionArgOperator::RightArrow });
        }
        self.named_expression().map(argument)
    }

    /// Takes `*` or `a.b.*`, and returns what stands before the star.
    pub(super) fn wildcard(&mut self) -> Result<Option<Vec<Ident>>> {
        let qualifies = |at: &usize| matches!(self.ahead(*at), Token::Word(_)) && self.ahead(at + 1) == &Token::Period;
        let parts = (0..).step_by(2).take_while(qualifies).count();
        if self.ahead(2 * parts) != &Token::Mul {
            return Ok(None);
        }
        let qualifier = if parts > 0 { self.dotted_name()? } else { Vec::new() };
        self.skip(if parts > 0 { 2 } else { 1 });
        Ok(Some(qualifier))
    }
}
