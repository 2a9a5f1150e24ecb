//! The expressions that a table stores as text: constraints, generated columns and defaults.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use datafusion::common::DFSchema;
use datafusion::physical_expr::PhysicalExpr;
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_plan::{Expression, Identifier};
use siltstone_rules::dependents::Expressions;
use siltstone_rules::names::{quote, quote_if_needed, same_name};
use siltstone_rules::{Class, ColumnPath, DataType, Error, Result, StructType};
use siltstone_sql::parse_expression;

use super::{Place, Scope, plan_at, plan_expression};
use crate::context::Context;
use crate::errors::Planned;
use crate::expression::typed::{Typed, compile, run};

/// Functions that we have, and that Delta does not allow in a generated column.
const NOT_FOR_GENERATED_COLUMNS: &str = "current_date curdate current_timestamp localtimestamp contains startswith endswith ilike \
    try_add try_subtract try_multiply try_divide try_mod try_element_at try_to_timestamp try_to_date array_size array_compact \
    array_append array_prepend array_insert get btrim split_part regexp_count regexp_substr regexp_extract_all sec csc unix_date \
    date_from_unix_date unix_seconds unix_millis unix_micros timestamp_seconds timestamp_millis timestamp_micros monthname dayname \
    make_dt_interval make_ym_interval map_contains_key equal_null nullifzero zeroifnull url_encode url_decode parse_json \
    try_parse_json variant_get try_variant_get is_variant_null raise_error to_char to_varchar to_number try_to_number \
    to_binary try_to_binary mask luhn_check quote is_valid_utf8 make_valid_utf8 validate_utf8 try_validate_utf8 aes_encrypt \
    aes_decrypt try_aes_decrypt regexp_instr try_parse_url try_url_decode width_bucket bit_get getbit bitmap_bit_position \
    bitmap_bucket_number bitmap_count convert_timezone try_make_interval try_make_timestamp try_make_timestamp_ltz \
    try_make_timestamp_ntz window_time json_array_length json_object_keys schema_of_variant to_variant_object current_catalog \
    current_database current_schema current_timezone current_user session_user user version collation current_time make_time \
    to_time try_to_time time_diff time_trunc time_from_seconds time_from_millis time_from_micros time_to_seconds time_to_millis \
    time_to_micros collate from_xml to_xml schema_of_xml";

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

impl Expressions for Context {
    fn references(&self, text: &str, schema: &StructType) -> Result<Vec<ColumnPath>> {
        Ok(reads(text, schema)?
            .into_iter()
            .map(|steps| ColumnPath::new(steps.into_iter().map(|(name, _)| name)))
            .collect())
    }

    fn generated_type(&self, text: &str, sources: &StructType) -> Result<DataType> {
        let refusal = |class, reason: &str| Error::new(class, format!("the expression {text} {reason}"));
        let written = parse_expression(text)?;
        let value = plan_at(&written, &Scope::of(sources), Place::GeneratedColumn, self)?;
        if !value.is_deterministic() {
            return Err(refusal(
                Class::DELTA_NON_DETERMINISTIC_EXPRESSION_IN_GENERATED_COLUMN,
                "gives another value each time",
            ));
        }
        let mut called = written
            .descendants()
            .filter_map(|part| if let Expression::Call(call) = part { Some(&call.name) } else { None });
        match called.find(|name| NOT_FOR_GENERATED_COLUMNS.split_whitespace().any(|barred| barred == *name)) {
            Some(name) => Err(refusal(
                Class::DELTA_UNSUPPORTED_EXPRESSION_GENERATED_COLUMN,
                &format!("calls {name}, which Delta does not allow there"),
            )),
            None => Ok(value.data_type),
        }
    }

    fn constraint_type(&self, text: &str, schema: &StructType) -> Result<DataType> {
        let value = plan_expression(&parse_expression(text)?, &Scope::of(schema), self)?;
        if !value.is_deterministic() {
            let message =
                format!("the constraint {text} gives another answer each time, so no row could be trusted to keep it");
            return Err(Error::new(Class::DELTA_NON_DETERMINISTIC_EXPRESSION_IN_CHECK_CONSTRAINT, message));
        }
        Ok(value.data_type)
    }

    fn same(&self, left: &str, right: &str) -> bool {
        matches!((parse_expression(left), parse_expression(right)), (Ok(left), Ok(right)) if left == right)
    }

    fn renamed(&self, text: &str, schema: &StructType, column: &ColumnPath, to: &str) -> Result<String> {
        let mut places = Vec::new();
        for steps in reads(text, schema)? {
            let path = ColumnPath::new(steps.iter().map(|(name, _)| name));
            if path.starts_with(column) {
                places.extend(steps.into_iter().nth(column.parts().len() - 1).and_then(|(_, place)| place));
            }
        }
        let would_capture = |part: &Expression| matches!(part, Expression::Lambda(parameters, _) if parameters.iter().any(|it| same_name(it, to)));
        if column.parts().len() == 1 && !places.is_empty() && parse_expression(text)?.descendants().any(would_capture) {
            return Err(Error::unsupported(format!("in {text}, the name {to} already means a parameter of a lambda"))
                .with_help("choose another name for the column"));
        }
        places.sort_by_key(|place| std::cmp::Reverse(place.start));
        // A bare word such as `null` would mean something else.
        let name = match parse_expression(to) {
            Ok(Expression::Column(_)) => quote_if_needed(to),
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
    let mut paths = Vec::new();
    let (table, expression) = (DataType::Struct(schema.clone()), parse_expression(text)?);
    collect_paths(&expression, &[], &mut paths);
    Ok(paths.iter().map(|path| resolve(&table, path)).filter(|steps| !steps.is_empty()).collect())
}

/// The written steps of a path, where nothing stands for an index.
type WrittenPath<'e> = Vec<Option<&'e Identifier>>;

/// Finds the paths that start at a column, and not at one of the `parameters` of a lambda.
#[recursive::recursive]
fn collect_paths<'e>(expression: &'e Expression, parameters: &[String], found: &mut Vec<WrittenPath<'e>>) {
    let (mut root, mut steps, mut indexes) = (expression, Vec::new(), Vec::new());
    loop {
        root = match root {
            Expression::Field(value, name) => {
                steps.push(Some(name));
                value
            }
            Expression::Index(value, index) => {
                steps.push(None);
                indexes.insert(0, &**index);
                value
            }
            _ => break,
        };
    }
    match root {
        Expression::Column(names) if !parameters.iter().any(|parameter| same_name(parameter, &names[0].value)) => {
            found.push(names.iter().map(Some).chain(steps.into_iter().rev()).collect());
        }
        Expression::Lambda(names, body) => collect_paths(body, &[parameters, names].concat(), found),
        _ => root.operands().into_iter().for_each(|operand| collect_paths(operand, parameters, found)),
    }
    indexes.into_iter().for_each(|index| collect_paths(index, parameters, found));
}

/// As far as the schema has the path.
fn resolve(table: &DataType, written: &WrittenPath) -> Steps {
    let (mut steps, mut kind) = (Steps::new(), table);
    for (position, name) in written.iter().enumerate() {
        if let (DataType::Array { element, .. }, Some(_)) = (kind, name) {
            steps.push(("element".to_owned(), None));
            kind = element;
        }
        let step = match (kind, name) {
            (DataType::Struct(fields), Some(name)) => {
                fields.field(&name.value).map(|field| (field.name.clone(), name.place.clone(), &field.data_type))
            }
            (DataType::Array { element, .. }, None) => Some(("element".to_owned(), None, &**element)),
            (DataType::Map { value, .. }, _) if position + 1 < written.len() => {
                Some(("value".to_owned(), None, &**value))
            }
            _ => None,
        };
        let Some((name, place, inner)) = step else { break };
        steps.push((name, place));
        kind = inner;
    }
    steps
}
