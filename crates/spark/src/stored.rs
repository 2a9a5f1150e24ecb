//! The expressions that a table stores as text: constraints, generated columns and defaults.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use datafusion::common::DFSchema;
use datafusion::physical_expr::PhysicalExpr;
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_rules::dependents::Expressions;
use siltstone_rules::names::{quote, quote_if_needed, same_name};
use siltstone_rules::{Class, ColumnPath, DataType, Error, Result, StructType};
use siltstone_sql::parse_expression;
use sqlparser::ast::{self, AccessExpr, Subscript, Visit, Visitor};

use crate::context::Context;
use crate::errors::Planned;
use crate::expression::Binder;
use crate::planner::Statement;
use crate::query::Environment;
use crate::scope::Scope;
use crate::typed::{Typed, compile, run};

/// Functions that we have, and that Delta does not allow in a generated column.
const NOT_FOR_GENERATED_COLUMNS: &str = "current_date curdate current_timestamp localtimestamp contains startswith endswith ilike \
    try_add try_subtract try_multiply try_divide try_mod try_element_at try_to_timestamp try_to_date array_size array_compact \
    array_append array_prepend array_insert get btrim split_part regexp_count regexp_substr regexp_extract_all sec csc unix_date \
    date_from_unix_date unix_seconds unix_millis unix_micros timestamp_seconds timestamp_millis timestamp_micros monthname dayname \
    make_dt_interval make_ym_interval map_contains_key equal_null nullifzero zeroifnull url_encode url_decode parse_json \
    try_parse_json variant_get try_variant_get is_variant_null raise_error";

/// An expression that is ready to run on batches of one schema.
#[derive(Debug, Clone)]
pub struct Compiled {
    expr: Arc<dyn PhysicalExpr>,
    pub data_type: DataType,
}

impl Compiled {
    /// `value` was planned over `Scope::of(schema)`.
    pub fn new(value: &Typed, schema: &StructType) -> Result<Self> {
        let names = DFSchema::try_from(to_arrow_schema(schema)).planned()?;
        Ok(Self { expr: compile(&value.expr, &names)?, data_type: value.data_type.clone() })
    }

    pub fn evaluate(&self, batch: &RecordBatch) -> Result<ArrayRef> {
        run(&self.expr, batch)
    }
}

fn plan_stored(text: &str, scope: &Scope, context: &Context) -> Result<(Typed, Vec<String>)> {
    let statement = Statement::without_tables(context);
    let binder = Binder::new(Environment::new(&statement), scope);
    Ok((binder.bind(&parse_expression(text)?)?, binder.called.take()))
}

impl Expressions for Context {
    fn references(&self, text: &str, schema: &StructType) -> Result<Vec<ColumnPath>> {
        let paths =
            reads(text, schema)?.into_iter().map(|steps| ColumnPath::new(steps.into_iter().map(|(name, _)| name)));
        Ok(paths.collect())
    }

    fn generated_type(&self, text: &str, sources: &StructType) -> Result<DataType> {
        let refusal = |class, reason: &str| Error::new(class, format!("the expression {text} {reason}"));
        let (value, called) =
            plan_stored(text, &Scope::of(sources), self).map_err(|error| match error.condition() {
                Class::INVALID_WHERE_CONDITION => {
                    refusal(Class::DELTA_AGGREGATE_IN_GENERATED_COLUMN, "has an aggregate")
                }
                Class::UNSUPPORTED_EXPR_FOR_OPERATOR | Class::UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY => {
                    refusal(Class::DELTA_UNSUPPORTED_EXPRESSION_GENERATED_COLUMN, "reads other rows")
                }
                class if class.is_within(Class::UNRESOLVED_COLUMN) => refusal(
                    Class::DELTA_INVALID_GENERATED_COLUMN_REFERENCES,
                    "reads a column that is missing or is itself generated",
                )
                .with_details(format!("    {}", error.message()))
                .with_help("compute it from the table's ordinary columns"),
                _ => error,
            })?;
        if !value.is_deterministic() {
            return Err(refusal(
                Class::DELTA_NON_DETERMINISTIC_EXPRESSION_IN_GENERATED_COLUMN,
                "gives another value each time",
            ));
        }
        match called.iter().find(|name| NOT_FOR_GENERATED_COLUMNS.split_whitespace().any(|barred| barred == *name)) {
            Some(name) => Err(refusal(
                Class::DELTA_UNSUPPORTED_EXPRESSION_GENERATED_COLUMN,
                &format!("calls {name}, which Delta does not allow there"),
            )),
            None => Ok(value.data_type),
        }
    }

    fn constraint_type(&self, text: &str, schema: &StructType) -> Result<DataType> {
        let (value, _) = plan_stored(text, &Scope::of(schema), self)?;
        if !value.is_deterministic() {
            let message =
                format!("the constraint {text} gives another answer each time, so no row could be trusted to keep it");
            return Err(Error::new(Class::DELTA_NON_DETERMINISTIC_EXPRESSION_IN_CHECK_CONSTRAINT, message));
        }
        Ok(value.data_type)
    }

    fn same(&self, left: &str, right: &str) -> bool {
        let plain = |text: &str| {
            let mut expression = parse_expression(text).ok()?;
            let fold = |name: &mut ast::Ident| *name = ast::Ident::new(name.value.to_lowercase());
            let _ = ast::visit_expressions_mut(&mut expression, |part| {
                match part {
                    ast::Expr::Identifier(name) => fold(name),
                    ast::Expr::CompoundIdentifier(names) => names.iter_mut().for_each(fold),
                    ast::Expr::Function(call) => {
                        call.name = vec![ast::Ident::new(call.name.to_string().to_lowercase())].into()
                    }
                    _ => {}
                }
                std::ops::ControlFlow::<()>::Continue(())
            });
            Some(expression)
        };
        plain(left).zip(plain(right)).is_some_and(|(left, right)| left == right)
    }

    fn renamed(&self, text: &str, schema: &StructType, column: &ColumnPath, to: &str) -> Result<String> {
        let mut places = Vec::new();
        for steps in reads(text, schema)? {
            let path = ColumnPath::new(steps.iter().map(|(name, _)| name));
            if path.starts_with(column) {
                places.extend(steps.into_iter().nth(column.parts().len() - 1).and_then(|(_, place)| place));
            }
        }
        places.sort_by_key(|place| std::cmp::Reverse(place.start));
        // A bare word such as `null` would mean something else.
        let name = match parse_expression(to) {
            Ok(ast::Expr::Identifier(_)) => quote_if_needed(to),
            _ => quote(to),
        };
        Ok(places.into_iter().fold(text.to_owned(), |mut text, place| {
            text.replace_range(place, &name);
            text
        }))
    }
}

/// The names on the way to a column or field, each with its place in the text where it is spelled there.
type Steps = Vec<(String, Option<Range<usize>>)>;

fn reads(text: &str, schema: &StructType) -> Result<Vec<Steps>> {
    let mut reader =
        Reads { table: DataType::Struct(schema.clone()), parameters: Vec::new(), seen: Vec::new(), found: Vec::new() };
    let _ = parse_expression(text)?.visit(&mut reader);
    Ok(reader.found)
}

struct Reads {
    table: DataType,
    parameters: Vec<String>,
    /// The names that were read as a part of a longer path.
    seen: Vec<*const ast::Expr>,
    found: Vec<Steps>,
}

impl Reads {
    /// The written steps of a path, where nothing stands for an index.
    fn written<'e>(&mut self, expr: &'e ast::Expr) -> Option<Vec<Option<&'e ast::Ident>>> {
        let steps = match expr {
            ast::Expr::Identifier(name) => vec![Some(name)],
            ast::Expr::CompoundIdentifier(names) => names.iter().map(Some).collect(),
            ast::Expr::Nested(inner) => self.written(inner)?,
            ast::Expr::CompoundFieldAccess { root, access_chain } => {
                let mut step = |step: &'e AccessExpr| match step {
                    AccessExpr::Dot(field @ ast::Expr::Identifier(name)) => {
                        self.seen.push(field);
                        Some(name)
                    }
                    AccessExpr::Dot(_) | AccessExpr::Subscript(Subscript::Index { .. } | Subscript::Slice { .. }) => {
                        None
                    }
                };
                let chain: Vec<_> = access_chain.iter().map(&mut step).collect();
                [self.written(root)?, chain].concat()
            }
            _ => return None,
        };
        self.seen.push(expr);
        Some(steps)
    }

    /// As far as the schema has the path.
    fn resolve(&self, written: &[Option<&ast::Ident>]) -> Steps {
        let (mut steps, mut kind) = (Steps::new(), &self.table);
        for name in written {
            if let (DataType::Array { element, .. }, Some(_)) = (kind, name) {
                steps.push(("element".to_owned(), None));
                kind = element;
            }
            let step = match (kind, name) {
                (DataType::Struct(fields), Some(name)) => fields.field(&name.value).map(|field| {
                    (
                        field.name.clone(),
                        Some(name.span.start.column as usize..name.span.end.column as usize),
                        &field.data_type,
                    )
                }),
                (DataType::Array { element, .. }, None) => Some(("element".to_owned(), None, &**element)),
                (DataType::Map { value, .. }, _) if written.last() != Some(name) => {
                    Some(("value".to_owned(), None, &**value))
                }
                _ => None,
            };
            let Some((name, place, inner)) = step else { break };
            steps.push((name, place.filter(|place| !place.is_empty())));
            kind = inner;
        }
        steps
    }
}

impl Visitor for Reads {
    type Break = ();

    fn pre_visit_expr(&mut self, expr: &ast::Expr) -> ControlFlow<()> {
        if let ast::Expr::Lambda(lambda) = expr {
            self.parameters.extend(lambda.params.iter().map(|parameter| parameter.name.value.clone()));
        }
        if !self.seen.contains(&std::ptr::from_ref(expr))
            && let Some(written) = self.written(expr)
            && !self
                .parameters
                .iter()
                .any(|parameter| written[0].is_some_and(|first| same_name(&first.value, parameter)))
        {
            self.found.extend(Some(self.resolve(&written)).filter(|steps| !steps.is_empty()));
        }
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, expr: &ast::Expr) -> ControlFlow<()> {
        if let ast::Expr::Lambda(lambda) = expr {
            self.parameters.truncate(self.parameters.len() - lambda.params.len());
        }
        ControlFlow::Continue(())
    }
}
