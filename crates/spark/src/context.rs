//! What an expression may depend on besides its input.

use serde::{Deserialize, Serialize};
use siltstone_rules::settings::EXPECTS_ANSI_OFF;
use siltstone_rules::{Result, Settings};

use crate::time::Zone;

/// The session's time zone, and the moment that is "now" for a whole statement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Context {
    zone: Zone,
    now: i64,
    expects_ansi_off: bool,
}

impl Context {
    /// The context of a statement that starts now.
    pub fn new(settings: &Settings) -> Result<Self> {
        Ok(Self::default().under(Zone::parse(settings.time_zone())?, settings.is_on(&EXPECTS_ANSI_OFF)))
    }

    pub fn zone(&self) -> Zone {
        self.zone
    }

    pub fn expects_ansi_off(&self) -> bool {
        self.expects_ansi_off
    }

    /// The same moment under the settings that a view was made with.
    pub fn under(self, zone: Zone, expects_ansi_off: bool) -> Self {
        Self { zone, expects_ansi_off, ..self }
    }

    /// The same moment under the settings of another context.
    pub fn under_settings_of(self, other: Self) -> Self {
        Self { now: self.now, ..other }
    }

    /// Microseconds since 1970.
    pub fn now(&self) -> i64 {
        self.now
    }
}

impl Default for Context {
    fn default() -> Self {
        Self { zone: Zone::UTC, now: chrono::Utc::now().timestamp_micros(), expects_ansi_off: false }
    }
}
