//! The patterns, such as `yyyy-MM-dd HH:mm:ss`, in whose texts each digit has its place.
//!
//! They are the most common by far, and need no search. What does not fit is left to the general rules.

use std::ops::Range;

use super::Piece;
use crate::{Civil, DAY, HOUR, MINUTE, SECOND};

const LONGEST: usize = 40;
/// From the year to the second, and its fraction.
const LETTERS: [char; 7] = ['y', 'M', 'd', 'H', 'm', 's', 'S'];

#[derive(Debug, Clone)]
pub(super) struct FixedLayout {
    /// With `0` for each digit.
    template: [u8; LONGEST],
    length: usize,
    /// For each of [`LETTERS`]. It is empty for one that the pattern lacks.
    places: [Range<usize>; 7],
}

impl FixedLayout {
    pub fn of(pieces: &[Piece]) -> Option<Self> {
        let mut layout = Self { template: [b'0'; LONGEST], length: 0, places: Default::default() };
        for piece in pieces {
            let start = layout.length;
            match *piece {
                // A year that runs on into a fraction takes its digits.
                Piece::Field('S', _) if start > 0 && layout.template.get(start - 1) == Some(&b'0') => return None,
                Piece::Literal(sign) if sign.is_ascii() && !sign.is_ascii_digit() => {
                    *layout.template.get_mut(start)? = sign as u8;
                    layout.length += 1;
                }
                Piece::Field(letter @ 'y', count @ 4)
                | Piece::Field(letter @ ('M' | 'd' | 'H' | 'm' | 's'), count @ 2)
                | Piece::Field(letter @ 'S', count @ 2..=6) => {
                    let place = &mut layout.places[LETTERS.iter().position(|known| *known == letter)?];
                    layout.length += count;
                    std::mem::replace(place, start..start + count).is_empty().then_some(())?;
                }
                _ => return None,
            }
        }
        (layout.length <= LONGEST).then_some(layout)
    }

    /// The microseconds that the fraction's last digit counts.
    fn fraction_unit(&self) -> i64 {
        [SECOND, 100_000, 10_000, 1000, 100, 10, 1][self.places[6].len()]
    }

    /// The wall-clock time that a text spells.
    #[inline]
    pub fn read(&self, text: &str) -> Option<i64> {
        let text = Some(text.as_bytes()).filter(|text| text.len() == self.length)?;
        // The difference from `0` is a digit's value, and that from a sign must be none.
        let fits = |(byte, model): (&u8, &u8)| byte.wrapping_sub(*model) <= if *model == b'0' { 9 } else { 0 };
        text.iter().zip(&self.template).fold(true, |all, pair| all & fits(pair)).then_some(())?;
        let amount = |field: usize, usual: i64| match &text[self.places[field].clone()] {
            [] => usual,
            [tens, ones] => i64::from((tens - b'0') * 10 + (ones - b'0')),
            digits => digits.iter().fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0')),
        };
        let days = Civil { year: amount(0, 1970), month: amount(1, 1), day: amount(2, 1) }.days()?;
        let (hour, minute, second) = (amount(3, 0), amount(4, 0), amount(5, 0));
        let clock = hour * HOUR + minute * MINUTE + second * SECOND + amount(6, 0) * self.fraction_unit();
        (hour < 24 && minute < 60 && second < 60).then_some(days * DAY + clock)
    }

    /// Writes nothing for a year that does not have four digits.
    #[inline]
    pub fn write(&self, out: &mut String, local: i64) -> Option<()> {
        let mut text = self.template;
        self.fill(&mut text, local)?;
        str::from_utf8(&text[..self.length]).map(|text| out.push_str(text)).ok()
    }

    /// The same as bytes, which need no check.
    #[inline]
    pub fn write_bytes(&self, out: &mut Vec<u8>, local: i64) -> Option<()> {
        let start = out.len();
        out.extend_from_slice(&self.template);
        let filled = self.fill(&mut out[start..], local);
        out.truncate(start + filled.map_or(0, |()| self.length));
        filled
    }

    /// Puts the digits into a copy of the template.
    #[inline]
    fn fill(&self, text: &mut [u8], local: i64) -> Option<()> {
        let (Civil { year, month, day }, clock) = (Civil::of(local.div_euclid(DAY)), local.rem_euclid(DAY));
        (0..10_000).contains(&year).then_some(())?;
        let seconds = (clock / SECOND) as u32;
        let mut put = |field: usize, amount: u32| {
            let two = |amount: u32| [b'0' + (amount / 10) as u8, b'0' + (amount % 10) as u8];
            match &mut text[self.places[field].clone()] {
                [] => {}
                [tens, ones] => [*tens, *ones] = two(amount),
                [a, b, c, d] => ([*a, *b], [*c, *d]) = (two(amount / 100), two(amount % 100)),
                digits => {
                    let mut rest = amount;
                    for digit in digits.iter_mut().rev() {
                        (*digit, rest) = (b'0' + (rest % 10) as u8, rest / 10);
                    }
                }
            }
        };
        let amounts = [year as u32, month as u32, day as u32, seconds / 3600, seconds / 60 % 60, seconds % 60];
        amounts.into_iter().enumerate().for_each(|(field, amount)| put(field, amount));
        if !self.places[6].is_empty() {
            put(6, (clock % SECOND / self.fraction_unit()) as u32);
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::Pattern;
    use crate::{DAY, Zone};

    #[test]
    fn it_agrees_with_the_general_rules() {
        for written in ["yyyy-MM-dd HH:mm:ss", "yyyyMMddHHmmss", "dd/MM/yyyy", "HH:mm'T'ss.SSSSSS", "MMddyyyy", ""] {
            let fixed = Pattern::new(written).unwrap();
            assert!(fixed.layout.is_some(), "{written}");
            let general = Pattern { layout: None, ..fixed.clone() };
            for instant in (-40..100).map(|step| step * (31_013 * DAY + 4_321_987_654)) {
                let text = fixed.format(instant, Zone::UTC);
                assert_eq!(text, general.format(instant, Zone::UTC));
                for (at, new) in (0..text.len()).flat_map(|at| ["0", "3", "9", "/", ":", "t", ""].map(|new| (at, new)))
                {
                    let changed = [&text[..at], new, &text[at + 1..]].concat();
                    assert_eq!(fixed.parse(&changed), general.parse(&changed), "{written} {changed}");
                }
            }
        }
    }
}
