//! What an expression may depend on besides its input.

use serde::{Deserialize, Serialize};
use siltstone_rules::{Result, Settings};

use crate::time::Zone;

/// The session's time zone, and the moment that is "now" for a whole statement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Context {
    zone: Zone,
    now: i64,
}

impl Context {
    /// The context of a statement that starts now.
    pub fn new(settings: &Settings) -> Result<Self> {
        Ok(Self { zone: Zone::parse(settings.time_zone())?, ..Self::default() })
    }

    pub fn zone(&self) -> Zone {
        self.zone
    }

    /// The same moment in another zone.
    pub fn in_zone(self, zone: Zone) -> Self {
        Self { zone, ..self }
    }

    /// Microseconds since 1970.
    pub fn now(&self) -> i64 {
        self.now
    }
}

impl Default for Context {
    fn default() -> Self {
        Self { zone: Zone::UTC, now: chrono::Utc::now().timestamp_micros() }
    }
}
