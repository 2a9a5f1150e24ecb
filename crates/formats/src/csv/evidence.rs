//! Reads a whole CSV file for what its columns hold, and for the proof of how it spells numbers and dates.

use siltstone_rules::{Result, StructType};

use super::{CsvLayout, unnamed};
use crate::errors::{BadRecord, excerpt};
use crate::options::{BadRecords, Profile, ReadOptions};
use crate::rows;
use crate::shape::{Fields, NumberRange, Shape};
use crate::text::TextWindow;
use crate::values::number::{DecimalMark, Number, non_finite};
use crate::values::time::{DateOrder, Reading};
use crate::values::{Notation, boolean};

pub(crate) fn survey(
    window: TextWindow,
    options: &ReadOptions,
    table: Option<&StructType>,
) -> Result<(Fields, CsvLayout)> {
    let file = window.name().to_owned();
    let (mut layout, mut records) = CsvLayout::read(window, options, table)?;
    let mut columns = vec![Evidence::default(); layout.names.len()];
    let is_load = options.profile == Profile::Load;
    while (is_load || options.infers_types)
        && let Some(record) = records.next()?
    {
        if layout.is_blank(&record, options) {
            continue;
        }
        match CsvLayout::problem(&record, layout.required_width).filter(|_| is_load) {
            Some(problem) if options.bad_records == BadRecords::Fail => {
                return Err(rows::refusal(&BadRecord::unparsed(&file, record.line, &problem, record.text), options));
            }
            Some(_) if options.bad_records != BadRecords::Null => continue,
            _ => {}
        }
        // A record that is too long may have its values in the wrong columns.
        if is_load && record.fields().skip(columns.len()).any(|field| !field.text.trim().is_empty()) {
            continue;
        }
        for (column, field) in columns.iter_mut().zip(record.fields()) {
            if !layout.is_null(&field, options) {
                column.observe(&field.text, record.line, options);
            }
        }
    }
    let proofs = columns.iter().fold(Proofs::default(), |all, column| all.with(column.proofs));
    layout.notations = columns.iter().map(|column| column.notation(proofs, layout.separator(), options)).collect();
    let mut fields = Fields::default();
    for (position, (name, column)) in layout.names.iter().zip(&columns).enumerate() {
        if is_load && layout.has_header && column.values == 0 && *name == unnamed(position) {
            continue;
        }
        if table.is_none_or(|table| table.field(name).is_none()) {
            column.warn_of_stray_text(&file, name, options);
        }
        fields.add(name, column.shape(layout.notations[position], proofs, options));
    }
    Ok((fields, layout))
}

/// What values that can be read in only one way have shown.
#[derive(Clone, Copy, Default)]
struct Proofs {
    /// 12.5 or 1,234,567
    point: bool,
    /// 12,5 or 1.234.567
    comma: bool,
    /// 12,5
    written_comma: bool,
    /// 1,234.5 or 1.234,5
    grouping: bool,
    day_first: bool,
    month_first: bool,
}

impl Proofs {
    fn with(self, other: Self) -> Self {
        Self {
            point: self.point | other.point,
            comma: self.comma | other.comma,
            written_comma: self.written_comma | other.written_comma,
            grouping: self.grouping | other.grouping,
            day_first: self.day_first | other.day_first,
            month_first: self.month_first | other.month_first,
        }
    }

    fn decimal_mark(self) -> Option<DecimalMark> {
        (self.point != self.comma).then_some(if self.point { DecimalMark::Point } else { DecimalMark::Comma })
    }

    fn date_order(self) -> Option<DateOrder> {
        let order = if self.day_first { DateOrder::DayFirst } else { DateOrder::MonthFirst };
        (self.day_first != self.month_first).then_some(order)
    }
}

#[derive(Clone, Default)]
struct Evidence {
    values: u64,
    booleans: u64,
    numbers: u64,
    non_finite: u64,
    moments: u64,
    has_times: bool,
    /// Whether a number or a time would lose something in its type: a leading zero, or nanoseconds.
    needs_text: bool,
    /// The range under each [`DecimalMark`].
    ranges: [NumberRange; 2],
    proofs: Proofs,
    /// Whether there is a value like 1,234, and whether there is one like 1.234.
    doubtful_comma: bool,
    doubtful_point: bool,
    first_text: Option<(u64, String)>,
}

impl Evidence {
    fn observe(&mut self, text: &str, line: u64, options: &ReadOptions) {
        let text = text.trim();
        if text.is_empty() && options.profile == Profile::Load {
            return;
        }
        self.values += 1;
        let is_number = self.observe_number(text, options);
        let has_pattern = options.date_format.is_some() || options.timestamp_format.is_some();
        let is_moment = (!is_number || has_pattern) && self.observe_moment(text, options);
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
        let has_mark = text.contains(['.', ',']);
        let under = |mark: DecimalMark| {
            let plain = match options.profile {
                Profile::Spark => (mark == DecimalMark::Point).then_some(text.into())?,
                Profile::Load if options.notation.decimal_mark.is_some_and(|given| given != mark) => return None,
                Profile::Load => mark.normalize(text)?,
            };
            Number::parse(&plain).map(|number| (NumberRange::of(number), number.looks_like_code()))
        };
        let point = under(DecimalMark::Point);
        let comma = if has_mark || point.is_none() { under(DecimalMark::Comma) } else { point };
        for (range, reading) in self.ranges.iter_mut().zip([point, comma]) {
            if let Some((seen, is_code)) = reading {
                range.merge(seen);
                self.needs_text |= is_code && options.profile == Profile::Load;
            }
        }
        match (point.is_some(), comma.is_some()) {
            (false, false) => return false,
            _ if !has_mark => {}
            (true, true) if text.contains(',') => self.doubtful_comma = true,
            (true, true) => self.doubtful_point = true,
            (is_point, _) => {
                *(if is_point { &mut self.proofs.point } else { &mut self.proofs.comma }) = true;
                self.proofs.written_comma |= !is_point && text.contains(',');
                self.proofs.grouping |= text.contains('.') && text.contains(',');
            }
        }
        self.numbers += 1;
        true
    }

    fn observe_moment(&mut self, text: &str, options: &ReadOptions) -> bool {
        let by = |pattern: &Option<_>| options.read_moment(text, pattern.as_ref());
        let retry = || options.timestamp_format.as_ref().and_then(|_| by(&options.timestamp_format));
        let moment = match by(&options.date_format).or_else(retry) {
            None => return false,
            Some(Reading::Iso(moment) | Reading::Clear(moment) | Reading::Either { day_first: moment, .. }) => moment,
            Some(Reading::Ordered(order, moment)) => {
                self.proofs.day_first |= order == DateOrder::DayFirst;
                self.proofs.month_first |= order == DateOrder::MonthFirst;
                moment
            }
        };
        self.moments += 1;
        self.has_times |= moment.time.is_some();
        self.needs_text |= moment.is_finer_than_micros() && options.profile == Profile::Load;
        true
    }

    /// An option counts first, then the column's own values, then the other columns of the file.
    fn notation(&self, file: Proofs, separator: &str, options: &ReadOptions) -> Notation {
        let own = self.proofs;
        let decimal_mark = match (file.decimal_mark(), self.doubtful_comma, self.doubtful_point) {
            _ if own.point || own.comma => own.decimal_mark(),
            (Some(mark), ..) if file.grouping => Some(mark),
            (Some(DecimalMark::Comma), true, false) if file.written_comma => Some(DecimalMark::Comma),
            // Semicolons are what spreadsheets write where 1.234 is over a thousand.
            (_, false, true) if !file.written_comma && (file.point || separator != ";") => Some(DecimalMark::Point),
            _ => None,
        };
        let date_order = if own.day_first || own.month_first { own } else { file }.date_order();
        Notation {
            decimal_mark: options.notation.decimal_mark.or(decimal_mark),
            date_order: options.notation.date_order.or(date_order),
        }
    }

    fn shape(&self, notation: Notation, file: Proofs, options: &ReadOptions) -> Shape {
        let own = self.proofs;
        // Without a decimal comma in sight, 192.168.100.200 is no number.
        let only_dots = own.comma && !file.written_comma && options.notation.decimal_mark.is_none();
        let is_mixed = (own.point && own.comma) || (own.day_first && own.month_first);
        let mut shape = match self.values {
            0 if options.infers_types => return Shape::Null,
            _ if !options.infers_types || self.needs_text || is_mixed => return Shape::Text,
            all if self.booleans == all => return Shape::Boolean,
            all if self.moments == all => return if self.has_times { Shape::Timestamp } else { Shape::Date },
            all if self.numbers + self.non_finite < all || only_dots => return Shape::Text,
            _ if self.numbers == 0 => Shape::Null,
            _ => Shape::Number(self.ranges[usize::from(notation.decimal_mark == Some(DecimalMark::Comma))]),
        };
        if self.non_finite > 0 {
            shape.merge(Shape::NonFinite);
        }
        shape
    }

    fn warn_of_stray_text(&self, file: &str, column: &str, options: &ReadOptions) {
        let is_mostly_typed = self.numbers.max(self.moments) * 3 >= self.values * 2 && !self.needs_text;
        let is_guessed = options.profile == Profile::Load && options.infers_types;
        if let Some((line, text)) = self.first_text.as_ref().filter(|_| is_mostly_typed && is_guessed) {
            options.warnings.warn(format!(
                "{file}: column {} becomes text because of '{text}' on line {line}; \
                 if that means NULL, name it in the source option nullValue",
                excerpt(column)
            ));
        }
    }
}
