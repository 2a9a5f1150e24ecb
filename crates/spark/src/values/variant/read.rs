//! Reads a variant one level at a time.
//!
//! `parquet_variant` decodes the leaves. Its readers of objects and arrays do not serve: the checked one refuses valid
//! variants, such as Spark's of `{"":1}`, and recurses without a bound, and the unchecked one panics on damage.

use chrono::NaiveDate;
use parquet_variant::{EMPTY_VARIANT_METADATA, Variant as Leaf};
use siltstone_rules::{Class, DataType, Error, Result};

use super::{Content, METADATA, Nested, VALUE};
use crate::time::Zone;
use crate::values::Value;
use crate::values::decimal::MAX_PRECISION;
use crate::values::json::{self, MAX_DEPTH, Step};

const VERSION: u8 = 1;
/// The two lowest bits of a value's first byte.
const OBJECT: u8 = 2;
const ARRAY: u8 = 3;
/// The first bytes of two leaves.
const DATE: u8 = 11 << 2;
const UUID: u8 = 20 << 2;

/// A stored variant, or a part of one.
#[derive(Clone, Copy)]
pub struct Variant<'a> {
    metadata: &'a [u8],
    bytes: &'a [u8],
    depth: usize,
}

impl<'a> Variant<'a> {
    pub fn of(value: &'a Value) -> Self {
        Self::of_parts(value.item(VALUE).bytes(), value.item(METADATA).bytes())
    }

    pub(super) fn of_parts(bytes: &'a [u8], metadata: &'a [u8]) -> Self {
        Self { metadata, bytes, depth: 0 }
    }

    pub fn is_null(self) -> Result<bool> {
        Ok(matches!(self.content()?, Content::Leaf(Value::Null, _)))
    }

    pub fn at(self, path: &[Step]) -> Result<Option<Self>> {
        let Some((step, rest)) = path.split_first() else { return Ok(Some(self)) };
        let part = match (self.content()?, step) {
            (Content::Object(members), Step::Key(key)) => {
                members.into_iter().find_map(|(name, member)| (name == *key).then_some(member))
            }
            (Content::Array(items), Step::Index(index)) => items.get(*index).copied(),
            _ => None,
        };
        part.map_or(Ok(None), |part| part.at(rest))
    }

    pub fn to_json(self, zone: Zone) -> Result<String> {
        match self.content()? {
            Content::Leaf(value, data_type) => json::leaf(&value, &data_type, zone),
            Content::Array(items) => json::array(items.into_iter().map(|item| item.to_json(zone))),
            Content::Object(members) => {
                json::object(members.into_iter().map(|(key, part)| Ok((key, part.to_json(zone)?))))
            }
        }
    }

    fn decode(self) -> Option<Content<Self>> {
        (self.metadata.first()? & 0xF == VERSION && self.depth < MAX_DEPTH).then_some(())?;
        let (header, body) = self.bytes.split_first()?;
        let (is_large, id_width) = match header & 3 {
            OBJECT => (header & 0x40 != 0, usize::from((header >> 4) & 3) + 1),
            ARRAY => (header & 0x10 != 0, 0),
            _ => return leaf(self.bytes),
        };
        let (width, count_width) = (usize::from((header >> 2) & 3) + 1, if is_large { 4 } else { 1 });
        let count = number(body, 0, count_width)?;
        let (ids, rest) = body.get(count_width..)?.split_at_checked(count * id_width)?;
        let (offsets, data) = rest.split_at_checked((count + 1) * width)?;
        // Each part ends where the next starts. Parts that overlapped could blow a small value up.
        let mut bounds = (0..=count).map(|at| number(offsets, at, width)).collect::<Option<Vec<_>>>()?;
        bounds.sort_unstable();
        bounds.is_sorted_by(|start, end| start < end).then_some(())?;
        let part = |at: usize| {
            let start = number(offsets, at, width)?;
            let end = *bounds.get(bounds.partition_point(|bound| *bound <= start))?;
            Some(Self { bytes: data.get(start..end)?, depth: self.depth + 1, ..self })
        };
        if id_width == 0 {
            return (0..count).map(part).collect::<Option<_>>().map(Content::Array);
        }
        let member = |at: usize| Some((self.key(number(ids, at, id_width)?)?, part(at)?));
        (0..count).map(member).collect::<Option<_>>().map(Content::Object)
    }

    fn key(self, id: usize) -> Option<String> {
        let (header, body) = self.metadata.split_first()?;
        let width = usize::from(header >> 6) + 1;
        let count = number(body, 0, width).filter(|count| id < *count)?;
        let names = body.get((count + 2) * width..)?;
        String::from_utf8(names.get(number(body, id + 1, width)?..number(body, id + 2, width)?)?.to_vec()).ok()
    }
}

impl Nested for Variant<'_> {
    fn content(self) -> Result<Content<Self>> {
        let damaged = || Error::new(Class::MALFORMED_VARIANT, "a variant's bytes are damaged or nested too deeply");
        self.decode().ok_or_else(damaged)
    }
}

/// The unsigned number at a position among numbers of one width.
fn number(bytes: &[u8], position: usize, width: usize) -> Option<usize> {
    let bytes = bytes.get(position * width..(position + 1) * width)?;
    Some(bytes.iter().rev().fold(0, |sum, byte| (sum << 8) | usize::from(*byte)))
}

fn leaf<Part>(bytes: &[u8]) -> Option<Content<Part>> {
    let decimal = |unscaled, scale| (Value::Decimal(unscaled), DataType::Decimal { precision: MAX_PRECISION, scale });
    let leaf = match bytes.split_first()? {
        // The library panics on a date beyond chrono's range, and on a UUID that is cut short.
        (&DATE, days) => Leaf::Date(NaiveDate::from_epoch_days(i32::from_le_bytes(*days.first_chunk()?))?),
        (&UUID, rest) if rest.len() < 16 => return None,
        _ => Leaf::try_new_with_metadata(EMPTY_VARIANT_METADATA, bytes).ok()?,
    };
    let (value, data_type) = match leaf {
        Leaf::Null => (Value::Null, DataType::Null),
        Leaf::BooleanTrue | Leaf::BooleanFalse => (leaf.as_boolean()?.into(), DataType::Boolean),
        Leaf::Int8(_) | Leaf::Int16(_) | Leaf::Int32(_) | Leaf::Int64(_) => (leaf.as_int64()?.into(), DataType::Long),
        Leaf::Float(number) => (f64::from(number).into(), DataType::Float),
        Leaf::Double(number) => (number.into(), DataType::Double),
        Leaf::Decimal4(number) => decimal(number.integer().into(), number.scale()),
        Leaf::Decimal8(number) => decimal(number.integer().into(), number.scale()),
        Leaf::Decimal16(number) => decimal(number.integer(), number.scale()),
        Leaf::Date(date) => (i64::from(date.to_epoch_days()).into(), DataType::Date),
        Leaf::TimestampMicros(instant) => (instant.timestamp_micros().into(), DataType::Timestamp),
        Leaf::TimestampNtzMicros(local) => (local.and_utc().timestamp_micros().into(), DataType::TimestampNtz),
        Leaf::Binary(bytes) => (Value::Bytes(bytes.to_vec()), DataType::Binary),
        Leaf::String(_) | Leaf::ShortString(_) => (leaf.as_string()?.into(), DataType::String),
        Leaf::Uuid(uuid) => (uuid.to_string().into(), DataType::String),
        _ => return None,
    };
    Some(Content::Leaf(value, data_type))
}
