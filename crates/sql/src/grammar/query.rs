//! Queries: WITH, set operations, SELECT and VALUES.

use siltstone_rules::Result;
use sqlparser::ast::helpers::attached_token::AttachedToken;
use sqlparser::ast::{
    Cte, Distinct, Expr, Ident, LateralView, LimitClause, Offset, OffsetRows, Parens, Query, Select, SelectItem,
    SelectItemQualifiedWildcardKind, SetExpr, SetOperator, SetQuantifier, TableAlias, Values, With,
};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::build::{self, balanced};
use super::{Grammar, MAX_DEPTH};

/// What a subquery counts towards [`MAX_DEPTH`]: its nodes are large, and so are the frames that walk them.
const QUERY_LEVELS: usize = 5;

const AFTER_QUERY: [&str; 7] = ["UNION", "EXCEPT", "MINUS", "INTERSECT", "ORDER", "LIMIT", "OFFSET"];

/// Words that start a clause, and so are no alias unless AS comes first.
pub(super) const CLAUSE_WORDS: [&str; 17] = [
    "FROM",
    "WHERE",
    "GROUP",
    "HAVING",
    "WINDOW",
    "QUALIFY",
    "ORDER",
    "SORT",
    "CLUSTER",
    "DISTRIBUTE",
    "LIMIT",
    "OFFSET",
    "UNION",
    "EXCEPT",
    "MINUS",
    "INTERSECT",
    "LATERAL",
];

impl Grammar<'_, '_> {
    /// Whether a query starts there. `(SELECT 1) UNION ...` is one, and `(SELECT 1) + 1` is not.
    pub(super) fn starts_query(&self, distance: usize) -> bool {
        let opened = (distance..).take(MAX_DEPTH).take_while(|at| self.ahead(*at) == &Token::LParen).count();
        let first = distance + opened;
        let has_keyword = (self.is_one_of(first, &["SELECT"]) && self.ahead(first + 1) == &Token::Mul)
            || (self.is_one_of(first, &["SELECT", "WITH", "VALUES", "TABLE"]) && self.starts_operand(first + 1));
        has_keyword && (opened == 0 || self.is_one_of(self.after_parentheses(distance), &AFTER_QUERY))
    }

    /// The distance of the token behind the parenthesis that closes the one at `opening`.
    fn after_parentheses(&self, opening: usize) -> usize {
        let (mut at, mut open) = (opening + 1, 1);
        while open > 0 {
            match self.ahead(at) {
                Token::LParen => open += 1,
                Token::RParen => open -= 1,
                Token::EOF => break,
                _ => {}
            }
            at += 1;
        }
        at
    }

    pub(crate) fn query(&mut self) -> Result<Box<Query>> {
        self.nested(QUERY_LEVELS, |grammar| {
            let with = grammar.after("WITH", Self::common_tables)?;
            let mut query = build::query(grammar.union()?);
            query.with = with;
            query.order_by = grammar.delegate(Parser::parse_optional_order_by)?;
            let limit = if grammar.eat("LIMIT ALL") { None } else { grammar.after("LIMIT", Self::expression)? };
            let offset =
                grammar.after("OFFSET", Self::expression)?.map(|value| Offset { value, rows: OffsetRows::None });
            if limit.is_some() || offset.is_some() {
                query.limit_clause = Some(LimitClause::LimitOffset { limit, offset, limit_by: Vec::new() });
            }
            Ok(query)
        })
    }

    /// What follows WITH.
    pub(super) fn common_tables(&mut self) -> Result<With> {
        let recursive = !self.is_one_of(1, &["AS"]) && self.eat("RECURSIVE");
        let cte_tables = self.list(|grammar| {
            let name = grammar.identifier()?;
            let columns = if grammar.starts_query(1) { Vec::new() } else { grammar.column_aliases()? };
            grammar.eat("AS");
            Ok(Cte {
                alias: TableAlias { explicit: false, name, columns, at: None },
                query: grammar.parenthesized(Self::query)?,
                from: None,
                materialized: None,
                closing_paren_token: AttachedToken::empty(),
            })
        })?;
        Ok(With { with_token: AttachedToken::empty(), recursive, cte_tables })
    }

    fn union(&mut self) -> Result<SetExpr> {
        self.set_operations(&["UNION", "EXCEPT", "MINUS"], Self::intersection)
    }

    fn intersection(&mut self) -> Result<SetExpr> {
        self.nested(0, |grammar| grammar.set_operations(&["INTERSECT"], Self::query_term))
    }

    fn set_operations(&mut self, words: &[&str], operand: fn(&mut Self) -> Result<SetExpr>) -> Result<SetExpr> {
        let mut left = operand(self)?;
        while let Some(word) = self.eat_any(words) {
            let op = match word {
                "UNION" => SetOperator::Union,
                "INTERSECT" => SetOperator::Intersect,
                _ => SetOperator::Except,
            };
            let set_quantifier = match self.eat_any(&["ALL", "DISTINCT"]) {
                Some("ALL") => SetQuantifier::All,
                _ => SetQuantifier::None,
            };
            let mut rest = vec![operand(self)?];
            while (op, set_quantifier) == (SetOperator::Union, SetQuantifier::All) && self.eat("UNION ALL") {
                rest.push(operand(self)?);
            }
            let join = |left, right| SetExpr::SetOperation {
                left: Box::new(left),
                op,
                set_quantifier,
                right: Box::new(right),
            };
            let levels;
            (left, levels) = balanced(left, rest, &join);
            self.grow(levels * 2)?;
        }
        Ok(left)
    }

    fn query_term(&mut self) -> Result<SetExpr> {
        if self.peek() == &Token::LParen {
            return self.parenthesized(Self::query).map(SetExpr::Query);
        }
        match self.expect_any(&["SELECT", "VALUES", "TABLE"])? {
            "SELECT" => self.select().map(SetExpr::Select),
            "TABLE" => Ok(build::select_all(build::table(self.table_name_parts()?.into()))),
            _ => {
                let values = self.values()?;
                Ok(match self.table_alias()? {
                    Some(alias) => build::select_all(super::relations::derived(build::query(values), Some(alias))),
                    None => values,
                })
            }
        }
    }

    /// What follows VALUES. A row of one value needs no parentheses.
    pub(super) fn values(&mut self) -> Result<SetExpr> {
        let rows = self.list(|grammar| {
            let content = match grammar.expression()? {
                Expr::Tuple(values) => values,
                Expr::Nested(value) => vec![*value],
                value => vec![value],
            };
            Ok(Parens { opening_token: AttachedToken::empty(), content, closing_token: AttachedToken::empty() })
        })?;
        Ok(SetExpr::Values(Values { explicit_row: false, value_keyword: false, rows }))
    }

    fn select(&mut self) -> Result<Box<Select>> {
        let quantifies = self.starts_operand(1) || self.ahead(1) == &Token::Mul;
        let distinct = quantifies && self.eat_any(&["DISTINCT", "ALL"]) == Some("DISTINCT");
        let mut select = build::select(self.list(Self::select_item)?);
        select.distinct = distinct.then_some(Distinct::Distinct);
        select.from = self.after("FROM", Self::relations)?.unwrap_or_default();
        while let Some(view) = self.after("LATERAL VIEW", Self::lateral_view)? {
            select.lateral_views.push(view);
            self.grow(1)?;
        }
        select.selection = self.after("WHERE", Self::expression)?;
        if let Some(group_by) = self.delegate(Parser::parse_optional_group_by)? {
            select.group_by = group_by;
        }
        select.having = self.after("HAVING", Self::expression)?;
        if self.eat("WINDOW") {
            select.named_window = self.list(|grammar| grammar.delegate(Parser::parse_named_window))?;
        }
        if self.eat("CLUSTER BY") {
            select.cluster_by = self.list(Self::expression)?;
        }
        if self.eat("DISTRIBUTE BY") {
            select.distribute_by = self.list(Self::expression)?;
        }
        if self.eat("SORT BY") {
            select.sort_by = self.list(|grammar| grammar.delegate(Parser::parse_order_by_expr))?;
        }
        Ok(select)
    }

    pub(crate) fn select_item(&mut self) -> Result<SelectItem> {
        if let Some(qualifier) = self.wildcard()? {
            let star = self.tokens.get_current_token().clone();
            let options = match self.ahead(1) == &Token::LParen && !self.starts_query(2) {
                true => self.delegate(|tokens| tokens.parse_wildcard_additional_options(star))?,
                false => Default::default(),
            };
            return Ok(match qualifier.is_empty() {
                true => SelectItem::Wildcard(options),
                false => SelectItem::QualifiedWildcard(
                    SelectItemQualifiedWildcardKind::ObjectName(qualifier.into()),
                    options,
                ),
            });
        }
        // Far more often a comma too many than a column called from.
        if self.at("FROM") && self.starts_operand(1) {
            return Err(self.expected("an expression"));
        }
        let expr = self.expression()?;
        if self.ahead(1) == &Token::LParen && self.eat("AS") {
            return Ok(SelectItem::ExprWithAliases { expr, aliases: self.parenthesized_list(Self::identifier)? });
        }
        Ok(match self.alias(&CLAUSE_WORDS)? {
            Some(alias) => SelectItem::ExprWithAlias { expr, alias },
            None => SelectItem::UnnamedExpr(expr),
        })
    }

    /// `AS name`, or a name that is none of these words.
    pub(super) fn alias(&mut self, no_alias: &[&str]) -> Result<Option<Ident>> {
        let has_alias = self.eat("AS") || (matches!(self.peek(), Token::Word(_)) && !self.is_one_of(0, no_alias));
        if has_alias { self.identifier().map(Some) } else { Ok(None) }
    }

    fn lateral_view(&mut self) -> Result<LateralView> {
        let outer = self.eat("OUTER");
        let lateral_view = self.expression()?;
        let lateral_view_name = if self.at("AS") { Ident::new("") } else { self.identifier()? }.into();
        let mut lateral_col_alias: Vec<_> = self.alias(&CLAUSE_WORDS)?.into_iter().collect();
        if !lateral_col_alias.is_empty() && self.take(&Token::Comma) {
            lateral_col_alias.extend(self.list(Self::identifier)?);
        }
        Ok(LateralView { lateral_view, lateral_view_name, lateral_col_alias, outer })
    }
}
