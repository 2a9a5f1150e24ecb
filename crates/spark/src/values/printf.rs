//! Java's `String.format`, over the objects in which Spark holds its values. Java rounds the shortest digits half up.

use std::fmt::Write;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use siltstone_rules::{DataType, Error, Result};

use super::Value;
use super::digits::Digits;
use super::json::to_json;
use super::text::to_text;
use crate::errors::{bad_parameter, not_supported, result_too_large, shortened};
use crate::time::Zone;
use crate::time::interval::counts_months;

static FIELD: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r"%(?:(?<index>[0-9]+)\$)?(?<flags>[-#+ 0,(<]*)(?<width>[0-9]+)?(?:\.(?<precision>[0-9]+))?(?<kind>(?s:.)?)",
    )
    .ok()
});

const WIDEST_FIELD: usize = 1 << 24;

/// A text with fields such as `%5.2f`.
#[derive(Clone)]
pub struct Template {
    /// Each with the text before it.
    fields: Vec<(String, Field)>,
    end: String,
}

impl Template {
    pub fn new(written: &str) -> Result<Self> {
        let (mut fields, mut done, mut unnumbered, mut last) = (Vec::new(), 0, 0.., None);
        for found in FIELD.iter().flat_map(|field| field.captures_iter(written)) {
            let mut field = Field::of(&found).ok_or_else(|| bad_field(&found[0], "is no field"))?;
            if !"%n".contains(field.kind) {
                last = match found.name("index") {
                    _ if field.has('<') => last,
                    Some(index) => index.as_str().parse::<usize>().ok().and_then(|index| index.checked_sub(1)),
                    None => unnumbered.next(),
                };
                field.argument = last;
            }
            fields.push((written[done..found.get_match().start()].to_owned(), field));
            done = found.get_match().end();
        }
        Ok(Self { fields, end: written[done..].to_owned() })
    }

    /// `argument` gives each by its position from 0.
    pub fn write<'a>(&self, out: &mut String, argument: impl Fn(usize) -> Option<(Value, &'a DataType)>) -> Result<()> {
        for (before, field) in &self.fields {
            out.push_str(before);
            let start = out.len();
            let places = field.precision.filter(|_| "feg".contains(field.kind)).unwrap_or(0);
            if field.width.max(places) > WIDEST_FIELD || start > i32::MAX as usize {
                return Err(result_too_large());
            }
            match field.kind {
                '%' => out.push('%'),
                'n' => out.push('\n'),
                _ => {
                    let given = field.argument.and_then(&argument);
                    let (value, data_type) = given.ok_or_else(|| bad_field(&field.written, "has no argument"))?;
                    field.push(out, &value, data_type)?;
                }
            }
            if field.is_upper_case {
                let upper = out.split_off(start).to_uppercase();
                out.push_str(&upper);
            }
            if field.width > 0 {
                let gap = " ".repeat(field.width.saturating_sub(out[start..].encode_utf16().count()));
                out.insert_str(if field.has('-') { out.len() } else { start }, &gap);
            }
        }
        out.push_str(&self.end);
        Ok(())
    }
}

fn bad_field(written: &str, reason: &str) -> Error {
    bad_parameter("format_string", format!("{} {reason}", shortened(written)))
        .with_help("%s takes any value, %d and %x an integer, and %f, %e and %g a DOUBLE; %% is a percent sign")
}

#[derive(Clone)]
struct Field {
    written: String,
    argument: Option<usize>,
    flags: String,
    width: usize,
    precision: Option<usize>,
    /// In lower case.
    kind: char,
    is_upper_case: bool,
}

impl Field {
    /// Nothing for one that Java refuses.
    fn of(found: &Captures) -> Option<Self> {
        let number = |name| found.name(name).map(|part| part.as_str().parse::<i32>().map(|it| it as usize)).transpose();
        let (letter, flags) = (found["kind"].chars().next()?, &found["flags"]);
        let (width, precision) = (number("width").ok()?, number("precision").ok()?);
        let (allowed_flags, takes_precision) = match letter {
            's' | 'S' | 'b' | 'B' | 'h' | 'H' => ("<-", true),
            'c' | 'C' | 't' | 'T' => ("<-", false),
            'd' => ("<-+ 0,(", false),
            'o' | 'x' | 'X' => ("<-#0", false),
            'f' => ("<-#+ 0,(", true),
            'e' | 'E' => ("<-#+ 0(", true),
            'g' | 'G' => ("<-+ 0,(", true),
            'a' | 'A' => ("<-#+ 0", true),
            '%' => ("-", false),
            'n' if width.is_none() => ("", false),
            _ => return None,
        };
        let has_both = |pair: [char; 2]| pair.iter().all(|flag| flags.contains(*flag));
        let is_valid = flags.chars().all(|flag| allowed_flags.contains(flag) && flags.matches(flag).count() == 1)
            && (takes_precision || precision.is_none())
            && (width.is_some() || !flags.contains(['-', '0']))
            && !has_both(['+', ' '])
            && !has_both(['-', '0']);
        is_valid.then(|| Self {
            written: found[0].to_owned(),
            argument: None,
            flags: flags.to_owned(),
            width: width.unwrap_or(0),
            precision,
            kind: letter.to_ascii_lowercase(),
            is_upper_case: letter.is_ascii_uppercase(),
        })
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn push(&self, out: &mut String, value: &Value, data_type: &DataType) -> Result<()> {
        let mut push_cut = |text: &str| match self.precision {
            // Java counts in UTF-16, and half a character becomes a question mark.
            Some(most) => out.extend(char::decode_utf16(text.encode_utf16().take(most)).map(|it| it.unwrap_or('?'))),
            None => out.push_str(text),
        };
        match (self.kind, value) {
            ('t', _) => return Err(not_supported("%t in format_string").with_help("use date_format")),
            ('b', Value::Null | Value::Bool(false)) => push_cut("false"),
            ('b', _) => push_cut("true"),
            (_, Value::Null) => push_cut("null"),
            ('s', Value::Text(text)) => push_cut(text),
            // So a date is its days, and a timestamp its microseconds.
            ('s', Value::Int(number)) => push_cut(&number.to_string()),
            ('s', Value::Decimal(_)) => push_cut(&to_json(value, data_type, Zone::UTC)?),
            ('s', Value::Bool(_) | Value::Float(_) | Value::Calendar(_)) => {
                push_cut(&to_text(value, data_type, Zone::UTC)?)
            }
            ('h', _) if let Some(code) = hash_code(value, data_type) => push_cut(&format!("{code:x}")),
            ('s' | 'h', _) => {
                return Err(not_supported(format!("{} of a {data_type} in format_string", self.written))
                    .with_help("cast it to STRING"));
            }
            ('c', Value::Int(code)) if bits_of(data_type) < 64 => {
                let letter = u32::try_from(*code).ok().and_then(char::from_u32);
                out.push(letter.ok_or_else(|| bad_field(&self.written, &format!("has no character for {code}")))?);
            }
            ('d', Value::Int(number)) => {
                let digits = Digits::of_decimal((*number).into(), 0);
                self.push_signed(out, *number < 0, "", |out| digits.push_whole(out, digits.point, self.group()));
            }
            ('o' | 'x', Value::Int(number)) => {
                let unsigned = number.cast_unsigned() & (u64::MAX >> (64 - bits_of(data_type)));
                let (radix, digits) =
                    if self.kind == 'o' { ("0", format!("{unsigned:o}")) } else { ("0x", format!("{unsigned:x}")) };
                self.push_signed(out, false, if self.has('#') { radix } else { "" }, |out| out.push_str(&digits));
            }
            ('f' | 'e' | 'g' | 'a', Value::Float(number)) => self.push_float(out, *number)?,
            _ => return Err(bad_field(&self.written, &format!("does not take a {data_type}"))),
        }
        Ok(())
    }

    fn group(&self) -> i64 {
        if self.has(',') { 3 } else { 0 }
    }

    fn signs(&self, is_negative: bool) -> (&'static str, &'static str) {
        match is_negative {
            true if self.has('(') => ("(", ")"),
            true => ("-", ""),
            false => (["+", " "].into_iter().find(|flag| self.flags.contains(flag)).unwrap_or(""), ""),
        }
    }

    /// The zeros that fill the width stand between the radix and the digits.
    fn push_signed(&self, out: &mut String, is_negative: bool, radix: &str, push_size: impl FnOnce(&mut String)) {
        let (start, (before, after)) = (out.len(), self.signs(is_negative));
        out.extend([before, radix]);
        push_size(out);
        out.push_str(after);
        if self.has('0') {
            let zeros = "0".repeat(self.width.saturating_sub(out.len() - start));
            out.insert_str(start + before.len() + radix.len(), &zeros);
        }
    }

    fn push_float(&self, out: &mut String, number: f64) -> Result<()> {
        let (is_negative, precision) = (number.is_sign_negative(), self.precision.unwrap_or(6) as i64);
        match self.kind {
            _ if number.is_nan() => out.push_str("NaN"),
            _ if number.is_infinite() => out.extend([self.signs(is_negative).0, "Infinity", self.signs(is_negative).1]),
            'a' if self.precision.is_some() => return Err(not_supported("%a with a precision in format_string")),
            'a' => self.push_signed(out, is_negative, "0x", |out| push_hexadecimal(out, number)),
            kind => self.push_signed(out, is_negative, "", |out| {
                let digits = Digits::of_float(number);
                match (kind, precision.max(1)) {
                    ('f', _) => self.push_plain(out, digits, precision),
                    ('e', _) => self.push_scientific(out, digits, precision),
                    (_, significant) => match digits.half_up(significant) {
                        rounded if (-3..=significant).contains(&rounded.point) => {
                            let places = significant - rounded.point;
                            self.push_plain(out, rounded, places);
                        }
                        rounded => self.push_scientific(out, rounded, significant - 1),
                    },
                }
            }),
        }
        Ok(())
    }

    fn push_plain(&self, out: &mut String, digits: Digits, places: i64) {
        let kept = digits.point + places;
        let rounded = digits.half_up(kept);
        rounded.push_whole(out, rounded.point.max(1), self.group());
        out.extend((places > 0 || self.has('#')).then_some('.'));
        rounded.push_fraction(out, places);
    }

    fn push_scientific(&self, out: &mut String, digits: Digits, places: i64) {
        let mut rounded = digits.half_up(places + 1);
        let exponent = std::mem::replace(&mut rounded.point, 1) - 1;
        self.push_plain(out, rounded, places);
        let _ = write!(out, "e{exponent:+03}");
    }
}

/// Of the integer in which Spark holds such a value.
fn bits_of(data_type: &DataType) -> u32 {
    match data_type {
        DataType::Byte => 8,
        DataType::Short => 16,
        DataType::Integer | DataType::Date => 32,
        _ if counts_months(data_type) => 32,
        _ => 64,
    }
}

fn hash_code(value: &Value, data_type: &DataType) -> Option<u32> {
    let folded = |bits: u64| (bits ^ (bits >> 32)) as u32;
    Some(match value {
        Value::Bool(flag) => {
            if *flag {
                1231
            } else {
                1237
            }
        }
        Value::Int(number) if bits_of(data_type) < 64 => *number as u32,
        Value::Int(number) => folded(number.cast_unsigned()),
        Value::Float(number) if number.is_nan() => {
            if *data_type == DataType::Float {
                0x7fc0_0000
            } else {
                0x7ff8_0000
            }
        }
        Value::Float(number) if *data_type == DataType::Float => (*number as f32).to_bits(),
        Value::Float(number) => folded(number.to_bits()),
        Value::Text(text) => super::murmur::murmur(42, text.as_bytes()),
        _ => return None,
    })
}

/// A finite number without its sign, as in `1.8p0`.
fn push_hexadecimal(out: &mut String, number: f64) {
    let (exponent, mantissa) = ((number.abs().to_bits() >> 52) as i64, number.to_bits() & ((1 << 52) - 1));
    let places = format!("{mantissa:013x}");
    let places = Some(places.trim_end_matches('0')).filter(|places| !places.is_empty()).unwrap_or("0");
    let power = if number == 0.0 { 0 } else { exponent.max(1) - 1023 };
    let _ = write!(out, "{}.{places}p{power}", exponent.min(1));
}
