//! Zones and patterns.

use crate::pattern::Pattern;
use crate::{DAY, HOUR, MINUTE, SECOND, Zone, timestamp_text};

#[test]
fn zones_are_named_as_java_names_them() {
    let cases = [
        ("UTC", Some(0)),
        ("Z", Some(0)),
        ("GMT-8", Some(-8 * HOUR)),
        ("UTC+05:30", Some(5 * HOUR + 30 * MINUTE)),
        ("+0530", Some(5 * HOUR + 30 * MINUTE)),
        ("-01:02:03", Some(-(HOUR + 2 * MINUTE + 3 * SECOND))),
        ("Asia/Tokyo", Some(9 * HOUR)),
        ("PST", Some(-8 * HOUR)),
        ("+18:01", None),
        ("+01:60", None),
        ("Mars/Olympus", None),
        ("", None),
    ];
    for (name, offset) in cases {
        assert_eq!(Zone::parse(name).ok().map(|zone| zone.offset_at(0)), offset, "{name}");
    }
}

#[test]
fn a_remembered_offset_is_that_of_the_database() {
    use chrono::{DateTime, Offset, TimeZone};
    let regions = [chrono_tz::Europe::Berlin, chrono_tz::Australia::Lord_Howe, chrono_tz::Africa::Casablanca];
    for instant in (-20_000..80_000).map(|step| step * (5 * HOUR + 7 * MINUTE)) {
        for region in regions {
            let offset =
                region.offset_from_utc_datetime(&DateTime::from_timestamp_micros(instant).unwrap().naive_utc());
            let wanted = i64::from(offset.fix().local_minus_utc()) * SECOND;
            assert_eq!(Zone::parse(region.name()).unwrap().offset_at(instant), wanted, "{region} at {instant}");
        }
    }
}

#[test]
fn a_short_name_is_ambiguous() {
    assert_eq!(["BST", "CST", "IST"].map(Zone::find_unambiguous), [None; 3]);
}

#[test]
fn a_repeated_time_is_the_earlier_and_a_skipped_one_moves_on() {
    let berlin = Zone::parse("Europe/Berlin").unwrap();
    let cases = [
        ("2025-03-30 01:59:00", "2025-03-30 00:59:00"),
        ("2025-03-30 02:30:00", "2025-03-30 01:30:00"),
        ("2025-03-30 03:00:00", "2025-03-30 01:00:00"),
        ("2025-10-26 02:30:00", "2025-10-26 00:30:00"),
        ("2025-10-26 03:00:00", "2025-10-26 02:00:00"),
        ("2500-07-01 12:00:00", "2500-07-01 10:00:00"),
    ];
    for (local, utc) in cases {
        assert_eq!(timestamp_text(berlin.to_instant(crate::parse::parse_local(local).unwrap())), utc, "{local}");
    }
}

fn in_utc(local: i64, zone: Option<Zone>) -> String {
    timestamp_text(zone.unwrap_or(Zone::UTC).to_instant(local))
}

/// The strict and the lenient reading.
fn readings(pattern: &str, text: &str) -> [Option<String>; 2] {
    let strict = Pattern::for_parsing(pattern).ok().and_then(|pattern| pattern.parse(text));
    let lenient = Pattern::for_lenient_parsing(pattern).unwrap().parse_leniently(text);
    let lenient = lenient.map(|clock| (clock.days * DAY + clock.nanos.unwrap_or(0) / 1000, clock.zone));
    [strict, lenient].map(|found| found.map(|(local, zone)| in_utc(local, zone)))
}

#[test]
fn text_that_follows_its_pattern_is_read_alike() {
    let cases = [
        ("dd/MM/yyyy", "03/04/2025", "2025-04-03 00:00:00"),
        ("yyyyMMddHHmm", "202504031205", "2025-04-03 12:05:00"),
        ("d MMM yy", "3 apr 99", "2099-04-03 00:00:00"),
        ("yyyy-DDD", "2024-060", "2024-02-29 00:00:00"),
        ("hh:mm a", "12:30 AM", "1970-01-01 00:30:00"),
        ("yyyy-MM-dd['T'HH:mm]", "2025-04-03", "2025-04-03 00:00:00"),
        ("HH:mm:ss.SSSXXX", "10:00:00.5+02:00", "1970-01-01 08:00:00.5"),
    ];
    for (pattern, text, utc) in cases {
        assert_eq!(readings(pattern, text), [Some(utc.to_owned()), Some(utc.to_owned())], "{text}");
    }
}

#[test]
fn other_spellings_are_read_only_leniently() {
    let cases = [
        ("dd/MM/yy", "3/4/25", "2025-04-03 00:00:00"),
        ("MMM d yyyy", "April  3 2025", "2025-04-03 00:00:00"),
        ("EEE, d MMMM yyyy", "Thu, 3 Apr 2025", "2025-04-03 00:00:00"),
        ("HH:mm:ss.SSS", "10:00:00", "1970-01-01 10:00:00"),
        ("HH:mm:ss.SSS", "10:00:00.123456", "1970-01-01 10:00:00.123456"),
        ("HH:mmXXX", "10:00+0200", "1970-01-01 08:00:00"),
    ];
    for (pattern, text, utc) in cases {
        assert_eq!(readings(pattern, text), [None, Some(utc.to_owned())], "{text}");
    }
}

#[test]
fn text_that_would_need_a_guess_is_not_read() {
    let cases = [
        ("dd/MM/yyyy", "03/04/25"),
        ("dd/MM/yyyy", "31/04/2025"),
        ("dd/MM/yyyy", "03/04/2025 10:00"),
        ("EEE dd/MM/yyyy", "Fri 03/04/2025"),
        ("yyyy-DDD", "2025-366"),
        ("HH:mm a", "13:00 AM"),
        ("HH:mm", "24:00"),
        ("HH:mm Z", "10:00 BST"),
    ];
    for (pattern, text) in cases {
        assert_eq!(readings(pattern, text), [None, None], "{text}");
    }
}

#[test]
fn a_lenient_reading_keeps_nanoseconds_and_tells_a_date_from_midnight() {
    let pattern = Pattern::for_lenient_parsing("yyyy[ ss.SSS]").unwrap();
    let nanos = ["2025", "2025 00", "2025 00.000000001"].map(|text| pattern.parse_leniently(text).unwrap().nanos);
    assert_eq!(nanos, [None, Some(0), Some(1)]);
}
