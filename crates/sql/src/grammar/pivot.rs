//! The clauses that reshape a relation in FROM: PIVOT, UNPIVOT and TABLESAMPLE.

use siltstone_plan::{Expression, PlanId, Relation, Reshape, Step, UnpivotClause};
use siltstone_rules::Result;

use super::{Grammar, unsupported};

impl Grammar<'_> {
    /// The relation after the PIVOT or UNPIVOT that comes next, if one does.
    pub(super) fn pivoted(&mut self, input: &Relation) -> Result<Option<Relation>> {
        let how = match self.eat_any(&["PIVOT", "UNPIVOT"]) {
            Some("PIVOT") => self.nested(2, |grammar| grammar.parenthesized(Self::pivot))?,
            Some(_) => {
                let keeps_nulls = self.eat_any(&["INCLUDE NULLS", "EXCLUDE NULLS"]) == Some("INCLUDE NULLS");
                self.nested(2, |grammar| grammar.parenthesized(|grammar| grammar.unpivot(keeps_nulls)))?
            }
            None => return Ok(None),
        };
        self.grow(2)?;
        self.aliased(input.clone().reshape(how)).map(Some)
    }

    fn pivot(&mut self) -> Result<Reshape> {
        let named = |grammar: &mut Self| {
            let value = grammar.expression()?;
            Ok(grammar.alias(&["FOR"])?.into_iter().fold(value, |value, name| value.alias(name.value)))
        };
        let aggregates = self.list(named)?;
        self.expect("FOR")?;
        let mut columns = self.column_or_list()?;
        let column = if columns.len() == 1 { columns.remove(0) } else { Expression::Row(columns) };
        self.expect("IN")?;
        Ok(Reshape::PivotClause { column, values: self.parenthesized_list(named)?, aggregates })
    }

    fn unpivot(&mut self, keeps_nulls: bool) -> Result<Reshape> {
        let value_columns = if self.is(0, "(") { self.parenthesized_list(Self::name)? } else { vec![self.name()?] };
        self.expect("FOR")?;
        let name_column = self.name()?;
        self.expect("IN")?;
        let rows = self.parenthesized_list(|grammar| {
            let columns = grammar.column_or_list()?;
            Ok((grammar.alias(&[])?.map(|label| label.value), columns))
        })?;
        Ok(Reshape::UnpivotClause(UnpivotClause { rows, name_column, value_columns, keeps_nulls }))
    }

    fn column_or_list(&mut self) -> Result<Vec<Expression>> {
        let column = |grammar: &mut Self| grammar.dotted_name().map(Expression::Column);
        if self.is(0, "(") { self.parenthesized_list(column) } else { Ok(vec![column(self)?]) }
    }

    /// The relation after the TABLESAMPLE that comes next, if one does.
    pub(super) fn sampled(&mut self, input: Relation) -> Result<Relation> {
        if !(self.is(1, "(") && self.eat("TABLESAMPLE")) {
            return Ok(input);
        }
        self.grow(2)?;
        let start = self.start();
        self.require("(")?;
        let share = if self.eat("BUCKET") {
            let taken: f64 = self.number("a bucket's number")?;
            self.expect("OUT OF")?;
            let count: f64 = self.number("a number of buckets")?;
            if self.at("ON") {
                return Err(unsupported("TABLESAMPLE with ON"));
            }
            taken / count
        } else if self.is_one_of(1, &["PERCENT"]) {
            let percent: f64 = self.number("a percentage")?;
            self.skip(1);
            percent / 100.0
        } else {
            let limit = Some(Box::new(self.expression()?));
            self.expect("ROWS")?;
            self.require(")")?;
            return Ok(Step::Limit { input, limit, offset: None }.into());
        };
        self.require(")")?;
        if !(0.0..=1.0).contains(&share) {
            return Err(self.not_allowed(start, "a sample takes from 0 to 100 percent of the rows"));
        }
        let seed = self.after("REPEATABLE", |grammar| grammar.parenthesized(|grammar| grammar.number("a seed")))?;
        let seed = seed.unwrap_or_else(|| PlanId::fresh().0.cast_signed());
        Ok(input.reshape(Reshape::Sample { lower: 0.0, upper: share, with_replacement: false, seed }))
    }
}
