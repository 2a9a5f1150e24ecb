//! Of the rows that a semi, anti or mark join only asks about, those that can stand for the others.
//!
//! Rows are alike if they agree in the keys and in all that the join's further condition reads. One of them is enough.
//! They may also differ in one value that the condition compares with the other side, as in `a.time < b.time`: if any
//! of them meets it, then the least or the greatest does.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray, RecordBatch};
use arrow::compute::filter_record_batch;
use arrow::datatypes::{DataType, Schema, SchemaRef};
use arrow::row::{OwnedRow, RowConverter, Rows, SortField};
use datafusion::common::{HashMap, JoinSide};
use datafusion::error::Result;
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::expressions::{BinaryExpr, Column};
use datafusion::physical_expr::split_conjunction;
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr_common::physical_expr::is_volatile;
use datafusion::physical_plan::PhysicalExpr;
use datafusion::physical_plan::joins::HashJoinExec;
use datafusion::physical_plan::joins::utils::JoinFilter;
use siltstone_spark::{StopSignal, columns_of};

use crate::joins::renumbered;

type Expression = Arc<dyn PhysicalExpr>;

/// Once so much is remembered, rows of further kinds all pass.
const MOST_BYTES: usize = 16 << 20;
const BYTES_PER_ENTRY: usize = 200;

/// What a join reads of one side's rows.
#[derive(Debug, Clone)]
pub(super) struct Likeness {
    pub keys: Vec<Expression>,
    others: Vec<Expression>,
    compared: Option<Expression>,
}

impl Likeness {
    /// Nothing if no row can stand for another.
    pub fn of(join: &HashJoinExec, side: JoinSide) -> Result<Option<Self>> {
        let is_left = side == JoinSide::Left;
        let keys = join.on().iter().map(|(left, right)| if is_left { left.clone() } else { right.clone() }).collect();
        let mut likeness = Self { keys, others: Vec::new(), compared: None };
        if let Some(filter) = join.filter() {
            if join.null_aware || is_volatile(filter.expression()) {
                return Ok(None);
            }
            let own = |position: usize| filter.column_indices()[position].index;
            for part in split_conjunction(StopSignal::condition_of(filter)) {
                match compared_operand(part, filter, side).filter(|_| likeness.compared.is_none()) {
                    Some(operand) => likeness.compared = Some(renumbered(operand.clone(), own)?),
                    None => {
                        for column in collect_columns(part) {
                            if filter.column_indices()[column.index()].side == side {
                                likeness.others.push(Arc::new(Column::new(column.name(), own(column.index()))));
                            }
                        }
                    }
                }
            }
        }
        let schema = if is_left { join.left().schema() } else { join.right().schema() };
        Ok(likeness.can_encode(&schema)?.then_some(likeness))
    }

    fn can_encode(&self, schema: &Schema) -> Result<bool> {
        let mut fields = Vec::new();
        for value in self.keys.iter().chain(&self.others).chain(&self.compared) {
            fields.push(SortField::new(value.data_type(schema)?));
        }
        // Whole rows are held back only beside a compared value, and a dictionary would not come back as one.
        let is_plain =
            |kind: &DataType| !kind.is_nested() && !matches!(kind, DataType::Dictionary(..) | DataType::Null);
        let can_hold = self.compared.is_none() || schema.fields().iter().all(|field| is_plain(field.data_type()));
        Ok(can_hold && RowConverter::supports_fields(&fields))
    }
}

/// This side's operand, if the condition is an inequality between the sides.
fn compared_operand<'a>(condition: &'a Expression, filter: &JoinFilter, side: JoinSide) -> Option<&'a Expression> {
    use Operator::{Gt, GtEq, Lt, LtEq, NotEq};
    let binary =
        condition.downcast_ref::<BinaryExpr>().filter(|it| matches!(it.op(), Lt | LtEq | Gt | GtEq | NotEq))?;
    let are_own = |operand: &Expression| -> Vec<bool> {
        collect_columns(operand).iter().map(|column| filter.column_indices()[column.index()].side == side).collect()
    };
    let splits = |ours: &Expression, theirs: &Expression| {
        let (ours, theirs) = (are_own(ours), are_own(theirs));
        ours.contains(&true) && !ours.contains(&false) && theirs.contains(&false) && !theirs.contains(&true)
    };
    let pairs = [(binary.left(), binary.right()), (binary.right(), binary.left())];
    pairs.into_iter().find(|&(ours, theirs)| splits(ours, theirs)).map(|(ours, _)| ours)
}

fn converter_of<'a>(kinds: impl Iterator<Item = &'a DataType>) -> Result<RowConverter> {
    Ok(RowConverter::new(kinds.cloned().map(SortField::new).collect())?)
}

fn encoded(columns: &[ArrayRef]) -> Result<Rows> {
    Ok(converter_of(columns.iter().map(|column| column.data_type()))?.convert_columns(columns)?)
}

#[derive(Clone)]
struct Extreme {
    value: Vec<u8>,
    row: OwnedRow,
}

/// What has come so far of each kind of rows.
pub(super) struct Rivals {
    likeness: Likeness,
    /// The least and the greatest, where a value is compared. They wait for the end of the rows.
    kinds: HashMap<Vec<u8>, Option<[Extreme; 2]>>,
    bytes: usize,
    /// Of whole rows, once some are held back.
    layout: Option<(SchemaRef, RowConverter)>,
}

impl Rivals {
    pub fn new(likeness: Likeness) -> Self {
        Self { likeness, kinds: HashMap::default(), bytes: 0, layout: None }
    }

    /// The rows that pass now. Only the suspects are looked at.
    pub fn passing(&mut self, batch: RecordBatch, is_suspect: Vec<bool>) -> Result<RecordBatch> {
        let suspects = filter_record_batch(&batch, &BooleanArray::from(is_suspect.clone()))?;
        let kinds = encoded(&columns_of(self.likeness.keys.iter().chain(&self.likeness.others), &suspects)?)?;
        let passes = match columns_of(self.likeness.compared.iter(), &suspects) {
            // Another part of the condition may keep the join from the row that fails.
            Err(_) => return Ok(batch),
            Ok(compared) if compared.is_empty() => kinds.iter().map(|kind| self.is_first(kind.data())).collect(),
            Ok(compared) => self.hold_back(&suspects, &kinds, &compared)?,
        };
        let mut passes = passes.into_iter();
        let kept: Vec<bool> =
            is_suspect.into_iter().map(|is_suspect| !is_suspect || passes.next() != Some(false)).collect();
        Ok(filter_record_batch(&batch, &BooleanArray::from(kept))?)
    }

    fn is_first(&mut self, kind: &[u8]) -> bool {
        let is_first = !self.kinds.contains_key(kind);
        if is_first && self.bytes < MOST_BYTES {
            self.bytes += BYTES_PER_ENTRY + kind.len();
            self.kinds.insert(kind.to_vec(), None);
        }
        is_first
    }

    /// Says of each row whether it must pass, for want of room.
    fn hold_back(&mut self, rows: &RecordBatch, kinds: &Rows, compared: &[ArrayRef]) -> Result<Vec<bool>> {
        let (schema, converter) = match self.layout.take() {
            Some(layout) => layout,
            None => (rows.schema(), converter_of(rows.columns().iter().map(|column| column.data_type()))?),
        };
        let (whole, values) = (converter.convert_columns(rows.columns())?, encoded(compared)?);
        self.layout = Some((schema, converter));
        let mut passes = vec![false; rows.num_rows()];
        // NULL meets no comparison.
        for at in (0..rows.num_rows()).filter(|at| compared[0].is_valid(*at)) {
            let (kind, value) = (kinds.row(at).data(), values.row(at).data());
            let own = || Extreme { value: value.to_vec(), row: whole.row(at).owned() };
            if let Some(Some([least, greatest])) = self.kinds.get_mut(kind) {
                if value < least.value.as_slice() {
                    *least = own();
                } else if value > greatest.value.as_slice() {
                    *greatest = own();
                }
            } else if self.bytes < MOST_BYTES {
                self.bytes += BYTES_PER_ENTRY + kind.len() + 2 * (value.len() + whole.row(at).data().len());
                self.kinds.insert(kind.to_vec(), Some([own(), own()]));
            } else {
                passes[at] = true;
            }
        }
        Ok(passes)
    }

    /// The rows that were held back.
    pub fn into_rest(self) -> Result<Option<RecordBatch>> {
        let Some((schema, converter)) = self.layout else { return Ok(None) };
        let rows = self.kinds.values().flatten().flatten().map(|extreme| extreme.row.row());
        Ok(Some(RecordBatch::try_new(schema, converter.convert_rows(rows)?)?))
    }
}
