//! One SELECT: its items, and the grouping, windows, order and DISTINCT around them.

use std::collections::HashSet;

use datafusion::common::Column;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{LogicalPlanBuilder, SortExpr, lit};
use siltstone_plan::{Expression, GroupBy, Literal, Select, SortKey};
use siltstone_rules::names::{fold, same_name};
use siltstone_rules::{Class, DataType, Error, Result};

use super::binder::{AliasReader, Aliases, Binder, Lifted, SelectContext};
use super::from::named;
use super::grouping::Grouping;
use super::grouping_sets::without_sets;
use super::order::with_ties_in_order;
use super::rows::{Item, Rows, renamed};
use super::scope::{Attribute, Scope};
use super::sets::ensure_comparable;
use super::statement::Surroundings;
use super::streaming::KeyExpiry;
use crate::errors::{Planned, not_supported};
use crate::expression::Typed;
use crate::expression::comparison::{comparable, ensure_orderable};
use crate::expression::conditions::needs_join;
use crate::expression::once::may_be_copied;

impl Surroundings<'_> {
    pub(super) fn select(self, input: Rows, select: &Select) -> Result<Rows> {
        if let Some(rows) = self.over_time_windows(&input, select)? {
            return Ok(rows);
        }
        if let Some(rows) = self.over_subquery_keys(&input, select)? {
            return Ok(rows);
        }
        if let Some(rows) = self.generators_last(&input, select)? {
            return Ok(rows);
        }
        if let [key] = select.order_by.as_slice()
            && key.value.is_bare_word("all")
            && !input.scope.has("all")
            && !select.items.iter().any(|item| item.own_name().is_some_and(|name| same_name(name, "all")))
        {
            let rows = self.select(input, &Select { order_by: Vec::new(), ..select.clone() })?;
            let keys = rows.scope.visible().map(|column| sort_key(column.typed(), key)).collect::<Result<Vec<_>>>()?;
            return rows.change(|plan| plan.sort(keys.concat()));
        }
        let input = self.with_input_files(input, select.expressions())?;
        let (lifted, number) = (Lifted::default(), self.row_number(&input));
        let clause = SelectContext { lifted: &lifted, named_windows: &select.windows, row_number: number.as_ref() };
        self.note_group_keys(&select.group_by, &input.scope);
        let (mut rows, mut items, has_generator) = self.items(input, select, clause)?;

        let scope = rows.scope.clone();
        let with_aliases = |reader| {
            Binder::new(self, &scope).numbering(number.as_ref()).with_aliases(Aliases { items: &items, reader })
        };
        let keys = group_keys(&select.group_by, &items, &with_aliases(AliasReader::GroupBy), &lifted)?;
        // In HAVING an item hides the input's column of its name, unless that is a key.
        let is_key = |name: &str| {
            scope
                .visible()
                .any(|it| same_name(&it.field.name, name) && keys.iter().any(|key| key.expr == it.typed().expr))
        };
        let hiding: Vec<_> =
            items.iter().filter(|item| select.having.is_some() && !is_key(&item.name)).cloned().collect();
        let in_having = Binder::new(self, &scope)
            .within(clause)
            .with_aliases(Aliases { items: &hiding, reader: AliasReader::AfterGrouping });
        let in_having = in_having.filtering(&lifted.subqueries);
        let having = select.having.as_ref().map(|condition| in_having.predicate(condition)).transpose()?;
        let is_window = |column: &Column| lifted.windows.borrow().iter().any(|(_, name)| *name == column.name);
        if having.iter().flat_map(|condition| condition.expr.column_refs()).any(is_window) {
            return Err(Error::new(Class::UNSUPPORTED_EXPR_FOR_OPERATOR, "HAVING cannot read a window function")
                .with_help("filter the rows of a subquery"));
        }
        let order = select.order_by.iter().map(|key| {
            by_position(
                &super::collated::sorted(&key.value),
                &items,
                &with_aliases(AliasReader::AfterGrouping).within(clause),
                Class::ORDER_BY_POS_OUT_OF_RANGE,
            )
        });
        let order = order.collect::<Result<Vec<_>>>()?;

        let (aggregates, mut windows, groupings) =
            (lifted.aggregates.take(), lifted.windows.take(), lifted.groupings.take());
        let sets = if let GroupBy::Sets { sets, .. } = &select.group_by { Some(sets) } else { None };
        if sets.is_none() && !groupings.is_empty() {
            return Err(without_sets());
        }
        let is_grouped = !keys.is_empty() || !aggregates.is_empty() || having.is_some() || sets.is_some();
        if !is_grouped && !select.is_distinct {
            // The keys of a USING join, and `_metadata`, stay within reach of the next step.
            let is_key = |it: &&Attribute| {
                it.hidden
                    && !it.field.name.is_empty()
                    && !it.is_input_file()
                    && items.iter().all(|item| item.id != it.id)
            };
            let keys: Vec<_> = scope.attributes().iter().filter(is_key).map(Item::passing_on).collect();
            items.extend(keys);
        }

        // A sort key that is not among the items rides along as a column of its own.
        let shown = items.len();
        let mut place = |key: Typed| {
            items.iter().position(|item| item.value.expr == key.expr).unwrap_or_else(|| {
                items.push(Item::new("", key));
                items.len() - 1
            })
        };
        let order: Vec<usize> = order.into_iter().map(&mut place).collect();

        if is_grouped {
            if has_generator {
                return Err(not_supported("a generator beside aggregates"));
            }
            let mut grouping = Grouping::new(&scope, keys.clone(), self.builder())?;
            if let Some(sets) = sets {
                rows = grouping.by_sets(self, rows, sets, &groupings)?;
            }
            let input =
                clause.supply(rows, grouping.keys().chain(aggregates.iter().map(|(call, _)| call)), self.builder())?;
            let plan = grouping.aggregate(input.plan, aggregates, self.builder())?;
            rows = Rows { plan: self.aggregate_stream(plan, &keys, select, &scope)?, scope: Scope::default() };
            for expr in
                items.iter_mut().map(|item| &mut item.value.expr).chain(windows.iter_mut().map(|(call, _)| call))
            {
                *expr = grouping.rebase(std::mem::take(expr))?;
            }
            for item in items.iter_mut().filter(|_| sets.is_some()) {
                item.value.nullable |= grouping.reads_masked_key(&item.value.expr);
            }
            if let Some(condition) = having.filter(|condition| condition.expr != lit(true)) {
                let condition = grouping.rebase(condition.expr)?;
                rows = clause.supply(rows, [&condition], self.builder())?.filter(condition)?;
            }
        }
        let readers = items.iter().map(|item| &item.value.expr).chain(windows.iter().map(|(call, _)| call));
        rows = clause.supply(rows, readers, self.builder())?;
        rows.plan = with_ties_in_order(rows.plan, windows.iter_mut().map(|(call, _)| call))?;
        for (call, name) in windows {
            self.ensure_window_is_streamable(&rows)?;
            rows = rows.change(|plan| plan.window([call.alias(name)]))?;
        }
        self.finish(rows, items, shown, &order, select)
    }

    /// Keeps the keys in sight inside deferred expressions. One that fails here names an item, or fails again later.
    fn note_group_keys(self, written: &GroupBy, scope: &Scope) {
        let (GroupBy::Keys(keys) | GroupBy::Sets { keys, .. }) = written else { return };
        let keys = keys.iter().filter_map(|key| Binder::new(self, scope).bind(key).ok());
        keys.filter(|key| key.is_deterministic() && key.expr.any_column_refs())
            .for_each(|key| drop(self.builder().input(key)));
    }

    /// The input with what the items need computed beforehand, the items, and whether one of them is a generator.
    fn items(self, mut rows: Rows, select: &Select, clause: SelectContext) -> Result<(Rows, Vec<Item>, bool)> {
        let read = select.items.iter().flat_map(Expression::descendants).filter_map(|part| match part {
            Expression::Column(parts) => Some(fold(&parts.first()?.value)),
            _ => None,
        });
        let read: HashSet<_> = read.collect();
        let (mut items, mut has_generator) = (Vec::new(), false);
        for written in &select.items {
            let binder = Binder::new(self, &rows.scope)
                .within(clause)
                .with_aliases(Aliases { items: &items, reader: AliasReader::Item });
            let (value, names) = match written {
                Expression::Alias(value, names) => (&**value, names.as_slice()),
                value => (value, &[][..]),
            };
            if let Expression::Call(call) = value
                && let Some(generated) = binder.generator(call)?
            {
                has_generator = true;
                if generated.rows.expr.column_refs().into_iter().any(|column| !rows.plan.schema().has_column(column))
                    && !clause.lifted.is_empty()
                {
                    return Err(not_supported("a generator over an aggregate or a window")
                        .with_help("compute that in a subquery"));
                }
                let (mut scope, input) =
                    (rows.scope.clone(), clause.supply(rows, [&generated.rows.expr], self.builder())?);
                let new = named(self.generate(input, generated)?, names)?;
                // Without a name in scope, they are still passed through the next generator.
                new.scope.visible().for_each(|column| scope.push(Attribute { hidden: true, ..renamed(column, "") }));
                items.extend(
                    new.items().into_iter().map(|item| Item { value: self.builder().input(item.value), ..item }),
                );
                rows = Rows { plan: new.plan, scope };
                continue;
            }
            let mut new = binder.items(written)?;
            // An alias that later items read is computed once, or each of them could double the expression.
            let is_over_single_rows =
                select.group_by == GroupBy::default() && !has_generator && clause.lifted.is_empty();
            if let [item] = new.as_mut_slice()
                && is_over_single_rows
                && read.contains(&fold(&item.name))
                && !rows.scope.has(&item.name)
                && item.value.expr.any_column_refs()
                && !may_be_copied(&item.value.expr)
            {
                let helper = Item { hidden: true, ..Item::new("", item.value.clone()) };
                rows = clause.supply(rows, [&item.value.expr], self.builder())?.extend(vec![helper], self.builder())?;
                item.value = rows
                    .scope
                    .attributes()
                    .last()
                    .map_or(item.value.clone(), |column| self.builder().input(column.typed()));
            }
            items.append(&mut new);
        }
        Ok((rows, items, has_generator))
    }

    /// The distinct rows of the first `shown` items. The others are sort keys, which must be computed from those.
    fn distinct(self, input: Rows, mut items: Vec<Item>, shown: usize) -> Result<Rows> {
        let keys = items.split_off(shown);
        items.iter().try_for_each(|item| ensure_comparable(&item.value.data_type, "DISTINCT"))?;
        let compared = items.iter().cloned().map(|item| Item { value: comparable(item.value), ..item }).collect();
        let rows = match input.project_exactly(compared, self.builder())? {
            rows if self.needs_state(&rows) => self.deduplicate_stream(rows, None, KeyExpiry::Never)?,
            rows => rows.change(LogicalPlanBuilder::distinct)?,
        };
        let over_result = |key: Item| {
            let expr = key.value.expr.transform_down(|expr| {
                Ok(
                    match items
                        .iter()
                        .zip(rows.scope.attributes())
                        .find(|(item, _)| item.value.expr == expr && expr.any_column_refs())
                    {
                        Some((_, column)) => {
                            Transformed::new(column.column.clone().into(), true, TreeNodeRecursion::Jump)
                        }
                        None => Transformed::no(expr),
                    },
                )
            });
            let expr = expr.planned()?.data;
            match !needs_join(&expr)
                && expr.column_refs().into_iter().all(|column| rows.plan.schema().has_column(column))
            {
                true => Ok(Item::new("", Typed::new(expr, key.value.data_type))),
                false => Err(Error::new(
                    Class::UNRESOLVED_COLUMN,
                    "with DISTINCT, ORDER BY can only use the selected columns",
                )),
            }
        };
        let keys = keys.into_iter().map(over_result).collect::<Result<_>>()?;
        rows.extend(keys, self.builder())
    }

    /// Computes the items, of which the first `shown` are the result, and sorts by those at the positions in `order`.
    fn finish(self, input: Rows, items: Vec<Item>, shown: usize, order: &[usize], select: &Select) -> Result<Rows> {
        let mut result = if select.is_distinct {
            self.distinct(input, items, shown)?
        } else {
            input.project(items, self.builder())?
        };
        if !order.is_empty() {
            let keys = order
                .iter()
                .zip(&select.order_by)
                .map(|(at, key)| sort_key(result.scope.attributes()[*at].typed(), key));
            let keys = keys.collect::<Result<Vec<_>>>()?.concat();
            result = result.change(|plan| plan.sort(keys))?;
        }
        Ok(Rows { scope: result.scope.attributes()[..shown].iter().cloned().collect(), ..result })
    }
}

pub(super) fn sort_key(key: Typed, order: &SortKey) -> Result<Vec<SortExpr>> {
    ensure_orderable(&key.data_type, "ORDER BY")?;
    let SortKey { is_ascending, nulls_first, .. } = *order;
    if key.data_type.is_nested() && nulls_first != is_ascending {
        // NULLS FIRST and LAST move only the key itself. A NULL inside it is always the least.
        return Ok(vec![
            key.expr.clone().is_null().sort(!nulls_first, true),
            comparable(key).expr.sort(is_ascending, is_ascending),
        ]);
    }
    Ok(vec![comparable(key).expr.sort(is_ascending, nulls_first)])
}

fn group_keys(written: &GroupBy, items: &[Item], binder: &Binder, lifted: &Lifted) -> Result<Vec<Typed>> {
    let is_aggregated = |value: &Typed| {
        let read = value.expr.column_refs();
        lifted.aggregates.borrow().iter().any(|(_, name)| read.iter().any(|column| column.name == *name))
    };
    let keys: Vec<Typed> = match written {
        GroupBy::All => items.iter().map(|item| item.value.clone()).filter(|item| !is_aggregated(item)).collect(),
        GroupBy::Keys(keys) | GroupBy::Sets { keys, .. } => keys
            .iter()
            .map(|key| by_position(key, items, binder, Class::GROUP_BY_POS_OUT_OF_RANGE))
            .collect::<Result<_>>()?,
    };
    match keys.iter().any(is_aggregated) {
        true => Err(Error::new(Class::GROUP_BY_AGGREGATE, "GROUP BY cannot use an aggregate")),
        false => Ok(keys),
    }
}

/// The expression, or the item that a whole number stands for.
fn by_position(written: &Expression, items: &[Item], binder: &Binder, class: Class) -> Result<Typed> {
    let Expression::Literal(Literal::Number { digits, data_type: DataType::Integer }) = written else {
        return binder.bind(written);
    };
    let item = digits.parse::<usize>().ok().and_then(|number| items.get(number.checked_sub(1)?));
    item.map(|item| item.value.clone()).ok_or_else(|| Error::new(class, format!("the SELECT has no item {written}")))
}
