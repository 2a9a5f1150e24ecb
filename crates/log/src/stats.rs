//! A file's statistics. They stay JSON text until somebody asks, and no number in them passes through a float.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, StructArray, new_null_array};
use arrow::datatypes::{DataType as Arrow, Fields, Schema};
use arrow::error::ArrowError;
use arrow::json::ReaderBuilder;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};
pub use siltstone_rules::statistics::has_bounds;
use siltstone_rules::{DataType, Error, Result, StructField, StructType};

pub(crate) fn num_records(stats: &str) -> Option<u64> {
    #[derive(Deserialize)]
    struct Count {
        #[serde(rename = "numRecords")]
        num_records: Option<u64>,
    }
    // Nearly every writer puts the count first, which saves parsing the bounds.
    let leading =
        stats.strip_prefix(r#"{"numRecords":"#).and_then(|rest| rest.split_once([',', '}'])?.0.trim().parse().ok());
    leading.or_else(|| serde_json::from_str::<Count>(stats).ok()?.num_records)
}

/// The same statistics, saying that deleted rows may have set the bounds.
pub(crate) fn with_loose_bounds(stats: Option<&str>, num_records: u64) -> String {
    let loosened = || {
        let mut fields: IndexMap<String, Box<RawValue>> = serde_json::from_str(stats?).ok()?;
        fields.insert("numRecords".to_owned(), to_raw_value(&num_records).ok()?);
        fields.insert("tightBounds".to_owned(), to_raw_value(&false).ok()?);
        serde_json::to_string(&fields).ok()
    };
    loosened().unwrap_or_else(|| format!(r#"{{"numRecords":{num_records},"tightBounds":false}}"#))
}

/// The shape of the statistics of these columns, which have their physical names.
pub fn schema(columns: &StructType) -> StructType {
    let bounds = map_leaves(columns, &|leaf| has_bounds(leaf).then(|| leaf.clone()));
    let counts = map_leaves(columns, &|_| Some(DataType::Long));
    let groups = [("minValues", bounds.clone()), ("maxValues", bounds), ("nullCount", counts)];
    let groups = groups.into_iter().filter(|(_, group)| !group.fields.is_empty());
    let mut fields = vec![StructField::new("numRecords", DataType::Long)];
    fields.extend(groups.map(|(name, group)| StructField::new(name, DataType::Struct(group))));
    fields.push(StructField::new("tightBounds", DataType::Boolean));
    StructType::new(fields)
}

fn map_leaves(columns: &StructType, leaf: &dyn Fn(&DataType) -> Option<DataType>) -> StructType {
    let map = |field: &StructField| {
        let data_type = match &field.data_type {
            DataType::Struct(inner) => {
                DataType::Struct(Some(map_leaves(inner, leaf)).filter(|inner| !inner.fields.is_empty())?)
            }
            other => leaf(other)?,
        };
        Some(StructField::new(&field.name, data_type))
    };
    columns.fields.iter().filter_map(map).collect()
}

/// Parses statistics into one struct a file. Those that are missing, or do not fit `fields`, become NULL.
pub fn parse(texts: &[Option<&str>], fields: &Fields) -> Result<ArrayRef> {
    if let Ok(all) = decode(texts, fields) {
        return Ok(all);
    }
    let unknown = || new_null_array(&Arrow::Struct(fields.clone()), 1);
    let rows: Vec<_> = texts.chunks(1).map(|one| decode(one, fields).unwrap_or_else(|_| unknown())).collect();
    arrow::compute::concat(&rows.iter().map(AsRef::as_ref).collect::<Vec<&dyn Array>>()).map_err(Error::wrap)
}

fn decode(texts: &[Option<&str>], fields: &Fields) -> Result<ArrayRef, ArrowError> {
    let schema = Arc::new(Schema::new(fields.clone()));
    let mut decoder = ReaderBuilder::new(schema).with_batch_size(texts.len() + 1).build_decoder()?;
    for text in texts {
        decoder.decode(text.unwrap_or("{}").as_bytes())?;
    }
    let columns = match decoder.flush()? {
        Some(batch) => batch.columns().to_vec(),
        None => fields.iter().map(|field| new_null_array(field.data_type(), 0)).collect(),
    };
    let present = texts.iter().map(Option::is_some).collect();
    Ok(Arc::new(StructArray::try_new(fields.clone(), columns, Some(present))?))
}
