//! What stands after FROM: tables, their versions, subqueries and joins.

use siltstone_rules::Result;
use sqlparser::ast::{
    Expr, Ident, Join, JoinConstraint, JoinOperator, Query, TableAlias, TableAliasColumnDef, TableFactor,
    TableFunctionArgs, TableVersion, TableWithJoins, Value,
};
use sqlparser::tokenizer::Token;

use super::query::CLAUSE_WORDS;
use super::{Grammar, build, unsupported};
use crate::names::{TimeTravel, suffix_timestamp, suffix_version};

/// Words that may follow a table, besides those that start a clause of a query.
const AFTER_TABLE: [&str; 16] = [
    "JOIN",
    "INNER",
    "CROSS",
    "LEFT",
    "RIGHT",
    "FULL",
    "NATURAL",
    "SEMI",
    "ANTI",
    "ON",
    "USING",
    "SET",
    "WHEN",
    "PIVOT",
    "UNPIVOT",
    "TABLESAMPLE",
];

type JoinKind = fn(JoinConstraint) -> JoinOperator;

const JOINS: [(&str, JoinKind); 13] = [
    ("JOIN", JoinOperator::Inner),
    ("INNER JOIN", JoinOperator::Inner),
    ("CROSS JOIN", JoinOperator::CrossJoin),
    ("LEFT JOIN", JoinOperator::LeftOuter),
    ("LEFT OUTER JOIN", JoinOperator::LeftOuter),
    ("RIGHT JOIN", JoinOperator::RightOuter),
    ("RIGHT OUTER JOIN", JoinOperator::RightOuter),
    ("FULL JOIN", JoinOperator::FullOuter),
    ("FULL OUTER JOIN", JoinOperator::FullOuter),
    ("SEMI JOIN", JoinOperator::LeftSemi),
    ("LEFT SEMI JOIN", JoinOperator::LeftSemi),
    ("ANTI JOIN", JoinOperator::LeftAnti),
    ("LEFT ANTI JOIN", JoinOperator::LeftAnti),
];

pub(super) fn derived(subquery: Box<Query>, alias: Option<TableAlias>) -> TableFactor {
    TableFactor::Derived { lateral: false, subquery, alias, sample: None }
}

impl Grammar<'_, '_> {
    pub(super) fn relations(&mut self) -> Result<Vec<TableWithJoins>> {
        let relations = self.list(Self::joined_relation)?;
        // Joins are a list here, and a tree in the plan.
        self.grow(relations.iter().map(|relation| relation.joins.len() + 1).sum())?;
        Ok(relations)
    }

    fn joined_relation(&mut self) -> Result<TableWithJoins> {
        let mut joined = TableWithJoins { relation: self.relation()?, joins: Vec::new() };
        loop {
            self.refuse_any(&["PIVOT", "UNPIVOT", "TABLESAMPLE"])?;
            let natural = self.eat("NATURAL");
            let Some((_, kind)) = JOINS.iter().find(|(phrase, _)| self.eat(phrase)) else {
                return if natural { Err(self.expected("JOIN")) } else { Ok(joined) };
            };
            let relation = self.relation()?;
            let constraint = self.delegate(|tokens| tokens.parse_join_constraint(natural))?;
            joined.joins.push(Join { relation, global: false, join_operator: kind(constraint) });
        }
    }

    pub(super) fn relation(&mut self) -> Result<TableFactor> {
        let lateral = self.starts_operand(1) && self.eat("LATERAL");
        if self.peek() == &Token::LParen && self.starts_query(1) {
            let subquery = self.parenthesized(Self::query)?;
            return Ok(TableFactor::Derived { lateral, subquery, alias: self.table_alias()?, sample: None });
        }
        if self.peek() == &Token::LParen {
            return self.nested(3, Self::parenthesized_relation);
        }
        if self.starts_operand(1) && !self.is_one_of(1, &CLAUSE_WORDS) && self.eat("VALUES") {
            let values = self.nested(3, Self::values)?;
            return Ok(derived(build::query(values), self.table_alias()?));
        }
        let mut table = build::table(self.table_name_parts()?.into());
        if let TableFactor::Table { args, version, alias, .. } = &mut table {
            if self.peek() == &Token::LParen {
                *args = Some(TableFunctionArgs { args: self.parenthesized(Self::arguments)?, settings: None });
            } else {
                *version = self.time_travel()?.map(|moment| match moment {
                    TimeTravel::Version(number) => {
                        TableVersion::VersionAsOf(Expr::value(Value::Number(number.to_string(), false)))
                    }
                    TimeTravel::Timestamp(moment) => TableVersion::TimestampAsOf(*moment),
                });
            }
            if self.at("WITH") && self.ahead(1) == &Token::LParen {
                return Err(unsupported("options after a table in FROM")
                    .with_help("CREATE TEMPORARY VIEW name USING format OPTIONS (...) reads with options"));
            }
            *alias = self.table_alias()?;
        }
        Ok(table)
    }

    fn parenthesized_relation(&mut self) -> Result<TableFactor> {
        let inner = self.parenthesized(Self::joined_relation)?;
        self.grow(inner.joins.len())?;
        Ok(match (inner.joins.is_empty(), self.table_alias()?) {
            (true, None) => inner.relation,
            (true, alias) => derived(build::query(build::select_all(inner.relation)), alias),
            (false, alias) => TableFactor::NestedJoin { table_with_joins: Box::new(inner), alias },
        })
    }

    pub(super) fn table_alias_name(&mut self) -> Result<Option<Ident>> {
        if self.is_one_of(0, &AFTER_TABLE) { Ok(None) } else { self.alias(&CLAUSE_WORDS) }
    }

    pub(super) fn table_alias(&mut self) -> Result<Option<TableAlias>> {
        let Some(name) = self.table_alias_name()? else { return Ok(None) };
        Ok(Some(TableAlias { explicit: true, name, columns: self.column_aliases()?, at: None }))
    }

    pub(super) fn column_aliases(&mut self) -> Result<Vec<TableAliasColumnDef>> {
        if self.peek() != &Token::LParen {
            return Ok(Vec::new());
        }
        self.parenthesized_list(|grammar| Ok(TableAliasColumnDef { name: grammar.identifier()?, data_type: None }))
    }

    /// `[FOR] VERSION AS OF 3`, `[FOR] TIMESTAMP AS OF '...'`, their SYSTEM_ spellings, `@v3` or `@yyyyMMddHHmmssSSS`.
    pub(crate) fn time_travel(&mut self) -> Result<Option<TimeTravel>> {
        if self.take(&Token::AtSign) {
            let suffix = self.written(self.place_ahead(0));
            let moment = match (suffix_version(suffix), suffix_timestamp(suffix)) {
                (Some(digits), _) => TimeTravel::version(digits)?,
                (None, Some(timestamp)) => TimeTravel::timestamp(timestamp),
                (None, None) => return Err(self.expected("a version such as v3, or a time as yyyyMMddHHmmssSSS")),
            };
            self.skip(1);
            return Ok(Some(moment));
        }
        let spellings = ["VERSION AS OF", "SYSTEM_VERSION AS OF", "TIMESTAMP AS OF", "SYSTEM_TIME AS OF"];
        let spelling = if self.eat("FOR") { Some(self.expect_any(&spellings)?) } else { self.eat_any(&spellings) };
        let Some(spelling) = spelling else { return Ok(None) };
        if !spelling.contains("VERSION") {
            return Ok(Some(TimeTravel::Timestamp(Box::new(self.nested(1, Self::value)?))));
        }
        let digits = match self.peek() {
            Token::SingleQuotedString(_) => self.string()?,
            _ => self.signed_number()?,
        };
        TimeTravel::version(&digits).map(Some)
    }
}
