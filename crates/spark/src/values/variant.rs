//! Parquet's binary encoding of variants.

use std::collections::HashMap;

use siltstone_rules::{Class, DataType, Error, Result};

use super::Value;
use super::decimal::MAX_PRECISION;
use super::json::{Document, MAX_DEPTH};
use super::text::hex;

/// Positions in the struct that stores a variant.
const VALUE: usize = 0;
const METADATA: usize = 1;

const VERSION: u8 = 1;

/// The two lowest bits of a value's first byte.
mod kind {
    pub const PRIMITIVE: u8 = 0;
    pub const SHORT_STRING: u8 = 1;
    pub const OBJECT: u8 = 2;
    pub const ARRAY: u8 = 3;
}

/// The other bits of a primitive's first byte.
mod tag {
    pub const NULL: u8 = 0;
    pub const TRUE: u8 = 1;
    pub const FALSE: u8 = 2;
    pub const INT8: u8 = 3;
    pub const INT64: u8 = 6;
    pub const DOUBLE: u8 = 7;
    pub const DECIMAL4: u8 = 8;
    pub const DECIMAL16: u8 = 10;
    pub const DATE: u8 = 11;
    pub const TIMESTAMP: u8 = 12;
    pub const TIMESTAMP_NTZ: u8 = 13;
    pub const FLOAT: u8 = 14;
    pub const BINARY: u8 = 15;
    pub const STRING: u8 = 16;
    pub const UUID: u8 = 20;
}

pub fn encode(document: &Document) -> Result<Value> {
    let mut keys = Keys::default();
    let value = encode_node(document, &mut keys)?;
    let size: usize = keys.names.iter().map(|name| name.len()).sum();
    let width = width_of(size.max(keys.names.len()));
    let mut metadata = vec![VERSION | ((width as u8 - 1) << 6)];
    put(&mut metadata, keys.names.len(), width);
    starts(keys.names.iter().map(|name| name.len())).into_iter().for_each(|start| put(&mut metadata, start, width));
    metadata.extend(keys.names.iter().flat_map(|name| name.bytes()));
    let mut fields = vec![Value::Null; 2];
    (fields[VALUE], fields[METADATA]) = (Value::Bytes(value), Value::Bytes(metadata));
    Ok(Value::List(fields))
}

#[derive(Default)]
struct Keys<'a> {
    names: Vec<&'a str>,
    ids: HashMap<&'a str, usize>,
}

impl<'a> Keys<'a> {
    fn id(&mut self, name: &'a str) -> usize {
        *self.ids.entry(name).or_insert_with(|| {
            self.names.push(name);
            self.names.len() - 1
        })
    }
}

fn encode_node<'a>(document: &'a Document, keys: &mut Keys<'a>) -> Result<Vec<u8>> {
    match document {
        Document::Leaf(value, data_type) => encode_leaf(value, data_type),
        Document::Array(items) => {
            let items = items.iter().map(|item| encode_node(item, keys)).collect::<Result<Vec<_>>>()?;
            Ok(container(None, &items))
        }
        Document::Object(members) => {
            let members = members.iter().map(|(key, item)| Ok((key.as_str(), keys.id(key), encode_node(item, keys)?)));
            let mut members = members.collect::<Result<Vec<_>>>()?;
            // Spark searches the keys in Java's order of strings.
            members.sort_by(|left, right| left.0.encode_utf16().cmp(right.0.encode_utf16()));
            if let Some(pair) = members.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                let message = format!("a variant cannot hold the key {:?} twice in one object", pair[0].0);
                return Err(Error::new(Class::VARIANT_DUPLICATE_KEY, message));
            }
            let (ids, items): (Vec<_>, Vec<_>) = members.into_iter().map(|(_, id, item)| (id, item)).unzip();
            Ok(container(Some(&ids), &items))
        }
    }
}

/// An object if there are key ids, else an array.
fn container(ids: Option<&[usize]>, items: &[Vec<u8>]) -> Vec<u8> {
    let offsets = starts(items.iter().map(Vec::len));
    let width = width_of(offsets.last().copied().unwrap_or(0));
    let id_width = width_of(ids.and_then(|ids| ids.iter().max().copied()).unwrap_or(0));
    let large = items.len() > 255;
    let header = match ids {
        Some(_) => (u8::from(large) << 6) | ((id_width as u8 - 1) << 4) | kind::OBJECT,
        None => (u8::from(large) << 4) | kind::ARRAY,
    };
    let mut out = vec![header | ((width as u8 - 1) << 2)];
    put(&mut out, items.len(), if large { 4 } else { 1 });
    ids.unwrap_or_default().iter().for_each(|id| put(&mut out, *id, id_width));
    offsets.into_iter().for_each(|offset| put(&mut out, offset, width));
    out.extend(items.iter().flatten());
    out
}

fn encode_leaf(value: &Value, data_type: &DataType) -> Result<Vec<u8>> {
    let primitive = |tag: u8, parts: &[&[u8]]| [&[tag << 2][..], &parts.concat()].concat();
    let sized = |tag: u8| primitive(tag, &[&(value.bytes().len() as u32).to_le_bytes(), value.bytes()]);
    let integer = value.unscaled().to_le_bytes();
    Ok(match (value, data_type) {
        (Value::Null, _) => primitive(tag::NULL, &[]),
        (Value::Bool(flag), _) => primitive(if *flag { tag::TRUE } else { tag::FALSE }, &[]),
        (Value::Int(_), DataType::Date) => primitive(tag::DATE, &[&integer[..4]]),
        (Value::Int(_), DataType::Timestamp) => primitive(tag::TIMESTAMP, &[&integer[..8]]),
        (Value::Int(_), DataType::TimestampNtz) => primitive(tag::TIMESTAMP_NTZ, &[&integer[..8]]),
        (Value::Int(number), _) if data_type.is_integral() => {
            let step = (0..3).find(|step| matches!(number >> ((8 << step) - 1), 0 | -1)).unwrap_or(3_u8);
            primitive(tag::INT8 + step, &[&integer[..1 << step]])
        }
        (Value::Float(number), DataType::Float) => primitive(tag::FLOAT, &[&(*number as f32).to_le_bytes()]),
        (Value::Float(number), _) => primitive(tag::DOUBLE, &[&number.to_le_bytes()]),
        (Value::Decimal(unscaled), DataType::Decimal { scale, .. }) => {
            let digits = unscaled.unsigned_abs().to_string().len().max(usize::from(*scale));
            let step = u8::from(digits > 9) + u8::from(digits > 18);
            primitive(tag::DECIMAL4 + step, &[&[*scale], &integer[..4 << step]])
        }
        (Value::Text(text), _) if text.len() < 64 => {
            [&[((text.len() as u8) << 2) | kind::SHORT_STRING], text.as_bytes()].concat()
        }
        (Value::Text(_), _) => sized(tag::STRING),
        (Value::Bytes(_), _) => sized(tag::BINARY),
        _ => return Err(Error::unsupported(format!("a variant cannot hold {data_type}"))),
    })
}

/// Where each part starts, and where the last one ends.
fn starts(lengths: impl Iterator<Item = usize>) -> Vec<usize> {
    lengths.fold(vec![0], |mut starts, length| {
        starts.push(starts[starts.len() - 1] + length);
        starts
    })
}

fn width_of(largest: usize) -> usize {
    (1..4).find(|width| largest >> (8 * width) == 0).unwrap_or(4)
}

fn put(out: &mut Vec<u8>, number: usize, width: usize) {
    out.extend(&(number as u32).to_le_bytes()[..width]);
}

pub fn decode(variant: &Value) -> Result<Document> {
    let bytes = variant.item(VALUE).bytes();
    let mut decoder = Decoder { metadata: variant.item(METADATA).bytes(), nodes_left: bytes.len() };
    let known_version = decoder.metadata.first().is_some_and(|header| header & 0xF == VERSION);
    let document = decoder.node(bytes, 0).filter(|_| known_version);
    document.ok_or_else(|| Error::new(Class::MALFORMED_VARIANT, "a variant's bytes are damaged or nested too deeply"))
}

struct Decoder<'a> {
    metadata: &'a [u8],
    /// Every node takes a byte, so offsets that overlap cannot blow a small value up.
    nodes_left: usize,
}

impl Decoder<'_> {
    fn node(&mut self, bytes: &[u8], depth: usize) -> Option<Document> {
        self.nodes_left = self.nodes_left.checked_sub(1).filter(|_| depth < MAX_DEPTH)?;
        let (header, body) = bytes.split_first()?;
        let info = header >> 2;
        let (large, id_width) = match header & 3 {
            kind::PRIMITIVE => return decode_leaf(info, body),
            kind::SHORT_STRING => return text_leaf(body.get(..usize::from(info))?),
            kind::OBJECT => (info & 0x10 != 0, usize::from((info >> 2) & 3) + 1),
            _ => (info & 4 != 0, 0),
        };
        let (width, count_width) = (usize::from(info & 3) + 1, if large { 4 } else { 1 });
        let count = number(body, 0, count_width)?;
        let (ids, rest) = body.get(count_width..)?.split_at_checked(count * id_width)?;
        let (offsets, data) = rest.split_at_checked((count + 1) * width)?;
        let items = (0..count).map(|at| self.node(data.get(number(offsets, at, width)?..)?, depth + 1));
        let items = items.collect::<Option<Vec<_>>>()?;
        if id_width == 0 {
            return Some(Document::Array(items));
        }
        let members =
            items.into_iter().enumerate().map(|(at, item)| Some((self.key(number(ids, at, id_width)?)?, item)));
        members.collect::<Option<_>>().map(Document::Object)
    }

    fn key(&self, id: usize) -> Option<String> {
        let (header, body) = self.metadata.split_first()?;
        let width = usize::from(header >> 6) + 1;
        let count = number(body, 0, width).filter(|count| id < *count)?;
        let names = body.get((count + 2) * width..)?;
        String::from_utf8(names.get(number(body, id + 1, width)?..number(body, id + 2, width)?)?.to_vec()).ok()
    }
}

/// The unsigned number at a position among numbers of one width.
fn number(bytes: &[u8], position: usize, width: usize) -> Option<usize> {
    let bytes = bytes.get(position * width..(position + 1) * width)?;
    Some(bytes.iter().rev().fold(0, |sum, byte| (sum << 8) | usize::from(*byte)))
}

fn signed(bytes: &[u8], width: usize) -> Option<i128> {
    let (top, rest) = bytes.get(..width)?.split_last()?;
    Some(rest.iter().rev().fold(i128::from(*top as i8), |sum, byte| (sum << 8) | i128::from(*byte)))
}

fn text_leaf(bytes: &[u8]) -> Option<Document> {
    Some(Document::Leaf(std::str::from_utf8(bytes).ok()?.into(), DataType::String))
}

fn decode_leaf(tag: u8, body: &[u8]) -> Option<Document> {
    let integer = |width: usize| signed(body, width).map(|number| Value::Int(number as i64));
    let sized = || body.get(4..4 + number(body, 0, 4)?);
    let (value, data_type) = match tag {
        tag::NULL => return Some(Document::NULL),
        tag::TRUE | tag::FALSE => ((tag == tag::TRUE).into(), DataType::Boolean),
        tag::INT8..=tag::INT64 => (integer(1 << (tag - tag::INT8))?, DataType::Long),
        tag::DOUBLE => (f64::from_le_bytes(*body.first_chunk()?).into(), DataType::Double),
        tag::FLOAT => (f64::from(f32::from_le_bytes(*body.first_chunk()?)).into(), DataType::Float),
        tag::DECIMAL4..=tag::DECIMAL16 => {
            let (scale, digits) = body.split_first().filter(|(scale, _)| **scale <= MAX_PRECISION)?;
            let unscaled = signed(digits, 4 << (tag - tag::DECIMAL4))?;
            (Value::Decimal(unscaled), DataType::Decimal { precision: MAX_PRECISION, scale: *scale })
        }
        tag::DATE => (integer(4)?, DataType::Date),
        tag::TIMESTAMP => (integer(8)?, DataType::Timestamp),
        tag::TIMESTAMP_NTZ => (integer(8)?, DataType::TimestampNtz),
        tag::BINARY => (Value::Bytes(sized()?.to_vec()), DataType::Binary),
        tag::STRING => return text_leaf(sized()?),
        tag::UUID => {
            let groups = [0..4, 4..6, 6..8, 8..10, 10..16].map(|range| body.get(range).map(hex));
            (groups.into_iter().collect::<Option<Vec<_>>>()?.join("-").to_lowercase().into(), DataType::String)
        }
        _ => return None,
    };
    Some(Document::Leaf(value, data_type))
}
