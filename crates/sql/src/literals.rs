//! What the text of a string or of a number means.

use siltstone_plan::Literal;
use siltstone_rules::{Class, DataType, Error, Result};

use crate::place::excerpt;

const MAX_PRECISION: usize = 38;

/// The value of what stands between two `quote`s.
pub(crate) fn unescape(body: &str, quote: char) -> String {
    let mut value = String::with_capacity(body.len());
    let mut rest = body;
    while let Some((plain, special)) = rest.find(['\\', quote]).and_then(|at| rest.split_at_checked(at)) {
        value.push_str(plain);
        if let Some((character, after)) = numeric_escape(special) {
            value.push(character);
            rest = after;
            continue;
        }
        // The second character is the escaped one, or the second of two quotes.
        let mut characters = special.chars();
        match characters.nth(1) {
            Some('0') => value.push('\0'),
            Some('b') => value.push('\u{8}'),
            Some('n') => value.push('\n'),
            Some('r') => value.push('\r'),
            Some('t') => value.push('\t'),
            Some('Z') => value.push('\u{1a}'),
            // LIKE needs to see these two escapes.
            Some(wildcard @ ('%' | '_')) => value.extend(['\\', wildcard]),
            other => value.extend(other),
        }
        rest = characters.as_str();
    }
    value + rest
}

/// Reads `\u00e9`, `\U0001F422`, a surrogate pair or the octal `\101`, and returns what follows.
fn numeric_escape(text: &str) -> Option<(char, &str)> {
    fn code<'t>(text: &'t str, prefix: &str, length: usize, radix: u32) -> Option<(u32, &'t str)> {
        let (digits, rest) = text.strip_prefix(prefix)?.split_at_checked(length)?;
        Some((digits.chars().try_fold(0, |code, digit| Some(code * radix + digit.to_digit(radix)?))?, rest))
    }
    let octal = || code(text, "\\", 3, 8).filter(|(code, _)| *code < 0o200);
    let (first, rest) = code(text, "\\u", 4, 16).or_else(|| code(text, "\\U", 8, 16)).or_else(octal)?;
    let (point, rest) = match (first, code(rest, "\\u", 4, 16)) {
        (0xD800..0xDC00, Some((low @ 0xDC00..0xE000, rest))) => {
            (0x10000 + ((first - 0xD800) << 10) + (low - 0xDC00), rest)
        }
        _ => (first, rest),
    };
    // Half a pair becomes a question mark in Spark too.
    Some((char::from_u32(point).unwrap_or('?'), rest))
}

/// A number with the type that Spark gives it: `1`, `-1L`, `1.50`, `1E3`, `1.5BD`.
pub(crate) fn number_literal(text: &str) -> Result<Literal> {
    let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let suffix = text.strip_prefix(digits).unwrap_or_default().to_ascii_uppercase();
    let (data_type, fits) = match suffix.as_str() {
        "Y" => (DataType::Byte, digits.parse::<i8>().is_ok()),
        "S" => (DataType::Short, digits.parse::<i16>().is_ok()),
        "L" => (DataType::Long, digits.parse::<i64>().is_ok()),
        "F" => (DataType::Float, digits.parse().is_ok_and(f32::is_finite)),
        "D" => (DataType::Double, digits.parse().is_ok_and(f64::is_finite)),
        "" if digits.contains(['e', 'E']) => (DataType::Double, digits.parse().is_ok_and(f64::is_finite)),
        "" if digits.parse::<i32>().is_ok() => (DataType::Integer, true),
        "" if digits.parse::<i64>().is_ok() => (DataType::Long, true),
        "" | "BD" => return decimal(digits),
        _ => return Err(not_a_number(text)),
    };
    if !fits {
        let message = format!("the number {} does not fit {data_type}", excerpt(text));
        return Err(Error::new(Class::INVALID_NUMERIC_LITERAL_RANGE, message));
    }
    Ok(Literal::Number { digits: digits.to_owned(), data_type })
}

fn decimal(text: &str) -> Result<Literal> {
    let (sign, unsigned) = text.strip_prefix('-').map_or(("", text), |unsigned| ("-", unsigned));
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let unscaled = format!("{whole}{fraction}");
    let exponent: i32 = exponent.parse().map_err(|_| not_a_number(text))?;
    if unscaled.is_empty() || !unscaled.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(not_a_number(text));
    }

    let significant = unscaled.trim_start_matches('0');
    let shift = fraction.len() as i64 - i64::from(exponent);
    let (scale, zeros) = (shift.max(0) as usize, if significant.is_empty() { 0 } else { (-shift).max(0) as usize });
    let precision = (significant.len() + zeros).max(scale).max(1);
    if precision > MAX_PRECISION {
        let message = format!("the number {} needs {precision} digits, and a DECIMAL holds 38", excerpt(text));
        return Err(Error::new(Class::DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION, message)
            .with_help("the suffix D makes it a DOUBLE"));
    }
    let mut digits = format!("{:0>width$}", significant.to_owned() + &"0".repeat(zeros), width = scale + 1);
    if scale > 0 {
        digits.insert(digits.len() - scale, '.');
    }
    let data_type = DataType::Decimal { precision: precision as u8, scale: scale as u8 };
    Ok(Literal::Number { digits: format!("{sign}{digits}"), data_type })
}

fn not_a_number(text: &str) -> Error {
    Error::new(Class::INVALID_NUMERIC_LITERAL_RANGE, format!("{:?} is not a number", excerpt(text)))
}
