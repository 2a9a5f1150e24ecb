//! Values as Spark's JSON and CSV writers spell them, under the options for dates, times and NULLs.

use arrow::array::{Array, RecordBatch, StructArray};
use siltstone_rules::{DataType, Options, Result, StructType};

use super::json::{quoted, to_json};
use super::json_writer::JsonWriter;
use super::text::to_text;
use super::{Reader, Value};
use crate::time::pattern::Pattern;
use crate::time::{DAY, Zone};

#[derive(Debug, Clone)]
pub struct ValueStyle {
    pub(super) zone: Zone,
    date: Option<Pattern>,
    timestamp: Pattern,
    timestamp_ntz: Pattern,
    pub(super) keeps_null_fields: bool,
}

impl ValueStyle {
    /// The option `timeZone` wins over the session's zone.
    pub fn new(options: &Options, session_zone: Zone) -> Result<Self> {
        let pattern = |key, usual| {
            Pattern::new(options.get(key).unwrap_or(usual)).map_err(|error| error.context(format!("the option {key}")))
        };
        Ok(Self {
            zone: options.get("timeZone").map_or(Ok(session_zone), Zone::parse)?,
            date: options.get("dateFormat").map(|given| pattern("dateFormat", given)).transpose()?,
            timestamp: pattern("timestampFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX")?,
            timestamp_ntz: pattern("timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss.SSS")?,
            keeps_null_fields: options.flag("ignoreNullFields")? == Some(false),
        })
    }

    /// Hands over each row as a JSON object.
    pub fn json_rows(
        &self,
        rows: &RecordBatch,
        columns: &StructType,
        mut receive: impl FnMut(&str) -> Result<()>,
    ) -> Result<()> {
        let (array, data_type) = (StructArray::from(rows.clone()), DataType::Struct(columns.clone()));
        let (values, mut json) = (JsonWriter::new(&array, &data_type, self)?, String::new());
        (0..array.len()).try_for_each(|row| {
            json.clear();
            values.push(&mut json, row)?;
            receive(&json)
        })
    }

    /// Hands over each row as the texts of its CSV fields, before they are quoted.
    pub fn csv_rows(
        &self,
        rows: &RecordBatch,
        columns: &StructType,
        mut receive: impl FnMut(&[Option<String>]) -> Result<()>,
    ) -> Result<()> {
        let readers = rows.columns().iter().map(|column| Reader::new(column)).collect::<Result<Vec<_>>>()?;
        let mut texts = Vec::new();
        (0..rows.num_rows()).try_for_each(|row| {
            texts.clear();
            for (values, column) in readers.iter().zip(&columns.fields) {
                texts.push(self.csv_text(values.get(row), &column.data_type)?);
            }
            receive(&texts)
        })
    }

    pub(crate) fn csv_text(&self, value: Value, data_type: &DataType) -> Result<Option<String>> {
        Ok(Some(match value {
            Value::Null => return Ok(None),
            Value::Text(text) => text,
            Value::Decimal(_) => to_json(&value, data_type, self.zone)?,
            Value::Bytes(bytes) => {
                format!("[{}]", bytes.iter().map(|byte| format!("{byte:02X}")).collect::<Vec<_>>().join(" "))
            }
            _ => self.moment(&value, data_type).map_or_else(|| to_text(&value, data_type, self.zone), Ok)?,
        }))
    }

    /// A value that is neither NULL nor nested.
    pub(super) fn json_leaf(&self, value: &Value, data_type: &DataType) -> Result<String> {
        self.moment(value, data_type).map_or_else(|| to_json(value, data_type, self.zone), |text| Ok(quoted(&text)))
    }

    /// The text of a date or a timestamp that has a pattern.
    fn moment(&self, value: &Value, data_type: &DataType) -> Option<String> {
        match data_type {
            DataType::Date => Some(self.date.as_ref()?.format(value.int().checked_mul(DAY)?, Zone::UTC)),
            DataType::Timestamp => Some(self.timestamp.format(value.int(), self.zone)),
            DataType::TimestampNtz => Some(self.timestamp_ntz.format(value.int(), Zone::UTC)),
            _ => None,
        }
    }
}
