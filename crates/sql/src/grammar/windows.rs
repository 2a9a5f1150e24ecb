//! Windows, and the sort keys that they share with ORDER BY.

use siltstone_plan::{FrameBound, Over, SortKey, Window, WindowFrame};
use siltstone_rules::names::same_name;
use siltstone_rules::{Class, Result};

use super::Grammar;

impl Grammar<'_> {
    /// NULL is the least value, unless the key says otherwise.
    pub(super) fn sort_key(&mut self) -> Result<SortKey> {
        let value = self.key_or_position()?;
        let is_ascending = self.eat_any(&["ASC", "DESC"]) != Some("DESC");
        let nulls = self.after("NULLS", |grammar| grammar.expect_any(&["FIRST", "LAST"]))?;
        Ok(SortKey { value, is_ascending, nulls_first: nulls.map_or(is_ascending, |place| place == "FIRST") })
    }

    /// What follows OVER, or AS in a WINDOW clause.
    pub(super) fn over(&mut self) -> Result<Over> {
        if !self.is(0, "(") {
            return Ok(Over::Named(self.identifier()?.value));
        }
        if self.is(2, ")") && !self.is(1, ")") {
            return self.parenthesized(Self::name).map(Over::Named);
        }
        Ok(Over::Window(self.nested(2, |grammar| grammar.parenthesized(Self::window))?.into()))
    }

    /// The WINDOW clause, if one comes next. A window may be defined as another.
    pub(super) fn named_windows(&mut self) -> Result<Vec<(String, Window)>> {
        let start = self.start();
        let definition =
            |grammar: &mut Self| Ok((grammar.name()?, grammar.expect("AS").and_then(|()| grammar.over())?));
        let all = self.after("WINDOW", |grammar| grammar.list(definition))?.unwrap_or_default();
        let refusal = |message: String| self.error_since(start, Class::INVALID_SQL_SYNTAX, &message);
        let written_out = |(name, own): &(String, Over)| {
            let meant = if let Over::Named(other) = own { other } else { name };
            match all.iter().filter(|(known, _)| same_name(known, meant)).collect::<Vec<_>>().as_slice() {
                [(_, Over::Window(window))] => Ok((name.clone(), (**window).clone())),
                [_, _, ..] => Err(refusal(format!("the window {meant} is defined twice"))),
                _ => Err(refusal(format!("the window {meant} is not written out"))),
            }
        };
        all.iter().map(written_out).collect()
    }

    fn window(&mut self) -> Result<Window> {
        let partitions = self.eat_any(&["PARTITION BY", "DISTRIBUTE BY", "CLUSTER BY"]);
        let partition_by = partitions.map(|_| self.list(Self::expression)).transpose()?.unwrap_or_default();
        let order_by =
            self.eat_any(&["ORDER BY", "SORT BY"]).map(|_| self.list(Self::sort_key)).transpose()?.unwrap_or_default();
        let frame = self.eat_any(&["ROWS", "RANGE"]).map(|units| self.frame(units == "ROWS")).transpose()?;
        Ok(Window { partition_by, order_by, frame })
    }

    fn frame(&mut self, counts_rows: bool) -> Result<WindowFrame> {
        if !self.eat("BETWEEN") {
            return Ok(WindowFrame { counts_rows, start: self.frame_bound()?, end: FrameBound::CurrentRow });
        }
        let start = self.frame_bound()?;
        self.expect("AND")?;
        Ok(WindowFrame { counts_rows, start, end: self.frame_bound()? })
    }

    fn frame_bound(&mut self) -> Result<FrameBound> {
        if self.eat("CURRENT ROW") {
            return Ok(FrameBound::CurrentRow);
        }
        let distance = if self.eat("UNBOUNDED") { None } else { Some(self.expression()?) };
        Ok(match self.expect_any(&["PRECEDING", "FOLLOWING"])? {
            "PRECEDING" => FrameBound::Preceding(distance),
            _ => FrameBound::Following(distance),
        })
    }
}
