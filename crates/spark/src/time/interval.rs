//! Intervals as text, in both directions.

use arrow::datatypes::IntervalMonthDayNano;
use siltstone_rules::{DataType, IntervalUnit as Unit};

use super::parse::Cursor;
use super::{DAY, HOUR, MINUTE, SECOND, fraction_micros, fraction_text};
use crate::values::Value;
use crate::values::decimal::{Exact, Rounding};

const UNITS: [(Unit, &str); 6] = [
    (Unit::Year, "YEAR"),
    (Unit::Month, "MONTH"),
    (Unit::Day, "DAY"),
    (Unit::Hour, "HOUR"),
    (Unit::Minute, "MINUTE"),
    (Unit::Second, "SECOND"),
];

pub const DAYS: DataType = DataType::Interval { first: Unit::Day, last: Unit::Day };
pub const DAY_TO_SECOND: DataType = DataType::Interval { first: Unit::Day, last: Unit::Second };
pub const YEAR_TO_MONTH: DataType = DataType::Interval { first: Unit::Year, last: Unit::Month };

/// Whether the type counts months, and not microseconds.
pub fn counts_months(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Interval { first: Unit::Year | Unit::Month, .. })
}

/// The months or microseconds in one unit.
pub fn size(unit: Unit) -> i64 {
    match unit {
        Unit::Year => 12,
        Unit::Month => 1,
        Unit::Day => DAY,
        Unit::Hour => HOUR,
        Unit::Minute => MINUTE,
        Unit::Second => SECOND,
    }
}

/// Drops what lies below the interval's last unit. Seconds keep their fraction.
pub fn truncate(amount: i64, last: Unit) -> i64 {
    if last == Unit::Second { amount } else { amount - amount % size(last) }
}

pub fn unit_named(name: &str) -> Option<Unit> {
    UNITS.iter().find(|(_, known)| known.eq_ignore_ascii_case(name)).map(|(unit, _)| *unit)
}

fn units(first: Unit, last: Unit) -> impl Iterator<Item = Unit> {
    UNITS.into_iter().map(|(unit, _)| unit).filter(move |unit| (first..=last).contains(unit))
}

/// What stands before a unit that is not the first, and the amount at which it carries over.
fn separator_and_limit(unit: Unit) -> (char, i64) {
    match unit {
        Unit::Month => ('-', 12),
        Unit::Hour => (' ', 24),
        _ => (':', 60),
    }
}

/// `INTERVAL '1 02:03' DAY TO MINUTE`.
pub fn text(amount: i64, first: Unit, last: Unit) -> String {
    let mut body = String::from(if amount < 0 { "-" } else { "" });
    let mut rest = amount.unsigned_abs();
    for unit in units(first, last) {
        if unit != first {
            body.push(separator_and_limit(unit).0);
        }
        let width = if unit >= Unit::Hour { 2 } else { 1 };
        body.push_str(&format!("{:0width$}", rest / size(unit).unsigned_abs()));
        rest %= size(unit).unsigned_abs();
    }
    if last == Unit::Second {
        body.push_str(&fraction_text(rest as i64));
    }
    DataType::Interval { first, last }.to_string().replacen(' ', &format!(" '{body}' "), 1)
}

/// Reads the body of `INTERVAL '1 02:03' DAY TO MINUTE`, or the whole of it.
pub fn parse(text: &str, first: Unit, last: Unit) -> Option<i64> {
    let text = text.trim();
    if let Some((head, tail)) = text.split_once('\'') {
        let (body, fields) = tail.split_once('\'')?;
        let mut head =
            Cursor(head.get(..8).filter(|word| word.eq_ignore_ascii_case("interval")).and(head.get(8..))?.trim());
        let named = format!("INTERVAL {}", fields.split_whitespace().collect::<Vec<_>>().join(" "));
        let sign = head.sign();
        let fits = head.0.is_empty() && named.eq_ignore_ascii_case(&DataType::Interval { first, last }.to_string());
        return parse(body, first, last).filter(|_| fits)?.checked_mul(sign);
    }
    let mut text = Cursor(text);
    let sign = text.sign();
    let mut total = i128::from(text.number(1..=18)?) * i128::from(size(first));
    for unit in units(first, last).skip(1) {
        let (separator, limit) = separator_and_limit(unit);
        text.eat(separator).then_some(())?;
        total += i128::from(text.number(1..=2).filter(|amount| *amount < limit)? * size(unit));
    }
    if last == Unit::Second && text.eat('.') {
        total += i128::from(fraction_micros(Some(text.digits()).filter(|digits| (1..=9).contains(&digits.len()))?)?);
    }
    let total = i64::try_from(total * i128::from(sign)).ok().filter(|_| text.0.is_empty())?;
    (first > Unit::Month || i32::try_from(total).is_ok()).then_some(total)
}

/// Amounts with units, such as `1 day 2 hours`, added up.
pub struct Spelled {
    months: i64,
    days: i64,
    micros: i64,
    first: Unit,
    last: Unit,
}

impl Spelled {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.to_lowercase();
        let words: Vec<_> = text.split_whitespace().skip_while(|word| *word == "interval").collect();
        let mut sum = Self { months: 0, days: 0, micros: 0, first: Unit::Second, last: Unit::Year };
        for pair in words.chunks(2) {
            let [amount, name] = pair else { return None };
            let (unit, each) = match name.strip_suffix('s').unwrap_or(name) {
                "week" => (Unit::Day, 7),
                "day" => (Unit::Day, 1),
                "millisecond" => (Unit::Second, 1_000),
                "microsecond" => (Unit::Second, 1),
                name => unit_named(name).map(|unit| (unit, size(unit)))?,
            };
            let amount = match each {
                SECOND => Exact::parse(amount)?.rescale(6, Rounding::Down)?.unscaled.to_i128()?.try_into().ok()?,
                _ => amount.parse::<i64>().ok()?.checked_mul(each)?,
            };
            let total = match unit {
                Unit::Year | Unit::Month => &mut sum.months,
                Unit::Day => &mut sum.days,
                _ => &mut sum.micros,
            };
            *total = total.checked_add(amount)?;
            (sum.first, sum.last) = (sum.first.min(unit), sum.last.max(unit));
        }
        (!words.is_empty() && i32::try_from(sum.months).is_ok()).then_some(sum)
    }

    /// An interval of months or of microseconds. Nothing if the text mixes the two.
    pub fn to_interval(&self) -> Option<(Value, DataType)> {
        let amount = match (self.first, self.last) {
            (_, Unit::Year | Unit::Month) => self.months,
            (Unit::Year | Unit::Month, _) => return None,
            _ => self.days.checked_mul(DAY)?.checked_add(self.micros)?,
        };
        Some((amount.into(), DataType::Interval { first: self.first, last: self.last }))
    }

    pub fn to_calendar(&self) -> Option<Value> {
        calendar(self.months, self.days, self.micros)
    }
}

pub fn calendar(months: i64, days: i64, micros: i64) -> Option<Value> {
    let (months, days) = (months.try_into().ok()?, days.try_into().ok()?);
    Some(Value::Calendar(IntervalMonthDayNano::new(months, days, micros.checked_mul(1_000)?)))
}

/// `1 years 2 days 3.5 seconds`.
pub fn calendar_text(span: IntervalMonthDayNano) -> String {
    let (months, micros) = (i64::from(span.months), span.nanoseconds / 1_000);
    let amounts = [months / 12, months % 12, span.days.into(), micros / HOUR, micros % HOUR / MINUTE];
    let named = amounts.iter().zip(UNITS).filter(|(amount, _)| **amount != 0);
    let mut parts: Vec<_> = named.map(|(amount, (_, name))| format!("{amount} {}s", name.to_lowercase())).collect();
    let rest = micros % MINUTE;
    if rest != 0 || parts.is_empty() {
        let sign = if rest < 0 { "-" } else { "" };
        parts.push(format!("{sign}{}{} seconds", rest.abs() / SECOND, fraction_text(rest.abs() % SECOND)));
    }
    parts.join(" ")
}
