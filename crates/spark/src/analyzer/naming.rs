//! The name of a result that has no alias. It depends on which parts of a dotted name are fields.

use siltstone_plan::{Binary, Expression, Identifier, Literal, Over};
use siltstone_rules::DataType;

use super::binder::Binder;
use super::literal;
use crate::coercion::is_datetime;

impl Binder<'_> {
    pub(super) fn result_name(&self, written: &Expression) -> String {
        use Expression::{Alias, Annotated, Column, OfFrame};
        if matches!(written, Alias(..) | Annotated(..) | Column(_) | OfFrame(..)) {
            return written.result_name();
        }
        let mut spelled = written.clone();
        self.spell_out_fields(&mut spelled);
        spelled.result_name()
    }

    /// Makes each field a `Field`, and each value of a map an `Index`. Gives the type of such a path.
    #[recursive::recursive]
    fn spell_out_fields(&self, written: &mut Expression) -> Option<DataType> {
        if let Expression::Literal(literal) = written {
            let (text, kind) = self.usual_spelling(literal)?;
            *written = Expression::string(text);
            return Some(kind);
        }
        if let Expression::Binary(left, operator @ (Binary::Add | Binary::Subtract), right) = written {
            let is_sum = *operator == Binary::Add;
            match (self.spell_out_fields(left), self.spell_out_fields(right)) {
                (Some(DataType::Date), Some(days)) if days.is_integral() => {
                    let operands = vec![(**left).clone(), (**right).clone()];
                    *written = Expression::call(if is_sum { "date_add" } else { "date_sub" }, operands);
                }
                (Some(moment), Some(DataType::Interval { .. } | DataType::Time { .. }))
                    if is_datetime(&moment) || moment.is_time() =>
                {
                    *written = Expression::string(format!(
                        "{} {} {}",
                        left.result_name(),
                        operator.symbol(),
                        right.result_name()
                    ));
                }
                _ => {}
            }
            return None;
        }
        if let Ok(Some((column, used))) = self.column_of(written) {
            let (column_name, fields) = written.name_parts()?.split_at(used);
            let (mut path, mut kind) = (Expression::Column(column_name.to_vec()), Some(column.field.data_type.clone()));
            for field in fields {
                (path, kind) = member(path, kind, &field.value);
            }
            *written = path;
            return kind;
        }
        if let Expression::Index(value, index) = written
            && let Expression::Literal(Literal::String(name)) = &**index
        {
            // Spelling changes the value's literals into text.
            let plain = value.name_parts().is_none().then(|| self.type_of_plain(value)).flatten();
            let kind = self.spell_out_fields(value).or(plain);
            let (path, kind) = member((**value).clone(), kind, name);
            *written = path;
            return kind;
        }
        if let Expression::Call(call) = written {
            call.code = call.code.take().or_else(|| self.surroundings.statement.functions.code(&call.name).cloned());
            if call.name != "count" || call.is_distinct {
                call.arguments = call.arguments.drain(..).flat_map(|argument| self.without_star(argument)).collect();
            }
        }
        if let Expression::Call(call) = written
            && let Some(Over::Window(window)) = &mut call.over
        {
            let keys = window.partition_by.iter_mut().chain(window.order_by.iter_mut().map(|key| &mut key.value));
            keys.for_each(|key| drop(self.spell_out_fields(key)));
        }
        if let Expression::Call(call) = written
            && self.surroundings.statement.functions.get(&call.name).is_none()
            && call.code.as_ref().or(self.surroundings.statement.functions.code(&call.name)).is_none()
            && let Ok(Some(function)) = self.surroundings.sql_function(call)
        {
            call.name = function.to_string();
        }
        written.operands_mut().into_iter().for_each(|operand| drop(self.spell_out_fields(operand)));
        None
    }

    /// A number, a moment or an interval is shown as its value is, however it was written.
    fn usual_spelling(&self, written: &Literal) -> Option<(String, DataType)> {
        if !matches!(written, Literal::Number { .. } | Literal::Datetime(..) | Literal::Interval(..)) {
            return None;
        }
        let context = &self.builder.context;
        let value = literal::typed(written, context).ok()?.evaluate().ok()?;
        let text = value.text(context).ok()??;
        Some(match value.data_type {
            DataType::CalendarInterval => (format!("INTERVAL '{text}'"), value.data_type),
            DataType::Time { .. } => (format!("TIME '{text}'"), value.data_type),
            kind if is_datetime(&kind) => (format!("{kind} '{text}'"), kind),
            kind => (text, kind),
        })
    }

    fn without_star(&self, argument: Expression) -> Vec<Expression> {
        match argument.is_star().then(|| self.items(&argument)) {
            Some(Ok(items)) => items.into_iter().map(|item| Expression::column([item.name])).collect(),
            _ => vec![argument],
        }
    }

    /// Nothing for what has a subquery, which would be analysed twice at each level.
    fn type_of_plain(&self, value: &Expression) -> Option<DataType> {
        Some((!value.has_subquery()).then(|| self.bind(value))?.ok()?.data_type)
    }
}

fn member(value: Expression, kind: Option<DataType>, name: &str) -> (Expression, Option<DataType>) {
    let fields = match &kind {
        Some(DataType::Array { element, .. }) => element.as_struct(),
        other => other.as_ref().and_then(DataType::as_struct),
    };
    match fields.map(|fields| fields.field(name).map(|field| field.data_type.clone())) {
        Some(inner) => (Expression::Field(Box::new(value), Identifier::quoted(name)), inner),
        None => (Expression::Index(Box::new(value), Box::new(Expression::string(name))), None),
    }
}
