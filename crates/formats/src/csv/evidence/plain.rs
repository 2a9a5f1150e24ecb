//! Takes in the values that are spelt as programs write them, with the same outcome as [`Evidence::observe`].

use super::Evidence;
use crate::options::{Profile, ReadOptions};
use crate::run::{Form, Token};
use crate::shape::NumberRange;
use crate::values::number::DecimalMark;
use crate::values::plain::{PlainMoment, PlainNumber, digits_end, small_integer};

impl Evidence {
    /// Takes tokens of `text` up to the first that needs the general rules, and returns that one with its row.
    pub(in crate::csv) fn observe_plain(
        &mut self,
        text: &str,
        tokens: &mut impl Iterator<Item = (usize, Token)>,
        options: &ReadOptions,
    ) -> Option<(usize, Token)> {
        if options.has_pattern() || options.notation.decimal_mark == Some(DecimalMark::Comma) {
            return tokens.next();
        }
        while let Some((row, token)) = self.take_small_integers(text, tokens) {
            let place = token.range();
            let is_taken = match text.as_bytes().get(place.clone()).filter(|_| token.form == Form::Cell) {
                Some([b'0'..=b'9', _, _, _, b'-', ..]) => self.take_moment(PlainMoment::read(text, place)),
                Some(cell @ [b'0'..=b'9' | b'-', ..]) => {
                    self.take_number(text, token, options) || self.first_text.is_some() && is_code(cell)
                }
                Some(word) => self.take_word(word),
                None => false,
            };
            if !is_taken {
                return Some((row, token));
            }
            self.values += 1;
        }
        None
    }

    /// Passes over NULLs too, and returns the first other token.
    #[inline(always)]
    fn take_small_integers(
        &mut self,
        text: &str,
        tokens: &mut impl Iterator<Item = (usize, Token)>,
    ) -> Option<(usize, Token)> {
        let (mut count, mut digits) = (0_u64, 0_usize);
        let other = tokens.find(|(_, token)| {
            let is_small = token.form == Form::Cell && small_integer(text, token.range()).is_some();
            if is_small {
                // A lone zero counts as no digit.
                let length = token.range().len() - usize::from(text.as_bytes()[token.range().start] == b'0');
                (count, digits) = (count + 1, length.max(digits));
            }
            !is_small && token.form != Form::Null
        });
        if count > 0 {
            self.values += count;
            for (numbers, range) in &mut self.numbers {
                *numbers += count;
                range.merge(NumberRange::of_small_integer(digits));
            }
        }
        other
    }

    #[inline(always)]
    fn take_moment(&mut self, moment: Option<PlainMoment>) -> bool {
        let Some(moment) = moment else { return false };
        self.moments += 1;
        self.has_times |= moment.time.is_some();
        true
    }

    #[inline(always)]
    fn take_number(&mut self, text: &str, token: Token, options: &ReadOptions) -> bool {
        let Some(number) = PlainNumber::read(text, token.range()) else { return false };
        let has_either_mark = options.profile == Profile::Load && options.notation.decimal_mark.is_none();
        // 1.234 could be over a thousand.
        let is_ambiguous = has_either_mark && number.scale == 3 && (1..=3).contains(&number.whole_digits());
        let witnesses = &mut self.proofs.marks[DecimalMark::Point as usize];
        // Only the general rules know the line of the first.
        if witnesses.count == 0 && number.scale != 0 && !is_ambiguous {
            return false;
        }
        let [by_point, by_comma] = &mut self.numbers;
        by_point.0 += 1;
        by_point.1.take_in(number, text, token, options);
        if number.scale == 0 {
            by_comma.0 += 1;
            by_comma.1.take_in(number, text, token, options);
            return true;
        }
        if is_ambiguous {
            self.ambiguous_numbers += 1;
            by_comma.0 += 1;
            by_comma.1.merge(NumberRange::of_small_integer(number.whole + 3));
        } else {
            self.proofs.point = true;
            witnesses.count += 1;
        }
        self.has_points = true;
        self.has_plain_groups |= number.whole + usize::from(number.is_negative) != 3;
        if has_either_mark && number.whole <= 3 && number.scale <= 2 {
            self.tenths.observe(&text[token.range()]);
        }
        true
    }

    /// Once a column has shown text, it only matters whether a word starts a date.
    #[inline(always)]
    fn take_word(&mut self, word: &[u8]) -> bool {
        if self.first_text.is_none() {
            let is_boolean = matches!(word, b"true" | b"false" | b"True" | b"False" | b"TRUE" | b"FALSE");
            self.booleans += u64::from(is_boolean);
            return is_boolean;
        }
        let word = word.trim_ascii_start();
        let is_month = |start: &[u8; 3]| {
            matches!(
                &start.map(|letter| letter | 0x20),
                b"jan"
                    | b"feb"
                    | b"mar"
                    | b"apr"
                    | b"may"
                    | b"jun"
                    | b"jul"
                    | b"aug"
                    | b"sep"
                    | b"oct"
                    | b"nov"
                    | b"dec"
            )
        };
        word.first().is_some_and(u8::is_ascii_alphabetic) && !word.first_chunk::<3>().is_some_and(is_month)
    }
}

/// Whether a letter follows the first digits, as in a hash, so that it is neither a number nor a date.
fn is_code(cell: &[u8]) -> bool {
    let digits = digits_end(cell, 0);
    cell.get(digits).is_some_and(|next| next.is_ascii_alphabetic() && !next.eq_ignore_ascii_case(&b'e'))
}
