//! Queries: WITH, set operations, SELECT and VALUES.

use siltstone_plan::{Expression, GroupBy, Identifier, Read, Relation, Select, SetOperator, SortKey, Step};
use siltstone_rules::Result;

use super::{Grammar, MAX_DEPTH, unsupported};
use crate::lexer::Token;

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

/// A query without its ORDER BY. That can name the input of a bare SELECT, and only the result of anything else.
enum Term {
    Select(Relation, Box<Select>),
    Closed(Relation),
}

impl Term {
    fn close(self) -> Relation {
        match self {
            Self::Select(input, select) => Step::Select(input, select).into(),
            Self::Closed(relation) => relation,
        }
    }

    fn ordered_by(self, order_by: Vec<SortKey>) -> Self {
        match self {
            Self::Select(input, select) => Self::Select(input, Box::new(Select { order_by, ..*select })),
            Self::Closed(input) => {
                Self::Select(input, Box::new(Select { items: vec![Expression::STAR], order_by, ..Select::default() }))
            }
        }
    }
}

impl Grammar<'_> {
    /// Whether a query starts there. `(SELECT 1) UNION ...` is one, and `(SELECT 1) + 1` is not.
    pub(super) fn starts_query(&self, distance: usize) -> bool {
        let opened = (distance..).take(MAX_DEPTH).take_while(|at| self.is(*at, "(")).count();
        let first = distance + opened;
        let has_keyword = (self.is_one_of(first, &["SELECT"]) && self.is(first + 1, "*"))
            || (self.is_one_of(first, &["SELECT", "WITH", "VALUES", "TABLE"]) && self.starts_operand(first + 1));
        has_keyword && (opened == 0 || self.is_one_of(self.after_parentheses(distance), &AFTER_QUERY))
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
            grammar.refuse_any(&["ORDER BY ALL"])?;
            if let Some(keys) = grammar.after("ORDER BY", |grammar| grammar.list(Self::sort_key))? {
                term = term.ordered_by(keys);
            }
            let mut query = term.close();
            let limit =
                if grammar.eat("LIMIT ALL") { None } else { grammar.after("LIMIT", Self::expression)?.map(Box::new) };
            let offset = grammar.after("OFFSET", Self::expression)?.map(Box::new);
            if limit.is_some() || offset.is_some() {
                query = Step::Limit { input: query, limit, offset }.into();
            }
            Ok(with.into_iter().fold(query, |body, named| Step::With(named, body).into()))
        })
    }

    /// What follows WITH.
    pub(super) fn common_tables(&mut self) -> Result<Vec<(String, Relation)>> {
        if !self.is_one_of(1, &["AS"]) && self.at("RECURSIVE") {
            return Err(unsupported("WITH RECURSIVE"));
        }
        self.list(|grammar| {
            let name = grammar.identifier()?.value;
            let columns = if grammar.starts_query(1) { None } else { grammar.column_aliases()? };
            grammar.eat("AS");
            let query = grammar.parenthesized(Self::query)?;
            Ok((name, columns.into_iter().fold(query, |query, names| Step::NameColumns(query, names).into())))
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

    fn query_term(&mut self) -> Result<Term> {
        if self.is(0, "(") {
            return self.parenthesized(Self::query).map(Term::Closed);
        }
        match self.expect_any(&["SELECT", "VALUES", "TABLE"])? {
            "SELECT" => self.select(),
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

    fn select(&mut self) -> Result<Term> {
        let quantifies = self.starts_operand(1) || self.is(1, "*");
        let is_distinct = quantifies && self.eat_any(&["DISTINCT", "ALL"]) == Some("DISTINCT");
        let items = self.list(Self::select_item)?;
        let mut input = self.after("FROM", Self::relations)?.unwrap_or_else(|| Step::OneRow.into());
        while self.eat("LATERAL VIEW") {
            input = self.lateral_view(input)?;
            self.grow(1)?;
        }
        let input = self.after("WHERE", Self::expression)?.into_iter().fold(input, Relation::filter);
        let group_by = self.after("GROUP BY", Self::group_by)?.unwrap_or_default();
        let having = self.after("HAVING", Self::expression)?;
        let window = |grammar: &mut Self| Ok((grammar.name()?, grammar.expect("AS").and_then(|()| grammar.window())?));
        let windows = self.after("WINDOW", |grammar| grammar.list(window))?.unwrap_or_default();
        // These only say which of Spark's partitions a row goes to.
        for clause in ["CLUSTER BY", "DISTRIBUTE BY"] {
            self.after(clause, |grammar| grammar.list(Self::expression))?;
        }
        let order_by = self.after("SORT BY", |grammar| grammar.list(Self::sort_key))?.unwrap_or_default();
        Ok(Term::Select(input, Box::new(Select { items, group_by, having, windows, order_by, is_distinct })))
    }

    fn group_by(&mut self) -> Result<GroupBy> {
        if self.eat("ALL") {
            return Ok(GroupBy::All);
        }
        let keys = self.list(|grammar| {
            grammar.refuse_any(if grammar.is(1, "(") { &["ROLLUP", "CUBE"] } else { &["GROUPING SETS"] })?;
            if grammar.is(0, "(") && grammar.is(1, ")") {
                grammar.skip(2);
                return Ok(Expression::Row(Vec::new()));
            }
            grammar.expression()
        })?;
        self.refuse_any(&["WITH ROLLUP", "WITH CUBE", "GROUPING SETS"])?;
        Ok(GroupBy::Keys(keys))
    }

    pub(crate) fn select_item(&mut self) -> Result<Expression> {
        if let Some(qualifier) = self.wildcard()? {
            let leaves_out = self.is(1, "(") && !self.starts_query(2) && self.eat("EXCEPT");
            let except = if leaves_out { self.parenthesized_list(Self::identifier)? } else { Vec::new() };
            return Ok(Expression::Star { qualifier, except });
        }
        // Far more often a comma too many than a column called from.
        if self.at("FROM") && self.starts_operand(1) {
            return Err(self.expected("an expression"));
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
        if has_alias { self.identifier().map(Some) } else { Ok(None) }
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
