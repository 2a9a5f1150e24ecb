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
use siltstone_rules::{DataType, Error, Result, StructField, StructType};
use siltstone_spark::{Compiled, Context, Scope, plan_expression};
use siltstone_sql::{parse_expression, parse_schema};
use sqlparser::ast::{Expr, Ident, SelectItem, visit_expressions, visit_expressions_mut};

use crate::files::source::SourceFile;
use crate::frame::batch_of;

const METADATA: &str = "_metadata";
const METADATA_FIELDS: &str = "file_path STRING, file_name STRING, file_size BIGINT, file_modification_time TIMESTAMP";

/// The items as they were written.
#[derive(Default)]
pub(super) struct Select {
    /// How many of the `values` stand before `*`, and the columns in its EXCEPT.
    star: Option<(usize, Vec<String>)>,
    values: Vec<(String, Expr)>,
    /// Every name in the values that could be a column's.
    names: Vec<String>,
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
                match part {
                    Expr::Identifier(name) => select.names.push(name.value.clone()),
                    Expr::CompoundIdentifier(parts) => {
                        select.names.extend(parts.first().map(|name| name.value.clone()))
                    }
                    _ => {}
                }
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
        self.names.iter().any(|name| same_name(name, column))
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

    /// `starred` are the columns that `*` stands for, and `kept` is one that goes along in any case.
    pub fn plan(
        &self,
        read: &StructType,
        starred: &StructType,
        kept: Option<&str>,
        context: &Context,
    ) -> Result<Projection> {
        let metadata = parse_schema(METADATA_FIELDS)?;
        let own = read.fields.iter().map(|column| StructField::new(&column.name, column.data_type.clone()));
        let inputs: StructType = own.chain([StructField::new(METADATA, DataType::Struct(metadata.clone()))]).collect();
        ensure_no_duplicates(&inputs)?;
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
        ensure_no_duplicates(&outputs)?;
        Ok(Projection { inputs, metadata, values, outputs })
    }
}

pub(super) struct Projection {
    inputs: StructType,
    metadata: StructType,
    values: Vec<Compiled>,
    pub outputs: StructType,
}

impl Projection {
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
