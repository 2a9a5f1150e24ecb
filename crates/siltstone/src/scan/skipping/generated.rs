//! Bounds on a column from the partition columns that are generated from it: the rows of `month=2024-02` lie in
//! February, whether or not the column has statistics.
//!
//! The log does not say in which time zone a writer computed the partition of a TIMESTAMP, so those bounds allow for
//! any zone.

use chrono::{Days, Months, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use siltstone_log::actions::Add;
use siltstone_plan::{Expression, Literal};
use siltstone_rules::names::same_name;
use siltstone_rules::{DataType, StructField};

use super::log_statistics::partition_value;
use super::value::{MICROS_PER_DAY, divide};
use super::{Leaf, Value};
use crate::scan::layout::{Layout, Origin};

/// No zone that a session can have is further from UTC.
const WIDEST_OFFSET_MICROS: i128 = 18 * 3_600_000_000;
/// The functions that give the parts of a clock reading, from the largest.
const PARTS: [&[&str]; 4] = [&["year"], &["month"], &["day", "dayofmonth"], &["hour"]];
const PATTERNS: [&str; 4] = ["yyyy", "yyyy-MM", "yyyy-MM-dd", "yyyy-MM-dd-HH"];

#[derive(Debug, Clone, Copy)]
enum Period {
    Months(u32),
    Days(u64),
    Hour,
}

/// The period that the first one to four of year, month, day and hour name.
const PERIODS: [Period; 4] = [Period::Months(12), Period::Months(1), Period::Days(1), Period::Hour];

enum Derived<'a> {
    Copy(&'a StructField),
    Prefix(&'a StructField),
    /// A date that starts a period.
    DateStart(&'a StructField, Period),
    /// A timestamp that starts a period.
    InstantStart(&'a StructField, Period),
    /// Text in one of `PATTERNS`.
    Formatted(&'a StructField),
    /// One column each for the year and the parts that follow it.
    Parts(Vec<&'a StructField>),
}

pub(super) struct Derivation<'a> {
    rule: Derived<'a>,
    source: &'a DataType,
    layout: &'a Layout,
}

pub(super) fn derivations<'a>(leaf: &'a Leaf, layout: &'a Layout) -> Vec<Derivation<'a>> {
    let partitions = layout.columns.iter().filter(|column| column.origin == Origin::Partition);
    let parse =
        |field: &'a StructField| Some((field, siltstone_sql::parse_expression(field.generation_expression()?).ok()?));
    let generated: Vec<_> =
        partitions.filter(|_| layout.trusts_generated_columns).filter_map(|column| parse(&column.field)).collect();

    let mut rules: Vec<Derived> = generated.iter().filter_map(|(field, expr)| rule(field, expr, leaf)).collect();
    let part = |names: &&[&str]| {
        let gives_part = |expr| {
            call(expr).is_some_and(|(name, args)| names.contains(&name) && matches!(args, [arg] if reads(arg, leaf)))
        };
        generated.iter().find(|(_, expr)| gives_part(expr)).map(|(field, _)| *field)
    };
    let parts: Vec<_> = PARTS.iter().map_while(part).collect();
    rules.extend((!parts.is_empty()).then_some(Derived::Parts(parts)));
    rules.into_iter().map(|rule| Derivation { rule, source: &leaf.data_type, layout }).collect()
}

fn rule<'a>(partition: &'a StructField, expr: &Expression, leaf: &Leaf) -> Option<Derived<'a>> {
    match expr {
        Expression::Cast { value, to: DataType::Date, .. } if reads(value, leaf) => {
            return Some(Derived::DateStart(partition, Period::Days(1)));
        }
        // The text of a TIMESTAMP partition may be in its writer's zone.
        _ if reads(expr, leaf) && partition.data_type == leaf.data_type && leaf.data_type != DataType::Timestamp => {
            return Some(Derived::Copy(partition));
        }
        _ => {}
    }
    let (name, args) = call(expr)?;
    match (name, args) {
        ("date" | "to_date", [source]) if reads(source, leaf) => Some(Derived::DateStart(partition, Period::Days(1))),
        ("trunc", [source, unit]) if reads(source, leaf) => {
            Some(Derived::DateStart(partition, period(constant(unit)?)?))
        }
        ("date_trunc", [unit, source]) if reads(source, leaf) => {
            Some(Derived::InstantStart(partition, period(constant(unit)?)?))
        }
        ("date_format", [source, pattern]) if reads(source, leaf) && PATTERNS.contains(&constant(pattern)?) => {
            Some(Derived::Formatted(partition))
        }
        ("substring" | "substr", [source, start, _])
            if reads(source, leaf) && matches!(constant(start)?, "0" | "1") =>
        {
            (partition.data_type == DataType::String && leaf.data_type == DataType::String)
                .then_some(Derived::Prefix(partition))
        }
        _ => None,
    }
}

fn reads(expr: &Expression, leaf: &Leaf) -> bool {
    let Expression::Column(names) = expr else { return false };
    names.len() == leaf.fields.len()
        && names.iter().zip(&leaf.fields).all(|(name, field)| same_name(&name.value, &field.name))
}

/// A function's name in lower case, and its arguments.
fn call(expr: &Expression) -> Option<(&str, &[Expression])> {
    if let Expression::Call(call) = expr { Some((&call.name, &call.arguments)) } else { None }
}

fn constant(expr: &Expression) -> Option<&str> {
    match expr {
        Expression::Literal(Literal::String(text) | Literal::Number { digits: text, .. }) => Some(text),
        _ => None,
    }
}

fn period(unit: &str) -> Option<Period> {
    Some(match unit.to_lowercase().as_str() {
        "year" | "yyyy" | "yy" => Period::Months(12),
        "quarter" => Period::Months(3),
        "month" | "mm" | "mon" => Period::Months(1),
        "week" => Period::Days(7),
        "day" | "dd" => Period::Days(1),
        "hour" | "minute" | "second" => Period::Hour,
        _ => return None,
    })
}

impl Derivation<'_> {
    /// The lowest and the highest value that the source can have in this file.
    pub fn bounds(&self, file: &Add) -> Option<(Value, Value)> {
        let text = |field: &StructField| self.layout.partition_text(field, file);
        let zoned = *self.source == DataType::Timestamp;
        match &self.rule {
            Derived::Copy(field) => partition_value(text(field)?, self.source, self.layout),
            Derived::Prefix(field) => {
                text(field).map(|prefix| (Value::Text(prefix.into()), Value::above_prefix(prefix)))
            }
            Derived::DateStart(field, period) => {
                self.span(text(field)?.parse::<NaiveDate>().ok()?.and_time(NaiveTime::MIN), *period, zoned)
            }
            Derived::InstantStart(field, period) => {
                // In another zone the start falls on a month's last day, from which the calendar would come up short.
                let longest =
                    if let Period::Months(months) = period { Period::Days(u64::from(*months) * 31) } else { *period };
                self.span(text(field)?.trim_end_matches('Z').replace(' ', "T").parse().ok()?, longest, true)
            }
            Derived::Formatted(field) => {
                self.span_of_parts(text(field)?.split('-').map(Some), *self.source != DataType::Date)
            }
            Derived::Parts(fields) => self.span_of_parts(fields.iter().map(|field| text(field)), zoned),
        }
    }

    fn span_of_parts<'t>(&self, parts: impl Iterator<Item = Option<&'t str>>, zoned: bool) -> Option<(Value, Value)> {
        let parts: Vec<u32> = parts.map(|part| part?.parse().ok()).collect::<Option<_>>()?;
        let part = |number: usize, first| parts.get(number).copied().unwrap_or(first);
        let date = NaiveDate::from_ymd_opt(i32::try_from(*parts.first()?).ok()?, part(1, 1), part(2, 1))?;
        self.span(date.and_hms_opt(part(3, 0), 0, 0)?, *PERIODS.get(parts.len() - 1)?, zoned)
    }

    fn span(&self, start: NaiveDateTime, period: Period, zoned: bool) -> Option<(Value, Value)> {
        let end = match period {
            Period::Months(months) => start.checked_add_months(Months::new(months))?,
            Period::Days(days) => start.checked_add_days(Days::new(days))?,
            Period::Hour => start.checked_add_signed(TimeDelta::hours(1))?,
        };
        let micros = |clock: NaiveDateTime| i128::from(clock.and_utc().timestamp_micros());
        let slack = if zoned { WIDEST_OFFSET_MICROS } else { 0 };
        let (low, high) = (micros(start) - slack, micros(end) - 1 + slack);
        let step = match self.source {
            DataType::Date => MICROS_PER_DAY,
            DataType::Timestamp | DataType::TimestampNtz => 1,
            _ => return None,
        };
        Some((Value::Number(divide(low, step).0), Value::Number(divide(high, step).0)))
    }
}
