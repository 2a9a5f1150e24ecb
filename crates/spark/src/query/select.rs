//! One SELECT: its items, and the grouping, windows, order and DISTINCT around them.

use datafusion::logical_expr::LogicalPlanBuilder;
use siltstone_rules::names::same_name;
use siltstone_rules::{Class, DataType, Error, Result};
use sqlparser::ast::{self, GroupByExpr, SelectItem, SelectItemQualifiedWildcardKind};

use super::grouping::Grouping;
use super::{Environment, Relation, sort_key};
use crate::errors::{Planned, not_supported};
use crate::expression::comparison::{comparable, ensure_orderable};
use crate::expression::naming::result_name;
use crate::expression::{Aliases, Binder, Clause, Lifted};
use crate::functions::generators;
use crate::typed::Typed;

type Item = (String, Typed);

/// The parts of a SELECT that follow WHERE.
#[derive(Default)]
struct Selection<'a> {
    items: &'a [SelectItem],
    group_by: Option<&'a GroupByExpr>,
    having: Option<&'a ast::Expr>,
    named_windows: &'a [ast::NamedWindowDefinition],
    order: &'a [ast::OrderByExpr],
    is_distinct: bool,
}

impl Environment<'_> {
    pub(super) fn select(self, select: &ast::Select, order: &[ast::OrderByExpr]) -> Result<Relation> {
        let input =
            select.selection.iter().try_fold(self.input(select)?, |input, condition| self.filter(input, condition))?;
        let selection = Selection {
            items: &select.projection,
            group_by: Some(&select.group_by),
            having: select.having.as_ref(),
            named_windows: &select.named_window,
            order: if order.is_empty() { &select.sort_by } else { order },
            is_distinct: select.distinct.is_some(),
        };
        self.plan_selection(input, &selection)
    }

    pub fn select_items(self, input: Relation, items: &[SelectItem]) -> Result<Relation> {
        self.plan_selection(input, &Selection { items, ..Selection::default() })
    }

    pub(super) fn sorted(self, input: Relation, order: &[ast::OrderByExpr]) -> Result<Relation> {
        if order.is_empty() {
            return Ok(input);
        }
        self.plan_selection(
            input,
            &Selection { items: &[SelectItem::Wildcard(Default::default())], order, ..Selection::default() },
        )
    }

    fn plan_selection(self, Relation { mut plan, scope }: Relation, selection: &Selection) -> Result<Relation> {
        let lifted = Lifted::default();
        let clause = Clause { lifted: &lifted, named_windows: selection.named_windows };
        let (mut items, mut has_generator) = (Vec::new(), false);
        for item in selection.items {
            let aliases = Aliases { items: &items, come_first: false };
            let binder = Binder::new(self, &scope).within(clause).with_aliases(aliases);
            let (written, names) = match item {
                SelectItem::UnnamedExpr(written) => (written, &[][..]),
                SelectItem::ExprWithAlias { expr, alias } => (expr, std::slice::from_ref(alias)),
                SelectItem::ExprWithAliases { expr, aliases } => (expr, aliases.as_slice()),
                star => {
                    let columns = expand(&binder, star)?;
                    items.extend(columns);
                    continue;
                }
            };
            let names: Vec<_> = names.iter().map(|name| name.value.clone()).collect();
            let new = match generators::plan(&binder, written)? {
                Some(_) if std::mem::replace(&mut has_generator, true) => {
                    return Err(not_supported("a second generator in one SELECT"));
                }
                Some(generated) => {
                    let rows = self
                        .generate(Relation { plan, scope: scope.clone() }, generated)?
                        .named("the generator", &names)?;
                    let columns = rows.columns();
                    plan = rows.plan;
                    columns
                }
                None => vec![(names.into_iter().next().unwrap_or_else(|| result_name(written)), binder.bind(written)?)],
            };
            items.extend(new);
        }

        let with_aliases = |come_first| Binder::new(self, &scope).with_aliases(Aliases { items: &items, come_first });
        let keys = self.group_keys(selection.group_by, &items, &with_aliases(false), &lifted)?;
        let having =
            selection.having.map(|condition| with_aliases(false).within(clause).predicate(condition)).transpose()?;
        let order = selection.order.iter().map(|key| {
            by_position(&key.expr, &items, &with_aliases(true).within(clause), Class::ORDER_BY_POS_OUT_OF_RANGE)
        });
        let order = order.collect::<Result<Vec<_>>>()?;

        // A sort key that is not among the items rides along as a column of its own.
        let shown = items.len();
        let mut place = |key: Typed| {
            items.iter().position(|(_, item)| item.expr == key.expr).unwrap_or_else(|| {
                items.push((String::new(), key));
                items.len() - 1
            })
        };
        let order: Vec<usize> = order.into_iter().map(&mut place).collect();

        let (aggregates, mut windows) = (lifted.aggregates.take(), lifted.windows.take());
        if !keys.is_empty() || !aggregates.is_empty() || having.is_some() {
            if has_generator {
                return Err(not_supported("a generator beside aggregates"));
            }
            let grouping = Grouping::new(&scope, keys, self.statement)?;
            plan = grouping.aggregate(plan, aggregates)?;
            for expr in items.iter_mut().map(|(_, item)| &mut item.expr).chain(windows.iter_mut().map(|(call, _)| call))
            {
                *expr = grouping.rebase(std::mem::take(expr))?;
            }
            if let Some(condition) = having {
                plan = Relation { plan, scope: Default::default() }.filter(grouping.rebase(condition.expr)?)?.plan;
            }
        }
        for (call, name) in windows {
            plan = LogicalPlanBuilder::from(plan)
                .window([call.alias(name)])
                .and_then(LogicalPlanBuilder::build)
                .planned()?;
        }
        self.finish(Relation { plan, scope }, items, shown, &order, selection)
    }

    /// Computes the items, of which the first `shown` are the result, and sorts by those at the positions in `order`.
    fn finish(
        self,
        input: Relation,
        mut items: Vec<Item>,
        shown: usize,
        order: &[usize],
        selection: &Selection,
    ) -> Result<Relation> {
        if selection.is_distinct {
            if items.len() > shown {
                return Err(Error::new(
                    Class::UNRESOLVED_COLUMN,
                    "with DISTINCT, ORDER BY can only use the selected columns",
                ));
            }
            items.iter().try_for_each(|(_, item)| ensure_orderable(&item.data_type, "DISTINCT"))?;
            items = items.into_iter().map(|(name, item)| (name, comparable(item))).collect();
        }
        let mut result = input.project(items, self.statement)?;
        if selection.is_distinct {
            result = result.change(LogicalPlanBuilder::distinct)?;
        }
        if !order.is_empty() {
            let keys = order
                .iter()
                .zip(selection.order)
                .map(|(at, key)| sort_key(result.scope.attributes()[*at].typed(), &key.options));
            let keys = keys.collect::<Result<Vec<_>>>()?.concat();
            result = result.change(|plan| plan.sort(keys))?;
        }
        Ok(Relation { scope: result.scope.attributes()[..shown].iter().cloned().collect(), ..result })
    }

    fn group_keys(
        self,
        written: Option<&GroupByExpr>,
        items: &[Item],
        binder: &Binder,
        lifted: &Lifted,
    ) -> Result<Vec<Typed>> {
        let is_aggregated = |value: &Typed| {
            let read = value.expr.column_refs();
            lifted.aggregates.borrow().iter().any(|(_, name)| read.iter().any(|column| column.name == *name))
        };
        let keys: Vec<Typed> = match written {
            None => Vec::new(),
            Some(GroupByExpr::All(_)) => {
                items.iter().map(|(_, item)| item.clone()).filter(|item| !is_aggregated(item)).collect()
            }
            Some(GroupByExpr::Expressions(keys, modifiers)) if modifiers.is_empty() => keys
                .iter()
                .map(|key| by_position(key, items, binder, Class::GROUP_BY_POS_OUT_OF_RANGE))
                .collect::<Result<_>>()?,
            Some(other) => return Err(not_supported(other)),
        };
        match keys.iter().any(is_aggregated) {
            true => Err(Error::new(Class::GROUP_BY_AGGREGATE, "GROUP BY cannot use an aggregate")),
            false => Ok(keys),
        }
    }
}

/// The expression, or the item that a whole number stands for.
fn by_position(written: &ast::Expr, items: &[Item], binder: &Binder, class: Class) -> Result<Typed> {
    let value = binder.bind(written)?;
    if !matches!(written, ast::Expr::Value(_)) || value.data_type != DataType::Integer {
        return Ok(value);
    }
    let item = value.value().and_then(|number| items.get(usize::try_from(number.int() - 1).ok()?));
    item.map(|(_, item)| item.clone()).ok_or_else(|| Error::new(class, format!("the SELECT has no item {written}")))
}

/// `*`, `t.*` or `* EXCEPT (a, b)`.
fn expand(binder: &Binder, star: &SelectItem) -> Result<Vec<Item>> {
    let (mut columns, options) = match star {
        SelectItem::Wildcard(options) => (binder.star(&[])?, options),
        SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(qualifier), options) => {
            (binder.star(&qualifier.0)?, options)
        }
        other => return Err(not_supported(other)),
    };
    if options.opt_exclude.is_some()
        || options.opt_ilike.is_some()
        || options.opt_rename.is_some()
        || options.opt_replace.is_some()
    {
        return Err(not_supported(star));
    }
    for name in options
        .opt_except
        .iter()
        .flat_map(|except| [&except.first_element].into_iter().chain(&except.additional_elements))
    {
        binder.bind(&ast::Expr::Identifier(name.clone()))?;
        columns.retain(|(column, _)| !same_name(column, &name.value));
    }
    Ok(columns)
}
