//! The operators that follow `|>`.

use siltstone_plan::{Expression, Pipe, Relation, Reshape, Select, SetOperator, Step};
use siltstone_rules::{Class, Result};

use super::Grammar;

/// What an operator counts towards the depth of the tree.
const OPERATOR_LEVELS: usize = 3;
const SET_OPERATORS: [(&str, SetOperator); 4] = [
    ("UNION", SetOperator::Union),
    ("INTERSECT", SetOperator::Intersect),
    ("EXCEPT", SetOperator::Except),
    ("MINUS", SetOperator::Except),
];

impl Grammar<'_> {
    /// The rows after the operator that comes next.
    pub(super) fn piped(&mut self, input: Relation) -> Result<Relation> {
        self.grow(OPERATOR_LEVELS)?;
        if let Some((_, operator)) = SET_OPERATORS.into_iter().find(|(word, _)| self.eat(word)) {
            let keeps_duplicates = self.eat_any(&["ALL", "DISTINCT"]) == Some("ALL");
            let right = self.nested(OPERATOR_LEVELS, Self::closed_term)?;
            return Ok(Step::SetOperation { left: input, right, operator, keeps_duplicates }.into());
        }
        let operator = match self.eat_any(&["SELECT", "EXTEND", "SET", "DROP", "AS", "WHERE", "AGGREGATE"]) {
            Some("SELECT") => {
                let (is_distinct, items) = self.select_list()?;
                Pipe::Select(Box::new(Select {
                    items,
                    is_distinct,
                    windows: self.named_windows()?,
                    ..Select::default()
                }))
            }
            Some("EXTEND") => {
                let items = [vec![Expression::STAR], self.list(Self::select_item)?].concat();
                Pipe::Select(Box::new(Select { items, ..Select::default() }))
            }
            Some("SET") => Pipe::Set(self.list(|grammar| {
                let name = grammar.name()?;
                grammar.require("=")?;
                Ok((name, grammar.expression()?))
            })?),
            Some("DROP") => Pipe::Drop(self.list(Self::name)?),
            Some("AS") => return Ok(input.alias(self.name()?)),
            Some("WHERE") => Pipe::Where(self.expression()?),
            Some(_) => self.piped_aggregate()?,
            None => return self.piped_clause(input),
        };
        Ok(input.reshape(Reshape::Pipe(operator)))
    }

    fn piped_aggregate(&mut self) -> Result<Pipe> {
        let start = self.start();
        let aggregates = if self.at("GROUP BY") { Vec::new() } else { self.list(Self::select_item)? };
        let keys = self.after("GROUP BY", |grammar| grammar.list(Self::select_item))?.unwrap_or_default();
        let is_special = |key: &Expression| match key.unaliased() {
            Expression::Call(call) => matches!(call.name.as_str(), "rollup" | "cube"),
            key => key.is_bare_word("grouping"),
        };
        if keys.iter().any(is_special) {
            let class = Class::UNSUPPORTED_FEATURE__PIPE_OPERATOR_AGGREGATE_UNSUPPORTED_CASE;
            return Err(self.error_since(start, class, "AGGREGATE takes no ROLLUP, CUBE or GROUPING SETS"));
        }
        Ok(Pipe::Aggregate { keys, aggregates })
    }

    /// An operator that is written as the clause of a query is.
    fn piped_clause(&mut self, input: Relation) -> Result<Relation> {
        let first = self.next;
        let rows = match self.is_one_of(0, &["ORDER", "SORT", "CLUSTER", "DISTRIBUTE", "LIMIT", "OFFSET"]) {
            true => self.ordered_and_limited(input)?,
            false if self.at("TABLESAMPLE") => self.sampled(input)?,
            false => self.joins(input)?,
        };
        if self.next == first { Err(self.expected("an operator, such as SELECT or WHERE")) } else { Ok(rows) }
    }
}
