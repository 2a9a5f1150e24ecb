//! Time zones, named as Java names them.

use std::cell::Cell;
use std::fmt;

use chrono::{DateTime, Offset, TimeZone};
use chrono_tz::{OffsetComponents, TZ_VARIANTS, Tz};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use siltstone_rules::{Class, Error, Result};

use super::{Civil, DAY, SECOND, weekday};

/// The last year for which chrono-tz lists changes of the clock.
const LAST_LISTED_YEAR: i64 = 2099;

/// Java's three-letter names that the time zone database lacks.
const SHORT_NAMES: &[(&str, Tz)] = &[
    ("ACT", Tz::Australia__Darwin),
    ("AET", Tz::Australia__Sydney),
    ("AGT", Tz::America__Argentina__Buenos_Aires),
    ("ART", Tz::Africa__Cairo),
    ("AST", Tz::America__Anchorage),
    ("BET", Tz::America__Sao_Paulo),
    ("BST", Tz::Asia__Dhaka),
    ("CAT", Tz::Africa__Harare),
    ("CNT", Tz::America__St_Johns),
    ("CST", Tz::America__Chicago),
    ("CTT", Tz::Asia__Shanghai),
    ("EAT", Tz::Africa__Addis_Ababa),
    ("ECT", Tz::Europe__Paris),
    ("IET", Tz::America__Indiana__Indianapolis),
    ("IST", Tz::Asia__Kolkata),
    ("JST", Tz::Asia__Tokyo),
    ("MIT", Tz::Pacific__Apia),
    ("NET", Tz::Asia__Yerevan),
    ("NST", Tz::Pacific__Auckland),
    ("PLT", Tz::Asia__Karachi),
    ("PNT", Tz::America__Phoenix),
    ("PRT", Tz::America__Puerto_Rico),
    ("PST", Tz::America__Los_Angeles),
    ("SST", Tz::Pacific__Guadalcanal),
    ("VST", Tz::Asia__Ho_Chi_Minh),
];

/// A time zone. It is shown by its id in Java, and equals any other with the same rule.
#[derive(Debug, Clone, Copy, Eq)]
pub struct Zone {
    rule: Rule,
    /// What an offset is written after, as in `GMT+8`.
    prefix: Prefix,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Rule {
    /// Seconds east of Greenwich.
    Fixed(i64),
    Region(Tz),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Prefix {
    Utc,
    Gmt,
    Ut,
    None,
}

impl Prefix {
    fn text(self) -> &'static str {
        ["UTC", "GMT", "UT", ""][self as usize]
    }
}

impl PartialEq for Zone {
    fn eq(&self, other: &Self) -> bool {
        self.rule == other.rule
    }
}

impl Zone {
    pub const UTC: Self = Self { rule: Rule::Fixed(0), prefix: Prefix::Utc };

    fn bare(rule: Rule) -> Self {
        Self { rule, prefix: Prefix::None }
    }

    /// Reads a region such as `Europe/Paris`, or an offset such as `+02:00` or `GMT-8`.
    pub fn parse(name: &str) -> Result<Self> {
        Self::find(name).ok_or_else(|| {
            Error::new(Class::INVALID_TIMEZONE, format!("{name:?} is not a time zone"))
                .with_help("use a region such as Europe/Paris, or an offset such as +02:00")
        })
    }

    pub(crate) fn find(name: &str) -> Option<Self> {
        let name = match name {
            "EST" => "-05:00",
            "MST" => "-07:00",
            "HST" => "-10:00",
            other => other,
        };
        let short = SHORT_NAMES.iter().find(|(short, _)| *short == name);
        short.map(|(_, region)| Self::bare(Rule::Region(*region))).or_else(|| Self::find_unambiguous(name))
    }

    /// A region or an offset, but none of Java's short names: its `BST` is in Bangladesh, and a file's is in Britain.
    pub fn find_unambiguous(name: &str) -> Option<Self> {
        let prefixed = [Prefix::Utc, Prefix::Gmt, Prefix::Ut].into_iter().find(|it| name.starts_with(it.text()));
        let prefix = prefixed.unwrap_or(Prefix::None);
        let offset = &name[prefix.text().len()..];
        if name == "Z" || (offset.is_empty() && !name.is_empty()) {
            return Some(Self { rule: Rule::Fixed(0), prefix });
        }
        if offset.starts_with(['+', '-']) {
            return parse_offset(offset).map(|seconds| Self { rule: Rule::Fixed(seconds), prefix });
        }
        name.parse().ok().map(|region| Self::bare(Rule::Region(region)))
    }

    pub(crate) fn east_by(seconds: i64) -> Option<Self> {
        (seconds.abs() <= 18 * 3600).then(|| Self::bare(Rule::Fixed(seconds)))
    }

    pub(crate) fn region_in_any_case(name: &str) -> Option<Self> {
        let in_any_case = || TZ_VARIANTS.into_iter().find(|region| region.name().eq_ignore_ascii_case(name));
        name.parse().ok().or_else(in_any_case).map(|region| Self::bare(Rule::Region(region)))
    }

    pub(crate) fn is_fixed(self) -> bool {
        matches!(self.rule, Rule::Fixed(_))
    }

    pub(crate) fn is_daylight_time(self, instant: i64) -> bool {
        matches!(self.rule, Rule::Region(region) if !region_offset(region, instant).dst_offset().is_zero())
    }

    /// Microseconds east of Greenwich at an instant.
    #[inline]
    pub fn offset_at(self, instant: i64) -> i64 {
        match self.rule {
            Rule::Fixed(seconds) => seconds * SECOND,
            Rule::Region(region) => i64::from(seconds_east(region, instant)) * SECOND,
        }
    }

    /// Microseconds east of Greenwich in that part of a year which has no daylight saving.
    pub fn standard_offset_in(self, year: i64) -> i64 {
        let months = (1..=12).filter_map(|month| Civil { year, month, day: 1 }.days());
        months.map(|day| self.offset_at(day * DAY)).min().unwrap_or(0)
    }

    /// What the wall clock shows at an instant.
    #[inline]
    pub fn to_local(self, instant: i64) -> i64 {
        instant.saturating_add(self.offset_at(instant))
    }

    /// When the wall clock shows `local`. A repeated time is the earlier one; a skipped time moves on by the gap.
    #[inline]
    pub fn to_instant(self, local: i64) -> i64 {
        match self.rule {
            Rule::Fixed(seconds) => local.saturating_sub(seconds * SECOND),
            Rule::Region(_) => self.to_instant_preferring(local, None),
        }
    }

    /// Changes the wall-clock time of an instant. A repeated time keeps the offset that the instant had.
    pub fn change_local(self, instant: i64, change: impl FnOnce(i64) -> Option<i64>) -> Option<i64> {
        Some(self.to_instant_preferring(change(self.to_local(instant))?, Some(self.offset_at(instant))))
    }

    fn to_instant_preferring(self, local: i64, preferred: Option<i64>) -> i64 {
        let (before, after) = (self.offset_at(local.saturating_sub(DAY)), self.offset_at(local.saturating_add(DAY)));
        let holds = |offset: &i64| self.offset_at(local.saturating_sub(*offset)) == *offset;
        let near_a_change = [before, after].into_iter().filter(|_| before != after);
        local.saturating_sub(preferred.into_iter().chain(near_a_change).find(holds).unwrap_or(before))
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.prefix.text())?;
        match self.rule {
            Rule::Fixed(0) => f.write_str(if self.prefix == Prefix::None { "Z" } else { "" }),
            Rule::Fixed(seconds) => {
                let minutes = seconds.abs() / 60;
                write!(f, "{}{:02}:{:02}", if seconds < 0 { '-' } else { '+' }, minutes / 60, minutes % 60)?;
                if seconds % 60 == 0 { Ok(()) } else { write!(f, ":{:02}", seconds.abs() % 60) }
            }
            Rule::Region(region) => f.write_str(region.name()),
        }
    }
}

impl Serialize for Zone {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Zone {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

/// A region, a day since 1970 in UTC, and the seconds east of Greenwich that hold all through it.
type SteadyDay = (Tz, i32, i32);

const REMEMBERED_DAYS: usize = 2048;

thread_local! {
    /// The times of one column mostly lie within a few years, and a search of the database takes ten times as long.
    /// It lies on the heap, because a library that Python loads has very little room for each thread.
    static STEADY_DAYS: Vec<Cell<Option<SteadyDay>>> = vec![Cell::new(None); REMEMBERED_DAYS];
}

/// No region has changed its clocks and changed them back within one day.
fn seconds_east(region: Tz, instant: i64) -> i32 {
    let looked_up = |instant| region_offset(region, instant).fix().local_minus_utc();
    let day = instant.div_euclid(DAY) as i32;
    STEADY_DAYS.with(|days| {
        // Two regions that are used in turn mostly keep out of each other's way.
        let slot = &days[(day.cast_unsigned() as usize).wrapping_add(region as usize * 601) % REMEMBERED_DAYS];
        if let Some((_, _, seconds)) = slot.get().filter(|known| (known.0, known.1) == (region, day)) {
            return seconds;
        }
        let [first, last] =
            [0, DAY - 1].map(|clock| looked_up(i64::from(day).saturating_mul(DAY).saturating_add(clock)));
        if first != last {
            return looked_up(instant);
        }
        slot.set(Some((region, day, first)));
        first
    })
}

fn region_offset(region: Tz, instant: i64) -> <Tz as TimeZone>::Offset {
    let time = DateTime::from_timestamp_micros(in_listed_years(instant));
    region.offset_from_utc_datetime(&time.unwrap_or(DateTime::<chrono::Utc>::MIN_UTC).naive_utc())
}

/// Seconds in `+h`, `+hh:mm`, `+hhmm` or `+hh:mm:ss`.
fn parse_offset(text: &str) -> Option<i64> {
    let (sign, body) = text.split_at_checked(1)?;
    let parts: Vec<&str> = match body.len() {
        4 | 6 if !body.contains(':') => {
            (0..body.len()).step_by(2).map(|at| body.get(at..at + 2)).collect::<Option<_>>()?
        }
        _ => body.split(':').collect(),
    };
    let valid = |part: &&str| (1..=2).contains(&part.len()) && part.bytes().all(|digit| digit.is_ascii_digit());
    if parts.len() > 3 || !parts.iter().all(valid) {
        return None;
    }
    let amounts =
        parts.iter().zip([3600, 60, 1]).map(|(part, unit)| Some(part.parse::<i64>().ok().filter(|n| *n < 60)? * unit));
    let seconds = amounts.sum::<Option<i64>>().filter(|seconds| *seconds <= 18 * 3600)?;
    Some(if sign == "-" { -seconds } else { seconds })
}

/// Java applies a region's last rule for ever. The same moment in a listed year with the same calendar follows it.
fn in_listed_years(instant: i64) -> i64 {
    if instant < (LAST_LISTED_YEAR - 1970) * 365 * DAY {
        return instant;
    }
    let year = Civil::of(instant.div_euclid(DAY)).year;
    if year <= LAST_LISTED_YEAR {
        return instant;
    }
    // Counting from March leaves leap days out of it, and no region changes its clocks in January or February.
    let march = |year: i64| Civil { year, month: 3, day: 1 }.days().unwrap_or(0);
    let twin = (2080..LAST_LISTED_YEAR).find(|twin| weekday(march(*twin)) == weekday(march(year)));
    instant - (march(year) - march(twin.unwrap_or(year))) * DAY
}
