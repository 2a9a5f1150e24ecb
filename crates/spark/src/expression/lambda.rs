//! The body of a lambda, as an expression over its parameters.

use datafusion::common::Column;
use datafusion::logical_expr::Expr;
use siltstone_rules::{Class, DataType, Error, Result};
use sqlparser::ast;

use super::Binder;
use crate::typed::Typed;

impl Binder<'_> {
    /// A column that no plan has: a kernel supplies its values.
    pub(crate) fn parameter(&self, data_type: &DataType) -> Typed {
        let name = self.environment.statement.fresh_name("parameter");
        let parameter = Typed::new(Expr::Column(Column::from_name(name)), data_type.clone());
        self.environment.statement.note_opaque(&parameter);
        parameter
    }

    /// The body, and a column for each of the offered parameters. The lambda must name at least `required` of them.
    pub(crate) fn lambda(
        &self,
        written: &ast::Expr,
        offered: &[DataType],
        required: usize,
    ) -> Result<(Typed, Vec<Typed>)> {
        let parameters: Vec<_> = offered.iter().map(|data_type| self.parameter(data_type)).collect();
        let ast::Expr::Lambda(lambda) = written else { return Ok((self.bind(written)?, parameters)) };
        if !(required..=offered.len()).contains(&lambda.params.len()) {
            let message = format!("the lambda {written} has {} parameters, and needs {required}", lambda.params.len());
            return Err(Error::new(Class::INVALID_LAMBDA_FUNCTION_CALL__NUM_ARGS_MISMATCH, message));
        }
        let outside = self.variables.borrow().len();
        let names = lambda.params.iter().map(|parameter| parameter.name.value.clone());
        self.variables.borrow_mut().extend(names.zip(parameters.iter().cloned()));
        let body = self.bind(&lambda.body);
        self.variables.borrow_mut().truncate(outside);
        Ok((body?, parameters))
    }
}
