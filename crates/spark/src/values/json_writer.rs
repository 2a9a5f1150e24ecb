//! Writes the values of an array as JSON, as `to_json` and Spark's JSON files spell them.

use std::fmt::Write;

use arrow::array::{Array, AsArray};
use siltstone_rules::{DataType, Error, Result};

use super::Reader;
use super::json::{key_text, push_quoted, quoted};
use super::style::ValueStyle;

type Pushing<'a> = Box<dyn Fn(&mut String, usize) -> Result<()> + 'a>;

/// An array whose type has been looked at once.
pub struct JsonWriter<'a> {
    nulls: Option<arrow::buffer::NullBuffer>,
    push_present: Pushing<'a>,
}

impl<'a> JsonWriter<'a> {
    pub fn new(array: &'a dyn Array, data_type: &'a DataType, style: &'a ValueStyle) -> Result<Self> {
        let push_present: Pushing = match data_type {
            DataType::Array { element, .. } => {
                let lists = array.as_list::<i32>();
                let items = Self::new(lists.values(), element, style)?;
                Box::new(move |out, at| {
                    push_all(out, ['[', ']'], range(lists.value_offsets(), at), |out, at| items.push(out, at))
                })
            }
            DataType::Map { key, value, .. } => {
                let maps = array.as_map();
                let (keys, values) = (Reader::new(maps.keys())?, Self::new(maps.values(), value, style)?);
                let texts = maps.keys().as_string_opt::<i32>();
                Box::new(move |out, at| {
                    push_all(out, ['{', '}'], range(maps.value_offsets(), at), |out, entry| {
                        match texts {
                            Some(texts) => push_quoted(out, texts.value(entry)),
                            None => push_quoted(out, &key_text(&keys.get(entry), key, style.zone)?),
                        }
                        out.push(':');
                        values.push(out, entry)
                    })
                })
            }
            DataType::Struct(shape) => {
                let columns = array.as_struct().columns().iter().zip(&shape.fields);
                let members =
                    columns.map(|(it, field)| Ok((quoted(&field.name) + ":", Self::new(it, &field.data_type, style)?)));
                let members = members.collect::<Result<Vec<_>>>()?;
                Box::new(move |out, at| {
                    let kept = members.iter().filter(|(_, values)| style.keeps_null_fields || !values.is_null(at));
                    push_all(out, ['{', '}'], kept, |out, (name, values)| {
                        out.push_str(name);
                        values.push(out, at)
                    })
                })
            }
            _ if let Some(texts) = array.as_string_opt::<i32>() => Box::new(move |out, at| {
                push_quoted(out, texts.value(at));
                Ok(())
            }),
            _ => {
                let values = Reader::new(array)?;
                Box::new(move |out, at| {
                    match values.get(at) {
                        number if data_type.is_integral() => write!(out, "{}", number.int()).map_err(Error::wrap)?,
                        value => out.push_str(&style.json_leaf(&value, data_type)?),
                    }
                    Ok(())
                })
            }
        };
        Ok(Self { nulls: array.logical_nulls(), push_present })
    }

    pub fn is_null(&self, position: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(position))
    }

    pub fn push(&self, out: &mut String, position: usize) -> Result<()> {
        if self.is_null(position) {
            out.push_str("null");
            return Ok(());
        }
        (self.push_present)(out, position)
    }
}

fn range(offsets: &[i32], position: usize) -> std::ops::Range<usize> {
    offsets[position] as usize..offsets[position + 1] as usize
}

fn push_all<T>(
    out: &mut String,
    [open, close]: [char; 2],
    parts: impl Iterator<Item = T>,
    push: impl Fn(&mut String, T) -> Result<()>,
) -> Result<()> {
    out.push(open);
    for (position, part) in parts.enumerate() {
        out.extend((position > 0).then_some(','));
        push(out, part)?;
    }
    out.push(close);
    Ok(())
}
