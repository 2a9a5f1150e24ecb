//! Values as Spark's JSON and CSV writers spell them, under the options for dates, times and NULLs.

use arrow::array::{Array, RecordBatch, StructArray};
use siltstone_rules::{DataType, Options, Result, StructType};

use super::json::{key_text, quoted, to_json};
use super::text::to_text;
use super::{Reader, Value};
use crate::time::pattern::Pattern;
use crate::time::{DAY, Zone};

#[derive(Debug, Clone)]
pub struct ValueStyle {
    zone: Zone,
    date: Option<Pattern>,
    timestamp: Pattern,
    timestamp_ntz: Pattern,
    keeps_null_fields: bool,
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
        let (values, mut json) = (Reader::new(&array)?, String::new());
        (0..array.len()).try_for_each(|row| {
            json.clear();
            self.push_json(&values.get(row), &data_type, &mut json)?;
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

    pub(crate) fn push_json(&self, value: &Value, data_type: &DataType, out: &mut String) -> Result<()> {
        let items = value.items().iter();
        match data_type {
            _ if value.is_null() => out.push_str("null"),
            DataType::Array { element, .. } => {
                self.push_all(['[', ']'], items.map(|item| Ok((None, item, &**element))), out)?;
            }
            DataType::Map { key, value, .. } => {
                let name = |pair: &Value| key_text(pair.item(0), key, self.zone).map(|text| quoted(&text));
                self.push_all(['{', '}'], items.map(|pair| Ok((Some(name(pair)?), pair.item(1), &**value))), out)?;
            }
            DataType::Struct(inner) => {
                let kept = items.zip(&inner.fields).filter(|(item, _)| self.keeps_null_fields || !item.is_null());
                let members = kept.map(|(item, field)| Ok((Some(quoted(&field.name)), item, &field.data_type)));
                self.push_all(['{', '}'], members, out)?;
            }
            _ => out.push_str(&match self.moment(value, data_type) {
                Some(text) => quoted(&text),
                None => to_json(value, data_type, self.zone)?,
            }),
        }
        Ok(())
    }

    /// The members of an object come with their quoted names.
    fn push_all<'a>(
        &self,
        [open, close]: [char; 2],
        members: impl Iterator<Item = Result<(Option<String>, &'a Value, &'a DataType)>>,
        out: &mut String,
    ) -> Result<()> {
        out.push(open);
        for (position, member) in members.enumerate() {
            let (name, value, data_type) = member?;
            out.extend((position > 0).then_some(','));
            name.iter().for_each(|name| out.extend([name, ":"]));
            self.push_json(value, data_type, out)?;
        }
        out.push(close);
        Ok(())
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
