//! The name of a result that has no alias. It depends on which parts of a dotted name are fields.

use siltstone_plan::{Expression, Identifier, Literal, Over};
use siltstone_rules::DataType;

use super::binder::Binder;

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
            let kind = self.spell_out_fields(value).or_else(|| self.type_of_plain(value));
            let (path, kind) = member((**value).clone(), kind, name);
            *written = path;
            return kind;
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
