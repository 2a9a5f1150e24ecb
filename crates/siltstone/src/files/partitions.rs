//! The columns that Hive-style folders such as `day=2025-03-04` give the files in them.

use arrow::array::{Array, ArrayRef, RecordBatch, RecordBatchOptions, Scalar, UInt32Array};
use arrow::compute::kernels::cmp::neq;
use arrow::compute::take;
use arrow::datatypes::SchemaRef;
use siltstone_formats::Profile;
use siltstone_log::actions::PartitionValues;
use siltstone_log::partition;
use siltstone_rules::names::same_name;
use siltstone_rules::{Class, DataType, Error, Result, StructField, StructType};

use super::source::SourceFile;

#[derive(Clone, Debug, Default)]
pub(crate) struct Partitions {
    pub columns: StructType,
    /// For each column, every file's value.
    values: Vec<ArrayRef>,
}

impl Partitions {
    /// `declared` gives the type of the columns that it has. The others' is inferred.
    pub fn discover(files: &[SourceFile], declared: Option<&StructType>, profile: Profile, zone: &str) -> Result<Self> {
        let mut found = Self::default();
        for (level, name) in common_columns(files)?.into_iter().enumerate() {
            let texts = || files.iter().map(|file| file.partition.get(level).and_then(|(_, text)| text.as_deref()));
            let column = match declared.and_then(|declared| declared.field(&name)) {
                Some(column) => StructField::new(&column.name, column.data_type.clone()),
                None => StructField::new(name, infer(&texts().flatten().collect::<Vec<_>>(), profile, zone)),
            };
            let values = partition::to_array(texts(), &column.data_type, zone);
            found.values.push(values.map_err(|error| error.context(format!("the folders of column {}", column.name)))?);
            found.columns.fields.push(column);
        }
        Ok(found)
    }

    pub fn names(&self) -> Vec<String> {
        self.columns.names().map(str::to_owned).collect()
    }

    /// The files' own columns and then the folders'. As in Spark, a folder's value wins over a column of its name.
    pub fn added_to(&self, data: &StructType) -> StructType {
        let own = data.fields.iter().map(|field| self.columns.field(&field.name).unwrap_or(field));
        own.chain(self.columns.fields.iter().filter(|column| data.field(&column.name).is_none())).cloned().collect()
    }

    /// The schema without the folders' columns.
    pub fn removed_from(&self, schema: &StructType) -> StructType {
        schema.fields.iter().filter(|field| self.columns.field(&field.name).is_none()).cloned().collect()
    }

    /// One file's values as a Delta log would hold them.
    pub fn of_file(&self, file: usize) -> Result<PartitionValues> {
        let columns = self.columns.names().zip(&self.values);
        columns.map(|(name, values)| Ok((name.to_owned(), partition::to_text(values, file)?))).collect()
    }

    /// A column's value for every file.
    pub fn column(&self, name: &str) -> Option<&ArrayRef> {
        self.values.get(self.columns.index_of(name)?)
    }

    /// Refuses rows that have another value than their folder, which would be lost.
    pub fn ensure_agreement(&self, file: usize, rows: &RecordBatch) -> Result<()> {
        for (name, values) in self.columns.names().zip(&self.values) {
            let Some(own) = rows.column_by_name(name) else { continue };
            let differs = neq(own, &Scalar::new(values.slice(file, 1))).map_err(Error::wrap)?;
            if differs.true_count() > 0 || differs.null_count() > own.null_count() {
                let message = format!("a row's value of {name} is not that of the file's folder");
                return Err(Error::new(Class::SILTSTONE_AMBIGUOUS_INPUT, message)
                    .with_help("load that folder by its own path to take the rows' values, or move the rows"));
            }
        }
        Ok(())
    }

    /// The columns of `wanted` for some rows of one file, each from the folders or else from the rows.
    pub fn complete(&self, file: usize, rows: &RecordBatch, wanted: &SchemaRef) -> Result<RecordBatch> {
        let every_row = UInt32Array::from_value(file as u32, if self.values.is_empty() { 0 } else { rows.num_rows() });
        let mut own = rows.schema_ref().fields().iter().zip(rows.columns());
        let columns = wanted.fields().iter().map(|field| match self.column(field.name()) {
            Some(values) => take(values, &every_row, None).map_err(Error::wrap),
            None => (own.find(|(own, _)| own.name() == field.name()).map(|(_, column)| column.clone()))
                .or_else(|| rows.column_by_name(field.name()).cloned())
                .ok_or_else(|| Error::internal(format!("the column {} was not read", field.name()))),
        });
        let options = RecordBatchOptions::new().with_row_count(Some(rows.num_rows()));
        RecordBatch::try_new_with_options(wanted.clone(), columns.collect::<Result<_>>()?, &options)
            .map_err(Error::wrap)
    }
}

/// The names of the partition columns, on which all files must agree.
pub(crate) fn common_columns(files: &[SourceFile]) -> Result<Vec<String>> {
    let names = |file: &SourceFile| file.partition.iter().map(|(name, _)| name.clone()).collect::<Vec<_>>();
    let Some(first) = files.first() else { return Ok(Vec::new()) };
    let columns = names(first);
    match files.iter().find(|file| !same_columns(&columns, &names(file))) {
        None => Ok(columns),
        Some(other) => Err(Error::new(
            Class::CONFLICTING_PARTITION_COLUMN_NAMES,
            format!("{} and {} lie in folders of different partition columns", first.name, other.name),
        )
        .with_help("read the two groups of files apart, or move them into the same kind of folders")),
    }
}

pub(crate) fn same_columns(left: &[String], right: &[String]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(left, right)| same_name(left, right))
}

/// The narrowest of Spark's candidates that takes every value. In a load, `007` stays text.
fn infer(texts: &[&str], profile: Profile, zone: &str) -> DataType {
    let are_all = |test: &dyn Fn(&str) -> bool| !texts.is_empty() && texts.iter().all(|text| test(text));
    let fit = |data_type: &DataType| partition::to_array(texts.iter().copied().map(Some), data_type, zone).is_ok();
    let candidates = if !are_all(&|text| text.trim() == text) {
        vec![]
    } else if are_all(&|text| text.len() == 10 && is_like_date(text)) {
        vec![DataType::Date]
    } else if are_all(&is_like_date) {
        vec![DataType::Timestamp]
    } else if profile == Profile::Load {
        let is_plain = |text: &str| text.parse::<i64>().is_ok_and(|number| number.to_string() == text);
        if are_all(&is_plain) { vec![DataType::Long] } else { vec![] }
    } else if are_all(&|text| text.trim_start_matches(['-', '+']).bytes().all(|byte| byte.is_ascii_digit())) {
        let digits = texts.iter().map(|text| text.trim_start_matches(['-', '+', '0']).len()).max().unwrap_or(0);
        vec![DataType::Integer, DataType::Long, DataType::Decimal { precision: digits.clamp(1, 38) as u8, scale: 0 }]
    } else if are_all(&|text| {
        text.ends_with(|last: char| last.is_ascii_digit()) || text.ends_with("Infinity") || text == "NaN"
    }) {
        vec![DataType::Double]
    } else {
        vec![]
    };
    candidates.into_iter().find(fit).unwrap_or(DataType::String)
}

fn is_like_date(text: &str) -> bool {
    matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _] | [_, _, _, _, b'-', _, _, b'-', _, _, b' ', ..])
}
