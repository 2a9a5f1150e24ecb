//! What the values of a CSV column have shown: its type, and how it spells numbers and dates.
//!
//! A column that the table lacks is a number or a date only if its values plainly are. Otherwise it is text.

mod plain;

use chrono::Datelike;

use super::detect::NO_SEPARATOR;
use crate::errors::excerpt;
use crate::options::{Profile, ReadOptions};
use crate::shape::{NumberRange, Shape};
use crate::values::date_orders::DateOrders;
use crate::values::number::DecimalMark::{self, Comma, Point};
use crate::values::number::{Number, is_address};
use crate::values::time::MomentReading;
use crate::values::witness::{Witness, Witnesses};
use crate::values::{Notation, boolean};

/// What values that can be read in only one way have shown.
#[derive(Clone, Copy, Default)]
pub(super) struct Proofs {
    /// 12.5
    point: bool,
    /// 12,5
    comma: bool,
    /// 1,234.5 or 1.234,5
    grouping: bool,
    /// The numbers that only one [`DecimalMark`] reads, for each.
    marks: [Witnesses; 2],
    dates: DateOrders,
}

impl Proofs {
    /// Adds what a column proves about the others, which is nothing if it holds text or lists.
    pub(super) fn with(self, column: &Evidence, separator: &str) -> Self {
        let mut own = if column.is_mostly_typed() { column.proofs } else { Self::default() };
        if !own.grouping && [",", NO_SEPARATOR].contains(&separator) {
            own.comma = false;
            own.marks[Comma as usize] = Witnesses::default();
        }
        self.and(own)
    }

    fn and(self, other: Self) -> Self {
        Self {
            point: self.point | other.point,
            comma: self.comma | other.comma,
            grouping: self.grouping | other.grouping,
            marks: [0, 1].map(|mark: usize| self.marks[mark].with(other.marks[mark])),
            dates: self.dates.with(other.dates),
        }
    }
}

/// The small numbers that were spelt as 1.1 is, and as 1.10 is: for each first decimal, a set of whole parts.
#[derive(Clone, Default)]
struct Tenths {
    short: [u128; 9],
    padded: [u128; 9],
}

impl Tenths {
    fn observe(&mut self, text: &str) {
        let (sets, tenth, whole) = match text.as_bytes() {
            [whole @ .., b'.', tenth @ b'1'..=b'9'] => (&mut self.short, tenth, whole),
            [whole @ .., b'.', tenth @ b'1'..=b'9', b'0'] => (&mut self.padded, tenth, whole),
            _ => return,
        };
        let bit = text[..whole.len()].parse().ok().and_then(|whole| 1_u128.checked_shl(whole));
        sets[usize::from(tenth - b'1')] |= bit.unwrap_or(0);
    }

    fn merge(&mut self, other: &Self) {
        let (own, others) = (self.short.iter_mut().chain(&mut self.padded), other.short.iter().chain(&other.padded));
        own.zip(others).for_each(|(own, other)| *own |= other);
    }

    /// One that was spelt both ways, as versions are.
    fn spelt_twice(&self) -> Option<String> {
        let shared = self.short.iter().zip(&self.padded).map(|(short, padded)| short & padded);
        shared
            .zip(1..)
            .find(|(wholes, _)| *wholes != 0)
            .map(|(wholes, tenth)| format!("{}.{tenth}", wholes.trailing_zeros()))
    }
}

#[derive(Clone, Default)]
pub(super) struct Evidence {
    pub(super) values: u64,
    booleans: u64,
    non_finite: u64,
    moments: u64,
    /// How many values are numbers under each [`DecimalMark`], and their range.
    numbers: [(u64, NumberRange); 2],
    /// How many numbers have another value under each, as 1.250 has.
    ambiguous_numbers: u64,
    has_times: bool,
    /// Whether Spark's reader takes some value for a DATE, but not for a TIMESTAMP.
    has_only_date: bool,
    /// Whether a value is a code, such as 007 or 10.100.100.200, or has nanoseconds.
    needs_text: bool,
    proofs: Proofs,
    has_points: bool,
    has_commas: bool,
    /// Whether a number starts as 1,234,567 does. 101,102,103 could be a list.
    has_plain_groups: bool,
    has_bare_exponent: bool,
    tenths: Tenths,
    first_text: Option<(u64, String)>,
}

impl Evidence {
    /// Whether no further value can change what follows from it. A load also asks how much of a column is text.
    pub(super) fn is_settled(&self, options: &ReadOptions) -> bool {
        options.profile == Profile::Spark && self.first_text.is_some()
    }

    pub(super) fn merge(&mut self, later: Self) {
        self.values += later.values;
        self.booleans += later.booleans;
        self.non_finite += later.non_finite;
        self.moments += later.moments;
        for ((count, range), (more, wider)) in self.numbers.iter_mut().zip(later.numbers) {
            *count += more;
            range.merge(wider);
        }
        self.ambiguous_numbers += later.ambiguous_numbers;
        self.has_times |= later.has_times;
        self.has_only_date |= later.has_only_date;
        self.needs_text |= later.needs_text;
        self.proofs = self.proofs.and(later.proofs);
        self.has_points |= later.has_points;
        self.has_commas |= later.has_commas;
        self.has_plain_groups |= later.has_plain_groups;
        self.has_bare_exponent |= later.has_bare_exponent;
        self.tenths.merge(&later.tenths);
        self.first_text = self.first_text.take().or(later.first_text);
    }

    pub(super) fn observe(&mut self, text: &str, line: u64, options: &ReadOptions) {
        let text = text.trim();
        if text.is_empty() && options.profile == Profile::Load {
            return;
        }
        self.values += 1;
        let is_number = self.observe_number(text, line, options);
        let is_moment = match options.profile {
            Profile::Spark => !is_number && self.observe_spark_moment(text, options),
            Profile::Load => (!is_number || options.has_pattern()) && self.observe_moment(text, line, options),
        };
        if is_number || is_moment {
            return;
        }
        if boolean(text).is_some() {
            self.booleans += 1;
        } else if options.csv.non_finite(text).is_some() {
            self.non_finite += 1;
        } else if self.first_text.is_none() {
            self.first_text = Some((line, excerpt(text)));
        }
    }

    fn observe_number(&mut self, text: &str, line: u64, options: &ReadOptions) -> bool {
        if text.starts_with(char::is_alphabetic) {
            return false;
        }
        let (has_point, has_comma, is_load) =
            (text.contains('.'), text.contains(','), options.profile == Profile::Load);
        let under = |mark: DecimalMark| {
            let plain = match options.profile {
                Profile::Spark => (mark == Point).then_some(text.into())?,
                Profile::Load if options.notation.decimal_mark.is_some_and(|given| given != mark) => return None,
                Profile::Load => mark.normalize(text)?,
            };
            let number = Number::parse(&plain)?;
            Some((
                NumberRange::of(number),
                is_load && number.looks_like_code(),
                is_load && number.bare_exponent().is_some(),
            ))
        };
        let point = under(Point);
        let comma = if has_point || has_comma || point.is_none() { under(Comma) } else { point };
        for ((count, range), reading) in self.numbers.iter_mut().zip([point, comma]) {
            let Some((seen, is_code, has_bare_exponent)) = reading else { continue };
            *count += 1;
            range.merge(seen);
            self.needs_text |= is_code;
            self.has_bare_exponent |= has_bare_exponent;
        }
        let (by_point, by_comma) = (point.is_some(), comma.is_some());
        if !by_point && !by_comma {
            return false;
        }
        (self.has_points, self.has_commas) = (self.has_points | has_point, self.has_commas | has_comma);
        if by_point != by_comma {
            let mark = if by_point { Point } else { Comma };
            let witnesses = &mut self.proofs.marks[mark as usize];
            *witnesses = witnesses.with(Witnesses::one(Witness::Line(line)));
        } else if has_point || has_comma {
            self.ambiguous_numbers += 1;
        }
        self.proofs.point |= has_point && !by_comma;
        self.proofs.comma |= has_comma && !by_point;
        self.proofs.grouping |= has_point && has_comma;
        self.has_plain_groups |= text.find(['.', ',']).is_some_and(|digits| digits != 3);
        self.needs_text |= !by_point && is_address(text);
        if is_load && has_point && options.notation.decimal_mark.is_none() {
            self.tenths.observe(text);
        }
        true
    }

    /// Each type has its own pattern, by which alone the reader will go.
    fn observe_spark_moment(&mut self, text: &str, options: &ReadOptions) -> bool {
        let is_date = options.prefers_date
            && match options.read_moment(text, options.date_format.as_ref()) {
                Some(MomentReading::Iso(moment)) => moment.time.is_none(),
                by_pattern => by_pattern.is_some(),
            };
        let is_timestamp = options.read_moment(text, options.timestamp_format.as_ref()).is_some();
        self.has_times |= is_timestamp && !is_date;
        self.has_only_date |= is_date && !is_timestamp;
        self.moments += u64::from(is_date || is_timestamp);
        is_date || is_timestamp
    }

    fn observe_moment(&mut self, text: &str, line: u64, options: &ReadOptions) -> bool {
        let Some(reading) = options.read_moment(text, options.date_format.as_ref()) else { return false };
        let (MomentReading::Iso(moment)
        | MomentReading::Clear(moment)
        | MomentReading::Ordered(_, moment)
        | MomentReading::Either { day_first: moment, .. }) = reading;
        // 1234-5-6 and 1.2.3000 are codes, and 2024.1.5 is a version.
        let is_code = match (text.as_bytes().get(4), text.len() < 10) {
            (Some(b'.'), true) => text.find('.') == Some(4),
            (Some(b'-'), false) => false,
            _ => !matches!(moment.date.year(), 1800..2200 | 9999),
        };
        let loses_digits = moment.is_finer_than_micros() && !options.truncates_nanoseconds;
        self.needs_text |= loses_digits || is_code && !options.has_pattern();
        self.proofs.dates.observe(reading, Some(line));
        self.moments += 1;
        self.has_times |= moment.time.is_some();
        true
    }

    fn is_mostly_typed(&self) -> bool {
        self.numbers[0].0.max(self.numbers[1].0).max(self.moments) * 3 >= self.values * 2
    }

    /// An option counts first, then the column's own values, then the other columns of the file.
    pub(super) fn notation(&self, file: Proofs, separator: &str, is_known: bool, options: &ReadOptions) -> Notation {
        let (own, [(by_point, _), (by_comma, _)]) = (self.proofs, self.numbers);
        // Semicolons are what spreadsheets write where 1.234 is over a thousand.
        let has_semicolons = separator == ";";
        let decimal_mark = match (file.point, file.comma) {
            // Beside decimal points, 1,2 is a list.
            (true, _) if own.comma && !own.grouping => Some(Point),
            _ if by_point != by_comma => Some(if by_point > by_comma { Point } else { Comma }),
            (true, false) if is_known || file.grouping => Some(Point),
            (false, true) if is_known && has_semicolons || file.grouping || !self.has_points => Some(Comma),
            (point, false) if !self.has_commas && (point || !has_semicolons) => Some(Point),
            _ => None,
        };
        Notation {
            decimal_mark: options.notation.decimal_mark.or(decimal_mark),
            date_order: options.notation.date_order.or(own.dates.shown(file.dates)),
            stray: None,
        }
    }

    /// Takes back what too few values have shown, so that the reader refuses those that depend on it.
    pub(super) fn without_strays(&self, shown: Notation, file: Proofs, separator: &str, given: Notation) -> Notation {
        // As programs write, which needs no witness.
        let is_plain = !self.has_commas && !file.comma && separator != ";";
        let mark = shown.decimal_mark.filter(|mark| given.decimal_mark.is_none() && !(*mark == Point && is_plain));
        let number = mark.and_then(|mark| {
            self.proofs.marks[mark as usize].too_few(file.marks[mark as usize], self.ambiguous_numbers)
        });
        let date = self.proofs.dates.stray(file.dates).filter(|_| given.date_order.is_none());
        Notation {
            decimal_mark: shown.decimal_mark.filter(|_| number.is_none()),
            date_order: shown.date_order.filter(|_| date.is_none()),
            stray: number.or(date),
        }
    }

    /// The column's shape. `warn` hears why it is text, if that could surprise.
    pub(super) fn shape(
        &self,
        notation: Notation,
        file: Proofs,
        options: &ReadOptions,
        warn: impl Fn(String),
    ) -> Shape {
        let (own, mark) = (self.proofs, notation.decimal_mark.unwrap_or(Point));
        let (numbers, range) = self.numbers[mark as usize];
        let has_codes = self.needs_text || self.has_bare_exponent && !self.has_points && !self.has_commas;
        let has_both_orders = own.dates.any() && own.dates.shown(own.dates).is_none();
        let could_be_lists = match (own.point, own.comma) {
            _ if self.first_text.is_some() || options.notation.decimal_mark.is_some() => false,
            _ if options.profile == Profile::Spark => false,
            (_, true) => !own.grouping && (file.point || !file.comma),
            (false, _) if self.numbers[0].0 != self.numbers[1].0 => {
                !self.has_plain_groups || mark == Comma && !(file.comma && file.grouping)
            }
            _ => false,
        };
        let mut shape = match self.values {
            0 if options.infers_types => Shape::Null,
            _ if !options.infers_types || has_codes || has_both_orders => Shape::Text,
            all if self.booleans == all => Shape::Boolean,
            _ if self.has_only_date && self.has_times => Shape::Text,
            all if self.moments == all && self.has_only_date => Shape::DateOnly,
            all if self.moments == all && self.has_times => Shape::Timestamp,
            all if self.moments == all => Shape::Date,
            _ if let Some((line, text)) = self.first_text.as_ref().filter(|_| self.is_mostly_typed()) => {
                warn(format!("of '{text}' on line {line}; if that means NULL, name it in the source option nullValue"));
                Shape::Text
            }
            _ if could_be_lists => {
                let mark = if own.comma || mark == Comma { ',' } else { '.' };
                warn(format!("it could hold lists or codes; the source option decimalSeparator={mark} reads numbers"));
                Shape::Text
            }
            all if numbers + self.non_finite < all => Shape::Text,
            _ if numbers == 0 => Shape::Null,
            _ if let Some(short) = self.tenths.spelt_twice() => {
                warn(format!(
                    "{short} and {short}0 could be versions; the source option decimalSeparator=. reads numbers"
                ));
                Shape::Text
            }
            _ => Shape::Number(range),
        };
        if self.non_finite > 0 {
            shape.merge(Shape::NonFinite);
        }
        shape
    }
}
