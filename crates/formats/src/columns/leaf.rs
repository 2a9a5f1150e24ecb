//! Which texts are values of a type that has no others inside it.
//!
//! Spark's reader wants the JSON token that goes with the type, and rounds. A load takes any spelling whose value the
//! type holds exactly.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{
    ArrayBuilder, ArrayRef, ArrowPrimitiveType, BinaryBuilder, BooleanBuilder, Decimal128Builder, Float64Builder,
    Int64Builder, NullBuilder, PrimitiveBuilder, StringBuilder,
};
use arrow::compute::cast;
use arrow::datatypes::{Date32Type, Int32Type};
use arrow::error::ArrowError;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chrono::NaiveTime;
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::{DataType, Error, Result};

use super::Fault;
use super::findings::Ambiguity;
use crate::json::Kind;
use crate::options::{Profile, ReadOptions};
use crate::values::number::{DecimalMark, Number, is_address};
use crate::values::time::{DateOrder, Moment, MomentReading};
use crate::values::witness::Witness;
use crate::values::{Notation, boolean, yes_or_no};

const AMBIGUOUS_NUMBER: Ambiguity = Ambiguity {
    meanings: "have decimals or be over a thousand",
    help: "say which mark starts the decimals with the source option decimalSeparator=. or decimalSeparator=,",
};
const AMBIGUOUS_DATE: Ambiguity = Ambiguity {
    meanings: "start with the day or with the month",
    help: "say which with the source option dateFormat=dd/MM/yyyy or dateFormat=MM/dd/yyyy",
};

/// Where a text comes from.
#[derive(Clone, Copy)]
pub(super) enum Spelling {
    Json(Kind),
    Cell(Notation),
}

pub(crate) struct Leaf {
    pub(super) data_type: DataType,
    pub(super) values: LeafBuilder,
    /// What the JSON strings of this column, or of the others, have shown.
    pub(super) date_order: Option<DateOrder>,
    /// A string that would have shown it, had there been enough like it.
    pub(super) stray: Option<Witness>,
}

pub(super) enum LeafBuilder {
    Null(NullBuilder),
    Boolean(BooleanBuilder),
    /// Integers, days and microseconds.
    Whole(Int64Builder),
    Real(Float64Builder),
    Decimal(Decimal128Builder),
    Text(StringBuilder),
    Binary(BinaryBuilder),
}

impl Leaf {
    pub(super) fn new(data_type: &DataType) -> Result<Self> {
        let values = match data_type {
            DataType::Null => LeafBuilder::Null(NullBuilder::new()),
            DataType::Boolean => LeafBuilder::Boolean(BooleanBuilder::with_capacity(0)),
            DataType::Date | DataType::Timestamp | DataType::TimestampNtz => {
                LeafBuilder::Whole(Int64Builder::with_capacity(0))
            }
            whole if whole.is_integral() => LeafBuilder::Whole(Int64Builder::with_capacity(0)),
            DataType::Float | DataType::Double => LeafBuilder::Real(Float64Builder::with_capacity(0)),
            DataType::Decimal { .. } => {
                LeafBuilder::Decimal(Decimal128Builder::with_capacity(0).with_data_type(to_arrow_type(data_type)))
            }
            text if text.is_string() => LeafBuilder::Text(StringBuilder::with_capacity(0, 0)),
            DataType::Binary => LeafBuilder::Binary(BinaryBuilder::with_capacity(0, 0)),
            other => return Err(Error::unsupported(format!("{other} cannot be read from CSV or JSON"))),
        };
        Ok(Self { data_type: data_type.clone(), values, date_order: None, stray: None })
    }

    pub(super) fn can_be_empty(&self) -> bool {
        matches!(self.values, LeafBuilder::Text(_) | LeafBuilder::Binary(_))
    }

    pub(super) fn push_null(&mut self) {
        match &mut self.values {
            LeafBuilder::Null(values) => values.append_null(),
            LeafBuilder::Boolean(values) => values.append_null(),
            LeafBuilder::Whole(values) => values.append_null(),
            LeafBuilder::Real(values) => values.append_null(),
            LeafBuilder::Decimal(values) => values.append_null(),
            LeafBuilder::Text(values) => values.append_null(),
            LeafBuilder::Binary(values) => values.append_null(),
        }
    }

    pub(super) fn push_nulls(&mut self, count: usize) {
        match &mut self.values {
            LeafBuilder::Null(values) => values.append_nulls(count),
            LeafBuilder::Boolean(values) => values.append_nulls(count),
            LeafBuilder::Whole(values) => values.append_nulls(count),
            LeafBuilder::Real(values) => values.append_nulls(count),
            LeafBuilder::Decimal(values) => values.append_nulls(count),
            LeafBuilder::Text(values) => values.append_nulls(count),
            LeafBuilder::Binary(values) => values.append_nulls(count),
        }
    }

    /// Makes room for `growth` times the values so far, which spares copying them again and again.
    pub(super) fn reserve(&mut self, growth: f64) -> Result<(), ArrowError> {
        let grown = |length: usize| (length as f64 * growth).ceil() as usize + 1;
        match &mut self.values {
            LeafBuilder::Whole(values) => reserve(values, grown),
            LeafBuilder::Real(values) => reserve(values, grown),
            LeafBuilder::Text(values) => {
                let (count, bytes) = (grown(values.len()), grown(values.values_slice().len()));
                let first = std::mem::replace(values, StringBuilder::with_capacity(count, bytes + bytes / 16)).finish();
                values.append_array(&first)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Appends nothing if it fails.
    pub(super) fn try_push(&mut self, text: &str, spelling: Spelling, options: &ReadOptions) -> Result<(), Fault> {
        let conversion = Conversion {
            data_type: &self.data_type,
            spelling,
            date_order: self.date_order,
            stray: &self.stray,
            options,
        };
        match &mut self.values {
            LeafBuilder::Text(values) => values.append_value(text),
            LeafBuilder::Null(_) => return Err(conversion.wrong_type()),
            LeafBuilder::Boolean(values) => values.append_value(conversion.boolean(text.trim())?),
            LeafBuilder::Whole(values) if self.data_type.is_integral() => {
                values.append_value(conversion.integer(text.trim())?)
            }
            LeafBuilder::Whole(values) => values.append_value(conversion.instant(text.trim())?),
            LeafBuilder::Real(values) => values.append_value(conversion.real(text.trim())?),
            LeafBuilder::Decimal(values) => values.append_value(conversion.decimal(text.trim())?),
            LeafBuilder::Binary(values) => values.append_value(conversion.bytes(text)?),
        }
        Ok(())
    }

    /// A number that is the same for all spellings of a map's key, such as 1 and 01. Text has none.
    pub(super) fn key_identity(&self, text: &str, options: &ReadOptions) -> Option<i128> {
        let (spelling, text) = (Spelling::Cell(Notation::PLAIN), text.trim());
        let conversion = Conversion { data_type: &self.data_type, spelling, date_order: None, stray: &None, options };
        match &self.values {
            LeafBuilder::Boolean(_) => conversion.boolean(text).map(i128::from),
            LeafBuilder::Whole(_) if self.data_type.is_integral() => conversion.integer(text).map(i128::from),
            LeafBuilder::Whole(_) => conversion.instant(text).map(i128::from),
            // Adding zero makes -0.0 the same as 0.0.
            LeafBuilder::Real(_) => conversion.real(text).map(|real| i128::from((real + 0.0).to_bits())),
            LeafBuilder::Decimal(_) => conversion.decimal(text),
            _ => return None,
        }
        .ok()
    }

    pub(super) fn finish(&mut self) -> Result<ArrayRef, ArrowError> {
        Ok(match &mut self.values {
            LeafBuilder::Null(values) => Arc::new(std::mem::replace(values, NullBuilder::new()).finish()),
            LeafBuilder::Boolean(values) => Arc::new(values.finish()),
            // Each value was checked as it came.
            LeafBuilder::Whole(values) if self.data_type == DataType::Integer => {
                Arc::new(values.finish().unary::<_, Int32Type>(|value| value as i32))
            }
            LeafBuilder::Whole(values) if self.data_type == DataType::Date => {
                Arc::new(values.finish().unary::<_, Date32Type>(|days| days as i32))
            }
            LeafBuilder::Whole(values) => cast(&values.finish(), &to_arrow_type(&self.data_type))?,
            LeafBuilder::Real(values) => cast(&values.finish(), &to_arrow_type(&self.data_type))?,
            LeafBuilder::Decimal(values) => Arc::new(values.finish()),
            LeafBuilder::Text(values) => Arc::new(values.finish()),
            LeafBuilder::Binary(values) => Arc::new(values.finish()),
        })
    }
}

fn reserve<T: ArrowPrimitiveType>(values: &mut PrimitiveBuilder<T>, grown: impl Fn(usize) -> usize) {
    let larger = PrimitiveBuilder::with_capacity(grown(values.values_slice().len()));
    let first = std::mem::replace(values, larger).finish();
    values.append_array(&first);
}

/// The reading of one text as one type.
struct Conversion<'a> {
    data_type: &'a DataType,
    spelling: Spelling,
    date_order: Option<DateOrder>,
    stray: &'a Option<Witness>,
    options: &'a ReadOptions,
}

impl Conversion<'_> {
    fn is_load(&self) -> bool {
        self.options.profile == Profile::Load
    }

    fn wrong_type(&self) -> Fault {
        Fault::WrongType(self.data_type.clone())
    }

    fn inexact(&self) -> Fault {
        Fault::Inexact(self.data_type.clone())
    }

    fn ambiguous(&self, ambiguity: &'static Ambiguity) -> Fault {
        let stray = match self.spelling {
            Spelling::Cell(notation) => notation.stray,
            Spelling::Json(_) => *self.stray,
        };
        Fault::Ambiguous(ambiguity, stray)
    }

    fn boolean(&self, text: &str) -> Result<bool, Fault> {
        let value = match self.spelling {
            Spelling::Json(Kind::String) if !self.is_load() => None,
            Spelling::Cell(_) if self.is_load() => boolean(text).or_else(|| yes_or_no(text)),
            _ => boolean(text),
        };
        value.ok_or_else(|| self.wrong_type())
    }

    /// The text as [`Number::parse`] takes it.
    fn plain_number<'t>(&self, text: &'t str) -> Result<Cow<'t, str>, Fault> {
        let mark = match self.spelling {
            Spelling::Json(Kind::Number) => return Ok(text.into()),
            Spelling::Json(Kind::String) if self.is_load() => {
                // The writer chose a string, so its zeros are meant.
                let number = Number::parse(text).ok_or_else(|| self.wrong_type())?;
                return if number.looks_like_code() { Err(self.inexact()) } else { Ok(text.into()) };
            }
            Spelling::Json(Kind::String) if matches!(self.data_type, DataType::Decimal { .. }) => {
                return Ok(text.into());
            }
            Spelling::Json(_) => return Err(self.wrong_type()),
            Spelling::Cell(_) if !self.is_load() => return Ok(text.into()),
            Spelling::Cell(notation) => notation.decimal_mark,
        };
        let plain = match mark {
            Some(mark) => mark.normalize(text),
            None if !text.contains(['.', ',']) => DecimalMark::Point.normalize(text),
            None => match (DecimalMark::Point.normalize(text), DecimalMark::Comma.normalize(text)) {
                (Some(_), Some(_)) => return Err(self.ambiguous(&AMBIGUOUS_NUMBER)),
                (point, comma) => point.or(comma),
            },
        };
        // No program pads an exponent that has no sign, as the code 47E0123 does.
        let is_code =
            |plain: &str| plain.contains(['e', 'E']) && Number::parse(plain).is_some_and(Number::looks_like_code);
        let is_address =
            mark != Some(DecimalMark::Point) && self.options.notation.decimal_mark.is_none() && is_address(text);
        plain.filter(|plain| !is_address && !is_code(plain)).ok_or_else(|| self.wrong_type())
    }

    fn integer(&self, text: &str) -> Result<i64, Fault> {
        let plain = self.plain_number(text)?;
        let value = plain.parse::<i64>().or_else(|_| {
            let number = Number::parse(&plain).filter(|_| self.is_load()).ok_or_else(|| self.wrong_type())?;
            let exact = number.scaled(0).filter(|(_, is_exact)| *is_exact);
            exact.and_then(|(value, _)| i64::try_from(value).ok()).ok_or_else(|| self.inexact())
        })?;
        let fits = match self.data_type {
            DataType::Byte => i8::try_from(value).is_ok(),
            DataType::Short => i16::try_from(value).is_ok(),
            DataType::Integer => i32::try_from(value).is_ok(),
            _ => true,
        };
        if fits { Ok(value) } else { Err(self.inexact()) }
    }

    fn real(&self, text: &str) -> Result<f64, Fault> {
        if let Some(value) = self.options.csv.non_finite(text) {
            return Ok(value);
        }
        let plain = self.plain_number(text)?;
        let number = Number::parse(&plain).ok_or_else(|| self.wrong_type())?;
        let is_float = self.data_type == &DataType::Float;
        if self.is_load() && !if is_float { number.survives::<f32>() } else { number.survives::<f64>() } {
            return Err(self.inexact());
        }
        if is_float { plain.parse::<f32>().map(f64::from) } else { plain.parse() }.map_err(|_| self.wrong_type())
    }

    fn decimal(&self, text: &str) -> Result<i128, Fault> {
        let plain = self.plain_number(text)?;
        let (Some(number), DataType::Decimal { precision, scale }) = (Number::parse(&plain), self.data_type) else {
            return Err(self.wrong_type());
        };
        let fits = |(value, is_exact): &(i128, bool)| {
            (*is_exact || !self.is_load()) && value.unsigned_abs() < 10_u128.pow(u32::from(*precision))
        };
        number.scaled(scale.cast_signed()).filter(fits).map(|(value, _)| value).ok_or_else(|| self.inexact())
    }

    /// Days for a DATE, and otherwise microseconds.
    fn instant(&self, text: &str) -> Result<i64, Fault> {
        if let (Spelling::Json(Kind::Number), DataType::Timestamp, false) =
            (self.spelling, self.data_type, self.is_load())
        {
            let micros = text.parse::<i64>().ok().and_then(|seconds| seconds.checked_mul(1_000_000));
            return micros.ok_or_else(|| self.wrong_type());
        }
        let moment = self.moment(text)?;
        let value = match self.data_type {
            DataType::Date => {
                let has_more = moment.time.is_some_and(|time| time != NaiveTime::MIN);
                return if has_more && self.is_load() { Err(self.inexact()) } else { Ok(moment.days().into()) };
            }
            DataType::TimestampNtz => moment.zone.is_none().then(|| moment.local_micros()),
            _ if self.is_load() && moment.is_skipped(self.options.zone) => return Err(Fault::SkippedTime),
            _ => Some(moment.utc_micros(self.options.zone)),
        };
        if self.is_load() && moment.is_finer_than_micros() && !self.options.truncates_nanoseconds {
            return Err(Fault::Nanoseconds);
        }
        value.ok_or_else(|| self.inexact())
    }

    fn moment(&self, text: &str) -> Result<Moment, Fault> {
        let options = self.options;
        let pattern = match self.data_type {
            DataType::Date => &options.date_format,
            DataType::TimestampNtz => &options.timestamp_ntz_format,
            _ => &options.timestamp_format,
        };
        let order = match self.spelling {
            Spelling::Cell(notation) => notation.date_order,
            Spelling::Json(_) => options.notation.date_order.or(self.date_order),
        };
        match (options.read_moment(text, pattern.as_ref()), order) {
            (Some(MomentReading::Iso(moment) | MomentReading::Clear(moment)), _) => Ok(moment),
            (Some(MomentReading::Ordered(shown, moment)), _) if order.is_none_or(|order| order == shown) => Ok(moment),
            (Some(MomentReading::Either { day_first, .. }), Some(DateOrder::DayFirst)) => Ok(day_first),
            (Some(MomentReading::Either { month_first, .. }), Some(DateOrder::MonthFirst)) => Ok(month_first),
            (Some(MomentReading::Either { .. }), None) => Err(self.ambiguous(&AMBIGUOUS_DATE)),
            _ => Err(self.wrong_type()),
        }
    }

    /// Base64, except that Spark takes a CSV field's own bytes.
    fn bytes(&self, text: &str) -> Result<Vec<u8>, Fault> {
        match self.spelling {
            Spelling::Cell(_) if !self.is_load() => Ok(text.into()),
            Spelling::Cell(_) | Spelling::Json(Kind::String) => {
                BASE64_STANDARD.decode(text).map_err(|_| self.wrong_type())
            }
            Spelling::Json(_) => Err(self.wrong_type()),
        }
    }
}
