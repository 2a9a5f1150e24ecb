//! What the machine says of itself.

/// The name of the time zone that `TZ` gives, or else of the system's.
pub fn machine_zone_name() -> Option<String> {
    let given = std::env::var("TZ").ok().filter(|text| !text.is_empty() && !text.ends_with("/localtime"));
    given.or_else(|| iana_time_zone::get_timezone().ok()).map(|text| region_of(&text).to_owned())
}

/// `TZ` may start with a colon, and may be the path of the zone's file.
fn region_of(text: &str) -> &str {
    let name = text.rsplit("zoneinfo/").next().unwrap_or(text);
    name.trim_start_matches(':').trim_start_matches("posix/")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_zone_is_named_in_several_ways() {
        for text in ["Asia/Tokyo", ":Asia/Tokyo", ":/usr/share/zoneinfo/posix/Asia/Tokyo"] {
            assert_eq!(super::region_of(text), "Asia/Tokyo");
        }
    }
}
