//! `groupBy(..).agg(..)` as a SELECT. A filter or a sort right after it can aggregate too, as HAVING and ORDER BY do.

use siltstone_plan::{
    Connective, Expression, FrameId, GroupBy, KeySets, Literal, Relation, Reshape, Select, SortKey, Step,
};
use siltstone_rules::Result;

use super::binder::Binder;
use super::from::named;
use super::rows::Rows;
use super::statement::Surroundings;
use crate::functions::Body;

pub(super) fn as_select(keys: &[Expression], sets: &KeySets, aggregates: &[Expression]) -> Result<Select> {
    let as_keys =
        |written: &[Expression]| written.iter().cloned().map(Expression::never_a_position).collect::<Vec<_>>();
    let group_by = match sets {
        KeySets::Whole => GroupBy::Keys(as_keys(keys)),
        _ => {
            let members: Vec<_> = keys.iter().map(|key| vec![key.clone()]).collect();
            GroupBy::by_sets(as_keys(keys), sets.of(&members)?.iter().map(|set| as_keys(set)).collect())
        }
    };
    // HAVING makes one group of all rows, even where no item is an aggregate.
    let having = keys.is_empty().then_some(Expression::Literal(Literal::Boolean(true)));
    Ok(Select { items: [keys, aggregates].concat(), group_by, having, ..Select::default() })
}

impl Surroundings<'_> {
    /// The aggregation with the filters above it and this order, if one of those needs more than its result.
    pub(super) fn within_aggregation(self, top: &Relation, order: &[SortKey]) -> Result<Option<Rows>> {
        let (mut steps, mut conditions) = (vec![top], Vec::new());
        let mut relation = top;
        while let Step::Filter(input, condition) = relation.step() {
            conditions.insert(0, condition.clone());
            relation = input;
            steps.push(input);
        }
        let Step::Reshape(input, how) = relation.step() else { return Ok(None) };
        let Reshape::Aggregate { keys, sets, aggregates } = &**how else { return Ok(None) };
        let computed = keys.iter().map(Expression::unaliased).filter(|key| !key.operands().is_empty());
        let computed: Vec<_> = computed.map(Expression::result_name).collect();
        let needs_groups = |part: &Expression| {
            self.is_aggregate(part)
                || (!computed.is_empty() && !part.operands().is_empty() && computed.contains(&part.result_name()))
        };
        if !conditions
            .iter()
            .chain(order.iter().map(|key| &key.value))
            .flat_map(Expression::descendants)
            .any(needs_groups)
        {
            return Ok(None);
        }
        let mut select = as_select(keys, sets, aggregates)?;
        select.order_by =
            order.iter().map(|key| SortKey { value: key.value.clone().never_a_position(), ..*key }).collect();
        if !conditions.is_empty() {
            select.having = Some(Expression::Chain(Connective::And, conditions));
        }
        let frames: Vec<_> = steps.iter().filter_map(|step| step.frame()).collect();
        let readers = select.having.iter_mut().chain(select.order_by.iter_mut().map(|key| &mut key.value));
        readers.for_each(|reader| by_name_alone(reader, &frames));
        let rows = self.select(self.relation(input)?, &select)?;
        steps.into_iter().skip(usize::from(order.is_empty())).for_each(|step| drop(self.note_frame(step, &rows.scope)));
        Ok(Some(rows))
    }

    /// A SELECT that has a generator beside or over aggregates or windows: those first, and then the generators.
    pub(super) fn generators_last(self, input: &Rows, select: &Select) -> Result<Option<Rows>> {
        let generator = |item: &Expression| match item.unaliased() {
            Expression::Call(call) if matches!(self.statement.functions.get(&call.name)?.body, Body::Generator) => {
                Some((**call).clone())
            }
            _ => None,
        };
        let is_window = |part: &Expression| matches!(part, Expression::Call(call) if call.over.is_some());
        let generators: Vec<_> = select.items.iter().filter_map(generator).collect();
        let must_wait = || {
            select.group_by != GroupBy::default()
                || select.items.iter().flat_map(Expression::descendants).any(|part| self.is_aggregate(part))
                || generators.iter().flat_map(|call| &call.arguments).flat_map(Expression::descendants).any(is_window)
        };
        if generators.is_empty() || !must_wait() {
            return Ok(None);
        }
        // Each generator's place is held by a struct of its arguments.
        let (mut first, mut waiting) =
            (Select { order_by: Vec::new(), is_distinct: false, ..select.clone() }, Vec::new());
        for item in &mut first.items {
            let Some(mut call) = generator(item) else { continue };
            let (place, mut fields) = (self.builder().fresh_name("arguments"), Vec::new());
            for argument in call.arguments.iter_mut().filter(|argument| !matches!(argument, Expression::Literal(_))) {
                let field = fields.len().to_string();
                fields.push(std::mem::replace(argument, Expression::column([&place, &field])).alias(field));
            }
            let names = if let Expression::Alias(_, names) = item { names.clone() } else { Vec::new() };
            *item = Expression::Row(fields).alias(&place);
            waiting.push((place, call, names));
        }
        let mut rows = self.select(input.clone(), &first)?;
        for (place, call, names) in waiting {
            let Some(generated) = Binder::new(self, &rows.scope).generator(&call)? else { continue };
            let before = rows.scope.clone();
            let new = named(self.generate(rows, generated)?, &names)?;
            let columns = before.attributes().iter().flat_map(|column| {
                if column.field.name == place { new.scope.attributes() } else { std::slice::from_ref(column) }
            });
            rows = Rows { scope: columns.cloned().collect(), plan: new.plan };
        }
        let (order_by, is_distinct) = (select.order_by.clone(), select.is_distinct);
        self.select(rows, &Select { items: vec![Expression::STAR], order_by, is_distinct, ..Select::default() })
            .map(Some)
    }

    /// Whether it is a call that reads a whole group.
    pub(super) fn is_aggregate(self, written: &Expression) -> bool {
        let Expression::Call(call) = written else { return false };
        let is_built_in = || {
            matches!(call.name.as_str(), "grouping" | "grouping_id")
                || self
                    .statement
                    .functions
                    .get(&call.name)
                    .is_some_and(|function| matches!(function.body, Body::Aggregate(_)))
        };
        call.over.is_none() && call.code.as_ref().map_or_else(is_built_in, |code| code.is_aggregate)
    }
}

/// The columns of these DataFrames are the SELECT's own items.
#[recursive::recursive]
fn by_name_alone(written: &mut Expression, frames: &[FrameId]) {
    match written {
        Expression::OfFrame(frame, name) if frames.contains(frame) => *written = (**name).clone(),
        other => other.operands_mut().into_iter().for_each(|operand| by_name_alone(operand, frames)),
    }
}
