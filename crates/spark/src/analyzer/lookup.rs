//! What a name in an expression stands for: a lambda's parameter, a column, an alias, a column of the outer query,
//! a parameter of an SQL function or a variable, in this order.

use siltstone_plan::{Call, Expression, FrameId, Identifier};
use siltstone_rules::names::same_name;
use siltstone_rules::{Class, Error, Result};

use super::binder::{AliasReader, Binder, texts};
use crate::expression::Typed;

/// The functions that a bare word calls, where no column has its name.
pub(super) const WITHOUT_PARENTHESES: [&str; 6] =
    ["current_date", "current_time", "current_timestamp", "current_user", "session_user", "user"];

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
            // Hive's name for it.
            (None, [word]) if same_name(&word.value, "grouping__id") => {
                self.call(&Call::new("grouping_id", Vec::new()))
            }
            (None, _) if let Some((value, used)) = self.surroundings.variable(&parts) => {
                parts[used..].iter().try_fold(value, |value, name| self.member(value, name))
            }
            (None, _) => {
                self.surroundings.note_missing(&parts);
                Err(self.scope.unresolved(&parts, self.place))
            }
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
            self.surroundings.note_missing(&texts(name.name_parts().unwrap_or_default()));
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
        let aliases = || self.aliases.items.iter().filter_map(|item| named(&item.name, &item.value));
        let is_ambiguous = || aliases().zip(aliases().skip(1)).any(|((one, _), (next, _))| one.expr != next.expr);
        let reader = self.aliases.reader;
        let comes_first = reader == AliasReader::AfterGrouping && !self.inside_aggregate.get() && !is_ambiguous();
        if let Some(found) = variable.or_else(|| aliases().next().filter(|_| comes_first)) {
            return Ok(Some(found));
        }
        if let Some((column, used)) = self.scope.find(parts, self.place)? {
            return Ok(Some((self.builder.input(column.typed()), used)));
        }
        if let Some(found) = aliases().next() {
            let refusal = |class, why: &str| {
                Err(Error::new(class, format!("the alias {} {why}", parts.join(".")))
                    .with_help("repeat its expression, or use a subquery"))
            };
            return match reader {
                AliasReader::Item | AliasReader::AfterGrouping if is_ambiguous() => {
                    refusal(Class::AMBIGUOUS_LATERAL_COLUMN_ALIAS, "is given twice")
                }
                AliasReader::Item if self.inside_aggregate.get() => refusal(
                    Class::UNSUPPORTED_FEATURE__LATERAL_COLUMN_ALIAS_IN_AGGREGATE_FUNC,
                    "cannot be read in an aggregate",
                ),
                AliasReader::Item if self.inside_window.get() => {
                    refusal(Class::UNSUPPORTED_FEATURE__LATERAL_COLUMN_ALIAS_IN_WINDOW, "cannot be read in a window")
                }
                _ => Ok(Some(found)),
            };
        }
        if let Some(outer) = self.surroundings.outer
            && let Some((column, used)) = outer.scope.find(parts, self.place)?
        {
            return Ok(Some((outer.reference_to(column), used)));
        }
        self.surroundings.parameter(parts)
    }
}
