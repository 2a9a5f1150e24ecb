//! Dates and timestamps in Spark's legacy calendar, which is Julian before 15 October 1582.
//!
//! Spark 2 always wrote them so, and later versions do under `datetimeRebaseModeInWrite = LEGACY`. The footer tells.
//! Read as they are, `0001-01-01` would become `0000-12-30`.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::compute::min;
use arrow::datatypes::{DataType as Arrow, Date32Type, TimestampMicrosecondType};
use chrono::NaiveDate;
use parquet::basic::Type as Physical;
use parquet::file::metadata::ParquetMetaData;
use siltstone_log::parquet_footer::SPARK_VERSION_KEY;
use siltstone_rules::{Class, Error, Result};
use siltstone_spark::Zone;

use super::footer::note;

const FIRST_GREGORIAN_DAY: i64 = -141_427;
/// From 1900 on, the old and the new Java library agree on every zone's offset.
const START_OF_1900: i64 = -2_208_988_800_000_000;
const MICROS_PER_DAY: i64 = 86_400_000_000;
const JULIAN_DAY_OF_1970: i64 = 2_440_588;
/// Spark 3.0 came out in this year. Where a zone's standard time has changed since, its writers disagree.
const FIRST_WRITERS_YEAR: i64 = 2020;
const FAR_YEAR: i64 = 2037;

/// Which of a file's columns are in the legacy calendar.
pub(super) struct Calendars<'a> {
    footer: &'a ParquetMetaData,
    legacy_numbers: bool,
    legacy_int96: bool,
    writer_zone: &'a str,
}

impl<'a> Calendars<'a> {
    pub fn of(footer: &'a ParquetMetaData, session_zone: &'a str) -> Self {
        let version = note(footer, SPARK_VERSION_KEY).and_then(|version| {
            let mut numbers = version.split('.').map(|number| number.parse::<u32>().ok());
            Some((numbers.next()??, numbers.next()??))
        });
        let is_legacy = |since, key| version.is_some_and(|version| version < since || note(footer, key).is_some());
        Self {
            footer,
            legacy_numbers: is_legacy((3, 0), "org.apache.spark.legacyDateTime"),
            legacy_int96: is_legacy((3, 1), "org.apache.spark.legacyINT96"),
            writer_zone: note(footer, "org.apache.spark.timeZone").unwrap_or(session_zone),
        }
    }

    pub fn has_legacy_numbers(&self) -> bool {
        self.legacy_numbers
    }

    /// What the values of a leaf column need, if anything.
    pub fn rebase(&self, leaf: usize, stored: &Arrow) -> Option<Rebase> {
        let is_int96 =
            self.footer.file_metadata().schema_descr().columns().get(leaf)?.physical_type() == Physical::INT96;
        let is_legacy = if is_int96 { self.legacy_int96 } else { self.legacy_numbers };
        let has_calendar = matches!(stored, Arrow::Date32 | Arrow::Timestamp(_, Some(_)));
        (is_legacy && has_calendar).then(|| Rebase { writer_zone: self.writer_zone.to_owned() })
    }
}

/// Moves values to the Gregorian calendar so that they keep their year, month, day and time.
#[derive(Debug)]
pub(super) struct Rebase {
    writer_zone: String,
}

impl Rebase {
    pub fn apply(&self, array: ArrayRef) -> Result<ArrayRef> {
        if let Some(dates) = array.as_primitive_opt::<Date32Type>() {
            let moved = dates
                .try_unary::<_, Date32Type, _>(|day| i32::try_from(gregorian_day(day.into())?).map_err(Error::wrap));
            return Ok(Arc::new(moved?));
        }
        let Some(instants) = array.as_primitive_opt::<TimestampMicrosecondType>() else { return Ok(array) };
        if min(instants).is_none_or(|earliest| earliest >= START_OF_1900) {
            return Ok(array);
        }
        let (zone, standard) = self.zone_and_standard_offset()?;
        // The old Java library puts every clock before 1900 at the zone's standard time of today.
        let moved = instants.try_unary::<_, TimestampMicrosecondType, Error>(|micros| {
            if micros >= START_OF_1900 {
                return Ok(micros);
            }
            let clock = micros.saturating_add(standard);
            let day = gregorian_day(clock.div_euclid(MICROS_PER_DAY))?;
            Ok(zone.to_instant(day * MICROS_PER_DAY + clock.rem_euclid(MICROS_PER_DAY)))
        })?;
        Ok(Arc::new(moved.with_data_type(array.data_type().clone())))
    }

    fn zone_and_standard_offset(&self) -> Result<(Zone, i64)> {
        let zone = Zone::parse(&self.writer_zone)?;
        let standard = zone.standard_offset_in(FAR_YEAR);
        if standard == zone.standard_offset_in(FIRST_WRITERS_YEAR) {
            return Ok((zone, standard));
        }
        let message =
            format!("a timestamp before 1900 is in Spark's legacy calendar for {zone}, on which writers disagree");
        Err(Error::unsupported(message).with_help("write the rows again with Spark, in the CORRECTED rebase modes"))
    }
}

/// The Gregorian day that has the date which `day` has in the Julian calendar. A 29 February that it lacks is 1 March.
fn gregorian_day(day: i64) -> Result<i64> {
    if day >= FIRST_GREGORIAN_DAY {
        return Ok(day);
    }
    // Years are counted from 1 March of 4801 BC, so that a leap day ends its year.
    let days = day + JULIAN_DAY_OF_1970 + 32_082;
    let years = (4 * days + 3).div_euclid(1461);
    let day_of_year = days - (1461 * years).div_euclid(4);
    let months = (5 * day_of_year + 2) / 153;
    let (year, month) = (years - 4800 + months / 10, months + 3 - 12 * (months / 10));
    let first_of_month = i32::try_from(year).ok().and_then(|year| NaiveDate::from_ymd_opt(year, month as u32, 1));
    let first_of_month =
        first_of_month.ok_or_else(|| Error::new(Class::DATETIME_OVERFLOW, "a date is out of range"))?;
    Ok(i64::from(first_of_month.to_epoch_days()) + day_of_year - (153 * months + 2) / 5)
}
