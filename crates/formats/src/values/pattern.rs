//! The Java patterns of `dateFormat` and `timestampFormat`, translated for chrono's parser.

use chrono::FixedOffset;
use chrono::format::{Item, Parsed, StrftimeItems};

use super::time::{Moment, Zone};

const MAX_OPTIONAL_SECTIONS: usize = 6;

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    /// One for each way of leaving out `[optional]` sections.
    alternatives: Vec<Vec<Item<'static>>>,
}

impl Pattern {
    /// Fails with the part of the pattern that has no translation.
    pub(crate) fn parse(pattern: &str) -> Result<Self, String> {
        if pattern.matches('[').count() > MAX_OPTIONAL_SECTIONS {
            return Err("so many optional sections".to_owned());
        }
        let compile = |format: &String| StrftimeItems::new(format).parse_to_owned().map_err(|_| pattern.to_owned());
        Ok(Self { alternatives: translate(&mut &*pattern)?.iter().map(compile).collect::<Result<_, _>>()? })
    }

    pub(crate) fn read(&self, text: &str) -> Option<Moment> {
        self.alternatives.iter().find_map(|items| {
            let mut parsed = Parsed::new();
            chrono::format::parse(&mut parsed, text, items.iter()).ok()?;
            complete(parsed)
        })
    }
}

/// Fills in what the pattern left out, as Spark does.
fn complete(mut parsed: Parsed) -> Option<Moment> {
    match (parsed.year(), parsed.year_mod_100()) {
        (None, Some(_)) => parsed.set_year_div_100(20).ok()?,
        (None, None) => parsed.set_year(1970).ok()?,
        _ => {}
    }
    // A setter refuses to change what was parsed, so each of these only fills a gap.
    if parsed.ordinal().is_none() {
        let _ = (parsed.set_month(1), parsed.set_day(1));
    }
    let time = match parsed.hour_mod_12() {
        Some(_) => {
            let _ = (parsed.set_ampm(false), parsed.set_minute(0));
            Some(parsed.to_naive_time().ok()?)
        }
        None => None,
    };
    let zone = parsed.offset().and_then(FixedOffset::east_opt).map(Zone::Fixed);
    Some(Moment { date: parsed.to_naive_date().ok()?, time, zone })
}

/// Translates up to the bracket that closes the current section.
fn translate(rest: &mut &str) -> Result<Vec<String>, String> {
    let mut formats = vec![String::new()];
    while let Some(first) = rest.chars().next() {
        let run = rest.len() - rest.trim_start_matches(first).len();
        let after = &rest[first.len_utf8()..];
        *rest = after;
        let choices = match first {
            ']' => break,
            '[' => [translate(rest)?, vec![String::new()]].concat(),
            '\'' => {
                let (literal, after) = after.split_once('\'').ok_or("an open quote")?;
                *rest = after;
                vec![if literal.is_empty() { "'".to_owned() } else { literal.replace('%', "%%") }]
            }
            '.' if after.starts_with('S') => {
                *rest = after.trim_start_matches('S');
                vec!["%.f".to_owned()]
            }
            letter if letter.is_ascii_alphabetic() => {
                *rest = &after[run - 1..];
                vec![specifier(letter, run).ok_or_else(|| letter.to_string().repeat(run))?.to_owned()]
            }
            other => vec![other.to_string().replace('%', "%%")],
        };
        formats = formats.iter().flat_map(|head| choices.iter().map(move |tail| format!("{head}{tail}"))).collect();
    }
    Ok(formats)
}

fn specifier(letter: char, count: usize) -> Option<&'static str> {
    Some(match (letter, count) {
        ('y', 2) => "%y",
        ('y', _) => "%Y",
        ('M' | 'L', 1 | 2) => "%m",
        ('M' | 'L', 3 | 4) => "%B",
        ('d', 1 | 2) => "%d",
        ('D', 1..=3) => "%j",
        ('E', 1..=4) => "%A",
        ('H', 1 | 2) => "%H",
        ('h', 1 | 2) => "%I",
        ('a', 1) => "%p",
        ('m', 1 | 2) => "%M",
        ('s', 1 | 2) => "%S",
        ('S', 3) => "%3f",
        ('S', 6) => "%6f",
        ('S', 9) => "%9f",
        ('X' | 'x' | 'Z', 1..=3) => "%#z",
        _ => return None,
    })
}
