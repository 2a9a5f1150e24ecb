//! Java's `String.format` for calls with a fractional number. Java rounds the shortest digits half up.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use siltstone_rules::{DataType, Error, Result};

use super::Value;
use super::text::to_text;
use crate::errors::{bad_parameter, not_supported};
use crate::time::Zone;

static FIELD: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"%(?:(?<index>[0-9]{1,4})\$)?(?<flags>[-+ 0,(<]*)(?<width>[0-9]{1,4})?(?:\.(?<precision>[0-9]{1,4}))?(?<kind>(?s:.)?)").ok()
});

pub fn format(template: &str, values: &[Value], types: &[DataType]) -> Result<String> {
    let (mut text, mut done, mut next, mut last) = (String::new(), 0, 0, None);
    for found in FIELD.iter().flat_map(|field| field.captures_iter(template)) {
        let field = Field::of(&found);
        text += &template[done..found.get_match().start()];
        done = found.get_match().end();
        if let "%" | "n" = field.kind {
            text += &field.padded(if field.kind == "%" { "%" } else { "\n" });
            continue;
        }
        last = match number(&found, "index") {
            Some(index) => index.checked_sub(1),
            None if field.flags.contains('<') => last,
            None => {
                next += 1;
                Some(next - 1)
            }
        };
        let argument = last.and_then(|at| values.get(at).zip(types.get(at)));
        let (value, data_type) =
            argument.ok_or_else(|| bad_parameter("format_string", format!("{} has no argument", &found[0])))?;
        let plain = field.text(value, data_type)?;
        text += &field.padded(&if field.kind.starts_with(char::is_uppercase) { plain.to_uppercase() } else { plain });
    }
    Ok(text + &template[done..])
}

fn number(found: &Captures, name: &str) -> Option<usize> {
    found.name(name)?.as_str().parse().ok()
}

struct Field<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    kind: &'a str,
}

impl<'a> Field<'a> {
    fn of(found: &Captures<'a>) -> Self {
        let text = |name| found.name(name).map_or("", |part| part.as_str());
        Self {
            flags: text("flags"),
            width: number(found, "width").unwrap_or(0),
            precision: number(found, "precision"),
            kind: text("kind"),
        }
    }

    fn padded(&self, text: &str) -> String {
        let gap = " ".repeat(self.width.saturating_sub(text.encode_utf16().count()));
        if self.flags.contains('-') { format!("{text}{gap}") } else { gap + text }
    }

    fn text(&self, value: &Value, data_type: &DataType) -> Result<String> {
        let is_plain = data_type.is_numeric() || matches!(data_type, DataType::String | DataType::Boolean);
        let cut = |text: String| text.chars().take(self.precision.unwrap_or(usize::MAX)).collect();
        match (self.kind, value) {
            ("s" | "S" | "d" | "f" | "e" | "E" | "g" | "G", Value::Null) => Ok(cut("null".to_owned())),
            ("s" | "S", _) if is_plain => to_text(value, data_type, Zone::UTC).map(cut),
            ("d", Value::Int(whole)) if is_plain && self.precision.is_none() => {
                Ok(self.signed(*whole < 0, &whole.unsigned_abs().to_string()))
            }
            ("f" | "e" | "E" | "g" | "G", Value::Float(number)) => Ok(self.fractional(*number)),
            _ => Err(self.unfit(data_type)),
        }
    }

    fn unfit(&self, data_type: &DataType) -> Error {
        not_supported(format!("%{} of a {data_type}, in a format_string with a fractional number,", self.kind))
            .with_help("%f, %e and %g take a DOUBLE, %d an integer, and %s a number or text")
    }

    fn fractional(&self, number: f64) -> String {
        if number.is_nan() {
            return "NaN".to_owned();
        }
        let precision = self.precision.unwrap_or(6) as i32;
        let digits = Digits::of(number.abs());
        let text = match self.kind {
            _ if number.is_infinite() => return Self { width: 0, ..*self }.signed(number < 0.0, "Infinity"),
            "f" => digits.plain(precision),
            "e" | "E" => digits.scientific(precision),
            _ => match (precision.max(1), digits.clone().rounded(precision.max(1)).point) {
                (significant, point) if (-3..=significant).contains(&point) => digits.plain(significant - point),
                (significant, _) => digits.scientific(significant - 1),
            },
        };
        self.signed(number.is_sign_negative(), &text)
    }

    fn signed(&self, is_negative: bool, size: &str) -> String {
        let (before, after) = match is_negative {
            true if self.flags.contains('(') => ("(", ")"),
            true => ("-", ""),
            false => (["+", " "].into_iter().find(|flag| self.flags.contains(flag)).unwrap_or(""), ""),
        };
        let (whole, rest) = size.split_at(size.find(|next: char| !next.is_ascii_digit()).unwrap_or(size.len()));
        let size = in_groups(whole, if self.flags.contains(',') { 3 } else { usize::MAX }) + rest;
        let width = if self.flags.contains('0') { self.width.saturating_sub(before.len() + after.len()) } else { 0 };
        format!("{before}{size:0>width$}{after}")
    }
}

/// Digits with a comma before every so many, counted from the right.
pub fn in_groups(digits: &str, size: usize) -> String {
    digits.as_bytes().rchunks(size.max(1)).rev().map(String::from_utf8_lossy).collect::<Vec<_>>().join(",")
}

/// A number's digits, of which `point` stand before the point.
#[derive(Clone)]
struct Digits {
    digits: Vec<u8>,
    point: i32,
}

impl Digits {
    fn of(size: f64) -> Self {
        let text = format!("{size:e}");
        let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        Self {
            digits: mantissa.bytes().filter(u8::is_ascii_digit).collect(),
            point: exponent.parse::<i32>().unwrap_or(0) + 1,
        }
    }

    fn at(&self, place: i32) -> char {
        usize::try_from(place).ok().and_then(|place| self.digits.get(place)).map_or('0', |digit| char::from(*digit))
    }

    fn rounded(mut self, kept: i32) -> Self {
        let goes_up = self.at(kept) >= '5';
        self.digits.truncate(kept.max(0) as usize);
        if goes_up {
            while self.digits.pop_if(|digit| *digit == b'9').is_some() {}
            match self.digits.last_mut() {
                Some(digit) => *digit += 1,
                None => self = Self { digits: vec![b'1'], point: self.point + 1 },
            }
        }
        self
    }

    fn plain(self, places: i32) -> String {
        let kept = self.point + places;
        let all = self.rounded(kept);
        let whole = ((all.point - 1).min(0)..all.point).map(|place| all.at(place));
        whole
            .chain((places > 0).then_some('.'))
            .chain((all.point..all.point + places).map(|place| all.at(place)))
            .collect()
    }

    fn scientific(self, places: i32) -> String {
        let all = self.rounded(places + 1);
        let exponent = all.point - 1;
        format!("{}e{exponent:+03}", Self { point: 1, ..all }.plain(places))
    }
}

#[cfg(test)]
mod tests {
    use super::Digits;

    #[test]
    fn rounding_carries_over_the_point() {
        let plain =
            [(0.996, 2), (0.006, 2), (0.0006, 2), (99.5, 0)].map(|(size, places)| Digits::of(size).plain(places));
        assert_eq!(plain, ["1.00", "0.01", "0.00", "100"]);
        assert_eq!(Digits::of(9.99e-5).scientific(1), "1.0e-04");
    }
}
