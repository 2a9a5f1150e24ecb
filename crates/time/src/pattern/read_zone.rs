//! Reads an offset or a zone in a date pattern, as strictly as Java does.

use crate::Zone;
use crate::parse::Cursor;
use crate::zone_names::{Length, named_at_start};

/// For one of the letters `X`, `x`, `Z`, `O`, `V` and `z`.
pub(super) fn read_zone(rest: &mut Cursor, letter: char, count: usize) -> Option<Zone> {
    match (letter, count) {
        ('V', _) => read_id(rest),
        ('z', _) => {
            let mut after_id = *rest;
            let by_id = read_id(&mut after_id).map(|zone| (zone, rest.0.len() - after_id.0.len()));
            let by_name = named_at_start(rest.0, Length::of(count));
            let (zone, length) = by_id.into_iter().chain(by_name).max_by_key(|(_, length)| *length)?;
            rest.0 = &rest.0[length..];
            Some(zone)
        }
        ('O', _) | ('Z', 4) => {
            eat_word(rest, "GMT").then_some(())?;
            match rest.0.starts_with(['+', '-']) {
                true if count == 1 => read_offset(rest, Form { has_colons: true, required: 0, most: 3 }),
                true => read_offset(rest, IN_FULL),
                false => Some(Zone::UTC),
            }
        }
        ('X', _) | ('Z', 5) if eat_word(rest, "Z") => Some(Zone::UTC),
        (_, 5) => read_offset(rest, IN_FULL),
        ('Z', _) | (_, 2) => read_offset(rest, Form { has_colons: false, required: 2, most: 2 }),
        (_, 1) => read_offset(rest, Form { has_colons: false, required: 1, most: 2 }),
        (_, 3) => read_offset(rest, Form { has_colons: true, required: 2, most: 2 }),
        _ => read_offset(rest, Form { has_colons: false, required: 2, most: 3 }),
    }
}

/// How an offset is written. It counts hours, minutes and seconds.
#[derive(Clone, Copy)]
struct Form {
    has_colons: bool,
    /// With 0, the hours may have one digit.
    required: usize,
    most: usize,
}

const IN_FULL: Form = Form { has_colons: true, required: 2, most: 3 };

fn eat_word(rest: &mut Cursor, word: &str) -> bool {
    let parts = rest.0.split_at_checked(word.len()).filter(|(head, _)| head.eq_ignore_ascii_case(word));
    parts.map(|(_, after)| rest.0 = after).is_some()
}

fn read_offset(rest: &mut Cursor, form: Form) -> Option<Zone> {
    let sign = rest.0.starts_with(['+', '-']).then(|| rest.sign())?;
    let mut seconds = 0;
    for (position, unit) in [3600, 60, 1].into_iter().enumerate().take(form.most) {
        let mut ahead = *rest;
        let digits = if position == 0 || !form.has_colons || ahead.eat(':') { ahead.digits_up_to(2) } else { "" };
        let is_long_enough = digits.len() == 2 || (position, form.required) == (0, 0);
        match digits.parse::<i64>().ok().filter(|amount| is_long_enough && *amount < 60) {
            Some(amount) => (seconds, *rest) = (seconds + amount * unit, ahead),
            None if position < form.required.max(1) => return None,
            None => break,
        }
    }
    Zone::east_by(sign * seconds)
}

/// A region in any letter case, or an offset that may follow `UTC`, `GMT` or `UT`.
fn read_id(rest: &mut Cursor) -> Option<Zone> {
    let belongs = |c: char| c.is_ascii_alphanumeric() || "+-/_".contains(c);
    let (name, after) = rest.0.split_at(rest.0.find(|c| !belongs(c)).unwrap_or(rest.0.len()));
    let has_prefix = ["UTC", "GMT", "UT"].into_iter().any(|prefix| eat_word(rest, prefix));
    if rest.0.starts_with(['+', '-']) {
        return read_offset(rest, IN_FULL);
    }
    if let Some(region) = Zone::region_in_any_case(name) {
        rest.0 = after;
        return Some(region);
    }
    (has_prefix || eat_word(rest, "Z")).then_some(Zone::UTC)
}
