//! What the log tells of a file's values. Only the statistics of the condition's leaves are parsed.

use std::collections::BTreeMap;
use std::fmt;

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime};
use datafusion::scalar::ScalarValue;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use siltstone_log::actions::Add;
use siltstone_log::partition;
use siltstone_rules::DataType;

use super::generated::{self, Derivation};
use super::value::rescale;
use super::{Leaf, Summary, Value, compact};
use crate::scan::layout::{Layout, Origin};

/// The groups of statistics that each leaf has a slot in. The slot after all leaves' is the file's row count.
const GROUPS: [&str; 3] = ["minValues", "maxValues", "nullCount"];
/// A double keeps 15 digits, and some writers pass decimals through one.
const DIGITS_SAFE_IN_A_DOUBLE: i128 = 100_000_000_000_000;
/// What writers put after a cut maximum to keep it an upper bound. Some of them fail to, before an emoji.
const TIE_BREAKERS: [char; 4] = ['\u{7F}', '\u{FFFD}', '\u{10FFFF}', '?'];

pub(super) struct LogStatistics<'a> {
    leaves: &'a [Leaf],
    layout: &'a Layout,
    wanted: WantedStatistics<'a>,
    /// For each leaf, the partition columns that are generated from it.
    derivations: Vec<Vec<Derivation<'a>>>,
}

impl<'a> LogStatistics<'a> {
    pub fn new(leaves: &'a [Leaf], layout: &'a Layout) -> Self {
        let mut wanted = WantedStatistics::default();
        wanted.insert(["numRecords"], leaves.len() * GROUPS.len());
        for (number, leaf) in leaves.iter().enumerate().filter(|(_, leaf)| leaf.origin == Origin::Data) {
            for (offset, group) in GROUPS.into_iter().enumerate() {
                let names = leaf.fields.iter().map(|field| field.physical_name(layout.mapping));
                wanted.insert(std::iter::once(group).chain(names), number * GROUPS.len() + offset);
            }
        }
        let derivations = leaves.iter().map(|leaf| generated::derivations(leaf, layout)).collect();
        Self { leaves, layout, wanted, derivations }
    }

    /// Puts one summary for each leaf into `summaries`.
    pub fn summarise(&self, file: &Add, summaries: &mut Vec<Summary>) {
        let mut slots = vec![None; self.leaves.len() * GROUPS.len() + 1];
        if let Some(text) = file.stats.as_ref().filter(|_| file.num_records() != Some(0))
            && compact::pick(text, &self.wanted, &mut slots).is_none()
        {
            slots.fill(None);
            let picker = Picker { wanted: &self.wanted, slots: &mut slots };
            if picker.deserialize(&mut serde_json::Deserializer::from_str(text)).is_err() {
                slots.fill(None);
            }
        }
        let count = |slot: Option<&str>| slot?.parse::<u64>().ok();
        let rows = count(slots.last().copied().flatten());
        summaries.clear();
        for ((leaf, derivations), &[min, max, nulls]) in
            self.leaves.iter().zip(&self.derivations).zip(slots.as_chunks().0)
        {
            let mut summary = match leaf.origin {
                Origin::Partition => self.partition_summary(leaf, file).unwrap_or(Summary::UNKNOWN),
                _ => Summary {
                    min: min.and_then(|text| meaning(text, &leaf.data_type)).map_or(Value::Lowest, |(low, _)| low),
                    max: max.and_then(|text| meaning(text, &leaf.data_type)).map_or(Value::Highest, |(_, high)| high),
                    ..Summary::counted(count(nulls), rows)
                },
            };
            // A minimum of NaN, or bounds that cross, come from a writer whose order is not Spark's.
            if summary.min > summary.max || leaf.data_type.is_floating() && min == Some("\"NaN\"") {
                (summary.min, summary.max) = (Value::Lowest, Value::Highest);
            }
            for (low, high) in derivations.iter().filter_map(|derivation| derivation.bounds(file)) {
                (summary.min, summary.max) = (low.max(summary.min), high.min(summary.max));
            }
            summaries.push(summary);
        }
    }

    fn partition_summary(&self, leaf: &Leaf, file: &Add) -> Option<Summary> {
        let Some(text) = self.layout.partition_text(leaf.fields.first()?, file) else { return Some(Summary::ALL_NULL) };
        let (min, max) = partition_value(text, &leaf.data_type, self.layout)?;
        Some(Summary { min, max, may_have_nulls: false, may_have_values: true })
    }
}

pub(super) fn partition_value(text: &str, data_type: &DataType, layout: &Layout) -> Option<(Value, Value)> {
    let array = partition::to_array([Some(text)], data_type, &layout.time_zone).ok()?;
    Value::neighbours(&ScalarValue::try_from_array(&array, 0).ok()?, data_type)
}

/// The lowest and the highest value that a writer may have recorded as this JSON text.
fn meaning(json: &str, data_type: &DataType) -> Option<(Value, Value)> {
    let numbers = |(low, high)| (Value::Number(low), Value::Number(high));
    let bare = json.trim_matches('"');
    match data_type {
        _ if data_type.is_integral() => bare.parse::<i64>().ok().map(|exact| numbers((exact.into(), exact.into()))),
        DataType::Float | DataType::Double => {
            // The column may have been a FLOAT when the bound was written, and 1.1 means another number there.
            let (wide, narrow) = (bare.parse::<f64>().ok()?, f64::from(bare.parse::<f32>().ok()?));
            let narrow = if narrow.is_finite() { narrow } else { wide };
            Some((Value::float(wide.min(narrow))?, Value::float(wide.max(narrow))?))
        }
        DataType::Decimal { scale, .. } => {
            let (low, high) = decimal(bare, *scale)?;
            let slack = low.checked_abs()? / DIGITS_SAFE_IN_A_DOUBLE;
            Some(numbers((low.saturating_sub(slack), high.saturating_add(slack))))
        }
        DataType::String | DataType::Varchar(_) => {
            let text: String = serde_json::from_str(json).ok()?;
            let above = Value::above_prefix(text.trim_end_matches(TIE_BREAKERS));
            Some((Value::Text(text.into_bytes()), above))
        }
        DataType::Date => {
            let day = i128::from(bare.parse::<NaiveDate>().ok()?.to_epoch_days());
            Some(numbers((day, day)))
        }
        DataType::Timestamp | DataType::TimestampNtz => timestamp(bare, data_type).map(numbers),
        _ => None,
    }
}

fn decimal(text: &str, scale: u8) -> Option<(i128, i128)> {
    let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let places = i32::try_from(fraction.len()).ok()?;
    let power = exponent.parse::<i32>().ok()?.checked_add(scale.into())?.checked_sub(places)?;
    rescale([whole, fraction].concat().parse().ok()?, power)
}

fn timestamp(text: &str, data_type: &DataType) -> Option<(i128, i128)> {
    let (micros, lost_seconds) = if *data_type == DataType::Timestamp {
        let instant = DateTime::parse_from_rfc3339(text).ok()?;
        // Until 1972 some zones had seconds in their offsets, which Spark leaves out.
        (instant.timestamp_micros(), instant.year() <= 1972 && !text.ends_with('Z'))
    } else {
        // A date is the bound of a column that was widened since.
        let clock = text.strip_suffix('Z').unwrap_or(text);
        let midnight = || Some(clock.parse::<NaiveDate>().ok()?.and_time(NaiveTime::MIN));
        (clock.parse::<NaiveDateTime>().ok().or_else(midnight)?.and_utc().timestamp_micros(), false)
    };
    // Bounds are cut to milliseconds or seconds, downwards or towards 1970.
    let cut = if text.contains('.') { 999 } else { 999_999 };
    let offset = if lost_seconds { 60_000_000 } else { 0 };
    let micros = i128::from(micros);
    Some((micros - offset - if micros <= 0 { cut } else { 0 }, micros + offset + cut))
}

/// The keys to look for in a JSON object, and the slots that their values go to.
#[derive(Default)]
pub(super) struct WantedStatistics<'a> {
    pub slot: Option<usize>,
    inside: BTreeMap<&'a str, WantedStatistics<'a>>,
    /// A bit for the length of each of those keys, which rules out most others.
    lengths: u64,
}

impl<'a> WantedStatistics<'a> {
    fn insert(&mut self, path: impl IntoIterator<Item = &'a str>, slot: usize) {
        let mut node = self;
        for key in path {
            node.lengths |= 1 << (key.len() % 64);
            node = node.inside.entry(key).or_default();
        }
        node.slot = Some(slot);
    }

    #[inline]
    pub fn member(&self, key: &str) -> Option<&Self> {
        if self.lengths >> (key.len() % 64) & 1 == 1 { self.inside.get(key) } else { None }
    }
}

/// Walks an object without building anything, and notes the text of each wanted value.
struct Picker<'a, 'de> {
    wanted: &'a WantedStatistics<'a>,
    slots: &'a mut [Option<&'de str>],
}

impl<'de> DeserializeSeed<'de> for Picker<'_, 'de> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Picker<'_, 'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object of statistics")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(found) = entries.next_key_seed(Key(self.wanted))? {
            match found {
                None => drop(entries.next_value::<IgnoredAny>()?),
                Some(wanted) => match wanted.slot.and_then(|slot| self.slots.get_mut(slot)) {
                    Some(slot) => *slot = Some(entries.next_value::<&RawValue>()?.get()),
                    None => entries.next_value_seed(Picker { wanted, slots: self.slots })?,
                },
            }
        }
        Ok(())
    }
}

/// Looks a key up as it is read.
struct Key<'a>(&'a WantedStatistics<'a>);

impl<'a, 'de> DeserializeSeed<'de> for Key<'a> {
    type Value = Option<&'a WantedStatistics<'a>>;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Self::Value, D::Error> {
        json.deserialize_str(self)
    }
}

impl<'a> Visitor<'_> for Key<'a> {
    type Value = Option<&'a WantedStatistics<'a>>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        Ok(self.0.member(key))
    }
}
