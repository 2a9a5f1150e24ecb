//! The SELECT of a COPY INTO: values computed from each row of a file and from the file's `_metadata`.

use std::ops::ControlFlow;
use std::sync::Arc;

use arrow::array::{
    ArrayRef, Int64Array, RecordBatch, StringArray, StructArray, TimestampMicrosecondArray, new_null_array,
};
use arrow::datatypes::DataType as Arrow;
use siltstone_log::arrow_types::{to_arrow_fields, to_arrow_schema};
use siltstone_rules::merge::ensure_no_duplicates;
use siltstone_rules::names::same_name;
use siltstone_rules::{CheckedBy, ColumnPath, DataType, Error, Result, StructField, StructType};
use siltstone_spark::{Compiled, Context, Scope, plan_expression};
use siltstone_sql::{parse_expression, parse_schema};
use sqlparser::ast::{
    BinaryOperator, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments, Ident, SelectItem,
    visit_expressions, visit_expressions_mut,
};

use crate::batches::batch_of;
use crate::files::source::SourceFile;

const METADATA: &str = "_metadata";
const METADATA_FIELDS: &str = "file_path STRING, file_name STRING, file_size BIGINT, file_modification_time TIMESTAMP";
/// Functions that would spell a number or a date anew.
const TAKE_TEXT: &str = "btrim concat concat_ws initcap lcase left length lower lpad ltrim md5 regexp_extract \
    regexp_replace replace right rpad rtrim sha1 sha2 split split_part string substr substring translate trim ucase upper";
const CHOOSE: [&str; 4] = ["coalesce", "ifnull", "nullif", "nvl"];

/// The items as they were written.
#[derive(Default)]
pub(crate) struct Select {
    /// How many of the `values` stand before `*`, and the columns in its EXCEPT.
    star: Option<(usize, Vec<String>)>,
    values: Vec<(String, Expr)>,
    /// Every name in the values that could be a column's or a field's.
    pub paths: Vec<ColumnPath>,
}

impl Select {
    pub fn new(items: &[SelectItem]) -> Result<Self> {
        let mut select = Self::default();
        for item in items {
            let (name, value) = match item {
                SelectItem::ExprWithAlias { expr, alias } => (alias, expr),
                SelectItem::UnnamedExpr(expr @ Expr::Identifier(name)) => (name, expr),
                SelectItem::UnnamedExpr(expr @ Expr::CompoundIdentifier(parts)) if let Some(name) = parts.last() => {
                    (name, expr)
                }
                SelectItem::Wildcard(options) if select.star.is_none() => {
                    let left_out = options.opt_except.iter();
                    let left_out =
                        left_out.flat_map(|all| [&all.first_element].into_iter().chain(&all.additional_elements));
                    select.star = Some((select.values.len(), left_out.map(|name| name.value.clone()).collect()));
                    continue;
                }
                other => {
                    return Err(Error::unsupported(format!("COPY INTO cannot tell which column {other} is for"))
                        .with_help("select * once, and give each computed value a name with AS"));
                }
            };
            let (mut value, file_path) = (value.clone(), parse_expression("_metadata.file_path")?);
            let _ = visit_expressions_mut(&mut value, |part| {
                if matches!(part, Expr::Function(_)) && same_name(&part.to_string(), "input_file_name()") {
                    part.clone_from(&file_path);
                }
                ControlFlow::<()>::Continue(())
            });
            let _ = visit_expressions(&value, |part| {
                select.paths.extend(path_of(part));
                ControlFlow::<()>::Continue(())
            });
            select.values.push((name.value.clone(), value));
        }
        Ok(select)
    }

    pub fn stars(&self, column: &str) -> bool {
        self.star.as_ref().is_some_and(|(_, left_out)| !left_out.iter().any(|name| same_name(name, column)))
    }

    pub fn names(&self, column: &str) -> bool {
        self.paths.iter().any(|path| same_name(&path.parts()[0], column))
    }

    /// The columns of the files that go into the table as they are, and so are parsed by its types.
    pub fn passed_on(&self, table: &StructType) -> StructType {
        let renamed = self.values.iter().filter_map(|(name, value)| match (value, table.field(name)) {
            (Expr::Identifier(own), Some(column)) if !self.stars(&own.value) || table.field(&own.value).is_none() => {
                Some(StructField::new(&own.value, column.data_type.clone()))
            }
            _ => None,
        });
        table.fields.iter().filter(|column| self.stars(&column.name)).cloned().chain(renamed).collect()
    }

    /// The fields that are wanted as they are written: `1.10` is another text than `1.1`.
    pub fn texts(&self, table: &StructType) -> Vec<ColumnPath> {
        let is_text = |path: &ColumnPath| table.type_at(path).is_some_and(DataType::is_string);
        let mut texts: Vec<_> = self.paths.iter().filter(|path| is_text(path)).cloned().collect();
        let mut numbers = Vec::new();
        for (name, value) in &self.values {
            if is_text(&ColumnPath::column(name)) {
                note_sources(value, &mut texts);
            }
            let _ = visit_expressions(value, |part| {
                text_operands(part).into_iter().for_each(|operand| note_sources(operand, &mut texts));
                number_operands(part).into_iter().for_each(|operand| note_sources(operand, &mut numbers));
                ControlFlow::<()>::Continue(())
            });
        }
        let typed = self.passed_on(table);
        texts.retain(|path| !self.stars(&path.parts()[0]) && typed.field(&path.parts()[0]).is_none());
        texts.retain(|path| !numbers.iter().any(|number| number.same(path)));
        texts
    }

    /// `starred` are the columns that `*` stands for, and `kept` is one that goes along in any case.
    pub(super) fn plan(
        &self,
        read: &StructType,
        starred: &StructType,
        kept: Option<&str>,
        context: &Context,
    ) -> Result<PlannedSelect> {
        let metadata = parse_schema(METADATA_FIELDS)?;
        let own = read.fields.iter().map(|column| StructField::new(&column.name, column.data_type.clone()));
        let inputs: StructType = own.chain([StructField::new(METADATA, DataType::Struct(metadata.clone()))]).collect();
        ensure_no_duplicates(&inputs, CheckedBy::Delta)?;
        let column = |name: &str| (name.to_owned(), Expr::Identifier(Ident::with_quote('`', name)));
        let (mut items, at) = (self.values.clone(), self.star.as_ref().map_or(0, |(at, _)| *at));
        items.splice(at..at, starred.names().filter(|name| self.stars(name)).map(column));
        items.extend(kept.filter(|kept| !items.iter().any(|(name, _)| same_name(name, kept))).map(column));
        let (scope, mut outputs, mut values) = (Scope::of(&inputs), StructType::default(), Vec::new());
        for (name, value) in items {
            let value = plan_expression(&value, &scope, context)?;
            outputs.fields.push(StructField::new(name, value.data_type.clone()));
            values.push(Compiled::new(&value, &inputs)?);
        }
        ensure_no_duplicates(&outputs, CheckedBy::Delta)?;
        Ok(PlannedSelect { inputs, metadata, values, outputs })
    }
}

fn path_of(value: &Expr) -> Option<ColumnPath> {
    match value {
        Expr::Identifier(name) => Some(ColumnPath::column(&name.value)),
        Expr::CompoundIdentifier(parts) => Some(ColumnPath::new(parts.iter().map(|part| &part.value))),
        _ => None,
    }
}

/// The arguments of a call of one of these functions.
fn arguments<'a>(call: &'a Function, mut names: impl Iterator<Item = &'static str>) -> Vec<&'a Expr> {
    let FunctionArguments::List(list) = &call.args else { return Vec::new() };
    let is_named = names.any(|name| same_name(name, &call.name.to_string()));
    let plain = |argument: &'a FunctionArg| match argument {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(value)) if is_named => Some(value),
        _ => None,
    };
    list.args.iter().filter_map(plain).collect()
}

fn text_operands(value: &Expr) -> Vec<&Expr> {
    match value {
        Expr::Function(call) => arguments(call, TAKE_TEXT.split_whitespace()),
        Expr::BinaryOp { left, op: BinaryOperator::StringConcat, right } => vec![left, right],
        Expr::Trim { expr, .. } | Expr::Substring { expr, .. } => vec![expr],
        Expr::Cast { expr, data_type, .. } if same_name(&data_type.to_string(), "string") => vec![expr],
        _ => Vec::new(),
    }
}

/// As text, these would be put in another order, or not be added up.
fn number_operands(value: &Expr) -> Vec<&Expr> {
    use BinaryOperator::{Divide, Gt, GtEq, Lt, LtEq, Minus, Modulo, Multiply, Plus};
    match value {
        Expr::BinaryOp { left, op: Divide | Gt | GtEq | Lt | LtEq | Minus | Modulo | Multiply | Plus, right } => {
            vec![left, right]
        }
        Expr::Between { expr, low, high, .. } => vec![expr, low, high],
        Expr::Function(call) => arguments(call, ["greatest", "least"].into_iter()),
        _ => Vec::new(),
    }
}

/// Notes the fields whose value `value` can have.
fn note_sources(value: &Expr, found: &mut Vec<ColumnPath>) {
    let choices = match value {
        Expr::Nested(inner) => vec![&**inner],
        Expr::Function(call) if let [_, then, otherwise] = arguments(call, ["if"].into_iter())[..] => {
            vec![then, otherwise]
        }
        Expr::Function(call) => arguments(call, CHOOSE.into_iter()),
        Expr::Case { conditions, else_result, .. } => {
            conditions.iter().map(|when| &when.result).chain(else_result.as_deref()).collect()
        }
        other => return found.extend(path_of(other)),
    };
    choices.into_iter().for_each(|choice| note_sources(choice, found));
}

pub(super) fn read_as_text(columns: &mut StructType, path: &ColumnPath) {
    columns.edit_fields(&mut |own, field| {
        if own.same(path) && !field.data_type.is_nested() {
            field.data_type = DataType::String;
        }
    });
}

/// Adds a field that no file has a value for, and the structs around it.
pub(super) fn add_untyped(fields: &mut StructType, path: &[String]) {
    let Some((name, inside)) = path.split_first() else { return };
    let at = fields.index_of(name).unwrap_or_else(|| {
        let kind = if inside.is_empty() { DataType::Null } else { DataType::Struct(StructType::default()) };
        fields.fields.push(StructField::new(name, kind));
        fields.fields.len() - 1
    });
    if let DataType::Struct(inner) = &mut fields.fields[at].data_type {
        add_untyped(inner, inside);
    }
}

pub(super) struct PlannedSelect {
    inputs: StructType,
    metadata: StructType,
    values: Vec<Compiled>,
    pub outputs: StructType,
}

impl PlannedSelect {
    /// `rows` have the columns that were read, but for those at the end that no value has given a type.
    pub fn evaluate(&self, file: &SourceFile, rows: &RecordBatch) -> Result<RecordBatch> {
        let (count, mut columns) = (rows.num_rows(), rows.columns().to_vec());
        let text = |text: &str| Arc::new(StringArray::from_iter_values(std::iter::repeat_n(text, count))) as ArrayRef;
        let metadata = vec![
            text(&file.identity),
            text(file.name.rsplit('/').next().unwrap_or_default()),
            Arc::new(Int64Array::from_value(file.size.cast_signed(), count)),
            Arc::new(
                TimestampMicrosecondArray::from_value(file.modified.saturating_mul(1000), count).with_timezone("UTC"),
            ),
        ];
        columns.resize(self.inputs.fields.len() - 1, new_null_array(&Arrow::Null, count));
        columns.push(Arc::new(
            StructArray::try_new(to_arrow_fields(&self.metadata), metadata, None).map_err(Error::wrap)?,
        ));
        let inputs = batch_of(&to_arrow_schema(&self.inputs), columns, count)?;
        let outputs = self.values.iter().map(|value| value.evaluate(&inputs)).collect::<Result<_>>()?;
        batch_of(&to_arrow_schema(&self.outputs), outputs, count)
    }
}
