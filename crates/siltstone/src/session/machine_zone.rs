//! The time zone of a session that names none: the machine's, as in Spark.

use chrono::{Local, Months, Utc};
use siltstone_rules::settings::{self, TIME_ZONE};
use siltstone_rules::{Class, Error, Result};
use siltstone_spark::Zone;

/// By its name, or else by its offset if that is the same all year, as with `TZ=UTC0`.
pub(super) fn machine_zone() -> Result<String> {
    if let Some(name) = settings::machine_zone_name().filter(|name| Zone::parse(name).is_ok()) {
        return Ok(name);
    }
    let offset_in = |months| *(Utc::now() + Months::new(months)).with_timezone(&Local).offset();
    match offset_in(0) {
        offset if (1..12).any(|months| offset_in(months) != offset) => Err(Error::new(
            Class::INVALID_TIMEZONE,
            "this machine's time zone changes its clocks, and has no known name",
        )
        .with_help(format!("set TZ or {} to a region such as Europe/Paris", TIME_ZONE.key))),
        offset if offset.local_minus_utc() == 0 => Ok("UTC".to_owned()),
        offset => Ok(offset.to_string()),
    }
}
