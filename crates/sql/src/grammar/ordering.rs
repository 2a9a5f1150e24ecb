//! What says in which order rows come, and in which partitions: ORDER BY and its kin, and the hints of a SELECT.

use siltstone_plan::{Expression, Literal, Reshape, SortKey};
use siltstone_rules::Result;

use super::{Grammar, parse};
use crate::lexer::Token;
use crate::parameters::Parameters;

/// The clauses between a query and its LIMIT.
#[derive(Default)]
pub(super) struct Ordering {
    pub keys: Vec<SortKey>,
    /// Whether the keys order all rows, and not only those of each partition.
    pub is_total: bool,
    pub distribution: Option<Reshape>,
}

impl Grammar<'_> {
    pub(super) fn ordering(&mut self) -> Result<Ordering> {
        let by = |by| Reshape::Repartition { partitions: None, by, shuffles: true };
        if let Some(keys) = self.after("ORDER BY", |grammar| grammar.list(Self::sort_key))? {
            return Ok(Ordering { keys, is_total: true, distribution: None });
        }
        if let Some(values) = self.after("CLUSTER BY", |grammar| grammar.list(Self::expression))? {
            let keys =
                values.iter().map(|value| SortKey { value: value.clone(), is_ascending: true, nulls_first: true });
            return Ok(Ordering { keys: keys.collect(), is_total: false, distribution: Some(by(values)) });
        }
        let distribution = self.after("DISTRIBUTE BY", |grammar| grammar.list(Self::expression))?.map(by);
        let keys = self.after("SORT BY", |grammar| grammar.list(Self::sort_key))?.unwrap_or_default();
        Ok(Ordering { keys, is_total: false, distribution })
    }

    /// A whole number is the position of an item, unless a parameter holds it.
    pub(super) fn key_or_position(&mut self) -> Result<Expression> {
        let bound = self.bound.len();
        let key = self.expression()?;
        Ok(if self.bound.len() > bound { key.never_a_position() } else { key })
    }

    /// What the hints right after SELECT say of partitions. Other hints have no effect, and as in Spark are ignored.
    pub(super) fn hinted_distribution(&self) -> Option<Reshape> {
        let between = self.written(self.last_taken()?.1.end..self.start());
        let text = between.trim_start().strip_prefix("/*+")?.split("*/").next()?;
        let hints = parse(text, &Parameters::None, |grammar| {
            let mut hints = Vec::new();
            while !matches!(grammar.peek(), Token::End) {
                hints.push(grammar.expression()?);
                grammar.take(",");
            }
            Ok(hints)
        });
        hints.ok()?.into_iter().find_map(distribution)
    }
}

fn distribution(hint: Expression) -> Option<Reshape> {
    let Expression::Call(hint) = hint else { return None };
    let (partitions, by) = match hint.arguments.as_slice() {
        [Expression::Literal(Literal::Number { digits, .. }), by @ ..] => (Some(digits.parse().ok()?), by.to_vec()),
        by => (None, by.to_vec()),
    };
    let shuffles = matches!(hint.name.as_str(), "repartition" | "repartition_by_range" | "rebalance");
    (shuffles || hint.name == "coalesce").then_some(Reshape::Repartition { partitions, by, shuffles })
}
