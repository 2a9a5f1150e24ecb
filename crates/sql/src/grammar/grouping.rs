//! GROUP BY, with ROLLUP, CUBE and GROUPING SETS.

use siltstone_plan::{Expression, GroupBy, KeySets, MOST_GROUPING_SETS, too_many_sets};
use siltstone_rules::Result;

use super::Grammar;

type Sets = Vec<Vec<Expression>>;

impl Grammar<'_> {
    pub(super) fn group_by(&mut self) -> Result<GroupBy> {
        if self.eat("ALL") {
            return Ok(GroupBy::All);
        }
        let mut has_sets = false;
        let parts = self.list(|grammar| {
            let sets = grammar.grouping_sets()?.inspect(|_| has_sets = true);
            sets.map_or_else(|| Ok(vec![vec![grammar.group_key()?]]), Ok)
        })?;
        let mut keys: Vec<Expression> = Vec::new();
        if has_sets {
            for key in parts.iter().flatten().flatten() {
                keys.extend((!keys.contains(key)).then(|| key.clone()));
            }
            return Ok(GroupBy::by_sets(keys, parts.into_iter().try_fold(vec![Vec::new()], product)?));
        }
        keys.extend(parts.into_iter().flatten().flatten());
        let members: Vec<_> = keys.iter().map(|key| vec![key.clone()]).collect();
        let sets = match self.eat_any(&["WITH ROLLUP", "WITH CUBE"]) {
            Some("WITH ROLLUP") => KeySets::Rollup.of(&members)?,
            Some(_) => KeySets::Cube.of(&members)?,
            None if self.at("GROUPING SETS") => self.grouping_sets()?.unwrap_or_default(),
            None => return Ok(GroupBy::Keys(keys)),
        };
        Ok(GroupBy::by_sets(keys, sets))
    }

    fn group_key(&mut self) -> Result<Expression> {
        if self.is(0, "(") && self.is(1, ")") {
            self.skip(2);
            return Ok(Expression::Row(Vec::new()));
        }
        self.key_or_position()
    }

    /// The sets of the ROLLUP, CUBE or GROUPING SETS that comes next, if one does.
    fn grouping_sets(&mut self) -> Result<Option<Sets>> {
        if self.eat("GROUPING SETS") {
            let element =
                |grammar: &mut Self| grammar.grouping_sets()?.map_or_else(|| Ok(vec![grammar.grouping_set()?]), Ok);
            let sets = self.nested(1, |grammar| grammar.parenthesized_list(element))?.concat();
            return if sets.len() > MOST_GROUPING_SETS { Err(too_many_sets()) } else { Ok(Some(sets)) };
        }
        let word = if self.is(1, "(") { self.eat_any(&["ROLLUP", "CUBE"]) } else { None };
        let Some(word) = word else { return Ok(None) };
        let members = self.parenthesized_list(Self::grouping_set)?;
        if word == "ROLLUP" { KeySets::Rollup } else { KeySets::Cube }.of(&members).map(Some)
    }

    fn grouping_set(&mut self) -> Result<Vec<Expression>> {
        Ok(match self.group_key()? {
            Expression::Row(keys) => keys,
            key => vec![key],
        })
    }
}

/// Each of the first sets joined with each of the second.
fn product(first: Sets, second: Sets) -> Result<Sets> {
    if first.len().saturating_mul(second.len()) > MOST_GROUPING_SETS {
        return Err(too_many_sets());
    }
    Ok(first.iter().flat_map(|left| second.iter().map(move |right| [left.as_slice(), right].concat())).collect())
}
