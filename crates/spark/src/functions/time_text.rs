//! Timestamps as text by a pattern, and back.

use siltstone_rules::DataType::{self, Date, Long, String as Text, Timestamp, TimestampNtz};
use siltstone_rules::{Class, Error, Result};

use super::timestamps::checked;
use super::{Call, Function};
use crate::cast::CastMode;
use crate::coercion::is_datetime;
use crate::errors::shortened;
use crate::expression::Typed;
use crate::time::SECOND;
use crate::time::pattern::Pattern;

const DEFAULT_PATTERN: &str = "yyyy-MM-dd HH:mm:ss";

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("date_format").takes([Timestamp, Text]).planned_by(|call| format(call, 1)),
        Function::named("from_unixtime")
            .takes([Long, Text])
            .arguments(1..=2)
            .planned_by(|call| format(call.or_default(1, Typed::string(DEFAULT_PATTERN)), SECOND)),
        Function::named("to_timestamp")
            .alias("to_timestamp_ltz")
            .alias("try_to_timestamp")
            .arguments(1..=2)
            .planned_by(|call| parse(call, Timestamp)),
        Function::named("to_timestamp_ntz").arguments(1..=2).planned_by(|call| parse(call, TimestampNtz)),
        Function::named("to_date").alias("try_to_date").arguments(1..=2).planned_by(|call| {
            match (call.count(), *call.context()) {
                (1, _) => cast(&call, &Date),
                (_, context) => parse(call, Timestamp)?.converted(&Date, &context),
            }
        }),
        Function::named("unix_timestamp").alias("to_unix_timestamp").arguments(0..=2).planned_by(|call| {
            let now = Typed::literal(call.context().now(), Timestamp)?;
            let (builder, maker) = (call.builder, call.maker.clone());
            let instant = parse(call.or_default(0, now).or_default(1, Typed::string(DEFAULT_PATTERN)), Timestamp)?;
            Call { builder, maker, name: "whole seconds", arguments: vec![instant] }
                .infallible(Long, |rows| rows.map(|instant: i64| instant / SECOND))
        }),
    ]
}

/// The first argument counts so many microseconds.
fn format(call: Call, unit: i64) -> Result<Typed> {
    let zone = call.zone();
    let patterns = call.prepared(1, move |written| Pattern::for_zone(written, zone))?;
    call.fallible(Text, move |rows| {
        let (mut patterns, mut room) = (patterns.clone(), String::new());
        rows.try_write(|out: &mut Vec<u8>, (amount, pattern): (i64, &str)| {
            patterns.get(pattern)?.write_bytes(out, checked(amount.checked_mul(unit))?, zone, &mut room);
            Ok(())
        })
    })
}

fn cast(call: &Call, to: &DataType) -> Result<Typed> {
    match call.name.starts_with("try_") {
        true => call.get(0).cast(to, CastMode::Try, call.context()),
        false => call.get(0).converted(to, call.context()),
    }
}

fn parse(call: Call, result: DataType) -> Result<Typed> {
    if call.count() == 1 || is_datetime(&call.type_of(0)) {
        return cast(&call, &result);
    }
    let (session_zone, is_local, is_lenient) = (call.zone(), result == TimestampNtz, call.is_lenient());
    let call = call.cast(&[Text])?;
    let patterns = call.prepared(1, Pattern::for_parsing)?;
    let parsed = call.fallible(result, move |rows| {
        let mut patterns = patterns.clone();
        rows.try_map(|(text, pattern): (&str, &str)| match patterns.get(pattern)?.parse(text) {
            Some((local, _)) if is_local => Ok(Some(local)),
            Some((local, zone)) => Ok(Some(zone.unwrap_or(session_zone).to_instant(local))),
            None if is_lenient => Ok(None),
            None => {
                let message = format!("'{}' does not fit the pattern '{}'", shortened(text), shortened(pattern));
                Err(Error::new(Class::CANNOT_PARSE_TIMESTAMP, message)
                    .with_help("try_to_timestamp gives NULL for such a value"))
            }
        })
    });
    Ok(parsed?.nullable_if(true))
}
