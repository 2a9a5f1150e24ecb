//! What a name in an expression stands for: a lambda's parameter, a column, an alias, or a column of the outer query.

use siltstone_plan::{Expression, FrameId, Identifier};
use siltstone_rules::Result;
use siltstone_rules::names::same_name;

use super::binder::{Binder, texts};
use crate::expression::Typed;

/// The functions that a bare word calls, where no column has its name.
const WITHOUT_PARENTHESES: [&str; 5] = ["current_date", "current_timestamp", "current_user", "session_user", "user"];

impl Binder<'_> {
    pub(super) fn name(&self, written: &[Identifier]) -> Result<Typed> {
        let parts = texts(written);
        match (self.resolve(&parts)?, written) {
            (Some((value, used)), _) => parts[used..].iter().try_fold(value, |value, name| self.member(value, name)),
            (None, [word])
                if !word.is_quoted && WITHOUT_PARENTHESES.iter().any(|name| same_name(name, &word.value)) =>
            {
                self.apply(&word.value.to_lowercase(), Vec::new())
            }
            (None, _) => Err(self.scope.unresolved(&parts, self.place)),
        }
    }

    pub(super) fn name_in_frame(&self, frame: FrameId, name: &Expression) -> Result<Typed> {
        let (value, used) = if let Some((column, used)) = self.column_of_frame(self.scope, frame, name)? {
            (self.builder.input(column.typed()), used)
        } else if let Some(outer) = self.surroundings.outer
            && let Some((column, used)) = self.column_of_frame(outer.scope, frame, name)?
        {
            (outer.reference_to(column), used)
        } else {
            return Err(self.missing_in_frame(frame, name));
        };
        name.name_parts()
            .into_iter()
            .flatten()
            .skip(used)
            .try_fold(value, |value, field| self.member(value, &field.value))
    }

    /// What a dotted name starts with, and how many of its parts say so.
    fn resolve(&self, parts: &[&str]) -> Result<Option<(Typed, usize)>> {
        let named = |name: &str, value: &Typed| same_name(name, parts.first()?).then(|| (value.clone(), 1));
        let variable = self.variables.borrow().iter().rev().find_map(|(name, value)| named(name, value));
        let alias = || self.aliases.items.iter().find_map(|item| named(&item.name, &item.value));
        let comes_first = self.aliases.come_first && !self.inside_aggregate.get();
        if let Some(found) = variable.or_else(|| comes_first.then(alias)?) {
            return Ok(Some(found));
        }
        if let Some((column, used)) = self.scope.find(parts, self.place)? {
            return Ok(Some((self.builder.input(column.typed()), used)));
        }
        if let Some(found) = alias() {
            return Ok(Some(found));
        }
        let Some(outer) = self.surroundings.outer else { return Ok(None) };
        Ok(outer.scope.find(parts, self.place)?.map(|(column, used)| (outer.reference_to(column), used)))
    }
}
