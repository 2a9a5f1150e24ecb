//! Numbers as text for people to read, and back.

use siltstone_rules::DataType::{self, Binary, Decimal, Float, String as Text};
use siltstone_rules::{Class, Error, Result};

use super::{Call, Function};
use crate::coercion::is_datetime;
use crate::errors::{bad_parameter, not_supported, shortened};
use crate::expression::Typed;
use crate::values::Value;
use crate::values::decimal::{self, Exact, Rounding};
use crate::values::number_format::NumberFormat;
use crate::values::printf::in_groups;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("to_char").alias("to_varchar").arguments(2..=2).planned_by(to_char),
        Function::named("to_number").alias("try_to_number").takes([Text, Text]).planned_by(to_number),
        Function::named("format_number").arguments(2..=2).planned_by(format_number),
    ]
}

fn to_char(call: Call) -> Result<Typed> {
    let call = call.cast_one(1, &Text)?;
    let (precision, scale) = match call.type_of(0) {
        kind if is_datetime(&kind) => return call.apply("date_format", call.arguments.clone()),
        Binary => {
            return match call.required_constant(1)?.text().to_lowercase().as_str() {
                name @ ("hex" | "base64") => call.apply(name, vec![call.get(0)]),
                "utf-8" => call.apply("decode", call.arguments.clone()),
                _ => Err(bad_parameter(call.name, "the format of a BINARY is hex, base64 or utf-8")),
            };
        }
        Float => (14, 7),
        DataType::Double => (30, 15),
        kind => decimal::shape(&kind).unwrap_or((38, 18)),
    };
    let call = call.cast_one(0, &Decimal { precision, scale })?;
    let Value::Text(written) = call.constant(1)? else { return Typed::null(Text) };
    let format = NumberFormat::new(&written)?;
    call.by_row(Text, move |row| format.format(row[0].unscaled(), scale))
}

fn to_number(call: Call) -> Result<Typed> {
    let Value::Text(written) = call.constant(1)? else { return Typed::null(decimal::bounded(10, 0)) };
    let (format, is_tried) = (NumberFormat::new(&written)?, call.name == "try_to_number");
    call.by_text(
        format.data_type()?,
        || (),
        move |(), text| match format.parse(text) {
            None if !is_tried => Err(Error::new(
                Class::INVALID_FORMAT,
                format!("'{}' does not fit the format '{written}'", shortened(text)),
            )
            .with_help("try_to_number gives NULL for such a value")),
            number => Ok(number.map(Value::Decimal).into()),
        },
    )
}

fn format_number(call: Call) -> Result<Typed> {
    let kind = call.type_of(0);
    if !kind.is_numeric() && kind != DataType::Null {
        return Err(call.unexpected(0, "a number"));
    }
    if !call.type_of(1).is_string() {
        return call.cast_one(1, &DataType::Integer)?.by_row_or_null(Text, move |row| {
            DecimalPattern::with_places(u8::try_from(row[1].int()).ok()?).format(&row[0], &kind)
        });
    }
    let known = call.get(1).value().map(|written| DecimalPattern::new(written.text())).transpose()?;
    let formatted = call.try_by_row(Text, move |row| match &known {
        Some(pattern) => Ok(pattern.format(&row[0], &kind).into()),
        None => Ok(DecimalPattern::new(row[1].text())?.format(&row[0], &kind).into()),
    });
    Ok(formatted?.nullable_if(true))
}

/// A pattern of Java's `DecimalFormat`, such as `$#,##0.00`. It rounds half to even.
#[derive(Default)]
struct DecimalPattern {
    prefix: String,
    suffix: String,
    least_digits: usize,
    group: Option<usize>,
    least_places: usize,
    most_places: u8,
}

impl DecimalPattern {
    fn with_places(places: u8) -> Self {
        Self { least_digits: 1, group: Some(3), least_places: places.into(), most_places: places, ..Self::default() }
    }

    fn new(written: &str) -> Result<Self> {
        let pattern = if written.is_empty() { Some(Self::with_places(0)) } else { Self::read(written) };
        pattern.ok_or_else(|| not_supported(format!("the pattern '{}' of format_number", shortened(written))))
    }

    fn read(written: &str) -> Option<Self> {
        const NUMBER: [char; 4] = ['#', '0', ',', '.'];
        let (start, end) = (written.find(NUMBER)?, written.rfind(NUMBER)? + 1);
        let (whole, fraction) = written[start..end].split_once('.').unwrap_or((&written[start..end], ""));
        let (digits, optional_places) = (whole.replace(',', ""), fraction.trim_start_matches('0'));
        let (least_digits, least_places) =
            (digits.trim_start_matches('#').len(), fraction.len() - optional_places.len());
        let is_known = digits.trim_start_matches('#').chars().all(|digit| digit == '0')
            && optional_places.chars().all(|digit| digit == '#')
            && !written[..end].ends_with([',', '.'])
            && !written.contains(['\'', ';', '‰', '¤'])
            && !written[end..].starts_with('E')
            && written.matches('%').count() < 2;
        // Without any 0, the # next to the point counts as one.
        let lacks_zero = least_digits + least_places == 0 && !fraction.is_empty();
        is_known.then_some(Self {
            prefix: written[..start].to_owned(),
            suffix: written[end..].to_owned(),
            least_digits: least_digits.max((lacks_zero && !digits.is_empty()).into()),
            group: whole.rsplit_once(',').map(|(_, last)| last.len()),
            least_places: least_places.max((lacks_zero && digits.is_empty()).into()),
            most_places: fraction.len().try_into().ok()?,
        })
    }

    fn format(&self, number: &Value, data_type: &DataType) -> Option<String> {
        let is_percent = self.prefix.contains('%') || self.suffix.contains('%');
        let (is_negative, size) = match number {
            Value::Float(number) if number.is_nan() => return Some("NaN".to_owned()),
            Value::Float(number) => {
                let size = number.abs() * if is_percent { 100.0 } else { 1.0 };
                (
                    number.is_sign_negative(),
                    if size.is_finite() { self.spelt(&self.rounded(size)) } else { "∞".to_owned() },
                )
            }
            exact => {
                let scale = i32::from(decimal::scale_of(data_type)) - if is_percent { 2 } else { 0 };
                let places = scale.clamp(0, self.most_places.into());
                let size = Exact::new(exact.unscaled().abs(), scale).rescale(places, Rounding::HalfEven)?;
                let digits = format!("{:0>1$}", size.unscaled.to_string(), places as usize);
                let (whole, fraction) = digits.split_at(digits.len() - places as usize);
                (exact.unscaled() < 0, self.spelt(&format!("{whole}.{fraction}")))
            }
        };
        Some(format!("{}{}{size}{}", if is_negative { "-" } else { "" }, self.prefix, self.suffix))
    }

    fn rounded(&self, size: f64) -> String {
        match size.to_string() {
            shortest
                if shortest.split_once('.').is_some_and(|(_, fraction)| fraction.len() > self.most_places.into()) =>
            {
                format!("{size:.*}", self.most_places.into())
            }
            shortest => shortest,
        }
    }

    fn spelt(&self, plain: &str) -> String {
        let (whole, fraction) = plain.split_once('.').unwrap_or((plain, ""));
        let fraction = format!("{:0<1$}", fraction.trim_end_matches('0'), self.least_places);
        let whole =
            format!("{:0>1$}", whole.trim_start_matches('0'), self.least_digits.max(fraction.is_empty().into()));
        format!(
            "{}{}{fraction}",
            in_groups(&whole, self.group.unwrap_or(usize::MAX)),
            if fraction.is_empty() { "" } else { "." }
        )
    }
}
