//! The formats of `to_char` and `to_number`, such as `S$9,999.00`.

use siltstone_rules::{Class, DataType, Error, Result};

use super::characters::digit_value;
use super::decimal::{self, MAX_PRECISION};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Sign {
    /// `S`
    Either,
    /// `MI`
    Minus,
    /// `PR`
    Brackets,
}

#[derive(Debug, Clone)]
pub struct NumberFormat {
    leading: Option<Sign>,
    has_dollar: bool,
    /// Between the separators: how many digits, and whether zeros fill them up.
    groups: Vec<(usize, bool)>,
    /// Nothing without a point.
    places: Option<usize>,
    trailing: Option<Sign>,
}

impl NumberFormat {
    pub fn new(written: &str) -> Result<Self> {
        Self::read(&written.to_uppercase()).ok_or_else(|| {
            Error::new(Class::INVALID_FORMAT, format!("'{written}' is no format of a number")).with_help(
                "write S or MI, $, digits as 9 or 0 with commas between them, a point and more digits, and S, MI or PR",
            )
        })
    }

    fn read(text: &str) -> Option<Self> {
        let signs = [("S", Sign::Either), ("MI", Sign::Minus), ("PR", Sign::Brackets)];
        let (leading, text) = signs[..2]
            .iter()
            .find_map(|(mark, sign)| Some((Some(*sign), text.strip_prefix(mark)?)))
            .unwrap_or((None, text));
        let (trailing, text) =
            signs.iter().find_map(|(mark, sign)| Some((Some(*sign), text.strip_suffix(mark)?))).unwrap_or((None, text));
        let (has_dollar, text) = text.strip_prefix('$').map_or((false, text), |rest| (true, rest));
        let (whole, fraction) = text.split_once(['.', 'D']).map_or((text, None), |(whole, rest)| (whole, Some(rest)));
        let width = |digits: &str| digits.chars().all(|digit| "09".contains(digit)).then_some(digits.len());
        let group = |digits: &str| Some((width(digits).filter(|width| *width > 0)?, digits.starts_with('0')));
        let groups = whole.split([',', 'G']).filter(|_| !whole.is_empty()).map(group).collect::<Option<_>>()?;
        let places = if let Some(digits) = fraction { Some(width(digits)?) } else { None };
        let format = Self { leading, has_dollar, groups, places, trailing };
        (format.precision() > 0 && (leading.is_none() || leading != trailing)).then_some(format)
    }

    fn scale(&self) -> usize {
        self.places.unwrap_or(0)
    }

    fn precision(&self) -> usize {
        self.groups.iter().map(|(width, _)| width).sum::<usize>() + self.scale()
    }

    /// The type of the numbers that it reads.
    pub fn data_type(&self) -> Result<DataType> {
        match u8::try_from(self.precision()) {
            Ok(precision @ ..=MAX_PRECISION) => Ok(decimal::bounded(precision, self.scale() as u8)),
            _ => Err(Error::new(Class::DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION, "the format has more than 38 digits")),
        }
    }

    /// A number that would lose a digit is written with `#` for each.
    pub fn format(&self, unscaled: i128, scale: u8) -> String {
        let plain = decimal::plain_text(unscaled.abs(), scale);
        let (whole, fraction) = plain.split_once('.').unwrap_or((&plain, ""));
        let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
        let (width, places, is_negative) = (self.precision() - self.scale(), self.scale(), unscaled < 0);
        let (whole, fraction) = match whole.len() <= width && fraction.len() <= places {
            true => (format!("{whole:>width$}"), format!("{fraction:0<places$}")),
            false => ("#".repeat(width), "#".repeat(places)),
        };
        let mark = |sign| match sign {
            Sign::Brackets => {
                if is_negative {
                    ">"
                } else {
                    "  "
                }
            }
            _ if is_negative => "-",
            Sign::Either => "+",
            Sign::Minus => " ",
        };
        let mut text = String::from(if is_negative && self.trailing == Some(Sign::Brackets) { "<" } else { "" });
        text.extend(self.leading.map(mark));
        text.extend(self.has_dollar.then_some('$'));
        // A sign stays next to the first digit.
        let push_space = |text: &mut String| text.insert(text.trim_end_matches(['<', '+', '-']).len(), ' ');
        let mut digits = whole.chars();
        for (at, (width, is_filled)) in self.groups.iter().enumerate() {
            match at {
                0 => {}
                _ if text.ends_with(|last: char| last.is_ascii_digit()) => text.push(','),
                _ => push_space(&mut text),
            }
            for digit in digits.by_ref().take(*width) {
                match digit {
                    ' ' if *is_filled => text.push('0'),
                    ' ' => push_space(&mut text),
                    _ => text.push(digit),
                }
            }
        }
        if self.places.is_some() {
            if text.ends_with(' ') {
                text.replace_range(text.len() - 1.., "0");
            }
            text.extend([if places == 0 { " " } else { "." }, &fraction]);
        }
        text.insert_str(text.trim_end().len(), self.trailing.map_or("", mark));
        text
    }

    /// The unscaled number, if the text fits. Among the digits, white space does not count.
    pub fn parse(&self, text: &str) -> Option<i128> {
        let (mut text, mut is_negative) = (text, false);
        if self.trailing == Some(Sign::Brackets)
            && let Some(inside) = text.strip_prefix('<')
        {
            (text, is_negative) = (inside.strip_suffix('>')?, true);
        }
        let marks = |sign| match sign {
            Some(Sign::Either) => &['+', '-'][..],
            Some(Sign::Minus) => &['-'],
            _ => &[],
        };
        if let Some(rest) = text.strip_prefix(marks(self.leading)) {
            (text, is_negative) = (rest, is_negative != text.starts_with('-'));
        }
        if let Some(rest) = text.strip_suffix(marks(self.trailing)) {
            (text, is_negative) = (rest, is_negative != text.ends_with('-'));
        }
        let text: String = text.strip_prefix(if self.has_dollar { "$" } else { "" })?.split(is_java_space).collect();
        let (whole, fraction) = text.split_once('.').filter(|_| self.places.is_some()).unwrap_or((&text, ""));
        let mut lengths = whole.rsplit(',').map(|group| group.chars().count());
        let fits = |(width, is_filled): &(usize, bool), length| length == *width || (length < *width && !is_filled);
        let has_room = self.groups.iter().rev().all(|group| fits(group, lengths.next().unwrap_or(0)));
        let unused = self.scale().checked_sub(fraction.chars().count())?;
        (has_room && (whole.is_empty() || lengths.next().is_none())).then_some(())?;
        let mut digits = whole.chars().filter(|digit| *digit != ',').chain(fraction.chars()).peekable();
        digits.peek()?;
        let size =
            digits.try_fold(0_i128, |sum, digit| sum.checked_mul(10)?.checked_add(digit_value(digit)?.into()))?;
        size.checked_mul(10_i128.checked_pow(unused as u32)? * if is_negative { -1 } else { 1 })
    }
}

/// Java takes four separators for white space that Unicode does not, and no space that forbids a break.
fn is_java_space(letter: char) -> bool {
    matches!(letter, '\u{1C}'..='\u{1F}')
        || (letter.is_whitespace() && !matches!(letter, '\u{85}' | '\u{A0}' | '\u{2007}' | '\u{202F}'))
}

#[cfg(test)]
mod tests {
    use super::NumberFormat;

    #[test]
    fn what_is_written_is_read_back() {
        for written in ["S$9,999.99", "0G000D00MI", "9999.99S"] {
            let format = NumberFormat::new(written).unwrap();
            for cents in [-999_999, -100_000, -5, 1, 12_345] {
                assert_eq!(format.parse(format.format(cents, 2).trim_end()), Some(cents), "{written}");
            }
        }
    }
}
