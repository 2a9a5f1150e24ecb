//! Appends the values that are spelt as programs write them, in one loop for each type.

use arrow::array::{ArrowPrimitiveType, PrimitiveBuilder};
use siltstone_rules::DataType;

use super::leaf::{Leaf, LeafBuilder};
use crate::options::{Profile, ReadOptions};
use crate::run::{Form, Token};
use crate::values::Notation;
use crate::values::number::DecimalMark;
use crate::values::plain::{PlainMoment, PlainNumber, small_integer};

/// A token that is left to [`Leaf::try_push`], and its row.
type Declined = Option<(usize, Token)>;

impl Leaf {
    /// Appends tokens of `text` up to the first that needs the general rules.
    #[inline]
    pub(super) fn push_plain(
        &mut self,
        text: &str,
        tokens: &mut impl Iterator<Item = (usize, Token)>,
        notation: Notation,
        options: &ReadOptions,
    ) -> Declined {
        let is_load = options.profile == Profile::Load;
        let has_point = !is_load || notation.decimal_mark == Some(DecimalMark::Point);
        // Up to so many digits, the nearest FLOAT or DOUBLE prints every one again.
        let is_real = |number: &PlainNumber, safe_digits: usize| {
            (!is_load || number.whole + number.scale <= safe_digits) && !options.csv.has_own_non_finite()
        };
        let has_pattern = options.has_pattern() || options.timestamp_ntz_format.is_some();
        let spelling = PlainSpelling { text, has_point, has_pattern };
        match (&mut self.values, &self.data_type) {
            (LeafBuilder::Text(values), _) => tokens.find(|(_, token)| {
                match token.form {
                    Form::Quoted | Form::Node => return true,
                    Form::Absent | Form::Null => values.append_null(),
                    _ => values.append_value(&text[token.range()]),
                }
                false
            }),
            (LeafBuilder::Boolean(values), _) => tokens.find(|(_, token)| {
                match (token.form, text.as_bytes().get(token.range())) {
                    (Form::Absent | Form::Null, _) => values.append_null(),
                    (Form::Cell | Form::Boolean, Some(b"true" | b"True" | b"TRUE")) => values.append_value(true),
                    (Form::Cell | Form::Boolean, Some(b"false" | b"False" | b"FALSE")) => values.append_value(false),
                    _ => return true,
                }
                false
            }),
            (LeafBuilder::Whole(values), DataType::Date) => fill(values, tokens, |token| {
                spelling.moment(token).filter(|moment| moment.time.is_none()).map(|moment| moment.days)
            }),
            (LeafBuilder::Whole(values), DataType::TimestampNtz) => fill(values, tokens, |token| {
                spelling.moment(token).filter(|moment| moment.offset.is_none()).map(PlainMoment::local_micros)
            }),
            (LeafBuilder::Whole(values), DataType::Timestamp) => fill(values, tokens, |token| {
                let (local, offset) = spelling.moment(token).map(|moment| (moment.local_micros(), moment.offset))?;
                if let Some(offset) = offset {
                    return Some(local - offset);
                }
                Some(options.zone.to_instant(local)).filter(|at| !is_load || options.zone.to_local(*at) == local)
            }),
            (LeafBuilder::Whole(values), whole) => {
                let most = match whole {
                    DataType::Byte => i8::MAX.into(),
                    DataType::Short => i16::MAX.into(),
                    DataType::Integer => i32::MAX.into(),
                    _ => i64::MAX,
                };
                fill(values, tokens, |token| spelling.integer(token).filter(|value| value.abs() <= most))
            }
            (LeafBuilder::Real(values), DataType::Float) => fill(values, tokens, |token| {
                spelling.number(token).filter(|number| is_real(number, 6))?.float().map(f64::from)
            }),
            (LeafBuilder::Real(values), _) => fill(values, tokens, |token| {
                spelling
                    .number(token)
                    .filter(|number| is_real(number, 15))?
                    .double()
                    .or_else(|| text[token.range()].parse().ok())
            }),
            (LeafBuilder::Decimal(values), DataType::Decimal { precision, scale }) => {
                let (limit, scale) = (10_i128.pow(u32::from(*precision)), usize::from(*scale));
                fill(values, tokens, |token| spelling.number(token)?.scaled(scale).filter(|value| value.abs() < limit))
            }
            _ => tokens.next(),
        }
    }
}

/// Which plain spellings a column's options leave their meaning.
struct PlainSpelling<'a> {
    text: &'a str,
    has_point: bool,
    has_pattern: bool,
}

impl PlainSpelling<'_> {
    #[inline(always)]
    fn number(&self, token: Token) -> Option<PlainNumber> {
        if !matches!(token.form, Form::Cell | Form::Number) {
            return None;
        }
        PlainNumber::read(self.text, token.range()).filter(|number| self.has_point || number.scale == 0)
    }

    #[inline(always)]
    fn integer(&self, token: Token) -> Option<i64> {
        match (token.form, small_integer(self.text, token.range())) {
            (Form::Cell | Form::Number, Some(small)) => Some(small.cast_signed()),
            _ => self.number(token)?.integer(),
        }
    }

    #[inline(always)]
    fn moment(&self, token: Token) -> Option<PlainMoment> {
        match token.form {
            Form::Cell | Form::String if !self.has_pattern => PlainMoment::read(self.text, token.range()),
            _ => None,
        }
    }
}

#[inline(never)]
fn fill<T: ArrowPrimitiveType>(
    values: &mut PrimitiveBuilder<T>,
    tokens: &mut impl Iterator<Item = (usize, Token)>,
    read: impl Fn(Token) -> Option<T::Native>,
) -> Declined {
    for (row, token) in tokens {
        match read(token) {
            Some(value) => values.append_value(value),
            None if token.is_null() => values.append_null(),
            None => return Some((row, token)),
        }
    }
    None
}
