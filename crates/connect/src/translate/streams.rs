//! `readStream` and `withWatermark`.

use siltstone::{DataFrame, Session};
use siltstone_plan::Reshape;
use siltstone_rules::properties::parse_interval;
use siltstone_rules::{Class, Error, Result};

use super::column_path;
use crate::errors::{invalid, required};
use crate::proto::read::ReadType;
use crate::{proto, types};

pub(super) async fn source(engine: &Session, read: &proto::Read) -> Result<DataFrame> {
    let read = required(read.read_type.as_ref(), "what to read")?;
    let options = match read {
        ReadType::NamedTable(named) => &named.options,
        ReadType::DataSource(source) => &source.options,
    };
    let mut reader = engine.read_stream();
    for (key, value) in options {
        reader = reader.option(key, value);
    }
    let source = match read {
        ReadType::NamedTable(named) => return reader.table(&named.unparsed_identifier).await,
        ReadType::DataSource(source) => source,
    };
    if !source.format().is_empty() {
        reader = reader.format(source.format());
    }
    if !source.schema().is_empty() {
        reader = reader.schema(types::schema_from_text(source.schema())?);
    }
    match source.paths.as_slice() {
        [] => reader.load("").await,
        [path] => reader.load(path).await,
        _ => Err(invalid("a stream reads one path")),
    }
}

pub(super) fn watermark(given: &proto::WithWatermark) -> Result<Reshape> {
    // A watermark counts each month as a long one.
    let in_days = |term: &[&str]| match (term[0].parse::<i32>(), term.last().map(|unit| unit.trim_end_matches('s'))) {
        (Ok(months), Some("month")) => format!("{} days", i64::from(months) * 31),
        (Ok(years), Some("year")) => format!("{} days", i64::from(years) * 372),
        _ => term.join(" "),
    };
    let text = given.delay_threshold.to_lowercase();
    let words: Vec<_> = text.split_whitespace().filter(|word| *word != "interval").collect();
    let delay = parse_interval(&words.chunks(2).map(in_days).collect::<Vec<_>>().join(" "));
    let delay_millis = delay.and_then(|delay| i64::try_from(delay.as_millis()).ok()).ok_or_else(|| {
        Error::new(Class::INVALID_INTERVAL_FORMAT, format!("a watermark's delay cannot be '{}'", given.delay_threshold))
            .with_help("write it as '10 minutes' or '2 hours'; it cannot be negative")
    })?;
    Ok(Reshape::Watermark { column: column_path(&given.event_time)?.parts().join("."), delay_millis })
}
