//! The source `rate`: so many numbered rows for each second since the stream first started.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, TimestampMicrosecondArray};
use futures::StreamExt;
use futures::future::BoxFuture;
use siltstone_log::arrow_types::to_arrow_schema;
use siltstone_log::now_millis;
use siltstone_rules::{DataType, Options, Result, StructField, StructType};
use siltstone_spark::Frame;

use super::{Increment, Opening, RowCount, Source};
use crate::batches::batch_of;
use crate::input::frame_of;
use crate::resolve::Resolver;
use crate::streams::journal::mismatch;

/// The file that holds the time of the first start.
const BEGINNING: &str = "0";
const ROWS_IN_BATCH: i64 = 8192;

#[derive(Clone, Copy)]
struct Pace {
    rows_per_second: i64,
    /// In milliseconds.
    began: i64,
}

pub(super) struct RateSource {
    pace: Pace,
    /// The second at which a stream that ends does.
    last_second: Option<i64>,
    no_rows: Frame,
}

fn rows_per_second(resolver: &Resolver, options: &Options) -> Result<i64> {
    options.review(&["rowsPerSecond", "numPartitions"], &["rampUpTime"], &resolver.env.warnings)?;
    let rate = |text: &str| text.trim().parse::<i32>().ok().filter(|rate| *rate > 0);
    Ok(options.parsed("rowsPerSecond", "a positive whole number", rate)?.unwrap_or(1).into())
}

pub(super) fn columns(resolver: &Resolver, options: &Options) -> Result<Frame> {
    Pace { rows_per_second: rows_per_second(resolver, options)?, began: 0 }.rows(0, 0)
}

impl Pace {
    fn seconds(self) -> i64 {
        now_millis().saturating_sub(self.began).max(0) / 1000
    }

    fn rows(self, from: u32, to: u32) -> Result<Frame> {
        let Self { rows_per_second: rate, began } = self;
        let columns = StructType::new([
            StructField::new("timestamp", DataType::Timestamp),
            StructField::new("value", DataType::Long),
        ]);
        let (schema, end) = (to_arrow_schema(&columns), i64::from(to) * rate);
        frame_of(columns, 1, move |_| {
            let schema = schema.clone();
            let batch = move |first: i64| {
                let values = first..end.min(first + ROWS_IN_BATCH);
                let millis =
                    |value: i64| began.saturating_add(value / rate * 1000 + (value % rate * 1000 + rate / 2) / rate);
                let times = values.clone().map(|value| millis(value).saturating_mul(1000));
                let times: ArrayRef = Arc::new(TimestampMicrosecondArray::from_iter_values(times).with_timezone("UTC"));
                let count = times.len();
                batch_of(&schema, vec![times, Arc::new(Int64Array::from_iter_values(values))], count)
            };
            futures::stream::iter((i64::from(from) * rate..end).step_by(ROWS_IN_BATCH as usize)).map(batch).boxed()
        })
    }

    fn increment(self, from: u32, to: u32) -> Result<Increment> {
        let count = u64::from(to.saturating_sub(from)) * self.rows_per_second.unsigned_abs();
        Ok(Increment { end: to.to_string(), rows: self.rows(from, to)?, count: RowCount::Known(count) })
    }
}

fn second_of(offset: Option<&str>) -> Result<u32> {
    let Some(text) = offset else { return Ok(0) };
    text.trim().parse().map_err(|_| mismatch(&format!("{text} is no offset of the source rate")))
}

impl RateSource {
    pub async fn open(opening: Opening<'_>, options: &Options) -> Result<Self> {
        let journal = &opening.journal;
        let began = match journal.lines(BEGINNING).await? {
            Some(lines) => journal.parsed(BEGINNING, lines.first())?,
            None => {
                let now = now_millis();
                journal.add(BEGINNING, &[now.to_string()]).await?;
                now
            }
        };
        let pace = Pace { rows_per_second: rows_per_second(opening.resolver, options)?, began };
        Ok(Self { pace, last_second: opening.trigger.ends().then(|| pace.seconds()), no_rows: pace.rows(0, 0)? })
    }
}

impl Source for RateSource {
    fn description(&self) -> String {
        format!("RateStreamV2[rowsPerSecond={}]", self.pace.rows_per_second)
    }

    fn next<'a>(&'a mut self, _: &'a Resolver, from: Option<&'a str>) -> BoxFuture<'a, Result<Option<Increment>>> {
        Box::pin(async move {
            let now = u32::try_from(self.last_second.unwrap_or(self.pace.seconds())).unwrap_or(0);
            let first = second_of(from)?;
            (from.is_none() || now > first).then(|| self.pace.increment(first, now)).transpose()
        })
    }

    fn again<'a>(
        &'a mut self,
        _: &'a Resolver,
        from: Option<&'a str>,
        to: &'a str,
    ) -> BoxFuture<'a, Result<Increment>> {
        Box::pin(async move { self.pace.increment(second_of(from)?, second_of(Some(to))?) })
    }

    fn no_rows(&self) -> Frame {
        self.no_rows.clone()
    }
}
