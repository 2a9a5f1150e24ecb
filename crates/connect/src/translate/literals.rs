//! Constants: from the protocol to plans, and from results to the protocol.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{
    Date32Type, Decimal128Type, DurationMicrosecondType, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type,
    Int64Type, Time64NanosecondType, TimestampMicrosecondType,
};
use chrono::DateTime;
use siltstone_plan::{Expression, Literal};
use siltstone_rules::{DataType, IntervalUnit, Result};
use siltstone_spark::time_of_day;
use siltstone_sql::Parameter;

use crate::errors::{invalid, required, unsupported};
use crate::proto::expression::Literal as Constant;
use crate::proto::expression::literal::{self as wire, LiteralType};
use crate::types;

const SECONDS_IN_DAY: i64 = 86_400;

#[recursive::recursive]
pub(super) fn literal(given: &Constant) -> Result<Expression> {
    let number = |digits: String, data_type| Expression::Literal(Literal::Number { digits, data_type });
    let real = |digits: String, is_finite: bool, data_type: DataType| match is_finite {
        true => number(digits, data_type),
        // Unlike a CAST, this is named as the number is.
        false => Expression::call(&data_type.type_name(), vec![Expression::string(digits.replace("inf", "Infinity"))]),
    };
    let moment = |data_type, moment: Option<DateTime<_>>, pattern| {
        let moment = moment.ok_or_else(|| invalid("a date or a time is out of range"))?;
        Result::<_>::Ok(Expression::Literal(Literal::Datetime(data_type, moment.format(pattern).to_string())))
    };
    let interval = |text: String, range| Expression::Literal(Literal::Interval(text, range));
    Ok(match required(given.literal_type.as_ref(), "a constant's value")? {
        LiteralType::Null(declared) => match types::from_proto(declared)? {
            DataType::Null => Expression::NULL,
            declared => Expression::NULL.cast(declared),
        },
        LiteralType::Binary(bytes) => Expression::Literal(Literal::Binary(bytes.to_vec())),
        LiteralType::Boolean(flag) => Expression::Literal(Literal::Boolean(*flag)),
        LiteralType::Byte(value) => number(value.to_string(), DataType::Byte),
        LiteralType::Short(value) => number(value.to_string(), DataType::Short),
        LiteralType::Integer(value) => number(value.to_string(), DataType::Integer),
        LiteralType::Long(value) => number(value.to_string(), DataType::Long),
        LiteralType::Float(value) => real(format!("{value:?}"), value.is_finite(), DataType::Float),
        LiteralType::Double(value) => real(format!("{value:?}"), value.is_finite(), DataType::Double),
        LiteralType::Decimal(decimal) => Parameter::Decimal(decimal.value.clone()).literal()?,
        LiteralType::String(text) => Expression::string(text),
        LiteralType::Date(days) => {
            moment(DataType::Date, DateTime::from_timestamp(i64::from(*days) * SECONDS_IN_DAY, 0), "%F")?
        }
        LiteralType::Timestamp(micros) => {
            moment(DataType::Timestamp, DateTime::from_timestamp_micros(*micros), "%F %T%.fZ")?
        }
        LiteralType::TimestampNtz(micros) => {
            moment(DataType::TimestampNtz, DateTime::from_timestamp_micros(*micros), "%F %T%.f")?
        }
        LiteralType::YearMonthInterval(months) => {
            let (sign, all) = (if *months < 0 { "-" } else { "" }, months.unsigned_abs());
            interval(format!("{sign}{}-{}", all / 12, all % 12), Some((IntervalUnit::Year, IntervalUnit::Month)))
        }
        LiteralType::DayTimeInterval(micros) => {
            interval(day_to_second(*micros), Some((IntervalUnit::Day, IntervalUnit::Second)))
        }
        LiteralType::Array(array) => {
            let items = Expression::call("array", array.elements.iter().map(literal).collect::<Result<_>>()?);
            #[allow(deprecated)]
            match (&given.data_type, &array.element_type) {
                (Some(declared), _) => items.cast(types::from_proto(declared)?),
                (None, Some(element)) => items.cast(DataType::array(types::from_proto(element)?)),
                (None, None) => items,
            }
        }
        LiteralType::Time(time) => {
            let nanos = time_of_day::within_day(time.nano.into()).ok_or_else(|| invalid("a time is out of range"))?;
            let written = Parameter::Time(time_of_day::text(nanos)).literal()?;
            match types::time(time.precision)? {
                usual if usual == DataType::TIME => written,
                declared => written.cast(declared),
            }
        }
        _ => return Err(unsupported("constants of a map, a struct or a calendar interval; build them with functions")),
    })
}

fn day_to_second(micros: i64) -> String {
    let (sign, fraction) = (if micros < 0 { "-" } else { "" }, micros.unsigned_abs() % 1_000_000);
    let seconds = micros.unsigned_abs() / 1_000_000;
    let fraction = if fraction == 0 { String::new() } else { format!(".{fraction:06}") };
    format!(
        "{sign}{} {:02}:{:02}:{:02}{fraction}",
        seconds / 86_400,
        seconds / 3600 % 24,
        seconds / 60 % 60,
        seconds % 60
    )
}

/// One value of a result.
pub(super) fn constant(values: &ArrayRef, row: usize, data_type: &DataType) -> Result<Constant> {
    let value = match data_type {
        _ if *data_type == DataType::Null || values.is_null(row) => LiteralType::Null(types::to_proto(data_type)),
        DataType::Boolean => LiteralType::Boolean(values.as_boolean().value(row)),
        DataType::Byte => LiteralType::Byte(values.as_primitive::<Int8Type>().value(row).into()),
        DataType::Short => LiteralType::Short(values.as_primitive::<Int16Type>().value(row).into()),
        DataType::Integer => LiteralType::Integer(values.as_primitive::<Int32Type>().value(row)),
        DataType::Long => LiteralType::Long(values.as_primitive::<Int64Type>().value(row)),
        DataType::Float => LiteralType::Float(values.as_primitive::<Float32Type>().value(row)),
        DataType::Double => LiteralType::Double(values.as_primitive::<Float64Type>().value(row)),
        DataType::Decimal { precision, scale } => LiteralType::Decimal(wire::Decimal {
            value: values.as_primitive::<Decimal128Type>().value_as_string(row),
            precision: Some((*precision).into()),
            scale: Some((*scale).into()),
        }),
        text if text.is_string() => LiteralType::String(values.as_string::<i32>().value(row).to_owned()),
        DataType::Binary => LiteralType::Binary(values.as_binary::<i32>().value(row).to_vec().into()),
        DataType::Date => LiteralType::Date(values.as_primitive::<Date32Type>().value(row)),
        DataType::Timestamp => LiteralType::Timestamp(values.as_primitive::<TimestampMicrosecondType>().value(row)),
        DataType::TimestampNtz => {
            LiteralType::TimestampNtz(values.as_primitive::<TimestampMicrosecondType>().value(row))
        }
        DataType::Time { precision } => LiteralType::Time(wire::Time {
            nano: values.as_primitive::<Time64NanosecondType>().value(row),
            precision: Some((*precision).into()),
        }),
        DataType::Interval { first, .. } if *first >= IntervalUnit::Day => {
            LiteralType::DayTimeInterval(values.as_primitive::<DurationMicrosecondType>().value(row))
        }
        DataType::Array { element, .. } => {
            let items = values.as_list::<i32>().value(row);
            let elements = (0..items.len()).map(|at| constant(&items, at, element)).collect::<Result<_>>()?;
            #[allow(deprecated)]
            LiteralType::Array(wire::Array { element_type: Some(types::to_proto(element)), elements })
        }
        other => return Err(unsupported(format!("{other} as an observed metric or as a value to pivot by"))),
    };
    Ok(Constant { literal_type: Some(value), data_type: Some(types::to_proto(data_type)) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_constant_is_spelled_as_sql_that_means_the_same() -> Result<()> {
        let cases = [
            (LiteralType::Date(-1), "DATE '1969-12-31'"),
            (LiteralType::Timestamp(-1), "TIMESTAMP '1969-12-31 23:59:59.999999Z'"),
            (LiteralType::DayTimeInterval(-90_061_000_001), "INTERVAL '-1 01:01:01.000001' DAY TO SECOND"),
            (LiteralType::Double(f64::NEG_INFINITY), "double('-Infinity')"),
            (LiteralType::Double(1e-7), "1e-7D"),
            (LiteralType::Long(1), "1L"),
        ];
        for (value, sql) in cases {
            assert_eq!(literal(&Constant { literal_type: Some(value), data_type: None })?.to_string(), sql);
        }
        Ok(())
    }
}
