//! What the values of a CSV column have shown: its type, and how it spells numbers and dates.
//!
//! A column that the table lacks is a number or a date only if its values plainly are. Otherwise it is text.

use chrono::Datelike;

use super::detect::NO_SEPARATOR;
use crate::errors::excerpt;
use crate::options::{Profile, ReadOptions};
use crate::shape::{NumberRange, Shape};
use crate::values::number::{DecimalMark, Number, non_finite};
use crate::values::time::{DateOrders, Reading};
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
    dates: DateOrders,
}

impl Proofs {
    /// Columns of text prove nothing about the others.
    pub(super) fn of_file(columns: &[Evidence]) -> Self {
        let mostly_typed = columns.iter().filter(|column| column.is_mostly_typed());
        mostly_typed.fold(Self::default(), |all, Evidence { proofs, .. }| Self {
            point: all.point | proofs.point,
            comma: all.comma | proofs.comma,
            grouping: all.grouping | proofs.grouping,
            dates: all.dates.with(proofs.dates),
        })
    }
}

#[derive(Clone, Default)]
pub(super) struct Evidence {
    pub(super) values: u64,
    booleans: u64,
    numbers: u64,
    non_finite: u64,
    moments: u64,
    has_times: bool,
    /// Whether a value is a code, such as 007 or 10.100.100.200, or has nanoseconds.
    needs_text: bool,
    /// The range under each [`DecimalMark`].
    ranges: [NumberRange; 2],
    proofs: Proofs,
    /// Whether there are values like 1,234 or 1,234,567, and whether there are such with points.
    has_comma_groups: bool,
    has_point_groups: bool,
    /// Whether there is a value like 1,234,567, and whether one of them starts with fewer than three digits.
    has_millions: bool,
    has_plain_millions: bool,
    has_bare_exponent: bool,
    first_text: Option<(u64, String)>,
}

impl Evidence {
    pub(super) fn observe(&mut self, text: &str, line: u64, options: &ReadOptions) {
        let text = text.trim();
        if text.is_empty() && options.profile == Profile::Load {
            return;
        }
        self.values += 1;
        let is_number = self.observe_number(text, options);
        let has_pattern = options.date_format.is_some() || options.timestamp_format.is_some();
        let is_moment = (!is_number || has_pattern) && self.observe_moment(text, has_pattern, options);
        if is_number || is_moment {
            return;
        }
        if boolean(text).is_some() {
            self.booleans += 1;
        } else if non_finite(text).is_some() {
            self.non_finite += 1;
        } else if self.first_text.is_none() {
            self.first_text = Some((line, excerpt(text)));
        }
    }

    fn observe_number(&mut self, text: &str, options: &ReadOptions) -> bool {
        if text.starts_with(char::is_alphabetic) {
            return false;
        }
        let (has_point, has_comma, is_load) =
            (text.contains('.'), text.contains(','), options.profile == Profile::Load);
        let mut is_number_with = |mark: DecimalMark| {
            let plain = match options.profile {
                Profile::Spark => (mark == DecimalMark::Point).then_some(text.into()),
                Profile::Load if options.notation.decimal_mark.is_some_and(|given| given != mark) => None,
                Profile::Load => mark.normalize(text),
            };
            let Some(number) = plain.as_deref().and_then(Number::parse) else { return false };
            self.ranges[mark as usize].merge(NumberRange::of(number));
            self.needs_text |= is_load && number.looks_like_code();
            self.has_bare_exponent |= is_load && number.bare_exponent().is_some();
            true
        };
        let (by_point, by_comma) = (is_number_with(DecimalMark::Point), is_number_with(DecimalMark::Comma));
        match (by_point, by_comma) {
            (false, false) => return false,
            (true, false) if has_point => self.proofs.point = true,
            (false, true) if has_comma => self.proofs.comma = true,
            _ => {
                self.has_comma_groups |= has_comma;
                self.has_point_groups |= has_point;
                let is_millions = by_point != by_comma && (has_point || has_comma);
                self.has_millions |= is_millions;
                self.has_plain_millions |= is_millions && text.find(['.', ',']) != Some(3);
                self.needs_text |=
                    is_millions && text.split('.').filter(|part| part.parse::<u8>().is_ok()).count() == 4;
            }
        }
        self.proofs.grouping |= has_point && has_comma;
        self.numbers += 1;
        true
    }

    fn observe_moment(&mut self, text: &str, has_pattern: bool, options: &ReadOptions) -> bool {
        let by = |pattern: &Option<_>| options.read_moment(text, pattern.as_ref());
        let retry = || options.timestamp_format.as_ref().and_then(|_| by(&options.timestamp_format));
        let Some(reading) = by(&options.date_format).or_else(retry) else { return false };
        let (Reading::Iso(moment)
        | Reading::Clear(moment)
        | Reading::Ordered(_, moment)
        | Reading::Either { day_first: moment, .. }) = reading;
        // 1234-5-6 and 1.2.3000 are codes, and 2024.1.5 is a version.
        let is_code = match (text.as_bytes().get(4), text.len() < 10) {
            (Some(b'.'), true) => text.find('.') == Some(4),
            (Some(b'-'), false) => false,
            _ => !matches!(moment.date.year(), 1800..2200 | 9999),
        };
        let loses_digits = moment.is_finer_than_micros() && !options.truncates_nanoseconds;
        self.needs_text |= options.profile == Profile::Load && (loses_digits || is_code && !has_pattern);
        self.proofs.dates = self.proofs.dates.with(DateOrders::of(Some(reading)));
        self.moments += 1;
        self.has_times |= moment.time.is_some();
        true
    }

    fn is_mostly_typed(&self) -> bool {
        self.numbers.max(self.moments) * 3 >= self.values * 2
    }

    /// An option counts first, then the column's own values, then the other columns of the file.
    pub(super) fn notation(&self, file: Proofs, separator: &str, is_known: bool, options: &ReadOptions) -> Notation {
        let (own, has_commas) = (self.proofs, self.has_comma_groups);
        let decimal_mark = match (file.point, file.comma) {
            // Beside decimal points, 1,2 is a list.
            _ if own.point || own.comma && file.point => Some(DecimalMark::Point),
            _ if own.comma => Some(DecimalMark::Comma),
            _ if self.has_millions => Some(if has_commas { DecimalMark::Point } else { DecimalMark::Comma }),
            (true, false) if is_known || file.grouping || !has_commas => Some(DecimalMark::Point),
            (false, true) if is_known || file.grouping || !self.has_point_groups => Some(DecimalMark::Comma),
            // Semicolons are what spreadsheets write where 1.234 is over a thousand.
            (_, false) if !has_commas && separator != ";" => Some(DecimalMark::Point),
            (_, true) if !has_commas && separator == "," && !file.grouping => Some(DecimalMark::Point),
            _ => None,
        };
        Notation {
            decimal_mark: options.notation.decimal_mark.or(decimal_mark),
            date_order: options.notation.date_order.or(own.dates.settle(file.dates)),
        }
    }

    /// The option that would make numbers of values that could be lists or codes just as well.
    fn option_for_numbers(&self, file: Proofs, separator: &str) -> Option<&'static str> {
        let (own, has_points) = (self.proofs, self.has_point_groups);
        let has_lists = own.comma && (file.point || !own.grouping && [",", NO_SEPARATOR].contains(&separator));
        let has_dotted_codes = self.has_millions && has_points && !own.comma && !(file.grouping && file.comma);
        let has_even_groups = self.has_millions && !self.has_plain_millions && !own.point && !own.comma;
        let is_comma = has_lists || has_points;
        (has_lists || has_dotted_codes || has_even_groups).then_some(if is_comma { "," } else { "." })
    }

    /// The column's shape, and why it is text if that could surprise.
    pub(super) fn shape(
        &self,
        notation: Notation,
        file: Proofs,
        separator: &str,
        options: &ReadOptions,
    ) -> (Shape, Option<String>) {
        let own = self.proofs;
        let has_codes = self.needs_text || self.has_bare_exponent && !own.point && !own.comma && !self.has_point_groups;
        let is_mixed = (own.dates.any() && own.dates.settle(own.dates).is_none())
            || (own.point || self.has_millions && self.has_comma_groups) && own.comma
            || own.point && self.has_millions && !self.has_comma_groups;
        let doubt = self.option_for_numbers(file, separator).filter(|_| options.notation.decimal_mark.is_none());
        let mut shape = match self.values {
            0 if options.infers_types => Shape::Null,
            _ if !options.infers_types || has_codes || is_mixed => Shape::Text,
            all if self.booleans == all => Shape::Boolean,
            all if self.moments == all => {
                if self.has_times {
                    Shape::Timestamp
                } else {
                    Shape::Date
                }
            }
            all if self.numbers + self.non_finite < all => {
                let stray = self.first_text.as_ref().filter(|_| self.is_mostly_typed());
                let advice = "if that means NULL, name it in the source option nullValue";
                return (
                    Shape::Text,
                    stray.map(|(line, text)| format!("because of '{text}' on line {line}; {advice}")),
                );
            }
            _ if let Some(mark) = doubt => {
                let advice = format!("if they are numbers, set the source option decimalSeparator={mark}");
                return (Shape::Text, Some(format!("because its values could be lists or codes; {advice}")));
            }
            _ if self.numbers == 0 => Shape::Null,
            _ => Shape::Number(self.ranges[notation.decimal_mark.unwrap_or(DecimalMark::Point) as usize]),
        };
        if self.non_finite > 0 {
            shape.merge(Shape::NonFinite);
        }
        (shape, None)
    }
}
