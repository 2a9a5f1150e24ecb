//! Puts together the variants that a file holds shredded: partly as typed columns, and the rest in their encoding.
//!
//! `parquet_variant_compute` encodes the typed leaves. Objects and arrays are joined here, because it refuses valid
//! variants, such as Spark's of `{"":1}`, and panics on a field that the dictionary lacks.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryArray, BinaryBuilder, StructArray};
use arrow::buffer::OffsetBuffer;
use arrow::compute::cast;
use arrow::datatypes::DataType as Arrow;
use arrow::error::ArrowError;
use parquet_variant_compute::{VariantArray, unshred_variant};
use siltstone_log::arrow_types::variant_fields;
use siltstone_rules::{Class, Error, Result};

const NULL: u8 = 0;
const OBJECT: u8 = 2;
const ARRAY: u8 = 3;
const EMPTY_DICTIONARY: &[u8] = &[1, 0, 0];

/// The same variants in the canonical type.
pub(super) fn whole_variants(stored: &ArrayRef) -> Result<ArrayRef> {
    let (root, metadata) = (Part::of(stored)?, binary(stored, "metadata")?);
    let metadata = metadata.ok_or_else(|| malformed("it has no metadata"))?;
    let (mut values, mut dictionaries) = (BinaryBuilder::new(), BinaryBuilder::new());
    let (mut dictionary, mut value) = (Dictionary::default(), Vec::new());
    for row in 0..stored.len() {
        if stored.is_null(row) || metadata.is_null(row) {
            values.append_null();
            dictionaries.append_null();
            continue;
        }
        value.clear();
        let joined = dictionary.load(metadata.value(row)).and_then(|()| root.append(row, &dictionary, &mut value));
        joined.ok_or_else(|| malformed("its parts do not fit together"))?;
        if values.values_slice().len() + value.len() >= i32::MAX as usize {
            return Err(Error::unsupported("the variants of one batch of rows take more than 2 GB"));
        }
        values.append_value(if value.is_empty() { &[NULL][..] } else { &value[..] });
        dictionaries.append_value(metadata.value(row));
    }
    let values = values.finish();
    let nulls = values.nulls().cloned();
    let parts: Vec<ArrayRef> = vec![Arc::new(values), Arc::new(dictionaries.finish())];
    Ok(Arc::new(StructArray::try_new(variant_fields(), parts, nulls).map_err(malformed)?))
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::new(Class::MALFORMED_VARIANT, format!("a shredded variant cannot be read: {cause}"))
        .with_help("write the file's rows again")
}

fn column<'a>(group: &'a ArrayRef, name: &str) -> Result<Option<&'a ArrayRef>> {
    Ok(group.as_struct_opt().ok_or_else(|| malformed("a part of it is no group"))?.column_by_name(name))
}

fn binary(group: &ArrayRef, name: &str) -> Result<Option<BinaryArray>> {
    let bytes = |array: &ArrayRef| match array.data_type() {
        Arrow::Binary | Arrow::LargeBinary | Arrow::BinaryView => {
            Ok(cast(array, &Arrow::Binary).map_err(malformed)?.as_binary::<i32>().clone())
        }
        other => Err(malformed(format!("its {name} is {other}"))),
    };
    column(group, name)?.map(bytes).transpose()
}

/// A whole variant, a field or an element: a group of `value` and `typed_value`, either of which may be absent.
struct Part {
    encoded: Option<BinaryArray>,
    typed: Option<(ArrayRef, Typed)>,
}

enum Typed {
    /// Encoded.
    Leaves(Box<BinaryArray>),
    Object(Vec<(String, Part)>),
    Array(OffsetBuffer<i32>, Box<Part>),
}

impl Part {
    fn of(group: &ArrayRef) -> Result<Self> {
        let typed = match column(group, "typed_value")? {
            Some(array) => Some((array.clone(), Typed::of(array)?)),
            None => None,
        };
        Ok(Self { encoded: binary(group, "value")?, typed })
    }

    /// Appends nothing for a field that the row lacks. `None` means damage.
    fn append(&self, row: usize, dictionary: &Dictionary, out: &mut Vec<u8>) -> Option<()> {
        let encoded = self.encoded.as_ref().filter(|values| values.is_valid(row)).map(|values| values.value(row));
        let typed = self.typed.as_ref().filter(|(array, _)| array.is_valid(row)).map(|(_, typed)| typed);
        match (typed, encoded) {
            (None, encoded) => out.extend_from_slice(encoded.unwrap_or_default()),
            (Some(Typed::Leaves(leaves)), None) => out.extend_from_slice(leaves.value(row)),
            (Some(Typed::Array(offsets, element)), None) => {
                let (mut starts, mut data) = (Vec::new(), Vec::new());
                for at in offsets[row] as usize..offsets[row + 1] as usize {
                    let start = data.len();
                    element.append(at, dictionary, &mut data)?;
                    if data.len() == start {
                        data.push(NULL);
                    }
                    starts.push(start);
                }
                append_container(None, &starts, &data, out);
            }
            (Some(Typed::Object(fields)), rest) => {
                let (mut members, data) = match rest {
                    Some(object) => members_of(object)?,
                    None => Members::default(),
                };
                let mut data = data.to_vec();
                for (name, field) in fields {
                    let start = data.len();
                    field.append(row, dictionary, &mut data)?;
                    if data.len() > start {
                        members.push((*dictionary.ids.get(name.as_bytes())?, start));
                    }
                }
                let name = |member: &(usize, usize)| dictionary.names.get(member.0).copied();
                members.sort_by_key(name);
                let are_distinct = members.windows(2).all(|pair| name(&pair[0]) != name(&pair[1]));
                (are_distinct && members.iter().all(|member| name(member).is_some())).then_some(())?;
                let (ids, starts): (Vec<usize>, Vec<usize>) = members.into_iter().unzip();
                append_container(Some(&ids[..]), &starts, &data, out);
            }
            (Some(_), Some(_)) => return None,
        }
        Some(())
    }
}

impl Typed {
    fn of(array: &ArrayRef) -> Result<Self> {
        if let Some(object) = array.as_struct_opt() {
            let fields = object.fields().iter().zip(object.columns());
            let fields = fields.map(|(field, group)| Part::of(group).map(|part| (field.name().clone(), part)));
            return fields.collect::<Result<Vec<_>>>().map(Self::Object);
        }
        match array.as_list_opt::<i32>() {
            Some(list) => Ok(Self::Array(list.offsets().clone(), Box::new(Part::of(list.values())?))),
            None => encoded_leaves(array).map(|leaves| Self::Leaves(Box::new(leaves))).map_err(malformed),
        }
    }
}

fn encoded_leaves(typed: &ArrayRef) -> Result<BinaryArray, ArrowError> {
    let metadata = BinaryArray::from_iter_values(std::iter::repeat_n(EMPTY_DICTIONARY, typed.len()));
    let columns: Vec<(&str, ArrayRef)> = vec![
        ("metadata", Arc::new(metadata) as ArrayRef),
        ("value", Arc::new(BinaryArray::new_null(typed.len())) as ArrayRef),
        ("typed_value", typed.clone()),
    ];
    let whole = unshred_variant(&VariantArray::try_new(&StructArray::try_from(columns)?)?)?.into_inner();
    let values = whole.column_by_name("value").ok_or_else(|| ArrowError::SchemaError("it has no value".to_owned()))?;
    Ok(cast(values, &Arrow::Binary)?.as_binary::<i32>().clone())
}

/// The names of a variant's fields. Rows in a run often have the same.
#[derive(Default)]
struct Dictionary<'a> {
    encoded: Option<&'a [u8]>,
    names: Vec<&'a [u8]>,
    ids: HashMap<&'a [u8], usize>,
}

impl<'a> Dictionary<'a> {
    fn load(&mut self, encoded: &'a [u8]) -> Option<()> {
        if self.encoded == Some(encoded) {
            return Some(());
        }
        let (header, body) = encoded.split_first()?;
        let width = usize::from(header >> 6) + 1;
        let count = number(body, 0, width)?;
        let text = body.get((count + 2) * width..)?;
        let name = |id: usize| text.get(number(body, id + 1, width)?..number(body, id + 2, width)?);
        self.names = (0..count).map(name).collect::<Option<_>>()?;
        self.ids = self.names.iter().copied().zip(0..).collect();
        self.encoded = Some(encoded);
        Some(())
    }
}

/// The one at `index` in a row of little-endian numbers.
fn number(bytes: &[u8], index: usize, width: usize) -> Option<usize> {
    let digits = bytes.get(index * width..(index + 1) * width)?;
    Some(digits.iter().rev().fold(0, |number, byte| (number << 8) | usize::from(*byte)))
}

/// Each field's id and where its value starts, and all the values.
type Members<'a> = (Vec<(usize, usize)>, &'a [u8]);

fn members_of(object: &[u8]) -> Option<Members<'_>> {
    let (header, body) = object.split_first().filter(|(header, _)| **header & 3 == OBJECT)?;
    let (width, id_width) = (usize::from((header >> 2) & 3) + 1, usize::from((header >> 4) & 3) + 1);
    let count_width = if header & 0x40 == 0 { 1 } else { 4 };
    let count = number(body, 0, count_width)?;
    let (ids, rest) = body.get(count_width..)?.split_at_checked(count * id_width)?;
    let (starts, data) = rest.split_at_checked((count + 1) * width)?;
    let data = data.get(..number(starts, count, width)?)?;
    let member =
        |at: usize| number(ids, at, id_width).zip(number(starts, at, width).filter(|start| *start < data.len()));
    Some(((0..count).map(member).collect::<Option<_>>()?, data))
}

/// An object, which has ids, or an array.
fn append_container(ids: Option<&[usize]>, starts: &[usize], data: &[u8], out: &mut Vec<u8>) {
    let width_of = |largest: usize| (largest.max(1).ilog2() / 8 + 1) as u8;
    let (width, is_large) = (width_of(data.len()), u8::from(starts.len() > 255));
    let id_width = width_of(ids.unwrap_or_default().iter().copied().max().unwrap_or(0));
    out.push(match ids {
        Some(_) => OBJECT | ((width - 1) << 2) | ((id_width - 1) << 4) | (is_large << 6),
        None => ARRAY | ((width - 1) << 2) | (is_large << 4),
    });
    let mut push = |number: usize, width: u8| out.extend_from_slice(&number.to_le_bytes()[..usize::from(width)]);
    push(starts.len(), 1 + 3 * is_large);
    ids.unwrap_or_default().iter().for_each(|id| push(*id, id_width));
    starts.iter().for_each(|start| push(*start, width));
    push(data.len(), width);
    out.extend_from_slice(data);
}
