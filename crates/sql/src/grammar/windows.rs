//! Windows, and the sort keys that they share with ORDER BY.

use siltstone_plan::{FrameBound, SortKey, Window, WindowFrame};
use siltstone_rules::Result;

use super::{Grammar, unsupported};

impl Grammar<'_> {
    /// NULL is the least value, unless the key says otherwise.
    pub(super) fn sort_key(&mut self) -> Result<SortKey> {
        let value = self.key_or_position()?;
        let is_ascending = self.eat_any(&["ASC", "DESC"]) != Some("DESC");
        let nulls = self.after("NULLS", |grammar| grammar.expect_any(&["FIRST", "LAST"]))?;
        Ok(SortKey { value, is_ascending, nulls_first: nulls.map_or(is_ascending, |place| place == "FIRST") })
    }

    pub(super) fn window(&mut self) -> Result<Window> {
        self.require("(")?;
        if self.word_ahead(0).is_some() && !self.is_one_of(0, &["PARTITION", "ORDER", "ROWS", "RANGE"]) {
            return Err(unsupported("a window that extends another"));
        }
        let window = self.nested(2, |grammar| {
            Ok(Window {
                partition_by: grammar.after("PARTITION BY", |it| it.list(Self::expression))?.unwrap_or_default(),
                order_by: grammar.after("ORDER BY", |it| it.list(Self::sort_key))?.unwrap_or_default(),
                frame: grammar.eat_any(&["ROWS", "RANGE"]).map(|units| grammar.frame(units == "ROWS")).transpose()?,
            })
        })?;
        self.require(")")?;
        Ok(window)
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
