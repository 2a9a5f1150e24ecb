//! What an expression may depend on besides its input.

use serde::{Deserialize, Serialize};
use siltstone_rules::settings::{ANSI, MAP_KEY_POLICY, SIZE_OF_NULL, STORE_ASSIGNMENT_POLICY};
use siltstone_rules::{Result, Settings};

use crate::time::Zone;

/// The session's time zone and rules, and the moment that is "now" for a whole statement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Context {
    zone: Zone,
    now: i64,
    /// Goes into every seed, so that no two batches of a stream draw the same values. It is 0 outside a stream.
    batch_seed: u64,
    is_ansi: bool,
    has_legacy_size: bool,
    store_policy: StorePolicy,
    repeated_key: RepeatedKey,
}

/// What becomes of a key that a map is given twice.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum RepeatedKey {
    Refused,
    /// The key keeps its first place, and gets its last value.
    LastWins,
}

/// How a value is cast to the type of the column that stores it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum StorePolicy {
    Ansi,
    /// As CAST does with ANSI off.
    Legacy,
    /// Only to a wider type.
    Strict,
}

impl Context {
    /// The context of a statement that starts now.
    pub fn new(settings: &Settings) -> Result<Self> {
        let policy = settings.text(&STORE_ASSIGNMENT_POLICY).unwrap_or_default().trim().to_uppercase();
        Ok(Self {
            zone: Zone::parse(settings.time_zone())?,
            is_ansi: settings.is_on(&ANSI),
            has_legacy_size: settings.is_on(&SIZE_OF_NULL),
            store_policy: match policy.as_str() {
                "LEGACY" => StorePolicy::Legacy,
                "STRICT" => StorePolicy::Strict,
                _ => StorePolicy::Ansi,
            },
            repeated_key: match settings
                .text(&MAP_KEY_POLICY)
                .unwrap_or_default()
                .trim()
                .eq_ignore_ascii_case("LAST_WIN")
            {
                true => RepeatedKey::LastWins,
                false => RepeatedKey::Refused,
            },
            ..Self::default()
        })
    }

    pub fn zone(&self) -> Zone {
        self.zone
    }

    /// The setting `spark.sql.ansi.enabled`.
    pub fn is_ansi(&self) -> bool {
        self.is_ansi
    }

    #[must_use]
    pub fn with_ansi(self, is_ansi: bool) -> Self {
        Self { is_ansi, ..self }
    }

    /// Whether `size(NULL)` is -1.
    pub(crate) fn counts_size_of_null(&self) -> bool {
        self.has_legacy_size && !self.is_ansi
    }

    pub(crate) fn store_policy(&self) -> StorePolicy {
        self.store_policy
    }

    pub(crate) fn repeated_key(&self) -> RepeatedKey {
        self.repeated_key
    }

    /// The same moment under the settings that a view was made with.
    pub fn under(self, zone: Zone, is_ansi: bool) -> Self {
        Self { zone, is_ansi, ..self }
    }

    /// The same moment under the settings of another context.
    pub fn under_settings_of(self, other: Self) -> Self {
        Self { now: self.now, batch_seed: self.batch_seed, ..other }
    }

    /// The same settings at another moment, in microseconds since 1970.
    #[must_use]
    pub fn at(self, now: i64) -> Self {
        Self { now, ..self }
    }

    #[must_use]
    pub fn with_batch_seed(self, batch_seed: u64) -> Self {
        Self { batch_seed, ..self }
    }

    pub(crate) fn batch_seed(&self) -> u64 {
        self.batch_seed
    }

    /// Microseconds since 1970.
    pub fn now(&self) -> i64 {
        self.now
    }
}

impl Default for Context {
    fn default() -> Self {
        let now = chrono::Utc::now().timestamp_micros();
        Self {
            zone: Zone::UTC,
            now,
            batch_seed: 0,
            is_ansi: true,
            has_legacy_size: true,
            store_policy: StorePolicy::Ansi,
            repeated_key: RepeatedKey::Refused,
        }
    }
}
