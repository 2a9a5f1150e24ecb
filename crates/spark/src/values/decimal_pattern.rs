//! The patterns of Java's `DecimalFormat`, such as `$#,##0.00;($#)`. It rounds half to even.

use std::fmt::Write;

use siltstone_rules::Result;

use super::digits::Digits;
use crate::errors::{bad_parameter, shortened};

/// What stands before and after the digits.
#[derive(Clone, Default, PartialEq, Eq)]
struct Affixes {
    prefix: String,
    suffix: String,
}

#[derive(Clone, Default)]
pub struct DecimalPattern {
    positive: Affixes,
    negative: Affixes,
    /// 2 for percent, and 3 for per mille.
    shift: i64,
    least_digits: i64,
    /// It only counts beside an exponent.
    most_digits: i64,
    /// 0 for no commas.
    group: i64,
    least_places: i64,
    most_places: i64,
    always_has_point: bool,
    exponent_digits: Option<usize>,
}

/// The pattern for one sign, as it is written.
#[derive(Default)]
struct Half {
    affixes: Affixes,
    /// Its `#`, `0`, commas and point.
    number: String,
    shift: i64,
    exponent_digits: Option<usize>,
}

impl Half {
    /// Up to a semicolon. Digits may go on after other text, which then belongs to the suffix.
    fn read(rest: &mut std::iter::Peekable<std::str::Chars>) -> Option<Self> {
        let (mut half, mut is_quoted, mut is_after_digit) = (Self::default(), false, false);
        while let Some(next) = rest.next() {
            let is_digit = !is_quoted && "#0,.".contains(next);
            let affix = if half.number.is_empty() { &mut half.affixes.prefix } else { &mut half.affixes.suffix };
            match next {
                '\'' if rest.next_if_eq(&'\'').is_some() => affix.push('\''),
                '\'' => is_quoted = !is_quoted,
                _ if is_quoted => affix.push(next),
                _ if is_digit => half.number.push(next),
                'E' if is_after_digit => {
                    let zeros = std::iter::from_fn(|| rest.next_if_eq(&'0')).count();
                    ((1..128).contains(&zeros) && half.exponent_digits.replace(zeros).is_none()).then_some(())?;
                }
                ';' if half.number.is_empty() => return None,
                ';' => break,
                '%' | '‰' if half.shift != 0 => return None,
                '%' | '‰' => {
                    half.shift = if next == '%' { 2 } else { 3 };
                    affix.push(next);
                }
                '¤' => affix.push_str(if rest.next_if_eq(&'¤').is_some() { "USD" } else { "$" }),
                _ => affix.push(next),
            }
            is_after_digit = is_digit;
        }
        (!is_quoted).then_some(half)
    }
}

impl DecimalPattern {
    /// With commas, as in `1,234.50`.
    pub fn with_places(places: i64) -> Self {
        let negative = Affixes { prefix: "-".to_owned(), suffix: String::new() };
        Self { negative, least_digits: 1, group: 3, least_places: places, most_places: places, ..Self::default() }
    }

    pub fn new(written: &str) -> Result<Self> {
        let pattern = if written.is_empty() { Some(Self::with_places(0)) } else { Self::read(written) };
        pattern.ok_or_else(|| {
            bad_parameter("format_number", format!("'{}' is no pattern of a number", shortened(written)))
                .with_help("a pattern looks like #,##0.00; put other signs in single quotes")
        })
    }

    fn read(written: &str) -> Option<Self> {
        let mut rest = written.chars().peekable();
        let Half { affixes: positive, number, shift, exponent_digits } = Half::read(&mut rest)?;
        let given = if rest.peek().is_some() { Some(Half::read(&mut rest)?.affixes) } else { None };
        let negative = given.filter(|given| *given != positive && rest.peek().is_none());
        rest.peek().is_none().then_some(())?;
        let negative = negative.unwrap_or(Affixes { prefix: format!("-{}", positive.prefix), ..positive.clone() });
        let (whole, fraction) = number.split_once('.').unwrap_or((&number, ""));
        let (digits, optional_places) = (whole.replace(',', ""), fraction.trim_start_matches('0'));
        let (least_digits, least_places) =
            (digits.trim_start_matches('#').len() as i64, (fraction.len() - optional_places.len()) as i64);
        let is_valid = digits.trim_start_matches('#').chars().all(|digit| digit == '0')
            && optional_places.chars().all(|digit| digit == '#')
            && !whole.ends_with(',')
            && (exponent_digits.is_none() || digits.len() + fraction.len() > 0);
        // Without any 0, the # next to the point counts as one.
        let lacks_zero = least_digits + least_places == 0 && number.contains('.') && number.contains('#');
        is_valid.then_some(Self {
            positive,
            negative,
            shift,
            least_digits: least_digits.max((lacks_zero && !digits.is_empty()).into()),
            most_digits: digits.len() as i64,
            group: whole.rsplit_once(',').map_or(0, |(_, last)| last.len() as i64),
            least_places: least_places.max((lacks_zero && digits.is_empty()).into()),
            most_places: fraction.len() as i64,
            always_has_point: number.contains('.') && (digits.is_empty() || fraction.is_empty()),
            exponent_digits,
        })
    }

    pub fn write_float(&self, out: &mut String, number: f64) {
        let size = number.abs() * 10_f64.powi(self.shift as i32);
        if size.is_nan() {
            return out.push_str("NaN");
        }
        self.push_affixed(out, number.is_sign_negative(), |out| {
            if size.is_infinite() {
                return out.push('∞');
            }
            let shortest = Digits::of_float(size);
            // What looks like a tie mostly lies a little to one side.
            let digits = if shortest.is_tie(self.kept(&shortest)) { Digits::exactly(size) } else { shortest };
            self.push_digits(out, digits);
        });
    }

    pub fn write_exact(&self, out: &mut String, unscaled: i128, scale: u8) {
        let digits = Digits::of_decimal(unscaled, i64::from(scale) - self.shift);
        self.push_affixed(out, unscaled < 0, |out| self.push_digits(out, digits));
    }

    fn push_affixed(&self, out: &mut String, is_negative: bool, push_size: impl FnOnce(&mut String)) {
        let affixes = if is_negative { &self.negative } else { &self.positive };
        out.push_str(&affixes.prefix);
        push_size(out);
        out.push_str(&affixes.suffix);
    }

    fn kept(&self, digits: &Digits) -> i64 {
        self.most_places + if self.exponent_digits.is_some() { self.most_digits } else { digits.point }
    }

    fn push_digits(&self, out: &mut String, digits: Digits) {
        let kept = self.kept(&digits);
        let (mut digits, least_places) = (digits.half_even(kept), self.least_places);
        let Some(width) = self.exponent_digits else {
            let places = (digits.count() - digits.point).max(least_places);
            let needed = if digits.count() == 0 { 0 } else { digits.point };
            digits.push_whole(out, needed.max(self.least_digits).max((places == 0).into()), self.group);
            return self.push_places(out, &digits, places);
        };
        // With optional digits before the point, the exponent is a multiple of all digits there.
        let is_stepped = self.most_digits > self.least_digits.max(1);
        let exponent = match digits.count() {
            0 => 0,
            _ if is_stepped => (digits.point - 1).div_euclid(self.most_digits) * self.most_digits,
            _ => digits.point - self.least_digits,
        };
        digits.point = if digits.count() == 0 && !is_stepped { self.least_digits } else { digits.point - exponent };
        digits.push_whole(out, digits.point, 0);
        self.push_places(out, &digits, (digits.count().max(self.least_digits + least_places) - digits.point).max(0));
        let _ = write!(out, "E{}{:0width$}", if exponent < 0 { "-" } else { "" }, exponent.abs());
    }

    fn push_places(&self, out: &mut String, digits: &Digits, places: i64) {
        out.extend((places > 0 || self.always_has_point).then_some('.'));
        digits.push_fraction(out, places);
    }
}
