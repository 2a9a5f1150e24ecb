//! Fits typed rows, such as a Parquet file's, to a table by the rules for text, so that they too can be rescued.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions, UInt64Array};
use arrow::compute::take;
use arrow::datatypes::SchemaRef;
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_rules::names::same_name;
use siltstone_rules::{Error, Result, StructType};

use crate::json::Tape;
use crate::options::ReadOptions;
use crate::output::Cells;
use crate::rows::{Decoded, Record, Rows};

/// Turns the batches of one source into batches of a target schema.
///
/// A column that has the target's type passes untouched. The others are spelt as JSON and parsed again.
pub struct Refit {
    target: SchemaRef,
    /// For each target column, the source column that already has its type.
    unchanged: Vec<Option<usize>>,
    /// The other source columns.
    respelt: Vec<usize>,
    rows: Rows,
    rows_seen: u64,
}

impl Refit {
    pub fn new(name: &str, source: &SchemaRef, target: &StructType, options: Arc<ReadOptions>) -> Result<Self> {
        let arrow_target = to_arrow_schema(&target.as_nullable());
        let is_rescued = |name: &str| options.rescued_column.as_deref().is_some_and(|rescued| same_name(rescued, name));
        let twin = |wanted: &arrow::datatypes::FieldRef| {
            let position = source.fields().iter().position(|field| same_name(field.name(), wanted.name()))?;
            (source.field(position).data_type() == wanted.data_type() && !is_rescued(wanted.name())).then_some(position)
        };
        let unchanged: Vec<Option<usize>> = arrow_target.fields().iter().map(twin).collect();
        let respelt = (0..source.fields().len()).filter(|position| !unchanged.contains(&Some(*position))).collect();
        let parsed = target.fields.iter().zip(&unchanged).filter(|(_, twin)| twin.is_none());
        let rows = Rows::new(name, &StructType::new(parsed.map(|(field, _)| field.clone())), options)?;
        Ok(Self { target: arrow_target, unchanged, respelt, rows, rows_seen: 0 })
    }

    /// The rows' numbers in the source, from 1, stand in for lines.
    pub fn apply(&mut self, batch: &RecordBatch) -> Result<Decoded> {
        let first_row = self.rows_seen + 1;
        let cells = Cells::of_rows(&batch.project(&self.respelt).map_err(Error::wrap)?)?;
        let (mut tape, mut json) = (Tape::default(), String::new());
        for row in 0..batch.num_rows() {
            json.clear();
            cells.push_json(row, &mut json)?;
            let object = tape.parse_whole(&json).ok_or_else(|| Error::unsupported("a value is nested too deeply"))?;
            self.rows_seen += 1;
            let record = Record { line: self.rows_seen, text: &json, problem: None };
            self.rows.push(record, |members, findings| members.push_object(object, findings))?;
        }
        let mut decoded = self.rows.take()?;
        if !decoded.rejected.is_empty() {
            let whole_rows = Cells::of_rows(batch)?;
            for bad in &mut decoded.rejected {
                bad.text.clear();
                whole_rows.push_json((bad.line - first_row) as usize, &mut bad.text)?;
            }
        }
        let kept = UInt64Array::from_iter_values(decoded.lines.iter().map(|line| line - first_row));
        let mut parsed = decoded.batch.columns().iter().cloned();
        let columns = self.unchanged.iter().filter_map(|twin| match twin {
            Some(position) if kept.len() == batch.num_rows() => Some(Ok(batch.column(*position).clone())),
            Some(position) => Some(take(batch.column(*position), &kept, None)),
            None => parsed.next().map(Ok),
        });
        let options = RecordBatchOptions::new().with_row_count(Some(kept.len()));
        let columns = columns.collect::<Result<_, _>>().map_err(Error::wrap)?;
        let batch = RecordBatch::try_new_with_options(self.target.clone(), columns, &options).map_err(Error::wrap)?;
        Ok(Decoded { batch, ..decoded })
    }
}
