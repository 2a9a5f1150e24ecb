//! Fits typed rows, such as a Parquet file's, to a table by the rules for text, so that no value changes.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, RecordBatch, RecordBatchOptions, UInt64Array};
use arrow::compute::{self, CastOptions, cast_with_options, take_record_batch};
use arrow::datatypes::SchemaRef;
use siltstone_log::arrow_types::{from_arrow_type, to_arrow_schema};
use siltstone_rules::names::same_name;
use siltstone_rules::widening::can_widen;
use siltstone_rules::{DataType, Error, Result, StructField, StructType};

use crate::columns::{Fault, Findings, Members, Misfit};
use crate::json::Tape;
use crate::options::ReadOptions;
use crate::output::Cells;
use crate::rows::{Decoded, Record, Rows};

/// Turns the batches of one source into batches of a target schema.
///
/// A column whose every value the target's type holds is cast. The others are spelt as JSON and parsed again.
pub struct Refit {
    /// The source's columns after the casts.
    widened: SchemaRef,
    target: SchemaRef,
    /// For each target column, the source column that then has its type.
    unchanged: Vec<Option<usize>>,
    /// The other source columns.
    respelt: Vec<usize>,
    rows: Rows,
}

impl Refit {
    pub fn new(name: &str, source: &StructType, target: &StructType, options: Arc<ReadOptions>) -> Result<Self> {
        let (source, target) = (widened_fields(&source.as_nullable(), target), target.as_nullable());
        let is_rescued = |name: &str| options.rescued_column.as_deref().is_some_and(|rescued| same_name(rescued, name));
        let twin = |wanted: &StructField| {
            source
                .index_of(&wanted.name)
                .filter(|at| source.fields[*at].data_type == wanted.data_type && !is_rescued(&wanted.name))
        };
        let unchanged: Vec<Option<usize>> = target.fields.iter().map(twin).collect();
        let is_respelt =
            |at: &usize| !unchanged.contains(&Some(*at)) && !options.is_unselected(&source.fields[*at].name);
        let respelt = (0..source.fields.len()).filter(is_respelt).collect();
        let parsed = target.fields.iter().zip(&unchanged).filter(|(_, twin)| twin.is_none());
        let rows = Rows::new(name, &StructType::new(parsed.map(|(field, _)| field.clone())), options)?;
        let (widened, target) = (to_arrow_schema(&source), to_arrow_schema(&target));
        Ok(Self { widened, target, unchanged, respelt, rows })
    }

    /// `lines` say where the rows stand in the source.
    pub fn apply(&mut self, given: &RecordBatch, lines: &[u64]) -> Result<Decoded> {
        let (batch, mut uncast) = self.widen(given)?;
        let cells = Cells::of_rows(&batch.project(&self.respelt).map_err(Error::wrap)?)?;
        let (mut tape, mut json, mut kept, mut rejected) = (Tape::default(), String::new(), Vec::new(), Vec::new());
        for (row, line) in lines.iter().enumerate() {
            json.clear();
            cells.push_json(row, &mut json)?;
            let object = tape.parse_whole(&json).ok_or_else(|| Error::unsupported("a value is nested too deeply"))?;
            let record = Record { line: *line, text: &json, problem: None };
            let fill = |members: &mut Members, findings: &mut Findings<'_>| {
                findings.misfits.extend(uncast.remove(&row).unwrap_or_default());
                members.push_object(object, findings);
            };
            if self.rows.push(record, fill)? {
                kept.push(row as u64);
            } else {
                rejected.push(row);
            }
        }
        let mut decoded = self.rows.take()?;
        for (bad, row) in decoded.rejected.iter_mut().zip(rejected) {
            bad.text.clear();
            Cells::of_rows(&take(given, vec![row as u64])?)?.push_json(0, &mut bad.text)?;
        }
        let batch = if kept.len() == lines.len() { batch } else { take(&batch, kept)? };
        let mut parsed = decoded.batch.columns().iter().cloned();
        let columns =
            self.unchanged.iter().filter_map(|twin| twin.map(|at| batch.column(at).clone()).or_else(|| parsed.next()));
        let count = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        let batch =
            RecordBatch::try_new_with_options(self.target.clone(), columns.collect(), &count).map_err(Error::wrap)?;
        Ok(Decoded { batch, ..decoded })
    }

    /// A value that the cast refuses, such as bytes that are no text, becomes NULL and is one of its row's misfits.
    fn widen(&self, given: &RecordBatch) -> Result<(RecordBatch, HashMap<usize, Vec<Misfit>>)> {
        let strict = CastOptions { safe: false, ..CastOptions::default() };
        let (mut columns, mut uncast) = (Vec::<ArrayRef>::new(), HashMap::<usize, Vec<Misfit>>::new());
        for (values, field) in given.columns().iter().zip(self.widened.fields()) {
            if let Ok(cast) = cast_with_options(values, field.data_type(), &strict) {
                columns.push(cast);
                continue;
            }
            let cast_rows = |rows: &UInt64Array| {
                compute::take(values, rows, None)
                    .and_then(|values| cast_with_options(&values, field.data_type(), &strict))
            };
            let castable = |row: u64| cast_rows(&UInt64Array::from(vec![row])).is_ok().then_some(row);
            let kept: UInt64Array = (0..values.len() as u64).map(castable).collect();
            let (cells, fault) = (Cells::new(values)?, Fault::WrongType(from_arrow_type(field.data_type())?));
            for row in (0..kept.len()).filter(|row| kept.is_null(*row)) {
                let mut json = String::new();
                cells.push_json(row, &mut json)?;
                uncast.entry(row).or_default().push(Misfit { path: field.name().clone(), json, fault: fault.clone() });
            }
            columns.push(cast_rows(&kept).map_err(Error::wrap)?);
        }
        Ok((RecordBatch::try_new(self.widened.clone(), columns).map_err(Error::wrap)?, uncast))
    }
}

fn take(batch: &RecordBatch, rows: Vec<u64>) -> Result<RecordBatch> {
    take_record_batch(batch, &UInt64Array::from(rows)).map_err(Error::wrap)
}

fn widened_fields(source: &StructType, target: &StructType) -> StructType {
    let field = |own: &StructField| match target.field(&own.name) {
        Some(wanted) => own.with_type(widened(&own.data_type, &wanted.data_type)),
        None => own.clone(),
    };
    source.fields.iter().map(field).collect()
}

/// The source's type, with the target's wherever a cast keeps the value. Text and bytes would turn into Base64 in JSON.
fn widened(source: &DataType, target: &DataType) -> DataType {
    use DataType::{Array, Binary, Map, String, Struct};
    match (source, target) {
        (Struct(source), Struct(target)) => Struct(widened_fields(source, target)),
        (Array { element, .. }, Array { element: wanted, .. }) => DataType::array(widened(element, wanted)),
        (Map { key, value, .. }, Map { key: wanted_key, value: wanted, .. }) => {
            DataType::map(widened(key, wanted_key), widened(value, wanted))
        }
        (String, Binary) | (Binary, String) => target.clone(),
        _ => if source.is_numeric() && can_widen(source, target) { target } else { source }.clone(),
    }
}
