//! A file's statistics for the log. A bound that could mislead any reader is left out.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch, downcast_primitive_array, make_array};
use arrow::buffer::NullBuffer;
use arrow::compute::{max, min};
use arrow::datatypes::DataType as Arrow;
use chrono::{DateTime, Datelike};
use datafusion::common::ScalarValue;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use siltstone_log::actions::Add;
use siltstone_pages::text_bounds;
use siltstone_rules::properties::STATS_STRING_PREFIX_LENGTH;
use siltstone_rules::statistics::{has_bounds, indexed_columns};
use siltstone_rules::{ColumnPath, Definition, Error, Feature, Result};

/// A column or a field that has statistics.
struct LeafStatistics {
    /// Its position in a row, and then in each struct.
    positions: Vec<usize>,
    physical: ColumnPath,
    has_bounds: bool,
}

#[derive(Clone, Default)]
struct SeenValues {
    nulls: usize,
    bounds: Option<(ScalarValue, ScalarValue)>,
    /// The JSON of the bounds and of the count of NULLs, for a column that is copied from another file.
    carried: Option<[Option<String>; 3]>,
}

type FieldStatistics<'a> = HashMap<String, &'a RawValue>;

/// The statistics of a file whose columns may be copied.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct OldStatistics<'a> {
    #[serde(borrow)]
    min_values: FieldStatistics<'a>,
    #[serde(borrow)]
    max_values: FieldStatistics<'a>,
    #[serde(borrow)]
    null_count: FieldStatistics<'a>,
    num_records: Option<u64>,
    tight_bounds: Option<bool>,
}

impl<'a> OldStatistics<'a> {
    pub fn of(file: &'a Add) -> Self {
        let parsed = file.stats.as_deref().and_then(|text| serde_json::from_str::<Self>(text).ok());
        parsed.filter(|it| it.tight_bounds != Some(false)).unwrap_or_default()
    }

    /// Nothing unless all that we would record of the leaf is there.
    fn of_leaf(&self, leaf: &LeafStatistics) -> Option<[Option<String>; 3]> {
        let [low, high, nulls] = [&self.min_values, &self.max_values, &self.null_count].map(|group| {
            let (column, inside) = leaf.physical.parts().split_first()?;
            let member = |parent: &'a RawValue, name: &String| {
                serde_json::from_str::<FieldStatistics>(parent.get()).ok()?.remove(name)
            };
            inside.iter().try_fold(*group.get(column)?, member).map(RawValue::get).filter(|text| *text != "null")
        });
        let needs_bounds = leaf.has_bounds && nulls?.parse::<u64>().ok()? != self.num_records?;
        let bounds = if needs_bounds { [Some(low?), Some(high?)] } else { [None, None] };
        Some([bounds[0], bounds[1], Some(nulls?)].map(|text| text.map(str::to_owned)))
    }
}

/// Collects the statistics of one file. A clone of an empty one serves the next.
#[derive(Clone)]
pub(crate) struct FileStatistics {
    leaves: Arc<[LeafStatistics]>,
    prefix_length: usize,
    says_tight: bool,
    rows: usize,
    seen: Vec<SeenValues>,
}

impl FileStatistics {
    pub fn new(Definition { metadata, protocol }: &Definition) -> Self {
        let leaf = |path: ColumnPath| {
            let (mut fields, mut positions) = (Some(&metadata.schema), Vec::new());
            for name in path.parts() {
                positions.push(fields?.index_of(name)?);
                fields = fields?.field(name)?.data_type.as_struct();
            }
            let physical = metadata.schema.physical_path(&path, metadata.mapping_mode())?;
            Some(LeafStatistics { positions, physical, has_bounds: has_bounds(metadata.schema.type_at(&path)?) })
        };
        let leaves: Arc<[LeafStatistics]> = indexed_columns(metadata).into_iter().filter_map(leaf).collect();
        Self {
            seen: vec![SeenValues::default(); leaves.len()],
            leaves,
            prefix_length: STATS_STRING_PREFIX_LENGTH
                .number(metadata)
                .and_then(|length| length.try_into().ok())
                .unwrap_or(0),
            says_tight: protocol.supports(Feature::DeletionVectors),
            rows: 0,
        }
    }

    /// Takes a column's statistics from the file that it is copied from, if they are complete there.
    pub(super) fn carry_over(&mut self, column: usize, old: &OldStatistics) -> bool {
        let own = self.leaves.iter().zip(&mut self.seen).filter(|(leaf, _)| leaf.positions[0] == column);
        let found = own.map(|(leaf, seen)| Some((seen, old.of_leaf(leaf)?))).collect::<Option<Vec<_>>>();
        found.map(|all| all.into_iter().for_each(|(seen, texts)| seen.carried = Some(texts))).is_some()
    }

    /// `rows` start with the table's columns.
    pub fn add(&mut self, rows: &RecordBatch) -> Result<()> {
        self.rows += rows.num_rows();
        for (leaf, seen) in self.leaves.iter().zip(&mut self.seen).filter(|(_, seen)| seen.carried.is_none()) {
            let values = leaf.positions[1..]
                .iter()
                .try_fold(rows.column(leaf.positions[0]).clone(), |parent, at| field(&parent, *at))?;
            seen.nulls += values.logical_null_count();
            if leaf.has_bounds
                && let Some((low, high)) = bounds(&values)?
            {
                seen.bounds = Some(match seen.bounds.take() {
                    Some((least, most)) => {
                        (if low < least { low } else { least }, if high > most { high } else { most })
                    }
                    None => (low, high),
                });
            }
        }
        Ok(())
    }

    pub fn to_json(&self) -> String {
        let mut groups = [Group::default(), Group::default(), Group::default()];
        for (leaf, seen) in self.leaves.iter().zip(&self.seen) {
            // Spark's NaN lies above every number, and a negative one sorts below them here, so either spoils both.
            let bounds = seen.bounds.as_ref().filter(|(low, high)| !is_nan(low) && !is_nan(high));
            let low = bounds.and_then(|(low, _)| self.text(low, Side::Lower));
            let high = bounds.and_then(|(_, high)| self.text(high, Side::Upper));
            for (group, text) in
                groups.iter_mut().zip(seen.carried.clone().unwrap_or([low, high, Some(seen.nulls.to_string())]))
            {
                text.into_iter().for_each(|text| group.insert(leaf.physical.parts(), text));
            }
        }
        let mut json = format!(r#"{{"numRecords":{}"#, self.rows);
        for (name, group) in
            ["minValues", "maxValues", "nullCount"].into_iter().zip(&groups).filter(|_| !self.leaves.is_empty())
        {
            json += &format!(r#","{name}":{}"#, group.to_json());
        }
        json + if self.says_tight { r#","tightBounds":true}"# } else { "}" }
    }

    fn text(&self, bound: &ScalarValue, side: Side) -> Option<String> {
        let moment = |micros: i64, pattern: &str| {
            let moment =
                DateTime::from_timestamp_micros(micros).filter(|moment| (1..=9999).contains(&moment.year()))?;
            Some(format!("\"{}\"", moment.format(pattern)))
        };
        match bound {
            ScalarValue::Utf8(Some(text)) => Some(Value::from(cut(text, self.prefix_length, side)?).to_string()),
            ScalarValue::Float32(Some(number)) => {
                number.is_finite().then(|| Value::from(f64::from(*number)).to_string())
            }
            ScalarValue::Float64(Some(number)) => number.is_finite().then(|| Value::from(*number).to_string()),
            ScalarValue::Decimal128(Some(unscaled), _, scale) => {
                let digits = format!("{:0width$}", unscaled.unsigned_abs(), width = *scale as usize + 1);
                let (whole, fraction) = digits.split_at(digits.len() - *scale as usize);
                Some(format!(
                    "{}{whole}{}{fraction}",
                    if *unscaled < 0 { "-" } else { "" },
                    if *scale > 0 { "." } else { "" }
                ))
            }
            ScalarValue::Date32(Some(days)) => moment(i64::from(*days).checked_mul(86_400_000_000)?, "%F"),
            // Both bounds are cut to milliseconds, as the protocol says, and readers allow for that.
            ScalarValue::TimestampMicrosecond(Some(micros), Some(_)) => moment(*micros, "%FT%T%.3fZ"),
            ScalarValue::TimestampMicrosecond(Some(micros), None) => moment(*micros, "%FT%T%.3f"),
            integer => integer.data_type().is_integer().then(|| integer.to_string()),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Lower,
    Upper,
}

fn is_nan(value: &ScalarValue) -> bool {
    matches!(value, ScalarValue::Float32(Some(x)) if x.is_nan())
        || matches!(value, ScalarValue::Float64(Some(x)) if x.is_nan())
}

/// A prefix is a lower bound. An upper one ends with a character above the first that was cut.
fn cut(text: &str, length: usize, side: Side) -> Option<String> {
    let Some((end, next)) = text.char_indices().nth(length) else { return Some(text.to_owned()) };
    let above = match side {
        Side::Lower => None,
        Side::Upper => Some(['\u{7f}', char::MAX].into_iter().find(|above| *above > next)?),
    };
    Some(text[..end].chars().chain(above).collect())
}

fn field(parent: &ArrayRef, position: usize) -> Result<ArrayRef> {
    let child = parent.as_struct().column(position);
    if parent.null_count() == 0 || *child.data_type() == Arrow::Null {
        return Ok(child.clone());
    }
    let nulls = NullBuffer::union(parent.nulls(), child.nulls());
    Ok(make_array(child.to_data().into_builder().nulls(nulls).build().map_err(Error::wrap)?))
}

fn bounds(values: &ArrayRef) -> Result<Option<(ScalarValue, ScalarValue)>> {
    fn scalar<T: arrow::datatypes::ArrowPrimitiveType>(
        like: &arrow::array::PrimitiveArray<T>,
        value: T::Native,
    ) -> Result<ScalarValue> {
        ScalarValue::new_primitive::<T>(Some(value), like.data_type()).map_err(Error::wrap)
    }
    let values = values.as_ref();
    downcast_primitive_array!(
        values => min(values).zip(max(values)).map(|(low, high)| Ok((scalar(values, low)?, scalar(values, high)?))).transpose(),
        Arrow::Utf8 => Ok(text_bounds(values.as_string::<i32>()).map(|(low, high)| (low.into(), high.into()))),
        _ => Ok(None),
    )
}

/// JSON whose leaves are already text, so that no number passes through a float.
#[derive(Default)]
struct Group {
    text: Option<String>,
    members: IndexMap<String, Group>,
}

impl Group {
    fn insert(&mut self, path: &[String], text: String) {
        path.iter().fold(self, |group, name| group.members.entry(name.clone()).or_default()).text = Some(text);
    }

    fn to_json(&self) -> String {
        let member = |(name, value): (&String, &Self)| format!("{}:{}", Value::from(name.as_str()), value.to_json());
        self.text
            .clone()
            .unwrap_or_else(|| format!("{{{}}}", self.members.iter().map(member).collect::<Vec<_>>().join(",")))
    }
}
