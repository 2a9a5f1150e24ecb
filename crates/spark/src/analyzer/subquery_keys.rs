//! GROUP BY a key that has a subquery. The key is computed as a column first, which the SELECT then reads in its place.

use siltstone_plan::{Expression, GroupBy, Identifier, Literal, Select};
use siltstone_rules::Result;
use siltstone_rules::names::same_name;

use super::binder::Binder;
use super::rows::Rows;
use super::statement::Surroundings;

impl Surroundings<'_> {
    /// The SELECT, if it has such a key.
    pub(super) fn over_subquery_keys(self, input: &Rows, select: &Select) -> Result<Option<Rows>> {
        let is_plain = |item: &&Expression| !item.descendants().any(|part| self.is_aggregate(part));
        let mut keys: Vec<_> = match &select.group_by {
            GroupBy::All => select.items.iter().collect(),
            listed => listed.keys().iter().map(|key| item_for(key, select, input).unwrap_or(key)).collect(),
        };
        keys.retain(|key| key.has_subquery() && is_plain(key));
        let Some(key) = keys.first().map(|key| key.unaliased()) else { return Ok(None) };
        let (name, mut select) = (self.builder().fresh_name("key"), select.clone());
        let rows = self.select_items(input.clone(), [Expression::STAR, key.clone().alias(&name)])?;
        for item in &mut select.items {
            match item {
                Expression::Star { qualifier, except } if qualifier.is_empty() => {
                    except.push(vec![Identifier::quoted(&name)])
                }
                _ if item.has_subquery() && !matches!(item, Expression::Alias(..) | Expression::Annotated(..)) => {
                    *item = item.clone().alias(Binder::new(self, &input.scope).result_name(item));
                }
                _ => {}
            }
        }
        select.expressions_mut().for_each(|written| read_from(written, key, &name));
        self.select(rows, &select).map(Some)
    }
}

/// The item that a key names by its position or its alias.
fn item_for<'s>(key: &Expression, select: &'s Select, input: &Rows) -> Option<&'s Expression> {
    match key {
        Expression::Literal(Literal::Number { digits, .. }) if !select.items.iter().any(Expression::is_star) => {
            select.items.get(digits.parse::<usize>().ok()?.checked_sub(1)?)
        }
        Expression::Column(parts)
            if let [name] = parts.as_slice()
                && !input.scope.has(&name.value) =>
        {
            select.items.iter().find(|item| item.own_name().is_some_and(|own| same_name(own, &name.value)))
        }
        _ => None,
    }
}

#[recursive::recursive]
fn read_from(written: &mut Expression, key: &Expression, column: &str) {
    if written == key {
        *written = Expression::column([column]);
    }
    written.operands_mut().into_iter().for_each(|operand| read_from(operand, key, column));
}
