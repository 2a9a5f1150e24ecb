//! The name of a result that has no alias. It depends on what its names stand for, and on its operands' types.

use std::borrow::Cow;

use siltstone_plan::{Binary, Call, Expression, Identifier, Literal, Over};
use siltstone_rules::DataType;
use siltstone_rules::names::same_name;

use super::binder::{AliasReader, Binder};
use super::literal;
use super::lookup::WITHOUT_PARENTHESES;
use crate::coercion::is_datetime;
use crate::values::decimal::{Exact, Rounding};

impl Binder<'_> {
    pub(super) fn result_name(&self, written: &Expression) -> String {
        use Expression::{Alias, Annotated, Column, OfFrame};
        if let Some(call) = self.bare_call(written) {
            return call.result_name();
        }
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
        if let Expression::Binary(left, operator, right) = written {
            let kinds = [self.spell_out_fields(left), self.spell_out_fields(right)];
            if let [Some(left_kind), Some(right_kind)] = &kinds
                && let Some(resolved) = operation((left, left_kind), *operator, (right, right_kind))
            {
                *written = resolved;
            }
            return None;
        }
        if let Some(call) = self.bare_call(written) {
            *written = call;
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
        if let Expression::Column(parts) = written
            && let [name] = parts.as_slice()
            && self.aliases.reader == AliasReader::Item
            && self.aliases.items.iter().any(|item| same_name(&item.name, &name.value))
        {
            *written = Expression::string(format!("lateralAliasReference({})", name.value));
            return None;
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
            if call.code.is_none() {
                self.resolve_call(call);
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

    /// What a word such as `current_date` calls, where no column has its name.
    fn bare_call(&self, written: &Expression) -> Option<Expression> {
        let name = WITHOUT_PARENTHESES.iter().find(|name| written.is_bare_word(name))?;
        let name = if name.ends_with("user") { "current_user" } else { name };
        matches!(self.column_of(written), Ok(None)).then(|| Expression::call(name, Vec::new()))
    }

    /// Puts named arguments in their places, and gives the call the form that Spark picks for its types.
    fn resolve_call(&self, call: &mut Call) {
        let function = self.surroundings.statement.functions.get(&call.name);
        if let Some(Ok(Cow::Owned(arguments))) = function.map(|function| function.in_order(&call.arguments)) {
            call.arguments = arguments;
        }
        if !matches!((&*call.name, call.arguments.len()), ("to_char" | "to_varchar" | "lpad" | "rpad", 2)) {
            return;
        }
        let format = call.arguments[1].result_name().to_lowercase();
        match (&*call.name, self.type_of_plain(&call.arguments[0])) {
            ("lpad" | "rpad", Some(DataType::Binary)) => {
                call.arguments.push(Expression::Literal(Literal::Binary(vec![0])))
            }
            ("lpad" | "rpad", _) => {}
            (name, Some(DataType::Binary)) => {
                let is_text = format == "utf-8";
                if name == "to_char" {
                    call.name = if is_text { "decode".to_owned() } else { format };
                }
                call.arguments.truncate(if is_text { 2 } else { 1 });
            }
            (_, Some(kind)) if is_datetime(&kind) => call.name = "date_format".to_owned(),
            _ => call.name = "to_char".to_owned(),
        }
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

/// What Spark turns an operator into for these types. The operands are spelled out already.
fn operation(left: (&Expression, &DataType), operator: Binary, right: (&Expression, &DataType)) -> Option<Expression> {
    use Binary::{Add, Greater, GreaterOrEqual, Less, LessOrEqual, Subtract};
    // Beside an integer, a decimal literal becomes the whole number that gives the same answers.
    let whole = |literal: &Expression, is_raised: bool| {
        let Expression::Literal(Literal::String(digits)) = literal else { return None };
        let rounding = if is_raised { Rounding::Ceiling } else { Rounding::Floor };
        Exact::parse(digits)?.to_integer(rounding).map(Expression::integer)
    };
    let ((left, left_kind), (right, right_kind)) = (left, right);
    Some(match (left_kind, operator, right_kind) {
        (DataType::Date, Add | Subtract, days) if days.is_integral() => {
            Expression::call(if operator == Add { "date_add" } else { "date_sub" }, vec![left.clone(), right.clone()])
        }
        (moment, Add | Subtract, DataType::Interval { .. }) if is_datetime(moment) => {
            Expression::string(format!("{} {} {}", left.result_name(), operator.symbol(), right.result_name()))
        }
        (integer, Less | LessOrEqual | Greater | GreaterOrEqual, DataType::Decimal { .. }) if integer.is_integral() => {
            left.clone().binary(operator, whole(right, matches!(operator, Less | GreaterOrEqual))?)
        }
        (DataType::Decimal { .. }, Less | LessOrEqual | Greater | GreaterOrEqual, integer) if integer.is_integral() => {
            whole(left, matches!(operator, Greater | LessOrEqual))?.binary(operator, right.clone())
        }
        _ => return None,
    })
}
