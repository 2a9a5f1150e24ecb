//! The English names of time zones, such as `PST` and `Pacific Standard Time`.

use std::sync::LazyLock;

use crate::Zone;

/// The length of a name, by the number of letters in a pattern.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Length {
    Short = 0,
    Full = 1,
}

impl Length {
    pub fn of(letters: usize) -> Self {
        if letters == 4 { Self::Full } else { Self::Short }
    }

    /// Of standard time and of daylight time.
    fn among(self, line: &[&'static str; 5]) -> [&'static str; 2] {
        [line[self as usize], line[2 + self as usize]]
    }
}

fn lines() -> impl Iterator<Item = [&'static str; 5]> {
    let fields = |line: &'static str| line.split('|').collect::<Vec<_>>().try_into().ok();
    include_str!("zone_names.txt").lines().filter_map(fields)
}

/// A zone's names in standard and in daylight time, if they are known. An offset is its own name.
pub(crate) fn names_of(zone: Zone, length: Length) -> Option<[String; 2]> {
    let id = zone.to_string();
    let region = match id.as_str() {
        "UTC" => "Etc/UTC",
        "GMT" | "Etc/GMT" => "Greenwich",
        _ if zone.is_fixed() => return Some([id.clone(), id]),
        region => region,
    };
    let line = lines().find(|line| line[4].split(' ').any(|known| known == region))?;
    Some(length.among(&line).map(|name| name.trim_end_matches('?').to_owned()))
}

/// The zone whose name a text starts with, in any letter case, and the length of that name.
pub(crate) fn named_at_start(text: &str, length: Length) -> Option<(Zone, usize)> {
    static READABLE: LazyLock<[Vec<(&str, Zone)>; 2]> = LazyLock::new(|| {
        [Length::Short, Length::Full].map(|length| {
            let zones = lines().filter_map(|line| Some((line, Zone::find_unambiguous(line[4].split(' ').next()?)?)));
            let names = zones.flat_map(|(line, zone)| length.among(&line).map(|name| (name, zone)));
            names.filter(|(name, _)| !name.ends_with('?')).collect()
        })
    });
    let is_there = |name: &str| {
        let parts = text.split_at_checked(name.len());
        parts.is_some_and(|(head, rest)| head.eq_ignore_ascii_case(name) && !rest.starts_with(char::is_alphanumeric))
    };
    READABLE[length as usize].iter().find(|(name, _)| is_there(name)).map(|(name, zone)| (*zone, name.len()))
}

#[cfg(test)]
mod tests {
    use super::{Length, lines, named_at_start};
    use crate::Zone;

    #[test]
    fn each_line_is_read_and_has_only_known_regions() {
        assert_eq!(lines().count(), include_str!("zone_names.txt").lines().filter(|it| !it.starts_with('#')).count());
        for region in lines().flat_map(|line| line[4].split(' ')) {
            assert!(Zone::find_unambiguous(region).is_some(), "{region}");
        }
    }

    #[test]
    fn a_name_that_spark_takes_for_another_zone_is_not_read() {
        assert_eq!(named_at_start("cst)", Length::Short), Zone::find("America/Chicago").map(|zone| (zone, 3)));
        assert_eq!(named_at_start("IST", Length::Short), None);
    }
}
