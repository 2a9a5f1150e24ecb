//! Queries: WITH, set operations, SELECT and VALUES.

use std::collections::HashSet;

use siltstone_plan::{Expression, Identifier, Read, Recursive, Relation, Reshape, Select, SetOperator, Step};
use siltstone_rules::names::fold;
use siltstone_rules::{Class, Result};

use super::ordering::Ordering;
use super::{Grammar, MAX_DEPTH};
use crate::lexer::Token;

/// What a subquery counts towards [`MAX_DEPTH`]: its nodes are large, and so are the frames that walk them.
const QUERY_LEVELS: usize = 5;

/// How deep WITH RECURSIVE may go, unless it says otherwise.
const RECURSION_LEVELS: u32 = 100;

const AFTER_QUERY: [&str; 10] =
    ["UNION", "EXCEPT", "MINUS", "INTERSECT", "ORDER", "SORT", "CLUSTER", "DISTRIBUTE", "LIMIT", "OFFSET"];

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

/// A query without its ORDER BY. That can name the input of a bare SELECT, and only the result of anything else.
enum Term {
    /// With what its hints say of partitions.
    Select(Relation, Box<Select>, Option<Box<Reshape>>),
    Closed(Relation),
}

impl Term {
    fn close(self) -> Relation {
        match self {
            Self::Select(input, select, hint) => {
                hint.into_iter().fold(Step::Select(input, select).into(), |rows, how| Step::Reshape(rows, how).into())
            }
            Self::Closed(relation) => relation,
        }
    }

    fn ordered(self, Ordering { keys, is_total, distribution }: Ordering) -> Relation {
        let is_distributed = distribution.is_some() || matches!(self, Self::Select(.., Some(_)));
        let has_position = keys.iter().any(|key| matches!(key.value, Expression::Literal(_)));
        if keys.is_empty() || (is_distributed && !is_total && !has_position) {
            let sort = (!keys.is_empty()).then_some(Reshape::SortWithin(keys));
            return distribution.into_iter().chain(sort).fold(self.close(), Relation::reshape);
        }
        // One sorted partition is also what SORT BY asks for.
        let (input, select) = match self {
            Self::Select(input, select, _) => (input, *select),
            Self::Closed(input) => (input, Select { items: vec![Expression::STAR], ..Select::default() }),
        };
        Step::Select(input, Box::new(Select { order_by: keys, ..select })).into()
    }
}

impl Grammar<'_> {
    /// Whether a query starts there. `(SELECT 1) UNION ...` is one, and `(SELECT 1) + 1` is not.
    pub(super) fn starts_query(&self, distance: usize) -> bool {
        let opened = (distance..).take(MAX_DEPTH).take_while(|at| self.is(*at, "(")).count();
        let first = distance + opened;
        let has_keyword = (self.is_one_of(first, &["SELECT"]) && self.is(first + 1, "*"))
            || (self.is_one_of(first, &["SELECT", "WITH", "VALUES", "TABLE"]) && self.starts_operand(first + 1))
            || (self.is_one_of(first, &["FROM"])
                && self.starts_operand(first + 1)
                && matches!(self.ahead(first + 1), Token::Word(_) | Token::Symbol("(")));
        let continues = |at| self.is_one_of(at, &AFTER_QUERY) || self.is(at, "|>");
        has_keyword && (opened == 0 || continues(self.after_parentheses(distance)))
    }

    /// The distance of the token behind the parenthesis that closes the one at `opening`.
    fn after_parentheses(&self, opening: usize) -> usize {
        let (mut at, mut open) = (opening + 1, 1);
        while open > 0 {
            match self.ahead(at) {
                Token::Symbol("(") => open += 1,
                Token::Symbol(")") => open -= 1,
                Token::End => break,
                _ => {}
            }
            at += 1;
        }
        at
    }

    pub(crate) fn query(&mut self) -> Result<Relation> {
        self.nested(QUERY_LEVELS, |grammar| {
            let with = grammar.after("WITH", Self::common_tables)?;
            let mut term = grammar.union()?;
            while grammar.take("|>") {
                term = Term::Closed(grammar.piped(term.close())?);
            }
            let query = grammar.finished(term)?;
            Ok(with.into_iter().fold(query, |body, named| Step::With(named, body).into()))
        })
    }

    pub(super) fn ordered_and_limited(&mut self, rows: Relation) -> Result<Relation> {
        self.finished(Term::Closed(rows))
    }

    /// With the clauses from ORDER BY to OFFSET.
    fn finished(&mut self, mut term: Term) -> Result<Relation> {
        let ordering = self.ordering()?;
        if let Term::Select(_, select, _) = &mut term {
            select.windows.extend(self.named_windows()?);
        }
        let input = term.ordered(ordering);
        let limit = if self.eat("LIMIT ALL") { None } else { self.after("LIMIT", Self::expression)?.map(Box::new) };
        let offset = self.after("OFFSET", Self::expression)?.map(Box::new);
        Ok(if limit.is_some() || offset.is_some() { Step::Limit { input, limit, offset }.into() } else { input })
    }

    /// What follows WITH.
    pub(super) fn common_tables(&mut self) -> Result<Vec<(String, Relation)>> {
        let is_recursive = !self.is_one_of(1, &["AS"]) && !self.is(1, "(") && self.eat("RECURSIVE");
        let mut names = HashSet::new();
        self.list(|grammar| {
            let (start, name) = (grammar.start(), grammar.identifier()?.value);
            if !names.insert(fold(&name)) {
                return Err(grammar.error_since(start, Class::DUPLICATED_CTE_NAMES, "WITH has this name twice"));
            }
            let columns = if grammar.starts_query(1) { None } else { grammar.column_aliases()? };
            let most_levels = grammar.after("MAX RECURSION LEVEL", |grammar| grammar.number("a number of levels"))?;
            grammar.eat("AS");
            let query = grammar.parenthesized(Self::query)?;
            let levels = most_levels.unwrap_or(RECURSION_LEVELS);
            let recursive = is_recursive
                .then(|| as_recursive(&query, &name, columns.as_deref().unwrap_or_default(), levels))
                .flatten();
            let query = recursive.unwrap_or_else(|| {
                columns.into_iter().fold(query, |query, names| Step::NameColumns(query, names).into())
            });
            Ok((name, query))
        })
    }

    fn union(&mut self) -> Result<Term> {
        self.set_operations(&["UNION", "EXCEPT", "MINUS"], Self::intersection)
    }

    fn intersection(&mut self) -> Result<Term> {
        self.nested(0, |grammar| grammar.set_operations(&["INTERSECT"], Self::query_term))
    }

    fn set_operations(&mut self, words: &[&str], operand: fn(&mut Self) -> Result<Term>) -> Result<Term> {
        let mut left = operand(self)?;
        while let Some(word) = self.eat_any(words) {
            let operator = match word {
                "UNION" => SetOperator::Union,
                "INTERSECT" => SetOperator::Intersect,
                _ => SetOperator::Except,
            };
            let keeps_duplicates = self.eat_any(&["ALL", "DISTINCT"]) == Some("ALL");
            let mut rest = vec![operand(self)?.close()];
            while operator == SetOperator::Union && keeps_duplicates && self.eat("UNION ALL") {
                rest.push(operand(self)?.close());
            }
            let join = |left, right| Step::SetOperation { left, right, operator, keeps_duplicates }.into();
            left = Term::Closed(self.balanced(left.close(), rest, 2, &join)?);
        }
        Ok(left)
    }

    pub(super) fn closed_term(&mut self) -> Result<Relation> {
        self.query_term().map(Term::close)
    }

    fn query_term(&mut self) -> Result<Term> {
        if self.is(0, "(") {
            return self.parenthesized(Self::query).map(Term::Closed);
        }
        match self.expect_any(&["SELECT", "VALUES", "TABLE", "FROM"])? {
            "SELECT" => self.select(None),
            "FROM" => {
                let input = self.relations().and_then(|input| self.with_lateral_views(input))?;
                if self.at("INSERT") {
                    return Err(
                        super::unsupported("FROM before INSERT").with_help("write an INSERT ... SELECT for each table")
                    );
                }
                if self.eat("SELECT") { self.select(Some(input)) } else { Ok(Term::Closed(input)) }
            }
            "TABLE" => Ok(Term::Closed(Step::Read(Read::new(self.table()?, None)).into())),
            _ => self.values().and_then(|values| self.aliased(values)).map(Term::Closed),
        }
    }

    /// What follows VALUES. A row of one value needs no parentheses.
    pub(super) fn values(&mut self) -> Result<Relation> {
        let rows = self.list(|grammar| {
            let is_enclosed_twice =
                grammar.is(0, "(") && grammar.is(1, "(") && grammar.is(grammar.after_parentheses(1), ")");
            Ok(match grammar.expression()? {
                Expression::Row(values) if !is_enclosed_twice => values,
                value => vec![value],
            })
        })?;
        Ok(Step::Values(rows).into())
    }

    /// What follows SELECT. It has no FROM if that came first.
    fn select(&mut self, input: Option<Relation>) -> Result<Term> {
        let hint = self.hinted_distribution().map(Box::new);
        let (is_distinct, items) = self.select_list()?;
        let input = match input {
            Some(input) => input,
            None => self.after("FROM", Self::relations)?.unwrap_or_else(|| Step::OneRow.into()),
        };
        let input = self.with_lateral_views(input)?;
        let input = self.after("WHERE", Self::expression)?.into_iter().fold(input, Relation::filter);
        let group_by = self.after("GROUP BY", Self::group_by)?.unwrap_or_default();
        let having = self.after("HAVING", Self::expression)?;
        let windows = self.named_windows()?;
        Ok(Term::Select(
            input,
            Box::new(Select { items, group_by, having, windows, order_by: Vec::new(), is_distinct }),
            hint,
        ))
    }

    /// Whether DISTINCT stands before the items, and those.
    pub(super) fn select_list(&mut self) -> Result<(bool, Vec<Expression>)> {
        let quantifies = self.starts_operand(1) || self.is(1, "*");
        let is_distinct = quantifies && self.eat_any(&["DISTINCT", "ALL"]) == Some("DISTINCT");
        Ok((is_distinct, self.list(Self::select_item)?))
    }

    fn with_lateral_views(&mut self, mut input: Relation) -> Result<Relation> {
        while self.eat("LATERAL VIEW") {
            input = self.lateral_view(input)?;
            self.grow(1)?;
        }
        Ok(self.pivoted(&input)?.unwrap_or(input))
    }

    pub(crate) fn select_item(&mut self) -> Result<Expression> {
        if let Some(star) = self.star()? {
            return Ok(star);
        }
        // Far more often a comma too many than a column called from.
        if self.at("FROM") && self.starts_operand(1) {
            return Err(match self.last_taken() {
                Some((Token::Symbol(","), comma)) => {
                    self.error(comma.clone(), Class::TRAILING_COMMA_IN_SELECT, "a comma stands before FROM")
                }
                _ => self.expected("an expression"),
            });
        }
        let value = self.expression()?;
        let names = match self.is(1, "(") && self.eat("AS") {
            true => self.column_aliases()?,
            false => self.alias(&CLAUSE_WORDS)?.map(|name| vec![name.value]),
        };
        Ok(names.into_iter().fold(value, |value, names| Expression::Alias(Box::new(value), names)))
    }

    /// `AS name`, or a name that is none of these words.
    pub(super) fn alias(&mut self, no_alias: &[&str]) -> Result<Option<Identifier>> {
        let has_alias = self.eat("AS") || (matches!(self.peek(), Token::Word(_)) && !self.is_one_of(0, no_alias));
        has_alias.then(|| self.single_identifier()).transpose()
    }

    fn lateral_view(&mut self, input: Relation) -> Result<Relation> {
        let is_outer = self.eat("OUTER");
        let generator = self.expression()?;
        let alias = if self.at("AS") { String::new() } else { self.identifier()?.value };
        let mut columns: Vec<_> = self.alias(&CLAUSE_WORDS)?.into_iter().collect();
        if !columns.is_empty() && self.take(",") {
            columns.extend(self.list(Self::identifier)?);
        }
        let columns = columns.into_iter().map(|name| name.value).collect();
        Ok(Step::LateralView { input, generator, is_outer, alias, columns }.into())
    }
}

/// Nothing unless the query is a union, with or without a WITH of its own.
fn as_recursive(query: &Relation, name: &str, columns: &[String], most_levels: u32) -> Option<Relation> {
    let step = match query.step().clone() {
        Step::With(named, body) => Step::With(named, as_recursive(&body, name, columns, most_levels)?),
        Step::SetOperation { left: first, right: next, operator: SetOperator::Union, keeps_duplicates } => {
            let (name, columns) = (name.to_owned(), columns.to_vec());
            Step::Recursive(Box::new(Recursive { name, columns, first, next, keeps_duplicates, most_levels }))
        }
        _ => return None,
    };
    Some(step.into())
}
