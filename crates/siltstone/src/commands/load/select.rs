//! The SELECT of a COPY INTO: values computed from each row of a file and from the file's `_metadata`.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, Int64Array, RecordBatch, StringArray, StructArray, TimestampMicrosecondArray, new_null_array,
};
use arrow::datatypes::DataType as Arrow;
use siltstone_log::arrow_types::{to_arrow_fields, to_arrow_schema};
use siltstone_plan::{Binary, Expression};
use siltstone_rules::merge::ensure_no_duplicates;
use siltstone_rules::names::same_name;
use siltstone_rules::{CheckedBy, ColumnPath, DataType, Error, Result, StructField, StructType};
use siltstone_spark::{Compiled, Context, Scope, plan_expression};
use siltstone_sql::parse_schema;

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
    values: Vec<(String, Expression)>,
    /// Every name in the values that could be a column's or a field's.
    pub paths: Vec<ColumnPath>,
}

impl Select {
    pub fn new(items: &[Expression]) -> Result<Self> {
        let mut select = Self::default();
        for item in items {
            let (name, mut value) = match (item, item.own_name()) {
                (Expression::Alias(value, _), Some(name)) => (name, (**value).clone()),
                (Expression::Column(_), Some(name)) => (name, item.clone()),
                (Expression::Star { qualifier, except }, _)
                    if qualifier.is_empty() && except.iter().all(|name| name.len() == 1) && select.star.is_none() =>
                {
                    select.star =
                        Some((select.values.len(), except.iter().flatten().map(|name| name.value.clone()).collect()));
                    continue;
                }
                _ => {
                    return Err(Error::unsupported(format!("COPY INTO cannot tell which column {item} is for"))
                        .with_help("select * once, and give each computed value a name with AS"));
                }
            };
            spell_file_name(&mut value);
            select.paths.extend(value.descendants().filter_map(path_of));
            select.values.push((name.to_owned(), value));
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
            (Expression::Column(parts), Some(column))
                if let [own] = &parts[..]
                    && (!self.stars(&own.value) || table.field(&own.value).is_none()) =>
            {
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
            for part in value.descendants() {
                text_operands(part).into_iter().for_each(|operand| note_sources(operand, &mut texts));
                number_operands(part).into_iter().for_each(|operand| note_sources(operand, &mut numbers));
            }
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
        let column = |name: &str| (name.to_owned(), Expression::column([name]));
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

fn spell_file_name(value: &mut Expression) {
    match *value == Expression::call("input_file_name", Vec::new()) {
        true => *value = Expression::column([METADATA, "file_path"]),
        false => value.operands_mut().into_iter().for_each(spell_file_name),
    }
}

fn path_of(value: &Expression) -> Option<ColumnPath> {
    let Expression::Column(parts) = value else { return None };
    Some(ColumnPath::new(parts.iter().map(|part| &part.value)))
}

fn text_operands(value: &Expression) -> Vec<&Expression> {
    match value {
        Expression::Call(call) if TAKE_TEXT.split_whitespace().any(|name| name == call.name) => value.operands(),
        Expression::Cast { to: DataType::String, .. } => value.operands(),
        _ => Vec::new(),
    }
}

/// As text, these would be put in another order, or not be added up.
fn number_operands(value: &Expression) -> Vec<&Expression> {
    match value {
        Expression::Binary(_, Binary::Equal | Binary::NullSafeEqual | Binary::NotEqual, _) => Vec::new(),
        Expression::Binary(..) => value.operands(),
        Expression::Call(call) if ["between", "greatest", "least"].contains(&&*call.name) => value.operands(),
        _ => Vec::new(),
    }
}

/// Notes the fields whose value `value` can have.
fn note_sources(value: &Expression, found: &mut Vec<ColumnPath>) {
    let choices = match value {
        Expression::Call(call) if call.name == "if" => call.arguments.iter().skip(1).collect(),
        Expression::Call(call) if CHOOSE.contains(&&*call.name) => value.operands(),
        Expression::Case { arms, otherwise, .. } => {
            arms.iter().map(|(_, value)| value).chain(otherwise.as_deref()).collect()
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
