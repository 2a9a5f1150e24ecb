//! Calls of a user's Python function.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_plan::{Call, Code, Expression};
use siltstone_rules::{Class, Error, Result, StructField, StructType};

use super::binder::Binder;
use crate::expression::Typed;
use crate::expression::kernel::{Behaviour, Input, Kernel};

impl Binder<'_> {
    pub(super) fn user_code(&self, code: &Arc<Code>, call: &Call) -> Result<Typed> {
        let interpreter = self.surroundings.statement.functions.interpreter(&code.name)?;
        let (keywords, values): (Vec<_>, Vec<_>) = call.arguments.iter().map(keyword_and_value).unzip();
        let arguments = match code.is_aggregate {
            // Each row would get a copy of its whole window.
            true if call.over.is_some() => {
                return Err(Error::unsupported(format!(
                    "Siltstone does not run the Python function {} over a window",
                    code.name
                ))
                .with_help("aggregate with groupBy and join the result, or use applyInPandas"));
            }
            true => vec![self.bind(&collected(call, &values))?],
            false if call.over.is_some() => {
                return Err(Error::new(
                    Class::UNSUPPORTED_EXPR_FOR_WINDOW,
                    format!("{} is no window function", code.name),
                ));
            }
            false => self.fields(&values)?.into_iter().map(|(_, value)| value).collect(),
        };
        // Spark calls a function of constants for each row too, and jobs make their ids that way.
        let is_constant = arguments.iter().all(|argument| !argument.expr.any_column_refs());
        let behaviour = if code.is_deterministic && !is_constant { Behaviour::Fallible } else { Behaviour::Random };
        let mut identity = DefaultHasher::new();
        (&code.pickle, code.eval_type, &keywords).hash(&mut identity);

        let column = |(at, argument): (usize, &Typed)| StructField::new(format!("_{at}"), argument.data_type.clone());
        let columns: StructType = arguments.iter().enumerate().map(column).collect();
        let (function, schema) = (code.clone(), to_arrow_schema(&columns));
        let body = move |inputs: &[Input], rows| {
            let values = inputs.iter().map(|input| input.expanded(rows)).collect::<Result<_>>()?;
            let count = RecordBatchOptions::new().with_row_count(Some(rows));
            let batch = RecordBatch::try_new_with_options(schema.clone(), values, &count).map_err(Error::wrap)?;
            interpreter.call(&function, &keywords, &columns, batch)
        };
        let kernel = Kernel::new("python", None, code.result.clone(), behaviour, body).variant(identity.finish());
        Ok(kernel.call(arguments).nullable_if(true))
    }
}

fn keyword_and_value(argument: &Expression) -> (Option<String>, Expression) {
    match argument {
        Expression::Named(keyword, value) => (Some(keyword.clone()), (**value).clone()),
        value => (None, value.clone()),
    }
}

/// The arguments of all rows in the call's group, as one list.
fn collected(call: &Call, values: &[Expression]) -> Expression {
    let row = values.iter().enumerate().map(|(at, value)| value.clone().alias(format!("_{at}"))).collect();
    let (name, arguments) = ("collect_list".to_owned(), vec![Expression::Row(row)]);
    Expression::Call(Box::new(Call { name, arguments, code: None, ..call.clone() }))
}
