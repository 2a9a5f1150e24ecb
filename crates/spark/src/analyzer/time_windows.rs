//! `window` and `session_window`. Each becomes a column of the SELECT's input, named as the function is.

use siltstone_plan::{
    Binary, Call, Expression, FrameBound, Identifier, Over, Select, SortKey, Unary, Window, WindowFrame,
};
use siltstone_rules::{DataType, Result};

use super::binder::Binder;
use super::rows::Rows;
use super::statement::Surroundings;
use crate::errors::not_supported;

fn as_time_window(written: &Expression) -> Option<&Call> {
    match written {
        Expression::Call(call) if matches!(call.name.as_str(), "window" | "session_window") => Some(&**call),
        _ => None,
    }
}

impl Surroundings<'_> {
    /// The SELECT, if it calls one of them. A row without a time is in no window, and one in several is repeated.
    pub(super) fn over_time_windows(self, input: &Rows, select: &Select) -> Result<Option<Rows>> {
        let all = select.items.iter().chain(select.group_by.keys()).flat_map(Expression::descendants);
        let mut calls = all.filter(|part| as_time_window(part).is_some());
        let Some((first, call)) = calls.next().and_then(|first| Some((first, as_time_window(first)?))) else {
            return Ok(None);
        };
        let spelled = first.result_name();
        if calls.any(|other| other.result_name() != spelled) {
            return Err(not_supported("a second window of time in one SELECT").with_help("use a subquery"));
        }
        let name = if input.scope.has(&call.name) { self.builder().fresh_name(&call.name) } else { call.name.clone() };
        let rows = match call.name.as_str() {
            "window" => {
                let rows = self.lateral_view(input.clone(), first, false, &name, std::slice::from_ref(&name))?;
                self.with_watermark_of(rows, &name, &input.scope, call.arguments.first())
            }
            _ if self.needs_state(input) => return Err(not_supported("session_window on a stream")),
            _ => self.with_sessions(input.clone(), call, select.group_by.keys(), &name)?,
        };
        let mut select = select.clone();
        for item in &mut select.items {
            match item {
                Expression::Star { qualifier, except } if qualifier.is_empty() => {
                    except.push(vec![Identifier::quoted(&name)])
                }
                _ if as_time_window(item).is_some() => *item = Expression::column([&name]).alias(&call.name),
                _ => {}
            }
        }
        select.expressions_mut().for_each(|written| read_from(written, &spelled, &name));
        self.select(rows, &select).map(Some)
    }

    /// Among the rows with the same other keys, a session lasts until a gap has passed after each of its rows.
    fn with_sessions(self, input: Rows, call: &Call, keys: &[Expression], name: &str) -> Result<Rows> {
        self.statement.functions.find(&call.name)?.ensure_count(&call.name, call.arguments.len())?;
        let binder = Binder::new(self, &input.scope);
        let is_local = binder.bind(&call.arguments[0])?.data_type == DataType::TimestampNtz;
        let time = call.arguments[0].clone().cast(if is_local { DataType::TimestampNtz } else { DataType::Timestamp });
        let gap = match binder.bind(&call.arguments[1])?.data_type {
            DataType::Interval { .. } => call.arguments[1].clone(),
            _ => call.arguments[1].clone().cast(DataType::CalendarInterval),
        };
        let end = time.clone().binary(Binary::Add, gap);
        let others: Vec<_> =
            keys.iter().map(Expression::unaliased).filter(|key| as_time_window(key).is_none()).cloned().collect();
        if others.len() == keys.len() {
            return Err(not_supported("session_window outside GROUP BY"));
        }
        let over = |function, value: &Expression, window| {
            Expression::Call(Box::new(Call {
                over: Some(Over::Window(Box::new(window))),
                ..Call::new(function, vec![value.clone()])
            }))
        };
        let in_order = Window {
            partition_by: others.clone(),
            order_by: vec![SortKey { value: time.clone(), is_ascending: true, nulls_first: true }],
            frame: None,
        };
        let [start, last] = [None, Some(Expression::integer(1))].map(FrameBound::Preceding);
        let before = Window { frame: Some(WindowFrame { counts_rows: true, start, end: last }), ..in_order.clone() };
        let is_first = time.clone().binary(Binary::Greater, over("max", &end, before)).unary(Unary::IsNotFalse);
        let session = Window { partition_by: [others, vec![Expression::column([name])]].concat(), ..Window::default() };
        // The new column first says whether a row starts a session, then which it is in, and then when that is.
        let stages = [
            over("count_if", &Expression::column([name]), in_order),
            Expression::Row(vec![
                over("min", &time, session.clone()).alias("start"),
                over("max", &end, session).alias("end"),
            ]),
        ];
        let lasting = binder.predicate(&end.binary(Binary::Greater, time))?.expr;
        let mut rows = self.select_items(input.filter(lasting)?, [Expression::STAR, is_first.alias(name)])?;
        for stage in stages {
            let others = Expression::Star { qualifier: Vec::new(), except: vec![vec![Identifier::quoted(name)]] };
            rows = self.select_items(rows, [others, stage.alias(name)])?;
        }
        Ok(rows)
    }
}

/// Puts the column in place of each call that is spelled so.
#[recursive::recursive]
fn read_from(written: &mut Expression, spelled: &str, column: &str) {
    if as_time_window(written).is_some() && written.result_name() == spelled {
        *written = Expression::column([column]);
    }
    written.operands_mut().into_iter().for_each(|operand| read_from(operand, spelled, column));
}
