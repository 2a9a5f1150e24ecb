//! What stands after FROM: tables, their versions, subqueries and joins.

use siltstone_plan::{Call, Identifier, JoinCondition, JoinKind, Read, Relation, Step, TimeTravel};
use siltstone_rules::{Class, Error, Result};

use super::Grammar;
use super::query::CLAUSE_WORDS;
use crate::lexer::Token;
use crate::names::table_ref;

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

const JOINS: [(&str, JoinKind); 13] = [
    ("JOIN", JoinKind::Inner),
    ("INNER JOIN", JoinKind::Inner),
    ("CROSS JOIN", JoinKind::Inner),
    ("LEFT JOIN", JoinKind::Left),
    ("LEFT OUTER JOIN", JoinKind::Left),
    ("RIGHT JOIN", JoinKind::Right),
    ("RIGHT OUTER JOIN", JoinKind::Right),
    ("FULL JOIN", JoinKind::Full),
    ("FULL OUTER JOIN", JoinKind::Full),
    ("SEMI JOIN", JoinKind::Semi),
    ("LEFT SEMI JOIN", JoinKind::Semi),
    ("ANTI JOIN", JoinKind::Anti),
    ("LEFT ANTI JOIN", JoinKind::Anti),
];

/// Spark's name for a subquery that has none. It hides the names of the tables inside.
const UNNAMED: &str = "__auto_generated_subquery_name";

impl Grammar<'_> {
    pub(super) fn relations(&mut self) -> Result<Relation> {
        let mut left = self.joined_relation()?;
        while self.take(",") {
            // As in Spark, a comma binds as tightly as JOIN does, so a later ON can read the tables before it.
            let (is_lateral, right) = (self.eat_lateral(), self.relation()?);
            self.grow(1)?;
            left = self.joins(join(left, right, JoinKind::Inner, JoinCondition::Always, is_lateral))?;
        }
        Ok(left)
    }

    fn eat_lateral(&mut self) -> bool {
        self.starts_operand(1) && self.eat("LATERAL")
    }

    fn joined_relation(&mut self) -> Result<Relation> {
        self.eat_lateral();
        let first = self.relation()?;
        self.joins(first)
    }

    /// The joins and pivots that follow a relation.
    pub(super) fn joins(&mut self, mut left: Relation) -> Result<Relation> {
        loop {
            while let Some(pivoted) = self.pivoted(&left)? {
                left = pivoted;
            }
            let natural = self.eat("NATURAL");
            let Some((_, kind)) = JOINS.into_iter().find(|(phrase, _)| self.eat(phrase)) else {
                return if natural { Err(self.expected("JOIN")) } else { Ok(left) };
            };
            let (is_lateral, right) = (self.eat_lateral(), self.relation()?);
            let on = if natural { JoinCondition::Natural } else { self.join_condition()? };
            left = join(left, right, kind, on, is_lateral);
            self.grow(1)?;
        }
    }

    fn join_condition(&mut self) -> Result<JoinCondition> {
        Ok(match self.eat_any(&["ON", "USING"]) {
            Some("ON") => JoinCondition::On(self.expression()?),
            Some(_) => JoinCondition::Using(self.parenthesized_list(Self::name)?),
            None => JoinCondition::Always,
        })
    }

    pub(super) fn relation(&mut self) -> Result<Relation> {
        let relation = if self.is(0, "(") && self.starts_query(1) {
            self.parenthesized(Self::query)?.alias(UNNAMED)
        } else if self.is(0, "(") {
            self.nested(3, |grammar| grammar.parenthesized(Self::joined_relation))?
        } else if self.starts_operand(1) && !self.is_one_of(1, &CLAUSE_WORDS) && self.eat("VALUES") {
            self.nested(3, Self::values)?
        } else {
            self.table_or_function()?
        };
        let relation = self.sampled(relation)?;
        self.aliased(relation)
    }

    fn table_or_function(&mut self) -> Result<Relation> {
        let parts = self.table_name_parts()?;
        let step = if self.is(0, "(") {
            let name = parts.iter().map(|part| part.value.as_str()).collect::<Vec<_>>().join(".");
            Step::Function(Box::new(Call::new(&name, self.parenthesized(Self::arguments)?)))
        } else {
            let read = Read::new(table_ref(&parts)?, self.time_travel()?);
            let options = if self.is(1, "(") { self.after("WITH", Self::properties)? } else { None };
            Step::Read(Read { options: options.unwrap_or_default(), ..read })
        };
        Ok(step.into())
    }

    pub(super) fn table_alias_name(&mut self) -> Result<Option<Identifier>> {
        // In `FROM t SELECT a`, the word SELECT is no alias.
        if self.is_one_of(0, &AFTER_TABLE)
            || (self.at("SELECT") && self.starts_query(0))
            || self.at("INSERT INTO")
            || self.at("INSERT OVERWRITE")
        {
            Ok(None)
        } else {
            self.alias(&CLAUSE_WORDS)
        }
    }

    /// The relation under the `name(columns)` that follows, if any does.
    pub(super) fn aliased(&mut self, relation: Relation) -> Result<Relation> {
        let Some(name) = self.table_alias_name()? else { return Ok(relation) };
        let named =
            self.column_aliases()?.into_iter().fold(relation, |input, names| Step::NameColumns(input, names).into());
        Ok(named.alias(name.value))
    }

    pub(super) fn column_aliases(&mut self) -> Result<Option<Vec<String>>> {
        self.is(0, "(").then(|| self.parenthesized_list(|grammar| Ok(grammar.identifier()?.value))).transpose()
    }

    /// `[FOR] VERSION AS OF 3`, `[FOR] TIMESTAMP AS OF '...'`, their SYSTEM_ spellings, `@v3` or `@yyyyMMddHHmmssSSS`.
    pub(crate) fn time_travel(&mut self) -> Result<Option<TimeTravel>> {
        if self.take("@") {
            let moment = TimeTravel::from_suffix(self.written(self.place_ahead(0)));
            let moment = moment.ok_or_else(|| self.expected("a version such as v3, or a time as yyyyMMddHHmmssSSS"))?;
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
            Token::Text(_) => self.string()?,
            _ => self.signed_number()?,
        };
        digits.parse().map(|version| Some(TimeTravel::Version(version))).map_err(|_| {
            Error::new(Class::INVALID_TIME_TRAVEL_SPEC, format!("the version {digits:?} is not a whole number"))
                .with_help("DESCRIBE HISTORY lists a table's versions")
        })
    }
}

fn join(left: Relation, right: Relation, kind: JoinKind, on: JoinCondition, is_lateral: bool) -> Relation {
    if is_lateral { Step::LateralJoin { left, right, kind, on } } else { Step::Join { left, right, kind, on } }.into()
}
