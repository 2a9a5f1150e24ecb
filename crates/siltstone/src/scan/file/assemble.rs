//! Puts a file's stored columns together with those that the log and the rows' positions give.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::Int64Type;
use siltstone_log::partition;
use siltstone_rules::{DataType, Error, Result, StructField};

use super::group::{RowGroup, StoredRows};
use super::shape::Projection;
use super::{Reading, ScanFile, pad_char};
use crate::scan::FileFact;
use crate::scan::layout::{Origin, RowColumn};

pub(super) struct Assembler {
    reading: Arc<Reading>,
    file: Arc<ScanFile>,
    pub projection: Projection,
    /// For each partition column, its value as often as the longest batch so far.
    repeated: Vec<Option<ArrayRef>>,
}

impl Assembler {
    pub fn new(reading: Arc<Reading>, file: Arc<ScanFile>, projection: Projection) -> Self {
        Self { repeated: vec![None; reading.columns.len()], reading, file, projection }
    }

    /// These columns of the scan, for rows of the group.
    pub async fn columns(
        &mut self,
        outputs: &[usize],
        group: &mut RowGroup,
        stored: &mut StoredRows,
    ) -> Result<Vec<ArrayRef>> {
        let positions: Vec<usize> = outputs.iter().filter_map(|output| self.projection.position(*output)).collect();
        let decoded = group.decode(&positions, stored).await;
        decoded.map_err(|error| group.source.unreadable(error))?;
        outputs.iter().map(|output| self.column(*output, stored)).collect()
    }

    fn column(&mut self, output: usize, stored: &StoredRows) -> Result<ArrayRef> {
        let reading = self.reading.clone();
        let column = reading.columns.get(output).and_then(|position| reading.layout.columns.get(*position));
        let column = column.ok_or_else(|| Error::internal("a scan lost a column"))?;
        let array = match column.origin {
            Origin::Data => self.projection.column(output, stored, &column.field.data_type),
            Origin::Partition => self.partition_column(output, &column.field, stored.rows.len()),
            Origin::Row(kind) => self.row_column(kind, output, stored),
        };
        array.map_err(|error| error.context(format!("column `{}` of {}", column.field.name, self.file.location)))
    }

    fn partition_column(&mut self, output: usize, field: &StructField, rows: usize) -> Result<ArrayRef> {
        let slot = self.repeated.get_mut(output).ok_or_else(|| Error::internal("a scan lost a partition column"))?;
        if let Some(repeated) = slot.as_ref().filter(|repeated| repeated.len() >= rows) {
            return Ok(repeated.slice(0, rows));
        }
        let layout = &self.reading.layout;
        let text = layout.partition_text(field, &self.file.chosen.add);
        let value = pad_char(partition::to_array([text], &field.data_type, &layout.time_zone)?, &field.data_type);
        let repeated = take(&value, &UInt32Array::from_value(0, rows), None).map_err(Error::wrap)?;
        Ok(slot.insert(repeated).clone())
    }

    fn row_column(&self, kind: RowColumn, output: usize, stored: &StoredRows) -> Result<ArrayRef> {
        let (add, count) = (&self.file.chosen.add, stored.rows.len());
        let tracked = |fresh: &dyn Fn(i64) -> Option<i64>| -> Result<ArrayRef> {
            let kept = self.projection.column(output, stored, &DataType::Long)?;
            let pairs = kept.as_primitive::<Int64Type>().iter().zip(stored.positions());
            Ok(Arc::new(pairs.map(|(kept, row)| kept.or_else(|| fresh(row))).collect::<Int64Array>()))
        };
        Ok(match kind {
            RowColumn::FileIndex => Arc::new(Int64Array::from_value(self.file.index as i64, count)),
            RowColumn::RowIndex => Arc::new(Int64Array::from(stored.positions())),
            RowColumn::RowId => tracked(&|row| add.base_row_id?.checked_add(row))?,
            RowColumn::RowCommitVersion => tracked(&|_| add.default_row_commit_version)?,
            RowColumn::BaseRowId => Arc::new(Int64Array::from(vec![add.base_row_id; count])),
            RowColumn::DefaultRowCommitVersion => {
                Arc::new(Int64Array::from(vec![add.default_row_commit_version; count]))
            }
            // Delta spells both paths alike.
            RowColumn::File(FileFact::InputName) if self.reading.layout.table_folder.is_some() => {
                FileFact::Path.repeated(&self.file.location, add.size, add.modification_time, count)
            }
            RowColumn::File(fact) => fact.repeated(&self.file.location, add.size, add.modification_time, count),
        })
    }
}
